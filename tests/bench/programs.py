"""Builds the benchmark's programs and runs commands."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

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


LEAF = Program("leaf", (HERE / "leaf.c",))
LEAF_FLOOR = Program("leaf-floor", LEAF.sources, compile_flags=("-DFLOOR",))
LEAF_BASIC = Program("leaf-basic", LEAF.sources, link_flags=XRAY)
LEAF_FDR = Program("leaf-fdr", (*LEAF.sources, HERE / "fdr.c"),
                   link_flags=(*XRAY, "-Wl,--wrap=main"))
SCRIPT = Program("script", (HERE / "script.c", DUKTAPE / "duktape.c"),
                 compile_flags=(*XRAY, f"-I{DUKTAPE}"), link_flags=("-lm",))


def run(command: Sequence[str | Path], folder: Path | None = None,
        variables: Mapping[str, str] | None = None) -> str:
    """Returns the standard output. The caller's own tracing settings are not passed on."""
    environment = {name: value for name, value in os.environ.items()
                   if not name.startswith(("LUGE_", "XRAY_", "UFTRACE_"))}
    shown = shlex.join(map(str, command))
    try:
        done = subprocess.run(command, cwd=folder, env={**environment, **(variables or {})},
                              stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except OSError as error:
        raise BenchError(f"cannot run {shown}: {error.strerror}") from error
    if done.returncode:
        raise BenchError(f"{shown} ended with status {done.returncode}\n{done.stderr}")
    return done.stdout


def default_clang() -> str:
    return shutil.which("clang-19") or "clang"


def build(program: Program, clang: str, folder: Path) -> None:
    """Compiles and links apart, so that only the link flags bring in LLVM's runtime."""
    objects = [folder / f"{program.name}-{source.stem}.o" for source in program.sources]
    for source, output in zip(program.sources, objects):
        run([clang, "-O2", *program.compile_flags, "-c", source, "-o", output])
    run([clang, "-pthread", *objects, *program.link_flags, "-o", folder / program.name])
