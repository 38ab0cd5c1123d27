"""Where luge cannot attach, or might do harm, it gives the cause and the remedy."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from attaching import WORK, attached, attaches, servant, started
from harness import Settings, agent_path, luge_binary, need
from puppet import running, thread_states, wait_until

on_x86_64, native = attaches


def refusal(box, pid, *before):
    said = box.run(*before, luge_binary(), "record", "-p", pid, "--duration", "1ms",
                   "-o", "refused", status=1).stderr
    assert re.fullmatch(rf"luge: cannot attach to process {pid}: .+\n", said)
    assert not (box.path / "refused").exists()
    return said


def is_untouched(program):
    return "luge" not in Path(f"/proc/{program.pid}/maps").read_text().replace(
        str(program.box.path), "") and program.do("work") == 100


@pytest.mark.parametrize("flags, advice", [
    (["-p", "0"], "the id of one process"), (["-p", "12 34"], "the id of one process"),
    (["-p", "99999999999"], "the id of one process"), (["-p", "9", "true"], "or the program"),
    (["-p", "9", "--repeat", "2"], "or --repeat"), (["--duration", "1s", "true"], "add -p PID"),
    (["-p", "9", "--duration", "0s"], "above zero"), (["-p", "9", "--duration", "5"], "unit"),
    (["-p", "9", "--output", "unix:/x"], "use -o DIR"),
    (["-p", "9", "--mode", "ring", "--snapshot-keep", "worst"], "drop --snapshot-keep")])
def test_misuse(box, flags, advice):
    assert advice in box.luge("record", *flags, status=2).stderr


@pytest.mark.every_parameter
def test_a_process_that_is_not_there(box):
    cause = "no such process" if Settings.arch == "x86_64" else "only on x86-64"
    assert cause in refusal(box, 2 ** 31 - 1)


@on_x86_64
@native
class TestRunning:
    def test_no_sleds(self, box):
        with started(box, servant(box, "-fxray-instrument", "-fxray-instrumentation-bundle=none",
                                  "-fno-xray-link-deps", sleds=False)) as program:
            assert "has no XRay sleds" in refusal(box, program.pid) and is_untouched(program)

    def test_a_static_program(self, box):
        with started(box, box.compile("attach/sleeper.c", "-static", "-fno-xray-link-deps"),
                     "read") as program:
            assert "without -static" in refusal(box, program.pid)

    def test_a_seccomp_filter_unless_the_user_vouches_for_it(self, box):
        with started(box, servant(box), "seccomp") as program:
            assert "--ignore-seccomp" in refusal(box, program.pid) and is_untouched(program)
            with attached(box, program.pid, "--ignore-seccomp") as trace:
                program.do("work")
            assert trace.calls() == WORK

    def test_a_stopped_program(self, box):
        with started(box, servant(box)) as program:
            program.process.send_signal(signal.SIGSTOP)
            wait_until(lambda: thread_states(program.pid) == ["T"])
            assert f"kill -CONT {program.pid}" in refusal(box, program.pid)
            assert thread_states(program.pid) == ["T"]

    def test_another_tracer(self, box):
        killer = box.compile("attach/killer.c", sleds=False)
        with started(box, killer, 0, servant(box)) as program:
            assert f"process {program.process.pid} (killer) is tracing" in refusal(box, program.pid)
            assert is_untouched(program)

    def test_another_luge(self, box):
        with started(box, servant(box)) as program, attached(box, program.pid):
            assert "another luge is attached" in refusal(box, program.pid)

    def test_a_thread(self, box):
        with started(box, servant(box), "thread") as program:
            (tid,) = set(os.listdir(f"/proc/{program.pid}/task")) - {str(program.pid)}
            assert f"a thread of process {program.pid}" in refusal(box, tid)

    def test_a_program_that_has_ended(self, box):
        with running("true", stdout=subprocess.PIPE) as process:
            wait_until(lambda: thread_states(process.pid) == ["Z"])
            assert "it has ended" in refusal(box, process.pid)

    def test_a_program_that_was_started_with_the_agent(self, box):
        with started(box, "env", f"LD_PRELOAD={agent_path()}", servant(box)) as program:
            assert "use luge ctl" in refusal(box, program.pid) and program.do("is_on") == 1

    def test_no_free_descriptor(self, box):
        with started(box, servant(box), "no_descriptors") as program:
            assert "prlimit --nofile" in refusal(box, program.pid) and is_untouched(program)

    @pytest.mark.parametrize("scope, advice", [(0, "not dumpable"), (1, "ptrace_scope is 1"),
                                               (3, "until the next boot")])
    def test_no_permission(self, box, scope, advice):
        """luge has no capability, and sees a Yama of the test's making."""
        unshare = [need("unshare"), "--mount"]
        if os.geteuid() or box.run(*unshare, "true", status=None).returncode:
            pytest.skip("it takes root, and namespaces")
        script = ("mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
                  f"echo {scope} > /proc/sys/kernel/yama/ptrace_scope && "
                  'exec setpriv --bounding-set=-sys_ptrace "$@"')
        with started(box, servant(box), "undumpable") as program:
            assert advice in refusal(box, program.pid, *unshare, "sh", "-c", script, "sh")
