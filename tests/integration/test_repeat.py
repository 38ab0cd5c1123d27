"""luge record --repeat, and what luge diff makes of several runs."""

import csv
import json
import os
import signal
import subprocess

import pytest

from harness import PROGRAMS, TIMEOUT_SECONDS, Trace, execs, luge_path

pytestmark = execs

CALLS = ("--metric", "calls")


@pytest.fixture
def program(box):
    return box.compile("diff/repeated.c", f"-I{PROGRAMS.parents[1] / 'include'}")


def record(box, program, folder, *steps, flags=(), **options):
    """One run for each step."""
    (box.path / "runs").unlink(missing_ok=True)
    return box.luge("record", "-o", folder, "--repeat", len(steps), *flags, program, *steps,
                    **options).stderr


def diff(box, *flags, status=0):
    """The JSON, its rows by name, and the standard error."""
    result = box.luge("diff", "--format", "json", *flags, "old", "new", status=status)
    answer = json.loads(result.stdout)
    return answer, {row["name"]: row for row in answer["functions"]}, result.stderr


def names_in(box, folder):
    return sorted(os.listdir(box.path / folder))


@pytest.mark.parametrize("flags", [
    "--mode trace", "--mode ring", "--mode profile", "--mode count", "--clock sampled",
    "--mode count --output %m.luge", "--mode ring --snapshot-on steady"])
def test_diff_reads_runs_and_report_their_sum(box, program, flags):
    said = record(box, program, "old", 10, 20, 30, flags=flags.split())
    assert " of 6 processes in 3 runs " in said and len(said.splitlines()) <= 4
    record(box, program, "new", 40, 40, flags=flags.split())
    assert names_in(box, "old") == ["run-1", "run-2", "run-3"]
    assert Trace(box, "old").calls() == {"work": 120, "steady": 3}
    assert Trace(box, "old/run-2").calls() == {"work": 40, "steady": 1}
    answer, rows, _ = diff(box, *CALLS)
    assert (answer["old"]["runs"], answer["new"]["runs"], answer["old"]["calls"]) == (3, 2, 41)
    assert answer["noise_known"] and answer["obstacles"] == []
    assert [rows["work"][key] for key in (
        "old_calls", "new_calls", "old_calls_spread_percent", "new_calls_spread_percent",
        "calls_net_percent")] == [40, 80, 50, 0, 100]


def test_runs_and_plain_recordings_replace_each_other(box, program):
    record(box, program, "data", 1, 1, 1)
    record(box, program, "data", 2, 2)
    assert (len(names_in(box, "data.old")), len(names_in(box, "data"))) == (3, 2)
    box.luge("record", "-o", "data", program, 5)
    assert names_in(box, "data.old") == ["run-1", "run-2"]
    record(box, program, "data", 7)
    assert [Trace(box, name).calls()["work"] for name in ("data.old", "data")] == [10, 14]


@pytest.mark.parametrize("folder", ["data", "data.old"])
def test_nothing_but_traces_is_removed_from_a_run(box, program, folder):
    for _ in range(2):
        record(box, program, "data", 1, 1)
    (box.path / folder / "run-2" / "notes").touch()
    before = sorted(box.path.glob("data*/*/*"))
    assert "run-2 holds notes" in record(box, program, "data", 1, status=1)
    assert sorted(box.path.glob("data*/*/*")) == before


@pytest.mark.parametrize("step, status", [("exit", 3), ("kill", 128 + signal.SIGKILL)])
def test_a_run_that_fails_is_the_last_and_is_not_compared(box, program, step, status):
    record(box, program, "old", 5, 5)
    said = record(box, program, "new", 5, 5, step, 5, status=status)
    assert f"run 3 of 4 ended with status {status}, so no more were started" in said
    assert names_in(box, "new") == ["run-1", "run-2", "run-3.failed"]
    assert Trace(box, "new").calls()["work"] == 21
    answer, rows, said = diff(box)
    assert (answer["new"]["runs"], rows["work"]["new_calls"]) == (2, 10)
    assert "new/run-3.failed is left out" in said
    record(box, program, "new", step, 5, status=status)
    assert "no run in new finished" in box.luge("diff", "old", "new", status=1).stderr


def start_waiting(box, program, *steps):
    run = subprocess.Popen(
        [luge_path(), "record", "--repeat", str(len(steps)), program, *map(str, steps)],
        cwd=box.path, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert run.stdout.readline() == "ready\n"
    return run


@pytest.mark.parametrize("send, number", [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interruption_ends_the_runs_even_if_the_program_handles_it(box, program, send, number):
    run = start_waiting(box, program, 5, "wait", 5)
    send(run.pid, number)
    _, said = run.communicate(timeout=TIMEOUT_SECONDS)
    assert run.returncode == 128 + number and "run 2 of 3 was interrupted" in said
    assert names_in(box, "luge.data") == ["run-1", "run-2.failed"]


def test_a_folder_in_use_is_refused_even_after_its_command_has_gone(box, program):
    run = start_waiting(box, program, "wait")
    try:
        assert "in use" in record(box, program, "luge.data", 1, 1, status=1)
        run.kill()
        run.wait()
        assert "in use" in record(box, program, "luge.data", 1, 1, status=1)
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.communicate(timeout=TIMEOUT_SECONDS)


def test_every_run_starts_alike(box, program):
    (box.path / "input").write_text("text\n")
    script = f"cat; {program} 1; exec grep ^Sig[BI] /proc/self/status"
    with open(box.path / "input") as text:
        one = box.luge("record", "bash", "-c", script, stdin=text).stdout
        text.seek(0)
        os.lseek(text.fileno(), 0, os.SEEK_SET)
        assert box.luge("record", "--repeat", 3, "bash", "-c", script, stdin=text).stdout == 3 * one
    assert one.startswith("text\nSigBlk")


def test_a_program_without_sleds_runs_once(box):
    result = box.luge("record", "--repeat", 3, "echo", "ran")
    assert result.stdout == "ran\n" and names_in(box, "luge.data") == []
    assert "run 1 of 3 left no trace" in result.stderr and "no XRay sleds" in result.stderr


@pytest.mark.parametrize("flags, advice", [
    ("--repeat 0", "--repeat cannot be '0'"), ("--repeat 2 --output here/", "add -o DIR"),
    ("--repeat 2 --output unix:socket", "add -o DIR")])
def test_misuse(box, flags, advice):
    assert advice in box.luge("record", *flags.split(), "true", status=2).stderr


def test_growth_fails_only_if_it_is_clear_of_the_spread_and_above_the_limit(box, program):
    record(box, program, "old", 60, 100, 140, 80, 120)
    record(box, program, "new", 90, 130, 170, 110, 150)
    _, rows, said = diff(box, *CALLS, "--fail-above", "10%")
    assert (rows["work"]["calls_clear"], rows["work"]["cause"]) == (False, None)
    assert "led by work, is above 10% but not clear of the spread" in said

    record(box, program, "old", 98, 100, 102, 99, 101)
    record(box, program, "new", 128, 130, 132, 129, 131)
    _, rows, said = diff(box, *CALLS, "--fail-above", "29.9%", status=1)
    assert (rows["work"]["failed"], rows["work"]["cause"]) == (True, "more calls")
    assert said == ("luge: work@repeated: calls grew by more than 29.9%, from 200 to 260 net, "
                    "with a spread of 1.6%\n")
    assert diff(box, *CALLS, "--fail-above", "30%")[2] == ""
    heading, first = box.luge("diff", *CALLS, "old", "new").stdout.splitlines()[:2]
    assert heading.split()[-6:] == ["Old/call", "New/call", "Net", "Spread", "Cause", "Function"]
    assert first.split()[-5:] == ["+30.0%", "1.6%", "more", "calls", "work"]


def test_the_slower_function_comes_before_its_caller(box, program):
    record(box, program, "old", *["nap=1000000"] * 5)
    nap_ns = 10 * Trace(box, "old").functions()["wrapper"]["max_ns"] + 50_000_000
    record(box, program, "new", *[f"nap={nap_ns}"] * 5)
    answer, rows, _ = diff(box, "--fail-above", "10%", "--floor", f"{nap_ns // 2}ns", status=1)
    assert [(row["name"], row["cause"]) for row in answer["functions"] if row["failed"]] == [
        ("nap", "slower calls"), ("wrapper", "more in callees")]
    assert rows["nap"]["new_self_per_call_ns"] == rows["nap"]["new_self_ns"] >= nap_ns
    assert abs(5 * rows["nap"]["new_total_ns"]
               - Trace(box, "new").functions()["nap"]["total_ns"]) < 5


def test_a_program_that_is_slower_throughout_is_not_passed_in_silence(box, program):
    record(box, program, "old", *["spin=1000000"] * 3)
    spin_ns = 10 * max(row["max_ns"] for row in Trace(box, "old").functions().values())
    record(box, program, "new", *[f"spin={spin_ns}"] * 3)
    for selection in [], ["--only", "first"]:
        answer, _, said = diff(box, *selection)
        assert answer["drift"]["witnesses"] >= 3 and "everything is about" in said
        assert answer["drift"]["shared_percent"] > answer["drift"]["credited_percent"] == 50
    answer, _, said = diff(box, "--max-drift", "0")
    assert answer["drift"]["credited_percent"] == 0 and "everything is about" not in said


def test_a_window_counts_from_the_start_of_each_run(box, program):
    record(box, program, "old", *["nap=20000000"] * 3)
    record(box, program, "new", 1)
    longest_ns = max(each["duration_ns"] for each in Trace(box, "old").info()["processes"])
    _, rows, _ = diff(box, *CALLS, "--to", f"{longest_ns + 1}ns")
    assert rows["nap"]["old_calls_spread_percent"] == 0


def test_a_run_without_calls_does_not_pass(box, program):
    record(box, program, "old", 5, 5, 5)
    record(box, program, "new", 5, 0, 5)
    assert "a run in new has no calls" in diff(box, "--only", "work", "--fail-above", "1%",
                                               status=1)[2]


def test_runs_may_be_recorded_one_by_one_but_not_mixed_with_other_traces(box, program):
    for folder in ["old/run-1", "new/run-1", "old/run-2", "new/run-2", "new/run-2"]:
        box.luge("record", "-o", folder, program, 5)
    answer, rows, _ = diff(box)
    assert (answer["old"]["runs"], answer["new"]["runs"], rows["work"]["new_calls"]) == (2, 2, 10)
    box.luge("record", "--output", "new/stray.luge", program, "nap=1")
    assert "new/stray.luge belongs to none" in box.luge("diff", "old", "new", status=1).stderr


def test_csv_has_its_released_columns_first(box, program):
    for folder in "old", "new":
        record(box, program, folder, 5, 5)
    heading = next(csv.reader(box.luge("diff", "--format", "csv", "old", "new").stdout.split()))
    assert heading == list(diff(box)[1]["work"]) and heading[-1] == "label"
    assert heading[:15] == [
        "name", "module", "status", "old_calls", "new_calls", "calls_change_percent",
        "old_total_ns", "new_total_ns", "total_change_percent", "old_self_ns", "new_self_ns",
        "self_change_percent", "failed", "muted", "timing"]
