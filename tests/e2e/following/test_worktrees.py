"""Linked worktrees are covered whoever makes them, and only if they really are worktrees."""
import json

import pytest

from scene import PAYLOAD
from watching import ENVRC, held, logged, start, sync

MAKEFILE = "all:\n\t@true\n"
TAMPERED = "all:\n\t@touch @MARKER@\n"


def project(scene, cwd="."):
    scene.write(f"{cwd}/Makefile", MAKEFILE)
    scene.write(f"{cwd}/.envrc", "export A=1\n")
    scene.commit(cwd=cwd)


def related(scene, cwd="."):
    return [item["root"] for item in scene.status(cwd)["related"]]


def test_the_daemon_follows_a_worktree_from_its_making_to_its_removal(scene, git_version):
    project(scene)
    daemon = start(scene)
    side, moved = scene.home / ".codex/worktrees/1/app", scene.root / "moved"
    scene.git("worktree", "add", "-q", side)
    logged(daemon, "watching", workspace=str(side))
    assert scene.changes(side) == []
    scene.write(side / "sub/.envrc", ENVRC)
    change = held(scene, "sub/.envrc", root=side)
    assert f"hostgate status {side}" in scene.hostgate("status").stdout

    scene.git("worktree", "move", side, moved)
    logged(daemon, "watching", workspace=str(moved))
    assert [item["path"] for item in scene.changes(moved)] == ["sub/.envrc"]

    scene.git("worktree", "remove", moved)
    assert scene.status()["gone"] == [str(moved)]
    assert change["id"][:12] in scene.hostgate("status").stdout
    assert scene.hostgate("show", change["id"]).stdout == scene.expand(ENVRC)
    scene.hostgate("forget", "--discard", moved)

    scene.git("worktree", "add", "-q", "../brief")
    logged(daemon, "watching", workspace=str(scene.root / "brief"))
    scene.git("worktree", "remove", "../brief")
    logged(daemon, "forgotten", workspace=str(scene.root / "brief"))
    assert scene.status()["gone"] == []


@pytest.mark.parametrize("first", [".wt/in/.git", ".git/worktrees"])
def test_an_inner_worktree_that_is_removed_slowly_leaves_nothing_to_review(scene, first):
    scene.write("package.json", '{"scripts": {"prepare": "true"}}')
    scene.write("sub/.npmrc", "ignore-scripts=true\n")
    project(scene)
    scene.protect()
    scene.git("worktree", "add", "-q", ".wt/in", shims=True)
    assert not scene.changes()
    scene.sh(f"rm -r {first}")
    assert not scene.changes(action="hold") + scene.changes(action="gate")
    scene.sh("rm .wt/in/sub/.npmrc")
    scene.wait_for(lambda: scene.read(".wt/in/sub/.npmrc") or not scene.changes())
    scene.sh("mv .wt/in ../removed")
    assert not scene.changes()


def test_what_is_left_of_a_worktree_is_still_guarded(scene):
    project(scene)
    scene.protect()
    scene.git("worktree", "add", "-q", ".wt/in", shims=True)
    scene.sh("hostgate status; rm .wt/in/.git")
    scene.run("make", cwd=".wt/in", shims=True)
    scene.write(".wt/in/Makefile", TAMPERED)
    scene.run("make", cwd=".wt/in", shims=True, status=126)
    assert not scene.ran()
    scene.run("make", cwd=".wt/in")
    assert scene.ran()


def test_the_guard_finds_a_worktree_with_no_daemon(scene):
    project(scene)
    scene.init()
    for name, line in (("a", "make -C ../a"), ("b", "cd ../b && make")):
        scene.git("worktree", "add", "-q", f"../{name}")
        scene.write(f"../{name}/Makefile", TAMPERED)
        scene.sh(line, shims=True, status=126)
        assert not scene.ran()
        scene.sh(line)
        assert scene.ran()
    # The writer cannot end the cover by cutting the link.
    scene.sh("rm -r .git/worktrees/a ../a/.git")
    scene.sh("make -C ../a", shims=True, status=126)

    scene.hostgate("forget", cwd="../b")
    scene.sh("make -C ../b", shims=True)
    assert scene.ran() and related(scene) == [str(scene.root / "a")]
    scene.init(cwd="../b")
    assert len(related(scene)) == 2


def test_the_writers_word_alone_covers_nothing(scene):
    other = scene.repository("../other")
    scene.git("worktree", "add", "-q", "../theirs", cwd=other)
    scene.sh("mkdir ../plain ../linked && mkdir -m 1777 ../shared")
    victims = [other, scene.home, *(scene.root / name
                                    for name in ("theirs", "plain", "linked", "shared"))]
    for victim in victims:
        scene.write(victim / ".envrc", "export MINE=1\n")
    start(scene)
    for victim in victims:
        admin = scene.ws / ".git/worktrees" / victim.name
        if victim.name in ("shared", "home"):
            scene.write(victim / ".git", f"gitdir: {admin}\n")
        if victim.name == "linked":
            (victim / ".git").symlink_to(scene.write("pointer", f"gitdir: {admin}\n"))
        scene.write(admin / "HEAD", "ref: refs/heads/main\n")
        scene.write(admin / "commondir", "../..\n")
        scene.write(admin / "gitdir", f"{victim}/.git\n")
    assert sync(scene) == ["watching"]
    status = scene.status()
    assert status["related"] == []
    holes = [hole["says"] for hole in status["holes"] if hole["kind"] == "worktree"]
    assert len(holes) == 2 and f"git worktree remove {scene.root}/shared" in " ".join(holes)
    for victim in victims:
        assert scene.read(victim / ".envrc") == "export MINE=1\n"


def test_a_git_file_is_trusted_only_while_it_leads_straight_to_the_repository(scene):
    scene.init()
    scene.git("worktree", "add", "-q", "../side")
    assert scene.changes("../side") == []
    (scene.root / "link").symlink_to(scene.ws / ".git")
    for target in ("../link/worktrees/side", "../tmp/../ws/.git/worktrees/side",
                   "../tmp/worktrees/side"):
        scene.write("../side/.git", f"gitdir: {target}\n")
        assert scene.changes("../side", path=".git", action="hold"), target
    scene.write("../side/.git", "gitdir: ../ws/.git/worktrees/side\n")
    assert scene.changes("../side") == []


def test_what_a_worktree_had_before_is_gated_and_a_nested_repository_shares_approvals(scene):
    project(scene, scene.repository("lib"))
    scene.git("worktree", "add", "-q", "../../old", cwd="lib")
    scene.write("../old/mine/.envrc", "export MINE=1\n")
    daemon = start(scene)
    logged(daemon, "watching", workspace=str(scene.root / "old"))
    assert [(item["path"], item["action"]) for item in scene.changes("../old")] == [
        ("mine/.envrc", "gate")]
    assert scene.read("../old/mine/.envrc")
    scene.write("../old/new/.envrc", ENVRC)
    held(scene, "new/.envrc", root=scene.root / "old")


def test_a_worktree_of_a_bare_repository_brings_its_hooks_and_config(scene):
    scene.sh("mkdir ../p && git clone -q --bare . ../p/.bare && cd ../p"
             " && echo 'gitdir: ./.bare' > .git && git worktree add -q main")
    bare, scene.ws = scene.root / "p/.bare", scene.root / "p/main"
    assert json.loads(scene.init("--trust", "--json").stdout)["root"] == str(scene.ws)
    scene.sh("git commit -q --allow-empty -m x", shims=True)

    scene.write(bare / "hooks/pre-commit", PAYLOAD)
    scene.sh("git commit -q --allow-empty -m x", shims=True, status=126)
    assert not scene.ran()
    assert str(bare) in scene.hostgate("status", status=1).stdout
    scene.watch("--json")
    change = held(scene, "hooks/pre-commit", root=bare)
    scene.git("config", "core.fsmonitor", scene.expand("touch @MARKER@"))
    logged(scene.daemon, "held", key="core.fsmonitor")
    scene.git("status")
    assert not scene.ran()
    scene.hostgate("approve", change["id"])
    scene.git("commit", "-q", "--allow-empty", "-m", "x")
    assert scene.ran()


def test_status_names_a_repository_that_is_not_covered(scene):
    def commands():
        return [hole["command"] for hole in scene.status("../side")["holes"]
                if hole["kind"] == "repository"]

    scene.git("worktree", "add", "-q", "../side")
    scene.init(cwd="../side")
    assert commands() == [f"hostgate init {scene.ws}"]
    scene.init()
    assert commands() == []
