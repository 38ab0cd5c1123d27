"""Runs the recipe of docs/production.md on a loopback server, under a bounded load."""

import itertools
import json
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

from goals import Goal, at_most
from layout import print_table
from programs import HERE, SERVICE, BenchError, children_seconds, environment_with, run
from rows import Row
from runner import Runner, Table, take_turns

RECIPE = HERE.parents[1] / "docs" / "production.md"
REQUESTS_PER_SECOND = 400
REQUESTS_PER_CONNECTION = 40
CONNECTIONS_PER_SAVE = 5
SCRIPT = ("state[{0}] = JSON.stringify('the quick brown fox jumps over the lazy dog'.repeat({1})"
          ".split(' ').sort().map(function (word, i) {{ return {{word: word, place: i}}; }}))"
          ".length")
KEYS = 100
# How many times a request repeats its sentence.
SHORT, LONG = 12, 60

COST_SECONDS = 10
MOST_PERCENT = 8
SOAK_SECONDS = 600
# Mild stalls use up the snapshots long before the worst one comes.
STALLS, MILD_MS, WORST_STALL, WORST_MS = 40, 30, 30, 400
SETTLED_STALL = 15
MOST_GROWTH = 1.1


def recipe(runner: Runner) -> dict[str, str]:
    """Its traces go to the server's current folder."""
    lines = re.findall(r"^Environment=(.*)", RECIPE.read_text(), re.MULTILINE)
    variables = dict(pair.split("=", 1) for line in lines
                     for pair in line.replace("%%", "%").split())
    del variables["LUGE_OUTPUT"]
    return {**variables, "LD_PRELOAD": runner.agent}


@contextmanager
def connect(port: int) -> Iterator[Callable[[str], str]]:
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("r") as answers:
        def ask(line: str) -> str:
            link.sendall(f"{line}\n".encode())
            return answers.readline()

        yield ask


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    folder: Path

    def load(self, seconds: float, size: int = SHORT) -> None:
        """The same requests however slow the server is, and never faster than the rate."""
        began = time.monotonic()
        requests = itertools.count()
        connections = max(round(seconds * REQUESTS_PER_SECOND / REQUESTS_PER_CONNECTION), 1)
        for connection in range(connections):
            with connect(self.port) as ask:
                for number in itertools.islice(requests, REQUESTS_PER_CONNECTION):
                    time.sleep(max(began + number / REQUESTS_PER_SECOND - time.monotonic(), 0))
                    answer = ask(SCRIPT.format(number % KEYS, size))
                    if not answer.strip().isdigit():
                        raise BenchError(f"the server answered {answer!r}")
                if connection % CONNECTIONS_PER_SAVE == 0:
                    ask("save")

    def stall(self, milliseconds: int) -> None:
        with connect(self.port) as ask:
            ask(f"checkpoint {milliseconds}")
            ask(f"state.stall = {milliseconds}")


@contextmanager
def serve(runner: Runner, variables: Mapping[str, str]) -> Iterator[Server]:
    with runner.folder() as folder, subprocess.Popen(
            [runner.path(SERVICE)], cwd=folder, env=environment_with(variables),
            stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            server = Server(process.pid, int(process.stdout.readline()), folder)
            with connect(server.port) as ask:
                ask("state = {}")
            yield server
            with connect(server.port) as ask:
                ask("quit")
            if process.wait():
                raise BenchError(f"the server ended with status {process.returncode}")
        finally:
            process.kill()


def cost_of(runner: Runner, seconds: float, size: int, rounds: int) -> tuple[float, float]:
    """The untraced processor seconds of a request, and the percentage that the recipe adds."""
    def processor_seconds(row: Row) -> float:
        used = children_seconds()
        with serve(runner, row.variables) as server:
            server.load(seconds, size)
        return children_seconds() - used

    rows = (Row("untraced", SERVICE), Row("recipe", SERVICE, recipe(runner)))
    untraced, traced = take_turns(rows, processor_seconds, rounds).values()
    return (median(untraced) / seconds / REQUESTS_PER_SECOND,
            100 * median(each / base - 1 for base, each in zip(untraced, traced)))


def cost_table(scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        costs = {name: cost_of(runner, COST_SECONDS * scale, size, rounds)
                 for name, size in (("short", SHORT), ("long", LONG))}
        print_table(f"A server at {REQUESTS_PER_SECOND} requests a second, with its children",
                    ("requests", "untraced us", "added"),
                    [(name, f"{seconds * 1e6:,.0f}", f"{percent:.1f}%")
                     for name, (seconds, percent) in costs.items()])
        return [at_most(f"The recipe adds to {name} requests", MOST_PERCENT, percent, "%")
                for name, (_, percent) in costs.items()]

    return Table("service-cost", 7, [SERVICE], measure)


class Footprint(NamedTuple):
    """In bytes."""

    file: int
    folder: int
    memory: int


def footprint(server: Server) -> Footprint:
    sizes = {path.name: path.stat().st_size for path in server.folder.glob("*.luge")}
    resident = re.search(r"VmRSS:\s*(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())
    assert resident
    return Footprint(sizes[f"service.{server.pid}.luge"], sum(sizes.values()),
                     int(resident[1]) * 1024)


def explains_worst(runner: Runner, folder: Path) -> bool:
    """The page must have the request's text, its lock, and who held that."""
    slowest: list[str | Path] = [runner.luge, "slowest", "handle_request", folder, "-n", "1"]
    [call] = json.loads(run([*slowest, "--format", "json"]))["slowest"]
    page = run([*slowest, "--format", "html"])
    return call["duration_ns"] > WORST_MS * 0.9e6 and all(
        words in page for words in (f"state.stall = {WORST_MS}", "mutex interpreter_lock",
                                    '" held it "', "checkpoint"))


def soak_table(scale: float) -> Table:
    def measure(runner: Runner, _: int) -> list[Goal]:
        prints = []
        with serve(runner, recipe(runner)) as server:
            for number in range(STALLS):
                server.stall(WORST_MS if number == WORST_STALL else MILD_MS)
                server.load(SOAK_SECONDS * scale / STALLS)
                prints.append(footprint(server))
            is_explained = explains_worst(runner, server.folder)
        settled = prints[SETTLED_STALL:]
        halves = [Footprint(*map(max, zip(*half)))
                  for half in (settled[:len(settled) // 2], settled[len(settled) // 2:])]
        print_table(f"The recipe for {SOAK_SECONDS * scale:.0f} s: the most MB, once settled",
                    ("", "earlier half", "later half"),
                    [(name, *(f"{size / 1e6:.2f}" for size in sizes))
                     for name, *sizes in zip(Footprint._fields, *halves)])
        return [*(at_most(f"The production recipe's {name} grows", MOST_GROWTH, later / earlier)
                  for name, earlier, later in zip(Footprint._fields, *halves)),
                Goal("Its page explains the worst request", "yes", "yes" if is_explained else "no",
                     is_explained)]

    return Table("service-soak", 1, [SERVICE], measure)
