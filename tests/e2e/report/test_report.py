"""hostgate report: what it finds between two commits, and its formats."""
import json
import re
import shutil
from html.parser import HTMLParser
from urllib.parse import unquote_to_bytes

import jsonschema
import pytest

from scene import PAYLOAD, TOOLS, missing

SCHEMA = (TOOLS / "npm/@microsoft/jest-sarif/node_modules/@microsoft/jest-sarif"
          / "lib/schemas/sarif-2.1.0-rtm.5.json")
LAST = "HEAD~..HEAD"
SCRIPT = "#!/bin/sh\necho one\n"
DENY = '{"permissions": {"deny": ["WebFetch"]}}'


def package(**scripts):
    return json.dumps({"name": "app", "scripts": scripts}, indent=2) + "\n"


def commit(scene, files):
    """None deletes a file, and a tuple of one path is a link to it."""
    for path, content in files.items():
        if (scene.ws / path).is_symlink() or content is None:
            (scene.ws / path).unlink()
        if isinstance(content, tuple):
            (scene.ws / path).symlink_to(*content)
        elif content is not None:
            scene.write(path, content)
    scene.sh("git add -Af && git commit -qm work")
    return scene.git("rev-parse", "HEAD").stdout.strip()


def found(scene, *args, **options):
    result = scene.hostgate("report", "--json", *(args or [LAST]), status=(0, 1), **options)
    changes = json.loads(result.stdout)["changes"]
    assert result.returncode == any(change["action"] != "flag" for change in changes)
    assert len({(change["path"], change["key"]) for change in changes}) == len(changes)
    return {" ".join(filter(None, [change["action"], change["path"], change["key"],
                                   "unchanged" if change["unchanged"] else change["kind"]]))
            for change in changes}


def report(scene, format):
    return scene.hostgate("report", LAST, "--format", format, status=1).stdout


def sarif_results(scene):
    if not SCHEMA.exists():
        missing("the SARIF schema")
    log = json.loads(report(scene, "sarif"))
    jsonschema.validate(log, json.loads(SCHEMA.read_text()))
    return log["runs"][0]["results"]


INSTALL = {"package.json": package(postinstall="sh tools/a.sh"), "tools/a.sh": SCRIPT}
CASES = {
    "ordinary work and reformatting": (
        {**INSTALL, "src/a.js": "1"},
        {"package.json": '{"version":"2.0.0","scripts":{"postinstall":"sh tools/a.sh"}}',
         "src/a.js": "2"},
        set()),
    "keys": (
        {"package.json": package(test="a", lint="b", build="c")},
        {"package.json": package(test="z", build="c", postinstall="d")},
        {"gate package.json /scripts/test modified", "flag package.json /scripts/lint deleted",
         "hold package.json /scripts/postinstall added"}),
    "an unchanged caller in a far folder": (
        {"a/b/package.json": package(prepare="sh ../../tools/a.sh"),
         "tools/a.sh": '. "$(dirname "$0")/b.txt"\n', "tools/b.txt": "true\n"},
        {"tools/b.txt": "false\n"},
        {"hold tools/b.txt modified"}),
    "a called file arrives with its folder": (
        {".husky/pre-commit": "for f in new/d/*; do sh $f; done\n"},
        {"new/d/x": SCRIPT},
        {"hold new/d/x added"}),
    "a change calls an unchanged file": (
        {"tools/a.sh": SCRIPT}, INSTALL,
        {"hold package.json /scripts/postinstall added", "hold tools/a.sh unchanged"}),
    "a hook takes up what ran only on request": (
        {"package.json": package(deploy="sh tools/a.sh"), "tools/a.sh": SCRIPT},
        {".husky/pre-commit": "npm run deploy\n"},
        {"hold .husky/pre-commit added", "hold package.json /scripts/deploy unchanged",
         "hold tools/a.sh unchanged"}),
    "a link is turned": (
        {"package.json": INSTALL["package.json"], "one/a.sh": SCRIPT, "two/a.sh": SCRIPT,
         "tools": ("one",)},
        {"tools": ("two",)},
        {"hold two/a.sh unchanged"}),
    "a file is only no longer called": (
        INSTALL, {"package.json": package(), "tools/a.sh": PAYLOAD},
        {"flag package.json /scripts/postinstall deleted"}),
    "a deny list goes": (
        {".claude/settings.json": DENY}, {".claude/settings.json": None},
        {"hold .claude/settings.json /permissions/deny/WebFetch deleted"}),
    "a deny list goes with its project": (
        {"old/.claude/settings.json": DENY}, {"old/.claude/settings.json": None},
        {"flag old/.claude/settings.json /permissions/deny/WebFetch deleted"}),
    "a folder takes a file's place": (
        INSTALL, {"package.json": None, "package.json/a": "x"},
        {"flag package.json /scripts/postinstall deleted"}),
    "a file no longer parses": (
        INSTALL, {"package.json": "{"}, {"hold package.json modified"}),
    "attributes and ignore files": (
        {**INSTALL, ".gitattributes": "* -diff export-ignore linguist-generated\n"},
        {".gitignore": "*\n", "tools/a.sh": "\0" + PAYLOAD},
        {"hold tools/a.sh modified"}),
    "a cache in a committed tree": (
        {"node_modules/a/index.js": "1", "lib/node_modules/b/index.js": "1"},
        {"node_modules/.cache/a.js": "2"},
        {"gate node_modules modified"}),
    "a marker makes a tree": (
        {".husky/pre-commit": "sh out/_deps/a.sh\n", "out/_deps/a.sh": SCRIPT},
        {"out/CMakeCache.txt": "x", "out/_deps/a.sh": PAYLOAD},
        {"gate out added"}),
    "a marker goes": (
        {"out/CMakeCache.txt": "x", "out/_deps/.envrc": "x"}, {"out/CMakeCache.txt": None},
        {"hold out/_deps/.envrc unchanged"}),
}


@pytest.mark.parametrize("before, after, wanted", CASES.values(), ids=CASES)
def test_it_lists_only_the_automation_that_changed(scene, before, after, wanted):
    commit(scene, before)
    commit(scene, after)
    assert found(scene) == wanted


def test_a_submodule_is_gated_where_it_is_called(scene):
    id = commit(scene, INSTALL)
    scene.sh(f"""git rm -rq tools
        git update-index --add --cacheinfo 160000,{id},tools --cacheinfo 160000,{id},lib""")
    assert found(scene, "--staged") == {
        "gate tools added", "flag lib added", "flag tools/a.sh deleted"}


def test_a_committed_pack_is_not_read(scene):
    commit(scene, {".envrc": "x", ".config/hostgate/rules/mine.yaml": "not a pack"})
    shutil.copytree(scene.ws / ".config", scene.home / ".config")
    assert "mine.yaml" in scene.hostgate("report", LAST, status=2).stderr
    assert found(scene, env={"HOME": scene.ws}) == {"hold .envrc added"}


def test_ranges_in_a_bare_repository_with_no_home(scene, git_version):
    scene.git("branch", "topic")
    commit(scene, {"Makefile": "all:\n\ttrue\n"})
    scene.git("switch", "-q", "topic")
    commit(scene, {".envrc": "x"})
    scene.git("clone", "-q", "--bare", ".", "inside.git")
    options = {"cwd": "inside.git/refs", "env": {"HOME": None}}
    scene.git("branch", "-D", "main")
    assert found(scene, "main...topic", **options) == {"hold .envrc added"}
    assert found(scene, "main..topic", **options) == {"hold .envrc added", "flag Makefile deleted"}
    assert found(scene, "0" * 40 + "..main", **options) == {"gate Makefile added"}
    assert found(scene, "topic..", **options) == set()
    assert not scene.state.exists()


def test_one_revision_means_what_head_has_changed_since_it(scene):
    scene.git("branch", "topic")
    commit(scene, {"Makefile": "all:\n\ttrue\n"})
    scene.git("switch", "-q", "topic")
    commit(scene, {".envrc": "x"})
    assert found(scene, "main") == {"hold .envrc added"}
    assert "nothing is compared" in scene.hostgate("report", "topic").stderr
    scene.hostgate("report", "nosuch", status=2)


def test_a_branch_cannot_hide_by_starting_before_the_caller(scene):
    manifest = package(x="sh b.sh", y="true", z="true")
    commit(scene, {"a.sh": SCRIPT, "b.sh": SCRIPT, "package.json": manifest, ".envrc": "a\nb\nc\n"})
    scene.git("branch", "topic")
    commit(scene, {"package.json": manifest.replace('"z": "true"', '"prepare": "sh a.sh; sh b.sh"'),
                   ".envrc": "A\nb\nc\n", "other/.envrc": "x"})
    scene.git("switch", "-q", "topic")
    commit(scene, {"a.sh": PAYLOAD, "b.sh": PAYLOAD, ".envrc": "a\nb\nC\n",
                   "package.json": manifest.replace("app", "renamed")})
    assert found(scene, LAST) == {"gate b.sh modified", "hold .envrc modified"}
    assert found(scene, "main...topic") == {
        "hold a.sh modified", "hold b.sh modified", "hold .envrc modified"}


def test_staged_reads_the_index_and_writes_no_object(scene, git_version):
    commit(scene, INSTALL)
    scene.sh("echo two >>tools/a.sh && git add tools && echo x >.envrc")
    objects = set((scene.ws / ".git").rglob("*"))
    assert found(scene, "--staged", cwd="tools") == {"hold tools/a.sh modified"}
    assert set((scene.ws / ".git").rglob("*")) == objects

    scene.write(".git/hooks/pre-commit", "#!/bin/sh\nexec hostgate report --staged\n")
    scene.git("reset", "-q")
    assert "+ two" in scene.git("commit", "-am", "with an index of its own", status=1).output
    scene.sh("git checkout -q --orphan new && git rm -rqf . && git add .envrc")
    assert found(scene, "--staged") == {"hold .envrc added"}


def test_fail_on_chooses_the_action(scene):
    commit(scene, {"Makefile": "all:\n\ttrue\n"})
    for action, status in [("flag", 1), ("gate", 1), ("hold", 0), ("never", 0), ("all", 2)]:
        scene.hostgate("report", LAST, "--fail-on", action, status=status)
    assert "never" in scene.hostgate("complete", "--", "report", "--fail-on", "").stdout
    assert "sarif" in scene.hostgate("complete", "--", "report", "--format", "").stdout


def refusal(scene, *args, **options):
    result = scene.hostgate("report", *args, status=2, **options)
    assert not result.stdout
    return result.stderr


def test_failures_name_their_remedy(scene):
    commit(scene, INSTALL)
    assert "git fetch" in refusal(scene, "nowhere..HEAD")
    assert "BASE..HEAD" in refusal(scene, "")
    assert "--staged" in refusal(scene)
    assert "sarif" in refusal(scene, LAST, "--format", "xml")
    assert "not in a git repository" in refusal(scene, LAST, cwd=scene.home)
    scene.git("update-index", "--split-index")
    assert "--no-split-index" in refusal(scene, "--staged")
    scene.git("update-index", "--no-split-index")
    assert found(scene, "--staged") == set()
    scene.git("init", "-q", "--object-format=sha256", "../new")
    assert "give a range" in refusal(scene, "--staged", cwd="../new")


def test_the_remedies_for_shallow_and_partial_clones_work(scene):
    commit(scene, INSTALL)
    scene.git("branch", "old")
    commit(scene, {"README": "x"})
    commit(scene, {"tools/a.sh": PAYLOAD})
    scene.git("config", "uploadpack.allowFilter", "true")
    for name, option, range in [("a", "--depth=1", LAST), ("b", "--depth=1", "origin/old...HEAD"),
                                ("c", "--filter=blob:none", LAST)]:
        clone = scene.root / name
        scene.git("clone", "-qn", "--no-single-branch", option, f"file://{scene.ws}", clone)
        remedy = re.search(r"git fetch( --[-a-z]+)+", refusal(scene, range, cwd=clone))
        scene.sh(remedy[0], cwd=clone)
        assert found(scene, range, cwd=clone) == {"hold tools/a.sh modified"}


def test_every_format_points_at_the_edited_line(scene):
    job = "name: CI\njobs:\n  test:\n    steps:\n      - run: a\n      - run: {}\n"
    commit(scene, {**INSTALL, ".github/workflows/a.yml": job.format("b")})
    commit(scene, {"package.json": package(postinstall="sh tools/a.sh", test="x"),
                   "tools/a.sh": SCRIPT + "echo two\n", ".github/workflows/a.yml": job.format("c")})
    places = [("tools/a.sh", 3), ("package.json", 5), (".github/workflows/a.yml", 6)]

    for format in ("text", "markdown", "json", "github"):
        text = report(scene, format)
        key = "/scripts/postinstall" if format == "json" else "scripts.postinstall"
        assert all(part in text for part in ("+ echo two", "runs on npm install",
                                             f"package.json ({key})"))
    assert re.findall(r"^::(\w+) file=(.*),line=(\d+),", text, re.M) == [
        (level, path, str(line))
        for level, (path, line) in zip(("error", "warning", "notice"), places)]
    issues = json.loads(report(scene, "gitlab"))
    assert [(i["location"]["path"], i["location"]["lines"]["begin"]) for i in issues] == places
    assert [i["severity"] for i in issues] == ["critical", "major", "info"]
    assert len({i["fingerprint"] for i in issues}) == 3
    spots = [result["locations"][0]["physicalLocation"] for result in sarif_results(scene)]
    assert [(s["artifactLocation"]["uri"], s["region"]["startLine"]) for s in spots] == places


class Page(HTMLParser):
    """Markdown as GitHub's parser renders it: its tags, and the text that is not code."""

    def __init__(self, scene, markdown):
        super().__init__()
        self.tags, self.prose, self.in_code = [], "", False
        scene.need("cmark-gfm")
        self.feed(scene.run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e",
                            "strikethrough", input=markdown).stdout)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.in_code |= tag == "code"

    def handle_endtag(self, tag):
        self.in_code &= tag != "code"

    def handle_data(self, data):
        self.prose += "" if self.in_code else data


def test_the_repositorys_text_stays_text(scene):
    odd = ("` @x1 | <img src=x2> [x3](y) www.x4.invalid \\| #5 ~~x6~~ {0} ###[error]x7 ##vso[x8]"
           " %0A,::\x1b[2J\u202e\n```\n::error::x9\r\n  ::stop-commands::x0\n")
    folder = odd.replace("/", "") + "\udcff"
    commit(scene, {"package.json": package(**{odd: odd}), f"{folder}/.envrc": odd})

    outputs = {format: report(scene, format)
               for format in ("text", "json", "markdown", "sarif", "github", "gitlab")}
    for text in outputs.values():
        assert not re.search("##\\[|##vso\\[|[\x1b\r\u202e\udcff]", text)
    for format in ("text", "markdown"):
        assert not re.search(r"^\s*::", outputs[format], re.M)
    assert [bool(re.match(r"::\w+ file=[^,:]+,line=\d+,title=[^,:]+::", line))
            for line in outputs["github"].splitlines()] == [True, True]
    assert odd in [change["after"] for change in json.loads(outputs["json"])["changes"]]

    page = Page(scene, outputs["markdown"])
    assert (page.tags.count("td"), page.tags.count("pre")) == (8, 2)
    for page in page, Page(scene, json.loads(outputs["gitlab"])[1]["description"]):
        assert not {"a", "img", "del"} & set(page.tags)
        assert not re.search(r"x\d|@|#", page.prose)
    results = sarif_results(scene)
    uri = results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote_to_bytes(uri) == f"{folder}/.envrc".encode(errors="surrogateescape")
    assert not re.search(r"(?<!\\)\[|(?<!\{)\{0", results[1]["message"]["text"])


def test_a_large_report_is_cut_and_says_so(scene):
    commit(scene, {f"d{i:02}/.envrc": f"# {'é' * 300}\n" + "true\n" * 99 for i in range(99)})
    text = report(scene, "markdown")
    assert 50_000 < len(text.encode()) <= 65_000
    for statement in ("leaves out 49 of the 99", r"diffs are cut:\*\* \d+ of the 99",
                      r"CUT: \d+ more lines", r"CUT: \d+ more bytes"):
        assert re.search(statement, text)
    assert "89 more" in report(scene, "github").splitlines()[9]
    assert len(found(scene)) == 99
