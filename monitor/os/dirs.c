#include "os/dirs.h"

#include "base/path.h"

#include <unistd.h>

static const char *user_dir(struct arena *arena, const char *variable, const char *usual)
{
	const char *base = getenv(variable), *home = getenv("HOME");

	/* The XDG specification says to ignore a relative path. */
	if (base && *base == '/')
		return path_clean(arena, path_join(arena, base, "hostgate"));
	if (home && *home == '/')
		return path_clean(arena, arena_printf(arena, "%s/%s/hostgate", home, usual));
	return NULL;
}

int dirs_find_packs(struct dirs *dirs, struct arena *arena, struct error *err)
{
	if (!dirs->config)
		dirs->config = user_dir(arena, "XDG_CONFIG_HOME", ".config");
	if (!dirs->admin)
		dirs->admin = "/etc/hostgate";
	if (!dirs->bin) {
		scoped(drop_mem) char *self = realpath("/proc/self/exe", NULL);

		if (!self)
			return error_set(err, errno, "cannot find this program through /proc");
		dirs->bin = path_dir(arena, self);
	}
	if (!dirs->data && access(path_join(arena, dirs->bin, "rules"), F_OK) == 0)
		dirs->data = dirs->bin;
	if (!dirs->data)
		dirs->data = path_join(arena, path_dir(arena, dirs->bin), "share/hostgate");
	return 0;
}

int dirs_find(struct dirs *dirs, struct arena *arena, struct error *err)
{
	int status = dirs_find_packs(dirs, arena, err);

	if (!dirs->state)
		dirs->state = user_dir(arena, "XDG_STATE_HOME", ".local/state");
	if (status == 0 && (!dirs->state || !dirs->config))
		return error_say(err, ENOENT, "HOME is not set to an absolute path");
	return status;
}
