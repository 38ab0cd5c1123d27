"""Measures what the sampled clock costs a process that has nothing to do."""

from goals import Goal, below
from layout import print_table
from programs import SLEEPER
from rows import Row, luge_row
from runner import Runner, Table, scaled, take_turns
from samples import Sample, added, cost

PERCENT_BELOW = 0.5
IDLE_MS = 1000
POLL_MS = 10
UNTRACED = Row("untraced", SLEEPER)
SAMPLED = luge_row("sampled", SLEEPER, LUGE_CLOCK="sampled")


def table(scale: float) -> Table:
    idle_ms = scaled(IDLE_MS, scale)
    naps = {"asleep": (1, idle_ms),
            f"waking every {POLL_MS} ms": (max(idle_ms // POLL_MS, 1), POLL_MS)}

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        lines, goals = [], []
        for name, arguments in naps.items():
            def percent(row: Row) -> Sample:
                with runner.run(row, *arguments) as done:
                    return Sample(float(done.output))

            untraced, sampled = take_turns((UNTRACED, SAMPLED), percent, rounds).values()
            lines.append((name, f"{cost(untraced):.3f}", f"{cost(sampled):.3f}"))
            goals.append(below(f"Sampled, share of a core added to a process {name}",
                               PERCENT_BELOW, added(sampled, untraced), "%"))
        print_table("An idle process, just after a busy spell: percent of a core",
                    ("", UNTRACED.name, SAMPLED.name), lines)
        return goals

    return Table("programs-idle", 3, [SLEEPER], measure)
