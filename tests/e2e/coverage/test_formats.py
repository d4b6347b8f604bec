"""The readers against conformance suites, and against the tools whose files they read."""

import configparser
import datetime
import json
import math
import os
import random
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from scene import TOOLS, missing

ROOT = Path(__file__).resolve().parents[3]
DUMP = ROOT / os.environ.get("HOSTGATE_BUILD", "build") / "tests/tools/dump"
REFUSED = object()
MESSAGE = re.compile(rb"hostgate: (line \d+: |.*limit).+\n")


@pytest.fixture
def read(tmp_path):
    """Returns the tree of some bytes, or REFUSED. They stay in tmp_path/"file"."""

    def run(format_name, data):
        (tmp_path / "file").write_bytes(data)
        done = subprocess.run([DUMP, format_name, tmp_path / "file"], capture_output=True)
        if done.returncode == 1 and MESSAGE.fullmatch(done.stderr):
            return REFUSED
        assert done.returncode == 0, (data, done.stderr)
        text = done.stdout.decode()
        return json.loads(quote_numbers(text) if format_name == "toml" else text)

    return run


def quote_numbers(text):
    """TOML's numbers keep their spelling, which is not always JSON's."""
    token = r'("(?:[^"\\]|\\.)*"|true|false)|([-+\w.]+)'
    return re.sub(token, lambda m: m[1] or '{"\\u0000number": "%s"}' % m[2], text)


def suite(name):
    path = ROOT.parent / "shared/conformance" / f"{name}.tar.gz"
    if not path.exists():
        pytest.skip(f"the {name} conformance suite is not here")
    with tarfile.open(path) as tar:
        return {item.name: tar.extractfile(item).read() for item in tar if item.isfile()}


def test_json_conformance(read):
    cases = {Path(name).name: data for name, data in suite("json").items()}
    valid = [name for name in cases if name.startswith("y_")]
    invalid = [name for name in cases if name.startswith("n_")]
    assert valid and invalid
    assert [name for name in valid if read("json", cases[name]) != json.loads(cases[name])] == []
    assert [name for name in invalid if read("json", cases[name]) is not REFUSED] == []


def same_toml(ours, theirs):
    """theirs is what tomllib gives."""
    if isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(same_toml(ours[k], theirs[k]) for k in ours)
    if isinstance(theirs, list):
        return len(ours) == len(theirs) and all(map(same_toml, ours, theirs))
    if isinstance(theirs, (bool, str)):
        return ours == theirs
    if isinstance(theirs, (datetime.date, datetime.time)):
        return type(theirs).fromisoformat(ours.upper()) == theirs
    spelling = ours["\0number"]
    if isinstance(theirs, int):
        return int(spelling, 0) == theirs
    return float(spelling) == theirs or (math.isnan(theirs) and math.isnan(float(spelling)))


def untag(value):
    """Turns the suite's tagged JSON into what tomllib would give."""
    if isinstance(value, list):
        return [untag(item) for item in value]
    if value.keys() != {"type", "value"} or not isinstance(value["type"], str):
        return {key: untag(item) for key, item in value.items()}
    return {
        "string": str,
        "integer": int,
        "float": float,
        "bool": json.loads,
        "datetime": datetime.datetime.fromisoformat,
        "datetime-local": datetime.datetime.fromisoformat,
        "date-local": datetime.date.fromisoformat,
        "time-local": datetime.time.fromisoformat,
    }[value["type"]](value["value"])


def test_toml_conformance(read):
    pytest.importorskip("tomllib", reason="needs the fromisoformat of Python 3.11")
    files = {name.removeprefix("toml/tests/"): data for name, data in suite("toml").items()}
    names = [name for name in files["files-toml-1.1.0"].decode().split() if name.endswith(".toml")]
    wrong = []
    for name in names:
        ours = read("toml", files[name])
        if name.startswith("invalid/"):
            right = ours is REFUSED
        else:
            want = untag(json.loads(files[name.removesuffix("toml") + "json"]))
            right = ours is not REFUSED and same_toml(ours, want)
        if not right:
            wrong.append(name)
    assert names and wrong == []


JSONC = [
    '\ufeff// c\r\n{"a": [1, {"b": null,},], /* "x": 1, */ "c": "// /*",}',
    '{"a": 1, // c\r"b": 2\n}',
    '{"a": 1, // c \\\n"b": 2}',
    '{"a": 1, /*/ "b": 2, /**/ "c": 3, /* /* */ "d": 4 /***/}',
    '{"a"/**/:// c\n{"b": 1}, "\\u0061": {"c": 2}}',
    '{"a\\u0000b": 1, "a": 2, "": 3, "\\"": "\\\\", "\\/": "\\ud83d\\ude00"}',
    '{"a\u2028b": -0.5e+1, "__proto__": {"c": true}} // end',
]
JSONC_PIECES = ["//", "/*", "*/", "/**/", "// c\n", "\n", "\r", " ", "\t", "\f", "\0", "\x85",
                "\xa0", "\u2028", "\ufeff", '"', "\\", ",", ":", "{", "}", "[", "]", '"k": 0,']
JSONC_SCRIPT = """
    const { parseTree, getNodeValue } = require(process.argv[1]);
    // An editor takes the byte order mark off before it parses.
    const trees = JSON.parse(require("fs").readFileSync(0, "utf8"))
        .map(text => parseTree(text.replace(/^\\ufeff/, ""), [], { allowTrailingComma: true }));
    console.log(JSON.stringify(trees.map(tree => (tree ? getNodeValue(tree) : {}))));
"""


def test_jsonc_misses_no_key_that_jsonc_parser_sees(read):
    """It takes what it can from a malformed file. We may refuse one, which is then judged whole."""
    package = TOOLS / "npm/jsonc-parser/node_modules/jsonc-parser"
    if not package.exists():
        missing("jsonc-parser")
    chance, texts = random.Random(1), list(JSONC)
    for text in chance.choices(JSONC, k=400):
        for _ in range(chance.randint(1, 2)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(JSONC_PIECES) + text[at:]
        texts.append(text)
    theirs = json.loads(subprocess.check_output(["node", "-e", JSONC_SCRIPT, package],
                                                input=json.dumps(texts).encode()))
    ours = [read("jsonc", text.encode()) for text in texts]
    assert ours[:len(JSONC)] == theirs[:len(JSONC)]
    accepted = [row for row in zip(texts, ours, theirs) if row[1] is not REFUSED]
    assert len(accepted) > len(texts) / 5
    assert [text for text, our, their in accepted if our != their] == []


@pytest.mark.parametrize(
    "text",
    [
        "a: &a {x: 1, y: 1}\nb: {x: 2, <<: *a, y: 2}",
        "a: &a {x: 1}\nb: &b {x: 2, y: 2}\nc: {<<: [*a, *b]}\nd: {<<: *a, <<: *b}",
        "a: &a {x: {p: 1}}\nb: &b {<<: *a, y: 2}\nc: {<<: *b, x: {q: 3}}",
        "<<: {<<: {hooks: [run]}}",
        "a: &a [{x: 1}, {y: 2}]\n<<: *a",
        "a: {'<<': {x: 1}}\nb: {!!str <<: {x: 1}}",
        "!!merge any: {x: 1}",
        "! <<: {x: 1}",
        "? <<\n: x: 1",
        "&m <<: {x: 1}\nb: {*m : {y: 2}}",
        "<<: []\na: {<<: {}}",
        "a: &a {x: 1}\na: 2\n<<: *a",
        "<<: text",
        "<<:",
        "<<: [[{x: 1}]]",
        "<<: *later\na: &later {x: 1}",
    ],
)
def test_yaml_merges_agree_with_pyyaml(read, text):
    try:
        theirs = yaml.safe_load(text)
    except yaml.YAMLError:
        theirs = REFUSED
    assert read("yaml", text.encode()) == theirs


def test_random_yaml_merges_agree_with_pyyaml(read):
    chance = random.Random(1)

    def member(earlier):
        aliases = [f"*m{n}" for n in chance.choices(range(earlier), k=2)] if earlier else ["{}"]
        return chance.choice([f"{chance.choice('xyz')}: {chance.randrange(1000)}"] * 3 + [
            f"x: {aliases[0]}", f"<<: {aliases[0]}", f"<<: [{', '.join(aliases)}]"])

    for _ in range(60):
        text = "".join(f"m{n}: &m{n} {{{member(n)}, {member(n)}, {member(n)}}}\n"
                       for n in range(6))
        assert read("yaml", text.encode()) == yaml.safe_load(text), text


@pytest.mark.parametrize(
    "text",
    [
        'tool . "uv" . \'pip\' = { index-url = "x", a.b = [1, [2.5e1], {}] }',
        '"\\u0062uild".rustc = """\\\n  a\r\n""b"""""\r\n',
        "[a.b.c]\n[a]\nb.d = 0x1_f\n[[e.f]]\n[e.f.g]\n[[e.f]]\nh = 2024-02-29 01:02:03Z",
        "'' = '''\n\\n'''' # c\n1.2 = -inf",
        "a.b = 1\n[a]",
        "a = {}\n[a.b]",
        "a = []\n[[a]]",
        "a = 1\n'a' = 2",
        "a = 1 # c\rb = 2",
    ],
)
def test_toml_agrees_with_tomllib(read, text):
    tomllib = pytest.importorskip("tomllib")
    ours = read("toml", text.encode())
    try:
        theirs = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        assert ours is REFUSED
    else:
        assert same_toml(ours, theirs)


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf[Core]\r\n\tFsMonitor = a b\r\n",
        b"[core] pager = a [x] y = 1\n[a][b]c",
        b'[A.Sub]\nk\n[a "Sub"]\nk=\n[a.B  "c\\"\\d]"]\nk = ""',
        b"[a]\nb = x\\\n\nc = y\\\n# d\ne = z\\\r\n  w\nf = \\",
        b'[a]\nb = " x ; y " z  # c \\\nc = \\t\\n\\b\\\\\\" ;\nd = x ""\ne = "" x',
        b"[a]\n# c\rb = 1\n\rc = 2\r\r\n",
        b'[core "fsmonitor\0"]\nx = run\0ignored\n',
        b"early = 1\n[.]\na-1\t= \xff\x0b\n",
        b'[ "x"]\na = 1\na = 2\na',
        b"[a]\nb # c\n",
        b"[a]\nb_c = 1\n",
        b"[a]\n1 = 1\n",
        b"[a]\nb = \\x\n",
        b'[a]\nb = "x\n"',
        b'[a "b" ]\n',
        b"[a b]\n",
        b"[]\n",
        b"[a",
        b"\xef\xbb[a]\n",
        b"[a]\n\x0cb = 1\n",
        "[a]\nb = 1\n".encode("utf-16"),
    ],
)
def test_gitconfig_agrees_with_git(read, tmp_path, data):
    ours = read("gitconfig", data)
    git = subprocess.run(
        ["git", "config", "--file", "file", "--no-includes", "-z", "-l"],
        cwd=tmp_path,
        env={"PATH": os.environ["PATH"], "HOME": str(tmp_path)},
        capture_output=True,
    )
    theirs = {}
    for record in git.stdout.decode(errors="surrogateescape").split("\0")[:-1]:
        key, has_value, value = record.partition("\n")
        theirs.setdefault(key, []).append(value if has_value else True)
    assert ours == (REFUSED if git.returncode else theirs)


@pytest.mark.parametrize(
    "text",
    [
        "[pytest]\r\nAddOpts : -p x = y ; z\r\nb=c:d\r\ne =\r\n",
        "[a]\nb =\n  one\n\n  # comment\n\t[two]\n  x = 3\n\n\nc = 1",
        "[a]\n    b = 1\n  c = 2\n   more\n  [d]\n      e = 3",
        "[a] ; comment\rb = 1\r[tool:x[y]]\rc d = 2",
        "[a]\nb = 1\n[DEFAULT]\nb = 2\nc = 3\n[d]",
        "a = 1",
        "[a]\nb",
        "[a]\n= 1",
    ],
)
def test_ini_agrees_with_configparser(read, tmp_path, text):
    ours = read("ini", text.encode())
    parser = configparser.RawConfigParser()
    try:
        parser.read(tmp_path / "file")
    except configparser.Error:
        assert ours is REFUSED
    else:
        assert {"DEFAULT": {}, **ours} == {name: dict(parser[name]) for name in parser}


@pytest.mark.parametrize("space", [" ", "\t", "\u00a0"])
def test_npmrc_refuses_a_header_that_npm_9_does_not_see(read, space):
    assert read("npmrc", f"[a]{space}\nscript-shell = ./x\n".encode()) is REFUSED
    assert read("npmrc", b"[a]\r\nb = c\r\n") == {"a": {"b": "c"}}


def test_npmrc_agrees_with_npm(read):
    npm = shutil.which("npm")
    if not npm:
        missing("npm")
    texts = [
        "\ufeffscript-shell = ./x ; comment\r\nignore-scripts\rb = a\\;b\\#c\\\\d\\e\\",
        '"scr\\u0069pt-shell" = "a;b"\n\'c\' = \'"d"\'\ne = \'1\'\nf = "\\x"\ng = \'\nh = "true"',
        "a = 1\na[] = 2\na = 3\nb[] = null\n[] = 4\nc = 1\nc = 2",
        "\u00a0a\u3000 = \u2003b\n\u00a0# c = 1\n= d\n = e\nf;g = h\ni =",
        " [a]\nb = 1\n[c] ; d\n[e]\nf = 2\n[g]\n['e']\nh = 3",
        "\ufeff[a]\nb = 1",
        "//host/:_authToken=${T}\n@s:registry=https://host/?a=b#c",
    ]
    script = """
        const ini = require(require.resolve("ini", { paths: [process.argv[1]] }));
        console.log(JSON.stringify(JSON.parse(process.argv[2]).map(text => ini.parse(text))));
    """
    npm_bin = Path(npm).resolve().parent
    theirs = subprocess.check_output(["node", "-e", script, npm_bin, json.dumps(texts)])
    assert [read("npmrc", text.encode()) for text in texts] == json.loads(theirs)


@pytest.mark.parametrize(
    "text",
    [
        "A=1 touch ran",
        "A=1;>ran",
        "A= touch ran",
        "export A=1 && touch ran",
        'A="$(touch ran)"',
        "A=`>ran`",
        "A=x#;touch ran",
        "A='\\'\ntouch ran\n#'",
        "A=$'\\''\ntouch ran\n#'",
        'A="${B:-"\'"}"\ntouch ran\n#\'"',
        "A=1\r#;touch ran",
        "A=1\\\n#;touch ran",
        "# c \\\ntouch ran",
        "\ufeff#;touch ran",
    ],
)
def test_dotenv_shows_what_a_shell_would_run(read, tmp_path, text):
    ours = read("dotenv", text.encode())
    subprocess.run(["bash", "-c", ". ./file"], cwd=tmp_path, capture_output=True)
    assert (tmp_path / "ran").exists()
    assert any(key.startswith("#") and "ran" in key for key in ours)
