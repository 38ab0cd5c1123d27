"""Gives a trace a cost for each event that the test chooses, however busy the machine was."""

import re
import subprocess

import chunks
from harness import TIMEOUT_SECONDS, Trace, command_line, luge_path

PADDING = "0" * 32  # before a number on the command line, which the trace keeps
PAUSE_FACTOR_OFFSET = 2042  # in the header
WAITING_SHELL = ["sh", "-c", '"$@" && echo ended && read -r _', "sh"]


def scale_event_cost(path, factor):
    """Pauses that are estimated become free. The process chunk must keep its size, so more digits
    take their room from PADDING."""
    data = chunks.overwrite(path.read_bytes(), PAUSE_FACTOR_OFFSET, bytes(2))
    [chunk] = chunks.split(data, chunks.PROCESS)
    fact = re.search(rb"event_milliticks\0(\d+)\0", chunk.payload)
    digits = b"%d" % round(int(fact[1]) * factor)
    payload = chunk.payload.replace(fact[0], b"event_milliticks\0" + digits + b"\0").replace(
        PADDING.encode(), b"0" * (len(PADDING) + len(fact[1]) - len(digits)), 1)
    path.write_bytes(chunks.overwrite(data, chunk.offset, chunks.seal(chunks.PROCESS, payload)))


def record_and_change(box, flags, command, change):
    """Returns what luge record says. The command runs in WAITING_SHELL, so that `change` can alter
    the trace before record sums it up."""
    with subprocess.Popen(command_line(luge_path(), "record", *flags, *WAITING_SHELL, *command),
                          cwd=box.path, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as recorder:
        assert recorder.stdout.readline() == "ended\n"
        change(Trace(box, box.path / "luge.data"))
        said = recorder.communicate("\n", timeout=TIMEOUT_SECONDS)[1]
    assert recorder.returncode == 0, said
    return said
