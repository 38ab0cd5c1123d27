"""Long traces are read in parts, and only where a command needs them. Neither changes an answer."""

import json
import resource
import signal
import struct

import pytest

import chunks
from harness import Box
from puppet import puppet_in, wait_until
from replay_text import without_waits

pytestmark = pytest.mark.slow_under_emulation

# A round is four slots, and a thread of over 524,288 slots is cut into parts.
ROUNDS = 300000
SMALL_CHUNKS = {"buffer": "16K"}
MUTED = 4  # the reason of a patch change
JSON = ["--format", "json"]
COMMANDS = [
    ["report", *JSON], ["report", "--tree", *JSON], ["report", "--by", "thread", *JSON],
    ["report", "--callers", "inner", *JSON], ["report", "--histogram", "outer", *JSON],
    ["report", "--never-called"], ["info", "--skip", "inner", *JSON], ["slowest", "outer", *JSON],
    ["slowest", "work", *JSON], ["replay", "--last", "20", "--skip", "outer,inner"],
    *(["export", "--format", name, "-o", "exported"] for name in ("folded", "pprof", "flamegraph")),
]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("program")).compile("damage/long.c")


@pytest.fixture(scope="module", params=[1, 24], ids=["one thread", "many threads"])
def threads(request):
    return request.param


@pytest.fixture(scope="module")
def trace(program, threads, tmp_path_factory):
    return Box(tmp_path_factory.mktemp("trace")).trace(program, threads, ROUNDS // threads,
                                                       settings=SMALL_CHUNKS)


@pytest.fixture(scope="module")
def killed(program, tmp_path_factory):
    """The bytes of an indexed trace that ends inside calls of the main thread."""
    data = Box(tmp_path_factory.mktemp("killed")).trace(
        program, 1, ROUNDS, "kill", settings=SMALL_CHUNKS,
        status=-signal.SIGKILL).files()[0].read_bytes()
    assert chunks.index_offset(data)
    return data


def output(box, *arguments, **options):
    exported = box.path / "exported"
    exported.write_bytes(b"")
    result = box.luge(*arguments, **options)
    return result.stdout, result.stderr, exported.read_bytes()


def read(box, data, *command):
    (box.path / "copy.luge").write_bytes(data)
    return output(box, *command, "copy.luge")[:2]


def damaged(data, chunk):
    return chunks.flip(data, chunk.offset + chunks.FRAMING.size + len(chunk.payload) // 2)


def long_thread_chunks(data):
    events = chunks.split(data, chunks.EVENTS)
    return [chunk for chunk in events if chunk.events.tid == events[len(events) // 2].events.tid]


@pytest.mark.parametrize("jobs", [1, 7])
def test_each_call_counts_once(trace, threads, jobs):
    expected = {"main": 1, "run_threads": 1, "work": threads, "outer": ROUNDS, "inner": ROUNDS}
    assert trace.calls("--jobs", jobs) == expected
    nodes = trace.json("report", "--tree", "--jobs", jobs)["nodes"]
    assert sorted((node["name"], node["calls"]) for node in nodes) == sorted(expected.items())
    rows = trace.json("report", "--by", "thread", "--jobs", jobs)["functions"]
    assert [row["calls"] for row in rows if row["name"] == "inner"] == [ROUNDS // threads] * threads
    assert trace.json("slowest", "outer", "--jobs", jobs)["whole_calls"] == ROUNDS


def test_times_add_up_across_parts(trace):
    rows = trace.functions()
    assert rows["work"]["total_ns"] == rows["work"]["self_ns"] + rows["outer"]["total_ns"]
    assert rows["outer"]["total_ns"] == rows["outer"]["self_ns"] + rows["inner"]["total_ns"]


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_jobs_change_no_output(box, trace, command):
    one, two, seven = (output(box, *command, "-j", jobs, trace.path) for jobs in (1, 2, 7))
    assert one == two == seven and any(one)


def test_jobs_change_no_diff(box, trace):
    one, seven = (output(box, "diff", *JSON, "-j", jobs, trace.path, trace.path) for jobs in (1, 7))
    assert one == seven
    rows = {row["name"]: row for row in json.loads(one[0])["functions"]}
    assert rows["inner"]["old_calls"] == rows["inner"]["new_calls"] == ROUNDS


def test_jobs_change_no_report_of_damage(box, killed):
    data = killed
    lost = long_thread_chunks(killed)[10:-10:40]
    for chunk in lost:
        data = damaged(data, chunk)
    one, seven = (read(box, data, "report", *JSON, "-j", jobs) for jobs in (1, 7))
    assert one == seven
    assert json.loads(one[0])["lost_events"] == sum(chunk.events.event_count for chunk in lost)


@pytest.mark.native("qemu needs descriptors of its own")
@pytest.mark.parametrize("limit", [6, 8])
def test_many_jobs_lose_nothing_for_want_of_descriptors(box, program, limit):
    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    folders = [box.trace(program, 1, ROUNDS // 3).path for _ in range(10)]
    assert (output(box, "report", *JSON, "-j", 64, *folders, preexec_fn=restrict) ==
            output(box, "report", *JSON, "-j", 1, *folders))


@pytest.mark.parametrize("jobs", ["0", "-1", "two", "1.5", "", "9" * 30])
def test_bad_jobs(box, jobs):
    assert "a whole number above 0" in box.luge("report", "--jobs", jobs, status=2).stderr


def threads_of(replay):
    """The last lines of each."""
    return [text[-4000:].splitlines() for text in without_waits(replay).split("\n\n")[:-1]]


@pytest.mark.parametrize("has_index", [True, False])
def test_last_calls_are_the_end_of_the_whole_replay(box, killed, has_index):
    data = killed if has_index else chunks.with_index_at(killed, 0)
    whole = threads_of(read(box, data, "replay", "--no-fold")[0])
    last = threads_of(read(box, data, "replay", "--no-fold", "--last", 20)[0])
    # Ten rounds of three lines, and the end of work(), which has its whole duration.
    assert last[1][-32:-1] == whole[1][-31:] and "} work" in last[1][-2]
    assert sum(line.endswith("inner") for line in last[1]) == 10


def test_a_call_that_is_open_at_the_end_has_its_whole_duration(box):
    with puppet_in(box, buffer="4K") as puppet:
        puppet.do("hold", *["work"] * 400)
    data = puppet.trace.files()[0].read_bytes()
    assert chunks.index_offset(data)

    [line] = [line for line in read(box, data, "replay")[0].splitlines() if "} hold" in line]
    for copy in (data, chunks.with_index_at(data, 0)):
        assert ["#0", *line.split()[:2], "hold"] in map(
            str.split, read(box, copy, "replay", "--last", 5)[0].splitlines())


def test_a_pause_stays_whole_when_a_function_is_muted_during_it(box, program):
    trace = box.trace(program, 1, 10000, settings={"drain": "inline", **SMALL_CHUNKS})
    data = trace.files()[0].read_bytes()
    # A chunk's anchor is read in the pause that writes it.
    change = struct.pack("<Q4I", long_thread_chunks(data)[10].events.ticks, 1, 5, MUTED, 0)
    before, after = (json.loads(read(box, copy, "report", *JSON, "--from", "1ns")[0])
                     for copy in (data, chunks.append(data, chunks.seal(chunks.SWITCH, change))))
    assert after["partial_functions"] and after["paused_ns"] == before["paused_ns"]


def test_the_middle_is_read_only_by_commands_that_need_it(box, killed):
    events = long_thread_chunks(killed)
    data = damaged(killed, events[len(events) // 2])
    start_ns = events[0].events.ns
    early, late = (f"{events[len(events) * tenths // 10].events.ns - start_ns}ns"
                   for tenths in (1, 9))
    thread = ["--thread", events[0].events.tid]
    for command in (["info"], ["replay", "--last", 20], ["report", "--to", early, *thread],
                    ["report", "--from", late, *thread]):
        assert read(box, data, *command) == read(box, killed, *command)
    for command in (["report"], ["slowest", "outer"], ["info", "--skip", "inner"]):
        assert "are damaged" in read(box, data, *command)[1]


def test_damage_among_the_last_calls_is_reported(box, killed):
    events = long_thread_chunks(killed)
    data = damaged(killed, events[len(events) * 6 // 10])
    text, warnings = read(box, data, "replay", "--last", ROUNDS // 2)
    whole, whole_warnings = read(box, data, "replay")
    assert "are damaged" in warnings and warnings == whole_warnings
    assert text.splitlines()[-1] == whole.splitlines()[-1] and "paused" in text.splitlines()[-1]


def test_last_does_not_call_a_pattern_unmatched_for_what_it_did_not_read(box):
    with puppet_in(box, buffer="4K") as puppet:
        puppet.do("hold", "return", *["work"] * 400)
    warnings = box.luge("replay", "--last", 5, "--skip", "hold,absent", puppet.trace.path).stderr
    assert "'absent' matched no" in warnings and "'hold'" not in warnings


def test_top_reads_only_its_interval(box):
    with puppet_in(box, buffer="4K") as puppet:
        def top(interval):
            return box.luge("top", "--count", 1, "--interval", interval, *JSON, puppet.pid)

        puppet.do("hold", *["work"] * 400)
        path = puppet.trace.files()[0]
        data = path.read_bytes()
        chunk = chunks.split(data, chunks.EVENTS)[10]
        assert chunk.offset < chunks.index_offset(data)
        with open(path, "r+b") as file:
            file.seek(chunk.offset)
            file.write(damaged(data, chunk)[chunk.offset:chunk.end])
        wait_until(lambda: len(json.loads(top("10ms").stdout)["functions"]) == 1)
        assert "damaged" not in top("10ms").stderr
        assert "are damaged" in top("3600s").stderr
