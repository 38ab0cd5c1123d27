"""Measures the time and memory that a report takes, beside uftrace's on its own trace."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median

from goals import Goal
from layout import print_table
from programs import LEAF, peak_run, run
from rows import UFTRACE
from runner import Runner, Table, scaled

CALLS = 10_000_000


def table(scale: float) -> Table:
    calls = scaled(CALLS, scale)

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        luge, leaf = runner.luge, runner.path(LEAF)
        commands: dict[str, Sequence[str | Path]] = {
            "uftrace": ["uftrace", "report"],
            "luge": [luge, "report", "once"],
            "luge, 10x events": [luge, "report", "tenfold"],
        }
        with runner.folder() as folder:
            run([*UFTRACE, leaf, str(calls)], folder)
            run([luge, "record", "-o", "once", leaf, str(calls)], folder)
            run([luge, "record", "-o", "tenfold", leaf, str(10 * calls)], folder)
            results = [{name: peak_run(command, folder) for name, command in commands.items()}
                       for _ in range(rounds)]

        lines = []
        for name in commands:
            peaks, times = zip(*(result[name] for result in results))
            ratio = median(result["uftrace"][1] / result[name][1] for result in results)
            lines.append((name, f"{median(times):.3f}", f"{ratio:.1f}", f"{max(peaks) / 1e6:.1f}"))
        print_table(f"A report on {2 * calls:,} events of leaf.c",
                    ("", "median s", "uftrace's time / this", "peak MB"), lines)
        return []

    return Table("report", 3, [LEAF], measure)
