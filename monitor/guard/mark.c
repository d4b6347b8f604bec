#include "guard/mark.h"

#include "base/io.h"

void mark_as_agent(const char *name)
{
	scoped(arena_free) struct arena arena = { 0 };

	if (setenv(AGENT_VARIABLE, name, 1) < 0 ||
	    setenv(AGENT_FOLDER_VARIABLE, io_current_folder(&arena), 1) < 0)
		out_of_memory();
}
