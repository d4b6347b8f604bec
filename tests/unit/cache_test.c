/* The cache, and that neither it nor an earlier update ever changes what a scan finds. */
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "calls/memo.h"
#include "packs.h"
#include "scan/overlay.h"
#include "scan/scan.h"

static struct digest key_of(unsigned number)
{
	return digest_of({ (const char *)&number, sizeof(number) });
}

/* Whether the key has this value. It fails the test if it has another. */
static bool has(struct cache *cache, unsigned number, struct str value)
{
	scoped(buf_free) struct buf found = { 0 };
	struct digest key = key_of(number);

	if (!cache_get(&found, cache, &key))
		return false;
	assert_true(str_eq(buf_str(&found), value));
	return true;
}

static void put(struct cache *cache, unsigned number, struct str value)
{
	struct digest key = key_of(number);

	cache_put(cache, &key, value);
}

static const char *cache_file(struct shelf *shelf)
{
	return path_join(&shelf->arena, shelf->root, "cache");
}

static void old_values_make_way_for_new_ones(void **state)
{
	struct shelf *shelf = *state;
	scoped(cache_close) struct cache cache = { .state = shelf->root };
	struct str value = { arena_alloc(&shelf->arena, 900000), 900000 };
	struct stat st;

	for (unsigned i = 0; i < 40; i++) {
		memset((char *)value.data, (int)i, value.len);
		put(&cache, i, value);
		assert_true(has(&cache, i, value));
	}
	assert_false(has(&cache, 0, value));
	assert_int_equal(stat(cache_file(shelf), &st), 0);
	assert_true(st.st_size <= 32 << 20);
}

/* Changes each byte that one value has written, in turn. */
static void no_damaged_value_is_given(void **state)
{
	struct shelf *shelf = *state;
	scoped(cache_close) struct cache cache = { .state = shelf->root };
	scoped(buf_free) struct buf file = { 0 };
	struct str value = str_of("the value");
	unsigned lost = 0;

	put(&cache, 1, value);
	assert_int_equal(io_load(&file, cache_file(shelf), SIZE_MAX, &shelf->err), 0);
	for (size_t at = 0; at < file.len; at++) {
		if (!file.data[at])
			continue;
		assert_int_equal(pwrite(cache.fd, &(char){ (char)~file.data[at] }, 1, (off_t)at),
				 1);
		lost += !has(&cache, 1, value);
		assert_int_equal(pwrite(cache.fd, &file.data[at], 1, (off_t)at), 1);
	}
	assert_true(lost > value.len && has(&cache, 1, value));

	assert_int_equal(ftruncate(cache.fd, (off_t)file.len - 1), 0);
	assert_false(has(&cache, 1, value));
	memset(file.data, 0xff, file.len);
	assert_int_equal(pwrite(cache.fd, file.data, file.len, 0), file.len);
	assert_false(has(&cache, 1, value));
	put(&cache, 1, value);
	assert_true(has(&cache, 1, value));
}

static bool works(const char *folder)
{
	scoped(cache_close) struct cache cache = { .state = folder };

	put(&cache, 1, str_of("value"));
	return has(&cache, 1, str_of("value"));
}

static void a_file_that_others_may_reach_is_not_used(void **state)
{
	struct shelf *shelf = *state;
	const char *file = cache_file(shelf),
		   *other = path_join(&shelf->arena, shelf->root, "other");

	assert_false(works(other));
	assert_int_not_equal(access(other, F_OK), 0);
	assert_true(works(shelf->root));

	assert_int_equal(chmod(shelf->root, 0755), 0);
	assert_false(works(shelf->root));
	assert_int_equal(chmod(shelf->root, 0700), 0);

	assert_int_equal(link(file, other), 0);
	assert_false(works(shelf->root));
	assert_int_equal(unlink(file), 0);
	assert_int_equal(symlink(other, file), 0);
	assert_false(works(shelf->root));
	assert_int_equal(unlink(file), 0);
	assert_int_equal(mkfifo(file, 0600), 0);
	assert_false(works(shelf->root));
}

static struct policy *shipped;
static unsigned seed;

static size_t roll(size_t sides)
{
	return (size_t)rand_r(&seed) / 16 % sides;
}

#define pick(array) ((array)[roll(countof(array))])

static const char *const folders[] = { "", "a", "b", "a/c", ".git/hooks" };
static const char *const names[] = {
	"x.sh",	    "y.sh",	"lib.sh",	"vars.sh", "x.sh.conf",
	"Makefile", "rules.mk", "package.json", "run.py",  "pre-commit"
};
static const char *const roots[] = { "/w", "/other/tree" };

/* Between them they rely on each part of a call site, and some on none. */
static const char *const shell_lines[] = {
	"sh $(git rev-parse --git-common-dir)/y.sh",
	"true",
	"echo text",
	"./x.sh",
	"sh a/y.sh",
	". ./lib.sh",
	". \"$(dirname \"$0\")/lib.sh\"",
	". \"$0.conf\"",
	". \"${BASH_SOURCE%/*}/vars.sh\"; \"$TOOL\"",
	"TOOL=a/x.sh",
	"TOOL=b/y.sh",
	"cd a",
	"cd \"$(git rev-parse --show-toplevel)\"",
	"${workspaceFolder}/y.sh",
	"PATH=/w/b:$PATH; y.sh",
	"\"../$(basename \"$PWD\")/x.sh\"",
	"for f in */*.sh; do . \"$f\"; done",
	"make -C \"$PWD/b\"",
	"npm run lint",
	"PYTHONPATH=b python3 run.py",
	"\"$1\"",
};
static const char *const make_lines[] = {
	"A += text",
	"include rules.mk",
	"include $(wildcard */*.mk)",
	"TOOL = ./y.sh",
	"all:\n\t$(TOOL)",
	"more:\n\t$(CURDIR)/x.sh",
	"B := $(shell ./y.sh)",
	"include $(dir $(MAKEFILE_LIST))Makefile",
};
static const char *const packages[] = {
	"{\"scripts\": {\"lint\": \"./x.sh\"}}",
	"{\"scripts\": {\"lint\": \"make\", \"postinstall\": \"sh y.sh\"}}",
	"{",
};

/* Texts are few, so that they come back elsewhere, and long enough to be cached. */
static struct str some_text(enum language language, struct arena *arena)
{
	const char *text = "import run\n";

	if (language == LANGUAGE_MAKE)
		text = arena_printf(arena, "%s\n%s\n", pick(make_lines), pick(make_lines));
	if (language == LANGUAGE_SHELL)
		text = arena_printf(arena, "%s\n%s\n", roll(3) ? "" : pick(shell_lines),
				    pick(shell_lines));
	return str_of(arena_printf(arena, "%s#%600s\n", text, ""));
}

static const char *some_path(struct arena *arena)
{
	return path_join(arena, pick(folders), pick(names));
}

static const char *source_of_variables;

static struct str read_variables(const struct call_site *site, const char *path)
{
	(void)site, (void)path;
	return source_of_variables ? str_of(source_of_variables) : (struct str){ 0 };
}

static const char *or_none(const char *text)
{
	return text ? text : "(none)";
}

static const char *describe_calls(const struct calls *calls, size_t work, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };

	buf_printf(&text, "%zu", work);
	vec_each (call, calls) {
		buf_printf(&text, "\n%d %d %d%d%d%d%d %s @%s %s %s", call->kind, call->language,
			   call->glob, call->sourced, call->optional, call->gated, call->automation,
			   or_none(call->path), call->cwd, or_none(call->search),
			   or_none(call->text));
		vec_each (word, &call->argv)
			buf_printf(&text, " [%s]", *word);
	}
	return arena_strdup(arena, text.data);
}

static void a_result_is_used_only_where_it_would_be_the_same(void **state)
{
	static const enum language languages[] = { LANGUAGE_SHELL, LANGUAGE_SHELL, LANGUAGE_MAKE,
						   LANGUAGE_PYTHON };
	static const char *const commons[] = { NULL, "/main/.git" };
	static const char *const variables[] = { NULL, "TOOL=one", "TOOL=two" };
	static const char *const places[] = { "", "a" }, *const files[] = { "x.sh", "a/y.sh" };
	struct shelf *shelf = *state;
	scoped(memo_rest) struct memo memo = { .cache.state = shelf->root };

	seed = 1;
	for (int i = 0; i < 6000; i++) {
		scoped(arena_free) struct arena arena = { 0 };
		enum language language = pick(languages);
		struct str text = some_text(language, &arena);
		enum reliance relied = RELIES_ON_TEXT, recalled = RELIES_ON_TEXT;
		struct call_site site = { shipped,	  pick(roots),
					  pick(files),	  pick(files),
					  pick(places),	  pick(places),
					  pick(places),	  pick(places),
					  read_variables, .reliance = &relied };
		struct calls want = { 0 }, got = { 0 };

		site.common = pick(commons);
		source_of_variables = pick(variables);
		size_t work = calls_in_text(&want, language, text, &site, &arena);

		const struct digest id = digest_of(text);

		site.reliance = &recalled;
		size_t recalled_work = memo_calls(&got, &memo, language, text, &id, &site, &arena);

		assert_string_equal(describe_calls(&got, recalled_work, &arena),
				    describe_calls(&want, work, &arena));
		assert_int_equal(recalled, relied);
		if (!roll(20))
			memo_rest(&memo);
	}
}

/* A quarter of all content is unapproved. */
static enum approval_status by_digest(struct approvals *approvals, const struct entry *entry)
{
	(void)approvals;
	return entry->digest.bytes[0] % 4 ? APPROVAL_GIVEN : APPROVAL_NONE;
}

static struct approvals approvals = { by_digest, NULL };

static const char *describe_scan(struct scan *scan, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	const struct entries *entries = scan_update(scan);
	struct strings lines = { 0 };

	vec_each (it, entries) {
		const struct entry *entry = *it;

		vec_push(arena, &lines,
			 arena_printf(arena, "%s %s %s %s %d %d %d home=%s needs=%s chain=%s %s\n",
				      entry->path, entry->key, digest_hex(&entry->digest).text,
				      entry->rule->id, entry->trigger, entry->action,
				      entry->approval, entry->home,
				      entry->needs ? entry->needs->path : "",
				      or_none(entry_chain(entry, arena)), or_none(entry->note)));
	}
	strings_sort(&lines);
	vec_each (line, &lines)
		buf_adds(&text, *line);
	return str_copy(arena, buf_str(&text)).data;
}

/* With a state folder it also has a helper. */
static const char *describe_new_scan(struct overlay *files, const char *root, const char *state,
				     struct arena *arena)
{
	struct overlay moved;

	overlay_init(&moved, &files->source, root);
	scoped(drop_scan) struct scan *scan = scan_new(&moved.source, shipped, &approvals);

	if (state) {
		scan_use_cache(scan, state);
		scan_use_helper(scan);
	}
	scan_walk(scan, "");
	return describe_scan(scan, arena);
}

static const char *write_some_file(struct overlay *files, struct arena *arena)
{
	const char *path = some_path(arena), *name = path_base(path);
	struct image image = { FILE_REGULAR, roll(4) ? 0755 : 0644, str_of(pick(packages)) };

	if (streq(name, "Makefile") || streq(name, "rules.mk"))
		image.bytes = some_text(LANGUAGE_MAKE, arena);
	else if (!streq(name, "package.json"))
		image.bytes =
			some_text(streq(name, "run.py") ? LANGUAGE_PYTHON : LANGUAGE_SHELL, arena);
	if (!roll(12))
		image = (struct image){ FILE_LINK, 0777, str_of(some_path(arena)) };
	if (!roll(12))
		image = (struct image){ .kind = FILE_ABSENT };
	overlay_put(files, path, &image);
	return path;
}

static void compare_scans(struct shelf *shelf, unsigned first_seed)
{
	scoped(overlay_clear) struct overlay files;

	seed = first_seed;
	overlay_init(&files, NULL, roots[0]);
	for (size_t i = 0; i < countof(folders); i++)
		overlay_put(&files, path_join(&shelf->arena, folders[i], "keep"),
			    &(struct image){ FILE_REGULAR, 0644, str_of("") });
	for (int i = 0; i < 100; i++)
		write_some_file(&files, &shelf->arena);
	scoped(drop_scan) struct scan *running = scan_new(&files.source, shipped, &approvals);

	scan_use_cache(running, shelf->root);
	scan_walk(running, "");
	for (int step = 0; step < 20; step++) {
		scoped(arena_free) struct arena arena = { 0 };
		const char *root = pick(roots);
		const char *cold = describe_new_scan(&files, roots[0], NULL, &arena);
		const char *incremental = describe_scan(running, &arena);

		assert_true(*cold);
		if (!streq(incremental, cold))
			fail_msg("seed %u, step %d. Incremental:\n%s\nCold:\n%s", first_seed, step,
				 incremental, cold);
		const char *cached = describe_new_scan(&files, root, shelf->root, &arena);

		if (root != roots[0])
			cold = describe_new_scan(&files, root, NULL, &arena);
		if (!streq(cached, cold))
			fail_msg("seed %u, step %d. Cached:\n%s\nCold:\n%s", first_seed, step,
				 cached, cold);
		for (size_t writes = 1 + roll(3); writes; writes--)
			scan_touch(running, write_some_file(&files, &arena));
	}
}

static void cached_incremental_and_cold_scans_agree(void **state)
{
	const char *wanted = getenv("HOSTGATE_MODEL_SEEDS");
	unsigned long seeds = 4 * (wanted ? strtoul(wanted, NULL, 10) : 2);

	for (unsigned i = 0; i < seeds; i++)
		compare_scans(*state, i);
	assert_int_equal(access(cache_file(*state), F_OK), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		shelf_test(old_values_make_way_for_new_ones),
		shelf_test(no_damaged_value_is_given),
		shelf_test(a_file_that_others_may_reach_is_not_used),
		shelf_test(a_result_is_used_only_where_it_would_be_the_same),
		shelf_test(cached_incremental_and_cold_scans_agree),
	};
	struct error err;

	if (policy_load(&shipped, &(struct dirs){ .data = "." }, NULL, &err) < 0) {
		print_error("%s\n", err.text);
		return 1;
	}
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	policy_free(shipped);
	return failed;
}
