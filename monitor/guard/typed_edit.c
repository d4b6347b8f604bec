/*
 * Before the line runs, each file that it names is read and gets a window. Afterwards it is read
 * again, and the two texts are taken as an editor's save: only their difference is the person's,
 * and not even that where it builds on something unreviewed.
 *
 * Nothing says who has written in between. If the line gives the text, the result is compared with
 * that. Otherwise it is the person's unless an agent, or another command of the line, was at work.
 *
 * An edit through xargs or the like is unnamed: nothing ties it to a file, so it approves nothing
 * by itself. The person is asked about the changes that it could have made. It has no window,
 * which would be open to every writer. A yes releases what has been held meanwhile.
 */
#include "guard/typed_edit.h"

#include "base/io.h"
#include "base/path.h"
#include "base/text.h"
#include "guard/agents.h"
#include "ipc/message.h"
#include "os/process.h"
#include "report/show.h"
#include "store/authored.h"
#include "store/baseline.h"
#include "store/content.h"
#include "workspace/folder.h"

#include <assert.h>
#include <limits.h>

enum {
	HEAD_WORDS = 2, /* Of a record. */
	EDIT_WORDS = 6,
	MAX_LISTED = 10,
};

/* The record */

static const char *flag(bool set, const char *letter)
{
	return set ? letter : "";
}

/* A shell that is killed leaves its record, with the texts in it. */
static void remove_orphans(const char *folder, struct arena *arena)
{
	scoped(drop_listing) DIR *listing = opendir(folder);

	for (const struct dirent *item; listing && (item = readdir(listing));) {
		const char *shell = skip_prefix(item->d_name, "line-");

		if (shell && !process_identity((pid_t)strtol(shell, NULL, 10), arena))
			unlinkat(dirfd(listing), item->d_name, 0);
	}
}

int record_save(const struct typed_record *record, struct guard_request *request)
{
	struct arena *arena = request->arena;
	const char *path = line_record_path(request->dirs->state, record->shell, arena);
	const char *identity = process_identity(record->shell, arena);
	scoped(buf_free) struct buf text = { 0 };
	const char *head[HEAD_WORDS] = {
		identity ? identity : "",
		arena_printf(arena, "%s%s", flag(record->mixed, "m"),
			     flag(record->settles_early, "s")),
	};

	ipc_pack(&text, &(struct strings){ head, HEAD_WORDS, HEAD_WORDS });
	vec_each (edit, &record->edits) {
		const char *words[EDIT_WORDS] = {
			arena_printf(arena, "%s%s%s%s%s", flag(edit->unnamed, "u"),
				     flag(edit->writes_text, "t"), flag(edit->replaces, "r"),
				     flag(edit->sets_mode, "m"), flag(edit->expected, "e")),
			edit->path,
			edit->program,
			edit->before,
			edit->expected ? edit->expected : "",
			edit->agent ? edit->agent : "",
		};

		ipc_pack(&text, &(struct strings){ words, EDIT_WORDS, EDIT_WORDS });
	}
	vec_each (file, &record->unreviewed) {
		const char *words[EDIT_WORDS] = { "p", *file, "", "", "", "" };

		ipc_pack(&text, &(struct strings){ words, EDIT_WORDS, EDIT_WORDS });
	}
	remove_orphans(path_dir(arena, path), arena);
	int status = io_mkdirs(path_dir(arena, path), request->err);

	return status < 0 ? status : io_save(path, buf_str(&text), 0600, request->err);
}

bool record_load(struct typed_record *out, pid_t shell, const struct guard_request *request)
{
	struct arena *arena = request->arena;
	const char *path = line_record_path(request->dirs->state, shell, arena);
	scoped(buf_free) struct buf text = { 0 };
	struct strings words = { 0 };
	struct error ignored;

	*out = (struct typed_record){ .shell = shell };
	if (io_load(&text, path, INT_MAX, &ignored) < 0 ||
	    !ipc_unpack(&words, buf_str(&text), arena))
		return false;
	if (words.len % EDIT_WORDS != HEAD_WORDS || process_with_identity(words.at[0]) != shell)
		return false;
	out->mixed = strchr(words.at[1], 'm');
	out->settles_early = strchr(words.at[1], 's');
	for (const char **word = words.at + HEAD_WORDS; word < words.at + words.len;
	     word += EDIT_WORDS) {
		if (streq(word[0], "p")) {
			vec_push(arena, &out->unreviewed, word[1]);
			continue;
		}
		vec_push(arena, &out->edits,
			 (struct typed_edit){ .writes_text = strchr(word[0], 't'),
					      .replaces = strchr(word[0], 'r'),
					      .sets_mode = strchr(word[0], 'm'),
					      .unnamed = strchr(word[0], 'u'),
					      .path = word[1],
					      .program = word[2],
					      .before = word[3],
					      .expected = strchr(word[0], 'e') ? word[4] : NULL,
					      .agent = *word[5] ? word[5] : NULL });
	}
	return true;
}

/* The start of the line */

/* Returns NULL for anything but a text file, or none, that is reached through no link. */
static const char *read_text(const char *root, const char *path, struct arena *arena)
{
	scoped(drop_fd) int folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
	scoped(buf_free) struct buf bytes = { 0 };
	struct file_info info = { 0 };

	if (folder < 0 || !streq(io_resolve(arena, "/", path), path) ||
	    folder_read_at(folder, path_within(path, root), &info, &bytes) < 0)
		return NULL;
	if (info.kind != FILE_REGULAR && info.kind != FILE_ABSENT)
		return NULL;
	const char *text = buf_str(&bytes).data;

	return strlen(text) == bytes.len ? arena_strdup(arena, text) : NULL;
}

static bool find_workspace(struct registration *out, const struct guard_request *request,
			   const char *path)
{
	return registry_around(out, request->ledger, path, request->arena) && out->active;
}

/* Returns false if the line also sends the file text from elsewhere. */
static bool gather_writes(struct typed_edit *edit, const struct line *line, struct arena *arena)
{
	bool assumed = false;

	edit->expected = edit->before;
	vec_each (write, &line->writes) {
		if (write->kind == WRITE_FOREIGN &&
		    streq(io_resolve(arena, "/", write->path), edit->path))
			return false;
		if (!streq(write->path, edit->path))
			continue;
		if (write->kind == WRITE_MODE) {
			edit->sets_mode = true;
			continue;
		}
		edit->writes_text = true;
		assumed |= write->assumed;
		if (write->kind == WRITE_REPLACE) {
			edit->replaces = true;
			edit->expected = write->text;
		} else if (edit->expected && write->text) {
			edit->expected = arena_printf(arena, "%s%s", edit->expected, write->text);
		} else {
			edit->expected = NULL;
		}
	}
	/* Only the text itself shows that the redirection has taken place. */
	edit->replaces &= edit->expected != NULL;
	return edit->expected || !assumed;
}

static const char *program_of(const struct line_write *write)
{
	return *write->program ? path_base(write->program) : "a redirection";
}

/* Notes the files that have a pending change before the line runs. */
static int note_unreviewed(struct typed_record *record, struct guard_target *target,
			   struct guard_request *request)
{
	struct changes pending = { 0 };
	int status = target_open(request, target, IPC_BRIEF_WAIT_MS);

	if (status == 0 && !target->warm)
		status = workspace_reconcile(target->workspace, &(struct reconcile){ 0 },
					     request->err);
	if (status == 0)
		status = workspace_pending(&pending, target->workspace, request->arena,
					   request->err);
	vec_each (change, &pending)
		vec_push(request->arena, &record->unreviewed,
			 path_join(request->arena, target->registration.root, change->path));
	workspace_close(target->workspace);
	return status;
}

static int begin_unnamed(struct typed_record *record, const struct line_write *write,
			 struct guard_request *request)
{
	struct guard_target target = { 0 };
	const struct registration *workspace = &target.registration;

	if (!find_workspace(&target.registration, request, write->path))
		return ledger_check(request->ledger, request->err);
	vec_each (edit, &record->edits)
		if (streq(edit->path, workspace->root))
			return 0;
	int status = note_unreviewed(record, &target, request);

	if (status < 0)
		return status;
	struct typed_edit edit = { workspace->root, program_of(write), "",
				   .agent = agent_at_work_in(workspace->root, request->policy,
							     request->arena),
				   .unnamed = true };

	vec_push(request->arena, &record->edits, edit);
	return 0;
}

int edits_begin(struct typed_record *record, const struct line *line, struct guard_request *request)
{
	struct arena *arena = request->arena;
	struct strings paths = { 0 };
	const char *root = "", *agent = NULL;

	vec_each (write, &line->writes) {
		int status =
			write->kind == WRITE_UNNAMED ? begin_unnamed(record, write, request) : 0;

		if (status < 0)
			return status;
	}
	ledger_begin(request->ledger);
	vec_each (write, &line->writes) {
		struct registration workspace;

		if (write->kind == WRITE_FOREIGN || write->kind == WRITE_UNNAMED ||
		    strings_has(&paths, write->path) ||
		    !find_workspace(&workspace, request, write->path))
			continue;
		vec_push(arena, &paths, write->path);
		if (!streq(root, workspace.root)) {
			root = workspace.root;
			/* What is to be held goes first, or the window would keep it in place. */
			ipc_sync(&(struct strings){ 0 }, request->dirs->state, root,
				 IPC_BRIEF_WAIT_MS, arena);
			agent = agent_at_work_in(root, request->policy, arena);
		}
		const char *path = path_within(write->path, root);
		struct typed_edit edit = { write->path, program_of(write),
					   read_text(root, write->path, arena), .agent = agent };
		struct window window = window_for_file(path, record->shell, arena);

		if (!edit.before || !gather_writes(&edit, line, arena))
			continue;
		vec_push(arena, &record->edits, edit);
		if (edit.writes_text ||
		    authored_has(request->ledger, workspace.id, path, str_of(edit.before)))
			window_open(request->ledger, workspace.id, &window);
	}
	return ledger_end(request->ledger, request->err);
}

/* The end of the line */

/* The edits of one line in one workspace. */
struct ending {
	const struct typed_record *record;
	struct guard_request *request;
	struct guard_target target;
	struct decision decision; /* One, so that one undo takes it all back. */
	const char *agent;	  /* One that has been at work. */
	const char *unnamed;	  /* The program of an unnamed edit, or NULL. */
	struct strings paths;	  /* Of the files that have been edited. */
	struct changes certain;	  /* The person's, as far as anyone can tell. */
	struct changes shared;	  /* Theirs, or those of someone else who was at work. */
};

static void add_new(struct changes *to, const struct changes *changes, struct arena *arena)
{
	vec_each (change, changes)
		if (!group_has(to, change))
			vec_push(arena, to, *change);
}

/* Whether a change is to a whole file whose every byte the person has written or approved. */
static bool has_their_bytes(const struct change *change, struct ledger *ledger, struct arena *arena)
{
	struct image now, approved;

	if (*change->key || change->tree || !content_get(&now, ledger, &change->content, arena) ||
	    now.kind != FILE_REGULAR)
		return false;
	if (authored_has(ledger, change->workspace, change->path, now.bytes))
		return true;
	return change->kind == CHANGE_MODIFIED &&
	       content_get(&approved, ledger, &change->baseline, arena) &&
	       approved.kind == FILE_REGULAR && str_eq(approved.bytes, now.bytes);
}

/* Sorts the changes that an edit has made to its file's text into the certain and the shared. */
static int weigh_text(struct ending *ending, const struct typed_edit *edit, const char *path,
		      const char *now)
{
	struct guard_request *request = ending->request;
	int64_t id = ending->target.registration.id;
	struct save save = { path, str_of(edit->before), str_of(now) };
	struct changes own = { 0 };
	bool certain = edit->expected ? streq(now, edit->expected)
				      : !ending->agent && !ending->record->mixed;
	bool whole = certain && (edit->replaces || !*edit->before ||
				 authored_has(request->ledger, id, path, save.original));
	int status =
		save_changes(&own, ending->target.workspace, &save, request->arena, request->err);

	save.original = str_of("");
	if (status == 0 && certain && edit->replaces)
		status = save_changes(&own, ending->target.workspace, &save, request->arena,
				      request->err);
	add_new(certain ? &ending->certain : &ending->shared, &own, request->arena);
	if (status < 0 || !whole)
		return status;
	ledger_begin(request->ledger);
	authored_note(request->ledger, id, path, save.saved);
	return ledger_end(request->ledger, request->err);
}

static int weigh(struct ending *ending, const struct typed_edit *edit, const char *now)
{
	struct guard_request *request = ending->request;
	const char *path = path_within(edit->path, ending->target.registration.root);
	struct changes pending = { 0 };
	int status = edit->writes_text && now ? weigh_text(ending, edit, path, now) : 0;

	if (edit->writes_text)
		vec_push(request->arena, &ending->paths, path);
	if (edit->sets_mode)
		changes_pending_at(&pending, request->ledger, ending->target.registration.id, path,
				   request->arena);
	vec_each (change, &pending)
		if (!group_has(&ending->certain, change) && !group_has(&ending->shared, change) &&
		    has_their_bytes(change, request->ledger, request->arena))
			vec_push(request->arena, &ending->certain, *change);
	return status;
}

/* A script that the person has written becomes an entry only when their edit comes to call it. */
static int add_callees(struct ending *ending)
{
	struct guard_request *request = ending->request;
	struct changes pending = { 0 };
	int status =
		workspace_pending(&pending, ending->target.workspace, request->arena, request->err);
	struct changes called = group_with_callees(&pending, &ending->certain, request->arena);

	vec_each (change, &called)
		if (!group_has(&ending->certain, change) &&
		    has_their_bytes(change, request->ledger, request->arena))
			vec_push(request->arena, &ending->certain, *change);
	return status;
}

/* Whether the file had automation before the line. No filter makes a new one. */
static bool could_be_edit(const struct change *change, struct ledger *ledger, struct arena *arena)
{
	struct baselines baselines = { 0 };

	if (change->tree || change->renamed_to || change_is_contested(change))
		return false;
	baselines_at(&baselines, ledger, change->workspace, change->path, arena);
	return baselines.len > 0;
}

/* Adds what an unnamed edit may have changed to the shared, unless all of it is only flagged. */
static int add_unnamed(struct ending *ending)
{
	struct guard_request *request = ending->request;
	struct arena *arena = request->arena;
	struct changes pending = { 0 }, found = { 0 };
	int status = workspace_pending(&pending, ending->target.workspace, arena, request->err);

	vec_each (change, &pending) {
		const char *file = path_join(arena, ending->target.registration.root, change->path);

		if (!strings_has(&ending->record->unreviewed, file) &&
		    !group_has(&ending->certain, change) &&
		    could_be_edit(change, request->ledger, arena))
			vec_push(arena, &found, *change);
	}
	if (group_where(&found, change_is_blocking, arena).len)
		add_new(&ending->shared, &found, arena);
	return status < 0 ? status : ledger_check(request->ledger, request->err);
}

static const char *name_files(const struct changes *changes, struct arena *arena)
{
	struct strings paths = { 0 };

	vec_each (change, changes)
		strings_add(arena, &paths, change->path);
	assert(paths.at);
	if (paths.len == 1)
		return paths.at[0];
	return arena_printf(arena, "%s and %zu more", paths.at[0], paths.len - 1);
}

/* Returns 1 if the person approves. */
static int ask(struct ending *ending, const struct changes *changes)
{
	struct guard_request *request = ending->request;
	struct screen screen = screen_for(stderr);
	const char *files = name_files(changes, request->arena);
	int status = 0;

	if (ending->shared.len && ending->agent) {
		const struct provenance by = { WHO_UNKNOWN, EVIDENCE_OVERLAP, ending->agent };

		status = workspace_attribute(ending->target.workspace, &ending->shared, &by,
					     request->err);
		screen_say(&screen, "hostgate: %s was at work while you edited %s.", ending->agent,
			   files);
	} else if (ending->shared.len && ending->unnamed) {
		screen_say(&screen,
			   "hostgate: %s changed while %s ran, but your line does not say which "
			   "files it edits.",
			   files, ending->unnamed);
	} else if (ending->shared.len) {
		screen_say(&screen,
			   "hostgate: something else may have written while you edited %s.", files);
	}
	if (status == 0 && request_may_ask(request))
		return request->prompts->confirm(request->prompts->context,
						 ending->target.workspace, changes,
						 "Is all of this your edit?");
	show_list(&screen, changes, MAX_LISTED);
	screen_hint_in(&screen, "To review", "review", ending->target.registration.root);
	return status;
}

static int decide(struct ending *ending)
{
	struct guard_request *request = ending->request;
	enum profile profile = ending->target.registration.profile;
	struct changes approved = { 0 }, asked = ending->shared;
	struct screen screen = screen_for(stderr);

	add_new(decide_adoption(profile, false) == ADOPT_AT_ONCE ? &approved : &asked,
		&ending->certain, request->arena);
	int status = asked.len ? ask(ending, &asked) : 0;

	if (status > 0)
		add_new(&approved, &asked, request->arena);
	if (status < 0 || !approved.len)
		return status;
	status = decision_approve_own(ending->target.workspace, &approved, &ending->decision,
				      request->err);
	if (status == 0)
		screen_hint_at(&screen,
			       arena_printf(request->arena,
					    "hostgate: approved your edit of %s. To take it back",
					    name_files(&approved, request->arena)),
			       ending->target.registration.root, "undo");
	return status;
}

/* Otherwise the person would think that their edit has been refused. */
static void tell_left(const struct ending *ending)
{
	const struct guard_request *request = ending->request;
	struct screen screen = screen_for(stderr);

	vec_each (path, &ending->paths) {
		struct changes pending = { 0 };

		changes_pending_at(&pending, request->ledger, ending->target.registration.id, *path,
				   request->arena);
		pending = group_without(&pending, &ending->certain, request->arena);
		pending = group_without(&pending, &ending->shared, request->arena);
		if (group_where(&pending, change_is_blocking, request->arena).len)
			screen_say(&screen,
				   "hostgate: %s also has a change that is not yours and is "
				   "unreviewed.",
				   *path);
	}
}

/* Reads the files first, so that the scan has seen at least what they hold. */
static int finish_in(struct ending *ending)
{
	struct guard_request *request = ending->request;
	const char *root = ending->target.registration.root;
	struct typed_record changed = { 0 };
	struct strings texts = { 0 };

	vec_each (edit, &ending->record->edits) {
		const char *around = roots_around(&request->roots, edit->path);

		if (!around || !streq(around, root))
			continue;
		if (edit->unnamed) {
			ending->unnamed = edit->program;
			ending->agent = edit->agent ? edit->agent : ending->agent;
			continue;
		}
		const char *now = read_text(root, edit->path, request->arena);

		if (!edit->sets_mode && (!now || (streq(now, edit->before) && !edit->replaces)))
			continue;
		vec_push(request->arena, &changed.edits, *edit);
		vec_push(request->arena, &texts, now);
		if (edit->agent)
			ending->agent = edit->agent;
	}
	if (!texts.len && !ending->unnamed)
		return 0;
	if (!ending->agent)
		ending->agent = agent_at_work_in(root, request->policy, request->arena);
	int status = target_look(request, &ending->target);

	if (status < 0)
		return status;
	struct workspace *workspace = ending->target.workspace;

	ending->decision.by.detail = texts.len ? changed.edits.at[0].program : ending->unnamed;
	vec_each (edit, &changed.edits)
		scan_visit(workspace_scan(workspace), path_within(edit->path, root));
	status = workspace_reconcile(workspace, &(struct reconcile){ 0 }, request->err);
	for (size_t i = 0; status == 0 && i < texts.len; i++)
		status = weigh(ending, &changed.edits.at[i], texts.at[i]);
	if (status == 0)
		status = add_callees(ending);
	if (status == 0 && ending->unnamed)
		status = add_unnamed(ending);
	if (status == 0)
		status = decide(ending);
	if (status == 0)
		tell_left(ending);
	return status;
}

int edits_finish(const struct typed_record *record, struct guard_request *request)
{
	struct arena *arena = request->arena;
	struct strings roots = { 0 };
	struct error unclosed;
	int status = 0;

	vec_each (edit, &record->edits) {
		struct ending ending = { record, request,
					 .decision = { .by.evidence = EVIDENCE_TYPED,
						       .arena = arena } };
		struct registration *workspace = &ending.target.registration;

		if (!find_workspace(workspace, request, edit->path))
			continue;
		if (status == 0 && !strings_has(&roots, workspace->root))
			status = finish_in(&ending);
		workspace_close(ending.target.workspace);
		strings_add(arena, &roots, workspace->root);
		if (edit->unnamed)
			continue;
		struct window window = window_for_file(path_within(edit->path, workspace->root),
						       record->shell, arena);

		/* The shell lives on, so this has to be done whatever has gone wrong. */
		ledger_begin(request->ledger);
		window_close(request->ledger, workspace->id, &window);
		int closed = ledger_end(request->ledger, status < 0 ? &unclosed : request->err);

		status = status < 0 ? status : closed;
	}
	vec_each (root, &roots)
		ipc_sync(&(struct strings){ 0 }, request->dirs->state, *root, IPC_LONG_WAIT_MS,
			 arena);
	return status;
}
