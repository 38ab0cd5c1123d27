"""
Keeps what gcc and clang build, so that a program is built once for all tests, workers and runs.
ccache will not do: it never caches a link, which is half of the cost of these small programs.

An entry's name is a hash of the command, the tools, and the files that the command names. The entry
lists each header and library that the compiler and the linker said they read, and is used only
while none has changed. The test's own folder is left out of every path, so that tests can share.
"""

import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from pathlib import Path

SEARCH_VARIABLES = ["PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                    "COMPILER_PATH", "LD_LIBRARY_PATH", "LD_RUN_PATH"]
LINKER_NAME = re.compile(r"(.*-)?(ld|mold)([.-].*)?")
UNUSED_SECONDS_MAX = 7 * 24 * 3600


def stamp(path):
    status = os.stat(path)
    return [status.st_ino, status.st_size, status.st_ctime_ns]


@functools.cache
def linker_stamps():
    return [(name, stamp(path)) for folder in os.get_exec_path() if os.path.isdir(folder)
            for name in sorted(os.listdir(folder))
            if LINKER_NAME.fullmatch(name) and os.path.exists(path := f"{folder}/{name}")]


def prerequisites(rules):
    """The files of a make rule that has an empty rule for each, as -MP and the linkers write."""
    return [re.sub(r"\\([ #])", r"\1", name) for name in re.findall(r"^(\S.*):$", rules, re.M)]


class Build:
    """One command, which runs in `folder` and writes `output` there."""

    def __init__(self, command, folder, output):
        self.command = command
        self.folder = str(folder)
        self.output = output

    def portable(self, text):
        return re.sub(re.escape(self.folder) + r"(?![^/,])", ".", text)

    def fingerprint(self, name):
        """None if there is no such file. Each test has its own copy of those in its folder."""
        path = os.path.join(self.folder, name)
        if not os.path.isfile(path):
            return None
        if os.path.isabs(name):
            return stamp(path)
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()

    def fingerprints(self, names):
        return {name: self.fingerprint(name) for name in sorted(map(self.portable, names))}

    def key(self):
        named = [shutil.which(self.command[0]),
                 *(part for word in self.command[1:] for part in re.split("[=,@]", word))]
        # gcc runs the programs of a folder that -B names.
        named += [os.path.join(word[2:], name) for word in self.command if word.startswith("-B")
                  and os.path.isdir(word[2:]) for name in os.listdir(word[2:])]
        # A library in the folder hides one of the same name that an earlier link found elsewhere.
        nearby = [name for name in os.listdir(self.folder) if name.startswith("lib")]
        facts = [list(map(self.portable, [*self.command, str(self.output)])),
                 self.fingerprints(named + nearby), linker_stamps(),
                 list(map(os.environ.get, SEARCH_VARIABLES))]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def is_tied_to_folder(self):
        """Debug information and __FILE__ can name the folder, and compression would hide that."""
        return (any(re.search("^-gz|compress-debug", word) for word in self.command) or
                os.fsencode(self.folder) in self.output.read_bytes())

    def run(self, run):
        """Returns the fingerprints of the inputs, or None if the output must not be reused."""
        expected_files = {*os.listdir(self.folder), self.output.name}
        with tempfile.TemporaryDirectory() as scratch:
            link_rules = Path(scratch, "link.d")
            link_rules.touch()
            began_ns = link_rules.stat().st_ctime_ns
            link_flags = [] if "-c" in self.command else [f"-Wl,--dependency-file={link_rules}"]
            rules = run(*self.command, "-MD", "-MP", "-MF", "-", *link_flags, "-o", self.output,
                        env={"TMPDIR": scratch}).stdout + link_rules.read_text()
        inputs = self.fingerprints(name for name in prerequisites(rules)
                                   if not name.startswith(scratch))
        has_other_outputs = not expected_files.issuperset(os.listdir(self.folder))
        if None in inputs.values() or has_other_outputs or self.is_tied_to_folder():
            return None
        was_edited_meanwhile = any(os.stat(name).st_ctime_ns > began_ns
                                   for name in inputs if os.path.isabs(name))
        return None if was_edited_meanwhile else inputs


class CompileCache:
    def __init__(self, path):
        self.path = path

    def build(self, command, folder, output, run):
        """Makes `output`, by calling run(*words, env=...) in `folder` if it is not in the cache."""
        build = Build(command, folder, output)
        entry = self.path / build.key()
        entry.mkdir(parents=True, exist_ok=True)
        kept, manifest = entry / "output", entry / "inputs.json"
        # A worker that wants the same program waits here, and then finds it built.
        with open(entry / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.utime(entry)
            inputs = json.loads(manifest.read_text()) if manifest.exists() else None
            if inputs is not None and build.fingerprints(inputs) == inputs:
                # A copy, since tests edit their programs. An earlier one may still be running.
                output.unlink(missing_ok=True)
                shutil.copy(kept, output)
                return
            manifest.unlink(missing_ok=True)
            if (inputs := build.run(run)) is not None:
                shutil.copy(output, kept)
                # Last and atomically, so that a run that is killed leaves no half of an entry.
                (entry / "inputs.new").write_text(json.dumps(inputs))
                (entry / "inputs.new").replace(manifest)

    def drop_unused(self):
        for entry in self.path.glob("*"):
            if time.time() - entry.stat().st_mtime > UNUSED_SECONDS_MAX:
                shutil.rmtree(entry, ignore_errors=True)
