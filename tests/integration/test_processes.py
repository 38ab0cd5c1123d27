"""
Programs that make processes, or change the one they are. In a child's tree, a frame that it
inherited is "cut": its entry is in the parent's file.
"""

import os

import pytest

from harness import Settings, Trace, execs, forks_among_threads, forks_silently, need_native

MANY = 50000
CHILDREN = 20

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
either_drain = pytest.mark.parametrize("drain", ["inline", "thread"])
either_drain_in_a_child = pytest.mark.parametrize("drain", [
    "inline", pytest.param("thread", marks=forks_among_threads)])
any_fork = pytest.mark.parametrize("how", [
    "fork", *(pytest.param(how, marks=forks_silently) for how in ["_Fork", "clone"])])


def images(trace):
    """A trace for each process image, in the order of their starts, from a run with no trouble."""
    processes = trace.info()["processes"]
    assert trace.run.stdout.endswith("ok\n")
    assert trace.run.stderr == ""
    assert [warning for process in processes for warning in process["warnings"]] == []
    assert len(processes) == len(trace.files())
    return [Trace(trace.box, process["file"]) for process in processes]


def process_of(image):
    [process] = image.info()["processes"]
    return process


def need_namespaces(box, *flags):
    if box.run("unshare", *flags, "true", status=None).returncode:
        pytest.skip("this machine allows no such namespace")


@either_drain_in_a_child
@any_fork
def test_child_continues_under_the_stack_it_inherited(box, compiler, how, drain):
    program = box.compile("processes/forks.c", compiler=compiler)
    trace = box.trace(program, "split", how, settings={"drain": drain})
    parent, child = images(trace)
    assert parent.trees() == [f"main(before*3 split(in_parent*{MANY}))"]
    assert trace.calls() == {"main": 1, "before": 3, "split": 1, "in_parent": MANY,
                             "in_child": MANY}
    assert process_of(child)["parent_pid"] == process_of(parent)["pid"]
    assert child.trees() == [f"main!cut(split!cut(in_child*{MANY}))"]


@either_drain_in_a_child
@pytest.mark.parametrize("calls_between", [0, 1])
def test_grandchild_inherits_both_stacks(box, calls_between, drain):
    trace = box.trace(box.compile("processes/forks.c"), "twice", calls_between,
                      settings={"drain": drain})
    assert [image.trees() for image in images(trace)] == [
        ["main(detach)"],
        [f"main!cut(detach!cut({'before ' * calls_between}split(in_parent*{MANY})))"],
        [f"main!cut(detach!cut(split!cut(in_child*{MANY})))"]]


@either_drain
@forks_among_threads
def test_fork_from_a_threaded_parent(box, drain):
    trace = box.trace(box.compile("processes/forks.c"), "threads", settings={"drain": drain})
    parent, *children = images(trace)
    assert parent.calls().get("in_thread", 0) == int(trace.run.stdout.split()[0])
    assert [child.trees() for child in children] == [
        [f"main!cut(in_child*{MANY})", "in_child*7"]] * CHILDREN


@forks_among_threads
@any_fork
def test_a_childs_new_thread_may_record_before_the_one_that_forked(box, how):
    trace = box.trace(box.compile("processes/forks.c"), "thread_first", how,
                      settings={"drain": "inline"})
    _, child = images(trace)
    assert (child.calls()["in_child"], child.calls()["in_thread"]) == (7, MANY)
    assert "in_child*7" in child.trees()


@either_drain_in_a_child
@any_fork
def test_fork_from_a_signal_handler(box, how, drain):
    trace = box.trace(box.compile("processes/forks.c"), "handler", how, settings={"drain": drain})
    parent, *children = images(trace)
    assert parent.calls() == {"main": 1, "on_timer": CHILDREN,
                              "before": int(trace.run.stdout.split()[0])}
    assert len(children) == CHILDREN
    for child in children:
        [tree] = child.trees()
        assert "on_timer!cut" in tree and child.calls()["in_child"] == MANY
        # A raw clone gives no notice, so the parent may drain what the child's frames depend on.
        if how != "clone":
            assert tree.startswith("main!cut(") and tree.endswith(f" in_child*{MANY})")
        # A call that the signal came just ahead of is made by both processes.
        assert child.calls().get("before", 0) <= 1


@either_drain
@pytest.mark.parametrize("scenario, trees", [
    ("vfork", [f"main(in_child*{MANY} in_parent*{MANY})"]),
    ("vfork_in_thread", ["main", f"in_child*{MANY} in_parent*{MANY}"]),
    ("spawn", ["main(in_parent)"]),
    ("fork_and_exec", ["main(in_parent)"]),
])
@execs
def test_spawned_program_has_its_own_file(box, scenario, trees, drain):
    trace = box.trace(box.compile("processes/forks.c"), scenario, settings={"drain": drain})
    parent, child = images(trace)
    assert parent.trees() == trees
    assert child.trees() == ["main(in_new_image*5)"]
    assert process_of(child)["pid"] not in [row["tid"] for row in process_of(parent)["threads"]]


@execs
def test_exec_of_itself_gives_two_files(box):
    trace = box.trace(box.compile("processes/forks.c"), "exec")
    assert [image.trees() for image in images(trace)] == [
        [f"main!open(before*{MANY})"], ["main(in_new_image*5)"]]
    old, new = trace.info()["processes"]
    assert (old["ending"], new["ending"], old["pid"]) == ("exec", "exit", new["pid"])


def check_steps(box, steps, **options):
    """Runs the steps between two bouts of work, and expects to find every call."""
    words = ["work", *steps.split(), "work"]
    trace = box.trace(box.compile("processes/steps.c"), *words, **options)
    assert len(images(trace)) == 1 + words.count("fork")
    assert trace.calls() == {"main": 1, "work": MANY * words.count("work")}


@either_drain
@pytest.mark.parametrize("steps", ["lowest", "close", "close work lowest", "chdir close",
                                   "fork close work close"])
def test_recording_survives_closed_descriptors(box, steps, drain):
    if "fork" in steps and drain == "thread":
        need_native(*forks_among_threads.args)
    check_steps(box, steps, settings={"drain": drain})


@either_drain
def test_reused_descriptor_is_not_written_to(box, drain):
    check_steps(box, "close reuse", settings={"drain": drain})
    assert (box.path / "data").read_bytes() == b""


def test_relative_output_stays_where_the_program_started(box):
    box.trace(box.compile("processes/steps.c"), "chdir", "close", "work", "fork", "work",
              settings={"output": "here/%p.luge"})
    assert Trace(box, box.path / "here").calls() == {"main": 1, "work": 2 * MANY}
    assert list((box.path / "elsewhere").iterdir()) == []


@as_root
@either_drain
@pytest.mark.parametrize("steps", ["setuid", "chroot", "chroot setuid"])
def test_recording_survives_a_loss_of_privilege(box, steps, drain):
    check_steps(box, steps, settings={"drain": drain})


@as_root
@pytest.mark.parametrize("steps", [
    "close setuid", "close seteuid", "close setreuid", "close setresuid", "close chroot",
    "fork work close chroot setuid", "fork close setuid", "fork close chroot setuid"])
def test_daemon_that_closes_everything_and_then_drops_privilege(box, steps):
    check_steps(box, steps + " lowest")


@as_root
@pytest.mark.parametrize("step", ["setuid", "chroot"])
def test_closing_the_trace_once_it_is_out_of_reach_stops_recording(box, step):
    trace = box.trace(box.compile("processes/steps.c"), step, "close", "work")
    [message] = trace.run.stderr.splitlines()
    [process] = trace.info()["processes"]
    writes = Settings.arch != "arm"  # its last word is a library call
    assert "could not be opened again" in message
    assert process["lost_events"] > 0
    assert process["events"] + process["lost_events"] == 2 * (1 + MANY + writes)


@as_root
def test_child_that_regains_privilege_before_its_first_call(box):
    check_steps(box, "seteuid fork regain")


@pytest.mark.native("it has a thread of its own")
@pytest.mark.exact_clock("the sampled clock needs a thread")
def test_unshare_needs_a_process_without_threads(box):
    need_namespaces(box, "--user")
    check_steps(box, "unshare_user")


@as_root
def test_child_in_a_new_pid_namespace(box):
    need_namespaces(box, "--pid", "--mount")
    check_steps(box, "unshare_pid fork")


@pytest.mark.parametrize("step", [pytest.param("setuid", marks=as_root),
                                  pytest.param("chroot", marks=as_root), "use_up"])
def test_child_that_cannot_open_its_file_runs_untraced(box, step):
    trace = box.trace(box.compile("processes/steps.c"), "work", step, "fork", "work")
    [message] = trace.run.stderr.splitlines()
    [process] = trace.info()["processes"]
    assert trace.run.stdout == "ok\n"
    assert "child process" in message and "runs untraced" in message
    assert ["child" in warning for warning in process["warnings"]] == [True]
    assert trace.calls() == {"main": 1, "work": MANY}
    assert list(box.path.glob("jail/*")) == []


@either_drain_in_a_child
def test_children_keep_their_stack_while_the_parent_runs_on(box, drain):
    trace = box.trace(box.compile("processes/prefork.c"), settings={"drain": drain})
    assert trace.trees() == ["main(prefork)"] + ["main!cut(prefork!cut(serve))"] * 20
