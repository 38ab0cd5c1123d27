"""Measures the pauses that the agent imposes on a traced thread, as the trace records them."""

import json
import math
from statistics import median
from typing import NamedTuple

from checks import Recording
from goals import Goal, below
from layout import print_table
from programs import BenchError, run
from rows import Row
from runner import Runner, Table, scaled, take_turns
from workloads import EXACT_HELPED, EXACT_TRACE, SAMPLED_TRACE, WORKLOADS, Job

P99_BELOW_US = 100
SETTINGS = (SAMPLED_TRACE, EXACT_TRACE, EXACT_HELPED)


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


def measure_pauses(runner: Runner, job: Job, rounds: int) -> dict[str, list[Pauses]]:
    def run_row(row: Row) -> Pauses:
        with runner.run_real(row, job.size) as done:
            return read_pauses(done.recording)

    return take_turns([job.row(setting) for setting in SETTINGS], run_row, rounds)


def table(scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        programs = {}
        for workload in WORKLOADS:
            job = Job(runner, workload, scaled(workload.small_size, scale))
            programs[workload.name] = measure_pauses(runner, job, rounds)
        lines, goals = [], []
        for setting in SETTINGS:
            p99s_us = []
            for name, runs in programs.items():
                typical = Pauses(*map(median, zip(*runs[setting.name])))
                p99s_us.append(typical.p99_us)
                lines.append((f"{setting.name}, {name}", f"{typical.number:.0f}",
                              *(f"{us:.1f}" for us in typical[1:]),
                              f"{max(each.max_us for each in runs[setting.name]):.1f}"))
            goals.append(below(f"{setting.name.capitalize()}, highest p99 pause of any program",
                               P99_BELOW_US, max(p99s_us), " us"))
        print_table("Pauses of the traced thread: medians of each run's figures",
                    ("", "pauses", "p50 us", "p99 us", "max us", "max us of any run"), lines)
        print("Pauses before main, where modules are loaded, are left out. Those at exit count.")
        return goals

    return Table("programs-pauses", 5, [workload.program for workload in WORKLOADS], measure)
