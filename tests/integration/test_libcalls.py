"""LUGE_LIBCALLS: what the agent records of library calls, and that the program does not notice."""

import errno
import json
import re
import shutil

import pytest

from harness import (DEFAULT_COMPILER, PROGRAMS, ROOT, Settings, Trace, agent_path, execs,
                     forks_among_threads, forks_silently, linker_path, need, uses_asan)

on_x86_64 = pytest.mark.arch("x86_64", reason="it is about that architecture's instructions")
slow = pytest.mark.slow

LINKERS = ["bfd", "lld", pytest.param("gold", marks=[slow, on_x86_64]),
           pytest.param("mold", marks=slow)]
LINKS = {
    "lazy": ["-Wl,-z,lazy"],
    "now": ["-Wl,-z,now"],
    "no_plt": ["-fno-plt"],
    "no_pie": ["-fno-pie", "-no-pie"],
}


@pytest.fixture(autouse=True)
def skip_where_unported(request):
    if Settings.arch == "arm" and not re.search("unported|unbound", request.node.name):
        pytest.skip("on arm: library calls are not recorded there")


def linked_by(linker):
    return f"--ld-path={linker_path(f'ld.{linker}')}"


def run(box, *command, env=None, **settings):
    trace = box.trace(*command, settings=settings, env=env)
    assert (trace.run.stdout.splitlines()[-1], trace.run.stderr) == ("ok", "")
    return trace


def libcalls_of(trace):
    return {name: row["calls"] for name, row in trace.functions("--libcalls").items()
            if row["module"] == "[library]"}


def number(value):
    """The export has an address in hexadecimal, and an error by its name."""
    if not isinstance(value, str):
        return value
    return -getattr(errno, value) if value.startswith("E") else int(value, 0)


def recorded(trace):
    """The main thread's library calls, in the words of the programs' EXPECT()."""
    text = trace.box.luge("export", "--format", "chrome", "-o", "-", trace.path).stdout
    calls = []
    for event in json.loads(text)["traceEvents"]:
        if event.get("cat") != "[library]" or event["tid"] != event["pid"]:
            continue
        values = event.get("args", {})
        if event["ph"] == "B":
            calls.append([event["name"], *(number(value) for key, value in values.items()
                                           if key.startswith("arg_"))])
        elif "result" in values:
            calls[-1] += ["=", number(values["result"])]
    return [" ".join(map(str, call)) for call in calls]


def expected(trace):
    calls = re.findall(r"^call (.*)$", trace.run.stdout, re.MULTILINE)
    assert calls
    return calls


def check_calls(trace):
    assert recorded(trace) == expected(trace)


@pytest.fixture
def families(box):
    return box.compile("libcalls/families.c")


# Each family of calls


def test_each_call_has_its_subject_and_result(box, compiler):
    check_calls(run(box, box.compile("libcalls/families.c", compiler=compiler), "all"))


@pytest.mark.every_parameter
@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("linker", LINKERS)
def test_every_linker(box, linker, link):
    if link == "no_plt" and Settings.arch == "aarch64":
        pytest.skip("on aarch64: see test_calls_without_a_plt")
    check_calls(run(box, box.compile("libcalls/families.c", linked_by(linker), *LINKS[link]),
                    "all"))


def test_calls_without_a_plt(box):
    """On AArch64, an address that is kept in a register for several calls is not followed."""
    trace = run(box, box.compile("libcalls/families.c", "-fno-plt"), "all")
    assert set(recorded(trace)) <= set(expected(trace))
    assert {"fsync", "send", "nanosleep", "sem_wait"} <= set(libcalls_of(trace))


@on_x86_64
@pytest.mark.parametrize("linker, flag", [("bfd", "ibtplt"), ("lld", "force-ibt"),
                                          pytest.param("mold", "ibtplt", marks=slow)])
def test_a_plt_with_landing_pads(box, linker, flag):
    check_calls(run(box, box.compile("libcalls/families.c", linked_by(linker),
                                     "-fcf-protection=full", f"-Wl,-z,{flag}"), "all"))


@pytest.mark.parametrize("linker", LINKERS)
def test_a_file_without_section_headers(box, linker):
    program = box.compile("libcalls/families.c", linked_by(linker))
    image = bytearray(program.read_bytes())
    image[0x28:0x30], image[0x3c:0x40] = bytes(8), bytes(4)
    bare = box.path / "bare"
    bare.write_bytes(image)
    bare.chmod(0o755)
    check_calls(run(box, bare, "all"))


@pytest.mark.every_parameter
@pytest.mark.parametrize("settings", [
    {"mode": "ring"}, {"clock": "monotonic"}, {"waits": "off"}, {"buffer": "4K"},
    pytest.param({"clock": "sampled"}, marks=forks_among_threads),
    pytest.param({"drain": "thread"}, marks=forks_among_threads)],
    ids=lambda settings: "-".join(*settings.items()))
def test_other_settings(box, families, settings):
    check_calls(run(box, families, "all", **settings))


@pytest.mark.parametrize("clock", ["auto", pytest.param("sampled", marks=forks_among_threads)])
def test_a_profile_has_the_same_calls(box, families, clock):
    assert libcalls_of(run(box, families, "all", mode="profile", clock=clock)) == libcalls_of(
        run(box, families, "all"))


@pytest.mark.parametrize("settings", [{"libcalls": "off"}, {"mode": "count"}])
def test_none_is_recorded(box, families, settings):
    trace = run(box, families, "all", **settings)
    assert (libcalls_of(trace), trace.calls()["files"]) == ({}, 1)


def test_globs_choose_other_functions(box, families):
    check_calls(run(box, families, "others", libcalls="mall?c, free,qs*"))
    assert libcalls_of(run(box, families, "others", libcalls="blocking,qsort")) == {
        "qsort": 1, "usleep": 1}


def test_a_glob_that_matches_nothing_is_refused(box, families):
    trace = box.trace(families, "all", settings={"libcalls": "blocking,maloc"})
    [message] = trace.run.stderr.splitlines()
    assert "'maloc' matches none" in message and "such as malloc" in message
    assert trace.run.stdout.endswith("ok\n") and not trace.files()
    refusal = box.luge("record", "--libcalls", "printf", families, "all", status=2)
    assert "'printf' matches none" in refusal.stderr and not refusal.stdout


def test_the_manual_lists_every_function():
    names = re.findall(r"^LIBCALL\((\w+),", (ROOT / "src/format/libcalls.def").read_text(), re.M)
    manual = (ROOT / "docs/library-calls.md").read_text()
    assert len(names) > 100 and [name for name in names if f"`{name}`" not in manual] == []


@pytest.mark.arch("arm", reason="it is about an architecture without a wrapper")
def test_an_unported_architecture_says_so_only_if_asked(box, families):
    assert libcalls_of(run(box, families, "all")) == {}
    trace = box.trace(families, "all", settings={"libcalls": "read"})
    assert "only on x86-64 and AArch64" in trace.run.stderr and trace.calls()["files"] == 1


# Locks


@pytest.mark.every_parameter
@pytest.mark.parametrize("binding", ["lazy", "now"])
@pytest.mark.parametrize("scene", [
    "mutexes", "rwlocks",
    pytest.param("robust", marks=pytest.mark.native("it has no robust lists"))])
def test_only_a_held_lock_is_recorded_and_names_its_holder(box, scene, binding):
    check_calls(run(box, box.compile("libcalls/locks.c", *LINKS[binding]), scene))


@pytest.mark.parametrize("mode", ["trace", "profile"])
def test_a_contended_mutex_still_excludes(box, mode):
    trace = run(box, box.compile("libcalls/locks.c"), "crowd", mode=mode)
    assert trace.calls() == {"main": 1, "crowd": 1, "count": 3, "take": 60000}
    assert libcalls_of(trace).get("pthread_mutex_lock", 0) < 60000


# What the loader binds


def build_binding(box, *flags, library_flags=()):
    box.compile_library("libcalls/plugin.lib.c", *library_flags)
    box.compile_library("libcalls/namesake.lib.c", sleds=False)
    return box.compile("libcalls/binding.c", "-lplugin", "-lnamesake", *flags)


@pytest.mark.every_parameter
@pytest.mark.parametrize("library", ["lazy", "no_plt"])
@pytest.mark.parametrize("link", ["lazy", "no_plt", "no_pie"])
def test_function_pointers_compare_equal(box, link, library):
    """Calls through a pointer are seen only where that is the executable's PLT entry."""
    trace = run(box, build_binding(box, *LINKS[link], library_flags=LINKS[library]), "pointers")
    [tree] = trace.trees("--libcalls")
    assert re.fullmatch(r"main\(pointers\((usleep )?plugin_nap\(usleep\) "
                        r"plugin_nap_and_compare(\(usleep\*2\))?\)\)", tree)


def test_a_function_of_the_programs_own_with_a_listed_name(box):
    assert libcalls_of(run(box, build_binding(box), "namesake")) == {"usleep": 1}


@on_x86_64
@pytest.mark.parametrize("link", ["lazy", "no_plt"])
def test_each_symbol_version_gets_its_own_function(box, link):
    trace = run(box, build_binding(box, *LINKS[link]), "versions")
    assert libcalls_of(trace) == {"pthread_cond_timedwait": 4}


@pytest.mark.parametrize("order", ["{agent}:{other}", "{other}:{agent}"])
def test_a_preloaded_library_still_gets_its_calls(box, order):
    other = box.compile_library("libcalls/interposer.lib.c", sleds=False)
    trace = run(box, build_binding(box), "interposed", libcalls="blocking,malloc,free",
                env={"LD_PRELOAD": order.format(agent=agent_path(), other=other)})
    assert libcalls_of(trace) == {"malloc": 1000, "free": 1000, "pthread_mutex_timedlock": 1000}


@uses_asan
@pytest.mark.parametrize("sanitizer", ["address", "thread"])
@pytest.mark.system_glibc("the sanitizers' runtimes are the system's")
def test_a_sanitizer_sees_the_locks(box, sanitizer):
    """All the program is a library that was linked without the sanitizer."""
    box.compile_library("libcalls/locks.c", name="locks")
    program = box.build("gcc", f"-fsanitize={sanitizer}", "-L.", "-Wl,-rpath,$ORIGIN", "-llocks",
                        output="program")
    trace = run(box, program, "crowd")
    assert (trace.calls()["take"], libcalls_of(trace)["pthread_join"]) == (60000, 3)


@on_x86_64
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_only_real_instructions_change(box, linker):
    trace = run(box, box.compile("libcalls/lookalikes.c", linked_by(linker)))
    assert libcalls_of(trace) == {"usleep": 64}


# Loading


@pytest.mark.every_parameter
@pytest.mark.parametrize("sleds", [True, False])
@pytest.mark.parametrize("place", ["staying", "moving"])
def test_libraries_that_come_and_go(box, place, sleds):
    """They need more stubs in all than there are."""
    many = box.compile_library("libcalls/many.lib.c", sleds=sleds)
    plugin = box.compile_library("libcalls/plugin.lib.c", sleds=sleds)
    trace = run(box, box.compile("libcalls/host.c"), 140, place, many, many, plugin)
    assert libcalls_of(trace) == {"usleep": 420}


def test_running_out_of_stubs_is_said_once(box):
    many = box.compile_library("libcalls/many.lib.c", "-Wl,-z,nodelete", sleds=False)
    copies = [shutil.copy(many, box.path / f"copy{number}.so") for number in range(130)]
    trace = box.trace(box.compile("libcalls/host.c"), 1, "keeping", *copies)
    [message] = trace.run.stderr.splitlines()
    assert "imports too many library functions" in message and trace.run.stdout == "ok\n"
    assert 120 <= libcalls_of(trace)["usleep"] < 130


@execs
def test_a_library_that_cannot_be_written_is_named_once(box):
    libraries = [box.compile_library(f"libcalls/{name}.lib.c", sleds=False)
                 for name in ["plugin", "many"]]
    trace = box.trace(box.compile("libcalls/host.c"), 1, "denying", *libraries, status=None)
    if trace.run.returncode == 77:
        pytest.skip("the kernel has no PR_SET_MDWE")
    [message] = trace.run.stderr.splitlines()
    assert "libplugin.so" in message and "policy against writable code" in message
    assert (trace.run.stdout, trace.calls()["visit"], libcalls_of(trace)) == ("ok\n", 2, {})


# Unwinding, and other languages' libraries


@pytest.fixture
def unwinding(box):
    return box.compile("libcalls/unwinding.cc")


def test_cancellation_runs_destructors(box, unwinding):
    trace = run(box, unwinding, "cancelled", only="main,await_byte")
    assert trace.trees("--libcalls") == ["main(pthread_join)", "await_byte!unwound(read!unwound)"]


def test_an_exception_passes_through(box, unwinding):
    trace = run(box, unwinding, "thrown", libcalls="qsort,usleep", only="thrown,sort,refuse")
    assert trace.trees("--libcalls") == [
        "thrown!tail(sort!unwound(qsort!unwound(refuse!unwound)) usleep)"]


def test_the_calls_of_libstdcxx(box, unwinding):
    [tree] = run(box, unwinding, "standard", only="standard").trees("--libcalls")
    assert tree == "standard(write pthread_cond_wait pthread_join)"


@slow
@pytest.mark.parametrize("level", ["0", "3"])
def test_the_calls_of_rusts_library(box, level):
    box.run(need("rustc"), f"-Copt-level={level}", "-Zinstrument-xray=always",
            PROGRAMS / "libcalls/waits.rs", env={"RUSTC_BOOTSTRAP": "1"})
    trace = run(box, box.path / "waits", only="contend,await_change,park,nap,exchange,store")
    assert trace.trees("--libcalls") == [
        "contend(syscall) await_change(syscall) park(syscall) nap(clock_nanosleep) "
        "exchange(send recv) store(write fsync read*2) write"]


# Where a call is made


@pytest.fixture
def places(box):
    return box.compile("libcalls/places.c")


def test_a_forked_child_records_from_its_first_traced_call(box, places):
    trace = run(box, places, "forked")
    assert len(trace.files()) == 2
    assert libcalls_of(trace) == {"waitpid": 2, "usleep": 1}


@forks_silently
def test_a_vforked_child_leaves_its_parent_whole(box, places):
    """Its calls count as its parent's, as its traced functions do."""
    assert run(box, places, "vforked").trees("--libcalls") == [
        "main(vforked(usleep waitpid nap(usleep)))"]


@pytest.mark.native("it refuses such a clone")
def test_a_child_that_shares_its_parents_variables_records_nothing(box, places):
    assert libcalls_of(run(box, places, "cloned")) == {"usleep": 100, "waitpid": 1}


def test_a_handler_runs_inside_a_call_and_may_jump_out(box, places):
    assert run(box, places, "signalled").trees("--libcalls") == [
        "main(signalled(sigsuspend(nap_in_handler(nap(usleep))) "
        "sigsuspend!unwound(nap_in_handler!unwound(nap(usleep))) nap(usleep)))"]


@on_x86_64
@pytest.mark.parametrize("tunables", ["", "glibc.pthread.rseq=0"])
def test_a_signal_at_every_instruction(box, places, tunables):
    trace = run(box, places, "stepped", env={"GLIBC_TUNABLES": tunables}, waits="off")
    assert trace.calls()["take_inner"] == int(re.search(r"steps (\d+)", trace.run.stdout)[1])
    assert trace.trees("--libcalls", "--skip", "take_inner") == [
        f"main(stepped({' '.join(['take_outer!tail after fsync'] * 8)}))"]


def test_a_call_at_the_top_of_a_stack(box, places):
    assert libcalls_of(run(box, places, "at_stack_top")) == {"usleep": 2}


def test_a_thread_that_runs_no_traced_function_gets_no_ring(box, places):
    assert run(box, places, "untraced_thread").trees("--libcalls") == [
        "main(untraced_thread(pthread_join))"]


@pytest.mark.parametrize("start, naps", [("on", 5), ("off", 3)])
def test_nothing_is_recorded_while_recording_is_off(box, start, naps):
    program = box.compile("libcalls/switching.c", f"-I{ROOT / 'include'}")
    assert libcalls_of(run(box, program, start=start)) == {"usleep": naps}


# Tail calls


def build_tails(box, *flags, compiler=DEFAULT_COMPILER):
    box.compile_library("libcalls/tails.lib.c", compiler=compiler)
    return box.compile("libcalls/tails.c", "-ltails", *flags, compiler=compiler)


SHAPES = ("main(take!tail after take!tail after nap_through!tail(nap!tail(usleep)) after "
          "wake!tail after identify!tail after take!tail(pthread_mutex_lock) take!tail after)")


def lower_bounds(trace):
    return {name for name in trace.calls() if trace.json("slowest", name)["lower_bound_calls"]}


@pytest.mark.every_parameter
@pytest.mark.parametrize("link", ["lazy", "no_plt"])
@pytest.mark.parametrize("env", [{}, {"GLIBC_TUNABLES": "glibc.pthread.rseq=0"}],
                         ids=["fast", "general"])
def test_a_tail_call_stays_the_parent(box, compiler, link, env):
    trace = run(box, build_tails(box, *LINKS[link], compiler=compiler), "shapes", env=env)
    assert trace.trees("--libcalls") == [SHAPES]
    assert trace.functions()["take"]["max_ns"] >= 50_000_000
    assert lower_bounds(trace) == {"identify"}


def test_a_profile_keeps_a_tail_calls_time(box):
    trace = run(box, build_tails(box), "shapes", mode="profile")
    assert trace.functions()["take"]["max_ns"] >= 49_000_000
    assert trace.calls()["after"] == 6
    assert libcalls_of(trace) == {"usleep": 1, "pthread_mutex_lock": 1}


def test_a_filter_keeps_a_slow_tail_call_and_drops_the_rest(box):
    trace = run(box, build_tails(box), "shapes", min_time="45ms")
    assert "take!tail(pthread_mutex_lock)" in trace.trees("--libcalls")[0]


@pytest.mark.parametrize("clock", ["auto", "sampled"])
@pytest.mark.parametrize("scene, function", [("slow_nap", "nap"), ("slow_nap", "nap_through"),
                                             ("take_held", "take")])
def test_a_trigger_fires_for_the_time_of_a_tail_call(box, scene, function, clock):
    trace = run(box, build_tails(box), scene, mode="ring", snapshot_on=f"{function}>40ms",
                clock=clock)
    [snapshot] = [Trace(box, path) for path in trace.files() if ".snapshot-" in path.name]
    assert snapshot.functions()[function]["max_ns"] >= 50_000_000


@pytest.mark.every_parameter
@pytest.mark.parametrize("linker", LINKERS)
def test_a_tail_call_through_an_unbound_entry(box, linker):
    trace = run(box, build_tails(box, linked_by(linker), "-Wl,-z,lazy"), "unbound", libcalls="off")
    each_round = "to_traced!tail(relay) to_untraced!tail after"
    assert trace.trees() == [f"main({each_round} {each_round})"]


def test_an_unbound_entry_whose_function_is_interposed(box):
    """The loader chooses the untraced one of two definitions."""
    program = build_tails(box, "-Wl,-z,lazy")
    other = box.compile_library("libcalls/tails.lib.c", name="other", sleds=False)
    trace = run(box, program, "unbound", env={"LD_PRELOAD": f"{agent_path()}:{other}"})
    assert trace.trees() == [f"main({' '.join(['to_traced!tail to_untraced!tail after'] * 2)})"]
    assert lower_bounds(trace) == {"to_traced", "to_untraced"}


def test_an_unbound_entry_whose_other_definition_has_been_unloaded(box):
    plugins = [box.compile_library("libcalls/rival.lib.c", "-fsemantic-interposition",
                                   "-Wl,-z,lazy", name=name) for name in ["first", "second"]]
    trace = run(box, box.compile("libcalls/rivals.c"), *plugins, libcalls="off")
    assert trace.trees() == ["main(start!tail(finish))"]
