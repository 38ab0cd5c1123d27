"""The estimate of what tracing cost. Figures are held to what the run measured, not to a speed."""

import struct
from collections import namedtuple

import pytest

import chunks
from event_costs import PADDING, record_and_change, scale_event_cost
from harness import Box, Trace, execs

pytestmark = pytest.mark.slow_under_emulation

LEAVES, ROUNDS = 1000, 50
CALLS_BELOW_WORK = ROUNDS * (1 + LEAVES) + 1
EVENTS = 2 * (1 + CALLS_BELOW_WORK)
END_NS_OFFSET = 24  # in the header
# The benchmark holds the estimate closer, on a quiet machine.
TOLERANCE = 1.7

Slowdown = namedtuple("Slowdown", "added_processor_ns added_wall_ns processor_ns wall_ns")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("overhead")).compile("budget/costs.c")


def record(box, program, threads=1, **settings):
    """EVENTS counts those of sleds alone."""
    return box.trace(program, threads, ROUNDS, settings={"libcalls": "off", **settings})


def event_ns(trace):
    return trace.info()["processes"][0]["event_cost_ps"] / 1000


@pytest.mark.parametrize("settings", [{}, {"mode": "profile"}, {"min_time": "1ms"},
                                      {"mode": "ring", "buffer": "64K"}], ids=str)
def test_every_event_is_charged_whether_it_was_kept_or_not(box, program, settings):
    trace = record(box, program, **settings)
    info = trace.info()
    overhead = info["overhead"]
    assert overhead == trace.json("report")["overhead"]
    assert overhead["events"] == EVENTS
    assert overhead["run_ns"] == info["processes"][0]["duration_ns"]
    for command in ("info", "report"):
        text = box.luge(command, trace.path).stdout
        assert f"{EVENTS:,} events at" in text and "\nThat is " in text


def measure_slowdown(box, threads, at_once, settings):
    trace = box.trace(box.compile("budget/slowdown.c"), threads, at_once, settings=settings)
    return trace.info()["overhead"], Slowdown(*map(int, trace.run.stdout.split()))


@pytest.mark.native("the emulator runs the agent's rehearsal and the program at different speeds")
@pytest.mark.parametrize("settings", [{}, {"mode": "profile"}, {"clock": "monotonic"},
                                      {"clock": "sampled"}, {"mode": "ring"},
                                      {"mode": "ring", "buffer": "16K"}], ids=str)
def test_the_estimate_is_near_the_slowdown_that_the_program_measured(box, settings):
    """A busy machine takes the core away in some pauses, so the truth is between two clocks."""
    overhead, measured = measure_slowdown(box, 1, 1, settings)
    assert measured.added_processor_ns / TOLERANCE < overhead["total_ns"]
    assert overhead["total_ns"] < measured.added_wall_ns * TOLERANCE


@pytest.mark.parametrize("mode", ["trace", "profile"])
@pytest.mark.parametrize("at_once", [1, 2])
def test_threads_delay_the_run_by_all_their_cost_unless_they_run_at_once(box, mode, at_once):
    overhead, measured = measure_slowdown(box, 4, at_once, {"mode": mode})
    expected_ns = overhead["total_ns"] / max(measured.processor_ns / measured.wall_ns, 1)
    assert 1 / TOLERANCE < overhead["added_ns"] / min(expected_ns, overhead["run_ns"]) < TOLERANCE


def test_each_thread_has_its_own_cost(box, program):
    trace = record(box, program, threads=3)
    overhead = trace.info()["overhead"]
    tids = [thread["tid"] for thread in trace.info()["processes"][0]["threads"] if thread["events"]]
    each = [trace.json("report", "--thread", tid)["overhead"] for tid in tids]
    assert [one["events"] for one in each] == [EVENTS] * 3 and overhead["events"] == 3 * EVENTS
    assert overhead["busiest_thread_ns"] == max(one["busiest_thread_ns"] for one in each)
    assert "Allowing for threads" in box.luge("report", trace.path).stdout


def test_a_ring_and_its_snapshot_are_charged_once(box, program):
    trace = record(box, program, mode="ring", buffer="64K", snapshot_on="nap>1ms")
    assert len(trace.files()) == 2 and trace.info()["overhead"]["events"] == EVENTS


def test_summed_processes_have_a_cost_but_no_share(box, program):
    traces = [record(box, program, threads, mode="profile") for threads in (1, 2)]
    box.luge("merge", "-o", "sum.luge", *(trace.path for trace in traces))
    merged = Trace(box, box.path / "sum.luge").info()["overhead"]
    parts = [trace.info()["overhead"] for trace in traces]
    assert merged["total_ns"] == pytest.approx(sum(part["total_ns"] for part in parts), rel=0.001)
    assert [merged["added_ns"], merged["run_ns"], parts[1]["busiest_thread_ns"]] == [None] * 3


def test_nothing_is_claimed_of_a_window_or_of_counts(box, program):
    counts = record(box, program, mode="count")
    for trace, flags in [(record(box, program), ["--from", "1us"]), (counts, [])]:
        assert trace.json("report", *flags)["overhead"] is None
        assert "Tracing cost" not in box.luge("info", *flags, trace.path).stdout
    assert {(row["tracer_ns"], row["mostly_tracer"])
            for row in counts.functions().values()} == {(None, False)}


@pytest.mark.parametrize("mode", ["trace", "profile"])
@pytest.mark.parametrize("flags", [[], ["--tree"], ["--skip", "leaf"], ["--max-depth", "1"]],
                         ids=str)
def test_a_call_holds_one_event_and_two_for_each_call_below(box, program, mode, flags):
    trace = record(box, program, mode=mode)
    events = {"leaf": ROUNDS * LEAVES, "loop": ROUNDS * (1 + 2 * LEAVES), "nap": 1,
              "work": 1 + 2 * CALLS_BELOW_WORK}
    rows = trace.json("report", *flags)["nodes" if "--tree" in flags else "functions"]
    text = box.luge("report", *flags, trace.path).stdout
    cost = event_ns(trace)
    assert "work" in [row["name"] for row in rows]
    for row in rows:
        expected = min(events[row["name"]] * cost, row["total_ns"])
        assert row["tracer_ns"] == pytest.approx(expected, abs=1)
        assert row["mostly_tracer"] == (2 * row["tracer_ns"] > row["total_ns"])
        assert (f" {row['name']} *\n" in text) == row["mostly_tracer"]
    assert ("A * marks" in text) == any(row["mostly_tracer"] for row in rows)


def lengthen_run(path, by_ns):
    data = path.read_bytes()
    [end_ns] = struct.unpack_from("<Q", data, END_NS_OFFSET)
    path.write_bytes(chunks.overwrite(data, END_NS_OFFSET, struct.pack("<Q", end_ns + by_ns)))


@execs
@pytest.mark.parametrize("longer_by_ns, cost_of_run, advised_share", [
    (10**12, lambda run_ns: 0.09 * run_ns, None),
    (10**12, lambda run_ns: 0.11 * run_ns, "10%"),
    (10**12, lambda run_ns: 0.35 * run_ns, "30%"),
    (10**12, lambda run_ns: 2 * run_ns, "90%"),
    (0, lambda run_ns: 9e6, None),
], ids=["9%", "11%", "35%", "200%", "9ms"])
def test_record_suggests_a_budget_when_the_overhead_was_high(
        box, program, longer_by_ns, cost_of_run, advised_share):
    def set_cost(trace):
        [path] = trace.files()
        lengthen_run(path, longer_by_ns)
        overhead = trace.info()["overhead"]
        scale_event_cost(path, cost_of_run(overhead["run_ns"]) / overhead["events_ns"])

    said = record_and_change(box, ["--libcalls", "off"], [program, 1, f"{PADDING}{ROUNDS}"],
                             set_cost)
    assert f"{EVENTS:,} events" in said
    advice = f"; tracing took {advised_share} of the run or more, which --budget 5% would limit"
    assert advice in said if advised_share else "--budget" not in said
