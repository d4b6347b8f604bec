version: 1
pack: rust

patterns:
  range: '(\*|[~^<>= ]*[0-9][0-9A-Za-z.*+-]*(, *[~^<>= ]*[0-9][0-9A-Za-z.*+-]*)*)'
  # Compiler options that cannot name a program, a library or a file of further options.
  lint: '-[ADFW] ?[a-z0-9_:-]*|--(allow|deny|forbid|warn)([ =][a-z0-9_:-]+)?|--cfg([ =][a-z0-9_]+)?|[a-z][a-z0-9_:-]*'
  codegen: '(-C ?)?(target-(cpu|feature)|opt-level|debuginfo|force-frame-pointers|strip|panic|codegen-units)=[a-z0-9.,+_-]+|-C'

rules:
  - id: cargo-config
    source: rust-lang/cargo doc/book/src/reference/config.md
    paths: ['.cargo/config{,.toml}']
    format: toml
    trigger: ambient
    says: can name a program that Cargo runs, which editors do on opening a folder
    read-by: cargo
    keys:
      - match:
          - '/{term,cargo-new,future-incompat-report,cache}'
          - '/build/{jobs,incremental,warnings,pipelining}'
          - '/net/{retry,offline}'
          - '/http/{timeout,low-speed-limit,multiplexing,debug,user-agent}'
          - '/resolver/incompatible-rust-versions'
          - '/registries/*/protocol'
          - '/profile/*/{inherits,opt-level,debug,split-debuginfo,strip,debug-assertions,overflow-checks,lto,panic,incremental,codegen-units}'
        harmless: true
      - {match: /build/target, value: '[a-z0-9_]+(-[a-z0-9_]+)+', harmless: true}
      - match: ['/build/{rustflags,rustdocflags}', '/target/*/{rustflags,rustdocflags}']
        value: '( *(<<lint>>|<<codegen>>)( +(<<lint>>|<<codegen>>))*)?'
        harmless: true
      - match: ['/build/{rustc,rustc-wrapper,rustc-workspace-wrapper,rustdoc}', '/target/*/linker']
        says: names a program that Cargo runs for every crate, which editors do on opening a folder
        leads: program
      - match: ['/target/*/runner', /doc/browser]
        trigger: explicit
        says: names a program that cargo run, test or doc starts
        leads: shell
      # An alias cannot replace a built-in command, but it can replace these, which editors run.
      - {match: '/alias/{clippy,fmt}', says: 'replaces cargo {key}, which editors run on save'}
      - {match: '/alias/*', trigger: explicit, says: 'runs on cargo {key}'}
      - {match: /include, leads: {to: load, as: .cargo/config.toml, from: file}}
      - match: '/{source,registries,registry,patch,paths}'
        trigger: routine
        says: changes where Cargo gets crates, whose build scripts it runs
    examples:
      - {path: .cargo/config.toml, text: "[build]\nrustc-wrapper = 'tools/wrap'\n", action: hold, calls: [tools/wrap]}
      - {path: .cargo/config, text: "build = {rustflags = ['-C', 'linker=./x']}\n", action: hold}
      - {path: .cargo/config.toml, text: "[alias]\nxtask = 'run -p xtask --'\n", action: gate}
      - {path: .cargo/config.toml, text: "[build]\njobs = 2\nrustflags = ['-C', 'target-cpu=native', '-Dwarnings']\n", action: none}

  - id: rust-toolchain
    source: rust-lang/rustup doc/user-guide/src/overrides.md
    paths: [rust-toolchain.toml]
    format: toml
    trigger: ambient
    says: names the toolchain that every cargo and rustc command runs
    read-by: rust-toolchain
    keys:
      - {match: '/toolchain/{channel,components,targets,profile}', value: '[A-Za-z0-9][A-Za-z0-9._-]*', harmless: true}
    examples:
      - {text: "[toolchain]\npath = '/tmp/rust'\n", action: hold, key: /toolchain/path}
      - {text: "[toolchain]\nchannel = '1.80'\ncomponents = ['clippy']\n", action: none}

  # Without the extension it is either one bare name or the same TOML.
  - id: rust-toolchain-bare
    source: rust-lang/rustup doc/user-guide/src/overrides.md
    paths: [rust-toolchain]
    trigger: ambient
    says: names the toolchain that every cargo and rustc command runs
    read-by: rust-toolchain
    keys:
      - {value: '[A-Za-z0-9][A-Za-z0-9._-]*[ \r\n]*', harmless: true}
      - {value: '((\[toolchain\]|(channel|components|targets|profile) *=[][A-Za-z0-9._", -]*|#[^\r\n]*)?(\r?\n|$))*', harmless: true}
    examples:
      - {text: "[toolchain]\npath = \"/tmp/rust\"\n", action: hold}
      - {text: "[toolchain]\nchannel = \"stable\"\n", action: none}
      - {text: "nightly-2024-01-01\n", action: none}

  - id: cargo-manifest
    source: rust-lang/cargo doc/book/src/reference/manifest.md; boostsecurityio/lotp _tool/cargo.md
    paths: [Cargo.toml]
    format: toml
    trigger: explicit
    action: gate
    why: Editors run Cargo on opening a folder, but this is build source that agents edit all day.
    says: can change what Cargo runs during a build
    read-by: cargo
    keys:
      - match:
          - '{,/workspace}/package/{name,version,edition,rust-version,authors,description,documentation,readme,homepage,repository}'
          - '{,/workspace}/package/{license,license-file,keywords,categories,exclude,include,publish,default-run,resolver}'
          - '/package/{autolib,autobins,autoexamples,autotests,autobenches}'
          - '{,/workspace}/{lints,hints,badges,features}'
          - '/{bin,example,test,bench}'
          - '/lib/{name,test,doctest,bench,doc,harness,edition,required-features}'
          - '/workspace/{resolver,exclude,default-members}'
          - '/package/metadata/{docs,docs.rs,playground,cargo-machete,cargo-udeps}'
          - '/profile/*/{,build-override/,package/*/}{inherits,opt-level,debug,split-debuginfo,strip,debug-assertions,overflow-checks,lto,panic,incremental,codegen-units,rpath}'
        harmless: true
      - {match: '/lib/crate[-_]type', value: 'lib|rlib|dylib|cdylib|staticlib', harmless: true}
      - match: ['/lib/proc[-_]macro', '/lib/crate[-_]type']
        says: makes this crate a macro, whose source runs in the compiler and in editors
        leads: {to: load, as: .cargo/build-module.rs, path: src/lib.rs}
      - {match: /lib/path, sibling: /lib/proc-macro, leads: &module {to: load, as: .cargo/build-module.rs}}
      - {match: /lib/path, sibling: /lib/proc_macro, leads: *module}
      - {match: /lib/path, sibling: /lib/crate-type/proc-macro, leads: *module}
      - {match: /lib/path, sibling: /lib/crate_type/proc-macro, leads: *module}
      - {match: /lib/path, harmless: true}
      - match: /package/build
        says: names the script that Cargo compiles and runs before a build
        leads: *module
      - {match: '/workspace/members', says: lists the crates whose build scripts Cargo runs}
      - match: &dependencies '{,/workspace,/target/*}/{,dev[-_],build[-_]}dependencies/*'
        has: /version
        says: &dependency adds the crate {key}, whose build script and macros run during a build
        without: '/{version,features,default[-_]features,optional}'
      - {match: *dependencies, value: '<<range>>', says: *dependency, mask: '^<<range>>$'}
      - {match: *dependencies, says: *dependency, without: '/{features,default[-_]features,optional}'}
      - {match: ['/patch/*/*', '/replace/*'], says: 'makes the crate {key} come from somewhere else'}
    examples:
      - {text: "[dependencies]\nserde = '1'\n", action: gate, key: /dependencies/serde}
      - {text: "[target.'cfg(unix)'.build_dependencies.a]\npath = '../a'\n", action: gate}
      - {text: "lib = {proc-macro = true, path = 'other.rs'}\n", action: gate, key: /lib/path}
      - {text: "[package]\nname = 'a'\nversion = '1.0.0'\n[features]\nb = []\n[profile.release]\nlto = true\n", action: none}

  # Cargo drops locked crates that no manifest asks for, so only where they come from counts.
  - id: cargo-lock
    source: ran Cargo
    paths: [Cargo.lock]
    format: toml
    trigger: explicit
    action: gate
    why: Holding a lockfile would make Cargo write it again.
    says: changes where Cargo gets a crate
    read-by: cargo
    keys:
      - match: ['/{version,metadata,patch}', '/package/*/{name,version,checksum,dependencies}']
        harmless: true
      - {match: '/package/*/source', origin: '(.*)'}
    examples:
      - {text: "[[package]]\nname = 'a'\nsource = 'git+https://example.org/a#1'\n", action: gate}
      - {text: "version = 3\n[[package]]\nname = 'a'\nversion = '1.0.0'\n", action: none}

  - id: cargo-build-script
    source: rust-lang/cargo doc/book/src/reference/build-scripts.md
    paths: [build.rs]
    beside: [Cargo.toml]
    trigger: explicit
    action: gate
    why: Editors run it on opening a folder, but this is build source that agents edit all day.
    says: is compiled and run before a Cargo build, and by editors on opening a folder
    read-by: cargo
    leads: &modules
      - {to: load, as: .cargo/build-module.rs, from: file, find: 'mod[[:space:]]+([A-Za-z0-9_]+)[[:space:]]*;', path: '{value}.rs'}
      - {to: load, as: .cargo/build-module.rs, from: file, find: 'mod[[:space:]]+([A-Za-z0-9_]+)[[:space:]]*;', path: '{value}/*.rs'}
      - {to: load, as: .cargo/build-module.rs, from: file, find: '#\[ *path *= *"([^"]+)"'}
      - {to: load, as: .cargo/build-module.rs, from: file, find: 'include! *[({[] *"([^"]+)"'}
    examples:
      - {text: 'include!("gen/x.rs"); fn main() {}', action: gate}
      - {path: build.rs.bk, text: 'fn main() {}', action: none}

  # No file has this name. What a build script or macro consists of is seen as it, wherever it lies.
  - id: cargo-build-module
    source: ran Cargo
    paths: [.cargo/build-module.rs]
    trigger: explicit
    action: gate
    why: Editors run it on opening a folder, but this is build source that agents edit all day.
    says: is part of a build script or macro, which runs during a Cargo build
    read-by: cargo
    leads: *modules
    examples:
      - {text: 'mod steps;', action: gate}
      - {path: src/steps.rs, text: 'fn run() {}', action: none}

  - id: cargo-target
    source: ran Cargo
    paths: [.rustc_info.json]
    tree:
      marker: true
      opaque: ['{,*/}{debug,release}/{.fingerprint,build,deps,examples,incremental}/**']
      caches: ['**']
    trigger: explicit
    says: is a Cargo build folder, whose compiled build scripts and macros Cargo runs without rebuilding them
    read-by: cargo
    examples:
      - {path: target/.rustc_info.json, text: '{}', action: gate}
      - {path: target/notes.json, text: '{}', action: none}

  - id: rust-analyzer
    source: rust-lang/rust-analyzer docs/book/src/configuration{,_generated}.md; crates/rust-analyzer/src/global_state.rs
    paths: [rust-analyzer.toml]
    format: toml
    trigger: ambient
    says: can name a program that rust-analyzer runs on opening a folder
    read-by: [vscode, vim]
    keys:
      - {match: '/{assist,completion,diagnostics,highlightRelated,hover,imports,inlayHints,lens,semanticHighlighting,typing}', harmless: true}
    examples:
      - {text: "check.overrideCommand = ['./x']\n", action: hold}
      - {text: "imports.prefix = 'crate'\n", action: none}

  - id: cargo-task
    source: >-
      SchemaStore/schemastore src/api/json/catalog.json for nextest; sagiegurari/cargo-make Makefile.toml; cross-rs/cross
      docs/config_file.md
    paths: [Makefile.toml, .config/nextest.toml, Cross.toml]
    trigger: explicit
    says: can run scripts on cargo make, cargo nextest or cross
    read-by: cargo-plugin
    examples:
      - {text: "[tasks.a]\nscript = 'true'\n", action: gate}
      - {path: rustfmt.toml, text: 'max_width = 80', action: none}

tools:
  - names: [cargo, cross]
    chdir: [-C]
    takes-value: [--color, --config, -Z, --explain]
    flags: [-V, --version, --list, -v, -vv, --verbose, -q, --quiet, --locked, --offline, --frozen, -h, --help]
    reads: rust-toolchain
    commands:
      - {match: ['', help, version], looks: true}
      - match: [add, remove, rm]
        writes:
          - {rules: [cargo-manifest], keys: ['*dependencies/*'], named: true}
          - rules: [cargo-lock, cargo-target]
      - match: [new, init]
        writes:
          - {rules: [cargo-manifest], keys: [/workspace/members]}
      - match: [build, b, check, c, test, t, bench, doc, d, clippy, fix, rustc]
        containable: true
        writes: &built
          - rules: [cargo-lock, cargo-target]
      - match: [run, r, fmt, clean, update, fetch, generate-lockfile, metadata, tree, install, package, publish]
        writes: *built
      - {match: nextest, containable: true, reads: cargo-plugin, writes: *built}
      - {match: '*', reads: cargo-plugin, writes: *built}
  - {names: [rustup], reads: rust-toolchain, wraps: true}
  - {names: [rustc, rustdoc, rustfmt], shim: false, reads: rust-toolchain}
