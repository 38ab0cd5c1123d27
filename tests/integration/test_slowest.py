"""luge slowest. The program sizes its spikes by its own clock, so load cannot reorder them."""

import csv
import os
from datetime import datetime, timezone

import pytest

from harness import luge_path

pytestmark = pytest.mark.slow_under_emulation

SOURCE = r"""
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include "check.h"

static double start;

UNTRACED static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

/* Takes longer than all that came before it, as its caller's self time. */
UNTRACED static void stall(void)
{
    for (double end = now() + 2 * (now() - start) + 0.05; now() < end;)
        syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){0, 1000000}, NULL);
}

TRACED void parse(void) { KEEP(); }
TRACED void fetch(int slow) { if (slow) stall(); KEEP(); }
TRACED void rebuild(void) { fetch(0); fetch(0); fetch(1); KEEP(); }
TRACED void lookup(int kind) { if (kind == 1) rebuild(); KEEP(); }
TRACED void handle(int kind) { parse(); lookup(kind); if (kind == 2) stall(); KEEP(); }
TRACED void serve(int count)
{
    for (int i = 0; i < count; i++)
        handle(0);
    handle(2);
    handle(1);
    KEEP();
}
TRACED void descend(int depth, int slow)
{
    if (depth) descend(depth - 1, slow); else fetch(slow);
    KEEP();
}
TRACED void dive(int top)
{
    if (top) { dive(0); dive(0); _exit(0); }
    KEEP();
}
TRACED void hostile(void) __asm__("=cmd,\033[2J");
TRACED void hostile(void) { KEEP(); }

int main(int argc, char **argv)
{
    start = now();
    pthread_setname_np(pthread_self(), "front\033[2J");
    if (!strcmp(argv[1], "descend")) {
        for (int i = 0; i < 4; i++)
            descend(2, 0);
        descend(50, 1);
    } else if (!strcmp(argv[1], "dive")) {
        dive(argc);
    } else {
        serve(atoi(argv[1]));
    }
    hostile();
}
"""


@pytest.fixture
def program(box):
    (box.path / "app.c").write_text(SOURCE)
    return box.compile(box.path / "app.c")


def main_causes(call):
    """The largest part of the call, the largest part of that, and so on."""
    chain = []
    for cause in call["causes"]:
        if cause["depth"] != len(chain):
            break
        chain.append((cause["kind"], cause["cause"], cause["calls"], cause["typical_calls"]))
    return chain


@pytest.mark.parametrize("ordinary", [3, 30000])
def test_each_spike_is_traced_to_its_cause(box, program, ordinary):
    trace = box.trace(program, ordinary)
    result = trace.json("slowest", "handle", "-n", 2)
    first, second = result["slowest"]
    assert result["whole_calls"] == ordinary + 2
    assert main_causes(first) == [
        ("callee", "lookup", 1, 1), ("callee", "rebuild", 1, 0), ("callee", "fetch", 3, 0)]
    assert main_causes(second) == [("self", "handle", 1, 1)]
    assert first["duration_ns"] == trace.functions()["handle"]["max_ns"]
    assert first["excess_ns"] == first["duration_ns"] - first["typical_ns"]
    assert first["typical_ns"] == pytest.approx(trace.functions()["handle"]["p50_ns"], rel=0.1)
    fetch = first["causes"][2]
    assert fetch["time_ns"] == trace.functions()["fetch"]["total_ns"]
    assert fetch["excess_percent"] == pytest.approx(
        100 * fetch["time_ns"] / first["excess_ns"], abs=0.01)


def test_the_ranking_and_places_agree_with_the_export(box, program):
    trace, other = box.trace(program, 200), box.trace(program, 100)
    rows = csv.DictReader(box.luge("export", "--format", "csv", "-o", "-", trace.path,
                                   other.path).stdout.splitlines())
    calls = sorted((row for row in rows if row["function"] == "handle"),
                   key=lambda row: -int(row["duration_ns"]))
    expected = [(row["host"], *(int(row[key]) for key in ("pid", "tid", "start_ns", "duration_ns")))
                for row in calls]
    for flags, count in ((), 5), (("-n", 1), 1), (("-n", 17), 17), (("-n", 2**64 - 1), 304):
        found = trace.json("slowest", "handle@app", *flags, other.path)["slowest"]
        assert [(call["host"], call["pid"], call["tid"], call["start_unix_ns"], call["duration_ns"])
                for call in found] == expected[:count]
        assert [call["callers"] for call in found] == [["main", "serve"]] * count


@pytest.mark.parametrize("folder", ["plain", "it's $(a) b\x1b", "two words", "-dash"])
def test_the_replay_command_shows_that_call(box, program, folder):
    box.trace(program, 9).path.rename(box.path / folder)
    text = box.luge("slowest", "handle", "--skip", "parse", "--", folder).stdout
    assert "Self time includes waiting and untraced callees." in text
    assert "\x1b" not in text
    shown = box.run("bash", "-c", text.splitlines()[-1],
                    env={"PATH": f"{luge_path().parent}:{os.environ['PATH']}"}).stdout
    assert shown.count("handle {") == shown.count("rebuild {") == 1
    assert shown.count("} handle\n") == 1
    assert "parse" not in shown


def test_text_says_when(box, program):
    trace = box.trace(program, 9)
    call = trace.json("slowest", "handle")["slowest"][0]
    seconds, ns = divmod(call["start_unix_ns"], 10**9)
    date = datetime.fromtimestamp(seconds, timezone.utc).strftime("%F %T")
    assert (f"{call['start_ns'] / 1e6:.6f}ms into the recording, at {date}.{ns // 1000:06} UTC"
            in box.luge("slowest", "handle", trace.path).stdout)


def test_a_recursion_is_one_call(box, program):
    result = box.trace(program, "descend").json("slowest", "descend")
    assert (result["whole_calls"], result["nested_calls"]) == (5, 4 * 2 + 50)
    assert main_causes(result["slowest"][0]) == [("callee", "fetch", 1, 1)]


def test_a_glob_compares_each_function_with_itself(box, program):
    trace = box.trace(program, 9)
    calls = trace.json("slowest", "[pl]*", "-n", 99)["slowest"]
    assert sorted(call["name"] for call in calls) == ["lookup"] * 11 + ["parse"] * 11
    for name in "lookup", "parse":
        alone = trace.json("slowest", name)["slowest"][0]
        assert {call["typical_ns"] for call in calls if call["name"] == name} == {
            alone["typical_ns"]}


def test_a_single_call_has_no_typical_one(box, program):
    call, = box.trace(program, 1).json("slowest", "rebuild")["slowest"]
    assert (call["typical_ns"], call["excess_ns"]) == (None, call["duration_ns"])
    assert main_causes(call) == [("callee", "fetch", 3, None)]


def test_open_calls_are_left_out_but_hide_nothing(box, program):
    trace = box.trace(program, "dive")
    result = trace.json("slowest", "dive")
    assert (result["whole_calls"], result["partial_calls"], result["nested_calls"]) == (2, 1, 0)
    assert [call["callers"] for call in result["slowest"]] == [["main", "dive"]] * 2
    text = box.luge("slowest", "main", trace.path).stdout
    assert text.startswith("There is no whole call of main.\nLeft out: 1 open or cut call,")


def test_a_call_that_the_window_cuts_is_left_out(box, program):
    trace = box.trace(program, 1)
    call, = trace.json("slowest", "rebuild")["slowest"]
    result = trace.json("slowest", "rebuild", "--from", f"{call['start_ns'] + 1}ns")
    assert (result["slowest"], result["partial_calls"], result["replay"]) == ([], 1, None)


def test_csv_has_a_row_for_each_cause(box, program):
    trace = box.trace(program, 3)
    rows = csv.DictReader(box.luge("slowest", "handle", "--format", "csv",
                                   trace.path).stdout.splitlines())
    assert [(int(row["rank"]), row["cause"]) for row in rows] == [
        (call["rank"], cause["cause"]) for call in trace.json("slowest", "handle")["slowest"]
        for cause in call["causes"] or [{"cause": ""}]]


def test_hostile_names_stay_text(box, program):
    trace = box.trace(program, 1)
    call, = trace.json("slowest", "=cmd*")["slowest"]
    assert (call["name"], call["thread"]) == ("=cmd,\x1b[2J", "front\x1b[2J")
    assert "\x1b" not in box.luge("slowest", "=cmd*", trace.path).stdout
    assert "\"'=cmd," in box.luge("slowest", "=cmd*", "--format", "csv", trace.path).stdout


def test_mistakes_are_explained(box, program):
    trace = box.trace(program, 1)
    for arguments, status, message in [
            (["handel"], 1, "did you mean 'handle'?"),
            (["build"], 1, "did you mean 'rebuild'?"),
            (["handle@libc.so"], 1, "did you mean 'handle@app'?"),
            (["handle", "--skip", "handle"], 1, "the selection leaves out every call of 'handle'"),
            ([""], 2, "name is empty"),
            (["handle", "-n", "0"], 2, "a whole number above 0")]:
        assert message in box.luge("slowest", *arguments, trace.path, status=status).stderr
    assert "name a function" in box.luge("slowest", status=2).stderr
