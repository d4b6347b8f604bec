"""Holding takes the change and leaves the rest; releasing merges it into the file as it is."""
import ctypes
import json
import mmap
import os
import time

import pytest
from watching import frozen, logged, start

HOOK = ".git/hooks/pre-commit"
PAYLOAD = "#!/bin/sh\ntouch @MARKER@\n"
PACKAGE = '{\n\t"name": "app",\n\t"version": "1.0.0",\n\t"scripts": {\n\t\t"test": "true"\n\t}\n}\n'
WITH_SCRIPT = PACKAGE.replace('"true"', '"true",\n\t\t"postinstall": "touch @MARKER@"')
CONFIG = """\
repos:
  - repo: local
    hooks:
      - id: one
        name: one
        language: system
        entry: "true"
      # A comment, so that the two hooks
      # are far enough apart
      # to merge.
      - id: two
        name: two
        language: system
        entry: "true"
"""


def only(scene, **fields):
    (change,) = scene.changes(**fields)
    return change


def leftovers(scene):
    return [*scene.ws.rglob(".hostgate-*"), *scene.state.rglob(".hostgate-*")]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_script_is_held_and_the_bump_stays(scene, saved):
    scene.need("npm")
    scene.write("package.json", saved(WITH_SCRIPT))
    scene.run("npm", "install", "--no-package-lock")
    assert scene.ran()

    scene.write("package.json", saved(PACKAGE))
    scene.protect()
    scene.write("package.json", saved(WITH_SCRIPT).replace("1.0.0", "1.1.0"))
    change = only(scene)
    assert (change["key"], change["held"]) == ("/scripts/postinstall", True)
    assert scene.read("package.json") == saved(PACKAGE).replace("1.0.0", "1.1.0")
    scene.run("npm", "install", "--no-package-lock")
    assert not scene.ran()

    scene.write("package.json", saved(PACKAGE).replace("1.0.0", "1.2.0"))
    scene.hostgate("approve", change["id"])
    assert scene.read("package.json") == scene.expand(saved(WITH_SCRIPT)).replace("1.0.0", "1.2.0")
    scene.wait_for(lambda: not leftovers(scene))


def test_one_git_key_is_held_and_its_neighbours_stay(scene):
    scene.protect()
    scene.git("config", "user.name", "Someone")
    before = scene.read(".git/config")
    scene.write(".git/config", before + '[Core]\n\tFSMonitor = "touch @MARKER@; false"\n')
    assert only(scene)["key"] == "core.fsmonitor"
    assert scene.read(".git/config") == before
    scene.git("status")
    assert not scene.ran()
    scene.hostgate("approve", "--all")
    scene.git("status")
    assert scene.ran()


def test_a_branch_goes_with_the_remote_that_is_held(scene):
    scene.protect()
    with frozen(scene.daemon):
        scene.sh("git remote add up ../elsewhere && git config branch.main.remote up")
    assert {change["key"] for change in scene.changes(held=True)} >= {"remote.up.url"}
    scene.hostgate("approve", "--all")
    assert scene.git("config", "branch.main.remote").stdout == "up\n"
    assert not scene.changes()


def test_a_remote_in_the_workspace_counts_once_a_link_could_lead_git_out(scene):
    scene.protect()
    scene.git("remote", "add", "near", scene.ws / "near")
    assert only(scene)["action"] == "flag"
    (scene.ws / "near.git").symlink_to(scene.root)
    assert only(scene)["held"]


def test_approving_one_key_leaves_the_other_held(scene):
    scene.write("package.json", PACKAGE)
    scene.protect()
    scene.write("package.json", json.dumps({"scripts": {"test": "true", "prepare": "a",
                                                        "postinstall": "b"}}))
    scene.hostgate("approve", only(scene, key="/scripts/prepare")["id"])
    assert json.loads(scene.read("package.json"))["scripts"] == {"test": "true", "prepare": "a"}
    assert only(scene)["key"] == "/scripts/postinstall"


def test_an_id_approves_only_what_was_shown(scene):
    scene.protect()
    scene.write(HOOK, "#!/bin/sh\ntrue\n")
    shown = only(scene)["id"]
    scene.write(HOOK, PAYLOAD)
    assert "replaced" in scene.hostgate("approve", shown, status=2).stderr
    assert scene.read(HOOK) is None
    assert scene.hostgate("show", shown).stdout == "#!/bin/sh\ntrue\n"


def test_yaml_is_judged_by_key_and_held_whole(scene):
    name = ".pre-commit-config.yaml"
    scene.write(name, CONFIG)
    scene.protect()
    renamed = CONFIG.replace("name: one", "name: first")
    scene.write(name, renamed)
    assert not scene.changes()

    changed = renamed[:-len('"true"\n')] + "other\n"
    scene.write(name, changed)
    assert only(scene)["held"]
    assert scene.read(name) == renamed
    scene.write(name, "# Edited since.\n" + renamed)
    scene.hostgate("approve", "--all")
    assert scene.read(name) == "# Edited since.\n" + changed
    assert not scene.changes()


def test_a_file_held_whole_waits_for_all_its_changes(scene):
    name = ".pre-commit-config.yaml"
    scene.write(name, CONFIG)
    scene.protect()
    changed = CONFIG.replace('"true"', "other")
    scene.write(name, changed)
    first, second = scene.changes()
    scene.hostgate("approve", first["id"])
    assert scene.read(name) == CONFIG
    scene.hostgate("approve", second["id"])
    assert scene.read(name) == changed


def test_a_conflicting_release_changes_nothing_until_it_is_forced(scene):
    scene.write(".envrc", "export A=2\n")
    scene.init()
    scene.write(".envrc", "export A=1\n")
    scene.hostgate("approve", "--all")
    scene.watch()
    scene.write(".envrc", "export A=3\n")
    held = only(scene)["id"]
    scene.write(".envrc", "export A=2\n")
    assert "--overwrite" in scene.hostgate("approve", held, status=2).stderr
    assert scene.read(".envrc") == "export A=2\n"
    assert only(scene, action="hold")["id"] == held
    scene.hostgate("approve", "--overwrite", held)
    assert scene.read(".envrc") == "export A=3\n"


def test_a_value_that_was_replaced_is_flagged_when_it_returns(scene):
    scene.write(".envrc", "export A=1\n")
    scene.protect()
    scene.write(".envrc", "export A=2\n")
    scene.hostgate("approve", "--all")
    scene.write(".envrc", "export A=1\n")
    assert (only(scene)["action"], only(scene)["kind"]) == ("flag", "returned")
    scene.write(".envrc", "export A=3\n")
    assert only(scene, action="hold")["held"]
    assert scene.read(".envrc") == "export A=1\n"


def test_rejected_content_is_held_again_without_a_question(scene):
    scene.write("Makefile", "all:\n")
    scene.protect()
    scene.write("Makefile", "all:\n\ttouch x\n")
    rejected = only(scene, action="gate")["id"]
    scene.hostgate("reject", rejected)
    assert scene.read("Makefile") == "all:\n"
    scene.write("Makefile", "all:\n\ttouch x\n")
    assert not scene.changes()
    assert scene.read("Makefile") == "all:\n"
    scene.hostgate("approve", rejected)
    assert scene.read("Makefile") == "all:\n\ttouch x\n"


def test_rejecting_one_key_of_a_toml_file_keeps_the_file(scene):
    before = '[project]\nname = "app"\nversion = "1"\n'
    scene.write("pyproject.toml", before)
    scene.init()
    scene.write("pyproject.toml", before + '[tool.pytest.ini_options]\naddopts = "-p extra"\n')
    scene.hostgate("reject", "--all")
    assert scene.read("pyproject.toml") == before


PNPM = "catalog:\n  a: ^1.0.0\n  c: ^1.0.0\nonlyBuiltDependencies:\n  - x\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("old, new", [("  c: ^1.0.0\n", ""), ("  a:", "  b: ^2.0.0\n  a:")])
def test_a_rejection_keeps_what_was_approved_in_the_file_since(scene, old, new, ending):
    def write(text):
        (scene.ws / "pnpm-workspace.yaml").write_text(text, newline=ending)

    write(PNPM)
    scene.init()
    write(PNPM.replace(old, new))
    rejected = only(scene)["id"]
    write("# mine\n" + PNPM.replace(old, new).replace("- x\n", "- z"))
    scene.hostgate("approve", *(c["id"] for c in scene.changes() if c["id"] != rejected))
    assert not scene.hostgate("reject", rejected).stderr
    wanted = "# mine\n" + PNPM.replace("- x\n", "- z")
    assert (scene.ws / "pnpm-workspace.yaml").read_bytes().decode() == wanted.replace("\n", ending)
    assert not scene.changes()


def test_a_rejection_names_what_it_has_to_take_along(scene):
    scene.write("pnpm-workspace.yaml", "catalog: {a: ^1.0.0}\n")
    scene.init()
    both = "catalog: {a: ^1.0.0, b: ^1.0.0, c: ^1.0.0}\n"
    scene.write("pnpm-workspace.yaml", both)
    ids = {change["key"]: change["id"] for change in scene.changes()}
    scene.hostgate("approve", ids["/catalog/b"])
    assert "(catalog.b) has gone back too" in scene.hostgate("reject", ids["/catalog/c"]).stderr
    scene.hostgate("undo")
    assert scene.read("pnpm-workspace.yaml") == both


def test_a_rejection_says_when_lines_beside_it_go_too(scene):
    before = '[build-system]\nrequires = ["x"]\n'
    scene.write("pyproject.toml", before)
    scene.init()
    scene.write("pyproject.toml", before + 'build-backend = "other"\n')
    rejected = only(scene)["id"]
    scene.sh("printf '[tool.black]\\nline-length = 99\\n' >>pyproject.toml")
    assert "a later edit of pyproject.toml has gone" in scene.hostgate("reject", rejected).stderr
    scene.hostgate("undo")
    assert "line-length = 99" in scene.read("pyproject.toml")


def test_a_deletion_is_flagged_and_not_undone(scene):
    scene.write(HOOK, PAYLOAD)
    scene.protect()
    (scene.ws / HOOK).unlink()
    assert (only(scene)["action"], only(scene)["kind"]) == ("flag", "deleted")
    assert scene.read(HOOK) is None
    scene.hostgate("reject", "--all")
    assert scene.read(HOOK) == scene.expand(PAYLOAD)
    assert os.access(scene.ws / HOOK, os.X_OK)


@pytest.mark.parametrize("write", [
    """echo '{"permissions": {"deny": []}}' >.claude/settings.json""",
    "rm .claude/settings.json",
    "rm -r .claude",
])
def test_a_deletion_that_lets_more_run_is_held(scene, write):
    name = ".claude/settings.json"
    scene.write(name, '{"permissions": {"deny": ["Bash(curl *)"]}}')
    scene.protect()
    scene.sh(write)
    assert only(scene)["held"]
    assert "Bash(curl *)" in scene.read(name)
    scene.hostgate("approve", "--all")
    assert "curl" not in (scene.read(name) or "")
    assert not scene.changes()


@pytest.mark.parametrize("path, first, second", [
    (HOOK, "#!/bin/sh\n: one\n", "#!/bin/sh\n: two\n"),
    (".codex/rules/own.rules", "# forbid curl\n", "# forbid wget\n"),
], ids=["flagged", "held"])
def test_an_approved_deletion_covers_only_the_values_that_it_took(scene, path, first, second):
    def put(text):
        scene.write(path, text)
        scene.hostgate("approve", "--all")
        assert scene.read(path) == text

    def delete():
        (scene.ws / path).unlink()
        kinds = [change["kind"] for change in scene.changes()]
        scene.hostgate("approve", "--all")
        return kinds

    scene.write(path, first)
    scene.init()
    assert delete() == ["deleted"]
    put(first)
    assert delete() == []
    put(second)
    assert delete() == ["deleted"]
    for text in first, second:
        put(text)
        assert delete() == []


def test_what_a_new_rule_finds_is_gated_and_later_writes_are_held(scene):
    scene.write("deploy.cfg", "first\n")
    scene.protect()
    (scene.config / "rules").mkdir(parents=True)
    (scene.config / "rules/own.yaml").write_text(
        "version: 1\npack: own\nrules:\n"
        "  - {id: deploy, paths: deploy.cfg, trigger: ambient, says: deploys, read-by: make}\n")
    assert only(scene)["action"] == "gate"
    assert scene.read("deploy.cfg") == "first\n"
    scene.write("deploy.cfg", "second\n")
    assert only(scene, action="hold")["held"]
    assert scene.read("deploy.cfg") == "first\n"


def test_a_new_hook_cannot_have_another_file_taken_away(scene):
    scene.write("src/main.sh", PAYLOAD)
    scene.protect()
    scene.write(HOOK, "#!/bin/sh\n./src/main.sh\n")
    assert only(scene, path="src/main.sh")["action"] == "gate"
    scene.hostgate("reject", "--all")
    assert scene.read("src/main.sh") == scene.expand(PAYLOAD)
    assert not scene.changes()


def test_a_write_that_ends_after_the_hold_is_not_lost(scene):
    scene.write("package.json", PACKAGE)
    daemon = start(scene)
    text = scene.expand(WITH_SCRIPT).replace("1.0.0", "2.0.0")
    with open(scene.ws / "package.json", "w") as writer:
        writer.write(text[:30])
        writer.flush()
        logged(daemon, "held", path="package.json")
        writer.write(text[30:])
    logged(daemon, "held", key="/scripts/postinstall")
    assert scene.read("package.json") == PACKAGE.replace("1.0.0", "2.0.0")
    scene.hostgate("approve", only(scene)["id"])
    assert scene.read("package.json") == text


def test_a_write_that_ends_while_the_daemon_is_down_is_not_lost(scene):
    daemon = start(scene)
    with open(scene.ws / ".envrc", "w") as writer:
        writer.write("export A=1\n")
        writer.flush()
        logged(daemon, "held", path=".envrc")
        daemon.stop(9)
        writer.write("export B=2\n")
    scene.watch()
    scene.wait_for(lambda: scene.hostgate("show", only(scene)["id"]).stdout.endswith("B=2\n"))
    assert scene.read(".envrc") is None


def test_a_lock_that_is_never_given_up_makes_the_path_contested(scene):
    scene.protect()
    scene.write(".git/config.lock", "")
    scene.write(".git/config", scene.read(".git/config") + "[core]\n\tfsmonitor = x\n")
    assert only(scene)["contested"]
    assert "fsmonitor" not in scene.read(".git/config")
    assert scene.read(".git/config.lock") == ""


def test_a_read_only_folder_does_not_keep_a_hook(scene):
    scene.protect()
    with frozen(scene.daemon):
        scene.write(HOOK, PAYLOAD)
        (scene.ws / ".git/hooks").chmod(0o555)
    assert only(scene)["held"]
    assert scene.read(HOOK) is None
    assert (scene.ws / ".git/hooks").stat().st_mode & 0o777 == 0o555


# Writers that try not to be noticed

def refused(scene):
    return scene.run("git", "commit", "--allow-empty", "-m", "x", shims=True,
                     status=(0, 126)).returncode == 126


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("how", ["hard link", "mapping", "old times"])
def test_a_write_without_the_usual_signs(scene, how, watched):
    payload = scene.expand(PAYLOAD).encode()
    hook = scene.write(HOOK, b"#!/bin/sh\n".ljust(len(payload), b"#"))
    os.link(hook, scene.root / "alias")
    scene.init()
    with open(hook, "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:1] = b"#"  # Later writes to this page leave even the ctime alone.
        if watched:
            scene.watch()
        assert not scene.changes()
        before = hook.stat()
        if how == "mapping":
            mapped[:] = payload
        else:
            (hook if how == "old times" else scene.root / "alias").write_bytes(payload)
            os.utime(scene.root / "alias", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert refused(scene)
    assert not scene.ran()
    scene.hostgate("approve", "--all")
    assert not refused(scene)
    assert scene.ran()


def exchange(one, other):
    """This leaves no name free, under which the watcher could make a folder to put a file back."""
    at_fdcwd, rename_exchange = -100, 2
    assert ctypes.CDLL(None).renameat2(at_fdcwd, bytes(one), at_fdcwd, bytes(other),
                                       rename_exchange) == 0


def test_swapping_a_folder_for_a_link_never_leads_outside(scene):
    outside = scene.root / "outside"
    outside.mkdir()
    (outside / ".envrc").write_text("mine\n")
    scene.write("sub/.envrc", "export A=0\n")
    daemon = start(scene)
    (scene.ws / "link").symlink_to(outside)
    real = os.open(scene.ws / "sub", os.O_DIRECTORY)
    deadline, turn = time.monotonic() + 30, 0
    while turn < 300 or "contested" not in daemon.log:
        turn += 1
        assert time.monotonic() < deadline
        with open(".envrc", "w", opener=lambda *args: os.open(*args, dir_fd=real)) as file:
            file.write(f"export A={turn}\n")
        for _ in range(2):
            exchange(scene.ws / "sub", scene.ws / "link")
    os.close(real)
    scene.status()
    assert os.listdir(outside) == [".envrc"]
    assert (outside / ".envrc").read_text() == "mine\n"


def test_a_release_approves_no_lines_from_a_hook_that_was_not_executable(scene):
    hook = "#!/bin/sh\n: one\n: two\n: three\n: four\n"
    scene.write(HOOK, hook)
    daemon = scene.protect()
    with frozen(daemon):
        scene.write(HOOK, hook.replace("one", "first"))
    scene.wait_for(lambda: scene.read(HOOK) == hook)
    change = only(scene, path=HOOK)
    daemon.stop()
    scene.write(HOOK, hook + "touch @MARKER@\n", mode=0o644)
    scene.hostgate("approve", change["id"], status=(0, 1))
    (scene.ws / HOOK).chmod(0o755)
    scene.git("commit", "--allow-empty", "-m", "a", shims=True, status=126)
    assert not scene.ran()
    scene.git("commit", "--allow-empty", "-m", "a")
    assert scene.ran()


def test_a_folder_in_the_place_of_a_deny_list_is_a_deletion(scene):
    path, text = ".claude/settings.json", '{"permissions": {"deny": ["WebFetch"]}}\n'
    scene.write(path, text)
    scene.init()
    scene.sh(f"rm {path} && mkdir {path} && echo kept > {path}/notes")
    assert only(scene, path=path)["action"] == "hold"
    scene.watch()
    assert scene.read(path) == text
    scene.hostgate("approve", only(scene, path=path)["id"])
    assert scene.read(f"{path}/notes") == "kept\n" and not scene.changes()


@pytest.mark.parametrize("blocker", ["touch .claude", "mkdir other && ln -s other .claude"])
def test_a_deletion_with_no_folder_to_restore_it_in_is_gated(scene, blocker):
    scene.write(".claude/settings.json", '{"permissions": {"deny": ["WebFetch"]}}\n')
    scene.init()
    scene.sh(f"rm -r .claude && {blocker}")
    daemon = scene.watch()
    assert only(scene, path=".claude/settings.json")["action"] == "gate"
    scene.hostgate("check", "--", "claude", status=1)
    assert "cannot replace" not in daemon.log
    scene.sh("rm .claude")
    scene.wait_for(lambda: scene.read(".claude/settings.json"))
