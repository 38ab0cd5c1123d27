"""Measures the pauses that the agent imposes on a traced thread, as the trace records them."""

import json
import math
from statistics import median
from typing import NamedTuple

from checks import Recording
from goals import Goal
from layout import print_table
from programs import LEAF, SCRIPT, BenchError, run
from rows import Row, luge_row
from runner import Runner, Table, take_turns

P99_BELOW_US = 100
ROWS = tuple(luge_row(f"{name}, drained {how}", program, LUGE_DRAIN=drain)
             for name, program in (("leaf.c", LEAF), ("Duktape", SCRIPT))
             for how, drain in (("inline", "inline"), ("by the helper", "thread")))


class Pauses(NamedTuple):
    number: float
    p50_us: float
    p99_us: float
    max_us: float


def read_pauses(recording: Recording) -> Pauses:
    """Of a program with one thread, whose modules are all loaded before main."""
    events = json.loads(run([recording.luge, "export", "--format", "chrome", "--only", "main",
                             "-o", "-", recording.folder]))["traceEvents"]

    def times(name: str, phase: str) -> list[float]:
        return [each["ts"] for each in events if each.get("name") == name and each["ph"] == phase]

    [main_begins] = times("main", "B")
    pauses = zip(times("[luge pause]", "B"), times("[luge pause]", "E"), strict=True)
    lengths = sorted(end - begin for begin, end in pauses if begin >= main_begins)
    if not lengths:
        raise BenchError("the trace has no pauses")
    return Pauses(len(lengths), median(lengths), lengths[math.ceil(len(lengths) * 0.99) - 1],
                  lengths[-1])


def table(leaf_calls: int, script_size: int) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        def run_row(row: Row) -> Pauses:
            with (runner.run(row, leaf_calls, leaf_calls=leaf_calls) if row.program is LEAF
                  else runner.run_real(row, script_size)) as done:
                return read_pauses(done.recording)

        runs = take_turns(ROWS, run_row, rounds)
        medians = {name: Pauses(*map(median, zip(*each))) for name, each in runs.items()}
        print_table("Pauses of the traced thread: medians of each run's figures",
                    ("", "pauses", "p50 us", "p99 us", "max us", "max us of any run"),
                    [(name, f"{each.number:.0f}", *(f"{us:.1f}" for us in each[1:]),
                      f"{max(one.max_us for one in runs[name]):.1f}")
                     for name, each in medians.items()])
        print("Pauses before main, where modules are loaded, are left out. Those at exit count.")
        return [Goal(f"Pauses, {name}", f"p99 < {P99_BELOW_US} us",
                     f"p99 {each.p99_us:.1f}, max {each.max_us:.0f} us", each.p99_us < P99_BELOW_US)
                for name, each in medians.items()]

    return Table("pauses", 5, [row.program for row in ROWS], measure)
