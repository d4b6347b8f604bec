"""The rows that run on any repository, each against a target.

Each yields (measure, figure, peer, peer's figure, ratio, target, whether it is met). hostgate works
in the scene's workspace, and plain git in a second clone that the daemon does not watch.
"""
import collections
import contextlib
import itertools
import json
import os
import re
import shutil
import statistics
import time
from pathlib import Path

import scripted
import speed
from speed import ms
from subjects import Hostgate, clock, cpu_time, medians, usage_of, usage_with_memory

FAR, FEW, MANY = 500, 10, 100  # In commits.


def against(measure, ours, peer, theirs, target, unit=ms):
    ratio = ours / theirs
    return (measure, unit(ours), peer, unit(theirs), f"{ratio:.2f}", f"{target:.3g}",
            "met" if ratio <= target else "missed")


def mib(value):
    return f"{value:.0f} MiB"


class Subject:
    """A repository that has been cloned twice, and registered in the first place."""

    def __init__(self, scene, repository, options):
        self.scene, self.options, self.daemon = scene, options, None
        self.upstream, self.plain = scene.root / "upstream.git", scene.root / "plain"
        self.serial = itertools.count()
        with open(scene.home / ".gitconfig", "a") as config:
            config.write("[safe]\n\tdirectory = *\n[gc]\n\tauto = 0\n")
        if repository:
            scene.git("clone", "-q", "--bare", "--shared", "--single-branch", "--no-tags",
                      repository, self.upstream, timeout=None)
        else:
            scripted.make(scene, self.upstream)
        scene.run("rm", "-r", scene.ws / ".git")
        for clone in (scene.ws, self.plain):
            scene.git("clone", "-q", "--shared", self.upstream, clone, timeout=None)
            scene.write(clone / ".git/hooks/pre-commit", "#!/bin/sh\nexit 0\n")
        self.branch, self.tip = self.git("branch", "--show-current"), self.git("rev-parse", "HEAD")
        self.choose_files()
        scene.hostgate("init", "--trust", timeout=None)
        self.direnv = self.loaded_direnv()
        # Git compares the content of files that are as young as its index.
        time.sleep(1)
        self.reset()
        os.sync()

    def git(self, *args, **options):
        return self.scene.git(*args, timeout=None, **options).stdout.strip()

    def count(self, base, end):
        return int(self.git("rev-list", "--count", f"{base}..{end}"))

    def first_parents(self, most):
        return self.git("rev-list", "--first-parent", f"-{most + 1}", self.tip).split()

    def ancestor(self, distance):
        """The nearest that is so many commits behind, merged ones included; or the oldest."""
        line = self.first_parents(distance)
        return next((base for base in line if self.count(base, self.tip) >= distance), line[-1])

    def choose_files(self):
        """Finds the shell scripts, the entry that most of them source, and a source file."""
        scene, sourced = self.scene, collections.Counter()
        found = json.loads(scene.hostgate("scan", "--json", timeout=None).stdout)["entries"]
        entries = {entry["path"] for entry in found}
        self.files = [name for name in self.git("ls-files", "-z").split("\0")
                      if (scene.ws / name).is_file() and not (scene.ws / name).is_symlink()]
        self.scripts = []
        for name in self.files:
            text = (scene.ws / name).read_bytes()
            if name.endswith(".sh") or re.match(rb"#!.*\b(ba|da)?sh\b", text):
                self.scripts.append(name)
                sourced.update(set(re.findall(rb"^\s*(?:\.|source) \S*?([\w.-]+)\"?$", text, re.M)))
        uses = {name: sourced[os.fsencode(Path(name).name)] for name in self.scripts
                if name in entries}
        assert uses, "the repository has no shell script that is an entry"
        self.library = max(uses, key=uses.get)
        self.callers = uses[self.library]
        others = [name for name in self.files if name not in entries]
        self.source = next((name for name in others if name.endswith((".c", ".js"))), others[-1])

    def loaded_direnv(self):
        folder = self.scene.write(self.scene.root / "direnv/.envrc", "export BENCH=1\n").parent
        self.scene.run("direnv", "allow", cwd=folder)
        loaded = json.loads(self.scene.run("direnv", "export", "json", cwd=folder).stdout)
        return self.timed("direnv", "export", "bash", cwd=folder, env=loaded)

    def reset(self):
        self.git("update-ref", "HEAD", self.tip, cwd=self.upstream)
        for clone in (self.scene.ws, self.plain):
            self.git("checkout", "-qfB", self.branch, self.tip, cwd=clone)
            self.git("fetch", "-q", cwd=clone)
            self.git("status", cwd=clone)

    @contextlib.contextmanager
    def watched(self):
        with contextlib.closing(Hostgate(self.scene)) as self.daemon:
            yield
        self.daemon = None
        self.reset()

    def daemon_at_rest(self):
        """Waits until the daemon has done all that it had put off. Returns its CPU time."""
        before, now = None, cpu_time(self.daemon.pid)
        while now != before:
            time.sleep(0.6)
            before, now = now, cpu_time(self.daemon.pid)
        return now

    def timed(self, *argv, **options):
        """As subjects.timed, but with --cpu it gives CPU time, the daemon's meanwhile included."""
        command = usage_of(self.scene, *argv, **options)

        def once(*more):
            before = cpu_time(self.daemon.pid) if self.daemon else 0
            usage = command(*more)
            daemon = cpu_time(self.daemon.pid) - before if self.daemon else 0
            return usage.cpu + daemon if self.options.cpu else usage.wall
        return once

    def without_cache(self, *argv):
        return speed.afresh(self.scene, self.timed(
            "hostgate", *argv, env={"XDG_STATE_HOME": self.scene.root / "first"}))

    def edit(self, clone, name):
        """Adds an empty line, which suits any language."""
        with open(clone / name, "a") as file:
            file.write("\n")


def cold(subject, options):
    names = subject.scene.write(subject.scene.root / "scripts", "\0".join(subject.scripts))
    # Some are bash's, and xargs ends with 123 if dash has refused one.
    dash = subject.timed("xargs", "-0n1", "-a", names, "dash", "-n", status=(0, 123))
    ours, theirs = medians(options.rounds, subject.without_cache("scan"), dash)
    yield against("Cold `scan`", ours, f"`dash -n` on {len(subject.scripts):,} scripts",
                  theirs, 0.5)


def added(subject, options, measure, target, prepare, *words):
    """prepare readies a clone for one run, and gives more words for git."""
    def in_clone(clone, **how):
        command = subject.timed("git", *words, cwd=clone, **how)
        return lambda: command(*prepare(clone))

    ours, plain, direnv = medians(options.repeats, in_clone(subject.scene.ws, shims=True),
                                  in_clone(subject.plain), subject.direnv)
    return against(f"Added to {measure} ({ms(plain)})", ours - plain, "direnv", direnv, target)


def branch(subject, options):
    with subject.watched():
        yield added(subject, options, "`git checkout -b`", 5,
                    lambda clone: [f"bench{next(subject.serial)}"], "checkout", "-qb")


def commit(subject, options):
    def stage(clone):
        subject.edit(clone, subject.source)
        subject.git("add", subject.source, cwd=clone)
        return []

    with subject.watched():
        yield added(subject, options, "a commit with a hook", 5, stage, "commit", "-qm", "work")


def pull(subject, options):
    author = subject.scene.root / "author"

    def publish(clone):
        if clone == subject.scene.ws:
            subject.edit(author, subject.source)
            subject.git("commit", "-qm", "work", subject.source, cwd=author)
            subject.git("push", "-q", cwd=author)
        return []

    subject.git("clone", "-q", "--shared", subject.upstream, author)
    with subject.watched():
        yield added(subject, options, "a pull of one source file", 5, publish,
                    "pull", "-q", "--ff-only")
        assert subject.git("rev-parse", "HEAD") == subject.git("rev-parse", "HEAD", cwd=author)


def status(subject, options):
    with subject.watched():
        subject.edit(subject.scene.ws, subject.library)
        assert subject.scene.changes(path=subject.library)
        *ours, direnv = medians(options.repeats, subject.timed("hostgate", "status", status=(1,)),
                                subject.timed("hostgate", "diff"), subject.direnv)
    for name, figure in zip(("status", "diff"), ours):
        yield against(f"`{name}`", figure, "direnv", direnv, 10)


def alone(subject, options):
    yield added(subject, options, "`git status` with no daemon", 25, lambda clone: [], "status")


def far(subject, options):
    """Always in CPU time, since the daemon goes on after git has ended."""
    base = subject.ancestor(FAR)
    distance = subject.count(base, subject.tip)
    guarded = usage_of(subject.scene, "git", "checkout", "-q", shims=True)
    plain = usage_of(subject.scene, "git", "checkout", "-q", cwd=subject.plain)

    def there_and_back(command):
        before = subject.daemon_at_rest()
        took = command(base).cpu + command(subject.branch).cpu
        return (took + subject.daemon_at_rest() - before) / 2

    with subject.watched():
        ours, theirs = medians(options.rounds, lambda: there_and_back(guarded),
                               lambda: there_and_back(plain))
    yield against(f"Checkout across {distance} commits, CPU of guard and daemon", ours, "plain git",
                  theirs, 2)


def review(subject, options):
    subject.edit(subject.scene.ws, subject.library)
    subject.git("commit", "-qam", "work")
    words = ("report", "--fail-on", "never", "HEAD~..HEAD")
    assert subject.library in subject.scene.hostgate(*words, timeout=None).stdout
    first, scan, again, direnv = medians(
        options.rounds, subject.without_cache(*words), subject.without_cache("scan"),
        subject.timed("hostgate", *words), subject.direnv)
    subject.reset()
    yield against("`report` of one commit, no cache", first, "cold `scan`", scan, 1)
    yield against("`report` of one commit", again, "direnv", direnv, 25)


def trust(subject, options):
    """Each run starts from a copy of a state that has seen nothing after the first commit."""
    scene, base = subject.scene, subject.ancestor(MANY)
    seed, state = scene.root / "seed", scene.root / "copy"
    ends = [next((end for end in reversed(subject.first_parents(MANY))
                  if subject.count(base, end) >= FEW), subject.tip), subject.tip]
    few, many = (subject.count(base, end) for end in ends)

    def run(*words):
        shutil.copytree(seed, state, ignore=shutil.ignore_patterns("run"))
        usage = usage_with_memory(scene, "hostgate", *words, status=(0, 1),
                                  env={"XDG_STATE_HOME": state})
        scene.run("rm", "-r", state)
        return usage

    subject.git("checkout", "-q", base)
    scene.hostgate("init", "--trust", env={"XDG_STATE_HOME": seed}, timeout=None)
    changed = [len(subject.git("log", "--format=", "--name-only", f"{base}..{end}").split())
               for end in ends]
    for name, line in [("`trust`", "trust {}..{}"),
                       ("Judging a rebase", "check -- git rebase -f {} {}")]:
        short, long = (run(*line.format(base, end).split()) for end in ends)
        took = [usage.cpu if options.cpu else usage.wall for usage in (long, short)]
        yield against(f"{name} of {many} commits, memory", long.mib, f"of {few}", short.mib, 1.25,
                      mib)
        yield against(f"{name} of {many} commits, which change {changed[1]:,} files", took[0],
                      f"of {few}, which change {changed[0]:,}", took[1], changed[1] / changed[0])
    subject.reset()


def sourced(subject, options):
    scene = subject.scene
    other = scene.repository(scene.root / "other")
    scene.init(cwd=other)

    def write_to_told(log):
        subject.daemon_at_rest()
        log.read()
        began, before = clock(), cpu_time(subject.daemon.pid)
        subject.edit(scene.ws, subject.library)
        while not re.search(rf" (held|gated) .*{re.escape(subject.library)}", log.read()):
            assert clock() < began + 120_000, f"{subject.library} was neither held nor gated"
            time.sleep(0.0005)
        return cpu_time(subject.daemon.pid) - before if options.cpu else clock() - began

    def holds(name):
        files = speed.targets(scene, other / name, 5 * options.repeats)
        return speed.spread(files, speed.write_to_held)[0]

    with subject.watched(), open(scene.daemon.log_path) as log:
        took = statistics.median(write_to_told(log) for _ in range(options.rounds))
        at_rest = holds("quiet")
        edits = f"echo >>'{scene.ws / subject.library}'; sleep 0.05"
        with speed.meanwhile(scene, edits, scene.root):
            beside = holds("busy")
    yield against(f"An edit to a script that {subject.callers:,} others source, until it is gated",
                  took, "the limit", 50, 1)
    yield against("Write to held in another workspace meanwhile", beside, "at rest", at_rest, 2)
