/*
 * resolver.h: what the files behind calls.h share.
 *
 * The resolver goes through a script once and keeps, for each variable, the set of all texts
 * that it may hold at that point. Such a set is a "value". The current folder is the variable
 * PWD, so a "cd" that may or may not happen simply leaves two texts in it. What cannot be
 * known stays in a text as a mark, and matters only if it reaches the name of something that runs.
 *
 * All work is paid for in fuel. Once that has run out, every text is unknown and the walk ends.
 */
#ifndef CALLS_RESOLVER_H
#define CALLS_RESOLVER_H

#include "base/map.h"
#include "base/text.h"
#include "calls/calls.h"
#include "formats/shell.h"

/* The workspace's root, whose real path might hold blanks or wildcards. */
#define MARK_ROOT "/\001"
/* Stands between two words. */
#define MARK_SPLIT "\002"
/* Any text. */
#define MARK_UNKNOWN CALLS_UNKNOWN
/* Any text that is not worth a remark: the person's PATH, or an uncalled function's arguments. */
#define MARK_GIVEN "\004"
/* The next character is a wildcard. */
#define MARK_GLOB "\005"
/* With a digit after it, that argument of a wrapper. */
#define MARK_ARGUMENT "\006"

enum {
	VALUE_MAX_TEXTS = 32,
	RESOLVER_MAX_DEPTH = 128,
};

struct binding {
	struct variable_slot *slot;
	struct strings value;
};

struct bindings {
	VEC(struct binding);
};

/* What a command may read from, or print to, a standard stream. */
struct stream {
	struct strings text;  /* A value. */
	struct strings files; /* A value: the names of files that it is a copy of. */
};

struct resolver {
	const struct policy *policy;
	const struct call_site *whole_site; /* Only by way of site_of. */
	struct calls *out;
	struct arena *out_arena;
	struct map reported;
	struct arena arena;

	size_t fuel;	/* Bytes of work left. */
	size_t reserve; /* With less fuel than this, no function is gone through twice. */
	unsigned depth, word_depth; /* Of the commands and of the words that are being resolved. */
	struct str source;	    /* The words to quote for a call that cannot be resolved. */
	bool source_fixed; /* The text at hand was made from source, and is not as written. */

	const struct strings *sources; /* Of the text's language. */
	/* See calls_in_text. */
	bool met_unknown, reads_sources;
	struct strings sourced; /* A value: the files that the text sources or includes. */
	struct map missed;	/* The names of variables that were used while unset. */
	const void *reported_path, *reported_pwd; /* The values that resolve_path last saw. */
	unsigned source_depth; /* Above 0 in a file that is read only for its variables. */

	struct wrappers *wrappers; /* NULL if they are not followed. */
	struct wrapper *wrapper;   /* Set if the text is being gone through as one. */
	bool is_wrapped;	   /* It is the resolver for the commands that they run. */

	struct map variables;
	struct bindings undo;	/* Each assignment's former value, for going back. */
	struct bindings locals; /* What to restore when the current function returns. */
	struct map functions;
	struct {
		VEC(struct function *);
	} defined;
	struct stream input, output;
	struct strings before_cd; /* Where the shell stays if the latest "cd" fails, or empty. */
};

/* Results are reused wherever they would be the same, so each look at the site has to be noted. */
static inline const struct call_site *site_of(const struct resolver *r, enum reliance reliance)
{
	reliance_raise(r->whole_site->reliance, reliance);
	return r->whole_site;
}

/* calls.c */

/* r has its policy, site and output. Its fuel grows with the length of its text. */
void resolver_start(struct resolver *r, size_t text_len);
void resolver_free(struct resolver *r);
/* Takes work from the fuel. Returns false once that has run out. */
bool resolver_spend(struct resolver *r, size_t work);

static inline bool text_is_dynamic(const char *text)
{
	return strpbrk(text, MARK_UNKNOWN MARK_GIVEN);
}

/* A value is never changed once it is shared. An empty one belongs to an unset variable. */
struct strings value_of(struct resolver *r, const char *text);
void value_add(struct resolver *r, struct strings *value, const char *text);
void value_add_all(struct resolver *r, struct strings *value, struct strings texts);
struct strings value_union(struct resolver *r, struct strings a, struct strings b);
typedef const char *value_mapper(struct resolver *r, const char *text);
struct strings value_map(struct resolver *r, struct strings value, value_mapper *mapper);
/* What a stream holds: unknown, unless it is all text. */
struct strings stream_text(struct resolver *r, struct stream stream);

/* A value that is put together from left to right. A zeroed one is the empty text. */
struct draft {
	struct buf texts[VALUE_MAX_TEXTS];
	size_t more; /* Texts after the first. */
};

void draft_add(struct resolver *r, struct draft *draft, struct strings value);
void draft_add_text(struct resolver *r, struct draft *draft, const char *text);
/* Also frees the draft. */
struct strings draft_finish(struct resolver *r, struct draft *draft);

/* The parts of text between the separators, without the empty ones. */
struct strings text_split(struct resolver *r, const char *text, const char *separators);
/* The words from first on, with MARK_SPLIT between them. */
const char *text_join(struct resolver *r, const struct strings *words, size_t first);
/* Puts blanks in place of MARK_SPLIT. */
const char *text_blanks(struct resolver *r, const char *text);
const char *text_dirname(struct resolver *r, const char *text);
const char *text_basename(struct resolver *r, const char *text);
/* A path of the call site as an absolute one. */
const char *text_from_site(struct resolver *r, const char *path);
/* The absolute paths that text may name from the current folder, with ".." folded or not. */
struct strings value_locate(struct resolver *r, const char *text, bool fold);

struct strings variable_get(struct resolver *r, const char *name);
/* Likewise where the text itself uses the variable. */
struct strings variable_use(struct resolver *r, const char *name);
void variable_set(struct resolver *r, const char *name, struct strings value);
void variable_set_text(struct resolver *r, const char *name, const char *text);
/* Notes a variable's value in saved, for variables_restore. */
void variable_save(struct resolver *r, struct bindings *saved, const char *name);
void variables_restore(struct resolver *r, const struct bindings *saved);
/* Takes back the assignments since the undo log had this length. */
void variables_undo(struct resolver *r, size_t mark);
/* Does the same at the end of a branch, and appends to outcomes what that had assigned. */
void variables_branch(struct resolver *r, size_t mark, struct bindings *outcomes);
/* Gives variables all their outcomes; with optional, in addition to what they hold. */
void variables_merge(struct resolver *r, const struct bindings *outcomes, bool optional);

/* Reports call for each file that name may mean in the current folder, or else as unresolved. */
void report_file(struct resolver *r, struct call call, const char *name);
/* Likewise for name with each of the suffixes, in which "*" is a wildcard. */
void report_suffixed(struct resolver *r, struct call call, const char *name,
		     const struct strings *suffixes);
void report_search(struct resolver *r, enum language language, const char *folder);
/* A search path, which is a value of absolute folders, as a call has it; and back. */
const char *search_text(struct resolver *r, struct strings search);
struct strings search_parse(struct resolver *r, const char *text);
/* Returns no data unless path, which is absolute, is one small file. */
struct str source_text(struct resolver *r, const char *path);
/* The texts of the files that name may mean, if sourced files are being read. */
struct strings read_source(struct resolver *r, const char *name);
void report_invocation(struct resolver *r, const struct strings *argv);
void report_unresolved(struct resolver *r);
/* Says why some of the text was not understood. */
void report_problem(struct resolver *r, const char *problem);
/* Whether commands are nested to the limit, which it then reports. */
bool is_too_deep(struct resolver *r);

/* script.c */

/* Marks the wildcards and blanks of text that is not quoted. */
const char *text_wildcards(struct resolver *r, const char *text);
/* With split, unquoted blanks and wildcards become marks. Commands in the word are resolved. */
struct strings expand_word(struct resolver *r, const struct shell_word *word, bool split);
void resolve_script(struct resolver *r, struct str text);
/* Resolves text that the script has put together, in the current shell. */
void resolve_made_text(struct resolver *r, const char *text);
/* Resolves the functions that nothing has called, which a script that sources this one may. */
void resolve_uncalled(struct resolver *r);

/* command.c */

/* A builtin or a program, but no function. */
void resolve_command(struct resolver *r, const struct strings *argv);

/* Reports the folders of the workspace that are on PATH. */
void resolve_path(struct resolver *r);

/* wrapper.c */

/* The scripts that one text calls with arguments. A zeroed one is ready. */
struct wrappers {
	struct resolver resolver; /* For the commands that they run. */
	size_t fuel;		  /* What that has started with, or 0 if it has not. */
	struct map by_place;
	struct map commands; /* Those that have been resolved. */
	unsigned depth;
};

void wrappers_free(struct wrappers *wrappers);
/* Resolves what the shell script called name runs of the words of argv from first on. */
void resolve_wrapper(struct resolver *r, const char *name, bool executed,
		     const struct strings *argv, size_t first);
/* Keeps a command, and returns true, if the text is a wrapper and this has one of its arguments. */
bool wrapper_note(struct resolver *r, const struct strings *argv);

/* imports.c */

/* The search path of a program that starts in folder. */
struct strings search_path(struct resolver *r, enum language language, const char *folder);
/* The text of the call site's own file. */
void resolve_program(struct resolver *r, enum language language, struct str text);
/* Code on a command line, which runs in the current folder. */
void resolve_inline_program(struct resolver *r, enum language language, const char *code);
void resolve_module(struct resolver *r, enum language language, const char *name);

/* make.c */

void resolve_makefile(struct resolver *r, struct str text);

#endif
