/*
 * Approving and rejecting, and taking either back.
 *
 * A decision is recorded in a round of its own, and a reconcile then draws the consequences. An
 * approval takes two rounds. The first records it and puts what was held back, and only the second
 * ends the changes. So they stay listed until they are back, and a crash in between hides nothing.
 */
#include "quarantine/private.h"

#include "git/lines.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "store/provenance.h"

const char *agent_mark(const struct policy *policy)
{
	vec_each (mark, &policy->agent_marks) {
		const char *value = getenv(*mark);

		if (value && *value)
			return *mark;
	}
	return NULL;
}

bool agent_is_marked(const struct policy *policy)
{
	return agent_mark(policy) != NULL;
}

void decision_begin(struct round *round, struct workspace *workspace, struct decision *decision)
{
	round_begin(round, workspace, NULL);
	if (decision->by.evidence == EVIDENCE_NONE)
		decision->by.evidence = EVIDENCE_REVIEW;
	if (decision->by.who != WHO_UPSTREAM)
		decision->by.who = agent_is_marked(workspace->policy) ? WHO_AGENT : WHO_PERSON;
	if (!decision->serial)
		decision->serial = history_next_decision(round->ledger);
	round->first_done = decision->done.len;
}

static void reload_done(struct workspace *workspace, struct decision *decision, size_t first)
{
	for (size_t i = first; i < decision->done.len; i++) {
		struct change *done = &decision->done.at[i];
		const struct digest id = done->id;

		change_get(done, workspace->ledger, done->workspace, &id, decision->arena);
	}
}

int decision_end(struct round *round, struct decision *decision, int status, struct error *err)
{
	if (status < 0)
		ledger_abandon(round->ledger, status, err);
	status = round_end(round, err);
	if (status == 0) {
		reload_done(round->workspace, decision, round->first_done);
		status = ledger_check(round->ledger, err);
	}
	if (status < 0) {
		decision->done.len = round->first_done;
		decision->set_aside.len = 0;
	}
	return status;
}

void decision_add(struct round *round, const char *what, const struct change *change,
		  struct decision *decision)
{
	change_save(round->ledger, change);
	vec_push(decision->arena, &decision->done, *change);
	if (what)
		round_tell(round, what, change, decision);
}

int decision_reconcile(struct workspace *workspace, const struct map *ordered,
		       struct decision *decision, struct error *err)
{
	struct reconcile how = { 0 };
	int status = reconcile_locked(workspace, &how, ordered, err);

	/* So that no swapped-out file is left behind. */
	if (status == 0 && workspace_wait_briefly(workspace))
		status = reconcile_locked(workspace, &how, NULL, err);
	reload_done(workspace, decision, 0);
	/* The decision stands, whatever a writer goes on to do. */
	if (status == 0 || status == -EINPROGRESS)
		return ledger_check(workspace->ledger, err);
	return status;
}

/* The changes of one decision as the ledger has them now, each once. */
struct selection {
	struct changes changes;
	struct map ids;
	struct arena arena;
};

static void selection_free(struct selection *selection)
{
	map_free(&selection->ids);
	arena_free(&selection->arena);
}

static void select_change(struct selection *selection, const struct change *change)
{
	if (map_get(&selection->ids, digest_str(&change->id)))
		return;
	map_put(&selection->ids, str_copy(&selection->arena, digest_str(&change->id)), selection);
	vec_push(&selection->arena, &selection->changes, *change);
}

/* A rejection can be overruled by an approval, or it could never be ended. */
static int select_pending(struct selection *selection, struct round *round,
			  const struct changes *changes, bool or_rejected, struct error *err)
{
	vec_each (asked, changes) {
		struct change change = { .state = CHANGE_SUPERSEDED };
		struct short_id id = change_short_id(&asked->id);

		change_get(&change, round->ledger, round->id, &asked->id, &selection->arena);
		if (change.state == CHANGE_SUPERSEDED)
			return error_say(err, ESTALE,
					 "%s is no longer pending: its file has changed since; "
					 "'hostgate status' lists what is",
					 id.text);
		if (!change_is_pending(&change) &&
		    !(or_rejected && change.state == CHANGE_REJECTED))
			return error_say(err, ESTALE, "%s is %s already", id.text,
					 change_state_name(change.state));
		select_change(selection, &change);
	}
	return 0;
}

/* Each pass reaches at least one call further, so there are few. */
static void select_shown_callees(struct selection *selection, const struct changes *pending)
{
	for (size_t had = 0; had != selection->changes.len;) {
		had = selection->changes.len;
		vec_each (callee, pending)
			if (callee->shown && map_get(&selection->ids, digest_str(&callee->parent)))
				select_change(selection, callee);
	}
}

/* Of rivals only one can be approved. With overwrite, the others leave the selection. */
static int choose_among_rivals(struct selection *selection, struct workspace *workspace,
			       const struct decision *decision, struct error *err)
{
	scoped(map_free) struct map beaten = { 0 };
	struct change_list all = { 0 };
	struct changes kept = { 0 };

	vec_each (change, &selection->changes)
		vec_push(&selection->arena, &all, change);
	change_list_sort(&all);
	for (size_t i = all.len; i-- > 0;) {
		const struct change *later = all.at[i];

		if (map_get(&beaten, digest_str(&later->id)))
			continue;
		for (size_t k = i; k-- > 0 && streq(all.at[k]->path, later->path);) {
			struct short_id first = change_short_id(&all.at[k]->id),
					second = change_short_id(&later->id);

			if (!changes_are_rivals(workspace, all.at[k], later))
				continue;
			if (!decision->overwrite)
				return error_say(err, EBUSY,
						 "%s has versions that conflict, so nothing was "
						 "approved. Compare them: "
						 "hostgate diff %s %s. Then approve one by its id, "
						 "or add --overwrite for the latest",
						 later->path, first.text, second.text);
			map_put(&beaten, digest_str(&all.at[k]->id), all.at[k]);
		}
	}
	vec_each (change, &selection->changes)
		if (!map_get(&beaten, digest_str(&change->id)))
			vec_push(&selection->arena, &kept, *change);
	selection->changes = kept;
	return 0;
}

int decision_check_rivals(struct workspace *workspace, const struct changes *changes,
			  const struct decision *decision, struct error *err)
{
	scoped(selection_free) struct selection selection = { 0 };

	vec_each (change, changes)
		select_change(&selection, change);
	return choose_among_rivals(&selection, workspace, decision, err);
}

/* To approve one held version is to choose it over the others. */
static void set_rivals_aside(struct round *round, const struct changes *chosen,
			     struct changes *others, struct decision *decision)
{
	vec_each (other, others) {
		for (size_t i = 0; i < chosen->len && change_is_held(other); i++) {
			const struct change *change = &chosen->at[i];

			if (!change_is_held(change) || other->renamed_to ||
			    !changes_are_rivals(round->workspace, change, other))
				continue;
			change_set_aside(round, other);
			vec_push(decision->arena, &decision->set_aside,
				 change_copy(other, decision->arena));
		}
	}
}

/* Whether somebody has looked at the changes, rather than vouched for where they came from. */
static bool is_reviewed(const struct decision *decision)
{
	return !decision->undoing && streq(evidence_verb(decision->by.evidence), "approved");
}

static void grant(struct round *round, struct change *change, const struct decision *decision)
{
	struct approval approval = change_approval(round->workspace, change);
	const struct digest none = { { 0 } };

	/* It is listed again until it is back. */
	if (change->state == CHANGE_REJECTED) {
		change_advance(change, ON_REOPEN);
		change_save(round->ledger, change);
	}
	approval_grant(round->ledger, &approval, change->tree ? &none : &change->content,
		       &decision->by);
	if (!change->by && !decision->undoing && evidence_names_author(decision->by.evidence))
		provenance_save(round->ledger, change, &decision->by);
	change_advance(change, ON_APPROVE);
	round_tell(round, decision->undoing ? "undone" : evidence_verb(decision->by.evidence),
		   change, decision);
	if (!is_reviewed(decision) || change->kind != CHANGE_MODIFIED)
		return;
	/* Trees and other worktrees go back and forth all day. */
	if (change->tree || change->shared)
		return;
	approval.digest = baseline_digest(round->ledger, round->id, change->path, change->key);
	if (!digest_eq(&approval.digest, &change->digest))
		approval_set_replaced(round->ledger, &approval, true, &decision->by);
}

/*
 * Putting a file back can itself make a change. A file without bytes is known by its ctime, which
 * the renaming moves. And an installed tree changes when a file is released into it. The person has
 * approved all that goes into the result, so that is approved too if nothing else has changed.
 */
struct side_effect {
	const char *path;
	struct file_info renamed; /* For a renamed file: as it was checked. */
	struct str manifest;	  /* For a tree: as it was before. */
	struct strings released;  /* Likewise: the files' paths from the tree. */
};

struct side_effects {
	VEC(struct side_effect);
	struct command_reads trees;
};

static const struct entry *tree_around(struct scan *scan, const char *path, struct arena *arena)
{
	for (path = path_dir(arena, path); *path; path = path_dir(arena, path)) {
		const struct entry *entry = scan_find(scan, path, "");

		if (entry && entry->tree)
			return entry;
	}
	return NULL;
}

static bool read_manifest(struct str *out, struct workspace *workspace, const struct entry *tree,
			  struct arena *arena)
{
	struct digest content = entry_content(workspace, tree);
	struct image image = { 0 };
	bool found = content_get(&image, workspace->ledger, &content, arena);

	*out = image.bytes;
	return found;
}

static void expect_tree_change(struct side_effects *effects, struct workspace *workspace,
			       const char *path, struct arena *arena)
{
	const struct entry *tree = tree_around(workspace->scan, path, arena);
	struct side_effect effect = { 0 };

	if (!tree)
		return;
	vec_each (known, effects) {
		if (streq(known->path, tree->path)) {
			vec_push(arena, &known->released, path_within(path, tree->path));
			return;
		}
	}
	/* This goes by the last seal, however old: whatever has changed since shows in the next. */
	struct entry sealed = *tree;

	workspace->approvals.seal(&workspace->approvals, tree, 0, &sealed.digest);
	if (!entry_is_approved(workspace, &sealed) ||
	    !read_manifest(&effect.manifest, workspace, tree, arena))
		return;
	effect.path = arena_strdup(arena, tree->path);
	vec_push(arena, &effect.released, path_within(path, tree->path));
	vec_push(arena, effects, effect);
	vec_push(arena, &effects->trees.files, effect.path);
}

static int expect_side_effects(struct side_effects *effects, struct workspace *workspace,
			       const struct changes *approved, struct arena *arena,
			       struct error *err)
{
	vec_each (change, approved) {
		struct side_effect effect = { .path = change->path };

		if (change_is_held(change))
			expect_tree_change(effects, workspace, change->path, arena);
		if (!change->renamed_to)
			continue;
		int status = renamed_check(&effect.renamed, workspace, change, err);

		if (status < 0)
			return status;
		vec_push(arena, effects, effect);
	}
	return 0;
}

static bool is_as_expected(struct workspace *workspace, const struct entry *entry,
			   const struct side_effect *effect, struct arena *arena)
{
	struct file_info info;
	struct str manifest;

	if (effect->released.len)
		return entry->tree && read_manifest(&manifest, workspace, entry, arena) &&
		       seal_same_but_for(effect->manifest, manifest, &effect->released);
	if (!entry->unstorable ||
	    folder_read_at(workspace->folder.fd, entry->path, &info, NULL) < 0)
		return false;
	return info.ctime == entry->ctime && info.inode == effect->renamed.inode &&
	       info.size == effect->renamed.size;
}

static int approve_side_effects(struct workspace *workspace, const struct side_effects *effects,
				const struct decision *decision, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct reconcile how = { .seal = &effects->trees };
	struct decision same = *decision;
	struct changes changes = { 0 };
	int status = effects->trees.files.len ? workspace_reconcile(workspace, &how, err) : 0;

	if (status < 0)
		return status;
	vec_each (effect, effects) {
		const struct entry *entry = scan_find(workspace->scan, effect->path, "");

		if (entry && entry->approval == APPROVAL_NONE &&
		    is_as_expected(workspace, entry, effect, &arena))
			vec_push(&arena, &changes, change_of_entry(workspace, entry, NULL, &arena));
	}
	same.done = (struct changes){ 0 };
	return changes.len ? approve_locked(workspace, &changes, false, &same, err) : 0;
}

int approve_locked(struct workspace *workspace, const struct changes *changes, bool with_callees,
		   struct decision *decision, struct error *err)
{
	scoped(selection_free) struct selection selection = { 0 };
	struct arena *arena = &selection.arena;
	struct side_effects effects = { 0 };
	struct changes pending = { 0 };
	struct round round;

	decision_begin(&round, workspace, decision);
	changes_pending(&pending, round.ledger, round.id, arena);
	int status = select_pending(&selection, &round, changes, true, err);

	if (status == 0)
		status = choose_among_rivals(&selection, workspace, decision, err);
	if (with_callees)
		select_shown_callees(&selection, &pending);
	pending = group_without(&pending, &selection.changes, arena);
	if (decision->by.evidence == EVIDENCE_REVIEW)
		set_rivals_aside(&round, &selection.changes, &pending, decision);
	vec_each (change, &selection.changes)
		grant(&round, change, decision);
	if (status == 0)
		status = expect_side_effects(&effects, workspace, &selection.changes, arena, err);
	if (status == 0)
		status = release_plan(&round, &selection.changes, &pending, decision, err);
	status = decision_end(&round, decision, status, err);
	if (status < 0)
		return status;

	decision_begin(&round, workspace, decision);
	vec_each (change, &selection.changes)
		decision_add(&round, NULL, change, decision);
	status = decision_end(&round, decision, 0, err);
	if (status == 0)
		status = decision_reconcile(workspace, NULL, decision, err);
	return status < 0 ? status : approve_side_effects(workspace, &effects, decision, err);
}

int decision_approve(struct workspace *workspace, const struct changes *changes,
		     struct decision *decision, struct error *err)
{
	enum evidence evidence = decision->by.evidence;
	bool with_callees = evidence == EVIDENCE_NONE || evidence == EVIDENCE_REVIEW ||
			    evidence == EVIDENCE_INIT;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	status = approve_locked(workspace, changes, with_callees, decision, err);
	workspace_unlock(workspace);
	return status;
}

int decision_approve_where(struct workspace *workspace, bool (*test)(const struct change *),
			   struct decision *decision, struct error *err)
{
	struct changes pending = { 0 };
	int status = workspace_reconcile(workspace, &(struct reconcile){ 0 }, err);

	if (status == 0)
		status = workspace_pending(&pending, workspace, decision->arena, err);
	struct changes chosen = group_where(&pending, test, decision->arena);

	if (status < 0 || !chosen.len)
		return status;
	return decision_approve(workspace, &chosen, decision, err);
}

int decision_trust(struct workspace *workspace, const struct changes *changes,
		   struct decision *decision, struct error *err)
{
	struct changes pending = { 0 };
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision_begin(&round, workspace, decision);
	vec_each (incoming, changes) {
		struct approval approval = change_approval(workspace, incoming);
		struct change change;

		if (approval_lookup(round.ledger, &approval) == APPROVAL_GIVEN)
			continue;
		/* One that is pending here already is approved like any other. */
		if (change_get(&change, round.ledger, round.id, &incoming->id, decision->arena) &&
		    change_is_pending(&change)) {
			vec_push(decision->arena, &pending, change);
			continue;
		}
		change = *incoming;
		grant(&round, &change, decision);
		decision_add(&round, NULL, &change, decision);
	}
	status = decision_end(&round, decision, 0, err);
	if (status == 0 && pending.len)
		status = approve_locked(workspace, &pending, false, decision, err);
	workspace_unlock(workspace);
	return status;
}

int decision_lend(struct workspace *workspace, const struct changes *changes, const char *root,
		  struct decision *decision, struct error *err)
{
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision_begin(&round, workspace, decision);
	vec_each (incoming, changes) {
		struct approval approval = change_approval(workspace, incoming);
		struct change change = *incoming, stored;

		loan_grant(round.ledger, root, &approval, &decision->by);
		/* One that is pending stays so until git has put it in place. */
		if (change_get(&stored, round.ledger, round.id, &change.id, decision->arena) &&
		    change_is_pending(&stored))
			continue;
		change_advance(&change, ON_APPROVE);
		decision_add(&round, evidence_verb(decision->by.evidence), &change, decision);
	}
	status = decision_end(&round, decision, 0, err);
	workspace_unlock(workspace);
	return status;
}

/* Says why a change cannot be rejected by itself, or returns 0. */
static int check_rejection(struct workspace *workspace, const struct change *change,
			   struct error *err)
{
	struct short_id id = change_short_id(&change->id);
	struct file_info info;

	if (change_is_held(change))
		return 0;
	if (!digest_is_zero(&change->parent))
		return error_say(err, EINVAL, "%s only counts because %s calls it; reject that",
				 id.text, change_short_id(&change->parent).text);
	if (folder_read_at(workspace->folder.fd, change->path, &info, NULL) == 0 &&
	    info.kind == FILE_FOLDER) {
		scoped(buf_free) struct buf folder = { 0 };
		scoped(drop_mem) char *path =
			xasprintf("%s/%s", workspace_registration(workspace)->root, change->path);

		/* An installer leaves what it finds, so it is refused while that is unreviewed. */
		text_shell(&folder, path);
		return error_say(
			err, EISDIR,
			"%s is a folder, and hostgate keeps no copy to put back. Remove it "
			"before you install or build it again: rm -rf %s",
			id.text, folder.data);
	}
	return 0;
}

/* Those that cannot be rejected are passed over, unless that is all of them. */
static int record_rejections(struct round *round, const struct changes *changes,
			     struct decision *decision, struct error *err)
{
	int refusal = 0;

	vec_each (change, changes) {
		int status = check_rejection(round->workspace, change, err);

		if (status < 0) {
			refusal = status;
			continue;
		}
		change_advance(change, ON_REJECT);
		change->history.streak = 0;
		decision_add(round, "rejected", change, decision);
	}
	return decision->done.len == round->first_done ? refusal : 0;
}

/* Copies of the approved entries in the files that the changes lie in. */
static struct entries approved_beside(struct selection *selection, struct workspace *workspace)
{
	struct arena *arena = &selection->arena;
	scoped(map_free) struct map seen = { 0 };
	struct entries approved = { 0 };

	vec_each (change, &selection->changes) {
		const struct scanned_file *file = scan_file(workspace->scan, change->path);

		if (!file || change_is_held(change) || map_get(&seen, str_of(change->path)))
			continue;
		map_put(&seen, str_of(change->path), change);
		vec_each (entry, &file->entries) {
			if ((*entry)->approval != APPROVAL_GIVEN || !*(*entry)->key)
				continue;
			struct entry *copy = arena_new(arena, struct entry);

			*copy = (struct entry){ .path = change->path,
						.key = arena_strdup(arena, (*entry)->key),
						.digest = (*entry)->digest };
			vec_push(arena, &approved, copy);
		}
	}
	return approved;
}

/* Names the files in which lines that came after the change have gone with it. */
static void note_lost_lines(struct decision *decision, struct selection *selection,
			    const struct changes *before, struct workspace *workspace)
{
	struct arena *arena = &selection->arena;

	for (size_t i = 0; i < before->len; i++) {
		const struct change *change = &before->at[i];
		struct image found, rejected;
		struct line_edits edits = { 0 };
		struct change now;
		struct error ignored;

		if (change_is_held(change) || !*change->key ||
		    !change_get(&now, workspace->ledger, change->workspace, &change->id, arena))
			continue;
		if (!content_get(&found, workspace->ledger, &change->content, arena) ||
		    !content_get(&rejected, workspace->ledger, &now.content, arena) ||
		    lines_edits(&edits, found.bytes, rejected.bytes, arena, &ignored) < 0)
			continue;
		struct str left =
			source_image(&workspace->folder.source, change->path, arena).bytes;

		vec_each (edit, &edits)
			if (!memmem(left.data, left.len, edit->come.data, edit->come.len))
				strings_add(decision->arena, &decision->reverted,
					    arena_printf(decision->arena, "a later edit of %s",
							 change->path));
	}
}

static void note_reverted(struct decision *decision, const struct entries *approved,
			  struct workspace *workspace)
{
	struct arena *arena = decision->arena;

	vec_each (it, approved) {
		const struct entry *was = *it,
				   *now = scan_find(workspace->scan, was->path, was->key);

		if (!now || !digest_eq(&now->digest, &was->digest))
			vec_push(arena, &decision->reverted,
				 arena_printf(arena, "the approved %s (%s)", was->path,
					      key_text(was->key, arena)));
	}
}

int decision_reject(struct workspace *workspace, const struct changes *changes,
		    struct decision *decision, struct error *err)
{
	scoped(selection_free) struct selection selection = { 0 };
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision_begin(&round, workspace, decision);
	status = select_pending(&selection, &round, changes, false, err);
	struct entries approved = approved_beside(&selection, workspace);
	struct changes before = { 0 };

	vec_each (change, &selection.changes)
		vec_push(&selection.arena, &before, *change);
	if (status == 0)
		status = record_rejections(&round, &selection.changes, decision, err);
	status = decision_end(&round, decision, status, err);
	if (status == 0)
		status = decision_reconcile(workspace, &selection.ids, decision, err);
	if (status == 0) {
		note_reverted(decision, &approved, workspace);
		note_lost_lines(decision, &selection, &before, workspace);
	}
	workspace_unlock(workspace);
	for (size_t i = round.first_done; status == 0 && i < decision->done.len; i++) {
		const struct change *change = &decision->done.at[i];

		if (change_is_pending(change) && !change_is_held(change))
			return error_say(err, ENOENT,
					 "no earlier version of %s is stored to put back",
					 change->path);
	}
	return status;
}

/* Makes the value that an approved change replaced the baseline again. */
static void restore_baseline(struct round *round, const struct change *change,
			     const struct decision *decision)
{
	struct workspace *workspace = round->workspace;
	struct entries entries = { 0 };
	struct known known;
	struct image image;

	if (!digest_is_zero(&change->stand_in) &&
	    known_get(&known, round->ledger, round->id, change->path)) {
		known.clean = change->stand_in;
		known_save(round->ledger, round->id, change->path, &known);
	}
	if (!content_get(&image, round->ledger, &change->baseline, &round->arena))
		return;
	scan_suppose(&entries, workspace->scan, change->path, change->seen_as, &image,
		     &round->arena);
	vec_each (it, &entries) {
		struct entry entry = **it;
		struct approval approval = entry_approval(workspace, &entry);

		if (!streq(entry.key, change->key))
			continue;
		entry.rule = policy_rule(workspace->policy, change->rule);
		entry.says = change->says;
		entry.trigger = change->trigger;
		entry.action = change->action;
		struct baseline baseline = baseline_of_entry(&entry, &change->baseline);

		approval_set_replaced(round->ledger, &approval, false, &decision->by);
		baseline_save(round->ledger, round->id, &baseline);
	}
}

static void withdraw(struct round *round, struct change *change, const struct decision *decision)
{
	struct approval approval = change_approval(round->workspace, change);
	struct digest present =
		baseline_digest(round->ledger, round->id, change->path, change->key);
	bool baseline_goes = digest_is_zero(&present) || digest_eq(&present, &change->digest);

	if (change->kind == CHANGE_RETURNED) {
		approval_set_replaced(round->ledger, &approval, true, &decision->by);
		baseline_drop(round->ledger, round->id, change->path, change->key);
		baseline_goes = true;
	} else {
		approval_revoke(round->ledger, &approval, &decision->by);
	}
	if (baseline_goes && !change->tree)
		restore_baseline(round, change, decision);
	/* It may have come back since, as a change of its own. */
	if (change_is_approved(change))
		change_advance(change, ON_WITHDRAW);
}

int decision_revoke(struct workspace *workspace, const struct change *change,
		    struct decision *decision, struct error *err)
{
	struct approval approval = change_approval(workspace, change);
	struct change revoked = *change;
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision_begin(&round, workspace, decision);
	if (approval_lookup(round.ledger, &approval) == APPROVAL_NONE &&
	    !approval_is_lent(workspace, &approval))
		status = error_say(err, ENOENT, "%s is not approved",
				   change_short_id(&change->id).text);
	if (revoked.kind == CHANGE_RETURNED)
		revoked.kind = CHANGE_MODIFIED;
	withdraw(&round, &revoked, decision);
	decision_add(&round, "revoked", &revoked, decision);
	status = decision_end(&round, decision, status, err);
	if (status == 0)
		status = decision_reconcile(workspace, NULL, decision, err);
	workspace_unlock(workspace);
	return status;
}

/* What was only gated or flagged goes back where it was, if nothing has come there since. */
static void undo_rejection(struct round *round, struct change *change)
{
	if (change->state != CHANGE_REJECTED)
		return;
	change_advance(change, ON_REOPEN);
	if (change->action == ACTION_HOLD || change->renamed_to)
		return;
	vec_each (swap, &round->swaps)
		if (streq(swap->intent.path, change->path))
			return;
	struct source *folder = &round->workspace->folder.source;
	struct image current = source_image(folder, change->path, &round->arena), rejected;
	struct digest there = image_digest(&current);

	if (digest_eq(&there, &change->stand_in) &&
	    content_get(&rejected, round->ledger, &change->content, &round->arena))
		swap_plan(round, change->path, &current, &rejected, false);
}

/* What undoing has left to do once its round is over. */
struct undo {
	struct selection to_hold;
	struct changes to_approve;
};

static void undo_event(struct round *round, const struct event *event, struct undo *undo,
		       struct decision *decision)
{
	struct workspace *workspace = round->workspace;
	struct change change;

	if (!change_get(&change, round->ledger, round->id, &event->change, decision->arena))
		return;
	if (streq(event->what, "rejected")) {
		undo_rejection(round, &change);
	} else if (streq(event->what, "revoked") && change.state != CHANGE_SUPERSEDED) {
		if (!change_is_approved(&change))
			vec_push(decision->arena, &undo->to_approve, change);
		return;
	} else if (streq(event->what, "revoked")) {
		grant(round, &change, decision);
		decision_add(round, NULL, &change, decision);
		return;
	} else {
		withdraw(round, &change, decision);
		/* What a review has let in goes out again, with or without a daemon. */
		if (streq(event->what, "approved") && change.action == ACTION_HOLD &&
		    workspace->registration.profile != PROFILE_OBSERVE)
			select_change(&undo->to_hold, &change);
	}
	decision_add(round, "undone", &change, decision);
}

static int undo_locked(struct workspace *workspace, struct undo *undo, struct decision *decision,
		       struct error *err)
{
	struct events events = { 0 };
	struct round round;
	int status = 0;

	decision_begin(&round, workspace, decision);
	history_last_decision(&events, round.ledger, round.id, decision->arena);
	vec_each (event, &events)
		undo_event(&round, event, undo, decision);
	if (events.len)
		history_mark_undone(round.ledger, round.id, events.at[0].decision);
	else
		status = error_say(err, ENOENT, "there is no decision to undo");
	/* This one is marked too, so that the next undo goes further back. */
	history_mark_undone(round.ledger, round.id, decision->serial);
	status = decision_end(&round, decision, status, err);
	if (status == 0)
		status = decision_reconcile(workspace, &undo->to_hold.ids, decision, err);
	if (status < 0 || !undo->to_approve.len)
		return status;

	status = approve_locked(workspace, &undo->to_approve, false, decision, err);
	decision_begin(&round, workspace, decision);
	history_mark_undone(round.ledger, round.id, decision->serial);
	int marked = decision_end(&round, decision, 0, err);

	return status < 0 ? status : marked;
}

static int check_latest(struct workspace *workspace, const struct digest *about, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct events events = { 0 };

	history_last_decision(&events, workspace->ledger, workspace->registration.id, &arena);
	vec_each (event, &events)
		if (digest_eq(&event->change, about))
			return 0;
	return error_say(err, ESTALE,
			 "the latest decision was not about %s, so nothing was undone. See: "
			 "hostgate log",
			 change_short_id(about).text);
}

int decision_undo(struct workspace *workspace, const struct digest *about,
		  struct decision *decision, struct error *err)
{
	struct undo undo = { 0 };
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	decision->undoing = true;
	if (about)
		status = check_latest(workspace, about, err);
	if (status == 0)
		status = undo_locked(workspace, &undo, decision, err);
	selection_free(&undo.to_hold);
	workspace_unlock(workspace);
	return status;
}
