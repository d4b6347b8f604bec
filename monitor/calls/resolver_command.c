/* From a command line to the files that it runs, by the packs' runners. */
#include "base/path.h"
#include "calls/resolver.h"

/* A runner's command line, being read. */
struct run {
	struct resolver *r;
	const struct runner *runner;
	const struct strings *argv;
	size_t next;
	struct strings loads;
	bool is_inline, is_module, from_input;
	const char *code;      /* For is_inline, unless it is a shell's first operand. */
	struct bindings saved; /* What it changes only for its own command. */
};

static const char *take(struct run *run)
{
	return run->next < run->argv->len ? run->argv->at[run->next++] : NULL;
}

static const char *peek(const struct run *run)
{
	return run->next < run->argv->len ? run->argv->at[run->next] : NULL;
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

	vec_each (runner, &run->r->site->policy->runners) {
		vec_each (name, &(*runner)->names) {
			size_t len =
				name_may_match(*name, program) ? name_len(*name, run->argv) : 0;

			if (len && len >= run->next) {
				run->runner = *runner;
				run->next = len;
			}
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
	bool is_inline = is_module || strings_has(&runner->inline_code, option);
	bool loads = strings_has(&runner->loads, option);
	bool enters = strings_has(&runner->chdir, option);

	run->is_inline |= is_inline;
	run->is_module |= is_module;
	run->from_input |= runner->kind == RUNNER_SHELL && streq(option, "-s");
	if (is_inline && runner->kind == RUNNER_SHELL)
		return false;
	if (!is_inline && !loads && !enters && !strings_has(&runner->takes_value, option))
		return false;
	const char *value = attached ? attached : take(run);

	if (is_inline)
		run->code = value;
	if (value && loads)
		vec_push(&run->r->arena, &run->loads, value);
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

	for (const char *word; !run->code && (word = take(run));) {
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
		} else if (runner->kind != RUNNER_MAKE && !read_assignment(run, word)) {
			run->next--;
			return;
		}
	}
}

static struct call interprets(const struct runner *runner)
{
	struct call call = { .kind = CALL_INTERPRETS };

	if (runner->kind == RUNNER_SHELL)
		call.language = LANGUAGE_SHELL;
	else if (runner->kind == RUNNER_MAKE)
		call.language = LANGUAGE_MAKE;
	return call;
}

static bool has_extension(const char *path)
{
	const char *name = path_base(path);

	return *name && strchr(name + 1, '.') && !streq(name, "..");
}

static bool names_file(const struct runner *runner, const char *word)
{
	vec_each (glob, &runner->files)
		if (glob_name(*glob, word))
			return true;
	return !runner->files.len || text_is_dynamic(word);
}

static void report_suffixed(struct run *run, const char *path)
{
	struct resolver *r = run->r;

	vec_each (suffix, &run->runner->suffixes) {
		const char *star = strchrnul(*suffix, '*');

		report_file(r, interprets(run->runner),
			    arena_printf(&r->arena, "%s%.*s%s%s", path, (int)(star - *suffix),
					 *suffix, *star ? MARK_GLOB : "", star));
	}
}

static void report_script(struct run *run, const char *path)
{
	report_file(run->r, interprets(run->runner), path);
	if (!has_extension(path))
		report_suffixed(run, path);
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
	size_t mark = r->trail.len;
	const char *zero = take(run);

	if (zero)
		variable_set(r, "0", value_of(r, zero));
	variable_set(r, "@", value_of(r, text_join(r, run->argv, run->next)));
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
	}
	r->input = input;
}

/* The current folder comes first on the module path, so even an installed module may be here. */
static void run_module(struct run *run)
{
	char *path = arena_strdup(&run->r->arena, run->code);

	for (char *dot = path; (dot = strchr(dot, '.'));)
		*dot = '/';
	report_suffixed(run, path);
}

static void run_interpreter(struct run *run)
{
	const char *word = run->from_input && !run->is_inline ? NULL : take(run);

	if (run->is_module && run->code) {
		run_module(run);
	} else if (run->is_inline) {
		if (word && run->runner->kind == RUNNER_SHELL)
			run_code(run, word);
	} else if (!word || streq(word, "/dev/stdin")) {
		run_input(run);
	} else {
		run_script(run, word);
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
	if (!peek(run) || !resolver_spend(r, run->argv->len))
		return;
	if (run->runner->files.len && names_file(run->runner, peek(run)))
		report_file(r, interprets(run->runner), peek(run));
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

static void follow_runner(struct run *run)
{
	read_options(run);
	vec_each (file, &run->loads)
		if (names_file(run->runner, *file))
			report_script(run, *file);
	if (run->runner->kind == RUNNER_COMMAND)
		run_wrapped(run);
	else if (run->runner->kind == RUNNER_PATH)
		add_to_path(run);
	else if (run->runner->kind != RUNNER_MAKE)
		run_interpreter(run);
	variables_restore(run->r, &run->saved);
}

void resolve_on_path(struct resolver *r, struct call call, const char *name)
{
	struct strings paths = variable_get(r, "PATH");

	vec_each (path, &paths) {
		struct strings folders = text_split(r, r->fuel ? *path : "", ":");

		vec_each (folder, &folders)
			if (!text_is_dynamic(*folder) &&
			    (**folder != '/' || path_within(*folder, MARK_ROOT) ||
			     (*r->site->root && path_within(*folder, r->site->root))))
				report_file(r, call, path_join(&r->arena, *folder, name));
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

	if (!*name || resolve_builtin(r, argv))
		return;
	if (r->depth >= RESOLVER_MAX_DEPTH) {
		report_problem(r, "it is nested too deeply");
		return;
	}
	if (strchr(name, '/') || text_is_dynamic(name))
		report_file(r, executes, name);
	else
		resolve_on_path(r, executes, name);
	if (policy_tool(r->site->policy, name))
		report_invocation(r, argv);
	find_runner(&run);
	add_output(r, argv, run.runner && run.runner->kind == RUNNER_COMMAND);
	r->depth++;
	if (run.runner)
		follow_runner(&run);
	r->depth--;
}
