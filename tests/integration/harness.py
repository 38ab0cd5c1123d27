"""Builds instrumented programs, runs them under the agent, and reads their traces."""

import functools
import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from architectures import ARCHITECTURES, NATIVE, emulator_for, for_guest_only
from call_trees import trees_in
from compile_cache import CompileCache

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
COMPILERS = ["clang-14", "clang-19", "clang-22"]
DEFAULT_COMPILER = "clang-19"
# The system's, and the current one that tools/deps.sh installs. They make sleds only for x86-64.
GCCS = ["gcc", "gcc-conda"]
CONDA_GCC = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache",
                 "luge/gcc/bin/x86_64-conda-linux-gnu-gcc")
XRAY_FLAGS = ["-fxray-instrument", "-fxray-instruction-threshold=1"]
# Only there to end a hang: the longest step takes about 20 s on an idle machine.
TIMEOUT_SECONDS = 1200
CROSS_TOOLS = {"gcc", "g++", "nm", "objcopy", "objdump", "strip"}

# What qemu-user cannot do.
execs = pytest.mark.native("a guest cannot exec another without binfmt_misc")
uses_seccomp = pytest.mark.native("a guest cannot install a seccomp filter")
uses_asan = pytest.mark.native("it takes gigabytes and minutes to map ASan's shadow memory")
forks_among_threads = pytest.mark.native("it aborts if a threaded process's child starts a thread")
forks_silently = pytest.mark.native("it ignores MADV_WIPEONFORK, by which such a child is noticed")
aliases_memory = pytest.mark.native("mremap() cannot make a second mapping of the same pages")

has_gcc_sleds = pytest.mark.arch("x86_64", reason="gcc makes no sleds there")
GCC_PARAMETERS = [pytest.param("gcc", marks=has_gcc_sleds),
                  pytest.param("gcc-conda", marks=[has_gcc_sleds, pytest.mark.slow])]
has_events = pytest.mark.arch("x86_64", "aarch64", reason="clang has no event sleds there")


class Settings:
    full = False
    sampled = False
    build_dir = None
    arch = NATIVE
    old_glibc = None


def emulated():
    return Settings.arch != NATIVE


def luge_binary():
    return Settings.build_dir / "tools" / "luge"


def luge_path():
    """What runs the command: under emulation, a script that conftest.py writes."""
    return Settings.build_dir / "emulated" / "luge" if emulated() else luge_binary()


def agent_path():
    return Settings.build_dir / "src" / "libluge.so"


def compile_cache():
    return CompileCache(Settings.build_dir / "compile-cache")


def missing(what):
    """Skips the test, or fails it under --full."""
    if Settings.full:
        pytest.fail(f"{what} is missing; run tools/deps.sh matrix")
    pytest.skip(f"{what} is missing")


def need(tool):
    if tool == "rustc":
        need_native("Rust's library is not installed for the guest")
    return shutil.which(tool) or missing(tool)


def need_native(reason):
    """Skips the test under emulation. The marker `native` does the same."""
    if emulated():
        pytest.skip(f"under qemu: {reason}")


def need_system_glibc(reason):
    """Skips the test with --old-glibc. The marker `system_glibc` does the same."""
    if Settings.old_glibc:
        pytest.skip(f"on an older glibc: {reason}")


def scaled(count):
    """The size of a loop, which is smaller under emulation."""
    return max(count // 10, 1) if emulated() else count


def need_arch(*names, reason):
    """Skips the test on the other architectures. The marker `arch` does the same."""
    if Settings.arch not in names:
        pytest.skip(f"on {Settings.arch}: {reason}")


def command_line(program, *arguments, cwd="."):
    """Puts qemu before a foreign program, and takes gcc and binutils from the cross toolchain."""
    if emulated() and Path(program).name in CROSS_TOOLS:
        program = f"{ARCHITECTURES[Settings.arch].triplet}-{Path(program).name}"
    return [str(word) for word in (*emulator_for(Path(cwd, program)), program, *arguments)]


def for_target(variables):
    if not emulated():
        return variables
    return {"QEMU_CPU": ARCHITECTURES[Settings.arch].qemu_cpu, **for_guest_only(variables)}


def environment_with(variables):
    return {**os.environ, **for_target(variables)}


def target_flags(compiler):
    if Settings.old_glibc:
        return Settings.old_glibc.clang_flags
    if not emulated():
        return []
    # Only the default compiler has LLVM's runtime installed for the other architectures.
    runtime = [] if compiler == DEFAULT_COMPILER else [without_runtime(compiler)]
    return [*ARCHITECTURES[Settings.arch].clang_flags, *runtime]


@functools.cache
def gcc_flags():
    return subprocess.run([luge_binary(), "cflags", "gcc"], check=True, text=True,
                          stdout=subprocess.PIPE).stdout.split()


def gcc_path(compiler, is_cxx=False):
    """The driver of one of GCCS."""
    driver = str(CONDA_GCC) if compiler == "gcc-conda" else compiler
    return need(driver.removesuffix("gcc") + "g++" if is_cxx else driver)


def driver_of(compiler, is_cxx, sleds):
    """The start of a command that compiles C or C++."""
    if compiler in GCCS:
        return [gcc_path(compiler, is_cxx), *(gcc_flags() if sleds else [])]
    return [need(compiler), *(["--driver-mode=g++"] if is_cxx else []), *target_flags(compiler),
            *(XRAY_FLAGS if sleds else [])]


def loader_path():
    return Settings.old_glibc.loader if Settings.old_glibc else ARCHITECTURES[Settings.arch].loader


def linker_path(name):
    """Only GNU ld is built for one architecture."""
    is_cross = emulated() and name == "ld.bfd"
    return need(f"{ARCHITECTURES[Settings.arch].triplet}-{name}" if is_cross else name)


def main_thread_name(program):
    return f"qemu-{Settings.arch}" if emulated() else program


def without_runtime(compiler):
    """The flag that keeps LLVM's own runtime out of a program."""
    return "-fnoxray-link-deps" if compiler == "clang-14" else "-fno-xray-link-deps"


class Box:
    """A test's own folder, in which commands run."""

    def __init__(self, path):
        self.path = path
        self.recordings = 0

    def run(self, *command, env=None, status=0, **options):
        """Checks the exit status, unless it is None. A negative one is a signal."""
        options = {"cwd": self.path, "timeout": TIMEOUT_SECONDS, "encoding": "utf-8",
                   "errors": "replace", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                   **options}
        result = subprocess.run(command_line(*command, cwd=options["cwd"]),
                                env=environment_with(env or {}), **options)
        assert status is None or result.returncode == status, result.stderr
        return result

    def luge(self, *arguments, **options):
        return self.run(luge_binary(), *arguments, **options)

    def build(self, compiler, *arguments, output):
        """Runs gcc or clang, unless the cache has the result. Returns the output's path."""
        output = self.path / output
        compile_cache().build(command_line(compiler, *arguments), self.path, output, self.run)
        return output

    def compile(self, source, *flags, compiler=DEFAULT_COMPILER, output=None, sleds=True):
        """`source` is relative to tests/programs, or absolute."""
        source = PROGRAMS / source
        return self.build(
            *driver_of(compiler, source.suffix == ".cc", sleds), "-O2", "-pthread", "-D_GNU_SOURCE",
            f"-I{PROGRAMS}", f"-L{self.path}", "-Wl,-rpath,$ORIGIN", source, *flags,
            output=output or source.stem)

    def compile_library(self, source, *flags, name=None, **options):
        """Builds libNAME.so beside the programs; NAME.lib.c gives the name by default."""
        name = name or Path(source).name.split(".")[0]
        return self.compile(source, "-shared", "-fPIC", *flags, output=f"lib{name}.so", **options)

    def agent_environment(self, name="%e.%p.luge", **settings):
        """Returns a new folder, and the variables that record into it; only="f" sets LUGE_ONLY."""
        if Settings.sampled:
            settings = {"clock": "sampled", **settings}
        self.recordings += 1
        folder = self.path / f"traces{self.recordings}"
        return folder, {"LD_PRELOAD": str(agent_path()), "LUGE_OUTPUT": f"{folder}/{name}",
                        **{f"LUGE_{key.upper()}": str(value) for key, value in settings.items()}}

    def trace(self, *command, settings=None, env=None, name="%e.%p.luge", **options):
        """Runs a program under the bare agent."""
        folder, variables = self.agent_environment(name, **(settings or {}))
        return Trace(self, folder, self.run(*command, env={**variables, **(env or {})}, **options))


class Trace:
    """A file or a folder of traces, and the run that made it."""

    def __init__(self, box, path, run=None):
        self.box = box
        self.path = path
        self.run = run

    def files(self):
        return sorted(Path(self.path).glob("*.luge"))

    def json(self, command, *flags):
        return json.loads(self.box.luge(command, "--format", "json", *flags, self.path).stdout)

    def info(self):
        return self.json("info")

    def functions(self, *flags):
        return {row["name"]: row for row in self.json("report", *flags)["functions"]}

    def calls(self, *flags):
        """Entries by name. It also checks that the trace lost nothing."""
        report = self.json("report", *flags)
        assert report["lost_events"] == 0
        counts = Counter()
        for row in report["functions"]:
            counts[row["name"]] += row["calls"]
        return dict(counts)

    def trees(self, *flags):
        """
        One text for each stack of each thread, in the order of their first calls, such as
        "main(parse*3 run!unwound(fail!unwound))". An end other than a return follows the "!".
        The flags select calls, and "--no-fold" writes out each of a run of like calls. Library
        calls are left out, unless "--libcalls" is among the flags.
        """
        selection = [flag for flag in flags if flag != "--no-fold"]
        text = self.box.luge("export", "--format", "chrome", "-o", "-", *selection,
                             self.path).stdout
        return trees_in(text, folds="--no-fold" not in flags, libcalls="--libcalls" in flags)
