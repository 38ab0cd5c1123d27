"""luge cut: the same figures as in the source, and with --redact, none of its secrets."""

import csv
import ctypes
import itertools
import shutil
import socket
import struct

import pytest

import chunks
import harness
from harness import ROOT, Trace, need_arch
from puppet import puppet_in, wait_until

INCLUDE = f"-I{ROOT / 'include'}"
RELEASED = ROOT / "tests" / "traces" / "1.0"
SYMBOLS = 15


def calls_of(trace, *flags):
    """Every call, with its Unix time, durations and end."""
    text = trace.box.luge("export", "--format", "csv", "--libcalls", "-o", "-", *flags,
                          trace.path).stdout
    return sorted(tuple(row[1:]) for row in list(csv.reader(text.splitlines()))[1:])


def rows_of(trace, *flags):
    """Without what comes from the binary, which a redacted trace does not lead to."""
    return {row["name"]: {key: row[key] for key in row.keys() - {"file", "line", "inlined"}}
            for row in trace.json("report", "--libcalls", *flags)["functions"]}


def cut(trace, *flags, name="part.luge"):
    trace.box.luge("cut", "-o", name, *flags, trace.path)
    return Trace(trace.box, trace.box.path / name)


def window(trace, low, high):
    """From one of its calls to another, by their share of all calls."""
    origin = min(process["start_unix_ns"] for process in trace.info()["processes"])
    starts = sorted(int(call[5]) - origin for call in calls_of(trace))
    first, last = (starts[int(share * (len(starts) - 1))] for share in (low, high))
    return ["--from", f"{first}ns", "--to", f"{last + 1}ns"]


def assert_same_figures(trace, *flags, redact=()):
    part = cut(trace, *flags, *redact, name=f"part{next(assert_same_figures.numbers)}.luge")
    assert calls_of(part) == calls_of(trace, *flags) != []
    assert rows_of(part) == rows_of(trace, *flags)
    return part


assert_same_figures.numbers = itertools.count()


def serve(box, *flags, keys=2, **settings):
    return box.trace(box.compile("details/requests.c", INCLUDE, *flags), "serve", keys,
                     settings={"strings": "handle/1,lookup/2", **settings})


@pytest.mark.parametrize("settings", [{}, {"mode": "ring"}, {"clock": "sampled"},
                                      {"clock": "monotonic"}, {"min_time": "20ns"}])
def test_a_window_has_the_same_figures_in_a_small_file(box, settings):
    trace = serve(box, keys=30000, **settings)
    part = assert_same_figures(trace, *window(trace, 0.6, 0.61))
    assert part.path.stat().st_size < trace.files()[0].stat().st_size / 4
    assert part.path.stat().st_mode & 0o777 == 0o600
    assert_same_figures(trace, *window(trace, 0.9, 1)[:2], redact=["--redact"])


def test_a_window_within_a_sleep_has_the_open_calls_and_their_waits(box):
    need_arch("x86_64", "aarch64", reason="library calls are not recorded on 32-bit Arm")
    trace = serve(box)
    sleep, = [call for call in calls_of(trace) if call[4] == "usleep"]
    start = int(sleep[5]) - trace.info()["processes"][0]["start_unix_ns"]
    part = assert_same_figures(trace, "--from", f"{start + 10**7}ns",
                               "--to", f"{start + 2 * 10**7}ns")
    assert part.trees("--libcalls") == ["handle!cut(usleep!cut)"]


def test_the_slow_request_keeps_its_texts_and_takes_no_others_along(box):
    trace = serve(box)
    slow, = [call for call in trace.json("slowest", "-n", "9", "handle")["slowest"]
             if "slow" in call["texts"][0]["text"]]
    following = min(int(call[5]) for call in calls_of(trace)
                    if call[4] == "handle" and int(call[5]) > slow["start_unix_ns"])
    end = following - slow["start_unix_ns"] + slow["start_ns"] - 1
    part = cut(trace, "--from", f"{slow['start_ns']}ns", "--to", f"{end}ns")
    again, = part.json("slowest", "handle")["slowest"]
    for key in "start_unix_ns", "duration_ns", "blocked_ns", "texts", "callee_texts", "marks":
        assert again[key] == slow[key]
    assert b"GET \"slow" in revealed_by(part.path) and b"GET fast" not in revealed_by(part.path)
    assert part.info()["processes"][0]["cut"] == {
        "from_ns": slow["start_ns"], "to_ns": end, "redacted": False}


def test_every_command_reads_a_cut_and_so_does_cut(box):
    trace = serve(box, keys=1000)
    part = cut(trace, "--redact", *window(trace, 0.2, 0.8))
    for command in (["info"], ["report", "--tree"], ["replay"], ["replay", "--last", "3"],
                    ["slowest", "lookup"], ["export", "--format", "perfetto", "-o", "exported"],
                    ["diff", part.path]):
        assert "damaged" not in box.luge(*command, part.path).stderr
    box.luge("snapshot", "-o", "copy.luge", part.path)
    assert calls_of(Trace(box, "copy.luge")) == calls_of(part)
    assert_same_figures(part, *window(part, 0.5, 1)[:2])


@pytest.mark.parametrize("source, arguments", [
    ("cases/longjmp.c", []), ("cases/swapcontext.c", []), ("details/requests.c", ["storm"]),
    ("triggers/scenes.c", ["busy"])])
@pytest.mark.every_parameter
def test_hard_cases_have_the_same_figures(box, source, arguments):
    trace = box.trace(box.compile(source, INCLUDE), *arguments,
                      settings={"mode": "ring", "buffer": "128K"})
    for low, high in (0, 0.1), (0.3, 0.4), (0.7, 1):
        assert_same_figures(trace, *window(trace, low, high))


@pytest.mark.parametrize("scenario, mode", [("plain", "trace"), ("overwritten", "trace"),
                                            ("overwritten", "ring")])
def test_a_coroutine_that_moves_has_the_same_figures(box, scenario, mode):
    trace = box.trace(box.compile("coroutines/moving.c"), scenario, "declared",
                      settings={"mode": mode, "buffer": "64K"})
    assert_same_figures(trace, *window(trace, 0.5, 1))
    tid = next(call[1] for call in calls_of(trace) if call[4] == "await")
    assert "cut it without --thread" in box.luge("cut", "-o", "refused.luge", "--thread", tid,
                                                 trace.path, status=1).stderr


@pytest.mark.parametrize("mode", ["profile", "count"])
def test_sums_can_be_redacted_but_have_no_window(box, mode):
    trace = box.trace(box.compile("details/requests.c", INCLUDE), "serve", settings={"mode": mode})
    part = cut(trace, "--redact")
    assert rows_of(part) == rows_of(trace) != {} and b"serve" not in revealed_by(part.path)
    assert "--to needs each call" in box.luge("cut", "-o", "refused.luge", "--to", "1s",
                                              trace.path, status=1).stderr


def test_threads_can_be_chosen(box):
    trace = box.trace(box.compile("triggers/scenes.c"), "busy",
                      settings={"mode": "ring", "buffer": "64K"})
    part = assert_same_figures(trace, "--thread", "spinner")
    assert [thread["name"] for thread in part.info()["processes"][0]["threads"]] == ["spinner"]


@harness.forks_among_threads
def test_several_processes_make_a_folder(box):
    trace = box.trace(box.compile("details/requests.c", INCLUDE), "family")
    assert len(assert_same_figures(trace).files()) == 2
    child = trace.info()["processes"][1]["pid"]
    assert assert_same_figures(trace, "--pid", child).path.is_file()
    assert "name a new one with -o, or one process with --pid" in box.luge(
        "cut", "-o", trace.path, trace.path, status=1).stderr


def test_stops_and_starts_cut_the_same_calls(box):
    with puppet_in(box, control="on", mode="ring") as puppet:
        for _ in range(40):
            puppet.do("work")
            puppet.ctl("only", "*")
        trace = puppet.finish()
    assert_same_figures(trace, *window(trace, 0.85, 0.95))


def test_muting_cuts_the_same_calls(box):
    trace = box.trace(box.compile("budget/muting.c"), "mixed",
                      settings={"budget": "5%", "mode": "ring", "buffer": "64K"})
    part = assert_same_figures(trace, *window(trace, 0.5, 1), redact=["--redact"])
    assert part.info()["processes"][0]["partial"] == trace.info()["processes"][0]["partial"] != []


def test_a_ring_and_its_snapshots_become_one_file(box):
    with puppet_in(box, source="triggers/spikes.c", mode="ring", buffer="16K", control="on",
                   snapshot_on="request>20ms", skip="other") as puppet:
        puppet.do("request 30")
        wait_until(lambda: puppet.ctl("status")["snapshots_written"])
        puppet.do(*["request 0"] * 2000)
        trace = puppet.finish()
    part = assert_same_figures(trace)
    assert "the ring overwrote the calls" in box.luge("replay", part.path).stdout
    # On a busy machine a quick request can be the slowest, and be held back.
    slowest = part.json("slowest", "request", "-n", 1000)
    assert {call["snapshot"]["trigger"] for call in slowest["slowest"] if call["snapshot"]} == {
        "request>20ms"}
    assert slowest["lost_events"] == 0


def test_a_cut_beside_its_source_counts_no_call_twice(box):
    trace = serve(box)
    before = trace.calls()
    shutil.copy(cut(trace).path, trace.path)
    assert trace.calls() == before
    assert "is a cut that repeats calls of" in box.luge("report", trace.path).stderr


def test_damage_stays_a_gap(box):
    trace = serve(box, keys=30000)
    path, = trace.files()
    data = path.read_bytes()
    path.write_bytes(chunks.flip(data, chunks.split(data, chunks.EVENTS)[5].offset + 200))
    part = assert_same_figures(trace)
    assert part.json("report")["lost_events"] == trace.json("report")["lost_events"] > 0


@pytest.mark.parametrize("name", ["trace", "ring", "profile", "count", "shared"])
@pytest.mark.every_parameter
def test_a_trace_of_format_1_can_be_cut(box, name):
    trace = Trace(box, RELEASED / f"{name}.luge")
    assert rows_of(cut(trace, "--redact")) == rows_of(trace) != {}
    if name in ("trace", "ring"):
        assert_same_figures(trace, *window(trace, 0.4, 0.6))


@pytest.mark.parametrize("flags, status, message", [
    (["--only", "handle"], 2, "give --only to the command that reads it"),
    (["--skip", "handle"], 2, "give --skip to"), (["--inside", "handle"], 2, "give --inside to"),
    (["--min-time", "1ms"], 2, "give --min-time to"), (["--max-depth", "1"], 2, "--max-depth to"),
    (["--from", "1h"], 1, "no thread has calls in that part"),
    (["-o", "-"], 2, "name one with -o")])
def test_what_it_cannot_do_is_refused(box, flags, status, message):
    assert message in box.luge("cut", "-o", "part.luge", *flags, RELEASED / "trace.luge",
                               status=status).stderr
    assert not (box.path / "part.luge").exists()


def test_it_does_not_replace_its_source(box):
    path = shutil.copy(RELEASED / "trace.luge", box.path)
    box.luge("cut", "-o", path, path, status=1)
    assert (box.path / "trace.luge").read_bytes() == (RELEASED / "trace.luge").read_bytes()


def take_varint(data, at):
    value = shift = 0
    while True:
        value, shift, at = value | (data[at] & 0x7f) << shift, shift + 7, at + 1
        if data[at - 1] < 0x80:
            return value, at


def take_block(data, at):
    """Written from docs/format.md, so that the product does not judge itself."""
    codec = data[at]
    size, at = take_varint(data, at + 1)
    stored_size, at = take_varint(data, at)
    stored, plain = data[at:at + stored_size], ctypes.create_string_buffer(size)
    if codec == 0:
        plain.raw = stored
    elif codec == 1:
        assert ctypes.CDLL("libzstd.so.1").ZSTD_decompress(
            plain, ctypes.c_size_t(size), stored, ctypes.c_size_t(stored_size)) == size
    elif codec == 2:
        assert ctypes.CDLL("liblz4.so.1").LZ4_decompress_safe(
            stored, plain, stored_size, size) == size
    else:
        place = read = 0
        while read < stored_size:
            zeros, read = take_varint(stored, read)
            plain[place + zeros] = stored[read]
            place, read = place + zeros + 1, read + 1
    return plain.raw, at + stored_size


def values_in(payload):
    """The plain blocks of an events chunk, and then its slots' values, end to end."""
    blocks, at = [], chunks.EVENTS_RECORD.size
    for _ in range(4):
        block, at = take_block(payload, at)
        blocks.append(block)
    values, value, at = [], 0, 0
    for step in blocks[2]:
        if step == 255:
            step, at = take_varint(blocks[3], at)
        value = (value + (step << 8 | step >> 56)) % 2**64
        values.append(struct.pack("<Q", value))
    return b"".join(blocks + values)


def revealed_by(path):
    """Every byte of the file, and of all that is compressed in it."""
    data = path.read_bytes()
    found = [data]
    for chunk in chunks.split(data):
        if chunk.type in (chunks.FUNCTIONS, SYMBOLS):
            found.append(take_block(chunk.payload, 8)[0])
        elif chunk.type == chunks.EVENTS:
            found.append(values_in(chunk.payload))
    return b"".join(found)


SECRETS = {
    "command line": b"hunter2", "folder": b"top-secret", "setting": b"classified",
    "unknown setting": b"t0ken", "trigger": b"speak>1ns", "text": b"password", "mark": b"card 411",
    "argument": struct.pack("<I", 0x5ec2e701), "result": struct.pack("<I", 0x5ec2e702)}
EVENT_SECRETS = {"payload": b"payload!", "typed payload": b"typed!!!"}


@pytest.mark.parametrize("mode", ["trace", "ring"])
@pytest.mark.every_parameter
def test_redaction_leaves_no_secret_in_any_byte(box, mode):
    (box.path / "top-secret").mkdir()
    program = box.compile("details/secrets.c", "-g", INCLUDE, output="top-secret/secrets")
    trace = box.trace(program, "--password=hunter2", settings={
        "mode": mode, "args": "speak/2", "strings": "speak/1", "backtrace": "speak",
        "skip": "classified", "timed": "classified_too", "access": "t0ken", "control": "on",
        "inside": "main,classified@/top-secret/x",
        **({"snapshot_on": "speak>1ns"} if mode == "ring" else {})})
    secrets = {**SECRETS, **({} if harness.Settings.arch == "arm" else EVENT_SECRETS),
               "path": str(box.path).encode(), "control block": b"left by ctl",
               "warning": b"warned of", "host": b"host\0" + socket.gethostname().encode()}
    if mode == "trace":
        del secrets["trigger"]
    path = trace.files()[0]
    path.write_bytes(chunks.append(chunks.overwrite(path.read_bytes(), 104, b"left by ctl"),
                                   chunks.seal(chunks.NOTE, b"warned of a path\0"),
                                   chunks.seal(99, b"hunter2 in a chunk of the future")))
    plain = revealed_by(cut(trace).path)
    assert [name for name, secret in secrets.items() if secret not in plain] == ["control block"]
    part = assert_same_figures(trace, redact=["--redact"])
    redacted = revealed_by(part.path)
    assert [name for name, secret in secrets.items() if secret in redacted] == []
    assert b"speak" in redacted and f"LUGE_MODE={mode}".encode() in redacted
    for command in ["info"], ["slowest", "speak"], ["replay"], ["report", "--format", "json"]:
        run = box.luge(*command, part.path.name)
        assert not any(word in run.stdout + run.stderr
                       for word in ("top-secret", "secrets.c", str(box.path)))
    assert "1 warning of the recording had to be redacted" in run.stderr
