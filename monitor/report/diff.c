/*
 * diff.c: all about a change.
 *
 * Only a change's heading starts in the first column. Each row of its content has a gutter, which
 * ends in ">" where a long line goes on, so that content cannot pass for anything else.
 */
#include "git/lines.h"
#include "report/callees.h"
#include "report/show.h"
#include "store/content.h"
#include "workspace/seal.h"

#include <sys/stat.h>

enum {
	BINARY_SHOWN = 4096, /* Bytes of binary content that are still spelt out. */
};

struct diff_view {
	const struct screen *screen;
	struct ledger *ledger; /* NULL if the two versions of the file are given instead. */
	const struct image *before, *after;
	struct error *err;
	struct arena arena;
	struct callees callees; /* Among the pending changes. */
};

static void drop_view(struct diff_view *view)
{
	callees_free(&view->callees);
	arena_free(&view->arena);
}

static void diff_line(void *context, char origin, struct str line)
{
	const struct diff_view *view = context;
	enum style style = origin == '+'   ? STYLE_GREEN
			   : origin == '-' ? STYLE_RED
			   : origin == ' ' ? STYLE_PLAIN
					   : STYLE_FAINT;
	char start[] = "  | ", margin[] = "  |>";

	if (origin != ' ')
		start[2] = margin[2] = origin;
	if (origin == '@') {
		/* What follows the line numbers is a line of the file, cut short. */
		const char *end =
			line.len > 3 ? memmem(line.data + 2, line.len - 2, " @@", 3) : NULL;

		if (end)
			line = (struct str){ line.data + 3, (size_t)(end - line.data - 3) };
	}
	struct pen pen = pen_begin(view->screen, style, start, margin);

	pen_code(&pen, line);
	pen_end(&pen);
}

static void explain_trigger(const struct screen *screen, const struct change *change)
{
	if (!change->says)
		return;
	const char *when = skip_prefix(change->says, "runs ");

	if (change->kind == CHANGE_DELETED)
		screen_say(screen, "  This deletes something that %s.", change->says);
	else if (change_is_held(change) && when)
		screen_say(screen, "  This would have run %s.", when);
	else
		screen_say(screen, "  This %s.", change->says);
}

static const char *whereabouts(const struct change *change)
{
	if (!change_is_pending(change))
		return NULL;
	if (change_is_held(change) && change->kind == CHANGE_DELETED)
		return "It has been put back until you approve the deletion.";
	if (change_is_held(change))
		return "It is in quarantine until you approve it.";
	if (change->standing)
		return "It was there before its rule was, so it stays in place.";
	return NULL;
}

static void explain_hint(const struct screen *screen, const struct hint *hint)
{
	if (!hint->agent)
		return;
	screen_say(screen, "  Unverified: it appeared during %s's %s call%s%s%s%s", hint->agent,
		   hint->tool ? hint->tool : "tool", hint->call ? " " : "",
		   hint->call ? hint->call : "", hint->subject ? ": " : ".",
		   hint->subject ? hint->subject : "");
}

static void explain(const struct diff_view *view, const struct change *change)
{
	const struct screen *screen = view->screen;
	const char *where = whereabouts(change);

	explain_trigger(screen, change);
	if (where)
		screen_say(screen, "  %s", where);
	if (change->kind == CHANGE_RETURNED)
		screen_say(screen, "  It goes back to a value that an approved change replaced.");
	if (change->rejected && change_is_pending(change))
		screen_say(screen, "  You have rejected it before.");
	if (change_is_contested(change))
		screen_say(screen, "  Something keeps writing it back, so it may have run.");
	if (change->renamed_to)
		screen_say(screen, "  It could not be stored, and was renamed to %s",
			   change->renamed_to);
	if (change->chain)
		screen_say(screen, "  Reached through: %s", change->chain);
	if (change->note)
		screen_say(screen, "  Note: %s", change->note);
	explain_hint(screen, &change->hint);
	vec_each (callee, callees_of(&view->callees, change)) {
		struct short_id id = change_short_id(&callee->id);

		screen_say(screen, "  Calls: %s%s%s (%s)", callee->path, *callee->key ? " " : "",
			   callee->key, id.text);
	}
}

/* One NUL does not make a script binary: that would be a way to hide it. */
static bool is_big_binary(struct str bytes)
{
	size_t odd = 0;

	for (size_t i = 0; i < bytes.len; i++) {
		unsigned char byte = (unsigned char)bytes.data[i];

		odd += byte < '\t' || (byte > '\r' && byte < ' ');
	}
	return bytes.len > BINARY_SHOWN && odd > bytes.len / 16;
}

/* Says what a diff of its lines would not, and returns the text to compare. */
static struct str describe_image(const struct diff_view *view, const struct change *change,
				 const struct image *image, bool old)
{
	const char *it = old ? "It was" : "It is";
	struct short_id id = change_short_id(&change->id);

	if (image->kind == FILE_LINK)
		screen_say(view->screen, "  %s a symbolic link to %.*s", it, (int)image->bytes.len,
			   image->bytes.data);
	else if (image->kind == FILE_FOLDER || image->kind == FILE_SPECIAL)
		screen_say(view->screen, "  %s not a regular file.", it);
	else if (is_big_binary(image->bytes) && !view->ledger)
		screen_say(view->screen, "  %s binary, %zu bytes, which are NOT shown here.", it,
			   image->bytes.len);
	else if (is_big_binary(image->bytes))
		screen_say(view->screen,
			   "  %s binary, %zu bytes, which are NOT shown here. To see them: "
			   "hostgate show %s%s",
			   it, image->bytes.len, old ? "--baseline " : "", id.text);
	else if (image->bytes.len)
		return image->bytes;
	return str_of("");
}

static void describe_mode(const struct diff_view *view, const struct image *before,
			  const struct image *after)
{
	if (after->kind != FILE_REGULAR)
		return;
	if (before->kind == FILE_REGULAR && before->mode != after->mode)
		screen_say(view->screen, "  Its mode was %03o and is now %03o.", before->mode,
			   after->mode);
	else if (before->kind != FILE_REGULAR && after->mode & (S_IXUSR | S_IXGRP | S_IXOTH))
		screen_say(view->screen, "  It is executable (mode %03o).", after->mode);
}

static void diff_tree(struct diff_view *view, const struct image *before, const struct image *after)
{
	scoped(buf_free) struct buf lines = { 0 };

	screen_say(view->screen, "  It is an installed tree, approved as a whole. What differs:");
	seal_compare(&lines, before->bytes, after->bytes);
	for (const char *line = buf_str(&lines).data, *end; *line; line = end + (*end == '\n')) {
		end = strchrnul(line, '\n');
		diff_line(view, ' ', (struct str){ line, (size_t)(end - line) });
	}
}

static int diff_images(struct diff_view *view, const struct change *change,
		       const struct image *before, const struct image *after)
{
	describe_mode(view, before, after);
	struct str was = describe_image(view, change, before, true);
	struct str is = describe_image(view, change, after, false);

	return lines_diff(was, is, diff_line, view, view->err);
}

static int diff_file(struct diff_view *view, const struct change *change)
{
	if (view->before && view->after)
		return diff_images(view, change, view->before, view->after);
	scoped(arena_free) struct arena arena = { 0 };
	struct image before = { .bytes = str_of("") }, after = before;
	bool have_before = content_get(&before, view->ledger, &change->baseline, &arena);
	bool have_after = content_get(&after, view->ledger, &change->content, &arena);
	int status = ledger_check(view->ledger, view->err);

	if (status < 0)
		return status;
	if (!have_after || (after.kind == FILE_ABSENT && change->kind != CHANGE_DELETED)) {
		screen_say(view->screen, "  There is no stored content to show.");
		return 0;
	}
	if (!have_before)
		screen_say(view->screen, "  The earlier version is not stored.");
	if (change->tree) {
		diff_tree(view, &before, &after);
		return 0;
	}
	return diff_images(view, change, &before, &after);
}

/* A value is no file: neither its line numbers nor its last newline mean anything. */
static void value_line(void *context, char origin, struct str line)
{
	if (origin != '@')
		diff_line(context, origin, line);
	else if (!memmem(line.data, line.len, "+1,", 3) && !memmem(line.data, line.len, "+1 ", 3) &&
		 !memmem(line.data, line.len, "+0,", 3))
		diff_line(context, '@', str_of("..."));
}

static int diff_key(struct diff_view *view, const struct change *change)
{
	scoped(drop_mem) char *was = change->before ? xasprintf("%s\n", change->before) : NULL;
	scoped(drop_mem) char *is = change->after ? xasprintf("%s\n", change->after) : NULL;

	/* Two values can read the same, as 1 and "1" do. The files then show the difference. */
	if (was && is && streq(was, is))
		return diff_file(view, change);
	return lines_diff(str_of(was ? was : ""), str_of(is ? is : ""), value_line, view,
			  view->err);
}

int show_content(const struct screen *screen, struct ledger *ledger, const struct change *change,
		 struct error *err)
{
	struct diff_view view = { .screen = screen, .ledger = ledger, .err = err };

	return change->before || change->after ? diff_key(&view, change) : diff_file(&view, change);
}

int show_versions(const struct screen *screen, const struct change *change,
		  const struct image *before, const struct image *after, struct error *err)
{
	struct diff_view view = { .screen = screen, .before = before, .after = after, .err = err };

	return change->before || change->after ? diff_key(&view, change) : diff_file(&view, change);
}

void show_reasons(const struct screen *screen, const struct change *change)
{
	explain(&(struct diff_view){ .screen = screen }, change);
}

static int diff_change(struct diff_view *view, const struct change *change)
{
	struct pen pen = pen_begin(view->screen, STYLE_PLAIN, "", "      ");
	const char *kind = change_kind_name(change->kind);

	show_tag(&pen, change);
	show_name(&pen, change->path, change->key);
	pen_style(&pen, STYLE_FAINT);
	pen_word(&pen, " ",
		 change->line ? arena_printf(&view->arena, "(%s, line %u)", kind, change->line)
			      : arena_printf(&view->arena, "(%s)", kind));
	pen_end(&pen);
	explain(view, change);
	return show_content(view->screen, view->ledger, change, view->err);
}

int show_diffs(const struct screen *screen, struct ledger *ledger, const struct changes *changes,
	       struct error *err)
{
	scoped(drop_view) struct diff_view view = { .screen = screen,
						    .ledger = ledger,
						    .err = err };
	struct changes pending = { 0 };
	int status = 0;

	if (changes->len)
		changes_pending(&pending, ledger, changes->at[0].workspace, &view.arena);
	view.callees = callees_among(&pending);
	for (size_t i = 0; i < changes->len && status == 0; i++) {
		if (i)
			fputc('\n', screen->out);
		status = diff_change(&view, &changes->at[i]);
	}
	return status;
}
