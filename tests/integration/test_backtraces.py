"""LUGE_BACKTRACE, and other unwinders' way through the agent."""

import re
import struct
from collections import Counter

import pytest

import chunks
from consumers import CACHE
from harness import PROGRAMS, Box, Settings, Trace, missing, need, need_native, need_system_glibc

OBJECT, SYMBOLS = 14, 15
TARGET = {"backtrace": "target"}
RELAYED = "near hidden relay"
TABLES = "-funwind-tables"  # which C code for 32-bit ARM lacks by default
single_steps = pytest.mark.arch("x86_64", reason="a program cannot single-step itself")


@pytest.fixture(params=["system", "1.8"])
def libunwind(request, monkeypatch):
    """Has the test's programs find one version of the library. Returns its folder, or None."""
    if request.param == "system":
        return None
    need_native("libunwind 1.8 is not installed for the guest")
    need_system_glibc("that build finds its own libunwind first")
    folder = CACHE / "libunwind" / "lib"
    if not folder.exists():
        missing("libunwind 1.8")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    return folder


with_each_libunwind = pytest.mark.usefixtures("libunwind")


def compile_relay(box, name, *flags, sleds=False):
    return box.compile_library("backtraces/relay.lib.c", f"-DRELAY={name}", TABLES, *flags,
                               name=name, sleds=sleds)


def compile_stacks(box, *flags, **options):
    return box.compile("backtraces/stacks.c", "-rdynamic", "-lrelay", TABLES, *flags, **options)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """The two plugins differ only in their names and in the size of a frame."""
    box = Box(tmp_path_factory.mktemp("stacks"))
    compile_relay(box, "relay")
    compile_relay(box, "first", "-Wl,--build-id=none")
    compile_relay(box, "other", "-Wl,--build-id=none", "-DFRAME_BYTES=80")
    return compile_stacks(box, "-fomit-frame-pointer")


def name_of(frame):
    """The function; or, without a symbol, the file's name in brackets."""
    name = frame["place"].split("+0x")[0]
    return name if frame["symbol"] else f"[{name}]"


def is_systems(frame):
    """The code that a signal handler returns to can be the kernel's, or qemu's."""
    path = frame["path"] or ""
    return (re.search(r"/lib(c|pthread)[.-]", path) or
            Settings.arch != "x86_64" and path in ("", "[vdso]"))


def stacks(trace, function="target"):
    """Calls by stack, without the C library's frames, which depend on its build."""
    found = Counter()
    for stack in trace.json("report", "--callers", function)["stacks"]:
        frames = [frame for frame in stack["frames"] if not is_systems(frame)]
        names = " ".join(map(name_of, frames))
        if Settings.arch == "arm":  # where that symbol has no size
            names = re.sub(r"main \[[^ ]*\]$", "main _start", names)
        found[names] += stack["calls"]
    return found


@pytest.mark.parametrize("flags", [
    "-fomit-frame-pointer",
    pytest.param("-fno-omit-frame-pointer -no-pie", marks=pytest.mark.slow),
    pytest.param("-O0 --ld-path=ld.lld-19", marks=pytest.mark.slow),
])
@with_each_libunwind
def test_calls_are_summed_by_stack_with_the_binaries_gone(box, compiler, flags):
    library = compile_relay(box, "relay")
    binary = compile_stacks(box, *flags.split(), compiler=compiler)
    trace = box.trace(binary, "two_ways", settings=TARGET)
    binary.unlink()
    library.unlink()
    assert trace.run.stderr == ""
    assert stacks(trace) == {f"{RELAYED} two_ways main _start": 3, "near two_ways main _start": 1}


def test_report_keeps_its_table_and_adds_the_stacks(box, program):
    trace = box.trace(program, "two_ways", settings=TARGET)
    report = trace.json("report", "--callers", "target", "--sort", "calls")
    assert [(row["name"], row["calls"]) for row in report["callers"]] == [("main", 4)]
    assert [stack["calls"] for stack in report["stacks"]] == [3, 1]
    assert sum(stack["total_ns"] for stack in report["stacks"]) == report["callers"][0]["total_ns"]
    text = box.luge("report", "--callers", "target", "--sort", "calls", "--limit", 1,
                    trace.path).stdout
    assert re.search(r"\n3 calls, .* total \(.*%\), .* self\n    near\+0x\w+ \(stacks\)\n"
                     r"    hidden\+0x\w+ \(librelay.so\)\n", text)
    assert "\n1 call," not in text and "leaves out 1 row" in text
    assert "stacks" not in trace.json("report", "--callers", "main")


def test_replay_names_the_frames(box, program):
    trace = box.trace(program, "two_ways", settings=TARGET)
    assert re.search(r"hidden\+0x\w+ \(librelay.so\)", box.luge("replay", trace.path).stdout)


def test_addresses_are_those_of_the_binary(box, program):
    trace = box.trace(program, "two_ways", settings=TARGET)
    frame = trace.json("report", "--callers", "target")["stacks"][0]["frames"][0]
    code = box.run(need("objdump"), "--disassemble=near", program).stdout
    assert frame["address"] == "0x" + re.search(r"<target>\n +(\w+):", code)[1]
    assert frame["path"] == str(program)


@with_each_libunwind
def test_through_qsort(box, program):
    trace = box.trace(program, "sorting", settings={"backtrace": "compare"})
    assert stacks(trace, "compare") == {"sorting main _start": int(trace.run.stdout.split()[0])}
    for stack in trace.json("report", "--callers", "compare")["stacks"]:
        assert any(name_of(frame).startswith("qsort") for frame in stack["frames"])


@pytest.mark.parametrize("scenario, expected", [
    ("signalled", {"near handler signalled main _start": 1}),
    ("signalled_aside", {"near handler signalled_aside main _start": 1}),
    ("trapped", {"near leave traps_at_once trapped main _start": 1}),
    ("switched", {"near coroutine": 1}),
    ("threaded", {"near worker": 24 * 500}),
    ("deep", {"near" + " descend" * 63: 1}),
    ("frugal", {"near count_allocations": 1}),
])
@with_each_libunwind
def test_scenario(box, program, scenario, expected):
    assert stacks(box.trace(program, scenario, settings=TARGET)) == expected


@with_each_libunwind
def test_signals_that_land_anywhere(box, program):
    trace = box.trace(program, "sampled", settings=TARGET)
    found = stacks(trace)
    assert sum(found.values()) == int(trace.run.stdout.split()[0])
    assert any(re.match("near handler .*sampled main _start", stack) for stack in found)


@with_each_libunwind
def test_children_forked_while_another_thread_unwinds(box, program):
    trace = box.trace(program, "forked", settings={"backtrace": "target,compare"})
    assert stacks(trace) == {f"{RELAYED} fork_children forked main _start": 30}


@pytest.mark.native("a child of clone keeps the pages that are to be wiped")
@with_each_libunwind
def test_raw_children_have_whole_stacks_or_say_why_not(box, program):
    trace = box.trace(program, "cloned", settings={"backtrace": "target,compare"})
    found = stacks(trace)
    whole = f"{RELAYED} fork_children cloned main _start"
    assert sum(found.values()) == 30 and all(whole.startswith(stack) for stack in found)
    assert trace.run.stderr.count("backtraces may end early") == 30 - found[whole]
    warnings = box.luge("report", trace.path).stderr
    assert ("backtraces may end early" in warnings) == (found[whole] < 30)


@pytest.mark.native("it maps each library at a new address")
@with_each_libunwind
def test_another_library_at_the_same_address(box, program):
    trace = box.trace(program, "reloaded", settings=TARGET)
    assert "same address" in trace.run.stdout
    assert stacks(trace) == {f"near hidden {name} visit reloaded main _start": 3
                             for name in ("first", "other")}
    data = trace.files()[0].read_bytes()
    assert sum(b"/libfirst.so" in chunk.payload for chunk in chunks.split(data, OBJECT)) == 3
    builds = [chunk.payload[:8] for chunk in chunks.split(data, SYMBOLS)]
    assert len(builds) == len(set(builds))


@pytest.mark.native("it does not map at the address that is asked for")
def test_a_stack_where_a_library_was(box):
    trace = box.trace(box.compile("backtraces/replaced.c", TABLES), compile_relay(box, "relay"),
                      settings=TARGET)
    assert stacks(trace) == {"hidden relay main _start": 1, "coroutine": 1}


def test_objects_loaded_before_the_first_sleds(box):
    compile_relay(box, "relay")
    compile_relay(box, "first", sleds=True)
    host = box.compile("backtraces/late.c", "-lrelay", TABLES, sleds=False)
    trace = box.trace(host, settings={"backtrace": "hidden"})
    assert stacks(trace, "hidden") == {"first load hidden relay main _start": 1}


def test_ring_and_its_snapshot(box, program):
    trace = box.trace(program, "often", settings={**TARGET, "mode": "ring", "buffer": "64K"})
    box.luge("snapshot", "-o", "copy.luge", trace.files()[0])
    for copy in trace, Trace(box, box.path / "copy.luge"):
        (stack, calls), = stacks(copy).items()
        assert stack == f"{RELAYED} often main _start" and 100 < calls < 20000


def test_stripped_library_gives_offsets_and_no_wrong_name(box):
    compile_relay(box, "relay", "-s")
    trace = box.trace(compile_stacks(box), "two_ways", settings=TARGET)
    assert stacks(trace)["near [librelay.so] relay two_ways main _start"] == 3


@with_each_libunwind
def test_stack_ends_at_code_without_tables(box):
    compile_relay(box, "relay", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    trace = box.trace(compile_stacks(box, "-fno-omit-frame-pointer"), "two_ways", settings=TARGET)
    assert stacks(trace)["near hidden"] == 3


@with_each_libunwind
def test_corrupt_stacks_do_no_harm(box):
    compile_relay(box, "relay")
    trace = box.trace(compile_stacks(box, "-fno-omit-frame-pointer"), "corrupted", settings=TARGET)
    found = stacks(trace)
    assert sum(found.values()) == 20 and all(stack.startswith("near corrupt") for stack in found)


@with_each_libunwind
def test_libunwind_is_private_and_only_there_when_asked_for(box, program):
    descriptors = box.run(program, "inspected").stdout.splitlines()[0]
    plain = box.trace(program, "inspected")
    assert plain.run.stdout.splitlines() == [descriptors, "none", "ok"]
    assert not chunks.split(plain.files()[0].read_bytes(), OBJECT)
    asked = box.trace(program, "inspected", settings=TARGET)
    assert asked.run.stdout.splitlines() == [descriptors, "libunwind", "ok"]


def test_threads_cancelled_while_they_unwind(box, libunwind):
    trace = box.trace(box.compile("backtraces/cancelled.c", TABLES), settings=TARGET)
    loaded, verdict = trace.run.stdout.splitlines()
    assert verdict == "ok" and loaded.startswith(str(libunwind.resolve()) if libunwind else "/")
    assert stacks(trace)["main _start"] == 50


@pytest.mark.parametrize("soname", ["liblzma.so.5", "libunwind.so.8", "libunwind-{}.so.8"])
@with_each_libunwind
def test_a_plugin_gets_the_library_that_it_bundles(box, soname):
    soname = soname.format(Settings.arch)
    (box.path / "bundle").mkdir()
    bundled = box.compile("linking/bundled.lib.c", "-shared", "-fPIC", f"-Wl,-soname,{soname}",
                          output=f"bundle/{soname}")
    # The older kind of search path comes before LD_LIBRARY_PATH.
    plugin = box.compile_library("linking/plugin.lib.c", bundled, TABLES,
                                 "-Wl,--disable-new-dtags,-rpath,$ORIGIN/bundle")
    trace = box.trace(box.compile("linking/host.c", TABLES), plugin,
                      settings={"backtrace": "crc32"})
    assert trace.run.stdout == "cbf43926\n"
    assert stacks(trace, "crc32") == {"run main _start": 1}


@with_each_libunwind
def test_libunwind_binds_to_no_symbol_of_the_program(box):
    trace = box.trace(box.compile("backtraces/namesakes.c", "-rdynamic", TABLES), settings=TARGET)
    assert stacks(trace) == {"main _start": 1}


@pytest.mark.parametrize("is_library", [False, True])
@pytest.mark.system_glibc("that build finds its own libunwind first")
def test_unusable_libunwind_costs_one_message(box, program, is_library):
    decoy = box.path / f"libunwind-{Settings.arch}.so.8"
    decoy.write_bytes((program.parent / "libfirst.so").read_bytes() if is_library else b"")
    trace = box.trace(program, "two_ways", settings=TARGET, env={"LD_LIBRARY_PATH": str(box.path)})
    message, = trace.run.stderr.splitlines()
    assert "LUGE_BACKTRACE is ignored" in message and "install libunwind" in message
    assert trace.calls()["target"] == 4
    assert "install libunwind" in box.luge("report", trace.path).stderr


@with_each_libunwind
def test_destructors_run_on_pthread_exit_and_cancellation(box, compiler):
    binary = box.compile("backtraces/destructors.cc", compiler=compiler)
    trace = box.trace(binary, settings=TARGET)
    # On 32-bit ARM, an asynchronous cancellation that finds a thread in the agent runs none.
    assert int(trace.run.stdout) in (range(2, 33) if Settings.arch == "arm" else [32])
    assert set(stacks(trace)) == {"ways::exits", "ways::waits", "ways::spin ways::spins"}


@pytest.mark.parametrize("chunk_type, payload", [
    (OBJECT, bytes(50)),
    (OBJECT, bytes(40) + struct.pack("<I", 65) + bytes(69)),
    (SYMBOLS, bytes(8) + chunks.stored_block(b"\1\1unterminated")),
    (SYMBOLS, bytes(8) + b"\1\xff\xff\x7f\1x"),
], ids=["short", "build id", "name", "block"])
def test_senseless_chunks_are_damage(box, program, chunk_type, payload):
    trace = box.trace(program, "two_ways", settings=TARGET)
    expected, path = stacks(trace), trace.files()[0]
    path.write_bytes(chunks.append(path.read_bytes(), chunks.seal(chunk_type, payload)))
    assert "damage" in box.luge("report", path).stderr
    assert stacks(trace) == expected


ROUTES = {
    "fast": ({}, "entry call tail_into tail_out tail_varies event"),
    "sampled": ({"clock": "sampled"}, "sampled_entry sampled_call sampled_tail_varies"),
    "general": ({"clock": "monotonic"}, "general_call general_tail"),
    "count": ({"mode": "count"}, "count general_count"),
    "shared": ({"mode": "count"}, "shared_count"),
    "watched": ({"backtrace": "*", "mode": "ring", "snapshot_on": "jumps_*>100s"},
                "hooked_call hooked_tail"),
}


@pytest.fixture(scope="module")
def stepped(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("stepped")).compile("backtraces/stepped.c", "-rdynamic")


def route_environment(box, route):
    name = "%e.%m.luge" if route == "shared" else "%e.%p.luge"
    return box.agent_environment(name, **ROUTES[route][0])[1]


@pytest.mark.parametrize("route", ["fast", "general", "count"])
def test_backtrace_from_a_timer(box, route):
    program = box.compile("backtraces/interrupted.c", TABLES, "-fno-omit-frame-pointer")
    # Otherwise qemu takes signals only at branches.
    run = box.run(program, env={**route_environment(box, route), "QEMU_SINGLESTEP": "1"})
    signals, whole, broken = map(int, run.stdout.split())
    assert (signals, broken) == (600, 0)
    assert whole == 0 if Settings.arch == "arm" else whole > 0


@single_steps
@pytest.mark.parametrize("route", ROUTES)
def test_backtrace_walks_through_the_agent(box, stepped, route):
    steps, slow_walks = box.run(stepped, "check", env=route_environment(box, route)).stdout.split()
    assert int(steps) > 20 and slow_walks == "1"


@single_steps
@pytest.mark.parametrize("route", [route if route == "fast" else
                                   pytest.param(route, marks=pytest.mark.slow) for route in ROUTES])
@pytest.mark.system_glibc("there may be no fast trampolines")
def test_gdb_walks_through_the_agent(box, stepped, route):
    settings = [f"--eval-command=set environment {name}={value}"
                for name, value in route_environment(box, route).items()]
    run = box.run(need("gdb"), "--batch", "--nx", *settings, "--command",
                  PROGRAMS / "backtraces/walks.gdb", stepped, status=None)
    if "ptrace" in run.stderr:
        missing("permission to debug a child")
    walks = [line.split()[1:] for line in run.stdout.splitlines() if line.startswith("stack:")]
    assert "exited normally" in run.stdout, run.stderr
    for walk in walks:
        assert " inner outer start " in " ".join(walk)
    visited = {walk[0] for walk in walks}
    assert {f"luge_trampoline_{name}" for name in ROUTES[route][1].split()} <= visited
    assert {"luge_call_on_stack", "luge_recorder_attach"} <= visited
