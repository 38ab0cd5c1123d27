"""The ways in which code gets linked, loaded, unloaded and changed."""

import os
import shutil
import struct
import sys

import pytest

from harness import (DEFAULT_COMPILER, emulated, linker_path, loader_path, need_arch,
                     without_runtime)

STEPS = 10
ROUNDS = 100
CHILDREN = 20
ELFCLASS32 = 1
LINKED_TREE = "main(twin_a single twin_b)"


def plugin(box, name, *flags, **options):
    return box.compile_library("loading/plugin.lib.c", f"-DNAME={name}", *flags, name=name,
                               **options)


def use_of(name):
    return f"{name}_load {name}_step*{STEPS} {name}_unload"


def quiet(trace):
    assert trace.run.stdout.endswith("ok\n")
    assert trace.run.stderr == ""
    assert [text for process in trace.info()["processes"] for text in process["warnings"]] == []
    return trace


@pytest.mark.parametrize("sleds", [True, False], ids=["traced_host", "plain_host"])
def test_plugins_that_take_turns_at_one_address(box, compiler, sleds):
    names = ["red", "red", "tan", "red"]
    paths = {name: plugin(box, name, compiler=compiler) for name in set(names)}
    host = box.compile("loading/host.c", compiler=compiler, sleds=sleds)
    trace = quiet(box.trace(host, "in_turn", *(paths[name] for name in names)))
    uses = " ".join(map(use_of, names))
    assert trace.trees() == [f"main({uses})" if sleds else uses]
    addresses = trace.run.stdout.split()[:-1]
    # qemu never gives an address out again at once.
    assert len(set(addresses)) < len(addresses) or emulated()


def test_plugin_rebuilt_under_the_same_name(box):
    trace = box.trace(box.compile("loading/host.c"), "replace",
                      *(plugin(box, name, "-Wl,--build-id=none") for name in ["red", "tan"]))
    assert quiet(trace).trees() == [f"main({use_of('red')} {use_of('tan')})"]


def test_dlopen_follows_the_runpath_of_its_caller(box):
    (box.path / "private").mkdir()
    plugin(box, "inner").rename(box.path / "private" / "libinner.so")
    box.compile_library("loading/opener.lib.c", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/private")
    trace = box.trace(box.compile("loading/host.c"), "in_turn", "libopener.so")
    assert quiet(trace).trees() == [f"main(run({use_of('inner')}))"]


@pytest.mark.parametrize("drain", ["inline", "thread"])
@pytest.mark.parametrize("scenario", ["at_once", "with_forks"])
@pytest.mark.slow_under_emulation
def test_threads_load_and_unload_at_once(box, scenario, drain):
    red, tan, sky = (plugin(box, name) for name in ["red", "tan", "sky"])
    trace = box.trace(box.compile("loading/host.c"), scenario, red, tan, sky, sky,
                      settings={"drain": drain})
    calls = quiet(trace).calls()
    # Two threads share this one, so it is loaded only as often as neither holds it.
    assert calls.pop("sky_load") == calls.pop("sky_unload")
    assert calls.pop("in_child", 0) == (CHILDREN * STEPS if scenario == "with_forks" else 0)
    assert calls == {"main": 1, "sky_step": 2 * ROUNDS * STEPS,
                     "red_load": ROUNDS, "red_step": ROUNDS * STEPS, "red_unload": ROUNDS,
                     "tan_load": ROUNDS, "tan_step": ROUNDS * STEPS, "tan_unload": ROUNDS}


@pytest.mark.parametrize("sleds", [True, False], ids=["traced_host", "plain_host"])
def test_parent_and_child_load_different_plugins(box, sleds):
    trace = box.trace(box.compile("loading/host.c", sleds=sleds), "in_a_child",
                      plugin(box, "red"), plugin(box, "tan"))
    expected = [f"main!cut({use_of('tan')})", f"main({use_of('red')})"]
    assert set(quiet(trace).trees()) == set(expected if sleds else map(use_of, ["red", "tan"]))


@pytest.mark.parametrize("sleds", [True, False], ids=["traced_plugin", "plain_plugin"])
def test_dlsym_does_not_wait_for_the_list_of_objects(box, sleds):
    trace = box.trace(box.compile("loading/list_held.c"), plugin(box, "red", sleds=sleds))
    assert quiet(trace).calls().get("red_step", 0) == (2 * STEPS if sleds else 0)


@pytest.mark.parametrize("relro", ["relro", "norelro"])
@pytest.mark.arch("x86_64", reason="it needs library calls through the GOT")
def test_a_scan_leaves_an_object_that_is_not_yet_relocated(box, relro):
    slow = box.compile_library("loading/slow_binding.lib.c", sleds=False)
    plugin = box.compile_library("loading/sleeper.lib.c", slow, "-fno-plt", f"-Wl,-z,{relro}")
    trace = quiet(box.trace(box.compile("loading/overtaking.c", "-rdynamic"), plugin))
    assert "nap(usleep)" in " ".join(trace.trees("--libcalls"))


@pytest.mark.native("Python is not installed for the guest")
@pytest.mark.system_glibc("Python is the system's")
def test_plugin_in_python(box, compiler):
    script = f"import ctypes, sys; assert ctypes.CDLL(sys.argv[1]).run({STEPS}); print('ok')"
    trace = box.trace(sys.executable, "-c", script, plugin(box, "red", compiler=compiler))
    assert quiet(trace).trees() == [use_of("red")]


@pytest.mark.parametrize("host_flags, plugin_flags", [(["-pg"], []), ([], ["-nostartfiles"])],
                         ids=["profiled_host", "no_start_files"])
def test_plugin_that_announces_nothing_is_found_at_dlsym(box, host_flags, plugin_flags):
    if host_flags:
        need_arch("x86_64", "aarch64", reason="clang's -pg calls an mcount that glibc lacks")
    host = box.compile("loading/host.c", *host_flags, "-rdynamic", sleds=False)
    red = plugin(box, "red", *plugin_flags)
    calls = quiet(box.trace(host, "in_turn", red, red)).calls()
    assert (calls["red_step"], calls["red_unload"]) == (2 * STEPS, 2)


@pytest.mark.parametrize("sleds", [True, False], ids=["host_with_runtime", "plain_host"])
@pytest.mark.arch("x86_64", "aarch64", reason="clang has no -fxray-shared there")
def test_xray_shared_plugin_loads_in_any_host(box, sleds):
    red = plugin(box, "red", "-fxray-shared", compiler="clang-22")
    host = box.compile("loading/host.c", *(["-fxray-shared", "-rdynamic"] if sleds else []),
                       compiler="clang-22", sleds=sleds)
    uses = f"{use_of('red')} {use_of('red')}"
    trace = quiet(box.trace(host, "in_turn", red, red))
    assert trace.trees() == [f"main({uses})" if sleds else uses]


def link(box, compiler, linker, *flags):
    # Each clang's bitcode needs a linker that is at least as new.
    path = linker_path(f"ld.lld-{compiler.split('-')[1]}" if linker == "lld" else f"ld.{linker}")
    return box.compile("loading/linked.c", f"-fuse-ld={linker}", f"--ld-path={path}",
                       "-ffunction-sections", without_runtime(compiler), *flags, compiler=compiler)


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_linker_garbage_collection(box, compiler, linker):
    program = link(box, compiler, linker, "-Wl,--gc-sections")
    assert quiet(box.trace(program)).trees() == [LINKED_TREE]


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_link_time_optimisation(box, linker):
    if linker == "bfd":
        need_arch("x86_64", "aarch64", reason="GNU ld 2.40 stops with an internal error")
    program = link(box, DEFAULT_COMPILER, linker, "-flto", "-Wl,--gc-sections")
    assert quiet(box.trace(program)).trees() == [LINKED_TREE]


@pytest.mark.parametrize("linker", ["lld", "mold"])
def test_identical_code_folding(box, compiler, linker):
    trace = quiet(box.trace(link(box, compiler, linker, "-Wl,--icf=all")))
    [tree] = trace.trees()
    assert tree in (f"main({twin} single {twin})"
                    for twin in ("twin_a [same code as twin_b]", "twin_b [same code as twin_a]"))


@pytest.mark.native("its /proc/self/exe does not lead to a deleted program")
def test_binary_deleted_before_the_agent_starts(box):
    program = box.compile("loading/linked.c")
    with program.open("rb") as file:
        program.unlink()
        trace = box.trace(f"/proc/self/fd/{file.fileno()}", pass_fds=[file.fileno()])
    assert quiet(trace).trees() == [LINKED_TREE]
    assert trace.info()["processes"][0]["executable"] == str(program)


def test_binary_replaced_before_the_agent_starts(box):
    program = box.compile("loading/linked.c")
    with program.open("rb") as file:
        os.replace(box.compile("loading/host.c"), program)
        trace = box.trace(f"/proc/self/fd/{file.fileno()}", pass_fds=[file.fileno()])
    assert quiet(trace).trees() == [LINKED_TREE]


def test_binary_without_section_headers(box, compiler):
    program = box.compile("loading/linked.c", "-rdynamic", compiler=compiler)
    image = bytearray(program.read_bytes())
    word, e_shoff, e_shnum = ("<I", 0x20, 0x30) if image[4] == ELFCLASS32 else ("<Q", 0x28, 0x3c)
    struct.pack_into(word, image, e_shoff, 0)
    struct.pack_into("<HH", image, e_shnum, 0, 0)  # and e_shstrndx
    program.write_bytes(image)
    assert quiet(box.trace(program)).trees() == [LINKED_TREE]


@pytest.mark.parametrize("flags", [[], ["--argv0", "other"]], ids=["plain", "renamed"])
def test_program_started_by_the_loader(box, flags):
    program = box.compile("loading/linked.c")
    shutil.copy(box.compile("loading/host.c"), box.path / "other")
    trace = quiet(box.trace(loader_path(), *flags, "./linked"))
    assert trace.trees() == [LINKED_TREE]
    assert trace.info()["processes"][0]["executable"] == str(program)


def check_llvm_has_the_sleds(trace):
    [message] = trace.run.stderr.splitlines()
    [process] = trace.info()["processes"]
    assert trace.run.stdout == "ok\n"
    assert "LLVM's XRay runtime" in message
    assert any("LLVM's XRay runtime" in warning for warning in process["warnings"])
    return process


@pytest.mark.parametrize("threads", [[], ["threads"]], ids=["alone", "among_threads"])
@pytest.mark.parametrize("extent", ["all", "one"])
def test_program_that_patches_through_llvm(box, compiler, extent, threads):
    program = box.compile("loading/llvm_user.c", compiler=compiler)
    trace = box.trace(program, "patch", extent, *threads)
    check_llvm_has_the_sleds(trace)
    assert trace.calls()["other"] == 5


def test_patch_premain(box, compiler):
    trace = box.trace(box.compile("loading/llvm_user.c", compiler=compiler), "premain",
                      env={"XRAY_OPTIONS": "patch_premain=true"})
    [module] = check_llvm_has_the_sleds(trace)["modules"]
    assert module["sleds_held_by_llvm"] > 0 and module["sleds_patched"] == 0


def test_code_made_writable_for_another_reason_stays_traced(box, compiler):
    trace = box.trace(box.compile("loading/llvm_user.c", compiler=compiler), "writable")
    assert quiet(trace).trees() == ["main(work*10)"]


def test_a_binary_replaced_in_mid_run_keeps_its_names_in_a_child(box):
    trace = box.trace(box.compile("loading/vanishing.c"))
    assert trace.trees() == ["main(afterwards)", "main!cut(afterwards)"]
