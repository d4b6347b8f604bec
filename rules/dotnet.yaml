version: 1
pack: dotnet

rules:
  - id: msbuild
    source: >-
      boostsecurityio/lotp _tool/msbuild.md; dotnet/msbuild src/MSBuild/MSBuild/Microsoft.Build.CommonTypes.xsd; NuGet's page
      "Central Package Management"; second-hand for IsTestProject
    paths: ['*.{cs,fs,vb,vcx,sql,}proj{,.user}', '*.{props,targets}']
    format: xml
    trigger: explicit
    action: gate
    why: Editors build a project on opening it, but this is build source that agents edit all day.
    says: can make MSBuild run tasks and programs, which editors do on opening a folder
    read-by: dotnet
    keys:
      - {match: '/Project/{@xmlns,@ToolsVersion,*Group*/@Label}', harmless: true}
      - {match: '/Project/@Sdk', value: 'Microsoft\.NET\.Sdk(\.(Web|Worker|Razor|BlazorWebAssembly))?', harmless: true}
      - match:
          - '/Project/PropertyGroup*/{TargetFramework,TargetFrameworks,OutputType,Nullable,ImplicitUsings,LangVersion,RootNamespace,AssemblyName,*Version,VersionPrefix,VersionSuffix}'
          - '/Project/PropertyGroup*/{IsPackable,IsTestProject,NoWarn,TreatWarningsAsErrors,WarningLevel,GenerateDocumentationFile,InvariantGlobalization,UserSecretsId,ManagePackageVersionsCentrally}'
          - '/Project/PropertyGroup*/{Authors,Company,Product,Title,Description,Copyright,PackageId,PackageTags,PackageLicenseExpression}'
        value: '[A-Za-z0-9 .,;()_+-]*'
        harmless: true
      - {match: '/Project/ItemGroup*/{Compile,None,Content,EmbeddedResource,Folder,Using,InternalsVisibleTo}{,[[#]*}', value: '[^$@%]*', harmless: true}
      - match: '/Project/ItemGroup*/{Package{Reference,Version},GlobalPackageReference}*'
        says: adds a package, whose build files and analyzers run in a build
        mask: '^[0-9]+(\.[0-9*]+)+(-[A-Za-z0-9.]+)?$'
      - {match: '/Project/Import*', leads: {to: load, as: Directory.Build.props, from: file, at: '/@Project', find: '^([^$\\]+)$'}}
    examples:
      - {path: app.csproj, text: '<Project><Target Name="A"><Exec Command="x"/></Target></Project>', action: gate}
      - {path: Directory.Build.props, text: '<Project><PropertyGroup><CscToolExe>x</CscToolExe></PropertyGroup></Project>', action: gate}
      - {path: app.csproj, text: '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net8.0</TargetFramework></PropertyGroup></Project>', action: none}

  - id: msbuild-options
    source: learn.microsoft.com/visualstudio/msbuild/msbuild-response-files
    paths: ['{Directory.Build,MSBuild,msbuild}.rsp']
    trigger: ambient
    says: adds options, such as a logger to load, to every MSBuild run
    read-by: dotnet
    examples:
      - {path: Directory.Build.rsp, text: '-logger:x.dll', action: hold}
      - {path: notes.rsp, text: x, action: none}

  - id: dotnet-restored
    source: dotnet/msbuild src/Tasks/Microsoft.Common.{props,targets}; NuGet/docs.microsoft.com-nuget docs
    paths: [obj/project.assets.json]
    tree:
      marker: true
      opaque: ['{Debug,Release}/**']
      covers: [msbuild]
      caches: ['{Debug,Release}/**', '*.{cache,dgspec.json}']
    trigger: explicit
    says: holds the restored build files that MSBuild imports
    read-by: dotnet
    examples:
      - {text: '{}', action: gate}
      - {path: obj/main.o, text: x, action: none}

  - id: nuget-config
    source: NuGet/docs.microsoft.com-nuget docs/reference/nuget-config-file.md
    paths: ['[Nn][Uu][Gg][Ee][Tt].[Cc]onfig']
    format: xml
    trigger: routine
    says: changes where NuGet gets packages, whose build files run after a restore
    read-by: dotnet
    keys:
      - {match: '/configuration/{solution,bindingRedirects,packageRestore,packageManagement}', harmless: true}
    examples:
      - {path: NuGet.Config, text: '<configuration><packageSources><add key="a" value="./a"/></packageSources></configuration>', action: hold}
      - {path: nuget.config, text: '<configuration><solution/></configuration>', action: none}

  - id: dotnet-json
    source: SchemaStore/schemastore src/schemas/json/{global,dotnet-tools,omnisharp}.json
    paths: [global.json, dotnet-tools.json, omnisharp.json]
    format: jsonc
    trigger: explicit
    action: gate
    why: Other programs keep data in a global.json, so only the keys that load code unasked are held.
    says: may change what dotnet or OmniSharp runs
    read-by: dotnet
    keys:
      - {match: '/{$schema,version,isRoot,test,FormattingOptions,FileOptions,RenameOptions,ImplementTypeOptions,sdk/{version,rollForward,allowPrerelease,errorMessage}}', harmless: true}
      - {match: '/tools/*', says: 'adds the tool {key}, which dotnet tool restore installs', without: /version}
      # OmniSharp's keys are not case-sensitive, and a colon in one is a step.
      - match: ['/sdk/*', '/{[Mm][Ss][Bb],[Pp][Ll][Uu][Gg],[Rr][Oo][Ss][Ll],[Cc][Aa][Kk][Ee],[Dd][Oo][Tt][Nn]}*']
        trigger: ambient
        says: names an SDK or plugin that is loaded when an editor opens the folder
        mask: '^[0-9]+(\.[0-9]+)+$'
    examples:
      - {path: global.json, text: '{"sdk": {"paths": ["./sdk"]}}', action: hold, key: /sdk/paths}
      - {path: .config/dotnet-tools.json, text: '{"tools": {"a": {"version": "1.0.0"}}}', action: gate}
      - {path: global.json, text: '{"sdk": {"version": "8.0.100"}}', action: none}

tools:
  - names: [dotnet, msbuild, nuget]
    runs-arguments: true
    flags: [--info, --version, --list-sdks, --list-runtimes, -h, --help, -d, --diagnostics]
    commands:
      - match: [add, package add, remove, package remove]
        writes:
          - {rules: [msbuild], keys: ['/Project/ItemGroup*'], named: true}
          - &restored {rules: [dotnet-restored]}
      - {match: [tool install, tool update], writes: {rules: [dotnet-json], keys: ['/tools/*'], named: true}}
      - {match: [build, test], containable: true, writes: *restored}
      - {match: ['*', ''], writes: *restored}
