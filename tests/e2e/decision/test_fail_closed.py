"""A file, query or object that cannot be read is never taken for "nothing found"."""
import shutil

import pytest
from watching import ENVRC

from scene import PAYLOAD

HOOK, COMMIT = ".git/hooks/pre-commit", "git commit -q --allow-empty -m x"

TRUNCATIONS = {
    "empty": lambda data, root: b"",
    "within a name": lambda data, root: data[:data.index(root) + len(root) - 1],
    "between names": lambda data, root: data[:data.index(root)],
}


@pytest.mark.parametrize("how", TRUNCATIONS)
@pytest.mark.parametrize("daemon", [False, True])
def test_a_damaged_list_of_roots(scene, how, daemon):
    scene.init(cwd=scene.repository("../another"))
    scene.protect() if daemon else scene.init()
    assert scene.shims
    roots = scene.state / "roots"
    whole = roots.read_bytes()
    damaged = TRUNCATIONS[how](whole, bytes(scene.ws))
    scene.need("make")
    scene.write("Makefile", "all:\n\ttouch @MARKER@\n")
    scene.wait_change(path="Makefile")

    roots.write_bytes(damaged)
    scene.run("make", shims=True, status=126)
    assert not scene.ran()
    roots.write_bytes(damaged)
    scene.status()
    assert roots.read_bytes() == whole
    scene.run("make")
    assert scene.ran()


def test_no_new_privs_without_a_ledger_is_no_sandbox(scene):
    scene.init()
    assert scene.shims
    scene.write(HOOK, PAYLOAD)
    for file in scene.state.glob("ledger.db*"):
        file.unlink()
    said = scene.sh(f"setpriv --no-new-privs {COMMIT}", shims=True, status=126).stderr
    assert "ledger.db" in said and not scene.ran()
    scene.sh(f"setpriv --no-new-privs {COMMIT}")
    assert scene.ran()


def alter(statement):
    return f"""/usr/bin/python3 -c 'import sqlite3, sys
sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])' "$LEDGER" '{statement}'"""


DAMAGE = {
    "overwritten": 'for file in "$LEDGER"*; do yes | head -c 8192 > "$file"; done',
    "removed": 'rm "$LEDGER"*',
    "no changes": alter("ALTER TABLE change RENAME TO lost"),
    "no workspaces": alter("ALTER TABLE workspace RENAME TO lost"),
}


@pytest.mark.parametrize("how", DAMAGE)
@pytest.mark.parametrize("folder", [".git/hooks", ".githooks"])
def test_a_ledger_that_fails_in_a_trampoline(scene, how, folder):
    # Git starts the editor after the guard's first check, and before the hook.
    if folder == ".githooks":
        scene.git("config", "--global", "core.hooksPath", folder)
    scene.write(f"{folder}/commit-msg", "#!/bin/sh\ntrue\n")
    scene.write("../payload", PAYLOAD)
    scene.write(scene.bin / "editor",
                f'#!/bin/sh -e\necho x > "$1"\ncp ../payload {folder}/commit-msg\n{DAMAGE[how]}\n')
    scene.init()
    said = scene.git("commit", "--allow-empty", shims=True, status=(1, 126),
                     env={"GIT_EDITOR": "editor", "LEDGER": scene.state / "ledger.db"}).stderr
    assert "ledger" in said and not scene.ran()
    scene.sh(COMMIT)
    assert scene.ran()


@pytest.mark.parametrize("damage", ["missing", "corrupt"])
@pytest.mark.parametrize("command", ["git merge -q topic", "git rebase -q topic"])
def test_an_object_that_cannot_be_read_on_the_way(scene, command, damage):
    scene.git("switch", "-qc", "topic")
    scene.write("notes", "text\n")
    scene.commit()
    scene.write(".envrc", ENVRC)
    scene.write("lost/.envrc", "echo lost\n")
    scene.commit()
    scene.git("switch", "-q", "main")
    scene.init()
    name = scene.git("rev-parse", "topic:lost/.envrc").stdout.strip()
    file = scene.ws / ".git/objects" / name[:2] / name[2:]
    start = file.read_bytes()[:-8]
    file.unlink()
    if damage == "corrupt":
        file.write_bytes(start + bytes(8))

    state = "git rev-parse HEAD && git status --porcelain && ls -A"
    before = scene.sh(state).stdout
    said = scene.sh(command, shims=True, status=126).stderr
    assert name[:7] in said or "lost/.envrc" in said
    assert scene.sh(state).stdout == before
    # Git fails too, but only after it has written what comes first.
    scene.sh(command, status=None)
    scene.sh(". ./.envrc")
    assert scene.ran()


# Calls the trampoline again and again, and has the ledger fail one system call later each time.
FAIL_EACH_CALL = """#!/bin/sh
echo x > "$1"
cp ../payload .githooks/commit-msg
for call in fcntl pread64; do
    count=0
    while count=$((count + 1))
        strace -fo ../trace -P "$LEDGER" -P "$LEDGER-shm" -P "$LEDGER-wal" -e trace=$call \\
            -e inject=$call:error=EIO:when=$count $GIT hook run commit-msg && exit 1
        grep -q INJECTED ../trace
    do echo "failed $call $count"; done
done
"""


def test_a_ledger_that_fails_at_any_moment_of_a_trampoline(scene):
    scene.need("strace")
    scene.git("config", "--global", "core.hooksPath", ".githooks")
    scene.write(".githooks/commit-msg", "#!/bin/sh\ntrue\n")
    scene.write("../payload", PAYLOAD)
    scene.write(scene.bin / "editor", FAIL_EACH_CALL)
    scene.init()
    said = scene.git("commit", "--allow-empty", shims=True, status=1, timeout=240, env={
        "GIT_EDITOR": "editor", "GIT": shutil.which("git", path=scene.env["PATH"]),
        "LEDGER": scene.state / "ledger.db", "ASAN_OPTIONS": "detect_leaks=0"}).stdout
    assert not scene.ran()
    assert "failed fcntl 1" in said and "failed pread64 1" in said
    scene.sh(COMMIT)
    assert scene.ran()
