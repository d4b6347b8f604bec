version: 1
pack: perl

rules:
  - id: proverc
    source: Test-Harness 3.44 bin/prove
    paths: [.proverc]
    trigger: explicit
    says: gives prove its options, which can name a program or module to run
    read-by: prove
    examples:
      - {text: "--exec ./run\n", action: gate}
      - {path: proverc.txt, text: "--exec ./run\n", action: none}

tools:
  - names: prove
    containable: true
