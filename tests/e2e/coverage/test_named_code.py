"""Code that a config names as a module. An example in a pack has one file, and cannot show it."""
import json

CONFIGS = {
    "docs/conf.py": "sys.path.insert(0, 'ext')\n"
                    "extensions = [\n  'sphinx.ext.todo',\n  'ours',\n]\n"
                    "names = ['unused']\n",
    ".flake8": "[flake8:local-plugins]\nextension = X = lint.flake:run\n",
    ".pylintrc": "[MAIN]\nload-plugins = pylint.extensions.mccabe,lint.names\n",
    "mypy.ini": "[mypy]\nplugins = lint.types:start\n",
    "pytest.ini": "[pytest]\naddopts = -p lint.report\n",
    "conftest.py": "pytest_plugins = [\n    'lint.shop',\n]\n",
    ".mocharc.json": '{"require": ["lint/start"]}',
    ".rspec": "--require ./lint/before\n",
}
NAMED = {"docs/ext/ours.py", "lint/start.js", "lint/before.rb",
         *(f"lint/{name}.py" for name in ("flake", "names", "types", "report", "shop"))}
OTHERS = {"docs/ext/unused.py", "lint/unused.py"}


def test_only_what_is_named_is_an_entry(scene):
    for path, text in (dict.fromkeys(NAMED | OTHERS, "1\n") | CONFIGS).items():
        scene.write(path, text)
    entries = json.loads(scene.hostgate("scan", "--json").stdout)["entries"]
    assert {entry["path"] for entry in entries} == NAMED | CONFIGS.keys()
