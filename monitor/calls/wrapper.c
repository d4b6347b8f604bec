/*
 * A project's own wrappers: scripts that run their arguments, as with `exec "$@"`.
 *
 * By itself such a script runs something unknown, and only its caller has the name. So the caller
 * goes through the script once, with a numbered mark for each argument, and keeps the commands that
 * a mark reaches. Each call then puts its own words in place of the marks.
 *
 * Those commands have a resolver of their own, whose fuel also pays for going through the scripts.
 * So no wrapper can use up its caller's, or change its variables and functions.
 */
#include "base/path.h"
#include "calls/resolver.h"
#include "formats/bytes.h"

#include <sys/param.h>

enum {
	MARKED_ARGUMENTS = 9, /* The last stands for all further ones. */
	MAX_WRAPPED = 32,     /* Commands of one wrapper. */
	MAX_WRAPPER_DEPTH = 2,
	WRAPPER_FUEL = 512 << 10, /* For going through one. */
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
			 (struct wrapped_command){ strings_copy(wrapper->arena, argv),
						   strings_copy(wrapper->arena, &folder) });
	return true;
}

static void go_through(struct resolver *r, struct wrapper *wrapper, const char *path,
		       struct str text, struct strings folder)
{
	scoped(resolver_free) struct resolver aside = { r->policy, r->whole_site, .source_depth = 1,
							.wrapper = wrapper };
	size_t fuel = MIN(r->fuel, WRAPPER_FUEL);
	struct strings marks = { 0 };

	resolver_start(&aside, 0);
	aside.fuel = fuel;
	aside.reserve = fuel / 2;
	for (int number = 1; number <= MARKED_ARGUMENTS; number++)
		vec_push(&aside.arena, &marks,
			 arena_printf(&aside.arena, MARK_ARGUMENT "%d", number));
	variable_set_text(&aside, "@", text_join(&aside, &marks, 0));
	variable_set_text(&aside, "0", path);
	variable_set_text(&aside, "BASH_SOURCE", path);
	variable_set(&aside, "PWD", folder);
	resolve_script(&aside, str_copy(&aside.arena, text));
	resolver_spend(r, fuel - aside.fuel);
}

static const struct wrapper *find_wrapper(struct resolver *r, const char *path, bool executed,
					  struct strings folder)
{
	const char *key = arena_printf(&r->arena, "%d%s" MARK_SPLIT "%s", executed, path,
				       text_join(r, &folder, 0));
	struct wrapper *wrapper = map_get(&r->wrappers->by_place, str_of(key));

	if (wrapper)
		return wrapper;
	wrapper = arena_new(&r->arena, struct wrapper);
	wrapper->arena = &r->arena;
	map_put(&r->wrappers->by_place, str_of(key), wrapper);
	struct str text = source_text(r, path);

	if (!text.data || (executed && calls_language(r->policy, text) != LANGUAGE_SHELL))
		return wrapper;
	if (resolver_spend(r, 4 * text.len))
		go_through(r, wrapper, path, text, folder);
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
		if (!number || number > given->len)
			continue;
		const char *argument = given->at[number - 1];

		/* The mark was taken for a relative path, and has a folder before it. */
		if (*argument == '/' && text.len && *text.data == '/' &&
		    text.data[text.len - 1] == '/')
			buf_resize(&text, 0);
		if (resolver_spend(r, strlen(argument)))
			buf_adds(&text, argument);
	}
	vec_push(&r->arena, out, arena_strdup(&r->arena, buf_str(&text).data));
}

/* Returns whether all that the command runs is known. */
static bool resolve_wrapped(struct resolver *r, const struct wrapped_command *command,
			    const struct strings *given)
{
	struct strings argv = { 0 }, folders = { 0 };
	size_t mark = r->undo.len;

	if (!resolver_spend(r, command->argv.len + given->len))
		return false;
	vec_each (word, &command->argv)
		add_word(r, &argv, *word, given);
	vec_each (folder, &command->folder)
		add_word(r, &folders, *folder, given);
	const char *key = arena_printf(&r->arena, "%s\n%s", text_join(r, &folders, 0),
				       text_join(r, &argv, 0));
	bool *known = map_get(&r->wrappers->commands, str_of(key));

	if (known)
		return *known;
	known = arena_new(&r->arena, bool);
	map_put(&r->wrappers->commands, str_of(key), known);
	bool met_unknown = r->met_unknown;

	r->met_unknown = false;
	variable_set(r, "PWD", folders);
	resolve_command(r, &argv);
	variables_undo(r, mark);
	*known = !r->met_unknown;
	r->met_unknown = met_unknown;
	return *known;
}

static struct resolver *resolver_for_wrapped(const struct resolver *caller)
{
	struct wrappers *wrappers = caller->wrappers;

	if (wrappers->fuel)
		return &wrappers->resolver;
	wrappers->resolver = (struct resolver){ .policy = caller->policy,
						.whole_site = caller->whole_site,
						.out = caller->out,
						.out_arena = caller->out_arena,
						.wrappers = wrappers,
						.is_wrapped = true };
	resolver_start(&wrappers->resolver, 0);
	wrappers->fuel = wrappers->resolver.fuel;
	return &wrappers->resolver;
}

void resolve_wrapper(struct resolver *r, const char *name, bool executed,
		     const struct strings *argv, size_t first)
{
	const struct strings given = { argv->at + first, argv->len - first, argv->len - first };
	bool known = true;

	if (!given.len || !r->wrappers || r->source_depth ||
	    r->wrappers->depth == MAX_WRAPPER_DEPTH)
		return;
	struct strings paths = value_locate(r, name, false);

	r->wrappers->depth++;
	vec_each (path, &paths) {
		if (!path_within(*path, MARK_ROOT))
			continue;
		struct resolver *inner = resolver_for_wrapped(r);

		if (!inner->fuel) {
			report_problem(r, "its wrappers are too intricate to follow");
			break;
		}
		const struct wrapper *wrapper =
			find_wrapper(inner, *path, executed, variable_get(r, "PWD"));

		known &= !wrapper->incomplete;
		vec_each (command, wrapper)
			known &= resolve_wrapped(inner, command, &given);
	}
	r->wrappers->depth--;
	if (!known)
		report_unresolved(r);
}

void wrappers_free(struct wrappers *wrappers)
{
	map_free(&wrappers->by_place);
	map_free(&wrappers->commands);
	resolver_free(&wrappers->resolver);
}
