"""A trace reads the same through its index as by a scan, whatever became of its writer."""

import json
import re
import signal
import struct

import pytest

import chunks
from harness import Box, Trace
from puppet import running, wait_until

pytestmark = pytest.mark.slow_under_emulation

THREADS, ROUNDS = 2, 30000
SECTION_CHUNKS = 256
SMALL_CHUNKS = {"buffer": "4K"}
COMMANDS = [["info", "--format", "json"], ["report", "--format", "json"],
            ["report", "--tree", "--format", "json"], ["replay", "--last", "20"]]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("index")).compile("damage/long.c")


@pytest.fixture(scope="module", params=["exit", "kill"])
def sound(request, program, tmp_path_factory):
    """The bytes of a trace that has several sections."""
    trace = Box(tmp_path_factory.mktemp("sound")).trace(
        program, THREADS, ROUNDS, request.param, settings=SMALL_CHUNKS,
        status=-signal.SIGKILL if request.param == "kill" else 0)
    data = trace.files()[0].read_bytes()
    assert len(chunks.split(data, chunks.INDEX)) >= 3
    return data


def read(box, data, *command):
    (box.path / "copy.luge").write_bytes(data)
    result = box.luge(*command, "copy.luge")
    return result.stdout, result.stderr


def report(box, data, *flags):
    """The calls by name, the lost events, and the damaged ranges."""
    text, warnings = read(box, data, "report", "--format", "json", *flags)
    document = json.loads(text)
    return ({row["name"]: row["calls"] for row in document["functions"]}, document["lost_events"],
            [tuple(map(int, pair)) for pair in re.findall(r"bytes (\d+) to (\d+) are", warnings)])


def true_calls(threads=THREADS, rounds=ROUNDS):
    return {"main": 1, "run_threads": 1, "work": threads, "outer": threads * rounds,
            "inner": threads * rounds}


def late_window(data):
    """The last tenth of the events, by the anchors of their chunks."""
    [process] = chunks.split(data, chunks.PROCESS)
    [start_ns] = struct.unpack_from("<Q", process.payload, 40)
    times = sorted(chunk.events.ns for chunk in chunks.split(data, chunks.EVENTS))
    return ["--from", f"{times[len(times) * 9 // 10] - start_ns}ns"]


def check_same_as_a_scan(box, data):
    assert chunks.index_offset(data)
    for command in [*COMMANDS, ["report", "--format", "json", *late_window(data)]]:
        assert read(box, data, *command) == read(box, chunks.with_index_at(data, 0), *command)


def unindexed_chunks(data):
    return [chunk for chunk in chunks.split(data, chunks.EVENTS)
            if chunk.offset > chunks.index_offset(data)]


def test_the_index_changes_no_output(box, sound):
    assert report(box, sound) == (true_calls(), 0, [])
    check_same_as_a_scan(box, sound)


def test_only_a_killed_writer_leaves_chunks_unindexed(sound):
    has_exited = sound[chunks.ENDING_OFFSET] == 1
    assert chunks.index_offset(sound) == chunks.split(sound, chunks.INDEX)[-1].offset
    assert len(unindexed_chunks(sound)) in ([0] if has_exited else range(1, SECTION_CHUNKS + 1))


def test_a_short_trace_has_no_index(box, program):
    data = box.trace(program, 1, 100).files()[0].read_bytes()
    assert not chunks.index_offset(data) and not chunks.split(data, chunks.LIST)


def test_a_writer_may_die_at_any_step_of_writing_the_index(box, sound):
    *_, earlier, last = chunks.split(sound, chunks.INDEX)
    listing = chunks.split(sound, chunks.LIST)[-1]
    expected = report(box, chunks.with_index_at(chunks.append(sound[:listing.offset]), 0))
    for committed, written in [(listing.offset, listing.offset + 30), (listing.offset, listing.end),
                               (last.offset, last.offset + 30), (last.offset, last.end),
                               (last.end, last.end)]:
        data = chunks.append(sound[:committed]) + sound[committed:written]
        assert report(box, chunks.with_index_at(data, earlier.offset)) == expected


@pytest.mark.parametrize("chunk_type", [chunks.LIST, chunks.INDEX], ids=["list", "index"])
def test_a_damaged_index_loses_nothing(box, sound, chunk_type):
    for chunk in chunks.split(sound, chunk_type):
        for place in (0, chunks.FRAMING.size + 2):
            assert report(box, chunks.flip(sound, chunk.offset + place)) == (
                true_calls(), 0, [(chunk.offset, chunk.end)])


def test_a_header_that_points_at_no_index_loses_nothing(box, sound):
    for offset in (1, chunks.HEADER_BYTES, chunks.index_offset(sound) + 8, len(sound), 2**64 - 8,
                   chunks.split(sound, chunks.LIST)[-1].offset,
                   chunks.split(sound, chunks.INDEX)[0].offset):
        assert report(box, chunks.with_index_at(sound, offset)) == (true_calls(), 0, [])


def test_a_cut_file_gives_all_that_came_before(box, sound):
    for chunk in chunks.split(sound, chunks.INDEX):
        for cut in (chunk.offset + 30, chunk.end - 1):
            text, warnings = read(box, sound[:cut], "info", "--format", "json")
            assert f"cut at byte {cut}," in warnings + text
            assert json.loads(text)["processes"][0]["events"] >= sum(
                other.events.event_count for other in chunks.split(sound, chunks.EVENTS)
                if other.end <= cut)


def test_damage_is_found_where_it_is_read_and_nowhere_else(box, sound):
    chunk = chunks.split(sound, chunks.EVENTS)[10]
    data = chunks.flip(sound, chunk.offset + chunks.FRAMING.size + len(chunk.payload) // 2)
    assert report(box, data)[1:] == (chunk.events.event_count, [(chunk.offset, chunk.end)])
    assert report(box, data) == report(box, chunks.with_index_at(data, 0))
    assert read(box, data, "report")[1] == read(box, chunks.with_index_at(data, 0), "report")[1]
    window = late_window(sound)
    assert report(box, data, *window) == report(box, sound, *window)


def test_a_snapshot_has_a_new_index_and_notes_damage_that_loading_skipped(box, sound):
    chunk = chunks.split(sound, chunks.EVENTS)[10]
    read(box, chunks.flip(sound, chunk.offset), "snapshot", "-o", "snapshot.luge")
    data = (box.path / "snapshot.luge").read_bytes()
    check_same_as_a_scan(box, data)
    assert report(box, data)[1:] == (chunk.events.event_count, [])
    assert "copy of a cut or damaged trace" in read(box, data, "report")[1]


def test_a_clock_jump_is_found_through_the_index(box, sound):
    events = chunks.split(sound, chunks.EVENTS)
    jump_ns = sorted(chunk.events.ns for chunk in events)[len(events) // 2]
    data = chunks.with_index_at(sound, 0)
    for chunk in (chunk for chunk in events if chunk.events.ns >= jump_ns):
        data = chunks.overwrite(data, chunk.offset, chunks.seal(
            chunks.EVENTS, chunk.payload_with(ns=chunk.events.ns + 10**9)))
    read(box, data, "snapshot", "-o", "snapshot.luge")
    assert Trace(box, box.path / "snapshot.luge").info()["processes"][0]["clock_jumps"] >= 1
    check_same_as_a_scan(box, (box.path / "snapshot.luge").read_bytes())


@pytest.mark.parametrize("threads, rounds", [(40, 3000), (700, 10)])
def test_many_threads(box, program, threads, rounds):
    data = box.trace(program, threads, rounds, settings=SMALL_CHUNKS).files()[0].read_bytes()
    assert report(box, data) == (true_calls(threads, rounds), 0, [])
    check_same_as_a_scan(box, data)


def test_a_forked_child_has_an_index_of_its_own(box, program):
    trace = box.trace(program, 1, ROUNDS, "fork", settings=SMALL_CHUNKS)
    assert len(trace.files()) == 2 and trace.calls()["outer"] == 2 * ROUNDS
    for path in trace.files():
        data = path.read_bytes()
        assert not unindexed_chunks(data)
        check_same_as_a_scan(box, data)


def test_a_file_that_grows_and_whose_writer_is_then_killed(box, program):
    folder, variables = box.agent_environment(**SMALL_CHUNKS)
    trace = Trace(box, folder)

    def latest_index():
        with open(trace.files()[0], "rb") as file:
            return chunks.index_offset(file.read(chunks.HEADER_BYTES))

    with running(program, THREADS, 500, "endless", env=variables):
        wait_until(trace.files)
        before = 0
        for _ in range(3):
            seen = latest_index()
            wait_until(lambda: latest_index() > seen)
            calls = trace.calls()
            assert calls["outer"] > before and 0 <= calls["outer"] - calls["inner"] <= THREADS
            before = calls["outer"]
    data = trace.files()[0].read_bytes()
    assert report(box, data)[1:] == (0, [])
    check_same_as_a_scan(box, data)
