"""A trace from any architecture reads the same on any other."""

import contextlib
from unittest import mock

import pytest

from harness import Settings, Trace, command_line, emulated

pytestmark = pytest.mark.every_parameter

ROUNDS = 5000
SUMS = [["report"], ["report", "--format", "json"], ["info", "--format", "json"],
        ["export", "--format", "folded", "-o", "exported"]]
CALLS = [["report", "--tree"], ["replay"], ["slowest", "library_step"],
         *(["export", "--format", name, "-o", "exported"]
           for name in ["perfetto", "chrome", "fxt", "pprof", "flamegraph", "csv", "xray"])]
READINGS = {"trace": SUMS + CALLS, "ring": SUMS + [["replay"]],
            "profile": SUMS + [["report", "--tree"]], "count": SUMS[:3]}


def on(peer):
    arch, build_dir = peer
    return mock.patch.multiple(Settings, arch=arch, build_dir=build_dir)


def reading(box, command, trace):
    result = box.luge(*command, trace.path)
    output = (box.path / "exported").read_bytes() if "export" in command else result.stdout
    assert output
    return output, result.stderr


@pytest.mark.parametrize("mode", READINGS)
@pytest.mark.parametrize("writer", ["ours", "theirs"])
def test_both_read_it_alike(box, peer, writer, mode):
    with on(peer) if writer == "theirs" else contextlib.nullcontext():
        box.compile_library("basic/counted.lib.c", "-g")
        trace = box.trace(box.compile("basic/counted.c", "-g", "-lcounted"), ROUNDS,
                          settings={"mode": mode})
    odd, even = map(int, trace.run.stdout.split())
    assert trace.calls() == {"main": 1, "work": 2, "library_step": 2 * ROUNDS, "on_odd": odd,
                             "on_even": even} or mode == "ring"
    for command in READINGS[mode]:
        with on(peer):
            theirs = reading(box, command, trace)
        assert reading(box, command, trace) == theirs, command


def test_list_leaves_a_foreign_program_to_its_own_luge(box, peer):
    with on(peer):
        program = box.compile("basic/nested.c")
        assert "4 functions with sleds" in box.luge("list", program).stdout
    assert "is for another architecture" in box.luge("list", program, status=1).stderr


@pytest.mark.skipif(not emulated(), reason="test_command.py tests record where it can exec")
def test_record_by_way_of_the_emulator(box):
    """A guest can exec qemu, whose own loader passes over the agent."""
    result = box.luge("record", *command_line(box.compile("basic/nested.c"), 7), status=7)
    assert "recorded 24 events from 1 thread of 1 process" in result.stderr
    assert Trace(box, "luge.data").calls()["leaf"] == 7
