"""Finding sleds, patching them, and recording what they see."""

import re
import socket
from pathlib import Path

import pytest

from harness import (ROOT, Settings, agent_path, main_thread_name, need, scaled, uses_asan,
                     without_runtime)

NESTED_TREE = ["main(logged(branch(leaf*2)*3) leaf)"]
DUKTAPE = Path("/usr/share/duktape")
SLED_FLAGS = {"x86_64": ["-fcf-protection", "-march=silvermont"],
              "aarch64": ["-mbranch-protection=standard"], "arm": ["-march=armv8-a"]}


def symbols(box, path, *flags):
    return {line.split()[-1]: line.split()[0] for line in
            box.run("nm", "--defined-only", *flags, path).stdout.splitlines()}


@pytest.mark.parametrize("linker", ["bfd", "lld", pytest.param("mold", marks=pytest.mark.slow)])
def test_every_way_of_linking(box, compiler, linker):
    if linker == "mold":
        need("mold")
    for layout in (["-fPIE", "-pie"], ["-fno-pie", "-no-pie"]):
        for runtime in ([], [without_runtime(compiler)]):
            program = box.compile("basic/nested.c", f"-fuse-ld={linker}", *layout, *runtime,
                                  compiler=compiler)
            trace = box.trace(program)
            assert (trace.run.stdout, trace.run.stderr) == ("ok\n", "")
            assert trace.trees() == NESTED_TREE


@pytest.mark.parametrize("flag", ["-O0", "-Os", *SLED_FLAGS[Settings.arch]])
@pytest.mark.sleds_differ
def test_every_shape_of_sled(box, compiler, flag):
    assert box.trace(box.compile("basic/nested.c", flag, compiler=compiler)).trees() == NESTED_TREE


@pytest.mark.parametrize("section, version, layout", [
    ("xray_instr_map", 0, "-pie"), ("xray_instr_map", 1, "-no-pie"),
    ("xray_instr_map", 2, "-pie"), (".xray_instr_map", 1, "-pie")])
def test_older_maps_and_a_sled_that_is_none(box, section, version, layout):
    trace = box.trace(box.compile("basic/handmade.c", f"-DSECTION={section}",
                                  f"-DVERSION={version}", layout, sleds=False))
    assert trace.run.stdout == "ok\n"
    assert trace.trees() == ["honest*10"]
    module, = trace.info()["processes"][0]["modules"]
    assert (module["sleds_patched"], module["sleds_unexpected"]) == (2, 1)
    assert "left alone" in trace.run.stderr


@pytest.mark.parametrize("settings", [
    {}, {"drain": "thread"}, {"buffer": "4k"}, {"drain": "thread", "buffer": "4k"},
    {"buffer": "3 MiB"}, {"clock": "monotonic"}], ids=str)
def test_counts_equal_the_programs_own(box, settings):
    rounds = scaled(200000)
    box.compile_library("basic/counted.lib.c")
    trace = box.trace(box.compile("basic/counted.c", "-lcounted"), rounds, settings=settings)
    odd, even = map(int, trace.run.stdout.split())
    assert odd and even
    assert trace.calls() == {"main": 1, "work": 2, "library_step": 2 * rounds, "on_odd": odd,
                             "on_even": even}


def test_a_trace_explains_itself_with_the_binaries_gone(box):
    library = box.compile_library("basic/counted.lib.c", "-Wl,--build-id=0xfeedbeef")
    program = box.compile("basic/counted.c", "-lcounted")
    trace = box.trace(program, 1, "two words")
    program.unlink()
    library.unlink()
    process, = trace.info()["processes"]
    assert process["command"] == [str(program), "1", "two words"]
    assert process["host"] == socket.gethostname()
    assert (process["ending"], process["status"]) == ("exit", 0)
    main = main_thread_name("counted")
    assert sorted(thread["name"] for thread in process["threads"]) == ["alpha", "beta", main]
    assert [module["path"] for module in process["modules"]] == [str(program), str(library)]
    assert process["modules"][1]["build_id"] == "feedbeef"
    assert trace.functions()["library_step"]["module"] == "libcounted.so"


def test_a_stripped_function_is_module_and_offset(box):
    program = box.compile("basic/nested.c")
    address = int(symbols(box, program)["leaf"], 16)
    box.run("strip", program)
    assert box.trace(program).calls()[f"nested+{address:#x}"] == 7


def test_cxx_names_are_demangled(box):
    assert set(box.trace(box.compile("basic/names.cc")).calls()) == {
        "main", "shapes::Pair<int, char>::swap()", "shapes::Pair<int, char>::operator[](int)",
        "shapes::area(int, char const*)"}


@pytest.mark.slow
@pytest.mark.parametrize("mangling", ["legacy", "v0"])
def test_rust(box, mangling):
    box.run(need("rustc"), "-O", "-Zinstrument-xray=always", "-Zunstable-options",
            f"-Csymbol-mangling-version={mangling}", ROOT / "tests/programs/basic/names.rs",
            env={"RUSTC_BOOTSTRAP": "1"})
    trace = box.trace(box.path / "names", settings={"only": "names::*"})
    assert trace.run.stdout == "328350\n"
    assert trace.trees() == ["names::main(names::shapes::area*100)"]


@pytest.mark.parametrize("clock", ["cycles", "monotonic"])
@pytest.mark.parametrize("killed", [False, True])
def test_times_agree_with_the_programs_clock(box, clock, killed):
    trace = box.trace(box.compile("basic/timed.c"), *["die"] * killed, settings={"clock": clock},
                      status=-9 * killed)
    inside, outside = map(int, trace.run.stdout.split())
    # The program's clock runs on while the agent pauses it, and the trace's times do not.
    inside -= trace.info()["paused_ns"]
    assert inside * 0.998 <= trace.functions()["nap"]["total_ns"] <= outside * 1.002
    assert trace.info()["processes"][0]["clock"] == (
        "monotonic" if Settings.arch == "arm" else clock)


def test_code_gets_its_protection_back_and_no_thread_starts_unasked(box):
    # Leaves a gap after the code. qemu lists code and adjoining read-only data as one mapping.
    program = box.compile("basic/protections.c", "-Wl,-z,max-page-size=0x10000")
    untraced = box.run(program).stdout
    traced = box.trace(program)
    assert traced.run.stdout == untraced
    assert traced.calls() == {"main": 1}
    with_helper = box.trace(program, settings={"drain": "thread"}).run.stdout
    assert int(with_helper.split()[-1]) == int(untraced.split()[-1]) + 1


def test_a_process_without_sleds_is_left_alone(box):
    program = box.compile("basic/protections.c", sleds=False)
    trace = box.trace(program, settings={"drain": "thread", "bufer": "1M", "log": "debug"})
    assert (trace.run.stdout, trace.run.stderr) == (box.run(program).stdout, "")
    assert not trace.path.exists()


@pytest.mark.slow
@pytest.mark.native("Valgrind is not installed for the guest")
def test_valgrind_finds_no_fault_in_a_traced_program(box):
    trace = box.trace(need("valgrind"), "--quiet", box.compile("basic/nested.c"))
    assert (trace.run.stdout, trace.run.stderr) == ("ok\n", "")
    assert trace.trees() == NESTED_TREE


@pytest.mark.parametrize("sanitizer", [pytest.param("address", marks=uses_asan), "undefined"])
def test_a_sanitized_program(box, sanitizer):
    program = box.compile("basic/nested.c", f"-fsanitize={sanitizer}", "-fno-xray-link-deps")
    trace = box.trace(program, settings={"skip": "asan.*"})
    assert trace.run.stdout == "ok\n"
    assert trace.trees() == NESTED_TREE


def test_the_agent_exports_only_what_its_version_script_lists(box):
    listed = re.findall(r"^\t(\w+);$", (ROOT / "src/agent/libluge.map").read_text(), re.MULTILINE)
    assert set(symbols(box, agent_path(), "--dynamic")) == set(listed)


@pytest.mark.slow_under_emulation
@pytest.mark.starts_early
def test_a_real_interpreter(box):
    program = box.compile(ROOT / "tests/bench/script.c", f"-I{DUKTAPE}", DUKTAPE / "duktape.c",
                          "-O2" if Settings.full else "-O1", "-lm")
    trace = box.trace(program)
    assert trace.run.stdout == box.run(program).stdout
    calls = trace.calls()
    assert sum(calls.values()) > 10_000_000
    # The script's 100 rounds each sort once, and throw four errors with longjmp.
    assert calls["duk_bi_array_prototype_sort"] == 100
    assert calls["duk_bi_error_constructor_shared"] == 400
    rows = trace.json("report")["functions"]
    main, = [row for row in rows if row["name"] == "main"]
    assert sum(row["self_ns"] for row in rows) == main["total_ns"]
    process, = trace.info()["processes"]
    assert process["file_bytes"] <= 1.5 * process["events"]
