"""Stage 6: fine-tunes sope-mini on all of the generator's classes, into the report's folder."""

import subprocess
import sys

from harness import MINI, ROOT

from bundle.stages import Options, skip

RECIPE = (
    f"--from={MINI}",
    "--classes=all",
    f"--labels={ROOT / 'train/synth/labels.json'}",
    "--optimizer=muon",
    "--learning-rate=8e-4",
    "--save-minutes=1",  # The stage's time limit kills it, and the next run resumes.
)


def main(options: Options) -> None:
    size = ["--steps=4000", "--batch=32", "--validation-scans=200"]
    if options.rehearsal:
        skip("all but one step")
        size = ["--steps=1", "--batch=1", "--validation-scans=1", "--max-floor-area=14"]
    out = options.output / ("rehearsed-model" if options.rehearsal else "model")
    command = ["sope-train", "fit", str(out), *RECIPE, *size, f"--device={options.device}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"sope-train ended with {done.returncode}")
    print(f"\nThe model is in {out}.\n\n```text\n{done.stdout}```")
