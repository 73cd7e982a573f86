import argparse
import importlib
from pathlib import Path

from bundle.stages import Options

parser = argparse.ArgumentParser()
parser.add_argument("stage")
parser.add_argument("--device", choices=["cpu", "cuda"], required=True)
parser.add_argument("--scans", type=Path)
parser.add_argument("--output", type=Path, default=Path())
flags = parser.parse_args()
options = Options(flags.device, flags.scans, flags.output)
importlib.import_module(f"bundle.stages.{flags.stage}").main(options)
