"""sope-mini on small and large clouds, through each interface that users call."""

import importlib
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import grpc
from harness import MINI, ROOT, Server, row, run, serve, stages, table
from inputs import read_points


def median_ms(call: Callable[[], object], repeats: int) -> str:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return f"{statistics.median(times):.1f}"


def measure_scan(server: Server, name: str, scan: Path, repeats: int) -> None:
    example = importlib.import_module("detect")
    points = read_points(scan)
    report = server.load(scan, count=repeats, warmup=1)
    raw = importlib.import_module("sope.v1.perception_pb2").Options(quality="QUALITY_RAW")
    with grpc.insecure_channel(server.address) as channel:
        detect = example.PerceptionStub(channel).DetectObjects
        request = example.DetectObjectsRequest
        python = median_ms(
            lambda: detect(request(cloud=example.make_cloud(points), options=raw)), repeats
        )
    flags = ["--server", server.address, "--quality=raw"]
    command = median_ms(lambda: run("sope", "graph", scan, *flags), repeats)
    library = f"{report['latency_ms']['p50']:.1f}"
    default = server.load(scan, raw=False, count=repeats // 2, warmup=0)["latency_ms"]["p50"]
    work = f"{name}, {len(points):,} points"
    row(work, library, python, command, stages(report), f"{default:.1f}")


def measure(device: str, scans: dict[str, Path], out: Path) -> None:
    protos = ROOT / "proto"
    outputs = [f"--python_out={out}", f"--grpc_python_out={out}"]
    run(
        sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}", *outputs, *protos.rglob("*.proto")
    )
    sys.path += [str(out), str(ROOT / "client/examples")]
    table(f"Median ms on {device}", "C++", "Python", "Command", "Stages", "C++, default quality")
    with serve(MINI, device) as server:
        for name, scan in scans.items():
            measure_scan(server, name, scan, 3 if name == "floor" else 7)
