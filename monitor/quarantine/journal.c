/*
 * Records a swap ahead of the ledger, or in its place on a full disk. The journal has its
 * blocks beforehand, so writing it needs no room. It holds, for each swap, the path and the
 * temporary name, each followed by a NUL, and the digest of the replacement. A NUL ends it.
 */
#include "quarantine/round.h"

#include "base/io.h"

enum {
	JOURNAL_SIZE = 16384
};

void journal_open(struct workspace *workspace, const char *path)
{
	workspace->journal_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (workspace->journal_fd >= 0)
		posix_fallocate(workspace->journal_fd, 0, JOURNAL_SIZE);
}

/* Returns the number of bytes in use. */
static size_t journal_read(struct intents *out, struct workspace *workspace, struct arena *arena)
{
	char first = '\0';

	if (pread(workspace->journal_fd, &first, 1, 0) != 1 || !first)
		return 0;
	/* The zeros after the end stop a damaged record. */
	char *all = arena_alloc(arena, JOURNAL_SIZE + 2 + sizeof(struct digest)), *at = all;

	if (pread(workspace->journal_fd, all, JOURNAL_SIZE, 0) < 0)
		return JOURNAL_SIZE;
	while (at < all + JOURNAL_SIZE && *at) {
		struct intent intent = { .path = at, .temp = at + strlen(at) + 1 };

		at += strlen(intent.path) + strlen(intent.temp) + 2;
		memcpy(&intent.placed, at, sizeof(intent.placed));
		at += sizeof(intent.placed);
		vec_push(arena, out, intent);
	}
	return (size_t)(at - all);
}

bool journal_add(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf record = { 0 };
	size_t used = journal_read(&(struct intents){ 0 }, workspace, &arena);

	buf_add(&record, intent->path, strlen(intent->path) + 1);
	buf_add(&record, intent->temp, strlen(intent->temp) + 1);
	buf_add(&record, &intent->placed, sizeof(intent->placed));
	return used + record.len < JOURNAL_SIZE &&
	       pwrite(workspace->journal_fd, record.data, record.len + 1, (off_t)used) ==
		       (ssize_t)record.len + 1;
}

bool journal_transfer(struct workspace *workspace, struct arena *arena)
{
	struct intents intents = { 0 };

	journal_read(&intents, workspace, arena);
	vec_each (intent, &intents)
		intent_save(workspace->ledger, workspace->registration.id, intent);
	return intents.len > 0;
}

void journal_clear(struct workspace *workspace)
{
	(void)!pwrite(workspace->journal_fd, "", 1, 0);
}
