# Files that a debugger or an interactive interpreter runs from the folder that it starts in.
version: 1
pack: debuggers

rules:
  - id: gdb-init
    source: ran GDB 13
    paths: [.gdbinit, '*-gdb.{py,gdb,scm}']
    trigger: explicit
    says: runs when gdb starts here, if the folder is on its auto-load safe path
    read-by: gdb
    leads:
      - {to: include, find: '^[ \t]*source +([^- \t\r][^ \t\r]*)'}
      - {to: shell, find: '^[ \t]*shell +(.*)$'}
    examples:
      - {text: "source tools/printers.py\n", action: gate, calls: [tools/printers.py]}
      - {path: app-gdb.py, text: 'import os', action: gate}
      - {path: .gdb_history, text: run, action: none}

  - id: lldb-init
    source: llvm/llvm-project lldb/docs/man/lldb.rst
    paths: [.lldbinit]
    trigger: explicit
    says: runs when lldb starts here, if target.load-cwd-lldbinit is set
    read-by: lldb
    leads: {to: include, find: '^[ \t]*command +[a-z ]*[te] +([^ \t\r]+\.[a-z]+)'}
    examples:
      - {text: "command script import tools/x.py\n", action: gate, calls: [tools/x.py]}
      - {path: .lldbinit.swp, text: x, action: none}

  # No shim stands in front of a breakpoint() call, and people do not edit these all day.
  - id: pdb-init
    source: CPython 3.11 Lib/pdb.py
    paths: [.pdbrc, .pdbrc.py]
    trigger: routine
    says: runs when any Python program that was started here enters the debugger
    read-by: python
    examples:
      - {text: 'import os', action: hold}
      - {path: .pdbrc.bak, text: x, action: none}

  - id: repl-init
    source: >-
      wch/r-source src/library/base/man/Startup.Rd; Ruby 3.1 irb/init.rb; ruby/irb lib/irb/init.rb; Perl 5.36 perl5db.pl;
      deivid-rodriguez/byebug lib/byebug/core.rb; GHC's user's guide; elixir-lang/elixir lib/iex/lib/iex/evaluator.ex; pry/pry
      lib/pry/pry_class.rb; ocaml-community/utop src/lib/uTop_main.ml
    paths: [.Rprofile, .Renviron, .ghci, .iex.exs, '{,.,_,$}irbrc', irb.rc, .pryrc, .byebugrc, .perldb, .ocamlinit]
    trigger: routine
    says: runs when its interpreter or debugger starts in this folder
    read-by: 'repl:{file}'
    examples:
      - {path: .Rprofile, text: 'system("x")', action: hold}
      - {path: .Rhistory, text: x, action: none}
      - {path: _irbrc, text: 'system("x")', action: hold}
      - {path: .config/irb/irbrc, text: 'system("x")', action: hold}

  - id: r-workspace
    source: wch/r-source src/library/base/man/Startup.Rd
    paths: [.RData]
    trigger: routine
    action: gate
    why: R saves the person's data there, so it must stay in place.
    says: is loaded when R starts in this folder, and can hold a function that runs at once
    read-by: R
    examples:
      - {text: x, action: gate}
      - {path: results.RData, text: x, action: none}

tools:
  - {names: [gdb, gdb-multiarch, rust-gdb], runs-arguments: true, chdir: [-cd, --cd]}
  - {names: [lldb, rust-lldb], runs-arguments: true}
  - {names: [R, rstudio], runs-arguments: true, reads: 'repl:.R*', writes: {rules: [r-workspace]}}
  - {names: [Rscript], runs-arguments: true, reads: 'repl:.R*'}
  - {names: [ghci], reads: 'repl:.ghci'}
  - {names: [iex], reads: ['repl:.iex.exs', 'build:mix.exs']}
  - {names: [irb, pry, byebug], reads: ['repl:*irb*rc', 'repl:.pryrc', 'repl:.byebugrc']}
  - {names: [utop], reads: 'repl:.ocamlinit'}
