"""Programs that die, and machines that refuse what the agent needs."""

import contextlib
import os
import random
import re
import resource
import select
import shutil
import signal
import stat
import struct
import subprocess
import time
from collections import Counter

import pytest

from harness import (Settings, Trace, agent_path, command_line, emulated, environment_with, execs,
                     scaled)
from puppet import wait_until
from replay_text import NO_LIBCALLS

MANY = 50000
NOBODY = 65534
VARIED_THREADS = 3
VARIED_CALLS = 300000

either_drain = pytest.mark.parametrize("drain", ["inline", "thread"])


@contextlib.contextmanager
def started(box, *command, **settings):
    """Yields the process and its trace, once it has printed a line. It is killed at the end."""
    folder, variables = box.agent_environment(**settings)
    with subprocess.Popen(command_line(*command), env=environment_with(variables),
                          cwd=box.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, bufsize=0) as process:
        try:
            assert process.stdout.readline()
            yield process, Trace(box, folder)
        finally:
            process.kill()


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


@either_drain
@pytest.mark.parametrize("how, status", [("kill", -signal.SIGKILL), ("segv", -signal.SIGSEGV),
                                         ("abort", -signal.SIGABRT), ("_exit", 3)])
def test_sudden_death_leaves_every_event(box, how, status, drain):
    trace = box.trace(box.compile("faults/dies.c"), how, status=status, settings={"drain": drain},
                      preexec_fn=limit(resource.RLIMIT_CORE, 0))
    assert trace.trees() == [f"main!open(work*{MANY} die!open(last_words))", "park!open"]
    # The parked thread may or may not have reached its pause().
    replay = box.luge("replay", "--last", 3, *NO_LIBCALLS, trace.path)
    assert replay.stderr == ""
    assert re.findall(r"#(\d) .* (\w+)$", replay.stdout, re.M) == [
        ("0", "die"), ("1", "main"), ("0", "park")]
    assert "last_words" in replay.stdout and f"x{MANY:,}" not in replay.stdout


def counted_events(box):
    """What busy.c says that each of its threads has done."""
    events = Counter()
    for tid, count in struct.iter_unpack("<QQ", (box.path / "counters").read_bytes()):
        events[tid] += count
    return events


def recorded_events(trace):
    [process] = trace.info()["processes"]
    assert (process["warnings"], process["lost_events"]) == ([], 0)
    events = Counter()
    for thread in process["threads"]:
        events[thread["tid"]] += thread["events"]
    return events


def check_between(least, recorded, most, context):
    """An event is recorded just before it is counted, so the trace can be one ahead."""
    wrong = {tid: (least[tid], recorded[tid], most[tid]) for tid in {*recorded, *most}
             if not least[tid] <= recorded[tid] <= most[tid] + 1}
    assert wrong == {}, context


@either_drain
def test_kill_at_random_moments(box, drain):
    program = box.compile("faults/busy.c")
    moments = random.Random(drain)
    total = 0
    for attempt in range(300 if Settings.full else scaled(20)):
        # With the smallest buffer, a thread spends most of its time draining.
        buffer = moments.choice(["4K", "4K", "32K", "256K"])
        with started(box, program, "counters", 2000000, drain=drain, buffer=buffer) as (_, trace):
            wait_until(lambda: not emulated() or counted_events(box).total())
            time.sleep(moments.uniform(0, 0.02))
        counted = counted_events(box)
        check_between(counted, recorded_events(trace), counted, f"kill {attempt}: {trace.path}")
        total += sum(counted.values())
        shutil.rmtree(trace.path)
    assert total > 0


@either_drain
@pytest.mark.parametrize("buffer", [pytest.param("4K", marks=pytest.mark.slow), "256K"])
@pytest.mark.slow_under_emulation
def test_reading_while_the_program_writes(box, buffer, drain):
    calls = 2000000 if Settings.full else scaled(1000000)
    with started(box, box.compile("faults/busy.c"), "counters", calls, drain=drain,
                 buffer=buffer) as (process, trace):
        finished = False
        while not finished:
            finished = bool(select.select([process.stdout], [], [], 0)[0])
            before = counted_events(box)
            recorded = recorded_events(trace)
            check_between(before, recorded, counted_events(box), trace.path)
        assert max(recorded.values()) == 2 * calls
        assert trace.info()["processes"][0]["ending"] == "running"


def libcall_events(calls):
    """steps.c reads and writes in its step "wait", and writes once more at its end."""
    return 0 if Settings.arch == "arm" else 2 * calls


def check_stopped(trace, cause, total_events):
    """The program ran on, and both the one message and the trace say what is missing, and why."""
    [message] = trace.run.stderr.splitlines()
    [process] = trace.info()["processes"]
    assert trace.run.stdout == "ok\n"
    assert message.startswith("luge: ") and cause in message
    assert [cause in warning for warning in process["warnings"]] == [True]
    assert process["lost_events"] > 0
    assert process["events"] + process["lost_events"] == total_events
    return process


def trace_varied(box, *wrapper, **options):
    return box.trace(*wrapper, *command_line(box.compile("faults/varied.c")), VARIED_THREADS,
                     VARIED_CALLS, **options)


def check_varied_stopped(trace, cause):
    return check_stopped(trace, cause, 2 * VARIED_THREADS * VARIED_CALLS)


def check_untraced(trace, cause):
    [message] = trace.run.stderr.splitlines()
    assert trace.run.stdout == "ok\n"
    assert cause in message and "runs untraced" in message
    assert trace.files() == []


@either_drain
@pytest.mark.parametrize("buffer", ["16K", "64K", "1M"])
@pytest.mark.slow_under_emulation
def test_max_size(box, buffer, drain):
    trace = trace_varied(box, settings={"max_size": "128K", "buffer": buffer, "drain": drain})
    assert check_varied_stopped(trace, "LUGE_MAX_SIZE")["file_bytes"] <= 128 << 10


@either_drain
def test_file_size_limit_raises_no_signal(box, drain):
    trace = trace_varied(box, settings={"buffer": "16K", "drain": drain},
                         preexec_fn=limit(resource.RLIMIT_FSIZE, 100001))
    assert check_varied_stopped(trace, "RLIMIT_FSIZE")["events"] > 0


def test_file_size_limit_lowered_while_running(box):
    trace = box.trace(box.compile("processes/steps.c"), "work", "limit_size", "work")
    process = check_stopped(trace, "RLIMIT_FSIZE", 2 + 4 * MANY + libcall_events(1))
    assert process["events"] > 2 * MANY


@pytest.mark.native("qemu itself writes a file, to stand in for /proc/self/cmdline")
def test_file_size_limit_of_zero(box):
    check_untraced(trace_varied(box, preexec_fn=limit(resource.RLIMIT_FSIZE, 0)), "ulimit -f")


def trace_on_small_disk(box, options, prepare=":", **settings):
    """The disk exists only in the program's own mount namespace, so the traces are copied out."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    (box.path / "disk").mkdir()
    if box.run(*unshare, "mount", "-t", "tmpfs", "none", "disk", status=None).returncode:
        pytest.skip("this machine allows no private mount")
    script = f'mount -t tmpfs -o {options} none disk && {prepare} && "$@" && cp -r disk copy'
    run = trace_varied(box, *unshare, "sh", "-c", script, "sh",
                       settings={"output": "disk/%p.luge", **settings}).run
    return Trace(box, box.path / "copy", run)


@either_drain
@pytest.mark.parametrize("buffer", ["16K", "1M"])
@pytest.mark.slow_under_emulation
def test_disk_fills_up(box, buffer, drain):
    trace = trace_on_small_disk(box, "size=128k", buffer=buffer, drain=drain)
    check_varied_stopped(trace, "No space left")


def test_disk_is_full_from_the_start(box):
    trace = trace_on_small_disk(box, "size=4k", prepare="echo >disk/filler")
    check_untraced(trace, "No space left")


def test_read_only_folder(box):
    check_untraced(trace_on_small_disk(box, "ro"), "Read-only file system")


def test_output_below_a_plain_file(box):
    (box.path / "plain").touch()
    check_untraced(trace_varied(box, settings={"output": "plain/trace.luge"}), "Not a directory")


def test_no_free_descriptor(box):
    trace = box.trace(box.compile("processes/steps.c"), "close", "use_up", "work")
    check_stopped(trace, "Too many open files", 2 + 2 * MANY + libcall_events(1))


@execs
def test_policy_against_writable_code(box):
    deny = box.compile("faults/deny_writable_code.c", sleds=False)
    if box.run(deny, shutil.which("true"), status=None).returncode == 77:
        pytest.skip("the kernel has no PR_SET_MDWE")
    trace = trace_varied(box, deny)
    [message] = trace.run.stderr.splitlines()
    [process] = trace.info()["processes"]
    assert trace.run.stdout == "ok\n"
    assert "policy against writable code" in message
    assert any("policy against writable code" in warning for warning in process["warnings"])
    assert [module["sleds_patched"] for module in process["modules"]] == [0]


def test_message_into_a_closed_pipe_raises_no_signal(box):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        trace = box.trace(box.compile("processes/steps.c"), "limit_size", "work", stderr=pipe)
    assert trace.run.stdout == "ok\n"
    assert trace.info()["lost_events"] > 0


def test_message_stays_out_of_a_file_that_took_the_place_of_standard_error(box):
    trace = box.trace(box.compile("processes/steps.c"), "log_to_data", "close", "use_up", "work")
    assert trace.info()["lost_events"] > 0
    assert (box.path / "data").read_bytes() == b""


def test_traces_are_private(box):
    trace = box.trace(box.compile("processes/steps.c"), "fork", "work", umask=0)
    assert [stat.S_IMODE(path.stat().st_mode) for path in [trace.path, *trace.files()]] == [
        0o700, 0o600, 0o600]


@pytest.mark.parametrize("exists", [True, False], ids=["existing_target", "dangling"])
def test_symlink_at_the_output_is_not_followed(box, exists):
    target = box.path / "target"
    if exists:
        target.write_text("precious")
    (box.path / "out.luge").symlink_to(target)
    box.trace(box.compile("processes/steps.c"), "work", settings={"output": "out.luge"})
    assert target.read_text() == "precious" if exists else not target.exists()
    [written] = [path for path in box.path.glob("out*") if not path.is_symlink()]
    assert Trace(box, written).calls() == {"main": 1, "work": MANY}


@pytest.mark.parametrize("plant", [os.symlink, os.link])
def test_link_planted_before_reopening_is_not_written_to(box, plant):
    target = box.path / "target"
    target.write_text("precious")
    with started(box, box.compile("processes/steps.c"), "close", "wait", "work") as (child, trace):
        [path] = trace.files()
        moved = path.rename(box.path / "moved.luge")
        plant(target, path)
        output = [text.decode() for text in child.communicate()]
    assert target.read_text() == "precious"
    run = subprocess.CompletedProcess(child.args, child.returncode, *output)
    check_stopped(Trace(box, moved, run), "could not be opened again",
                  2 + 2 * MANY + libcall_events(3))


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.native("the kernel runs qemu, which is not set-group-ID")
def test_privileged_process_takes_no_setting(box):
    program = box.compile("faults/privileged.c", "-Wl,--no-as-needed", agent_path(),
                          f"-Wl,-rpath,{agent_path().parent}")
    options = {"settings": {"log": "debug"}, "env": {"LD_PRELOAD": ""}}
    assert box.trace(program, **options).calls() == {"main": 1}

    os.chown(program, -1, NOBODY)
    program.chmod(0o2750)
    trace = box.trace(program, **options)
    if trace.run.stdout == "plain\n":
        pytest.skip("set-group-ID has no effect here")
    assert (trace.run.stdout, trace.run.stderr) == ("secure\n", "")
    assert list(box.path.rglob("*.luge")) == list((box.path / "traces1").iterdir())
