"""luge top, in a pipe and on a terminal."""

import contextlib
import fcntl
import json
import os
import re
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from harness import TIMEOUT_SECONDS, luge_path
from puppet import ROUNDS, puppet_in, running, thread_states, wait_until

pytestmark = pytest.mark.slow_under_emulation

WHOLE_LIFE = ["--interval", "3600s"]
TAKEN, GIVEN_BACK, FRAME_END = "\033[?1049h", "\033[?1049l", "n name"


def measure(puppet, *flags):
    table = json.loads(puppet.box.luge("top", "--count", 1, "--format", "json", *flags,
                                       puppet.pid).stdout)
    return table, {row["name"]: row for row in table["functions"]}


@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_rates_are_counts_over_the_window(box, mode):
    with puppet_in(box, mode=mode) as puppet:
        puppet.do("hold", "work", "work")
        table, rows = measure(puppet, *WHOLE_LIFE)
        assert (table["state"], table["short_threads"]) == ("recording", 0)
        assert rows["alpha"]["calls_per_second"] == pytest.approx(
            2 * ROUNDS * 1e9 / table["window_ns"], abs=1)
        assert rows["alpha"]["p50_ns"] <= rows["alpha"]["p99_ns"]
        assert rows["hold"]["self_ns_per_second"] < rows["hold"]["total_ns_per_second"] <= 1e9
        assert list(measure(puppet, *WHOLE_LIFE, "--skip", "alpha", "--sort", "name")[1]) == [
            "beta", "hold"]


@pytest.mark.parametrize("mode", ["trace", "ring"])
def test_old_calls_leave_the_window_and_an_open_one_fills_it(box, mode):
    with puppet_in(box, mode=mode, buffer="64K") as puppet:
        puppet.do("hold", *["work"] * 100)
        wait_until(lambda: list(measure(puppet, "--interval", "10ms")[1]) == ["hold"])
        row = measure(puppet, "--interval", "10ms")[1]["hold"]
    assert (row["calls_per_second"], row["p50_ns"]) == (0, None)
    assert row["self_ns_per_second"] == pytest.approx(1e9, rel=1e-3)


def test_a_short_ring_is_measured_over_what_it_holds(box):
    with puppet_in(box, mode="ring", buffer="64K") as puppet:
        puppet.do(*["work"] * 100)
        table, rows = measure(puppet, *WHOLE_LIFE)
        held = puppet.trace.calls()["alpha"]
        assert "raise LUGE_BUFFER" in box.luge("top", "--count", 1, *WHOLE_LIFE, puppet.pid).stdout
    assert table["short_threads"] == 1 and table["shortest_ns"] < table["window_ns"]
    assert rows["alpha"]["calls_per_second"] == pytest.approx(
        held * 1e9 / table["shortest_ns"], rel=0.01, abs=1)


def test_plain_tables_say_what_the_process_is_doing(box):
    with puppet_in(box, start="off") as puppet:
        text = box.luge("top", "--count", 3, "--interval", "1ms", puppet.pid).stdout
        assert text.count("(puppet): stopped.") == 3 and "\033" not in text
        puppet.ctl("start")
        with running(luge_path(), "top", "--interval", "10ms", puppet.pid, text=True,
                     stdout=subprocess.PIPE) as top:
            assert "(puppet): recording." in top.stdout.readline()
            puppet.finish()
            assert top.stdout.read().count("(puppet): ended.") == 1
            assert top.wait() == 0


def test_memory_does_not_grow(box):
    def data_kib_after(tables):
        for _ in range(tables):
            next(line for line in top.stdout if line.startswith("Process"))
        return int(re.search(r"VmData:\s+(\d+)", Path(f"/proc/{top.pid}/status").read_text())[1])

    with puppet_in(box, mode="ring", buffer="64K") as puppet:
        puppet.do("hold", "spin")
        with running(luge_path(), "top", "--interval", "1ms", puppet.pid, text=True,
                     stdout=subprocess.PIPE,
                     env={"ASAN_OPTIONS": "quarantine_size_mb=0"}) as top:
            # A refresh frees what it took, so the least of several samples is the one to compare.
            early, late = (min(data_kib_after(20) for _ in range(20)) for _ in range(2))
    assert late < early + 4096


class Terminal:
    def __init__(self):
        self.master, self.slave = os.openpty()
        self.original_modes = self.modes()
        self.unread = ""
        self.resize(24, 100)

    def modes(self):
        return termios.tcgetattr(self.slave)

    def resize(self, lines, columns):
        termios.tcsetwinsize(self.master, (lines, columns))

    def read_to(self, marker):
        while marker not in self.unread:
            assert select.select([self.master], [], [], TIMEOUT_SECONDS)[0], self.unread
            self.unread += os.read(self.master, 4096).decode()
        text, _, self.unread = self.unread.partition(marker)
        return text

    def frame(self):
        return re.sub(r"\033\[[?\d]*\w", "", self.read_to(FRAME_END)).splitlines()

    def press(self, key):
        os.write(self.master, key.encode())


@contextlib.contextmanager
def top_on_terminal(puppet, *flags, launcher=()):
    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
            signal.signal(number, signal.SIG_DFL)

    terminal = Terminal()
    try:
        with running(*launcher, luge_path(), "top", *flags, puppet.pid, stdin=terminal.slave,
                     stdout=terminal.slave, stderr=terminal.slave, preexec_fn=take_terminal,
                     env={"TERM": "xterm"}) as top:
            terminal.read_to(TAKEN)
            assert terminal.modes() != terminal.original_modes
            yield terminal, top
            terminal.read_to(GIVEN_BACK)
            top.wait(TIMEOUT_SECONDS)
            assert terminal.modes() == terminal.original_modes
    finally:
        os.close(terminal.master)
        os.close(terminal.slave)


def test_keys_sort_and_a_resize_redraws(box):
    def names(frame):
        return [line.split()[-1] for line in frame[2:-1] if "last events" not in line]

    with puppet_in(box) as puppet:
        puppet.do("work", "hold", "return")
        with top_on_terminal(puppet, *WHOLE_LIFE) as (terminal, top):
            assert terminal.frame()[0].endswith("by Self/s.")
            for key, title in zip("t59snc", ["Total/s", "p50", "p99", "Self/s", "Function",
                                             "Calls/s"]):
                terminal.press(key)
                frame = terminal.frame()
                assert frame[0].endswith(f"by {title}.")
            assert names(frame) == ["alpha", "beta", "hold"] and "Module" in frame[1]
            terminal.resize(5, 40)
            frame = terminal.frame()
            assert names(frame) == ["alpha", "beta"] and "Module" not in frame[1]
            terminal.press("q")
    assert top.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal(box, number):
    with puppet_in(box) as puppet, top_on_terminal(puppet) as (_, top):
        top.send_signal(number)
    assert top.returncode == -number


def test_a_fatal_error_is_shown_on_the_restored_terminal(box):
    with puppet_in(box) as puppet, top_on_terminal(puppet, "--interval", "10ms") as (terminal, top):
        with open(puppet.trace.files()[0], "r+b") as file:
            file.write(b"spoiled")
        before = terminal.read_to("not a luge trace")
        assert GIVEN_BACK in before
        terminal.unread = before
    assert top.returncode == 1


def test_the_terminal_is_restored_while_suspended(box):
    # Only a job of a shell can be suspended.
    shell = ["sh", "-mc", '"$@"; echo suspended; read line; fg', "sh"]
    with puppet_in(box) as puppet, top_on_terminal(puppet, launcher=shell) as (terminal, top):
        job = os.tcgetpgrp(terminal.master)
        terminal.frame()
        terminal.press("\x1a")
        assert GIVEN_BACK in terminal.read_to("suspended")
        assert (thread_states(job), terminal.modes()) == (["T"], terminal.original_modes)
        terminal.press("\n")
        terminal.read_to(TAKEN)
        assert terminal.modes() != terminal.original_modes
        terminal.press("q")
    assert top.returncode == 0


def test_the_last_table_stays_once_the_process_has_ended(box):
    with puppet_in(box) as puppet, top_on_terminal(puppet, "--interval", "10ms") as (terminal, _):
        puppet.finish()
        wait_until(lambda: "ended" in terminal.frame()[0])
        terminal.press("n")
        assert re.search("ended.*by Function", terminal.frame()[0])
        terminal.press("q")
