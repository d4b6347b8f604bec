/*
 * mem.h: allocation, scoped cleanup, arenas and vectors.
 *
 * Running out of memory ends the process. Every change to a workspace already
 * survives SIGKILL, so that is safe, and it spares each caller a dead branch.
 * budget.h keeps the files of a workspace from bringing it about.
 */
#ifndef BASE_MEM_H
#define BASE_MEM_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define countof(array) (sizeof(array) / sizeof((array)[0]))
#define must_check __attribute__((warn_unused_result))
#define printf_like(fmt, args) __attribute__((format(printf, fmt, args)))

/* Initialise a scoped variable where it is declared, and never jump past one. */
#define scoped(drop) __attribute__((cleanup(drop)))

static inline void drop_mem(void *pointer)
{
	free(*(void **)pointer);
}

_Noreturn void out_of_memory(void);
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *fmt, ...) printf_like(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *fmt, va_list args) printf_like(1, 0) __attribute__((returns_nonnull));

/* Memory that is freed all at once. A zeroed arena is ready for use. */
struct arena {
	struct arena_block *block;
	size_t used; /* Of the latest block. */
	size_t size; /* Of all blocks. */
};

/* Returns zeroed memory. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* Copies len bytes and appends a NUL. */
char *arena_copy(struct arena *arena, const char *data, size_t len);
/* NULL stays NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *fmt, ...) printf_like(2, 3);
/* Frees everything and leaves the arena ready for use. */
void arena_free(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))

/* The members of a growable array in an arena. A zeroed one is empty. */
#define VEC(type)   \
	type *at;   \
	size_t len; \
	size_t cap

/* Appends a value. This may move the elements. */
#define vec_push(arena, vec, ...)                                        \
	((vec)->at = vec_grow(arena, (vec)->at, (vec)->len, &(vec)->cap, \
			      sizeof(__typeof__(*(vec)->at))),           \
	 (vec)->at[(vec)->len] = (__VA_ARGS__), (void)(vec)->len++)

/* Declares it as a pointer to each element in turn. Do not push meanwhile. */
#define vec_each(it, vec) \
	for (__typeof__(*(vec)->at) *it = (vec)->at; it && it < (vec)->at + (vec)->len; it++)

void *vec_grow(struct arena *arena, void *at, size_t len, size_t *cap, size_t size)
	__attribute__((returns_nonnull));

struct strings {
	VEC(const char *);
};

bool strings_has(const struct strings *list, const char *text);
/* Appends text, uncopied, unless it is there already. */
void strings_add(struct arena *arena, struct strings *list, const char *text);
/* Copies the list and each of its texts. */
struct strings strings_copy(struct arena *arena, const struct strings *list);
void strings_sort(struct strings *list);

#endif
