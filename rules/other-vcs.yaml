# Mercurial, Sapling and Jujutsu. Prompts and editors run them unasked, as they do git.
version: 1
pack: other-vcs

patterns:
  plain: '[ \t]*|[#;][^\r\n]*|\[(ui|paths)\]|username *=[^\r\n]*'
  remote: 'default(-push|:pushurl)? *= *(https|ssh)://[A-Za-z0-9][A-Za-z0-9@:._~/-]*'

rules:
  # Its syntax is not quite INI, so the file is judged as text.
  - id: mercurial-config
    source: Mercurial 6.3 mercurial/config.py, hg help config
    paths: ['.hg/hgrc{,-not-shared}', .sl/config, .git/sl/config]
    trigger: ambient
    says: can define hooks, aliases and extensions that run with any hg or sl command
    read-by: hg
    keys:
      - {value: '(<<plain>>(\r?\n|$))*', harmless: true}
      - {value: '((<<plain>>|<<remote>>)(\r?\n|$))*', trigger: remote, says: changes where hg pulls from and pushes to}
      - leads:
          - {to: load, as: .hg/hgrc, from: file, find: '^%include[ \t]+(.*[^ \t\r])'}
          - {to: shell, find: '^[a-z][a-z._-]* *= *!?(.*\.sh.*)$'}
          - {to: program, find: '[=:] *([^ \t:=]+\.py)'}
    examples:
      - {path: .hg/hgrc, text: "[hooks]\ncommit = ./x.sh\n", action: hold, calls: [x.sh]}
      - {path: .hg/hgrc, text: "[paths]\ndefault = https://example.org/a\n", action: flag}
      - {path: .hg/hgrc, text: "[ui]\nusername = A <a@example.org>\n", action: none}

  - id: mercurial-share
    source: Mercurial 6.3 mercurial/localrepo.py
    paths: [.hg/sharedpath]
    trigger: ambient
    says: makes hg obey the configuration of another repository
    read-by: hg
    leads: {to: load, as: .hg, from: file}
    examples:
      - {text: /tmp/other/.hg, action: hold}
      - {path: .hg/branch, text: default, action: none}

  - id: jujutsu-config
    source: ran Jujutsu 0.40, which moves such a file out of the repository and then obeys it
    paths: [.jj/repo/config.toml, .jj/workspace-config.toml]
    format: toml
    trigger: ambient
    says: can name an editor, pager or tool that jj runs
    read-by: jj
    keys:
      - {safe-link: true, value: '.*/jj/(repos|workspaces)/[0-9a-f]+/config\.toml', harmless: true}
      - {match: '/{$schema,user,colors,revsets,revset-aliases,templates,template-aliases,ui/{color,graph,log-word-wrap,conflict-marker-style}}', harmless: true}
    examples:
      - {text: "ui.pager = './x'\n", action: hold}
      - {text: "[user]\nname = 'A'\n[revset-aliases]\n'trunk()' = 'main@origin'\n", action: none}

# In each list the last command also stands for aliases and abbreviations, so it assumes the worst.
tools:
  - names: [hg, chg]
    chdir: [-R, --repository, --cwd]
    takes-value: &hg-values [-m, --message, --logfile, --user, --date, --config, --color, --pager, --encoding]
    flags: &hg-flags [-q, --quiet, -v, --verbose, -y, --noninteractive, -h, --help, --version, --debug, --traceback, --hidden,
                      -A, --addremove, --amend, --all]
    repository:
      folder: .hg
      tracked: &hg-tracked [--cwd, '{top}', status, -0, -n, -mardc]
      untracked: &hg-untracked [--cwd, '{top}', status, -0, -n, -u]
    commands: &hg-commands
      - match: ['', st, status, diff, log, history, annotate, blame, cat, files, locate, manifest, grep, id, identify, root, sum,
                summary, parents, heads, tip, branch, branches, bookmark, bookmarks, tags, paths, config, showconfig, help, version,
                in, incoming, out, outgoing, pull, push, clone, init, export, archive, bundle, verify, phase, serve, add, forget,
                rm, remove, revert, up, update, co, checkout, goto, next, prev, previous, show, smartlog, sl, ssl, whereami]
      - {match: [ci, commit, amend, record], with: [-A, --addremove], records: true, adds: true, selects: true}
      - {match: [ci, commit, amend, record, absorb, mv, move, rename, cp, copy], records: true, selects: true}
      - {match: addremove, records: true, adds: true, selects: true}
      - {match: [purge, clean], with: [-p, --print]}
      - {match: [purge, clean], cleans: true, selects: true}
      - {match: '*', records: true, adds: true, cleans: true}

  - names: [sl]
    reads: hg
    chdir: [-R, --repository, --cwd]
    takes-value: *hg-values
    flags: *hg-flags
    repository: {folder: '.{sl,hg,git}', tracked: *hg-tracked, untracked: *hg-untracked}
    commands: *hg-commands

  # Nearly every command first records the working copy, new files included.
  - names: [jj]
    chdir: [-R, --repository]
    takes-value: [-m, --message, --color, --config, --config-file, --at-op, --at-operation]
    flags: [-h, --help, -V, --version, --quiet, --no-pager, --debug, --ignore-immutable, --ignore-working-copy]
    repository:
      folder: .jj
      tracked: [-R, '{top}', --ignore-working-copy, file, list, -T, 'path ++ "\0"']
    commands:
      - {match: ['', '*'], with: [--ignore-working-copy, -h, --help, -V, --version]}
      - match: [help, version, root, config, util completion, workspace root, git clone]
      - {match: ['', '*'], records: true, adds: true}
