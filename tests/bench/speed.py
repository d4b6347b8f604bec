"""The rows that measure time and memory. Each yields (measure, figure, peer, peer's figure)."""
import contextlib
import json
import os
import select
import statistics
import time
from contextlib import closing

from sandboxing import Session
from scene import BUILD, CHECKOUT, end_group
from subjects import (Hostgate, Watchman, clock, libc, medians, paired_ratio, resident_mib,
                      switches, timed)

FIND = ("find", ".", "-printf", "%s\n")
IN_MOVED_FROM, IN_DELETE = 0x40, 0x200


def ms(value):
    return f"{value:.{2 if abs(value) < 100 else 0}f} ms"


def starting(scene, kind):
    def once():
        with closing(kind(scene)) as daemon:
            return daemon.ready
    return once


def ready(scene, options):
    ours, find, watchman = medians(options.rounds, starting(scene, Hostgate), timed(scene, *FIND),
                                   starting(scene, Watchman))
    yield "Daemon ready", ms(ours), "find with stat", ms(find)
    yield "Daemon ready", ms(ours), "watchman", ms(watchman)


def memory(scene, options):
    sizes = []
    for kind in (Hostgate, Watchman):
        with closing(kind(scene)) as daemon:
            sizes.append(f"{resident_mib(daemon.pid):.1f} MiB")
    yield "Resident memory", sizes[0], "watchman", sizes[1]


def idle(scene, options):
    counts = []
    for kind in (Hostgate, Watchman):
        with closing(kind(scene)) as daemon:
            time.sleep(2)
            before = switches(daemon.pid)
            time.sleep(options.idle)
            counts.append(switches(daemon.pid) - before)
    yield f"Wake-ups in {options.idle} idle seconds", counts[0], "watchman", counts[1]


def scan(scene, options):
    ours, find = medians(options.rounds, timed(scene, "hostgate", "scan"), timed(scene, *FIND))
    yield "scan", ms(ours), "find with stat", ms(find)


def afresh(scene, command):
    """Each run starts with nothing: a new state folder, or a new database."""
    def once():
        (scene.root / "first").mkdir()
        took = command()
        scene.run("rm", "-r", scene.root / "first")
        return took
    return once


def first_init(scene):
    return afresh(scene, timed(scene, "hostgate", "init", "--trust",
                               env={"XDG_STATE_HOME": scene.root / "first"}))


def init(scene, options):
    config = scene.root / "aide.conf"
    config.write_text(f"database_out=file:{scene.root}/first/aide.db\n"
                      f"{scene.ws} p+i+n+u+g+s+m+c+sha256\n")
    record = afresh(scene, timed(scene, "aide", "--init", "--config", str(config)))
    ours, aide = medians(options.rounds, first_init(scene), record)
    yield "First `init`", ms(ours), "aide --init", ms(aide)


def report(scene, options):
    """In a second git folder, which has all of the tree committed, node_modules too."""
    env = {"GIT_DIR": scene.root / "whole.git", "GIT_WORK_TREE": scene.ws}
    scene.sh("""
        git init -q && git add -f package.json packages node_modules
        git -c gc.auto=0 commit -qm tree
        id=$(echo '{"scripts": {"postinstall": "node unit1.js"}}' | git hash-object -w --stdin)
        git update-index --cacheinfo "100644,$id,packages/app0/package.json"
        git -c gc.auto=0 commit -qm change && git repack -adq""", env=env, timeout=None)
    command = ("hostgate", "report", "--fail-on", "never")
    assert "postinstall" in scene.run(*command, "HEAD~..HEAD", env=env).stdout
    ours, start, diff, names = medians(
        options.rounds, timed(scene, *command, "HEAD~..HEAD", env=env),
        timed(scene, *command, "HEAD..HEAD", env=env),
        timed(scene, "git", "diff", "HEAD~..HEAD", env=env),
        timed(scene, "git", "ls-tree", "-r", "HEAD", env=env))
    yield "report, one file changed", ms(ours), "git diff, plus start-up", ms(diff + start)
    yield "report, one file changed", ms(ours), "git ls-tree -r", ms(names)
    yield "report, start-up alone", ms(start), "git diff", ms(diff)


def write_to_held(file):
    """From before the file is opened until an inotify queue of our own shows that it has gone."""
    queue = libc.inotify_init1(os.O_CLOEXEC)
    assert libc.inotify_add_watch(queue, bytes(file.parent), IN_MOVED_FROM | IN_DELETE) >= 0
    began = clock()
    file.write_text(f"touch {began}\n")
    while True:
        assert select.select([queue], [], [], 30)[0], f"{file} was not held"
        took = clock() - began
        if b"\0.envrc\0" in os.read(queue, 4096) and not file.exists():
            os.close(queue)
            return took


def write_to_told(watchman, file):
    began = clock()
    file.write_text("touch x\n")
    while os.path.relpath(file, watchman.root) not in watchman.hear().get("files", []):
        pass
    return clock() - began


def targets(scene, name, count):
    """A path that is written again and again would be contested, so each write has its own."""
    files = [scene.ws / f"{name}/{i}/.envrc" for i in range(count)]
    for file in files:
        file.parent.mkdir(parents=True)
    return files


def spread(files, measure):
    """The median and the 99th percentile."""
    samples, deadline = [], clock() + 60_000
    for file in files:
        time.sleep(0.02)
        samples.append(measure(file))
        # watchman tells nothing until the tree has been quiet, which under load takes seconds.
        if clock() > deadline and len(samples) > 1:
            break
    return statistics.median(samples), statistics.quantiles(samples, n=100, method="inclusive")[98]


@contextlib.contextmanager
def meanwhile(scene, step, cwd="."):
    """Runs shell text in a loop, in a folder of its own below cwd."""
    folder = scene.ws / cwd / "elsewhere"
    folder.mkdir()
    process = scene.spawn("sh", "-ec", f"while :; do {step}; done", cwd=folder)
    yield
    assert process.poll() is None
    end_group(process.pid)
    process.wait()
    scene.wait_for(lambda: scene.run("rm", "-rf", folder, status=None).returncode == 0)


def installing(scene, cwd="."):
    """A tree of packages is copied and deleted again and again, as by `npm ci`."""
    return meanwhile(scene, f"cp -R {scene.ws}/node_modules .; sleep 0.1; rm -r node_modules", cwd)


def latencies(scene, options, name, load):
    files = targets(scene, name, options.samples)
    with closing(Hostgate(scene)), load(scene):
        ours = spread(files, write_to_held)
    scene.hostgate("reject", "--all", timeout=600)
    with closing(Watchman(scene)) as watchman, load(scene):
        watchman.ask("subscribe", watchman.root, "bench",
                     {"expression": ["name", ".envrc"], "fields": ["name"]})
        theirs = spread(files, lambda file: write_to_told(watchman, file))
    scene.run("rm", "-r", name)
    return zip(("median", "99th percentile"), ours, theirs)


def hold(scene, options):
    for which, ours, theirs in latencies(scene, options, "quiet", contextlib.nullcontext):
        yield f"Write to held, {which}", ms(ours), "watchman, to tell", ms(theirs)


def busy(scene, options):
    for which, ours, theirs in latencies(scene, options, "busy", installing):
        yield f"Write to held in an install, {which}", ms(ours), "watchman, to tell", ms(theirs)


def direnv(scene):
    """What direnv does at each prompt in a folder that it has already loaded."""
    if not scene.read(".envrc"):
        scene.write(".envrc", "export BENCH=1\n")
        scene.hostgate("approve", "--all")
        scene.run("direnv", "allow")
    loaded = json.loads(scene.run("direnv", "export", "json").stdout)
    return timed(scene, "direnv", "export", "bash", env=loaded)


def shim(scene, options):
    command, peer = ("git", "rev-parse", "HEAD"), direnv(scene)
    bare, shimmed = timed(scene, *command), timed(scene, *command, shims=True)
    with closing(Hostgate(scene)):
        without, through, theirs = medians(options.samples, bare, shimmed, peer)
    yield "Added by a shim", ms(through - without), "direnv export bash", ms(theirs)
    without, through, find = medians(options.rounds, bare, shimmed, timed(scene, *FIND))
    yield "Added by a shim, with no daemon", ms(through - without), "find with stat", ms(find)


PROMPTS = """
direnv=$(command -pv direnv)  # Not its shim.
__hostgate_state=$1 __hostgate_data=$2 __hostgate_bin=$2
. "$2/hooks/shell/hostgate.sh"
. "$2/hooks/shell/hostgate.bash"
eval "$("$direnv" export bash)"
for ((i = 0; i < $3; i++)); do
    first=$EPOCHREALTIME
    __hostgate_prompt
    second=$EPOCHREALTIME
    "$direnv" export bash >/dev/null
    echo "$first $second $EPOCHREALTIME"
done
"""


def prompt(scene, options):
    def measure(label):
        result = scene.run("bash", "-c", PROMPTS, "bash", scene.state, BUILD, options.samples,
                           shims=True, timeout=None)
        times = [[float(word) * 1000 for word in line.split()]
                 for line in result.stdout.splitlines()]
        ours, theirs = (statistics.median(t[i + 1] - t[i] for t in times) for i in (0, 1))
        return (label, ms(ours), "direnv export bash", ms(theirs)), result.stderr

    direnv(scene)
    yield measure("Prompt notice, nothing pending")[0]
    scene.write("pending/.envrc", "touch x\n")
    change = scene.changes()[0]["id"]
    row, shown = measure("Prompt notice, a change pending")
    assert "hostgate" in shown, "there was no notice"
    scene.hostgate("reject", change)
    yield row


HOOKED = ("__hostgate_state={0} __hostgate_data={1} __hostgate_bin={1}; "
          ". {1}/hooks/shell/hostgate.sh")


def typing(scene, settings, cwd, line):
    """From Enter to the next prompt, in an interactive bash."""
    rc = scene.write(scene.root / "bashrc", f"PS1='ready> ' HISTCONTROL=ignoreboth\n{settings}\n")
    shell = scene.terminal("bash", "--rcfile", rc, "-i", cwd=cwd, env={"TERM": "dumb"})
    shell.delayafterread = None
    shell.expect_exact("ready> ")

    def once():
        began = clock()
        shell.send(f"{line}\r")
        shell.expect_exact("ready> ")
        return clock() - began
    return once


def typed(scene, options):
    direnv(scene)
    scene.hostgate("shims")
    settings = ["", HOOKED.format(scene.state, BUILD), 'eval "$(direnv hook bash)"']
    with closing(Hostgate(scene)):
        for where, cwd in [("in a workspace", scene.ws), ("outside one", scene.root)]:
            bare, ours, theirs = medians(options.samples, *(typing(scene, text, cwd, "ls -d .")
                                                            for text in settings))
            yield (f"Added to a typed command {where}", ms(ours - bare), "direnv's hook",
                   ms(theirs - bare))


def start(scene, options):
    ours, bare = medians(options.samples, timed(scene, "hostgate", "run", "--", "true"),
                         timed(scene, "bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc",
                               "/proc", "--dev", "/dev", "true"))
    yield "`run -- true`", ms(ours), "bwrap true", ms(bare)


def shows(scene, options):
    """From a save inside a run that is going, until a reader outside has the new bytes."""
    path = scene.ws / "saved"
    session = Session(scene)

    def once():
        text = str(clock())
        time.sleep(0.25)  # Saves come apart, as a person's or an agent's do.
        began = clock()
        session.do(f"printf {text} >saved")
        while not path.exists() or path.read_text() != text:
            time.sleep(0.001)
        return clock() - began

    times = sorted(once() for _ in range(options.repeats))
    session.end()
    path.unlink()
    yield ("A file saved inside `run` shows outside", ms(statistics.median(times)),
           "its slowest", ms(times[-1]))


def promote(scene, options):
    def measure(count, command):
        make = f"mkdir made; cd made; seq {count} | split -l 1 -a 4"
        scene.hostgate("run", "--keep", "--", "sh", "-ec", make)
        [layer] = scene.state.glob("runs/*/0/upper/made")
        took = timed(scene, "sh", "-ec", command.format(layer))()
        assert len(os.listdir(scene.ws / "made")) == count
        scene.hostgate("runs", "drop", status=None)
        scene.run("rm", "-r", "made")
        return took

    for count in (1, 100, 10_000):
        ours, copy = medians(options.rounds, lambda: measure(count, "hostgate runs promote"),
                             lambda: measure(count, "cp -a {} .; sync -f ."))
        yield f"Promotion, new files: {count:,}", ms(ours), "cp -a and sync", ms(copy)


@contextlib.contextmanager
def project(scene):
    """Gives the command that compiles a copy of hostgate's own sources in the workspace."""
    scene.run("mkdir", "project")
    scene.run("cp", "-R", CHECKOUT / "Makefile", CHECKOUT / "monitor", "project")
    yield "make", "-C", "project", "-Bj2", "CFLAGS=-O0", "build/libhostgate.a"
    scene.run("rm", "-r", "project")


def short_build(make):
    """Many short builds say more than a few long ones."""
    return [*make[:-1], *(f"build/{source.relative_to(CHECKOUT).with_suffix('.o')}"
                          for source in sorted(CHECKOUT.glob("monitor/formats/*.c")))]


def build(scene, options):
    with project(scene) as make:
        ours, native = medians(options.rounds,
                               timed(scene, "hostgate", "run", "--", *make),
                               timed(scene, *make))
    yield "A build inside `run`", ms(ours), "the same outside", ms(native)


def overhead(scene, options):
    def compare(label, command):
        def watched():
            with closing(Hostgate(scene)):
                return alone()

        def alone():
            os.sync()
            return command()

        up, down, ratio, low, high = paired_ratio(options.pairs, watched, alone)
        verdict = "met" if high <= 1.05 else "missed" if low > 1.05 else "needs more --pairs"
        return (f"{label} with the daemon up", ms(up), "with it down",
                f"{ms(down)}; ratio {ratio:.3f} ({low:.3f} to {high:.3f}), target 1.05: {verdict}")

    with project(scene) as make:
        yield compare("A build", timed(scene, *short_build(make)))
    scene.sh("""
        git checkout -qb other
        git ls-files -z '*[05].js' | xargs -0 sed -i 1d
        git -c gc.auto=0 commit -qm other packages && git checkout -q main && git repack -adq""",
             timeout=None)
    yield compare("A checkout and back",
                  timed(scene, "sh", "-ec", "git checkout -q other; git checkout -q main"))
