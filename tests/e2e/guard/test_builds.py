"""What the person's build generates is approved with it, and nothing that anyone else wrote."""
import os
import subprocess

import pytest

from sandboxing import Session, can_confine
from scene import missing

REFUSED = 126
INCLUDE = "-include gen/config.mk\nall:\n\t@echo $(WORD)\n"
GENERATE = "config:\n\tmkdir -p gen && echo 'WORD := $(TO)' >gen/config.mk\n"
PAYLOAD = "A := $(shell touch @MARKER@)\n"
# It says that it is up, and then waits for its input to end.
WAIT = "echo up; read line"

long = pytest.mark.skipif(os.environ.get("HOSTGATE_ALL_TOOLS") != "1", reason="make check-long")


def pending(scene):
    return {change["path"] for change in scene.changes() if change["action"] != "flag"}


def project(scene, files, *options):
    scene.need("make")
    for path, text in files.items():
        scene.write(path, text)
    scene.commit()
    scene.init("--trust", *options)


def start(scene, *argv, **options):
    process = scene.spawn(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
    assert process.stdout.readline() == b"up\n"
    return process


def stop(process):
    process.stdin.close()
    assert process.stdout.read() == b""
    process.wait()


@pytest.mark.parametrize("configure", ["./configure", "sh configure"])
def test_a_generated_makefile_asks_nothing(scene, configure):
    project(scene, {"Makefile": INCLUDE, "configure": """#!/bin/sh
        mkdir -p gen && echo 'include gen/word.inc' >gen/config.mk
        echo "WORD := $1" >gen/word.inc
        echo 'all:' >try.mk && make -sf try.mk && rm try.mk && make"""})
    scene.watch()
    for word in ("one", "two"):
        assert scene.sh(f"hostgate exec -- {configure} {word}", shims=True).stdout == f"{word}\n"
        assert not pending(scene)
    assert f"(by person, as what a build generated: {configure.lstrip('./')} two)" in \
        scene.hostgate("log").stdout
    scene.hostgate("undo")
    scene.sh("make", shims=True, status=REFUSED)


def test_a_build_fills_an_installed_tree(scene):
    project(scene, {"Makefile": "deps:\n\t.venv/bin/python -V >>.venv/lib/dep.py\n"})
    scene.sh("python3 -m venv --without-pip .venv && make deps", shims=True)
    assert not pending(scene)
    scene.write(".venv/lib/other.py", "pass\n")
    scene.sh("make deps", shims=True, status=None)
    assert pending(scene) == {".venv"}


def test_a_build_vouches_only_for_what_automation_names(scene):
    project(scene, {
        "Makefile": "include tracked.mk\n-include named.mk $(wildcard parts/*.mk)\nall:\n"
                    "\tmkdir parts sub; for f in $(FILES); do echo '# new' >>$$f; done\n",
        "tracked.mk": "# old\n",
        ".git/hooks/pre-commit": "#!/bin/sh\n[ ! -e hook.sh ] || . ./hook.sh\n",
    })
    scene.watch()
    others = {"tracked.mk", "parts/a.mk", "sub/Makefile", "Makefile.in", ".envrc", "hook.sh"}
    said = scene.run("make", f"FILES=named.mk {' '.join(others)}", shims=True).stderr
    assert pending(scene) == others
    assert scene.read(".envrc") is None
    scene.wait_for(lambda: scene.read("hook.sh") is None)
    assert "exec --adopt -- make" in said


def test_a_hook_that_builds_leaves_the_outputs_to_the_build(scene):
    scene.need("cc")
    project(scene, {
        "Makefile": "include gen/word.mk\ntool: gen/word.mk\n"
                    "\techo 'int puts(const char *); int main() { puts(\"$(WORD)\"); }'"
                    " | cc -xc -o tool -\nscript:\n\techo 'touch @MARKER@' >tool\n",
        "configure": '#!/bin/sh\nmkdir -p gen; echo : >gen/word.mk\n'
                     'echo "WORD = $1" >gen/word.mk\n',
    })
    scene.write(".git/hooks/pre-commit", "#!/bin/sh\nmake -s && ./tool\n")
    scene.hostgate("approve", "--all")
    scene.watch()
    for word in ("one", "two"):
        scene.sh(f"hostgate exec -- ./configure {word} && make -B", shims=True)
        assert not pending(scene)
        assert word in scene.sh("git commit --allow-empty -qm x", shims=True).stderr

    # A script that the hook itself runs can be reviewed, and so is no build's output.
    scene.sh("make script", shims=True)
    scene.wait_for(lambda: scene.changes(path="tool", held=True))
    scene.write("gen/word.mk", PAYLOAD)
    scene.wait_for(lambda: scene.read("gen/word.mk") == "WORD = two\n")
    assert not scene.ran()
    scene.daemon.stop()
    for command in ("make -s script", "echo 'A := $(shell touch @MARKER@)' >>gen/word.mk"):
        scene.sh(f"make -sB && {command} && git commit --allow-empty -qm x")
        assert scene.ran()


def test_a_makefile_may_run_configure(scene):
    project(scene, {"Makefile": "all:\n\t./configure\n",
                    "configure": "#!/bin/sh\necho 'A = 1' >part.mk\n"})
    scene.sh("make", shims=True)
    assert scene.read("part.mk") and not pending(scene)


def test_a_template_is_an_input(scene):
    project(scene, {"configure": "#!/bin/sh\ncp Makefile.in Makefile; cp vars.mk.in vars.mk\n",
                    "Makefile.in": "include vars.mk\nall:\n", "vars.mk.in": "A = 1\n"})
    scene.sh("hostgate exec -- ./configure && make", shims=True)
    for template in ("Makefile.in", "vars.mk.in"):
        scene.write(template, scene.read(template) + PAYLOAD)
        assert template in scene.sh("hostgate exec -- ./configure", status=REFUSED).stderr
        scene.git("checkout", template)
    scene.write("vars.mk.in", PAYLOAD)
    scene.sh("./configure && make")
    assert scene.ran()


def test_a_build_does_not_cover_for_an_earlier_write(scene):
    project(scene, {"configure": "#!/bin/sh\necho 'WORD := one' >>gen/config.mk\n",
                    "Makefile": INCLUDE})
    scene.write("gen/config.mk", PAYLOAD)
    scene.sh("hostgate exec -- ./configure")
    scene.sh("make", shims=True, status=REFUSED)
    assert not scene.ran()
    scene.sh("make")
    assert scene.ran()


def test_copying_is_no_build_and_the_refusal_names_adopt(scene):
    project(scene, {"Makefile": INCLUDE})
    scene.write("../gen/config.mk", PAYLOAD)
    scene.sh("hostgate exec -- cp -R ../gen .")
    assert "hostgate exec --adopt" in scene.sh("make", shims=True, status=REFUSED).stderr


def test_an_install_that_changes_nothing_approves_nothing(scene):
    scene.write("package.json", "{}")
    scene.write("node_modules/lib/index.js", "\n")
    scene.write(scene.bin / "npm", "#!/bin/sh\n")
    scene.protect()
    scene.write("node_modules/lib/index.js", "tampered\n")
    scene.sh("npm install", shims=True, status=REFUSED)
    assert pending(scene) == {"node_modules"}


def test_files_that_only_become_a_tree_are_not_adopted(scene):
    project(scene, {"Makefile": "all:\n\techo 'home = /usr/bin' >env/pyvenv.cfg\n"})
    scene.write("env/lib/planted.py", "pass\n")
    scene.sh("make", shims=True)
    assert "env" in pending(scene)


def test_who_counts_as_an_agent_at_work(scene):
    project(scene, {"Makefile": INCLUDE + GENERATE})
    elsewhere = scene.root / "elsewhere"
    elsewhere.mkdir()
    scene.write(scene.bin / "claude", f"#!/usr/bin/env sh\n{WAIT}\n")
    # It ends at once, and leaves a descendant in another folder.
    scene.write(scene.bin / "aider", f"#!/bin/sh\nexec 3<&0; cd /; sh -c '{WAIT}' <&3 &\n")
    wait = ["sh", "-c", WAIT]
    cases = [
        (False, wait, {}),
        (False, ["claude"], {"cwd": elsewhere, "shims": True}),
        (False, wait, {"cwd": scene.root, "env": {"CLAUDECODE": "1"}}),
        (True, ["claude"], {}),
        (True, ["claude", f"--add-dir={scene.ws}"], {"cwd": elsewhere}),
        (True, wait, {"env": {"CLAUDECODE": "1"}}),
        (True, ["aider"], {"shims": True}),
    ]
    if can_confine():
        bwrap = ["bwrap", "--ro-bind", "/", "/"]
        cases += [
            (False, [*bwrap, *wait], {}),
            (False, [*bwrap, "--bind", elsewhere, elsewhere, *wait], {}),
            (True, [*bwrap, "--bind", scene.ws, "/mnt", *wait], {"cwd": "/"}),
            (True, [*bwrap, "--bind", scene.ws / "gen", scene.ws / "gen", *wait], {"cwd": "/"}),
            (True, ["bwrap", "--bind", "/", "/", *wait], {}),
        ]
    for number, (at_work, argv, options) in enumerate(cases):
        process = start(scene, *argv, **options)
        said = scene.sh(f"make config TO={number}", shims=True).stderr
        stop(process)
        assert ("was at work" in said) == at_work, argv
        assert pending(scene) == ({"gen/config.mk"} if at_work else set()), argv
        if at_work:
            scene.hostgate("approve", "--all")


def test_an_agent_at_work_makes_it_one_question(scene):
    project(scene, {"Makefile": INCLUDE + GENERATE + "\techo 'include gen/b.mk' >>gen/config.mk\n"
                                                     "\techo '# b' >gen/b.mk\n"})
    scene.watch()
    start(scene, "sh", "-c", WAIT, env={"HOSTGATE_AGENT": "claude"})
    for answer, left in (("y", set()), ("n", {"gen/config.mk"})):
        child = scene.terminal("make", "config", f"TO={answer}", shims=True)
        child.expect(r"has written\?.*o\W*\s")
        child.send(answer)
        status, shown = scene.finish(child)
        assert status == 0 and shown.count("has written?") == 1 and f"WORD := {answer}" in shown
        assert pending(scene) == left
    assert scene.changes()[0]["provenance"]["evidence"] == "overlap"
    # What the person has typed is theirs, whoever else is there.
    scene.git("config", "alias.hello", "!echo hello", shims=True)
    assert not scene.changes(key="alias.hello")


@pytest.mark.parametrize("writer", ["agent", "sandbox"])
def test_a_write_during_the_build_is_not_the_builds(scene, writer):
    if writer == "sandbox" and not can_confine():
        missing("a bubblewrap that may make namespaces")
    project(scene, {"Makefile": INCLUDE + f"wait:\n\t@{WAIT} || true\n"})
    build = start(scene, "make", "wait", shims=True)
    write = f"mkdir gen; echo '{PAYLOAD}' >gen/config.mk; echo 'export A=1' >.envrc"
    if writer == "agent":
        start(scene, "sh", "-c", scene.expand(f"{write}; {WAIT}"), env={"CLAUDECODE": "1"})
    else:
        session = Session(scene)
        session.do(write)
        session.end()
    stop(build)
    assert pending(scene) == {"gen/config.mk", ".envrc"}
    scene.sh("make", shims=True, status=REFUSED)
    assert not scene.ran()
    scene.sh("make")
    assert scene.ran()


@long
def test_autotools_ask_nothing(scene):
    scene.need("autoreconf", "automake", "cc")
    project(scene, {
        "configure.ac": "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
                        "AC_CONFIG_HEADERS([config.h])\nAC_CONFIG_FILES([Makefile src/Makefile])\n"
                        "AC_OUTPUT\n",
        "Makefile.am": "SUBDIRS = src\n",
        "src/Makefile.am": "bin_PROGRAMS = app\napp_SOURCES = main.c\n",
        "src/main.c": "int main(void) { return 0; }\n",
    })
    scene.watch()
    for command in ("autoreconf -i", "hostgate exec -- ./configure", "make", "make check"):
        scene.sh(command, shims=True)
        assert not pending(scene)
    scene.write("src/Makefile.am", "bin_PROGRAMS = other\nother_SOURCES = main.c\n")
    scene.sh("make", shims=True, status=REFUSED)
    scene.hostgate("approve", "--all")
    scene.sh("make && src/other", shims=True)
    assert not pending(scene)
