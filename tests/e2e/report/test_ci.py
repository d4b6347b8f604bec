"""The recipes in contrib/ci. Their own scripts run against local repositories, in the clone and
with the variables that GitHub or GitLab documents for each event."""
import json
import os
import re
import shutil

import pytest
import yaml

from scene import BUILD, CHECKOUT, PAYLOAD
from test_report import INSTALL, commit

CI = CHECKOUT / "contrib/ci"
ZEROS = "0" * 40
LONG = os.environ.get("HOSTGATE_ALL_TOOLS") == "1"  # As in `make check-long`.

# The project has automation from the start, and main gains more after the others have left it:
# a hook that calls a file which the fork changes. The fork also imitates hostgate's own build.
HISTORY = """
save() { git add -A; git commit -qm "$1"; git branch "at-$1"; }
mkdir old; echo a >old/.envrc; echo true >helper; save start
mkdir new; echo '. ../helper' >new/.envrc; save main

git switch -qd at-start
echo a >README; save docs
git merge -q --no-edit main; git branch at-synced
git switch -qd at-docs
mkdir topic; echo a >topic/.envrc; save topic
echo b >README; save later

git switch -qd at-start
mkdir fork; echo a >fork/.envrc; echo false >helper
mkdir -p tests contrib/ci
for file in tests/install-packages contrib/ci/build-hostgate contrib/ci/choose-range; do
    cp ../payload $file
done
printf 'install:\\n\\ttouch @MARKER@\\n' >Makefile; save fork
git switch -qd main; git merge -q --no-edit at-fork; git branch at-merged
git switch -q --orphan pages; mkdir pages; echo a >pages/.envrc; save orphan

git init -q --bare --template= ../project.git; git init -q --bare --template= ../fork.git
git push -q ../project.git main 'refs/heads/at-*:refs/hidden/*'
git push -q ../fork.git at-fork:refs/heads/main
git for-each-ref --format='%(refname:short) %(objectname)' 'refs/heads/at-*'
"""
FORK = {"fork/.envrc", "Makefile", "helper"}

# A ref, the commits before and after, and the files that are then reported.
PUSHES = [
    ("heads/main", "start", "main", {"new/.envrc", "helper"}),
    ("heads/new", None, "docs", set()),
    ("heads/topic", "docs", "synced", set()),  # It has merged main.
]
RARER_PUSHES = [
    ("heads/main", None, "start", {"old/.envrc"}),  # The first of all.
    ("heads/new", None, "topic", {"topic/.envrc"}),
    ("heads/topic", "topic", "later", set()),  # The push before had the change.
    ("heads/topic", "synced", "topic", {"topic/.envrc", "new/.envrc"}),  # Forced.
    ("heads/topic", "lost", "later", {"topic/.envrc"}),  # Forced, and the server has pruned.
    ("heads/pages", None, "orphan", {"pages/.envrc"}),
    ("tags/main", None, "docs", set()),
]


@pytest.fixture
def trusted(scene):
    """A source of hostgate, and its commit. To be quick, its makefile installs this build."""
    source = scene.repository(scene.root / "source")
    shutil.copytree(CI, source / "contrib/ci")
    scene.write(source / "tests/install-packages", "#!/bin/sh\n")
    scene.write(source / "Makefile", "install:\n\tmkdir -p $(PREFIX)/bin\n"
                f"\tln -sf {BUILD}/hostgate $(PREFIX)/bin/\n")
    scene.commit(cwd=source)
    return source, scene.git("rev-parse", "HEAD", cwd=source).stdout.strip()


@pytest.fixture
def at(scene):
    """Makes the project and its fork, and returns the ids of their commits by name."""
    scene.write("../payload", PAYLOAD)
    ids = dict(line.removeprefix("at-").split() for line in scene.sh(HISTORY).stdout.splitlines())
    return {**ids, None: ZEROS, "lost": "1" * 40}


def clone(scene, origin, head, checkout=False, depth=""):
    """As a runner does. Over file://, git sends nothing but what is asked for."""
    branches = "" if depth else "'+refs/heads/*:refs/remotes/origin/*'"
    scene.sh(f"rm -rf job; git init -q --template= job; cd job;"
             f"git remote add origin file://{scene.root}/{origin}.git;"
             f"git fetch -q {depth} origin {head} {branches};"
             + (f"git checkout -q {head}" if checkout else ""), cwd=scene.root)


class GitHub:
    def __init__(self, scene, trusted):
        self.scene = scene
        action = yaml.safe_load((CI / "github/action.yml").read_text())
        self.build, self.report = action["runs"]["steps"]
        self.context = {"inputs.source": trusted[0], "inputs.commit": trusted[1],
                        "inputs.fail-on": "gate", "github.event.repository.default_branch": "main"}
        self.env = {"GITHUB_ACTION_PATH": CI / "github", "GITHUB_WORKSPACE": scene.root / "job",
                    "RUNNER_TEMP": scene.root / "tmp", "GITHUB_OUTPUT": scene.root / "output",
                    "GITHUB_STEP_SUMMARY": scene.root / "summary"}

    def step(self, step, status, event=(), **env):
        assert "${{" not in step["run"]
        context = {**self.context, **{f"github.event.{key}": dict(event)[key] for key in event}}
        own = {name: context.get(text.strip("${ }"), "") for name, text in step["env"].items()}
        return self.scene.run("bash", "-eo", "pipefail", "-c", step["run"], status=status,
                              cwd="../job", env={**self.env, **own, **env})

    def expect(self, wanted, name, ref, sha, event, depth=""):
        clone(self.scene, "project", sha, checkout=True, depth=depth)
        if not (self.scene.root / "tmp/hostgate").exists():
            self.step(self.build, 0)
        result = self.step(self.report, int(bool(wanted)), event, GITHUB_EVENT_NAME=name,
                           GITHUB_REF=ref, GITHUB_SHA=sha)
        assert set(re.findall(r"^::\w+ file=([^,]+)", result.stdout, re.M)) == wanted
        assert not self.scene.ran()


def test_github_pull_requests_and_merge_groups(scene, trusted, at):
    github = GitHub(scene, trusted)
    # The event may name a base that main has since left behind.
    pull = {"pull_request.base.ref": "main", "pull_request.base.sha": at["start"],
            "pull_request.head.sha": at["fork"], "before": at["docs"]}
    github.expect(FORK, "pull_request", "refs/pull/1/merge", at["merged"], pull)
    assert "| **hold** | `fork/.envrc` |" in scene.read("../summary")
    outputs = dict(line.split("=") for line in scene.read("../output").splitlines())
    assert len(json.loads(scene.read(outputs["sarif"]))["runs"][0]["results"]) == len(FORK)
    scene.run("make", "install", cwd="../job")
    assert scene.ran()
    github.step(github.build, 2, GITHUB_ACTION_PATH=scene.root / "job/contrib/ci")
    github.step(github.build, 2, SOURCE="")
    refusal = github.step(github.report, 2, GITHUB_EVENT_NAME="schedule")
    assert "needs a pull request" in refusal.stdout

    github.expect(FORK, "pull_request_target", "refs/heads/main", at["main"], pull, "--depth=1")
    if LONG:
        github.expect(set(), "pull_request", "refs/pull/2/merge", at["synced"],
                      {**pull, "pull_request.head.sha": at["synced"]})
    github.expect(FORK, "merge_group", "refs/heads/gh-readonly-queue/main/pr-1", at["merged"],
                  {"merge_group.base_sha": at["main"]}, "--depth=1")


def test_github_pushes(scene, trusted, at):
    github = GitHub(scene, trusted)
    for ref, before, after, wanted in PUSHES + (RARER_PUSHES if LONG else []):
        github.expect(wanted, "push", f"refs/{ref}", at[after], {"before": at[before]})
    github.expect(set(), "push", "refs/heads/main", at["main"],
                  {"before": at["topic"], "deleted": "true"})
    lost = github.step(github.report, 2, {"before": at["lost"]}, GITHUB_EVENT_NAME="push",
                       GITHUB_REF="refs/heads/main", GITHUB_SHA=at["main"])
    assert at["lost"] in lost.stderr


def test_the_workflow_uses_the_action_on_events_that_github_allows():
    workflow = yaml.load((CI / "github/workflow.yml").read_text(), yaml.BaseLoader)
    action = yaml.safe_load((CI / "github/action.yml").read_text())
    assert set(workflow["on"]) == {"pull_request", "merge_group"}
    _, step, upload = workflow["jobs"]["hostgate"]["steps"]
    assert step["with"].keys() == action["inputs"].keys()
    [output] = re.findall(rf"steps\.{step['id']}\.outputs\.(\w+)", upload["with"]["sarif_file"])
    assert output in action["outputs"]


def gitlab(scene, trusted, wanted, origin, head, status=None, **variables):
    """Runs the job in that project. The names of the variables lack their CI_."""
    _, jobs = yaml.safe_load_all((CI / "gitlab.yml").read_text())
    job = jobs["hostgate"]
    inputs = {"$[[ inputs.source ]]": trusted[0], "$[[ inputs.commit ]]": trusted[1],
              "$[[ inputs.fail-on ]]": "gate"}
    env = {name: inputs.get(text, text) for name, text in job["variables"].items()}
    variables.update(COMMIT_SHA=head, PROJECT_ID=origin, DEFAULT_BRANCH="main")
    clone(scene, origin, head)
    result = scene.sh("\n".join(job["script"]), status=status or int(bool(wanted)), cwd="../job",
                      env={**env, **{f"CI_{name}": value for name, value in variables.items()}})
    if not status:
        issues = json.loads(scene.read(f"../job/{job['artifacts']['reports']['codequality']}"))
        assert {issue["location"]["path"] for issue in issues} == wanted
    assert not scene.ran()
    return result


def test_gitlab_merge_requests(scene, trusted, at):
    request = {"MERGE_REQUEST_PROJECT_ID": "project", "MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
               "MERGE_REQUEST_PROJECT_URL": f"file://{scene.root}/project",
               "MERGE_REQUEST_DIFF_BASE_SHA": at["start"], "COMMIT_BEFORE_SHA": ZEROS}
    # From the fork's main into the project's, with the pipeline in either.
    gitlab(scene, trusted, FORK, "fork", at["fork"], **request)
    if LONG:
        gitlab(scene, trusted, FORK, "project", at["fork"], **request)
    gitlab(scene, trusted, FORK, "project", at["merged"], **request,
           MERGE_REQUEST_TARGET_BRANCH_SHA=at["main"])

    request["MERGE_REQUEST_PROJECT_URL"] += "-that-is-private"
    result = gitlab(scene, trusted, FORK - {"helper"}, "fork", at["fork"], **request)
    assert "left out" in result.stderr
    del request["MERGE_REQUEST_DIFF_BASE_SHA"]
    assert "cannot find" in gitlab(scene, trusted, None, "fork", at["fork"], 2, **request).stderr


def test_gitlab_pushes(scene, trusted, at):
    gitlab(scene, trusted, {"topic/.envrc"}, "project", at["topic"], COMMIT_BRANCH="new",
           COMMIT_BEFORE_SHA=ZEROS)
    if LONG:
        gitlab(scene, trusted, {"new/.envrc", "helper"}, "project", at["main"],
               COMMIT_BRANCH="main", COMMIT_BEFORE_SHA=at["start"])
        gitlab(scene, trusted, set(), "project", at["main"], COMMIT_BEFORE_SHA=ZEROS)  # A tag.


def test_the_pre_receive_hook(scene, git_version, trusted):
    server = scene.root / "server.git"
    scene.run(CI / "build-hostgate", trusted[0], "main", "../prefix", status=2)
    scene.run(CI / "build-hostgate", *trusted, "../prefix")
    scene.git("init", "-q", "--bare", server)
    shutil.copy(CI / "pre-receive", server / "hooks")
    assert "hostgate.program" in scene.git("push", server, "main", status=1).stderr
    scene.git("config", "hostgate.program", scene.root / "prefix/bin/hostgate", cwd=server)
    commit(scene, {"README": "x"})
    scene.git("push", server, "main", "main:topic")

    commit(scene, INSTALL)
    scene.git("tag", "-am", "one", "v1")
    for refspec in ("main:topic", "main:new", "v1", "main"):
        refused = scene.git("push", server, refspec, status=1).stderr
        assert "scripts.postinstall" in refused
    scene.sh(re.search(r"git config --add \S+ \w+", refused)[0], cwd=server)
    scene.git("push", server, "main")
    commit(scene, {"README": "y"})
    scene.git("push", server, "main:topic", "main:new", "v1")
    scene.git("push", server, ":new")
    commit(scene, {"tools/a.sh": PAYLOAD})
    assert "hold tools/a.sh" in scene.git("push", server, "main", status=1).stderr
