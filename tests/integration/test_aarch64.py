"""What only AArch64 has: its registers, branch protection, and larger pages."""

import signal

import pytest

import harness
import machine_state
from test_backtraces import RELAYED, TARGET, compile_relay, compile_stacks, stacks
from test_trees import TAILS, build_tails, trees_of

pytestmark = pytest.mark.arch("aarch64", reason="it tests AArch64")

SCALABLE, STREAMING, FFR, FLAGS = 1, 2, 4, 8
PROTECTIONS = ["-mbranch-protection=standard",
               "-mbranch-protection=bti+pac-ret+leaf+b-key",
               "-mbranch-protection=standard -march=armv8.5-a"]  # which has retaa
# qemu's own way to sign pointers is far quicker than the architecture's.
QUICK_SIGNING = {"QEMU_CPU": "max,pauth-impdef=on"}


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return machine_state.build(tmp_path_factory.mktemp("state"), "-DEVENTS", "-fomit-frame-pointer")


@pytest.mark.parametrize("route", machine_state.ROUTES)
@pytest.mark.parametrize("cpu", ["cortex-a53", QUICK_SIGNING["QEMU_CPU"]])
def test_general_and_neon_registers(box, state, route, cpu):
    machine_state.check(box, state, route, FLAGS if route == "general" else 0, cpu=cpu)


@pytest.mark.parametrize("route", ["default", "general"])
@pytest.mark.parametrize("mode, vector_bytes, features", [
    (SCALABLE | FFR, 16, ""),
    (SCALABLE | FFR, 48, ""),
    (SCALABLE | FFR, 256, ""),
    (SCALABLE | STREAMING, 32, ",sme_fa64=off"),
    (SCALABLE | STREAMING, 256, ",sme_fa64=off"),
    (SCALABLE | STREAMING | FFR, 64, ",sme_fa64=on"),
])
def test_scalable_registers(box, state, route, mode, vector_bytes, features):
    if features.endswith("=on") and not harness.emulated():
        pytest.skip("few processors have FFR in streaming mode")
    machine_state.check(box, state, route, mode, vector_bytes, QUICK_SIGNING["QEMU_CPU"] + features)


@pytest.mark.parametrize("settings", [{}, {"clock": "monotonic"}], ids=str)
def test_a_handler_unwinds_from_each_instruction_of_a_sled(box, settings):
    if not harness.emulated():
        pytest.skip("a processor need not ever take an interrupt at a given instruction")
    program = box.compile("machine/unwinds.c", "-fomit-frame-pointer")
    # qemu otherwise delivers a signal only after a branch. The first name is that of versions to 8.
    each_instruction = {"QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1", **QUICK_SIGNING}
    trace = box.trace(program, settings={"mode": "profile", **settings}, env=each_instruction)
    assert trace.calls() == dict.fromkeys(["jumper", "leaf"], int(trace.run.stdout))


def build_guarded(box, flags, **options):
    """Debian's start files have no landing pads, so only a library without them is marked."""
    box.compile_library("machine/guarded.lib.c", *flags.split(), "-nostartfiles",
                        "-Wl,-z,force-bti", **options)
    program = box.compile("machine/guarded.c", "-rdynamic", "-lguarded", **options)
    if box.run(program, "past_the_landing_pad", status=None).returncode == 0:
        assert not harness.emulated()
        pytest.skip("the processor does not check branch targets")
    return program


@pytest.mark.parametrize("flags", PROTECTIONS)
def test_branch_protection_holds_while_tracing(box, compiler, flags):
    program = build_guarded(box, flags, compiler=compiler)
    for settings in {}, {"clock": "monotonic"}:
        assert trees_of(box, program, "lawful", settings=settings) == [
            "main(twice!tail(increment*2) doubled(increment))"]
    box.trace(program, "past_the_landing_pad", status=-signal.SIGILL)


def test_agent_has_its_own_landing_pads(box):
    program = build_guarded(box, PROTECTIONS[0])
    if "paciasp" not in box.run("objdump", "--disassemble=luge_recorder_attach",
                                harness.agent_path()).stdout:
        pytest.skip("the agent is built without -mbranch-protection")
    for settings in {}, {"clock": "monotonic"}, {"mode": "count"}:
        assert box.trace(program, "agent_too", settings=settings).calls()["increment"] == 6


@pytest.mark.parametrize("flags", [PROTECTIONS[2], "--ld-path=ld.lld-19"])
def test_tail_calls(box, compiler, flags):
    program = build_tails(box, "-Wl,-z,now", *flags.split(), compiler=compiler)
    for scenario, tree in TAILS.items():
        assert trees_of(box, program, scenario, env=QUICK_SIGNING) == [f"main({tree})"]


@pytest.mark.parametrize("flags", PROTECTIONS)
def test_backtraces_through_signed_frames(box, compiler, flags):
    compile_relay(box, "relay", *flags.split())
    program = compile_stacks(box, *flags.split(), compiler=compiler)
    assert stacks(box.trace(program, "two_ways", settings=TARGET)) == {
        f"{RELAYED} two_ways main _start": 3, "near two_ways main _start": 1}
    assert stacks(box.trace(program, "signalled", settings=TARGET)) == {
        "near handler signalled main _start": 1}


@pytest.mark.parametrize("page_bytes", [16384, 65536])
def test_larger_pages(box, page_bytes):
    if not harness.emulated():
        pytest.skip("only an emulator can change the page size")
    program = build_tails(box, "-Wl,-z,now")
    # qemu's own loader marks too little of the last page as valid, which SVE's loads notice.
    machine = {"QEMU_PAGESIZE": str(page_bytes), "QEMU_CPU": "cortex-a53"}
    for mode in "trace", "ring", "profile", "count":
        trace = box.trace(program, "across_objects", settings={"mode": mode}, env=machine)
        assert trace.calls() == {"main": 1, "across_objects": 1, "by_plt": 2, "in_library": 2,
                                 "after": 1}
