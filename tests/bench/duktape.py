"""Measures the time and the bytes that it takes to record every call of a real program."""

from collections.abc import Iterator, Mapping, Sequence

from goals import Goal, at_most
from rows import Row
from runner import Runner, Table, take_turns
from samples import Sample, Samples, bytes_per_event, print_costs


def judge(rows: Mapping[str, Samples]) -> Iterator[Goal]:
    if inline := bytes_per_event(rows.get("duktape-luge", ())):
        yield at_most("Duktape, bytes per event, drained inline", 1.1, inline, "")
    if helped := bytes_per_event(rows.get("duktape-thread", ())):
        yield Goal("Duktape, bytes per event, drained by the helper", "< 0.5", f"{helped:.3f}",
                   helped < 0.5)


def table(rows: Sequence[Row], size: int) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        def milliseconds(row: Row) -> Sample:
            with runner.run_real(row, size) as done:
                return Sample(done.seconds * 1000, done.size)

        samples = take_turns(rows, milliseconds, rounds)
        print_costs("Duktape: time per run, and its ratio to untraced", "ms", samples)
        return list(judge(samples))

    return Table("duktape", 9, [row.program for row in rows], measure)
