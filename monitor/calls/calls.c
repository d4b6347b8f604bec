/*
 * The resolver's data, and its two ends: setting it to work, and turning what it finds into
 * calls. resolver.h says how it works.
 */
#include "base/path.h"
#include "calls/resolver.h"
#include "formats/bytes.h"

#include <assert.h>
#include <limits.h>
#include <sys/param.h>

enum {
	/* A text may cause this much work, in bytes handled, and some for each of its own. */
	FUEL_BASE = 4 << 20,
	FUEL_PER_BYTE = 16,
	TEXT_COST = 16, /* Of keeping one more text, apart from its bytes. */
	MAX_CALLS = 4096,
	MAX_QUOTED = 120,
};

struct variable_slot {
	struct strings value;
	const struct bindings *met; /* Marks it as seen during one pass over those bindings. */
	enum reliance reliance;	    /* Of its first value. */
};

bool resolver_spend(struct resolver *r, size_t work)
{
	if (work >= r->fuel || budget_exceeded())
		r->fuel = 0;
	else
		r->fuel -= work;
	return r->fuel > 0;
}

struct strings value_of(struct resolver *r, const char *text)
{
	struct strings value = { 0 };

	value_add(r, &value, text);
	return value;
}

void value_add(struct resolver *r, struct strings *value, const char *text)
{
	if (!resolver_spend(r, TEXT_COST + strlen(text)))
		text = MARK_UNKNOWN;
	if (strings_has(value, text))
		return;
	if (value->len < VALUE_MAX_TEXTS)
		vec_push(&r->arena, value, text);
	else
		value->at[value->len - 1] = MARK_UNKNOWN;
}

void value_add_all(struct resolver *r, struct strings *value, struct strings texts)
{
	vec_each (text, &texts)
		value_add(r, value, *text);
}

struct strings value_union(struct resolver *r, struct strings a, struct strings b)
{
	struct strings both = { 0 };

	if (!a.len || !b.len)
		return a.len ? a : b;
	/* The texts of a value differ already. */
	both.at = arena_alloc(&r->arena, a.len * sizeof(*a.at));
	both.len = both.cap = a.len;
	for (size_t i = 0; i < a.len; i++)
		both.at[i] = resolver_spend(r, TEXT_COST) ? a.at[i] : MARK_UNKNOWN;
	if (a.at != b.at || a.len != b.len)
		value_add_all(r, &both, b);
	return both;
}

struct strings value_map(struct resolver *r, struct strings value, value_mapper *mapper)
{
	struct strings mapped = { 0 };

	vec_each (text, &value)
		value_add(r, &mapped, mapper(r, *text));
	return mapped;
}

struct strings stream_text(struct resolver *r, struct stream stream)
{
	return stream.text.len && !stream.files.len ? stream.text : value_of(r, MARK_UNKNOWN);
}

static void extend(struct resolver *r, struct buf *buf, const char *text)
{
	buf_adds(buf, r->fuel && resolver_spend(r, 1 + strlen(text)) ? text : MARK_UNKNOWN);
}

void draft_add_text(struct resolver *r, struct draft *draft, const char *text)
{
	for (size_t i = 0; i <= draft->more; i++)
		extend(r, &draft->texts[i], text);
}

void draft_add(struct resolver *r, struct draft *draft, struct strings value)
{
	size_t count = draft->more + 1;

	if (!value.len || value.len * count > VALUE_MAX_TEXTS) {
		draft_add_text(r, draft, MARK_UNKNOWN);
		return;
	}
	/* Backwards, so that the first texts are copied before they grow. */
	for (size_t i = value.len * count; i-- > 0;) {
		if (i >= count)
			extend(r, &draft->texts[i], buf_str(&draft->texts[i % count]).data);
		extend(r, &draft->texts[i], value.at[i / count]);
	}
	draft->more = value.len * count - 1;
}

struct strings draft_finish(struct resolver *r, struct draft *draft)
{
	struct strings value = { 0 };

	for (size_t i = 0; i <= draft->more; i++) {
		value_add(r, &value, str_copy(&r->arena, buf_str(&draft->texts[i])).data);
		buf_free(&draft->texts[i]);
	}
	return value;
}

struct strings text_split(struct resolver *r, const char *text, const char *separators)
{
	struct strings parts = { 0 };

	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		size_t len = strcspn(text, separators);

		resolver_spend(r, 1 + len);
		vec_push(&r->arena, &parts, arena_copy(&r->arena, text, len));
		text += len;
	}
	return parts;
}

const char *text_join(struct resolver *r, const struct strings *words, size_t first)
{
	scoped(buf_free) struct buf text = { 0 };

	for (size_t i = first; i < words->len; i++) {
		extend(r, &text, i > first ? MARK_SPLIT : "");
		extend(r, &text, words->at[i]);
	}
	return arena_strdup(&r->arena, buf_str(&text).data);
}

const char *text_blanks(struct resolver *r, const char *text)
{
	return text_replace(text, MARK_SPLIT, " ", &r->arena);
}

/* Returns text without the slashes that end it. */
static const char *trim_slashes(struct resolver *r, const char *text)
{
	size_t len = strlen(text);

	while (len > 1 && text[len - 1] == '/')
		len--;
	return arena_copy(&r->arena, text, len);
}

const char *text_dirname(struct resolver *r, const char *text)
{
	const char *path = trim_slashes(r, text), *dir = path_dir(&r->arena, path);

	if (text_is_dynamic(path_base(path)))
		return strchr(path, *MARK_UNKNOWN) ? MARK_UNKNOWN : MARK_GIVEN;
	if (strchr(path_base(path), *MARK_ARGUMENT))
		return MARK_UNKNOWN;
	if (streq(path, MARK_ROOT))
		return MARK_ROOT "/..";
	return *dir ? dir : ".";
}

const char *text_basename(struct resolver *r, const char *text)
{
	const char *path = trim_slashes(r, text);

	if (strchr(path_base(path), *MARK_ARGUMENT))
		return MARK_UNKNOWN;
	return path_base(streq(path, MARK_ROOT) ? site_of(r, RELIES_ON_ROOT)->root : path);
}

const char *text_from_site(struct resolver *r, const char *path)
{
	return path ? path_join(&r->arena, MARK_ROOT, path) : MARK_UNKNOWN;
}

static const char *fold_path(struct resolver *r, const char *path)
{
	const char *inside = path_within(path, MARK_ROOT);

	if (text_is_dynamic(path))
		return strchr(path, *MARK_UNKNOWN) ? MARK_UNKNOWN : MARK_GIVEN;
	if (!inside)
		return path_clean(&r->arena, path);
	return text_from_site(r, path_clean(&r->arena, inside + strspn(inside, "/")));
}

struct strings value_locate(struct resolver *r, const char *text, bool fold)
{
	struct strings folders = variable_get(r, "PWD"), paths = { 0 };

	vec_each (folder, &folders) {
		const char *path = r->fuel ? path_join(&r->arena, *folder, text) : MARK_UNKNOWN;

		value_add(r, &paths, fold ? fold_path(r, path) : path);
	}
	return paths.len ? paths : value_of(r, MARK_UNKNOWN);
}

static struct variable_slot *slot_for(struct resolver *r, const char *name)
{
	struct variable_slot *slot = map_get(&r->variables, str_of(name));

	if (!slot) {
		slot = arena_new(&r->arena, struct variable_slot);
		map_put(&r->variables, str_copy(&r->arena, str_of(name)), slot);
	}
	site_of(r, slot->reliance);
	return slot;
}

static void assign(struct resolver *r, struct variable_slot *slot, struct strings value)
{
	resolver_spend(r, TEXT_COST);
	vec_push(&r->arena, &r->undo, (struct binding){ slot, slot->value });
	slot->value = value;
}

struct strings variable_get(struct resolver *r, const char *name)
{
	const struct variable_slot *slot = map_get(&r->variables, str_of(name));

	if (!slot)
		return (struct strings){ 0 };
	site_of(r, slot->reliance);
	return slot->value;
}

struct strings variable_use(struct resolver *r, const char *name)
{
	struct strings value = variable_get(r, name);

	if (!value.len && !map_get(&r->missed, str_of(name)))
		map_put(&r->missed, str_copy(&r->arena, str_of(name)), r);
	return value;
}

void variable_set(struct resolver *r, const char *name, struct strings value)
{
	assign(r, slot_for(r, name), value);
}

void variable_set_text(struct resolver *r, const char *name, const char *text)
{
	variable_set(r, name, value_of(r, text));
}

void variable_save(struct resolver *r, struct bindings *saved, const char *name)
{
	struct variable_slot *slot = slot_for(r, name);

	vec_push(&r->arena, saved, (struct binding){ slot, slot->value });
}

void variables_restore(struct resolver *r, const struct bindings *saved)
{
	for (size_t i = saved->len; i-- > 0;)
		assign(r, saved->at[i].slot, saved->at[i].value);
}

void variables_undo(struct resolver *r, size_t mark)
{
	assert(mark <= r->undo.len);
	while (r->undo.len > mark) {
		const struct binding *former = &r->undo.at[--r->undo.len];

		former->slot->value = former->value;
	}
}

void variables_branch(struct resolver *r, size_t mark, struct bindings *outcomes)
{
	for (size_t i = mark; i < r->undo.len; i++) {
		struct variable_slot *slot = r->undo.at[i].slot;

		if (slot->met != outcomes)
			vec_push(&r->arena, outcomes, (struct binding){ slot, slot->value });
		slot->met = outcomes;
	}
	for (size_t i = mark; i < r->undo.len; i++)
		r->undo.at[i].slot->met = NULL;
	variables_undo(r, mark);
}

void variables_merge(struct resolver *r, const struct bindings *outcomes, bool optional)
{
	vec_each (outcome, outcomes) {
		struct variable_slot *slot = outcome->slot;

		if (optional || slot->met == outcomes)
			assign(r, slot, value_union(r, slot->value, outcome->value));
		else
			assign(r, slot, outcome->value);
		slot->met = outcomes;
	}
	vec_each (outcome, outcomes)
		outcome->slot->met = NULL;
}

/* Writes a text out for others: as a pattern for glob_path, or with "*" for what is unknown. */
static const char *render(struct resolver *r, const char *text, bool pattern)
{
	scoped(buf_free) struct buf out = { 0 };

	for (bool wild = false; *text; text++) {
		if (skip_prefix(text, MARK_ROOT)) {
			buf_adds(&out, site_of(r, RELIES_ON_ROOT)->root);
			text++;
		} else if (*text == *MARK_UNKNOWN || *text == *MARK_GIVEN) {
			buf_addc(&out, '*');
		} else if (*text != *MARK_GLOB) {
			if (pattern && !wild && strchr("*?[\\", *text))
				buf_addc(&out, '\\');
			buf_addc(&out, *text);
		}
		wild = *text == *MARK_GLOB;
	}
	resolver_spend(r, out.len);
	return arena_strdup(&r->arena, buf_str(&out).data);
}

static void add_step(struct buf *path, const char *step, bool slash)
{
	if (slash)
		buf_addc(path, '/');
	buf_adds(path, step);
}

/* Makes an absolute path relative to the root if it is within, and drops its "." steps. */
static const char *render_path(struct resolver *r, const char *path, bool pattern)
{
	const char *inside = path_within(path, MARK_ROOT);
	struct strings steps = text_split(r, inside ? inside : path, "/");
	scoped(buf_free) struct buf out = { 0 };

	vec_each (step, &steps)
		if (!streq(*step, "."))
			add_step(&out, *step, out.len || !inside);
	return render(r, out.len || inside ? buf_str(&out).data : "/", pattern);
}

static void report(struct resolver *r, struct call call)
{
	scoped(buf_free) struct buf key = { 0 };
	const char flags[] = { (char)call.kind, (char)call.language, call.glob,	     call.sourced,
			       call.optional,	call.gated,	     call.automation };
	const char *search = call.search ? call.search : "";

	if (r->source_depth)
		return;
	buf_add(&key, flags, sizeof(flags));
	buf_add(&key, call.cwd, strlen(call.cwd) + 1);
	buf_add(&key, search, strlen(search) + 1);
	if (call.kind != CALL_COMMAND)
		buf_adds(&key, call.kind == CALL_UNRESOLVED ? call.text : call.path);
	vec_each (word, &call.argv)
		buf_add(&key, *word, strlen(*word) + 1);
	if (map_get(&r->reported, buf_str(&key)))
		return;
	/* One past the limit, for the caller to notice. */
	if (r->reported.len == MAX_CALLS)
		r->fuel = 0;
	map_put(&r->reported, str_copy(&r->arena, buf_str(&key)), r);
	call.argv = strings_copy(r->out_arena, &call.argv);
	/* Else a writer could have any file held, by naming it in a sourced file or a wrapper. */
	call.gated |= r->reads_sources || r->is_wrapped;
	/* Each branch of a wrapper is taken, so it may seem to run a file that it only reads. */
	call.if_executable = r->is_wrapped && call.kind == CALL_EXECUTES;
	call.search = arena_strdup(r->out_arena, call.search);
	call.path = arena_strdup(r->out_arena, call.path);
	call.cwd = arena_strdup(r->out_arena, call.cwd);
	call.text = arena_strdup(r->out_arena, call.text);
	vec_push(r->out_arena, r->out, call);
}

static void report_text(struct resolver *r, const char *text)
{
	/* The wrapper's caller has the words to quote. */
	if (r->is_wrapped) {
		r->met_unknown = true;
		return;
	}
	report(r, (struct call){ .kind = CALL_UNRESOLVED,
				 .gated = r->reads_sources,
				 .cwd = "",
				 .text = text_replace(text, MARK_UNKNOWN, "*", &r->arena) });
}

void report_unresolved(struct resolver *r)
{
	size_t len = MIN(r->source.len, MAX_QUOTED);
	const char *text = r->source.len ? r->source.data : "";

	r->met_unknown = true;
	/* Once the fuel is gone everything is unknown, and that is said once. */
	if (!r->fuel)
		return;
	while (len && len < r->source.len && (text[len] & 0xc0) == 0x80)
		len--;
	len = str_skip_back(r->source, len, SPACES);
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

bool is_too_deep(struct resolver *r)
{
	if (r->depth < RESOLVER_MAX_DEPTH)
		return false;
	report_problem(r, "it is nested too deeply");
	return true;
}

/* Where a callee starts. If that is not known, the place of the caller is the best guess. */
static const char *render_cwd(struct resolver *r, const char *folder)
{
	if (!text_is_dynamic(folder) && !strchr(folder, *MARK_GLOB))
		return render_path(r, folder, false);
	return site_of(r, RELIES_ON_PLACE)->cwd;
}

static void report_path(struct resolver *r, struct call call, const char *path)
{
	if (strlen(path) >= PATH_MAX)
		return;
	call.glob = strpbrk(path, MARK_GLOB MARK_UNKNOWN);
	call.path = render_path(r, path, call.glob);
	report(r, call);
}

/* Whether a step of the path is a name that is spelt out. */
static bool has_known_step(struct resolver *r, const char *path)
{
	struct strings steps = text_split(r, path, "/");

	vec_each (step, &steps)
		if (!strpbrk(*step, MARK_UNKNOWN MARK_GLOB) && (*step)[strspn(*step, ".")])
			return true;
	return false;
}

/*
 * Reports a name with unknown parts as a pattern, unless that would match just any file. An
 * unknown folder at its start is taken for each of those that scripts usually work out.
 */
static void report_computed(struct resolver *r, struct call call, const char *folder,
			    const char *name)
{
	const char *path = path_join(&r->arena, folder, name), *slash = strchr(name, '/');
	const char *below = path_within(path, MARK_ROOT), *rest = NULL;

	if (slash && memchr(name, *MARK_UNKNOWN, (size_t)(slash - name)) && *name == *MARK_UNKNOWN)
		rest = slash + 1;
	else if (*name != '/' && strchr(folder, *MARK_UNKNOWN))
		rest = name;
	call.optional = call.gated = true;
	if (rest && has_known_step(r, rest)) {
		const char *starts[] = { site_of(r, RELIES_ON_PLACE)->top, call.cwd,
					 path_dir(&r->arena, site_of(r, RELIES_ON_PLACE)->self) };

		for (size_t i = 0; i < countof(starts); i++)
			report_path(r, call,
				    path_join(&r->arena, text_from_site(r, starts[i]), rest));
	}
	if (rest || !below || !name[strspn(name, MARK_UNKNOWN)])
		return;
	const char *last = path_base(below);

	if (has_known_step(r, below) || last[strspn(last, MARK_UNKNOWN MARK_GLOB "*.")])
		report_path(r, call, path);
}

/* make has built-in rules that replace a file with another, as gen with gen.sh. */
static void report_sources(struct resolver *r, struct call call, const char *path)
{
	const char *folder = text_dirname(r, path);

	call.optional = call.gated = call.automation = true;
	vec_each (source, r->sources)
		report_path(r, call,
			    path_join(&r->arena, folder,
				      text_replace(*source, "{name}", path_base(path), &r->arena)));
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
		if (strchr(path, *MARK_GIVEN))
			continue;
		call.cwd = render_cwd(r, *folder);
		if (strchr(path, *MARK_UNKNOWN)) {
			report_computed(r, call, *folder, name);
		} else if (*path == '/') {
			report_path(r, call, path);
			if (r->sources->len && !call.optional && !strchr(path, *MARK_GLOB) &&
			    path_within(path, MARK_ROOT))
				report_sources(r, call, path);
		}
	}
}

void report_suffixed(struct resolver *r, struct call call, const char *name,
		     const struct strings *suffixes)
{
	/* With a suffix, a name of which nothing is known would match every source file. */
	if (!name[strspn(name, MARK_UNKNOWN)]) {
		report_file(r, call, name);
		return;
	}
	vec_each (suffix, suffixes)
		report_file(r, call,
			    arena_printf(&r->arena, "%s%s", name,
					 text_replace(*suffix, "*", MARK_GLOB "*", &r->arena)));
}

void report_search(struct resolver *r, enum language language, const char *folder)
{
	const struct call call = { .kind = CALL_SEARCHES, .language = language, .cwd = "" };
	struct strings paths = value_locate(r, folder, true);

	vec_each (path, &paths)
		if (**path == '/' && !strpbrk(*path, MARK_UNKNOWN MARK_GIVEN MARK_GLOB))
			report_path(r, call, *path);
}

/* The folders are absolute, or start with "./" for the root, and have MARK_SPLIT between them. */
const char *search_text(struct resolver *r, struct strings search)
{
	struct strings folders = { 0 };

	vec_each (folder, &search)
		vec_push(&r->arena, &folders,
			 path_join(&r->arena, ".", render_path(r, *folder, false)));
	return text_join(r, &folders, 0);
}

struct strings search_parse(struct resolver *r, const char *text)
{
	struct strings folders = text_split(r, text ? text : "", MARK_SPLIT);

	return value_map(r, value_map(r, folders, text_from_site), fold_path);
}

struct str source_text(struct resolver *r, const char *path)
{
	if (*path != '/' || strpbrk(path, MARK_UNKNOWN MARK_GIVEN MARK_GLOB))
		return (struct str){ 0 };
	const struct call_site *site = site_of(r, RELIES_ON_PLACE);

	return site->read(site, render_path(r, path, false));
}

struct strings read_source(struct resolver *r, const char *name)
{
	struct strings paths = value_locate(r, name, false), texts = { 0 };

	value_add_all(r, &r->sourced, paths);
	if (!r->reads_sources || r->source_depth)
		return texts;
	vec_each (path, &paths) {
		struct str text = source_text(r, *path);

		if (text.data && resolver_spend(r, 4 * text.len))
			vec_push(&r->arena, &texts, str_copy(&r->arena, text).data);
	}
	return texts;
}

/* Whether a file that was sourced seems to assign to a variable that was missed. */
static bool sources_may_help(struct resolver *r)
{
	vec_each (path, &r->sourced) {
		struct str text = source_text(r, *path);

		for (size_t at = 0; (at = str_find(text, at, "=")) < text.len; at++) {
			size_t end = str_skip_back(text, at, BLANKS ":?+!"), start = end;

			while (start &&
			       (is_alnum(text.data[start - 1]) || text.data[start - 1] == '_'))
				start--;
			if (map_get(&r->missed, str_slice(text, start, end)))
				return true;
		}
	}
	return false;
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

static void set_from_site(struct resolver *r, const char *name, const char *path,
			  enum reliance reliance)
{
	struct variable_slot *slot = slot_for(r, name);

	slot->value = value_of(r, text_from_site(r, path));
	slot->reliance = reliance;
}

void resolver_start(struct resolver *r, size_t text_len)
{
	const struct call_site *site = r->whole_site;
	const char *home = getenv("HOME");

	/* The fuel that is left must not depend on parts of the site that the text does not use. */
	r->fuel = SIZE_MAX;
	vec_each (variable, &r->policy->variables)
		set_from_site(r, variable->name,
			      streq(variable->means, "top") ? site->top : site->home,
			      RELIES_ON_PLACE);
	set_from_site(r, "PWD", site->cwd, RELIES_ON_PLACE);
	set_from_site(r, "BASH_SOURCE", site->self, RELIES_ON_PLACE);
	set_from_site(r, "0", site->zero, RELIES_ON_ZERO);
	variable_set_text(r, "@", MARK_UNKNOWN);
	variable_set_text(r, "PATH", MARK_GIVEN);
	if (home && *home == '/')
		variable_set_text(r, "HOME", home);

	r->fuel = FUEL_BASE + FUEL_PER_BYTE * MIN(text_len, SHELL_MAX_BYTES);
	r->reserve = r->fuel / 2;
	r->sources = &r->policy->languages[LANGUAGE_OTHER].sources;
}

void resolver_free(struct resolver *r)
{
	map_free(&r->reported);
	map_free(&r->missed);
	map_free(&r->variables);
	map_free(&r->functions);
	arena_free(&r->arena);
}

static size_t resolve_text(struct resolver *r, enum language language, struct str text)
{
	resolver_start(r, text.len);
	size_t fuel = r->fuel;

	r->sources = &r->policy->languages[language].sources;
	if (language == LANGUAGE_MAKE)
		resolve_makefile(r, text);
	else if (language == LANGUAGE_SHELL)
		resolve_script(r, text);
	else
		resolve_program(r, language, text);
	resolve_path(r);
	resolve_uncalled(r);
	assert(r->depth == 0 && r->word_depth == 0 && r->source_depth == 0);
	if (!r->fuel)
		report_problem(r, "it is too intricate to follow");
	return fuel - r->fuel;
}

/*
 * A text is first resolved by itself. Only if a name then stays unknown, and it sources or includes
 * other files, is it resolved again with their variables.
 */
size_t calls_in_text(struct calls *out, enum language language, struct str text,
		     const struct call_site *site, struct arena *arena)
{
	scoped(wrappers_free) struct wrappers wrappers = { 0 };
	scoped(resolver_free) struct resolver r = { site->policy, site, out, .out_arena = arena,
						    .wrappers = site->read ? &wrappers : NULL };

	if (language == LANGUAGE_OTHER)
		return 0;
	size_t first = out->len, work = resolve_text(&r, language, text);

	if (!r.met_unknown || !site->read || !r.fuel || !sources_may_help(&r))
		return work + wrappers.fuel - wrappers.resolver.fuel;
	scoped(resolver_free) struct resolver again = { .policy = site->policy,
							.whole_site = site,
							.out = out,
							.out_arena = arena,
							.reported = r.reported,
							.reads_sources = true,
							.wrappers = &wrappers };

	size_t kept = first;

	r.reported = (struct map){ 0 };
	/* What is still unknown is reported again. */
	for (size_t i = first; i < out->len; i++)
		if (out->at[i].kind != CALL_UNRESOLVED)
			out->at[kept++] = out->at[i];
	out->len = kept;
	work += resolve_text(&again, language, text);
	return work + wrappers.fuel - wrappers.resolver.fuel;
}

size_t calls_in_module(struct calls *out, enum language language, const char *name,
		       const struct call_site *site, struct arena *arena)
{
	scoped(resolver_free) struct resolver r = { site->policy, site, out, .out_arena = arena };

	resolver_start(&r, 0);
	size_t fuel = r.fuel;

	resolve_module(&r, language, name);
	return fuel - r.fuel;
}

const char *calls_path(struct str text, const struct call_site *site, struct arena *arena)
{
	struct calls unused = { 0 };
	scoped(resolver_free) struct resolver r = { site->policy, site, .out = &unused };

	if (text.len >= PATH_MAX)
		return NULL;
	r.out_arena = &r.arena;
	resolver_start(&r, text.len);
	struct shell_word *word = shell_read_template(text, &r.arena);

	if (word->parts && word->parts->kind == SHELL_TEXT && skip_prefix(word->parts->text, "~/"))
		word->parts->quoted = false;
	struct strings names = expand_word(&r, word, false);

	assert(names.len > 0);
	struct strings paths = value_locate(&r, names.at[0], false);

	assert(paths.at);
	const char *path = paths.at[0];

	if (names.len > 1 || text_is_dynamic(path))
		return NULL;
	return arena_strdup(arena, render_path(&r, path, false));
}

static enum language language_of_runner(const struct policy *policy, const char *program)
{
	vec_each (runner, &policy->runners)
		if ((*runner)->language && any_glob_name(&(*runner)->names, path_base(program)))
			return (*runner)->language;
	return LANGUAGE_OTHER;
}

enum language calls_language(const struct policy *policy, struct str text)
{
	/* The kernel reads this much of a "#!" line. */
	char head[256] = "", *rest = NULL;
	size_t len = MIN(text.len, sizeof(head) - 1);

	if (len)
		memcpy(head, text.data, len);
	char *line = head + bom_length(text);
	char *end = strchrnul(line, '\n');

	/* A shell refuses a file that has a NUL in its first line. */
	if (!skip_prefix(line, "#!"))
		return !*end && end < head + len ? LANGUAGE_OTHER : LANGUAGE_SHELL;
	*end = '\0';
	const char *program = strtok_r(line + 2, " \t\r", &rest);

	while (program && (streq(path_base(program), "env") || *program == '-' ||
			   streq(path_base(program), "busybox") || strchr(program, '=')))
		program = strtok_r(NULL, " \t\r", &rest);
	return program ? language_of_runner(policy, program) : LANGUAGE_SHELL;
}

enum language calls_language_by_name(const struct policy *policy, const char *path)
{
	for (enum language language = LANGUAGE_SHELL; language < LANGUAGE_COUNT; language++)
		if (any_glob_name(&policy->languages[language].files, path_base(path)))
			return language;
	return LANGUAGE_OTHER;
}
