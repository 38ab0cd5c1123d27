"""LUGE_BUDGET, and what the commands say of muted functions."""

import gzip
import json
import signal
from collections import Counter

import pytest

import harness
from harness import Box, Trace, execs, forks_among_threads, luge_path
from puppet import ROUNDS, puppet_in, wait_until

FEW, CHILDREN, LOADS, OPEN_CALLS = 100, 8, 3, 2  # as in muting.c
in_each_mode = pytest.mark.parametrize("mode", ["trace", "ring", "profile"])
in_each_mode_if_full = pytest.mark.parametrize("mode", [
    "trace", *(pytest.param(mode, marks=pytest.mark.slow) for mode in ["ring", "profile"])])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("budget")).compile("budget/muting.c")


@pytest.fixture(scope="module")
def mixed(program):
    return play(Box(program.parent), program, "mixed")


def play(box, program, scene, status=0, **settings):
    trace = box.trace(program, scene, settings={"budget": "5%", **settings}, status=status)
    assert trace.run.stderr == ""
    return trace


def muted_in(process):
    return {row["name"]: row for row in process["partial"] if row["muted"]}


def muted(trace):
    (process,) = trace.info()["processes"]
    return muted_in(process)


def endings(trace):
    """How many calls of each function had each end."""
    script = ('set -o pipefail; "$0" export --format csv -o - "$1" | '
              'awk -F, \'NR > 1 {n[$6 " " $10]++} END {for (key in n) print key, n[key]}\'')
    lines = trace.box.run("bash", "-c", script, luge_path(), trace.path).stdout.splitlines()
    return Counter({(name, end): int(count) for name, end, count in map(str.split, lines)})


def ends(trace):
    return {end for _, end in endings(trace)}


def calls_by_few(trace, function, *flags):
    rows = trace.json("report", "--callers", function, *flags)["callers"]
    return sum(row["calls"] for row in rows if row["name"] == "few")


@in_each_mode
@pytest.mark.parametrize("drain", ["auto", "inline"])
def test_a_hot_short_function_is_muted_and_a_long_one_is_not(box, program, mode, drain):
    trace = play(box, program, "mixed", mode=mode, drain=drain)
    assert set(muted(trace)) == {"hot"}
    assert calls_by_few(trace, "slow") == FEW


def test_functions_that_nothing_names_are_all_muted(box, program):
    assert set(muted(play(box, program, "both"))) == {"hot", "named"}


@pytest.mark.parametrize("settings", [{"mode": "ring", "snapshot_on": "named>100s"},
                                      {"args": "named"}, {"clock": "sampled", "timed": "named"},
                                      # Beside backtraces, sampled events are too cheap to mute.
                                      {"clock": "auto", "backtrace": "named"}], ids=str)
def test_a_function_that_a_setting_names_is_never_muted(box, program, settings):
    assert set(muted(play(box, program, "pair", **settings))) == {"hot"}


@in_each_mode
def test_a_short_program_is_recorded_whole(box, program, mode):
    trace = play(box, program, "brief", mode=mode, budget="0.1%")
    assert (trace.calls(), muted(trace)) == ({"few": 30, "hot": 30 * FEW}, {})


@pytest.mark.parametrize("settings", [{}, *(pytest.param(each, marks=pytest.mark.slow) for each in [
    {"drain": "inline"}, {"mode": "ring", "buffer": "16M"}])], ids=str)
def test_muting_and_probing_unwind_no_call(box, compiler, settings):
    trace = play(box, box.compile("budget/muting.c", compiler=compiler), "threads", **settings)
    assert muted(trace)["leaf"]["off_periods"] >= 2
    assert {"return", "tail"} <= ends(trace) <= {"return", "tail", "cut"}


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_cut_call_stays_out_of_the_percentiles(box, program, mode):
    trace = play(box, program, "cut", mode=mode)
    row = trace.functions()["nest"]
    whole = sum(each["calls"] for each in trace.json("report", "--histogram", "nest")["bins"])
    assert (whole, row["calls"]) == (int(trace.run.stdout), whole + OPEN_CALLS)
    is_unresolved = harness.Settings.sampled and row["max_ns"] is None
    assert is_unresolved or row["max_ns"] < row["total_ns"]
    if mode == "trace":
        assert endings(trace) == {("nest", "return"): whole, ("nest", "cut"): OPEN_CALLS}


@in_each_mode_if_full
def test_a_function_comes_back_once_it_is_cold(box, program, mode):
    trace = play(box, program, "cool", mode=mode)
    (process,) = trace.info()["processes"]
    row = muted_in(process)["hot"]
    assert row["off_periods"] == 1 and row["off_ns"] >= 0.4e9
    assert 0 < row["first_off_ns"] < process["duration_ns"] - row["off_ns"]
    assert calls_by_few(trace, "hot") == FEW


@forks_among_threads
@in_each_mode_if_full
def test_each_child_keeps_a_budget_of_its_own(box, program, mode):
    processes = play(box, program, "workers", mode=mode).info()["processes"]
    assert [set(muted_in(each)) for each in processes] == [set()] + [{"hot"}] * CHILDREN


@forks_among_threads
def test_a_quiet_child_gets_back_what_its_parent_muted(box, program):
    trace = play(box, program, "heirs")
    assert calls_by_few(trace, "hot") == CHILDREN * FEW


@pytest.mark.parametrize("mode", ["ring", pytest.param("trace", marks=pytest.mark.slow)])
@pytest.mark.parametrize("way, calls, function", [
    ("thread", 3000, "leaf"), ("thread", 1, "request"),
    *(pytest.param("fork", *rest, marks=forks_among_threads)
      for rest in [(1, "request"), (300000, "leaf")])])
def test_it_holds_with_a_thread_or_a_process_for_each_request(box, mode, way, calls, function):
    """The program ends once the function is muted in the parent, and so in all later children."""
    trace = box.trace(box.compile("budget/requests.c"), way, calls, function,
                      settings={"budget": "5%", "mode": mode})
    assert any(function in muted_in(process) for process in trace.info()["processes"])


def test_the_cost_includes_the_threads_that_a_ring_has_forgotten(box):
    trace = box.trace(box.compile("budget/requests.c"), "thread", 1, "request",
                      settings={"budget": "5%", "mode": "ring"})
    process, = trace.info()["processes"]
    assert process["overwritten_events"] > sum(each["overwritten_events"]
                                               for each in process["threads"])
    assert trace.json("report")["overhead"]["events"] == (process["events"] +
                                                          process["overwritten_events"])


@pytest.mark.parametrize("settings", [{"mode": "ring"}, {"waits": "off"}], ids=str)
def test_a_stall_in_a_caller_brings_a_function_back(box, settings):
    trace = play(box, box.compile("budget/requests.c"), "stall", **settings)
    answer = trace.json("slowest", "step")
    assert answer["may_have_missed"] and answer["slowest"][0]["duration_ns"] > 149_000_000
    first_line = box.luge("slowest", "step", trace.path).stdout.splitlines()[0]
    assert "may have missed the slowest call" in first_line
    assert not trace.json("slowest", "transaction")["may_have_missed"]


@in_each_mode
def test_a_row_names_the_muted_callees_that_it_absorbs(box, mode):
    trace = play(box, box.compile("budget/requests.c"), "stall", mode=mode)
    rows = trace.functions()
    assert (rows["transaction"]["muted_callees"], rows["step"]["muted_callees"]) == ("step", None)
    assert "transaction [with muted step]" in box.luge("report", trace.path).stdout
    if mode == "profile":
        box.luge("merge", "-o", "sum.luge", trace.path)
        merged = Trace(box, box.path / "sum.luge")
        assert merged.functions()["transaction"]["muted_callees"] == "step"


def test_a_muted_library_is_unloaded_and_loaded_again(box, program):
    box.compile_library("control/plug.lib.c")
    trace = play(box, program, "reload")
    assert muted(trace)["plug"]["off_periods"] >= LOADS
    assert calls_by_few(trace, "hot") == FEW and ends(trace) <= {"return", "cut"}


@in_each_mode
def test_a_kill_loses_neither_the_muting_nor_later_calls(box, program, mode):
    trace = play(box, program, "killed", mode=mode, status=-signal.SIGKILL)
    assert set(muted(trace)) == {"hot"} and calls_by_few(trace, "slow") == FEW
    assert trace.info()["processes"][0]["warnings"] == []


def test_control_and_the_budget_leave_each_other_alone(box):
    with puppet_in(box, budget="5%", control="on") as puppet:
        puppet.do("spin")
        wait_until(lambda: "halve" in muted(puppet.trace))
        for request in (["stop"], ["start"], ["skip", "beta"]):
            puppet.ctl(*request)
        puppet.do("work", "rest")
        trace = puppet.finish()
    calls = trace.calls()
    assert calls["alpha"] == ROUNDS and "beta" not in calls
    assert ends(trace) <= {"return", "tail", "cut"}


@pytest.mark.parametrize("settings, message", [
    *(({"budget": value}, "a share above zero") for value in ["0%", "-1%", "fast", "5%%"]),
    ({"budget": "5%", "mode": "count"}, "would make counts inexact")], ids=str)
def test_a_bad_setting_is_refused(box, program, settings, message):
    trace = box.trace(program, "brief", settings=settings)
    assert message in trace.run.stderr and trace.files() == []
    flags = [f"--{name}={value}" for name, value in settings.items()]
    assert message in box.luge("record", *flags, program, "brief", status=2).stderr


@execs
def test_record_says_how_many_functions_were_muted(box, program):
    for scene, words in [("mixed", "muted 1 function;"), ("brief", "muted 0 functions;")]:
        assert words in box.luge("record", "--budget", "5%", program, scene).stderr
    assert "budget" not in box.luge("record", "--budget", "off", program, "brief").stderr


def test_the_muted_set_filters_the_next_run_or_the_next_build(box, mixed, program, compiler):
    result = box.luge("report", "--write-filter", "muted.txt", "--muted", mixed.path)
    assert "skips 1 function that the budget muted" in result.stderr
    assert box.trace(program, "brief", settings={"filter_file": "muted.txt"}).calls() == {"few": 30}
    rebuilt = box.compile("budget/muting.c", "-fxray-attr-list=muted.txt", compiler=compiler)
    assert box.trace(rebuilt, "brief").calls() == {"few": 30}


@pytest.mark.parametrize("flags, status", [(["--write-filter", "f", "--skip", "hot"], 1),
                                           (["--write-filter", "f", "--hottest", "1"], 2), ([], 2)])
def test_no_filter_is_written_in_vain(box, mixed, flags, status):
    box.luge("report", "--muted", *flags, mixed.path, status=status)
    assert list(box.path.iterdir()) == []


@pytest.mark.parametrize("command", [
    ["report"], ["report", "--tree"], ["report", "--by", "thread"], ["report", "--callers", "hot"],
    ["report", "--histogram", "hot"], ["report", "--write-filter", "-"],
    pytest.param(["slowest", "hot"], marks=pytest.mark.exact_clock("it ranks short calls")),
    *(["export", "--format", name, "-o", "out"]
      for name in ["pprof", "folded", "flamegraph", "perfetto", "chrome", "fxt"])], ids=" ".join)
def test_every_output_marks_a_muted_function(box, mixed, command):
    result = box.luge(*command, mixed.path)
    output = (box.path / "out").read_bytes() if "out" in command else result.stdout.encode()
    output = gzip.decompress(output) if output.startswith(b"\x1f\x8b") else output
    assert b"hot [partial]" in output or b"calls [partial]" in output
    assert b"slow [partial]" not in output
    assert "only some calls of 1 partial function" in result.stdout + result.stderr


def test_views_of_one_function_say_whether_it_is_partial(mixed):
    for function, is_partial in [("hot", True), ("slow", False)]:
        callers = mixed.json("report", "--callers", function)
        assert {row["muted"] for row in callers["callers"]} == {is_partial} == {callers["muted"]}
        assert mixed.json("report", "--histogram", function)["muted"] == is_partial


def test_a_diff_gives_no_change_for_a_partial_function(box, mixed, program):
    whole = box.trace(program, "brief")
    for old, new in [(whole, mixed), (mixed, whole)]:
        rows = json.loads(box.luge("diff", "--format", "json", old.path, new.path).stdout)
        assert {row["name"]: row["calls_change_percent"] is None for row in rows["functions"]
                if row["name"] != "slow"} == {"hot": True, "few": False}


def test_a_merged_profile_keeps_the_mark(box, program):
    traces = [play(box, program, scene, mode="profile") for scene in ("brief", "mixed")]
    box.luge("merge", "-o", "sum.luge", *(trace.path for trace in traces))
    merged = Trace(box, box.path / "sum.luge")
    assert [name for name, row in merged.functions().items() if row["muted"]] == ["hot"]
    assert "fun:hot\n" in box.luge("report", "--write-filter", "-", "--muted", merged.path).stdout
