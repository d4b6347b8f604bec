#include "cli/inspection.h"

int inspection_open(struct inspection *out, struct context *cx, const char *root)
{
	int status = cli_policy(cx);

	if (status == 0)
		status = folder_open(&out->folder, root, &cx->err);
	if (status != 0)
		return status;
	out->scan = scan_new(&out->folder.source, cx->policy, NULL);
	scan_walk(out->scan, "");
	out->entries = scan_update(out->scan);
	return scan_check(out->scan, &cx->err);
}

void inspection_close(struct inspection *inspection)
{
	drop_scan(&inspection->scan);
	folder_close(&inspection->folder);
}
