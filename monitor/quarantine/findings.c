/* Works out what has changed at one path, and which of that is to be held. */
#include "quarantine/settle.h"

#include "base/clock.h"
#include "base/path.h"

#define PATIENCE (10 * MILLISECOND)

static bool is_ignored(const struct settling *s)
{
	vec_each (dir, &s->workspace->registration.ignored)
		if (path_within(s->path, *dir))
			return true;
	return false;
}

static bool is_softened(const struct settling *s, const struct change *change)
{
	const struct registration *registration = &s->workspace->registration;

	if (is_ignored(s))
		return true;
	vec_each (window, &s->round->windows)
		if (window_covers(window, change->rule, change->path, change->key))
			return true;
	return change->standing || registration->paused_until > s->round->start;
}

/* Whether a rule that is new since the last look has found this in a file that is not. */
static bool was_there_first(const struct settling *s, const struct entry *entry)
{
	int64_t seen = s->workspace->registration.policy_seen;

	if (!seen || seen == s->workspace->policy->since || entry->unstorable)
		return false;
	if (s->is_known && !digest_is_zero(&s->known.safe))
		return digest_eq(&s->known.safe, &entry->content);
	return entry->rule->since > seen && entry->ctime <= entry->rule->since;
}

/* Takes over what the ledger remembers of this very change, and of others to its key. */
static void recall(struct settling *s, struct finding *finding)
{
	struct change *change = &finding->change, past;

	vec_each (other, s->pending) {
		if (digest_eq(&other->id, &change->id))
			finding->old = other;
		else if (streq(other->key, change->key))
			finding->rival = other;
	}
	if (finding->old) {
		past = *finding->old;
	} else if (!change_get(&past, s->workspace->ledger, change->workspace, &change->id,
			       s->arena)) {
		change->standing = finding->entry && was_there_first(s, finding->entry);
		past = *change;
		past.time = 0;
		map_put(&s->round->debuts, str_copy(s->arena, digest_str(&change->id)), s->round);
	}
	change->standing = past.standing;
	change->rejected = past.rejected;
	change->shown = past.shown && digest_eq(&past.parent, &change->parent);
	change->streak = s->round->start - past.time < STREAK_GAP ? past.streak : 0;
	if (finding->old) {
		change->contested = past.contested;
		if (!past.held) {
			change->time = past.time;
			change->content = past.content;
		}
	}
	if (finding->rival) {
		change->contested |= finding->rival->contested;
		if (s->round->start - finding->rival->time < STREAK_GAP &&
		    finding->rival->streak > change->streak)
			change->streak = finding->rival->streak;
	}
}

/* Whether a file or a link has taken the place of a folder above the path. */
static bool is_cut_off(struct settling *s)
{
	struct source *source = &s->workspace->overlay.source;
	struct file_info info;

	for (const char *dir = s->path; *(dir = path_dir(s->arena, dir));)
		if (source->stat(source, dir, &info) == 0 && info.kind != FILE_ABSENT)
			return info.kind != FILE_FOLDER;
	return false;
}

static void add_finding(struct settling *s, struct finding finding)
{
	const struct registration *registration = &s->workspace->registration;
	struct change *change = &finding.change;
	const struct entry *entry = finding.entry;
	bool movable = entry ? !(entry->tree || entry->needs ||
				 (entry->unstorable && settling_image(s)->kind == FILE_FOLDER))
			     : !is_cut_off(s);

	recall(s, &finding);
	bool strict = registration->profile == PROFILE_STRICT && change->action == ACTION_GATE &&
		      !(s->subject && s->subject->broken);

	bool forced = s->round->forced && map_get(s->round->forced, digest_str(&change->id));

	if (movable && (strict || (change->rejected && !forced)))
		change->action = ACTION_HOLD;
	finding.dangerous = change->action == ACTION_HOLD && !change->standing;
	if (change->action == ACTION_HOLD && is_softened(s, change))
		change->action = ACTION_GATE;

	bool admitted = map_get(&s->workspace->admitted, str_of(s->path));
	/* These are about to be written, so holding them cannot be left to a daemon. */
	bool late = admitted || map_get(&s->round->late, str_of(s->path));
	bool due = change->action == ACTION_HOLD && registration->profile != PROFILE_OBSERVE &&
		   (registration->active || admitted);

	if (forced) {
		finding.offends = movable;
	} else if (due && s->round->how->patient && !late && change->trigger < TRIGGER_AMBIENT &&
		   !is_under_git(s->path)) {
		workspace_remind(s->workspace, PATIENCE);
	} else {
		finding.offends = due && (s->round->how->hold || late);
	}
	/* A pause or a window ends by itself. What only a command ends raises the revision. */
	s->workspace->unfinished |= finding.dangerous && !finding.offends && !is_ignored(s) &&
				    registration->profile != PROFILE_OBSERVE;
	vec_push(s->arena, &s->findings, finding);
}

/* A mark, kept among the approvals, that a value has been deleted with the person's consent. */
static struct approval deletion_mark(struct approval deletion, const struct digest *value)
{
	deletion.digest = digest_of(str_of("deleted"), digest_str(value));
	return deletion;
}

/*
 * An approved deletion holds for the values that it has taken away, which branches bring back.
 * It ends once the key has any other, since nobody has agreed to lose that.
 */
static void expire_deletion(struct workspace *workspace, const struct entry *entry)
{
	struct approval deletion = workspace_approval(workspace, entry);

	deletion.digest = (struct digest){ { 0 } };
	struct approval mark = deletion_mark(deletion, &entry->digest);

	if (approval_lookup(workspace->ledger, &deletion) != APPROVAL_NONE &&
	    approval_lookup(workspace->ledger, &mark) == APPROVAL_NONE)
		approval_revoke(workspace->ledger, &deletion);
}

static void update_baseline(struct settling *s, const struct entry *entry,
			    const struct baseline *old)
{
	struct digest content = content_of_entry(s->workspace, entry);
	struct baseline baseline = baseline_of_entry(entry, &content);

	if (old && digest_eq(&old->digest, &entry->digest) && old->removal == baseline.removal)
		return;
	if (!entry->unstorable && !settling_store(s) && s->stale)
		return;
	baseline_save(s->workspace->ledger, s->workspace->registration.id, &baseline);
	if (baseline.removal && !(old && digest_eq(&old->digest, &entry->digest)))
		expire_deletion(s->workspace, entry);
	if (old && entry->tree)
		content_release(s->workspace->ledger, &old->content);
}

static void find_entries(struct settling *s)
{
	vec_each (it, &s->subject->entries) {
		const struct entry *entry = *it;
		const struct baseline *baseline = map_get(&s->baseline_by_key, str_of(entry->key));
		bool as_before = baseline && digest_eq(&baseline->digest, &entry->digest);

		/* A tree is found again by its marker. */
		if (entry->tree && !known_get(&(struct known){ 0 }, s->workspace->ledger,
					      s->workspace->registration.id, entry->seen_as))
			known_save(s->workspace->ledger, s->workspace->registration.id,
				   entry->seen_as, &(struct known){ 0 });
		if (entry->approval == APPROVAL_GIVEN ||
		    (entry->approval == APPROVAL_REPLACED && as_before))
			update_baseline(s, entry, baseline);
		else if (entry->approval != APPROVAL_UNKNOWN)
			add_finding(s,
				    (struct finding){ .change = change_of_entry(s->workspace, entry,
										baseline, s->arena),
						      .entry = entry });
	}
}

/* A harmless key goes along when the version that brought it is held whole. */
static bool is_held_away(const struct settling *s, const struct baseline *baseline)
{
	vec_each (change, s->pending)
		if (change->held && change->kind != CHANGE_DELETED &&
		    digest_is_zero(&change->stand_in) &&
		    (!*change->key || streq(change->key, baseline->key) ||
		     digest_eq(&change->content, &baseline->content)))
			return true;
	return false;
}

static void find_deletion(struct settling *s, const struct baseline *baseline)
{
	struct workspace *workspace = s->workspace;
	struct change change = {
		.id = change_id(workspace->registration.project, s->path, baseline->key,
				&(struct digest){ { 0 } }),
		.workspace = workspace->registration.id,
		.path = s->path,
		.key = baseline->key,
		.kind = CHANGE_DELETED,
		.time = clock_wall(),
		.rule = baseline->rule,
		.seen_as = baseline->seen_as,
		.shared = baseline->shared,
		.says = baseline->says,
		.trigger = baseline->trigger,
		/* Nothing is let loose where the whole folder has gone. */
		.action = workspace_has(workspace, baseline->home) ? baseline->removal
			  : baseline->shared			   ? ACTION_NONE
								   : ACTION_FLAG,
		.before = baseline->value,
		.baseline = baseline->content,
	};
	struct approval approval = change_approval(workspace, &change);

	if (s->subject)
		change.content = s->subject->content;
	if (change.action == ACTION_HOLD && is_cut_off(s)) {
		change.action = ACTION_GATE;
		change.note = "it cannot be put back while a file or link has its folder's place";
		s->workspace->unfinished = true;
	}
	bool approved = approval_lookup(workspace->ledger, &approval) != APPROVAL_NONE;

	if (!baseline->removal || !change.action || approved) {
		struct approval mark = deletion_mark(approval, &baseline->digest);

		/* An emptied file is usually being saved, and may yet need its baseline. */
		if (workspace_has(workspace, s->path) && (!s->subject || s->subject->absent))
			return;
		if (approved)
			approval_grant(workspace->ledger, &mark, &(struct digest){ { 0 } });
		baseline_drop(workspace->ledger, workspace->registration.id, s->path,
			      baseline->key);
		content_release(workspace->ledger, &baseline->content);
	} else if (!is_held_away(s, baseline)) {
		add_finding(s, (struct finding){ .change = change });
	}
}

/* A file that is only no longer called, or cannot be read by key, has lost nothing. */
static bool is_intact(struct settling *s)
{
	const struct scanned_file *subject = s->subject;
	struct source *source = &s->workspace->overlay.source;
	struct file_info info;

	if (subject)
		return subject->entries.len == 1 && !*subject->entries.at[0]->key;
	if (source->stat(source, s->path, &info) < 0)
		return true;
	if (info.kind != FILE_FOLDER)
		return info.kind != FILE_ABSENT;
	/* A baseline without content is that of the folder itself. */
	return !s->baselines.len || digest_is_zero(&s->baselines.at[0].content);
}

static void find_deletions(struct settling *s)
{
	const struct scanned_file *subject = s->subject;
	scoped(map_free) struct map present = { 0 };

	if (is_intact(s))
		return;
	if (subject)
		vec_each (entry, &subject->entries)
			map_put(&present, str_of((*entry)->key), s);
	vec_each (baseline, &s->baselines) {
		bool by_key = subject && subject->rule && subject->rule->format;

		if (map_get(&present, str_of(baseline->key)))
			continue;
		if (by_key && !*baseline->key && !subject->absent)
			baseline_drop(s->workspace->ledger, s->workspace->registration.id, s->path,
				      "");
		else
			find_deletion(s, baseline);
	}
}

void findings_collect(struct settling *s)
{
	if (s->subject)
		find_entries(s);
	find_deletions(s);
}
