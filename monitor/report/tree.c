#include "report/tree.h"

#include "base/path.h"
#include "base/text.h"
#include "report/show.h"
#include "report/signals.h"

#include <ctype.h>

enum {
	FILES_SHOWN = 10, /* Edited ones, with their content. */
	FILES_NAMED = 20,
	PLAIN_PACKAGES_NAMED = 40, /* Of each state. One that stands out is always named. */
	END_LINES = 60,		   /* Shown at each end of a longer file. */
	LINE_BYTES = 1000,
};

static const char *const file_states[] = {
	[SEALED_CHANGED] = "changed", [SEALED_ADDED] = "added", [SEALED_REMOVED] = "removed"
};
static const char *const package_states[] = {
	[SEALED_CHANGED] = "upgraded", [SEALED_ADDED] = "added", [SEALED_REMOVED] = "removed"
};

static void show_row(const struct screen *screen, const char *text)
{
	show_diff_line(screen, ' ', str_of(text));
}

static void show_file_line(const struct screen *screen, char origin, struct str line)
{
	scoped(buf_free) struct buf folded = { 0 };

	if (line.len > LINE_BYTES) {
		text_fold_blanks(&folded, line);
		line = buf_str(&folded);
	}
	if (line.len <= LINE_BYTES) {
		show_diff_line(screen, origin, line);
		return;
	}
	show_diff_line(screen, origin, (struct str){ line.data, LINE_BYTES / 2 });
	screen_say(screen,
		   "  %zu bytes of that line are NOT shown here. It ends:", line.len - LINE_BYTES);
	show_diff_line(screen, origin,
		       (struct str){ line.data + line.len - LINE_BYTES / 2, LINE_BYTES / 2 });
}

/* Empty lines are left out, so that none can push code out of sight. */
static void show_text(const struct screen *screen, char origin, struct str text,
		      struct arena *arena)
{
	struct {
		VEC(struct str);
	} ends = { 0 }; /* The first lines, then a ring of the last. */
	size_t count = 0;

	for (size_t start = 0, at = 0, blanks = 0; at <= text.len; at++) {
		if (at < text.len && text.data[at] != '\n') {
			blanks += isspace((unsigned char)text.data[at]) != 0;
			continue;
		}
		struct str line = { text.data + start, at - start };

		if (blanks < line.len && count < 2 * (size_t)END_LINES)
			vec_push(arena, &ends, line);
		else if (blanks < line.len)
			ends.at[END_LINES + count % END_LINES] = line;
		count += blanks < line.len;
		start = at + 1;
		blanks = 0;
	}
	size_t skipped = count - ends.len;

	for (size_t i = 0; i < ends.len; i++) {
		if (i == END_LINES && skipped)
			screen_say(screen, "  %zu line%s in between are NOT shown here.", skipped,
				   plural(skipped));
		show_file_line(screen, origin,
			       ends.at[i < END_LINES ? i : END_LINES + (i + skipped) % END_LINES]);
	}
}

static void show_edited(const struct screen *screen, const struct tree_summary *tree,
			const struct sealed_file *file)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct pen pen = pen_begin(screen, STYLE_RED, "  Edited after installing:", "      ");
	struct image image;

	show_name(&pen, path_join(&arena, tree->path, file->path), NULL);
	pen_end(&pen);
	if (!tree_read(&image, tree, file, &arena)) {
		screen_say(screen,
			   "  It cannot be read, or has changed again, and is NOT shown here.");
	} else if (image.kind == FILE_LINK) {
		screen_say(screen, "  It is a symbolic link to %s", image.bytes.data);
	} else if (is_big_binary(image.bytes)) {
		screen_say(screen, "  It is binary, %zu bytes, which are NOT shown here.",
			   image.bytes.len);
	} else {
		struct marks marks = marks_in_text(workspace_policy(tree->workspace), str_of(""),
						   image.bytes, NULL, &arena);

		show_marks(screen, &marks);
		show_text(screen, file->state == SEALED_ADDED ? '+' : ' ', image.bytes, &arena);
	}
}

static void name_files(const struct screen *screen, const struct sealed_files *files,
		       struct arena *arena)
{
	for (enum sealed_state state = SEALED_CHANGED; state <= SEALED_REMOVED; state++) {
		size_t count = 0;

		vec_each (file, files)
			if (file->state == state && ++count <= FILES_NAMED)
				show_row(screen, arena_printf(arena, "%s %s", file_states[state],
							      file->path));
		if (count > FILES_NAMED)
			show_row(screen, arena_printf(arena, "%s %zu more files",
						      file_states[state], count - FILES_NAMED));
	}
}

static bool is_unasked(const struct tree_summary *tree, const struct package *package)
{
	return tree->lockfiles.len && package->state != SEALED_REMOVED && !package->locked;
}

static bool stands_out(const struct tree_summary *tree, const struct package *package)
{
	return package->scripts.len || package->unread || is_unasked(tree, package);
}

static void show_package(const struct screen *screen, const struct tree_summary *tree,
			 const struct package *package)
{
	scoped(buf_free) struct buf row = { 0 };

	buf_printf(&row, "%s %s", package_states[package->state], package->name);
	if (package->old_version)
		buf_printf(&row, " from %s", package->old_version);
	if (package->version)
		buf_printf(&row, " %s%s", package->state == SEALED_CHANGED ? "to " : "",
			   package->version);
	if (package->unread)
		buf_adds(&row, ", whose manifest could NOT be read");
	else if (is_unasked(tree, package))
		buf_adds(&row, ", which the lockfile does NOT ask for");
	show_row(screen, row.data);
	vec_each (script, &package->scripts)
		show_row(screen, arena_printf(tree->arena, "  runs on %s: %s", script->name,
					      script->command));
}

static void show_packages(const struct screen *screen, const struct tree_summary *tree)
{
	size_t counts[countof(package_states)] = { 0 }, unasked = 0;

	vec_each (package, &tree->packages) {
		counts[(*package)->state]++;
		unasked += is_unasked(tree, *package);
	}
	screen_say(screen, "  Packages: %zu added, %zu upgraded, %zu removed.",
		   counts[SEALED_ADDED], counts[SEALED_CHANGED], counts[SEALED_REMOVED]);
	if (!tree->lockfiles.len)
		screen_say(screen, "  There is no lockfile to compare them with.");
	else if (unasked)
		screen_say(screen, "  %s does not ask for %zu of them.", tree->lockfiles.at[0],
			   unasked);
	else if (counts[SEALED_REMOVED] < tree->packages.len)
		screen_say(screen, "  %s asks for each that was installed.", tree->lockfiles.at[0]);
	vec_each (package, &tree->packages)
		if (stands_out(tree, *package))
			show_package(screen, tree, *package);
	for (enum sealed_state state = SEALED_CHANGED; state <= SEALED_REMOVED; state++) {
		size_t count = 0;

		vec_each (package, &tree->packages)
			if ((*package)->state == state && !stands_out(tree, *package) &&
			    ++count <= PLAIN_PACKAGES_NAMED)
				show_package(screen, tree, *package);
		if (count > PLAIN_PACKAGES_NAMED)
			show_row(screen,
				 arena_printf(tree->arena, "%s %zu more packages",
					      package_states[state], count - PLAIN_PACKAGES_NAMED));
	}
}

void show_tree_summary(const struct screen *screen, const struct tree_summary *tree)
{
	const struct sealed_files *edited = &tree->edited;

	screen_say(screen, "  It is an installed tree, approved as a whole.");
	for (size_t i = 0; i < edited->len && i < FILES_SHOWN; i++)
		show_edited(screen, tree, &edited->at[i]);
	if (edited->len > FILES_SHOWN) {
		screen_say(screen, "  Also edited after installing, and NOT shown here:");
		name_files(screen,
			   &(struct sealed_files){ .at = edited->at + FILES_SHOWN,
						   .len = edited->len - FILES_SHOWN },
			   tree->arena);
	}
	if (tree->packages.len)
		show_packages(screen, tree);
	if (tree->others.len)
		screen_say(screen, "  %s that differ:",
			   edited->len || tree->packages.len ? "Other files" : "Files");
	name_files(screen, &tree->others, tree->arena);
}

static void json_package(struct json *json, const struct tree_summary *tree,
			 const struct package *package)
{
	json_open(json, NULL, '{');
	json_string(json, "name", package->name);
	json_string(json, "kind", package_states[package->state]);
	json_string(json, "version", package->version);
	json_string(json, "old_version", package->old_version);
	if (tree->lockfiles.len && package->state != SEALED_REMOVED)
		json_bool(json, "locked", package->locked);
	else
		json_string(json, "locked", NULL);
	json_open(json, "scripts", '[');
	vec_each (script, &package->scripts) {
		json_open(json, NULL, '{');
		json_string(json, "name", script->name);
		json_string(json, "command", script->command);
		json_close(json, '}');
	}
	json_close_each(json, "]}");
}

void json_tree_summary(struct json *json, const struct tree_summary *tree)
{
	json_open(json, "edited", '[');
	vec_each (file, &tree->edited)
		json_string(json, NULL, path_join(tree->arena, tree->path, file->path));
	json_close(json, ']');
	json_open(json, "packages", '[');
	vec_each (package, &tree->packages)
		json_package(json, tree, *package);
	json_close(json, ']');
}
