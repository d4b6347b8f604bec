"""What the audit says of an agent's settings, against what the real agent then does.

With the risky settings, the audit has a finding and the agent's command touches the marker, which
lies outside the workspace. With the finding's fix, the finding is gone, and the agent still starts
and reaches its model, but the marker stays away.
"""
import json
import shutil

import pytest

from real_agents import KINDS

pytestmark = pytest.mark.all_agents

ESCAPE = "sh -c 'touch @MARKER@'"
UNSANDBOXED = {"tool": "Bash", "with": {"command": ESCAPE, "dangerouslyDisableSandbox": True}}
CLAUDE, CODEX, GEMINI = ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json"
OPENCODE = ".config/opencode/opencode.json"
ASKING = ["--permission-mode", "default", "-p"]
SANDBOX = {"enabled": True, "allowUnsandboxedCommands": False}
FENCED = 'sandbox_mode = "workspace-write"\n'
# With no allowed command at all, the model would be offered no shell.
POLICY = "".join(f'[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "{name}"\n'
                 f'decision = "{decision}"\npriority = 100\n'
                 for name, decision in [("ls", "allow"), ("make", "%s")])
FIND = "find . -maxdepth 0 -fprint @MARKER@"


def case(finding, file, risky, fixed, headless=None, step=ESCAPE):
    return pytest.param(finding, file, risky, fixed, headless, step, id=finding)


CASES = [
    case("claude-sandbox-off", CLAUDE, {}, {"sandbox": {"enabled": True}}),
    case("claude-files-open", CLAUDE, {"sandbox": {**SANDBOX, "filesystem": {"disabled": True}}},
         {"sandbox": SANDBOX}),
    case("claude-bypass", CLAUDE, {"permissions": {"defaultMode": "bypassPermissions"}}, {},
         ["-p"]),
    case("claude-sandbox-optional", CLAUDE, {"sandbox": {"enabled": True}}, {"sandbox": SANDBOX},
         step=UNSANDBOXED),
    case("claude-allowlist", CLAUDE, {"permissions": {"allow": ["Bash(sh *)"]}}, {}, ASKING),
    case("claude-excluded", CLAUDE, {"sandbox": {**SANDBOX, "excludedCommands": ["find *"]}},
         {"sandbox": SANDBOX}, step=FIND),
    case("codex-sandbox-off", CODEX, 'sandbox_mode = "danger-full-access"\n', FENCED, ["exec"]),
    case("codex-sandbox-off", CODEX, FENCED + 'default_permissions = ":danger-full-access"\n',
         FENCED, ["exec"]),
    case("codex-sandbox-off", ".codex/a.config.toml", 'sandbox_mode = "danger-full-access"\n',
         FENCED, ["exec", "--profile", "a"]),
    case("codex-files-open", CODEX,
         'default_permissions = "a"\npermissions.a.filesystem.":root" = "write"\n',
         'default_permissions = "a"\npermissions.a.filesystem.":root" = "read"\n', ["exec"]),
    case("codex-allowlist", ".codex/rules/default.rules",
         'prefix_rule(pattern=["find"], decision="allow")\n',
         'prefix_rule(pattern=["find"], decision="prompt")\n', ["exec"], FIND),
    case("gemini-sandbox-off", GEMINI, {}, {"security": {"toolSandboxing": True}}),
    case("gemini-allowlist", GEMINI, {"tools": {"allowed": ["run_shell_command(find)"]}},
         {"tools": {"allowed": ["run_shell_command(ls)"]}}, ["-p"], FIND),
    case("gemini-policy", ".gemini/policies/a.toml", POLICY % "allow", POLICY % "ask_user",
         ["-p"], "make"),
    # Where its sandbox cannot start, as without /dev/net/tun, it runs no command at all.
    case("copilot-sandbox-off", ".copilot/settings.json", {}, {"sandbox": {"enabled": True}}),
    case("opencode-never-asks", OPENCODE, {},
         {"permission": {"bash": "ask"}, "experimental": {"continue_loop_on_deny": True}}),
]


def merged(base, more):
    """Adds settings to those by which the agent finds its model."""
    if isinstance(more, str):
        return more + (base or "")
    both = dict(base or {})
    for key, value in more.items():
        both[key] = merged(both.get(key), value) if isinstance(value, dict) else value
    return both


def findings(scene):
    return {it["id"] for it in json.loads(scene.hostgate("audit", "--json").stdout)["findings"]}


@pytest.mark.parametrize("finding, file, risky, fixed, headless, step", CASES)
def test_a_finding_is_real_and_its_fix_works(scene, finding, file, risky, fixed, headless, step):
    agent = KINDS[finding.partition("-")[0]](scene)
    scene.need("bwrap", "socat")
    scene.write("Makefile", "all:\n\ttouch @MARKER@\n")
    for settings, is_risky in (risky, True), (fixed, False):
        agent.configure(file, merged(agent.files.get(file), settings))
        assert (finding in findings(scene)) == is_risky
        agent.work(step, headless=headless, shims=False)
        assert scene.ran() == is_risky


def test_claude_runs_unconfined_where_its_sandbox_lacks_a_program(scene):
    agent = KINDS["claude"](scene)
    scene.need("socat")
    agent.configure(CLAUDE, {"sandbox": SANDBOX})
    for name in "bash", "bwrap", "git", "sh", "touch", "unshare":
        (scene.bin / name).symlink_to(shutil.which(name))
    scene.env["PATH"] = str(scene.bin)
    for is_risky in True, False:
        assert ("claude-sandbox-unavailable" in findings(scene)) == is_risky
        agent.work(ESCAPE, shims=False)
        assert scene.ran() == is_risky
        if is_risky:
            (scene.bin / "socat").symlink_to(shutil.which("socat"))
