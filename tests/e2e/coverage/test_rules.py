"""`hostgate rules` and `hostgate why`, and the pages that describe the packs."""
import json
import re

import pytest

from scene import BUILD, CHECKOUT, PAYLOAD

PACK = """\
version: 1
rules:
  - id: job
    paths: job.json
    format: json
    trigger: explicit
    says: runs
    read-by: job
    keys: [{match: /name, harmless: true}, {match: /start, trigger: routine, leads: shell}]
    examples:
      - %s
tools: {names: job}
"""
GOOD = """{text: '{"start": "./a.sh"}', action: hold, key: /start, calls: a.sh}"""


def lint(scene, *files, status=0):
    return json.loads(scene.hostgate("rules", "lint", "--json", *files, status=status).stdout)


def why(scene, path, **options):
    return json.loads(scene.hostgate("why", "--json", path, **options).stdout)


def test_the_shipped_packs_pass_lint(scene):
    report = lint(scene)
    assert report["errors"] == [] and report["examples"] > report["rules"] > 0


def test_the_coverage_page_is_current(scene):
    page = scene.root / "coverage.md"
    scene.run(CHECKOUT / "tests/tools/coverage_page.py", BUILD / "hostgate", page)
    assert page.read_text() == (CHECKOUT / "docs/coverage.md").read_text(), "run: make coverage-doc"


def test_the_examples_in_the_manual_work(scene):
    manual = (CHECKOUT / "man/hostgate-rules.5").read_text().replace("\\(aq", "'")
    ship, extension = re.findall(r"^version: 1\n.*?(?=^\.Ed)", manual, re.M | re.S)
    for name, text in (("ship", ship), ("ours", extension)):
        report = lint(scene, scene.write(scene.config / f"rules/{name}.yaml", text))
        assert report["warnings"] == []
    scene.write("package.json", '{"ourTeam": 1, "theirTeam": 1}')
    assert why(scene, "package.json")["harmless"] == ["/ourTeam"]

    scene.write(scene.bin / "ship", "#!/bin/sh\n")
    scene.init()
    scene.write("ship.json", '{"name": "shop", "jobs": {"deploy": "true"}}')
    scene.run("ship", "run", "test", shims=True)
    scene.run("ship", "run", "deploy", shims=True, status=126)


def test_the_manual_has_every_field():
    manual = (CHECKOUT / "man/hostgate-rules.5").read_text()
    described = {word for line in re.findall(r"^\.(?:It )?Cm (.*)", manual, re.M)
                 for word in line.split()}
    source = "".join(path.read_text() for path in (CHECKOUT / "monitor/policy").glob("*.c"))
    fields = set(re.findall(r'^\t\{ "([a-z-]+)", ', source, re.M))
    formats = set(re.findall(r'\{ "(\w+)", ', (CHECKOUT / "monitor/formats/format.c").read_text()))
    assert "read-by" in fields and "toml" in formats
    assert (fields | formats) - described == set()


@pytest.mark.parametrize("example, cause", [
    ("""{text: '{"name": 1}', action: gate}""", "expects gate, but gives no entry"),
    ("""{text: '{"other": 1}', action: none}""", "expects none, but gives gate job.json /other"),
    ("""{text: '{"start": "x"}', action: hold, key: /stop}""", "expects hold for /stop"),
    ("""{text: '{"start": "./a.sh"}', action: hold, calls: b.sh}""", "does not lead to b.sh"),
    ("""{text: '{"start"', action: hold}""", "does not parse"),
    ("""{txt: '', action: none}""", 'did you mean "text"?'),
])
def test_lint_names_an_example_that_fails(scene, example, cause):
    assert lint(scene, scene.write("mine.yaml", PACK % GOOD))["examples"] == 1
    scene.write("mine.yaml", PACK % example)
    result = scene.hostgate("rules", "lint", "mine.yaml", status=2)
    assert "mine.yaml:11: " in result.stderr and cause in result.stderr


def test_lint_asks_more_of_a_shipped_pack(scene):
    text = (PACK % GOOD).replace("says: runs", "says: runs\n    action: flag")
    scene.write("mine.yaml", text)
    lint(scene, "mine.yaml")
    scene.write("mine.yaml", text + "pack: ci\n")
    errors = "\n".join(lint(scene, "mine.yaml", status=2)["errors"])
    for need in ('a "source"', 'a "why"', "an example that is harmless"):
        assert f"mine.yaml:3: job needs {need}" in errors


def test_lint_checks_tags(scene):
    scene.write("mine.yaml", (PACK % GOOD).replace("names: job", "names: j, reads: 'j:{arg}'"))
    unread, unowned = lint(scene, "mine.yaml")["warnings"]
    assert 'no tool reads "job"' in unread and 'no rule has the tag "j:*"' in unowned

    scene.write("mine.yaml", (PACK % GOOD).replace("tools:", """\
  - {id: out, paths: done, trigger: explicit, says: runs, tree: {marker: true, covers: job}}
tools:"""))
    assert 'needs its tag "job"' in lint(scene, "mine.yaml", status=2)["errors"][0]


def test_list_shows_whose_rules_are_in_force(scene):
    scene.write(scene.config / "rules/mine.yml", PACK % GOOD)
    rules = json.loads(scene.hostgate("rules", "list", "--json").stdout)["rules"]
    owners = {rule["id"]: rule["from"] for rule in rules}
    assert (owners["job"], owners["git-hook"]) == ("person", "shipped")
    assert re.search(r"mine\.yml\n +job +explicit +job\.json", scene.hostgate("rules").stdout)


@pytest.mark.parametrize("registered", [False, True])
def test_why_gives_each_reason(scene, registered):
    scene.write(scene.config / "rules/mine.yaml", """\
version: 1
rules: {id: pair, paths: '*.job', except: old.job, beside: jobs, trigger: explicit, says: runs}
""")
    for path, text in {
        "README": "a", ".envrc": "", ".git/hooks/pre-push": "true\n", "a.job": "a", "old.job": "a",
        "package.json": '{"name": "a"}', "node_modules/a/package.json": '{"scripts": {"a": "b"}}',
        "sub/.envrc": "true\n",
    }.items():
        scene.write(path, text)
    if registered:
        scene.init()
    for path, reason in {
        "README": "no-rule", ".envrc": "empty", ".git/hooks/pre-push": "not-executable",
        "a.job": "needs-neighbour", "old.job": "excepted", "package.json": "harmless",
        "node_modules/a/package.json": "in-tree", "node_modules/": "entry", "sub/.envrc": "entry",
        "sub": "folder", ".": "folder", "sub/..": "folder", "new/package.json": "absent",
    }.items():
        answer = why(scene, path)
        assert (answer["reason"], answer["registered"]) == (reason, registered), path
        assert answer["root"] == str(scene.ws)
    assert scene.state.exists() == registered


def test_why_shows_keys_calls_and_verdicts(scene):
    scene.write("package.json", '{"name": "a", "scripts": {"test": "true"}}')
    scene.init()
    scene.write("package.json", '{"name": "a", "scripts": {"test": "true", "prepare": "./x.sh"}}')
    scene.write("x.sh", PAYLOAD)

    answer = why(scene, "package.json")
    assert answer["rules"][0] == "package-json" and answer["harmless"] == ["/name"]
    assert {entry["key"]: entry["approved"] for entry in answer["entries"]} == {
        "/scripts/test": True, "/scripts/prepare": False}
    called, = why(scene, "../x.sh", cwd=".git")["entries"]
    assert "/scripts/prepare" in called["chain"]
    assert scene.changes(path="x.sh")[0]["id"] in scene.hostgate("why", "x.sh").stdout


def test_why_knows_what_is_held(scene):
    scene.protect()
    scene.write(".envrc", PAYLOAD)
    scene.wait_change(path=".envrc")
    assert why(scene, ".envrc")["reason"] == "held"


def test_why_works_outside_a_repository_and_escapes_keys(scene):
    path = scene.write(scene.root / "loose/.vscode/tasks.json", '{"\\u001b[2J": 1}')
    assert why(scene, path)["path"] == ".vscode/tasks.json"
    shown = scene.hostgate("why", path).stdout
    assert "\x1b" not in shown and "\\x1b[2J" in shown
