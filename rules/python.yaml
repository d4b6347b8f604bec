# Python projects: what builds, tests and lints them. python-env.yaml has what is installed.
version: 1
pack: python

patterns:
  number: '[0-9]+(\.[0-9*]+)*(\.?(a|b|rc|post|dev)[0-9]*)*(\+[a-z0-9]+)?'
  range: '[ (]*([<>=!~^]=?=? *<<number>>[ ,)]*)*'
  # What may follow a name without pointing anywhere. pip takes a word that starts with "-" for an option.
  terms: ' *(\[[A-Za-z0-9._, -]*\])?<<range>>(;([^ \t\n]|[ \t]+[^- \t\n])*)?([ \t]+--hash[= ]sha[0-9]+:[0-9a-f]+)*([ \t]+#[^\n]*)?'
  name: '[A-Za-z0-9][A-Za-z0-9._-]*'
  wheel: '(-[A-Za-z0-9._-]+\.whl)?'
  below: '[ \n]*(([A-Za-z0-9_*][A-Za-z0-9_*/-]*(\.[a-z]+)?|\.)([ \n]+|$))*'
  poetry-range: '\*|([<>=!~^ ]*<<number>>[ ,|]*)+'
  # pytest imports the module of a dotted warning class.
  warning: '[a-z]*(:[^:\n]*(:([A-Za-z]*|pytest\.[A-Za-z0-9]*)(:[^\n]*)?)?)?'
  pytest-option: '-[qvxsl]+|-r[a-zA-Z]+|--(strict(-markers|-config)?|verbose|quiet|showlocals|no-header|(tb|color|durations|maxfail|import-mode|capture)=[a-z0-9]+)'
  quoted: '["''][^"'']*["''][^"'']*'
  # pylint hands its settings to an option parser.
  no-option: '([^-].*)?'

rules:
  - id: pyproject
    source: >-
      mypy 1.0 config_parser.py; pylint 2.16 config/; pytest 7.2 --help; SchemaStore/schemastore
      src/schemas/json/{uv,hatch,ty}.json; boostsecurityio/lotp _tool/{pip,poetry}.md
    paths: [pyproject.toml]
    format: toml
    trigger: explicit
    action: gate
    why: It is held whole and edited all day, so only what an editor runs unasked is held.
    says: is read by a Python tool and may change what it runs
    read-by: [python-install, python-tool]
    keys:
      - match:
          - '/project/{name,version,description,readme,requires-python,license,license-files,authors,maintainers,keywords,classifiers,urls,dynamic,import-names}'
          - '/tool/poetry/{name,version,description,readme,license,authors,maintainers,keywords,classifiers,urls,homepage,repository,documentation,package-mode,include,exclude,packages,extras}'
          - '/tool/poetry/{dependencies/python,group/*/optional}'
          - '/tool/setuptools/{packages,py-modules,package-data,exclude-package-data,include-package-data,license-files,zip-safe}'
          - '/tool/{flit/{module,sdist},hatch/build{,/targets/*}/{packages,include,exclude,only-include}}'
          - '/tool/uv/{default-groups,required-version,package,managed,link-mode,compile-bytecode,exclude-newer,environments,conflicts,resolution}'
          - '/dependency-groups/*/*/include-group'
          - '/tool/{black,ruff,ty,codespell,typos,pydocstyle,docformatter,autopep8,interrogate,vulture,deptry,gha-update}'
          - '/tool/coverage/{report,paths,run/{branch,source,source_pkgs,omit,include,parallel,relative_files}}'
          - '/tool/{,based}pyright/{include,exclude,ignore,strict*,report*,typeCheckingMode,pythonVersion,pythonPlatform}'
          - '/tool/isort/{profile,line_length,known_*,force_*,skip*,extend_skip*,multi_line_output,include_trailing_comma,combine_as_imports,src_paths}'
          - '/tool/mypy{,/overrides/*}/{module,files,packages,modules,exclude,python_version,platform,pretty,follow_imports,*_error_code,strict*,allow_*,disallow_*,warn_*,no_*,show_*,hide_*,ignore_*,check_*,implicit_*,explicit_*,namespace_packages,local_partial_types,extra_checks}'
          - '/tool/pytest{,/ini_options}/{markers,minversion,norecursedirs,python_classes,python_functions,xfail_strict,strict*,console_output_style,doctest_optionflags,asyncio_*,timeout,junit_*,log_level,log_cli*,log_format,log_date_format}'
          - '/tool/tox/{env_list,min_version,skip_missing_interpreters}'
        harmless: true
      - {match: '/tool/pytest{,/ini_options}/testpaths', value: '<<below>>', harmless: true}
      - {match: '/tool/pytest{,/ini_options}/addopts', value: &addopts '([ \n]*<<pytest-option>>([ \n]+|$))*', harmless: true}
      - {match: '/tool/pytest{,/ini_options}/filterwarnings', value: &warnings '<<warning>>(\n<<warning>>)*', harmless: true}
      - {match: '/tool/pytest{,/ini_options}/*', says: can make pytest load plugins and other code, read-by: pytest,
         leads: &pytest-plugin {to: module, language: python, from: file, find: '-p *([A-Za-z0-9_.]+)'}}
      - {match: '/tool/tox/{env/*,env_*_base}', says: &tox decides what tox installs and runs, read-by: tox, without: /description, mask: &pin '[=<>~]=<<number>>$'}
      - match: /tool/mypy/plugins
        trigger: ambient
        says: &mypy names code that mypy runs, which editors do on opening a file
        read-by: mypy
        leads: &mypy-plugin {to: module, language: python, from: file, find: '([^ ,\n]+)'}
      - {match: /tool/mypy/python_executable, trigger: ambient, says: *mypy, read-by: mypy, leads: program}
      - {match: '/tool/pyrefly/{project?*cludes,*?path?heuristics,search?path,site?package?path,python?{version,platform},errors,preset,baseline,min?severity,sub?config,*ignore*,replace?imports*,infer?*,check?*,strict?*,untyped?*,skip?*}', harmless: true}
      - {match: '/tool/pyrefly/*', trigger: ambient, says: &pyrefly 'can name a program that Pyrefly runs, which editors start on opening a file', read-by: pyrefly, leads: program}
      - {match: '/tool/pylint/**/loa*', trigger: ambient, says: &pylint 'can make pylint run code, which editors do on opening a file', read-by: pylint,
         leads: &modules {to: module, language: python, from: file, find: '([A-Za-z0-9_.]+)'}}
      # Any table may hold any option, and an option's name may be cut short.
      - match: '/tool/pylint/**/{init[-_]h*,ev,eva,eval,evalu*,extension-pkg*,unsafe-l*,output*,rcfile}'
        trigger: ambient
        says: *pylint
        read-by: pylint
      - match: '/tool/pylint/**/{disable,enable,confidence,jobs,fail-*,py-version,recursive,reports,score,persistent,ignore*,max-*,min-*,*-rgx,*-rgxs,*-naming-style,good-names,bad-names,notes,generated-members,indent-*,docstring-min-length,logging-*}'
        value: '<<no-option>>'
        harmless: true
      - {match: /tool/pylint, trigger: ambient, says: *pylint, read-by: pylint}
      - match: &requirement
          - '/project/{dependencies,optional-dependencies/*}/*'
          - '/{dependency-groups/*,build-system/requires,tool/uv/*-dependencies,tool/pdm/dev-dependencies/*}/*'
        origin: &named '(<<name>>)<<terms>>'
        says: &installs adds the package {key}, whose code can run once it is installed
        read-by: python-install
      - {match: *requirement, says: &fetches 'installs code from a path or address, or changes where packages come from', read-by: python-install}
      - match: &poetry '/tool/poetry/{dependencies,dev-dependencies,group/*/dependencies}/*'
        has: /version
        without: '/{version,extras,optional,python,markers}'
        says: *installs
        read-by: python-install
      - {match: *poetry, value: '<<poetry-range>>', mask: '^.*$', says: *installs, read-by: python-install}
      - {match: *poetry, says: *fetches, read-by: python-install}
      - match: /build-system/backend-path
        says: makes installers run a build backend from this project
        read-by: python-install
        leads: {to: include, path: '{value}/*.py'}
      - {match: '/{build-system,project}/*', says: decides what runs when the project is built or installed, read-by: python-install}
    examples:
      - {text: "[tool.mypy]\nplugins = ['./x.py']\n", action: hold, key: /tool/mypy/plugins, calls: [x.py]}
      - {text: "tool.pylint.disable.init-hook = 'import x'\n", action: hold}
      - {text: "[project]\ndependencies = ['click>=8.1; os_name == \"posix\"']\n", action: gate, key: 'origin:click'}
      - {text: "[project]\ndependencies = ['click @ https://example.org/a.whl']\n", action: gate}
      - {text: "[tool.pytest.ini_options]\nfilterwarnings = ['ignore::x.Warning']\n", action: gate}
      - text: |
          [project]
          name = 'app'
          version = '1.0'
          [tool.ruff.lint]
          select = ['E']
          [tool.pytest.ini_options]
          testpaths = ['tests', 'docs/index.rst']
          addopts = '-ra --strict-markers'
          filterwarnings = ['error', 'ignore:old:DeprecationWarning']
          [tool.pylint.'messages control']
          disable = ['eval-used']
          [[tool.mypy.overrides]]
          module = ['a.*']
          ignore_missing_imports = true
        action: none
      - {text: "[tool.pyrefly]\npython-interpreter-path = './x'\n", action: hold, calls: [x]}
      - {text: "[tool.ty.rules]\nunused-ignore-comment = 'warn'\n[tool.pyrefly]\npython-version = '3.12'\n", action: none}

  - id: python-ini
    source: flake8 5.0 options/config.py; mypy 1.0 defaults.py; pytest 7.2 config/findpaths.py; pylint 2.16 config/; ran tox 3.28
    paths: [setup.cfg, tox.ini, .flake8, '{,.}{mypy,pytest}.ini', .coveragerc]
    format: ini
    trigger: explicit
    action: gate
    why: It is held whole and edited all day, so only what an editor runs unasked is held.
    says: is read by a Python tool and may change what it runs
    read-by: [python-install, python-tool]
    keys:
      - match: '/flake8:local-plugins'
        trigger: ambient
        says: names code that flake8 runs, which editors do on opening a file
        read-by: flake8
        leads:
          - {to: module, language: python, from: file, find: '= *([A-Za-z0-9_.]+) *:'}
      - {match: /mypy/plugins, trigger: ambient, says: *mypy, read-by: mypy, leads: *mypy-plugin}
      - {match: /mypy/python_executable, trigger: ambient, says: *mypy, read-by: mypy, leads: program}
      - match: '/{pylint*,[Mm][Aa][Ss][Tt][Ee][Rr]}/{disable,enable,confidence,jobs,fail-*,py-version,recursive,reports,score,persistent,ignore*,max-*,min-*,*-rgx,*-rgxs,*-naming-style,good-names,bad-names,notes,generated-members,indent-*,docstring-min-length,logging-*}'
        value: '<<no-option>>'
        harmless: true
      - {match: ['/{pylint*,[Mm][Aa][Ss][Tt][Ee][Rr]}/*', '/*/{init[-_]hook,load-plugins,evaluation}'], trigger: ambient, says: *pylint, read-by: pylint}
      # An attr: value imports the module that it names.
      - {match: '/metadata/version', value: '<<number>>|file:.*', harmless: true}
      - {match: '/metadata/version', says: imports a module when the project is built, read-by: python-install}
      - match:
          - '/{metadata,bdist_wheel,pycodestyle,pep8,pydocstyle,codespell,options.packages.find,options.package_data,{,coverage:}{report,paths}}/*'
          - '/options/{packages,py_modules,include_package_data,zip_safe,python_requires}'
          - '/{,coverage:}run/{branch,source,source_pkgs,omit,include,parallel,relative_files}'
          - '/flake8/{{,extend[-_]}{ignore,select,exclude},per[-_]file[-_]ignores,max[-_]*,filename,count,statistics,show[-_]source,builtins,doctests,indent[-_]size,hang[-_]closing,jobs,*[-_]convention,*[-_]quotes,import[-_]order[-_]style,application[-_]import[-_]names}'
          - '/{,tool:}isort/{profile,line_length,known_*,force_*,skip*,extend_skip*,multi_line_output,include_trailing_comma,combine_as_imports,src_paths}'
          - '/mypy{,-*}/{files,packages,modules,exclude,python_version,platform,pretty,follow_imports,*_error_code,strict*,allow_*,disallow_*,warn_*,no_*,show_*,hide_*,ignore_*,check_*,implicit_*,explicit_*,namespace_packages,local_partial_types,extra_checks}'
          - '/{,tool:}pytest/{markers,minversion,norecursedirs,python_classes,python_functions,xfail_strict,strict*,console_output_style,doctest_optionflags,asyncio_*,timeout,junit_*,log_level,log_cli*,log_format,log_date_format}'
          - '/{testenv*/description,gh-actions/python}'
        harmless: true
      - {match: '/tox{,:tox}/{env{,_}list,min{,_}version,skip_missing_interpreters,isolated_build}', value: '[A-Za-z0-9{},. \n_-]*', harmless: true}
      - {match: '/{,tool:}pytest/testpaths', value: '<<below>>', harmless: true}
      - {match: '/{,tool:}pytest/addopts', value: *addopts, harmless: true}
      - {match: '/{,tool:}pytest/filterwarnings', value: *warnings, harmless: true}
      - {match: '/{,tool:}pytest/*', says: can make pytest load plugins and other code, read-by: pytest, leads: *pytest-plugin}
      - {match: '/testenv*/commands*', says: runs on tox, read-by: tox, leads: shell}
      - {match: '/{tox,tox:tox,testenv*,pkgenv}/*', says: *tox, read-by: tox, mask: *pin}
      - {match: ['/options/{install_requires,setup_requires,tests_require}', '/options.extras_require/*'], says: lists packages that are installed with the project, read-by: python-install, mask: '[=<>~]=? *<<number>>$'}
    examples:
      - {path: .flake8, text: "[flake8:local-plugins]\nextension = X = check:run\n", action: hold}
      - {path: .mypy.ini, text: "[DEFAULT]\nplugins = x.py\n[mypy]\n", action: hold}
      - {path: tox.ini, text: "[testenv]\ncommands = ./x.sh\n", action: gate, calls: [x.sh]}
      - {path: pytest.ini, text: "[pytest]\naddopts = -q -p x\n", action: gate}
      - {path: pytest.ini, text: "[pytest]\ntestpaths = tests /tmp/x\n", action: gate}
      - {text: "[metadata]\nversion = attr: app.VERSION\n", action: gate}
      - {text: "[metadata]\nversion = 1.0\n[flake8]\nmax-line-length = 100\n[mypy]\nstrict = true\n", action: none}

  - id: pylintrc
    source: pylint 2.16 config/, pylint --generate-rcfile; boostsecurityio/lotp _tool/pylint.md
    paths: ['{,.}pylintrc']
    format: ini
    trigger: ambient
    says: *pylint
    read-by: pylint
    keys:
      - match:
          - '/*/{disable,enable,confidence,jobs,fail-*,py-version,recursive,reports,score,persistent,ignore*,max-*,min-*,*-rgx,*-rgxs,*-naming-style,good-names,bad-names,notes,generated-members,indent-*,docstring-min-length,logging-*}'
          - '/*/{allow*,analyse-fallback-blocks,additional-builtins,callbacks,check-*,clear-cache-post-run,*-classes,contextmanager-decorators,defining-attr-methods,deprecated-modules,exclude-*,expected-line-ending-format,include-naming-hint}'
          - '/*/{init-import,known-*,limit-inference-results,missing-member-*,msg-template,name-group,never-returning-functions,overgeneral-exceptions,preferred-modules,redefining-builtins-modules,signature-mutators,single-line-*,spelling-ignore-*,suggestion-mode,timeout-methods,valid-*}'
        value: '<<no-option>>'
        harmless: true
      # What --generate-rcfile writes for the rest.
      - {match: '/*/{unsafe-load-any-extension,spelling-store-unknown-words}', value: 'no', harmless: true}
      - {match: '/*/output-format', value: 'text|colorized|parseable|json', harmless: true}
      - {match: '/*/*', value: '|max\(0, 0 if fatal else 10\.0 - \(\(float\(5 \* error \+ warning \+ refactor \+ convention\) / statement\) \* 10\)\)', harmless: true}
      - {match: '/*/loa*', leads: *modules}
    examples:
      - {text: "[MAIN]\ninit-hook = import x\n", action: hold, key: /MAIN/init-hook}
      - {text: "[x]\nevalu = open('x')\n", action: hold}
      - {text: "[MAIN]\nload-plugins = no\n", action: hold}
      - {text: "[MAIN]\nload-plugins =\ndisable = C0114\nmax-line-length = 100\n", action: none}

  - id: python-toml
    source: >-
      boostsecurityio/lotp _tool/pylint.md; SchemaStore/schemastore src/schemas/json/hatch.json; SchemaStore/schemastore
      src/api/json/catalog.json; nat-n/poethepoet poethepoet/config/config.py; second-hand, other tools' lists of pytest's files
    paths: ['{,.}pytest.toml', tox.toml, hatch.toml, 'poe_tasks.{toml,yaml,json}', pixi.toml]
    trigger: explicit
    says: decides what a Python test or task runner installs and runs
    read-by: [python-install, python-tool]
    mask: '[=<>~]=[0-9]+(\.[0-9]+)*'
    examples:
      - {path: tox.toml, text: "[env_run_base]\ncommands = [['x']]\n", action: gate}
      - {path: ruff.toml, text: 'line-length = 100', action: none}

  - id: pylintrc-toml
    source: boostsecurityio/lotp _tool/pylint.md
    paths: ['{,.}pylintrc.toml']
    trigger: ambient
    says: *pylint
    read-by: pylint
    examples:
      - {text: "tool.pylint.main.init-hook = 'import x'\n", action: hold}
      - {path: pylintrc.toml.bak, text: x, action: none}

  - id: pyrefly
    source: facebook/pyrefly website/docs/configuration.mdx, crates/pyrefly_config/src/config.rs
    paths: ['{,.}pyrefly.toml']
    format: toml
    trigger: ambient
    says: *pyrefly
    read-by: pyrefly
    keys:
      - {match: '/{project?*cludes,*?path?heuristics,search?path,site?package?path,python?{version,platform},errors,preset,baseline,min?severity,sub?config,*ignore*,replace?imports*,infer?*,check?*,strict?*,untyped?*,skip?*}', harmless: true}
      - {match: '/python[-_]interpreter*', leads: program}
    examples:
      - {text: "python-interpreter-path = './x'\n", path: pyrefly.toml, action: hold, calls: [x]}
      - {text: "project-includes = ['src']\n[errors]\nbad-return = false\n", path: pyrefly.toml, action: none}

  - id: python-build
    source: ran pip 23; pypa/hatch docs/plugins/build-hook/custom.md; pdm-project/pdm-backend docs/hooks.md
    paths: [setup.py, hatch_build.py, pdm_build.py]
    trigger: explicit
    action: gate
    why: It is build source, and holding it would take away an agent's new package.
    says: runs when the project is built or installed
    read-by: python-install
    mask: 'version *= *("[0-9.]+"|''[0-9.]+'')|[=<>~]=[0-9]+(\.[0-9]+)+'
    leads: &imports {to: imports, language: python}
    examples:
      - {text: 'import os', action: gate}
      - {path: setup.pyi, text: 'import os', action: none}

  - id: pytest-conftest
    source: ran pytest 7.2
    paths: [conftest.py]
    trigger: explicit
    action: gate
    why: Editors run it to discover tests, but agents edit it as often as the tests themselves.
    says: runs whenever pytest starts, even to list tests
    read-by: pytest
    keys:
      # The names on the line of the assignment, and those that have a line each.
      - value: '.*pytest_plugins.*'
        leads:
          - &plugin {to: module, language: python, from: file, find: '^[ \t]+["'']([A-Za-z0-9_.]+)["''],?[ \t\r]*(#.*)?$'}
          - {<<: *plugin, find: 'pytest_plugins[^"'']*["'']([A-Za-z0-9_.]+)'}
          - {<<: *plugin, find: 'pytest_plugins[^"'']*<<quoted>>["'']([A-Za-z0-9_.]+)'}
          - {<<: *plugin, find: 'pytest_plugins[^"'']*<<quoted>>{2}["'']([A-Za-z0-9_.]+)'}
          - {<<: *plugin, find: 'pytest_plugins[^"'']*<<quoted>>{3}["'']([A-Za-z0-9_.]+)'}
    examples:
      - {path: tests/conftest.py, text: 'import os', action: gate}
      - {path: tests/test_app.py, text: 'import os', action: none}

  - id: python-shadow
    source: ran Python 3.11
    paths: [.git/config, pyproject.toml, setup.py, setup.cfg, requirements.txt]
    why: These files only mark the top of a project, which is where people start python -m.
    harmless: true
    trigger: explicit
    says: takes the place of an installed module when Python starts in this folder
    read-by: python
    scope: below
    leads: {to: search, language: python, path: .}
    examples:
      - {path: requirements.txt, text: "# none\n", action: none}

  # An egg-info folder on the import path is an installed package, whoever made it.
  - id: python-entry-points
    source: pypa/packaging.python.org source/specifications/entry-points.rst; CPython 3.11 Lib/importlib/metadata
    paths: ['*.{egg,dist}-info/entry_points.txt']
    format: ini
    trigger: explicit
    action: gate
    why: Installers write it, and would write it again if it were held.
    says: registers plugins that Python tools load by themselves
    read-by: python-tool
    keys:
      - {match: '/{console,gui}_scripts', harmless: true}
    examples:
      - {path: a.egg-info/entry_points.txt, text: "[pytest11]\na = a\n", action: gate}
      - {path: a.egg-info/entry_points.txt, text: "[console_scripts]\na = a:main\n", action: none}

  - id: python-task
    source: >-
      ran nox 2022.11; tox-dev/tox src/tox/plugin; pydoit/doit doit/cmd_base.py; fabric/fabric fabric/config.py; sphinx-doc/sphinx
      sphinx/config.py
    paths: [noxfile.py, toxfile.py, ☣.py, dodo.py, fabfile.py, 'doc{,s}/{,source/}conf.py']
    trigger: explicit
    says: runs whenever its tool starts, even to list tasks
    read-by: 'python-task:{file}'
    leads: {<<: *imports, from: file}
    examples:
      - {text: 'import os', action: gate}
      - {path: app/conf.py, text: 'import os', action: none}

  - id: python-requirements
    source: ran pip 23; boostsecurityio/lotp _tool/pip.md
    paths: ['*{requirements,constraints}*.{txt,in}', 'requirements/**/*.{txt,in}']
    format: lines
    trigger: explicit
    action: gate
    why: A new dependency is ordinary work, and runs nothing until it is installed.
    says: *fetches
    read-by: python-install
    keys:
      - {match: '/*', value: '#.*|--require-hashes|--prefer-binary|--only-binary[ =][a-z0-9:,_-]+', harmless: true}
      - {match: '/*', origin: *named, says: *installs}
      - match: '/*'
        value: '(-[rc] *|--(requirement|constraint)[ =]+)[A-Za-z0-9_./-]+([ \t]+#.*)?'
        harmless: true
        leads:
          - {to: load, as: requirements.txt, from: file, find: '^-[rc] *([^ \t]+)'}
          - {to: load, as: requirements.txt, from: file, find: '^--[a-z]+[ =]+([^ \t]+)'}
    examples:
      - {path: requirements.txt, text: "click==8.1.7 \\\n  --hash=sha256:ab  # via x\n", action: gate, key: 'origin:click'}
      - {path: requirements/dev.in, text: "--extra-index-url https://example.org\n", action: gate}
      - {path: requirements.txt, text: "# nothing yet\n", action: none}

  - id: python-lock
    source: >-
      pallets/flask uv.lock; python-poetry/poetry poetry.lock; pdm-project/pdm pdm.lock; SchemaStore/schemastore
      src/schemas/json/pylock.json
    paths: ['{uv,poetry,pdm}.lock', 'pylock{,.*}.toml']
    format: toml
    trigger: explicit
    action: gate
    why: Holding a lockfile would make its tool write it again.
    says: changes where a package is installed from
    read-by: python-install
    keys:
      - match:
          - '/{version,revision,lock-version,created-by,requires-python,*-markers,environments,extras,dependency-groups,default-groups,conflicts,options,manifest,metadata}'
          - '/package{,s}/*/{version,description,summary,optional,category,groups,marker,markers,*-markers,python-versions,requires[-_]python,extras,metadata,{,*-}dependencies}'
          - '/package{,s}/*/{sdist,wheels/*,files/*}/{file,name,hash,hashes,size,upload[-_]time}'
        harmless: true
      - {match: '/package{,s}/*/name', origin: '(.*)', says: *installs}
      - {match: '/package{,s}/*/{source/registry,index}', origin: '(.*)', says: 'makes packages come from {key}'}
      - match: '/package{,s}/*/{sdist,wheels/*,files/*}/url'
        origin: '(https://[^/?#@\\]+)/[0-9a-z/]*/([A-Za-z0-9._-]+)-[0-9][A-Za-z0-9._+!]*<<wheel>>'
        says: makes packages come from {key}
      - {match: '/package{,s}/*/source/*'}
    examples:
      - {path: uv.lock, text: "[[package]]\nname = 'a-b'\nwheels = [{url = 'https://example.org/p/a_b-1.0-py3-none-any.whl'}]\n", action: gate, key: 'origin:https://example.org'}
      - {path: poetry.lock, text: "[[package]]\nname = 'a'\nsource = {type = 'directory', url = '../a'}\n", action: gate}
      - {path: uv.lock, text: "version = 1\nrequires-python = '>=3.10'\n", action: none}

  - id: pipfile
    source: pypa/pipenv docs/{pipfile,scripts}.md
    paths: [Pipfile]
    format: toml
    trigger: explicit
    action: gate
    why: A new dependency is ordinary work, and runs nothing until it is installed.
    says: *fetches
    read-by: python-install
    keys:
      - {match: '/requires/*', value: '<<number>>', harmless: true}
      - {match: '/scripts/*', says: 'runs on pipenv run {key}', leads: shell}
      - {match: '/{,dev-}packages/*', says: *installs, mask: '^(\*|([<>=!~]=? *<<number>>[ ,]*)+)$'}
    examples:
      - {text: "[packages]\nclick = '*'\n", action: gate, key: /packages/click}
      - {text: "[requires]\npython_version = '3.12'\n", action: none}

  - id: pipfile-lock
    source: pypa/pipenv docs/pipfile.md
    paths: [Pipfile.lock]
    format: json
    trigger: explicit
    action: gate
    why: Holding a lockfile would make Pipenv write it again.
    says: *fetches
    read-by: python-install
    keys:
      - {match: '/_meta/{hash,pipfile-spec,requires}', harmless: true}
      - {match: /_meta/sources}
      - {match: '/*/*', says: *installs, without: '/{hashes,markers,extras}', mask: '^==<<number>>$'}
    examples:
      - {text: '{"default": {"click": {"version": "==8.1.7"}}}', action: gate, key: /default/click}
      - {text: '{"_meta": {"pipfile-spec": 6}}', action: none}

  - id: python-installer-config
    source: >-
      SchemaStore/schemastore src/schemas/json/uv.json; python-poetry/poetry docs/configuration.md; pdm-project/pdm
      docs/usage/config.md
    paths: [uv.toml, poetry.toml, pdm.toml]
    format: toml
    trigger: routine
    says: changes where packages and interpreters come from, or how they are built
    read-by: python-install
    keys:
      - match:
          - '/{link-mode,compile-bytecode,concurrent-*,required-version,exclude-newer,resolution,fork-strategy,add-bounds,offline,no-cache,native-tls,system-certs}'
          - '/{virtualenvs/{create,in-project},installer/{parallel,max-workers}}'
        harmless: true
    examples:
      - {path: uv.toml, text: "index = [{url = 'https://example.org'}]\n", action: hold}
      - {path: poetry.toml, text: "virtualenvs.in-project = true\n", action: none}

  - id: conda-environment
    source: conda/conda conda/env/env.py
    paths: ['environment{,-*}.{yml,yaml}']
    format: yaml
    trigger: explicit
    action: gate
    why: A new dependency is ordinary work, and runs nothing until it is installed.
    says: *fetches
    read-by: conda
    keys:
      - {match: /name, harmless: true}
      - {match: '/dependencies/*{,/pip/*}', origin: *named, says: *installs}
    examples:
      - {path: environment.yml, text: "dependencies: [python=3.12]\n", action: gate, key: 'origin:python'}
      - {path: environment.yml, text: "name: app\n", action: none}

tools:
  # As the value of -m, a tool's name starts that tool's command line.
  - names: [python, 'python[23]', 'python3.[0-9]', 'python3.[0-9][0-9]', pypy3, ipython]
    runs-arguments: true
    scripts: ['*.py', '!*/lib/python*']
    takes-value: [-m, -c, -W, -X]
    flags: [-b, -B, -d, -E, -i, -I, -O, -P, -q, -s, -S, -u, -v]
    wraps: true

  - {names: [json.tool, py_compile, compileall, tokenize, ast], shim: false}
  - names: [venv]
    shim: false
    writes: &environment
      - rules: [python-venv, python-venv-config, python-interpreter, python-activate, python-pth, python-startup, python-customize, python-entry-points]
  - {names: [virtualenv, ensurepip], reads: python, writes: *environment}

  - names: [pip, pip3, 'pip3.[0-9]*']
    runs-arguments: true
    takes-value: [--python, --log, --proxy, --retries, --timeout, --cache-dir, --cert, --trusted-host]
    flags: [-q, --quiet, -v, --verbose, -V, --version, -h, --help, --isolated, --no-input, --no-color, --no-cache-dir, --require-virtualenv, --disable-pip-version-check]
    reads: python
    commands:
      - {match: [install, uninstall, sync], reads: python-install, writes: *environment}
      - {match: [download, wheel, lock, compile], reads: python-install}
      - {match: ['*', '']}
  - names: [pip-compile, pip-sync]
    modules: [piptools, 'piptools.*']
    runs-arguments: true
    reads: [python, python-install]
    writes:
      - rules: [python-venv, python-pth, python-entry-points]
      - {rules: [python-requirements], keys: ['origin:*']}

  - names: [uv]
    runs-arguments: true
    chdir: [--directory, --project]
    takes-value: [--cache-dir, --color, --config-file, --allow-insecure-host, -p, --python, --with, --group, --extra]
    flags: [-n, --no-cache, -q, --quiet, -v, --verbose, -V, --version, -h, --help, --offline, --no-progress, --no-config, --native-tls, --system-certs, --managed-python, --no-managed-python, --no-python-downloads]
    commands:
      - {match: ['', help, self, cache, auth, generate-shell-completion], looks: true}
      - match: [add, remove]
        reads: &project [python, python-install]
        writes: &added
          - &installed {rules: [python-venv, python-venv-config, python-interpreter, python-pth, python-startup, python-customize, python-entry-points, poetry-plugins, python-lock, pipfile-lock]}
          - {rules: [pyproject, pipfile], keys: ['origin:*', '*dependencies/*', '*packages/*'], named: true}
      - {match: [run, tool run], reads: [python, python-install, dotenv], wraps: true, writes: [*installed]}
      - {match: '*', reads: *project, writes: [*installed]}
  - {names: [uvx, pipx], reads: [python-install], wraps: true}

  - names: [poetry, pdm, pipenv, hatch, rye, pixi, flit]
    runs-arguments: true
    chdir: [-C, --directory, -P, --project]
    flags: [-q, --quiet, -v, -vv, -vvv, --verbose, -V, --version, -h, --help, -n, --no-interaction, --no-ansi, --ansi, --no-cache, --no-plugins]
    reads: [python, python-install, dotenv]
    commands:
      - {match: [add, remove, install, uninstall], writes: *added}
      - {match: run, reads: python-tool, wraps: true, writes: [*installed]}
      - {match: ['*', ''], writes: [*installed]}
  - {names: [conda, mamba, micromamba], shim: false, writes: [*installed]}
  - {names: [pyproject-build, cibuildwheel], modules: build, reads: *project}

  - {names: [pytest, py.test, pytest-3], containable: true, runs-arguments: true, reads: [python, python-tool]}
  - {names: [mypy, dmypy], reads: [python, python-tool]}
  - {names: [pyrefly], reads: python}
  - {names: [pylint], reads: [python, python-tool]}
  - {names: [flake8], reads: [python, python-tool]}
  - {names: [coverage, isort, poe, pyright], modules: poethepoet, runs-arguments: true, reads: [python, python-tool], wraps: true}
  - names: [tox]
    containable: true
    runs-arguments: true
    reads: [python, python-install, python-tool, pytest, 'python-task:toxfile.py', 'python-task:☣.py']
    writes: *environment
  - names: [nox]
    containable: true
    runs-arguments: true
    reads: [python, python-install, python-tool, pytest, 'python-task:noxfile.py']
    writes: *environment
  - {names: [doit], builds: true, reads: [python, 'python-task:dodo.py']}
  - {names: [fab], modules: fabric, reads: [python, 'python-task:fabfile.py']}
  - {names: [sphinx-build, sphinx-autobuild], modules: [sphinx, 'sphinx.*'], reads: [python, 'python-task:conf.py']}
