"""The exports that have every call, each read by the program that it is meant for."""

import csv
import gzip
import json
import os
import pty
import re
import resource
import shlex
import signal
import struct
import subprocess
import time
from collections import Counter, defaultdict

import pytest

import chunks
import consumers
import harness
from harness import Box, Trace

pytestmark = pytest.mark.slow_under_emulation

PAUSE, GAP = "[luge pause]", "[events missing]"
FIRST_SPARE_ID = 1 << 22
NESTED_CALLS = {"main": 1, "logged": 1, "branch": 3, "leaf": 7}
NESTED_TREE = "main(logged(branch(leaf leaf) branch(leaf leaf) branch(leaf leaf)) leaf)"
BUSY_CALLS = {"main": 1, "work": 2, "outer": 1400, "inner": 1400}

HOSTILE_NAME = b'=cmd|"a,b";\\\n\x1b[2J</script>\xff\xc3\xa9'
HOSTILE_VISIBLE = '=cmd|"a,b";\\\\x0a\\x1b[2J</script>\\xff\xe9'
HOSTILE_PROGRAM = '@"x",\ty'

timelines = pytest.mark.parametrize("form", ["perfetto", "chrome", "fxt"])
llvm_versions = pytest.mark.parametrize("llvm", ["llvm-xray-14", "llvm-xray-22"])


def export(trace, form, *flags, name="exported", **options):
    return trace.box.luge("export", "--format", form, "-o", name, *flags, trace.path, **options)


def rows_of(trace, *flags):
    rows = csv.DictReader(export(trace, "csv", *flags, name="-").stdout.splitlines())
    return [{key: int(value) if value.isdigit() and key != "host" else value
             for key, value in row.items()} for row in rows]


def slices_of(trace, form, *flags, name="exported"):
    export(trace, form, *flags, name=name)
    return consumers.perfetto_slices(trace.box, name)


def calls_in(slices):
    return [piece for piece in slices if piece.name not in (PAUSE, GAP)]


def trees_of(slices):
    """One text for each track, as Trace.trees() gives them but with no calls folded."""
    texts, depths = defaultdict(str), defaultdict(int)
    for piece in calls_in(slices):
        rise = depths[piece.tid] - piece.depth
        texts[piece.tid] += "(" if rise < 0 else ")" * rise + " "
        texts[piece.tid] += piece.name + ("" if piece.end == "return" else f"!{piece.end}")
        depths[piece.tid] = piece.depth
    return [text.strip() + ")" * depths[tid] for tid, text in texts.items()]


def assert_same_times(slices, rows):
    """Less the pauses of its thread, a slice lasts just as long as the CSV says."""
    pauses = defaultdict(list)
    for piece in slices:
        if piece.name == PAUSE:
            pauses[int(re.search(r"\(tid (\d+)\): luge$", piece.thread)[1])].append(piece)
    calls = calls_in(slices)
    origin = min(row["start_ns"] for row in rows) - calls[0].ts
    assert sorted(
        (call.pid, call.tid, origin + call.ts, call.depth, call.module, call.name, call.end,
         call.dur - sum(pause.dur for pause in pauses[call.tid]
                        if call.ts <= pause.ts < call.ts + call.dur)) for call in calls
    ) == sorted(tuple(row[key] for key in ("pid", "tid", "start_ns", "depth", "module", "function",
                                           "end", "duration_ns")) for row in rows)


def xray(box, llvm, subcommand, *flags):
    return box.run(harness.need(llvm), subcommand, "--instr_map=exported.map", *flags,
                   "exported").stdout


def xray_counts(box, llvm):
    lines = re.findall(r"^ *\d+ +(\d+) \[.*\] +[\d.]+ +\S*:\d+:\d+: (.*)$",
                       xray(box, llvm, "account"), re.M)
    return {name: int(count) for count, name in lines}


def xray_records(box):
    """Kind, function id, time and tid."""
    return list(struct.iter_unpack("<3xBIQI12x", (box.path / "exported").read_bytes()[32:]))


def trace_source(box, source, *flags):
    path = box.path / "generated.c"
    path.write_text(f'#include <pthread.h>\n#include "check.h"\n{source}')
    return box.trace(box.compile(path, *flags))


def on_two_hosts(trace):
    """The same process twice, on hosts called a and b."""
    data = trace.files()[0].read_bytes()
    [chunk] = chunks.split(data, chunks.PROCESS)
    folder = trace.box.path / "fleet"
    folder.mkdir()
    for host in "ab":
        payload = re.sub(b"\0host\0[^\0]*", f"\0host\0{host}".encode(), chunk.payload, count=1)
        # The version makes up the length, so that the other chunks stay where they are.
        payload = payload.replace(b"version\0",
                                  b"version\0" + b"0" * (len(chunk.payload) - len(payload)), 1)
        (folder / f"{host}.luge").write_bytes(
            chunks.overwrite(data, chunk.offset, chunks.seal(chunks.PROCESS, payload)))
    return Trace(trace.box, folder)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("built"))
    box.compile("basic/nested.c", "-g")
    box.compile("damage/busy.c")
    return box.path


@pytest.fixture
def nested(box, built):
    return box.trace(built / "nested")


@pytest.fixture
def busy(box, built):
    """Its buffers are so small that the agent must pause the threads to write them out."""
    return box.trace(built / "busy", settings={"buffer": "4K", "drain": "inline"})


@pytest.fixture
def hostile(box, built):
    box.run(harness.need("objcopy"), "--redefine-sym", "leaf=" + os.fsdecode(HOSTILE_NAME),
            "--strip-debug", built / "nested", HOSTILE_PROGRAM)
    return box.trace(box.path / HOSTILE_PROGRAM)


@pytest.mark.parametrize("flags", [[], ["--format", "csv"], ["-o", "x"], ["--format=x", "-o", "x"]])
def test_a_usage_error_lists_the_formats(box, flags):
    assert "perfetto|chrome|fxt|" in box.luge("export", *flags, status=2).stderr


def test_only_text_goes_to_a_terminal(nested):
    controller, terminal = pty.openpty()
    with open(controller, "rb", buffering=0) as screen, open(terminal, "wb") as output:
        for form in "perfetto", "fxt", "xray":
            assert "is binary" in export(nested, form, name="-", stdout=output, status=2).stderr
        export(nested, "csv", name="-", stdout=output)
        assert screen.read(4) == b"host"


def test_a_gz_name_compresses(box, nested):
    export(nested, "csv", name="calls.csv.gz")
    assert gzip.decompress((box.path / "calls.csv.gz").read_bytes()).decode() == \
        export(nested, "csv", name="-").stdout


@pytest.mark.parametrize("form", ["csv", "xray"])
def test_a_failed_export_changes_nothing(box, busy, form):
    (box.path / "exported").write_text("earlier")
    before = set(box.path.iterdir())
    result = export(busy, form, status=1,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)))
    assert "cannot write exported: File too large" in result.stderr
    assert (box.path / "exported").read_text() == "earlier"
    assert set(box.path.iterdir()) == before


def test_an_interrupted_export_leaves_nothing(box, nested):
    """A map that is a pipe with no reader holds the command up while the log is a draft."""
    os.mkfifo(box.path / "exported.map")
    before = set(box.path.iterdir())
    with subprocess.Popen([harness.luge_path(), "export", "--format=xray", "-o", "exported",
                           nested.path], cwd=box.path) as process:
        while set(box.path.iterdir()) == before and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and set(box.path.iterdir()) == before


def test_replacing_a_file_keeps_its_mode_and_the_link_to_it(box, nested):
    target = box.path / "target"
    target.touch(0o600)
    (box.path / "exported").symlink_to(target)
    export(nested, "csv")
    assert target.read_text().startswith("host,") and target.stat().st_mode & 0o777 == 0o600


def test_a_full_disk_fails_and_a_closed_pipe_is_quiet(nested):
    with open("/dev/full", "w") as full:
        assert "No space left" in export(nested, "csv", name="-", stdout=full, status=1).stderr
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert export(nested, "csv", name="-", stdout=pipe, status=-signal.SIGPIPE).stderr == ""
        # Python ignores SIGPIPE, and so then does the command.
        assert export(nested, "csv", name="-", stdout=pipe, restore_signals=False).stderr == ""


def test_a_trace_is_never_overwritten(box, nested):
    [path] = nested.files()
    data = path.read_bytes()
    (box.path / "alias.map").symlink_to(path)
    assert "named like a trace" in export(nested, "csv", name=path, status=2).stderr
    with path.open("a") as appended:
        for form, name in ("csv", "alias.map"), ("xray", "alias"), ("csv", "-"):
            assert "would overwrite the trace" in export(nested, form, name=name, stdout=appended,
                                                         status=1).stderr
    assert path.read_bytes() == data and not (box.path / "alias").exists()


@timelines
def test_a_timeline_has_the_tree_and_its_names(nested, form):
    slices = slices_of(nested, form, name="exported.gz")
    pid = nested.info()["processes"][0]["pid"]
    assert trees_of(slices) == [NESTED_TREE]
    assert {(call.pid, call.process, call.tid, call.thread, call.module)
            for call in calls_in(slices)} == {(pid, "nested", pid, "nested", "nested")}


@timelines
def test_a_timeline_keeps_real_time_and_shows_the_pauses(busy, form):
    slices = slices_of(busy, form)
    assert Counter(call.name for call in calls_in(slices)) == BUSY_CALLS
    assert sum(piece.dur for piece in slices if piece.name == PAUSE) == \
        busy.json("report")["paused_ns"] > 0
    assert_same_times(slices, rows_of(busy))


@timelines
def test_selections(nested, form):
    assert trees_of(slices_of(nested, form, "--skip", "logged", "--max-depth", "2")) == [
        "main(branch branch branch leaf)"]
    first, _, last = (call for call in slices_of(nested, form) if call.name == "branch")
    window = ["--from", f"{first.ts + 1}ns", "--to", f"{last.ts + last.dur - 1}ns"]
    slices = slices_of(nested, form, "--skip", "leaf", *window)
    assert trees_of(slices) == ["main!cut(logged!cut(branch!cut branch branch!cut))"]
    assert (slices[0].ts, slices[0].dur) == (first.ts + 1, last.ts + last.dur - first.ts - 2)


@timelines
def test_calls_that_are_announced_late_still_nest(busy, form):
    durations = sorted(row["duration_ns"] for row in rows_of(busy))
    flags = "--min-time", f"{durations[len(durations) * 3 // 4]}ns"
    assert_same_times(slices_of(busy, form, *flags), rows_of(busy, *flags))


@timelines
@pytest.mark.parametrize("source, scenario, expected, role", [
    ("handlers.c", "escaping", ["main(escaping(interrupted!unwound interrupted!unwound after))",
                                "handler!unwound(note) handler!unwound(note)"], "signal"),
    ("coroutines.c", "migrated", ["main(migrated(resume))", "first(ping yield ping)",
                                  "finish(resume)"], "coroutine"),
], ids=["signal", "coroutine"])
def test_each_stack_is_a_track(box, form, source, scenario, expected, role):
    slices = slices_of(box.trace(box.compile(f"trees/{source}", "-rdynamic"), scenario), form)
    assert sorted(trees_of(slices)) == sorted(expected)
    assert any(piece.thread.endswith(f": {role} stack 1") for piece in slices)


@timelines
def test_a_gap_is_shown(busy, form):
    [path] = busy.files()
    data = path.read_bytes()
    lost = next(chunk for chunk in chunks.split(data, chunks.EVENTS)
                if chunk.events.sequence and chunk.events.event_count)
    path.write_bytes(chunks.overwrite(data, lost.offset, b"damage"))
    slices = slices_of(busy, form)
    assert [piece.thread for piece in slices if piece.name == GAP] == [
        f"busy (tid {lost.events.tid}): luge"]
    assert_same_times(slices, rows_of(busy))


@timelines
def test_hosts_with_one_pid_stay_apart(nested, form):
    pid = nested.info()["processes"][0]["pid"]
    slices = slices_of(on_two_hosts(nested), form)
    assert trees_of(slices) == [NESTED_TREE] * 2
    assert {call.process for call in slices} == {f"nested (pid {pid} on {host})" for host in "ab"}
    assert len({call.pid for call in slices}) == 2


@timelines
def test_the_images_of_an_exec_stay_apart(box, built, form):
    trace = trace_source(box, f'int main(void) {{ execl("{built}/nested", "n", NULL); KEEP(); }}')
    slices = calls_in(slices_of(trace, form))
    assert trees_of(slices) == ["main [generated]!open",
                                NESTED_TREE.replace("main", "main [nested]")]
    assert slices[0].process == "generated" and slices[1].pid >= FIRST_SPARE_ID
    assert slices[1].process.startswith(f"nested (pid {slices[0].pid} on ")


@timelines
def test_hostile_names_stay_text(hostile, form):
    name, program = HOSTILE_VISIBLE, HOSTILE_PROGRAM.replace("\t", "\\x09")
    if form == "chrome":
        name, program = HOSTILE_NAME.decode(errors="replace"), HOSTILE_PROGRAM
    slices = calls_in(slices_of(hostile, form))
    assert trees_of(slices) == [NESTED_TREE.replace("leaf", name)]
    assert {(call.process, call.thread, call.module) for call in slices} == {(program,) * 3}


def test_perfetto_has_source_lines(box, nested):
    source = harness.PROGRAMS / "basic" / "nested.c"
    line = source.read_text().splitlines().index("TRACED void leaf(void)") + 1
    export(nested, "perfetto")
    assert consumers.perfetto_rows(box, "exported", """
        select extract_arg(arg_set_id, 'source.file_name'),
               extract_arg(arg_set_id, 'source.line_number')
        from slice where name = 'leaf'""") == [[str(source), str(line)]] * 7


def test_chrome_is_strict_json(hostile):
    events = json.loads(export(hostile, "chrome", name="-", errors="strict").stdout)["traceEvents"]
    assert Counter(event["ph"] for event in events
                   if event["name"] == HOSTILE_NAME.decode(errors="replace")) == {"B": 7, "E": 7}


def test_fxt_cuts_a_long_name_between_characters(box):
    name = "x" + "\xe9" * 20000
    trace = trace_source(box, f"TRACED void {name}(void) {{ KEEP(); }}"
                              f"int main(void) {{ {name}(); }}")
    assert trees_of(slices_of(trace, "fxt")) == [f"main({name[:16000]})"]


@pytest.mark.slow
def test_fxt_has_more_threads_and_names_than_indexes(box):
    names = [f"f{number}" for number in range(33000)]
    trace = trace_source(box, "".join(f"void {name}(void) {{}}\n" for name in names) + f"""
        void *work(void *unused) {{ return unused; }}
        int main(void) {{
            pthread_t thread;
            {"(); ".join(names)}(); f0();
            for (int i = 0; i < 300; i++)
                CHECK(!pthread_create(&thread, NULL, work, NULL) && !pthread_join(thread, NULL));
        }}""", "-O0")
    assert trees_of(slices_of(trace, "fxt")) == [f"main({' '.join(names)} f0)"] + ["work"] * 300


def test_warnings_of_depth_and_size(box):
    trace = trace_source(box, """
        TRACED void dive(int levels) { if (levels > 1) dive(levels - 1); KEEP(); }
        int main(void) { dive(255); for (int i = 0; i < 1000000; i++) dive(1); }""")
    warnings = export(trace, "chrome", name="/dev/null").stderr
    assert warnings.count("too deep") == warnings.count("over 1,000,000 calls") == 1
    assert "--max-depth 255" in warnings and "--min-time" in warnings and "--from" in warnings
    assert export(trace, "fxt", "--max-depth", "255", name="/dev/null").stderr == ""
    assert "has no calls" in export(trace, "fxt", "--min-time", "1000s").stderr


@llvm_versions
def test_llvm_xray_reads_threads_stacks_and_times(box, busy, llvm):
    slices = calls_in(slices_of(busy, "perfetto"))
    export(busy, "xray")
    assert xray_counts(box, llvm) == BUSY_CALLS
    stacks = xray(box, llvm, "stack", "--aggregate-threads", "--all-stacks", "--stack-format=flame",
                  "--aggregation-type=count")
    assert re.search(r"\bwork;outer;inner; 1400$", stacks, re.M)
    converted = re.findall(r"function: (\w+), .*thread: (\d+), .*kind: function-(\w+), tsc: (\d+)",
                           xray(box, llvm, "convert", "--symbolize", "--output-format=yaml"))
    assert sorted(converted) == sorted(
        (call.name, str(call.tid), kind, str(ns)) for call in slices
        for kind, ns in (("enter", call.ts), ("exit", call.ts + call.dur)))


@llvm_versions
def test_llvm_xray_has_libraries_tail_calls_and_other_stacks(box, llvm):
    box.compile_library("trees/tails.lib.c")
    tails = box.compile("trees/tails.c", "-Os", "-rdynamic", "-ltails", "-Wl,-z,now")
    export(box.trace(tails, "across_objects"), "xray", "--skip", "after")
    assert xray_counts(box, llvm) == {"main": 1, "across_objects": 1, "by_plt": 2, "in_library": 2}
    assert xray(box, llvm, "convert", "--output-format=yaml").count("function-tail-exit") == 2
    export(box.trace(box.compile("trees/coroutines.c", "-rdynamic"), "migrated"), "xray")
    assert xray_counts(box, llvm) == {"main": 1, "migrated": 1, "finish": 1, "resume": 2,
                                      "first": 1, "ping": 2, "yield": 1}


@llvm_versions
def test_llvm_xray_has_hostile_names_from_two_hosts(box, hostile, llvm):
    export(on_two_hosts(hostile), "xray")
    assert xray_counts(box, llvm) == {"main": 2, "logged": 2, "branch": 6, HOSTILE_VISIBLE: 14}


def test_xray_sorts_more_than_fits_in_memory(box):
    trace = trace_source(box, """
        TRACED void leaf(void) { KEEP(); }
        void *work(void *unused) { for (int i = 0; i < 150000; i++) leaf(); return unused; }
        int main(void) {
            pthread_t threads[3];
            for (int i = 0; i < 3; i++) CHECK(!pthread_create(&threads[i], NULL, work, NULL));
            for (int i = 0; i < 3; i++) CHECK(!pthread_join(threads[i], NULL));
        }""")
    assert "set TMPDIR" in export(trace, "xray", env={"TMPDIR": "absent"}, status=1).stderr
    export(on_two_hosts(trace), "xray", "--only", "leaf")
    records, kinds = xray_records(box), defaultdict(bytearray)
    assert all(earlier[2] <= later[2] for earlier, later in zip(records, records[1:]))
    for kind, _, _, tid in records:
        kinds[tid].append(kind)
    assert list(kinds.values()) == [b"\0\1" * 150000] * 6


def test_xray_says_when_it_has_no_map(box, nested):
    assert "no names" in export(nested, "xray", name="-").stderr
    assert not list(box.path.glob("*.map"))


def test_duckdb_agrees_with_the_report(box, busy):
    export(busy, "csv", name="calls.csv.gz")
    totals = consumers.duckdb(box, """select function, count(*), sum(duration_ns)::bigint,
        sum(self_ns)::bigint, max(depth), min("end") from 'calls.csv.gz' group by 1""")
    report = busy.functions()
    assert sorted(totals) == sorted(
        (name, BUSY_CALLS[name], report[name]["total_ns"], report[name]["self_ns"], depth, "return")
        for name, depth in {"main": 0, "work": 0, "outer": 1, "inner": 2}.items())


def test_duckdb_has_hostile_names_that_are_no_formulas(box, hostile):
    export(hostile, "csv", "--skip", "main,logged,branch", name="calls.csv")
    query = "select module, function, count(*) from 'calls.csv' group by all"
    assert consumers.duckdb(box, query) == [("'@\"x\",\\x09y", "'" + HOSTILE_VISIBLE, 7)]


@pytest.mark.slow
def test_the_fleet_page_works_in_clickhouse(box, nested, hostile):
    page = (harness.ROOT / "docs" / "fleet.md").read_text()
    create, *queries = re.findall(r"```sql\n(.*?)```", page, re.S)
    [load] = re.findall(r"```sh\n(luge export .*?)```", page, re.S)
    folder = on_two_hosts(nested).path.rename(box.path / "luge.data")
    hostile.files()[0].rename(folder / "hostile.luge")
    rows = rows_of(Trace(box, folder))
    with consumers.clickhouse(box) as client:
        box.run(*client, "--query", create)
        box.run("bash", "-o", "pipefail", "-c",
                load.replace("clickhouse-client", shlex.join(client)),
                env={"PATH": f"{harness.luge_path().parent}:{os.environ['PATH']}"})
        by_function, by_host, slowest = (
            [line.split("\t") for line in
             box.run(*client, "--format=TabSeparatedRaw", "--query", query).stdout.splitlines()]
            for query in queries)

    def figures(chosen, *shares):
        durations = sorted(row["duration_ns"] for row in chosen)
        return [str(len(durations)),
                *(str(durations[min(int(len(durations) * share), len(durations) - 1)])
                  for share in shares)]

    leaves = sorted((row for row in rows if row["function"] == "leaf"),
                    key=lambda row: (-row["duration_ns"], row["start_ns"], row["host"]))
    functions = defaultdict(list)
    for row in rows:
        functions[row["module"], row["function"]].append(row)
    assert len(leaves) == 14 and len(functions) == 2 * len(NESTED_CALLS)
    assert sorted(by_function) == sorted([*key, *figures(chosen, 0.5, 0.9, 0.99, 1)]
                                         for key, chosen in functions.items())
    assert sorted(by_host) == [
        [host, *figures([row for row in leaves if row["host"] == host], 0.99)] for host in "ab"]
    assert slowest == [[str(row[key]) for key in ("host", "pid", "tid", "start_ns", "duration_ns")]
                       for row in leaves[:10]]
