"""Writes a man page from a template and the command's tables, so that the two cannot differ.

Usage: manual.py TABLES TEMPLATE OUTPUT. TABLES is the output of luge --describe, whose records are
listed in tools/command/describe.h. The template may have @VERSION@, @COMMANDS@ and @VARIABLES@.
"""

import re
import sys
from pathlib import Path

Records = list[list[str]]


def select(records: Records, *first_fields: str) -> Records:
    """The remaining fields of the records that begin with these."""
    count = len(first_fields)
    return [record[count:] for record in records if tuple(record[:count]) == first_fields]


def roff(text: str) -> str:
    for character, escape in [("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ('"', r"\(dq"),
                              ("`", r"\(ga"), ("~", r"\(ti"), ("^", r"\(ha")]:
        text = text.replace(character, escape)
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def item(term: str, value: str, explanation: str) -> str:
    """A long list of keywords may be broken after any of them."""
    breakable = roff(value).replace("|", r"|\:")
    return f".TP\n\\fB{roff(term)}\\fR\\fI{breakable}\\fR\n{roff(explanation)}\n"


def paragraph(text: str) -> str:
    """One with indented lines is a table, and is not filled."""
    return f".PP\n.nf\n{roff(text)}\n.fi\n" if "\n " in text else f".PP\n{roff(text)}\n"


def describe_flag(name: str, letter: str, value: str, rule: str, explanation: str) -> str:
    shown_value = {"none": "", "optional": f" [{value}]", "required": f" {value}"}[rule]
    return item(f"-{letter}, --{name}" if letter else f"--{name}", shown_value, explanation)


def describe_command(records: Records, name: str, operands: str) -> str:
    usage = f"luge {name} [FLAGS] {operands}".rstrip()
    description = "\n".join(line for line, in select(records, "text", name))
    flags = [flag for flag in select(records, "flag", name) if flag[0] != "help"]
    return (f'.SS "{roff(usage)}"\n' + "".join(map(paragraph, description.split("\n\n"))) +
            "".join(describe_flag(*flag) for flag in flags))


def describe_variable(name: str, value: str, default: str, explanation: str) -> str:
    return item(f"{name}=", value, explanation + (default and f" (default: {default})"))


def main(tables: str, template: str, output: str) -> None:
    records = [line.split("\t") for line in Path(tables).read_text("utf-8").splitlines()]
    [[version]] = select(records, "version")
    commands = [describe_command(records, name, operands)
                for name, operands, _ in select(records, "command")]
    variables = [describe_variable(*fields) for fields in select(records, "variable")]
    page = Path(template).read_text("utf-8").replace("@VERSION@", f"luge {version}")
    page = page.replace("@COMMANDS@\n", "".join(commands))
    Path(output).write_text(page.replace("@VARIABLES@\n", "".join(variables)), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
