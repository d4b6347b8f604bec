"""The extension in a real code-server. A start is costly, so each test does many jobs."""
import contextlib
import json
import os
import re
import subprocess
import zipfile

import pytest

import watching
from scene import BUILD, CHECKOUT, PAYLOAD, TOOLS, missing, wait_for

long = pytest.mark.skipif(os.environ.get("HOSTGATE_ALL_TOOLS") != "1", reason="make check-long")


def scripts(**commands):
    return json.dumps({"scripts": commands}, indent=2) + "\n"


PACKAGE = scripts(test="true")


def pending(scene):
    return sorted((change["path"], change["key"]) for change in scene.changes())


@contextlib.contextmanager
def vscode(scene, opened=None):
    """Sets up and starts code-server. Yields a function that has tests/editors/browser.js act."""
    server, modules = TOOLS / "conda/code-server", TOOLS / "npm/playwright-core/node_modules"
    scene.need("bwrap", "chromium", "node")
    for path in (server, modules, BUILD / "hostgate.vsix"):
        if not path.exists():
            missing(path)
    # The package's own launcher would keep extensions in the package, for all tests to share.
    scene.write(scene.bin / "code-server", f"#!/bin/sh\nexec '{server}/bin/node' "
                f"'{server}/share/code-server/out/node/entry.js' \"$@\"\n")
    scene.hostgate("setup", timeout=120)
    scene.write(scene.home / ".local/share/code-server/User/settings.json", json.dumps({
        "workbench.startupEditor": "none", "chat.disableAIFeatures": True,
        "editor.formatOnSave": True, "terminal.integrated.gpuAcceleration": "off",
        "extensions.autoCheckUpdates": False, "json.schemaDownload.enable": False,
        "telemetry.telemetryLevel": "off", "npm.fetchOnlinePackageInfo": False,
        "workbench.secondarySideBar.defaultVisibility": "hidden",
    }))
    agent = scene.root / "agent.vsix"
    with zipfile.ZipFile(agent, "w") as archive:
        for path in (CHECKOUT / "tests/editors/agent").iterdir():
            archive.write(path, f"extension/{path.name}")
    scene.run("code-server", "--install-extension", agent, timeout=120)
    # They get a network that is only a loopback, and end together.
    browser = scene.spawn(
        "bwrap", "--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc",
        "--die-with-parent", "node", CHECKOUT / "tests/editors/browser.js",
        "code-server", "--bind-addr=127.0.0.1:0", "--auth=none", "--disable-telemetry",
        "--disable-update-check", "--disable-workspace-trust", opened or scene.ws,
        env={"NODE_PATH": modules}, shims=True, text=True,
        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def act(*words):
        print(json.dumps(words), file=browser.stdin, flush=True)
        answer = json.loads(browser.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["value"]

    try:
        yield act
    finally:
        browser.communicate(timeout=60)
        for path in (scene.home / ".local/share/code-server/logs").rglob("remoteexthost.log"):
            print(path.read_text())


ROW, TOAST, LINES = ".monaco-list-row", ".notification-toast", ".view-lines"
STATUS, DIALOG, TAB = ".statusbar-item", ".monaco-dialog-box", ".tab.active"


def picture(act, name):
    if folder := os.environ.get("HOSTGATE_SCREENSHOTS"):
        act("screenshot", f"{folder}/{name}.png")


def review_changes(scene, act):
    act("see", STATUS, "hostgate: protected")
    scene.write("package.json", scripts(test="true", postinstall="echo \u202etheirs"))
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    act("click", STATUS, "2 to review")
    act("click", ROW, "postinstall")
    act("see", f".monaco-diff-editor {LINES}", "echo <U+202E>theirs")
    act("click", ".editor-actions [aria-label^='Reject What Is Shown']")
    act("see", STATUS, "1 to review")
    act("click", ROW, "pre-commit")
    act("see", f".monaco-diff-editor {LINES}", "touch")
    act("click", f"{ROW}.selected [aria-label='Approve']")
    act("gone", STATUS, "to review")
    scene.wait_for(lambda: scene.read(".git/hooks/pre-commit"))
    assert scene.read("package.json") == PACKAGE
    act("click", ".activitybar [aria-label^='Explorer']")


def auto_saved(scene, path, text):
    """Waits for the file to have this text or match this pattern, with nothing pending."""
    pattern = text if isinstance(text, re.Pattern) else re.compile(re.escape(text))
    try:
        scene.wait_for(lambda: pattern.fullmatch(scene.read(path) or "") and not pending(scene))
    finally:
        print(repr(scene.read(path)), pending(scene))


def type_half_and_whole(scene, act):
    act("click", ROW, "package.json")
    act("click", LINES, "scripts")
    act("press", "Control+Home", "ArrowDown", "End", "Enter")
    # VS Code indents and closes quotes only on a line that its grammar has caught up with.
    # These keys give the same JSON either way, since a typed quote replaces a closed one.
    for keys, line in ('"postinstall": "echo', '"echo"?'), ('",', '"echo",'):
        act("type", keys)
        pattern = rf'{{\n  "scripts": {{\n +"postinstall": {line}\n    "test": "true"\n  }}\n}}\n'
        auto_saved(scene, "package.json", re.compile(pattern))


def type_with_every_key(scene, act):
    act("click", ROW, ".envrc")
    # Brackets get their colour from the file that also says how to comment a line out.
    act("see", f"{LINES}:has(.bracket-highlighting-0)", "greeting")
    act("click", LINES, "greeting")
    act("press", "Control+End")
    act("type", "echo gree")
    act("press", "Control+Space")
    act("see", ".suggest-widget.visible", "greeting")
    act("press", "Tab", "Enter")
    act("type", "x12 ")
    act("press", "Backspace", "Backspace", "Home", "Delete", "Shift+End", "Control+c", "End",
        "Space", "Control+v")
    act("see", LINES, "1 1")
    act("press", "Control+Shift+Alt+ArrowDown", "Alt+ArrowUp", "Control+/", "Control+z",
        "Control+y")
    auto_saved(scene, ".envrc", "greeting=(1)\necho greeting\n# 1 1\n1 1")
    # Keys go on coming while a save is under way, and the formatter has work to do.
    act("press", "Control+End", "Control+Shift+k", "End", "Enter")
    act("type", "b =")
    act("press", "Control+s")
    act("type", "1234567890", 40)
    auto_saved(scene, ".envrc", "greeting=(1)\necho greeting\n# 1 1\nb =1234567890")
    act("type", "    ;")
    # Ctrl+S would only join an auto-save that is under way, and that does not format.
    auto_saved(scene, ".envrc", "greeting=(1)\necho greeting\n# 1 1\nb =1234567890    ;")
    act("gone", ".tab.dirty")
    act("press", "Control+s")
    auto_saved(scene, ".envrc", "greeting=(1)\necho greeting\n# 1 1\nb =1234567890 ;")


def command(act, name):
    """The palette has only the commands that were enabled as it opened, and git's come and go."""
    row = f".quick-input-list {ROW}[aria-label^='{name}']"

    def offered():
        act("press", "Escape", "F1")
        act("fill", ".quick-input-box input", f">{name}")
        return act("soon", row)

    wait_for(offered, name, timeout=90)
    act("click", row)


def type_a_new_file_without_auto_save(scene, act):
    command(act, "File: Toggle Auto Save")
    command(act, "File: New Untitled Text File")
    act("see", ".tab.active", "Untitled")
    act("type", "export A=1 ")
    act("press", "Control+s")
    act("see", ".quick-input-title", "Save As")
    act("see", ".quick-input-list .monaco-list-row", "package.json")
    act("fill", ".quick-input-box input", f"{scene.ws}/.vscode/.envrc")
    act("see", ".quick-input-list .monaco-list-row", "settings.json")
    act("click", ".quick-input-action .monaco-button", "OK")
    auto_saved(scene, ".vscode/.envrc", "export A=1 ")
    act("click", LINES, "export")
    act("press", "End")
    act("type", "B=2 ")
    act("press", "Control+s")
    auto_saved(scene, ".vscode/.envrc", "export A=1 B=2 ")


def answer_for_an_agent(scene, act):
    mine = scene.read(".envrc") + "\nmine "
    act("press", "Enter")
    act("type", "mine ")
    # It inserts right at the cursor, in text that is not saved yet.
    act("press", "F7", "ArrowLeft")
    act("see", TOAST, "Keep the edit to .envrc?")
    assert scene.changes(path=".envrc", held=True) and scene.read(".envrc") == mine
    act("gone", LINES, "theirs")
    picture(act, "question")
    assert act("count", TOAST) == 1
    act("click", f"{TOAST} .monaco-button", "Approve")
    act("see", LINES, "theirs")
    auto_saved(scene, ".envrc", mine + "echo theirs")

    # This is how the Settings UI writes.
    act("press", "F8")
    act("see", TOAST, "Keep the edit to .vscode/settings.json")
    assert "theirs" not in scene.read(".vscode/settings.json")
    act("click", f"{TOAST} .monaco-button", "Approve")
    scene.wait_for(lambda: "theirs" in scene.read(".vscode/settings.json"))


@pytest.mark.slow
def test_vscode_keeps_what_is_typed_and_asks_about_the_rest(scene):
    scene.write("package.json", PACKAGE)
    scene.write(".envrc", "greeting=(1)\n")
    scene.write("hostgate", PAYLOAD)
    scene.write(".vscode/settings.json", json.dumps({
        "hostgate.path": str(scene.ws / "hostgate"),
        "files.associations": {".envrc": "shellscript"}}))
    watching.start(scene)
    with vscode(scene) as act:
        review_changes(scene, act)
        holds = watching.lines(scene.daemon, event="held")
        type_half_and_whole(scene, act)
        type_with_every_key(scene, act)
        assert watching.lines(scene.daemon, event="held") == holds and act("count", TOAST) == 0
        answer_for_an_agent(scene, act)
        holds = watching.lines(scene.daemon, event="held")
        type_a_new_file_without_auto_save(scene, act)
        assert watching.lines(scene.daemon, event="held") == holds
        act("press", "F9")
        act("see", TOAST, "Keep the edit to new/.envrc?")
        act("click", f"{TOAST} .monaco-button", "Approve")
        auto_saved(scene, "new/.envrc", "echo theirs")
    logs = (scene.home / ".local/share/code-server/logs").rglob("Git.log")
    assert f'from "{scene.shims}/git"' in "".join(log.read_text() for log in logs)
    assert not scene.ran()


def pull_and_switch(scene, act):
    origin = scene.root / "origin"
    scene.write(origin / ".envrc", "export A=1\nexport B=2\n")
    scene.write(origin / "Makefile", "all:\n\techo built\n")
    scene.commit(cwd=origin)
    command(act, "Git: Pull")
    act("see", LINES, "export B=2")
    act("see", STATUS, "git pull is waiting")
    picture(act, "pull")
    act("click", f"{TOAST} .monaco-button", "Cancel")
    act("see", DIALOG, "git pull was stopped, since its changes were not approved")
    act("press", "Escape")
    assert scene.read(".envrc") == "export A=1\n"

    command(act, "Git: Pull")
    act("see", LINES, "export B=2")
    act("click", f"{TOAST} a", "Approve and go on")
    act("click", f"{DIALOG} .monaco-button", "Approve and Go On")
    auto_saved(scene, ".envrc", "export A=1\nexport B=2\n")
    act("gone", STATUS, "is waiting")

    command(act, "Git: Checkout to...")
    act("click", f".quick-input-list {ROW}", "origin/topic")
    act("see", LINES, "export TOPIC=1")
    act("press", "Control+Enter")
    act("click", f"{DIALOG} .monaco-button", "Approve and Go On")
    auto_saved(scene, ".envrc", "export TOPIC=1\n")


def decide_many_by_keyboard(scene, act):
    scene.write("package.json", scripts(**{f"job{n}": f"echo {n}" for n in range(30)}))
    scene.write("deep/in/the/tree/.envrc", "export DEEP=1\n")
    act("see", STATUS, "31 to review")
    act("press", "Control+Alt+h")
    act("see", f".monaco-list:focus {ROW}.focused", "ws")
    act("press", "Control+a")
    act("see", TAB, "31 changes")
    picture(act, "many")
    act("press", "Control+Enter")
    act("see", DIALOG, "Approve 31 changes?")
    picture(act, "dialog")
    act("press", "Enter")
    act("see", TOAST, "Approved 31 changes")
    auto_saved(scene, "deep/in/the/tree/.envrc", "export DEEP=1\n")
    act("gone", STATUS, "to review")
    act("press", "Control+z")
    act("see", STATUS, "31 to review")
    assert scene.read("deep/in/the/tree/.envrc") is None

    # A decision elsewhere takes the tab away, so that it cannot approve any more.
    act("click", ROW, "deep/in/the/tree")
    act("see", f".monaco-diff-editor {LINES}", "DEEP=1")
    scene.hostgate("reject", "--all")
    act("gone", ".tab", ".envrc")
    act("gone", STATUS, "to review")


def mend_each_state(scene, act):
    other = scene.root / "other"
    scene.write(".git/hooks/pre-push", PAYLOAD)
    act("see", STATUS, "1 to review")
    picture(act, "unregistered")
    act("click", STATUS, "other not registered")
    act("see", ".xterm-rows", "Trust it?")
    act("click", ".xterm-screen")
    picture(act, "init")
    act("press", "t")
    act("see", ".xterm-rows", "Press Enter to close")
    act("press", "Enter")
    act("see", STATUS, "hostgate: protected")
    scene.write(other / ".envrc", "export OTHER=2\n")
    act("see", STATUS, "2 to review")
    scene.hostgate("reject", "--all")

    scene.hostgate("pause")
    act("click", STATUS, "ws paused")
    act("see", STATUS, "hostgate: protected")
    assert not scene.status()["paused"]
    scene.daemon.stop()
    act("see", STATUS, "hostgate: not watched")
    picture(act, "unwatched")
    act("click", STATUS, "not watched")
    act("see", STATUS, "hostgate: protected")
    assert scene.status()["watching"]


@long
@pytest.mark.slow
def test_vscode_reviews_in_a_window_of_two_folders(scene):
    scene.write(".envrc", "export A=1\n")
    scene.commit()
    scene.sh("git clone -q . ../origin && cd ../origin && git switch -qc topic &&"
             "echo 'export TOPIC=1' >.envrc && git commit -qam topic && git switch -q main")
    scene.sh("git remote add origin ../origin && git fetch -q && git branch -qu origin/main")
    scene.write(scene.root / "other/.envrc", "export OTHER=1\n")
    both = scene.write(scene.root / "both.code-workspace",
                       json.dumps({"folders": [{"path": "ws"}, {"path": "other"}]}))
    watching.start(scene)
    with vscode(scene, both) as act:
        act("see", STATUS, "other not registered")
        pull_and_switch(scene, act)
        decide_many_by_keyboard(scene, act)
        mend_each_state(scene, act)
    assert not scene.ran()
