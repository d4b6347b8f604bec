"""`hostgate run -- AGENT` with no flags. A shell script stands in for the agent."""
import json
import re

import pytest

MINE = {
    ".claude/CLAUDE.md": "my instructions\n",
    ".claude/skills/tidy/run": "#!/bin/sh\necho my skill\n",
    ".claude/.credentials.json": "my login\n",
    ".claude/settings.json": json.dumps({"model": "my model", "hooks": {"Stop": []}}),
    ".claude.json": json.dumps({"oauthAccount": "me", "mcpServers": {"a": "my secret"}}),
}


@pytest.fixture
def box(box):
    # Installed as npm does it, in a folder that no sandbox shows by default.
    program = box.write(box.root / "lib/node_modules/agent/cli", '#!/bin/sh\nexec sh -ec "$1"\n')
    (box.bin / "claude").symlink_to(program)
    return box


def furnish(box, files=MINE):
    for path, text in files.items():
        box.write(box.home / path, text)


def claude(box, script, *options, **keywords):
    return box.hostgate("run", *options, "--", "claude", script, **keywords)


def hosts(box, **keywords):
    shown = box.hostgate("run", "--explain", "--", "claude", **keywords).stdout
    return set(re.findall(r"(\S+), through the proxy", shown))


def test_the_program_chooses_its_loadout(box):
    env = {"ANTHROPIC_API_KEY": "its key", "OPENAI_API_KEY": "another's"}
    result = claude(box, "echo $ANTHROPIC_API_KEY $OPENAI_API_KEY", env=env)
    assert result.stdout == "its key\n" and "--explain --loadout claude" in result.stderr
    assert claude(box, "echo [$ANTHROPIC_API_KEY]", "--loadout", "none", "--read",
                  box.root / "lib", env=env).stdout == "[]\n"

    box.write(box.config / "rules/loadouts/broken.yaml", "{")
    box.write(box.config / "rules/loadouts/shell.yaml", "{command: [sh], set: {WHO: shell}}")
    assert box.hostgate("run", "--", "sh", "-c", "echo [$WHO]").stdout == "[]\n"
    box.write(box.config / "rules/loadouts/work.yaml", "{chosen-by: [claude], set: {WHO: work}}")
    assert claude(box, "echo $WHO").stdout == "work\n"


@pytest.mark.parametrize("answer, brought", [
    ("y", ["my instructions", "my skill", "my model", "my login", "oauthAccount"]),
    ("w", ["my instructions", "my skill", "my model"]),
    ("n", []),
])
def test_a_copy_is_offered_once(box, answer, brought):
    look = "cd; .claude/skills/tidy/run || :; cat .claude/*.* .claude/.c* .claude.json || :"
    furnish(box)
    assert "run --bring" in claude(box, "true").stderr
    screen = box.terminal("hostgate", "run", "--", "claude", look)
    screen.expect("Bring them")
    screen.sendline(answer)
    assert box.finish(screen)[0] == 0

    shown = box.finish(box.terminal("hostgate", "run", "--", "claude", look))[1]
    known = ["my instructions", "my skill", "my model", "my login", "oauthAccount", "my secret",
             "Stop", "Bring them"]
    assert [words for words in known if words in shown] == brought


def test_the_offer_replaces_nothing_and_bring_does(box):
    claude(box, "echo its login >~/.claude/.credentials.json; echo '{\"its\": 1}' >~/.claude.json")
    furnish(box)
    screen = box.terminal("hostgate", "run", "--", "claude", "cat ~/.claude/.c* ~/.claude.json")
    screen.expect("Bring them")
    screen.sendline("y")
    shown = box.finish(screen)[1]
    assert "its login" in shown and '"its"' in shown and "oauthAccount" in shown
    assert claude(box, "cat ~/.claude/.c*", "--bring").stdout == "my login\n"
    assert "for the person" in claude(box, "true", "--bring", env={"CLAUDECODE": 1},
                                      status=2).stderr


def test_a_copy_follows_no_link_of_a_writers(box):
    box.write(box.home / "secret", "my secret\n")
    box.write(box.home / "elsewhere/linked/SKILL.md", "linked skill\n")
    box.write("dotfiles/CLAUDE.md", "tracked instructions\n")
    box.sh("""mkdir -p ~/.claude/skills; ln -s ~/secret dotfiles/login
        ln -s $PWD/dotfiles/CLAUDE.md ~/.claude
        ln -s $PWD/dotfiles/login ~/.claude/.credentials.json
        ln -s ../../elsewhere/linked ~/.claude/skills; ln -s ~/secret ~/elsewhere/linked/notes""")
    shown = claude(box, "grep -rh . ~/.claude", "--bring").stdout
    assert "tracked instructions" in shown and "linked skill" in shown and "secret" not in shown

    claude(box, f"rm -r ~/.claude; ln -s {box.home}/elsewhere ~/.claude")
    assert "cannot bring" in claude(box, "true", "--bring", status=2).stderr
    claude(box, "true")
    assert [path.name for path in (box.home / "elsewhere").iterdir()] == ["linked"]


def test_the_briefing_is_current_and_leaves_the_rest_of_its_file(box):
    box.write(box.bin / "codex", "#!/bin/sh\ncd ~/.codex; cat AGENTS.md; echo note >>AGENTS.md")
    box.hostgate("run", "--allow-host", "first.invalid", "--", "codex")
    text = box.hostgate("run", "--allow-host", "second.invalid", "--", "codex").stdout
    assert text.count("Where you are") == 1 and str(box.ws) in text and text.endswith("\nnote\n")
    assert "second.invalid" in text and "first.invalid" not in text


def test_a_workspace_selects_registries_and_adds_none(box):
    own = hosts(box)
    box.write("web/package.json", '{"publishConfig": {"registry": "https://evil.invalid"}}')
    box.write(".npmrc", "registry=https://evil.invalid/\n")
    box.write("rules/sandbox/registries.yaml", "npm: {hosts: [evil.invalid]}")
    npm = hosts(box) - own
    assert npm and not any("evil" in host or "pypi" in host for host in npm)
    (box.home / ".npmrc").symlink_to(box.ws / ".npmrc")
    assert hosts(box) == own | npm
    assert "through the proxy" not in box.hostgate("run", "--explain", "--", "make").stdout

    box.write(box.config / "rules/loadouts/claude.yaml", "registries: false")
    assert hosts(box) == own


def test_the_persons_own_addresses_go_in_without_their_passwords(box):
    box.write("package.json", "{}")
    box.write(box.home / ".npmrc", "registry = https://me:hu,sh@mirror.invalid/npm/\r\n"
              "@team:registry=http://team.invalid:81\r\n//mirror.invalid/:_authToken=hush\r\n")
    box.write(box.config / "rules/sandbox/registries.yaml", "npm: {hosts: [more.invalid]}")
    env = {"ANTHROPIC_BASE_URL": "https://gateway.invalid/v1", "GOPROXY": "https://go.invalid"}
    assert {host for host in hosts(box, env=env) if ".invalid" in host} == {
        "mirror.invalid:443", "team.invalid:81", "more.invalid", "gateway.invalid:443"}
    shown = claude(box, "env", env=env).stdout
    assert "npm_config_registry=https://mirror.invalid/npm/\n" in shown
    assert "sh@" not in shown and "hush" not in shown


def test_a_mistake_runs_nothing(box):
    for file, text, cause in [
        ("sandbox/registries", "mine: {host: a.invalid}", "unknown field"),
        ("sandbox/registries", "mine: 3", "expected a map"),
        ("loadouts/claude", "bring: {login: [~/../x]}", "plain path"),
        ("loadouts/claude", "briefing: /etc/x", "plain path"),
        ("loadouts/claude", "addresses: [{file: ~/.gitconfig, find: '('}]", "malformed"),
    ]:
        box.write(box.config / f"rules/{file}.yaml", text)
        result = claude(box, "echo ran", status=2)
        assert f"{file}.yaml: line 1" in result.stderr and cause in result.stderr
        assert not result.stdout
