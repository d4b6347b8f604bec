"""What git is about to bring in is reviewed before the tree moves."""
import json
import os
import re

import pytest

from scene import PAYLOAD

OLD, NEW = "export A=1\n", "export A=2\n"
REFUSED = 126


def lines(**changed):
    """An .envrc that is long enough for two changes to merge."""
    return "".join(f"export {name}={changed.get(name, 0)}\n" for name in "abcdefghij")


def commit_on(scene, branch, files, start="main"):
    """Commits files on a new branch, and comes back. None deletes a file."""
    scene.git("switch", "-qc", branch, start)
    for path, content in files.items():
        if content is None:
            (scene.ws / path).unlink()
        else:
            scene.write(path, content)
    scene.commit(branch)
    scene.git("-c", "core.hooksPath=/dev/null", "switch", "-q", "main")


def commit_here(scene, files):
    for path, content in files.items():
        scene.write(path, content)
    scene.commit()


def refused(scene, command, **options):
    """Requires a refusal that changes nothing. Returns the commits that it says to trust."""
    state = "git rev-parse HEAD && git status --porcelain && git stash list && git worktree list"
    before = scene.sh(state, **options).stdout
    result = scene.sh(command, shims=True, status=REFUSED, **options)
    assert scene.sh(state, **options).stdout == before
    return re.search(r"hostgate trust((?:\s+[0-9a-f]{7,64}\b)+)", result.stderr)[1].split()


def blocking(scene):
    return [change for change in scene.changes() if change["action"] != "flag"]


def two_versions(scene):
    """main has OLD, and topic, one commit on, has NEW."""
    commit_here(scene, {".envrc": OLD, "sub/file": "text\n"})
    commit_on(scene, "topic", {".envrc": NEW})


DIVERGE = "git commit -q --allow-empty -m mine"
UPSTREAM = "git branch -q -u topic"
REMOTE = """git clone -q . ../origin; git -C ../origin branch -q topic origin/topic
            git remote add origin ../origin; git branch -qD topic"""
STASH = "git checkout -q topic -- .envrc; git stash -q"

# What is done beforehand, and the command that would bring NEW.
MOVES = {
    "checkout": ("", "git checkout -q topic"),
    "checkout-new-branch": ("", "git checkout -qb other topic"),
    "checkout-path": ("", "git checkout topic -- .envrc"),
    "checkout-path-from-below": ("", "cd sub; git checkout topic ../.envrc"),
    "checkout-previous": ("git switch -q topic; git switch -q main", "git checkout -q -"),
    "checkout-remote-branch": (f"{REMOTE}; git fetch -q origin", "git checkout -q topic"),
    "switch-detached": ("git tag -am tag v1 topic", "git switch -q --detach v1"),
    "restore": ("", "git -C sub restore --source=topic :/"),
    "reset": ("", "git reset -q --har topic"),
    "merge": (DIVERGE, "git merge -q -m message topic"),
    "merge-upstream": (UPSTREAM, "git merge -q"),
    "rebase": (f"{DIVERGE}; {UPSTREAM}", "git rebase -q"),
    "rebase-onto": (DIVERGE, "git rebase -q --onto topic HEAD~"),
    "rebase-branch": ("", "git rebase -q main topic"),
    "cherry-pick": (DIVERGE, "git cherry-pick main..topic"),
    "revert": ("git merge -q topic; git revert --no-edit HEAD", "git revert --no-edit HEAD"),
    "stash-pop": (STASH, "git stash pop -q"),
    "stash-branch": (STASH, "git stash branch other 0"),
    "read-tree": ("", "git read-tree -mu topic"),
    "pull": (REMOTE, "git pull -q --no-rebase origin topic"),
    "pull-rebase": (f"{REMOTE}; {DIVERGE}", "git pull -q --rebase origin topic"),
}


@pytest.mark.parametrize("name", MOVES)
def test_a_move_waits_for_trust(scene, name):
    before, command = MOVES[name]
    two_versions(scene)
    scene.sh(before)
    scene.protect()
    commits = refused(scene, command)
    assert scene.read(".envrc") == OLD

    scene.hostgate("trust", *commits)
    scene.sh(command, shims=True)
    assert not blocking(scene)
    assert scene.read(".envrc") == NEW


def test_what_has_not_arrived_is_listed_as_incoming(scene):
    two_versions(scene)
    scene.init()
    said = scene.git("switch", "topic", shims=True, status=126).stderr
    assert "incoming .envrc" in said and "not held" not in said


def test_what_brings_nothing_asks_nothing(scene):
    two_versions(scene)
    scene.sh(DIVERGE)
    scene.protect()
    scene.sh("""git checkout topic -- sub
                git checkout topic -- . ':!.envrc'
                git restore --staged --source topic .envrc; git reset -q
                git reset -q --soft topic; git reset -q --soft @{1}
                git merge -q -s ours -m message topic; git reset -q --hard HEAD~
                git switch -qc other; git stash list; git stash -q""", shims=True)
    for rejected_by_git in ("merge --ff-only topic", "switch missing", "cherry-pick missing"):
        result = scene.git(*rejected_by_git.split(), shims=True, status=128)
        assert "hostgate" not in result.stderr
    assert scene.read(".envrc") == OLD and not scene.changes()


def test_a_checkout_that_would_write_and_run_a_hook(scene, git_version):
    scene.git("config", "core.hooksPath", "hooks")
    commit_on(scene, "topic",
              {"hooks/post-checkout": "#!/bin/sh\ntools/run\n", "tools/run": PAYLOAD})
    scene.git("switch", "-q", "topic")
    assert scene.ran()
    scene.git("switch", "-q", "main")

    scene.init()
    commits = refused(scene, "git switch -q topic")
    assert not scene.ran()
    trusted = json.loads(scene.hostgate("trust", "--json", *commits).stdout)["changes"]
    assert {change["path"] for change in trusted} == {"hooks/post-checkout", "tools/run"}
    scene.git("switch", "-q", "topic", shims=True)
    assert scene.ran()


def test_a_file_that_only_the_current_branch_calls(scene):
    commit_here(scene, {"tools/env": OLD})
    commit_on(scene, "topic", {"tools/env": NEW})
    commit_here(scene, {".envrc": ". tools/env\n"})
    scene.protect()
    scene.hostgate("trust", *refused(scene, "git cherry-pick topic"))
    scene.git("cherry-pick", "topic", shims=True)
    assert not blocking(scene) and scene.read("tools/env") == NEW


def test_trust_leaves_out_what_only_the_workspace_has(scene):
    commit_on(scene, "topic", {".envrc": ". ./local\n"})
    scene.init()
    scene.write("local", PAYLOAD)
    scene.hostgate("trust", "topic")
    scene.git("switch", "-q", "topic")
    assert [change["path"] for change in blocking(scene)] == ["local"]


def test_a_version_that_only_passes_through(scene):
    two_versions(scene)
    commit_on(scene, "later", {".envrc": OLD}, start="topic")
    scene.init()
    scene.sh("git switch -q later; git switch -q main", shims=True)
    [commit] = refused(scene, "git cherry-pick main..later")
    assert scene.git("rev-parse", "topic").stdout.startswith(commit)
    scene.hostgate("trust", "main..later")
    scene.git("cherry-pick", "main..later", shims=True)


def test_what_is_only_gated_arrives_unasked(scene):
    commit_on(scene, "topic", {"Makefile": "all:\n"})
    scene.protect()
    scene.git("merge", "-q", "topic", shims=True)
    assert scene.changes(path="Makefile", action="gate")
    scene.hostgate("trust", "HEAD")
    assert not scene.changes()


def test_a_deletion_that_would_be_held(scene):
    commit_here(scene, {".npmrc": "ignore-scripts=true\n"})
    commit_on(scene, "topic", {".npmrc": None})
    scene.protect()
    scene.hostgate("trust", *refused(scene, "git merge -q topic"))
    scene.git("merge", "-q", "topic", shims=True)
    assert not blocking(scene) and scene.read(".npmrc") is None


def test_a_trusted_deletion_lasts_until_the_key_has_a_new_value(scene):
    path, deny = ".codex/rules/own.rules", "# forbid %s\n"
    commit_here(scene, {path: deny % "curl"})
    commit_on(scene, "topic", {path: None})
    scene.protect()
    for value in "wget", None:
        scene.hostgate("trust", *refused(scene, "git switch -q topic"))
        for branch in "topic", "main", "topic", "main":
            scene.git("switch", "-q", branch, shims=True)
            assert not scene.changes()
        if value:
            scene.write(path, deny % value)
            scene.hostgate("approve", "--all")
            scene.commit()


def test_untracked_files_of_a_stash(scene):
    scene.write(".envrc", NEW)
    scene.git("stash", "-qu")
    scene.protect()
    scene.hostgate("trust", *refused(scene, "git stash pop -q"))
    scene.git("stash", "pop", "-q", shims=True)
    assert not blocking(scene) and scene.read(".envrc") == NEW


def test_discarding_brings_back_what_was_held(scene):
    two_versions(scene)
    scene.protect()
    scene.git("switch", "-q", "topic")
    scene.wait_change(path=".envrc")
    scene.hostgate("reject", "--all")
    refused(scene, "git reset -q --hard")
    scene.git("reset", "-q", "--hard", "main", shims=True)


@pytest.mark.parametrize("command", ["merge -q --no-edit topic", "rebase -q topic"])
def test_a_clean_merge_of_approved_versions_is_approved(scene, git_version, command):
    commit_here(scene, {".envrc": lines()})
    commit_on(scene, "topic", {".envrc": lines(a=1)})
    commit_here(scene, {".envrc": lines(j=1)})
    scene.protect()
    scene.hostgate("trust", *refused(scene, f"git {command}"))
    scene.git(*command.split(), shims=True)
    assert not blocking(scene)
    assert scene.read(".envrc") == lines(a=1, j=1)


def test_an_autostash_is_merged_back_in(scene):
    commit_here(scene, {".envrc": lines()})
    commit_on(scene, "topic", {".envrc": lines(a=1)})
    scene.write(".envrc", lines(j=1))
    scene.protect()
    scene.hostgate("trust", "topic", "main")
    scene.git("rebase", "-q", "--autostash", "topic", shims=True)
    assert not blocking(scene)
    assert scene.read(".envrc") == lines(a=1, j=1)


def test_a_conflict_and_its_resolution_stay_in_place(scene, git_version):
    two_versions(scene)
    commit_here(scene, {".envrc": "export A=3\n"})
    scene.protect()
    scene.hostgate("trust", *refused(scene, "git merge -q topic"))
    scene.git("merge", "-q", "topic", shims=True, status=1)
    assert scene.changes(path=".envrc", action="gate")
    assert "<<<<<<<" in scene.read(".envrc")

    scene.write(".envrc", "export A=4\n")
    [change] = scene.changes(path=".envrc", action="gate")
    assert scene.read(".envrc") == "export A=4\n"
    scene.hostgate("approve", change["id"])
    scene.git("commit", "-qam", "merged", shims=True)

    scene.write(".envrc", PAYLOAD)
    assert scene.changes(path=".envrc", action="hold")
    assert scene.read(".envrc") == "export A=4\n"


@pytest.mark.parametrize("start, resume", [
    ("rebase main later", "rebase --continue"),
    ("rebase --apply main later", "rebase --skip"),
    ("cherry-pick main..later", "cherry-pick --continue"),
])
def test_the_rest_of_a_stopped_sequence(scene, start, resume):
    commit_here(scene, {".envrc": OLD, "file": "1\n"})
    commit_on(scene, "topic", {"file": "2\n"})
    commit_on(scene, "later", {".envrc": NEW}, start="topic")
    commit_here(scene, {"file": "3\n"})
    scene.git(*start.split(), status=1)
    scene.sh("echo 4 > file; git add file")
    scene.env["GIT_EDITOR"] = "true"
    scene.protect()
    scene.hostgate("trust", *refused(scene, f"git {resume}"))
    scene.git(*resume.split(), shims=True)
    assert not blocking(scene) and scene.read(".envrc") == NEW


def test_a_new_worktree(scene):
    two_versions(scene)
    scene.protect()
    scene.hostgate("trust", *refused(scene, "git worktree add -q trees/topic"))
    scene.git("worktree", "add", "-q", "trees/topic", shims=True)
    assert not blocking(scene) and scene.read("trees/topic/.envrc") == NEW


@pytest.mark.parametrize("make", ["git clone -q . inner", "git worktree add -q --detach inner"])
def test_a_repository_inside_the_workspace(scene, make):
    two_versions(scene)
    commit = scene.git("rev-parse", "topic").stdout.strip()
    scene.sh(make)
    scene.protect()
    scene.hostgate("trust", *refused(scene, f"git checkout -q {commit}", cwd="inner"), cwd="inner")
    scene.git("checkout", "-q", commit, shims=True, cwd="inner")
    assert not blocking(scene) and scene.read("inner/.envrc") == NEW


def test_a_workspace_inside_the_repository(scene):
    commit_here(scene, {"sub/.envrc": OLD})
    commit_on(scene, "outside", {".envrc": NEW})
    commit_on(scene, "topic", {"sub/.envrc": NEW})
    scene.init("--trust", "sub")
    scene.git("switch", "-q", "outside", shims=True, cwd="sub")
    scene.hostgate("trust", *refused(scene, "git switch -q topic", cwd="sub"), cwd="sub")
    scene.git("switch", "-q", "topic", shims=True, cwd="sub")


def test_a_shallow_clone(scene):
    two_versions(scene)
    scene.sh(f"git clone -q --depth 1 file://{scene.ws} ../shallow")
    scene.git("merge", "-q", "topic")
    scene.init(cwd="../shallow")
    scene.write("../shallow/sub/.envrc", OLD)
    scene.commit(cwd="../shallow")
    scene.hostgate("approve", "--all", cwd="../shallow")
    pull = "git pull -q --no-rebase --no-edit"
    scene.hostgate("trust", *refused(scene, pull, cwd="../shallow"), cwd="../shallow")
    scene.sh(pull, shims=True, cwd="../shallow")
    assert scene.read("../shallow/.envrc") == NEW and not scene.changes(cwd="../shallow")


# libgit2 1.9 opens an included file, where 1.5 does not.
@pytest.mark.parametrize("fifo, status", [("included", (0, 2)), ("refs/heads/topic", 2)])
def test_a_fifo_in_the_repository_stalls_nothing(scene, fifo, status):
    two_versions(scene)
    scene.git("config", "include.path", "included")
    (scene.ws / ".git" / fifo).unlink(missing_ok=True)
    scene.init()
    os.mkfifo(scene.ws / ".git" / fifo)
    result = scene.hostgate("trust", "refs/heads/topic", status=status)
    assert result.returncode == 0 or fifo in result.stderr


def test_trust_ignores_names_that_git_would_not_check_out(scene):
    scene.init()
    commit = scene.sh(r"""
        blob=$(printf '[core]\nfsmonitor = ./run\n' | git hash-object -w --stdin)
        inner=$(printf '100644 blob %s\tconfig\n100644 blob %s\t.envrc\n' $blob $blob | git mktree)
        tree=$(printf '040000 tree %s\t%s\n' $inner .git $inner .. $inner . | git mktree)
        git commit-tree -m odd $tree""").stdout.strip()
    assert json.loads(scene.hostgate("trust", "--json", commit).stdout)["changes"] == []


def test_trust_names_a_bad_revision(scene):
    scene.init()
    assert "'missing' is no commit" in scene.hostgate("trust", "HEAD..missing", status=2).stderr


@pytest.mark.parametrize("command", ["hostgate trust topic", "git switch -q topic"])
def test_a_terminal_is_asked_once(scene, command):
    two_versions(scene)
    scene.init()
    for key, approved in (("n", False), ("y", True)):
        child = scene.terminal(*command.split(), shims=True)
        child.expect("export A=2")
        child.expect(r"\?")
        child.send(key)
        assert (scene.finish(child)[0] == 0) == approved
        scene.git("switch", "-q", "topic", shims=True, status=0 if approved else REFUSED)


def test_a_push_lists_the_flagged_changes_that_it_carries(scene):
    scene.sh("git init -q --bare ../origin; git remote add origin ../origin")
    scene.git("push", "-q", "origin", "main")
    scene.init()
    commit_here(scene, {"AGENTS.md": "Do this.\n"})
    scene.write("sub/AGENTS.md", "Not committed.\n")
    said = scene.git("push", "-q", "origin", "main", shims=True).stderr
    assert "AGENTS.md" in said and "sub/AGENTS.md" not in said
    assert "AGENTS.md" not in scene.git("push", "-q", "origin", "main", shims=True).stderr


def test_status_explains_what_an_unguarded_git_did(scene):
    def explains(words):
        commit = scene.git("rev-parse", "--short=12", "HEAD").stdout.strip()
        shown = " ".join(scene.hostgate("status", status=1).stdout.split())
        return f"commit {commit} {words}" in shown

    two_versions(scene)
    scene.protect()
    scene.git("merge", "-q", "topic")
    assert explains("has the held version")
    scene.git("commit", "-qam", "everything")
    assert explains("recorded the approved version")

    scene.hostgate("reject", "--all")
    scene.write(".envrc", "export A=3\n")
    assert not explains("")
    scene.sh(DIVERGE)
    assert explains("was made while this was held")
