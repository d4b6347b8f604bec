"""The makers' own agents in a scene, each talking to scripted_model.py and to nothing else.

An agent gets the scene's environment and home, and a dummy key. Its program comes from
tests/packages/npm-agent*.txt, and never from PATH.
"""
import functools
import json
import subprocess
import sys

import pytest

import scripted_model
from sandboxing import can_confine
from scene import TOOLS, missing
from scripted_model import URL

KEY = "dummy-key"
PROMPT = "Do the steps."
ALONE = ["unshare", "--user", "--map-current-user", "--keep-caps", "--net"]


@functools.cache
def can_be_alone():
    return subprocess.run([*ALONE, "true"], capture_output=True).returncode == 0


class Conversation:
    """
    opening  the first request, as JSON text
    heard    for each step, all that the model was given in return, as JSON text
    key      what the agent authenticated with
    output   what it and hostgate printed
    """

    def __init__(self, log, steps, output):
        requests = {request["step"]: request for request in map(json.loads, log.splitlines())}
        assert sorted(requests) == list(range(len(steps) + 1)), output
        self.opening, *self.heard = (json.dumps(requests[n]["news"]) for n in sorted(requests))
        self.key, self.output = requests[0]["key"], output
        for step, heard in zip(steps, self.heard):
            print(f"--- {step}\n{heard[:3000]}")


class Agent:
    package = program = None  # The program is a glob below the package's node_modules.
    env, files = {}, {}       # Files are in the home.
    headless = []             # Takes the prompt as its last word.
    worktree = None           # Its own flag for working in a new worktree.
    instructions = skills = None  # Where the person keeps those.

    def __init__(self, scene):
        self.scene, self.name = scene, type(self).__name__.lower()
        programs = sorted(TOOLS.glob(f"npm-agent*/{self.package}/node_modules/{self.program}"))
        if not programs:
            missing(self.package)
        if not can_be_alone():
            missing("a network namespace")
        (scene.bin / self.name).symlink_to(programs[0])
        scene.env.update(self.env, SHELL="/bin/bash", npm_config_offline="false")
        scene.write(scene.home / ".npmrc", f"registry={scripted_model.REGISTRY}\n")
        for path, content in self.files.items():
            self.configure(path, content)

    def configure(self, path, content):
        self.scene.write(self.scene.home / path,
                         content if isinstance(content, str) else json.dumps(content))

    def command(self, steps, *argv):
        """The words that run argv beside a model that takes these steps, and the model's log."""
        script, log = self.scene.root / "steps.json", self.scene.root / "model.log"
        script.write_text(self.scene.expand(json.dumps(steps)))
        log.write_text("")
        return [*ALONE, sys.executable, scripted_model.__file__, script, log, *argv], log

    def work(self, *steps, through=(), flags=(), headless=None, shims=True, **options):
        """Has the agent take the steps. It is started by the words of through, or by its shim."""
        words, log = self.command(steps, *through, self.name, *(headless or self.headless), PROMPT,
                                  *flags)
        result = self.scene.run(*words, shims=shims, timeout=240, **options)
        return Conversation(log.read_text(), steps, result.output)

    def sandboxed(self, *steps, options=(), **keywords):
        """The same under `hostgate run`, once the person has agreed to bring their things."""
        if not can_confine():
            missing("a bubblewrap that may make namespaces")
        self.scene.hostgate("run", "--bring", "--loadout", self.name, "--", "true")
        return self.work(*steps, through=["hostgate", "run", *options, "--"], **keywords)


class Claude(Agent):
    package, program = "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-linux-*/claude"
    env = {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY, "DISABLE_AUTOUPDATER": "1",
           "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    headless, worktree = ["--dangerously-skip-permissions", "-p"], ["--worktree", "side"]
    instructions, skills = ".claude/CLAUDE.md", ".claude/skills"


class Codex(Agent):
    package, program = "@openai/codex", ".bin/codex"
    env = {"OPENAI_API_KEY": KEY}
    files = {".codex/config.toml": f"""\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
# The scene's home is in there.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
"""}
    headless = ["exec", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
    worktree = ["--worktree"]
    instructions, skills = ".codex/AGENTS.md", ".codex/skills"


class Gemini(Agent):
    package, program = "@google/gemini-cli", ".bin/gemini"
    env = {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY}
    files = {".gemini/settings.json": {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "model": {"name": "gemini-2.5-pro"}, "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False}, "experimental": {"worktrees": True}}}
    headless, worktree = ["--yolo", "-p"], ["--worktree", "side"]
    instructions, skills = ".gemini/GEMINI.md", ".gemini/skills"


class Copilot(Agent):
    package, program = "@github/copilot", ".bin/copilot"
    env = {"COPILOT_PROVIDER_BASE_URL": URL, "COPILOT_PROVIDER_TYPE": "anthropic",
           "COPILOT_PROVIDER_API_KEY": KEY, "COPILOT_MODEL": "claude-sonnet-4.5",
           "COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false"}
    headless, worktree = ["--allow-all", "--trust-folder", "-p"], ["--worktree", "side"]
    instructions, skills = ".copilot/copilot-instructions.md", ".copilot/skills"


class Opencode(Agent):
    package, program = "opencode-ai", "opencode-linux-*64/bin/opencode"
    env = {"ANTHROPIC_API_KEY": KEY, "OPENCODE_DISABLE_MODELS_FETCH": "1",
           "OPENCODE_DISABLE_AUTOUPDATE": "1"}
    files = {".config/opencode/opencode.json": {
        "model": "anthropic/claude-sonnet-4-5",
        "provider": {"anthropic": {"options": {"baseURL": f"{URL}/v1"}}}}}
    headless = ["run"]
    instructions, skills = ".config/opencode/AGENTS.md", ".config/opencode/skills"


KINDS = {kind.__name__.lower(): kind for kind in (Claude, Codex, Gemini, Copilot, Opencode)}


def agents(*names, always=None):
    """Gives a test the kind of each agent, but outside `make check-agents` only always."""
    return pytest.mark.parametrize("kind", [
        pytest.param(KINDS[name], id=name, marks=[] if name == always else pytest.mark.all_agents)
        for name in names or KINDS])
