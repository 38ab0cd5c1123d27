"""Replay, and the selection flags that all the reading commands share."""

import csv
import os
import pty
import re

import pytest

from harness import luge_path
from replay_text import replay_of, replayed_trees

pytestmark = pytest.mark.slow_under_emulation


@pytest.fixture
def phases(box):
    return box.trace(box.compile("basic/phases.c"))


def trees(trace, *flags):
    """What replay prints, which the export must agree with."""
    replayed = replayed_trees(trace, *flags)
    assert replayed == trace.trees(*flags)
    return replayed


def middles_of_naps(trace):
    """In nanoseconds from the recording's start."""
    start = trace.info()["processes"][0]["start_unix_ns"]
    rows = csv.DictReader(
        trace.box.luge("export", "--format", "csv", "-o", "-", trace.path).stdout.splitlines())
    return [int(row["start_ns"]) - start + int(row["duration_ns"]) // 2
            for row in rows if row["function"] == "nap"]


def test_like_calls_are_folded_unless_asked_not_to(box):
    trace = box.trace(box.compile("basic/nested.c"))
    assert trees(trace) == ["main(logged(branch(leaf*2)*3) leaf)"]
    assert trees(trace, "--no-fold") == [
        f"main(logged({' '.join(['branch(leaf leaf)'] * 3)}) leaf)"]


def test_a_folded_line_has_the_sum_of_its_durations(phases):
    text = replay_of(phases.box, "--skip", "quick", phases.path)
    value, unit = re.search(r"([\d.]+) (m?s) +nap x2$", text, re.M).groups()
    assert float(value) * {"ms": 1e6, "s": 1e9}[unit] == pytest.approx(
        phases.functions()["nap"]["total_ns"], rel=0.006)


def test_last_shows_that_many_calls(phases):
    lines = replay_of(phases.box, "--last", "3", phases.path).splitlines()
    assert [line[24:].strip() for line in lines[2:6]] == ["nap", "} slow", "quick x2", "} main"]
    assert lines[6] == "No call was open at the end."


@pytest.mark.parametrize("flags, tree", [
    ([], "main(quick slow(nap quick*100 nap) quick*2)"),
    (["--only", "main,nap"], "main(nap*2)"),
    (["--skip", "slow,nap"], "main(quick*103)"),
    (["--max-depth", "2"], "main(quick slow quick*2)"),
    (["--skip", "main", "--max-depth", "1"], "quick slow quick*2"),
    (["--min-time", "45ms", "--skip", "quick"], "main(slow(nap*2))"),
    (["--min-time", "1h"], None),
], ids=str)
def test_selecting_calls(phases, flags, tree):
    assert trees(phases, *flags) == ([tree] if tree else [])


def test_min_time_keeps_exactly_the_calls_that_long(phases):
    shortest_nap = phases.functions()["nap"]["min_ns"]
    assert phases.calls("--min-time", f"{shortest_nap}ns")["nap"] == 2
    assert phases.calls("--min-time", f"{shortest_nap + 1}ns").get("nap", 0) < 2


@pytest.mark.parametrize("flags", [["--skip", "nap"], ["--max-depth", "2"], ["--min-time", "1ms"]])
def test_time_left_out_goes_to_the_caller(phases, flags):
    functions = phases.functions(*flags)
    assert sum(row["self_ns"] for row in functions.values()) == functions["main"]["total_ns"]
    assert functions["main"]["total_ns"] == phases.functions()["main"]["total_ns"]


def test_a_window_reopens_the_calls_that_span_its_start(phases):
    first, second = middles_of_naps(phases)
    window = ["--from", f"{first}ns", "--to", f"{second}ns"]
    assert trees(phases, *window) == ["main!cut(slow!cut(nap!cut quick*100 nap!cut))"]
    report = phases.json("report", *window)
    rows = {row["name"]: row for row in report["functions"]}
    assert {name: row["calls"] for name, row in rows.items()} == {
        "main": 0, "slow": 0, "nap": 1, "quick": 100}
    assert rows["main"]["total_ns"] + report["paused_ns"] == second - first
    assert rows["nap"]["max_ns"] is None
    assert trees(phases, "--from", f"{second}ns") == ["main!cut(slow!cut(nap!cut) quick*2)"]


def test_threads_and_processes(box):
    box.compile_library("basic/counted.lib.c")
    program = box.compile("basic/counted.c", "-lcounted")
    trace = box.trace("sh", "-c", f"{program} 10; {program} 300")
    first, second = trace.info()["processes"]
    assert trace.calls("--pid", first["pid"])["library_step"] == 20
    assert trace.calls("--thread", "al*")["library_step"] == 310
    beta, = [thread["tid"] for thread in second["threads"] if thread["name"] == "beta"]
    assert trace.calls("--thread", f"{beta},absent")["library_step"] == 300
    assert f'Thread {beta} "beta" of process {second["pid"]}' in box.luge(
        "replay", "--thread", "beta", trace.path).stdout
    assert "--pid matches nothing" in box.luge("replay", "--pid", 1, trace.path, status=1).stderr


def test_a_selection_that_matches_nothing_is_reported(phases):
    assert "'qiuck' matched no" in phases.box.luge("replay", "--only", "qiuck", phases.path).stderr


def test_long_work_shows_a_bar_on_a_terminal_and_erases_it(box):
    """The reader is held up by a pipe that nobody empties, so the work is long on any machine."""
    box.compile_library("basic/counted.lib.c")
    trace = box.trace(box.compile("basic/counted.c", "-lcounted"), 20000)
    os.mkfifo(box.path / "pipe")
    command = (f"{{ sleep 1; cat >/dev/null; }} <pipe & "
               f"{luge_path()} export --format csv -o pipe {trace.path}; wait")
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(box.path)
        os.execvpe("sh", ["sh", "-c", command], {**os.environ, "TERM": "xterm"})
    shown = b""
    with pytest.raises(OSError):
        while True:
            shown += os.read(terminal, 4096)
    os.close(terminal)
    assert os.waitpid(pid, 0)[1] == 0
    assert re.fullmatch(rb"(Reading \[[# ]{30}\] +\d+%\r)+\x1b\[K", shown)
