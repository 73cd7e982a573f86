"""A bundle of stand-in programs, packed and run as the real one is."""

import fcntl
import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from bundle import pack, runner
from bundle.parts import Manifest, sha256
from bundle.report import Report


class Bundle:
    def __init__(self, tmp_path, programs):
        self.programs = programs
        self.folder = tmp_path / "host/bundle"
        self.checkout = tmp_path / "checkout"
        self.wheel = tmp_path / "site-packages/torch-0.dist-info"
        for folder in (self.folder, self.checkout, self.wheel):
            folder.mkdir(parents=True)
        self.install_torch("2.11.0+cu130")
        (self.checkout / "weights").write_bytes(random.Random(0).randbytes(5000))
        programs.add_test("cuda_test")
        programs.add_test("network_test")

    def install_torch(self, version):
        (self.wheel / "METADATA").write_text(f"Name: torch\nVersion: {version}\n")

    def pack(self):
        data = {"weights": sha256(self.checkout / "weights")}
        archives = {
            "check": pack.write_part("check", self.programs.folder.parent, self.folder),
            "train": {"train.tar.xz": ""},
            "data": pack.write_data(self.checkout, data, self.folder),
        }
        pack.write_run(Manifest("abc", "2.11.0", archives, data), self.folder)

    def start(self, *arguments, cwd="/", **variables):
        path = f"{Path(sys.executable).parent}:/usr/bin:/bin"
        env = {"PATH": path, "PYTHONPATH": str(self.wheel.parent), **variables}
        command = [self.folder / "run", *arguments]
        return subprocess.Popen(
            command, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def run(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            return process.communicate()[0], process.returncode

    def report(self):
        return (self.folder / "report.md").read_text()


@pytest.fixture
def bundle(tmp_path, programs, monkeypatch):
    monkeypatch.setattr(pack, "PART_LIMIT_BYTES", pack.ROOM_FOR_RUN + 3000)
    return Bundle(tmp_path, programs)


def test_the_limits_sum_to_under_eight_minutes_and_the_peers_come_last():
    by_default = runner.parse_arguments([], Path()).stages
    assert sum(stage.limit_s for stage in by_default) <= 8 * 60 - 15  # Unpacking takes some.
    asked = runner.parse_arguments(["peers", "5", "--rehearse", "4"], Path()).stages
    assert [stage.name for stage in asked] == ["timings", "sweep", "training", "peers"]


def test_a_stage_gets_the_data_and_the_wheel_and_no_flags_variable(bundle):
    bundle.programs.add_test("passing")
    checks = [
        f"cmp weights {bundle.checkout}/weights",
        '[ -z "$SOPE_DEVICE" ]',
        f'[ "$LD_LIBRARY_PATH" = {bundle.wheel.parent}/torch/lib:'
        f"{bundle.wheel.parent}/nvidia/cu13/lib:/driver ]",
    ]
    bundle.programs.add("cuda_test", " && ".join([*checks, 'exec passing "$@"']))
    bundle.pack()
    assert len(list(bundle.folder.glob("data.*"))) == 2
    output, status = bundle.run("1", SOPE_DEVICE="cpu", LD_LIBRARY_PATH="/driver")
    assert status == 0, output
    assert "| cuda_test | Suite.Small | passed |" in bundle.report()
    assert "DISABLED" not in bundle.report()


def test_a_failure_or_a_missing_part_stops_no_other_stage(bundle):
    bundle.programs.add_test("network_test", "off by 3", status=1)
    bundle.programs.add("compute-sanitizer", "echo '[  PASSED  ] 1 test. ERROR SUMMARY: 0 errors'")
    bundle.pack()
    assert bundle.run("1", "3", "5")[1] == 1
    report = bundle.report()
    for text in (
        "    off by 3",
        "| 1. Kernels | failed |",
        "| 3. Sanitizers | passed |",
        f"the part 'train' is missing; copy train.tar.xz into {bundle.folder}",
        "| 5. Training | not run |",
    ):
        assert text in report
    assert bundle.run("5")[1] == 1
    assert bundle.report().startswith(report)


def test_a_rehearsal_says_what_it_skipped(bundle):
    bundle.programs.add_test("simulated_gpu_test")
    bundle.pack()
    assert bundle.run("--rehearse", "3")[1] == 0
    assert "No figure in it is a GPU's" in bundle.report()
    assert "2 runs of compute-sanitizer" in bundle.report().partition("## Summary")[2]


def test_only_the_checkout_that_it_was_built_from_stands_in_for_the_data(bundle):
    bundle.pack()
    (bundle.folder / "data.tar.gz.2").unlink()
    assert bundle.run("1", cwd=bundle.checkout)[1] == 0
    (bundle.checkout / "weights").write_text("other weights")
    output, status = bundle.run("1", cwd=bundle.checkout)
    assert status == 1
    assert "the part 'data' is missing; copy data.tar.gz.2 into" in output


def test_a_damaged_part_another_pytorch_and_an_unknown_stage_are_named(bundle):
    bundle.pack()
    os.truncate(bundle.folder / "check.tar.xz", 100)
    assert "check.tar.xz is damaged" in bundle.run("1")[0]
    assert "there is no stage '7'" in bundle.run("7")[0]
    bundle.install_torch("2.11.0+cu128")
    assert "has PyTorch 2.11.0+cu128, and the bundle needs 2.11.0+cu130" in bundle.run("1")[0]


def test_a_part_that_is_too_large_is_not_packed(bundle):
    with pytest.raises(SystemExit, match=r"check\.tar\.xz is .* MiB"):
        pack.write_part("check", bundle.checkout, bundle.folder)


class Stray:
    """A grandchild that holds a lock, and leaves a mark if it is let live."""

    def __init__(self, folder):
        self._lock, self._mark = folder / "lock", folder / "mark"
        self._lock.touch()
        self.script = f"exec 9<{self._lock}; flock 9; (sleep 60; touch {self._mark}) &"

    def was_killed(self):
        with self._lock.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
        return not self._mark.exists()


@pytest.mark.parametrize(
    ("then", "limit_s", "verdict"),
    [("wait", 0.3, "stopped at its limit of 0.3 s"), ("exit 1", 600, "failed")],
)
def test_a_stage_leaves_no_process_and_the_next_writes_as_it_goes(tmp_path, then, limit_s, verdict):
    report, stray = Report(tmp_path), Stray(tmp_path)
    report.run("First", ["sh", "-c", f"{stray.script} {then}"], limit_s, tmp_path, os.environ)
    assert stray.was_killed()
    second = "echo early; grep -qx early report.md"
    report.run("Second", ["sh", "-c", second], 600, tmp_path, os.environ)
    assert not report.summarize()
    assert f"| First | {verdict} |" in report.path.read_text()
    assert "| Second | passed |" in report.path.read_text()


def test_stopping_the_run_stops_its_stage(bundle, tmp_path):
    stray, started = Stray(tmp_path), tmp_path / "started"
    os.mkfifo(started)
    bundle.programs.add("cuda_test", f"{stray.script} echo >{started}; wait")
    bundle.pack()
    with bundle.start("1") as process:
        started.read_text()
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert stray.was_killed()
