"""Several runs of luge record in one folder."""

import subprocess

import pytest

from harness import TIMEOUT_SECONDS, Trace, execs, luge_path

pytestmark = execs


@pytest.fixture
def held(box):
    return box.compile("launch/held.c")


def start(box, *command):
    return subprocess.Popen([luge_path(), "record", *map(str, command)], cwd=box.path, text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(run):
    """Returns the closing summary."""
    _, errors = run.communicate(timeout=TIMEOUT_SECONDS)
    assert run.returncode == 0, errors
    return errors.splitlines()[-1]


def record(box, held, steps):
    return box.luge("record", held, steps, stdin=subprocess.DEVNULL).stderr


def steps_in(box, folder):
    return Trace(box, folder).calls()["step"]


def test_simultaneous_runs_share_the_folder_and_each_counts_its_own(box, held):
    record(box, held, 1000)
    runs = {steps: start(box, held, steps) for steps in range(1, 13)}
    for run in runs.values():
        assert run.stdout.readline() == "ready\n"
    for steps, run in runs.items():
        assert f"recorded {2 * steps + 2} events from 1 thread of 1 process" in finish(run)
    assert (steps_in(box, "luge.data"), steps_in(box, "luge.data.old")) == (sum(runs), 1000)
    assert "joins" not in record(box, held, 5)
    assert (steps_in(box, "luge.data"), steps_in(box, "luge.data.old")) == (5, sum(runs))


def test_a_run_holds_the_folder_between_its_programs(box, held):
    run = start(box, "sh", "-c", f"{held} 1 </dev/null >/dev/null; echo ready; cat")
    assert run.stdout.readline() == "ready\n"
    assert "joins" in record(box, held, 10)
    assert "recorded 4 events" in finish(run)
    assert steps_in(box, "luge.data") == 11


@pytest.mark.parametrize("folder", ["luge.data", "luge.data.old"])
def test_a_program_that_outlives_its_command_keeps_its_trace(box, held, folder):
    run = start(box, "-o", folder, held, 100)
    assert run.stdout.readline() == "ready\n"
    run.kill()
    run.wait()
    live, = (box.path / folder).iterdir()
    for _ in range(3):
        assert "recorded 4 events" in record(box, held, 1)
    run.communicate(timeout=TIMEOUT_SECONDS)
    assert steps_in(box, live) == 100


def test_runs_that_share_a_pattern_each_count_their_own(box, held):
    run = start(box, "--output", "out/", held, 1)
    assert run.stdout.readline() == "ready\n"
    assert "recorded 6 events" in finish(start(box, "--output", "out/", held, 2))
    assert "recorded 4 events" in finish(run)
