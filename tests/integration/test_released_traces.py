"""
Every trace that a release has written must open, whole, in every later one. tests/traces has one
of each mode and clock, with its report at the time. record.sh there adds those of a new format;
never edit the others.
"""

import json
import re

import pytest

from harness import ROOT, Trace

pytestmark = pytest.mark.every_parameter

TRACES = sorted((ROOT / "tests" / "traces").glob("*/*.luge"))


def cut_down(found, expected):
    """Leaves out the keys that later versions have added."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: cut_down(value, expected[key]) for key, value in found.items()
                if key in expected}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(cut_down, found, expected))
    return found


def choices_of(box, flag):
    return set(re.search(rf"{flag} (\S+)", box.luge("record", "--help").stdout)[1].split("|"))


def test_the_current_format_has_a_trace_of_every_mode_and_clock(box):
    version = re.search(r"in format (\S+)", box.luge(
        "info", box.trace(box.compile("basic/nested.c")).path).stdout)[1]
    infos = [Trace(box, trace).info() for trace in TRACES if trace.parent.name == version]
    kept = {(process["mode"], "sampled" if info["sampling"] else process["clock"])
            for info in infos for process in info["processes"]}
    assert {mode for mode, _ in kept} == choices_of(box, "--mode")
    assert kept >= {(mode, clock) for mode in choices_of(box, "--mode") - {"count"}
                    for clock in choices_of(box, "--clock") - {"auto"}}


@pytest.mark.parametrize("trace", TRACES, ids=lambda trace: f"{trace.parent.name}-{trace.stem}")
def test_the_report_is_as_it_was(box, trace):
    expected = json.loads(trace.with_suffix(".json").read_text())
    result = box.luge("report", "--format", "json", trace)
    assert "warning" not in result.stderr
    assert cut_down(json.loads(result.stdout), expected) == expected


def test_the_details_of_a_trace_are_still_read(box):
    text = box.luge("replay", "--last", "12", ROOT / "tests/traces/1.0/trace.luge").stdout
    assert re.search(r'a mark.*typed event 7: "an event".*step\(0x3\).*0x9', text, re.DOTALL)


@pytest.mark.parametrize("name", ["trace", "ring", "snapshot"])
def test_waits_and_texts_are_still_read(box, name):
    text = box.luge("slowest", "request", ROOT / f"tests/traces/2.0/{name}.luge").stdout
    assert re.search(r'for mutex .* held it.*\("key"\).*a mark.*"an event"', text, re.DOTALL)
