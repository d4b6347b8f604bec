#!/usr/bin/env python3
"""Counts how many of the automation changes in a repository's history get a signal.

It takes what `quiet.py --json` printed for that repository, and runs `hostgate report` on each
commit that asked. The repository is only read.
"""
import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

BUILT = Path(__file__).resolve().parents[2] / "build" / "hostgate"


def changes_in(repository, commit):
    words = [BUILT, "report", "--json", "--fail-on", "never", f"{commit}~..{commit}"]
    result = subprocess.run(words, cwd=repository, stdout=subprocess.PIPE, check=True)
    return json.loads(result.stdout)["changes"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("replay", type=Path, help="the output of quiet.py --json")
    arguments = parser.parse_args()
    total, marked, by_signal = 0, 0, Counter()
    for commit in json.loads(arguments.replay.read_text())["asked"]:
        for change in changes_in(arguments.repository, commit):
            total += 1
            marked += bool(change["signals"])
            by_signal.update({mark["id"] for mark in change["signals"]})
            for mark in change["signals"][:1]:
                print(f"{commit:.12} {change['path']!r} {mark['id']}: {mark['text']!r}")
    print(f"{marked} of {total} changes have a signal: {dict(by_signal)}")


if __name__ == "__main__":
    main()
