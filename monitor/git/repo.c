/* Starting libgit2, opening a repository, and its plain files. */
#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "formats/format.h"
#include "git/config.h"
#include "git/private.h"
#include "os/dirs.h"

#include <assert.h>
#include <ctype.h>
#include <git2/sys/repository.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/time.h>

enum {
	SHA1_SIZE = 20,
	SHA256_SIZE = 32,
	READ_SECONDS = 10,
	FETCH_SECONDS = 120,
};

static int start_status;

/* Before 1.3, libgit2 cannot be told. What it then refuses to open is read through git. */
static int allow_extensions(void)
{
#if LIBGIT2_VER_MAJOR == 1 && LIBGIT2_VER_MINOR < 3
	return 0;
#else
	/* These have no bearing on refs and objects, but libgit2 refuses what it has not met. */
	static const char *extensions[] = { "partialclone", "preciousobjects", "relativeworktrees",
					    "worktreeconfig" };

	return git_libgit2_opts(GIT_OPT_SET_EXTENSIONS, extensions, countof(extensions));
#endif
}

/*
 * A libgit2 that is built with Mbed TLS, as Debian's is, parses all the system's certificates when
 * it starts. That takes longer than the rest of a guarded checkout, and no option prevents it.
 * hostgate leaves the network to git, so this takes the place of the parser, and trusts nobody.
 */
int mbedtls_x509_crt_parse_file(void *chain, const char *path);

int mbedtls_x509_crt_parse_file(void *chain, const char *path)
{
	(void)chain;
	(void)path;
	return 0;
}

static void start_once(void)
{
	static const int levels[] = { GIT_CONFIG_LEVEL_SYSTEM, GIT_CONFIG_LEVEL_XDG,
				      GIT_CONFIG_LEVEL_GLOBAL };

	start_status = git_libgit2_init();
	for (size_t i = 0; start_status >= 0 && i < countof(levels); i++)
		start_status = git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, levels[i], "");
	if (start_status >= 0)
		start_status = allow_extensions();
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

int repo_check_replaced(const struct repo *repo, struct error *err)
{
	if (!repo->replaced)
		return 0;
	return error_say(
		err, EPERM,
		"a replace ref makes git show other files in the place of %.12s. To remove "
		"it: git replace -d %s",
		repo->replaced, repo->replaced);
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

const char *repo_config_first(const struct repo *repo, const char *key)
{
	vec_each (setting, &repo->config)
		if (streq(setting->key, key))
			return setting->value ? setting->value : "true";
	return NULL;
}

bool repo_config_is_on(const struct repo *repo, const char *key)
{
	return repo_config(repo, key) && git_settings_truth(repo_config(repo, key)) != 0;
}

bool repo_has_two_upstreams(const struct repo *repo)
{
	scoped(map_free) struct map first = { 0 };

	vec_each (setting, &repo->config) {
		if (!setting->value || !glob_name("branch.*.merge", setting->key))
			continue;
		const char *earlier = map_get(&first, str_of(setting->key));

		if (earlier && !streq(earlier, setting->value))
			return true;
		map_put(&first, str_of(setting->key), (void *)setting->value);
	}
	return false;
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

	return status < 0 ? error_wrap(err, status, "the repository's config") : 0;
}

static const char *extension(const struct repo *repo, const char *key, const char *usual)
{
	return repo_config(repo, key) ? repo_config(repo, key) : usual;
}

/* Opened as a bare one and given an empty configuration, it only finds refs and objects. */
static int open_whole(struct repo *repo, struct error *err)
{
	git_config *empty = NULL;
	WITHOUT_HANGING;
	int status = git_repository_open_bare(&repo->git, repo->git_dir);

	if (status == 0)
		status = git_config_new(&empty);
	if (status == 0)
		status = git_repository_set_config(repo->git, empty);
	git_config_free(empty);
	if (status == 0)
		status = git_repository_odb(&repo->objects, repo->git);
	if (status == 0)
		return 0;
	status = library_error(err, status, "open %s", repo->git_dir);
	git_repository_free(repo->git);
	repo->git = NULL;
	return status;
}

/* This reads no config, so nothing there can make it fail. */
static int open_objects(struct repo *repo, struct error *err)
{
	WITHOUT_HANGING;
	int status = git_odb_open(&repo->objects, path_join(&repo->arena, repo->common, "objects"));

	if (status == 0)
		status = git_repository_wrap_odb(&repo->git, repo->objects);
	return status < 0 ? library_error(err, status, "open %s", repo->git_dir) : 0;
}

/* Until a push is accepted, git keeps its objects in a folder that only this variable names. */
static int add_object_folders(struct repo *repo, struct error *err)
{
	const char *own = getenv("GIT_OBJECT_DIRECTORY");
	char *rest = arena_strdup(&repo->arena, getenv("GIT_ALTERNATE_OBJECT_DIRECTORIES"));
	WITHOUT_HANGING;
	int status = own && *own ? git_odb_add_disk_alternate(repo->objects, own) : 0;

	for (const char *dir; status == 0 && (dir = strsep(&rest, ":"));)
		if (*dir)
			status = git_odb_add_disk_alternate(repo->objects, dir);
	return status < 0 ? library_error(err, status, "open git's object folders") : 0;
}

static void run_git_as_given(struct repo *repo, const struct git_command *command)
{
	struct git_runner *runner = &repo->runner;

	*runner = (struct git_runner){ command->program, .patience = READ_SECONDS };
	vec_each (option, &command->options)
		vec_push(&repo->arena, &runner->options, *option);
	/* The writer could change either after the review, and a fetch would run it. */
	vec_push(&repo->arena, &runner->options, "-c");
	vec_push(&repo->arena, &runner->options, "core.hooksPath=/dev/null");
	vec_push(&repo->arena, &runner->options, "-c");
	vec_push(&repo->arena, &runner->options, "core.fsmonitor=false");
	repo->command = command;
	repo->config = (struct git_settings){ 0 };
	vec_each (item, &command->config)
		vec_push(&repo->arena, &repo->config,
			 (struct git_setting){ .key = item->key, .value = item->value });
	if (repo_is_partial(repo))
		runner->patience = FETCH_SECONDS;
}

/*
 * Git takes its config, grafts and shallow file from GIT_COMMON_DIR, but finds refs from GIT_DIR.
 * So it can be given a folder of hostgate's own, whose config only names the formats.
 */
static int run_git_without_config(struct repo *repo, const char *program, const char *hash,
				  const char *refs, struct error *err)
{
	struct arena *arena = &repo->arena;
	struct strings *environment = &repo->runner.environment;
	struct dirs dirs = { 0 };
	int status = dirs_find(&dirs, arena, err);

	if (status < 0)
		return status;
	const char *common = arena_printf(arena, "%s/run/formats/%s-%s", dirs.state, hash, refs);
	const char *config = arena_printf(
		arena, "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = %s\n%s",
		hash, streq(refs, "reftable") ? "refStorage = reftable\n" : "");

	repo->runner = (struct git_runner){ program, .patience = READ_SECONDS };
	vec_push(arena, environment, arena_printf(arena, "GIT_DIR=%s", repo->git_dir));
	vec_push(arena, environment, arena_printf(arena, "GIT_COMMON_DIR=%s", common));
	if (!getenv("GIT_OBJECT_DIRECTORY"))
		vec_push(arena, environment,
			 arena_printf(arena, "GIT_OBJECT_DIRECTORY=%s/objects", repo->common));
	status = io_mkdirs(path_join(arena, common, "refs"), err);
	if (status < 0)
		return status;
	return io_save(path_join(arena, common, "config"), str_of(config), 0600, err);
}

static int choose_readers(struct repo *repo, const struct git_access *access, struct error *err)
{
	const char *hash = extension(repo, "extensions.objectformat", "sha1");
	const char *refs = extension(repo, "extensions.refstorage", "files");
	bool sha1 = streq(hash, "sha1"), files = streq(refs, "files");
	int status = 0;

	repo->id_size = sha1 ? SHA1_SIZE : SHA256_SIZE;
	if (!sha1 && !streq(hash, "sha256"))
		return error_say(err, ENOTSUP, "hostgate cannot read a %s repository", hash);
	if (sha1 && files && !access->command) {
		status = open_whole(repo, err);
		if (status == 0 || !access->program)
			return status;
	}
	if (access->command)
		run_git_as_given(repo, access->command);
	else if (!access->program)
		return error_say(err, ENOTSUP, "libgit2 cannot read a %s repository",
				 sha1 ? refs : hash);
	else if (!files && !streq(refs, "reftable"))
		return error_say(err, ENOTSUP, "hostgate cannot read refs that are kept in %s",
				 refs);
	else
		status = run_git_without_config(repo, access->program, hash, refs, err);
	repo->git_has_refs = true;
	return status == 0 && sha1 ? open_objects(repo, err) : status;
}

static char *lower_case(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

static bool obeys_replace_refs(const struct repo *repo)
{
	if (getenv("GIT_NO_REPLACE_OBJECTS"))
		return false;
	if (!repo->command)
		return true;
	return !strings_has(&repo->command->options, "--no-replace-objects") &&
	       git_settings_truth(extension(repo, "core.usereplacerefs", "true")) != 0;
}

static int read_replacements(struct repo *repo, struct error *err)
{
	scoped(map_free) struct map refs = { 0 };
	const char *base = getenv("GIT_REPLACE_REF_BASE");
	const char *glob = arena_printf(&repo->arena, "%s*", base ? base : "refs/replace/");
	int status = obeys_replace_refs(repo) ? repo_refs(&refs, repo, glob, err) : 0;

	/* Git reads an id, in either case, from the start of the name's last step. */
	map_each (slot, &refs) {
		char *id = arena_printf(&repo->arena, "%.*s", (int)(2 * repo->id_size),
					path_base(slot->key.data));

		map_put(&repo->replacements, str_of(lower_case(id)), slot->value);
	}
	return status;
}

/* Each line of these files has a commit and then the parents that git is to give it. */
static void read_grafts(struct map *out, struct repo *repo, const char *path)
{
	const struct git_reader reader = { read_noting, repo };
	char *lines = arena_strdup(&repo->arena, git_read_text(&reader, "", path, &repo->arena));

	for (char *line; (line = strsep(&lines, "\n"));) {
		struct strings *parents = arena_new(&repo->arena, struct strings);
		char *rest = NULL;
		const char *commit = strtok_r(lower_case(line), " \t\r", &rest);
		bool valid = commit && !map_get(out, str_of(commit));

		for (const char *parent; valid && (parent = strtok_r(NULL, " \t\r", &rest));) {
			valid = object_is_id(repo, parent);
			vec_push(&repo->arena, parents, parent);
		}
		if (valid)
			map_put(out, str_of(commit), parents);
	}
}

int repo_open_with(struct repo **out, const char *git_dir, const struct git_access *access,
		   struct error *err)
{
	struct repo *repo = xcalloc(1, sizeof(*repo));

	repo->git_dir = arena_strdup(&repo->arena, git_dir);
	repo->common = git_common_folder(&git_disk, repo->git_dir, &repo->arena);
	int status = read_config(repo, err);

	if (status == 0)
		status = library_start(err);
	if (status == 0)
		status = choose_readers(repo, access, err);
	if (status == 0 && repo->objects && access->program)
		status = add_object_folders(repo, err);
	if (status == 0)
		status = read_replacements(repo, err);
	if (status < 0) {
		repo_close(repo);
		return status;
	}
	read_grafts(&repo->shallow, repo, path_join(&repo->arena, repo->common, "shallow"));
	*out = repo;
	return 0;
}

int repo_open(struct repo **out, const char *git_dir, struct error *err)
{
	return repo_open_with(out, git_dir, &(struct git_access){ 0 }, err);
}

int repo_see_as_git(struct repo *repo, struct error *err)
{
	const char *grafts = getenv("GIT_GRAFT_FILE");

	assert(!repo->commits.len);
	repo->as_git = true;
	read_grafts(&repo->grafts, repo,
		    grafts ? grafts : path_join(&repo->arena, repo->common, "info/grafts"));
	return graphs_open(repo, err);
}

int repo_fetch(struct repo *repo, const char *address, const char *branch, struct error *err)
{
	const char *ref = arena_printf(&repo->arena, "refs/heads/%s", branch);
	const char *words[] = { "fetch",
				"--quiet",
				"--no-tags",
				"--no-prune",
				"--no-auto-gc",
				"--no-write-fetch-head",
				"--no-recurse-submodules",
				"--",
				address,
				ref,
				NULL };
	struct git_runner runner = repo->runner;
	scoped(buf_free) struct buf ignored = { 0 };

	assert(repo->command);
	runner.patience = FETCH_SECONDS;
	int status = git_ask(&ignored, &runner, words, err);

	return status > 0 ? error_say(err, EIO, "git fetch failed with status %d", status) : status;
}

void repo_close(struct repo *repo)
{
	if (!repo)
		return;
	git_batch_close(&repo->batch);
	graphs_close(repo);
	map_free(&repo->replacements);
	map_free(&repo->grafts);
	map_free(&repo->shallow);
	map_free(&repo->names);
	map_free(&repo->commits);
	map_free(&repo->trees);
	arena_free(&repo->tree_arena);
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
