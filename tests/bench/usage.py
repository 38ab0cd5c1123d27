"""Measures the time and memory of commands that read a trace, and checks that they answered."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from checks import Recording, check_info
from programs import BenchError, Usage, measured_run, run
from runner import take_turns

# The goals for wall time are set for this many.
CORES = 2

Usages = Sequence[Usage]


@dataclass(frozen=True)
class Trace:
    folder: Path
    events: int
    calls: int
    duration_ns: int


@dataclass(frozen=True)
class Command:
    name: str
    words: tuple[str | Path, ...]
    trace: Trace
    # What a right answer must contain: giving up early is an easy way to look fast.
    expected: str
    most_rounds: int | None = None

    def measure(self) -> Usage:
        output = self.trace.folder.with_name("output")
        usage = measured_run([*self.words, self.trace.folder], output.parent, output)
        if self.expected.encode() not in output.read_bytes():
            raise BenchError(f"its output does not have {self.expected!r}")
        return usage


def record(luge: Path, folder: Path, *program: str | Path) -> Trace:
    """Into a new folder. The trace is flushed, so that the disk is idle while it is read."""
    run([luge, "record", "-o", folder, *program])
    for path in folder.iterdir():
        with path.open("rb") as file:
            os.fsync(file.fileno())
    info = Recording(luge, folder, None).ask("info")
    return Trace(folder, check_info(info).events, info["calls"],
                 info["processes"][0]["duration_ns"])


def report(name: str, luge: Path, trace: Trace, *flags: str) -> Command:
    return Command(name, (luge, "report", *flags), trace, f"{trace.calls:,} calls")


@contextmanager
def limited_cores() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:CORES])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def measure_in_turns(commands: Sequence[Command], rounds: int,
                     seconds_a_round: float) -> dict[str, list[Usage]]:
    """A command sits out the rounds that remain once it has used up the seconds of them all."""
    def is_out_of_time(usages: Usages) -> bool:
        return sum(each.seconds for each in usages) > rounds * seconds_a_round

    with limited_cores():
        return take_turns(commands, Command.measure, rounds, is_out_of_time)


def typical(usages: Usages) -> Usage:
    """The median times, and the highest peak."""
    return Usage(median(each.seconds for each in usages),
                 median(each.processor_seconds for each in usages),
                 max(each.peak_bytes for each in usages))


def time_ratio(usages: Usages, divisors: Usages, clock: str = "seconds") -> float:
    """The median of each round's own ratio."""
    return median(getattr(each, clock) / getattr(divisor, clock)
                  for each, divisor in zip(usages, divisors))


HEADINGS = ("runs", "wall ms", "processor ms", "peak MB")


def cells(usages: Usages) -> tuple[str, ...]:
    """For the columns of HEADINGS."""
    usage = typical(usages)
    return (str(len(usages)), f"{usage.seconds * 1e3:,.1f}",
            f"{usage.processor_seconds * 1e3:,.1f}", f"{usage.peak_bytes / 1e6:.1f}")
