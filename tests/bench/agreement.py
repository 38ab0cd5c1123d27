"""Compares the self times that luge reports with those that perf finds in the untraced program."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import perf
from goals import Goal, at_least, not_measured
from layout import print_table
from programs import BenchError, run
from rows import Row
from runner import Runner, Table, scaled, take_turns
from workloads import EXACT_TRACE, SAMPLED_TRACE, WORKLOADS, Job, Workload

SIZE_FACTOR = 3
LEAST_MEAN = 0.85
LEAST_OF_ANY = 0.8
MEASURE = "Sampled trace, self time shared with perf"
PERF, PERF_AGAIN = "perf", "perf, a second run"
COMPARED = (SAMPLED_TRACE.name, EXACT_TRACE.name, PERF_AGAIN)
SHOWN_FUNCTIONS = 10
NAME_COLUMNS = 80
TEMPLATE_ARGUMENTS = re.compile("<[^<>]*>")

# Of a function's symbol. They add up to 1.
Shares = Counter[str]


@dataclass(frozen=True)
class Profiles:
    """Of one program, each summed over the rounds."""

    shares: Mapping[str, Shares]
    perf_samples: int
    without_caller: int  # such as those of the dynamic loader

    def agreement(self, name: str) -> float:
        return (self.shares[name] & self.shares[PERF]).total()


def first_aliases(program: Path) -> dict[str, str]:
    """A function can have several symbols, as a C++ constructor does, and tools choose apart."""
    first: dict[str, str] = {}
    symbols = map(str.split, run(["nm", "--defined-only", program]).splitlines())
    return {symbol: first.setdefault(address, symbol) for address, _, symbol in symbols}


def measure_profiles(runner: Runner, job: Job, rounds: int) -> Profiles:
    program = runner.path(job.program)
    aliases = first_aliases(program)
    called = {aliases[symbol] for symbol in job.calls}
    functions = {symbol for symbol, first in aliases.items() if first in called}

    def self_times(row: Row) -> Counter[str]:
        if row.preloads_agent:
            with runner.run_real(row, job.size) as done:
                return done.recording.sum_by_symbol("self_ns")
        with runner.folder() as folder:
            return perf.self_samples(program, job.size, functions, folder)

    def shares_of(times: Counter[str]) -> Shares:
        shares: Shares = Counter()
        total = times.total() - times[perf.NO_CALLER]
        if not total:
            raise BenchError(f"no function of {program.name} was given any time")
        for symbol in times.keys() & functions:
            shares[aliases[symbol]] += times[symbol] / total
        return shares

    rows = (Row(PERF, job.program), job.row(SAMPLED_TRACE), job.row(EXACT_TRACE),
            Row(PERF_AGAIN, job.program))
    sums = {name: sum(runs, Counter[str]())
            for name, runs in take_turns(rows, self_times, rounds).items()}
    return Profiles({name: shares_of(times) for name, times in sums.items()}, sums[PERF].total(),
                    sums[PERF][perf.NO_CALLER])


def without_templates(name: str) -> str:
    shorter = TEMPLATE_ARGUMENTS.sub("", name)
    return name if shorter == name else without_templates(shorter)


def print_differences(workload: Workload, profiles: Profiles) -> None:
    by_perf, sampled = profiles.shares[PERF], profiles.shares[SAMPLED_TRACE.name]
    differences = (by_perf - sampled) + (sampled - by_perf)
    symbols = [symbol for symbol, _ in differences.most_common(SHOWN_FUNCTIONS)]
    names = run(["c++filt", "--no-params", "--", *symbols]).splitlines()
    print_table(f"{workload.name}: percent of self time, where sampled and perf differ most",
                ("", "perf", "sampled", "exact", "perf again"),
                [(without_templates(name)[:NAME_COLUMNS],
                  *(f"{100 * profiles.shares[each][symbol]:.1f}" for each in (PERF, *COMPARED)))
                 for symbol, name in zip(symbols, names)])


def print_agreement(programs: Mapping[Workload, Profiles]) -> None:
    lines = []
    for name in COMPARED:
        values = [profiles.agreement(name) for profiles in programs.values()]
        lines.append((name, *(f"{value:.3f}" for value in (*values, mean(values)))))
    lines += [("perf's samples", *(f"{each.perf_samples:,}" for each in programs.values()), ""),
              ("left out, as outside the program's functions",
               *(f"{each.without_caller:,}" for each in programs.values()), "")]
    print_table("Share of self time given to the same functions as perf gives it, untraced",
                ("", *(workload.name for workload in programs), "mean"), lines)
    for workload, profiles in programs.items():
        print_differences(workload, profiles)


def table(scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        with runner.folder() as folder:
            if refusal := perf.refusal(folder):
                print(f"\nThere is no comparison with perf: {refusal}")
                return [not_measured(MEASURE, f">= {LEAST_MEAN}")]
        programs = {}
        for workload in WORKLOADS:
            job = Job(runner, workload, scaled(workload.small_size * SIZE_FACTOR, scale))
            programs[workload] = measure_profiles(runner, job, rounds)
        print_agreement(programs)
        sampled = [profiles.agreement(SAMPLED_TRACE.name) for profiles in programs.values()]
        return [at_least(f"{MEASURE}, mean", LEAST_MEAN, mean(sampled), ""),
                at_least(f"{MEASURE}, least of any program", LEAST_OF_ANY, min(sampled), "")]

    return Table("programs-perf", 3, [workload.program for workload in WORKLOADS], measure)
