"""Packs what tools/gpu-bundle has built. It runs in the checkout's root."""

import argparse
import dataclasses
import gzip
import importlib.metadata
import io
import json
import lzma
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from harness import ROOT, run
from ply import read_points, write_points
from qwen import download_tokenizer

from bundle.parts import PART_LIMIT_BYTES, Manifest, sha256

SERVICE = ("bin/sope", "bin/sope-server")
TESTS = ("tests/cuda_test", "tests/network_test", "tests/simulated_gpu_test")
BENCHMARKS = ("attention-bench", "gpu-sweep", "model-bench", "random-weights", "replay-server")
PROGRAMS = {  # Of each part, as the build folder has them.
    "check": (*SERVICE, *TESTS),
    "time": (*SERVICE, *(f"bin/{name}" for name in BENCHMARKS)),
    "train": ("bin/sope-train",),
}
DATA = (
    "models/sope-mini/*",
    "samples/*",
    "tests/golden/**/*",
    "bench/published/*",
    "train/synth/labels.json",
)
SOURCES = ("bench/**/*.py", "client/python/sope/**/*.py")
MAIN = """import sys
sys.path.insert(0, sys.path[0] + "/bench")
from bundle.runner import main
main()
"""

ROOM_FOR_RUN = 256 << 10
GENERATED_SCANS = 48
STEPS_A_METRE = 64  # Rounded so, and sorted, a point packs into under two bytes.


def files_of(folder: Path, patterns: Iterable[str]) -> list[str]:
    found = (path for pattern in patterns for path in sorted(folder.glob(pattern)))
    return [str(path.relative_to(folder)) for path in found if path.is_file()]


def install(programs: Iterable[Path], build_prefix: Path, folder: Path) -> None:
    """Installs programs with their licences and libraries, except those in PyTorch's wheel."""
    for name in ("bin", "libexec", "share/sope/licenses"):
        (folder / name).mkdir(parents=True)
    for name in ("LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, folder / "share/sope/licenses")
    strip = build_prefix / "bin/x86_64-conda-linux-gnu-strip"
    for program in programs:
        run(strip, "-o", folder / "bin" / program.name, program)
    run(ROOT / "deploy/bundle", folder, build_prefix, "/site-packages/|/libcublasLt")


def generate_scans(trainer: Path, folder: Path) -> None:
    """The generator needs Embree, for which the part that checks has no room. The smaller half of
    its scans have the most boxes for their bytes."""
    run(trainer, "synth", folder, f"--count={2 * GENERATED_SCANS}", "--seed=1000")
    index = json.loads((folder / "index.json").read_text())
    by_size = sorted(index, key=lambda name: index[name]["points"])
    for name in by_size[GENERATED_SCANS:]:
        del index[name]
        for suffix in ("ply", "txt"):
            (folder / f"{name}.{suffix}").unlink()
    for name, entry in index.items():
        steps = np.unique(np.round(read_points(folder / f"{name}.ply") * STEPS_A_METRE), axis=0)
        write_points(folder / f"{name}.ply", steps / STEPS_A_METRE)
        entry["points"] = len(steps)
    (folder / "index.json").write_text(json.dumps(index))


def tar(folder: Path, names: Iterable[str]) -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        for name in names:
            archive.add(folder / name, name)
    return buffer.getvalue()


def write_pieces(out: Path, pieces: dict[str, bytes]) -> dict[str, str]:
    """Returns their digests. Each must be able to travel with `run`."""
    for name, piece in pieces.items():
        if len(piece) > PART_LIMIT_BYTES - ROOM_FOR_RUN:
            sys.exit(
                f"error: {name} is {len(piece) / 2**20:.1f} MiB, and with `run` a part may be "
                f"{PART_LIMIT_BYTES >> 20} MiB"
            )
        (out / name).write_bytes(piece)
    return {name: sha256(out / name) for name in pieces}


def write_part(name: str, folder: Path, out: Path) -> dict[str, str]:
    # The dictionary reaches back over a whole program, so the code that they share is stored once.
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 64 << 20}]
    packed = lzma.compress(tar(folder, sorted(p.name for p in folder.iterdir())), filters=filters)
    return write_pieces(out, {f"{name}.tar.xz": packed})


def write_data(folder: Path, names: Iterable[str], out: Path) -> dict[str, str]:
    packed = gzip.compress(tar(folder, names), compresslevel=1)
    size = PART_LIMIT_BYTES - ROOM_FOR_RUN
    pieces = (packed[start : start + size] for start in range(0, len(packed), size))
    return write_pieces(out, {f"data.tar.gz.{i}": piece for i, piece in enumerate(pieces, 1)})


def write_run(manifest: Manifest, out: Path) -> None:
    """A zip application: the Python sources, which start at bundle.runner, and the manifest."""
    with (out / "run").open("wb") as file:
        file.write(b"#!/usr/bin/env python3\n")
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name in files_of(ROOT, SOURCES):
                archive.write(ROOT / name, name)
            archive.writestr("manifest.json", json.dumps(dataclasses.asdict(manifest)))
            archive.writestr("__main__.py", MAIN)
    (out / "run").chmod(0o755)
    if (out / "run").stat().st_size > ROOM_FOR_RUN:
        sys.exit("error: `run` has outgrown the room that the parts leave for it")


def describe_commit() -> str:
    command = ["git", "describe", "--always", "--dirty"]
    described = shutil.which("git") and subprocess.run(command, capture_output=True).stdout
    return described.decode().strip() if described else "of no known commit"


def pack(build: Path, build_prefix: Path, wheels: Path, out: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for part, programs in PROGRAMS.items():
            install((build / program for program in programs), build_prefix, work / part)
        generate_scans(build / "bin/sope-train", work / "check/scans")
        if tokenizer := download_tokenizer():
            shutil.copyfile(tokenizer, work / "time/qwen-tokenizer.json")

        (packed := work / "packed").mkdir()
        with ThreadPoolExecutor() as threads:
            digests = threads.map(lambda part: write_part(part, work / part, packed), PROGRAMS)
            archives = dict(zip(PROGRAMS, digests, strict=True))
        data = {name: sha256(ROOT / name) for name in files_of(ROOT, DATA)}
        archives["data"] = write_data(ROOT, data, packed)
        (torch,) = importlib.metadata.distributions(name="torch", path=[str(wheels)])
        write_run(Manifest(describe_commit(), torch.version, archives, data), packed)

        shutil.rmtree(out, ignore_errors=True)
        shutil.copytree(packed, out)
    for file in sorted(out.iterdir()):
        print(f"{file.stat().st_size / 2**20:5.1f} MiB  {file}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("targets", help="list the programs to build")
    write = commands.add_parser("write", help="write the bundle")
    for name in ("build", "build_prefix", "wheels", "out"):
        write.add_argument(name, type=Path)
    options = parser.parse_args()
    if options.command == "targets":
        print(*sorted({name for names in PROGRAMS.values() for name in names}), sep="\n")
    else:
        pack(options.build, options.build_prefix, options.wheels, options.out)


if __name__ == "__main__":
    main()
