"""Measures real programs under LUGE_BUDGET, and checks that their long functions stay traced."""

import math
from statistics import median

import anatomy
from checks import check_sums
from goals import Goal
from layout import print_table
from programs import Program
from rows import Row, luge_row
from runner import Run, Runner, Table, scaled, take_turns
from samples import Sample, cost, print_costs, ratio
from workloads import Workload

BUDGET = "5%"
MOST_RATIO = 1.08
LEAST_SECONDS = 2
# A run is sized to take this many times the least, since the machine may speed up afterwards.
MARGIN = 1.6
LONG_NS = 20_000


def long_functions(runner: Runner, program: Program, size: int) -> dict[str, str]:
    """Their averages and names, by symbol. An average includes the cost of tracing the callees, so
    this errs towards more functions."""
    row = luge_row("profile", program, check_sums, LUGE_MODE="profile")
    with runner.run_real(row, size) as done:
        functions = done.recording.ask("report")["functions"]
    return {each["symbol"]: f"{each['total_ns'] / each['calls'] / 1000:.1f} us, {each['name']}"
            for each in functions if each["total_ns"] >= LONG_NS * each["calls"] > 0}


def size_for(runner: Runner, untraced: Row, small_size: int, seconds: float) -> int:
    def time_small_run() -> float:
        with runner.run_real(untraced, small_size) as done:
            return done.seconds

    return math.ceil(small_size * seconds / min(time_small_run() for _ in range(3)))


class Muting:
    """The functions that any of the runs muted."""

    def __init__(self) -> None:
        self.symbols: set[str] = set()
        self.counts: list[tuple[int, int, int]] = []  # of each run: kept, muted, and calls
        self.unnamed = 0  # muted according to a trace's chunks, but not to its report

    def add(self, done: Run) -> None:
        functions = done.recording.ask("report")["functions"]
        marked = [each["symbol"] for each in functions if each["muted"]]
        self.counts.append((len(functions) - len(marked), len(marked),
                            sum(each["calls"] for each in functions)))
        ids = anatomy.muted_ids(anatomy.only_trace(done.recording.folder))
        self.symbols.update(marked)
        self.unnamed = max(self.unnamed, len(ids) - len(marked))

    def judge(self, title: str, long: dict[str, str]) -> Goal:
        lost = sorted(long[symbol] for symbol in self.symbols & long.keys())
        print(f"{len(long)} functions average {LONG_NS // 1000} us or more. Of the "
              f"{len(self.symbols)} reported as muted in any run, {len(lost)} are among them.")
        for name in lost:
            print(f"  muted: {name}")
        if self.unnamed:
            print(f"The trace has {self.unnamed} muted functions that its report does not mark.")
        return Goal(f"{title}, functions of {LONG_NS // 1000} us or more still traced",
                    f"all {len(long)}", "unknown" if self.unnamed else str(len(long) - len(lost)),
                    bool(long) and not lost and not self.unnamed)


def table(workload: Workload, scale: float) -> Table:
    untraced = Row("untraced", workload.program)
    budgeted = luge_row("luge-budget", workload.program, LUGE_BUDGET=BUDGET)
    sampled = luge_row("luge-budget-sampled", workload.program, LUGE_BUDGET=BUDGET,
                       LUGE_CLOCK="sampled")
    title = f"{workload.name}, LUGE_BUDGET={BUDGET}"

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        small_size = scaled(workload.small_size, min(scale, 1))
        long = long_functions(runner, workload.program, small_size)
        size = size_for(runner, untraced, small_size, LEAST_SECONDS * MARGIN * scale)
        mutings = {budgeted.name: Muting(), sampled.name: Muting()}

        def milliseconds(row: Row) -> Sample:
            with runner.run_real(row, size) as done:
                if row is not untraced:
                    mutings[row.name].add(done)
                return Sample(done.seconds * 1000, done.size)

        samples = take_turns((untraced, budgeted, sampled), milliseconds, rounds)
        print_costs(f"{title}: time for `{workload.program.name} {size}`", "ms", samples)
        print_table("What the budget keeps", ("", "functions never muted", "muted", "calls"),
                    [(name, *(f"{median(column):,.0f}" for column in zip(*muting.counts)))
                     for name, muting in mutings.items()])
        slowdown = ratio(samples[budgeted.name], samples[untraced.name])
        seconds = cost(samples[untraced.name]) / 1000
        return [Goal(f"{title} / untraced", f"<= {MOST_RATIO}x of >= {LEAST_SECONDS} s",
                     f"{slowdown:.3f}x of {seconds:.2f} s",
                     slowdown <= MOST_RATIO and seconds >= LEAST_SECONDS),
                mutings[budgeted.name].judge(title, long)]

    return Table(f"budget-{workload.name}", 5, [workload.program], measure)
