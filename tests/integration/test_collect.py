"""LUGE_OUTPUT=unix:PATH and luge collect."""

import contextlib
import fcntl
import os
import re
import resource
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import (ROOT, TIMEOUT_SECONDS, Box, Trace, agent_path, aliases_memory, emulated, execs,
                     luge_path, uses_seccomp)
from puppet import ROUNDS, puppet_in, running, thread_states, wait_until

MODES = ["trace", "ring", "profile", "count"]
CHILDREN, CALLS_EACH = 20, 1000
MANY = 1500000  # calls that fill several windows
ADMITTED, BAD_HELLO, BAD_VERSION, BAD_OBJECT, FULL, SHARE = range(6)


def hello(version=1, is_complete=1):
    return struct.pack("<8sII", b"LUGEPUB\n", version, is_complete)


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("steps")).compile("collect/steps.c", f"-I{ROOT}/include")


def environment(path="socket", **settings):
    return {"LD_PRELOAD": str(agent_path()), "LUGE_OUTPUT": f"unix:{path}",
            **{f"LUGE_{name.upper()}": value for name, value in settings.items()}}


@contextlib.contextmanager
def waiting(box, *command, **settings):
    """A program that has come to its step "wait"."""
    with running(*command, cwd=box.path, env=environment(**settings), text=True,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == "waiting\n"
        yield process


class Collector:
    def __init__(self, box, process):
        self.box = box
        self.process = process
        self.trace = Trace(box, box.path / "saved")

    def log(self):
        return (self.box.path / "log").read_text()

    def saved(self, count=1):
        wait_until(lambda: len(self.trace.files()) >= count)
        assert len(self.trace.files()) == count
        return self.trace

    def stop(self, number=signal.SIGTERM, status=0):
        os.killpg(self.process.pid, number)
        self.process.send_signal(signal.SIGCONT)
        assert self.process.wait(TIMEOUT_SECONDS) == status, self.log()
        return self.trace

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: set(thread_states(self.process.pid)) == {"T"})

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def connect(self):
        folder = os.open(self.box.path, os.O_PATH)
        client = socket.socket(socket.AF_UNIX)
        client.connect(f"/proc/self/fd/{folder}/socket")
        client.settimeout(TIMEOUT_SECONDS)
        os.close(folder)
        return client

    def offer(self, message, *descriptors):
        with self.connect() as client:
            socket.send_fds(client, [message], descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            return status_from(client)


def status_from(client):
    return struct.unpack("<IIQ", client.recv(16))[0]


@contextlib.contextmanager
def collecting(box, *flags, path="socket", **options):
    with open(box.path / "log", "w") as log, running(
            luge_path(), "collect", "--socket", path, "-o", "saved", *flags, cwd=box.path,
            stderr=log, **options) as process:
        collector = Collector(box, process)
        wait_until(lambda: "collecting into" in collector.log() or process.poll() is not None)
        assert process.poll() is None, collector.log()
        yield collector


@pytest.fixture
def collector(box):
    with collecting(box) as started:
        yield started


def memory_object(content=b"", name="made", seals=fcntl.F_SEAL_SHRINK):
    descriptor = os.memfd_create(name, os.MFD_ALLOW_SEALING)
    os.write(descriptor, content)
    fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, seals)
    return descriptor


def limited(which, most):
    return {"preexec_fn": lambda: resource.setrlimit(which, (most, most))}


def closing():
    """Without its descriptor the object grows by aliases, which qemu cannot make."""
    return [] if emulated() else ["close"]


def only_message(text):
    (line,) = text.splitlines()
    return line


@pytest.mark.parametrize("ending, status", [([], 0), (["kill"], -signal.SIGKILL)], ids=str)
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_is_saved_however_it_ends(box, steps, collector, mode, ending, status):
    run = box.run(steps, 5000, *closing(), "thread", 5000, *ending, env=environment(mode=mode),
                  status=status)
    assert run.stderr == ""
    assert collector.saved().calls() == {"work": 10000, "side_work": CALLS_EACH}
    assert box.luge("report", "saved").stderr.count("damaged") == 0
    (file,) = collector.stop().files()
    assert file.stat().st_size < 4 << 20 and file.stat().st_mode & 0o777 == 0o600
    assert sorted(os.listdir(box.path)) == ["log", "saved"]
    assert os.listdir(file.parent) == [file.name]


@pytest.mark.parametrize("first", ["close", "no-alias"])
@aliases_memory
def test_it_grows_without_a_descriptor_or_without_aliases(box, steps, collector, first):
    assert box.run(steps, first, MANY, "thread", MANY, env=environment()).stderr == ""
    assert collector.saved().calls() == {"work": 2 * MANY, "side_work": CALLS_EACH}
    assert collector.trace.files()[0].stat().st_size > 1 << 20


@uses_seccomp
def test_it_grows_without_a_descriptor_before_linux_5_14(box, steps, collector):
    assert box.run(steps, 1, "no-populate", "close", MANY - 1,
                   env=environment(buffer="4K")).stderr == ""
    assert collector.saved().calls() == {"work": MANY}


@uses_seccomp
def test_with_neither_the_recording_stops_and_says_why(box, steps, collector):
    # However well they compress, small buffers outgrow the part of the object that is mapped.
    run = box.run(steps, 1, "no-alias", "close", MANY - 1, env=environment(buffer="4K"))
    assert "allow mremap" in only_message(run.stderr)
    report = collector.saved().json("report")
    assert abs(2 * report["functions"][0]["calls"] + report["lost_events"] - 2 * MANY) <= 1


def test_the_markup_names_the_file(box, steps, collector):
    os.link(steps, box.path / "-a:b}")
    run = box.run("./-a:b}", 1, env=environment(log="info"))
    (name,) = re.findall(r"\{\{\{dumpfile:luge:(_a_b_\.\d+\.luge)\}\}\}", run.stderr)
    assert collector.saved().files()[0].name == name


@pytest.mark.parametrize("mode", MODES)
def test_each_child_publishes_its_own(box, steps, collector, mode):
    run = box.run(steps, 7, *closing(), "chdir", "children", 3, env=environment(mode=mode))
    assert run.stderr == ""
    assert collector.saved(1 + CHILDREN).calls() == {"work": 10, "side_work": CHILDREN * CALLS_EACH}


@execs
def test_exec_ends_a_trace_and_nothing_is_replaced(box, steps, collector):
    with waiting(box, steps, 5, "exec", steps, 6, "wait") as process:
        assert collector.saved().calls() == {"work": 5}
        process.communicate()
    assert collector.saved(2).calls() == {"work": 11}
    assert {file.name for file in collector.trace.files()} == {
        f"steps.{process.pid}.luge", f"steps.{process.pid}.1.luge"}


def test_a_child_that_keeps_the_mappings_does_not_delay_the_save(box, steps, collector):
    with waiting(box, steps, 5, "orphan"):
        assert collector.saved().calls() == {"work": 5}


def test_many_at_once_and_nothing_is_kept_of_them(box, steps, collector):
    idle = collector.descriptors()
    with contextlib.ExitStack() as stack:
        for calls in range(1, 51):
            stack.enter_context(waiting(box, steps, calls, "wait"))
        assert collector.trace.files() == []
    assert collector.saved(50).calls() == {"work": sum(range(1, 51))}
    wait_until(lambda: collector.descriptors() == idle)


def test_a_snapshot_is_saved_while_its_process_runs(box, steps, collector):
    with waiting(box, steps, 5, *closing(), "snapshot", 6, "wait", mode="ring") as process:
        assert collector.saved().calls() == {"work": 5}
        assert collector.trace.files()[0].name == f"steps.{process.pid}.snapshot-1.luge"
    assert collector.saved(2).calls() == {"work": 11}


def test_live_commands_reach_the_object_by_pid(box, collector):
    with puppet_in(box, output="unix:socket", start="off") as puppet:
        puppet.do("work")
        assert puppet.ctl("start")["recording"]
        puppet.do("work")
        box.luge("snapshot", "-o", "copy.luge", puppet.pid)
        assert "alpha" in box.luge("top", "--count", "1", "--interval", "60s", puppet.pid).stdout
        puppet.finish()
    assert Trace(box, "copy.luge").calls() == {"alpha": ROUNDS, "beta": ROUNDS}
    assert collector.saved().calls() == {"alpha": ROUNDS, "beta": ROUNDS}


def test_a_path_longer_than_a_socket_address(box, steps):
    path = box.path / ("d" * 200) / ("s" * 200)
    path.parent.mkdir()
    with collecting(box, path=path) as collector:
        assert box.run(steps, 5, env=environment(path)).stderr == ""
        assert collector.stop().calls() == {"work": 5}
    assert os.listdir(path.parent) == []


def test_no_collector(box, steps):
    run = box.run(steps, 5, "children", env=environment())
    assert "runs untraced" in only_message(run.stderr) and "start luge collect" in run.stderr
    assert os.listdir(box.path) == []


def test_children_that_find_it_gone_share_one_message(box, steps, collector):
    with waiting(box, steps, 5, "wait", "children") as process:
        collector.stop()
        assert "runs untraced" in only_message(process.communicate()[1])
        assert process.returncode == 0


def test_a_stalled_collector_costs_one_message_and_no_trace(box, steps, collector):
    collector.freeze()
    run = box.run(steps, 5, "children", env=environment())
    assert "does not answer" in only_message(run.stderr)
    assert collector.stop().calls() == {"work": 5, "side_work": CHILDREN * CALLS_EACH}


def test_what_outgrew_the_cap_during_a_stall_is_cut(box, steps):
    with collecting(box, "--max-size", "512K") as collector:
        collector.freeze()
        box.run(steps, 2 * MANY, env=environment())
        (file,) = collector.stop().files()
    assert file.stat().st_size == 512 << 10 and "raise --max-size" in collector.log()
    assert "it is cut" in box.luge("report", file, status=None).stderr


@pytest.mark.parametrize("flags, settings, options, remedy", [
    (["--max-size", "512K"], {}, {}, "luge collect --max-size"),
    ([], {"max_size": "512K"}, {}, "LUGE_MAX_SIZE"),
    ([], {}, limited(resource.RLIMIT_FSIZE, 512 << 10), "ulimit -f"),
], ids=["collector", "setting", "limit"])
def test_each_cap_names_its_remedy(box, steps, flags, settings, options, remedy):
    with collecting(box, *flags) as collector:
        run = box.run(steps, 2 * MANY, env=environment(**settings), **options)
        (file,) = collector.stop().files()
    assert remedy in only_message(run.stderr) and remedy in box.luge("report", file).stderr
    assert file.stat().st_size <= 512 << 10
    report = collector.trace.json("report")
    assert abs(2 * report["functions"][0]["calls"] + report["lost_events"] - 4 * MANY) <= 1


@pytest.mark.parametrize("flags, options", [
    (["--max-clients", "1"], {}), ([], limited(resource.RLIMIT_NOFILE, 18))], ids=["flag", "limit"])
def test_a_full_collector_refuses(box, steps, flags, options):
    with collecting(box, *flags, **options) as collector:
        with waiting(box, steps, 5, "wait"):
            assert "--max-clients" in only_message(box.run(steps, 100, env=environment()).stderr)
        collector.saved()
        assert box.run(steps, 6, env=environment()).stderr == ""
        assert collector.stop().calls() == {"work": 11}


@pytest.mark.parametrize("mode, number", zip(MODES, [signal.SIGINT, signal.SIGHUP] + 2 * [
    signal.SIGTERM]))
def test_a_stop_saves_what_running_processes_have(box, steps, mode, number):
    with collecting(box, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as held:
        with waiting(box, steps, 20000, "thread", "wait", MANY, mode=mode) as process:
            assert held.stop(number).calls() == {"work": 20000, "side_work": CALLS_EACH}
            assert process.communicate() == ("", "") and process.returncode == 0


@pytest.mark.parametrize("mode", MODES)
def test_a_copy_of_busy_threads_is_consistent(box, collector, mode):
    with puppet_in(box, output="unix:socket", mode=mode) as puppet:
        puppet.do("spin")
        (path,) = [link for link in Path(f"/proc/{puppet.pid}/fd").iterdir()
                   if "memfd:" in os.readlink(link)]
        wait_until(lambda: Trace(box, path).functions().get("churn", {}).get("calls", 0) > 10)
        calls = collector.stop().calls()
    assert "damaged" not in box.luge("report", "saved").stderr
    assert calls["churn"] > 10
    if mode != "count":  # whose counters are each read at their own moment
        assert abs(calls["relay"] - calls["halve"]) <= 3 and calls["relay"] >= ROUNDS


@pytest.mark.native("it drops surplus descriptors of a message without saying so")
def test_junk_is_refused_and_leaves_nothing_open(box, steps, collector):
    idle = collector.descriptors()
    assert collector.offer(b"GET / HTTP/1.1\r\n\r\n") == BAD_HELLO
    assert collector.offer(hello()[:9], memory_object()) == BAD_HELLO
    assert collector.offer(hello(version=2), memory_object()) == BAD_VERSION
    assert collector.offer(hello()) == BAD_OBJECT
    assert collector.offer(hello(), memory_object(seals=0)) == BAD_OBJECT
    assert collector.offer(hello(), os.open(steps, os.O_RDONLY)) == BAD_OBJECT
    assert collector.offer(hello(), *(memory_object() for _ in range(5))) == BAD_OBJECT
    assert collector.offer(hello(), memory_object(b"x" * 10000)) == ADMITTED
    collector.connect().close()
    box.run(steps, 5, env=environment())
    assert collector.saved().calls() == {"work": 5}
    wait_until(lambda: collector.descriptors() == idle)
    assert "left no trace" in collector.log()


def test_silent_connections_hold_up_nobody(box, steps, collector):
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(collector.connect()) for _ in range(100)]
        assert box.run(steps, 5, env=environment()).stderr == ""
        assert collector.saved().calls() == {"work": 5}
        assert [status_from(client) for client in clients] == 64 * [BAD_HELLO] + 36 * [SHARE]
    collector.stop()
    assert collector.log().count("refused process") == 10 and "refused 100 " in collector.log()


def test_a_name_is_no_path_and_a_header_no_promise(box, steps, collector):
    content = bytearray(box.trace(steps, 5).files()[0].read_bytes())
    struct.pack_into("<Q", content, 16, 1 << 60)
    assert collector.offer(hello(), memory_object(content, "../a/b\n")) == ADMITTED
    (file,) = collector.stop().files()
    assert file.name == "_._a_b_.luge" and file.read_bytes() == content


def test_a_failed_save_is_reported_and_leaves_no_draft(box, steps):
    with collecting(box, **limited(resource.RLIMIT_FSIZE, 8192)) as collector:
        box.run(steps, 5, env=environment())
        collector.stop(status=1)
    assert "cannot save" in collector.log() and os.listdir(box.path / "saved") == []


def test_only_a_stale_socket_is_replaced(box, steps):
    second = ("collect", "--socket", "socket", "-o", "other")
    with collecting(box):
        assert "another process listens" in box.luge(*second, status=1).stderr
    assert "runs untraced" in only_message(box.run(steps, 5, env=environment()).stderr)
    with collecting(box) as collector:
        box.run(steps, 6, env=environment())
        assert collector.stop().calls() == {"work": 6}
    (box.path / "socket").write_text("mine")
    assert "is not a socket" in box.luge(*second, status=1).stderr
    assert (box.path / "socket").read_text() == "mine"


@pytest.mark.parametrize("path", ["", "folder/", "%m.socket"])
def test_a_bad_socket_path(box, steps, path):
    run = box.run(steps, 5, env=environment(path, mode="count"))
    assert "LUGE_OUTPUT" in only_message(run.stderr) and "unix:" in run.stderr
    assert os.listdir(box.path) == []


@pytest.mark.parametrize("arguments, status, words", [
    (["--socket", "s"], 2, "-o DIR"),
    (["--socket", "s", "-o", "d", "--max-size", "1"], 2, "from 64K"),
    (["--socket", "absent/s", "-o", "d"], 1, "cannot listen on absent/s"),
    (["--socket", "s", "-o", "/dev/null"], 1, "choose another folder"),
], ids=str)
def test_misuse(box, arguments, status, words):
    assert words in box.luge("collect", *arguments, status=status).stderr


@execs
def test_record_publishes_even_from_another_working_folder(box, steps, collector):
    result = box.luge("record", "--output", "unix:socket", "env", "-C", "/", steps)
    assert "luge collect at socket" in only_message(result.stderr)
    collector.saved()
    assert sorted(path.name for path in box.path.iterdir()) == ["log", "saved", "socket"]


@execs
def test_the_folder_of_record_wins_over_a_socket(box, steps):
    box.luge("record", "--output", "unix:socket", "-o", "here", steps)
    assert len(Trace(box, box.path / "here").files()) == 1
