#include "scan/unit.h"

#include "base/path.h"
#include "formats/gitconfig.h"

#include <endian.h>

struct role role_make_in(struct role role, char *id)
{
	const char **members[] = { &role.path, &role.seen_as, &role.zero, &role.cwd, &role.home };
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
	const char *members[] = { role.path, role.seen_as, role.zero, role.cwd, role.home };
	size_t len = 2;

	for (size_t i = 0; i < countof(members); i++)
		len += (members[i] ? strlen(members[i]) : 0) + 1;
	return role_make_in(role, arena_alloc(arena, len));
}

/* The file as a unit sees it. */
struct file_view {
	struct image image;
	struct file_info info;
	int error;
};

static void digest_whole(struct item *item, const struct file_view *view)
{
	char head[] = { (char)view->image.kind,
			(char)(view->image.kind == FILE_REGULAR && (view->image.mode & 0100)) };

	item->entry.digest = digest_of(str_of("file"), { head, sizeof(head) }, view->image.bytes);
}

/* Judges a file without bytes by what the kernel says of it. */
static void digest_blind(struct item *item, const struct file_info *info)
{
	uint64_t facts[] = { htole64(info->kind), htole64(info->inode), htole64(info->size),
			     htole64((uint64_t)info->ctime) };

	item->entry.digest = digest_of(str_of("stat"), { (const char *)facts, sizeof(facts) });
	item->entry.unstorable = true;
}

static bool is_blind(const struct file_view *view)
{
	return view->error || view->image.kind == FILE_SPECIAL;
}

static void judge_blind(struct item *item, const struct file_view *view, struct arena *scratch)
{
	digest_blind(item, &view->info);
	if (view->error == -EFBIG)
		item_note(item, "it is larger than the limit of 32 MiB, and was not read");
	else if (view->error)
		item_note(item,
			  arena_printf(scratch, "it cannot be read: %s", strerror(-view->error)));
	else
		item_note(item, "it is a FIFO, socket or device, not a regular file");
}

/* Gives a link's item the edge to its target, which takes over the link's role. */
static struct destination follow_link(struct item *item, const struct file_view *view,
				      struct arena *scratch)
{
	struct role role = item->unit->role;
	const char *target = arena_copy(scratch, view->image.bytes.data, view->image.bytes.len);

	if (!*role.zero)
		role.zero = role.path;
	digest_whole(item, view);
	target = path_join(scratch, path_dir(scratch, role.path), target);
	if (probe_resolve(&item->unit->probes, target, true, scratch).loops)
		item_note(item, "it leads into a loop of links");
	return leads_add(item, target, role, scratch);
}

static const struct clause *clause_for_link(const struct reading *reading,
					    const struct file_view *view)
{
	struct unit *unit = reading->unit;
	struct arena *scratch = reading->scratch;
	const char *target = arena_copy(scratch, view->image.bytes.data, view->image.bytes.len);

	vec_each (clause, &reading->rule->clauses) {
		if (!clause->safe_link)
			continue;
		const char *path = path_join(scratch, path_dir(scratch, unit->role.path), target);
		struct destination to = probe_resolve(&unit->probes, path, true, scratch);
		/* An interpreter's aliases may be made before the link that they name. */
		bool dangles = to.where == PLACE_INSIDE && !strchr(target, '/') &&
			       probe_stat(&unit->probes, to.path)->info.kind == FILE_ABSENT;

		if ((to.where == PLACE_OUTSIDE || dangles) &&
		    (!clause->value ||
		     pattern_matches(
			     clause->value,
			     str_of(path_join(scratch, unit->probes.files->source->root, to.path)),
			     NULL)))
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
		item->pinned = true;
		item_note(item, "it has the markers of a merge conflict");
	} else {
		item_note(item, arena_printf(reading->scratch,
					     "it is judged whole, as it cannot be read as %s: %s",
					     format->name, why));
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
	item->pinned = true;
	if (reading->rule->tree->marker)
		item->home = path_dir(&unit->arena, folder);
}

static bool has_neighbour(const struct reading *reading)
{
	struct unit *unit = reading->unit;
	const char *dir = path_dir(reading->scratch, unit->role.path);

	vec_each (name, &reading->rule->beside)
		if (probe_stat(&unit->probes, path_join(reading->scratch, dir, *name))->info.kind)
			return true;
	return !reading->rule->beside.len;
}

static void apply_rule(const struct reading *reading, const struct file_view *view)
{
	const struct rule *rule = reading->rule;
	struct unit *unit = reading->unit;
	enum file_kind kind = view->image.kind;

	if (rule->tree && !rule->tree->marker) {
		/* Stays known, since what it has to lie beside may come later. */
		if (!unit->rule && kind != FILE_ABSENT)
			unit->rule = rule;
		if (!has_neighbour(reading))
			return;
		if (kind == FILE_FOLDER && *unit->role.path)
			read_tree(reading, unit->role.path);
		else if (kind == FILE_LINK)
			read_link(reading, view);
		return;
	}
	if (kind == FILE_FOLDER || kind == FILE_ABSENT)
		return;
	if (!unit->rule)
		unit->rule = rule;
	if (!has_neighbour(reading))
		return;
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
	if (is_blind(view))
		judge_blind(item_for_all(reading), view, reading->scratch);
	else if (kind == FILE_LINK)
		read_link(reading, view);
	else
		read_regular(reading, view);
}

/* Adds the entry for a folder whose contents cannot be judged. */
static void read_obstacle(struct unit *unit, const struct file_view *view, const char *why)
{
	static const struct rule rule = { .id = "unjudged", .pack = "", .file = "" };
	struct item *item = item_new(unit);
	struct file_info info = view->info;
	/* The person's tools cannot get into it either, and the writer cannot change that. */
	bool shut = info.foreign && !(info.mode & 0011);

	if (shut)
		info.size = (uint64_t)(info.ctime = 0);
	digest_blind(item, &info);
	item->entry.rule = &rule;
	item->own_trigger = TRIGGER_AMBIENT;
	item->own_action = shut ? ACTION_FLAG : ACTION_GATE;
	item->own_says = "may hide automation";
	item->pinned = item->wild = true;
	item->home = unit->role.path;
	vec_push(&unit->arena, &item->tags, "*");
	item_note(item, why);
	unit->absent = false;
}

/* Leads on to what the rules would match in a folder that is seen as another. */
static void read_folder(struct unit *unit, const struct file_view *view, struct arena *scratch)
{
	const struct role *role = &unit->role;
	const struct cursor *cursor = cursor_at(unit->policy, role->seen_as, scratch);
	struct names names = { 0 };
	int status = probe_list(&names, &unit->probes, role->path, scratch);

	if (status < 0 && status != -ENOENT)
		read_obstacle(unit, view,
			      arena_printf(scratch, "this folder cannot be listed: %s",
					   strerror(-status)));
	if (streq(role->path, role->seen_as))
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
			wanted |= !match->rule->fallback && match->home_len < strlen(role->seen_as);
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

	policy_match(&matches, unit->policy, seen_as, scratch);
	vec_each (match, &matches) {
		/* One rule's tree is freed before the next is built. */
		scoped(arena_free) struct arena arena = { 0 };
		const char *home = arena_copy(&unit->arena, seen_as, match->home_len);

		apply_rule(&(struct reading){ unit, match->rule, home, &arena }, view);
	}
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
	if (role->kind == ROLE_TANGLED) {
		read_obstacle(unit, view, "it is reached in more ways than the limit of 1024");
		return;
	}
	struct item *item = item_new(unit);

	/* Every build rewrites the lists of headers that makefiles include. */
	bool inert = kind == FILE_FOLDER || !view->image.bytes.len ||
		     (kind == FILE_REGULAR && language == LANGUAGE_MAKE &&
		      calls_only_dependencies(view->image.bytes));

	unit->absent = item->silent = !is_blind(view) && inert;
	if (item->silent)
		return;
	if (is_blind(view)) {
		judge_blind(item, view, scratch);
	} else if (kind == FILE_LINK) {
		follow_link(item, view, scratch);
	} else {
		if (role->kind == ROLE_EXECUTED && !is_module(role->path, &view->image))
			language = calls_language(unit->policy, view->image.bytes);
		unit->script = language != LANGUAGE_OTHER || role->kind == ROLE_INCLUDED;
		digest_whole(item, view);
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

		if (to.where == PLACE_INSIDE && glob_path(".git/worktrees/*", to.path))
			return path_within(path, dir);
	}
	return NULL;
}

/* Two rules may find the same key. It stays one entry, which covers what either covers. */
static void merge_twins(struct unit *unit)
{
	scoped(map_free) struct map by_key = { 0 };

	vec_each (it, &unit->items) {
		struct entry *entry = &(*it)->entry;
		struct entry *first = map_get(&by_key, str_of(entry->key));

		if ((*it)->silent || entry->tree)
			continue;
		unit->twins |= first != NULL;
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

	merge_twins(unit);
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
			item_note_hidden_text(*it, text, scratch);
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
	read_obstacle(unit, &(struct file_view){ 0 }, why);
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
	if (image) {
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
	struct digest content = image ? image_digest(image) : unit->file->content;

	/* It may be a folder such as .git, or nothing at all, so it is gated and never held. */
	if (view.error && !view.image.kind)
		read_obstacle(unit, &view,
			      arena_printf(&scratch, "it cannot be looked at: %s",
					   strerror(-view.error)));
	else if (role->kind == ROLE_RULES)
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
