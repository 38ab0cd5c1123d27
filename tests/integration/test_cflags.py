"""luge cflags, and the builds that its flags are given to."""

import shutil

import pytest

import harness
from harness import PROGRAMS, Settings, has_gcc_sleds, need

# Of tests/programs/gcc/first.cc, however it is built.
CALLS = {"main": 1, "twice<int>(int)": 3, "elsewhere(int)": 2}


def flags_for(box, compiler):
    return box.luge("cflags", compiler).stdout.strip()


@pytest.mark.sleds_differ
def test_clang_gets_sleds_in_small_functions(box, compiler):
    flags = flags_for(box, compiler).split()
    assert ("-marm" in flags) == (Settings.arch == "arm")
    program = box.compile("cases/plain.c", *flags, compiler=compiler, sleds=False)
    assert box.trace(program).calls() == box.trace(box.compile("cases/plain.c")).calls()


@pytest.mark.parametrize("command, name", [
    ("clang++", "clang"), ("/opt/gcc/bin/clang-19", "clang"),
    pytest.param("x86_64-linux-gnu-g++-12", "gcc", marks=has_gcc_sleds)])
def test_a_compiler_can_be_named_by_its_command(box, command, name):
    assert flags_for(box, command) == flags_for(box, name)


@pytest.mark.parametrize("operands", [[], ["icc"], ["cc"], [""], ["gcc", "clang"]], ids=str)
def test_any_other_operand_is_refused(box, operands):
    result = box.luge("cflags", *operands, status=2)
    assert result.stdout == "" and "clang, gcc or rustc" in result.stderr


@pytest.mark.arch("aarch64", "arm", reason="gcc makes sleds there")
def test_gcc_is_refused_on_other_architectures(box):
    result = box.luge("cflags", "gcc", status=1)
    assert result.stdout == "" and "only for x86-64" in result.stderr


def test_a_program_without_sleds_is_told_of_the_command(box):
    program = box.compile("cases/plain.c", sleds=False)
    assert "luge cflags" in box.luge("list", program, status=1).stderr


@pytest.mark.slow
def test_the_manuals_line_for_cargo(box):
    need("rustc")
    need("cargo")
    (box.path / "src").mkdir()
    (box.path / "Cargo.toml").write_text('[package]\nname = "demo"\nversion = "0.1.0"\n')
    (box.path / "src/main.rs").write_text(
        "#[inline(never)] fn step(n: u32) -> u32 { std::hint::black_box(n) + 1 }\n"
        'fn main() { println!("{}", step(step(step(0)))); }\n')
    [line] = [line for line in (harness.ROOT / "docs/building.md").read_text().splitlines()
              if line.startswith("RUSTC_BOOTSTRAP")]
    box.run("bash", "-c", f'PATH={harness.luge_binary().parent}:$PATH; {line}',
            env={"CARGO_NET_OFFLINE": "true", "CARGO_TARGET_DIR": "target"})
    assert box.trace(box.path / "target/release/demo").calls()["demo::step"] == 3


def copy_command(box, folder):
    """Lays the command and gcc's files out as in a build tree. Returns the command."""
    tools = box.path / folder
    (tools / "gcc").mkdir(parents=True)
    for name in ("luge", "gcc/luge.specs", "gcc/luge-sleds"):
        shutil.copy(Settings.build_dir / "tools" / name, tools / name)
    return tools / "luge"


@has_gcc_sleds
@pytest.mark.parametrize("folder", ["my tools", "it's $here:*"])
def test_the_flags_survive_a_shell_wherever_luge_is(box, folder):
    luge, cache = copy_command(box, folder), {"XDG_CACHE_HOME": str(box.path / "new/cache")}
    box.run("sh", "-c", 'gcc -O2 -pipe -flto $("$0" cflags gcc) -I"$1" "$1/cases/plain.c"', luge,
            PROGRAMS, env=cache)
    assert box.trace(box.path / "a.out").calls()["main"] == 1
    assert len({box.run(luge, "cflags", "gcc", env=cache).stdout for _ in range(2)}) == 1


@has_gcc_sleds
def test_what_keeps_the_flags_from_working_is_explained(box):
    luge, cache = copy_command(box, "my tools"), {"XDG_CACHE_HOME": str(box.path / "cache")}
    result = box.run(luge, "cflags", "gcc", env={"XDG_CACHE_HOME": str(luge.parent)}, status=1)
    assert result.stdout == "" and "set XDG_CACHE_HOME" in result.stderr

    box.run(luge, "cflags", "gcc", env=cache)
    [link] = (box.path / "cache/luge").iterdir()
    link.unlink()
    link.symlink_to(box.path)
    assert f"cannot make {link}" in box.run(luge, "cflags", "gcc", env=cache, status=1).stderr

    (luge.parent / "gcc/luge-sleds").unlink()
    assert "cannot find luge/luge-sleds" in box.run(luge, "cflags", "gcc", status=1).stderr


BUILDS = {
    "make": [["make", "-C", "project"]],
    "cmake": [["cmake", "-S", "project", "-B", "project", "-DCMAKE_BUILD_TYPE=Release"],
              ["cmake", "--build", "project"]],
    "meson": [["meson", "setup", "project/build", "project"], ["ninja", "-C", "project/build"]],
}


@has_gcc_sleds
@pytest.mark.starts_early
@pytest.mark.parametrize("system", BUILDS)
def test_build_systems_take_the_flags_from_the_environment(box, system):
    need(system)
    project = shutil.copytree(PROGRAMS / "gcc", box.path / "project")
    (project / "meson.build.in").rename(project / "meson.build")
    flags = flags_for(box, "gcc")
    for command in BUILDS[system]:
        box.run(*command, env={"CC": "gcc", "CXX": "g++", "CFLAGS": flags, "CXXFLAGS": flags,
                               "LDFLAGS": flags})
    trace = box.trace(project / ("build/program" if system == "meson" else "program"))
    assert trace.run.stdout == "ok\n" and trace.calls() == CALLS
