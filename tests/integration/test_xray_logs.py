"""Reading XRay's logs: those that LLVM's runtime writes, and handmade ones for the rare cases."""

import csv
import io
import os
import struct
import time
from collections import Counter

import pytest

import harness
from harness import ROOT, Box, Trace, need

pytestmark = pytest.mark.slow_under_emulation

SOURCE = "xray_logs/scenes.c"
EVERY_CALL = "func_duration_threshold_us=0"
THREADS_CALLS = {"main": 1, "threads": 1, "work": 3, "branch": 1200, "jumper": 1200, "leaf": 3600}
ENTRY, EXIT, TAIL, ENTRY_WITH_ARGUMENTS = range(4)
MODES = pytest.mark.parametrize("mode", ["basic", "fdr"])


class Log(Trace):
    """A trace whose every command gets the maps."""

    def __init__(self, box, path, *maps):
        super().__init__(box, path)
        self.flags = [f"--instr-map={name}" for name in maps]

    def json(self, command, *flags):
        return super().json(command, *self.flags, *flags)

    def trees(self, *flags):
        return super().trees(*self.flags, *flags)

    def luge(self, *arguments, **options):
        return self.box.luge(*arguments, *self.flags, self.path, **options)

    def rows(self):
        return list(csv.DictReader(io.StringIO(self.luge("export", "--format=csv", "-o-").stdout)))

    def warnings(self):
        return "\n".join(line for line in self.luge("report").stderr.splitlines()
                         if "warning" in line)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    box = Box(tmp_path_factory.mktemp("programs"))

    def program(mode="basic", compiler=harness.DEFAULT_COMPILER, typed=False):
        """llvm-xray rejects a map that has the sled of a typed event."""
        output = f"{mode}-{compiler}{'-typed' * typed}"
        if not (box.path / output).exists():
            flags = ["-g", "-Wl,--build-id", *([] if typed else ["-DNO_TYPED_EVENT"])]
            if mode == "fdr":
                flags += ["-Wl,--wrap=main",
                          box.compile(ROOT / "tests/bench/fdr.c", "-c", sleds=False)]
            box.compile(SOURCE, *flags, compiler=compiler, output=output)
        return box.path / output
    return program


def run_logged(box, program, mode, *arguments, options=EVERY_CALL):
    before = set(box.path.glob("xray-log.*"))
    general = "patch_premain=true xray_mode=xray-basic" if mode == "basic" else ""
    box.run(program, *arguments,
            env={"XRAY_OPTIONS": general, f"XRAY_{mode.upper()}_OPTIONS": options})
    path, = set(box.path.glob("xray-log.*")) - before
    return Log(box, path, program)


def account(log):
    """By name: the count, and the least, most and total nanoseconds."""
    tool = need("llvm-xray-22")
    text = log.box.run(tool, "account", "--format=csv",
                       log.flags[0].replace("instr-map", "instr_map"), log.path).stdout
    return {row["function"].strip('"'):
            (int(row["count"]), *(float(row[key]) * 1e9 for key in ("min", "max", "sum")))
            for row in csv.DictReader(io.StringIO(text))}


@MODES
def test_threads_have_their_exact_calls(box, build, compiler, mode):
    log = run_logged(box, build(mode, compiler), mode, "threads")
    assert log.calls() == THREADS_CALLS
    assert log.trees() == ["main(threads)"] + \
        ["work(" + " ".join(["branch(leaf*2) jumper!tail leaf"] * 400) + ")"] * 3
    result = log.luge("report")
    assert "warning" not in result.stderr and result.stderr.count("duration threshold") == 1


@MODES
@pytest.mark.parametrize("threshold", [0, 1])
def test_the_figures_are_those_of_llvm_xray_account(box, build, compiler, mode, threshold):
    log = run_logged(box, build(mode, compiler), mode, "loop",
                     options=f"func_duration_threshold_us={threshold} thread_buffer_size=8192")
    theirs = account(log)
    assert threshold or theirs["leaf"][0] == 1200
    ours = {name: (row["calls"], row["min_ns"], row["max_ns"], row["total_ns"])
            for name, row in log.functions().items()}
    assert "main" in ours and ours.keys() == theirs.keys()
    for name, figures in ours.items():
        assert figures[0] == theirs[name][0]
        assert figures[1:] == pytest.approx(theirs[name][1:], rel=1e-5, abs=figures[0])


def test_a_recorder_that_has_wrapped_gives_its_latest_calls_in_order(box, build, compiler):
    log = run_logged(box, build("fdr", compiler), "fdr", "loop",
                     options=f"{EVERY_CALL} buffer_size=4096 buffer_max=5")
    tree, = log.trees()
    assert 100 < tree.count("branch(leaf*2) jumper!tail leaf") < 400
    assert tree.endswith("branch(leaf*2) jumper!tail leaf " * 100 + "work!cut main!cut")
    assert log.warnings() == ""


@MODES
def test_a_skipped_exit_is_unwound(box, build, mode):
    log = run_logged(box, build(mode), mode, "jump")
    assert log.trees() == ["main(catcher(thrower!unwound(leaf)))"]


def test_what_forked_children_write_again_counts_once(box, build, compiler):
    log = run_logged(box, build("basic", compiler), "basic", "forks")
    assert log.calls() == {"main": 1, "forks": 1, "branch": 2, "jumper": 2, "leaf": 6}
    pids = [process["pid"] for process in log.info()["processes"]]
    assert len(set(pids)) == 3
    assert log.trees("--pid", pids[2]) == ["jumper!tail leaf forks!cut main!cut"]
    assert log.warnings() == ""


@MODES
def test_arguments(box, build, compiler, mode):
    log = run_logged(box, build(mode, compiler), mode, "arguments")
    assert log.calls() == {"main": 1, "take": 2}
    replay = log.luge("replay").stdout
    assert 0 < replay.find("4241") < replay.find("4242")


def test_custom_events(box, build, compiler):
    log = run_logged(box, build("fdr", compiler), "fdr", "custom")
    assert log.calls() == {"main": 1, "announce": 1, "leaf": 4}
    assert "custom payload" in log.luge("replay").stdout


def test_what_a_typed_event_costs_its_buffer_is_a_gap(box, build, compiler):
    log = run_logged(box, build("fdr", compiler, typed=True), "fdr", "typed")
    assert Counter((row["function"], row["end"]) for row in log.rows()) == {
        ("leaf", "return"): 4, ("announce", "cut"): 1, ("main", "cut"): 1}
    assert log.json("report")["lost_events"] == 1
    assert "for each typed event" in log.warnings() and "damage" not in log.warnings()
    assert "typed payload" in log.luge("replay").stdout


def test_every_reading_command_takes_a_log(box, build):
    began = time.time()
    log = run_logged(box, build(), "basic", "loop")
    for command in ["report", "--tree"], ["replay", "--last=9"], ["slowest", "branch"]:
        assert "leaf" in log.luge(*command).stdout
    assert "scenes.c" in log.luge("report", "--source").stdout
    assert "main;work;branch;leaf " in log.luge("export", "--format=folded", "-o-").stdout
    for name in "perfetto", "chrome", "fxt", "pprof", "flamegraph":
        log.luge("export", "--format", name, "-o", name)
    assert b"jumper" in (box.path / "perfetto").read_bytes()
    process, = log.info()["processes"]
    assert process["executable"] == str(build()) and process["events"] == 2 * 2002
    # The start is worked out from the file's time, which can be as coarse as a second.
    assert began - 2 < process["start_unix_ns"] / 1e9 < log.path.stat().st_mtime + 2


def test_commands_know_a_log_by_its_name(box, build):
    log = run_logged(box, build(), "basic", "loop")
    assert log.info()["processes"][0]["file"] == str(log.path)
    assert "an XRay log does not say" in log.luge("info").stdout
    assert f"--instr-map {build()} " in log.luge("slowest", "branch").stdout
    assert "would overwrite" in log.luge("export", "--format=xray", "-o", log.path, status=1).stderr


def test_diff_takes_a_build_for_each_log(box, build):
    other = box.compile(SOURCE, "-O0", output=build().name)
    old, new = run_logged(box, build(), "basic", "loop"), run_logged(box, other, "basic", "threads")
    maps = f"--instr-map={old.path}={build()}", f"--instr-map={other}"
    result = box.luge("diff", "--metric=calls", "--format=csv", *maps, old.path, new.path)
    assert "warning" not in result.stderr and result.stderr.count("duration threshold") == 1
    assert "1200" in result.stdout and "3600" in result.stdout


def test_an_exported_log_reads_back(box, build):
    trace = box.trace(build(), "threads")
    box.luge("export", "--format=xray", "-o", "out", trace.path)
    log = Log(box, box.path / "out", "out.map")
    assert log.calls() == THREADS_CALLS
    assert log.trees() == trace.trees()
    assert log.luge("report").stderr == ""


def test_a_folder_may_hold_logs_traces_and_other_files(box, build):
    for _ in range(2):
        run_logged(box, build(), "basic", "jump")
    (box.path / "numbers").write_bytes(struct.pack("<16I", *range(3, 19)))
    assert Log(box, box.path, build()).calls()["thrower"] == 2
    assert "--instr-map" in box.luge("report", ".", status=1).stderr
    box.trace(build(), "jump")
    assert Log(box, box.path, build()).calls()["thrower"] == 3
    assert Trace(box, box.path).calls()["thrower"] == 1


def test_a_stripped_program_gets_its_names_from_symbols(box, build):
    log = run_logged(box, build(), "basic", "jump")
    box.run(need("strip"), "-o", build().name, build())
    stripped = Log(box, log.path, build().name)
    assert [name.split("+")[0] for name in stripped.calls()] == [build().name] * 4
    assert stripped.calls("--symbols", build()) == log.calls()


@pytest.mark.slow
def test_libraries_are_named_by_further_maps(box):
    options = {"compiler": "clang-22"}
    library = box.compile_library("cases/lib_linked.lib.c", "-fxray-shared", **options)
    program = box.compile("cases/lib_linked.c", "-fxray-shared", library, **options)
    log = run_logged(box, program, "basic")
    assert "object 1 have no names" in log.warnings()
    assert f"function#{1 << 24 | 1}" in log.calls()
    named = Log(box, log.path, program, library)
    assert named.calls() == box.trace(program).calls()
    assert named.warnings() == ""


@pytest.mark.slow
def test_folded_functions_keep_the_runtimes_ids(box):
    need("mold")
    source = box.path / "folded.c"
    source.write_text("""
        #include "check.h"
        TRACED static int first(int x) { KEEP(); return x + 1; }
        TRACED static int between(int x) { KEEP(); return x * 3; }
        TRACED static int twin(int x) { KEEP(); return x + 1; }
        TRACED static int last(int x) { KEEP(); return x - 9; }
        int main(int n, char **v) { return last(twin(between(first(n)))) + 2; }""")
    program = box.compile(source, "-ffunction-sections", "-fuse-ld=mold", "-Wl,--icf=all")
    calls = run_logged(box, program, "basic").calls()
    assert calls.pop("first", 0) + calls.pop("twin", 0) == 2
    assert calls == {"main": 1, "between": 1, "last": 1}


# Handmade logs. Their padding is garbage, as the runtime's is.

def header(version, kind, rate=10**9):
    return struct.pack("<HHIQ", version, kind, 0xaaaaaaab, rate) + b"\xaa" * 16


def basic(*records, rate=10**9, pid=7, tid=8):
    return header(3, 0, rate) + b"".join(
        struct.pack("<HBBIQII", 0, 0, kind, function, ticks % 2**64, tid, pid) + b"\xaa" * 8
        for kind, function, ticks in records)


def meta(first, layout, *fields):
    return struct.pack("<B" + layout, first, *fields).ljust(16, b"\xaa")


def call(kind, function, delta):
    return struct.pack("<II", function << 4 | kind << 1, delta)


def buffer(ticks, *records, tid=8, extent=None):
    body = (meta(0x01, "I", tid) + meta(0x09, "QI", 5, ticks // 1000) + meta(0x13, "I", 7) +
            meta(0x05, "HQ", 0, ticks) + b"".join(records))
    return meta(0x0f, "Q", len(body) if extent is None else extent) + body


@pytest.fixture
def handmade(box):
    """Functions 1, 2 and 3 are a, b and c."""
    source = box.path / "abc.c"
    source.write_text("".join(f"void {name}(void) {{}}\n" for name in "abc"))

    def log(content, *flags):
        if not (box.path / "libabc.so").exists():
            box.compile_library(source, "-nostdlib", *flags)
        (box.path / "log").write_bytes(content)
        return Log(box, box.path / "log", "libabc.so")
    return log


def durations(log):
    return [(row["function"], int(row["duration_ns"])) for row in log.rows()]


def test_ticks_become_time_across_a_wrap(handmade):
    log = handmade(basic((ENTRY, 1, -250), (ENTRY, 2, -50), (EXIT, 2, 50), (EXIT, 1, 250),
                         rate=2_500_000_000))
    assert durations(log) == [("b", 40), ("a", 200)]
    os.utime(log.path, ns=(0, 10**18))
    assert log.info()["processes"][0]["start_unix_ns"] == 10**18 - 200


def test_clocks_that_go_back_or_have_no_rate(handmade):
    log = handmade(basic((ENTRY, 1, 10**9), (EXIT, 1, 10**9 - 30), (ENTRY, 2, 10**9 + 5),
                         (ENTRY, 3, 100), (EXIT, 3, 170), (EXIT, 2, 200), rate=0))
    assert durations(log) == [("a", 0), ("c", 70), ("b", 100)]
    assert "clock goes back" in log.warnings() and "times are ticks" in log.warnings()


def test_fdr_buffers_are_ordered_and_follow_cpu_changes_and_resets(handmade):
    log = handmade(
        header(5, 1) + buffer(2**33, call(EXIT, 1, 1)) + bytes(24) + meta(0x0f, "Q", 0) +
        buffer(1500, call(ENTRY, 3, 0), call(EXIT, 3, 2**32 - 1), tid=9) +
        buffer(1000, call(ENTRY, 1, 0), call(ENTRY, 2, 10), meta(0x05, "HQ", 3, 1100),
               call(EXIT, 2, 5), meta(0x07, "Q", 2**32), call(ENTRY, 2, 0),
               meta(0x0b, "II", 5000, 20) + b"\x0f" * 5000, call(EXIT, 2, 1)))
    assert durations(log) == [("b", 95), ("b", 21), ("a", 2**33 - 999), ("c", 2**32 - 1)]
    assert log.warnings() == ""


def test_exits_match_the_innermost_open_call(handmade):
    kinds = [(EXIT, 3), (ENTRY, 1), (ENTRY, 1), (EXIT, 3), (ENTRY, 2), (ENTRY, 3), (EXIT, 1),
             (ENTRY, 2)]
    log = handmade(basic(*[(*pair, ticks) for ticks, pair in enumerate(kinds)]))
    assert log.trees() == ["c!cut a!open(a(c!cut b!unwound(c!unwound)) b!open)"]


def test_a_log_that_is_cut_anywhere_gives_what_is_sound(handmade):
    pair = [call(ENTRY, 1, 1), call(EXIT, 1, 1)]
    fdr = header(5, 1) + buffer(1000, *pair) + buffer(2000, *pair)
    plain = basic((ENTRY, 1, 1), (EXIT, 1, 2), (ENTRY, 1, 3))
    for content, calls in [(fdr[:-1], 2), (fdr[:-8], 2), (fdr[:-16], 1), (fdr[:-25], 1),
                           (fdr[:-60], 1), (fdr[:-95], 1), (plain[:-1], 1)]:
        log = handmade(content)
        assert log.functions()["a"]["calls"] == calls
        assert f"log: it is cut at byte {len(content)};" in log.warnings()
        assert "damage" not in log.warnings()
    assert "it has no calls" in handmade(header(3, 0)).warnings()


def test_damage_costs_only_its_own_record_or_buffer(handmade):
    a, b, c = ([call(ENTRY, function, 1), call(EXIT, function, 1)] for function in (1, 2, 3))
    log = handmade(header(5, 1) + buffer(1000, *a, b"\x7f" * 16, *a) + b"junk" +
                   buffer(2000, *b, extent=2**63) + buffer(3000, *c))
    assert log.trees() == ["a <gap> b c"]
    assert "36 B of damage, the first at byte 128" in log.warnings()
    log = handmade(basic((ENTRY, 1, 1), (9, 2, 2), (ENTRY, 0, 2), (EXIT, 1, 3)))
    assert log.trees() == ["a"] and "64 B of damage, the first at byte 64" in log.warnings()


@pytest.mark.parametrize("record, name", [((ENTRY, 4, 1), "function#4"), ((TAIL, 1, 1), "a"),
                                          ((ENTRY_WITH_ARGUMENTS, 2, 1), "b")])
def test_a_wrong_binary_is_noticed(handmade, record, name):
    log = handmade(basic(record))
    assert [row["function"] for row in log.rows()] == [name]
    assert "libabc.so cannot have made" in log.warnings()


def test_a_log_named_for_another_program_is_noticed(box, handmade):
    log = handmade(basic((ENTRY, 1, 1)))
    log.path = log.path.rename(box.path / "xray-log.server.a1B2c3")
    assert "it is from server;" in log.warnings()


@pytest.mark.slow
@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "armv7-linux-gnueabihf"])
def test_the_map_may_be_of_another_architecture(handmade, target):
    need("ld.lld-19")
    log = handmade(basic((ENTRY, 3, 1), (ENTRY, 1, 2), (EXIT, 1, 3), (EXIT, 3, 4)),
                   f"--target={target}", "-fuse-ld=lld")
    assert log.trees() == ["c(a)"] and log.warnings() == ""


@pytest.mark.parametrize("content, message", [
    (header(2, 0), "basic log of version 2"), (header(6, 1), "FDR log of version 6"),
    (struct.pack("<4Q", 0x7872617970726f66, 0x20180424, 1, 2), "profiling mode"),
    (header(3, 0)[:20], "cut inside its header")], ids=["old", "new", "profile", "cut"])
def test_other_logs_are_refused(handmade, content, message):
    assert message in handmade(content).luge("report", status=1).stderr


@pytest.mark.slow
@pytest.mark.native("llvm-xray is not installed for the guest")
def test_a_yaml_map_gives_what_its_program_does(box, build):
    log = run_logged(box, build(), "basic", "threads")
    extract = [need("llvm-xray-22"), "extract", build()]
    (box.path / "named.yaml").write_text(box.run(*extract, "-s").stdout)
    (box.path / "bare.yaml").write_text(box.run(*extract).stdout)
    named, bare = Log(box, log.path, "named.yaml"), Log(box, log.path, "bare.yaml")
    assert named.calls() == THREADS_CALLS and named.trees() == log.trees()
    assert not named.warnings()
    assert sorted(bare.calls().values()) == sorted(THREADS_CALLS.values())
    assert "llvm-xray extract -s" in bare.warnings()


YAML_MAP = """---
- { id: 1, address: 0x10, function: 0x10, kind: function-enter, function-name: 'a(int, ''é'')' }
- id: 3
  function: 48
  kind: log-args-enter
  function-name: _Z1cv
...
"""


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n"),
                                               ("utf-16", "\r\n")])
def test_a_yaml_map_in_any_style_and_with_an_id_left_out(box, handmade, encoding, newline):
    handmade(basic((ENTRY, 1, 1), (ENTRY, 2, 2), (ENTRY, 3, 3)))
    (box.path / "map").write_bytes(YAML_MAP.replace("\n", newline).encode(encoding))
    assert Log(box, "log", "map").calls() == {"a(int, 'é')": 1, "function#2": 1, "c()": 1}


@pytest.mark.parametrize("old, new, message", [
    ("id: 3", "id: 0", "line 7: a sled needs a valid id"),
    ("id: 3", "id: 4294967299", "valid id"),
    ("function: 48", "function: here", "valid function"),
    ("log-args-enter", "leap", "valid kind"),
    ("id: 3", "id: [3]", "line 3: a sled has only plain values"),
    ("' }", "'", "damaged YAML map, at line 3"),
    ("...", "- 5", "the list has only sleds")])
def test_a_damaged_yaml_map_is_refused(box, handmade, old, new, message):
    handmade(basic((ENTRY, 1, 1)))
    (box.path / "map").write_text(YAML_MAP.replace(old, new))
    assert message in Log(box, "log", "map").luge("report", status=1).stderr


def test_bad_maps_and_a_bad_temporary_folder_are_errors(box, handmade):
    log = handmade(basic((ENTRY, 1, 1)))
    assert "add --instr-map" in box.luge("report", "log", status=1).stderr
    assert "is an XRay log" in box.luge("merge", "-o", "sum.luge", "log", status=1).stderr
    for binary, message in [("absent", "check the path"), ("abc.c", "is not an ELF"),
                            (".", "is not an ELF"), (harness.luge_path(), "has no XRay sleds")]:
        assert message in Log(box, "log", binary).luge("report", status=1).stderr
    assert "set TMPDIR" in log.luge("report", env={"TMPDIR": "absent"}, status=1).stderr
    full = box.run("bash", "-c", 'trap "" XFSZ; ulimit -f 4; exec "$@"', "-", harness.luge_path(),
                   "report", *log.flags, "log", status=1)
    assert "set TMPDIR" in full.stderr


@pytest.mark.slow
def test_many_interleaved_threads_and_processes(handmade):
    """They have more slots together than the converter holds at once."""
    rounds = 2000
    one_round = b"".join(basic((kind, 1, 5), pid=1 + tid % 3, tid=tid)[32:]
                         for kind in (ENTRY, EXIT) for tid in range(300))
    log = handmade(header(3, 0) + one_round * rounds)
    assert log.calls() == {"a": 300 * rounds}
    assert [len(process["threads"]) for process in log.info()["processes"]] == [100] * 3
