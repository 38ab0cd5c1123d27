"""The agent brings no library into a program, and calls nothing of the program's own."""

import re
import struct

import pytest

import harness
from harness import ROOT, agent_path, need

# The compiler's start files put these weak references in every library.
START_FILE_SYMBOLS = {"_ITM_deregisterTMCloneTable", "_ITM_registerTMCloneTable"}


@pytest.mark.system_glibc("test_old_glibc.py has that build's needs")
def test_the_agent_needs_only_the_c_library(box):
    needed = re.findall(r"NEEDED.*\[(.+)\]", box.run("readelf", "--dynamic", agent_path()).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]
    imports = box.run("nm", "--dynamic", "--undefined-only", "--format=just-symbols",
                      agent_path()).stdout.split()
    assert imports and {name for name in imports if "@GLIBC_2." not in name} <= START_FILE_SYMBOLS


def test_the_agent_takes_a_few_words_of_static_tls(box):
    """Loaded into a running program, it shares a reserve of about 1,600 bytes with its plugins."""
    segments = box.run("readelf", "--wide", "--segments", agent_path()).stdout
    (size,) = re.findall(r"^ *TLS(?: +0x\w+){4} (0x\w+)", segments, re.MULTILINE)
    assert int(size, 16) <= 128


@pytest.mark.native("the build is the same for every architecture")
@pytest.mark.parametrize("present, absent", [("lz4", "zstd"), ("zstd", "lz4")])
def test_the_build_refuses_a_shared_compressor(box, present, absent):
    """The compiler and pkg-config know one folder of libraries, which lacks an archive."""
    for name in f"lib{present}.a", f"lib{present}.so", f"lib{absent}.so":
        (box.path / name).symlink_to(box.run("gcc", f"-print-file-name={name}").stdout.strip())
    for name in present, absent:
        (box.path / f"lib{name}.pc").write_text(
            f"libdir={box.path}\nName: {name}\nDescription: {name}\nVersion: 1.9.0\n"
            f"Libs: -L${{libdir}} -l{name}\n")
    compiler = box.path / "cc"
    compiler.write_text(f'#!/bin/sh\ncase "$*" in *-print-search-dirs*) '
                        f'exec echo "libraries: ={box.path}";; esac\nexec gcc "$@"\n')
    compiler.chmod(0o755)
    run = box.run(need("meson"), "setup", "build", ROOT, status=1,
                  env={"CC": str(compiler), "PKG_CONFIG_PATH": str(box.path)})
    assert re.search(f"ERROR.*lib{absent}.a is missing.*install.*lib{absent}-dev", run.stdout)


@pytest.mark.parametrize("soname", ["libown.so", "libz.so.1", "libelf.so.1", "libzstd.so.1"])
def test_a_plugin_gets_its_own_symbols_and_libraries(box, soname):
    bundled = box.compile("linking/bundled.lib.c", "-shared", "-fPIC", f"-Wl,-soname,{soname}",
                          output=soname)
    plugin = box.compile_library("linking/plugin.lib.c", bundled)
    trace = box.trace(box.compile("linking/host.c"), plugin)
    assert trace.run.stdout == "cbf43926\n"
    assert trace.calls() == {"main": 1, "run": 1, "crc32": 1}


def trace_with_own_allocator(box, **settings):
    plugin = box.compile_library("linking/accented.lib.c")
    return box.trace(box.compile("linking/allocator.c", sleds=False), plugin, settings=settings)


def test_reading_and_filtering_a_plugin_calls_no_malloc(box):
    trace = trace_with_own_allocator(box, only="mycrate::gödel")
    assert trace.run.stdout == "0\n"
    assert trace.calls() == {"mycrate::gödel": 1}


@harness.forks_among_threads
def test_a_child_starts_its_helper_after_the_allocators_fork_handler(box):
    assert trace_with_own_allocator(box, drain="thread").calls()["run"] == 1


@pytest.mark.arch("x86_64", "aarch64", reason="it edits 64-bit headers")
def test_extended_section_numbering(box):
    program = box.compile("basic/nested.c")
    expected = box.trace(program).trees()
    data = bytearray(program.read_bytes())
    headers, = struct.unpack_from("<Q", data, 0x28)
    struct.pack_into("<QI", data, headers + 0x20, *struct.unpack_from("<HH", data, 0x3c))
    struct.pack_into("<HH", data, 0x3c, 0, 0xffff)
    program.write_bytes(data)
    assert "leaf" in expected[0] and box.trace(program).trees() == expected
    assert "leaf" in box.luge("list", program).stdout
