"""The clouds and the checkpoint that the benchmarks run on."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
from harness import BENCH, REPLAY_SCAN, ROOT, run
from tokenizers import Tokenizer


@dataclass
class Published:
    """The published model's size, on random weights."""

    folder: Path
    script_tokens: int


def make_published(folder: Path, qwen_tokenizer: Path) -> Published:
    folder.mkdir()
    shutil.copy(BENCH / "published/config.json", folder)
    tokenizer = Tokenizer.from_file(str(qwen_tokenizer))
    tokenizer.add_special_tokens(["<|point_start|>", "<|point_end|>", "<|point_pad|>"])
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    run("random-weights", folder)
    script = tokenizer.encode(REPLAY_SCAN.with_suffix(".txt").read_text())
    return Published(folder, len(script.ids) + 1)


def read_points(ply: Path) -> npt.NDArray[np.float32]:
    """Of a binary PLY file that holds only float x, y and z."""
    return np.frombuffer(ply.read_bytes().partition(b"end_header\n")[2], "<f4").reshape(-1, 3)


def make_scans(folder: Path) -> dict[str, Path]:
    """A corner of the sample room, all of it, and six of it side by side."""
    random = np.random.default_rng(0)
    room = read_points(ROOT / "samples/room.ply")
    room = room - room.min(0)
    pitch = room.max(0) + 0.15
    shapes = {
        "closet": (room[(room[:, :2] < 2).all(1)], 5_000),
        "room": (room, 150_000),
        "floor": (np.vstack([room + pitch * [i % 3, i // 3, 0] for i in range(6)]), 5_000_000),
    }
    for name, (shape, count) in shapes.items():
        repeated = np.tile(shape, (math.ceil(count / len(shape)), 1))
        points = random.permutation(repeated)[:count] + random.normal(0, 0.004, (count, 3))
        fields = "".join(f"property float {axis}\n" for axis in "xyz")
        header = (
            f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n{fields}end_header\n"
        )
        (folder / f"{name}.ply").write_bytes(header.encode() + points.astype("<f4").tobytes())
    return {name: folder / f"{name}.ply" for name in shapes}
