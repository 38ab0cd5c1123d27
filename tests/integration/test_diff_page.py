"""`luge diff --format html`. Calls decide each verdict, so no test depends on a time."""

import json

import pytest

from harness import Trace
from pages import Page, words
from test_diff import record
from test_report_page import tree_of

pytestmark = pytest.mark.slow_under_emulation

GATE = "--fail-above", "10%", "--metric", "calls"
OLD, NEW = range(2)


def called(page, side):
    return {path: figures for path, figures in page.paths(side).items() if figures[0]}


@pytest.mark.parametrize("time", ["wall", "cpu"])
def test_the_page_has_the_table_the_verdict_and_both_trees(box, time):
    old, new = record(box, extra="before"), record(box, works=200, extra="after")
    arguments = *GATE, "--time", time, old.path, new.path
    page = Page(box, "diff", *arguments, status=1)
    answer = box.luge("diff", "--format", "json", *arguments, status=1)
    assert page.rows() == json.loads(answer.stdout)["functions"]
    assert page.parts["messages"]["lines"] == page.said == [
        line.removeprefix("luge: ") for line in answer.stderr.splitlines()]
    assert page.parts["view"]["hasFailed"]
    assert [called(page, OLD), called(page, NEW)] == [
        tree_of(trace, "--time", time) for trace in (old, new)]


def test_several_runs_give_their_mean(box):
    record(box)
    for folder, works in ("old", 100), ("new", 300):
        box.luge("record", "--repeat", 3, "-o", folder, box.path / "app", works, 0)
    page = Page(box, "diff", "old", "new")
    assert [page.paths(side)["main", "work"][0] for side in (OLD, NEW)] == [100, 300]
    total_ns = Trace(box, box.path / "new").functions()["work"]["total_ns"]
    assert page.paths(NEW)["main", "work"][1] == round(total_ns / 3)


@pytest.mark.slow
@pytest.mark.exact_clock("these calls are too short for samples to show a change")
def test_a_browser_shows_what_failed_and_what_came_and_went(box, browser):
    old, new = record(box, extra="before"), record(box, works=200, extra="after")
    page = Page(box, "diff", *GATE, "--only", "before,after,work", old.path, new.path, status=1)
    shown = words(page.show(browser))
    assert browser.text("#verdict").startswith("Failed") and len(page.said) > 1
    assert all(words(line.removeprefix("note: ")) in shown for line in page.said)
    assert sorted(browser.texts("tr.failed th")) == ["after", "work"]
    browser.focus("thead button", "Calls")
    browser.press("Enter")
    assert browser.texts("th.name") == ["after", "work", "before"]

    def leftmost():
        browser.focus("#graph")
        browser.press("ArrowDown", "ArrowLeft", "Enter", "ArrowUp", "ArrowDown")
        red, _, blue, _ = browser.evaluate(
            "[...graph.getContext('2d').getImageData(graph.width / 2, 30, 1, 1).data]")
        name, *_, change = browser.text("#tooltip").split("\n")
        return name, change, "red" if red > blue else "blue"

    assert leftmost() == ("after", "A new path", "red")
    browser.focus(".choices button", "Old")
    browser.press("Enter")
    assert leftmost() == ("before", "A path that is gone", "blue")
    page.check_it_kept_to_itself(browser)


@pytest.mark.slow
@pytest.mark.parametrize("settings, flags, expected", [
    ({}, GATE, "Passed"),
    ({}, (), "There is no verdict"),
    ({"mode": "count"}, (), "Counts have no times"),
    ({"mode": "profile", "clock": "sampled"}, (), "times are sampled"),
], ids=str)
def test_every_mode_has_a_page(box, browser, settings, flags, expected):
    record(box)
    old, new = (box.trace(box.path / "app", 100, 0, settings=settings) for _ in range(2))
    page = Page(box, "diff", *flags, old.path, new.path)
    shown = words(page.show(browser))
    assert expected in shown
    assert all(shown.count(words(line.split(": ", 1)[1])) == 1 for line in page.said)
