"""
Holding and then approving everything leaves the files that the writers would have made anyway.

Each seed gives a sequence of real writers. It runs twice: in a plain folder, and in a folder of a
watched workspace, after which all is approved. The two have to come out equal, unless hostgate has
named a conflict and still has every write. JSON and git config are compared by their keys, since a
released key may come after ones that were written later. `make check-writes` runs 10,000 seeds.
"""
import collections
import concurrent.futures
import difflib
import json
import os
import random
import re
import subprocess
import time

import pytest

SEQUENCES = int(os.environ.get("HOSTGATE_SEQUENCES", 40))
TOGETHER = 40  # As many run at once in one workspace, which also varies the daemon's timing.
GAPS = [0] * 8 + [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.2, 1]

ENVRC, YAML, PACKAGE, CONFIG = ".envrc", ".pre-commit-config.yaml", "package.json", ".git/config"
HOOK = "  - id: {0}\n    name: check\n    entry: echo\n    language: system\n"
START = {
    ENVRC: "".join(f"export K{n}=first\n" for n in range(8)),
    YAML: "repos:\n- repo: local\n  hooks:\n" + "".join(HOOK.format(f"K{n}") for n in range(8)),
    PACKAGE: '{\n  "name": "app",\n  "scripts": {\n    "test": "true"\n  }\n}\n',
    CONFIG: "[core]\n\trepositoryformatversion = 0\n",
}
INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare", "preprepare", "postprepare"]
TOKEN = re.compile(r"w\d+x")


class Writer:
    """Writes one file. With the same seed it does the same in any folder."""

    def __init__(self, seed, folder, env, pauses):
        self.random, self.folder, self.env = random.Random(seed), folder, env
        self.pause = time.sleep if pauses else lambda seconds: None
        self.name = self.random.choice([ENVRC, ENVRC, YAML, PACKAGE, CONFIG])
        self.path, self.steps = folder / self.name, []
        self.is_new = self.name == ENVRC and self.random.random() < 0.3
        for part in ("objects", "refs"):
            (folder / ".git" / part).mkdir(parents=True)
        (folder / ".git/HEAD").write_text("ref: refs/heads/main\n")
        if not self.is_new:
            self.path.write_text(START[self.name])

    def run(self, *argv):
        self.steps.append(argv)
        subprocess.run(argv, cwd=self.folder, env=self.env, check=True)

    def read(self):
        try:
            return self.path.read_text()
        except FileNotFoundError:
            return ""

    def addition(self, token):
        return HOOK.format(token) if self.name == YAML else f"export {token}=1\n"

    def json_key(self, token):
        return self.random.choice([("scripts", self.random.choice(INSTALL_SCRIPTS)),
                                   ("scripts", token), ("bugs", token)])

    def edited(self, token):
        """The file as it is at this moment, with one more thing in it."""
        if self.name != PACKAGE:
            return self.read() + self.addition(token)
        document, (group, key) = json.loads(self.read()), self.json_key(token)
        document.setdefault(group, {})[key] = f"echo {token}"
        return json.dumps(document, indent=2) + "\n"

    def append(self, token):
        self.run("sh", "-c", f'printf %s "$0" >> {self.name}', self.addition(token))

    def overwrite(self, token):
        self.run("sh", "-c", f'printf %s "$0" > {self.name}', self.edited(token))

    def start_afresh(self, token):
        self.run("sh", "-c", f'printf %s "$0" > {self.name}', self.addition(token))

    def sed(self, token):
        self.run("sed", "-i", f"s/K{self.random.randrange(8)}/&{token}/", self.name)

    def save_by_rename(self, token):
        self.steps.append(("rename", token))
        (self.folder / "saving").write_text(self.edited(token))
        (self.folder / "saving").rename(self.path)

    def slowly(self, token):
        appends = self.name != PACKAGE and self.random.random() < 0.5
        text = self.addition(token) if appends else self.edited(token)
        cut, gap = int(len(text) * self.random.random()), self.random.choice(GAPS[8:])
        self.steps.append(("slowly", appends, text[:cut], gap, text[cut:]))
        with open(self.path, "ab" if appends else "wb", buffering=0) as file:
            file.write(text[:cut].encode())
            self.pause(gap)
            file.write(text[cut:].encode())

    def npm(self, token):
        self.run("npm", "pkg", "set", "{}.{}=echo {}".format(*self.json_key(token), token))

    def git_config(self, token):
        key = self.random.choice([[f"alias.{token}"], ["core.pager"],
                                  ["--add", "credential.helper"],
                                  *[[f"branch.{token}.description"]] * 3])
        self.run("git", "config", "-f", CONFIG, *key, f"!echo {token}")

    def write(self):
        ways = {self.overwrite: 10, self.save_by_rename: 10, self.slowly: 10}
        if self.name == CONFIG:
            ways = {self.git_config: 1}
        elif self.name == PACKAGE:
            ways[self.npm] = 1  # It takes a hundred times as long as the others.
        else:
            ways |= {self.append: 20, self.sed: 0 if self.is_new else 10,
                     self.start_afresh: 2 if self.name == ENVRC else 0}
        for step in range(self.random.randint(2, 6)):
            self.random.choices(list(ways), list(ways.values()))[0](f"w{step}x")
            gap = self.random.choice(GAPS)
            self.steps.append(gap)
            self.pause(gap)

    def result(self):
        if self.name == PACKAGE:
            return json.loads(self.read())
        if self.name != CONFIG:
            return self.read()
        listed = subprocess.run(["git", "config", "-f", self.path, "--list"], env=self.env,
                                capture_output=True, text=True, check=True).stdout
        return sorted(listed.splitlines(), key=lambda line: line.split("=")[0])


def folder_of(change):
    return change["path"].split("/")[0]


def approve_all(scene, changes):
    """Approves each folder that has no conflict. Returns those for which one was named."""
    named = {folder_of(change) for change in changes if change["rivals"]}
    while folders := {folder_of(change) for change in changes} - named:
        said = scene.hostgate("approve", *folders, status=(0, 2))
        if said.returncode == 0:
            return named | set(re.findall(r"^Check (\d+)/", said.stdout, re.M))
        named.add(re.search(r"(\d+)/\S+ has [^.]*conflict", " ".join(said.stderr.split()))[1])
    return named


@pytest.mark.parametrize("first", range(0, SEQUENCES, TOGETHER))
def test_no_write_is_lost_in_silence(scene, first, record_property):
    scene.need("npm")
    seeds = range(first, min(first + TOGETHER, SEQUENCES))
    plain = {seed: Writer(seed, scene.root / "plain" / str(seed), scene.env, False)
             for seed in seeds}
    watched = {seed: Writer(seed, scene.ws / str(seed), scene.env, True) for seed in seeds}
    for writer in plain.values():
        writer.write()
    scene.protect()
    with concurrent.futures.ThreadPoolExecutor(TOGETHER) as pool:
        list(pool.map(Writer.write, watched.values()))

    changes = scene.changes()
    assert sum(change["held"] for change in changes) > len(seeds) / 2
    named = approve_all(scene, changes)
    left, counts = scene.changes(), collections.Counter()
    for seed in seeds:
        pending = [change["id"] for change in left if folder_of(change) == str(seed)]
        kept = watched[seed].read() + "".join(scene.hostgate("show", id, status=(0, 2)).stdout
                                              for id in pending)
        if not pending and watched[seed].result() == plain[seed].result():
            counts["equal"] += 1
        elif (str(seed) in named
              and set(TOKEN.findall(plain[seed].read())) <= set(TOKEN.findall(kept))):
            counts["conflict named"] += 1
        else:
            counts["silently different"] += 1
            difference = difflib.unified_diff(plain[seed].read().split("\n"), kept.split("\n"), n=1)
            print("DIFFERENT", seed, *watched[seed].steps, *difference,
                  *re.findall(rf".*/{seed}/.*", scene.daemon.log), sep="\n")
    record_property("sequences", dict(counts))
    assert not counts["silently different"]
    assert counts["equal"] > counts["conflict named"]
