/* Paths that something outside the source names. No rule matches them, so no walk finds them. */
#include "scan/private.h"

#include "base/path.h"

#include <assert.h>

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static bool is_same(const struct named_paths *a, const struct named_paths *b)
{
	if (a->len != b->len)
		return false;
	for (size_t i = 0; i < a->len; i++) {
		const struct named_path *one = &a->at[i], *other = &b->at[i];

		if (!streq(one->path, other->path) || !is_same_text(one->seen_as, other->seen_as) ||
		    one->in_each_repository != other->in_each_repository)
			return false;
		if (!is_same_text(one->text, other->text) ||
		    !is_same_text(one->file, other->file) ||
		    !is_same_text(one->run_as, other->run_as))
			return false;
		if (one->executable != other->executable || one->personal != other->personal ||
		    one->incomplete != other->incomplete)
			return false;
	}
	return true;
}

bool scan_set_named(struct scan *scan, const struct named_paths *named)
{
	struct arena *arena = &scan->named_arena;

	if (is_same(&scan->named, named))
		return false;
	arena_free(arena);
	scan->named = (struct named_paths){ 0 };
	vec_each (it, named) {
		struct named_path copy = *it;

		copy.path = arena_strdup(arena, it->path);
		copy.seen_as = arena_strdup(arena, it->seen_as);
		copy.text = arena_strdup(arena, it->text);
		copy.file = arena_strdup(arena, it->file);
		copy.run_as = arena_strdup(arena, it->run_as);
		vec_push(arena, &scan->named, copy);
	}
	/* One text may use another's variables, so all are read again. */
	scan->files.named_version++;
	scan_outdate(scan, NULL);
	return true;
}

const char *named_version(const struct files *files, const struct named_path *named,
			  struct arena *arena)
{
	return arena_printf(arena, "%td.%u", named - files->named->at, files->named_version);
}

const struct named_path *named_of(const struct files *files, const struct role *role)
{
	size_t index = strtoul(role->version, NULL, 10);

	assert(role_is_elsewhere(role) && index < files->named->len);
	return &files->named->at[index];
}

/* The tops of the work trees, by their ".git" files and by the HEAD in their ".git" folders. */
static struct strings find_tops(const struct scan *scan, struct arena *arena)
{
	struct strings tops = { 0 };

	vec_push(arena, &tops, "");
	map_each (slot, &scan->roots) {
		const char *path = ((const struct root *)slot->value)->role.path;

		if (streq(path_base(path), "HEAD"))
			path = path_dir(arena, path);
		if (streq(path_base(path), ".git") && !streq(path, ".git"))
			vec_push(arena, &tops, path_dir(arena, path));
	}
	return tops;
}

void named_roles(struct roles *out, const struct scan *scan, struct arena *arena)
{
	struct strings tops = { 0 };

	vec_each (named, &scan->named) {
		if (!named->seen_as)
			continue;
		if (named->in_each_repository && !tops.len)
			tops = find_tops(scan, arena);
		size_t count = named->in_each_repository ? tops.len : 1;

		for (size_t i = 0; i < count; i++) {
			const char *top = named->in_each_repository ? tops.at[i] : "";
			struct role role = { .kind = named->text ? ROLE_ELSEWHERE : ROLE_NAMED,
					     .path = path_join(arena, top, named->path),
					     .seen_as = path_join(arena, top, named->seen_as) };

			role.zero = named->run_as;
			if (named->text)
				role.version = named_version(&scan->files, named, arena);
			vec_push(arena, out, role_make(role, arena));
			if (!named->incomplete)
				continue;
			/* A hook of the repository's own may have the path itself. */
			role = (struct role){ .kind = ROLE_UNFOLLOWED,
					      .path = arena_printf(arena, "%s.helpers",
								   role.path) };
			vec_push(arena, out, role_make(role, arena));
		}
	}
}

void named_read(struct unit *unit, struct arena *scratch)
{
	struct item *item = item_new(unit);

	/* These pass to a link on the way that leads out of the workspace. */
	item->silent = true;
	item->entry.rule = &unjudged_rule;
	item->own_trigger = TRIGGER_AMBIENT;
	item->own_action = ACTION_HOLD;
	item->own_says = "is on a path that your own config names";
	item->wild = true;
	item->home = "";
	vec_push(&unit->arena, &item->tags, "*");
	leads_add(item, unit->role.path, (struct edge){ .role.seen_as = unit->role.seen_as },
		  scratch);
}
