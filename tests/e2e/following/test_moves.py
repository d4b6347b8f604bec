"""A workspace is known by its folder, wherever that is moved or mounted."""
import subprocess

import pytest

from scene import PAYLOAD, missing
from watching import ENVRC, held, logged, start

TAMPERED = "all:\n\t@touch @MARKER@\n"


@pytest.fixture
def scene(scene):
    if scene.run("stat", "-c", "%W", ".").stdout.strip() == "0":
        pytest.skip("this file system keeps no birth times")
    scene.write("Makefile", "all:\n\t@true\n")
    scene.write(".envrc", "export A=1\n")
    scene.commit()
    return scene


def move(scene, name):
    old, scene.ws = scene.ws, scene.ws.rename(scene.root / name)
    return old


def test_the_daemon_follows_a_move_and_keeps_the_old_path_covered(scene):
    scene.git("worktree", "add", "-q", "trees/a")
    daemon = start(scene)
    scene.write("first/.envrc", ENVRC)
    held(scene, "first/.envrc")
    old = move(scene, "moved")
    scene.write("second/.envrc", ENVRC)
    held(scene, "second/.envrc")
    assert {item["path"] for item in scene.changes()} == {"first/.envrc", "second/.envrc"}
    assert scene.status()["gone"] == []

    moved = move(scene, old.name)
    logged(daemon, "moved", workspace=str(moved))
    assert len(scene.changes()) == 2
    scene.repository(moved)
    scene.write(moved / "third/.envrc", ENVRC)
    held(scene, "third/.envrc", root=moved)
    scene.hostgate("approve", "--all")
    assert scene.read("first/.envrc") == scene.expand(ENVRC)


def test_the_guard_follows_a_move_with_no_daemon(scene):
    scene.init()
    old = move(scene, "moved")
    scene.write("Makefile", TAMPERED)
    scene.sh("make -C moved", cwd="..", shims=True, status=126)
    assert not scene.ran()
    scene.sh("make")
    assert scene.ran()
    scene.init("--from", old)
    assert [item["path"] for item in scene.changes()] == ["Makefile"]

    # A copy is another folder, and so is one that has only got the same inode.
    scene.sh("cp -a moved copy && make -C copy", cwd="..", shims=True)
    assert scene.ran()
    scene.sh("rm -rf moved && mkdir reused && cp copy/Makefile reused && make -C reused",
             cwd="..", shims=True)
    assert scene.ran()


def test_a_folder_is_found_after_another_has_taken_its_path(scene):
    scene.init()
    scene.sh("mv ws old && git clone -q old ws", cwd="..")
    scene.status()
    for folder in ("ws", "old"):
        scene.write(f"../{folder}/Makefile", TAMPERED)
        scene.sh(f"make -C ../{folder}", shims=True, status=126)
    assert not scene.ran()


def test_forgetting_a_moved_workspace_gives_up_its_old_path(scene):
    scene.init()
    old = move(scene, "moved")
    scene.hostgate("forget")
    scene.repository(old)
    assert "not in a registered" in scene.hostgate("status", cwd=old, status=2).stderr


def test_a_workspace_is_guarded_through_a_bind_mount(scene):
    if subprocess.run(["unshare", "-Urm", "true"], capture_output=True).returncode:
        missing("a user namespace")

    def mounted(source, line, **options):
        return scene.run("unshare", "-Urm", "sh", "-ec",
                         f"mount --bind {source} '../a view'; cd '../a view'; {line}", **options)

    (scene.root / "a view").mkdir()
    scene.write("sub/Makefile", "all:\n\t@true\n")
    scene.write(".git/hooks/post-commit", PAYLOAD)
    scene.init()
    commit = "git commit -q --allow-empty -m x"
    mounted(".", commit, shims=True)
    assert scene.ran()
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.write("sub/Makefile", TAMPERED)
    for source, line in ((".", commit), ("sub", "make"), ("..", "make -C ws/sub")):
        mounted(source, line, shims=True, status=126)
        assert not scene.ran(), line
        mounted(source, line)
        assert scene.ran(), line
    assert str(scene.ws) in mounted("sub", "hostgate status", status=1).stdout
    mounted("sub", "hostgate approve Makefile && make", shims=True)
    assert scene.ran()
