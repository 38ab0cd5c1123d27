"""Snapshots that a process takes of itself: LUGE_SNAPSHOT_ON, and luge.h."""

import errno
import re

import pytest

from harness import (DEFAULT_COMPILER, ROOT, Trace, execs, forks_among_threads, main_thread_name,
                     uses_seccomp, without_runtime)

INCLUDE = f"-I{ROOT / 'include'}"


@pytest.fixture
def scenes(box):
    return box.compile("triggers/scenes.c")


def record(box, *command, trigger, **settings):
    return box.trace(*command, settings={"mode": "ring", "snapshot_on": trigger, **settings})


def snapshots(trace):
    return [Trace(trace.box, path) for path in trace.files() if ".snapshot-" in path.name]


def ring_of(trace):
    path, = [path for path in trace.files() if ".snapshot-" not in path.name]
    return Trace(trace.box, path)


def test_the_one_slow_request_in_100000_is_caught_with_its_cause(box):
    trace = record(box, box.compile("triggers/server.c"), trigger="handle_request>250ms")
    assert (trace.run.stdout, trace.run.stderr) == ("ok\n", "")
    assert "rebuild_index" not in ring_of(trace).calls()
    snapshot, = [each for each in snapshots(trace) if "rebuild_index" in each.calls()]
    slowest = snapshot.json("slowest", "handle_request")["slowest"][0]
    assert slowest["duration_ns"] >= 300_000_000
    assert [cause["cause"] for cause in slowest["causes"]][:2] == ["look_up", "rebuild_index"]
    assert "handle_request>250ms" in box.luge("info", snapshot.path).stdout
    assert snapshot.path.stat().st_mode & 0o777 == 0o600
    assert sorted(trace.path.iterdir()) == trace.files()


def test_history_is_frozen_at_once_for_all_threads(box, scenes):
    snapshot, = snapshots(record(box, scenes, "busy", trigger="work"))
    calls = snapshot.calls()
    assert (calls["work"], calls["step"]) == (1, 20000)
    assert "work(step*20000)" in snapshot.trees("--thread", main_thread_name("scenes"))[0]
    assert snapshot.calls("--thread", "spinner")["spin"] > 25000


def test_a_snapshot_says_which_buffer_would_cover_the_call(box, scenes):
    snapshot, = snapshots(record(box, scenes, "once", trigger="work", buffer="64K"))
    assert snapshot.calls()["work"] == 0
    advised = re.search(r"LUGE_BUFFER=(\w+)", box.luge("slowest", "work", snapshot.path).stdout)[1]
    assert advised == "1M"
    snapshot, = snapshots(record(box, scenes, "once", trigger="work", buffer=advised))
    assert snapshot.trees("--skip", "main") == ["work(step*20000)"]


def test_a_call_that_ends_in_a_tail_call_fires_when_that_returns(box, compiler):
    program = box.compile("triggers/scenes.c", compiler=compiler)
    snapshot, = snapshots(record(box, program, "jump", trigger="jumper>25ms"))
    assert snapshot.trees("--skip", "main") == ["nap jumper!tail(nap)"]


def test_a_quick_call_does_not_fire(box, scenes):
    assert not snapshots(record(box, scenes, "once", trigger="work>1h, step > 1h"))


def test_triggers_are_capped(box, scenes):
    trace = record(box, scenes, "often", trigger="nap", snapshot_limit=2, snapshot_interval=0)
    assert [path.name.split(".")[-2] for path in trace.files()][1:] == ["snapshot-1", "snapshot-2"]
    process, = ring_of(trace).info()["processes"]
    assert (process["snapshots_written"], process["triggers_held_back"]) == (2, 38)


def test_triggers_are_rate_limited_but_not_for_a_much_slower_call(box, scenes):
    assert len(snapshots(record(box, scenes, "often", trigger="nap", snapshot_interval="1h"))) == 1
    trace = record(box, scenes, "worse", trigger="nap", snapshot_interval="1h")
    assert snapshots(trace)[-1].functions()["nap"]["max_ns"] >= 600_000_000


@forks_among_threads
def test_a_forked_child_writes_its_own(box, scenes):
    snapshot, = snapshots(record(box, scenes, "fork", trigger="work"))
    assert snapshot.trees() == ["main!cut(work(step*10))"]


@forks_among_threads
def test_a_fork_during_a_snapshot_leaves_the_child_its_triggers(box, scenes):
    found = snapshots(record(box, scenes, "fork_midway", trigger="work"))
    assert sorted(snapshot.calls()["step"] for snapshot in found) == [10, 20000]


@uses_seccomp
@pytest.mark.parametrize("when, traces", [("during", 1), ("after", 2)])
def test_a_controlled_child_has_a_file_only_after_its_helpers_wait(box, when, traces):
    trace = box.trace(box.compile("triggers/spawn.c"), when, settings={"start": "off"})
    parent_and_child = trace.run.stdout.split()
    assert {path.name for path in trace.files()} == {
        f"spawn.{pid}.luge" for pid in parent_and_child[:traces]}
    assert [process["events"] for process in trace.info()["processes"]] == [0] * traces


@pytest.mark.parametrize("settings, words", [
    ({"mode": "ring", "snapshot_on": "work>5"}, "with a unit"),
    ({"mode": "ring", "snapshot_on": ">5ms"}, "GLOB>TIME"),
    ({"snapshot_on": "work"}, "LUGE_MODE=ring"),
    ({"mode": "ring", "snapshot_on": "wrok>1ms"}, "'wrok' matched no function"),
    ({"mode": "ring", "snapshot_on": "dispatcher"}, "dispatcher past its indirect tail call"),
    ({"mode": "ring", "snapshot_on": "work", "skip": "work"}, "cannot fire"),
], ids=str)
def test_a_trigger_that_cannot_work_is_reported(box, scenes, settings, words):
    assert words in box.trace(scenes, "once", settings=settings).run.stderr


def test_a_cxx_name_can_be_a_trigger(box):
    trace = record(box, box.compile("basic/names.cc"), trigger="*Pair<int, char>::swap,main>1h")
    assert trace.run.stderr == "" and len(snapshots(trace)) == 1


@pytest.mark.parametrize("flags", [
    ["-std=c89"], ["-std=c89", "-fno-pie", "-no-pie"], ["-xc++", "-Wold-style-cast"]], ids=str)
def test_the_header_does_nothing_without_the_agent(box, flags):
    source = ROOT / "tests/programs/triggers/api.c"
    box.run("gcc", *flags, "-pedantic", "-Wall", "-Wextra", "-Werror", INCLUDE, source, "-o", "api")
    absent = f"{-errno.ENOSYS} " * 3 + "1234\n"
    assert box.run("./api").stdout == absent
    assert box.trace("./api").run.stdout == absent


def test_a_program_starts_marks_snapshots_and_stops(box):
    program = box.compile("triggers/api.c", INCLUDE, "-fno-pie", "-no-pie")
    trace = box.trace(program, settings={"mode": "ring", "start": "off"})
    assert trace.run.stdout == "0 0 0 1234\n"
    snapshot, = snapshots(trace)
    assert snapshot.calls() == {"during": 2}
    assert ring_of(trace).calls() == {"during": 3}
    text = box.luge("replay", snapshot.path).stdout
    assert "half way" in text and "too early" not in text


def test_stopping_needs_no_setting_and_a_snapshot_needs_a_ring(box):
    trace = box.trace(box.compile("triggers/api.c", INCLUDE))
    assert trace.run.stdout == f"0 {-errno.ENOTSUP} 0 1234\n"
    assert trace.calls() == {"main": 1, "before": 1, "during": 3}
    assert trace.functions()["main"]["max_ns"] is None


@pytest.mark.parametrize("flags", [["--control"], ["--control", "ON"], ["--control=yes"]], ids=str)
@execs
def test_a_switch_flag_may_stand_alone(box, flags):
    program = box.compile("basic/protections.c")
    assert box.luge("record", *flags, program).stdout.split()[-1] == "2"


def test_a_call_that_returned_while_stopped_is_in_no_later_checkpoint(box):
    trace = box.trace(box.compile("triggers/restart.c", INCLUDE),
                      settings={"mode": "ring", "buffer": "16K"})
    assert set(trace.functions()) == {"step"}


@pytest.mark.native("the emulator needs the address space")
def test_a_trigger_that_has_no_memory_does_no_harm(box):
    """Some of these limits leave room for the trace, but not for the table of triggers."""
    scenes = box.compile("triggers/scenes.c", without_runtime(DEFAULT_COMPILER))
    complaints = []
    for kibibytes in range(6 << 10, 48 << 10, 256):
        run = record(box, "sh", "-c", f'ulimit -v {kibibytes} && exec "$0" once', scenes,
                     trigger="work", args="step").run
        complaints.append(run.stderr)
    assert any("recording stopped" in text for text in complaints)
