"""Measures what tracing costs, under luge and its peers, and sums up which goals are met.

The rows take turns in short rounds. Each ratio divides two runs of the same round, so that a
machine whose speed drifts still gives fair ones. A missed goal does not change the exit status.
"""

import argparse
import math
import platform
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import agreement
import budget
import costs
import gcc_sleds
import growth
import idle
import launches
import leaf
import page_costs
import pauses
import reading
import regressions
import release
import service
import startup
import threads
import waits
from goals import print_summary
from programs import BenchError, build_all, default_clang, run
from rows import LEAF_ROWS, Row
from runner import Runner, Table, scaled
from workloads import WORKLOADS

LEAF_CALLS = 2_000_000
# Each stands for the tables whose names begin with it.
GROUPS = ("programs", "budget", "service", "reading")


def choose_leaf_rows(names: Sequence[str]) -> list[Row]:
    """The floor, and the rows asked for. That is all of them, unless some are named."""
    floor, *others = LEAF_ROWS
    return [floor, *([row for row in others if row.name in names] or others)]


def choose_tables(names: Sequence[str], calls: int, scale: float) -> list[Table]:
    tables = [costs.table(scale), agreement.table(scale), pauses.table(scale), idle.table(scale),
              waits.table(scale), *(budget.table(workload, scale) for workload in WORKLOADS),
              launches.table(scale), service.cost_table(scale), service.soak_table(scale),
              *(reading.table(workload, scale) for workload in reading.WORKLOADS),
              growth.table(scale), page_costs.table(scale),
              leaf.table(choose_leaf_rows(names), scaled(calls, scale)),
              startup.table(scale), threads.table(scale), regressions.table(scale)]
    if platform.machine() == "x86_64":
        tables.append(gcc_sleds.table(scale))
    wanted = {"leaf" if any(row.name == name for row in LEAF_ROWS) else name for name in names}
    return [table for table in tables
            if not wanted or wanted & {table.name, table.name.partition("-")[0]}]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def factor(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_arguments() -> argparse.Namespace:
    tables = choose_tables((), LEAF_CALLS, 1)
    table_names = [*(table.name for table in tables), *GROUPS]
    row_names = [row.name for row in LEAF_ROWS]
    choices = f"tables: {', '.join(table_names)}; rows of leaf: {', '.join(row_names)}"
    rounds = ", ".join(f"{table.name} {table.default_rounds}" for table in tables)
    parser = argparse.ArgumentParser(prog="tools/bench.sh", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{choices} (default: all)")
    parser.add_argument("--rounds", type=positive, help=f"default: {rounds}")
    parser.add_argument("--calls", type=positive, default=LEAF_CALLS,
                        help="calls in a run of leaf; slow tracers make fewer (default: "
                        "%(default)s)")
    parser.add_argument("--scale", type=factor, default=1,
                        help="multiplies every size; 0.02 only shows that each row works")
    parser.add_argument("--clang", default=default_clang(), help="default: %(default)s")
    parser.add_argument("--build-dir", type=Path, default=Path("build"),
                        help="where luge is built; the traces go to the same file system")
    parser.add_argument("--programs", type=Path, metavar="FOLDER",
                        help="keep the compiled programs here, and use those that it already has")
    parser.add_argument("--release", type=Path, metavar="LUGE",
                        help=f"the command of a build of release {release.NAME} (default: build it "
                        "from the git history, once, in the build folder)")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in table_names + row_names:
            parser.error(f"there is no table or row '{name}'; choose from {choices}")
    return arguments


def benchmark(arguments: argparse.Namespace, build_dir: Path, scratch: Path) -> None:
    tables = choose_tables(arguments.names, arguments.calls, arguments.scale)
    released = None
    if any(table.needs_release for table in tables):
        released = (arguments.release or release.build_release(build_dir)).resolve()
    programs = (arguments.programs or scratch).resolve()
    programs.mkdir(parents=True, exist_ok=True)
    runner = Runner(build_dir / "tools" / "luge", scratch, programs, released)
    print(run([arguments.clang, "--version"]).splitlines()[0])
    print("Rounds:", ", ".join(f"{table.name} {arguments.rounds or table.default_rounds}"
                               for table in tables), flush=True)
    build_all((program for table in tables for program in table.programs), arguments.clang,
              programs)
    goals = []
    for table in tables:
        try:
            goals += table.measure(runner, arguments.rounds or table.default_rounds)
        except BenchError as error:
            raise BenchError(f"{table.name}: {error}") from error
    if goals and arguments.scale != 1:
        print(f"\nThe sizes are {arguments.scale:g} times those for which the goals are set.")
    if goals:
        print_summary(goals)


def main() -> int:
    arguments = parse_arguments()
    build_dir = arguments.build_dir.resolve()
    try:
        # Not in /tmp, which may be memory rather than a disk.
        with tempfile.TemporaryDirectory(prefix="bench-", dir=build_dir) as scratch:
            benchmark(arguments, build_dir, Path(scratch))
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
