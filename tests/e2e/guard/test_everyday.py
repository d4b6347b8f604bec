"""Ordinary git work under the watcher and the shims, with the system's git and a current one."""
import json

import pytest

from scene import PAYLOAD

pytestmark = pytest.mark.usefixtures("git_version")


def work(scene, text, **options):
    return scene.sh(text, shims=True, **options)


def assert_quiet(scene, cwd="."):
    assert [change for change in scene.changes(cwd) if change["action"] != "flag"] == []


def upstream(scene, path, text):
    """Gives the workspace an origin that is one commit ahead."""
    scene.sh("git clone -q . ../origin && git remote add origin ../origin && git fetch -q"
             " && git branch -qu origin/main")
    scene.write(scene.root / "origin" / path, text)
    scene.commit(cwd="../origin")


@pytest.fixture
def envrc(scene):
    scene.write(".envrc", "export A=1\n")
    scene.write("README", "app\n")
    scene.commit()


@pytest.mark.parametrize("pull, diverged", [
    ("git pull --ff-only", False), ("git pull --no-rebase --no-edit", True),
    ("git pull --rebase --autostash", True), ("git -c alias.up='!git pull' up", False),
])
def test_a_pull_is_reviewed_before_the_tree_moves(scene, envrc, pull, diverged):
    upstream(scene, ".envrc", "export A=2\n")
    if diverged:
        scene.commit("mine")
    scene.protect()
    scene.write("README", "unsaved\n")
    head = scene.git("rev-parse", "HEAD").stdout
    refusal = work(scene, pull, status=126).stderr
    commit = scene.git("rev-parse", "origin/main").stdout.strip()
    assert f"hostgate trust {commit}" in refusal
    assert scene.git("rev-parse", "HEAD").stdout == head
    assert (scene.read(".envrc"), scene.read("README")) == ("export A=1\n", "unsaved\n")
    scene.hostgate("trust", commit)
    work(scene, pull + " && git commit -qam mine")
    assert scene.git("show", "HEAD:.envrc").stdout == "export A=2\n"
    assert scene.read("README") == "unsaved\n"
    assert_quiet(scene)
    assert not list((scene.state / "run/relays").iterdir())


@pytest.mark.parametrize("key, status, text",
                         [("y", 0, "export A=2\n"), ("n", 126, "export A=1\n")])
def test_a_terminal_is_asked_once_for_a_pull_that_fetches_once(scene, envrc, key, status, text):
    upstream(scene, ".envrc", "export A=2\n")
    scene.git("config", "remote.origin.uploadpack", "echo x >> ../fetches; git-upload-pack")
    scene.protect()
    child = scene.terminal("git", "pull", shims=True)
    child.expect("export A=2")
    child.expect(r"go on\?.*o\W*\s")
    child.send(key)
    assert scene.finish(child)[0] == status
    assert (scene.read(".envrc"), scene.read("../fetches")) == (text, "x\n")
    assert_quiet(scene)


def test_a_pulled_pre_commit_config_costs_no_unstaged_edit(scene, envrc):
    scene.need("pre-commit")
    config = "repos: [{repo: local, hooks: [{id: a, name: a, language: system, entry: '%s'," \
             " always_run: true, pass_filenames: false}]}]\n"
    scene.write(".pre-commit-config.yaml", config % "true")
    scene.commit()
    scene.run("pre-commit", "install")
    upstream(scene, ".pre-commit-config.yaml", config % "touch @MARKER@")
    scene.protect()
    scene.write("README", "unstaged\n")
    work(scene, "git pull", status=126)
    scene.hostgate("trust", "origin/main")
    work(scene, "git pull && git commit --allow-empty -m x")
    assert scene.ran() and scene.read("README") == "unstaged\n"
    assert_quiet(scene)


def test_commit_and_stash_never_leave_a_held_change_out(scene, envrc):
    scene.protect()
    scene.write(".envrc", "export A=2\n")
    scene.write("README", "more\n")
    for line in ("git commit -am x", "git stash"):
        assert ".envrc" in work(scene, line, status=126).stderr
    scene.hostgate("approve", ".envrc")
    work(scene, "git stash -q && git stash pop -q && git commit -qam x")
    assert scene.git("show", "HEAD:.envrc").stdout == "export A=2\n"
    assert_quiet(scene)


@pytest.mark.parametrize("guarded", [True, False])
def test_a_conflict_in_package_json_keeps_both_sides(scene, guarded):
    def version(number):
        scene.write("package.json", json.dumps({"version": number, "scripts": {"prepare": "true"}},
                                               indent=1))
        scene.commit()

    version("1.0.0")
    scene.git("switch", "-c", "topic")
    version("2.0.0")
    scene.git("switch", "main")
    version("1.1.0")
    scene.protect()
    scene.sh("git merge topic", shims=guarded, status=1)
    work(scene, "git merge --abort")
    scene.sh("git merge topic", shims=guarded, status=1)
    assert not scene.changes(action="hold")
    assert "2.0.0" in scene.read("package.json") and "1.1.0" in scene.read("package.json")
    work(scene, "git checkout --theirs package.json && git commit -qam merged")
    assert "2.0.0" in scene.git("show", "HEAD:package.json").stdout
    assert_quiet(scene)


def test_rebase_keeps_its_exec_command_across_a_stop(scene, envrc):
    scene.sh("git switch -qc topic")
    scene.sh("for i in 1 2 3; do touch f$i; git add -A; git commit -qm $i; done")
    scene.protect()
    work(scene, "git rebase --exec 'echo x >> ../ran; test -e ../fixed' main", status=1)
    work(scene, "touch ../fixed && git rebase --continue")
    assert scene.read("../ran") == "x\n" * 3
    assert_quiet(scene)


def test_bisect_runs_and_stops_before_unreviewed_automation(scene, envrc):
    scene.sh("git tag good; echo 'export A=old' > .envrc; git commit -qam 1")
    scene.sh("git checkout -q good .envrc; touch bad; git add -A; git commit -qm 2")
    scene.protect()
    scene.hostgate("trust", "--no-past")
    work(scene, "git bisect start HEAD good", status=126)
    assert scene.read(".envrc") == "export A=1\n"
    scene.hostgate("trust", "main~")
    found = work(scene, "git bisect start main good && git bisect run test ! -e bad").stdout
    assert scene.git("rev-parse", "main").stdout.strip() + " is the first" in found
    work(scene, "git bisect reset")
    assert_quiet(scene)


@pytest.mark.parametrize("path", ["trees/topic", "../topic"])
def test_a_new_worktree_shares_the_approvals_and_is_protected(scene, envrc, path):
    scene.protect()
    work(scene, f"git worktree add -q {path} && cd {path} && git commit -q --allow-empty -m x")
    assert scene.read(f"{path}/.envrc") == "export A=1\n"
    assert_quiet(scene, path)
    scene.write(f"{path}/.envrc", "export A=2\n")
    scene.wait_for(lambda: scene.read(f"{path}/.envrc") == "export A=1\n")
    scene.hostgate("reject", "--all", cwd=path)
    work(scene, f"git worktree remove {path}")
    assert scene.status()["related"] == [] and "topic" not in (scene.state / "roots").read_text()


def test_submodule_update_works_and_reviews_what_arrives(scene):
    scene.repository("../lib")
    scene.write("../lib/file", "lib\n")
    scene.commit(cwd="../lib")
    scene.sh("git config --global protocol.file.allow always && git submodule -q add ../lib lib"
             " && git commit -qm lib && git submodule -q deinit lib && rm -rf .git/modules")
    scene.protect()
    work(scene, "git submodule update --init && git -C lib status")
    assert scene.read("lib/file") == "lib\n"
    assert_quiet(scene)
    scene.write("../lib/.envrc", "export A=1\n")
    scene.commit(cwd="../lib")
    work(scene, "git submodule update --remote", status=126)
    assert scene.read("lib/.envrc") is None
    assert_quiet(scene)


def test_git_subtree_finds_its_own_files(scene, envrc):
    scene.repository("../lib")
    scene.write("../lib/file", "lib\n")
    scene.commit(cwd="../lib")
    scene.protect()
    work(scene, "git subtree add --prefix lib ../lib main")
    assert scene.read("lib/file") == "lib\n"


def test_a_checkout_cannot_write_a_hook_and_run_it(scene):
    scene.sh("git config core.hooksPath hooks && git switch -qc topic")
    scene.write("hooks/post-checkout", PAYLOAD)
    scene.sh("git add -A && git commit -qm hook && git switch -q main")
    scene.protect()
    work(scene, "git switch topic", status=126)
    assert not scene.ran() and scene.read("hooks/post-checkout") is None
    scene.hostgate("trust", "topic")
    work(scene, "git switch topic")
    assert scene.ran()


def test_git_lfs_stores_pointers_and_uploads(scene):
    scene.need("git-lfs")
    scene.sh("git init -q --bare ../origin && git remote add origin file://$PWD/../origin")
    scene.protect()
    work(scene, "git lfs install --local && git lfs track '*.bin' && echo data > a.bin"
                " && git add -A && git commit -qm data && git push -q origin main")
    assert "oid sha256:" in scene.git("show", "HEAD:a.bin").stdout
    uploaded = [path for path in (scene.root / "origin/lfs/objects").rglob("*") if path.is_file()]
    assert [path.read_text() for path in uploaded] == ["data\n"]
    assert_quiet(scene)


def test_the_persons_remote_and_alias_stay(scene):
    scene.protect()
    work(scene, "git remote add origin git@example.invalid:team/app.git && git remote add up ../up"
                " && git config alias.hello '!echo hello' && git remote rename up down")
    assert work(scene, "git hello && git remote").stdout == "hello\ndown\norigin\n"
    assert_quiet(scene)
