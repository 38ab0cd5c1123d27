"""What the views make of waits, library calls and tail calls out of traced code."""

import csv
import json
import re
import subprocess
from collections import defaultdict, namedtuple

import pytest

import consumers
import harness
from call_trees import HELD, LIBRARY
from harness import ROOT, Box, Trace

pytestmark = pytest.mark.native("its own threads and system calls blur the waits")

PARTS = ["self_cpu_ns", "self_runnable_ns", "self_blocked_ns"]
OWN_FUNCTIONS = {"main", "compute", "nap", "jump_out", "idle", "checkpoint", "look_up", "compete"}
# What the program does for one unit of time, at the least.
UNIT_NS = 30_000_000
ADVICE = "--time cpu ranks the work"
DOUBT = "follows threads' last events"
SIBLING_FLAG = "-fno-optimize-sibling-calls"

Measured = namedtuple("Measured", "compute_ns nap_ns holder")
timelines = pytest.mark.parametrize("form", ["perfetto", "chrome", "fxt"])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("waits")).compile("report/waits.c", "-g")


@pytest.fixture(scope="module")
def trace(program):
    return Box(program.parent).trace(program, 1)


@pytest.fixture(params=["trace", "ring", "profile", "merged"])
def any_mode(request, box, program):
    if request.param != "merged":
        return box.trace(program, 1, settings={"mode": request.param})
    recorded = box.trace(program, 1, settings={"mode": "profile"})
    box.luge("merge", "-o", "merged.luge", recorded.path)
    return Trace(box, box.path / "merged.luge", recorded.run)


def measured(trace):
    return Measured(*map(int, trace.run.stdout.split()))


def text(trace, *command):
    return trace.box.luge(*command, trace.path).stdout


def export(trace, form, *flags, name="-", **options):
    return trace.box.luge("export", "--format", form, "-o", name, *flags, trace.path, **options)


def off_ns(row):
    return row["self_runnable_ns"] + row["self_blocked_ns"]


def about(ns):
    """Under the sampled clock, a late sample moves time from one call to the next."""
    return pytest.approx(ns, rel=0.5 if harness.Settings.sampled else 0.1)


def test_each_function_has_its_own_kind_of_time(any_mode):
    rows, truth = any_mode.functions(), measured(any_mode)
    assert set(rows) == OWN_FUNCTIONS
    assert rows["compute"]["self_cpu_ns"] == about(truth.compute_ns)
    assert off_ns(rows["nap"]) == about(truth.nap_ns)
    for name, least_ns in ("nap", 2 * UNIT_NS), ("look_up", UNIT_NS), ("idle", 4 * UNIT_NS):
        assert rows[name]["self_blocked_ns"] > least_ns / 2 > rows[name]["self_cpu_ns"]
    rivalled = rows["compete"]
    assert rivalled["self_runnable_ns"] > max(UNIT_NS / 4, rivalled["self_blocked_ns"])


@pytest.mark.parametrize("view, key", [([], "functions"), (["--libcalls"], "functions"),
                                       (["--tree"], "nodes"), (["--callers", "nap"], "callers")],
                         ids=str)
def test_the_parts_add_up_to_the_wall_self_time_under_any_time(any_mode, view, key):
    def rows(time):
        report = any_mode.json("report", *view, "--time", time)
        assert report["time"] == time
        return sorted(report[key], key=lambda row: (row["name"], row.get("id")))

    for wall, cpu, off in zip(rows("wall"), rows("cpu"), rows("off-cpu"), strict=True):
        parts = [wall[part] for part in PARTS]
        assert parts == [cpu[part] for part in PARTS] == [off[part] for part in PARTS]
        assert (wall["self_ns"], cpu["self_ns"], off["self_ns"]) == (
            sum(parts), parts[0], sum(parts[1:]))
        assert wall["total_ns"] == cpu["total_ns"] + off["total_ns"]
        assert wall["calls"] == cpu["calls"] == off["calls"]


def test_threads_have_the_parts_of_their_functions(trace):
    rows = trace.functions()
    for row in trace.json("report", "--by", "thread", "--time", "off-cpu")["functions"]:
        assert [row[part] for part in PARTS] == [rows[row["name"]][part] for part in PARTS]
        assert row["self_ns"] == off_ns(row)


def test_durations_are_of_the_chosen_time(box, program):
    trace = box.trace(program, 1, settings={"clock": "auto"})
    row = trace.functions("--time", "cpu")["nap"]
    assert row["min_ns"] == row["max_ns"] == row["self_cpu_ns"]
    [only] = trace.json("report", "--histogram", "nap", "--time", "cpu")["bins"]
    assert only["from_ns"] <= row["max_ns"] < only["below_ns"]


def test_a_profile_has_durations_only_in_wall_time(box, program):
    profile = box.trace(program, 1, settings={"mode": "profile"})
    row = profile.functions("--time", "cpu")["compute"]
    assert [row[key] for key in ("min_ns", "p50_ns", "max_ns")] == [None] * 3
    for flags in ["--histogram", "nap"], ["--sort", "p99"]:
        assert "with --time needs each call" in box.luge(
            "report", "--time", "cpu", *flags, profile.path, status=1).stderr


def test_csv_has_the_new_columns_last(trace):
    result = trace.box.luge("report", "--format", "csv", "--time", "cpu", trace.path)
    assert result.stdout.splitlines()[0].endswith(",".join([
        ",timing", *PARTS, "lower_bound", "label", "aliases", "inlined", "muted_callees"]))
    assert "the times are CPU time" in result.stderr
    assert {row["name"]: int(row["self_blocked_ns"])
            for row in csv.DictReader(result.stdout.splitlines())} == {
        name: row["self_blocked_ns"] for name, row in trace.functions().items()}


@pytest.mark.parametrize("source", ["off", "count", "released", "mixed", "merged"])
def test_what_was_not_recorded_is_null(box, program, source):
    if source == "released":
        trace = Trace(box, ROOT / "tests/traces/1.0/trace.luge")
    elif source == "count":
        trace = box.trace(program, 1, settings={"mode": "count"})
    else:
        trace = box.trace(program, 1, settings={"waits": "off", "mode": "profile"})
    assert [process["waits"] for process in trace.info()["processes"]] == [False]
    if source in ("mixed", "merged"):
        [other] = box.trace(program, 1, settings={"mode": "profile"}).files()
        other.rename(trace.path / "a.luge")
    if source == "merged":
        box.luge("merge", "-o", "merged.luge", trace.path)
        trace = Trace(box, box.path / "merged.luge")
    report = trace.json("report")
    assert {row[part] for row in report["functions"] for part in PARTS} == {None}
    assert report["unmeasured_ns"] is None
    assert not re.search("Runnable|Blocked|--time ", text(trace, "report"))
    assert "--time needs" in box.luge("report", "--time", "cpu", trace.path, status=1).stderr


def test_info_says_whether_waits_were_recorded(box, program, trace):
    assert trace.info()["processes"][0]["waits"] is True
    assert "\nWaits     recorded\n" in text(trace, "info")
    assert "\nWaits     not recorded\n" in text(box.trace(program, 1, settings={"waits": "off"}),
                                                "info")


def test_an_idle_thread_tops_only_the_wall_report_which_says_what_to_do(trace):
    def first(time):
        return trace.json("report", "--time", time)["functions"][0]["name"]

    assert first("wall") == first("off-cpu") == "idle" and first("cpu") in ("compute", "compete")
    wall, cpu = text(trace, "report"), text(trace, "report", "--time", "cpu")
    assert re.search(r"Self% +CPU +Runnable +Blocked ", wall)
    assert ADVICE in wall and "--time off-cpu ranks the waits, and --libcalls" in wall
    assert "The times are CPU time" in cpu and ADVICE not in cpu
    assert "--libcalls" not in text(trace, "report", "--libcalls")
    assert DOUBT not in wall


@pytest.mark.parametrize("mode", ["trace", "profile", "merged"])
def test_time_after_a_threads_last_event_is_called_unmeasured(box, program, mode):
    trace = box.trace(program, 1, "unseen", settings={"mode": mode.replace("merged", "profile")})
    if mode == "merged":
        box.luge("merge", "-o", "merged.luge", trace.path)
        trace = Trace(box, box.path / "merged.luge")
    assert trace.json("report")["unmeasured_ns"] == pytest.approx(
        trace.functions()["idle"]["self_cpu_ns"], rel=0.1)
    assert DOUBT in text(trace, "report", "--time", "cpu")


def test_library_calls_take_their_time_from_their_callers(any_mode):
    plain, rows = any_mode.functions(), any_mode.functions("--libcalls")
    assert {name for name, row in rows.items() if row["module"] != LIBRARY} == OWN_FUNCTIONS
    assert rows["read"]["self_blocked_ns"] == about(plain["idle"]["self_blocked_ns"])
    assert rows["pthread_mutex_lock"]["calls"] == 1
    for name in OWN_FUNCTIONS:
        assert rows[name]["total_ns"] == plain[name]["total_ns"]
    assert sum(row["self_ns"] for row in rows.values()) == sum(
        row["self_ns"] for row in plain.values())
    assert "Module" not in text(any_mode, "report")
    assert any_mode.info()["calls"] == sum(any_mode.calls().values())


def test_a_library_calls_name_needs_the_flag(trace):
    assert "need --libcalls" in trace.box.luge("report", "--only", "usleep", trace.path).stderr
    assert "need --libcalls" in trace.box.luge("report", "--callers", "usleep", trace.path,
                                               status=1).stderr
    callers = trace.json("report", "--callers", "usleep", "--libcalls")["callers"]
    assert {row["name"] for row in callers} == {"nap", "checkpoint"}


def test_diff_compares_the_chosen_time(box, program, trace):
    def failures(*flags):
        result = box.luge("diff", "--format", "json", "--metric", "self", "--fail-above", "50%",
                          "--floor", f"{UNIT_NS}ns", *flags, trace.path, longer.path, status=1)
        report = json.loads(result.stdout)
        assert report["time"] == flags[1] and "CPU time" in result.stderr
        for side, recording in ("old", trace), ("new", longer):
            assert {row["name"]: row[f"{side}_self_ns"] for row in report["functions"]} == {
                name: row["self_ns"] for name, row in recording.functions(*flags).items()}
        return {row["name"] for row in report["functions"] if row["failed"]}

    longer = box.trace(program, 4)
    assert failures("--time", "cpu") == {"compute", "compete"}
    assert "usleep" in failures("--time", "off-cpu", "--libcalls")


@pytest.mark.parametrize("time, phrase", [("cpu", "CPU time"), ("off-cpu", "off-CPU time")])
def test_stack_exports_hold_the_chosen_time(any_mode, time, phrase):
    flags = "--time", time, "--libcalls"
    rows, found = any_mode.functions(*flags), defaultdict(int)
    folded = export(any_mode, "folded", *flags)
    for stack, ns in map(str.split, folded.stdout.splitlines()):
        found[stack.split(";")[-1]] += int(ns)
    assert found == {name: row["self_ns"] for name, row in rows.items()}
    assert f"the times are {phrase}" in folded.stderr
    page = export(any_mode, "flamegraph", *flags).stdout
    profile = json.loads(re.search(r'application/json">(.*)</script>', page, re.S)[1])
    assert profile["time"] == phrase
    assert sum(frame[3] for frame in profile["frames"] if not frame[0]) == sum(found.values())


def test_the_csv_export_has_library_calls_on_request(trace):
    def names(*flags):
        return {row["function"]
                for row in csv.DictReader(export(trace, "csv", *flags).stdout.splitlines())}

    assert names() == OWN_FUNCTIONS
    assert names("--libcalls") == set(trace.functions("--libcalls")) > OWN_FUNCTIONS
    export(trace, "xray", name="log")
    assert "usleep" not in (trace.box.path / "log.map").read_bytes().decode(errors="replace")


@pytest.mark.parametrize("arguments, message", [
    *((["export", "-o", "x", "--format", form, "--time", "cpu"], "--time is for pprof")
      for form in ("perfetto", "chrome", "fxt", "csv", "xray")),
    (["export", "-o", "x", "--format", "xray", "--libcalls"], "has no library calls"),
    (["report", "--never-called", "--libcalls"], "leave out --time and --libcalls"),
    (["report", "--write-filter", "x", "--time", "cpu"], "leave out --time and --libcalls"),
    (["report", "--time", "user"], "wall|cpu|off-cpu"),
], ids=str)
def test_a_flag_that_does_not_apply_is_refused(box, arguments, message):
    assert message in box.luge(*arguments, status=2).stderr


def test_a_jump_out_of_traced_code_is_a_lower_bound(any_mode):
    for key, view in ("functions", []), ("nodes", ["--tree"]):
        rows = any_mode.json("report", *view)[key]
        assert [row["name"] for row in rows if row["lower_bound"]] == ["jump_out"]
        report = text(any_mode, "report", *view)
        assert re.findall(r" >~?\d.* (\w+)(?: \*)?$", report, re.M) == ["jump_out"]
        assert report.count(SIBLING_FLAG) == 1
    assert SIBLING_FLAG not in text(any_mode, "report", "--skip", "jump_out")


def test_the_flag_that_is_named_ends_lower_bounds(box):
    trace = box.trace(box.compile("report/waits.c", SIBLING_FLAG), 1)
    assert not any(row["lower_bound"] for row in trace.functions().values())
    assert SIBLING_FLAG not in text(trace, "report") + text(trace, "replay")


def test_replay_shows_library_calls_waits_and_lower_bounds(box, program):
    replay = text(box.trace(program, 1, settings={"clock": "auto"}), "replay")
    assert re.search(r"nap {\n.* usleep.* \[blocked [\d.]+ m?s\].*\n.*} nap \[tail\]\n", replay)
    assert re.search(r" compete( \[blocked .*\])? \[runnable [\d.]+ m?s\]\n", replay)
    assert re.findall(r" >\d.* (\w+) \[tail\]", replay) == ["jump_out"]
    assert replay.count(SIBLING_FLAG) == 1


def states_by_thread(trace, form, *flags):
    export(trace, form, *flags, name="timeline")
    states = defaultdict(list)
    for piece in consumers.perfetto_slices(trace.box, "timeline", everything=True):
        if piece.module == "state":
            states[int(re.search(r"\(tid (\d+)\): state$", piece.thread)[1])].append(piece)
    return states


@timelines
def test_a_timeline_has_each_threads_state(trace, form):
    states = states_by_thread(trace, form)
    rows = trace.json("report", "--by", "thread")["functions"]
    assert set(states) >= {row["tid"] for row in rows}
    for tid, pieces in states.items():
        assert {piece.depth for piece in pieces} == {0}
        assert [piece.ts for piece in pieces[1:]] == [piece.ts + piece.dur for piece in pieces[:-1]]
        for state in "runnable", "blocked":
            assert sum(piece.dur for piece in pieces if piece.name == state) == pytest.approx(
                sum(row[f"self_{state}_ns"] for row in rows if row["tid"] == tid),
                rel=0.05, abs=UNIT_NS / 30)


def test_short_states_are_left_blank_and_unknown_ones_left_out(box, program, trace):
    whole = states_by_thread(trace, "perfetto")
    long = states_by_thread(trace, "perfetto", "--min-time", f"{UNIT_NS}ns")
    assert sorted((piece.ts, piece.dur, piece.name) for pieces in long.values()
                  for piece in pieces if piece.name != "running") == sorted(
        (piece.ts, piece.dur, piece.name) for pieces in whole.values()
        for piece in pieces if piece.name != "running" and piece.dur >= UNIT_NS) != []
    assert not states_by_thread(box.trace(program, 1, settings={"waits": "off"}), "perfetto")


FLOWS = """
    select waiting.name, waiter.tid, held.name, holder.tid,
           (select count(*) from ancestor_slice(held.id) where name = 'checkpoint'),
           held.ts - waiting.ts
    from flow join slice waiting on waiting.id = slice_out join slice held on held.id = slice_in
         join thread_track a on a.id = waiting.track_id join thread waiter on waiter.utid = a.utid
         join thread_track b on b.id = held.track_id join thread holder on holder.utid = b.utid"""


@timelines
def test_a_flow_leads_from_the_waiter_into_the_holders_call(trace, form):
    pid = trace.info()["processes"][0]["pid"]
    export(trace, form, name="timeline")
    assert consumers.perfetto_rows(trace.box, "timeline", FLOWS) == [
        ["pthread_mutex_lock", str(pid), HELD, str(measured(trace).holder), "1", "1"]]
    for tid in pid, measured(trace).holder:
        export(trace, form, "--thread", tid, name="timeline")
        assert consumers.perfetto_rows(
            trace.box, "timeline", f"select count(*) from slice where name = '{HELD}'") == [["0"]]


@pytest.mark.parametrize("mode", ["trace", "ring", "profile"])
def test_top_shows_the_split(box, program, mode):
    def top(*flags):
        return box.luge("top", *flags, process.pid).stdout

    def top_of_many_turns():
        """A wait counts as it ends, so a window's edges can be off by one turn's wait."""
        for seconds in (1, 2, 4, 8, 16, 32):
            text = top("--count", 2, "--interval", f"{seconds}s", "--format", "json", "--time",
                       "cpu", "--libcalls")
            table = json.loads(text[json.JSONDecoder().raw_decode(text)[1]:])
            if any(row["name"] == "compute" and row["calls_per_second"] * seconds >= 8
                   for row in table["functions"]):
                return table
        pytest.fail("top never showed compute's calls")

    _, variables = box.agent_environment(mode=mode)
    with subprocess.Popen([program, "1", "forever"], env=harness.environment_with(variables),
                          stdout=subprocess.PIPE) as process:
        try:
            process.stdout.read(1)
            plain, cpu = top("--count", 1, "--interval", "500ms"), top_of_many_turns()
        finally:
            process.kill()
    assert re.search(r"CPU/s +Runnable/s +Blocked/s", plain) and "usleep" not in plain
    rows = {row["name"]: row for row in cpu["functions"]}
    assert cpu["time"] == "cpu" and cpu["functions"][0]["name"] == "compute"
    assert all(row["self_ns_per_second"] == row["self_cpu_ns_per_second"] for row in rows.values())
    assert rows["read"]["self_blocked_ns_per_second"] > 10 * rows["read"]["self_ns_per_second"]
    assert rows["usleep"]["self_blocked_ns_per_second"] > rows["usleep"]["self_ns_per_second"]
