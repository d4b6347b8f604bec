/*
 * A manifest is a list of records in the order of the walk, which takes each folder's names
 * sorted. A record is a struct record, in little-endian, and then the path and a NUL.
 */
#include "workspace/seal.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/path.h"
#include "os/fs.h"

#include <endian.h>
#include <limits.h>

/* A file written this recently could be written again without its ctime changing. */
#define TICK (20 * MILLISECOND)
/* A larger file is not read, and goes by inode, size and ctime. */
#define LARGEST (INT64_C(1) << 30)

struct record {
	uint64_t inode, size, ctime;
	struct digest digest; /* Of its kind, executable bit and bytes or target. */
};

struct sealing {
	struct seal *seal;
	const struct tree_rule *rule;
	struct map earlier; /* Paths to records, which may not be aligned. */
	struct buf path, summary;
	const char *tree;
	seal_progress *progress;
	uint64_t hashed;
	int64_t start;
};

/* Indexes a manifest. A damaged tail only means that more files are read. */
static void manifest_index(struct map *index, struct str manifest)
{
	for (size_t at = 0; manifest.len - at > sizeof(struct record);) {
		const char *path = manifest.data + at + sizeof(struct record);
		const char *end = memchr(path, '\0', manifest.len - at - sizeof(struct record));

		if (!end)
			return;
		map_put(index, str_of(path), (void *)(manifest.data + at));
		at = (size_t)(end + 1 - manifest.data);
	}
}

static struct digest digest_bytes(struct sealing *sealing, int dir_fd, const char *name,
				  const struct stat *st, const struct record *record)
{
	char head[] = { (char)(st->st_mode >> 12),
			(char)(S_ISREG(st->st_mode) && (st->st_mode & 0100)) };
	char target[PATH_MAX];
	struct digest bytes;
	struct stat now;

	if (S_ISLNK(st->st_mode)) {
		ssize_t len = readlinkat(dir_fd, name, target, sizeof(target));

		if (len >= 0)
			return digest_of({ head, sizeof(head) }, { target, (size_t)len });
	} else if (S_ISREG(st->st_mode) && st->st_size <= LARGEST) {
		scoped(drop_fd) int fd = fs_open_beneath(dir_fd, name, O_RDONLY);

		if (fd >= 0 && fstat(fd, &now) == 0 && S_ISREG(now.st_mode) &&
		    now.st_ino == st->st_ino && digest_fd(&bytes, fd) == 0) {
			sealing->hashed += (uint64_t)st->st_size;
			return digest_of({ head, sizeof(head) }, digest_str(&bytes));
		}
	}
	return digest_of(str_of("unread"),
			 { (const char *)record, offsetof(struct record, digest) });
}

static void add_file(struct sealing *sealing, int dir_fd, const char *name, const struct stat *st)
{
	struct seal *seal = sealing->seal;
	int64_t ctime = clock_ns(st->st_ctim);
	struct record record = { htole64(st->st_ino),
				 htole64((uint64_t)st->st_size),
				 htole64((uint64_t)ctime),
				 { { 0 } } };
	const char *earlier = map_get(&sealing->earlier, buf_str(&sealing->path));

	if (earlier && memcmp(earlier, &record, offsetof(struct record, digest)) == 0)
		memcpy(&record, earlier, sizeof(record));
	else
		record.digest = digest_bytes(sealing, dir_fd, name, st, &record);
	if (ctime > sealing->start - TICK)
		record.ctime = 0;
	if (ctime < seal->oldest)
		seal->oldest = ctime;
	buf_add(&seal->manifest, &record, sizeof(record));
	buf_add(&seal->manifest, sealing->path.data, sealing->path.len + 1);
	buf_add(&sealing->summary, &record.digest, sizeof(record.digest));
	buf_add(&sealing->summary, sealing->path.data, sealing->path.len + 1);
	if (++seal->files % 256 == 0 && sealing->progress && sealing->hashed)
		sealing->progress(sealing->tree, seal->files, sealing->hashed, false);
}

struct listing {
	struct strings names;
	struct arena arena;
};

static void add_name(void *context, const char *name, enum file_kind kind)
{
	struct listing *listing = context;

	(void)kind;
	vec_push(&listing->arena, &listing->names, arena_strdup(&listing->arena, name));
}

static int add_folder(struct sealing *sealing, int fd);

static int add_child(struct sealing *sealing, int dir_fd, const char *name)
{
	struct stat st;

	if (fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -errno;
	if (S_ISDIR(st.st_mode)) {
		if (sealing->path.len >= PATH_MAX)
			return -ENAMETOOLONG;
		scoped(drop_fd) int fd = fs_open_beneath(dir_fd, name, O_RDONLY | O_DIRECTORY);

		if (fd >= 0)
			return add_folder(sealing, fd);
		if (fd != -EACCES)
			return fd == -ENOENT ? 0 : fd;
	}
	if (!tree_is_cache(sealing->rule, sealing->path.data))
		add_file(sealing, dir_fd, name, &st);
	return 0;
}

static int add_folder(struct sealing *sealing, int fd)
{
	struct listing listing = { 0 };
	int status = folder_list_at(fd, add_name, &listing);
	size_t len = sealing->path.len;

	strings_sort(&listing.names);
	for (size_t i = 0; status == 0 && i < listing.names.len; i++) {
		buf_resize(&sealing->path, len);
		if (len)
			buf_addc(&sealing->path, '/');
		buf_adds(&sealing->path, listing.names.at[i]);
		status = add_child(sealing, fd, listing.names.at[i]);
	}
	arena_free(&listing.arena);
	return status == -ENOENT ? 0 : status;
}

int seal_tree(struct seal *out, struct folder *folder, const char *path,
	      const struct tree_rule *rule, struct str earlier, seal_progress *progress,
	      struct error *err)
{
	struct sealing sealing = {
		.seal = out, .rule = rule, .tree = path, .progress = progress, .start = clock_wall()
	};
	scoped(drop_fd) int fd = fs_open_beneath(folder->fd, path, O_RDONLY | O_DIRECTORY);

	*out = (struct seal){ .oldest = INT64_MAX };
	manifest_index(&sealing.earlier, earlier);
	int status = fd < 0 ? fd : add_folder(&sealing, fd);

	out->digest = digest_of(str_of("tree"), buf_str(&sealing.summary));
	if (progress && sealing.hashed)
		progress(path, out->files, sealing.hashed, true);
	if (status < 0)
		error_set(err, -status, "cannot read %s", path);
	map_free(&sealing.earlier);
	buf_free(&sealing.path);
	buf_free(&sealing.summary);
	return status;
}

void seal_free(struct seal *seal)
{
	buf_free(&seal->manifest);
}

static struct sealed_file file_of(const struct map_slot *slot, enum sealed_state state)
{
	struct record record;

	memcpy(&record, slot->value, sizeof(record));
	return (struct sealed_file){ slot->key.data, state, record.digest,
				     (int64_t)le64toh(record.ctime) };
}

static int by_path(const void *a, const void *b)
{
	const struct sealed_file *left = a, *right = b;

	return strcmp(left->path, right->path);
}

struct sealed_files seal_compare(struct str before, struct str after, struct arena *arena)
{
	scoped(map_free) struct map old = { 0 };
	scoped(map_free) struct map new = { 0 };
	struct sealed_files files = { 0 };
	const size_t at = offsetof(struct record, digest);

	manifest_index(&old, before);
	manifest_index(&new, after);
	map_each (slot, &new) {
		const char *was = map_remove(&old, slot->key);
		struct sealed_file file = file_of(slot, was ? SEALED_SAME : SEALED_ADDED);

		if (was && memcmp(was + at, &file.digest, sizeof(file.digest)) != 0)
			file.state = SEALED_CHANGED;
		vec_push(arena, &files, file);
	}
	map_each (slot, &old)
		vec_push(arena, &files, file_of(slot, SEALED_REMOVED));
	if (files.len)
		qsort(files.at, files.len, sizeof(*files.at), by_path);
	return files;
}

bool seal_matches(const struct sealed_file *file, const struct image *image)
{
	bool link = image->kind == FILE_LINK;
	char head[] = { (link ? S_IFLNK : S_IFREG) >> 12, (char)(!link && (image->mode & 0100)) };
	struct digest bytes = digest_plain(image->bytes);
	struct digest digest =
		digest_of({ head, sizeof(head) }, link ? image->bytes : digest_str(&bytes));

	return digest_eq(&digest, &file->digest);
}

bool seal_written_since(struct str before, struct str after, int64_t time)
{
	scoped(map_free) struct map old = { 0 };
	scoped(map_free) struct map new = { 0 };
	const size_t at = offsetof(struct record, digest);

	manifest_index(&old, before);
	manifest_index(&new, after);
	map_each (slot, &new) {
		const char *was = map_get(&old, slot->key);
		struct record record;

		memcpy(&record, slot->value, sizeof(record));
		if (was && memcmp(was + at, &record.digest, sizeof(record.digest)) == 0)
			continue;
		/* One without a ctime was written as it was being sealed. */
		if (record.ctime && (int64_t)le64toh(record.ctime) < time)
			return false;
	}
	return true;
}

bool seal_same_but_for(struct str before, struct str after, const struct strings *paths)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct sealed_files files = seal_compare(before, after, &arena);

	vec_each (file, &files)
		if (file->state != SEALED_SAME && !strings_has(paths, file->path))
			return false;
	return true;
}
