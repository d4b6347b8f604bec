/*
 * Each attribute is its name, a NUL, the length of its value in four bytes, and the value. The
 * owner and the times go by names without a dot, which no extended attribute can have. Ledgers
 * store this, so numbers are little-endian.
 */
#include "os/attributes.h"

#include <endian.h>
#include <linux/limits.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static void add(struct buf *out, const char *name, const void *value, size_t len)
{
	uint32_t size = htole32((uint32_t)len);

	buf_add(out, name, strlen(name) + 1);
	buf_add(out, &size, sizeof(size));
	buf_add(out, value, len);
}

static void add_extended(struct buf *out, int fd)
{
	if (flistxattr(fd, NULL, 0) <= 0)
		return;
	scoped(drop_mem) char *names = xcalloc(1, XATTR_LIST_MAX + 1);
	scoped(drop_mem) char *value = xcalloc(1, XATTR_SIZE_MAX);
	ssize_t total = flistxattr(fd, names, XATTR_LIST_MAX);

	for (ssize_t at = 0; at < total; at += (ssize_t)strlen(names + at) + 1) {
		ssize_t len = fgetxattr(fd, names + at, value, XATTR_SIZE_MAX);

		if (len >= 0)
			add(out, names + at, value, (size_t)len);
	}
}

void attributes_read(struct buf *out, int fd, bool with_times)
{
	struct stat st;

	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return;
	const uint64_t owner[] = { htole64(st.st_uid), htole64(st.st_gid) };
	const uint64_t times[] = { htole64((uint64_t)st.st_atim.tv_sec),
				   htole64((uint64_t)st.st_atim.tv_nsec),
				   htole64((uint64_t)st.st_mtim.tv_sec),
				   htole64((uint64_t)st.st_mtim.tv_nsec) };

	add(out, "owner", owner, sizeof(owner));
	add_extended(out, fd);
	if (with_times)
		add(out, "times", times, sizeof(times));
}

static void apply(int fd, const char *name, struct str value)
{
	uint64_t n[4] = { 0 };

	memcpy(n, value.data, value.len < sizeof(n) ? value.len : sizeof(n));
	for (size_t i = 0; i < countof(n); i++)
		n[i] = le64toh(n[i]);
	if (streq(name, "times"))
		futimens(fd, (struct timespec[]){ { (time_t)n[0], (long)n[1] },
						  { (time_t)n[2], (long)n[3] } });
	else if (!streq(name, "owner"))
		fsetxattr(fd, name, value.data, value.len, 0);
	else if (fchown(fd, (uid_t)n[0], (gid_t)n[1]) < 0)
		(void)!fchown(fd, (uid_t)-1, (gid_t)n[1]);
}

void attributes_apply(int fd, struct str attributes)
{
	uint32_t size;

	for (size_t at = 0; at < attributes.len; at += size) {
		const char *name = attributes.data + at;

		at += strnlen(name, attributes.len - at) + 1 + sizeof(size);
		if (at > attributes.len)
			return;
		memcpy(&size, attributes.data + at - sizeof(size), sizeof(size));
		size = le32toh(size);
		if (size > attributes.len - at)
			return;
		apply(fd, name, (struct str){ attributes.data + at, size });
	}
}
