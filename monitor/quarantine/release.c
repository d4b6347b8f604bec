/*
 * Puts approved changes back, merged into the file as it is by then.
 *
 * The changes at a path go back by the version of the file that they came with, oldest first. A
 * version goes back whole if all of it is approved and the file is still its stand-in. Otherwise
 * the approved keys are spliced in, or the lines merged.
 *
 * A file that could not be stored was only renamed, and lies where the writer can still reach it.
 * Its change's digest says nothing of it any more, since the renaming has moved the ctime. So
 * before such a change is shown, its content is set to a stamp of what the kernel says of the file.
 */
#include "quarantine/private.h"

#include "base/clock.h"
#include "quarantine/combine.h"

#include <endian.h>

/* The changes that came with one version of a file. */
struct release {
	struct round *round;
	const struct decision *decision;
	const struct changes *undecided;
	const struct change *first;
	struct change_list changes;
	struct image theirs;
	struct image *ours;
};

static struct entries entries_of(const struct release *release, const struct image *image)
{
	struct round *round = release->round;
	struct entries entries = { 0 };

	scan_suppose(&entries, round->view.scan, release->first->path, release->first->seen_as,
		     image, &round->arena);
	return entries;
}

/* Whether the writer's version would bring nothing unapproved with it. */
static bool is_all_approved(const struct release *release, const struct entries *theirs)
{
	struct entries ours = entries_of(release, release->ours);

	vec_each (entry, theirs) {
		struct digest present = entries_digest(&ours, (*entry)->key);

		if (!digest_eq(&present, &(*entry)->digest) &&
		    !entry_is_approved(release->round->workspace, *entry))
			return false;
	}
	vec_each (change, release->undecided) {
		if (change->kind != CHANGE_DELETED || change->action <= ACTION_FLAG)
			continue;
		if (change_is_held(change) && streq(change->path, release->first->path) &&
		    digest_eq(&change->content, &release->first->content))
			return false;
	}
	return true;
}

static bool splice_keys(const struct release *release)
{
	struct round *round = release->round;
	const struct rule *rule = policy_rule(round->workspace->policy, release->first->rule);
	scoped(buf_free) struct buf text = { 0 };
	struct image *ours = release->ours;
	struct error err;

	if (!rule || !rule->format || !rule->format->splicer)
		return false;
	if (ours->kind > FILE_REGULAR || release->theirs.kind > FILE_REGULAR)
		return false;
	buf_add(&text, ours->bytes.data, ours->bytes.len);
	vec_each (change, &release->changes) {
		const char *key = (*change)->key;

		if (!*key || format_splice(&text, rule->format, &rule->labels, key,
					   release->theirs.bytes, &err) < 0)
			return false;
	}
	unsigned mode = ours->kind == FILE_ABSENT ? release->theirs.mode : ours->mode;

	*ours = (struct image){ FILE_REGULAR, mode, str_copy(&round->arena, buf_str(&text)) };
	return true;
}

/* A clean merge of two approved versions is approved. */
static void approve_merge(const struct release *release, const struct image *merged)
{
	struct workspace *workspace = release->round->workspace;
	const struct provenance by = { release->decision->by.who, EVIDENCE_MERGE, NULL };
	struct entries before = entries_of(release, release->ours);
	struct entries after = entries_of(release, merged);
	struct digest content = content_put(workspace->ledger, merged);

	/* Having no entry is no approval: a hook has none until it is executable. */
	if (!before.len || *release->first->key)
		return;
	vec_each (entry, &before)
		if (!*(*entry)->key && !entry_is_approved(workspace, *entry))
			return;
	vec_each (entry, &after) {
		struct approval approval = entry_approval(workspace, *entry);

		if (!*(*entry)->key)
			approval_grant(workspace->ledger, &approval, &content, &by);
	}
}

/* Whether each approved key has, in the merged file, the value that was approved. */
static bool keeps_keys(const struct release *release, const struct image *merged)
{
	struct entries entries = entries_of(release, merged);

	vec_each (change, &release->changes) {
		struct digest digest = entries_digest(&entries, (*change)->key);

		if (*(*change)->key && !digest_eq(&digest, &(*change)->digest))
			return false;
	}
	return true;
}

static bool merge_lines(const struct release *release)
{
	struct round *round = release->round;
	struct image base, merged;

	if (!content_get(&base, round->ledger, &release->first->stand_in, &round->arena))
		return false;
	if (combine_versions(&merged, &base, &release->theirs, release->ours, &round->arena) !=
	    COMBINED)
		return false;
	/* The file may have been written over with a version that is approved, but lacks the
	 * change. */
	if (str_eq(merged.bytes, release->ours->bytes) && base.kind == FILE_ABSENT)
		return false;
	if (!keeps_keys(release, &merged))
		return false;
	approve_merge(release, &merged);
	*release->ours = merged;
	return true;
}

static int overwrite(const struct release *release, struct error *err)
{
	struct short_id id = change_short_id(&release->first->id);

	if (!release->decision->overwrite)
		return error_say(
			err, EBUSY,
			"%s has changed since %s was held, and the two conflict; 'hostgate "
			"show %s' prints the held version, and 'hostgate approve "
			"--overwrite %s' stores the present one and replaces it",
			release->first->path, id.text, id.text, id.text);
	keep_version(release->round, release->first->path, release->ours, NULL);
	*release->ours = release->theirs;
	return 0;
}

/* Changes that were approved earlier, and waited for these, come back with the whole version. */
static void release_waiting(struct round *round, const struct entries *entries)
{
	vec_each (entry, entries) {
		struct digest id = entry_change_id(round->workspace, *entry);
		struct change waiting = { 0 };

		change_get(&waiting, round->ledger, round->id, &id, &round->arena);
		if (waiting.state != CHANGE_APPROVED_HELD)
			continue;
		change_advance(&waiting, ON_RELEASE);
		change_save(round->ledger, &waiting);
	}
}

static int release_version(struct release *release, struct error *err)
{
	struct round *round = release->round;
	const struct change *first = release->first;
	struct digest ours = image_digest(release->ours);

	if (!content_get(&release->theirs, round->ledger, &first->content, &round->arena))
		return error_say(err, ENOENT, "the content of %s is no longer stored",
				 change_short_id(&first->id).text);
	struct entries theirs = entries_of(release, &release->theirs);
	bool whole = is_all_approved(release, &theirs);
	bool untouched = release->ours->kind == FILE_ABSENT || digest_eq(&ours, &first->stand_in) ||
			 digest_eq(&ours, &first->content);
	int status = 0;

	if (whole && untouched)
		*release->ours = release->theirs;
	else if (splice_keys(release))
		whole = false;
	else if (!whole)
		return 0;
	else if (!merge_lines(release))
		status = overwrite(release, err);
	vec_each (change, &release->changes)
		change_advance(*change, ON_RELEASE);
	if (whole)
		release_waiting(round, &theirs);
	return status;
}

static int rename_back(struct round *round, const struct change *change,
		       const struct image *current, struct error *err)
{
	const struct image absent = { .kind = FILE_ABSENT };
	struct file_info info;

	if (folder_read_at(round->workspace->folder.fd, change->renamed_to, &info, NULL) < 0 ||
	    info.kind == FILE_ABSENT)
		return error_say(err, ENOENT, "%s, where %s was kept, has gone", change->renamed_to,
				 change->path);
	content_put(round->ledger, current);
	struct swap *swap = swap_plan(round, change->path, current, &absent, false);

	intent_drop(round->ledger, round->id, &swap->intent);
	/* Until the exchange the renamed file is what lies there, and must be left alone. */
	swap->from = change->renamed_to;
	swap->intent =
		(struct intent){ change->path, change->renamed_to, .placed = swap->intent.expected,
				 .renames = true, .time = swap->intent.time };
	intent_save(round->ledger, round->id, &swap->intent);
	return 0;
}

/* changes are those at one path, oldest first. */
static int release_path(const struct release *common, const struct change_list *changes,
			struct error *err)
{
	struct round *round = common->round;
	const struct change *latest = changes->at[changes->len - 1];
	const struct image current =
		source_image(&round->workspace->folder.source, latest->path, &round->arena);
	scoped(map_free) struct map done = { 0 };
	struct image result = current;

	if (current.kind > FILE_LINK)
		return error_say(err, EBUSY, "%s is in the way and cannot be stored; move it aside",
				 latest->path);
	if (latest->renamed_to) {
		vec_each (change, changes)
			change_advance(*change, ON_RELEASE);
		return rename_back(round, latest, &current, err);
	}
	vec_each (first, changes) {
		struct release release = *common;

		if ((*first)->renamed_to || map_get(&done, digest_str(&(*first)->content)))
			continue;
		map_put(&done, digest_str(&(*first)->content), *first);
		release.first = *first;
		release.ours = &result;
		vec_each (change, changes)
			if (!(*change)->renamed_to &&
			    digest_eq(&(*change)->content, &(*first)->content))
				vec_push(&round->arena, &release.changes, *change);
		int status = release_version(&release, err);

		if (status < 0)
			return status;
	}
	struct digest before = image_digest(&current), after = image_digest(&result);

	if (!digest_eq(&before, &after)) {
		content_put(round->ledger, &current);
		swap_plan(round, latest->path, &current, &result, false);
	}
	return 0;
}

int release_plan(struct round *round, const struct changes *approved,
		 const struct changes *undecided, const struct decision *decision,
		 struct error *err)
{
	const struct release common = { round, decision, undecided, .first = NULL };
	struct change_list held = { 0 };
	int status = 0;

	vec_each (change, approved)
		if (change->state == CHANGE_APPROVED_HELD)
			vec_push(&round->arena, &held, change);
	change_list_sort(&held);
	for (size_t start = 0, end = 0; status == 0 && start < held.len; start = end) {
		while (end < held.len && streq(held.at[end]->path, held.at[start]->path))
			end++;
		status = release_path(
			&common, &(struct change_list){ held.at + start, end - start, 0 }, err);
	}
	return status;
}

/* Zero if the file has gone, which releasing reports. */
static struct digest stamp_of(struct file_info *info, struct workspace *workspace,
			      const struct change *change)
{
	if (!change->renamed_to ||
	    folder_read_at(workspace->folder.fd, change->renamed_to, info, NULL) < 0 ||
	    info->kind == FILE_ABSENT)
		return (struct digest){ { 0 } };
	uint64_t facts[] = { htole64(info->inode), htole64(info->size),
			     htole64((uint64_t)info->ctime) };

	return digest_of(str_of(change->renamed_to), { (const char *)facts, sizeof(facts) });
}

int renamed_check(struct file_info *info, struct workspace *workspace, const struct change *change,
		  struct error *err)
{
	struct digest stamp = stamp_of(info, workspace, change);

	if (digest_is_zero(&stamp) || digest_is_zero(&change->content) ||
	    digest_eq(&stamp, &change->content))
		return 0;
	return error_say(err, ESTALE,
			 "%s has changed since it was shown, so nothing was decided; "
			 "'hostgate status' lists what is pending",
			 change_short_id(&change->id).text);
}

static void restamp(struct round *round, struct change *change, const struct digest *stamp)
{
	if (!digest_is_zero(&change->content)) {
		struct change shown = *change;

		change_advance(&shown, ON_SUPERSEDE);
		change_save(round->ledger, &shown);
		change->id = change_id(round->workspace->registration.project, change->path,
				       change->key, stamp);
		change->time = clock_wall();
		round_tell(round, "held", change, NULL);
	}
	change->content = *stamp;
	change_save(round->ledger, change);
}

int workspace_stamp_renamed(struct workspace *workspace, struct error *err)
{
	struct changes changes = { 0 };
	struct round round;
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	round_begin(&round, workspace, NULL);
	changes_renamed(&changes, round.ledger, round.id, &round.arena);
	vec_each (change, &changes) {
		struct file_info info;
		struct digest stamp = stamp_of(&info, workspace, change);

		if (!digest_is_zero(&stamp) && !digest_eq(&stamp, &change->content))
			restamp(&round, change, &stamp);
	}
	status = round_end(&round, err);
	workspace_unlock(workspace);
	return status;
}
