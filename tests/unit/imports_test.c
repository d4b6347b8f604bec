/*
 * Programs against the shipped languages. Of the many files that an import may mean, a row lists
 * those with the language's usual ending. "?" stands for an import that cannot be resolved.
 */
#include "base/path.h"
#include "calls/calls.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

static struct policy *policy;

struct row {
	const char *text, *want;
};

static const char *describe(const struct calls *calls, const char *ending, struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };
	struct strings shown = { 0 };

	vec_each (call, calls) {
		if (call->kind == CALL_UNRESOLVED)
			strings_add(arena, &shown, "?");
		if (call->kind != CALL_INTERPRETS || !glob_name(ending, call->path))
			continue;
		if (!glob_name("index.*", path_base(call->path)) &&
		    !glob_name("__init__.*", path_base(call->path)))
			strings_add(arena, &shown, path_clean(arena, call->path));
	}
	vec_each (text, &shown)
		buf_printf(&out, "%s%s", out.len ? " " : "", *text);
	return arena_strdup(arena, buf_str(&out).data);
}

static void check(const struct row *rows, size_t count, enum language language, const char *ending,
		  bool as_module)
{
	const struct call_site site = { policy, "/work", "t/self", "t/self",
					"",	"",	 "",	   .search = NULL };
	size_t failed = 0;

	for (size_t i = 0; i < count; i++) {
		scoped(arena_free) struct arena arena = { 0 };
		struct calls calls = { 0 };

		if (as_module)
			calls_in_module(&calls, language, rows[i].text, &site, &arena);
		else
			calls_in_text(&calls, language, str_of(rows[i].text), &site, &arena);
		const char *got = describe(&calls, ending, &arena);

		if (streq(got, rows[i].want))
			continue;
		print_error("%s\n   got: %s\n  want: %s\n", rows[i].text, got, rows[i].want);
		failed++;
	}
	assert_int_equal(failed, 0);
}

static void javascript(void **state)
{
	static const struct row rows[] = {
		{ "require('./a'); require(\"../b.js\"); require('c')", "t/a.js b.js" },
		{ "import './a'\nimport x, {\ny } from './b.js'\nexport * from'./c'",
		  "t/a.js t/b.js t/c.js" },
		{ "await import(/* c */ `./a`); [...require('./b')]", "t/a.js t/b.js" },
		{ "\xef\xbb\xbfimport './a'\r\n// './b'\r\nimport './c'\r\n", "t/a.js t/c.js" },
		{ "// require('./a')\n/* import './b' */ x = \"require('./c')\"", "" },
		{ "x = /['`]/; y = 1 / 2; z = `${'`'}`; require('./a')", "t/a.js" },
		{ "import type { A } from './a'; export type B = 1; import type from './b'",
		  "t/b.js" },
		{ "import type A from './a'; import { type B } from './b'", "t/b.js" },
		{ "require('./package.json')", "" },
		{ "require(path.join(__dirname, '..', 'a')); require(__dirname + '/b')",
		  "a.js t/b.js" },
		{ "import(new URL('./a.js', import.meta.url))", "t/a.js" },
		{ "require('./a/' + name); import(`./b/${name}.js`)", "? t/a/*.js t/b/*.js" },
		{ "require(name)", "?" },
		{ "require(path.join(root, 'a/b'))", "? a/b.js t/a/b.js" },
	};

	(void)state;
	check(rows, countof(rows), LANGUAGE_JAVASCRIPT, "*.js", false);
}

static void python(void **state)
{
	static const struct row rows[] = {
		{ "import a, b.c as d; import e", "t/a.py t/b.py t/b/c.py t/e.py" },
		{ "from a import (b as x,  # c\n  d)\n", "t/a.py t/a/b.py t/a/d.py" },
		{ "from . import a\nfrom ..b import *", "t/a.py b.py" },
		{ "try: import \\\r\n a\r\nexcept E as e: raise F from e", "t/a.py" },
		{ "# import a\n'''\nimport b\n'''\nx = 'import c'", "" },
		{ "importlib.import_module('a'); __import__(f'b.{x}')",
		  "t/a.py t/b.py ? t/b/*.py" },
		{ "exec(open('a/v.py', 'r').read())", "a/v.py" },
		{ "exec((Path(__file__).parent / 'v.py').read_text())", "t/v.py" },
		{ "sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'x'))\nimport a",
		  "t/a.py t/x/a.py" },
		{ "sys.path.append('x')\nimport a", "t/a.py x/a.py" },
	};

	(void)state;
	check(rows, countof(rows), LANGUAGE_PYTHON, "*.py", false);
}

static void ruby(void **state)
{
	static const struct row rows[] = {
		{ "require_relative 'a'\nrequire_relative(\"../b.rb\") if x", "t/a.rb b.rb" },
		{ "require './a'\nrequire 'b/c'\nautoload :D, 'd'",
		  "a.rb t/lib/b/c.rb t/lib/d.rb" },
		{ "# require './a'\n=begin\nrequire './b'\n=end\ngem 'c', require: false", "" },
		{ "x = <<E\nit's\nE\nrequire './a'", "a.rb" },
		{ "require File.expand_path('../a', __FILE__)", "t/a.rb" },
		{ "require File.join(File.dirname(__FILE__), 'a')", "t/a.rb" },
		{ "$:.unshift File.expand_path('x', __dir__)\nrequire 'a'", "t/lib/a.rb t/x/a.rb" },
		{ "$LOAD_PATH << 'x'\nrequire 'a'", "t/lib/a.rb x/a.rb" },
		{ "require_relative \"a/#{name}\"", "? t/a/*.rb" },
	};

	(void)state;
	check(rows, countof(rows), LANGUAGE_RUBY, "*.rb", false);
}

static void modules_in_settings(void **state)
{
	static const struct row js[] = { { "./a", "a.js" }, { "a.js", "a.js" }, { "a", "" } };
	static const struct row py[] = { { "a.b:run", "a.py a/b.py" }, { "a/b.py", "a/b.py" } };
	static const struct row rb[] = { { "./a", "a.rb" }, { "a/b", "lib/a/b.rb a/b.rb" } };

	(void)state;
	check(js, countof(js), LANGUAGE_JAVASCRIPT, "*.js", true);
	check(py, countof(py), LANGUAGE_PYTHON, "*.py", true);
	check(rb, countof(rb), LANGUAGE_RUBY, "*.rb", true);
}

static int load(void **state)
{
	const struct dirs dirs = { .data = ".", .admin = "/nonexistent", .config = "/nonexistent" };
	struct error err;

	(void)state;
	if (policy_load(&policy, &dirs, NULL, &err) == 0)
		return 0;
	print_error("%s\n", err.text);
	return -1;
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
		cmocka_unit_test(javascript),
		cmocka_unit_test(python),
		cmocka_unit_test(ruby),
		cmocka_unit_test(modules_in_settings),
	};

	return cmocka_run_group_tests(tests, load, unload);
}
