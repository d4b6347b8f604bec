#include "guard/line.h"
#include "policy/typed.h"

#include "packs.h"

/* Gives the commands, each with its folder if that has changed, and then the writes. */
static const char *describe(struct shelf *shelf, const char *name, const char *text)
{
	static const char *const kinds[] = { ">", ">>", "mode", "foreign", "unnamed" };
	const char *aliases[] = { "e=nano -w", "ls=ls -l", "up=cd ..; make" };
	const struct line_shell shell = { name, .aliases = { aliases, countof(aliases), 0 } };
	scoped(buf_free) struct buf out = { 0 };
	struct line line = { 0 };

	line_read(&line, text, &shell, "/w", &shelf->arena);
	vec_each (command, &line.commands) {
		if (command->plumbing)
			continue;
		buf_printf(&out, "[%s%s", shelf_join(shelf, &command->argv),
			   command->computed ? " ?" : "");
		if (!streq(command->dir, "/w"))
			buf_printf(&out, " in %s", command->dir);
		buf_adds(&out, command->own_path ? " PATH]" : "]");
	}
	vec_each (write, &line.writes)
		buf_printf(&out, "{%s %s %s}", kinds[write->kind], write->path,
			   write->text ? write->text : "?");
	buf_adds(&out, line.doubtful ? " doubtful" : "");
	return arena_strdup(&shelf->arena, buf_str(&out).data);
}

static void a_line_gives_its_commands_and_writes(void **state)
{
	static const char *const cases[][3] = {
		{ "bash", "", "" },
		{ "bash", "A=1", "" },
		{ "bash", "A=1 ./x a && b | c", "[./x a][b][c ?]" },
		{ "bash", "cd d && ../x; (cd e && y); z",
		  "[cd d][../x in /w/d][cd e in /w/d][y in /w/d/e][z in /w/d]" },
		{ "bash", "cd missing; echo a >f", "[cd missing]{unnamed /w a\n} doubtful" },
		{ "bash", "PATH=b:$PATH make", "[make PATH]" },
		{ "bash", ". env && pytest", "[/w/env][pytest PATH]" },
		{ "bash", "a $(b `c`) <(d)", "[c ?][b  ?][d ?][a   ?]" },
		{ "bash", "eval ./x y", "[./x y PATH][eval ./x y]" },
		{ "bash", "$LINE_TEST f", "[emacs -nw f]" },
		{ "bash", "LINE_TEST=x; $LINE_TEST f", "[x f]" },
		{ "bash", "LINE_TEST=x a; $LINE_TEST f", "[a] doubtful" },
		{ "bash", "a && LINE_TEST=x; $LINE_TEST f", "[a] doubtful" },
		{ "bash", "if a; then v=x; fi; $v", "[a] doubtful" },
		{ "bash", "(v=x); v=y | a; $v", "[a] doubtful" },
		{ "bash", "for v in a b; do x $v; done; $v", "[x a][x b] doubtful" },
		{ "bash", "for v in a $(b); do $v; done", "[b ?] doubtful" },
		{ "bash", "a && v=x && b | $v; $v", "[a][b][x ?] doubtful" },
		{ "bash", "a && v=x || $v; a || w=x && $w", "[a][a] doubtful" },
		{ "bash", "v=x && a & $v", "[a] doubtful" },
		{ "bash", "v='x' w=\"$v\"y; $w; w+=z; $w", "[xy] doubtful" },
		{ "bash", "if a; then v=x; $v; else $v; fi", "[a][x] doubtful" },
		{ "bash", "v=x w=y; while a $v $w; do v=z; done", "[a  y ?]" },
		{ "bash", "export LINE_TEST=$(a); $LINE_TEST", "[a ?][export  ?] doubtful" },
		{ "bash", "a {b,c{d,'e,'}}f {,g} {} {h} \\{i,j} {k,l",
		  "[a bf cdf ce,f g {} {h} {i,j} {k,l]" },
		{ "bash", "a {,}{,}{,}{,}{,}{,}{,}{,}{,}$(b)", "[b ?][a  ?]" },
		{ "bash", "{,}", " doubtful" },
		{ "sh", "a {b,c}", "[a {b,c}]" },
		{ "zsh", "$LINE_TEST", "[emacs -nw]" },
		{ "bash", "cd d && cd - && cd - && a", "[cd d][cd - in /w/d][cd -][a in /w/d]" },
		{ "bash", "pushd d && popd && a; popd; b",
		  "[pushd d][popd in /w/d][a][popd][b ?]" },
		{ "fish", "for v in a b # it's\n x $v; end; $v", "[x a][x b] doubtful" },
		{ "fish", "for v in (a; b); c; and d; end", "[a ?][b ?][c][d]" },
		{ "fish", "a \\;; and set v x # c\n and $v; $v",
		  "[a ;][set v x][x PATH] doubtful" },
		{ "fish", "set v x y; $v", "[set v x y] doubtful" },
		{ "fish", "switch a; case b; c; case d; while f; g; end; end", "[c][f][g]" },
		{ "bash", "e f; ls; \\e; up all", "[nano -w f][ls -l][e][cd ..][make all in /]" },
		{ "bash", "echo 'a  b' c >>f", "{>> /w/f a  b c\n}" },
		{ "bash", "echo -n 'a\\n' >f", "{> /w/f a\\n}" },
		{ "zsh", "echo -n 'a\\n' >f", "{> /w/f a\n}" },
		{ "bash", "printf '%s=%%\\n' a b | tee -a f g",
		  "{>> /w/f a=%\nb=%\n}{>> /w/g a=%\nb=%\n}" },
		{ "bash", "printf %d 1 >f", "{> /w/f ?}" },
		{ "bash", "printf '\\' >f; printf % >g", "{> /w/f ?}{> /w/g ?}" },
		{ "bash", "{ echo a; cat <<<b; } >f 2>&1", "{> /w/f a\nb\n}" },
		{ "bash", "cat >f <<'E'\n$a\nE", "{> /w/f $a\n}" },
		{ "bash", "cat >f <<E\n$LINE_TEST\nE", "[cat ?]{foreign /w/f ?}" },
		{ "bash", "echo \"$LINE_TEST\" >f", "[echo emacs -nw]{foreign /w/f ?}" },
		{ "bash", "{ echo a; curl u; } >f", "[curl u]{foreign /w/f ?}" },
		{ "bash", "tee f <g", "[tee f ?]{foreign /w/f ?}" },
		{ "bash", "echo a 2>f", "{foreign /w/f ?}" },
		{ "bash", "echo a >$UNSET_IN_TEST", "{unnamed /w a\n} doubtful" },
		{ "bash", "a >$UNSET_IN_TEST", "[a] doubtful" },
		{ "fish", "a; and b (c); or not d", "[a][c ?][b  ?][d]" },
		{ "fish", "if a; b; else if c; d; end; for x in y; z; end", "[a][b][c][d][z]" },
		{ "fish", "begin; echo 'it\\'s' a\\tb `c`; end >f", "{> /w/f it's a\tb `c`\n}" },
	};
	struct shelf *shelf = *state;

	setenv("LINE_TEST", "emacs -nw", 1);
	for (size_t i = 0; i < countof(cases); i++) {
		const char *got = describe(shelf, cases[i][0], cases[i][1]);

		if (!streq(got, cases[i][2]))
			fail_msg("%s: got \"%s\"", cases[i][1], got);
	}
}

static void the_packs_say_what_edits_and_what_is_wrapped(void **state)
{
	static const char pack[] =
		V1 "editors:\n"
		   "- {names: ed, takes-value: -p}\n"
		   "- {names: sed, with: [-i, --in-place], unless: '.*r .*|-f'}\n"
		   "runners:\n"
		   "- {names: sh, runs: shell, inline: -c}\n"
		   "- {names: env, runs: command, takes-value: -u, chdir: -C}\n"
		   "- {names: timeout, runs: command, skip: 1}\n"
		   "- {names: sed, runs: program, scripts: -f}\n";
	static const char *const cases[][2] = {
		{ "/bin/ed -p x +3 a -- -b", "edits a -b" },
		{ "sed -Ei.bak s a", "edits s a" },
		{ "sed --in-place=x s a", "edits s a" },
		{ "sed -n s/i/j/ a", "" },
		{ "sed --quiet s a", "" },
		{ "sed -i -f s a", "script s" },
		{ "sed -i -f", "" },
		{ "sh -e a b", "script a" },
		{ "sh -ec a", "text a" },
		{ "sh -c", "" },
		{ "env -u A B=1 -C d make -k", "command make -k" },
		{ "timeout 5 make", "command make" },
		{ "env", "" },
	};
	struct shelf *shelf = *state;
	const struct policy *policy = shelf_policy(shelf, pack);

	for (size_t i = 0; i < countof(cases); i++) {
		struct strings argv = { 0 }, files = { 0 };
		char *rest = arena_strdup(&shelf->arena, cases[i][0]);
		struct wrapped wrapped;
		const char *got = "";

		while (rest)
			vec_push(&shelf->arena, &argv, strsep(&rest, " "));
		if (typed_edits(&files, policy, &argv, &shelf->arena))
			got = arena_printf(&shelf->arena, "edits %s", shelf_join(shelf, &files));
		else if (!typed_unwrap(&wrapped, policy, &argv))
			got = "";
		else if (wrapped.command.len)
			got = arena_printf(&shelf->arena, "command %s",
					   shelf_join(shelf, &wrapped.command));
		else if (wrapped.script)
			got = arena_printf(&shelf->arena, "script %s", wrapped.script);
		else
			got = arena_printf(&shelf->arena, "text %s", wrapped.text);
		if (!streq(got, cases[i][1]))
			fail_msg("%s: got \"%s\"", cases[i][0], got);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		shelf_test(a_line_gives_its_commands_and_writes),
		shelf_test(the_packs_say_what_edits_and_what_is_wrapped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
