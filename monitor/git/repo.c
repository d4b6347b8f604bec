/* Starting libgit2, opening a repository, and its plain files. */
#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "formats/format.h"
#include "git/private.h"

#include <git2/sys/repository.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/time.h>

static int start_status;

static void start_once(void)
{
	static const int levels[] = { GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG,
				      GIT_CONFIG_LEVEL_GLOBAL };

	start_status = git_libgit2_init();
	for (size_t i = 0; start_status >= 0 && i < countof(levels); i++)
		start_status = git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "");
}

int library_start(struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_once);
	return start_status < 0 ? library_error(err, start_status, "start libgit2") : 0;
}

int library_error(struct error *err, int status, const char *fmt, ...)
{
	const git_error *last = git_error_last();
	char context[sizeof(err->text)];
	va_list args;

	va_start(args, fmt);
	vsnprintf(context, sizeof(context), fmt, args);
	va_end(args);
	return error_say(err, status == GIT_ENOTFOUND ? ENOENT : EIO, "%s: %s", context,
			 last && last->message ? last->message : "libgit2 failed");
}

static bool alarm_is_set;

static void on_alarm(int signal)
{
	(void)signal;
}

struct alarm alarm_start(void)
{
	struct alarm alarm = { .outermost = !alarm_is_set };

	if (alarm.outermost) {
		sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, &alarm.former);
		setitimer(ITIMER_REAL, &(struct itimerval){ { 1, 0 }, { 1, 0 } }, NULL);
		alarm_is_set = true;
	}
	return alarm;
}

void alarm_stop(const struct alarm *alarm)
{
	if (!alarm->outermost)
		return;
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 0 }, { 0, 0 } }, NULL);
	sigaction(SIGALRM, &alarm->former, NULL);
	alarm_is_set = false;
}

int repo_batch(int (*work)(void *context, struct error *err), void *context, struct error *err)
{
	WITHOUT_HANGING;

	return work(context, err);
}

int repo_check(const struct repo *repo, struct error *err)
{
	return *repo->failure.text ? error_say(err, EIO, "%s", repo->failure.text) : 0;
}

void repo_note(struct repo *repo, const struct error *failure)
{
	if (!*repo->failure.text)
		repo->failure = *failure;
}

static bool read_noting(void *repo, const char *path, struct buf *text)
{
	struct error err;
	int status = io_load(text, path, FORMAT_MAX_BYTES, &err);

	if (status < 0 && status != -ENOENT && status != -ENOTDIR)
		repo_note(repo, &err);
	return status == 0;
}

const char *repo_file(struct repo *repo, const char *name)
{
	return git_read_text(&(struct git_reader){ read_noting, repo }, repo->git_dir, name,
			     &repo->arena);
}

int64_t repo_file_time(struct repo *repo, const char *name)
{
	struct stat st;

	if (stat(path_join(&repo->arena, repo->git_dir, name), &st) < 0)
		return 0;
	return clock_ns(st.st_ctim);
}

const char *repo_config(const struct repo *repo, const char *key)
{
	const char *value = NULL;

	vec_each (setting, &repo->config)
		if (streq(setting->key, key))
			value = setting->value ? setting->value : "true";
	return value;
}

struct strings repo_remotes(struct repo *repo)
{
	struct strings names = { 0 };

	vec_each (setting, &repo->config) {
		const char *name = skip_prefix(setting->key, "remote.");
		const char *dot = name ? strrchr(name, '.') : NULL;

		if (dot && streq(dot, ".url"))
			vec_push(&repo->arena, &names,
				 arena_copy(&repo->arena, name, (size_t)(dot - name)));
	}
	return names;
}

static int read_config(struct repo *repo, struct error *err)
{
	const char *text = git_read_text(&(struct git_reader){ read_noting, repo }, repo->common,
					 "config", &repo->arena);
	int status = gitconfig_list(&repo->config, str_of(text ? text : ""), &repo->arena, err);

	if (status < 0)
		return error_wrap(err, status, "the repository's config");
	const char *hash = repo_config(repo, "extensions.objectformat");
	const char *refs = repo_config(repo, "extensions.refstorage");

	if (hash && !streq(hash, "sha1"))
		return error_say(err, ENOTSUP, "libgit2 cannot read a %s repository", hash);
	if (refs && !streq(refs, "files"))
		return error_say(err, ENOTSUP, "libgit2 cannot read a %s repository", refs);
	return 0;
}

static int open_objects(struct repo *repo, struct error *err)
{
	git_config *empty = NULL;
	int status = library_start(err);

	if (status < 0)
		return status;
	WITHOUT_HANGING;

	/* Opened as a bare one and given an empty configuration, it only finds refs and objects. */
	status = git_repository_open_bare(&repo->git, repo->git_dir);
	if (status == 0)
		status = git_config_new(&empty);
	if (status == 0)
		status = git_repository_set_config(repo->git, empty);
	git_config_free(empty);
	if (status == 0)
		status = git_repository_odb(&repo->objects, repo->git);
	return status < 0 ? library_error(err, status, "open %s", repo->git_dir) : 0;
}

int repo_open(struct repo **out, const char *git_dir, struct error *err)
{
	struct repo *repo = xcalloc(1, sizeof(*repo));

	repo->git_dir = arena_strdup(&repo->arena, git_dir);
	repo->common = git_common_folder(&git_disk, repo->git_dir, &repo->arena);
	int status = read_config(repo, err);

	if (status == 0)
		status = open_objects(repo, err);
	if (status < 0)
		repo_close(repo);
	else
		*out = repo;
	return status;
}

void repo_close(struct repo *repo)
{
	if (!repo)
		return;
	map_each (slot, &repo->trees)
		git_tree_free(slot->value);
	map_free(&repo->trees);
	git_odb_free(repo->objects);
	git_repository_free(repo->git);
	arena_free(&repo->arena);
	free(repo);
}

int repo_discover(const char **top, const char **git_dir, const char *dir, struct arena *arena,
		  struct error *err)
{
	struct git_location found;

	/* From inside a git folder, the work tree lies further up. */
	for (const char *from = dir; git_discover(&found, from, NULL, arena);
	     from = path_dir(arena, from)) {
		*top = found.top;
		*git_dir = found.git_dir;
		if (found.top)
			return 0;
		if (streq(from, "/"))
			break;
	}
	return error_say(err, ENOENT, "%s is not in a git repository", dir);
}

const char *repo_id(struct repo *repo, const git_oid *id)
{
	return arena_strdup(&repo->arena, git_oid_tostr_s(id));
}
