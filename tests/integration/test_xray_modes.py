"""XRay's log API, its built-in modes and __xray_default_options(), from libluge.so."""

import re
import struct
from collections import Counter

import pytest

import harness
from xray_runtimes import build, compare, run

llvm_runs = pytest.mark.arch("x86_64", "aarch64",
                             reason="LLVM's runtime has no handler for arguments there")
# LLVM's runtime would drop short calls, and sleep before it flushes.
KEEP_ALL = "func_duration_threshold_us=0:grace_period_ms=0"
SESSIONS = dict.fromkeys(["outer", "during", "with_argument"], 6)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(harness.Box(tmp_path_factory.mktemp("modes")), "modes", "linked")


def process_of(trace):
    return harness.Trace(trace.box, min(trace.files(), key=lambda path: len(path.name))).info()[
        "processes"][0]


def calls_in_log(box, program, name):
    return harness.Trace(box, box.path / name).calls("--instr-map", program)


@llvm_runs
def test_a_programs_own_modes_behave_as_under_llvm(box, compiler):
    printed = compare(box, "modes", "own", compiler=compiler).run.stdout
    assert "init 0 0 binary 4" in printed and "buffer mine abc" in printed


@llvm_runs
@pytest.mark.parametrize("mode", ["xray-basic", "xray-fdr", "xray-profiling"])
def test_a_built_in_mode_gives_llvms_results(box, mode):
    compare(box, "modes", "cycle", mode, KEEP_ALL)


@llvm_runs
@pytest.mark.parametrize("options, mode", [
    ("", "-"), ("xray_mode=xray-basic", "xray-basic"), ("xray_fdr_log=true", "xray-fdr"),
    ("xray_naive_log=true", "xray-basic")])
def test_the_options_select_a_mode(box, options, mode):
    trace = compare(box, "modes", "idle", env={"XRAY_OPTIONS": options})
    assert trace.run.stdout.split()[0] == mode


@pytest.mark.every_parameter
@pytest.mark.parametrize("mode, ours, more", [
    ("xray-basic", "trace", {"after": 1}), ("xray-fdr", "ring", {}),
    ("xray-profiling", "profile", {})], ids=["basic", "fdr", "profiling"])
def test_the_trace_has_the_mode_that_the_program_selects(box, program, mode, ours, more):
    trace = run(box, program, "cycle", mode, "no_file_flush=true")
    assert len(trace.files()) == 1 and process_of(trace)["mode"] == ours
    assert trace.calls() == {**SESSIONS, **more}


def test_fdr_mode_takes_its_configuration_and_flushes_to_snapshots(box, program):
    trace = run(box, program, "cycle", "xray-fdr", "buffer_size=4096",
                env={"XRAY_FDR_OPTIONS": "buffer_size=1 buffer_max=16"})
    assert "LUGE_BUFFER=65536" in process_of(trace)["settings"]
    first, second = trace.path.glob("*.snapshot-1.luge"), trace.path.glob("*.snapshot-2.luge")
    assert [harness.Trace(box, path).calls()["outer"] for path in (*first, *second)] == [5, 6]
    assert trace.calls() == SESSIONS


def test_a_bad_configuration_is_named_and_refused(box, program):
    result = run(box, program, "fill", "buffer_max=many", "1").run
    assert "arguments[0]) = 0" in result.stdout and "buffer_max" in result.stderr


def test_nothing_is_recorded_until_the_program_or_the_user_asks(box, program):
    assert not run(box, program, "idle").path.exists()
    assert run(box, program, "idle", mode="count").calls() == {"before": 1}
    box.luge("record", "-o", "recorded.luge", *harness.command_line(program), "idle")
    assert harness.Trace(box, box.path / "recorded.luge").calls() == {"before": 1}


@pytest.mark.parametrize("settings", [{}, {"mode": "trace", "buffer": "4K"}], ids=["own", "trace"])
def test_fdr_buffers_are_a_log_of_one_session(box, program, settings):
    run(box, program, "cycle", "xray-fdr", "", **settings)
    assert calls_in_log(box, program, "first.log") == dict.fromkeys(SESSIONS, 5)
    assert calls_in_log(box, program, "second.log") == dict.fromkeys(SESSIONS, 1)


def test_fdr_buffers_have_a_sleeping_threads_calls_and_none_from_before(box, program):
    assert run(box, program, "sleeper", "log").calls()["before"] == 1
    assert calls_in_log(box, program, "log") == dict.fromkeys(SESSIONS, 1)


def test_full_fdr_buffers_keep_the_latest_calls(box, program):
    trace = run(box, program, "fill", "buffer_size=1024:buffer_max=3", "100000")
    assert "buffer_count = 4" in trace.run.stdout
    calls = calls_in_log(box, program, "first.log")
    assert calls["outer"] == 1 and 2 * 1024 // 20 < calls["during"] < 3 * 1024 // 16


def test_fdr_buffers_leave_out_calls_under_the_threshold(box, program):
    run(box, program, "fill", "func_duration_threshold_us=4000000000", "1000")
    assert "during" not in calls_in_log(box, program, "first.log")


@pytest.mark.slow
@pytest.mark.native("llvm-xray is not installed for the guest")
def test_llvm_xray_reads_the_fdr_buffers(box, program):
    run(box, program, "fill", "", "0")
    # It would refuse the map, for its typed event.
    text = box.run(harness.need("llvm-xray-22"), "convert", "--output-format=yaml",
                   "first.log").stdout
    assert re.findall(r"kind: function-([\w-]+)", text) == [
        "enter", "enter", "exit", "enter-arg", "exit", "exit", "enter", "exit"]
    assert "args: [ 77 ]" in text
    assert re.search(r"custom-event.*data: a longer payload.*\n.*type: 7.*data: typed ", text)


def paths_in_profile(path):
    """For each thread, the calls by path."""
    data, offset, threads = path.read_bytes(), 32, []
    assert data[:16] == struct.pack("<QQ", 0x7872617970726f66, 0x20180424)
    while offset < len(data):
        end = offset + struct.unpack_from("<I", data, offset)[0]
        threads.append(Counter())
        offset += 16
        while offset < end:
            ids = [id for id, in struct.iter_unpack("<i", data[offset:end])]
            ids = tuple(ids[:ids.index(0)])
            threads[-1][ids] += struct.unpack_from("<Q", data, offset + 4 * len(ids) + 4)[0]
            offset += 4 * len(ids) + 20
    return sorted(threads, key=lambda paths: sorted(paths.items()))


@pytest.mark.arch("x86_64", reason="LLVM's profiles are compared on one architecture")
def test_profiling_buffers_have_the_paths_of_llvms(box, program):
    run(box, program, "cycle", "xray-profiling", "")
    ours = paths_in_profile(box.path / "first.log")
    assert [sum(paths.values()) for paths in ours] == [3, 6, 6]
    run(box, build(box, "modes", "llvm"), "cycle", "xray-profiling", "")
    assert ours == paths_in_profile(box.path / "first.log")


@pytest.mark.every_parameter
@pytest.mark.parametrize("way, flags", [("linked", ["-s"]), ("preloaded", [])],
                         ids=["linked", "preloaded"])
def test_default_options_come_before_xray_options(box, way, flags):
    program = build(box, "default_options", way, *flags)
    defaults = {"DEFAULTS": "patch_premain=false:xray_mode=xray-fdr"}
    assert run(box, program).calls() and run(box, program, env=defaults).calls() == {}
    trace = run(box, program, env={**defaults, "XRAY_OPTIONS": "patch_premain=true"})
    assert trace.calls() and process_of(trace)["mode"] == "ring"
    result = run(box, program, env={"DEFAULTS": "xray_mode=fast"}).run
    assert "cannot be 'fast'" in result.stderr and "__xray_default_options" in result.stderr


def test_default_options_are_for_llvms_runtime_where_that_is_linked(box):
    program = build(box, "default_options", "llvm")
    assert box.trace(program, env={"DEFAULTS": "patch_premain=false"}).calls() == {"main": 1}
