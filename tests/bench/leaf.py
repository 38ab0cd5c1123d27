"""Measures the cost of one call, on leaf.c."""

from collections.abc import Iterator, Mapping, Sequence

from goals import Goal, at_most
from rows import Row
from runner import Runner, Table, take_turns
from samples import Sample, Samples, added, cost, print_costs, ratio

# The measure, its row, the row that it is divided by, and the most that this may give.
RATIO_GOALS = (
    ("drained inline / floor", "luge", "floor", 1.35),
    ("drained by the helper / floor", "luge-thread", "floor", 1.2),
    ("ring mode / floor", "luge-ring", "floor", 1.15),
    ("profile mode / floor", "luge-profile", "floor", 1.6),
    ("two threads / one", "luge-2", "luge", 1.1),
    # The goal is the same hot path. This leaves room for noise.
    ("arguments and backtraces of another function / plain", "luge-details", "luge", 1.05),
)
COUNT_GOALS = (
    ("count mode, added per call, one thread", "luge-count", "untraced"),
    ("count mode, added per call, two threads", "luge-count-2", "untraced-2"),
)


def judge(rows: Mapping[str, Samples]) -> Iterator[Goal]:
    for measure, name, base, limit in RATIO_GOALS:
        if name in rows and base in rows:
            yield at_most(f"leaf.c, {measure}", limit, ratio(rows[name], rows[base]))
    for measure, name, base in COUNT_GOALS:
        if name in rows and base in rows:
            yield at_most(f"leaf.c, {measure}", max(4, cost(rows["floor"]) / 6),
                          added(rows[name], rows[base]), " ns")


def table(rows: Sequence[Row], calls: int) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        def nanoseconds_per_call(row: Row) -> Sample:
            each = max(calls // row.calls_divisor, 1)
            with runner.run(row, each, row.threads, leaf_calls=each * row.threads) as done:
                return Sample(float(done.output), done.size)

        samples = take_turns(rows, nanoseconds_per_call, rounds)
        print_costs("leaf.c: time per call, and its ratio to the floor", "ns", samples)
        return list(judge(samples))

    return Table("leaf", 21, [row.program for row in rows], measure)
