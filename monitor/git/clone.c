/*
 * Git fetches the repository with no checkout. "git submodule update" cannot do that, so each
 * submodule is cloned here, into the place and with the settings that git would have given it.
 *
 * Then each checkout's files are listed. Attributes can change a file's line endings or its whole
 * encoding. Git does that here, before anything is judged, so that the engine sees the very bytes
 * that will be written.
 */
#include "git/clone.h"

#include "base/path.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/gitconfig.h"
#include "os/child.h"
#include "os/fs.h"

#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>

enum {
	MAX_CHECKOUTS = 1000
};

struct git_call {
	const struct checkout *in; /* NULL for a command that needs no repository. */
	const char *const *words;  /* Ends with NULL. */
	struct str input;	   /* With NULL data, git keeps this process's standard input. */
	struct str *output;	   /* Set to a mapping of what it prints. Or NULL. */
	bool foreign_url;	   /* The repository chose the address, not the person. */
};

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const safe_settings[] = {
	"core.hooksPath=/dev/null",
	"core.fsmonitor=false",
	"maintenance.auto=false",
	/* Refuse every name that some file system takes for ".git". */
	"core.protectNTFS=true",
	"core.protectHFS=true",
	/* An index that libgit2 can read. */
	"core.splitIndex=false",
	"index.skipHash=false",
};

/* A hook or alias that starts hostgate has these set for another repository. */
static const char *const stray_variables[] = {
	"GIT_DIR",	   "GIT_WORK_TREE",    "GIT_COMMON_DIR",
	"GIT_INDEX_FILE",  "GIT_SHALLOW_FILE", "GIT_OBJECT_DIRECTORY",
	"GIT_ATTR_SOURCE", "GIT_CONFIG",       "GIT_ALTERNATE_OBJECT_DIRECTORIES",
};

const char *clone_path(struct clone *clone, const char *path)
{
	return *path ? path_join(clone->arena, clone->root, path) : clone->root;
}

static void add_words(struct strings *out, const char *const *words, struct arena *arena)
{
	for (; *words; words++)
		vec_push(arena, out, *words);
}

static struct strings command_line(struct clone *clone, const struct git_call *call)
{
	struct arena *arena = clone->arena;
	struct strings argv = { 0 };

	add_words(&argv, WORDS("git", "--no-pager", "--literal-pathspecs"), arena);
	for (size_t i = 0; i < countof(safe_settings); i++)
		add_words(&argv, WORDS("-c", safe_settings[i]), arena);
	if (call->in)
		add_words(&argv, WORDS("-C", clone_path(clone, call->in->dir)), arena);
	add_words(&argv, call->words, arena);
	return argv;
}

static int become_git(struct clone *clone, const struct git_call *call, int in, int out)
{
	struct strings argv = command_line(clone, call);

	for (size_t i = 0; i < countof(stray_variables); i++)
		unsetenv(stray_variables[i]);
	/* libgit2 reads no other kind. */
	setenv("GIT_DEFAULT_REF_FORMAT", "files", 1);
	/* Git then refuses local paths and helper programs, as it does for its own submodules. */
	if (call->foreign_url)
		setenv("GIT_PROTOCOL_FROM_USER", "0", 1);
	if ((in >= 0 && dup2(in, STDIN_FILENO) < 0) || dup2(out, STDOUT_FILENO) < 0)
		return STATUS_CANNOT_RUN;
	return program_exec(clone->git, &argv);
}

static int spawn_git(struct clone *clone, const struct git_call *call, int in, int out)
{
	pid_t child = child_fork();

	if (child == 0)
		_exit(become_git(clone, call, in, out));
	if (child < 0)
		return error_set(clone->err, errno, "cannot start %s", clone->git);
	if (child_wait(child) == 0 && !child_caught_signal())
		return 0;
	return error_say(clone->err, EIO, "git %s failed", call->words[0]);
}

/* A file without a name. It is not in memory, since it may come to the size of the tree. */
static int open_scratch(struct clone *clone, struct str content)
{
	scoped(drop_mem) char *path = xasprintf("%s/.git/tmp_XXXXXX", clone->root);
	scoped(drop_fd) int fd = mkostemp(path, O_CLOEXEC);
	int status = fd < 0 || unlink(path) < 0 ? -errno : io_write(fd, content);

	if (status == 0 && lseek(fd, 0, SEEK_SET) < 0)
		status = -errno;
	return status < 0 ? error_set(clone->err, -status, "cannot write %s", path) : take_fd(&fd);
}

static int map_file(struct str *out, int fd, struct error *err)
{
	off_t size = lseek(fd, 0, SEEK_END);
	const char *data = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : "";

	if (size < 0 || data == MAP_FAILED)
		return error_set(err, errno, "cannot read git's output");
	*out = (struct str){ data, (size_t)size };
	return 0;
}

static void drop_mapping(struct str *mapping)
{
	if (mapping->len)
		munmap((void *)mapping->data, mapping->len);
}

/* Git explains its own failures. */
static int run_git(struct clone *clone, const struct git_call *call)
{
	scoped(drop_fd) int in = call->input.data ? open_scratch(clone, call->input) : -1;
	scoped(drop_fd) int out = call->output ? open_scratch(clone, str_of("")) : -1;

	if ((call->input.data && in < 0) || (call->output && out < 0))
		return -EIO;
	/* Standard output is for the summary. */
	int status = spawn_git(clone, call, in, call->output ? out : STDERR_FILENO);

	return status == 0 && call->output ? map_file(call->output, out, clone->err) : status;
}

/* Sets *out to the value that git has for a key, or to "". */
static int ask_setting(const char **out, struct clone *clone, const struct checkout *in,
		       const char *key)
{
	scoped(drop_mapping) struct str value = { "", 0 };
	int status = run_git(
		clone, &(struct git_call){ in, WORDS("config", "-z", "--default=", "--get", key),
					   .output = &value });

	*out = arena_copy(clone->arena, value.data, value.len);
	return status;
}

struct checkout_listing {
	struct clone *clone;
	struct checkout *checkout;
	struct arena *arena;
	struct {
		VEC(struct tracked *);
	} files; /* Only the regular ones. */
};

/* Takes the next string off output that git has written for -z. Returns NULL at the end. */
static const char *next_field(struct str *rest)
{
	const char *field = rest->data, *end = memchr(field, '\0', rest->len);

	if (!end)
		return NULL;
	*rest = (struct str){ end + 1, rest->len - (size_t)(end + 1 - field) };
	return field;
}

static const char *own_path(const struct tracked *file)
{
	return path_within(file->path, file->checkout->dir);
}

static struct tracked *track(struct checkout_listing *listing, const char *name,
			     struct version version)
{
	struct clone *clone = listing->clone;
	struct tracked *file = arena_new(listing->arena, struct tracked);

	*file = (struct tracked){
		.path = path_join(listing->arena, listing->checkout->dir,
				  arena_strdup(listing->arena, name)),
		.checkout = listing->checkout,
		.version = version,
	};
	vec_push(listing->arena, &clone->paths, file->path);
	map_put(&clone->tracked, str_of(file->path), file);
	return file;
}

/* A record is "MODE TYPE ID SIZE<tab>PATH". Git and libgit2 have to agree on what it names. */
static int add_record(struct checkout_listing *listing, const char *record)
{
	struct checkout *checkout = listing->checkout;
	struct error *err = listing->clone->err;
	const char *tab = strchr(record, '\t');
	char type[8], id[65], size[24];
	struct version version;

	if (!tab || sscanf(record, "%*s %7s %64s %23s", type, id, size) != 3)
		return error_say(err, EIO, "cannot understand what git ls-tree printed");
	int status = tree_find(&version, checkout->repo, checkout->commit, tab + 1, err);
	bool gitlink = streq(type, "commit");

	if (status < 0)
		return status;
	if (!version.kind || !streq(version.id ? version.id : "", gitlink ? "" : id))
		return error_say(err, EINVAL, "the repository has a path that is not safe: %s",
				 tab + 1);
	struct tracked *file = track(listing, tab + 1, version);

	file->from_git = strtoull(size, NULL, 10) > FORMAT_MAX_BYTES;
	if (version.kind == FILE_REGULAR)
		vec_push(listing->arena, &listing->files, file);
	if (gitlink)
		vec_push(listing->arena, &checkout->gitlinks,
			 (struct gitlink){ own_path(file), arena_strdup(listing->arena, id) });
	return 0;
}

static int list_tree(struct checkout_listing *listing)
{
	const struct checkout *checkout = listing->checkout;
	scoped(arena_free) struct arena arena = { 0 };
	scoped(drop_mapping) struct str output = { "", 0 };
	struct differences unused = { 0 };
	/* This has limits, where git would go on unfolding a tree that repeats itself. */
	int status = tree_compare(&unused, checkout->repo, NULL, checkout->commit, &arena,
				  listing->clone->err);

	if (status == 0)
		status = run_git(listing->clone,
				 &(struct git_call){ checkout,
						     WORDS("ls-tree", "-rtlz", checkout->commit),
						     .output = &output });
	struct str rest = output;

	for (const char *record; status == 0 && (record = next_field(&rest));)
		status = add_record(listing, record);
	return status;
}

static void note_attribute(struct checkout_listing *listing, const char *path, const char *name,
			   const char *value)
{
	struct clone *clone = listing->clone;
	scoped(arena_free) struct arena arena = { 0 };
	struct tracked *file =
		map_get(&clone->tracked, str_of(path_join(&arena, listing->checkout->dir, path)));

	if (!file || streq(value, "unset"))
		return;
	if (streq(name, "filter") && streq(value, "lfs"))
		clone->lfs_files++;
	else if (streq(name, "filter"))
		clone->filtered_files++;
	if (streq(name, "ident") || streq(name, "working-tree-encoding") ||
	    (streq(name, "eol") && streq(value, "crlf")))
		file->from_git = true;
}

static int read_attributes(struct checkout_listing *listing)
{
	scoped(buf_free) struct buf paths = { 0 };
	scoped(drop_mapping) struct str output = { "", 0 };

	vec_each (file, &listing->files)
		buf_add(&paths, own_path(*file), strlen(own_path(*file)) + 1);
	int status = run_git(
		listing->clone,
		&(struct git_call){ listing->checkout,
				    WORDS("check-attr", "--cached", "--all", "--stdin", "-z"),
				    buf_str(&paths), .output = &output });
	struct str rest = output;

	for (const char *path; (path = next_field(&rest));) {
		const char *name = next_field(&rest), *value = next_field(&rest);

		if (value)
			note_attribute(listing, path, name, value);
	}
	return status;
}

/* The person's own settings may ask for CRLF in any text file. */
static int read_line_endings(struct checkout_listing *listing)
{
	const char *automatic = "", *ending = "";
	int status = ask_setting(&automatic, listing->clone, listing->checkout, "core.autocrlf");

	if (status == 0)
		status = ask_setting(&ending, listing->clone, listing->checkout, "core.eol");
	if ((*automatic && !streq(automatic, "false") && !streq(automatic, "input")) ||
	    strcasecmp(ending, "crlf") == 0)
		vec_each (file, &listing->files)
			(*file)->from_git = true;
	return status;
}

/* Runs git with no filter for any file: a filter is a program, and the repository chooses it. */
static int run_unfiltered(struct checkout_listing *listing, const struct git_call *call)
{
	struct clone *clone = listing->clone;
	const char *info = path_join(listing->arena, listing->checkout->git_dir, "info");
	const char *path = clone_path(clone, path_join(listing->arena, info, "attributes"));
	scoped(drop_fd) int fd = fs_mkdirs_beneath(clone->root_fd, info, 0777);

	if (fd < 0)
		return error_set(clone->err, -fd, "cannot make %s", info);
	int status = io_save(path, str_of("* !filter\n"), 0600, clone->err);

	if (status == 0)
		status = run_git(clone, call);
	if (status == 0 && unlink(path) < 0)
		return error_set(clone->err, errno, "cannot remove %s", path);
	return status;
}

static int split_at(struct checkout_listing *listing, const char *border)
{
	const struct str *output = &listing->checkout->converted;
	const char *end = output->data + output->len;
	size_t len = strlen(border);
	const char *at = memmem(output->data, output->len, border, len);

	vec_each (file, &listing->files) {
		if (!(*file)->from_git)
			continue;
		if (!at || at + len == end)
			return error_say(listing->clone->err, EIO, "git cannot convert %s",
					 (*file)->path);
		const char *start = at + len;

		at = memmem(start, (size_t)(end - start), border, len);
		(*file)->bytes = (struct str){ start, (size_t)((at ? at : end - 1) - start) };
	}
	return 0;
}

/* Git announces each file's size before conversion, so a random line has to part them. */
static int convert(struct checkout_listing *listing)
{
	scoped(buf_free) struct buf requests = { 0 };
	struct digest random;

	vec_each (file, &listing->files) {
		const char *path = own_path(*file);

		/* A name that does not fit on a line only loses its own attributes. */
		if ((*file)->from_git)
			buf_printf(&requests, "%s %s\n", (*file)->version.id,
				   strpbrk(path, "\r\n") || strchr(" \t", *path) ? "-" : path);
	}
	if (!requests.len)
		return 0;
	if (getentropy(&random, sizeof(random)) < 0)
		return error_set(listing->clone->err, errno, "cannot get random bytes");
	const char *mark = arena_strdup(listing->arena, digest_hex(&random).text);
	const char *batch = arena_printf(listing->arena, "--batch=%s", mark);

	/* Asking the index for a name makes git load it, and so find the attributes there. */
	buf_replace(&requests, 0, 0, str_of(":.git\n"));
	int status = run_unfiltered(
		listing,
		&(struct git_call){ listing->checkout,
				    WORDS("cat-file", batch, "--buffer", "--filters"),
				    buf_str(&requests), .output = &listing->checkout->converted });

	return status < 0 ? status
			  : split_at(listing, arena_printf(listing->arena, "\n%s\n", mark));
}

/* Fills in the checkout's index, and adds its files to the clone's. */
static int list_checkout(struct clone *clone, struct checkout *checkout)
{
	struct checkout_listing listing = { .clone = clone,
					    .checkout = checkout,
					    .arena = clone->arena };
	int status = list_tree(&listing);

	if (status == 0)
		status = run_git(
			clone, &(struct git_call){ .in = checkout,
						   .words = WORDS("read-tree", checkout->commit) });
	if (status == 0)
		status = read_attributes(&listing);
	if (status == 0)
		status = read_line_endings(&listing);
	return status < 0 ? status : convert(&listing);
}

static struct checkout *add_checkout(struct clone *clone, const char *dir, const char *git_dir)
{
	struct checkout *checkout = arena_new(clone->arena, struct checkout);

	*checkout = (struct checkout){ .dir = dir, .git_dir = git_dir };
	vec_push(clone->arena, &clone->checkouts, checkout);
	return checkout;
}

/* The way from one folder of the clone to another. */
static const char *way_between(struct arena *arena, const char *from, const char *to)
{
	for (; *from; from = path_dir(arena, from))
		to = path_join(arena, "..", to);
	return to;
}

/* Git has joined the two folders by an absolute path, which would not survive a move. */
static int tie_together(struct clone *clone, const struct checkout *sub)
{
	struct arena *arena = clone->arena;
	const char *line =
		arena_printf(arena, "gitdir: %s\n", way_between(arena, sub->dir, sub->git_dir));
	const char *back = way_between(arena, sub->git_dir, sub->dir);
	int status = io_save(clone_path(clone, path_join(arena, sub->dir, ".git")), str_of(line),
			     0666 & ~clone->umask, clone->err);

	if (status < 0)
		return status;
	return run_git(clone, &(struct git_call){
				      .in = sub, .words = WORDS("config", "core.worktree", back) });
}

static int transfer(struct clone *clone, struct checkout *checkout, const char *url,
		    const struct strings *options)
{
	struct arena *arena = clone->arena;
	struct strings words = { 0 };

	/* A local clone would copy, or link to, whatever files the other repository has. */
	add_words(&words, WORDS("clone", "--no-checkout", "--template=", "--no-local"), arena);
	vec_each (option, &clone->options_for_all)
		vec_push(arena, &words, *option);
	vec_each (option, options)
		vec_push(arena, &words, *option);
	add_words(&words, WORDS("--", url, clone_path(clone, checkout->dir)), arena);
	vec_push(arena, &words, NULL);
	int status = run_git(
		clone, &(struct git_call){ .words = words.at, .foreign_url = *checkout->dir });

	if (status == 0 && *checkout->dir)
		status = tie_together(clone, checkout);
	if (status < 0)
		return status;
	return repo_open(&checkout->repo, clone_path(clone, checkout->git_dir), clone->err);
}

static int move_to_commit(struct clone *clone, struct checkout *sub, const char *commit)
{
	const char *depth = clone->shallow_submodules ? "--depth=1" : "--no-tags";
	const struct git_call fetch = {
		sub, WORDS("fetch", "--quiet", "--no-recurse-submodules", depth, "origin", commit),
		.foreign_url = true
	};
	const struct git_call detach = {
		.in = sub, .words = WORDS("update-ref", "--no-deref", "HEAD", commit)
	};
	int status = repo_commit(sub->repo, commit) ? 0 : run_git(clone, &fetch);

	sub->commit = commit;
	return status < 0 ? status : run_git(clone, &detach);
}

static bool is_printable(struct arena *arena, const char *text)
{
	return streq(text_safe(arena, text), text);
}

/* A name must not lead out of "modules", or into the git folder of another submodule. */
static int make_git_dir(const char **out, struct clone *clone, const struct checkout *parent,
			const char *name)
{
	struct arena *arena = clone->arena;
	const char *modules = path_join(arena, parent->git_dir, "modules");
	bool usable = *name && *name != '/' && !strstr(name, "..") && !streq(name, ".") &&
		      streq(path_clean(arena, name), name);

	*out = path_join(arena, modules, name);
	usable = usable && access(clone_path(clone, *out), F_OK) < 0;
	for (const char *dir = *out; usable && !streq(dir, modules); dir = path_dir(arena, dir))
		usable = access(clone_path(clone, path_join(arena, dir, "HEAD")), F_OK) < 0;
	if (!usable)
		return error_say(clone->err, EINVAL,
				 "its name, '%s', leads to a folder that is not its own", name);
	scoped(drop_fd) int fd = fs_mkdirs_beneath(clone->root_fd, path_dir(arena, *out), 0777);

	return fd < 0 ? error_set(clone->err, -fd, "cannot make %s", *out) : 0;
}

/* Git resolves a relative address, and refuses one that could pass for an option. */
static int register_url(const char **out, struct clone *clone, const struct checkout *parent,
			const char *name, const char *path)
{
	struct arena *arena = clone->arena;
	const char *key = arena_printf(arena, "submodule.%s.url", name);
	int status = run_git(clone, &(struct git_call){ .in = parent,
							.words = WORDS("submodule", "--quiet",
								       "init", "--", path) });

	if (status == 0)
		status = ask_setting(out, clone, parent, key);
	if (status == 0 && (!**out || !is_printable(arena, *out)))
		return error_say(clone->err, EINVAL, "it has no usable address");
	return status;
}

static int fetch_submodule(struct clone *clone, const struct checkout *parent,
			   const struct gitlink *link, const char *name)
{
	struct strings options = { 0 };
	const char *git_dir = "", *url = "";

	if (clone->checkouts.len > MAX_CHECKOUTS)
		return error_say(clone->err, E2BIG, "there are more than the limit of %d",
				 MAX_CHECKOUTS);
	/* Git prints both as they are. */
	if (!is_printable(clone->arena, name) || !is_printable(clone->arena, link->path))
		return error_say(clone->err, EINVAL, "its name or path has a control character");
	int status = make_git_dir(&git_dir, clone, parent, name);

	if (status == 0)
		status = register_url(&url, clone, parent, name, link->path);
	if (status < 0)
		return status;
	struct checkout *sub =
		add_checkout(clone, path_join(clone->arena, parent->dir, link->path), git_dir);

	add_words(&options,
		  WORDS("--origin=origin", "--separate-git-dir", clone_path(clone, git_dir)),
		  clone->arena);
	if (clone->shallow_submodules)
		vec_push(clone->arena, &options, "--depth=1");
	status = transfer(clone, sub, url, &options);
	return status < 0 ? status : move_to_commit(clone, sub, link->commit);
}

static int read_gitmodules(struct git_settings *out, struct clone *clone,
			   const struct checkout *checkout)
{
	scoped(buf_free) struct buf text = { 0 };
	struct version version;
	int status =
		tree_find(&version, checkout->repo, checkout->commit, ".gitmodules", clone->err);

	if (status == 0)
		status = version_read(&text, checkout->repo, &version, clone->err);
	if (status == 0)
		status = gitconfig_list(out, buf_str(&text), clone->arena, clone->err);
	return status < 0 ? error_wrap(clone->err, status, ".gitmodules") : 0;
}

/* The name of the submodule at a path, or NULL if there is none or it asks not to be fetched. */
static const char *name_to_fetch(const struct git_settings *settings, const char *path,
				 struct arena *arena)
{
	const char *name = NULL;

	vec_each (setting, settings) {
		const char *rest = skip_prefix(setting->key, "submodule.");
		const char *dot = rest ? strrchr(rest, '.') : NULL;

		if (dot && streq(dot, ".path") && setting->value && streq(setting->value, path))
			name = arena_copy(arena, rest, (size_t)(dot - rest));
	}
	const char *update = name ? arena_printf(arena, "submodule.%s.update", name) : "";

	vec_each (setting, settings)
		if (streq(setting->key, update) && setting->value && streq(setting->value, "none"))
			return NULL;
	return name;
}

static int fetch_submodules(struct clone *clone, const struct checkout *parent)
{
	struct git_settings settings = { 0 };
	int status = parent->gitlinks.len && clone->submodules
			     ? read_gitmodules(&settings, clone, parent)
			     : 0;

	if (status < 0)
		return status;
	vec_each (link, &parent->gitlinks) {
		const char *name = name_to_fetch(&settings, link->path, clone->arena);

		if (name)
			status = fetch_submodule(clone, parent, link, name);
		else
			clone->unfetched_submodules++;
		if (status < 0)
			return error_wrap(clone->err, status, "the submodule %s",
					  path_join(clone->arena, parent->dir, link->path));
	}
	return 0;
}

int clone_fetch(struct clone *clone)
{
	struct checkout *top = add_checkout(clone, "", ".git");
	int status = transfer(clone, top, clone->url, &clone->options_for_top);

	if (status < 0)
		return status;
	top->commit = repo_commit(top->repo, "HEAD");
	status = repo_check(top->repo, clone->err);
	for (size_t i = 0; top->commit && status == 0 && i < clone->checkouts.len; i++) {
		status = list_checkout(clone, clone->checkouts.at[i]);
		if (status == 0)
			status = fetch_submodules(clone, clone->checkouts.at[i]);
	}
	return status;
}

void clone_free(struct clone *clone)
{
	vec_each (checkout, &clone->checkouts) {
		repo_close((*checkout)->repo);
		drop_mapping(&(*checkout)->converted);
	}
	map_free(&clone->tracked);
	drop_fd(&clone->root_fd);
}

static size_t without_suffix(const char *text, size_t len, const char *suffix)
{
	size_t count = strlen(suffix);

	return len >= count && memcmp(text + len - count, suffix, count) == 0 ? len - count : len;
}

const char *clone_folder_name(const char *url, struct arena *arena)
{
	size_t len = strlen(url);

	while (len && url[len - 1] == '/')
		len--;
	len = without_suffix(url, len, "/.git");
	len = without_suffix(url, without_suffix(url, len, ".git"), ".bundle");
	size_t start = len;

	while (start && !strchr("/:", url[start - 1]))
		start--;
	const char *name = arena_copy(arena, url + start, len - start);

	/* With no path, what is left is the host, perhaps after a password. */
	return !*name || streq(name, ".") || streq(name, "..") || strchr(name, '@') ? NULL : name;
}
