"""Asks perf where an untraced program spends its time."""

import re
from collections import Counter
from collections.abc import Container
from pathlib import Path

from programs import BenchError, run

# The C library has no frame pointers, and its leaves make no frame anyway. So only the unwind
# tables, on a copy of the top of the stack, give the true caller.
RECORD = ("perf", "record", "--event=cpu-clock", "--freq=4999", "--call-graph=dwarf,2048",
          "--no-buildid", "--no-bpf-event", "--quiet", "--output=perf.data")
SCRIPT = ("perf", "script", "--input=perf.data", "--fields=ip,sym,dso", "--no-demangle",
          "--no-inline")
FRAME = re.compile(r"^\s*[0-9a-f]+ (.+) \((.+)\)$", re.MULTILINE)
NO_CALLER = ""


def refusal(folder: Path) -> str | None:
    """Why perf cannot be used here, and what to do about it."""
    try:
        run([*RECORD, "true"], folder)
    except BenchError as error:
        return (f"{str(error).rstrip()}\nInstall perf (Debian's linux-perf), and run as root or "
                "after `sysctl kernel.perf_event_paranoid=1`. A container must also allow "
                "perf_event_open, as Docker does with --cap-add PERFMON.")
    return None


def self_samples(program: Path, size: int, functions: Container[str], folder: Path) -> Counter[str]:
    """By symbol. A sample goes to the innermost of `functions` on its stack, so that time in a
    library or the kernel is its caller's, or else to NO_CALLER."""
    run([*RECORD, program, str(size)], folder)
    stacks = filter(None, map(FRAME.findall, run(SCRIPT, folder).split("\n\n")))
    return Counter(next((symbol for symbol, module in stack
                         if module == str(program) and symbol in functions), NO_CALLER)
                   for stack in stacks)
