version: 1
pack: ruby

patterns:
  terms: '( \([0-9A-Za-z.,<>=~! _-]+\))?!?( sha256=[0-9a-f]+)?'
  text: '([^<!&\r\n]|<+[^<%!&\r\n])*'
  comment: '(#([^<\r\n]|<+[^<%\r\n])*)?\r?\n'
  cops: '[A-Z][A-Za-z/]*:\r?\n( <<text>>\r?\n|<<comment>>)*'

rules:
  - id: ruby-gemfile
    source: ran Bundler 2.3; boostsecurityio/lotp _tool/bundler.md
    paths: [Gemfile, gems.rb, '*.{gemspec,gemfile}']
    trigger: explicit
    action: gate
    why: Ruby LSP evaluates it on opening a folder, but adding a gem is ordinary work.
    says: is a Ruby program that runs with every bundle command, and when some editors open the folder
    read-by: bundler
    mask: '"[~<>=! ]*[0-9]+(\.[0-9]+)*"|''[~<>=! ]*[0-9]+(\.[0-9]+)*'''
    leads:
      - {to: load, as: Gemfile, from: file, find: 'eval_gemfile[ (]+["'']([^"''#]+)'}
      - &required {to: imports, language: ruby}
    examples:
      - {text: 'gem "rake"', action: gate}
      - {path: Gemfile.orig, text: 'gem "rake"', action: none}

  - id: bundler-lock
    source: ran Bundler 2.3
    paths: [Gemfile.lock, gems.locked]
    format: lines
    trigger: explicit
    action: gate
    why: Holding a lockfile would make Bundler write it again.
    says: changes where Bundler gets a gem
    read-by: bundler
    keys:
      - {match: '/*', value: 'GEM|PLATFORMS|DEPENDENCIES|CHECKSUMS|RUBY VERSION|BUNDLED WITH|specs:|(ruby )?[0-9][0-9a-z.]*', harmless: true}
      - match: '/*'
        origin: '([A-Za-z0-9][A-Za-z0-9._-]*)<<terms>>'
        says: makes Bundler install {key}
    examples:
      - {text: "GEM\n  remote: https://example.org/\n", action: gate}
      - {text: "GEM\n  specs:\n    rake (13.0.6)\n", action: gate, key: 'origin:rake'}
      - {text: "BUNDLED WITH\n   2.3.15\n", action: none}

  # Bundler reads this with a parser of its own, line by line.
  - id: bundler-config
    source: ran Bundler 2.3; boostsecurityio/lotp _tool/bundler.md
    paths: [.bundle/config]
    trigger: routine
    says: can make every bundle command load another Gemfile, or gems from elsewhere
    read-by: bundler
    keys:
      - value: '((---|BUNDLE_(JOBS|RETRY|WITH|WITHOUT|FROZEN|DEPLOYMENT|CLEAN): "?[A-Za-z0-9: ]*"?|BUNDLE_PATH: "?vendor/bundle"?)?(\r?\n|$))*'
        harmless: true
      - leads: {to: load, as: Gemfile, find: 'BUNDLE_GEMFILE: *["'']?([^"''\r]+)'}
    examples:
      - {text: "---\nBUNDLE_GEMFILE: \"other\"\n", action: hold}
      - {text: "---\nBUNDLE_PATH: \"vendor/bundle\"\nBUNDLE_JOBS: \"4\"\n", action: none}

  - id: bundler-vendor
    source: boostsecurityio/lotp _tool/bundler.md
    paths: [vendor/bundle, .bundle/plugin]
    tree: {}
    trigger: explicit
    says: holds installed gems, which run with Bundler
    read-by: bundler
    examples:
      - {path: vendor/bundle/ruby/a.rb, text: x, action: gate}
      - {path: vendor/assets/a.rb, text: x, action: none}

  - id: ruby-task
    source: rake 13 lib/rake/application.rb; boostsecurityio/lotp _tool/rake.md
    paths: ['[Rr]akefile{,.rb}', '*.rake']
    trigger: explicit
    says: runs whenever rake starts, even to list tasks
    read-by: rake
    leads: *required
    examples:
      - {path: rakefile.rb, text: 'require_relative "tools/x"', action: gate}
      - {path: lib/app.rb, text: x, action: none}

  - id: ruby-tool-file
    source: >-
      boostsecurityio/lotp _tool/danger.md; guard/guard lib/guard/guardfile/evaluator.rb; capistrano/capistrano
      lib/capistrano/application.rb; Homebrew/brew Library/Homebrew/bundle/brewfile.rb; hashicorp/vagrant
      lib/vagrant/environment.rb; CocoaPods/CocoaPods lib/cocoapods/config.rb; fastlane/fastlane fastlane_folder.rb
    paths: [Dangerfile, '{,.}Guardfile', Brewfile, '[Vv]agrantfile', '[Cc]apfile{,.rb}', 'Podfile{,.rb}', 'CocoaPods.podfile{,.yaml}', Fastfile]
    trigger: explicit
    says: is a Ruby program that runs whenever its tool starts
    read-by: 'ruby:{file}'
    leads: *required
    examples:
      - {path: Vagrantfile, text: 'system("x")', action: gate}
      - {path: Brewfile.lock.json, text: '{}', action: none}
      - {path: capfile.rb, text: 'system("x")', action: gate}

  - id: rspec-options
    source: rspec-core 3.12 lib/rspec/core/configuration_options.rb
    paths: [.rspec, .rspec-local]
    trigger: explicit
    says: is a template that can run code and require files whenever rspec starts
    read-by: rspec
    leads: {to: module, language: ruby, from: file, find: '-r[a-z]*[ =]*(\.\.?/[^ \r]+)'}
    keys:
      - value: '[ \r\n]*((--(no-)?(colou?r|warnings|profile)|--order[ =]rand(om)?|--format[ =](progress|documentation|doc)|--require[ =](spec|rails)_helper)([ \r\n]+|$))*'
        harmless: true
    examples:
      - {text: '<% system("x") %>', action: gate}
      - {text: "--color\n--require spec_helper\n", action: none}

  # The file is an ERB template before it is YAML, comments included, so it is judged as text.
  - id: rubocop
    source: >-
      rubocop/rubocop lib/rubocop/{config_finder,config_loader,arguments_file}.rb; standardrb/standard
      lib/standard/loads_yaml_config.rb; castwide/solargraph lib/solargraph/workspace/config.rb
    paths: ['.rubocop{,_todo}.yml', '.config/{.rubocop,rubocop/config}.yml', .rubocop, .standard.yml, .solargraph.yml]
    trigger: ambient
    says: can run Ruby and load plugins whenever a linter starts, which editors do on opening a file
    read-by: rubocop
    leads: &inherited
      - {to: load, as: .rubocop.yml, from: file, find: '[ "''[]([A-Za-z0-9_.][A-Za-z0-9_./-]*\.ya?ml)'}
      - {to: module, language: ruby, from: file, find: '[ "''[](\.\.?/[A-Za-z0-9_./-]+)'}
    keys:
      - value: '(<<cops>>|<<comment>>)*'
        harmless: true
      - mask: '^[A-Z][A-Za-z]*(/[A-Za-z]+)+:\r?(\n +(Enabled|Max|EnforcedStyle): [A-Za-z0-9_]+\r?)+$'
        leads: *inherited
    examples:
      - {path: .rubocop.yml, text: "# <% system('x') %>\n", action: hold}
      - {path: .rubocop.yml, text: "AllCops:\n  NewCops: enable\nrequire:\n  - ./x.rb\n", action: hold}
      - {path: .rubocop.yml, text: "# Ours.\nLayout/LineLength:\n  Max: 100\n  Exclude:\n    - 'db/**/*'\n", action: none}

  - id: ruby-lsp-addon
    source: Shopify/ruby-lsp lib/ruby_lsp/addon.rb
    paths: ['ruby_lsp/**/addon.rb']
    trigger: ambient
    says: is loaded by Ruby LSP when an editor opens the folder
    read-by: [vscode, vim]
    examples:
      - {path: lib/ruby_lsp/a/addon.rb, text: x, action: hold}
      - {path: lib/addon.rb, text: x, action: none}

tools:
  - names: [bundle, bundler, 'bundle[23].[0-9]']
    flags: [-V, --verbose, --no-color, -v, --version, -h, --help]
    reads: bundler
    commands:
      - {match: [exec, exe, ex, e], wraps: true}
      - {match: [add, remove], writes: {rules: [ruby-gemfile, bundler-lock, bundler-vendor]}}
      - {match: config, writes: {rules: [bundler-config]}}
      - {match: ['*', ''], writes: {rules: [bundler-lock, bundler-vendor]}}
  - {names: [rake, rails], runs-arguments: true, builds: true, chdir: [-C, --directory], reads: bundler}
  - {names: [ruby], runs-arguments: true, scripts: '*.rb', chdir: [-C]}
  - names: [gem]
    runs-arguments: true
  - {names: [rspec], containable: true, runs-arguments: true, reads: bundler}
  - {names: [rubocop, standardrb, solargraph], reads: bundler}
  - {names: [danger], reads: [bundler, 'ruby:Dangerfile']}
  - {names: [guard], reads: [bundler, 'ruby:*Guardfile']}
  - {names: [vagrant], reads: 'ruby:?agrantfile'}
  - {names: [cap], reads: [bundler, rake, 'ruby:?apfile*']}
  - {names: [pod], reads: 'ruby:*odfile*'}
  - {names: [fastlane], reads: [bundler, 'ruby:Fastfile']}
  - names: [brew]
    commands:
      - {match: bundle, reads: 'ruby:Brewfile'}
      - {match: ['*', '']}
    flags: [--prefix, --cellar, --repository, --version, -v]
