"""Measures how a report's time and memory grow with the coroutines and the paths of a trace."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from goals import Goal, at_most
from layout import print_table
from programs import GROWTH
from runner import Runner, Table, scaled
from usage import HEADINGS, Usages, cells, measure_in_turns, record, report, time_ratio, typical

FEW_COROUTINES = 10_000
SHALLOW_DEPTH = 17
# Each level doubles the paths.
MORE_LEVELS = 3
SECONDS_A_ROUND = 2
# A cost may grow this much faster than the job, for noise and for data that outgrows a cache.
TOLERANCE = 1.2
# The tree itself takes about 150, so this leaves no room to keep the text of its rows.
MOST_PATH_BYTES = 180


@dataclass(frozen=True)
class Job:
    """A run of growth.c, and the report on it."""

    shape: str
    size: int
    items: int
    item_name: str
    flags: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{' '.join(('report', *self.flags))}, {self.items:,} {self.item_name}"


def coroutines(shape: str, count: int) -> Job:
    return Job(shape, count, count, f"{shape} coroutines")


def paths(depth: int) -> Job:
    """There is one for main, one for each branch, and one for each leaf."""
    return Job("paths", depth, 3 * 2**depth - 1, "paths", ("--tree",))


def judge(small: Job, large: Job, rows: Mapping[str, Usages]) -> Iterator[Goal]:
    title, limit = f"{large.name} / {small.items:,}", TOLERANCE * large.items / small.items
    before, after = rows[small.name], rows[large.name]
    peak_bytes = typical(after).peak_bytes
    yield at_most(f"{title}, wall time", limit, time_ratio(after, before))
    yield at_most(f"{title}, peak memory", limit, peak_bytes / typical(before).peak_bytes)
    if large.shape == "paths":
        yield at_most(f"{large.name}, memory a path", MOST_PATH_BYTES, peak_bytes / large.items,
                      " bytes")


def table(scale: float) -> Table:
    few = scaled(FEW_COROUTINES, scale)
    depth = max(SHALLOW_DEPTH + round(math.log2(scale)), 1)
    pairs = [*((coroutines(shape, few), coroutines(shape, 10 * few))
               for shape in ("finished", "parked", "resumed")),
             (paths(depth), paths(depth + MORE_LEVELS))]
    jobs = [job for pair in pairs for job in pair]

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        with runner.folder() as folder:
            commands = []
            for job in jobs:
                trace = record(runner.luge, folder / f"{job.shape}-{job.size}",
                               runner.path(GROWTH), job.shape, str(job.size))
                commands.append(report(job.name, runner.luge, trace, *job.flags))
            rows = measure_in_turns(commands, rounds, SECONDS_A_ROUND)
        lines = []
        for job in jobs:
            usage = typical(rows[job.name])
            lines.append((job.name, *cells(rows[job.name]),
                          f"{usage.seconds * 1e9 / job.items:,.0f}",
                          f"{usage.peak_bytes / job.items:,.0f}"))
        print_table("Reading traces of growth.c: median times",
                    ("", *HEADINGS, "wall ns each", "bytes each"), lines)
        return [goal for small, large in pairs for goal in judge(small, large, rows)]

    return Table("reading-growth", 7, [GROWTH], measure)
