"""luge diff. Where times decide, the new run's length comes from what the old one measured."""

import csv
import json
import re

import pytest

from harness import PROGRAMS, need

pytestmark = pytest.mark.slow_under_emulation

SOURCE = r"""
#include <stdlib.h>
#include <time.h>
#include "check.h"

TRACED void steady(void) { KEEP(); }
TRACED void work(void) { KEEP(); }
TRACED void EXTRA(void) __asm__(EXTRA_NAME);
TRACED void EXTRA(void) { KEEP(); }
TRACED void nap(long ns)
{
    nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
    KEEP();
}
TRACED void wrapper(long ns) { nap(ns); KEEP(); }

int main(int argc, char **argv)
{
    steady();
    for (int i = atoi(argv[1]); i; i--)
        work();
    EXTRA();
    EXTRA();
    wrapper(atol(argv[2]));
    return argc != 3;
}
"""


def record(box, *flags, works=100, nap_ns=0, extra="extra", output="app"):
    (box.path / "app.c").write_text(SOURCE)
    program = box.compile(box.path / "app.c", f'-DEXTRA_NAME="{extra}"', *flags, output=output)
    return box.trace(program, works, nap_ns)


def rows_of(box, old, new, *flags):
    return json.loads(box.luge("diff", "--format", "json", *flags, old.path,
                               new.path).stdout)["functions"]


def failures(box, old, new, *flags):
    """The names on standard error. The status and the JSON must agree with them."""
    result = box.luge("diff", "--format", "json", *flags, old.path, new.path, status=None)
    names = re.findall(r"^luge: (.*)@app: .* grew by more than", result.stderr, re.MULTILINE)
    assert names == [row["name"] for row in json.loads(result.stdout)["functions"] if row["failed"]]
    assert result.returncode == (1 if names else 0)
    return names


def test_changes_come_largest_first(box):
    old, new = record(box, extra="before"), record(box, works=150, extra="after")
    rows = rows_of(box, old, new, "--metric", "calls")
    assert [(row["name"], row["status"], row["old_calls"], row["new_calls"],
             row["calls_change_percent"]) for row in rows] == [
        ("work", "both", 100, 150, 50), ("after", "new", 0, 2, None),
        ("before", "gone", 2, 0, -100), ("main", "both", 1, 1, 0), ("nap", "both", 1, 1, 0),
        ("steady", "both", 1, 1, 0), ("wrapper", "both", 1, 1, 0)]
    lines = box.luge("diff", "--metric", "calls", old.path, new.path).stdout.splitlines()
    assert [line.split()[:3] for line in lines[1:5]] == [
        ["100", "150", "+50.0%"], ["0", "2", "new"], ["2", "0", "gone"], ["1", "1", "="]]


@pytest.mark.parametrize("metric", ["total", "self"])
def test_times_are_those_of_the_reports_under_the_same_selection(box, metric):
    old, new = record(box), record(box, works=7)
    rows = rows_of(box, old, new, "--metric", metric, "--skip", "nap")
    for side, trace in ("old", old), ("new", new):
        assert {row["name"]: row[f"{side}_{metric}_ns"] for row in rows} == {
            name: row[f"{metric}_ns"] for name, row in trace.functions("--skip", "nap").items()}
    sizes = [abs(row[f"new_{metric}_ns"] - row[f"old_{metric}_ns"]) for row in rows]
    assert sizes == sorted(sizes, reverse=True)


def test_the_limit_and_the_floor_are_exact(box):
    old, new = record(box), record(box, works=110)
    for flags, expected in [(["10%"], []), (["9.99%"], ["work"]), (["0", "--floor", "10"], []),
                            (["0", "--floor", "9"], ["work"])]:
        assert failures(box, old, new, "--metric", "calls", "--fail-above", *flags) == expected
    assert failures(box, new, old, "--metric", "calls", "--fail-above", "0") == []
    assert failures(box, old, old, "--fail-above", "0", "--floor", "0") == []


def test_a_new_function_grew_from_zero(box):
    old, new = record(box, extra="before"), record(box, extra="after")
    assert failures(box, old, new, "--metric", "calls", "--fail-above", "500%") == ["after"]


def test_a_slower_function_fails_with_its_callers(box):
    old = record(box)
    new = record(box, nap_ns=2 * old.functions()["main"]["total_ns"] + 20_000_000)
    assert {"main", "wrapper", "nap"} <= set(failures(box, old, new, "--fail-above", "10%"))
    assert "nap" in failures(box, old, new, "--fail-above", "10%", "--metric", "self")
    assert failures(box, old, new, "--fail-above", "10%", "--floor", "1h") == []


@pytest.mark.parametrize("works", [(1, 1000), (400_000, 500_000)])
def test_the_default_floor_allows_for_noise(box, works):
    old, new = (record(box, works=count) for count in works)
    assert set(failures(box, old, new, "--fail-above", "0", "--metric", "self")) == {
        row["name"] for row in rows_of(box, old, new)
        if row["new_self_ns"] - row["old_self_ns"] > max(1_000_000, 25 * row["old_calls"])}


def test_an_empty_side_does_not_pass(box):
    old, new = record(box), record(box, works=0)
    said = box.luge("diff", "--only", "work", "--fail-above", "10%", old.path, new.path,
                    status=1).stderr
    assert f"{new.path} has no calls to compare" in said


def test_what_cannot_be_matched_is_warned_of(box):
    old, new = record(box), record(box, output="renamed")
    assert "no function in common" in box.luge("diff", old.path, new.path).stderr
    assert "  work [renamed]\n" in box.luge("diff", old.path, new.path).stdout
    old, new = (record(box, "-s", f"-Wl,--build-id=0x{digit * 16}") for digit in "12")
    assert "stripped functions of different builds" in box.luge("diff", old.path, new.path).stderr
    assert sorted(row["status"] for row in rows_of(box, old, new)) == ["gone"] * 6 + ["new"] * 6
    assert len({row["label"] for row in rows_of(box, old, new)}) == 12


@pytest.mark.parametrize("mangling", [
    ["-Zunstable-options", "-Csymbol-mangling-version=legacy"], ["-Csymbol-mangling-version=v0"]],
    ids=["legacy", "v0"])
def test_rusts_hashes_do_not_make_new_functions(box, mangling):
    traces = []
    for version in "0.1.0", "0.1.1":
        box.run(need("rustc"), "-O", "-Zinstrument-xray=always", f"-Cmetadata={version}", *mangling,
                "-o", "app", PROGRAMS / "diff/versions.rs", env={"RUSTC_BOOTSTRAP": "1"})
        traces.append(box.trace("./app"))
    assert len({trace.functions()["versions::parse"]["symbol"] for trace in traces}) == 2
    assert failures(box, *traces, "--metric", "calls", "--fail-above", "0") == []
    rows = rows_of(box, *traces)
    assert {row["status"] for row in rows} == {"both"}
    assert sum(row["new_calls"] for row in rows if "::keep" in row["name"]) == 4


def test_one_run_a_side_cannot_know_the_noise(box):
    old, new = record(box), record(box, works=150)
    assert "cannot know the noise" in box.luge("diff", old.path, new.path).stdout
    result = box.luge("diff", "--format", "json", "--metric", "calls", "--fail-above", "60%",
                      old.path, new.path)
    assert "cannot know the noise" in result.stderr
    answer = json.loads(result.stdout)
    assert (answer["noise_known"], answer["drift"], answer["old"]["runs"]) == (False, None, 1)
    work = answer["functions"][0]
    assert (work["cause"], work["old_calls_spread_percent"]) == ("more calls", None)
    assert work["new_total_per_call_ns"] == (work["new_total_ns"] + 75) // 150


def test_symbols_may_match_either_side(box):
    traces = []
    for digit in "12":
        record(box, f"-Wl,--build-id=0x{digit * 16}")
        box.run("objcopy", "--only-keep-debug", "app", f"{digit}.debug")
        box.run("objcopy", "--strip-all", "app")
        traces.append(box.trace("./app", 1, 0))
    flags = ["--symbols", "1.debug", "--symbols", "2.debug"]
    assert [row["status"] for row in rows_of(box, *traces, *flags)] == ["both"] * 6
    assert box.luge("diff", *flags, *(trace.path for trace in traces)).stderr == ""


def test_hostile_names_stay_text(box):
    old, new = record(box), record(box, extra=r"=1,\033[2J")
    result = box.luge("diff", "--metric", "calls", "--fail-above", "1%", old.path, new.path,
                      status=1)
    assert "=1,\\x1b[2J" in result.stdout and "=1,\\x1b[2J" in result.stderr
    rows = csv.DictReader(box.luge("diff", "--format", "csv", old.path,
                                   new.path).stdout.splitlines())
    assert [row["name"][:4] for row in rows if row["status"] == "new"] == ["'=1,"]


@pytest.mark.parametrize("arguments, message", [
    ("a", "name two recordings"),
    ("a b c", "name two recordings"),
    ("--fail-above 0.1 a b", "a percentage"),
    ("--floor 1ms a b", "without --fail-above"),
    ("--fail-above 1% --floor 5 a b", "a time with its unit"),
    ("--fail-above 1% --floor 5ms --metric calls a b", "a number of calls")])
def test_misuse(box, arguments, message):
    assert message in box.luge("diff", *arguments.split(), status=2).stderr
