"""Count mode in the agent, and the file that processes share with %m."""

import fcntl
import random
import signal
import subprocess
import time

import pytest

import chunks
import harness

COUNT = {"mode": "count"}
STEPS = 1000
COUNTERS = 10
APPEND_BYTE = 2


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    return harness.Box(tmp_path_factory.mktemp("tally")).compile("counts/tally.c")


class Shared:
    """A folder that runs add into."""

    def __init__(self, box):
        self.box = box
        folder, self.variables = box.agent_environment("%m.luge", **COUNT)
        self.trace = harness.Trace(box, folder)

    def run(self, *command, env=None, **options):
        return self.box.run(*command, env={**self.variables, **(env or {})}, **options)

    def start(self, *command):
        return subprocess.Popen(harness.command_line(*command), text=True,
                                env=harness.environment_with(self.variables),
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def file(self):
        file, = self.trace.files()
        return file

    def slabs(self):
        return len(chunks.split(self.file().read_bytes(), COUNTERS))


@pytest.fixture
def shared(box):
    return Shared(box)


def by_module(trace, name):
    return sorted((row["module"], row["calls"]) for row in trace.json("report")["functions"]
                  if row["name"] == name)


def test_counts_in_a_library_and_in_threads(box, compiler):
    box.compile_library("basic/counted.lib.c", compiler=compiler)
    trace = box.trace(box.compile("basic/counted.c", "-lcounted", compiler=compiler), 100000,
                      settings=COUNT)
    odd, even = map(int, trace.run.stdout.split())
    assert trace.calls() == {"main": 1, "work": 2, "library_step": 200000, "on_odd": odd,
                             "on_even": even}


def test_only_entry_sleds_are_patched(box, tally):
    log = box.trace(tally, "threads", 1, 1, settings={**COUNT, "log": "info"}).run.stderr
    assert "2 functions, 2 sleds patched" in log


def test_counts_survive_a_kill(box, tally):
    trace = box.trace(tally, "killed", 8, 4, settings=COUNT, status=-signal.SIGKILL)
    assert trace.calls() == {"step": 8 * STEPS}


def test_threads_take_over_the_counters_of_those_that_are_gone(box, tally):
    trace = box.trace(tally, "threads", 600, 2, settings=COUNT)
    assert trace.calls() == {"step": 600 * STEPS}
    assert len(chunks.split(trace.files()[0].read_bytes(), COUNTERS)) < 30


def test_counters_grow_for_a_plugin(box, tally):
    trace = box.trace(tally, "plugins", box.compile_library("counts/plugin.lib.c"), settings=COUNT)
    assert trace.calls() == {"step": 2, "plugin_step": STEPS}


@pytest.mark.parametrize("name", ["%p.luge", "%m.luge"])
@harness.forks_silently
def test_a_child_that_ran_no_fork_handler(box, tally, name):
    trace = box.trace(tally, "raw_fork", settings=COUNT, name=name)
    assert trace.calls() == {"step": 2 * STEPS, "in_child": STEPS}
    assert len(trace.files()) == (1 if "m" in name else 2)


def test_successive_runs_reuse_the_same_counters(shared, tally):
    shared.run(tally, "waiting", input="")
    size = shared.file().stat().st_size
    for _ in range(5):
        assert shared.run(tally, "waiting", input="").stderr == ""
    assert shared.trace.calls() == {"step": 6 * STEPS}
    assert shared.file().stat().st_size == size


def test_live_processes_never_share_counters(shared, tally):
    processes = [shared.start(tally, "waiting") for _ in range(6)]
    for process in processes:
        assert process.stdout.readline() == "\n"
    assert shared.slabs() == 6
    assert shared.trace.calls() == {"step": 6 * STEPS}
    for process in processes:
        assert process.communicate() == ("ok\n", "")


def test_concurrent_runs_add_up_though_some_are_killed(shared, tally):
    processes = [shared.start(tally, scenario, "40", "4") for scenario in ["threads", "killed"] * 8]
    assert [process.communicate()[1] for process in processes] == [""] * 16
    assert shared.trace.calls() == {"step": 16 * 40 * STEPS}
    assert shared.file()


def test_a_kill_at_any_moment_of_the_start_leaves_the_file_usable(box, tally):
    plugin = box.compile_library("counts/plugin.lib.c")
    chance = random.Random(1)
    for _ in range(60 if harness.Settings.full else 10):
        shared = Shared(box)
        for _ in range(3):
            process = shared.start(tally, "plugins", plugin)
            time.sleep(chance.uniform(0, 0.003))
            process.kill()
            process.communicate()
        assert shared.run(tally, "threads", 2, 2).stderr == ""
        before = shared.trace.calls().get("plugin_step", 0)
        assert shared.run(tally, "plugins", plugin).stderr == ""
        assert shared.trace.calls()["plugin_step"] == before + STEPS
        assert shared.file()


def test_what_a_killed_process_left_half_written_is_not_counted(shared, tally):
    shared.run(tally, "waiting", input="")
    with shared.file().open("ab") as file:
        file.write(b"\x01" * 20000)
    shared.run(tally, "threads", 4, 4)
    assert shared.trace.calls() == {"step": 5 * STEPS}


def test_plugins_in_any_order_keep_their_counts_apart(box, shared, tally):
    one, two = (box.compile_library("counts/plugin.lib.c", name=name) for name in ("one", "two"))
    shared.run(tally, "plugins", one, two)
    shared.run(tally, "plugins", two)
    shared.run(tally, "plugins", two, one)
    assert by_module(shared.trace, "plugin_step") == [("libone.so", 2 * STEPS),
                                                      ("libtwo.so", 3 * STEPS)]
    assert shared.file()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_another_build_gets_another_file(box, shared, build_id):
    for flags in ([], ["-DOTHER_BUILD"], []):
        shared.run(box.compile("counts/tally.c", f"-Wl,--build-id={build_id}", *flags),
                   "threads", 1, 1)
    assert sorted(harness.Trace(box, file).calls()["step"] for file in shared.trace.files()) == [
        STEPS - 1, 2 * STEPS]


def test_other_filters_get_another_file(shared, tally):
    shared.run(tally, "threads", 1, 1)
    shared.run(tally, "threads", 1, 1, env={"LUGE_SKIP": "in_child"})
    assert len(shared.trace.files()) == 2


def spoil(file, how):
    data = file.read_bytes()
    if how == "link":
        file.symlink_to(file.rename(file.with_suffix(".moved")))
    else:
        file.write_bytes({"foreign": b"notes", "cut": data[:-100],
                          "damaged": data[:4100] + b"!" + data[4101:]}[how])


@pytest.mark.parametrize("how, reason", [
    ("foreign", "not a count file of this build"), ("cut", "damaged"), ("damaged", "damaged"),
    ("link", "not a regular file")])
def test_an_unusable_file_is_left_alone_and_the_counts_are_kept(box, shared, tally, how, reason):
    shared.run(tally, "threads", 1, 1)
    file = shared.file()
    spoil(file, how)
    before = file.read_bytes()
    message, = shared.run(tally, "threads", 3, 1).stderr.splitlines()
    own, = set(shared.trace.files()) - {file}
    assert reason in message and str(own) in message
    assert file.read_bytes() == before
    assert harness.Trace(box, own).calls() == {"step": 3 * STEPS}


def test_a_child_does_not_add_to_a_file_that_has_been_replaced(box, shared, tally):
    parent = shared.start(tally, "forks")
    assert parent.stdout.readline() == "\n"
    file = shared.file()
    moved = file.rename(box.path / "moved.luge")
    shared.run(tally, "threads", 1, 1)
    assert "not the file that the parent" in parent.communicate()[1]
    own, = set(shared.trace.files()) - {file}
    assert [harness.Trace(box, each).calls() for each in (moved, file, own)] == [
        {"step": 2 * STEPS}, {"step": STEPS}, {"in_child": STEPS}]


@pytest.mark.slow
def test_a_stopped_process_does_not_hold_the_others_up_for_good(shared, tally):
    shared.run(tally, "threads", 1, 1)
    with shared.file().open("r+b") as file:
        fcntl.lockf(file, fcntl.LOCK_EX, 1, APPEND_BYTE)
        assert "has been stopped" in shared.run(tally, "threads", 1, 1).stderr
    assert shared.trace.calls() == {"step": 2 * STEPS}


@pytest.mark.parametrize("settings, remedy", [
    ({}, "LUGE_MODE=count"), ({**COUNT, "control": "on"}, "unset LUGE_CONTROL")])
def test_settings_that_cannot_share_a_file(box, tally, settings, remedy):
    trace = box.trace(tally, "threads", 1, 1, settings=settings, name="%m.luge")
    assert remedy in trace.run.stderr and trace.run.stdout == "ok\n"
    assert not trace.path.exists()


@harness.uses_seccomp
def test_counts_are_exact_even_if_leases_are_lost(box, shared, tally):
    lacking = box.compile_library("counts/lacking.lib.c", sleds=False)
    shared.variables["LD_PRELOAD"] += f":{lacking}"
    shared.variables["LACKING"] = "leases"
    shared.run(tally, "threads", 2, 2)
    processes = [shared.start(tally, "threads", "400", "2") for _ in range(3)]
    assert [process.communicate()[1] for process in processes] == [""] * 3
    assert shared.trace.calls() == {"step": 1202 * STEPS}


@harness.uses_seccomp
def test_a_file_system_without_fallocate(box, shared, tally):
    shared.variables["LD_PRELOAD"] += f":{box.compile_library('counts/lacking.lib.c', sleds=False)}"
    shared.variables["LACKING"] = "fallocate"
    assert [shared.run(tally, "threads", 2, 2).stderr for _ in range(3)] == [""] * 3
    assert shared.trace.calls() == {"step": 6 * STEPS}
