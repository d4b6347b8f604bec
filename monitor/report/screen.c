#include "report/screen.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "base/text.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>

enum {
	USUAL_WIDTH = 80,
	LEAST_WIDTH = 20,
	TAB_WIDTH = 8,
};

struct screen screen_for(FILE *out)
{
	const char *term = getenv("TERM"), *no_colour = getenv("NO_COLOR");
	struct winsize size = { 0 };

	if (ioctl(fileno(out), TIOCGWINSZ, &size) < 0)
		return (struct screen){ .out = out };
	bool colour_refused = no_colour && *no_colour;

	return (struct screen){
		.out = out,
		.colour = term && !streq(term, "dumb") && !colour_refused,
		.width = size.ws_col ? MAX(size.ws_col, LEAST_WIDTH) : USUAL_WIDTH,
		.height = size.ws_row,
	};
}

/* The process stays in the C locale, on which matching names depends. */
static unsigned character_width(uint32_t code)
{
	static locale_t utf8;

	if (code < 0x80)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t old = uselocale(utf8);
	int width = wcwidth((wchar_t)code);

	uselocale(old);
	return width < 0 ? 2 : (unsigned)width;
}

/* One character, or one malformed byte, as it is shown. */
struct glyph {
	struct buf text;
	unsigned width;
	bool escaped;
};

static void drop_glyph(struct glyph *glyph)
{
	buf_free(&glyph->text);
}

/* Takes the first character off *rest. */
static void next_glyph(struct glyph *glyph, struct str *rest)
{
	uint32_t code;
	size_t len = utf8_decode(*rest, &code);
	struct str raw = { rest->data, len ? len : 1 };

	glyph->text.len = 0;
	text_escape(&glyph->text, raw, false);
	glyph->escaped = !str_eq(raw, buf_str(&glyph->text));
	glyph->width = glyph->escaped ? (unsigned)glyph->text.len : character_width(code);
	*rest = (struct str){ rest->data + raw.len, rest->len - raw.len };
}

static size_t text_width(struct str text)
{
	scoped(drop_glyph) struct glyph glyph = { 0 };
	size_t width = 0;

	for (; text.len; width += glyph.width)
		next_glyph(&glyph, &text);
	return width;
}

void pen_style(struct pen *pen, enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0",   [STYLE_BOLD] = "0;1",   [STYLE_FAINT] = "0;2",
		[STYLE_RED] = "0;31",  [STYLE_GREEN] = "0;32", [STYLE_YELLOW] = "0;33",
		[STYLE_CYAN] = "0;36",
	};

	if (pen->screen->colour && style != pen->style)
		fprintf(pen->screen->out, "\033[%sm", codes[style]);
	pen->style = style;
}

static void start_row(struct pen *pen, enum style style, const char *start)
{
	pen_style(pen, style);
	fputs(start, pen->screen->out);
	pen->column = (unsigned)strlen(start);
}

struct pen pen_begin(const struct screen *screen, enum style style, const char *start,
		     const char *margin)
{
	struct pen pen = { .screen = screen, .margin = margin };

	start_row(&pen, style, start);
	return pen;
}

void pen_end(struct pen *pen)
{
	pen_style(pen, STYLE_PLAIN);
	fputc('\n', pen->screen->out);
}

/* Pagers reset the colour at each row, so each row sets its own. */
static void break_row(struct pen *pen)
{
	enum style style = pen->style;

	pen_end(pen);
	start_row(pen, style, pen->margin);
}

static bool fits(const struct pen *pen, size_t width)
{
	return !pen->screen->width || pen->column + width <= pen->screen->width;
}

static void put(struct pen *pen, const char *text, unsigned width, bool marked)
{
	if (!fits(pen, width))
		break_row(pen);
	/* Reverse video tells an escape from the same characters spelt out. */
	if (marked && pen->screen->colour)
		fprintf(pen->screen->out, "\033[7m%s\033[27m", text);
	else
		fputs(text, pen->screen->out);
	pen->column += width;
}

static void put_tab(struct pen *pen)
{
	if (!pen->screen->width) {
		put(pen, "\t", 1, false);
		return;
	}
	do
		put(pen, " ", 1, false);
	while ((pen->column - strlen(pen->margin)) % TAB_WIDTH && fits(pen, 1));
}

static void put_text(struct pen *pen, struct str text, bool tabs)
{
	scoped(drop_glyph) struct glyph glyph = { 0 };

	while (text.len) {
		bool tab = tabs && *text.data == '\t';

		next_glyph(&glyph, &text);
		if (tab)
			put_tab(pen);
		else
			put(pen, glyph.text.data, glyph.width, glyph.escaped);
	}
}

void pen_code(struct pen *pen, struct str text)
{
	put_text(pen, text, true);
}

static void put_word(struct pen *pen, const char *gap, struct str word)
{
	if (pen->column > strlen(pen->margin) && !fits(pen, strlen(gap) + text_width(word)))
		break_row(pen);
	else
		put(pen, gap, (unsigned)strlen(gap), false);
	put_text(pen, word, false);
}

void pen_word(struct pen *pen, const char *gap, const char *text)
{
	put_word(pen, gap, str_of(text));
}

void pen_prose(struct pen *pen, const char *gap, const char *text)
{
	for (; *text; gap = " ") {
		size_t len = strcspn(text, " ");

		put_word(pen, gap, (struct str){ text, len });
		text += text[len] ? len + 1 : len;
	}
}

printf_like(1, 0) static char *format_text(const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		abort();
	return text;
}

void screen_say(const struct screen *screen, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	scoped(drop_mem) char *text = format_text(fmt, args);
	va_end(args);
	int depth = (int)strspn(fmt, " ");
	scoped(drop_mem) char *indent = xasprintf("%*s", depth, "");
	/* A further row is indented more, so that it cannot pass for a new message. */
	scoped(drop_mem) char *margin = xasprintf("%s  ", indent);
	struct pen pen = pen_begin(screen, STYLE_PLAIN, indent, margin);

	pen_prose(&pen, "", text + depth);
	pen_end(&pen);
}

static struct {
	bool (*test)(void *context, const char *command);
	void *context;
	bool told;
} withholding;

void screen_withhold_hints(bool (*test)(void *context, const char *command), void *context)
{
	withholding.test = test;
	withholding.context = context;
}

void screen_leave_to_person(const struct screen *screen)
{
	if (!withholding.told)
		screen_say(screen,
			   "A person will review this. Do not decide it yourself or work "
			   "round it: tell them what is waiting, and go on with other work.");
	withholding.told = true;
}

void screen_suggest(const struct screen *screen, const char *text, const char *command)
{
	scoped(drop_mem) char *label = xasprintf("%s:", text);
	int depth = (int)strspn(text, " ");
	scoped(drop_mem) char *indent = xasprintf("%*s", depth, "");
	scoped(drop_mem) char *margin = xasprintf("%s  ", indent);
	struct pen pen = pen_begin(screen, STYLE_PLAIN, indent, margin);
	struct screen unwrapped = *screen;

	pen_prose(&pen, "", label + depth);
	pen_style(&pen, STYLE_BOLD);
	if (fits(&pen, 1 + text_width(str_of(command))))
		put(&pen, " ", 1, false);
	else
		break_row(&pen);
	unwrapped.width = 0;
	pen.screen = &unwrapped;
	put_text(&pen, str_of(command), false);
	pen_end(&pen);
}

static bool is_current_folder_in(const char *root)
{
	scoped(arena_free) struct arena arena = { 0 };

	return path_within(io_current_folder(&arena), root);
}

/* root is where it has to run, or NULL. */
static void hint(const struct screen *screen, const char *text, const char *root, const char *words)
{
	scoped(buf_free) struct buf command = { 0 };

	if (withholding.test && withholding.test(withholding.context, words)) {
		screen_leave_to_person(screen);
		return;
	}
	/* Not cd, on which a shell may run what is in the folder. */
	if (root && !is_current_folder_in(root)) {
		buf_adds(&command, "env -C ");
		text_shell(&command, root);
		buf_addc(&command, ' ');
	}
	buf_printf(&command, "hostgate %s", words);
	screen_suggest(screen, text, command.data);
}

void screen_hint(const struct screen *screen, const char *text, const char *command_fmt, ...)
{
	va_list args;

	va_start(args, command_fmt);
	scoped(drop_mem) char *words = format_text(command_fmt, args);
	va_end(args);
	hint(screen, text, NULL, words);
}

void screen_hint_at(const struct screen *screen, const char *text, const char *root,
		    const char *command_fmt, ...)
{
	va_list args;

	va_start(args, command_fmt);
	scoped(drop_mem) char *words = format_text(command_fmt, args);
	va_end(args);
	hint(screen, text, root, words);
}

void screen_hint_in(const struct screen *screen, const char *text, const char *command,
		    const char *root)
{
	scoped(buf_free) struct buf operand = { 0 };

	if (!is_current_folder_in(root)) {
		buf_addc(&operand, ' ');
		text_shell(&operand, root);
	}
	screen_hint(screen, text, "%s%s", command, buf_str(&operand).data);
}

const char *local_time(int64_t time, struct arena *arena)
{
	time_t seconds = time / SECOND;
	struct tm parts;
	char text[32];

	tzset();
	strftime(text, sizeof(text), "%F %T", localtime_r(&seconds, &parts));
	return arena_strdup(arena, text);
}

struct screen capture_begin(struct capture *capture)
{
	capture->stream = open_memstream(&capture->data, &capture->len);
	if (!capture->stream)
		abort();
	return (struct screen){ .out = capture->stream };
}

struct str capture_text(struct capture *capture)
{
	if (fflush(capture->stream) != 0 || ferror(capture->stream))
		abort();
	return (struct str){ capture->data, capture->len };
}

void capture_free(struct capture *capture)
{
	if (capture->stream)
		fclose(capture->stream);
	free(capture->data);
}
