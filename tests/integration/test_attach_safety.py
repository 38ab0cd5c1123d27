"""Attaching does a program no harm, wherever it is, and whenever luge dies."""

import itertools
import re
import signal
import time
from pathlib import Path

import pytest

from attaching import (WORK, attached, attaches, attaching, await_departure, await_start,
                       changed_code, descriptors, finish, new_folder, servant, started)
from harness import TIMEOUT_SECONDS, luge_binary
from puppet import thread_states, wait_until

pytestmark = attaches

MODES = ["trace", "ring", "count", "profile"]


def attach_briefly(box, pid, *flags, status=0):
    return box.luge("record", "-p", pid, "--duration", "1ms", "-o", "brief", *flags,
                    status=status).stderr


def status_of(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


@pytest.mark.starts_early
@pytest.mark.parametrize("arguments, count", [([], 500), (["alone"], 30)], ids=["threads", "alone"])
def test_a_program_that_is_busy_in_malloc(box, arguments, count):
    with started(box, box.compile("attach/busy.c"), *arguments) as program:
        before = descriptors(program.pid)
        for number, mode in zip(range(count), itertools.cycle(MODES)):
            attach_briefly(box, program.pid, "--mode", mode)
            if number == 10:
                early_kib = status_of(program.pid, "VmData")
        # One recording maps 2 MiB or so. The C library may keep a few more stacks, of 8 MiB each.
        assert status_of(program.pid, "VmData") < early_kib + 100 * 1024
        with attached(box, program.pid) as trace:
            wait_until(lambda: "replace" in trace.functions())
        assert trace.calls()["replace"] and "unwound" not in " ".join(trace.trees())
        await_departure(program.pid)
        assert descriptors(program.pid) == before
        finish(program)


def test_a_program_that_forks_loads_plugins_and_signals_meanwhile(box):
    flags = [["--mode", mode] for mode in MODES]
    flags += [["--clock", "sampled"], ["--backtrace", "*"]]
    plugin = box.compile_library("attach/plug.lib.c")
    with started(box, box.compile("attach/hectic.c"), plugin) as program:
        for chosen in flags * 5:
            attach_briefly(box, program.pid, *chosen)
        finish(program)


def test_the_borrowed_thread_keeps_all_its_state(box):
    with started(box, box.compile("attach/registers.c")) as program:
        for _ in range(20):
            attach_briefly(box, program.pid)
        finish(program)


def await_sleep(pid):
    wait_until(lambda: thread_states(pid) == ["S"])


@pytest.mark.parametrize("call", ["read", "poll", "select", "epoll_wait", "sigtimedwait",
                                  "sigsuspend", "nanosleep"])
def test_a_wait_goes_on(box, call):
    with started(box, box.compile("attach/sleeper.c"), call) as program:
        await_sleep(program.pid)
        asleep_ns = time.monotonic_ns()
        for _ in range(2):
            attach_briefly(box, program.pid)
            await_departure(program.pid)
            await_sleep(program.pid)
        least_ns = time.monotonic_ns() - asleep_ns
        if call.startswith("sig") or call == "nanosleep":
            program.process.send_signal(signal.SIGUSR1)
        else:
            program.process.stdin.write(b"x")
        *slept_ns, verdict = program.process.stdout.read().split()
        assert verdict == b"ok"
        assert call != "nanosleep" or int(slept_ns[0]) >= least_ns


def test_a_write_that_is_part_done_is_left_alone(box):
    with started(box, box.compile("attach/sleeper.c"), "write") as program:
        await_sleep(program.pid)
        said = attach_briefly(box, program.pid, status=1)
        assert "none of its threads came to a point that is safe" in said
        assert program.process.stdout.read().endswith(b"ok\n")


@pytest.mark.parametrize("place", ["in_handler", "in_coroutine"])
def test_no_place_to_load_the_agent(box, place):
    with started(box, servant(box), place) as program:
        said = attach_briefly(box, program.pid, status=1)
        assert "none of its threads came to a point that is safe" in said
        assert program.do("work") == 100
        assert "libluge" not in Path(f"/proc/{program.pid}/maps").read_text()


def test_a_program_with_its_own_allocator_is_entered_only_where_it_waits(box):
    with started(box, box.compile("attach/allocator.c", "-fno-builtin")) as program:
        with attaching(box, program.pid, "--duration", "1ms") as luge:
            # Each stop counts as a switch, and luge may have given up on a slow machine.
            wait_until(lambda: status_of(program.pid, "\nvoluntary_ctxt_switches") > 50
                       or luge.poll() is not None)
            assert "libluge" not in Path(f"/proc/{program.pid}/maps").read_text()
            program.process.send_signal(signal.SIGUSR1)
            luge.wait(TIMEOUT_SECONDS)
        attach_briefly(box, program.pid)
        assert program.process.communicate(timeout=TIMEOUT_SECONDS)[0] == b"ok\n"


def test_an_earlier_recordings_memory_stays_while_a_thread_is_in_its_code(box):
    with started(box, servant(box)) as program:
        with attached(box, program.pid, "--mode", "ring"):
            program.do("catch")
        said = attach_briefly(box, program.pid, status=1)
        assert "still inside the agent from an earlier recording" in said
        assert program.do("catch") == 0
        with attached(box, program.pid) as trace:
            program.do("work")
        assert trace.calls() == WORK


def test_the_program_stops_recording_when_luge_is_killed(box):
    executable = servant(box, "-no-pie")
    with started(box, executable) as program:
        with attaching(box, program.pid) as luge:
            await_start(luge)
            program.do("work")
            luge.kill()
            luge.wait(TIMEOUT_SECONDS)
        await_departure(program.pid)
        assert changed_code(box, program.pid, executable) == []
        assert program.do("work") == 100
        assert luge.trace.calls() == WORK
        assert luge.trace.info()["processes"][0]["ending"] == "detach"


@pytest.mark.starts_early
@pytest.mark.parametrize("name, arguments", [("busy", ["alone"]), ("registers", [])])
def test_luge_may_be_killed_at_each_step(box, name, arguments):
    """It dies before its first call that touches the process, then before its second, and so on."""
    executable = box.compile(f"attach/{name}.c", "-no-pie")
    killer = box.compile("attach/killer.c", sleds=False)
    with started(box, executable, *arguments) as program:
        before = descriptors(program.pid)
        for step in itertools.count(1):
            run = box.run(killer, step, luge_binary(), "record", "-p", program.pid, "--duration",
                          "1ms", "-o", new_folder(box), status=None,
                          env={"ASAN_OPTIONS": "detect_leaks=0"})
            assert program.process.poll() is None
            if run.returncode != 128 + signal.SIGKILL:
                break
        assert run.returncode == 0 and step > 15, run.stderr
        await_departure(program.pid)
        assert changed_code(box, program.pid, executable) == []
        assert descriptors(program.pid) == before
        finish(program)


def test_a_thread_may_keep_a_wrappers_address_from_an_earlier_recording(box):
    with started(box, box.compile("attach/holder.c", "-fno-plt")) as program:
        with attached(box, program.pid):
            program.do("")
        with attached(box, program.pid, "--mode", "count") as trace:
            program.do("", "", "")
        assert trace.calls() == {"answer": 3}
        with attached(box, program.pid, "--libcalls", "off") as trace:
            program.do("", "", "")
        assert trace.calls("--libcalls") == {"answer": 3}


def test_a_fork_handler_may_wait_for_a_thread_that_loads_a_plugin(box):
    plugin = box.compile_library("attach/plug.lib.c")
    with started(box, box.compile("attach/loader.c"), plugin) as program:
        with attached(box, program.pid) as trace:
            assert program.do("") == 7
        assert trace.calls() == {"lock_plugins": 1, "plug": 1}


def test_a_child_takes_no_data_for_an_unloaded_plugin(box):
    plugin = box.compile_library("attach/plug.lib.c")
    with started(box, box.compile("attach/unloader.c"), plugin) as program:
        with attached(box, program.pid):
            assert program.do("") == 0
