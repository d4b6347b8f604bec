#include "os/mount_table.h"

#include "base/io.h"
#include "base/path.h"

/* Numbered as in proc_pid_mountinfo(5). */
enum {
	FIELD_DEVICE = 3,
	FIELD_SOURCE,
	FIELD_POINT,
	FIELD_OPTIONS,
};

enum {
	MAX_TABLE_BYTES = 64 << 20
};

char *mount_table_path(pid_t pid)
{
	return pid ? xasprintf("/proc/%d/mountinfo", pid) : xstrdup("/proc/self/mountinfo");
}

/* Blanks, line breaks and backslashes are written as in "\040". */
static char *unescape(char *field)
{
	char *to = field;

	for (const char *from = field; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)strtol((char[]){ from[1], from[2], from[3], '\0' }, NULL, 8);
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return field;
}

void mount_table_parse(struct mount_table *out, const char *text, struct arena *arena)
{
	for (char *rest = arena_strdup(arena, text), *line; (line = strsep(&rest, "\n"));) {
		char *fields[FIELD_OPTIONS + 1] = { 0 };

		for (int number = 1; number <= FIELD_OPTIONS; number++)
			fields[number] = strsep(&line, " ");
		if (!fields[FIELD_OPTIONS])
			continue;
		/* The type follows a dash, after any number of optional fields. */
		const char *field;

		do
			field = strsep(&line, " ");
		while (field && !streq(field, "-"));
		vec_push(arena, out,
			 (struct mounted){
				 .device = fields[FIELD_DEVICE],
				 .source = unescape(fields[FIELD_SOURCE]),
				 .point = unescape(fields[FIELD_POINT]),
				 .writable = skip_prefix(fields[FIELD_OPTIONS], "rw") != NULL,
				 .type = line ? strsep(&line, " ") : "",
			 });
	}
}

int mount_table_read(struct mount_table *out, pid_t pid, struct arena *arena)
{
	scoped(drop_mem) char *path = mount_table_path(pid);
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;
	int status = io_load(&text, path, MAX_TABLE_BYTES, &ignored);

	if (status == 0)
		mount_table_parse(out, buf_str(&text).data, arena);
	return status;
}

const struct mounted *mount_table_find(const struct mount_table *table, const char *path)
{
	const struct mounted *found = NULL;

	/* The root may be listed after what is mounted on it, so the longest point wins. */
	vec_each (mount, table)
		if (path_within(path, mount->point) &&
		    (!found || strlen(mount->point) >= strlen(found->point)))
			found = mount;
	return found;
}

bool mount_table_is_local(const struct mount_table *table, const char *path)
{
	static const char *types[] = { "bcachefs", "btrfs",   "ext2",  "ext3", "ext4",
				       "f2fs",	   "overlay", "tmpfs", "xfs",  "zfs" };
	const struct mounted *own = mount_table_find(table, path);

	vec_each (mount, table)
		if (path_within(mount->point, path) && !streq(mount->point, path))
			return false;
	return own &&
	       strings_has(&(struct strings){ .at = types, .len = countof(types) }, own->type);
}
