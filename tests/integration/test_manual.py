"""The man pages and the bash completion."""

import os
import pty
import re
import select
import subprocess

import pytest

from harness import ROOT, TIMEOUT_SECONDS, Settings, luge_path, need

pytestmark = pytest.mark.slow_under_emulation


def page(name):
    return (Settings.build_dir / "docs" / name).read_text().replace("\\-", "-")


def flags_in_help(box, command):
    """Each flag, and what the help shows for its value."""
    text = box.luge(command, "--help").stdout.partition("\nFlags:\n")[2]
    return dict(re.findall(r"^ {2,6}(?:-., )?(--[\w-]+)(?: (\S+))?", text, re.M))


def commands_in_help(box):
    return re.findall(r"^  (\S+) ", box.luge("--help").stdout, re.M)


def completions(box, *words):
    script = ('set -u; source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _luge "$1"; '
              'echo "${COMPREPLY[@]}"')
    result = box.run("bash", "-c", script, ROOT / "tools/scripts/completion.sh", luge_path(),
                     *words)
    assert result.stderr == ""
    return result.stdout.split()


def shown_by_man(box, name, columns):
    result = box.run(need("man"), "--warnings=w", "--no-hyphenation", "--no-justification",
                     "--local-file", Settings.build_dir / "docs" / name,
                     env={"MANWIDTH": str(columns), "LC_ALL": "C.UTF-8"})
    assert result.stderr == ""
    return result.stdout


def test_the_commands_page_has_every_command_and_flag(box):
    sections = {text.split()[0].rstrip('"'): text
                for text in page("luge.1").split('.SS "luge ')[1:]}
    assert set(sections) == set(commands_in_help(box))
    for command, section in sections.items():
        flags = list(flags_in_help(box, command))
        assert re.findall(r"^\\fB(?:-., )?(--[\w-]+)", section, re.M) + ["--help"] == flags


def test_every_variable_is_in_the_agents_page_and_the_manual():
    variables = re.findall(r'\{"(LUGE_\w+)"', (ROOT / "src/options/settings.c").read_text())
    assert len(variables) >= 10
    assert re.findall(r"^\\fB(LUGE_\w+)=", page("libluge.7"), re.M) == variables
    manual = (ROOT / "docs/recording.md").read_text()
    assert [name for name in variables if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("name", ["luge.1", "libluge.7"])
def test_man_shows_the_page_without_a_warning(box, name):
    text = shown_by_man(box, name, 80)
    assert box.luge("--version").stdout.strip() in text and not re.search(r"@[A-Z]+@", text)


def test_man_shows_all_that_the_help_says(box):
    def squeezed(text):
        return re.sub(r"[\s\[\]]", "", text)

    shown = squeezed(shown_by_man(box, "luge.1", 80))
    for command in commands_in_help(box):
        text = box.luge(command, "--help").stdout.removeprefix("Usage:").replace("\nFlags:\n", "")
        assert squeezed(text.partition("-h, --help")[0]) in shown


def test_every_flag_and_keyword_in_the_help_is_completed(box):
    assert completions(box, "") == commands_in_help(box)
    for command in commands_in_help(box):
        flags = flags_in_help(box, command)
        assert completions(box, command, "--") == list(flags)
        for flag, value in flags.items():
            if "|" in value:
                assert completions(box, command, flag, "") == value.split("|")


@pytest.mark.parametrize("words, offered", [
    (["rep"], ["report", "replay"]),
    (["replay", "--la"], ["--last"]),
    (["report", "--format", ""], ["text", "json", "csv", "html"]),
    (["record", "--drain", "=", "t"], ["thread"]),
    (["export", "--format", "p"], ["perfetto", "pprof"]),
    (["record", "-o", "ca"], []),
    (["report", "lu"], []),
    (["ctl", "42", "s"], ["start", "stop", "status", "skip"]),
    (["ctl", "--timeout", "1s", "--format", "=", "json", "42", "o"], ["only"]),
    (["ctl", "s"], []),
    (["ctl", "42", "only", "s"], []),
    (["help", "sn"], ["snapshot"]),
    (["record", "--drain", "="], ["auto", "inline", "thread"]),
    (["record", "--control", "o"], ["on", "off"]),
    (["record", "--control", "--dr"], ["--drain"]),
    (["record", "--control", "off", "-o", "folder", "mapfil"], ["mapfile"]),
    (["record", "./program", "--dr"], []),
    (["record", "./program", "--drain", ""], []),
    (["report", "--", "--for"], []),
    (["report", "--unknown", "=", ""], []),
    (["nonsense", "--"], []),
], ids=str)
def test_completion(box, words, offered):
    assert sorted(completions(box, *words)) == sorted(offered)


def test_tab_completes_in_an_interactive_shell(box):
    terminal, shell_side = pty.openpty()
    variables = {**os.environ, "TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": os.devnull,
                 "PATH": f"{luge_path().parent}:{os.environ['PATH']}"}
    shown = b""
    with subprocess.Popen(["bash", "--norc", "-i"], stdin=shell_side, stdout=shell_side,
                          stderr=shell_side, cwd=box.path, env=variables,
                          start_new_session=True) as shell:
        try:
            # Control-A goes back to the start, to print the line instead of running it.
            os.write(terminal, f"source '{ROOT}/tools/scripts/completion.sh'\n".encode() +
                     b"luge rec\t--dra\tth\t--clock=mo\t\x01printf '<%s>' \n echo the' 'end\n")
            while b"the end" not in shown:
                assert select.select([terminal], [], [], TIMEOUT_SECONDS)[0], shown
                shown += os.read(terminal, 4096)
        finally:
            shell.kill()
            os.close(terminal)
            os.close(shell_side)
    assert b"<luge><record><--drain><thread><--clock=monotonic>" in shown
