"""What the agent takes of the file, the disk and the address space, and what it does at a limit."""

import json
import re
import resource
import shlex
import signal
import subprocess

import pytest

import chunks
from harness import (DEFAULT_COMPILER, ROOT, TIMEOUT_SECONDS, Box, Settings, Trace, command_line,
                     execs, for_target, luge_path, scaled, without_runtime)
from puppet import running

KIB, MIB = 1 << 10, 1 << 20
API = f"-I{ROOT / 'include'}"
KEPT_CHANGES = 16000  # the most records that a bounded file has in full
# For counting events. Which of the threads' library calls are recorded depends on who has a ring.
RING_OF_SLEDS = {"mode": "ring", "libcalls": "off"}

limits_address_space = pytest.mark.native("qemu's own memory counts against the limit")


def only_in_full(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("bounds")).compile("bounds/steps.c", API)


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def process_of(trace):
    [process] = trace.info()["processes"]
    return process


def events_made(process):
    return process["events"] + process["overwritten_events"] + process["lost_events"]


def size_of(trace):
    return sum(path.stat().st_size for path in trace.files())


@pytest.mark.parametrize("settings", [
    {"mode": "ring", "buffer": "4M"}, {"drain": "thread"}, {"mode": "profile", "buffer": "4M"}],
    ids=["ring", "trace", "profile"])
@pytest.mark.native("it aborts if a threaded process's child starts a thread")
def test_children_that_make_one_call_leave_little(box, steps, settings):
    trace = box.trace(steps, "children", 100, settings=settings)
    assert trace.calls() == {"brief": 100}
    assert size_of(trace) < 4 * MIB


@pytest.mark.parametrize("calls", [100, 1000, 10000, 100000, 1000000])
def test_a_ring_grows_with_its_use_and_counts_every_event(box, steps, calls):
    trace = box.trace(steps, "work", calls, settings={"mode": "ring", "buffer": "4M"})
    process = process_of(trace)
    assert events_made(process) == 2 * calls and process["warnings"] == []
    assert process["events"] >= min(2 * calls, 4 * MIB // 16 * 7 // 8 - 100)
    assert size_of(trace) < min(10 * 32 * calls, 4.7 * MIB) + 32 * KIB


def test_a_burst_of_threads_needs_no_full_rings(box, steps):
    trace = box.trace(steps, "work", 1, "burst", 100, 1, "work", 9, "abort", 0,
                      status=-signal.SIGABRT,
                      settings={"mode": "ring", "buffer": "4M", "max_size": "64M"},
                      preexec_fn=limit(resource.RLIMIT_CORE, 0))
    assert trace.calls() == {"brief": 100, "work": 10}


@pytest.mark.parametrize("settings, options, cause", [
    ({"max_size": "1M"}, {}, "LUGE_MAX_SIZE"),
    ({}, {"preexec_fn": limit(resource.RLIMIT_FSIZE, MIB)}, "RLIMIT_FSIZE")],
    ids=["max_size", "file_size_limit"])
def test_at_the_limit_threads_that_have_a_ring_keep_recording(box, steps, settings, options, cause):
    trace = box.trace(steps, "work", 1, "burst", 200, 3, "work", 5000, "leave", 0, "burst", 1, 7,
                      settings={**RING_OF_SLEDS, "buffer": "4M", **settings}, **options)
    process = process_of(trace)
    assert events_made(process) == 2 * (5001 + 200 * 3 + 7)
    assert process["lost_events"] == 2 * 3 * process["threads_without_ring"] > 0
    assert process["small_rings"] == 1 and process["file_bytes"] <= MIB
    assert [cause in warning for warning in process["warnings"]] == [True, True]
    assert len(trace.run.stderr.splitlines()) == 2 and "recording stopped" not in trace.run.stderr
    main, *_, last = process["threads"]
    assert main["events"] > 200 and main["events"] + main["overwritten_events"] == 2 * 5001
    assert last["events"] == 2 * 7


def test_in_a_full_file_a_new_thread_takes_the_ring_of_one_that_has_ended(box, steps):
    trace = box.trace(steps, "burst", 100, 1, "leave", 0, "work", 100000,
                      settings={**RING_OF_SLEDS, "buffer": "16K", "max_size": "256K"})
    process = process_of(trace)
    assert events_made(process) == 2 * 100100
    assert any(thread["events"] > 500 for thread in process["threads"])


@pytest.mark.native("qemu ignores the advice that frees a file's storage")
def test_the_rings_of_ended_threads_are_given_back_and_used_again(box, steps):
    burst = ["burst", 40, 40000, "leave", 0]
    once, thrice = (box.trace(steps, *burst * count, "blocks", 0, name="t.luge",
                              settings={**RING_OF_SLEDS, "buffer": "1M"}) for count in (1, 3))
    for trace, count in ((once, 1), (thrice, 3)):
        process = process_of(trace)
        assert int(trace.run.stdout.split()[0]) * KIB < 12 * MIB
        assert events_made(process) == 2 * 40 * 40000 * count and process["warnings"] == []
        assert sum(thread["events"] > 50000 for thread in process["threads"]) >= 8
    # The 40 that are alive and the 8 that are kept, each with the places that it has outgrown.
    assert size_of(thrice) < (40 + 8 + 1) * (MIB + 128 * KIB + 32 * KIB)


@limits_address_space
@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["as", "data"])
@pytest.mark.parametrize("settings", [
    {"mode": "ring", "buffer": "4M"},
    {"mode": "ring", "buffer": "64M", "snapshot_on": "absent>1s", "args": "work"},
    {"buffer": "16M", "drain": "thread"}, {"mode": "profile", "buffer": "4M"}],
    ids=["ring", "details", "trace", "profile"])
def test_the_program_keeps_its_address_space(box, steps, settings, kind):
    trace = box.trace(steps, "work", 500000, "burst", 20, 100000, "park", 100, "allocate", 170,
                      "work", 1, settings={**settings, "libcalls": "off"},  # as RING_OF_SLEDS
                      preexec_fn=limit(kind, 256 * MIB))
    assert trace.run.stdout == "ok\n" and "recording stopped" not in trace.run.stderr
    process = process_of(trace)
    assert events_made(process) == 2 * (500001 + 20 * 100000) + 100


@limits_address_space
def test_threads_past_the_agents_share_are_counted_as_lost(box, steps):
    trace = box.trace(steps, "work", 1, "park", 600, "allocate", 16, "work", 1,
                      settings=RING_OF_SLEDS, preexec_fn=limit(resource.RLIMIT_AS, 128 * MIB))
    process = process_of(trace)
    assert process["lost_events"] == process["threads_without_ring"] > 0
    assert events_made(process) == 604 and process["threads"][0]["events"] == 4
    assert "ulimit -v" in trace.run.stderr


@pytest.mark.native("strace would trace qemu")
def test_a_fixed_name_costs_few_tries(box, steps):
    folder, variables = box.agent_environment("t.luge", mode="count")
    assignments = [word for pair in variables.items() for word in ("-E", "=".join(pair))]
    box.run("strace", "-f", "-o", "calls", "-e", "trace=%file", *assignments, steps,
            "children", 300)
    assert len(Trace(box, folder).files()) == 301
    assert Trace(box, folder).calls() == {"brief": 300}
    assert len(re.findall(r"/t\.\d+\.luge", (box.path / "calls").read_text())) < 300 * 25


@pytest.mark.native("strace would trace qemu")
@pytest.mark.parametrize("faults", [["linkat:error=ENOENT"],
                                    ["linkat:error=EPERM", "renameat2:error=EINVAL"]],
                         ids=["no_proc", "no_links"])
def test_a_trace_is_named_where_the_usual_way_fails(box, steps, faults):
    folder, variables = box.agent_environment("t.luge")
    assignments = [word for pair in variables.items() for word in ("-E", "=".join(pair))]
    box.run("strace", "-f", "-o", "calls", *(f"--inject={fault}" for fault in faults),
            *assignments, steps, "children", 3)
    assert (box.path / "calls").read_text().count("INJECTED") >= 4 * len(faults)
    assert sorted(folder.iterdir()) == Trace(box, folder).files()
    assert Trace(box, folder).calls() == {"brief": 3}


@pytest.mark.native("strace would trace qemu")
def test_a_file_system_that_cannot_map_the_trace_is_named_as_the_cause(box, steps):
    folder, variables = box.agent_environment("t.luge")
    assignments = [word for pair in variables.items() for word in ("-E", "=".join(pair))]
    run = box.run("strace", "-o", "calls", "-P", folder / "t.luge", "--inject=mmap:error=ENODEV",
                  *assignments, steps, "work", 1)
    assert run.stdout == "ok\n" and "its file system cannot map it" in run.stderr
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize("name", ["%p.luge", "t.luge"])
def test_a_child_that_dies_as_it_begins_has_a_sound_file_or_none(box, name):
    trace = box.trace(box.compile("bounds/leaving.c"), scaled(300), name=name,
                      settings={"mode": "ring"})
    assert sorted(trace.path.iterdir()) == trace.files()
    result = box.luge("info", "--format", "json", trace.path)
    assert result.stderr == ""
    assert all(process["mode"] == "ring" for process in json.loads(result.stdout)["processes"])


@execs
def test_a_daemon_on_overlayfs_is_known_to_be_alive(box):
    unshare = ["unshare", "--map-root-user", "--mount"]
    layers = "lowerdir=lower,upperdir=upper,workdir=work"
    mount = f"mount -t tmpfs none base && cd base && mkdir lower upper work top && " \
            f"mount -t overlay none -o {layers} top"
    (box.path / "base").mkdir()
    if box.run(*unshare, "sh", "-c", mount, status=None).returncode:
        pytest.skip("this machine allows no private overlay")
    _, variables = box.agent_environment(control="on", mode="ring", output="top/t.luge")
    daemon = shlex.join(["env", *map("=".join, for_target(variables).items()),
                         *command_line(box.compile("bounds/daemon.c"))])
    luge = shlex.quote(str(luge_path()))
    status = f"{luge} ctl --timeout {TIMEOUT_SECONDS}s top/t.luge status"
    script = f"""{mount} && mkfifo in out && {{ {daemon} <in >out & }} && exec 3>in &&
        read -r line <out && {status} && {luge} ctl --timeout {TIMEOUT_SECONDS}s $! stop &&
        {luge} info top/t.luge && exec 3>&- && wait && ! {status}"""
    with running(*unshare, "sh", "-c", script, cwd=box.path, text=True, stdout=subprocess.PIPE,
                 stderr=subprocess.PIPE) as shell:
        out, said = shell.communicate(timeout=TIMEOUT_SECONDS)
    assert shell.returncode == 0, said
    assert "it is still running" in out and "has ended" in said


@pytest.mark.slow_under_emulation
@pytest.mark.parametrize("mode", ["ring", *only_in_full("profile", "count")])
@pytest.mark.starts_early
def test_starts_and_stops_take_bounded_space_and_keep_their_totals(box, steps, mode):
    counts = [KEPT_CHANGES, (6 if Settings.full else 2) * KEPT_CHANGES]
    few, many = (box.trace(steps, "park", 1, "toggle", count,
                           settings={"mode": mode, "buffer": "64K"}) for count in counts)
    assert size_of(many) <= size_of(few) + 600 * KIB < 2 * MIB
    process = process_of(many)
    assert (process["off_periods"], process["warnings"]) == (counts[1], [])
    assert 0 < process["off_ns"] < process["duration_ns"]
    rows = many.functions()
    if mode != "ring":
        assert rows["work"]["calls"] == counts[1]
    if mode != "count":
        assert rows["work"]["p50_ns"] is not None and rows["parked"]["p50_ns"] is None
        assert rows["parked"]["total_ns"] < process["duration_ns"] / 2
    box.luge("snapshot", "-o", "copy.luge", many.files()[0])
    copy = process_of(Trace(box, "copy.luge"))
    assert copy["off_periods"] == counts[1]
    assert copy["off_ns"] == pytest.approx(process["off_ns"], rel=0.01)


@pytest.mark.slow_under_emulation
@pytest.mark.parametrize("mode", ["profile", *only_in_full("trace", "ring")])
@pytest.mark.starts_early
def test_old_muting_is_summed_up_and_invents_no_whole_call(box, mode):
    count = KEPT_CHANGES
    program = box.compile("bounds/muting.c", API, without_runtime(DEFAULT_COMPILER))
    trace = box.trace(program, count, settings={"mode": mode, "buffer": "16M"})
    for path in trace.files():
        whole = Trace(box, path)
        [partial] = process_of(whole)["partial"]
        assert (partial["name"], partial["off_periods"]) == ("switched", count)
        assert whole.calls() == {"sleeper": 1, "steady": 1, "switched": count + 1}
        assert whole.functions()["steady"]["p50_ns"] is not None
        assert whole.functions()["switched"]["p50_ns"] is not None
        if mode != "profile":
            old_end = "!cut" if mode == "ring" else ""
            assert whole.trees("--only", "sleeper,steady,switched")[0] == (
                f"sleeper!open(steady switched{old_end})")
    assert len(trace.files()) == (2 if mode == "ring" else 1)
    if mode != "trace":
        assert len(chunks.split(trace.files()[0].read_bytes(), chunks.SWITCH)) < 100


@limits_address_space
def test_a_switch_summary_that_names_every_function_takes_little_memory(box, steps):
    trace = box.trace(steps, "work", 3)
    [path] = trace.files()
    summary = [1, 0, 0, 0, 0, 0, 0]
    held_once = [1 << 24, 0, 0, 0, 1, 0, 0, 0]
    log = b"".join(map(chunks.varint, [*summary, *held_once, 0]))
    path.write_bytes(chunks.append(path.read_bytes(), chunks.seal(chunks.SWITCH_LOG_COPY, log)))
    result = box.luge("info", "--format", "json", path,
                      preexec_fn=limit(resource.RLIMIT_AS, 400 * MIB))
    [process] = json.loads(result.stdout)["processes"]
    assert (process["events"], process["warnings"]) == (6, [])
