"""The tests' own cache of compiled programs never gives a stale one."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from compile_cache import CompileCache
from harness import DEFAULT_COMPILER, Box, need

pytestmark = pytest.mark.native("the cache is the same for every architecture")

MAIN = '#include "value.h"\nint (extra)(void);\nint main(void) { return VALUE + extra(); }\n'


class Project:
    """A program that exits with the sum of its header's value and its library's."""

    def __init__(self, path):
        self.path = path
        self.cache = CompileCache(path / "cache")
        self.inputs = Box(self.folder("shared inputs"))
        self.compiles = []
        (self.inputs.path / "main.c").write_text(MAIN)
        self.set_header(1)
        self.set_library(10, self.inputs)

    def folder(self, name):
        (self.path / name).mkdir(exist_ok=True)
        return self.path / name

    def set_header(self, value):
        (self.inputs.path / "value.h").write_text(f"#define VALUE {value}\n")

    def set_library(self, value, box):
        (box.path / "extra.c").write_text(f"int extra(void) {{ return {value}; }}\n")
        box.run("gcc", "-c", "extra.c")
        box.run("ar", "rcs", "libextra.a", "extra.o")

    def build_in(self, name, *flags):
        box = Box(self.folder(name))

        def run(*words, **options):
            self.compiles.append(name)
            return box.run(*words, **options)

        command = [need(DEFAULT_COMPILER), str(self.inputs.path / "main.c"), f"-L{box.path}",
                   f"-L{self.inputs.path}", "-lextra", *flags]
        self.cache.build(command, box.path, box.path / "program", run)
        return box

    def status_in(self, name, *flags):
        return self.build_in(name, *flags).run("./program", status=None).returncode


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_workers_share_one_build_and_each_has_its_own_copy(project):
    with ThreadPoolExecutor() as pool:
        list(pool.map(project.build_in, "abc"))
    for name in "abc":
        (project.path / name / "program").write_bytes(b"edited")
    assert project.status_in("d") == 11 and len(project.compiles) == 1


def test_each_changed_input_is_noticed(project):
    assert project.status_in("a") == 11
    project.set_header(2)
    assert project.status_in("a") == 12
    project.set_library(20, project.inputs)
    assert project.status_in("a") == 22
    (project.inputs.path / "main.c").write_text(MAIN.replace("+", "*"))
    assert project.status_in("a") == 40
    assert project.status_in("a", "-Dextra()=3") == 6
    project.set_library(30, Box(project.folder("a")))
    assert project.status_in("a") == 60
    shutil.rmtree(project.path / "a")
    assert project.status_in("a") == 40 and len(project.compiles) == 6


@pytest.mark.parametrize("flag", ["-g", "-Wl,-Map=program.map"])
def test_what_names_its_folder_or_writes_more_files_is_not_shared(project, flag):
    assert [project.status_in(name, flag) for name in "ab"] == [11, 11]
    assert project.compiles == ["a", "b"]
