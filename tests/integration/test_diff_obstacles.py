"""luge diff refuses to pass recordings that cannot be compared."""

import json

import pytest

from harness import PROGRAMS, Trace

pytestmark = pytest.mark.slow_under_emulation

GATE = ("--metric", "calls", "--fail-above", "1000000%", "--floor", "1000000000")


@pytest.fixture
def program(box):
    return box.compile("diff/repeated.c", f"-I{PROGRAMS.parents[1] / 'include'}")


def obstacles(box, old, new, *flags):
    """No function can fail this gate. They hold either way round, and are warnings without it."""
    found = []
    for first, second in (old, new), (new, old):
        result = box.luge("diff", "--format", "json", *GATE, *flags, first.path, second.path,
                          status=None)
        found.append(json.loads(result.stdout)["obstacles"])
        assert result.returncode == (1 if found[-1] else 0), result.stderr
        assert all(f"luge: the two cannot be compared: {each}" in result.stderr
                   for each in found[-1])
    assert len(found[0]) == len(found[1])
    said = box.luge("diff", *flags, old.path, new.path).stderr
    assert said.count("warning: the two cannot be compared") == len(found[0])
    return "\n".join(found[0])


def test_an_overwritten_ring(box, program):
    whole, roomy, small = (box.trace(program, 5000, settings=settings) for settings in (
        {}, {"mode": "ring"}, {"mode": "ring", "buffer": "16K"}))
    assert obstacles(box, whole, roomy) == ""
    assert f"a ring in {small.path} overwrote" in obstacles(box, whole, small)
    assert "--mode profile" in obstacles(box, small, small)


def test_lost_events(box, program):
    whole, cut = (box.trace(program, 500000, settings=settings)
                  for settings in ({}, {"max_size": "64K", "buffer": "16K"}))
    assert f"{cut.path} lost " in obstacles(box, whole, cut)


def test_a_file_that_is_cut_or_unreadable(box, program):
    whole, other = (box.trace(program, 5, settings={"mode": "profile"}) for _ in range(2))
    (other.path / "empty.luge").touch()
    assert "has 1 file that cannot be read" in obstacles(box, whole, other)
    (box.path / "cut.luge").write_bytes(whole.files()[0].read_bytes()[:-1])
    assert "cut.luge lacks a part" in obstacles(box, whole, Trace(box, "cut.luge"))


@pytest.mark.parametrize("old, new, cause", [
    ({}, {"skip": "work"}, "leave out work"),
    ({"only": "work,steady"}, {"only": "steady"}, "leave out work"),
    ({"only": "work,steady"}, {"only": "steady,wor?"}, None),
    ({"skip": "work", "mode": "count"}, {"skip": "work"}, None),
    ({}, {"max_depth": 5}, "filtered by LUGE_MAX_DEPTH=5"),
    ({"inside": "steady"}, {"inside": "work"}, "filtered by LUGE_INSIDE=work"),
    ({"min_time": "1ns", "clock": "auto"}, {"clock": "auto"}, "filtered by LUGE_MIN_TIME"),
    ({"max_depth": 5}, {"max_depth": 5}, None),
    ({"libcalls": "off"}, {}, None),
], ids=str)
def test_filters(box, program, old, new, cause):
    found = obstacles(box, *(box.trace(program, 5, settings=each) for each in (old, new)))
    assert cause in found if cause else found == ""


def test_a_filter_file_counts_by_its_content(box, program):
    def record(name, skipped):
        (box.path / name).write_text(f"[never]\nfun:{skipped}\n")
        return box.trace(program, 5, settings={"filter_file": name})

    first = record("a", "work")
    assert obstacles(box, first, record("b", "work")) == ""
    assert "leave out work" in obstacles(box, first, record("a", "nap"))


def test_a_new_function_cannot_hide_behind_a_new_filter(box, program):
    old = box.trace(program, 5), box.trace(program, 5, settings={"skip": "toil"})
    box.compile("diff/repeated.c", f"-I{PROGRAMS.parents[1] / 'include'}", "-Dwork=toil")
    new = box.trace(program, 5, settings={"skip": "toil"})
    assert "leave out toil" in obstacles(box, old[0], new)
    assert obstacles(box, old[1], new) == ""


def test_library_calls_matter_only_when_they_are_shown(box, program):
    old, new, plain = (box.trace(program, 5, settings=settings)
                       for settings in ({"libcalls": "off"}, {"libcalls": "blocking"}, {}))
    assert "LUGE_LIBCALLS" in obstacles(box, old, new, "--libcalls")
    assert obstacles(box, plain, new, "--libcalls") == ""


def test_stops(box, program):
    whole, first, second = (box.trace(program, step) for step in (1, "stop", "stop"))
    assert "recording was stopped 0 times" in obstacles(box, whole, first)
    assert obstacles(box, first, second) == ""


def test_muting(box):
    program = box.compile("budget/muting.c")
    whole, muted = box.trace(program, "brief"), box.trace(program, "mixed",
                                                          settings={"budget": "5%"})
    assert f"hot was muted for a time in {muted.path}" in obstacles(box, whole, muted)
    assert obstacles(box, muted, muted) == ""
