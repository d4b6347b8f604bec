"""
Upgrading in place from hostgate 0.1.0, which tests/build-release builds. The old program itself
makes the state folder, and in some tests its daemon goes on running.
"""
import contextlib
import json
import shutil
import sqlite3

import pytest
from watching import ENVRC, frozen

from sandboxing import furnish, inside, runs
from scene import BUILD, PAYLOAD, TOOLS, wait_for

RELEASE = TOOLS / "hostgate-0.1.0/build"
HOOK, COMMIT = ".git/hooks/pre-commit", "git commit -q --allow-empty -m x"
POLICY = ".codex/rules/a.rules"
PACK = """\
version: 1
pack: mine
rules:
  - id: my-startup
    source: this test
    paths: [startup.mine]
    trigger: ambient
    says: runs when my editor starts
"""
HELD = {".envrc": "echo held\n", "startup.mine": "mine\n"}


def install(scene, build):
    """Replaces each file by a rename, as a package manager does."""
    prefix = scene.root / "prefix"
    prefix.mkdir(exist_ok=True)
    for name in "hostgate", "hostgate-guard", "rules", "hooks", "completions", "systemd":
        if (build / name).is_dir():
            (prefix / "new").symlink_to((build / name).resolve())
        else:
            shutil.copy(build / name, prefix / "new")
        (prefix / "new").rename(prefix / name)
    scene.use(prefix)


def query(scene, sql):
    with contextlib.closing(sqlite3.connect(scene.state / "ledger.db")) as ledger:
        return ledger.execute(sql).fetchall()


def upgrade(scene):
    assert query(scene, "PRAGMA user_version") == [(1,)]
    install(scene, BUILD)
    scene.status()
    assert query(scene, "PRAGMA user_version") == [(2,)]


def scripts(**values):
    return json.dumps({"scripts": values})


def pending(scene):
    return {change["id"]: [change[field] for field in ("path", "key", "kind", "action", "held")]
            for change in scene.changes()}


def history(scene):
    """The events, with the members that 0.1.0 gave them."""
    events = json.loads(scene.hostgate("log", "--json").stdout)["events"]
    return [{name: event[name] for name in event if name != "provenance"} for event in events]


def decide(scene, verb, path, text):
    """Writes or deletes a file, decides on that, and returns the change's id."""
    if text is None:
        (scene.ws / path).unlink()
    else:
        scene.write(path, text)
    change = scene.wait_change(path=path)["id"]
    scene.hostgate(verb, change)
    return change


def wait_gone(scene, path):
    wait_for(lambda: scene.read(path) is None, f"{path} to go")


@pytest.fixture
def old(scene):
    """A scene in which 0.1.0 is installed."""
    if not (RELEASE.parent / "built").exists():
        pytest.skip("0.1.0 is not built: tests/build-release needs its commit in the git history")
    install(scene, RELEASE)
    return scene


@pytest.fixture
def used(old):
    """Likewise, after some use and with the daemon running. Its ids are those of the decisions."""
    old.write(old.config / "rules/mine.yaml", PACK)
    old.write(HOOK, "#!/bin/sh\necho first\n")
    old.write("package.json", scripts(test="true"))
    old.write(POLICY, "# deny\n")
    old.write(".codex/rules/notes", "text\n")
    old.protect()
    assert old.shims.is_dir()
    old.ids = {"replaced": decide(old, "approve", HOOK, "#!/bin/sh\necho second\n"),
               "hook": decide(old, "approve", HOOK, "#!/bin/sh\necho third\n"),
               "deletion": decide(old, "approve", POLICY, None),
               "rejected": decide(old, "reject", "sub/.envrc", ENVRC)}
    for path, text in HELD.items():
        old.write(path, text)
    old.write("package.json", scripts(test="touch @MARKER@", prepare="true"))
    old.write("Makefile", "all:\n\ttouch @MARKER@\n")
    assert [len(old.changes(held=held, action=action))
            for held, action in ((True, "hold"), (False, "gate"))] == [3, 2]
    return old


@pytest.fixture(params=["new daemon", "old daemon"])
def upgraded(request, used):
    """Likewise, after the upgrade. It remembers what the old commands said just before."""
    used.pending, used.history = pending(used), history(used)
    if request.param == "new daemon":
        used.daemon.stop()
    upgrade(used)
    if request.param == "new daemon":
        used.watch()
    return used


def test_changes_and_history_keep_their_ids(upgraded):
    assert pending(upgraded) == upgraded.pending
    assert history(upgraded) == upgraded.history
    assert upgraded.hostgate("show", upgraded.ids["rejected"]).stdout == upgraded.expand(ENVRC)
    assert query(upgraded, "PRAGMA integrity_check") == [("ok",)]
    assert query(upgraded, "PRAGMA foreign_key_check") == []


def test_what_was_pending_can_be_approved_and_undone(upgraded):
    scene = upgraded
    scene.hostgate("approve", *scene.pending)
    assert not scene.changes()
    assert {path: scene.read(path) for path in HELD} == HELD
    assert "prepare" in scene.read("package.json")
    scene.hostgate("undo")
    assert pending(scene).keys() == scene.pending.keys()
    assert [scene.read(path) for path in HELD] == [None, None]


def test_old_decisions_stand(upgraded):
    scene = upgraded
    assert scene.read(POLICY) is None
    scene.write("sub/.envrc", ENVRC)
    wait_gone(scene, "sub/.envrc")
    assert pending(scene) == scene.pending
    # A version that an approval replaced may come back, and is only flagged.
    scene.write(HOOK, "#!/bin/sh\necho second\n")
    assert scene.changes(path=HOOK, kind="returned", action="flag")
    assert scene.sh(COMMIT, shims=True).stderr == "second\n"


def test_old_decisions_can_be_undone(upgraded):
    scene = upgraded
    scene.hostgate("undo")
    assert scene.changes(id=scene.ids["rejected"], held=True)
    scene.hostgate("undo")
    assert scene.changes(id=scene.ids["deletion"])
    assert scene.read(POLICY) == "# deny\n"


def test_an_old_approval_can_be_revoked(upgraded):
    scene = upgraded
    scene.hostgate("revoke", scene.ids["hook"])
    assert scene.changes(id=scene.ids["hook"])
    assert scene.read(HOOK) != "#!/bin/sh\necho third\n"
    scene.hostgate("approve", scene.ids["hook"])
    assert scene.read(HOOK) == "#!/bin/sh\necho third\n"


def test_the_daemon_goes_on_holding_by_every_pack(upgraded):
    scene = upgraded
    for path in "new/.envrc", "new/startup.mine":
        scene.write(path, ENVRC)
        wait_gone(scene, path)
        scene.hostgate("approve", scene.wait_change(path=path, held=True)["id"])
        # The daemon hears of these in this order.
        scene.write(path, ENVRC)
        scene.write("later/.envrc", f"echo {path}\n")
        wait_gone(scene, "later/.envrc")
        assert not scene.changes(path=path)
        assert scene.read(path) == scene.expand(ENVRC)


def test_old_shims_go_on_guarding(upgraded):
    scene = upgraded
    scene.need("make")
    scene.run("make", shims=True, status=126)
    assert not scene.ran()
    scene.run("make")
    assert scene.ran()
    scene.hostgate("approve", "--all")
    scene.run("make", shims=True)
    assert scene.ran()
    assert scene.sh(COMMIT, shims=True).stderr == "third\n"


def test_a_shim_can_be_the_first_to_meet_an_old_ledger(used):
    used.daemon.stop()
    install(used, BUILD)
    used.write(HOOK, PAYLOAD)
    assert HOOK in used.sh(COMMIT, shims=True, status=126).stderr
    assert not used.ran()
    assert query(used, "PRAGMA user_version") == [(2,)]
    used.sh(COMMIT)
    assert used.ran()


def test_old_approvals_are_recorded_as_migrated(used):
    had = query(used, "SELECT project, path, key, digest FROM approval")
    upgrade(used)
    assert set(had) <= set(query(used, "SELECT project, path, key, digest FROM approval_record"))
    assert query(used, "SELECT DISTINCT evidence FROM approval_record") == [("migrated",)]


def test_status_says_to_restart_an_old_watcher(used):
    def outdated():
        return [hole["says"] for hole in used.status()["holes"] if hole["kind"] == "outdated"]

    upgrade(used)
    assert "restart" in outdated()[0].lower()
    used.daemon.stop()
    used.watch()
    assert not outdated()


def test_a_write_that_the_old_daemon_hears_of_after_the_upgrade(used):
    with frozen(used.daemon):
        used.write("new/.envrc", ENVRC)
        upgrade(used)
    wait_gone(used, "new/.envrc")
    used.hostgate("approve", "new/.envrc")
    assert used.read("new/.envrc") == used.expand(ENVRC)


def test_the_old_commands_ask_for_a_newer_hostgate(used):
    upgrade(used)
    for command in ["status"], ["approve", "--all"]:
        said = used.run(RELEASE / "hostgate", *command, status=2).stderr
        assert "install a newer hostgate" in said
    assert used.changes(path=".envrc", held=True)


def test_a_kept_run_can_be_promoted(old):
    furnish(old)
    inside(old, "echo work > result; git add result; git commit -qm inside; echo true > .envrc",
           "--keep", status=None)
    kept = [run["id"] for run in runs(old)]
    upgrade(old)
    assert [run["id"] for run in runs(old)] == kept
    old.hostgate("runs", "promote", *kept, status=(0, 1))
    assert old.read("result") == "work\n"
    assert old.git("log", "-1", "--format=%s").stdout == "inside\n"
    assert old.read(".envrc") is None
    old.hostgate("approve", ".envrc")
    assert old.read(".envrc") == "true\n"


def test_an_old_workspace_takes_up_its_past_and_follows_a_branch(old):
    old.sh("""for n in 1 2; do echo "export N=$n" >.envrc; git add -A; git commit -qm $n; done
              git clone -q . ../origin; git remote add origin ../origin; git fetch -q
              cd ../origin; echo 'export N=3' >.envrc; git commit -qam 3""")
    old.init()
    upgrade(old)
    for move, option in ("checkout HEAD~", "--past"), ("pull origin main", "--follow=origin/main"):
        old.git(*move.split(), "-q", shims=True, status=126)
        old.hostgate("trust", option)
        old.git(*move.split(), "-q", shims=True)
    assert old.read(".envrc") == "export N=3\n" and not old.changes()
