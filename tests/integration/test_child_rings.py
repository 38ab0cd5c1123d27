"""LUGE_KEEP_CHILDREN."""

import pytest

from harness import Trace

CHILDREN = 12


def pids_with_a_file(box, **settings):
    """Of the children, in the order of their starts."""
    trace = box.trace(box.compile("child_rings.c"), box.path / "traces1", CHILDREN, name="%p.luge",
                      settings={"mode": "ring", **settings})
    done, folder = trace.run, trace.path
    assert done.stderr == ""
    pids = done.stdout.split()
    assert len(pids) == 2 + CHILDREN
    return pids, [pid for pid in pids if (folder / f"{pid}.luge").exists()]


def test_every_ring_stays_by_default(box):
    pids, kept = pids_with_a_file(box)
    assert kept == pids


def test_only_the_latest_of_the_ended_rings_stay(box):
    pids, kept = pids_with_a_file(box, keep_children=3)
    lasting, replaced = pids[:2]
    assert kept == [lasting, replaced, *pids[-3:]]
    assert len(list((box.path / "traces1").iterdir())) == len(kept) + 1
    assert Trace(box, box.path / "moved").calls()["work"] == 1
    assert Trace(box, box.path / "traces1" / f"{pids[-3]}.luge").calls()["work"] == 1


@pytest.mark.parametrize("flags, message", [
    (["--keep-children", "3"], "LUGE_MODE=ring"),
    (["--keep-children", "0", "--mode", "ring"], "from 1 to 1000")])
def test_a_setting_that_cannot_work_is_refused(box, flags, message):
    assert message in box.luge("record", *flags, "true", status=2).stderr
