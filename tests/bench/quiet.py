#!/usr/bin/env python3
"""Replays a repository's history and counts the commits that hostgate would ask about.

The commit before the first is checked out in a scratch folder and trusted. Each later one is
checked out over it, judged by `hostgate status`, and approved. The repository is only read.

A commit cannot bring a change if it only edits files that the last `status` did not open, since
the next would read the same bytes in the same folders. Where strace can tell which files those
are, such a commit is counted as quiet without running anything.
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BUILT = Path(__file__).resolve().parents[2] / "build" / "hostgate"
TRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-y", "-xx", "-e", "trace=/^open", "-o"]


class Failure(Exception):
    pass


class Replay:
    """A checkout and a home of their own, so that no config or approval of the caller's applies."""

    def __init__(self, scratch, program, skips):
        self.folder, self.program = scratch / "checkout", program
        self.trace = scratch / "trace" if skips else None
        self.opened, self.judged = None, 0
        self.env = {"PATH": os.environ["PATH"], "HOME": str(scratch / "home"), "LANG": "C.UTF-8",
                    "GIT_CONFIG_NOSYSTEM": "1",
                    "ASAN_OPTIONS": "detect_leaks=0"}  # LeakSanitizer fails under strace.
        self.folder.mkdir()
        (scratch / "home").mkdir()

    def run(self, *argv, allowed=(0,)):
        done = subprocess.run(argv, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="surrogateescape")
        if done.returncode not in allowed:
            raise Failure(f"{' '.join(map(str, argv))}: {done.stderr.strip()}")
        return done.stdout

    def history(self, repository, revision, count):
        """Returns up to count + 1 first-parent commits, oldest first."""
        tip = self.run("git", "-C", repository, "rev-parse", "--verify", "--end-of-options",
                       f"{revision}^{{commit}}").strip()
        self.run("git", "clone", "-q", "--shared", "--no-checkout", "--", repository, ".")
        return self.run("git", "rev-list", "--first-parent", f"-{count + 1}", tip).split()[::-1]

    def check_out(self, commit):
        self.run("git", "checkout", "-q", "--force", "--detach", commit)

    def trust(self, commit):
        self.check_out(commit)
        self.run(self.program, "init", "--trust")

    def status(self):
        tracer = [*TRACE, self.trace] if self.trace else []
        answer = self.run(*tracer, self.program, "status", "--json", allowed=(0, 1))
        if not answer:
            raise Failure("status gave no answer; if strace cannot trace here, use --every")
        if self.trace:
            self.opened = {Path(os.fsdecode(bytes.fromhex(path.replace("\\x", ""))))
                           for path in re.findall(r"= \d+<([\\x0-9a-f]+)>", self.trace.read_text())}
        return json.loads(answer)["changes"]

    def may_matter(self, commit):
        if self.opened is None:
            return True
        empty = self.run("git", "hash-object", "--stdin").strip()
        fields = self.run("git", "diff-tree", "-r", "-z", f"{commit}^", commit).split("\0")
        for facts, path in zip(fields[::2], fields[1::2]):
            old_mode, new_mode, old, new, _ = facts[1:].split()
            # All else shows in a folder's listing or a file's status, which need no open.
            edited = old_mode == new_mode and new_mode.startswith("100") and empty not in (old, new)
            if not edited or self.folder / path in self.opened:
                return True
        return False

    def judge(self, commit):
        """Returns what the commit holds or gates, and approves it."""
        if not self.may_matter(commit):
            return []
        self.judged += 1
        self.check_out(commit)
        changes = self.status()
        if changes:
            self.run(self.program, "approve", "--all")
        return [change for change in changes if change["action"] != "flag"]


def cause(change):
    """Groups changes by action, rule, file name and the first step of the key."""
    step = change["key"].lstrip("/").split("/")[0].split(":")[0]
    return f"{change['action']} {change['rule']} {Path(change['path']).name} {step}".strip()


def measure(options):
    with tempfile.TemporaryDirectory(prefix="hostgate-quiet-") as scratch:
        skips = not options.every and shutil.which("strace")
        replay = Replay(Path(scratch).resolve(), options.hostgate.resolve(), skips)
        first, *commits = replay.history(options.repository.resolve(), options.revision,
                                         options.commits)
        if not commits:
            raise Failure("the history has only one commit")
        replay.trust(first)
        asked = {commit: changes for commit in commits if (changes := replay.judge(commit))}
    held = sum(any(change["action"] == "hold" for change in changes) for changes in asked.values())
    causes = Counter(text for changes in asked.values() for text in set(map(cause, changes)))
    return {"tip": commits[-1], "commits": len(commits), "held": held, "gated": len(asked) - held,
            "judged": replay.judged,
            "causes": sorted(causes.items(), key=lambda item: (-item[1], item[0])), "asked": asked}


def show(result, top):
    print(f"{result['commits']} first-parent commits up to {result['tip'][:12]}")
    for label, count in (("hold something", result["held"]), ("only gate", result["gated"]),
                         ("hold or gate", result["held"] + result["gated"])):
        print(f"  {label:15}{count:5} {count / result['commits']:7.1%}")
    print("Commits by cause (one commit can have several):")
    for text, count in result["causes"][:top]:
        print(f"{count:6}  {ascii(text)[1:-1]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a local git repository, bare or not")
    parser.add_argument("revision", nargs="?", default="HEAD", help="the last commit (HEAD)")
    parser.add_argument("--commits", type=int, default=500, help="how many to replay (500)")
    parser.add_argument("--top", type=int, default=10, help="how many causes to list (10)")
    parser.add_argument("--hostgate", type=Path, default=BUILT, help="the program to measure")
    parser.add_argument("--every", action="store_true", help="run hostgate on every commit")
    parser.add_argument("--json", action="store_true", help="print every change of every commit")
    options = parser.parse_args()
    if options.commits < 1:
        parser.error("--commits must be at least 1")
    try:
        result = measure(options)
    except (Failure, OSError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    if options.json:
        print(json.dumps(result))
    else:
        show(result, options.top)
    return 0


if __name__ == "__main__":
    sys.exit(main())
