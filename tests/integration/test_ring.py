"""Reading rings, snapshots, off periods and marks."""

import csv
import json
import os
import re
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager

import pytest

import chunks
from harness import (TIMEOUT_SECONDS, Box, Settings, Trace, command_line, environment_with, execs,
                     luge_path, scaled)

BITS = 16
RING_NOTE = "a ring holds only each thread's latest calls"
EXPORTS = ["perfetto", "chrome", "fxt", "pprof", "folded", "flamegraph", "csv", "xray"]


@pytest.fixture(scope="module")
def rounds(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("ring")).compile("ring/rounds.c")


def ring(box, *command, status=0, **settings):
    return box.trace(*command, settings={"mode": "ring", "buffer": "16K", **settings},
                     status=status)


def rows_of(box, path, *flags):
    text = box.luge("export", "--format", "csv", "-o", "-", *flags, path).stdout
    return list(csv.DictReader(text.splitlines()))


def spelled(box, path):
    """Each thread's rounds, as their digits and how they ended."""
    threads, digits = defaultdict(list), defaultdict(str)
    for row in rows_of(box, path):  # callees come before their caller
        if row["function"] in ("zero", "one"):
            assert row["end"] in ("return", "cut", "open")
            digits[row["tid"]] += str(int(row["function"] == "one"))
        elif row["function"] == "spell":
            threads[row["tid"]].append((digits.pop(row["tid"], ""), row["end"]))
    assert not digits
    return threads


def numbers_of(thread):
    return [int(digits, 2) for digits, end in thread if end == "return"]


def check_sequence(thread):
    """Every call must be the one that the program made there. Returns the whole rounds."""
    numbers = numbers_of(thread)
    assert all(end == "return" for _, end in thread[1:-1])
    if numbers:
        first = numbers[0] - (thread[0][1] != "return")
        for index, (digits, end) in enumerate(thread):
            expected = format((first + index) % 2**BITS, f"0{BITS}b")
            if end == "return":
                assert digits == expected
            elif index == 0:
                assert end == "cut" and expected.endswith(digits)
            else:
                assert end == "open" and expected.startswith(digits)
    return numbers


@contextmanager
def spinning(box, rounds, **settings):
    """Gives the process and its trace, once its threads have wrapped their rings."""
    folder, variables = box.agent_environment(**settings)
    with subprocess.Popen(command_line(rounds, "spin"), env=environment_with(variables), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process, Trace(box, folder).files()[0]
            assert process.communicate(timeout=TIMEOUT_SECONDS)[0] == "ok\n"
        finally:
            process.kill()


@pytest.mark.parametrize("scene, status", [
    ("exit", 0), ("crash", -signal.SIGSEGV), ("kill", -signal.SIGKILL)])
def test_every_command_reads_a_ring(box, rounds, scene, status):
    trace = ring(box, rounds, scene, 5000, status=status)
    [thread] = spelled(box, trace.path).values()
    numbers = check_sequence(thread)
    assert numbers[-1] == 4999 and 10 < len(numbers) <= 1024 // (2 * BITS + 2)

    [process] = trace.info()["processes"]
    assert (process["mode"], process["lost_events"], process["warnings"]) == ("ring", 0, [])
    assert (process["events"] + process["threads"][0]["overwritten_events"]
            == 5000 * (2 * BITS + 2) + (1 if status else 2))
    main = trace.functions()["main"]
    assert (main["calls"], main["p50_ns"]) == (0, None)
    for command in (["info"], ["report"], ["report", "--tree"], ["replay", "--last", 5],
                    ["replay"], ["slowest", "spell"], ["diff", trace.path],
                    *(["export", "--format", name, "-o", "out"] for name in EXPORTS)):
        result = box.luge(*command, trace.path)
        assert result.stderr.count(RING_NOTE) == 1, command
        assert "missing" not in result.stdout + result.stderr, command


def test_a_ring_that_never_wrapped_is_a_whole_trace(box, rounds):
    trace = ring(box, rounds, "exit", 3)
    assert trace.calls() == {"main": 1, "spell": 3, "zero": 3 * BITS - 2, "one": 2}
    assert box.luge("report", trace.path).stderr == ""


def test_thread_churn_leaves_the_file_bounded(box, rounds):
    few, many = (ring(box, rounds, "churn", count) for count in (300, 3000))
    assert many.files()[0].stat().st_size < 2 * few.files()[0].stat().st_size
    threads = spelled(box, many.path).values()
    assert threads and all(check_sequence(thread)[-1] == 19 for thread in threads)


@pytest.mark.parametrize("buffer, full_count", [("4K", 2000), ("64K", 1500)])
def test_snapshots_of_wrapping_threads_are_consistent(box, rounds, buffer, full_count):
    count, checked = full_count if Settings.full else scaled(60), 0
    with spinning(box, rounds, mode="ring", buffer=buffer) as (process, _):
        for _ in range(count):
            said = box.luge("snapshot", "-o", "copy.luge", process.pid).stderr
            threads = spelled(box, "copy.luge").values()
            assert len(threads) + said.count("is left out") == 2
            checked += sum(len(check_sequence(thread)) for thread in threads)
    assert checked >= count


def test_a_snapshot_in_trace_mode_has_every_call(box, rounds):
    with spinning(box, rounds, only="spin,spell", max_size="1G") as (process, path):
        process.send_signal(signal.SIGSTOP)  # or the file would grow with the test's slowness
        os.waitpid(process.pid, os.WUNTRACED)
        box.luge("snapshot", "-o", "copy.luge", path)
        calls = Trace(box, path).calls()
        process.send_signal(signal.SIGCONT)
    assert calls["spell"] > 10000
    assert Trace(box, "copy.luge").calls() == calls
    assert Trace(box, path).calls("copy.luge") == Trace(box, path).calls()


def test_snapshots_in_trace_mode_join_chunks_and_ring(box, rounds):
    """The size limit bounds the file, however long the snapshots take."""
    with spinning(box, rounds, only="spin,spell", buffer="4K", max_size="64M") as (_, path):
        for number in range(5):
            box.luge("snapshot", "-o", f"copy{number}.luge", path)
    for number in range(5):
        [process] = Trace(box, f"copy{number}.luge").info()["processes"]
        assert [thread["lost_events"] for thread in process["threads"]] == [0, 0]
        assert process["events"] > 20000


def test_killed_readers_leave_the_program_recording(box, rounds):
    with spinning(box, rounds, mode="ring", buffer="1M") as (process, path):
        for step in range(30):
            copy = box.path / f"copy{step}.luge"
            with subprocess.Popen([luge_path(), "snapshot", "-o", copy, path],
                                  stderr=subprocess.DEVNULL) as reader:
                time.sleep(step / 2000)
                reader.kill()
            if copy.exists():
                assert chunks.committed_bytes(copy.read_bytes()) == copy.stat().st_size

        def overwritten():
            return Trace(box, path).info()["processes"][0]["overwritten_events"]

        before, deadline = overwritten(), time.monotonic() + TIMEOUT_SECONDS
        while overwritten() <= before:
            assert time.monotonic() < deadline
    threads = spelled(box, path).values()
    assert len(threads) == 2 and all(check_sequence(thread) for thread in threads)


def test_a_snapshot_is_private_checksummed_and_never_over_its_source(box, rounds):
    [source] = ring(box, rounds, "exit", 5000).files()
    original = source.read_bytes()
    copy = box.path / "copy.luge"
    copy.touch(0o644)
    box.luge("snapshot", "-o", copy, source)
    assert copy.stat().st_mode & 0o777 == 0o600
    assert not chunks.split(copy.read_bytes(), chunks.RING)
    assert spelled(box, copy) == spelled(box, source)
    [process] = Trace(box, copy).info()["processes"]
    assert (process["ending"], process["snapshot"]["cause"]) == ("snapshot", "command")
    (box.path / "link").symlink_to(source)
    assert "would overwrite" in box.luge("snapshot", "-o", "link", source, status=1).stderr
    assert source.read_bytes() == original


def test_overlapping_files_count_each_call_once(box, rounds):
    trace = ring(box, rounds, "snapshots", 15)
    assert len(trace.files()) == 3
    assert sum(Trace(box, path).calls()["spell"] for path in trace.files()) > 45
    [thread] = spelled(box, trace.path).values()
    assert check_sequence(thread) == list(range(45))
    assert [row["end"] for row in rows_of(box, trace.path, "--only", "main")] == ["return"]


def test_history_between_snapshots_is_marked_but_not_lost(box, rounds):
    trace = ring(box, rounds, "snapshots", 1000)
    [thread] = spelled(box, trace.path).values()
    numbers = numbers_of(thread)
    assert numbers == sorted(set(numbers)) and {999, 1999, 2999} <= set(numbers)
    assert trace.info()["lost_events"] == 0
    assert box.luge("replay", trace.path).stdout.count("-- the ring overwrote") == 2


@execs
def test_record_tells_snapshots_from_processes(box, rounds):
    said = box.luge("record", "--mode", "ring", rounds, "snapshots", 5).stderr
    assert re.search(r"1 thread of 1 process \(.*\), and 2 snapshots", said)
    endings = [process["ending"] for process in Trace(box, "luge.data").info()["processes"]]
    assert endings == ["snapshot", "snapshot", "exit"]
    assert "never started" in box.luge("record", "--start", "off", rounds, "exit", 5).stderr


@pytest.mark.parametrize("count, is_covered", [(3, True), (2000, False)])
def test_slowest_explains_the_triggering_call(box, rounds, count, is_covered):
    trace = ring(box, rounds, "request", count, snapshot_on="request>10ms")
    [path] = trace.path.glob("*.snapshot-*")
    facts = Trace(box, path).info()["processes"][0]["snapshot"]
    assert (facts["trigger"], facts["function"]) == ("request>10ms", "request")
    assert facts["covers_all"] == is_covered
    for source in (path, trace.path):
        [call] = Trace(box, source).json("slowest", "request")["slowest"]
        assert call["snapshot"]["covers_all"] == is_covered
        assert "dawdle" in [cause["cause"] for cause in call["causes"]]
        assert is_covered or call["duration_ns"] == facts["call_ns"]
    if not is_covered:
        text = box.luge("slowest", "request", path).stdout
        advised = re.search(r"LUGE_BUFFER=(\w+) would cover all", text)[1]
        again = ring(box, rounds, "request", count, snapshot_on="request>10ms", buffer=advised)
        assert again.info()["processes"][0]["snapshot"]["covers_all"]


def test_calls_that_overlap_an_off_period_are_cut(box, rounds):
    count = 10000 if Settings.full else 100
    trace = box.trace(rounds, "toggle", count, settings={"control": "on"})
    ends = defaultdict(set)
    for row in rows_of(box, trace.path, "--skip", "zero,one"):
        ends[row["function"]].add(row["end"])
    assert ends == {"main": {"cut"}, "stop_inside": {"cut"}, "start_inside": {"cut"},
                    "spell": {"return"}}
    [thread] = spelled(box, trace.path).values()
    assert check_sequence(thread) == list(range(count))
    [process] = trace.info()["processes"]
    assert process["off_periods"] == count and 0 < process["off_ns"] < process["duration_ns"]
    assert box.luge("replay", trace.path).stdout.count("-- recording was off") == count
    assert "Recording was stopped" in box.luge("report", trace.path).stdout
    timeline = box.luge("export", "--format", "chrome", "-o", "-", trace.path).stdout
    assert timeline.count("[recording off]") == 2 * count


def test_marks_are_shown_and_escaped(box, rounds):
    trace = box.trace(rounds, "marks")
    replay = box.luge("replay", trace.path).stdout
    assert re.findall("-- mark: (.*)", replay) == ["8 bytes.", r'\x1b[2J"\x0a\xff', "x" * 256]
    assert replay.index("8 bytes.") < replay.index("spell") < replay.index("xxx")
    timeline = json.loads(box.luge("export", "--format", "chrome", "-o", "-", trace.path).stdout)
    assert [event["name"] for event in timeline["traceEvents"] if event["ph"] == "i"] == [
        "8 bytes.", '\x1b[2J"\n\ufffd', "x" * 256]
    for name in ("perfetto", "fxt"):
        box.luge("export", "--format", name, "-o", "out", trace.path)
        assert rb'\x1b[2J"\x0a\xff' in (box.path / "out").read_bytes()


@pytest.mark.exact_clock("it starts a window at one short call")
def test_a_late_window_decodes_no_early_chunk(box, rounds):
    [path] = box.trace(rounds, "exit", 20000).files()
    rows = rows_of(box, path, "--only", "spell")
    start_ns = Trace(box, path).info()["processes"][0]["start_unix_ns"]
    window = ["--from", f"{int(rows[-100]['start_ns']) - start_ns}ns"]
    data = path.read_bytes()
    early = chunks.split(data, chunks.EVENTS)[1]
    garbled = early.payload[:chunks.EVENTS_RECORD.size].ljust(len(early.payload), b"\xff")
    path.write_bytes(chunks.overwrite(data, early.offset, chunks.seal(chunks.EVENTS, garbled)))
    assert "damaged" in box.luge("report", path).stderr
    assert box.luge("report", *window, path).stderr == ""
    late = [row for row in rows_of(box, path, "--only", "main,spell", *window)
            if row["end"] == "return"]
    assert [(row["start_ns"], row["depth"]) for row in late] == [
        (row["start_ns"], "1") for row in rows[-100:]]
