"""The helper thread takes no task and little address space that the program could need."""

import os
import resource
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import Box, agent_path

pytestmark = pytest.mark.native("qemu has threads and an address space of its own")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as an unused user")

HELPER = {"drain": "thread"}


@pytest.fixture
def open_box():
    """A folder that any user can reach, unlike pytest's."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Box(Path(folder))


@pytest.fixture
def cgroup():
    hierarchy = Path("/sys/fs/cgroup/pids")
    path = (hierarchy if hierarchy.is_dir() else hierarchy.parent) / f"luge-test-{os.getpid()}"
    try:
        path.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    try:
        if not (path / "pids.max").exists():
            pytest.skip("the pids controller is off")
        yield path
    finally:
        path.rmdir()


def run_as_lone_user(box, *arguments, limit=None):
    """The user has no other task, so RLIMIT_NPROC counts only the program's."""
    def set_limit():
        if limit:
            resource.setrlimit(resource.RLIMIT_NPROC, (limit, limit))

    return box.trace(box.compile("launch/tasks.c"), *arguments, settings=HELPER,
                     env={"LD_PRELOAD": shutil.copy(agent_path(), box.path)},
                     user=1_000_000_000 + os.getpid(), preexec_fn=set_limit)


def check(trace, tasks, message):
    assert trace.run.stdout == "ok\n"
    line, = trace.run.stderr.splitlines()
    assert message in line
    assert trace.calls()["add_task"] == tasks


@needs_root
def test_no_helper_starts_near_the_process_limit(open_box):
    check(run_as_lone_user(open_box, "vfork", 3, limit=4), 3, "(ulimit -u) is near")


@needs_root
@pytest.mark.parametrize("how", ["pthread_create", "posix_spawn"])
def test_the_helper_gives_way_at_the_limit(open_box, how):
    check(run_as_lone_user(open_box, how, 50, limit=51), 50, "gives way")


@needs_root
@pytest.mark.parametrize("how", ["pthread_create", "fork"])
def test_the_helper_gives_way_to_a_limit_that_the_program_sets(open_box, how):
    check(run_as_lone_user(open_box, how, 1, 2), 1, "helper thread")


@needs_root
def test_forked_children_leave_room_and_only_one_says_so(open_box):
    check(run_as_lone_user(open_box, "fork", 50, limit=52), 50, "forked children go without")


@needs_root
def test_the_helper_stays_where_there_is_room(open_box):
    assert run_as_lone_user(open_box, "pthread_create", 50, limit=52).run.stderr == ""


@pytest.mark.parametrize("how, tasks, message", [("vfork", 3, "pids.max is near"),
                                                 ("pthread_create", 50, "gives way")])
def test_a_pids_cgroup(box, cgroup, how, tasks, message):
    (cgroup / "pids.max").write_text(str(tasks + 1))
    check(box.trace(box.compile("launch/tasks.c"), how, tasks, settings=HELPER,
                    preexec_fn=lambda: (cgroup / "cgroup.procs").write_text("0")), tasks, message)


@pytest.mark.parametrize("tls_bytes", [1, 3 << 20])
def test_the_helpers_stack_is_small_and_exit_handlers_get_a_large_one(box, tls_bytes):
    program = box.compile("launch/stacks.c", f"-DTLS_BYTES={tls_bytes}")
    (pages_without, _, _), (pages, threads, result) = (
        box.trace(program, settings={"control": control, "buffer": "1M"}).run.stdout.split()
        for control in ["off", "on"])
    assert (threads, result) == ("2", "ok")
    # The helper may have taken a workspace too.
    assert (int(pages) - int(pages_without)) * resource.getpagesize() < tls_bytes + (4 << 20)
