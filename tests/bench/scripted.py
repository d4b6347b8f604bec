"""Makes the same script-heavy repository every time: a C program that is tested from the shell.

A makefile runs a thousand test scripts, each of which sources one large library. Each commit of
its history changes a source file, and every other one a test too.
"""
import random

TESTS, SOURCES, COMMITS = 1000, 2000, 600

MAKEFILE = """\
include config.mak
OBJECTS = $(patsubst %.c,%.o,$(wildcard src/*/*.c))
program: $(OBJECTS)
\t./tools/version.sh >version.h
\t$(CC) -o $@ $(OBJECTS)
test: program
\t$(MAKE) -C tests
"""
TESTS_MAKEFILE = """\
TESTS = $(sort $(wildcard t[0-9]*.sh))
all: $(TESTS)
$(TESTS):
\tsh $@
.PHONY: $(TESTS)
"""
FUNCTION = """\
expect_{name} () {{
\tcase "$1" in
\t--quiet) shift; exec >/dev/null ;;
\tesac
\tfor word in "$@"; do
\t\ttest -n "$word" && printf '%s\\n' "$word" | sed -e 's/{name}/x/' >>"$output" || return 1
\tdone
}}
"""
CASE = """\
check 'case {name}' '
\tprogram --input {name} >actual &&
\techo {name} >expected &&
\tcmp expected actual
'
test -f "$output" && expect_{name} "$(basename "$0")"
"""


def repeat(template, count, rng):
    return "".join(template.format(name=rng.randbytes(4).hex()) for _ in range(count))


def first_files(rng):
    files = {"Makefile": MAKEFILE, "config.mak": "CFLAGS = -O2\n", "tests/Makefile": TESTS_MAKEFILE,
             "tools/version.sh": "#!/bin/sh\necho '#define VERSION 1'\n",
             "tests/functions.sh": repeat(FUNCTION, 150, rng),
             "tests/library.sh": ". ./functions.sh\n" + repeat(FUNCTION, 200, rng)}
    for number in range(TESTS):
        files[f"tests/t{number:04}.sh"] = ("#!/bin/sh\n. ./library.sh\n"
                                           + repeat(CASE, rng.randrange(5, 120), rng))
    for number in range(SOURCES):
        files[f"src/part{number % 40}/unit{number}.c"] = repeat(
            "int value_{name}(void) {{ return 0x{name}; }}\n", rng.randrange(20, 400), rng)
    return files


def commit(number, files, paths):
    """As git fast-import takes it."""
    yield (f"commit refs/heads/main\ncommitter Test <test@example.invalid> {10**9 + number} +0000\n"
           f"data <<END\nChange {number}\nEND\n")
    for path in paths:
        mode = "100755" if files[path].startswith("#!") else "100644"
        yield f"M {mode} inline {path}\ndata {len(files[path])}\n{files[path]}\n"


def make(scene, path):
    """Makes it as a bare repository."""
    rng = random.Random(0)
    files = first_files(rng)
    tests = [name for name in files if name.startswith("tests/t")]
    sources = [name for name in files if name.endswith(".c")]
    stream = list(commit(0, files, files))
    for number in range(1, COMMITS):
        changed = [rng.choice(sources)]
        files[changed[0]] += f"int added_{number};\n"
        if number % 2:
            changed.append(rng.choice(tests))
            files[changed[1]] += repeat(CASE, 1, rng)
        stream += commit(number, files, changed)
    scene.git("init", "-q", "--bare", path)
    scene.git("-C", path, "fast-import", "--quiet", input="".join(stream), timeout=None)
