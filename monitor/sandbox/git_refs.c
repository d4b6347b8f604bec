/*
 * Refs are compared by value, since either side may have packed them. The run's always land as
 * loose refs, and the host's packed-refs is only ever rewritten to delete one.
 */
#include "base/path.h"
#include "sandbox/work.h"

struct refs {
	struct work *work;
	struct git_folder *git;
	const char *packed_path, *packed_text;
	struct map host, run; /* What each side has packed. */
	struct map seen, gone;
	bool repacked; /* The run has a packed-refs of its own. */
};

const char *git_run_text(struct work *work, const char *path)
{
	const struct item *item = upper_find(&work->upper, path);
	struct refs_reader layer = { work->upper.fd, work->upper.first_error, &work->arena };

	if (!item || item->info.kind != FILE_REGULAR)
		return NULL;
	return refs_text(layer, upper_name(&work->upper, item));
}

const char *git_host_text(struct work *work, const char *path)
{
	if (work_look(work, path).kind != FILE_REGULAR)
		return NULL;
	return refs_text(work_refs(work), path);
}

static const char *run_line(struct work *work, const char *path)
{
	return refs_first_line(git_run_text(work, path), &work->arena);
}

static const char *host_line(struct work *work, const char *path)
{
	return refs_first_line(git_host_text(work, path), &work->arena);
}

static bool same(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static const char *log_path(struct work *work, const char *git_dir, const char *name)
{
	return path_join(&work->arena, path_join(&work->arena, git_dir, "logs"), name);
}

/*
 * The sandbox sees what the host does until it writes the same file. If the run's log is the
 * host's and then a step from the host's value, the run has built on all that the host did.
 */
static bool builds_on(struct work *work, const char *log, const char *value)
{
	const char *host = git_host_text(work, log);
	const char *run = git_run_text(work, log);
	const char *rest = run ? skip_prefix(run, host ? host : "") : NULL;

	return rest && value && skip_prefix(rest, value);
}

static bool host_once_had(struct work *work, const char *log, const char *value)
{
	const char *host = git_host_text(work, log);

	return host && refs_is_id(value) && strstr(host, value);
}

static void write_ref(struct work *work, const char *path, const char *value)
{
	struct file_info host = work_look(work, path);
	struct image image = { FILE_REGULAR, host.kind == FILE_REGULAR ? host.mode : 0644,
			       str_of(arena_printf(&work->arena, "%s\n", value)) };
	const struct item *item = upper_find(&work->upper, path);

	if (item && item->info.kind == FILE_REGULAR)
		image.mode = item->info.mode;
	work_add(work, path, item, &image)->lock = true;
	work_spare(work, path);
}

/* Keeps the run's value under a name of its own: as a branch, if it was one. */
static const char *divert(struct work *work, const char *common, const char *name,
			  const char *value)
{
	const char *branch = streq(name, "HEAD") ? name : skip_prefix(name, "refs/heads/");
	const char *other = arena_printf(&work->arena, "refs/%srun-%s/%s", branch ? "heads/" : "",
					 work->run->id, branch ? branch : name + strlen("refs/"));
	const char *path = path_join(&work->arena, common, other);

	if (!same(host_line(work, path), value)) {
		write_ref(work, path, value);
		work_note(work, "%s moved here too, and stays. To take the run's: git merge %s",
			  name, branch ? other + strlen("refs/heads/") : other);
	}
	return other;
}

static void delete_ref(struct refs *refs, const char *name, const char *path)
{
	struct work *work = refs->work;

	if (map_get(&refs->host, str_of(name)))
		map_put(&refs->gone, str_of(name), refs);
	/* A folder in its place is planned as such. */
	if (work_look(work, path).kind == FILE_REGULAR)
		work_add(work, path, NULL, &(struct image){ 0 })->lock = true;
}

/* Whether the host has made "a" where the run has "a/b", or the other way round. */
static bool is_blocked(struct refs *refs, const char *name)
{
	struct work *work = refs->work;

	for (const char *dir = name; *dir; dir = path_dir(&work->arena, dir)) {
		const char *path = path_join(&work->arena, refs->git->path, dir);

		if (work_look(work, path).kind == (dir == name ? FILE_FOLDER : FILE_REGULAR) &&
		    work_host_changed(work, path))
			return true;
	}
	return false;
}

static void settle_ref(struct refs *refs, const char *name, const char *host, const char *run,
		       bool host_changed)
{
	struct work *work = refs->work;
	const char *path = path_join(&work->arena, refs->git->path, name);
	const char *log = log_path(work, refs->git->path, name);

	if (same(host, run)) {
		if (host)
			work_spare(work, path);
	} else if (host ? !host_changed || (run && builds_on(work, log, host))
			: !is_blocked(refs, name)) {
		work->outcome->refs++;
		if (run)
			write_ref(work, path, run);
		else
			delete_ref(refs, name, path);
	} else {
		work_spare(work, path);
		work_spare(work, log);
		if (!run)
			work_note(
				work,
				"%s stays: the run does not have it, but it moved here meanwhile.",
				name);
		else if (!host_once_had(work, log, run))
			map_put(&refs->git->diverted, str_of(name),
				(void *)divert(work, refs->git->path, name, run));
	}
}

static void plan_ref(struct refs *refs, const char *name)
{
	struct work *work = refs->work;
	const char *path = path_join(&work->arena, refs->git->path, name);
	const struct item *item = upper_find(&work->upper, path);

	if (map_get(&refs->seen, str_of(name)) || !refs_is_name(name))
		return;
	map_put(&refs->seen, str_of(name), refs);
	const char *loose = host_line(work, path);
	const char *host_packed = map_get(&refs->host, str_of(name));
	const char *run_packed = refs->repacked ? map_get(&refs->run, str_of(name)) : host_packed;
	const char *run = run_line(work, path);
	bool changed = work_host_changed(work, loose ? path : refs->packed_path);

	/* The run saw this loose ref too, unless it was made after the run had packed its own. */
	if (!item && loose && (!changed || same(run_packed, host_packed)))
		return;
	if (run && progress_has_item(work, item))
		work_spare(work, path);
	else
		settle_ref(refs, name, loose ? loose : host_packed, run ? run : run_packed,
			   changed);
}

static void plan_loose(struct refs *refs, const struct item *item, const char *name)
{
	struct work *work = refs->work;
	struct file_info host = work_look(work, item->path);

	if (item->info.kind == FILE_LINK || item->info.kind == FILE_SPECIAL ||
	    host.kind == FILE_LINK || host.kind == FILE_SPECIAL)
		return;
	if (item->info.kind == FILE_REGULAR || host.kind == FILE_REGULAR)
		plan_ref(refs, name);
	/* Folders come with the refs in them, and go as ordinary ones do. */
	if (item->info.kind != FILE_ABSENT || host.kind != FILE_FOLDER)
		map_put(&work->taken, str_of(item->path), work);
}

static void plan_packed(struct refs *refs)
{
	scoped(buf_free) struct buf text = { 0 };
	struct work *work = refs->work;

	if (refs->repacked) {
		map_each (slot, &refs->run)
			plan_ref(refs, slot->key.data);
		map_each (slot, &refs->host)
			plan_ref(refs, slot->key.data);
	}
	if (!refs->gone.len)
		return;
	refs_repack(&text, refs->packed_text, &refs->gone);
	struct task *task =
		work_add(work, refs->packed_path, NULL,
			 &(struct image){ FILE_REGULAR, work_look(work, refs->packed_path).mode,
					  buf_str(&text) });

	task->lock = true;
	task->merged = work_host_changed(work, refs->packed_path);
}

void git_plan_refs(struct work *work, struct git_folder *git)
{
	struct arena *arena = &work->arena;
	struct refs refs = { .work = work, .git = git };
	const char *top = path_join(arena, git->path, "refs");

	refs.packed_path = path_join(arena, git->path, "packed-refs");
	refs.packed_text = git_host_text(work, refs.packed_path);
	const struct item *packed = upper_find(&work->upper, refs.packed_path);
	const char *run_text = git_run_text(work, refs.packed_path);

	refs.repacked = packed && (run_text || packed->info.kind == FILE_ABSENT);
	if (packed && !refs.repacked) {
		work_note(work, "The run's %s cannot be read, so its refs were left out.",
			  packed->path);
		work->outcome->incomplete = true;
	}
	map_put(&work->taken, str_of(refs.packed_path), work);
	refs_unpack(&refs.host, refs.packed_text, arena);
	refs_unpack(&refs.run, run_text, arena);
	vec_each (item, &work->upper.items) {
		const char *rest = path_within((*item)->path, top);

		if (rest && *rest)
			plan_loose(&refs, *item, rest - strlen("refs/"));
	}
	plan_packed(&refs);
	map_free(&refs.host);
	map_free(&refs.run);
	map_free(&refs.seen);
	map_free(&refs.gone);
}

static const char *branch_of(const char *head)
{
	return head ? skip_prefix(head, "ref: ") : NULL;
}

bool git_host_moved(struct work *work, const struct git_folder *git)
{
	const char *path = path_join(&work->arena, git->path, "HEAD");
	const char *branch = branch_of(host_line(work, path));

	return work_host_changed(work, path) ||
	       (branch && work_host_changed(work, path_join(&work->arena, git->common, branch)));
}

void git_plan_head(struct work *work, struct git_folder *git, const struct git_folder *common)
{
	struct arena *arena = &work->arena;
	const char *path = path_join(arena, git->path, "HEAD");
	const char *host = host_line(work, path), *run = run_line(work, path);
	const struct item *item = upper_find(&work->upper, path);

	if (run)
		map_put(&work->taken, str_of(path), work);
	if (!run || same(host, run)) {
		git->diverged =
			branch_of(host) && map_get(&common->diverted, str_of(branch_of(host)));
	} else if (progress_has_item(work, item)) {
		git->diverged = true;
	} else if (!git_host_moved(work, git) || builds_on(work, log_path(work, git->path, "HEAD"),
							   refs_head(work_refs(work), git->path))) {
		work_add(work, path, item, NULL)->lock = true;
	} else {
		git->diverged = true;
		if (refs_is_id(run))
			divert(work, common->path, "HEAD", run);
		else
			work_note(work, "HEAD moved here too, and stays. The run ended on %s.",
				  branch_of(run) ? branch_of(run) : run);
	}
}
