/*
 * A version manager that is set to "system" looks along PATH, skips itself, finds the shim
 * and starts it again. To see that loop, a shim has to leave a mark that survives exec and
 * fork, and the environment has to reach the tool unchanged. So the mark is the soft
 * RLIMIT_LOCKS, which Linux has not enforced since 2.4.25. It holds a checksum of the command
 * and the number of times that it has come round. Forging it only picks another program,
 * which is judged like the first.
 */
#include "guard/program.h"

#include "base/io.h"
#include "base/path.h"
#include "guard/launch.h"
#include "guard/stub.h"

#include <paths.h>
#include <stdint.h>
#include <sys/resource.h>

enum {
	MAX_ROUNDS = 31,
	/* A compiled program may start itself again on purpose, so it gets more than one turn. */
	TURNS_OF_A_BINARY = 4,
};

bool program_is_real(const char *path)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct dirs unused;
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode) && access(path, X_OK) == 0 &&
	       !stub_read(&unused, path, &arena);
}

static bool is_script(const char *path)
{
	scoped(drop_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[2];

	return fd >= 0 && read(fd, start, 2) == 2 && memcmp(start, "#!", 2) == 0;
}

static uint32_t checksum(uint32_t sum, const char *text)
{
	do
		sum = (sum ^ (unsigned char)*text) * 16777619U; /* FNV-1a */
	while (*text++);
	return sum;
}

static rlim_t mark_of(const struct strings *argv, struct arena *arena)
{
	uint32_t sum = checksum(2166136261U, io_current_folder(arena));

	vec_each (word, argv)
		sum = checksum(sum, *word);
	return (sum >> 2 | 1U << 30) & ~(uint32_t)MAX_ROUNDS;
}

/* Managers are scripts, or one program that is linked under many names. */
static bool may_call_back(const char *path)
{
	struct stat st;

	return is_script(path) || (lstat(path, &st) == 0 && S_ISLNK(st.st_mode));
}

static size_t position_after(const struct strings *folders, const char *from)
{
	struct stat wanted, st;

	if (!from || stat(from, &wanted) < 0)
		return 0;
	for (size_t i = 0; i < folders->len; i++)
		if (stat(folders->at[i], &st) == 0 && st.st_dev == wanted.st_dev &&
		    st.st_ino == wanted.st_ino)
			return i + 1;
	return 0;
}

/* The program whose turn it is after so many rounds, or else the last one. */
static const char *search(const char *name, const char *from, rlim_t rounds, struct arena *arena)
{
	struct strings folders = { 0 };
	const char *found = NULL;

	io_search_path(&folders, arena);
	size_t start = position_after(&folders, from);

	for (size_t i = 0, turns = 0; i < folders.len && turns <= rounds; i++) {
		const char *path = path_join(arena, folders.at[(start + i) % folders.len], name);

		if (!program_is_real(path))
			continue;
		found = path;
		turns += !rounds || is_script(path) ? 1 : TURNS_OF_A_BINARY;
	}
	return found;
}

int program_find(const char **out, const struct strings *argv, const char *from,
		 struct arena *arena, struct error *err)
{
	const char *name = argv->at[0];
	rlim_t mark = mark_of(argv, arena), rounds = 0;
	struct rlimit limit = { 0 };

	if (getrlimit(RLIMIT_LOCKS, &limit) == 0 && (limit.rlim_cur & ~(rlim_t)MAX_ROUNDS) == mark)
		rounds = limit.rlim_cur & MAX_ROUNDS;
	*out = search(name, from, rounds, arena);
	if (!*out)
		return error_say(err, ENOENT, "%s: command not found", name);
	if (rounds == MAX_ROUNDS)
		return error_say(err, ELOOP,
				 "%s: command not found; %s only leads back to the shim", name,
				 *out);
	limit.rlim_cur = mark | (rounds + 1);
	if (may_call_back(*out))
		setrlimit(RLIMIT_LOCKS, &limit);
	return 0;
}

bool program_is_installed(const char *name)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct strings folders = { 0 };

	io_search_path(&folders, &arena);
	vec_each (folder, &folders)
		if (program_is_real(path_join(&arena, *folder, name)))
			return true;
	return false;
}
