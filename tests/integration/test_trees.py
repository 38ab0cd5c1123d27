"""Whole call trees, wherever control does not simply call and return."""

import re

import pytest

import harness

TAIL_CALLERS_MAX = 32
OTHER_PLTS = {"x86_64": ["-fno-plt", "-Wl,-z,now -fcf-protection -Wl,-z,ibtplt"],
              "aarch64": ["-Wl,-z,now -mbranch-protection=standard"]}
COROUTINES = ["first(ping yield ping)", "second(pong yield pong)"]
HANDLERS = "handler(note) handler(note)"

# For each program in tests/programs/trees and each of its scenarios: what main() calls, and then
# the trees on other stacks.
TREES = {
    "jumps.c": {
        "retries": ["retries(attempt!unwound(fail!unwound)*3 after)"],
        "returns_at_once": ["returns_at_once(attempt!unwound(fail!unwound))"],
        "recursive": ["recursive(dive(dive(dive!unwound(dive!unwound(fail!unwound)) after) after)"
                      " dive(dive(dive!unwound(dive!unwound(fail!unwound)))))"],
        "thread_exits": ["thread_exits", "worker!unwound(quit!unwound)"],
    },
    "exceptions.cc": {
        "rethrown": ["rethrown(rethrow!unwound(guarded!unwound(fail!unwound clean_up) handle)"
                     " handle after)"],
        "recursive": ["recursive(dive(dive(dive!unwound(dive!unwound(fail!unwound)) after)"
                      " after))"],
    },
    "coroutines.c": {
        "on_heap": ["on_heap(resume resume resume resume after)", *COROUTINES],
        "in_frame": ["in_frame(resume resume resume resume after)", *COROUTINES],
        "switched_by_hand": ["switched_by_hand(on_heap(resume resume resume resume after))",
                             *COROUTINES],
        "abandoned": ["abandoned(abandon(resume resume after) reuse(after))",
                      "first!unwound(ping yield!unwound)", "second!unwound(pong yield!unwound)"],
        # The call in the middle was made wholly on the second thread.
        "migrated": ["migrated(resume)", "first(ping yield ping)", "finish(resume)"],
    },
    "handlers.c": {
        "same_stack": ["same_stack(interrupted(handler(note) after)*2 after)"],
        "own_stack": ["own_stack(interrupted(after) interrupted(after) after)", HANDLERS],
        "in_frame": ["in_frame(interrupted(after) interrupted(after) after)", HANDLERS],
        "escaping": ["escaping(interrupted!unwound interrupted!unwound after)",
                     "handler!unwound(note) handler!unwound(note)"],
    },
}

TAILS = {
    "direct": "direct(first!tail(leaf middle!tail(last(leaf))) after)",
    "indirect": "indirect(by_register!tail(last(leaf)) by_pointer!tail(last(leaf))"
                " by_table!tail(last(leaf)) by_table!tail last(leaf))",
    "across_objects": "across_objects(by_plt!tail(in_library) after by_plt!tail(in_library))",
    "leaving": "leaving(to_untraced!tail after to_libc!tail after)",
    "conditional": "conditional(gate gate!tail(leaf) gate after)",
}


def trees_of(box, program, scenario, *flags, **options):
    trace = box.trace(program, scenario, **options)
    assert trace.run.stdout == "ok\n"
    return trace.trees(*flags)


def build_tails(box, *flags, compiler=harness.DEFAULT_COMPILER):
    box.compile_library("trees/tails.lib.c", compiler=compiler)
    return box.compile("trees/tails.c", "-Os", "-rdynamic", "-ltails", *flags, compiler=compiler)


@pytest.mark.parametrize("source", TREES)
def test_skipped_frames_and_other_stacks(box, source, compiler):
    program = box.compile(f"trees/{source}", "-rdynamic", "-funwind-tables", compiler=compiler)
    expected = {scenario: [f"main({own})", *others]
                for scenario, (own, *others) in TREES[source].items()}
    for settings in {}, {"clock": "monotonic"}:
        assert {scenario: trees_of(box, program, scenario, settings=settings)
                for scenario in expected} == expected


def test_rust_panic(box):
    box.run(harness.need("rustc"), "-O", "-Z", "instrument-xray=always",
            harness.PROGRAMS / "trees" / "panic.rs", env={"RUSTC_BOOTSTRAP": "1"})
    trace = box.trace(box.path / "panic", settings={"only": "tree_*"})
    assert trace.run.stdout == "ok\n"
    assert [tree.replace("tree_", "") for tree in trace.trees()] == [
        "dive(dive(dive!unwound(dive!unwound clean_up) after) after)"]


@pytest.mark.parametrize("flags", ["-Wl,-z,now", "-Wl,-z,now -fno-pie -no-pie",
                                   *OTHER_PLTS.get(harness.Settings.arch, [])])
def test_tail_calls(box, flags, compiler):
    program = build_tails(box, *flags.split(), compiler=compiler)
    expected = {scenario: [f"main({tree})"] for scenario, tree in TAILS.items()}
    for settings in {}, {"clock": "monotonic"}:
        assert {scenario: trees_of(box, program, scenario, settings=settings)
                for scenario in expected} == expected


@pytest.mark.arch("x86_64", reason="the program is in its assembly language")
@pytest.mark.parametrize("settings", [{}, {"clock": "sampled"}, {"clock": "monotonic"},
                                      {"control": "1"}], ids=str)
def test_each_form_of_jump_and_of_target(box, settings):
    program = box.compile("trees/jump_forms.c", "-fno-pie", "-no-pie")
    trace = box.trace(program, 1, settings=settings)
    forms = trace.run.stdout.split()
    assert len(forms) == len(set(forms)) > 40
    assert trace.trees()[0].split() == [
        f"{form}!tail" if form.endswith("_out") else f"{form}!tail(callee)" for form in forms]


@pytest.mark.arch("x86_64", reason="the program is in its assembly language")
@pytest.mark.parametrize("settings", [{}, {"control": "1"}], ids=str)
def test_tail_calls_are_recorded_without_c(box, settings):
    """The general trampoline is left with the ends of buffers, and with jumps through the stack.
    A breakpoint makes a gap and starves a sampler, so waits are off and the clock is exact."""
    rounds, program = 200, box.compile("trees/jump_forms.c", "-fno-pie", "-no-pie")
    environment = box.agent_environment("%e.%p.luge", waits="off", clock="auto", **settings)[1]
    commands = [*(f"set environment {name}={value}" for name, value in environment.items()),
                "set startup-with-shell off", "set breakpoint pending on", "break luge_on_tail",
                "ignore 1 1000000", f"run {rounds}", "info breakpoints"]
    run = box.run(harness.need("gdb"), "--batch", "--nx",
                  *(f"--eval-command={command}" for command in commands), program, status=None)
    if "ptrace" in run.stderr:
        harness.missing("permission to debug a child")
    assert "exited normally" in run.stdout, run.stderr
    assert rounds <= int(re.search(r"already hit (\d+) times", run.stdout)[1]) < 2 * rounds


@pytest.mark.sleds_differ
def test_tail_sleds_of_each_compiler(box, compiler):
    """Before clang 22, the map of an ARM program calls them plain exits."""
    program = build_tails(box, compiler=compiler)
    for scenario in "direct", "indirect", "conditional":
        assert trees_of(box, program, scenario) == [f"main({TAILS[scenario]})"]


def test_tail_call_is_followed_before_the_loader_has_bound_it(box):
    assert trees_of(box, build_tails(box, "-Wl,-z,lazy"), "across_objects") == [
        "main(across_objects(by_plt!tail(in_library) after by_plt!tail(in_library)))"]


def test_guaranteed_tail_calls_that_move_the_stack_pointer(box):
    # One compiler only: clang 22 gets this program wrong even without sleds.
    program = box.compile("trees/guaranteed.c", "-rdynamic")
    # On x86-64 a return that pops arguments gets no sled, so last() has no exit.
    end = "!unwound" if harness.Settings.arch == "x86_64" else ""
    assert trees_of(box, program, "shifting") == [
        f"main(shifting(few!tail many!tail last{end}(leaf) after))"]


def test_thread_on_a_stack_at_a_low_address(box):
    program = box.compile("trees/jumps.c", "-rdynamic", "-fno-pie", "-no-pie")
    assert trees_of(box, program, "given_stack") == [
        "main(given_stack)", "large_frame(retries(attempt!unwound(fail!unwound)*3 after))"]


def test_tail_call_to_a_function_that_is_filtered_out(box):
    assert trees_of(box, build_tails(box), "direct", settings={"skip": "last"}) == [
        "main(direct(first!tail(leaf middle!tail) leaf after))"]


@pytest.mark.slow
def test_signal_between_a_jump_and_its_target(box):
    [tree] = trees_of(box, build_tails(box), "under_signals", "--no-fold")
    assert tree.count("tick") == 300
    without_ticks = re.sub(r"\(tick\)|tick | tick", "", tree)
    assert without_ticks.split(" ") == (
        "main(under_signals(" + " ".join(["middle!tail(last(leaf))"] * 150000) + "))").split(" ")


@pytest.mark.slow_under_emulation
def test_endless_chain_of_tail_calls_has_bounded_depth(box, compiler):
    [tree] = trees_of(box, build_tails(box, compiler=compiler), "endless")
    pairs = TAIL_CALLERS_MAX // 2
    assert tree == ("main(endless(" + "ping!tail(pong!tail(" * pairs +
                    "ping!tail pong!tail " * (100000 - pairs) + "ping" + "))" * pairs + " after))")


@pytest.mark.slow
@pytest.mark.starts_early
def test_100000_frames(box):
    [tree] = trees_of(box, box.compile("trees/jumps.c", "-rdynamic"), "deep")
    assert tree.split("(") == (
        "main(deep(" + "down!unwound(" * 100000 + "fail!unwound" + ")" * 100000 + " " +
        "down(" * 100000 + "after" + ")" * 100000 + "))").split("(")
