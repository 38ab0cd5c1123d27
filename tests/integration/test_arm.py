"""What only 32-bit ARM has: VFP state, conditions, Thumb, and files larger than its words."""

import re
import struct

import pytest

import chunks
import harness
import machine_state
from test_backtraces import stacks
from test_trees import trees_of

pytestmark = pytest.mark.arch("arm", reason="it tests 32-bit ARM")

GIB = 1 << 30
UNKNOWN_CHUNK = 1000
THUMB = '-DTHUMB=__attribute__((target("thumb")))'


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return machine_state.build(tmp_path_factory.mktemp("state"))


@pytest.mark.parametrize("route", machine_state.ROUTES)
def test_registers_and_flags(box, state, route):
    machine_state.check(box, state, route, mode=1)


def test_processor_with_sixteen_vfp_registers(box, state):
    machine_state.check(box, state, "default", mode=0, cpu="cortex-r5f")


def build_conditions(box, *flags, **options):
    return box.compile("machine/conditions.c", "-Os", "-rdynamic", THUMB,
                       harness.PROGRAMS / "machine/conditions_arm.S", *flags, **options)


def test_conditional_returns_and_jumps(box, compiler):
    program = build_conditions(box, compiler=compiler)
    after_sleds = set(re.findall(r"\tnop\t.*\n.*\t(bx?|pop)(eq|ne)?\t",
                                 box.run("objdump", "-d", program).stdout))
    assert {name for name, condition in after_sleds if condition} == {"b", "bx", "pop"}
    assert trees_of(box, program, "conditions") == [
        "main(conditions(returns_if pops_if(leaf*3) jumps_if"
        " returns_if pops_if(leaf) jumps_if!tail(leaf)))"]


def test_thumb_callers_and_callees(box, compiler):
    program = build_conditions(box, "-funwind-tables", compiler=compiler)
    assert trees_of(box, program, "mixed") == [
        "main(jumps_to_thumb!tail leaf jumps_through!tail leaf)"]
    trace = box.trace(program, "mixed", settings={"backtrace": "leaf"})
    assert stacks(trace, "leaf") == {"thumb mixed main _start": 2}
    frame = trace.json("report", "--callers", "leaf")["stacks"][0]["frames"][0]
    assert int(frame["address"], 16) % 2 == 0
    assert re.match(r"thumb\+0x\w*[02468ace] ", frame["place"])


@pytest.mark.parametrize("linker, is_negative", [("ld.bfd", True), ("ld.lld-19", False)])
def test_map_entries_on_either_side_of_the_code(box, linker, is_negative):
    program = build_conditions(box, *(["--ld-path=" + linker] if "lld" in linker else []))
    box.run("objcopy", "--dump-section", "xray_instr_map=map", program, "copy")
    offsets = [entry[0] for entry in struct.iter_unpack("<i12x", (box.path / "map").read_bytes())]
    assert {offset < 0 for offset in offsets} == {is_negative}
    assert box.trace(program, "conditions").calls()["leaf"] == 5


def move_end(path, gibibytes, *later):
    """Lengthens a trace by holes, in chunks that a reader skips."""
    with open(path, "r+b") as file:
        end = chunks.committed_bytes(file.read(chunks.HEADER_BYTES))
        end += -end % 8
        for _ in range(gibibytes):
            file.seek(end)
            end += file.write(chunks.seal(UNKNOWN_CHUNK, b"", mapped_bytes=GIB)) + GIB
        file.seek(end)
        end += file.write(b"".join(later))
        file.truncate(end)
        file.seek(chunks.COMMITTED_OFFSET)
        file.write(struct.pack("<Q", end))
    return end


@pytest.fixture
def large(box):
    path = box.path / "large.luge"
    yield path
    path.unlink(missing_ok=True)


@pytest.mark.parametrize("gibibytes", [2, 4])
def test_events_are_read_far_into_a_file(box, state, large, gibibytes):
    trace = box.trace(state, 0, 0, settings={"buffer": "4K"})
    data, moved = trace.files()[0].read_bytes(), []
    for chunk in chunks.split(data, chunks.EVENTS):
        moved.append(data[chunk.offset:chunk.end])
        data = chunks.overwrite(data, chunk.offset, chunks.seal(UNKNOWN_CHUNK, chunk.payload))
    assert moved
    large.write_bytes(data)
    move_end(large, gibibytes, *moved)
    assert harness.Trace(box, large).calls() == trace.calls()


@pytest.mark.parametrize("gibibytes", [2, 4])
def test_counters_are_written_far_into_a_file(box, gibibytes):
    """Threads lease counters from a shared file, which grows when it has too few."""
    program = box.compile("backtraces/stacks.c", "-rdynamic", "-Wl,--unresolved-symbols=ignore-all")
    folder, variables = box.agent_environment("%m.luge", mode="count", max_size="8G")
    box.run(program, "deep", env=variables)
    path, = folder.iterdir()
    try:
        end = move_end(path, gibibytes)
        assert box.run(program, "threaded", env=variables).stderr == ""
        assert list(folder.iterdir()) == [path] and path.stat().st_size > end
        assert box.luge("report", path).stderr == ""
        if gibibytes >= 4:
            harness.need_native("it cuts the offset of a mapping to 32 bits")
        assert harness.Trace(box, path).calls() == {"main": 2, "target": 1 + 24 * 500}
    finally:
        path.unlink()
