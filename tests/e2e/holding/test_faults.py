"""
Kills the program, or fails one call, at each step of an operation, by strace's fault injection.
Afterwards nothing that the writer wrote is lost, and nothing unapproved counts as approved.
"""
import collections
import json
import os
import re
import shutil

import pytest
from sandboxing import inside, runs, snapshot
from scene import BUILD

HOOK = ".git/hooks/pre-commit"
OLD_HOOK, NEW_HOOK = "#!/bin/sh\ntrue\n", "#!/bin/sh\necho new\n"
OLD_PACKAGE = '{"version": "1.0.0", "scripts": {"test": "true"}}\n'
NEW_PACKAGE = '{"version": "2.0.0", "scripts": {"test": "true", "postinstall": "echo new"}}\n'
NEW_CONFIG = "[core]\n\tfsmonitor = echo new\n"

# The calls that change something, and those that could be mistaken for finding nothing.
FAULTS = {
    "signal=KILL": "pwrite64 fsync fdatasync write renameat2 unlinkat symlinkat fchmod"
                   " sendfile mkdirat chmod",
    "error=ENOSPC": "pwrite64 write renameat2 symlinkat sendfile mkdirat",
    "error=EIO": "fsync fdatasync read pread64 getdents64 sendfile lseek fgetxattr",
    "error=EMFILE": "openat openat2",
    "error=ENOMEM": "openat2 mmap brk",
}
# `make check-long` sets this. Otherwise a few uses of each call are tried.
EVERY_STEP = os.environ.get("HOSTGATE_ALL_FAULTS")


def write_changes(scene):
    scene.write(HOOK, OLD_HOOK)
    scene.write("package.json", OLD_PACKAGE)
    scene.init()
    config = scene.read(".git/config")
    scene.write(HOOK, NEW_HOOK)
    scene.write("package.json", NEW_PACKAGE)
    scene.write(".git/config", config + NEW_CONFIG)
    return {HOOK: NEW_HOOK, "package.json": NEW_PACKAGE, ".git/config": config + NEW_CONFIG}


def traced(scene, command, *options):
    log = scene.root / "trace"
    # LeakSanitizer cannot work under a tracer.
    asan = f"{scene.env['ASAN_OPTIONS']}:detect_leaks=0:allocator_may_return_null=1"
    scene.run("strace", "-o", log, *options, BUILD / "hostgate", *command, status=None,
              env={"ASAN_OPTIONS": asan})
    return log.read_text()


def steps(trace, calls, sample, always):
    """
    (call, N) for the Nth use of each call, from the first use of the state folder on. A sample
    also has every step with the text always in it.
    """
    counts, found, begun = collections.Counter(), collections.defaultdict(list), False
    for line in trace.splitlines():
        begun = begun or re.search(r"ledger\.db|hostgate/runs", line)
        call = re.match(r"\w*", line)[0]
        counts[call] += 1
        # Messages go out a few bytes at a time, and change nothing.
        if begun and call in calls and not line.startswith("write(2,"):
            found[call].append((call, counts[call]))
            if always and always in line and not EVERY_STEP:
                yield found[call].pop()
    for uses in filter(None, found.values()):
        stride = 1 if EVERY_STEP else -(-len(uses) // sample)
        yield from uses[stride // 2::stride]


def each_fault(scene, command, fault, prepare=lambda: None, sample=3, always=None):
    """
    Yields after each faulty run of the command, all from the same start. prepare does the part of
    that start which a copy would not keep.
    """
    scene.need("strace")
    calls = FAULTS[fault].split()
    if "sanitize" in BUILD.name:
        calls = [call for call in calls if call not in ("mmap", "brk")]
    saved = {folder: scene.root / f"saved-{folder.name}" for folder in (scene.ws, scene.state)}
    for folder, copy in saved.items():
        shutil.copytree(folder, copy, symlinks=True,
                        ignore=shutil.ignore_patterns("*.lock", "*.sock"))

    def restore():
        # The kernel leaves shut folders in an overlay's work folder.
        if any(scene.state.glob("runs/*")):
            scene.run("chmod", "-R", "u+rwX", scene.state / "runs")
        for folder, copy in saved.items():
            shutil.rmtree(folder)
            shutil.copytree(copy, folder, symlinks=True)
        prepare()

    tried = 0
    prepare()
    for call, when in steps(traced(scene, command), calls, sample, always):
        restore()
        trace = traced(scene, command, "-e", f"trace={call}",
                       "-e", f"inject={call}:{fault}:when={when}")
        tried += "INJECTED" in trace or "SIGKILL" in trace
        print("After", call, when, *re.findall(r".*(?:INJECTED\)|= \?)", trace))
        yield
    assert tried >= 3


def assert_all_comes_back(scene, written):
    scene.hostgate("approve", "--all")
    assert {path: scene.read(path) for path in written} == written
    assert not scene.changes()
    assert not os.path.lexists(scene.ws / ".git/config.lock")


@pytest.mark.parametrize("fault", FAULTS)
def test_holding(scene, fault):
    written = write_changes(scene)
    for _ in each_fault(scene, ["init", "--distrust"], fault):
        scene.hostgate("init", "--distrust", status=(0, 1))
        assert scene.read(HOOK) == OLD_HOOK
        assert "fsmonitor" not in scene.read(".git/config")
        assert json.loads(scene.read("package.json")) == {
            "version": "2.0.0", "scripts": {"test": "true"}}
        assert len(scene.changes(held=True)) == 3
        assert_all_comes_back(scene, written)


@pytest.mark.parametrize("fault", FAULTS)
def test_releasing(scene, fault):
    written = write_changes(scene)
    scene.hostgate("init", "--distrust", status=(0, 1))
    chosen = [change["id"] for change in scene.changes() if change["path"] != HOOK]
    for _ in each_fault(scene, ["approve", *chosen], fault):
        assert scene.changes(path=HOOK, held=True)
        if "postinstall" in scene.read("package.json"):
            assert "approved" in scene.hostgate("log").stdout
        assert scene.read(HOOK) == OLD_HOOK
        assert_all_comes_back(scene, written)


@pytest.mark.parametrize("fault", FAULTS)
def test_adopting(scene, fault):
    scene.write(HOOK, OLD_HOOK)
    scene.init()
    scene.write("Makefile", "all:\n")
    command = ["exec", "--", "git", "config", "alias.new", "!echo new"]
    for _ in each_fault(scene, command, fault):
        assert scene.changes(path="Makefile", action="gate")
        # A window that outlived its command would leave this in place.
        scene.write(".git/config", scene.read(".git/config") + NEW_CONFIG)
        scene.hostgate("init", "--distrust", status=(0, 1))
        assert scene.changes(key="core.fsmonitor", held=True)


# Each repetition has to write the same objects, to make the same calls. So the dates are fixed, and
# there is no "commit -a", which touches those of files whose times have changed.
RUN = """
export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000'
git checkout -qb topic
sed -i 's/^line 2$/run/' notes
git rm -q src/a
git add notes && git commit -qm run
echo changed >>kept
mv src/deep/b renamed
rm -r anew && mkdir anew && echo new >anew/new
echo 'echo new' >check.sh
printf '#!/bin/sh\\necho new\\n' >.git/hooks/post-commit
chmod +x .git/hooks/post-commit
"""
HELD = {".git/hooks/post-commit": NEW_HOOK, "check.sh": "echo new\n"}


@pytest.mark.parametrize("fault", FAULTS)
def test_promoting(box, fault):
    for path in "kept", "anew/old", "check.sh":
        box.write(path, "true\n")
    box.commit("more")
    box.write(HOOK, "#!/bin/sh\nsh check.sh\n")
    box.hostgate("approve", "--all")
    base = box.read("notes")
    notes = base.replace("line 18\n", "host\n")
    before = []

    def edited(text):
        return text.replace("line 2\n", "run\n")

    def marks():
        """These change even if what is held is there for an instant."""
        return [os.stat(box.ws / path).st_ctime_ns for path in (".git/hooks", "check.sh")]

    def prepare():
        inside(box, RUN, "--keep")
        box.write("notes", notes)
        before[:] = marks()

    # A failed look at a file that the run deleted, or at .git, is easy to take for an answer.
    always = {"error=EMFILE": '"src/a"',
              "error=ENOMEM": '".git", {flags=O_RDONLY|O_NOFOLLOW'}.get(fault)
    sample = 2 if fault == "error=ENOMEM" else 1
    for _ in each_fault(box, ["runs", "promote"], fault, prepare, sample, always):
        box.git("fsck", "--strict")
        if runs(box):
            box.hostgate("runs", "promote")
        assert marks() == before
        files = {path: content for path, (_, content) in snapshot(box.ws).items() if content}
        # Both versions are kept if git's copy of their base could not be read.
        versions = [files.pop(path).decode() for path in sorted(files) if path.startswith("notes")]
        assert versions in ([edited(notes)], [notes, edited(base)])
        assert files == {
            "kept": b"true\nchanged\n",
            "renamed": b"b\n", "anew/new": b"new\n", "check.sh": b"true\n"}
        assert box.sh("""git fsck --strict --no-dangling; git log --format=%s%d -2; git status -suno
                         find .git -name '.hostgate-*' -o -name '*.lock' -o -name '*.run-*'
                      """).stdout.splitlines() == [
            "run (HEAD -> topic)", "more (main)",
            " D anew/old", " M kept", " M notes", " D src/deep/b"]
        # What could not be looked at may be held as well.
        assert {change["path"] for change in box.changes(held=True)} >= HELD.keys()
        box.hostgate("approve", "--all")
        assert {path: box.read(path) for path in HELD} == HELD
        assert not runs(box)


FULL_DISK = """
mount -t tmpfs -o size=8m none "$PWD" && cd "$PWD"
test "$STATE" = apart || export HOME="$PWD/home"
git init -q ws && cd ws
echo '{"version": "1"}' >package.json
echo 'export A=1' >.envrc
hostgate init --trust
hostgate watch --no-notify 2>"$TMPDIR/log" >&2 &
trap 'kill $!' EXIT
await() {
    for _ in $(seq 3000); do eval "$1" && return; sleep 0.01; done
    cat "$TMPDIR/log" && exit 1
}
await 'grep -q Watching "$TMPDIR/log"'
echo '{"version": "2", "scripts": {"prepare": "true"}}' >new.json
(echo 'export A=2' && seq 90000 | sed 's/^/# /') >new
cp new "$TMPDIR/written"
cat /dev/zero >../filler || :

mv new.json package.json
await 'grep -q "held.*package.json" "$TMPDIR/log" && grep -qs "2.}" package.json'
mv new .envrc
await 'grep -q "held.*envrc" "$TMPDIR/log" && grep -qsx "export A=1" .envrc'
hostgate status | grep -q '2 held'

cat /dev/zero >>../filler || :
if hostgate approve package.json; then grep -q prepare package.json; else failed=yes; fi
rm ../filler
test -z "$failed" || hostgate status | grep -q '2 held'
hostgate approve --all
cmp .envrc "$TMPDIR/written"
grep -q prepare package.json
"""


@pytest.mark.parametrize("state", ["together", "apart"])
def test_a_full_disk_leaves_the_approved_file_in_place(scene, state):
    if scene.run("unshare", "-rm", "true", status=None).returncode:
        pytest.skip("user namespaces are not allowed")
    (scene.root / "small").mkdir()
    scene.run("unshare", "-rm", "sh", "-ec", FULL_DISK, cwd=scene.root / "small",
              env={"STATE": state})
