/* Turns the values and scripts that name other files into edges. */
#include "scan/private.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/bytes.h"
#include "formats/gitconfig.h"

#include <limits.h>

enum {
	MAX_EDGES = 4096,
	STEP_WORK = 256, /* For each step of a path, apart from its bytes. */
	NAME_WORK = 32,	 /* For each name of a folder that is listed. */
};

/* An item whose edges are being found. */
struct finder {
	struct call_site site; /* First, so that its read can find the rest. */
	struct item *item;
	const char *path_as; /* What a folder that is put on PATH is seen as, or NULL. */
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
	struct unit *unit = item->unit;

	item_note(item, "%s", why);
	if (unit->items.at[unit->items.len - 1]->entry.rule == &unjudged_rule)
		return;
	struct entry *rest = &item_unjudged(unit, why)->entry;

	rest->key = arena_printf(&unit->arena, "unfollowed:%s", item->entry.key);
	rest->digest = digest_of(str_of("unfollowed"), str_of(why));
	rest->value = why;
}

/* Returns false once the file has taken too much. */
static bool spend(struct finder *finder, size_t work)
{
	*finder->work += work;
	if (budget_exceeded())
		return false;
	if (*finder->work <= EXTRACT_MAX_WORK)
		return true;
	give_up(finder->item, "following it takes more than the limit of 64 MiB of work, and the "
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

struct destination leads_add(struct item *item, const char *path, struct edge edge,
			     struct arena *scratch)
{
	struct unit *unit = item->unit;
	struct destination to = probe_resolve(&unit->probes, path, false, scratch);

	edge.role.path = to.path;
	if (to.where != PLACE_INSIDE) {
		if (to.loops)
			item_note(item, "it leads into a loop of links");
		else if (to.where == PLACE_EXPOSED)
			item_note(item, "it leads to %s, where the writer can write unwatched",
				  to.path);
		else if (unit->file && unit->file->info.kind == FILE_LINK)
			item_note(item, "it is a link out of the workspace, to %s", to.path);
		if (!to.link)
			return to;
		/* The link that leads out is all that can be judged, and it must not change. */
		edge.role = (struct role){ .kind = ROLE_INCLUDED, .path = to.link };
	}
	if (has_room(item)) {
		edge.role = role_make(edge.role, &unit->arena);
		vec_push(&unit->arena, &item->edges, edge);
	}
	return to;
}

static void add_file(struct finder *finder, const char *path, struct edge edge)
{
	if (spend(finder, leads_path_work(path)) &&
	    leads_add(finder->item, path, edge, finder->scratch).where == PLACE_EXPOSED)
		finder->exposed = true;
}

/* The folder that a path leads to: relative if it is inside, so that equal folders compare so. */
static struct destination folder_at(struct finder *finder, const char *path)
{
	if (!spend(finder, leads_path_work(path)))
		return (struct destination){ .where = PLACE_EXPOSED, .path = "" };
	return probe_resolve(&finder->item->unit->probes, path, true, finder->scratch);
}

/* Appends each path that the pattern may match below dir. */
static void expand_glob(struct strings *out, struct finder *finder, const char *dir,
			const char *pattern, size_t *left)
{
	struct arena *scratch = finder->scratch;
	struct probes *probes = &finder->item->unit->probes;
	size_t wild = strcspn(pattern, "*?[");

	if (!pattern[wild]) {
		vec_push(scratch, out, path_join(scratch, dir, pattern));
		return;
	}
	const char *slash = memrchr(pattern, '/', wild), *start = slash ? slash + 1 : pattern;
	const char *end = strchrnul(start, '/');
	const char *step = arena_copy(scratch, start, (size_t)(end - start));
	const char *folder =
		path_join(scratch, dir, arena_copy(scratch, pattern, (size_t)(start - pattern)));
	struct destination to = folder_at(finder, folder);
	struct names names = { 0 };

	if (to.where != PLACE_INSIDE) {
		vec_push(scratch, out, path_join(scratch, folder, step));
		return;
	}
	probe_list(&names, probes, to.path, scratch);
	vec_each (name, &names) {
		if (!spend(finder, NAME_WORK + strlen(name->name)))
			return;
		if (!glob_name(step, name->name) || (*name->name == '.' && *step != '.'))
			continue;
		if (!*left) {
			give_up(finder->item,
				"a pattern in it matches more files than the limit of 4096");
			return;
		}
		--*left;
		expand_glob(out, finder, path_join(scratch, to.path, name->name),
			    *end ? end + 1 : end, left);
	}
}

void leads_glob(struct strings *out, struct item *item, const char *dir, const char *pattern,
		struct arena *scratch)
{
	struct finder finder = { .item = item, .scratch = scratch, .work = &(size_t){ 0 } };
	struct strings paths = { 0 };

	expand_glob(&paths, &finder, dir, pattern, &(size_t){ MAX_EDGES });
	vec_each (path, &paths) {
		struct destination to = folder_at(&finder, *path);

		if (to.where == PLACE_INSIDE)
			vec_push(scratch, out, to.path);
	}
}

/* Whether a place that is only tried has something to run. The look is remembered either way. */
static bool is_there(struct finder *finder, const char *path, enum role_kind kind)
{
	struct probes *probes = &finder->item->unit->probes;

	if (!spend(finder, leads_path_work(path)))
		return false;
	struct destination to = probe_resolve(probes, path, false, finder->scratch);

	if (to.where != PLACE_INSIDE)
		return to.link != NULL;
	const struct file *file = probe_stat(probes, to.path);

	return file->error || (file->info.kind != FILE_ABSENT && file->info.kind != FILE_FOLDER &&
			       (kind != ROLE_EXECUTED || file->info.kind != FILE_REGULAR ||
				(file->info.mode & 0111)));
}

/* Only a text from elsewhere is given its helpers, since only it is read again as they change. */
static bool is_helper_at(const struct named_path *named, const struct unit *caller,
			 const char *path, bool glob)
{
	if (!role_is_elsewhere(&caller->role) || named->seen_as)
		return false;
	return glob ? glob_path(path, named->run_as) : streq(path, named->run_as);
}

static void add_helpers(struct finder *finder, const struct call *call, struct role role)
{
	struct unit *unit = finder->item->unit;
	const struct files *files = unit->probes.files;

	vec_each (named, files->named) {
		if (!is_helper_at(named, unit, call->path, call->glob) || !has_room(finder->item))
			continue;
		role.path = named->path;
		role.version = named_version(files, named, finder->scratch);
		if (!call->sourced)
			role.zero = named->run_as;
		/* It is computed in that nothing names the source's file at that path. */
		vec_push(&unit->arena, &finder->item->edges,
			 (struct edge){ role_make(role, &unit->arena), .gated = call->gated,
					.computed = true });
	}
}

static void add_files(struct finder *finder, const struct call *call, struct role role)
{
	struct edge edge = { role, .gated = call->gated, .automation = call->automation,
			     .computed = call->glob };
	struct strings paths = { 0 };

	if (call->glob)
		expand_glob(&paths, finder, "", call->path, &(size_t){ MAX_EDGES });
	else
		vec_push(finder->scratch, &paths, call->path);
	bool is_tried = call->optional || call->if_executable;
	/* A file that make runs gets its mode from the rule that made it. */
	enum role_kind kind = call->glob || call->if_executable ? role.kind : ROLE_INCLUDED;

	vec_each (path, &paths)
		if (!is_tried || is_there(finder, *path, kind))
			add_file(finder, *path, edge);
}

static void add_search(struct finder *finder, enum language language, const char *folder)
{
	struct destination to = folder_at(finder, folder);
	struct edge edge = { .role = { .kind = ROLE_SEARCHED, .language = language },
			     .gated = true };

	if (to.where != PLACE_INSIDE)
		return;
	add_file(finder, to.path, edge);
	if (language == LANGUAGE_SHELL && finder->path_as)
		add_file(finder, to.path,
			 (struct edge){
				 .role = { .kind = ROLE_RULES, .seen_as = finder->path_as } });
}

static bool same_strings(const struct strings *a, const struct strings *b)
{
	for (size_t i = 0; a->len == b->len && i < a->len; i++)
		if (!streq(a->at[i], b->at[i]))
			return false;
	return a->len == b->len;
}

/* A script runs the same few commands with many arguments. Looking far back would not pay. */
static bool has_lately_run(const struct item *item, const char *dir,
			   const struct invocation *invocation)
{
	for (size_t back = 1; back <= item->edges.len && back <= 32; back++) {
		const struct command_reads *reads = item->edges.at[item->edges.len - back].reads;

		if (reads && reads->descent == invocation->descent &&
		    same_strings(&reads->tags, &invocation->reads) && streq(reads->dirs.at[0], dir))
			return true;
	}
	return false;
}

static void add_command(struct finder *finder, const struct call *call)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct unit *unit = finder->item->unit;
	struct invocation invocation;

	invocation_parse(&invocation, unit->policy, &call->argv, &arena);
	/* A folder whose name is computed may be any below the part that is known. */
	if (strchr(invocation.dir, '*') && invocation.descent == DESCENT_NONE)
		invocation.descent = DESCENT_VISIBLE;
	while (strchr(invocation.dir, '*'))
		invocation.dir = path_dir(finder->scratch, invocation.dir);
	struct destination dir =
		folder_at(finder, path_join(finder->scratch, call->cwd, invocation.dir));

	if (dir.where != PLACE_INSIDE || !invocation.reads.len || !has_room(finder->item))
		return;
	finder->item->entry.sets_aside |= invocation.sets_aside;
	if (has_lately_run(finder->item, dir.path, &invocation))
		return;
	struct command_reads *reads = arena_new(&unit->arena, struct command_reads);

	reads->descent = invocation.descent;
	vec_push(&unit->arena, &reads->dirs, arena_strdup(&unit->arena, dir.path));
	reads->tags = strings_copy(&unit->arena, &invocation.reads);
	vec_push(&unit->arena, &finder->item->edges, (struct edge){ .reads = reads });
}

/* An imported folder's package.json chooses the file that runs. Its own rules judge it. */
static bool names_manifest(const struct finder *finder, const struct call *call)
{
	const struct language_rule *rule = &finder->site.policy->languages[call->language];

	return call->optional && any_glob_name(&rule->data, path_base(call->path));
}

static void add_manifest(struct finder *finder, const struct call *call)
{
	struct arena *scratch = finder->scratch;

	if (call->glob || !is_there(finder, call->path, ROLE_RULES))
		return;
	struct destination folder = folder_at(finder, path_dir(scratch, call->path));
	const char *path = path_join(scratch, folder.path, path_base(call->path));

	if (folder.where == PLACE_INSIDE)
		add_file(finder, path,
			 (struct edge){ { .kind = ROLE_RULES, .seen_as = path }, .gated = true });
}

static void add_call(struct finder *finder, const struct call *call)
{
	if (call->kind == CALL_UNRESOLVED) {
		item_note(finder->item, NOTE_UNRESOLVED "%.200s", call->text);
		return;
	}
	/* An edge passes the site on. */
	reliance_raise(finder->site.reliance, RELIES_ON_ZERO);
	if (call->kind == CALL_COMMAND) {
		add_command(finder, call);
	} else if (call->kind == CALL_SEARCHES) {
		add_search(finder, call->language, call->path);
	} else if (names_manifest(finder, call)) {
		add_manifest(finder, call);
	} else {
		struct role role = {
			.kind = call->kind == CALL_EXECUTES ? ROLE_EXECUTED : ROLE_INTERPRETED,
			.language = call->kind == CALL_EXECUTES ? LANGUAGE_OTHER : call->language,
			.zero = call->sourced ? finder->site.zero : "",
			.cwd = folder_at(finder, call->cwd).path,
			.home = finder->site.home,
			.search = call->search,
		};

		add_helpers(finder, call, role);
		add_files(finder, call, role);
	}
}

static void add_all(struct finder *finder, const struct calls *calls, size_t work)
{
	*finder->work += work;
	for (size_t i = 0; spend(finder, 0) && i < calls->len; i++)
		add_call(finder, &calls->at[i]);
}

static bool mentions(struct str text, const char *word)
{
	return memmem(text.data, text.len, word, strlen(word)) != NULL;
}

/* id is a digest that covers text. */
static void add_calls_of(struct finder *finder, enum language language, struct str text,
			 struct digest id)
{
	struct memo *memo = &finder->item->unit->probes.files->memo;
	struct calls calls = { 0 };
	size_t work = memo_calls(&calls, memo, language, text, &id, &finder->site, finder->scratch);

	/* A script that was reached through a link may go by either name. */
	if (*finder->site.reliance > RELIES_ON_TEXT &&
	    !streq(finder->site.self, finder->site.zero)) {
		struct finder other = *finder;

		other.site.self = other.site.zero;
		if (language != LANGUAGE_SHELL || mentions(text, "BASH_SOURCE"))
			work += memo_calls(&calls, memo, language, text, &id, &other.site,
					   finder->scratch);
		other.site.self = other.site.zero = finder->site.self;
		if (mentions(text, "$0") || mentions(text, "${0"))
			work += memo_calls(&calls, memo, language, text, &id, &other.site,
					   finder->scratch);
	}
	add_all(finder, &calls, work);
}

static void add_calls(struct finder *finder, enum language language, struct str text)
{
	/* By this digest, a makefile that is also included is resolved only once. */
	add_calls_of(finder, language, text,
		     whole_digest(&(struct image){ FILE_REGULAR, 0644, text }));
}

static struct str read_source(const struct call_site *site, const char *path)
{
	const struct finder *finder = (const struct finder *)site;
	struct probes *probes = &finder->item->unit->probes;
	struct destination to = probe_resolve(probes, path, true, finder->scratch);

	if (to.where == PLACE_INSIDE)
		return probe_read_small(probes, to.path);
	vec_each (named, probes->files->named)
		if (is_helper_at(named, finder->item->unit, path, false))
			return str_of(named->text);
	return (struct str){ 0 };
}

/* The git folder that a linked worktree shares, or NULL if top is none. */
static const char *common_folder(struct probes *probes, const char *top, struct arena *scratch)
{
	const char *marker = path_join(scratch, top, ".git");

	if (probe_stat(probes, marker)->info.kind != FILE_REGULAR)
		return NULL;
	const char *own = gitfile_target(buf_str(&probe_read(probes, marker)->bytes), scratch);

	if (!own || !streq(path_base(path_dir(scratch, own)), "worktrees"))
		return NULL;
	const char *common =
		path_clean(scratch, path_join(scratch, path_join(scratch, top, own), "../.."));
	const char *inside = path_within(common, probes->files->source->root);

	return inside ? inside : common;
}

static struct finder finder_start(struct item *item, const char *cwd, size_t *work,
				  struct arena *scratch)
{
	struct unit *unit = item->unit;
	const char *top = item->home, *self = NULL;

	if (role_is_elsewhere(&unit->role))
		self = named_of(unit->probes.files, &unit->role)->file;
	while (*top && !probe_stat(&unit->probes, path_join(scratch, top, ".git"))->info.kind)
		top = path_dir(scratch, top);
	return (struct finder){
		.item = item,
		.scratch = scratch,
		.work = work,
		.site = { .policy = unit->policy,
			  .root = unit->probes.files->source->root,
			  .self = self ? self : unit->role.path,
			  .zero = *unit->role.zero ? unit->role.zero : unit->role.path,
			  .cwd = cwd,
			  .home = item->home,
			  .top = top,
			  .common = common_folder(&unit->probes, top, scratch),
			  .search = unit->role.search,
			  .read = read_source,
			  .reliance = &unit->reliance },
	};
}

void leads_of_script(struct item *item, enum language language, struct str text,
		     struct arena *scratch)
{
	size_t work = 0;
	struct unit *unit = item->unit;
	struct finder finder = finder_start(item, unit->role.cwd, &work, scratch);

	add_calls_of(&finder, language, text, item->entry.digest);
	unit->work = work;
}

/* Appends words in double quotes, so that a variable in one is still seen. */
static void append_words(struct buf *line, const struct node *node)
{
	node_each (child, node)
		append_words(line, child);
	if (!node_is_scalar(node) || !buf_may_take(line, 2 * node->text.len + 3))
		return;
	buf_adds(line, " \"");
	text_backslash(line, node->text, "\"\\`");
	buf_addc(line, '"');
}

static void follow_path(struct finder *finder, const struct lead *lead, struct str text)
{
	struct arena *scratch = finder->scratch;
	struct role role = { .kind = ROLE_INCLUDED };
	const char *path;

	text.len = str_skip_back(text, text.len, "\r\n");
	if (!text.len || *text.data == '~')
		return;
	/* To git and its like, "$" in a path is a letter. */
	if (lead->kind == LEAD_LOAD)
		path = path_join(scratch, finder->site.cwd, str_copy(scratch, text).data);
	else
		path = calls_path(text, &finder->site, scratch);
	if (!path) {
		add_call(finder, &(struct call){ .kind = CALL_UNRESOLVED,
						 .text = str_copy(scratch, text).data });
		return;
	}
	if (lead->kind == LEAD_SEARCH) {
		add_search(finder, lead->language, path);
		return;
	}
	if (lead->kind == LEAD_LOAD) {
		role.kind = ROLE_RULES;
		role.seen_as = path_clean(scratch, path_join(scratch, finder->site.home, lead->as));
	} else if (lead->kind == LEAD_PROGRAM) {
		/* A bare name is usually a program on PATH. */
		if (!memchr(text.data, '/', text.len) && !lead->from_given && *path != '/' &&
		    !probe_stat(&finder->item->unit->probes, folder_at(finder, path).path)
			     ->info.kind)
			return;
		role = (struct role){ .kind = ROLE_EXECUTED,
				      .cwd = finder->site.home,
				      .home = finder->site.home };
	}
	add_file(finder, path, (struct edge){ .role = role });
	if (lead->kind != LEAD_PROGRAM && strpbrk(path, "*?["))
		add_files(finder, &(struct call){ .path = path, .glob = true }, role);
}

static void follow_module(struct finder *finder, enum language language, struct str name)
{
	struct calls calls = { 0 };

	name = str_copy(finder->scratch, str_trim(name, SPACES));
	size_t work = calls_in_module(&calls, language, name.data, &finder->site, finder->scratch);

	add_all(finder, &calls, work);
}

static struct str mark_computed(const struct pattern *computed, struct str text,
				struct arena *arena)
{
	scoped(buf_free) struct buf out = { 0 };
	struct str groups[PATTERN_GROUPS];
	const char *kept = text.data;

	for (size_t offset = 0; pattern_find(computed, text, &offset, groups);) {
		buf_add(&out, kept, (size_t)(groups[0].data - kept));
		buf_adds(&out, CALLS_UNKNOWN);
		kept = groups[0].data + groups[0].len;
	}
	buf_add(&out, kept, (size_t)(text.data + text.len - kept));
	return str_copy(arena, buf_str(&out));
}

static void follow_text(struct finder *finder, const struct lead *lead, struct str text,
			const struct node *args)
{
	scoped(buf_free) struct buf line = { 0 };

	if (!spend(finder, STEP_WORK) || !budget_allows(TEXT_COPIES * text.len))
		return;
	if (lead->path)
		text = str_of(text_replace(lead->path, "{value}", text.data, finder->scratch));
	if (lead->computed)
		text = mark_computed(lead->computed, text, finder->scratch);
	if (lead->kind == LEAD_SHELL) {
		buf_add(&line, text.data, text.len);
		if (args)
			append_words(&line, args);
		add_calls(finder, LANGUAGE_SHELL, buf_str(&line));
	} else if (lead->kind == LEAD_MAKE) {
		add_calls(finder, LANGUAGE_MAKE, text);
	} else if (lead->kind == LEAD_IMPORTS) {
		add_calls(finder, lead->language, text);
	} else if (lead->kind == LEAD_MODULE) {
		follow_module(finder, lead->language, text);
	} else if (lead->kind != LEAD_SCRIPT) {
		follow_path(finder, lead, text);
	} else {
		add_calls(finder, calls_language(finder->site.policy, text), text);
	}
}

static void follow_scalar(struct finder *finder, const struct lead *lead, const struct node *node)
{
	const struct node *map = node->parent, *args = NULL, *cwd = NULL;
	const char *usual = finder->site.cwd;
	struct str groups[PATTERN_GROUPS];

	if (map && lead->args)
		args = node_at(map, lead->args, finder->work, finder->scratch);
	if (map && lead->cwd)
		cwd = node_at(map, lead->cwd, finder->work, finder->scratch);
	if (cwd && cwd->type == NODE_STRING) {
		const char *path = calls_path(cwd->text, &finder->site, finder->scratch);

		finder->site.cwd = path ? path : usual;
	}
	if (!lead->find) {
		follow_text(finder, lead, node->text, args);
	} else if (!pattern_can_search(node->text)) {
		item_note(finder->item, "it is too long to search for the files that it names");
		finder->exposed = true;
	} else {
		for (size_t offset = 0; pattern_find(lead->find, node->text, &offset, groups);)
			if (groups[1].data)
				follow_text(finder, lead, str_copy(finder->scratch, groups[1]),
					    args);
	}
	finder->site.cwd = usual;
}

static void follow_below(struct finder *finder, const struct lead *lead, const struct node *node,
			 struct steps *steps, bool chosen)
{
	chosen = chosen || key_globs_match(&lead->at, steps);
	if (chosen && node->type == NODE_STRING && spend(finder, 0))
		follow_scalar(finder, lead, node);
	node_each (child, node) {
		vec_push(finder->scratch, steps, child->key);
		follow_below(finder, lead, child, steps, chosen);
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
		struct finder finder = finder_start(item, cwd, work, scratch);

		if (lead->kind == LEAD_SHELL && lead->as)
			finder.path_as =
				path_clean(scratch, path_join(scratch, item->home, lead->as));
		if (lead->path && !lead->find && !strstr(lead->path, "{value}"))
			follow_text(&finder, lead, str_of(lead->path), NULL);
		else
			follow_below(&finder, lead, value, &(struct steps){ 0 }, !lead->at.len);
		exposed |= finder.exposed;
	}
	return exposed;
}
