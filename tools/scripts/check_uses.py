#!/usr/bin/env python3
"""
Holds one folder's library to the folders that its meson.build says it uses. The build runs it.

A file may include only the headers of its own folder and of those. The library may refer only to
luge's symbols in those, or in what they use in turn. No two files may depend on each other.
"""

import argparse
import graphlib
import re
import subprocess
import sys
from pathlib import Path

Graph = dict[str, set[str]]


def symbols(nm: str, option: str, archives: list[str]) -> set[str]:
    if not archives:
        return set()
    listing = subprocess.run([nm, "--portability", "--extern-only", option, *archives], check=True,
                             text=True, capture_output=True).stdout
    return set(re.findall(r"^(luge_\w+) ", listing, re.MULTILINE))


def includes(folder: Path) -> Graph:
    """From each file's name to the project's headers that it includes."""
    return {path.name: set(re.findall(r'^#\s*include "(.+)"', path.read_text(), re.MULTILINE))
            for path in sorted(folder.iterdir()) if path.suffix in (".c", ".h", ".S", ".inc")}


def check_includes(folder: Path, name: str, uses: list[str]) -> list[str]:
    """A header that has no folder is generated, or is the public one."""
    return [f"{folder / file} includes {header}, but {name} does not use {owner}"
            for file, headers in includes(folder).items() for header in sorted(headers)
            if (owner := header.rpartition("/")[0]) not in ("", name, *uses)]


def check_cycles(folder: Path, name: str) -> list[str]:
    """NAME.c, NAME_scalar.c and NAME.h count as one."""
    modules: Graph = {}
    for file, headers in includes(folder).items():
        stem = Path(file).stem.removesuffix("_scalar")
        modules.setdefault(stem, set()).update(
            {Path(header).stem for header in headers if header.startswith(f"{name}/")} - {stem})
    try:
        graphlib.TopologicalSorter(modules).prepare()
    except graphlib.CycleError as cycle:
        return [f"in {folder}, files depend on each other: {' <- '.join(cycle.args[1])}"]
    return []


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--name", required=True, help="the folder as #include lines spell it")
    parser.add_argument("--uses", nargs="*", default=[])
    parser.add_argument("--archives", nargs="*", default=[], help="its own")
    parser.add_argument("--below", nargs="*", default=[], help="the archives that it may refer to")
    parser.add_argument("--nm", default="nm")
    parser.add_argument("--stamp", type=Path, required=True, help="written if all is well")
    given = parser.parse_args()

    foreign = (symbols(given.nm, "--undefined-only", given.archives) -
               symbols(given.nm, "--defined-only", given.archives + given.below))
    problems = [
        *check_includes(given.folder, given.name, given.uses),
        *check_cycles(given.folder, given.name),
        *(f"{given.folder} refers to {symbol}, which is in no folder that it uses"
          for symbol in sorted(foreign)),
    ]
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    if problems:
        print(f"Move the code, or change `uses` in {given.folder}/meson.build.", file=sys.stderr)
        return 1
    given.stamp.touch()
    return 0


if __name__ == "__main__":
    sys.exit(main())
