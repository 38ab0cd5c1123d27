"""LUGE_START, LUGE_CONTROL and luge ctl."""

import contextlib
import csv
import ctypes
import mmap
import os
import platform
import re
import signal
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import TIMEOUT_SECONDS, Settings, forks_among_threads, luge_path, need, scaled
from puppet import ROUNDS, puppet_in, running, thread_states, wait_until

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")

# Offsets in the file's header.
ENDING, DOORBELL, REQUESTED, COMPLETED, IS_SERVED = 32, 64, 68, 72, 76
REQUEST, FAILED, IS_RECORDING, TEXT = 80, 84, 88, 104
TEXT_BYTES = 1792
REQUEST_START, REQUEST_STOP = 1, 2

SYS_FUTEX = {"x86_64": 202, "aarch64": 98}.get(platform.machine(), 240)
FUTEX_WAIT, FUTEX_WAKE = 0, 1
libc = ctypes.CDLL(None)


def called(trace):
    return {name: calls for name, calls in trace.calls().items() if calls}


def endings(trace):
    text = trace.box.luge("export", "--format", "csv", "-o", "-", trace.path).stdout
    return [(row["function"], row["end"]) for row in csv.DictReader(text.splitlines())]


def refusal(box, *arguments, status=1):
    return box.luge("ctl", *arguments, status=status).stderr


@contextlib.contextmanager
def header_of(puppet):
    with open(puppet.trace.files()[0], "r+b") as file, mmap.mmap(file.fileno(), 4096) as header:
        yield header


def word(header, offset):
    return struct.unpack_from("I", header, offset)[0]


def is_pending(header):
    return word(header, REQUESTED) != word(header, COMPLETED)


def futex(header, offset, operation, value):
    tenth_of_a_second = (ctypes.c_long * 2)(0, 100_000_000)
    libc.syscall(SYS_FUTEX, ctypes.byref(ctypes.c_uint32.from_buffer(header, offset)), operation,
                 value, tenth_of_a_second)


def ask(header, request):
    """A client written from docs/format.md, far quicker to run than luge ctl."""
    before = word(header, COMPLETED)
    struct.pack_into("I", header, REQUEST, request)
    for offset in (REQUESTED, DOORBELL):
        ctypes.c_uint32.from_buffer(header, offset).value += 1
    futex(header, DOORBELL, FUTEX_WAKE, 1)
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while is_pending(header):
        assert time.monotonic() < deadline
        futex(header, COMPLETED, FUTEX_WAIT, before)
    assert not word(header, FAILED)
    return word(header, IS_RECORDING)


def client(*arguments):
    return running(luge_path(), "ctl", "--timeout", f"{TIMEOUT_SECONDS}s", *arguments,
                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")


class Code:
    """The puppet's code in its file and in its memory. Offsets count from the start of .text."""

    def __init__(self, puppet):
        program = puppet.box.path / "puppet"
        image = program.read_bytes()
        listing = puppet.box.run(need("readelf"), "-SW", program).stdout

        def section(name):
            found = re.search(rf" {name} +PROGBITS +(\w+) (\w+) (\w+)", listing)
            address, offset, size = (int(number, 16) for number in found.groups())
            return address, image[offset:offset + size]

        self.pid = puppet.pid
        self.address, self.original = section(r"\.text")
        map_address, entries = section("xray_instr_map")
        entry = struct.Struct("<i12x" if Settings.arch == "arm" else "<q24x")
        self.sleds = [map_address + index * entry.size + distance - self.address
                      for index, (distance,) in enumerate(entry.iter_unpack(entries))]

    def in_memory(self):
        maps = Path(f"/proc/{self.pid}/maps").read_text()
        base = int(re.search(r"^(\w+)-.*/puppet$", maps, re.M)[1], 16)
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), len(self.original), base + self.address)

    def patched_sleds(self):
        """Those that no longer begin with their own first instruction."""
        code = self.in_memory()
        return [at for at in self.sleds if not code.startswith(self.first_instruction(at), at)]

    def first_instruction(self, at):
        if Settings.arch == "x86_64":
            return self.original[at:at + (1 if self.original[at] == 0xc3 else 2)]  # ret, or jmp
        return self.original[at:at + 4]


def test_stopped_means_the_original_instructions(box, compiler):
    with puppet_in(box, start="off", compiler=compiler) as puppet:
        code = Code(puppet)
        puppet.do("work")
        assert not puppet.ctl("status")["recording"]
        assert code.in_memory() == code.original
        for _ in range(2):
            assert puppet.ctl("start")["recording"]
            assert code.patched_sleds() == code.sleds != []
            assert not puppet.ctl("stop")["recording"]
            assert code.patched_sleds() == []
        assert called(puppet.finish()) == {}


@pytest.mark.parametrize("mode", ["trace", "ring"])
@pytest.mark.slow_under_emulation
def test_each_step_counts_from_its_acknowledgement(box, mode):
    steps = [(["status"], 1, 1), (["stop"], 0, 0), (["stop"], 0, 0), (["start"], 1, 1),
             (["start"], 1, 1), (["only", "alpha"], 1, 0), (["only", "bet?"], 0, 1),
             (["skip", "beta"], 0, 0), (["only", ""], 1, 0), (["stop"], 0, 0),
             (["skip", "alpha"], 0, 0), (["start"], 0, 1), (["skip", ""], 1, 1)]
    expected = {"alpha": 0, "beta": 0}
    with puppet_in(box, control="on", mode=mode) as puppet:
        for request, alphas, betas in steps:
            puppet.ctl(*request)
            puppet.do("work")
            expected["alpha"] += alphas * ROUNDS
            expected["beta"] += betas * ROUNDS
            assert called(puppet.trace) == expected, request
        assert called(puppet.finish()) == expected


def test_the_answer_gives_the_filters_and_what_they_missed(box):
    with puppet_in(box, control="on") as puppet:
        answer = puppet.ctl("only", "alpha,nonesuch")
        assert (answer["pid"], answer["functions_selected"]) == (puppet.pid, 1)
        assert any("alpha" in line for line in answer["messages"])
        assert any("nonesuch" in line and "alpha" not in line for line in answer["messages"])
        status = box.luge("ctl", "--timeout", f"{TIMEOUT_SECONDS}s", puppet.pid, "status").stdout
        assert status.startswith(
            f"Process {puppet.pid} is recording; 1 of {answer['functions_loaded']} functions")


@pytest.mark.parametrize("during", [["stop"], ["stop", "start"]], ids="-".join)
def test_a_call_open_at_a_stop_is_cut(box, during):
    with puppet_in(box, control="on") as puppet:
        puppet.do("hold")
        for request in during:
            puppet.ctl(request)
        puppet.do("return")
        puppet.ctl("start")
        puppet.do("work", "hold", "return")
        ends = endings(puppet.finish())
    assert {end for name, end in ends if name != "hold"} == {"return"}
    *interrupted, last = [end for name, end in ends if name == "hold"]
    assert (set(interrupted), last) == ({"cut"}, "return")


def test_a_call_open_at_a_start_is_cut(box):
    with puppet_in(box, start="off") as puppet:
        puppet.do("hold")
        puppet.ctl("start")
        puppet.do("work", "return", "work")
        trace = puppet.finish()
    assert called(trace) == {"alpha": 2 * ROUNDS, "beta": 2 * ROUNDS}
    assert set(endings(trace)) - {("hold", "cut")} == {("alpha", "return"), ("beta", "return")}


def test_a_library_loaded_while_stopped_waits_for_the_start(box):
    box.compile_library("control/plug.lib.c")
    with puppet_in(box, start="off") as puppet:
        before = puppet.ctl("status")["functions_loaded"]
        puppet.do("load", "work")
        assert puppet.ctl("start")["functions_loaded"] == before + 1
        puppet.do("work")
        assert called(puppet.finish()) == {"alpha": ROUNDS, "beta": ROUNDS, "plug": ROUNDS}


@pytest.mark.parametrize("change, names", [("only", ["plug"]), ("skip", ["alpha", "beta"])])
def test_a_library_loaded_later_gets_the_new_filter(box, change, names):
    box.compile_library("control/plug.lib.c")
    with puppet_in(box, control="on") as puppet:
        puppet.ctl(change, "plug")
        puppet.do("load", "work")
        assert called(puppet.finish()) == dict.fromkeys(names, ROUNDS)


@forks_among_threads
def test_a_forked_child_is_controlled_apart_from_its_parent(box):
    with puppet_in(box, start="off") as puppet:
        puppet.ctl("only", "alpha")
        child = puppet.do("fork", "work")
        wait_until(lambda: len(puppet.trace.files()) == 2)
        assert puppet.ctl("start", target=child)["pid"] == child != puppet.pid
        assert not puppet.ctl("status")["recording"]
        assert "several running processes" in refusal(box, puppet.trace.path, "status")
        assert puppet.do("work", "return", "work") == puppet.pid
        assert puppet.ctl("status", target=puppet.trace.path)["pid"] == puppet.pid
        assert called(puppet.finish()) == {"alpha": ROUNDS}


@pytest.mark.parametrize("upset", [
    "close", pytest.param("leave", marks=pytest.mark.native("its own thread never ends"))])
def test_control_outlasts_the_descriptors_and_the_main_thread(box, upset):
    with puppet_in(box, start="off") as puppet:
        puppet.do(upset)
        wait_until(lambda: upset != "leave" or "Z" in thread_states(puppet.pid))
        for request in ["start", "stop"]:
            puppet.ctl(request)
            puppet.do("work")
        assert called(puppet.finish()) == {"alpha": ROUNDS, "beta": ROUNDS}


@pytest.mark.native("it renumbers the real-time signals")
def test_control_neither_sends_a_signal_nor_takes_one(box):
    with puppet_in(box, start="off") as puppet:
        puppet.do("block", "await")
        for request in [["start"], ["only", "alpha"], ["stop"]]:
            puppet.ctl(*request)
        # The last to be delivered, if several are pending.
        os.kill(puppet.pid, signal.SIGRTMAX)
        assert puppet.read() == signal.SIGRTMAX
        puppet.finish()


@pytest.mark.slow_under_emulation
def test_starts_and_stops_under_busy_threads(box):
    with puppet_in(box, start="off", mode="ring") as puppet, header_of(puppet) as header:
        puppet.do("spin")
        for _ in range(10000 if Settings.full else scaled(200)):
            assert ask(header, REQUEST_START)
            assert not ask(header, REQUEST_STOP)
        assert puppet.ctl("start")["recording"]
        assert not puppet.ctl("stop")["recording"]
        assert Code(puppet).patched_sleds() == []
        puppet.do("rest")
        ends = set(endings(puppet.finish()))
    assert {end for end in ends if end[1] != "cut"} == {
        ("churn", "return"), ("relay", "tail"), ("scramble", "return"), ("halve", "return")}


@pytest.mark.slow_under_emulation
def test_clients_at_once_each_get_their_own_answer(box):
    globs = [f"alpha,client{number}x" for number in range(48)]
    with puppet_in(box, control="on") as puppet, ThreadPoolExecutor(8) as pool:
        for glob, answer in zip(globs, pool.map(lambda glob: puppet.ctl("only", glob), globs)):
            assert set(re.findall(r"client\d+x", str(answer))) == {glob.split(",")[1]}


def test_a_client_that_died_before_ringing_holds_nobody_up(box):
    with puppet_in(box, control="on") as puppet, header_of(puppet) as header:
        struct.pack_into("I", header, REQUEST, REQUEST_STOP)
        header[REQUESTED] += 1
        assert not puppet.ctl("status")["recording"]


def test_a_request_to_a_frozen_process_is_not_carried_out_later(box):
    with puppet_in(box, control="on") as puppet, header_of(puppet) as header:
        puppet.ctl("status")
        puppet.freeze()
        with client(puppet.pid, "stop") as killed:
            wait_until(lambda: is_pending(header))
            assert "another luge ctl" in refusal(box, "--timeout", "50ms", puppet.pid, "stop")
            killed.kill()
        assert "nothing was changed" in refusal(box, "--timeout", "50ms", puppet.pid, "stop")
        os.kill(puppet.pid, signal.SIGCONT)
        assert puppet.ctl("status")["recording"]


def test_a_process_that_dies_meanwhile(box):
    with puppet_in(box, control="on") as puppet, header_of(puppet) as header:
        puppet.ctl("status")
        puppet.freeze()
        with client(puppet.pid, "stop") as waiting:
            wait_until(lambda: is_pending(header))
            puppet.process.kill()
            assert "ended before it answered" in waiting.stderr.read()
            assert waiting.wait() == 1


@pytest.mark.parametrize("failed", [0, 1])
def test_the_answer_is_escaped_and_need_not_be_terminated(box, failed):
    with puppet_in(box) as puppet, header_of(puppet) as header:
        header[IS_SERVED] = 1
        with client(puppet.pid, "status") as asking:
            wait_until(lambda: is_pending(header))
            header[TEXT:TEXT + TEXT_BYTES] = b"\x1b[2J\xff".ljust(TEXT_BYTES, b"z")
            header[FAILED] = failed
            header[COMPLETED] = header[REQUESTED]
            assert "".join(asking.communicate()).endswith(
                r"\x1b[2J\xff" + "z" * (TEXT_BYTES - 5) + "\n")
            assert asking.returncode == failed


@pytest.mark.parametrize("fate", ["renamed", "deleted"])
def test_a_pid_finds_its_trace_under_any_name(box, fate):
    with puppet_in(box, start="off") as puppet:
        path = puppet.trace.files()[0].rename(box.path / " two  words")
        if fate == "deleted":
            path.unlink()
        assert puppet.ctl("start")["recording"]


@as_root
def test_a_pid_finds_its_trace_in_other_namespaces(box):
    unshare = [need("unshare"), "--mount", "--pid", "--fork"]
    if box.run(*unshare, "true", status=None).returncode:
        pytest.skip("namespaces are not allowed here")
    with puppet_in(box, *unshare, "sh", "-c", 'mkdir traces1 && mount -t tmpfs none traces1 && '
                   'exec "$@"', "sh", start="off") as puppet:
        assert (puppet.pid, puppet.trace.files()) == (1, [])
        outer = box.run(need("pgrep"), "-P", puppet.process.pid).stdout.strip()
        assert puppet.ctl("start", target=outer)["recording"]


@as_root
@pytest.mark.native("the command is run through a descriptor")
def test_another_user_is_refused(box):
    with puppet_in(box, start="off") as puppet, open(luge_path(), "rb") as command:
        puppet.trace.path.chmod(0o755)
        for target in [puppet.pid, puppet.trace.files()[0].name, "."]:
            # By descriptor, since that user may have no way into the build folder.
            result = box.run(f"/proc/self/fd/{command.fileno()}", "ctl", target, "start",
                             pass_fds=[command.fileno()], cwd=puppet.trace.path, user=NOBODY,
                             group=NOBODY, extra_groups=[], status=1)
            assert "as the user who owns the process" in result.stderr
        assert not puppet.ctl("status")["recording"]


def test_targets_that_cannot_be_controlled(box):
    with puppet_in(box) as puppet:
        path = puppet.trace.files()[0]
        assert "LUGE_CONTROL=on" in refusal(box, puppet.pid, "stop")
        puppet.finish()
    assert "has ended" in refusal(box, path, "stop")
    assert "no running process has a trace" in refusal(box, puppet.trace.path, "stop")
    assert "no running process" in refusal(box, 2**31 - 1, "stop")
    assert "is not traced" in refusal(box, os.getpid(), "stop")
    assert "not a luge trace" in refusal(box, "puppet", "stop")
    assert "No such file" in refusal(box, "absent", "stop")
    with header_of(puppet) as header:
        header[ENDING] = 3
    assert "is a snapshot" in refusal(box, path, "stop")


@pytest.mark.parametrize("words, cause", [
    ([], "name a process"), (["pause"], "no request 'pause'"), (["only"], "one quoted list"),
    (["stop", "alpha"], "nothing after it"), (["skip", "x" * TEXT_BYTES], "limit is 1791"),
], ids=lambda value: str(value)[:20])
def test_wrong_usage(box, words, cause):
    assert cause in refusal(box, os.getpid(), *words, status=2)
