"""What a trace's chunks say, and no command does."""

import struct
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "integration"))
import chunks  # noqa: E402

SWITCH, MUTED = 8, 4
SWITCH_RECORD = struct.Struct("<Q4I")


def only_trace(folder: Path) -> bytes:
    [path] = folder.glob("*.luge")
    return path.read_bytes()


def ring_bytes(trace: bytes) -> int:
    return sum(chunk.end - chunk.offset for chunk in chunks.split(trace, chunks.RING))


def call_bytes(trace: bytes) -> int:
    return sum(chunk.end - chunk.offset for chunk in chunks.split(trace, chunks.EVENTS))


def muted_ids(trace: bytes) -> set[int]:
    """The functions that were muted at any time."""
    switches = (SWITCH_RECORD.unpack_from(chunk.payload) for chunk in chunks.split(trace, SWITCH))
    return {each for _, first, count, reason, _ in switches if reason == MUTED
            for each in range(first, first + count)}
