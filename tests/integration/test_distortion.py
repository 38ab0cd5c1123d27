"""The warning that the tracer's cost may have changed the ranking, and its fix."""

import csv
import io
import json
import shlex

import pytest

from event_costs import PADDING, WAITING_SHELL, record_and_change, scale_event_cost
from harness import Box, Trace
from pages import Page

pytestmark = pytest.mark.slow_under_emulation

CALLS, STEPS = 5_000_000, 5_000_000
AWKWARD = ["two words", "it's", "", "$HOME;*", "--clock=cycles"]
WARNING = "Warning: the ranking may be distorted"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("ranking")).compile("report/ranking.c")


def charge(trace, part_of_tiny, time="wall"):
    """Waiting for a core is no cost of the tracer's, so on a busy machine its share would fall."""
    tiny = trace.functions("--time", time)["tiny"]
    event_ns = trace.info()["processes"][0]["event_cost_ps"] / 1000
    scale_event_cost(trace.files()[0], part_of_tiny * tiny["self_ns"] / tiny["calls"] / event_ns)
    return trace


@pytest.fixture(scope="module", params=["trace", "profile"])
def distorted(program, request, tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("distorted"))
    box.luge("record", "--clock", "auto", "--mode", request.param, program, CALLS, STEPS, *AWKWARD,
             PADDING)
    return charge(Trace(box, box.path / "luge.data"), 0.9)


def words_of(box, command):
    """As a shell splits them."""
    return box.run("bash", "-c", f"printf '%s\\0' {command}").stdout.split("\0")[:-1]


def expected_fix(mode, *command):
    return ["luge", "record", "--clock", "sampled", "--mode", mode, *map(str, command)]


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_record_says_so_first_and_ends_with_the_fix(box, program, mode):
    command = [program, CALLS, STEPS, *AWKWARD, PADDING]
    said = record_and_change(box, ["--clock", "auto", "--mode", mode], command,
                             lambda trace: charge(trace, 0.9))
    line = said.splitlines()[-1]
    assert line.startswith("luge: warning: the tracer's cost may distort the ranking")
    assert words_of(box, line.split("next: ")[1]) == expected_fix(mode, *WAITING_SHELL, *command)


def test_a_long_command_is_given_whole(box, program):
    """charge() may shorten the padding, to make room for a larger cost."""
    tail = "x" * 10_000
    box.luge("record", program, CALLS, STEPS, PADDING + tail)
    trace = charge(Trace(box, box.path / "luge.data", None), 0.9)
    said = box.luge("export", "--format", "folded", "-o", "stacks").stderr
    assert trace.json("report")["distortion"]["fix"] in said and tail in said


@pytest.mark.parametrize("view", [[], ["--tree"], ["--callers", "tiny"]], ids=str)
def test_report_says_so_first(distorted, program, view):
    first, fix, *_ = distorted.box.luge("report", *view).stdout.splitlines()
    assert first.startswith(WARNING)
    [process] = distorted.info()["processes"]
    *_, padding_left = process["command"]
    assert words_of(distorted.box, fix) == expected_fix(process["mode"], program, CALLS, STEPS,
                                                        *AWKWARD, padding_left)
    assert distorted.json("report", *view)["distortion"]["fix"] == fix.strip()


def test_the_estimate_is_one_event_for_a_call_and_one_for_its_caller(distorted):
    event_ns = distorted.info()["processes"][0]["event_cost_ps"] / 1000
    rows = distorted.functions()
    tracer_ns = sum(min(rows[name]["self_ns"], CALLS * event_ns) for name in ("tiny", "chatty"))
    percent = 100 * tracer_ns / sum(row["self_ns"] for row in rows.values())
    for view in ([], ["--jobs", 1], ["--tree"]):
        assert distorted.json("report", *view)["distortion"]["tracer_percent"] == pytest.approx(
            percent, abs=1.1)


def test_json_and_csv_stay_clean(distorted):
    as_json, as_csv = (distorted.box.luge("report", "--format", name) for name in ("json", "csv"))
    assert [row["name"] for row in csv.DictReader(io.StringIO(as_csv.stdout))] == [
        row["name"] for row in json.loads(as_json.stdout)["functions"]]
    assert "may be distorted" in as_json.stderr and "may be distorted" in as_csv.stderr


@pytest.mark.slow
def test_a_page_says_so_once(distorted, browser):
    shown = Page(distorted.box, "report", distorted.path).show(browser)
    assert shown.count(WARNING) == shown.count(distorted.json("report")["distortion"]["fix"]) == 1


def test_the_flame_graph_says_so_first(distorted, browser):
    said = distorted.box.luge("export", "--format", "flamegraph", "-o", "graph.html").stderr
    fix = distorted.json("report")["distortion"]["fix"]
    browser.open(distorted.box.path / "graph.html")
    shown = browser.text("body > :first-child")
    assert shown.startswith(WARNING) and shown.endswith(fix) and fix in said


def test_the_warning_needs_a_change_in_the_ranking(box, program):
    """heavy() is first by far, until it is skipped with its caller."""
    box.luge("record", "--mode", "profile", program, CALLS // 5, 100 * STEPS, PADDING)
    trace = charge(Trace(box, box.path / "luge.data"), 1, "cpu")
    assert trace.json("report", "--time", "cpu")["distortion"] is None
    assert trace.json("report", "--time", "cpu", "--skip", "main,heavy")["distortion"]


def test_a_sampled_recording_that_is_still_distorted_gets_a_skip_that_works(box, program):
    box.luge("record", "--clock", "sampled", program, 4 * CALLS, 1000, PADDING)
    trace = charge(Trace(box, box.path / "luge.data"), 1)
    fix = shlex.split(trace.json("report")["distortion"]["fix"])
    assert fix[:6] == ["luge", "record", "--clock", "sampled", "--skip", "tiny"]
    assert "warning" not in box.luge(*fix[1:]).stderr
    assert trace.json("report")["distortion"] is None


@pytest.mark.parametrize("clock", ["auto", "sampled"])
def test_nothing_is_said_of_a_small_cost(box, program, clock):
    said = box.luge("record", "--clock", clock, program, 1000, 10 * STEPS).stderr
    assert said.endswith("next: luge report luge.data\n") and "distort" not in said
    assert Trace(box, box.path / "luge.data").json("report")["distortion"] is None
    assert "distort" not in box.luge("report").stdout
    assert "distort" not in box.luge("export", "--format", "flamegraph", "-o", "graph.html").stderr
