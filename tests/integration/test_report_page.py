"""`luge report --format html`, and what all pages have in common."""

import os
import pty

import pytest

from harness import Box
from pages import Page, words
from profiles import HOSTILE_VISIBLE, build_work, trace_deep, trace_hostile

pytestmark = pytest.mark.slow_under_emulation

TIMES = ["wall", "cpu", "off-cpu"]
NAMES = "th.name button"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_work(Box(tmp_path_factory.mktemp("program")), "-g")


@pytest.fixture(scope="module")
def work(program):
    return Box(program.parent).trace(program)


def page_of(trace, *flags):
    return Page(trace.box, "report", *flags, trace.path)


def tree_of(trace, *flags):
    stack, paths = [], {}
    for node in trace.json("report", "--tree", *flags)["nodes"]:
        stack[node["depth"]:] = [node["label"]]
        paths[tuple(stack)] = node["calls"], node["total_ns"]
    return paths


@pytest.mark.parametrize("settings", [{}, {"mode": "ring"}, {"mode": "profile"}, {"mode": "count"},
                                      {"clock": "sampled"}], ids=str)
def test_the_table_has_every_field_of_json_and_the_page_every_message(box, program, settings):
    trace = box.trace(program, settings=settings)
    flags = "--skip", "no_such_function"
    page = page_of(trace, *flags)
    assert page.rows() == trace.json("report", *flags)["functions"]
    assert page.parts["messages"] == {"lines": page.said, "leftOut": 0}
    assert "no_such_function" in page.said[-1]
    assert any("times are sampled" in line for line in page.said) == (
        trace.json("report")["sampling"] is not None)
    assert ("flame" in page.parts) == ("histograms" in page.parts) == (
        settings != {"mode": "count"})


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_the_flame_graphs_are_the_tree_in_each_kind_of_time(box, program, mode):
    trace = box.trace(program, settings={"mode": mode})
    page = page_of(trace, "--time", "cpu")
    for series, time in enumerate(TIMES):
        assert page.paths(series) == tree_of(trace, "--time", time)
    assert page.parts["flame"]["leftOut"] == 0


@pytest.mark.exact_clock("its bins are then those of any duration")
def test_each_row_has_the_histogram_of_its_function(work):
    page = page_of(work, "--sort", "name")
    assert len(page.parts["histograms"]["rows"]) == len(page.rows()) > 3
    for row, written in zip(page.rows(), page.parts["histograms"]["rows"]):
        bins = work.json("report", "--histogram", row["label"], "--limit", 32)["bins"]
        assert list(zip(written[::2], written[1::2], written[2::2])) == [
            (each["from_ns"], each["calls"], each["below_ns"]) for each in bins]


def test_a_flood_of_warnings_is_counted_and_hides_no_note(box, program):
    trace = box.trace(program, settings={"clock": "sampled"})
    page = page_of(trace, "--skip", ",".join(f"absent{i}" for i in range(100)))
    messages = page.parts["messages"]
    assert len(messages["lines"]) + 60 == len(page.said) and messages["leftOut"] == 60
    assert any("times are sampled" in line for line in messages["lines"])


def test_a_page_is_refused_where_it_makes_no_sense(work):
    refused = work.box.luge("report", "--format", "html", "--write-filter", "-", work.path,
                            status=2)
    assert "leave out --sort, --limit and --format" in refused.stderr
    assert "csv" in work.box.luge("info", "--format", "html", status=2).stderr
    ours, theirs = pty.openpty()
    try:
        on_terminal = work.box.luge("report", "--format", "html", stdout=theirs, status=2)
    finally:
        os.close(ours)
        os.close(theirs)
    assert "> report.html" in on_terminal.stderr
    assert work.box.luge("report", "--format", "html", "missing", status=1).stdout == ""


@pytest.mark.slow
def test_the_table_sorts_searches_and_opens_by_keyboard(work, browser):
    page, rows = page_of(work), work.json("report")["functions"]
    shown = page.show(browser)
    assert all(line in shown for line in work.box.luge("report", work.path).stdout.split(
        "\n\n")[-1].splitlines() if not line.startswith("Note:"))

    def names():
        return [name.split(" ")[0] for name in browser.texts(NAMES)]

    assert names() == [row["name"] for row in rows]
    by_calls = sorted(rows, key=lambda row: -row["calls"])
    browser.focus("thead button", "Calls")
    browser.press("Enter")
    assert names() == [row["name"] for row in by_calls]
    browser.press("Enter")
    assert names() == [row["name"] for row in sorted(by_calls, key=lambda row: row["calls"])]

    browser.press("/")
    browser.send("Input.insertText", text="DESCEND")
    assert names() == ["descend"] and browser.text("#matches").startswith("Matched ")
    browser.focus(NAMES)
    browser.press("Enter", "Tab", "ArrowRight")
    calls = work.functions()["descend"]["calls"]
    assert browser.texts("figcaption") == [f"Durations of {calls:,} whole calls"]
    assert "call" in browser.text("#tooltip") and "work.c" in browser.text(".fields")
    browser.press("Escape")
    assert len(names()) == len(rows)
    page.check_it_kept_to_itself(browser)


@pytest.mark.slow
@pytest.mark.exact_clock("samples can miss the second thread")
def test_the_flame_graph_works_by_keyboard_and_in_the_dark(work, browser):
    page = page_of(work)
    page.show(browser)
    for series, title in reversed(list(enumerate(["Wall", "CPU", "Off-CPU"]))):
        browser.focus(".choices button", title)
        browser.press("Enter")
        total = browser.evaluate(f"duration({page.parts['flame']['totals'][series]})")
        assert browser.text("#focus").startswith(f"all: {total}")

    paths = page.paths(0)
    first, second = sorted(path for path in paths if len(path) == 1)
    widest = max(first, second, key=lambda path: paths[path][1])
    browser.focus("#graph")
    browser.press("ArrowDown")
    assert browser.text("#tooltip").startswith(f"{widest[0]}\n")
    browser.press("ArrowLeft", "ArrowRight", "Enter")
    assert browser.text("#focus").startswith(f"{second[0]}: ")
    browser.press("Escape")
    assert browser.text("#focus").startswith("all: ")

    def brightness():
        return [sum(browser.evaluate(colour)[:3]) for colour in (
            r"getComputedStyle(document.body).backgroundColor.match(/\d+/g).map(Number)",
            r"getComputedStyle(document.body).color.match(/\d+/g).map(Number)",
            "[...graph.getContext('2d').getImageData(graph.width / 2, 5, 1, 1).data]")]

    light_page, light_text, light_frame = brightness()
    browser.set_scheme("dark")
    dark_page, dark_text, dark_frame = brightness()
    assert light_page > 600 > 150 > light_text and dark_text > 600 > 150 > dark_page
    assert light_frame > dark_frame > 0
    page.check_it_kept_to_itself(browser)


@pytest.mark.slow
@pytest.mark.parametrize("settings, flags, expected", [
    ({"mode": "count"}, [], "Counts have no times and no callers"),
    ({"waits": "off"}, [], "cannot tell CPU time from waiting"),
    ({"clock": "sampled"}, [], "times are sampled every"),
    ({"mode": "profile"}, ["--time", "off-cpu"], "Figures, in off-CPU time"),
    ({}, ["--from", "1000s"], "The selected calls have none"),
    ({}, ["--tree"], "Total%"),
    ({}, ["--by", "thread"], "Thread "),
    ({}, ["--callers", "descend"], "Calls of descend"),
    ({}, ["--histogram", "descend"], "Durations of descend"),
    ({}, ["--never-called"], "Coverage: "),
], ids=str)
def test_every_mode_and_view_has_a_page(box, program, browser, settings, flags, expected):
    page = page_of(box.trace(program, settings=settings), *flags)
    shown = words(page.show(browser))
    assert expected in shown
    for line in page.said:
        assert shown.count(words(line.split(": ", 1)[1])) == 1


@pytest.mark.slow
def test_a_hostile_name_stays_text(box, browser):
    page = page_of(trace_hostile(box), "--sort", "name")
    page.show(browser)
    browser.focus(NAMES)
    browser.press("Enter")
    assert HOSTILE_VISIBLE in browser.texts(".fields dd")
    browser.focus("#graph")
    browser.press("ArrowDown", "ArrowDown")
    assert browser.text("#tooltip").startswith(HOSTILE_VISIBLE + "\n")
    assert browser.evaluate("document.title") == "Where the time went in hostile · luge report"
    page.check_it_kept_to_itself(browser)


@pytest.mark.slow
def test_a_deep_recursion_is_cut_and_keeps_its_time(box, browser):
    trace = trace_deep(box)
    page = page_of(trace)
    assert page.paths(0)["main",] == (1, trace.functions()["main"]["total_ns"])
    assert [lacks_callees for _, _, lacks_callees, *_ in page.parts["flame"]["frames"]
            ] == [0] * 499 + [1]
    assert "leaves out 99,502 call paths" in page.show(browser)
    assert "later rows" in page_of(trace, "--tree").show(browser)


@pytest.mark.slow
@pytest.mark.starts_early
def test_many_functions_with_huge_names_are_pruned(box, browser):
    names = [f"f{i}_{'x' * (100_000 if i < 20 else 480)}" for i in range(12_000)]
    source = box.path / "many.c"
    source.write_text("".join(f"void {name}(void) {{}}\n" for name in names) +
                      f"int main(void) {{ {''.join(f'{name}();' for name in names)} }}")
    trace = box.trace(box.compile(source, "-O0"))
    page = page_of(trace, "--sort", "name")
    table, flame = page.tables()[0], page.parts["flame"]
    assert table["leftOut"] == len(names) + 1 - len(table["rows"]) > 0
    assert flame["leftOut"] == len(names) + 1 - len(flame["frames"]) > 0
    assert page.rows()[0]["name"].endswith(" [shortened]")
    shown = page.show(browser)
    assert f"{table['leftOut']:,} later rows" in shown and f"{flame['leftOut']:,} call" in shown
    browser.focus("button", "Show more")
    browser.press("Enter")
    assert len(browser.texts(NAMES)) == 550
    assert Page(box, "slowest", "main", trace.path).parts["timelines"]["calls"][0]["grainNs"] > 0
