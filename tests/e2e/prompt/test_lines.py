"""Typed lines are judged, typed builds keep their output, and the hook disturbs nothing."""
import shutil

import pytest

from scene import PAYLOAD
from shells import SHELLS, Person

STOPPED = "hostgate stopped"


@pytest.mark.parametrize("name", SHELLS)
def test_a_refusal_abandons_the_line(scene, name):
    scene.write("configure", "#!/bin/sh\n")
    scene.write("Makefile", "all:\n")
    scene.write("sub/tool", "#!/bin/sh\ntouch ../own\n")
    scene.protect()
    scene.write("configure", PAYLOAD)
    scene.write("Makefile", "all:\n\t@touch @MARKER@\n")
    person = Person(scene, name, "function mine --on-signal INT; end\n" if name == "fish"
                    else "trap 'echo interrupted' INT; HISTCONTROL=ignoreboth\n")
    make = shutil.which("make")
    for command in ["./configure", "./configure", "cd sub && env A=1 sh ../configure",
                    f"{make} -s", "make", f"sh -c '{make}'"]:
        shown = person.type(f" touch ../before; {command} </dev/null"
                            " || touch ../or; touch ../after")
        assert STOPPED in shown and not scene.ran()
        assert not any((scene.root / file).exists() for file in ("before", "or", "after"))
    person.type("sub/tool")
    assert (scene.root / "own").exists()
    if name != "fish":
        assert "echo interrupted" in person.type("trap")

    scene.hostgate("approve", "--all")
    for command in ["./configure", make]:
        assert STOPPED not in person.type(command) and scene.ran()


def test_the_review_is_offered_and_needs_no_daemon(scene):
    scene.write("configure", "#!/bin/sh\n")
    scene.init()
    scene.write("configure", PAYLOAD)
    person = Person(scene)
    person.send("./configure && echo we''nt on", "pprove")
    person.child.send("a")
    person.child.expect_exact("went on")
    assert scene.ran()


def test_a_module_is_its_tool(scene):
    scene.init()
    scene.write(".pre-commit-config.yaml",
                "repos: [{repo: local, hooks: [{id: a, entry: b, language: system}]}]\n")
    scene.write("setup.py", "print()\n")
    for module, path in [("pre_commit", ".pre-commit-config.yaml"), ("build", "setup.py")]:
        refused = scene.hostgate("check", "--", "python3", "-m", module, "run", status=1)
        assert path in refused.stdout
    scene.hostgate("check", "--", "python3", "-m", "json.tool")


def test_an_environment_or_a_module_is_no_way_round(scene):
    scene.write("env/activate", "PATH=$PWD/env:$PATH\n")
    scene.write("env/sphinx-build", "#!/bin/sh\npython3 docs/conf.py\n")
    scene.write(scene.root / "modules/sphinx.py", "exec(open('docs/conf.py').read())\n")
    scene.env["PYTHONPATH"] = str(scene.root / "modules")
    scene.write("docs/conf.py", "project = 'a'\n")
    scene.protect()
    scene.write("docs/conf.py", "open('@MARKER@', 'w')\n")
    person = Person(scene)
    lines = ["python3 -m sphinx docs", "/usr/bin/python3 -m sphinx docs",
             ". env/activate && sphinx-build docs"]
    for line in lines:
        assert STOPPED in person.type(f"{line} </dev/null") and not scene.ran()
    scene.hostgate("approve", "--all")
    for line in lines:
        person.type(line)
        assert scene.ran()


@pytest.mark.parametrize("name", SHELLS)
def test_a_build_keeps_what_it_generates(scene, name):
    scene.write("configure", '#!/bin/sh\necho "WORD := $1" >config.mk\n')
    scene.write("Makefile", "include config.mk\nall:\n\t@echo $(WORD) >out\n")
    scene.write(scene.root / "theirs", "WORD := $(shell touch @MARKER@)\n")
    scene.commit()
    scene.protect()
    person = Person(scene, name)
    person.type("./configure one && make")
    assert scene.read("out") == "one\n"
    person.type("sh configure two 2>&1 | tee log")
    assert scene.changes() == []

    person.type("./configure three; cp ../theirs config.mk")
    assert STOPPED in person.type("make </dev/null") and not scene.ran()


def test_a_build_keeps_its_output_beside_a_git_that_only_looks(scene):
    scene.write("configure", '#!/bin/sh\necho "WORD := $1" >config.mk\n')
    scene.write("Makefile", "include config.mk\nall:\n\t@echo $(WORD) >out\n")
    scene.write("theirs", "WORD := $(shell touch @MARKER@)\n")
    scene.commit()
    scene.protect()
    person = Person(scene)
    person.type("git status -s; ./configure one && git --no-pager log -1")
    assert scene.changes() == []

    person.type("./configure two; git show HEAD:theirs >config.mk")
    assert STOPPED in person.type("make </dev/null") and not scene.ran()
    scene.sh("make")
    assert scene.ran()


@pytest.mark.parametrize("name", SHELLS)
def test_an_environment_is_activated_on_the_line_that_makes_or_fills_it(scene, name):
    scene.write("Makefile", "deps:\n\tcd .venv/lib/*/site-packages && echo >$(NAME).py\n")
    scene.protect()
    person = Person(scene, name)
    activate = "source .venv/bin/activate" + (".fish" if name == "fish" else "")
    make = shutil.which("make")
    for line in [f"/usr/bin/python3 -m venv --without-pip .venv && {activate}",
                 f"deactivate; {activate} && {make} deps NAME=one",
                 f"{make} deps NAME=two; deactivate"]:
        person.type(line)
        assert scene.changes() == []
    assert len(list(scene.ws.glob(".venv/lib/*/site-packages/*.py"))) == 2

    tamper = "echo 'touch @MARKER@' | tee -a .venv/bin/activate .venv/bin/activate.fish"
    scene.sh(tamper)
    assert STOPPED in person.type(f"{activate} </dev/null && {make} deps NAME=three")
    assert not scene.ran()
    scene.daemon.stop()
    scene.sh(tamper)
    scene.run(name, "-c", activate)
    assert scene.ran()


def test_a_makefile_fills_the_persons_environment(scene):
    scene.write("Makefile", "deps:\n\tcd .venv/lib/*/site-packages && echo >dep.py\n"
                "test:\n\t.venv/bin/python -c 'import dep' && touch @MARKER@\n")
    scene.protect()
    person = Person(scene)
    for line in ["/usr/bin/python3 -m venv --without-pip .venv", "make deps", "make test"]:
        person.type(f"{line} </dev/null")
    assert scene.ran() and scene.changes() == []


def test_bash_keeps_its_state_and_its_history(scene):
    scene.protect()
    person = Person(scene, settings="set -u; HISTCONTROL=ignoreboth HISTIGNORE='ls*'\n"
                    "PROMPT_COMMAND='echo \"hook $? ${PIPESTATUS[*]}\"; history -a ~/kept'\n",
                    later="""trace() { echo "$BASH_COMMAND" >>~/traced; }
                             trap 'trace "$_"' DEBUG; PS0='[$(echo start)]'\n""")
    person.send("false | sh -c 'exit 3'", "hook 3 1 3")
    assert "[start]3 1 3 ignoreboth" in person.type("echo $? ${PIPESTATUS[@]} $HISTCONTROL")
    person.send("echo true > .envrc; true | false", "hook 1 0 1")
    person.send("echo : > .envrc; false last")
    assert "1 last" in person.type("echo $? $_")
    assert "false last" in (scene.home / "traced").read_text()

    person.type(" : secret\n # secret\n secret)\nls secret\n: twice\n: twice")
    kept = (scene.home / "kept").read_text()
    assert "secret" not in kept and kept.count(": twice") == 1


@pytest.mark.parametrize("name", SHELLS)
def test_beside_starship_and_direnv(scene, name):
    scene.need("starship", "direnv")
    scene.write(scene.home / ".config/starship.toml", 'format = "$status ready> "\n'
                '[status]\ndisabled = false\nformat = "failed $status"\n')
    scene.write(scene.home / ".config/direnv/direnv.toml", f'whitelist.prefix = ["{scene.ws}"]\n')
    scene.write("configure", "#!/bin/sh\n")
    scene.protect()
    scene.write("configure", PAYLOAD)
    # Starship does nothing on a dumb terminal.
    others = ("set TERM ansi; starship init fish | source; direnv hook fish | source\n"
              "enable_transience\n" if name == "fish" else
              f'TERM=ansi; eval "$(starship init {name})"; eval "$(direnv hook {name})"\n')
    person = Person(scene, name, later=others)
    assert "approved your edit" in person.type("echo 'export B=loaded' > .envrc")
    assert "is loaded" in person.type("echo is $B")
    person.send("sh -c 'exit 7'", "failed 7")
    assert STOPPED in person.type("./configure </dev/null") and not scene.ran()


@pytest.mark.parametrize("name", SHELLS)
def test_nothing_is_started_outside_and_little_inside(scene, name):
    scene.protect()
    (scene.root / "link").symlink_to(scene.ws / ".git")
    spy = scene.root / "spy"
    spy.mkdir()
    shutil.copy(scene.build / "hostgate-guard", spy / "guard")
    scene.write(spy / "hostgate-guard",
                f'#!/bin/sh\necho "$1" >>{spy}/log\nexec {spy}/guard "$@"\n')
    scene.write(spy / "hostgate", '#!/bin/sh\n[ "$1" != typed ] || touch @MARKER@\n')
    (spy / "log").touch()
    person = Person(scene, name, cwd=scene.root,
                    later=f"set __hostgate_bin {spy}\n" if name == "fish"
                    else f"__hostgate_bin={spy}\n")
    person.type("echo true > ws/notes")
    assert "--line" not in scene.read(spy / "log")
    person.type("cd link")
    for line in ["ls -l | wc -l", "git status", "sed -n 1p HEAD > ../copy", "find . -name x"]:
        person.type(line)
        assert not scene.ran(), line
    person.type("echo true > notes")
    assert scene.ran() and "--line" in scene.read(spy / "log")


def test_broken_packs_leave_the_person_a_shell(scene):
    scene.write("configure", PAYLOAD)
    scene.init()
    person = Person(scene)
    pack = scene.write(scene.config / "rules/broken.yaml", "{")
    assert "broken.yaml" in person.type("./configure") and not scene.ran()
    person.type(f"rm {pack}")
    person.type("./configure")
    assert scene.ran()
