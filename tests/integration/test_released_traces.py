"""
Every trace that a release has written must open, whole, in every later one. tests/traces has one
of each mode, with what the commands said of it then. Add files for a new format; never edit these.
"""

import json
import re

import pytest

from harness import ROOT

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


def test_there_is_a_trace_of_every_mode(box):
    modes = re.search(r"--mode (\S+)", box.luge("record", "--help").stdout)[1].split("|")
    assert set(modes) <= {trace.stem for trace in TRACES}


@pytest.mark.parametrize("trace", TRACES, ids=lambda trace: f"{trace.parent.name}-{trace.stem}")
def test_the_report_is_as_it_was(box, trace):
    expected = json.loads(trace.with_suffix(".json").read_text())
    result = box.luge("report", "--format", "json", trace)
    assert "warning" not in result.stderr
    assert cut_down(json.loads(result.stdout), expected) == expected


def test_the_details_of_a_trace_are_still_read(box):
    text = box.luge("replay", "--last", "12", ROOT / "tests/traces/1.0/trace.luge").stdout
    assert re.search(r'a mark.*typed event 7: "an event".*step\(0x3\).*0x9', text, re.DOTALL)
