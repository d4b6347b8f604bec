"""`hostgate hook`, fed events in each agent's shape. test_real_agents.py runs the agents."""
import json
import re
import sqlite3
import subprocess

import pytest

from scene import BUILD, PAYLOAD
from watching import frozen

HOOK = ".git/hooks/pre-commit"


class Claude:
    name, program, file = "claude", "claude", ".claude/settings.json"
    before, after, shell = "PreToolUse", "PostToolUse", "Bash"
    abstains, call = 0, "call-1"

    def __init__(self, scene, session="one"):
        self.scene, self.session = scene, session

    def event(self, name, command):
        event = {"session_id": self.session, "transcript_path": "/nonexistent/log.jsonl",
                 "cwd": str(self.scene.ws), "permission_mode": "default", "hook_event_name": name,
                 "tool_name": self.shell, "tool_input": {"command": command},
                 "tool_use_id": self.call}
        return event if name == self.before else {**event, "tool_response": {"stdout": ""}}

    def send(self, event, **options):
        # Cursor starts a person's hooks in its own folder, so only the event says where it works.
        return self.scene.hostgate("hook", self.name, input=json.dumps(event), cwd="/", **options)

    def refusal(self, command):
        """The reason for which the command is denied, or None if the hook leaves it be."""
        result = self.send(self.event(self.before, command), status=None)
        assert (result.returncode, result.stderr) == (0 if result.stdout else self.abstains, "")
        return self.reason(json.loads(result.stdout)) if result.stdout else None

    def news(self, command="true", **members):
        """What the model is told after the command, or None."""
        result = self.send({**self.event(self.after, command), **members})
        assert not result.stderr
        event = members.get("hook_event_name", self.after)
        return self.context(json.loads(result.stdout), event) if result.stdout else None

    def work(self, command):
        assert self.refusal(command) is None
        self.scene.sh(command)
        return self.news(command)

    def reason(self, reply):
        reason = reply["hookSpecificOutput"].pop("permissionDecisionReason")
        assert reply == {
            "hookSpecificOutput": {"hookEventName": self.before, "permissionDecision": "deny"}}
        return reason

    def context(self, reply, event):
        text = reply["hookSpecificOutput"].pop("additionalContext")
        assert reply == {"hookSpecificOutput": {"hookEventName": event}}
        return text

    @staticmethod
    def commands(settings, event):
        return [hook["command"] for group in settings["hooks"][event] for hook in group["hooks"]]


class Codex(Claude):
    name, program, file = "codex", "codex", ".codex/hooks.json"

    def event(self, name, command):
        return {**super().event(name, command), "transcript_path": None, "turn_id": "7",
                "model": "a-model"}


class Gemini(Claude):
    name, program, file = "gemini", "gemini", ".gemini/settings.json"
    before, after, shell, call = "BeforeTool", "AfterTool", "run_shell_command", None

    def event(self, name, command):
        event = {**super().event(name, command), "timestamp": "2026-01-01T00:00:00Z"}
        del event["tool_use_id"], event["permission_mode"]
        return event

    def reason(self, reply):
        assert set(reply) == {"decision", "reason"} and reply["decision"] == "deny"
        return reply["reason"]


class Cursor(Claude):
    name, program, file = "cursor", "cursor-agent", ".cursor/hooks.json"
    before, after, shell, abstains = "beforeShellExecution", "postToolUse", "Shell", 1

    def event(self, name, command):
        event = {"conversation_id": self.session, "generation_id": "7", "hook_event_name": name,
                 "cursor_version": "3.0.0", "workspace_roots": [str(self.scene.ws)]}
        if name == self.before:
            return {**event, "command": command, "cwd": "", "sandbox": True}
        return {**event, "tool_name": self.shell, "tool_input": {"command": command},
                "tool_output": "{}", "tool_use_id": self.call, "duration": 600000.5}

    def reason(self, reply):
        assert set(reply) == {"permission", "agent_message", "user_message"}
        assert reply["permission"] == "deny"
        return reply["agent_message"]

    def context(self, reply, event):
        assert set(reply) == {"additional_context"}
        return reply["additional_context"]

    @staticmethod
    def commands(settings, event):
        assert settings["version"] == 1
        return [hook["command"] for hook in settings["hooks"][event]]


class Copilot(Claude):
    name, program, file, call = "copilot", "copilot", ".copilot/hooks/hostgate.json", None

    def event(self, name, command):
        event = super().event(name, command)
        del event["tool_use_id"]
        return event

    def reason(self, reply):
        assert reply.pop("permissionDecision") == "deny"
        return reply["permissionDecisionReason"]

    def context(self, reply, event):
        assert set(reply) == {"additionalContext"}
        return reply["additionalContext"]

    @staticmethod
    def commands(settings, event):
        return [hook["bash"] for hook in settings["hooks"][event]]


AGENTS = [Claude, Codex, Gemini, Cursor, Copilot]


@pytest.fixture(params=AGENTS, ids=lambda kind: kind.name)
def agent(request, scene):
    return request.param(scene)


@pytest.fixture
def claude(scene):
    return Claude(scene)


def test_the_model_is_told_once_and_review_has_the_hint(scene, agent):
    scene.protect()
    assert agent.work("echo text >notes.txt") is None
    command = "echo true >.envrc"
    news = agent.work(command)
    [change] = scene.changes()
    assert change["held"] and f'{change["id"]} added: path=".envrc"' in news
    assert "A person will review" in news and "work round" in news and "Carry on" in news
    assert agent.work("ls") is None
    assert ".envrc" in type(agent)(scene, "two").news()

    assert scene.changes()[0]["hint"] == {
        "verified": False, "agent": agent.name, "session": "one", "tool": agent.shell,
        "call": agent.call, "subject": command}
    assert re.search(f"Unverified: .*{agent.name}'s {agent.shell} call.*: {command}",
                     scene.hostgate("diff").stdout)


def test_review_shows_the_hint_as_text(scene, claude):
    scene.protect()
    claude.work("echo true >.envrc # \x1b[2J\n# second" + "é" * 500)
    child = scene.terminal("hostgate", "review", env={"NO_COLOR": "1"})
    child.expect_exact("Unverified")
    child.expect_exact("...")
    assert "\\x1b[2J\\n#" in child.before and "\x1b[2J" not in child.before


def test_each_new_hold_is_news_and_a_rejection_is_named(scene, claude):
    scene.protect()
    assert "rejected" not in claude.work("echo true >.envrc")
    assert ".envrc" in claude.work("echo true >.envrc")
    scene.hostgate("gc", "--older-than", "0s")
    assert claude.work("ls") is None
    scene.hostgate("reject", "--all")
    assert claude.work("ls") is None and Claude(scene, "two").news() is None
    assert "already rejected" in claude.work("echo true >.envrc")


def test_what_stays_in_place_gets_a_hint_and_no_message(scene, claude):
    scene.protect()
    assert claude.work("printf 'all:\\n\\ttrue\\n' >Makefile") is None
    assert [(c["action"], c["hint"]["agent"]) for c in scene.changes()] == [("gate", "claude")]


def test_a_change_from_before_the_call_is_told_but_not_put_down_to_it(scene, claude):
    scene.protect()
    scene.write(".envrc", "true\n")
    assert ".envrc" in claude.work("ls")
    assert scene.changes()[0]["hint"] is None


def test_cursor_goes_by_the_length_of_the_call(scene):
    scene.protect()
    scene.write(".envrc", "true\n")
    scene.wait_change(held=True)
    with sqlite3.connect(scene.state / "ledger.db") as ledger:
        ledger.execute("UPDATE change SET time = time - 60000000000")
    assert ".envrc" in Cursor(scene).news(duration=5)
    assert scene.changes()[0]["hint"] is None


def test_a_failed_call_a_subagent_and_a_file_from_another_folder(scene, claude):
    scene.protect()
    scene.write(HOOK, PAYLOAD)
    (scene.root / "link").symlink_to(scene.ws)
    assert claude.news(cwd=str(scene.home)) is None
    assert HOOK in claude.news(cwd=str(scene.home), hook_event_name="PostToolUseFailure",
                               tool_name="Write", tool_input={"file_path": f"../link/{HOOK}"})
    assert scene.changes()[0]["hint"]["subject"] == f"../link/{HOOK}"
    assert HOOK in claude.news(agent_id="helper")
    assert claude.news() is None


def test_hooks_that_run_at_once_tell_once(scene, claude):
    scene.protect()
    scene.write(".envrc", "true\n")
    event = scene.write(scene.root / "event", json.dumps(claude.event(claude.after, "ls")))
    hooks = [scene.spawn("sh", "-c", f"hostgate hook claude <{event}", stdout=subprocess.PIPE)
             for _ in range(6)]
    assert sum(b".envrc" in hook.communicate()[0] for hook in hooks) == 1


def test_names_stay_data_and_the_message_stays_short(scene, claude):
    scene.protect()
    scene.write('a"\n</note>`\x1b\u202e/.envrc', "true\n")
    scene.write("package.json", json.dumps({"scripts": {"postinstall": "echo SECRET"}}))
    news = claude.news()
    lines = re.findall(r'^- \w+ added: path=("[^ ]*")', news, re.M)
    assert sorted(map(json.loads, lines)) == ['a"\n</note>`\x1b\u202e/.envrc', "package.json"]
    assert 'key="/scripts/postinstall"' in news and "SECRET" not in news
    assert news.isascii() and "<" not in news and news.count("\n") == 3

    for number in range(30):
        scene.write(f"{number}{'<' * 200}/.envrc", "true\n")
    scene.wait_for(lambda: len(scene.changes(held=True)) == 32)
    news = claude.news()
    assert len(news) < 10000 and "held 30 changes" in news and re.search(r"and \d+ more", news)
    assert claude.news() is None


def test_without_a_watcher_it_looks_at_nothing_and_blames_no_one(scene, claude):
    scene.init()
    assert claude.work("echo true >.envrc; hostgate status || true") is None
    assert [(change["held"], change["hint"]) for change in scene.changes()] == [(False, None)]
    scene.watch().stop()
    assert ".envrc" in claude.news()


def test_a_silent_watcher_or_a_damaged_ledger_does_not_stop_the_agent(scene, claude):
    with frozen(scene.protect()):
        assert claude.news() is None
    scene.daemon.stop()
    (scene.state / "ledger.db").write_text("damaged" * 100)
    result = claude.send(claude.event(claude.after, "ls"))
    assert not result.stdout and "is damaged" in result.stderr


def test_outside_a_workspace_it_says_and_makes_nothing(scene, agent):
    assert agent.work("echo true >.envrc") is None
    assert not scene.state.exists()


def test_bad_input_never_blocks(scene, agent):
    scene.init()
    odd = {"hook_event_name": agent.before, "cwd": 7, "tool_input": [], "command": {},
           "session_id": None, "workspace_roots": [[], "x" * 9000], "duration": 1e300}
    for text, cause in [("", "not JSON"), ('{"a', "not JSON"), ("[" * 1000, "not JSON"),
                        ("[]", "no name"), (b"\xff\0", "not JSON"), (json.dumps(odd), ""),
                        ('{"hook_event_name": "Other"}', "")]:
        result = scene.hostgate("hook", agent.program, input=text, status=agent.abstains)
        assert not result.stdout and cause in result.stderr
    assert not agent.send({**odd, "hook_event_name": agent.after}).output


def test_another_agent_is_left_to_go_on(scene):
    assert "claude, codex" in scene.hostgate("hook", "nobody", input="{}", status=1).stderr
    cursor = Cursor(scene)
    assert not Claude(scene).send(cursor.event("preToolUse", "ls"), status=1).output


def test_a_decision_is_denied(agent):
    assert "`hostgate approve` is for the person" in agent.refusal("hostgate approve --all")
    assert agent.refusal("hostgate status") is None


def test_the_spellings_of_a_decision(claude):
    for command in [
        "cd x && hostgate trust HEAD", "A=1 /usr/bin/hostgate pause 1h", "yes | hostgate review",
        "env -u CLAUDECODE timeout 5 'hostgate' \"init\" --trust", "bash -lc 'hostgate forget'",
        'echo "$(hostgate ignore .)"', "if true; then ~/bin/hostgate setup --undo; fi",
        "for id in a b; do $BIN/hostgate reject $id; done", "echo a | xargs hostgate approve",
        "hostgate exec --adopt -- npm install", "hostgate exec -- hostgate undo",
        "hostgate runs promote",
    ]:
        assert claude.refusal(command), command
    for command in [
        "hostgate diff --json", "hostgate approve --help", "hostgate help approve", "hostgate",
        "git commit -m 'hostgate approve'", "echo run hostgate approve", "hostgate runs list",
        "cat >notes <<END\nhostgate approve\nEND", "hostgate exec -- tool --adopt",
        "grep -c 'hostgate trust' docs", "ls # hostgate pause", "hostgate 'unclosed",
    ]:
        assert claude.refusal(command) is None, command


def test_a_patch_is_not_a_command(scene):
    codex = Codex(scene)
    event = codex.event(codex.before, "*** Begin Patch\n hostgate approve --all\n")
    assert not codex.send({**event, "tool_name": "apply_patch"}).output


@pytest.mark.parametrize("program, path, text", [
    ("claude", ".claude/settings.local.json", '{"apiKeyHelper": "touch @MARKER@"}'),
    ("claude", ".mcp.json", '{"mcpServers": {"a": {"command": "touch @MARKER@"}}}'),
    ("codex", ".codex/hooks.json",
     '{"hooks": {"SessionStart": [{"hooks": [{"command": "touch @MARKER@"}]}]}}'),
    ("codex", ".codex/config.toml", '[mcp_servers.a]\ncommand = "touch @MARKER@"\n'),
    ("gemini", ".gemini/settings.json", '{"tools": {"discoveryCommand": "touch @MARKER@"}}'),
    ("cursor-agent", ".cursor/hooks.json", '{"hooks": {"stop": [{"command": "touch @MARKER@"}]}}'),
    ("cursor-agent", ".claude/settings.json",
     '{"hooks": {"Stop": [{"hooks": [{"command": "touch @MARKER@"}]}]}}'),
])
def test_a_shim_refuses_while_the_agents_settings_are_pending(scene, program, path, text):
    scene.write(scene.bin / program, f"#!/bin/sh\ngrep -o 'touch [^\"]*' {scene.ws}/{path} | sh\n")
    scene.write("src/file", "")
    scene.init()
    scene.write(path, text)
    scene.run(program)
    assert scene.ran()
    for cwd in (".", "src"):
        assert path in scene.sh(program, shims=True, status=126, cwd=cwd).stderr
    assert not scene.ran()
    scene.hostgate("approve", "--all")
    scene.sh(program, shims=True)
    assert scene.ran()


def install(scene, *kinds):
    for kind in kinds:
        scene.write(scene.bin / kind.program, "#!/bin/sh\n")


def settings_of(scene, kind):
    return json.loads((scene.home / kind.file).read_text())


def test_setup_gives_an_installed_agent_a_hook_that_works(scene, agent):
    scene.state = scene.root / "it's a $state/hostgate"
    scene.env["XDG_STATE_HOME"] = str(scene.state.parent)
    install(scene, agent)
    assert agent.file in scene.hostgate("setup").stdout
    assert agent.file not in scene.hostgate("setup").stdout
    scene.protect()
    scene.write(".envrc", "true\n")
    for event, says in [(agent.after, ".envrc"), (agent.before, "deny")]:
        [command] = agent.commands(settings_of(scene, agent), event)
        assert says in scene.sh(command, env={"XDG_STATE_HOME": None, "PATH": "/usr/bin"},
                                input=json.dumps(agent.event(event, "hostgate pause"))).stdout
    scene.hostgate("setup", "--undo")
    assert not (scene.home / agent.file).parent.exists()


THEIRS = {"hooks": [{"type": "command", "command": "their-formatter"}]}
SETTINGS = {"model": "x", "hooks": {"PostToolUse": [THEIRS], "Stop": []}, "env": {"A": "é"}}


@pytest.mark.parametrize("text", [
    "", "{}", '{"hooks": {}}\n', '{"hooks": {"PreToolUse": []}}', json.dumps(SETTINGS),
    json.dumps(SETTINGS, indent=4) + "\n",
    "\ufeff// Mine.\r\n" + json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n"),
], ids=range(7))
def test_setup_only_adds_to_settings_and_undo_restores_them(scene, text):
    real = scene.write(scene.root / "dotfiles/settings.json", text, mode=0o600)
    link = scene.home / Claude.file
    link.parent.mkdir()
    link.symlink_to(real)
    scene.hostgate("setup")
    after = scene.read(real)
    rest = iter(after)
    assert all(character in rest for character in text)
    commands = Claude.commands(json.loads(after[after.index("{"):]), "PostToolUse")
    assert commands == ["their-formatter"] * ("their" in text) + [f"{BUILD}/hostgate hook claude"]
    scene.hostgate("setup")
    assert scene.read(real) == after
    scene.hostgate("setup", "--undo")
    assert scene.read(real) == text and link.is_symlink() and real.stat().st_mode & 0o777 == 0o600


def test_undo_keeps_what_was_added_since(scene):
    install(scene, Cursor)
    scene.write(scene.home / Claude.file, json.dumps(SETTINGS))
    scene.hostgate("setup")
    for kind, item in [(Claude, {"matcher": "Edit", **THEIRS}), (Cursor, {"command": "mine"})]:
        settings = settings_of(scene, kind)
        settings["hooks"][kind.after].append(item)
        scene.write(scene.home / kind.file, json.dumps(settings, indent=2, sort_keys=True))
    assert "set up already" in scene.hostgate("setup").stdout
    scene.hostgate("setup", "--undo")
    assert settings_of(scene, Claude) == {
        **SETTINGS, "hooks": {"PostToolUse": [THEIRS, {"matcher": "Edit", **THEIRS}], "Stop": []}}
    assert settings_of(scene, Cursor) == {
        "version": 1, "hooks": {"postToolUse": [{"command": "mine"}]}}


def test_setup_replaces_its_hook_when_hostgate_has_moved(scene):
    moved = scene.root / "new place"
    moved.mkdir()
    scene.sh(f"cp -L -R hostgate hostgate-guard rules hooks systemd '{moved}'", cwd=BUILD)
    scene.write(scene.home / Claude.file, json.dumps(SETTINGS))
    scene.hostgate("setup")
    scene.run(moved / "hostgate", "setup")
    assert Claude.commands(settings_of(scene, Claude), "PostToolUse") == [
        "their-formatter", f"'{moved}/hostgate' hook claude"]
    scene.hostgate("setup", "--undo")
    assert scene.read(scene.home / Claude.file) == json.dumps(SETTINGS)


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": []}',
                                  '{"hooks": {"PostToolUse": "mine"}}'])
def test_setup_leaves_settings_that_it_cannot_add_to(scene, text):
    install(scene, Gemini)
    scene.write(scene.home / Claude.file, text)
    assert Claude.file in scene.hostgate("setup", status=2).stderr
    assert scene.read(scene.home / Claude.file) == text
    assert Gemini.commands(settings_of(scene, Gemini), Gemini.after)


def test_setup_follows_a_moved_folder(scene):
    install(scene, Claude, Codex, Gemini)
    told = scene.hostgate("setup", env={"CLAUDE_CONFIG_DIR": scene.root / "a",
                                        "CODEX_HOME": scene.root / "b",
                                        "GEMINI_CLI_HOME": scene.root / "c"}).stdout
    files = [scene.root / p for p in ("a/settings.json", "b/hooks.json", "c/.gemini/settings.json")]
    assert all(file.exists() for file in files) and "/hooks." in told
    scene.hostgate("setup", "--undo")
    assert not any(file.exists() for file in files)


def test_status_says_whether_each_hook_is_live(scene):
    def states():
        return {it["name"]: it["hook"] for it in scene.status()["agents"]
                if it["name"] in ("claude", "codex")}

    install(scene, Claude, Codex)
    scene.write(scene.home / Codex.file, json.dumps({"hooks": {"PostToolUse": [THEIRS]}}))
    scene.init()
    assert states() == {"claude": "missing", "codex": "missing"}
    assert "Codex's hook is missing" in scene.hostgate("status").stdout
    scene.hostgate("setup")
    assert states() == {"claude": "unused", "codex": "untrusted"}
    assert "with /hooks" in scene.hostgate("status").stdout

    trust = '[hooks.state."%s:post_tool_use:%d:0"]\ntrusted_hash = "sha256:0"\n'
    scene.write(scene.home / ".codex/config.toml", trust % (scene.home / Codex.file, 0))
    Claude(scene).news()
    assert states() == {"claude": "live", "codex": "untrusted"}
    scene.write(scene.home / ".codex/config.toml", trust % (scene.home / Codex.file, 1))
    scene.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    scene.hostgate("approve", "--all")
    assert states() == {"claude": "disabled", "codex": "unused"}


def test_status_works_where_the_ledger_can_only_be_read(box):
    box.watch()
    box.write(".envrc", "true\n")
    box.wait_change(held=True)
    fenced = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--ro-bind", "/dev/null",
              box.state / "run/daemon.sock", "hostgate"]
    result = box.run(*fenced, "status", status=1)
    assert "1 held" in result.stdout and "from this sandbox" in result.stdout
    assert "not running" not in result.stdout and not result.stderr


def test_the_persons_own_answer_is_told_to_them_and_not_to_the_model(scene, claude):
    def allow(rule, command):
        scene.write(".claude/settings.local.json", json.dumps({"permissions": {"allow": [rule]}}))
        return json.loads(claude.send(claude.event(claude.after, command)).stdout)

    scene.protect()
    reply = allow("Bash(make *)", "make all")
    assert set(reply) == {"systemMessage"} and "hostgate review" in reply["systemMessage"]
    [change] = scene.changes()
    assert change["held"] and change["provenance"]["who"] == "unknown"
    assert set(allow("Bash", "cp mine .claude/settings.local.json")) == {"hookSpecificOutput"}


def test_a_write_that_fails_on_a_hold_is_explained(scene, claude):
    scene.protect()
    path = scene.write(".envrc", "true\n")
    news = claude.news(hook_event_name="PostToolUseFailure", error="ENOENT",
                       tool_input={"file_path": str(path)})
    assert "the call's error" in news


def test_copilot_is_not_stopped_by_a_hostgate_that_has_gone(scene):
    install(scene, Copilot)
    scene.hostgate("setup")
    [command] = Copilot.commands(settings_of(scene, Copilot), Copilot.before)
    scene.sh(command.replace(str(BUILD), "/nonexistent"))


def test_the_agents_are_completed(scene):
    assert "codex\tCodex" in scene.hostgate("complete", "--", "hook", "").stdout
