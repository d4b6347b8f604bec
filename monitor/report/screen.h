/*
 * screen.h: lines of text for a person.
 *
 * Everything written through these calls is escaped. A line that is too long is wrapped here and
 * not by the terminal, so text from a workspace is never cut and never starts a row of its own.
 */
#ifndef REPORT_SCREEN_H
#define REPORT_SCREEN_H

#include "base/buf.h"

#include <stdint.h>
#include <stdio.h>

struct screen {
	FILE *out;
	bool colour;
	unsigned width;	 /* 0 if it is no terminal: nothing is wrapped. */
	unsigned height; /* 0 if that is not known. */
};

/* Heeds NO_COLOR, TERM and the terminal's size. */
struct screen screen_for(FILE *out);

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_FAINT,
	STYLE_RED,
	STYLE_GREEN,
	STYLE_YELLOW,
	STYLE_CYAN,
};

/* Writes one line, which may take several rows. */
struct pen {
	const struct screen *screen;
	const char *margin; /* Starts each row after the first. Plain ASCII. */
	enum style style;
	unsigned column;
};

/* Both start and margin are written as they are. */
struct pen pen_begin(const struct screen *screen, enum style style, const char *start,
		     const char *margin);
void pen_style(struct pen *pen, enum style style);
/* Writes a line of a file: it breaks at any character, and its tabs are white space. */
void pen_code(struct pen *pen, struct str text);
/* Writes gap, or starts a row if text would then fit better, and writes text. */
void pen_word(struct pen *pen, const char *gap, const char *text);
/* Likewise, breaking between the words of text. */
void pen_prose(struct pen *pen, const char *gap, const char *text);
void pen_end(struct pen *pen);

/* A paragraph. Spaces at the start of fmt indent all of it. */
void screen_say(const struct screen *screen, const char *fmt, ...) printf_like(2, 3);
/*
 * What to do next: "TEXT: hostgate COMMAND". The command is left for the terminal to wrap, since
 * it could not be pasted with a newline in it. Spaces at the start of text indent it.
 */
void screen_hint(const struct screen *screen, const char *text, const char *command_fmt, ...)
	printf_like(3, 4);
/*
 * Likewise for a command that needs a workspace. It names root unless the current folder is in it.
 */
void screen_hint_in(const struct screen *screen, const char *text, const char *command,
		    const char *root);
/* Likewise for one that takes no folder. If need be, it is run in root by env -C. */
void screen_hint_at(const struct screen *screen, const char *text, const char *root,
		    const char *command_fmt, ...) printf_like(4, 5);
/* Likewise for the whole command of another program. */
void screen_suggest(const struct screen *screen, const char *text, const char *command);

/*
 * From now on, a hint whose command passes the test gives way to screen_leave_to_person. That is
 * how an agent is never told to approve.
 */
void screen_withhold_hints(bool (*test)(void *context, const char *command), void *context);
/* Tells an agent that the decision is not its own, unless this process has done so. */
void screen_leave_to_person(const struct screen *screen);

/* A screen that collects what is written to it. */
struct capture {
	FILE *stream;
	char *data;
	size_t len;
};

struct screen capture_begin(struct capture *capture);
/* Valid until the next write. */
struct str capture_text(struct capture *capture);
void capture_free(struct capture *capture);

/* A clock_wall as "2026-01-31 23:59:59", in the person's time zone. */
const char *local_time(int64_t time, struct arena *arena);

static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

#endif
