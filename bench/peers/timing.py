"""Host-to-host timing of GPU work, as the C++ benchmarks time theirs."""

import statistics
import time
from collections.abc import Callable

import torch


def median_ms(work: Callable[[], object], repeats: int) -> float:
    """Runs `work` once unmeasured, then `repeats` times."""
    samples = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        samples.append(1000 * (time.perf_counter() - start))
    return statistics.median(samples[1:])


def graphed_ms(work: Callable[[], object]) -> float:
    """The same, with `work` recorded as one CUDA graph."""
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return median_ms(graph.replay, 50)
