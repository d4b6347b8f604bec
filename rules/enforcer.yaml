# What the enforcer lets programs open. The editors are in typed.yaml.
version: 1
pack: enforcer

# These run nothing of the files that they open. One that is also a tool, such as sed with a
# script, is still refused the entries that it reads as that tool.
viewers: [
  # Show
  cat, tac, nl, head, tail, less, more, most, pg, bat, batcat, glow, view, gview, od, xxd, hexdump, hd, strings, file,
  # List
  ls, dir, vdir, tree, eza, exa, lsd, find, fd, fdfind, bfs, du, ncdu, dust, stat, lsattr, getfacl, getfattr, realpath,
  # Search
  grep, egrep, fgrep, rg, ag, ack, ugrep, ug, fzf, sk, ctags, 'ctags-*', etags, cscope, cloc, tokei, scc,
  # Compare and merge
  diff, diff3, sdiff, cmp, comm, colordiff, delta, difft, icdiff, wdiff, meld, kdiff3, kompare, vimdiff, gvimdiff, gvim, neovide, patch,
  # Filter
  wc, sort, uniq, cut, paste, join, fold, fmt, expand, unexpand, column, rev, iconv, dos2unix, unix2dos, base64,
  sed, gsed, awk, gawk, mawk, sd, jq, yq, cksum, md5sum, 'sha*sum', b2sum, b3sum, shellcheck, shfmt,
  # Copy, pack and back up
  cp, mv, rm, install, dd, tee, touch, truncate, chmod, rsync, scp, sftp, sftp-server, tar, bsdtar, cpio, zip, 7z, gzip, bzip2, xz, zstd,
  borg, restic, kopia, duplicity, rclone, syncthing, unison, dropbox, nextcloud, trash, trash-put, gio,
  # The desktop's file managers and indexers
  nautilus, dolphin, thunar, Thunar, nemo, caja, pcmanfm, mc, ranger, nnn, lf, yazi,
  'tracker-*', 'localsearch*', 'baloo_file*', 'gvfsd*', tumblerd, recollindex, clamscan,
  # Show a repository. Those that run its hooks and filters themselves are left out.
  tig, gitk, git-lfs, git-crypt,
  # The part of a remote VS Code that serves files to the window
  server-main.js,
  hostgate, hostgate-guard,
]

# A tool goes on without one of these files if it cannot read it, and is then less safe: git would
# store in the clear what a filter encrypts, npm would run the install scripts that are switched off,
# and an agent would lose its list of what is denied. So a gated change in one is never refused.
safeguards: [git-attributes, npmrc, yarnrc, yarnrc-yml, pnpm-workspace, bunfig, vscode-settings,
             claude-settings, agent-hooks, agent-policy, codex-config, gemini-settings, cursor-settings, opencode-config]
