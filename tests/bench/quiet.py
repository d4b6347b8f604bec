#!/usr/bin/env python3
"""Replays a repository's history and counts the commits that hostgate would ask about.

The commit before the first is checked out in a scratch folder and trusted. Each later one is
checked out over it, judged by `hostgate status`, and approved. The repository is only read.

A commit cannot bring a change if it only edits files that the last `status` did not open, since
the next would read the same bytes in the same folders. Such a commit is counted as quiet without
running anything. inotify tells which files are opened.
"""
import argparse
import ctypes
import itertools
import json
import os
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

BUILT = Path(__file__).resolve().parents[2] / "build" / "hostgate"
IN_OPEN, IN_ONESHOT = 0x20, 0x80000000
MOST_WATCHES = 1000  # Their events fit into the queue.


class Failure(Exception):
    pass


def opened_by(action, files):
    """Returns what action() does, and those of the files that it may have opened."""
    libc = ctypes.CDLL(None)
    queue = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if len(files) <= MOST_WATCHES else -1
    if queue < 0:
        return action(), files
    with open(queue, "rb", buffering=0) as events:
        watches = {file: libc.inotify_add_watch(queue, bytes(file), IN_OPEN | IN_ONESHOT)
                   for file in files}
        result = action()
        seen = {event[0] for event in struct.iter_unpack("iIII", events.readall() or b"")}
    return result, {file for file, watch in watches.items() if watch < 0 or watch in seen}


class Replay:
    """A checkout and a home of their own, so that no config or approval of the caller's applies."""

    def __init__(self, scratch, program):
        self.folder, self.program = scratch / "checkout", program
        self.env = {"PATH": os.environ["PATH"], "HOME": str(scratch / "home"), "LANG": "C.UTF-8",
                    "GIT_CONFIG_NOSYSTEM": "1"}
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

    def edits(self, commits):
        """For each commit, the files that it edits, or None if it does more than edit files."""
        empty = self.run("git", "hash-object", "--stdin").strip()
        log = self.run("git", "log", "--first-parent", "-m", "--raw", "-z", "--no-abbrev",
                       "--no-renames", "--format=%H", f"-{len(commits)}", commits[-1])
        fields, edits = iter(log.split("\0")[:-1]), {}
        for field in fields:
            if not field.lstrip().startswith(":"):
                commit = field.strip()
                edits[commit] = set()
                continue
            old_mode, new_mode, old, new, _ = field.lstrip("\n:").split()
            file = self.folder / next(fields)
            # These show in a folder's listing or a file's status, which need no open.
            if old_mode != new_mode or not new_mode.startswith("100") or empty in (old, new):
                edits[commit] = None
            elif edits[commit] is not None:
                edits[commit].add(file)
        return [edits[commit] for commit in commits]

    def status(self):
        return json.loads(self.run(self.program, "status", "--json", allowed=(0, 1)))["changes"]

    def judge(self, commits, every):
        """Yields each commit that could matter, with what it holds or gates, and approves that."""
        edits, opened = [None] * len(commits) if every else self.edits(commits), None
        for number, commit in enumerate(commits):
            if opened is not None and edits[number] is not None and not edits[number] & opened:
                continue
            self.check_out(commit)
            coming = itertools.takewhile(lambda files: files is not None, edits[number + 1:])
            changes, opened = opened_by(self.status, set().union(*coming))
            if changes:
                self.run(self.program, "approve", "--all")
            yield commit, [change for change in changes if change["action"] != "flag"]


def cause(change):
    """Groups changes by action, rule, file name and the first step of the key."""
    step = change["key"].lstrip("/").split("/")[0].split(":")[0]
    return f"{change['action']} {change['rule']} {Path(change['path']).name} {step}".strip()


def measure(options):
    with tempfile.TemporaryDirectory(prefix="hostgate-quiet-") as scratch:
        replay = Replay(Path(scratch).resolve(), options.hostgate.resolve())
        first, *commits = replay.history(options.repository.resolve(), options.revision,
                                         options.commits)
        if not commits:
            raise Failure("the history has only one commit")
        replay.trust(first)
        judged = dict(replay.judge(commits, options.every))
    asked = {commit: changes for commit, changes in judged.items() if changes}
    held = sum(any(change["action"] == "hold" for change in changes) for changes in asked.values())
    causes = Counter(text for changes in asked.values() for text in set(map(cause, changes)))
    return {"tip": commits[-1], "commits": len(commits), "held": held, "gated": len(asked) - held,
            "judged": len(judged),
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
