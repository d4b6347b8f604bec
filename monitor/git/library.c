#include "git/library.h"

#include <stdio.h>

int library_start(struct error *err)
{
	static const int levels[] = { GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG,
				      GIT_CONFIG_LEVEL_GLOBAL };
	static bool started;

	if (started)
		return 0;
	int status = git_libgit2_init();

	for (size_t i = 0; status >= 0 && i < countof(levels); i++)
		status = git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "");
	if (status < 0)
		return library_error(err, status, "start libgit2");
	started = true;
	return 0;
}

int library_error(struct error *err, int status, const char *fmt, ...)
{
	const git_error *last = git_error_last();
	char context[sizeof(err->text)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(context, sizeof(context), fmt, args);
	va_end(args);
	return error_say(err, status == GIT_ENOTFOUND ? ENOENT : EIO, "%s: %s", context,
			 last && last->message ? last->message : "libgit2 failed");
}
