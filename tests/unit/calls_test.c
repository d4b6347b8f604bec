/*
 * Scripts against the shipped runners. A call is written as its kind and path: "x" is executed,
 * a language's short name is interpreted, "." is sourced, "$" is a tool's command line and "?"
 * is unresolved. "@dir" follows if it starts elsewhere than the root.
 */
#include "calls/calls.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static struct policy *policy;

struct row {
	const char *text, *want;
};

static void describe(struct buf *out, const struct call *call)
{
	static const char *const languages[] = { "other", "sh", "mk", "js", "py", "rb" };

	buf_adds(out, out->len ? "; " : "");
	if (call->kind == CALL_UNRESOLVED) {
		buf_printf(out, "? %s", call->text);
		return;
	}
	buf_adds(out, call->optional ? "maybe " : "");
	if (call->kind == CALL_COMMAND)
		buf_adds(out, "$");
	else if (call->kind == CALL_SEARCHES)
		buf_printf(out, "search %s", *call->path ? call->path : ".");
	else if (call->kind == CALL_EXECUTES)
		buf_printf(out, "x %s", call->path);
	else
		buf_printf(out, "%s %s", call->sourced ? "." : languages[call->language],
			   call->path);
	vec_each (word, &call->argv)
		buf_printf(out, " %s", *word);
	buf_printf(out, "%s%s%s", call->glob ? " (glob)" : "", *call->cwd ? " @" : "", call->cwd);
}

static struct call_site site_of(const char *self, const char *zero)
{
	return (struct call_site){ policy, "/my [work]", self, zero, "", "", "", .search = NULL };
}

/* What nearly every row would have is left out, unless the row asks for its kind. */
static bool is_shown(const struct row *row, const struct call *call)
{
	if (call->kind == CALL_COMMAND)
		return skip_prefix(row->want, "$ ") || strstr(row->want, "; $ ");
	if (call->kind == CALL_SEARCHES)
		return strstr(row->want, "search ");
	return !call->optional || strstr(row->want, "maybe ");
}

static bool row_passes(const struct row *row, enum language language, const struct call_site *site)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf got = { 0 };
	struct calls calls = { 0 };

	calls_in_text(&calls, language, str_of(row->text), site, &arena);
	vec_each (call, &calls)
		if (is_shown(row, call))
			describe(&got, call);
	if (streq(buf_str(&got).data, row->want))
		return true;
	print_error("%.600s\n   got: %s\n  want: %s\n", row->text, buf_str(&got).data, row->want);
	return false;
}

static void check(const struct row *rows, size_t count, enum language language, const char *self)
{
	const struct call_site site = site_of(self, self);
	size_t failed = 0;

	for (size_t i = 0; i < count; i++)
		failed += !row_passes(&rows[i], language, &site);
	assert_int_equal(failed, 0);
}

#define CHECK_SHELL(rows) check(rows, countof(rows), LANGUAGE_SHELL, "hooks/run")

static void syntax_hides_no_command_and_invents_none(void **state)
{
	static const struct row rows[] = {
		{ "./a; ./b && ./c || ./d | ./e & ./f", "x a; x b; x c; x d; x e; x f" },
		{ "./a\n./a", "x a" },
		{ "'./a b'; \"./c\"d; ./e\\ f; $'./\\x67\\150'", "x a b; x cd; x e f; x gh" },
		{ "# ./a\necho ./b # ./c\n./d#e", "x d#e" },
		{ "./a\\\nb \\\n ./c", "x ab" },
		{ "\xef\xbb\xbf./a\r\nif true; then\r\n ./b \\\r\n c\r\nfi\r\n", "x a; x b" },
		{ "cat <<E; ./a\n./b $(./c)\nE\n./d", "x c; x a; x d" },
		{ "cat <<'E' <<-F\n$(./a)\nE\n\t`./b`\n\tF\n./c", "x b; x c" },
		{ "echo \"$(./a \"$(./b)\")\" `./c \\`./d\\``", "x b; x a; x d; x c" },
		{ "echo '$(./a)' \"\\$(./b)\"", "" },
		{ "x=$(case a in a) ./a;; esac); ./b", "x a; x b" },
		{ "echo ${x:-$(./a)} $((1 << $(./b))) ${x/a/$(./c)}\n./d", "x a; x b; x c; x d" },
		{ "((i < 2)); ((./a); ./b)", "x a; x b" },
		{ ">out 2>&1 ./a <in; diff <(./b) >(./c) &>./d", "x a; x b; x c" },
		{ "if ./a; then ./b; elif ./c; then ./d; else ./e; fi", "x a; x b; x c; x d; x e" },
		{ "while ./a; do ./b; done; until ! ./c; do :; done", "x a; x b; x c" },
		{ "case $1 in\n(./a|./b) ./c;;\n*/d) ./e ;&\n*) ./f\nesac", "x c; x e; x f" },
		{ "for ((i=0; i<2; i++)); do ./a; done", "x a" },
		{ "[[ -x ./a && ./b =~ ^(c|d)$ ]] && ./e; [ -f ./f ]", "x e" },
		{ "list=(./a\n./b); echo @(c|./d); time { ./e; }", "x e" },
		{ "./a; fi; ./b",
		  "x a; x b; ? part of the text, as a keyword or bracket is out of place" },
		{ "./a; echo 'b", "x a; ? part of the text, as a quote or bracket is not closed" },
	};

	(void)state;
	CHECK_SHELL(rows);
}

static void runners_lead_to_their_files(void **state)
{
	static const struct row rows[] = {
		{ "sh a; bash -euo pipefail b c; /bin/dash -- d", "sh a; sh b; x /bin/dash; sh d" },
		{ ". ./a; source b", ". a; . b" },
		{ "sh -c './a; cd b && ./c'; ./d", "x a; x b/c @b; x d" },
		{ "bash -ec 'exec \"$0\" \"$1\"' sh a", "sh a" },
		{ "eval ./a '&& ./b'; trap ./c EXIT; trap - INT", "x a; x b; x c" },
		{ "sh <a; cat b | bash -s x; python3 - <c", "sh a; sh b; py c" },
		{ "sh <<E\n./a\nE\necho ./b | sh; bash <<<./c", "x a; x b; x c" },
		{ "node -r ./a.js --import=./b.mjs c.js d.js", "js a.js; js b.mjs; js c.js" },
		{ "node a", "js a; js a.js; js a.ts; js a/index.js; js a/index.ts" },
		{ "node -e 'a' b.js; perl -ne e f; bash --version", "" },
		{ "python3 -m a.b c.py", "py a/b.py; py a/b/__main__.py" },
		{ "python3.11 -u -W error a.py; ruby -Ilib b.rb; php -f c.php d",
		  "py a.py; rb b.rb; other c.php" },
		{ "deno run -A a.ts; deno fmt; bun b.ts; bun install; bun run build",
		  "js a.ts; js b.ts" },
		{ "go run -tags x a.go; go run ./b; go vet ./c",
		  "other a.go; other b; other b/*.go (glob)" },
		{ "java -Xmx1g -jar a.jar b.jar", "other a.jar" },
		{ "A=1 env -u B C=2 nice -n 5 nohup timeout -s INT 5 ./a", "x a" },
		{ "exec sudo -u b command ./a; command -v ./c", "x a" },
		{ "env -C d ./a; env -S 'sh b'; ./c", "x d/a @d; sh b; x c" },
		{ "git ls-files | xargs -n 1 ./a; find . -exec ./b {} +", "x a; x b" },
		{ "npx --yes tsx a.ts; cross-env A=1 node b.js; uv run --with c d.py",
		  "js a.ts; js b.js; py d.py" },
		{ ".venv/bin/python a.py", "x .venv/bin/python; py a.py" },
		{ "make all -C d -f a.mk", "mk d/a.mk @d" },
		{ "source_env d/a.sh; ./b", "sh d/a.sh @d; x b" },
		{ "cd d && time npm run \"$x\" -- 'a b'", "$ npm run * -- a b @d" },
	};

	(void)state;
	CHECK_SHELL(rows);
}

static void folders_are_followed(void **state)
{
	static const struct row rows[] = {
		{ "cd d && ./a", "x d/a @d" },
		{ "cd d || exit 1; ./a", "x d/a @d" },
		{ "set -eu; cd d; cd e; ../a; cd -; ./b", "x d/e/../a @d/e; x d/b @d" },
		{ "cd d; ./a", "x d/a @d; x a" },
		{ "cd d; cd ..; ./a", "x a" },
		{ "(cd d && ./a); x=$(cd e); cd f | cat; ./b", "x d/a @d; x b" },
		{ "set -e; if true; then cd d; ./a; else ./b; fi; ./c",
		  "x d/a @d; x b; x c; x d/c @d" },
		{ "set -e; test -d d && cd d; ./a", "x a; x d/a @d" },
		{ "set -e; pushd d >/dev/null; ./a; popd; ./b", "x d/a @d; x b" },
		{ "cd \"$x\" && ./a", "? ./a" },
		{ "\"$(dirname \"$0\")/a\"; ${0%/*}/b; `dirname $0`/../c",
		  "x hooks/a; x hooks/b; x hooks/../c" },
		{ "cd \"$(dirname \"$0\")\"; ./a; cd ..; ./b", "x hooks/a @hooks; x b" },
		{ "d=$(CDPATH= cd -- \"$(dirname -- \"${BASH_SOURCE[0]}\")/..\" &>/dev/null && pwd "
		  "-P)\n"
		  "$d/a",
		  "x a" },
		{ "$(dirname $(readlink -f $0))/a; $(realpath ${BASH_SOURCE%/*}/..)/b",
		  "x hooks/a; x b" },
		{ "\"$0.local\"; ./d/${0##*/}; ./e/$(basename $0)",
		  "x hooks/run.local; x d/run; x e/run" },
		{ "cd d && \"$(git rev-parse --show-toplevel 2>/dev/null)/a\" && $PWD/b && "
		  "$(pwd)/c",
		  "x a @d; x d/b @d; x d/c @d" },
		{ "$TEST_HOME/a; \"${TEST_HOME}\"/b; ${TEST_HOME:-/else}/c; ${UNSET:-.}/d",
		  "x a; x b; x c; x d" },
		{ "~/a; \"$HOME\"/b; ../c", "x /home/person/a; x /home/person/b; x ../c" },
	};

	(void)state;
	CHECK_SHELL(rows);
}

static void variables_and_functions_are_followed(void **state)
{
	static const struct row rows[] = {
		{ "d=a; export e=\"$d/b\"; e+=c; $e", "x a/bc" },
		{ "c='sh a'; $c; \"$c\"", "sh a" },
		{ "c=(sh 'a b'); \"${c[@]}\"", "sh a b" },
		{ "c=./a; c=./b true; (c=./c); $c", "x a" },
		{ "if x; then c=./a; else c=./b; fi; $c", "x a; x b" },
		{ ": \"${c:=./a}\"; $c", "x a" },
		{ "n=$(command -v node); $n a.js; $(dirname $n)/b", "js a.js" },
		{ "c=./a; read -r c; $c", "? $c" },
		{ "for f in d/*.sh 'e*'; do . \"$f\"; done", ". d/*.sh (glob); . e*" },
		{ "for d in a b; do (cd $d && ./c); done", "x a/c @a; x b/c @b" },
		{ "PATH=./bin:$PATH; a; echo; cd .", "x bin/a" },
		{ "PATH=\"$PWD/bin:/opt/bin:$PATH\" a; b", "x bin/a" },
		{ "PATH_add bin; cd d && a", "x bin/a @d" },
		{ "run() { echo \"$1\"; shift; \"$@\"; }; run '' ./a; run label sh b",
		  "x a; sh b" },
		{ "main() { ./a \"$@\"; }; main \"$@\"", "x a" },
		{ "function unused { \"$@\"; \"$1\"/b; ./a; }", "x a" },
		{ "c=./a; f() { local c=./b; f; }; f; $c", "x a" },
		{ "f() { cd d || exit; }; f; ./a", "x d/a @d" },
	};

	(void)state;
	CHECK_SHELL(rows);
}

static void what_is_dynamic_is_said(void **state)
{
	static const struct row rows[] = {
		{ "$TOOL a", "? $TOOL a" },
		{ "exec \"$@\"", "? exec \"$@\"" },
		{ "sh \"d/$(uname).sh\"", "? sh \"d/$(uname).sh\"" },
		{ "eval \"$(./a)\"", "x a; ? eval \"$(./a)\"" },
		{ "fetch | sh", "? sh" },
		{ ". <(./a)", "x a; ? . <(./a)" },
		{ "./{a,b}", "? ./{a,b}" },
		{ "find . -exec sh {} ';'", "? find . -exec sh {} ';'" },
		{ "./a \"$x\" $(date); echo $y", "x a" },
	};

	(void)state;
	CHECK_SHELL(rows);
}

static void hooks_of_hook_managers(void **state)
{
	static const struct row husky = {
		"#!/usr/bin/env sh\n"
		"name=$(basename \"$0\")\n"
		"script=$(dirname \"$(dirname \"$0\")\")/$name\n"
		"[ ! -f \"$script\" ] && exit 0\n"
		"init=\"${XDG_CONFIG_HOME:-$HOME/.config}/husky/init.sh\"\n"
		"[ -f \"$init\" ] && . \"$init\"\n"
		"export PATH=\"node_modules/.bin:$PATH\"\n"
		"sh -e \"$script\" \"$@\"\n",
		". /home/person/.config/husky/init.sh; x node_modules/.bin/sh; sh .husky/pre-commit"
	};
	static const struct row rows[] = {
		{ "PY=/usr/bin/python3\nOPTS=(hook-impl --config=c.yaml)\n"
		  "OPTS+=(--hook-dir \"$(cd \"$(dirname \"$0\")\" && pwd)\" -- \"$@\")\n"
		  "if [ -x \"$PY\" ]; then exec \"$PY\" -mpre_commit \"${OPTS[@]}\"\n"
		  "elif command -v pre-commit >/dev/null; then exec pre-commit \"${OPTS[@]}\"; "
		  "fi\n",
		  "x /usr/bin/python3; py pre_commit.py; py pre_commit/__main__.py" },
		{ "start() {\n if test -n \"$LEFTHOOK_BIN\"; then \"$LEFTHOOK_BIN\" \"$@\"\n"
		  " else top=\"$(git rev-parse --show-toplevel)\"\n"
		  "  \"$top/node_modules/lefthook/bin/index.js\" \"$@\"\n fi\n}\n"
		  "start run pre-commit \"$@\"\n",
		  "? \"$LEFTHOOK_BIN\" \"$@\"; x node_modules/lefthook/bin/index.js" },
		{ "command -v git-lfs >/dev/null 2>&1 || { echo >&2 \"no 'git-lfs'\"; exit 2; }\n"
		  "git lfs pre-push \"$@\"\n",
		  "$ git lfs pre-push *" },
	};
	const struct call_site site = site_of(".husky/_/h", ".husky/_/pre-commit");

	(void)state;
	assert_true(row_passes(&husky, LANGUAGE_SHELL, &site));
	CHECK_SHELL(rows);
}

static void makefiles_are_followed(void **state)
{
	static const struct row rows[] = {
		{ "include a.mk b.mk # c.mk\n-include d/*.mk\nsinclude e\ninclude = f",
		  "mk a.mk; mk b.mk; mk d/*.mk (glob); mk e" },
		{ "D = d\ninclude $(D)/a ${D}/b $(wildcard $D/*.mk)",
		  "mk d/a; mk d/b; mk d/*.mk (glob)" },
		{ "include $(ELSE)/a", "? include $(ELSE)/a" },
		{ "a: ./b\n\t@./c\n\n# note\n\t-+./d\ne: ; ./f", "x c; x d; x f" },
		{ "a:\r\n\tcd d && \\\r\n\t./b\r\n\t./c\r\n", "x d/b @d; x c" },
		{ ".ONESHELL:\na:\n\tcd d || exit\n\t./b\nc:\n\t./e", "x d/b @d; x e" },
		{ "a:\n\tfor f in d/*; do sh $$f; done", "sh d/* (glob)" },
		{ "a:\n\t$(RUN)\nRUN = sh $(B)\nB ?= b\nRUN += c", "sh b" },
		{ "B = b\nA := ./$(B)\nB = c\na:\n\t$(A)", "x b" },
		{ "ifdef X\nA = ./a\nelse\nA = ./b\nendif\nc:\nifeq (1,2)\n\t$(A)\nendif",
		  "x a; x b" },
		{ "A := $(shell ./a)\nB != ./b\n$(info $(shell sh c))", "x a; x b; sh c" },
		{ "H := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))\na:\n\t$(H)b\n\t$(CURDIR)/c",
		  "x mk/b; x c" },
		{ "T := $(shell git rev-parse --show-toplevel)\ninclude $(T)/a", "mk a" },
		{ "define run\n@sh $(1)\nendef\na:\n\t$(call run,b)", "sh b" },
		{ "a:\n\t$(foreach d,b c,$(d)/run;)", "x b/run; x c/run" },
		{ "a: b.sh c\n\tsh $< >$@\n\t$(CC) -o $@ $^", "sh b.sh" },
		{ "SHELL := ./a\nexport PATH := bin:$(PATH)\nb:\n\tc", "x a; x bin/c" },
		{ "a:\n\t$(MAKE) -C d -f b.mk", "mk d/b.mk @d" },
		{ "a:\n\t@npm test", "$ npm test" },
		{ "A = $(A)\na:\n\t@$(A) b", "? $(A) b" },
	};

	(void)state;
	check(rows, countof(rows), LANGUAGE_MAKE, "mk/rules.mk");
}

static void a_list_of_headers_is_told_from_a_makefile(void **state)
{
	static const struct {
		const char *text;
		bool want;
	} cases[] = {
		{ "a.o .deps/a.d: ../a.c \\\n /usr/include/c++/12/map\n\na.h:", true },
		{ "a.o: a.c\n\t./b\n", false },
		{ "a.o: a.c; ./b\n", false },
		{ "a.o: $(shell ./b)\n", false },
		{ "a.o: A.B=./b\n", false },
		{ "a.o: deploy\n", false },
		{ "a.o: -fplugin.so\n", false },
		{ "a.o: @more.txt\n", false },
		{ "include ./b\n", false },
		{ "a.o b.o\n", false },
		{ "a.o: b.o: c.o\n", false },
		{ ".ONESHELL:\n", false },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++)
		if (calls_only_dependencies(str_of(cases[i].text)) != cases[i].want)
			fail_msg("%s", cases[i].text);
}

static void limits_end_the_work_and_are_named(void **state)
{
	static const struct {
		const char *start, *repeated, *want;
	} cases[] = {
		{ "./a\n", "$(", "nested more than 64" },
		{ "./a\n", "{ ", "nested more than 64" },
		{ "./a\nx=xx\n", "x=$x$x\n", "too intricate" },
		{ "./a\n", "env ", "nested too deeply" },
		{ "./a\n", "# A long, long comment.\n", "longer than 1 MiB" },
	};
	const struct call_site site = site_of("run", "run");

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(arena_free) struct arena arena = { 0 };
		scoped(buf_free) struct buf text = { 0 };
		struct calls calls = { 0 };

		buf_adds(&text, cases[i].start);
		for (size_t n = 0; n < (*cases[i].repeated == '#' ? 50000 : 2000); n++)
			buf_adds(&text, cases[i].repeated);
		calls_in_text(&calls, LANGUAGE_SHELL, buf_str(&text), &site, &arena);
		assert_true(calls.len > 1);
		assert_string_equal(calls.at[0].path, "a");
		if (!strstr(calls.at[calls.len - 1].text, cases[i].want))
			fail_msg("%s: %s", cases[i].repeated, calls.at[calls.len - 1].text);
	}
}

static void paths_in_settings(void **state)
{
	static const struct row rows[] = {
		{ "a b/'c'*", "d/a b/'c'*" }, { "${TEST_HOME}/a", "a" },  { "/a", "/a" },
		{ "~/a", "/home/person/a" },  { "${env:OTHER}/a", NULL }, { "$OTHER", NULL },
	};
	scoped(arena_free) struct arena arena = { 0 };
	struct call_site site = site_of("run", "run");

	(void)state;
	site.cwd = "d";
	for (size_t i = 0; i < countof(rows); i++) {
		const char *got = calls_path(str_of(rows[i].text), &site, &arena);

		assert_string_equal(got ? got : "(none)", rows[i].want ? rows[i].want : "(none)");
	}
}

static void computed_names_become_patterns(void **state)
{
	static const struct row rows[] = {
		{ "sh tools/$1.sh", "? sh tools/$1.sh; maybe sh tools/*.sh (glob)" },
		{ "\"tools/$(uname)\"", "? \"tools/$(uname)\"; maybe x tools/* (glob)" },
		{ ". \"$DIR/lib.sh\"",
		  "? . \"$DIR/lib.sh\"; maybe . lib.sh; maybe . hooks/lib.sh" },
		/* These could be any file at all. */
		{ "\"$1\"; ./$2; $3/$4.sh; a$5/$6; ./b-$7",
		  "? \"$1\"; ? ./$2; ? $3/$4.sh; ? a$5/$6; ? ./b-$7; maybe x b-* (glob)" },
		{ "sed -n -f a -e p b -f c; cat d | awk -v x=1 -f e f; sed p g",
		  "other a; other c; other e" },
		{ "PATH=bin:$PATH", "search bin" },
		{ "PYTHONPATH=a:b python3 c/d.py", "search c; search a; search b; py c/d.py" },
	};

	(void)state;
	CHECK_SHELL(rows);
}

static void first_line_decides_the_language(void **state)
{
	static const struct {
		const char *text;
		enum language want;
	} cases[] = {
		{ "./a\n", LANGUAGE_SHELL },
		{ "#!/bin/sh -e\r\n", LANGUAGE_SHELL },
		{ "#! /usr/bin/env -S A=1 bash -e\n", LANGUAGE_SHELL },
		{ "#!/usr/bin/make -f\n", LANGUAGE_MAKE },
		{ "#!/usr/bin/env node\n", LANGUAGE_JAVASCRIPT },
		{ "#!/usr/bin/perl\n", LANGUAGE_OTHER },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++)
		assert_int_equal(calls_language(policy, str_of(cases[i].text)), cases[i].want);
	assert_int_equal(calls_language(policy, (struct str){ "\177ELF\2\0\n", 7 }),
			 LANGUAGE_OTHER);
}

static int load(void **state)
{
	const struct dirs dirs = { .data = ".", .admin = "/nonexistent", .config = "/nonexistent" };
	struct error err;

	(void)state;
	if (policy_load(&policy, &dirs, NULL, &err) < 0) {
		print_error("%s\n", err.text);
		return -1;
	}
	vec_push(&policy->arena, &policy->variables,
		 (struct variable){ .name = "TEST_HOME", .means = "home" });
	return setenv("HOME", "/home/person", 1);
}

static int unload(void **state)
{
	(void)state;
	policy_free(policy);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(syntax_hides_no_command_and_invents_none),
		cmocka_unit_test(runners_lead_to_their_files),
		cmocka_unit_test(folders_are_followed),
		cmocka_unit_test(variables_and_functions_are_followed),
		cmocka_unit_test(what_is_dynamic_is_said),
		cmocka_unit_test(hooks_of_hook_managers),
		cmocka_unit_test(makefiles_are_followed),
		cmocka_unit_test(a_list_of_headers_is_told_from_a_makefile),
		cmocka_unit_test(limits_end_the_work_and_are_named),
		cmocka_unit_test(paths_in_settings),
		cmocka_unit_test(computed_names_become_patterns),
		cmocka_unit_test(first_line_decides_the_language),
	};

	return cmocka_run_group_tests(tests, load, unload);
}
