"""In every manifest and lockfile a new version is no change, and new code from elsewhere is."""
import pytest

COMMIT, OTHER_COMMIT = "1" * 40, "2" * 40

# A path, its text, and what may stand for @@: at first, after a bump, and in changes that count.
FILES = [
    ("requirements.txt", "click@@\n", "==8.1.0 \\\n  --hash=sha256:aa", ">=8.2,<9  # via flask",
     ["==8.1.0\nother", " @ https://example.org/a.whl", "==8.1.0 -e ./x", "==8.1.0.tar.gz",
      "; os_name == 'posix' --config-settings a=b", "\n-i https://example.org"]),
    ("pyproject.toml", "[project]\ndependencies = ['click@@']\n", ">=8", "[extra]~=8.2",
     ["', 'other", " @ file:///tmp/a"]),
    ("pyproject.toml", "[tool.poetry.dependencies]\nclick = @@\n", "'^8'", "'>=8.2,<9'",
     ["{path = '../a'}", "{version = '^8', source = 'other'}"]),
    ("tox.ini", "[testenv]\ndeps =\n  click@@\n", "==8.1.0", "==8.2.0", ["==8.1.0\n  other"]),
    ("uv.lock", "[[package]]\nname = 'a-b'\nwheels = [{url = 'https://@@-py3-none-any.whl'}]\n",
     "example.org/p/1f/a_b-1.0", "example.org/p/2e/A_B-2.0",
     ["example.net/p/1f/a_b-1.0", "example.org/p/1f/other-1.0"]),
    ("Cargo.toml", "[dependencies]\na = @@\n", "'1.0'", "'>=1.2, <2'",
     ["'1.0'\nb = '1'", "{version = '1.0', package = 'b'}", "{git = 'https://example.org/a'}"]),
    ("Cargo.toml", "[dependencies.a]\n@@\n", "version = '1'", "version = '2'\nfeatures = ['b']",
     ["version = '1'\npath = '../a'", "version = '1'\nregistry = 'other'"]),
    ("Cargo.lock", "[[package]]\nname = 'a'\nsource = 'registry+https://@@'\n",
     "example.org'\nversion = '1", "example.org'\nversion = '2", ["example.net"]),
    ("go.mod", "module a\n\nrequire (\n\texample.org/b @@\n)\n", "v1.0.0", "v1.1.0 // indirect",
     ["v1.0.0\n\texample.org/c v1.0.0", "v1.0.0\n)\n// \\\nreplace example.org/b => ./b\nuse ("]),
    ("pom.xml", "<project><dependencies><dependency>@@</dependency></dependencies></project>",
     "<version>1.0</version>", "<version>1.1-jre</version>",
     ["<version>1.0</version><systemPath>/tmp/a.jar</systemPath>"]),
    ("build.gradle.kts", 'dependencies { api("org.example:@@") }\n', "a:1.0", "a:1.1.2", ["b:1.0"]),
    ("gradle/wrapper/gradle-wrapper.properties", "distributionUrl=https\\://@@-bin.zip\n",
     "example.org/gradle-8.5", "example.org/gradle-8.10.1", ["example.net/gradle-8.5"]),
    ("app.csproj", "<Project><ItemGroup><PackageReference @@/></ItemGroup></Project>",
     'Include="A" Version="1.0"', 'Version="2.0.1" Include="A"', ['Include="B" Version="1.0"']),
    ("Gemfile", "gem 'a', @@\n", "'~> 1.0'", '">= 2.1"', ["path: '../a'", "'~> 1.0'\ngem 'b'"]),
    ("Gemfile.lock", "GEM\n  remote: https://example.org/\n  specs:\n    a (@@)\n", "1.0", "1.1",
     ["1.0)\n  remote: https://example.net/\n    a (1.0"]),
    ("composer.json", '{"require": {"a/b": "@@"}}', "^1.0", "^2.0 || ^3.0",
     ["dev-main", '^1.0", "a/c": "^1.0']),
    ("composer.lock", '{"packages": [{"name": "a/b", "dist": {"url": "https://@@"}}]}',
     f"example.org/a/b/{COMMIT}", f"example.org/a/b/{OTHER_COMMIT}", [f"example.org/x/b/{COMMIT}"]),
    ("package-lock.json", '{"packages": {"node_modules/a": {@@}}}',
     '"resolved": "https://example.org/a/-/a-1.0.0.tgz"',
     '"resolved": "https://example.org/a/-/a-1.1.0.tgz"',
     ['"name": "b", "resolved": "https://example.org/b/-/b-1.0.0.tgz"',
      '"name": "b", "version": "1.0.0"']),
    ("mise.toml", "[tools]\nnode = '@@'\n", "20", "22.1.0", ["path:./node", "20'\nother = '1"]),
]


@pytest.mark.parametrize("path, text, first, bumped, others", FILES, ids=[row[0] for row in FILES])
def test_only_a_bump_is_no_change(scene, path, text, first, bumped, others):
    scene.write(path, text.replace("@@", first))
    scene.init()
    scene.write(path, text.replace("@@", bumped))
    assert scene.changes() == []
    for other in others:
        scene.write(path, text.replace("@@", other))
        assert {change["action"] for change in scene.changes(path=path)} - {"flag"}, other
