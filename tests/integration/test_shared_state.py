"""What the agent's threads and a forked child share, when a limit gets in the way."""

import resource

import pytest

from harness import ROOT

MIB = 1 << 20
API = f"-I{ROOT / 'include'}"


@pytest.mark.native("qemu's own memory counts against the limit")
@pytest.mark.parametrize("way", ["loader", "_Fork", "clone"])
def test_no_thread_waits_for_a_workspace_that_never_comes_free(box, way):
    trace = box.trace(box.compile("bounds/crowded.c", API), way, settings={"mode": "ring"},
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (18 * MIB,) * 2))
    assert trace.run.stdout == "ok\n"
    if way != "loader":
        processes = trace.info()["processes"]
        assert sum(process["events"] + process["lost_events"] for process in processes) == 2 * 10


@pytest.mark.parametrize("mode", ["ring", "profile", "count"])
def test_a_child_without_a_trace_leaves_its_parents_switch_log_alone(box, mode):
    trace = box.trace(box.compile("bounds/fileless_child.c", API), 100, 50, settings={"mode": mode})
    [process] = trace.info()["processes"]
    assert "runs untraced" in trace.run.stderr
    assert process["off_periods"] == 100
