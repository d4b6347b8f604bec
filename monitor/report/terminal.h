/* terminal.h: asking the person, and handing the terminal to their pager or editor. */
#ifndef REPORT_TERMINAL_H
#define REPORT_TERMINAL_H

#include "base/error.h"
#include "report/screen.h"

/*
 * Asks on standard error, and waits for the first letter of one of the choices, which end with
 * NULL. Returns that letter, or 0 if the input has ended. Enter counts as "no" where that is a
 * choice. Whatever was typed before the question is discarded. The choices are printable.
 */
int terminal_ask(const char *question, const char *const *choices);

/*
 * Runs a shell command of the person's in dir, with argument added if it is not NULL, and with
 * the given standard input and output. Returns its exit status, or a negative errno.
 */
int terminal_run(const char *command, const char *argument, const char *dir, int in, int out,
		 struct error *err);

/* Output that goes through the pager if it turns out taller than the terminal. */
struct page {
	struct screen screen; /* Write here. */
	FILE *target; /* NULL if that is no terminal, and the screen writes straight to it. */
	struct capture capture;
};

/* The page must not move until it is closed. */
void page_open(struct page *page, FILE *target);
/* Whether what has been written fits on the terminal with a question below it. */
bool page_fits(struct page *page);
/* Shows what has been written. */
void page_close(struct page *page);
void page_discard(struct page *page);

#endif
