/*
 * The file has a counter of the bytes ever stored, a table of slots, and a ring of values. A new
 * value overwrites the oldest ones, so nothing has to be pruned.
 *
 * There are no locks and no syncs. A slot has the digest of its key and value, and a value that
 * does not match it counts as missing: that covers a crash, two writers and the ring's coming
 * round. Values quote a workspace's files, so the digest is a cryptographic one, and it lies in
 * the table, where no such text is ever written.
 */
#include "base/cache.h"

#include "base/clock.h"
#include "base/io.h"

#include <sys/resource.h>

struct slot {
	char tag[8];	   /* Part of the key. */
	uint64_t position; /* What the counter was. */
	uint64_t len;
	struct digest digest;
};

struct bucket {
	struct slot slots[8];
};

enum {
	BUCKETS = 8192,
	TABLE_START = 4096,
	RING_START = TABLE_START + BUCKETS * sizeof(struct bucket),
	FILE_BYTES = 32 << 20,
	RING_BYTES = FILE_BYTES - RING_START,
	MAX_VALUE_BYTES = 1 << 20,
};

static bool is_private(const struct stat *st)
{
	return st->st_uid == geteuid() && !(st->st_mode & (S_IRWXG | S_IRWXO));
}

static int open_file(const char *state)
{
	scoped(drop_fd) int dir = open(state, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct stat st;

	if (dir < 0 || fstat(dir, &st) < 0 || !is_private(&st))
		return -1;
	scoped(drop_fd) int fd =
		openat(dir, "cache",
		       O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0600);

	/* A second name might be in a workspace. */
	if (fd < 0 || fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) || st.st_nlink != 1 ||
	    !is_private(&st))
		return -1;
	return take_fd(&fd);
}

static bool is_ready(struct cache *cache)
{
	struct rlimit limit;
	struct stat st;

	if (cache->tried || !cache->state)
		return cache->open;
	cache->tried = true;
	/* A write past this limit would end the process. */
	if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || limit.rlim_cur < FILE_BYTES ||
	    stat("/proc/self/exe", &st) < 0)
		return false;
	const uint64_t facts[] = { st.st_ino, (uint64_t)st.st_size,
				   (uint64_t)clock_ns(st.st_ctim) };

	cache->program = digest_of({ (const char *)facts, sizeof(facts) });
	cache->fd = open_file(cache->state);
	cache->open = cache->fd >= 0;
	return cache->open;
}

/* What cannot be read is zeros, as a hole is. */
static void read_at(const struct cache *cache, void *data, size_t len, size_t offset)
{
	memset(data, 0, len);
	(void)!pread(cache->fd, data, len, (off_t)offset);
}

static bool write_at(const struct cache *cache, const void *data, size_t len, size_t offset)
{
	return pwrite(cache->fd, data, len, (off_t)offset) == (ssize_t)len;
}

static size_t bucket_offset(const struct digest *key)
{
	size_t number = (size_t)key->bytes[30] << 8 | key->bytes[31];

	return TABLE_START + number % BUCKETS * sizeof(struct bucket);
}

static struct slot *slot_with(struct bucket *bucket, const struct digest *key)
{
	for (struct slot *slot = bucket->slots; slot < bucket->slots + countof(bucket->slots);
	     slot++)
		if (memcmp(slot->tag, key->bytes, sizeof(slot->tag)) == 0)
			return slot;
	return NULL;
}

/* A position that lies ahead of the counter is damage, and comes out as the oldest of all. */
static struct slot *oldest_slot(struct bucket *bucket, uint64_t counter)
{
	struct slot *oldest = bucket->slots;

	for (struct slot *slot = bucket->slots; slot < bucket->slots + countof(bucket->slots);
	     slot++)
		if (!slot->len || counter - slot->position > counter - oldest->position)
			oldest = slot;
	return oldest;
}

static struct digest digest_value(const struct cache *cache, const struct digest *key,
				  struct str value)
{
	return digest_of(digest_str(&cache->program), digest_str(key), value);
}

bool cache_get(struct buf *out, struct cache *cache, const struct digest *key)
{
	struct bucket bucket;

	if (!is_ready(cache))
		return false;
	read_at(cache, &bucket, sizeof(bucket), bucket_offset(key));
	const struct slot *slot = slot_with(&bucket, key);

	if (!slot || slot->len > MAX_VALUE_BYTES)
		return false;
	buf_resize(out, slot->len);
	read_at(cache, out->data, out->len, RING_START + slot->position % RING_BYTES);
	struct digest digest = digest_value(cache, key, buf_str(out));

	if (digest_eq(&digest, &slot->digest))
		return true;
	buf_resize(out, 0);
	return false;
}

void cache_put(struct cache *cache, const struct digest *key, struct str value)
{
	struct bucket bucket;
	uint64_t position;

	if (value.len > MAX_VALUE_BYTES || !is_ready(cache))
		return;
	read_at(cache, &position, sizeof(position), 0);
	if (position % RING_BYTES + value.len > RING_BYTES)
		position += RING_BYTES - position % RING_BYTES;
	uint64_t counter = position + value.len;

	if (!write_at(cache, &counter, sizeof(counter), 0) ||
	    !write_at(cache, value.data, value.len, RING_START + position % RING_BYTES))
		return;
	read_at(cache, &bucket, sizeof(bucket), bucket_offset(key));
	struct slot *slot = slot_with(&bucket, key);

	if (!slot)
		slot = oldest_slot(&bucket, counter);
	*slot = (struct slot){ .position = position,
			       .len = value.len,
			       .digest = digest_value(cache, key, value) };
	memcpy(slot->tag, key->bytes, sizeof(slot->tag));
	write_at(cache, &bucket, sizeof(bucket), bucket_offset(key));
}

void cache_close(struct cache *cache)
{
	if (cache->open)
		close(cache->fd);
	cache->tried = cache->open = false;
}
