"""Tests, times and trains sope on this host's GPU, and writes report.md."""

import argparse
import datetime
import json
import os
import platform
import signal
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import harness

from bundle import host
from bundle.parts import BundleError, Manifest, Unpacker
from bundle.report import Report


@dataclass(frozen=True)
class Stage:
    number: int
    name: str  # Of its module in bundle.stages.
    part: str
    limit_s: float
    by_default: bool = True


# In the order that they run, with the peers last of the measurements.
STAGES = (
    Stage(1, "kernels", "check", 40),
    Stage(2, "server", "check", 50),
    Stage(3, "sanitizers", "check", 70),
    Stage(4, "timings", "time", 110),
    Stage(4, "sweep", "time", 75),
    Stage(5, "training", "train", 65),
    Stage(4, "peers", "time", 55),
    Stage(6, "model", "train", 540, by_default=False),
)
REHEARSAL_LIMIT_FACTOR = 10


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError(text)
    return float(text)


def parse_arguments(arguments: Sequence[str], bundle: Path) -> argparse.Namespace:
    listed = ", ".join(f"{s.number} or {s.name} ({s.part}.tar.xz)" for s in STAGES)
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    add = parser.add_argument
    add("stages", nargs="*", metavar="STAGE", help=f"{listed}; by default all but the last")
    add("--rehearse", action="store_true", help="go through the stages on the CPU, small")
    add("--scans", type=Path, metavar="DIR", help="labelled scans for stage 2, beside its own")
    add("-o", "--output", type=Path, default=bundle, metavar="DIR", help="for the report and log")
    add("--limit-factor", type=positive, metavar="X", help="multiplies each stage's time limit")
    options = parser.parse_intermixed_args(arguments)

    for word in options.stages:
        if not any(word in (str(stage.number), stage.name) for stage in STAGES):
            parser.error(f"there is no stage '{word}'; use {listed}")
    if options.scans and not (options.scans / "index.json").is_file():
        parser.error(f"--scans {options.scans} has no index.json")
    asked = set(options.stages)
    options.stages = [
        s for s in STAGES if (asked & {str(s.number), s.name} if asked else s.by_default)
    ]
    options.limit_factor = options.limit_factor or (
        REHEARSAL_LIMIT_FACTOR if options.rehearse else 1
    )
    return options


def describe_gpu() -> str:
    try:
        name, mib, driver = harness.query_gpu("name,memory.total,driver_version").split(", ")
    except (OSError, SystemExit):
        return "no GPU that nvidia-smi shows"
    return f"{name} with {mib} MiB and driver {driver}"


def introduce(report: Report, manifest: Manifest, rehearse: bool) -> None:
    now = datetime.datetime.now(datetime.timezone.utc)
    report.write(f"\n# sope {manifest.commit}, {now:%Y-%m-%d %H:%M} UTC\n")
    report.write(
        f"{platform.platform()}, {len(os.sched_getaffinity(0))} cores, PyTorch "
        f"{manifest.torch_version}, and {'the CPU only' if rehearse else describe_gpu()}."
    )
    if rehearse:
        report.write("\n**This is a rehearsal on small inputs. No figure in it is a GPU's.**")


def run_stages(options: argparse.Namespace, program: Path, root: Path) -> bool:
    with zipfile.ZipFile(program) as sources:
        sources.extractall(root)
    manifest = Manifest(**json.loads((root / "manifest.json").read_text()))
    environment = host.stage_environment(root, host.torch_libraries(manifest.torch_version))
    unpacker = Unpacker(manifest, program.parent, root)
    flags = [
        f"--device={'cpu' if options.rehearse else 'cuda'}",
        f"--output={options.output.resolve()}",
    ]
    flags += [f"--scans={options.scans.resolve()}"] if options.scans else []

    report = Report(options.output)
    introduce(report, manifest, options.rehearse)
    for stage in options.stages:
        title = f"{stage.number}. {stage.name.capitalize()}"
        try:
            unpacker.provide(stage.part)
        except BundleError as error:
            report.refuse(title, str(error))
            continue
        command = [sys.executable, "-m", "bundle.stages", stage.name, *flags]
        report.run(title, command, stage.limit_s * options.limit_factor, root, environment)
    passed = report.summarize()
    print(f"\nThe report is {report.path}", file=sys.stderr)
    return passed


def main() -> None:
    program = Path(sys.argv[0]).absolute()
    options = parse_arguments(sys.argv[1:], program.parent)
    for stop in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):  # Unwinding kills the stage.
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        with tempfile.TemporaryDirectory(prefix="sope-") as root:
            passed = run_stages(options, program, Path(root))
    except (BundleError, OSError) as error:
        sys.exit(f"error: {error}")
    sys.exit(0 if passed else 1)
