"""Children that are started with an environment of their own."""

import os
import shutil

import pytest

from harness import Box, Trace, agent_path, execs

pytestmark = execs


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("children")).compile("launch/children.c")


def script(box, text):
    path = box.path / "script"
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("how", [
    "execve", "execle", "execvpe", "fexecve", "execveat", "execv", "execvp", "execl", "execlp",
    "vfork", "posix_spawn", "posix_spawnp", "system", "popen"])
def test_a_child_is_traced_and_sees_only_what_it_was_given(box, built, how):
    trace = box.trace(built, how, settings={"only": "in_child", "drain": "thread"},
                      env={"PATH": f"/absent:{built.parent}"})
    assert (trace.run.stdout, trace.run.stderr) == ("LANG=C\n", "")
    assert trace.calls() == {"in_child": 1}


def test_env_prints_what_it_would_untraced(box):
    for variables in [], ["B=2", "LD_PRELOAD=libm.so.6", "ASAN_OPTIONS=x", "LUGE_LOG=info", "A=1"]:
        run = box.trace("env", "-i", *variables, "env").run
        assert (run.stdout.splitlines(), run.stderr) == (variables, "")


@pytest.mark.parametrize("launcher", [
    ["env", "-i"], ["env", "-u", "LD_PRELOAD"], ["env", "LD_PRELOAD=libm.so.6"],
    ["env", "-i", f"LD_PRELOAD={agent_path()}"], ["env", "-i", "bash", "-c", '"$0" "$1"; true'],
    ["env", "-i", *(f"V{i}=x" for i in range(2000))]], ids=lambda words: " ".join(words)[:24])
def test_record_through_a_launcher(box, built, launcher):
    assert "of 1 process" in box.luge("record", *launcher, built, "child").stderr
    assert Trace(box, "luge.data").calls()["in_child"] == 1


@pytest.mark.parametrize("first_line", ["#! /bin/sh -e", "#!/usr/bin/env sh", ""])
def test_through_a_script(box, built, first_line):
    trace = box.trace("env", "-i", script(box, f"{first_line}\n{built} child\n"))
    assert trace.calls()["in_child"] == 1


def test_sleds_only_in_a_library(box):
    box.compile_library("basic/counted.lib.c")
    trace = box.trace("env", "-i", box.compile("basic/counted.c", "-lcounted", sleds=False), 5)
    assert trace.calls()["library_step"] == 10


def test_the_childs_own_settings_win(box, built):
    trace = box.trace("env", "-i", "LUGE_ONLY=main", built, "child", settings={"only": "in_child"})
    assert trace.calls() == {"main": 1}


def test_an_empty_preload_declines_the_agent(box, built):
    result = box.luge("record", "env", "LD_PRELOAD=", built, "child")
    assert "did not get the agent" in result.stderr
    assert not Trace(box, box.path / "luge.data").files()


def test_a_static_child_gets_nothing(box, built):
    static = box.compile("launch/children.c", "-static", sleds=False)
    run = box.trace(built, "execve", static).run
    assert (run.stdout, run.stderr) == ("LANG=C\n", "")


def check_warning(trace, cause):
    line, = trace.run.stderr.splitlines()
    assert cause in line and "pass on LD_PRELOAD" in line
    assert cause in trace.box.luge("report", trace.path).stderr
    assert "in_child" not in trace.calls()


def test_system_among_threads_warns_once(box, built):
    trace = box.trace(built, "threaded_system")
    assert trace.run.stdout == "LANG=C\n" * 2
    check_warning(trace, "other threads")


@pytest.mark.parametrize("how", ["execve", "vfork", "posix_spawn"])
def test_a_child_with_another_loader_gets_nothing_but_a_warning(box, built, how):
    headers = box.run("readelf", "-l", built).stdout
    loader = shutil.copy(headers.partition("interpreter: ")[2].partition("]")[0], box.path)
    other = box.compile("launch/children.c", f"-Wl,--dynamic-linker={loader}")
    trace = box.trace(built, how, other)
    assert trace.run.stdout == "LANG=C\n"
    check_warning(trace, "another architecture or C library")


def test_a_failed_exec_keeps_its_error(box):
    assert "No such file" in box.trace("env", "-i", "./absent", status=127).run.stderr
    os.mkfifo(box.path / "pipe", 0o755)
    assert "Permission denied" in box.trace("env", "-i", "./pipe", status=126).run.stderr
