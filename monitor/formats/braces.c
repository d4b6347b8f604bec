/*
 * Braces may enclose quotes and variables, so a word is first cut into pieces, with each unquoted
 * brace and comma as a piece of its own.
 */
#include "formats/braces.h"

enum {
	MAX_WORDS = 256,
	MAX_PIECES = 512,
};

struct pieces {
	VEC(struct shell_part);
};

struct expansion {
	struct shell_word *words, **tail;
	size_t count;
	struct arena *arena;
};

static struct pieces cut(const struct shell_word *word, struct arena *arena)
{
	struct pieces pieces = { 0 };

	for (const struct shell_part *part = word->parts; part; part = part->next) {
		if (part->kind != SHELL_TEXT || part->quoted) {
			vec_push(arena, &pieces, *part);
			continue;
		}
		for (const char *at = part->text; *at;) {
			struct shell_part piece = *part;
			size_t len = strchr("{,}", *at) ? 1 : strcspn(at, "{,}");

			piece.text = arena_copy(arena, at, len);
			vec_push(arena, &pieces, piece);
			at += len;
		}
	}
	return pieces;
}

static bool is_mark(const struct shell_part *piece, char mark)
{
	return piece->kind == SHELL_TEXT && !piece->quoted && piece->text[0] == mark;
}

/* The next comma or closing brace that is on the level of the piece after start, or the end. */
static size_t item_end(const struct pieces *pieces, size_t start)
{
	size_t at = start + 1;

	for (size_t depth = 0; at < pieces->len; at++) {
		const struct shell_part *piece = &pieces->at[at];

		if (!depth && (is_mark(piece, ',') || is_mark(piece, '}')))
			break;
		depth += is_mark(piece, '{');
		depth -= is_mark(piece, '}');
	}
	return at;
}

/* The brace that closes the list which opens there. 0 if none does, or if it has no comma. */
static size_t list_end(const struct pieces *pieces, size_t open)
{
	if (!is_mark(&pieces->at[open], '{'))
		return 0;
	size_t first = item_end(pieces, open), at = first;

	while (at < pieces->len && is_mark(&pieces->at[at], ','))
		at = item_end(pieces, at);
	return at != first && at < pieces->len ? at : 0;
}

/* As in {1..3}, which is not worked out. */
static bool has_range(const struct pieces *pieces)
{
	for (size_t i = 0; i + 2 < pieces->len; i++) {
		const struct shell_part *at = &pieces->at[i];

		if (is_mark(at, '{') && at[1].kind == SHELL_TEXT && strstr(at[1].text, "..") &&
		    is_mark(&at[2], '}'))
			return true;
	}
	return false;
}

static void add_word(struct expansion *out, const struct pieces *pieces)
{
	out->count++;
	/* As the first of "{,a}". */
	if (!pieces->len)
		return;
	for (size_t i = 0; i < pieces->len; i++)
		pieces->at[i].next = i + 1 < pieces->len ? &pieces->at[i + 1] : NULL;
	*out->tail = arena_new(out->arena, struct shell_word);
	(*out->tail)->parts = pieces->at;
	out->tail = &(*out->tail)->next;
}

static void expand(struct expansion *out, const struct pieces *pieces)
{
	size_t open = 0, close = 0;

	while (open < pieces->len && !(close = list_end(pieces, open)))
		open++;
	if (!close) {
		add_word(out, pieces);
		return;
	}
	for (size_t start = open, end; start < close && out->count <= MAX_WORDS; start = end) {
		struct pieces chosen = { 0 };

		end = item_end(pieces, start);
		for (size_t i = 0; i < pieces->len; i++)
			if (i < open || (i > start && i < end) || i > close)
				vec_push(out->arena, &chosen, pieces->at[i]);
		expand(out, &chosen);
	}
}

const struct shell_word *braces_expand(const struct shell_word *word, struct arena *arena)
{
	struct expansion out = { .tail = &out.words, .arena = arena };
	struct pieces pieces = cut(word, arena);

	if (pieces.len <= MAX_PIECES && !has_range(&pieces))
		expand(&out, &pieces);
	if (out.words && out.count <= MAX_WORDS)
		return out.words;
	/* The commands that are inside it still run. */
	struct shell_word *whole = arena_new(arena, struct shell_word);
	struct shell_word *unknown = arena_new(arena, struct shell_word);

	whole->parts = word->parts;
	unknown->parts = arena_new(arena, struct shell_part);
	*unknown->parts =
		(struct shell_part){ .kind = SHELL_OPAQUE, .text = "", .op = "", .words = whole };
	return unknown;
}
