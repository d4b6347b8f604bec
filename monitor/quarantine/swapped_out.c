/*
 * What becomes of a file that a swap has taken out.
 *
 * A writer may still have it open, or may have replaced it between the read and the swap. So it is
 * kept until nobody can write to it. If it is not what was stored, that is a late write. It is
 * merged with what the folder has by then, and the result is judged like any other write. If the
 * two cannot be merged, it is listed as a held version.
 *
 * The ledger has an intent for each swapped-out file until then. An urgent swap comes before the
 * commit, and notes its intent in the journal first. That file has its first blocks beforehand, so
 * that it works on a full disk. For each swap it has the path and the temporary name, each followed
 * by a NUL, and the digest of the replacement. A NUL ends it. Of two records for one temporary name
 * the later counts.
 */
#include "quarantine/private.h"

#include "base/clock.h"
#include "base/path.h"
#include "os/fs.h"
#include "quarantine/combine.h"
#include "quarantine/write.h"

#include <sys/param.h>

/* A writer's open may have found the file by name and not yet have been granted. */
#define LINGER (5 * MILLISECOND)
/* Where leases are not to be had, this is how long a writer gets. */
#define BLIND_WAIT (10 * SECOND)
#define PUT_BACK_MEMORY (2 * SECOND)

/* The name is the one that a daemon of 0.1.0 reads. */
#define JOURNAL "spare"

enum {
	JOURNAL_RESERVED = 16384,
	JOURNAL_MAX = 64 << 20,
	MAX_EARLIER_PUT_BACKS = 8,
};

static int journal_open(const struct workspace *workspace, int flags)
{
	scoped(arena_free) struct arena arena = { 0 };

	return open(workspace_run_file(workspace, JOURNAL, &arena), flags | O_CLOEXEC, 0600);
}

void journal_create(struct workspace *workspace)
{
	scoped(drop_fd) int fd = journal_open(workspace, O_RDWR | O_CREAT);

	workspace->has_journal = fd >= 0 && posix_fallocate(fd, 0, JOURNAL_RESERVED) == 0;
}

/* Returns the number of bytes in use, or -1. */
static ssize_t journal_read(struct intents *out, int fd, struct arena *arena)
{
	scoped(buf_free) struct buf text = { 0 };
	char first = '\0';

	if (pread(fd, &first, 1, 0) < 0 || (first && io_read(&text, fd, JOURNAL_MAX) < 0))
		return -1;
	if (!text.len)
		return 0;
	/* The zeros after the end stop a damaged record. */
	char *all = arena_alloc(arena, text.len + 2 + sizeof(struct digest)), *at = all;

	memcpy(all, text.data, text.len);
	while (at < all + text.len && *at) {
		struct intent intent = { .path = at, .temp = at + strlen(at) + 1 };

		at += strlen(intent.path) + strlen(intent.temp) + 2;
		memcpy(&intent.placed, at, sizeof(intent.placed));
		at += sizeof(intent.placed);
		if (out->len && streq(out->at[out->len - 1].temp, intent.temp))
			out->len--;
		vec_push(arena, out, intent);
	}
	return at - all;
}

bool journal_add(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf record = { 0 };
	scoped(drop_fd) int fd = journal_open(workspace, O_RDWR);
	ssize_t used = journal_read(&(struct intents){ 0 }, fd, &arena);

	buf_add(&record, intent->path, strlen(intent->path) + 1);
	buf_add(&record, intent->temp, strlen(intent->temp) + 1);
	buf_add(&record, &intent->placed, sizeof(intent->placed));
	buf_addc(&record, '\0');
	if (used < 0 || (size_t)used + record.len > JOURNAL_MAX)
		return false;
	return pwrite(fd, record.data, record.len, used) == (ssize_t)record.len;
}

void journal_clear(struct workspace *workspace)
{
	scoped(drop_fd) int fd = journal_open(workspace, O_WRONLY);

	(void)!pwrite(fd, "", 1, 0);
}

static int open_beside(struct workspace *workspace, const char *path, struct arena *arena)
{
	return fs_open_beneath(workspace->folder.fd, path_dir(arena, path), O_PATH | O_DIRECTORY);
}

void swapped_out_return(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(drop_fd) int dir_fd = open_beside(workspace, intent->temp, &arena);

	if (dir_fd >= 0)
		fs_rename_new(AT_FDCWD, shelter_of(workspace, intent, &arena), dir_fd,
			      path_base(intent->temp));
}

/* Opens the folder that has a swapped-out file: the state's if it got there, else its own. */
static int open_keeper(struct workspace *workspace, const struct intent *intent, bool *sheltered,
		       struct arena *arena)
{
	const char *shelter = shelter_of(workspace, intent, arena);
	struct stat st;

	*sheltered = lstat(shelter, &st) == 0;
	if (!*sheltered)
		return open_beside(workspace, intent->temp, arena);
	int fd = open(path_dir(arena, shelter), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

void swapped_out_discard(struct workspace *workspace, const struct intent *intent)
{
	scoped(arena_free) struct arena arena = { 0 };
	bool sheltered;
	scoped(drop_fd) int dir_fd = open_keeper(workspace, intent, &sheltered, &arena);

	if (dir_fd >= 0)
		unlinkat(dir_fd, path_base(intent->temp), 0);
}

/* A swap of 0.1.0 that was killed may have left the tool's lock taken. */
static void remove_own_lock(struct workspace *workspace, const struct intent *intent,
			    struct arena *arena)
{
	const char *lock = arena_printf(arena, "%s.lock", path_base(intent->path));
	const char *temp = path_base(intent->temp);
	scoped(drop_fd) int dir_fd = open_beside(workspace, intent->path, arena);

	write_drop_own_lock(dir_fd, lock, temp);
}

static bool is_open_for_writing(int dir_fd, const char *name, int64_t age)
{
	scoped(drop_fd) int fd = fs_open_beneath(dir_fd, name, O_RDONLY);
	int writer = fd < 0 ? fd : fs_has_writer(fd);

	return writer < 0 ? age < BLIND_WAIT : writer;
}

struct change change_of_version(struct round *round, const char *path, const struct digest *content)
{
	return (struct change){
		.id = change_id(round->workspace->registration.project, path, "", content),
		.workspace = round->id,
		.path = path,
		.key = "",
		.digest = *content,
		.content = *content,
		.kind = CHANGE_MODIFIED,
		.time = clock_wall(),
		.rule = "",
		.seen_as = path,
		.says = "is a version that another took the place of",
		.trigger = TRIGGER_EXPLICIT,
		.action = ACTION_FLAG,
	};
}

struct change keep_version(struct round *round, const char *path, const struct image *image,
			   const char *renamed_to)
{
	struct digest name =
		renamed_to ? digest_of(str_of(renamed_to)) : content_put(round->ledger, image);
	struct change change = change_of_version(round, path, &name);

	change_advance(&change, ON_SUPERSEDE);
	change.renamed_to = renamed_to;
	if (renamed_to)
		change.content = (struct digest){ { 0 } };
	change_save(round->ledger, &change);
	round_tell(round, "kept", &change, NULL);
	return change;
}

static bool merge_by_key(struct image *out, struct round *round, const char *path,
			 const struct image *base, const struct late_write *late)
{
	const struct scanned_file *file = scan_file(round->view.scan, path);
	const struct rule *rule = file ? file->rule : NULL;
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;

	if (!rule || !rule->format || !rule->format->splicer)
		return false;
	if (late->written.kind != FILE_REGULAR || late->on_disk.kind != FILE_REGULAR ||
	    base->kind > FILE_REGULAR)
		return false;
	buf_add(&text, late->on_disk.bytes.data, late->on_disk.bytes.len);
	if (format_carry(&text, rule->format, &rule->labels, base->bytes, late->written.bytes,
			 &ignored) < 0)
		return false;
	*out = (struct image){ FILE_REGULAR, late->on_disk.mode,
			       str_copy(&round->arena, buf_str(&text)) };
	return true;
}

/* Sets *out to the file as it would be had the late write gone to its place. */
static bool merge_late_write(struct image *out, struct round *round, const struct intent *intent,
			     struct late_write *late)
{
	struct digest there = image_digest(&late->on_disk);
	struct changes pending = { 0 };
	struct image stored, placed;
	bool unrecorded = digest_is_zero(&intent->expected), was_held = unrecorded,
	     followed = false;

	changes_pending_at(&pending, round->ledger, round->id, intent->path, &round->arena);
	vec_each (change, &pending) {
		if (change_is_held(change) && digest_eq(&change->content, &intent->expected))
			was_held = true;
		/* It may be this very change, held again for a write that started alike. */
		if (change_is_held(change) && change->time > intent->time)
			followed = true;
	}
	*out = late->written;
	if (was_held && digest_eq(&there, &intent->placed))
		return true;
	bool has_stored = !unrecorded &&
			  content_get(&stored, round->ledger, &intent->expected, &round->arena);
	bool has_placed = content_get(&placed, round->ledger, &intent->placed, &round->arena);

	if (has_stored && merge_by_key(out, round, intent->path, &stored, late))
		return true;
	if (!has_placed)
		return false;
	if (was_held && merge_by_key(out, round, intent->path, &placed, late))
		return true;
	/* The swap put something back, and the writer went on from the version before that. */
	if (!was_held) {
		struct image rebased;

		if (!has_stored || combine_versions(&rebased, &stored, &placed, &late->written,
						    &round->arena) != COMBINED)
			return false;
		late->written = rebased;
	}
	/* What was held in between belongs between the two. */
	if (followed && !digest_eq(&there, &intent->placed))
		return false;
	return combine_versions(out, &placed, &late->written, &late->on_disk, &round->arena) ==
	       COMBINED;
}

/*
 * A writer may have read the file before a late write was put back, and then saves it without that.
 * So for a moment the writes that follow are taken to start from the version before.
 */
struct put_back {
	struct digest before, after;
	struct digest placed; /* As after, less what is held. */
	int64_t time;	      /* A clock_steady. */
	const struct put_back *earlier;
};

void put_back_remember(struct round *round, const char *path, const struct image *before,
		       const struct image *after, const struct image *placed)
{
	struct workspace *workspace = round->workspace;
	struct put_back *put_back = arena_new(&workspace->recent_arena, struct put_back);

	*put_back =
		(struct put_back){ image_digest(before), image_digest(after), image_digest(placed),
				   clock_steady(), map_get(&workspace->put_backs, str_of(path)) };
	map_put(&workspace->put_backs, str_copy(&workspace->recent_arena, str_of(path)), put_back);
}

/* Carries a put-back over to *image, after at most as many earlier ones as more says. */
static void carry_put_backs(struct image *image, struct round *round, const char *path,
			    const struct put_back *put_back, int more)
{
	struct image before, merged;

	if (!put_back || clock_steady() - put_back->time > PUT_BACK_MEMORY)
		return;
	if (more)
		carry_put_backs(image, round, path, put_back->earlier, more - 1);
	struct late_write sides = { .on_disk = *image };

	if (content_get(&before, round->ledger, &put_back->before, &round->arena) &&
	    content_get(&sides.written, round->ledger, &put_back->after, &round->arena) &&
	    merge_by_key(&merged, round, path, &before, &sides))
		*image = merged;
}

/* Adds to a write what has just been put back at its path. Returns whether it lacked that. */
static bool put_back_again(struct image *image, struct round *round, const char *path)
{
	const struct put_back *put_back = map_get(&round->workspace->put_backs, str_of(path));
	struct str written = image->bytes;

	carry_put_backs(image, round, path, put_back, MAX_EARLIER_PUT_BACKS);
	return !str_eq(written, image->bytes);
}

static void show_merged(struct round *round, const char *path, const struct image *merged)
{
	content_put(round->ledger, merged);
	overlay_put(&round->workspace->overlay, path, merged);
	scan_touch(round->workspace->scan, path);
}

/* Reads the folder's file. Returns false if it may be half written, and so cannot be merged yet. */
static bool read_finished(struct image *out, struct round *round, const struct intent *intent)
{
	struct folder *folder = &round->workspace->folder;
	scoped(drop_fd) int fd = fs_open_beneath(folder->fd, intent->path, O_RDONLY);
	bool has_writer = fd >= 0 && fs_has_writer(fd) == 1;

	*out = source_image(&folder->source, intent->path, &round->arena);
	return !has_writer || llabs(clock_wall() - intent->time) > BLIND_WAIT;
}

static void review_put_backs(struct round *round)
{
	struct workspace *workspace = round->workspace;
	struct strings paths = { 0 };

	map_each (slot, &workspace->put_backs)
		vec_push(&round->arena, &paths, arena_strdup(&round->arena, slot->key.data));
	vec_each (path, &paths) {
		struct put_back *put_back = map_get(&workspace->put_backs, str_of(*path));

		if (clock_steady() - put_back->time > PUT_BACK_MEMORY) {
			map_remove(&workspace->put_backs, str_of(*path));
			continue;
		}
		if (map_get(&round->late, str_of(*path)) || !round->how->hold)
			continue;
		struct late_write *late = arena_new(&round->arena, struct late_write);

		if (!read_finished(&late->on_disk, round,
				   &(struct intent){ *path, .time = round->view.now }))
			continue;
		late->written = late->on_disk;
		late->time = round->view.now;
		struct digest now = image_digest(&late->on_disk);

		if (digest_eq(&now, &put_back->placed) || !late->on_disk.bytes.len)
			continue;
		/* Each version in the folder is looked at once. */
		put_back->placed = now;
		if (!put_back_again(&late->written, round, *path))
			continue;
		show_merged(round, *path, &late->written);
		map_put(&round->late, str_of(*path), late);
	}
	if (!workspace->put_backs.len && !workspace->yields.len) {
		map_free(&workspace->put_backs);
		map_free(&workspace->yields);
		arena_free(&workspace->recent_arena);
	}
}

/* Returns false if it has to wait. */
static bool take_late_write(struct round *round, const struct intent *intent,
			    const struct image *image)
{
	struct workspace *workspace = round->workspace;
	struct late_write *late = arena_new(&round->arena, struct late_write);
	struct image merged;

	if (!read_finished(&late->on_disk, round, intent)) {
		workspace_remind(workspace, 2 * LINGER);
		return false;
	}
	late->written =
		(struct image){ image->kind, image->mode, str_copy(&round->arena, image->bytes) };
	late->replaces = intent->expected;
	late->time = intent->time;
	content_put(round->ledger, image);
	/* What is being imported there must not be hidden from the scan. */
	if (!map_get(&workspace->imported, str_of(intent->path)) &&
	    merge_late_write(&merged, round, intent, late)) {
		put_back_again(&merged, round, intent->path);
		show_merged(round, intent->path, &merged);
	} else {
		version_list_late(round, intent, &late->written, &late->on_disk);
		late->listed = true;
	}
	map_put(&round->late, str_of(intent->path), late);
	return true;
}

static bool is_unfinished(int dir_fd, const char *name)
{
	struct stat st;

	return fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
	       (st.st_mode & 07777) == (S_ISVTX | 0600);
}

/* Returns whether the intent has served its purpose. It may change the intent. */
static bool collect(struct round *round, struct intent *intent)
{
	struct workspace *workspace = round->workspace;
	const char *name = path_base(intent->temp);
	int64_t age = llabs(clock_wall() - intent->time);
	bool sheltered;
	scoped(drop_fd) int dir_fd = open_keeper(workspace, intent, &sheltered, &round->arena);
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info = { 0 };

	if (dir_fd < 0)
		return source_says_absent(dir_fd);
	remove_own_lock(workspace, intent, &round->arena);
	if (folder_read_at(dir_fd, name, &info, NULL) < 0)
		return false;
	if (info.kind == FILE_ABSENT)
		return true;
	bool writable = info.kind == FILE_REGULAR && !intent->renames;
	bool lingers = writable && age < LINGER;

	if (lingers)
		workspace_remind(workspace, LINGER - age);
	if (writable && is_open_for_writing(dir_fd, name, age)) {
		workspace_remind(workspace, MIN(MAX(age / 2, MILLISECOND), 2 * SECOND));
		return false;
	}
	int status = folder_read_at(dir_fd, name, &info, &bytes);
	struct image image = { info.kind, info.mode, buf_str(&bytes) };
	struct digest found = image_digest(&image);
	bool readable = status == 0 && image_has_bytes(&image);
	/* A sheltered file was the writer's, even if it has come to equal its replacement. */
	bool never_swapped =
		!sheltered && (digest_eq(&found, &intent->placed) || is_unfinished(dir_fd, name));
	bool as_stored = !intent->renames && digest_eq(&found, &intent->expected);

	if (readable && (never_swapped || as_stored))
		return !lingers && (unlinkat(dir_fd, name, 0) == 0 || errno == EACCES);
	if (intent->renames)
		return true;
	if (readable && content_fits(round->ledger, bytes.len)) {
		/* A round has room for one at each path, and one that has such is followed by
		 * another. */
		if (map_get(&round->late, str_of(intent->path)) ||
		    !take_late_write(round, intent, &image))
			return false;
		/* Either way the file goes only after the commit. */
		if (lingers)
			intent->expected = found;
		else
			vec_push(&round->arena, &round->spent, *intent);
		return false;
	}
	if (status < 0 && status != -EFBIG && status != -EACCES)
		return false;
	keep_version(round, intent->path, &image,
		     sheltered ? shelter_of(workspace, intent, &round->arena) : intent->temp);
	return true;
}

static bool is_among(const struct intents *intents, const struct intent *intent)
{
	vec_each (other, intents)
		if (streq(other->temp, intent->temp))
			return true;
	return false;
}

void swapped_out_collect(struct round *round)
{
	scoped(drop_fd) int fd = journal_open(round->workspace, O_RDONLY);
	struct intents journal = { 0 }, recorded = { 0 };
	struct error err;

	if (fd < 0 ? errno != ENOENT : journal_read(&journal, fd, &round->arena) < 0) {
		error_set(&err, errno, "cannot read the journal of swaps");
		ledger_abandon(round->ledger, -EIO, &err);
		return;
	}
	intents_list(&recorded, round->ledger, round->id, &round->arena);
	vec_each (intent, &recorded) {
		struct digest expected = intent->expected;

		if (collect(round, intent)) {
			intent_drop(round->ledger, round->id, intent);
			round->workspace->may_join = true;
		} else if (!digest_eq(&expected, &intent->expected)) {
			intent_save(round->ledger, round->id, intent);
		}
	}
	round->journal_used = journal.len > 0;
	vec_each (intent, &journal) {
		/* The journal has their order, but not their times. */
		intent->time = round->view.now - LINGER - (journal.at + journal.len - intent);
		if (!is_among(&recorded, intent) && !collect(round, intent))
			intent_save(round->ledger, round->id, intent);
	}
	review_put_backs(round);
}
