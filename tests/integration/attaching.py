"""Programs that were started without the agent, and luge attached to them."""

import contextlib
import os
import re
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT_SECONDS, Trace, luge_binary
from puppet import Puppet, running, wait_until

attaches = [pytest.mark.arch("x86_64", reason="luge cannot attach"),
            pytest.mark.native("a guest cannot use ptrace")]

WORK = {"outer": 100, "inner": 100}


@contextlib.contextmanager
def started(box, *command):
    """The program first prints its pid, as it sees it."""
    with running(*command, cwd=box.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                 bufsize=0) as process:
        yield Puppet(box, process, None)


def servant(box, *flags, **options):
    return box.compile("attach/servant.c", *flags, **options)


def finish(program):
    """Ends a program that runs until SIGTERM, and checks that it found nothing wrong."""
    program.process.terminate()
    assert program.process.stdout.read() == b"ok\n"
    assert program.process.wait(TIMEOUT_SECONDS) == 0


def new_folder(box):
    box.recordings += 1
    return box.path / f"traces{box.recordings}"


@contextlib.contextmanager
def attaching(box, pid, *flags):
    """Gives luge's process, at once. Its `trace` is the folder that it records into."""
    folder = new_folder(box)
    with running(luge_binary(), "record", "-p", pid, "-o", folder, *flags, cwd=box.path, text=True,
                 stderr=subprocess.PIPE) as luge:
        luge.trace = Trace(box, folder)
        yield luge


def await_start(luge):
    said = ""
    while "luge: recording process" not in said:
        line = luge.stderr.readline()
        assert line, said
        said += line
    return said


@contextlib.contextmanager
def attached(box, pid, *flags, ends_by=signal.SIGINT):
    """Records for the length of the block. Afterwards the trace's `said` has luge's messages."""
    with attaching(box, pid, *flags) as luge:
        said = await_start(luge)
        yield luge.trace
        if ends_by:
            luge.send_signal(ends_by)
        luge.trace.said = said + luge.stderr.read()
        assert luge.wait(TIMEOUT_SECONDS) == 0, luge.trace.said


def thread_names(pid):
    names = []
    for path in Path(f"/proc/{pid}/task").glob("*/comm"):
        with contextlib.suppress(OSError):
            names.append(path.read_text().strip())
    return names


def await_departure(pid):
    wait_until(lambda: not any(name.startswith("luge") for name in thread_names(pid)))


def descriptors(pid):
    return sorted(os.listdir(f"/proc/{pid}/fd"))


def changed_code(box, pid, executable):
    """
    The offsets at which a program's code differs from its file, apart from the bodies of sleds that
    are off. The program is not position-independent.
    """
    listing = box.run("readelf", "--wide", "--sections", executable).stdout
    sections = {name: (int(address, 16), int(offset, 16), int(size, 16), flags)
                for name, address, offset, size, flags in re.findall(
                    r"\] (\S+) +PROGBITS +(\w+) (\w+) (\w+) \w+ +(\w+)", listing)}
    content = executable.read_bytes()
    address, offset, size, _ = sections["xray_instr_map"]
    bodies = set()
    for entry in range(0, size, 32):
        distance, _, kind = struct.unpack_from("<qqB", content, offset + entry)
        bodies.update(address + entry + distance + i for i in range(1, 11 if kind < 4 else 17))
    changed = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for address, offset, size, flags in sections.values():
            loaded = os.pread(memory.fileno(), size, address) if "X" in flags else b""
            changed += [address + i for i, byte in enumerate(loaded)
                        if byte != content[offset + i] and address + i not in bodies]
    return changed
