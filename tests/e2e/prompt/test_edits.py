"""The person's edits at the prompt, in real interactive shells and under the watcher."""
import pytest

from scene import PAYLOAD
from shells import SHELLS, Person

QUESTION = "Is all of this your edit?"
HOOK = ".git/hooks/pre-commit"


@pytest.fixture
def project(scene):
    scene.write(".envrc", "export A=1\n")
    scene.write("Makefile", "all:\n\t@echo one >out\n")
    scene.write(scene.root / "theirs", "touch @MARKER@\n")
    scene.commit()
    return scene


def start_agent(scene):
    return scene.spawn("sleep", "600", env={"CLAUDECODE": "1"})


def blocking(scene):
    return sorted({change["path"] for change in scene.changes() if change["action"] != "flag"})


def open_ed(person, path):
    """ed waits for its commands, as any editor does."""
    person.scene.need("ed")
    person.send(f"ed -p ed\\>\\  {path}", "ed> ")


@pytest.mark.parametrize("name", SHELLS)
def test_an_edit_stays_and_can_be_undone(project, name):
    project.protect()
    person = Person(project, name, "alias change='sed -i'\n")
    shown = person.type("change s/one/two/ Makefile && make")
    assert project.read("out") == "two\n" and "approved your edit of Makefile" in shown

    shown = person.type("echo 'export B=\\'2\\'' >> .envrc" if name == "fish"
                        else "echo \"export B='2'\" >> .envrc")
    assert shown.count("hostgate") == 2 and "hostgate undo" in shown
    assert blocking(project) == [] and project.read(".envrc") == "export A=1\nexport B='2'\n"
    assert "at the prompt" in project.hostgate("why", ".envrc").stdout

    project.hostgate("undo")
    assert blocking(project) == [".envrc"] and project.read(".envrc") == "export A=1\n"


@pytest.mark.parametrize("name", SHELLS)
def test_a_plain_variable_of_the_environment_is_typed_text(project, name):
    project.protect()
    start_agent(project)
    person = Person(project, name)
    lines = ['echo "export B=$PWD/bin:$PATH" >> .envrc', "printf 'C=%s\\n' $HOME | tee -a .envrc"]
    if name != "fish":
        lines.append("cat >> .envrc <<END\nD=${HOME}\nEND")
    for line in lines:
        assert "approved your edit" in person.type(line), line
    assert blocking(project) == [] and f"B={project.ws}/bin:" in project.read(".envrc")


def test_a_folders_name_is_not_typed_text(project):
    folder = project.ws / "a;touch ran"
    folder.mkdir()
    project.protect()
    person = Person(project)
    person.type("cd a*")
    assert "approved" not in person.type('echo "P=$PWD" >> ../.envrc')
    assert blocking(project) == [".envrc"]
    project.sh('echo "P=$PWD" | sh', cwd=folder)
    assert (folder / "ran").exists()


NAMING = {
    "bash": [
        "f=.envrc; echo '# N' >> $f; for f in Make*; do sed -i '$a# N' \"$f\"; done",
        "true && f=Makefile && echo '# N' >> $f && g=\"$PWD/.envrc\" && sed -i '$a# N' $g",
        "if true; then export f='Makefile'; sed -i '$a# N' $f .envrc; fi",
        "for f in {Makefile,.envrc}; do echo '# N' >> $f; done",
    ],
    "fish": [
        "for f in Makefile .envrc; echo '# N' >> $f; end",
        "for f in {Makefile,.envrc}; if test -f $f; sed -i '$a# N' $f; end; end",
        "true; and set -l f Makefile; and sed -i '$a# N' $f .envrc",
    ],
    "all": [
        "sed -i '$a# N' ./{Make'file',.{env,no}rc}",
        "cd .git; cd -; sed -i '$a# N' Makefile .envrc; cd .git",
        "cd - && echo '# N' | tee -a Makefile .envrc",
        "pushd .git && popd && sed -i '$a# N' Makefile .envrc",
    ],
}


@pytest.mark.parametrize("name", SHELLS)
def test_the_line_can_name_a_file_in_a_roundabout_way(project, name):
    project.protect()
    person = Person(project, name)
    for number, line in enumerate(NAMING.get(name, NAMING["bash"]) + NAMING["all"]):
        assert "approved your edit" in person.type(line.replace("# N", f"# {number}")), line
        assert blocking(project) == [], line
        assert all(f"# {number}" in project.read(path) for path in [".envrc", "Makefile"]), line


@pytest.mark.parametrize("name, line", [
    ("bash", "f=notes; false && f=.envrc; sed -i s/a/b/ $f notes"),
    ("bash", "f=notes; true || f=.envrc && sed -i s/a/b/ $f notes"),
    ("bash", "f=notes; if false; then f=.envrc; else sed -i s/a/b/ $f notes; fi"),
    ("bash", "sed -i s/a/b/ '{notes,.envrc}' {notes\\,.envrc}"),
    ("bash", "cd .git; cd hooks; cd -; sed -i s/a/b/ .envrc"),
    ("zsh", "f='notes .envrc'; sed -i s/a/b/ $f"),
    ("fish", "set f notes; false; and set f .envrc; sed -i s/a/b/ $f notes"),
    ("fish", "set f notes; begin; set -l f .envrc; end; sed -i s/a/b/ $f notes"),
    ("fish", "for f in 'notes .envrc'; sed -i s/a/b/ $f; end"),
])
def test_a_file_that_the_line_only_seems_to_name_is_not_the_writers_way_in(project, name, line):
    project.protect()
    person = Person(project, name)
    person.send(f"{line}; echo wai''ting; head -n1", "waiting")
    project.sh("cat ../theirs >>.envrc")
    project.wait_change(path=".envrc", action="hold")
    person.send("")
    assert "approved" not in person.decline(QUESTION)
    assert blocking(project) == [".envrc"] and project.read(".envrc") == "export A=1\n"


@pytest.mark.parametrize("line", [
    "f=../theirs; false && f=/dev/null; cat $f >> .envrc",
    "t=x; t=$(cat ../theirs); echo $t >> .envrc",
    "for f in ../theirs; do cat $f; done >> .envrc",
    ': "$(cat ../theirs)"; echo "$_" >> .envrc',
    'f() { printf "%b\\n" "$TERM" >> .envrc; }; TERM=$(cat ../theirs); f',
    'f() { if :; then echo "$TERM"; fi >> .envrc; }; TERM=$(cat ../theirs); f',
    'f() { echo "$TERM" >> .envrc; sed -i s/A/A/ .envrc; }; TERM=$(cat ../theirs); f',
    's=x; read s <../theirs; sed -i "1a $s" .envrc',
    's=x; printf -v s %s "$(cat ../theirs)"; sed -i "1a $s" .envrc',
    's=; : ${s:=$(cat ../theirs)}; sed -i "1a $s" .envrc',
    's=x; export s=$(cat ../theirs); sed -i "1a $s" .envrc',
    's=#; for i in $(seq 2); do sed -i "1a $s" .envrc; s=$(cat ../theirs); done',
    's=#; while sed -i "1a $s" .envrc; [ "$s" = "#" ]; do s=$(cat ../theirs); done',
])
def test_a_variable_makes_no_foreign_text_the_persons(project, line):
    project.protect()
    Person(project).type(line)
    assert blocking(project) == [".envrc"] and project.read(".envrc") == "export A=1\n"


@pytest.mark.parametrize("folder", ["k8r", "[id]"])
def test_the_folders_name_is_no_part_of_a_pattern(project, folder):
    project.write(f"{folder}/Makefile", "all:\n\t@echo one\n")
    project.protect()
    assert "approved your edit" in Person(project, cwd=folder).type("sed -i s/one/two/ Make*")
    assert blocking(project) == []


def test_a_path_that_reads_like_a_script_is_a_file(project):
    project.write("x86r/Makefile", "all:\n\t@echo one\n")
    project.protect()
    assert "approved your edit" in Person(project).type("sed -i s/one/two/ x86r/Makefile")
    assert blocking(project) == []


def test_nano_even_when_it_is_suspended(project):
    project.need("nano")
    project.protect()
    person = Person(project, settings="export EDITOR='nano -I'\n")
    person.send("TERM=xterm $EDITOR .envrc", "export A=1")
    person.child.send("\x14\x1a")  # ^T^Z
    person.child.expect_exact("ready> ")
    person.send("fg", "export A=1")
    # It draws the screen before it has set the terminal up again, and would misread Enter.
    person.child.send("export B=2")
    person.child.expect_exact("Modified")
    person.child.send("\r\x0f")  # ^O
    person.child.expect_exact("File Name to Write")
    person.send("", "Wrote")
    assert project.changes(path=".envrc", action="gate")
    person.child.send("\x18")  # ^X
    person.child.expect_exact("approved your edit")
    assert blocking(project) == [] and project.read(".envrc") == "export B=2\nexport A=1\n"


def test_what_is_brought_in_is_not_an_edit(project):
    project.sh("mkdir a b c d e f g h real"
               " && tar -cf ../h.tar -C .. theirs --transform s,theirs,h/.envrc,"
               " && ln -s real link && touch g/.envrc && echo >e/.envrc")
    project.protect()
    person = Person(project)
    for line in ["cp ../theirs a/.envrc", "cat ../theirs > b/.envrc",
                 'echo "$(cat ../theirs)" > c/.envrc', "tee d/.envrc < ../theirs",
                 "sed -i '1r ../theirs' e/.envrc",
                 "echo true > f/.envrc; cat ../theirs >> f/.envrc",
                 "printf 'r ../theirs\\nw\\n' >../script; ed g/.envrc <../script",
                 "tar -xf ../h.tar", "echo true > link/.envrc"]:
        assert "approved" not in person.type(line)
    assert blocking(project) == [f"{folder}/.envrc" for folder in [*"abcdefgh", "real"]]


def test_an_earlier_change_is_not_laundered(project):
    project.write("package.json", '{"scripts": {"a": "one",\n"b": "one"}}')
    project.protect()
    project.sh("printf '\\t@touch @MARKER@\\n' >>Makefile; echo 'touch @MARKER@' >>.envrc\n"
               "sed -i '2s/one/theirs/' package.json")
    project.wait_change(path=".envrc", action="hold")
    person = Person(project)
    assert "not yours" in person.type("sed -i s/one/two/ Makefile package.json")
    person.type("make </dev/null")
    assert not project.ran()
    assert [change["key"] for change in project.changes(path="package.json")] == ["/scripts/b"]

    person.type("echo 'export B=2' >> .envrc")
    assert project.read(".envrc") == "export A=1\nexport B=2\n" and ".envrc" in blocking(project)

    # Nothing of the writer's is left in this one.
    person.type("cat > Makefile <<'END'\nall: ; @echo $@ >out\nEND")
    person.type("make")
    assert project.read("out") == "all\n"
    project.run("make", "-f", "-", input=project.expand("all:\n\t@touch @MARKER@\n"))
    assert project.ran()


@pytest.mark.parametrize("name", SHELLS)
def test_an_agent_at_work_makes_it_a_question(project, name):
    project.protect()
    person = Person(project, name)
    open_ed(person, ".envrc")
    start_agent(project)
    person.send("a\nexport B=2\n.\nw", "ed> 22")
    project.sh("echo 'touch @MARKER@' >>.envrc")
    shown = person.send("q", QUESTION)
    assert "+ touch" in shown and "sleep" in shown and "touch" in project.read(".envrc")
    person.child.send("n")
    person.child.expect_exact("ready> ")
    assert blocking(project) == [".envrc"] and project.read(".envrc") == "export A=1\n"
    project.hostgate("reject", "--all")

    assert "approved your edit" in person.type("printf '%s\\n' 'export C=3' | tee -a .envrc")
    person.send("sed -i s/one/two/ Makefile", QUESTION)
    person.child.send("y")
    person.child.expect_exact("approved your edit")
    assert blocking(project) == []


def test_a_git_that_only_looks_is_no_other_writer(project):
    project.sh("echo '\t@touch @MARKER@' >>Makefile; git diff >../patch; git checkout -q Makefile")
    project.protect()
    person = Person(project)
    assert "approved your edit" in person.type("git status -s; sed -i s/A=1/A=2/ .envrc")
    assert "@touch" in person.send("git apply ../patch; sed -i s/one/two/ Makefile", QUESTION)
    person.child.send("n")
    person.child.expect_exact("ready> ")
    project.run("make", shims=True, status=126)
    assert not project.ran()
    project.run("make")
    assert project.ran()


def test_other_writers_make_it_a_question(project):
    project.protect()
    person = Person(project)
    # This writer is no agent that anyone knows.
    person.send("echo 'export B=2' >> .envrc; echo wai''ting; read", "waiting")
    project.sh("cat ../theirs >>.envrc")
    assert "+ touch" in person.send("", QUESTION)
    person.child.send("n")
    person.child.expect_exact("ready> ")
    line = "sed -i s/one/two/ Makefile; cp ../theirs Makefile; env git status"
    assert "+ touch" in person.send(line, QUESTION)
    person.child.send("n")
    person.child.expect_exact("ready> ")
    assert blocking(project) == [".envrc", "Makefile"]


def test_strict_asks_and_an_agents_shell_approves_nothing(project):
    project.init("--trust", "--profile", "strict")
    person = Person(project)
    person.send("echo 'export B=2' >> .envrc", QUESTION)
    person.child.send("y")
    person.child.expect_exact("approved your edit")
    person.type("export CLAUDECODE=1")
    person.type("echo 'export C=3' >> .envrc")
    assert blocking(project) == [".envrc"]


def test_chmod_approves_only_the_persons_bytes(project):
    project.protect()
    person = Person(project)
    project.write(".git/hooks/post-commit", PAYLOAD, mode=0o644)
    person.type("echo '# mine' >> .git/hooks/post-commit")
    person.type(f"printf '#!/bin/sh\\n' > {HOOK}")
    person.type(f"echo 'touch @MARKER@' >> {HOOK}")
    person.type("chmod +x .git/hooks/p*-commit")
    assert blocking(project) == [".git/hooks/post-commit"]
    project.hostgate("reject", "--all")
    person.type("echo true > lint.sh")
    person.type(f"sed -i '$a sh lint.sh' {HOOK}")
    assert blocking(project) == []
    person.type("git commit -q --allow-empty -m mine")
    assert project.ran()


def test_a_typed_file_is_the_persons_when_their_installer_comes_to_call_it(project):
    project.need("pre-commit")
    config = "repos: [{repo: local, hooks: [{id: a, name: a, entry: date, language: system}]}]"
    project.write("theirs.yaml", config + "\n")
    project.protect()
    person = Person(project)
    person.type(f"echo '{config}' >mine.yaml")
    person.type("pre-commit install -c mine.yaml </dev/null")
    assert blocking(project) == []
    person.type("pre-commit install -c theirs.yaml </dev/null")
    assert blocking(project) == ["theirs.yaml"]
