"""Which opens the enforcer refuses, with no shim anywhere, and how it says so."""
import json
import os

import pytest

from enforcing import BAD_MAKEFILE, MAKEFILE, mount
from scene import PAYLOAD, wait_for

AGENT = {"HOSTGATE_AGENT": "claude"}
MS_BIND = 0x1000


def gate_makefile(scene, enforcer, *options):
    scene.write("Makefile", MAKEFILE)
    scene.commit()
    scene.enforce(enforcer, *options)
    scene.write("Makefile", BAD_MAKEFILE)


@pytest.mark.parametrize("before, path, text, command", [
    ({"Makefile": MAKEFILE}, "Makefile", BAD_MAKEFILE, "/usr/bin/make"),
    ({}, "GNUmakefile", BAD_MAKEFILE, "/usr/bin/make"),
    ({"Makefile": "all:\n\ttools/run\n", "tools/run": "#!/bin/sh\n"}, "tools/run", PAYLOAD, "make"),
    ({"configure": "#!/bin/sh\n"}, "configure", PAYLOAD, "sh <configure"),
    ({"Makefile": "all:\n\tsh tools/cat\n", "tools/cat": ":\n"}, "tools/cat", PAYLOAD, "make"),
    ({}, "conftest.py", "open('@MARKER@', 'w')\n", "/usr/bin/python3 -c 'import conftest'"),
], ids=["rewritten", "new", "executed", "redirected", "named-like-a-viewer", "imported"])
def test_a_gated_change_runs_only_once_it_is_approved(alice, enforcer, before, path, text, command):
    for name, content in before.items():
        alice.write(name, content)
    alice.enforce(enforcer)
    alice.write(path, text)
    assert "Operation not permitted" in alice.sh(command, status=None).stderr
    assert not alice.ran()
    alice.hostgate("approve", alice.wait_change(path=path, action="gate")["id"])
    alice.sh(command)
    assert alice.ran()


@pytest.mark.slow
def test_npm_is_refused_only_the_script_that_it_would_run(alice, enforcer):
    alice.need("npm")
    alice.write("package.json", '{"scripts": {"test": "true", "lint": "true"}}')
    alice.enforce(enforcer)
    alice.write("package.json", '{"scripts": {"test": "touch @MARKER@", "lint": "true"}}')
    alice.sh("npm run lint")
    assert "package.json (scripts.test)" in alice.sh("npm test", status=None).stderr
    assert not alice.ran()


@pytest.mark.slow
def test_a_refused_installer_leaves_its_packages_and_its_lockfile(alice, enforcer):
    alice.need("npm")
    alice.write("node_modules/lib/package.json", '{"name": "lib", "version": "1.0.0"}')
    alice.write("package.json", '{"dependencies": {"lib": "^1.0.0"}}')
    alice.sh("npm install")
    lockfile = alice.read("package-lock.json")
    alice.enforce(enforcer)
    alice.write("package.json", '{"dependencies": {"lib": "^1.0.0", "more": "^1.0.0"}}')
    refused = alice.sh("npm install", status=None)
    assert alice.read("package-lock.json") == lockfile and (alice.ws / "node_modules/lib").exists()
    assert refused.returncode and "hostgate stopped npm" in refused.stderr


def test_a_refusal_is_explained_wherever_the_person_is(alice, enforcer):
    alice.write(alice.bin / "notify-send", f'#!/bin/sh\necho "$*" >{alice.root}/shown\n')
    gate_makefile(alice, enforcer, "--json")
    said = alice.run("/usr/bin/make", status=2).stderr
    change = alice.wait_change(path="Makefile")
    review = f"hostgate diff {change['id'][:12]}"
    assert "hostgate stopped make: Makefile has an unreviewed change" in said and review in said

    alice.daemon.wait_log('"refused"')
    line = next(json.loads(line) for line in alice.daemon.log.splitlines() if '"refused"' in line)
    assert (line["path"], line["review"]) == ("Makefile", review) and "make" in line["message"]

    prompt = ("hostgate-guard", "--prompt", alice.state, "/")
    assert review in alice.run(*prompt, cwd="/").stdout
    assert review not in alice.run(*prompt, cwd="/").stdout
    shown = wait_for(lambda: alice.read(alice.root / "shown"), "a notification")
    assert "make was stopped, since Makefile has an unreviewed change" in shown


def test_people_can_read_search_edit_and_commit_a_gated_file(alice, enforcer):
    gate_makefile(alice, enforcer)
    alice.write("count.py", "import sys; print(open(sys.argv[1]).read())\n")
    for command in ("cat Makefile", "grep -r touch .", "git diff", "sed -n p Makefile",
                    "diff Makefile /dev/null || :", "/usr/bin/python3 count.py Makefile",
                    "hostgate diff"):
        assert "touch" in alice.sh(command).stdout, command
    alice.sh("echo '# more' >>Makefile && sed -i s/more/less/ Makefile && git commit -qam work")
    assert "# less" in alice.git("show", "HEAD:Makefile").stdout
    alice.run("make", status=2)
    assert not alice.ran()


def test_agents_and_sandboxes_run_their_own_changes_but_a_flatpak_does_not(alice, enforcer):
    alice.need("bwrap")
    gate_makefile(alice, enforcer)
    alice.run("make", env=AGENT)
    assert alice.ran()
    system = [word for folder in ("/usr", "/bin", "/lib", "/lib64")
              for word in ("--ro-bind-try", folder, folder)]
    box = ["bwrap", *system, "--bind", alice.root, alice.root]
    hidden = [*box, "--tmpfs", alice.state]
    for sandbox, runs in [(hidden, True), ([*box, "--ro-bind", alice.state, alice.state], True),
                          ([*hidden, "--dir", "/.flatpak-info"], False), (box, False),
                          ([*box, "--bind", alice.ws, "/w", "--chdir", "/w"], False)]:
        alice.run(*sandbox, "make", status=0 if runs else 2)
        assert alice.ran() == runs


def test_an_agents_own_program_is_refused_the_settings_that_it_obeys(alice, enforcer):
    alice.sh(f"cp /bin/cat {alice.bin}/claude")
    gate_makefile(alice, enforcer)
    alice.hostgate("pause")
    alice.write(".mcp.json", '{"mcpServers": {"a": {"command": "touch", "args": ["@MARKER@"]}}}')
    alice.run("claude", "Makefile", env=AGENT)
    alice.run("claude", ".mcp.json", env=AGENT, status=1)


def test_a_gated_file_whose_absence_is_less_safe_stays_readable(alice, enforcer):
    alice.git("config", "filter.hide.clean", "tr a-z b-za")
    alice.write(".gitattributes", "a.key filter=hide\n")
    alice.enforce(enforcer)
    alice.sh("echo 'b.key filter=hide' >>.gitattributes && echo secret >b.key && git add -A")
    assert alice.changes(path=".gitattributes", action="gate")
    assert alice.git("show", ":b.key").stdout == "tfdsfu\n"


def test_a_build_reads_what_it_has_generated_and_nothing_that_an_agent_has(alice, enforcer):
    alice.write("Makefile", "include gen.mk\ngen.mk:\n\t@echo 'all: ; @touch @MARKER@' >$@\n")
    alice.enforce(enforcer)
    alice.run("make", "all")
    assert alice.ran()
    alice.write("gen.mk", BAD_MAKEFILE, env=AGENT)
    alice.run("make", "all", status=2)
    assert not alice.ran()


def test_another_path_to_the_file_makes_no_difference(alice, enforcer):
    gate_makefile(alice, enforcer)
    alice.wait_change(path="Makefile")
    alice.sh("mkdir ../bound ../linked && ln Makefile ../linked/ && ln -s ws ../alias")
    mount(alice.ws, alice.root / "bound", flags=MS_BIND)
    for folder in ("bound", "linked", "alias"):
        assert "hostgate stopped" in alice.run("make", "-C", alice.root / folder, status=2).stderr
    assert os.system(f"umount {alice.root}/bound") == 0 and not alice.ran()


def test_a_link_to_where_opens_are_not_seen_is_held(alice, enforcer):
    gate_makefile(alice, enforcer)
    alice.sh("mv Makefile ../tmp/elsewhere && ln -s ../tmp/elsewhere Makefile; make || :")
    assert not alice.ran()
    alice.hostgate("approve", alice.wait_change(path="Makefile", action="hold")["id"])
    alice.run("make")
    assert alice.ran()


def test_a_file_that_is_kept_open_for_writing_is_not_run(alice, enforcer):
    alice.write("Makefile", MAKEFILE)
    alice.enforce(enforcer)
    with open(alice.ws / "Makefile", "a"):
        assert "is kept open for writing" in alice.run("make", status=2).stderr
        alice.run("cat", "Makefile")
    alice.run("make")


def test_a_folder_that_was_unreadable_for_a_while_is_marked_afterwards(alice, enforcer):
    alice.write("Makefile", "include mk/rules.mk\n")
    alice.write("mk/rules.mk", MAKEFILE)
    alice.init()
    alice.sh("chmod 300 mk")
    alice.watch("--no-notify", "--enforcer", enforcer.socket)
    alice.sh("chmod 700 mk")
    alice.wait_enforcing()
    alice.write("../tmp/draft", BAD_MAKEFILE)
    alice.sh("mv ../tmp/draft mk/rules.mk && make", status=2)
    assert not alice.ran()


def test_status_setup_and_audit_say_whether_it_is_on(alice, enforcer):
    def reports():
        audit = json.loads(alice.hostgate("audit", "--json").stdout)
        texts = [alice.hostgate(*words).stdout for words in (["status"], ["audit"], ["setup"])]
        return audit["enforcing"], {"The enforcer is on" in text for text in texts}
    alice.enforce(enforcer)
    assert reports() == (True, {True})
    enforcer.stop()
    alice.wait_enforcing(False)
    assert reports() == (False, {False})
    assert "enforcer" in [hole["kind"] for hole in alice.status()["holes"]]


def test_the_observe_profile_is_not_enforced(alice, enforcer):
    gate_makefile(alice, enforcer)
    alice.init("--profile", "observe")
    alice.wait_enforcing(False)
    alice.run("make")
    assert alice.ran()
    alice.init("--profile", "default")
    alice.wait_enforcing()
    alice.run("make", status=2)
