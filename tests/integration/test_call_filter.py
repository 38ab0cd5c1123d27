"""Traces that have only some calls: those that the recording filters kept, or that were patched."""

import csv
import json
import re
import signal
import struct
import subprocess
from collections import namedtuple

import pytest

import chunks
import harness
import puppet
from harness import Box, Trace
from replay_text import REPLAY_LINE, replay_of

CALL_FILTER, PATCH_CHANGE = 13, 8
MUTED = 4
SMALL = {"buffer": "4K"}

Line = namedtuple("Line", "thread stack depth name end")


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("forest")).compile(
        "call_filter/forest.c", f"-I{harness.ROOT / 'include'}")


@pytest.fixture(scope="module")
def holds(tmp_path_factory):
    folder = harness.agent_path().parent
    return Box(tmp_path_factory.mktemp("unpatching")).compile(
        "call_filter/unpatching.c", harness.without_runtime(harness.DEFAULT_COMPILER),
        f"-L{folder}", f"-Wl,-rpath,{folder}", "-lluge")


def outline(trace, *flags):
    """Calls and marks in order. A mark has the depth of a call in its place."""
    lines, thread, stack, open_calls = [], 0, 0, {}
    for text in replay_of(trace.box, "--no-fold", *flags, trace.path).splitlines():
        opened = open_calls.setdefault((thread, stack), [])
        if text.startswith("Thread "):
            thread, stack = thread + 1, 0
        elif moved := re.search(r"-- on \w+ stack (\d+)$", text):
            stack = int(moved[1])
        elif mark := re.search(r"-- (mark: .*)", text):
            lines.append(Line(thread, stack, len(opened), mark[1], "mark"))
        elif text.startswith(" ") and not text.endswith("Duration  Call"):
            line = REPLAY_LINE.fullmatch(text)
            if line["closing"]:
                index = opened.pop()
                lines[index] = lines[index]._replace(end=line["end"])
                continue
            lines.append(Line(thread, stack, len(opened), line["name"], line["end"]))
            if line["opening"]:
                opened.append(len(lines) - 1)
    return lines


def filtered(lines, inside=None, max_depth=1000):
    """The rule, but for the least time."""
    roots = {}
    for line in lines:
        key = line.thread, line.stack
        if roots.get(key, line.depth) >= line.depth:
            roots.pop(key, None)
            if not inside or line.name == inside:
                roots[key] = line.depth
        if key in roots and (line.depth - roots[key] < max_depth or line.end == "mark"):
            yield line._replace(depth=min(line.depth - roots[key], max_depth))


def rows_of(trace, *flags):
    text = trace.box.luge("export", "--format", "csv", "-o", "-", *flags, trace.path).stdout
    return [{key: int(value) if value.isdigit() else value for key, value in row.items()}
            for row in csv.DictReader(text.splitlines())]


def with_chunks(trace, *sealed):
    path = trace.box.path / "forged.luge"
    path.write_bytes(chunks.append(trace.files()[0].read_bytes(), *sealed))
    return Trace(trace.box, path)


def event_bytes(trace):
    return sum(chunk.end - chunk.offset
               for chunk in chunks.split(trace.files()[0].read_bytes(), chunks.EVENTS))


@pytest.mark.parametrize("rule", [{"max_depth": 4}, {"inside": "root"},
                                  {"inside": "root", "max_depth": 2}, {"inside": "jumper"}])
@pytest.mark.parametrize("ending, settings", [
    ("exit", SMALL), ("exit", {}), ("kill", SMALL), ("exit", {"mode": "ring", "buffer": "4M"}),
    ("exit", {"clock": "sampled", "sample_period": "10us"})])
def test_a_filtered_recording_is_the_full_one_by_the_rule(box, forest, rule, ending, settings):
    status = -signal.SIGKILL if ending == "kill" else 0
    full = outline(box.trace(forest, 30, ending, status=status))
    trace = box.trace(forest, 30, ending, settings={**settings, **rule}, status=status)
    assert {"tail", "unwound", "mark"} <= {line.end for line in full}
    assert any(line.stack for line in full)
    assert not any(line.stack for line in full if line.name == "mark: handled")
    assert outline(trace) == list(filtered(full, **rule))
    assert trace.info()["lost_events"] == 0


def test_a_ring_that_has_wrapped_still_knows_what_is_inside(box, forest):
    ring = {"mode": "ring", "buffer": "16K"}
    full = outline(box.trace(forest, 300, "exit"))
    trace = box.trace(forest, 300, "exit", settings={**ring, "inside": "work", "max_depth": 3})
    assert trace.info()["processes"][0]["overwritten_events"]
    kept = [line for line in outline(trace) if line.thread == 1 and line.end != "cut"]
    expected = [line for line in filtered(full, "work", 3) if line.thread == 1]
    assert len(kept) > 10 and kept[-10:] == expected[-10:]


def test_the_selection_applies_to_what_the_filter_kept(box, forest):
    full = outline(box.trace(forest, 30, "exit"))
    trace = box.trace(forest, 30, "exit", settings={"inside": "root", "max_depth": 3, **SMALL})
    names = [line.name for line in filtered(full, "root", 3) if line.end != "mark"]
    assert trace.calls("--skip", "root,branch") == {
        name: names.count(name) for name in set(names) - {"root", "branch"}}


def test_a_least_time_judges_whole_calls_whatever_the_window(box, forest):
    full = box.trace(forest, 100, "exit", settings=SMALL)
    rows = rows_of(full)
    least = sorted(row["duration_ns"] for row in rows)[len(rows) * 9 // 10]
    trace = with_chunks(full, chunks.seal(CALL_FILTER, struct.pack("<QII", least, 0, 0)))
    assert rows_of(trace) == rows_of(full, "--min-time", f"{least}ns")

    origin = full.info()["processes"][0]["start_unix_ns"]
    kept = rows_of(trace)
    for row in kept[len(kept) // 2::len(kept) // 20]:
        start = row["start_ns"] + 1
        seen = rows_of(trace, "--from", f"{start - origin}ns", "--to", f"{start - origin + 1}ns",
                       "--thread", row["tid"])
        assert (row["function"], row["depth"]) in [(r["function"], r["depth"]) for r in seen]


def test_short_calls_leave_their_time_and_marks_to_their_parent(box, forest):
    full = box.trace(forest, 1000, "doze")
    trace = box.trace(forest, 1000, "doze", settings={"min_time": "20ms", "inside": "main,work"})
    rows = rows_of(trace)
    assert min(row["duration_ns"] for row in rows) >= 20_000_000
    [doze] = [row for row in rows if row["function"] == "doze"]
    assert doze["self_ns"] == doze["duration_ns"]
    assert [line.depth for line in outline(trace) if line.name == "mark: dozing"] == [2]
    assert trace.info()["processes"][0]["events"] == full.info()["processes"][0]["events"]


def test_the_file_is_much_smaller(box, forest):
    full = event_bytes(box.trace(forest, 2000, "plain"))
    for rule in ({"min_time": "1s"}, {"max_depth": 2}, {"inside": "doze"}):
        assert event_bytes(box.trace(forest, 2000, "plain", settings=rule)) * 10 < full


def test_a_window_seeks_through_chunks_that_lack_slots(box, forest):
    trace = box.trace(forest, 300, "exit", settings={"max_depth": 2, **SMALL})
    process = trace.info()["processes"][0]
    rows = [row for row in rows_of(trace) if row["tid"] == process["pid"]]
    start = rows[len(rows) * 3 // 4]["start_ns"]
    seen = rows_of(trace, "--from", f"{start - process['start_unix_ns']}ns")
    assert [row for row in seen if row["end"] != "cut"] == \
        [row for row in rows if row["start_ns"] >= start]


def test_a_snapshot_and_the_finished_trace_count_each_call_once(box, forest):
    folder, variables = box.agent_environment(max_depth=3)
    with puppet.running(forest, 30, "wait", env=variables, stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        box.luge("snapshot", "-o", folder / "copy.luge", pid)
        top = box.luge("top", "--count", 1, pid).stdout
        process.communicate(b"\n")
    assert "is filtered by LUGE_MAX_DEPTH=3" in top
    [own] = folder.glob("forest.*")
    assert Trace(box, folder / "copy.luge").info()["filtered"]
    assert outline(Trace(box, folder)) == outline(Trace(box, own))


def test_a_lost_chunk_of_a_filtered_trace_is_a_gap_of_its_own_size(box, forest):
    trace = box.trace(forest, 100, "exit", settings={"max_depth": 2, **SMALL})
    data = trace.files()[0].read_bytes()
    chunk = chunks.split(data, chunks.EVENTS)[5]
    assert chunk.events.event_count > chunk.events.slot_count
    trace.files()[0].write_bytes(chunks.overwrite(data, chunk.offset, bytes(4)))
    assert trace.info()["lost_events"] == chunk.events.event_count


def test_every_command_says_how_the_trace_is_filtered(box, forest):
    trace = box.trace(forest, 5, "doze",
                      settings={"inside": "ma*", "max_depth": 3, "min_time": "2us"})
    note = "is filtered by LUGE_INSIDE=ma*, LUGE_MAX_DEPTH=3, LUGE_MIN_TIME=2.00 us"
    filters = [{"inside": "ma*", "max_depth": 3, "min_time_ns": 2000}]
    assert note in box.luge("replay", trace.path).stdout
    for command in (["report"], ["report", "--tree"], ["report", "--by", "thread"], ["info"],
                    ["report", "--callers", "doze"], ["report", "--histogram", "doze"],
                    ["slowest", "doze"], ["diff", trace.path]):
        path = trace.files()[0]
        assert note in box.luge(*command, path).stdout
        assert note in box.luge(*command, "--format", "csv", path).stderr
        answer = json.loads(box.luge(*command, "--format", "json", path).stdout)
        answer = answer.get("new", answer)
        assert answer["filtered"] and answer["filters"] == filters
    for form in ("perfetto", "pprof", "folded", "csv"):
        assert note in box.luge("export", "--format", form, "-o", "out", trace.path).stderr
    assert note in box.luge("report", "--never-called", trace.path, status=1).stderr
    assert note in box.luge("slowest", "loop", "--from", "1000s", trace.path, status=1).stderr
    assert box.trace(forest, 1, "exit").json("report")["filtered"] is False


def test_an_unpatched_call_is_cut_where_it_was_unpatched(box, holds):
    trace = box.trace(holds, "once")
    assert trace.trees() == ["outer(steady quitter!cut steady)"]
    assert trace.json("report", "--tree")["nodes"][0]["self_ns"] >= 10_000_000


def test_the_rest_of_a_cut_call_is_no_repeat_in_replay(box, holds):
    trace = box.trace(holds, "blink")
    lines = replay_of(box, trace.path).splitlines()
    assert [line.split("  ")[-1] for line in lines if "quitter" in line] == ["quitter [cut]"] * 2


@pytest.mark.parametrize("mode", ["trace", "ring", "profile", "count"])
def test_an_unpatched_function_is_partial_in_every_mode(box, holds, mode):
    trace = box.trace(holds, "once", settings={"mode": mode})
    traces = [trace]
    if mode in ("profile", "count"):
        box.luge("merge", "-o", "merged.luge", trace.path)
        traces.append(Trace(box, "merged.luge"))
    for each in traces:
        assert {name: row["muted"] for name, row in each.functions().items()} == {
            "outer": False, "steady": False, "quitter": True}
        text = box.luge("report", each.path).stdout
        assert "quitter [partial]" in text and "2 partial functions" in text
        coverage = each.json("report", "--never-called")
        assert [row["name"] for row in coverage["never_called"]] == ["unused"]
        assert coverage["functions_unknown"] == 1
    [process] = trace.info()["processes"]
    assert (process["unpatched_functions"], process["muted_functions"]) == (2, 0)
    spans = {row["name"]: row["off_ns"] for row in process["partial"]}
    assert 10_000_000 <= spans["quitter"] < spans["hidden"] <= process["duration_ns"]


def test_a_child_inherits_only_the_holds_that_last(box, holds):
    processes = box.trace(holds, "forked").info()["processes"]
    assert [sorted(row["name"] for row in process["partial"]) for process in processes] == [
        ["hidden", "quitter"], ["hidden"]]


def test_growth_from_a_partial_count_is_no_regression(box, holds):
    old, new = box.trace(holds, "once"), box.trace(holds, "threads", 10)
    answer = box.luge("diff", "--metric", "calls", "--fail-above", "10%", "--format", "json",
                      old.path, new.path, status=1)
    assert {row["name"]: (row["failed"], row["muted"]) for row in
            json.loads(answer.stdout)["functions"]} == {
        "steady": (True, False), "quitter": (False, True), "outer": (False, False)}


@pytest.mark.parametrize("count", [300, pytest.param(50000, marks=pytest.mark.slow)])
def test_each_of_many_threads_is_cut_by_its_own_switch(box, holds, count):
    # On a busy machine, each thread in turn waits some milliseconds for the scheduler.
    trace = box.trace(holds, "threads", count, timeout=harness.TIMEOUT_SECONDS + count // 20)
    assert trace.trees() == ["steady quitter!cut"] * count


def test_a_muted_function_is_partial_too(box, holds):
    trace = box.trace(holds, "once")
    process = trace.info()["processes"][0]
    last = chunks.split(trace.files()[0].read_bytes(), PATCH_CHANGE)[-1]
    ticks = struct.unpack_from("<Q", last.payload)
    count = process["modules"][0]["functions"]
    change = struct.pack("<QIIII", *ticks, 0, 99, MUTED, 0)
    muted = with_chunks(trace, chunks.seal(PATCH_CHANGE, change))
    assert muted.trees()[0].startswith("outer!cut(steady quitter!cut)")
    assert muted.info()["processes"][0]["muted_functions"] == count
    assert all(row["muted"] for row in muted.functions().values())


@pytest.mark.parametrize("mode", ["profile", "count"])
def test_a_snapshot_of_sums_is_that_of_one_process(box, forest, mode):
    folder, variables = box.agent_environment(mode=mode)
    with puppet.running(forest, 30, "wait", env=variables, stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        live = Trace(box, folder).calls()
        box.luge("snapshot", "-o", folder / "copy.luge", pid)
        process.communicate(b"\n")
    copy, own = Trace(box, folder / "copy.luge"), Trace(box, next(folder.glob("forest.*")))
    assert copy.calls() == live and live["work"] == 2
    [described] = copy.info()["processes"]
    assert (described["pid"], described["ending"]) == (pid, "snapshot")
    box.luge("merge", "-o", "merged.luge", folder)
    assert Trace(box, folder).calls() == Trace(box, "merged.luge").calls() == own.calls() != live
