"""luge record -p records a running process, and leaves it as it was."""

import os
import shutil
import signal
from pathlib import Path

import pytest

from attaching import (WORK, attached, attaches, attaching, await_departure, await_start,
                       changed_code, descriptors, servant, started)
from harness import TIMEOUT_SECONDS, Trace, need
from puppet import wait_until

pytestmark = attaches


def test_it_records_between_attaching_and_ctrl_c_and_leaves_nothing_behind(box, compiler):
    executable = servant(box, "-no-pie", compiler=compiler)
    with started(box, executable, "work", "thread") as program:
        before = descriptors(program.pid)
        with attached(box, program.pid, "--mode", "trace") as trace:
            assert changed_code(box, program.pid, executable)
            program.do("work", "thread", "nap")
            assert program.do("has_setting") == 0
        await_departure(program.pid)
        assert changed_code(box, program.pid, executable) == []
        assert descriptors(program.pid) == before
        assert str(trace.path) not in Path(f"/proc/{program.pid}/maps").read_text()
        assert program.do("thread", "work") == 100
        assert sorted(trace.trees()) == ["outer(inner)*100", "outer(inner)*100 nap"]
        assert trace.calls("--libcalls")["usleep"] == 1
        (process,) = trace.info()["processes"]
        assert (process["ending"], process["pid"]) == ("detach", program.pid)
        assert [path.name for path in trace.files()] == [f"servant.{program.pid}.luge"]
        assert "recorded" in trace.said and "warning" not in box.luge("report", trace.path).stderr


@pytest.mark.system_glibc("it builds with the system's gcc")
def test_a_build_by_gcc(box):
    flags = box.luge("cflags", "gcc").stdout.split()
    with started(box, servant(box, *flags, compiler="gcc", sleds=False)) as program:
        for _ in range(2):
            with attached(box, program.pid) as trace:
                program.do("work")
            assert trace.calls() == WORK


def test_each_attach_has_its_own_mode_and_settings(box):
    """Both threads keep a cursor from each recording to the next, and one sleeps in a wrapper."""
    modes = ["trace", "trace", "count", "count", "ring", "profile", "count", "trace"]
    with started(box, servant(box)) as program:
        for mode in modes:
            with attached(box, program.pid, "--mode", mode) as trace:
                program.do("work", "thread")
            assert trace.calls() == {"outer": 200, "inner": 200}, mode
        for flags, calls in [(["--only", "inner"], {"inner": 100}),
                             (["--clock", "sampled", "--drain", "thread"], WORK),
                             (["--skip", "inner", "--budget", "50%"], {"outer": 100}),
                             (["--args", "inner"], WORK), ([], WORK)]:
            with attached(box, program.pid, *flags) as trace:
                program.do("work")
            assert trace.calls() == calls, flags
        with attached(box, program.pid) as trace:
            program.do("thread")
        assert trace.trees() == ["outer(inner)*100"]


def test_events_and_backtraces_work_each_time(box):
    """The loader has only 16 namespaces for libunwind."""
    with started(box, servant(box)) as program:
        for _ in range(17):
            with attached(box, program.pid, "--backtrace", "emit") as trace:
                program.do("emit")
            assert "ignored" not in trace.said
        text = box.luge("replay", trace.path).stdout
        assert "hello" in text and "obey" in text
        program.do("fork", "exit")


def test_sigint_ends_it_in_a_scripts_background_job(box):
    with started(box, servant(box)) as program:
        inherited = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            with attached(box, program.pid) as trace:
                program.do("work")
        finally:
            signal.signal(signal.SIGINT, inherited)
        assert trace.calls() == WORK


def test_the_duration_ends_it_even_while_luge_is_stopped(box):
    with started(box, servant(box)) as program:
        with attaching(box, program.pid, "--duration", "200ms") as luge:
            await_start(luge)
            luge.send_signal(signal.SIGSTOP)
            await_departure(program.pid)
            assert program.do("is_on") == 0
            luge.send_signal(signal.SIGCONT)
            assert "no traced function was called" in luge.stderr.read()
            assert luge.wait(TIMEOUT_SECONDS) == 0


@pytest.mark.parametrize("step, ending", [("exit", "exit"), ("leave", "detach")])
def test_it_ends_with_the_program(box, step, ending):
    with started(box, servant(box)) as program:
        with attached(box, program.pid, ends_by=None) as trace:
            program.do("work")
            program.process.stdin.write(f"{step}\n".encode())
        assert program.process.wait(TIMEOUT_SECONDS) == 0
        assert trace.calls() == WORK and trace.info()["processes"][0]["ending"] == ending


def test_a_child_runs_with_its_sleds_off_and_can_be_attached_to(box):
    executable = servant(box, "-no-pie")
    with started(box, executable) as program:
        before = descriptors(program.pid)
        with attached(box, program.pid) as trace:
            child = program.do("work", "fork")
            assert changed_code(box, child, executable) == [] and descriptors(child) == before
            with attached(box, child) as childs:
                program.do("work", "work")
            assert program.do("exit") == program.pid
            program.do("work")
        assert trace.calls() == childs.calls() == {"outer": 200, "inner": 200}
        assert "warning" not in box.luge("report", trace.path).stderr
        child = program.do("fork")
        with attached(box, child) as childs:
            program.do("work")
        assert childs.calls() == WORK


def test_plugins_are_patched_only_while_it_records(box):
    early, during, late = (box.compile_library("attach/plug.lib.c", name=name)
                           for name in ("early", "during", "late"))
    with started(box, servant(box), early) as program:
        with attached(box, program.pid) as trace:
            program.do(early, during)
        assert program.do(late) == 7 and trace.calls() == {"plug": 2}
        with attached(box, program.pid) as trace:
            program.do(early, during, late)
        assert trace.calls() == {"plug": 3}


def test_it_gives_way_to_llvms_runtime(box):
    with started(box, servant(box)) as program:
        with attached(box, program.pid) as trace:
            assert program.do("work", "llvm_patch", "work") == 100
        assert "gave its sleds to LLVM's XRay runtime" in trace.said and trace.calls() == WORK
        assert program.do("is_on") == 1
        program.do("llvm_unpatch")
        with attached(box, program.pid) as trace:
            program.do("work", "emit")
        assert trace.calls() == {**WORK, "emit": 1}


def test_a_program_that_closes_every_descriptor_ends_the_recording(box):
    with started(box, servant(box)) as program:
        with attached(box, program.pid, ends_by=None) as trace:
            program.do("work", "close_all")
        await_departure(program.pid)
        assert program.do("is_on") == 0 and trace.calls() == WORK


def test_the_commands_for_a_live_process_work_meanwhile(box):
    with started(box, servant(box)) as program:
        with attached(box, program.pid, "--start", "off") as trace:
            program.do("work")
            box.luge("ctl", program.pid, "start")
            program.do("work")
            box.luge("snapshot", "-o", "copy.luge", program.pid)
        assert trace.calls() == Trace(box, box.path / "copy.luge").calls() == WORK


@pytest.mark.system_glibc("it copies the system's")
def test_its_files_may_have_been_replaced(box):
    libc = Path(shutil.copy(box.run("gcc", "-print-file-name=libc.so.6").stdout.strip(), box.path))
    executable = Path(shutil.copy(servant(box), box.path / "copy"))
    with started(box, executable) as program:
        assert str(libc) in Path(f"/proc/{program.pid}/maps").read_text()
        libc.unlink()
        executable.unlink()
        with attached(box, program.pid) as trace:
            program.do("work")
        assert trace.calls() == WORK and trace.files()[0].name.startswith("copy.")


def test_another_user_in_other_namespaces_needs_to_see_none_of_luges_files(box):
    """Its root has only its own libraries and /proc."""
    unshare = [need("unshare"), "--mount", "--pid", "--net", "--fork"]
    if os.geteuid() or box.run(*unshare, "true", status=None).returncode:
        pytest.skip("it takes root, and namespaces")
    executable = servant(box, "-g")
    (box.path / "root/proc").mkdir(parents=True)
    libraries = [word for word in box.run("ldd", executable).stdout.split() if word[0] == "/"]
    box.run("cp", "--parents", "--dereference", *libraries, "root")
    shutil.copy(executable, box.path / "root")
    (box.path / "filter").write_text("[always]\nsrc:*/servant.c\n[never]\nfun:inner\n")
    with started(box, *unshare, "--root=root", "--mount-proc", "/servant", "nobody") as program:
        assert program.pid == 1
        children = Path(f"/proc/{program.process.pid}/task/{program.process.pid}/children")
        pid = int(wait_until(children.read_text))
        for _ in range(2):
            with attached(box, pid, "--mode", "ring", "--snapshot-on", "nap", "--filter-file",
                          "filter") as trace:
                program.do("work", "nap")
            assert trace.calls() == {"outer": 100, "nap": 1}
            assert [path.name for path in trace.files()] == [
                f"servant.{pid}.luge", f"servant.{pid}.snapshot-1.luge"]
            assert "1 snapshot" in trace.said
