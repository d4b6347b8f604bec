/* Lets in work that was done elsewhere, with what is to be held taken out beforehand. */
#include "quarantine/round.h"

static int judge(struct workspace *workspace, struct import *import, struct reconcile *how,
		 struct error *err)
{
	size_t rounds = 0;
	int status;

	vec_each (path, &import->paths) {
		overlay_take(&workspace->arriving, *path, import->from);
		map_put(&workspace->admitted, str_of(*path), workspace);
		scan_touch(workspace->scan, *path);
	}
	scan_distrust(workspace->scan);
	/* Putting one caller back can bring another callee into play, down the whole chain. */
	do
		status = reconcile_locked(workspace, how, NULL, err);
	while (status == 0 && !scan_is_current(workspace->scan) && ++rounds < SCAN_MAX_CALLS);
	if (status == 0 && !scan_is_current(workspace->scan))
		return error_say(err, EAGAIN, "%s keeps changing; try again",
				 workspace->registration.root);
	return status;
}

int workspace_import(struct workspace *workspace, struct import *import, struct reconcile *how,
		     struct error *err)
{
	int status = workspace_lock(workspace, true, err);

	if (status < 0)
		return status;
	workspace->import = import;
	status = judge(workspace, import, how, err);
	if (status == 0)
		status = import->land(import, &workspace->arriving.source, err);
	workspace->import = NULL;
	map_free(&workspace->admitted);
	overlay_clear(&workspace->arriving);
	scan_distrust(workspace->scan);
	if (status == 0)
		status = reconcile_locked(workspace, how, NULL, err);
	workspace_unlock(workspace);
	return status;
}
