"""No guarded tool records a stand-in, or removes the only copy of a held change."""
import pytest

INSTALL = '{"name": "a", "scripts": {"postinstall": "touch @MARKER@"}}'


def refused(scene, line, why):
    assert why in scene.sh(line, shims=True, status=126).stderr


def hold_what_cannot_be_stored(scene):
    with open(scene.root / "big", "wb") as file:
        file.truncate(33 << 20)
    scene.sh("mkdir -p sub other && mv ../big sub/.envrc")
    scene.wait_for(lambda: list(scene.ws.glob("sub/.hostgate-*")) and scene.changes(), "the hold")


def test_git_does_not_add_a_new_files_stand_in(scene):
    scene.write(".gitignore", "ignored\n")
    scene.protect()
    scene.write("ignored/package.json", INSTALL)
    scene.wait_change(action="hold")
    scene.sh("git add -A && git commit -qm ignore", shims=True)
    scene.write("package.json", INSTALL)
    scene.wait_change(path="package.json", action="hold")
    for line in ("add -A", "add -f ignored", "stash -u", "update-index --add package.json"):
        refused(scene, f"git {line}", "leave out")
    scene.sh("git add -u && git add -n . && git add .gitignore && git stash", shims=True)


def test_git_spares_the_only_copy(scene):
    scene.protect()
    hold_what_cannot_be_stored(scene)
    for line in ("clean -fd", "clean -fdx sub", "-C sub clean -f", "stash -u", "stash --all"):
        refused(scene, f"git {line}", "the only copy")
    refused(scene, "git add -A", "leave out")
    scene.sh("git clean -nd && git -C other clean -f && git clean -fd other", shims=True)
    scene.hostgate("approve", "--all")
    assert (scene.ws / "sub/.envrc").stat().st_size == 33 << 20


def test_jj_does_not_drop_a_held_file_from_its_branch(scene):
    scene.need("jj")
    scene.env.update(JJ_USER="Test", JJ_EMAIL="test@example.invalid")
    scene.sh("jj git init --colocate && echo 'export A=1' >.envrc && jj bookmark create topic\n"
             "jj new main")
    scene.protect()
    scene.write("new/.envrc", "export B=1\n")
    scene.wait_change(path="new/.envrc", action="hold")
    scene.sh("jj status && jj edit topic", shims=True)
    scene.wait_change(path=".envrc", action="hold")
    for line in ("jj", "jj status", "jj describe -m -h", "cd .. && jj -R ws new"):
        refused(scene, line, "leave out 1 held change")
    scene.sh("jj log --ignore-working-copy", shims=True)
    scene.hostgate("approve", ".envrc")
    assert scene.sh("jj file show -r topic .envrc", shims=True).stdout == "export A=1\n"


@pytest.mark.slow
def test_mercurial(scene):
    scene.need("hg")
    scene.env["HGUSER"] = "Test"
    scene.sh("rm -rf .git && hg init && echo A=1 | tee .envrc >notes && hg commit -qAm one")
    scene.protect()
    scene.sh("echo B=1 | tee -a notes >>.envrc")
    hold_what_cannot_be_stored(scene)
    for line in ("hg commit -m notes", "hg shelve"):
        refused(scene, line, "held change")
    refused(scene, "hg purge", "the only copy")
    scene.sh("hg commit -m two notes", shims=True)
    scene.hostgate("approve", ".envrc")
    scene.sh("hg commit -m three", shims=True)
    assert scene.sh("hg cat -r tip .envrc").stdout == "A=1\nB=1\n"


@pytest.mark.parametrize("profile", ["default", "strict"])
def test_git_crypt_encrypts_a_new_secret(scene, profile):
    scene.need("git-crypt")
    scene.sh("git-crypt init && echo '.envrc filter=git-crypt diff=git-crypt' >.gitattributes")
    scene.write(".envrc", "export A=1\n")
    scene.commit()
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\n[ -z \"$LINT\" ] || lint-staged\n")
    scene.init("--trust", "--profile", profile)
    scene.watch()
    scene.sh("echo '*.key filter=git-crypt diff=git-crypt' >>.gitattributes && echo secret >a.key")
    scene.wait_change(path=".gitattributes", action="gate")
    refused(scene, "git add -A", "unreviewed")
    scene.commit()
    assert scene.git("cat-file", "blob", "HEAD:a.key", shims=True).stdout.startswith("\0GITCRYPT")

    # What the index has of an encrypted file is judged by its text.
    scene.write(".envrc", "export A=2\n")
    scene.wait_change(path=".envrc")
    scene.hostgate("approve", "--all")
    scene.git("commit", "-am", "two", shims=True)
