"""The git settings that agents write when they make a worktree, and their look-alikes."""
from sandboxing import inside
from scene import PAYLOAD


def test_the_approved_folder_of_hooks_may_be_named_in_full(scene):
    scene.write(".husky/pre-commit", "#!/bin/sh\n")
    scene.git("config", "core.hooksPath", ".husky")
    scene.init()
    for rest in "/.husky", "/other", "/other/../.husky", "-copy/.husky":
        scene.git("config", "core.hooksPath", f"{scene.ws}{rest}")
        assert bool(scene.changes(key="core.hookspath")) == (rest != "/.husky"), rest


def test_a_hook_is_still_judged_once_its_folder_is_named_in_full(scene):
    scene.write(".husky/pre-commit", "#!/bin/sh\n")
    scene.git("config", "core.hooksPath", ".husky")
    scene.init()
    scene.git("config", "core.hooksPath", scene.ws / ".husky")
    scene.write(".husky/pre-commit", PAYLOAD)
    scene.sh("git commit --allow-empty -m guarded", shims=True, status=126)
    assert not scene.ran()
    scene.sh("git commit --allow-empty -m plain")
    assert scene.ran()


def test_a_worktree_may_name_itself_and_no_other_folder(scene):
    def name(folder):
        scene.git("config", "-f", ".git/worktrees/one/config.worktree", "core.worktree", folder)
        return scene.changes(key="core.worktree")

    one, two = scene.root / "one", scene.root / "two"
    scene.init()
    scene.sh(f"git worktree add -q {one}; git worktree add -q {two}; ln -s {one} ../link")
    for folder in two, scene.home, scene.root / "link", scene.root / "absent":
        assert name(folder), folder
    assert not name(one)
    scene.sh(f"rm -r {one}")
    assert not scene.changes()
    scene.write(".git/worktrees/one/gitdir", f"{scene.home}/.git\n")
    assert name(scene.home)


def test_a_worktree_outside_the_sandboxs_workspace_may_name_itself(box):
    inside(box, """for name in one two; do
        git worktree add -q ~/$name
        git config -f .git/worktrees/$name/config.worktree core.worktree ~/one
    done""")
    assert [change["path"] for change in box.changes()] == [".git/worktrees/two/config.worktree"]
