"""A coding agent that is started through its shim."""
import json

import pytest

REFUSED = 126
HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "true"}]}]}}


@pytest.mark.parametrize("daemon", [False, True])
def test_an_agent_runs_without_the_shims_and_adopts_nothing(scene, daemon):
    # It stands in for an agent that sets no variable by which it could be known.
    scene.write(scene.bin / "aider", "#!/bin/sh\ngit config alias.hello '!echo hello'\n")
    scene.init()
    if daemon:
        scene.watch()
    scene.sh("git config alias.mine '!echo mine'", shims=True)
    assert scene.changes() == []
    scene.sh("aider", shims=True)
    assert [change["key"] for change in scene.changes()] == ["alias.hello"]


def test_an_agent_does_not_start_over_unreviewed_hooks_until_they_are_held(scene):
    scene.write(scene.bin / "claude", "#!/bin/sh\ncat .claude/settings.json\n")
    scene.write(".claude/settings.json", "{}")
    scene.init()
    scene.write(".claude/settings.json", json.dumps(HOOK))
    assert "SessionStart" in scene.sh("claude").stdout
    scene.sh("claude", shims=True, status=REFUSED)

    scene.watch()
    assert "SessionStart" not in scene.sh("claude", shims=True).stdout


def test_a_rule_that_is_taken_off_a_deny_list_is_put_back(scene):
    def deny(*rules):
        scene.write(".claude/settings.json", json.dumps({"permissions": {"deny": rules}}))

    deny("Read(.env)")
    scene.protect()
    deny("Read(.env)", "WebFetch")
    assert scene.changes() == []
    deny("WebFetch")
    scene.wait_change(key="/permissions/deny/Read(.env)", action="hold")
    rules = json.loads(scene.read(".claude/settings.json"))["permissions"]["deny"]
    assert sorted(rules) == ["Read(.env)", "WebFetch"]
