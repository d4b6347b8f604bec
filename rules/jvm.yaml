version: 1
pack: jvm

patterns:
  version: '[0-9]+(\.[0-9]+)*([.-][A-Za-z]+[0-9]*)*'
  memory: '-X(ms|mx|ss)[0-9]+[kKmMgG]?|-XX:(Max)?MetaspaceSize=[0-9]+[kKmMgG]?|-XX:\+(Use[A-Za-z0-9]+GC|HeapDumpOnOutOfMemoryError)|-D(file\.encoding|user\.(language|country))=[A-Za-z0-9-]+|--add-(opens|exports)[ =][a-z./]+=ALL-UNNAMED'
  quiet: '-B|--batch-mode|-ntp|--no-transfer-progress|-V|--show-version|-e|--errors|-T ?[0-9.]+C?|--threads=[0-9.]+C?|-Drevision=<<version>>'

rules:
  - id: gradle-script
    source: boostsecurityio/lotp _tool/gradle.md; Gradle's SettingsInternal.java
    paths: ['*.gradle{,.kts}', '{buildSrc,build-logic}/**/src/main/**/*.{kt,groovy,java,properties}']
    except: ['.gradle']
    trigger: explicit
    action: gate
    why: &source Editors run it on opening a folder, but this is build source that agents edit all day.
    says: runs whenever Gradle starts, which editors do on opening a folder
    read-by: gradle
    mask: ':[0-9]+(\.[0-9]+)+|"[0-9]+(\.[0-9]+)+"|''[0-9]+(\.[0-9]+)+'''
    examples:
      - {path: settings.gradle.kts, text: 'println(1)', action: gate}
      - {path: build.gradle.orig, text: x, action: none}

  - id: gradle-catalog
    source: Gradle's user guide, "Version Catalogs"
    paths: ['gradle/*.versions.toml']
    format: toml
    trigger: explicit
    action: gate
    why: *source
    says: adds {key} to what Gradle fetches and may run
    read-by: gradle
    keys:
      - {match: '/{versions,bundles,metadata}', harmless: true}
      - {match: '/{libraries,plugins}/*', without: /version, mask: ':<<version>>$'}
    examples:
      - {path: gradle/libs.versions.toml, text: "plugins.a = 'org.example.a:1.0'\n", action: gate, key: /plugins/a}
      - {path: gradle/libs.versions.toml, text: "versions.a = '1.0'\n", action: none}

  - id: gradle-properties
    source: >-
      docs.gradle.org/userguide/build_environment.html; JetBrains/kotlin-web-site
      docs/topics/gradle/gradle-compilation-and-caches.md
    paths: [gradle.properties]
    format: properties
    trigger: explicit
    action: gate
    why: Build scripts and plugins may read any property, but only those that start the JVM run unasked.
    says: is given to Gradle's build scripts and plugins
    read-by: gradle
    keys:
      - {match: &jvm '/{org.gradle,kotlin.daemon}.jvmargs', value: '( *<<memory>>( +|$))*', harmless: true}
      - match: [*jvm, '/org.gradle.{java.home,java.installations.*,debug*}', '/systemProp.*']
        trigger: ambient
        says: chooses the JVM that Gradle starts, or what it loads, and editors start Gradle on opening a folder
      - {match: '/{group,name,description,kotlin.code.style,org.gradle.{console,warning.mode,logging.level}}', value: '[A-Za-z0-9 ._-]*', harmless: true}
      - {match: '/*', value: 'true|false|<<version>>', harmless: true}
    examples:
      - {text: "org.gradle.jvmargs : -Xmx1g -javaagent:x.jar\n", action: hold}
      - {text: "org.gradle.jvmargs=-Xmx2g -Dfile.encoding=UTF-8\nversion=1.0-SNAPSHOT\norg.gradle.caching=true\n", action: none}

  - id: jvm-wrapper
    source: apache/maven-wrapper maven-wrapper-distribution/src/resources; gradle/gradle gradlew
    paths: [gradlew, mvnw, gradle/wrapper/gradle-wrapper.jar, '.mvn/wrapper/*.{jar,java,class}']
    trigger: routine
    says: runs in place of Gradle or Maven, by its path, where no shim can stop it
    read-by: [gradle, maven]
    examples:
      - {path: gradlew, text: "#!/bin/sh\n", action: hold}
      - {path: gradlew.bat, text: x, action: none}

  - id: jvm-wrapper-properties
    source: >-
      apache/maven-wrapper maven-wrapper-distribution/src/resources; Gradle's WrapperExecutor.java; Gradle's wrapper task for the
      retries
    paths: [gradle/wrapper/gradle-wrapper.properties, .mvn/wrapper/maven-wrapper.properties]
    format: properties
    trigger: ambient
    says: decides which Gradle or Maven is downloaded and run, which editors do on opening a folder
    read-by: [gradle, maven]
    keys:
      - {match: '/{networkTimeout,validateDistributionUrl,retries,retryBackOffMs,wrapperVersion,distributionType,*Sha256Sum}', value: '[A-Za-z0-9.-]*', harmless: true}
      - {match: '/{distribution,zipStore}{Base,Path}', value: 'GRADLE_USER_HOME|wrapper/dists', harmless: true}
      - {match: '/{distribution,wrapper}Url', mask: '/[0-9]+(\.[0-9]+)+/[a-z-]+-[0-9.]+(-bin\.zip|jar)$|-[0-9]+(\.[0-9]+)+-(bin|all)\.zip$'}
    examples:
      - {text: "distributionUrl=https\\://example.org/gradle-8.5-bin.zip\n", action: hold, key: /distributionUrl}
      - {text: "networkTimeout=10000\ndistributionBase=GRADLE_USER_HOME\n", action: none}

  - id: maven-pom
    source: boostsecurityio/lotp _tool/maven.md
    paths: [pom.xml]
    format: xml
    trigger: explicit
    action: gate
    why: *source
    says: can change which plugins Maven fetches and runs, which editors do on opening a folder
    read-by: maven
    keys:
      - match: '/project/{@xmlns*,@xsi:*,modelVersion,name,description,url,inceptionYear,organization,licenses,developers,contributors,mailingLists,issueManagement,ciManagement,prerequisites}'
        harmless: true
      - {match: '/project/{groupId,artifactId,version,packaging}', value: '[A-Za-z0-9._-]*|\$\{revision\}', harmless: true}
      - {match: '/project/properties/{*[Vv]ersion*,revision,maven.compiler.{source,target,release}}', value: '<<version>>', harmless: true}
      - {match: '/project/properties/*[Ee]ncoding', value: '[A-Za-z0-9-]*', harmless: true}
      - {match: '/project/properties/*', says: can configure any of Maven's plugins}
      - match: '/project/{dependencies,dependencyManagement}'
        says: lists libraries whose annotation processors and tests run in a build
        mask: '^<<version>>$'
      - {match: '/project/{parent,build,reporting,profiles}', mask: '^[0-9]+(\.[0-9]+)+([.-][A-Za-z]+[0-9]*)?$'}
    examples:
      - {text: '<project><build><plugins><plugin/></plugins></build></project>', action: gate, key: /project/build}
      - {text: '<project><properties><exec.executable>sh</exec.executable></properties></project>', action: gate}
      - {text: '<project><version>1.0</version><properties><a.version>2.1</a.version></properties></project>', action: none}

  - id: maven-config
    source: >-
      Maven 3.8 bin/mvn; apache/maven apache-maven/src/assembly/maven/conf/maven{,-user,-system}.properties;
      sbt/sbt-launcher-package src/universal/bin/sbt
    paths: ['.mvn/{jvm.config,maven.config,extensions.xml,settings.xml,maven{,-user,-system}.properties}', .sbtopts, .jvmopts]
    trigger: ambient
    says: can load code into every run of Maven or sbt, which editors start on opening a folder
    read-by: [maven, sbt]
    keys:
      - {value: '[ \r\n]*((<<memory>>|<<quiet>>)([ \r\n]+|$))*', harmless: true}
    examples:
      - {path: .mvn/jvm.config, text: '-javaagent:x.jar', action: hold}
      - {path: .mvn/jvm.config, text: "-Xmx2g\n-Xss4m\n", action: none}

  - id: ant-build
    source: ran Ant 1.10; boostsecurityio/lotp _tool/ant.md
    paths: [build.xml]
    trigger: explicit
    says: runs on ant
    read-by: ant
    leads:
      - {to: load, as: build.xml, from: file, find: '<i[mn][a-z]+ +file="([^"$]+)"'}
      - {to: include, from: file, find: '<property +file="([^"$]+)"'}
    examples:
      - {text: '<project><property file="ant.properties"/></project>', action: gate, calls: [ant.properties]}
      - {path: build.xml.orig, text: x, action: none}

  - id: jvm-build-program
    source: >-
      sbt/sbt main/src/main/scala/sbt/BuildPaths.scala; Mill's rootBuildFileNames; technomancy/leiningen leiningen-core;
      babashka/book src/bb-edn.adoc
    paths: ['*.sbt', 'project/{,project/}*.scala', 'build.{sc,mill,mill.scala}', project.clj, deps.edn, bb.edn]
    trigger: explicit
    action: gate
    why: *source
    says: runs when its build tool starts, which editors do on opening a folder
    read-by: sbt
    mask: '"[0-9]+(\.[0-9]+)+"'
    examples:
      - {path: build.sbt, text: 'name := "a"', action: gate}
      - {path: src/Main.scala, text: x, action: none}

  - id: build-server
    source: >-
      scalameta/metals metals/src/main/scala/scala/meta/internal/bsp/BspServers.scala; sbt/sbt
      protocol/src/main/scala/sbt/internal/bsp/BuildServerConnection.scala
    paths: ['.bsp/*.json']
    format: json
    trigger: ambient
    says: names a build server that editors start on opening a folder
    read-by: [vscode, vim]
    keys:
      - {match: '/{name,version,bspVersion,languages}', harmless: true}
    examples:
      - {path: .bsp/sbt.json, text: '{"argv": ["./x"]}', action: hold}
      - {path: .bsp/sbt.json, text: '{"name": "sbt"}', action: none}

tools:
  - names: [mvn, mvnd, mvnDebug]
    runs-arguments: true
    reads: maven
    commands:
      - {match: 'wrapper:wrapper', writes: &wrapper {rules: [jvm-wrapper, jvm-wrapper-properties]}}
      - {match: [compile, test, package, verify, clean test, clean package, clean verify], containable: true}
      - {match: ['*', '']}
    takes-value: [-f, --file, -s, --settings, -P, -pl, --projects, -T, --threads, -rf, -D]
    flags: [-B, --batch-mode, -q, --quiet, -o, --offline, -U, -X, -e, -v, --version, -V, -N, -am, -amd, -ntp, --no-transfer-progress, -fae, -h, --help]
  - names: [gradle]
    runs-arguments: true
    chdir: [-p, --project-dir]
    takes-value: [-x, --exclude-task, -I, --init-script, --console, -D, -P]
    flags: [-q, --quiet, -i, --info, -d, --debug, -s, --stacktrace, --offline, --daemon, --no-daemon, --parallel, --continue, --scan, --stop, --status, -v, --version, -h, --help]
    commands:
      - {match: [wrapper, init], writes: *wrapper}
      - {match: [assemble, build, check, test, clean build, clean test], containable: true}
      - {match: ['*', '']}
  - {names: [gradlew], containable: true, shim: false, chdir: [-p, --project-dir], reads: gradle}
  - {names: [mvnw], containable: true, shim: false, reads: maven}
  - {names: [ant], containable: true, runs-arguments: true}
  - {names: [sbt, mill, lein, clj, clojure, bb], writes: {rules: [build-server]}}
