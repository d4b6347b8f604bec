"""
Random writes, renames, links, decisions, overflows and restarts, against a simple model.
Two workspaces share one daemon, and each has files that are judged whole and files with keys.

HOSTGATE_MODEL_SEEDS and HOSTGATE_MODEL_STEPS make a run longer, as `make check-long` does.
"""
import json
import os
import random
import re
import signal
from pathlib import Path

import pytest
from watching import frozen

SEEDS = int(os.environ.get("HOSTGATE_MODEL_SEEDS", 2))
STEPS = int(os.environ.get("HOSTGATE_MODEL_STEPS", 60))
CONFIG, PACKAGE = ".git/config", "package.json"
HELD = [("a/.envrc", ""), ("b/.envrc", ""), (".git/hooks/pre-commit", ""),
        (PACKAGE, "/scripts/postinstall"), (PACKAGE, "/scripts/prepare"),
        (CONFIG, "core.sshcommand"), (CONFIG, "core.askpass")]
GATED = [("a/Makefile", ""), ("b/Makefile", ""),
         (PACKAGE, "/scripts/test"), (PACKAGE, "/scripts/build")]
TEXTS = [f"echo {n}" for n in range(4)]


def render(path, texts):
    """A file, from the text of each of its keys."""
    if path == PACKAGE:
        return json.dumps({"scripts": {key.split("/")[2]: text for key, text in texts.items()}})
    if path == CONFIG:
        return "[core]\n" + "".join(f"\t{key[5:]} = {text}\n" for key, text in texts.items())
    return f"#!/bin/sh\n{texts['']}\n"


def parse(path, content):
    if path == PACKAGE:
        return {f"/scripts/{name}": text for name, text in json.loads(content)["scripts"].items()}
    if path == CONFIG:
        return {f"core.{name}": text for name, text in re.findall(r"(\w+) = (.*)", content)}
    return {"": re.fullmatch("#!/bin/sh\n(.*)\n", content)[1]}


class Entry:
    """What the documentation promises for one key, or for one file that is judged whole."""

    def __init__(self, holds):
        self.holds = holds
        self.approved, self.rejected, self.taken = {TEXTS[0]}, set(), set()
        self.disk = self.baseline = TEXTS[0]
        self.held = set()  # No two of these texts can be joined, so they are rivals.

    @property
    def pending(self):
        """Each text that is listed, and whether it is in quarantine."""
        in_place = set() if self.disk in self.approved else {(self.disk, False)}
        return in_place | {(text, True) for text in self.held}

    def write(self, text):
        if text in self.approved:
            self.disk = self.baseline = text
        elif self.holds or text in self.rejected:
            self.taken.add(text)
            self.disk = self.baseline
            self.held |= {text} - self.rejected
        else:
            self.disk = text

    def approve(self, text):
        self.approved.add(text)
        self.rejected.discard(text)
        if text in self.held:
            self.held.clear()
        self.write(text)

    def reject(self, text):
        self.rejected.add(text)
        self.taken.add(text)
        self.held.discard(text)
        if self.disk == text:
            self.disk = self.baseline


class Workspace:
    def __init__(self, scene, root, chance):
        self.scene, self.root, self.random = scene, root, chance
        self.entries = {name: Entry(name in HELD) for name in HELD + GATED}
        self.paths = sorted({path for path, _ in self.entries})
        self.changes, self.texts = {}, {}
        for path in self.paths:
            scene.write(root / path, render(path, self.on_disk(path)))
        scene.init(cwd=root)

    def on_disk(self, path):
        return {key: entry.disk for (at, key), entry in self.entries.items() if at == path}

    def hostgate(self, *args):
        return self.scene.hostgate(*args, cwd=self.root).stdout

    def written(self, change):
        if change["id"] not in self.texts:
            shown = parse(change["path"], self.hostgate("show", change["id"]))
            self.texts[change["id"]] = shown[change["key"] or ""]
        return self.texts[change["id"]]

    def write(self):
        path = self.random.choice(self.paths)
        texts = self.on_disk(path)
        for key in self.random.choices(list(texts), k=2):
            texts[key] = self.random.choice(TEXTS)
        how = self.random.choice(["in place", "rename", "link", "delete first"])
        print("write", path, texts, how)
        target, new = self.root / path, self.scene.write("../new", render(path, texts))
        if how in ("link", "delete first"):
            target.unlink()
        if how == "link":
            os.link(new, target)
        elif how != "rename":
            self.scene.write(target, render(path, texts))
        new.rename(target) if how == "rename" else new.unlink()
        for key, text in texts.items():
            self.entries[path, key].write(text)

    def exchange_folders(self):
        with frozen(self.scene.daemon):
            for old, new in ("a", "c"), ("b", "a"), ("c", "b"):
                os.rename(self.root / old, self.root / new)
        for name in ".envrc", "Makefile":
            a, b = self.entries[f"a/{name}", ""], self.entries[f"b/{name}", ""]
            for entry, text in (a, b.disk), (b, a.disk):
                if text != entry.disk:
                    entry.write(text)

    def decide(self, verb):
        if not self.changes:
            return
        name, text = self.random.choice(sorted(self.changes))
        change = self.changes[name, text]
        self.hostgate(verb, *(["--overwrite"] if verb == "approve" else []), change["id"])
        getattr(self.entries[name], verb)(text)

    def approve(self):
        self.decide("approve")

    def reject(self):
        self.decide("reject")

    def restart(self):
        self.scene.daemon.stop(self.random.choice([signal.SIGTERM, signal.SIGKILL]))
        self.write()
        self.scene.watch()

    def overflow(self):
        limit = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
        noise = [self.scene.write(f"noise{i}", "") for i in range(2)]
        with frozen(self.scene.daemon):
            for i in range(limit + 10):
                os.utime(noise[i % 2])
            self.write()

    def compare(self):
        listed = [change for change in self.scene.changes(self.root)
                  if change["kind"] != "returned"]
        self.changes = {((change["path"], change["key"] or ""), self.written(change)): change
                        for change in listed}
        assert len(listed) == len(self.changes)
        for path in self.paths:
            assert parse(path, self.scene.read(self.root / path)) == self.on_disk(path), path
        for (name, text), change in self.changes.items():
            # Rejected content that keeps coming back is put to the person again.
            if change["contested"] and text in self.entries[name].rejected:
                self.entries[name].held.add(text)
        assert {(name, text, change["held"]) for (name, text), change in self.changes.items()} == {
            (name, *listing) for name, entry in self.entries.items() for listing in entry.pending}

    def check_nothing_is_lost(self):
        events = json.loads(self.hostgate("log", "--json", "-n", "1000000"))["events"]
        taken = {event["id"]: event for event in events if event["what"] in ("held", "rejected")}
        stored = {((event["path"], event["key"] or ""), self.written(event))
                  for event in taken.values()}
        assert {(name, text) for name, entry in self.entries.items()
                for text in entry.taken} <= stored


WEIGHTS = {Workspace.write: 12, Workspace.exchange_folders: 2, Workspace.approve: 2,
           Workspace.reject: 2, Workspace.restart: 2, Workspace.overflow: 1}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_against_the_model(scene, seed):
    chance = random.Random(seed)
    workspaces = [Workspace(scene, root, chance)
                  for root in (scene.ws, scene.repository(scene.root / "second"))]
    scene.watch()
    for step in chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        chosen = chance.choice(workspaces)
        print("step:", step.__name__, "in", chosen.root.name)
        step(chosen)
        for workspace in workspaces:
            workspace.compare()
    for workspace in workspaces:
        workspace.check_nothing_is_lost()
