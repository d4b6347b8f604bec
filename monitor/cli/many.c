#include "base/io.h"
#include "base/path.h"
#include "cli/cli.h"

#include <sys/param.h>

enum {
	DEEPEST_REPOSITORY = 6 /* Folders below the one that is searched. */
};

bool many_asked(const struct context *cx, int argc)
{
	return argc > 2 || cli_flag(cx, "all") || cli_flag(cx, "recursive");
}

static int add_workspaces_below(struct context *cx, const char *dir, struct strings *out)
{
	struct registrations all = { 0 };
	const char *top = "";
	bool found = false;
	int status = cli_ledger(cx, false);

	if (status == -ENOENT)
		return error_say(&cx->err, ESRCH, "no workspace is registered");
	if (status == 0)
		status = cli_resolve(cx, dir, &top);
	if (status == 0 && !cx->sandboxed)
		status = cli_follow(cx, top);
	if (status < 0)
		return status;
	registry_list(&all, cx->ledger, &cx->arena);
	vec_each (registration, &all) {
		if (!registration->active || registration->kind == WORKSPACE_VACANT ||
		    !path_within(registration->root, top))
			continue;
		strings_add(&cx->arena, out, registration->root);
		found = true;
	}
	status = ledger_check(cx->ledger, &cx->err);
	if (status == 0 && !found)
		return error_say(&cx->err, ESRCH, "no workspace is registered at or below %s", top);
	return status;
}

int many_workspaces(struct context *cx, char **dirs, struct strings *out)
{
	int status = 0;

	if (cli_flag(cx, "all") && (*dirs || cli_flag(cx, "recursive")))
		return cli_misuse(cx, "--all takes no folder, and excludes --recursive");
	if (!*dirs)
		return add_workspaces_below(cx, cli_flag(cx, "all") ? "/" : ".", out);
	for (; *dirs && status == 0; dirs++) {
		struct registration registration;

		if (cli_flag(cx, "recursive"))
			status = add_workspaces_below(cx, *dirs, out);
		else if (cli_registration(cx, *dirs, &registration) == 0)
			strings_add(&cx->arena, out, registration.root);
		else
			strings_add(&cx->arena, out, *dirs); /* It fails again in its turn. */
	}
	return status;
}

/* It follows no link and enters no repository, so a writer in one cannot add to the list. */
static void find_work_trees(struct strings *out, const char *dir, int depth, struct arena *arena)
{
	struct strings folders = { 0 };
	struct stat st;

	if (lstat(path_join(arena, dir, ".git"), &st) == 0) {
		strings_add(arena, out, dir);
		return;
	}
	if (depth == DEEPEST_REPOSITORY)
		return;
	scoped(drop_listing) DIR *listing = opendir(dir);

	if (!listing) {
		complain("cannot search %s: %s", dir, strerror(errno));
		return;
	}
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (*entry->d_name == '.')
			continue;
		if (fstatat(dirfd(listing), entry->d_name, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
		    S_ISDIR(st.st_mode))
			vec_push(arena, &folders, path_join(arena, dir, entry->d_name));
	}
	strings_sort(&folders);
	vec_each (folder, &folders)
		find_work_trees(out, *folder, depth + 1, arena);
}

int many_repositories(struct context *cx, char **dirs, struct strings *out)
{
	for (const char *dir = *dirs ? *dirs++ : "."; dir; dir = *dirs ? *dirs++ : NULL) {
		const char *top;

		if (!cli_flag(cx, "recursive")) {
			strings_add(&cx->arena, out, dir);
			continue;
		}
		int status = place_find(cx, dir, &top);

		if (status < 0)
			return status;
		find_work_trees(out, top, 0, &cx->arena);
	}
	return out->len ? 0 : error_say(&cx->err, ENOENT, "no git repository was found there");
}

struct json many_json_begin(struct context *cx)
{
	if (!cx->many)
		return json_begin(stdout);
	struct json item = cx->many->json;

	json_open(&item, NULL, '{');
	cx->many->json.empty = false;
	return item;
}

void many_json_end(const struct context *cx, struct json *json)
{
	if (cx->many)
		json_close(json, '}');
	else
		json_end(json);
}

int many_run(struct context *cx, const struct strings *roots,
	     int (*one)(struct context *cx, const char *root))
{
	struct screen screen = screen_for(stdout);
	struct many many = { 0 };
	struct strings failed = { 0 };
	int worst = EXIT_FINE;

	if (cli_flag(cx, "json")) {
		many.json = json_begin(stdout);
		json_open(&many.json, "workspaces", '[');
	}
	cx->many = &many;
	for (size_t i = 0; i < roots->len && !cx->stopped; i++) {
		int status = one(cx, roots->at[i]);

		fflush(stdout);
		if (status < 0) {
			complain("%s: %s", roots->at[i], cx->err.text);
			vec_push(&cx->arena, &failed, roots->at[i]);
		}
		cx->stopped |= status == -ECANCELED;
		worst = MAX(worst, status < 0 ? EXIT_ERROR : status);
		workspace_close(cx->workspace);
		cx->workspace = NULL;
		cx->root = NULL;
	}
	cx->many = NULL;
	vec_each (sentence, &many.closing)
		screen_say(&screen, "%s", *sentence);
	if (cli_flag(cx, "json")) {
		json_close(&many.json, ']');
		json_strings(&many.json, "failed", &failed);
		json_end(&many.json);
	}
	return worst;
}
