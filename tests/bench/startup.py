"""Measures the time that a tracer adds to a process which does nothing."""

from collections.abc import Sequence
from dataclasses import replace

from checks import Recording, Size, check_luge
from generated import Generated
from goals import Goal, at_most
from layout import print_table
from programs import NO_SLEDS, XRAY, BenchError
from rows import UFTRACE, Row, luge_row
from runner import Runner, Table, scaled, take_turns
from samples import Sample, added, cost

FUNCTIONS = 50_000
GROWTH = 10
# Linear growth, with room for noise.
MOST_GROWTH = 12
# A process with no sleds is so quick that it needs more rounds, and can afford them.
NO_SLEDS_ROUNDS_FACTOR = 10
UNPATCHED_MAIN = "eb\n"


def rows_for(program: Generated) -> list[Row]:
    def check_patched(recording: Recording) -> Size:
        [process] = recording.ask("info")["processes"]
        patched = sum(module["sleds_patched"] for module in process["modules"])
        if patched != 2 * (program.functions + 1):
            raise BenchError(f"luge patched {patched} sleds of {program.functions} functions")
        return check_luge(recording)

    return [Row("untraced", program), luge_row("luge", program, check_patched)]


def compare(runner: Runner, title: str, rows: Sequence[Row], rounds: int) -> float:
    """Returns the milliseconds that luge adds."""
    def milliseconds(row: Row) -> Sample:
        with runner.run(row) as done:
            if row is not rows[0] and done.output == UNPATCHED_MAIN:
                raise BenchError("main was not patched")
            return Sample(done.seconds * 1000)

    samples = take_turns(rows, milliseconds, rounds)
    print_table(f"Start-up and exit, {title}", ("", "median ms", "added ms"),
                [(name, f"{cost(each):.2f}", f"{added(each, samples['untraced']):.2f}")
                 for name, each in samples.items()])
    return added(samples["luge"], samples["untraced"])


def table(scale: float) -> Table:
    large = Generated("large", functions_per_copy=scaled(FUNCTIONS, scale))
    huge = replace(large, name="huge", copies=GROWTH)
    large_xray = replace(large, name="large-xray", link_flags=XRAY)
    peers = (Row("xray", large_xray, {"XRAY_OPTIONS": "patch_premain=true"}),
             Row("uftrace", large, launcher=UFTRACE, most_rounds=3))
    no_sleds = (Row("untraced", NO_SLEDS), Row("luge", NO_SLEDS, preloads_agent=True))

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        large_title, huge_title = (f"{each.functions:,} functions" for each in (large, huge))
        large_ms = compare(runner, large_title, [*rows_for(large), *peers], rounds)
        huge_ms = compare(runner, huge_title, rows_for(huge), rounds)
        no_sleds_ms = compare(runner, "no sleds", no_sleds, rounds * NO_SLEDS_ROUNDS_FACTOR)
        return [at_most(f"Start-up, added with {large_title}", 40, large_ms, " ms"),
                Goal(f"Start-up, added with {huge_title}", f"<= {MOST_GROWTH}x the above",
                     f"{huge_ms:.0f} ms, {huge_ms / large_ms:.1f}x",
                     huge_ms <= MOST_GROWTH * large_ms),
                at_most("Start-up, added with no sleds", 1, no_sleds_ms, " ms")]

    return Table("startup", 15, (huge, large, large_xray, NO_SLEDS), measure)
