# What git's commands read, run and write. The files themselves are in git.yaml.
# The guard takes git's global options off and expands aliases before it looks here.
version: 1
pack: git-commands

agent-marks:
  - AI_AGENT
  - CLAUDECODE
  - CLAUDE_CODE_ENTRYPOINT
  - CODEX_SANDBOX
  - CODEX_SANDBOX_NETWORK_DISABLED
  - CODEX_THREAD_ID
  - CURSOR_AGENT
  - GEMINI_CLI
  - OPENCODE
  - QWEN_CODE

busy-marks: [index.lock]

tools:
  # Git starts these. A hook manager in one of them hides unstaged work while its checks run.
  - names: ['git-hook:{pre-commit,pre-merge-commit,prepare-commit-msg,commit-msg,post-commit,pre-push}',
            'git-hook:{pre-rebase,post-checkout,post-merge,post-rewrite}']
    shim: false
    sets-aside: true

  - names: [git]
    takes-value: [-m, --message, --file, --type, --default, --blob, --comment, --name, --reference, --jobs, --depth]
    flags: [-q, --quiet, -v, --verbose, -f, --force, -h, --help, --version, -z, --null, --cached, --recursive,
            --global, --system, --local, --worktree, --add, --replace-all, --bool, --int, --path, --includes,
            --show-origin, --show-scope, --exec-path, --html-path, --man-path, --info-path, --no-pager]
    commands:
      # Only look. Those that refresh the index run post-index-change and fsmonitor.
      - match: [status, diff, describe]
        looks: true
        hooks: true
      - match: ['', help, version, var, log, show, shortlog, whatchanged, blame, annotate, grep, cherry, range-diff,
                'diff-{files,index,tree,pairs}', 'ls-{files,tree,remote}', 'rev-{parse,list}', 'show-{branch,index,ref}',
                cat-file, name-rev, merge-base, merge-tree, for-each-ref, count-objects, 'fsck{,-objects}', last-modified, repo,
                'check-{attr,ignore,mailmap,ref-format}', 'verify-{commit,pack,tag}', archive, format-patch, request-pull,
                column, stripspace, patch-id, fmt-merge-msg, get-tar-commit-id, pack-redundant, bugreport, diagnose,
                format-rev, url-parse, pickaxe,
                'stash {list,show}', worktree list, 'submodule{,--helper} {status,summary}', 'bisect {log,terms,view,visualize}',
                'reflog {show,list,exists}', 'notes {list,show}', 'remote {show,get-url}', 'config {get,list}',
                'lfs {env,ls-files,status,version}', 'sh-i18n--envsubst', env--helper]
        looks: true

      # Config: what the person names is approved.
      - match: config
        with: [--get, --get-all, --get-regexp, --get-urlmatch, --get-color, --get-colorbool, -l, --list]
        looks: true
      - match: config
        with: [--unset, --unset-all]
        looks: true
        writes: &named-key {rules: [git-config, git-modules, git-lfs-config], named: true}
      - match: 'config ** **'
        looks: true
        writes: *named-key
      - match: 'remote {add,set-url}'
        reads: &refs ['git-hook:reference-transaction', 'git-hook:pre-auto-gc']
        hooks: true
        writes: {rules: [git-config], keys: ['remote.*url'], named: true}
      - match: 'remote {rename,remove,rm}'
        reads: *refs
        hooks: true
        writes: {rules: [git-config], keys: ['remote.*url', 'branch.*remote']}
      - match: 'remote {update,prune,set-head}'
        reads: *refs
        hooks: true
      - match: [config, remote]
        looks: true

      # Make a repository. Its hooks come from the person's template, and Git LFS adds its own.
      - match: [init, init-db]
        looks: true
      - match: clone
        clones: true
        looks: true
        writes: {rules: [git-config], keys: ['remote.*.url']}

      # Change the index. These get no trampolines, since Git LFS installs its hooks during them.
      - {match: [add, stage, clean], with: [-n, --dry-run]}
      - {match: [add, stage], with: [-u, --update], records: true, reads: git-filter}
      - {match: [add, stage], records: true, adds: true, reads: git-filter}
      - {match: update-index, with: [--add, -g, --again, --stdin], records: true, adds: true, reads: git-filter}
      - {match: update-index, with: [--refresh, --really-refresh, --cacheinfo, --index-info, --assume-unchanged, --no-assume-unchanged,
                                     --skip-worktree, --no-skip-worktree]}
      - {match: update-index, records: true, reads: git-filter}
      - {match: mv, records: true, writes: {moved: true}}
      - {match: clean, cleans: true}
      - {match: hash-object, reads: git-filter}
      - match: [rm, apply, checkout-index, sparse-checkout, write-tree, rerere]

      - match: commit
        reads: &commit
          - git-filter
          - 'git-hook:pre-commit'
          - 'git-hook:*commit-msg'
          - 'git-hook:post-commit'
          - 'git-hook:post-rewrite'
          - 'git-hook:reference-transaction'
          - 'git-hook:pre-auto-gc'
        hooks: true
        records: true
      # A hook that checks commits is held: what was committed meanwhile may have missed it.
      - match: [push, send-pack]
        reads: ['git-hook:pre-push', 'git-hook:pre-commit', 'git-hook:reference-transaction', 'git-hook:*-receive',
                'git-hook:*update', 'git-hook:push-to-checkout']
        hooks: true
        pushes: true
      - match: [fetch, gc, maintenance, pack-refs, update-ref, symbolic-ref, replace, notes, reflog, refs, fast-import, backfill,
                replay, 'stash {drop,clear,store}']
        reads: *refs
        hooks: true
      # These two mostly list, and the trampolines judge the one hook that they run otherwise.
      - match: [branch, tag]
        looks: true
        hooks: true

      # Move the tree.
      - {match: checkout, moves: checkout, hooks: true, reads: &checkout ['git-hook:post-checkout', 'git-hook:reference-transaction']}
      - {match: switch, moves: switch, hooks: true, reads: *checkout}
      - {match: restore, moves: restore, hooks: true, reads: *checkout}
      - {match: reset, moves: reset, hooks: true, reads: *refs}
      - {match: read-tree, moves: read-tree, hooks: true}
      - {match: worktree remove, moves: worktree, hooks: true, cleans: true, selects: true, reads: *checkout}
      - {match: 'worktree {add,move}', moves: worktree, hooks: true, reads: *checkout}
      - {match: 'stash {pop,apply,branch}', moves: stash, hooks: true, reads: *checkout}
      - match: stash
        with: [-u, --include-untracked, -a, --all]
        reads: &stash [git-filter, 'git-hook:reference-transaction', 'git-hook:pre-auto-gc']
        moves: stash
        hooks: true
        records: true
        adds: true
        cleans: true
      - {match: stash, moves: stash, hooks: true, records: true, reads: *stash}
      - {match: merge, with: [--abort, --quit], moves: merge, hooks: true, reads: *refs}
      - match: merge
        reads: ['git-hook:*merge*', 'git-hook:*commit-msg', 'git-hook:reference-transaction', 'git-hook:pre-auto-gc']
        moves: merge
        hooks: true
        records: true
      - {match: rebase, with: [--abort, --quit], moves: rebase, hooks: true, reads: *checkout}
      - match: rebase
        reads: [git-rebase, 'git-hook:pre-rebase', 'git-hook:post-checkout', 'git-hook:post-commit', 'git-hook:post-rewrite',
                'git-hook:*commit-msg',
                'git-hook:*applypatch*', 'git-hook:reference-transaction', 'git-hook:pre-auto-gc']
        moves: rebase
        hooks: true
        writes: {rules: [git-rebase-todo, git-rebase-strategy], named: true}
      - {match: cherry-pick, moves: cherry-pick, hooks: true, reads: *commit}
      - {match: history, moves: history, hooks: true, reads: *commit}
      - {match: revert, moves: revert, hooks: true, reads: *commit}
      # No commit says what these bring, so the hooks that could arrive are judged as they run.
      - match: [am, quiltimport]
        reads: ['git-hook:*applypatch*', 'git-hook:post-rewrite', 'git-hook:reference-transaction', 'git-hook:pre-auto-gc']
        hooks: true

      # Work through other git commands, which are guarded in turn.
      - match: [pull, 'bisect{,--helper}']
        relays: true
        hooks: true
      - match: 'submodule{,--helper} {add,init,update,sync,set-url}'
        reads: git-submodule
        relays: true
        writes:
          - {rules: [git-config], keys: ['submodule.*.url']}
          - {rules: [git-config], paths: ['**/modules/**/config'], keys: ['remote.*.url']}
          - {rules: [git-modules], named: true}
      - {match: 'submodule{,--helper} deinit', reads: git-submodule, relays: true, cleans: true, selects: true}
      - match: ['submodule{,--helper}']
        reads: git-submodule
        relays: true
      - match: [subtree, filter-branch, for-each-repo]
        relays: true

      # Git LFS's own hooks and filters are harmless by their value.
      - match: ['lfs {install,update}']
        reads: 'git-hook:*'
      - match: lfs
      - match: hook
        reads: 'git-hook:*'
      - match: send-email
        reads: 'git-hook:sendemail-validate'
      - match: receive-pack
        reads: 'git-hook:*'
        hooks: true

      # Run no hook, and only what the config names.
      - match: [worktree, 'difftool{,--helper}', mergetool, 'merge-{file,index,octopus,one-file,ours,recursive*,resolve,subtree}',
                bundle, commit-graph, commit-tree, 'credential{,-cache,-store}', credential-cache--daemon, fast-export, fetch-pack,
                imap-send, index-pack, interpret-trailers, mailinfo, mailsplit, mktag, mktree, multi-pack-index, pack-objects,
                prune, prune-packed, repack, unpack-file, unpack-objects, update-server-info, 'upload-{archive*,pack}',
                'remote-{ext,fd,ftp,ftps,http,https}', 'http-{fetch,push}', web--browse, fsmonitor--daemon, checkout--worker,
                add--interactive]
