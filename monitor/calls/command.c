/*
 * From one command line to the files that it runs.
 *
 * The shell's own commands change variables or the folder, or run more text. Any other program
 * is itself a call, and if a pack describes it as a runner, so are the scripts or the command
 * that its arguments name. The few programs with which scripts work out paths have an output.
 */
#include "base/path.h"
#include "calls/resolver.h"
#include "formats/bytes.h"

static void resolve_on_path(struct resolver *r, struct call call, const char *name);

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

/* Whether folder is at or above one that the script has been in, or that it lies in. */
static bool surely_exists(struct resolver *r, const char *folder)
{
	static const char *const names[] = { "PWD", "OLDPWD", "0", "BASH_SOURCE" };

	for (size_t i = 0; i < countof(names); i++) {
		struct strings paths = variable_get(r, names[i]);

		vec_each (path, &paths)
			if (path_within(*path, folder))
				return true;
	}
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
		if (!surely_exists(r, *target))
			sure = false;
	if (!sure)
		r->before_cd = value_union(r, r->before_cd, before);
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

	variable_set_text(r, "pushd", name);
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
	variable_set_text(r, "pushd", arena_copy(&r->arena, name, strlen(name) - 1));
}

static void run_source(struct resolver *r, const struct strings *argv)
{
	const struct call call = { .kind = CALL_INTERPRETS,
				   .language = LANGUAGE_SHELL,
				   .sourced = true };
	const char *name = operand(argv);

	if (!name || wrapper_note(r, argv))
		return;
	report_file(r, call, name);
	if (!strchr(name, '/'))
		resolve_on_path(r, call, name);
	struct strings texts = read_source(r, name), paths = { 0 };
	struct bindings saved = { 0 };

	if (texts.len)
		paths = value_locate(r, name, true);
	/* Its own calls are found when it is read as the callee. */
	vec_each (text, &texts) {
		variable_save(r, &saved, "BASH_SOURCE");
		variable_set(r, "BASH_SOURCE", paths);
		r->source_depth++;
		resolve_script(r, str_of(*text));
		r->source_depth--;
	}
	variables_restore(r, &saved);
}

static void run_eval(struct resolver *r, const struct strings *argv)
{
	resolve_made_text(r, text_join(r, argv, 1));
}

static void run_trap(struct resolver *r, const struct strings *argv)
{
	size_t mark = r->undo.len, i = first_operand(argv);

	if (i + 1 < argv->len && !streq(argv->at[i], "-"))
		resolve_made_text(r, argv->at[i]);
	variables_undo(r, mark);
}

static void run_alias(struct resolver *r, const struct strings *argv)
{
	size_t mark = r->undo.len;

	vec_each (word, argv)
		if (strchr(*word, '='))
			resolve_made_text(r, strchr(*word, '=') + 1);
	variables_undo(r, mark);
}

static void run_set(struct resolver *r, const struct strings *argv)
{
	size_t i = 1;

	while (i < argv->len && one_of(*argv->at[i], "-+") && !streq(argv->at[i], "--")) {
		const char *option = argv->at[i++];
		const char *name = strchr(option, 'o') && i < argv->len ? argv->at[i++] : "";

		if (strchr(option, 'e') || streq(name, "errexit"))
			variable_set(r, "set -e",
				     *option == '-' ? value_of(r, "") : (struct strings){ 0 });
	}
	if (i < argv->len)
		variable_set_text(r, "@", text_join(r, argv, i + streq(argv->at[i], "--")));
}

static const char *without_first(struct resolver *r, const char *arguments)
{
	const char *second = strchr(arguments, *MARK_SPLIT);

	(void)r;
	if (second)
		return second + 1;
	return text_is_dynamic(arguments) ? arguments : "";
}

static void run_shift(struct resolver *r, const struct strings *argv)
{
	unsigned long count = argv->len > 1 ? strtoul(argv->at[1], NULL, 10) : 1;

	if (!count || count > 9)
		variable_set_text(r, "@", MARK_UNKNOWN);
	for (unsigned long i = 0; i < count && i < 9; i++)
		variable_set(r, "@", value_map(r, variable_get(r, "@"), without_first));
}

static void run_read(struct resolver *r, const struct strings *argv)
{
	for (size_t i = 1; i < argv->len; i++)
		variable_set_text(r, argv->at[i], MARK_UNKNOWN);
}

static void run_unset(struct resolver *r, const struct strings *argv)
{
	for (size_t i = first_operand(argv); i < argv->len; i++)
		variable_set_text(r, argv->at[i], "");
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
		variable_set_text(r, argv->at[2], MARK_UNKNOWN);
	else
		print(r, value_of(r, plain ? argv->at[2] : MARK_UNKNOWN));
}

/* Returns false if argv names nothing that is built into the shell. */
static bool resolve_builtin(struct resolver *r, const struct strings *argv)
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
	const char *name = argv->at[0];

	for (size_t i = 0; i < countof(builtins); i++) {
		if (*name == *builtins[i].name && streq(name, builtins[i].name)) {
			builtins[i].run(r, argv);
			return true;
		}
	}
	for (size_t i = 0; i < countof(inert); i++)
		if (*name == *inert[i] && streq(name, inert[i]))
			return true;
	return false;
}

static struct strings git_output(struct resolver *r, const struct strings *argv)
{
	const char *top = text_from_site(r, site_of(r, RELIES_ON_PLACE)->top),
		   *last = argv->at[argv->len - 1];

	if (!strings_has(argv, "rev-parse"))
		return value_of(r, MARK_UNKNOWN);
	if (streq(last, "--show-toplevel"))
		return value_of(r, top);
	if (streq(last, "--show-cdup"))
		return value_of(r, arena_printf(&r->arena, "%s/", top));
	if (streq(last, "--git-common-dir") && site_of(r, RELIES_ON_ROOT)->common)
		return value_of(r, text_from_site(r, site_of(r, RELIES_ON_ROOT)->common));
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

/* What a program prints, if it is one of those that scripts find their own folder with. */
static struct stream program_output(struct resolver *r, const struct strings *argv)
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

/* A runner's command line, being read. */
struct run {
	struct resolver *r;
	const struct runner *runner;
	const struct strings *argv;
	size_t next;
	struct strings loads, scripts, searches;
	bool is_inline, is_module, from_input;
	const char *code;      /* For is_inline, unless it is a shell's first operand. */
	struct bindings saved; /* What it changes only for its own command. */
};

static const char *take(struct run *run)
{
	return run->next < run->argv->len ? run->argv->at[run->next++] : NULL;
}

/* Returns how many words of argv a runner's name, such as "uv run", takes up, or 0. */
static size_t name_len(const char *name, const struct strings *argv)
{
	char word[64];
	size_t i = 0;

	for (size_t len; *name; name += len + (name[len] == ' '), i++) {
		len = strcspn(name, " ");
		if (len >= sizeof(word))
			return 0;
		*(char *)mempcpy(word, name, len) = '\0';
		while (i && i < argv->len && argv->at[i][0] == '-' && *word != '-')
			i++;
		if (i == argv->len || !glob_name(word, i ? argv->at[i] : path_base(argv->at[0])))
			return 0;
	}
	return i;
}

/* The longest name wins, and of equals the last, so that a later pack can correct a runner. */
static void find_runner(struct run *run)
{
	const char *program = path_base(run->argv->at[0]);

	vec_each (known, policy_runner_names(run->r->policy, program)) {
		size_t len = name_len(known->glob, run->argv);

		if (len && len >= run->next) {
			run->runner = known->runner;
			run->next = len;
		}
	}
}

static void set_for_command(struct run *run, const char *name, struct strings value)
{
	variable_save(run->r, &run->saved, name);
	variable_set(run->r, name, value);
}

/* attached is the rest of the option's word, or NULL. Returns false if the option has no value. */
static bool read_option(struct run *run, const char *option, const char *attached)
{
	const struct runner *runner = run->runner;
	bool is_module = strings_has(&runner->modules, option);
	bool is_script = strings_has(&runner->scripts, option);
	bool is_inline = is_module || strings_has(&runner->inline_code, option);
	bool searches = strings_has(&runner->searches, option);
	bool loads = strings_has(&runner->loads, option);
	bool enters = strings_has(&runner->chdir, option);

	run->is_inline |= is_inline;
	run->is_module |= is_module;
	if (runner->kind == RUNNER_SHELL && streq(option, "-s"))
		run->from_input = true;
	if (is_inline && runner->kind == RUNNER_SHELL)
		return false;
	if (!is_inline && !is_script && !searches && !loads && !enters &&
	    !strings_has(&runner->takes_value, option))
		return false;
	const char *value = attached ? attached : take(run);

	if (is_inline)
		run->code = value;
	if (value && loads)
		vec_push(&run->r->arena, &run->loads, value);
	if (value && is_script)
		vec_push(&run->r->arena, &run->scripts, value);
	if (value && searches)
		value_add_all(run->r, &run->searches, value_locate(run->r, value, true));
	if (value && enters)
		set_for_command(run, "PWD", value_locate(run->r, value, true));
	return true;
}

/* One word of options: "--name", "--name=value", "-name", or letters as in "-euo" and "-Ilib". */
static void read_option_word(struct run *run, const char *word)
{
	const char *equals = strchrnul(word, '=');
	const char *name = arena_copy(&run->r->arena, word, (size_t)(equals - word));

	if (read_option(run, name, *equals ? equals + 1 : NULL) || word[1] == '-' || !word[2])
		return;
	for (const char *letter = word + 1; *letter; letter++)
		if (read_option(run, (char[]){ *word, *letter, '\0' },
				letter[1] ? letter + 1 : NULL))
			return;
}

static bool read_assignment(struct run *run, const char *word)
{
	size_t len = shell_name_len(word);

	if (run->runner->kind != RUNNER_COMMAND || !len || word[len] != '=')
		return false;
	set_for_command(run, arena_copy(&run->r->arena, word, len),
			value_of(run->r, word + len + 1));
	return true;
}

/* Stops at the operand that names the script or command. */
static void read_options(struct run *run)
{
	const struct runner *runner = run->runner;
	unsigned skip = runner->skip;

	/* A filter such as sed takes its scripts from anywhere on the line. */
	bool to_end = runner->scripts.len > 0;

	for (const char *word; (to_end || !run->code) && (word = take(run));) {
		bool option = *word == '-' || (*word == '+' && runner->kind == RUNNER_SHELL);

		if (runner->after.len) {
			if (strings_has(&runner->after, word))
				return;
		} else if (streq(word, "-")) {
			run->from_input = runner->kind == RUNNER_PROGRAM;
		} else if (option && word[1]) {
			read_option_word(run, word);
		} else if (skip) {
			skip--;
		} else if (runner->kind != RUNNER_MAKE && !to_end && !read_assignment(run, word)) {
			run->next--;
			return;
		}
	}
}

static struct call interprets(const struct runner *runner)
{
	return (struct call){ .kind = CALL_INTERPRETS, .language = runner->language };
}

/* The call of a program that starts in folder. Its search path counts even where it does not. */
static struct call starts_in(struct run *run, const char *folder)
{
	struct resolver *r = run->r;
	struct call call = interprets(run->runner);

	if (!language_imports(call.language))
		return call;
	struct strings search = search_path(r, call.language, folder);

	vec_each (added, &run->searches)
		if (!text_is_dynamic(*added))
			value_add(r, &search, *added);
	vec_each (searched, &search)
		report_search(r, call.language, *searched);
	if (r->policy->languages[call.language].trees.len)
		report_search(r, call.language, folder);
	call.search = search_text(r, search);
	return call;
}

static bool has_extension(const char *path)
{
	const char *name = path_base(path);

	return *name && strchr(name + 1, '.') && !streq(name, "..");
}

static bool names_file(const struct runner *runner, const char *word)
{
	return !runner->files.len || any_glob_name(&runner->files, word) || text_is_dynamic(word);
}

static void report_script(struct run *run, const char *path)
{
	struct call call = starts_in(run, text_dirname(run->r, path));

	report_file(run->r, call, path);
	if (!has_extension(path))
		report_suffixed(run->r, call, path, &run->runner->suffixes);
}

/* The current folder is first on the search path, even for an installed module. */
static void run_module(struct run *run)
{
	struct resolver *r = run->r;
	struct call call = starts_in(run, ".");

	report_suffixed(r, call, text_replace(run->code, ".", "/", &r->arena),
			&run->runner->suffixes);
	if (run->runner->language == LANGUAGE_PYTHON)
		resolve_inline_program(r, LANGUAGE_PYTHON,
				       arena_printf(&r->arena, "import %s", run->code));
}

static void run_script(struct run *run, const char *word)
{
	struct resolver *r = run->r;

	if (!names_file(run->runner, word))
		return;
	if (!run->runner->enters) {
		report_script(run, word);
		return;
	}
	struct strings paths = value_locate(r, word, true);

	vec_each (path, &paths) {
		set_for_command(run, "PWD", value_of(r, text_dirname(r, *path)));
		report_script(run, *path);
	}
}

/* As in: sh -c CODE [ZERO [ARGUMENT...]]. */
static void run_code(struct run *run, const char *code)
{
	struct resolver *r = run->r;
	size_t mark = r->undo.len;
	const char *zero = take(run);

	if (zero)
		variable_set_text(r, "0", zero);
	variable_set_text(r, "@", text_join(r, run->argv, run->next));
	variable_set(r, "set -e", (struct strings){ 0 });
	resolve_made_text(r, code);
	variables_undo(r, mark);
}

static void run_input(struct run *run)
{
	struct resolver *r = run->r;
	struct stream input = r->input;

	r->input = (struct stream){ 0 };
	vec_each (file, &input.files)
		report_file(r, interprets(run->runner), *file);
	vec_each (text, &input.text) {
		if (run->runner->kind == RUNNER_SHELL)
			run_code(run, *text);
		else if (streq(*text, MARK_UNKNOWN))
			report_unresolved(r);
		else if (language_imports(run->runner->language))
			resolve_inline_program(r, run->runner->language, *text);
	}
	r->input = input;
}

static void run_interpreter(struct run *run)
{
	const char *word = run->from_input && !run->is_inline ? NULL : take(run);

	/* What a filter reads is its data. */
	if (run->runner->scripts.len)
		return;
	if (run->is_module && run->code) {
		run_module(run);
	} else if (run->is_inline) {
		if (word && run->runner->kind == RUNNER_SHELL)
			run_code(run, word);
		else if (run->code && language_imports(run->runner->language))
			resolve_inline_program(run->r, run->runner->language, run->code);
	} else if (!word || streq(word, "/dev/stdin")) {
		run_input(run);
	} else {
		run_script(run, word);
		if (run->runner->kind == RUNNER_SHELL)
			resolve_wrapper(run->r, word, false, run->argv, run->next);
	}
}

static void run_wrapped(struct run *run)
{
	struct resolver *r = run->r;
	struct strings rest = { 0 };

	if (run->code) {
		resolve_made_text(r, arena_printf(&r->arena, "(%s %s\n)", run->code,
						  text_join(r, run->argv, run->next)));
		return;
	}
	if (run->next == run->argv->len || !resolver_spend(r, run->argv->len))
		return;
	if (run->runner->files.len && names_file(run->runner, run->argv->at[run->next]))
		report_script(run, run->argv->at[run->next]);
	/* find and xargs put a name in place of "{}". */
	for (const char *word; (word = take(run));)
		vec_push(&r->arena, &rest, strstr(word, "{}") ? MARK_UNKNOWN : word);
	resolve_command(r, &rest);
}

static void add_to_path(struct run *run)
{
	struct resolver *r = run->r;

	for (const char *folder; (folder = take(run));) {
		struct draft draft = { 0 };

		draft_add(r, &draft, value_locate(r, folder, true));
		draft_add_text(r, &draft, ":");
		draft_add(r, &draft, variable_get(r, "PATH"));
		variable_set(r, "PATH", draft_finish(r, &draft));
	}
}

static bool may_be_inside(const struct resolver *r, const char *folder)
{
	if (text_is_dynamic(folder))
		return false;
	if (*folder != '/' || path_within(folder, MARK_ROOT))
		return true;
	const char *root = site_of(r, RELIES_ON_ROOT)->root;

	return *root && path_within(folder, root);
}

/* Whether PATH is the person's own, or has nothing in it that is known. */
static bool is_only_a_mark(struct strings paths)
{
	return paths.len == 1 && text_is_dynamic(paths.at[0]) && !paths.at[0][1];
}

/* Reports the files that a name without a slash may mean, if PATH leads into the workspace. */
static void resolve_on_path(struct resolver *r, struct call call, const char *name)
{
	struct strings paths = variable_get(r, "PATH");

	if (is_only_a_mark(paths))
		return;
	vec_each (path, &paths) {
		struct strings folders = text_split(r, r->fuel ? *path : "", ":");

		vec_each (folder, &folders)
			if (may_be_inside(r, *folder))
				report_file(r, call, path_join(&r->arena, *folder, name));
	}
}

void resolve_path(struct resolver *r)
{
	struct strings paths = variable_get(r, "PATH");

	if (r->source_depth || is_only_a_mark(paths))
		return;
	struct strings pwd = variable_get(r, "PWD");

	if (paths.at == r->reported_path && pwd.at == r->reported_pwd)
		return;
	r->reported_path = paths.at;
	r->reported_pwd = pwd.at;
	vec_each (path, &paths) {
		struct strings folders = text_split(r, r->fuel ? *path : "", ":");

		vec_each (folder, &folders)
			if (may_be_inside(r, *folder))
				report_search(r, LANGUAGE_SHELL, *folder);
	}
}

static void add_output(struct resolver *r, const struct strings *argv, bool wraps)
{
	struct stream output = program_output(r, argv);

	if (!output.text.len && !output.files.len && !wraps)
		output.text = value_of(r, MARK_UNKNOWN);
	r->output.text = value_union(r, r->output.text, output.text);
	r->output.files = value_union(r, r->output.files, output.files);
}

void resolve_command(struct resolver *r, const struct strings *argv)
{
	const struct call executes = { .kind = CALL_EXECUTES };
	struct run run = { .r = r, .argv = argv };
	const char *name = argv->len ? argv->at[0] : "";

	if (!*name || resolve_builtin(r, argv) || is_too_deep(r))
		return;
	find_runner(&run);
	if ((run.runner || strpbrk(name, "/" MARK_ARGUMENT)) && wrapper_note(r, argv))
		return;
	if (strchr(name, '/') || text_is_dynamic(name)) {
		report_file(r, executes, name);
		resolve_wrapper(r, name, true, argv, 1);
	} else {
		resolve_on_path(r, executes, name);
	}
	/* Whatever starts may look for other programs in turn. */
	resolve_path(r);
	if (policy_tool(r->policy, name))
		report_invocation(r, argv);
	add_output(r, argv, run.runner && run.runner->kind == RUNNER_COMMAND);
	if (!run.runner)
		return;
	r->depth++;
	read_options(&run);
	vec_each (file, &run.loads)
		if (names_file(run.runner, *file))
			report_script(&run, *file);
	vec_each (file, &run.scripts)
		report_file(r, (struct call){ .kind = CALL_INTERPRETS, .automation = true }, *file);
	if (run.runner->kind == RUNNER_COMMAND)
		run_wrapped(&run);
	else if (run.runner->kind == RUNNER_PATH)
		add_to_path(&run);
	else if (run.runner->kind != RUNNER_MAKE)
		run_interpreter(&run);
	variables_restore(r, &run.saved);
	r->depth--;
}
