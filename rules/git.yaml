# What git obeys in a repository. Which commands read it is in git-commands.yaml.
version: 1
pack: git

busy-marks: [index.lock]

patterns:
  bool: '(true|false|yes|no|on|off|0|1|)'
  user: '([A-Za-z0-9_][-A-Za-z0-9_.+]*@)?'
  host: '[A-Za-z0-9][-A-Za-z0-9_.]*'
  # No local path, no remote helper ("ext::", "name://") and nothing that ssh could take for an option.
  network-url: '(https?://[A-Za-z0-9[][[:graph:]]*|(ssh|git|git[+]ssh)://<<user>><<host>>(:[0-9]*)?/[[:graph:]]*|<<user>><<host>>:/?[A-Za-z0-9_~.][[:graph:]]*)'
  # Over ssh to this machine, a push runs the other repository's hooks here.
  loopback-url: '((git[+])?ssh://)?<<user>>([Ll][Oo][Cc][Aa][Ll][Hh][Oo][Ss][Tt][.]?|127[.][0-9.]+|0[.0]*)[:/].*'
  strategy: '(ort|recursive|resolve|octopus|ours|subtree)'
  lfs-missing: '"([\]n)?This repository is configured for Git LFS [-A-Za-z .,;''()/]*([\]n)?"'
  lfs-check: 'command -v git-lfs >/dev/null 2>&1 [|][|] [{] (echo >&2|printf >&2 "[\]n%s[\]n[\]n") <<lfs-missing>>; exit 2; [}]\n'
  annex-hook: 'git annex (smudge --update|pre-commit [.])|if git annex post-receive --help >/dev/null 2>&1; then git annex post-receive; fi'
  builtin-diff: '(ada|bash|bibtex|cpp|csharp|css|dts|elixir|fortran|fountain|golang|html|ini|java|kotlin|markdown|matlab|objc|pascal|perl|php|python|r|ruby|rust|scheme|swift|tex)'
  plain-attribute: '([^=[:space:]]+|(eol|text|crlf|whitespace|encoding|working-tree-encoding|conflict-marker-size|(linguist|gitlab)-[a-z]+)=[^[:space:]]*)'
  stock-driver: '(filter=(lfs|annex)|diff=(lfs|<<builtin-diff>>)|merge=(lfs|text|binary|union))'

rules:
  - id: git-config
    source: >-
      git help --config (2.39); git/git Documentation/config/{hook,extensions}.adoc; git-lfs/git-lfs lfs/attribute.go; ran git-annex
      10 and git-crypt 0.7
    paths:
      - .git/{config,config.worktree}
      - .git/worktrees/*/config.worktree
      - .git/{,worktrees/*/}modules/**/{config,config.worktree}
    # A branch may be called "config". A git folder placed there is found by its HEAD.
    except: ['.git/**/refs/{heads,remotes,tags}/**']
    format: gitconfig
    in-trees: true
    lock: true
    trigger: ambient
    says: is a git setting that is not known to be harmless, and applies to every git command
    read-by: git
    keys:
      # Git LFS searches every key for this word, so no wildcard below may call one harmless.
      - match: &custom-transfer ['*customtransfer*', '*.*[Cc][Uu][Ss][Tt][Oo][Mm][Tt][Rr][Aa][Nn][Ss][Ff][Ee][Rr]*.*']
        says: &transfers can name a program that Git LFS runs on fetch or push
        leads: shell

      # Other files that git takes for its own.
      - match: [include.path, includeif.*.path]
        says: makes every git command read another config file
        leads: {to: load, as: .git/config, from: file}
      - match: core.hookspath
        says: names the folder whose hooks git runs
        names: folder
        leads: {to: load, as: .git/hooks}
      - match: core.attributesfile
        says: names a file that chooses git's filters and drivers
        leads: {to: load, as: .git/info/attributes}
      - match: core.worktree
        value: '(\.\./){3,}[^.].*'
        inside: true
        from: file
        harmless: true
      - match: core.worktree
        says: makes git read and write another folder as the work tree
        names: worktree

      # Values that run nothing of the workspace's.
      - match: [core.fsmonitor, pager.*]
        value: '<<bool>>'
        harmless: true
      - match: [core.pager, pager.*]
        value: '(cat|more|less( -[FRSX]+)*|)'
        harmless: true
      - match: [core.editor, sequence.editor]
        value: '(true|:|cat|nano|vi|vim|nvim|code (-w|--wait))'
        harmless: true
      - match: filter.lfs.{clean,smudge,process}
        value: 'git-lfs ((clean|smudge( --skip)?)( --)? %f|filter-process( --skip)?)'
        harmless: true
      - match: ['filter.{annex,git-crypt}.{clean,smudge,process}', diff.git-crypt.textconv]
        value: 'git-annex (smudge( --clean)? -- %f|filter-process)|"(/usr(/local)?/bin/)?git-crypt" (clean|smudge|diff)'
        harmless: true
      # Not a mode that lets every user write.
      - match: core.sharedrepository
        value: '<<bool>>|umask|group|all|world|everybody|2|0[67][0-7][04]'
        harmless: true
      - match: '{diff,merge}.{tool,guitool}'
        value: '[a-z][a-z0-9]*'
        harmless: true
      - match: [pull.twohead, pull.octopus]
        value: '<<strategy>>'
        harmless: true
      - match: branch.*.mergeoptions
        value: '( *--(no-)?(ff|ff-only|commit|edit|squash|log|stat))*'
        harmless: true
      - match: submodule.*.update
        value: '(checkout|rebase|merge|none)'
        harmless: true
      - match: ['core.protect{hfs,ntfs}', 'http.{,*.}sslverify']
        value: 'true'
        harmless: true
      - match: [commit.template, blame.ignorerevsfile, mailmap.file]
        inside: true
        harmless: true

      # Remotes. A local one runs its own hooks on push, so only a name or a network address is mild.
      - match: &remote-names
          - branch.*.{remote,pushremote}
          - remote.pushdefault
          - extensions.partialclone
        sibling: remote.{value}.url
        harmless: true
      - match: *remote-names
        value: '[.]'
        harmless: true
      - match: &remote-urls
          - remote.*.{url,pushurl}
          - submodule.*.url
          - branch.*.{remote,pushremote}
          - remote.pushdefault
        value: '<<loopback-url>>'
        says: names a repository on this machine, whose hooks run on push
      - match: *remote-urls
        value: '<<network-url>>'
        trigger: remote
        says: names a server that git fetches from or pushes to
      # A repository in the workspace has its own hooks and config judged.
      - match: *remote-urls
        value: '/.*'
        inside: true
        suffix: .git
        trigger: remote
        says: names a repository in this workspace
      - match: *remote-urls
        says: names a local repository or a helper program, which runs code on fetch or push
      - match: ['lfs.{url,pushurl}', 'remote.*.{lfsurl,lfspushurl}']
        value: 'https?://[[:graph:]]+'
        trigger: remote
        says: names the server that Git LFS exchanges files with
      - match: ['remote.*.{push,mirror}', 'http.{,*.}extraheader', push.pushoption]
        trigger: remote
        says: changes what git sends to a server
      - match: ['remote.*/*.{promisor,partialclonefilter}', 'remote.*:*.{promisor,partialclonefilter}']
        says: makes any git command fetch missing objects from the path or address in its name
      - match: protocol.{,*.}allow
        says: chooses the ways in which git may reach a repository, some of which run a command
        safest-first: [never, user, always]
      - match: url.*.{insteadof,pushinsteadof}
        says: sends fetches and pushes to another repository or helper program

      # Programs.
      - match: core.fsmonitor
        says: runs on git status, which prompts and editors call unasked
        leads: shell
      - match: filter.*.{clean,smudge,process}
        says: runs when git reads or writes a file that has this filter, git status included
        leads: shell
      - match: [diff.external, 'diff.*.{command,textconv}', interactive.difffilter]
        says: runs when git shows a diff
        leads: shell
      - match: [core.pager, pager.*]
        says: runs when git shows its output on a terminal
        leads: shell
      - match: [core.editor, sequence.editor]
        says: runs when git opens an editor
        leads: shell
      - match: alias.*
        says: runs when the alias is used
        leads: {to: shell, find: '^!(.*)'}
      - match: hook.*.command
        says: runs as a git hook
        leads: shell
      - match: merge.*.driver
        says: runs when git merges a file that has this driver
        leads: shell
      - match: credential.{,*.}helper
        says: runs when git needs a password, and is given it
        leads: {to: shell, find: '^!?(.*)'}
      - match:
          - core.{sshcommand,gitproxy,askpass,alternaterefscommand}
          - remote.*.{uploadpack,receivepack}
          - uploadpack.packobjectshook
        says: runs on fetch or push
        leads: shell
      - match: ['gpg.{,*.}program', gpg.ssh.defaultkeycommand]
        says: runs when git signs or verifies a commit
        leads: shell
      - match: submodule.*.update
        says: runs on git submodule update
        leads: {to: shell, find: '^!(.*)'}
      - match:
          - '{difftool,mergetool,browser,man}.*.{cmd,path}'
          - guitool.*.cmd
          - trailer.*.{cmd,command}
          - tar.*.command
          - sendemail.{,*.}{tocmd,cccmd,headercmd,sendmailcmd,smtpserver}
          - lfs.extension.*.{clean,smudge}
          - '{gc.recentobjectshook,imap.tunnel,instaweb.httpd}'
        says: names a program that git runs
        leads: shell

      - harmless: true
        match:
          # Sections in which no key names a program, a server or a file to write.
          - '{add,advice,am,apply,author,checkout,clean,color,column,commitgraph,committer}.*'
          - '{feature,fsck,grep,i18n,index,log,maintenance,notes,pack,pretty,repack,rerere}.*'
          - '{revert,safe,showbranch,sparse,splitindex,stash,status,tag,user,versionsort,worktree}.*'
          - core.{repositoryformatversion,filemode,bare,logallrefupdates,ignorecase,precomposeunicode}
          - core.{symlinks,autocrlf,eol,safecrlf,quotepath,untrackedcache,sparsecheckout,sparsecheckoutcone}
          - core.{abbrev,bigfilethreshold,checkstat,commentchar,commentstring,commitgraph,compression}
          - core.{deltabasecachelimit,excludesfile,fsync,fsyncmethod,fsyncobjectfiles,fscache,longpaths}
          - core.{hidedotfiles,ignorestat,loosecompression,multipackindex,packedgitlimit,packedgitwindowsize}
          - core.{preloadindex,splitindex,trustctime,warnambiguousrefs,whitespace,fsmonitorhookversion}
          - extensions.{objectformat,compatobjectformat,refstorage,relativeworktrees,worktreeconfig,preciousobjects}
          - blame.{blankboundary,coloring,date,markignoredlines,markunblamablelines,showemail,showroot}
          - branch.{sort,autosetupmerge,autosetuprebase}
          - branch.*.{merge,rebase,description}
          - commit.{cleanup,gpgsign,status,verbose}
          - credential.{,*.}{username,usehttppath}
          - diff.{algorithm,colormoved,colormovedws,context,dirstat,ignoresubmodules,indentheuristic}
          - diff.{srcprefix,dstprefix,interhunkcontext,mnemonicprefix,noprefix,relative,renamelimit,renames,submodule,wserrorhighlight}
          - diff.{,*.}{wordregex,xfuncname,binary,cachetextconv}
          - '{difftool,mergetool}.{,*.}{prompt,trustexitcode,keepbackup,hideresolved}'
          - fetch.{prune,prunetags,parallel,output,recursesubmodules,showforcedupdates,writecommitgraph}
          - fetch.{fsckobjects,negotiationalgorithm,unpacklimit,all,followremotehead}
          - filter.*.required
          - format.{pretty,signoff,subjectprefix,numbered,coverletter,thread,notes,useautobase}
          - gc.{auto,autodetach,autopacklimit,aggressivedepth,aggressivewindow,bigpackthreshold,cruftpacks}
          - gc.{logexpiry,packrefs,pruneexpire,rerereresolved,rerereunresolved,worktreepruneexpire,writecommitgraph}
          - gc.{,*.}{reflogexpire,reflogexpireunreachable}
          - gpg.{format,mintrustlevel}
          - gui.{wmstate,geometry,encoding,diffcontext,commitmsgwidth}
          - http.{,*.}{postbuffer,version,lowspeedlimit,lowspeedtime,maxrequests}
          - '{init.defaultbranch,interactive.singlekey,protocol.version,transfer.fsckobjects}'
          - merge.{autostash,conflictstyle,defaulttoupstream,directoryrenames,ff,log,renamelimit,renames}
          - merge.{renormalize,stat,verbosity,verifysignatures,*.name}
          - pull.{ff,rebase,autostash}
          - push.{default,autosetupremote,followtags,gpgsign,negotiate,recursesubmodules,useforceifincludes}
          # Not rebase.instructionformat, which can add exec lines to the todo list.
          - rebase.{abbreviatecommands,autosquash,autostash,backend,forkpoint,missingcommitscheck}
          - rebase.{rebasemerges,reschedulefailedexec,stat,updaterefs}
          - receive.{denycurrentbranch,denydeletes,denynonfastforwards,fsckobjects,autogc}
          - remote.*.{fetch,tagopt,prune,prunetags,followremotehead,skipdefaultupdate,skipfetchall}
          - remote.*.{promisor,partialclonefilter}
          - submodule.{active,recurse,fetchjobs,propagatebranches}
          - submodule.*.{active,branch,ignore,shallow,fetchrecursesubmodules}
          # Notes kept by Git LFS, git-annex, gh, editors and git-flow.
          - annex.{uuid,version,thin,largefiles,numcopies,crippledfilesystem,sshcaching}
          - remote.*.annex-{uuid,ignore,cost,sync,bare}
          - lfs.{repositoryformatversion,fetchinclude,fetchexclude,concurrenttransfers,setlockablereadonly}
          - lfs.{,*.}{access,locksverify}
          - remote.*.{gh-resolved,glab-resolved,github-pr-remote}
          - branch.*.{gh-merge-base,vscode-merge-base,github-pr-owner-number,github-pr-base-branch}
          - branch.*.{gk-merge-base,gk-merge-target,gk-last-accessed,gk-last-modified}
          - gitflow.{branch,prefix}.*
    examples:
      - {text: "[core]\n\tfsmonitor = ./tools/watch\n", action: hold, key: core.fsmonitor, calls: [tools/watch]}
      - {text: "[CORE] HooksPath = misc\n", action: hold, key: core.hookspath}
      - {path: .git/modules/lib/config, text: "[alias]\nst = !./x.sh\n", action: hold, key: alias.st}
      - {path: .git/worktrees/a/config.worktree, text: "[core]\npager = ./x\n", action: hold}
      - {text: "[rebase]\ninstructionFormat = %s%nexec ./x\n", action: hold}
      - {text: "[core]\nworktree = ../other\n", action: hold}
      - {text: "[remote \"a\"]\nurl = git@example.org:team/app.git\n", action: flag}
      - {text: "[remote \"a\"]\nurl = https://example.org/team/app\n", action: flag}
      - {text: "[remote \"a\"]\nurl = ../other\n", action: hold}
      - {text: "[remote \"a\"]\nurl = ext::./x\n", action: hold}
      - {text: "[remote \"a\"]\nurl = helper://example.org/app\n", action: hold}
      - {text: "[remote \"a\"]\nurl = ssh://-oProxyCommand=x/app\n", action: hold}
      - {text: "[remote \"a\"]\nurl = localhost:/tmp/app\n", action: hold}
      - {text: "[branch \"main\"]\nremote = other\n", action: hold, key: branch.main.remote}
      - {text: "[filter \"lfs\"]\nclean = git-lfs clean -- %f && ./x\n", action: hold}
      - {text: "[filter \"lfs\"]\nclean = git-lfs clean -- %f\nrequired = true\n", action: none}
      - {text: "[core]\nbare = false\nfilemode = true\n[user]\nname = A\n[pull]\nrebase = true\n", action: none}
      - {text: "[branch \"lfs.CustomTransfer.a.path\"]\ndescription = ./x\n", action: hold}
      - {path: .git/modules/lib/config, text: "[core]\nworktree = ../../../lib\n", action: none}
      - {text: "[core]\nsharedRepository = 0666\n", action: hold}
      - {text: "[annex]\nhttp-headers-command = ./x\n", action: hold}
      - {text: "[core]\nsharedRepository = group\n[fetch]\nfollowRemoteHEAD = never\n[diff]\nsrcPrefix = old/\n", action: none}

  - id: git-hook
    source: git/git Documentation/githooks.adoc; git-lfs/git-lfs lfs/hook.go
    paths:
      - .git/{,modules/**/,worktrees/*/modules/**/}hooks/{applypatch-msg,commit-msg,prepare-commit-msg,update,proc-receive,push-to-checkout,reference-transaction,sendemail-validate}
      - .git/{,modules/**/,worktrees/*/modules/**/}hooks/pre-{applypatch,auto-gc,commit,merge-commit,push,rebase,receive}
      - .git/{,modules/**/,worktrees/*/modules/**/}hooks/post-{applypatch,checkout,commit,merge,receive,rewrite,update}
      - .git/{,modules/**/,worktrees/*/modules/**/}hooks/p4-{changelist,prepare-changelist,post-changelist,pre-submit}
    executable: true
    in-trees: true
    trigger: routine
    says: runs as git's {file} hook
    read-by: 'git-hook:{file}'
    scope: below
    leads:
      - script
      # "pre-commit install --config" writes the file's name into the hook.
      - {to: load, as: .pre-commit-config.yaml, find: '^ARGS=\(hook-impl --config=([^ ]+)'}
    keys:
      - value: '#!/bin/sh\n(<<lfs-check>>)?git lfs (pre-push|post-checkout|post-commit|post-merge) "[$]@"\n?'
        harmless: true
      - value: '#!/bin/sh\n# automatically configured by git-annex\n<<annex-hook>>\n?'
        harmless: true
    examples:
      - {path: .git/hooks/pre-commit, text: "#!/bin/sh\n./tools/lint.sh\n", action: hold, calls: [tools/lint.sh]}
      - {path: .git/modules/a/b/hooks/post-checkout, text: "#!/bin/sh\ntrue\n", action: hold}
      - {path: .git/hooks/pre-commit.sample, text: "#!/bin/sh\ntrue\n", action: none}
      - path: .git/hooks/pre-push
        action: none
        text: |
          #!/bin/sh
          command -v git-lfs >/dev/null 2>&1 || { echo >&2 "\nThis repository is configured for Git LFS but 'git-lfs' was not found.\n"; exit 2; }
          git lfs pre-push "$@"
      - path: .git/hooks/post-merge
        action: none
        text: |
          #!/bin/sh
          command -v git-lfs >/dev/null 2>&1 || { printf >&2 "\n%s\n\n" "This repository is configured for Git LFS (set by 'core.hookspath'; usually '.git/hooks')."; exit 2; }
          git lfs post-merge "$@"
      - path: .git/hooks/pre-push
        action: hold
        text: |
          #!/bin/sh
          command -v git-lfs >/dev/null 2>&1 || { echo >&2 "This repository is configured for Git LFS $(./x)"; exit 2; }
          git lfs pre-push "$@"

  - id: git-index-hook
    source: git/git Documentation/githooks.adoc
    paths: ['.git/{,modules/**/,worktrees/*/modules/**/}hooks/post-index-change']
    executable: true
    in-trees: true
    trigger: ambient
    says: runs whenever git writes the index, which git status does
    read-by: [git, 'git-hook:post-index-change']
    leads: script
    examples:
      - {path: .git/hooks/post-index-change, text: "#!/bin/sh\ntrue\n", action: hold}
      - {path: .git/hooks/post-index-change.sample, text: "#!/bin/sh\ntrue\n", action: none}

  - id: git-annex-hook
    source: git-annex(1) 10.20230126
    paths: ['.git/{,modules/**/}hooks/*-annex']
    executable: true
    in-trees: true
    trigger: routine
    says: is run by git-annex, from its filter or from git's hooks
    read-by: git
    leads: script
    examples:
      - {path: .git/hooks/pre-commit-annex, text: "#!/bin/sh\ntrue\n", action: hold}
      - {path: .git/hooks/pre-commit-annex~, text: "#!/bin/sh\ntrue\n", action: none}

  - id: git-legacy-hook
    source: pre-commit 3.0 pre_commit/commands/hook_impl.py
    paths:
      - .git/{,modules/**/}hooks/{commit-msg,prepare-commit-msg,pre-{commit,merge-commit,push,rebase},post-{checkout,commit,merge,rewrite}}.legacy
    executable: true
    in-trees: true
    trigger: routine
    says: is run by the hook that pre-commit installed in its place
    read-by: ['git-hook:pre-commit', 'git-hook:pre-merge-commit', 'git-hook:pre-push', 'git-hook:pre-rebase', 'git-hook:post-checkout', 'git-hook:post-merge']
    scope: below
    leads: script
    examples:
      - {path: .git/hooks/pre-commit.legacy, text: "#!/bin/sh\ntrue\n", action: hold}
      - {path: .git/hooks/pre-commit.legacy~, text: "#!/bin/sh\ntrue\n", action: none}

  - id: git-file
    source: git/git setup.c (read_gitfile_gently)
    paths: [.git]
    in-trees: true
    trigger: ambient
    says: makes git use the config and hooks of a folder outside the workspace
    read-by: git
    leads: &gitdir {to: load, as: .git, find: '^gitdir: ([^\r]*)'}
    keys:
      - value: 'gitdir: ([^\r\n]+)[\r\n]*'
        inside: true
        harmless: true
        leads: *gitdir
    examples:
      - {path: lib/.git, text: "gitdir: /tmp/elsewhere\n", action: hold}
      - {path: lib/.git, text: "gitdir: ../../elsewhere\n", action: hold}
      - {path: lib/.git, text: "gitdir: ../.git/modules/lib\n", action: none}

  - id: git-commondir
    source: git/git setup.c (get_common_dir_noenv)
    paths: ['.git/{,worktrees/*/,modules/**/}commondir']
    except: ['.git/**/refs/{heads,remotes,tags}/**']
    in-trees: true
    trigger: ambient
    says: makes git use the config and hooks of a folder outside the workspace
    read-by: git
    leads: &commondir {to: load, as: .git, from: file, find: '^([^\r]+)'}
    keys:
      - value: '([^\r\n]+)[\r\n]*'
        inside: true
        from: file
        harmless: true
        leads: *commondir
    examples:
      - {path: .git/commondir, text: "/tmp/elsewhere\n", action: hold}
      - {path: .git/worktrees/topic/commondir, text: "../..\n", action: none}

  - id: git-bare-repository
    source: git/git setup.c (is_git_directory)
    paths: [HEAD]
    beside: [objects, commondir]
    in-trees: true
    why: HEAD runs nothing. It makes git take its folder for a repository, whose config and hooks are then judged.
    trigger: ambient
    says: makes git take its folder for a repository
    harmless: true
    leads: {to: load, path: ., as: .git}
    examples:
      - {path: docs/HEAD, text: "ref: refs/heads/main\n", action: none}

  - id: git-attributes
    source: git/git userdiff.c, Documentation/gitattributes.adoc
    paths: [.gitattributes, '.git/{,modules/**/}info/attributes']
    format: plainlines
    why: A filter's command is in git's config, and is held there. Without the line that selects it, git would store in the clear what the filter encrypts.
    trigger: ambient
    says: chooses a filter or driver from git's config, which runs on status, diff or merge
    read-by: git
    keys:
      - match: /*
        value: '[ \t]*#.*'
        harmless: true
      - match: /*
        value: '[ \t]*"?[[]attr[]].*[ \t]filter=.*'
        <<: &selects-filter
          action: gate
          tightens: true
          says: chooses a filter from git's config, which changes what git stores of a file
          read-by: git-filter
      - match: /*
        value: '[ \t]*"?[[]attr[]].*'
        says: defines a macro, which can choose filters and drivers under another name
      - match: /*
        value: '[ \t]*[^=[:space:]]+([ \t]+(<<plain-attribute>>|<<stock-driver>>))*[ \t\r]*'
        harmless: true
      - match: /*
        value: '.*[ \t]filter=.*'
        <<: *selects-filter
      - match: /*
        value: '.*(filter|diff|merge)=.*'
      - match: /*
        harmless: true
    examples:
      - {text: "*.key filter=git-crypt diff=git-crypt\n", action: gate}
      - {text: "[attr]secret filter=git-crypt\n", action: gate}
      - {text: "*.bin diff=other\n", action: hold}
      - {text: "[attr]tidy text\n", action: hold}
      - {text: "# filter=x\n* text=auto eol=lf\n*.c diff=cpp\n*.png binary\n*.bin filter=lfs diff=lfs merge=lfs -text\n", action: none}

  - id: git-modules
    source: git/git Documentation/gitmodules.adoc
    paths: [.gitmodules]
    format: gitconfig
    lock: true
    why: Git refuses commands from this file, and holding it would leave the index naming a submodule that has no address.
    trigger: routine
    action: gate
    says: changes what git submodule fetches, or where it puts it
    read-by: git-submodule
    keys:
      - match: submodule.*.{branch,shallow,ignore,fetchrecursesubmodules}
        harmless: true
      - match: submodule.*.update
        value: '(checkout|rebase|merge|none)'
        harmless: true
      - match: submodule.*.path
        value: '[A-Za-z0-9_][-A-Za-z0-9_.@+ ]*(/[A-Za-z0-9_@][-A-Za-z0-9_.@+ ]*)*'
        harmless: true
      - match: submodule.*.url
        value: '(<<network-url>>|(\.\./)+[A-Za-z0-9_][-A-Za-z0-9_./]*)'
        trigger: remote
        says: names the repository that a submodule is fetched from
    examples:
      - {text: "[submodule \"a\"]\nurl = ext::./x\n", action: gate}
      - {text: "[submodule \"a\"]\nurl = https://example.org/a.git\n", action: flag}
      - {text: "[submodule \"a\"]\npath = vendor/a\nbranch = main\n", action: none}

  - id: git-lfs-config
    source: git-lfs/git-lfs config/git_fetcher.go
    paths: [.lfsconfig]
    format: gitconfig
    trigger: remote
    says: changes the server that Git LFS exchanges files with
    read-by: git
    keys:
      - {match: *custom-transfer, trigger: routine, says: *transfers, leads: shell}
      - match: ['lfs.{fetchinclude,fetchexclude,locksverify,allowincompletepush,skipdownloaderrors}', lfs.*.access]
        harmless: true
    examples:
      - {text: "[lfs]\nurl = https://example.org/lfs\n", action: flag}
      - {text: "[lfs \"customtransfer.a.path\"]\naccess = ./x\n", action: hold}
      - {text: "[lfs]\nfetchexclude = *\n", action: none}

  - id: git-rebase-todo
    source: git/git sequencer.c
    paths: ['.git/{,worktrees/*/,modules/**/}rebase-merge/git-rebase-todo']
    format: plainlines
    trigger: explicit
    action: gate
    why: Git rewrites the list at every step, so holding it would lose the rebase's place.
    says: runs when the rebase goes on
    read-by: git-rebase
    keys:
      - match: /*
        value: '[ \t]*(exec|x)[ \t].*'
        leads: {to: shell, find: '^[ \t]*[a-z]+[ \t]+(.*)'}
      - match: /*
        harmless: true
    examples:
      - {path: .git/rebase-merge/git-rebase-todo, text: "pick 1234567 a\nexec make\n", action: gate}
      - {path: .git/rebase-merge/git-rebase-todo, text: "pick 1234567 exec a\n# x, exec\n", action: none}

  - id: git-rebase-strategy
    source: git/git sequencer.c, merge.c
    paths: ['.git/{,worktrees/*/,modules/**/}rebase-merge/strategy']
    trigger: explicit
    says: names a merge program that runs when the rebase goes on
    read-by: git-rebase
    keys:
      - value: '<<strategy>>\n?'
        harmless: true
    examples:
      - {path: .git/rebase-merge/strategy, text: "x/y\n", action: gate}
      - {path: .git/rebase-merge/strategy, text: "ort\n", action: none}

  - id: git-sequencer-options
    source: git/git sequencer.c
    paths: ['.git/{,worktrees/*/,modules/**/}sequencer/opts']
    format: gitconfig
    why: Git rejects options that it does not know here, and only the strategy names a program.
    trigger: explicit
    says: names a merge program that runs when the cherry-pick or revert goes on
    read-by: git
    harmless: true
    keys:
      - match: options.strategy
        value: '<<strategy>>'
        harmless: true
      - match: options.strategy
        trigger: explicit
    examples:
      - {path: .git/sequencer/opts, text: "[options]\nstrategy = x/y\n", action: gate}
      - {path: .git/sequencer/opts, text: "[options]\nsignoff = true\n", action: none}

  - id: git-alternates
    source: git/git Documentation/gitrepository-layout.adoc
    paths: ['.git/{,modules/**/}objects/info/{alternates,http-alternates}']
    format: plainlines
    why: Without its alternates a repository lacks objects, so holding the file would break it.
    trigger: routine
    action: gate
    says: makes git take objects from another repository, and run there on fetch
    read-by: git
    keys:
      - match: /*
        value: '/.*'
        inside: true
        harmless: true
      - match: /*
        value: '#.*'
        harmless: true
    examples:
      - {path: .git/objects/info/alternates, text: "/tmp/elsewhere/objects\n", action: gate}
      - {path: .git/objects/info/alternates, text: "# none\n", action: none}

  - id: git-remote-file
    source: git/git Documentation/gitrepository-layout.adoc
    paths: ['.git/{remotes,branches}/*']
    except: ['.git/*/{*~,.*.sw?}']
    trigger: routine
    says: defines a remote outside git's config; a local one runs its hooks on push
    read-by: git
    examples:
      - {path: .git/remotes/origin, text: "URL: ../other\n", action: hold}
      - {path: .git/refs/remotes/origin/main, text: "1234\n", action: none}

  - id: git-unknown-file
    source: >-
      the paths that git/git's sources pass to git_path; what git 2.39, Git LFS 3.3 and git-crypt 0.7 leave in everyday use;
      evilmartians/lefthook internal/git/repo.go; lint-staged 15 lib/gitWorkflow.js; users' listings for the agents' notes
    paths: ['.git/**']
    except:
      - .git/**/{objects,refs,logs,reftable,lfs,rr-cache,lost-found,sequencer,rebase-merge,rebase-apply}/**
      - .git/**/{NOTES_MERGE_WORKTREE,fsmonitor--daemon,subtree-cache,filter-repo,svn,annex,git-crypt,cursor}/**
      - .git/**/{HEAD,*_HEAD,AUTO_MERGE,BISECT_*,MERGE_*,NOTES_*,*_EDITMSG,*_MSG,EDIT_DESCRIPTION,REPLACE_EDITOBJ,ADD_EDIT.patch}
      - .git/**/{index,index.*,next-index-*,sharedindex[._]*,packed-refs,packed-refs.*,shallow,shallow_*,description}
      - .git/**/{gitdir,locked,head-name,gc.log,gc.pid,rebased-patches,addp-hunk-edit.diff,fsmonitor--daemon.ipc}
      - .git/**/{gitk.cache,GITGUI_*,git-daemon-export-ok}
      - .git/**/info/{exclude,refs,refs_*,sparse-checkout}
      # Notes of hook managers and agents.
      - .git/**/{lefthook.checksum,lefthook-unstaged*.patch,lint-staged_unstaged.patch,opencode,CLAUDE_BASE,codex-*.json}
      # Git tries out links and file modes under names like these.
      - .git/**/t??????
      - .git/**/{*.sample,*.lock,*.tmp,tmp_*,*~,.*.sw?,4913}
    fallback: true
    why: Git runs nothing that it does not know, but a newer git or another tool may.
    trigger: ambient
    action: flag
    says: is in git's own folder, and is not a file that git is known to keep there
    read-by: git
    examples:
      - {path: .git/hooks/helper.sh, text: "true\n", action: flag}
      - {path: .git/info/grafts, text: "1234\n", action: flag}
      - {path: .git/COMMIT_EDITMSG, text: "x\n", action: none}
      - {path: .git/modules/lib/refs/heads/config, text: "1234\n", action: none}
      - {path: .git/worktrees/topic/index.lock, text: "x\n", action: none}
      - {path: .git/info/lefthook.checksum, text: x, action: none}
      - {path: .git/worktrees/topic/CLAUDE_BASE, text: x, action: none}
