"""Turns the events of `luge export --format chrome` into one line of text for each stack."""

import json
import re
from dataclasses import dataclass, field

GAP = "[events missing]"
PAUSE = "[luge pause]"
HELD = "[lock held]"
PARTIAL_TAG = " [partial]"
LIBRARY = "[library]"
# A track that is not named so is a thread's own stack, and has the thread's real id.
TRACK_NAME = re.compile(r".* \(tid (?P<tid>\d+)\)(: (?P<role>[\w ]+))?", re.DOTALL)
# These tracks hold a thread's pauses, gaps, marks and off periods.
ROLES_WITHOUT_CALLS = {"luge", "recording"}
# This one says when the thread was running, runnable or blocked.
STATE_ROLE = "state"
FLOW_PHASES = {"s", "f"}
# A call that has no callees and returns, and up to 1,000 more of the same.
LEAF_LOOP = re.compile(
    r'(?P<first>{"ph":"B"(?P<what>,"pid":\d+,"tid":\d+,"name":"\w+","cat":"[^"]*","ts":)[\d.]+},\s*'
    r'{"ph":"E"(?P=what)[\d.]+)}'
    r'(?P<more>(?:,\s*{"ph":"B"(?P=what)[\d.]+},\s*{"ph":"E"(?P=what)[\d.]+}){1,1000})')


@dataclass
class Run:
    """Consecutive calls that are alike, and the epoch in which the first of them began."""
    text: str
    module: str = None
    epoch: int = None
    count: int = 1


@dataclass
class Stack:
    thread: tuple
    # The outermost calls, and then the callees so far of each open call.
    levels: list = field(default_factory=lambda: [[]])
    entries: list = field(default_factory=list)

    def enter(self, event, epoch):
        self.levels.append([])
        self.entries.append((event["ts"], epoch))

    def leave(self, event, epoch, folds):
        """Like calls fold if they are all within one epoch."""
        callees, end = self.levels.pop(), event.get("args", {}).get("end")
        text = (event["name"].removesuffix(PARTIAL_TAG) + (f"!{end}" if end else "") +
                (f"({text_of(callees)})" if callees else ""))
        count = event.get("count", 1)
        (began, entry_epoch), runs = self.entries.pop(), self.levels[-1]
        # An exit that has no entry is no repeat: it can be the rest of a call that was cut.
        if not folds or (end == "cut" and began == event["ts"]):
            runs.append(Run(text))
        elif runs and (runs[-1].text, runs[-1].module, runs[-1].epoch) == (
                text, event["cat"], epoch):
            runs[-1].count += count
        else:
            runs.append(Run(text, event["cat"], entry_epoch, count))


def text_of(runs):
    return " ".join(run.text if run.count == 1 else f"{run.text}*{run.count}" for run in runs)


def count_loops(text):
    """Only for speed: leaves one call of each loop for the JSON parser, with a count."""
    def counted(loop):
        count = 1 + loop["more"].count('{"ph":"B"')
        return f'{loop["first"]},"count":{count}}}'

    return LEAF_LOOP.sub(counted, text)


def trees_in(text, folds, libcalls=False):
    """A new epoch begins when a thread changes stacks, and at each gap, mark or off period."""
    stacks, agent_tracks, ordered = {}, {}, []
    state_tracks = set()
    current = leading_gaps = None
    epoch = 0
    for event in json.loads(count_loops(text) if folds else text)["traceEvents"]:
        track = event["pid"], event["tid"]
        if event["ph"] == "M":
            if event["name"] != "thread_name":
                continue
            name = TRACK_NAME.fullmatch(event["args"]["name"])
            thread = (event["pid"], int(name["tid"])) if name else track
            if name and name["role"] == STATE_ROLE:
                state_tracks.add(track)
            elif name and name["role"] in ROLES_WITHOUT_CALLS:
                agent_tracks[track] = thread
            elif leading_gaps and leading_gaps.thread == thread:
                stacks[track], leading_gaps = leading_gaps, None
            else:
                stacks[track] = Stack(thread)
                ordered.append(stacks[track])
        elif (track in state_tracks or event["ph"] in FLOW_PHASES or
              (event["cat"], event["name"]) == ("luge", HELD) or
              (event["cat"] == LIBRARY and not libcalls)):
            continue
        elif track in agent_tracks:
            epoch += event["name"] != PAUSE
            if (event["cat"], event["name"]) == ("luge", GAP):
                if not current or current.thread != agent_tracks[track]:
                    current = leading_gaps = Stack(agent_tracks[track])
                    ordered.append(current)
                current.levels[-1].append(Run("<gap>"))
        else:
            epoch += stacks[track] is not current
            current = stacks[track]
            if event["ph"] == "B":
                current.enter(event, epoch)
            else:
                current.leave(event, epoch, folds)
    assert not any(stack.entries for stack in ordered)
    return [text_of(stack.levels[0]) for stack in ordered if stack.levels[0]]
