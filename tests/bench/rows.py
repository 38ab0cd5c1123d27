"""What the benchmark compares. To add a tracer or a setting, add a Row to a table below."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from programs import LEAF, LEAF_BASIC, LEAF_FDR, LEAF_FLOOR, SCRIPT, BenchError, Program, run


@dataclass(frozen=True)
class Recording:
    """What one run left behind."""

    luge: Path
    folder: Path
    leaf_calls: int | None  # None for a program other than leaf


@dataclass(frozen=True)
class Size:
    events: int
    file_bytes: int


# Raises BenchError unless every event was kept: dropping events is an easy way to look fast.
Check = Callable[[Recording], Size]


def check_luge(recording: Recording) -> Size:
    info = json.loads(run([recording.luge, "info", "--format", "json", recording.folder]))
    size = Size(events=sum(process["events"] for process in info["processes"]),
                file_bytes=sum(process["file_bytes"] for process in info["processes"]))
    if info["lost_events"] or not size.events:
        raise BenchError(f"luge kept {size.events} events and lost {info['lost_events']}")
    if recording.leaf_calls is not None:
        report = json.loads(run([recording.luge, "report", "--format", "json", recording.folder]))
        calls = sum(each["calls"] for each in report["functions"] if each["name"] == "leaf")
        if calls != recording.leaf_calls or size.events < 2 * calls:
            raise BenchError(f"the trace has {calls} of {recording.leaf_calls} calls, "
                             f"in {size.events} events")
    return size


def check_sums(recording: Recording) -> Size:
    """The size of counts and profiles says nothing about the events either."""
    report = json.loads(run([recording.luge, "report", "--format", "json", recording.folder]))
    calls = {each["name"]: each["calls"] for each in report["functions"]}
    if report["lost_events"] or not calls or calls.get("leaf") != recording.leaf_calls:
        raise BenchError(f"it has {calls.get('leaf')} of {recording.leaf_calls} calls of leaf, "
                         f"and lost {report['lost_events']} events")
    return Size(2 * sum(calls.values()), file_bytes=0)


def check_ring(recording: Recording) -> Size:
    """A ring keeps only the latest events, so its size says nothing about them."""
    info = json.loads(run([recording.luge, "info", "--format", "json", recording.folder]))
    threads = [thread for process in info["processes"] for thread in process["threads"]]
    events = sum(thread["events"] + thread["overwritten_events"] for thread in threads)
    if events < 2 * (recording.leaf_calls or 1):
        raise BenchError(f"the ring saw only {events} events")
    return Size(events, file_bytes=0)


def check_records(pattern: str, record_bytes: int) -> Check:
    """For a format with one record of a fixed size per event."""
    def check(recording: Recording) -> Size:
        assert recording.leaf_calls is not None
        size = Size(events=2 * recording.leaf_calls,
                    file_bytes=sum(path.stat().st_size for path in recording.folder.glob(pattern)))
        if size.file_bytes < size.events * record_bytes:
            raise BenchError(f"{size.file_bytes} bytes cannot hold {size.events} events")
        return size
    return check


@dataclass(frozen=True)
class Row:
    name: str
    program: Program
    variables: Mapping[str, str] = field(default_factory=dict)
    launcher: tuple[str, ...] = ()
    preloads_agent: bool = False
    # A slow tracer makes this many times fewer calls, so that every run takes about as long.
    calls_divisor: int = 1
    threads: int = 1
    check: Check | None = None


def luge_row(name: str, program: Program, check: Check = check_luge, threads: int = 1,
             **variables: str) -> Row:
    return Row(name, program, variables, preloads_agent=True, threads=threads, check=check)


# The first row of each table is what the others are divided by.
LEAF_ROWS = (
    Row("floor", LEAF_FLOOR),
    Row("untraced", LEAF),
    Row("luge-off", LEAF, {"LUGE_START": "off", "LUGE_MODE": "ring"}, preloads_agent=True),
    luge_row("luge", LEAF),
    luge_row("luge-thread", LEAF, LUGE_DRAIN="thread"),
    luge_row("luge-monotonic", LEAF, LUGE_CLOCK="monotonic"),
    luge_row("luge-ring", LEAF, check_ring, LUGE_MODE="ring"),
    luge_row("luge-profile", LEAF, check_sums, LUGE_MODE="profile"),
    luge_row("luge-count", LEAF, check_sums, LUGE_MODE="count"),
    Row("untraced-2", LEAF, threads=2),
    luge_row("luge-2", LEAF, threads=2),
    luge_row("luge-count-2", LEAF, check_sums, threads=2, LUGE_MODE="count"),
    Row("uftrace", LEAF, launcher=("uftrace", "record", "--no-libcall", "-P", "."),
        calls_divisor=4, check=check_records("uftrace.data/[0-9]*.dat", 16)),
    Row("xray-basic", LEAF_BASIC,
        {"XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic",
         "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0"},
        calls_divisor=50, check=check_records("xray-log.*", 32)),
    # It is a ring, so it needs room for the whole run. It writes its file after the timed loop.
    Row("xray-fdr", LEAF_FDR,
        {"XRAY_FDR_OPTIONS": "func_duration_threshold_us=0 buffer_size=1048576 buffer_max=256"},
        calls_divisor=4, check=check_records("xray-log.*", 8)),
)

DUKTAPE_ROWS = (
    Row("duktape-untraced", SCRIPT),
    luge_row("duktape-luge", SCRIPT),
    luge_row("duktape-profile", SCRIPT, check_sums, LUGE_MODE="profile"),
    luge_row("duktape-count", SCRIPT, check_sums, LUGE_MODE="count"),
    Row("duktape-off", SCRIPT, {"LUGE_START": "off", "LUGE_MODE": "ring"}, preloads_agent=True),
)
