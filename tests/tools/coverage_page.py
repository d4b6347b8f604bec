#!/usr/bin/python3
"""Writes the coverage page from the shipped packs and the real-tool handoff cases.

usage: coverage_page.py HOSTGATE PAGE
"""
import json
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

HANDOFFS = Path(__file__).resolve().parents[1] / "e2e/handoffs"
LOTP = HANDOFFS.parent / "coverage/lotp.toml"
MOST_PATHS = 4
INTRODUCTION = """\
# Coverage

<!-- Written by `make coverage-doc`. Edit the packs or the cases instead. -->

hostgate ships {rules} rules in {packs} packs. {tested} of the rules are tested with the real tool,
in {cases} cases. Such a test, in [tests/e2e/handoffs](../tests/e2e/handoffs), shows a payload
running without hostgate, stopped with it, and running again once it is approved. The other rules
are tried only on their own examples, by `hostgate rules lint`.

| Column | Meaning |
|---|---|
| Files | They match at any depth. `hostgate rules list --json` has them all |
| Judged | By the keys of a format, as a whole file, or as one installed tree |
| Action | What a change gets, depending on its key: hold (quarantined), gate (the guard refuses \
commands that read it) or flag (listed) |
| Tested with | The tools that the cases run |

`hostgate why FILE` says how one file is judged. To add a rule, see hostgate-rules(5).
The [last section](#living-off-the-pipeline) compares the rules with a public list of such tools.
"""
LOTP_INTRODUCTION = """
## Living Off the Pipeline

[Living Off the Pipeline](https://github.com/boostsecurityio/lotp), by BoostSecurity and its
contributors, lists tools that can be made to run code. Of its {all} entries, {apply} are about
files of a workspace that a person's own machine obeys, and hostgate stops {stopped} of those.
An entry is *open* if any way that it describes is not stopped. Program source that the person
chooses to run is [out of scope](threat-model.md).
The verdicts are model-labelled, and the tests are our own.

A test with the *real tool* is a handoff case. A *check* writes the file and expects
`hostgate check -- COMMAND` to refuse because of it; the tool itself is not started.

| Entry | Verdict | What is stopped, or why not | Test |
|---|---|---|---|
"""


def shipped(hostgate):
    with tempfile.TemporaryDirectory() as home:
        listing = json.loads(subprocess.check_output([hostgate, "rules", "list", "--json"],
                                                     env={"HOME": home}))
    return [[item for item in listing[kind] if item["from"] == "shipped"]
            for kind in ("rules", "tools")]


def cases_by_rule():
    cases = defaultdict(list)
    for path in sorted(HANDOFFS.glob("*.toml")):
        for case in tomllib.loads(path.read_text())["case"]:
            cases[case["rule"]].append({**case, "id": f"{path.stem}-{case['name']}"})
    return cases


def code(words):
    return ", ".join(f"`{word}`".replace("|", "\\|") for word in words)


def row(rule, cases):
    more = len(rule["paths"]) - MOST_PATHS
    files = code(rule["paths"][:MOST_PATHS]) + (f" and {more} more" if more > 0 else "")
    judged = "tree" if rule["tree"] else rule["format"] or "whole"
    tools = sorted({tool for case in cases for tool in case["tools"] or ["git"]})
    cells = [rule["id"], files, judged, ", ".join(rule["actions"]), ", ".join(tools)]
    return f"| {' | '.join(cells)} |"


def section(file, rules, tools, cases):
    lines = ["", f"## {Path(file).stem}"]
    rows = [row(rule, cases.get(rule["id"], [])) for rule in rules if rule["file"] == file]
    names = [name for tool in tools if tool["file"] == file and tool["shim"]
             for name in tool["names"]]
    if rows:
        lines += ["", "| Rule | Files | Judged | Action | Tested with |", "|---" * 5 + "|", *rows]
    if names:
        lines += ["", f"Shims: {code(names)}."]
    return "\n".join(lines) + "\n" if rows or names else ""


def lotp_section(cases):
    entries = tomllib.loads(LOTP.read_text())
    known = {case["id"] for some in cases.values() for case in some}
    counts, rows = Counter(), []
    for name, entry in sorted(entries.items(), key=lambda item: item[0].lower()):
        verdict = entry.get("verdict", "stopped")
        tests = [kind for kind, field in (("real tool", "handoffs"), ("check", "checks"))
                 if entry.get(field)]
        if unknown := set(entry.get("handoffs", [])) - known:
            sys.exit(f"{LOTP.name}: {name} names no handoff case: {', '.join(sorted(unknown))}")
        if verdict == "stopped" and not tests:
            sys.exit(f"{LOTP.name}: {name} is called stopped, and has no test")
        counts[verdict] += 1
        shown = "does not apply" if verdict == "elsewhere" else verdict
        rows.append(f"| {name} | {shown} | {entry['note']} | {', '.join(tests)} |\n")
    return LOTP_INTRODUCTION.format(all=len(entries), apply=len(entries) - counts["elsewhere"],
                                    stopped=counts["stopped"]) + "".join(rows)


def page(hostgate):
    rules, tools = shipped(hostgate)
    cases = cases_by_rule()
    if unknown := cases.keys() - {rule["id"] for rule in rules}:
        sys.exit(f"a handoff case names a rule that is not shipped: {', '.join(sorted(unknown))}")
    files = sorted({item["file"] for item in rules + tools})
    return INTRODUCTION.format(
        rules=len(rules), packs=len({rule["file"] for rule in rules}), tested=len(cases),
        cases=sum(map(len, cases.values())),
    ) + "".join(section(file, rules, tools, cases) for file in files) + lotp_section(cases)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    Path(sys.argv[2]).write_text(page(sys.argv[1]))
