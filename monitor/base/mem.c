#include "base/mem.h"

#include "base/budget.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Blocks start small, since the daemon keeps an arena for every file it knows. */
enum {
	FIRST_BLOCK = 512,
	LARGEST_BLOCK = 64 * 1024,
};

struct arena_block {
	struct arena_block *older;
	size_t size;
	alignas(max_align_t) char data[];
};

void out_of_memory(void)
{
	fputs("hostgate: out of memory\n", stderr);
	_exit(2);
}

static void *must(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *old, size_t count, size_t size)
{
	return must(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *xstrdup(const char *text)
{
	return must(strdup(text));
}

char *xvasprintf(const char *fmt, va_list args)
{
	char *text = NULL;

	return must(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	char *text = xvasprintf(fmt, args);
	va_end(args);
	return text;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->block;

	size = (size + 7) & ~(size_t)7;
	if (!block || size > block->size - arena->used) {
		size_t room = block ? block->size * 2 : FIRST_BLOCK;

		if (room > LARGEST_BLOCK)
			room = LARGEST_BLOCK;
		if (room < size)
			room = size;
		block = xrealloc(NULL, 1, sizeof(*block) + room);
		block->older = arena->block;
		block->size = room;
		arena->block = block;
		arena->used = 0;
		arena->size += room;
		budget_count((ptrdiff_t)room);
	}
	char *memory = block->data + arena->used;

	arena->used += size;
	return memset(memory, 0, size);
}

char *arena_copy(struct arena *arena, const char *data, size_t len)
{
	char *copy = arena_alloc(arena, len + 1);

	return len ? memcpy(copy, data, len) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	scoped(drop_mem) char *text = xvasprintf(fmt, args);
	va_end(args);
	return arena_strdup(arena, text);
}

void arena_free(struct arena *arena)
{
	if (arena->size)
		budget_count(-(ptrdiff_t)arena->size);
	while (arena->block) {
		struct arena_block *block = arena->block;

		arena->block = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}

void *vec_grow(struct arena *arena, void *at, size_t len, size_t *cap, size_t size)
{
	if (len < *cap)
		return at;
	*cap = len ? len * 2 : 2;
	void *larger = arena_alloc(arena, *cap * size);

	return len ? memcpy(larger, at, len * size) : larger;
}

bool strings_has(const struct strings *list, const char *text)
{
	vec_each (item, list)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
	if (!strings_has(list, text))
		vec_push(arena, list, text);
}

struct strings strings_copy(struct arena *arena, const struct strings *list)
{
	struct strings copy = { 0 };

	vec_each (text, list)
		vec_push(arena, &copy, arena_strdup(arena, *text));
	return copy;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strings_sort(struct strings *list)
{
	if (list->len)
		qsort(list->at, list->len, sizeof(*list->at), compare_strings);
}
