#include "sandbox/tally.h"

#include "base/io.h"
#include "base/map.h"
#include "base/path.h"
#include "formats/config.h"

#define TALLY_FILE "tally"
#define UNREAD_FOLDER "unread"

/* The first and the last thing that happened to a file. */
struct fate {
	char first, last;
};

void tally_add(struct buf *batch, enum tally_kind kind, const char *text)
{
	buf_printf(batch, "%c%s%c", kind, text, 0);
}

void tally_save(const struct run *run, struct buf *batch)
{
	if (!batch->len)
		return;
	scoped(drop_mem) char *path = xasprintf("%s/" TALLY_FILE, run->dir);
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

	if (fd >= 0 && io_write(fd, buf_str(batch)) == 0)
		buf_resize(batch, 0);
}

static struct strings split(struct str text, struct arena *arena)
{
	struct strings records = { 0 };

	text = str_copy(arena, text);
	for (size_t at = 0; at < text.len; at += strlen(text.data + at) + 1)
		vec_push(arena, &records, text.data + at);
	return records;
}

struct tally tally_sum(const struct run *run, const struct buf *batch, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	scoped(map_free) struct map files = { 0 };
	scoped(map_free) struct map seen = { 0 };
	struct tally tally = { 0 };
	struct error ignored;

	io_load(&text, path_join(arena, run->dir, TALLY_FILE), SIZE_MAX, &ignored);
	buf_add(&text, buf_str(batch).data, batch->len);
	struct strings records = split(buf_str(&text), arena);

	vec_each (record, &records) {
		char kind = **record;

		if (!kind || map_get(&seen, str_of(*record)))
			continue;
		if (kind == TALLY_NOTE)
			vec_push(arena, &tally.notes, *record + 1);
		tally.refs += kind == TALLY_REF;
		if (kind == TALLY_NOTE || kind == TALLY_REF) {
			map_put(&seen, str_of(*record), &seen);
			continue;
		}
		struct fate *fate = map_get(&files, str_of(*record + 1));

		if (!fate) {
			fate = arena_new(arena, struct fate);
			fate->first = kind;
			map_put(&files, str_of(*record + 1), fate);
		}
		fate->last = kind;
	}
	map_each (slot, &files) {
		const struct fate *fate = slot->value;

		if (fate->last != TALLY_DELETED)
			tally.written++;
		else if (fate->first != TALLY_CREATED)
			tally.deleted++;
	}
	return tally;
}

void tally_keep_unread(const struct run *run, const struct strings *notes, const char *state)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf text = { 0 };
	const char *dir = path_join(&arena, state, UNREAD_FOLDER);
	struct error ignored;

	buf_printf(&text, "Run %s in %s ended with nobody to tell:%c", run->id, run->root, 0);
	vec_each (note, notes)
		buf_printf(&text, "  %s%c", *note, 0);
	if (io_mkdirs(dir, &ignored) == 0)
		io_save(path_join(&arena, dir, run->id), buf_str(&text), 0600, &ignored);
}

void tally_take_unread(struct strings *out, const char *state, struct arena *arena)
{
	struct strings files = { 0 };
	struct error ignored;

	config_glob_in(&files, state, "/" UNREAD_FOLDER "/*", arena);
	vec_each (file, &files) {
		scoped(buf_free) struct buf text = { 0 };

		if (io_load(&text, *file, SIZE_MAX, &ignored) < 0)
			continue;
		struct strings lines = split(buf_str(&text), arena);

		vec_each (line, &lines)
			vec_push(arena, out, *line);
		unlink(*file);
	}
}
