"""Source lines, and the names of stripped functions, come only from the recorded build."""

import os
import re
import shutil

import pytest

from harness import need

pytestmark = pytest.mark.slow_under_emulation

SOURCE = """\
#include "check.h"
TRACED static void hidden(void)
{ KEEP(); }
TRACED void visible(void) { hidden(); hidden(); KEEP(); }
int main(void) { visible(); KEEP(); }
"""
CALLS = {"main": 1, "visible": 1, "hidden": 2}


def build(box, *flags, source=SOURCE, name="app.c", build_id="0x0123456789abcdef", **options):
    (box.path / name).write_text(source)
    return box.compile(box.path / name, f"-Wl,--build-id={build_id}", *flags, output="app",
                       **options)


def split(box, debug_file="kept/app.debug", link=False):
    """Strips the program, and keeps what it loses in another file."""
    (box.path / debug_file).parent.mkdir(exist_ok=True)
    box.run(need("objcopy"), "--only-keep-debug", "--compress-debug-sections", "app", debug_file)
    box.run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug_file}"] * link), "app")


def source_of(trace, function, *flags):
    call = trace.json("slowest", function, *flags)["slowest"][0]
    return call["file"], call["line"]


def is_unnamed(trace, *flags):
    calls = trace.calls(*flags)
    assert sorted(calls.values()) == sorted(CALLS.values())
    return all(re.fullmatch(r"app\+0x[0-9a-f]+", name) for name in calls)


@pytest.mark.parametrize("flags, line", [
    ("-gdwarf-4", 2), ("-gdwarf-5", 2), ("-g -ffunction-sections -Wl,--gc-sections -no-pie", 2),
    ("-gline-tables-only", 3), ("-g -gsplit-dwarf", 3)])
def test_lines(box, compiler, flags, line):
    trace = box.trace(build(box, *flags.split(), compiler=compiler))
    assert source_of(trace, "hidden") == (str(box.path / "app.c"), line)
    assert source_of(trace, "main") == (str(box.path / "app.c"), 5)


def test_cxx_members_and_templates_in_a_header(box, compiler):
    (box.path / "box.h").write_text(
        "namespace ns {\n"
        "template <class T> struct Box {\n"
        "  [[gnu::noinline]] void open() { KEEP(); }\n"
        "}; struct Lid { void lift(); }; }\n")
    trace = box.trace(build(box, "-g", name="app.cc", compiler=compiler, source=(
        '#include "check.h"\n#include "box.h"\n'
        "[[gnu::noinline]] void ns::Lid::lift() { KEEP(); }\n"
        "int main() { ns::Box<int>().open(); ns::Lid().lift(); }\n")))
    assert source_of(trace, "ns::Box<int>::open") == (str(box.path / "box.h"), 3)
    assert source_of(trace, "ns::Lid::lift") == (str(box.path / "app.cc"), 3)


@pytest.mark.parametrize("flags, build_id", [("-g0", "sha1"), ("-g", "none")])
def test_no_line_without_dwarf_or_a_build_id(box, flags, build_id):
    trace = box.trace(build(box, flags, build_id=build_id))
    assert source_of(trace, "hidden") == (None, None)
    assert source_of(trace, "hidden", "--symbols", "app") == (None, None)


def test_a_rebuilt_binary_is_not_used(box):
    trace = box.trace(build(box, "-g"))
    shutil.copy(box.path / "app", box.path / "original")
    build(box, "-g", source="\n" + SOURCE, build_id="sha1")
    assert source_of(trace, "hidden") == (None, None)
    assert source_of(trace, "hidden", "--symbols", "app", "--symbols", "original")[1] == 2
    said = box.luge("report", "--symbols", "app", "--symbols", "original", trace.path).stderr
    assert re.findall(r"--symbols (\S+) matches no module", said) == ["app"]


def test_a_rebuilt_binary_names_nothing(box):
    trace = box.trace(build(box, "-s"))
    build(box, "-g", build_id="sha1")
    assert is_unnamed(trace, "--symbols", "app")


@pytest.mark.parametrize("debug_file", ["app.debug", ".debug/app.debug"])
def test_debug_link(box, compiler, debug_file):
    program = build(box, "-g", compiler=compiler)
    split(box, debug_file, link=True)
    trace = box.trace(program)
    assert trace.calls() == CALLS
    assert trace.calls("--only", "hidden") == {"hidden": 2}
    assert source_of(trace, "hidden") == (str(box.path / "app.c"), 2)


@pytest.mark.parametrize("place", ["kept", "kept/app.debug"])
def test_symbols_flag_for_a_trace_from_elsewhere(box, place):
    program = build(box, "-g")
    split(box)
    trace = box.trace(program)
    program.unlink()
    assert is_unnamed(trace)
    assert trace.calls("--symbols", place) == CALLS
    assert source_of(trace, "hidden", "--symbols", place)[1] == 2
    assert box.luge("report", "--symbols", place, trace.path).stderr == ""


def test_stripped_and_unstripped_runs_merge_and_keep_namesakes_apart(box):
    (box.path / "other.c").write_text(
        '#include "check.h"\nTRACED void hidden(void) { KEEP(); }\n'
        "UNTRACED __attribute__((constructor)) static void early(void) { hidden(); KEEP(); }\n")
    program = build(box, "other.c", "-rdynamic")
    whole = box.trace(program)
    split(box)
    rows = box.trace(program).json("report", "--symbols", "kept", whole.path)["functions"]
    assert sorted((row["name"], row["calls"]) for row in rows) == [
        ("hidden", 2), ("hidden", 4), ("main", 2), ("visible", 2)]


def test_unnamed_functions_merge_only_within_a_build(box):
    first = box.trace(build(box, "-s"))
    again = box.trace(box.path / "app")
    other = box.trace(build(box, "-s", build_id="0xfedcba9876543210"))
    assert first.calls() == other.calls(), "the offsets must be alike for this to show anything"
    rows = first.json("report", again.path, other.path)["functions"]
    assert sorted(row["calls"] for row in rows) == [1, 1, 2, 2, 2, 4]


@pytest.mark.parametrize("replace", [
    os.mkfifo, os.mkdir, lambda path: path.write_bytes(b"\x7fELF\2\1\1" + b"\xff" * 200)],
    ids=["fifo", "folder", "damaged"])
def test_the_module_path_leads_to_something_else(box, replace):
    program = build(box, "-s")
    trace = box.trace(program)
    program.unlink()
    replace(program)
    assert is_unnamed(trace)
    assert is_unnamed(trace, "--symbols", program)


def test_a_hostile_file_name_stays_text(box):
    trace = box.trace(build(box, "-g", source='#line 7 "/src/a\\033[2J\\"b.c"\n' + SOURCE))
    assert source_of(trace, "hidden") == ('/src/a\x1b[2J"b.c', 8)
    assert '/src/a\\x1b[2J"b.c:8' in box.luge("slowest", "hidden", trace.path).stdout


def test_a_missing_symbols_path_is_refused(box):
    assert "--symbols cannot be 'nowhere'" in box.luge("report", "--symbols", "nowhere",
                                                       status=2).stderr
