"""Programs with a sanitizer's runtime, or other functions that stand in front of libc's."""

from pathlib import Path

import pytest

from harness import DEFAULT_COMPILER, PROGRAMS, XRAY_FLAGS, Trace, need, uses_asan

HELPER_SETTINGS = [{"budget": "100%"}, {"control": "on"}, {"drain": "thread"},
                   {"mode": "ring", "snapshot_on": "main>100s"}]


def build(box, source, runtime, sanitizer="address", sleds=True):
    """The runtime is "gcc", whose runtimes are shared, or clang's "shared" or "static" one."""
    if runtime == "gcc" and not sleds:
        return box.build("gcc", f"-fsanitize={sanitizer}", "-D_GNU_SOURCE", f"-I{PROGRAMS}",
                         PROGRAMS / source, output="program")
    clang = need(DEFAULT_COMPILER)
    # Two steps, since clang links no program that has both sleds and some of the sanitizers.
    box.build(clang, "-c", "-O1", "-fPIE", "-D_GNU_SOURCE", f"-I{PROGRAMS}", *XRAY_FLAGS * sleds,
              *[f"-fsanitize={sanitizer}"] * (runtime != "gcc"), PROGRAMS / source,
              output="program.o")
    folder = Path(box.run(clang, "-print-file-name=libclang_rt.asan-x86_64.so").stdout).parent
    shared = ["-shared-libsan", f"-Wl,-rpath,{folder}"] * (runtime == "shared")
    return box.build("gcc" if runtime == "gcc" else clang, f"-fsanitize={sanitizer}", *shared,
                     "program.o", output="program")


@uses_asan
@pytest.mark.parametrize("runtime, sanitizer", [
    *[("gcc", name) for name in ["address", "thread", "leak", "undefined"]],
    *[("shared", name) for name in ["address", "thread", "undefined"]], ("static", "memory")])
def test_a_sanitized_program_is_traced(box, runtime, sanitizer):
    trace = box.trace(build(box, "basic/nested.c", runtime, sanitizer))
    assert (trace.run.stdout, trace.run.stderr) == ("ok\n", "")
    assert trace.calls()["leaf"] == 7


@uses_asan
@pytest.mark.parametrize("runtime", ["gcc", "shared"])
def test_shared_asan_without_sleds(box, runtime):
    program = build(box, "basic/nested.c", runtime, sleds=False)
    assert box.trace(program).run.stdout == "ok\n"
    assert box.luge("record", program).stdout == "ok\n"


@uses_asan
@pytest.mark.parametrize("launcher", ["", "ASAN_OPTIONS=detect_leaks=0", "env -i"])
def test_shared_asan_through_a_script(box, launcher):
    program = build(box, "basic/nested.c", "gcc")
    assert box.luge("record", "sh", "-c", f"{launcher} {program}").stdout == "ok\n"
    assert Trace(box, "luge.data").calls()["leaf"] == 7


@uses_asan
def test_the_programs_own_asan_options_hold(box):
    program = build(box, "launch/own_options.c", "gcc", sleds=False)
    own = {"ASAN_OPTIONS": "exitcode=43"}
    for result in [box.luge("record", program, status=42),
                   box.luge("record", program, env=own, status=43),
                   box.trace("env", "-i", program, status=42).run,
                   box.trace("env", "-i", "ASAN_OPTIONS=exitcode=43", program, status=43).run]:
        assert "heap-buffer-overflow" in result.stderr


@uses_asan
@pytest.mark.parametrize("runtime, sanitizer", [("static", "thread"), ("gcc", "thread"),
                                                ("shared", "address"), ("static", "memory")])
def test_a_sanitizer_does_not_notice_the_helper(box, runtime, sanitizer):
    program = build(box, "launch/forking.c", runtime, sanitizer)
    for settings in HELPER_SETTINGS:
        trace = box.trace(program, settings=settings)
        assert (trace.run.stdout, trace.run.stderr) == ("ok\n", "")
        assert "budget" in settings or trace.calls()["step"] == 20000
    assert box.trace(program, settings={"start": "off"}).run.stdout == "ok\n"
    run = box.trace(program, "pthread_exit", settings={"control": "on"}).run
    assert (run.stdout, run.stderr) == ("ok\n", "")


@uses_asan
def test_handlers_that_tsan_defers_are_recorded(box):
    trace = box.trace(build(box, "launch/ticking.c", "static", "thread"), settings={"buffer": "4K"})
    calls = trace.calls()
    assert [calls["leaf"], calls["in_handler"]] == list(map(int, trace.run.stdout.split()))


def test_the_agent_does_not_call_the_programs_memcpy(box):
    trace = box.trace(box.compile("launch/interposer.c", "-fno-builtin", "-rdynamic"))
    assert trace.calls() == {"main": 1, "leaf": 50000}
