/* Recognises the changes that a rule would hold, but that are not dangerous to leave in place. */
#include "quarantine/private.h"

#include "base/path.h"
#include "formats/bytes.h"

#include <sys/param.h>

/* Returns the length of the list for a value that is not in it. */
static size_t place_among(const struct strings *values, const char *value)
{
	size_t place = 0;

	while (place < values->len && !streq(values->at[place], value))
		place++;
	return place;
}

bool change_tightens(const struct change *change, const struct entry *entry)
{
	if (!entry->clause || !*change->key)
		return false;
	if (entry->clause->tightens)
		return true;
	if (!change->before || !change->after)
		return false;
	const struct strings *values = &entry->clause->safest_first;
	size_t before = place_among(values, change->before);

	return before < values->len && place_among(values, change->after) < before;
}

/* Takes the next line off text, without its newline. */
static struct str take_line(struct str *text)
{
	const char *end = memchr(text->data, '\n', text->len);
	struct str line = { text->data, end ? (size_t)(end - text->data) : text->len };
	size_t used = line.len + (end != NULL);

	*text = (struct str){ text->data + used, text->len - used };
	return line;
}

static bool is_trimmed(struct str before, struct str after)
{
	while (before.len || after.len) {
		if (!before.len)
			return false;
		struct str old = take_line(&before), new = take_line(&after);

		if (str_eq(old, new))
			continue;
		old.len = str_skip_back(old, old.len, " \t\r");
		/* A backslash that comes to end its line joins the next one to it. */
		if (!str_eq(old, new) || (old.len && old.data[old.len - 1] == '\\'))
			return false;
	}
	return true;
}

bool change_tidies(const struct view *view, const struct change *change, const struct entry *entry,
		   struct arena *arena)
{
	struct image before, after;

	if (change->action != ACTION_HOLD || change->kind != CHANGE_MODIFIED || *change->key ||
	    entry->unstorable)
		return false;
	if (scan_image(view->scan, change->path, &after) < 0 || after.kind != FILE_REGULAR)
		return false;
	if (!content_get(&before, view->workspace->ledger, &change->baseline, arena))
		return false;
	return before.kind == FILE_REGULAR && (before.mode & 0100) == (after.mode & 0100) &&
	       !memchr(before.bytes.data, '\0', before.bytes.len) &&
	       is_trimmed(before.bytes, after.bytes);
}

/* When the newest of an entry's callers first appeared, or 0. */
static int64_t called_since(struct workspace *workspace, const struct entry *entry,
			    struct arena *arena)
{
	const struct entry *caller = entry->caller;
	int64_t newest = 0;

	/* Callers may form a cycle. */
	for (int i = 0; caller && i <= SCAN_MAX_CALLS; i++, caller = caller->caller) {
		struct digest id = entry_change_id(workspace, caller);
		struct provenance by;
		struct change change;
		int64_t time = 0;

		if (!workspace_approved_by(&by, &time, workspace, caller, arena))
			continue;
		/* A file that was written between the review and the approval has changed. */
		if (change_get(&change, workspace->ledger, workspace->registration.id, &id, arena))
			time = MIN(time, change.time);
		newest = MAX(newest, time);
	}
	return newest;
}

/* A file keeps its ctime when its folder is moved into place. */
static int64_t in_place_since(struct source *source, const struct entry *entry, struct arena *arena)
{
	int64_t since = entry->ctime;
	struct file_info info;

	for (const char *dir = path_dir(arena, entry->path); *dir; dir = path_dir(arena, dir))
		since = source->stat(source, dir, &info) < 0 ? INT64_MAX : MAX(since, info.ctime);
	return since;
}

bool finding_predates_caller(const struct view *view, const struct finding *finding,
			     struct arena *arena)
{
	const struct change *change = &finding->change, *old = finding->old;
	const struct entry *entry = finding->entry;
	struct workspace *workspace = view->workspace;

	if (!entry || !entry->caller || entry->needs || change->action != ACTION_HOLD)
		return false;
	/* Neither a commit's files nor a sandbox's have a time in this folder. */
	if (!entry->ctime || map_get(&workspace->imported, str_of(entry->path)))
		return false;
	if (!old)
		return change->kind == CHANGE_ADDED &&
		       in_place_since(view->source, entry, arena) <
			       called_since(workspace, entry, arena);
	if (old->state != CHANGE_IN_PLACE)
		return false;
	bool was_mild = !digest_is_zero(&old->parent) || old->trigger < TRIGGER_ROUTINE;

	return was_mild && entry->ctime < called_since(workspace, entry, arena);
}

int workspace_leave_in_place(struct changes *out, struct workspace *workspace, struct arena *arena,
			     struct error *err)
{
	struct changes pending = { 0 };
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	round_begin(&round, workspace, NULL);
	changes_pending(&pending, round.ledger, round.id, arena);
	vec_each (change, &pending) {
		if (change->state != CHANGE_IN_PLACE || !change_is_blocking(change))
			continue;
		change->history.preexisting = true;
		change_save(round.ledger, change);
		vec_push(arena, out, *change);
	}
	status = round_end(&round, err);
	workspace_unlock(workspace);
	return status;
}
