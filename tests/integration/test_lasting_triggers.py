"""LUGE_SNAPSHOT_KEEP, luge ctl trigger, and what is said of the calls that have no snapshot."""

import re
import time

import pytest

from harness import Trace, forks_among_threads
from puppet import puppet_in, wait_until


def spikes_in(box, **settings):
    return puppet_in(box, source="triggers/spikes.c", **{
        "mode": "ring", "control": "on", "snapshot_interval": 0, "snapshot_limit": 2, **settings})


def outcomes(status):
    return status["snapshots_written"] + status["triggers_held_back"]


def spike(puppet, ms=1, function="request"):
    """Makes a call that matches a trigger. Returns a time that the call did not exceed, in ns."""
    before, began = outcomes(puppet.ctl("status")), time.monotonic_ns()
    puppet.do(f"{function} {ms}")
    took = time.monotonic_ns() - began
    wait_until(lambda: outcomes(puppet.ctl("status")) > before)
    return took


def slower_than(ns):
    return ns // 10**6 + 1


def numbers(puppet):
    return sorted(int(match[1]) for path in puppet.trace.files()
                  if (match := re.search(rf"\.{puppet.pid}\.snapshot-(\d+)", path.name)))


def snapshot_path(puppet, number):
    return puppet.trace.path / f"spikes.{puppet.pid}.snapshot-{number}.luge"


def test_status_and_slowest_say_what_was_held_back(box):
    with spikes_in(box) as puppet:
        assert puppet.ctl("trigger", "request")["worst_held_back_ns"] is None
        longest = max(spike(puppet, ms) for ms in (1, 1, 50, 1))
        status = puppet.ctl("status")
        assert (status["snapshots_written"], status["triggers_held_back"]) == (2, 2)
        assert 50 * 10**6 <= status["worst_held_back_ns"] <= longest
        sentence = "2 slow calls have no snapshot: 2 held back. The worst took "
        assert sentence in box.luge("ctl", puppet.pid, "status").stdout
        box.luge("snapshot", "-o", "copy.luge", puppet.pid)
        trace = puppet.finish()
    for each in trace, Trace(box, "copy.luge"):
        answer = each.json("slowest", "request")
        assert (answer["triggers_held_back"], answer["worst_held_back_ns"]) == (
            2, status["worst_held_back_ns"])
    first_line = box.luge("slowest", "request", trace.path).stdout.splitlines()[0]
    assert first_line.startswith(sentence) and ", in request." in first_line
    assert sentence in box.luge("slowest", "--format", "html", "request", trace.path).stdout


def test_latest_keeps_the_latest(box):
    with spikes_in(box, snapshot_keep="latest") as puppet:
        puppet.ctl("trigger", "request")
        for ms in 30, 1, 1, 1, 1:
            spike(puppet, ms)
        status = puppet.ctl("status")
        assert numbers(puppet) == [4, 5]
        assert (status["triggers_held_back"], status["snapshots_replaced"]) == (0, 3)
        assert status["worst_held_back_ns"] >= 30 * 10**6


def test_worst_keeps_the_slowest(box):
    with spikes_in(box, snapshot_keep="worst") as puppet:
        puppet.ctl("trigger", "request")
        mild = spike(puppet, 1)
        bad_ms = slower_than(mild)
        worse_ms = slower_than(spike(puppet, bad_ms))
        spike(puppet, worse_ms)
        assert numbers(puppet) == [2, 3]
        # The machine may have made a call slow, and then it rightly replaces another.
        while numbers(puppet) == [2, 3] and not puppet.ctl("status")["triggers_held_back"]:
            took = spike(puppet, 0)
            assert numbers(puppet) == [2, 3] or took >= bad_ms * 10**6
        answer = puppet.finish().json("slowest", "request")
    assert answer["slowest"][0]["snapshot"] and answer["snapshots_replaced"] >= 1
    assert answer["worst_held_back_ns"] < answer["slowest"][0]["duration_ns"]


def test_only_its_own_snapshots_are_ever_removed(box):
    with spikes_in(box, snapshot_keep="latest", snapshot_limit=1) as puppet:
        puppet.ctl("trigger", "request")
        snapshot_path(puppet, 1).write_text("there before")
        spike(puppet)
        spike(puppet)
        snapshot_path(puppet, 2).unlink()
        snapshot_path(puppet, 2).write_text("in its place")
        spike(puppet)
        snapshot_path(puppet, 3).rename(box.path / "moved")
        spike(puppet)
        assert numbers(puppet) == [1, 2, 4] and (box.path / "moved").exists()
        assert [snapshot_path(puppet, n).read_text() for n in (1, 2)] == [
            "there before", "in its place"]


@forks_among_threads
def test_a_child_leaves_its_parents_snapshots(box):
    with spikes_in(box, snapshot_keep="latest", snapshot_limit=1) as puppet:
        puppet.ctl("trigger", "request>1ms")
        spike(puppet, 2)
        parents = snapshot_path(puppet, 1)
        puppet.pid = puppet.do("fork 0")
        wait_until(lambda: list(puppet.trace.path.glob(f"*.{puppet.pid}.luge")))
        spike(puppet, 2)
        spike(puppet, 2)
        assert numbers(puppet) == [2] and parents.exists()


@pytest.mark.parametrize("clock", ["auto", "sampled"])
@pytest.mark.sleds_differ
def test_new_triggers_replace_the_old_and_have_a_new_allowance(box, compiler, clock):
    with spikes_in(box, compiler=compiler, snapshot_on="other", snapshot_limit=1, clock=clock,
                   snapshot_keep="latest") as puppet:
        spike(puppet, function="other")
        assert puppet.ctl("trigger", "request>2ms,absent")["messages"] == [
            "trigger: request>2ms", "trigger: absent, whose pattern matches no function"]
        spike(puppet, 3)
        assert numbers(puppet) == [1, 2]
        assert puppet.ctl("trigger", "")["messages"] == []
        puppet.do("request 3", "other 3")
        assert outcomes(puppet.ctl("status")) == 2
        call, = [call for call in Trace(box, snapshot_path(puppet, 2)).json(
            "slowest", "request")["slowest"] if call["snapshot"]]
        assert call["snapshot"]["trigger"] == "request>2ms" and call["duration_ns"] >= 3 * 10**6


def test_a_spent_allowance_starts_again_without_cutting_a_call(box):
    with spikes_in(box, snapshot_on="request>1ms", snapshot_limit=1) as puppet:
        spike(puppet, 2)
        spike(puppet, 2)
        written = puppet.ctl("trigger", "request>2ms")["snapshots_written"]
        spike(puppet, 3)
        assert numbers(puppet) == [1, 2] and written == 1
        assert "recording was stopped" not in box.luge("report", puppet.finish().path).stderr


@pytest.mark.sleds_differ
def test_triggers_change_under_a_running_thread(box, compiler):
    with spikes_in(box, compiler=compiler, snapshot_limit=0) as puppet:
        puppet.do("spin 0")
        for _ in range(5):
            for function in "other", "request":
                before = puppet.ctl("trigger", function)["triggers_held_back"]
                wait_until(lambda: puppet.ctl("status")["triggers_held_back"] > before)
            assert puppet.ctl("trigger", "")["recording"]
        puppet.do("other 0")
        assert puppet.finish().calls()["other"] > 0


def test_a_trigger_can_be_set_before_recording_starts(box):
    with spikes_in(box, start="off") as puppet:
        assert not puppet.ctl("trigger", "request")["recording"]
        puppet.ctl("start")
        spike(puppet)
        assert numbers(puppet) == [1]


def test_bad_requests_and_settings_are_explained(box):
    with spikes_in(box, mode="trace") as puppet:
        assert "triggers need a ring" in box.luge("ctl", puppet.pid, "trigger", "request",
                                                  status=1).stderr
        assert "GLOB>TIME with a unit" in box.luge("ctl", puppet.pid, "trigger", "request>5",
                                                   status=2).stderr
    assert "use first|latest|worst" in box.luge("record", "--snapshot-keep", "best", "true",
                                                status=2).stderr
    assert "cannot remove what luge collect has saved" in box.luge(
        "record", "--snapshot-keep", "worst", "--output", "unix:socket", "true", status=2).stderr
