/*
 * diff.c: all about a change.
 *
 * Only a change's heading starts in the first column. Each row of its content has a gutter, which
 * ends in ">" where a long line goes on, so that content cannot pass for anything else.
 */
#include "base/text.h"
#include "git/lines.h"
#include "report/callees.h"
#include "report/show.h"
#include "report/tree.h"
#include "store/content.h"

#include <ctype.h>
#include <sys/stat.h>

enum {
	BINARY_SHOWN = 4096, /* Bytes of binary content that are still spelt out. */
	CLAIM_SHOWN = 80,    /* Bytes of what a commit says of itself. */
};

static enum style line_style(char origin)
{
	if (origin == '+')
		return STYLE_GREEN;
	if (origin == '-')
		return STYLE_RED;
	return origin == ' ' ? STYLE_PLAIN : STYLE_FAINT;
}

void show_diff_line(const struct screen *screen, char origin, struct str line)
{
	char start[] = "  | ", margin[] = "  |>";

	if (origin != ' ')
		start[2] = margin[2] = origin;
	if (origin == '@' && line.len > 3) {
		/* What follows the line numbers is a line of the file, cut short. */
		const char *end = memmem(line.data + 2, line.len - 2, " @@", 3);

		if (end)
			line = (struct str){ line.data + 3, (size_t)(end - line.data - 3) };
	}
	struct pen pen = pen_begin(screen, line_style(origin), start, margin);

	pen_code(&pen, line);
	pen_end(&pen);
}

static void diff_line(void *screen, char origin, struct str line)
{
	show_diff_line(screen, origin, line);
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

static const char *where_it_is(const struct change *change)
{
	if (!change_is_pending(change))
		return NULL;
	if (change_is_held(change) && change->kind == CHANGE_DELETED)
		return "It has been put back until you approve the deletion.";
	if (change_is_held(change))
		return "It is in quarantine until you approve it.";
	if (change->history.preexisting)
		return "It was there before its rule was, so it stays in place.";
	return NULL;
}

static void explain_hint(const struct screen *screen, const struct hint *hint)
{
	scoped(buf_free) struct buf call = { 0 };

	buf_printf(&call, "%s's %s call", hint->agent, hint->tool ? hint->tool : "tool");
	if (hint->call)
		buf_printf(&call, " %s", hint->call);
	if (hint->subject)
		screen_say(screen, "  Unverified: it appeared during %s: %s", call.data,
			   hint->subject);
	else
		screen_say(screen, "  Unverified: it appeared during %s.", call.data);
}

/* A change's note, taken apart. */
struct notes {
	const char *plain;	/* All but the calls that cannot be resolved, or NULL. */
	const char *unresolved; /* The first of those, or NULL. */
	size_t more;
	bool cut; /* The scan stopped taking notes. */
};

static struct notes notes_of(const struct change *change, struct arena *arena)
{
	struct notes notes = { 0 };

	for (const char *rest = change->note, *end; rest; rest = end ? end + strlen("; ") : NULL) {
		end = strstr(rest, "; ");
		const char *part =
			arena_copy(arena, rest, end ? (size_t)(end - rest) : strlen(rest));

		if (skip_prefix(part, NOTE_UNRESOLVED) && notes.unresolved)
			notes.more++;
		else if (skip_prefix(part, NOTE_UNRESOLVED))
			notes.unresolved = part;
		else if (notes.more && !end && streq(part, "and more"))
			notes.cut = true;
		else
			notes.plain = notes.plain ? arena_printf(arena, "%s; %s", notes.plain, part)
						  : part;
	}
	return notes;
}

/* Most makefiles have many such calls, whatever the change. So they get one line, at the end. */
void show_unresolved(const struct screen *screen, const struct change *change)
{
	scoped(arena_free) struct arena arena = { 0 };
	struct notes notes = notes_of(change, &arena);

	if (notes.more)
		screen_say(screen, "  Note: %s (and %s%zu more such call%s)", notes.unresolved,
			   notes.cut ? "over " : "", notes.more, plural(notes.more));
	else if (notes.unresolved)
		screen_say(screen, "  Note: %s", notes.unresolved);
}

static void explain_source(const struct screen *screen, const struct change *change,
			   const struct commit_summary *commit, struct arena *arena)
{
	struct provenance by = change_provenance(change);

	if (!commit || by.who != WHO_UNKNOWN || by.evidence != EVIDENCE_NONE)
		screen_say(screen, "  Made by: %s", provenance_text(&by, arena));
	if (commit)
		screen_say(screen, "  From commit %.12s, which names %s as its author: %s",
			   commit->id, text_shorten(arena, commit->author, CLAIM_SHOWN),
			   text_shorten(arena, commit->subject, CLAIM_SHOWN));
	if (change->hint.agent)
		explain_hint(screen, &change->hint);
}

void show_reasons(const struct screen *screen, const struct change *change,
		  const struct commit_summary *commit, const struct marks *marks)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *note = notes_of(change, &arena).plain;
	const char *where = where_it_is(change);

	explain_trigger(screen, change);
	if (where)
		screen_say(screen, "  %s", where);
	if (change->kind == CHANGE_RETURNED)
		screen_say(screen, "  It goes back to a value that an approved change replaced.");
	if (change->history.rejected && change_is_pending(change))
		screen_say(screen, "  You have rejected it before.");
	if (change_is_contested(change))
		screen_say(screen, "  Something keeps writing it back, so it may have run.");
	if (change->renamed_to)
		screen_say(screen, "  It could not be stored, and was renamed to %s",
			   change->renamed_to);
	if (change->chain)
		screen_say(screen, "  Reached through: %s", chain_text(change->chain, &arena));
	if (note)
		screen_say(screen, "  Note: %s", note);
	explain_source(screen, change, commit, &arena);
	show_marks(screen, marks);
}

/* One NUL does not make a script binary: that would be a way to hide it. */
bool is_big_binary(struct str bytes)
{
	size_t odd = 0;

	for (size_t i = 0; i < bytes.len; i++) {
		unsigned char byte = (unsigned char)bytes.data[i];

		if (byte < ' ' && !isspace(byte))
			odd++;
	}
	return bytes.len > BINARY_SHOWN && odd > bytes.len / 16;
}

/* Says what a diff of its lines would not, and returns the text to compare. */
static struct str describe_image(const struct screen *screen, const char *id,
				 const struct image *image, bool old)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *it = old ? "It was" : "It is";

	if (image->kind == FILE_LINK)
		screen_say(screen, "  %s a symbolic link to %.*s", it, (int)image->bytes.len,
			   image->bytes.data);
	else if (image->kind == FILE_FOLDER || image->kind == FILE_SPECIAL)
		screen_say(screen, "  %s not a regular file.", it);
	else if (is_big_binary(image->bytes) && !id)
		screen_say(screen, "  %s binary, %zu bytes, which are NOT shown here.", it,
			   image->bytes.len);
	else if (is_big_binary(image->bytes))
		screen_hint(screen,
			    arena_printf(
				    &arena,
				    "  %s binary, %zu bytes, which are NOT shown here. To see them",
				    it, image->bytes.len),
			    "show %s%s", old ? "--baseline " : "", id);
	else if (image->bytes.len)
		return image->bytes;
	return str_of("");
}

static void describe_mode(const struct screen *screen, const struct image *before,
			  const struct image *after)
{
	if (after->kind != FILE_REGULAR)
		return;
	if (before->kind == FILE_REGULAR && before->mode != after->mode)
		screen_say(screen, "  Its mode was %03o and is now %03o.", before->mode,
			   after->mode);
	else if (before->kind != FILE_REGULAR && after->mode & (S_IXUSR | S_IXGRP | S_IXOTH))
		screen_say(screen, "  It is executable (mode %03o).", after->mode);
}

/* id is the change's, or NULL if its content is not stored. */
static int diff_images(const struct screen *screen, const char *id, const struct image *before,
		       const struct image *after, struct error *err)
{
	describe_mode(screen, before, after);
	struct str was = describe_image(screen, id, before, true);
	struct str is = describe_image(screen, id, after, false);

	return lines_diff(was, is, diff_line, (void *)screen, err);
}

/* A value is no file: neither its line numbers nor its last newline mean anything. */
static void value_line(void *screen, char origin, struct str line)
{
	if (origin != '@') {
		diff_line(screen, origin, line);
		return;
	}
	const char *plus = memchr(line.data, '+', line.len);

	if (plus && strtoul(plus + 1, NULL, 10) > 1)
		diff_line(screen, '@', str_of("..."));
}

/* Two values can read the same, as 1 and "1" do. The files then show the difference. */
static bool values_differ(const struct change *change)
{
	if (change->before && change->after)
		return !streq(change->before, change->after);
	return change->before || change->after;
}

static int diff_values(const struct screen *screen, const struct change *change, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	const char *was = change->before ? arena_printf(&arena, "%s\n", change->before) : "";
	const char *is = change->after ? arena_printf(&arena, "%s\n", change->after) : "";

	return lines_diff(str_of(was), str_of(is), value_line, (void *)screen, err);
}

/* An installed tree is also written to json, unless that is NULL. */
static int show_content(const struct screen *screen, struct json *json, struct workspace *workspace,
			const struct change *change, struct error *err)
{
	struct ledger *ledger = workspace_ledger(workspace);

	if (values_differ(change))
		return diff_values(screen, change, err);
	scoped(arena_free) struct arena arena = { 0 };
	struct image before = { .bytes = str_of("") }, after = before;
	bool have_before = content_get(&before, ledger, &change->baseline, &arena);
	bool have_after = content_get(&after, ledger, &change->content, &arena);
	int status = ledger_check(ledger, err);

	if (status < 0)
		return status;
	if (!have_after || (after.kind == FILE_ABSENT && change->kind != CHANGE_DELETED)) {
		screen_say(screen, "  There is no stored content to show.");
		return 0;
	}
	if (!have_before)
		screen_say(screen, "  The earlier version is not stored.");
	if (!change->tree)
		return diff_images(screen, change_short_id(&change->id).text, &before, &after, err);
	struct tree_summary tree =
		tree_summarise(workspace, change, before.bytes, after.bytes, &arena);

	show_tree_summary(screen, &tree);
	if (json)
		json_tree_summary(json, &tree);
	return 0;
}

int json_diff(struct json *json, struct workspace *workspace, const struct change *change,
	      struct blame *blame, struct error *err)
{
	scoped(arena_free) struct arena arena = { 0 };
	scoped(capture_free) struct capture diff = { 0 };
	struct screen screen = capture_begin(&diff);
	struct marks marks = marks_of(workspace, change, NULL, &arena);
	int status = show_content(&screen, json, workspace, change, err);

	json_commit(json, blame_in_workspace(blame, workspace, change));
	json_marks(json, &marks);
	json_string(json, "before", change->before);
	json_string(json, "after", change->after);
	json_bytes(json, "diff", capture_text(&diff));
	return status;
}

int show_versions(const struct screen *screen, const struct change *change,
		  const struct image *before, const struct image *after, struct error *err)
{
	if (values_differ(change))
		return diff_values(screen, change, err);
	return diff_images(screen, NULL, before, after, err);
}

void show_heading(struct pen *pen, const struct change *change, const char *verb)
{
	scoped(drop_mem) char *remark = change->line
						? xasprintf("(%s, line %u)", verb, change->line)
						: xasprintf("(%s)", verb);

	show_name(pen, change->path, change->key);
	pen_style(pen, STYLE_FAINT);
	pen_word(pen, " ", remark);
	pen_end(pen);
}

int show_diffs(const struct screen *screen, struct workspace *workspace,
	       const struct changes *changes, struct error *err)
{
	scoped(blame_free) struct blame blame = { 0 };
	struct ledger *ledger = workspace_ledger(workspace);
	scoped(arena_free) struct arena arena = { 0 };
	struct changes pending = { 0 };

	if (!changes->len)
		return 0;
	changes_pending(&pending, ledger, changes->at[0].workspace, &arena);
	scoped(callees_free) struct callees callees = callees_among(&pending);
	int status = ledger_check(ledger, err);

	for (size_t i = 0; i < changes->len && status == 0; i++) {
		const struct change *change = &changes->at[i];
		struct marks marks = { 0 };

		/* A tree's content starts with what its marks would say. */
		if (!change->tree)
			marks = marks_of(workspace, change, NULL, &arena);
		if (i > 0)
			fputc('\n', screen->out);
		struct pen pen = pen_begin(screen, STYLE_PLAIN, "", "      ");

		show_tag(&pen, change);
		show_heading(&pen, change, change_kind_name(change->kind));
		show_reasons(screen, change, blame_in_workspace(&blame, workspace, change), &marks);
		vec_each (callee, callees_of(&callees, change))
			screen_say(screen, "  Calls: %s (%s)", change_name(callee, &arena),
				   change_short_id(&callee->id).text);
		status = show_content(screen, NULL, workspace, change, err);
		show_unresolved(screen, change);
	}
	return status;
}
