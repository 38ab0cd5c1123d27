"""Traces for the tests of reports and profiles, and their figures worked out call by call."""

import csv
import re
from collections import defaultdict

from harness import PROGRAMS

HOSTILE = b"=1;\"a,b\"\x1b[2J\n</script><script>document.title='run'</script><!--<img src=x>\xff"
HOSTILE_TEXT = HOSTILE.decode(errors="replace")
HOSTILE_VISIBLE = re.sub(rb"[\x1b\n\xff]", lambda byte: b"\\x%02x" % byte[0][0], HOSTILE).decode()


def build_work(box, *flags):
    return box.compile("report/work.c", PROGRAMS / "report/other.c", *flags)


def trace_hostile(box):
    """main() calls a function named HOSTILE, on a thread whose name clears the screen."""
    program = box.compile("report/hostile.c")
    program.write_bytes(re.sub(rb"placeholder(_placeholder)+",
                               lambda name: HOSTILE.ljust(len(name[0]), b"\0"),
                               program.read_bytes()))
    return box.trace(program, "\x1b[2J")


def trace_deep(box):
    """main(), then deep_down() 100,000 times, then deep_bottom()."""
    return box.trace(box.compile("cases/deep_recursion.c"))


def each_call(trace):
    """The rows of the CSV export, each with its `path`: the names from the outermost call down."""
    text = trace.box.luge("export", "--format", "csv", "-o", "-", trace.path).stdout
    calls, stack = [], []
    for row in reversed(list(csv.DictReader(text.splitlines()))):
        stack[int(row["depth"]):] = [row["function"]]
        calls.append({"path": tuple(stack), "tid": int(row["tid"]),
                      "duration_ns": int(row["duration_ns"]), "self_ns": int(row["self_ns"])})
    return calls


def group(calls, key):
    groups = defaultdict(list)
    for call in calls:
        groups[key(call)].append(call)
    return groups


def by_path(trace):
    """Calls, total and self time."""
    return {path: (len(calls), sum(call["duration_ns"] for call in calls),
                   sum(call["self_ns"] for call in calls))
            for path, calls in group(each_call(trace), lambda call: call["path"]).items()}


def plain(label):
    """Without the note that tells namesakes apart."""
    return re.sub(r" \[[^]]+\]$", "", label)
