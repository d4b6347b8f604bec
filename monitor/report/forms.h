/* forms.h: the forms in which a report is written. In each, the repository's text stays text. */
#ifndef REPORT_FORMS_H
#define REPORT_FORMS_H

#include "report/compare.h"
#include "report/screen.h"

struct form {
	const char *name;
	/* Only the text form heeds more of the screen than its stream. */
	int (*write)(const struct screen *screen, const struct report *report, struct error *err);
	bool json;
};

/* Ends with a NULL name. */
extern const struct form forms[];

/* Returns NULL for an unknown name. */
const struct form *form_named(const char *name);
/* Writes all of the report, or nothing if that fails. */
must_check int form_write(FILE *out, const struct form *form, const struct report *report,
			  struct error *err);

#endif
