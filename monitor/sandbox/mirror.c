/*
 * An overlay does not expect its lower folder to change. It remembers that a name was missing, and
 * which file a name led to, and its own version hides the host's for good. So wherever it shows
 * something else than the host has, the host's version is written through the overlay, and noted as
 * needing no promotion.
 *
 * Nothing is overwritten inside that the real folder has not had in full.
 */
#include "sandbox/mirror.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"
#include "quarantine/write.h"
#include "sandbox/hide.h"
#include "sandbox/upper.h"
#include "workspace/folder.h"

/* A name, as each side has it. */
struct sides {
	const char *name;
	const char *path; /* As progress knows it. */
	struct file_info host, inside;
	struct file_info own; /* The layer's. Absent for a whiteout. */
};

/* A file that has been written inside. */
struct copy {
	struct sides sides;
	int64_t mtime;
};

struct round {
	const struct mirror *mirror;
	int aside_fd; /* A folder inside in which a temporary file upsets nothing, or -1. */
	struct arena arena;
	struct {
		VEC(struct copy);
	} copies;
};

static bool is_gits(const struct mirror *mirror, const char *name)
{
	return *mirror->prefix || git_path_is_internal(name);
}

static bool is_object(const struct mirror *mirror, const struct sides *sides)
{
	return is_gits(mirror, sides->name) && glob_path("**/objects/**", sides->path);
}

static const char *path_of(struct round *round, const char *name)
{
	return path_join(&round->arena, round->mirror->prefix, name);
}

/* Whether the layer has a version there that has not wholly reached the real folder. */
static bool has_own_work(const struct mirror *mirror, const struct sides *sides)
{
	if (sides->own.kind == FILE_ABSENT)
		return false;
	return !progress_has(mirror->progress,
			     sides->own.kind == FILE_FOLDER ? FACT_ITEM : FACT_SHARED, sides->path,
			     &sides->own);
}

static bool read_own(struct sides *sides, const struct mirror *mirror)
{
	if (folder_read_at(mirror->upper_fd, sides->name, &sides->own, NULL) < 0)
		return false;
	if (sides->own.kind == FILE_SPECIAL && sides->inside.kind == FILE_ABSENT)
		sides->own = (struct file_info){ 0 };
	return true;
}

/* The run's packed-refs never lands, and may have an older value behind a loose ref. */
static bool would_expose_old_ref(struct round *round, const char *name)
{
	const char *refs = skip_prefix(name, "refs/") ? name : strstr(name, "/refs/");

	if (!refs || !is_gits(round->mirror, name))
		return false;
	const char *git_dir = arena_copy(&round->arena, name, (size_t)(refs - name));
	struct sides packed = { .name = path_join(&round->arena, git_dir, "packed-refs") };

	packed.path = path_of(round, packed.name);
	return !read_own(&packed, round->mirror) || has_own_work(round->mirror, &packed);
}

/* A write inside puts the folders above it in the layer, where they are no work of the run's. */
static void note_folders_above(struct round *round, const char *name)
{
	const struct file_info folder = { .kind = FILE_FOLDER };
	struct progress *progress = round->mirror->progress;

	while (*(name = path_dir(&round->arena, name)))
		if (!progress_has(progress, FACT_ITEM, path_of(round, name), &folder))
			progress_add(progress, FACT_ITEM, path_of(round, name), &folder);
}

static bool write_inside(struct round *round, const struct sides *sides, struct file_write file)
{
	const struct mirror *mirror = round->mirror;
	struct error ignored;

	file.path = sides->name;
	file.expected = sides->inside;
	file.outright = sides->own.kind == FILE_ABSENT;
	file.unseen = &round->aside_fd;
	file.lock = is_gits(mirror, sides->name) && !is_object(mirror, sides) &&
		    file.image.kind != FILE_FOLDER;
	if (write_file(mirror->inside_fd, &file, &ignored) < 0)
		return false;
	note_folders_above(round, sides->name);
	/* The host may have removed one of those too. */
	return progress_read(mirror->progress, mirror->layer, &ignored) == 0;
}

static bool is_being_written(int dir_fd, const char *name, const struct file_info *info)
{
	if (info->kind != FILE_REGULAR)
		return false;
	scoped(drop_fd) int fd = fs_open_beneath(dir_fd, name, O_RDONLY);

	return fd < 0 || fs_has_writer(fd) > 0;
}

static void copy_file(struct round *round, const struct sides *sides)
{
	const struct mirror *mirror = round->mirror;
	bool regular = sides->host.kind == FILE_REGULAR;
	scoped(drop_fd) int fd =
		regular ? fs_open_beneath(mirror->host_fd, sides->name, O_RDONLY) : -1;
	scoped(buf_free) struct buf target = { 0 };
	struct copy copy = { .sides = *sides };
	struct stat st = { 0 };

	if (is_being_written(mirror->host_fd, sides->name, &sides->host) ||
	    is_being_written(mirror->upper_fd, sides->name, &sides->own))
		return;
	if (regular && (fd < 0 || fstat(fd, &st) < 0 || clock_ns(st.st_ctim) != sides->host.ctime))
		return;
	if (!regular &&
	    (folder_read_at(mirror->host_fd, sides->name, &copy.sides.host, &target) < 0 ||
	     copy.sides.host.kind != FILE_LINK))
		return;
	struct file_write file = { .image = { sides->host.kind, sides->host.mode,
					      buf_str(&target) },
				   .from_fd = regular,
				   .fd = fd };

	if (!write_inside(round, sides, file))
		return;
	/* The copy has the times that the file had when it was read. */
	copy.mtime = clock_ns(st.st_mtim);
	vec_push(&round->arena, &round->copies, copy);
}

static bool has_same_bytes(const struct mirror *mirror, const struct sides *sides)
{
	scoped(buf_free) struct buf ours = { 0 };
	scoped(buf_free) struct buf theirs = { 0 };
	struct file_info own, host;

	if (sides->own.kind != sides->host.kind || sides->own.size != sides->host.size ||
	    sides->own.mode != sides->host.mode)
		return false;
	return folder_read_at(mirror->upper_fd, sides->name, &own, &ours) == 0 &&
	       folder_read_at(mirror->host_fd, sides->name, &host, &theirs) == 0 &&
	       str_eq(buf_str(&ours), buf_str(&theirs));
}

static void bring_file(struct round *round, const struct sides *sides)
{
	const struct mirror *mirror = round->mirror;
	bool is_shown = sides->own.kind == FILE_ABSENT &&
			sides->inside.inode == sides->host.inode &&
			sides->inside.ctime == sides->host.ctime;

	if (is_shown && mirror->joined) {
		progress_add(mirror->progress, FACT_ITEM, sides->path, NULL);
		progress_add(mirror->progress, FACT_LEFT, sides->path, &sides->host);
	}
	if (is_shown || (sides->inside.kind != FILE_ABSENT && is_object(mirror, sides)))
		return;
	if (!has_own_work(mirror, sides)) {
		copy_file(round, sides);
		return;
	}
	/* The person has approved what was held. */
	if (mirror->joined && progress_has(mirror->progress, FACT_ITEM, sides->path, &sides->own) &&
	    has_same_bytes(mirror, sides))
		progress_add_shared(mirror->progress, sides->path, &sides->own, &sides->host);
}

static void bring_folder(struct round *round, const struct sides *sides)
{
	const struct mirror *mirror = round->mirror;
	struct file_write folder = { .image = { FILE_FOLDER, sides->host.mode, str_of("") } };

	/* Whatever was known of the name, it is not about this folder. */
	if (progress_knows(mirror->progress, FACT_LEFT, sides->path))
		progress_add(mirror->progress, FACT_LEFT, sides->path, NULL);
	if (sides->inside.kind == FILE_FOLDER) {
		if (sides->own.kind != FILE_ABSENT)
			return;
		progress_add(mirror->progress, FACT_ITEM, sides->path, NULL);
		progress_add(mirror->progress, FACT_COVERED, sides->path, NULL);
		return;
	}
	if (has_own_work(mirror, sides))
		return;
	/* It may hide the host's folder, whose files must not then pass for deleted. */
	progress_add(mirror->progress, FACT_FOREIGN, sides->path, NULL);
	progress_add(mirror->progress, FACT_COVERED, sides->path, &sides->host);
	if (write_inside(round, sides, folder))
		progress_add(mirror->progress, FACT_ITEM, sides->path, &sides->host);
}

static void bring_deletion(struct round *round, const struct sides *sides)
{
	const struct mirror *mirror = round->mirror;

	if (!mirror->joined || sides->inside.kind == FILE_ABSENT || has_own_work(mirror, sides))
		return;
	if (is_object(mirror, sides) || would_expose_old_ref(round, sides->name))
		return;
	if (sides->inside.kind == FILE_FOLDER)
		progress_add(mirror->progress, FACT_FOREIGN, sides->path, NULL);
	if (write_inside(round, sides, (struct file_write){ 0 }))
		progress_add_shared(mirror->progress, sides->path, &sides->host, &sides->host);
}

struct listing {
	struct arena *arena;
	struct strings names;
};

static void add_name(void *context, const char *name, enum file_kind kind)
{
	struct listing *listing = context;

	(void)kind;
	vec_push(listing->arena, &listing->names, arena_strdup(listing->arena, name));
}

static void bring(struct round *round, const char *name, bool only_deletion);

/* No event tells of the files that have left with a folder. */
static void bring_deletions_below(struct round *round, const char *dir)
{
	struct listing listing = { .arena = &round->arena };
	int fd = fs_open_beneath(round->mirror->inside_fd, dir, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		return;
	folder_list_at(fd, add_name, &listing);
	close(fd);
	vec_each (name, &listing.names)
		bring(round, path_join(&round->arena, dir, *name), true);
}

static bool is_left_out(struct round *round, const struct sides *sides)
{
	const struct mirror *mirror = round->mirror;
	const char *base = path_base(sides->name);

	if (folder_is_own_name(base) ||
	    hide_covers(mirror->plan, path_join(&round->arena, mirror->folder, sides->name)))
		return true;
	if (!is_gits(mirror, sides->name))
		return false;
	if (glob_name("*.lock", base) || glob_name("tmp_*", base))
		return true;
	/* The host's index or HEAD would not fit the refs of a run that goes its own way. */
	return !mirror->joined && !is_object(mirror, sides);
}

static void bring(struct round *round, const char *name, bool only_deletion)
{
	const struct mirror *mirror = round->mirror;
	struct sides sides = { .name = name, .path = path_of(round, name) };

	if (is_left_out(round, &sides) ||
	    folder_read_at(mirror->host_fd, name, &sides.host, NULL) < 0)
		return;
	if (sides.host.kind == FILE_SPECIAL || (only_deletion && sides.host.kind != FILE_ABSENT))
		return;
	bool promoted = progress_has(mirror->progress, FACT_LEFT, sides.path, &sides.host);

	if (promoted && sides.host.kind != FILE_ABSENT)
		return;
	if (folder_read_at(mirror->inside_fd, name, &sides.inside, NULL) < 0 ||
	    !read_own(&sides, mirror))
		return;
	/* The overlay may have seen a file of the run's before its deletion was promoted. */
	if (promoted && sides.own.kind != FILE_ABSENT)
		return;
	if (sides.inside.kind == FILE_FOLDER && mirror->joined)
		bring_deletions_below(round, name);
	if (sides.host.kind == FILE_ABSENT)
		bring_deletion(round, &sides);
	else if (sides.host.kind == FILE_FOLDER)
		bring_folder(round, &sides);
	else
		bring_file(round, &sides);
}

/* The command may have written to the copy already. Its mtime is then no longer the host's. */
static void note_copy(const struct mirror *mirror, const struct copy *copy)
{
	const struct sides *sides = &copy->sides;
	scoped(drop_fd) int fd =
		fs_open_beneath(mirror->upper_fd, sides->name, O_PATH | O_NOFOLLOW);
	struct file_info own;
	struct stat st;

	if (mirror->joined)
		progress_add(mirror->progress, FACT_LEFT, sides->path, &sides->host);
	if (fd < 0 || folder_read_at(mirror->upper_fd, sides->name, &own, NULL) < 0 ||
	    own.kind != sides->host.kind || own.mode != sides->host.mode)
		return;
	await_later_ctime(own.ctime);
	if (fstat(fd, &st) < 0 || st.st_ino != own.inode || own.size != sides->host.size)
		return;
	if (own.kind == FILE_LINK || clock_ns(st.st_mtim) == copy->mtime)
		progress_add_shared(mirror->progress, sides->path, &own, NULL);
}

static bool is_stale_folder(struct round *round, const char *name)
{
	const struct mirror *mirror = round->mirror;
	struct file_info host, inside, own;

	if (folder_read_at(mirror->host_fd, name, &host, NULL) < 0 ||
	    (host.kind != FILE_ABSENT &&
	     progress_has(mirror->progress, FACT_LEFT, path_of(round, name), &host)) ||
	    folder_read_at(mirror->inside_fd, name, &inside, NULL) < 0)
		return false;
	if (inside.kind != FILE_FOLDER)
		return host.kind == FILE_FOLDER && !is_gits(mirror, name);
	return inside.inode != host.inode &&
	       folder_read_at(mirror->upper_fd, name, &own, NULL) == 0 && inside.inode != own.inode;
}

bool mirror_has_stale_folder(const struct mirror *mirror, const struct strings *names)
{
	struct round round = { .mirror = mirror };
	bool stale = false;

	for (size_t i = 0; !stale && i < names->len; i++)
		stale = is_stale_folder(&round, names->at[i]);
	arena_free(&round.arena);
	return stale;
}

void mirror_names(const struct mirror *mirror, const struct strings *names)
{
	scoped(drop_fd) int aside = fs_open_beneath(
		mirror->inside_fd, *mirror->prefix ? "" : ".git", O_PATH | O_DIRECTORY);
	struct round round = { .mirror = mirror, .aside_fd = aside };

	vec_each (name, names)
		bring(&round, *name, false);
	vec_each (copy, &round.copies)
		note_copy(mirror, copy);
	arena_free(&round.arena);
}

void mirror_unlock(const struct mirror *mirror, const char *name)
{
	struct file_write removal = { .path = name, .outright = true, .unseen = &(int){ -1 } };
	struct file_info host, own;
	struct error ignored;

	if (!is_gits(mirror, name) || !glob_name("*.lock", name))
		return;
	if (folder_read_at(mirror->host_fd, name, &host, NULL) < 0 || host.kind != FILE_ABSENT)
		return;
	if (folder_read_at(mirror->inside_fd, name, &removal.expected, NULL) == 0 &&
	    folder_read_at(mirror->upper_fd, name, &own, NULL) == 0 && own.kind == FILE_ABSENT &&
	    removal.expected.kind != FILE_ABSENT)
		write_file(mirror->inside_fd, &removal, &ignored);
}
