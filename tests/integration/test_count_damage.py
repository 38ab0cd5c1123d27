"""A count that has been changed in the file is never given without a warning, where that can be."""

import struct

import pytest

import chunks
from harness import Box, Trace

STATE_BYTES = 128


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("counts")).compile("processes/steps.c")


def counts_offset(data):
    slab = chunks.split(data, chunks.COUNTERS)[0]
    return struct.unpack_from("<Q", slab.payload)[0] + STATE_BYTES


def offset_of_count(data, count):
    return data.index(struct.pack("<Q", count), counts_offset(data))


def with_bit_flipped(box, data, offset, bit):
    word = struct.unpack_from("<Q", data, offset)[0] ^ 1 << bit
    (box.path / "flipped.luge").write_bytes(chunks.overwrite(data, offset, struct.pack("<Q", word)))
    return Trace(box, "flipped.luge")


def warnings_of(trace):
    return [warning for process in trace.info()["processes"] for warning in process["warnings"]]


def make(box, steps, maker):
    name = "%m.luge" if maker == "shared" else "t.luge"
    [path] = box.trace(steps, "work", name=name, settings={"mode": "count"}).files()
    if maker in ("merge", "snapshot"):
        box.luge(maker, "-o", "made.luge", path)
        return box.path / "made.luge"
    return path


@pytest.mark.parametrize("maker", ["agent", "shared", "merge", "snapshot"])
def test_a_flipped_bit_in_final_counts_is_reported(box, steps, maker):
    path = make(box, steps, maker)
    data, right = path.read_bytes(), Trace(box, path).calls()
    assert right == {"main": 1, "work": 50000} and warnings_of(Trace(box, path)) == []
    for bit in (0, 4, 17, 63):
        flipped = with_bit_flipped(box, data, offset_of_count(data, 50000), bit)
        assert "damaged" in box.luge("report", flipped.path).stderr
        assert flipped.calls().get("work", 0) == 0
    for bit in (0, 9, 31, 40):
        flipped = with_bit_flipped(box, data, counts_offset(data) - STATE_BYTES, bit)
        assert "damaged" in box.luge("report", flipped.path).stderr


def test_a_later_run_does_not_seal_damage_in(box, steps):
    path = make(box, steps, "shared")
    data = path.read_bytes()
    with_bit_flipped(box, data, offset_of_count(data, 50000), 3)
    path.write_bytes((box.path / "flipped.luge").read_bytes())
    box.trace(steps, "work", settings={"mode": "count", "output": path.parent / "%m.luge"})
    assert ["damaged" in warning for warning in warnings_of(Trace(box, path))] == [True]
    assert Trace(box, path).calls() == {"main": 1, "work": 50000}


def test_counts_that_a_killed_run_cannot_have_made_are_refused(box):
    trace = box.trace(box.compile("faults/dies.c"), "_exit", status=3, settings={"mode": "count"})
    data = trace.files()[0].read_bytes()
    work = offset_of_count(data, 50000)
    assert warnings_of(trace) == []
    for offset, bit in ((work, 62), (counts_offset(data), 0), (counts_offset(data) + 800, 5)):
        flipped = with_bit_flipped(box, data, offset, bit)
        assert ["cannot have made" in warning for warning in warnings_of(flipped)] == [True]
        assert flipped.calls().items() <= trace.calls().items()
