"""Checks that a run recorded what it should have."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from programs import BenchError, run


@dataclass(frozen=True)
class Recording:
    """What one run left behind."""

    luge: Path
    folder: Path
    leaf_calls: int | None  # None for a program other than leaf

    def ask(self, *command: str) -> Any:
        """The answer of a command that can give JSON."""
        return json.loads(run([self.luge, *command, "--format", "json", self.folder]))

    def sum_by_symbol(self, column: str) -> Counter[str]:
        sums: Counter[str] = Counter()
        for function in self.ask("report")["functions"]:
            sums[function["symbol"]] += function[column] or 0
        return sums


@dataclass(frozen=True)
class Size:
    events: int
    file_bytes: int


# Raises BenchError unless every event was kept: dropping events is an easy way to look fast.
Check = Callable[[Recording], Size]


def check_info(info: Any) -> Size:
    size = Size(events=sum(process["events"] for process in info["processes"]),
                file_bytes=sum(process["file_bytes"] for process in info["processes"]))
    if info["lost_events"] or not size.events:
        raise BenchError(f"luge kept {size.events} events and lost {info['lost_events']}")
    return size


def check_luge(recording: Recording) -> Size:
    size = check_info(recording.ask("info"))
    if recording.leaf_calls is not None:
        report = recording.ask("report")
        calls = sum(each["calls"] for each in report["functions"] if each["name"] == "leaf")
        if calls != recording.leaf_calls or size.events < 2 * calls:
            raise BenchError(f"the trace has {calls} of {recording.leaf_calls} calls, "
                             f"in {size.events} events")
    return size


def check_unwarned(recording: Recording) -> Size:
    """For a setting that would cost nothing if it had matched no function, or had failed."""
    for process in recording.ask("info")["processes"]:
        if process["warnings"]:
            raise BenchError(f"luge warned: {process['warnings']}")
    return check_luge(recording)


def check_sums(recording: Recording) -> Size:
    """The size of counts and profiles says nothing about the events either."""
    report = recording.ask("report")
    calls = {each["name"]: each["calls"] for each in report["functions"]}
    if report["lost_events"] or not calls or calls.get("leaf") != recording.leaf_calls:
        raise BenchError(f"it has {calls.get('leaf')} of {recording.leaf_calls} calls of leaf, "
                         f"and lost {report['lost_events']} events")
    return Size(2 * sum(calls.values()), file_bytes=0)


def check_ring(recording: Recording) -> Size:
    """A ring keeps only the latest events, so its size says nothing about them."""
    info = recording.ask("info")
    threads = [thread for process in info["processes"] for thread in process["threads"]]
    events = sum(thread["events"] + thread["overwritten_events"] for thread in threads)
    if events < 2 * (recording.leaf_calls or 1):
        raise BenchError(f"the ring saw only {events} events")
    return Size(events, file_bytes=0)


def check_calls(expected: Counter[str]) -> Check:
    """Each function must have as many calls as these."""
    def check(recording: Recording) -> Size:
        calls = recording.sum_by_symbol("calls")
        if calls != expected:
            [(symbol, _)] = ((calls - expected) + (expected - calls)).most_common(1)
            raise BenchError(f"it has {calls[symbol]} calls of {symbol}, and count mode had "
                             f"{expected[symbol]}")
        return check_info(recording.ask("info"))
    return check


def check_ring_events(expected: int) -> Check:
    def check(recording: Recording) -> Size:
        size = check_ring(recording)
        if size.events != expected:
            raise BenchError(f"the ring saw {size.events} events, and a trace had {expected}")
        return size
    return check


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
