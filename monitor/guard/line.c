/*
 * Walks the line's syntax tree in order, keeping track of the current folder. Every branch is
 * taken, and a loop once, unless it goes over words that are known.
 *
 * A variable's value is known to the commands that cannot run unless it has been assigned. So it
 * is forgotten at the end of whatever may be skipped, and at the start of a loop that sets it.
 *
 * Each command also gives a flow: what is known of the text that it prints. Only echo and printf
 * with the person's own words, and here-documents, start a flow of typed text. cat and tee pass one
 * on. A redirection turns the flow into a write.
 */
#include "guard/line.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/path.h"
#include "formats/braces.h"
#include "formats/bytes.h"
#include "formats/fish.h"
#include "formats/shell.h"
#include "guard/stub.h"
#include "os/process.h"

#include <assert.h>
#include <ctype.h>
#include <glob.h>
#include <limits.h>

enum {
	MAX_COMMANDS = 1000,
	MAX_ROUNDS = 64,
};

struct flow {
	bool typed;
	const char *text;   /* NULL if it cannot be told to the byte. */
	const char *source; /* The program that it comes from, or "". */
	bool assumed;	    /* As in a line_write. */
};

static const struct flow foreign = { .source = "" }, nothing = { true, "", .source = "" };
/* What the person types on the terminal is theirs as well. */
static const struct flow keyboard = { true, .source = "" };

/* A variable that no longer has the environment's value. */
struct assignment {
	const char *name, *value; /* The value is NULL if it is not known. */
	const struct assignment *earlier;
};

/* A folder that pushd has left. */
struct pushed {
	const char *dir;
	const struct pushed *earlier;
};

struct walk {
	struct line *line;
	const struct line_shell *shell;
	struct arena *arena;
	const char *dir;
	bool dir_is_guess, own_path, nested, is_unrolling;
	bool is_trial; /* It only finds out what a loop assigns. */
	const struct pushed *pushed;
	const struct assignment *assigned; /* The latest. */
	struct strings in_use;		   /* Aliases that are being expanded. */
	unsigned evals;			   /* Likewise. */
};

/* A command's words. */
struct words {
	struct strings list;
	bool computed; /* One is not known. */
	bool expanded; /* One does not stand in the line as it is. */
	bool imports;  /* One may have a writer's text in it. */
};

static struct flow walk_list(struct walk *walk, const struct shell_command *list,
			     struct flow input);

static struct flow walk_command(struct walk *walk, const struct shell_command *command,
				struct flow input);

static bool shell_is(const struct walk *walk, const char *name)
{
	return streq(walk->shell->name, name);
}

static void walk_subshell(const struct walk *walk, const struct shell_command *list)
{
	struct walk inner = *walk;

	inner.nested = true;
	walk_list(&inner, list, foreign);
}

static void assign(struct walk *walk, const char *name, const char *value)
{
	struct assignment *assignment = arena_new(walk->arena, struct assignment);

	*assignment = (struct assignment){ name, value, walk->assigned };
	walk->assigned = assignment;
}

static const struct assignment *find_assignment(const struct walk *walk, const char *name)
{
	for (const struct assignment *it = walk->assigned; it; it = it->earlier)
		if (streq(it->name, name))
			return it;
	return NULL;
}

/* Returns NULL if it is not known. */
static const char *value_of(const struct walk *walk, const char *name)
{
	const struct assignment *assignment = find_assignment(walk, name);

	if (assignment)
		return assignment->value;
	return streq(name, "PWD") ? walk->dir : getenv(name);
}

/* Forgets the variables of the assignments from latest back to, but without, kept. */
static void forget_between(struct walk *walk, const struct assignment *latest,
			   const struct assignment *kept)
{
	for (const struct assignment *it = latest; it != kept; it = it->earlier)
		if (value_of(walk, it->name))
			assign(walk, it->name, NULL);
}

static void forget_since(struct walk *walk, const struct assignment *kept)
{
	forget_between(walk, walk->assigned, kept);
}

/* For a command that may set any variable, or those among its words. */
static void forget_values(struct walk *walk, const struct strings *words)
{
	forget_since(walk, NULL);
	vec_each (word, words)
		if (**word && !(*word)[shell_name_len(*word)])
			assign(walk, *word, NULL);
}

/* Whether the text after a variable changes its value, as in $f[1], fish's {$f} or zsh's $f:t. */
static bool is_modified(const struct walk *walk, const struct shell_part *variable)
{
	const struct shell_part *next = variable->next;

	if (!next || next->kind != SHELL_TEXT)
		return false;
	if (shell_is(walk, "fish"))
		return *next->text == '[' || (!next->quoted && strchr(next->text, '}'));
	return shell_is(walk, "zsh") &&
	       (*next->text == '[' ||
		(*next->text == ':' && isalpha((unsigned char)next->text[1])));
}

/* Returns NULL if the part's value is not known. */
static const char *value_of_part(struct walk *walk, const struct shell_part *part)
{
	if (part->kind == SHELL_TEXT)
		return part->text;
	walk_subshell(walk, part->body);
	for (const struct shell_word *word = part->words; word; word = word->next)
		for (const struct shell_part *inner = word->parts; inner; inner = inner->next)
			value_of_part(walk, inner);
	if (part->kind == SHELL_VARIABLE && strchr(part->op, '='))
		assign(walk, part->text, NULL);
	if (part->kind != SHELL_VARIABLE || *part->op || part->subscript || is_modified(walk, part))
		return NULL;
	return value_of(walk, part->text);
}

/* Whether it is a variable such as $HOME, which the line has not set and no script would act on. */
static bool is_plain_setting(const struct walk *walk, const struct shell_part *part,
			     const char *value)
{
	if (part->kind != SHELL_VARIABLE || !value || streq(part->text, "_"))
		return false;
	if (walk->dir_is_guess && streq(part->text, "PWD"))
		return false;
	if (find_assignment(walk, part->text))
		return false;
	char *folders = arena_strdup(walk->arena, value);

	for (const char *folder; (folder = strsep(&folders, ":"));)
		if (!path_is_plain(folder))
			return false;
	return true;
}

/* Returns false if nothing matches, and the shell would keep the pattern. */
static bool add_matches(struct walk *walk, struct words *out, const char *pattern)
{
	const char *dir = literal_glob(walk->arena, walk->dir);
	/* The words are as the shell gives them, since an editor's pack judges each by its text. */
	size_t skipped = *pattern == '/' ? 0 : strlen(walk->dir) + !streq(walk->dir, "/");
	glob_t found;

	if (glob(path_join(walk->arena, dir, pattern), 0, NULL, &found) != 0)
		return false;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = found.gl_pathv[i] + skipped;
		/* Whoever has named the file would be giving the program an option. */
		bool is_option = strchr("-+", *name) != NULL;

		out->computed |= is_option;
		vec_push(walk->arena, &out->list, is_option ? "" : arena_strdup(walk->arena, name));
	}
	globfree(&found);
	out->expanded = out->imports = true;
	return true;
}

static void add_word(struct walk *walk, struct words *out, const struct shell_word *word)
{
	scoped(buf_free) struct buf text = { 0 };
	bool known = true, has_glob = false;
	bool splits = !shell_is(walk, "zsh") && !shell_is(walk, "fish");

	for (const struct shell_part *part = word->parts; part; part = part->next) {
		const char *value = value_of_part(walk, part), *home = getenv("HOME");

		known &= value != NULL;
		if (part->kind != SHELL_TEXT) {
			out->expanded = true;
			out->imports |= !is_plain_setting(walk, part, value);
		}
		if (!value)
			continue;
		if (part->quoted || (part->kind == SHELL_VARIABLE && !splits)) {
			buf_adds(&text, value);
			continue;
		}
		has_glob |= strpbrk(value, "*?[") != NULL;
		if (!text.len && home && part->kind == SHELL_TEXT &&
		    (streq(value, "~") || skip_prefix(value, "~/"))) {
			buf_adds(&text, home);
			value++;
		}
		/* As in EDITOR='emacs -nw'. */
		for (; part->kind == SHELL_VARIABLE && strchr(value, ' '); buf_resize(&text, 0)) {
			buf_add(&text, value, strcspn(value, " "));
			vec_push(walk->arena, &out->list,
				 str_copy(walk->arena, buf_str(&text)).data);
			value = strchr(value, ' ') + 1;
		}
		buf_adds(&text, value);
	}
	const char *whole = known ? str_copy(walk->arena, buf_str(&text)).data : "";

	out->computed |= !known;
	if (!known || !has_glob || !add_matches(walk, out, whole))
		vec_push(walk->arena, &out->list, whole);
}

static struct words words_of(struct walk *walk, const struct shell_word *word)
{
	struct words words = { 0 };

	for (; word; word = word->next)
		add_word(walk, &words, word);
	return words;
}

/* As words_of, for those of a command or a loop. In sh, braces may mean nothing. */
static struct words arguments_of(struct walk *walk, const struct shell_word *word)
{
	struct words words = { 0 };

	if (shell_is(walk, "sh"))
		return words_of(walk, word);
	for (; word; word = word->next)
		for (const struct shell_word *it = braces_expand(word, walk->arena); it;
		     it = it->next)
			add_word(walk, &words, it);
	return words;
}

/* Appends the character that a backslash and c stand for. Returns false for a rare one. */
static bool add_escape(struct buf *out, char c)
{
	return c && simple_escape(out, c, "abfnrtv\\", "\a\b\f\n\r\t\v\\");
}

static const char *echo_text(const struct walk *walk, const struct strings *argv)
{
	scoped(buf_free) struct buf out = { 0 };
	bool escapes = shell_is(walk, "zsh"), newline = true;
	size_t first = 1;

	for (; first < argv->len && argv->at[first][0] == '-'; first++) {
		const char *flags = argv->at[first] + 1;

		if (!*flags || flags[strspn(flags, "neE")])
			break;
		newline &= !strchr(flags, 'n');
		if (strpbrk(flags, "eE"))
			escapes = strchr(flags, 'e') != NULL;
	}
	for (size_t i = first; i < argv->len; i++) {
		buf_adds(&out, i > first ? " " : "");
		for (const char *c = argv->at[i]; *c; c++) {
			if (*c != '\\' || !escapes)
				buf_addc(&out, *c);
			else if (!add_escape(&out, *++c))
				return NULL;
		}
	}
	buf_adds(&out, newline ? "\n" : "");
	return str_copy(walk->arena, buf_str(&out)).data;
}

static const char *printf_text(const struct walk *walk, const struct strings *argv)
{
	scoped(buf_free) struct buf out = { 0 };

	if (argv->len < 2 || argv->at[1][0] == '-')
		return NULL;
	/* The format is used again for as long as it takes arguments and some are left. */
	for (size_t next = 2, before = 0; next != before && (next < argv->len || !before);) {
		before = next;
		for (const char *c = argv->at[1]; *c; c++) {
			if (*c == '\\') {
				if (!add_escape(&out, *++c))
					return NULL;
			} else if (*c != '%' || *++c == '%') {
				buf_addc(&out, *c);
			} else if (*c == 's') {
				buf_adds(&out, next < argv->len ? argv->at[next++] : "");
			} else {
				return NULL;
			}
		}
	}
	return str_copy(walk->arena, buf_str(&out)).data;
}

static void add_write(struct walk *walk, enum line_write_kind kind, const char *name,
		      struct flow flow)
{
	const char *path = path_clean(walk->arena, path_join(walk->arena, walk->dir, name));

	if (!*name || (walk->dir_is_guess && *name != '/')) {
		walk->line->doubtful = true;
		if (!flow.typed || kind == WRITE_MODE)
			return;
		kind = WRITE_UNNAMED;
		path = walk->dir;
	}
	vec_push(walk->arena, &walk->line->writes,
		 (struct line_write){ flow.typed ? kind : WRITE_FOREIGN, path, flow.text,
				      flow.source, flow.assumed });
}

static void write_operands(struct walk *walk, enum line_write_kind kind, const struct strings *argv,
			   struct flow flow)
{
	for (size_t i = 1; i < argv->len; i++)
		if (argv->at[i][0] != '-')
			add_write(walk, kind, argv->at[i], flow);
}

/* Returns what a command prints. It is plumbing if that is typed text. */
static struct flow run_plumbing(struct walk *walk, const struct words *words, struct flow input)
{
	const struct strings *argv = &words->list;
	const char *name = path_base(argv->at[0]);
	bool appends = strings_has(argv, "-a") || strings_has(argv, "--append");

	if (streq(name, "tee")) {
		write_operands(walk, appends ? WRITE_APPEND : WRITE_REPLACE, argv, input);
		return input;
	}
	if (streq(name, "chmod")) {
		write_operands(walk, WRITE_MODE, argv, (struct flow){ true, "", .source = name });
		return nothing;
	}
	if (streq(name, "cat") && (argv->len == 1 || (argv->len == 2 && streq(argv->at[1], "-"))))
		return input;
	if (streq(name, ":") || streq(name, "true"))
		return nothing;
	if (streq(name, "echo") && !words->imports)
		return (struct flow){ true, echo_text(walk, argv), name, words->expanded };
	if (streq(name, "printf") && !words->imports)
		return (struct flow){ true, printf_text(walk, argv), name, words->expanded };
	return (struct flow){ .source = name };
}

/* Returns where cd, pushd or popd leads, or NULL if that is not known. */
static const char *destination(struct walk *walk, const struct strings *argv)
{
	const char *name = argv->len > 1 ? argv->at[argv->len - 1] : NULL;
	const struct pushed *top = walk->pushed;

	if (streq(argv->at[0], "popd")) {
		walk->pushed = top ? top->earlier : NULL;
		return top && !name ? top->dir : NULL;
	}
	if (streq(argv->at[0], "pushd")) {
		struct pushed *pushed = arena_new(walk->arena, struct pushed);

		*pushed = (struct pushed){ walk->dir, top };
		walk->pushed = pushed;
		if (argv->len != 2)
			return NULL;
	}
	if (!name)
		return value_of(walk, "HOME");
	return streq(name, "-") ? value_of(walk, "OLDPWD") : name;
}

static void change_folder(struct walk *walk, const struct strings *argv, enum shell_link link)
{
	const char *name = destination(walk, argv), *left = walk->dir;
	struct stat st;

	if (name && *name) {
		const char *dir = path_clean(walk->arena, path_join(walk->arena, left, name));

		/* If it fails, what follows runs here. But the line may make the folder first. */
		if (link == SHELL_AND || stat(dir, &st) == 0)
			walk->dir = dir;
		else
			walk->dir_is_guess = true;
	} else {
		walk->dir_is_guess = true;
	}
	if (walk->dir_is_guess)
		assign(walk, "OLDPWD", NULL);
	else if (!shell_is(walk, "fish") || !streq(left, walk->dir))
		assign(walk, "OLDPWD", left);
}

/* Returns the variable that the word assigns or appends to, or NULL. */
static const char *assigned_name(const struct walk *walk, const char *word)
{
	size_t len = shell_name_len(word);

	if (!len || !(word[len] == '=' || skip_prefix(word + len, "+=")))
		return NULL;
	return arena_copy(walk->arena, word, len);
}

/* Returns whether the word is an assignment. Its variable is then forgotten. */
static bool note_assignment(struct walk *walk, const char *word)
{
	const char *name = assigned_name(walk, word);

	if (!name)
		return false;
	assign(walk, name, NULL);
	walk->own_path |= strcasecmp(name, "PATH") == 0;
	return true;
}

/* Likewise, but the variable gets the word's value. Shells differ on a tilde in that. */
static void note_value(struct walk *walk, const char *word)
{
	if (!note_assignment(walk, word))
		return;
	const char *name = walk->assigned->name, *value = skip_prefix(word + strlen(name), "=");

	if (value && !strchr(value, '~'))
		assign(walk, name, value);
}

/* For fish's "set -l NAME VALUE". Returns false for any other use of set. */
static bool note_fish_value(struct walk *walk, const struct words *words)
{
	const struct strings *argv = &words->list;
	size_t at = 1;

	if (!shell_is(walk, "fish") || !streq(argv->at[0], "set") || words->computed)
		return false;
	while (at < argv->len && argv->at[at][0] == '-' &&
	       !argv->at[at][strspn(argv->at[at], "-lgx")])
		at++;
	if (at + 2 != argv->len || argv->at[at][shell_name_len(argv->at[at])] ||
	    strlen(argv->at[at + 1]) >= PATH_MAX)
		return false;
	assign(walk, argv->at[at], argv->at[at + 1]);
	return true;
}

static void walk_text(struct walk *walk, const char *text)
{
	bool is_fish = shell_is(walk, "fish");
	struct shell_script script =
		shell_read(str_of(is_fish ? fish_as_shell(text, walk->arena) : text), walk->arena);

	walk->line->doubtful |= script.problem != NULL;
	walk_list(walk, script.commands, keyboard);
}

static void run_eval(struct walk *walk, const struct strings *argv)
{
	scoped(buf_free) struct buf text = { 0 };

	for (size_t i = 1; i < argv->len; i++)
		buf_printf(&text, "%s ", argv->at[i]);
	if (walk->evals++ < SHELL_MAX_DEPTH)
		walk_text(walk, buf_str(&text).data);
}

/* What the shell's own commands do to those that follow. */
enum {
	SETS_ANY = 1 << 0,  /* It may set variables. */
	DECLARES = 1 << 1,  /* Its words may be assignments. */
	SETS_PATH = 1 << 2, /* It may change where programs are found. */
	ENTERS = 1 << 3,    /* It changes the folder. */
	SOURCES = 1 << 4,
};

/* These are the shells' grammar. They are in no pack, since hostgate-guard loads none. */
static const struct {
	const char *name;
	unsigned effects;
} builtins[] = {
	{ ".", SETS_ANY | SETS_PATH | SOURCES },
	{ "builtin", SETS_ANY },
	{ "cd", ENTERS },
	{ "command", SETS_ANY },
	{ "declare", SETS_ANY | DECLARES | SETS_PATH },
	{ "eval", SETS_PATH },
	{ "export", DECLARES | SETS_PATH },
	{ "fish_add_path", SETS_PATH },
	{ "getopts", SETS_ANY },
	{ "hash", SETS_PATH },
	{ "let", SETS_ANY },
	{ "local", SETS_ANY | DECLARES },
	{ "mapfile", SETS_ANY },
	{ "popd", ENTERS },
	{ "pushd", ENTERS },
	{ "read", SETS_ANY },
	{ "readarray", SETS_ANY },
	{ "readonly", DECLARES },
	{ "set", SETS_ANY | SETS_PATH },
	{ "source", SETS_ANY | SETS_PATH | SOURCES },
	{ "typeset", SETS_ANY | DECLARES | SETS_PATH },
	{ "unset", SETS_ANY },
	{ "vared", SETS_ANY },
};

static unsigned effects_of(const struct strings *argv)
{
	/* As in "printf -v NAME". */
	if (streq(argv->at[0], "printf") && argv->len > 1 && *argv->at[1] == '-')
		return SETS_ANY;
	for (size_t i = 0; i < countof(builtins); i++)
		if (streq(builtins[i].name, argv->at[0]))
			return builtins[i].effects;
	return 0;
}

static void declare(struct walk *walk, const struct shell_word *word, const struct words *words)
{
	bool is_plain = streq(words->list.at[0], "export") && !words->expanded;

	/* A word that is computed has lost its name among the others. */
	for (; word; word = word->next)
		if (word->parts && word->parts->kind == SHELL_TEXT)
			note_assignment(walk, word->parts->text);
	vec_each (text, &words->list) {
		if (is_plain)
			note_value(walk, *text);
		else
			note_assignment(walk, *text);
	}
}

/* May change the words into those of the script that is run. */
static void run_builtin(struct walk *walk, const struct shell_command *simple, struct words *words)
{
	struct strings *argv = &words->list;
	unsigned effects = effects_of(argv);

	if ((effects & SETS_ANY) && !note_fish_value(walk, words))
		forget_values(walk, argv);
	if (effects & DECLARES)
		declare(walk, simple->words, words);
	if (effects & SETS_PATH)
		walk->own_path = true;
	if (effects & ENTERS)
		change_folder(walk, argv, simple->link);
	if (streq(argv->at[0], "eval"))
		run_eval(walk, argv);
	/* To read a script is to run it. */
	if ((effects & SOURCES) && argv->len > 1 && *argv->at[1]) {
		*argv = (struct strings){ argv->at + 1, argv->len - 1, argv->len - 1 };
		argv->at[0] = path_join(walk->arena, walk->dir, argv->at[0]);
	}
}

static const char *alias_of(const struct walk *walk, const char *name)
{
	if (!*name || strings_has(&walk->in_use, name))
		return NULL;
	vec_each (alias, &walk->shell->aliases) {
		const char *rest = skip_prefix(*alias, name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

/* The words that follow an alias go to the last of its commands. */
static struct flow walk_alias(struct walk *walk, const struct shell_word *name, struct flow input)
{
	struct shell_command *list =
		shell_read(str_of(alias_of(walk, shell_plain(name))), walk->arena).commands;
	struct shell_command *last = list;

	while (last && last->next)
		last = last->next;
	if (last && last->kind == SHELL_SIMPLE) {
		struct shell_word **tail = &last->words;

		while (*tail)
			tail = &(*tail)->next;
		*tail = name->next;
	}
	vec_push(walk->arena, &walk->in_use, shell_plain(name));
	struct flow output = walk_list(walk, list, input);

	walk->in_use.len--;
	return output;
}

static bool is_assignment(const struct walk *walk, const struct shell_word *word)
{
	const struct shell_part *first = word->parts;

	return first && first->kind == SHELL_TEXT && !first->quoted &&
	       assigned_name(walk, first->text);
}

/* lasts says that no command follows, for which alone the value would hold. */
static void walk_assignment(struct walk *walk, const struct shell_word *word, bool lasts)
{
	scoped(buf_free) struct buf text = { 0 };
	bool known = true;

	assert(word->parts);
	for (const struct shell_part *part = word->parts; part; part = part->next) {
		const char *value = value_of_part(walk, part);

		/* "f=$f$f" doubles it each time. */
		known &= value && text.len < PATH_MAX;
		if (known)
			buf_adds(&text, value);
	}
	if (known && lasts)
		note_value(walk, str_copy(walk->arena, buf_str(&text)).data);
	else
		note_assignment(walk, word->parts->text);
}

/* The first operand may be a script, and one that is computed is no edit of the person's. */
static bool has_unknown_file(const struct words *words)
{
	bool follows_operand = false;

	for (size_t i = 1; words->computed && i < words->list.len; i++) {
		const char *word = words->list.at[i];

		if (!*word && (follows_operand || i + 1 == words->list.len))
			return true;
		follows_operand |= *word && *word != '-';
	}
	return false;
}

static struct flow walk_simple(struct walk *walk, const struct shell_command *simple,
			       struct flow input)
{
	const struct shell_word *word = simple->words;

	while (word && is_assignment(walk, word))
		word = word->next;
	for (const struct shell_word *it = simple->words; it != word; it = it->next)
		walk_assignment(walk, it, !word);
	if (!word)
		return nothing;
	if (alias_of(walk, shell_plain(word)))
		return walk_alias(walk, word, input);
	struct words words = arguments_of(walk, word);

	if (!words.list.len || !*words.list.at[0] || walk->line->commands.len >= MAX_COMMANDS) {
		walk->line->doubtful = true;
		return foreign;
	}
	struct flow output = run_plumbing(walk, &words, input);
	struct line_command command = {
		.dir = walk->dir,
		.computed = words.computed || walk->dir_is_guess || !input.typed,
		.unnamed = walk->dir_is_guess || has_unknown_file(&words),
		.own_path = walk->own_path,
		.nested = walk->nested,
		.sourced = effects_of(&words.list) & SOURCES,
		.plumbing = output.typed,
	};

	run_builtin(walk, simple, &words);
	command.argv = words.list;
	vec_push(walk->arena, &walk->line->commands, command);
	return output;
}

/* The list of redirections has the last one first. */
static struct flow redirect_input(struct walk *walk, const struct shell_redirect *redirect,
				  struct flow input)
{
	for (; redirect; redirect = redirect->next) {
		if (redirect->op[0] != '<' || redirect->descriptor > 0)
			continue;
		struct words words = words_of(walk, redirect->word);

		if (redirect->kind != SHELL_FROM_TEXT || words.imports || !words.list.len)
			return foreign;
		const char *end = streq(redirect->op, "<<<") ? "\n" : "";

		return (struct flow){ true,
				      arena_printf(walk->arena, "%s%s", words.list.at[0], end),
				      "a here-document", words.expanded };
	}
	return input;
}

static struct flow redirect_output(struct walk *walk, const struct shell_redirect *redirect,
				   struct flow output)
{
	const struct flow errors = { .source = output.source };

	for (; redirect; redirect = redirect->next) {
		if (!strchr(redirect->op, '>'))
			continue;
		struct strings names = arguments_of(walk, redirect->word).list;
		const char *name = names.at[0];
		bool is_output = redirect->descriptor == -1 || redirect->descriptor == 1;

		if (streq(redirect->op, ">&") && *name && !name[strspn(name, DIGITS "-")])
			continue;
		/* zsh writes to each of them. */
		vec_each (each, &names)
			add_write(walk, strstr(redirect->op, ">>") ? WRITE_APPEND : WRITE_REPLACE,
				  *each, is_output ? output : errors);
		if (is_output)
			output = nothing;
	}
	return output;
}

/* What two commands print, one after the other. */
static struct flow join_flows(const struct walk *walk, struct flow all, struct flow next)
{
	if (all.typed)
		all.source = next.source;
	all.typed &= next.typed;
	all.assumed |= next.assumed;
	if (all.text && next.text)
		all.text = arena_printf(walk->arena, "%s%s", all.text, next.text);
	else
		all.text = NULL;
	return all;
}

/* A body that is walked once stands for every round, also for those after it has set something. */
static void forget_what_loop_sets(struct walk *walk, const struct shell_command *body)
{
	struct walk trial = *walk;

	if (walk->is_trial)
		return;
	trial.line = &(struct line){ 0 };
	trial.is_trial = trial.is_unrolling = true;
	walk_list(&trial, body, foreign);
	forget_between(walk, trial.assigned, walk->assigned);
}

/* A loop over words that are known is walked once for each. */
static struct flow walk_for(struct walk *walk, const struct shell_command *loop, struct flow input)
{
	struct words words = arguments_of(walk, loop->words);
	bool unrolls = !words.computed && words.list.len && words.list.len <= MAX_ROUNDS &&
		       !walk->is_unrolling;
	bool was_unrolling = walk->is_unrolling;
	struct flow output = nothing;

	if (!unrolls)
		forget_what_loop_sets(walk, loop->body);
	walk->is_unrolling |= unrolls;
	for (size_t i = 0; i < (unrolls ? words.list.len : 1); i++) {
		const struct assignment *before = walk->assigned;
		/* A file's name is the writer's text, and could be a script's. */
		bool known = unrolls && (!words.expanded || path_is_plain(words.list.at[i]));

		assign(walk, loop->name, known ? words.list.at[i] : NULL);
		output = walk_list(walk, loop->body, input);
		/* The round may have been cut short. */
		forget_since(walk, before);
	}
	walk->is_unrolling = was_unrolling;
	return output;
}

/* For the branches of a choice, or the body of a function. */
static struct flow walk_branches(struct walk *walk, const struct shell_command *choice,
				 struct flow input)
{
	struct flow all = nothing;

	words_of(walk, choice->words);
	for (const struct shell_command *branch = choice->body; branch; branch = branch->next) {
		const struct assignment *before = walk->assigned;

		all = join_flows(walk, all, walk_command(walk, branch, input));
		forget_since(walk, before);
	}
	return all;
}

static struct flow walk_command(struct walk *walk, const struct shell_command *command,
				struct flow input)
{
	struct walk inner = *walk, *place = command->kind == SHELL_SUBSHELL ? &inner : walk;
	struct walk start = *walk;
	struct flow output;

	inner.nested = true;
	input = redirect_input(walk, command->redirects, input);
	if (command->repeats)
		forget_what_loop_sets(walk, command->body);
	if (command->kind == SHELL_SIMPLE) {
		output = walk_simple(walk, command, input);
	} else if (command->kind == SHELL_GROUP || command->kind == SHELL_SUBSHELL) {
		output = walk_list(place, command->body, input);
		/* A block of fish has local variables. */
		if (shell_is(walk, "fish"))
			forget_since(walk, start.assigned);
	} else {
		output = command->kind == SHELL_FOR ? walk_for(walk, command, input)
						    : walk_branches(walk, command, input);
		output.text = NULL;
	}
	return redirect_output(&start, command->redirects, output);
}

static struct flow walk_list(struct walk *walk, const struct shell_command *list, struct flow input)
{
	/* The assignments before and after the first command of a chain such as "a && b || c". */
	const struct assignment *before_chain = NULL, *after_first = NULL;
	enum shell_link previous = SHELL_THEN;
	struct flow all = nothing, next = input;

	for (; list; previous = list->link, list = list->next) {
		const struct assignment *before = walk->assigned;
		struct flow output = walk_command(walk, list, next);

		/* It has a shell of its own, or what follows may run without it. */
		if (list->link == SHELL_PIPE || previous == SHELL_PIPE || previous == SHELL_OR)
			forget_since(walk, before);
		if (previous == SHELL_THEN || previous == SHELL_BACKGROUND) {
			before_chain = before;
			after_first = walk->assigned;
		}
		if (list->link == SHELL_BACKGROUND)
			forget_since(walk, before_chain);
		if (list->link == SHELL_THEN || list->link == SHELL_OR)
			forget_since(walk, after_first);
		next = list->link == SHELL_PIPE ? output : input;
		if (list->link != SHELL_PIPE)
			all = join_flows(walk, all, output);
	}
	return all;
}

void line_read(struct line *line, const char *text, const struct line_shell *shell, const char *dir,
	       struct arena *arena)
{
	walk_text(&(struct walk){ .line = line, .shell = shell, .arena = arena, .dir = dir }, text);
}

bool line_resumes(const struct line_command *command)
{
	return streq(command->argv.at[0], "fg") || command->argv.at[0][0] == '%';
}

const char *line_program(const struct line_command *command, struct arena *arena)
{
	const char *name = command->argv.at[0];
	struct strings folders = { 0 };
	struct stat st;

	if (strchr(name, '/'))
		return io_resolve_folder(arena, "/",
					 path_clean(arena, path_join(arena, command->dir, name)));
	io_search_path(&folders, arena);
	vec_each (folder, &folders) {
		const char *path = path_join(arena, path_join(arena, command->dir, *folder), name);

		if (stat(path, &st) == 0 && S_ISREG(st.st_mode) && access(path, X_OK) == 0)
			return io_resolve_folder(arena, "/", path);
	}
	return NULL;
}

bool line_meets_shim(const struct line_command *command, const struct line_shell *shell,
		     struct arena *arena)
{
	const char *program = command->own_path ? NULL : line_program(command, arena);
	struct dirs unused;
	struct stat st;

	if (!program || !stub_read(&unused, program, arena) || stat(program, &st) < 0)
		return false;
	/* A shell that is older than the shim may remember where it found the tool before. */
	return st.st_mtim.tv_sec * SECOND + st.st_mtim.tv_nsec <= process_start_time(shell->pid);
}

const char *line_record_path(const char *state, pid_t shell, struct arena *arena)
{
	return arena_printf(arena, "%s/run/line-%d", state, (int)shell);
}
