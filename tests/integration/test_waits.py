"""Running, runnable and blocked time, against what the programs did and what perf saw."""

import os
import re
import signal
from collections import Counter
from pathlib import Path

import pytest

from harness import Trace, forks_among_threads, forks_silently, need

MS = 1_000_000
STATES = ("cpu", "runnable", "blocked")

pytestmark = pytest.mark.slow_under_emulation


@pytest.fixture
def states(box):
    return box.compile("waits/states.c")


def check_three_states(trace):
    """Other load can add runnable time to any of them, and nothing else."""
    rows = trace.functions()
    spin, nap, crowded = ([rows[name][f"self_{state}_ns"] / MS for state in STATES]
                          for name in ("spin", "nap", "crowded"))
    assert 95 < spin[0] < 110 and spin[2] < 5
    assert nap[0] < 5 and 95 < nap[2] and nap[1] + nap[2] > 99
    assert 95 < crowded[0] < 110 and crowded[1] > 50 and crowded[2] < 5
    for row in rows.values():
        assert sum(row[f"self_{state}_ns"] for state in STATES) == row["self_ns"]


@pytest.mark.parametrize("clock", ["auto", "sampled", "monotonic"])
@pytest.mark.parametrize("mode", ["trace", "ring", "profile"])
def test_a_spin_a_sleep_and_a_crowded_core_differ_after_a_kill(box, states, mode, clock):
    check_three_states(box.trace(states, "kill", settings={"mode": mode, "clock": clock},
                                 status=-signal.SIGKILL))


@forks_among_threads
def test_a_forked_child_has_its_own_waits(box, states):
    check_three_states(box.trace(states, "fork"))


@forks_among_threads
@pytest.mark.parametrize("function, state", [
    ("first_nap", "blocked"), pytest.param("first_spin", "cpu", marks=pytest.mark.slow)])
def test_a_preemption_before_the_first_event_is_not_the_first_calls(box, states, function, state):
    """Each call sleeps or computes for 2 ms."""
    calls = box.trace(states, function).json("slowest", function, "-n", 1000)["slowest"]
    assert len(calls) == 200 and min(call[f"{state}_ns"] for call in calls) > MS


def test_with_waits_off_the_states_are_unknown(box, states):
    trace = box.trace(states, settings={"waits": "off"})
    call, = trace.json("slowest", "nap")["slowest"]
    assert [call[f"{state}_ns"] for state in STATES] == [None] * 3
    assert call["reasons"] == []
    assert "LUGE_WAITS=on" in box.luge("slowest", "nap", trace.path).stdout


@pytest.mark.native("qemu's own threads and translations stall the program")
@pytest.mark.parametrize("settings", [{"drain": "inline"}, {"waits": "off", "drain": "inline"}],
                         ids=["waits", "no-waits"])
def test_a_pause_hides_no_stall(box, states, settings):
    """The program's own times have the agent's pauses too, which are far under 0.5 ms."""
    trace = box.trace(states, "stalls", settings={"buffer": "128K", **settings})
    surely, possibly = map(int, trace.run.stdout.split())
    seen = trace.calls("--only", "request", "--min-time", "1ms").get("request", 0)
    assert 10 <= surely <= seen <= possibly


@pytest.fixture
def mishaps(box):
    return box.compile("waits/mishaps.c")


@pytest.mark.native("a guest cannot be held at a system call by strace")
def test_the_agents_own_blocking_is_no_wait(box, mishaps):
    """strace holds up the agent's opening of the plugin, and the program itself only computes."""
    library = box.compile_library("basic/counted.lib.c")
    folder, variables = box.agent_environment()
    assignments = [word for pair in variables.items() for word in ("-E", "=".join(pair))]
    box.run("strace", "-o", "calls", "-P", library, "-e", "trace=openat", "-e",
            "inject=openat:delay_exit=2000000:when=2", *assignments, mishaps, "load", library)
    assert "DELAYED" in (box.path / "calls").read_text()
    trace = Trace(box, folder)
    row, [process] = trace.functions()["load"], trace.info()["processes"]
    assert row["self_cpu_ns"] > 95 * MS and row["self_ns"] < process["duration_ns"] - 2000 * MS


@forks_silently
@pytest.mark.native("its vfork is a fork")
def test_a_vforked_childs_clock_is_not_taken_for_its_parents(box, mishaps):
    rows = box.trace(mishaps, "vforked").functions()
    assert rows["vforked"]["self_cpu_ns"] > 95 * MS and rows["nap"]["self_cpu_ns"] < 5 * MS


def test_a_file_that_takes_the_agents_descriptor_is_not_read(box, mishaps):
    assert box.trace(mishaps, "replaced").run.stdout == "ok\n"


SWITCH = re.compile(r"^\s*(\d+)\s+([\d.]+): PERF_RECORD_SWITCH (IN|OUT)( preempt)?", re.MULTILINE)


def times_off_by_perf(box):
    """By thread: all its time between switches, and the part that followed a preemption."""
    text = box.run("perf", "script", "--show-switch-events", "--ns", "--fields=tid,time",
                   "--input=perf.data").stdout
    off, preempted, left = Counter(), Counter(), {}
    for tid, seconds, way, was_preempted in SWITCH.findall(text):
        if way == "OUT":
            left[tid] = float(seconds), was_preempted
        elif tid in left:
            since, was_preempted = left.pop(tid)
            off[int(tid)] += (float(seconds) - since) * 1e9
            preempted[int(tid)] += (float(seconds) - since) * 1e9 * bool(was_preempted)
    return off, preempted


def stolen_so_far_ns():
    """What a hypervisor has taken from all cores. It is runnable time that perf cannot see."""
    return int(Path("/proc/stat").read_text().split()[8]) * 1e9 / os.sysconf("SC_CLK_TCK")


@pytest.mark.slow
@pytest.mark.native("perf would see qemu")
@pytest.mark.parametrize("clock", ["auto", "sampled"])
@pytest.mark.parametrize("libcalls", ["blocking", "off"])
def test_totals_are_within_5_percent_of_perfs(box, states, clock, libcalls):
    perf = [need("perf"), "record", "--quiet", "--event=dummy:u", "--switch-events", "--no-buildid",
            "--no-bpf-event", "--output=perf.data"]
    if box.run(*perf, "true", status=None).returncode:
        pytest.skip("perf events are not allowed here")
    folder, variables = box.agent_environment(clock=clock, libcalls=libcalls)
    stolen_before_ns = stolen_so_far_ns()
    box.run(*perf, "env", *(f"{name}={value}" for name, value in variables.items()), states, "mix")
    stolen_ns = stolen_so_far_ns() - stolen_before_ns
    off, preempted = times_off_by_perf(box)
    trace = Trace(box, folder)
    calls = trace.json("slowest", "cruncher,dozer,talker")["slowest"]
    assert len(calls) == 5
    for call in calls:
        # perf also counts the waits in the agent's pauses, which are in no call.
        tid = call["tid"]
        paused_ns = trace.json("report", "--thread", tid)["paused_ns"]
        waited_ns = call["runnable_ns"] + call["blocked_ns"]
        assert 0.95 * off[tid] - paused_ns < waited_ns < 1.05 * off[tid] + stolen_ns
        if call["name"] == "cruncher":
            assert (0.95 * preempted[tid] - paused_ns < call["runnable_ns"]
                    < 1.05 * preempted[tid] + stolen_ns)
