"""Coroutines that move between threads, and programs that have very many."""

import collections
import csv
import json
import signal

import pytest

import chunks
from counts_and_profiles import tree_of
from harness import Box, Settings, Trace, scaled
from replay_text import replay_of

STEPS, THREADS = 12, 3
STEP_NS = 2_000_000
TREE = {("main",): 1, ("body",): 1, ("body", "await"): STEPS, ("body", "work"): STEPS}

both_ways = pytest.mark.parametrize("way", ["declared", "by_hand"])
measures_memory = pytest.mark.native("the process's memory is the emulator's")
PROGRAMS = {}


@pytest.fixture(scope="module", autouse=True)
def build_programs(tmp_path_factory):
    """At a fixed address, a static stack never shares the low 40 bits of the main thread's."""
    box = Box(tmp_path_factory.mktemp("coroutines"))
    PROGRAMS.update({name: box.compile(f"coroutines/{name}.c", "-funwind-tables", "-no-pie")
                     for name in ("moving", "many")})


def run_moving(box, scenario, way, status=0, **settings):
    """Returns the trace, and for each await() its thread and a time that it cannot exceed."""
    trace = box.trace(PROGRAMS["moving"], scenario, way, settings=settings,
                      status=status)
    return trace, [tuple(map(int, line.split())) for line in trace.run.stdout.splitlines()]


def rows_of(trace, function, *flags):
    text = trace.box.luge("export", "--format", "csv", "-o", "-", *flags, trace.path).stdout
    rows = [{key: int(value) if value.isdigit() else value for key, value in row.items()}
            for row in csv.DictReader(text.splitlines()) if row["function"] == function]
    return sorted(rows, key=lambda row: row["start_ns"])


def exceeds(duration_ns, least_ns):
    """The sampled clock gives no duration for a call that took only a few samples."""
    return Settings.sampled if duration_ns is None else duration_ns > least_ns


def check_awaits(rows, truth):
    assert [(row["tid"], row["end"]) for row in rows] == [(tid, "return") for tid, _ in truth]
    for row, (_, most_ns) in zip(rows, truth):
        assert 0.9 * STEP_NS < row["duration_ns"] < 1.02 * most_ns


def check_none_is_mispaired(trace, truth):
    """A mispaired call would have another await() of its coroutine inside it."""
    rows = rows_of(trace, "await")
    assert all(row["start_ns"] + row["duration_ns"] <= later["start_ns"]
               for row, later in zip(rows, rows[1:]))
    whole = [row for row in rows if row["end"] == "return"]
    check_awaits(whole, truth[len(truth) - len(whole):])
    return len(whole)


@both_ways
@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_a_call_ends_on_another_thread(box, mode, way):
    trace, truth = run_moving(box, "killed", way, status=-signal.SIGKILL, mode=mode)
    awaits, works, [body] = (rows_of(trace, name) for name in ("await", "work", "body"))
    check_awaits(awaits, truth)
    assert [row["tid"] for row in works[:-1]] == [tid for tid, _ in truth[1:]]
    assert (body["tid"], body["end"]) == (truth[0][0], "return")
    assert body["self_ns"] == body["duration_ns"] - sum(
        row["duration_ns"] for row in awaits + works)
    assert tree_of(trace) == TREE
    assert f"{sum(TREE.values())} calls in {THREADS} threads" in box.luge(
        "report", trace.path).stdout


def test_a_stack_in_a_frame_of_the_main_thread(box):
    trace, truth = run_moving(box, "in_frame", "declared")
    check_awaits(rows_of(trace, "await"), truth)
    assert tree_of(trace) == TREE


def test_every_view_has_each_call_once(box):
    trace, truth = run_moving(box, "plain", "declared", args="await/2")
    by_thread = trace.json("report", "--by", "thread")["functions"]
    assert sorted((row["tid"], row["calls"]) for row in by_thread if row["name"] == "await") == [
        (tid, STEPS // THREADS) for tid in sorted({tid for tid, _ in truth})]

    slowest = trace.json("slowest", "await")
    assert (slowest["whole_calls"], slowest["partial_calls"]) == (STEPS, 0)
    for call in slowest["slowest"]:
        step = int(call["arguments"][1]["value"], 0) & 0xff
        assert (call["tid"], int(call["result"]["value"], 0) & 0xff) == (truth[step][0], step + 100)
        assert call["callers"] == ["body"]
    [body] = trace.json("slowest", "body")["slowest"]
    assert {cause["cause"]: cause["calls"] for cause in body["causes"]}["await"] == STEPS

    replay = replay_of(box, "--no-fold", trace.path)
    assert (replay.count("Thread "), replay.count(" await(")) == (THREADS, STEPS)
    assert replay.count(f"-- inside body, which thread {truth[0][0]} entered") == THREADS - 1

    events = json.loads(box.luge("export", "--format", "chrome", "-o", "-",
                                 trace.path).stdout)["traceEvents"]
    slices = [event for event in events if event.get("name") in ("body", "await", "work")
              and event["ph"] in "BX"]
    assert (len(slices), len({event["tid"] for event in slices})) == (1 + 2 * STEPS, 1)


def test_selections_keep_the_calls_as_they_are(box):
    trace, truth = run_moving(box, "plain", "declared")
    awaits, [body] = rows_of(trace, "await"), rows_of(trace, "body")
    for tid in {tid for tid, _ in truth}:
        assert rows_of(trace, "await", "--thread", tid) == [
            row for row in awaits if row["tid"] == tid]
    assert rows_of(trace, "body", "--thread", body["tid"]) == [body]
    assert tree_of(trace, "--thread", truth[1][0]) == {
        ("body",): 0, ("body", "await"): STEPS // THREADS, ("body", "work"): STEPS // THREADS}
    assert rows_of(trace, "body", "--skip", "work")[0]["self_ns"] == (
        body["duration_ns"] - sum(row["duration_ns"] for row in awaits))
    assert rows_of(trace, "await", "--min-time", "1ms") == awaits


def test_a_window_that_begins_after_a_checkpoint(box):
    trace, _ = run_moving(box, "overwritten", "by_hand", buffer="4K")
    awaits = rows_of(trace, "await")
    start_ns = rows_of(trace, "main")[0]["start_ns"] - trace.json("slowest", "main")[
        "slowest"][0]["start_ns"]
    window = ["--from", f"{awaits[7]['start_ns'] - start_ns + 1000}ns",
              "--to", f"{awaits[10]['start_ns'] - start_ns + 1000}ns"]
    rows = rows_of(trace, "await", *window)
    assert [row["end"] for row in rows] == ["cut", "return", "return", "cut"]
    assert rows[1:3] == awaits[8:10]


@both_ways
def test_a_later_coroutine_on_the_same_memory_pairs_with_nothing(box, way):
    trace, _ = run_moving(box, "reused", way)
    assert [row["end"] for row in rows_of(trace, "await")] == (
        ["cut"] * THREADS + ["return"] * STEPS)
    assert tree_of(trace) == {**TREE, ("abandoned",): THREADS, ("abandoned", "await"): THREADS}


@both_ways
def test_calls_that_an_overwritten_ring_may_have_ended_are_cut(box, way):
    trace, truth = run_moving(box, "overwritten", way, mode="ring", buffer="64K")
    assert check_none_is_mispaired(trace, truth) == STEPS - STEPS // 3 - 1
    assert trace.functions()["await"]["total_ns"] < 1.02 * sum(ns for _, ns in truth)


# The helper's chunks are so small that the one after the damage has no checkpoint.
@pytest.mark.parametrize("drain", ["inline", "thread"])
def test_calls_that_a_damaged_chunk_may_have_ended_are_cut(box, drain):
    trace, truth = run_moving(box, "overwritten", "declared", buffer="4K", drain=drain)
    [path] = trace.files()
    data = path.read_bytes()
    lost = [chunk for chunk in chunks.split(data, chunks.EVENTS)
            if chunk.events.tid == truth[1][0]][0]
    path.write_bytes(chunks.overwrite(data, lost.end - 16, b"damage"))
    assert check_none_is_mispaired(trace, truth) == STEPS - STEPS // 3 - 1


@both_ways
def test_a_profile_cuts_what_it_cannot_follow(box, way):
    trace, _ = run_moving(box, "plain", way, mode="profile")
    functions = trace.functions()
    assert [functions["await"][key] for key in ("calls", "total_ns", "max_ns")] == [STEPS, 0, None]
    work = functions["work"]
    assert work["calls"] == STEPS and work["total_ns"] > 0.4 * STEP_NS * STEPS
    assert exceeds(work["p50_ns"], 0.4 * STEP_NS)
    assert "moved between threads" in box.luge("report", trace.path).stderr


@both_ways
@pytest.mark.parametrize("mode", ["trace", "ring", "profile"])
def test_coroutines_that_stay_on_their_threads_are_whole(box, mode, way):
    trace, _ = run_moving(box, "pinned", way, mode=mode)
    assert tree_of(trace) == {path: calls * (1 if path == ("main",) else THREADS)
                              for path, calls in TREE.items()}
    awaits = trace.functions()["await"]
    assert awaits["total_ns"] > 0.9 * STEP_NS * awaits["calls"]
    assert exceeds(awaits["min_ns"], 0.9 * STEP_NS)
    assert box.luge("report", trace.path).stderr == ""


@both_ways
def test_a_trigger_times_the_call_that_ends(box, way):
    trace, truth = run_moving(box, "plain", way, mode="ring", snapshot_on="await>1ms",
                              snapshot_limit=1)
    [snapshot] = [Trace(box, path) for path in trace.files() if ".snapshot-" in path.name]
    fired, = [call for call in snapshot.json("slowest", "await", "--limit", STEPS)["slowest"]
              if call["snapshot"]]
    assert fired["tid"] == truth[0][0] and fired["duration_ns"] < 1.02 * truth[0][1]


@pytest.mark.parametrize("limits", [{"inside": "body"}, {"min_time": "1us"}, {"max_depth": 2}])
def test_the_call_filter_keeps_what_another_thread_needs(box, limits):
    trace, truth = run_moving(box, "plain", "declared", **limits)
    check_awaits(rows_of(trace, "await"), truth)


def run_many(box, scenario, way, count, status=0, **settings):
    return box.trace(PROGRAMS["many"], scenario, way, count, settings=settings,
                     status=status)


@both_ways
def test_a_journal_does_not_repeat_parked_coroutines(box, way):
    """The generation says how often the whole profile was written after its file last grew."""
    count = scaled(3000)
    trace = run_many(box, "parked", way, count, status=-signal.SIGKILL, mode="profile",
                     buffer="4K")
    assert tree_of(trace) == {("main",): 1, ("main", "leaf"): 100000, ("connection",): count,
                              ("connection", "park"): count + 63}
    park = trace.functions()["park"]
    assert trace.functions()["leaf"]["total_ns"] < park["max_ns"] < trace.functions()["main"][
        "total_ns"]
    data = trace.files()[0].read_bytes()
    assert chunks.profile_state(data, chunks.split(data, chunks.PROFILE)[-1]).generation < 20


@measures_memory
@pytest.mark.parametrize("scenario, way, mode", [
    ("finished", "declared", "trace"), ("finished", "declared", "ring"),
    ("finished", "declared", "profile"), ("finished", "by_hand", "profile"),
    ("abandoned", "by_hand", "ring")])
def test_memory_does_not_grow_with_finished_coroutines(box, scenario, way, mode):
    few, many = (int(run_many(box, scenario, way, count, mode=mode, buffer="64K").run.stdout)
                 for count in (5000, 30000))
    assert many - few < 1024


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_small_stacks_stay_apart_while_they_have_no_open_call(box, mode):
    trace = run_many(box, "small", "declared", 1000, mode=mode, buffer="4K")
    assert tree_of(trace) == {("main",): 1, ("park",): 2000}
    park = trace.functions()["park"]
    assert park["total_ns"] > 0 and exceeds(park["min_ns"], 0)


@measures_memory
@pytest.mark.exact_clock("the helper's rings are larger")
def test_a_profile_takes_the_documented_room(box):
    program, threads = box.compile("sums/spread.c"), 40
    one, many = (box.trace(program, count, settings={"mode": "profile"})
                 for count in (1, 1 + threads))
    assert set(many.calls().values()) == {1, 9 * (1 + threads)}
    assert (int(many.run.stdout) - int(one.run.stdout)) / threads < 500

    # The manual's sizes for 1,000 paths and 9,000 buckets. How many buckets a thread's calls
    # fill depends on the machine, but it is at most one for each call.
    journal_bytes = 1000 * 13 + 9000 * 5
    data = many.files()[0].read_bytes()
    sizes_by_ring = collections.defaultdict(list)
    for chunk in chunks.split(data, chunks.PROFILE):
        sizes_by_ring[chunks.profile_state(data, chunk).ring].append(chunk.end - chunk.offset)
    assert len(sizes_by_ring) == 2 + threads
    for *earlier, last in sizes_by_ring.values():
        assert sum(earlier) <= last < 6 * journal_bytes
    rest = len(data) - sum(map(sum, sizes_by_ring.values()))
    assert rest / len(sizes_by_ring) < (128 + 32) * 1024
