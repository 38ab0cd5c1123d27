"""Names: demangling, what a filter takes, clones, namesakes, folded code, and debug files."""

import json
import re

import pytest

from harness import PROGRAMS, Trace, execs, linker_path, need

pytestmark = pytest.mark.slow_under_emulation


def listed(box, program, *flags):
    return json.loads(box.luge("list", "--format", "json", *flags, program).stdout)["functions"]


def calls_by_label(trace, *flags):
    return {row["label"]: row["calls"] for row in trace.json("report", *flags)["functions"]}


def record(box, *arguments):
    box.recordings += 1
    folder = box.path / f"traces{box.recordings}"
    return Trace(box, folder, box.luge("record", "-o", folder, *arguments))


def skeleton(name):
    """Its scopes and its own name, without all in which two demanglers' spellings differ."""
    name = re.sub(r"operator(\(\)|[<>=-]+(?![\w<>=-])|<<(?=<)|<(?=<))", "operator", name)
    name = re.sub(r"\{lambda.*?#\d+\}|'lambda\d*'|\$_\d+", "lambda", name)
    name = re.sub(r" (<<|<|<=|>|>=|>>) |->", " ", re.sub(r"> (?=>)", ">", name))
    for brackets in (r"\([^()]*\)", r"<[^<>]*>", r"\[[^\[\]]*\]"):
        while re.search(brackets, name):
            name = re.sub(brackets, "", name)
    name = re.sub(r" (const|requires.*?(?=::lambda|$))|[&]", "", name).strip()
    return re.sub(r"^(?!.*operator ).* ", "", name).split("::")[-2:]


def agree(row, theirs):
    """An inherited constructor has its base's name in GNU's tools, and its class's in LLVM's."""
    parts = 1 if re.search(r"ECI[12]", row["symbol"]) else 2
    return skeleton(row["name"])[:parts] == skeleton(theirs)[:parts]


@pytest.mark.slow
@pytest.mark.starts_early
@pytest.mark.native("it reads only names")
@pytest.mark.parametrize("name", ["clang-14", "clang-19", "clang-22", "g++"])
def test_every_symbol_of_a_large_program_agrees_with_llvm_cxxfilt(box, name):
    """gcc makes no sleds, so its symbols are given to functions of C."""
    if name == "g++":
        box.build(need(name), "-std=c++20", "-c", PROGRAMS / "names/modern.cc", output="modern.o")
        symbols = set(re.findall(r" [TtW] (_Z\w+)$", box.run("nm", "modern.o").stdout, re.M))
        (box.path / "named.c").write_text("".join(f"void {symbol}(void) {{}}\n"
                                                  for symbol in sorted(symbols)))
        program = box.compile_library(box.path / "named.c", "-O0")
    else:
        program = box.compile("names/modern.cc", "-std=c++20", "-O0", compiler=name)
    functions = [row for row in listed(box, program) if row["symbol"].startswith("_Z")]
    expected = box.run(need("llvm-cxxfilt-22"), "--no-params",
                       input="\n".join(row["symbol"] for row in functions)).stdout.splitlines()
    assert len(functions) > 2000 and max(len(row["symbol"]) for row in functions) > 2000
    assert [row["name"] for row in functions if row["name"].startswith("_Z")] == []
    assert [(row["name"], theirs) for row, theirs in zip(functions, expected)
            if not agree(row, theirs)] == []
    for plain in ("negate", "constant", "twice", "halve", "lengthy"):
        assert sum(row["selected"] for row in listed(box, program, "--only", f"app::{plain}")) == 1


@pytest.fixture
def shapes(box):
    return box.compile("names/shapes.cc", "-std=c++17", "-O1")


def test_a_plain_name_records_every_instance(box, compiler):
    program = box.compile("names/shapes.cc", "-std=c++17", "-O1", compiler=compiler)
    trace = box.trace(program, settings={"only": "app::parse,app::constant,app::Pair::get"})
    assert trace.run.stderr == ""
    assert sorted(name.partition("(")[0].replace(" >", ">") for name in trace.calls()) == [
        "app::Pair<int, app::Pair<char, long>>::get<int>", "app::constant<3>", "app::parse",
        "app::parse<double>"]


def test_every_label_can_be_pasted_into_every_filter(box, shapes):
    everything = box.trace(shapes)
    labels = calls_by_label(everything)
    assert len(labels) == 12 and "app::Shape::~Shape() [deleting]" in labels
    for label in labels:
        symbols = [row["symbol"] for row in everything.json("report", "--only", label)["functions"]]
        assert len(symbols) == 1, label
        assert everything.json("slowest", label)["slowest"][0]["label"] == label
    pasted = [label for label in labels if label != "main"]
    (box.path / "filter").write_text("[always]\n" + "".join(f"fun:{each}\n" for each in pasted))
    for settings in ({"only": ",".join(pasted)}, {"filter_file": "filter"}):
        trace = box.trace(shapes, settings=settings)
        assert (sorted(calls_by_label(trace)), trace.run.stderr) == (sorted(pasted), "")


def test_perfs_spelling_can_be_pasted(box, shapes):
    """perf demangles with libiberty, and leaves out the parameters."""
    functions = [row for row in listed(box, shapes) if row["symbol"].startswith("_Z")]
    spelled = box.run(need("c++filt"), "--no-params", *(row["symbol"] for row in functions)).stdout
    chosen = listed(box, shapes, "--only", ",".join(spelled.splitlines()))
    assert [row["name"] for row in chosen if not row["selected"]] == ["main"]


def test_a_trigger_and_arguments_take_the_same_names(box, shapes):
    trace = box.trace(shapes, settings={"mode": "ring", "snapshot_on": "app::Shape::operator,>0ns",
                                        "args": "app::parse/1,app::Shape::operator,/2"})
    assert trace.run.stderr == "" and len(trace.files()) == 2
    assert trace.json("slowest", "app::Shape::operator,")["slowest"][0]["arguments"]


@execs
def test_a_near_miss_gets_the_right_name(box, shapes):
    trace = box.trace(shapes)
    for result in (box.luge("list", "--only", "app::prase", shapes),
                   box.luge("report", "--only", "parse", trace.path),
                   box.luge("slowest", "ap::parse", trace.path, status=1),
                   box.luge("record", "--only", "App::Parse", shapes)):
        assert "did you mean 'app::parse'?" in result.stderr
    assert "did you mean" not in box.luge("list", "--only", "nothing_like_it", shapes).stderr


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rusts_generics_and_methods_have_plain_names(box, mangling):
    box.run(need("rustc"), "-O", "-Zinstrument-xray=always", *mangling, "-o", "generic",
            PROGRAMS / "names/generic.rs", env={"RUSTC_BOOTSTRAP": "1"})
    only = "generic::parse,generic::Table::find,generic::Table::show"
    trace = box.trace("./generic", settings={"only": only})
    assert trace.run.stderr == "" and list(calls_by_label(trace).values()) == [1] * 4


def clones(box, *flags, **options):
    return box.compile("names/clones.c", PROGRAMS / "names/other.c", "-g", *flags, **options)


CLONE_CALLS = {"main": 1, "other": 1, "work": 3, "init [clones.c:46]": 1, "init [other.c:14]": 3,
               "setup [clones.c:41]": 1, "setup [other.c:9]": 3}


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_clones_are_one_function_and_namesakes_are_not(box, mode):
    """A part counts as a call where its function did not call it, and a cold one never does."""
    trace = box.trace(clones(box), settings={"mode": mode})
    assert calls_by_label(trace) == CLONE_CALLS
    rows = trace.functions()
    assert rows["work"]["symbol"] == "work"
    assert rows["work"]["total_ns"] == rows["work"]["self_ns"] <= rows["main"]["total_ns"]
    assert trace.json("report", "--never-called")["never_called"] == []
    assert calls_by_label(box.trace(clones(box), settings={"mode": mode, "only": "work"})) == {
        "work": 3}


def test_the_registers_of_a_clone_are_not_taken_for_the_parameters(box):
    (box.path / "clone.c").write_text("""#include "check.h"
        TRACED void cloned(int key) __asm__("cloned.specialized.1");
        void cloned(int key) { KEEP(); }
        TRACED void plain(int key) { KEEP(); }
        int main(void) { cloned(17); plain(17); return 0; }""")
    trace = box.trace(box.compile(box.path / "clone.c", "-g", "-O0"),
                      settings={"args": "cloned/1,plain/1"})
    assert [[(argument["name"], argument["value"])
             for argument in trace.json("slowest", name)["slowest"][0]["arguments"]]
            for name in ("plain", "cloned")] == [[("key", "17")], [(None, "0x11")]]


def test_namesakes_have_their_labels_in_every_view(box):
    trace = box.trace(clones(box))
    for view in (["report"], ["report", "--tree"], ["replay"], ["replay", "--last", "20"],
                 ["slowest", "init"], *(["export", "--format", name, "-o", "-"]
                                        for name in ("chrome", "folded", "flamegraph"))):
        text = box.luge(*view, trace.path).stdout
        assert "init [clones.c:46]" in text and "init [other.c:14]" in text, view
    assert list(calls_by_label(trace, "--only", "init [other.c:14]").values()) == [3]


def test_builds_whose_suffixes_differ_have_the_same_functions(box):
    traces = []
    for tag in ("1", "22"):
        (box.path / tag).mkdir()
        traces.append(box.trace(clones(box, f'-DTAG="{tag}"', output=f"{tag}/clones")).path)
    rows = json.loads(box.luge("diff", "--metric", "calls", "--fail-above", "0", "--format", "json",
                               *traces).stdout)["functions"]
    assert [row["status"] for row in rows] == ["both"] * len(CLONE_CALLS)


@pytest.mark.parametrize("linker", ["ld.lld-19", pytest.param("mold", marks=pytest.mark.slow),
                                    pytest.param("ld.gold", marks=pytest.mark.slow)])
@pytest.mark.parametrize("mode", ["trace", "count"])
@pytest.mark.native("not every linker is built for the guest")
def test_folded_functions_have_all_their_names(box, linker, mode):
    program = box.compile("names/folded.c", "-ffunction-sections", "-Wl,--icf=all",
                          f"--ld-path={linker_path(linker)}")
    for name in ("rare", "often"):
        trace = box.trace(program, settings={"only": name, "mode": mode})
        row, = trace.json("report", "--only", name)["functions"]
        assert (row["calls"], {row["name"], row["aliases"]}) == (11, {"rare", "often"})
        assert f"{row['name']} [same code as {row['aliases']}]" in box.luge(
            "report", trace.path).stdout
    if mode == "count":
        box.luge("merge", "-o", "merged.luge", trace.path)
        assert Trace(box, "merged.luge").json("report")["functions"][0]["aliases"] == row["aliases"]


@pytest.mark.parametrize("debug, others", [("-g", False), ("-gline-tables-only", None)])
def test_a_function_that_is_also_inlined_is_marked(box, debug, others):
    trace = box.trace(box.compile("names/folded.c", debug))
    rows = trace.functions()
    assert (rows["step"]["calls"], rows["step"]["inlined"], rows["often"]["inlined"]) == (
        1, True, others)
    text = box.luge("report", trace.path).stdout
    assert "step [also inlined]" in text and "-fno-inline" in text
    assert box.trace(box.compile("names/folded.c")).functions()["step"]["inlined"] is None


@pytest.fixture(params=["whole", "linked", "named"])
def build(box, request):
    """The program, and the flags that lead to its DWARF."""
    program = clones(box)
    if request.param == "whole":
        return program, []
    box.run("objcopy", "--only-keep-debug", program, "clones.debug")
    link = ["--add-gnu-debuglink=clones.debug"] if request.param == "linked" else []
    (box.path / "bin").mkdir()
    box.run("objcopy", "--strip-all", *link, program, "bin/clones")
    if link:
        (box.path / "clones.debug").rename(box.path / "bin/clones.debug")
    return box.path / "bin/clones", [] if link else ["--symbols", "clones.debug"]


SELECTIONS = [(["--only", "src:other.c"], [1, 3, 3]),
              (["--only", "src:names/*.c", "--skip", "src:other.c,main,work"], [1, 1]),
              (["--only", "init [other.c:14],work"], [3, 3]),
              (["--skip", "src:clones.c"], [1, 3, 3])]


@execs
@pytest.mark.parametrize("selection, calls", SELECTIONS, ids=range(len(SELECTIONS)))
def test_record_list_and_report_select_alike_from_debug_files(box, build, selection, calls):
    program, symbols = build
    box.luge("list", *selection, *symbols, "--write-filter", "filter", program)
    traces = [record(box, *selection, *symbols, "env", program),
              box.trace(program, settings={"filter_file": "filter"})]
    assert ["matched no" in trace.run.stderr for trace in traces] == [False, False]
    for trace, flags in ((traces[0], []), (traces[1], []), (box.trace(program), selection)):
        assert sorted(calls_by_label(trace, *flags, *symbols).values()) == calls


@execs
def test_a_source_selects_in_a_library_and_in_any_setting(box):
    box.compile_library("names/other.c", "-g")
    program = box.compile("names/clones.c", "-g", "-lother")
    (box.path / "filter").write_text("[always]\r\nsrc: other.c\r\nfun:main\r\n")
    trace = record(box, "--filter-file", "filter", "--inside", "src:other.c", program)
    assert calls_by_label(trace) == {"other": 1, "init": 3, "setup": 3}


@execs
def test_a_source_that_cannot_be_known_says_why(box):
    program = box.compile("names/folded.c")
    bare = box.trace(program, settings={"only": "src:folded.c"})
    assert "luge list --write-filter" in bare.run.stderr and not bare.files()
    for result in (box.luge("record", "--only", "src:folded.c", program),
                   box.luge("list", "--only", "src:folded.c", program),
                   box.luge("report", "--only", "src:folded.c", box.trace(program).path)):
        assert "build with -g" in result.stderr
