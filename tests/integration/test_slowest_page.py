"""`luge slowest --format html`."""

import pytest

from harness import ROOT, Box, need_arch
from pages import Page, words
from profiles import each_call
from test_reasons import record_server

pytestmark = pytest.mark.slow_under_emulation

BAR_KEYS = ["level", "function", "start", "width", "ns", "calls", "is_cut", "lacks_callees"]
MARK = r"</script><img src=x>\x1b[2J\xff"


def index_of_lock(calls):
    """Of the call that waited while the writer was in fsync(), or None."""
    return next((index for index, call in enumerate(calls) for reason in call["reasons"]
                 if [holder["path"][-1:] for holder in reason["holders"]] == [["fsync"]]), None)


def record_a_wait(box, **settings):
    """On a loaded machine, the request can be preempted until the writer has finished."""
    need_arch("x86_64", "aarch64", reason="library calls are not recorded")
    for _ in range(10):
        trace = record_server(box, **settings)
        if index_of_lock(trace.json("slowest", "handle_request")["slowest"]) is not None:
            return trace
    pytest.fail("no request waited for the mutex")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return record_a_wait(Box(tmp_path_factory.mktemp("server")))


def record_busy(box, quick_requests=10, **settings):
    program = box.compile("pages/busy.c", "-g", f"-I{ROOT}/include")
    return box.trace(program, quick_requests, settings=settings)


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    return record_busy(Box(tmp_path_factory.mktemp("busy")), strings="request/1")


def page_of(trace, function, *flags):
    return Page(trace.box, "slowest", function, *flags, trace.path)


def bars_of(page, track):
    functions = page.parts["timelines"]["functions"]
    bars = [dict(zip(BAR_KEYS, bar)) for bar in track["bars"]]
    return [{**bar, "name": bar["function"] is not None and functions[bar["function"]][0]}
            for bar in bars]


def index_of_marked(trace):
    """Load on the machine can make other requests slower still."""
    return [call["mark_count"] for call in trace.json("slowest", "request", "-n", 20)["slowest"]
            ].index(1)


def test_a_timeline_has_the_figures_of_its_call_and_the_holder_of_its_lock(server):
    page = page_of(server, "handle_request")
    calls = server.json("slowest", "handle_request")["slowest"]
    timelines = page.parts["timelines"]["calls"]
    assert len(timelines) == len(calls) == 5
    for call, timeline in zip(calls, timelines):
        own = bars_of(page, timeline)[-1]
        assert (own["name"], own["start"], own["ns"]) == ("handle_request", 0, call["duration_ns"])
        assert [sum(lull[part] for lull in timeline["lulls"]) for part in (2, 3)] == [
            call["blocked_ns"], call["runnable_ns"]]
    locked = timelines[index_of_lock(calls)]
    assert [bar["name"] for bar in bars_of(page, locked)][-3:] == [
        "pthread_mutex_lock", "update_row", "handle_request"]
    holder = locked["others"][0]
    assert (holder["thread"], holder["isHolder"]) == ("writer", True)
    assert {(0, "run_writer"), (1, "checkpoint"), (2, "fsync")} <= {
        (bar["level"], bar["name"]) for bar in bars_of(page, holder)}


@pytest.mark.exact_clock("a typical call is too short for samples")
def test_the_typical_call_is_the_real_one_nearest_to_the_mean(server):
    page = page_of(server, "handle_request")
    mean_ns = server.json("slowest", "handle_request")["slowest"][0]["typical_ns"]
    typical, *others = page.parts["timelines"]["typicals"]
    callee, own = bars_of(page, typical)
    assert (callee["name"], own["name"], others) == ("update_row", "handle_request", [None] * 4)
    assert abs(own["ns"] - mean_ns) == min(
        abs(call["duration_ns"] - mean_ns) for call in each_call(server)
        if call["path"][-1] == "handle_request")


def test_the_scatter_has_every_call_and_each_outlier_as_it_was(box):
    busy = record_busy(box, 200_000)
    answer = busy.json("slowest", "request", "-n", 1)
    page = page_of(busy, "request")
    cells = page.parts["scatter"]["cells"]
    assert sum(calls for _, _, calls in cells) == answer["whole_calls"] == 200_001
    assert len(cells) <= 16_384
    assert max(cells, key=lambda cell: cell[1])[:2] == [
        answer["slowest"][0][key] for key in ("start_ns", "duration_ns")]
    assert page_of(busy, "request", "--jobs", 1).html == page.html


def test_a_call_with_many_callees_loses_detail_but_no_call_or_time(busy):
    page, index = page_of(busy, "request", "-n", 20), index_of_marked(busy)
    timeline = page.parts["timelines"]["calls"][index]
    call = busy.json("slowest", "request", "-n", 20)["slowest"][index]
    steps = [bar for bar in bars_of(page, timeline) if bar["level"] == 1 and bar["name"] == "step"]
    rest = [bar for bar in bars_of(page, timeline) if bar["level"] == 1 and bar not in steps]
    assert timeline["grainNs"] > 0 and len(timeline["bars"]) <= 4096
    assert sum(bar["calls"] for bar in steps) == 100_000
    assert {bar["name"] for bar in rest} <= {"usleep"}
    window = "--from", f"{call['start_ns']}ns", "--to", (
        f"{call['start_ns'] + bars_of(page, timeline)[-1]['width']}ns")
    assert sum(bar["ns"] for bar in steps) == busy.functions(*window)["step"]["total_ns"]
    assert timeline["marks"] == [[call["marks"][0]["offset_ns"], MARK]]


@pytest.mark.slow
def test_a_snapshot_shows_the_holder_too(box):
    trace = record_a_wait(box, mode="ring", snapshot_on="handle_request>25ms", snapshot_interval=0)
    page = Page(box, "slowest", "handle_request",
                *(path for path in trace.files() if ".snapshot-" in path.name))
    holder, = [other for call in page.parts["timelines"]["calls"] for other in call["others"]
               if other["isHolder"]]
    assert "checkpoint" in {bar["name"] for bar in bars_of(page, holder)}


@pytest.mark.slow
def test_a_call_that_moves_between_threads_is_whole_and_has_no_states(box, browser):
    trace = box.trace(box.compile("coroutines/moving.c", "-funwind-tables"), "plain", "declared")
    page = page_of(trace, "body")
    timeline, = page.parts["timelines"]["calls"]
    assert sum(bar["calls"] for bar in bars_of(page, timeline) if bar["name"] == "await") == (
        trace.calls()["await"])
    assert timeline["lulls"] == [] and "on a coroutine was parked" in page.show(browser)


@pytest.mark.slow
def test_the_page_says_all_that_the_text_does(server, browser):
    page = page_of(server, "handle_request")
    text = server.box.luge("slowest", "handle_request", server.path).stdout
    shown = page.show(browser)
    browser.focus("[role=tab]")
    for _ in range(4):
        browser.press("ArrowDown")
        shown += browser.evaluate("document.body.innerText")
    # The page has its own tables, and a label apart from its line.
    lines = [line[8:] if line[:8].endswith(" ") else line for line in text.splitlines()
             if "%  " not in line and not line.startswith("Of excess")]
    assert [line for line in lines
            if words(line.removeprefix("Note: ").rstrip(".")) not in words(shown)] == []
    assert browser.evaluate("location.hash") == "#5"
    page.check_it_kept_to_itself(browser)


@pytest.mark.slow
def test_a_timeline_works_by_keyboard_and_by_mouse(server, browser):
    page = page_of(server, "handle_request")
    rank = index_of_lock(server.json("slowest", "handle_request")["slowest"]) + 1
    assert "for mutex table" in page.show(browser, f"#{rank}")
    browser.focus("#timeline")
    tooltips = []
    for _ in range(7):
        browser.press("ArrowDown")
        tooltips.append(browser.text("#tooltip"))
    assert [text.split("\n")[0] for text in tooltips[:3] + tooltips[4:6]] == [
        "handle_request", "update_row", "pthread_mutex_lock", "run_writer", "checkpoint"]
    assert "mutex = table" in tooltips[2]

    browser.evaluate("scatter.scrollIntoView()")
    area = browser.evaluate("scatter.getBoundingClientRect().toJSON()")
    for x in range(60, int(area["width"]), 8):  # along the top, where the slowest call is
        browser.hover(area["x"] + x, area["y"] + 11)
        if browser.text("#tooltip").startswith("#1: "):
            break
    assert browser.text("#tooltip").startswith("#1: ")
    browser.click(area["x"] + x, area["y"] + 11)
    assert browser.evaluate("location.hash") == "#1"
    browser.focus("#timeline")
    browser.press("Escape")

    def picture():
        return browser.evaluate("timeline.toDataURL()")

    def is_zoomed():
        return not browser.evaluate("document.querySelector('.pane button').disabled")

    whole = picture()
    browser.press("+")
    assert is_zoomed() and picture() != whole
    browser.press("Escape")
    assert not is_zoomed() and picture() == whole
    browser.evaluate("timeline.scrollIntoView()")
    area = browser.evaluate("timeline.getBoundingClientRect().toJSON()")
    browser.drag((area["x"] + 100, area["y"] + 10), (area["x"] + 200, area["y"] + 10))
    assert is_zoomed()
    page.check_it_kept_to_itself(browser)


@pytest.mark.slow
def test_texts_and_marks_stay_text(busy, browser):
    page = page_of(busy, "request", "-n", 20)
    shown = page.show(browser, f"#{index_of_marked(busy) + 1}")
    assert MARK in shown and '"<!--slow"' in shown and "joins calls under" in shown
    browser.focus("#timeline")
    browser.press("ArrowDown")
    assert browser.text("#tooltip").startswith(f"{MARK}\nA mark")


@pytest.mark.slow
def test_a_page_of_very_many_calls_says_which_it_leaves_out(busy, browser):
    shown = page_of(busy, "step", "-n", 1000).show(browser, "#21")
    assert "leaves out 800 more calls" in shown and "for the slowest 20 calls only" in shown


@pytest.mark.slow
@pytest.mark.parametrize("settings, arguments, expected", [
    ({"clock": "sampled", "timed": "request"}, ["request"], "Times are sampled, so a bar under"),
    ({"clock": "sampled", "sample_period": "100ms"}, ["leaf"], "There is no ranking"),
    ({"waits": "off"}, ["request"], "does not say when threads waited"),
    ({"mode": "ring", "buffer": "64K"}, ["main"], "There is no whole call"),
    ({"mode": "ring", "buffer": "64K", "snapshot_on": "request>1ms"}, ["request"], "Covers"),
], ids=str)
def test_a_page_says_what_the_recording_cannot_give(box, browser, settings, arguments, expected):
    page = page_of(record_busy(box, **settings), *arguments)
    shown = words(page.show(browser))
    assert expected in shown
    assert all(words(line.split(": ", 1)[-1]) in shown for line in page.said)
