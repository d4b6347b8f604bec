"""The rows that put hostgate beside itself: with more files, workspaces, churn or history."""
import json
import os
from contextlib import closing

import monorepo
from scene import Scene
from speed import first_init, installing, meanwhile, ms, spread, starting, targets, write_to_held
from subjects import Hostgate, medians, resident_mib, timed
from watching import descriptors, sync, watch_count

WORKSPACES = 50
KEYS = 1000  # Decided at a time.


def holds(scene, name, count):
    """Needs the daemon. Leaves nothing pending."""
    figures = spread(targets(scene, name, count), write_to_held)
    scene.hostgate("reject", "--all", timeout=600)
    return "; ".join(map(ms, figures))


def growth(scene, options):
    def measure(scene, files):
        monorepo.register(scene, scene.ws, files)
        times = medians(options.rounds, starting(scene, Hostgate), timed(scene, "hostgate", "scan"),
                        first_init(scene))
        command = "git", "rev-parse", "HEAD"
        with closing(Hostgate(scene)) as daemon:
            size = f"{resident_mib(daemon.pid):.1f} MiB"
            bare, shimmed = medians(options.samples, timed(scene, *command),
                                    timed(scene, *command, shims=True))
            return [*map(ms, times), size, ms(shimmed - bare),
                    holds(scene, "held", options.samples)]

    with closing(Scene()) as other:
        small = measure(other, options.files)
    names = ["Daemon ready", "`scan`", "First `init`", "Resident memory", "Added by a shim",
             "Write to held (median; 99th)"]
    for name, large, before in zip(names, measure(scene, 10 * options.files), small):
        yield f"{name} at {10 * options.files:,} files", large, f"at {options.files:,}", before


def fleet(scene, options):
    """The workspaces together have as many files as the other rows' one."""
    others = [scene.repository(scene.root / f"ws{i}") for i in range(1, WORKSPACES)]
    for root in [scene.ws, *others]:
        monorepo.register(scene, root, max(100, options.files // WORKSPACES))
    noisy, big = others[0], scene.root / "big"
    big.mkdir()
    monorepo.make(big, options.files)
    scripts = {f"task{i}": f"sh tools/{i}.sh" for i in range(10)}
    manifests = others[1]
    for i in range(max(1, options.files // 250)):
        scene.write(manifests / f"many/{i}/package.json", json.dumps({"scripts": scripts}))
    scene.init(cwd=manifests)
    costly = scene.write(scene.root / "costly", json.dumps(
        {"scripts": scripts, "files": [str(i) for i in range(min(5 * options.files, 900_000))]}))
    os.sync()
    floods = {
        "installs": lambda: installing(scene, noisy),
        "rewrites an `.envrc`": lambda: meanwhile(scene, "echo $((i += 1)) >.envrc", noisy),
        "has a large tree moved in and out": lambda: meanwhile(
            scene, f"mv {big}/node_modules .; sleep 0.5; mv node_modules {big}; sleep 0.5", noisy),
        "has a costly file rewritten": lambda: meanwhile(
            scene, f"cp {costly} package.json; sleep 0.2; echo >>package.json; sleep 0.2", noisy),
        "runs `status`": lambda: meanwhile(
            scene, "hostgate status >/dev/null || [ $? = 1 ]", manifests),
    }
    with closing(Hostgate(scene)) as daemon:
        yield f"{WORKSPACES} workspaces: ready", ms(daemon.ready), "", ""
        yield f"{WORKSPACES} workspaces: memory", f"{resident_mib(daemon.pid):.1f} MiB", "", ""
        calm = holds(scene, "calm", options.samples)
        for number, (what, flood) in enumerate(floods.items()):
            with flood():
                figures = holds(scene, f"flood{number}", options.samples)
            yield f"Write to held (median; 99th) while another {what}", figures, "at rest", calm


def churn(scene, options):
    """Every name is new. One cycle in ten is a folder, and one in a hundred a name with a rule."""
    def cycle(first, last):
        for i in range(first, last):
            path = f"{scene.ws}/n{i}"
            if i % 10:
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY))
                os.unlink(path)
                continue
            os.mkdir(path)
            if i % 100 == 0:
                with open(f"{path}/package.json", "w") as file:
                    file.write('{"name": "harmless"}')
                os.unlink(f"{path}/package.json")
            os.rmdir(path)
        # Watches are given back between turns, so after the first answer.
        assert sync(scene) == sync(scene) == ["watching"]
        return (f"{resident_mib(daemon.pid):.1f} MiB; {descriptors(daemon)}; "
                f"{watch_count(daemon)}")

    scene.init()
    with closing(Hostgate(scene)) as daemon:
        tenth = options.cycles // 10
        early, late = cycle(0, tenth), cycle(tenth, options.cycles)
    yield (f"Memory; descriptors; watches after {options.cycles:,} cycles", late,
           f"after {tenth:,}", early)


def ledger(scene, options):
    def decide(batch):
        scripts = {f"task{i}": f"echo {batch}" for i in range(KEYS)}
        scene.write(f"app{batch % 10}/package.json", json.dumps({"scripts": scripts}))
        scene.hostgate("approve", "--all")

    def measure(label):
        def approve():
            scene.write(f"{label}/Makefile", f"all:\n\techo {next(serial)}\n")
            return timed(scene, "hostgate", "approve", scene.changes()[0]["id"])()

        serial = iter(range(1 << 30))
        with closing(Hostgate(scene)) as daemon:
            times = medians(min(options.samples, 50), timed(scene, "hostgate", "status"), approve,
                            timed(scene, "hostgate", "log", "-n", "20"),
                            timed(scene, "git", "rev-parse", "HEAD", shims=True))
            return [ms(daemon.ready), *map(ms, times), holds(scene, label, options.samples)]

    # The workspace has as many entries both times. Only its history grows.
    scene.init()
    first = min(10, options.decisions // KEYS)
    for batch in range(first):
        decide(batch)
    early = measure("early")
    for batch in range(first, options.decisions // KEYS):
        decide(batch)
    names = ["Daemon ready", "`status`", "`approve`", "`log -n 20`", "git through its shim",
             "Write to held (median; 99th)"]
    for name, late, before in zip(names, measure("late"), early):
        yield f"{name} at {options.decisions:,} decisions", late, f"at {first * KEYS:,}", before
