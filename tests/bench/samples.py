"""Compares the costs of rows, round by round."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from checks import Size
from layout import print_table


@dataclass(frozen=True)
class Sample:
    cost: float
    size: Size | None = None


Samples = Sequence[Sample]


def cost(samples: Samples) -> float:
    return median(each.cost for each in samples)


def ratio(samples: Samples, baseline: Samples) -> float:
    return median(each.cost / base.cost for each, base in zip(samples, baseline))


def added(samples: Samples, baseline: Samples) -> float:
    return median(each.cost - base.cost for each, base in zip(samples, baseline))


def bytes_per_event(samples: Samples) -> float | None:
    densities = [each.size.file_bytes / each.size.events for each in samples
                 if each.size and each.size.file_bytes]
    return median(densities) if densities else None


def print_costs(title: str, unit: str, rows: Mapping[str, Samples]) -> None:
    """Against the first row. The best ratio is that of the best runs: the least of the rounds'
    ratios would only show which round disturbed the baseline most."""
    baseline = next(iter(rows.values()))
    lines = []
    for name, samples in rows.items():
        best, best_base = (min(each.cost for each in some) for some in (samples, baseline))
        density = bytes_per_event(samples)
        lines.append((name, f"{cost(samples):.1f}", f"{best:.1f}",
                      f"{ratio(samples, baseline):.2f}", f"{best / best_base:.2f}",
                      f"{density:.2f}" if density else "-"))
    print_table(title, ("", f"median {unit}", f"best {unit}", "median ratio", "best ratio",
                        "bytes/event"), lines)
