#include "sandbox/first_error.h"

#include "workspace/folder.h"

int first_error_note(struct first_error *first_error, int status, const char *path)
{
	static const int facts[] = { ENOENT, ENOTDIR, ELOOP,	    EXDEV,
				     EACCES, EFBIG,   ENAMETOOLONG, ESTALE };

	if (status >= 0 || first_error->status)
		return status;
	for (size_t i = 0; i < countof(facts); i++)
		if (status == -facts[i])
			return status;
	first_error->status =
		error_set(&first_error->err, -status, "cannot read %s", *path ? path : ".");
	return status;
}

int first_error_read(struct first_error *first_error, int root_fd, const char *path,
		     struct file_info *info, struct buf *bytes)
{
	return first_error_note(first_error, folder_read_at(root_fd, path, info, bytes), path);
}

int first_error_check(const struct first_error *first_error, struct error *err)
{
	if (first_error->status)
		*err = first_error->err;
	return first_error->status;
}
