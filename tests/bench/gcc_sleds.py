"""Measures what gcc's sleds cost the real programs while nothing traces them."""

from dataclasses import replace

from goals import Goal
from layout import print_table
from programs import XRAY, Program, build_all, run
from rows import Row
from runner import Runner, Table, scaled, take_turns
from samples import Sample, cost, ratio
from workloads import WORKLOADS, Job, Workload


def variant(program: Program, name: str, flags: list[str]) -> Program:
    own_flags = [flag for flag in program.compile_flags if flag not in XRAY]
    return replace(program, name=f"{program.name}-{name}", compile_flags=(*own_flags, *flags),
                   link_flags=(*program.link_flags, *flags))


def code_bytes(runner: Runner, program: Program) -> int:
    rows = map(str.split, run(["size", "-A", runner.path(program)]).splitlines())
    return next(int(row[1]) for row in rows if row[:1] == [".text"])


def measure_one(runner: Runner, workload: Workload, plain: Program, size: int,
                rounds: int) -> list[str]:
    """The workload's program is the one with sleds. A recording of it counts the calls."""
    job = Job(runner, workload, size)

    def milliseconds(row: Row) -> Sample:
        with runner.run_real(row, size) as done:
            return Sample(done.seconds * 1e3)

    without, idle = take_turns((Row("plain", plain), job.untraced), milliseconds, rounds).values()
    slowdown, calls = ratio(idle, without), sum(job.calls.values())
    best = min(each.cost for each in idle) / min(each.cost for each in without)
    growth = code_bytes(runner, workload.program) / code_bytes(runner, plain)
    return [workload.name, f"{calls:,}", f"{cost(without):.1f}", f"{slowdown - 1:+.1%}",
            f"{best - 1:+.1%}", f"{(slowdown - 1) * cost(without) * 1e6 / calls:.2f}",
            f"{growth - 1:+.1%}"]


def table(scale: float) -> Table:
    # Compiling takes most of the time, and does not shrink with the scale.
    workloads = WORKLOADS if scale >= 1 else WORKLOADS[-1:]

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        flags = run([runner.luge, "cflags", "gcc"]).split()
        pairs = [(variant(each.program, "gcc", []), variant(each.program, "gcc-sleds", flags))
                 for each in workloads]
        build_all((program for pair in pairs for program in pair), "gcc", runner.programs)
        print_table(f"{run(['gcc', '--version']).splitlines()[0]}: sleds that are off, against "
                    "a plain build",
                    ("", "calls", "plain ms", "median time", "best time", "ns per call", "code"),
                    [measure_one(runner, replace(workload, program=with_sleds), plain,
                                 scaled(workload.timed_size, scale), rounds)
                     for workload, (plain, with_sleds) in zip(workloads, pairs)])
        return []

    return Table("gcc-off", 11, [], measure)
