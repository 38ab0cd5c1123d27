"""Measures what recording waits and library calls adds to a traced run."""

from statistics import median
from typing import NamedTuple

from checks import check_unwarned
from goals import Goal, at_most
from layout import print_table
from programs import ECHO, LOCKS, Program
from rows import Row, luge_row
from runner import Runner, Table, scaled, take_turns
from workloads import DUKTAPE


class Case(NamedTuple):
    name: str
    program: Program
    size: int
    # For Duktape it stands for nothing measurable: the same setting twice differs by about as much.
    most_percent: float


CASES = (Case("uncontended locks", LOCKS, 400, 3), Case("echo server", ECHO, 4000, 5),
         Case(DUKTAPE.name, DUKTAPE.program, DUKTAPE.small_size // 4, 1))
OFF = {"LUGE_WAITS": "off", "LUGE_LIBCALLS": "off"}
SETTINGS = {"both off": OFF, "both off, again": OFF, "waits": {"LUGE_LIBCALLS": "off"},
            "library calls": {"LUGE_WAITS": "off"}, "both on": {}}


def percents_added(runner: Runner, case: Case, size: int, rounds: int) -> tuple[float, list[float]]:
    """The seconds of the first setting, and what each other adds to it."""
    def seconds(row: Row) -> float:
        with runner.run_real(row, size) as done:
            return done.seconds

    rows = [luge_row(name, case.program, check_unwarned, **variables)
            for name, variables in SETTINGS.items()]
    baseline, *others = take_turns(rows, seconds, rounds).values()
    return median(baseline), [100 * median(each / base - 1 for each, base in zip(runs, baseline))
                              for runs in others]


def table(scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        lines, goals = [], []
        for case in CASES:
            seconds, percents = percents_added(runner, case, scaled(case.size, scale), rounds)
            lines.append((case.name, f"{seconds * 1000:.0f} ms",
                          *(f"{percent:+.1f}%" for percent in percents)))
            goals.append(at_most(f"Waits and library calls add to {case.name}", case.most_percent,
                                 percents[-1], "%"))
        print_table("Waits and library calls: wall time added to a traced run", ("", *SETTINGS),
                    lines)
        return goals

    return Table("waits", 41, [case.program for case in CASES], measure)
