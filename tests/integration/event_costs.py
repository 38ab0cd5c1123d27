"""Gives a trace a cost for each event that the test chooses, however busy the machine was."""

import re

import chunks

PADDING = "0" * 32  # before a number on the command line, which the trace keeps
PAUSE_FACTOR_OFFSET = 2042  # in the header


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
