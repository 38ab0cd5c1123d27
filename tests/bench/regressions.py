"""Counts the false alarms and the catches of luge diff, on real programs and a busy machine."""

import json
import os
import random
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

from goals import Goal
from layout import print_table
from programs import HERE, BenchError, Program, run
from runner import Runner, Table, scaled
from workloads import WORKLOADS, Workload

RUNS = 5
LIMIT = "10%"
SHARE = 0.1
SLOWDOWN = 0.5
ONE_IN = 20
# Calibration adds several times the work, so that noise is a small part of what it measures.
OVERDOSE = 6
LONGEST_SPELL_SECONDS = 2
ENDLESS = 10**9
HOOK = "__cyg_profile_func_enter"


@dataclass(frozen=True)
class Way:
    name: str
    record_flags: tuple[str, ...]
    diff_flags: tuple[str, ...]


DEFAULTS = Way("defaults", (), ())
SAMPLED = Way("sampled, cpu", ("--clock", "sampled", "--mode", "profile"), ("--time", "cpu"))


@dataclass(frozen=True)
class Case:
    workload: Workload
    size: int
    way: Way


DUKTAPE, _, STB, NANOFLANN = WORKLOADS
# The sampled clock needs longer runs, so that the planted function gets some hundreds of samples.
CASES = (Case(DUKTAPE, 15, DEFAULTS), Case(STB, 4, DEFAULTS), Case(NANOFLANN, 4, DEFAULTS),
         Case(STB, 30, SAMPLED))


def plantable(program: Program) -> Program:
    return replace(program, name=f"{program.name}-plantable",
                   sources=(*program.sources, HERE / "plant.c"),
                   compile_flags=(*program.compile_flags, "-finstrument-functions-after-inlining"))


@contextmanager
def busy_machine(commands: Sequence[Sequence[str | Path]]) -> Iterator[None]:
    """A neighbour for each core works for a spell and rests for a shorter one, at random, so that
    the load differs between runs and between sides."""
    is_over = threading.Event()

    def neighbour() -> None:
        while not is_over.is_set():
            with subprocess.Popen(random.choice(commands), stdout=subprocess.DEVNULL) as process:
                is_over.wait(random.uniform(0, LONGEST_SPELL_SECONDS))
                process.kill()
            is_over.wait(random.uniform(0, LONGEST_SPELL_SECONDS / 2))

    neighbours = [threading.Thread(target=neighbour) for _ in os.sched_getaffinity(0)]
    for each in neighbours:
        each.start()
    try:
        yield
    finally:
        is_over.set()
        for each in neighbours:
            each.join()


class Subject:
    """A program that is recorded in one way, as it is or with one of its functions made slower."""

    def __init__(self, runner: Runner, program: Program, size: int, way: Way, folder: Path) -> None:
        self.luge, self.path = runner.luge, runner.path(program)
        self.size, self.way, self.folder = size, way, folder
        rows = self._profile({})
        whole = sum(row["self_ns"] for row in rows)
        self.target = min(rows, key=lambda row: abs(row["self_ns"] / whole - SHARE))
        self.share = self.target["self_ns"] / whole
        self._offset = self._address_of(self.target["symbol"]) - self._address_of(HOOK)
        # The first guess is a step in two nanoseconds.
        self._steps = OVERDOSE * SLOWDOWN * self.target["self_ns"] / self.target["calls"] / 2
        slowdown = self._odds(self._profile(self.plant())) / self._odds(rows) - 1
        self._steps *= SLOWDOWN / max(slowdown, SLOWDOWN)

    def _address_of(self, symbol: str) -> int:
        return next(int(line.split()[0], 16) for line in run(["nm", self.path]).splitlines()
                    if line.split()[-1] == symbol)

    def _profile(self, variables: Mapping[str, str]) -> list[dict[str, Any]]:
        return json.loads(run([self.luge, "report", "--time", "cpu", "--format", "json",
                               self.record("calibration", variables)]))["functions"]

    def _odds(self, rows: Sequence[Mapping[str, Any]]) -> float:
        """The target's time over that of the rest, which the machine's speed does not change."""
        own = sum(row["self_ns"] for row in rows if self.is_target(row))
        return max(own, 1) / max(sum(row["self_ns"] for row in rows) - own, 1)

    def is_target(self, row: Mapping[str, Any]) -> bool:
        return row["label"] == self.target["label"]

    def plant(self) -> dict[str, str]:
        return {"PLANT_OFFSET": str(self._offset), "PLANT_STEPS": str(self._steps)}

    def record(self, name: str, variables: Mapping[str, str]) -> Path:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        run([self.luge, "record", "-o", self.folder / name, "--repeat", str(RUNS),
             *self.way.record_flags, self.path, str(self.size)], variables=variables)
        return self.folder / name

    def diff(self, old: Path, new: Path) -> list[dict[str, Any]]:
        """Its rows. Its status must be 1 if any of them failed, and otherwise 0."""
        done = subprocess.run([self.luge, "diff", "--fail-above", LIMIT, "--format", "json",
                               *self.way.diff_flags, old, new], capture_output=True, text=True)
        rows = json.loads(done.stdout or "{}").get("functions")
        if not rows or done.returncode != any(row["failed"] for row in rows):
            raise BenchError(f"luge diff ended with status {done.returncode}\n{done.stderr}")
        return rows


@dataclass
class Score:
    false_alarms: list[dict[str, Any]] = field(default_factory=list)  # the first row of each
    catches: int = 0  # in which the planted function both failed and came first
    growths: list[float] = field(default_factory=list)  # of that function, net, in percent


def play(subject: Subject, rounds: int) -> Score:
    """Each round's unchanged side is the next one's OLD, which saves a third of the runs."""
    score = Score()
    old = subject.record("unchanged-0", {})
    for number in range(1, rounds + 1):
        rows = subject.diff(old, subject.record("planted", subject.plant()))
        score.catches += rows[0]["failed"] and subject.is_target(rows[0])
        score.growths += [row["self_net_percent"] or 0 for row in rows if subject.is_target(row)]
        same = subject.record(f"unchanged-{number % 2}", {})
        score.false_alarms += [row for row in subject.diff(old, same) if row["failed"]][:1]
        old = same
    return score


def short_name(row: Mapping[str, Any]) -> str:
    return row["name"].partition("<")[0][-30:]


def judge(title: str, score: Score, rounds: int) -> list[Goal]:
    alarms = len(score.false_alarms)
    return [Goal(f"{title}, false alarms", f"<= 1 in {ONE_IN}", f"{alarms} in {rounds}",
                 alarms * ONE_IN <= rounds),
            Goal(f"{title}, caught and ranked first", f">= {ONE_IN - 1} in {ONE_IN}",
                 f"{score.catches} in {rounds}", (rounds - score.catches) * ONE_IN <= rounds)]


def table(scale: float) -> Table:
    programs = {case.workload: plantable(case.workload.program) for case in CASES}

    def measure(runner: Runner, rounds: int) -> list[Goal]:
        lines, goals = [], []
        with busy_machine([[runner.path(program), str(ENDLESS)] for program in programs.values()]):
            for case in CASES:
                title = f"{case.workload.name}, {case.way.name}"
                with runner.folder() as folder:
                    subject = Subject(runner, programs[case.workload], scaled(case.size, scale),
                                      case.way, folder)
                    score = play(subject, rounds)
                lines.append((title, short_name(subject.target),
                              f"{subject.share:.1%}", f"{median(score.growths or [0]):+.0f}%",
                              str(len(score.false_alarms)), str(score.catches)))
                for row in score.false_alarms:
                    print(f"{title}: a false alarm for {short_name(row)}, whose net self time "
                          f"changed by {row['self_net_percent']}%, and total by "
                          f"{row['total_net_percent']}%", flush=True)
                goals += judge(f"diff of {title}", score, rounds)
        print_table(f"luge diff --fail-above {LIMIT}, {RUNS} runs a side, {rounds} times each",
                    ("", "planted in", "its share", "it grew", "false alarms", "caught first"),
                    lines)
        return goals

    return Table("regressions", ONE_IN, list(programs.values()), measure)
