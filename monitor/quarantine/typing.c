/*
 * An editor tells its two texts before it writes. The new one is laid over the folder and judged,
 * and the changes that are the person's are approved in advance, so the watcher finds nothing.
 *
 * The ledger also keeps the text as the file's draft, which serves three ends:
 *
 * - A text that does not parse is one entry, and says nothing of whose each key is. So the next
 *   one is compared with the last that did parse.
 * - Typing on top of a gated change cannot be approved, but is no worse than that change. It is
 *   gated too, even where it would be held for its broken syntax.
 * - While it is being written the file may be absent, cut short, or a keystroke ahead. So for that
 *   moment nothing in it is held, and nothing more is approved either.
 */
#include "quarantine/typing.h"

#include "base/clock.h"
#include "quarantine/private.h"
#include "store/draft.h"

/* How long a write may take, should the editor never say that it is over. */
#define WRITE_PATIENCE (5 * SECOND)

/* One stretch of typing, read for one mode of the file. */
struct typing {
	struct workspace *workspace;
	struct arena *arena;
	const char *path;
	struct image start, typed;
	bool start_may_stay; /* start is the draft, which may. */

	struct changes own, callees;
	bool automation, is_hook, broken, may_stay, all_approved;
};

static bool is_recent(const struct draft *draft, int64_t now)
{
	return draft->time - WRITE_PATIENCE < now && now < draft->time + WRITE_PATIENCE;
}

bool typing_covers(const struct view *view, const struct change *change, struct arena *arena)
{
	const struct scanned_file *file = scan_file(view->scan, change->path);
	struct workspace *workspace = view->workspace;
	struct draft draft;

	draft_get(&draft, workspace->ledger, workspace->registration.id, change->path, arena);
	if (!draft.may_stay || change->history.rejected)
		return false;
	if (file && !digest_is_zero(&draft.file) && digest_eq(&file->content, &draft.file))
		return true;
	if (!draft.writing || !is_recent(&draft, view->now))
		return false;
	workspace_remind(workspace, draft.time + WRITE_PATIENCE - view->now);
	return true;
}

struct digest typing_approved(const struct view *view, const char *path, struct arena *arena)
{
	struct draft draft;

	draft_get(&draft, view->workspace->ledger, view->workspace->registration.id, path, arena);
	return is_recent(&draft, view->now) ? draft.approved : (struct digest){ { 0 } };
}

/* The ids of the changes in the file that nothing would hold. */
static void list_tolerated(struct map *out, const struct typing *t)
{
	struct view view = workspace_view(t->workspace, t->arena);
	struct findings found;

	findings_at(&found, &view, t->path, t->arena);
	vec_each (finding, &found.changes)
		if (!finding->verdict.unsafe)
			map_put(out, digest_str(&finding->change.id), finding);
}

static bool may_build_on(const struct typing *t, const struct entries *start,
			 const struct map *tolerated)
{
	struct workspace *workspace = t->workspace;

	vec_each (entry, start) {
		struct digest id = entry_change_id(workspace, *entry);
		struct change change = { 0 };

		if (entry_is_approved(workspace, *entry) || map_get(tolerated, digest_str(&id)))
			continue;
		change_get(&change, workspace->ledger, workspace->registration.id, &id, t->arena);
		if (!t->start_may_stay || change_is_held(&change))
			return false;
	}
	return true;
}

/*
 * Taking someone's change out, saving, and undoing that does not make it the person's. This asks
 * only of what stays in place anyway, since they may have typed the same thing themselves.
 */
static bool was_here_unreviewed(const struct typing *t, const struct finding *finding)
{
	struct approval approval = change_approval(t->workspace, &finding->change);
	struct ledger *ledger = t->workspace->ledger;
	struct provenance by;
	struct change past;
	int64_t time;

	if (finding->verdict.unsafe || !finding->entry)
		return false;
	return change_get(&past, ledger, finding->change.workspace, &finding->change.id,
			  t->arena) &&
	       past.state == CHANGE_SUPERSEDED &&
	       !approval_origin(&by, &time, ledger, &approval, t->arena);
}

static void add_own(struct typing *t, const struct change *found)
{
	struct change change = change_copy(found, t->arena);
	struct entries callees = { 0 };

	change.state = CHANGE_INCOMING;
	change.content = image_digest(&t->typed);
	vec_push(t->arena, &t->own, change);
	scan_callees(&callees, t->workspace->scan, t->path, change.key, t->arena);
	vec_each (entry, &callees) {
		if ((*entry)->tree || streq((*entry)->path, t->path))
			continue;
		struct change callee = change_of_entry(t->workspace, *entry, NULL, t->arena);

		vec_push(t->arena, &t->callees, change_copy(&callee, t->arena));
	}
}

/* The scan has the typed text in the file's place. */
static void sort_changes(struct typing *t, const struct map *tolerated)
{
	struct view view = workspace_view(t->workspace, t->arena);
	struct entries start = { 0 };
	struct findings found;

	findings_at(&found, &view, t->path, t->arena);
	if (!found.file)
		return;
	scan_suppose(&start, view.scan, t->path, NULL, &t->start, t->arena);
	t->automation = found.file->entries.len || start.len || found.file->rule;
	t->is_hook = found.file->rule && found.file->rule->executable;
	t->broken = found.file->broken;
	t->may_stay = may_build_on(t, &start, tolerated);
	vec_each (finding, &found.changes) {
		const struct change *change = &finding->change;
		struct digest before = entries_digest(&start, change->key);

		if (digest_eq(&before, &change->digest)) {
			/* A deletion that they started from has no entry to show for it. */
			if (!finding->entry && finding->verdict.unsafe)
				t->may_stay = false;
		} else if (!builds_on_unreviewed(t->workspace, change, &start) &&
			   !was_here_unreviewed(t, finding)) {
			add_own(t, change);
		}
	}
	t->all_approved = t->own.len == found.changes.len;
}

static int judge(struct typing *t, struct error *err)
{
	struct workspace *workspace = t->workspace;
	scoped(map_free) struct map tolerated = { 0 };

	ledger_begin(workspace->ledger);
	scan_update(workspace->scan);
	list_tolerated(&tolerated, t);
	overlay_put(&workspace->overlay, t->path, &t->typed);
	scan_touch(workspace->scan, t->path);
	scan_update(workspace->scan);
	int status = scan_check(workspace->scan, err);

	if (status < 0)
		ledger_abandon(workspace->ledger, status, err);
	else
		sort_changes(t, &tolerated);
	overlay_clear(&workspace->overlay);
	scan_touch(workspace->scan, t->path);
	return ledger_end(workspace->ledger, err);
}

/* The person has not seen what their edit newly calls, but did not ask to lose it either. */
static void spare_callee(struct round *round, struct change *callee)
{
	struct digest id = callee->id;

	if (!change_get(callee, round->ledger, round->id, &id, &round->arena))
		change_advance(callee, ON_SUPERSEDE);
	callee->history.preexisting = true;
	change_save(round->ledger, callee);
}

static int approve(struct typing *t, struct decision *decision, struct error *err)
{
	struct round round;
	int status = 0;

	if (!t->own.len)
		return 0;
	decision_begin(&round, t->workspace, decision);
	if (!content_fits(round.ledger, t->typed.bytes.len))
		status = error_say(err, ENOSPC, "the store is full; 'hostgate gc' frees some room");
	content_put(round.ledger, &t->typed);
	vec_each (callee, &t->callees)
		spare_callee(&round, callee);
	status = decision_end(&round, decision, status, err);
	return status < 0 ? status : decision_trust(t->workspace, &t->own, decision, err);
}

/* People write a script first and make it executable after, and a hook is no entry until then. */
static int approve_as_executable(struct typing *plain, struct decision *decision, struct error *err)
{
	struct typing t = { .workspace = plain->workspace,
			    .arena = plain->arena,
			    .path = plain->path,
			    .start = plain->start,
			    .typed = plain->typed };
	size_t done = decision->done.len;

	t.start.mode = t.typed.mode |= 0111;
	int status = judge(&t, err);

	/* Otherwise a writer could have its own hook left in place, by a chmod during the save. */
	if (plain->is_hook)
		plain->may_stay = t.may_stay;
	if (status == 0)
		status = approve(&t, decision, err);
	/* To the person the two are one change. */
	if (plain->own.len)
		decision->done.len = done;
	return status;
}

/* A tool ignores a file that it cannot parse, deny lists and all. So its return is flagged. */
static void mark_replaced(struct round *round, const struct typing *t, struct str broken,
			  const struct decision *decision)
{
	struct image image = { FILE_REGULAR, t->typed.mode, broken };
	struct entries entries = { 0 };

	scan_suppose(&entries, t->workspace->scan, t->path, NULL, &image, t->arena);
	vec_each (entry, &entries) {
		struct approval approval = entry_approval(t->workspace, *entry);

		if (!*approval.key)
			approval_set_replaced(round->ledger, &approval, true, &decision->by);
	}
}

/* Takes one stretch of typing, which becomes the draft. Returns 1 if the file is automation. */
static int take(struct workspace *workspace, const struct save *save, struct draft *draft,
		struct decision *decision, struct error *err)
{
	struct digest original = digest_of(save->original);
	struct source *folder = &workspace->folder.source;
	bool continues = digest_eq(&original, &draft->text);
	bool was_broken = continues && draft->origin.data;
	struct file_info info;
	struct round round;

	/* A link's name does not tell the person which file they are writing. */
	if (folder->stat(folder, save->path, &info) < 0 || info.kind > FILE_REGULAR)
		return 0;
	unsigned mode = info.kind == FILE_REGULAR ? info.mode : 0644;
	struct typing t = {
		.workspace = workspace,
		.arena = decision->arena,
		.path = save->path,
		.start = { FILE_REGULAR, mode, was_broken ? draft->origin : save->original },
		.typed = { FILE_REGULAR, mode, save->saved },
		.start_may_stay = continues && draft->may_stay,
	};
	int status = judge(&t, err);

	if (status < 0 || !t.automation)
		return status;
	bool is_script = t.is_hook || skip_prefix(save->saved.data, "#!");

	status = approve(&t, decision, err);
	if (status == 0 && is_script && !(mode & 0111))
		status = approve_as_executable(&t, decision, err);
	if (status < 0)
		return status;

	draft->text = digest_of(save->saved);
	/* What is approved needs no leave to stay, and must have none if it is revoked. */
	draft->file = t.all_approved ? (struct digest){ { 0 } } : image_digest(&t.typed);
	draft->origin = t.broken ? t.start.bytes : (struct str){ 0 };
	draft->may_stay = t.may_stay;
	draft->time = clock_wall();
	if (t.own.len && t.all_approved)
		draft->approved = image_digest(&t.typed);
	decision_begin(&round, workspace, decision);
	if (was_broken && !t.broken)
		mark_replaced(&round, &t, save->original, decision);
	draft_save(round.ledger, round.id, save->path, draft);
	status = decision_end(&round, decision, 0, err);
	return status < 0 ? status : 1;
}

static const struct provenance typed_in_editor = { .evidence = EVIDENCE_EDITOR,
						   .detail = "typed in an editor" };

int typing_begin(struct workspace *workspace, const struct saves *saves, struct decision *decision,
		 struct error *err)
{
	const char *path = saves->at[0].path;
	bool automation = false;
	struct draft draft;

	if (!scan_touch(workspace->scan, path))
		return 0;
	if (agent_is_marked(workspace->policy))
		return error_say(err, EPERM,
				 "%s is not approved, since the environment shows an agent", path);
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision->by = typed_in_editor;
	draft_get(&draft, workspace->ledger, workspace->registration.id, path, decision->arena);
	/* An editor tells one save again if its text changes before it is written. */
	if (!draft.writing || !is_recent(&draft, clock_wall()))
		draft.approved = (struct digest){ { 0 } };
	for (size_t i = 0; status >= 0 && i < saves->len; i++) {
		draft.writing = i + 1 == saves->len;
		status = take(workspace, &saves->at[i], &draft, decision, err);
		if (status > 0)
			automation = true;
	}
	workspace_unlock(workspace);
	return status < 0 ? status : automation;
}

static int end_write(struct workspace *workspace, const struct save *save, struct draft *draft,
		     struct decision *decision, struct error *err)
{
	struct digest original = digest_of(save->original);
	struct round round;
	int status = 0;

	decision->by = typed_in_editor;
	draft->writing = false;
	if (digest_eq(&original, &draft->text) && !str_eq(save->original, save->saved))
		status = take(workspace, save, draft, decision, err);
	if (status != 0)
		return status;
	draft->time = clock_wall();
	round_begin(&round, workspace, NULL);
	draft_save(round.ledger, round.id, save->path, draft);
	status = round_end(&round, err);
	return status < 0 ? status : 1;
}

int typing_end(struct workspace *workspace, const struct save *save, struct decision *decision,
	       struct error *err)
{
	struct draft draft;

	if (agent_is_marked(workspace->policy))
		return 0;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	draft_get(&draft, workspace->ledger, workspace->registration.id, save->path,
		  decision->arena);
	status = ledger_check(workspace->ledger, err);
	if (status == 0 && draft.writing)
		status = end_write(workspace, save, &draft, decision, err);
	workspace_unlock(workspace);
	return status;
}
