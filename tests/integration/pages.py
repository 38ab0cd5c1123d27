"""The pages of `--format html`: their data as it is written, and what a browser makes of it."""

import json
import re

MOST_BYTES = 5_000_000


class Page:
    def __init__(self, box, command, *arguments, status=0):
        result = box.luge(command, "--format", "html", *arguments, status=status, errors="strict")
        self.html = result.stdout
        self.said = [line.removeprefix("luge: ") for line in result.stderr.splitlines()]
        self.parts = {name: json.loads(text) for name, text in re.findall(
            r'<script id="(\w+)-part" type="application/json">(.*?)</script>', self.html, re.S)}
        self.file = box.path / f"{command}.html"
        self.file.write_text(self.html)
        assert self.file.stat().st_size < MOST_BYTES

    def tables(self):
        return [node for node in self.parts["answer"] if node["kind"] == "table"]

    def rows(self):
        """Those of the first table, by their keys."""
        table = self.tables()[0]

        def value(row, index):
            cell = row[index][0] if isinstance(row[index], list) else row[index]
            is_repeat = table["columns"][index]["type"] in ("text", "name") and type(cell) is int
            return value(row, cell) if is_repeat else cell

        return [{column["key"]: value(row, index) for index, column in enumerate(table["columns"])
                 if "key" in column} for row in table["rows"]]

    def paths(self, series):
        """The calls and the total time of each of the flame graph's."""
        flame, stack, paths = self.parts["flame"], [], {}
        for depth, function, _, *figures in flame["frames"]:
            stack[depth:] = [flame["functions"][function][0]]
            paths[tuple(stack)] = tuple(figures[2 * series:2 * series + 2])
        return paths

    def show(self, browser, fragment=""):
        """Opens it, and returns all its text."""
        browser.open(self.file, fragment)
        self.check_it_kept_to_itself(browser)
        return browser.evaluate("document.body.innerText")

    def check_it_kept_to_itself(self, browser):
        assert browser.seen("Runtime.exceptionThrown") == []
        assert [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")
                ] == [self.file.as_uri()]
        assert browser.evaluate("document.querySelectorAll('body script, img').length") == 0


def words(text):
    return " ".join(text.split())
