"""Which request a call was: LUGE_STRINGS, marks, and what slowest says of both."""

import csv
import json
import re
from collections import Counter
from decimal import Decimal

import pytest

import consumers
import harness
from harness import Box
from replay_text import replay_of

SLOW = 'GET "slow"\n\033[2J\ufffd</script>'
SLOW_QUOTED = r'"GET \"slow\"\n\x1b[2J\xff</script>"'


def compile_requests(box, *flags):
    return box.compile("details/requests.c", f"-I{harness.ROOT / 'include'}", *flags)


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    return compile_requests(Box(tmp_path_factory.mktemp("requests")), "-g")


def lines_of(trace, *flags):
    text = replay_of(trace.box, *flags, trace.path)
    return [line[24:].strip() for line in text.splitlines() if line.startswith(" ")][1:]


def slow_call(trace, *flags):
    """The request that sleeps, wherever a busy machine has ranked it."""
    calls = trace.json("slowest", "-n", "9", *flags, "handle")["slowest"]
    [call] = [call for call in calls if call["texts"][0]["text"] != "GET fast"]
    return call


def starts_of(trace):
    text = trace.box.luge("export", "--format", "csv", "-o", "-", trace.path).stdout
    starts = [int(row["start_ns"]) for row in csv.DictReader(text.splitlines())
              if row["function"] == "handle"]
    assert len(starts) == 9
    return starts


@pytest.mark.parametrize("mode", ["trace", "ring"])
@pytest.mark.parametrize("place", ["mapping", "stack"])
def test_no_pointer_makes_it_fault(box, requests, mode, place):
    trace = box.trace(requests, "pointers", place, settings={"strings": "lookup/2", "mode": mode})
    assert lines_of(trace, "--only", "lookup") == [
        f"lookup(int table = ?, const char *key = {text})" + repeats for text, repeats in [
            ("NULL", ""), ("<unreadable>", " x3"), ('""', ""), ('"last"', ""),
            ('"open"<unreadable>', ""), ('"across pages"', ""), (f'"{"x" * 256}"', ""),
            (f'"{"x" * 256}"...', "")]]


def test_json_says_what_is_wrong_with_a_text(box, requests):
    trace = box.trace(requests, "pointers", settings={"strings": "lookup/2"})
    calls = trace.json("slowest", "-n", "10", "lookup")["slowest"]
    assert Counter((text["text"], text["flaw"]) for call in calls for text in call["texts"]) == {
        (None, "null"): 1, (None, "unreadable"): 3, ("", None): 1, ("last", None): 1,
        ("open", "unreadable"): 1, ("across pages", None): 1, ("x" * 256, None): 1,
        ("x" * 256, "cut"): 1}


@pytest.mark.parametrize("flags, settings, expected", [
    (["-g"], {}, r'pair\(const char \*key = "k", double weight = \?, const char \*value = "v"\)'),
    (["-g"], {"args": "pair/1"}, r'pair\(const char \*key = 0x\w+ "k", .* \*value = "v"\)'),
    ([], {}, r'pair\("k", "v"\)')])
@pytest.mark.every_parameter
def test_a_function_can_have_several_texts(box, flags, settings, expected):
    trace = box.trace(compile_requests(box, *flags), "pointers",
                      settings={"strings": "pair/2,p*r/1", **settings})
    [line] = lines_of(trace, "--only", "pair")
    assert re.match(expected, line)


@harness.execs
def test_it_takes_the_patterns_of_the_other_lists(box, requests):
    box.luge("record", "-o", "data", "--strings", "src:*requests.c/1", requests, "serve")
    assert replay_of(box, "data").count('handle(const char *request = "GET') == 9


@harness.forks_among_threads
def test_a_text_is_that_of_the_calling_process(box, requests):
    trace = box.trace(requests, "family", settings={"strings": "lookup/2"})
    assert sorted(re.findall(r'key = "(\w+)"', replay_of(box, trace.path))) == [
        "child", "orphan", "parent"]


def test_slowest_says_which_request_it_was(box, requests):
    trace = box.trace(requests, "serve", settings={"strings": "handle/1,lookup/2"})
    call = slow_call(trace)
    assert call["texts"] == [{"argument": 1, "name": "request", "text": SLOW, "flaw": None}]
    assert call["arguments"] == [{"name": "request", "type": "const char *", "value": SLOW_QUOTED}]
    assert [(callee["name"], callee["texts"][0]["text"]) for callee in call["callee_texts"]] == [
        ("lookup", "key 0"), ("lookup", "key 1")]
    assert [mark["text"] for mark in call["marks"]] == ["begin", "key 0", "key 1", SLOW]
    offsets = [mark["offset_ns"] for mark in call["marks"]]
    assert offsets == sorted(offsets) and call["timing"] == "exact"
    assert all(mark["at_ns"] == call["start_ns"] + mark["offset_ns"] for mark in call["marks"])
    text = box.luge("slowest", "-n", "9", "handle", trace.path).stdout
    assert "\033" not in text and "between" not in text
    assert (f"With    (const char *request = {SLOW_QUOTED}, ...)\n"
            'Texts   +lookup(int table = ?, const char *key = "key 0")\n'
            '        +lookup(int table = ?, const char *key = "key 1")\n'
            "Marks   +begin\n        +key 0\n        +key 1\n"
            '        +GET "slow"\\x0a\\x1b[2J\\xff</script>\n') in re.sub(
                r"\+[\d.]+ [num]?s +", "+", text)


def test_a_long_call_has_its_first_notes_and_counts_the_rest(box, requests):
    keys = harness.scaled(200000)
    trace = box.trace(requests, "serve", keys, settings={"strings": "handle/1,lookup/2"})
    call = slow_call(trace)
    assert (call["callees_with_texts"], call["mark_count"]) == (keys, keys + 2)
    assert [callee["texts"][0]["text"] for callee in call["callee_texts"]] == [
        f"key {i}" for i in range(100)]
    assert [mark["text"] for mark in call["marks"]] == ["begin", *(f"key {i}" for i in range(99))]
    assert slow_call(trace, "--jobs", "1") == call
    assert f"and {keys - 6:,} more" in box.luge("slowest", "-n", "9", "handle", trace.path).stdout


def test_texts_keep_exact_times_under_the_sampled_clock(box, requests):
    trace = box.trace(requests, "serve", settings={"strings": "handle/1", "clock": "sampled"})
    assert {name: row["timing"] for name, row in trace.functions().items()} == {
        "handle": "exact", "lookup": "sampled"}


def test_timelines_have_the_texts(box, requests):
    trace = box.trace(requests, "serve", settings={"strings": "handle/1"})
    exported = json.loads(box.luge("export", "--format", "chrome", "-o", "-", trace.path).stdout)
    assert Counter(event["args"]["arg_request"] for event in exported["traceEvents"]
                   if "arg_request" in event.get("args", {})) == {'"GET fast"': 8, SLOW_QUOTED: 1}


def test_a_call_that_the_filter_drops_takes_its_text_along(box, requests):
    trace = box.trace(requests, "serve", settings={"strings": "handle/1,lookup/2", "max_depth": 1})
    assert slow_call(trace)["callee_texts"] == [] and trace.calls() == {"handle": 9}


def test_a_signal_handler_mixes_up_no_texts_and_loses_no_mark(box, requests):
    trace = box.trace(requests, "storm", settings={"strings": "lookup/2", "args": "lookup/1",
                                                   "buffer": "4K"})
    rounds, signals = map(int, trace.run.stdout.split())
    events = json.loads(box.luge("export", "--format", "chrome", "-o", "-", trace.path).stdout)[
        "traceEvents"]
    assert Counter(event["name"] for event in events if event.get("cat") == "mark") == {
        "m" * 200: rounds, "h" * 200: signals}
    assert Counter((event["args"]["arg_table"], event["args"]["arg_key"]) for event in events
                   if "arg_table" in event.get("args", {})) == {
        (ord("m"), f'"{"m" * 200}"'): rounds, (ord("h"), f'"{"h" * 200}"'): signals}


def test_a_mark_does_not_pause_the_thread(box, requests):
    trace = box.trace(requests, "serve", 5000)
    text = box.luge("export", "--format", "chrome", "-o", "-", trace.path).stdout
    assert text.count('"cat":"mark"') > 5000 and 0 < text.count("[luge pause]") < 500


@pytest.mark.parametrize("mode", ["count", "profile"])
def test_marks_do_no_harm_where_no_calls_are_kept(box, requests, mode):
    trace = box.trace(requests, "serve", settings={"mode": mode})
    assert trace.calls() == {"handle": 9, "lookup": 10}


@pytest.mark.parametrize("flags, message", [
    (["--strings", "lookup"], "use GLOB/N, where N from 1 to 6"),
    (["--strings", "lookup/0"], "use GLOB/N"),
    (["--strings", "lookup/7"], "use GLOB/N"),
    (["--strings", "lookup/1", "--mode", "count"], "LUGE_STRINGS is about single calls")])
def test_a_bad_setting_is_explained(box, requests, flags, message):
    assert message in box.luge("record", *flags, requests, "serve", status=2).stderr


@harness.execs
def test_the_output_can_be_named_by_a_variable(box, requests):
    run = box.luge("record", "--output", "out/%{JOB}/rank%{RANK}-%{MISSING}.luge", "env", "RANK=3",
                   requests, "family", env={"JOB": "../a", "RANK": "0"})
    assert sorted(str(path.relative_to(box.path)) for path in box.path.rglob("*.luge")) == [
        "out/_._a/rank3-unset.1.luge", "out/_._a/rank3-unset.luge"]
    assert "of 2 processes" in run.stderr


@pytest.mark.parametrize("form, flags, column", [
    ("perfetto", [], "to_realtime(ts)"), ("perfetto", ["--unix-time"], "to_realtime(ts)"),
    ("perfetto", ["--unix-time"], "ts"), ("fxt", ["--unix-time"], "ts")])
def test_a_timeline_has_unix_times(box, requests, form, flags, column):
    trace = box.trace(requests, "serve")
    box.luge("export", "--format", form, *flags, "-o", "exported", trace.path)
    rows = consumers.perfetto_rows(box, "exported", f"""
        select cast({column} as text) from slice where name = 'handle' order by ts""")
    assert [int(ns) for ns, in rows] == starts_of(trace)


def test_chromes_format_has_unix_times(box, requests):
    trace = box.trace(requests, "serve")
    for flags in [], ["--unix-time"]:
        text = box.luge("export", "--format", "chrome", *flags, "-o", "-", trace.path).stdout
        exported = json.loads(text, parse_float=Decimal)
        origin = 0 if flags else int(exported["otherData"]["start_unix_ns"])
        assert [origin + int(event["ts"] * 1000) for event in exported["traceEvents"]
                if (event["ph"], event["name"]) == ("B", "handle")] == starts_of(trace)
    assert "--unix-time is for perfetto" in box.luge(
        "export", "--format", "folded", "--unix-time", "-o", "-", trace.path, status=2).stderr
