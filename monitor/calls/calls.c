/* Setting the resolver to work, and turning what it finds into calls. See resolver.h. */
#include "base/path.h"
#include "calls/resolver.h"

#include <limits.h>

enum {
	/* A text may cause this much work, in bytes handled, and some for each of its own. */
	FUEL_BASE = 4 << 20,
	FUEL_PER_BYTE = 16,
	MAX_CALLS = 4096,
	MAX_QUOTED = 120,
};

/* Writes a text out for others: as a pattern for glob_path, or with "*" for what is unknown. */
static const char *render(struct resolver *r, const char *text, bool pattern)
{
	scoped(buf_free) struct buf out = { 0 };

	for (bool wild = false; *text; wild = *text++ == *MARK_GLOB) {
		if (skip_prefix(text, MARK_ROOT)) {
			buf_adds(&out, r->site->root);
			text++;
		} else if (*text == *MARK_UNKNOWN || *text == *MARK_GIVEN) {
			buf_addc(&out, '*');
		} else if (*text != *MARK_GLOB) {
			if (pattern && !wild && strchr("*?[\\", *text))
				buf_addc(&out, '\\');
			buf_addc(&out, *text);
		}
	}
	resolver_spend(r, out.len);
	return arena_strdup(&r->arena, buf_str(&out).data);
}

/* Makes an absolute path relative to the root if it is within, and drops its "." steps. */
static const char *render_path(struct resolver *r, const char *path, bool pattern)
{
	const char *inside = path_within(path, MARK_ROOT);
	struct strings steps = text_split(r, inside ? inside : path, "/");
	scoped(buf_free) struct buf out = { 0 };

	vec_each (step, &steps)
		if (!streq(*step, "."))
			buf_printf(&out, "%s%s", out.len || !inside ? "/" : "", *step);
	return render(r, out.len || inside ? buf_str(&out).data : "/", pattern);
}

static const char *keep(struct resolver *r, const char *text)
{
	return text ? arena_strdup(r->out_arena, text) : NULL;
}

static void report(struct resolver *r, struct call call)
{
	scoped(buf_free) struct buf key = { 0 };
	struct strings argv = { 0 };

	buf_printf(&key, "%d%d%d%d%s%c%s", call.kind, call.glob, call.language, call.sourced,
		   call.cwd, '\0',
		   call.path   ? call.path
		   : call.text ? call.text
			       : "");
	vec_each (word, &call.argv)
		buf_add(&key, *word, strlen(*word) + 1);
	if (map_get(&r->reported, buf_str(&key)))
		return;
	/* One past the limit, for the caller to notice. */
	if (r->reported.len == MAX_CALLS)
		r->fuel = 0;
	map_put(&r->reported, str_copy(&r->arena, buf_str(&key)), r);
	vec_each (word, &call.argv)
		vec_push(r->out_arena, &argv, keep(r, *word));
	call.argv = argv;
	call.path = keep(r, call.path);
	call.cwd = keep(r, call.cwd);
	call.text = keep(r, call.text);
	vec_push(r->out_arena, r->out, call);
}

static void report_text(struct resolver *r, const char *text)
{
	report(r, (struct call){ .kind = CALL_UNRESOLVED, .cwd = r->site->cwd, .text = text });
}

void report_unresolved(struct resolver *r)
{
	size_t len = r->source.len < MAX_QUOTED ? r->source.len : MAX_QUOTED;
	const char *text = r->source.len ? r->source.data : "";

	/* Once the fuel is gone everything is unknown, and that is said once. */
	if (!r->fuel)
		return;
	while (len && len < r->source.len && (text[len] & 0xc0) == 0x80)
		len--;
	while (len && strchr(" \t\r\n", text[len - 1]))
		len--;
	report_text(r, arena_printf(&r->arena, "%.*s%s", (int)len, text,
				    r->source.len > MAX_QUOTED ? "..." : ""));
}

void report_problem(struct resolver *r, const char *problem)
{
	if (r->source_fixed)
		report_unresolved(r);
	else
		report_text(r, arena_printf(&r->arena, "part of the text, as %s", problem));
}

/* Where a callee starts. If that is not known, the place of the caller is the best guess. */
static const char *render_cwd(struct resolver *r, const char *folder)
{
	if (!text_is_dynamic(folder) && !strchr(folder, *MARK_GLOB))
		return render_path(r, folder, false);
	return r->site->cwd;
}

void report_file(struct resolver *r, struct call call, const char *name)
{
	struct strings folders = variable_get(r, "PWD");

	vec_each (folder, &folders) {
		if (!*name || !resolver_spend(r, strlen(*folder) + strlen(name)))
			return;
		const char *path = path_join(&r->arena, *folder, name);

		if (strchr(path, *MARK_UNKNOWN) || (*path != '/' && !text_is_dynamic(path)))
			report_unresolved(r);
		if (text_is_dynamic(path) || *path != '/' || strlen(path) >= PATH_MAX)
			continue;
		call.glob = strchr(path, *MARK_GLOB);
		call.path = render_path(r, path, call.glob);
		call.cwd = render_cwd(r, *folder);
		report(r, call);
	}
}

void report_invocation(struct resolver *r, const struct strings *argv)
{
	struct strings folders = variable_get(r, "PWD");
	struct call call = { .kind = CALL_COMMAND };

	vec_each (word, argv)
		vec_push(&r->arena, &call.argv, render(r, *word, false));
	vec_each (folder, &folders) {
		if (!resolver_spend(r, strlen(text_join(r, argv, 0))))
			return;
		call.cwd = render_cwd(r, *folder);
		report(r, call);
	}
}

static void set_path(struct resolver *r, const char *name, const char *path)
{
	variable_set(r, name, value_of(r, text_from_site(r, path)));
}

static void resolver_start(struct resolver *r, size_t text_len)
{
	const struct call_site *site = r->site;
	const char *home = getenv("HOME");

	r->fuel = FUEL_BASE +
		  FUEL_PER_BYTE * (text_len < SHELL_MAX_BYTES ? text_len : SHELL_MAX_BYTES);
	r->reserve = r->fuel / 2;
	vec_each (variable, &site->policy->variables)
		set_path(r, variable->name, streq(variable->means, "top") ? site->top : site->home);
	set_path(r, "PWD", site->cwd);
	set_path(r, "0", site->zero);
	set_path(r, "BASH_SOURCE", site->self);
	variable_set(r, "@", value_of(r, MARK_UNKNOWN));
	variable_set(r, "PATH", value_of(r, MARK_GIVEN));
	if (home && *home == '/')
		variable_set(r, "HOME", value_of(r, home));
}

static void resolver_free(struct resolver *r)
{
	map_free(&r->reported);
	map_free(&r->variables);
	map_free(&r->functions);
	arena_free(&r->arena);
}

size_t calls_in_text(struct calls *out, enum language language, struct str text,
		     const struct call_site *site, struct arena *arena)
{
	scoped(resolver_free) struct resolver r = { .site = site, .out = out, .out_arena = arena };

	if (language == LANGUAGE_OTHER)
		return 0;
	resolver_start(&r, text.len);
	size_t fuel = r.fuel;

	if (language == LANGUAGE_MAKE)
		resolve_makefile(&r, text);
	else
		resolve_script(&r, text);
	resolve_uncalled(&r);
	if (!r.fuel)
		report_problem(&r, "it is too intricate to follow");
	return fuel - r.fuel;
}

const char *calls_path(struct str text, const struct call_site *site, struct arena *arena)
{
	struct calls unused = { 0 };
	scoped(resolver_free) struct resolver r = { .site = site, .out = &unused };

	if (text.len >= PATH_MAX)
		return NULL;
	r.out_arena = &r.arena;
	resolver_start(&r, text.len);
	struct shell_word *word = shell_read_template(text, &r.arena);

	if (word->parts && word->parts->kind == SHELL_TEXT && skip_prefix(word->parts->text, "~/"))
		word->parts->quoted = false;
	struct strings names = expand_word(&r, word, false);
	const char *path = value_locate(&r, names.at[0], false).at[0];

	if (names.len > 1 || text_is_dynamic(path))
		return NULL;
	return arena_strdup(arena, render_path(&r, path, false));
}

static bool is_shell(const struct policy *policy, const char *program)
{
	vec_each (runner, &policy->runners)
		vec_each (name, &(*runner)->names)
			if ((*runner)->kind == RUNNER_SHELL && glob_name(*name, path_base(program)))
				return true;
	return false;
}

enum language calls_language(const struct policy *policy, struct str text)
{
	/* The kernel reads this much of a "#!" line. */
	char head[256] = "", *rest = NULL;
	size_t len = text.len < sizeof(head) ? text.len : sizeof(head) - 1;

	if (len)
		memcpy(head, text.data, len);
	char *line = head + (skip_prefix(head, "\xef\xbb\xbf") ? 3 : 0);
	char *end = strchrnul(line, '\n');

	/* A shell refuses a file that has a NUL in its first line. */
	if (!skip_prefix(line, "#!"))
		return !*end && end < head + len ? LANGUAGE_OTHER : LANGUAGE_SHELL;
	*end = '\0';
	const char *program = strtok_r(line + 2, " \t\r", &rest);

	while (program && (streq(path_base(program), "env") || *program == '-' ||
			   streq(path_base(program), "busybox") || strchr(program, '=')))
		program = strtok_r(NULL, " \t\r", &rest);
	if (!program || is_shell(policy, program))
		return LANGUAGE_SHELL;
	return streq(path_base(program), "make") ? LANGUAGE_MAKE : LANGUAGE_OTHER;
}
