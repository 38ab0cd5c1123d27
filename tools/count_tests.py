"""Sums JUnit reports into one 'N passed, N failed' line, and fails if any test did."""

import argparse
import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None or case.find("error") is not None:
        return "failed"
    return "passed" if case.find("skipped") is None else "skipped"


def count_suite(report: str, exit_status: int) -> Counter[str]:
    """A runner that crashed, or ran nothing, counts as one failure whatever its report says."""
    try:
        counts = Counter(outcome(case) for case in ElementTree.parse(report).iter("testcase"))
    except (OSError, ElementTree.ParseError) as error:
        print(f"cannot read the test results in {report}: {error}", file=sys.stderr)
        counts = Counter()
    if (exit_status != 0 or not counts) and not counts["failed"]:
        counts["failed"] = 1
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", nargs=2, action="append", required=True,
                        metavar=("REPORT", "EXIT_STATUS"))
    total: Counter[str] = Counter()
    for report, exit_status in parser.parse_args().suite:
        total += count_suite(report, int(exit_status))
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
