"""Measures the time and memory that a report takes, beside uftrace's on its own trace."""

import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from programs import LEAF, build, run

CALLS = 10_000_000
NAME = "report"


def cost(command: Sequence[str | Path], folder: Path) -> tuple[float, float]:
    """Seconds, and the peak in MB. A child of this process would start with Python's peak."""
    peak = folder / "peak"
    started = time.perf_counter()
    run(["/usr/bin/time", "--format=%M", f"--output={peak}", *command], folder)
    return time.perf_counter() - started, int(peak.read_text()) * 1024 / 1e6


def compare_reports(luge: Path, clang: str, folder: Path, rounds: int) -> None:
    build(LEAF, clang, folder)
    leaf = folder / LEAF.name
    run(["uftrace", "record", "--no-libcall", "-P", ".", leaf, str(CALLS)], folder)
    run([luge, "record", "-o", "once", leaf, str(CALLS)], folder)
    run([luge, "record", "-o", "tenfold", leaf, str(10 * CALLS)], folder)
    commands: dict[str, Sequence[str | Path]] = {
        "uftrace": ["uftrace", "report"],
        "luge": [luge, "report", "once"],
        "luge, 10x events": [luge, "report", "tenfold"],
    }
    results = [{name: cost(command, folder) for name, command in commands.items()}
               for _ in range(rounds)]

    line = "{:<18}{:>12}{:>22}{:>10}".format
    print(f"\nA report on {2 * CALLS:,} events of leaf.c")
    print(line("", "median s", "uftrace's time / this", "peak MB"))
    for name in commands:
        seconds = statistics.median(result[name][0] for result in results)
        ratio = statistics.median(result["uftrace"][0] / result[name][0] for result in results)
        peak = max(result[name][1] for result in results)
        print(line(name, f"{seconds:.3f}", f"{ratio:.1f}", f"{peak:.1f}"), flush=True)
