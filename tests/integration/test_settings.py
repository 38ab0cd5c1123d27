"""The agent's variables."""

import re
import socket
import time

import pytest

from harness import Trace, agent_path

ALL = {"main": 1, "logged": 1, "branch": 3, "leaf": 7}


@pytest.fixture
def nested(box):
    return box.compile("basic/nested.c")


def only(*names):
    return {name: ALL[name] for name in names}


def test_the_default_file_is_program_and_pid_in_the_working_directory(box, nested):
    box.run(nested, env={"LD_PRELOAD": str(agent_path())})
    path, = box.path.glob("*.luge")
    trace = Trace(box, path)
    assert path.name == f"nested.{trace.info()['processes'][0]['pid']}.luge"
    assert trace.calls() == ALL


def test_output_specifiers_and_new_folders(box, nested):
    before = int(time.time())
    box.trace(nested, settings={"output": "a/%h/100%%/%e-%t.luge"})
    path, = (box.path / "a" / socket.gethostname() / "100%").iterdir()
    assert before <= int(re.fullmatch(r"nested-(\d+)\.luge", path.name)[1]) <= time.time()


def test_nothing_is_overwritten(box, nested):
    (box.path / "t.luge").write_text("mine")
    for _ in range(2):
        box.trace(nested, settings={"output": "t.luge"})
    assert (box.path / "t.luge").read_text() == "mine"
    assert Trace(box, "t.1.luge").calls() == Trace(box, "t.2.luge").calls() == ALL


def test_only_and_skip(box, nested):
    for settings, expected in [
        ({"only": "l*"}, only("logged", "leaf")),
        ({"only": " main , b?anch "}, only("main", "branch")),
        ({"skip": "leaf"}, only("main", "logged", "branch")),
        ({"only": "l*", "skip": "leaf"}, only("logged")),
        ({"only": "", "skip": " "}, ALL),
    ]:
        trace = box.trace(nested, settings=settings)
        assert (trace.calls(), trace.run.stderr) == (expected, "")


def test_a_pattern_can_name_a_module(box):
    box.compile_library("basic/counted.lib.c")
    trace = box.trace(box.compile("basic/counted.c", "-lcounted"),
                      settings={"only": "*@libcount*,main@counted"})
    assert trace.calls() == {"main": 1, "library_step": 2000}


def test_patterns_match_mangled_and_demangled_names(box):
    program = box.compile("basic/names.cc")
    for pattern in ["_ZN6shapes4area*", "shapes::area", "shapes::area(int, char const*)"]:
        assert set(box.trace(program, settings={"only": pattern}).calls()) == {
            "shapes::area(int, char const*)"}
    assert len(box.trace(program, settings={"only": "*Pair<int, char>::*,main"}).calls()) == 3


def test_a_pattern_that_matches_nothing_is_reported(box, nested):
    trace = box.trace(nested, settings={"only": "leaf,laef"})
    assert trace.run.stderr.count("\n") == 1 and "'laef' matched no function" in trace.run.stderr
    assert "'laef' matched no function" in box.luge("report", trace.path).stderr


@pytest.mark.parametrize("content", [
    b"[always]\nfun:l*\nfun:main\n[never]\nfun:leaf\n",
    b"\xef\xbb\xbf# hot\r\n\r\n[always]  \r\nfun:l* \t\r\n  fun:main=arg1\r\n[never]\r\nfun:leaf",
], ids=["clean", "windows"])
def test_filter_file(box, nested, content):
    (box.path / "filter").write_bytes(content)
    trace = box.trace(nested, settings={"filter_file": "filter"})
    assert (trace.calls(), trace.run.stderr) == (only("main", "logged"), "")


@pytest.mark.parametrize("settings, words", [
    ({"buffer": "lots"}, ["LUGE_BUFFER", "'lots'", "4K"]),
    ({"drain": "later"}, ["LUGE_DRAIN", "auto|inline|thread"]),
    ({"output": "%q.luge"}, ["LUGE_OUTPUT", "%e"]),
    ({"filter_file": "absent"}, ["absent", "No such file"]),
], ids=str)
def test_with_a_bad_value_the_program_runs_untraced(box, nested, settings, words):
    trace = box.trace(nested, 5, settings=settings, status=5)
    assert trace.run.stdout == "ok\n"
    assert all(word in trace.run.stderr for word in [*words, "runs untraced"])
    assert not list(box.path.rglob("*.luge"))


def test_an_unknown_name_gets_the_nearest(box, nested):
    trace = box.trace(nested, settings={"bufer": "1M", "clock": " MONOTONIC "})
    assert "LUGE_BUFER is not a setting" in trace.run.stderr
    assert "did you mean LUGE_BUFFER?" in trace.run.stderr
    assert trace.info()["processes"][0]["clock"] == "monotonic"


def test_log_levels(box, nested):
    def said(level):
        return box.trace(nested, settings={"log": level, "skip": "absent"}).run.stderr

    assert said("quiet") == ""
    assert "recording process" not in said("warn")
    assert "recording process" in said("info") and "has no sleds" not in said("info")
    assert "has no sleds" in said("debug")


def test_braces_hold_choices_in_variables_and_filter_files(box, nested):
    assert box.trace(nested, settings={"only": "{le,br}a*,main"}).calls() == {
        "main": 1, "branch": 3, "leaf": 7}
    (box.path / "filter").write_text("[never]\nfun:{main,l{eaf,ogged}}\n")
    assert box.trace(nested, settings={"filter_file": "filter"}).calls() == {"branch": 3}
    (box.path / "filter").write_text("[never]\nfun:" + "{a,b}" * 40)
    assert "too many names" in box.luge("list", "--filter-file", "filter", nested, status=2).stderr
