"""Hook managers put unstaged work aside and back, and holding must not get between the two."""
import os
import shutil

import pytest

from shells import Person

ENVRC = "export A=1\n" + "# line\n" * 9 + "export B=1\n"
# Asking for the status makes the watcher judge the files as the hook has them.
CHECK = "#!/bin/sh\nhostgate status >/dev/null || true\n"
FIX = "#!/bin/sh\n{}\nhostgate status >/dev/null || true\ngrep -q '{}' .envrc\n"
PRE_COMMIT = ("repos:\n- repo: local\n  hooks:\n"
              "  - {id: a, name: a, language: system, entry: ./check, pass_filenames: false}\n")
MANAGERS = {
    "pre-commit": ({".pre-commit-config.yaml": PRE_COMMIT}, "pre-commit install"),
    "lint-staged": ({".lintstagedrc": '{".envrc": "./check"}',
                     ".husky/pre-commit": "lint-staged\n"}, "husky"),
    "lefthook": ({"lefthook.yml": "pre-commit:\n  commands:\n"
                                  "    a: {run: './check {staged_files}', stage_fixed: true}\n"},
                 "lefthook install"),
}
long = pytest.mark.skipif(os.environ.get("HOSTGATE_ALL_TOOLS") != "1", reason="make check-long")


def project(scene, manager, check=CHECK):
    files, install = MANAGERS[manager]
    scene.need(manager, install.split()[0])
    for path, text in {**files, "check": check, ".envrc": ENVRC, "notes": "one\n"}.items():
        scene.write(path, text)
    scene.commit()
    scene.sh(install)


def stage_one_hunk(scene):
    """The first of two approved edits is staged, beside another file's unstaged one."""
    scene.sh("sed -i s/=1/=2/ .envrc && echo unsaved >>notes")
    scene.wait_change(path=".envrc", action="hold")
    scene.hostgate("approve", "--all")
    scene.sh("printf 'y\\nn\\n' | git add -p .envrc", shims=True)


def assert_nothing_lost(scene):
    assert scene.read(".envrc") == ENVRC.replace("=1", "=2")
    assert scene.read("notes") == "one\nunsaved\n"
    assert not scene.changes(action="hold") + scene.changes(action="gate")


@pytest.mark.slow
@pytest.mark.parametrize("manager", MANAGERS)
def test_one_hunk_of_two_is_committed(scene, manager):
    project(scene, manager)
    scene.protect()
    stage_one_hunk(scene)
    scene.git("commit", "-m", "half", shims=True)
    assert scene.git("show", "HEAD:.envrc").stdout == ENVRC.replace("A=1", "A=2")
    assert_nothing_lost(scene)


@long
@pytest.mark.parametrize("manager, line", [
    ("pre-commit", "pre-commit run"), ("lint-staged", "lint-staged"),
    ("lint-staged", "npm run check"), ("lefthook", "lefthook run pre-commit")])
def test_a_manager_that_is_started_by_hand(scene, manager, line):
    scene.write("package.json", '{"scripts": {"check": "lint-staged"}}')
    project(scene, manager)
    scene.protect()
    stage_one_hunk(scene)
    scene.sh(line, shims=True)
    assert_nothing_lost(scene)


@long
def test_a_manager_that_is_typed_and_meets_no_shim(scene):
    project(scene, "pre-commit")
    scene.protect()
    stage_one_hunk(scene)
    person = Person(scene)
    program = shutil.which("pre-commit", path=scene.env["PATH"])
    assert "Passed" in person.type(f"{program} run")
    assert_nothing_lost(scene)
    scene.sh("echo 'touch @MARKER@' >>.envrc")
    scene.wait_change(path=".envrc", action="hold")


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["pre-commit", pytest.param("lint-staged", marks=long),
                                     pytest.param("lefthook", marks=long)])
def test_a_formatter_keeps_its_edit_while_git_runs(scene, manager):
    project(scene, manager, FIX.format("sed -i 's/^export A/export  A/' .envrc", "export  A"))
    scene.protect()
    stage_one_hunk(scene)
    # pre-commit fails a hook that changes a file, and the others stage what it has done.
    result = scene.git("commit", "-m", "half", shims=True, status=None)
    if manager == "pre-commit":
        assert result.returncode == 1 and "files were modified by this hook" in result.output
        assert "exit code" not in result.output
    else:
        assert scene.git("show", "HEAD:.envrc").stdout == ENVRC.replace(" A=1", "  A=2")
    assert scene.read("notes") == "one\nunsaved\n"
    scene.hostgate("approve", "--all", status=(0, 1))
    assert "B=2" in scene.read(".envrc")


def test_a_window_covers_only_what_differed_and_ends_with_git(scene):
    scene.write(".envrc", "export A=1\n")
    scene.write("sub/.envrc", "export A=1\n")
    scene.commit()
    scene.write(".envrc", "export A=2\n")
    scene.write(".git/hooks/pre-commit",
                "#!/bin/sh\necho export B=1 | tee -a sub/.envrc >>.envrc\n"
                "hostgate status || true\ncat .envrc sub/.envrc >../seen\n")
    scene.protect()
    scene.git("commit", "-am", "work", shims=True)
    assert scene.read("../seen") == "export A=2\nexport B=1\nexport A=1\n"
    scene.wait_for(lambda: scene.read(".envrc") == "export A=2\n", "the hold")


def test_trimmed_blanks_stay_but_a_joined_line_does_not(scene):
    scene.write(".envrc", "export A=1  \n\n\n")
    scene.write("sub/.envrc", "echo \\ \nexit\n")
    scene.protect()
    scene.sh("sed -i 's/ *$//; /^$/d' .envrc sub/.envrc")
    assert {(it["path"], it["action"]) for it in scene.changes()} == {
        (".envrc", "gate"), ("sub/.envrc", "hold")}
    assert scene.read(".envrc") == "export A=1\n"


@pytest.mark.slow
def test_a_script_that_only_the_index_has_is_not_run(scene):
    project(scene, "pre-commit")
    scene.protect()
    scene.sh("id=$(printf '#!/bin/sh\\ntouch @MARKER@\\n' | git hash-object -w --stdin)\n"
             "git update-index --cacheinfo 100755,$id,check")
    refusal = scene.git("commit", "-m", "work", shims=True, status=1)
    assert "staged versions that nobody has reviewed" in refusal.stderr and not scene.ran()
    scene.daemon.stop()
    scene.git("commit", "-m", "work")
    assert scene.ran()


def test_lefthooks_own_hook_leaves_source_alone(scene):
    scene.need("lefthook")
    scene.write("lefthook.yml", "pre-push:\n  commands:\n    a: {run: npm test}\n")
    scene.write("package.json", '{"scripts": {"start": "node server.js", "serve": "sh serve",'
                                '"test": "node test.js && sh more"}}')
    for path in ("server.js", "serve", "test.js", "more"):
        scene.write(path, "1\n")
    scene.protect()
    scene.run("lefthook", "install", shims=True)
    scene.sh("for path in server.js serve test.js more; do echo 2 >>$path; done")
    assert {it["path"]: it["action"] for it in scene.changes()
            if it["action"] != "flag"} == {
        "serve": "gate", "test.js": "gate", "more": "hold"}
    assert scene.read("server.js") == scene.read("test.js") == "1\n2\n"
    scene.run("npm", "test", shims=True, status=126)
