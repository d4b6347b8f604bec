"""What the person's own commands write is approved with them, and nothing else is."""
import json
import os
import shutil
from pathlib import Path

import pytest

from scene import PAYLOAD

COMMIT = "git commit -q --allow-empty -m x"
AGENT = {"CLAUDECODE": "1"}


def with_pre_commit(scene):
    scene.need("pre-commit")
    scene.write(".pre-commit-config.yaml",
                "repos: [{repo: local, hooks: [{id: a, name: a, language: system,"
                " entry: 'touch @MARKER@', always_run: true, pass_filenames: false}]}]\n")
    return "pre-commit install"


def with_husky(scene):
    scene.need("husky", "npm")
    package = Path(shutil.which("husky", path=scene.env["PATH"])).resolve().parent
    packed = scene.run("npm", "pack", "--ignore-scripts", package, cwd="..").stdout.split()[-1]
    scene.write("package.json", json.dumps({"scripts": {"prepare": "husky"},
                                            "devDependencies": {"husky": f"file:../{packed}"}}))
    scene.write(".husky/pre-commit", "touch @MARKER@\n")
    scene.write(".gitignore", "node_modules\n")
    return "npm install"


def with_lefthook(scene):
    scene.need("lefthook")
    scene.write("lefthook.yml", "post-commit:\n  commands:\n    a: {run: touch @MARKER@}\n")
    return "lefthook install"


def open_changes(scene):
    return [change for change in scene.changes() if change["action"] != "flag"]


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("prepare", [with_pre_commit, with_husky, with_lefthook])
def test_an_installer_in_a_worktree_has_the_shared_hooks_adopted(scene, prepare, watched):
    install = prepare(scene)
    scene.commit()
    scene.protect() if watched else scene.init()
    scene.git("worktree", "add", "-q", "../other", shims=True)
    scene.write("Makefile", "a: b\n")
    earlier = open_changes(scene)
    scene.sh(f"{install} && {COMMIT}", shims=True, cwd="../other")
    assert scene.ran() and earlier
    assert [change["id"] for change in open_changes(scene)] == [change["id"] for change in earlier]


@pytest.mark.parametrize("prepare", [with_pre_commit, with_husky, with_lefthook])
def test_an_installer_leaves_working_hooks_and_no_question(scene, prepare):
    install = prepare(scene)
    scene.commit()
    scene.protect()
    scene.sh(install, shims=True)
    assert open_changes(scene) == []
    assert install in scene.hostgate("log").stdout
    scene.sh(COMMIT, shims=True)
    assert scene.ran()


@pytest.mark.parametrize("prepare", [with_pre_commit, with_husky, with_lefthook])
def test_an_agents_install_is_not_adopted(scene, prepare):
    install = prepare(scene)
    scene.commit()
    scene.init()
    scene.sh(f"hostgate exec -- {install}", env=AGENT)
    assert open_changes(scene)
    scene.sh(COMMIT, shims=True, status=126)
    assert not scene.ran()


@pytest.mark.parametrize("daemon", [False, True])
def test_a_hook_planted_beforehand_does_not_become_a_legacy_hook(scene, daemon):
    install = with_pre_commit(scene)
    scene.protect() if daemon else scene.init()
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    assert ".git/hooks/pre-commit" in scene.sh(install, shims=True, status=126).stderr
    assert scene.read(".git/hooks/pre-commit.legacy") is None


def test_a_hook_planted_where_an_installer_will_point_git_is_not_adopted(scene):
    install = with_husky(scene)
    scene.commit()
    scene.init()
    scene.write(".husky/_/reference-transaction", PAYLOAD)
    scene.sh(install, shims=True, status=(0, 126))
    assert scene.changes(path=".husky/_/reference-transaction")
    scene.sh(COMMIT, shims=True, status=126)
    assert not scene.ran()


def test_git_lfs_does_not_vouch_for_a_tampered_hook(scene):
    scene.need("git-lfs")
    scene.init()
    scene.sh("git lfs install --local", shims=True)
    assert open_changes(scene) == []
    scene.sh("echo touch @MARKER@ >> .git/hooks/post-commit")
    scene.sh("git lfs install --local", shims=True, status=126)
    scene.sh(COMMIT, shims=True, status=126)
    scene.sh(COMMIT)
    assert scene.ran()


def test_a_tampered_tree_stops_install_and_is_replaced_by_ci(scene):
    scene.need("npm")
    scene.write("../tool/package.json", '{"name": "tool", "version": "1.0.0", "bin": "cli"}')
    scene.write("../tool/cli", "#!/bin/sh\ntrue\n")
    scene.run("npm", "pack", "./tool", cwd="..")
    scene.write("package.json", '{"scripts": {"test": "tool", "postinstall": "npm test"}}')
    scene.protect()
    scene.sh("npm install ../tool-1.0.0.tgz", shims=True)
    assert open_changes(scene) == []
    scene.write("node_modules/tool/cli", PAYLOAD)
    scene.sh("npm install", shims=True, status=126)
    scene.sh("npm ci", shims=True)
    assert open_changes(scene) == [] and not scene.ran()


def test_a_tree_that_was_not_really_replaced_is_not_adopted(scene):
    scene.write("package.json", "{}")
    scene.write(scene.bin / "npm", "#!/bin/sh\ntouch node_modules/new.js\n")
    scene.init()
    scene.write("node_modules/planted.js", "1\n")
    scene.sh("npm ci", shims=True)
    assert scene.changes(path="node_modules")


def test_only_what_the_command_line_names_is_adopted(scene):
    real = shutil.which("git", path=scene.env["PATH"])
    scene.write(scene.bin / "git", f'#!/bin/sh\n{real} config core.pager ./x\nexec {real} "$@"\n')
    scene.init()
    scene.git("config", "alias.Hello", "!echo hello", shims=True)
    assert [change["key"] for change in scene.changes()] == ["core.pager"]


def test_naming_a_hooks_folder_does_not_approve_what_is_in_it(scene):
    scene.write("hooks/pre-commit", PAYLOAD)
    scene.init()
    assert "hooks/pre-commit" in scene.git("config", "core.hooksPath", "hooks", shims=True).stderr
    scene.sh(COMMIT, shims=True, status=126)


def test_a_build_folder_is_adopted_though_cmake_runs_make_in_it(scene):
    scene.need("cmake", "make", "cc")
    scene.write("CMakeLists.txt", "project(app C)\nadd_executable(app main.c)\n")
    scene.write("main.c", "int main(void) { return 0; }\n")
    scene.protect()
    scene.sh("cmake -S . -B build && make -C build && make -C build", shims=True)
    assert open_changes(scene) == []


def test_adopt_takes_all_that_any_command_writes(scene):
    script = ("mkdir hooks; cp /bin/true hooks/pre-commit; git config core.hooksPath hooks;"
              f" echo 'export A=1' > .envrc; {COMMIT}; exit 7")
    scene.protect()
    scene.hostgate("exec", "--adopt", "--", "sh", "-ec", script, shims=True, status=7)
    assert open_changes(scene) == [] and scene.read(".envrc") == "export A=1\n"
    scene.hostgate("exec", "--adopt", "--", "sh", "-c", "echo 'export A=2' > .envrc", env=AGENT)
    scene.wait_for(lambda: scene.read(".envrc") == "export A=1\n")
    scene.hostgate("exec", "--adopt", "--", "true", status=126)


@pytest.mark.parametrize("watched", [True, False])
def test_adopt_in_a_worktree_takes_the_shared_hooks_and_no_more(scene, watched):
    scene.protect() if watched else scene.init()
    scene.git("worktree", "add", "-q", "../other", shims=True)
    scene.write("Makefile", "a: b\n")
    scene.write("../hook", '#!/bin/sh\n. "$(dirname "$0")/lib"\n')
    script = ("echo 'touch @MARKER@' >../ws/.git/hooks/lib;"
              " cp -p ../hook ../ws/.git/hooks/pre-commit;"
              " git config alias.x '!true'; echo 'export A=1' >../ws/.envrc")
    scene.hostgate("exec", "--adopt", "--", "sh", "-ec", scene.expand(script), cwd="../other")
    assert {change["path"] for change in open_changes(scene)} == {"Makefile", ".envrc"}
    scene.sh(COMMIT, shims=True, cwd="../other")
    assert scene.ran()

    scene.write(".git/hooks/post-commit", PAYLOAD)
    scene.hostgate("exec", "--adopt", "--", "true", cwd="../other", status=126)
    assert scene.changes(path=".git/hooks/post-commit")


def test_another_command_may_not_use_what_is_being_written(scene):
    scene.protect()
    os.mkfifo(scene.root / "go")
    scene.write("../hook", PAYLOAD)
    writer = scene.spawn("hostgate", "exec", "--adopt", "--", "sh", "-c",
                         "cp -p ../hook .git/hooks/pre-commit; read line < ../go")
    scene.wait_change(path=".git/hooks/pre-commit")
    scene.sh(COMMIT, shims=True, status=126)
    writer.kill()
    writer.wait()
    scene.hostgate("status", status=1)
    scene.wait_for(lambda: scene.read(".git/hooks/pre-commit") is None)


def test_strict_asks_and_adopts_nothing_without_a_terminal(scene):
    scene.init("--trust", "--profile", "strict")
    child = scene.terminal("git", "config", "alias.a", "!true", shims=True)
    child.expect(r"has written\?.*o\W*\s")
    child.send("y")
    assert scene.finish(child)[0] == 0 and scene.changes() == []
    scene.git("config", "alias.b", "!true", shims=True)
    assert scene.changes(key="alias.b")


def test_what_the_person_moves_with_git_stays_approved(scene):
    scene.write("web/package.json", '{"scripts": {"prepare": "./setup.sh"}}')
    scene.write("web/setup.sh", "#!/bin/sh\n")
    scene.write("web/Makefile", "all:\n")
    scene.write("notes.txt", PAYLOAD)
    scene.commit()
    scene.protect()
    scene.write("web/Makefile", "unreviewed:\n")
    scene.sh("git mv web site && git mv notes.txt .envrc", shims=True)
    assert {change["path"] for change in scene.changes()
            if change["action"] != "flag"} == {"site/Makefile", ".envrc"}
    assert "prepare" in scene.read("site/package.json")
    assert scene.read(".envrc") is None


def test_a_path_that_npm_saves_in_another_form_is_still_named(scene):
    scene.need("npm")
    scene.write("package.json", "{}")
    scene.write("libs/a/package.json", '{"name": "tool", "version": "1.0.0"}')
    scene.protect()
    scene.sh("npm install ./libs/a/", shims=True)
    assert '"file:libs/a"' in scene.read("package.json")
    assert not open_changes(scene)


def test_a_new_package_of_a_monorepo_asks_nothing(scene):
    scene.need("npm")
    scene.write("package.json", '{"workspaces": ["packages/*"]}')
    scene.protect()
    scene.sh("npm init -y -w packages/a", shims=True)
    assert (scene.ws / "node_modules/a").is_symlink()
    assert not open_changes(scene)


def test_an_install_script_runs_while_its_installer_makes_and_removes_trees(scene):
    scene.need("npm")
    scene.write("install.sh", """
        tree() { mkdir -p $1/node_modules && truncate -s 100M $1/node_modules/large; }
        hashing() { ls -l /proc/$guard/fd 2>&1 | grep -q /$1/node_modules/large; }
        mkdir -p node_modules && echo >node_modules/cli.js && tree p1
        node node_modules/cli.js &
        guard=$!
        for n in 1 2 3 4 5 6; do
            until hashing p$n || [ ! -e /proc/$guard/fd/1 ]; do :; done
            tree p$((n + 1))
            rm -rf p$((n - 1))
        done
        wait $guard""")
    scene.write("package.json", '{"scripts": {"postinstall": "sh install.sh"}}')
    scene.protect()
    scene.sh("npm install --offline", shims=True)
    assert not open_changes(scene)
