#include "enforcer/passes.h"

#include "base/clock.h"

#include <fcntl.h>

#define LIFE SECOND
#define PLACE(table, number) (&(table)[(number) % (sizeof(table) / sizeof(*(table)))])

void passes_add_viewer(struct passes *passes, const struct access *access)
{
	if (access->program.inode)
		*PLACE(passes->viewers, (size_t)access->thread) = *access;
}

void passes_add_data(struct passes *passes, const struct access *access)
{
	*PLACE(passes->data, access->file.inode) = *access;
}

void passes_revoke_data(struct passes *passes)
{
	passes->data_revoked = clock_steady();
}

static bool is_live(const struct access *pass)
{
	return pass->came && clock_steady() < pass->came + LIFE;
}

static bool is_viewer(const struct passes *passes, const struct access *access)
{
	const struct access *pass = PLACE(passes->viewers, (size_t)access->thread);

	return is_live(pass) && pass->thread == access->thread &&
	       inode_id_eq(pass->program, access->program);
}

static bool is_data(const struct passes *passes, const struct access *access)
{
	const struct access *pass = PLACE(passes->data, access->file.inode);

	return is_live(pass) && pass->came > passes->data_revoked &&
	       inode_id_eq(pass->file, access->file) && pass->ctime == access->ctime;
}

/* A writer counts as one from the start of its open, and while there is one there is no lease. */
static bool is_only_read(int fd)
{
	return fcntl(fd, F_SETLEASE, F_RDLCK) == 0 && fcntl(fd, F_SETLEASE, F_UNLCK) == 0;
}

bool passes_cover(const struct passes *passes, const struct access *access, int fd)
{
	if (!is_viewer(passes, access) && !is_data(passes, access))
		return false;
	return access->is_folder || is_only_read(fd);
}
