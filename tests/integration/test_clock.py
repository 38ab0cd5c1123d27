"""Times hold when the cycle counter and CLOCK_MONOTONIC part, and leave out the agent's work."""

import signal
import struct
import time

import pytest

import chunks
from harness import Box, Trace

MILLISECOND = 1000000
SLACK = 0.002  # of a rate that is measured over a few milliseconds

has_time_namespace = pytest.mark.native("qemu has threads, and so cannot join a time namespace")


@pytest.fixture(scope="module")
def suspend(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("clock")).compile("clock/suspend.c")


def play(box, suspend, *arguments, **settings):
    """Returns the trace, and the program's own time for the call that had the suspend in it."""
    unshare = ["unshare", "--map-root-user"]
    if box.run(*unshare, "true", status=None).returncode:
        pytest.skip("this machine allows no user namespace")
    # Its sleeps' slots could fill the first ring, and the program's own times include that pause.
    trace = box.trace(*unshare, suspend, *arguments, status=None,
                      settings={"clock": "cycles", "libcalls": "off", **settings})
    if trace.run.returncode == 77:
        pytest.skip("the kernel has no time namespaces")
    assert trace.run.returncode == (-signal.SIGKILL if arguments[2:] else 0), trace.run.stderr
    suspended_ns, shortest_ns, longest_ns = map(int, trace.run.stdout.split())
    timed = trace.functions()["timed"]
    assert timed["calls"] == 70
    assert timed["min_ns"] >= shortest_ns * (1 - SLACK)
    assert timed["max_ns"] <= longest_ns * (1 + SLACK)
    return trace, suspended_ns


def the_warning(trace):
    [process] = trace.info()["processes"]
    [warning] = process["warnings"]
    assert process["clock_jumps"] == 1
    assert warning in trace.box.luge("report", trace.path).stderr
    return warning


@has_time_namespace
@pytest.mark.parametrize("ending", [[], ["kill"]], ids=["exit", "kill"])
@pytest.mark.parametrize("mode", ["trace", "ring", "profile"])
def test_a_suspend_changes_no_duration_and_is_shown(box, suspend, mode, ending):
    trace, own_ns = play(box, suspend, -1000, 1000, *ending, mode=mode)
    warning = the_warning(trace)
    assert "jumped by 1.00 s" in warning or "jumped by 999 ms" in warning
    # On a busy machine, a thread can be held up for as long as the suspend took.
    left_in_ns = 0 if "no call includes" in warning else 1000 * MILLISECOND
    assert left_in_ns == 0 or trace.info()["processes"][0]["duration_ns"] > 2000 * MILLISECOND
    assert trace.functions()["suspended"]["total_ns"] < own_ns + left_in_ns + 5 * MILLISECOND


@has_time_namespace
def test_a_cut_has_the_times_of_its_source(box, suspend):
    trace, _ = play(box, suspend, -1000, 1000)
    box.luge("cut", "-o", "part.luge", trace.path)
    assert Trace(box, "part.luge").functions() == trace.functions()
    assert "the clock jumped" in box.luge("report", "part.luge").stderr


@has_time_namespace
def test_a_suspend_does_not_make_the_least_time_drop_long_calls(box, suspend):
    play(box, suspend, -1000, 1000, min_time="2ms")


@has_time_namespace
@pytest.mark.parametrize("mode", ["trace", "profile"])
@pytest.mark.parametrize("shift_ms, cause", [(5000, "stood still"), (-5000, "clock went back")])
def test_a_step_of_the_monotonic_clock_is_in_no_call(box, suspend, mode, shift_ms, cause):
    began_ns = time.monotonic_ns()
    trace, own_ns = play(box, suspend, shift_ms, 0, mode=mode)
    elapsed_ns = time.monotonic_ns() - began_ns
    assert cause in the_warning(trace)
    real_ns = own_ns - shift_ms * MILLISECOND
    rows = trace.functions()
    assert rows["suspended"]["total_ns"] <= real_ns * (1 + SLACK)
    assert rows["main"]["total_ns"] <= trace.info()["processes"][0]["duration_ns"] < (
        elapsed_ns * (1 + SLACK))


def forged_trace(box, clock):
    """
    A thread that makes a call of 1 ms every 2 ms for 4 s, with a chunk for each 100 ms. `clock`
    gives the counter's reading for a time.
    """
    [path] = box.trace(box.compile("basic/nested.c")).files()
    data = path.read_bytes()
    [process] = chunks.split(data, chunks.PROCESS)
    start_ns = 1000 * MILLISECOND
    anchors = struct.pack("<4Q", clock(-MILLISECOND), start_ns - MILLISECOND, clock(0), start_ns)
    sealed = [chunks.seal(chunks.PROCESS,
                          chunks.overwrite(process.payload, 12, bytes(4) + anchors))]
    sealed += [data[chunk.offset:chunk.end] for chunk in chunks.split(data)
               if chunk.type in (chunks.MODULE, chunks.FUNCTIONS)]
    for number in range(40):
        times = [(100 * number + i) * MILLISECOND + 1000 for i in range(100)]
        slots = [(clock(ns) << 8, 0x1000 << 32 | 1 << 8 | (1 if i % 2 else 3))
                 for i, ns in enumerate(times)]
        record = chunks.EVENTS_RECORD.pack(1, 1, b"", 100 * number, 100 * number,
                                           clock(times[-1] + 1000), start_ns + times[-1] + 1000,
                                           100, 100, 0, 0)
        sealed.append(chunks.seal(chunks.EVENTS, record + chunks.packed_slots(slots)))
    header = chunks.overwrite(data[:chunks.HEADER_BYTES], chunks.ENDING_OFFSET, bytes(4))
    path.write_bytes(chunks.append(header, *sealed))
    return Trace(box, path)


def broken_at(ns_of_break, before, after):
    return lambda ns: int(before(ns) if ns < ns_of_break else after(ns - ns_of_break))


BASE = 10**13
MIDDLE = 2050 * MILLISECOND + 500000  # inside a call
BETWEEN_CHUNKS = 2099 * MILLISECOND + 2000


@pytest.mark.parametrize("clock, jumps", [
    (broken_at(MIDDLE, lambda ns: BASE + 2 * ns, lambda ns: BASE + 2 * (MIDDLE + ns) + 10**12), 1),
    (broken_at(MIDDLE, lambda ns: BASE + 2 * ns, lambda ns: BASE + 2 * (MIDDLE + ns) + 10**7), 1),
    (broken_at(MIDDLE, lambda ns: BASE + 2 * ns, lambda ns: 5000 + 2 * ns), 1),
    (broken_at(MIDDLE, lambda ns: 10**7 + 2 * ns, lambda ns: 5000 + 2 * ns), 1),
    (broken_at(BETWEEN_CHUNKS, lambda ns: BASE + 2 * ns,
               lambda ns: BASE + 2 * BETWEEN_CHUNKS + 2.0008 * ns), 0),
    (broken_at(MIDDLE, lambda ns: BASE + 2 * ns, lambda ns: 3 * BASE + 3 * ns), None)],
    ids=["suspend", "short_suspend", "reset", "reset_with_overlap", "slew", "another_host"])
def test_times_follow_the_nearest_anchors(box, clock, jumps):
    trace = forged_trace(box, clock)
    [process] = trace.info()["processes"]
    assert process["clock_jumps"] == (1 if jumps is None else jumps)
    assert process["duration_ns"] == pytest.approx(3999 * MILLISECOND, rel=1e-4)
    rows = box.luge("export", "--format", "csv", "-o", "-", trace.path).stdout.splitlines()
    column = rows[0].split(",").index("duration_ns")
    wrong = [row for row in rows[1:] if abs(int(row.split(",")[column]) - MILLISECOND) > 20]
    # Where the rate changes too, nothing tells how the anchors' time divides about the jump.
    assert len(rows) == 2001 and len(wrong) <= (1 if jumps is None else 0)


@pytest.mark.native("a guest cannot be held at a system call by strace")
def test_all_of_the_agents_work_at_dlopen_is_a_pause(box):
    """strace holds up the agent's own opening of the plugin, which follows the loader's."""
    library = box.compile_library("basic/counted.lib.c")
    folder, variables = box.agent_environment()
    assignments = [word for pair in variables.items() for word in ("-E", "=".join(pair))]
    run = box.run("strace", "-o", "calls", "-P", library, "-e", "trace=openat", "-e",
                  "inject=openat:delay_exit=500000:when=2", *assignments,
                  box.compile("clock/loads.c"), library)
    assert "DELAYED" in (box.path / "calls").read_text()
    load_ns = Trace(box, folder).functions()["load"]["total_ns"]
    assert load_ns <= int(run.stdout) * (1 + SLACK) - 500 * MILLISECOND
