"""The real programs, and the ways in which they are recorded."""

from dataclasses import dataclass

from checks import Check, check_calls, check_ring_events, check_sums
from programs import IMAGES, JSON, POINTS, SCRIPT, Program
from rows import Row, luge_row
from runner import Runner


@dataclass(frozen=True)
class Workload:
    name: str
    program: Program
    # About a tenth of a second. A larger size only repeats the same work, so averages carry over.
    small_size: int
    # Enough calls for the time that they add to stand out from the noise, and from start-up.
    timed_size: int


DUKTAPE = Workload("duktape", SCRIPT, 100, 100)
WORKLOADS = (DUKTAPE, Workload("json", JSON, 100, 50), Workload("stb", IMAGES, 10, 30),
             Workload("nanoflann", POINTS, 10, 20))


@dataclass(frozen=True)
class Setting:
    name: str
    clock: str
    mode: str
    drain: str | None = None

    def row(self, program: Program, check: Check) -> Row:
        drain = {"LUGE_DRAIN": self.drain} if self.drain else {}
        return luge_row(self.name, program, check, LUGE_CLOCK=self.clock, LUGE_MODE=self.mode,
                        **drain)


SAMPLED_TRACE = Setting("sampled trace", "sampled", "trace")
SAMPLED_RING = Setting("sampled ring", "sampled", "ring")
SAMPLED_PROFILE = Setting("sampled profile", "sampled", "profile")
EXACT_TRACE = Setting("exact trace, drained inline", "auto", "trace", "inline")
EXACT_HELPED = Setting("exact trace, drained by the helper", "auto", "trace", "thread")
EXACT_RING = Setting("exact ring", "auto", "ring")
EXACT_PROFILE = Setting("exact profile", "auto", "profile")


class Job:
    """A workload at one size. Each of its recordings must hold the calls that count mode found."""

    def __init__(self, runner: Runner, workload: Workload, size: int) -> None:
        self.program, self.size = workload.program, size
        self.untraced = Row("untraced", self.program)
        with runner.run_real(luge_row("count", self.program, check_sums, LUGE_MODE="count"),
                             size) as done:
            self.calls = done.recording.sum_by_symbol("calls")
        # A ring knows only its number of events, and a longjmp leaves calls without an exit.
        with runner.run_real(self.row(SAMPLED_TRACE), size) as done:
            assert done.size
            self._events = done.size.events

    def row(self, setting: Setting) -> Row:
        return setting.row(self.program, check_ring_events(self._events) if setting.mode == "ring"
                           else check_calls(self.calls))
