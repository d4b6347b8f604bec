/*
 * forms.c: a report as text, JSON, Markdown, SARIF, GitHub's annotations or GitLab's Code Quality.
 *
 * The author of a pull request chooses every path, key and line in it, and each reader has syntax
 * of its own that such text must not reach. So all forms are built from the terminal's escaped
 * text, each adds its own quoting, and form_write last defuses what a CI runner would act on.
 */
#include "report/forms.h"

#include "base/text.h"
#include "formats/node.h"
#include "report/json.h"
#include "report/show.h"

#include <ctype.h>
#include <sys/param.h>

enum {
	TREE_FILES_NAMED = 100,
	NAME_BYTES = 160,
	PROSE_BYTES = 300,
	MARKDOWN_BYTES =
		64000, /* GitHub takes 65,536 characters, which leaves room for the ending. */
	MARKDOWN_ROWS = 50,
	MARKDOWN_DIFF_LINES = 60,
	MARKDOWN_DIFF_WIDTH = 400,
	CUT_LINE_END = 80,     /* Bytes that are kept from the end of a line that is cut. */
	SARIF_RESULTS = 5000,  /* GitHub keeps no more. */
	GITHUB_PER_LEVEL = 10, /* It shows no more for one step. The log has the rest. */
	GITHUB_DIFF_LINES = 16,
	GITHUB_DIFF_WIDTH = 200,
};

/* What each reader calls an action. */
static const struct {
	const char *sarif, *github, *gitlab;
} levels[] = {
	[ACTION_FLAG] = { "note", "notice", "info" },
	[ACTION_GATE] = { "warning", "warning", "major" },
	[ACTION_HOLD] = { "error", "error", "critical" },
};

/* "3 automation changes (2 hold, 1 gate)" */
static const char *report_headline(const struct report *report)
{
	const char *tally = "";

	if (!report->deltas.len)
		return "No automation changes";
	for (enum action action = ACTION_HOLD; action > ACTION_NONE; action--)
		if (report->counts[action])
			tally = arena_printf(report->arena, "%s%s%zu %s", tally, *tally ? ", " : "",
					     report->counts[action], action_name(action));
	return arena_printf(report->arena, "%zu automation change%s (%s)", report->deltas.len,
			    plural(report->deltas.len), tally);
}

/* "1a2b3c4d5e6f..6f5e4d3c2b1a", made only of ids. */
static const char *report_span(const struct report *report)
{
	const struct range *range = report->range;

	if (range->staged)
		return "the index";
	if (range->target)
		return arena_printf(report->arena, "%.12s...%.12s", range->target, range->head);
	if (!range->base)
		return arena_printf(report->arena, "%.12s", range->head);
	return arena_printf(report->arena, "%.12s..%.12s", range->base, range->head);
}

static const char *delta_verb(const struct delta *delta)
{
	return delta->unchanged ? "newly run" : change_kind_name(delta->change.kind);
}

static void delta_show_reasons(const struct screen *screen, const struct delta *delta)
{
	show_reasons(screen, &delta->change, delta->commit, &delta->marks);
	if (delta->unchanged)
		screen_say(screen, "  It has not changed, but did not run in this way before.");
	if (delta->change.kind == CHANGE_DELETED && delta->change.action > ACTION_FLAG)
		screen_say(screen, "  Without it, more may run.");
}

static void show_tree(const struct screen *screen, const struct differences *files)
{
	screen_say(screen, "  It is an installed tree, judged as a whole. Files that differ: %zu",
		   files->len);
	for (size_t i = 0; i < files->len && i < TREE_FILES_NAMED; i++) {
		const struct difference *file = &files->at[i];
		const char *gutter = file->after.kind ? "  ! " : "  - ";
		struct pen pen =
			pen_begin(screen, STYLE_PLAIN, file->before.kind ? gutter : "  + ", "  |>");

		pen_code(&pen, str_of(file->path));
		pen_end(&pen);
	}
	if (files->len > TREE_FILES_NAMED)
		screen_say(screen, "  and %zu more", files->len - TREE_FILES_NAMED);
}

static int delta_show_diff(const struct screen *screen, const struct delta *delta,
			   struct error *err)
{
	const struct change *change = &delta->change;

	if (change->tree)
		show_tree(screen, &delta->files);
	else if (!delta->after.kind && !change->after && change->kind != CHANGE_DELETED)
		screen_say(screen, "  Its content is NOT shown here.");
	else
		return show_versions(screen, change, &delta->before, &delta->after, err);
	return 0;
}

/* The longest start of escaped text that has at most limit bytes and splits no character. */
static struct str str_shorten(struct str text, size_t limit)
{
	if (text.len <= limit)
		return text;
	while (limit && (text.data[limit] & 0xc0) == 0x80)
		limit--;
	return (struct str){ text.data, limit };
}

/* Blanks are given up first, and then the middle, since what is hidden is put at the end. */
static void add_cut_line(struct buf *out, struct str line, size_t width)
{
	scoped(buf_free) struct buf folded = { 0 };

	if (line.len > width) {
		text_fold_blanks(&folded, line);
		line = buf_str(&folded);
	}
	struct str kept = str_shorten(line, width);

	buf_add(out, kept.data, kept.len);
	if (kept.len < line.len) {
		size_t end = MAX(kept.len, str_shorten(line, line.len - CUT_LINE_END).len);

		buf_printf(out, "\nCUT: %zu more bytes of that line, which ends: %.*s",
			   line.len - kept.len, (int)(line.len - end), line.data + end);
	}
	buf_addc(out, '\n');
}

/* Whether a row of a diff has nothing but its gutter and blanks. */
static bool is_empty_row(const char *row)
{
	for (row++; *row != '\n'; row++) {
		if (skip_prefix(row, "\\r"))
			row++;
		else if (!isblank((unsigned char)*row))
			return false;
	}
	return true;
}

/* Appends up to so many lines. A run of empty rows takes two of them at most. */
static void add_lines(struct buf *out, const char *text, size_t lines, size_t width)
{
	size_t count = 0, empty = 0;

	for (const char *at = text, *end; (end = strchr(at, '\n')); at = end + 1) {
		at += strspn(at, " ");
		if (at < end && is_empty_row(at)) {
			if (++empty > 1)
				continue;
		} else {
			if (empty > 1 && ++count <= lines)
				buf_printf(out, "Left out: %zu more empty line%s\n", empty - 1,
					   plural(empty - 1));
			empty = 0;
		}
		if (++count <= lines)
			add_cut_line(out, (struct str){ at, (size_t)(end - at) }, width);
	}
	if (count > lines)
		buf_printf(out, "CUT: %zu more line%s\n", count - lines, plural(count - lines));
}

/*
 * Appends the reasons and the diff, escaped as for a terminal. Every line starts with a gutter or
 * with a word of ours. What is past the limits is left out, and the text says so.
 */
static int delta_excerpt(struct buf *out, const struct delta *delta, size_t lines, size_t width,
			 struct error *err)
{
	scoped(capture_free) struct capture reasons = { 0 };
	scoped(capture_free) struct capture diff = { 0 };
	struct screen screen = capture_begin(&reasons);

	delta_show_reasons(&screen, delta);
	add_lines(out, capture_text(&reasons).data, lines, width);
	screen = capture_begin(&diff);
	int status = delta_show_diff(&screen, delta, err);

	show_unresolved(&screen, &delta->change);
	add_lines(out, capture_text(&diff).data, lines, width);
	return status;
}

/* Text and JSON. */

static void write_heading(const struct screen *screen, const struct delta *delta)
{
	struct pen pen = pen_begin(screen, action_style(delta->change.action), "", "      ");

	pen_word(&pen, "", action_name(delta->change.action));
	show_heading(&pen, &delta->change, delta_verb(delta));
}

static int write_text(const struct screen *screen, const struct report *report, struct error *err)
{
	vec_each (delta, &report->deltas) {
		write_heading(screen, delta);
		delta_show_reasons(screen, delta);
		int status = delta_show_diff(screen, delta, err);

		if (status < 0)
			return status;
		show_unresolved(screen, &delta->change);
		fputc('\n', screen->out);
	}
	screen_say(screen, "%s in %s", report_headline(report), report_span(report));
	return 0;
}

static int write_member(struct json *json, const struct delta *delta, struct error *err)
{
	scoped(capture_free) struct capture diff = { 0 };
	struct screen screen = capture_begin(&diff);
	const struct change *change = &delta->change;
	int status = delta_show_diff(&screen, delta, err);

	json_open(json, NULL, '{');
	json_change_facts(json, change);
	json_bool(json, "unchanged", delta->unchanged);
	json_commit(json, delta->commit);
	json_marks(json, &delta->marks);
	json_string(json, "before", change->before);
	json_string(json, "after", change->after);
	json_bytes(json, "diff", capture_text(&diff));
	json_close(json, '}');
	return status;
}

static int write_json(const struct screen *screen, const struct report *report, struct error *err)
{
	struct json json = json_begin(screen->out);
	int status = 0;

	json_string(&json, "base", report->range->base);
	json_string(&json, "head", report->range->staged ? NULL : report->range->head);
	json_open(&json, "changes", '[');
	for (size_t i = 0; status == 0 && i < report->deltas.len; i++)
		status = write_member(&json, &report->deltas.at[i], err);
	json_close(&json, ']');
	json_end(&json);
	return status;
}

/*
 * Markdown, for a pull request's comment or a job's summary. Forges turn mentions, addresses and
 * issue numbers into links after the Markdown is parsed, so no escape stops them. The repository's
 * text therefore stands only in code spans and blocks.
 */

/* Neither a backquote nor a bar is left in it, so it can end neither itself nor a table's cell. */
static void add_code(struct buf *out, struct str text)
{
	scoped(buf_free) struct buf safe = { 0 };

	text_escape(&safe, text, false);
	struct str kept = str_shorten(buf_str(&safe), NAME_BYTES);

	buf_addc(out, '`');
	for (size_t i = 0; i < kept.len; i++) {
		if (kept.data[i] == '`' || kept.data[i] == '|')
			buf_printf(out, "\\x%02x", kept.data[i]);
		else
			buf_addc(out, kept.data[i]);
	}
	buf_adds(out, kept.len < safe.len ? "` (cut)" : "`");
}

/* A rule's sentence may quote a key or a file's name. Only plain words stay outside code. */
static void add_prose(struct buf *out, const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,'-";
	size_t start = out->len;

	for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
		size_t len = strcspn(text, " ");

		if (out->len - start > PROSE_BYTES) {
			buf_adds(out, " (cut)");
			return;
		}
		buf_adds(out, out->len > start ? " " : "");
		if (strspn(text, plain) == len && len < NAME_BYTES)
			buf_add(out, text, len);
		else
			add_code(out, (struct str){ text, len });
		text += len;
	}
}

static void add_name(struct buf *out, const struct change *change)
{
	scoped(arena_free) struct arena arena = { 0 };

	add_code(out, str_of(*change->path ? change->path : "."));
	if (*change->key) {
		buf_addc(out, ' ');
		add_code(out, str_of(key_text(change->key, &arena)));
	}
}

static void add_first_mark(struct buf *out, const struct delta *delta)
{
	if (!delta->marks.len)
		return;
	buf_adds(out, " Look: it ");
	add_prose(out, delta->marks.at->signal->says);
	buf_addc(out, '.');
}

/* Appends one line that tells of the change. It is harmless as Markdown, and reads well as text. */
static void markdown_sentence(struct buf *out, const struct delta *delta)
{
	scoped(arena_free) struct arena arena = { 0 };
	const struct change *change = &delta->change;

	add_name(out, change);
	buf_printf(out, " is %s. %s ", delta_verb(delta),
		   change->kind == CHANGE_DELETED ? "That removes something that" : "It");
	add_prose(out, change->says);
	buf_addc(out, '.');
	add_first_mark(out, delta);
	if (change->chain) {
		buf_adds(out, " Reached through: ");
		add_code(out, str_of(chain_text(change->chain, &arena)));
	}
	if (change->note) {
		buf_adds(out, " Note: ");
		add_code(out, str_of(change->note));
	}
}

static void add_table(struct buf *out, const struct report *report)
{
	size_t rows = 0;

	buf_adds(out, "\n| Action | What | Change | When it runs |\n|---|---|---|---|\n");
	for (; rows < report->deltas.len && rows < MARKDOWN_ROWS && out->len < MARKDOWN_BYTES / 2;
	     rows++) {
		const struct delta *delta = &report->deltas.at[rows];
		const char *bold = delta->change.action == ACTION_HOLD ? "**" : "";

		buf_printf(out, "| %s%s%s | ", bold, action_name(delta->change.action), bold);
		add_name(out, &delta->change);
		buf_printf(out, " | %s | ", delta_verb(delta));
		add_prose(out, delta->change.says);
		buf_adds(out, delta->marks.len ? "." : "");
		add_first_mark(out, delta);
		buf_adds(out, " |\n");
	}
	if (rows < report->deltas.len)
		buf_printf(out, "\n**The table is cut:** it leaves out %zu of the %zu changes.\n",
			   report->deltas.len - rows, report->deltas.len);
	buf_adds(out, "\n<sub>hold: runs without being asked for. gate: runs on a build or test. "
		      "flag: acts elsewhere, steers an agent or is gone.</sub>\n");
}

/* No line of an excerpt starts with a backquote, so none can close the block. */
static int add_diff(struct buf *out, const struct delta *delta, struct error *err)
{
	buf_printf(out, "\n**%s** ", action_name(delta->change.action));
	add_name(out, &delta->change);
	buf_printf(out, " (%s)\n\n```diff\n", delta_verb(delta));
	int status = delta_excerpt(out, delta, MARKDOWN_DIFF_LINES, MARKDOWN_DIFF_WIDTH, err);

	buf_adds(out, "```\n");
	return status;
}

static int add_diffs(struct buf *out, const struct report *report, struct error *err)
{
	size_t shown = 0, total = report->deltas.len;

	buf_printf(out, "\n<details%s>\n<summary>Diffs</summary>\n", total <= 5 ? " open" : "");
	for (; shown < total; shown++) {
		size_t before = out->len;
		int status = add_diff(out, &report->deltas.at[shown], err);

		if (status < 0)
			return status;
		if (out->len > MARKDOWN_BYTES) {
			buf_resize(out, before);
			break;
		}
	}
	buf_adds(out, "\n</details>\n");
	if (shown < total)
		buf_printf(out, "\n**The diffs are cut:** %zu of the %zu are left out.\n",
			   total - shown, total);
	return 0;
}

static const char *range_argument(const struct report *report)
{
	if (report->range->staged)
		return "--staged";
	if (report->range->base)
		return report_span(report);
	return arena_printf(report->arena, "%040d..%s", 0, report_span(report));
}

static int write_markdown(const struct screen *screen, const struct report *report,
			  struct error *err)
{
	scoped(buf_free) struct buf out = { 0 };
	int status = 0;

	buf_printf(&out, "### hostgate: %s\n", report_headline(report));
	if (report->deltas.len) {
		add_table(&out, report);
		status = add_diffs(&out, report, err);
		buf_printf(&out, "\nTo see all of it: `hostgate report %s`\n",
			   range_argument(report));
	}
	fputs(out.data, screen->out);
	return status;
}

/* SARIF 2.1.0, with what GitHub's code scanning requires beyond the schema. */

static void write_message(struct json *json, const char *name, const char *text)
{
	json_open(json, name, '{');
	json_string(json, "text", text);
	json_close(json, '}');
}

static void write_rule(struct json *json, const char *id, struct arena *arena)
{
	json_open(json, NULL, '{');
	json_string(json, "id", id);
	write_message(json, "shortDescription", arena_printf(arena, "Automation changed: %s", id));
	write_message(json, "fullDescription",
		      "This changes something that a developer's tools, an agent or CI will obey.");
	write_message(json, "help",
		      "Read what it would run, and whatever that calls, before you merge it or "
		      "check it out. hostgate report shows the diff.");
	json_close(json, '}');
}

static void write_tool(struct json *json, const struct report *report)
{
	struct strings rules = { 0 };

	vec_each (delta, &report->deltas)
		strings_add(report->arena, &rules, delta->change.rule);
	json_open(json, "tool", '{');
	json_open(json, "driver", '{');
	json_string(json, "name", "hostgate");
	json_string(json, "version", HOSTGATE_VERSION);
	json_open(json, "rules", '[');
	vec_each (id, &rules)
		write_rule(json, *id, report->arena);
	json_close_each(json, "]}}");
}

static void write_location(struct json *json, const struct delta *delta)
{
	scoped(buf_free) struct buf uri = { 0 };

	for (const unsigned char *at = (const unsigned char *)delta->file; *at; at++)
		buf_printf(&uri, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
	json_open(json, NULL, '{');
	json_open(json, "physicalLocation", '{');
	json_open(json, "artifactLocation", '{');
	json_bytes(json, "uri", buf_str(&uri));
	json_close(json, '}');
	json_open(json, "region", '{');
	json_number(json, "startLine", delta->line);
	json_number(json, "startColumn", 1);
	json_number(json, "endLine", delta->line);
	json_number(json, "endColumn", delta->columns + 1);
	json_close_each(json, "}}}");
}

/* Even in a plain message, brackets make a link and braces a placeholder. */
static void write_sentence(struct json *json, const struct delta *delta)
{
	scoped(buf_free) struct buf sentence = { 0 };
	scoped(buf_free) struct buf text = { 0 };

	markdown_sentence(&sentence, delta);
	for (const char *at = sentence.data; *at; at++) {
		if (strchr("[]\\", *at))
			buf_addc(&text, '\\');
		else if (strchr("{}", *at))
			buf_addc(&text, *at);
		buf_addc(&text, *at);
	}
	write_message(json, "message", text.data);
}

static void write_result(struct json *json, const struct delta *delta)
{
	struct digest_hex id = digest_hex(&delta->change.id);

	json_open(json, NULL, '{');
	json_string(json, "ruleId", delta->change.rule);
	json_string(json, "level", levels[delta->change.action].sarif);
	write_sentence(json, delta);
	json_open(json, "locations", '[');
	write_location(json, delta);
	json_close(json, ']');
	/* It covers the content, so dismissing an alert does not dismiss the next version. */
	json_open(json, "partialFingerprints", '{');
	json_string(json, "primaryLocationLineHash", id.text);
	json_close_each(json, "}}");
}

static void write_cut(struct json *json, const struct report *report)
{
	json_open(json, "invocations", '[');
	json_open(json, NULL, '{');
	json_bool(json, "executionSuccessful", true);
	json_open(json, "toolExecutionNotifications", '[');
	json_open(json, NULL, '{');
	write_message(json, "message",
		      arena_printf(report->arena,
				   "The results are cut to the %d most dangerous of %zu.",
				   SARIF_RESULTS, report->deltas.len));
	json_close_each(json, "}]}]");
}

static int write_sarif(const struct screen *screen, const struct report *report, struct error *err)
{
	struct json json = json_begin_bare(screen->out, '{');

	(void)err;
	json_string(&json, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
	json_string(&json, "version", "2.1.0");
	json_open(&json, "runs", '[');
	json_open(&json, NULL, '{');
	write_tool(&json, report);
	json_string(&json, "columnKind", "unicodeCodePoints");
	if (report->deltas.len > SARIF_RESULTS)
		write_cut(&json, report);
	json_open(&json, "results", '[');
	for (size_t i = 0; i < MIN(report->deltas.len, SARIF_RESULTS); i++)
		write_result(&json, &report->deltas.at[i]);
	json_close_each(&json, "]}]");
	json_end(&json);
	return 0;
}

/* Workflow commands, which GitHub Actions turns into annotations. */

static void put_encoded(FILE *out, const char *text, const char *special)
{
	for (; *text; text++) {
		if (strchr(special, *text))
			fprintf(out, "%%%02X", *text);
		else
			fputc(*text, out);
	}
}

static void put_property(FILE *out, const char *text)
{
	scoped(buf_free) struct buf safe = { 0 };

	text_escape(&safe, str_of(text), false);
	put_encoded(out, buf_str(&safe).data, "%:,");
}

static int annotate(FILE *out, const struct delta *delta, size_t unseen, struct error *err)
{
	const struct change *change = &delta->change;
	scoped(buf_free) struct buf message = { 0 };
	scoped(arena_free) struct arena arena = { 0 };
	const char *title =
		arena_printf(&arena, "hostgate %s: %.400s (%s)", action_name(change->action),
			     change_name(change, &arena), delta_verb(delta));
	int status = delta_excerpt(&message, delta, GITHUB_DIFF_LINES, GITHUB_DIFF_WIDTH, err);

	if (unseen)
		buf_printf(&message, "The job's log has %zu more of this level.\n", unseen);
	buf_resize(&message, message.len - 1);
	fprintf(out, "::%s file=", levels[change->action].github);
	put_property(out, delta->file);
	fprintf(out, ",line=%u,title=", delta->line);
	put_property(out, title);
	fputs("::", out);
	put_encoded(out, message.data, "%\r\n");
	fputc('\n', out);
	return status;
}

static int write_github(const struct screen *screen, const struct report *report, struct error *err)
{
	size_t written[countof(report->counts)] = { 0 };

	vec_each (delta, &report->deltas) {
		enum action action = delta->change.action;
		bool last = ++written[action] == GITHUB_PER_LEVEL;
		int status = annotate(screen->out, delta,
				      last ? report->counts[action] - GITHUB_PER_LEVEL : 0, err);

		if (status < 0)
			return status;
	}
	return 0;
}

/* GitLab's Code Quality format. */

static void write_issue(struct json *json, const struct delta *delta, struct arena *arena)
{
	scoped(buf_free) struct buf description = { 0 };
	struct digest_hex id = digest_hex(&delta->change.id);

	markdown_sentence(&description, delta);
	json_open(json, NULL, '{');
	json_string(json, "description", description.data);
	json_string(json, "check_name", arena_printf(arena, "hostgate/%s", delta->change.rule));
	json_string(json, "fingerprint", id.text);
	json_string(json, "severity", levels[delta->change.action].gitlab);
	json_open(json, "location", '{');
	/* One name that is not UTF-8 must not make a reader refuse the whole file. */
	json_string(json, "path", text_safe(arena, delta->file));
	json_open(json, "lines", '{');
	json_number(json, "begin", delta->line);
	json_close_each(json, "}}}");
}

static int write_gitlab(const struct screen *screen, const struct report *report, struct error *err)
{
	struct json json = json_begin_bare(screen->out, '[');

	(void)err;
	vec_each (delta, &report->deltas)
		write_issue(&json, delta, report->arena);
	json_close(&json, ']');
	fputc('\n', screen->out);
	return 0;
}

const struct form forms[] = {
	{ "text", write_text, false },
	{ "json", write_json, true },
	{ "markdown", write_markdown, false },
	{ "sarif", write_sarif, true },
	{ "github", write_github, false },
	{ "gitlab", write_gitlab, true },
	{ 0 },
};

const struct form *form_named(const char *name)
{
	for (const struct form *form = forms; form->name; form++)
		if (streq(form->name, name))
			return form;
	return NULL;
}

/* Any form may end up in a job's log, where GitHub obeys "##[" anywhere, and Azure "##vso[". */
static void write_defused(FILE *out, struct str text, const char *bracket)
{
	const char *rest = text.data;

	for (const char *at = rest; (at = strstr(at, "##")); at++) {
		const char *end = skip_prefix(at, "##[");

		if (!end)
			end = skip_prefix(at, "##vso[");
		if (!end)
			continue;
		fwrite(rest, 1, (size_t)(end - 1 - rest), out);
		fputs(bracket, out);
		rest = end;
	}
	fputs(rest, out);
}

int form_write(FILE *out, const struct form *form, const struct report *report, struct error *err)
{
	scoped(capture_free) struct capture capture = { 0 };
	struct screen screen = screen_for(out);

	screen.out = capture_begin(&capture).out;
	int status = form->write(&screen, report, err);

	if (status == 0)
		write_defused(out, capture_text(&capture), form->json ? "\\u005b" : "\\x5b");
	return status;
}
