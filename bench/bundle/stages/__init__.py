"""Each stage is a module with a `main(options)`, and runs as a process of its own in the folder
that the parts were unpacked into. It prints Markdown, and fails by exiting with a message."""

import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bundle.report import SKIPPED


@dataclass
class Options:
    device: str  # `cpu` makes it a rehearsal.
    scans: Path | None = None
    output: Path = Path()  # The report's folder, which outlives the run.

    @property
    def rehearsal(self) -> bool:
        return self.device == "cpu"


def skip(what: str) -> None:
    print(f"\n{SKIPPED}{what}.")


def check_all(*checks: Callable[[], object]) -> None:
    """Runs each, even after one has failed, since there may be no second chance at this GPU."""
    failures = []
    for check in checks:
        try:
            check()
        except SystemExit as failure:
            failures.append(str(failure))
        except Exception:
            failures.append(traceback.format_exc())
    if failures:
        sys.exit("\n".join(failures))
