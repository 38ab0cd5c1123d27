"""Includes point one way, as the tables of layers in docs/architecture.md have it."""

import re

from harness import ROOT

SOURCES = sorted(path for path in (ROOT / "src").rglob("*") if path.suffix in (".c", ".h", ".S"))


def layer_of(name):
    """A folder of src/, or a module that lies directly in it."""
    folder, slash, _ = name.partition("/")
    return folder + slash if slash else name.rpartition(".")[0] + ".c"


def layers():
    manual = (ROOT / "docs/architecture.md").read_text()
    section = manual.partition("## Layers")[2].partition("\n## ")[0]
    return re.findall(r"^\| `src/([^`]+)`", section, re.M)


def test_the_table_has_every_layer_once():
    found = {layer_of(str(path.relative_to(ROOT / "src"))) for path in SOURCES}
    assert sorted(layers()) == sorted(found)


def test_no_layer_includes_one_above_it():
    order = layers()
    upward = []
    for path in SOURCES:
        name = str(path.relative_to(ROOT / "src"))
        allowed = order[order.index(layer_of(name)):]
        for header in re.findall(r'^#include "(.+)"', path.read_text(), re.M):
            if layer_of(header) not in allowed:
                upward.append(f"{name} includes {header}")
    assert upward == []


def test_a_folder_of_the_command_includes_only_those_listed_before_it():
    manual = (ROOT / "docs/architecture.md").read_text()
    rows = " ".join(re.findall(r"^\| (`tools/.*?) \|", manual, re.M))
    order = re.findall(r"(\w+)/`", rows)
    sources = {path: path.relative_to(ROOT / "tools").parts[0]
               for path in (ROOT / "tools").rglob("*.[ch]")}
    assert sorted(order) == sorted(set(sources.values()))
    assert [f"{path} includes {included}/" for path, folder in sources.items()
            for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.M)
            if included in order[order.index(folder) + 1:]] == []
