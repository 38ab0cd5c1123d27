"""The exports made from the calling-context tree, each in the program that people open it with."""

import gzip
import re

import pytest

from harness import Box, need
from profiles import (HOSTILE_TEXT, HOSTILE_VISIBLE, build_work, by_path, plain, trace_deep,
                      trace_hostile)

pytestmark = pytest.mark.slow_under_emulation

ROW_PIXELS = 20
MATCH_COLOUR = [0xe1, 0x7b, 0xf5, 0xff]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("work"))
    return box.trace(build_work(box, "-g"))


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    return trace_deep(Box(tmp_path_factory.mktemp("deep")))


def export(trace, format, output, *flags):
    return trace.box.luge("export", "--format", format, "-o", output, *flags, trace.path)


def parse_folded(text):
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    return [(tuple(stack.split(";")), int(time)) for stack, time in lines]


def pprof(trace, *flags):
    export(trace, "pprof", "profile.pb.gz")
    return trace.box.run(need("go"), "tool", "pprof", "-symbolize=none", *flags,
                         "profile.pb.gz").stdout


def pprof_stacks(trace, *flags):
    stacks = {}
    for sample in re.split(r"-+\+-+\n", pprof(trace, "-traces", *flags))[1:-1]:
        value, names = re.fullmatch(r" *(\d+)(?:ns)? +(.*)", sample, re.DOTALL).groups()
        stacks[tuple(plain(name.strip()) for name in reversed(names.splitlines()))] = int(value)
    return stacks


def test_folded_has_each_stack_once_with_its_self_time(work):
    result = export(work, "folded", "-")
    stacks = [(tuple(map(plain, path)), time) for path, time in parse_folded(result.stdout)]
    assert sorted(stacks) == sorted((path, own) for path, (_, _, own) in by_path(work).items())
    assert result.stderr == ""


def test_pprof_has_each_stack_with_its_calls_and_self_time(work):
    paths = by_path(work)
    assert pprof_stacks(work, "-unit=ns") == {path: row[2] for path, row in paths.items()}
    assert pprof_stacks(work, "-sample_index=calls") == {path: row[0]
                                                         for path, row in paths.items()}


@pytest.mark.parametrize("time", ["wall", "cpu", "off-cpu"])
def test_pprof_names_the_time_that_it_holds(work, time):
    export(work, "pprof", "timed.pb.gz", "--time", time)
    top = work.box.run(need("go"), "tool", "pprof", "-symbolize=none", "-top", "-unit=ns",
                       "timed.pb.gz").stdout
    whole_ns = sum(row["self_ns"] for row in work.json("report", "--time", time)["functions"])
    assert f"Type: {time}\n" in top and re.search(rf" of {whole_ns}(ns)? total", top)


def test_pprof_is_gzip_once_under_any_name(work):
    for name in "profile.pb", "profile.pb.gz":
        export(work, "pprof", name)
        assert b"nanoseconds" in gzip.decompress((work.box.path / name).read_bytes())
    piped = work.box.luge("export", "--format", "pprof", "-o", "-", work.path, encoding=None,
                          errors=None).stdout
    assert piped == (work.box.path / "profile.pb").read_bytes()


def test_pprof_counts_recursion_once_and_knows_the_source(work):
    row = work.functions()["descend"]
    assert re.search(rf"^ *{row['self_ns']}ns .* {row['total_ns']}ns .* descend "
                     rf"\S*work\.c:{row['line']}$",
                     pprof(work, "-top", "-lines", "-unit=ns", "-nodefraction=0"), re.MULTILINE)


def test_hostile_names_stay_one_frame(box):
    trace = trace_hostile(box)
    assert [path for path, _ in parse_folded(export(trace, "folded", "-").stdout)] == [
        ("main",), ("main", HOSTILE_VISIBLE.replace(";", ":"))]
    assert pprof_stacks(trace, "-sample_index=calls") == {("main",): 1,
                                                          ("main", HOSTILE_VISIBLE): 1}


def test_deep_stacks_are_cut_with_a_warning_and_keep_their_time(deep):
    result = export(deep, "folded", "-")
    stacks = parse_folded(result.stdout)
    assert "up to 100,002 deep are cut to 1,000 levels" in result.stderr
    assert [len(path) for path, _ in stacks] == list(range(1, 1001))
    total_ns = deep.functions()["main"]["total_ns"]
    assert sum(time for _, time in stacks) == total_ns
    assert "cut to 1,000 levels" in export(deep, "pprof", "/dev/null").stderr
    assert f" of {total_ns}ns total" in pprof(deep, "-top", "-unit=ns")


@pytest.mark.parametrize("format, size", [("folded", "244,993,000 bytes"),
                                          ("pprof", "24,503,500 stack frames"),
                                          ("flamegraph", "7,000 levels")])
def test_a_chosen_depth_is_kept_and_too_much_is_warned_of(deep, format, size):
    assert export(deep, format, "/dev/null", "--max-depth", 1000).stderr == ""
    warning, = export(deep, format, "/dev/null", "--max-depth", 7000).stderr.splitlines()
    assert f"has {size}" in warning and "--min-time" in warning


class Graph:
    """The page. Places are a share of the graph's width, and a row on the screen."""

    def __init__(self, browser, trace, *flags):
        self.browser = browser
        self.file = trace.box.path / "flame.html"
        export(trace, "flamegraph", self.file, *flags)
        browser.open(self.file)
        self.area = browser.evaluate("graph.getBoundingClientRect().toJSON()")

    def point(self, share, row):
        return (self.area["x"] + share * self.area["width"],
                self.area["y"] + (row + 0.5) * ROW_PIXELS)

    def tooltip(self, share, row):
        self.browser.hover(*self.point(share, row))
        return self.browser.text("#tooltip")

    def colour(self, share, row):
        return self.browser.evaluate(
            f"[...graph.getContext('2d').getImageData({share} * graph.width, "
            f"{row * ROW_PIXELS + 1} * devicePixelRatio, 1, 1).data]")

    def check_it_kept_to_itself(self):
        assert self.browser.seen("Runtime.exceptionThrown") == []
        assert [event["request"]["url"] for event in self.browser.seen("Network.requestWillBeSent")
                ] == [self.file.as_uri()]


def test_the_flame_graph_has_tooltips_zoom_and_search(work, browser):
    paths = by_path(work)
    main_ns = paths["main",][1]
    all_ns = main_ns + paths["spin",][1]
    descend_ns = paths["main", "descend"][1]
    helper_ns = paths["main", "helper"][1]
    graph = Graph(browser, work)

    # Whichever callee of main() took longer is wide enough to point at on any machine.
    name, start_ns, total_ns = max(("descend", 0, descend_ns), ("helper", descend_ns, helper_ns),
                                   key=lambda frame: frame[2])
    middle = (start_ns + total_ns / 2) / all_ns
    share = f"({100 * total_ns / all_ns:.1f}%)"
    title, module, calls, total, _ = graph.tooltip(middle, 2).split("\n")
    assert (plain(title), module, calls) == (name, "work", "1 call") and total.endswith(share)
    assert graph.tooltip(middle, 12) == ""

    browser.click(*graph.point(middle, 2))
    assert browser.text("#focus") == f"{title}: {total.removeprefix('Total ')}"
    assert [graph.tooltip(edge, 2).split("\n")[0] for edge in (0.01, 0.99)] == [title, title]

    assert graph.colour(0.5, 2) != MATCH_COLOUR
    browser.press("/")
    browser.send("Input.insertText", text=title.upper())
    assert browser.text("#matches") == f"Matched {total.removeprefix('Total ')}"
    assert graph.colour(0.5, 2) == MATCH_COLOUR != graph.colour(0.5, 1)

    browser.press("Escape")
    assert browser.text("#matches") == ""
    assert re.fullmatch(r"all: .* \(100\.0%\)", browser.text("#focus"))
    graph.check_it_kept_to_itself()


def test_the_flame_graph_names_the_time_that_it_holds(work, browser):
    Graph(browser, work)
    assert "CPU" not in browser.text("#title") and "includes waiting" in browser.text("#legend")
    Graph(browser, work, "--time", "cpu").check_it_kept_to_itself()
    assert ": CPU time" in browser.text("#title") and "without waiting" in browser.text("#legend")


def test_the_flame_graph_shows_a_hostile_name_as_text(box, browser):
    trace = trace_hostile(box)
    functions = trace.functions()
    graph = Graph(browser, trace)
    middle = functions[HOSTILE_TEXT]["total_ns"] / 2 / functions["main"]["total_ns"]
    assert graph.tooltip(middle, 2).startswith(f"{HOSTILE_TEXT}\nhostile\n1 call\n")
    browser.click(*graph.point(middle, 2))
    assert browser.text("#focus").startswith(HOSTILE_TEXT)
    assert browser.evaluate("[document.title, document.scripts.length, document.images.length]"
                            ) == ["Flame graph of hostile", 2, 0]
    graph.check_it_kept_to_itself()


def test_the_flame_graph_scrolls_through_100000_levels(deep, browser):
    graph = Graph(browser, deep)
    browser.press("/")
    browser.send("Input.insertText", text="deep_down")
    rows = deep.functions()
    share = 100 * rows["deep_down"]["total_ns"] / rows["main"]["total_ns"]
    assert browser.text("#matches").endswith(f"({share:.1f}%)")
    browser.evaluate(f"document.querySelector('.flame').scrollTop = {100_002 * ROW_PIXELS}")
    last_row = graph.area["height"] / ROW_PIXELS - 1
    assert graph.tooltip(0, last_row).startswith("deep_bottom\n")
    graph.check_it_kept_to_itself()


@pytest.mark.parametrize("room, label", [
    (40, "std::map<K, V>::operator<(K const&)"),
    (20, "std::map::operator<"),
    (12, "…::operator<"),
])
def test_a_narrow_frame_keeps_the_end_of_a_qualified_name(work, browser, room, label):
    Graph(browser, work)
    assert browser.evaluate(
        f"labelOf({{name: 'std::map<K, V>::operator<(K const&)'}}, {room})") == label


@pytest.mark.slow
def test_a_narrow_frame_keeps_the_own_name_of_its_function(work, browser):
    Graph(browser, work)
    for name, room, label in [
        ("Shape::area(int) const", 12, "Shape::area"),
        ("Shape::area(int) const", 7, "…::area"),
        ("Shape::area(int) const &&", 4, "area"),
        ("Shape::perimeter() const", 6, "perim…"),
        ("std::vector<int> const& ns::parse<char>(char const*)", 10, "ns::parse"),
        ("Shape::~Shape() [deleting] [partial]", 7, "…~Shape"),
        ("init(std::string const&, int) [parse.c:12]", 20, "init [parse.c:12]"),
        ("Json::destroy(value_t) * [shortened]", 8, "…destroy"),
        ("Map::operator[](Key const&) const", 11, "…operator[]"),
        ("Ref::operator std::string() const", 21, "…operator std::string"),
        ("(anonymous namespace)::Lexer::name[abi:cxx11]() const", 12, "Lexer::name"),
        ("run() const::{lambda(int)#1}::operator()(int) const", 11, "…operator()"),
        ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", 6, "drop"),
    ]:
        assert browser.evaluate(f"labelOf({{name: {name!r}}}, {room})") == label


def test_an_empty_selection_gives_empty_exports(work, browser):
    assert export(work, "folded", "-", "--from", "1000s").stdout == ""
    graph = Graph(browser, work, "--from", "1000s")
    assert browser.text("#focus") == "all: 0 ns (0.0%)"
    graph.check_it_kept_to_itself()
