# Virtual environments. One is a single gated entry; only what every start of its
# interpreter runs is judged singly. These rules need no pyvenv.cfg, so they give
# the same answers while an environment is half made.
version: 1
pack: python-env

patterns:
  step: '/\.?[A-Za-z0-9_+@-][A-Za-z0-9_.+@ -]*'
  installed: '/(bin|usr(/local)?/(bin|lib|lib64|libexec)|opt|nix|gnu|snap|root|(var/)?home)(<<step>>)*|/usr(/local)?'
  base-key: '(home|executable|base-executable|base-prefix|base-exec-prefix) *= *'
  # The little of the shell's language that the stock activate scripts use.
  asks: '(basename|dirname|realpath|cygpath|uname|command -v) ?'
  dollar: '[$]([A-Za-z0-9_@{]|[(]<<asks>>| )|`<<asks>>'
  loose: '([^;&|`<>$]|<<dollar>>|`[")]|[2&]?> ?/dev/null|2?>&[12])*'
  quoted: '''[^''`$]*''|"([^"`$]|[\]"|<<dollar>>|`[])`\])*"'
  assigns: '(PS1|PYTHONHOME|(_OLD_)?(VIRTUAL_[A-Z0-9_]+|SCRIPT_PATH))=(([^;&|`<>$ "'']|<<quoted>>)*|[$][(]<<asks>>[^;&|`<>()]*[)])'
  builtin: '[(]?(! )?([[]|unset|hash -r|echo|exit|true|alias pydoc 2>/dev/null|unalias|case|[$][(]command -v)( <<loose>>)?'
  statement: '((if|elif) )?<<builtin>>|(export )?<<assigns>>|export [A-Z0-9_]+|then|else|fi|esac'

rules:
  - id: python-venv
    source: ran venv 3.11, virtualenv 20.17 and uv 0.12
    paths: [pyvenv.cfg]
    tree:
      marker: true
      opaque: ['lib{,64}/{python,pypy}*/**', 'bin/{python,pypy}{,3,3.[0-9]*}', 'share/jupyter/**']
      caches: ['**/__pycache__/**', .lock]
      packages:
        manifest: METADATA
        folder: 'lib[^/]*/[^/]+/site-packages/([^/-]+)-([^/]+)\.dist-info'
        file-list: RECORD
        receipts: ['lib*/*/site-packages/*.dist-info/RECORD']
        lockfiles:
          - names: [uv.lock, poetry.lock, pdm.lock, pylock.toml]
            lists: '^name = "([^"]+)"\r?\nversion = "([^"]+)"'
    trigger: explicit
    says: is a virtual environment, whose packages and scripts run whenever it is used
    read-by: python
    examples:
      - {path: .venv/pyvenv.cfg, text: "home = /usr/bin\n", action: gate}
      - {path: .venv/pyvenv.cfg.bak, text: "home = /usr/bin\n", action: none}

  - id: python-venv-config
    source: CPython 3.11 Lib/site.py; ran venv 3.11, virtualenv 20.17 and uv 0.12
    paths: [pyvenv.cfg]
    format: lines
    in-trees: true
    trigger: ambient
    says: decides where Python loads its standard library from, and editors start it on opening a folder
    read-by: python
    keys:
      - match: '/*'
        value: '(version|version_info|implementation|uv|virtualenv|include-system-site-packages|prompt|command|relocatable|seed) *=([^=]|--prompt=)*|#[^=]*'
        harmless: true
      - {match: '/*', value: '<<base-key>>.*', inside: true, leads: {to: program, find: '= *(.*)$'}}
      - {match: '/*', value: '<<base-key>><<installed>>', harmless: true}
    examples:
      - {text: "home = /tmp/python/bin\n", action: hold}
      - {text: "home = /usr/bin/../../tmp\n", action: hold}
      - {text: "home = /usr/bin\nversion = 3.11.2\ninclude-system-site-packages = false\n", action: none}

  - id: python-interpreter
    source: ran venv 3.11, virtualenv 20.17 and uv 0.12
    paths: ['bin/{python,pypy}{,3,3.[0-9],3.[0-9][0-9],3.[0-9][0-9]t}']
    in-trees: true
    trigger: ambient
    says: is started by editors that look for an interpreter, and by every script of its environment
    read-by: python
    keys:
      - {safe-link: true, value: '.*/(python|pypy|graalpy)[0-9.]*(t|-c)?', harmless: true}
    examples:
      - {path: .venv/bin/python, text: "#!/bin/sh\n", action: hold}
      - {path: .venv/bin/python-config, text: "#!/bin/sh\n", action: none}

  # No shim sees a script being sourced, so gating it with its tree would stop nothing.
  - id: python-activate
    source: ran venv 3.6 to 3.13, virtualenv 20.17 and uv 0.12
    paths: [bin/activate]
    beside: [activate.csh, activate.fish]
    format: plainlines
    in-trees: true
    trigger: ambient
    says: runs in your shell when the environment is activated, which editors do in each new terminal
    read-by: python
    keys:
      - match: '/*'
        value: '[ \t]*(#.*|<<statement>>( *(;|&&|[|][|]) *<<statement>>)*)?'
        harmless: true
      - match: '/*'
        value: '[ \t]*((deactivate|pydoc) [(][)] [{]|[}]|deactivate nondestructive|python -m pydoc "[$]@"|[A-Z*|]+[)]|;;)'
        harmless: true
      - match: '/*'
        value: '[ \t]*(PATH="([$]VIRTUAL_ENV/"?bin"?:[$]PATH|[$][{]?_OLD_VIRTUAL_PATH(:-[}])?)"|VIRTUAL_ENV=''''("[$][(](dirname|realpath) -- )+"[$]SCRIPT_PATH"([)]")+'''')'
        harmless: true
    examples:
      - {text: "unset PYTHONHOME; ./x\n", action: hold}
      - {text: "PS1=a ./x\n", action: hold}
      - {text: "echo \"$(./x)\"\n", action: hold}
      - {text: "PATH=\"/tmp:$PATH\"\n", action: hold}
      - {text: "if [ -n \"${PYTHONHOME:-}\" ] ; then\n    unset PYTHONHOME\nfi\n", action: none}

  - id: python-pth
    source: CPython 3.11 Lib/site.py; setuptools 66; virtualenv 20.17
    paths: ['{site,dist}-packages/*.pth']
    format: lines
    in-trees: true
    trigger: ambient
    says: runs at every start of this Python, and editors start it on opening a folder
    read-by: python
    keys:
      # Stock lines only import modules of the environment, which are gated with it.
      - match: '/*'
        value: '#.*|import _virtualenv|import __editable___[A-Za-z0-9_]+_finder; __editable___[A-Za-z0-9_]+_finder\.install\(\)'
        harmless: true
      - match: '/*'
        value: 'import os; var = ''SETUPTOOLS_USE_DISTUTILS''; enabled = os\.environ\.get\(var, ''(local|stdlib)''\) == ''local''; enabled and __import__\(''_distutils_hack''\)\.add_shim\(\);'
        harmless: true
      - {match: '/*', value: '.*import[ \t].*'}
      # An editable install names the project's source, where python-customize applies.
      - match: '/*'
        value: '.*/(lib(64)?/(python|pypy)|share/jupyter|node_modules|vendor|CMakeFiles|_deps|debug/|release/).*'
        says: &path puts a folder on the import path, from which Python runs sitecustomize at every start
      - {match: '/*', value: '(<<step>>)+/?', inside: true, harmless: true}
      - {match: '/*', says: *path}
    examples:
      - {path: lib/python3.11/site-packages/a.pth, text: "import os\n", action: hold}
      - {path: lib/python3.11/site-packages/a.pth, text: "/tmp/elsewhere\n", action: hold}
      - {path: lib/python3.11/site-packages/_virtualenv.pth, text: 'import _virtualenv', action: none}
      - {path: models/weights.pth, text: 'import os', action: none}

  - id: python-startup
    source: CPython 3.11 Lib/site.py, Lib/test/test_getpath.py; python/cpython Doc/library/sys_path_init.rst; PEP 829
    paths:
      - '{site,dist}-packages/{site,user}customize{.py,.pyc,.so,.*.so,/__init__.*}'
      - '{site,dist}-packages/*.start'
      - 'bin/{*._pth,pybuilddir.txt}'
    except: ['**/*{~,.pyi,.bak,.orig}']
    in-trees: true
    trigger: ambient
    says: runs at every start of this Python, and editors start it on opening a folder
    read-by: python
    examples:
      - {path: lib/python3.11/site-packages/sitecustomize.py, text: 'import os', action: hold}
      - {path: lib/python3.11/site-packages/customize.py, text: 'import os', action: none}
      - {path: lib/python3.15/site-packages/a.start, text: 'a:main', action: hold}

  # Packages bring files of this name for their own use, so it does not apply inside trees.
  - id: python-customize
    source: CPython 3.11 Lib/site.py
    paths: ['{site,user}customize{.py,.pyc,.so,.*.so,/__init__.py,/__init__.pyc}']
    trigger: ambient
    says: runs at every start of a Python that has this folder on its path, as an editable install does
    read-by: python
    examples:
      - {path: src/sitecustomize.py, text: 'import os', action: hold}
      - {path: src/sitecustomize.pyi, text: 'import os', action: none}

  - id: poetry-plugins
    source: python-poetry/poetry src/poetry/plugins/plugin_manager.py
    paths: [.poetry/plugins]
    tree: {caches: ['**/__pycache__/**']}
    trigger: explicit
    says: holds plugins that every poetry command loads
    read-by: poetry
    examples:
      - {path: .poetry/plugins/a.py, text: 'import os', action: gate}
      - {path: .poetry/notes.txt, text: x, action: none}
