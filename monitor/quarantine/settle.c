/* Holds what is to be held at one path, and brings its records into line. */
#include "quarantine/settle.h"

#include "base/clock.h"

/* A key that is held this often in a row is contested. */
enum {
	CONTESTED_STREAK = 5
};

const struct image *settling_image(struct settling *s)
{
	if (s->loaded)
		return &s->image;
	s->loaded = true;
	if (!s->subject || digest_is_zero(&s->subject->content)) {
		s->image = workspace_view(s->workspace, s->path, s->arena);
		/* The scan found no bytes here, so whatever has some is newer than the scan. */
		s->stale =
			s->subject && (s->image.kind == FILE_REGULAR || s->image.kind == FILE_LINK);
		if (s->stale)
			scan_touch(s->workspace->scan, s->path);
	} else if (scan_image(s->workspace->scan, s->path, &s->image) == 0) {
		s->image.bytes = str_copy(s->arena, s->image.bytes);
	} else {
		s->stale = true;
	}
	return &s->image;
}

static bool has_bytes(const struct image *image)
{
	return image->kind == FILE_REGULAR || image->kind == FILE_LINK;
}

bool settling_store(struct settling *s)
{
	const struct image *image = settling_image(s);

	if (!s->stored && !s->stale && has_bytes(image) &&
	    content_fits(s->workspace->ledger, image->bytes.len)) {
		content_put(s->workspace->ledger, image);
		s->stored = true;
	}
	return s->stored;
}

static void mark_held(struct finding *finding, const struct digest *stand_in, const char *parked)
{
	struct change *change = &finding->change;

	change->held = true;
	change->time = clock_wall();
	change->stand_in = *stand_in;
	change->renamed_to = parked;
	if (finding->offends && ++change->streak >= CONTESTED_STREAK)
		change->contested = true;
	if (change->rejected && !change->contested && finding->offends)
		change->state = CHANGE_REJECTED;
}

static bool survives(const struct entries *left, const struct finding *finding)
{
	vec_each (entry, left)
		if (streq((*entry)->key, finding->change.key))
			return digest_eq(&(*entry)->digest, &finding->change.digest);
	return !finding->entry;
}

/* Arranges for replacement to take the file's place. Returns where that is parked, or NULL. */
static const char *displace(struct settling *s, const struct image *replacement, bool urgent)
{
	struct workspace *workspace = s->workspace;
	struct import *import = workspace->import;
	const struct late_write *late = map_get(&s->round->late, str_of(s->path));
	/* What was read before the ledger failed is sound; what is read after is not. */
	bool sound = !ledger_failed(workspace->ledger);
	bool unstored = s->image.kind != FILE_ABSENT && !settling_store(s) && !late;

	if (map_get(&workspace->admitted, str_of(s->path))) {
		overlay_put(&workspace->arriving, s->path, replacement);
		vec_push(s->arena, &s->round->diverted, s->path);
		if (unstored)
			vec_push(import->arena, &import->unstored,
				 arena_strdup(import->arena, s->path));
		return NULL;
	}
	struct swap *swap = swap_plan(s->round, s->path, late ? &late->on_disk : &s->image,
				      replacement, unstored);

	swap->urgent = urgent && sound && !late;
	return unstored ? swap->intent.temp : NULL;
}

static void hold(struct settling *s)
{
	struct offenders offenders = { 0 };
	struct entries left = { 0 };
	bool urgent = false;

	vec_each (finding, &s->findings) {
		if (finding->offends)
			vec_push(s->arena, &offenders, &finding->change);
		urgent |=
			finding->offends && finding->entry && finding->change.action == ACTION_HOLD;
	}
	if (!offenders.len && !map_get(&s->round->late, str_of(s->path)))
		return;
	struct image replacement = *settling_image(s);

	if (s->stale || (offenders.len && !hold_replacement(&replacement, s->round, s->path,
							    &s->image, &offenders, &s->baselines)))
		return;
	const char *parked = displace(s, &replacement, urgent);
	struct digest stand_in = content_put(s->workspace->ledger, &replacement);

	scan_suppose(&left, s->workspace->scan, s->path, NULL, &replacement, s->arena);
	vec_each (finding, &s->findings) {
		if (!finding->offends && survives(&left, finding))
			continue;
		finding->change.content =
			s->stored && s->subject ? s->subject->content : (struct digest){ { 0 } };
		if (!s->stored && has_bytes(&s->image))
			finding->change.note =
				"the store's quota of 1 GiB is used up; 'hostgate gc' frees some";
		mark_held(finding, &stand_in, parked);
		s->round->how->fought |= finding->change.contested;
	}
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static bool differs(const struct change *a, const struct change *b)
{
	return a->state != b->state || a->held != b->held || a->time != b->time ||
	       a->kind != b->kind || a->action != b->action || a->trigger != b->trigger ||
	       a->line != b->line || !digest_eq(&a->parent, &b->parent) ||
	       !digest_eq(&a->baseline, &b->baseline) || !same_text(a->chain, b->chain) ||
	       !same_text(a->note, b->note) || !same_text(a->says, b->says);
}

static const char *news_of(const struct finding *finding)
{
	const struct change *change = &finding->change, *old = finding->old;
	bool known = (old && old->contested) || (finding->rival && finding->rival->contested);

	if (change->contested)
		return known ? NULL : "contested";
	if (change->held)
		return "held";
	if (old && !old->held && old->action == change->action)
		return NULL;
	return change->action == ACTION_HOLD   ? "found"
	       : change->action == ACTION_GATE ? "gated"
					       : "flagged";
}

/*
 * A callee that turned up together with its caller has been announced with it. A caller that has
 * been here before does not count, since it may have been reviewed with another callee.
 */
static bool came_with_parent(struct settling *s, const struct change *change)
{
	struct change parent;

	return map_get(&s->round->debuts, digest_str(&change->parent)) ||
	       !change_get(&parent, s->workspace->ledger, change->workspace, &change->parent,
			   s->arena);
}

static void record_findings(struct settling *s)
{
	vec_each (finding, &s->findings) {
		struct change *change = &finding->change;

		if (finding->old && !differs(change, finding->old))
			continue;
		if (!finding->old && !change->tree && !digest_is_zero(&change->content) &&
		    !settling_store(s) && s->stale)
			continue;
		if (!digest_is_zero(&change->parent) &&
		    !(finding->old && digest_eq(&finding->old->parent, &change->parent)))
			change->shown |= came_with_parent(s, change);
		change_save(s->workspace->ledger, change);
		const char *news = news_of(finding);

		/* Nothing is news while init has yet to ask, or git is about to move on. */
		if (news && s->workspace->registration.active &&
		    !(s->round->how->patient && streq(news, "found")))
			round_tell(s->round, news, change, NULL);
	}
}

/* Whether the writer has written something else over a change, in quarantine or not. */
static bool is_replaced(const struct settling *s, const struct change *change)
{
	const struct late_write *late = map_get(&s->round->late, str_of(s->path));

	if (!change->held || (late && digest_eq(&late->replaces, &change->content)))
		return true;
	/* What holding put back is not the writer's doing. */
	if (s->subject && !digest_is_zero(&change->stand_in) &&
	    digest_eq(&change->stand_in, &s->subject->content))
		return false;
	vec_each (finding, &s->findings)
		if (finding->entry && finding->change.kind != CHANGE_RETURNED &&
		    (!finding->old || finding->change.held) &&
		    streq(finding->change.key, change->key))
			return true;
	return false;
}

/* Ends the pending changes that are neither in the file nor, as the latest, in quarantine. */
static void retire(struct settling *s)
{
	vec_each (change, s->pending) {
		const struct entry *entry = scan_find(s->workspace->scan, s->path, change->key);
		bool found = false;

		vec_each (finding, &s->findings)
			found |= finding->old == change;
		if (found || (entry && entry->approval == APPROVAL_UNKNOWN))
			continue;
		if (entry && entry->approval == APPROVAL_GIVEN &&
		    digest_eq(&entry->digest, &change->digest)) {
			change->state = CHANGE_APPROVED;
			change->held = change->contested = false;
		} else if (is_replaced(s, change)) {
			change->state = CHANGE_SUPERSEDED;
		} else {
			continue;
		}
		change_save(s->workspace->ledger, change);
	}
}

static void remember(struct settling *s)
{
	const struct scanned_file *subject = s->subject;
	struct workspace *workspace = s->workspace;
	struct known known = s->known;
	bool safe = subject && !subject->absent && !digest_is_zero(&subject->content), clean = safe;

	if (!subject || digest_is_zero(&subject->content)) {
		if (s->is_known && !s->findings.len && !s->pending->len &&
		    !workspace_has(workspace, s->path))
			known_drop(workspace->ledger, workspace->registration.id, s->path);
		return;
	}
	vec_each (finding, &s->findings) {
		const struct change *change = &finding->change;

		clean &= change->kind == CHANGE_RETURNED ||
			 (!finding->entry && change->action == ACTION_FLAG && !change->held);
		safe &= !finding->dangerous && !change->held &&
			(*change->key || change->standing || change->kind == CHANGE_RETURNED);
	}
	if (safe)
		known.safe = subject->content;
	if (safe && clean)
		known.clean = subject->content;
	if (s->is_known && memcmp(&known, &s->known, sizeof(known)) == 0)
		return;
	if (safe) {
		const struct image *image = settling_image(s);

		if (s->stale || !content_fits(workspace->ledger, image->bytes.len))
			return;
		content_lend(workspace->ledger, image);
	}
	known_save(workspace->ledger, workspace->registration.id, s->path, &known);
}

void settle_path(struct round *round, const char *path)
{
	struct workspace *workspace = round->workspace;
	struct changes pending = { 0 };
	struct settling s = {
		.round = round,
		.workspace = workspace,
		.arena = &round->arena,
		.path = path,
		.subject = scan_file(workspace->scan, path),
		.pending = &pending,
	};

	changes_pending_at(&pending, workspace->ledger, workspace->registration.id, path, s.arena);
	baselines_at(&s.baselines, workspace->ledger, workspace->registration.id, path, s.arena);
	vec_each (baseline, &s.baselines)
		map_put(&s.baseline_by_key, str_of(baseline->key), baseline);
	s.is_known = known_get(&s.known, workspace->ledger, workspace->registration.id, path);
	findings_collect(&s);
	hold(&s);
	/* The next round judges what the writer has put there since. */
	if (!s.stale) {
		record_findings(&s);
		retire(&s);
		remember(&s);
	}
	map_free(&s.baseline_by_key);
}
