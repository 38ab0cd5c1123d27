"""A traced program that runs one step at a time, for the commands that work on a live process."""

import contextlib
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from harness import (DEFAULT_COMPILER, TIMEOUT_SECONDS, Trace, command_line, environment_with,
                     for_target)

ROUNDS = 100  # how often "work" calls each function


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def thread_states(pid):
    return [path.read_text().rpartition(")")[2].split()[0]
            for path in Path(f"/proc/{pid}/task").glob("*/stat")]


@contextlib.contextmanager
def running(*command, env=None, **options):
    """The process, and its children, do not outlive the block."""
    with subprocess.Popen(command_line(*command), env=environment_with(env or {}),
                          start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


class Puppet:
    def __init__(self, box, process, folder):
        self.box = box
        self.process = process
        self.trace = Trace(box, folder)
        self.pid = self.read()

    def read(self):
        assert select.select([self.process.stdout], [], [], TIMEOUT_SECONDS)[0]
        return int(self.process.stdout.readline())

    def do(self, *commands):
        """Returns the last answer: as a rule, the pid of the process that takes the next."""
        for command in commands:
            self.process.stdin.write(f"{command}\n".encode())
            answer = self.read()
        return answer

    def ctl(self, *request, target=None):
        return json.loads(self.box.luge("ctl", "--format", "json", "--timeout",
                                        f"{TIMEOUT_SECONDS}s", target or self.pid, *request).stdout)

    def freeze(self):
        os.kill(self.pid, signal.SIGSTOP)
        wait_until(lambda: set(thread_states(self.pid)) == {"T"})

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait(TIMEOUT_SECONDS) == 0
        return self.trace


@contextlib.contextmanager
def puppet_in(box, *launcher, compiler=DEFAULT_COMPILER, source="control/puppet.c", **settings):
    program = box.compile(source, compiler=compiler)
    folder, variables = box.agent_environment(**settings)
    assignments = [f"{name}={value}" for name, value in for_target(variables).items()]
    with running(*launcher, "env", *assignments, *command_line(program), cwd=box.path, bufsize=0,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Puppet(box, process, folder)
