/*
 * A writer is known by the inode that it opened, so the name follows a file through a rename. It
 * waits in its open meanwhile, and even the briefest one can be looked at.
 *
 * A save is the person's if an interactive editor, outside any sandbox and with no agent above it,
 * is alone in having written the file. As with an editor's plugin, only the difference from the
 * text that it had read is theirs, and not even that where it builds on something unreviewed.
 */
#include "daemon/writers.h"

#include "base/path.h"
#include "os/process.h"
#include "quarantine/decision.h"
#include "quarantine/findings.h"

/* An editor may sync a file before it closes it. */
#define TO_SAVE SECOND
/* How long what a touched path may have been saved by is looked for. */
#define TO_BE_TOUCHED (10 * SECOND)

enum {
	MAX_WRITES = 256,
	MAX_READINGS = 64,
	MAX_TEXT = 1 << 20,
};

struct write {
	struct write *next;
	struct file_id file;
	struct writer writer;
	int64_t time; /* A clock_wall. */
	bool is_save; /* It is the person's, and has not been approved yet. */
	struct arena arena;
};

/* The text from which an editor's next save of a path starts. */
struct reading {
	struct reading *next;
	pid_t editor;
	char *path;
	struct file_id file;
	struct buf text;
	bool unreviewed; /* Some of the text was. */
	bool disturbed;	 /* Another process has had the file open for writing. */
};

struct attribution {
	struct attribution *next;
	const char *path;
	struct provenance by;
	int64_t time;
	struct arena arena;
};

static void free_writes(struct write **list)
{
	for (struct write *write; (write = *list); free(write)) {
		*list = write->next;
		arena_free(&write->arena);
	}
}

static void free_readings(struct reading **list)
{
	for (struct reading *reading; (reading = *list); free(reading)) {
		*list = reading->next;
		free(reading->path);
		buf_free(&reading->text);
	}
}

static void free_attributions(struct attribution **list)
{
	for (struct attribution *attribution; (attribution = *list); free(attribution)) {
		*list = attribution->next;
		arena_free(&attribution->arena);
	}
}

void writers_free(struct writers *writers)
{
	free_writes(&writers->writes);
	free_readings(&writers->readings);
	free_attributions(&writers->attributions);
	path_queue_clear(&writers->saves);
	*writers = (struct writers){ 0 };
}

static struct write *find_write(const struct writers *writers, struct file_id file)
{
	struct write *write = writers->writes;

	while (write && !file_id_eq(write->file, file))
		write = write->next;
	return write;
}

static struct reading *find_reading(const struct writers *writers, pid_t editor, const char *path)
{
	struct reading *reading = writers->readings;

	while (reading && (reading->editor != editor || !streq(reading->path, path)))
		reading = reading->next;
	return reading;
}

const struct writer *writers_find(const struct writers *writers, struct file_id file)
{
	const struct write *write = find_write(writers, file);

	return write ? &write->writer : NULL;
}

/* The nearest ancestor that says more than a shell does. */
static const char *starter_of(struct opener *opener)
{
	const char *own = opener_name(opener);

	while ((opener = opener_parent(opener))) {
		const char *name = opener_name(opener);

		if (!streq(name, own) && policy_tool(opener->policy, name))
			return name;
	}
	return NULL;
}

static struct provenance describe(struct opener *opener, struct workspace *workspace,
				  struct arena *arena)
{
	bool sandboxed = opener_is_sandboxed(opener, ledger_state(workspace_ledger(workspace)));
	const char *name = opener_name(opener), *agent = opener_agent(opener);
	const char *above = agent ? agent : starter_of(opener);
	struct provenance by = { WHO_UNKNOWN, EVIDENCE_KERNEL,
				 arena_printf(arena, "written by %s", name) };

	if (above && !streq(above, name))
		by.detail = arena_printf(arena, "%s, under %s", by.detail, above);
	if (sandboxed)
		by.detail = arena_printf(arena, "%s, in a sandbox", by.detail);
	if (agent || sandboxed)
		by.who = WHO_AGENT;
	else if (opener_is_interactive_editor(opener))
		by.who = WHO_PERSON;
	return by;
}

void writers_note_write(struct writers *writers, struct opener *opener, struct file_id file,
			struct workspace *workspace)
{
	const struct write *earlier = find_write(writers, file);
	struct write *write = xcalloc(1, sizeof(*write));
	struct writer *writer = &write->writer;

	*write = (struct write){ writers->writes, file, .time = clock_wall() };
	writers->writes = write;
	writer->by = describe(opener, workspace, &write->arena);
	writer->beside_agent =
		writer->by.who == WHO_AGENT || (earlier && earlier->writer.beside_agent);
	vec_push(&write->arena, &writer->lineage, opener->pid);
	for (struct opener *above = opener; (above = opener_parent(above));)
		vec_push(&write->arena, &writer->lineage, above->pid);
	if (writer->by.who == WHO_PERSON) {
		write->is_save = true;
		writers->last_save = clock_steady();
		/* Whatever is left once the save has been approved is not the person's. */
		writer->by.who = WHO_UNKNOWN;
	}
	for (struct reading *reading = writers->readings; reading; reading = reading->next)
		if (reading->editor != opener->pid && file_id_eq(reading->file, file))
			reading->disturbed = true;

	for (int count = 1; write && count < MAX_WRITES; count++)
		write = write->next;
	if (write)
		free_writes(&write->next);
}

/* Returns false unless it has read all of a regular file, which nobody has open for writing. */
static bool read_text(struct buf *text, int handle)
{
	struct stat st;

	if (fstat(handle, &st) < 0 || !S_ISREG(st.st_mode))
		return false;
	scoped(drop_fd) int fd = open(fs_fd_path(handle).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	return fd >= 0 && fs_has_writer(fd) == 0 && io_read(text, fd, MAX_TEXT) == 0;
}

static bool has_unreviewed(struct workspace *workspace, const char *path, int fd, struct str text)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct changes changes = { 0 };
	struct stat st;

	if (fstat(fd, &st) < 0)
		return true;
	changes_in_version(&changes, workspace, path,
			   &(struct image){ FILE_REGULAR, st.st_mode & 0777, text }, &arena);
	return changes.len > 0;
}

void writers_note_read(struct writers *writers, struct opener *opener, const char *path, int fd,
		       struct workspace *workspace)
{
	if (!opener_is_interactive_editor(opener))
		return;
	struct reading *reading = find_reading(writers, opener->pid, path);

	if (!reading) {
		reading = xcalloc(1, sizeof(*reading));
		*reading =
			(struct reading){ writers->readings, opener->pid, .path = xstrdup(path) };
		writers->readings = reading;
	}
	/* Editors also read a file to back it up. The buffer may still have what was unreviewed. */
	if (reading->unreviewed && has_unreviewed(workspace, path, fd, buf_str(&reading->text)))
		return;
	buf_resize(&reading->text, 0);
	reading->file = fs_file_id(fd);
	reading->disturbed = !read_text(&reading->text, fd);
	reading->unreviewed = has_unreviewed(workspace, path, fd, buf_str(&reading->text));

	reading = writers->readings;
	for (int count = 1; reading && count < MAX_READINGS; count++)
		reading = reading->next;
	if (reading)
		free_readings(&reading->next);
}

bool writers_are_saving(const struct writers *writers)
{
	return writers->last_save && clock_steady() - writers->last_save < TO_SAVE;
}

bool writers_are_saving_at(const struct writers *writers, int root, const char *path)
{
	if (!writers_are_saving(writers))
		return false;
	scoped(drop_fd) int fd = fs_open_beneath(root, path, O_RDONLY);
	const struct write *write = fd < 0 ? NULL : find_write(writers, fs_file_id(fd));

	return write && write->is_save && fs_has_writer(fd) == 1;
}

void writers_on_touch(struct writers *writers, const char *path)
{
	if (writers->last_save && clock_steady() - writers->last_save < TO_BE_TOUCHED)
		path_queue_add(&writers->saves, path, 0);
}

void writers_on_read(struct writers *writers, const char *path, int fd)
{
	const struct write *write = writers->writes ? find_write(writers, fs_file_id(fd)) : NULL;

	if (!write)
		return;
	struct attribution *attribution = xcalloc(1, sizeof(*attribution));

	*attribution = (struct attribution){ writers->attributions, .by = write->writer.by,
					     .time = write->time };
	attribution->path = arena_strdup(&attribution->arena, path);
	attribution->by.detail = arena_strdup(&attribution->arena, attribution->by.detail);
	writers->attributions = attribution;
}

/* Whether the file's earlier text is known, and the editor is alone in having written it since. */
static bool is_undisturbed(const struct write *write, const struct reading *reading,
			   const char *path, struct workspace *workspace)
{
	const struct scanned_file *known = scan_file(workspace_scan(workspace), path);

	if (reading && file_id_eq(reading->file, write->file))
		return !reading->disturbed;
	for (const struct write *earlier = write->next; earlier; earlier = earlier->next)
		if (file_id_eq(earlier->file, write->file) &&
		    earlier->writer.lineage.at[0] != write->writer.lineage.at[0])
			return false;
	/* The editor has made the file anew: it has no inode from before the save. */
	if (write->file.birth < write->time - TO_SAVE)
		return false;
	return reading ? !reading->disturbed : !known || known->absent;
}

/* Returns -EWOULDBLOCK to be called again. */
static int approve_save(struct writers *writers, const char *path, struct workspace *workspace,
			struct log *log, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(buf_free) struct buf text = { 0 };
	scoped(drop_fd) int handle =
		fs_open_beneath(workspace_folder(workspace)->fd, path, O_PATH | O_NOFOLLOW);
	struct write *write = handle < 0 ? NULL : find_write(writers, fs_file_id(handle));

	if (!write || !write->is_save)
		return 0;
	pid_t editor = write->writer.lineage.at[0];
	struct reading *reading = find_reading(writers, editor, path);

	/* If the editor still has it open, its close will touch the path again. */
	if (!is_undisturbed(write, reading, path, workspace) || !read_text(&text, handle))
		return 0;
	struct save save = { path, reading ? buf_str(&reading->text) : str_of(""), buf_str(&text) };
	struct decision decision = { .by = write->writer.by, .arena = &arena };
	int status = decision_witnessed_save(workspace, &save, &decision, err);

	if (status < 0)
		return status;
	write->is_save = false;
	vec_each (change, &decision.done)
		log_event(log, workspace_registration(workspace)->root,
			  &(struct event){ .what = "approved",
					   .change = change->id,
					   .path = change->path,
					   .key = change->key,
					   .detail = decision.by.detail },
			  change);
	if (!reading) {
		reading = xcalloc(1, sizeof(*reading));
		*reading = (struct reading){ writers->readings, editor, .path = xstrdup(path) };
		writers->readings = reading;
	}
	buf_resize(&reading->text, 0);
	buf_add(&reading->text, save.saved.data, save.saved.len);
	reading->file = write->file;
	reading->unreviewed = has_unreviewed(workspace, path, handle, save.saved);
	return 0;
}

bool writers_approve_saves(struct writers *writers, struct workspace *workspace, struct log *log)
{
	for (char *path; (path = path_queue_take(&writers->saves, 0)); free(path)) {
		struct error err;
		int status = approve_save(writers, path, workspace, log, &err);

		if (status == -EWOULDBLOCK) {
			path_queue_add(&writers->saves, path, 0);
			free(path);
			return false;
		}
		if (status < 0)
			log_say(log, "error", workspace_registration(workspace)->root,
				"Your save of %s could not be approved: %s", path, err.text);
	}
	return true;
}

void writers_attribute(struct writers *writers, struct workspace *workspace)
{
	struct ledger *ledger = workspace_ledger(workspace);
	struct error ignored; /* A provenance is only shown. */

	if (!writers->attributions)
		return;
	ledger_begin(ledger);
	for (struct attribution *attribution = writers->attributions; attribution;
	     attribution = attribution->next) {
		struct changes pending = { 0 }, made = { 0 };

		changes_pending_at(&pending, ledger, workspace_registration(workspace)->id,
				   attribution->path, &attribution->arena);
		vec_each (change, &pending)
			if (!change->by && change->time >= attribution->time)
				vec_push(&attribution->arena, &made, *change);
		if (workspace_attribute(workspace, &made, &attribution->by, &ignored) < 0)
			break;
	}
	if (ledger_end(ledger, &ignored) != -EWOULDBLOCK)
		free_attributions(&writers->attributions);
}
