/*
 * The bytes go into a sealed memfd. A compiled program is started from there. A script has to
 * go on believing that it is at its path, since it finds its neighbours by that, so its
 * interpreter gets a line of code that sets the name and then loads the descriptor.
 */
#include "os/exec.h"

#include "base/io.h"
#include "base/path.h"
#include "os/child.h"

#include <elf.h>
#include <paths.h>
#include <sys/mman.h>

/* In loader and preamble, "@" stands for the descriptor's number. */
struct interpreter {
	const char *name;   /* A glob. */
	const char *option; /* Takes the loader; the script's path and arguments follow. */
	const char *loader;
	const char *preamble;	/* Goes before the script, on its first line. */
	const char *gives_away; /* A script with this word would see that it is elsewhere. */
};

#define SHELL "-c", ". /proc/self/fd/@", "exec @<&-; ", "BASH_SOURCE"

static const struct interpreter interpreters[] = {
	{ "sh", SHELL },
	{ "dash", SHELL },
	{ "bash", SHELL },
	{ "python*", "-c",
	  "import sys\n"
	  "del sys.argv[0]\n"
	  "__file__ = sys.argv[0]\n"
	  "if sys.path[0] == '':\n"
	  "    del sys.path[0]\n"
	  "    import os\n"
	  "    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))\n"
	  "    del os\n"
	  "del sys\n"
	  "exec((lambda f: (compile(f.read(), __file__, 'exec'), f.close())[0])"
	  "(__import__('io').open(@, 'rb')))",
	  "", "multiprocessing" },
};

static int seal(const char *preamble, struct str bytes)
{
	scoped(drop_fd) int fd = memfd_create("hook", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || io_write(fd, str_of(preamble)) < 0 || io_write(fd, bytes) < 0 ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0 ||
	    lseek(fd, 0, SEEK_SET) < 0)
		return -1;
	return take_fd(&fd);
}

/* A number that the hook does not inherit, of the one digit that dash allows. */
static int spare_descriptor(void)
{
	for (int fd = 9; fd > STDERR_FILENO; fd--)
		if (fcntl(fd, F_GETFD) != 0)
			return fd;
	return -1;
}

static const char *with_number(const char *text, int fd, struct arena *arena)
{
	char *copy = arena_strdup(arena, text);

	for (char *at = copy; (at = strchr(at, '@'));)
		*at = (char)('0' + fd);
	return copy;
}

/* The interpreter and its one argument, as the kernel splits them. Git gives the rest to sh. */
static struct strings read_first_line(struct str bytes, struct arena *arena)
{
	struct strings words = { 0 };
	char *line = arena_copy(arena, bytes.data, bytes.len < 255 ? bytes.len : 255);

	if (!skip_prefix(line, "#!")) {
		vec_push(arena, &words, _PATH_BSHELL);
		return words;
	}
	for (char *end = strchrnul(line, '\n'); *end = '\0', end[-1] == ' ' || end[-1] == '\t';)
		end--;
	line += 2 + strspn(line + 2, " \t");
	vec_push(arena, &words, strsep(&line, " \t"));
	if (line)
		vec_push(arena, &words, line + strspn(line, " \t"));
	return words;
}

static const struct interpreter *find_interpreter(const struct strings *line, struct str bytes)
{
	const char *name = path_base(line->at[0]), *argument = line->len > 1 ? line->at[1] : "";

	if (streq(name, "env"))
		name = argument;
	else if (*argument && !glob_name("-[A-Za-z]*", argument))
		return NULL;
	for (const struct interpreter *it = interpreters; it < interpreters + countof(interpreters);
	     it++)
		if (glob_name(it->name, name) &&
		    !memmem(bytes.data, bytes.len, it->gives_away, strlen(it->gives_away)))
			return it;
	return NULL;
}

static int exec_script(const char *path, struct str bytes, const struct strings *argv,
		       struct arena *arena)
{
	struct strings words = read_first_line(bytes, arena);
	const struct interpreter *interpreter = find_interpreter(&words, bytes);
	int number = spare_descriptor();

	if (!interpreter || number < 0)
		return -ENOTSUP;
	scoped(drop_fd) int fd = seal(with_number(interpreter->preamble, number, arena), bytes);

	if (fd < 0 || dup2(fd, number) < 0 || fcntl(number, F_SETFD, 0) < 0)
		return -errno;
	vec_push(arena, &words, interpreter->option);
	vec_push(arena, &words, with_number(interpreter->loader, number, arena));
	vec_each (word, argv)
		vec_push(arena, &words, word == argv->at ? path : *word);
	execv(words.at[0], program_words(&words, arena));
	return -errno;
}

static int exec_binary(const char *path, struct str bytes, const struct strings *argv,
		       struct arena *arena)
{
	char **words = program_words(argv, arena);

	/* It would look for its libraries beside the memfd. */
	if (memmem(bytes.data, bytes.len, "$ORIGIN", strlen("$ORIGIN")))
		return -ENOTSUP;
	scoped(drop_fd) int fd = seal("", bytes);

	words[0] = arena_strdup(arena, path);
	if (fd >= 0)
		fexecve(fd, words, environ);
	/* vm.memfd_noexec may forbid it. */
	return errno == EACCES ? -ENOTSUP : -errno;
}

int exec_judged(const char *path, struct str bytes, const struct strings *argv, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	bool binary = bytes.len >= SELFMAG && memcmp(bytes.data, ELFMAG, SELFMAG) == 0;
	int status = (binary ? exec_binary : exec_script)(path, bytes, argv, &arena);

	return error_set(err, -status, "cannot run %s", path);
}
