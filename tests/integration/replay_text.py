"""Parses what `luge replay` prints, for the tests of that text. Others use Trace.trees()."""

import re

NO_LIBCALLS = ["--skip", "@[library]"]
REPLAY_LINE = re.compile(
    r".{24}(?P<indent> *)(\(depth (?P<depth>\d+)\) )?(?P<closing>\} )?(?P<name>.+?)"
    r"( x(?P<repeats>[\d,]+))?(?P<opening> \{)?( \[(?P<end>tail|unwound|open|cut)\])?")

WAITS = re.compile(r"( \[(blocked|runnable) [\d.,]+ \w+\])+$", re.M)


def without_waits(text):
    """Any call can have a note of its waiting, since any thread can be preempted."""
    return WAITS.sub("", text)


def replay_of(box, *arguments):
    """What replay prints of the program's own calls, without their waits."""
    return without_waits(box.luge("replay", *NO_LIBCALLS, *arguments).stdout)


def replayed_trees(trace, *flags):
    """In the notation of Trace.trees(), and likewise without library calls."""
    stacks, thread, stack = {}, None, "0"
    for line in replay_of(trace.box, *flags, trace.path).splitlines():
        if line.startswith("Thread "):
            thread, stack = object(), "0"
        elif moved := re.search(r"-- on \w+ stack (\d+)$", line):
            stack = moved[1]
        elif "-- events are missing" in line:
            stacks.setdefault((thread, stack), [[]])[-1].append("<gap>")
        elif line.startswith(" ") and not line.endswith("Duration  Call"):
            add_line(stacks.setdefault((thread, stack), [[]]), REPLAY_LINE.fullmatch(line))
    return [" ".join(levels[0]) for levels in stacks.values()]


def add_line(levels, line):
    if line["opening"]:
        levels.append([])
        return
    text = line["name"] + (f"!{line['end']}" if line["end"] else "")
    if line["closing"]:
        children = levels.pop()
        text += f"({' '.join(children)})" if children else ""
    levels[-1].append(text + (f"*{line['repeats'].replace(',', '')}" if line["repeats"] else ""))
