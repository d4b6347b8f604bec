#include "packs.h"

#include "base/io.h"
#include "base/path.h"
#include "policy/parsed.h"

#include <sys/stat.h>

/* A pack whose one rule, on line 3, has these fields too. */
#define RULE(fields) V1 "rules:\n- {id: r, paths: f, " RUNS ", " fields "}\n"
#define CLAUSE(fields) RULE("format: json, keys: {" fields "}")
#define TOOL(fields) V1 "tools:\n- {names: t, " fields "}\n"

static void expect_failure(struct shelf *shelf, const char *extra, const char *want)
{
	if (shelf_load(shelf, extra) == 0)
		fail_msg("loaded, but wanted %s", want);
	if (!strstr(shelf->err.text, want))
		fail_msg("got \"%s\", wanted \"%s\"", shelf->err.text, want);
}

static void each_mistake_gets_file_line_and_cause(void **state)
{
	static const struct {
		const char *text, *want;
	} cases[] = {
		{ "", ":1: a pack needs \"version\"" },
		{ "- a\n", ":1: a pack has to be a map of fields, not a list" },
		{ "version: 2\nnovelty: 1\n",
		  ":1: the pack has version 2, and this hostgate reads 1" },
		{ "version: one\n", ":1: \"version\" needs a number, but has text" },
		{ V1 "rules: [\n", ":3: did not find expected node" },
		{ V1 "rule: []\n", ":2: a pack has no field \"rule\": did you mean \"rules\"?" },
		{ V1 "rules: []\nrules: []\n", ":3: \"rules\" is given on line 2 already" },
		{ V1 "rules: [x]\n", ":2: a rule has to be a map of fields, not text" },
		{ V1 "rules:\n- {id: r, paths: f, says: s}\n", ":3: a rule needs \"trigger\"" },
		{ V1 "rules:\n- id: r\n  paths: f\n  says: s\n  trigger: often\n",
		  ":6: \"trigger\" is ambient, routine, explicit, remote or instructs, not "
		  "\"often\"" },
		{ V1 "rules:\n- {id: a b, paths: f, " RUNS "}\n", ":3: \"id\" is made of letters" },
		{ V1 "rules:\n- {id: r, paths: [], " RUNS "}\n", ":3: \"paths\" is empty" },
		{ V1 "rules:\n- {id: r, paths: '**/f', " RUNS "}\n", ":3: \"**/f\" cannot start" },
		{ V1 "rules:\n- {id: r, paths: d/, " RUNS "}\n", ":3: \"d/\" is no path" },
		{ RULE("except: ../f"), ":3: \"../f\" is no path" },
		{ RULE("except: '{,1}{,2}{,3}{,4}{,5}{,6}{,7}{,8}{,9}{,a}{,b}{,c}{,d}'"),
		  ":3: the braces give more than 4096 globs" },
		{ RULE("read_by: x"),
		  ":3: a rule has no field \"read_by\": did you mean \"read-by\"?" },
		{ RULE("value: x"), ":3: a rule has no field \"value\"" },
		{ RULE("read-by: [a, [b]]"), ":3: \"read-by\" needs text, but has a list" },
		{ RULE("why: "), ":3: \"why\" needs text, but has nothing" },
		{ RULE("why: \"a\\0b\""), ":3: \"why\" has a NUL byte" },
		{ RULE("lock: yes"), ":3: \"lock\" needs true or false, but has text" },
		{ RULE("format: jsn"), ":3: there is no format \"jsn\"" },
		{ RULE("action: none"), ":3: \"action\" is flag, gate or hold, not \"none\"" },
		{ RULE("tree: {}, action: hold"), ":3: a tree's action is always gate" },
		{ RULE("tree: {covers: other}"), ":3: there is no rule \"other\"" },
		{ RULE("keys: {match: /a}"), ":3: \"match\" needs a rule with a \"format\"" },
		{ RULE("format: gitconfig, keys: {match: core.hooksPath}"), "in lower case" },
		{ RULE("examples: {text: x}"), ":3: an example needs \"action\"" },
		{ RULE("leads: load"), ":3: \"to: load\" and \"as\" need each other" },
		{ RULE("leads: {to: shell, find: x}"), ":3: \"find\" needs a group" },
		{ RULE("lock: true") "- {id: r, paths: g, " RUNS "}\n",
		  ":4: the id \"r\" is taken by" },
		{ RULE("lock: true") "- {extends: rr}\n",
		  ":4: there is no rule \"rr\": did you mean" },
		{ RULE("lock: true") "- {extends: r, says: x}\n",
		  ":4: a rule with \"extends\" has no" },
		{ CLAUSE("match: a"), ":3: \"a\" is not a JSON Pointer" },
		{ CLAUSE("match: []"), ":3: \"match\" is empty" },
		{ CLAUSE("has: a"), ":3: \"a\" is not a JSON Pointer" },
		{ CLAUSE("value: '[a'"), ":3: bad regular expression" },
		{ CLAUSE("value: 'a)|(b'"), ":3: bad regular expression: a ) has no (" },
		{ CLAUSE("value: '\\d+'"), ":3: bad regular expression: \\d is not POSIX" },
		{ CLAUSE("value: '(a)\\1'"), ":3: bad regular expression: back-references" },
		{ CLAUSE("value: '<<x>>'"), ":3: bad regular expression: <<x>> is not among" },
		{ V1 "patterns: {x: '<<x>>'}\n", ":2: bad regular expression: <<x>> is not among" },
		{ V1 "variables: {x: there}\n", ":2: \"x\" is home or top, not \"there\"" },
		{ TOOL("flags: quiet"), ":3: \"quiet\" is not an option" },
		{ TOOL("hooks: true"), ":3: a tool has no field \"hooks\"" },
		{ TOOL("commands: {reads: x}"), ":3: a command needs \"match\"" },
		{ TOOL("writes: {rules: gone}"), ":3: there is no rule \"gone\"" },
		{ TOOL("shim: true") "- {names: t}\n", ":4: \"t\" is described on line 3 already" },
		{ V1 "runners: {names: x, runs: command, skip: -1}\n",
		  ":2: \"skip\" needs a small" },
	};
	struct shelf *shelf = *state;

	shelf_put(shelf, "shipped/rules/a.yaml", V1);
	for (size_t i = 0; i < countof(cases); i++) {
		const char *file = shelf_put(shelf, "person/rules/mine.yml", cases[i].text);

		expect_failure(shelf, NULL, cases[i].want);
		assert_non_null(skip_prefix(shelf->err.text, file));
	}
}

static void a_pack_as_people_save_it_loads(void **state)
{
	const struct policy *policy = shelf_policy(
		*state, "\xef\xbb\xbf---\r\n# Mine\r\nversion: 1\r\nrules:\r\n"
			"  - &one {id: r, paths: f, " RUNS "}\r\n  - {<<: *one, id: s}");

	assert_string_equal(policy_rule(policy, "s")->base.says, "runs");
	assert_string_equal(policy_rule(policy, "r")->pack, "a");
	assert_int_equal(policy_rule(policy, "r")->line, 5);
}

static void shipped_packs_have_to_be_there(void **state)
{
	struct shelf *shelf = *state;

	expect_failure(shelf, NULL, "shipped/rules: No such file");
	shelf_put(shelf, "shipped/rules/notes.txt", "x");
	shelf_put(shelf, "shipped/rules/.#a.yaml", "x");
	expect_failure(shelf, NULL, "shipped/rules has no rule packs");
	shelf_policy(shelf, V1);
	assert_int_equal(mkfifo(shelf_put(shelf, "shipped/rules/b.yaml", NULL), 0600), 0);
	expect_failure(shelf, NULL, "b.yaml is not a regular file");
}

static void shipped_patterns_wait_to_be_verified(void **state)
{
	struct shelf *shelf = *state;
	const struct policy *policy = shelf_policy(shelf, CLAUSE("value: 'a{2,1}'"));

	assert_false(
		pattern_matches(rule_clauses(policy->rules.at[0])->at[0].value, str_of("a"), NULL));
	assert_int_equal(policy_verify(policy, &shelf->err), -EINVAL);
	assert_non_null(strstr(shelf->err.text, "a.yaml:3: bad regular expression"));
}

static void braces_expand(void **state)
{
	static const char *const cases[][2] = {
		{ "a{b,c}d", "abd acd" },      { "{a,b}{1,2}", "a1 a2 b1 b2" },
		{ "a{,.{x,y}}", "a a.x a.y" }, { "{key}{a,b}", "{key}a {key}b" },
		{ "\\{a,b}", "\\{a,b}" },      { "{a,b", "{a,b" },
		{ "{x{a,b}}", "{xa} {xb}" },   { "{a\\,b,c}", "a\\,b c" },
	};
	struct shelf *shelf = *state;

	for (size_t i = 0; i < countof(cases); i++) {
		shelf_policy(shelf, arena_printf(&shelf->arena, RULE("except: '%s'"), cases[i][0]));
		assert_string_equal(shelf_join(shelf, &shelf->policy->rules.at[0]->except),
				    cases[i][1]);
	}
}

static void clauses_inherit_from_the_rule(void **state)
{
	struct shelf *shelf = *state;
	const struct rule *rule =
		shelf_policy(shelf,
			     RULE("format: json, action: flag, read-by: [a, b], scope: below, "
				  "leads: shell, mask: x, keys: ["
				  "{match: /a}, {match: /b, trigger: ambient, read-by: c}, "
				  "{match: /c, harmless: true}, "
				  "{match: /d, harmless: true, removal: hold}]"))
			->rules.at[0];
	const struct clause *clause = rule_clauses(rule)->at;

	assert_string_equal(shelf_join(shelf, &rule->labels), "label name id");
	assert_int_equal(rule->base.removal, ACTION_FLAG);
	assert_int_equal(clause[0].action, ACTION_FLAG);
	assert_int_equal(clause[0].removal, ACTION_FLAG);
	assert_int_equal(clause[0].scope, SCOPE_BELOW);
	assert_string_equal(shelf_join(shelf, &clause[0].read_by), "a b");
	assert_true(!clause[0].leads.len && !clause[0].mask);
	assert_int_equal(clause[1].action, ACTION_NONE);
	assert_string_equal(shelf_join(shelf, &clause[1].read_by), "c");
	assert_int_equal(clause[2].removal, ACTION_NONE);
	assert_int_equal(clause[3].removal, ACTION_HOLD);

	rule = shelf_policy(shelf, RULE("format: json, harmless: true, keys: {match: /a}"))
		       ->rules.at[0];
	assert_int_equal(rule->base.removal, ACTION_NONE);
	assert_false(rule_clauses(rule)->at[0].harmless);
	assert_int_equal(rule_clauses(rule)->at[0].removal, ACTION_FLAG);
}

static void later_tiers_replace_and_extend(void **state)
{
	struct shelf *shelf = *state;

	/* Its name sorts before that of the pack with the rule. */
	shelf_put(shelf, "shipped/rules/0.yaml",
		  V1 "rules: {extends: r, paths: g, keys: {match: /new}}\nagent-marks: A\n");
	shelf_put(shelf, "person/rules/p.yaml",
		  V1 "tools: {names: t, shim: false}\nagent-marks: B\n");
	const struct rule *rule =
		shelf_policy(shelf, CLAUSE("match: /old") "tools: {names: [t, u]}\n")->rules.at[0];

	assert_string_equal(shelf_join(shelf, &rule->paths), "f g");
	assert_string_equal(rule_clauses(rule)->at[0].match.at[0].at[0], "new");
	assert_string_equal(rule_clauses(rule)->at[1].match.at[0].at[0], "old");
	assert_string_equal(shelf_join(shelf, &shelf->policy->agent_marks), "A B");
	assert_false(policy_tool(shelf->policy, "/bin/t")->shim);
	assert_null(policy_tool(shelf->policy, "u"));

	shelf_put(shelf, "admin/rules/x.yaml", RULE("why: ours"));
	assert_int_equal(shelf_load(shelf, NULL), 0);
	assert_int_equal(shelf->policy->rules.len, 1);
	assert_string_equal(policy_rule(shelf->policy, "r")->why, "ours");
}

static void the_person_cannot_touch_what_an_administrator_has(void **state)
{
	static const char *const attempts[] = {
		RULE("harmless: true"),
		V1 "rules: {extends: r, keys: {match: /a, harmless: true}}\n",
		V1 "rules: {id: own, paths: g, " RUNS "}\n",
		V1 "rules: {id: t, paths: m, " RUNS ", tree: {marker: true, covers: own}}\n",
		V1 "tools: {names: git}\n",
		V1 "tools: {names: [other, 'g*']}\n",
		V1 "runners: {names: sh, runs: command}\n",
		V1 "variables: {X: top}\n",
	};
	struct shelf *shelf = *state;

	shelf_policy(shelf, CLAUSE("match: /a"));
	for (size_t i = 0; i < countof(attempts); i++) {
		shelf_put(shelf, "person/rules/p.yaml", attempts[i]);
		shelf_put(shelf, "admin/rules/x.yaml",
			  V1 "rules: [{extends: r, paths: h}, {id: own, paths: g, " RUNS "}]\n"
			     "tools: {names: git}\nrunners: {names: sh, runs: shell}\n"
			     "variables: {X: home}\n");
		expect_failure(shelf, NULL, "is locked by the administrator's");
	}
}

static void an_extra_pack_replaces_its_namesake(void **state)
{
	struct shelf *shelf = *state;
	const char *shipped = shelf_put(shelf, "shipped/rules/a.yaml", RULE("why: old"));

	assert_int_equal(shelf_load(shelf, shipped), 0);
	assert_int_equal(shelf->policy->files.len, 1);

	assert_int_equal(shelf_load(shelf, shelf_put(shelf, "b.yaml", RULE("why: new") "pack: a")),
			 0);
	assert_int_equal(shelf->policy->files.len, 1);
	assert_string_equal(policy_rule(shelf->policy, "r")->why, "new");
	assert_int_equal(policy_rule(shelf->policy, "r")->tier, TIER_SHIPPED);

	assert_int_equal(shelf_load(shelf, shelf_put(shelf, "b.yaml", RULE("why: new"))), 0);
	assert_int_equal(shelf->policy->files.len, 2);
	assert_int_equal(policy_rule(shelf->policy, "r")->tier, TIER_PERSON);

	shelf_put(shelf, "shipped/rules/a.yaml", "[");
	assert_int_equal(shelf_load(shelf, shelf_put(shelf, "a.yaml", V1)), 0);
	expect_failure(shelf, shelf_put(shelf, "none.yaml", NULL), "none.yaml: No such file");
}

static void any_change_to_the_packs_makes_the_policy_stale(void **state)
{
	static const char *const changes[][2] = {
		{ "person/rules/p.yaml", V1 },
		{ "person/rules/p.yaml", V1 "# More\n" },
		{ "admin/rules/x.yml", V1 },
		{ "person/rules/p.yaml", NULL },
	};
	struct shelf *shelf = *state;

	for (size_t i = 0; i < countof(changes); i++) {
		const struct policy *policy = shelf_policy(shelf, V1);

		shelf_put(shelf, "person/rules/.p.yaml.swp", "x");
		assert_false(policy_is_stale(policy));
		shelf_put(shelf, changes[i][0], changes[i][1]);
		assert_true(policy_is_stale(policy));
	}
}

static void key_globs_match_step_by_step(void **state)
{
	static const struct {
		const char *glob, *key;
		bool want;
	} cases[] = {
		{ "/a/*", "/a/b~1c", true },	{ "/a/*", "/a/b/c", false },
		{ "/a/*", "/a", false },	{ "/**/c", "/c", true },
		{ "/**/c", "/c/b/c", true },	{ "/**/c", "/c/b", false },
		{ "/a/**", "/a/b/c", true },	{ "/a~1b", "/a~1b", true },
		{ "/name", "/name~2x", false }, { "/na?e", "/name~2x", false },
		{ "/*", "/name~2x", true },	{ "/*", "/", true },
	};
	struct shelf *shelf = *state;

	for (size_t i = 0; i < countof(cases); i++) {
		struct steps key = { 0 };

		shelf_policy(shelf,
			     arena_printf(&shelf->arena, CLAUSE("match: '%s'"), cases[i].glob));
		assert_true(pointer_split(&key, cases[i].key, &shelf->arena));
		if (key_globs_match(&rule_clauses(shelf->policy->rules.at[0])->at[0].match, &key) !=
		    cases[i].want)
			fail_msg("%s against %s", cases[i].glob, cases[i].key);
	}
}

static const struct pattern *pattern_of(struct shelf *shelf, const char *source)
{
	shelf_policy(shelf, arena_printf(&shelf->arena,
					 RULE("mask: '%s'") "patterns: {ab: 'a|b', hex: a-f, "
							    "two: '<<ab>>(<<ab>>)'}\n",
					 source));
	return shelf->policy->rules.at[0]->base.mask;
}

static void patterns_match_all_of_a_text(void **state)
{
	static const struct {
		const char *pattern, *text, *group; /* No group: no match. */
	} cases[] = {
		{ "a|b", "b", "" },
		{ "a|b", "ab", NULL },
		{ "a", "a\n", NULL },
		{ "a", "x\na", NULL },
		{ "a.b", "a\nb", "" },
		{ "[^\\n]*", "a\nb", NULL },
		{ "[^\\n]*", "n\\", "" },
		{ "a\\tb", "a\tb", "" },
		{ "a\\\\n", "a\\n", "" },
		{ "x<<ab>>", "b", NULL },
		{ "<<ab>>+(c*)", "abcc", "cc" },
		{ "<<two>>(c)", "abc", "c" },
		{ "[<<hex>>]+", "(", NULL },
		{ "[(][]a]\\((b)", "(](b", "b" },
		{ "(a)|b", "b", "" },
		{ "", "", "" },
		{ "cat <<EOF", "cat <<EOF", "" },
	};
	struct shelf *shelf = *state;

	for (size_t i = 0; i < countof(cases); i++) {
		struct str groups[PATTERN_GROUPS];
		bool got = pattern_matches(pattern_of(shelf, cases[i].pattern),
					   str_of(cases[i].text), groups);

		if (got != (cases[i].group != NULL) ||
		    (got && !str_eq(groups[1], str_of(cases[i].group))))
			fail_msg("%s against %s", cases[i].pattern, cases[i].text);
	}
	const struct pattern *any = pattern_of(shelf, ".*");
	char *large = memset(arena_alloc(&shelf->arena, 65538), 'a', 65537);

	assert_false(pattern_matches(any, (struct str){ "a\0b", 3 }, NULL));
	assert_true(pattern_matches(any, (struct str){ large, 65536 }, NULL));
	assert_false(pattern_matches(any, (struct str){ large, 65537 }, NULL));
}

static void patterns_find_each_match(void **state)
{
	static const char *const cases[][3] = {
		{ "^use (.*)$", "use a\nreuse b\nuse c", "a c" },
		{ "^(a)", "aaa\na", "a a" },
		{ "(a*)", "ba", " a " },
	};
	struct shelf *shelf = *state;

	for (size_t i = 0; i < countof(cases); i++) {
		const struct pattern *pattern = pattern_of(shelf, cases[i][0]);
		struct str groups[PATTERN_GROUPS];
		struct strings found = { 0 };

		for (size_t at = 0; pattern_find(pattern, str_of(cases[i][1]), &at, groups);)
			vec_push(&shelf->arena, &found, str_copy(&shelf->arena, groups[1]).data);
		assert_string_equal(shelf_join(shelf, &found), cases[i][2]);
	}
	const struct pattern *letter = pattern_of(shelf, "a");
	char *line = memset(arena_alloc(&shelf->arena, 8194), 'a', 8193);

	assert_true(pattern_find(letter, (struct str){ line, 8192 }, &(size_t){ 0 }, NULL));
	assert_false(pattern_find(letter, (struct str){ line, 8193 }, &(size_t){ 0 }, NULL));
	line[4096] = '\n';
	assert_true(pattern_find(letter, (struct str){ line, 8193 }, &(size_t){ 0 }, NULL));
}

static void save_parsed(struct shelf *shelf, struct str bytes)
{
	const char *path = path_join(&shelf->arena, shelf->dirs.data, "rules.parsed");

	assert_int_equal(io_save(path, bytes, 0600, &shelf->err), 0);
}

/* Returns whether the pack's one rule came from the parsed form. */
static bool expect_key(struct shelf *shelf, const char *key)
{
	assert_int_equal(shelf_load(shelf, NULL), 0);
	const struct rule *rule = shelf->policy->rules.at[0];
	const struct clause *clause = rule_clauses(rule)->at;

	assert_string_equal(clause->match.at[0].at[0], key);
	assert_true(pattern_matches(clause->value, str_of("yes"), NULL));
	assert_int_equal(clause->trigger, TRIGGER_EXPLICIT);
	return rule->deferred != NULL;
}

#define KEYED(key) CLAUSE("match: /" key ", value: <<word>>") "patterns: {word: yes}\n"

static void the_parsed_form_only_saves_time(void **state)
{
	struct shelf *shelf = *state;
	scoped(buf_free) struct buf parsed = { 0 };

	shelf_policy(shelf, KEYED("old"));
	assert_int_equal(parsed_packs_make(&parsed, shelf->dirs.data, &shelf->err), 0);
	assert_false(expect_key(shelf, "old"));
	save_parsed(shelf, buf_str(&parsed));
	assert_true(expect_key(shelf, "old"));

	shelf_policy(shelf, KEYED("new"));
	assert_false(expect_key(shelf, "new"));

	shelf_policy(shelf, KEYED("old"));
	save_parsed(shelf, (struct str){ parsed.data, parsed.len / 2 });
	assert_false(expect_key(shelf, "old"));
	*(char *)memmem(parsed.data, parsed.len, "old", 3) = 'a';
	save_parsed(shelf, buf_str(&parsed));
	assert_false(expect_key(shelf, "old"));
}

static void a_parsed_rule_can_be_extended(void **state)
{
	struct shelf *shelf = *state;
	scoped(buf_free) struct buf parsed = { 0 };

	shelf_policy(shelf, KEYED("old"));
	assert_int_equal(parsed_packs_make(&parsed, shelf->dirs.data, &shelf->err), 0);
	save_parsed(shelf, buf_str(&parsed));
	shelf_put(shelf, "person/rules/b.yaml",
		  V1 "rules: [{extends: r, keys: {match: /new, value: yes}}]\n");
	assert_true(expect_key(shelf, "new"));
	assert_int_equal(rule_clauses(shelf->policy->rules.at[0])->len, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		shelf_test(each_mistake_gets_file_line_and_cause),
		shelf_test(a_pack_as_people_save_it_loads),
		shelf_test(shipped_packs_have_to_be_there),
		shelf_test(shipped_patterns_wait_to_be_verified),
		shelf_test(braces_expand),
		shelf_test(clauses_inherit_from_the_rule),
		shelf_test(later_tiers_replace_and_extend),
		shelf_test(the_person_cannot_touch_what_an_administrator_has),
		shelf_test(an_extra_pack_replaces_its_namesake),
		shelf_test(any_change_to_the_packs_makes_the_policy_stale),
		shelf_test(the_parsed_form_only_saves_time),
		shelf_test(a_parsed_rule_can_be_extended),
		shelf_test(key_globs_match_step_by_step),
		shelf_test(patterns_match_all_of_a_text),
		shelf_test(patterns_find_each_match),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
