#include "guard/adopt.h"

#include "base/clock.h"
#include "base/path.h"
#include "formats/node.h"
#include "os/process.h"
#include "store/baseline.h"
#include "store/content.h"
#include "store/window.h"

static bool changes_have(const struct changes *changes, const struct digest *id)
{
	vec_each (change, changes)
		if (digest_eq(&change->id, id))
			return true;
	return false;
}

/* The word is the key, as in "core.pager" and "scripts.test=x", or its end, as in "lodash@4". */
static bool names_key(const char *word, const char *key, struct arena *arena)
{
	struct steps steps = { 0 };
	scoped(buf_free) struct buf dotted = { 0 };

	if (*key != '/' || !pointer_split(&steps, key, arena))
		return *key && strcasecmp(word, key) == 0;
	vec_each (step, &steps)
		buf_printf(&dotted, "%s%.*s", dotted.len ? "." : "", (int)step->len, step->data);
	struct str names[] = { buf_str(&dotted), steps.at[steps.len - 1] };

	for (size_t i = 0; i < countof(names); i++)
		if (names[i].len && strncasecmp(word, names[i].data, names[i].len) == 0 &&
		    strchr("@=<>~![", word[names[i].len]))
			return true;
	return false;
}

/* npm saves a path as seen from the package, however it was typed. */
static bool names_path(const char *word, const char *saved, struct arena *arena)
{
	const char *typed = path_clean(arena, path_join(arena, "/", word));
	const char *tail = path_clean(arena, path_join(arena, "/", saved));
	size_t len = strlen(typed), tail_len = strlen(tail);

	return tail_len > 1 && len >= tail_len && streq(typed + len - tail_len, tail);
}

/* The word is the value, after at most one plain label such as "file:" or "exec ". */
static bool names_value(const char *word, struct str value)
{
	size_t label = strspn(value.data, "abcdefghijklmnopqrstuvwxyz");

	if (value.len && value.data[value.len - 1] == '\n')
		value.len--;
	if (str_eq(value, str_of(word)))
		return true;
	if (label >= value.len || !(value.data[label] == ':' || skip_prefix(value.data, "exec ")))
		return false;
	return str_eq((struct str){ value.data + label + 1, value.len - label - 1 }, str_of(word));
}

static bool is_named(const struct change *change, struct str value, const struct strings *argv,
		     struct arena *arena)
{
	const char *file = skip_prefix(value.data, "file:");

	for (size_t i = 1; i < argv->len; i++) {
		const char *word = argv->at[i], *equals = strchr(word, '=');

		if (word[0] == '-' && word[1] == '-')
			word = equals ? equals + 1 : "";
		else if (word[0] == '-' && word[1])
			word += 2;
		if (*word && (names_key(word, change->key, arena) || names_value(word, value)))
			return true;
		if (file && strchr(word, '/') && names_path(word, file, arena))
			return true;
	}
	return false;
}

static struct str value_of(const struct change *change, struct workspace *workspace,
			   struct arena *arena)
{
	struct image image = { 0 };

	if (*change->key || change->tree)
		return str_of(change->after ? change->after : "");
	content_get(&image, workspace_ledger(workspace), &change->content, arena);
	return str_copy(arena, image.bytes);
}

static bool output_covers(const struct output *output, const struct change *change,
			  const struct adoption *adoption, struct workspace *workspace,
			  struct arena *arena)
{
	if ((output->rules.len && !strings_has(&output->rules, change->rule)) ||
	    (output->paths.len && !any_glob_path(&output->paths, change->path)) ||
	    (output->keys.len && !any_glob_name(&output->keys, change->key)))
		return false;
	if (!output->value && !output->named)
		return true;
	struct str value = value_of(change, workspace, arena);

	return (!output->value || pattern_matches(output->value, value, NULL)) &&
	       (!output->named || is_named(change, value, adoption->argv, arena));
}

const struct output *adopt_output_of(const struct change *change, const struct adoption *adoption,
				     struct workspace *workspace, struct arena *arena)
{
	vec_each (output, &adoption->outputs)
		if (!output->moved && output_covers(output, change, adoption, workspace, arena))
			return output;
	return NULL;
}

/* An empty list stands for anything, which a window spells NULL. */
static const char *item_or_any(const struct strings *list, size_t at)
{
	return list->len ? list->at[at] : NULL;
}

static void open_windows(const struct output *output, struct workspace *workspace)
{
	for (size_t r = 0; r == 0 || r < output->rules.len; r++)
		for (size_t p = 0; p == 0 || p < output->paths.len; p++)
			for (size_t k = 0; k == 0 || k < output->keys.len; k++)
				window_open(
					workspace_ledger(workspace),
					workspace_registration(workspace)->id,
					&(struct window){ .rule = item_or_any(&output->rules, r),
							  .path = item_or_any(&output->paths, p),
							  .key = item_or_any(&output->keys, k) });
}

int adopt_begin(struct adoption *adoption, struct workspace *workspace, struct error *err)
{
	/* Files' times come from this clock, which lags the exact one. */
	adoption->start = clock_read(CLOCK_REALTIME_COARSE);
	ledger_begin(workspace_ledger(workspace));
	vec_each (output, &adoption->outputs)
		open_windows(output, workspace);
	return ledger_end(workspace_ledger(workspace), err);
}

bool adopt_is_under_way(const struct change *change, const struct windows *windows,
			struct workspace *workspace)
{
	const struct entry *entry = scan_find(workspace_scan(workspace), change->path, change->key);

	if (change_is_held(change) || change_is_contested(change))
		return false;
	vec_each (window, windows) {
		/* One with only a path is for what git brings in, which nobody has adopted. */
		if (window->path && !window->rule)
			continue;
		if (!window->owner || !window_covers(window, change) ||
		    !process_is_ancestor(window->owner))
			continue;
		if (change->tree || !entry || entry->ctime >= process_start_time(window->owner))
			return true;
	}
	return false;
}

bool adopt_wants_trees(const struct adoption *adoption, const struct policy *policy)
{
	vec_each (output, &adoption->outputs)
		vec_each (rule, &policy->rules)
			if ((*rule)->tree && !output->moved &&
			    (!output->rules.len || strings_has(&output->rules, (*rule)->id)))
				return true;
	return false;
}

static bool was_pending(const struct adoption *adoption, const char *path)
{
	vec_each (change, &adoption->before)
		if (streq(change->path, path))
			return true;
	return false;
}

/*
 * A file can become an entry without being written, as those in a folder do when core.hooksPath
 * names it. And only an approved tree may keep files from before the command.
 */
static bool is_written_since(const struct change *change, const struct adoption *adoption,
			     struct workspace *workspace)
{
	const struct entry *entry = scan_find(workspace_scan(workspace), change->path, change->key);

	if (change->kind == CHANGE_DELETED || (!change->tree && !entry))
		return !changes_have(&adoption->before, &change->id);
	if (!change->tree)
		return entry->ctime >= adoption->start &&
		       !changes_have(&adoption->before, &change->id);
	if (change->kind != CHANGE_ADDED && !was_pending(adoption, change->path))
		return true;
	return workspace_tree_oldest(workspace, change->path) >= adoption->start;
}

/* Whether the change is an approved entry that the command has taken from another path. */
static bool has_moved(const struct change *change, const struct changes *pending,
		      const struct adoption *adoption, struct workspace *workspace)
{
	if (change->tree || change->kind == CHANGE_DELETED ||
	    changes_have(&adoption->before, &change->id))
		return false;
	vec_each (gone, pending) {
		if (gone->kind != CHANGE_DELETED || !streq(gone->key, change->key) ||
		    !streq(gone->rule, change->rule) || changes_have(&adoption->before, &gone->id))
			continue;
		struct digest approved = baseline_digest(workspace_ledger(workspace),
							 gone->workspace, gone->path, gone->key);

		if (digest_eq(&approved, &change->digest))
			return true;
	}
	return false;
}

int adopt_find(struct changes *out, const struct adoption *adoption, struct workspace *workspace,
	       struct arena *arena, struct error *err)
{
	struct changes pending;
	bool moves = false;
	int status = workspace_pending(&pending, workspace, arena, err);

	if (status < 0)
		return status;
	vec_each (output, &adoption->outputs)
		moves |= output->moved;
	vec_each (change, &pending) {
		if (change_is_contested(change))
			continue;
		if (moves && has_moved(change, &pending, adoption, workspace))
			vec_push(arena, out, *change);
		else if (adopt_output_of(change, adoption, workspace, arena) &&
			 is_written_since(change, adoption, workspace))
			vec_push(arena, out, *change);
	}
	return ledger_check(workspace_ledger(workspace), err);
}
