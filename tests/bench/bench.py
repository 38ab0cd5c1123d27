"""Measures what tracing costs, under luge and its peers.

The rows take turns in short rounds. Each ratio divides two runs of the same round, so that a
machine whose speed drifts still gives fair ones.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import reading
from programs import BenchError, build, default_clang, run
from rows import DUKTAPE_ROWS, LEAF_ROWS, Recording, Row, Size


@dataclass(frozen=True)
class Sample:
    cost: float
    size: Size | None


class Runner:
    """Runs a row once, in a folder of its own that goes when the trace has been checked."""

    def __init__(self, luge: Path, scratch: Path, calls: int) -> None:
        self.luge = luge
        self.agent = run([luge, "agent-path"]).rstrip("\n")
        self.scratch = scratch
        self.calls = calls
        self.script_output: str | None = None

    def leaf(self, row: Row) -> Sample:
        """Nanoseconds per call, as the program times its own loop."""
        output, _, size = self._run(row, max(self.calls // row.calls_divisor, 1))
        return Sample(float(output), size)

    def duktape(self, row: Row) -> Sample:
        """Milliseconds for the whole process, with the agent's start and exit."""
        output, seconds, size = self._run(row, None)
        if self.script_output not in (None, output):
            raise BenchError(f"it printed {output!r}, and before that {self.script_output!r}")
        self.script_output = output
        return Sample(seconds * 1000, size)

    def _run(self, row: Row, leaf_calls: int | None) -> tuple[str, float, Size | None]:
        arguments = [] if leaf_calls is None else [str(leaf_calls), str(row.threads)]
        all_calls = leaf_calls and leaf_calls * row.threads
        command = [*row.launcher, str(self.scratch / row.program.name), *arguments]
        preload = {"LD_PRELOAD": self.agent} if row.preloads_agent else {}
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            started = time.perf_counter()
            output = run(command, Path(folder), {**row.variables, **preload})
            seconds = time.perf_counter() - started
            size = row.check(Recording(self.luge, Path(folder), all_calls)) if row.check else None
        return output, seconds, size


def measure(rows: Sequence[Row], run_row: Callable[[Row], Sample],
            rounds: int) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {row.name: [] for row in rows}
    for number in range(rounds):
        # Alternating the direction keeps a row from always running in the same one's wake.
        for row in reversed(rows) if number % 2 else rows:
            try:
                samples[row.name].append(run_row(row))
            except BenchError as error:
                raise BenchError(f"{row.name}: {error}") from error
    return samples


def bytes_per_event(samples: Sequence[Sample]) -> str:
    densities = [each.size.file_bytes / each.size.events for each in samples
                 if each.size and each.size.file_bytes]
    return f"{statistics.median(densities):.2f}" if densities else "-"


def print_table(title: str, unit: str, samples: dict[str, list[Sample]]) -> None:
    """The best ratio is that of the best runs. The least of the rounds' ratios would only show
    which round disturbed the baseline most."""
    line = "{:<18}{:>12}{:>12}{:>14}{:>12}{:>13}".format
    baseline = [sample.cost for sample in next(iter(samples.values()))]
    print(f"\n{title}")
    print(line("", f"median {unit}", f"best {unit}", "median ratio", "best ratio", "bytes/event"))
    for name, row_samples in samples.items():
        costs = [sample.cost for sample in row_samples]
        ratio = statistics.median(cost / base for cost, base in zip(costs, baseline))
        print(line(name, f"{statistics.median(costs):.1f}", f"{min(costs):.1f}", f"{ratio:.2f}",
                   f"{min(costs) / min(baseline):.2f}", bytes_per_event(row_samples)), flush=True)


def choose(table: Sequence[Row], names: Sequence[str]) -> list[Row]:
    """The rows asked for, after the table's baseline."""
    chosen = [row for row in table if not names or row.name in names]
    return chosen if not chosen or chosen[0] is table[0] else [table[0], *chosen]


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    names = [row.name for row in (*LEAF_ROWS, *DUKTAPE_ROWS)] + [reading.NAME]
    parser = argparse.ArgumentParser(prog="tools/bench.sh", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help=f"of {', '.join(names)} (default: all)")
    parser.add_argument("--rounds", type=positive, default=21, help="default: %(default)s")
    parser.add_argument("--calls", type=positive, default=2_000_000,
                        help="calls in a run of leaf; slow tracers make fewer (default: "
                        "%(default)s)")
    parser.add_argument("--clang", default=default_clang(), help="default: %(default)s")
    parser.add_argument("--build-dir", type=Path, default=Path("build"),
                        help="where luge is built; the traces go to the same file system")
    arguments = parser.parse_args()
    for name in arguments.rows:
        if name not in names:
            parser.error(f"there is no row '{name}'; choose from {', '.join(names)}")
    return arguments


def benchmark(arguments: argparse.Namespace, build_dir: Path, scratch: Path) -> None:
    runner = Runner(build_dir / "tools" / "luge", scratch, arguments.calls)
    tables = (
        (LEAF_ROWS, runner.leaf, "ns", "leaf.c: time per call, and its ratio to the floor"),
        (DUKTAPE_ROWS, runner.duktape, "ms", "Duktape: time per run, and its ratio to untraced"),
    )
    print(f"{run([arguments.clang, '--version']).splitlines()[0]}, {arguments.rounds} rounds")
    for table, run_row, unit, title in tables:
        rows = choose(table, arguments.rows)
        for program in {row.program for row in rows}:
            build(program, arguments.clang, scratch)
        if rows:
            print_table(title, unit, measure(rows, run_row, arguments.rounds))
    if not arguments.rows or reading.NAME in arguments.rows:
        reading.compare_reports(runner.luge, arguments.clang, scratch, min(arguments.rounds, 7))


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
