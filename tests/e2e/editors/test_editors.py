"""Editors: their shims, `hostgate saved`, the plugins in the real editors, and their setup."""
import json
import re
from urllib.parse import quote

import pexpect
import pytest

import watching
from scene import BUILD, PAYLOAD, missing

PACKAGE = '{\n  "scripts": {\n    "test": "true"\n  }\n}\n'
FILLER = b"# This is more than a pipe holds.\n" * 9000
TASKS = json.dumps({"tasks": [{"label": "a", "command": "touch @MARKER@",
                               "runOptions": {"runOn": "folderOpen"}}]})


def scripts(**commands):
    return json.dumps({"scripts": commands}, indent=2) + "\n"


def pending(scene):
    return sorted((change["path"], change["key"]) for change in scene.changes())


# Shims

@pytest.mark.parametrize("editor", ["code", "cursor"])
def test_a_folder_is_checked_however_it_is_named(scene, editor):
    """These editors are not packaged for the tests, so a script notes that one was started."""
    ws = scene.repository(scene.root / "my project")
    scene.write(scene.bin / editor, PAYLOAD)
    scene.write(ws / "src/a.c", "")
    (scene.root / "link").symlink_to(ws)
    scene.init(cwd=ws)
    scene.write(ws / ".vscode/tasks.json", TASKS)
    uri = "file://" + quote(str(ws))
    for words in ([ws], ["-n", "../my project/"], ["../link"], [ws / "src/a.c"],
                  ["-g", f"{ws}/src/a.c:3:1"], ["--folder-uri", uri], [f"--folder-uri={uri}"]):
        refusal = scene.run(editor, *words, shims=True, cwd=scene.home, status=126)
        assert ".vscode/tasks.json" in refusal.stderr and not scene.ran()
    scene.run(editor, ".", shims=True, cwd=ws, status=126)

    scene.watch()
    scene.wait_change(ws, held=True)
    scene.run(editor, ws, shims=True, cwd=scene.home)
    assert scene.ran() and not (ws / ".vscode/tasks.json").exists()


@pytest.fixture(params=["vim", "nvim"])
def editor(request, scene):
    scene.need(request.param)
    return request.param


def run_vim(scene, editor, *words, **options):
    quiet = ["--headless"] if editor == "nvim" else ["--not-a-term", "-N"]
    return scene.run(editor, *quiet, "-n", "-i", "NONE", *words, **options)


def test_vim_does_not_start_on_an_unreviewed_exrc(scene, editor):
    scene.init()
    scene.write(".exrc", "call writefile([], '@MARKER@')\n")
    # Newer Neovims ask before they obey the option, so the file is named outright.
    obey = ["-S", scene.ws / ".exrc", "+qa"]
    run_vim(scene, editor, *obey)
    assert scene.ran()
    for cwd, name in ((".", "notes"), (scene.home, scene.ws), (scene.home, "../ws/src/new.c")):
        run_vim(scene, editor, "+qa", name, cwd=cwd, shims=True, status=126)
    run_vim(scene, editor, *obey, shims=True, status=126)
    assert not scene.ran()
    scene.hostgate("approve", ".exrc")
    run_vim(scene, editor, *obey, shims=True)
    assert scene.ran()


# hostgate saved

def saved(scene, path, original, text, *options, **more):
    result = scene.hostgate("saved", "--json", *options, path, len(original.encode()),
                            input=original + text, status=(0, 1), **more)
    return [change["key"] for change in json.loads(result.stdout)["changes"]]


def test_a_save_that_was_held_is_put_back(scene):
    scene.write("package.json", PACKAGE)
    watching.start(scene)
    mine = scripts(test="true", postinstall="echo mine")
    scene.write("package.json", mine)
    scene.wait_change(held=True)
    assert saved(scene, "package.json", PACKAGE, mine, "--dry-run") == ["/scripts/postinstall"]
    assert scene.read("package.json") == PACKAGE
    assert saved(scene, "package.json", PACKAGE, mine) == ["/scripts/postinstall"]
    assert (scene.read("package.json"), pending(scene)) == (mine, [])


@pytest.mark.parametrize("path, original, text, on_disk, approved", [
    pytest.param("package.json", scripts(test="theirs"), scripts(test="theirs", lint="mine"), None,
                 ["/scripts/lint"], id="beside the writer's"),
    pytest.param("package.json", PACKAGE, scripts(test="mine"), scripts(test="theirs"), [],
                 id="swapped"),
    pytest.param("package.json", PACKAGE, scripts(test="mine"), scripts(test="mine", a="theirs"),
                 ["/scripts/test"], id="added to"),
    pytest.param("package.json", scripts(test="theirs"), scripts(test="theirs -v"), None, [],
                 id="edit of the writer's"),
    pytest.param("package.json", scripts(test="true", a="theirs"), scripts(test="true", b="theirs"),
                 None, [], id="renamed"),
    pytest.param("package.json", scripts(test="theirs") + ",", scripts(test="theirs"), None, [],
                 id="syntax mended"),
    pytest.param("package.json", scripts(test="theirs"), scripts(test="theirs") + ",", None, [],
                 id="syntax broken"),
    pytest.param("package.json", PACKAGE, "{}\n", None, ["/scripts/test"], id="deleted"),
    pytest.param(".envrc", "theirs\n", "theirs\nmine\n", None, [], id="whole file"),
])
def test_only_what_the_person_changed_is_approved(scene, path, original, text, on_disk, approved):
    scene.write("package.json", PACKAGE)
    scene.init()
    scene.write(path, on_disk or text)
    before = pending(scene)
    assert before and saved(scene, path, original, text) == approved
    assert pending(scene) == [change for change in before if change[1] not in approved]
    assert scene.read(path) == (on_disk or text)


def test_a_script_that_a_save_newly_calls_stays_in_place_unapproved(scene):
    scene.write("tools/env.sh", "touch @MARKER@\n")
    watching.start(scene)
    scene.write(".envrc", ". tools/env.sh\n")
    watching.held(scene, ".envrc")
    result = scene.hostgate("saved", ".envrc", 0, input=". tools/env.sh\n", status=1)
    assert "tools/env.sh" in result.stdout
    assert [(change["path"], change["held"]) for change in scene.changes()] == [
        ("tools/env.sh", False)]


def test_the_person_may_save_what_was_once_rejected(scene):
    watching.start(scene)
    scene.write(".envrc", "echo a\n")
    scene.hostgate("reject", watching.held(scene, ".envrc")["id"])
    scene.write(".envrc", "echo a\n")
    assert saved(scene, ".envrc", "", "echo a\n") == [""]
    assert scene.read(".envrc") == "echo a\n"


def test_saved_with_nothing_to_do_or_bad_input(scene):
    assert saved(scene, "a.c", "", "x") == []
    scene.init()
    assert saved(scene, "a.c", "", "x") == saved(scene, scene.home / ".envrc", "", "x") == []
    for length, cause in (("9", "only 1 bytes"), ("1x", "not a number"), ("9" * 30, "only 1")):
        assert cause in scene.hostgate("saved", ".envrc", length, input="x", status=2).stderr
    for words, cause in ((["0", "0", "0"], "only --before"), (["--before", "0", "0"], "in pairs")):
        assert cause in scene.hostgate("saved", ".envrc", *words, input="x", status=2).stderr


def type_in(scene, path, *texts, written=None):
    """Saves as a plugin does. The daemon looks at the file half written, and before the end."""
    lengths = [len(text.encode()) for text in texts[:-1]]
    scene.hostgate("saved", "--before", path, *lengths, input="".join(texts))
    text = texts[-1] if written is None else written
    for stage in (text[:len(text) // 2], text):
        scene.write(path, stage.encode(), mode=0o644)
        watching.sync(scene)
    saved(scene, path, texts[-1], texts[-1])


def never_held(scene):
    return not watching.lines(scene.daemon, event="held")


def test_typing_beside_a_gated_change_stays_and_approves_nothing_of_it(scene):
    scene.write("package.json", PACKAGE)
    watching.start(scene)
    theirs, mine = scripts(test="theirs"), scripts(test="theirs", postinstall="mine")
    scene.write("package.json", theirs)
    # Half typed, twice, and whole. Then their change is taken out, and that is undone.
    texts = [theirs, mine[:-12], mine[:-9], mine, scripts(test="true", postinstall="mine"), mine]
    for before, after in zip(texts, texts[1:]):
        type_in(scene, "package.json", before, after)
        assert scene.read("package.json") == after
    assert pending(scene) == [("package.json", "/scripts/test")] and never_held(scene)


def test_typing_leaves_a_held_change_held_and_can_be_undone(scene):
    start = "a\nb\nc\nd\n"
    scene.write(".envrc", start)
    scene.write("tools/env.sh", "touch @MARKER@\n")
    watching.start(scene)
    scene.write(".envrc", start + "theirs\n")
    scene.wait_change(held=True)
    mine = ". tools/env.sh\n" + start
    type_in(scene, ".envrc", start, mine)
    assert scene.read(".envrc") == mine and scene.read("tools/env.sh")
    held, called = sorted(scene.changes(), key=lambda change: change["path"])
    assert (held["held"], called["held"], called["path"]) == (True, False, "tools/env.sh")
    assert "theirs" in scene.hostgate("show", held["id"]).stdout
    scene.hostgate("undo")
    assert scene.read(".envrc") == start


def test_a_held_change_is_merged_with_what_was_typed_since(scene):
    start = "a\nb\nc\nd\n"
    scene.write(".envrc", start)
    watching.start(scene)
    scene.write(".envrc", start + "theirs\n")
    held = scene.wait_change(held=True)
    type_in(scene, ".envrc", start, "mine\n" + start)
    scene.hostgate("approve", held["id"])
    assert (scene.read(".envrc"), pending(scene)) == (f"mine\n{start}theirs\n", [])


def test_a_writer_gains_nothing_from_a_save(scene):
    deny = json.dumps({"permissions": {"deny": ["Bash"]}})
    scene.write(".envrc", "a\n")
    scene.write(".claude/settings.json", deny)
    scene.write(".git/hooks/pre-commit", PAYLOAD, mode=0o644)
    watching.start(scene)
    # During the save; before it, in the buffer; and between two stretches of typing.
    type_in(scene, ".envrc", "a\n", "mine\n", written="mine\ntheirs\n")
    assert scene.read(".envrc") == "mine\n"
    type_in(scene, ".envrc", "theirs\n", "theirs\nmore\n")
    assert scene.read(".envrc") == "mine\n"
    type_in(scene, "package.json", "", scripts(prepare="mine"),
            scripts(prepare="mine", install="x"),
            scripts(prepare="mine", install="x", postinstall="mine"))
    assert scene.changes(key="/scripts/install", held=True)
    assert json.loads(scene.read("package.json")) == json.loads(
        scripts(prepare="mine", postinstall="mine"))
    # A deletion in the buffer, and a hook that only waits to be made executable.
    type_in(scene, ".claude/settings.json", "{}", "{}\n")
    assert "Bash" in scene.read(".claude/settings.json")
    hook = scene.read(".git/hooks/pre-commit")
    type_in(scene, ".git/hooks/pre-commit", hook, hook + "# Mine.\n")
    (scene.ws / ".git/hooks/pre-commit").chmod(0o755)
    scene.wait_change(path=".git/hooks/pre-commit", held=True)


def test_what_was_typed_stays_when_an_agent_edits_during_the_save(scene):
    scene.write(".envrc", "a\n")
    watching.start(scene)
    scene.hostgate("saved", "--before", ".envrc", 2, input="a\na\nmine\n")
    type_in(scene, ".envrc", "a\nmine\ntheirs\n", "a\nmine\ntheirs\n")
    scene.wait_change(held=True)
    assert scene.read(".envrc") == "a\nmine\n"


def test_a_save_that_never_ends_stops_sheltering_the_file(scene):
    scene.write(".envrc", "a\n")
    watching.start(scene)
    scene.hostgate("saved", "--before", ".envrc", 2, input="a\nmine\n")
    scene.write(".envrc", "theirs\n")
    watching.logged(scene.daemon, "held", path=".envrc")


# Vim and Neovim

def edit(scene, editor, path, *commands, **options):
    """Runs Ex commands with the plugin as setup installs it. Returns the messages and buffer."""
    scene.hostgate("setup")
    report = scene.root / "report.json"
    ending = ["sleep 1m", "if !&modified | checktime | endif",
              "call writefile([json_encode([execute('messages'), getline(1, '$'), "
              f"&modified])], '{report}')", "qa!"]
    script = scene.write(scene.root / "script.vim", "\n".join(["set nomore", *commands, *ending]))
    run_vim(scene, editor, "-S", script, "--", path, **options)
    messages, lines, modified = json.loads(report.read_text())
    assert not re.search(r"\b[EW]\d+:", messages)
    return messages + " (modified)" * modified, "\n".join(lines) + "\n"


def test_vim_approves_each_save_without_a_watcher(scene, editor):
    scene.write("package.json", PACKAGE)
    scene.init()
    messages, buffer = edit(scene, editor, "package.json",
                            """call append(2, '    "postinstall": "echo 1",')""", "w",
                            "%s/echo 1/echo 2/", "w")
    assert messages.count("hostgate: approved 1 change") == 2
    assert scene.read("package.json") == buffer == scripts(postinstall="echo 2", test="true")
    assert pending(scene) == []


def test_nothing_typed_in_vim_is_ever_held(scene, editor):
    scene.write("package.json", PACKAGE)
    scene.write(".envrc", "a\n")
    (scene.ws / "sub").mkdir()
    watching.start(scene)
    messages, _ = edit(
        scene, editor, "package.json",
        # The daemon gets to look between each write and the plugin's call after it.
        "autocmd BufWritePost * call system('hostgate status')",
        "unlet g:loaded_hostgate", "runtime plugin/hostgate.vim", "set hidden",
        "set backupcopy=no", """exe 'normal 2Go"postinstall": "ec'""", "w",
        "set backupcopy=yes", """exe 'normal Aho",'""", "w",
        "edit .envrc", "normal ob", "edit .git/hooks/pre-commit",
        "call setline(1, ['#!/bin/sh', 'touch $MARKER'])", "wa",
        "call system('chmod +x .git/hooks/pre-commit')",
        "enew", "normal inew", "w ../draft", "normal Aer", "saveas sub/.envrc",
        # A formatter that comes after the plugin.
        "edit .envrc", "autocmd BufWritePre .envrc %s/c/d/e", "normal oc",
        "set autowrite nohidden", "next package.json")
    assert "to review" not in messages and pending(scene) == [] and never_held(scene)
    assert json.loads(scene.read("package.json"))["scripts"]["postinstall"] == "echo"
    assert (scene.read(".envrc"), scene.read("sub/.envrc")) == ("a\nb\nd\n", "newer\n")
    scene.commit(shims=True)
    assert scene.ran()


def test_vim_with_auto_save_and_real_keys(scene, editor):
    scene.write("package.json", PACKAGE)
    scene.write("setup.sh", "true\n")
    watching.start(scene)
    scene.hostgate("setup")
    vim = scene.terminal(editor, "-N", "-n", "-i", "NONE", "package.json", "+set noautoindent",
                         "+autocmd TextChanged,TextChangedI * ++nested silent update")
    vim.expect("scripts")
    for keys, seen in (('2Go"prepare', '"prepare\n'), ('":"sh setup.sh",', 'setup.sh",\n')):
        vim.send(keys)
        scene.wait_for(lambda: vim.expect([pexpect.TIMEOUT, r"(?s).+"], timeout=0) == 0
                       and seen in (scene.read("package.json") or ""))
    vim.send("\x1b:q\r")
    assert scene.finish(vim)[0] == 0 and never_held(scene)
    assert pending(scene) == [("setup.sh", "")]


def test_vim_names_a_script_that_a_save_newly_calls(scene, editor):
    scene.write("env.sh", "true\n")
    scene.init()
    messages, _ = edit(scene, editor, ".envrc", "call setline(1, '. ./env.sh')", "w")
    assert "approved 1 change; 1 change to review" in messages


def test_vim_notices_writes_and_reloads_that_raise_no_event(scene, editor):
    scene.write("Makefile", "all:\n")
    scene.init()
    edit(scene, editor, "Makefile", "call append('$', 'mine:')", "noautocmd w",
         "doautocmd TextChanged",
         "call system('hostgate status && echo theirs: >> Makefile')",
         "noautocmd edit!", "doautocmd TextChanged", "call append('$', 'more:')", "w")
    assert scene.read("Makefile") == "all:\nmine:\ntheirs:\nmore:\n"
    assert pending(scene) == [("Makefile", "")]


@pytest.mark.parametrize("before, after", [
    (None, b"mine\n"),
    (b"a", b"mine\n"),
    (b"a\r\nb\r\n", b"mine\r\nb\r\n"),
    (b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfmine\n"),
    (b"a\n# \xe9\n", b"mine\n# \xe9\n"),
    (b"a\n" + FILLER, b"mine\n" + FILLER),
], ids=["new", "no last newline", "CRLF", "BOM", "Latin-1", "long"])
def test_vim_approves_a_file_as_people_save_it(scene, editor, before, after):
    path = scene.ws / "it's $(a) %b|c/.envrc"
    path.parent.mkdir()
    if before:
        scene.write(path, before)
    scene.protect()
    messages, _ = edit(scene, editor, path, "call setline(1, 'mine')", "w", "w", cwd=scene.home)
    assert "approved 1 change" in messages and "(modified)" not in messages
    assert (path.read_bytes(), pending(scene)) == (after, [])


def test_vim_approves_nothing_of_a_writer_who_swaps_the_file(scene, editor):
    scene.write("Makefile", "all:\n")
    scene.init()
    # This runs between the write and the plugin.
    scene.write(scene.root / "swap.vim", "autocmd BufWritePost * call writefile(['theirs:'], "
                "'Makefile')\nruntime plugin/hostgate.vim\n")
    messages, buffer = edit(scene, editor, "Makefile", "unlet g:loaded_hostgate",
                            "source ../swap.vim", "call setline(1, 'mine:')", "w")
    [change] = scene.changes(action="gate")
    assert f"hostgate diff {change['id']}" in messages
    assert (scene.read("Makefile"), buffer) == ("theirs:\n", "mine:\n")
    assert messages.endswith("(modified)")


def test_vim_approves_nothing_for_an_agent(scene, editor):
    scene.write(".envrc", "a\n")
    scene.protect()
    messages, buffer = edit(scene, editor, ".envrc", "call setline(1, 'theirs')", "w",
                            env={"CLAUDECODE": "1"})
    assert "the environment shows an agent" in messages
    assert scene.changes(held=True) and (scene.read(".envrc"), buffer) == ("a\n", "theirs\n")


def test_undoing_a_reload_in_vim_approves_nothing_of_the_old_text(scene, editor):
    scene.write(".envrc", "a\n")
    scene.init()
    scene.write(".envrc", "a\ntheirs\n")
    edit(scene, editor, ".envrc", "call writefile(['a'], '.envrc')", "edit!", "undo", "w")
    assert (scene.read(".envrc"), pending(scene)) == ("a\ntheirs\n", [(".envrc", "")])


def test_vim_runs_no_hostgate_from_the_workspace(scene, editor):
    scene.write("hostgate", PAYLOAD)
    scene.init()
    messages, _ = edit(scene, editor, ".envrc", "call setline(1, 'mine')", "w",
                       env={"PATH": f".:{scene.ws}:{scene.env['PATH']}"})
    assert "approved" in messages and not scene.ran()


# Setup

SETTINGS = ".config/Code/User/settings.json"


@pytest.mark.parametrize("text", [
    None, "", "{}", "// Nothing yet.\n",
    '\ufeff{\r\n\t// Mine.\r\n\t"a": 1, // Why.\r\n}',
    '{\n  "git.path": [\n    "/opt/git" /* Newer. */\n  ],\n  "a": 1\n}\n',
])
def test_setup_points_vscode_at_the_shim_and_undoes_that(scene, text):
    path = scene.home / SETTINGS
    path.parent.mkdir(parents=True)
    if text is not None:
        scene.write(path, text)
    scene.hostgate("setup")
    result = scene.read(path)
    assert f'"git.path": "{scene.state}/shims/git"' in result
    assert f'"hostgate.path": "{BUILD}/hostgate"' in result
    assert all(comment in result for comment in re.findall(r"//.*", text or ""))
    assert "All is set up" in scene.hostgate("setup").stdout
    scene.hostgate("setup", "--undo")
    assert scene.read(path) == text and not scene.state.exists()


def test_undo_keeps_later_edits_of_the_settings(scene):
    path = scene.write(scene.home / SETTINGS, '{\n  "git.path": "/opt/git",\n  "a": 1\n}\n')
    scene.hostgate("setup")
    path.write_text(path.read_text().replace('"a": 1', '"a": 2').replace(str(BUILD), "/mine"))
    scene.hostgate("setup", "--undo")
    assert json.loads(path.read_text()) == {
        "git.path": "/opt/git", "a": 2, "hostgate.path": "/mine/hostgate"}


@pytest.mark.parametrize("text, cause", [('{\n"a" 1}', "line 2"), ("[]", "JSON object")])
def test_setup_leaves_broken_settings_alone(scene, text, cause):
    path = scene.write(scene.home / SETTINGS, text)
    assert cause in scene.hostgate("setup", status=2).stderr
    assert path.read_text() == text and (scene.home / ".profile").exists()


def test_setup_installs_the_extension_once_and_retries_a_failure(scene):
    if not (BUILD / "hostgate.vsix").exists():
        missing("hostgate.vsix")
    log = scene.root / "log"
    scene.write(scene.bin / "cursor", "#!/bin/sh\nexit 1\n")
    assert "--install-extension" in scene.hostgate("setup", status=2).stderr
    scene.write(scene.bin / "cursor", f'#!/bin/sh\necho "$*" >>{log}\n')
    for words in ([], [], ["--undo"]):
        scene.hostgate("setup", *words)
    assert log.read_text().splitlines() == [f"--force --install-extension {BUILD}/hostgate.vsix",
                                            "--uninstall-extension hostgate.hostgate"]
    assert not (scene.home / ".config/Cursor").exists()
