"""hostgate audit, on made-up homes.

Each audit runs in namespaces where /run, /tmp and /var are empty but for the scene, so that it sees
none of this machine's sockets.
"""
import json
import shlex
import socket
import subprocess
import sys

import pytest

from scene import BUILD, CHECKOUT, missing

ALONE = ["unshare", "--map-root-user", "--mount", "--net", "--pid", "--fork", "--mount-proc"]
SEVERITIES = ["critical", "high", "medium", "low"]
# The scene lies in a temporary folder, which these two rightly report.
SCRATCH = ["hostgate-exposed", "path"]


@pytest.fixture(autouse=True, scope="module")
def namespaces():
    if subprocess.run([*ALONE, "true"], capture_output=True).returncode != 0:
        missing("a user namespace")


def alone(scene, *argv, **options):
    kept = list(enumerate(shlex.quote(str(path)) for path in (CHECKOUT, BUILD, scene.root)))
    script = ["mount -t tmpfs none /run"]
    script += [f"mkdir /run/{n}; mount --rbind {path} /run/{n}" for n, path in kept]
    script += ["mount -t tmpfs none /tmp; mount -t tmpfs none /var"]
    script += [f"mkdir -p {path}; mount --rbind /run/{n} {path}" for n, path in kept]
    return scene.run(*ALONE, "sh", "-ec", "\n".join([*script, '"$@"']), "sh", *argv, **options)


def audit(scene, *wrapper, **options):
    report = json.loads(alone(scene, *wrapper, "hostgate", "audit", "--json", **options).stdout)
    findings = report["findings"]
    assert findings == sorted(findings, key=lambda it: SEVERITIES.index(it["severity"]))
    assert all(it["says"] and it["evidence"] and it["fix"] for it in findings)
    report["evidence"] = {it["id"]: "\n".join(it["evidence"]) for it in findings}
    return report


def furnish(scene, files):
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        scene.write(scene.home / name, text.replace("@WS@", str(scene.ws)))


RISKY = {
    ".claude/settings.json": {
        "sandbox": {"excludedCommands": ["docker"], "filesystem": {"disabled": True}},
        "permissions": {"defaultMode": "bypassPermissions", "allow": [
            "Bash(git:*)", "Bash(npm run *)", "Bash(/usr/bin/find *)", "Bash",
            "Bash(curl -H 'Authorization: hush' *)"]}},
    ".codex/config.toml": 'approval_policy = "never"\r\n[profiles.x]\r\n'
                          'sandbox_mode = "danger-full-access"\r\n',
    ".claude.json": {"projects": {"@WS@": {"mcpServers": {"a": {"command": "npx"}}},
                                  "/other": {"mcpServers": {"a": {"command": "./other"}}}}},
    ".codex/wide.config.toml": 'default_permissions = ":danger-full-access"\n'
                               'permissions.a.filesystem.":root" = "write"\n'
                               'mcp_servers.a.command = "bin/server"\n',
    ".copilot/config.json": {}, ".copilot/settings.json": {"defaultPermissionMode": "allow-all"},
    ".copilot/mcp-config.json": {"mcpServers": {"a": {"command": "python3"}}},
    ".config/opencode/opencode.json": {"permission": {"bash": {"rm *": "deny"}}},
    ".npmrc": "//a.invalid/:_authToken=hush\n",
    ".docker/config.json": {"auths": {"a.invalid": {"auth": "hush"}}},
    ".codex/rules/default.rules": '\nprefix_rule(\n  pattern = ["git", "status"],\n)\n',
    ".gemini/settings.json": {"tools": {"allowed": ["run_shell_command(git)"]}},
    ".gemini/policies/a.toml": '[[rule]]\ncommandPrefix = ["npm"]\ndecision = "allow"\n',
    ".cursor/sandbox.json": {"type": "insecure_none"},
    ".cursor/cli-config.json": {"approvalMode": "unrestricted",
                                "permissions": {"allow": ["Shell(find)"]}},
    ".cursor/permissions.json": {"terminalAllowlist": ["make test"]},
    ".config/Code/User/settings.json": '\ufeff{ // mine\n"task.allowAutomaticTasks": "on",\n'
                                       '"security.workspace.trust.enabled": false,}',
    ".vscode/extensions/rust-lang.rust-analyzer-0.3.1/package.json": {},
    ".vimrc": "syntax on\nset number exrc\n",
    ".config/direnv/direnv.toml": '[whitelist]\nprefix = ["@WS@/.."]\n',
    ".config/mise/config.toml": '[settings]\ntrusted_config_paths = ["/"]\n',
    ".gitconfig": "[safe]\ndirectory = *\n[protocol]\nallow = always\n[core]\nhooksPath = hush\n",
    ".ssh/id_ed25519": "hush", ".aws/credentials": "hush",
}
FOUND = {
    "claude-sandbox-off": "no settings file of Claude Code sets sandbox.enabled",
    "claude-files-open": "sandbox.filesystem.disabled is true",
    "claude-bypass": "settings.json:11: permissions.defaultMode is bypassPermissions",
    "claude-allowlist": "allows git: runs any program",
    "claude-excluded": "allows docker: ",
    "codex-sandbox-off": "config.toml:3: ",
    "claude-servers": "allows npx: ",
    "codex-files-open": "wide.config.toml:2: ",
    "codex-servers": "wide.config.toml:3: ",
    "copilot-sandbox-off": "sandbox.enabled",
    "copilot-bypass": "is allow-all",
    "opencode-never-asks": "is not ask",
    "agent-servers": "allows python3: ",
    "codex-never-asks": "approval_policy is never",
    "codex-allowlist": "default.rules:2: allows git status: ",
    "gemini-sandbox-off": "security.toolSandboxing",
    "gemini-allowlist": "allows git: ",
    "gemini-policy": "allows npm: ",
    "cursor-sandbox-off": "insecure_none",
    "cursor-bypass": "unrestricted",
    "cursor-allowlist": "allows find: ",
    "cursor-terminal-allowlist": "allows make: ",
    "editor-trust-off": "settings.json:3: ",
    "editor-automatic-tasks": "is on",
    "editor-extensions": "rust-analyzer",
    "vim-exrc": ".vimrc:2: ",
    "direnv-whitelist": "covers this workspace",
    "mise-trusted-paths": "covers this workspace",
    "mise-trusted": "leads into the workspace",
    "home-in-workspace": ".bashrc leads into the workspace",
    "git-bare-repositories": "safe.barerepository",
    "git-safe-directory": "is *",
    "git-ext-protocol": "is always",
    "git-relative-hooks": "core.hookspath",
    "credential-files": "id_ed25519",
    "credential-variables": "GH_TOKEN",
    "workspace-secrets": ".env",
    "hostgate-unregistered": "no registered workspace",
    "hostgate-exposed": "lies in a temporary folder",
    "path": "node_modules/.bin is relative",
}
CAREFUL = {
    ".claude/settings.json": {
        "sandbox": {"enabled": True, "allowUnsandboxedCommands": False, "failIfUnavailable": True},
        "permissions": {"allow": ["Bash(ls *)", "Bash(gitk)", "Read(*)"], "deny": ["Bash(git *)"]}},
    ".codex/config.toml": 'sandbox_mode = "workspace-write"\n',
    ".codex/rules/default.rules": '# prefix_rule(pattern=["sh"])\n'
                                  'prefix_rule(pattern=["git"], decision="prompt")\n',
    ".gemini/settings.json": {"tools": {"sandbox": "docker"}},
    ".gemini/policies/a.toml": '[[rule]]\ncommandPrefix = "npm"\ndecision = "deny"\n',
    ".config/Code/User/settings.json": {"task.allowAutomaticTasks": "off"},
    ".vimrc": '" set exrc\nset noexrc expandtab\n',
    ".config/direnv/direnv.toml": '[whitelist]\nprefix = ["@WS@-other"]\n',
    ".gitconfig": "[safe]\nbareRepository = explicit\n[core]\nhooksPath = ~/hooks\n",
    ".claude.json": {"mcpServers": {"a": {"command": "/opt/a/server"}}},
    ".copilot/config.json": {}, ".copilot/settings.json": {"sandbox": {"enabled": True}},
    ".config/opencode/opencode.json": {"permission": {"bash": {"*": "ask", "ls *": "allow"}}},
    ".npmrc": "always-auth=true\r\n//a.invalid/:_authToken=${NPM_TOKEN}\r\n",
    ".docker/config.json": {"auths": {"a.invalid": {}}, "credsStore": "pass"},
    ".ssh/id_ed25519.pub": "public",
    ".config/hostgate/rules/audit/checks.yaml": {"accept": SCRATCH},
}


def test_a_risky_home_is_reported_with_no_secret(scene):
    furnish(scene, RISKY)
    scene.write(".env", "KEY=hush\n")
    (scene.home / ".bashrc").symlink_to(scene.write("dotfiles/rc", ""))
    scene.sh("trust=~/.local/state/mise/trusted-configs; mkdir -p $trust; ln -s $PWD $trust")
    env = {"GH_TOKEN": "hush", "PATH": scene.env["PATH"] + ":node_modules/.bin"}
    report = audit(scene, env=env)
    for name, words in FOUND.items():
        assert words in report["evidence"].get(name, ""), name
    for name in "npm run: ", "find: ", "every command", "curl: ":
        assert f"allows {name}" in report["evidence"]["claude-allowlist"]
    assert "wide.config.toml:1: " in report["evidence"]["codex-sandbox-off"]
    assert len(report["evidence"]["claude-servers"].splitlines()) == 1
    assert all(name in report["evidence"]["credential-files"] for name in (".npmrc", ".docker"))
    assert (report["view"], report["recommendation"]) == ("host", "run")
    text = alone(scene, "hostgate", "audit", env=env).stdout
    assert text.splitlines()[-1].startswith("Use hostgate run")
    assert "hush" not in text + json.dumps(report)
    assert not scene.state.exists()


def test_a_careful_home_needs_only_whole_protection(scene):
    furnish(scene, CAREFUL)
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\ntouch @MARKER@\n")
    scene.init()
    report = audit(scene)
    assert set(report["evidence"]) == {
        *SCRATCH, "hostgate-daemon", "hostgate-shims", "runs-unasked"}
    assert report["recommendation"] == "run"
    scene.watch()
    report = audit(scene, shims=True)
    assert {it["id"]: it["severity"] for it in report["findings"]} == dict.fromkeys(
        [*SCRATCH, "runs-unasked"], "low")
    assert report["recommendation"] == "plain" and not scene.ran()


@pytest.mark.parametrize("name", ["git-bare-repositories", "mise-trusted"])
def test_a_fix_that_is_a_command_takes_its_finding_away(scene, name):
    scene.sh("trust=~/.local/state/mise/trusted-configs; mkdir -p $trust; ln -s $PWD $trust")
    [fix] = [it["fix"] for it in audit(scene)["findings"] if it["id"] == name]
    command = fix.removeprefix("Run: ")
    scene.need(command.split()[0])
    scene.sh(command)
    assert name not in audit(scene)["evidence"]


def test_the_workspace_overrides_the_home_and_broken_settings_are_named(scene):
    furnish(scene, {**CAREFUL, ".codex/config.toml": "hush = 1\nhush = 2\n"})
    scene.write(".claude/settings.local.json", '{"sandbox": {"enabled": false}}')
    scene.sh("mkdir .gemini && mkfifo .gemini/settings.json")
    found = audit(scene)["evidence"]
    assert "settings.local.json:1: sandbox.enabled is not true" in found["claude-sandbox-off"]
    assert found["unreadable-settings"].splitlines() == [
        f"{scene.home}/.codex/config.toml is not valid toml",
        f"{scene.ws}/.gemini/settings.json is not a regular file"]


def test_only_installed_tools_are_said_to_obey(scene):
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\n:\n")
    scene.write("odd\x1b[2J/.envrc", "export A=1\n")
    (scene.bin / "hostgate").symlink_to(BUILD / "hostgate")
    few = ["env", f"PATH={scene.bin}"]
    assert "runs-unasked" not in audit(scene, *few)["evidence"]
    for name in "git", "direnv":
        scene.write(scene.bin / name, "#!/bin/sh\ntouch @MARKER@\n")
    hook, envrc = audit(scene, *few)["evidence"]["runs-unasked"].splitlines()
    assert hook == ".git/hooks/pre-commit (routine): git" and "direnv" in envrc
    assert "\x1b" not in alone(scene, *few, "hostgate", "audit").stdout and not scene.ran()


def test_sockets_are_found_and_left_alone(scene):
    bind = ("import socket, subprocess, sys; s = socket.socket(socket.AF_UNIX); "
            "s.bind('\\0/tmp/.X11-unix/X7'); subprocess.run(sys.argv[1:])")
    scene.write(scene.root / "bus", "no socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(scene.root / "docker.sock"))
        listener.listen()
        listener.setblocking(False)
        found = audit(scene, sys.executable, "-c", bind,
                      env={"XDG_RUNTIME_DIR": scene.root})["evidence"]
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert found["container-socket"].startswith(f"{scene.root}/docker.sock ")
    assert "X7" in found["desktop-socket"] and "session-socket" not in found


def test_a_sandbox_reports_its_own_view(box):
    furnish(box, {".ssh/id_rsa": "hush", ".bashrc": "\n"})
    leaky = audit(box, "setpriv", "--no-new-privs")
    assert leaky["view"] == "sandbox" and "credential-files" in leaky["evidence"]
    assert ".bashrc can be written" in leaky["evidence"]["home-writable"]
    result = box.hostgate("run", "--read", CHECKOUT, "--read", BUILD, "--", BUILD / "hostgate",
                          "audit", "--json", env={"GH_TOKEN": "hush"})
    report = json.loads(result.stdout)
    assert report["view"] == "run"
    assert all(it["severity"] == "low" for it in report["findings"])


def test_the_person_can_add_checks_and_hears_of_mistakes(scene):
    check = {"area": "reach", "severity": "low", "says": "A key.", "fix": "Move it.",
             "readable": "~/key"}
    name = ".config/hostgate/rules/audit/checks.yaml"
    furnish(scene, {name: {"checks": {"mine": check}}, "key": "hush"})
    assert audit(scene)["evidence"]["mine"] == f"{scene.home}/key can be read"
    for wrong in {"severity": "dire"}, {"readible": "x"}, {"settings": "none"}, {"matches": "("}:
        furnish(scene, {name: {"checks": {"mine": {**check, **wrong}}}})
        assert "checks.yaml: line " in alone(scene, "hostgate", "audit", status=2).stderr
