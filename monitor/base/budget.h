/*
 * budget.h: a bound on the memory that one piece of work may take.
 *
 * Arenas, buffers and maps count their bytes against the budget that their thread is under.
 * No allocation is refused: the budget is marked as exceeded, and code that can take much
 * memory polls for that and stops early. Whoever set the budget then discards all results.
 * Under no budget nothing stops early.
 */
#ifndef BASE_BUDGET_H
#define BASE_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

struct budget {
	size_t limit;
	size_t process_limit; /* For all threads together. */
	ptrdiff_t used, peak; /* The peak includes what was asked for and refused. */
	bool exceeded;
	bool crowded; /* It was the process that ran short, before this limit was reached. */
};

/* The calling thread's budget, or NULL. */
extern _Thread_local struct budget *budget_current;

/* Returns a budget of limit bytes, or of half of RLIMIT_AS or RLIMIT_DATA if that is less. */
struct budget budget_make(size_t limit);
/* Counts bytes that have been allocated or, if negative, freed. */
void budget_count(ptrdiff_t bytes);
/* Whether there is room for a step that may take this much. If not, the budget is exceeded. */
bool budget_allows(size_t bytes);
/* For when a library has run out of memory. Under no budget this ends the process. */
void budget_fail(void);

static inline bool budget_exceeded(void)
{
	return budget_current && budget_current->exceeded;
}

#endif
