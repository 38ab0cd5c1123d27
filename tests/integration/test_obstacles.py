"""Sleds that cannot be patched as asked: the trace says why, and invents nothing."""

import resource

import pytest

import harness
from harness import Box, agent_path, need
from puppet import ROUNDS, puppet_in

WITH_VICTIM = "outer(jumper!tail(victim) bystander)"
WITHOUT_VICTIM = "outer(jumper!tail bystander)"
BOLT_CAUSE = "was rewritten by BOLT"
uses_bolt = pytest.mark.native("BOLT is tried on this machine's programs only")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = agent_path().parent
    return Box(tmp_path_factory.mktemp("obstacles")).compile(
        "patching/obstacles.c", "-fno-xray-link-deps", f"-L{folder}", f"-Wl,-rpath,{folder}",
        "-lluge")


def assert_reported_once(trace, cause):
    message, = trace.run.stderr.splitlines()
    assert cause in message and cause in trace.box.luge("report", trace.path).stderr


@pytest.mark.every_parameter
@pytest.mark.parametrize("sled", ["entry", "exit"])
@pytest.mark.parametrize("scenario", ["first_start", "restart"])
def test_a_function_with_a_breakpoint_starts_only_once_that_is_gone(box, program, scenario, sled):
    trace = box.trace(program, scenario, sled, settings={"start": "off"})
    assert trace.trees() == [f"{WITHOUT_VICTIM} {WITH_VICTIM}"]
    assert_reported_once(trace, "a breakpoint")


@pytest.mark.parametrize("sled", ["entry", "exit"])
def test_a_function_with_a_breakpoint_stops_only_once_that_is_gone(box, program, sled):
    trace = box.trace(program, "stop", sled)
    assert trace.trees() == [f"{WITH_VICTIM} {WITHOUT_VICTIM}"]
    assert_reported_once(trace, "a breakpoint")


def test_a_second_stop_reaches_the_function_that_a_breakpoint_kept_on(box, program):
    trace = box.trace(program, "stop_all", "entry")
    assert trace.calls() == {"outer": 1, "jumper": 1, "victim": 1, "bystander": 1}
    assert_reported_once(trace, "a breakpoint")


@harness.uses_seccomp
def test_no_function_is_unpatched_alone_while_tail_routes_are_fixed(box, program):
    trace = box.trace(program, "sealed_island")
    assert trace.trees() == [WITH_VICTIM]
    assert_reported_once(trace, "island cannot be made writable")


@harness.uses_seccomp
@pytest.mark.arch("x86_64", reason="it knows the layout of that sled")
def test_every_core_is_serialised_between_a_sleds_body_and_its_head(box, program):
    assert box.trace(program, "serialised", settings={"start": "off"}).trees() == [WITH_VICTIM]


@pytest.mark.native("a limit on address space would be the emulator's")
def test_a_filter_that_cannot_be_stored_leaves_the_old_one(box):
    with puppet_in(box, control="on", only="alpha") as puppet:
        puppet.do("work")
        puppet.ctl("status")
        limits = resource.getrlimit(resource.RLIMIT_AS)
        resource.prlimit(puppet.pid, resource.RLIMIT_AS, (0, limits[1]))
        refusal = box.luge("ctl", "--timeout", f"{harness.TIMEOUT_SECONDS}s", puppet.pid, "only",
                           ",".join("x" * 800), status=1)
        resource.prlimit(puppet.pid, resource.RLIMIT_AS, limits)
        assert "memory" in refusal.stderr
        puppet.ctl("skip", "beta")  # which applies the whole filter again
        puppet.do("work")
        assert puppet.finish().calls() == {"alpha": 2 * ROUNDS}


def bolt(box, link_flags, *bolt_flags):
    box.compile("patching/bolted.c", "-fno-xray-link-deps", *link_flags, output="input")
    box.run(need("llvm-bolt-22"), "input", "-o", "output", *bolt_flags)
    return box.path / "output"


@uses_bolt
@pytest.mark.parametrize("link_flags, bolt_flags, strips", [
    (["-Wl,-q"], [], False),
    (["-Wl,-q"], [], True),
    (["-Wl,-q"], ["--bolt-info=0"], False),
    (["-Wl,-q"], ["--force-patch"], False),
    (["-Wl,-q"], ["--use-old-text", "--align-text=16"], False),
    ([], [], False),
], ids=["moved", "stripped", "no note", "redirected", "overwritten", "in place"])
def test_bolt_is_named_as_the_cause(box, link_flags, bolt_flags, strips):
    program = bolt(box, link_flags, *bolt_flags)
    if strips:
        box.run(need("llvm-strip-22"), program)
    run = box.luge("record", "-o", "out.luge", program)
    assert run.stdout == "ok\n"
    assert BOLT_CAUSE in run.stderr.splitlines()[-1] and "breakpoint" not in run.stderr
    info = box.luge("info", "out.luge")
    assert BOLT_CAUSE in info.stdout + info.stderr
    assert BOLT_CAUSE in box.luge("list", program).stderr


@uses_bolt
def test_the_functions_that_bolt_passed_over_are_recorded(box):
    trace = box.trace(bolt(box, ["-Wl,-q"], "--skip-funcs=cold"))
    assert trace.calls() == {"cold": 1}
    module, = trace.info()["processes"][0]["modules"]
    assert (module["sleds_patched"], module["sleds_unexpected"]) == (2, 2)
    assert_reported_once(trace, BOLT_CAUSE)
