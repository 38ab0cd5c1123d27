"""The rules of docs/architecture.md that the build does not enforce, and the check that it runs."""

import json
import re
import subprocess
import sys

import pytest

from harness import ROOT, Settings

SOURCES = [path for path in sorted((ROOT / "src").rglob("*"))
           if path.suffix in (".c", ".h", ".S", ".inc")]

# All that scalar code may call outside itself: the switch of stacks, and compilers' own helpers for
# integers, atomics and thread pointers.
SCALAR_CALLEES = re.compile(r"luge_call_on_stack|__aeabi_(read_tp|u?[il]div(mod)?)"
                            r"|__aarch64_(cas|swp|ldadd)\w+|__popcountsi2|__stack_chk_fail")
# All that it may otherwise refer to. A callback is only handed on, to run on the agent stack.
SCALAR_REFERENCES = re.compile(r"luge_\w+_callback|luge_config|luge_start_stop_count"
                               r"|_GLOBAL_OFFSET_TABLE_|__stack_chk_guard|__aeabi_unwind_cpp_pr\d")
CALL_RELOCATION = re.compile(r"_(PLT32|CALL|CALL26|JUMP24|JUMP26)$")

BELOW_THE_LIBRARY = ["base", "os", "elf", "format", "format-scalar", "names", "calls",
                     "options", "patch", "patch-scalar", "os-scalar"]
PRINTS_OR_EXITS = re.compile(r"_?exit|_Exit|quick_exit|abort|__assert_fail|stdout|stderr|perror"
                             r"|(__)?v?printf(_chk)?|puts|putchar|luge_say|luge_fail\w*")


def naming(pattern, sources=SOURCES):
    return {str(path.relative_to(ROOT)) for path in sources if re.search(pattern, path.read_text())}


def outside(names, *folders):
    return {name for name in names if not name.startswith(folders)}


def readelf(flag, archives):
    text = subprocess.run(["readelf", "--wide", flag, *archives], check=True, text=True,
                          capture_output=True).stdout
    return [line.split() for line in text.splitlines()]


def symbols_of(archives):
    """Those that are defined, and those that are only used."""
    rows = [row for row in readelf("--syms", archives) if len(row) == 8 and row[0][0].isdigit()]
    defined = {row[7] for row in rows if row[6] != "UND"}
    return defined, {row[7] for row in rows if row[6] == "UND"} - {
        row[7] for row in rows if row[6] != "UND" and row[4] != "LOCAL"}


def escapes_from(archives):
    """The symbols outside these archives that their code calls or refers to, and may not."""
    _, undefined = symbols_of(archives)
    called = {row[4] for row in readelf("--relocs", archives)
              if len(row) > 4 and CALL_RELOCATION.search(row[2])}
    return {name for name in undefined if not SCALAR_CALLEES.fullmatch(name) and
            (name in called or not SCALAR_REFERENCES.fullmatch(name))}


@pytest.fixture
def scalar_archives():
    targets = json.loads((Settings.build_dir / "meson-info/intro-targets.json").read_text())
    return [target["filename"][0] for target in targets if target["name"].endswith("-scalar")]


def test_code_that_runs_before_the_vector_state_is_saved_calls_nothing_else(scalar_archives):
    assert escapes_from(scalar_archives) == set()


def test_that_check_notices_the_c_library():
    assert "getauxval" in escapes_from([Settings.build_dir / "src/libos.a"])


def test_all_that_a_trampoline_enters_is_scalar(scalar_archives):
    text = "".join(path.read_text() for path in SOURCES)
    hooks = set(re.findall(r"\.(?:before|after)_event = (\w+)", text))
    handlers = set(re.findall(r"\bluge_on_\w+", text))
    assert hooks and handlers and hooks | handlers <= symbols_of(scalar_archives)[0]


def test_the_core_names_no_feature():
    names = naming(r"(?i)budget|trigger|backtrace")
    assert "src/features/budget/budget.c" in names
    assert outside(names, "src/features/", "src/format/", "src/options/") == set()


def test_only_the_table_of_modes_tells_modes_apart():
    names = naming(r"LUGE_MODE_(TRACE|RING|PROFILE|COUNT)\b")
    assert outside(names, "src/format/", "src/options/") == {"src/agent/activation.c"}


def test_only_activation_writes_the_config():
    assert naming(r"luge_config\.[\w.]+ [|&+-]?= |&luge_config\b[^.]") == {"src/agent/activation.c"}


def test_only_the_os_folder_maps_memory():
    names = "mmap(64)?|munmap|mremap|(pkey_)?mprotect|madvise|shmat"
    call = rf"\b({names})\((?!\)|void )|(SYSCALL\(\s*|\((SYS|__NR)_)({names})\b"
    files = naming(call, [path for top in ("src", "tools", "include")
                          for path in (ROOT / top).rglob("*.[chS]")])
    assert {name.rpartition("/")[0] for name in files} == {"src/os"}


def ways_to_print_or_exit(tmp_path, *folders):
    """Links the folders whole, with what they need from the others."""
    whole = [Settings.build_dir / f"tools/liblib_{folder}.a" for folder in folders]
    others = [Settings.build_dir / "tools/liblib_util.a",
              *(Settings.build_dir / f"src/lib{folder}.a" for folder in BELOW_THE_LIBRARY)]
    subprocess.run(["ld", "-r", "-o", tmp_path / "linked.o", "--whole-archive", *whole,
                    "--no-whole-archive", "--start-group", *others, "--end-group"], check=True)
    defined, undefined = symbols_of([tmp_path / "linked.o"])
    assert {name for name in undefined if name.startswith("luge_")} == set()
    return set(filter(PRINTS_OR_EXITS.fullmatch, defined | undefined))


@pytest.mark.native("the emulated build has a linker of its own")
def test_the_reader_library_never_prints_or_exits(tmp_path):
    assert ways_to_print_or_exit(tmp_path, "trace", "live", "symbols", "recording", "load",
                                 "reader") == set()


@pytest.mark.native("the emulated build has a linker of its own")
def test_that_check_notices_code_that_does(tmp_path):
    assert {"exit", "stderr", "luge_fail"} <= ways_to_print_or_exit(tmp_path, "util")


def check_uses(folder, *flags):
    return subprocess.run([sys.executable, ROOT / "tools/scripts/check_uses.py", "--folder", folder,
                           "--name", "low", "--stamp", folder / "stamp", *flags],
                          text=True, capture_output=True)


@pytest.mark.parametrize("files, complaint", [
    ({"a.c": "low/b.h", "b.c": "base/x.h", "a_scalar.c": "low/a.h"}, None),
    ({"a.c": "high/b.h"}, "includes high/b.h, but low does not use high"),
    ({"a.c": "low/b.h", "b.c": "low/c.h", "c.h": "low/a.h"}, "files depend on each other"),
], ids=["sound", "undeclared", "cycle"])
def test_the_build_refuses_a_wrong_include(tmp_path, files, complaint):
    for name, header in files.items():
        (tmp_path / name).write_text(f'#include "{header}"\n')
    result = check_uses(tmp_path, "--uses", "base")
    assert (result.returncode, (tmp_path / "stamp").exists()) == (bool(complaint), not complaint)
    assert complaint in result.stderr if complaint else result.stderr == ""


@pytest.mark.native("the emulated build has an nm of its own")
def test_the_build_refuses_a_symbol_of_a_folder_that_is_not_used(tmp_path):
    result = check_uses(tmp_path, "--archives", Settings.build_dir / "src/libwriters.a")
    assert result.returncode == 1 and "refers to luge_stream_track" in result.stderr
