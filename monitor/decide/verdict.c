#include "decide/verdict.h"

#include <assert.h>

struct term {
	const char *name, *text, *verb;
};

static const struct term profiles[] = {
	[PROFILE_OBSERVE] = { .name = "observe" },
	[PROFILE_DEFAULT] = { .name = "default" },
	[PROFILE_STRICT] = { .name = "strict" },
	[PROFILE_CONTAIN] = { .name = "contain" },
};

static const struct term whos[] = {
	[WHO_UNKNOWN] = { .name = "unknown" },
	[WHO_PERSON] = { .name = "person" },
	[WHO_AGENT] = { .name = "agent" },
	[WHO_UPSTREAM] = { .name = "upstream" },
};

static const struct term evidences[] = {
	[EVIDENCE_NONE] = { "none", "on no evidence", "approved" },
	[EVIDENCE_REVIEW] = { "review", "in a review", "approved" },
	[EVIDENCE_INIT] = { "init", "with the whole workspace", "trusted" },
	[EVIDENCE_COMMIT] = { "commit", "with a commit", "trusted" },
	[EVIDENCE_EDIT] = { "edit", "through hostgate edit", "approved" },
	[EVIDENCE_EDITOR] = { "editor", "by a save in an editor", "approved" },
	[EVIDENCE_TYPED] = { "typed", "as an edit at the prompt", "approved" },
	[EVIDENCE_COMMAND] = { "command", "as a command's output", "adopted" },
	[EVIDENCE_BUILD] = { "build", "as what a build generated", "adopted" },
	/* These three say who made a change, and nothing is approved on them. */
	[EVIDENCE_OVERLAP] = { "overlap", "during a command of yours, beside an agent", "found" },
	[EVIDENCE_HOOK] = { "hook", "as its hook reports", "found" },
	[EVIDENCE_RUN] = { "run", "in the sandbox", "found" },
	[EVIDENCE_MERGE] = { "merge", "as a clean merge of approved versions", "adopted" },
	[EVIDENCE_PAST] = { "past", "as the project's past, while it stays in place", "trusted" },
	[EVIDENCE_FOLLOWED] = { "followed", "with a followed branch", "trusted" },
	[EVIDENCE_PULL] = { "pull", "with a pull", "trusted" },
	[EVIDENCE_CLONE] = { "clone", "as the address of a clone", "trusted" },
	[EVIDENCE_IMPLIED] = { "implied", "as a consequence of another approval", "approved" },
	[EVIDENCE_MIGRATED] = { "migrated", "under hostgate 0.1.0", "approved" },
	[EVIDENCE_KERNEL] = { "kernel", "as the enforcer saw it", "approved" },
};

static const struct term reasons[] = {
	[REASON_RULE] = { "rule", .text = "its rule says so" },
	[REASON_STRICT] = { "strict", .text = "the strict profile holds what would be gated" },
	[REASON_UNSEEN] = { "unseen", .text = "it leads to where the enforcer cannot gate it" },
	[REASON_REJECTED] = { "rejected", .text = "it has been rejected before" },
	[REASON_ORDERED] = { "ordered", .text = "you have asked for it to be taken away" },
	[REASON_IMMOVABLE] = { "immovable", .text = "it cannot be moved to quarantine" },
	[REASON_TIGHTENS] = { "tightens", .text = "the approved value is the less safe one" },
	[REASON_TIDIES] = { "tidies", .text = "it only drops blanks from the ends of lines" },
	[REASON_PREEXISTING] = { "preexisting", .text = "it was there before it came to count" },
	[REASON_IGNORED] = { "ignored", .text = "its folder is ignored" },
	[REASON_PAUSED] = { "paused", .text = "holding is paused" },
	[REASON_PERSON] = { "person", .text = "a command of yours is writing it" },
	[REASON_OBSERVING] = { "observing", .text = "the observe profile moves nothing" },
	[REASON_UNREGISTERED] = { "unregistered", .text = "init has yet to ask" },
	[REASON_GIT_BUSY] = { "git-busy", .text = "git is at work" },
};

static int find_term(const struct term *terms, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (streq(terms[i].name, name))
			return (int)i;
	return -1;
}

const char *profile_name(enum profile profile)
{
	return profiles[profile].name;
}

int profile_parse(const char *name)
{
	return find_term(profiles, countof(profiles), name);
}

const char *who_name(enum who who)
{
	return whos[who].name;
}

int who_parse(const char *name)
{
	return find_term(whos, countof(whos), name);
}

const char *evidence_name(enum evidence evidence)
{
	return evidences[evidence].name;
}

int evidence_parse(const char *name)
{
	return find_term(evidences, countof(evidences), name);
}

const char *evidence_text(enum evidence evidence)
{
	return evidences[evidence].text;
}

const char *evidence_verb(enum evidence evidence)
{
	return evidences[evidence].verb;
}

bool evidence_names_author(enum evidence evidence)
{
	switch (evidence) {
	case EVIDENCE_NONE:
	case EVIDENCE_REVIEW:
	case EVIDENCE_INIT:
	case EVIDENCE_COMMIT:
	case EVIDENCE_MERGE:
	case EVIDENCE_PULL:
	case EVIDENCE_IMPLIED:
	case EVIDENCE_MIGRATED:
		return false;
	default:
		return true;
	}
}

const char *provenance_text(const struct provenance *provenance, struct arena *arena)
{
	const char *text = who_name(provenance->who);

	if (provenance->evidence != EVIDENCE_NONE)
		text = arena_printf(arena, "%s, %s", text, evidence_text(provenance->evidence));
	return provenance->detail ? arena_printf(arena, "%s: %s", text, provenance->detail) : text;
}

struct provenance change_provenance(const struct change *change)
{
	if (change->by && change->by->who != WHO_UNKNOWN)
		return *change->by;
	if (change->hint.agent)
		return (struct provenance){ WHO_AGENT, EVIDENCE_HOOK, change->hint.agent };
	return change->by ? *change->by : (struct provenance){ 0 };
}

const char *reason_name(enum reason reason)
{
	return reasons[reason].name;
}

const char *reason_text(enum reason reason)
{
	return reasons[reason].text;
}

static struct verdict harmless_to_leave(enum action action, enum reason reason)
{
	assert(action != ACTION_HOLD);
	return (struct verdict){ action, TAKE_NEVER, reason, .unsafe = false };
}

static struct verdict unsafe(enum action action, enum timing take, enum reason reason)
{
	return (struct verdict){ action, take, reason, .unsafe = true };
}

/* What the change itself calls for, whatever the moment. */
static struct verdict on_its_merits(const struct change_facts *facts,
				    const struct change_history *history,
				    const struct situation *situation)
{
	if (facts->immovable && facts->action == ACTION_HOLD)
		return harmless_to_leave(ACTION_GATE, REASON_IMMOVABLE);
	if (facts->immovable)
		return harmless_to_leave(facts->action, REASON_RULE);
	if (facts->action >= ACTION_GATE && facts->tightens && !history->rejected)
		return harmless_to_leave(ACTION_GATE, REASON_TIGHTENS);
	if (facts->action == ACTION_HOLD && facts->tidies && !history->rejected &&
	    situation->profile != PROFILE_STRICT)
		return harmless_to_leave(ACTION_GATE, REASON_TIDIES);
	if (facts->action == ACTION_HOLD)
		return unsafe(ACTION_HOLD, TAKE_NOW, REASON_RULE);
	/* Holding a file with conflict markers would drop one side of the merge. */
	if (situation->profile == PROFILE_STRICT && facts->action == ACTION_GATE &&
	    !facts->malformed)
		return unsafe(ACTION_HOLD, TAKE_NOW, REASON_STRICT);
	if (facts->unseen && facts->action == ACTION_GATE)
		return unsafe(ACTION_HOLD, TAKE_NOW, REASON_UNSEEN);
	/* A change keeps its action as it is being rejected, so that an undo can put it back. */
	if (history->rejected && !situation->ordered)
		return unsafe(ACTION_HOLD, TAKE_NOW, REASON_REJECTED);
	return harmless_to_leave(facts->action, REASON_RULE);
}

/* Whether anything speaks against holding now what is to be held on its merits. */
static struct verdict in_situation(struct verdict merits, const struct change_facts *facts,
				   const struct change_history *history,
				   const struct situation *situation)
{
	if (history->preexisting && !history->rejected)
		return harmless_to_leave(ACTION_GATE, REASON_PREEXISTING);
	if (situation->exemption == EXEMPTION_IGNORED)
		return unsafe(ACTION_GATE, TAKE_NEVER, REASON_IGNORED);
	if (situation->exemption == EXEMPTION_PAUSED)
		return unsafe(ACTION_GATE, TAKE_NEVER, REASON_PAUSED);
	if (situation->provenance.who == WHO_PERSON)
		return unsafe(ACTION_GATE, TAKE_NEVER, REASON_PERSON);
	if (situation->profile == PROFILE_OBSERVE)
		return unsafe(ACTION_HOLD, TAKE_NEVER, REASON_OBSERVING);
	if (situation->exemption == EXEMPTION_UNREGISTERED)
		return unsafe(ACTION_HOLD, TAKE_NEVER, REASON_UNREGISTERED);
	/* A writer can fake the signs of git, so what runs unasked never waits. */
	if (situation->git_busy && facts->trigger < TRIGGER_AMBIENT && !facts->in_git_folder)
		return unsafe(ACTION_HOLD, TAKE_AFTER_GIT, REASON_GIT_BUSY);
	return merits;
}

struct verdict decide_change(const struct change_facts *facts, const struct change_history *history,
			     const struct situation *situation)
{
	struct verdict verdict = on_its_merits(facts, history, situation);

	if (verdict.action == ACTION_HOLD)
		verdict = in_situation(verdict, facts, history, situation);
	if (situation->ordered && !facts->immovable) {
		verdict.take = TAKE_NOW;
		verdict.reason = REASON_ORDERED;
	}
	return verdict;
}

bool verdict_may_lapse(const struct verdict *verdict)
{
	switch (verdict->reason) {
	case REASON_IMMOVABLE:
		return true;
	case REASON_IGNORED:
	case REASON_OBSERVING:
		return false;
	default:
		return verdict->unsafe;
	}
}

enum adoption_verdict decide_adoption(enum profile profile, bool agent_at_work)
{
	if (agent_at_work)
		return ADOPT_ASK_FOR_AGENT;
	return profile == PROFILE_STRICT ? ADOPT_ASK : ADOPT_AT_ONCE;
}

enum standing decide_arrival(const struct arrival *arrival)
{
	if (!arrival->by_person || arrival->refused)
		return STANDING_NONE;
	if (arrival->in_past)
		return arrival->copied ? STANDING_NONE : STANDING_LENT;
	if (!arrival->followed)
		return STANDING_NONE;
	/* A rebase first takes the person's own work out, which upstream has not agreed to lose. */
	if (arrival->kind == CHANGE_DELETED || arrival->kind == CHANGE_RETURNED)
		return STANDING_LENT;
	return arrival->forward ? STANDING_LASTING : STANDING_LENT;
}

/* Whether a command that reads a change would meet it, or miss it. */
static bool matters_to_reader(const struct change *change, bool looks)
{
	if (change->action <= ACTION_FLAG)
		return false;
	if (!looks)
		return true;
	/* What only a held change calls is as far out of reach as that change. */
	return !change_is_held(change) && digest_is_zero(&change->parent);
}

static enum blocker blocker_of(const struct encounter *encounter, bool looks)
{
	const struct change *change = encounter->change;

	assert(change_is_pending(change));
	if (change_is_contested(change))
		return BLOCKER_CONTESTED;
	if (encounter->being_adopted || encounter->conflict)
		return BLOCKER_NONE;
	if (encounter->by_agent && change->action == ACTION_GATE && !change_is_held(change))
		return BLOCKER_NONE;
	if (encounter->safeguard && change->action == ACTION_GATE)
		return BLOCKER_NONE;
	if (encounter->replaced && change->tree)
		return BLOCKER_NONE;
	if (encounter->read && matters_to_reader(change, looks))
		return BLOCKER_PENDING;
	/* What is pending among the outputs may survive the command, and be approved with them. */
	if (encounter->written && change->action >= ACTION_GATE)
		return BLOCKER_PENDING;
	/* The packs only flag a hook that nothing in the workspace names. */
	if (encounter->run && change->action == ACTION_FLAG && change->kind < CHANGE_DELETED)
		return BLOCKER_PENDING;
	if (encounter->cleaned)
		return BLOCKER_CLEANED;
	if (encounter->recorded && change_is_held(change))
		return BLOCKER_RECORDED;
	return BLOCKER_NONE;
}

struct command_verdict decide_command(const struct encounters *encounters, bool looks,
				      enum profile profile, struct arena *arena)
{
	struct command_verdict verdict = { BLOCKER_NONE, .refused = false };

	vec_each (encounter, encounters) {
		enum blocker blocker = blocker_of(encounter, looks);

		if (blocker == BLOCKER_NONE)
			continue;
		vec_push(arena, &verdict.changes, *encounter->change);
		if (blocker > verdict.blocker)
			verdict.blocker = blocker;
	}
	verdict.refused = verdict.blocker != BLOCKER_NONE && profile != PROFILE_OBSERVE;
	return verdict;
}

enum containment decide_containment(enum profile profile, bool containable,
				    const struct command_verdict *verdict)
{
	if (!containable)
		return CONTAIN_NEVER;
	if (profile == PROFILE_CONTAIN)
		return CONTAIN_ALWAYS;
	if (!verdict || !verdict->refused || verdict->blocker != BLOCKER_PENDING)
		return CONTAIN_NEVER;
	/* What is held is not in the sandbox either, so the result would mislead. */
	vec_each (change, &verdict->changes)
		if (change->action != ACTION_GATE)
			return CONTAIN_NEVER;
	return CONTAIN_IF_CHOSEN;
}
