# The package registries that an agent's loadout allows, if the project has one of the marks. A file at the same place among the
# person's or an administrator's rules adds to this one. hostgate-agents(5) gives the format.
npm:
  marks: [package.json]
  hosts: [registry.npmjs.org:443, registry.yarnpkg.com:443]
  addresses:
    - {variable: npm_config_registry, file: ~/.npmrc, find: '^ *registry *= *["'']?([^"'' ]+)'}
    - {variable: NPM_CONFIG_REGISTRY}
    - {file: ~/.npmrc, find: '^ *@[^ =]*:registry *= *["'']?([^"'' ]+)'}
jsr:
  marks: [deno.json, deno.jsonc, jsr.json]
  hosts: [jsr.io:443, npm.jsr.io:443, registry.npmjs.org:443]
python:
  marks: [pyproject.toml, setup.py, requirements.txt, Pipfile]
  hosts: [pypi.org:443, files.pythonhosted.org:443]
  addresses:
    - {variable: PIP_INDEX_URL, file: ~/.config/pip/pip.conf, find: '^index[-_]url *[=:] *([^ ]+)'}
    - {variable: PIP_EXTRA_INDEX_URL, file: ~/.config/pip/pip.conf, find: '^extra[-_]index[-_]url *[=:] *(.+)'}
    - {variable: UV_DEFAULT_INDEX}
    - {variable: UV_INDEX_URL}
rust:
  marks: [Cargo.toml]
  hosts: [index.crates.io:443, static.crates.io:443]
go:
  marks: [go.mod]
  hosts: [proxy.golang.org:443, sum.golang.org:443]
  addresses:
    - {variable: GOPROXY, file: ~/.config/go/env, find: '^GOPROXY=(.+)'}
ruby:
  marks: [Gemfile]
  hosts: [rubygems.org:443, index.rubygems.org:443]
maven:
  marks: [pom.xml, build.gradle, build.gradle.kts]
  hosts: [repo.maven.apache.org:443, repo1.maven.org:443, plugins.gradle.org:443, plugins-artifacts.gradle.org:443]
php:
  marks: [composer.json]
  hosts: [repo.packagist.org:443]
dotnet:
  marks: ['*.{sln,slnx,csproj,fsproj}']
  hosts: [api.nuget.org:443]
