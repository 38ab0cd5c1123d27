"""
Runs each program in tests/programs/cases. It prints "ok" when its own computation was right, and
comment lines at its top give the rest:

    flags: FLAG...        more compiler flags
    lib: linked | dlopen  NAME.lib.c becomes libNAME.so beside the program
    exit: N | signal N    how it ends
    calls: f=N...         exact entries over all threads and processes; for N = @ the program
                          prints "count f N"
    needs: FEATURE        of the processor
    arch: NAME... (WHY)   the only architectures that it is for
    fails: NAME (WHY)     a known fault of luge on that architecture
    native: WHY           it cannot run under qemu
    clang: WHY            gcc cannot build it
    helper: no            it must be the only thread
    slow: yes             it runs only with --full
"""

import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

import harness

VARIANTS = {
    "helper": {"settings": {"drain": "thread"}},
    "monotonic": {"settings": {"clock": "monotonic"}},
    "sampled": {"settings": {"clock": "sampled", "sample_period": "20us"}},
    "sampled_profile": {"settings": {"clock": "sampled", "mode": "profile"}},
    "small_buffer": {"settings": {"buffer": "4K"}},
    "profile": {"settings": {"mode": "profile"}},
    "profile_small_buffer": {"settings": {"mode": "profile", "buffer": "4K"}},
    "count": {"settings": {"mode": "count"}},
    "count_shared": {"settings": {"mode": "count"}, "name": "%m.luge"},
    "no_rseq": {"env": {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}},
}


class Case:
    def __init__(self, source):
        self.source = source
        self.header = defaultdict(list)
        for key, words in re.findall(r"^// (\w+): (.*)$", source.read_text(), re.MULTILINE):
            self.header[key] += words.split()

    def names_and_reason(self, key):
        names, _, reason = " ".join(self.header[key]).removesuffix(")").partition(" (")
        return names.split(), reason

    def parameter(self, *values):
        marks = [pytest.mark.slow] if self.header["slow"] else []
        if self.header["arch"]:
            names, reason = self.names_and_reason("arch")
            marks.append(pytest.mark.arch(*names, reason=reason or f"it is for {names}"))
        names, reason = self.names_and_reason("fails")
        if harness.Settings.arch in names:
            marks.append(pytest.mark.xfail(reason=reason))
        if self.header["helper"] == ["no"]:
            marks.append(pytest.mark.exact_clock("the sampled clock needs a thread"))
        if self.header["native"]:
            marks.append(pytest.mark.native(" ".join(self.header["native"])))
        return pytest.param(self, *values, id="-".join([self.source.stem, *values]), marks=marks)

    def build(self, box, compiler):
        flags = [f"-I{harness.ROOT}/include", *self.header["flags"]]
        if self.header["lib"]:
            box.compile_library(self.source.with_suffix(".lib.c"), compiler=compiler)
        if self.header["lib"] == ["linked"]:
            flags.append(f"-l{self.source.stem}")
        return box.compile(self.source, *flags, compiler=compiler)

    def run(self, box, program, **options):
        """Checks the program's own result. Returns the trace, and the calls that it made."""
        if not set(self.header["needs"]) <= set(Path("/proc/cpuinfo").read_text().split()):
            pytest.skip(f"the processor lacks {self.header['needs']}")
        *signalled, number = self.header["exit"]
        trace = box.trace(program, status=-int(number) if signalled else int(number), **options)
        assert trace.run.stdout.splitlines().count("ok") == 1

        printed = dict(re.findall(r"^count (\S+) (\d+)$", trace.run.stdout, re.MULTILINE))
        expected = {name: int(printed[name] if count == "@" else count)
                    for name, count in (word.split("=") for word in self.header["calls"])}
        assert expected
        return trace, expected

    def check(self, box, program, **options):
        trace, expected = self.run(box, program, **options)
        calls = trace.calls()
        assert {name: calls.get(name, 0) for name in expected} == expected


CASES = [Case(source) for source in sorted((harness.PROGRAMS / "cases").iterdir())
         if source.suffixes in ([".c"], [".cc"])]


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    """Builds a case once for each compiler."""
    programs = {}

    def build_once(case, compiler=harness.DEFAULT_COMPILER):
        if (case, compiler) not in programs:
            box = harness.Box(tmp_path_factory.mktemp(case.source.stem))
            programs[case, compiler] = case.build(box, compiler)
        return programs[case, compiler]

    return build_once


@pytest.mark.parametrize("case", [case.parameter() for case in CASES])
@pytest.mark.every_parameter
def test_with_defaults(box, build, case, compiler):
    case.check(box, build(case, compiler))


# The slow case steps through the agent, and test_gcc.py has a shorter one for the sleds.
@pytest.mark.parametrize("case", [case.parameter() for case in CASES if not case.header["clang"]
                                  and case.source.stem != "signal_each_instruction"])
@pytest.mark.parametrize("gcc", harness.GCC_PARAMETERS)
def test_under_gcc(box, build, case, gcc):
    trace, expected = case.run(box, build(case, gcc))
    calls = trace.calls()
    # Only clang puts the size of the arguments in the symbol of a vectorcall function.
    assert {name: calls.get(name.partition("@@")[0], 0) for name in expected} == expected


@pytest.mark.slow
@pytest.mark.parametrize("case, variant", [
    case.parameter(variant) for case in CASES for variant in VARIANTS
    if not (variant.startswith(("helper", "sampled")) and case.header["helper"] == ["no"])])
def test_with_other_settings(box, build, case, variant):
    case.check(box, build(case), **VARIANTS[variant])


# These run until a timer says so, and every call of theirs but main is in their header.
TIMED = {"signal_backtrace", "signal_timer", "signal_unwinds_to_main"}
# These make a number of events that differs from run to run, and that they do not print.
UNSTEADY = {"signal_each_instruction", "signal_never_returns", "stack_overflow",
            "thread_alive_at_exit", "thread_cancel"}
# How many of their lock calls wait, and so are recorded, differs from run to run.
CONTENDING = {"fork_stop_the_world", "own_malloc"}
# A new thread takes over the ring of one that has ended, whose events count as overwritten.
REUSING_RINGS = {"thread_cancel", "thread_churn", "thread_destructors"}


def events_made(trace):
    return sum(process["events"] + process["overwritten_events"]
               for process in trace.info()["processes"])


def run_in_ring(box, case, program, size, **settings):
    """Returns the trace, and how many of the calls in the header it no longer has."""
    trace, expected = case.run(box, program, settings={"mode": "ring", "buffer": size, **settings})
    calls = trace.calls()
    missing = [count - calls.get(name, 0) for name, count in expected.items()]
    assert min(missing) >= 0
    if case.source.stem in TIMED:
        assert events_made(trace) == 2 * (sum(expected.values()) + 1)
    return trace, sum(missing)


@pytest.mark.parametrize("case", [case.parameter() for case in CASES
                                  if case.source.stem not in REUSING_RINGS])
def test_a_large_ring_has_every_call(box, build, case):
    trace, missing = run_in_ring(box, case, build(case), "16M")
    overwritten = sum(process["overwritten_events"] for process in trace.info()["processes"])
    assert missing <= overwritten
    assert not overwritten or case.source.stem in TIMED | UNSTEADY
    shutil.rmtree(trace.path)


@pytest.mark.parametrize("case", [case.parameter() for case in CASES])
def test_the_smallest_ring_counts_what_it_overwrites(box, build, case):
    settings = {"libcalls": "off"} if case.source.stem in CONTENDING else {}
    trace, _ = run_in_ring(box, case, build(case), "4K", **settings)
    if case.source.stem not in TIMED | UNSTEADY:
        assert events_made(trace) == events_made(case.run(box, build(case), settings=settings)[0])
