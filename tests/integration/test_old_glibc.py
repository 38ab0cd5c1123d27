"""That tools/test_glibc.sh really tests an older glibc, and what is particular to such a build."""

import re
from pathlib import Path

import pytest

from harness import DEFAULT_COMPILER, PROGRAMS, ROOT, XRAY_FLAGS, Settings, agent_path, target_flags

LIBC_FILE = re.compile(r"/(ld-|lib(c|dl|m|pthread)[.-])[^/]*$")


@pytest.fixture
def glibc():
    return Settings.old_glibc


def libc_folders(paths):
    return {Path(path).resolve().parent for path in paths if LIBC_FILE.search(path)}


def test_programs_run_on_its_loader_and_libraries(box, glibc):
    trace = box.trace(box.compile("linking/whose_libc.c"))
    version, error, *paths = trace.run.stdout.splitlines()
    assert (version, error) == (glibc.version, "no error")
    assert {str(glibc.loader.resolve()), str(agent_path())} <= set(paths)
    assert libc_folders(paths) == {glibc.libraries}
    assert trace.calls() == {"main": 1}


def test_so_does_the_command(box, glibc):
    listing = box.luge(env={"LD_TRACE_LOADED_OBJECTS": "1"}).stdout
    assert libc_folders(re.findall(r"(/\S+) \(0x", listing)) == {glibc.libraries}


def test_the_agent_needs_only_the_c_library(box):
    needed = re.findall(r"NEEDED.*\[(.+)\]", box.run("readelf", "--dynamic", agent_path()).stdout)
    assert "libc.so.6" in needed and all(LIBC_FILE.search(f"/{name}") for name in needed)


def test_a_program_that_links_no_part_but_libc_gets_a_helper(box):
    flags = [flag for flag in target_flags(DEFAULT_COMPILER) if flag != "-ldl"]
    program = box.build(DEFAULT_COMPILER, *flags, "-O2", "-D_GNU_SOURCE", f"-I{PROGRAMS}",
                        *XRAY_FLAGS, "-fno-xray-link-deps", PROGRAMS / "basic/nested.c",
                        output="nested")
    assert box.run("readelf", "--dynamic", program).stdout.count("NEEDED") == 1
    trace = box.trace(program, settings={"clock": "sampled"})
    assert trace.run.stderr == "" and trace.calls()["main"] == 1


@pytest.mark.parametrize("order", ["-lluge -lpthread", "-lpthread -lluge", "-lc -lluge"])
def test_the_agent_can_be_linked_among_the_parts_of_the_c_library(box, order):
    """libdl comes before all of these."""
    folder = agent_path().parent
    program = box.compile("cases/thread_churn.c", "-fno-xray-link-deps", f"-L{folder}",
                          f"-Wl,-rpath,{folder}", "-Wl,--no-as-needed", *order.split())
    assert box.trace(program, env={"LD_PRELOAD": ""}).calls()["churn_thread"] == 2000


def test_a_second_thread_is_noticed(box):
    program = box.compile("linking/threading.c", f"-I{ROOT}/src", sleds=False)
    assert box.run(program).stdout == "ok\n"


def test_errors_have_their_text(box):
    (box.path / "file").touch()
    run = box.trace(box.compile("basic/nested.c"), env={"LUGE_OUTPUT": "file/trace"}).run
    assert "Not a directory" in run.stderr
