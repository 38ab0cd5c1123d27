"""Measures how memory and the file grow with the number of threads that were ever started."""

from statistics import median
from typing import NamedTuple

import anatomy
from checks import Recording, check_luge
from goals import Goal, at_most
from layout import print_table
from programs import CHURN, measured_run
from rows import Row
from runner import Runner, Table, scaled, take_turns

FEW_THREADS = 200
GROWTH = 10
ALIVE = 4
CALLS_PER_THREAD = 100
# No growth, with room for a spare ring: one passes on only when the kernel has let go of its owner.
MOST_GROWTH = 1.5


class Footprint(NamedTuple):
    """In bytes."""

    peak_memory: float
    file: float = 0
    rings: float = 0
    calls: float = 0

    @property
    def rest(self) -> float:
        return self.file - self.rings - self.calls


def footprint(runner: Runner, row: Row) -> Footprint:
    # The agent is for the program alone, and not for what measures it.
    preload = [f"LD_PRELOAD={runner.agent}"] if row.preloads_agent else []
    arguments = map(str, (row.threads, ALIVE, CALLS_PER_THREAD))
    with runner.folder() as folder:
        command = ["env", *preload, runner.path(row.program), *arguments]
        peak = measured_run(command, folder).peak_bytes
        if not row.preloads_agent:
            return Footprint(peak)
        check_luge(Recording(runner.luge, folder, row.threads * CALLS_PER_THREAD))
        trace = anatomy.only_trace(folder)
    return Footprint(peak, len(trace), anatomy.ring_bytes(trace), anatomy.call_bytes(trace))


def table(scale: float) -> Table:
    few = ALIVE * scaled(FEW_THREADS // ALIVE, scale)
    many = GROWTH * few
    rows = [Row(f"{'luge' if is_traced else 'untraced'}, {threads:,} threads", CHURN,
                preloads_agent=is_traced, threads=threads)
            for is_traced in (False, True) for threads in (few, many)]

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        runs = take_turns(rows, lambda row: footprint(runner, row), rounds)
        medians = {name: Footprint(*map(median, zip(*each))) for name, each in runs.items()}
        print_table(f"Short threads of {CALLS_PER_THREAD} calls, {ALIVE} alive at a time: KiB",
                    ("", "peak memory", "file", "rings", "recorded calls", "rest"),
                    [(name, *(f"{size / 1024:,.0f}" for size in (*each, each.rest)))
                     for name, each in medians.items()])
        *_, before, after = medians.values()
        title = f"{many:,} short threads / {few:,}"
        return [at_most(f"{title}, peak memory", MOST_GROWTH,
                        after.peak_memory / before.peak_memory),
                at_most(f"{title}, file less its recorded calls", MOST_GROWTH,
                        (after.file - after.calls) / (before.file - before.calls))]

    return Table("threads", 5, [CHURN], measure)
