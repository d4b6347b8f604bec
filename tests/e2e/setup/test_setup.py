"""`hostgate setup`, with real shells in a scratch home. systemctl is a script that takes notes."""
import os
import shutil
import stat
from pathlib import Path

import pytest

from scene import BUILD, PAYLOAD, missing
from shells import SHELLS, Person

UNIT = ".config/systemd/user/hostgate.service"
GENERATOR = Path("/usr/lib/systemd/user-environment-generators/30-systemd-environment-d-generator")


@pytest.fixture(autouse=True)
def systemctl(scene):
    log = scene.root / "systemctl.log"
    log.touch()
    scene.write(scene.bin / "systemctl", f'#!/bin/sh\necho "$*" >>{log}\n')
    return log


@pytest.fixture
def manager(scene):
    """Makes it look as if a systemd user manager were running."""
    (scene.root / "run/systemd").mkdir(parents=True)
    scene.env["XDG_RUNTIME_DIR"] = str(scene.root / "run")


@pytest.fixture
def odd_state(scene):
    folder = scene.root / "it's a \"$HOME\" \\ [50%]*"
    scene.env["XDG_STATE_HOME"] = str(folder)
    scene.state = folder / "hostgate"


def snapshot(folder):
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode, path.lstat().st_ino,
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


@pytest.mark.parametrize("before", [
    {},
    {".bashrc": b"", ".profile": b"\n", ".zshrc": b"\n\n"},
    {".bashrc": b"alias a=b", ".bash_profile": b"a\r\nb\r\n", ".zshrc": b"\xff\x00 \n"},
], ids=["none", "empty", "odd"])
def test_it_can_be_run_twice_and_undone(scene, manager, before):
    for name, data in before.items():
        scene.write(scene.home / name, data, mode=0o640)
    original = snapshot(scene.home)

    assert "~/.bashrc" in scene.hostgate("setup").stdout
    once = snapshot(scene.home)
    assert b"hostgate" in once[".bashrc"][2]
    assert (".profile" in once) != (".bash_profile" in once)
    assert "set up already" in scene.hostgate("setup").stdout
    assert snapshot(scene.home) == once

    scene.hostgate("setup", "--undo")
    assert snapshot(scene.home) == original
    assert "nothing to undo" in scene.hostgate("setup", "--undo").stdout
    assert snapshot(scene.home) == original


def test_a_dotfile_manager_keeps_its_links(scene):
    for name in ("bashrc", "profile", "zshrc"):
        scene.write(scene.home / "dotfiles" / name, f"# {name}\n", mode=0o600)
    (scene.home / ".bashrc").symlink_to("dotfiles/bashrc")
    (scene.home / ".profile").symlink_to("dotfiles/profile")
    (scene.home / ".zprofile").symlink_to(".profile")
    os.link(scene.home / "dotfiles/zshrc", scene.home / ".zshrc")
    original = snapshot(scene.home)

    scene.hostgate("setup")
    for name in ("bashrc", "profile", "zshrc"):
        path = scene.home / "dotfiles" / name
        assert path.read_text().count("hostgate setup") == 1
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    scene.hostgate("setup", "--undo")
    assert snapshot(scene.home) == original


@pytest.mark.parametrize("before, after", [
    (None, "first\nlast\n"), ("mine\n", "first\nmine\nlast\n"), ("mine", "first\nmine\nlast\n"),
])
def test_later_edits_survive(scene, before, after):
    rc, session = scene.home / ".bashrc", scene.home / ".config/environment.d/99-hostgate.conf"
    if before:
        rc.write_text(before)
    scene.hostgate("setup")
    rc.write_text("first\n" + rc.read_text() + "last\n")
    session.write_text(edited := session.read_text() + "MINE=1\n")

    for options in ([], ["--undo"]):
        assert "edits of yours" in scene.hostgate("setup", *options).stdout
        assert session.read_text() == edited
    assert rc.read_text() == after


def test_an_undo_needs_neither_the_record_nor_the_same_variables(scene):
    scene.need("zsh")
    scene.hostgate("setup", env={"ZDOTDIR": scene.home / "zsh"})
    assert (scene.home / "zsh/.zshrc").exists()
    scene.hostgate("setup", "--undo")
    assert not (scene.home / "zsh").exists()

    scene.write(scene.home / ".bashrc", "mine\n")
    scene.hostgate("setup")
    shutil.rmtree(scene.state)
    assert scene.run("bash", "-c", ". ~/.bashrc 2>&1 | grep -v mine || :").output == ""
    scene.write(scene.config / "rules/broken.yaml", "[")
    scene.hostgate("setup", "--undo")
    assert (scene.home / ".bashrc").read_text() == "mine\n"
    assert not (scene.home / ".config/environment.d/99-hostgate.conf").exists()


def test_a_build_folder_that_recorded_a_shim_works_after_an_undo(scene):
    scene.need("cmake", "ninja")
    scene.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.13)\nproject(app NONE)\n")
    scene.init()
    scene.hostgate("setup")
    scene.sh("cmake -G Ninja -B build", shims=True)
    assert str(scene.shims / "ninja") in scene.read("build/CMakeCache.txt")
    for _ in range(2):
        scene.hostgate("setup", "--undo")
        assert (scene.shims / "ninja").is_symlink()
        scene.sh("cmake --build build")
        scene.hostgate("setup")
        assert not (scene.shims / "ninja").is_symlink()


def test_an_undo_keeps_the_ledger_and_shims_that_were_there(scene):
    scene.init()
    git = scene.shims / "git"
    scene.hostgate("setup")
    scene.hostgate("setup", "--undo")
    assert git.exists()
    assert scene.changes() == []


@pytest.mark.parametrize("spoil, cause", [
    (os.mkfifo, "not a regular file"),
    (lambda path: path.symlink_to("gone"), "link to nothing"),
    (lambda path: path.touch(0o444), "Permission denied"),
], ids=["fifo", "dangling", "read-only"])
def test_a_file_that_cannot_be_changed_is_named_and_the_rest_is_done(scene, spoil, cause):
    if cause == "Permission denied" and os.geteuid() == 0:
        pytest.skip("root can write any file")
    spoil(scene.home / ".bashrc")
    original = snapshot(scene.home)
    result = scene.hostgate("setup", status=2)
    assert ".bashrc" in result.stderr and cause in result.stderr
    assert "[ ! -r" in result.stdout
    assert "hostgate" in (scene.home / ".profile").read_text()
    scene.hostgate("setup", "--undo")
    assert snapshot(scene.home) == original


def test_it_asks_on_a_terminal(scene, manager, systemctl):
    original = snapshot(scene.home)
    assert "~/.bashrc" in scene.hostgate("setup", "--dry-run").stdout
    for key in "ny":
        assert snapshot(scene.home) == original and not systemctl.read_text()
        child = scene.terminal("hostgate", "setup")
        child.expect_exact("~/.bashrc")
        child.expect_exact("Go ahead?")
        child.send(key)
        assert scene.finish(child)[0] == (key == "n")
    assert (scene.home / ".bashrc").exists()
    assert scene.finish(scene.terminal("hostgate", "setup", "--undo", "--yes"))[0] == 0
    assert snapshot(scene.home) == original


def test_a_path_that_cannot_be_on_path_is_refused(scene):
    result = scene.hostgate("setup", env={"XDG_STATE_HOME": scene.root / "a:b"}, status=2)
    assert "colon" in result.stderr
    assert not (scene.home / ".bashrc").exists()


@pytest.mark.parametrize("shell", ["sh", *SHELLS])
def test_a_login_has_the_shims_first_and_once(scene, odd_state, shell):
    scene.need(shell)
    scene.hostgate("setup")
    shims = str(scene.state / "shims")
    path = f"/usr/bin:{shims}:/bin:{shims}"
    result = scene.run(shell, "-lc", "printenv PATH", env={"PATH": path})
    folders = result.stdout.strip().split(":")
    assert folders[0] == shims and folders.count(shims) == 1 and "" not in folders
    assert str(BUILD) in folders
    assert result.stderr == ""


@pytest.mark.parametrize("name", SHELLS)
def test_a_new_shell_is_guarded_and_told(scene, odd_state, name):
    scene.init()
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.git("commit", "--allow-empty", "-m", "unguarded")
    assert scene.ran()

    shell = Person(scene, name)
    shown = shell.run("git commit --allow-empty -m guarded </dev/null")
    assert not scene.ran() and "[126]" in shown
    shown = shell.run("sh -c 'exit 7'")
    assert "run: hostgate review" in shown and "[7]" in shown
    assert "hostgate" not in shell.run("cd /")


@pytest.mark.parametrize("name", SHELLS)
def test_the_shims_stay_ahead_of_a_virtual_environment(scene, name):
    tool = scene.write(scene.root / "venv/bin/git", "#!/bin/sh\necho from the venv\n")
    shell = Person(scene, name)
    shell.run(f'export PATH="{tool.parent}:$PATH"')
    assert f"{scene.state}/shims/git" in shell.run("command -v git")
    assert "from the venv" in shell.run("git")

    shell.run("hostgate setup --undo --yes")
    assert "from the venv" in shell.run("git")


@pytest.mark.parametrize("name, settings", [
    ("bash", "set -uf; shopt -s failglob; PROMPT_COMMAND='echo mine $?'\n"),
    ("bash", "shopt -s nullglob; PROMPT_COMMAND=(: 'echo mine $?')\n"),
    ("zsh", "setopt nounset ksharrays noglob; precmd() { echo mine $? }\n"),
    ("fish", "function mine --on-event fish_prompt; echo mine $status; end\n"),
])
def test_the_prompt_starts_nothing_until_there_is_a_notice(scene, name, settings):
    shell = Person(scene, name, settings)
    scene.write(scene.bin / "hostgate-guard", PAYLOAD)
    shell.run(f"set -g __hostgate_bin {scene.bin}" if name == "fish"
              else f"__hostgate_bin={scene.bin}")
    shown = shell.run("sh -c 'exit 3'")
    assert "mine 3" in shown and "hostgate" not in shown + shell.start
    assert not scene.ran()

    scene.write(scene.state / "notices/1", "")
    assert "mine 3" in shell.run("sh -c 'exit 3'")
    assert scene.ran()


@pytest.mark.parametrize("name", SHELLS)
def test_completion(scene, name):
    scene.init()
    scene.write(".envrc", "true\n")
    scene.write("a b.txt", "")
    change, = scene.changes()
    shell = Person(scene, name, "autoload -Uz compinit; compinit -u -D\n" if name == "zsh" else "")
    # The real program gives the words; this only shows the line that they made.
    scene.write(scene.root / "spy/hostgate",
                f'#!/bin/sh\n[ "$1" != complete ] || exec {BUILD}/hostgate "$@"\n'
                'printf "<%s>" "$@"\n')
    shell.run(f'export PATH="{scene.root}/spy:$PATH"')
    for typed, completed in [
        ("appr", "<approve>"),
        ("setup --dr", "<setup><--dry-run>"),
        (f"approve {change['id'][:2]}", f"<approve><{change['id']}>"),
        ("init --profile str", "<init><--profile><strict>"),
        ("rules lin", "<rules><lint>"),
        ("why a", "<why><a b.txt>"),
    ]:
        shell.child.send(f"hostgate {typed}\t\r")
        shell.child.expect_exact(completed)
        shell.child.expect_exact("ready> ")


def test_without_systemd_it_says_how_to_start_the_watcher(scene, systemctl):
    assert "hostgate watch" in scene.hostgate("setup").stdout
    assert not systemctl.read_text() and not (scene.home / UNIT).exists()


def test_the_service_is_started_and_stopped(scene, manager, systemctl):
    scene.hostgate("setup")
    assert (scene.home / UNIT).samefile(
        scene.home / ".config/systemd/user/default.target.wants/hostgate.service")
    scene.hostgate("setup")
    scene.hostgate("setup", "--undo")
    assert systemctl.read_text().replace("--user ", "").splitlines() == [
        "daemon-reload", "restart hostgate.service", "start hostgate.service",
        "stop hostgate.service", "daemon-reload"]

    scene.write(scene.bin / "systemctl", "#!/bin/sh\nexit 1\n")
    assert "journalctl" in scene.hostgate("setup", status=2).stderr


def test_systemd_reads_the_files_as_meant(scene, manager, odd_state):
    """Both of these programs only parse files; neither talks to a manager."""
    scene.need("systemd-analyze")
    if not GENERATOR.exists():
        missing(GENERATOR.name)
    scene.hostgate("setup")
    variables = scene.run(GENERATOR).stdout
    path = scene.run("sh", "-c", f'{variables}\nprintf %s "$PATH"').stdout
    assert path.startswith(f"{scene.state}/shims:") and "/usr/bin" in path.split(":")

    verify = ["systemd-analyze", "--user", "--man=no", "verify", scene.home / UNIT]
    assert "hostgate" not in scene.run(*verify).output
    dump = scene.run(*verify, env={"SYSTEMD_LOG_LEVEL": "debug"}).output
    assert "Type: notify" in dump and f"{BUILD}/hostgate watch" in dump
    assert f"Environment: XDG_STATE_HOME={scene.state.parent}\n" in dump
