"""The agent under LUGE_CLOCK=sampled: every call, and times that add up to the true ones."""

import json
import os
import signal

import pytest

import chunks
from harness import Box, Trace

ROUNDS, REQUESTS, THREADS = 40000, 2000, 1000  # as in sampled.c
MILLISECOND = 1000000
in_each_mode = pytest.mark.parametrize("mode", ["trace", "ring", "profile"])
sees_its_threads = pytest.mark.native("qemu has threads of its own")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("sampled")).compile("clock/sampled.c")


def play(box, program, scene, *launcher, status=0, **settings):
    if settings.get("mode") == "ring":
        settings["buffer"] = "16M"
    return box.trace(*launcher, program, scene, settings={"clock": "sampled", **settings},
                     status=status)


def printed(trace):
    return [int(word) for word in trace.run.stdout.split()]


def sample_count(path):
    return chunks.sampling(path.read_bytes())[0]


def gap_count(path):
    return chunks.sampling(path.read_bytes())[2]


def longest_gap_ns(trace):
    """A call that begins while the sampler is starved seems to begin that much earlier."""
    return trace.info()["sampling"]["longest_gap_ns"]


def check_shares(trace, rounds=ROUNDS):
    """heavy() does three times the work of light(), and each is far shorter than a period."""
    rows = trace.functions()
    assert (rows["light"]["calls"], rows["heavy"]["calls"]) == (rounds, rounds)
    light, heavy = rows["light"]["self_cpu_ns"], rows["heavy"]["self_cpu_ns"]
    # On a busy machine the sampler is starved at times, and each such gap falls on one call.
    assert 0.52 < heavy / (light + heavy) < 0.93


@in_each_mode
def test_short_calls_get_their_share_of_the_time(box, program, mode):
    trace = play(box, program, "shares", mode=mode)
    check_shares(trace)
    assert sample_count(trace.files()[0]) > 50


def test_without_restartable_sequences(box, program):
    trace = box.trace(program, "shares", settings={"clock": "sampled"},
                      env={"GLIBC_TUNABLES": "glibc.pthread.rseq=0"})
    check_shares(trace)
    assert sample_count(trace.files()[0]) > 50


def test_the_period_can_be_chosen(box, program):
    def mean_ticks(period):
        [path] = play(box, program, "shares", sample_period=period).files()
        count, ticks, _, _ = chunks.sampling(path.read_bytes())
        return ticks / count

    assert mean_ticks("5ms") > 8 * mean_ticks("100us")


@pytest.mark.parametrize("period", ["0", "1us", "1s", "fast"])
def test_a_period_out_of_range_is_refused(box, program, period):
    result = box.luge("record", "--clock", "sampled", "--sample-period", period, program, "shares",
                      status=2)
    assert "--sample-period" in result.stderr and "10us to 100ms" in result.stderr


@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_a_stall_is_placed_in_its_call(box, program, mode):
    trace = play(box, program, "stall", mode=mode)
    [most_ns] = printed(trace)
    assert trace.trees("--min-time", "150ms") == ["request(fetch)"]
    [call] = json.loads(box.luge("slowest", "--format", "json", "-n", "1", "request",
                                 trace.path).stdout)["slowest"]
    assert 0.9 * 200 * MILLISECOND < call["duration_ns"] < 1.1 * most_ns + longest_gap_ns(trace)
    assert call["causes"][0]["cause"] == "fetch"


@pytest.mark.parametrize("settings", [
    {"timed": "nested,jumping"}, {"timed": "nested,jumping", "mode": "profile"},
    {"args": "nested,jumping"}, {"mode": "ring", "snapshot_on": "nested>100s,jumping>100s"},
], ids=str)
def test_chosen_functions_keep_exact_times(box, program, settings):
    """Each call spins for 5 us, a twentieth of the period. One ends in a jump to another."""
    trace = play(box, program, "timed", **settings)
    rows = trace.functions()
    paused_ns = trace.json("report")["paused_ns"]
    for name, most_ns in zip(["nested", "jumping"], printed(trace)):
        assert rows[name]["calls"] == REQUESTS
        assert rows[name]["min_ns"] > 4900
        assert rows[name]["total_ns"] < 1.002 * most_ns
    assert paused_ns > 0 and sample_count(trace.files()[0]) > 20


def test_a_pattern_that_times_nothing_is_reported(box, program):
    trace = play(box, program, "shares", timed="absent")
    assert "absent" in box.luge("report", trace.path).stderr


@sees_its_threads
def test_the_helper_sleeps_in_an_idle_process_and_no_time_is_lost(box, program):
    trace = play(box, program, "idle")
    wakes_at_rest, most_ns, wakes_after = printed(trace)
    assert wakes_at_rest <= 2 and wakes_after > 50
    rest_ns = trace.functions()["rest"]["total_ns"]
    assert 0.97 * 300 * MILLISECOND < rest_ns < 1.03 * most_ns + longest_gap_ns(trace)


@sees_its_threads
def test_a_starved_sampler_is_in_the_header(box, program):
    trace = play(box, program, "starved")
    assert gap_count(trace.files()[0]) > 0
    check_shares(trace, ROUNDS + ROUNDS // 10)


@sees_its_threads
@in_each_mode
@pytest.mark.parametrize("scene", ["held_until_event", "held_until_pause"])
def test_a_wait_that_outlasts_the_latest_sample_stays_in_its_call(box, program, mode, scene):
    trace = play(box, program, scene, mode=mode, sample_period="5ms", libcalls="off")
    row = trace.functions()["oversleep"]
    assert row["self_blocked_ns"] + row["self_runnable_ns"] > 200 * MILLISECOND


@sees_its_threads
def test_on_one_core(box, program):
    check_shares(play(box, program, "shares", "taskset", "-c", str(min(os.sched_getaffinity(0)))))


@pytest.mark.slow_under_emulation
@in_each_mode
def test_a_thousand_threads(box, program, mode):
    trace = box.trace(program, "crowd", settings={"clock": "sampled", "mode": mode,
                                                  "libcalls": "off"})  # events are counted
    rounds = ROUNDS + ROUNDS // THREADS
    calls = trace.calls()
    if mode == "ring":  # later threads take over the rings of those that have ended
        [process] = trace.info()["processes"]
        assert process["events"] + process["overwritten_events"] == 2 * (2 * rounds + THREADS + 1)
    else:
        assert calls == {"mix": THREADS + 1, "light": rounds, "heavy": rounds}


@pytest.mark.native("qemu cannot start a thread in a forked child")
@in_each_mode
def test_a_forked_child_has_a_sampler_of_its_own(box, program, mode):
    trace = play(box, program, "forked", mode=mode)
    [path] = [path for path in trace.files() if f".{printed(trace)[0]}." in path.name]
    check_shares(Trace(box, path))
    assert sample_count(path) > 50


@in_each_mode
def test_a_kill_keeps_the_calls_and_their_times(box, program, mode):
    check_shares(play(box, program, "killed", mode=mode, status=-signal.SIGKILL))


def test_counts_need_no_sampler(box, program):
    trace = play(box, program, "shares", mode="count")
    assert trace.calls() == {"mix": 1, "light": ROUNDS, "heavy": ROUNDS}
    assert sample_count(trace.files()[0]) == 0
