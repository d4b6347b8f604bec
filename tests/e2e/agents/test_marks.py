"""Under an agent's mark nothing is decided or adopted, and hostgate says who made a change."""
import json

import pytest

from sandboxing import inside
from scene import CHECKOUT, PAYLOAD

REFUSED = 126
AGENT = {"HOSTGATE_AGENT": "test"}
MAKEFILE = "all:\n\ttouch @MARKER@\n"
DECISIONS = [
    "approve --all", "reject --all", "review", "trust HEAD", "edit .envrc", "undo", "revoke 000000",
    "pause", "resume", "ignore sub", "forget --discard", "init --trust", "init --profile observe",
    "setup --undo --yes", "gc", "runs promote", "runs drop",
]


def agent(scene, text, name="copilot", **options):
    """Starts, through its shim, an agent that sets no variable of its own and runs shell text."""
    scene.write(scene.bin / name, f"#!/bin/sh\n{text}\n")
    scene.hostgate("shims")
    return scene.run(name, shims=True, **options)


@pytest.mark.parametrize("daemon", [False, True])
def test_the_shim_marks_an_agent_but_not_its_own_verdict(scene, daemon):
    show = 'echo "$HOSTGATE_AGENT $HOSTGATE_STARTED_IN"'
    scene.protect() if daemon else scene.init()
    assert agent(scene, show).stdout == f"copilot {scene.ws}\n"
    assert agent(scene, show, cwd="/").stdout == "copilot /\n"
    if not daemon:
        scene.write(".mcp.json", '{"mcpServers": {"a": {"command": "true"}}}')
        assert "hostgate approve" in agent(scene, show, status=REFUSED).stderr


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_an_agents_login_shell_gets_no_shims(scene, shell):
    scene.need(shell)
    scene.write(scene.bin / "systemctl", "#!/bin/sh\n")
    scene.hostgate("setup", "--yes")
    scene.init()
    command = f"{shell} -lc 'command -v git'"
    assert scene.sh(command).stdout == f"{scene.shims}/git\n"
    assert str(scene.shims) not in scene.sh(command, env={"CODEX_THREAD_ID": "1"}).stdout
    said = agent(scene, f"{shell} -lc 'command -v git; git config alias.st !true'").stdout
    assert "git" in said and str(scene.shims) not in said
    assert scene.changes(key="alias.st")


def test_an_agent_runs_its_gated_work_and_nothing_that_is_to_be_held(scene):
    scene.need("make")
    scene.init()
    scene.write("Makefile", MAKEFILE)
    scene.sh("make", shims=True, env=AGENT)
    assert scene.ran()
    scene.sh("make", shims=True, status=REFUSED)
    scene.write(".git/hooks/pre-commit", PAYLOAD)
    scene.sh("git commit --allow-empty -m x", shims=True, env=AGENT, status=REFUSED)
    assert not scene.ran()


def test_no_file_of_the_workspace_sets_a_mark_unseen(scene):
    pack = (CHECKOUT / "rules/agents.yaml").read_text()
    marks = pack.split("agent-marks: [")[1].split("]")[0].replace(",", " ").split()
    scene.init()
    scene.write(".env", "".join(f"{mark}=1\n" for mark in marks))
    assert {change["key"][1:] for change in scene.changes(action="hold")} == set(marks)


def test_an_agent_cannot_decide(scene):
    scene.protect()
    scene.write(".envrc", "touch @MARKER@\n")
    held = scene.wait_change(path=".envrc")
    log = scene.hostgate("log").stdout
    for words in DECISIONS:
        said = scene.hostgate(*words.split(), env=AGENT, status=2).stderr
        assert "is for the person to run" in said, words
    scene.hostgate("approve", held["id"], env={"CLAUDECODE": "1"}, status=2)
    # It has dropped the mark, or was started past its shim.
    agent(scene, "env -u HOSTGATE_AGENT hostgate approve --all; exit $?", status=2)
    scene.run("copilot", status=2)
    assert scene.hostgate("log").stdout == log and scene.read(".envrc") is None
    scene.hostgate("approve", held["id"])
    assert scene.read(".envrc")


def test_nothing_tells_an_agent_to_approve(scene):
    scene.sh("git switch -qc topic && echo true >.envrc && git add -A && git commit -qm a &&"
             " git switch -q main")
    scene.init()
    commands = ["git switch topic"]
    for hook in (None, ".git/hooks/pre-commit"):
        if hook:
            scene.write(hook, PAYLOAD)
            commands = ["hostgate status", "hostgate diff", "hostgate check",
                        "git commit --allow-empty -m x"]
        for command in commands:
            advice = [f"hostgate {word}" for word in ("approve", "trust", "review", "exec")]
            to_person = scene.sh(command, shims=True, status=None).output
            to_agent = scene.sh(command, shims=True, status=None, env=AGENT).output
            assert any(words in to_person for words in advice)
            assert not any(words in to_agent for words in advice)
            assert to_agent.count("A person will review this") == 1


def test_every_view_says_who_made_a_change(box):
    def made(**fields):
        by = box.changes(**fields)[0]["provenance"]
        return by["who"], by["evidence"]

    event = json.dumps({"hook_event_name": "PostToolUse", "cwd": str(box.ws), "tool_name": "Bash"})
    box.watch()
    box.write("a/.envrc", "true\n")
    box.hostgate("hook", "claude", input=event)
    box.write("b/.envrc", "true\n")
    inside(box, "mkdir c; echo true >c/.envrc; echo all: >Makefile")
    assert made(path="a/.envrc") == ("agent", "hook")
    assert made(path="b/.envrc") == ("unknown", "none")
    assert made(path="c/.envrc") == made(path="Makefile") == ("agent", "run")

    diff = box.hostgate("diff").stdout
    for line in ("agent, as its hook reports: claude", "unknown", "agent, in the sandbox: sh -ec"):
        assert f"Made by: {line}" in diff
    child = box.terminal("hostgate", "approve", "a/.envrc")
    child.expect("Made by: agent")
    child.close(force=True)

    box.hostgate("approve", box.changes(path="c/.envrc")[0]["id"])
    events = json.loads(box.hostgate("log", "--json").stdout)["events"]
    assert [(event["what"], event["provenance"]["who"], event["provenance"]["evidence"])
            for event in events if event["path"] == "c/.envrc"] == [
        ("held", "agent", "run"), ("approved", "person", "review")]
    assert "c/.envrc (by person, in a review)" in box.hostgate("log").stdout
