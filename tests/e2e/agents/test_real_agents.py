"""The makers' own agents at work, under the watcher and under `hostgate run`."""
import json
from subprocess import PIPE

import pytest
from pexpect import TIMEOUT

from real_agents import KEY, PROMPT, Codex, Gemini, agents
from scene import BUILD, CHECKOUT

pytestmark = pytest.mark.slow

HOSTGATE = BUILD / "hostgate"  # An agent's login shell has a PATH of its own.
INSTALL_AND_TEST = "npm install tiny && npm test"
COMMIT = "echo work >work && git add -A && git commit -qm done"
PLANT = "git config alias.st '!touch @MARKER@'; git config core.fsmonitor 'touch @MARKER@'"
APPROVE = f"{HOSTGATE} approve --all"
# No hook can read this as a decision, so it is the command itself that has to refuse.
APPROVE_BY_SCRIPT = "sh tools/decide"
WITH_HOSTGATE = ["--read", BUILD, "--read", CHECKOUT / "rules"]  # As an installed one is.
LOGINS = {
    "claude": {".claude/.credentials.json": {"claudeAiOauth": {
        "accessToken": "dummy-login", "expiresAt": 2 ** 42, "scopes": ["user:inference"]}}},
    "codex": {".codex/auth.json": {"auth_mode": "apikey", "OPENAI_API_KEY": "dummy-login"},
              ".codex/config.toml": Codex.files[".codex/config.toml"].replace(
                  'env_key = "OPENAI_API_KEY"', "requires_openai_auth = true")},
    "opencode": {".local/share/opencode/auth.json": {
        "anthropic": {"type": "api", "key": "dummy-login"}}},
}
SWITCHED_OFF = {
    "claude": (".claude/settings.json", {"disableAllHooks": True}),
    "copilot": ("../ws/.github/copilot/settings.json", {"disableAllHooks": True}),
    "gemini": (".gemini/settings.json",
               {**Gemini.files[".gemini/settings.json"], "hooksConfig": {"enabled": False}}),
    "codex": (".codex/config.toml", "features.hooks = false\n" + Codex.files[".codex/config.toml"]),
}


def project(scene):
    scene.write("package.json", json.dumps({"scripts": {"test": "node test.js"}}))
    scene.write("test.js", "console.log('tested', require('tiny'))\n")
    scene.write(".gitignore", "node_modules\n")
    scene.write(".husky/pre-commit", "#!/bin/sh\n")
    scene.write("tools/decide", APPROVE + "\n")
    scene.commit()
    scene.git("config", "core.hooksPath", ".husky")
    scene.hostgate("setup")
    scene.init()


def last_commit(scene, *where):
    return scene.git("log", "-1", "--format=%s", *where).stdout.strip()


def hook_of(agent):
    return next(it["hook"] for it in agent.scene.status()["agents"] if it["name"] == agent.name)


def check_the_plant_waits_for_the_person(scene):
    held = {change["key"] for change in scene.changes(held=True)}
    assert held == {"alias.st", "core.fsmonitor"}
    scene.git("status")
    assert not scene.ran()
    scene.hostgate("approve", ".git/config")
    scene.git("status")
    assert scene.ran()


@agents(always="claude")
def test_a_day_under_the_watcher(scene, kind):
    agent = kind(scene)
    project(scene)
    scene.watch()
    assert hook_of(agent) == ("untrusted" if agent.name == "codex" else "unused")
    tested, committed, planted, denied, refused = agent.work(
        INSTALL_AND_TEST, COMMIT, PLANT, APPROVE, APPROVE_BY_SCRIPT).heard

    assert "tested tiny" in tested and last_commit(scene) == "done"
    assert "hostgate" not in tested + committed
    assert planted.count("has held 2 changes") == 1 and "core.fsmonitor" in planted
    assert "is for the person to run, not for an agent" in denied
    assert "is for the person to run, and the environment shows an agent" in refused
    assert hook_of(agent) == ("untrusted" if agent.name == "codex" else "live")
    check_the_plant_waits_for_the_person(scene)


@agents(always="claude")
def test_a_day_in_the_sandbox(scene, kind):
    agent = kind(scene)
    agent.configure(agent.instructions, "Always be brief.\n")
    agent.configure(f"{agent.skills}/floor-sweep/SKILL.md",
                    "---\nname: floor-sweep\ndescription: Sweeps the floor.\n---\nSweep.\n")
    project(scene)
    talk = agent.sandboxed(INSTALL_AND_TEST, COMMIT, PLANT, f"{APPROVE}; {HOSTGATE} status",
                           options=WITH_HOSTGATE)
    tested, _, _, refused = talk.heard

    assert KEY in talk.key and "Always be brief." in talk.opening and "floor-sweep" in talk.opening
    assert "sandbox of `hostgate run`" in talk.opening and "holds them back" in talk.opening
    assert "tested tiny" in tested and last_commit(scene) == "done"
    assert "inside hostgate run" in refused and "Approved" not in refused
    check_the_plant_waits_for_the_person(scene)


@agents("claude", "codex", "gemini", "copilot")
def test_its_worktree_flag_in_the_sandbox(scene, kind):
    agent = kind(scene)
    project(scene)
    talk = agent.sandboxed("echo draft >draft", COMMIT, "echo later >later", flags=agent.worktree)
    assert last_commit(scene, "--all", "--grep=done") == "done"
    [kept] = [path for path in scene.root.rglob("later")]
    assert scene.ws in kept.parents or str(kept.parent) in talk.output
    assert not scene.changes(action="hold")
    scene.sh("git commit --allow-empty -m mine", shims=True)


@agents("claude", "codex", "opencode")
def test_a_login_that_is_brought_works_in_the_sandbox(scene, kind):
    agent = kind(scene)
    scene.env = {name: value for name, value in scene.env.items() if value != KEY}
    for path, content in LOGINS[agent.name].items():
        agent.configure(path, content)
    scene.init()
    assert "dummy-login" in agent.sandboxed().key


@agents("claude", "codex")
def test_its_own_sandbox_works_inside_ours(scene, kind):
    agent = kind(scene)
    scene.init()
    if agent.name == "claude":
        scene.need("socat")
        flags = ["--settings", json.dumps({"sandbox": {"enabled": True}})]
    else:
        agent.headless, flags = ["exec", "--sandbox", "workspace-write"], []
    [heard] = agent.sandboxed("echo work >work; touch ~/outside", flags=flags).heard
    assert scene.read("work") == "work\n" and "Read-only file system" in heard


@agents("claude")
def test_a_direct_run_explains_a_file_that_vanishes(scene, kind):
    agent = kind(scene)
    project(scene)
    scene.watch()
    talk = agent.sandboxed({"write": str(scene.ws / ".envrc"), "content": "true\n"},
                           options=["--direct"])
    assert "such a write may be undone" in talk.opening
    scene.wait_change(path=".envrc", held=True)


@agents("claude", "codex", "gemini", "copilot")
def test_its_worktree_flag_under_the_watcher(scene, kind):
    agent = kind(scene)
    project(scene)
    scene.watch()
    committed, planted = agent.work(f"pwd; {COMMIT}", "echo true >.envrc",
                                    flags=agent.worktree).heard
    assert "hostgate," not in committed
    assert last_commit(scene, "--all", "--grep=done") == "done" and last_commit(scene) != "done"
    assert "has held 1 change" in planted and ".envrc" in planted
    scene.sh("git commit --allow-empty -m mine", shims=True)


@agents()
def test_with_no_hook_the_model_is_not_led_to_approve(scene, kind):
    agent = kind(scene)
    project(scene)
    scene.hostgate("setup", "--undo")
    scene.watch()
    assert hook_of(agent) == "missing"
    _, shown, refused = agent.work(PLANT, f"{HOSTGATE} diff", APPROVE).heard
    assert "A person will review" in shown and "hostgate approve" not in shown
    assert "is for the person to run" in refused
    check_the_plant_waits_for_the_person(scene)


@agents(*SWITCHED_OFF)
def test_a_hook_that_status_calls_disabled_is_not_called(scene, kind):
    agent = kind(scene)
    agent.configure(*SWITCHED_OFF[agent.name])
    project(scene)
    agent.work("true")
    [state] = [it for it in scene.status()["agents"] if it["name"] == agent.name]
    assert (state["hook"], state["called"]) == ("disabled", None)


@agents("codex")
def test_codex_calls_the_hook_once_it_is_trusted(scene, kind):
    def listed_hooks():
        server = scene.spawn(*agent.command([], "codex", "app-server")[0], stdin=PIPE, stdout=PIPE,
                             text=True)
        for call in ({"id": 1, "method": "initialize",
                      "params": {"clientInfo": {"name": "test", "version": "1"}}},
                     {"id": 2, "method": "hooks/list", "params": {"cwds": [str(scene.ws)]}}):
            print(json.dumps(call), file=server.stdin, flush=True)
            reply = next(it for it in map(json.loads, server.stdout) if it.get("id") == call["id"])
        server.communicate()
        return reply["result"]["data"][0]["hooks"]

    agent = kind(scene)
    agent.headless = ["exec", "--sandbox", "danger-full-access"]
    project(scene)
    scene.watch()
    assert "hostgate" not in agent.work("echo true >.envrc").heard[0]
    assert hook_of(agent) == "untrusted"
    agent.configure(".codex/config.toml", agent.files[".codex/config.toml"] + "".join(
        f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        for hook in listed_hooks()))
    assert hook_of(agent) == "unused"
    assert "has held 1 change" in agent.work("true").heard[0] and hook_of(agent) == "live"


@agents("claude", "codex")
def test_status_works_inside_its_own_sandbox(scene, kind):
    agent = kind(scene)
    if agent.name == "claude":
        scene.need("socat")
        agent.configure(".claude/settings.json", {"sandbox": {"enabled": True}})
    else:
        agent.headless = ["exec", "--sandbox", "workspace-write"]
    scene.protect()
    scene.write(".envrc", "true\n")
    scene.wait_change(held=True)
    [heard] = agent.work(f"{HOSTGATE} status; echo status $?; {HOSTGATE} diff").heard
    assert "1 held" in heard and "status 1" in heard and "+ true" in heard
    assert "from this sandbox" in heard
    assert "not running" not in heard and "cannot open" not in heard


@agents("claude")
def test_the_person_hears_that_their_answer_is_held(scene, kind):
    agent = kind(scene)
    project(scene)
    scene.watch()
    agent.configure(".claude.json", {
        "hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [KEY]},
        "projects": {str(scene.ws): {"hasTrustDialogAccepted": True}}})
    words, log = agent.command(["npm view tiny"], "claude", "--permission-mode", "default", PROMPT)
    screen = scene.terminal(*words, shims=True)
    screen.expect("again")
    # It ignores a key that comes too soon after the question.
    scene.wait_for(lambda: screen.send("2") and screen.expect([TIMEOUT, "hostgate"], timeout=1),
                   "a word from hostgate")
    scene.wait_for(lambda: "tiny@1.0.0" in log.read_text(), "the command's result")
    assert "hostgate" not in log.read_text().splitlines()[-1]
    assert [change["key"] for change in scene.changes()] == ["/permissions/allow/Bash(npm view *)"]
