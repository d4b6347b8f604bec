"""A file that automation calls is automation too, however it is named."""
import json

import pytest

from scene import PAYLOAD

HOOK = ".git/hooks/pre-commit"
COMMIT = ("commit", "-q", "--allow-empty", "-m", "next")
HARMLESS = "#!/bin/sh\n"
JS = 'require("fs").writeFileSync("@MARKER@", "")\n'

# The hook's text, and the file that it comes to run.
SPELLINGS = {
    "direct": ("tools/check", "tools/check"),
    "quoted": ("'./tools/'\"my check\"", "tools/my check"),
    "interpreter": ("bash -euo pipefail tools/check", "tools/check"),
    "sourced": ("[ -f tools/check ] && . ./tools/check", "tools/check"),
    "inline": ("sh -c 'cd tools && ./check'", "tools/check"),
    "eval": ("name=check; eval \"tools/$name\"", "tools/check"),
    "input": ("sh < tools/check", "tools/check"),
    "pipe": ("cat tools/check | sh", "tools/check"),
    "here-document": ("sh <<END\ntools/check\nEND", "tools/check"),
    "substitution": ("echo \"$(tools/check)\"", "tools/check"),
    "wrappers": ("A=1 env B=2 nice timeout 60 tools/check", "tools/check"),
    "beside-the-script": ('"$(dirname "$0")/../../tools/check"', "tools/check"),
    "cd-and-pwd": ('top=$(cd "${0%/*}/../.." && pwd)\n"$top/tools/check"', "tools/check"),
    "git-root": ('"$(git rev-parse --show-toplevel)/tools/check"', "tools/check"),
    "default": ('"${CHECK:-tools/check}"', "tools/check"),
    "function": ('run() { "$@"; }\nrun tools/check', "tools/check"),
    "path": ("PATH=./tools:$PATH\ncheck", "tools/check"),
    "glob": ("for f in tools/*.sh; do sh \"$f\"; done", "tools/new.sh"),
    "failed-cd": ("cd gone\n./check", "check"),
    "trap": ("trap tools/check EXIT", "tools/check"),
}


def hook(scene, text):
    scene.write(HOOK, f"#!/bin/sh\n{text}\nexit 0\n")


def entries(scene):
    return {(entry["path"], entry["key"]): entry
            for entry in json.loads(scene.hostgate("scan", "--json").stdout)["entries"]}


def check_held(scene, path, payload=PAYLOAD):
    """With the hook approved, the payload at path runs only until hostgate watches."""
    before = scene.read(path)
    scene.init()
    scene.write(path, payload)
    scene.git(*COMMIT)
    assert scene.ran()

    scene.watch()
    assert scene.changes(path=path, action="hold", trigger="routine")
    assert scene.read(path) == before
    scene.git(*COMMIT)
    assert not scene.ran()


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_file_that_does_not_exist_yet_is_held(scene, name):
    text, path = SPELLINGS[name]
    hook(scene, text)
    check_held(scene, path)


def test_a_changed_file_gets_its_approved_version_back(scene):
    hook(scene, "tools/first")
    scene.write("tools/first", '#!/bin/sh\ncd "$(dirname "$0")"\nsh second\n')
    scene.write("tools/second", HARMLESS)
    check_held(scene, "tools/second")


# A script of the project's own, and a command that has it run tools/check.
WRAPPERS = {
    "exec": ('echo "$1"; shift; exec "$@"', "./wrap TEST tools/check -v"),
    "interpreted": ('"$@"', "sh -e wrap sh tools/check"),
    "first": ('sh "$1"', "./wrap tools/check"),
    "sourced": ('. "./$2"', "./wrap -q tools/check"),
    "each": ('for f; do "$f"; done', "./wrap true true tools/check"),
    "folder": ('cd "$(dirname "$0")/tools" && env A=1 "$@"', "./wrap ./check"),
    "given-folder": ('cd "$1" && shift && "$@"', "./wrap tools ./check"),
    "absolute": ('cd "$1" && exec "$(realpath "$2")"', "./wrap $(CURDIR) $(CURDIR)/tools/check"),
    "function": ('retry() { "$@" || "$@"; }; retry "$@"', "./wrap tools/check"),
    "text": ('sh -c "$*"', "./wrap true '&&' tools/check"),
    "eval": ('eval "$@"', "./wrap tools/check"),
    "twice": ('"$@"', "./wrap ./wrap tools/check"),
    "long": ('"$@"', "./wrap env A=1 B=1 C=1 D=1 E=1 F=1 G=1 H=1 I=1 tools/check"),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_what_the_projects_own_wrapper_runs_is_gated(scene, name):
    text, command = WRAPPERS[name]
    scene.write("wrap", f"#!/bin/sh\n{text}\n")
    scene.write("tools/check", HARMLESS)
    scene.write("rules.mk", f"CHECK = {command}\n")
    scene.write("Makefile", "include rules.mk\ncheck:\n\t${CHECK}\n")
    scene.init()
    scene.write("tools/check", PAYLOAD)
    assert [change["action"] for change in scene.changes(path="tools/check")] == ["gate"]
    scene.run("make", shims=True, status=126)
    assert not scene.ran()
    scene.run("make")
    assert scene.ran()


COSTLY = "a=xxxxxxxxxxxxxxxx;" + "a=$a$a;" * 22


@pytest.mark.parametrize("text, calls", [
    ('"$@"', 5000), (f"sh -c '{COSTLY}' \"$1\"", 1), (COSTLY, 100),
    ("sh -c 'env() { :; }' \"$1\"", 1)], ids=["many", "costly-command", "costly", "function"])
def test_a_wrapper_hides_none_of_its_callers_own_calls(scene, text, calls):
    scene.write("wrap", f"#!/bin/sh\n{text}\n")
    scene.write("tools/check", HARMLESS)
    lines = "".join(f"\t(cd d{n % 100} && ../wrap t{n})\n" for n in range(calls))
    hook(scene, f'if [ "$NEVER" ]; then\n{lines}fi\nenv tools/check')
    check_held(scene, "tools/check")


@pytest.mark.parametrize("text, command", [
    ('if [ "$1" = -v ]; then shift; fi; "$@"', "./wrap cat src/a.c"),
    ('case $1 in list) shift; ls "$@";; run) shift; "$@";; esac', "./wrap list src/a.c"),
    ('ls "$1" || sh "${1%.c}.sh" || sh "$(basename "$1")"', "./wrap src/a.c")])
def test_a_wrapper_only_seems_to_run_source(scene, text, command):
    scene.write("wrap", f"#!/bin/sh\n{text}\n")
    scene.write("src/a.c", "int a;\n")
    hook(scene, command)
    scene.init()
    scene.write("src/a.c", "int b;\n")
    assert not scene.changes()


@pytest.mark.parametrize("watched", [False, True])
def test_a_file_that_is_made_executable_comes_to_run_through_a_wrapper(scene, watched):
    scene.write("wrap", '#!/bin/sh\n"$@"\n')
    scene.write("tools/check", PAYLOAD, mode=0o644)
    hook(scene, "./wrap tools/check")
    scene.protect() if watched else scene.init()
    scene.sh("chmod +x tools/check")
    scene.git(*COMMIT, shims=True, status=126)
    assert not scene.ran()
    scene.git(*COMMIT)
    assert scene.ran()


def test_a_wrapper_makes_no_entry_of_a_file_that_it_only_reads(scene):
    hook(scene, "./lint notes/a.sh\n" + "# Long enough for the cache.\n" * 20)
    scene.write("lint", '#!/bin/sh\ngrep -c x "$@"; sed -n 1p "$1"\n')
    scene.write("notes/a.sh", HARMLESS)
    scene.protect()
    scene.write("notes/a.sh", PAYLOAD)
    assert not scene.changes()

    # Nor can a writer have that file held, by making a wrapper of the script.
    scene.write("lint", '#!/bin/sh\n"$@"\n')
    scene.hostgate("approve", scene.wait_change(path="lint")["id"])
    assert scene.changes(path="notes/a.sh", action="gate")
    scene.git(*COMMIT, shims=True, status=126)
    assert not scene.ran()
    scene.git(*COMMIT)
    assert scene.ran()


def test_a_module_named_without_its_extension(scene):
    scene.need("node")
    hook(scene, "node tools/check")
    check_held(scene, "tools/check.js", JS)


def test_links_to_files_and_folders(scene):
    hook(scene, "bin/check")
    scene.write("real/target", HARMLESS)
    scene.sh("mkdir tools && ln -s tools bin && ln -s ../real/target tools/check")
    check_held(scene, "real/target")


def test_a_linked_script_finds_its_own_folder(scene):
    scene.write("tools/hook", '#!/bin/sh\n"$(dirname "$(readlink -f "$0")")/check"\nexit 0\n')
    scene.sh(f"ln -s ../../tools/hook {HOOK}")
    check_held(scene, "tools/check")


@pytest.mark.parametrize("makefile, path, payload", [
    ("-include local.mk\nlint:\n", "local.mk", "X := $(shell touch @MARKER@)\n"),
    ("DIR = tools\nlint:\n\t@-$(DIR)/check\n", "tools/check", PAYLOAD),
    ("lint:\n\t$(MAKE) -C tools -f rules\n", "tools/rules", "all:\n\ttouch @MARKER@\n"),
], ids=["include", "recipe", "sub-make"])
def test_through_make(scene, makefile, path, payload):
    scene.need("make")
    hook(scene, "make -s lint")
    scene.write("Makefile", makefile)
    check_held(scene, path, payload)


@pytest.mark.parametrize("script", ["prelint", "lint", "postlint"])
def test_npm_run_with_its_pre_and_post_scripts(scene, script):
    scene.need("npm")
    hook(scene, "npm run -s lint")
    scene.write("package.json", json.dumps({"scripts": {"lint": "true"}}))
    scene.init()
    scripts = {"lint": "true", "other": "true", script: "touch @MARKER@"}
    scene.write("package.json", json.dumps({"scripts": scripts}))
    scene.git(*COMMIT)
    assert scene.ran()

    scene.watch()
    assert scene.changes(key=f"/scripts/{script}", action="hold")
    assert scene.changes(key="/scripts/other", action="gate")
    scene.git(*COMMIT)
    assert not scene.ran()


def test_a_compilers_list_of_headers_asks_nothing(scene):
    scene.need("make", "cc")
    scene.write("Makefile", "a.o: a.c\n\tcc -MD -MP -c a.c\n-include *.d\n")
    scene.write("a.c", "#include <stdio.h>\n")
    scene.init()
    scene.sh("make; make", shims=True)
    assert "stdio.h" in scene.read("a.d") and not scene.changes()

    scene.write("a.d", scene.read("a.d") + "$(shell touch @MARKER@)\n")
    scene.run("make", shims=True, status=126)
    assert not scene.ran()
    scene.run("make")
    assert scene.ran()


def test_a_mention_is_no_call(scene):
    hook(scene, "# tools/a\necho tools/b\n[ -f tools/c ]\ncat <<END\ntools/d\nEND")
    for name in "abcd":
        scene.write(f"tools/{name}", HARMLESS)
    assert not [path for path, _ in entries(scene) if path.startswith("tools/")]


def test_a_cycle_ends(scene):
    hook(scene, "sh a")
    scene.write("a", "sh b\n")
    scene.write("b", f"sh a; . ./b; {HOOK}\n")
    assert {("a", ""), ("b", ""), (HOOK, "")} <= entries(scene).keys()


def test_a_new_caller_is_shown_and_approved_with_its_callee(scene):
    scene.write("tools/check", PAYLOAD)
    scene.protect()
    hook(scene, "tools/check")
    caller = scene.wait_change(path=HOOK)
    # Naming a file in a hook must not be a way to have it taken away.
    assert scene.changes(path="tools/check", action="gate")
    assert scene.read("tools/check")
    assert str(scene.marker) in scene.hostgate("diff", caller["id"], status=(0, 1)).stdout

    scene.hostgate("approve", caller["id"])
    assert not scene.changes()
    scene.git(*COMMIT)
    assert scene.ran()


def test_what_cannot_be_resolved_is_said(scene):
    scene.init()
    hook(scene, 'sh "tools/$(uname).sh"')
    shown = " ".join(scene.hostgate("diff", status=(0, 1)).stdout.split())
    assert 'cannot be resolved: sh "tools/$(uname).sh"' in shown


def test_a_caller_that_comes_again_does_not_vouch_for_a_new_callee(scene):
    scene.init()
    scene.write(HOOK, "#!/bin/sh\n./tool.sh\n")
    scene.write("tool.sh", HARMLESS)
    (reviewed,) = scene.changes(path=HOOK)
    scene.sh(f"rm {HOOK}")
    assert not scene.changes()
    scene.write(HOOK, "#!/bin/sh\n./tool.sh\n")
    scene.write("tool.sh", PAYLOAD)
    scene.hostgate("approve", reviewed["id"], status=(0, 1))
    assert [change["path"] for change in scene.changes()] == ["tool.sh"]


@pytest.mark.parametrize("then", ["true", "rm .git/hooks/commit-msg"])
def test_a_callee_that_came_with_one_caller_is_not_approved_with_another(scene, then):
    scene.init()
    hook(scene, "./tool.sh")
    scene.write("tool.sh", HARMLESS)
    (reviewed,) = scene.changes(path=HOOK)
    scene.write(".git/hooks/commit-msg", "#!/bin/sh\n./tool.sh\n")
    scene.write("tool.sh", PAYLOAD)
    scene.hostgate("check", status=1)
    scene.sh(then)
    scene.hostgate("approve", reviewed["id"], status=(0, 1))
    assert scene.changes(path="tool.sh")


def test_program_source_stays_out_of_scope(scene):
    """Each of these is imported, or lies on a search path, but only by what the person starts."""
    scripts = {"start": "node src/server.js", "test": "node test.js",
               "version": "node -p \"require('./src/routes').version\""}
    scene.write("package.json", json.dumps({"scripts": scripts}))
    scene.write("Makefile", "all:\n\tpython3 -m app\n\t./cli.py\n\tPATH=bin:$$PATH true\n")
    hook(scene, "npm test")
    sources = {
        "src/server.js": "require('./routes')", "src/routes.js": "1",
        "app/core.py": "1", "helpers.py": "1", "cli.py": "#!/usr/bin/python3\nimport helpers",
        "bin/our-app": "#!/bin/sh\n", "main.go": "package main"}
    automation = {
        "test.js": "require('./src/server')", "conftest.py": "import app.core",
        "setup.py": "from app import VERSION", "app/__init__.py": "from . import core"}
    for path, text in (sources | automation).items():
        scene.write(path, text + "\n")
    found = {path for path, _ in entries(scene)}
    assert automation.keys() <= found and not sources.keys() & found


def test_a_module_shadows_whatever_is_installed(scene):
    scene.need("python3")
    site = scene.run("python3", "-m", "site", "--user-site", status=None).stdout.strip()
    scene.sh(f"mkdir -p {site} && echo 'import our_library' > {site}/our_tool.py"
             f" && touch {site}/our_library.py")
    scene.init()
    scene.write("our_own.py", "1\n")
    scene.sh("python3 -m our_tool", shims=True)
    scene.write("our_library.py", "open('@MARKER@', 'w')\n")
    scene.sh("python3 -m our_tool", shims=True, status=126)
    assert not scene.ran()
    scene.sh("python3 -m our_tool")
    assert scene.ran()


@pytest.mark.parametrize("language, name, path, run, payload", [
    ("javascript", "./plugins/a", "plugins/a/index.js", "node -r ./plugins/a -e 0", JS),
    ("python", "plugins.a:run", "plugins/a.py", "python3 -c 'import plugins.a'",
     "open('@MARKER@', 'w')\n"),
    ("ruby", "a/cop", "lib/a/cop.rb", "ruby -Ilib -ra/cop -e 0", "File.write('@MARKER@', '')\n"),
], ids=["javascript", "python", "ruby"])
def test_a_setting_names_a_module(scene, language, name, path, run, payload):
    scene.need(run.split()[0])
    rule = {"id": "ship", "paths": "ship.json", "format": "json", "trigger": "explicit",
            "says": "loads", "read-by": "ship", "leads": {"to": "module", "language": language}}
    pack = scene.home / ".config/hostgate/rules/ship.yaml"
    pack.parent.mkdir(parents=True)
    pack.write_text(json.dumps({"version": 1, "rules": [rule], "tools": [{"names": "ship"}]}))
    scene.write("ship.json", json.dumps({"plugin": name}))
    scene.init()
    scene.hostgate("check", "--", "ship")
    scene.write(path, payload)
    scene.hostgate("check", "--", "ship", status=1)
    scene.sh(run)
    assert scene.ran()


def test_an_imported_folder_gets_a_manifest(scene):
    scene.need("node")
    hook(scene, "node check.js")
    scene.write("check.js", "require('./checks')\n")
    scene.write("checks/index.js", "1\n")
    scene.init()
    scene.write("checks/package.json", '{"main": "other.js"}')
    scene.write("checks/other.js", JS)
    scene.hostgate("exec", "--", "git", *COMMIT, status=126)
    scene.git(*COMMIT)
    assert scene.ran()


def test_only_what_shadows_a_program_counts_on_path(scene):
    scene.write(".envrc", 'export PATH="$PWD/bin:$PWD/.venv/bin:$PATH"\n')
    scene.write("bin/our-app", HARMLESS)
    scene.write("bin/cmp", HARMLESS)
    scene.sh("/usr/bin/python3 -m venv --without-pip .venv")
    found = {path: entry["action"] for (path, _), entry in entries(scene).items() if "bin/" in path}
    assert found == {"bin/cmp": "hold"}


def test_what_a_gyp_file_includes_and_runs(scene):
    scene.write("package.json", "{}")
    scene.write("binding.gyp", "{'includes': ['build/common.gypi']}")
    scene.write("build/common.gypi", "{'variables': {'a': '<!@(sh <(DEPTH)/flags.sh -x)'}}")
    scene.write("flags.sh", HARMLESS)
    found = entries(scene)
    assert found["build/common.gypi", ""]["action"] == found["flags.sh", ""]["action"] == "gate"
