/*
 * What is judged is what the process has opened, which need not be what is at the path by now. So
 * the bytes come from the question's descriptor, and count under both of the file's names. While
 * anyone has the file open for writing they could still change, and the question is put off.
 * Once it is allowed, the enforcer keeps writers out until the file has been read.
 *
 * Judging reads the scan and the ledger, and writes neither. Only if the scan has yet to see a file
 * that would be refused, or that it may come to care about, does the workspace catch up first.
 */
#include "daemon/watched.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/format.h"
#include "os/process.h"

/* How long a file may stay open for writing before its readers are refused. */
#define FOR_WRITER (200 * MILLISECOND)
/* A rename sets a file's ctime, and no open waits longer than this. */
#define JUST_NOW (2 * SECOND)
#define BETWEEN_REPEATS SECOND

enum {
	/* A larger file is taken to be unchanged while its ctime is. */
	ALWAYS_READ = 256 * 1024,
	MAX_LISTED = 5,
};

/* One question, while it is being judged. */
struct hearing {
	struct watched *watched;
	struct question *question;
	struct opener *opener;
	struct file_id file;
	struct stat st;
	bool is_read;
	struct image opened;
};

void question_end(struct question *question, struct link *link)
{
	link_send(link, question->connection,
		  (struct order){ question->answer, .id = question->id }, -1);
	close(question->fd);
	arena_free(&question->arena);
	free(question);
}

/* Telling the person */

/* The prompt shows it once. It is only a reminder, so it is neither synced nor worth an error. */
static void leave_for_prompt(const struct watched *watched, const char *text, struct arena *arena)
{
	const char *dir = path_join(arena, ledger_state(watched->ledger), REGISTRY_NOTICES);
	const char *path = path_join(arena, dir, REGISTRY_REFUSAL);
	struct error ignored;

	if (io_mkdirs(dir, &ignored) < 0)
		return;
	scoped(drop_fd) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd >= 0 && io_write(fd, (struct str){ watched->root, strlen(watched->root) + 1 }) == 0)
		io_write(fd, str_of(text));
}

/* A tool tries again, and an editor starts it again. Each process hears once. */
static void announce(const struct hearing *hearing, const struct changes *changes, const char *why)
{
	struct watched *watched = hearing->watched;
	struct arena *arena = &hearing->question->arena;
	__typeof__(watched->enforcement.refused) *last = &watched->enforcement.refused;
	const struct change *change = changes->len ? &changes->at[0] : NULL;
	struct digest id = change ? change->id : (struct digest){ { 0 } };
	const char *review = change ? "diff" : "status", *name = opener_name(hearing->opener);
	bool is_repeat =
		digest_eq(&id, &last->change) && clock_steady() < last->time + BETWEEN_REPEATS;

	if (is_repeat && last->pid == hearing->opener->pid)
		return;
	last->pid = hearing->opener->pid;
	for (size_t i = 0; i < changes->len && i < MAX_LISTED; i++)
		review = arena_printf(arena, "%s %s", review,
				      change_short_id(&changes->at[i].id).text);
	const char *cause = arena_printf(arena, "stopped %s: %s", name, why);
	const char *text =
		arena_printf(arena, "hostgate %s in %s. To review, run there: hostgate %s", cause,
			     watched->root, review);

	process_tell(last->pid, str_of(arena_printf(arena, "%s\n", text_safe(arena, text))));
	if (is_repeat)
		return;
	last->change = id;
	last->time = clock_steady();
	log_refusal(&watched->shared->log, watched->root, change,
		    arena_printf(arena, "The enforcer %s.", cause));
	leave_for_prompt(watched, text, arena);
	pthread_mutex_lock(&watched->shared->lock);
	if (watched->shared->notifier)
		notify_refusal(watched->shared->notifier, watched->root, name, why);
	pthread_mutex_unlock(&watched->shared->lock);
}

static enum order_kind refuse_changes(const struct hearing *hearing, const struct changes *changes)
{
	struct arena *arena = &hearing->question->arena;
	const struct change *first = &changes->at[0];
	const char *what = *first->key ? arena_printf(arena, "%s (%s)", first->path,
						      key_text(first->key, arena))
				       : first->path;

	announce(hearing, changes, arena_printf(arena, "%s has an unreviewed change", what));
	return ORDER_REFUSE;
}

/* For a file that cannot be judged. why follows its path. */
static enum order_kind refuse_unjudged(const struct hearing *hearing,
				       const struct judged_open *open, const char *why)
{
	struct arena *arena = &hearing->question->arena;

	if (!open_may_run(open) || open_is_safeguard(open->workspace, open->path) ||
	    opener_is_sandboxed(open->opener, ledger_state(hearing->watched->ledger)) ||
	    opener_agent(open->opener))
		return ORDER_ALLOW;
	announce(hearing, &(struct changes){ 0 }, arena_printf(arena, "%s %s", open->path, why));
	return ORDER_REFUSE;
}

/* Judging */

static bool has_other_writer(const struct hearing *hearing, const struct writer *writer)
{
	int fd = hearing->question->fd;

	/* The opener itself counts as one from the start of its call. */
	if (hearing->question->purpose == OPEN_UPDATE)
		return false;
	int busy = fs_has_writer(fd);

	if (busy == 0)
		fcntl(fd, F_SETLEASE, F_UNLCK);
	if (busy != 1 || !writer || writer->beside_agent)
		return busy == 1;
	/* A tool may keep its own file open, to lock it. */
	pid_t pid = writer->lineage.at[0];

	return pid != hearing->opener->pid && !process_is_ancestor(pid, hearing->opener->pid);
}

static const struct image *read_opened(struct hearing *hearing)
{
	struct question *question = hearing->question;
	scoped(buf_free) struct buf bytes = { 0 };

	if (hearing->is_read)
		return &hearing->opened;
	bool is_handle = fcntl(question->fd, F_GETFL) & O_PATH;
	scoped(drop_fd) int own =
		is_handle ? open(fs_fd_path(question->fd).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
			  : -1;
	int fd = is_handle ? own : question->fd;

	hearing->is_read = true;
	hearing->opened = (struct image){ FILE_SPECIAL, .bytes = { "", 0 } };
	/* A repeated question has the same descriptor. */
	if (hearing->st.st_size <= FORMAT_MAX_BYTES && lseek(fd, 0, SEEK_SET) == 0 &&
	    io_read(&bytes, fd, FORMAT_MAX_BYTES) == 0)
		hearing->opened = (struct image){ FILE_REGULAR, hearing->st.st_mode & 0777,
						  str_copy(&question->arena, buf_str(&bytes)) };
	return &hearing->opened;
}

static bool has_just_changed(const struct hearing *hearing)
{
	return clock_ns(hearing->st.st_ctim) > clock_wall() - JUST_NOW;
}

/* What the process has got by way of path, or NULL if that is just what the scan has. */
static const struct image *version_at(struct hearing *hearing, const char *path, bool through_link)
{
	struct workspace *workspace = hearing->watched->workspace;
	const struct scanned_file *file = scan_file(workspace_scan(workspace), path);
	struct arena *arena = &hearing->question->arena;
	struct image *version = arena_new(arena, struct image);
	scoped(buf_free) struct buf target = { 0 };
	struct file_info info;

	if (through_link &&
	    folder_read_at(workspace_folder(workspace)->fd, path, &info, &target) == 0 &&
	    info.kind == FILE_LINK) {
		*version =
			(struct image){ FILE_LINK, info.mode, str_copy(arena, buf_str(&target)) };
	} else if (hearing->st.st_size > ALWAYS_READ && file && file->entries.len &&
		   file->entries.at[0]->ctime == clock_ns(hearing->st.st_ctim) &&
		   file_id_eq(marks_file_at(&hearing->watched->enforcement.marks, path),
			      hearing->file)) {
		return NULL;
	} else {
		*version = *read_opened(hearing);
	}
	/* A hook that git has found executable is still run if the bit is taken away meanwhile. */
	if (!(version->mode & 0111) && has_just_changed(hearing) && file && file->absent &&
	    file->rule && file->rule->executable)
		version->mode |= 0111;
	struct digest digest = image_digest(version);

	return file && digest_eq(&digest, &file->content) ? NULL : version;
}

/* Whether a rule matches the path or the scan has a file there, catching up if that may be news. */
static bool counts(struct watched *watched, const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct matches matches = { 0 };

	if (scan_file(workspace_scan(watched->workspace), path))
		return true;
	if (scan_concern(workspace_scan(watched->workspace), path) == CONCERN_NONE)
		return false;
	policy_match(&matches, watched->policy->policy, path, &arena);
	if (!matches.len && watched_is_behind_at(watched, path))
		watched_catch_up_at(watched, path);
	return matches.len || scan_file(workspace_scan(watched->workspace), path);
}

static const struct writer *writer_at(void *context, const char *path)
{
	const struct enforcement *enforcement = context;

	return writers_find(&enforcement->writers, marks_file_at(&enforcement->marks, path));
}

static enum order_kind judge_at(struct hearing *hearing, const char *path, bool through_link)
{
	struct watched *watched = hearing->watched;
	struct enforcement *enforcement = &watched->enforcement;
	struct question *question = hearing->question;
	struct command_verdict verdict;
	struct error err;

	if (scan_concern(workspace_scan(watched->workspace), path) == CONCERN_NONE)
		return ORDER_ALLOW;
	struct judged_open open = { watched->workspace,
				    hearing->opener,
				    path,
				    .ctime = clock_ns(hearing->st.st_ctim),
				    .writer = writers_find(&enforcement->writers, hearing->file),
				    .writer_at = writer_at,
				    .context = enforcement,
				    .executes = question->purpose == OPEN_EXECUTE };

	if (!open.executes && !through_link)
		writers_note_read(&enforcement->writers, open.opener, path, question->fd,
				  watched->workspace);
	if (open_only_views(&open) || !counts(watched, path))
		return ORDER_ALLOW;
	/* Until the file itself is marked, it could be written unseen through a hard link. */
	if (!question->repeated && !through_link &&
	    marks_add_opened(&enforcement->marks, path, question->fd))
		return ORDER_ASK_AGAIN;
	bool is_being_written = has_other_writer(hearing, open.writer);

	if (is_being_written && question->waited < FOR_WRITER)
		return ORDER_ASK_AGAIN;
	open.version = version_at(hearing, path, through_link);
	int status = judge_open(&verdict, &open, &err);

	/*
	 * It may be the person's save, an installer's output, or a key that this tool never reads.
	 */
	if (status == 0 && verdict.refused &&
	    (open.version || watched_is_behind_at(watched, path))) {
		marks_suspect(&enforcement->marks, hearing->file);
		watched_catch_up_at(watched, path);
		open.version = version_at(hearing, path, through_link);
		status = judge_open(&verdict, &open, &err);
	}
	if (status < 0)
		return refuse_unjudged(
			hearing, &open,
			arena_printf(&question->arena, "cannot be judged (%s)", err.text));
	if (verdict.refused)
		return refuse_changes(hearing, &verdict.changes);
	if (is_being_written)
		return refuse_unjudged(hearing, &open,
				       "is kept open for writing by another process");
	return ORDER_ALLOW_STEADY;
}

/* The name that the process gave is a link, or the file has been renamed since it was opened. */
static enum order_kind judge_named(struct hearing *hearing)
{
	const struct question *question = hearing->question;
	struct stat st;
	bool leads_there = fstatat(workspace_folder(hearing->watched->workspace)->fd,
				   question->named, &st, 0) == 0 &&
			   st.st_dev == hearing->st.st_dev && st.st_ino == hearing->st.st_ino;

	/* Then it is the interpreter of the script that was named. */
	if (!leads_there && question->purpose == OPEN_EXECUTE && !has_just_changed(hearing))
		return ORDER_ALLOW;
	return judge_at(hearing, question->named, leads_there);
}

/* Whether nothing that it reads is of interest. A save starts from what an editor has read. */
static bool is_plain_viewer(struct opener *opener)
{
	return !opener->script && opener_is_viewer(opener) && !opener_is_interactive_editor(opener);
}

/* Whether the file counts for nothing under any name, and a rename would show in its ctime. */
static bool is_mere_data(const struct hearing *hearing)
{
	const struct question *question = hearing->question;
	struct watched *watched = hearing->watched;

	if (!question->path || question->named || hearing->st.st_nlink != 1 ||
	    has_just_changed(hearing))
		return false;
	return !counts(watched, question->path) &&
	       !marks_include(&watched->enforcement.marks, hearing->file);
}

static enum order_kind judge(struct watched *watched, struct question *question)
{
	struct opener *opener = opener_new(question->pid, watched->policy->policy,
					   &watched->enforcement.ancestors, &question->arena);
	struct hearing hearing = { watched, question, opener, .file = fs_file_id(question->fd) };
	enum order_kind answer = ORDER_ALLOW;

	if (question->purpose == OPEN_READ && is_plain_viewer(opener))
		return ORDER_ALLOW_VIEWER;
	if (fstat(question->fd, &hearing.st) < 0 || !S_ISREG(hearing.st.st_mode))
		return ORDER_ALLOW;
	if (question->purpose == OPEN_READ && is_mere_data(&hearing))
		return ORDER_ALLOW_DATA;
	if (question->purpose != OPEN_WRITE && question->path)
		answer = judge_at(&hearing, question->path, false);
	if (answer == ORDER_REFUSE || answer == ORDER_ASK_AGAIN)
		return answer;
	if (question->purpose != OPEN_WRITE && question->named) {
		enum order_kind other = judge_named(&hearing);

		if (other == ORDER_REFUSE || other == ORDER_ASK_AGAIN)
			return other;
		if (other == ORDER_ALLOW_STEADY)
			answer = other;
	}
	if (question->purpose == OPEN_WRITE || question->purpose == OPEN_UPDATE)
		writers_note_write(&watched->enforcement.writers, opener, hearing.file,
				   watched->workspace);
	return answer;
}

void questions_judge(struct watched *watched)
{
	struct question **place = &watched->enforcement.taken;

	while (*place && watched->workspace) {
		struct question *question = *place;

		question->answer = judge(watched, question);
		if (question->answer == ORDER_REFUSE) {
			*place = question->next;
			question_end(question, &watched->shared->link);
		} else {
			place = &question->next;
		}
	}
}

static void end_all(struct question **list, struct link *link)
{
	for (struct question *question; (question = *list);) {
		*list = question->next;
		question_end(question, link);
	}
}

void questions_answer(struct watched *watched)
{
	end_all(&watched->enforcement.taken, &watched->shared->link);
}

/* Under the shared lock */

static unsigned wanted_connection(const struct watched *watched)
{
	return watched->enforcement.wanted ? watched->shared->link.connection : 0;
}

bool enforcement_is_due(const struct watched *watched)
{
	const struct enforcement *enforcement = &watched->enforcement;

	return enforcement->questions ||
	       enforcement->marks.connection != wanted_connection(watched);
}

bool enforcement_begin_turn(struct watched *watched)
{
	struct enforcement *enforcement = &watched->enforcement;
	unsigned connection = wanted_connection(watched);
	bool is_new = enforcement->marks.connection != connection;

	enforcement->taken = enforcement->questions;
	enforcement->questions = NULL;
	if (!is_new)
		return false;
	if (enforcement->marks.connection)
		marks_clear(&enforcement->marks, &(struct strings){ 0 });
	/* Writes have gone unseen meanwhile. */
	writers_free(&enforcement->writers);
	enforcement->marks = (struct marks){ &watched->shared->link, &watched->shared->lock,
					     watched->root, watched->id, .connection = connection };
	enforcement->complete = 0;
	enforcement->mark_error = 0;
	return connection != 0;
}

void enforcement_end_turn(struct watched *watched)
{
	struct enforcement *enforcement = &watched->enforcement;

	if (!watched->workspace)
		enforcement->complete = 0;
	else if (watched->reconciled && !watched->lost && !watched->rescanning)
		enforcement->complete = enforcement->marks.connection;
}

void enforcement_stop(struct watched *watched, const struct strings *roots)
{
	struct enforcement *enforcement = &watched->enforcement;

	end_all(&enforcement->questions, &watched->shared->link);
	if (enforcement->marks.connection)
		marks_clear(&enforcement->marks, roots);
	ancestors_free(&enforcement->ancestors);
	writers_free(&enforcement->writers);
}
