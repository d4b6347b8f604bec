/* The files of a git folder that cannot be treated as text that one person edits. */
#include "base/io.h"
#include "base/path.h"
#include "git/index.h"
#include "sandbox/work.h"

struct git_folders {
	VEC(struct git_folder);
};

typedef void git_rule(struct work *work, struct git_folder *git, const struct item *item,
		      const char *name);

static void take(struct work *work, const struct item *item)
{
	map_put(&work->taken, str_of(item->path), work);
}

static void leave_out(struct work *work, struct git_folder *git, const struct item *item,
		      const char *name)
{
	(void)git;
	(void)name;
	take(work, item);
	if (work_look(work, item->path).kind != FILE_ABSENT)
		work_spare(work, item->path);
}

/* Objects are only ever added: the host may have come to need one that the run pruned. */
static void plan_object(struct work *work, struct git_folder *git, const struct item *item,
			const char *name)
{
	if (item->info.kind != FILE_FOLDER && work_look(work, item->path).kind != FILE_ABSENT)
		leave_out(work, git, item, name);
}

/* Of a file that git overwrites at every turn, the host's is as good as the run's. */
static void plan_scratch(struct work *work, struct git_folder *git, const struct item *item,
			 const char *name)
{
	if (work_host_changed(work, item->path))
		leave_out(work, git, item, name);
}

/* A merge or rebase that is under way makes sense only on the run's HEAD. */
static void plan_progress(struct work *work, struct git_folder *git, const struct item *item,
			  const char *name)
{
	if (!git->diverged)
		return;
	leave_out(work, git, item, name);
	if (item->info.kind != FILE_ABSENT && item->info.kind != FILE_SPECIAL)
		work_note(work, "The run's unfinished %s is now %s.", name,
			  work_beside(work, item, item->path));
}

/* The host's list of tables may still name one that the run has compacted away. */
static void plan_table(struct work *work, struct git_folder *git, const struct item *item,
		       const char *name)
{
	if (item->info.kind == FILE_ABSENT &&
	    work_host_changed(work, path_join(&work->arena, git->path, "reftable/tables.list")))
		leave_out(work, git, item, name);
}

/* The run's new lines go before the host's, so that the last is still about the ref's value. */
static void join_logs(struct work *work, const struct item *item, const char *host, const char *run)
{
	scoped(buf_free) struct buf text = { 0 };
	size_t shared = 0;

	for (size_t i = 0; host[i] && host[i] == run[i]; i++)
		shared = host[i] == '\n' ? i + 1 : shared;
	if (strstr(host, run + shared))
		return;
	buf_adds(&text, run);
	buf_adds(&text, host + shared);
	work_add(work, item->path, item,
		 &(struct image){ FILE_REGULAR, item->info.mode, buf_str(&text) })
		->merged = true;
}

static void plan_log(struct work *work, struct git_folder *git, const struct item *item,
		     const char *name)
{
	struct arena *arena = &work->arena;
	const char *other = map_get(&git->diverted, str_of(name + strlen("logs/")));

	if (!other && (!work_host_changed(work, item->path) ||
		       work_look(work, item->path).kind == FILE_FOLDER))
		return;
	const char *host = git_host_text(work, item->path);
	const char *run = git_run_text(work, item->path);

	leave_out(work, git, item, name);
	if (!run || progress_has_item(work, item))
		return;
	/* Older stashes are only in the log. */
	if (other)
		work_add(work, path_join(arena, path_join(arena, git->path, "logs"), other), item,
			 NULL);
	else if (host)
		join_logs(work, item, host, run);
}

static int merge_index(struct buf *out, struct work *work, const struct git_folder *git,
		       const struct item *item, struct error *err)
{
	struct arena *arena = &work->arena;
	const char *git_dir = path_join(arena, work->root, git->path);
	scoped(buf_free) struct buf host = { 0 };
	scoped(buf_free) struct buf run = { 0 };
	scoped(drop_repo) struct repo *repo = NULL;
	struct file_info info;
	struct index_merge merge = {
		.base = streq(git_dir, work->run->git_dir) && *work->run->head
				? work->run->head
				: refs_head(work_refs(work), git->path),
		.ours_wins = git_host_moved(work, git) &&
			     !upper_find(&work->upper, path_join(arena, git->path, "logs/HEAD")),
		.scratch = path_join(arena, work->run->dir, "index"),
	};
	int status = upper_read(&work->upper, item, &run);

	if (status == 0)
		status = work_read(work, item->path, &info, &host);
	if (status < 0)
		return error_set(err, -status, "cannot read it");
	merge.ours = buf_str(&host);
	merge.theirs = buf_str(&run);
	status = repo_open(&repo, git_dir, err);
	return status < 0 ? status : index_merge(out, repo, &merge, err);
}

/* Even "git status" rewrites the index, so the host has nearly always changed it. */
static void plan_index(struct work *work, struct git_folder *git, const struct item *item,
		       const char *name)
{
	scoped(buf_free) struct buf merged = { 0 };
	struct file_info host = work_look(work, item->path);
	struct task *task = NULL;
	struct error err;

	if (item->info.kind != FILE_REGULAR || host.kind != FILE_REGULAR)
		return;
	leave_out(work, git, item, name);
	if (git->diverged || progress_has_item(work, item) ||
	    upper_matches(&work->upper, item, item->path, &host))
		return;
	if (!work_host_changed(work, item->path)) {
		task = work_add(work, item->path, item, NULL);
	} else if (merge_index(&merged, work, git, item, &err) == 0) {
		task = work_add(work, item->path, item,
				&(struct image){ FILE_REGULAR, host.mode, buf_str(&merged) });
		task->merged = true;
	} else {
		work_note(work,
			  "%s was changed here too, and stays (%s). The run's version is %s. To "
			  "match the index to the last commit: git reset",
			  item->path, err.text, work_beside(work, item, item->path));
		return;
	}
	task->host = host;
	task->lock = true;
}

/* The first that matches a name in the git folder applies. NULL makes it an ordinary file. */
static const struct {
	const char *pattern;
	git_rule *rule;
} rules[] = {
	{ "**/*.lock", leave_out },
	{ "gc.pid", leave_out },
	{ "objects/**/tmp_*", leave_out },
	{ "objects/info/packs", plan_scratch },
	{ "objects/info/commit-graph", plan_scratch },
	{ "objects/info/**", NULL },
	{ "objects/pack/*.keep", NULL },
	{ "objects/pack/multi-pack-index*", plan_scratch },
	{ "objects/**", plan_object },
	{ "reftable/*", plan_table },
	{ "logs/**", plan_log },
	{ "index", plan_index },
	{ "info/refs", plan_scratch },
	{ "*MSG", plan_scratch },
	{ "ORIG_HEAD", plan_scratch },
	{ "FETCH_HEAD", plan_scratch },
	{ "AUTO_MERGE", plan_scratch },
	{ "*_HEAD", plan_progress },
	{ "rebase-*", plan_progress },
	{ "sequencer", plan_progress },
};

static bool host_has(struct work *work, const char *dir, const char *name)
{
	return work_look(work, path_join(&work->arena, dir, name)).kind != FILE_ABSENT;
}

/* From inside, a worktree that lies elsewhere looks as if it had been deleted. */
static bool serves_outside(struct work *work, const char *dir)
{
	struct arena *arena = &work->arena;
	const char *back =
		refs_first_line(git_host_text(work, path_join(arena, dir, "gitdir")), arena);

	if (!back)
		return false;
	back = path_clean(arena, path_join(arena, path_join(arena, work->root, dir), back));
	return !path_within(back, work->run->root) && access(back, F_OK) == 0;
}

static void consider(struct git_folders *out, struct work *work, const char *dir)
{
	struct arena *arena = &work->arena;

	if (!host_has(work, dir, "HEAD") ||
	    !(host_has(work, dir, "objects") || host_has(work, dir, "commondir")))
		return;
	const struct item *head = upper_find(&work->upper, path_join(arena, dir, "HEAD"));
	struct git_folder git = { .path = dir,
				  .common = refs_common(work_refs(work), dir),
				  .spared = head && head->info.kind == FILE_ABSENT };

	/* A repository that the run has deleted goes like any other folder. */
	if (!git.spared || serves_outside(work, dir))
		vec_push(arena, out, git);
}

static struct git_folders find_folders(struct work *work)
{
	struct git_folders found = { 0 };

	consider(&found, work, work->upper.prefix);
	bool within = found.len;

	vec_each (item, &work->upper.items)
		if (((*item)->info.kind == FILE_FOLDER || (*item)->info.kind == FILE_ABSENT) &&
		    (within || glob_path("**/.git", (*item)->path) ||
		     git_path_is_internal((*item)->path)))
			consider(&found, work, (*item)->path);
	return found;
}

/* The innermost, which was found last. */
static struct git_folder *folder_around(const struct git_folders *folders, const char *path)
{
	for (size_t i = folders->len; i--;)
		if (path_within(path, folders->at[i].path))
			return &folders->at[i];
	return NULL;
}

static void apply_rules(struct work *work, struct git_folder *git, const struct item *item)
{
	const char *name = path_within(item->path, git->path);
	size_t i = 0;

	while (i < countof(rules) && !glob_path(rules[i].pattern, name))
		i++;
	git_rule *rule = git->spared ? leave_out : i < countof(rules) ? rules[i].rule : NULL;

	if (rule)
		rule(work, git, item, name);
}

void git_plan(struct work *work)
{
	struct git_folders folders = find_folders(work);

	vec_each (git, &folders)
		if (!git->spared)
			git_plan_refs(work, git);
	vec_each (git, &folders) {
		const struct git_folder *common = folder_around(&folders, git->common);

		if (!git->spared)
			git_plan_head(work, git, common ? common : git);
	}
	vec_each (item, &work->upper.items) {
		struct git_folder *git = folder_around(&folders, (*item)->path);

		if (git && !map_get(&work->taken, str_of((*item)->path)))
			apply_rules(work, git, *item);
	}
	vec_each (git, &folders)
		map_free(&git->diverted);
}
