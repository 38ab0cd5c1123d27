"""The sleds that the flags of luge cflags gcc give. test_cases.py runs the hard cases with them."""

import re

import pytest

import harness
from harness import GCC_PARAMETERS, PROGRAMS, Settings, gcc_flags, gcc_path, need
from replay_text import replay_of

pytestmark = harness.has_gcc_sleds

each_gcc = pytest.mark.parametrize("gcc", GCC_PARAMETERS)
INCLUDE = f"-I{harness.ROOT / 'include'}"
SOURCES = PROGRAMS / "gcc"

SHAPES = ("main!open(jumps!tail(leaf) {indirect} splits(rare) splits switches(leaf) "
          "encloses(nested) has_assembly leaf chosen finishes!open)")
INTO = "jumps_indirectly!tail(leaf)"
# A retpoline hides the jump's target, so the caller ends there.
OUT = "jumps_indirectly!tail leaf"
VARIANTS = {
    "-O2": INTO,
    "-O3 -g -pipe -fcf-protection -fverbose-asm -dp": INTO,
    "-Os -fcf-protection -fno-asynchronous-unwind-tables": INTO,
    "-fPIC -fno-plt -masm=intel -mtune=k8": INTO,
    "-fno-pie -no-pie -mcmodel=large": INTO,
    "-fPIC -mcmodel=large -masm=intel": INTO,
    "-flto -flto-partition=max -g -save-temps": INTO,
    "-fno-omit-frame-pointer -fstack-protector-strong -fzero-call-used-regs=used-gpr": INTO,
    "-mindirect-branch=thunk -mfunction-return=thunk -mharden-sls=all": OUT,
    "-mindirect-branch=thunk-inline -mfunction-return=thunk-inline -masm=intel": OUT,
}


def tree_of(box, program, **options):
    trace = box.trace(program, **options)
    assert (trace.run.stdout, trace.run.stderr) == ("ok\n", "")
    [tree] = trace.trees("--no-fold")
    return tree


@each_gcc
@pytest.mark.parametrize("flags", VARIANTS)
def test_every_shape_of_function(box, gcc, flags):
    program = box.compile("gcc/shapes.c", *flags.split(), compiler=gcc)
    assert box.run(program).stdout == "ok\n"
    assert tree_of(box, program) == SHAPES.format(indirect=VARIANTS[flags])


@each_gcc
def test_without_optimisation(box, gcc):
    program = box.compile("gcc/shapes.c", "-O0", "--coverage", compiler=gcc)
    assert tree_of(box, program) == SHAPES.format(indirect=INTO).replace("!tail", "")


def test_a_return_thunk_of_the_programs_own_is_still_used(box):
    (box.path / "thunk.s").write_text(".globl __x86_return_thunk\n"
                                      "__x86_return_thunk: mov $3, %eax; ret\n"
                                      '.section .note.GNU-stack, "", @progbits\n')
    (box.path / "main.c").write_text("int main(void) { return 0; }\n")
    box.run("gcc", *gcc_flags(), "-mfunction-return=thunk-extern", "main.c", "thunk.s")
    assert box.trace(box.path / "a.out", status=3).trees() == ["main!tail"]


def test_written_assembly_has_its_sleds_and_one_is_in_a_cold_part(box):
    box.run("gcc", "-O2", *gcc_flags(), f"-I{PROGRAMS}", "-S", SOURCES / "shapes.c")
    cold = re.search(r"^splits\.cold:.*?\.size", (box.path / "shapes.s").read_text(), re.M | re.S)
    assert "0xc3" in cold[0]
    box.run("gcc", "shapes.s")
    assert "splits(rare) splits " in tree_of(box, box.path / "a.out")


@each_gcc
def test_what_gets_no_sleds_is_named_by_the_build_and_by_list(box, gcc):
    reasons = [("naked", "it is naked, or all assembly"),
               ("on_interrupt", "it is an interrupt handler")]
    notes = box.run(gcc_path(gcc), "-O2", "-s", *gcc_flags(), f"-I{PROGRAMS}", "-Wl,--gc-sections",
                    SOURCES / "shapes.c").stderr
    assert sorted(re.findall(r"note: (\w+) gets no sleds, since (.*)", notes)) == reasons
    warnings = box.luge("list", "a.out").stderr
    assert sorted(re.findall(r"warning: (\w+) has no sleds, since (.*)", warnings)) == reasons


@each_gcc
@pytest.mark.parametrize("flags", ["-O2", "-Os -fcf-protection -fno-dwarf2-cfi-asm"])
def test_the_unwinder_finds_the_callers_registers_at_every_instruction(box, gcc, flags):
    program = box.compile("gcc/unwinds.c", *flags.split(), compiler=gcc)
    untraced = int(box.run(program).stdout)
    for settings in ({}, {"clock": "monotonic"}, {"mode": "count"}):
        trace = box.trace(program, settings={"waits": "off", **settings})
        assert int(trace.run.stdout) > untraced > 100
        assert trace.calls() == {"returns": 9, "jumps": 3, "jumps_indirectly": 3, "encloses": 3,
                                 "nested": 3}


def linker_flags(box, linker):
    """gcc knows lld only by its plain name."""
    if linker == "lld":
        (box.path / "ld.lld").symlink_to(need("ld.lld-19"))
    else:
        need(f"ld.{linker}")
    return ["-B.", f"-fuse-ld={linker}"]


def link(box, gcc, *flags):
    box.run(gcc_path(gcc, is_cxx=True), "-O2", "-ffunction-sections", *gcc_flags(), *flags,
            *(SOURCES / name for name in ("first.cc", "second.cc", "by_hand.S")), "-o", "program")
    assert tree_of(box, box.path / "program") == (
        "main(twice<int>(int) elsewhere(int)(twice<int>(int)) "
        "elsewhere(int)!unwound(twice<int>(int)!unwound))")
    assert "TEXTREL" not in box.run("readelf", "--dynamic", "program").stdout
    listing = box.luge("list", "program")
    assert listing.stderr == ""
    return listing.stdout


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld",
                                    pytest.param("mold", marks=pytest.mark.slow)])
def test_every_linker_keeps_the_sleds_of_the_code_that_it_keeps(box, linker):
    flags = linker_flags(box, linker)
    assert "unused" in link(box, "gcc", *flags)
    listing = link(box, "gcc", *flags, "-Wl,--gc-sections")
    # mold keeps a section whose name could be a symbol's, and so all the code that the map names.
    assert ("unused" in listing) == (linker == "mold")


@each_gcc
def test_link_time_optimisation_with_the_flags_given_twice(box, gcc):
    assert "unused" not in link(box, gcc, "-flto=2", "-flto-partition=max", *gcc_flags())


def test_link_time_optimisation_needs_the_flags_at_the_link(box):
    box.run("gcc", "-O2", "-flto", *gcc_flags(), f"-I{PROGRAMS}", "-c", SOURCES / "shapes.c")
    box.run("gcc", "-O2", "-flto", "shapes.o")
    assert box.run("./a.out").stdout == "ok\n"
    assert "compile and link it" in box.luge("list", "a.out", status=1).stderr


@each_gcc
@pytest.mark.parametrize("language", ["c", "c++"])
def test_marks_and_events(box, gcc, language):
    command = [gcc_path(gcc, is_cxx=language == "c++"), "-Wall", "-Wextra", "-Werror", INCLUDE,
               f"-I{PROGRAMS}", "-D_GNU_SOURCE", "-x", language, SOURCES / "events.c",
               "-O2" if language == "c" else "-O0"]
    box.run(*command, "-o", "plain")
    assert box.run("./plain").stdout == "ok\n"
    box.run(*command, *gcc_flags(), "-o", "events")
    trace = box.trace(box.path / "events")
    assert trace.run.stdout == "ok\n" and trace.calls() == {"main": 1, "speaks": 1}
    assert re.findall(r"-- (.*)", replay_of(box, trace.path)) == [
        "mark: marked", 'event: "custom"', 'typed event 70000: "typed"']


@each_gcc
def test_arguments_are_named_unless_a_class_leaves_their_registers_in_doubt(box, gcc):
    program = box.compile("gcc/classes.cc", "-std=c++20", "-O0", "-g", compiler=gcc)
    trace = box.trace(program, settings={"args": "*", "max_depth": 2})
    shown = dict(re.findall(r"  ([a-z]+)\((.*?)\)", replay_of(box, trace.path)))
    for name in ("plain", "moved"):
        assert shown[name] == f"{name.title()} object = {{0x0}}, int after = 7"
    for name in ("destroyed", "copied", "dynamic", "holder"):
        assert re.fullmatch(name.title() + r" object = \{at 0x\w+\}, int after = 7", shown[name])
    for name in ("extended", "constrained"):
        assert re.match(r"0x\w+, 0x\w+, 0x7, ", shown[name])
    assert trace.functions()["main"]["file"] == str(SOURCES / "classes.cc")


@pytest.mark.parametrize("flag", ["-m32", "-pg", "-mnop-mcount", "-mrecord-mcount",
                                  "-fsplit-stack"])
def test_flags_that_cannot_go_with_sleds_stop_the_build(box, flag):
    (box.path / "empty.c").write_text("void empty(void) {}\n")
    result = box.run("gcc", *gcc_flags(), flag, "-c", "empty.c", status=1)
    assert re.fullmatch("gcc: error: luge cflags gcc .*: (leave out|build this).*\n", result.stderr)


def test_a_function_whose_returns_are_not_marked_gets_no_sleds(box):
    (box.path / "main.c").write_text("int main(void) { return 0; }\n")
    result = box.run("gcc", *gcc_flags(), "-minstrument-return=none", "main.c")
    assert "main gets no sleds, since gcc did not mark one of its returns" in result.stderr
    box.run("./a.out")


@pytest.mark.parametrize("body", [
    "\tpushq\t%rbp\n\tcall\t__luge_entry__\n\tret\n",
    "\tpushq\t%r10\n\tcall\t__luge_entry__\n\tret\n",
    "\tcall\t__luge_entry__\n\tcall\t__luge_entry__\n",
    "1:\tmovabsq\t$__luge_entry__, %r10\n",
    "\tcall\t__luge_entry__\n\tcall\t__return__\n",
], ids=["late", "chain_not_restored", "twice", "no_call", "no_return"])
def test_a_mark_in_an_unknown_form_stops_the_build(box, body):
    result = box.run(Settings.build_dir / "tools/gcc/luge-sleds", "-", "-",
                     input=f"\t.type\todd, @function\nodd:\n{body}", status=1)
    assert "cannot place the sleds of 'odd'" in result.stderr


def test_what_is_not_compiled_to_a_file_is_left_alone(box):
    (box.path / "empty.c").write_text("int number = 3;\n")
    for flags in (["-S", "-o", "-"], ["-S", "-o", "/dev/stdout"], ["-E"], ["-M"],
                  ["-fsyntax-only"]):
        assert (box.run("gcc", *gcc_flags(), *flags, "empty.c").stdout ==
                box.run("gcc", *flags, "empty.c").stdout)
    assert "will not link" in box.run("gcc", *gcc_flags(), "-S", "-o", "-", "empty.c").stderr
    assert box.run("gcc", *gcc_flags(), "-S", "-o", "/dev/null", "empty.c").stderr == ""
    assert [path.name for path in box.path.iterdir()] == ["empty.c"]
