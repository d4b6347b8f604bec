/*
 * The held versions of one file.
 *
 * Each write that is held becomes a version of its own at first, since holding has to be quick and
 * its writer may not have finished. Once nobody can write to them any more, the versions at a path
 * are joined in the order of their writing: each later one is a change to its stand-in, and is
 * carried over to the one before it. Versions that cannot be joined are rivals. They all stay
 * listed, and the person chooses.
 *
 * A format that can be spliced needs no joining, since its keys are released one by one. There only
 * two values of one key are rivals.
 */
#include "quarantine/private.h"

#include "base/clock.h"
#include "formats/bytes.h"
#include "quarantine/combine.h"

#include <sys/param.h>

/* Of a writer that never stops, older versions are only in the history. */
enum {
	MAX_RIVALS = 8
};

#define GUESS_NOTE "it was written anew while it was held, and that is taken for an addition"

/* The held changes that came with one write, or with several that have been joined. */
struct version {
	struct image image;
	struct digest content, stand_in;
	struct change_list changes; /* Oldest first. */
	struct str attributes;
	const char *note;
	int64_t time;
	bool joined;
};

bool change_is_guessed(const struct change *change)
{
	return change->note && skip_prefix(change->note, GUESS_NOTE);
}

bool change_is_spliced(const struct workspace *workspace, const struct change *change)
{
	const struct rule *rule = policy_rule(workspace->policy, change->rule);

	return *change->key && rule && rule->format && rule->format->splicer;
}

bool changes_are_rivals(const struct workspace *workspace, const struct change *a,
			const struct change *b)
{
	if (digest_eq(&a->id, &b->id) || !streq(a->path, b->path))
		return false;
	if (*a->key && streq(a->key, b->key))
		return true;
	if (!change_is_held(a) || !change_is_held(b))
		return false;
	if (digest_eq(&a->content, &b->content) && !a->renamed_to && !b->renamed_to)
		return false;
	return !change_is_spliced(workspace, a) || !change_is_spliced(workspace, b);
}

void change_set_aside(struct round *round, struct change *change)
{
	change_advance(change, ON_SUPERSEDE);
	change_save(round->ledger, change);
	round_note(round, "replaced", change);
}

static const struct change *latest_with_key(const struct version *version, const char *key)
{
	const struct change *latest = NULL;

	vec_each (change, &version->changes)
		if (streq((*change)->key, key) && (*change)->kind != CHANGE_DELETED)
			latest = *change;
	return latest;
}

/* Only the scan knows what calls a file, so that is taken from the change that this follows. */
static struct change change_in_version(struct round *round, const struct entry *entry,
				       const struct version *version,
				       const struct baselines *baselines)
{
	const struct change *former = latest_with_key(version, entry->key);
	const struct baseline *baseline = NULL;

	vec_each (candidate, baselines)
		if (streq(candidate->key, entry->key))
			baseline = candidate;
	struct change change = change_of_entry(round->workspace, entry, baseline, &round->arena);

	if (!former)
		return change;
	struct change next = *former;

	next.id = change.id;
	next.digest = change.digest;
	next.after = change.after;
	next.line = change.line;
	next.history.rejected = next.shown = false;
	return next;
}

static void save_in_version(struct round *round, struct change *change,
			    const struct version *version)
{
	if (!change_is_held(change))
		change_advance(change, ON_HOLD);
	change->content = version->content;
	change->stand_in = version->stand_in;
	change->time = version->time;
	if (version->note)
		change->note = version->note;
	change_save(round->ledger, change);
}

static struct entries entries_in(struct round *round, const char *path, const char *seen_as,
				 const struct image *image)
{
	struct entries entries = { 0 };

	scan_suppose(&entries, round->view.scan, path, seen_as, image, &round->arena);
	return entries;
}

/* Makes the pending changes those of the version's image. in_place is what the folder has. */
static void list_version(struct round *round, const char *path, struct version *version,
			 const struct image *in_place)
{
	const char *seen_as = version->changes.len ? version->changes.at[0]->seen_as : NULL;
	struct entries entries = entries_in(round, path, seen_as, &version->image);
	struct entries present = entries_in(round, path, seen_as, in_place);
	scoped(map_free) struct map listed = { 0 };
	struct baselines baselines = { 0 };

	version->content = content_put(round->ledger, &version->image);
	content_save_attributes(round->ledger, round->id, path, &version->content,
				version->attributes);
	baselines_at(&baselines, round->ledger, round->id, path, &round->arena);
	vec_each (change, &version->changes) {
		struct digest now = entries_digest(&entries, (*change)->key);

		if (!digest_eq(&now, &(*change)->digest))
			continue;
		save_in_version(round, *change, version);
		map_put(&listed, str_of((*change)->key), *change);
	}
	vec_each (entry, &entries) {
		struct digest there = entries_digest(&present, (*entry)->key);

		if (map_get(&listed, str_of((*entry)->key)) || digest_eq(&there, &(*entry)->digest))
			continue;
		/* Even approved content needs a change to come back by. */
		if (*(*entry)->key && entry_is_approved(round->workspace, *entry))
			continue;
		struct change change = change_in_version(round, *entry, version, &baselines);

		save_in_version(round, &change, version);
		round_tell(round, version->joined ? "joined" : "held", &change, NULL);
		map_put(&listed, str_of((*entry)->key), version);
	}
	vec_each (baseline, &baselines) {
		struct digest now = entries_digest(&entries, baseline->key),
			      there = entries_digest(&present, baseline->key);
		struct change deletion = change_of_deletion(round->workspace, baseline);
		struct approval approval = change_approval(round->workspace, &deletion);

		if (!baseline->removal || !digest_is_zero(&now) || digest_is_zero(&there))
			continue;
		if (map_get(&listed, str_of(baseline->key)) || map_get(&listed, str_of("")) ||
		    approval_lookup(round->ledger, &approval) != APPROVAL_NONE)
			continue;
		save_in_version(round, &deletion, version);
		round_note(round, "held", &deletion);
		map_put(&listed, str_of(baseline->key), version);
	}
	vec_each (change, &version->changes)
		if (map_get(&listed, str_of((*change)->key)) != *change)
			change_set_aside(round, *change);
	struct digest placed = image_digest(in_place);

	/* A file that is written anew in steps may end as it began. */
	if (listed.len || digest_eq(&placed, &version->content))
		return;
	struct change whole = change_of_version(round, path, &version->content);

	whole.says = "is a write that could not be merged with a later one";
	save_in_version(round, &whole, version);
	round_tell(round, "held", &whole, NULL);
}

void version_list_late(struct round *round, const struct intent *intent, const struct image *image,
		       const struct image *in_place)
{
	struct version version = { *image, .stand_in = intent->placed, .time = intent->time };
	struct changes pending = { 0 };

	changes_pending_at(&pending, round->ledger, round->id, intent->path, &round->arena);
	vec_each (change, &pending) {
		if (!change_is_held(change) || digest_is_zero(&intent->expected) ||
		    !digest_eq(&change->content, &intent->expected))
			continue;
		vec_push(&round->arena, &version.changes, change);
		version.time = MIN(change->time, intent->time);
	}
	list_version(round, intent->path, &version, in_place);
}

/* The joining at one path. */
struct joining {
	struct round *round;
	const char *path;
	struct change_list held; /* Oldest first. */
	const struct intents *intents;
};

static bool may_still_be_written(const struct joining *joining, const struct digest *content)
{
	vec_each (intent, joining->intents)
		if (streq(intent->path, joining->path) && !intent->renames &&
		    (digest_eq(&intent->expected, content) || digest_is_zero(&intent->expected)))
			return true;
	return false;
}

/* Such a write may have no version of its own, since two that start alike share one. */
static bool follows_unfinished_write(const struct joining *joining, const struct version *version)
{
	vec_each (intent, joining->intents)
		if (streq(intent->path, joining->path) && !intent->renames &&
		    intent->time < version->time)
			return true;
	return false;
}

/* Returns false if it is not stored, or its writer or an earlier one has not finished. */
static bool load_version(struct version *out, const struct joining *joining,
			 const struct change *first)
{
	struct round *round = joining->round;

	*out = (struct version){ .content = first->content, .stand_in = first->stand_in };
	vec_each (change, &joining->held) {
		if (!digest_eq(&(*change)->content, &first->content))
			continue;
		vec_push(&round->arena, &out->changes, *change);
		out->time = (*change)->time;
		if (change_is_guessed(*change))
			out->note = (*change)->note;
	}
	if (first->renamed_to || may_still_be_written(joining, &first->content) ||
	    follows_unfinished_write(joining, out))
		return false;
	out->attributes = content_attributes(round->ledger, round->id, joining->path, &out->content,
					     &round->arena);
	return content_get(&out->image, round->ledger, &out->content, &round->arena);
}

static bool is_malformed(const struct joining *joining, const struct version *version,
			 const struct image *image)
{
	struct entries entries =
		entries_in(joining->round, joining->path, version->changes.at[0]->seen_as, image);

	return entries.len == 1 && !*entries.at[0]->key;
}

/* Carries later over to *version, or leaves that alone and returns false. */
static bool join(struct version *version, const struct joining *joining,
		 const struct version *later)
{
	enum {
		MAX_ATTRIBUTES = 4096
	};
	struct round *round = joining->round;
	scoped(buf_free) struct buf attributes = { 0 };
	struct image base, result;

	if (!content_get(&base, round->ledger, &version->stand_in, &round->arena))
		return false;
	enum combination how =
		combine_versions(&result, &base, &version->image, &later->image, &round->arena);

	if (how == NOT_COMBINED)
		return false;
	if (is_malformed(joining, version, &result) &&
	    !is_malformed(joining, version, &version->image) &&
	    !is_malformed(joining, version, &later->image))
		return false;
	if (how == COMBINED_BY_GUESS && later->changes.len)
		version->note = arena_printf(
			&round->arena, GUESS_NOTE "; 'hostgate show %s' prints that write alone",
			change_short_id(&later->changes.at[0]->id).text);
	else if (how == COMBINED_BY_GUESS)
		version->note = GUESS_NOTE;
	/*
	 * A file that was made anew has none of the extended attributes of the one that was held.
	 */
	if (base.kind == FILE_ABSENT && version->attributes.len < MAX_ATTRIBUTES)
		buf_add(&attributes, version->attributes.data, version->attributes.len);
	buf_add(&attributes, later->attributes.data, later->attributes.len);
	version->attributes = str_copy(&round->arena, buf_str(&attributes));
	version->image = result;
	version->stand_in = later->stand_in;
	version->time = MAX(version->time, later->time);
	version->joined = true;
	vec_each (change, &later->changes)
		vec_push(&round->arena, &version->changes, *change);
	return true;
}

/* What is appended to a held hook makes a new file that is not executable, and so is no entry. */
static void join_inert_file(struct version *version, const struct joining *joining)
{
	struct round *round = joining->round;
	const struct change *first = version->changes.at[0];

	if (*first->key || !digest_is_zero(&version->stand_in))
		return;
	struct version file = { .image = source_image(round->view.source, joining->path,
						      &round->arena) };

	if (file.image.kind != FILE_REGULAR || !file.image.bytes.len ||
	    entries_in(round, joining->path, first->seen_as, &file.image).len)
		return;
	/* A whole new script is about to be made executable, and is then held in its turn. */
	if (str_starts(file.image.bytes, "#!"))
		return;
	file.stand_in = content_put(round->ledger, &file.image);
	join(version, joining, &file);
}

static void finish_version(struct version *version, const struct joining *joining)
{
	struct round *round = joining->round;
	struct image stand_in;

	if (!version->joined)
		return;
	content_get(&stand_in, round->ledger, &version->stand_in, &round->arena);
	list_version(round, joining->path, version, &stand_in);
}

static void join_versions(const struct joining *joining)
{
	scoped(map_free) struct map met = { 0 };
	struct version version = { 0 };
	bool all_final = true;

	vec_each (it, &joining->held) {
		struct version later;

		if (map_get(&met, digest_str(&(*it)->content)))
			continue;
		map_put(&met, digest_str(&(*it)->content), *it);
		all_final = load_version(&later, joining, *it);
		if (!all_final)
			break;
		if (version.changes.len && join(&version, joining, &later))
			continue;
		finish_version(&version, joining);
		version = later;
	}
	if (all_final && version.changes.len)
		join_inert_file(&version, joining);
	finish_version(&version, joining);
}

static bool needs_joining(const struct joining *joining)
{
	const struct change *first = joining->held.at[0];
	bool several = false;

	vec_each (change, &joining->held) {
		if (change_is_spliced(joining->round->workspace, *change))
			return false;
		several |= !digest_eq(&(*change)->content, &first->content);
	}
	if (several)
		return true;
	return !*first->key && digest_is_zero(&first->stand_in) &&
	       source_has(joining->round->view.source, joining->path);
}

static void limit_rivals(const struct joining *joining)
{
	scoped(map_free) struct map counts = { 0 };

	for (size_t i = joining->held.len; i-- > 0;) {
		struct change *change = joining->held.at[i];
		uintptr_t count = (uintptr_t)map_get(&counts, str_of(change->key)) + 1;

		map_put(&counts, str_of(change->key), (void *)count);
		/* A renamed file has nothing but its change to be found by. */
		if (count > MAX_RIVALS && !change->renamed_to &&
		    !may_still_be_written(joining, &change->content))
			change_set_aside(joining->round, change);
	}
}

void versions_join(struct round *round)
{
	struct changes pending = { 0 };
	struct intents intents = { 0 };
	struct change_list held = { 0 };

	changes_pending(&pending, round->ledger, round->id, &round->arena);
	intents_list(&intents, round->ledger, round->id, &round->arena);
	vec_each (change, &pending)
		if (change_is_held(change))
			vec_push(&round->arena, &held, change);
	change_list_sort(&held);
	links_sweep(round->workspace, &held);
	for (size_t start = 0, end = 0; start < held.len; start = end) {
		while (end < held.len && streq(held.at[end]->path, held.at[start]->path))
			end++;
		const struct joining joining = {
			round, held.at[start]->path, { held.at + start, end - start, 0 }, &intents
		};
		size_t queued = ledger_queued(round->ledger);

		if (needs_joining(&joining))
			join_versions(&joining);
		if (ledger_queued(round->ledger) == queued)
			limit_rivals(&joining);
	}
}
