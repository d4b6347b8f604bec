"""
Random writes, renames, links, decisions, overflows and restarts, against a simple model.

HOSTGATE_MODEL_SEEDS and HOSTGATE_MODEL_STEPS make a run longer, as `make check-long` does.
"""
import json
import os
import random
import signal
from pathlib import Path

import pytest
from watching import frozen

SEEDS = int(os.environ.get("HOSTGATE_MODEL_SEEDS", 2))
STEPS = int(os.environ.get("HOSTGATE_MODEL_STEPS", 40))
HELD = ["a/.envrc", "b/.envrc", ".git/hooks/pre-commit"]
GATED = ["a/Makefile", "b/Makefile"]
TEXTS = [f"#!/bin/sh\necho {n}\n" for n in range(4)]


class File:
    """What the documentation promises for one path that is judged whole."""

    def __init__(self, holds):
        self.holds = holds
        self.approved, self.rejected, self.taken = {TEXTS[0]}, set(), set()
        self.disk = self.baseline = TEXTS[0]
        self.pending, self.in_quarantine = None, False

    def write(self, text):
        if text in self.approved:
            self.disk = self.baseline = text
            if self.pending == text or not self.in_quarantine:
                self.pending, self.in_quarantine = None, False
        elif self.holds or text in self.rejected:
            self.taken.add(text)
            self.disk = self.baseline
            self.pending = None if text in self.rejected else text
            self.in_quarantine = self.pending is not None
        else:
            self.disk, self.pending, self.in_quarantine = text, text, False

    def approve(self, text):
        self.approved.add(text)
        self.rejected.discard(text)
        self.pending = text
        self.write(text)

    def reject(self, text):
        self.rejected.add(text)
        self.taken.add(text)
        self.disk, self.pending, self.in_quarantine = self.baseline, None, False


class Run:
    def __init__(self, scene, seed):
        self.scene, self.random = scene, random.Random(seed)
        self.files = {path: File(path in HELD) for path in HELD + GATED}
        self.changes = {}
        for path in self.files:
            scene.write(path, TEXTS[0])
        scene.protect()

    def write(self):
        path, text = self.random.choice(list(self.files)), self.random.choice(TEXTS)
        how = self.random.choice(["in place", "rename", "link", "delete first"])
        print("write", path, repr(text), how)
        target, new = self.scene.ws / path, self.scene.write("../new", text)
        if how in ("link", "delete first"):
            target.unlink()
        if how == "link":
            os.link(new, target)
        elif how != "rename":
            self.scene.write(path, text)
        new.rename(target) if how == "rename" else new.unlink()
        self.files[path].write(text)

    def exchange_folders(self):
        with frozen(self.scene.daemon):
            for old, new in ("a", "c"), ("b", "a"), ("c", "b"):
                os.rename(self.scene.ws / old, self.scene.ws / new)
        for name in ".envrc", "Makefile":
            a, b = self.files[f"a/{name}"], self.files[f"b/{name}"]
            for file, text in (a, b.disk), (b, a.disk):
                if text != file.disk:
                    file.write(text)

    def decide(self, verb):
        if not self.changes:
            return
        path = self.random.choice(sorted(self.changes))
        change = self.changes[path]
        text = self.scene.hostgate("show", change["id"]).stdout
        self.scene.hostgate(verb, *(["--overwrite"] if verb == "approve" else []), change["id"])
        getattr(self.files[path], verb)(text)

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
        listed = [change for change in self.scene.changes() if change["kind"] != "returned"]
        self.changes = {change["path"]: change for change in listed}
        assert len(listed) == len(self.changes)
        for path, file in self.files.items():
            assert self.scene.read(path) == file.disk, path
            change = self.changes.get(path)
            # Rejected content that keeps coming back is put to the person again.
            if change and change["contested"] and file.pending is None:
                file.pending = self.scene.hostgate("show", change["id"]).stdout
                file.in_quarantine = True
                assert file.pending in file.rejected
            assert (change is not None) == (file.pending is not None), path
            assert not change or change["held"] == file.in_quarantine, path

    def check_nothing_is_lost(self):
        events = json.loads(self.scene.hostgate("log", "--json", "-n", "1000000").stdout)["events"]
        stored = {(event["path"], self.scene.hostgate("show", id, status=None).stdout)
                  for id, event in {event.get("id"): event for event in events}.items() if id}
        assert {(path, text) for path, file in self.files.items() for text in file.taken} <= stored


@pytest.mark.parametrize("seed", range(SEEDS))
def test_against_the_model(scene, seed):
    run = Run(scene, seed)
    weights = {run.write: 12, run.exchange_folders: 2, run.approve: 1, run.reject: 1,
               run.restart: 2, run.overflow: 1}
    for step in run.random.choices(list(weights), list(weights.values()), k=STEPS):
        print("step:", step.__name__)
        step()
        run.compare()
    run.check_nothing_is_lost()
