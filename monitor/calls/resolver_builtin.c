/* The shell's own commands, and the programs with which scripts work out paths. */
#include "base/path.h"
#include "calls/resolver.h"

/* Returns the index of the first word that is no option. */
static size_t first_operand(const struct strings *argv)
{
	size_t i = 1;

	while (i < argv->len && argv->at[i][0] == '-' && argv->at[i][1])
		if (streq(argv->at[i++], "--"))
			break;
	return i;
}

static const char *operand(const struct strings *argv)
{
	size_t i = first_operand(argv);

	return i < argv->len ? argv->at[i] : NULL;
}

static void print(struct resolver *r, struct strings value)
{
	r->output.text = value_union(r, r->output.text, value);
}

/* Whether folder is at or above one of the paths in a variable. */
static bool is_above(struct resolver *r, const char *folder, const char *variable)
{
	struct strings paths = variable_get(r, variable);

	vec_each (path, &paths)
		if (path_within(*path, folder))
			return true;
	return false;
}

static void enter(struct resolver *r, struct strings targets)
{
	struct strings before = variable_get(r, "PWD"), inside = { 0 };
	bool sure = true;

	/* A "cd .." that answers one that may have failed is not taken to leave the workspace. */
	vec_each (target, &targets)
		if (!path_within(*target, MARK_ROOT "/.."))
			value_add(r, &inside, *target);
	if (inside.len)
		targets = inside;
	vec_each (target, &targets)
		sure &= is_above(r, *target, "PWD") || is_above(r, *target, "OLDPWD") ||
			is_above(r, *target, "0") || is_above(r, *target, "BASH_SOURCE");
	if (!sure)
		r->left = value_union(r, r->left, before);
	variable_set(r, "OLDPWD", before);
	variable_set(r, "PWD", targets);
}

static void run_cd(struct resolver *r, const struct strings *argv)
{
	const char *target = operand(argv);

	if (target && !streq(target, "-")) {
		enter(r, value_locate(r, target, true));
		return;
	}
	struct strings known = variable_get(r, target ? "OLDPWD" : "HOME");

	enter(r, known.len ? known : value_of(r, MARK_UNKNOWN));
}

/* The stack of folders is a chain of variables: "pushd" names the latest, and so on. */
static const char *stack_name(struct resolver *r)
{
	struct strings name = variable_get(r, "pushd");

	return name.len ? name.at[name.len - 1] : "pushd ";
}

static void run_pushd(struct resolver *r, const struct strings *argv)
{
	const char *name = arena_printf(&r->arena, "%s+", stack_name(r));

	variable_set(r, "pushd", value_of(r, name));
	variable_set(r, name, variable_get(r, "PWD"));
	run_cd(r, argv);
}

static void run_popd(struct resolver *r, const struct strings *argv)
{
	const char *name = stack_name(r);
	struct strings folders = variable_get(r, name);

	(void)argv;
	if (!folders.len)
		return;
	variable_set(r, "PWD", folders);
	variable_set(r, "pushd", value_of(r, arena_copy(&r->arena, name, strlen(name) - 1)));
}

static void run_source(struct resolver *r, const struct strings *argv)
{
	const struct call call = { .kind = CALL_INTERPRETS,
				   .language = LANGUAGE_SHELL,
				   .sourced = true };
	const char *name = operand(argv);

	if (!name)
		return;
	report_file(r, call, name);
	if (!strchr(name, '/'))
		resolve_on_path(r, call, name);
}

static void run_eval(struct resolver *r, const struct strings *argv)
{
	resolve_made_text(r, text_join(r, argv, 1));
}

static void run_trap(struct resolver *r, const struct strings *argv)
{
	size_t mark = r->trail.len, i = first_operand(argv);

	if (i + 1 < argv->len && !streq(argv->at[i], "-"))
		resolve_made_text(r, argv->at[i]);
	variables_undo(r, mark);
}

static void run_alias(struct resolver *r, const struct strings *argv)
{
	size_t mark = r->trail.len;

	vec_each (word, argv)
		if (strchr(*word, '='))
			resolve_made_text(r, strchr(*word, '=') + 1);
	variables_undo(r, mark);
}

static void run_set(struct resolver *r, const struct strings *argv)
{
	size_t i = 1;

	while (i < argv->len && *argv->at[i] && strchr("-+", *argv->at[i]) &&
	       !streq(argv->at[i], "--")) {
		const char *option = argv->at[i++];
		const char *name = strchr(option, 'o') && i < argv->len ? argv->at[i++] : "";

		if (strchr(option, 'e') || streq(name, "errexit"))
			variable_set(r, "set -e",
				     *option == '-' ? value_of(r, "") : (struct strings){ 0 });
	}
	if (i < argv->len)
		variable_set(r, "@", value_of(r, text_join(r, argv, i + streq(argv->at[i], "--"))));
}

static const char *without_first(struct resolver *r, const char *arguments)
{
	const char *second = strchr(arguments, *MARK_SPLIT);

	(void)r;
	return second ? second + 1 : text_is_dynamic(arguments) ? arguments : "";
}

static void run_shift(struct resolver *r, const struct strings *argv)
{
	unsigned long count = argv->len > 1 ? strtoul(argv->at[1], NULL, 10) : 1;

	if (!count || count > 9)
		variable_set(r, "@", value_of(r, MARK_UNKNOWN));
	for (unsigned long i = 0; i < count && i < 9; i++)
		variable_set(r, "@", value_map(r, variable_get(r, "@"), without_first));
}

static void run_read(struct resolver *r, const struct strings *argv)
{
	for (size_t i = 1; i < argv->len; i++)
		variable_set(r, argv->at[i], value_of(r, MARK_UNKNOWN));
}

static void run_unset(struct resolver *r, const struct strings *argv)
{
	for (size_t i = first_operand(argv); i < argv->len; i++)
		variable_set(r, argv->at[i], value_of(r, ""));
}

static void run_pwd(struct resolver *r, const struct strings *argv)
{
	(void)argv;
	print(r, variable_get(r, "PWD"));
}

static void run_echo(struct resolver *r, const struct strings *argv)
{
	print(r, value_of(r, text_blanks(r, text_join(r, argv, first_operand(argv)))));
}

static void run_printf(struct resolver *r, const struct strings *argv)
{
	bool plain = argv->len == 3 && (streq(argv->at[1], "%s") || streq(argv->at[1], "%s\\n"));

	if (argv->len > 2 && streq(argv->at[1], "-v"))
		variable_set(r, argv->at[2], value_of(r, MARK_UNKNOWN));
	else
		print(r, value_of(r, plain ? argv->at[2] : MARK_UNKNOWN));
}

bool resolve_builtin(struct resolver *r, const struct strings *argv)
{
	static const struct {
		const char *name;
		void (*run)(struct resolver *r, const struct strings *argv);
	} builtins[] = {
		{ ".", run_source },  { "alias", run_alias },	{ "cd", run_cd },
		{ "echo", run_echo }, { "eval", run_eval },	{ "mapfile", run_read },
		{ "popd", run_popd }, { "printf", run_printf }, { "pushd", run_pushd },
		{ "pwd", run_pwd },   { "read", run_read },	{ "readarray", run_read },
		{ "set", run_set },   { "shift", run_shift },	{ "source", run_source },
		{ "trap", run_trap }, { "unset", run_unset },
	};
	static const char *const inert[] = { ":",      "[",	  "break", "continue", "exit",
					     "false",  "getopts", "hash",  "kill",     "let",
					     "return", "shopt",	  "test",  "true",     "ulimit",
					     "umask",  "unalias", "wait",  "export",   "local" };

	for (size_t i = 0; i < countof(builtins); i++) {
		if (streq(argv->at[0], builtins[i].name)) {
			builtins[i].run(r, argv);
			return true;
		}
	}
	for (size_t i = 0; i < countof(inert); i++)
		if (streq(argv->at[0], inert[i]))
			return true;
	return false;
}

static struct strings git_output(struct resolver *r, const struct strings *argv)
{
	const char *top = text_from_site(r, r->site->top), *last = argv->at[argv->len - 1];

	if (!strings_has(argv, "rev-parse"))
		return value_of(r, MARK_UNKNOWN);
	if (streq(last, "--show-toplevel"))
		return value_of(r, top);
	if (streq(last, "--show-cdup"))
		return value_of(r, arena_printf(&r->arena, "%s/", top));
	if (streq(last, "--git-dir") || streq(last, "--git-common-dir") ||
	    streq(last, "--absolute-git-dir"))
		return value_of(r, path_join(&r->arena, top, ".git"));
	return value_of(r, MARK_UNKNOWN);
}

static struct strings path_output(struct resolver *r, const char *name, const struct strings *argv)
{
	const char *path = argv->at[argv->len - 1];

	if (streq(name, "dirname"))
		return value_of(r, text_dirname(r, path));
	if (streq(name, "basename"))
		return value_of(r, text_basename(r, path));
	if (streq(name, "realpath") || streq(name, "readlink") || streq(name, "greadlink"))
		return value_locate(r, path, true);
	if (streq(name, "which") || streq(name, "type") ||
	    (streq(name, "command") && streq(argv->at[1], "-v")))
		return value_of(r,
				strchr(path, '/') ? path : path_join(&r->arena, MARK_GIVEN, path));
	return (struct strings){ 0 };
}

struct stream program_output(struct resolver *r, const struct strings *argv)
{
	const char *name = path_base(argv->at[0]);
	size_t first = first_operand(argv);
	struct stream output = { 0 };

	if (streq(name, "git")) {
		output.text = git_output(r, argv);
	} else if (streq(name, "cat")) {
		if (first == argv->len)
			return r->input;
		for (size_t i = first; i < argv->len; i++)
			value_add(r, &output.files, argv->at[i]);
	} else if (first + 1 == argv->len) {
		output.text = path_output(r, name, argv);
	}
	return output;
}
