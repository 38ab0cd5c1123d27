"""--inside keeps, when reading, the calls that LUGE_INSIDE keeps when recording."""

import csv
import json

import pytest

import harness
from harness import Box
from puppet import ROUNDS, puppet_in
from replay_text import replay_of

pytestmark = pytest.mark.slow_under_emulation

ROOT = "loop"
INSIDE = ["--inside", ROOT]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("inside")).compile(
        "call_filter/forest.c", f"-I{harness.ROOT / 'include'}")


def record(box, program, mode="trace"):
    """A whole recording in that mode, and a filtered trace."""
    return [box.trace(program, 200, "exit", settings=settings)
            for settings in ({"mode": mode}, {"inside": ROOT})]


def exported(trace, name, *flags):
    trace.box.luge("export", "--format", name, "-o", "exported", *flags, trace.path)
    return (trace.box.path / "exported").read_bytes()


def paths(trace, *flags):
    names, found = {None: ()}, {}
    for node in trace.json("report", "--tree", *flags)["nodes"]:
        names[node["id"]] = (*names[node["parent"]], node["name"])
        found[names[node["id"]]] = node["calls"]
    return found


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_sums(box, program, mode):
    whole, filtered = record(box, program, mode)
    expected = filtered.calls()
    assert whole.calls(*INSIDE) == expected != whole.calls()
    assert paths(whole, *INSIDE) == paths(filtered)
    assert whole.json("info", *INSIDE)["calls"] == sum(expected.values())
    rows = json.loads(box.luge("diff", "--format", "json", *INSIDE, whole.path,
                               filtered.path).stdout)["functions"]
    assert {row["name"]: row["old_calls"] for row in rows} == expected
    assert {row["name"]: row["new_calls"] for row in rows} == expected
    stacks = {tuple(line.split()[0].split(";"))
              for line in exported(whole, "folded", *INSIDE).decode().splitlines()}
    assert stacks and stacks <= set(paths(filtered))


def test_single_calls(box, program):
    whole, filtered = record(box, program)
    assert sorted(whole.trees(*INSIDE)) == sorted(filtered.trees())

    def replayed(trace, *flags):
        lines = replay_of(box, "--no-fold", *flags, trace.path).splitlines()
        return sorted(line[24:] for line in lines if line.endswith(("leaf", ROOT)))

    assert replayed(whole, *INSIDE) == replayed(filtered) != []
    rows = list(csv.reader(exported(whole, "csv", *INSIDE).decode().splitlines()))
    assert len(rows) - 1 == sum(filtered.calls().values())
    assert len(exported(whole, "xray", *INSIDE)) == len(exported(filtered, "xray"))
    slowest = whole.json("slowest", "leaf", *INSIDE)
    assert slowest["whole_calls"] == filtered.calls()["leaf"]
    assert slowest["slowest"][0]["callers"][0] == ROOT
    assert f"--inside {ROOT} " in slowest["replay"]


@pytest.mark.parametrize("name", ["perfetto", "fxt", "pprof", "flamegraph"])
def test_other_exports(box, program, name):
    whole = box.trace(program, 200, "exit")
    only = ["--only", f"{ROOT},leaf"]
    kept = exported(whole, name, *INSIDE)
    assert kept == exported(whole, name, *INSIDE, *only) != exported(whole, name, *only)


def test_top(box):
    with puppet_in(box) as puppet:
        puppet.do("work", "hold", "work")
        table = json.loads(box.luge("top", "--count", 1, "--interval", "3600s", "--format", "json",
                                    "--inside", "hold", puppet.pid).stdout)
    [alpha] = [row for row in table["functions"] if row["name"] == "alpha"]
    assert alpha["calls_per_second"] == pytest.approx(ROUNDS * 1e9 / table["window_ns"], abs=1)


def test_counts_are_refused(box, program):
    counts = box.trace(program, 1, "exit", settings={"mode": "count"})
    assert "--inside needs times or callers" in box.luge("report", *INSIDE, counts.path,
                                                         status=1).stderr


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_pattern_that_matches_nothing(box, program, mode):
    trace = box.trace(program, 200, "exit", settings={"mode": mode})
    warnings = box.luge("report", "--inside", f"{ROOT},absent", trace.path).stderr
    assert "'absent' matched no function" in warnings and ROOT not in warnings
