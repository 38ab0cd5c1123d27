"""Builds the benchmark's programs and runs commands."""

import os
import resource
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO

HERE = Path(__file__).resolve().parent
DUKTAPE = Path("/usr/share/duktape")
XRAY = ("-fxray-instrument", "-fxray-instruction-threshold=1")


class BenchError(Exception):
    """A run whose figure would be missing or misleading."""


@dataclass(frozen=True)
class Program:
    name: str
    sources: tuple[Path, ...]
    compile_flags: tuple[str, ...] = XRAY
    link_flags: tuple[str, ...] = ()

    def make_objects(self, compiler: str, folder: Path) -> list[Path]:
        objects = [folder / f"{self.name}-{source.stem}.o" for source in self.sources]
        for source, output in zip(self.sources, objects):
            run([compiler, "-O2", *self.compile_flags, "-c", source, "-o", output])
        return objects

    def build(self, compiler: str, folder: Path) -> None:
        """Compiles and links apart, so that only the link flags bring in LLVM's runtime."""
        run([compiler, "-pthread", *self.make_objects(compiler, folder), *self.link_flags,
             "-o", folder / self.name])


LEAF = Program("leaf", (HERE / "leaf.c",))
LEAF_FLOOR = Program("leaf-floor", LEAF.sources, compile_flags=("-DFLOOR",))
REQUEST = '"GET /users/12345"'
LEAF_MARK = Program("leaf-mark", LEAF.sources,
                    compile_flags=(*XRAY, f"-I{HERE.parents[1] / 'include'}", f"-DMARK={REQUEST}"))
LEAF_TEXT = Program("leaf-text", LEAF.sources, compile_flags=(*XRAY, f"-DARGUMENT={REQUEST}"))
LEAF_BASIC = Program("leaf-basic", LEAF.sources, link_flags=XRAY)
LEAF_FDR = Program("leaf-fdr", (*LEAF.sources, HERE / "fdr.c"),
                   link_flags=(*XRAY, "-Wl,--wrap=main"))
SCRIPT = Program("script", (HERE / "script.c", DUKTAPE / "duktape.c"),
                 compile_flags=(*XRAY, f"-I{DUKTAPE}", f"--include={HERE / 'duktape_config.h'}"),
                 link_flags=("-lm",))
SERVICE = Program("service", (HERE / "service.c", *SCRIPT.sources[1:]), SCRIPT.compile_flags,
                  SCRIPT.link_flags)
JSON = Program("json", (HERE / "json.cc",), link_flags=("-lstdc++", "-lm"))
IMAGES = Program("images", (HERE / "images.c", HERE / "stb.c"), link_flags=("-lm",))
POINTS = Program("points", (HERE / "points.cc",), link_flags=JSON.link_flags)
SLEEPER = Program("sleeper", (HERE / "sleeper.c",))
LOCKS = Program("locks", (HERE / "locks.c",))
ECHO = Program("echo", (HERE / "echo.c",))
CHURN = Program("churn", (HERE / "churn.c",))
THREAD_EACH = Program("thread-each", (HERE / "requests.c",))
PROCESS_EACH = Program("process-each", THREAD_EACH.sources, (*XRAY, "-DFORKS"))
GROWTH = Program("growth", (HERE / "growth.c",))
NO_SLEDS = Program("no-sleds", (HERE / "empty.c",), compile_flags=())


def environment_with(variables: Mapping[str, str] | None) -> dict[str, str]:
    """The caller's own tracing settings are not passed on."""
    return {**{name: value for name, value in os.environ.items()
               if not name.startswith(("LUGE_", "XRAY_", "UFTRACE_"))}, **(variables or {})}


def run(command: Sequence[str | Path], folder: Path | None = None,
        variables: Mapping[str, str] | None = None, output: IO[bytes] | None = None) -> str:
    """Returns the standard output, unless that goes to `output`."""
    shown = shlex.join(map(str, command))
    try:
        done = subprocess.run(command, cwd=folder, env=environment_with(variables),
                              stdin=subprocess.DEVNULL, stdout=output or subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True)
    except OSError as error:
        raise BenchError(f"cannot run {shown}: {error.strerror}") from error
    if done.returncode:
        raise BenchError(f"{shown} ended with status {done.returncode}\n{done.stderr}")
    return done.stdout or ""


def default_clang() -> str:
    return shutil.which("clang-19") or "clang"


def timed_run(command: Sequence[str | Path], folder: Path,
              variables: Mapping[str, str] | None = None) -> tuple[str, float]:
    """The standard output, and the seconds."""
    started = time.perf_counter()
    output = run(command, folder, variables)
    return output, time.perf_counter() - started


@dataclass(frozen=True)
class Usage:
    seconds: float
    processor_seconds: float  # of all threads, in the kernel too
    peak_bytes: int  # resident


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measured_run(command: Sequence[str | Path], folder: Path,
                 output_path: Path = Path(os.devnull)) -> Usage:
    """Runs it under time(1), because our own child would start with Python's peak."""
    with tempfile.NamedTemporaryFile("r") as peak, output_path.open("wb") as output:
        used, started = children_seconds(), time.perf_counter()
        run(["/usr/bin/time", "--format=%M", f"--output={peak.name}", *command], folder,
            output=output)
        return Usage(time.perf_counter() - started, children_seconds() - used,
                     int(peak.read()) * 1024)


def build_all(programs: Iterable[Program], compiler: str, folder: Path) -> None:
    """Each program once, however often it is listed, unless the folder already has it."""
    missing = [each for each in dict.fromkeys(programs) if not (folder / each.name).exists()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda program: program.build(compiler, folder), missing))
