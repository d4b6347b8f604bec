/* Keeps the changes that are not in the source, so that updates can follow their leads. */
#include "scan/state.h"

struct held_key {
	struct digest id;
	struct held_file *held_file;
	bool wanted;
	char key[];
};

static struct held_file *held_file_for(struct scan *scan, const struct held_entry *held)
{
	struct held_file *first = map_get(&scan->held_files, str_of(held->path)), *held_file;

	for (held_file = first; held_file; held_file = held_file->next)
		if (digest_eq(&held_file->content, &held->content) &&
		    streq(held_file->role.seen_as, held->seen_as))
			return held_file;
	held_file = xcalloc(1, sizeof(*held_file));
	held_file->role =
		role_make((struct role){ .kind = *held->seen_as ? ROLE_RULES : ROLE_INCLUDED,
					 .path = held->path,
					 .seen_as = held->seen_as },
			  &held_file->arena);
	held_file->image = held->image;
	held_file->image.bytes = str_copy(&held_file->arena, held->image.bytes);
	held_file->content = held->content;
	held_file->next = first;
	map_put(&scan->held_files, str_of(held_file->role.path), held_file);
	return held_file;
}

static void held_file_free(struct scan *scan, struct held_file *held_file)
{
	struct held_file *first = map_remove(&scan->held_files, str_of(held_file->role.path));

	for (struct held_file **link = &first; *link; link = &(*link)->next) {
		if (*link == held_file) {
			*link = held_file->next;
			break;
		}
	}
	if (first)
		map_put(&scan->held_files, str_of(first->role.path), first);
	map_free(&held_file->keys);
	arena_free(&held_file->arena);
	free(held_file);
}

bool scan_has_held(struct scan *scan, const struct digest *id)
{
	struct held_key *held_key = map_get(&scan->held_keys, digest_str(id));

	if (held_key)
		held_key->wanted = true;
	return held_key != NULL;
}

void scan_add_held(struct scan *scan, const struct held_entry *held)
{
	if (scan_has_held(scan, &held->id))
		return;
	size_t len = strlen(held->key);
	struct held_key *held_key = xcalloc(1, sizeof(*held_key) + len + 1);

	held_key->id = held->id;
	held_key->held_file = held_file_for(scan, held);
	held_key->wanted = true;
	memcpy(held_key->key, held->key, len + 1);
	map_put(&scan->held_keys, digest_str(&held_key->id), held_key);
	map_put(&held_key->held_file->keys, str_of(held_key->key), held_key);
	held_key->held_file->held_keys++;
	scan_outdate(scan, NULL);
}

size_t scan_prune_held(struct scan *scan)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct {
		VEC(struct held_key *);
	} gone = { 0 };

	map_each (slot, &scan->held_keys) {
		struct held_key *held_key = slot->value;

		if (!held_key->wanted)
			vec_push(&arena, &gone, held_key);
		held_key->wanted = false;
	}
	vec_each (it, &gone) {
		struct held_file *held_file = (*it)->held_file;

		map_remove(&scan->held_keys, digest_str(&(*it)->id));
		if (map_get(&held_file->keys, str_of((*it)->key)) == *it)
			map_remove(&held_file->keys, str_of((*it)->key));
		if (!--held_file->held_keys)
			held_file_free(scan, held_file);
		free(*it);
		scan_outdate(scan, NULL);
	}
	return gone.len;
}
