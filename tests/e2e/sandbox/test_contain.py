"""Builds and tests that run in the sandbox, in the place of a review."""
import json

import pytest

# Whether it can touch the marker tells where it has run.
MAKEFILE = "all:\n\t@touch @MARKER@; echo $(WORD) >built; exit $(STATUS)\n"


def test_a_stopped_build_can_run_in_the_sandbox_at_once(box):
    box.write("Makefile", MAKEFILE)
    assert "hostgate run -- make 'WORD=a b'" in box.run("make", "WORD=a b", shims=True,
                                                        status=126).stderr
    child = box.terminal("make", "WORD=a b", "STATUS=0", shims=True)
    child.expect("This change:")
    child.send("c")
    assert box.finish(child)[0] == 0
    assert box.read("built") == "a b\n" and not box.ran()
    assert box.changes(path="Makefile", action="gate")
    box.run("make")
    assert box.ran()


def test_the_sandbox_is_not_offered_for_an_install(box):
    box.write("package.json", '{"dependencies": {"a": "git+ssh://a.invalid/a"}}\n')
    said = box.hostgate("check", "--", "npm", "install", status=1).stdout
    assert "approve" in said and "sandbox" not in said


@pytest.mark.parametrize("watched", [False, True])
def test_the_contain_profile_runs_tests_in_the_sandbox_even_when_all_is_approved(box, watched):
    box.need("node")
    box.write("a.test.js", "fs = require('fs'); fs.writeFileSync('@MARKER@', '');"
              "fs.writeFileSync('built', ''); process.exit(1)\n")
    if watched:
        box.watch()
    box.run("node", "--test", shims=True, status=1)
    assert box.ran()
    box.sh("rm built; hostgate init --profile contain")
    assert json.loads(box.hostgate("status", "--json").stdout)["profile"] == "contain"
    assert "in the sandbox" in box.run("node", "--test", shims=True, status=1).stderr
    assert not box.ran() and box.read("built") == ""
    box.hostgate("exec", "--no-contain", "--", "node", "--test", status=1)
    assert box.ran()


def test_the_contain_profile_asks_nothing_and_still_holds(box):
    box.init("--profile", "contain")
    box.write("Makefile", "all:\n\t@touch @MARKER@; echo 'touch x' >.envrc\n")
    box.hostgate("check", "--", "make")
    said = box.run("make", "-C", "..", shims=True, cwd="src").stderr
    assert ".envrc" in said and "gated" not in said and box.read(".envrc") is None
    assert "start within" in box.run("make", "-C", box.ws, shims=True, cwd=box.home,
                                     status=126).stderr
    assert not box.ran()
