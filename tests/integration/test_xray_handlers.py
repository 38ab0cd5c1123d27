"""XRay's handlers: a program gets from libluge.so the calls that LLVM's runtime gives it."""

import pytest

import harness
from test_cases import CASES
from xray_runtimes import build, compare, run, with_agent

llvm_runs = pytest.mark.arch("x86_64", "aarch64",
                             reason="LLVM's runtime has no handler for arguments there")
PREMAIN = {"XRAY_OPTIONS": "patch_premain=true"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(harness.Box(tmp_path_factory.mktemp("handlers")), "handlers", "linked")


def kinds(trace):
    return "".join(line.split()[2] for line in trace.run.stdout.splitlines()
                   if line.startswith(("call", "other", "argument")))


@llvm_runs
@pytest.mark.parametrize("scenario", ["calls", "reentry", "events", "forks"])
def test_handlers_get_what_llvm_gives_them(box, compiler, scenario):
    trace = compare(box, "handlers", scenario, compiler=compiler)
    assert any(line.startswith(("call", "typed")) for line in trace.run.stdout.splitlines())


@llvm_runs
@pytest.mark.parametrize("premain", ["true", "false"])
def test_patch_premain_decides_whether_handlers_need_a_patch(box, premain):
    trace = compare(box, "handlers", "calls", env={"XRAY_OPTIONS": f"patch_premain={premain}"})
    assert trace.run.stdout.splitlines()[2].startswith("call") == (premain == "true")


def test_the_calls_are_recorded_too(box, program):
    trace = run(box, program, "once")
    # Before clang 20, only x86-64 lists a tail call as such.
    assert kinds(trace) == ("00201311" if harness.Settings.arch == "x86_64" else "00101311")
    assert trace.trees() == ["outer(jumper!tail(leaf) with_argument)*2"]


def test_the_argument_handler_gets_the_whole_register(box, program):
    digits = "f" * (7 if harness.Settings.arch == "arm" else 15)
    assert f" 3 0x{digits}e\n" in run(box, program, "calls").run.stdout


@pytest.mark.every_parameter
@pytest.mark.parametrize("settings, calls", [
    ({"mode": "count"}, "outer jumper leaf with_argument"),
    ({"mode": "profile", "clock": "sampled"}, "outer jumper leaf with_argument"),
    ({"mode": "ring", "args": "leaf"}, "outer jumper leaf with_argument"),
    ({"only": "jumper"}, "jumper"),
    ({"only": "nothing"}, ""),
], ids=["count", "profile", "hooked", "one", "none"])
def test_luges_settings_choose_what_is_recorded_and_not_what_is_handled(box, program, settings,
                                                                        calls):
    trace = run(box, program, "once", **settings)
    assert trace.run.stdout == run(box, program, "once").run.stdout
    assert trace.calls() == dict.fromkeys(calls.split(), 2)


@harness.has_events
def test_events_are_handled_in_a_mode_that_does_not_record_them(box, program):
    assert "typed 7 typed" in run(box, program, "events", mode="count").run.stdout


def test_a_jump_to_a_function_that_is_only_handled_adopts_no_other_call(box, program):
    assert run(box, program, "once", skip="leaf").trees() == ["outer(jumper!tail with_argument)*2"]


@pytest.mark.arch("x86_64", reason="it reads a sled's bytes")
def test_without_a_handler_sleds_have_their_fast_trampolines(box, program):
    run(box, program, "trampolines", mode="count")


def test_a_handler_has_a_rounding_mode_of_its_own(box, program):
    run(box, program, "rounding")


def test_handlers_need_no_trace(box, program):
    (box.path / "file").touch()
    untraced = run(box, program, "calls", output="file/trace.luge", control="on").run
    assert untraced.stdout == run(box, program, "calls").run.stdout
    assert "runs untraced" in untraced.stderr


@pytest.mark.parametrize("mode", ["profile", "count"])
def test_setting_handlers_under_running_threads_loses_no_call(box, program, mode):
    trace = run(box, program, "flicker", mode=mode)
    assert trace.calls() == dict.fromkeys(["jumper", "leaf"], int(trace.run.stdout.split()[0]))


@pytest.mark.slow
@pytest.mark.native("only the default compiler has a runtime there")
@pytest.mark.parametrize("env", [{}, PREMAIN], ids=["later", "premain"])
def test_plugins_have_llvms_ids(box, env):
    first, second = (box.compile_library("xray/step.lib.c", "-fxray-shared", name=name,
                                         compiler="clang-22") for name in ("first", "second"))
    trace = compare(box, "handlers", "plugins", first, second, first, compiler="clang-22",
                    flags=["-fxray-shared", "-rdynamic"], env=env)
    assert "call 0x3000001 1" in trace.run.stdout


def test_a_plugin_that_does_not_register_is_an_object_too(box, program):
    trace = run(box, program, "plugins", box.compile_library("xray/step.lib.c"), env=PREMAIN)
    assert trace.run.stdout.count("call 0x1000001 0\ncall 0x1000001 1\n") == 2


UNDER_HANDLERS = {"all_registers", "avx_m256", "cc_every", "cc_ms_abi", "cc_preserve_all",
                  "cxx_exceptions", "errno_kept", "fp_args", "own_malloc", "signal_timer",
                  "signal_unwinds_to_main", "swapcontext", "tail_calls",
                  "tail_conditional_red_zone", "xray_events"}


@pytest.mark.every_parameter
@pytest.mark.parametrize("case", [case.parameter() for case in CASES
                                  if case.source.stem in UNDER_HANDLERS])
def test_a_handler_can_change_any_register(box, case):
    if "unwinds" in case.source.stem:
        harness.need_arch("x86_64", reason="a handler uses a PLT, which has no unwind table")
    library = box.compile_library("xray/clobber.lib.c", "-lm",
                                  *with_agent(harness.DEFAULT_COMPILER), sleds=False)
    compiler = "clang-14" if "conditional" in case.source.stem and harness.Settings.full else (
        harness.DEFAULT_COMPILER)
    trace, expected = case.run(box, case.build(box, compiler),
                               env={"LD_PRELOAD": f"{harness.agent_path()}:{library}"})
    calls = trace.calls()
    assert "handled" in trace.run.stderr
    assert {name: calls.get(name, 0) for name in expected} == expected
