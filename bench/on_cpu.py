"""The CPU's rows: sope beside its peers, on the same cores."""

import statistics
import sys
from pathlib import Path

from harness import MINI, REPLAY_SCAN, microbenchmarks, peer, row, seconds, serve, stages, table
from inputs import Published


def start_up() -> None:
    starts = []
    for _ in range(5):
        with serve(MINI, "cpu") as server:
            starts.append((server.seconds_to_ready, server.resident_mb()))
    ready, resident = (statistics.median(column) for column in zip(*starts, strict=True))
    row("Start to ready, sope-mini", f"{ready:.2f} s, {resident:.0f} MB", "", "")


def clean_up() -> None:
    results = microbenchmarks("clean-up-bench", "--benchmark_min_time=3s")
    ours, theirs = results["sope"], results["open3d"]
    row(
        "Clean-up and voxels, 1 M points",
        f"{ours['real_time']:.0f} ms",
        f"{theirs['real_time']:.0f} ms ({theirs['real_time'] / ours['real_time']:.1f}x)",
        f"{ours['kept']:.0f} and {theirs['kept']:.0f} points kept",
    )


def reference(folder: Path, scans: list[Path], out: Path) -> None:
    """The reference's start-up is measured with no scans and taken off its time. Ours is not."""
    infer = [sys.executable, folder / "infer.py", MINI, out / "theirs"]
    start = min(seconds(*infer) for _ in range(2))
    theirs = seconds(*infer, *scans) - start
    flags = ["--device=cpu", "--quality=raw", "--format=script"]
    ours = seconds("sope", "graph", *scans, *flags, "-o", f"{out}/ours/")
    against = f"{theirs:.1f} s ({theirs / ours:.1f}x)"
    row(f"sope-mini, {len(scans)} scans in one command", f"{ours:.1f} s", against, "")
    with serve(MINI, "cpu") as server:
        calls = [server.load(scan, count=1, warmup=0)["latency_ms"]["p50"] for scan in scans]
    each, their_each = statistics.mean(calls), 1000 * theirs / len(scans)
    against = f"{their_each:.0f} ms ({their_each / each:.1f}x)"
    row("The same, one call at a time", f"{each:.0f} ms a scan", against, "")


def script(published: Published) -> None:
    with serve(published.folder, "cpu") as server:
        report = server.load(REPLAY_SCAN, count=2, warmup=0)
    ours = report["stages_ms"]["decode"]["p50"] / 1000
    speeds = peer("llama_cpp.py", published.folder, published.script_tokens)
    kind = min(speeds, key=speeds.__getitem__)
    against = f"{speeds[kind]:.1f} s in {kind} ({speeds[kind] / ours:.1f}x)"
    row("Published size, writing one script", f"{ours:.1f} s", against, stages(report))


def measure(published: Published, pytorch: Path | None, scans: list[Path], out: Path) -> None:
    table("Work", "sope", "Peer", "")
    start_up()
    clean_up()
    if pytorch:
        reference(pytorch, scans, out)
    script(published)
