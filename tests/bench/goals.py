"""Goals, and the summary that says which of them were met."""

from collections.abc import Sequence
from dataclasses import dataclass

from layout import print_table


@dataclass(frozen=True)
class Goal:
    measure: str
    goal: str
    measured: str
    is_met: bool | None  # None if it could not be measured here


def at_most(measure: str, limit: float, value: float, unit: str = "x") -> Goal:
    return Goal(measure, f"<= {limit:.3g}{unit}", f"{value:.3f}{unit}", value <= limit)


def below(measure: str, limit: float, value: float, unit: str) -> Goal:
    return Goal(measure, f"< {limit:.3g}{unit}", f"{value:.3f}{unit}", value < limit)


def at_least(measure: str, limit: float, value: float, unit: str = "x") -> Goal:
    return Goal(measure, f">= {limit:.3g}{unit}", f"{value:.3f}{unit}", value >= limit)


def not_measured(measure: str, goal: str) -> Goal:
    return Goal(measure, goal, "-", None)


def print_summary(goals: Sequence[Goal]) -> None:
    verdicts = {True: "met", False: "MISSED", None: "NOT MEASURED"}
    print_table("Summary", ("measure", "goal", "measured", "verdict"),
                [(each.measure, each.goal, each.measured, verdicts[each.is_met]) for each in goals])
    print(f"{sum(bool(each.is_met) for each in goals)} of {len(goals)} goals met")
