#include "formats/format.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

struct example {
	const char *text;
	const char *want; /* The tree as JSON, or how the message starts. */
};

static int read_as(const char *format, struct node **root, struct str text, struct arena *arena,
		   struct error *err)
{
	return format_find(format)->read(root, text, arena, err);
}

static void check(const char *format, struct str text, const char *want)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf shown = { 0 };
	struct node *root, *wanted;
	struct error err;

	if (read_as(format, &root, text, &arena, &err) < 0) {
		if (!skip_prefix(err.text, want))
			fail_msg("%s: %.200s\nfailed with %s", format, text.data, err.text);
		return;
	}
	node_render(&shown, root);
	if (read_as("json", &wanted, str_of(want), &arena, &err) < 0 || !node_equal(root, wanted))
		fail_msg("%s: %.200s\ngave %.999s", format, text.data, shown.data);
}

#define check_all(format, examples)                    \
	for (size_t i = 0; i < countof(examples); i++) \
	check(format, str_of((examples)[i].text), (examples)[i].want)

static void json(void **state)
{
	static const struct example strict[] = {
		{ "\xef\xbb\xbf{\"a\": {\"x\": 1}, \"\\u0061\": 2}", "{\"a\": 2}" },
		{ "\"\\ud83d\\ude00\"", "\"\xf0\x9f\x98\x80\"" },
		{ "[1,\n]", "line 2: a comma before ']'" },
		{ "// c\n1", "line 1: expected a value, but found a comment" },
		{ "", "line 1: expected a value" },
		{ "\xff\xfe{", "line 1: the file is UTF-16" },
	};
	static const struct example lenient[] = {
		{ "{ // c\r\"a\": [1,], /* \"b\": 2 **/ }", "{\"a\": [1]}" },
		{ " // nothing", "{}" },
		{ "[,]", "line 1: expected a value" },
		{ "{} /*/", "line 1: expected the end of the file, but found an unfinished" },
		{ "{ // \xe2\x80\xa8\"a\": 1\n}", "line 1: a comment has a Unicode line" },
	};

	(void)state;
	check_all("json", strict);
	check_all("jsonc", lenient);
}

static void json_keys_stay_distinct(void **state)
{
	static const char text[] = "{\"a\":0, \"a\\u0000\":0, \"\\ud800\":0, \"\\ud801\":0, "
				   "\"\xed\xa0\x80\":0, \"\\ufffd\":0}";
	scoped(arena_free) struct arena arena = { 0 };
	struct error err;
	struct node *root;
	int count = 0;

	(void)state;
	assert_int_equal(read_as("json", &root, str_of(text), &arena, &err), 0);
	node_each (child, root)
		count++;
	assert_int_equal(count, 6);
}

static void yaml(void **state)
{
	static const struct example examples[] = {
		{ "[~, True, 1.50, '1', on, 1_0, !!str 2, !!int '3', .]",
		  "[null, true, 1.50, \"1\", \"on\", \"1_0\", \"2\", 3, \".\"]" },
		{ "- &a {x: 1, y: 1}\n- {x: 2, <<: [{y: 3}, *a]}",
		  "[{\"x\":1,\"y\":1},{\"x\":2,\"y\":3}]" },
		{ "{<<: {a: 1}, !!merge m: {a: 2}, '<<': 3}", "{\"a\": 2, \"<<\": 3}" },
		{ "a: &x [1]\na: 2\nb: *x", "{\"a\": 2, \"b\": [1]}" },
		{ "[!run x, !l [1], !m {}]", "[\"!run x\", [\"!l\", 1], {\"!\": \"!m\"}]" },
		{ "---\n---\na: 1\n---\n", "{\"a\": 1}" },
		{ "# nothing", "{}" },
		{ "a: 1\n---\nb: 2", "line 3: more than one document" },
		{ "&a [*a]", "line 1: the alias *a is inside" },
		{ "a: 1\n<<: 2", "line 2: '<<' needs" },
		{ "? [a]\n: 1", "line 1: a key is a list" },
		{ "a: 1\nb: \xff", "line 2: invalid leading UTF-8" },
	};

	(void)state;
	check_all("yaml", examples);
	check("yamldocs", str_of("a: 1\n---\nb: 2"), "{\"b\":2,\"---\":{\"a\":1}}");
	check("yamldocs", str_of("a: 1\n---\nb: 2\n---\nc: 3"), "line 5: more than two documents");
	check("yamldocs", str_of("a: 1\n---\n[b]"), "line 3: a document is not a map");
	check("yaml", (struct str){ "\xff\xfe[\0x\0]\0", 8 }, "[\"x\"]");
}

static void ini_and_npmrc_refuse_what_is_ambiguous(void **state)
{
	static const struct example ini[] = {
		{ "\xef\xbb\xbf[a]\nk = 1\n[ a ]\nK = 2", "{\"a\": {\"k\": [\"1\", \"2\"]}}" },
		{ "[a] # [b]", "line 1: it is not clear" },
		{ "[a] b", "line 1: it is not clear" },
		{ "[a]\n# c\fk = 1", "line 2: a character here ends the line" },
		{ "[a]\nk\xc2\xa0= 1", "line 2: a name has white space" },
	};
	static const struct example npmrc[] = {
		{ "'[\"a\"]' = 1", "line 1: a quoted name is JSON" },
		{ "a = 1\na = 2\xe2\x80\xa8", "line 2: a value has a Unicode line" },
		{ "a = true\n[a.b]", "line 2: a section has the name of a setting" },
	};

	(void)state;
	check_all("ini", ini);
	check_all("npmrc", npmrc);
}

static void properties(void **state)
{
	static const struct example examples[] = {
		{ " a : 1 \rb 2\r\nc\nd = = 3",
		  "{\"a\":\"1 \",\"b\":\"2\",\"c\":\"\",\"d\":\"= 3\"}" },
		{ "# c \\\n\\u0061\\ \\\n  b=\\t\\:\\\\\n! d", "{\"a b\": \"\\t:\\\\\"}" },
		{ "a=1\na=2\\\n#3\\", "{\"a\": \"2#3\"}" },
		{ "\na=\\u12", "line 2: \\u is not followed" },
	};

	(void)state;
	check_all("properties", examples);
}

static void dotenv(void **state)
{
	static const struct example examples[] = {
		{ "\xef\xbb\xbf# c\r\nexport A='x y' # c\r\nB=\"1\r\n2\"\r\nC=\r\nD=${A:-b}/c",
		  "{\"A\": \"x y\", \"B\": \"1\\n2\", \"C\": \"\", \"D\": \"${A:-b}/c\"}" },
		{ "A=1\nA=2", "{\"A\": [\"1\", \"2\"]}" },
		{ "A='$(x)'", "{\"A\": \"$(x)\"}" },
		{ "A=1 x", "{\"A\": \"1 x\", \"#A=1 x\": \"A=1 x\"}" },
		{ "A : 1", "{\"A\": \"1\", \"#A : 1\": \"A : 1\"}" },
		{ "A=${B:=1}", "{\"A\": \"${B:=1}\", \"#A=${B:=1}\": \"A=${B:=1}\"}" },
		{ "A='\nB=1\n'", "{\"A\": \"\\nB=1\\n\", \"B\": \"1\"}" },
		{ "A='\nB=1", "{\"A\": \"'\", \"#A='\": \"A='\", \"B\": \"1\"}" },
		{ "# c\rA=1\xe2\x80\xa8Z=2", "{\"A\": \"1\", \"Z\": \"2\"}" },
	};

	(void)state;
	check_all("dotenv", examples);
}

static void xml(void **state)
{
	static const struct example examples[] = {
		{ "<m:p name='n'>\r\n <a>1&amp;<![CDATA[<]]></a><!-- c --><x:a/><a/></m:p>",
		  "{\"p\": {\"@name\": \"n\", \"a\": \"1&<\", \"a#2\": \"\", \"a#3\": \"\"}}" },
		{ "<p>t<e id='1'>u</e>v<e id='1'/></p>",
		  "{\"p\": {\"#text\": \"tv\", \"e[1]\": {\"@id\": \"1\", \"#text\": \"u\"},"
		  "\"e[1]#2\": {\"@id\": \"1\"}}}" },
		{ "\n<!DOCTYPE p [<!ENTITY e 'x'>]><p>&e;</p>", "line 2: a DTD" },
		{ "<p>&e;</p>", "line 1: undefined entity" },
		{ "<p>\n</q>", "line 2: mismatched tag" },
	};

	(void)state;
	check_all("xml", examples);
	check("xml", (struct str){ "\xff\xfe<\0p\0/\0>\0", 10 }, "{\"p\": \"\"}");
}

static void lines(void **state)
{
	static const struct example examples[] = {
		{ "\xef\xbb\xbf x \r\n\r\nx\ry", "{\"x\": \"x\", \"y\": \"y\"}" },
		{ "a \\\r\n b\nc\\", "{\"a  b\": \"a  b\", \"c\": \"c\"}" },
		{ "#\\\nx", "{\"#\\\\\": \"#\\\\\", \"x\": \"x\"}" },
		{ "x\n# c\fy", "line 2: a character here ends the line" },
	};

	(void)state;
	check_all("lines", examples);
	check("plainlines", str_of("a\\\nb\r#\r\n"),
	      "{\"a\\\\\": \"a\\\\\", \"b\\r#\": \"b\\r#\"}");
	check("lines", (struct str){ "\xff\xfex\0\r\0\n\0", 8 }, "{\"x\": \"x\"}");
	check("lines", (struct str){ "\xfe\xff\0x", 4 }, "{\"x\": \"x\"}");
	check("lines", (struct str){ "\xff\xfe\0\0x\0\0\0", 8 }, "line 1: the file is not valid");
}

static void limits_are_named(void **state)
{
	static const struct {
		const char *format, *start, *repeated;
		int times;
		const char *want;
	} cases[] = {
		{ "json", "", "[", 128, "line 1: expected a value" },
		{ "json", "", "[", 129, "nested deeper than the limit of 128" },
		{ "json", "[", "0,", FORMAT_MAX_NODES + 1, "more values than the limit" },
		{ "yaml", "", "[", 100000, "nested deeper" },
		{ "toml", "", "a.", 100000, "nested deeper" },
		{ "toml", "[", "a.", 100000, "nested deeper" },
		{ "toml", "", "a={", 100000, "nested deeper" },
		{ "xml", "", "<a>", 100000, "nested deeper" },
		{ "yaml",
		  "- &a [0,0,0,0,0,0,0,0,0,0]\n- &b [*a,*a,*a,*a,*a,*a,*a,*a,*a,*a]\n"
		  "- &c [*b,*b,*b,*b,*b,*b,*b,*b,*b,*b]\n",
		  "- *c\n", 1000, "more values than the limit" },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(buf_free) struct buf text = { 0 };

		buf_adds(&text, cases[i].start);
		for (int n = 0; n < cases[i].times; n++)
			buf_adds(&text, cases[i].repeated);
		check(cases[i].format, buf_str(&text), cases[i].want);
	}
}

static void a_large_map_can_be_replaced_by_its_duplicate(void **state)
{
	scoped(buf_free) struct buf map = { 0 };
	scoped(buf_free) struct buf twice = { 0 };
	scoped(buf_free) struct buf once = { 0 };

	(void)state;
	for (int i = 0; i < 100; i++)
		buf_printf(&map, "\"%d\": 0, ", i);
	buf_printf(&once, "{\"m\": {%s\"z\": 2}}", map.data);
	buf_printf(&twice, "{\"m\": {%s\"y\": 0}, \"m\": {%s\"z\": 1, \"z\": 2}}", map.data,
		   map.data);
	check("json", buf_str(&twice), once.data);
}

static void conflicts_need_all_three_markers(void **state)
{
	(void)state;
	assert_true(format_has_conflict(str_of("<<<<<<< a\r\n1\r\n=======\r\n2\r\n>>>>>>> b")));
	assert_false(format_has_conflict(str_of("<<<<<<< a\n========\n>>>>>>> b\n")));
	assert_false(format_has_conflict(str_of("=======\n>>>>>>> b\n<<<<<<< a\n")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(json),
		cmocka_unit_test(json_keys_stay_distinct),
		cmocka_unit_test(yaml),
		cmocka_unit_test(ini_and_npmrc_refuse_what_is_ambiguous),
		cmocka_unit_test(properties),
		cmocka_unit_test(dotenv),
		cmocka_unit_test(xml),
		cmocka_unit_test(lines),
		cmocka_unit_test(limits_are_named),
		cmocka_unit_test(a_large_map_can_be_replaced_by_its_duplicate),
		cmocka_unit_test(conflicts_need_all_three_markers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
