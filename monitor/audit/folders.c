/* folders.c: folders that the host trusts, and that a sandboxed agent could change all the same. */
#include "audit/audit.h"

#include "base/io.h"
#include "base/path.h"

/* How the writer reaches a folder, or NULL. */
static const char *exposure(const struct audit *audit, const char *path)
{
	const char *real = audit_resolve(audit, path);
	struct strings temporary = { 0 };
	struct stat st;

	if (*path != '/')
		return "is relative, so it follows you into the workspace";
	if (path_within(real, audit->root) ||
	    path_within(path_clean(audit->arena, path), audit->root))
		return "lies in the workspace";
	audit_paths(&temporary, audit, &audit->checks.temporary);
	vec_each (dir, &temporary)
		if (path_within(real, audit_resolve(audit, *dir)))
			return "lies in a temporary folder";
	if (stat(real, &st) < 0)
		return NULL;
	if (st.st_mode & S_IWOTH)
		return "can be written by every user";
	return audit->confined && access(real, W_OK) == 0 ? "can be written from this sandbox"
							  : NULL;
}

static struct strings exposed(const struct audit *audit, const struct strings *folders)
{
	struct strings evidence = { 0 };

	vec_each (dir, folders) {
		const char *how = exposure(audit, *dir);

		if (how)
			strings_add(audit->arena, &evidence,
				    arena_printf(audit->arena, "%s %s", *dir, how));
	}
	return evidence;
}

void audit_folders(struct audit *audit)
{
	const struct dirs *dirs = audit->dirs;
	const char *own[] = { dirs->state, dirs->config, dirs->admin, dirs->data, dirs->bin };
	struct strings path = { 0 };

	/* There, these paths lead to private folders and not to the host's. */
	if (audit->in_run)
		return;
	io_search_path(&path, audit->arena);
	audit_add(audit,
		  (struct audit_finding){
			  .id = "path",
			  .area = AREA_WRITE,
			  .severity = SEVERITY_HIGH,
			  .says = "The agent can write a folder on PATH, and so supply any command "
				  "that you type.",
			  .fix = "Take the folder off PATH, and start its programs by their paths.",
			  .evidence = exposed(audit, &path),
		  });
	audit_add(audit,
		  (struct audit_finding){
			  .id = "hostgate-exposed",
			  .area = AREA_PROTECTION,
			  .severity = SEVERITY_CRITICAL,
			  .says = "The agent can change hostgate's own files, and so approve its "
				  "own work.",
			  .fix = "Keep hostgate's programs, state and rules outside workspaces, "
				 "temporary folders and whatever else the agent's sandbox may "
				 "write.",
			  .evidence = exposed(audit, &(struct strings){ own, countof(own), 0 }),
		  });
}
