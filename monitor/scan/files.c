/*
 * What a scan has seen of its source: a tree of the files that probes depend on, missing ones too.
 *
 * A touch only raises a file's version. Those below it notice when they are next asked for, since
 * each remembers its folder's version. A file's bytes are dropped once they have been used, and
 * are read again, and compared with their digest, if they are needed after all.
 *
 * Most probes only find out that a file is there: a library for each script that sources it, every
 * source file for a makefile. An edit must not have all those read again, so such a probe is
 * shallow, and a folder's names are kept to tell an edit in it from a new file.
 */
#include "scan/private.h"

#include "base/path.h"

#include <assert.h>
#include <endian.h>
#include <limits.h>

/* As in Linux. */
enum {
	MAX_LINKS = 40
};

struct digest image_digest(const struct image *image)
{
	uint32_t head[] = { htole32(image->kind), htole32(image->mode) };

	if (image->kind == FILE_ABSENT)
		return (struct digest){ { 0 } };
	return digest_of({ (const char *)head, sizeof(head) }, image->bytes);
}

static void drop_bytes(struct files *files, struct file *file)
{
	files->loaded -= file->bytes.cap;
	buf_free(&file->bytes);
}

/* What probe_list found in a folder, sorted by name. The strings follow the array. */
struct listed_names {
	size_t size, len;
	unsigned pass; /* The latest in which the source has given these. */
	struct name at[];
};

static void drop_names(struct files *files, struct file *file)
{
	if (!file->names)
		return;
	files->size -= file->names->size;
	budget_count(-(ptrdiff_t)file->names->size);
	free(file->names);
	file->names = NULL;
}

static void keep_names(struct files *files, struct file *file, const struct name *names, size_t len)
{
	size_t size = sizeof(struct listed_names) + len * sizeof(*names);

	for (size_t i = 0; i < len; i++)
		size += strlen(names[i].name) + 1;
	struct listed_names *kept = file->names = xcalloc(1, size);
	char *text = (char *)&kept->at[len];

	kept->size = size;
	kept->len = len;
	for (size_t i = 0; i < len; i++) {
		kept->at[i] = (struct name){ text, names[i].kind };
		text = stpcpy(text, names[i].name) + 1;
	}
	files->size += size;
	budget_count((ptrdiff_t)size);
}

static bool same_names(const struct listed_names *kept, const struct names *now)
{
	if (kept->len != now->len)
		return false;
	for (size_t i = 0; i < now->len; i++)
		if (kept->at[i].kind != now->at[i].kind ||
		    !streq(kept->at[i].name, now->at[i].name))
			return false;
	return true;
}

static void forget(struct files *files, struct file *file)
{
	drop_names(files, file);
	file->version++;
	file->seen = file->read = false;
	drop_bytes(files, file);
}

static bool is_below_known_folders(const struct file *file)
{
	for (; file->parent; file = file->parent)
		if (!file->parent->seen || file->parent_version != file->parent->version)
			return false;
	return true;
}

/* Returns the file, with no stale knowledge of it, and with its folders looked at. */
static struct file *file_at(struct files *files, struct str path)
{
	struct file *file = map_get(&files->by_path, path);

	if (file && is_below_known_folders(file))
		return file;
	struct file *parent = path.len ? file_at(files, path_parent(path)) : NULL;

	if (parent && !parent->seen) {
		parent->info = (struct file_info){ 0 };
		if (!parent->parent || parent->parent->info.kind == FILE_FOLDER)
			parent->error =
				files->source->stat(files->source, parent->path, &parent->info);
		if (!parent->parent)
			parent->info.kind = FILE_FOLDER;
		parent->seen = true;
	}
	if (!file) {
		file = xcalloc(1, sizeof(*file) + path.len + 1);
		files->size += sizeof(*file) + path.len;
		budget_count((ptrdiff_t)(sizeof(*file) + path.len));
		memcpy(file->path, path.data, path.len);
		map_put(&files->by_path, (struct str){ file->path, path.len }, file);
		file->parent = parent;
		if (parent)
			parent->refs++;
	}
	if (parent && file->parent_version != parent->version) {
		forget(files, file);
		file->parent_version = parent->version;
	}
	return file;
}

static bool same_info(const struct file *file, const struct file_info *old)
{
	const struct file_info *now = &file->info;

	if (now->kind != old->kind || now->mode != old->mode)
		return false;
	if (now->kind == FILE_FOLDER)
		return now->inode == old->inode;
	return !file->error ||
	       (now->inode == old->inode && now->size == old->size && now->ctime == old->ctime);
}

/* Looks at the source. Returns whether that contradicts what was known. */
static bool look(struct files *files, struct file *file, bool read)
{
	struct source *source = files->source;
	const struct file old = *file;

	drop_bytes(files, file);
	file->info = (struct file_info){ 0 };
	file->content = (struct digest){ { 0 } };
	if (file->parent && file->parent->info.kind != FILE_FOLDER)
		file->error = 0;
	else if (read)
		file->error = source->read(source, file->path, &file->info, &file->bytes);
	else
		file->error = source->stat(source, file->path, &file->info);
	if (read && !file->error &&
	    (file->info.kind == FILE_REGULAR || file->info.kind == FILE_LINK))
		file->content = image_digest(
			&(struct image){ file->info.kind, file->info.mode, buf_str(&file->bytes) });
	file->seen = true;
	file->read = read;
	files->loaded += file->bytes.cap;

	bool same_content = !old.read || digest_eq(&file->content, &old.content);

	if (!old.seen || (same_content && same_info(file, &old.info)))
		return false;
	file->version++;
	return true;
}

static bool is_trimmed(const struct file *file)
{
	return !file->bytes.data && file->info.size && !digest_is_zero(&file->content);
}

static bool is_plain(const struct file *file)
{
	return file->seen && !file->error && file->info.kind == FILE_REGULAR;
}

static bool is_executable(const struct file *file)
{
	return file->info.mode & 0111;
}

static struct file *pin(struct probes *probes, struct file *file, struct probe how)
{
	struct probe *last = probes->len ? &probes->at[probes->len - 1] : NULL;

	if (last && last->file == file && last->version == file->version && !how.lists) {
		last->shallow &= how.shallow;
		last->large |= how.large;
		return file;
	}
	how.file = file;
	how.version = file->version;
	how.list_version = file->list_version;
	how.executable = is_executable(file);
	vec_push(probes->arena, probes, how);
	file->refs++;
	return file;
}

static struct file *seen_file(struct files *files, const char *path)
{
	struct file *file = file_at(files, str_of(path));

	if (!file->seen)
		look(files, file, false);
	return file;
}

struct file *probe_stat(struct probes *probes, const char *path)
{
	struct file *file = seen_file(probes->files, path);

	return pin(probes, file, (struct probe){ .shallow = is_plain(file) });
}

struct file *probe_read(struct probes *probes, const char *path)
{
	struct file *file = file_at(probes->files, str_of(path));

	if ((!file->read || is_trimmed(file)) && look(probes->files, file, true))
		probes->files->shifted = true;
	return pin(probes, file, (struct probe){ 0 });
}

struct str probe_read_small(struct probes *probes, const char *path)
{
	struct file *file = probe_stat(probes, path);

	if (file->info.kind != FILE_REGULAR)
		return (struct str){ 0 };
	if (file->info.size > PROBE_SMALL_BYTES) {
		file->measured = true;
		pin(probes, file, (struct probe){ .shallow = true, .large = true });
		return (struct str){ 0 };
	}
	struct str text = buf_str(&probe_read(probes, path)->bytes);

	/* Not every source knows a size without reading. */
	return text.len <= PROBE_SMALL_BYTES ? text : (struct str){ 0 };
}

struct listing {
	struct names *names;
	struct arena *arena;
};

static void add_name(void *context, const char *name, enum file_kind kind)
{
	const struct listing *listing = context;

	vec_push(listing->arena, listing->names,
		 (struct name){ arena_strdup(listing->arena, name), kind });
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct name *)a)->name, ((const struct name *)b)->name);
}

int probe_list(struct names *out, struct probes *probes, const char *path, struct arena *arena)
{
	struct source *source = probes->files->source;
	struct file *file = probe_stat(probes, path);
	unsigned pass = probes->files->pass;
	int status = 0;

	if (pass && file->names && file->names->pass == pass) {
		for (size_t i = 0; i < file->names->len; i++)
			add_name(&(struct listing){ out, arena }, file->names->at[i].name,
				 file->names->at[i].kind);
		pin(probes, file, (struct probe){ .lists = true });
		return 0;
	}
	if (file->info.kind == FILE_FOLDER)
		status = source->list(source, path, add_name, &(struct listing){ out, arena });
	if (out->len)
		qsort(out->at, out->len, sizeof(*out->at), compare_names);

	/* The names that are kept have to be those that every probe in force has seen. */
	if (file->names && (status < 0 || !same_names(file->names, out))) {
		drop_names(probes->files, file);
		file->list_version++;
		probes->files->shifted = true;
	}
	if (!file->names && status == 0)
		keep_names(probes->files, file, out->at, out->len);
	if (file->names)
		file->names->pass = pass;
	file->listed = true;
	pin(probes, file, (struct probe){ .lists = true });
	return status;
}

static void skip_name(void *context, const char *name, enum file_kind kind)
{
	(void)context;
	(void)name;
	(void)kind;
}

int probe_try_list(struct probes *probes, const char *path)
{
	struct source *source = probes->files->source;

	if (probe_stat(probes, path)->info.kind != FILE_FOLDER)
		return 0;
	return source->list(source, path, skip_name, NULL);
}

void probes_disregard_bytes(struct probes *probes, struct file *file)
{
	if (file->refs != 1 || !is_plain(file))
		return;
	vec_each (probe, probes)
		if (probe->file == file)
			probe->shallow = true;
	file->read = false;
}

static bool is_as_seen(const struct probe *probe)
{
	const struct file *file = probe->file;

	if (file->version != probe->version ||
	    (probe->lists && file->list_version != probe->list_version))
		return false;
	for (; file->parent; file = file->parent)
		if (file->parent_version != file->parent->version)
			return false;
	return true;
}

bool probes_hold(const struct probes *probes)
{
	vec_each (probe, probes) {
		if (is_as_seen(probe))
			continue;
		if (!probe->shallow)
			return false;
		const struct file *file = seen_file(probes->files, probe->file->path);

		if (!is_plain(file) || is_executable(file) != probe->executable)
			return false;
		if (probe->large && file->info.size <= PROBE_SMALL_BYTES)
			return false;
		probe->version = file->version;
	}
	return true;
}

void probes_mark_urgent(struct probes *probes)
{
	vec_each (probe, probes) {
		probe->file->urgent_list |= probe->lists;
		for (struct file *file = probe->file; file && !file->urgent; file = file->parent)
			file->urgent = true;
	}
}

/* Frees a file that nothing depends on any more, and likewise its folders. */
static void unpin(struct files *files, struct file *file)
{
	while (file && --file->refs == 0) {
		struct file *parent = file->parent;
		struct str path = str_of(file->path);

		map_remove(&files->by_path, path);
		drop_bytes(files, file);
		drop_names(files, file);
		files->size -= sizeof(*file) + path.len;
		budget_count(-(ptrdiff_t)(sizeof(*file) + path.len));
		free(file);
		file = parent;
	}
}

void probes_release(struct probes *probes)
{
	vec_each (probe, probes)
		unpin(probes->files, probe->file);
	probes->len = 0;
}

/* Goes on from an absolute path. Returns what is left to follow from the root, or NULL. */
static const char *reenter(struct destination *to, struct source *source, const char *absolute,
			   struct arena *arena)
{
	const char *inside = path_within(absolute, source->root);

	if (inside)
		return inside;
	to->where = source->locate(source, absolute, &inside, arena);
	to->path = absolute;
	return to->where == PLACE_INSIDE ? inside : NULL;
}

/*
 * The length of the folders that path starts with, if they are all known to be folders. A probe of
 * what lies in them then holds only as long as they do, so they need none of their own.
 */
static size_t known_folders_len(const struct files *files, const char *path)
{
	struct str dir = path_parent(str_of(path));
	const struct file *folder = dir.len ? map_get(&files->by_path, dir) : NULL;

	if (!folder || !folder->seen || folder->info.kind != FILE_FOLDER ||
	    !is_below_known_folders(folder))
		return 0;
	/* Only a plain last step is sure to be probed. */
	const char *name = path + dir.len + 1;

	return *name && *name != '.' && *path != '.' && !strstr(folder->path, "/.") ? dir.len : 0;
}

struct destination probe_resolve(struct probes *probes, const char *path, bool follow_last,
				 struct arena *arena)
{
	struct source *source = probes->files->source;
	struct destination to = { .where = PLACE_INSIDE, .path = "" };
	size_t known = known_folders_len(probes->files, path);

	if (known) {
		to.path = arena_copy(arena, path, known);
		path += known + 1;
	}
	for (int detours = 0; *path;) {
		if (detours > MAX_LINKS || strlen(to.path) + strlen(path) > 2 * PATH_MAX) {
			to.where = PLACE_EXPOSED;
			to.loops = true;
			break;
		}
		if (*path == '/') {
			path = reenter(&to, source, path, arena);
			if (!path)
				break;
			to.path = "";
			detours++;
			continue;
		}
		size_t len = strcspn(path, "/");
		const char *name = arena_copy(arena, path, len);
		const char *rest = path + len + strspn(path + len, "/");

		path = rest;
		if (streq(name, "..") && !*to.path) {
			path = path_join(arena, path_dir(arena, source->root), rest);
		} else if (streq(name, "..")) {
			to.path = path_dir(arena, to.path);
		} else if (!streq(name, ".")) {
			const char *next = path_join(arena, to.path, name);

			if (probe_stat(probes, next)->info.kind != FILE_LINK ||
			    (!*rest && !follow_last)) {
				to.path = next;
				continue;
			}
			to.link = next;
			path = path_join(arena, buf_str(&probe_read(probes, next)->bytes).data,
					 rest);
			detours++;
		}
	}
	return to;
}

static struct file *listed_parent(const struct files *files, const char *path)
{
	struct file *parent = *path ? map_get(&files->by_path, path_parent(str_of(path))) : NULL;

	return parent && parent->listed ? parent : NULL;
}

bool files_know(const struct files *files, const char *path)
{
	return map_get(&files->by_path, str_of(path)) || listed_parent(files, path);
}

static bool is_listed_as_regular(const struct file *folder, const char *name)
{
	const struct listed_names *names = folder->names;
	const struct name wanted = { name, FILE_REGULAR };
	const struct name *found =
		names ? bsearch(&wanted, names->at, names->len, sizeof(wanted), compare_names)
		      : NULL;

	return found && found->kind == FILE_REGULAR;
}

bool files_know_more(const struct files *files, const char *path, bool executable)
{
	const struct file *file = map_get(&files->by_path, str_of(path));
	const struct file *parent = listed_parent(files, path);

	if (parent && !is_listed_as_regular(parent, path_base(path)))
		return true;
	if (!file)
		return false;
	return file->read || file->measured || !is_plain(file) || is_executable(file) != executable;
}

bool files_urgent(const struct files *files, const char *path)
{
	const struct file *file = map_get(&files->by_path, str_of(path));
	const struct file *parent = listed_parent(files, path);

	return (file && file->urgent) || (parent && parent->urgent_list);
}

bool files_know_closely(const struct files *files, const char *path)
{
	return map_get(&files->by_path, str_of(path)) || files_urgent(files, path);
}

bool files_touch(struct files *files, const char *path)
{
	struct file *file = map_get(&files->by_path, str_of(path));
	struct file *parent = listed_parent(files, path);
	struct file_info info;

	if (!file && !parent)
		return false;
	bool regular =
		files->source->stat(files->source, path, &info) == 0 && info.kind == FILE_REGULAR;

	if (regular && !files_know_more(files, path, info.mode & 0111)) {
		if (file)
			file->info = info;
		return false;
	}
	if (file)
		forget(files, file);
	if (parent && !(regular && is_listed_as_regular(parent, path_base(path)))) {
		parent->list_version++;
		parent->listed = false;
		drop_names(files, parent);
	}
	return true;
}

static bool has_its_stamp(struct files *files, const struct file *file)
{
	const struct file_info *then = &file->info;
	struct file_info now;

	if (!then->stamped || file->error ||
	    files->source->stat(files->source, file->path, &now) < 0)
		return false;
	return now.inode == then->inode && now.size == then->size && now.ctime == then->ctime;
}

bool file_recheck(struct files *files, struct file *file)
{
	bool had_bytes = file->bytes.data != NULL;

	if (file->seen && has_its_stamp(files, file))
		return false;
	if (!file->seen || look(files, file, file->read))
		return true;
	/* A command that finds nothing changed leaves nothing to be trimmed. */
	if (!had_bytes)
		drop_bytes(files, file);
	return false;
}

bool file_image(struct image *out, struct files *files, struct file *file)
{
	if (!file->read || file->error || (is_trimmed(file) && look(files, file, true)))
		return false;
	*out = (struct image){ file->info.kind, file->info.mode, buf_str(&file->bytes) };
	return true;
}

void files_trim(struct files *files)
{
	if (files->loaded)
		map_each (slot, &files->by_path)
			drop_bytes(files, slot->value);
	assert(files->loaded == 0);
}
