/*
 * A project's own wrappers: scripts that run their arguments, as with `exec "$@"`.
 *
 * By itself such a script runs something unknown, and only its caller has the name. So the caller
 * goes through the script once, with a numbered mark for each argument, and keeps the commands that
 * a mark reaches. Each call then puts its own words in place of the marks.
 */
#include "base/path.h"
#include "calls/resolver.h"
#include "formats/bytes.h"

enum {
	MARKED_ARGUMENTS = 9, /* The last stands for all further ones. */
	MAX_WRAPPED = 32,     /* Commands of one wrapper. */
	MAX_WRAPPER_DEPTH = 2,
};

struct wrapped_command {
	struct strings argv;
	struct strings folder; /* A value. */
};

struct wrapper {
	VEC(struct wrapped_command);
	struct arena *arena;
	bool incomplete;
};

static struct strings copy_strings(struct arena *arena, const struct strings *texts)
{
	struct strings copy = { 0 };

	vec_each (text, texts)
		vec_push(arena, &copy, arena_strdup(arena, *text));
	return copy;
}

bool wrapper_note(struct resolver *r, const struct strings *argv)
{
	struct wrapper *wrapper = r->wrapper;
	bool marked = false;

	if (!wrapper)
		return false;
	vec_each (word, argv)
		marked |= strchr(*word, *MARK_ARGUMENT) != NULL;
	if (!marked)
		return false;
	struct strings folder = variable_get(r, "PWD");

	if (wrapper->len == MAX_WRAPPED)
		wrapper->incomplete = true;
	else
		vec_push(wrapper->arena, wrapper,
			 (struct wrapped_command){ copy_strings(wrapper->arena, argv),
						   copy_strings(wrapper->arena, &folder) });
	return true;
}

static const struct wrapper *find_wrapper(struct resolver *r, const char *path, bool executed)
{
	struct strings folder = variable_get(r, "PWD"), marks = { 0 };
	const char *key = arena_printf(&r->arena, "%d%s" MARK_SPLIT "%s", executed, path,
				       text_join(r, &folder, 0));
	struct wrapper *wrapper = map_get(&r->wrappers, str_of(key));

	if (wrapper)
		return wrapper;
	wrapper = arena_new(&r->arena, struct wrapper);
	wrapper->arena = &r->arena;
	map_put(&r->wrappers, str_of(key), wrapper);
	struct str text = source_text(r, path);

	if (!text.data || (executed && calls_language(r->policy, text) != LANGUAGE_SHELL))
		return wrapper;
	for (int number = 1; number <= MARKED_ARGUMENTS; number++)
		vec_push(&r->arena, &marks, arena_printf(&r->arena, MARK_ARGUMENT "%d", number));
	resolve_aside(r, wrapper, path, str_copy(&r->arena, text), text_join(r, &marks, 0));
	return wrapper;
}

/* Appends what a word comes to, which for a mark by itself may be none or several. */
static void add_word(struct resolver *r, struct strings *out, const char *word,
		     const struct strings *given)
{
	scoped(buf_free) struct buf text = { 0 };
	bool alone = *word == *MARK_ARGUMENT && strlen(word) == 2;

	for (; *word; word++) {
		if (*word != *MARK_ARGUMENT || !is_digit(word[1])) {
			buf_addc(&text, *word);
			continue;
		}
		size_t number = (size_t)(*++word - '0');

		if (alone) {
			size_t last = number == MARKED_ARGUMENTS ? given->len : number;

			for (; number && number <= last && number <= given->len; number++)
				vec_push(&r->arena, out, given->at[number - 1]);
			return;
		}
		if (number && number <= given->len &&
		    resolver_spend(r, strlen(given->at[number - 1])))
			buf_adds(&text, given->at[number - 1]);
	}
	vec_push(&r->arena, out, arena_strdup(&r->arena, buf_str(&text).data));
}

static void resolve_wrapped(struct resolver *r, const struct wrapped_command *command,
			    const struct strings *given)
{
	struct strings argv = { 0 }, folders = { 0 };
	size_t mark = r->undo.len;

	if (!resolver_spend(r, command->argv.len + given->len))
		return;
	vec_each (word, &command->argv)
		add_word(r, &argv, *word, given);
	vec_each (folder, &command->folder)
		add_word(r, &folders, *folder, given);
	const char *key = arena_printf(&r->arena, "%s\n%s", text_join(r, &folders, 0),
				       text_join(r, &argv, 0));

	if (map_get(&r->wrapped, str_of(key)))
		return;
	map_put(&r->wrapped, str_of(key), r);
	variable_set(r, "PWD", folders);
	resolve_command(r, &argv);
	variables_undo(r, mark);
}

void resolve_wrapper(struct resolver *r, const char *name, bool executed,
		     const struct strings *argv, size_t first)
{
	const struct strings given = { argv->at + first, argv->len - first, argv->len - first };

	if (!given.len || !r->whole_site->read || r->source_depth ||
	    r->wrapper_depth == MAX_WRAPPER_DEPTH)
		return;
	struct strings paths = value_locate(r, name, false);

	vec_each (path, &paths) {
		if (!path_within(*path, MARK_ROOT))
			continue;
		const struct wrapper *wrapper = find_wrapper(r, *path, executed);

		r->wrapper_depth++;
		vec_each (command, wrapper)
			resolve_wrapped(r, command, &given);
		r->wrapper_depth--;
		if (wrapper->incomplete)
			report_unresolved(r);
	}
}
