"""Why luge slowest says that a call was slow, and who it says held the lock."""

import csv
import json
import re

import pytest

from harness import ROOT, Trace, agent_path, need_arch

MS = 1_000_000

pytestmark = pytest.mark.slow_under_emulation


@pytest.fixture(autouse=True)
def has_library_calls():
    need_arch("x86_64", "aarch64", reason="library calls are not recorded")


def record_server(box, **settings):
    program = box.compile(ROOT / "examples/waits.c", "-fno-inline")
    disk = box.compile_library("waits/slow_disk.lib.c", sleds=False)
    return box.trace(program, settings=settings, env={"LD_PRELOAD": f"{agent_path()}:{disk}"})


def main_reason(call):
    """Other load on the machine can preempt any call."""
    return next((reason for reason in call["reasons"] if reason["kind"] != "runnable"),
                {"kind": "running", "function": None, "time_ns": call["cpu_ns"]})


def check_five_causes(box, *paths):
    def slowest(*flags):
        return box.luge("slowest", "handle_request", *flags, *paths).stdout

    calls = sorted(json.loads(slowest("--format", "json"))["slowest"],
                   key=lambda call: call["start_ns"])
    computing, locked, sleeping, reading, crowded = map(main_reason, calls)
    assert (computing["kind"], computing["function"]) == ("running", "hash_rows")
    assert (locked["kind"], locked["caller"]) == ("lock", "update_row")
    assert (locked["longest"]["subject_kind"], locked["longest"]["subject"]) == ("mutex", "table")
    holder, = locked["holders"]
    assert (holder["thread"], holder["path"]) == ("writer", ["run_writer", "checkpoint", "fsync"])
    assert (sleeping["kind"], sleeping["caller"], sleeping["function"]) == (
        "sleep", "back_off", "usleep")
    assert (reading["kind"], reading["caller"], reading["function"]) == (
        "libcall", "read_reply", "read")
    assert reading["longest"]["result"] == "1"
    assert [(other["thread"], other["state"], other["path"]) for other in reading["meanwhile"]] == [
        ("backend", "blocked", ["run_backend", "usleep"])]
    preempted = calls[4]["reasons"][0]
    assert preempted["kind"] == "runnable" and preempted["time_ns"] > 2 * crowded["time_ns"]
    assert {other["thread"] for other in preempted["meanwhile"]} == {"batch"}
    for call in calls:
        assert call["cpu_ns"] + call["runnable_ns"] + call["blocked_ns"] == call["duration_ns"]
    assert [call["blocked_ns"] > 20 * MS for call in calls] == [False, True, True, True, False]

    text = re.sub(r"[\d.]+ ms", "T", slowest())
    for line in ("computed for T, mostly in hash_rows",
                 "waited T for mutex table; thread writer held it in run_writer > checkpoint > "
                 "fsync",
                 "slept T in back_off > usleep", "waited T in read_reply > read(fd = ",
                 "meanwhile, thread backend was blocked in run_backend > usleep",
                 "was preempted for T"):
        assert line in text


@pytest.mark.parametrize("clock", ["auto", "sampled"])
def test_five_slow_requests_get_their_five_causes(box, clock):
    check_five_causes(box, record_server(box, clock=clock).path)


@pytest.mark.parametrize("clock", ["auto", "sampled"])
def test_triggered_snapshots_give_the_same_five(box, clock):
    trace = record_server(box, clock=clock, mode="ring", snapshot_on="handle_request>25ms",
                          snapshot_interval=0)
    check_five_causes(box, *(path for path in trace.files() if ".snapshot-" in path.name))


def test_a_selection_does_not_hide_the_holder(box):
    trace = record_server(box)
    calls = trace.json("slowest", "update_row", "--thread", "waits", "--skip", "checkpoint")
    holder, = main_reason(calls["slowest"][0])["holders"]
    assert holder["path"][-2:] == ["checkpoint", "fsync"]


def test_a_glob_ranks_library_calls_only_on_request(box):
    trace = record_server(box)

    def names(*arguments):
        return {call["name"] for call in trace.json("slowest", *arguments)["slowest"]}

    assert names("read*") == {"read_reply"}
    assert names("fsync") == names("fsy*", "--libcalls") == {"fsync"}


def lock_wait(box, scene, *flags, **settings):
    trace = box.trace(box.compile("waits/locks.c", *flags), scene, settings=settings)
    reason = main_reason(trace.json("slowest", "request", "-n", "1")["slowest"][0])
    assert reason["kind"] == "lock"
    text = box.luge("slowest", "request", "-n", "1", trace.path).stdout
    return reason, re.sub(r"[\d.]+ ms", "T", text)


def links(reason):
    return [(holder["wait"]["subject"], holder["thread"], holder["path"][-2:])
            for holder in reason["holders"]]


@pytest.mark.parametrize("flags", [[], ["-fno-pie", "-no-pie"]], ids=["pie", "fixed"])
def test_a_chain_of_holders_is_followed(box, flags):
    reason, text = lock_wait(box, "chain", *flags)
    assert links(reason) == [("front", "middle", ["take", "pthread_mutex_lock"]),
                             ("store+0x40", "sleeper", ["linger", "usleep"])]
    assert "thread middle waited T for mutex store+0x40; thread sleeper held it in" in text


def test_the_holder_is_the_one_that_kept_the_lock_longest(box):
    reason, text = lock_wait(box, "convoy")
    assert links(reason) == [("front", "successor", ["linger", "usleep"])]
    assert 450 * MS <= reason["holders"][0]["held_ns"] < reason["longest"]["duration_ns"]


def test_a_deadlock_ends_where_it_began(box):
    reason, text = lock_wait(box, "deadlock")
    assert [link[:2] for link in links(reason)] == [("front", "opponent"), ("store+0x40", "locks")]
    assert "for mutex front, which gave ETIMEDOUT; thread opponent held it" in text


def test_a_reader_waits_for_the_writer(box):
    reason, text = lock_wait(box, "rwlock")
    assert links(reason) == [("catalog", "editor", ["linger", "usleep"])]
    assert "for rwlock catalog; thread editor held it" in text


def test_a_lock_on_the_heap_has_an_address_and_its_holder_can_be_busy(box):
    reason, text = lock_wait(box, "heap")
    holder, = reason["holders"]
    assert holder["path"] == ["cruncher", "crunch"] and holder["state"] in ("running", "runnable")
    assert re.search(r"for mutex 0x[0-9a-f]+; thread cruncher held it in cruncher > crunch, ", text)


def test_a_holder_that_runs_no_traced_code_has_only_an_id(box):
    reason, text = lock_wait(box, "stranger")
    assert links(reason) == [("front", None, [])]
    assert f"thread {reason['holders'][0]['tid']} held it, and has no recorded call" in text


def test_the_holder_is_known_with_waits_off(box):
    reason, text = lock_wait(box, "chain", waits="off")
    assert [(holder["thread"], holder["state"]) for holder in reason["holders"]] == [
        ("middle", None), ("sleeper", None)]


def test_with_no_library_calls_a_wait_is_still_told_from_work(box):
    trace = box.trace(box.compile("waits/locks.c"), "rwlock", settings={"libcalls": "off"})
    reason = main_reason(trace.json("slowest", "request", "-n", "1")["slowest"][0])
    assert (reason["kind"], reason["function"]) == ("blocked", "request")
    assert [other["path"] for other in reason["meanwhile"]] == [["editor", "linger"]]


@pytest.mark.exact_clock("the calls are too short for samples")
def test_a_jump_to_untraced_code_gives_a_lower_bound_and_what_followed(box):
    trace = box.trace(box.compile("waits/endings.cc"), "delegate")
    answer = trace.json("slowest", "delegate")
    followed = sorted(call["followed_ns"] or 0 for call in answer["slowest"])
    assert [call["lower_bound"] for call in answer["slowest"]] == [True] * 3
    assert followed[-1] == answer["longest_followed_ns"] >= 79 * MS
    text = box.luge("slowest", "delegate", trace.path).stdout
    assert "-fno-optimize-sibling-calls" in text and "Took    at least" in text
    rows = csv.DictReader(
        box.luge("slowest", "delegate", "--format", "csv", trace.path).stdout.splitlines())
    assert str(followed[-1]) in {row["followed_ns"] for row in rows}


@pytest.mark.parametrize("ending", ["throw", "longjmp"])
def test_a_trigger_fires_for_a_call_that_is_unwound(box, ending):
    trace = box.trace(box.compile("waits/endings.cc"), ending,
                      settings={"mode": "ring", "snapshot_on": "request>25ms"})
    snapshot, = [Trace(box, path) for path in trace.files() if ".snapshot-" in path.name]
    call, = snapshot.json("slowest", "request")["slowest"]
    assert call["end"] == "unwound" and call["snapshot"]["call_ns"] >= 50 * MS
    assert main_reason(call)["kind"] == "sleep"
