"""The man pages and the bash completion."""

import re

import pytest

from harness import ROOT, Settings, luge_path

pytestmark = pytest.mark.slow_under_emulation


def page(name):
    return (Settings.build_dir / "docs" / name).read_text().replace("\\-", "-")


def test_the_commands_page_has_every_command_and_flag(box):
    sections = {text.split()[0].rstrip('"'): text
                for text in page("luge.1").split('.SS "luge ')[1:]}
    assert set(sections) == set(re.findall(r"^  (\S+) ", box.luge("--help").stdout, re.M))
    for command, section in sections.items():
        flags = re.findall(r"^ {2,6}(?:-., )?(--[\w-]+)", box.luge(command, "--help").stdout, re.M)
        assert re.findall(r"^\\fB(?:-., )?(--[\w-]+)", section, re.M) + ["--help"] == flags


def test_every_variable_is_in_the_agents_page_and_the_manual():
    variables = re.findall(r'\{"(LUGE_\w+)"', (ROOT / "src/options/settings.c").read_text())
    assert len(variables) >= 10
    assert re.findall(r"^\\fB(LUGE_\w+)=", page("libluge.7"), re.M) == variables
    manual = (ROOT / "docs/recording.md").read_text()
    assert [name for name in variables if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("words, offered", [
    (["rep"], ["report", "replay"]),
    (["replay", "--la"], ["--last"]),
    (["report", "--format", ""], ["text", "json", "csv"]),
    (["record", "--drain", "=", "t"], ["thread"]),
    (["export", "--format", "p"], ["perfetto", "pprof"]),
    (["record", "-o", "ca"], []),
    (["report", "lu"], []),
    (["ctl", "42", "s"], ["start", "stop", "status", "skip"]),
], ids=str)
def test_completion(box, words, offered):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _luge "$1"; '
              'echo "${COMPREPLY[@]}"')
    result = box.run("bash", "-c", script, ROOT / "tools/completion.sh", luge_path(), *words)
    assert sorted(result.stdout.split()) == sorted(offered)
