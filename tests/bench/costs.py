"""Measures the time that recording adds to a call of a real program."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from statistics import mean, median

from checks import Size
from goals import Goal, at_most
from layout import print_table
from programs import LEAF_FLOOR
from rows import Row
from runner import Runner, Table, scaled, take_turns
from workloads import (DUKTAPE, EXACT_PROFILE, EXACT_RING, EXACT_TRACE, SAMPLED_PROFILE,
                       SAMPLED_RING, SAMPLED_TRACE, WORKLOADS, Job, Setting, Workload)

FLOOR = Row("floor", LEAF_FLOOR)
FLOOR_CALLS = 1_000_000
SETTINGS = (SAMPLED_TRACE, SAMPLED_RING, SAMPLED_PROFILE, EXACT_RING, EXACT_TRACE, EXACT_PROFILE)
# In floors added to a call, as the mean over the programs.
MOST_WALL_FLOORS = {SAMPLED_TRACE: 0.55, EXACT_RING: 1.5, EXACT_TRACE: 2.0, EXACT_PROFILE: 2.5}
MOST_PROCESSOR_FLOORS = {SAMPLED_TRACE: 0.9}
MOST_SAMPLED_BYTES = 0.25
ESTIMATE_TOLERANCE = 0.25


@dataclass(frozen=True)
class Timing:
    wall_ns: float
    processor_ns: float = 0
    size: Size | None = None
    estimate_ns: float = 0  # of what tracing cost, by luge itself


@dataclass(frozen=True)
class Costs:
    """Of one program. Each figure is the median of the rounds' own."""

    calls: int
    floors_ns: list[float]
    untraced: list[Timing]
    traced: Mapping[Setting, list[Timing]]

    def floors(self, setting: Setting, clock: str) -> float:
        return median((getattr(each, clock) - getattr(base, clock)) / self.calls / floor_ns
                      for each, base, floor_ns
                      in zip(self.traced[setting], self.untraced, self.floors_ns))

    def wall_floors(self, setting: Setting) -> float:
        return self.floors(setting, "wall_ns")

    def processor_floors(self, setting: Setting) -> float:
        return self.floors(setting, "processor_ns")

    def slowdown(self, setting: Setting) -> float:
        return median(each.wall_ns / base.wall_ns
                      for each, base in zip(self.traced[setting], self.untraced))

    def estimate_ratio(self, setting: Setting) -> float:
        """Noise can bring a round's added time near zero, so that is not the divisor."""
        return 1 / median((each.wall_ns - base.wall_ns) / each.estimate_ns
                          for each, base in zip(self.traced[setting], self.untraced))

    def bytes_per_event(self, setting: Setting) -> float:
        return median(each.size.file_bytes / each.size.events
                      for each in self.traced[setting] if each.size)


Programs = Mapping[Workload, Costs]
Figure = Callable[[Costs, Setting], float]


def measure_costs(runner: Runner, job: Job, floor_calls: int, rounds: int) -> Costs:
    def time_row(row: Row) -> Timing:
        if row is FLOOR:
            with runner.run(row, floor_calls) as done:
                return Timing(float(done.output))
        with runner.run_real(row, job.size) as done:
            estimate_ns = done.recording.ask("info")["overhead"]["added_ns"] if done.size else 0
            return Timing(done.seconds * 1e9, done.processor_seconds * 1e9, done.size, estimate_ns)

    floors, untraced, *traced = take_turns((FLOOR, job.untraced, *map(job.row, SETTINGS)), time_row,
                                           rounds).values()
    return Costs(sum(job.calls.values()), [each.wall_ns for each in floors], untraced,
                 dict(zip(SETTINGS, traced)))


def print_figure(title: str, programs: Programs, figure: Figure,
                 settings: tuple[Setting, ...] = SETTINGS) -> None:
    lines = []
    for setting in settings:
        values = [figure(costs, setting) for costs in programs.values()]
        lines.append((setting.name, *(f"{value:.2f}" for value in (*values, mean(values)))))
    print_table(title, ("", *(workload.name for workload in programs), "mean"), lines)


def print_programs(programs: Programs) -> None:
    print_figure("Real programs: wall time added to a call, in floors", programs, Costs.wall_floors)
    print_figure("Processor time added to a call, with the helper's, in floors", programs,
                 Costs.processor_floors)
    print_figure("Wall time, as a ratio to untraced", programs, Costs.slowdown)
    print_figure("The cost that luge info estimates, as a ratio to the wall time added", programs,
                 Costs.estimate_ratio)
    print_figure("Bytes per event", programs, Costs.bytes_per_event, (SAMPLED_TRACE, EXACT_TRACE))
    lines = []
    for workload, costs in programs.items():
        wall_ns = median(each.wall_ns for each in costs.untraced)
        lines.append((workload.name, f"{costs.calls:,}", f"{wall_ns / 1e6:.1f}",
                      f"{wall_ns / costs.calls:.1f}", f"{median(costs.floors_ns):.1f}"))
    print_table("The programs untraced", ("", "calls", "ms", "ns per call", "floor ns"), lines)


def judge(programs: Programs) -> Iterator[Goal]:
    for kind, figure, limits in (("wall", Costs.wall_floors, MOST_WALL_FLOORS),
                                 ("processor", Costs.processor_floors, MOST_PROCESSOR_FLOORS)):
        for setting, limit in limits.items():
            yield at_most(f"{setting.name.capitalize()}, mean {kind} time added to a call", limit,
                          mean(figure(costs, setting) for costs in programs.values()), " floors")
    yield at_most("Sampled trace of Duktape, bytes per event", MOST_SAMPLED_BYTES,
                  programs[DUKTAPE].bytes_per_event(SAMPLED_TRACE), "")
    for setting in SETTINGS:
        ratios = [costs.estimate_ratio(setting) for costs in programs.values()]
        yield Goal(f"{setting.name.capitalize()}, estimated cost / measured, each program",
                   f"{1 - ESTIMATE_TOLERANCE} to {1 + ESTIMATE_TOLERANCE}",
                   f"{min(ratios):.2f} to {max(ratios):.2f}",
                   all(abs(ratio - 1) <= ESTIMATE_TOLERANCE for ratio in ratios))


def table(scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        programs = {}
        for workload in WORKLOADS:
            job = Job(runner, workload, scaled(workload.timed_size, scale))
            programs[workload] = measure_costs(runner, job, scaled(FLOOR_CALLS, scale), rounds)
        print_programs(programs)
        return list(judge(programs))

    return Table("programs-cost", 9, [LEAF_FLOOR, *(each.program for each in WORKLOADS)], measure)
