"""Arguments, results, callers, marks and events, in replay, slowest and the exports."""

import json
import re

import pytest

import consumers
import harness
from harness import Box, Trace
from replay_text import replay_of

INCLUDE = f"-I{harness.ROOT / 'include'}"
EVERYTHING = {"args": "*"}
ARGUMENTS = 4 if harness.Settings.arch == "arm" else 6  # that are in registers
RAW = r"0x[0-9a-f]+"

has_64_bit_registers = pytest.mark.arch("x86_64", "aarch64", reason="it expects 64-bit registers")


def lines_of(trace, *flags):
    """What replay prints, less the times and library calls."""
    text = replay_of(trace.box, *flags, trace.path)
    return [line[24:].strip() for line in text.splitlines() if line.startswith(" ")][1:]


def by_name(lines):
    return {re.match(r"[^( ]*", line)[0]: line for line in lines}


@pytest.fixture(scope="module")
def notes_program(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("notes")).compile("details/notes.c", "-g", INCLUDE,
                                                         "-funwind-tables")


@pytest.fixture
def notes(box, notes_program):
    return box.trace(notes_program, "notes", settings={"args": "speak", "backtrace": "speak"})


@pytest.mark.parametrize("flags", [["-O2", "-g"], ["-O0", "-gdwarf-4"]])
@pytest.mark.arch("x86_64", reason="it expects that convention's use of the registers")
def test_values_are_named_and_read_by_their_types(box, compiler, flags):
    lines = lines_of(box.trace(box.compile("details/typed.c", *flags, compiler=compiler),
                               settings=EVERYTHING))
    assert lines[:5] == [
        "narrow(int8_t tiny = -3, uint16_t small = 65535, int whole = -70000, _Bool flag = true, "
        "char letter = '\\n', enum colour colour = BELOW) = (int) -4459",
        f"wide(const char *text = 0x1230, int64_t end = {-2**63}, uint64_t most = {2**64 - 1}, "
        f"enum colour colour = 9) = (uint64_t) {2**64 - 1}",
        "floats(double scale = ?, int count = 7, float shift = ?, long total = -8)",
        "structs(struct pair pair = {0x1, 0x2}, struct mixed mixed = {..., 0x3}, "
        "struct large large = ?, int last = 7)",
        "make(int seed = 11)"]
    named = by_name(lines)
    assert re.fullmatch(rf"unclear\(0x55(, {RAW}){{5}}\) = \(int\) 87", named["unclear"])
    assert named["nothing"] == "nothing() = (_Bool) true"
    assert named["unchanged"].startswith("unchanged(int first = 9, int second = 1) = ")
    if "-O2" in flags:
        assert re.fullmatch(rf"changed\(0x21(, {RAW}){{5}}\) = 0x22", named["changed"])
    else:
        assert named["changed"] == "changed(int unused = 17, int used = 33) = (int) 34"
    assert lines[-4:] == ["parent(int count = 3) {", "listed(int count = 0, ...) = (int) 0 x2",
                          "listed(int count = 1, ...) = (int) 1", "} parent = (int) 1"]


@has_64_bit_registers
def test_a_class_can_take_a_register_for_its_address(box, compiler):
    trace = box.trace(box.compile("details/classes.cc", "-g", compiler=compiler),
                      settings=EVERYTHING)
    assert [re.sub(r"0x[1-9a-f]\w{9,11}", "ADDRESS", line) for line in lines_of(trace)[1:3]] == [
        "Shape::grow(const Shape *this = ADDRESS, int by = -4, Side side = right)",
        "mix(Owner owner = {at ADDRESS}, Plain plain = {0x300000002}, "
        "const long &amount = ADDRESS) = (Plain) {0x300000007}"]


@pytest.mark.parametrize("flag, logged", [("-g", "logged(long first = 12, ...)"),
                                          ("-gline-tables-only", "logged(0xc)"),
                                          ("-g0", "logged(0xc)")])
def test_a_sled_that_logs_its_argument_needs_no_setting(box, flag, logged):
    named = by_name(lines_of(box.trace(box.compile("details/typed.c", flag))))
    assert named["logged"] == logged and named["narrow"] == "narrow"


def test_another_build_does_not_borrow_the_first_ones_names(box):
    traces = [box.trace(box.compile("details/typed.c", *flags))
              for flags in (["-g"], ["-O1"])]
    box.compile("details/typed.c", "-g")
    text = replay_of(box, "--only", "logged", *(trace.path for trace in traces))
    assert re.findall(r"logged.*", text) == ["logged(long first = 12, ...)", "logged(0xc)"]


@pytest.mark.parametrize("target, expected", [
    ("aarch64-linux-gnu", [
        "aligned_pair(int first = 1, long long second = 2, int third = 3)",
        "floats(float scale = ?, struct point point = ?, short count = 1) = (int) 21",
        "make(int seed = 1)",
        "structs(struct three three = {0x1, 0x2}, struct large large = {at 0x3}, int last = 4)"]),
    ("armv7a-linux-gnueabihf", [
        f"aligned_pair(int first = 1, long long second = {4 << 32 | 3}, ...)",
        "floats(float scale = ?, struct point point = ?, short count = 1) = (int) 21",
        "make(int seed = 2)",
        "structs(struct three three = {0x1, 0x2, 0x3}, ...)"]),
    ("armv7a-linux-gnueabi", [
        f"aligned_pair(int first = 1, long long second = {4 << 32 | 3}, ...)",
        "floats(float scale = {0x1}, struct point point = {0x2, 0x3}, short count = 4) = (int) 21",
        "make(int seed = 2)",
        "structs(struct three three = {0x1, 0x2, 0x3}, ...)"])])
@has_64_bit_registers
def test_other_machines_have_their_own_conventions(box, target, expected):
    same_place = "-Wl,--build-id=0x0123456789abcdef,--section-start=probes=0x800000"
    linker = harness.need("ld.lld-19")
    trace = box.trace(box.compile("details/registers.c", same_place), settings=EVERYTHING)
    foreign = box.compile("details/registers.c", f"--target={target}", "-g", "-DFOREIGN",
                          "-nostdlib", "-static", f"--ld-path={linker}", same_place,
                          "-Wl,-e0,--unresolved-symbols=ignore-all", output="foreign", sleds=False)
    assert lines_of(trace, "--symbols", foreign) == expected


@harness.has_events
def test_replay_shows_callers_marks_and_events(notes):
    lines = lines_of(notes, "--only", "speak")
    assert lines[0] == "speak(int end = -7, char letter = 'A') {"
    assert any(re.fullmatch(rf"-- from main\+{RAW} \(notes\)", line) for line in lines[1:-6])
    assert lines[-6:] == [
        "-- mark: hello", '-- event: "a\\x00"\\\\\\xffé"', '-- typed event 513: "typed"',
        f'-- event (cut: 4096 of 5000 bytes): "{"x" * 4096}"',
        '-- event (unreadable: 0 of 8 bytes): ""', "} speak = (int) -58"]


def test_slowest_says_what_the_call_was_given(notes):
    [call] = json.loads(notes.box.luge("slowest", "--format", "json", "speak", notes.path).stdout)[
        "slowest"]
    assert call["arguments"] == [{"name": "end", "type": "int", "value": "-7"},
                                 {"name": "letter", "type": "char", "value": "'A'"}]
    assert call["result"] == {"name": None, "type": "int", "value": "-58"}
    assert any(place.startswith("main+") for place in call["backtrace"])
    text = notes.box.luge("slowest", "speak", notes.path).stdout
    assert "With    (int end = -7, char letter = 'A')\nResult  (int) -58\nFrom    " in text


@pytest.mark.parametrize("form", ["perfetto", "chrome", "fxt"])
@harness.has_events
def test_timelines_carry_them(notes, form):
    notes.box.luge("export", "--format", form, "-o", "exported", "--only", "speak", notes.path)
    rows = consumers.perfetto_rows(notes.box, "exported", """
        select s.category, hex(s.name), a.key, a.value_type, a.display_value
        from slice s left join args a using (arg_set_id)
        where s.category not in ('luge', 'state')""")
    found = {}
    for category, name, key, kind, value in rows:
        fields = found.setdefault((category, bytes.fromhex(name).decode()), {})
        key = re.sub(r"^(debug|args)\.", "", key)
        if key.startswith("arg_") or key in ("result", "callers", "type", "bytes", "payload"):
            fields[key] = int(value) if kind == "int" else value
    assert " < main+" in found["notes", "speak"].pop("callers")
    assert found == {
        ("notes", "speak"): {"arg_end": -7, "arg_letter": "'A'", "result": -58},
        ("mark", "hello"): {},
        ("event", "[no payload]"): {"bytes": 8, "payload": "unreadable"},
        ("event", 'a\\x00"\\\\\\xffé'): {"bytes": 7},
        ("typed event", "typed"): {"type": 513, "bytes": 5},
        ("event", "x" * 4096): {"bytes": 5000, "payload": "cut"}}


@pytest.mark.parametrize("llvm", ["llvm-xray-14", "llvm-xray-22"])
@has_64_bit_registers
def test_llvm_xray_reads_the_arguments(box, llvm):
    trace = box.trace(box.compile("details/typed.c"), settings={"args": "wide/3"})
    box.luge("export", "--format", "xray", "-o", "exported", trace.path)
    text = box.run(harness.need(llvm), "convert", "--output-format=yaml", "exported").stdout
    assert re.findall(r"args: \[ ([^]]*) \].*?kind: function-enter-arg", " ".join(text.split())) \
        == [f"{0x1230}, {2**63}, {2**64 - 1}", "12"]


@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_a_snapshot_keeps_them_and_csv_its_columns(box, notes_program, mode):
    trace = box.trace(notes_program, "notes", settings={"mode": mode, "args": "speak"})
    box.luge("snapshot", "-o", "copy.luge", trace.files()[0])
    assert lines_of(Trace(box, "copy.luge")) == lines_of(trace)
    assert lines_of(trace)[-1] == "} speak = (int) -58"
    rows = box.luge("export", "--format", "csv", "-o", "-", trace.path).stdout.splitlines()
    assert [row.count(",") for row in rows] == [10 if harness.Settings.sampled else 9] * 5


def test_no_call_gets_the_details_of_one_that_a_signal_interrupted(box, notes_program):
    trace = box.trace(notes_program, "storm", settings={"args": "echo", "buffer": "4K"})
    lines = [line for line in lines_of(trace) if not line.startswith("}")]
    calls = [re.match(r"(\w+)(?:\((.*?)\)(?: = \(long\) (\S+))?)?", line) for line in lines]
    assert {call[1] for call in calls} == {"plain", "echo"}
    for name, arguments, result in (call.groups() for call in calls):
        values = re.findall(r"= (-?\d+)", arguments or "")
        assert len(values) == (ARGUMENTS if name == "echo" else 0) and len(set(values)) <= 1
        assert result is None or int(result) == 6 * int(values[0])
