"""The commands on count files and profiles: what they give, what they refuse, and merging."""

import csv
import json
import random
import re
import shutil
import struct

import pytest

import chunks
from counts_and_profiles import TIMES, build_paths, calls_of_rounds, record, tree_of
from harness import PROGRAMS, Box, Trace, need

pytestmark = pytest.mark.slow_under_emulation

MODES = pytest.mark.parametrize("mode", ["count", "profile"])
FLAGS_OFFSET = 60


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return build_paths(tmp_path_factory)


@pytest.fixture(scope="module")
def of_mode(tmp_path_factory, paths):
    box = Box(tmp_path_factory.mktemp("modes"))
    return {mode: record(box, mode, paths, "rounds", 1000)
            for mode in ("count", "profile", "trace", "ring")}


def measured(report):
    """Without the estimates, for which a merged file has only the mean cost of an event."""
    return {**report, "overhead": None, "functions": [
        {**row, "tracer_ns": None, "mostly_tracer": None} for row in report["functions"]]}


def merge(box, *traces, name="sum.luge"):
    result = box.luge("merge", "-o", name, *(trace.path for trace in traces))
    return Trace(box, box.path / name, result)


def test_counts_have_null_for_every_time(box, of_mode):
    counts = of_mode["count"]
    report = counts.json("report")
    assert [(row["name"], row["calls"]) for row in report["functions"]] == [
        ("leaf", 2000), ("round_of_calls", 1000), ("main", 1)]
    assert {row[key] for row in report["functions"] for key in TIMES} == {report["paused_ns"]} == {
        None}
    assert box.luge("report", counts.path).stdout.splitlines()[0].split() == [
        "Calls", "Calls%", "Function"]
    assert counts.calls("--skip", "leaf", "--pid", counts.info()["processes"][0]["pid"]) == {
        "main": 1, "round_of_calls": 1000}


def export(format):
    return ["export", "--format", format, "-o", "refused"]


@pytest.mark.parametrize("command, modes, remedy", [
    *((command, ["count", "profile"], "LUGE_MODE=trace or ring") for command in [
        ["replay"], ["slowest", "leaf"], ["report", "--by", "thread"], ["report", "--from", "1us"],
        ["report", "--to", "1s"], ["report", "--min-time", "1us"], ["info", "--thread", "*"],
        *map(export, ["perfetto", "chrome", "fxt", "csv", "xray"])]),
    (["report", "--callers", "leaf", "--sort", "p99"], ["profile"], "LUGE_MODE=trace or ring"),
    *((command, ["count"], "LUGE_MODE=profile, trace or ring") for command in [
        ["report", "--tree"], ["report", "--callers", "leaf"], ["report", "--histogram", "leaf"],
        ["report", "--sort", "self"], ["report", "--max-depth", "2"],
        *map(export, ["folded", "flamegraph"])]),
    (["merge", "-o", "refused"], ["trace", "ring"], "LUGE_MODE=count or profile"),
], ids=lambda value: " ".join(value) if isinstance(value, list) else "")
def test_a_refusal_names_the_mode_that_has_it(box, of_mode, command, modes, remedy):
    for mode in modes:
        result = box.luge(*command, of_mode[mode].path, status=1)
        assert f"is from {mode} mode" in result.stderr and remedy in result.stderr
        assert result.stdout == "" and list(box.path.iterdir()) == []


def test_mixed_modes_give_what_all_of_them_have(box, of_mode):
    for mode in "trace", "profile":
        shutil.copytree(of_mode[mode].path, box.path / "all" / mode)
    mixed = Trace(box, box.path / "all")
    assert tree_of(mixed)["main", "round_of_calls", "leaf"] == 4000
    assert sum(row["calls"] for row in mixed.json("report", "--histogram", "leaf")["bins"]) == 4000
    assert "name only the other files" in box.luge("replay", mixed.path, status=1).stderr
    assert mixed.trees("--pid", of_mode["trace"].info()["processes"][0]["pid"])

    shutil.copytree(of_mode["count"].path, box.path / "all" / "count")
    assert mixed.calls() == calls_of_rounds(3000, runs=3)
    assert mixed.functions()["leaf"]["self_ns"] is None
    assert "from count mode, so there are no times" in box.luge("report", mixed.path).stderr


def test_diff(box, paths, of_mode):
    def diff(old, new, *flags, **options):
        return box.luge("diff", *flags, old.path, new.path, **options)

    more = record(box, "count", paths, "rounds", 1500)
    for old in of_mode["count"], of_mode["trace"]:
        leaf = json.loads(diff(old, more, "--format", "json").stdout)["functions"][0]
        assert (leaf["name"], leaf["old_calls"], leaf["new_calls"]) == ("leaf", 2000, 3000)
        assert {value for key, value in leaf.items() if "total" in key or "self" in key} == {None}
        assert "calls grew" in diff(old, more, "--fail-above", "10%", status=1).stderr
        assert "Self" not in diff(old, more, "--fail-above", "10%", "--metric", "calls",
                                  "--floor", "1000").stdout
        assert "LUGE_MODE=profile" in diff(old, more, "--metric", "self", status=1).stderr

    slower = record(box, "profile", paths, "naps", 20000)
    assert "nap@paths: total time grew" in diff(of_mode["profile"], slower, "--fail-above", "10%",
                                                status=1).stderr


def test_a_profile_is_exported_with_its_tree(box, of_mode):
    profile = of_mode["profile"]
    folded = box.luge("export", "--format", "folded", "-o", "-", profile.path).stdout
    assert {tuple(stack.split(";")): int(time) for stack, time in
            map(str.split, folded.splitlines())} == tree_of(profile, key="self_ns")
    page = box.luge("export", "--format", "flamegraph", "-o", "-", profile.path).stdout
    data = json.loads(re.search(r'application/json">(.*)</script>', page, re.DOTALL)[1])
    assert [(depth, data["functions"][function][0], calls)
            for depth, function, calls, _ in data["frames"]] == [
        (0, "main", 1), (1, "round_of_calls", 1000), (2, "leaf", 2000)]


@pytest.mark.slow
@MODES
def test_pprof_reads_the_calls(box, of_mode, mode):
    box.luge("export", "--format", "pprof", "-o", "calls.pb", of_mode[mode].path)
    top = box.run(need("go"), "tool", "pprof", "-symbolize=none", "-top", "-nodefraction=0",
                  "-sample_index=calls", "calls.pb").stdout
    assert {name: int(calls) for calls, name in
            re.findall(r"^ *(\d+) .*% +(\w+)$", top, re.M)} == calls_of_rounds(1000)


@pytest.mark.parametrize("mode, verb", [("count", "counted"), ("profile", "profiled")])
def test_record_says_what_it_summed(box, paths, mode, verb):
    message = box.luge("record", "--mode", mode, paths, "rounds", 1000).stderr
    assert f"{verb} 3,001 calls of 1 process (" in message and "next: luge report" in message
    process, = Trace(box, "luge.data").info()["processes"]
    assert (process["mode"], process["ending"], process["summed_processes"]) == (mode, "exit", None)
    assert f"Mode      {mode}" in box.luge("info").stdout


def test_record_into_a_shared_file(box, paths):
    def run(*flags):
        return box.luge("record", "--mode", "count", "--output", "sums/%m.luge", *flags, paths,
                        "rounds", 1000).stderr

    assert "counted 1,001 calls of 1 process (" in run("--skip", "leaf")
    assert "counted 3,001 calls of 1 process (" in run()
    assert "counted 6,002 calls of 2 processes, earlier runs included" in run()
    shared = Trace(box, box.path / "sums")
    assert sorted((row["summed_processes"], row["pid"], row["ending"], row["duration_ns"])
                  for row in shared.info()["processes"]) == [(1, None, None, None),
                                                             (2, None, None, None)]
    assert "7,003 calls in 3 processes." in box.luge("info", shared.path).stdout
    assert "adds up several" in box.luge("report", "--pid", 1, shared.path, status=1).stderr


@pytest.mark.parametrize("mode", ["count", "profile", "trace", "ring"])
def test_never_called(box, of_mode, mode):
    def report(*flags):
        return box.luge("report", "--never-called", *flags, of_mode[mode].path)

    names = ["left", "nap", "never_called", "right"]
    found = json.loads(report("--format", "json").stdout)
    assert [row["name"] for row in found["never_called"]] == names
    assert (found["functions_called"], found["functions_selected"]) == (3, 7)
    assert report().stdout.splitlines() == [
        "Never called", *names, "", "Coverage: 3 of 7 functions called (42.8%)."]
    table = report("--format", "csv")
    assert [row["name"] for row in csv.DictReader(table.stdout.splitlines())] == names
    assert table.stderr == "luge: coverage: 3 of 7 functions called (42.8%)\n"
    assert report("--only", "main,leaf").stdout == "Coverage: 2 of 2 functions called (100.0%).\n"


def test_never_called_is_of_what_was_selected_and_kept(box, paths):
    runs = [record(box, "count", paths, *scenario, skip="nap")
            for scenario in (["rounds", 1], ["branches", 2])]
    assert [row["name"] for row in
            merge(box, *runs).json("report", "--never-called")["never_called"]] == ["never_called"]
    ring = record(box, "ring", paths, "rounds", 10000, buffer="4K")
    assert "LUGE_MODE=count" in box.luge("report", "--never-called", ring.path, status=1).stderr


def symbols_called(trace):
    return {row["symbol"] for row in trace.json("report")["functions"]}


def test_a_written_filter_skips_the_hottest_in_the_agent_and_in_clang(box, compiler):
    cold = {"main", "hot_part$1", "starry", "classac", "_ZN6shapes5scaleIdEEvT_"}
    program = box.compile("sums/odd_names.cc", compiler=compiler)
    counts = record(box, "count", program)
    result = box.luge("report", "--write-filter", "hot.txt", "--hottest", 5, counts.path)
    assert result.stdout == "" and "skips 5 functions, with 99.0% of the calls" in result.stderr
    assert len(symbols_called(counts) - cold) == 5

    filtered = record(box, "count", program, filter_file="hot.txt")
    assert symbols_called(filtered) == cold and filtered.run.stderr == ""
    rebuilt = box.compile("sums/odd_names.cc", "-fxray-attr-list=hot.txt", compiler=compiler)
    # Its patterns are regular expressions, in which these two cannot be written.
    left = {"star*", "is=a #b"} if compiler == "clang-14" else set()
    assert symbols_called(record(box, "count", rebuilt)) == cold | left


def test_a_filter_for_a_stripped_program(box):
    program = box.compile("sums/paths.c", "-s")
    counts = record(box, "profile", program, "rounds", 10)
    text = box.luge("report", "--write-filter", "-", "--hottest", 1, counts.path).stdout
    (box.path / "hot.txt").write_text(text)
    assert sorted(record(box, "count", program, "rounds", 10,
                         filter_file="hot.txt").calls().values()) == [1, 10]


@pytest.mark.parametrize("flags", [["--hottest", "3"], ["--write-filter", "a.luge"],
                                   ["--write-filter", "f", "--tree"],
                                   ["--write-filter", "f", "--limit", "3"],
                                   ["--never-called", "--sort", "name"]], ids=" ".join)
def test_flags_that_do_not_go_together(box, of_mode, flags):
    box.luge("report", *flags, of_mode["count"].path, status=2)
    assert list(box.path.iterdir()) == []


@MODES
def test_a_merged_file_reads_like_its_inputs(box, mode):
    """Two builds at one path, one of them twice, and a stripped one. None is left to be read."""
    for flags, scenario in [([], ["rounds", 1000]), ([], ["branches", 5]), (["-s"], ["rounds", 7]),
                            ([PROGRAMS / "report/other.c"], ["rounds", 20])]:
        program = box.compile("sums/paths.c", *flags)
        shutil.move(record(box, mode, program, *scenario).path, box.path / "in" / str(scenario[1]))
    program.unlink()
    inputs = Trace(box, box.path / "in")
    merged = merge(box, inputs)
    assert "of 4 processes" in merged.run.stderr
    assert merged.calls()["leaf"] == 2040
    assert measured(merged.json("report")) == measured(inputs.json("report"))
    assert merged.json("report", "--never-called") == inputs.json("report", "--never-called")
    process, = merged.info()["processes"]
    assert (process["mode"], process["summed_processes"], len(process["modules"])) == (mode, 4, 3)

    again = merge(box, merged, inputs, name="again.luge")
    assert again.calls() == {name: 2 * calls for name, calls in inputs.calls().items()}
    process, = again.info()["processes"]
    assert (process["summed_processes"], len(process["modules"])) == (8, 3)
    if mode == "profile":
        for key in "calls", "total_ns", "self_ns":
            assert tree_of(merged, key=key) == tree_of(inputs, key=key)


def test_merge_keeps_its_inputs_and_their_kinds_apart(box, paths, of_mode):
    counts = record(box, "count", paths, "rounds", 1)
    file, = counts.files()
    before = file.read_bytes()
    (box.path / "link").symlink_to(file)
    for output in file, "link":
        assert "would overwrite" in box.luge("merge", "-o", output, counts.path, status=1).stderr
    assert "each kind" in box.luge("merge", "-o", "sum.luge", file, of_mode["profile"].path,
                                   status=1).stderr
    box.luge("merge", file, status=2)
    assert file.read_bytes() == before
    assert sorted(path.name for path in box.path.iterdir()) == ["link", counts.path.name]


def test_merge_hides_no_loss(box, paths):
    stopped = record(box, "profile", paths, "branches", 17, buffer="4K", max_size="256K")
    full = record(box, "profile", paths, "branches", 10, max_paths=100)
    lost = stopped.json("report")["lost_events"]
    assert lost > 0
    merged = merge(box, merge(box, stopped, full), name="again.luge")
    report = merged.json("report")
    assert (report["lost_events"], report["unplaced_calls"]) == (lost, 924)
    message = box.luge("report", "--never-called", merged.path).stderr
    assert "LUGE_MAX_SIZE" in message and "more may have been called" in message


def test_nothing_past_the_end_of_a_bounded_file_is_read(box, of_mode):
    merged = merge(box, of_mode["count"])
    data = merged.path.read_bytes()
    assert struct.unpack_from("<I", data, FLAGS_OFFSET) == (3,)
    with merged.path.open("ab") as file:
        file.write(chunks.seal(chunks.NOTE, b"a stray note\0"))
        file.truncate(1 << 40)
    assert box.luge("report", merged.path).stderr == ""
    assert merged.info()["processes"][0]["file_bytes"] == len(data)


@MODES
def test_cuts_and_damage_never_crash(box, paths, mode):
    trace = record(box, mode, paths, "branches", 8, buffer="4K")
    generator = random.Random(1)
    for file in *trace.files(), merge(box, trace).path:
        data = file.read_bytes()
        end = chunks.committed_bytes(data)
        for length in generator.sample(range(chunks.HEADER_BYTES, end), 10):
            (box.path / "bad.luge").write_bytes(data[:length])
            result = box.luge("report", "--format", "json", "bad.luge")
            assert "it is cut" in result.stderr
            assert sum(row["calls"] for row in json.loads(result.stdout)["functions"]) <= 256
        used = [offset for offset in range(chunks.HEADER_BYTES, end) if data[offset]]
        for offset in generator.sample(used, 15):
            (box.path / "bad.luge").write_bytes(
                chunks.overwrite(data, offset, generator.randbytes(4)))
            box.luge("report", "bad.luge")
            assert box.luge("merge", "-o", "out.luge", "bad.luge", status=None).returncode in (0, 1)
