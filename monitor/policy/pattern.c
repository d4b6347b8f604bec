/*
 * A named pattern is put in parentheses, so that its "|" stays its own. POSIX has no
 * group that does not capture, so the translation notes which groups are the pattern's own:
 * neither those parentheses, nor any inside a named pattern.
 */
#include "formats/bytes.h"
#include "policy/pack.h"

#include <pthread.h>
#include <regex.h>
#include <stdint.h>

enum {
	MAX_TEXT = 64 * 1024,
	MAX_LINE = 8 * 1024,
	SHORT_MATCH = 512,
};

/*
 * regexec locks its regex_t for the whole of a match. So that one thread's long match delays no
 * other, each takes a copy out of the pattern's idle ones, and compiles another if there is none.
 */
struct compiled_pattern {
	regex_t regex;
	int status;
	struct compiled_pattern *next;
};

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;

struct translation {
	struct pattern *pattern;
	struct buf out;
	unsigned opened, own; /* Groups so far: all, and the pattern's own. */
	unsigned nesting;     /* How many named patterns this is inside. */
	bool in_bracket;
	struct error *err;
};

static int translate(struct translation *t, const char *source, const struct pattern_name *names,
		     size_t count);

/* Each of these takes something from the start of source, and returns its length. */

static int take_name(struct translation *t, const char *source, size_t len,
		     const struct pattern_name *names, size_t count)
{
	struct str name = { source + 2, len - 4 };
	bool grouped = !t->in_bracket;

	while (count && !str_eq(str_of(names[count - 1].name), name))
		count--;
	if (!count)
		return error_say(t->err, EINVAL, "%.*s is not among the patterns named before it",
				 (int)len, source);
	t->opened += grouped;
	buf_adds(&t->out, grouped ? "(" : "");
	t->nesting++;
	int status = translate(t, names[count - 1].text, names, count - 1);

	t->nesting--;
	buf_adds(&t->out, grouped ? ")" : "");
	return status < 0 ? status : (int)len;
}

static int take_escape(struct translation *t, const char *source)
{
	char c = source[1];

	if (simple_escape(&t->out, c, "nrt", "\n\r\t"))
		return 2;
	/* The C library would take these for plain letters, without a word. */
	if (one_of(c, t->in_bracket ? "dDsSwW" : "dD"))
		return error_say(t->err, EINVAL,
				 "\\%c is not POSIX: use a class such as [[:digit:]]", c);
	if (!t->in_bracket && c >= '1' && c <= '9')
		return error_say(t->err, EINVAL, "back-references are not supported");
	if (!t->in_bracket && !c)
		return error_say(t->err, EINVAL, "it ends in a backslash");
	size_t len = t->in_bracket && c != '\\' ? 1 : 2;

	buf_add(&t->out, source, len);
	return (int)len;
}

static int take_plain(struct translation *t, const char *source, int *depth)
{
	size_t len = 1;

	if (t->in_bracket) {
		const char *end = skip_prefix(source, "[:") ? strstr(source, ":]") : NULL;

		len = end ? (size_t)(end - source) + 2 : 1;
		t->in_bracket = *source != ']';
	} else if (*source == '[') {
		len += source[len] == '^';
		len += source[len] == ']';
		t->in_bracket = true;
	} else if (*source == '(') {
		++*depth;
		t->opened++;
		if (!t->nesting && ++t->own < PATTERN_GROUPS)
			t->pattern->groups[t->own] = t->opened;
	} else if (*source == ')') {
		if (--*depth < 0)
			return error_say(t->err, EINVAL, "a ) has no (");
	} else {
		len += strcspn(source + 1, "[()<\\");
	}
	buf_add(&t->out, source, len);
	return (int)len;
}

/* The length of the <<name>> that source starts with, or 0. */
static size_t name_length(const char *source)
{
	if (!skip_prefix(source, "<<"))
		return 0;
	size_t len = strspn(source + 2, NAME_CHARACTERS);

	return len && skip_prefix(source + 2 + len, ">>") ? len + 4 : 0;
}

static int translate(struct translation *t, const char *source, const struct pattern_name *names,
		     size_t count)
{
	int depth = 0;

	for (int len; *source; source += len) {
		size_t name = name_length(source);

		if (name)
			len = take_name(t, source, name, names, count);
		else if (*source == '\\')
			len = take_escape(t, source);
		else
			len = take_plain(t, source, &depth);
		if (len < 0)
			return len;
		if (t->out.len > MAX_TEXT)
			return error_say(t->err, E2BIG, "it is longer than 64 KiB");
	}
	return depth ? error_say(t->err, EINVAL, "a ( has no )") : 0;
}

int pattern_init(struct pattern *pattern, const char *source, const struct pattern_names *names,
		 struct arena *arena, struct error *err)
{
	struct translation t = { .pattern = pattern, .err = err };
	int status = translate(&t, source, names->at, names->len);

	pattern->text = str_copy(arena, buf_str(&t.out)).data;
	pattern->group_count = t.opened;
	buf_free(&t.out);
	return status;
}

int pattern_verify(const struct pattern *pattern, struct error *err)
{
	regex_t regex;
	char cause[128];
	int status = regcomp(&regex, pattern->text, REG_EXTENDED);

	if (status == 0) {
		regfree(&regex);
		return 0;
	}
	regerror(status, &regex, cause, sizeof(cause));
	return error_say(err, EINVAL, "%s:%u: bad regular expression: %s", pattern->origin.file,
			 pattern->origin.line, cause);
}

void pattern_release(struct pattern *pattern)
{
	for (size_t use = 0; use < countof(pattern->idle); use++) {
		while (pattern->idle[use]) {
			struct compiled_pattern *compiled = pattern->idle[use];

			pattern->idle[use] = compiled->next;
			if (compiled->status == 0)
				regfree(&compiled->regex);
			free(compiled);
		}
	}
}

/* Returns NULL if memory runs out. */
static struct compiled_pattern *take_compiled(struct pattern *pattern, enum pattern_use use)
{
	pthread_mutex_lock(&idle_lock);
	struct compiled_pattern *compiled = pattern->idle[use];

	if (compiled)
		pattern->idle[use] = compiled->next;
	pthread_mutex_unlock(&idle_lock);
	if (compiled)
		return compiled;

	bool whole = use == PATTERN_WHOLE;
	scoped(drop_mem) char *text = xasprintf(whole ? "^(%s)$" : "%s", pattern->text);

	compiled = xcalloc(1, sizeof(*compiled));
	compiled->status =
		regcomp(&compiled->regex, text, REG_EXTENDED | (whole ? 0 : REG_NEWLINE));
	if (compiled->status != REG_ESPACE)
		return compiled;
	free(compiled);
	budget_fail();
	return NULL;
}

/* Leaves the first count groups in found, whose first also gives the range to search. */
static bool execute(const struct pattern *shared, enum pattern_use use, const char *data,
		    regmatch_t *found, size_t count)
{
	struct pattern *pattern = (struct pattern *)shared;
	struct compiled_pattern *compiled = take_compiled(pattern, use);

	if (!compiled)
		return false;
	/* A pattern that does not compile matches nothing. */
	int status = compiled->status;

	errno = 0;
	if (status == 0)
		status = regexec(&compiled->regex, data, count, found, REG_STARTEND);
	/* glibc says "no match" when it runs out of memory. */
	if (status != 0 && errno == ENOMEM && budget_current)
		budget_fail();
	pthread_mutex_lock(&idle_lock);
	compiled->next = pattern->idle[use];
	pattern->idle[use] = compiled;
	pthread_mutex_unlock(&idle_lock);
	return status == 0;
}

/* Searches text from span->rm_so on, and leaves the match in *span. */
static bool run(const struct pattern *pattern, enum pattern_use use, struct str text,
		regmatch_t *span, struct str groups[PATTERN_GROUPS])
{
	const char *data = text.data ? text.data : "";
	size_t count = groups ? pattern->group_count + 1 + (use == PATTERN_WHOLE) : 1;
	scoped(drop_mem) regmatch_t *found = xcalloc(count, sizeof(*found));

	found[0] = (regmatch_t){ span->rm_so, (regoff_t)text.len };
	if (!execute(pattern, use, data, found, count))
		return false;
	*span = found[0];
	for (size_t i = 0; groups && i < PATTERN_GROUPS; i++) {
		const regmatch_t *group = i ? NULL : found;

		if (pattern->groups[i])
			group = &found[pattern->groups[i] + (use == PATTERN_WHOLE)];
		groups[i] = (struct str){ 0 };
		if (group && group->rm_so >= 0)
			groups[i] = (struct str){ data + group->rm_so,
						  (size_t)(group->rm_eo - group->rm_so) };
	}
	return true;
}

bool pattern_matches(const struct pattern *pattern, struct str text,
		     struct str groups[PATTERN_GROUPS])
{
	regmatch_t span = { 0 };

	if (text.len > MAX_TEXT || (text.len && memchr(text.data, '\0', text.len)))
		return false;
	return run(pattern, PATTERN_WHOLE, text, &span, groups) && span.rm_so == 0 &&
	       (size_t)span.rm_eo == text.len;
}

bool pattern_can_search(struct str text)
{
	const uint64_t most = (uint64_t)MAX_LINE * MAX_LINE;
	uint64_t cost = 0;

	for (size_t at = 0, len; at < text.len && cost <= most; at += len) {
		const char *end = memchr(text.data + at, '\n', text.len - at);

		len = end ? (size_t)(end - text.data) + 1 - at : text.len - at;
		cost += (uint64_t)len * len;
	}
	return cost <= most;
}

bool pattern_find(const struct pattern *pattern, struct str text, size_t *offset,
		  struct str groups[PATTERN_GROUPS])
{
	regmatch_t span = { .rm_so = (regoff_t)*offset };

	if (*offset > text.len || (*offset == 0 && !pattern_can_search(text)) ||
	    !run(pattern, PATTERN_SEARCH, text, &span, groups))
		return false;
	*offset = (size_t)span.rm_eo + (span.rm_so == span.rm_eo);
	return true;
}

bool pattern_find_short(const struct pattern *pattern, struct str text, size_t *offset,
			struct str groups[PATTERN_GROUPS])
{
	/* Windows overlap by half. What starts in the second half is left to the next. */
	for (; *offset < text.len; *offset += SHORT_MATCH) {
		bool last = text.len - *offset <= 2 * (size_t)SHORT_MATCH;
		struct str window = { text.data,
				      last ? text.len : *offset + 2 * (size_t)SHORT_MATCH };
		regmatch_t span = { .rm_so = (regoff_t)*offset };
		bool found = run(pattern, PATTERN_SEARCH, window, &span, groups);

		if (found && (last || (size_t)span.rm_so < *offset + SHORT_MATCH)) {
			*offset = (size_t)span.rm_eo + (span.rm_so == span.rm_eo);
			return true;
		}
		if (last)
			break;
	}
	return false;
}
