"""The command line as a whole, and record, list, info and agent-path."""

import csv
import json
import os
import re
import signal
import subprocess

import pytest

from harness import Trace, agent_path, execs, luge_path


@pytest.fixture
def nested(box):
    return box.compile("basic/nested.c")


def test_every_command_has_help(box):
    commands = re.findall(r"^  (\S+) ", box.luge("--help").stdout, re.MULTILINE)
    assert {"record", "list", "info", "report", "replay", "agent-path"} <= set(commands)
    for command in commands:
        assert box.luge(command, "--help").stdout.startswith(f"Usage: luge {command} ")


@pytest.mark.parametrize("arguments, advice", [
    ([], "Usage"),
    (["reprot"], "did you mean report?"),
    (["report", "--fromat=json"], "did you mean --format?"),
    (["report", "--format", "xml"], "text|json|csv"),
    (["report", "--min-time", "5"], "with its unit"),
    (["replay", "--last"], "needs a value"),
    (["record"], "name a program"),
    (["record", "--buffer", "1", "true"], "--buffer cannot be '1'"),
    (["list"], "name one"),
], ids=str)
def test_wrong_usage(box, arguments, advice):
    assert advice in box.luge(*arguments, status=2).stderr


def test_agent_path(box):
    assert os.path.isfile(box.luge("agent-path").stdout.strip())
    assert os.path.basename(box.luge("agent-path").stdout.strip()) == agent_path().name


@execs
def test_record_passes_on_the_status_and_says_what_to_run(box, nested):
    result = box.luge("record", nested, 7, status=7)
    assert result.stdout == "ok\n"
    assert re.fullmatch(r"luge: recorded 24 events from 1 thread of 1 process \(.*\); "
                        r"next: luge report luge.data\n", result.stderr)
    assert re.search(r"^ +7 .* leaf( \*)?$", box.luge("report").stdout, re.MULTILINE)


@execs
def test_record_notes_a_fatal_signal(box):
    result = box.luge("record", box.compile("basic/timed.c"), "die", status=128 + 9)
    assert "signal 9" in result.stderr and "replay --last" in result.stderr
    process, = Trace(box, "luge.data").info()["processes"]
    assert (process["ending"], process["status"]) == ("signal", 9)
    assert "SIGKILL" in box.luge("info").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
@execs
def test_record_passes_on_signals(box, number):
    with subprocess.Popen([luge_path(), "record", box.compile("basic/waiting.c")], cwd=box.path,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        assert Trace(box, "luge.data").info()["processes"][0]["ending"] == "running"
        process.send_signal(number)
        assert process.wait(60) == number


@execs
def test_flags_are_the_variables(box, nested):
    (box.path / "filter").write_text("[never]\nfun:main\n")
    box.luge("record", "-o", "a b/100%", "--only", "main,leaf", "--only=branch", "--filter-file",
             "filter", "--", "sh", "-c", f"cd / && {nested} && {nested}")
    assert Trace(box, "a b/100%").calls() == {"branch": 6, "leaf": 14}


@execs
def test_record_to_a_pattern(box, nested):
    for _ in range(2):
        result = box.luge("record", "--output", "out/t.luge", nested)
    assert "24 events" in result.stderr and result.stderr.endswith("out/t.1.luge\n")
    assert not (box.path / "luge.data").exists()


def test_record_refuses_a_bad_variable(box, nested):
    result = box.luge("record", nested, env={"LUGE_CLOCK": "sundial"}, status=2)
    assert "LUGE_CLOCK" in result.stderr and not result.stdout


@execs
def test_an_earlier_recording_becomes_old(box, nested):
    for status in range(3):
        box.luge("record", nested, status, status=status)
    assert [p["status"] for p in Trace(box, "luge.data").info()["processes"]] == [2]
    assert [p["status"] for p in Trace(box, "luge.data.old").info()["processes"]] == [1]


@pytest.mark.parametrize("folder", ["luge.data", "luge.data.old"])
@execs
def test_a_folder_that_holds_anything_else_is_refused(box, nested, folder):
    for _ in range(2):
        box.luge("record", nested)
    (box.path / folder / "notes.txt").write_text("mine")
    before = sorted(box.path.rglob("*"))
    assert "notes.txt" in box.luge("record", nested, status=1).stderr
    assert sorted(box.path.rglob("*")) == before


def test_a_program_that_cannot_run(box, nested):
    assert "No such file" in box.luge("record", "./absent", status=127).stderr
    assert "write ./nested" in box.luge("record", "nested", status=127).stderr
    nested.chmod(0o644)
    assert "Permission denied" in box.luge("record", nested, status=126).stderr
    assert not (box.path / "luge.data").exists()


def why_nothing(box, *arguments):
    result = box.luge("record", *arguments)
    assert result.stdout == "ok\n"
    line = result.stderr.splitlines()[-1]
    assert line.startswith("luge: nothing was recorded: ")
    return line


@execs
def test_nothing_recorded_without_sleds(box):
    line = why_nothing(box, box.compile("basic/nested.c", sleds=False))
    assert "-fxray-instrument -fxray-instruction-threshold=1" in line and "200 instr" in line


@execs
def test_nothing_recorded_in_a_static_program(box):
    assert "statically linked" in why_nothing(box, box.compile("basic/nested.c", "-static"))


@execs
def test_nothing_recorded_through_filters(box, nested):
    assert "'laef' matched no function" in why_nothing(box, "--only", "laef", nested)
    assert "filters left no function" in why_nothing(box, "--skip", "*", nested)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another group")
@execs
def test_nothing_recorded_in_a_setgid_program(box, nested):
    if os.statvfs(box.path).f_flag & os.ST_NOSUID:
        pytest.skip("the temporary folder is mounted nosuid")
    os.chown(nested, -1, 65534)
    nested.chmod(0o2755)
    assert "setuid, setgid" in why_nothing(box, nested)


def test_list_shows_what_the_filters_select(box, nested):
    result = box.luge("list", "--format", "json", "--only", "l*,absent", nested,
                      env={"LUGE_SKIP": "leaf"})
    assert {row["name"]: row["selected"] for row in json.loads(result.stdout)["functions"]} == {
        "leaf": False, "logged": True, "branch": False, "main": False}
    assert "'absent' matched no function" in result.stderr
    assert "4 functions with sleds, 4 selected" in box.luge("list", nested).stdout


def test_list_explains_what_it_cannot_list(box):
    (box.path / "script").write_text("#!/bin/sh\n")
    assert "script is not an ELF" in box.luge("list", "script", status=1).stderr
    plain = box.compile("basic/nested.c", sleds=False)
    assert "-fxray-instrument" in box.luge("list", plain, status=1).stderr


def test_info_in_each_format(box, nested):
    trace = box.trace(nested, 3, status=3)
    text = box.luge("info", trace.path).stdout
    assert "with exit status 3" in text and "24 recorded, 0 lost" in text and "12 calls" in text
    row, = csv.DictReader(box.luge("info", "--format", "csv", trace.path).stdout.splitlines())
    assert (row["ending"], row["status"], row["events"]) == ("exit", "3", "24")


def test_reading_with_nothing_recorded(box):
    assert "luge record" in box.luge("report", status=1).stderr
    (box.path / "empty").mkdir()
    assert "no .luge file in 'empty'" in box.luge("report", "empty", status=1).stderr


def test_a_failed_write_is_a_failure(box, nested):
    with open("/dev/full", "w") as full:
        result = box.luge("report", box.trace(nested).path, stdout=full, status=1)
    assert "No space left" in result.stderr
