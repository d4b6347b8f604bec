/* Carries out the verdicts at one path, and brings its records into line. */
#include "quarantine/private.h"

#include "base/clock.h"
#include "base/path.h"
#include "git/discover.h"
#include "os/fs.h"

#include <assert.h>
#include <sys/param.h>

#define FOR_GIT (10 * MILLISECOND)

enum {
	/* A key that is held this often in a row is contested. */
	CONTESTED_STREAK = 5,
	MAX_YIELDS = 3,
};

static const struct provenance implied = { .evidence = EVIDENCE_IMPLIED };

struct settling {
	struct round *round;
	struct ledger *ledger;
	struct arena *arena;
	const char *path;
	struct findings found;
	const struct late_write *late; /* Or NULL. */
	bool imported;

	struct image image; /* The file, once it has been needed. */
	bool loaded, stored;
	bool stale; /* The writer has replaced what the scan read. */
};

static const struct image *judged_image(struct settling *s)
{
	const struct scanned_file *file = s->found.file;
	const struct view *view = &s->round->view;

	if (s->loaded)
		return &s->image;
	s->loaded = true;
	if (file && !digest_is_zero(&file->content)) {
		s->stale = scan_image(view->scan, s->path, &s->image) < 0;
		if (!s->stale)
			s->image.bytes = str_copy(s->arena, s->image.bytes);
		return &s->image;
	}
	s->image = source_image(view->source, s->path, s->arena);
	/* The scan found no bytes here, so whatever has some is newer than the scan. */
	s->stale = file && image_has_bytes(&s->image);
	if (s->stale)
		scan_touch(view->scan, s->path);
	return &s->image;
}

/* Stores the file if it can, and sets stored or stale. */
static void store_image(struct settling *s)
{
	const struct image *image = judged_image(s);

	if (s->stored || s->stale || !image_has_bytes(image))
		return;
	s->stored = content_fits(s->ledger, image->bytes.len);
	if (s->stored)
		content_put(s->ledger, image);
}

struct baseline baseline_of_entry(const struct entry *entry, const struct digest *content)
{
	/* Trees, worktrees and git's own state, such as a rebase's, come and go all day. */
	bool gits_own = entry->action < ACTION_HOLD && git_path_is_internal(entry->path);
	bool passing = entry->tree || entry->shared || gits_own;

	return (struct baseline){
		.path = entry->path,
		.key = entry->key,
		.digest = entry->digest,
		.content = *content,
		.value = entry->value,
		.rule = entry->rule ? entry->rule->id : "",
		.seen_as = entry->seen_as,
		.home = entry->home,
		.shared = entry->shared,
		.says = entry->says ? entry->says : "is called",
		.trigger = entry->trigger,
		.removal = passing && entry->removal <= ACTION_FLAG ? ACTION_NONE : entry->removal,
	};
}

/*
 * An approved deletion holds for the values that it has taken away, which branches bring back. Each
 * of those gets a mark among the approvals. Any other value ends the approval, since nobody has
 * agreed to lose that.
 */
static void describe_deletion(struct approval *deletion, struct approval *mark,
			      const struct settling *s, const struct baseline *value)
{
	*deletion = (struct approval){ s->round->workspace->registration.project, value->path,
				       value->shared, value->key, .digest = { { 0 } } };
	*mark = *deletion;
	mark->digest = digest_of(str_of("deleted"), digest_str(&value->digest));
}

static void drop_baseline(struct settling *s, const struct baseline_move *move)
{
	struct approval deletion, mark;

	describe_deletion(&deletion, &mark, s, move->old);
	if (move->consented && approval_lookup(s->ledger, &mark) == APPROVAL_NONE)
		approval_grant(s->ledger, &mark, &deletion.digest, &implied);
	baseline_drop(s->ledger, s->round->id, s->path, move->old->key);
	content_release(s->ledger, &move->old->content);
}

/* Whether a value is in place on a loan: it has no approval, or one that has been replaced. */
static bool is_visiting(const struct settling *s, const struct baseline *value)
{
	const struct registration *registration = &s->round->workspace->registration;
	const struct approval approval = { registration->project, value->path, value->shared,
					   value->key, value->digest };

	return loan_covers(s->ledger, registration, &approval) &&
	       approval_lookup(s->ledger, &approval) != APPROVAL_GIVEN;
}

static void save_baseline(struct settling *s, const struct baseline_move *move)
{
	const struct entry *entry = move->entry;
	struct digest content = entry_content(s->round->workspace, entry);
	struct baseline baseline = baseline_of_entry(entry, &content);
	bool same_value = move->old && digest_eq(&move->old->digest, &entry->digest);
	struct approval deletion, mark;

	if (same_value && move->old->removal == baseline.removal)
		return;
	/* Only this still says under which path it was approved. See is_left_from_worktree. */
	if (same_value && move->old->shared && !entry->shared)
		return;
	if (!entry->unstorable) {
		store_image(s);
		if (s->stale)
			return;
	}
	baseline_save(s->ledger, s->round->id, &baseline);
	if (move->old && entry->tree)
		content_release(s->ledger, &move->old->content);
	if (same_value || !baseline.removal || is_visiting(s, &baseline))
		return;
	describe_deletion(&deletion, &mark, s, &baseline);
	if (approval_lookup(s->ledger, &deletion) != APPROVAL_NONE &&
	    approval_lookup(s->ledger, &mark) == APPROVAL_NONE)
		approval_revoke(s->ledger, &deletion, &implied);
}

static void move_baselines(struct settling *s)
{
	/* A tree is found again by its marker. */
	if (s->found.file)
		vec_each (entry, &s->found.file->entries)
			if ((*entry)->tree)
				known_add(s->ledger, s->round->id, (*entry)->seen_as);
	vec_each (move, &s->found.moves) {
		if (move->entry)
			save_baseline(s, move);
		else
			drop_baseline(s, move);
	}
}

/* Whether this round is the one to carry out a verdict. */
static bool takes(const struct settling *s, const struct finding *finding)
{
	const struct verdict *verdict = &finding->verdict;

	if (verdict->take == TAKE_NEVER)
		return false;
	/* These are about to be written, so holding them cannot be left to a daemon. */
	if (s->imported || s->late)
		return true;
	if (verdict->reason == REASON_ORDERED)
		return true;
	return verdict->take == TAKE_NOW && s->round->how->hold;
}

/*
 * The swap yields to a write that has come since the scan, which is then judged first. A writer
 * that never stops must not keep its file that way, so this is only done a few times.
 */
static void swap_at_once(struct settling *s, struct swap *swap)
{
	struct workspace *workspace = s->round->workspace;
	uintptr_t yields = (uintptr_t)map_remove(&workspace->yields, str_of(s->path));

	swap->yields = s->stored && yields < MAX_YIELDS;
	round_swap_now(s->round, swap);
	s->stale = swap->status == -ESTALE;
	if (s->stale)
		map_put(&workspace->yields, str_copy(&workspace->recent_arena, str_of(s->path)),
			(void *)(yields + 1));
}

/* Arranges for stand_in to take the file's place. Returns what that is renamed to, or NULL. */
static const char *plan_swap(struct settling *s, const struct image *stand_in, bool urgent)
{
	/* What was read before the ledger failed is sound; what is read after is not. */
	bool sound = !ledger_failed(s->ledger);

	store_image(s);
	/* A late write has been stored already. */
	bool unstored = s->image.kind != FILE_ABSENT && !s->stored && !s->late;

	if (s->imported) {
		vec_push(s->arena, &s->round->diversions,
			 (struct diversion){ s->path, *stand_in, unstored });
		return NULL;
	}
	const struct image *on_disk = s->late ? &s->late->on_disk : &s->image;
	struct digest before = image_digest(on_disk), after = image_digest(stand_in);

	if (s->late && digest_eq(&before, &after))
		return NULL;
	if (s->late && image_has_bytes(on_disk))
		content_put(s->ledger, on_disk);
	else if (s->stored)
		save_attributes(s->round, s->path, &before);
	struct swap *swap = swap_plan(s->round, s->path, on_disk, stand_in, unstored);

	swap->holds = !s->late;
	swap->urgent = urgent && sound && !s->late;
	if (s->late)
		put_back_remember(s->round, s->path, on_disk, &s->image, stand_in);
	if (swap->urgent)
		swap_at_once(s, swap);
	return unstored ? swap->intent.temp : NULL;
}

/* Versions are joined in the order of their times, whatever the clock does. */
static int64_t time_of_hold(const struct settling *s)
{
	int64_t time = s->round->view.now;

	vec_each (change, &s->found.pending) {
		if (!change_is_held(change))
			continue;
		/*
		 * A write that ends late keeps its place among the others. The change has a later
		 * place if another write has started alike.
		 */
		if (s->late && digest_eq(&s->late->replaces, &change->content))
			return MIN(change->time, s->late->time);
		if (change->time >= time)
			time = change->time + 1;
	}
	return s->late ? s->late->time : time;
}

/* A change that is not taken for its own sake goes along if its file is held whole. */
static void mark_held(struct settling *s, struct finding *finding, int64_t time)
{
	struct change *change = &finding->change;

	change_advance(change, ON_HOLD);
	change->time = time;
	change->content = (struct digest){ { 0 } };
	if (s->stored && s->found.file)
		change->content = s->found.file->content;
	if (!s->stored && image_has_bytes(&s->image))
		change->note =
			"the disk or the store's quota of 1 GiB is full; 'hostgate gc' frees some";
	if (takes(s, finding)) {
		/* What is imported never touches the folder, so there is no race to lose. */
		if (!s->late && !s->imported && ++change->history.streak >= CONTESTED_STREAK)
			change_advance(change, ON_CONTEST);
		/* What was rejected is put to the person again only if it keeps coming back. */
		if (change->history.rejected && !change_is_contested(change))
			change_advance(change, ON_REJECT);
	}
	if (change_is_contested(change))
		s->round->how->fought = true;
}

static void hold(struct settling *s)
{
	struct change_list taken = { 0 };
	struct entries left = { 0 };
	bool urgent = false;

	vec_each (finding, &s->found.changes) {
		if (!takes(s, finding))
			continue;
		vec_push(s->arena, &taken, &finding->change);
		if (finding->entry && finding->change.action == ACTION_HOLD)
			urgent = true;
	}
	/* A late write with nothing to hold still has to get to its place. */
	if (!taken.len && !s->late)
		return;
	struct image stand_in = *judged_image(s);

	if (s->stale)
		return;
	if (taken.len && !stand_in_choose(&stand_in, s->round, &s->found, &s->image, &taken))
		return;
	const char *renamed_to = plan_swap(s, &stand_in, urgent);

	if (s->stale)
		return;
	struct digest stored = content_put(s->ledger, &stand_in);
	int64_t time = time_of_hold(s);

	scan_suppose(&left, s->round->view.scan, s->path, NULL, &stand_in, s->arena);
	vec_each (finding, &s->found.changes) {
		struct digest remaining = entries_digest(&left, finding->change.key);

		if (!takes(s, finding) && digest_eq(&remaining, &finding->change.digest))
			continue;
		finding->change.stand_in = stored;
		finding->change.renamed_to = renamed_to;
		mark_held(s, finding, time);
	}
}

static void plan_next_look(struct settling *s)
{
	vec_each (finding, &s->found.changes) {
		if (takes(s, finding))
			continue;
		if (verdict_may_lapse(&finding->verdict))
			s->round->workspace->may_lapse = true;
		if (finding->verdict.take == TAKE_AFTER_GIT)
			workspace_remind(s->round->workspace, FOR_GIT);
	}
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static bool is_as_recorded(const struct change *a, const struct change *b)
{
	if (a->state != b->state || a->time != b->time || a->kind != b->kind)
		return false;
	if (a->action != b->action || a->trigger != b->trigger || a->line != b->line)
		return false;
	if (!digest_eq(&a->parent, &b->parent) || !digest_eq(&a->baseline, &b->baseline))
		return false;
	if (!digest_eq(&a->content, &b->content) || !digest_eq(&a->stand_in, &b->stand_in))
		return false;
	return same_text(a->chain, b->chain) && same_text(a->note, b->note) &&
	       same_text(a->says, b->says);
}

/* The history's word for what has happened to a change, or NULL if that is no news. */
static const char *news_of(const struct settling *s, const struct finding *finding)
{
	const struct change *change = &finding->change, *old = finding->old;

	/* Nothing is news while init has yet to ask. */
	if (!s->round->workspace->registration.active)
		return NULL;
	if (old && change_is_contested(old))
		return NULL;
	if (finding->rival && change_is_contested(finding->rival))
		return NULL;
	if (change_is_contested(change))
		return "contested";
	if (change_is_held(change))
		return "held";
	if (old && !change_is_held(old) && old->action == change->action)
		return NULL;
	if (change->action == ACTION_HOLD)
		return s->round->view.git_busy ? NULL : "found";
	return change->action == ACTION_GATE ? "gated" : "flagged";
}

/*
 * A callee that turned up together with its caller has been announced with it. A caller that has
 * been here before does not count, since it may have been reviewed with another callee.
 */
static bool came_with_parent(const struct settling *s, const struct finding *finding)
{
	const struct digest *id = &finding->change.parent;
	struct change parent;

	if (digest_is_zero(id) || (finding->old && digest_eq(&finding->old->parent, id)))
		return false;
	return !change_get(&parent, s->ledger, s->round->id, id, s->arena);
}

static void record_changes(struct settling *s)
{
	vec_each (finding, &s->found.changes) {
		struct change *change = &finding->change;

		if (finding->old && is_as_recorded(change, finding->old))
			continue;
		/* A file that is emptied to be saved has not got the deletion that is held. */
		if (finding->old && change_is_held(finding->old) && !change_is_held(change) &&
		    s->found.file && s->found.file->absent)
			continue;
		if (!finding->old && !change->tree && !digest_is_zero(&change->content)) {
			store_image(s);
			if (s->stale)
				continue;
		}
		if (came_with_parent(s, finding))
			change->shown = true;
		change_save(s->ledger, change);
		const char *news = news_of(s, finding);

		if (news)
			round_tell(s->round, news, change, NULL);
		/* Nobody is told of each turn of a contest, but every version can be found. */
		else if (!finding->old && change_is_contested(change))
			round_note(s->round, "held", change);
	}
}

/* Whether a held change came from a write that has since ended otherwise. */
static bool was_half_written(const struct settling *s, const struct change *change)
{
	struct entries entries = { 0 };

	if (!s->late || !digest_eq(&s->late->replaces, &change->content))
		return false;
	scan_suppose(&entries, s->round->view.scan, s->path, change->seen_as, &s->late->written,
		     s->arena);
	struct digest finished = entries_digest(&entries, change->key);

	return !digest_eq(&finished, &change->digest);
}

/* Removing a worktree deletes its files one by one, and such a deletion may have been held. */
static bool went_with_worktree(const struct settling *s, const struct change *change)
{
	return change->kind == CHANGE_DELETED && change->shared &&
	       !source_has(s->round->view.source, path_dir(s->arena, s->path));
}

static bool is_found(const struct settling *s, const struct change *record)
{
	vec_each (finding, &s->found.changes)
		if (finding->old == record)
			return true;
	return false;
}

/* Ends the pending changes that are neither in the file nor in quarantine. */
static void retire_changes(struct settling *s)
{
	vec_each (change, &s->found.pending) {
		const struct entry *entry = scan_find(s->round->view.scan, s->path, change->key);

		if (is_found(s, change) || (entry && entry->approval == APPROVAL_UNKNOWN))
			continue;
		if (entry && entry->approval == APPROVAL_GIVEN &&
		    digest_eq(&entry->digest, &change->digest)) {
			change_advance(change, ON_FIND);
			change_advance(change, ON_APPROVE);
			change_save(s->ledger, change);
		} else if (!change_is_held(change)) {
			change_advance(change, ON_SUPERSEDE);
			change_save(s->ledger, change);
		} else if (was_half_written(s, change) || went_with_worktree(s, change)) {
			change_set_aside(s->round, change);
		} else {
			s->round->workspace->may_join = true;
		}
	}
}

/* Whether a version with this change in it could be put back in the place of a worse one. */
static bool is_safe(const struct finding *finding)
{
	const struct change *change = &finding->change;

	if (finding->verdict.unsafe || change_is_held(change))
		return false;
	return *change->key || change->history.preexisting || change->kind == CHANGE_RETURNED;
}

static bool needs_review(const struct change *change)
{
	if (change->kind == CHANGE_DELETED)
		return change_is_blocking(change);
	return change->kind != CHANGE_RETURNED;
}

/* Whether the file in the folder is no longer what was judged, or is about to be no longer. */
static bool is_being_written(const struct settling *s)
{
	struct folder *folder = &s->round->workspace->folder;
	scoped(drop_fd) int fd = fs_open_beneath(folder->fd, s->path, O_RDONLY);

	if (fd >= 0 && fs_has_writer(fd) == 1)
		return true;
	struct image image = source_image(&folder->source, s->path, &s->round->arena);
	struct digest now = image_digest(&image);

	return !digest_eq(&now, &s->found.file->content);
}

/* Keeps the versions of the whole file that a later hold may need. */
static void remember_versions(struct settling *s)
{
	const struct findings *found = &s->found;
	struct known known = found->known;

	if (!found->file || digest_is_zero(&found->file->content)) {
		bool in_use = found->changes.len || found->pending.len;

		if (found->is_known && !in_use && !source_has(s->round->view.source, s->path))
			known_drop(s->ledger, s->round->id, s->path);
		return;
	}
	bool safe = !found->file->absent, clean = true, shorter = false;

	vec_each (finding, &found->changes) {
		safe = safe && is_safe(finding);
		clean = clean && !needs_review(&finding->change);
		shorter |= finding->change.kind == CHANGE_DELETED;
	}
	/*
	 * The first half of a file may well parse, and must never come to stand in for the whole.
	 */
	if (safe && shorter && !s->late && !s->imported && is_being_written(s))
		return;
	if (safe)
		known.safe = found->file->content;
	if (safe && clean)
		known.clean = found->file->content;
	if (found->is_known && memcmp(&known, &found->known, sizeof(known)) == 0)
		return;
	if (safe) {
		const struct image *image = judged_image(s);

		if (s->stale || !content_fits(s->ledger, image->bytes.len))
			return;
		content_lend(s->ledger, image);
		if (!s->late && !s->imported)
			save_attributes(s->round, s->path, &known.safe);
	}
	known_save(s->ledger, s->round->id, s->path, &known);
}

void settle_path(struct round *round, const char *path)
{
	struct settling s = {
		.round = round,
		.ledger = round->ledger,
		.arena = &round->arena,
		.path = arena_strdup(&round->arena, path),
		.late = map_get(&round->late, str_of(path)),
		.imported = map_get(&round->workspace->imported, str_of(path)),
	};

	assert(round->how && round->workspace->lock_depth > 0);
	if (s.late && s.late->listed) {
		scan_touch(round->view.scan, s.path);
		return;
	}
	findings_at(&s.found, &round->view, s.path, s.arena);
	move_baselines(&s);
	hold(&s);
	plan_next_look(&s);
	/* The next round judges what the writer has put there since. */
	if (s.stale)
		return;
	record_changes(&s);
	retire_changes(&s);
	remember_versions(&s);
}
