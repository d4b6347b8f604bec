/*
 * Plans the files of a git folder, which cannot be treated as text that one person edits.
 *
 * Refs come first, and are compared by value, since either side may have packed them. The run's
 * always land as loose refs, and the host's packed-refs is only ever rewritten to delete one.
 * Then each HEAD is planned, and last the other files, by a table of rules.
 */
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "git/index.h"
#include "sandbox/work.h"

/* A git folder that both the host and the run have. */
struct git_folder {
	const char *path, *common;
	struct map diverted; /* From a ref to the other name that the run's value got. */
	bool diverged;	     /* What is checked out is not what the run left checked out. */
	bool unseen;	     /* It is a worktree's, which the run could not see and pruned. */
};

struct refs {
	struct work *work;
	struct git_folder *git;
	const char *packed_path, *packed_text;
	struct map host, run; /* What each side has packed. */
	struct map seen, gone;
	bool repacked; /* The run has a packed-refs of its own. */
};

static void take(struct work *work, const char *path)
{
	map_put(&work->taken, str_of(path), work);
}

static const char *read_text(struct work *work, int root_fd, const char *path)
{
	scoped(buf_free) struct buf text = { 0 };
	struct file_info info;

	if (first_error_read(work->upper.first_error, root_fd, path, &info, &text) < 0 ||
	    info.kind != FILE_REGULAR)
		return NULL;
	return arena_strdup(&work->arena, buf_str(&text).data);
}

/* NULL if the run deleted the file, or never wrote it. */
static const char *run_text(struct work *work, const char *path)
{
	const struct item *item = upper_find(&work->upper, path);

	if (!item || item->info.kind != FILE_REGULAR)
		return NULL;
	return read_text(work, work->upper.fd, upper_name(&work->upper, item));
}

static const char *host_text(struct work *work, const char *path)
{
	if (work_look(work, path).kind != FILE_REGULAR)
		return NULL;
	return read_text(work, work->upper.host_fd, path);
}

static const char *first_line(struct work *work, const char *text)
{
	return text ? arena_copy(&work->arena, text, strcspn(text, "\r\n")) : NULL;
}

static const char *host_line(struct work *work, const char *path)
{
	return first_line(work, host_text(work, path));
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
	const char *host = host_text(work, log);
	const char *run = run_text(work, log);
	const char *rest = run ? skip_prefix(run, host ? host : "") : NULL;

	return rest && value && skip_prefix(rest, value);
}

static bool host_once_had(struct work *work, const char *log, const char *value)
{
	const char *host = host_text(work, log);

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
	work_keep(work, path);
}

/*
 * The branch's files land all the same, and a plain merge refuses to write over them. This one
 * is made in the index alone, so it also leaves all uncommitted work as it is.
 */
static void advise_merge(struct work *work, const char *name, const char *branch)
{
	scoped(buf_free) struct buf word = { 0 };

	text_shell(&word, branch);
	work_note(work,
		  "%s moved here too, and stays. The run's commits are on %s, and its files are "
		  "here. To merge them, on %s with nothing staged:",
		  name, branch, name);
	work_note(work,
		  "  git merge -s ours --no-commit %s && git diff --binary ...%s | "
		  "git apply --cached --3way && git commit --no-edit",
		  word.data, word.data);
}

/* Keeps the run's value under a name of its own: as a branch, if it was one. */
static const char *divert(struct work *work, const char *common, const char *name,
			  const char *value)
{
	const char *branch = streq(name, "HEAD") ? name : skip_prefix(name, "refs/heads/");
	const char *other = arena_printf(&work->arena, "refs/%srun-%s/%s", branch ? "heads/" : "",
					 work->run->id, branch ? branch : name + strlen("refs/"));
	const char *path = path_join(&work->arena, common, other);

	if (same(host_line(work, path), value))
		return other;
	write_ref(work, path, value);
	if (branch)
		advise_merge(work, branch, other + strlen("refs/heads/"));
	else
		work_note(work, "%s moved here too, and stays. The run's is %s.", name, other);
	return other;
}

static void delete_ref(struct refs *refs, const char *name, const char *path)
{
	struct work *work = refs->work;

	if (map_get(&refs->host, str_of(name)))
		map_put(&refs->gone, str_of(name), refs);
	/* A folder that the host has there is planned as such. */
	if (work_look(work, path).kind != FILE_REGULAR)
		return;
	const struct item *item = upper_find(&work->upper, path);

	if (item && item->info.kind == FILE_FOLDER)
		work_add(work, path, item, NULL);
	else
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

static bool may_replace(struct refs *refs, const char *name, const char *host, const char *run,
			bool host_changed)
{
	if (!host)
		return !is_blocked(refs, name);
	if (!host_changed)
		return true;
	return run && builds_on(refs->work, log_path(refs->work, refs->git->path, name), host);
}

static void settle_ref(struct refs *refs, const char *name, const char *host, const char *run,
		       bool host_changed)
{
	struct work *work = refs->work;
	const char *path = path_join(&work->arena, refs->git->path, name);
	const char *log = log_path(work, refs->git->path, name);

	if (same(host, run)) {
		if (host)
			work_keep(work, path);
	} else if (may_replace(refs, name, host, run, host_changed)) {
		tally_add(work->tally, TALLY_REF, path);
		if (run)
			write_ref(work, path, run);
		else
			delete_ref(refs, name, path);
	} else {
		work_keep(work, path);
		work_keep(work, log);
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
	const char *run = first_line(work, run_text(work, path));
	bool changed = work_host_changed(work, loose ? path : refs->packed_path);

	/* The run saw this loose ref too, unless it was made after the run had packed its own. */
	if (!item && loose && (!changed || same(run_packed, host_packed)))
		return;
	if (run && upper_is_done(&work->upper, item))
		work_keep(work, path);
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
		take(work, item->path);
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

static void plan_refs(struct work *work, struct git_folder *git)
{
	struct arena *arena = &work->arena;
	struct refs refs = { .work = work, .git = git };
	const char *top = path_join(arena, git->path, "refs");

	refs.packed_path = path_join(arena, git->path, "packed-refs");
	refs.packed_text = host_text(work, refs.packed_path);
	const struct item *packed = upper_find(&work->upper, refs.packed_path);
	const char *run_packed = run_text(work, refs.packed_path);

	refs.repacked = packed && (run_packed || packed->info.kind == FILE_ABSENT);
	if (packed && !refs.repacked) {
		work_note(work, "The run's %s cannot be read, so its refs were left out.",
			  packed->path);
		work->outcome->incomplete = true;
	}
	take(work, refs.packed_path);
	refs_unpack(&refs.host, refs.packed_text, arena);
	refs_unpack(&refs.run, run_packed, arena);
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

static bool host_moved(struct work *work, const struct git_folder *git)
{
	const char *path = path_join(&work->arena, git->path, "HEAD");
	const char *branch = branch_of(host_line(work, path));

	return work_host_changed(work, path) ||
	       (branch && work_host_changed(work, path_join(&work->arena, git->common, branch)));
}

static void plan_head(struct work *work, struct git_folder *git, const struct git_folder *common)
{
	struct arena *arena = &work->arena;
	const char *path = path_join(arena, git->path, "HEAD");
	const char *host = host_line(work, path), *run = first_line(work, run_text(work, path));
	const struct item *item = upper_find(&work->upper, path);

	if (run)
		take(work, path);
	if (!run || same(host, run)) {
		git->diverged =
			branch_of(host) && map_get(&common->diverted, str_of(branch_of(host)));
	} else if (upper_is_done(&work->upper, item)) {
		git->diverged = true;
	} else if (!host_moved(work, git) || builds_on(work, log_path(work, git->path, "HEAD"),
						       refs_head(work->host, git->path, arena))) {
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

struct git_folders {
	VEC(struct git_folder);
};

typedef void git_rule(struct work *work, struct git_folder *git, const struct item *item,
		      const char *name);

static void leave_out(struct work *work, struct git_folder *git, const struct item *item,
		      const char *name)
{
	(void)git;
	(void)name;
	take(work, item->path);
	if (work_look(work, item->path).kind != FILE_ABSENT)
		work_keep(work, item->path);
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
	const char *host = host_text(work, item->path);
	const char *run = run_text(work, item->path);

	leave_out(work, git, item, name);
	if (!run || upper_is_done(&work->upper, item))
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
		.base = work->run->head,
		.ours_wins = host_moved(work, git) &&
			     !upper_find(&work->upper, path_join(arena, git->path, "logs/HEAD")),
		.scratch = path_join(arena, work->run->dir, "index"),
	};
	int status = upper_read(&work->upper, item, &run);

	if (status == 0)
		status = work_read(work, item->path, &info, &host);
	if (status < 0)
		return error_set(err, -status, "cannot read it");
	/* If the host has not moved HEAD, it has the last commit that the two sides shared. */
	if (!*merge.base || !streq(git_dir, work->run->git_dir) || !host_moved(work, git))
		merge.base = refs_head(work->host, git->path, arena);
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
	if (git->diverged || upper_is_done(&work->upper, item) ||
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

/*
 * Some tools have a new worktree's config repeat where that is. Outside the workspace, the path
 * means nothing to the host, and would only be held.
 */
static void plan_worktree_config(struct work *work, struct git_folder *git, const struct item *item,
				 const char *name)
{
	struct arena *arena = &work->arena;
	const char *pointer = path_join(arena, path_dir(arena, item->path), "gitdir");
	const char *back = first_line(work, run_text(work, pointer));

	if (!back || *back != '/' || path_within(back, work->run->root))
		return;
	const char *redundant =
		arena_printf(arena, "[core]\n\tworktree = %s\n", path_dir(arena, back));

	if (same(run_text(work, item->path), redundant))
		leave_out(work, git, item, name);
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
	{ "**/config.worktree", plan_worktree_config },
};

static bool host_has(struct work *work, const char *dir, const char *name)
{
	return work_look(work, path_join(&work->arena, dir, name)).kind != FILE_ABSENT;
}

/* From inside, a worktree that lies elsewhere looks as if it had been deleted. */
static bool serves_outside(struct work *work, const char *dir)
{
	struct arena *arena = &work->arena;
	const char *back = refs_line(work->host, dir, "gitdir", arena);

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
				  .common = refs_common(work->host, dir, arena),
				  .unseen = head && head->info.kind == FILE_ABSENT };

	/* A repository that the run has deleted goes like any other folder. */
	if (!git.unseen || serves_outside(work, dir))
		vec_push(arena, out, git);
}

static struct git_folders find_folders(struct work *work)
{
	struct git_folders found = { 0 };

	consider(&found, work, work->upper.prefix);
	bool within = found.len;

	vec_each (item, &work->upper.items) {
		const char *path = (*item)->path;

		if ((*item)->info.kind != FILE_FOLDER && (*item)->info.kind != FILE_ABSENT)
			continue;
		if (within || streq(path_base(path), ".git") || git_path_is_internal(path))
			consider(&found, work, path);
	}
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

	if (git->unseen) {
		leave_out(work, git, item, name);
		return;
	}
	for (size_t i = 0; i < countof(rules); i++) {
		if (!glob_path(rules[i].pattern, name))
			continue;
		if (rules[i].rule)
			rules[i].rule(work, git, item, name);
		return;
	}
}

void work_plan_git(struct work *work)
{
	struct git_folders folders = find_folders(work);

	vec_each (git, &folders)
		if (!git->unseen)
			plan_refs(work, git);
	vec_each (git, &folders) {
		const struct git_folder *common = folder_around(&folders, git->common);

		if (!git->unseen)
			plan_head(work, git, common ? common : git);
	}
	vec_each (item, &work->upper.items) {
		struct git_folder *git = folder_around(&folders, (*item)->path);

		if (git && !map_get(&work->taken, str_of((*item)->path)))
			apply_rules(work, git, *item);
	}
	vec_each (git, &folders)
		map_free(&git->diverted);
}
