/*
 * Works out which files a checkout has, and with which bytes.
 *
 * Attributes can change a file's line endings or its whole encoding. Git does that here, before
 * anything is judged, so that the engine sees the very bytes that will be written.
 */
#include "base/path.h"
#include "cli/clone.h"
#include "formats/format.h"
#include "os/fs.h"

#include <stdio.h>
#include <strings.h>
#include <sys/random.h>

struct checkout_listing {
	struct clone *clone;
	struct checkout *checkout;
	struct arena *arena;
	struct {
		VEC(struct tracked *);
	} files; /* Only the regular ones. */
};

/* Takes the next string off output that git has written for -z. Returns NULL at the end. */
static const char *next_field(struct str *rest)
{
	const char *field = rest->data, *end = memchr(field, '\0', rest->len);

	if (!end)
		return NULL;
	*rest = (struct str){ end + 1, rest->len - (size_t)(end + 1 - field) };
	return field;
}

static const char *own_path(const struct tracked *file)
{
	return path_within(file->path, file->checkout->dir);
}

static struct tracked *track(struct checkout_listing *listing, const char *name,
			     struct version version)
{
	struct clone *clone = listing->clone;
	struct tracked *file = arena_new(listing->arena, struct tracked);

	*file = (struct tracked){
		.path = path_join(listing->arena, listing->checkout->dir,
				  arena_strdup(listing->arena, name)),
		.checkout = listing->checkout,
		.version = version,
	};
	vec_push(listing->arena, &clone->paths, file->path);
	map_put(&clone->tracked, str_of(file->path), file);
	return file;
}

/* A record is "MODE TYPE ID SIZE<tab>PATH". Git and libgit2 have to agree on what it names. */
static int add_record(struct checkout_listing *listing, const char *record)
{
	struct checkout *checkout = listing->checkout;
	struct error *err = &listing->clone->cx->err;
	const char *tab = strchr(record, '\t');
	char type[8], id[65], size[24];
	struct version version;

	if (!tab || sscanf(record, "%*s %7s %64s %23s", type, id, size) != 3)
		return error_say(err, EIO, "cannot understand what git ls-tree printed");
	int status = tree_find(&version, checkout->repo, checkout->commit, tab + 1, err);
	bool gitlink = streq(type, "commit");

	if (status < 0)
		return status;
	if (!version.kind || !streq(version.id ? version.id : "", gitlink ? "" : id))
		return error_say(err, EINVAL, "the repository has a path that is not safe: %s",
				 tab + 1);
	struct tracked *file = track(listing, tab + 1, version);

	file->from_git = strtoull(size, NULL, 10) > FORMAT_MAX_BYTES;
	if (version.kind == FILE_REGULAR)
		vec_push(listing->arena, &listing->files, file);
	if (gitlink)
		vec_push(listing->arena, &checkout->gitlinks,
			 (struct gitlink){ own_path(file), arena_strdup(listing->arena, id) });
	return 0;
}

static int list_tree(struct checkout_listing *listing)
{
	const struct checkout *checkout = listing->checkout;
	scoped(arena_free) struct arena arena = { 0 };
	scoped(drop_mapping) struct str output = { "", 0 };
	struct differences unused = { 0 };
	/* This has limits, where git would go on unfolding a tree that repeats itself. */
	int status = tree_compare(&unused, checkout->repo, NULL, checkout->commit, &arena,
				  &listing->clone->cx->err);

	if (status == 0)
		status = clone_git(listing->clone,
				   &(struct git_call){ checkout,
						       WORDS("ls-tree", "-rtlz", checkout->commit),
						       .output = &output });
	struct str rest = output;

	for (const char *record; status == 0 && (record = next_field(&rest));)
		status = add_record(listing, record);
	return status;
}

static void note_attribute(struct checkout_listing *listing, const char *path, const char *name,
			   const char *value)
{
	struct clone *clone = listing->clone;
	scoped(arena_free) struct arena arena = { 0 };
	struct tracked *file =
		map_get(&clone->tracked, str_of(path_join(&arena, listing->checkout->dir, path)));

	if (!file || streq(value, "unset"))
		return;
	if (streq(name, "filter"))
		*(streq(value, "lfs") ? &clone->lfs_files : &clone->filtered_files) += 1;
	if (streq(name, "ident") || streq(name, "working-tree-encoding") ||
	    (streq(name, "eol") && streq(value, "crlf")))
		file->from_git = true;
}

static int read_attributes(struct checkout_listing *listing)
{
	scoped(buf_free) struct buf paths = { 0 };
	scoped(drop_mapping) struct str output = { "", 0 };

	vec_each (file, &listing->files)
		buf_add(&paths, own_path(*file), strlen(own_path(*file)) + 1);
	int status = clone_git(
		listing->clone,
		&(struct git_call){ listing->checkout,
				    WORDS("check-attr", "--cached", "--all", "--stdin", "-z"),
				    buf_str(&paths), .output = &output });
	struct str rest = output;

	for (const char *path, *name, *value; (path = next_field(&rest)) &&
					      (name = next_field(&rest)) &&
					      (value = next_field(&rest));)
		note_attribute(listing, path, name, value);
	return status;
}

/* The person's own settings may ask for CRLF in any text file. */
static int read_line_endings(struct checkout_listing *listing)
{
	const char *automatic = "", *ending = "";
	int status = clone_setting(&automatic, listing->clone, listing->checkout, "core.autocrlf");

	if (status == 0)
		status = clone_setting(&ending, listing->clone, listing->checkout, "core.eol");
	if ((*automatic && !streq(automatic, "false") && !streq(automatic, "input")) ||
	    strcasecmp(ending, "crlf") == 0)
		vec_each (file, &listing->files)
			(*file)->from_git = true;
	return status;
}

/* Runs git with no filter for any file: a filter is a program, and the repository chooses it. */
static int run_unfiltered(struct checkout_listing *listing, const struct git_call *call)
{
	struct clone *clone = listing->clone;
	const char *info = path_join(listing->arena, listing->checkout->git_dir, "info");
	const char *path = clone_path(clone, path_join(listing->arena, info, "attributes"));
	scoped(drop_fd) int fd = fs_mkdirs_beneath(clone->root_fd, info, 0777);

	if (fd < 0)
		return error_set(&clone->cx->err, -fd, "cannot make %s", info);
	int status = io_save(path, str_of("* !filter\n"), 0600, &clone->cx->err);

	if (status == 0)
		status = clone_git(clone, call);
	if (status == 0 && unlink(path) < 0)
		return error_set(&clone->cx->err, errno, "cannot remove %s", path);
	return status;
}

static int split_at(struct checkout_listing *listing, const char *border)
{
	const struct str *output = &listing->checkout->converted;
	const char *end = output->data + output->len;
	size_t len = strlen(border);
	const char *at = memmem(output->data, output->len, border, len);

	vec_each (file, &listing->files) {
		if (!(*file)->from_git)
			continue;
		if (!at || at + len == end)
			return error_say(&listing->clone->cx->err, EIO, "git cannot convert %s",
					 (*file)->path);
		const char *start = at + len;

		at = memmem(start, (size_t)(end - start), border, len);
		(*file)->bytes = (struct str){ start, (size_t)((at ? at : end - 1) - start) };
	}
	return 0;
}

/* Git announces each file's size before conversion, so a random line has to part them. */
static int convert(struct checkout_listing *listing)
{
	scoped(buf_free) struct buf requests = { 0 };
	struct digest random;

	vec_each (file, &listing->files) {
		const char *path = own_path(*file);

		/* A name that does not fit on a line only loses its own attributes. */
		if ((*file)->from_git)
			buf_printf(&requests, "%s %s\n", (*file)->version.id,
				   strpbrk(path, "\r\n") || strchr(" \t", *path) ? "-" : path);
	}
	if (!requests.len)
		return 0;
	if (getentropy(&random, sizeof(random)) < 0)
		return error_set(&listing->clone->cx->err, errno, "cannot get random bytes");
	const char *mark = arena_strdup(listing->arena, digest_hex(&random).text);
	const char *batch = arena_printf(listing->arena, "--batch=%s", mark);

	/* Asking the index for a name makes git load it, and so find the attributes there. */
	buf_replace(&requests, 0, 0, str_of(":.git\n"));
	int status = run_unfiltered(
		listing,
		&(struct git_call){ listing->checkout,
				    WORDS("cat-file", batch, "--buffer", "--filters"),
				    buf_str(&requests), .output = &listing->checkout->converted });

	return status < 0 ? status
			  : split_at(listing, arena_printf(listing->arena, "\n%s\n", mark));
}

int clone_list(struct clone *clone, struct checkout *checkout)
{
	struct checkout_listing listing = { .clone = clone,
					    .checkout = checkout,
					    .arena = &clone->cx->arena };
	int status = list_tree(&listing);

	if (status == 0)
		status = clone_git(
			clone, &(struct git_call){ .in = checkout,
						   .words = WORDS("read-tree", checkout->commit) });
	if (status == 0)
		status = read_attributes(&listing);
	if (status == 0)
		status = read_line_endings(&listing);
	return status < 0 ? status : convert(&listing);
}
