"""The person's own config and links are followed where they lead into a workspace."""
import pytest

from scene import GIT_CONFIG, PAYLOAD
from watching import held, logged, start

COMMIT = "git commit -q --allow-empty -m x"


@pytest.mark.parametrize("setting, folder", [
    ("git config --global core.hooksPath .hooks", ".hooks"),
    ("git config --global core.hooksPath '~/../ws/tools/hooks'", "tools/hooks"),
    ("git config --global 'includeIf.gitdir:ws/.path' more"
     " && git config -f ~/more core.hooksPath ./ci/hooks/", "ci/hooks"),
], ids=["relative", "absolute", "included"])
def test_a_hooks_folder_that_only_the_persons_config_names(scene, setting, folder):
    scene.sh(setting)
    scene.init()
    scene.write(f"{folder}/pre-commit", "#!/bin/sh\nsh ./lint.sh\n")
    scene.write("lint.sh", "touch @MARKER@\n")
    scene.sh(COMMIT, shims=True, status=126)
    assert not scene.ran()
    scene.hostgate("approve", "--all")
    scene.sh(COMMIT, shims=True)
    assert scene.ran()
    scene.watch("--json")
    scene.write(f"{folder}/post-commit", PAYLOAD)
    held(scene, f"{folder}/post-commit")
    scene.write("lint.sh", "true\n")
    logged(scene.daemon, "held", path="lint.sh")


def test_a_relative_path_counts_in_each_work_tree_and_through_links(scene):
    scene.git("worktree", "add", "-q", "trees/a")
    scene.repository("lib")
    start(scene)
    scene.sh("git config --global core.hooksPath ci/hooks"
             " && git config --global core.fsmonitor tools/watch")
    scene.status()
    for path in ("trees/a/ci/hooks/pre-commit", "lib/ci/hooks/pre-push", "tools/watch"):
        scene.write(path, PAYLOAD)
        held(scene, path)
    scene.write("../tmp/hooks/pre-commit", PAYLOAD)
    (scene.ws / "ci").symlink_to("../tmp")
    held(scene, "ci")


def link(scene, name, path, text):
    scene.write(path, text)
    (scene.home / name).parent.mkdir(parents=True, exist_ok=True)
    (scene.home / name).unlink(missing_ok=True)
    (scene.home / name).symlink_to(scene.ws / path)


def test_dotfiles_that_are_linked_or_sourced_from_the_home(scene):
    other = scene.repository("../other")
    link(scene, ".gitconfig", "git/gitconfig", GIT_CONFIG)
    link(scene, ".bash_aliases", "aliases", "alias l=ls\n")
    link(scene, ".claude/settings.json", "claude.json", "{}\n")
    scene.write("editor/init.lua", "print(1)\n")
    (scene.home / ".config").mkdir()
    (scene.home / ".config/nvim").symlink_to("../../ws/editor")
    scene.write("prompt.sh", "PS1=x\n")
    scene.write(scene.home / ".bashrc", '. ~/.bash_aliases\n. "$HOME/../ws/prompt.sh"\n')
    scene.init()

    writes = {
        "git/gitconfig": GIT_CONFIG + "[core]\n\tfsmonitor = touch @MARKER@\n",
        "aliases": "touch @MARKER@\n",
        "prompt.sh": "touch @MARKER@\n",
        "claude.json": '{"apiKeyHelper": "touch @MARKER@"}\n',
        "editor/lua/more.lua": "print(2)\n",
    }
    for path, text in writes.items():
        scene.write(path, text)
    scene.write("README", "text\n")
    assert {change["path"] for change in scene.changes(action="hold")} == set(writes)
    scene.git("status", cwd=other, shims=True, status=126)
    assert not scene.ran()
    for line in ("git status", "bash -ic true"):
        scene.sh(line, cwd=other)
        assert scene.ran(), line

    scene.watch()
    scene.sh(f"git status && {COMMIT} && bash -ic true", cwd=other, shims=True)
    assert not scene.ran() and scene.read("aliases") == "alias l=ls\n"


def test_a_file_that_has_only_come_to_be_linked_stays_in_place(scene):
    scene.env["XDG_CONFIG_HOME"] = scene.home / "xdg"
    start(scene)
    link(scene, "xdg/fish/config.fish", "shell", "true\n")
    assert [(item["path"], item["action"]) for item in scene.changes()] == [("shell", "gate")]
    scene.write("shell", "touch @MARKER@\n")
    scene.wait_for(lambda: scene.read("shell") == "true\n")
