# Programs that lead to other files when they appear in a script or a command.
# The options are those in each program's manual or --help.
version: 1
pack: shell

runners:
  # Shells
  - names: [sh, bash, dash, ash, ksh, ksh93, mksh, zsh, yash, posh, rbash]
    runs: shell
    inline: [-c]
    loads: [--rcfile, --init-file]
    takes-value: [-o, +o, -O, +O]

  # Interpreters
  - names: [node, nodejs, tsx, 'tsx watch', ts-node, ts-node-esm, babel-node, esno, jiti, vite-node, zx]
    runs: program
    language: javascript
    inline: [-e, --eval, -p, --print, --run]
    loads: [-r, --require, --import, --loader, --experimental-loader]
    takes-value: [-C, --conditions, --env-file, --input-type, --title, --watch-path, --tsconfig, -P, --project, -O, --compiler-options]
    suffixes: [.js, .ts, /index.js, /index.ts]
  - names: [bun, 'bun run']
    runs: program
    language: javascript
    inline: [-e, --eval, -p, --print]
    loads: [-r, --preload, --require, --import]
    takes-value: [-F, --filter, --env-file, -d, --define]
    chdir: [--cwd]
    files: ['*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,sh}', './*', '../*', '/*']
    suffixes: [.js, .ts, /index.js, /index.ts]
  - names: [deno, 'deno run', 'deno serve']
    runs: program
    language: javascript
    loads: [--preload, --import-map, -c, --config]
    files: ['*.{js,mjs,cjs,jsx,ts,mts,cts,tsx,json,jsonc}', './*', '../*']
  - names: [python, 'python[23]', 'python[23].*', pypy, pypy3]
    runs: program
    language: python
    inline: [-c]
    modules: [-m]
    takes-value: [-W, -X, --check-hash-based-pycs]
    suffixes: [.py, /__main__.py]
  - names: [ruby, jruby]
    runs: program
    language: ruby
    searches: [-I]
    inline: [-e]
    loads: [-r]
    takes-value: [-E, --encoding]
    chdir: [-C]
    suffixes: [.rb]
  - {names: [perl, 'perl5*'], runs: program, inline: [-e, -E], takes-value: [-I, -M, -m]}
  - {names: [php, 'php[578]*'], runs: program, inline: [-r, -f, -l, -S], loads: [-f, -F, -c], takes-value: [-d, -t]}
  - {names: [lua, 'lua5*', luajit], runs: program, inline: [-e], takes-value: [-l]}
  - {names: [Rscript, julia, elixir, groovy, osascript], runs: program, inline: [-e]}
  - {names: [fish, csh, tcsh, nu, expect], runs: program, inline: [-c]}
  - {names: [tclsh, escript, kotlin, runghc, rust-script, jbang], runs: program}
  - {names: [pwsh], runs: program, inline: [-Command, -File], loads: [-File], takes-value: [-ExecutionPolicy], files: ['*.ps1']}
  - {names: [awk, gawk, mawk], runs: program, scripts: [-f, --file, -E, --exec, -i, --include], takes-value: [-v, -F, -e]}
  - {names: [sed, gsed], runs: program, scripts: [-f, --file], takes-value: [-e, --expression, -l]}
  - names: ['go run']
    runs: program
    takes-value: [-tags, -ldflags, -gcflags, -mod, -modfile, -p]
    loads: [-exec, -toolexec]
    chdir: [-C]
    files: ['*.go', '.', '..', './*', '../*']
    suffixes: ['/*.go']
  - names: [java]
    runs: program
    inline: [-jar]
    loads: [-jar, -cp, -classpath, --class-path]
    takes-value: [--module-path, --add-opens, --add-exports, --add-modules, --source]
    files: ['*.{jar,java}']
  - names: [make, gmake]
    runs: make
    loads: [-f, --file, --makefile]
    takes-value: [-I, -o, -W]
    chdir: [-C, --directory]

  # Wrappers of the shell and the system
  - {names: [exec], runs: command, takes-value: [-a]}
  - {names: [command], runs: command, takes-value: [-v, -V]}
  - {names: [builtin, nohup, setsid, busybox, chronic, unbuffer, fakeroot, caffeinate, winpty, dbus-run-session], runs: command}
  - {names: [env], runs: command, inline: [-S, --split-string], takes-value: [-u, --unset], chdir: [-C, --chdir]}
  - {names: [nice], runs: command, takes-value: [-n, --adjustment]}
  - {names: [ionice], runs: command, takes-value: [-c, --class, -n, --classdata]}
  - {names: [stdbuf], runs: command, takes-value: [-i, -o, -e]}
  - {names: [time], runs: command, takes-value: [-f, --format, -o, --output]}
  - {names: [timeout, gtimeout], runs: command, takes-value: [-k, --kill-after, -s, --signal], skip: 1}
  - {names: [taskset, chrt], runs: command, skip: 1}
  - {names: [flock], runs: command, inline: [-c, --command], takes-value: [-w, --wait, --timeout, -E], skip: 1}
  - {names: [xargs], runs: command, supplies: true, takes-value: [-a, --arg-file, -d, --delimiter, -E, -I, -L, -n, --max-args, -P, --max-procs, -s]}
  - {names: [find], runs: command, supplies: true, after: [-exec, -execdir, -ok, -okdir]}
  - {names: [sudo, doas], runs: command, takes-value: [-u, --user, -g, --group, -p, --prompt, -C, -h, -T], chdir: [-D, --chdir]}
  - {names: [xvfb-run], runs: command, takes-value: [-n, -s, -e, -f, -p]}

  # Wrappers of package and version managers
  - names: [npx, 'npm exec', 'npm x', pnpx, pnx, 'pn exec', 'pn dlx', 'pnpm exec', 'pnpm dlx', 'yarn exec', 'yarn dlx', bunx, 'bun x']
    runs: command
    inline: [-c, --call]
    takes-value: [-p, --package, -w, --workspace]
  - {names: [cross-env, cross-env-shell], runs: command}
  - names: ['uv run', 'poetry run', 'pipenv run', 'pdm run', 'hatch run', 'rye run', 'pixi run', 'conda run']
    runs: command
    takes-value: [--with, --with-requirements, -p, --python, --project, --package, --extra, --group, --only-group, --env-file, -n, --name, -e]
    chdir: [--directory]
    files: ['*.py']
    language: python
  - {names: ['bundle exec', 'rbenv exec', 'pyenv exec', 'nodenv exec', 'asdf exec', 'composer exec', corepack], runs: command}
  - {names: ['direnv exec', 'rustup run'], runs: command, skip: 1}
  - {names: ['mise exec', 'mise x', 'fnm exec', 'dotenvx run', 'op run'], runs: command, after: ['--']}
