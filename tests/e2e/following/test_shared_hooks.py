"""A repository's hooks and config run in each of its worktrees, on that worktree's own files."""
import contextlib
import sqlite3
import time

import pytest

from scene import PAYLOAD

COMMIT = "git commit -q --allow-empty -m x"
SCRIPT = "#!/bin/sh\n. tools/inner.sh\n"
PLACES = ["../other", ".worktrees/a"]


def by_hook(scene):
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\nsh tools/pre-commit\n")


def by_linked_hook(scene):
    scene.sh("ln -s ../../tools/pre-commit .git/hooks/")


def by_hooks_path(scene):
    scene.git("config", "core.hooksPath", "tools")


def by_included_config(scene):
    scene.write(".git/more", "[core]\n\thooksPath = tools\n")
    scene.git("config", "include.path", "more")


def by_global_hook(scene, name="pre-commit"):
    scene.write(scene.root / "home/hooks" / name, "#!/bin/sh\nsh tools/pre-commit\n")
    scene.git("config", "--global", "core.hooksPath", scene.root / "home/hooks")


def project(scene, way, place, watched=True, script=SCRIPT):
    scene.write("tools/pre-commit", script)
    scene.write("tools/inner.sh", ":\n")
    scene.write("notes", "text\n")
    scene.commit()
    way(scene)
    scene.protect() if watched else scene.init()
    if place != ".":
        scene.git("worktree", "add", "-q", place, shims=True)


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("way, place", [
    *((way, place) for place in PLACES
      for way in (by_hook, by_linked_hook, by_hooks_path, by_included_config, by_global_hook)),
    (by_global_hook, ".")])
def test_what_a_shared_hook_calls_in_a_worktree_is_reviewed(scene, way, place, watched):
    project(scene, way, place, watched)
    scene.sh(COMMIT, shims=True, cwd=place)
    assert not scene.changes(cwd=place)

    scene.write(f"{place}/tools/inner.sh", "touch @MARKER@\n")
    [change] = scene.changes(cwd=place)
    assert change["action"] == "hold" or way is by_linked_hook
    if place != ".":
        scene.sh(COMMIT, shims=True)
    assert scene.sh(COMMIT, shims=True, cwd=place, status=None).returncode and not scene.ran()
    scene.hostgate("approve", change["id"], cwd=place)
    scene.sh(COMMIT, shims=True, cwd=place)
    assert scene.ran()


CALL = "sh tools/pre-commit\n"
HELPERS = {
    "sourced": ('. "$(dirname "$0")/lib"', {"lib": CALL}),
    "run": ('"${0%/*}/lib/a"', {"lib/a": '#!/bin/sh\nsh "$(dirname "$0")/b"\n', "lib/b": CALL}),
    "pattern": ('for f in "$0".d/*; do "$f" || exit; done',
                {"pre-commit.d/a": "#!/bin/sh\n" + CALL}),
    "variable": ('. "$(dirname "$0")/lib"; sh "$CHECK"', {"lib": "CHECK=tools/pre-commit\n"}),
    "by-name": ('. "$(dirname "$0")/lib"', {"lib": 'sh "tools/$(basename "$0")"\n'}),
    "cycle": ('. "$(dirname "$0")/lib"', {"lib": CALL + '[ 1 ] || . "$(dirname "$0")/./lib"\n'}),
    "git-folder": ('sh "$(git rev-parse --git-common-dir)/hooks/lib"', {"lib": CALL}),
    "main-tree": ('sh "$(dirname "$0")/../../tools/lib"', {"../../tools/lib": CALL}),
}


def by_helper(kind, is_global=False):
    def way(scene):
        folder = scene.home / "hooks" if is_global else scene.ws / ".git/hooks"
        line, helpers = HELPERS[kind]
        scene.write(folder / "pre-commit", f"#!/bin/sh\n{line}\n")
        for name, text in helpers.items():
            scene.write((scene.ws / ".git/hooks" if kind == "git-folder" else folder) / name, text)
        if is_global:
            scene.git("config", "--global", "core.hooksPath", folder)
    return way


@pytest.mark.parametrize("kind, is_global, place", [
    *((kind, False, "../other") for kind in HELPERS),
    *((kind, True, ".") for kind in HELPERS if kind != "main-tree"),
    *((kind, True, place) for kind in ("run", "git-folder") for place in PLACES),
    *((kind, False, ".worktrees/a") for kind in ("run", "git-folder", "main-tree"))])
def test_what_a_hooks_helper_calls_is_reviewed(scene, kind, is_global, place):
    project(scene, by_helper(kind, is_global), place, watched=False)
    scene.sh(COMMIT, shims=True, cwd=place)
    assert not scene.changes(cwd=place)
    wait_for_a_later_ctime(scene)
    scene.write(f"{place}/tools/inner.sh", "touch @MARKER@\n")
    assert scene.sh(COMMIT, shims=True, cwd=place, status=None).returncode and not scene.ran()
    [change] = scene.changes(cwd=place)
    assert change["action"] == ("gate" if kind == "variable" else "hold")
    scene.sh(COMMIT, cwd=place)
    assert scene.ran()


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("way", [by_hook, by_hooks_path, by_global_hook])
def test_an_inner_worktree_does_not_wait_for_the_main_trees_script(scene, way, watched):
    project(scene, way, ".worktrees/a", watched)
    scene.write("tools/inner.sh", "touch @MARKER@\n")
    scene.sh(COMMIT, shims=True, cwd=".worktrees/a")
    scene.sh(COMMIT, shims=True, status=126)
    scene.sh(f"GIT_DIR=.git/worktrees/a {COMMIT}", shims=True, status=126)
    assert not scene.ran()


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("place", [".", *PLACES])
@pytest.mark.parametrize("way", [by_hook, by_hooks_path, by_included_config, by_global_hook])
def test_git_waits_only_for_the_hooks_that_it_would_run(scene, way, place, watched):
    scene.write("Makefile", "check:\n\t@node check.js\n")
    scene.write("check.js", "\n")
    project(scene, way, place, watched, script="#!/bin/sh\nmake check\n")
    for top in {".", place}:
        scene.write(f"{top}/check.js", "require('fs').writeFileSync('@MARKER@', '')\n")
    scene.sh(COMMIT, shims=True, cwd=place, status=126)
    for command in ("status", "log", "diff", "add notes", "checkout -q -b topic"):
        scene.sh(f"git {command}", shims=True, cwd=place)
    assert not scene.ran()
    scene.sh(COMMIT, cwd=place)
    assert scene.ran()


@pytest.mark.parametrize("place", [".", *PLACES])
@pytest.mark.parametrize("way", [by_hook, by_hooks_path])
def test_a_hook_that_another_hook_sets_off_is_waited_for(scene, way, place):
    folder = "tools" if way is by_hooks_path else ".git/hooks"
    scene.write(f"{folder}/post-checkout", f"#!/bin/sh\n[ $1 != $2 ] || {COMMIT}\n")
    project(scene, way, place, watched=False)
    scene.write(f"{place}/tools/inner.sh", "touch @MARKER@\n")
    scene.sh("git checkout -q -b topic", shims=True, cwd=place, status=126)
    assert not scene.ran()
    scene.sh("git checkout -q -b topic", cwd=place)
    assert scene.ran()


@pytest.mark.parametrize("command", [COMMIT, "make"])
def test_a_submodules_hook_that_a_script_sets_off_is_waited_for(scene, command):
    push = "git push -q --recurse-submodules=on-demand origin main"
    scene.write("Makefile", f"all:\n\t{push}\n")
    scene.sh(f"""git init -q --bare ../top.git; git remote add origin ../top.git
                 git init -q -b main ../lib; (cd ../lib; {COMMIT}; git checkout -q --detach)
                 git -c protocol.file.allow=always submodule -q add -b main "$PWD/../lib" lib
                 cd lib; git config core.hooksPath tools; {COMMIT}""")
    scene.write("lib/tools/pre-push", "#!/bin/sh\n")
    # The search comes to the submodule's hook before this push, and after the makefile's.
    for step in range(8):
        scene.write(f"step{step}.sh", f"sh step{step + 1}.sh\n")
    scene.write("step8.sh", f"{push}\n")
    scene.commit()
    scene.write(".git/hooks/post-commit", "#!/bin/sh\nsh step0.sh\n")
    scene.init()
    scene.write("lib/tools/pre-push", PAYLOAD)
    scene.sh("git status", shims=True)
    scene.sh(command, shims=True, status=126)
    assert not scene.ran()
    scene.sh(command, env={"GIT_ALLOW_PROTOCOL": "file"})
    assert scene.ran()


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("changed, line", [
    (".git/hooks/pre-commit", ":"),
    ("tools/inner.sh", 'sh "$(dirname "$0")/../../tools/inner.sh"'),
    ("tools/inner.sh", 'cd "$(git rev-parse --git-common-dir)/.."; sh tools/inner.sh')])
def test_a_worktree_waits_for_what_its_hook_runs_of_the_main_tree(scene, changed, line, place):
    project(scene, lambda scene: scene.write(".git/hooks/pre-commit", f"#!/bin/sh\n{line}\n"),
            place, watched=False)
    scene.write(changed, PAYLOAD)
    scene.sh(COMMIT, shims=True, cwd=place, status=126)
    assert not scene.ran()
    scene.sh(COMMIT, cwd=place)
    assert scene.ran()


def test_an_inner_worktree_waits_for_a_hook_that_it_starts_in_the_main_tree(scene):
    def way(scene):
        by_hook(scene)
        scene.write(".git/hooks/post-commit", "#!/bin/sh\n[ -f .git ] || exit 0\n"
                    f"unset GIT_DIR GIT_INDEX_FILE; cd ../..; {COMMIT}\n")
    project(scene, way, ".worktrees/a", watched=False)
    scene.write("tools/inner.sh", "touch @MARKER@\n")
    scene.sh(COMMIT, shims=True, cwd=".worktrees/a", status=126)
    assert not scene.ran()
    scene.sh(COMMIT, cwd=".worktrees/a")
    assert scene.ran()


def with_too_many_helpers(scene):
    scene.write(".git/hooks/pre-commit",
                '#!/bin/sh\nfor it in "$(dirname "$0")"/steps/*; do sh "$it"; done\n')
    for n in range(256):
        scene.write(f".git/hooks/steps/{n}", ":\n")
    scene.write(".git/hooks/steps/last", CALL)


def test_helpers_past_the_limit_stop_commands_and_say_why(scene):
    project(scene, with_too_many_helpers, "../other")
    scene.write("../other/tools/inner.sh", "touch @MARKER@\n")
    assert scene.sh(COMMIT, shims=True, cwd="../other", status=None).returncode
    assert not scene.ran()
    [change] = scene.changes(cwd="../other", rule="unjudged")
    assert "more helpers than the limit of 256" in change["note"]
    scene.hostgate("approve", "--all", cwd="../other")
    scene.sh(COMMIT, shims=True, cwd="../other")
    assert scene.ran()


def test_an_unapproved_helper_has_no_file_of_a_worktree_taken(scene):
    project(scene, by_helper("sourced"), "../other", watched=False)
    scene.write(".git/hooks/lib", "sh notes\n")
    scene.write("../other/notes", "my work\n")
    assert [change["action"] for change in scene.changes(cwd="../other")] == ["gate"]


def test_the_watcher_follows_a_helper_as_it_changes(scene):
    project(scene, by_helper("sourced", is_global=True), ".")
    scene.write(scene.home / "hooks/lib", CALL + "sh notes\n")
    assert [(item["path"], item["action"]) for item in scene.changes()] == [("notes", "gate")]
    scene.write("tools/inner.sh", "touch @MARKER@\n")
    scene.wait_for(lambda: scene.read("tools/inner.sh") == ":\n")


def test_a_global_hook_that_is_a_link_into_the_workspace_is_reviewed(scene):
    def by_link(scene):
        scene.sh("mkdir ~/hooks; ln -s $PWD/tools/pre-commit ~/hooks/;"
                 "git config --global core.hooksPath ~/hooks")
    project(scene, by_link, ".", watched=False)
    scene.sh(COMMIT, shims=True)
    scene.write("tools/pre-commit", PAYLOAD)
    assert scene.sh(COMMIT, shims=True, status=None).returncode and not scene.ran()
    scene.sh(COMMIT)
    assert scene.ran()


@pytest.mark.parametrize("place", PLACES)
def test_a_hook_that_is_approved_later_counts_in_the_worktree_too(scene, place):
    project(scene, lambda scene: None, place)
    by_hook(scene)
    scene.hostgate("diff", "--all", status=None)
    scene.hostgate("approve", "--all")
    scene.sh(COMMIT, shims=True, cwd=place)
    scene.write(f"{place}/tools/pre-commit", PAYLOAD)
    assert scene.sh(COMMIT, shims=True, cwd=place, status=None).returncode and not scene.ran()
    scene.daemon.stop()
    scene.write(f"{place}/tools/pre-commit", PAYLOAD)
    scene.sh(COMMIT, cwd=place)
    assert scene.ran()


@pytest.mark.parametrize("place", PLACES)
def test_an_unapproved_hook_has_no_file_of_a_worktree_taken(scene, place):
    project(scene, lambda scene: None, place, watched=False)
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\nsh notes\n")
    scene.write(f"{place}/notes", "my work\n")
    assert {change["action"] for change in scene.changes(cwd=place)
            if change["path"].endswith("notes")} == {"gate"}


@pytest.mark.parametrize("command", ["git switch -q other", "git worktree add -q ../other other"])
def test_a_global_hook_does_not_run_what_git_has_just_brought(scene, command):
    project(scene, lambda scene: None, ".", watched=False)
    scene.sh("git switch -qc other; echo 'touch @MARKER@' >tools/inner.sh; git commit -qam other; "
             "git switch -q main")
    by_global_hook(scene, "post-checkout")
    scene.hostgate("approve", "--all")
    scene.sh(command, shims=True, status=126)
    assert not scene.ran()
    scene.sh(command)
    assert scene.ran()


def test_a_new_global_hook_takes_no_file_that_was_there(scene):
    project(scene, lambda scene: None, ".")
    by_global_hook(scene)
    assert {change["action"] for change in scene.changes()} == {"gate"}
    assert scene.read("tools/pre-commit") == SCRIPT


def test_a_global_hook_does_not_count_where_the_repository_names_others(scene):
    def both(scene):
        by_global_hook(scene)
        scene.git("config", "core.hooksPath", ".githooks")
    project(scene, both, ".")
    scene.write("tools/inner.sh", "echo mine\n")
    assert not scene.changes()


@pytest.mark.parametrize("touched", [".git/config", "gitconfig"])
def test_touching_a_config_does_not_keep_a_called_script_in_place(scene, touched):
    def by_linked_config(scene):
        by_global_hook(scene)
        scene.sh("mv ~/.gitconfig gitconfig; ln -s $PWD/gitconfig ~/.gitconfig")
    project(scene, by_linked_config, ".", watched=False)
    scene.sh(f"echo 'touch @MARKER@' >tools/inner.sh; touch {touched}; {COMMIT}")
    assert scene.ran()
    scene.watch()
    scene.wait_for(lambda: scene.read("tools/inner.sh") == ":\n")
    scene.sh(COMMIT)
    assert not scene.ran()


def test_touching_the_config_does_not_keep_a_new_script_in_place(scene):
    by_global_hook(scene)
    scene.init()
    wait_for_a_later_ctime(scene)
    scene.write("tools/pre-commit", PAYLOAD)
    scene.sh(f"touch .git/config; {COMMIT}")
    assert scene.ran()
    assert [change["action"] for change in scene.changes()] == ["hold"]


@pytest.mark.parametrize("shims", [True, False])
def test_a_global_hook_that_takes_over_takes_no_file_that_was_there(scene, shims):
    def both(scene):
        by_global_hook(scene)
        scene.git("config", "core.hooksPath", ".githooks")
    project(scene, both, ".")
    scene.write("tools/inner.sh", "echo mine\n")
    scene.git("config", "--unset", "core.hooksPath", shims=shims)
    assert scene.changes(path="tools/inner.sh", action="gate")
    assert scene.read("tools/inner.sh") == "echo mine\n"

    wait_for_a_later_ctime(scene)
    scene.sh("echo 'touch @MARKER@' >tools/pre-commit; touch .git/config")
    assert scene.changes(path="tools/pre-commit", action="hold")


def wait_for_a_later_ctime(scene):
    """Files' times come from a clock that lags."""
    now, probe = time.time_ns(), scene.root / "probe"
    scene.wait_for(lambda: probe.touch() or probe.stat().st_ctime_ns > now)


@pytest.mark.parametrize("place", [".", *PLACES])
def test_a_global_hook_is_judged_again_as_it_starts(scene, place):
    def two_hooks(scene):
        by_global_hook(scene, "commit-msg")
        scene.write(scene.home / "hooks/pre-commit", "#!/bin/sh\nwriter\n")
    scene.write(scene.bin / "writer", "#!/bin/sh\n")
    project(scene, two_hooks, place, watched=False)
    scene.sh(COMMIT, shims=True, cwd=place)
    scene.write(scene.bin / "writer", "#!/bin/sh\necho 'touch @MARKER@' >tools/inner.sh\n")
    said = scene.sh(COMMIT, shims=True, cwd=place, status=None)
    assert said.returncode and "commit-msg hook" in said.stderr and not scene.ran()
    scene.sh(COMMIT, cwd=place)
    assert scene.ran()


def test_a_worktree_hears_that_a_hook_has_come_or_gone(scene):
    project(scene, lambda scene: None, "../other")
    scene.status(cwd="../other")
    by_hook(scene)
    scene.hostgate("approve", "--all")
    scene.wait_for(lambda: baselines(scene) == 2)
    scene.sh("rm .git/hooks/pre-commit")
    scene.hostgate("approve", "--all")
    scene.write("../other/tools/inner.sh", "echo mine\n")
    assert not scene.changes(cwd="../other")
    assert scene.read("../other/tools/inner.sh") == "echo mine\n"


@pytest.mark.parametrize("place", PLACES)
def test_a_new_hook_takes_no_file_that_a_worktree_had(scene, place):
    project(scene, lambda scene: None, place)
    scene.write(f"{place}/tools/inner.sh", "echo mine\n")
    by_hook(scene)
    scene.hostgate("approve", scene.wait_change(path=".git/hooks/pre-commit", held=True)["id"])
    assert scene.sh(COMMIT, shims=True, cwd=place, status=None).returncode
    assert scene.read(f"{place}/tools/inner.sh") == "echo mine\n"


def baselines(scene):
    """In how many workspaces the script counts. Asking hostgate would have it look afresh."""
    with contextlib.closing(sqlite3.connect(scene.state / "ledger.db")) as ledger:
        rows = ledger.execute("SELECT 1 FROM baseline WHERE path = 'tools/inner.sh'")
        return len(rows.fetchall())
