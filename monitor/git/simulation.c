#include "git/simulation.h"

#include "base/path.h"
#include "git/args.h"
#include "git/lines.h"

/* A path of the work tree in the workspace, or NULL if it is outside or left out. */
static const char *to_workspace(const struct simulation *sim, const char *path)
{
	if (!pathspecs_match(&sim->plan->pathspecs, sim->prefix, path))
		return NULL;
	return path_within(path_join(sim->arena, sim->top, path), sim->local->root);
}

static const char *to_work_tree(const struct simulation *sim, const char *path)
{
	return path_within(path_join(sim->arena, sim->local->root, path), sim->top);
}

static struct incoming_file *new_file(const struct simulation *sim, struct incoming_file arrival)
{
	return memcpy(arena_new(sim->arena, struct incoming_file), &arrival, sizeof(arrival));
}

static const struct str *keep_bytes(const struct simulation *sim, const struct buf *bytes)
{
	struct str *kept = arena_new(sim->arena, struct str);

	*kept = str_copy(sim->arena, buf_str(bytes));
	return kept;
}

static void put_file(struct simulation *sim, const struct incoming_file *arrival)
{
	map_put(&sim->files, str_of(arrival->path), (void *)arrival);
	vec_push(sim->arena, &sim->news, arrival);
}

int incoming_file_image(struct image *out, struct simulation *sim,
			const struct incoming_file *arrival, struct arena *arena, struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	int status = arrival->bytes ? 0 : version_read(&bytes, sim->repo, &arrival->version, err);

	*out = (struct image){ arrival->version.kind, arrival->version.mode,
			       arrival->bytes ? *arrival->bytes
					      : str_copy(arena, buf_str(&bytes)) };
	return status;
}

/* The file as git would record it. What it cannot record counts as absent. */
static struct incoming_file *local_file(const struct simulation *sim, const char *path)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct incoming_file *file = new_file(sim, (struct incoming_file){ .path = path });
	struct file_info info;

	file->unreadable = sim->local->read(sim->local, path, &info, &bytes) < 0;
	if (file->unreadable || (info.kind != FILE_REGULAR && info.kind != FILE_LINK))
		return file;
	file->version.kind = info.kind;
	file->version.mode = info.mode & 0100 ? 0755 : 0644;
	if (info.kind == FILE_LINK)
		file->version.mode = 0777;
	file->bytes = keep_bytes(sim, &bytes);
	return file;
}

int simulation_committed(const struct incoming_file **out, const struct simulation *sim,
			 const char *tree, const char *path, struct error *err)
{
	struct incoming_file *file =
		new_file(sim, (struct incoming_file){ .path = path, .commit = tree });
	const char *tracked = to_work_tree(sim, path);
	int status = tracked ? tree_find(&file->version, sim->repo, tree, tracked, err) : 0;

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

static int discard_local(struct simulation *sim, const char *tree, const char *path,
			 struct error *err)
{
	scoped(arena_free) struct arena scratch = { 0 };
	const char *tracked = to_work_tree(sim, path);
	const struct incoming_file *committed;
	struct image theirs = { 0 }, ours = { 0 };

	if (!tracked || !to_workspace(sim, tracked) || map_get(&sim->files, str_of(path)))
		return 0;
	int status = simulation_committed(&committed, sim, tree, path, err);

	if (status < 0 || !version_is_file(&committed->version))
		return status;
	status = incoming_file_image(&theirs, sim, committed, &scratch, err);
	if (status == 0)
		status = incoming_file_image(&ours, sim, local_file(sim, path), &scratch, err);
	if (status < 0 && status != -EFBIG)
		return status;
	/* Git also overwrites a file that cannot be compared here. */
	if (status == -EFBIG || !is_checkout_of(&ours, &theirs))
		put_file(sim, committed);
	return 0;
}

static int lay(struct simulation *sim, const char *base, const struct git_step *step,
	       struct error *err)
{
	struct differences differences = { 0 };
	bool removes = step->kind == STEP_CHECKOUT && !sim->plan->only_adds;
	int status = tree_compare(&differences, sim->repo, base, step->theirs, sim->arena, err);

	vec_each (it, &differences) {
		const char *path = to_workspace(sim, it->path);

		if (!path || (!removes && it->after.kind == FILE_ABSENT))
			continue;
		const struct incoming_file *there = map_get(&sim->files, str_of(path));

		if (!there || !version_eq(&there->version, &it->after))
			put_file(sim,
				 new_file(sim, (struct incoming_file){ path, step->commit,
								       .version = it->after }));
	}
	return status;
}

static int check_out(struct simulation *sim, const struct git_step *step,
		     const struct strings *suspects, struct error *err)
{
	int status = lay(sim, sim->tree, step, err);

	sim->tree = step->theirs;
	for (size_t i = 0; status == 0 && sim->plan->discards && i < suspects->len; i++)
		status = discard_local(sim, sim->tree, suspects->at[i], err);
	return status;
}

static void conflict(struct simulation *sim, const struct incoming_file *ours,
		     const struct incoming_file *theirs)
{
	struct incoming_file *shown =
		new_file(sim, theirs->version.kind == FILE_ABSENT ? *ours : *theirs);

	shown->conflicts = true;
	put_file(sim, shown);
}

static int merge_images(struct simulation *sim, const struct incoming_file *ours,
			const struct incoming_file *theirs, const struct image images[3],
			struct error *err)
{
	const struct image *base = &images[0], *our = &images[1], *their = &images[2];
	scoped(buf_free) struct buf merged = { 0 };

	if (is_checkout_of(our, base)) {
		put_file(sim, theirs);
		return 0;
	}
	if (image_eq(our, their) || is_checkout_of(their, base))
		return 0;
	if (our->kind != FILE_REGULAR || their->kind != FILE_REGULAR)
		return -EBUSY;
	int status = lines_merge(&merged, base->bytes, our->bytes, their->bytes, err);

	if (status < 0)
		return status;
	unsigned mode = our->mode == base->mode ? their->mode : our->mode;

	put_file(sim, new_file(sim, (struct incoming_file){ .path = theirs->path,
							    .commit = theirs->commit,
							    .version = { FILE_REGULAR, mode, NULL },
							    .bytes = keep_bytes(sim, &merged),
							    .ours = ours,
							    .theirs = theirs }));
	return 0;
}

static int merge_file(struct simulation *sim, const struct incoming_file *base,
		      const struct incoming_file *ours, const struct incoming_file *theirs,
		      struct error *err)
{
	scoped(arena_free) struct arena scratch = { 0 };
	const struct incoming_file *sides[] = { base, ours, theirs };
	struct image images[countof(sides)];
	int status = 0;

	if (ours->unreadable || theirs->unreadable) {
		conflict(sim, ours, theirs);
		return 0;
	}
	if (!ours->bytes && version_eq(&ours->version, &base->version)) {
		put_file(sim, theirs);
		return 0;
	}
	if (!ours->bytes && version_eq(&ours->version, &theirs->version))
		return 0;
	for (size_t i = 0; status == 0 && i < countof(sides); i++)
		status = incoming_file_image(&images[i], sim, sides[i], &scratch, err);
	if (status == 0)
		status = merge_images(sim, ours, theirs, images, err);
	if (status != -EBUSY && status != -EFBIG)
		return status;
	conflict(sim, ours, theirs);
	return 0;
}

static int merge_difference(struct simulation *sim, const struct git_step *step,
			    const struct difference *difference, struct error *err)
{
	const char *path = to_workspace(sim, difference->path);

	if (!path)
		return 0;
	const struct incoming_file *ours = map_get(&sim->files, str_of(path));
	int status = 0;

	if (!ours && sim->plan->on_local)
		ours = local_file(sim, path);
	else if (!ours)
		status = simulation_committed(&ours, sim, sim->tree, path, err);
	if (status < 0)
		return status;
	return merge_file(sim, &(struct incoming_file){ .version = difference->before }, ours,
			  new_file(sim, (struct incoming_file){ path, step->commit,
								.version = difference->after }),
			  err);
}

int simulation_step(struct simulation *sim, const struct git_step *step,
		    const struct strings *suspects, struct error *err)
{
	struct differences differences = { 0 };

	sim->news = (struct incoming_files){ 0 };
	trees_trim(sim->repo);
	if (step->kind == STEP_UNKNOWN)
		return repo_check(sim->repo, err);
	if (step->kind == STEP_CHECKOUT)
		return check_out(sim, step, suspects, err);
	if (step->kind == STEP_LAY)
		return lay(sim, step->base, step, err);
	int status =
		tree_compare(&differences, sim->repo, step->base, step->theirs, sim->arena, err);

	for (size_t i = 0; status == 0 && i < differences.len; i++)
		status = merge_difference(sim, step, &differences.at[i], err);
	return status;
}

int simulation_carry(struct simulation *sim, struct error *err)
{
	struct incoming_files changed = { 0 };
	int status = 0;

	sim->news = (struct incoming_files){ 0 };
	map_each (slot, &sim->files)
		vec_push(sim->arena, &changed, slot->value);
	for (size_t i = 0; status == 0 && i < changed.len; i++) {
		const struct incoming_file *base, *ours = changed.at[i];

		status = simulation_committed(&base, sim, sim->plan->start, ours->path, err);
		if (status == 0 && version_is_file(&base->version))
			status = merge_file(sim, base, ours, local_file(sim, ours->path), err);
	}
	return status;
}
