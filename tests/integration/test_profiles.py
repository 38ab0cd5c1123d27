"""Profile mode has the calls and the tree of trace mode, however and whenever it is read."""

import contextlib
import json
import os
import random
import struct
import time

import pytest

import chunks
from counts_and_profiles import TIMES, build_paths, calls_of_rounds, record, tree_of
from harness import Trace
from profiles import build_work
from puppet import puppet_in, running, wait_until
from test_trees import TAILS, TREES, build_tails

LANES = 2


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return build_paths(tmp_path_factory)


def whole_functions(trace, *flags):
    return {name for name, row in trace.functions(*flags).items() if row["max_ns"] is not None}


def check_same(box, *command):
    """The small buffer has the agent fold nearly all, and the large one leaves it the reader."""
    traced = box.trace(*command)
    expected = traced.calls(), tree_of(traced), whole_functions(traced)
    assert expected[0]
    for buffer in "4K", "1M":
        profile = record(box, "profile", *command, buffer=buffer)
        assert (profile.calls(), tree_of(profile), whole_functions(profile)) == expected


@pytest.mark.parametrize("source", TREES)
def test_skipped_frames_and_other_stacks(box, source):
    program = box.compile(f"trees/{source}", "-rdynamic")
    # A profile cannot follow a coroutine to another thread: see test_coroutines.py.
    for scenario in TREES[source].keys() - {"migrated"}:
        check_same(box, program, scenario)


def test_tail_calls(box):
    program = build_tails(box, "-Wl,-z,now")
    for scenario in *TAILS, "endless":
        check_same(box, program, scenario)


@pytest.mark.parametrize("case", ["fork_both", "thread_churn", "thread_outlives_main", "longjmp",
                                  "swapcontext", "die_exit"])
def test_processes_and_threads(box, case):
    program = box.compile(f"cases/{case}.c")
    traced = box.trace(program, status=None)
    profile = box.trace(program, settings={"mode": "profile"}, status=traced.run.returncode)
    assert (profile.calls(), tree_of(profile)) == (traced.calls(), tree_of(traced))
    assert len(profile.files()) == len(traced.files()) > 0


def test_a_library(box):
    box.compile_library("cases/lib_linked.lib.c", name="linked")
    check_same(box, box.compile("cases/lib_linked.c", "-llinked"))


@pytest.mark.parametrize("flags", [
    [], ["--skip", "descend"], ["--only", "spin,main"], ["--max-depth", "2"],
    ["--skip", "main,helper", "--max-depth", "1"]], ids=" ".join)
def test_selections_mean_what_they_do_on_a_trace(box, flags):
    program = build_work(box)
    traced, profile = box.trace(program), record(box, "profile", program)
    assert (profile.calls(*flags), tree_of(profile, *flags)) == (
        traced.calls(*flags), tree_of(traced, *flags))

    totals, own = (tree_of(profile, *flags, key=key) for key in ("total_ns", "self_ns"))
    for path, total in totals.items():
        assert own[path] == total - sum(time for inner, time in totals.items()
                                        if inner[:-1] == path)
    rows = profile.json("report", *flags)["functions"]
    for name in {row["name"] for row in rows}:
        assert sum(row["total_ns"] for row in rows if row["name"] == name) == sum(
            time for path, time in totals.items() if path[-1] == name and name not in path[:-1])


def test_a_limit_on_depth_gives_no_percentiles_of_calls_that_it_hides(box):
    profile = record(box, "profile", build_work(box))
    rows = profile.functions("--max-depth", "2")
    assert rows["spin"]["p50_ns"] is None and rows["spin"]["max_ns"] is not None
    assert rows["other"]["p50_ns"] == rows["other"]["total_ns"]
    assert "LUGE_MODE=trace" in box.luge("report", "--histogram", "spin", "--max-depth", "2",
                                         profile.path, status=1).stderr


def test_callers_and_histogram(box):
    program = build_work(box)
    traced, profile = box.trace(program), record(box, "profile", program)
    callers = [trace.json("report", "--callers", "spin", "--sort", "name")["callers"]
               for trace in (traced, profile)]
    assert [(row["name"], row["calls"]) for row in callers[1]] == [
        (row["name"], row["calls"]) for row in callers[0]]
    assert all(row["min_ns"] <= row["max_ns"] <= row["total_ns"] and row["p50_ns"] is None
               for row in callers[1])

    spin, bins = profile.functions()["spin"], profile.json("report", "--histogram", "spin")["bins"]
    assert sum(row["calls"] for row in bins) == spin["calls"]
    assert bins[0]["from_ns"] <= spin["min_ns"] < bins[0]["below_ns"]
    assert bins[-1]["from_ns"] <= spin["max_ns"] < bins[-1]["below_ns"]


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_times_are_in_nanoseconds(box, paths, clock):
    began = time.monotonic_ns()
    profile = record(box, "profile", paths, "naps", 1000, 8000, 30000, clock=clock)
    nap = profile.functions()["nap"]
    assert 39e6 * 0.99 < nap["total_ns"] < time.monotonic_ns() - began
    middle = nap["total_ns"] - nap["min_ns"] - nap["max_ns"]
    assert nap["p50_ns"] == pytest.approx(middle, rel=0.02)


def test_size_does_not_grow_with_the_run(box, paths):
    sizes = []
    for rounds in 50000, 2000000:
        profile = record(box, "profile", paths, "rounds", rounds)
        assert profile.calls() == calls_of_rounds(rounds)
        sizes.append(profile.files()[0].stat().st_size)
    assert sizes[1] == sizes[0]


@pytest.mark.parametrize("buffer", ["4K", "1M"])
def test_calls_past_the_path_limit_are_counted_and_reported(box, paths, buffer):
    profile = record(box, "profile", paths, "branches", 10, max_paths=100, buffer=buffer)
    assert profile.calls() == {"main": 1, "left": 512, "right": 511}
    assert len(tree_of(profile)) == profile.info()["processes"][0]["paths"] == 100
    assert profile.json("report")["unplaced_calls"] == 1024 - 100
    rows = profile.functions()
    assert sum(row["self_ns"] for row in rows.values()) == rows["main"]["total_ns"]
    assert sum(row["calls"] for row in profile.json("report", "--histogram", "left")["bins"]) == 512
    for command in ["report"], ["export", "--format", "folded", "-o", "-"], ["diff", profile.path]:
        assert "924 calls" in (message := box.luge(*command, profile.path).stderr)
        assert "raise LUGE_MAX_PATHS" in message


@contextlib.contextmanager
def endless(box, paths, rounds_per_thread, **settings):
    """Gives the process, its trace, and a function that tells how many rounds it has finished."""
    folder, variables = box.agent_environment(**settings)
    with open(box.path / "finished", "w+b", buffering=0) as counts:
        counts.truncate(8 * LANES)

        def finished():
            return sum(struct.unpack(f"{LANES}q", os.pread(counts.fileno(), 8 * LANES, 0)))

        with running(paths, "endless", rounds_per_thread, stdin=counts,
                     env=variables) as process:
            wait_until(finished)
            yield process, Trace(box, folder), finished


def check_rounds(trace, least, most_of):
    """Each lane can be in one round that it has not finished."""
    tree = tree_of(trace)
    assert set(tree) == {("main",), ("round_of_calls",), ("round_of_calls", "leaf")}
    rounds = tree["round_of_calls", ]
    assert least <= rounds <= most_of() + LANES
    assert 2 * (rounds - LANES) <= tree["round_of_calls", "leaf"] <= 2 * rounds


WORKLOADS = pytest.mark.parametrize("rounds_per_thread, drain", [
    (10**9, "inline"), (10**9, "thread"), (300, "inline"), (3, "inline")])


@WORKLOADS
def test_a_kill_loses_no_call_and_repeats_none(box, paths, rounds_per_thread, drain):
    for _ in range(5):
        with endless(box, paths, rounds_per_thread, mode="profile", buffer="4K",
                     drain=drain) as (process, trace, finished):
            time.sleep(random.uniform(0, 0.01))
            process.kill()
            process.wait()
            check_rounds(trace, finished(), finished)
            assert box.luge("report", trace.path).stderr == ""


@WORKLOADS
def test_a_live_profile_is_current(box, paths, rounds_per_thread, drain):
    with endless(box, paths, rounds_per_thread, mode="profile", buffer="4K",
                 drain=drain) as (_, trace, finished):
        for _ in range(10):
            check_rounds(trace, finished(), finished)
        assert trace.info()["processes"][0]["ending"] == "running"


@pytest.mark.parametrize("mode, output", [("profile", "%p"), ("count", "%p"), ("count", "%m")])
def test_top_and_snapshot_of_a_running_process(box, paths, mode, output):
    def busy_tables(count, *flags):
        """On a busy machine the program can wait for a core throughout an interval."""
        text = box.luge("top", "--count", count, *flags, process.pid).stdout
        return all("leaf" in table for table in text.split("\n\n")) and text

    with endless(box, paths, 10**9, mode=mode, name=f"{output}.luge") as (process, _, finished):
        text = wait_until(lambda: busy_tables(2, "--format", "json", "--interval", "100ms"))
        screen = wait_until(lambda: busy_tables(1, "--interval", "20ms"))
        if mode == "count":
            assert "LUGE_MODE=profile" in box.luge("top", "--sort", "self", process.pid,
                                                   status=1).stderr
        least = finished()
        box.luge("snapshot", "-o", "copy.luge", process.pid)
        copied = Trace(box, box.path / "copy.luge").calls()["round_of_calls"]
        assert least <= copied <= finished() + LANES
    tables = [json.loads(table) for table in text.split("\n\n")]
    assert len(tables) == 2 and "leaf" in screen and ("Self/s" in screen) == (mode == "profile")
    counted = 0
    for table in tables:
        rows = {row["name"]: row for row in table["functions"]}
        assert (table["state"], table["pid"]) == (
            "recording", None if output == "%m" else process.pid)
        assert rows["leaf"]["calls_per_second"] == pytest.approx(
            2 * rows["round_of_calls"]["calls_per_second"], rel=0.01)
        assert (rows["leaf"]["p50_ns"] is None) == (mode == "count")
        assert (rows["leaf"]["self_ns_per_second"] is None) == (mode == "count")
        assert rows.get("main", {"calls_per_second": 0})["calls_per_second"] == 0
        counted += rows["round_of_calls"]["calls_per_second"] * table["window_ns"] / 1e9
    assert 0 < counted <= least


@pytest.mark.parametrize("buffer", ["4K", "1M"])
def test_recording_that_is_stopped_and_started(box, buffer):
    results = []
    for mode in "trace", "profile":
        with puppet_in(box, mode=mode, control="on", buffer=buffer) as puppet:
            for request in "stop", "start", "stop", "start":
                puppet.do("work")
                puppet.ctl(request)
            puppet.do("work")
            trace = puppet.finish()
        results.append((trace.calls(), tree_of(trace)))
    assert results[1] == results[0] and results[0][0]


def test_a_damaged_journal_gives_a_warning_and_no_more_calls(box, paths):
    profile = record(box, "profile", paths, "rounds", 1000, buffer="4K")
    file, = profile.files()
    data = file.read_bytes()
    state = chunks.profile_state(data, chunks.split(data, chunks.PROFILE)[-1])
    middle = state.journal_offset + state.journal_bytes // 2
    file.write_bytes(chunks.overwrite(data, middle, bytes([data[middle] ^ 1])))
    assert "damaged" in box.luge("report", file).stderr
    assert 0 < profile.functions()["leaf"]["calls"] < 2000
    assert set(tree_of(profile)) == {("main",), ("main", "round_of_calls"),
                                     ("main", "round_of_calls", "leaf")}


def test_an_open_call_has_time_and_no_duration(box):
    program = box.compile("damage/busy.c")
    main = box.trace(program, "kill", settings={"mode": "profile"}, status=-9).functions()["main"]
    assert main["calls"] == 1 and main["total_ns"] > 0
    assert [main[key] for key in TIMES[2:]] == [None] * 5
