/*
 * What a program in JavaScript, Python or Ruby imports.
 *
 * Its tokens are searched for import statements, and for the functions that the packs list as
 * loaders. The argument of such a function is read as a path that is put together from strings,
 * with a mark for each variable. A module's name is then tried in every folder of the search path
 * and with every suffix, since a writer may add a file that the language would find first.
 */
#include "base/path.h"
#include "calls/resolver.h"
#include "calls/tokens.h"
#include "formats/bytes.h"

enum {
	MAX_WORD = 255,
	MAX_ARGUMENT_TOKENS = 64,
};

struct importer {
	struct resolver *r;
	const struct language_rule *rule;
	struct call call;      /* For each file, but for its path. */
	const char *folder;    /* Where relative names start. */
	struct strings search; /* A value. */
	struct tokens tokens;
};

static const char *copy_word(struct importer *in, struct token token)
{
	return str_copy(&in->r->arena, token.text).data;
}

static void try_file(struct importer *in, const char *path)
{
	if (!any_glob_name(&in->rule->data, path_base(path)))
		report_file(in->r, in->call, path);
}

static void try_suffixes(struct importer *in, const char *path)
{
	struct call call = in->call;

	call.optional = true;
	report_suffixed(in->r, call, path, &in->rule->suffixes);
}

/* As it is, with a suffix, or with one in place of its own: TypeScript takes a.js for a.ts. */
static void import_path(struct importer *in, const char *path)
{
	const char *name = path_base(path), *dot = strrchr(name, '.');

	if (any_glob_name(&in->rule->data, name))
		return;
	try_file(in, path);
	if (dot && any_glob_name(&in->rule->files, name))
		path = arena_copy(&in->r->arena, path, (size_t)(dot - path));
	try_suffixes(in, path);
}

static void import_from(struct importer *in, const char *folder, const char *name)
{
	import_path(in, path_join(&in->r->arena, folder, name));
}

/* Python runs the __init__.py of each package on the way. */
static void import_steps(struct importer *in, const char *folder, const char *name)
{
	struct strings steps = text_split(in->r, name, ".");
	bool gated = in->call.gated;

	for (size_t i = 0; i < steps.len && in->r->fuel; i++) {
		folder = path_join(&in->r->arena, folder, steps.at[i]);
		in->call.gated = gated || i + 1 < steps.len;
		try_suffixes(in, folder);
	}
	in->call.gated = gated;
}

static void import_dotted(struct importer *in, const char *name)
{
	size_t dots = strspn(name, ".");
	const char *folder = in->folder;

	if (!dots) {
		vec_each (root, &in->search)
			import_steps(in, *root, name);
		return;
	}
	for (size_t i = 1; i < dots && resolver_spend(in->r, strlen(folder)); i++)
		folder = text_dirname(in->r, folder);
	try_suffixes(in, path_join(&in->r->arena, folder, "__init__"));
	import_steps(in, folder, name);
}

/* A name that says where it is needs no search path. */
static bool is_path(const char *name)
{
	if (one_of(*name, "/" MARK_UNKNOWN) || streq(name, ".") || streq(name, ".."))
		return true;
	return skip_prefix(name, "./") || skip_prefix(name, "../");
}

static void import_module(struct importer *in, const char *name)
{
	enum language language = in->call.language;

	if (language == LANGUAGE_PYTHON && *name == *MARK_UNKNOWN) {
		report_unresolved(in->r);
	} else if (language == LANGUAGE_PYTHON) {
		import_dotted(in, name);
	} else if (!is_path(name)) {
		vec_each (root, &in->search)
			import_from(in, *root, name);
	} else if (language == LANGUAGE_JAVASCRIPT && *name != *MARK_UNKNOWN) {
		import_from(in, in->folder, name);
	} else {
		import_path(in, name);
	}
}

/* Makes the search path known to the files that are imported from here on. */
static void publish_search(struct importer *in)
{
	in->call.search = search_text(in->r, in->search);
	vec_each (folder, &in->search)
		report_search(in->r, in->call.language, *folder);
}

static void add_to_search(struct importer *in, const char *folder)
{
	struct resolver *r = in->r;

	/* A variable at the start is most often the file's own folder. */
	if (skip_prefix(folder, MARK_UNKNOWN "/"))
		folder = path_join(&r->arena, in->folder, folder + 2);
	if (text_is_dynamic(folder))
		return;
	in->search = value_union(r, in->search, value_locate(r, folder, true));
	publish_search(in);
}

/* A path, as far as an expression has been read. */
struct expression {
	struct buf text;
	bool anchored; /* It starts at the program's own file, */
	unsigned ups;  /* or this many folders above that. */
	bool step;     /* A slash comes before the next piece. */
	bool whole;    /* It names a source file, so what follows are other arguments. */
};

static void add_piece(struct importer *in, struct expression *path, const char *piece)
{
	if (path->whole)
		return;
	if (path->step && path->text.len)
		buf_addc(&path->text, '/');
	buf_adds(&path->text, piece);
	path->step = false;
	path->whole = any_glob_name(&in->rule->files, path_base(buf_str(&path->text).data));
}

static void add_word(struct importer *in, struct expression *path, struct token token)
{
	static const char *const files[] = { "__file__", "__FILE__", "__filename" };
	static const char *const folders[] = { "__dirname", "__dir__", "import.meta.dirname",
					       "import.meta.url" };
	const char *word = copy_word(in, token);
	struct token next = tokens_peek(in->tokens);

	for (size_t i = 0; i < countof(files); i++)
		if (streq(word, files[i])) {
			path->anchored = true;
			return;
		}
	for (size_t i = 0; i < countof(folders); i++)
		if (streq(word, folders[i])) {
			path->anchored = true;
			path->ups++;
			return;
		}
	struct strings steps = text_split(in->r, word, ".");

	vec_each (step, &steps)
		path->ups += streq(*step, "dirname") || streq(*step, "parent");
	/* A function, an attribute, an index, a string's prefix or a keyword adds nothing. */
	if (token_is(next, "(") || *word == '.' || is_digit(*word) || next.kind == TOKEN_STRING ||
	    next.kind == TOKEN_WORD)
		return;
	add_piece(in, path, MARK_UNKNOWN);
}

static const char *finish_path(struct importer *in, const struct expression *path)
{
	struct resolver *r = in->r;
	const char *text = arena_strdup(&r->arena, buf_str(&path->text).data);
	const char *start = text_from_site(r, site_of(r, RELIES_ON_PLACE)->self);

	if (!path->anchored)
		return text;
	for (unsigned i = 0; i < path->ups; i++)
		start = text_dirname(r, start);
	text += strspn(text, "/");
	for (; skip_prefix(text, "../") && resolver_spend(r, strlen(start)); text += 3)
		start = text_dirname(r, start);
	return path_join(&r->arena, start, text);
}

static bool ends_statement(struct token token)
{
	return token_is(token, "\n") || token_is(token, ";") || token_is(token, "if") ||
	       token_is(token, "unless") || token_is(token, "rescue");
}

/* Reads the first argument that could be a path, of the function that has just been named. */
static const char *read_argument(struct importer *in)
{
	struct expression path = { 0 };
	bool bracketed = tokens_take(&in->tokens, "(");
	unsigned depth = 0;

	for (unsigned count = 0; count < MAX_ARGUMENT_TOKENS; count++) {
		struct token token = tokens_next(&in->tokens);
		int mark = token.kind == TOKEN_MARK ? *token.text.data : 0;

		if (token.kind == TOKEN_END || (!depth && !bracketed && ends_statement(token)))
			break;
		if (!depth && one_of(mark, ")]}"))
			break;
		if (!depth && mark == ',' && (path.text.len || path.anchored))
			break;
		if (token.kind == TOKEN_STRING)
			add_piece(in, &path, token_string(token, MARK_UNKNOWN, &in->r->arena));
		else if (token.kind == TOKEN_WORD)
			add_word(in, &path, token);
		else if (one_of(mark, "([{"))
			depth++;
		else if (one_of(mark, ")]}"))
			depth--;
		else if (one_of(mark, ",/"))
			path.step = true;
		else if (mark == ':' && !path.text.len)
			tokens_next(&in->tokens); /* The symbol in: autoload :Name, "file" */
	}
	const char *text = finish_path(in, &path);

	buf_free(&path.text);
	return text;
}

/* Quotes from a word up to where the tokens are, should that turn out to be unresolved. */
static void quote_from(struct importer *in, struct token word)
{
	const char *end = in->tokens.text.data + in->tokens.at;

	in->r->source = (struct str){ word.text.data, (size_t)(end - word.text.data) };
}

static bool names_function(const struct strings *globs, const char *word)
{
	vec_each (glob, globs)
		if ((**glob == *word || one_of(**glob, "*?[")) && glob_name(*glob, word))
			return true;
	return false;
}

/* Reads what is assigned to a name such as Sphinx's "extensions": each string is a module. */
static void read_module_list(struct importer *in, struct token name)
{
	struct tokens list = in->tokens;
	unsigned depth = 0;

	tokens_take(&list, "+");
	if (!tokens_take(&list, "="))
		return;
	quote_from(in, name);
	for (struct token token; (token = tokens_next(&list)).kind && resolver_spend(in->r, 1);) {
		int mark = token.kind == TOKEN_MARK ? *token.text.data : 0;

		if (!depth && (ends_statement(token) || one_of(mark, ",)]}")))
			break;
		if (one_of(mark, "([{"))
			depth++;
		else if (one_of(mark, ")]}"))
			depth--;
		else if (token.kind == TOKEN_STRING && depth == 1)
			import_module(in, token_string(token, MARK_UNKNOWN, &in->r->arena));
	}
}

static void read_function(struct importer *in, struct token token)
{
	const struct language_rule *rule = in->rule;
	char word[MAX_WORD + 1];

	if (token.text.len > MAX_WORD)
		return;
	*(char *)mempcpy(word, token.text.data, token.text.len) = '\0';
	bool module = names_function(&rule->loaders, word);
	bool relative = names_function(&rule->relative_loaders, word);
	bool file = names_function(&rule->file_loaders, word);
	bool searches = names_function(&rule->path_setters, word);

	if (!module && !relative && !file && !searches)
		return;
	if (module && in->call.language == LANGUAGE_PYTHON)
		read_module_list(in, token);
	/* Only Ruby calls without brackets. A search path may also be assigned to. */
	struct token next = tokens_peek(in->tokens);

	if (!searches && !token_is(next, "(") &&
	    (in->call.language != LANGUAGE_RUBY ||
	     (next.kind == TOKEN_MARK && !token_is(next, ":"))))
		return;
	struct tokens after_name = in->tokens;
	const char *name = read_argument(in);

	quote_from(in, token);
	/* The argument may itself import. */
	in->tokens = after_name;
	if (!*name || !resolver_spend(in->r, in->r->source.len))
		return;
	if (module)
		import_module(in, name);
	if (relative)
		import_from(in, in->folder, name);
	if (file)
		try_file(in, name);
	if (searches)
		add_to_search(in, name);
}

/* Reads "a.b as c, d", where each name may be a module in package. */
static void read_python_names(struct importer *in, const char *package)
{
	bool bracketed = tokens_take(&in->tokens, "(");

	for (bool more = true; more && in->r->fuel; more = tokens_take(&in->tokens, ",")) {
		while (bracketed && tokens_take(&in->tokens, "\n"))
			continue;
		if (tokens_peek(in->tokens).kind != TOKEN_WORD)
			return;
		const char *name = copy_word(in, tokens_next(&in->tokens));
		bool joined = !*package || package[strlen(package) - 1] == '.';

		import_dotted(in, arena_printf(&in->r->arena, "%s%s%s", package, joined ? "" : ".",
					       name));
		if (tokens_take(&in->tokens, "as"))
			tokens_next(&in->tokens);
	}
}

static bool read_python_statement(struct importer *in, struct token word)
{
	if (token_is(word, "import")) {
		read_python_names(in, "");
		return true;
	}
	struct tokens ahead = in->tokens;

	if (!token_is(word, "from"))
		return false;
	struct token package = tokens_next(&ahead);

	if (package.kind != TOKEN_WORD || !tokens_take(&ahead, "import"))
		return false;
	in->tokens = ahead;
	import_dotted(in, copy_word(in, package));
	read_python_names(in, copy_word(in, package));
	return true;
}

/* TypeScript drops an import of types, so nothing of that file runs. */
static void skip_type_import(struct importer *in)
{
	struct tokens ahead = in->tokens;

	if (!tokens_take(&ahead, "type"))
		return;
	if (tokens_take(&ahead, "{"))
		for (struct token token = { .kind = TOKEN_WORD };
		     token.kind == TOKEN_WORD || token_is(token, ",");)
			token = tokens_next(&ahead);
	else
		tokens_next(&ahead);
	if (tokens_take(&ahead, "from"))
		in->tokens = ahead;
}

static bool read_javascript_statement(struct importer *in, struct token word)
{
	if (token_is(word, "import") || token_is(word, "export"))
		skip_type_import(in);
	if (token_is(in->tokens.last, "from") && !token_is(word, "from"))
		return true;
	if (!token_is(word, "import") && !token_is(word, "from"))
		return false;
	if (tokens_peek(in->tokens).kind != TOKEN_STRING)
		return false;
	struct token name = tokens_next(&in->tokens);

	quote_from(in, word);
	import_module(in, token_string(name, MARK_UNKNOWN, &in->r->arena));
	return true;
}

static void read_program(struct importer *in, struct str text)
{
	enum language language = in->call.language;

	if (text.len > SHELL_MAX_BYTES) {
		report_problem(in->r, "it is longer than 1 MiB");
		text.len = SHELL_MAX_BYTES;
	}
	in->tokens = (struct tokens){ language, text, .at = bom_length(text) };
	for (struct token token; in->r->fuel && (token = tokens_next(&in->tokens)).kind;) {
		if (token.kind != TOKEN_WORD)
			continue;
		if (language == LANGUAGE_PYTHON && read_python_statement(in, token))
			continue;
		if (language == LANGUAGE_JAVASCRIPT && read_javascript_statement(in, token))
			continue;
		read_function(in, token);
	}
}

struct strings search_path(struct resolver *r, enum language language, const char *folder)
{
	const struct language_rule *rule = &r->policy->languages[language];
	struct strings search = { 0 }, lists = { 0 };

	vec_each (name, &rule->folders)
		value_add_all(r, &search,
			      value_locate(r, path_join(&r->arena, folder, *name), true));
	if (rule->variable)
		lists = variable_get(r, rule->variable);
	vec_each (list, &lists) {
		struct strings names = text_split(r, *list, ":");

		vec_each (name, &names)
			value_add_all(r, &search, value_locate(r, *name, true));
	}
	struct strings known = { 0 };

	vec_each (path, &search)
		if (!text_is_dynamic(*path))
			value_add(r, &known, *path);
	return known;
}

static struct importer importer_start(struct resolver *r, struct call call, const char *folder,
				      struct strings search)
{
	struct importer in = { r,      &r->policy->languages[call.language],
			       call,   folder,
			       search, .tokens = { 0 } };

	in.call.kind = CALL_INTERPRETS;
	publish_search(&in);
	if (in.rule->trees.len)
		report_search(r, call.language, folder);
	return in;
}

void resolve_program(struct resolver *r, enum language language, struct str text)
{
	/* Else a build script that asks the project for its version would bring in all of it. */
	bool is_program = any_glob_path(&r->policy->languages[language].program,
					site_of(r, RELIES_ON_PLACE)->self);
	const struct call call = {
		.language = language, .optional = true, .gated = true, .automation = !is_program
	};
	const char *folder = text_dirname(r, text_from_site(r, site_of(r, RELIES_ON_PLACE)->self));
	struct strings search = search_parse(r, site_of(r, RELIES_ON_PLACE)->search);

	/* A program that was started through a link searches the folder that it really lies in. */
	if (!search.len ||
	    !streq(site_of(r, RELIES_ON_PLACE)->self, site_of(r, RELIES_ON_ZERO)->zero))
		search = value_union(r, search, search_path(r, language, folder));
	struct importer in = importer_start(r, call, folder, search);

	read_program(&in, text);
}

void resolve_inline_program(struct resolver *r, enum language language, const char *code)
{
	const struct call call = { .language = language, .optional = true, .gated = true };
	struct strings folders = variable_get(r, "PWD");
	struct str source = r->source;

	vec_each (folder, &folders) {
		struct importer in =
			importer_start(r, call, *folder, search_path(r, language, *folder));

		if (resolver_spend(r, strlen(code)))
			read_program(&in, str_of(text_blanks(r, code)));
	}
	r->source = source;
}

void resolve_module(struct resolver *r, enum language language, const char *name)
{
	const struct call call = { .language = language, .automation = true };
	const char *folder = text_from_site(r, site_of(r, RELIES_ON_PLACE)->cwd);
	struct strings search = search_path(r, language, folder);

	/* Tools add the folder of their settings to the search path, or are started in it. */
	if (search.len)
		search = value_union(r, search, value_of(r, folder));
	struct importer in = importer_start(r, call, folder, search);

	r->source = str_of(name);
	/* As in Python's "package.module:function". */
	if (language == LANGUAGE_PYTHON)
		name = arena_copy(&r->arena, name, strcspn(name, ":"));
	if (!*name)
		return;
	bool python_path = language == LANGUAGE_PYTHON && strchr(name, '/');

	if (is_path(name) || python_path || any_glob_name(&in.rule->files, path_base(name)))
		import_from(&in, folder, name);
	in.call.optional = true;
	if (!is_path(name) && !python_path)
		import_module(&in, name);
}
