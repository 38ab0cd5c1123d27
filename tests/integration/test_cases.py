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
    helper: no            it must be the only thread
    slow: yes             it runs only with --full
"""

import re
from collections import defaultdict
from pathlib import Path

import pytest

import harness

VARIANTS = {
    "helper": {"settings": {"drain": "thread"}},
    "monotonic": {"settings": {"clock": "monotonic"}},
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
        if self.header["native"]:
            marks.append(pytest.mark.native(" ".join(self.header["native"])))
        return pytest.param(self, *values, id="-".join([self.source.stem, *values]), marks=marks)

    def build(self, box, compiler):
        flags = list(self.header["flags"])
        if self.header["lib"]:
            box.compile_library(self.source.with_suffix(".lib.c"), compiler=compiler)
        if self.header["lib"] == ["linked"]:
            flags.append(f"-l{self.source.stem}")
        return box.compile(self.source, *flags, compiler=compiler)

    def check(self, box, program, **options):
        if not set(self.header["needs"]) <= set(Path("/proc/cpuinfo").read_text().split()):
            pytest.skip(f"the processor lacks {self.header['needs']}")
        *signalled, number = self.header["exit"]
        trace = box.trace(program, status=-int(number) if signalled else int(number), **options)
        assert trace.run.stdout.splitlines().count("ok") == 1

        printed = dict(re.findall(r"^count (\S+) (\d+)$", trace.run.stdout, re.MULTILINE))
        expected = {name: int(printed[name] if count == "@" else count)
                    for name, count in (word.split("=") for word in self.header["calls"])}
        calls = trace.calls()
        assert expected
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


@pytest.mark.slow
@pytest.mark.parametrize("case, variant", [
    case.parameter(variant) for case in CASES for variant in VARIANTS
    if not (variant == "helper" and case.header["helper"] == ["no"])])
def test_with_other_settings(box, build, case, variant):
    case.check(box, build(case), **VARIANTS[variant])
