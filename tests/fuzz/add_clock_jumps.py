"""Writes beside each trace a copy in which the counter runs ahead, and one in which it is reset."""

import struct
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "integration"))
import chunks  # noqa: E402

START_OFFSET = 32  # of the second anchor in a process record
STEP = 10**5

for path in map(Path, sys.argv[1:]):
    data = path.read_bytes()
    [process] = chunks.split(data, chunks.PROCESS)
    ticks, ns = struct.unpack_from("<2Q", process.payload, START_OFFSET)
    for name, later in (("ahead", ticks + 10**10), ("reset", STEP)):
        jump = struct.pack("<6Q", ticks, ns, later, ns + 10**9, later + STEP, ns + 10**9 + STEP)
        path.with_suffix(f".{name}").write_bytes(
            chunks.append(data, chunks.seal(chunks.CLOCK_JUMP, jump)))
