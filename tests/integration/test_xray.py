"""What a user of LLVM's XRay runtime relies on: event sleds, the patching API and XRAY_OPTIONS."""

import csv
import io
import json
import re

import pytest

import harness
from xray_runtimes import with_agent


def build_events(box, compiler, runtime, *flags):
    if compiler == "clang-14" or "-O0" in flags:
        harness.need_arch("x86_64", reason="clang drops events at -O0, and clang 14 always")
    # clang 14's runtime hides the symbol that a library's events refer to, and the compiler
    # crashes on an optimised event whose operands are in their registers already.
    library_flags = [*with_agent(compiler), "-O0"] if compiler == "clang-14" else []
    box.compile_library("xray/events.lib.c", *flags, *library_flags, compiler=compiler)
    link = with_agent(compiler) if runtime == "luge" else ["-DLLVM_RUNTIME"]
    return box.compile("xray/events.c", "-levents", *link, *flags, compiler=compiler)


def replay(trace):
    return trace.box.luge("replay", trace.path).stdout


@pytest.mark.parametrize("runtime, level", [("llvm", "-O2"), ("luge", "-O2"), ("luge", "-O0")])
@harness.has_events
def test_events_have_the_payloads_that_the_source_gave(box, compiler, runtime, level):
    trace = box.trace(build_events(box, compiler, runtime, level), "shapes")
    text = replay(trace)
    assert trace.run.stderr == ""
    for payload in ("swapped-opera", "rotated-opera", "red zone", "from-library"):
        assert text.count(f'"{payload}"') == 1


@harness.has_events
def test_wrong_pointers_and_lengths_do_no_harm(box, compiler):
    trace = box.trace(build_events(box, compiler, "luge"), "wrong", settings={"buffer": "4K"})
    assert trace.calls() == {"swapped": 6}
    assert '"last-page"' in replay(trace)


@pytest.mark.parametrize("strip", [[], ["--remove-section=.comment"]], ids=["whole", "stripped"])
@harness.has_events
def test_an_events_type_has_all_the_bits_that_the_compiler_passes(box, compiler, strip):
    program = build_events(box, compiler, "luge")
    box.run("objcopy", *strip, program)
    trace = box.trace(program, "types", settings={"buffer": "4K"})
    # clang 14 passes 16 bits, and leaves whatever it had in the rest of the register.
    types = [value % 2**(16 if compiler == "clang-14" else 64)
             for value in (65535, 70000, 65536, 2**64 - 1, 2**40 + 1)]
    payloads = [': "narrow"', ': "wide-payload"', ': ""', ': "widest"',
                f' (cut: 4096 of 4097 bytes): "{"x" * 4096}"']
    assert re.findall(r"typed event (\d+)(.*)", replay(trace)) == list(
        zip(map(str, types), payloads))
    events = json.loads(box.luge("export", "--format", "chrome", "-o", "-", trace.path).stdout)
    assert [event["args"]["type"] for event in events["traceEvents"]
            if "type" in event.get("args", {})] == [
        value if value < 2**53 else str(value) for value in types]


@pytest.mark.arch("x86_64", reason="it looks for the bytes of that sled")
def test_an_event_sled_that_is_not_understood_is_left_alone_and_counted(box):
    program = build_events(box, harness.DEFAULT_COMPILER, "luge")
    code = program.read_bytes()
    start = code.index(b"\xeb\x0f\x57\x56\x48\x89")
    program.write_bytes(code[:start + 2] + b"\xcc" + code[start + 3:])
    trace = box.trace(program, "shapes")
    assert "1 sleds are not what the sled map promises" in trace.run.stderr
    assert "swapped-opera" not in replay(trace) and "rotated-opera" in replay(trace)


@harness.has_events
def test_llvm_gets_its_event_sleds_back(box, compiler):
    program = build_events(box, compiler, "llvm")
    trace = box.trace(program, "handed_over")
    assert trace.run.stdout == box.run(program, "handed_over").stdout
    assert trace.run.stdout == "2\nok\n" or compiler == "clang-22"
    assert replay(trace).count("to-whomever") == 1


def build_patcher(box, compiler, *flags, library_flags=(), output=None):
    for name in ("first", "second"):
        box.compile_library("xray/step.lib.c", f"-DSTEP={name}_library_step", *library_flags,
                            name=name, compiler=compiler)
    return box.compile("xray/patcher.c", "-lfirst", "-lsecond", *flags, compiler=compiler,
                       output=output)


@pytest.fixture(scope="module")
def patcher(tmp_path_factory):
    return build_patcher(harness.Box(tmp_path_factory.mktemp("patcher")), harness.DEFAULT_COMPILER,
                         *with_agent(harness.DEFAULT_COMPILER))


def test_ids_are_those_of_llvms_runtime(box, compiler):
    shared = ["-fxray-shared"] if compiler == "clang-22" else []
    stock = build_patcher(box, compiler, *shared, library_flags=shared, output="stock")
    ours = build_patcher(box, compiler, *with_agent(compiler), library_flags=shared)
    expected = box.run(stock, "numbers").stdout.splitlines()[:-1]
    assert len(expected) == (4 if shared else 2)
    assert box.trace(ours, "numbers").run.stdout.splitlines()[:len(expected)] == expected


@pytest.mark.parametrize("mode", ["trace", "profile", "count"])
def test_the_api_switches_the_recording(box, patcher, mode):
    assert box.trace(patcher, "steps", settings={"mode": mode}).calls() == {
        "one": 10001, "two": 10010, "first_library_step": 10110, "second_library_step": 110}


def test_linking_with_the_agent_needs_no_preload(box, patcher):
    box.run(patcher, "late", env={"LUGE_OUTPUT": "linked.luge"})
    assert harness.Trace(box, box.path / "linked.luge").calls()["one"] == 11


@pytest.mark.parametrize("has_llvm", [False, True])
def test_a_library_can_bring_the_agent_along(box, has_llvm):
    compiler = harness.DEFAULT_COMPILER
    box.compile_library("basic/counted.lib.c", "-Wl,--no-as-needed", *with_agent(compiler))
    program = box.compile("basic/counted.c", "-lcounted",
                          *([] if has_llvm else [harness.without_runtime(compiler)]))
    messages = box.run(program, env={"LUGE_OUTPUT": "brought.luge"}).stderr
    if has_llvm:
        assert "preload libluge.so" in messages and not (box.path / "brought.luge").exists()
    else:
        assert harness.Trace(box, box.path / "brought.luge").calls()["library_step"] == 2000


def test_an_unpatched_call_is_cut_and_a_jump_to_one_ends_its_caller(box, patcher):
    assert box.trace(patcher, "tree").trees() == [
        "outer(jumper!tail(two) jumper!tail quitter!cut(one) one)"]


def test_switching_functions_under_running_threads_unwinds_nothing(box, patcher):
    trace = box.trace(patcher, "flicker", settings={"mode": "ring", "buffer": "4M"})
    rows = csv.DictReader(io.StringIO(
        box.luge("export", "--format", "csv", "-o", "-", trace.path).stdout))
    assert {row["end"] for row in rows} == {"return", "tail", "cut"}


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_jump_that_misses_its_target_adopts_no_other_call(box, patcher, mode):
    trace = box.trace(patcher, "missed_jumps", settings={"mode": mode})
    folded = box.luge("export", "--format", "folded", "-o", "-", trace.path).stdout
    assert "jumper;two " in folded and ";one" not in folded and "jumper;jumper" not in folded


def test_a_library_that_is_reloaded_while_unpatched(box, patcher):
    trace = box.trace(patcher, "reload_while_off", box.compile_library("xray/step.lib.c"))
    assert trace.calls() == {"library_step": 3}


def test_patching_from_a_handler_that_interrupts_dlclose(box, patcher):
    trace = box.trace(patcher, "patch_during_dlclose", box.compile_library("xray/step.lib.c"))
    assert trace.calls() == {"one": 1}


@harness.uses_asan
def test_a_sanitized_program_patches_through_luge(box):
    compiler = harness.DEFAULT_COMPILER
    program = build_patcher(box, compiler, "-fsanitize=address", *with_agent(compiler))
    box.run(program, "late",
            env={"LUGE_OUTPUT": "asan.luge", "XRAY_OPTIONS": "patch_premain=false"})
    assert harness.Trace(box, box.path / "asan.luge").calls()["one"] == 10


def test_xray_options_choose_the_mode_the_file_and_the_limits(box, patcher):
    box.run(patcher, "late", env={
        "XRAY_OPTIONS": "patch_premain=false:xray_mode=xray-fdr,xray_logfile_base='logs/a b.'",
        "XRAY_FDR_OPTIONS": "buffer_size=4096 buffer_max=16"})
    trace = harness.Trace(box, box.path / "logs")
    process, = trace.info()["processes"]
    assert trace.files()[0].name.startswith("a b.patcher.")
    assert process["mode"] == "ring" and "LUGE_BUFFER=65536" in process["settings"]
    assert trace.calls()["one"] == 10


def test_a_luge_variable_wins_over_an_xray_option(box, patcher):
    trace = box.trace(patcher, "late", settings={"start": "on", "mode": "count"}, env={
        "XRAY_OPTIONS": "patch_premain=false xray_mode=xray-basic",
        "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=1000"})
    assert trace.calls()["one"] == 11


def test_a_bad_xray_option_is_named(box):
    program = box.compile("basic/nested.c", harness.without_runtime(harness.DEFAULT_COMPILER))
    trace = box.trace(program, env={"XRAY_OPTIONS": "xray_mode=fast"})
    assert "xray_mode in XRAY_OPTIONS cannot be 'fast'" in trace.run.stderr
    assert not trace.path.exists()


@pytest.mark.parametrize("flags", [[], ["-s"]])
def test_xray_options_are_for_llvms_runtime_where_that_is_linked(box, compiler, flags):
    trace = box.trace(box.compile("basic/nested.c", *flags, compiler=compiler),
                      env={"XRAY_OPTIONS": "patch_premain=false xray_mode=xray-fdr"})
    assert trace.info()["processes"][0]["mode"] == "trace" and trace.calls()


@pytest.mark.slow
def test_a_rust_program_looks_the_api_up(box):
    box.run(harness.need("rustc"), "-O", "-Zinstrument-xray=always",
            harness.PROGRAMS / "xray" / "patcher.rs", env={"RUSTC_BOOTSTRAP": "1"})
    assert box.trace(box.path / "patcher", settings={"only": "step"}).calls() == {"step": 1}
