"""Measures LUGE_BUDGET on a program that starts a thread, or a process, for each request."""

from statistics import median

from budget import BUDGET
from goals import Goal, at_most
from layout import print_table
from programs import PROCESS_EACH, THREAD_EACH, Program
from rows import Row
from runner import Runner, Table, scaled, take_turns

MOST_RATIO = 1.3
# The requests of each, and the calls in one.
CASES = (("a thread for each", THREAD_EACH, 20_000, 1),
         ("a thread for each", THREAD_EACH, 10_000, 3_000),
         ("a process for each", PROCESS_EACH, 3_000, 3_000),
         ("a process for each", PROCESS_EACH, 400, 1_000_000))


def ratios(runner: Runner, program: Program, requests: int, calls: int,
           rounds: int) -> tuple[float, float]:
    """The untraced processor seconds of a request, and the ratio to those under the budget."""
    def processor_seconds(row: Row) -> float:
        with runner.run(row, requests, calls) as done:
            return done.processor_seconds

    rows = (Row("untraced", program),
            Row("budget", program, {"LUGE_MODE": "ring", "LUGE_BUDGET": BUDGET},
                preloads_agent=True))
    untraced, traced = take_turns(rows, processor_seconds, rounds).values()
    return median(untraced) / requests, median(each / base for each, base in zip(traced, untraced))


def table(scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        lines, goals = [], []
        for name, program, requests, calls in CASES:
            seconds, ratio = ratios(runner, program, scaled(requests, scale), calls, rounds)
            lines.append((name, f"{calls:,}", f"{seconds * 1e6:,.0f}", f"{ratio:.2f}"))
            goals.append(at_most(f"Budget, {name} request of {calls:,} calls", MOST_RATIO, ratio))
        print_table(f"Short requests in ring mode with LUGE_BUDGET={BUDGET}: processor time",
                    ("", "calls", "untraced us", "ratio"), lines)
        return goals

    return Table("budget-requests", 5, [THREAD_EACH, PROCESS_EACH], measure)
