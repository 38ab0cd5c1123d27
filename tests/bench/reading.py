"""Measures the commands that read a real program's trace, against the first release's report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import release
from checks import Recording
from goals import Goal, at_least, at_most
from layout import print_table
from programs import JSON, SCRIPT, BenchError, Program, run
from runner import Runner, Table, scaled
from usage import (HEADINGS, Command, Trace, Usages, cells, measure_in_turns, record, report,
                   time_ratio, typical)

EVENTS = 100_000_000
# uftrace stores 16 bytes an event, and reads them slowly, so it gets a shorter run.
UFTRACE_EVENTS = 5_000_000
UFTRACE_EVENT_BYTES = 16
TRIAL_SIZE = 10
WINDOW_NS = 1_000_000

# For each round of the commands that read a whole trace, those that seek have this many.
SEEK_ROUNDS = 7
WHOLE_SECONDS_A_ROUND = 10
SEEK_SECONDS_A_ROUND = 0.2

MOST_PEAK_MB = 64
# "The same memory" is up to a tenth more, or up to 2 MB more if that is larger.
PEAK_TOLERANCE = 0.1
PEAK_TOLERANCE_MB = 2

BASELINE = f"report of release {release.NAME}"
SLOWEST_SMALL = "slowest, small function"
SEEKS = ("info", "replay --last 20", "report, 1 ms window")
# The row, its clock, and how many times less than the baseline's that must show.
WHOLE_GOALS = (
    ("report", "processor_seconds", 4),
    ("report", "seconds", 7),
    ("slowest", "seconds", 5),
    (SLOWEST_SMALL, "seconds", 5),
)
LEAST_SEEK_SPEEDUP = 100
MOST_SEEK_GROWTH = 2


@dataclass(frozen=True)
class Workload:
    name: str
    program: Program
    # For `slowest`: a step of the work that a user would ask about, and the most called function.
    step: str
    small_function: str

    @property
    def for_uftrace(self) -> Program:
        """With -pg, since both programs crash when uftrace 0.13 patches their sleds."""
        flags = [flag for flag in self.program.compile_flags if not flag.startswith("-fxray")]
        return replace(self.program, name=f"{self.program.name}-pg", compile_flags=(*flags, "-pg"),
                       link_flags=(*self.program.link_flags, "-pg"))


WORKLOADS = (
    Workload("duktape", SCRIPT, "duk_bi_json_object_parse", "duk_hobject_getprop"),
    Workload("json", JSON, "*::parser<*>::parse(*", "*::assert_invariant(*"),
)


def tenfold(name: str) -> str:
    return f"{name}, 10x events"


def middle_window(luge: Path, trace: Trace) -> tuple[str, ...]:
    """The flags for the first window from the middle on in which the program was not stalled."""
    for start in range(trace.duration_ns // 2, trace.duration_ns, WINDOW_NS):
        flags = ("--from", f"{start}ns", "--to", f"{start + WINDOW_NS}ns")
        functions = Recording(luge, trace.folder, None).ask("report", *flags)["functions"]
        if any(each["p50_ns"] is not None for each in functions):
            return flags
    raise BenchError("no window in the second half of the trace has a whole call")


def seeking_commands(luge: Path, trace: Trace) -> list[Command]:
    info, last, window = SEEKS
    return [Command(info, (luge, "info"), trace, f"{trace.events:,}"),
            Command(last, (luge, "replay", "--last", "20"), trace, "} main"),
            Command(window, (luge, "report", *middle_window(luge, trace)), trace, "main")]


def whole_commands(luge: Path, workload: Workload, trace: Trace) -> list[Command]:
    return [report("report", luge, trace),
            Command("slowest", (luge, "slowest", workload.step), trace, "#1 "),
            Command(SLOWEST_SMALL, (luge, "slowest", workload.small_function), trace, "#1 ")]


def uftrace_report(program: Path, size: int, folder: Path) -> Command:
    """It records library calls too, without which it cannot follow Duktape's longjmp."""
    output = run(["uftrace", "record", "--data", folder, program, str(size)], folder.parent)
    # uftrace ends with status 0 even if the program crashed.
    if output != run([program, str(size)], folder.parent):
        raise BenchError(f"under uftrace, {program.name} printed {output!r}")
    events = sum(path.stat().st_size for path in folder.glob("[0-9]*.dat")) // UFTRACE_EVENT_BYTES
    return Command("uftrace report", ("uftrace", "report", "--data"),
                   Trace(folder, events, events // 2, duration_ns=0), "main")


def prepare(runner: Runner, workload: Workload, scale: float,
            folder: Path) -> tuple[list[Command], list[Command]]:
    """Records the traces. Returns the commands that read all of one, and those that seek."""
    assert runner.release
    luge, program = runner.luge, runner.path(workload.program)
    sizes_an_event = TRIAL_SIZE / record(luge, folder / "trial", program, str(TRIAL_SIZE)).events
    size = scaled(EVENTS, scale * sizes_an_event)
    old = record(runner.release, folder / "old", program, str(size))
    trace = record(luge, folder / "new", program, str(size))
    large = record(luge, folder / "large", program, str(10 * size))

    whole = [report(BASELINE, runner.release, old), *whole_commands(luge, workload, trace)]
    whole += [report("report --jobs 1", luge, trace, "--jobs", "1"),
              report("report, the release's trace", luge, old),
              uftrace_report(runner.path(workload.for_uftrace),
                             scaled(UFTRACE_EVENTS, scale * sizes_an_event), folder / "uftrace")]
    # These are for their memory, which one run shows. Of the two functions, the small one has the
    # more calls to keep.
    whole += [replace(command, name=tenfold(command.name), most_rounds=1)
              for command in whole_commands(luge, workload, large) if command.name != "slowest"]
    seeking = []
    for command, on_large in zip(seeking_commands(luge, trace), seeking_commands(luge, large)):
        seeking += [command, replace(on_large, name=tenfold(on_large.name))]
    return whole, seeking


def seek_speedup(rows: Mapping[str, Usages], name: str) -> float:
    """Of the medians, since the seeks have rounds of their own."""
    return typical(rows[BASELINE]).seconds / typical(rows[name]).seconds


def judge_times(title: str, rows: Mapping[str, Usages]) -> Iterator[Goal]:
    for name, clock, least in WHOLE_GOALS:
        kind = "wall" if clock == "seconds" else "processor"
        yield at_least(f"{title}, release's report / {name}, {kind} time", least,
                       time_ratio(rows[BASELINE], rows[name], clock))
    for name in SEEKS:
        yield at_least(f"{title}, release's report / {name}, wall time", LEAST_SEEK_SPEEDUP,
                       seek_speedup(rows, name))
        yield at_most(f"{title}, {tenfold(name)} / 1x, wall time", MOST_SEEK_GROWTH,
                      time_ratio(rows[tenfold(name)], rows[name]))


def judge_memory(title: str, rows: Mapping[str, Usages]) -> Iterator[Goal]:
    peaks = {name: typical(usages).peak_bytes / 1e6 for name, usages in rows.items()}
    for name in ("report", "slowest", SLOWEST_SMALL, *SEEKS):
        peak = peaks[name]
        yield Goal(f"{title}, {name}, peak memory", f"< {MOST_PEAK_MB} MB", f"{peak:.1f} MB",
                   peak < MOST_PEAK_MB)
        if tenfold(name) in peaks:
            limit = min(peak + max(peak * PEAK_TOLERANCE, PEAK_TOLERANCE_MB), MOST_PEAK_MB)
            yield at_most(f"{title}, {tenfold(name)}, peak memory", limit, peaks[tenfold(name)],
                          " MB")


def print_rows(workload: Workload, commands: Sequence[Command], rows: Mapping[str, Usages]) -> None:
    lines = []
    for command in commands:
        usage, events = typical(rows[command.name]), command.trace.events
        lines.append((command.name, f"{events:,}", *cells(rows[command.name]),
                      f"{usage.seconds * 1e9 / events:.2f}",
                      f"{usage.processor_seconds * 1e9 / events:.2f}"))
    print_table(f"Reading a trace of {workload.name}: median times",
                ("", "events", *HEADINGS, "wall ns/event", "processor ns/event"), lines)
    print(f"slowest is of '{workload.step}', and the small function is "
          f"'{workload.small_function}'.")


def table(workload: Workload, scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        with runner.folder() as folder:
            whole, seeking = prepare(runner, workload, scale, folder)
            rows = {**measure_in_turns(whole, rounds, WHOLE_SECONDS_A_ROUND),
                    **measure_in_turns(seeking, rounds * SEEK_ROUNDS, SEEK_SECONDS_A_ROUND)}
        print_rows(workload, [*whole, *seeking], rows)
        return [*judge_times(workload.name, rows), *judge_memory(workload.name, rows)]

    return Table(f"reading-{workload.name}", 3, [workload.program, workload.for_uftrace], measure,
                 needs_release=True)
