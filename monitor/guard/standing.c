/*
 * Which of a forecast's changes need no review: those that are as a trusted commit has them, and
 * clean merges of approved versions. vouch.c says which commits are trusted, and decide_arrival
 * how long such an approval lasts.
 */
#include "guard/forecast.h"

#include "store/approval.h"

static struct approval approval_of(const struct forecast *forecast, const struct change *change)
{
	return (struct approval){ workspace_registration(forecast->workspace)->project,
				  change->path, change->shared, change->key, change->digest };
}

/* Finds a file's entry with a key, or NULL. Returns false if the file cannot be read. */
static bool find_entry(const struct entry **out, struct forecast *forecast,
		       const struct incoming_file *file, const char *key, struct arena *arena)
{
	struct entries entries = { 0 };
	struct image image;
	struct error ignored; /* What cannot be read is not approved. */

	*out = NULL;
	if (incoming_file_image(&image, &forecast->simulation, file, arena, &ignored) < 0)
		return false;
	if (image.kind != FILE_ABSENT)
		scan_suppose(&entries, forecast->view.scan, file->path, NULL, &image, arena);
	vec_each (entry, &entries)
		if (streq((*entry)->key, key))
			*out = *entry;
	return true;
}

/* Whether a commit has the very value of a change, or for a deletion none. */
static bool commit_agrees(struct forecast *forecast, const char *commit,
			  const struct change *change)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct incoming_file *file;
	const struct entry *entry;
	struct error ignored;

	if (simulation_committed(&file, &forecast->simulation, commit, change->path, &ignored) <
		    0 ||
	    !find_entry(&entry, forecast, file, change->key, &arena))
		return false;
	if (change->kind == CHANGE_DELETED)
		return !entry;
	return entry && digest_eq(&entry->digest, &change->digest);
}

/*
 * The version that the person's git goes back to in discarding their edits is the past too. A
 * writer can move HEAD, so this only ever spares a flag, and not for what the past still had.
 */
static bool returns_to_head(struct forecast *forecast, const char *commit,
			    const struct change *change)
{
	const struct git_plan *plan = &forecast->plan;

	if (!plan->discards || !plan->start || !streq(commit, plan->start))
		return false;
	const char *past = vouch_end_of_past(&forecast->voucher);

	if (!past || change->action > ACTION_FLAG)
		return false;
	if (change->kind == CHANGE_DELETED)
		return commit_agrees(forecast, past, change);
	return change->kind == CHANGE_RETURNED;
}

/* How far a commit, which may be NULL, speaks for a change. Sets *by unless it does not. */
static enum standing ask_commit(struct provenance *by, struct forecast *forecast,
				const char *commit, const struct change *change)
{
	struct approval approval = approval_of(forecast, change);

	if (!commit || forecast->everything || !forecast->by_person)
		return STANDING_NONE;
	const struct commit_origin *origin = vouch_commit(&forecast->voucher, commit);
	bool returns = returns_to_head(forecast, commit, change);
	bool in_past = origin->in_past || returns;

	/* The index is no commit, so no followed branch speaks for it either. */
	if (forecast->plan.from_index && !returns)
		return STANDING_NONE;
	if ((!in_past && !origin->followed) || !commit_agrees(forecast, commit, change))
		return STANDING_NONE;
	bool revoked = approval_was_revoked(workspace_ledger(forecast->workspace), &approval);

	*by = (struct provenance){ WHO_UPSTREAM, EVIDENCE_PAST,
				   arena_printf(forecast->arena, "%.12s", commit) };
	if (origin->followed) {
		by->evidence = EVIDENCE_FOLLOWED;
		by->detail =
			arena_printf(forecast->arena, "%s %.12s", origin->followed->name, commit);
	}
	return decide_arrival(&(struct arrival){
		.by_person = forecast->by_person,
		.in_past = in_past,
		.copied = forecast->plan.copies && !returns,
		.followed = origin->followed != NULL,
		.forward = origin->is_tip || forecast->plan.joins,
		.refused = change->history.rejected || revoked,
		.kind = change->kind,
	});
}

enum standing standing_of_side(struct forecast *forecast, const struct incoming_file *side,
			       const char *key)
{
	scoped(arena_free) struct arena arena = { 0 };
	enum approval_status lasting;
	const struct entry *entry;
	struct provenance unused;

	if (side->conflicts || !find_entry(&entry, forecast, side, key, &arena) || !entry)
		return STANDING_NONE;
	enum standing standing = forecast_standing(forecast, entry, &lasting);

	if (entry->harmless || lasting != APPROVAL_NONE)
		return STANDING_LASTING;
	if (standing != STANDING_NONE)
		return standing;
	struct change change = { .path = entry->path, .key = key, .digest = entry->digest };
	const struct registration *registration = workspace_registration(forecast->workspace);

	change.id = change_id(registration->project, entry->path, key, &entry->digest);
	change_get(&change, workspace_ledger(forecast->workspace), registration->id, &change.id,
		   &arena);
	return ask_commit(&unused, forecast, side->commit, &change);
}

static struct changes *vouched_list(struct forecast *forecast, const struct provenance *by,
				    enum standing standing)
{
	struct incoming *out = forecast->out;

	vec_each (group, &out->vouched)
		if (group->standing == standing && streq(group->by.detail, by->detail))
			return &group->changes;
	vec_push(forecast->arena, &out->vouched,
		 (struct vouched){ .by = *by, .standing = standing });
	return &out->vouched.at[out->vouched.len - 1].changes;
}

static enum standing ask_merge(struct provenance *by, struct forecast *forecast,
			       const struct incoming_file *file, const struct finding *finding)
{
	if (!file->ours || !finding_is_unapproved(finding) || finding->change.history.rejected)
		return STANDING_NONE;
	enum standing ours = standing_of_side(forecast, file->ours, finding->change.key);
	enum standing theirs = standing_of_side(forecast, file->theirs, finding->change.key);

	*by = (struct provenance){ .evidence = EVIDENCE_MERGE,
				   .detail = "a clean merge of approved versions" };
	return ours < theirs ? ours : theirs;
}

/* Whether the project has dropped an entry on its way from where HEAD left it to a later commit. */
static enum standing ask_dropped(struct provenance *by, struct forecast *forecast,
				 const char *later, const struct change *change)
{
	const char *fork = NULL;
	struct error ignored; /* The person is asked instead. */

	if (!later ||
	    repo_merge_base(&fork, forecast->repo, forecast->plan.start, later, &ignored) <= 0 ||
	    commit_agrees(forecast, fork, change))
		return STANDING_NONE;
	return ask_commit(by, forecast, later, change);
}

/* Leaving an old commit, or a branch that starts there, takes away what has since been dropped. */
static enum standing ask_departure(struct provenance *by, struct forecast *forecast,
				   const struct change *change)
{
	struct voucher *voucher = &forecast->voucher;

	if (change->kind != CHANGE_DELETED || !forecast->plan.start || forecast->everything)
		return STANDING_NONE;
	enum standing standing = ask_dropped(by, forecast, vouch_end_of_past(voucher), change);

	vec_each (followed, &voucher->upstreams.followed)
		if (!standing)
			standing = ask_dropped(by, forecast, followed->tip, change);
	return standing;
}

/* A branch that starts in the past still has that commit's version of what it has not changed. */
static enum standing ask_fork(struct provenance *by, struct forecast *forecast, const char *commit,
			      const struct finding *finding)
{
	const char *fork = NULL;
	struct error ignored; /* The person is asked instead. */

	if (!finding_is_unapproved(finding) || !commit || forecast->everything ||
	    forecast->plan.joins)
		return STANDING_NONE;
	const char *latest = vouch_end_of_past(&forecast->voucher);

	if (!latest || repo_merge_base(&fork, forecast->repo, commit, latest, &ignored) <= 0)
		return STANDING_NONE;
	return ask_commit(by, forecast, fork, &finding->change);
}

/* Accepts what needs no review at a path. commit is that of the latest step. */
static int accept_vouched(struct forecast *forecast, const char *path, const char *commit,
			  struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct incoming_file *file = forecast_file(forecast, path);
	struct findings findings;

	findings_at(&findings, &forecast->view, path, &arena);
	vec_each (finding, &findings.changes) {
		const struct change *change = &finding->change;
		struct provenance by = { .detail = "" };

		/*
		 * Git does not bring what is pending and stays, however much like the past it is.
		 */
		if (!forecast_is_new(forecast, finding) || (!file && finding->old))
			continue;
		enum standing standing =
			ask_commit(&by, forecast, file ? file->commit : commit, change);

		if (!standing && file && !file->conflicts)
			standing = ask_merge(&by, forecast, file, finding);
		if (!standing && file)
			standing = ask_departure(&by, forecast, change);
		if (!standing && file)
			standing = ask_fork(&by, forecast, file->commit, finding);
		if (!standing)
			continue;
		int status = forecast_accept(forecast, vouched_list(forecast, &by, standing),
					     finding, standing, err);

		if (status < 0)
			return status;
	}
	return 0;
}

/* What an accepted change calls counts only once that change does, so this takes rounds. */
int standing_accept_vouched(struct forecast *forecast, const char *commit, struct error *err)
{
	int status = 0;

	for (int round = 0; status == 0 && round <= SCAN_MAX_CALLS; round++) {
		scoped(arena_free) struct arena arena = { 0 };
		struct strings paths = forecast_affected(forecast, &arena);
		size_t accepted = forecast->accepted.len;

		for (size_t i = 0; status == 0 && i < paths.len; i++)
			status = accept_vouched(forecast, paths.at[i], commit, err);
		if (status < 0 || forecast->accepted.len == accepted)
			break;
		scan_reconsider_unapproved(forecast->view.scan);
		status = forecast_update(forecast, err);
	}
	return status;
}

/* A commit also lacks what the current branch has added since, which it has not deleted. */
bool standing_is_deletion(struct forecast *forecast, const char *commit,
			  const struct change *change)
{
	const char *base = NULL;
	struct error ignored;

	return commit && forecast->plan.start &&
	       repo_merge_base(&base, forecast->repo, forecast->plan.start, commit, &ignored) > 0 &&
	       !commit_agrees(forecast, base, change);
}
