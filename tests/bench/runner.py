"""Runs rows in turns. Each table of the benchmark is a Table that is given a Runner."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from checks import Recording, Size
from goals import Goal
from programs import BenchError, Program, children_seconds, run, timed_run
from rows import Row


class TakesTurns(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def most_rounds(self) -> int | None: ...


AnyRow = TypeVar("AnyRow", bound=TakesTurns)
Result = TypeVar("Result")


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float  # of the whole process, with the agent's start and exit
    processor_seconds: float  # of all its threads, in the kernel too
    size: Size | None
    recording: Recording


class Runner:
    def __init__(self, luge: Path, scratch: Path, programs: Path, release: Path | None) -> None:
        self.luge = luge
        self.release = release  # its command, if a table needs it
        self.agent = run([luge, "agent-path"]).rstrip("\n")
        self.scratch = scratch
        self.programs = programs
        self._outputs: dict[tuple[Program, int], str] = {}

    def path(self, program: Program) -> Path:
        return self.programs / program.name

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            yield Path(name)

    @contextmanager
    def run(self, row: Row, *arguments: int, leaf_calls: int | None = None) -> Iterator[Run]:
        """Runs and checks a row. What it recorded lasts as long as the context."""
        command = [*row.launcher, str(self.path(row.program)), *map(str, arguments)]
        preload = {"LD_PRELOAD": self.agent} if row.preloads_agent else {}
        with self.folder() as folder:
            used = children_seconds()
            output, seconds = timed_run(command, folder, {**row.variables, **preload})
            used = children_seconds() - used
            recording = Recording(self.luge, folder, leaf_calls)
            yield Run(output, seconds, used, row.check(recording) if row.check else None, recording)

    @contextmanager
    def run_real(self, row: Row, size: int) -> Iterator[Run]:
        """For a program whose output depends only on its size, traced or not."""
        with self.run(row, size) as done:
            expected = self._outputs.setdefault((row.program, size), done.output)
            if done.output != expected:
                raise BenchError(f"it printed {done.output!r}, and before that {expected!r}")
            yield done


@dataclass(frozen=True)
class Table:
    name: str
    default_rounds: int
    programs: Sequence[Program]
    # Prints the table from this many rounds, and returns the goals that it bears on.
    measure: Callable[[Runner, int], list[Goal]]
    needs_release: bool = False


def scaled(size: int, scale: float) -> int:
    return max(round(size * scale), 1)


def take_turns(rows: Sequence[AnyRow], run_row: Callable[[AnyRow], Result], rounds: int,
               is_enough: Callable[[list[Result]], bool] = lambda results: False,
               ) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {row.name: [] for row in rows}
    for number in range(rounds):
        # Alternating the direction keeps a row from always running in the same one's wake.
        for row in reversed(rows) if number % 2 else rows:
            if number >= (row.most_rounds or rounds) or is_enough(results[row.name]):
                continue
            try:
                results[row.name].append(run_row(row))
            except BenchError as error:
                raise BenchError(f"{row.name}: {error}") from error
    return results
