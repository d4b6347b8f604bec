/* The daemon's map of watches and its agendas, over real folders and a real inotify queue. */
#include "base/io.h"
#include "daemon/path_queue.h"
#include "daemon/watches.h"

#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

struct ear {
	struct listener listener;
	struct buf heard;
};

static void hear(struct listener *listener, const char *path, uint32_t mask)
{
	if (mask & IN_ATTRIB)
		buf_printf(&((struct ear *)listener)->heard, "[%s]", path);
}

/* Changes the times of a folder, and requires what each of two listeners hears of that. */
static void expect(struct watches *watches, const char *path, struct ear *ears, const char *first,
		   const char *second)
{
	assert_int_equal(utimensat(AT_FDCWD, path, NULL, 0), 0);
	for (const struct inotify_event *event; (event = events_next());)
		watches_deliver(watches, event);
	assert_string_equal(buf_str(&ears[0].heard).data, first);
	assert_string_equal(buf_str(&ears[1].heard).data, second);
	buf_free(&ears[0].heard);
	buf_free(&ears[1].heard);
}

static void trees_share_a_folder_until_the_last_lets_go(void **state)
{
	static const char *const folders[] = { "a", "a/b", "a/b/c" };
	char scratch[] = "/tmp/hostgate-watches-XXXXXX";
	struct ear ears[2] = { { .listener.hear = hear }, { .listener.hear = hear } };
	struct watch *outer = watch_new(&ears[0].listener), *inner = watch_new(&ears[1].listener);
	struct watches watches = { 0 };
	struct error err;

	(void)state;
	assert_true(mkdtemp(scratch) && chdir(scratch) == 0 && events_open(&err) >= 0);
	for (size_t i = 0; i < countof(folders); i++)
		assert_int_equal(mkdir(folders[i], 0700), 0);
	assert_int_equal(watch_add(&watches, outer, "a/b", "a/b", IN_ATTRIB), 0);
	assert_int_equal(watch_add(&watches, inner, "", "a/b", IN_ATTRIB), 0);
	assert_int_equal(watch_add(&watches, inner, "x", "missing", IN_ATTRIB), -ENOENT);
	expect(&watches, "a/b/c", ears, "[a/b/c]", "[c]");
	expect(&watches, "a/b", ears, "[a/b]", "[]");

	watch_doubt(outer);
	assert_int_equal(watch_add(&watches, outer, "a/b", "a/b", IN_ATTRIB), 0);
	watch_sweep(&watches, outer);
	expect(&watches, "a/b/c", ears, "[a/b/c]", "[c]");
	watch_doubt(outer);
	watch_sweep(&watches, outer);
	expect(&watches, "a/b/c", ears, "", "[c]");

	assert_int_equal(watch_add(&watches, outer, "a/b", "a/b", IN_ATTRIB), 0);
	watch_free(&watches, inner);
	expect(&watches, "a/b/c", ears, "[a/b/c]", "");
	watch_drop(&watches, outer, "a");
	expect(&watches, "a/b/c", ears, "", "");
	assert_int_equal(watches.by_wd.len + watches.by_name.len, 0);

	watch_free(&watches, outer);
	watches_free(&watches);
	events_close();
	for (size_t i = countof(folders); i-- > 0;)
		assert_int_equal(rmdir(folders[i]), 0);
	assert_int_equal(rmdir(scratch), 0);
}

static void an_agenda_keeps_each_path_once_and_in_order(void **state)
{
	static const char *const added[] = { "a/b", "c", "a/b", "a/b/d", "a/bc", "e" };
	scoped(buf_free) struct buf taken = { 0 };
	struct path_queue queue = { 0 };

	(void)state;
	for (size_t i = 0; i < countof(added); i++)
		path_queue_add_folder(&queue, added[i], (int64_t)i + 1);
	path_queue_remove(&queue, "c");
	for (char *path; (path = path_queue_take(&queue, 5)); free(path))
		buf_printf(&taken, "[%s]", path);
	assert_string_equal(buf_str(&taken).data, "[a/b][a/bc]");
	assert_int_equal(path_queue_due(&queue), 6);
	path_queue_clear(&queue);
	assert_true(path_queue_due(&queue) == NEVER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(trees_share_a_folder_until_the_last_lets_go),
		cmocka_unit_test(an_agenda_keeps_each_path_once_and_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
