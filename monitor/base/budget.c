#include "base/budget.h"

#include "base/mem.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
	/* Work this small goes on even when others have brought the process near its limit. */
	ALWAYS_ALLOWED = 4 << 20,
	/*
	 * Two threads that shared every count would spend a tenth of their time on its cache line.
	 */
	MAX_UNSHARED = 64 << 10,
};

_Thread_local struct budget *budget_current;
static atomic_ptrdiff_t process_used;
static _Thread_local ptrdiff_t unshared; /* Yet to be added to that. */

static size_t soft_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) < 0)
		return PTRDIFF_MAX;
	return MIN(limit.rlim_cur, PTRDIFF_MAX);
}

struct budget budget_make(size_t limit)
{
	size_t address_space = soft_limit(RLIMIT_AS), data = soft_limit(RLIMIT_DATA);
	size_t all = MIN(address_space, data);

	/* The rest is for code, stacks, libraries, and what is taken between two polls. */
	return (struct budget){ .limit = MIN(limit, all / 2), .process_limit = all / 8 * 5 };
}

bool budget_allows(size_t bytes)
{
	struct budget *budget = budget_current;

	if (!budget)
		return true;
	if (budget->exceeded)
		return false;
	ptrdiff_t own = budget->used + (ptrdiff_t)bytes, all = process_used + (ptrdiff_t)bytes;

	budget->peak = MAX(budget->peak, own);
	if (own > (ptrdiff_t)budget->limit)
		budget->exceeded = true;
	else if (own > ALWAYS_ALLOWED && all > (ptrdiff_t)budget->process_limit)
		budget->exceeded = budget->crowded = true;
	return !budget->exceeded;
}

void budget_count(ptrdiff_t bytes)
{
	unshared += bytes;
	if (!budget_current || unshared > MAX_UNSHARED || unshared < -MAX_UNSHARED) {
		atomic_fetch_add_explicit(&process_used, unshared, memory_order_relaxed);
		unshared = 0;
	}
	if (budget_current)
		budget_current->used += bytes;
	if (bytes > 0)
		budget_allows(0);
}

void budget_fail(void)
{
	if (!budget_current)
		out_of_memory();
	if (!budget_current->exceeded)
		budget_current->exceeded = budget_current->crowded = true;
}
