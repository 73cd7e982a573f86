"""The GPU's rows: sope, its peer, and what the hardware allows."""

from pathlib import Path

from floors import layer_parameters
from harness import MINI, REPLAY_SCAN, microbenchmarks, peer, row, run, serve, stages, table
from inputs import Published

HEADINGS = ("Work", "sope", "Peer", "Floor, or where the time goes")


def used_mib() -> int:
    query = ["--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(run("nvidia-smi", *query))


def rooms(published: Published, room: Path, theirs: dict[str, float]) -> None:
    def peer_seconds(step: str, rooms: int = 1) -> float:
        return (rooms * theirs["prefill_ms"] + published.script_tokens * theirs[step]) / 1000

    idle_mib = used_mib()
    with serve(published.folder, "cuda") as server:
        alone = server.load(REPLAY_SCAN, count=20)
        four = server.load(REPLAY_SCAN, concurrency=4, count=100)
        mib = used_mib() - idle_mib
    stock, graphed = peer_seconds("stock_token_ms"), peer_seconds("graphed_step_ms")
    row(
        "Published size, one room",
        f"{alone['latency_ms']['p50']:.0f} ms",
        f"{stock:.1f} s stock, {graphed:.2f} s graphed",
        stages(alone),
    )
    row("Four callers", f"p99 {four['latency_ms']['p99']:.0f} ms, {mib} MiB", "", stages(four))

    with serve(published.folder, "cuda", "--kv-cache-mib=4096") as server:
        busy = server.load(REPLAY_SCAN, concurrency=128, count=512)
    rate = 32 / peer_seconds("graphed_step_32_ms", 32)
    row("Under load", f"{busy['rooms_per_s']:.1f} rooms/s", f"{rate:.1f} rooms/s", stages(busy))

    with serve(MINI, "cuda") as server:
        alone = server.load(room, count=100)
        busy = server.load(room, concurrency=128, count=2000)
    row("sope-mini, one room", f"{alone['latency_ms']['p50']:.1f} ms", "", stages(alone))
    row("sope-mini, under load", f"{busy['rooms_per_s']:.0f} rooms/s", "", stages(busy))


def steps(published: Published, theirs: dict[str, float]) -> None:
    ours = microbenchmarks("model-bench", published.folder, "cuda", REPLAY_SCAN)
    parameters = layer_parameters(published.folder)
    reading = 2 * parameters / theirs["bytes_per_ms"]
    peers = {"step/1/1/1600": "graphed_step_ms", "prefill/1/1200/0": "prefill_ms"}
    for name, result in ours.items():
        if name == "encode":
            continue
        sequences, rows, _ = map(int, name.split("/")[1:])
        floor = max(reading, 2 * parameters * sequences * rows / theirs["flop_per_ms"])
        against = f"{theirs[peers[name]]:.2f} ms" if name in peers else ""
        row(name, f"{result['real_time']:.3f} ms", against, f"{floor:.3f} ms")


def attention(ceilings: dict[str, float]) -> None:
    theirs = peer("attention.py")
    for name, result in microbenchmarks("attention-bench").items():
        shape = name.removeprefix("attention/")
        sequences, rows, filled = map(int, shape.split("/"))
        flop = 24 * sequences * rows * (filled + rows / 2) * 14 * 64 * 4
        cache_bytes = 24 * sequences * (filled + rows) * 2 * 2 * 64 * 2
        floor = max(flop / ceilings["flop_per_ms"], cache_bytes / ceilings["bytes_per_ms"])
        ours = result["real_time"]
        against = f"{theirs[shape]:.3f} ms ({theirs[shape] / ours:.1f}x)"
        row(name, f"{ours:.3f} ms", against, f"{floor:.3f} ms")


def measure(published: Published, room: Path) -> None:
    theirs = peer("decoder.py", published.folder / "config.json")
    name = run("nvidia-smi", "--id=0", "--query-gpu=name", "--format=csv,noheader").strip()
    copies, multiplies = theirs["bytes_per_ms"] / 1e9, theirs["flop_per_ms"] / 1e9
    print(f"\n{name}: copies {copies:.2f} TB/s, multiplies {multiplies:.0f} TFLOP/s")
    table(*HEADINGS)
    rooms(published, room, theirs)
    steps(published, theirs)
    attention(theirs)
