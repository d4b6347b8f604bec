/*
 * Reads one file in one role, and makes its items. What rules say of the keys in it is left to
 * extract.c, and what it leads to, to leads.c.
 */
#include "scan/private.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/gitconfig.h"

#include <endian.h>

const struct rule unjudged_rule = { .id = "unjudged", .pack = "", .file = "" };

struct role role_make_in(struct role role, char *id)
{
	const char **members[] = { &role.path, &role.seen_as, &role.zero,   &role.cwd,
				   &role.home, &role.search,  &role.version };
	char *end = id;

	*end++ = (char)role.kind;
	*end++ = (char)role.language;
	for (size_t i = 0; i < countof(members); i++) {
		char *next = stpcpy(end, *members[i] ? *members[i] : "") + 1;

		*members[i] = end;
		end = next;
	}
	role.id = (struct str){ id, (size_t)(end - id) };
	return role;
}

struct role role_make(struct role role, struct arena *arena)
{
	const char *members[] = { role.path, role.seen_as, role.zero,	role.cwd,
				  role.home, role.search,  role.version };
	size_t len = 2;

	for (size_t i = 0; i < countof(members); i++)
		len += (members[i] ? strlen(members[i]) : 0) + 1;
	return role_make_in(role, arena_alloc(arena, len));
}

static const char *fill(struct unit *unit, const char *text, const char *step)
{
	text = text_replace(text, "{file}", path_base(unit->role.seen_as), &unit->arena);
	return text_replace(text, "{key}", step, &unit->arena);
}

static enum action clause_action(const struct clause *clause)
{
	return clause->action ? clause->action : trigger_action(clause->trigger);
}

struct item *item_new(struct unit *unit)
{
	struct item *item = arena_new(&unit->arena, struct item);

	item->unit = unit;
	item->home = unit->role.home;
	item->entry = (struct entry){
		.path = unit->role.path,
		.key = "",
		.seen_as = unit->role.seen_as,
		.removal = ACTION_FLAG,
	};
	vec_push(&unit->arena, &unit->items, item);
	return item;
}

static void add_tags(struct item *item, const struct clause *clause, const char *step)
{
	vec_each (tag, &clause->read_by)
		strings_add(&item->unit->arena, &item->tags, fill(item->unit, *tag, step));
}

struct item *item_add(const struct reading *reading, const struct clause *clause, const char *key,
		      const char *step)
{
	struct unit *unit = reading->unit;
	struct item *item = item_new(unit);

	item->entry.key = arena_strdup(&unit->arena, key);
	item->entry.rule = reading->rule;
	item->entry.clause = clause;
	if (clause->removal)
		item->entry.removal = clause->removal;
	item->own_trigger = clause->trigger;
	item->own_action = clause_action(clause);
	item->own_says = fill(unit, clause->says, step);
	item->fixed_action = clause->action != ACTION_NONE;
	item->scope = clause->scope;
	item->home = reading->home;
	add_tags(item, clause, step);
	return item;
}

void item_note(struct item *item, const char *fmt, ...)
{
	enum {
		LONGEST = 1000
	};
	struct arena *arena = &item->unit->arena;
	const char *old = item->own_note;
	va_list args;

	va_start(args, fmt);
	scoped(drop_mem) char *note = xvasprintf(fmt, args);
	va_end(args);
	if (!old)
		item->own_note = arena_strdup(arena, note);
	else if (strstr(old, note))
		return;
	else if (strlen(old) < LONGEST)
		item->own_note = arena_printf(arena, "%s; %s", old, note);
	else if (!strstr(old + LONGEST - 1, "; and more"))
		item->own_note = arena_printf(arena, "%s; and more", old);
}

/* Adds an item for all of a file whose keys cannot be told apart: the worst that it could be. */
static struct item *item_for_all(const struct reading *reading)
{
	const struct rule *rule = reading->rule;
	const struct clause *worst = &rule->base;

	vec_each (clause, rule_clauses(rule)) {
		int more = (int)clause_action(clause) - (int)clause_action(worst);

		if (!clause->harmless && (more > 0 || (!more && clause->trigger > worst->trigger)))
			worst = clause;
	}
	struct item *item = item_add(reading, worst, "", "*");

	item->wild = true;
	item->scope = rule->base.scope;
	add_tags(item, &rule->base, "*");
	vec_each (clause, rule_clauses(rule)) {
		add_tags(item, clause, "*");
		if (clause->scope == SCOPE_WORKSPACE)
			item->scope = SCOPE_WORKSPACE;
	}
	return item;
}

/* Notes the first character in text that a reader would not see. */
static void item_note_hidden_text(struct item *item, struct str text)
{
	for (size_t at = 0, len; at < text.len; at += len ? len : 1) {
		uint32_t code;

		at += text_ascii_len((struct str){ text.data + at, text.len - at });
		if (at == text.len)
			return;
		len = utf8_decode((struct str){ text.data + at, text.len - at }, &code);
		/* A byte order mark, and one selector after an emoji, are everyday text. */
		if (len < 2 || !text_is_hidden(code) || (code == 0xfeff && at == 0))
			continue;
		if (code == 0xfe0f && at >= 3 && memcmp(text.data + at - 3, text.data + at, 3) != 0)
			continue;
		unsigned line = 1;

		for (size_t i = 0; i < at; i++)
			line += text.data[i] == '\n';
		item_note(item,
			  "it has invisible or text-reordering characters, first U+%04X on line %u",
			  code, line);
		return;
	}
}

struct item *item_unjudged(struct unit *unit, const char *why)
{
	struct item *item = item_new(unit);

	item->entry.rule = &unjudged_rule;
	item->own_trigger = TRIGGER_AMBIENT;
	item->own_action = ACTION_GATE;
	item->own_says = "may hide automation";
	item->fixed_action = item->wild = true;
	item->home = "";
	vec_push(&unit->arena, &item->tags, "*");
	item_note(item, "%s", why);
	return item;
}

/* The file as a unit sees it. */
struct file_view {
	struct image image; /* A NUL follows its bytes. */
	struct file_info info;
	int error;
};

struct digest whole_digest(const struct image *image)
{
	char head[] = { (char)image->kind,
			(char)(image->kind == FILE_REGULAR && (image->mode & 0100)) };

	return digest_of(str_of("file"), { head, sizeof(head) }, image->bytes);
}

static void digest_whole(struct item *item, const struct file_view *view)
{
	item->entry.digest = whole_digest(&view->image);
}

/* Judges a file without bytes by what the kernel says of it. */
static void digest_by_stat(struct item *item, const struct file_info *info)
{
	uint64_t facts[] = { htole64(info->kind), htole64(info->inode), htole64(info->size),
			     htole64((uint64_t)info->ctime) };

	item->entry.digest = digest_of(str_of("stat"), { (const char *)facts, sizeof(facts) });
	item->entry.unstorable = true;
}

static bool has_no_bytes(const struct file_view *view)
{
	return view->error || view->image.kind == FILE_SPECIAL;
}

static void read_without_bytes(struct item *item, const struct file_view *view)
{
	digest_by_stat(item, &view->info);
	if (view->error == -EFBIG)
		item_note(item, "it is larger than the limit of 32 MiB, and was not read");
	else if (view->error)
		item_note(item, "it cannot be read: %s", strerror(-view->error));
	else
		item_note(item, "it is a FIFO, socket or device, not a regular file");
}

/* Gives a link's item the edge to its target, which takes over the link's role. */
static struct destination follow_link(struct item *item, const struct file_view *view,
				      struct arena *scratch)
{
	struct role role = item->unit->role;
	const char *target =
		path_join(scratch, path_dir(scratch, role.path), view->image.bytes.data);

	if (!*role.zero)
		role.zero = role.path;
	item->unit->reliance = RELIES_ON_ZERO;
	digest_whole(item, view);
	if (probe_resolve(&item->unit->probes, target, true, scratch).loops)
		item_note(item, "it leads into a loop of links");
	return leads_add(item, target, (struct edge){ .role = role }, scratch);
}

static const struct clause *clause_for_link(const struct reading *reading,
					    const struct file_view *view)
{
	struct unit *unit = reading->unit;
	struct arena *scratch = reading->scratch;
	const char *target = view->image.bytes.data;

	vec_each (clause, rule_clauses(reading->rule)) {
		if (!clause->safe_link)
			continue;
		const char *path = path_join(scratch, path_dir(scratch, unit->role.path), target);
		struct destination to = probe_resolve(&unit->probes, path, true, scratch);
		/* An interpreter's aliases may be made before the link that they name. */
		bool dangles = to.where == PLACE_INSIDE && !strchr(target, '/') &&
			       probe_stat(&unit->probes, to.path)->info.kind == FILE_ABSENT;

		if (to.where != PLACE_OUTSIDE && !dangles)
			continue;
		path = path_join(scratch, unit->probes.files->source->root, to.path);
		if (!clause->value || pattern_matches(clause->value, str_of(path), NULL))
			return clause;
	}
	return NULL;
}

static void read_link(const struct reading *reading, const struct file_view *view)
{
	const struct clause *clause = clause_for_link(reading, view);

	if (clause && clause->harmless)
		return;
	follow_link(clause ? item_add(reading, clause, "", "") : item_for_all(reading), view,
		    reading->scratch);
}

static void read_broken(const struct reading *reading, const struct file_view *view,
			const char *why)
{
	const struct format *format = reading->rule->format;
	struct item *item = item_for_all(reading);

	reading->unit->broken = true;
	digest_whole(item, view);
	if (format->strict && format_has_conflict(view->image.bytes)) {
		/* Its tool will not load it, and holding it would drop one side of a merge. */
		if (item->own_action > ACTION_GATE)
			item->own_action = ACTION_GATE;
		item->fixed_action = true;
		item_note(item, "it has the markers of a merge conflict");
	} else {
		item_note(item, "it is judged whole, as it cannot be read as %s: %s", format->name,
			  why);
	}
}

static void read_regular(const struct reading *reading, const struct file_view *view)
{
	const struct rule *rule = reading->rule;
	struct unit *unit = reading->unit;
	size_t before = unit->items.len;
	struct node *root;
	struct error err;

	if (!rule->format) {
		extract_items(reading,
			      &(struct node){ .type = NODE_STRING, .text = view->image.bytes });
		for (size_t i = before; i < unit->items.len; i++) {
			struct item *item = unit->items.at[i];
			struct file_view masked = *view;

			/* The extractor's digest is of the text alone, less what is masked. */
			if (item->entry.value)
				masked.image.bytes = digest_str(&item->entry.digest);
			digest_whole(item, &masked);
			item->entry.value = NULL;
		}
	} else if (rule->format->read(&root, view->image.bytes, reading->scratch, &err) < 0) {
		read_broken(reading, view, err.text);
	} else if (!substitutes_are_in_strings(rule, root, view->image.bytes, reading->scratch)) {
		read_broken(reading, view,
			    "text that its tool replaces before parsing lies outside a string");
	} else if (!extract_items(reading, root)) {
		unit->items.len = before;
		read_broken(reading, view,
			    "it is past the limit of 4096 entries, or of 64 MiB of work on them");
	}
}

static void read_tree(const struct reading *reading, const char *folder)
{
	struct unit *unit = reading->unit;
	struct item *item = item_add(reading, &reading->rule->base, "", "");

	unit->tree = item->entry.path = arena_strdup(&unit->arena, folder);
	unit->rule = reading->rule;
	item->entry.tree = item->entry.unstorable = true;
	item->own_action = ACTION_GATE;
	item->fixed_action = true;
	if (reading->rule->tree->marker)
		item->home = path_dir(&unit->arena, folder);
}

static bool has_neighbour(const struct reading *reading)
{
	struct unit *unit = reading->unit;
	struct arena *scratch = reading->scratch;
	/*
	 * A file that is included from elsewhere has the neighbours of the one that it is seen as.
	 */
	const char *dirs[] = { path_dir(scratch, unit->role.path),
			       path_dir(scratch, unit->role.seen_as) };

	vec_each (name, &reading->rule->beside)
		for (size_t i = 0; i < countof(dirs); i++)
			if (probe_stat(&unit->probes, path_join(scratch, dirs[i], *name))
				    ->info.kind)
				return true;
	return !reading->rule->beside.len;
}

/* Whether the host has the name that the rule wants a file to shadow. */
static bool shadows_host(const struct rule *rule, const char *name, struct arena *scratch)
{
	struct strings folders = host_folders(&rule->shadows, scratch);

	return !rule->shadows.len || host_folders_have(&folders, name, scratch);
}

/*
 * Whether all that a rule has to say of a file is that its folder is seen as what it is anyway.
 * That is so for .git/HEAD, which git writes at every change of branch.
 */
static bool says_nothing_new(const struct reading *reading)
{
	const struct rule *rule = reading->rule;
	const struct role *role = &reading->unit->role;

	if (rule->format || rule_clauses(rule)->len)
		return false;
	if (!rule->base.harmless || rule->base.removal || rule->base.leads.len != 1)
		return false;
	const struct lead *lead = rule->base.leads.at;

	if (lead->kind != LEAD_LOAD || !lead->path || !streq(lead->path, ".") || !lead->as)
		return false;
	return streq(role->path, role->seen_as) &&
	       streq(path_dir(reading->scratch, role->path), lead->as);
}

static void apply_rule(const struct reading *reading, const struct file_view *view)
{
	const struct rule *rule = reading->rule;
	struct unit *unit = reading->unit;
	enum file_kind kind = view->image.kind;
	bool named_tree = rule->tree && !rule->tree->marker;

	if (!named_tree && (kind == FILE_FOLDER || kind == FILE_ABSENT))
		return;
	if (kind == FILE_REGULAR && !view->error && !rule_accepts_text(rule, view->image.bytes))
		return;
	if (!shadows_host(rule, path_base(unit->role.seen_as), reading->scratch))
		return;
	/* It stays known, since what it has to lie beside may come later. */
	bool is_better = !unit->rule || (rule->format && !unit->rule->format);

	if (is_better && !unit->tree && kind != FILE_ABSENT)
		unit->rule = rule;
	if (!has_neighbour(reading))
		return;
	if (kind == FILE_REGULAR && !view->error && says_nothing_new(reading))
		return;
	if (named_tree) {
		if (kind == FILE_FOLDER && *unit->role.path)
			read_tree(reading, unit->role.path);
		else if (kind == FILE_LINK)
			read_link(reading, view);
		return;
	}
	if (rule->tree) {
		if (strchr(unit->role.path, '/'))
			read_tree(reading, path_dir(reading->scratch, unit->role.path));
		return;
	}
	/* Lets a command find the file to read it again, even while it has no entries. */
	struct item *anchor = item_for_all(reading);

	anchor->silent = true;
	anchor->scope = rule->base.scope;
	if (kind == FILE_REGULAR && rule->executable && !(view->image.mode & 0111))
		return;
	if (kind == FILE_REGULAR && !view->error && !view->image.bytes.len)
		return;
	unit->absent = false;
	if (has_no_bytes(view))
		read_without_bytes(item_for_all(reading), view);
	else if (kind == FILE_LINK)
		read_link(reading, view);
	else
		read_regular(reading, view);
}

/* Adds the entry for a folder or file whose contents cannot be judged. */
static void read_unjudged(struct unit *unit, const struct file_view *view, const char *why)
{
	struct item *item = item_unjudged(unit, why);
	struct file_info info = view->info;

	/* The person's tools cannot get into it either, and the writer cannot change that. */
	if (info.foreign && !(info.mode & 0011)) {
		info.size = 0;
		info.ctime = 0;
		item->own_action = ACTION_FLAG;
	}
	digest_by_stat(item, &info);
	item->home = unit->role.path;
	unit->absent = false;
}

/* Every command waits for it, since nothing says where the helpers lead. */
static void read_unfollowed(struct unit *unit, struct arena *scratch)
{
	read_unjudged(unit, &(struct file_view){ 0 },
		      arena_printf(scratch,
				   "the hook calls more helpers than the limit of %d, and the rest "
				   "are not followed",
				   SCAN_MAX_HELPERS));
	unit->items.at[0]->home = "";
}

/* Leads on to what the rules would match in a folder that is seen as another. */
static void read_folder(struct unit *unit, const struct file_view *view, struct arena *scratch)
{
	const struct role *role = &unit->role;
	const struct cursor *cursor = cursor_at(unit->policy, role->seen_as, scratch);
	struct names names = { 0 };
	bool is_itself = streq(role->path, role->seen_as);
	/* A walk finds what is in that one. It may be .git, whose names change all the time. */
	int status = is_itself ? probe_try_list(&unit->probes, role->path)
			       : probe_list(&names, &unit->probes, role->path, scratch);

	if (status < 0 && status != -ENOENT)
		read_unjudged(unit, view,
			      arena_printf(scratch, "this folder cannot be listed: %s",
					   strerror(-status)));
	if (is_itself)
		return;
	struct item *item = item_new(unit);

	item->silent = true;
	vec_each (name, &names) {
		struct matches matches = { 0 };
		bool wanted = false;

		cursor_match(&matches, cursor, name->name, scratch);
		if (name->kind == FILE_FOLDER || name->kind == FILE_LINK)
			cursor_pending(&matches, cursor_enter(cursor, name->name, scratch),
				       scratch);
		/* A glob that starts inside the folder matches there under its real name too. */
		vec_each (match, &matches)
			if (!match->rule->fallback && match->home_len < strlen(role->seen_as) &&
			    shadows_host(match->rule, name->name, scratch))
				wanted = true;
		if (!wanted)
			continue;
		struct role child = { .path = path_join(scratch, role->path, name->name),
				      .seen_as = path_join(scratch, role->seen_as, name->name) };

		vec_push(&unit->arena, &item->edges,
			 (struct edge){ .role = role_make(child, &unit->arena) });
	}
}

/* A link in the place of a folder such as .vscode. It is harmless while it stays inside. */
static void read_folder_link(struct unit *unit, const struct file_view *view, struct arena *scratch)
{
	const char *seen_as = unit->role.seen_as;
	struct matches matches = { 0 };

	cursor_pending(&matches, cursor_at(unit->policy, seen_as, scratch), scratch);
	vec_each (match, &matches) {
		const char *home = arena_copy(&unit->arena, seen_as, match->home_len);
		struct item *item =
			item_for_all(&(struct reading){ unit, match->rule, home, scratch });

		item->silent = follow_link(item, view, scratch).where == PLACE_INSIDE;
		unit->absent &= item->silent;
	}
}

static void read_by_rules(struct unit *unit, const struct file_view *view, struct arena *scratch)
{
	const char *seen_as = unit->role.seen_as;
	struct matches matches = { 0 };
	bool by_text = false;

	policy_match(&matches, unit->policy, seen_as, scratch);
	vec_each (match, &matches) {
		/* One rule's tree is freed before the next is built. */
		scoped(arena_free) struct arena arena = { 0 };
		const char *home = arena_copy(&unit->arena, seen_as, match->home_len);

		apply_rule(&(struct reading){ unit, match->rule, home, &arena }, view);
		by_text |= match->rule->contains.len > 0;
	}
	/* No text would change that. Git writes two such files, both named HEAD, all day. */
	if (unit->file && unit->rule && !unit->items.len && !by_text)
		probes_disregard_bytes(&unit->probes, unit->file);
	if (view->image.kind == FILE_FOLDER && !unit->tree)
		read_folder(unit, view, scratch);
	else if (view->image.kind == FILE_LINK)
		read_folder_link(unit, view, scratch);
}

/* A file such as plugin.cjs is loaded by its tool. No shell would get to try it. */
static bool is_module(const char *path, const struct image *image)
{
	return !(image->mode & 0111) && !skip_prefix(image->bytes.data, "#!") &&
	       glob_name("?*.*", path_base(path)) && !glob_name("*sh", path_base(path));
}

static void read_called(struct unit *unit, const struct file_view *view, struct arena *scratch)
{
	const struct role *role = &unit->role;
	enum file_kind kind = view->image.kind;
	enum language language = role->language;

	unit->script = true;
	if (role->kind == ROLE_TOO_MANY) {
		read_unjudged(unit, view, "it is reached in more ways than the limit of 1024");
		return;
	}
	struct item *item = item_new(unit);

	/* Every build rewrites the lists of headers that makefiles include. */
	bool inert = kind == FILE_FOLDER || !view->image.bytes.len ||
		     (kind == FILE_REGULAR && language == LANGUAGE_MAKE &&
		      calls_only_dependencies(view->image.bytes));

	unit->absent = item->silent = !has_no_bytes(view) && inert;
	if (item->silent)
		return;
	if (has_no_bytes(view)) {
		read_without_bytes(item, view);
	} else if (kind == FILE_LINK) {
		follow_link(item, view, scratch);
	} else {
		if (role->kind == ROLE_EXECUTED && !is_module(role->path, &view->image))
			language = calls_language(unit->policy, view->image.bytes);
		else if (role->kind == ROLE_EXECUTED)
			language = calls_language_by_name(unit->policy, role->path);
		unit->script = language == LANGUAGE_SHELL || language == LANGUAGE_MAKE ||
			       role->kind == ROLE_INCLUDED || role->kind == ROLE_SHADOWING;
		digest_whole(item, view);
		if (role->kind == ROLE_SHADOWING)
			item_note(item, "it would be imported in place of an installed module");
		if (language != LANGUAGE_OTHER)
			leads_of_script(item, language, view->image.bytes, scratch);
	}
}

/* The path from the top of the linked worktree of this project that path lies in, or NULL. */
static const char *shared_path(struct unit *unit, const char *path, struct arena *scratch)
{
	for (const char *dir = path_dir(scratch, path); *dir; dir = path_dir(scratch, dir)) {
		const char *marker = path_join(scratch, dir, ".git");

		if (probe_stat(&unit->probes, marker)->info.kind != FILE_REGULAR)
			continue;
		struct str text = buf_str(&probe_read(&unit->probes, marker)->bytes);
		const char *named = gitfile_target(text, scratch);

		if (!named)
			continue;
		named = path_join(scratch, dir, named);
		struct destination to = probe_resolve(&unit->probes, named, true, scratch);

		/* Once the project has been moved, git's own pointer is out of date. */
		if (to.where != PLACE_INSIDE && glob_name("*/.git/worktrees/*", named)) {
			named = path_join(scratch, ".git/worktrees", path_base(named));
			if (probe_stat(&unit->probes, named)->info.kind == FILE_FOLDER)
				return path_within(path, dir);
		}
		if (to.where == PLACE_INSIDE && glob_path("*/worktrees/*", to.path))
			return path_within(path, dir);
	}
	return NULL;
}

/* Two rules may find the same key. It stays one entry, which covers what either covers. */
static void merge_repeated_keys(struct unit *unit)
{
	scoped(map_free) struct map by_key = { 0 };

	vec_each (it, &unit->items) {
		struct entry *entry = &(*it)->entry;
		struct entry *first = map_get(&by_key, str_of(entry->key));

		if ((*it)->silent || entry->tree)
			continue;
		unit->repeats_key |= first != NULL;
		if (!first)
			map_put(&by_key, str_of(entry->key), entry);
		else if (!digest_eq(&first->digest, &entry->digest))
			first->digest =
				digest_of(digest_str(&first->digest), digest_str(&entry->digest));
	}
	vec_each (it, &unit->items) {
		struct entry *entry = &(*it)->entry;
		const struct entry *first = map_get(&by_key, str_of(entry->key));

		if (first && !entry->tree)
			entry->digest = first->digest;
	}
}

static void finish(struct unit *unit, const struct file_view *view, struct digest content,
		   struct arena *scratch)
{
	const char *shared = NULL;
	bool asked = false;

	merge_repeated_keys(unit);
	vec_each (it, &unit->items) {
		struct entry *entry = &(*it)->entry;

		if ((*it)->silent)
			continue;
		if (!asked || unit->tree)
			shared = shared_path(unit, entry->path, scratch);
		asked = true;
		entry->shared = shared;
		entry->home = (*it)->home;
		entry->ctime = view->info.ctime;
		if (entry->unstorable)
			continue;
		entry->content = content;
		struct str text = entry->value ? str_of(entry->value) : view->image.bytes;

		if (!memchr(text.data, '\0', text.len))
			item_note_hidden_text(*it, text);
	}
}

static struct unit *unit_new(struct files *files, const struct role *role)
{
	struct unit *unit = xcalloc(1, sizeof(*unit));

	budget_count(sizeof(*unit));
	unit->role = role_make(*role, &unit->arena);
	unit->probes = (struct probes){ .files = files, .arena = &unit->arena };
	unit->absent = true;
	return unit;
}

struct unit *unit_unscanned(struct files *files, const char *why)
{
	struct unit *unit = unit_new(files, &(struct role){ .kind = ROLE_INCLUDED });

	unit->file = probe_stat(&unit->probes, "");
	read_unjudged(unit, &(struct file_view){ 0 }, why);
	unit->items.at[0]->entry.home = "";
	return unit;
}

struct unit *unit_read(struct files *files, const struct policy *policy, const struct role *role,
		       const struct image *image)
{
	scoped(arena_free) struct arena scratch = { 0 };
	struct unit *unit = unit_new(files, role);
	struct file_view view = { 0 };

	unit->policy = policy;
	if (role->kind == ROLE_SEARCHED) {
		shadows_read(unit, &scratch);
		return unit;
	}
	if (role->kind == ROLE_NAMED) {
		named_read(unit, &scratch);
		return unit;
	}
	if (role_is_elsewhere(&unit->role)) {
		const struct named_path *named = named_of(files, &unit->role);

		view.image = (struct image){ FILE_REGULAR, named->executable ? 0755 : 0644,
					     str_of(named->text) };
		unit->personal = named->personal;
	} else if (image) {
		view.image = *image;
	} else {
		const struct file *file = unit->file = probe_read(&unit->probes, role->path);

		view = (struct file_view){ { file->info.kind, file->info.mode,
					     buf_str(&file->bytes) },
					   file->info,
					   file->error };
	}
	if (!budget_allows(view.image.bytes.len))
		return unit;
	/* Following a lead may read this very file again. */
	view.image.bytes = str_copy(&scratch, view.image.bytes);
	/* Only an update trims: at other times the caller may hold an image. */
	if (budget_current && files->loaded > budget_current->limit / 16)
		files_trim(files);
	struct digest content = unit->file ? unit->file->content : image_digest(&view.image);

	/* It may be a folder such as .git, or nothing at all, so it is gated and never held. */
	if (view.error && !view.image.kind)
		read_unjudged(unit, &view,
			      arena_printf(&scratch, "it cannot be looked at: %s",
					   strerror(-view.error)));
	else if (role->kind == ROLE_UNFOLLOWED)
		read_unfollowed(unit, &scratch);
	else if (role->kind == ROLE_RULES || role->kind == ROLE_ELSEWHERE)
		read_by_rules(unit, &view, &scratch);
	else
		read_called(unit, &view, &scratch);
	if (!budget_exceeded())
		finish(unit, &view, content, &scratch);
	return unit;
}

void unit_free(struct unit *unit)
{
	probes_release(&unit->probes);
	arena_free(&unit->arena);
	budget_count(-(ptrdiff_t)sizeof(*unit));
	free(unit);
}
