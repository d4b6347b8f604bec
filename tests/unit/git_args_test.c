#include "git/args.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static struct strings words_of(const char *text, struct arena *arena)
{
	struct strings words = { 0 };
	char *rest = *text ? arena_strdup(arena, text) : NULL;

	for (const char *word; (word = strsep(&rest, " "));)
		vec_push(arena, &words, word);
	return words;
}

static void options_are_read_as_git_reads_them(void **state)
{
	static const struct {
		const char *line, *want;
	} cases[] = {
		{ "-qf a", "force= a" },
		{ "--force a", "force= a" },
		{ "--force-c b a", "force-create=b a" },
		{ "a -fCb --onto=c", "force= force-create=b onto=c a" },
		{ "-S a -Sf", "gpg-sign= gpg-sign=f a" },
		{ "--other - -- -f", "- path:-f" },
		{ "--end-of-options -f", "-f" },
		{ "--onto", "onto=" },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(arena_free) struct arena arena = { 0 };
		scoped(buf_free) struct buf got = { 0 };
		struct strings words = words_of(cases[i].line, &arena);
		struct git_args args;

		git_args_parse(&args, "force-create/C= force/f onto= gpg-sign/S?", &words, &arena);
		for (size_t k = 0; k < args.names.len; k++)
			buf_printf(&got, " %s=%s", args.names.at[k], args.values.at[k]);
		vec_each (word, &args.operands)
			buf_printf(&got, " %s", *word);
		vec_each (word, &args.paths)
			buf_printf(&got, " path:%s", *word);
		assert_string_equal(got.data + 1, cases[i].want);
	}
}

static void pathspecs_start_at_the_current_folder(void **state)
{
	static const struct {
		const char *pathspecs, *path;
		bool want;
	} cases[] = {
		{ "", "a", true },
		{ ".", "sub/a", true },
		{ ".", "subway", false },
		{ "../a", "a/b", true },
		{ "*.json", "sub/a/b.json", true },
		{ "*.json", "b.json", false },
		{ ":/", "a", true },
		{ ":(top)a", "a", true },
		{ ". :!a", "sub/a", false },
		{ ":^a", "sub/b", true },
		{ ":(exclude,top)a", "a", false },
		{ ":(icase)A", "sub/a", true },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(arena_free) struct arena arena = { 0 };
		struct strings pathspecs = words_of(cases[i].pathspecs, &arena);

		if (pathspecs_match(&pathspecs, "sub", cases[i].path) != cases[i].want)
			fail_msg("%s on %s", cases[i].pathspecs, cases[i].path);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_are_read_as_git_reads_them),
		cmocka_unit_test(pathspecs_start_at_the_current_folder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
