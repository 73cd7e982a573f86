"""A training step of sope-mini from scratch, beside the PyTorch recipe's on the same scans."""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from harness import peer, row, table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path, help="the PyTorch model's folder, with train.py")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--batch", type=int, default=8)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scans, tempfile.TemporaryDirectory() as out:
        theirs = peer("train_step.py", options.reference, scans, options.steps, options.batch)
        flags = f"--scratch --no-augment --steps {options.steps} --batch {options.batch}".split()
        all_scans = ["--data", scans, "--validation-scans", "0"]
        command = ["sope-train", "fit", out, *all_scans, *flags]
        log = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True).stderr
    rate, waiting = re.findall(r"([\d.]+) scans/s, (\d+)% waiting", log)[-1]
    ours = options.batch / float(rate)

    table(f"A step of {options.batch} scans", "Seconds", "")
    row("sope", f"{ours:.2f}", f"with reading and clean-up; {waiting}% waiting for examples")
    row("PyTorch", f"{theirs['step_s']:.2f}", f"{theirs['optimizer_s']:.2f} in the optimizer")


if __name__ == "__main__":
    main()
