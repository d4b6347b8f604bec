#include "decide/verdict.h"

#include <setjmp.h>
#include <stdint.h>

#include <cmocka.h>

#define FLAG ACTION_FLAG
#define GATE ACTION_GATE
#define HOLD ACTION_HOLD

enum past {
	NEW,
	REJECTED,
	PREEXISTING,
};

static struct change_history history_of(enum past past)
{
	return (struct change_history){ .rejected = past == REJECTED,
					.preexisting = past == PREEXISTING };
}

/* Every action, profile, history and exemption. Capitals are taken to quarantine. */
static void each_change_has_its_verdict(void **state)
{
	static const struct {
		enum action action;
		enum profile profile;
		enum past past;
		const char *want; /* With no exemption, ignored, paused and unregistered. */
	} cases[] = {
		{ FLAG, PROFILE_OBSERVE, NEW, "ffff" },
		{ FLAG, PROFILE_OBSERVE, REJECTED, "hggh" },
		{ FLAG, PROFILE_OBSERVE, PREEXISTING, "ffff" },
		{ FLAG, PROFILE_DEFAULT, NEW, "ffff" },
		{ FLAG, PROFILE_DEFAULT, REJECTED, "Hggh" },
		{ FLAG, PROFILE_DEFAULT, PREEXISTING, "ffff" },
		{ FLAG, PROFILE_STRICT, NEW, "ffff" },
		{ FLAG, PROFILE_STRICT, REJECTED, "Hggh" },
		{ FLAG, PROFILE_STRICT, PREEXISTING, "ffff" },
		{ GATE, PROFILE_OBSERVE, NEW, "gggg" },
		{ GATE, PROFILE_OBSERVE, REJECTED, "hggh" },
		{ GATE, PROFILE_OBSERVE, PREEXISTING, "gggg" },
		{ GATE, PROFILE_DEFAULT, NEW, "gggg" },
		{ GATE, PROFILE_DEFAULT, REJECTED, "Hggh" },
		{ GATE, PROFILE_DEFAULT, PREEXISTING, "gggg" },
		{ GATE, PROFILE_STRICT, NEW, "Hggh" },
		{ GATE, PROFILE_STRICT, REJECTED, "Hggh" },
		{ GATE, PROFILE_STRICT, PREEXISTING, "gggg" },
		{ HOLD, PROFILE_OBSERVE, NEW, "hggh" },
		{ HOLD, PROFILE_OBSERVE, REJECTED, "hggh" },
		{ HOLD, PROFILE_OBSERVE, PREEXISTING, "gggg" },
		{ HOLD, PROFILE_DEFAULT, NEW, "Hggh" },
		{ HOLD, PROFILE_DEFAULT, REJECTED, "Hggh" },
		{ HOLD, PROFILE_DEFAULT, PREEXISTING, "gggg" },
		{ HOLD, PROFILE_STRICT, NEW, "Hggh" },
		{ HOLD, PROFILE_STRICT, REJECTED, "Hggh" },
		{ HOLD, PROFILE_STRICT, PREEXISTING, "gggg" },
	};
	static const enum exemption exemptions[] = { EXEMPTION_NONE, EXEMPTION_IGNORED,
						     EXEMPTION_PAUSED, EXEMPTION_UNREGISTERED };

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		struct change_facts facts = { .action = cases[i].action,
					      .trigger = TRIGGER_ROUTINE };
		struct change_history history = history_of(cases[i].past);
		char got[countof(exemptions) + 1] = "";

		for (size_t e = 0; e < countof(exemptions); e++) {
			struct situation situation = { .profile = cases[i].profile,
						       .exemption = exemptions[e] };
			struct verdict verdict = decide_change(&facts, &history, &situation);

			got[e] = *action_name(verdict.action);
			if (verdict.take != TAKE_NEVER)
				got[e] += 'A' - 'a';
		}
		if (!streq(got, cases[i].want))
			fail_msg("row %zu: got %s, want %s", i, got, cases[i].want);
	}
}

static void the_moment_can_change_a_verdict(void **state)
{
	static const struct {
		struct change_facts facts;
		struct situation situation;
		struct verdict want;
	} cases[] = {
		{ { HOLD, .immovable = true },
		  { .profile = PROFILE_STRICT, .ordered = true },
		  { GATE, TAKE_NEVER, REASON_IMMOVABLE, false } },
		{ { GATE, .malformed = true },
		  { .profile = PROFILE_STRICT },
		  { GATE, TAKE_NEVER, REASON_RULE, false } },
		{ { HOLD, .malformed = true },
		  { .profile = PROFILE_DEFAULT },
		  { HOLD, TAKE_NOW, REASON_RULE, true } },
		{ { HOLD, .trigger = TRIGGER_ROUTINE },
		  { .profile = PROFILE_DEFAULT, .git_busy = true },
		  { HOLD, TAKE_AFTER_GIT, REASON_GIT_BUSY, true } },
		{ { HOLD, .trigger = TRIGGER_AMBIENT },
		  { .profile = PROFILE_DEFAULT, .git_busy = true },
		  { HOLD, TAKE_NOW, REASON_RULE, true } },
		{ { HOLD, TRIGGER_ROUTINE, .in_git_folder = true },
		  { .profile = PROFILE_DEFAULT, .git_busy = true },
		  { HOLD, TAKE_NOW, REASON_RULE, true } },
		{ { .action = HOLD },
		  { .profile = PROFILE_DEFAULT, .provenance.who = WHO_PERSON },
		  { GATE, TAKE_NEVER, REASON_PERSON, true } },
		{ { .action = HOLD },
		  { .profile = PROFILE_DEFAULT, .provenance.who = WHO_AGENT },
		  { HOLD, TAKE_NOW, REASON_RULE, true } },
		{ { .action = GATE },
		  { .profile = PROFILE_OBSERVE, .ordered = true },
		  { GATE, TAKE_NOW, REASON_ORDERED, false } },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		struct change_history history = history_of(NEW);
		struct verdict got = decide_change(&cases[i].facts, &history, &cases[i].situation);
		const struct verdict *want = &cases[i].want;

		if (got.action != want->action || got.take != want->take ||
		    got.reason != want->reason || got.unsafe != want->unsafe)
			fail_msg("row %zu: got %s, timing %d, because %s", i,
				 action_name(got.action), got.take, reason_name(got.reason));
	}
}

static void each_encounter_has_its_blocker(void **state)
{
	static const struct {
		enum change_state state;
		enum action action;
		struct encounter encounter;
		bool looks;
		enum blocker want;
	} cases[] = {
		{ CHANGE_IN_PLACE, GATE, { .read = false }, false, BLOCKER_NONE },
		{ CHANGE_IN_PLACE, GATE, { .read = true }, false, BLOCKER_PENDING },
		{ CHANGE_IN_PLACE, GATE, { .read = true }, true, BLOCKER_PENDING },
		{ CHANGE_IN_PLACE, FLAG, { .read = true }, false, BLOCKER_NONE },
		{ CHANGE_IN_PLACE, FLAG, { .run = true }, true, BLOCKER_PENDING },
		{ CHANGE_IN_PLACE, GATE, { .written = true }, false, BLOCKER_PENDING },
		{ CHANGE_IN_PLACE,
		  GATE,
		  { .written = true, .replaced = true },
		  false,
		  BLOCKER_PENDING },
		{ CHANGE_IN_PLACE,
		  GATE,
		  { .read = true, .being_adopted = true },
		  false,
		  BLOCKER_NONE },
		{ CHANGE_IN_PLACE, GATE, { .read = true, .conflict = true }, false, BLOCKER_NONE },
		{ CHANGE_IN_PLACE, GATE, { .recorded = true }, false, BLOCKER_NONE },
		{ CHANGE_HELD, HOLD, { .read = true }, false, BLOCKER_PENDING },
		{ CHANGE_HELD, HOLD, { .read = true }, true, BLOCKER_NONE },
		{ CHANGE_HELD, HOLD, { .recorded = true }, true, BLOCKER_RECORDED },
		{ CHANGE_CONTESTED_HELD, HOLD, { .read = false }, true, BLOCKER_CONTESTED },
		{ CHANGE_CONTESTED_IN_PLACE,
		  HOLD,
		  { .being_adopted = true },
		  true,
		  BLOCKER_CONTESTED },
	};
	scoped(arena_free) struct arena arena = { 0 };

	(void)state;
	for (size_t i = 0; i < countof(cases); i++) {
		struct change change = { .state = cases[i].state, .action = cases[i].action };
		struct encounter encounter = cases[i].encounter;
		struct encounters all = { &encounter, 1, 1 };
		bool blocked = cases[i].want != BLOCKER_NONE;

		encounter.change = &change;
		struct command_verdict got =
			decide_command(&all, cases[i].looks, PROFILE_DEFAULT, &arena);

		if (got.blocker != cases[i].want || got.refused != blocked ||
		    got.changes.len != blocked)
			fail_msg("row %zu: got blocker %d", i, got.blocker);
		got = decide_command(&all, cases[i].looks, PROFILE_OBSERVE, &arena);
		if (got.blocker != cases[i].want || got.refused)
			fail_msg("row %zu, observing: got blocker %d", i, got.blocker);
	}
}

/* What the rest of the program relies on, whichever transitions there are. */
static void no_transition_loses_or_approves_by_itself(void **state)
{
	(void)state;
	for (enum change_state from = 0; from <= CHANGE_SUPERSEDED; from++) {
		size_t ways_out = 0;

		for (enum change_event event = 0; event <= ON_REOPEN; event++) {
			struct change before = { .state = from }, after = before;

			if (change_next_state(from, event) < 0)
				continue;
			change_advance(&after, event);
			ways_out += after.state != from;
			if (change_is_approved(&after) && !change_is_approved(&before))
				assert_int_equal(event, ON_APPROVE);
			if (change_is_held(&after) && !change_is_held(&before))
				assert_int_equal(event, ON_HOLD);
			if (change_is_held(&before) && !change_is_held(&after))
				assert_true(event == ON_FIND || event == ON_RELEASE ||
					    event == ON_SUPERSEDE);
			assert_int_not_equal(after.state, CHANGE_INCOMING);
		}
		assert_true(ways_out > 0);
	}
	assert_int_equal(change_next_state(CHANGE_HELD, ON_RELEASE), -1);
	assert_int_equal(change_next_state(CHANGE_INCOMING, ON_HOLD), -1);
}

static void a_rejection_is_remembered_until_an_approval(void **state)
{
	struct change change = { .state = CHANGE_HELD };

	(void)state;
	change_advance(&change, ON_REJECT);
	change_advance(&change, ON_FIND);
	change_advance(&change, ON_SUPERSEDE);
	assert_true(change.history.rejected);
	change_advance(&change, ON_APPROVE);
	assert_false(change.history.rejected);
}

static void each_arrival_has_its_standing(void **state)
{
	static const struct {
		struct arrival arrival;
		enum standing want;
	} cases[] = {
		{ { .by_person = true, .forward = true }, STANDING_NONE },
		{ { .in_past = true }, STANDING_NONE },
		{ { .followed = true, .forward = true }, STANDING_NONE },
		{ { true, .in_past = true, .forward = true }, STANDING_LENT },
		{ { true, .in_past = true, .copied = true }, STANDING_NONE },
		{ { true, .in_past = true, .refused = true }, STANDING_NONE },
		{ { true, .followed = true }, STANDING_LENT },
		{ { true, .followed = true, .forward = true }, STANDING_LASTING },
		{ { true, .followed = true, .forward = true, .refused = true }, STANDING_NONE },
		{ { true, .followed = true, .forward = true, .kind = CHANGE_DELETED },
		  STANDING_LENT },
	};

	(void)state;
	for (size_t i = 0; i < countof(cases); i++)
		if (decide_arrival(&cases[i].arrival) != cases[i].want)
			fail_msg("case %zu: got %d", i, decide_arrival(&cases[i].arrival));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_change_has_its_verdict),
		cmocka_unit_test(the_moment_can_change_a_verdict),
		cmocka_unit_test(each_encounter_has_its_blocker),
		cmocka_unit_test(each_arrival_has_its_standing),
		cmocka_unit_test(no_transition_loses_or_approves_by_itself),
		cmocka_unit_test(a_rejection_is_remembered_until_an_approval),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
