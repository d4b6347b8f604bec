#include "guard/lineage.h"

#include "base/clock.h"
#include "base/io.h"
#include "os/process.h"
#include "store/window.h"

static bool is_ancestor(pid_t wanted)
{
	for (pid_t pid = getppid(); pid > 0; pid = (pid_t)process_field(pid, PROCESS_PARENT))
		if (pid == wanted)
			return true;
	return false;
}

/* By the coarse clock, as files' times are. */
static int64_t start_of(pid_t pid)
{
	int64_t since_boot = process_field(pid, PROCESS_START) * (SECOND / sysconf(_SC_CLK_TCK));

	return clock_read(CLOCK_REALTIME_COARSE) - clock_read(CLOCK_BOOTTIME) + since_boot;
}

static bool is_excused(const struct change *change, const struct window *window, int64_t start,
		       struct workspace *workspace)
{
	const struct entry *entry = scan_find(workspace_scan(workspace), change->path, change->key);

	return !change_is_held(change) && !change_is_contested(change) &&
	       window_covers(window, change->rule, change->path, change->key) &&
	       (change->tree || !entry || entry->ctime >= start);
}

void lineage_excuse(struct changes *changes, struct workspace *workspace, struct arena *arena)
{
	struct windows windows = { 0 };

	if (changes->len)
		windows_list(&windows, workspace_ledger(workspace),
			     workspace_registration(workspace)->id, arena);
	vec_each (window, &windows) {
		/* One with only a path is for what git brings in, which nobody has adopted. */
		if ((window->path && !window->rule) || !window->attended ||
		    !is_ancestor(window->owner))
			continue;
		int64_t start = start_of(window->owner);
		size_t kept = 0;

		vec_each (change, changes)
			if (!is_excused(change, window, start, workspace))
				changes->at[kept++] = *change;
		changes->len = kept;
	}
}
