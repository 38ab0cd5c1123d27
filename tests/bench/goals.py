"""Goals, and the summary that says which of them were met."""

from collections.abc import Sequence
from dataclasses import dataclass

from layout import print_table


@dataclass(frozen=True)
class Goal:
    measure: str
    goal: str
    measured: str
    is_met: bool


def at_most(measure: str, limit: float, value: float, unit: str = "x") -> Goal:
    return Goal(measure, f"<= {limit:.3g}{unit}", f"{value:.3f}{unit}", value <= limit)


def at_least(measure: str, limit: float, value: float) -> Goal:
    return Goal(measure, f">= {limit:.3g}x", f"{value:.3f}x", value >= limit)


def print_summary(goals: Sequence[Goal]) -> None:
    print_table("Summary", ("measure", "goal", "measured", "verdict"),
                [(each.measure, each.goal, each.measured, "met" if each.is_met else "MISSED")
                 for each in goals])
    print(f"{sum(each.is_met for each in goals)} of {len(goals)} goals met")
