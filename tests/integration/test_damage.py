"""A trace that is cut or damaged gives all that is sound, and says what is not."""

import json
import random
import re
import signal
import struct

import pytest

import chunks
import harness
from chunks import flip
from harness import Box, Trace

pytestmark = pytest.mark.slow_under_emulation

TRUE_CALLS = {"main": 1, "work": 2, "outer": 1400, "inner": 1400}
UNKNOWN_TYPE = 1000
UNUSED_ID = 1000
CUTS_PER_RUN = 500
SAMPLING_NOTE = re.compile(r"luge: note: in the recording, (times are sampled|the sampler was).*\n")
MODE_OFFSET, PROFILE_MODE = 8, 2  # in a process chunk


class Sound:
    """A real trace, and what it holds."""

    def __init__(self, box, killed):
        trace = box.trace(box.compile("damage/busy.c"), *(["kill"] if killed else []),
                          settings={"buffer": "4K"}, status=-signal.SIGKILL if killed else 0)
        assert trace.calls() == TRUE_CALLS
        self.data = trace.files()[0].read_bytes()
        self.process = trace.info()["processes"][0]
        self.events = self.process["events"]
        self.event_chunks = chunks.split(self.data, chunks.EVENTS)

    def busy_chunks(self):
        """Those of one worker thread."""
        serial = max(chunk.events.serial for chunk in self.event_chunks)
        return [chunk for chunk in self.event_chunks if chunk.events.serial == serial]


class Reading:
    """What the commands make of some bytes. Each must succeed, and invent no call."""

    def __init__(self, box, data):
        self.trace = Trace(box, box.path / "damaged.luge")
        self.trace.path.write_bytes(data)
        result = box.luge("report", "--format", "json", self.trace.path)
        report = json.loads(result.stdout)
        self.warnings = result.stderr
        if harness.Settings.sampled:
            self.warnings = SAMPLING_NOTE.sub("", self.warnings)
        self.lost = report["lost_events"]
        self.calls = {row["name"]: row["calls"] for row in report["functions"]}
        self.process = self.trace.info()["processes"][0]
        box.luge("replay", self.trace.path)
        assert sum(self.calls.values()) <= sum(TRUE_CALLS.values())
        assert all(self.calls.get(name, 0) <= calls for name, calls in TRUE_CALLS.items())

    def damage(self):
        return [(int(begin), int(end)) for begin, end in
                re.findall(r"damaged\.luge: bytes (\d+) to (\d+) are damaged", self.warnings)]


@pytest.fixture(scope="module", params=["exited", "killed"])
def sound(request, tmp_path_factory):
    return Sound(Box(tmp_path_factory.mktemp("sound")), request.param == "killed")


def check_cuts(box, sound, cuts):
    """Reads many cut copies in each run, as the traces of one folder."""
    ends = [(chunk.end, chunk.events.event_count) for chunk in sound.event_chunks]
    events_before = 0
    for first in range(0, len(cuts), CUTS_PER_RUN):
        paths = {cut: box.path / f"{cut}.luge" for cut in cuts[first:first + CUTS_PER_RUN]}
        for cut, path in paths.items():
            path.write_bytes(sound.data[:cut])
        info = Trace(box, box.path).info()
        processes = {process["file"]: process for process in info["processes"]}
        assert info["calls"] <= len(paths) * sum(TRUE_CALLS.values())
        for cut, path in paths.items():
            process = processes[str(path)]
            assert any(f"cut at byte {cut}," in warning for warning in process["warnings"])
            assert process["events"] >= sum(count for end, count in ends if end <= cut), cut
            assert events_before <= process["events"] <= sound.events - process["lost_events"], cut
            events_before = process["events"]
            path.unlink()


def test_a_cut_gives_all_that_came_before(box, sound):
    size = chunks.committed_bytes(sound.data)
    edges = {chunk.offset + step for chunk in chunks.split(sound.data) for step in (-1, 0, 1, 24)}
    check_cuts(box, sound, sorted({*range(1, 26), *edges, size - 1,
                                   *random.Random(1).sample(range(1, size), 100)}))


@pytest.mark.slow
def test_a_cut_at_every_byte(box, sound):
    check_cuts(box, sound, range(1, chunks.committed_bytes(sound.data)))


def test_every_command_reads_a_cut_trace(box, sound):
    for cut in range(5, chunks.committed_bytes(sound.data), len(sound.data) // 12):
        assert f"cut at byte {cut}," in Reading(box, sound.data[:cut]).warnings


@pytest.mark.parametrize("place", [0, 9, chunks.FRAMING.size + 2], ids=["magic", "size", "payload"])
def test_damage_to_each_type_of_chunk_costs_only_that_chunk(box, sound, place):
    by_type = {chunk.type: chunk for chunk in reversed(chunks.split(sound.data))
               if len(chunk.payload) > 2}
    assert set(by_type) >= set(range(chunks.PROCESS, chunks.EVENTS + 1))
    for chunk in by_type.values():
        reading = Reading(box, flip(sound.data, chunk.offset + place))
        assert reading.damage() == [(chunk.offset, chunk.end)]
        if chunk.type == chunks.EVENTS:
            assert reading.process["events"] == sound.events - chunk.events.event_count
        elif chunk.type == chunks.RING:
            assert reading.process["events"] >= sum(other.events.event_count
                                                    for other in sound.event_chunks)
        elif chunk.type == chunks.FUNCTIONS:
            assert sorted(reading.calls.values()) == sorted(TRUE_CALLS.values())
        else:
            assert reading.calls == TRUE_CALLS


def test_the_events_of_any_lost_chunk_are_counted_exactly(box, sound):
    busy = sound.busy_chunks()
    for chunk in (busy[0], busy[len(busy) // 2], busy[-1]):
        reading = Reading(box, flip(sound.data, chunk.offset))
        assert reading.lost == chunk.events.event_count
        assert reading.process["events"] + reading.lost == sound.events


def test_a_checkpoint_puts_calls_back_under_their_parents(box, sound):
    busy = sound.busy_chunks()
    lost = next(chunk for chunk, following in zip(busy[2:], busy[3:])
                if following.events.checkpoint_count)
    trees = Reading(box, flip(sound.data, lost.offset)).trace.trees()
    [tree] = [tree for tree in trees if "<gap>" in tree]
    for part in tree.split(" <gap> "):
        assert re.fullmatch(r"work!cut\(((outer(!cut)?(\(inner(!cut)?\))?(\*\d+)?) ?)+\)", part)


def test_a_lost_process_chunk_leaves_the_times_plausible(box, sound):
    reading = Reading(box, flip(sound.data, chunks.split(sound.data, chunks.PROCESS)[0].offset))
    assert 0 < reading.process["duration_ns"] <= sound.process["duration_ns"] * 2


def test_a_late_process_chunk_cannot_change_the_mode(box, sound):
    process = chunks.split(sound.data, chunks.PROCESS)[0]
    of_a_profile = chunks.overwrite(process.payload, MODE_OFFSET, struct.pack("<I", PROFILE_MODE))
    reading = Reading(box, chunks.append(flip(sound.data, process.offset),
                                         chunks.seal(chunks.PROCESS, of_a_profile)))
    assert (reading.process["mode"], reading.process["events"]) == ("trace", sound.events)
    assert len(reading.damage()) == 2


def test_random_damage_invents_nothing(box, sound):
    """Only the slots that are still in a ring have no checksum."""
    generator = random.Random(2)
    sealed = [chunk for chunk in chunks.split(sound.data) if chunk.type != chunks.RING]
    for _ in range(10):
        data, hit = sound.data, generator.sample(sealed, 4)
        for chunk in hit:
            data = flip(data, chunk.offset +
                        generator.randrange(chunks.FRAMING.size + len(chunk.payload)))
        damage = Reading(box, data).damage()
        assert all(any(begin <= chunk.offset < end for begin, end in damage) for chunk in hit)


def test_a_write_that_never_finished_is_no_damage(box, sound):
    padding = bytes(-len(sound.data) % 8)
    reading = Reading(box, sound.data + padding + chunks.seal(chunks.EVENTS, bytes(200))[:100])
    assert (reading.calls, reading.warnings) == (TRUE_CALLS, "")


def test_a_newer_minor_version_with_an_unknown_chunk_reads_silently(box, sound):
    last = chunks.split(sound.data)[-1]
    data = chunks.overwrite(sound.data[:last.offset], chunks.MINOR_OFFSET, b"\x07")
    data = chunks.append(data, chunks.seal(UNKNOWN_TYPE, b"new"), sound.data[last.offset:last.end])
    reading = Reading(box, data)
    assert (reading.calls, reading.warnings) == (TRUE_CALLS, "")
    assert reading.process["events"] == sound.events


def test_a_newer_major_version_is_refused(box, sound):
    (box.path / "new.luge").write_bytes(chunks.overwrite(sound.data, chunks.MAJOR_OFFSET, b"\x03"))
    for target in ("new.luge", "."):
        result = box.luge("report", target, status=1)
        assert re.search(r"new\.luge has format version 3.*use a newer luge", result.stderr)
        assert not result.stdout


@pytest.mark.parametrize("content", [b"", b"text\n", bytes(8192), b"\x89LUGE\n\x1a" + bytes(8192)],
                         ids=["empty", "text", "zeros", "newlines-converted"])
def test_a_file_that_is_no_trace_is_named(box, content):
    (box.path / "other.luge").write_bytes(content)
    for command in ("info", "report", "replay"):
        result = box.luge(command, "other.luge", status=1)
        assert re.search(r"other\.luge is (not a luge trace|empty)", result.stderr)


def functions_chunk(count, block):
    return chunks.seal(chunks.FUNCTIONS, struct.pack("<II", UNUSED_ID, count) + block)


PAST_LIMITS = {
    "payload": chunks.seal(UNKNOWN_TYPE, b"", payload_bytes=2**32 - 1),
    "payload-past-the-end": chunks.seal(UNKNOWN_TYPE, b"", payload_bytes=2**23),
    "mapping-past-the-end": chunks.seal(UNKNOWN_TYPE, b"", mapped_bytes=2**32 - 8),
    "ring": chunks.seal(chunks.RING, struct.pack("<QQ", 0, 2**40)),
    "module": chunks.seal(chunks.MODULE, struct.pack("<QII", 0, 0, 2**32 - 1) + bytes(81)),
    "function-count": functions_chunk(2**23, chunks.stored_block(b"\0\0f\0")),
    "names": functions_chunk(1, b"\x01" + chunks.varint(2**40) + b"\x01\0"),
    "one-name": functions_chunk(1, chunks.stored_block(b"\0\0" + b"f" * (2**19 + 1) + b"\0")),
    "slots": chunks.seal(chunks.EVENTS, chunks.EVENTS_RECORD.pack(
        99, 99, b"", 0, 0, 0, 0, 2**32 - 1, 0, 0, 0)),
    "checkpoint": chunks.seal(chunks.EVENTS, chunks.EVENTS_RECORD.pack(
        99, 99, b"", 0, 0, 0, 0, 0, 0, 2**32 - 1, 0)),
}


@pytest.mark.parametrize("forged", PAST_LIMITS.values(), ids=PAST_LIMITS)
def test_a_size_past_its_limit_is_refused_and_hides_nothing(box, sound, forged):
    last = chunks.split(sound.data)[-1]
    reading = Reading(box, chunks.append(sound.data[:last.offset], forged,
                                         sound.data[last.offset:last.end]))
    assert reading.damage() == [(last.offset, last.offset + len(forged))]
    assert reading.process["events"] == sound.events


def test_a_sealed_chunk_that_will_not_unpack_is_lost_once(box, sound):
    chunk = sound.busy_chunks()[3]
    payload = chunk.payload_with(checkpoint_count=chunk.events.checkpoint_count + 1)
    reading = Reading(box, chunks.overwrite(sound.data, chunk.offset,
                                            chunks.seal(chunks.EVENTS, payload)))
    assert reading.damage() == [(chunk.offset, chunk.end)]
    assert reading.lost == reading.process["lost_events"] == chunk.events.event_count
    assert reading.process["events"] + reading.lost == sound.events


def test_a_damaged_end_time_does_not_stretch_open_calls(box):
    trace = box.trace(box.compile("basic/timed.c"), "die", status=-9)
    path, = trace.files()
    with open(path, "r+b") as file:
        file.seek(24)
        file.write(b"\xff" * 8 + (2).to_bytes(4, "little"))
    functions = trace.functions()
    assert functions["nap"]["total_ns"] <= functions["main"]["total_ns"] < 10**12
