/*
 * An editor that takes questions keeps a folder in run/editors/, named by its process's identity.
 * The guard writes PID.json there, and the editor shows it for as long as it exists. To answer, the
 * editor renames it to PID.yes, or removes it.
 *
 * These are plain files because a writer can connect to any socket that it sees, and open a FIFO on
 * a read-only mount, but cannot rename anything in the state folder. The daemon has no part in it.
 */
#include "guard/editor.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/agents.h"
#include "os/process.h"
#include "report/json.h"
#include "report/show.h"

enum {
	POLL_MICROSECONDS = 100000
};

struct question {
	const char *editor; /* Its identity. */
	const char *file, *yes;
};

/* An editor also runs git by itself, all the time, and none of that may wait for a person. */
static bool is_asked_for(const struct guard_request *request)
{
	const struct command *rule = request_git_rule(request);

	if (!request->git || request->agent || !getenv("VSCODE_GIT_COMMAND"))
		return false;
	/* A terminal has its own way to ask. */
	if (request->prompts)
		return false;
	return rule->moves || rule->relays || rule->records || rule->pushes;
}

const char *editor_find(struct guard_request *request, const struct guard_target *target)
{
	if (!is_asked_for(request))
		return NULL;
	const char *editors = path_join(request->arena, request->dirs->state, "run/editors");
	scoped(drop_listing) DIR *listing = opendir(editors);

	for (const struct dirent *item; listing && (item = readdir(listing));) {
		pid_t pid = process_with_identity(item->d_name);

		if (!pid || !process_is_ancestor(pid, getpid()))
			continue;
		if (agent_above_in(target->registration.root, request->policy, request->arena))
			return NULL;
		return path_join(request->arena, editors, item->d_name);
	}
	return NULL;
}

/* The person knows of the pull, and not of the merge that it has started. */
static const char *command_title(const struct guard_request *request)
{
	if (!request->relay)
		return request->title;
	return arena_printf(request->arena, "git %s", getenv("VSCODE_GIT_COMMAND"));
}

static int put_changes(struct json *json, const struct changes *changes,
		       struct workspace *workspace, struct error *err)
{
	scoped(callees_free) struct callees callees = callees_among(changes);
	scoped(blame_free) struct blame blame = { 0 };
	int status = 0;

	json_open(json, "changes", '[');
	for (size_t i = 0; i < changes->len && status == 0; i++) {
		json_open(json, NULL, '{');
		json_change(json, &changes->at[i], &callees);
		status = json_diff(json, workspace, &changes->at[i], &blame, err);
		json_close(json, '}');
	}
	json_close(json, ']');
	return status;
}

static int ask(struct question *out, const char *folder, struct guard_request *request,
	       const struct guard_target *target, const struct changes *changes, bool incoming)
{
	struct arena *arena = request->arena;
	scoped(capture_free) struct capture text = { 0 };
	struct json json = json_begin(capture_begin(&text).out);

	*out = (struct question){ path_base(folder),
				  arena_printf(arena, "%s/%d.json", folder, (int)getpid()),
				  arena_printf(arena, "%s/%d.yes", folder, (int)getpid()) };
	json_string(&json, "asker", process_identity(getpid(), arena));
	json_string(&json, "root", target->registration.root);
	json_string(&json, "command", command_title(request));
	json_bool(&json, "incoming", incoming);
	int status = put_changes(&json, changes, target->workspace, request->err);

	json_end(&json);
	if (status < 0)
		return status;
	/* A process that had this number may have been killed before it took its answer. */
	if (unlink(out->yes) < 0 && errno != ENOENT)
		return error_set(request->err, errno, "cannot remove %s", out->yes);
	return io_save(out->file, capture_text(&text), 0600, request->err);
}

/* Waits a little, and returns whether there may still be an answer. */
static bool stays_open(const struct question *question)
{
	usleep(POLL_MICROSECONDS);
	return access(question->file, F_OK) == 0 && process_with_identity(question->editor);
}

int editor_confirm(const char *folder, struct guard_request *request, struct guard_target *target,
		   const struct changes *changes)
{
	struct question question;
	int status = ask(&question, folder, request, target, changes, true);

	if (status < 0)
		return status;
	while (stays_open(&question))
		continue;
	unlink(question.file);
	return unlink(question.yes) == 0;
}

static bool any_is_pending(const struct changes *changes, struct ledger *ledger)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct change now;

	vec_each (change, changes)
		if (change_get(&now, ledger, change->workspace, &change->id, &arena) &&
		    change_is_pending(&now))
			return true;
	return false;
}

/* The editor decides these as it does any others, so the ledger has the answer. */
int editor_review(const char *folder, struct guard_request *request, struct guard_target *target,
		  const struct changes *changes)
{
	struct question question;
	bool pending = true;

	/* No decision would clear the way, and the caller would ask again for ever. */
	if (!any_is_pending(changes, request->ledger))
		return 0;
	int status = ask(&question, folder, request, target, changes, false);

	if (status < 0)
		return status;
	while (pending && stays_open(&question))
		pending = any_is_pending(changes, request->ledger);
	unlink(question.file);
	status = ledger_check(request->ledger, request->err);
	return status < 0 ? status : !pending;
}

/* VS Code shows the first line of errors, which is fetch's, or the last if there is any output. */
void editor_say_stopped(const struct guard_request *request)
{
	puts("Stopped.");
	complain("%s was stopped, since its changes were not approved", command_title(request));
}
