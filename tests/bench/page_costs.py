"""Measures the HTML pages of a real program's large trace: their size, and how soon they open."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from goals import Goal, below, not_measured
from layout import print_table
from programs import BenchError, measured_run
from reading import EVENTS, TRIAL_SIZE, WORKLOADS, Workload
from runner import Runner, Table, scaled
from usage import limited_cores, record

sys.path.append(str(Path(__file__).resolve().parent.parent / "integration"))
from browser import Browser  # noqa: E402

MOST_MB = 5
MOST_SECONDS = 2
TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class Page:
    name: str
    path: Path
    writing_seconds: float

    @property
    def megabytes(self) -> float:
        return self.path.stat().st_size / 1e6


def write_pages(runner: Runner, workload: Workload, scale: float, folder: Path) -> list[Page]:
    luge, program = runner.luge, runner.path(workload.program)
    trial = record(luge, folder / "trial", program, str(TRIAL_SIZE))
    size = scaled(EVENTS, scale * TRIAL_SIZE / trial.events)
    old, new = (record(luge, folder / side, program, str(size)).folder for side in ("old", "new"))
    commands = {"report": ["report", new],
                "slowest": ["slowest", workload.step, new],
                "slowest, small function": ["slowest", workload.small_function, new],
                "slowest main": ["slowest", "main", new],
                "diff": ["diff", old, new]}
    pages = []
    for number, (name, words) in enumerate(commands.items()):
        path = folder / f"{number}.html"
        usage = measured_run([luge, *words, "--format", "html"], folder, path)
        pages.append(Page(f"{workload.name}, {name}", path, usage.seconds))
    return pages


def opening_seconds(browser: Browser, page: Page) -> float:
    """From the start of the navigation until the finished page has been painted."""
    browser.open(page.path)
    seconds = browser.evaluate("performance.now()") / 1e3
    if browser.seen("Runtime.exceptionThrown") or not browser.texts("canvas"):
        raise BenchError(f"{page.name}: the page did not draw its graph")
    return seconds


def open_pages(pages: list[Page], rounds: int, folder: Path) -> list[float | None]:
    chromium = shutil.which("chromium")
    if not chromium:
        print("\nOpening times need chromium, which is not installed.")
        return [None] * len(pages)
    browser = Browser(chromium, folder, TIMEOUT_SECONDS)
    try:
        return [median(opening_seconds(browser, page) for _ in range(rounds)) for page in pages]
    finally:
        browser.close()


def judge(pages: list[Page], openings: list[float | None]) -> list[Goal]:
    known = [seconds for seconds in openings if seconds is not None]
    opening = "pages, the longest time to open"
    return [below("pages, the largest", MOST_MB, max(page.megabytes for page in pages), " MB"),
            below(opening, MOST_SECONDS, max(known), " s") if known
            else not_measured(opening, f"< {MOST_SECONDS} s")]


def table(scale: float) -> Table:
    def measure(runner: Runner, rounds: int) -> list[Goal]:
        with runner.folder() as folder, limited_cores():
            pages = []
            for workload in WORKLOADS:
                (folder / workload.name).mkdir()
                pages += write_pages(runner, workload, scale, folder / workload.name)
            openings = open_pages(pages, rounds, folder / "chromium")
            print_table(f"Pages of a trace of about {scaled(EVENTS, scale):,} events",
                        ("", "MB", "ms to write", "ms to open"),
                        [(page.name, f"{page.megabytes:.2f}", f"{page.writing_seconds * 1e3:,.0f}",
                          "-" if seconds is None else f"{seconds * 1e3:,.0f}")
                         for page, seconds in zip(pages, openings)])
            return judge(pages, openings)

    return Table("pages", 3, [workload.program for workload in WORKLOADS], measure)
