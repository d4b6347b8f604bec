#include "sandbox/netlog.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"

#include <time.h>

enum {
	KEPT_DAYS = 30,
};

const char *netlog_folder(const char *state, struct arena *arena)
{
	return path_join(arena, state, "network");
}

const char *netlog_path(const char *state, const char *run, struct arena *arena)
{
	return arena_printf(arena, "%s/%s.log", netlog_folder(state, arena), run);
}

void netlog_prepare(const char *state)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *dir = netlog_folder(state, &arena);
	time_t oldest = time(NULL) - (time_t)KEPT_DAYS * 24 * 60 * 60;
	struct strings logs = { 0 };
	struct error ignored;
	struct stat st;

	io_mkdirs(dir, &ignored);
	config_glob_in(&logs, dir, "/*.log", &arena);
	vec_each (log, &logs)
		if (stat(*log, &st) == 0 && st.st_mtime < oldest)
			unlink(*log);
}

bool netlog_add(const char *path, const char *result, const char *destination, const char *detail)
{
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	time_t now = time(NULL);
	char when[32];
	struct stat st;

	strftime(when, sizeof(when), "%FT%TZ", gmtime_r(&now, &(struct tm){ 0 }));
	scoped(drop_mem) char *line = xasprintf("%s %s %s %s\n", when, result, destination, detail);

	return fd >= 0 && fstat(fd, &st) == 0 && st.st_size < NETLOG_MAX_BYTES &&
	       io_write(fd, str_of(line)) == 0;
}

static void forget(struct strings *list, const char *text)
{
	size_t kept = 0;

	vec_each (item, list)
		if (!streq(*item, text))
			list->at[kept++] = *item;
	list->len = kept;
}

void netlog_refused(struct strings *out, const char *path, size_t most, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	if (io_load(&text, path, 2 * (size_t)NETLOG_MAX_BYTES, &ignored) < 0)
		return;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, " ");
		const char *result = strsep(&line, " "), *destination = strsep(&line, " ");

		if (!line)
			continue;
		if (streq(result, "allowed"))
			forget(out, destination);
		if (streq(result, "refused") && out->len < most && !strings_has(out, destination))
			vec_push(arena, out, arena_strdup(arena, destination));
	}
}
