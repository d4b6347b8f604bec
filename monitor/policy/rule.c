/* The names of triggers and actions, and matching keys and caches against their globs. */
#include "base/path.h"
#include "formats/bytes.h"

#include "policy/policy.h"
#include <sys/param.h>

static const char *const triggers[] = { "instructs", "remote", "explicit", "routine", "ambient" };
static const char *const actions[] = { "none", "flag", "gate", "hold" };

static int find_name(const char *const *names, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (streq(names[i], name))
			return (int)i;
	return -1;
}

const char *trigger_name(enum trigger trigger)
{
	return triggers[trigger];
}

const char *action_name(enum action action)
{
	return actions[action];
}

int trigger_parse(const char *name)
{
	return find_name(triggers, countof(triggers), name);
}

int action_parse(const char *name)
{
	return find_name(actions, countof(actions), name);
}

enum action trigger_action(enum trigger trigger)
{
	if (trigger >= TRIGGER_ROUTINE)
		return ACTION_HOLD;
	return trigger == TRIGGER_EXPLICIT ? ACTION_GATE : ACTION_FLAG;
}

static bool step_matches(const char *glob, struct str step)
{
	if (!strpbrk(glob, "*?[\\"))
		return str_eq(str_of(glob), step);
	scoped(buf_free) struct buf name = { 0 };

	/* A NUL must not end the name early, or "name\0x" would pass for "name". */
	buf_add(&name, step.data, step.len);
	for (size_t i = 0; i < name.len; i++)
		if (!name.data[i])
			name.data[i] = '\1';
	return glob_name(glob, buf_str(&name).data);
}

static bool key_matches(const struct strings *glob, const struct steps *key)
{
	/* Only the latest "**" ever needs to take another step. */
	size_t g = 0, k = 0, retry_g = 0, retry_k = 0;
	const char *last = glob->len ? glob->at[glob->len - 1] : "**";

	/* Most keys fail on their last step, which spares trying a "**" at every depth. */
	if (key->len && !streq(last, "**") && !step_matches(last, key->at[key->len - 1]))
		return false;
	while (g < glob->len || k < key->len) {
		if (g < glob->len && streq(glob->at[g], "**")) {
			retry_g = ++g;
			retry_k = k;
		} else if (g < glob->len && k < key->len && step_matches(glob->at[g], key->at[k])) {
			g++;
			k++;
		} else if (retry_g && retry_k < key->len) {
			g = retry_g;
			k = ++retry_k;
		} else {
			return false;
		}
	}
	return true;
}

bool key_globs_match(const struct key_globs *globs, const struct steps *key)
{
	vec_each (glob, globs)
		if (key_matches(glob, key))
			return true;
	return false;
}

bool tree_is_cache(const struct tree_rule *tree, const char *path)
{
	for (size_t i = tree->caches.len; i--;) {
		const char *glob = tree->caches.at[i];

		if (glob_path(glob + (*glob == '!'), path))
			return *glob != '!';
	}
	return false;
}

static bool has_line(struct str text, const char *glob)
{
	size_t literal = strcspn(glob, "*?[\\");
	const char *end = text.data + text.len, *found;
	char line[256];

	for (const char *at = text.data; (found = memmem(at, (size_t)(end - at), glob, literal));) {
		struct str rest = { found, MIN((size_t)(end - found), sizeof(line) - 1) };
		size_t len = str_find(rest, 0, "\r\n");

		*(char *)mempcpy(line, found, len) = '\0';
		/* A line that is too long to tell may have it further on. */
		if (len == sizeof(line) - 1 || glob_name(glob, line))
			return true;
		at = found + 1;
	}
	return false;
}

bool rule_accepts_text(const struct rule *rule, struct str text)
{
	vec_each (glob, &rule->contains)
		if (has_line(text, *glob))
			return true;
	return !rule->contains.len;
}
