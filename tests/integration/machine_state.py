"""Runs tests/programs/machine/state.c, which checks that sleds change no register."""

import pytest

from harness import PROGRAMS, Box, Settings

ROUNDS = 300
# A small ring sends each kind of sled down the slow path.
ROUTES = {
    "default": {"buffer": "4K"},
    "general": {"buffer": "4K", "clock": "monotonic"},
    "count": {"mode": "count"},
    "watched": {"backtrace": "*", "mode": "ring", "snapshot_on": "jumps_*>100s"},
}


def build(folder, *flags):
    return Box(folder).compile("machine/state.c", PROGRAMS / f"machine/state_{Settings.arch}.S",
                               *flags)


def check(box, program, route, mode, vector_bytes=0, cpu="max"):
    trace = box.trace(program, mode, vector_bytes, settings=ROUTES[route], env={"QEMU_CPU": cpu})
    if trace.run.stdout == "absent\n":
        pytest.skip("the processor has no such vectors")
    assert (trace.run.stdout, trace.run.stderr) == ("ok\n", "")
    assert trace.calls() == {"leaf": 2 * ROUNDS, "jumps_in": ROUNDS, "jumps_out": ROUNDS,
                             "sends": ROUNDS}
