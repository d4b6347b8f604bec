#include "integrate/protocol.h"

#include "base/io.h"
#include "base/path.h"
#include "formats/config.h"
#include "formats/format.h"

#define ENDING ".yaml"

enum {
	MAX_PROTOCOL = 64 * 1024
};

static const char *text_of(const struct node *node)
{
	return node && node_is_scalar(node) && node->type != NODE_NULL ? node->text.data : NULL;
}

struct strings member_texts(const struct node *root, const char *pointer, struct arena *arena)
{
	const struct node *member = node_find(root, pointer, arena);
	struct strings texts = { 0 };

	if (text_of(member))
		vec_push(arena, &texts, text_of(member));
	if (member && member->type == NODE_LIST)
		node_each (item, member)
			if (text_of(item))
				vec_push(arena, &texts, text_of(item));
	return texts;
}

const char *protocol_text(const struct protocol *protocol, const char *pointer)
{
	return text_of(node_find(protocol->root, pointer, protocol->arena));
}

bool protocol_flag(const struct protocol *protocol, const char *pointer)
{
	const char *text = protocol_text(protocol, pointer);

	return text && streq(text, "true");
}

struct strings protocol_texts(const struct protocol *protocol, const char *pointer)
{
	return member_texts(protocol->root, pointer, protocol->arena);
}

/* Returns NULL for a member, below the top, in which a placeholder has an empty value. */
static struct node *filled_copy(const struct node *node, const char *const *fills, bool top,
				struct arena *arena)
{
	struct node *copy = arena_new(arena, struct node), **next = &copy->first;

	*copy = (struct node){ .type = node->type, .key = node->key, .text = node->text };
	for (const char *const *fill = fills; *fill; fill += 2) {
		if (node->type != NODE_STRING || !streq(node->text.data, fill[0]))
			continue;
		if (!*fill[1])
			return NULL;
		copy->text = str_of(fill[1]);
	}
	node_each (child, node) {
		*next = filled_copy(child, fills, false, arena);
		if (*next)
			next = &(*next)->next;
		else if (!top)
			return NULL;
	}
	return copy;
}

const char *protocol_fill(const struct protocol *protocol, const char *pointer,
			  const char *const *fills)
{
	scoped(buf_free) struct buf text = { 0 };
	struct arena *arena = protocol->arena;

	node_render(&text,
		    filled_copy(node_find(protocol->root, pointer, arena), fills, true, arena));
	return arena_printf(arena, "%s\n", buf_str(&text).data);
}

static int check(const struct protocol *protocol, struct error *err)
{
	static const char *const texts[] = { "/title", "/folder", "/file" };
	static const char *const maps[] = { "/input", "/before/reply", "/after/reply",
					    "/settings" };
	size_t needed = countof(maps) - (protocol_text(protocol, "/plugin") ? 1 : 0);

	for (size_t i = 0; i < countof(texts); i++)
		if (!protocol_text(protocol, texts[i]))
			return error_say(err, EINVAL, "%s is missing", texts[i]);
	for (size_t i = 0; i < needed; i++) {
		const struct node *member = node_find(protocol->root, maps[i], protocol->arena);

		if (!member || member->type != NODE_MAP)
			return error_say(err, EINVAL, "%s has to be a map", maps[i]);
	}
	if (!protocol_texts(protocol, "/after/events").len)
		return error_say(err, EINVAL, "/after/events is missing");
	return 0;
}

static int load(struct protocols *out, const char *path, struct arena *arena, struct error *err)
{
	scoped(buf_free) struct buf text = { 0 };
	const char *name = path_base(path);
	struct protocol protocol = { arena_copy(arena, name, strlen(name) - strlen(ENDING)), NULL,
				     arena };
	int status = io_load(&text, path, MAX_PROTOCOL, err);

	if (status < 0)
		return status;
	status = yaml_read_unique(&protocol.root, str_copy(arena, buf_str(&text)), arena, err);
	if (status == 0)
		status = check(&protocol, err);
	if (status < 0)
		return error_wrap(err, status, "%s", path);
	vec_push(arena, out, protocol);
	return 0;
}

int protocols_load(struct protocols *out, const struct dirs *dirs, struct arena *arena,
		   struct error *err)
{
	struct strings paths = { 0 };
	int status = 0;

	config_glob_in(&paths, dirs->data, "/hooks/agents/[a-z]*" ENDING, arena);
	if (!paths.len)
		return error_set(err, ENOENT, "cannot read %s/hooks/agents", dirs->data);
	for (size_t i = 0; status == 0 && i < paths.len; i++)
		status = load(out, paths.at[i], arena, err);
	return status;
}

int protocol_find(struct protocol *out, const char *name, const struct dirs *dirs,
		  struct arena *arena, struct error *err)
{
	struct protocols all = { 0 };
	const char *names = "";
	int status = protocols_load(&all, dirs, arena, err);

	if (status < 0)
		return status;
	vec_each (protocol, &all) {
		struct strings programs = protocol_texts(protocol, "/programs");

		*out = *protocol;
		if (streq(protocol->name, name) || strings_has(&programs, name))
			return 0;
		names = arena_printf(arena, "%s%s%s", names, *names ? ", " : "", protocol->name);
	}
	return error_say(err, EINVAL, "there is no agent '%s'. There are: %s", name, names);
}
