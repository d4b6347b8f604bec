#include "base/clock.h"
#include "packs.h"
#include "scan/overlay.h"
#include "scan/scan.h"

#include <pthread.h>

static const char pack[] = V1
	"pack: a\n"
	"tools:\n"
	"  - {names: [npm], commands: [{match: run, reads: 'script:{arg}'}]}\n"
	"runners:\n"
	"  - {names: [sh], runs: shell}\n"
	"  - {names: [node], runs: program}\n"
	"rules:\n"
	"  - {id: hook, paths: hooks/*, trigger: routine, says: runs, read-by: commit, leads: "
	"script}\n"
	"  - {id: tree, paths: modules, " RUNS ", tree: {opaque: '**', caches: 'cache/**'}}\n"
	"  - {id: marked, paths: [mark, stamp], " RUNS ", tree: {marker: true, opaque: 'lib/**'}}\n"
	"  - id: package\n"
	"    paths: package.json\n"
	"    format: json\n"
	"    trigger: explicit\n"
	"    says: runs\n"
	"    keys:\n"
	"      - {match: /version, harmless: true}\n"
	"      - {match: /needs/*, mask: '^[0-9.]+$'}\n"
	"      - {match: /hooks, leads: {to: load, as: hooks}}\n"
	"      - {match: /scripts/*, read-by: 'script:{key}', leads: shell}\n";

struct world {
	struct approvals approvals;
	const char *unapproved; /* A path. */
	int64_t sealed;		/* When the trees were hashed. */
	struct overlay files;
	struct scan *scan;
	struct shelf *shelf;
};

static enum approval_status verdict(struct approvals *approvals, const struct entry *entry)
{
	const char *path = ((struct world *)approvals)->unapproved;

	return path && streq(path, entry->path) ? APPROVAL_NONE : APPROVAL_GIVEN;
}

static void world_open(struct world *world, void **state)
{
	*world = (struct world){ .approvals = { verdict, NULL }, .shelf = *state };
	overlay_init(&world->files, NULL, "/w");
	world->scan = scan_new(&world->files.source, shelf_policy(*state, pack), &world->approvals);
}

static void world_close(struct world *world)
{
	scan_free(world->scan);
	overlay_clear(&world->files);
}

/* Text that starts with "->" makes a link. Returns whether the scan cared. */
static bool put(struct world *world, const char *path, const char *text)
{
	const char *target = skip_prefix(text, "->");
	struct image image = { target ? FILE_LINK : FILE_REGULAR, 0755,
			       str_of(target ? target : text) };
	const char *slash = strchr(path, '/');

	overlay_put(&world->files, path, &image);
	if (slash)
		scan_touch(world->scan,
			   arena_copy(&world->shelf->arena, path, (size_t)(slash - path)));
	return scan_touch(world->scan, path);
}

static const char *describe(struct world *world, const struct entries *entries)
{
	struct arena *arena = &world->shelf->arena;
	struct strings lines = { 0 };

	vec_each (entry, entries)
		vec_push(arena, &lines,
			 arena_printf(arena, "%s%s:%s", (*entry)->path, (*entry)->key,
				      action_name((*entry)->action)));
	strings_sort(&lines);
	return shelf_join(world->shelf, &lines);
}

#define assert_entries(world, want) \
	assert_string_equal(describe(world, scan_update((world)->scan)), want)

static struct digest digest_with(struct world *world, const char *text)
{
	put(world, "package.json", text);
	const struct entries *entries = scan_update(world->scan);

	assert_int_equal(entries->len, 1);
	return entries->at[0]->digest;
}

static void a_path_is_urgent_if_a_hold_may_come_of_it(void **state)
{
	static const struct {
		const char *path;
		enum concern want;
	} cases[] = {
		{ "notes", CONCERN_NONE },	 { "tools/other", CONCERN_NONE },
		{ "build.sh", CONCERN_MILD },	 { "lib/build.sh", CONCERN_MILD },
		{ "hooks/new", CONCERN_URGENT }, { "lint.sh", CONCERN_URGENT },
		{ "tools", CONCERN_URGENT },	 { "tools/missing.sh", CONCERN_URGENT },
		{ "mine/hook", CONCERN_URGENT },
	};
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	put(&world, "package.json", "{\"scripts\": {\"b\": \"sh build.sh\"}, \"hooks\": \"mine\"}");
	put(&world, "build.sh", "sh lib/build.sh");
	put(&world, "mine/other", "true");
	put(&world, "hooks/a", "sh lint.sh");
	put(&world, "lint.sh", "sh tools/missing.sh");
	scan_update(world.scan);
	for (size_t i = 0; i < countof(cases); i++)
		if (scan_concern(world.scan, cases[i].path) != cases[i].want)
			fail_msg("%s: wrong concern", cases[i].path);
}

static void only_the_value_decides_a_digest(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	struct digest plain = digest_with(&world, "{\"needs\": {\"a\": \"1.0\"}}");
	struct digest bumped =
		digest_with(&world, "{\"version\":2,\r\n\"needs\":{\"\\u0061\":\"2.1\"}}");
	struct digest moved = digest_with(&world, "{\"needs\": {\"a\": \"file:x\"}}");

	assert_true(digest_eq(&plain, &bumped));
	assert_false(digest_eq(&plain, &moved));
}

static void a_hook_raises_what_it_runs(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	put(&world, "package.json",
	    "{\"scripts\": {\"lint\": \"node lint.js\", \"start\": \"node main.js\"}}");
	put(&world, "lint.js", "1");
	put(&world, "main.js", "1");
	assert_entries(&world, "package.json/scripts/lint:gate package.json/scripts/start:gate");
	put(&world, "hooks/commit", "npm run lint");
	assert_entries(&world, "hooks/commit:hold lint.js:gate package.json/scripts/lint:hold "
			       "package.json/scripts/start:gate");

	world.unapproved = "hooks/commit";
	scan_reconsider(world.scan);
	assert_entries(&world, "hooks/commit:hold lint.js:gate package.json/scripts/lint:gate "
			       "package.json/scripts/start:gate");
	assert_string_equal(scan_find(world.scan, "lint.js", "")->needs->path, "hooks/commit");
}

static void a_missing_callee_is_watched(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	put(&world, "hooks/commit", "./later.sh");
	assert_entries(&world, "hooks/commit:hold");
	assert_false(put(&world, "other.sh", "true"));
	assert_true(put(&world, "later.sh", "./hooks/commit"));
	assert_entries(&world, "hooks/commit:hold later.sh:hold");
}

static void a_library_is_not_read_once_for_each_of_its_users(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	put(&world, "lib.sh", ". \"$(dirname \"$0\")/../more.sh\"");
	put(&world, "more.sh", "true");
	for (int i = 0; i < 2000; i++)
		put(&world, arena_printf(&world.shelf->arena, "hooks/%d", i), ". ./lib.sh");
	assert_int_equal(scan_update(world.scan)->len, 2002);
	assert_null(scan_find(world.scan, "lib.sh", "")->note);
	assert_null(scan_find(world.scan, "more.sh", "")->note);
}

static bool edit(struct world *world, const char *path, unsigned mode, const char *text)
{
	overlay_put(&world->files, path, &(struct image){ FILE_REGULAR, mode, str_of(text) });
	return scan_touch(world->scan, path);
}

static void an_edit_does_not_have_callers_read_again(void **state)
{
	scoped(world_close) struct world world;

	world_open(&world, state);
	put(&world, "hooks/a", "#!/bin/sh\n./lint.sh\n");
	put(&world, "lint.sh", "#!/bin/sh\n");
	assert_entries(&world, "hooks/a:hold lint.sh:hold");
	assert_true(edit(&world, "lint.sh", 0755, "#!/bin/sh\n./more.sh\n"));
	put(&world, "more.sh", "#!/bin/sh\n");
	assert_entries(&world, "hooks/a:hold lint.sh:hold more.sh:hold");
	assert_true(scan_file(world.scan, "lint.sh")->fresh);
	assert_false(scan_file(world.scan, "hooks/a")->fresh);
}

static void a_file_that_was_only_looked_for_counts_by_its_kind_and_mode(void **state)
{
	scoped(world_close) struct world world;

	world_open(&world, state);
	put(&world, "hooks/a", "#!/bin/sh\n./steps/$1\n");
	edit(&world, "steps/notes", 0644, "one\n");
	assert_entries(&world, "hooks/a:hold");
	assert_false(scan_minds(world.scan, "steps/notes", FILE_REGULAR, 0664));
	assert_true(scan_minds(world.scan, "steps/notes", FILE_REGULAR, 0755));
	assert_true(scan_minds(world.scan, "steps/notes", FILE_ABSENT, 0));
	assert_true(scan_minds(world.scan, "steps/new", FILE_REGULAR, 0644));
	assert_true(scan_minds(world.scan, "steps/sub/new", FILE_REGULAR, 0644));

	assert_false(edit(&world, "steps/notes", 0644, "two\n"));
	assert_true(scan_is_current(world.scan));
	assert_true(edit(&world, "steps/notes", 0755, "two\n"));
	assert_non_null(scan_update(world.scan));
	assert_non_null(scan_find(world.scan, "steps/notes", ""));
	assert_true(edit(&world, "steps/new", 0755, "three\n"));
	assert_non_null(scan_update(world.scan));
	assert_non_null(scan_find(world.scan, "steps/new", ""));
}

static void a_module_is_not_read_as_a_shell_script(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	overlay_put(&world.files, "plugin.cjs",
		    &(struct image){ FILE_REGULAR, 0644, str_of("./data") });
	put(&world, "data", "1");
	put(&world, "hooks/commit", "./plugin.cjs");
	assert_entries(&world, "hooks/commit:hold plugin.cjs:hold");
}

static void a_folder_is_seen_as_another(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	put(&world, "package.json", "{\"hooks\": \"alias\"}");
	put(&world, "alias", "->real");
	assert_entries(&world, "package.json/hooks:gate");
	put(&world, "real/commit", "true");
	assert_entries(&world, "package.json/hooks:gate real/commit:hold");
}

static void a_tree_answers_for_what_is_in_it(void **state)
{
	scoped(world_close) struct world world = { 0 };
	struct command_reads reads = { 0 };
	struct entries reached = { 0 };

	world_open(&world, state);
	struct arena *arena = &world.shelf->arena;

	put(&world, "modules/a/package.json", "{\"scripts\": {\"x\": \"y\"}}");
	put(&world, "hooks/commit", "./modules/a/tool");
	put(&world, "package.json", "{\"scripts\": {\"x\": \"y\"}}");
	assert_entries(&world, "hooks/commit:hold modules:gate package.json/scripts/x:gate");
	vec_push(arena, &reads.tags, "commit");
	vec_push(arena, &reads.dirs, "");
	scan_reach(&reached, world.scan, &reads, false, arena);
	assert_string_equal(describe(&world, &reached), "hooks/commit:hold modules:gate");
}

static bool sealed(struct approvals *approvals, const struct entry *tree, int64_t touched,
		   struct digest *digest)
{
	(void)tree;
	(void)digest;
	return ((struct world *)approvals)->sealed > touched;
}

static void seal_trees(struct world *world)
{
	world->approvals.seal = sealed;
	world->sealed = INT64_MAX;
	const struct entries *entries = scan_update(world->scan);

	vec_each (entry, entries)
		assert_int_equal((*entry)->approval, APPROVAL_GIVEN);
	world->sealed = clock_steady();
}

/* Unlike put, this leaves the folders above untouched. */
static void set(struct world *world, const char *path, enum file_kind kind)
{
	overlay_put(&world->files, path, &(struct image){ kind, 0644, str_of("x") });
	scan_touch(world->scan, path);
}

static void a_write_unseals_a_tree_that_another_hides_meanwhile(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	set(&world, "a/lib/b/mark", FILE_REGULAR);
	seal_trees(&world);
	set(&world, "a/mark", FILE_REGULAR);
	assert_entries(&world, "a:gate");
	set(&world, "a/lib/b/tool", FILE_REGULAR);
	set(&world, "a/mark", FILE_ABSENT);
	assert_entries(&world, "a/lib/b:gate");
	assert_int_equal(scan_find(world.scan, "a/lib/b", "")->approval, APPROVAL_UNKNOWN);
}

static void a_write_unseals_a_tree_under_each_of_its_markers(void **state)
{
	scoped(world_close) struct world world = { 0 };

	world_open(&world, state);
	set(&world, "a/mark", FILE_REGULAR);
	set(&world, "a/stamp", FILE_REGULAR);
	seal_trees(&world);
	set(&world, "a/tool", FILE_REGULAR);
	scan_reconsider(world.scan);
	assert_entries(&world, "a:gate");
	assert_int_equal(scan_find(world.scan, "a", "")->approval, APPROVAL_UNKNOWN);
}

/* Its value takes 24 MiB to keep. */
static void put_costly(struct world *world, const char *path)
{
	scoped(drop_mem) char *text = xasprintf("{\"a\": \"%*s\"}", 24 << 20, "");

	put(world, path, text);
}

static void a_scan_past_its_budget_is_gated_until_a_file_shrinks(void **state)
{
	scoped(world_close) struct world world = { 0 };
	struct command_reads reads = { 0 };
	struct entries reached = { 0 };
	struct error err;

	world_open(&world, state);
	struct arena *arena = &world.shelf->arena;

	put(&world, "hooks/gone", "true");
	assert_entries(&world, "hooks/gone:hold");
	put(&world, "hooks/gone", "");
	for (int i = 0; i < 9; i++)
		put_costly(&world, arena_printf(arena, "%d/package.json", i));
	assert_entries(&world, ":gate");
	assert_int_equal(scan_check(world.scan, &err), -ENOMEM);
	assert_non_null(strstr(err.text, "budget of 256 MiB"));
	assert_non_null(strstr(err.text, "/package.json"));
	assert_int_equal(scan_departed(world.scan)->len, 0);

	vec_push(arena, &reads.tags, "anything");
	vec_push(arena, &reads.dirs, "some/folder");
	assert_false(scan_reach(&reached, world.scan, &reads, true, arena));
	assert_int_equal(reached.len, 1);
	assert_int_equal(reached.at[0]->approval, APPROVAL_NONE);

	assert_false(put(&world, "notes", "text"));
	scan_reconsider(world.scan);
	assert_true(scan_is_current(world.scan));

	for (int i = 1; i < 9; i++)
		put(&world, arena_printf(arena, "%d/package.json", i), "{}");
	assert_entries(&world, "0/package.json/a:gate");
	assert_int_equal(scan_check(world.scan, &err), 0);
	assert_true(strings_has(scan_departed(world.scan), "hooks/gone"));
}

static void *scan_masked_values(void *policy)
{
	struct image image = { FILE_REGULAR, 0644, str_of("{\"needs\": {\"a\": \"1.0\"}}") };
	struct digest *digest = xcalloc(1, sizeof(*digest));
	struct overlay files;

	overlay_init(&files, NULL, "/w");
	overlay_put(&files, "package.json", &image);
	for (int i = 0; i < 2000; i++) {
		scoped(drop_scan) struct scan *scan = scan_new(&files.source, policy, NULL);

		scan_walk(scan, "");
		*digest = digest_of(digest_str(digest),
				    digest_str(&scan_update(scan)->at[0]->digest));
	}
	overlay_clear(&files);
	return digest;
}

static void threads_share_a_policy(void **state)
{
	void *policy = (void *)shelf_policy(*state, pack);
	pthread_t threads[4];
	void *found[countof(threads)];

	for (size_t i = 0; i < countof(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, scan_masked_values, policy), 0);
	for (size_t i = 0; i < countof(threads); i++)
		assert_int_equal(pthread_join(threads[i], &found[i]), 0);
	scoped(drop_mem) struct digest *alone = scan_masked_values(policy);

	for (size_t i = 0; i < countof(threads); i++) {
		assert_true(digest_eq(found[i], alone));
		free(found[i]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		shelf_test(a_path_is_urgent_if_a_hold_may_come_of_it),
		shelf_test(only_the_value_decides_a_digest),
		shelf_test(a_hook_raises_what_it_runs),
		shelf_test(a_missing_callee_is_watched),
		shelf_test(a_library_is_not_read_once_for_each_of_its_users),
		shelf_test(an_edit_does_not_have_callers_read_again),
		shelf_test(a_file_that_was_only_looked_for_counts_by_its_kind_and_mode),
		shelf_test(a_module_is_not_read_as_a_shell_script),
		shelf_test(a_folder_is_seen_as_another),
		shelf_test(a_tree_answers_for_what_is_in_it),
		shelf_test(a_write_unseals_a_tree_that_another_hides_meanwhile),
		shelf_test(a_write_unseals_a_tree_under_each_of_its_markers),
		shelf_test(a_scan_past_its_budget_is_gated_until_a_file_shrinks),
		shelf_test(threads_share_a_policy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
