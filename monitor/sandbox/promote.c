/*
 * An attempt reads a layer, plans tasks (work.h), has the engine judge the workspace as they would
 * leave it, and lands what is let through. A task lands only on the file that it was planned
 * for. If the host has changed that meanwhile, the attempt ends and the next one plans afresh.
 */
#include "base/path.h"
#include "os/fs.h"
#include "quarantine/write.h"
#include "sandbox/work.h"
#include "sandbox/worktrees.h"
#include "store/adoption.h"

#include <assert.h>

enum {
	MAX_ATTEMPTS = 5, /* At a workspace, or a running command, that keeps changing. */
	MAX_SYNCS = 64,	  /* Past this many, one sync of the whole file system is cheaper. */
};

/* The tasks as the engine sees them. It is asked only for their own paths. */
struct planned {
	struct source source;
	struct work *work;
};

/* The promotion of one layer. */
struct job {
	struct promotion *out;
	const struct run *run;
	size_t layer;
	struct progress *progress;
	const struct strings *only; /* As in an upper_request. */
	struct buf *tally;
};

struct landing {
	struct import import;
	struct work *work;
	struct strings unsynced; /* Paths that have been written, and their folders. */
};

static bool is_running(const struct work *work)
{
	return work->aside_fd >= 0;
}

static bool is_as_in_layer(const struct task *task)
{
	assert(task->item || task->image.bytes.data);
	return !task->image.bytes.data;
}

static int planned_read(struct source *source, const char *path, struct file_info *info,
			struct buf *bytes)
{
	struct work *work = ((struct planned *)source)->work;
	const struct task *task = map_get(&work->planned, str_of(path));

	*info = (struct file_info){ 0 };
	if (!task)
		return 0;
	if (is_as_in_layer(task)) {
		*info = task->item->info;
		return bytes ? upper_read(&work->upper, task->item, bytes) : 0;
	}
	*info = (struct file_info){ .kind = task->image.kind,
				    .mode = task->image.mode,
				    .size = task->image.bytes.len };
	if (bytes)
		buf_add(bytes, task->image.bytes.data, task->image.bytes.len);
	return 0;
}

static int planned_stat(struct source *source, const char *path, struct file_info *info)
{
	return planned_read(source, path, info, NULL);
}

static bool host_has_image(const struct work *work, const char *path, const struct image *image)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	return work_read(work, path, &info, &bytes) == 0 && info.kind == image->kind &&
	       info.mode == image->mode && str_eq(buf_str(&bytes), image->bytes);
}

static bool is_file(enum file_kind kind)
{
	return kind != FILE_ABSENT && kind != FILE_FOLDER;
}

static void count(struct work *work, const struct file_write *file)
{
	bool was_file = is_file(file->expected.kind);

	if (upper_is_gits(&work->upper, file->path))
		return;
	if (is_file(file->image.kind))
		tally_add(work->tally, was_file ? TALLY_WRITTEN : TALLY_CREATED, file->path);
	else if (was_file)
		tally_add(work->tally, TALLY_DELETED, file->path);
}

/* A folder has no bytes to lose, and may have come or gone with an earlier task. */
static struct file_info expected_now(const struct work *work, const struct task *task)
{
	struct file_info now = work_look_again(work, task->path);

	if (now.kind == FILE_FOLDER)
		return now;
	return task->host.kind == FILE_FOLDER ? (struct file_info){ 0 } : task->host;
}

/* Returns whether anything was written. */
static int deliver(struct work *work, const struct task *task, struct source *safe,
		   struct error *err)
{
	struct file_write file = { .path = task->path,
				   .expected = expected_now(work, task),
				   .lock = task->lock };
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;
	int status = safe->stat(safe, task->path, &info);

	if (is_running(work))
		file.unseen = &work->aside_fd;
	/* The engine's own versions have no inode. */
	file.from_fd = info.kind == FILE_REGULAR && info.inode && is_as_in_layer(task);
	scoped(drop_fd) int fd = file.from_fd ? upper_open_item(&work->upper, task->item) : -1;

	if (status == 0)
		status = file.from_fd ? fd : safe->read(safe, task->path, &info, &bytes);
	if (status < 0)
		return error_set(err, -status, "cannot read the run's %s", task->path);
	file.fd = fd;
	file.image = (struct image){ info.kind, info.mode, buf_str(&bytes) };
	if (info.kind == FILE_FOLDER && task->image.kind != FILE_FOLDER)
		return false;
	if (info.kind == FILE_FOLDER)
		file.image.mode = task->image.mode | S_IRWXU;
	if (!file.from_fd && host_has_image(work, task->path, &file.image))
		return false;
	if (info.kind == FILE_ABSENT)
		progress_add(work->progress, FACT_DELETING, task->path, NULL);
	status = first_error_check(work->upper.first_error, err);
	if (status == 0)
		status = write_file(work->upper.host_fd, &file, err);
	/* A folder stays while it has something of the host's in it. */
	if (status == -ESTALE && info.kind == FILE_ABSENT && file.expected.kind == FILE_FOLDER)
		return false;
	if (status == 0)
		count(work, &file);
	return status < 0 ? status : true;
}

/* Whether the engine has let through all that a task has of its item, under the item's name. */
static bool lands_whole(const struct task *task, struct source *safe)
{
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info;

	if (!is_file(task->item->info.kind) || !streq(task->path, task->item->path))
		return false;
	if (is_as_in_layer(task))
		return safe->stat(safe, task->path, &info) == 0 &&
		       info.inode == task->item->info.inode;
	return safe->read(safe, task->path, &info, &bytes) == 0 &&
	       str_eq(buf_str(&bytes), task->image.bytes);
}

static void note_done(struct work *work, const struct task *task, bool wrote, struct source *safe)
{
	const struct item *item = task->item;

	if (wrote && !task->merged) {
		struct file_info left = work_look_again(work, task->path);

		progress_add(work->progress, FACT_LEFT, task->path, &left);
	}
	if (!item)
		return;
	/* Without its ctime, it is known to have landed but never taken for done. */
	if (item->unfinished)
		progress_add(work->progress, FACT_ITEM, item->path,
			     &(struct file_info){ FILE_REGULAR, .inode = item->info.inode });
	else if (lands_whole(task, safe))
		progress_add_shared(work->progress, item->path, &item->info, NULL);
	else
		progress_add(work->progress, FACT_ITEM, item->path, &item->info);
}

/* While the command runs, an item that needed no task must not be planned again and again. */
static void note_unplanned(struct work *work)
{
	vec_each (it, &work->upper.items) {
		const struct item *item = *it;

		if (item->covers && !work->upper.covers_more)
			progress_add(work->progress, FACT_COVERED, item->path, &item->info);
		if (item->unfinished || item->info.kind == FILE_SPECIAL ||
		    map_get(&work->planned, str_of(item->path)) ||
		    upper_is_done(&work->upper, item))
			continue;
		struct file_info host = work_look(work, item->path);

		if (is_file(host.kind) && upper_matches(&work->upper, item, item->path, &host))
			progress_add_shared(work->progress, item->path, &item->info, &host);
		else
			progress_add(work->progress, FACT_ITEM, item->path, &item->info);
	}
}

/*
 * The overlay shows the real folder wherever the layer has nothing. A new file that lands after
 * the command has removed it would be back inside. For one of git's objects that does no harm.
 */
static bool would_come_back(const struct work *work, const struct task *task)
{
	return is_running(work) && task->item && task->host.kind == FILE_ABSENT &&
	       task->phase != PHASE_OBJECTS && !glob_path("**/objects/pack/*", task->path) &&
	       streq(task->path, task->item->path) && upper_has_lost(&work->upper, task->item);
}

static void take_back(struct work *work, const struct task *task)
{
	struct file_write file = { task->path, work_look_again(work, task->path),
				   .unseen = &work->aside_fd };
	struct error ignored;

	if (write_file(work->upper.host_fd, &file, &ignored) < 0)
		return;
	count(work, &file);
	progress_add_shared(work->progress, task->path, &(struct file_info){ 0 },
			    &(struct file_info){ 0 });
}

/* A ref's folders come with it, and have no task. */
static struct strings missing_folders(struct work *work, const struct task *task)
{
	struct strings folders = { 0 };

	for (const char *dir = path_dir(&work->arena, task->path);
	     task->phase == PHASE_REFS && *dir && work_look_again(work, dir).kind == FILE_ABSENT;
	     dir = path_dir(&work->arena, dir))
		vec_push(&work->arena, &folders, dir);
	return folders;
}

static int carry_out(struct landing *landing, const struct task *task, struct source *safe,
		     struct error *err)
{
	struct work *work = landing->work;

	if (strings_has(&landing->import.unstored, task->path)) {
		work_note(work, "%s would be held, but is too big to store.", task->path);
		work->outcome->incomplete = true;
		return 0;
	}
	if (would_come_back(work, task))
		return 0;
	struct strings folders = missing_folders(work, task);
	int wrote = deliver(work, task, safe, err);

	/* A later step must not take them for the host's. */
	vec_each (dir, &folders) {
		struct file_info left = work_look_again(work, *dir);

		progress_add(work->progress, FACT_LEFT, *dir, &left);
	}
	if (wrote < 0)
		return wrote;
	if (wrote && landing->unsynced.len <= MAX_SYNCS) {
		strings_add(&work->arena, &landing->unsynced, task->path);
		strings_add(&work->arena, &landing->unsynced, path_dir(&work->arena, task->path));
	}
	note_done(work, task, wrote, safe);
	if (wrote && would_come_back(work, task))
		take_back(work, task);
	return 0;
}

static int close_folder(struct work *work, const struct task *task, struct error *err)
{
	struct file_write file = { task->path, work_look_again(work, task->path),
				   .image = task->image };

	if (task->image.kind != FILE_FOLDER || (task->image.mode & S_IRWXU) == S_IRWXU ||
	    file.expected.kind != FILE_FOLDER)
		return 0;
	progress_add(work->progress, FACT_LEFT, task->path, &file.expected);
	return write_file(work->upper.host_fd, &file, err);
}

/* What has been deleted, and a link, is synced with its folder. */
static bool sync_path(int root_fd, const char *path)
{
	scoped(drop_fd) int fd = fs_open_beneath(root_fd, path, O_RDONLY);

	return fd < 0 ? fd == -ENOENT || fd == -ELOOP : fsync(fd) == 0;
}

static int sync_workspace(struct landing *landing, struct error *err)
{
	scoped(drop_fd) int fd = fs_open_beneath(landing->work->upper.host_fd, "", O_RDONLY);
	bool synced = landing->unsynced.len <= MAX_SYNCS;

	vec_each (path, &landing->unsynced)
		if (synced)
			synced = sync_path(fd, *path);
	landing->unsynced.len = 0;
	if (!synced && (fd < 0 || fs_sync_all(fd) < 0))
		return error_set(err, fd < 0 ? -fd : errno, "cannot sync %s", landing->work->root);
	return 0;
}

static int land_phase(struct landing *landing, enum phase phase, struct source *safe,
		      struct error *err)
{
	struct work *work = landing->work;
	bool first = true;
	int status = 0;

	for (size_t i = 0; status == 0 && i < work->tasks.len; i++) {
		const struct task *task = work->tasks.at[i];

		if (phase == PHASE_MODES)
			status = close_folder(work, work->tasks.at[work->tasks.len - 1 - i], err);
		if (task->phase != phase)
			continue;
		/* No ref may reach the disk before its objects. */
		if (phase == PHASE_REFS && first)
			status = sync_workspace(landing, err);
		first = false;
		if (status == 0)
			status = carry_out(landing, task, safe, err);
	}
	return status;
}

static int land_all(struct import *import, struct source *safe, struct error *err)
{
	struct landing *landing = (struct landing *)import;
	int status = 0;

	for (enum phase phase = 0; status == 0 && phase < PHASES; phase++)
		status = land_phase(landing, phase, safe, err);
	if (status == 0)
		status = first_error_check(landing->work->upper.first_error, err);
	/* The run's copy is about to go. */
	return status < 0 ? status : sync_workspace(landing, err);
}

/* A tree is no change until it has been hashed. That of a new one costs what its landing did. */
static int seal_new_trees(struct work *work, struct workspace *workspace,
			  const struct reconcile *how, struct error *err)
{
	struct command_reads reads = { 0 };
	struct reconcile sealing = *how;

	vec_each (subject, scan_files(workspace_scan(workspace)))
		vec_each (entry, &(*subject)->entries)
			if ((*entry)->tree && upper_find(&work->upper, (*entry)->path))
				vec_push(&work->arena, &reads.dirs,
					 path_dir(&work->arena, (*entry)->path));
	vec_push(&work->arena, &reads.tags, "*");
	sealing.seal = &reads;
	return reads.dirs.len ? workspace_reconcile(workspace, &sealing, err) : 0;
}

/* What lands now must not pass for the work of a command that the person has running. */
static int announce_landing(const struct work *work, struct workspace *workspace, struct error *err)
{
	scoped(drop_mem) char *name = xasprintf("run %s", work->run->id);
	struct ledger *ledger = workspace_ledger(workspace);

	ledger_begin(ledger);
	adoptions_disturb(ledger, workspace_registration(workspace)->id, name);
	return ledger_end(ledger, err);
}

static int attribute(struct work *work, struct workspace *workspace, const struct changes *earlier,
		     struct error *err)
{
	const struct provenance by = { WHO_AGENT, EVIDENCE_RUN,
				       arena_printf(&work->arena, "%s (run %s)", work->run->command,
						    work->run->id) };
	struct changes pending, made = { 0 };
	int status = workspace_pending(&pending, workspace, &work->arena, err);
	struct changes fresh = group_without(&pending, earlier, &work->arena);

	vec_each (change, &fresh)
		if (map_get(&work->planned, str_of(change->path)) ||
		    (change->tree && upper_find(&work->upper, change->path)))
			vec_push(&work->arena, &made, *change);
	return status < 0 ? status : workspace_attribute(workspace, &made, &by, err);
}

static int admit(struct work *work, struct workspace *workspace, struct reconcile *how,
		 struct error *err)
{
	struct planned planned = { { work->root, .stat = planned_stat, .read = planned_read },
				   work };
	struct landing landing = { { &planned.source, .land = land_all, .arena = &work->arena },
				   .work = work };
	bool resumes = run_has_mark(work->run, RUN_MARK_PROMOTING);

	vec_each (task, &work->tasks) {
		vec_push(&work->arena, &landing.import.paths, (*task)->path);
		if (resumes)
			write_tidy(work->upper.host_fd, (*task)->path);
	}
	run_mark(work->run, RUN_MARK_PROMOTING, true);
	workspace_recall(workspace, workspace_scan(workspace));
	struct changes earlier;
	int status = workspace_pending(&earlier, workspace, &work->arena, err);

	if (status == 0 && work->tasks.len)
		status = announce_landing(work, workspace, err);
	if (status == 0 && work->tasks.len)
		status = workspace_import(workspace, &landing.import, how, err);
	else if (status == 0)
		status = workspace_reconcile(workspace, how, err);
	/* A tree that is still growing would be hashed at every step. */
	if (status == 0 && !work->upper.partial)
		status = seal_new_trees(work, workspace, how, err);
	return status < 0 ? status : attribute(work, workspace, &earlier, err);
}

static void drop_work(struct work *work)
{
	struct map *maps[] = { &work->looks,   &work->planned, &work->taken,
			       &work->staying, &work->moved,   &work->suspect };

	for (size_t i = 0; i < countof(maps); i++)
		map_free(maps[i]);
	drop_fd(&work->aside_fd);
	repo_close(work->repo);
	upper_close(&work->upper);
	arena_free(&work->arena);
}

static int read_layer(struct work *work, const struct job *job, int host_fd, struct error *err)
{
	const struct run *run = job->run;
	struct upper_request request = {
		.layer = run_layer(run, job->layer, &work->arena),
		.host_fd = host_fd,
		.prefix = path_within(run->folders.at[job->layer], work->root),
		.progress = job->progress,
		.only = job->only,
	};
	bool resumes = run_has_mark(run, RUN_MARK_PROMOTING);
	int status = progress_read(job->progress, request.layer, err);

	if (status == 0 && (job->only || run_is_live(run))) {
		request.copy = path_join(&work->arena, run->dir, RUN_COPY);
		work->aside_fd = open(run->dir, O_PATH | O_CLOEXEC);
		status = is_running(work) ? run_remove(run, RUN_COPY, err)
					  : error_set(err, errno, "cannot open %s", run->dir);
	}
	if (status == 0 && resumes)
		progress_tidy(job->progress, host_fd);
	if (status == 0)
		status = upper_open(&work->upper, &request, err);
	if (status == 0 && resumes)
		vec_each (item, &work->upper.items)
			write_tidy(host_fd, (*item)->path);
	for (size_t i = 0; !job->only && i < work->upper.unread.len; i++) {
		work_note(work,
			  "%.200s cannot be read, or is too long: past 256 folders or 4,032 bytes.",
			  work->upper.unread.at[i]);
		work->outcome->incomplete = true;
	}
	return status;
}

static int attempt(const struct job *job, struct workspace *workspace, struct error *err)
{
	scoped(drop_work) struct work work = { .run = job->run,
					       .outcome = job->out,
					       .root = workspace_folder(workspace)->source.root,
					       .tally = job->tally,
					       .progress = job->progress,
					       .aside_fd = -1 };
	struct reconcile how = { .hold = true, .progress = job->out->progress };
	size_t told = job->tally->len;
	int status = read_layer(&work, job, workspace_folder(workspace)->fd, err);

	if (status == 0) {
		work.host =
			first_error_reader(work.upper.first_error, work.upper.host_fd, &work.arena);
		work_plan_git(&work);
		work_plan_files(&work);
		status = first_error_check(work.upper.first_error, err);
	}
	if (status < 0) {
		buf_resize(job->tally, told);
		return status;
	}
	/* After a crash, what has landed beside the host's version gives no note again. */
	tally_save(job->run, job->tally);
	/* The last promotion also hashes the trees that have landed bit by bit. */
	if (work.tasks.len || (!job->only && job->progress->facts.len))
		status = admit(&work, workspace, &how, err);
	if (status == 0 && is_running(&work))
		note_unplanned(&work);
	tally_save(job->run, job->tally);
	return status;
}

int promotion_note_pending(struct promotion *out, struct workspace *workspace, struct error *err)
{
	struct ledger *ledger = workspace_ledger(workspace);
	struct changes all = { 0 };

	changes_pending(&all, ledger, workspace_registration(workspace)->id, out->arena);
	vec_each (change, &all)
		if (change->action != ACTION_FLAG)
			vec_push(out->arena, &out->pending, *change);
	return ledger_check(ledger, err);
}

static int promote_layer(const struct job *job, struct error *err)
{
	struct promotion *out = job->out;
	const char *folder = job->run->folders.at[job->layer];
	struct workspace *workspace = NULL;

	if (upper_is_empty(run_layer(job->run, job->layer, out->arena)) &&
	    !run_has_mark(job->run, RUN_COPY))
		return 0;
	int status = out->open(&workspace, out->context, folder, err);

	if (status < 0)
		return status;
	if (!path_within(folder, workspace_registration(workspace)->root))
		return error_say(err, ELOOP, "%s now leads somewhere else", folder);
	status = -ESTALE;
	for (unsigned i = 0; status == -ESTALE && i < MAX_ATTEMPTS; i++)
		status = attempt(job, workspace, err);
	if (status < 0 || job->only)
		return status;
	return promotion_note_pending(out, workspace, err);
}

int promote_names(struct promotion *out, const struct run *run, size_t layer,
		  struct progress *progress, const struct strings *names, struct error *err)
{
	scoped(buf_free) struct buf tally = { 0 };
	int status = promote_layer(&(struct job){ out, run, layer, progress, names, &tally }, err);

	run_mark(run, RUN_MARK_PROMOTING, false);
	return status;
}

static int keep_after_failure(const struct run *run, int status, struct error *err)
{
	const struct error cause = *err;

	run_keep(run);
	return error_say(
		err, -status,
		"%.600s. All of the work is kept in %s. To try again: hostgate runs promote %s",
		cause.text, run->dir, run->id);
}

int promote(struct promotion *out, const struct run *run, struct error *err)
{
	scoped(drop_fd) int claim = run_claim(run, err);
	scoped(buf_free) struct buf tally = { 0 };
	bool live = run_is_live(run);
	int status = 0;

	if (claim == -ETIMEDOUT)
		return keep_after_failure(run, claim, err);
	if (claim < 0)
		return claim;
	for (size_t i = 0; status == 0 && i < run->folders.len; i++) {
		scoped(progress_close) struct progress progress = { .fd = -1 };

		status = promote_layer(&(struct job){ out, run, i, &progress, NULL, &tally }, err);
	}
	if (status == 0 && !live)
		status = worktrees_keep(run, &tally, err);
	out->tally = tally_sum(run, &tally, out->arena);
	if (status == 0 && out->incomplete)
		status = error_say(err, EFBIG, "some of the work could not land");
	if (status == 0 && !live)
		return run_drop(run, err);
	run_mark(run, RUN_MARK_PROMOTING, false);
	return status < 0 ? keep_after_failure(run, status, err) : 0;
}
