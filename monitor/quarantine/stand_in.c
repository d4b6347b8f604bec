/*
 * Chooses the stand-in: what takes the place of a file that has something to hold. The candidates
 * run from the one that keeps most of the writer's work to none of it, and each is judged first.
 */
#include "quarantine/private.h"

#include "git/lines.h"

/* Each splice reads the file again. */
enum {
	MAX_SPLICES = 256,
	MAX_SPLICED_BYTES = 4 << 20, /* In all, beyond the first splice. */
};

struct choice {
	struct round *round;
	const struct findings *findings;
	const struct image *current;
	const struct change_list *taken;
	struct image *out;
};

static const struct change *taken_at(const struct choice *choice, const char *key)
{
	vec_each (change, choice->taken)
		if (streq((*change)->key, key))
			return *change;
	return NULL;
}

static bool is_preexisting(const struct choice *choice, const struct entry *entry)
{
	struct round *round = choice->round;
	struct digest id = entry_change_id(round->workspace, entry);
	struct change change;

	if (!change_get(&change, round->ledger, round->id, &id, &round->arena))
		return false;
	return change.history.preexisting && !change.history.rejected;
}

static bool may_stay(const struct choice *choice, const struct entry *entry)
{
	const struct change *taken = taken_at(choice, entry->key);
	const struct entry *now = scan_find(choice->round->view.scan, entry->path, entry->key);

	if (taken && digest_eq(&taken->digest, &entry->digest))
		return false;
	if (now && digest_eq(&now->digest, &entry->digest))
		return true;
	if (entry_is_approved(choice->round->workspace, entry) || is_preexisting(choice, entry))
		return true;
	return !taken && *entry->key && entry->action < ACTION_HOLD;
}

static bool try_image(const struct choice *choice, const struct image *image, bool spliced)
{
	struct round *round = choice->round;
	struct entries entries = { 0 };
	size_t restored = 0, deleted = 0;

	scan_suppose(&entries, round->view.scan, choice->findings->path, NULL, image,
		     &round->arena);
	vec_each (it, &entries) {
		const struct entry *entry = *it;
		const struct change *taken = taken_at(choice, entry->key);

		/*
		 * A splice leaves other keys as they are, but may change how they count: a branch's
		 * remote does once that remote is held. Those are for the next round.
		 */
		if (spliced && !taken && *entry->key)
			continue;
		if (!may_stay(choice, entry))
			return false;
		if (taken && taken->kind == CHANGE_DELETED)
			restored++;
	}
	vec_each (change, choice->taken)
		if ((*change)->kind == CHANGE_DELETED)
			deleted++;
	if (restored < deleted)
		return false;
	*choice->out = *image;
	return true;
}

/*
 * A rejected change may have lain in the file for days, and a format with no splicer goes back as a
 * whole. So each run of lines that has changed since is tried on top of the chosen version.
 */
static void keep_later_edits(const struct choice *choice)
{
	struct arena *arena = &choice->round->arena;
	const struct image earlier = *choice->out, *current = choice->current;
	const char *end = earlier.bytes.data + earlier.bytes.len;
	struct line_edits edits = { 0 };
	struct error ignored;

	if (earlier.kind != FILE_REGULAR || current->kind != FILE_REGULAR ||
	    lines_edits(&edits, earlier.bytes, current->bytes, arena, &ignored) < 0)
		return;
	if (edits.len > MAX_SPLICES || edits.len * current->bytes.len > MAX_SPLICED_BYTES)
		return;
	vec_each (edit, &edits) {
		scoped(buf_free) struct buf text = { 0 };
		const char *after = edit->gone.data + edit->gone.len;
		struct image trial = *choice->out;

		/* From this edit on, the text so far is still the earlier one. */
		buf_add(&text, trial.bytes.data, trial.bytes.len - (size_t)(end - edit->gone.data));
		buf_add(&text, edit->come.data, edit->come.len);
		buf_add(&text, after, (size_t)(end - after));
		trial.bytes = str_copy(arena, buf_str(&text));
		try_image(choice, &trial, false);
	}
}

static bool try_stored(const struct choice *choice, const struct digest *content)
{
	struct round *round = choice->round;
	struct image image;

	if (digest_is_zero(content) || !content_get(&image, round->ledger, content, &round->arena))
		return false;
	if (!try_image(choice, &image, false))
		return false;
	if (round->view.ordered && *choice->taken->at[0]->key)
		keep_later_edits(choice);
	return true;
}

static bool has_keys(const struct format *format, struct str text, struct arena *arena)
{
	struct node *root;
	struct error err;

	return format->read(&root, text, arena, &err) < 0 || root->first;
}

/* Takes each key from donor, or from its own baseline's file if donor is NULL. */
static bool try_spliced(const struct choice *choice, const struct digest *donor)
{
	const struct rule *rule = choice->findings->file->rule;
	struct round *round = choice->round;
	scoped(buf_free) struct buf text = { 0 };
	struct digest loaded = { { 0 } };
	struct image from = { .bytes = { "", 0 } };
	struct error err;

	buf_add(&text, choice->current->bytes.data, choice->current->bytes.len);
	vec_each (it, choice->taken) {
		const struct digest *wanted = donor ? donor : &(*it)->baseline;
		const char *key = (*it)->key;

		if (!digest_eq(wanted, &loaded) &&
		    !content_get(&from, round->ledger, wanted, &round->arena))
			return false;
		loaded = *wanted;
		if (!*key || from.kind == FILE_LINK)
			return false;
		if (format_splice(&text, rule->format, &rule->labels, key, from.bytes, &err) < 0)
			return false;
	}
	struct image result = { FILE_REGULAR, choice->current->mode,
				str_copy(&round->arena, buf_str(&text)) };
	bool is_new = digest_is_zero(&choice->findings->known.safe);

	/* A new file with nothing left in it would be a placeholder. */
	if (is_new && !has_keys(rule->format, result.bytes, &round->arena))
		result = (struct image){ .kind = FILE_ABSENT, .bytes = { "", 0 } };
	return try_image(choice, &result, true);
}

static bool can_splice(const struct choice *choice)
{
	const struct scanned_file *file = choice->findings->file;
	size_t keys = choice->taken->len, size = choice->current->bytes.len;

	if (!file || !file->rule || !file->rule->format || !file->rule->format->splicer)
		return false;
	if (choice->current->kind != FILE_REGULAR || size == 0)
		return false;
	return keys <= MAX_SPLICES && (keys - 1) * size <= MAX_SPLICED_BYTES;
}

bool stand_in_choose(struct image *out, struct round *round, const struct findings *findings,
		     const struct image *current, const struct change_list *taken)
{
	const struct choice choice = { round, findings, current, taken, out };
	const struct known *known = &findings->known;

	if (can_splice(&choice)) {
		if (!digest_is_zero(&known->safe) && try_spliced(&choice, &known->safe))
			return true;
		if (try_spliced(&choice, NULL))
			return true;
	}
	/* It may have been written over before anything saw it in the file. */
	struct digest typed = typing_approved(&round->view, findings->path, &round->arena);

	if (try_stored(&choice, &typed))
		return true;
	if (try_stored(&choice, &known->safe) || try_stored(&choice, &known->clean))
		return true;
	for (size_t i = 0; i < taken->len && i < MAX_SPLICES; i++)
		if (try_stored(&choice, &taken->at[i]->baseline))
			return true;
	if (findings->baselines.len && try_stored(&choice, &findings->baselines.at[0].content))
		return true;
	/* Taking the file away stops what it would run, but restores nothing that was deleted. */
	*out = (struct image){ .kind = FILE_ABSENT, .bytes = { "", 0 } };
	vec_each (change, taken)
		if ((*change)->kind != CHANGE_DELETED)
			return true;
	return false;
}
