"""Measures the cost of one call, on leaf.c: the worst case, which has no goal."""

from collections.abc import Sequence

from goals import Goal
from rows import Row
from runner import Runner, Table, take_turns
from samples import Sample, print_costs


def table(rows: Sequence[Row], calls: int) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        def nanoseconds_per_call(row: Row) -> Sample:
            each = max(calls // row.calls_divisor, 1)
            with runner.run(row, each, row.threads, leaf_calls=each * row.threads) as done:
                return Sample(float(done.output), done.size)

        samples = take_turns(rows, nanoseconds_per_call, rounds)
        print_costs("leaf.c: time per call, and its ratio to the floor", "ns", samples)
        return []

    return Table("leaf", 21, [row.program for row in rows], measure)
