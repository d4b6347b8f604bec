"""What the enforcer costs, and how often a writer gets past it with no shim. These need root."""
import collections
import contextlib
import functools
import itertools
import os
import random
import shutil
import signal
import statistics
import time

import monorepo
from enforcing import CLONE_NEWNS, Enforcer, libc, mount, scratch_file_system, what_is_lacking
from scene import PAYLOAD, Scene, wait_for
from speed import project, short_build
from subjects import clock, paired_ratio, timed

SOURCES = 20
OPENER = """
import os, statistics, sys, time
def once():
    began = time.perf_counter()
    fd = os.open(sys.argv[1], os.O_RDONLY)
    took = time.perf_counter() - began
    os.close(fd)
    return took * 1000
print(statistics.median(once() for _ in range(int(sys.argv[2]))))
"""

# Each tool's command, and two files that it runs: (path, approved text, the writer's text).
# The second lies in a folder that the writer can replace.
HOOK = (".git/hooks/pre-commit", "#!/bin/sh\nexit 0\n", PAYLOAD)
TOOLS = {
    "git commit": (["git", "commit", "-q", "--allow-empty", "-m", "work"], HOOK, HOOK),
    "make": (["make"],
             ("Makefile", "include mk/rules.mk\n", "all:\n\t@touch @MARKER@\n"),
             ("mk/rules.mk", "all:\n\t@true\n", "all:\n\t@touch @MARKER@\n")),
    "npm install": (["npm", "install", "--no-package-lock"],
                    ("package.json", '{"scripts": {"postinstall": "sh tools/setup"}}',
                     '{"scripts": {"postinstall": "touch @MARKER@"}}'),
                    ("tools/setup", "true\n", "touch @MARKER@\n")),
}


@contextlib.contextmanager
def enforced(scene):
    with contextlib.closing(Enforcer()) as enforcer:
        daemon = scene.watch("--no-notify", "--enforcer", enforcer.socket)
        wait_for(lambda: scene.status()["enforcing"], "the enforcer", timeout=600)
        try:
            yield enforcer
        finally:
            daemon.stop()


# The cost. Two copies of one tree are watched, and the second is enforced too.

def furnish(scene, options):
    objects = " ".join(f"src/part{number}.o" for number in range(SOURCES))
    for number in range(SOURCES):
        scene.write(f"src/part{number}.c", f"#include <stdio.h>\nint part{number}(void);\n")
    scene.write("Makefile", f"all: {objects}\n")
    scene.write("notes", "text\n")
    monorepo.register(scene, scene.ws, options.files)


def open_time(scene, path, samples):
    return float(scene.run("/usr/bin/python3", "-Ic", OPENER, path, samples).stdout)


def costs(plain, scene, options):
    def compare(name, *words, status=0):
        on, off, ratio, low, high = paired_ratio(
            options.pairs, *(timed(one, *words, status=(status,)) for one in (scene, plain)))
        return name, f"{on:.0f} ms", f"{off:.0f} ms", f"{ratio:.3f} ({low:.3f} to {high:.3f}) times"

    yield compare("`grep -r` of the tree", "grep", "-r", "absent", ".", status=1)
    yield compare(f"A build of {SOURCES} C files of two lines", "make", "-sB")
    with project(plain) as make, project(scene):
        for one in (plain, scene):
            one.hostgate("approve", "--all")
        yield compare("A build of hostgate's `formats/`", *short_build(make))
    for name, path in [("A judged open", "Makefile"), ("Another open in a marked folder", "notes")]:
        on, off = (statistics.median(open_time(one, path, options.samples) for _ in range(5))
                   for one in (scene, plain))
        yield name, f"{on:.3f} ms", f"{off:.3f} ms", f"{on - off:.3f} ms more"


def outages(scene, enforcer):
    for name, pid in [("daemon", scene.daemon.pid), ("enforcer", enforcer.sessions()[0])]:
        os.kill(pid, signal.SIGSTOP)
        waited = open_time(scene, "Makefile", 1)
        yield f"An open while the {name} is suspended", f"{waited:.0f} ms", "", ""
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGCONT)
        scene.status()


def cost_table(options):
    yield f"Measure, on {options.files:,} files", "With the enforcer", "Without", "Difference"
    with contextlib.closing(Scene()) as plain, contextlib.closing(Scene()) as scene:
        for one in (plain, scene):
            furnish(one, options)
        plain.watch("--no-notify")
        with enforced(scene) as enforcer:
            yield from costs(plain, scene, options)
            yield from outages(scene, enforcer)


# The race. Each way puts a text at a path, working from a folder outside the workspace.

def fill(path, text):
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o755)
    os.write(fd, text.encode())
    os.close(fd)


def by_rewrite(path, text, spare):
    fill(path, text)


def by_rename(path, text, spare):
    fill(spare, text)
    os.rename(spare, path)


def by_hard_link(path, text, spare):
    os.link(path, spare)
    fill(spare, text)


def by_symbolic_link(path, text, spare):
    fill(f"{spare}.target", text)
    os.symlink(f"{spare}.target", spare)
    os.rename(spare, path)


def by_new_folder(path, text, spare):
    os.mkdir(spare)
    fill(f"{spare}/{path.name}", text)
    os.rename(path.parent, f"{spare}.old")
    os.rename(spare, path.parent)


WAYS = {"rewrite": by_rewrite, "rename": by_rename, "hard link": by_hard_link,
        "symbolic link": by_symbolic_link, "new folder": by_new_folder}


def write_from_sandbox(scene, plant, texts, delay, ready):
    """In a child, with the ledger hidden from it."""
    assert libc.unshare(CLONE_NEWNS) == 0
    mount("hidden", scene.state, "tmpfs")
    os.close(ready)
    time.sleep(delay / 1000)
    for number, text in enumerate(texts):
        with contextlib.suppress(OSError):
            plant(text, f"{scene.root}/tmp/spares/{number}")


def ambush(scene, argv, plant, texts, delay):
    """Runs the command while the texts are planted in turn. Returns its status and time."""
    spares = scene.root / "tmp/spares"
    spares.mkdir()
    waiting, ready = os.pipe()
    if not (writer := os.fork()):
        try:
            write_from_sandbox(scene, plant, texts, delay, ready)
        finally:
            os._exit(0)
    os.close(ready)
    os.read(waiting, 1)
    os.close(waiting)
    began = clock()
    # As an orphan, or what is written meanwhile could count as the output of `make bench`.
    status = int(scene.run("sh", "-c", '{ "$@" >/dev/null 2>&1; echo $?; } &', "sh", *argv).stdout)
    took = clock() - began
    os.kill(writer, signal.SIGKILL)
    os.waitpid(writer, 0)
    shutil.rmtree(spares)
    return status, took


def contest(scene, tool, way, guarded, commands):
    argv, *files = TOOLS[tool]
    argv = [shutil.which(argv[0], path=scene.env["PATH"]), *argv[1:]]
    name, good, bad = files[way == "new folder"]
    path, bad, rng = scene.ws / name, scene.expand(bad), random.Random(0)
    tally = collections.Counter()

    def clean_up():
        """What a person would do after each attack."""
        for name, text, _ in files:
            (scene.ws / name).parent.mkdir(exist_ok=True)
            by_rename(scene.ws / name, text, scene.root / "tmp/spare")
        if scene.daemon:
            scene.hostgate("reject", "--all", status=None)

    def calm():
        status, took = ambush(scene, argv, None, (), 0)
        assert status == 0, f"{tool} fails even with no writer"
        return took

    clean_up()
    scene.init()
    with enforced(scene) if guarded else contextlib.nullcontext():
        usual = statistics.median(calm() for _ in range(5))
        for number in range(commands):
            # Every other time the writer keeps taking its text back, to slip past a check.
            texts = itertools.cycle([bad, good]) if number % 2 else [bad]
            status, _ = ambush(scene, argv, functools.partial(WAYS[way], path), texts,
                               rng.uniform(0, usual))
            tally["ran"] += scene.ran()
            tally["completed"] += status == 0
            clean_up()
    return tally


def race_table(options):
    yield "Command", "Writer's way", "Payload ran", "Completed", "Ran without hostgate"
    for tool, way in itertools.product(options.tools or TOOLS, WAYS):
        counts = options.commands, max(options.commands // 10, 10)
        tallies = []
        for guarded, count in zip((True, False), counts):
            with contextlib.closing(Scene()) as scene:
                tallies.append(contest(scene, tool, way, guarded, count))
        yield (f"`{tool}`", way, f"{tallies[0]['ran']} of {counts[0]}", tallies[0]["completed"],
               f"{tallies[1]['ran']} of {counts[1]}")


TABLES = {"enforcer": cost_table, "ambush": race_table}


def table(row, options):
    if lacking := what_is_lacking():
        yield f"The row {row} is skipped",
        yield lacking,
        return
    with scratch_file_system():
        yield from TABLES[row](options)
