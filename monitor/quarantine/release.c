/* Puts approved changes back, merged into the file as it is by then. */
#include "quarantine/round.h"

#include "git/lines.h"

/* The changes that came with one version of the file. */
struct release {
	struct round *round;
	const char *path;
	struct offenders changes;
	const struct changes *pending;
	struct image theirs;
	struct image *ours;
	bool overwrite;
};

static struct entries entries_of(const struct release *release, const struct image *image)
{
	struct entries entries = { 0 };

	scan_suppose(&entries, release->round->workspace->scan, release->path,
		     release->changes.at[0]->seen_as, image, &release->round->arena);
	return entries;
}

static bool has_entry(const struct entries *entries, const struct entry *entry)
{
	vec_each (other, entries)
		if (streq((*other)->key, entry->key) &&
		    digest_eq(&(*other)->digest, &entry->digest))
			return true;
	return false;
}

/* Whether the writer's version would bring nothing unapproved with it. */
static bool is_all_approved(const struct release *release, const struct entries *theirs)
{
	struct workspace *workspace = release->round->workspace;
	struct entries ours = entries_of(release, release->ours);

	vec_each (entry, theirs)
		if (!(*entry)->harmless && !has_entry(&ours, *entry) &&
		    workspace->approvals.lookup(&workspace->approvals, *entry) == APPROVAL_NONE)
			return false;
	vec_each (change, release->pending)
		if (change->held && change->kind == CHANGE_DELETED &&
		    change->action > ACTION_FLAG && streq(change->path, release->path) &&
		    digest_eq(&change->content, &release->changes.at[0]->content))
			return false;
	return true;
}

static bool splice_keys(const struct release *release)
{
	struct round *round = release->round;
	const struct rule *rule =
		policy_rule(round->workspace->policy, release->changes.at[0]->rule);
	scoped(buf_free) struct buf text = { 0 };
	struct image *ours = release->ours;
	struct error err;

	if (!rule || !rule->format || !rule->format->splicer || ours->kind > FILE_REGULAR ||
	    release->theirs.kind > FILE_REGULAR)
		return false;
	buf_add(&text, ours->bytes.data, ours->bytes.len);
	vec_each (change, &release->changes)
		if (!*(*change)->key ||
		    format_splice(&text, rule->format, &rule->labels, (*change)->key,
				  release->theirs.bytes, &err) < 0)
			return false;
	*ours = (struct image){ FILE_REGULAR, ours->kind ? ours->mode : release->theirs.mode,
				str_copy(&round->arena, buf_str(&text)) };
	return true;
}

/* A clean merge of two approved versions is approved. */
static void approve_merge(const struct release *release, const struct image *merged)
{
	struct workspace *workspace = release->round->workspace;
	struct entries before = entries_of(release, release->ours),
		       after = entries_of(release, merged);
	struct digest content = content_put(workspace->ledger, merged);

	/* Having no entry is no approval: a hook has none until it is executable. */
	if (!before.len)
		return;
	vec_each (entry, &before)
		if (!*(*entry)->key &&
		    workspace->approvals.lookup(&workspace->approvals, *entry) == APPROVAL_NONE)
			return;
	vec_each (entry, &after) {
		struct approval approval = workspace_approval(workspace, *entry);

		if (!*(*entry)->key && !*release->changes.at[0]->key)
			approval_grant(workspace->ledger, &approval, &content);
	}
}

static int merge_lines(const struct release *release, struct error *err)
{
	struct round *round = release->round;
	const struct change *first = release->changes.at[0];
	scoped(buf_free) struct buf text = { 0 };
	struct image base, *ours = release->ours;
	int status = -EBUSY;

	if (ours->kind == FILE_REGULAR && release->theirs.kind == FILE_REGULAR &&
	    content_get(&base, round->workspace->ledger, &first->stand_in, &round->arena) &&
	    base.kind != FILE_LINK)
		status = lines_merge(&text, base.bytes, ours->bytes, release->theirs.bytes, err);
	if (status == 0) {
		struct image merged = { FILE_REGULAR, release->theirs.mode,
					str_copy(&round->arena, buf_str(&text)) };

		approve_merge(release, &merged);
		*ours = merged;
		return 0;
	}
	const char *id = arena_strdup(&round->arena, change_short_id(&first->id).text);

	if (!release->overwrite)
		return error_say(err, EBUSY,
				 "%s has changed since %s was held, and the two conflict; "
				 "'hostgate show %s' prints the held version,"
				 " and 'hostgate approve --overwrite %s' stores the present one "
				 "and replaces it",
				 release->path, id, id, id);
	swapped_out_keep(round, release->path, ours, NULL);
	*ours = release->theirs;
	return 0;
}

static int release_version(struct release *release, struct error *err)
{
	struct round *round = release->round;
	struct workspace *workspace = round->workspace;
	const struct change *first = release->changes.at[0];
	struct digest ours = image_digest(release->ours);

	if (!content_get(&release->theirs, workspace->ledger, &first->content, &round->arena))
		return error_say(err, ENOENT, "the content of %s is no longer stored",
				 change_short_id(&first->id).text);
	struct entries theirs = entries_of(release, &release->theirs);
	bool whole = is_all_approved(release, &theirs);
	int status = 0;

	if (whole && (digest_eq(&ours, &first->stand_in) || digest_eq(&ours, &first->content) ||
		      !release->ours->kind))
		*release->ours = release->theirs;
	else if (splice_keys(release))
		whole = false;
	else if (whole)
		status = merge_lines(release, err);
	else
		return 0;
	vec_each (change, &release->changes)
		(*change)->held = false;
	/* Changes that were approved earlier, and waited for these, have come back with them. */
	for (size_t i = 0; whole && i < theirs.len; i++) {
		struct digest id = change_id(workspace->registration.project, release->path,
					     theirs.at[i]->key, &theirs.at[i]->digest);
		struct change waiting;

		if (change_get(&waiting, workspace->ledger, workspace->registration.id, &id,
			       &round->arena) &&
		    waiting.state == CHANGE_APPROVED && waiting.held) {
			waiting.held = false;
			change_save(workspace->ledger, &waiting);
		}
	}
	return status;
}

static int unpark(struct round *round, struct change *change, const struct image *current,
		  struct error *err)
{
	struct workspace *workspace = round->workspace;
	struct file_info info;

	if (folder_read_at(workspace->folder.fd, change->renamed_to, &info, NULL) < 0 || !info.kind)
		return error_say(err, ENOENT, "%s, where %s was kept, has gone", change->renamed_to,
				 change->path);
	content_put(workspace->ledger, current);
	struct swap *swap = swap_plan(round, change->path, current,
				      &(struct image){ .kind = FILE_ABSENT }, false);

	swap->from = change->renamed_to;
	intent_drop(workspace->ledger, workspace->registration.id, &swap->intent);
	/* Until the exchange the parked file is what lies there, and must be left alone. */
	swap->intent =
		(struct intent){ change->path, change->renamed_to, .placed = swap->intent.expected,
				 .parks = true, .time = swap->intent.time };
	intent_save(workspace->ledger, workspace->registration.id, &swap->intent);
	change->held = false;
	return 0;
}

static int compare_times(const void *a, const void *b)
{
	int64_t left = (*(struct change *const *)a)->time,
		right = (*(struct change *const *)b)->time;

	return (left > right) - (left < right);
}

int release_plan(struct round *round, const struct offenders *approved,
		 const struct changes *pending, bool overwrite, struct error *err)
{
	const char *path = approved->at[0]->path;
	const struct image current = workspace_read(round->workspace, path, &round->arena);
	struct image result = current;

	if (current.kind > FILE_LINK)
		return error_say(err, EBUSY, "%s is in the way and cannot be stored; move it aside",
				 path);
	qsort(approved->at, approved->len, sizeof(struct change *), compare_times);
	if (approved->at[approved->len - 1]->renamed_to) {
		vec_each (change, approved)
			(*change)->held = false;
		return unpark(round, approved->at[approved->len - 1], &current, err);
	}
	scoped(map_free) struct map done = { 0 };

	vec_each (first, approved) {
		struct release release = { .round = round,
					   .path = path,
					   .ours = &result,
					   .overwrite = overwrite,
					   .pending = pending };

		if ((*first)->renamed_to || map_get(&done, digest_str(&(*first)->content)))
			continue;
		map_put(&done, digest_str(&(*first)->content), *first);
		vec_push(&round->arena, &release.changes, *first);
		vec_each (change, approved)
			if (change != first && !(*change)->renamed_to &&
			    digest_eq(&(*change)->content, &(*first)->content))
				vec_push(&round->arena, &release.changes, *change);
		int status = release_version(&release, err);

		if (status < 0)
			return status;
	}
	struct digest before = image_digest(&current), after = image_digest(&result);

	if (!digest_eq(&before, &after)) {
		content_put(round->workspace->ledger, &current);
		swap_plan(round, path, &current, &result, false);
	}
	return 0;
}
