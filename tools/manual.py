"""Writes a man page from a template and the command's own help, so that the two cannot differ.

Usage: manual.py LUGE TEMPLATE OUTPUT. The template may have @VERSION@, @COMMANDS@ and @VARIABLES@.
"""

import re
import subprocess
import sys
from pathlib import Path

FLAG = re.compile(r"^(?:  (-\w), | {6})(--[\w-]+)(?: (\S+))?\s+((?:.+\n)(?: {26}.+\n)*)", re.M)
VARIABLE = re.compile(r"(.*) \((LUGE_\w+)(?:; (default: .*))?\)")


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return re.sub(r"^\.", r"\\&.", escaped, flags=re.M)


def flags_of(help_text: str) -> list[tuple[str, str, str]]:
    """The names, the value and the explanation of each."""
    return [(f"{letter}, {name}" if letter else name, value, " ".join(words.split()))
            for letter, name, value, words in FLAG.findall(help_text.partition("\nFlags:\n")[2])
            if name != "--help"]


def item(term: str, value: str, explanation: str) -> str:
    return f".TP\n\\fB{roff(term)}\\fR\\fI{roff(value)}\\fR\n{roff(explanation)}\n"


def paragraph(text: str) -> str:
    """One with indented lines is a table, and is not filled."""
    return f".PP\n.nf\n{roff(text)}\n.fi\n" if "\n " in text else f".PP\n{roff(text)}\n"


def describe_command(luge: str, name: str) -> str:
    help_text = output_of(luge, name, "--help")
    usage, *paragraphs = help_text.partition("\n\nFlags:\n")[0].split("\n\n")
    return (f'.SS "{roff(usage.removeprefix("Usage: "))}"\n' + "".join(map(paragraph, paragraphs)) +
            "".join(item(names, value and f" {value}", words)
                    for names, value, words in flags_of(help_text)))


def describe_variables(luge: str) -> str:
    text = ""
    for _, value, words in flags_of(output_of(luge, "record", "--help")):
        if found := VARIABLE.fullmatch(words):
            text += item(f"{found[2]}=", value, found[1] + (f" ({found[3]})" if found[3] else ""))
    return text


def main(luge: str, template: str, output: str) -> None:
    commands = re.findall(r"^  (\S+) ", output_of(luge, "--help"), re.M)
    page = Path(template).read_text()
    page = page.replace("@VERSION@", output_of(luge, "--version").strip())
    page = page.replace("@COMMANDS@\n", "".join(describe_command(luge, name) for name in commands))
    Path(output).write_text(page.replace("@VARIABLES@\n", describe_variables(luge)))


if __name__ == "__main__":
    main(*sys.argv[1:])
