"""The commands that messages suggest work when they are pasted into a shell."""
import json
import re
import shlex

import pytest

from scene import CHECKOUT, PAYLOAD
from test_commands import HOOK, package

SUGGESTION = re.compile(r":\s+((?:hostgate [-a-z]+|rm -rf|env -C)\b.*?)(?:\. [A-Z]|\r?$)", re.M)
# These go on for ever, or ask. Each is run until it shows this.
STARTED = {"watch": "Watching ", "review": r"\[q\]uit: ", "trust": r"\[n\]o: ",
           "forget": r"\[q\]uit: |no longer"}
FOLDER = "my project's folder"


def suggested(text):
    return SUGGESTION.findall(re.sub(r"\x1b\[[0-9;]*m", "", text))


def shown(scene, line, **options):
    """What a narrow terminal shows, where a long command could be broken."""
    return scene.finish(scene.terminal("sh", "-c", line, columns=40, **options))[1]


def paste(scene, command, **options):
    child = scene.terminal("sh", "-c", f"exec {command}", **options)
    words = shlex.split(command)
    verb = words[words.index("hostgate") + 1]
    if verb in STARTED:
        child.expect(STARTED[verb])
        child.close(force=True)
        return
    status, text = scene.finish(child)
    assert status in (0, 1), f"{command}\n{text}"


def in_state(scene):
    root = scene.repository(scene.root / FOLDER)
    scene.sh("git switch -qc topic; echo true >.envrc; git add .; git commit -qm x; "
             "git switch -q main", cwd=root)
    scene.init(cwd=root)
    scene.write(root / HOOK, PAYLOAD)
    scene.write(root / "package.json", package(test="true"))
    return root


# Each is run outside the workspace. {W} is its folder, and {ID} one of its two changes.
MESSAGES = [
    "hostgate status {W}",
    "hostgate diff {W}",
    "hostgate diff {ID}",
    "hostgate approve {ID}",
    "hostgate init --distrust {W}",
    "hostgate approve {ID} >/dev/null; hostgate reject {ID}",
    "hostgate clone -q source copy",
    "hostgate exec -- git -C {W} commit --allow-empty -m x </dev/null",
    "hostgate init source </dev/null",
    "hostgate init --distrust {W} >/dev/null; rm -rf {W}; hostgate forget {W} </dev/null",
    "hostgate init --distrust {W} >/dev/null; rm -rf {W}; hostgate status",
    "hostgate approve",
    "env -C {W} hostgate pause >/dev/null; hostgate status {W}",
    "hostgate init --profile observe {W} >/dev/null; hostgate status {W}",
    "rm {W}/.git/hooks/pre-commit; hostgate exec git -C {W} switch topic </dev/null",
    "hostgate status --all",
]


@pytest.mark.parametrize("line", MESSAGES)
def test_each_suggestion_works_from_where_the_message_was_read(scene, line):
    root = in_state(scene)
    scene.write(scene.repository("source") / ".envrc", "true\n")
    scene.commit(cwd="source")
    line = line.format(W=shlex.quote(str(root)), ID=scene.changes(root)[0]["id"])
    # Setting up is tested by itself, and these two are for another folder.
    commands = [command for command in suggested(shown(scene, line))
                if not re.match(r"hostgate (setup|init --from|init$|exec .* COMMAND)", command)]
    assert commands
    for command in commands:
        paste(scene, command)
        if command.startswith("hostgate approve"):
            break


def test_each_command_and_option_that_any_message_names_exists(scene):
    """This reaches the messages of states that no test above sets up."""
    named = set()
    for source in (CHECKOUT / "monitor").glob("*/*.c"):
        text = re.sub(r'"\s+"', "", source.read_text())
        named.update(re.findall(r"[:'`] ?hostgate ((?!is |has )[a-z]+(?: --[a-z-]+)*)", text))
        for call in re.findall(r"\bscreen_hint\w*\(&?[a-z.]*screen,[^;]*;", text):
            named.update(re.findall(r', +"([a-z]+(?: --[a-z-]+)*)[ "%]', " ".join(call.split())))
    assert len(named) > 20
    for command in sorted(named):
        verb, *options = command.split()
        usage = scene.hostgate("help", verb).stdout
        assert all(option in usage for option in options), command


def test_the_suggested_approval_covers_more_than_is_listed(scene):
    scene.init()
    scene.write(HOOK, "#!/bin/sh\n" + "".join(f"sh s{number}.sh\n" for number in range(14)))
    for number in range(14):
        scene.write(f"s{number}.sh", "touch @MARKER@\n")
    commit = "git commit --allow-empty -m x </dev/null"
    refusal = shown(scene, commit, shims=True)
    assert "5 more" in refusal and not scene.ran()
    review, approve = suggested(refusal)[:2]
    assert all(f"s{number}.sh" in scene.sh(review).stdout for number in range(14))
    assert len(approve.split()) == 2 + 15
    scene.sh(approve)
    scene.sh(commit, shims=True)
    assert scene.ran()


def test_the_advice_on_rejecting_a_tree_leads_to_an_install_that_goes_through(scene):
    scene.need("npm")
    scene.write("dep/package.json", json.dumps({"name": "dep", "version": "1.0.0"}))
    scene.write("package.json", json.dumps({"dependencies": {"dep": "file:dep"}}))
    scene.run("npm", "install")
    scene.protect()
    scene.write("node_modules/planted/index.js", "1\n")
    refusal = scene.hostgate("reject", scene.wait_change(tree=True)["id"], status=2).stderr
    scene.sh(*suggested(refusal))
    scene.run("npm", "install", shims=True)
    assert scene.read("node_modules/dep/package.json") and not scene.changes()
    assert scene.read("node_modules/planted/index.js") is None


def test_keys_are_shown_as_people_write_them(scene):
    scene.init()
    scene.write(".pre-commit-config.yaml",
                "repos:\n- repo: https://example.org/a/b\n  rev: v1\n  hooks: [{id: c}]\n")
    change = scene.changes()[0]
    assert change["key"].startswith("/repos/https:~1~1example.org~1a~1b")
    assert change["label"].startswith('repos["https://example.org/a/b"]')
    for words in (["status"], ["diff"], ["scan"], ["log"], ["why", change["path"]]):
        text = scene.hostgate(*words, status=(0, 1)).stdout
        assert change["label"] in text and "~1" not in text


def test_no_part_of_an_odd_key_is_lost(scene):
    scene.init()
    scene.write("package.json", package(**{'a\0."b': "true"}))
    assert scene.changes()[0]["label"] == r'scripts["a\x00.\"b"]'
