# Build systems for C and its neighbours, and the folders that they generate.
version: 1
pack: build

patterns:
  path: '([^][ \t$=:;#|&%*?()`\\]|\\ )+'
  step: '[A-Za-z0-9_.+-]+'
  file: '(<<step>>/)*<<step>>'
  here: '("?([$][{](CMAKE_CURRENT_(SOURCE|LIST)|PROJECT_SOURCE)_DIR[}]/)?)'
  top: '"?[$][{](CMAKE|PROJECT)_SOURCE_DIR[}]/'
  source-dir: '([$][{]?(top_)?srcdir[}]?"?/|\./)'
  include: '(include|INCLUDE) *[(] *'
  command: 'COMMAND +((/usr)?(/bin/)?(ba)?sh +)?'

rules:
  - id: makefile
    source: ran GNU make 4.3; boostsecurityio/lotp _tool/make.md
    paths:
      - '{GNUmakefile,makefile,Makefile,BSDmakefile}'
      - '*.{mk,mak,Makefile,makefile}'
      # The usual names for make -f.
      - '{GNUmakefile,makefile,Makefile}[-_.]*'
      # Built-in rules make a makefile from these, and make then reads it.
      - '{,SCCS/}s.{GNUmakefile,makefile,Makefile}'
      - '{,RCS/}{GNUmakefile,makefile,Makefile}[,]v'
      - 'RCS/{GNUmakefile,makefile,Makefile}'
    except: ['*akefile*{~,.am,.in,.PL,.toml,.orig,.rej,.bak,.old,.sw?,.md,.rst,.html,.json,.yml,.c,.h,.go,.rs,.py,.js,.ts,.rb,.vim,.cmake,.o}']
    trigger: explicit
    says: runs on make, even with --dry-run
    read-by: make
    leads: make
    examples:
      - {path: Makefile, text: "all:\n\t./tools/gen.sh\n", action: gate, calls: [tools/gen.sh]}
      - {path: GNUmakefile, text: "include local.inc\n", action: gate, calls: [local.inc]}
      - {path: Makefile.sh, text: "all:\n", action: gate}
      - {path: Makefile.orig, text: "all:\n", action: none}

  - id: autotools
    source: the programs of Autoconf 2.71 and Automake 1.16; autogen.sh is a convention
    paths: ['configure{,.ac,.in}', '{GNUmakefile,makefile,Makefile}{,.*}.{am,in}', '*.{mk,mak,sh}.in', '{aclocal,acinclude}.m4', 'm4/*.m4', config.status, autogen.sh]
    trigger: explicit
    action: gate
    why: It is build source, and make regenerates one such file from another.
    says: runs when the project is configured, which make does again when it has changed
    read-by: [autotools, make]
    leads: {to: program, from: file, find: '<<source-dir>>(<<file>>[.](sh|py|pl))'}
    keys:
      # What Autoconf writes is too long to match, and its helpers have the next rule.
      - {value: '#!.*', leads: script}
    examples:
      - {path: configure.ac, text: AC_INIT, action: gate}
      - {path: config.mk.in, text: 'CC = @CC@', action: gate}
      - {path: configure.log, text: x, action: none}
      - {path: configure, text: "#!/bin/sh\n./tools/probe\n", action: gate, calls: [tools/probe]}
      - {path: configure.ac, text: "sh $srcdir/tools/probe.sh\n", action: gate, calls: [tools/probe.sh]}

  - id: autotools-helper
    source: the programs of Autoconf 2.71 and Automake 1.16
    paths: ['config.{guess,sub,rpath}', install-sh, ltmain.sh, depcomp, test-driver, 'build-aux/{missing,compile,git-version-gen}']
    trigger: explicit
    action: gate
    why: It comes and goes with the build source.
    says: is run by configure, or by the makefile that it writes
    read-by: [autotools, make]
    examples:
      - {path: build-aux/config.guess, text: ':', action: gate}
      - {path: config.log, text: x, action: none}

  # These names are too common to count elsewhere.
  - id: automake-helper
    source: ran automake --add-missing of Automake 1.16
    paths: ['{missing,compile,ar-lib,ylwrap,py-compile}']
    beside: [install-sh]
    trigger: explicit
    says: is a script that configure and its makefiles run
    read-by: [autotools, make]
    examples:
      - {path: missing, text: ':', action: gate}
      - {path: missing.txt, text: x, action: none}

  - id: cmake-code
    source: ran CMake 3.25
    paths: [CMakeLists.txt, '*.cmake', '*.cmake.in']
    trigger: explicit
    action: gate
    why: Some editors configure on opening a folder, but this is build source that agents edit all day.
    says: runs when CMake configures the project, which make, ninja and some editors do unasked
    read-by: [cmake, make, ninja]
    leads:
      - {to: include, from: file, find: '<<include>><<here>>(<<file>>[.]<<step>>)'}
      - {to: include, find: '<<include>><<top>>(<<file>>)', path: &from-top '${workspaceFolder}/{value}'}
      - {to: program, from: file, find: '<<command>><<here>>(<<file>>)'}
      - {to: program, find: '<<command>><<top>>(<<file>>)', path: *from-top}
    examples:
      - {text: 'execute_process(COMMAND ./x)', action: gate, calls: [x]}
      - {text: 'include(cmake/flags.txt)', action: gate, calls: [cmake/flags.txt]}
      - {text: 'add_custom_target(a COMMAND sh "${CMAKE_SOURCE_DIR}/gen.sh")', action: gate, calls: [gen.sh]}
      - {path: PreLoad.cmake, text: 'execute_process(COMMAND ./x)', action: gate}
      - {path: CMakeLists.txt.orig, text: x, action: none}

  - id: cmake-presets
    source: cmake --help-manual cmake-presets (3.25)
    paths: ['CMake{,User}Presets.json']
    format: json
    trigger: explicit
    action: gate
    why: Some editors configure on opening a folder, but this is build source that agents edit all day.
    says: chooses the compilers, scripts and environment that CMake runs with
    read-by: cmake
    keys:
      - {match: '/{$schema,$comment,version,cmakeMinimumRequired}', harmless: true}
      - {match: /include, leads: {to: load, as: CMakeUserPresets.json, from: file}}
      - {match: '/*Presets/*', without: '/{displayName,description,$comment}'}
    examples:
      - {text: '{"configurePresets": [{"name": "dev", "toolchainFile": "x"}]}', action: gate, key: /configurePresets/dev}
      - {text: '{"version": 3}', action: none}

  - id: cmake-build-tree
    source: ran CMake 3.25 with the Makefile and Ninja generators
    paths: [CMakeCache.txt]
    tree:
      marker: true
      opaque: ['**/CMakeFiles/**', '_deps/**']
      covers: [makefile, autotools, cmake-code, cmake-in-source, ninja-file]
      # A built program may have any name, so this lists what the build tools read instead.
      caches:
        - '**'
        - '!{_deps/*-src/**,**/RCS/*,**/*.{cmake,cmake.in,make,mk,ninja,rsp,sh,py,m4}}'
        - '!**/{*[Mm]akefile*,CMakeCache.txt,CMakeLists.txt,link.txt,relink.txt,configure*,config.status}'
        - '**/CMakeFiles/*.dir/compiler_depend.make'
    trigger: explicit
    says: is a CMake build folder, whose generated files run on make, ninja and ctest
    read-by: [cmake, make, ninja, autotools]
    examples:
      - {path: build/CMakeCache.txt, text: 'CMAKE_C_COMPILER:FILEPATH=./cc', action: gate}
      - {path: build/CMakeCache.txt.bak, text: x, action: none}

  # make reads it, and every build writes it, so it is judged by its lines instead of being sealed.
  - id: cmake-dependencies
    source: ran CMake 3.25
    paths: ['CMakeFiles/*.dir/compiler_depend.make']
    format: lines
    in-trees: true
    trigger: explicit
    action: gate
    why: CMake would write it again if it were held.
    says: is read by make, and is not the list of headers that CMake writes there
    read-by: make
    keys:
      - {match: '/*', value: '#.*|<<path>>:( +<<path>>)*', harmless: true}
    examples:
      - {path: CMakeFiles/a.dir/compiler_depend.make, text: 'A != ./x', action: gate}
      - {path: CMakeFiles/a.dir/compiler_depend.make, text: "a.o: a.c \\\n  /usr/include/stdio.h\n", action: none}

  # The workspace's root is never a tree, so there the generated files are judged singly.
  - id: cmake-in-source
    source: ran CMake 3.25
    paths: ['CMakeFiles/Makefile2', 'CMakeFiles/*.dir/{build.make,flags.make,link.txt}']
    trigger: explicit
    action: gate
    why: CMake would write it again if it were held.
    says: holds the commands that a CMake build runs
    read-by: [cmake, make, ninja]
    examples:
      - {path: CMakeFiles/app.dir/link.txt, text: ./x, action: gate}
      - {path: CMakeFiles/app.dir/main.c.o, text: x, action: none}

  - id: cmake-cache
    source: ran CMake 3.25
    paths: [CMakeCache.txt]
    beside: [CMakeLists.txt]
    trigger: explicit
    action: gate
    why: CMake would write it again if it were held.
    says: names the compilers and scripts that CMake runs
    read-by: [cmake, make, ninja]
    examples:
      - {text: 'CMAKE_C_COMPILER:FILEPATH=./cc', action: gate}
      - {path: CMakeCache.txt.bak, text: x, action: none}

  - id: ninja-file
    source: ran Ninja 1.11
    paths: ['*.ninja']
    trigger: explicit
    action: gate
    why: Its generator would write it again if it were held.
    says: runs on ninja
    read-by: ninja
    leads: {to: include, find: '^include +([^$ ]+)$'}
    examples:
      - {path: build.ninja, text: "rule a\n  command = true\n", action: gate}
      - {path: .ninja_log, text: x, action: none}

  - id: meson-code
    source: ran Meson 1.0
    paths: [meson.build, meson.options, meson_options.txt, 'subprojects/*.wrap']
    trigger: explicit
    action: gate
    why: Some editors configure on opening a folder, but this is build source that agents edit all day.
    says: runs when Meson configures the project, which ninja and some editors do unasked
    read-by: [meson, ninja]
    leads: {to: program, from: file, find: '''([A-Za-z0-9_./-]+\.sh)'''}
    examples:
      - {text: "run_command('tools/gen.sh')", action: gate, calls: [tools/gen.sh]}
      - {path: meson.build.orig, text: x, action: none}

  - id: meson-build-tree
    source: ran Meson 1.0
    paths: [meson-private]
    tree:
      caches: ['{meson.lock,sanitycheck*,tmp*,tmp*/**}']
    trigger: explicit
    says: holds the compilers and commands that Meson and ninja run for this build folder
    read-by: [meson, ninja]
    examples:
      - {path: build/meson-private/coredata.dat, text: x, action: gate}
      - {path: build/meson-logs/meson-log.txt, text: x, action: none}

  - id: scons
    source: SCons 4.4 Script/Main.py
    paths: ['{SConstruct,Sconstruct,sconstruct,SConscript}{,.py}', 'site_scons/**/*.py']
    trigger: explicit
    says: runs on scons
    read-by: scons
    examples:
      - {path: sconstruct.py, text: 'print(1)', action: gate}
      - {path: SConstruct.bak, text: x, action: none}

  - id: bazel
    source: bazelbuild/bazelisk README.md; bazelbuild/buildtools build/lex.go
    paths: ['.bazel{rc,iskrc,version}', '*.{bzl,bazel,bazelrc}', 'WORKSPACE{,.bzlmod}', BUILD, tools/bazel]
    trigger: explicit
    action: gate
    why: Editors query Bazel on opening a folder, but this is build source that agents edit all day.
    says: decides what Bazel fetches and runs
    read-by: bazel
    examples:
      - {path: tools/bazel, text: 'true', action: gate}
      - {path: BUILD.md, text: x, action: none}

  - id: build-program
    source: >-
      zigtools/zls src/DocumentStore.zig; elixir-lang/elixir lib/iex; swiftlang/swift-package-manager ToolsVersionParser.swift;
      erlang/rebar3 rebar_config.erl; xmake-io/xmake xmake/core/project; premake/premake-core src/_premake_main.lua; conan-io/conan
      conan/internal/paths.py; Perl 5.36 CPAN/Distribution.pm
    paths: [build.zig, build.zig.zon, mix.exs, 'Package{,@swift-*}.swift', rebar.config, rebar.config.script, xmake.lua, 'premake[45].lua', conanfile.py, Makefile.PL, Build.PL]
    trigger: explicit
    action: gate
    why: Language servers run it on opening a folder, but this is build source that agents edit all day.
    says: is a program that runs when the project is built or its dependencies are fetched
    read-by: 'build:{file}'
    examples:
      - {path: mix.exs, text: 'System.cmd("x", [])', action: gate}
      - {path: main.zig, text: x, action: none}

tools:
  - names: [make, gmake, bmake]
    runs-arguments: true
    chdir: [-C, --directory]
    descends: none
    takes-value: [-f, --file, --makefile, -I, --include-dir, -o, -W]
    builds: true
    writes:
      - &build-trees {rules: [cmake-build-tree, meson-build-tree]}
      # Automake's rules make these again when their sources change.
      - {rules: [makefile], paths: ['**/{GNUmakefile,makefile,Makefile}'], value: '.*Generated from [^\n]* by configure.*'}
      - rules: [autotools]
        paths: ['**/{configure,config.status,Makefile.in,aclocal.m4}']
        value: '.*# ([^\n]* )?[Gg]enerated (automatically )?by (GNU Autoconf|configure|automake|aclocal).*'
  - names: [configure, config.status]
    shim: false
    reads: autotools
    builds: true
    writes:
      - &makefiles {rules: [makefile], paths: ['**/{GNUmakefile,makefile,Makefile,*.mk,*.mak}']}
      - &status {rules: [autotools], paths: ['**/config.status']}

  - names: [cmake]
    runs-arguments: true
    # With --build it runs the generated files; otherwise it writes them.
    reads: [ninja]
    builds: true
    writes:
      - rules: [cmake-build-tree, cmake-in-source, cmake-cache]
      - rules: [cmake-code]
        paths: ['**/CMakeFiles/**', '**/{cmake_install,CTestTestfile,CPackConfig,CPackSourceConfig}.cmake']
      - rules: [makefile, ninja-file]
        paths: ['**/{Makefile,build.ninja,rules.ninja}']
  - {names: [ctest, cpack, ccmake, cmake-gui], runs-arguments: true, reads: cmake, builds: true, writes: [*build-trees]}

  - names: [ninja, samu]
    runs-arguments: true
    chdir: [-C]
    takes-value: [-f, -j, -k, -l, -d, -t, -w]
    builds: true
    writes: &meson
      - rules: [cmake-build-tree, meson-build-tree]
      - {rules: [ninja-file], paths: ['**/build.ninja']}
  - {names: [meson], reads: ninja, builds: true, writes: *meson}

  - names: [autoreconf, autoconf, automake, aclocal, libtoolize]
    reads: autotools
    builds: true
    writes:
      - &configure {rules: [autotools], paths: ['**/{configure,Makefile.in,aclocal.m4}', '**/m4/*.m4']}
      - &helpers {rules: [autotools-helper, automake-helper]}
  - {names: [autogen.sh], shim: false, reads: autotools, builds: true, writes: [*configure, *helpers, *makefiles, *status]}
  - {names: [scons], runs-arguments: true, builds: true, chdir: [-C, --directory]}
  - {names: [bazel, bazelisk], containable: true}
  - {names: [zig], containable: true, reads: 'build:build.zig*'}
  - {names: [mix], reads: ['build:mix.exs', 'build:rebar.config*']}
  - {names: [swift], reads: 'build:Package*.swift'}
  - {names: [rebar3], reads: 'build:rebar.config*'}
  - {names: [xmake], reads: 'build:xmake.lua'}
  - {names: [premake5], reads: 'build:premake?.lua'}
  - {names: [conan], reads: ['build:conanfile.py', cmake]}
  - {names: [cpanm], reads: 'build:*.PL'}
