"""
Input past a stated limit gets an answer that names it, and the worst input below one needs no
more memory than docs/limits.md says. Both hold under a cap on memory and CPU time.
"""
import json
import os
import sqlite3

import pytest

from sandboxing import inside
from scene import BUILD, PAYLOAD

MIB = 1 << 20
HOOK = ".git/hooks/pre-commit"
TASKS = ".vscode/tasks.json"
# The sanitizers reserve terabytes of addresses, and are several times slower.
SANITIZED = "sanitize" in BUILD.name
CAP = ["prlimit", "--cpu=50"] if SANITIZED else ["prlimit", "--cpu=10", f"--as={512 * MIB}"]


def capped(scene, *args, **options):
    return scene.run(*CAP, BUILD / "hostgate", *args, **options)


def notes(scene):
    """From each entry's path and key to what is odd about it."""
    return {(entry["path"], entry["key"]): entry.get("note") or ""
            for entry in json.loads(capped(scene, "scan", "--json").stdout)["entries"]}


def each(template, count, joint=""):
    return joint.join(template.replace("@", str(number)) for number in range(count))


def scripts(template, count):
    return '{"scripts": {%s}}' % each(f'"s@": "{template}"', count, ",")


def task(text):
    return '{"tasks": [{"label": "a", %s}]}' % text


def aliases(first, levels):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{each(f'*a{n}', 10, ',')}]\n" for n in range(levels))


DOUBLING = "x=xx;" + "x=$x$x;" * 30
DEEP = "/a" * 2000

# A file, its text, and what the entry for all of it has to say.
PAST = {
    "size": ("package.json", lambda: "{}" + " " * (32 * MIB - 1), "limit of 32 MiB"),
    "JSON nesting": ("package.json", lambda: "[" * 129, "limit of 128"),
    "YAML nesting": ("lefthook.yml", lambda: "[" * MIB, "limit of 128"),
    "TOML nesting": ("pyproject.toml", lambda: "a." * MIB, "limit of 128"),
    "XML nesting": ("pom.xml", lambda: "<a>" * MIB, "limit of 128"),
    "32 MiB of zeros": ("package.json", lambda: "[" + "0," * (16 * MIB - 2) + "0]",
                        "limit of 1000000"),
    "YAML aliases": ("lefthook.yml", lambda: aliases("0", 9), "limit of 1000000"),
    "YAML aliases of a text": ("lefthook.yml", lambda: aliases("x" * MIB, 2), "limit of 64 MiB"),
    "YAML anchors": ("lefthook.yml", lambda: each("- &a@ 0\n", 10001), "limit of 10000"),
    "INI defaults": ("tox.ini", lambda: "[DEFAULT]\n" + each("k@=\n", 2000) + each("[@]\n", 2000),
                     "limit of 1000000"),
    "git's sections": (".git/config", lambda: f'[a "{"x" * MIB}"]\n' + "b\n" * 99,
                       "limit of 64 MiB"),
    "XML attributes": ("pom.xml", lambda: "<a%s/>" % (" b=''" * (6 * MIB)), "limit of 1000000"),
    "XML entities": ("pom.xml", lambda: '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "a DTD"),
    "entries": ("package.json", lambda: scripts("true", 4097), "limit of 4096 entries"),
    "costly scripts": ("package.json", lambda: scripts(DOUBLING, 4000), "limit of 4096 entries"),
    "costly keys": ("pyproject.toml", lambda: f"[tool.poetry.group.{'x' * MIB}.dependencies]\n"
                    + each("k@ = {git = 'x'}\n", 4000), "limit of 4096 entries"),
    "costly escapes": (".env", lambda: "PATH=a\nPATH=" + "\1" * 2 * MIB, "limit of 4096 entries"),
    "costly searches": ("Taskfile.yml", lambda: "tasks: {a: {%s}}" % each("k@: b", 12000, ","),
                        "limit of 4096 entries"),
    "script's size": (HOOK, lambda: "#!/bin/sh\n" + "#" * MIB, "longer than 1 MiB"),
    "makefile's size": ("Makefile", lambda: "#" * (MIB + 1), "longer than 1 MiB"),
    "script's nesting": (HOOK, lambda: "#!/bin/sh\n" + "( " * 65, "more than 64 deep"),
    "words nested through functions": (HOOK, lambda: "#!/bin/sh\n" + "".join(
        f"f{n}() {'a=(' * 58}$(f{n + 1}){')' * 58}\n" for n in range(130)) + "f0", "too deeply"),
    "script's work": (HOOK, lambda: f"#!/bin/sh\n{DOUBLING}", "too intricate"),
    # The comment buys the work that a long script may take.
    "functions that define each other": (
        HOOK, lambda: f"#!/bin/sh\n#{'x' * 900_000}\n .(/x(/x.(/x(/x", "too often"),
    "a word's values": (HOOK, lambda: f"#!/bin/sh\nfor a in {each('@ ', 33)}; do sh $a; done",
                        "cannot be resolved: sh $a"),
    "called files": (HOOK, lambda: "#!/bin/sh\n" + each("./f@\n", 4097), "limit of 4096"),
    "called paths": (HOOK, lambda: f"#!/bin/sh\nd={DEEP}\n" + each("./@$d\n", 300),
                     "limit of 64 MiB of work"),
}


@pytest.mark.parametrize("name", PAST)
def test_a_file_past_a_limit(scene, name):
    path, text, cause = PAST[name]
    scene.write(path, text())
    found = notes(scene)
    assert {key for file, key in found if file == path} <= {"", "unfollowed:"}
    assert cause in found[path, ""]


# A file, its text, and the number of its entries.
BELOW = {
    "size": (TASKS, lambda: task('"x": "%s"' % ("x" * (32 * MIB - 50))), 1),
    "nested values": (TASKS, lambda: task('"x": ' + "[" * 125 + "0," * 999_800 + "]" * 125), 1),
    "entries": ("package.json", lambda: scripts("sh tools/x@", 4096), 4096),
}


@pytest.mark.parametrize("name", BELOW)
def test_the_worst_file_below_a_limit(scene, name):
    path, text, count = BELOW[name]
    scene.write(path, text())
    assert [note for (file, _), note in notes(scene).items() if file == path] == [""] * count


SMALL_CAP = ["prlimit", f"--as={150_000 * 1024}"]
needs_cap = pytest.mark.skipif(SANITIZED, reason="the sanitizers cannot run under a cap on memory")


@needs_cap
def test_files_that_together_pass_the_memory_budget(scene):
    for number in range(12):
        scene.write(f"{number}/lefthook.yml", aliases("x" * 14_000, 3))
    scan = [*SMALL_CAP, BUILD / "hostgate", "scan"]
    said = scene.run(*scan, status=2).stderr
    assert "budget of 73 MiB" in said and "remove or shrink" in said and "/lefthook.yml" in said
    for number in range(1, 12):
        os.unlink(scene.ws / f"{number}/lefthook.yml")
    assert "0/lefthook.yml" in scene.run(*scan).stdout


@needs_cap
@pytest.mark.parametrize("commits", ["HEAD~2..HEAD~", "HEAD~..HEAD"])
def test_a_report_fails_if_either_side_passes_the_memory_budget(scene, commits):
    scene.write("lefthook.yml", "x" + aliases("x" * 550_000, 2))
    scene.sh("git commit -qm empty --allow-empty && git add -A && git commit -qm costly"
             " && git rm -q lefthook.yml && git commit -qm gone")
    result = scene.run(*SMALL_CAP, BUILD / "hostgate", "report", commits, status=2)
    assert "budget of 73 MiB" in result.stderr and "lefthook.yml" in result.stderr
    assert not result.stdout and "fsck" not in result.stderr


@needs_cap
def test_an_example_past_the_memory_budget_fails_lint(scene):
    example = {"text": "x" + aliases("x" * 550_000, 2), "action": "none"}
    rule = {"id": "job", "paths": "job.yml", "format": "yaml", "trigger": "explicit",
            "says": "runs", "examples": [example]}
    scene.write("mine.yaml", json.dumps({"version": 1, "rules": [rule]}))
    result = scene.run(*SMALL_CAP, BUILD / "hostgate", "rules", "lint", "mine.yaml", status=2)
    assert "cannot be scanned" in result.stderr and "budget of 73 MiB" in result.stderr


COSTLY = {
    "a long text": BELOW["size"][:2],
    "many values": BELOW["nested values"][:2],
    "INI defaults": PAST["INI defaults"][:2],
    "aliases of a text": ("lefthook.yml", lambda: "x" + aliases("x" * 550_000, 2)),
    "a text to escape": (TASKS, lambda: task('"x": "%s"' % ("\x7f" * 12 * MIB))),
    "a long YAML text": ("lefthook.yml", lambda: "a: " + "x" * 20 * MIB),
    "a long key": ("package.json", lambda: '{"scripts": {"%s": "x"}}' % ("x" * 12 * MIB)),
    "many commands": (HOOK, lambda: "#!/bin/sh\n" + "a;" * 500_000),
}


@needs_cap
@pytest.mark.parametrize("name", COSTLY)
def test_one_file_past_the_memory_budget(scene, name):
    path, text = COSTLY[name]
    scene.write(path, text())
    said = scene.run(*SMALL_CAP, BUILD / "hostgate", "scan", status=2).stderr
    assert "budget of 73 MiB" in said and path in said


@pytest.mark.parametrize("keys, padding, spliced", [
    (256, 0, True), (257, 0, False), (5, MIB - 1000, True), (5, MIB, False)])
def test_keys_to_splice_out_of_one_file(scene, keys, padding, spliced):
    scene.init()
    before = scene.read(".git/config")
    written = (f"{before}#{'x' * padding}\n[color]\n\tui = never\n"
               + each('[filter "f@"]\n\tsmudge = cat\n', keys))
    scene.write(".git/config", written)
    scene.watch(wrapper=CAP)
    assert len(scene.changes(held=True)) == keys
    left = scene.read(".git/config")
    assert "smudge" not in left
    assert "ui = never" in left if spliced else left == before
    scene.hostgate("approve", "--all")
    assert scene.read(".git/config") == written


def test_a_chain_of_calls(scene):
    scene.write(HOOK, "#!/bin/sh\nsh step1\n")
    for step in range(1, 21):
        scene.write(f"step{step}", f"sh step{step + 1}\n")
    found = notes(scene)
    assert "chain of 16 calls" in found["step16", ""] and ("step17", "") not in found


@pytest.mark.parametrize("caller", [HOOK, "package.json"])
def test_a_file_past_those_that_a_pattern_may_match(scene, caller):
    loop = "for f in steps/*; do sh $f; done"
    scene.write(caller, f"#!/bin/sh\n{loop}\n" if caller == HOOK
                else json.dumps({"scripts": {"postinstall": loop}}))
    scene.init()
    # Empty files are no entries, so nothing else draws attention.
    last = scene.write("steps/last", PAYLOAD)
    empty = scene.write("steps/0", "")
    for number in range(1, 4096):
        os.link(empty, last.with_name(str(number)))
    capped(scene, "check", "--", "git", "commit", status=1)
    (change,) = scene.changes(path=caller, action="gate")
    assert "limit of 4096" in change["note"]
    scene.hostgate("approve", change["id"])
    scene.hostgate("check", "--", "git", "commit")


def test_scripts_that_source_one_file(scene):
    scene.write(HOOK, "#!/bin/sh\n" + each("sh s@\n", 33))
    scene.write("library", 'sh "$0.next"\n')
    for number in range(33):
        scene.write(f"s{number}", ". ./library\n")
        scene.write(f"s{number}.next", "true\n")
    assert sum(path.endswith(".next") for path, _ in notes(scene)) == 32


def test_ways_to_one_file(scene):
    scene.write(HOOK, "#!/bin/sh\n" + each("(cd d@ && sh ../shared)\n", 1025))
    scene.write("shared", "./next\n")
    scene.init("--distrust")
    assert "more ways than the limit of 1024" in capped(scene, "diff", status=(0, 1)).stdout


def test_a_value_to_search_or_match(scene):
    scene.write(scene.config / "rules/mine.yaml", """\
version: 1
rules:
  {id: list, paths: list, format: json, trigger: explicit, says: runs,
   keys: [{match: /use, harmless: true, leads: {to: include, find: 'use[a-z]* (.*)'}},
          {match: /name, harmless: true, value: 'x*'}]}
""")
    scene.write("list", json.dumps({"use": "x" * 8192, "name": "x" * 65536}))
    assert not notes(scene)
    scene.write("list", json.dumps({"use": "x" * 8193, "name": "x" * 65537}))
    found = notes(scene)
    assert "too long to search" in found["list", "/use"] and ("list", "/name") in found


def test_folders_deeper_than_a_path_can_be(scene):
    scene.init()
    fd = os.open(scene.ws, os.O_DIRECTORY)
    for _ in range(30):
        os.mkdir("d" * 200, dir_fd=fd)
        fd, parent = os.open("d" * 200, os.O_DIRECTORY, dir_fd=fd), fd
        os.close(parent)
    os.close(fd)
    scene.watch(wrapper=CAP)
    assert "too long" in scene.changes(action="gate")[0]["note"]


def test_a_huge_file_in_an_installed_tree_goes_by_its_inode(scene):
    os.truncate(scene.write("node_modules/huge", ""), 1 << 40)
    capped(scene, "init", "--trust")
    capped(scene, "status")
    os.utime(scene.ws / "node_modules/huge")
    assert "node_modules" in capped(scene, "status", status=1).stdout


def test_the_stores_quota(scene):
    scene.init()
    # SQLite counts the pages that its header claims, so a hole stands in for stored content.
    ledger = scene.state / "ledger.db"
    database = sqlite3.connect(ledger)
    ((page_size,),) = database.execute("PRAGMA page_size")
    database.close()
    with open(ledger, "r+b") as file:
        file.truncate(1025 * MIB)
        file.seek(28)
        file.write((1025 * MIB // page_size).to_bytes(4, "big"))
    scene.write(".envrc", "true\n")
    capped(scene, "init", "--distrust", status=(0, 1))
    assert "quota of 1 GiB" in scene.changes(held=True)[0]["note"]
    assert [path.read_text() for path in scene.ws.glob(".hostgate-*")] == ["true\n"]
    assert scene.read(".envrc") is None


def rule(fields):
    return "version: 1\nrules: {id: r, trigger: explicit, says: runs, %s}\n" % fields


PACKS = {
    "limit of 4 MiB": "#" * (4 * MIB + 1),
    "longer than 4096 bytes": rule("paths: " + "x" * 4097),
    "more than 4096 globs": rule("paths: 'x%s'" % ("{a,b}" * 800)),
    "longer than 64 KiB": rule("paths: f, format: json, keys: {match: /a, value: %s}"
                               % ("x" * 65537)),
}


@pytest.mark.parametrize("cause", PACKS)
def test_a_rule_pack(scene, cause):
    scene.write(scene.config / "rules/mine.yaml", PACKS[cause])
    said = capped(scene, "scan", status=2).stderr
    assert "mine.yaml" in said and cause in said


def commit_tree(scene, names, levels):
    """Commits folders within folders, each with the same names, and .envrc files at the bottom."""
    entry = "100644 blob " + scene.git("hash-object", "-w", "--stdin", input="true").stdout.strip()
    for level in [[".envrc"]] + [names] * levels:
        listing = "".join(f"{entry}\t{name}\n" for name in level)
        entry = "040000 tree " + scene.git("mktree", input=listing).stdout.strip()
    scene.sh(f"git update-ref HEAD $(git commit-tree -p HEAD -m tree {entry.split()[2]})")


def import_commits(scene, path, count=1):
    commit = ("commit refs/heads/main\ncommitter a <a> 0 +0000\ndata 0\n%s"
              f"M 644 inline {path}\ndata 1\nx\n")
    scene.git("fast-import", "--quiet",
              input=commit % "from refs/heads/main^0\n" + commit % "" * (count - 1))


@pytest.mark.parametrize("cause, make", [
    ("limit of 2000000 names", lambda scene: commit_tree(scene, range(100), 5)),
    ("limit of 512", lambda scene: import_commits(scene, "a/" * 512 + "b")),
    ("path that is too long", lambda scene: import_commits(scene, ("a" * 200 + "/") * 21 + "b")),
])
def test_a_commits_tree(scene, cause, make):
    make(scene)
    assert cause in capped(scene, "report", "HEAD~..HEAD", status=2).stderr


def test_commits_in_a_range(scene):
    scene.init()
    import_commits(scene, "a", 10001)
    assert "limit of 10000 commits" in capped(scene, "trust", "HEAD~10001..HEAD", status=2).stderr


def test_results_in_a_report(scene):
    commit_tree(scene, range(71), 2)
    text = capped(scene, "report", "HEAD~..HEAD", "--format", "sarif", status=1).stdout
    assert len(json.loads(text)["runs"][0]["results"]) == 5000
    assert "5000 most dangerous of 5041" in text


def test_names_of_an_installed_tree_in_a_report(scene):
    for number in range(103):
        scene.write(f"node_modules/{number}", "x")
    scene.commit()
    assert "and 3 more" in capped(scene, "report", "HEAD~..HEAD", status=1).stdout


def test_an_agents_event_is_read_to_its_end(scene):
    said = scene.sh("{ head -c 40000000 /dev/zero && echo written >&2; } | "
                    f"{' '.join(CAP)} hostgate hook claude").stderr
    assert "written" in said and "over 32 MiB" in said


def test_an_editors_text(scene):
    scene.init()
    said = scene.sh(f"head -c {65 * MIB} /dev/zero | {' '.join(CAP)} hostgate saved .envrc 0",
                    status=2).stderr
    assert "limit of 32 MiB" in said


def test_a_credential(box):
    result = capped(box, "run", "--credential", "T=yes hush 2>/dev/null", "--", "echo", "ran",
                    status=2)
    assert "limit of 64 KiB" in result.stderr and "hush" not in result.stderr and not result.stdout


@pytest.mark.parametrize("name, depth", [("d", 257), ("d" * 200, 21)], ids=["depth", "length"])
def test_a_runs_path(box, name, depth):
    deep = f"import os\nfor _ in range({depth}): os.mkdir('{name}'); os.chdir('{name}')"
    inside(box, f'echo new >new; /usr/bin/python3 -c "{deep}"', "--keep")
    said = capped(box, "runs", "promote", status=2).stderr
    assert "past 256 folders or 4,032 bytes" in said and box.read("new") == "new\n"
    box.hostgate("runs", "drop")
    assert os.listdir(box.state / "runs") == []
