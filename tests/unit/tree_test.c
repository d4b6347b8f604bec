/* Trees that are written object by object, since git itself would refuse some of them. */
#include "git/tree.h"

#include "formats/format.h"
#include "git/private.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

static struct {
	char dir[32];
	git_repository *git;
	git_odb *objects;
	struct repo *repo;
	struct arena arena;
} fixture = { .dir = "/tmp/hostgate-tree-XXXXXX" };

struct name {
	const char *mode, *name, *id;
};

static const char *put(git_object_t type, struct str bytes)
{
	git_oid id;

	assert_int_equal(git_odb_write(&id, fixture.objects, bytes.data, bytes.len, type), 0);
	return arena_strdup(&fixture.arena, git_oid_tostr_s(&id));
}

static const char *blob(const char *text)
{
	return put(GIT_OBJECT_BLOB, str_of(text));
}

static const char *put_tree(const struct name *names)
{
	scoped(buf_free) struct buf bytes = { 0 };

	for (git_oid id; names->mode; names++) {
		git_oid_fromstrp(&id, names->id);
		buf_printf(&bytes, "%s %s%c", names->mode, names->name, '\0');
		buf_add(&bytes, id.id, 20);
	}
	return put(GIT_OBJECT_TREE, buf_str(&bytes));
}

#define TREE(...) put_tree((struct name[]){ __VA_ARGS__, { 0 } })

static void add_name(void *context, const char *name, enum file_kind kind)
{
	buf_printf(context, "%s:%d ", name, kind);
}

static void a_tree_is_a_source(void **state)
{
	static const struct {
		const char *path;
		enum file_kind kind;
		unsigned mode;
		const char *bytes;
	} cases[] = {
		{ "", FILE_FOLDER, 0755, "" },	       { "dir/file", FILE_REGULAR, 0644, "text" },
		{ "link", FILE_LINK, 0777, "dir" },    { "link/file", FILE_ABSENT, 0, "" },
		{ "module", FILE_FOLDER, 0755, "" },   { "module/file", FILE_ABSENT, 0, "" },
		{ "run", FILE_REGULAR, 0755, "true" }, { ".GIT/file", FILE_ABSENT, 0, "" },
	};
	const char *dir = TREE({ "100644", "file", blob("text") });
	scoped(buf_free) struct buf names = { 0 };
	struct tree_source tree;

	(void)state;
	tree_source_init(&tree, fixture.repo,
			 TREE({ "40000", "..", dir }, { "40000", ".GIT", dir },
			      { "40000", "dir", dir }, { "120000", "link", blob("dir") },
			      { "160000", "module", dir }, { "100755", "run", blob("true") }),
			 "/root");
	for (size_t i = 0; i < countof(cases); i++) {
		scoped(buf_free) struct buf bytes = { 0 };
		struct file_info info;

		assert_int_equal(tree.source.read(&tree.source, cases[i].path, &info, &bytes), 0);
		assert_int_equal(info.kind, cases[i].kind);
		assert_int_equal(info.mode, cases[i].mode);
		assert_string_equal(buf_str(&bytes).data, cases[i].bytes);
	}
	assert_int_equal(tree.source.list(&tree.source, "module", add_name, &names), 0);
	assert_int_equal(tree.source.list(&tree.source, "", add_name, &names), 0);
	assert_string_equal(names.data, "dir:3 link:2 module:3 run:1 ");
}

static void a_file_past_the_limit_is_not_read(void **state)
{
	scoped(drop_mem) char *zeros = xcalloc(1, FORMAT_MAX_BYTES + 1);
	const char *big = put(GIT_OBJECT_BLOB, (struct str){ zeros, FORMAT_MAX_BYTES + 1 });
	struct buf bytes = { 0 };
	struct tree_source tree;
	struct file_info info;

	(void)state;
	tree_source_init(&tree, fixture.repo, TREE({ "100644", "big", big }), "/root");
	assert_int_equal(tree.source.read(&tree.source, "big", &info, &bytes), -EFBIG);
	assert_int_equal(info.kind, FILE_REGULAR);
	assert_null(bytes.data);
}

static void trees_are_compared_file_by_file(void **state)
{
	const char *one = blob("1"), *dir = TREE({ "100644", "in", one });
	const char *before = TREE({ "100644", "a", one }, { "100644", "b", one },
				  { "100644", "c", one }, { "40000", "d", dir });
	const char *after =
		TREE({ "40000", "a", dir }, { "100755", "b", one }, { "40000", "d", dir });
	scoped(buf_free) struct buf got = { 0 };
	struct differences found = { 0 };
	struct error err;

	(void)state;
	assert_int_equal(tree_compare(&found, fixture.repo, before, after, &fixture.arena, &err),
			 0);
	vec_each (it, &found)
		buf_printf(&got, "%s:%o:%o ", it->path, it->before.mode, it->after.mode);
	assert_string_equal(got.data, "c:644:0 a:644:0 a/in:0:644 b:644:755 ");
}

static void hostile_trees_get_a_clear_answer(void **state)
{
	const char *one = blob("1"), *deep = TREE({ "100644", "a", one });

	for (int i = 0; i < TREE_MAX_DEPTH; i++)
		deep = TREE({ "40000", "a", deep });
	const struct {
		const char *tree, *want;
	} cases[] = {
		{ TREE({ "100644", "a", one }, { "100644", "a", blob("2") }), "a name twice" },
		{ TREE({ "40000", "a", one }), "read the tree" },
		{ deep, "deeper than the limit" },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		struct differences found = { 0 };
		struct error err = { "" };

		if (tree_compare(&found, fixture.repo, NULL, cases[i].tree, &fixture.arena, &err) ==
			    0 ||
		    !strstr(err.text, cases[i].want))
			fail_msg("wanted \"%s\", got \"%s\"", cases[i].want, err.text);
	}
}

static int set_up(void **state)
{
	struct error err;

	(void)state;
	return !mkdtemp(fixture.dir) || library_start(&err) < 0 ||
	       git_repository_init(&fixture.git, fixture.dir, true) < 0 ||
	       git_repository_odb(&fixture.objects, fixture.git) < 0 ||
	       repo_open(&fixture.repo, fixture.dir, &err) < 0;
}

static int remove_file(const char *path, const struct stat *st, int type, struct FTW *place)
{
	(void)st;
	(void)type;
	(void)place;
	return remove(path);
}

static int tear_down(void **state)
{
	(void)state;
	repo_close(fixture.repo);
	git_odb_free(fixture.objects);
	git_repository_free(fixture.git);
	arena_free(&fixture.arena);
	return nftw(fixture.dir, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tree_is_a_source),
		cmocka_unit_test(a_file_past_the_limit_is_not_read),
		cmocka_unit_test(trees_are_compared_file_by_file),
		cmocka_unit_test(hostile_trees_get_a_clear_answer),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
