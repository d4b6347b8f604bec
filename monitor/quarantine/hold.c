/*
 * Chooses what takes the place of a file that has something to hold. The candidates run from
 * the one that keeps most of the writer's work to none of it, and each is judged before use.
 */
#include "quarantine/round.h"

/* Each splice reads the file again. */
enum {
	MAX_SPLICES = 256,
	MAX_SPLICED_BYTES = 4 << 20, /* In all, beyond the first splice. */
};

struct choice {
	struct round *round;
	const char *path;
	const struct offenders *offenders;
	struct image *out;
};

static const struct change *offender_at(const struct offenders *offenders, const char *key)
{
	vec_each (change, offenders)
		if (streq((*change)->key, key))
			return *change;
	return NULL;
}

static bool is_standing(const struct choice *choice, const struct entry *entry)
{
	struct workspace *workspace = choice->round->workspace;
	struct digest id =
		change_id(workspace->registration.project, entry->path, entry->key, &entry->digest);
	struct change change;

	return change_get(&change, workspace->ledger, workspace->registration.id, &id,
			  &choice->round->arena) &&
	       change.standing && !change.rejected;
}

static bool may_stay(const struct choice *choice, const struct entry *entry)
{
	struct workspace *workspace = choice->round->workspace;
	const struct change *offender = offender_at(choice->offenders, entry->key);
	const struct entry *now = scan_find(workspace->scan, choice->path, entry->key);

	if (offender && digest_eq(&offender->digest, &entry->digest))
		return false;
	if (entry->harmless || (now && digest_eq(&now->digest, &entry->digest)))
		return true;
	if (workspace->approvals.lookup(&workspace->approvals, entry) != APPROVAL_NONE ||
	    is_standing(choice, entry))
		return true;
	return !offender && *entry->key && entry->action < ACTION_HOLD;
}

/*
 * A splice leaves other keys as they are, but may change how they count: a branch's remote does
 * once that remote is held. Those are for the next round.
 */
static bool take(const struct choice *choice, const struct image *image, bool spliced)
{
	struct round *round = choice->round;
	struct entries entries = { 0 };
	size_t restored = 0, deleted = 0;

	scan_suppose(&entries, round->workspace->scan, choice->path, NULL, image, &round->arena);
	vec_each (entry, &entries) {
		const struct change *offender = offender_at(choice->offenders, (*entry)->key);

		if ((offender || !spliced || !*(*entry)->key) && !may_stay(choice, *entry))
			return false;
		restored += offender && offender->kind == CHANGE_DELETED;
	}
	vec_each (change, choice->offenders)
		deleted += (*change)->kind == CHANGE_DELETED;
	if (restored < deleted)
		return false;
	*choice->out = *image;
	return true;
}

static bool take_stored(const struct choice *choice, const struct digest *content)
{
	struct image image;

	return !digest_is_zero(content) &&
	       content_get(&image, choice->round->workspace->ledger, content,
			   &choice->round->arena) &&
	       take(choice, &image, false);
}

static bool has_keys(const struct format *format, struct str text, struct arena *arena)
{
	struct node *root;
	struct error err;

	return format->read(&root, text, arena, &err) < 0 || root->first;
}

/* Takes each key from donor, or from its own baseline's file if donor is NULL. */
static bool take_spliced(const struct choice *choice, const struct rule *rule,
			 const struct image *current, const struct digest *donor, bool is_new)
{
	struct round *round = choice->round;
	scoped(buf_free) struct buf text = { 0 };
	struct digest loaded = { { 0 } };
	struct image from = { .bytes = { "", 0 } };

	buf_add(&text, current->bytes.data, current->bytes.len);
	vec_each (it, choice->offenders) {
		const struct digest *wanted = donor ? donor : &(*it)->baseline;
		struct error err;

		if (!digest_eq(wanted, &loaded) &&
		    !content_get(&from, round->workspace->ledger, wanted, &round->arena))
			return false;
		loaded = *wanted;
		if (!*(*it)->key || from.kind == FILE_LINK ||
		    format_splice(&text, rule->format, &rule->labels, (*it)->key, from.bytes,
				  &err) < 0)
			return false;
	}
	struct image result = { FILE_REGULAR, current->mode,
				str_copy(&round->arena, buf_str(&text)) };

	/* A new file with nothing left in it would be a placeholder. */
	if (is_new && !has_keys(rule->format, result.bytes, &round->arena))
		result = (struct image){ .kind = FILE_ABSENT, .bytes = { "", 0 } };
	return take(choice, &result, true);
}

bool hold_replacement(struct image *out, struct round *round, const char *path,
		      const struct image *current, const struct offenders *offenders,
		      const struct baselines *baselines)
{
	struct workspace *workspace = round->workspace;
	const struct choice choice = { round, path, offenders, out };
	const struct scanned_file *subject = scan_file(workspace->scan, path);
	const struct rule *rule = subject ? subject->rule : NULL;
	struct known known;

	known_get(&known, workspace->ledger, workspace->registration.id, path);
	bool is_new = digest_is_zero(&known.safe);

	if (rule && rule->format && rule->format->splicer && current->kind == FILE_REGULAR &&
	    current->bytes.len && offenders->len <= MAX_SPLICES &&
	    (offenders->len - 1) * current->bytes.len <= MAX_SPLICED_BYTES &&
	    ((!is_new && take_spliced(&choice, rule, current, &known.safe, false)) ||
	     take_spliced(&choice, rule, current, NULL, is_new)))
		return true;
	if (take_stored(&choice, &known.safe) || take_stored(&choice, &known.clean))
		return true;
	vec_each (change, offenders)
		if (change - offenders->at < MAX_SPLICES &&
		    take_stored(&choice, &(*change)->baseline))
			return true;
	if (baselines->len && take_stored(&choice, &baselines->at[0].content))
		return true;
	/* Taking the file away stops what it would run, but restores nothing that was deleted. */
	*out = (struct image){ .kind = FILE_ABSENT, .bytes = { "", 0 } };
	vec_each (change, offenders)
		if ((*change)->kind != CHANGE_DELETED)
			return true;
	return false;
}
