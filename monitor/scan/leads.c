/* Turns the values and scripts that name other files into edges. */
#include "scan/unit.h"

#include "base/path.h"

#include <limits.h>

enum {
	MAX_EDGES = 4096,
	STEP_WORK = 256, /* For each step of a path, apart from its bytes. */
	NAME_WORK = 32,	 /* For each name of a folder that is listed. */
};

/* An item whose edges are being found. */
struct trail {
	struct item *item;
	struct call_site site;
	struct arena *scratch;
	size_t *work; /* Of the whole file so far. */
	bool exposed;
};

/*
 * A writer can bring an approved item to a limit without touching it, as by filling a folder that
 * it runs all of. So what is left out is an entry of its own, which every command waits for.
 */
static void give_up(struct item *item, const char *why)
{
	static const struct rule rule = { .id = "unjudged", .pack = "", .file = "" };
	struct unit *unit = item->unit;

	item_note(item, why);
	if (unit->items.at[unit->items.len - 1]->entry.rule == &rule)
		return;
	struct item *rest = item_new(unit);

	rest->entry.key = arena_printf(&unit->arena, "unfollowed:%s", item->entry.key);
	rest->entry.digest = digest_of(str_of("unfollowed"), str_of(why));
	rest->entry.value = why;
	rest->entry.rule = &rule;
	rest->own_trigger = TRIGGER_AMBIENT;
	rest->own_action = ACTION_GATE;
	rest->own_says = "may hide automation";
	rest->pinned = rest->wild = true;
	rest->home = "";
	vec_push(&unit->arena, &rest->tags, "*");
	item_note(rest, why);
}

/* Returns false once the file has taken too much. */
static bool spend(struct trail *trail, size_t work)
{
	*trail->work += work;
	if (budget_exceeded())
		return false;
	if (*trail->work <= EXTRACT_MAX_WORK)
		return true;
	give_up(trail->item, "following it takes more than the limit of 64 MiB of work, and the "
			     "rest is not followed");
	return false;
}

size_t leads_path_work(const char *path)
{
	size_t work = STEP_WORK + strlen(path), depth = 0;

	/* Each step copies the path so far, and looks up every folder above it. */
	for (size_t at = 0; path[at] && at < 2 * PATH_MAX; at++)
		if (path[at] == '/')
			work += STEP_WORK + at * (2 + ++depth / 8);
	return work;
}

static bool has_room(struct item *item)
{
	if (item->edges.len < MAX_EDGES)
		return true;
	give_up(item,
		"it leads to more files than the limit of 4096, and the rest are not followed");
	return false;
}

struct destination leads_add(struct item *item, const char *path, struct role role,
			     struct arena *scratch)
{
	struct unit *unit = item->unit;
	struct destination to = probe_resolve(&unit->probes, path, false, scratch);

	role.path = to.path;
	if (to.where != PLACE_INSIDE) {
		if (to.loops)
			item_note(item, "it leads into a loop of links");
		else if (to.where == PLACE_EXPOSED)
			item_note(
				item,
				arena_printf(scratch,
					     "it leads to %s, where the writer can write unwatched",
					     to.path));
		else if (unit->file && unit->file->info.kind == FILE_LINK)
			item_note(item,
				  arena_printf(scratch, "it is a link out of the workspace, to %s",
					       to.path));
		if (!to.link)
			return to;
		/* The link that leads out is all that can be judged, and it must not change. */
		role = (struct role){ .kind = ROLE_INCLUDED, .path = to.link };
	}
	if (has_room(item))
		vec_push(&unit->arena, &item->edges,
			 (struct edge){ .role = role_make(role, &unit->arena) });
	return to;
}

static void add(struct trail *trail, const char *path, struct role role)
{
	if (spend(trail, leads_path_work(path)) &&
	    leads_add(trail->item, path, role, trail->scratch).where == PLACE_EXPOSED)
		trail->exposed = true;
}

/* The folder that a path leads to: relative if it is inside, so that equal folders compare so. */
static struct destination folder_at(struct trail *trail, const char *path)
{
	if (!spend(trail, leads_path_work(path)))
		return (struct destination){ .where = PLACE_EXPOSED, .path = "" };
	return probe_resolve(&trail->item->unit->probes, path, true, trail->scratch);
}

/* Adds each file that the pattern matches below dir. */
static void add_glob(struct trail *trail, const char *dir, const char *pattern, struct role role,
		     size_t *budget)
{
	struct arena *scratch = trail->scratch;
	struct probes *probes = &trail->item->unit->probes;
	size_t wild = strcspn(pattern, "*?[");

	if (!pattern[wild]) {
		add(trail, path_join(scratch, dir, pattern), role);
		return;
	}
	const char *slash = memrchr(pattern, '/', wild), *start = slash ? slash + 1 : pattern;
	const char *end = strchrnul(start, '/');
	const char *step = arena_copy(scratch, start, (size_t)(end - start));
	const char *folder =
		path_join(scratch, dir, arena_copy(scratch, pattern, (size_t)(start - pattern)));
	struct destination to = folder_at(trail, folder);
	struct names names = { 0 };

	if (to.where != PLACE_INSIDE) {
		add(trail, path_join(scratch, folder, step), role);
		return;
	}
	probe_list(&names, probes, to.path, scratch);
	vec_each (name, &names) {
		if (!spend(trail, NAME_WORK + strlen(name->name)))
			return;
		if (!glob_name(step, name->name) || (*name->name == '.' && *step != '.'))
			continue;
		if (!*budget) {
			give_up(trail->item,
				"a pattern in it matches more files than the limit of 4096");
			return;
		}
		--*budget;
		add_glob(trail, path_join(scratch, to.path, name->name), *end ? end + 1 : end, role,
			 budget);
	}
}

static void add_path(struct trail *trail, const char *path, bool glob, struct role role)
{
	if (glob)
		add_glob(trail, "", path, role, &(size_t){ MAX_EDGES });
	else
		add(trail, path, role);
}

static void add_command(struct trail *trail, const struct call *call)
{
	struct unit *unit = trail->item->unit;
	struct invocation invocation;

	invocation_parse(&invocation, unit->policy, &call->argv, trail->scratch);
	struct destination dir =
		folder_at(trail, path_join(trail->scratch, call->cwd, invocation.dir));

	if (dir.where != PLACE_INSIDE || !invocation.reads.len || !has_room(trail->item))
		return;
	struct command_reads *reads = arena_new(&unit->arena, struct command_reads);

	vec_push(&unit->arena, &reads->dirs, arena_strdup(&unit->arena, dir.path));
	vec_each (tag, &invocation.reads)
		vec_push(&unit->arena, &reads->tags, arena_strdup(&unit->arena, *tag));
	vec_push(&unit->arena, &trail->item->edges, (struct edge){ .reads = reads });
}

static void add_call(struct trail *trail, const struct call *call)
{
	if (call->kind == CALL_UNRESOLVED) {
		item_note(trail->item,
			  arena_printf(trail->scratch,
				       "it runs something that cannot be resolved: %.200s",
				       call->text));
	} else if (call->kind == CALL_COMMAND) {
		add_command(trail, call);
	} else {
		struct role role = {
			.kind = call->kind == CALL_EXECUTES ? ROLE_EXECUTED : ROLE_INTERPRETED,
			.language = call->kind == CALL_EXECUTES ? LANGUAGE_OTHER : call->language,
			.zero = call->sourced ? trail->site.zero : "",
			.cwd = folder_at(trail, call->cwd).path,
			.home = trail->site.home,
		};

		add_path(trail, call->path, call->glob, role);
	}
}

static void add_calls(struct trail *trail, enum language language, struct str text)
{
	struct calls calls = { 0 };
	size_t work = calls_in_text(&calls, language, text, &trail->site, trail->scratch);

	/* A script that was reached through a link may go by either name. */
	if (!streq(trail->site.self, trail->site.zero)) {
		struct call_site site = trail->site;

		site.self = site.zero;
		work += calls_in_text(&calls, language, text, &site, trail->scratch);
		site.self = site.zero = trail->site.self;
		work += calls_in_text(&calls, language, text, &site, trail->scratch);
	}
	*trail->work += work;
	for (size_t i = 0; spend(trail, 0) && i < calls.len; i++)
		add_call(trail, &calls.at[i]);
}

static struct trail trail_start(struct item *item, const char *cwd, size_t *work,
				struct arena *scratch)
{
	struct unit *unit = item->unit;
	const char *top = item->home;

	while (*top && !probe_stat(&unit->probes, path_join(scratch, top, ".git"))->info.kind)
		top = path_dir(scratch, top);
	return (struct trail){
		.item = item,
		.scratch = scratch,
		.work = work,
		.site = { .policy = unit->policy,
			  .root = unit->probes.files->source->root,
			  .self = unit->role.path,
			  .zero = *unit->role.zero ? unit->role.zero : unit->role.path,
			  .cwd = cwd,
			  .home = item->home,
			  .top = top },
	};
}

void leads_of_script(struct item *item, enum language language, struct str text,
		     struct arena *scratch)
{
	size_t work = 0;
	struct trail trail = trail_start(item, item->unit->role.cwd, &work, scratch);

	add_calls(&trail, language, text);
}

/* Appends words in double quotes, so that a variable in one is still seen. */
static void append_words(struct buf *line, const struct node *node)
{
	node_each (child, node)
		append_words(line, child);
	if (!node_is_scalar(node) || !buf_may_take(line, 2 * node->text.len + 3))
		return;
	buf_adds(line, " \"");
	for (size_t i = 0; i < node->text.len; i++) {
		if (strchr("\"\\`", node->text.data[i]))
			buf_addc(line, '\\');
		buf_addc(line, node->text.data[i]);
	}
	buf_addc(line, '"');
}

static void follow_path(struct trail *trail, const struct lead *lead, struct str text)
{
	struct arena *scratch = trail->scratch;
	struct role role = { .kind = ROLE_INCLUDED };
	const char *path;

	while (text.len && (text.data[text.len - 1] == '\n' || text.data[text.len - 1] == '\r'))
		text.len--;
	if (!text.len)
		return;
	/* To git and its like, "$" in a path is a letter. */
	if (lead->kind == LEAD_LOAD && *text.data != '~')
		path = path_join(scratch, trail->site.cwd, str_copy(scratch, text).data);
	else if (*text.data == '~')
		return;
	else
		path = calls_path(text, &trail->site, scratch);
	if (!path) {
		add_call(trail, &(struct call){ .kind = CALL_UNRESOLVED,
						.text = str_copy(scratch, text).data });
		return;
	}
	if (lead->kind == LEAD_LOAD) {
		role = (struct role){ .seen_as = path_clean(
					      scratch,
					      path_join(scratch, trail->site.home, lead->as)) };
	} else if (lead->kind == LEAD_PROGRAM) {
		/* A bare name is usually a program on PATH. */
		if (!memchr(text.data, '/', text.len) && !lead->from_given && *path != '/' &&
		    !probe_stat(&trail->item->unit->probes, folder_at(trail, path).path)->info.kind)
			return;
		role = (struct role){ .kind = ROLE_EXECUTED,
				      .cwd = trail->site.home,
				      .home = trail->site.home };
	}
	add(trail, path, role);
	if (lead->kind != LEAD_PROGRAM && strpbrk(path, "*?["))
		add_path(trail, path, true, role);
}

static void follow_text(struct trail *trail, const struct lead *lead, struct str text,
			const struct node *args)
{
	scoped(buf_free) struct buf line = { 0 };

	if (!spend(trail, STEP_WORK) || !budget_allows(TEXT_COPIES * text.len))
		return;
	if (lead->path)
		text = str_of(template_fill(lead->path, "{value}", text.data, trail->scratch));
	if (lead->kind == LEAD_SHELL) {
		buf_add(&line, text.data, text.len);
		if (args)
			append_words(&line, args);
		add_calls(trail, LANGUAGE_SHELL, buf_str(&line));
	} else if (lead->kind == LEAD_MAKE) {
		add_calls(trail, LANGUAGE_MAKE, text);
	} else if (lead->kind != LEAD_SCRIPT) {
		follow_path(trail, lead, text);
	} else if (calls_language(trail->site.policy, text) != LANGUAGE_OTHER) {
		add_calls(trail, calls_language(trail->site.policy, text), text);
	}
}

static void follow_scalar(struct trail *trail, const struct lead *lead, const struct node *node)
{
	const struct node *map = node->parent, *args = NULL, *cwd = NULL;
	const char *usual = trail->site.cwd;
	struct str groups[PATTERN_GROUPS];

	if (map && lead->args)
		args = node_at(map, lead->args, trail->work, trail->scratch);
	if (map && lead->cwd)
		cwd = node_at(map, lead->cwd, trail->work, trail->scratch);
	if (cwd && cwd->type == NODE_STRING) {
		const char *path = calls_path(cwd->text, &trail->site, trail->scratch);

		trail->site.cwd = path ? path : usual;
	}
	if (!lead->find)
		follow_text(trail, lead, node->text, args);
	if (lead->find && !pattern_can_search(node->text)) {
		item_note(trail->item, "it is too long to search for the files that it names");
		trail->exposed = true;
	}
	for (size_t offset = 0;
	     lead->find && pattern_find(lead->find, node->text, &offset, groups);)
		if (groups[1].data)
			follow_text(trail, lead, str_copy(trail->scratch, groups[1]), args);
	trail->site.cwd = usual;
}

static void follow_below(struct trail *trail, const struct lead *lead, const struct node *node,
			 struct steps *steps, bool chosen)
{
	chosen = chosen || key_globs_match(&lead->at, steps);
	if (chosen && node->type == NODE_STRING && spend(trail, 0))
		follow_scalar(trail, lead, node);
	node_each (child, node) {
		vec_push(trail->scratch, steps, child->key);
		follow_below(trail, lead, child, steps, chosen);
		steps->len--;
	}
}

bool leads_follow(const struct reading *reading, struct item *item, const struct clause *clause,
		  const struct node *value, size_t *work)
{
	struct arena *scratch = reading->scratch;
	bool exposed = false;

	vec_each (lead, &clause->leads) {
		const char *cwd =
			lead->from_file ? path_dir(scratch, item->unit->role.path) : reading->home;
		struct trail trail = trail_start(item, cwd, work, scratch);

		if (lead->path && !lead->find && !strstr(lead->path, "{value}"))
			follow_text(&trail, lead, str_of(lead->path), NULL);
		else
			follow_below(&trail, lead, value, &(struct steps){ 0 }, !lead->at.len);
		exposed |= trail.exposed;
	}
	return exposed;
}
