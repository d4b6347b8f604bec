/*
 * evidence.c: runs the checks. One that finds no evidence is no finding.
 *
 * A test of settings collects the values at the check's keys, file by file, and says only where a
 * value is and which of the check's own words it matches. A test of paths uses metadata, or asks
 * whether any line matches. So no socket is opened and no secret shown. What cannot be read is
 * itself evidence.
 */
#include "audit/audit.h"

#include "base/io.h"
#include "base/path.h"
#include "os/kernel.h"

#include <regex.h>
#include <strings.h>
#include <sys/param.h>

enum {
	MAX_BYTES = 16 << 20,
	MAX_ITEM = 1024, /* Of one item of an allowlist; it keeps a search linear. */
};

/* A scalar at one of the check's keys, or the whole of a file that has no format. */
struct value {
	const char *file, *key, *text;
	unsigned line;
};

struct values {
	VEC(struct value);
};

struct test {
	const struct audit *audit;
	const struct check *check;
	struct strings *evidence;
	struct arena arena;
};

static bool is_installed(const struct audit *audit, const struct settings *settings)
{
	struct strings paths = { 0 };

	audit_paths(&paths, audit, &settings->signs);
	vec_each (sign, &settings->signs)
		if (!strchr(*sign, '/') && audit_has_program(*sign))
			return true;
	return paths.len || !settings->signs.len;
}

static bool has_beside(const struct node *map, const char *wanted)
{
	size_t len = strcspn(wanted, "=");
	const struct node *other = node_child(map, (struct str){ wanted, len });

	return other && wanted[len] && node_is_scalar(other) &&
	       streq(other->text.data, wanted + len + 1);
}

static void add_value(struct test *test, struct values *out, const struct node *node,
		      struct value value)
{
	if (node->type == NODE_LIST) {
		node_each (item, node)
			add_value(test, out, item, value);
	} else if (node->type != NODE_NULL) {
		value.text = node->type == NODE_MAP ? "{}" : node->text.data;
		value.line = node->line;
		vec_push(&test->arena, out, value);
	}
}

static bool step_matches(const struct test *test, struct str step, struct str key)
{
	if (str_eq(step, str_of("*")))
		return true;
	if (str_eq(step, str_of("$WORKSPACE")))
		return str_eq(key, str_of(test->audit->root));
	return str_eq(key, str_eq(step, str_of("[*]")) ? str_of("*") : step);
}

static void collect(struct test *test, struct values *out, const struct node *node,
		    struct steps steps, struct value value)
{
	struct steps rest = { steps.at + 1, steps.len - 1, 0 };

	node_each (child, node) {
		if (!step_matches(test, *steps.at, child->key))
			continue;
		if (rest.len)
			collect(test, out, child, rest, value);
		else if (!test->check->beside || has_beside(node, test->check->beside))
			add_value(test, out, child, value);
	}
}

/* A key as the tool's documentation writes it. */
static const char *dotted(const char *pointer, struct arena *arena)
{
	char *name = arena_strdup(arena, pointer + (*pointer == '/'));

	for (char *slash = name; (slash = strchr(slash, '/'));)
		*slash = '.';
	return name;
}

/* Returns why the file cannot be used, or NULL. A reader's own message might quote a secret. */
static const char *read_values(struct test *test, struct values *out, const char *file)
{
	const struct format *format = test->check->settings->format;
	scoped(buf_free) struct buf bytes = { 0 };
	struct node *root;
	struct error err;
	struct stat st;

	if (stat(file, &st) < 0 || !S_ISREG(st.st_mode))
		return "is not a regular file";
	int status = io_load(&bytes, file, MAX_BYTES, &err);
	struct str text = str_copy(&test->arena, buf_str(&bytes));

	if (status < 0)
		return status == -EFBIG ? "is past the limit of 16 MiB" : "cannot be read";
	if (!format)
		vec_push(&test->arena, out, (struct value){ file, NULL, text.data, 1 });
	if (!format || !text.len)
		return NULL;
	if (format->read(&root, text, &test->arena, &err) < 0)
		return arena_printf(&test->arena, "is not valid %s", format->name);
	vec_each (key, &test->check->keys) {
		struct steps steps = { 0 };

		if (pointer_split(&steps, *key, &test->arena) && steps.len)
			collect(test, out, root, steps,
				(struct value){ .file = file, .key = dotted(*key, &test->arena) });
	}
	return NULL;
}

static void note(struct test *test, const struct value *value, const char *what)
{
	struct arena *arena = test->audit->arena;

	vec_push(arena, test->evidence,
		 arena_printf(arena, "%s:%u: %s%s%s", value->file, value->line,
			      value->key ? value->key : "", value->key ? " " : "", what));
}

/* The check's own spelling of the text, or NULL. */
static const char *listed(const struct strings *list, const char *text)
{
	vec_each (item, list)
		if (strcasecmp(*item, text) == 0)
			return *item;
	return NULL;
}

static bool covers_root(struct test *test, const char *text)
{
	const char *below_home = streq(text, "~") ? "" : skip_prefix(text, "~/");
	const char *path =
		below_home ? path_join(&test->arena, test->audit->home, below_home) : text;

	if (streq(path_base(path), "*"))
		path = path_dir(&test->arena, path);
	return *path == '/' && path_within(test->audit->root, audit_resolve(test->audit, path));
}

/* The words with single spaces between, less the program's folder and the wildcards. */
static const char *plain_command(struct str allowed, struct arena *arena)
{
	scoped(buf_free) struct buf line = { 0 };
	char *rest = arena_copy(arena, allowed.data, allowed.len);

	for (const char *word; (word = strsep(&rest, " \t\r\n\"',[]():*"));)
		if (*word)
			buf_printf(&line, "%s%s", line.len ? " " : "",
				   line.len ? word : path_base(word));
	return arena_strdup(arena, buf_str(&line).data);
}

/* "git" stands for git with any arguments, "git diff" for all that start so, "sh *" for both. */
static const char *name_if_matches(const char *pattern, const char *line, struct arena *arena)
{
	size_t len = strlen(pattern);
	bool any = len > 2 && streq(pattern + len - 2, " *");
	const char *name = arena_copy(arena, pattern, any ? len - 2 : len);
	const char *rest = skip_prefix(line, name);

	if (!rest || (*rest && *rest != ' '))
		return NULL;
	return !*rest || strchr(pattern, ' ') ? name : NULL;
}

/*
 * Takes the start of a command in any agent's spelling: `git:*`, `npm run *` or `"git", "diff"`.
 * Returns "NAME: what it permits", all in the words of the checks, or NULL if they have none.
 */
static const char *explain_permit(const struct checks *checks, struct str allowed,
				  struct arena *arena)
{
	scoped(arena_free) struct arena scratch = { 0 };
	const char *line = plain_command(allowed, &scratch);

	if (!*line)
		return "every command";
	vec_each (permit, &checks->permits)
		vec_each (pattern, &permit->commands) {
			const char *name = name_if_matches(*pattern, line, &scratch);

			if (name)
				return arena_printf(arena, "%s: %s", name, permit->says);
		}
	return NULL;
}

static bool has_match(const char *pattern, const char *text)
{
	regex_t regex;

	if (!pattern || regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	bool found = regexec(&regex, text, 0, NULL, 0) == 0;

	regfree(&regex);
	return found;
}

static const char *next_line(const char *text)
{
	const char *end = strchr(text, '\n');

	return end ? end + 1 : NULL;
}

/* Tries an expression that starts with "^" on the value, or from the start of each of its lines. */
static void search(struct test *test, struct value value, const char *pattern)
{
	const struct check *check = test->check;
	regmatch_t groups[2];
	regex_t regex;

	if (!pattern || regcomp(&regex, pattern, REG_EXTENDED) != 0)
		return;
	for (const char *at = value.text; at; at = value.key ? NULL : next_line(at), value.line++) {
		scoped(drop_mem) char *item = xasprintf("%.*s", MAX_ITEM, at);

		if (regexec(&regex, item, countof(groups), groups, 0) != 0)
			continue;
		item[groups[0].rm_eo] = '\0';
		struct str command = { item + MAX(groups[1].rm_so, 0),
				       (size_t)(groups[1].rm_eo - groups[1].rm_so) };
		const char *permits = explain_permit(&test->audit->checks, command, &test->arena);

		if (has_match(check->unless, item))
			continue;
		if (pattern == check->matches)
			note(test, &value, value.key ? "is set so" : "has that setting");
		else if (permits)
			note(test, &value, arena_printf(&test->arena, "allows %s", permits));
	}
	regfree(&regex);
}

static void test_values(struct test *test, const struct values *values)
{
	const struct check *check = test->check;
	bool safe = false;

	vec_each (value, values) {
		const char *word = listed(&check->is, value->text);

		if (word)
			note(test, value, arena_printf(&test->arena, "is %s", word));
		if (check->covers && covers_root(test, value->text))
			note(test, value, "covers this workspace");
		search(test, *value, check->matches);
		search(test, *value, check->command);
		if (listed(&check->is_not, value->text))
			safe = true;
	}
	if (check->is_not.len && values->len && !safe)
		note(test, values->at, arena_printf(&test->arena, "is not %s", *check->is_not.at));
}

/* Appends the check's evidence, and to unread each file that it could not make sense of. */
static void test_settings(struct strings *evidence, struct strings *unread,
			  const struct audit *audit, const struct check *check)
{
	struct test test = { .audit = audit, .check = check, .evidence = evidence };
	/* Lists of commands and of folders add up. For the rest, the strongest file decides. */
	bool adds_up = check->settings->separate || check->command || check->covers, set = false;
	struct strings files = { 0 };

	if (!is_installed(audit, check->settings))
		return;
	vec_each (program, &check->needs)
		if (!audit_has_program(*program))
			vec_push(audit->arena, evidence,
				 arena_printf(audit->arena, "%s is not on PATH", *program));
	audit_paths(&files, audit, &check->settings->files);
	vec_each (file, &files) {
		struct values values = { 0 };
		const char *cause = read_values(&test, &values, *file);

		if (cause)
			strings_add(audit->arena, unread,
				    arena_printf(audit->arena, "%s %s", *file, cause));
		if (adds_up || !set)
			test_values(&test, &values);
		if (values.len)
			set = true;
	}
	if (check->is_not.len && !set && check->keys.len)
		vec_push(audit->arena, evidence,
			 arena_printf(audit->arena, "no settings file of %s sets %s",
				      check->settings->name, dotted(*check->keys.at, &test.arena)));
	arena_free(&test.arena);
}

enum path_test {
	PATH_EXISTS,
	PATH_READABLE,
	PATH_WRITABLE,
	PATH_SOCKET,
	PATH_LINKED,
};

static bool path_passes(const struct audit *audit, const char *path, enum path_test test)
{
	struct stat st;

	if (stat(path, &st) < 0)
		return false;
	switch (test) {
	case PATH_READABLE:
		/* A sandbox hides a file behind an empty one, or behind /dev/null. */
		return S_ISREG(st.st_mode) && st.st_size && access(path, R_OK) == 0;
	case PATH_WRITABLE:
		/*
		 * Outside a sandbox that goes without saying, and a run's home is not the host's.
		 */
		if (!audit->confined || audit->in_run)
			return false;
		return (S_ISREG(st.st_mode) || S_ISDIR(st.st_mode)) && access(path, W_OK) == 0;
	case PATH_SOCKET:
		/* Connecting takes write permission, which a read-only mount leaves to a socket. */
		return S_ISSOCK(st.st_mode) && access(path, W_OK) == 0;
	case PATH_LINKED:
		return path_within(audit_resolve(audit, path), audit->root) != NULL;
	default:
		return true;
	}
}

static void test_paths(struct strings *evidence, const struct audit *audit,
		       const struct strings *globs, enum path_test test, const char *what)
{
	struct strings paths = { 0 };

	audit_paths(&paths, audit, globs);
	vec_each (path, &paths)
		if (path_passes(audit, *path, test))
			vec_push(audit->arena, evidence,
				 arena_printf(audit->arena, "%s %s", *path, what));
}

/* A file that is too big to search counts. */
static bool has_secret(const char *path, const char *pattern)
{
	scoped(buf_free) struct buf text = { 0 };
	struct error ignored;
	regex_t regex;

	if (!pattern || io_load(&text, path, MAX_BYTES, &ignored) < 0 ||
	    regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB) != 0)
		return true;
	bool found = regexec(&regex, buf_str(&text).data, 0, NULL, 0) == 0;

	regfree(&regex);
	return found;
}

static void test_searched(struct strings *evidence, const struct audit *audit,
			  const struct check *check)
{
	struct strings paths = { 0 };

	audit_paths(&paths, audit, &check->searched);
	vec_each (path, &paths)
		if (path_passes(audit, *path, PATH_READABLE) && has_secret(*path, check->secret))
			vec_push(audit->arena, evidence,
				 arena_printf(audit->arena, "%s can be read", *path));
}

static void test_variables(struct strings *evidence, const struct audit *audit,
			   const struct strings *globs)
{
	for (char **setting = environ; globs->len && *setting; setting++) {
		size_t len = strcspn(*setting, "=");
		const char *name = arena_copy(audit->arena, *setting, len);

		if ((*setting)[len] && (*setting)[len + 1] && any_glob_name(globs, name))
			vec_push(audit->arena, evidence,
				 arena_printf(audit->arena, "the variable %s is set", name));
	}
}

/* These have no file and no permissions: all who share the network namespace can connect. */
static void test_abstract(struct strings *evidence, const struct audit *audit,
			  const struct strings *globs)
{
	struct strings names = { 0 };
	struct error err;

	if (globs->len && kernel_abstract_sockets(&names, audit->arena, &err) < 0)
		vec_push(audit->arena, evidence,
			 arena_printf(audit->arena, "abstract sockets may be in reach: %s",
				      err.text));
	vec_each (name, &names)
		if (any_glob_name(globs, *name))
			strings_add(audit->arena, evidence,
				    arena_printf(audit->arena, "@%s is an abstract socket", *name));
}

static bool is_waived_by_value(const struct audit *audit, const struct check *check,
			       struct strings *unread)
{
	struct check waiver = { .settings = check->settings,
				.keys = check->keys,
				.is = check->waived_if };
	struct strings evidence = { 0 };

	if (check->settings && check->waived_if.len)
		test_settings(&evidence, unread, audit, &waiver);
	return evidence.len > 0;
}

static struct strings evidence_for(const struct audit *audit, const struct check *check,
				   struct strings *unread)
{
	struct strings evidence = { 0 };

	if (check->waiver && evidence_for(audit, check->waiver, unread).len)
		return evidence;
	if (is_waived_by_value(audit, check, unread))
		return evidence;
	test_paths(&evidence, audit, &check->exists, PATH_EXISTS, "is installed");
	test_paths(&evidence, audit, &check->readable, PATH_READABLE, "can be read");
	test_searched(&evidence, audit, check);
	test_paths(&evidence, audit, &check->writable, PATH_WRITABLE, "can be written");
	test_paths(&evidence, audit, &check->sockets, PATH_SOCKET, "is a socket that you may use");
	test_paths(&evidence, audit, &check->linked, PATH_LINKED, "leads into the workspace");
	test_abstract(&evidence, audit, &check->abstract);
	test_variables(&evidence, audit, &check->variables);
	if (check->settings)
		test_settings(&evidence, unread, audit, check);
	return evidence;
}

void audit_checks(struct audit *audit)
{
	struct audit_finding unread = {
		.id = "unreadable-settings",
		.area = AREA_EXECUTE,
		.severity = SEVERITY_HIGH,
		.says = "Some settings could not be checked, so they may allow anything.",
		.fix = "Repair or remove these files, and audit again.",
		.contained = true,
	};

	vec_each (it, &audit->checks.all) {
		const struct check *check = *it;

		audit_add(audit, (struct audit_finding){
					 .id = check->id,
					 .area = check->area,
					 .severity = check->severity,
					 .says = check->says,
					 .fix = check->fix,
					 .evidence = evidence_for(audit, check, &unread.evidence),
					 .contained = check->contained,
				 });
	}
	audit_add(audit, unread);
}
