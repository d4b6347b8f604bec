/*
 * Fuzzes the shell reader and the call resolver, with the shipped packs. Run it from the top of
 * the checkout. Each input is taken as a text in every language, and as a name in a setting.
 */
#include "calls/calls.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct policy *shipped_policy(void)
{
	static const struct dirs dirs = { .data = ".",
					  .admin = "/nonexistent",
					  .config = "/nonexistent" };
	static struct policy *policy;
	struct error err;

	if (!policy && policy_load(&policy, &dirs, NULL, &err) < 0) {
		complain("%s", err.text);
		abort();
	}
	return policy;
}

/* A call has what its kind needs, and no mark for unknown text is left in a path. */
static void check_call(const struct call *call)
{
	if (!call->cwd || strpbrk(call->cwd, "\003\004"))
		abort();
	if (call->kind == CALL_UNRESOLVED ? !call->text
	    : call->kind == CALL_COMMAND  ? !call->argv.len
					  : !call->path || strpbrk(call->path, "\003\004"))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct call_site site = {
		shipped_policy(), "/project", "a/self", "a/zero", "b", "", "", .search = NULL
	};
	const struct str text = { (const char *)data, size };
	scoped(arena_free) struct arena arena = { 0 };
	struct calls calls = { 0 };

	calls_language(site.policy, text);
	calls_only_dependencies(text);
	calls_path(text, &site, &arena);
	for (enum language language = LANGUAGE_SHELL; language < LANGUAGE_COUNT; language++)
		calls_in_text(&calls, language, text, &site, &arena);
	for (enum language language = LANGUAGE_JAVASCRIPT; language < LANGUAGE_COUNT; language++)
		calls_in_module(&calls, language, str_copy(&arena, text).data, &site, &arena);
	vec_each (call, &calls)
		check_call(call);
	return 0;
}
