"""What the reading commands and the exports make of sampled times."""

import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest

from consumers import duckdb, perfetto_slices
from harness import TIMEOUT_SECONDS, Box, Trace, command_line, environment_with, need
from replay_text import replay_of

pytestmark = pytest.mark.slow_under_emulation

STALL_NS = 200_000_000
BUSY_MS = 60
STATEMENT = re.compile(r"times are sampled every \d[\d.]* [um]s on average")
DURATIONS = ["min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns"]
MODES = [{"mode": "trace"}, {"mode": "ring", "buffer": "64M"}, {"mode": "profile"}]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("stalls")).compile("report/stalls.c")


@pytest.fixture(scope="module")
def sampled(program):
    return record(Box(program.parent), program)


def record(box, program, clock="sampled", **settings):
    return box.trace(program, BUSY_MS, settings={"clock": clock, **settings})


def text_of(trace, *arguments):
    return trace.box.luge(*arguments, trace.path).stdout


def around_stall(trace):
    """A window that has some short calls, however late the program got to run."""
    start_ns = trace.json("slowest", "stall")["slowest"][0]["start_ns"]
    return ["--from", f"{start_ns - 300_000}ns", "--to", f"{start_ns + 300_000}ns"]


def start(box, program, *arguments):
    folder, variables = box.agent_environment(clock="sampled")
    process = subprocess.Popen(command_line(program, *arguments), env=environment_with(variables))
    return Trace(box, folder), process


@pytest.mark.parametrize("settings", MODES, ids=lambda settings: settings["mode"])
def test_a_report_has_sums_but_no_durations_of_short_calls(box, program, settings):
    trace = record(box, program, **settings)
    report = trace.json("report")
    rows = {row["name"]: row for row in report["functions"]}
    assert report["sampling"]["samples"] > 0
    assert 50_000 <= report["sampling"]["period_ns"] <= 1_000_000
    assert {row["timing"] for row in rows.values()} == {"sampled"}
    assert [rows["step"][key] for key in DURATIONS[:4]] == [None] * 4
    assert rows["step"]["total_ns"] > 0
    assert all(rows["stall"][key] > 0.97 * STALL_NS for key in DURATIONS)
    assert trace.json("report", "--sort", "p50")["functions"][0]["name"] == "main"
    for view, key in [(["--tree"], "nodes"), (["--callers", "step"], "callers")]:
        assert {row["timing"] for row in trace.json("report", *view)[key]} == {"sampled"}


def test_text_marks_a_sum_of_few_samples(box, program):
    text = text_of(record(box, program, sample_period="100ms"), "report")
    assert re.search(r"^ +1( +~[\d.]+ \w+){2} +[\d.]+%( +[\d.]+ \w+){3}( +-){5} +once", text,
                     re.MULTILINE)


@pytest.mark.parametrize("command", [["info"], ["report"], ["report", "--tree"], ["replay"],
                                     ["report", "--by", "thread"], ["slowest", "request"]], ids=str)
def test_each_command_says_once_that_times_are_sampled(sampled, command):
    result = sampled.box.luge(*command, sampled.path)
    assert len(STATEMENT.findall(result.stdout)) == 1 and not STATEMENT.search(result.stderr)
    if command != ["replay"]:
        assert sampled.json(*command)["sampling"] == sampled.info()["sampling"]
        assert STATEMENT.search(sampled.box.luge(*command, "--format", "csv", sampled.path).stderr)


def test_exact_times_are_not_called_sampled(box, program):
    trace = record(box, program, clock="auto")
    assert trace.info()["sampling"] is None
    assert {row["timing"] for row in trace.functions().values()} == {"exact"}
    assert not re.search(r"sampled every|~", text_of(trace, "report"))


def test_a_timed_function_has_exact_durations(box, program):
    trace = record(box, program, timed="request")
    rows = trace.functions()
    assert (rows["request"]["timing"], rows["step"]["timing"]) == ("exact", "sampled")
    assert 0 < rows["request"]["min_ns"] <= rows["request"]["p50_ns"] < STALL_NS
    [caller] = trace.json("report", "--callers", "request")["callers"]
    assert caller["timing"] == "exact" and caller["min_ns"] == rows["request"]["min_ns"]
    slowest = trace.json("slowest", "request")["slowest"]
    assert len(slowest) == 5 and slowest[0]["typical_ns"] > 0
    assert {(call["timing"], call["uncertainty_ns"]) for call in slowest} == {("exact", 0)}
    lines = text_of(trace, "replay", "--last", "200", "--no-fold")
    assert re.search(r"\d [un]s +} request", lines) and not re.search(r" - +} request", lines)


def test_a_histogram_has_one_bin_for_the_unresolved(sampled):
    report = sampled.json("report", "--histogram", "request")
    first, *others = report["bins"]
    assert first["from_ns"] == 0 and first["below_ns"] >= report["sampling"]["resolution_ns"]
    assert sum(row["calls"] for row in report["bins"]) == sampled.calls()["request"]
    assert [row["from_ns"] for row in others] == [row["below_ns"] for row in report["bins"][:-1]]
    assert "Min -, p50 -, " in text_of(sampled, "report", "--histogram", "request")


def test_replay_shows_only_long_durations(sampled):
    lines = replay_of(sampled.box, "--no-fold", *around_stall(sampled), sampled.path)
    lines += replay_of(sampled.box, sampled.path)
    assert re.search(r" - +step$", lines, re.MULTILINE)
    assert not re.search(r" (\d+ ns|([\d.]{4}|[1-4]\d\d) us)  ", lines)
    assert not re.search(r" \d+ us +step$", lines, re.MULTILINE)
    assert re.search(r"\d (ms|s) +stall$", lines, re.MULTILINE)


def test_slowest_places_a_stall_and_invents_no_cause(sampled):
    report = sampled.json("slowest", "request")
    call = report["slowest"][0]
    assert call["duration_ns"] >= STALL_NS - call["uncertainty_ns"] and call["uncertainty_ns"] > 0
    assert call["typical_ns"] is None and call["causes"][0]["cause"] == "stall"
    for call in report["slowest"]:
        times = [call["duration_ns"], *(cause["time_ns"] for cause in call["causes"])]
        assert min(times) >= report["sampling"]["resolution_ns"]
    text = text_of(sampled, "slowest", "request")
    assert text.splitlines()[0].endswith("record with --timed request") and "give or take" in text


def test_slowest_does_not_rank_calls_that_are_all_too_short(box, program):
    trace = record(box, program, sample_period="100ms")
    report = trace.json("slowest", "once")
    assert (report["slowest"], report["unresolved_calls"], report["replay"]) == ([], 1, None)
    assert text_of(trace, "slowest", "once").startswith("Even the slowest calls are too short")


def test_a_minimum_time_that_samples_cannot_resolve_warns(sampled):
    def warns(time):
        return "by chance" in sampled.box.luge("report", "--min-time", time, sampled.path).stderr

    assert warns("50us") and not warns("50ms")


def test_a_mix_of_clocks_is_sampled_and_a_merge_keeps_that(box, program):
    traces = [record(box, program, mode="profile", **settings) for settings in (
        {"clock": "auto"}, {"timed": "request,stall"}, {"timed": "request"})]
    (box.path / "mix").mkdir()
    for number, trace in enumerate(traces):
        shutil.copy(trace.files()[0], box.path / "mix" / f"{number}.luge")
    mix = Trace(box, box.path / "mix")
    box.luge("merge", "-o", "all.luge", mix.path)
    box.luge("merge", "-o", "sampled.luge", traces[1].path, traces[2].path)
    merged = Trace(box, box.path / "sampled.luge")
    assert mix.info()["sampling"]["samples"] == sum(
        trace.info()["sampling"]["samples"] for trace in traces[1:])
    for trace in (mix, merged, Trace(box, box.path / "all.luge")):
        assert trace.info()["sampling"] == mix.info()["sampling"]
        assert {name for name, row in trace.functions().items() if row["timing"] == "exact"} == {
            "request"}


def test_diff_fails_on_real_growth_but_not_on_a_few_samples(box, program):
    def diff(old, new, name, **options):
        return box.luge("diff", "--fail-above", "0", "--floor", "1ns", "--only", name, old.path,
                        new.path, **options)

    first, second = (record(box, program) for _ in range(2))
    assert "different clocks" not in diff(first, second, "once").stderr + diff(
        second, first, "once").stderr
    longer = box.trace(program, 20 * BUSY_MS, settings={"clock": "sampled", "mode": "profile"})
    assert "main@stalls: total time grew" in diff(first, longer, "main", status=1).stderr
    exact = record(box, program, clock="auto")
    assert "different clocks" in diff(first, exact, "once").stderr
    answer = json.loads(box.luge("diff", "--format", "json", exact.path, first.path).stdout)
    assert answer["old"]["sampling"] is None
    assert answer["sampling"] == answer["new"]["sampling"] == first.info()["sampling"]


def test_top_and_a_snapshot_of_a_running_process(box, program):
    trace, process = start(box, program, 2000 * TIMEOUT_SECONDS)
    try:
        while not (trace.files() and box.luge("report", trace.path, status=None).stdout.count(
                "request")):
            time.sleep(0.01)
        table = json.loads(box.luge("top", "--count", 1, "--format", "json", process.pid).stdout)
        box.luge("snapshot", "-o", "copy.luge", process.pid)
    finally:
        process.kill()
        process.wait()
    [step] = [row for row in table["functions"] if row["name"] == "step"]
    assert table["sampling"] and (step["timing"], step["p50_ns"]) == ("sampled", None)
    assert Trace(box, box.path / "copy.luge").functions()["step"]["timing"] == "sampled"


def test_a_starved_sampler_shows(box, program):
    """Stopping the process stops its sampler too."""
    for _ in range(20):  # until it stops with no sample since the one that freeze's entry saw
        trace, process = start(box, program, BUSY_MS, "freeze")
        os.waitpid(process.pid, os.WUNTRACED)
        time.sleep(0.2)
        process.send_signal(signal.SIGCONT)
        assert process.wait(TIMEOUT_SECONDS) == 0
        doubt = trace.json("slowest", "freeze")["slowest"][0]["sampling_gap"]
        if trace.info()["sampling"]["longest_gap_ns"] >= STALL_NS and doubt == "certain":
            break
    assert trace.info()["sampling"]["starved"]
    for command in (["info"], ["report"], ["slowest", "freeze"]):
        assert "the sampler was starved for" in text_of(trace, *command)
    assert doubt == "certain" and "\nDoubt " in text_of(trace, "slowest", "freeze")
    assert re.search(r"~\d[\d.]* m?s +freeze", replay_of(box, trace.path))


def export(trace, format, output, *flags):
    result = trace.box.luge("export", "--format", format, "-o", output, *flags, trace.path)
    assert STATEMENT.search(result.stderr)
    return result.stdout


@pytest.mark.parametrize("format", ["perfetto", "chrome", "fxt"])
def test_a_timeline_loads_with_its_calls_of_no_length(sampled, format):
    window = around_stall(sampled)
    export(sampled, format, f"timeline.{format}", *window)
    rows = list(csv.DictReader(io.StringIO(export(sampled, "csv", "-", *window))))
    slices = [row for row in perfetto_slices(sampled.box, f"timeline.{format}")
              if row.module != "luge"]
    assert sorted((row.name, row.depth) for row in slices) == sorted(
        (row["function"], int(row["depth"])) for row in rows)
    assert slices and all(STATEMENT.search(row.process) for row in slices)


def test_csv_marks_each_call(sampled):
    export(sampled, "csv", "calls.csv")
    assert duckdb(sampled.box, "select timing, count(*) from 'calls.csv' group by 1") == [
        ("sampled", sum(sampled.calls().values()))]


def test_pprof_has_a_comment(sampled):
    export(sampled, "pprof", "profile.pb.gz")
    assert STATEMENT.search(sampled.box.run(need("go"), "tool", "pprof", "-symbolize=none",
                                            "-comments", "profile.pb.gz").stdout)


@pytest.mark.parametrize("llvm", ["llvm-xray-14", "llvm-xray-22"])
def test_llvm_reads_every_call(sampled, llvm):
    export(sampled, "xray", "log")
    text = sampled.box.run(need(llvm), "account", "--instr_map=log.map", "--format=csv",
                           "log").stdout
    assert sorted(int(row["count"]) for row in csv.DictReader(io.StringIO(text))) == sorted(
        sampled.calls().values())


def test_the_flame_graph_says_so_in_its_title(sampled, browser):
    export(sampled, "flamegraph", "graph.html")
    browser.open(sampled.box.path / "graph.html")
    assert STATEMENT.search(browser.text("#title"))
