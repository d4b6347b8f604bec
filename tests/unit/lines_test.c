#include "git/lines.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define BYTES(text)                    \
	{                              \
		text, sizeof(text) - 1 \
	}

static void collect(void *context, char origin, struct str line)
{
	buf_addc(context, origin);
	buf_add(context, line.data, line.len);
	buf_addc(context, '|');
}

static void diff_gives_each_line(void **state)
{
	static const struct {
		struct str before, after, want;
	} cases[] = {
		{ BYTES("a\n"), BYTES("a\n"), BYTES("") },
		{ BYTES("a\nb\n"), BYTES("a\nc\n"), BYTES("@@@ -1,2 +1,2 @@| a|-b|+c|") },
		{ { 0 }, BYTES("a"), BYTES("@@@ -0,0 +1 @@|+a|\\ No newline at end of file|") },
		{ BYTES(""), BYTES("a\0b\n"), BYTES("@@@ -0,0 +1 @@|+a\0b|") },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(buf_free) struct buf got = { 0 };
		struct error err;

		assert_int_equal(lines_diff(cases[i].before, cases[i].after, collect, &got, &err),
				 0);
		if (!str_eq(buf_str(&got), cases[i].want))
			fail_msg("case %zu: got %s", i, buf_str(&got).data);
	}
}

static void merge_joins_both_sides_or_says_why_not(void **state)
{
	static const struct {
		const char *base, *ours, *theirs, *want;
	} cases[] = {
		{ "a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n" },
		{ "a\n", "a\n", "", "" },
		{ "", "x\n", "x\n", "x\n" },
		{ "a\n", "b\n", "c\n", NULL },
		{ "", "b\n", "c\n", NULL },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(buf_free) struct buf got = { 0 };
		struct error err;
		int status = lines_merge(&got, str_of(cases[i].base), str_of(cases[i].ours),
					 str_of(cases[i].theirs), &err);

		assert_int_equal(status, cases[i].want ? 0 : -EBUSY);
		assert_string_equal(buf_str(&got).data, cases[i].want ? cases[i].want : "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(diff_gives_each_line),
		cmocka_unit_test(merge_joins_both_sides_or_says_why_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
