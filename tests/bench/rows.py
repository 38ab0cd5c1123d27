"""The tracers and settings that are compared on leaf.c. To add one, add a Row."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from checks import Check, check_luge, check_records, check_ring, check_sums, check_unwarned
from programs import LEAF, LEAF_BASIC, LEAF_FDR, LEAF_FLOOR, LEAF_MARK, LEAF_TEXT, Program

UFTRACE = ("uftrace", "record", "--no-libcall", "-P", ".")


@dataclass(frozen=True)
class Row:
    name: str
    program: Program
    variables: Mapping[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()
    preloads_agent: bool = False
    # A slow tracer makes this many times fewer calls, so that every run takes about as long.
    calls_divisor: int = 1
    # A tracer that is too slow for every round takes part in the first ones only.
    most_rounds: int | None = None
    threads: int = 1
    check: Check | None = None


def luge_row(name: str, program: Program, check: Check = check_luge, threads: int = 1,
             **variables: str) -> Row:
    return Row(name, program, variables, preloads_agent=True, threads=threads, check=check)


# The first row is what the others are divided by.
LEAF_ROWS = (
    Row("floor", LEAF_FLOOR),
    Row("untraced", LEAF),
    Row("luge-off", LEAF, {"LUGE_START": "off", "LUGE_MODE": "ring"}, preloads_agent=True),
    luge_row("luge", LEAF),
    luge_row("luge-thread", LEAF, LUGE_DRAIN="thread"),
    luge_row("luge-sampled", LEAF, LUGE_CLOCK="sampled"),
    luge_row("luge-details", LEAF, check_unwarned, LUGE_ARGS="spin", LUGE_BACKTRACE="spin"),
    luge_row("luge-mark", LEAF_MARK),
    Row("luge-text", LEAF_TEXT, {"LUGE_STRINGS": "leaf/2"}, preloads_agent=True, calls_divisor=20,
        check=check_unwarned),
    luge_row("luge-monotonic", LEAF, LUGE_CLOCK="monotonic"),
    luge_row("luge-ring", LEAF, check_ring, LUGE_MODE="ring"),
    luge_row("luge-profile", LEAF, check_sums, LUGE_MODE="profile"),
    luge_row("luge-count", LEAF, check_sums, LUGE_MODE="count"),
    Row("untraced-2", LEAF, threads=2),
    luge_row("luge-2", LEAF, threads=2),
    luge_row("luge-count-2", LEAF, check_sums, threads=2, LUGE_MODE="count"),
    Row("uftrace", LEAF, launcher=UFTRACE, calls_divisor=4,
        check=check_records("uftrace.data/[0-9]*.dat", 16)),
    Row("xray-basic", LEAF_BASIC,
        {"XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic",
         "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0"},
        calls_divisor=50, check=check_records("xray-log.*", 32)),
    # It is a ring, so it needs room for the whole run. It writes its file after the timed loop.
    Row("xray-fdr", LEAF_FDR,
        {"XRAY_FDR_OPTIONS": "func_duration_threshold_us=0 buffer_size=1048576 buffer_max=256"},
        calls_divisor=4, check=check_records("xray-log.*", 8)),
)
