/*
 * Both sides are hostile. Earlier runs have written the loadout's home, so nothing there is reached
 * through a link. The person's files may be linked into a workspace, so they are found by
 * own_resolve and then opened through no link. Nothing is ever copied back.
 */
#include "sandbox/bring.h"

#include "base/path.h"
#include "formats/format.h"
#include "os/fs.h"
#include "quarantine/write.h"
#include "sandbox/briefing.h"
#include "workspace/folder.h"

enum {
	MAX_FILES = 10000,
	MAX_MIB = 256,
	MAX_DEPTH = 16,
};

struct copy {
	const struct bringing *how;
	struct arena *arena;
	int root_fd, home_fd;
	size_t files, bytes;
	struct error *err;
};

struct listing {
	struct arena *arena;
	struct strings names;
};

static const char *below_home(const struct belonging *belonging)
{
	return belonging->path + strlen("~/");
}

static bool has_key(struct str text, const char *key, struct arena *arena)
{
	struct steps steps = { 0 };
	struct error ignored;
	struct node *node;

	if (format_find("jsonc")->read(&node, str_copy(arena, text), arena, &ignored) < 0 ||
	    !pointer_split(&steps, key, arena))
		return false;
	for (size_t i = 0; node && i < steps.len; i++)
		node = node_child(node, steps.at[i]);
	return node != NULL;
}

/* Whether the file at path below dir_fd has more than a briefing, or has the key. */
static bool has_content(int dir_fd, const char *path, const char *key, struct arena *arena)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	if (folder_read_at(dir_fd, path, &info, &bytes) < 0 || info.kind != FILE_REGULAR)
		return info.kind != FILE_ABSENT;
	if (key)
		return has_key(buf_str(&bytes), key, arena);
	return *briefing_remove(buf_str(&bytes).data, arena) != '\0';
}

struct belongings bring_choose(const struct bringing *how, const struct belongings *all)
{
	struct arena *arena = how->files->arena;
	scoped(drop_fd) int root = open("/", O_PATH | O_CLOEXEC);
	scoped(drop_fd) int home = open(how->home, O_PATH | O_CLOEXEC);
	struct belongings chosen = { 0 };

	vec_each (it, all) {
		const char *real = own_resolve(how->files, it->path);
		struct file_info there = { 0 };

		if (!real || !has_content(root, real + 1, it->key, arena))
			continue;
		if (home >= 0 && !how->replaces)
			folder_read_at(home, below_home(it), &there, NULL);
		/* A folder may only have what the agent or a briefing has put there. */
		if (there.kind == FILE_ABSENT || there.kind == FILE_FOLDER ||
		    !has_content(home, below_home(it), it->key, arena))
			vec_push(arena, &chosen, *it);
	}
	return chosen;
}

static int copy_file(struct copy *copy, struct image image, const char *to, const char *key)
{
	scoped(buf_free) struct buf present = { 0 };
	struct file_write file = { .path = to, .image = image };
	int status = folder_read_at(copy->home_fd, to, &file.expected, key ? &present : NULL);

	if (status < 0)
		return error_set(copy->err, -status, "cannot read its copy");
	if (!copy->how->replaces && has_content(copy->home_fd, to, key, copy->arena))
		return 0;
	if (key) {
		if (file.expected.kind != FILE_REGULAR)
			buf_resize(&present, 0);
		status = format_splice(&present, format_find("jsonc"), NULL, key, image.bytes,
				       copy->err);
		file.image.bytes = buf_str(&present);
	}
	return status < 0 ? status : write_file(copy->home_fd, &file, copy->err);
}

static void add_name(void *context, const char *name, enum file_kind kind)
{
	struct listing *listing = context;

	if (kind != FILE_SPECIAL && !streq(name, ".git"))
		vec_push(listing->arena, &listing->names, arena_strdup(listing->arena, name));
}

static int copy_path(struct copy *copy, const char *from, const char *to, const char *key,
		     int depth);

static int copy_folder(struct copy *copy, const char *real, const char *to, int depth)
{
	struct arena *arena = copy->arena;
	struct listing listing = { .arena = arena };
	scoped(drop_fd) int fd = fs_open_beneath(copy->root_fd, real + 1, O_RDONLY | O_DIRECTORY);
	int status = fd < 0 ? fd : folder_list_at(fd, add_name, &listing);

	if (status < 0)
		return error_set(copy->err, -status, "cannot list %s", real);
	for (size_t i = 0; status == 0 && i < listing.names.len; i++) {
		const char *name = listing.names.at[i];

		status = copy_path(copy, path_join(arena, real, name), path_join(arena, to, name),
				   NULL, depth + 1);
	}
	return status;
}

static int copy_path(struct copy *copy, const char *from, const char *to, const char *key,
		     int depth)
{
	scoped(buf_free) struct buf bytes = { 0 };
	const char *real = own_resolve(copy->how->files, from);
	struct file_info info;

	/* Links that people make lead to a skill. One within a skill is its author's. */
	if (!real || (depth > 1 && !streq(real, from)))
		return 0;
	int status = folder_read_at(copy->root_fd, real + 1, &info, &bytes);

	if (status < 0)
		return error_set(copy->err, -status, "cannot read %s", real);
	copy->bytes += bytes.len;
	if (++copy->files > MAX_FILES || copy->bytes >> 20 >= MAX_MIB || depth > MAX_DEPTH)
		return error_say(copy->err, E2BIG,
				 "the limit is %d files, %d MiB and %d folders deep", MAX_FILES,
				 MAX_MIB, MAX_DEPTH);
	if (info.kind == FILE_FOLDER && !key)
		return copy_folder(copy, real, to, depth);
	if (info.kind != FILE_REGULAR)
		return 0;
	return copy_file(copy,
			 (struct image){ FILE_REGULAR, 0600 | (info.mode & 0100), buf_str(&bytes) },
			 to, key);
}

int bring_copy(const struct bringing *how, const struct belongings *chosen, struct error *err)
{
	int status = io_mkdirs(how->home, err);

	if (status < 0)
		return status;
	scoped(drop_fd) int root = open("/", O_PATH | O_CLOEXEC);
	scoped(drop_fd) int home = open(how->home, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct copy copy = { how, how->files->arena, root, home, .err = err };

	if (root < 0 || home < 0)
		return error_set(err, errno, "cannot open %s", how->home);
	vec_each (it, chosen) {
		status = copy_path(&copy, it->path, below_home(it), it->key, 0);
		if (status < 0)
			return error_wrap(err, status, "cannot bring %s", it->path);
	}
	return 0;
}

static const char *offer_file(const struct bringing *how)
{
	return arena_printf(how->files->arena, "%s.offered", how->home);
}

/* To remove the home is to start afresh. */
bool bring_was_offered(const struct bringing *how)
{
	return access(offer_file(how), F_OK) == 0 && access(how->home, F_OK) == 0;
}

int bring_note_offer(const struct bringing *how, struct error *err)
{
	int status = io_mkdirs(how->home, err);

	return status < 0 ? status : io_save(offer_file(how), str_of(""), 0600, err);
}
