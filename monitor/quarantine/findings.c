#include "quarantine/private.h"

#include "base/clock.h"
#include "base/path.h"
#include "git/discover.h"
#include "quarantine/home.h"

struct finder {
	struct findings *out;
	const struct view *view;
	struct workspace *workspace;
	const struct registration *registration;
	struct arena *arena;
};

struct view workspace_view(struct workspace *workspace, struct arena *arena)
{
	struct view view = { workspace, workspace->scan, &workspace->overlay.source,
			     .now = clock_wall() };

	windows_list(&view.windows, workspace->ledger, workspace->registration.id, false, arena);
	return view;
}

struct change change_of_entry(struct workspace *workspace, const struct entry *entry,
			      const struct baseline *baseline, struct arena *arena)
{
	struct change change = {
		.id = entry_change_id(workspace, entry),
		.workspace = workspace->registration.id,
		.path = entry->path,
		.key = entry->key,
		.digest = entry->digest,
		.kind = CHANGE_ADDED,
		.time = clock_wall(),
		.rule = entry->rule ? entry->rule->id : "",
		.seen_as = entry->seen_as,
		.shared = entry->shared,
		.says = entry->says ? entry->says : "is called",
		.note = entry->note,
		.chain = entry_chain(entry, arena),
		.line = entry->line,
		.trigger = entry->trigger,
		.action = entry->action,
		.tree = entry->tree,
		.after = entry->value,
		.content = entry_content(workspace, entry),
	};

	if (baseline) {
		change.kind = CHANGE_MODIFIED;
		change.before = baseline->value;
		change.baseline = baseline->content;
	}
	if (entry->needs)
		change.parent = entry_change_id(workspace, entry->needs);
	if (entry->approval == APPROVAL_REPLACED) {
		change.kind = CHANGE_RETURNED;
		change.action = ACTION_FLAG;
	}
	return change;
}

struct change change_of_deletion(const struct workspace *workspace, const struct baseline *baseline)
{
	return (struct change){
		.id = change_id(workspace->registration.project, baseline->path, baseline->key,
				&(struct digest){ { 0 } }),
		.workspace = workspace->registration.id,
		.path = baseline->path,
		.key = baseline->key,
		.kind = CHANGE_DELETED,
		.time = clock_wall(),
		.rule = baseline->rule,
		.seen_as = baseline->seen_as,
		.shared = baseline->shared,
		.says = baseline->says,
		.trigger = baseline->trigger,
		.action = baseline->removal,
		.before = baseline->value,
		.baseline = baseline->content,
	};
}

static struct situation situation_of(const struct view *view, const struct change *change)
{
	const struct workspace *workspace = view->workspace;
	const struct registration *registration = &workspace->registration;
	struct situation situation = { .profile = registration->profile,
				       .git_busy = view->git_busy };

	/* What is imported is judged before it is written, whether or not init has asked. */
	if (!registration->active && !map_get(&workspace->imported, str_of(change->path)))
		situation.exemption = EXEMPTION_UNREGISTERED;
	if (registration->paused_until > view->now)
		situation.exemption = EXEMPTION_PAUSED;
	vec_each (dir, &registration->ignored)
		if (path_within(change->path, *dir))
			situation.exemption = EXEMPTION_IGNORED;
	/* A sandbox's work is nobody else's, whatever command the person has running. */
	bool imported = map_get(&workspace->imported, str_of(change->path));

	vec_each (window, &view->windows)
		if (!imported && window_covers(window, change))
			situation.provenance =
				(struct provenance){ WHO_PERSON, EVIDENCE_COMMAND, NULL };
	situation.ordered = view->ordered && map_get(view->ordered, digest_str(&change->id));
	return situation;
}

/* Whether a file or a link has taken the place of a folder above the path. */
static bool is_cut_off(struct source *source, const char *path, struct arena *arena)
{
	struct file_info info;

	for (const char *dir = path_dir(arena, path); *dir; dir = path_dir(arena, dir))
		if (source->stat(source, dir, &info) == 0 && info.kind != FILE_ABSENT)
			return info.kind != FILE_FOLDER;
	return false;
}

static bool is_immovable(struct source *source, const char *path, const struct entry *entry,
			 struct arena *arena)
{
	struct file_info info;

	if (!entry)
		return is_cut_off(source, path, arena);
	/* Otherwise a writer could have any file quarantined by naming it in a hook. */
	if (entry->tree || entry->needs)
		return true;
	return entry->unstorable && source->stat(source, path, &info) == 0 &&
	       info.kind == FILE_FOLDER;
}

static bool is_link_to_writer(struct source *source, const char *path, struct arena *arena)
{
	struct file_info info;
	const char *inside;

	if (source->stat(source, path, &info) < 0 || info.kind != FILE_LINK)
		return false;
	const char *absolute = path_join(arena, source->root, path);
	const char *target = source_image(source, path, arena).bytes.data;

	target = path_join(arena, path_dir(arena, absolute), target);
	return source->locate(source, target, &inside, arena) == PLACE_EXPOSED;
}

/* The one place where a change's facts are gathered for its verdict. */
static struct verdict ask_verdict(const struct view *view, const struct change *change,
				  const struct entry *entry, struct arena *arena)
{
	const struct scanned_file *file = scan_file(view->scan, change->path);
	struct situation situation = situation_of(view, change);

	if (typing_covers(view, change, arena))
		situation.provenance = (struct provenance){ WHO_PERSON, EVIDENCE_EDITOR, NULL };
	struct change_facts facts = {
		.action = change->action,
		.trigger = change->trigger,
		.immovable = is_immovable(view->source, change->path, entry, arena),
		.malformed = file && file->broken,
		.in_git_folder = git_path_is_internal(change->path),
		.tightens = entry && change_tightens(change, entry),
		.tidies = entry && change_tidies(view, change, entry, arena),
		.unseen = entry && view->enforced &&
			  is_link_to_writer(view->source, change->path, arena),
	};

	return decide_change(&facts, &change->history, &situation);
}

struct verdict verdict_if_changed(const struct view *view, const struct entry *entry,
				  struct arena *arena)
{
	struct change change = change_of_entry(view->workspace, entry, NULL, arena);

	change.action = entry->action;
	return ask_verdict(view, &change, entry, arena);
}

/* Of a supposed entry only its rule is known. Its callers are those of the one in place. */
static struct entry with_callers(const struct entry *supposed, const struct scan *scan)
{
	const struct entry *present = scan_find(scan, supposed->path, supposed->key);
	struct entry entry = *supposed;

	if (present && present->action > entry.action) {
		entry.action = present->action;
		entry.trigger = present->trigger;
	}
	if (entry.action == ACTION_NONE)
		entry.action = ACTION_GATE;
	return entry;
}

void changes_in_version(struct changes *out, struct workspace *workspace, const char *path,
			const struct image *version, struct arena *arena)
{
	const struct scanned_file *file = scan_file(workspace->scan, path);
	bool looked_up = !version && workspace_is_current(workspace);
	struct entries entries = { 0 };
	struct view view = { 0 };

	if (version && (file || !scan_hides(workspace->scan, path, arena)))
		scan_suppose(&entries, workspace->scan, path, NULL, version, arena);
	else if (file)
		entries = file->entries;
	vec_each (it, &entries) {
		if ((*it)->tree || (looked_up && (*it)->approval != APPROVAL_NONE) ||
		    entry_is_approved(workspace, *it))
			continue;
		struct entry entry = version ? with_callers(*it, workspace->scan) : **it;
		struct change change = change_of_entry(workspace, &entry, NULL, arena), recorded;

		if (!view.workspace)
			view = workspace_view(workspace, arena);
		if (change_get(&recorded, workspace->ledger, change.workspace, &change.id, arena)) {
			change.history = recorded.history;
			change.by = recorded.by;
		}
		change.state = CHANGE_IN_PLACE;
		change.action = ask_verdict(&view, &change, &entry, arena).action;
		vec_push(arena, out, change);
	}
}

/*
 * When the repository ceased to name its own hooks, so that the person's came to apply. Or 0. The
 * time of its config would not do, since a writer can touch that.
 */
static int64_t own_hooks_dropped(const struct finder *finder)
{
	const struct registration *registration = finder->registration;
	const struct approval removal = { registration->project, ".git/config",
					  .key = "core.hookspath" };
	struct ledger *ledger = finder->workspace->ledger;
	struct digest id = change_id(removal.project, removal.path, removal.key, &removal.digest);
	struct digest named = baseline_digest(ledger, registration->id, removal.path, removal.key);
	struct provenance by;
	struct change change;
	int64_t time = 0;

	if (digest_is_zero(&named))
		return approval_origin(&by, &time, ledger, &removal, finder->arena) ? time : 0;
	if (change_get(&change, ledger, registration->id, &id, finder->arena) &&
	    change_is_pending(&change))
		return change.time;
	/* This round is the first to see it. */
	return finder->view->now;
}

/* Whether it was there before the person registered its repository, or linked to it. */
static bool predates_its_cover(const struct finder *finder, const struct finding *finding)
{
	const struct registration *registration = finder->registration;
	const struct named_paths *leads = &finder->workspace->home_leads;
	const struct entry *entry = finding->entry;

	/* What has an approved version has counted before, whoever has touched what names it. */
	if (leads->len && finding->change.kind == CHANGE_ADDED &&
	    home_leads_postdate(leads, entry, own_hooks_dropped(finder)))
		return true;
	return registration->kind == WORKSPACE_WORKTREE && entry->ctime &&
	       entry->ctime < registration->since;
}

/* Whether a rule that is new since the last look has found this in a file that is not. */
static bool predates_its_rule(const struct finder *finder, const struct finding *finding)
{
	const struct entry *entry = finding->entry;
	const struct known *known = &finder->out->known;
	int64_t seen = finder->registration->policy_seen;

	if (predates_its_cover(finder, finding))
		return true;
	if (!seen || seen == finder->workspace->policy->since || entry->unstorable)
		return false;
	if (!digest_is_zero(&known->safe))
		return digest_eq(&known->safe, &entry->content);
	return entry->rule->since > seen && entry->ctime <= entry->rule->since;
}

static int streak_of(const struct change *past, int64_t now)
{
	return now - past->time < STREAK_GAP ? past->history.streak : 0;
}

/* Takes over what the ledger remembers of this very change, and of others to its key. */
static void recall(const struct finder *finder, struct finding *finding)
{
	struct change *change = &finding->change, past = *change;
	int64_t now = finder->view->now;

	vec_each (other, &finder->out->pending) {
		if (digest_eq(&other->id, &change->id))
			finding->old = other;
		else if (streq(other->key, change->key) &&
			 (!finding->rival || other->time > finding->rival->time))
			finding->rival = other;
	}
	bool is_new = !finding->old && !change_get(&past, finder->workspace->ledger,
						   change->workspace, &change->id, finder->arena);

	if (finding->old)
		past = *finding->old;
	if (is_new)
		past.history.preexisting = finding->entry && predates_its_rule(finder, finding);
	if ((is_new || finding->old || past.state == CHANGE_SUPERSEDED) &&
	    finding_predates_caller(finder->view, finding, finder->arena))
		past.history.preexisting = true;

	change->state = past.state;
	change_advance(change, ON_FIND);
	change->history = past.history;
	change->history.streak = streak_of(&past, now);
	change->shown = past.shown && digest_eq(&past.parent, &change->parent);
	if (finding->old && !change_is_held(&past)) {
		change->time = past.time;
		change->content = past.content;
	}
	/* A writer does not escape being contested by writing something else each time. */
	if (finding->rival && change_is_contested(finding->rival))
		change_advance(change, ON_CONTEST);
	if (finding->rival && streak_of(finding->rival, now) > change->history.streak)
		change->history.streak = finding->rival->history.streak;
}

static void add_change(const struct finder *finder, struct change change, const struct entry *entry)
{
	struct finding finding = { .change = change, .entry = entry };

	recall(finder, &finding);
	finding.verdict = ask_verdict(finder->view, &finding.change, entry, finder->arena);
	finding.change.action = finding.verdict.action;
	if (!entry && finding.verdict.reason == REASON_IMMOVABLE)
		finding.change.note =
			"it cannot be put back while a file or link has its folder's place";
	vec_push(finder->arena, &finder->out->changes, finding);
}

static void add_move(const struct finder *finder, struct baseline_move move)
{
	vec_push(finder->arena, &finder->out->moves, move);
}

static void judge_entry(const struct finder *finder, const struct entry *entry,
			const struct baseline *baseline)
{
	bool as_before = baseline && digest_eq(&baseline->digest, &entry->digest);

	if (entry->approval == APPROVAL_UNKNOWN)
		return;
	if (entry->approval == APPROVAL_GIVEN ||
	    (entry->approval == APPROVAL_REPLACED && as_before))
		add_move(finder, (struct baseline_move){ .entry = entry, .old = baseline });
	else
		add_change(finder,
			   change_of_entry(finder->workspace, entry, baseline, finder->arena),
			   entry);
}

/* A harmless key goes along when the version that brought it is held whole. */
static bool went_with_a_hold(const struct finder *finder, const struct baseline *baseline)
{
	vec_each (change, &finder->out->pending) {
		if (!change_is_held(change) || change->kind == CHANGE_DELETED)
			continue;
		if (!digest_is_zero(&change->stand_in))
			continue;
		if (!*change->key || streq(change->key, baseline->key) ||
		    digest_eq(&change->content, &baseline->content))
			return true;
	}
	return false;
}

/* What was only lent is expected to go. A protection that the project has otherwise must not. */
static bool ends_a_loan(const struct finder *finder, const struct baseline *baseline,
			const struct change *deletion)
{
	struct approval approval = change_approval(finder->workspace, deletion);

	if (!baseline_is_lent(finder->workspace, baseline))
		return false;
	return deletion->action <= ACTION_FLAG ||
	       !approval_knows_key(finder->workspace->ledger, &approval);
}

static void judge_deletion(const struct finder *finder, const struct baseline *baseline)
{
	const struct scanned_file *file = finder->out->file;
	struct change change = change_of_deletion(finder->workspace, baseline);

	if (file)
		change.content = file->content;
	/* Nothing is let loose where the whole folder has gone. */
	if (baseline->removal && !source_has(finder->view->source, baseline->home))
		change.action = baseline->shared ? ACTION_NONE : ACTION_FLAG;
	struct approval approval = change_approval(finder->workspace, &change);
	bool approved = approval_lookup(finder->workspace->ledger, &approval) != APPROVAL_NONE;
	bool lent = loan_covers(finder->workspace->ledger, finder->registration, &approval);

	if (ends_a_loan(finder, baseline, &change))
		change.action = ACTION_NONE;
	if (change.action != ACTION_NONE && !approved && !lent) {
		if (!went_with_a_hold(finder, baseline))
			add_change(finder, change, NULL);
		return;
	}
	/*
	 * An emptied file is usually being saved, and may yet need its baseline. But a loan ends
	 * with its command, and would leave the deletion behind.
	 */
	if (!lent && (!file || file->absent) && source_has(finder->view->source, baseline->path))
		return;
	add_move(finder, (struct baseline_move){ .old = baseline, .consented = approved });
}

/* A file that is only no longer called, or cannot be read by key, has lost nothing. */
static bool is_intact(const struct finder *finder)
{
	const struct findings *findings = finder->out;
	struct source *source = finder->view->source;
	struct file_info info;

	if (findings->file)
		return findings->file->entries.len == 1 && !*findings->file->entries.at[0]->key;
	if (source->stat(source, findings->path, &info) < 0)
		return true;
	if (info.kind != FILE_FOLDER)
		return info.kind != FILE_ABSENT;
	/* A baseline without content is that of the folder itself. */
	return digest_is_zero(&findings->baselines.at[0].content);
}

void findings_at(struct findings *out, const struct view *view, const char *path,
		 struct arena *arena)
{
	struct workspace *workspace = view->workspace;
	const struct finder finder = { out, view, workspace, &workspace->registration, arena };
	const struct scanned_file *file = scan_file(view->scan, path);
	scoped(map_free) struct map unmet = { 0 };
	int64_t id = workspace->registration.id;

	*out = (struct findings){ .path = path, .file = file };
	changes_pending_at(&out->pending, workspace->ledger, id, path, arena);
	baselines_at(&out->baselines, workspace->ledger, id, path, arena);
	out->is_known = known_get(&out->known, workspace->ledger, id, path);

	vec_each (baseline, &out->baselines)
		map_put(&unmet, str_of(baseline->key), baseline);
	if (file)
		vec_each (entry, &file->entries)
			judge_entry(&finder, *entry, map_remove(&unmet, str_of((*entry)->key)));
	if (!unmet.len || is_intact(&finder))
		return;
	bool read_by_key = file && !file->absent && file->rule && file->rule->format;

	vec_each (baseline, &out->baselines) {
		if (!map_get(&unmet, str_of(baseline->key)))
			continue;
		/* The file was judged whole while it was malformed, and has been mended. */
		if (read_by_key && !*baseline->key)
			add_move(&finder, (struct baseline_move){ .old = baseline });
		else
			judge_deletion(&finder, baseline);
	}
}
