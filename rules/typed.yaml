# What the programs on a line that the person types do to the files that it names.
# The options are those in each program's manual or --help.
version: 1
pack: typed

editors:
  - names: [nano, rnano, pico]
    interactive: terminal
    takes-value: [-C, -f, -J, -o, -Q, -r, -s, -T, -X, -Y]
  - names: [vim, vi, nvim, 'vim.*', vimx, nvi, ex]
    interactive: terminal
    takes-value: [-c, --cmd, -i, -t, -T, -u, -U, -w, -W]
    # Standard input, a script, a swap file, or a command that reads a file or runs a program.
    unless: '-|-[sSr]|(.*[^a-zA-Z])?(r|read|so|source)[ !].*|.*![^|].*'
  - names: [emacs, 'emacs-*', emacsclient]
    interactive: desktop
    takes-value: [-a, -d, -s, -t]
    unless: '--?(batch|script|insert|eval|load|funcall)(=.*)?|-[eilf]'
  - names: [hx, helix]
    interactive: terminal
    takes-value: [-c, --config, --log, -w, --working-dir]
  - names: [micro, kak, joe, jmacs, jpico, jed, mg, zile, ne, mcedit, vis, ed, sensible-editor, editor]
    interactive: terminal
  - names: [gedit, gnome-text-editor, kate, kwrite, mousepad, pluma, xed, featherpad, leafpad, l3afpad, geany]
    interactive: desktop

  # Filters that change a file in place.
  - names: [sed, gsed]
    with: [-i, --in-place]
    takes-value: [-e, --expression, -l]
    # A script in a file, or one of the commands r, R and e, or the flag e.
    unless: "-[Enrsuz]*f.*|--file.*|([0-9$,]+|/[^/]*/)[rR].*|(-e|--expression=|.*[;{}\n0-9$/!])?[ ]*([rR]|e) .*|.*[;{\n0-9$][rR][./].*|.*[/|#,][gIp0-9]*e[gIp0-9]*(;.*)?"
  - names: [perl, 'perl5*', ruby]
    with: [-i]
    takes-value: [-e, -E, -I]
    # Code that reads another file or runs a program.
    unless: '-[IMmr].*|.*(`|(qx|%x|open|system|exec|require|do)[ ("{]|(File|IO)[.:]).*'
  - names: [gawk, awk]
    with: [-i]
    takes-value: [-i, -v, -F]
    unless: '-[fE].*|--(file|exec).*|.*(getline|system *[(]).*'
  - {names: [yq], with: [-i, --inplace, --in-place], unless: '--from-file.*|.*load(_[a-z0-9]+)?[(].*'}
  - names: [sd]

# These bring in no text, but through a redirection or as the operands of tee.
bystanders: [':', '[[]', 'true', 'false', test, cd, pushd, popd, pwd, echo, printf, read, export, set,
             clear, sleep, ls, stat, file, cat, head, tail, less, more, bat, wc, grep, rg, diff, cmp,
             tee, mkdir, rmdir, rm, touch, chmod, which, type, date, nproc, fg,
             activate, activate.fish, deactivate]
