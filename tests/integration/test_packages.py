"""What the scripts and the build say is missing, on a system other than Debian."""

import re
import shutil

import pytest

from harness import ROOT, need

pytestmark = pytest.mark.native("the scripts are the same for every architecture")

SHELL_TOOLS = ["bash", "dirname", "readlink", "realpath", "sort"]
BUILD_TOOLS = ["cc", "ld", "meson", "ninja", "pkg-config"]


def hide_module(folder, name):
    """Writes a pkg-config that knows all but one."""
    script = folder / "pkg-config"
    script.write_text(f'#!/bin/sh\ncase "$*" in *{name}*) exit 1;; esac\n'
                      f'exec {need("pkg-config")} "$@"\n')
    script.chmod(0o755)
    return script


def check_packages(box, manager, *absent, sets=("build",)):
    """Runs deps.sh where there is no apt. A manager would fail the test if it were run."""
    folder = box.path / "bin"
    folder.mkdir()
    for name in {*SHELL_TOOLS, *BUILD_TOOLS} - set(absent):
        (folder / name).symlink_to(need(name))
    if "libdw" in absent:
        (folder / "pkg-config").unlink()
        hide_module(folder, "libdw")
    if manager:
        (folder / manager).symlink_to(shutil.which("false"))
    return box.run(ROOT / "tools/deps.sh", *sets, env={"PATH": str(folder)}).stderr.splitlines()


def test_nothing_is_said_when_nothing_is_missing(box):
    assert check_packages(box, "dnf") == []


@pytest.mark.parametrize("manager, command", [("dnf", "dnf install elfutils-devel ninja-build"),
                                              ("pacman", "pacman -S libelf ninja")])
def test_only_what_is_missing_is_named_as_the_system_names_it(box, manager, command):
    assert check_packages(box, manager, "ninja", "libdw")[0].endswith(f": {command}")


def test_an_unknown_system_gets_debians_names(box):
    lines = check_packages(box, None, "meson", sets=["build", "example"])
    assert [line.split()[-1] for line in lines] == ["clang-19", "libclang-rt-19-dev", "meson"]


def test_the_build_names_the_package_of_a_missing_library(box):
    run = box.run(need("meson"), "setup", "build", ROOT, status=1,
                  env={"PKG_CONFIG": str(hide_module(box.path, "libdw"))})
    assert re.search("ERROR.*libdw is missing.*libdw-dev.*elfutils-devel", run.stdout)
