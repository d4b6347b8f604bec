#include "git/simulation.h"

#include "base/path.h"
#include "git/args.h"
#include "git/lines.h"

/* A path of the work tree in the workspace, or NULL if it is outside or left out. */
static const char *to_workspace(const struct simulation *r, const char *path)
{
	if (!pathspecs_match(&r->plan->pathspecs, r->prefix, path))
		return NULL;
	return path_within(path_join(r->arena, r->top, path), r->local->root);
}

static const char *to_work_tree(const struct simulation *r, const char *path)
{
	return path_within(path_join(r->arena, r->local->root, path), r->top);
}

static struct git_arrival *make(const struct simulation *r, struct git_arrival arrival)
{
	return memcpy(arena_new(r->arena, struct git_arrival), &arrival, sizeof(arrival));
}

static const struct str *keep_bytes(const struct simulation *r, const struct buf *bytes)
{
	struct str *kept = arena_new(r->arena, struct str);

	*kept = str_copy(r->arena, buf_str(bytes));
	return kept;
}

static void arrive(struct simulation *r, const struct git_arrival *arrival)
{
	map_put(&r->files, str_of(arrival->path), (void *)arrival);
	vec_push(r->arena, &r->news, arrival);
}

int arrival_image(struct image *out, struct simulation *r, const struct git_arrival *arrival,
		  struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	int status = arrival->bytes ? 0 : version_read(&bytes, r->repo, &arrival->version, err);

	*out = (struct image){ arrival->version.kind, arrival->version.mode,
			       arrival->bytes ? *arrival->bytes : *keep_bytes(r, &bytes) };
	return status;
}

/* The file as git would record it. What it cannot record counts as absent. */
static struct git_arrival *local_file(const struct simulation *r, const char *path)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct git_arrival *file = make(r, (struct git_arrival){ .path = path });
	struct file_info info;

	if (r->local->read(r->local, path, &info, &bytes) < 0 ||
	    (info.kind != FILE_REGULAR && info.kind != FILE_LINK))
		return file;
	file->version.kind = info.kind;
	file->version.mode = info.kind == FILE_LINK ? 0777 : info.mode & 0100 ? 0755 : 0644;
	file->bytes = keep_bytes(r, &bytes);
	return file;
}

static int committed_file(const struct git_arrival **out, const struct simulation *r,
			  const char *tree, const char *path, struct error *err)
{
	struct git_arrival *file = make(r, (struct git_arrival){ .path = path, .commit = tree });
	int status = tree_find(&file->version, r->repo, tree, to_work_tree(r, path), err);

	if (status < 0 || !version_is_file(&file->version))
		file->version = (struct version){ FILE_ABSENT, 0, NULL };
	*out = file;
	return status;
}

static bool image_eq(const struct image *a, const struct image *b)
{
	return a->kind == b->kind && a->mode == b->mode && str_eq(a->bytes, b->bytes);
}

/* Whether a local file is a committed one, perhaps checked out with CRLF. */
static bool is_checkout_of(const struct image *local, const struct image *committed)
{
	size_t at = 0;

	for (size_t i = 0; i < local->bytes.len; i++) {
		if (at < committed->bytes.len && committed->bytes.data[at] == local->bytes.data[i])
			at++;
		else if (local->bytes.data[i] != '\r')
			return false;
	}
	return local->kind == committed->kind && local->mode == committed->mode &&
	       at == committed->bytes.len;
}

static int discard_local(struct simulation *r, const char *tree, const char *path,
			 struct error *err)
{
	const char *tracked = to_work_tree(r, path);
	const struct git_arrival *committed;
	struct image theirs, ours;

	if (!tracked || !to_workspace(r, tracked) || map_get(&r->files, str_of(path)))
		return 0;
	int status = committed_file(&committed, r, tree, path, err);

	if (status < 0 || !version_is_file(&committed->version) ||
	    (status = arrival_image(&theirs, r, committed, err)) < 0 ||
	    (status = arrival_image(&ours, r, local_file(r, path), err)) < 0)
		return status == -EFBIG ? 0 : status;
	if (!is_checkout_of(&ours, &theirs))
		arrive(r, committed);
	return 0;
}

static int lay(struct simulation *r, const char *base, const struct git_step *step,
	       struct error *err)
{
	struct differences differences = { 0 };
	bool removes = step->kind == STEP_CHECKOUT && !r->plan->only_adds;
	int status = tree_compare(&differences, r->repo, base, step->theirs, r->arena, err);

	vec_each (it, &differences) {
		const char *path = to_workspace(r, it->path);
		const struct git_arrival *there = path ? map_get(&r->files, str_of(path)) : NULL;

		if (path && (removes || it->after.kind != FILE_ABSENT) &&
		    !(there && version_eq(&there->version, &it->after)))
			arrive(r, make(r, (struct git_arrival){ path, step->commit,
								.version = it->after }));
	}
	return status;
}

static int check_out(struct simulation *r, const struct git_step *step,
		     const struct strings *suspects, struct error *err)
{
	int status = lay(r, r->tree, step, err);

	r->tree = step->theirs;
	for (size_t i = 0; status == 0 && r->plan->discards && i < suspects->len; i++)
		status = discard_local(r, r->tree, suspects->at[i], err);
	return status;
}

static void conflict(struct simulation *r, const struct git_arrival *ours,
		     const struct git_arrival *theirs)
{
	struct git_arrival *shown = make(r, theirs->version.kind == FILE_ABSENT ? *ours : *theirs);

	shown->conflicts = true;
	arrive(r, shown);
}

static int merge_images(struct simulation *r, const struct git_arrival *ours,
			const struct git_arrival *theirs, const struct image images[3],
			struct error *err)
{
	const struct image *base = &images[0], *our = &images[1], *their = &images[2];
	scoped(buf_free) struct buf merged = { 0 };

	if (is_checkout_of(our, base))
		arrive(r, theirs);
	if (is_checkout_of(our, base) || image_eq(our, their) || is_checkout_of(their, base))
		return 0;
	int status = our->kind == FILE_REGULAR && their->kind == FILE_REGULAR
			     ? lines_merge(&merged, base->bytes, our->bytes, their->bytes, err)
			     : -EBUSY;

	if (status < 0)
		return status;
	unsigned mode = our->mode == base->mode ? their->mode : our->mode;

	arrive(r, make(r, (struct git_arrival){ .path = theirs->path,
						.commit = theirs->commit,
						.version = { FILE_REGULAR, mode, NULL },
						.bytes = keep_bytes(r, &merged),
						.ours = ours,
						.theirs = theirs }));
	return 0;
}

static int merge_file(struct simulation *r, const struct git_arrival *base,
		      const struct git_arrival *ours, const struct git_arrival *theirs,
		      struct error *err)
{
	const struct git_arrival *sides[] = { base, ours, theirs };
	struct image images[countof(sides)];
	int status = 0;

	if (!ours->bytes && version_eq(&ours->version, &base->version)) {
		arrive(r, theirs);
		return 0;
	}
	if (!ours->bytes && version_eq(&ours->version, &theirs->version))
		return 0;
	for (size_t i = 0; status == 0 && i < countof(sides); i++)
		status = arrival_image(&images[i], r, sides[i], err);
	if (status == 0)
		status = merge_images(r, ours, theirs, images, err);
	if (status != -EBUSY && status != -EFBIG)
		return status;
	conflict(r, ours, theirs);
	return 0;
}

static int merge_difference(struct simulation *r, const struct git_step *step,
			    const struct difference *difference, struct error *err)
{
	const char *path = to_workspace(r, difference->path);

	if (!path)
		return 0;
	const struct git_arrival *ours = map_get(&r->files, str_of(path));
	int status = 0;

	if (!ours && r->plan->on_local)
		ours = local_file(r, path);
	else if (!ours)
		status = committed_file(&ours, r, r->tree, path, err);
	if (status < 0)
		return status;
	return merge_file(
		r, &(struct git_arrival){ .version = difference->before }, ours,
		make(r, (struct git_arrival){ path, step->commit, .version = difference->after }),
		err);
}

int simulation_step(struct simulation *r, const struct git_step *step,
		    const struct strings *suspects, struct error *err)
{
	struct differences differences = { 0 };

	r->news = (struct git_arrivals){ 0 };
	if (step->kind == STEP_CHECKOUT)
		return check_out(r, step, suspects, err);
	if (step->kind == STEP_LAY)
		return lay(r, step->base, step, err);
	int status = tree_compare(&differences, r->repo, step->base, step->theirs, r->arena, err);

	for (size_t i = 0; status == 0 && i < differences.len; i++)
		status = merge_difference(r, step, &differences.at[i], err);
	return status;
}

int simulation_carry(struct simulation *r, struct error *err)
{
	struct git_arrivals changed = { 0 };
	int status = 0;

	r->news = (struct git_arrivals){ 0 };
	map_each (slot, &r->files)
		vec_push(r->arena, &changed, slot->value);
	for (size_t i = 0; status == 0 && i < changed.len; i++) {
		const struct git_arrival *base, *ours = changed.at[i];

		status = committed_file(&base, r, r->plan->start, ours->path, err);
		if (status == 0 && version_is_file(&base->version))
			status = merge_file(r, base, ours, local_file(r, ours->path), err);
	}
	return status;
}
