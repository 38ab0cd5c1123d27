"""The views of luge report, against figures worked out from the calls themselves."""

import csv
import json
import math
import os
import pty
import re
import shutil
import subprocess
import termios
from contextlib import suppress

import pytest

from harness import PROGRAMS, Box, Trace, luge_path
from profiles import (HOSTILE_TEXT, HOSTILE_VISIBLE, build_work, by_path, each_call, group,
                      trace_deep, trace_hostile)

pytestmark = pytest.mark.slow_under_emulation

VIEWS = [([], "functions"), (["--by", "thread"], "functions"), (["--tree"], "nodes"),
         (["--callers", "spin"], "callers"), (["--histogram", "spin"], "bins")]


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("work"))
    return box.trace(build_work(box, "-g"))


@pytest.fixture(scope="module")
def variants(tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("variants"))
    return box.trace(box.compile("report/variants.cc", "-O0"))


def without_estimates(report):
    """What depends on the machine's speed is for test_overhead.py."""
    return re.sub(r" \*$|^(Tracing cost|Allowing for|That is|A \* marks) .*\n", "", report,
                  flags=re.MULTILINE)


def text(trace, *flags):
    return without_estimates(trace.box.luge("report", *flags, trace.path).stdout)


def on_terminal(trace, columns, *flags, **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    environment = {"PATH": os.environ["PATH"], "TERM": "xterm", **variables}
    shown = b""
    with subprocess.Popen([luge_path(), "report", *flags, trace.path], stdout=theirs,
                          env=environment) as process:
        os.close(theirs)
        with suppress(OSError):
            while more := os.read(ours, 1 << 16):
                shown += more
    os.close(ours)
    assert process.returncode == 0
    return shown.decode().replace("\r\n", "\n")


def labels(table):
    """The last column of a table that begins the text."""
    title, *rows = table.split("\n\n")[0].splitlines()
    return [row[title.index("Function"):] for row in rows]


def check_figures(row, calls):
    durations = sorted(call["duration_ns"] for call in calls)
    outermost = [call for call in calls if call["path"][-1] not in call["path"][:-1]]
    assert row["calls"] == len(calls)
    assert row["total_ns"] == sum(call["duration_ns"] for call in outermost)
    assert row["self_ns"] == sum(call["self_ns"] for call in calls)
    assert (row["min_ns"], row["max_ns"]) == (durations[0], durations[-1])
    for percent in (50, 90, 99):
        exact = durations[math.ceil(len(durations) * percent / 100) - 1]
        assert row[f"p{percent}_ns"] == pytest.approx(exact, rel=0.01)


def test_each_function_has_the_figures_of_its_calls(work):
    rows = work.functions()
    calls = group(each_call(work), lambda call: call["path"][-1])
    assert work.calls() == {"main": 1, "helper": 3, "descend": 3, "other": 1, "spin": 505}
    for name in ("main", "descend", "other", "spin"):
        check_figures(rows[name], calls[name])
    assert rows["descend"]["total_ns"] == rows["descend"]["max_ns"]


def test_self_time_is_shown_as_a_share_and_explained(work):
    rows = work.json("report")["functions"]
    whole = sum(row["self_ns"] for row in rows)
    report = text(work)
    assert re.findall(r"\S+%", report) == [
        "Self%", *(f"{100 * row['self_ns'] / whole:.1f}%" for row in rows)]
    assert re.search(r"\n\n513 calls in 2 threads\.\nThe times leave out [\d.]+ \w+ that .*\n"
                     r"Self time includes waiting and untraced callees\.\n"
                     r"Wall self time in all: .* CPU, .* runnable, .* blocked\.\n"
                     r"(Much of this time is waiting.*\n--time off-cpu .*\n)?$", report)


@pytest.mark.parametrize("key", ["calls", "total", "self", "min", "p50", "p90", "p99", "max"])
def test_sort_and_limit(work, key):
    field = key if key == "calls" else f"{key}_ns"
    rows = work.json("report", "--sort", key)["functions"]
    assert [row[field] for row in rows] == sorted((row[field] for row in rows), reverse=True)
    assert work.json("report", "--sort", key, "--limit", 2)["functions"] == rows[:2]
    assert "--limit leaves out 4 rows." in text(work, "--sort", key, "--limit", 2)


def test_static_namesakes_are_told_apart_by_their_source(work):
    rows = [row for row in work.json("report", "--sort", "calls")["functions"]
            if row["name"] == "helper"]
    assert [(row["calls"], os.path.basename(row["file"])) for row in rows] == [(2, "other.c"),
                                                                               (1, "work.c")]
    for row in rows:
        source = (PROGRAMS / "report" / os.path.basename(row["file"])).read_text().splitlines()
        assert source[row["line"] - 1] == "TRACED static void helper(void)"
    assert labels(text(work, "--sort", "name")) == [
        "descend", f"helper [other.c:{rows[0]['line']}]", f"helper [work.c:{rows[1]['line']}]",
        "main", "other", "spin"]
    assert re.search(rf" work\.c:{work.functions()['spin']['line']} +spin\n",
                     text(work, "--source"))


def test_without_debug_information_namesakes_get_their_addresses(box):
    program = build_work(box)
    trace = box.trace(program)
    assert {(row["file"], row["line"]) for row in trace.functions().values()} == {(None, None)}
    addresses = re.findall(r"^0*(\w+) t helper$", box.run("nm", program).stdout, re.MULTILINE)
    assert {label for label in labels(text(trace)) if "helper" in label} == {
        f"helper [0x{address}]" for address in addresses}


def test_constructor_and_destructor_variants_are_told_apart(variants):
    assert [label for label in labels(text(variants, "--sort", "name"))
            if label.startswith("Shape::")] == [
        "Shape::Shape() [base]", "Shape::Shape() [complete]", "Shape::~Shape() [base]",
        "Shape::~Shape() [complete]", "Shape::~Shape() [deleting]"]


def test_several_traces_are_merged_by_function(box):
    program = build_work(box)
    for host in ("one", "two"):
        shutil.copytree(box.trace(program).path, box.path / "fleet" / host)
    fleet = Trace(box, "fleet")
    rows = fleet.json("report", "--sort", "name")["functions"]
    assert sorted((row["name"], row["calls"]) for row in rows) == [
        ("descend", 6), ("helper", 2), ("helper", 4), ("main", 2), ("other", 2), ("spin", 1010)]
    check_figures(rows[-1], [call for call in each_call(fleet) if call["path"][-1] == "spin"])


def test_the_module_is_shown_only_if_there_are_several(box, work):
    box.compile_library("basic/counted.lib.c")
    assert " libcounted.so " in text(box.trace(box.compile("basic/counted.c", "-lcounted"), 10))
    assert "Module" not in text(work)


def test_by_thread(work):
    rows = work.json("report", "--by", "thread", "--only", "spin")["functions"]
    calls = group(each_call(work), lambda call: (call["tid"], call["path"][-1]))
    assert [(row["thread"], row["calls"]) for row in rows] == [("work", 503), ("worker", 2)]
    for row in rows:
        check_figures(row, calls[row["tid"], "spin"])
    assert re.findall(r"^Thread (\d+) \((\w+)\) of process (\d+)", text(work, "--by", "thread"),
                      re.MULTILINE) == [(str(row["tid"]), row["thread"], str(row["pid"]))
                                        for row in rows]
    assert len(work.json("report", "--by", "thread", "--limit", 1)["functions"]) == 2


def tree_paths(trace, *flags):
    paths, figures = {None: ()}, {}
    for node in trace.json("report", "--tree", *flags)["nodes"]:
        path = paths[node["id"]] = (*paths[node["parent"]], node["name"])
        assert node["depth"] == len(path) - 1
        figures[path] = (node["calls"], node["total_ns"], node["self_ns"])
    return figures


def test_tree(work):
    expected = by_path(work)
    assert tree_paths(work) == expected
    heaviest = sorted(expected, key=lambda path: (-expected[path][1], len(path)))[:4]
    assert tree_paths(work, "--limit", 4) == {path: expected[path] for path in heaviest}
    assert labels(text(work, "--tree", "--sort", "name", "--skip", "helper")) == [
        "main", "  descend", "    descend", "      descend", "        spin", "      spin",
        "    spin", "  other", "  spin", "spin"]


def test_a_tree_of_100000_levels_and_a_reader_that_stops_early(box):
    trace = trace_deep(box)
    lines = labels(text(trace, "--tree"))
    assert (len(lines), lines[-1]) == (100_002, " " * 64 + "[depth 100001] deep_bottom")
    assert trace.json("report", "--tree")["nodes"][-1]["depth"] == 100_001
    result = box.run("sh", "-c", '"$0" report --tree "$1" | head -1', luge_path(), trace.path)
    assert (result.stdout.split()[-1], result.stderr) == ("Function", "")


@pytest.mark.parametrize("function, counts", [("spin", {"helper": 500, "descend": 3, None: 2}),
                                              ("descend", {"main": 1, "descend": 2})])
def test_callers(work, function, counts):
    rows = work.json("report", "--callers", function)["callers"]
    calls = group((call for call in each_call(work) if call["path"][-1] == function),
                  lambda call: (None, *call["path"])[-2])
    assert {row["name"]: row["calls"] for row in rows} == counts
    for row in rows:
        check_figures(row, calls[row["name"]])
    assert text(work, "--callers", function).startswith(f"Calls of {function}\n\n")


@pytest.mark.parametrize("function", ["spin", "descend", "main"])
@pytest.mark.parametrize("flags", [[], ["--limit", 1], ["--limit", 500]], ids=str)
def test_histogram_counts_are_exact(work, function, flags):
    bins = work.json("report", "--histogram", function, *flags)["bins"]
    durations = [call["duration_ns"] for call in each_call(work) if call["path"][-1] == function]
    assert [bin["from_ns"] for bin in bins[1:]] == [bin["below_ns"] for bin in bins[:-1]]
    assert [bin["calls"] for bin in bins] == [
        sum(bin["from_ns"] <= duration < bin["below_ns"] for duration in durations) for bin in bins]
    assert bins[0]["calls"] and bins[-1]["calls"]
    assert sum(bin["calls"] for bin in bins) == len(durations)


def test_a_call_that_never_ended_has_no_duration(box):
    trace = box.trace(box.compile("basic/timed.c"), "die", status=-9)
    assert trace.json("report", "--histogram", "main")["bins"] == []
    assert "none has a duration" in text(trace, "--histogram", "main")
    assert trace.functions()["main"]["p50_ns"] is None


@pytest.mark.parametrize("flags, key", VIEWS, ids=str)
def test_csv_has_what_json_has(work, flags, key):
    def field(value):
        return value if isinstance(value, str) else json.dumps(value).replace("null", "")

    assert list(csv.DictReader(text(work, "--format", "csv", *flags).splitlines())) == [
        {name: field(value) for name, value in row.items()}
        for row in work.json("report", *flags)[key]]


@pytest.mark.parametrize("flags, status, advice", [
    (["--tree", "--by", "thread"], 2, "only one of"),
    (["--tree", "--sort", "p99"], 2, "calls, total, self or name"),
    (["--histogram", "spin", "--sort", "calls"], 2, "leave out --sort"),
    (["--sort", "speed"], 2, "calls|total|self"),
    (["--limit", "0"], 2, "above 0"),
    (["--callers", "decsend"], 1, "descend"),
    (["--histogram", "decsend"], 1, "descend"),
], ids=str)
def test_mistakes_get_advice(work, flags, status, advice):
    result = work.box.luge("report", *flags, work.path, status=status)
    assert advice in result.stderr and result.stdout == ""


def test_hostile_names_stay_text(box):
    trace = trace_hostile(box)
    assert set(trace.functions()) == {"main", HOSTILE_TEXT}
    rows = csv.DictReader(text(trace, "--format", "csv").splitlines())
    assert {row["name"] for row in rows} == {"main", "'" + HOSTILE_VISIBLE}
    for flags in ([], ["--tree"], ["--by", "thread"], ["--callers", "=*"], ["--histogram", "=*"]):
        shown = on_terminal(trace, 200, *flags, NO_COLOR="1")
        assert HOSTILE_VISIBLE in shown and "\x1b" not in shown
    assert r"(\x1b[2J)" in text(trace, "--by", "thread")


def test_colour_is_only_for_a_terminal_that_wants_it(work):
    coloured = on_terminal(work, 200)
    assert coloured.startswith("\x1b[1m")
    assert re.sub(r"\x1b\[\d+m", "", coloured) == on_terminal(work, 200, NO_COLOR="1") == (
        work.box.luge("report", work.path).stdout)


def test_a_narrow_terminal_loses_columns_and_shortens_names(variants):
    def titles(columns, *flags):
        return on_terminal(variants, columns, *flags, NO_COLOR="1").split("\n")[0].split()

    longest = max(variants.functions(), key=len)
    assert len(longest) > 160
    assert longest in variants.box.luge("report", variants.path, env={"COLUMNS": "80"}).stdout
    for flags in ([], ["--tree"], ["--callers", "std::*"], ["--histogram", "std::*"]):
        assert max(map(len, on_terminal(variants, 80, *flags, NO_COLOR="1").splitlines())) <= 80
    assert titles(200) == ("Calls Total Self Self% CPU Runnable Blocked Min p50 p90 p99 Max "
                           "Function").split()
    assert not {"Min", "p90"} & set(titles(80))
    assert "p90" in titles(80, "--sort", "p90")
