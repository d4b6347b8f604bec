/*
 * Reading objects. libgit2 reads those of a SHA-1 repository. Git reads the others, and fetches
 * what a partial clone lacks. Either way the bytes are checked against the id, which git itself
 * does not do for the files that it checks out.
 */
#include "base/path.h"
#include "formats/format.h"
#include "git/private.h"

#include <sodium.h>

static const char *const type_names[] = {
	[GIT_OBJECT_COMMIT] = "commit",
	[GIT_OBJECT_TREE] = "tree",
	[GIT_OBJECT_BLOB] = "blob",
	[GIT_OBJECT_TAG] = "tag",
};

const char *object_id(struct repo *repo, const void *raw)
{
	size_t size = 2 * repo->id_size + 1;

	return sodium_bin2hex(arena_alloc(&repo->arena, size), size, raw, repo->id_size);
}

bool object_is_id(const struct repo *repo, const char *text)
{
	return strlen(text) == 2 * repo->id_size && !text[strspn(text, "0123456789abcdef")];
}

bool repo_is_partial(const struct repo *repo)
{
	vec_each (setting, &repo->config)
		if (glob_name("remote.*.promisor", setting->key))
			return true;
	return repo_config(repo, "extensions.partialclone");
}

static int read_by_library(struct buf *out, git_object_t *type, struct repo *repo, const char *id,
			   struct error *err)
{
	git_odb_object *object = NULL;
	size_t size = 0;
	git_oid oid;
	WITHOUT_HANGING;
	int status = git_oid_fromstrp(&oid, id);

	if (status == 0)
		status = git_odb_read_header(&size, type, repo->objects, &oid);
	if (status == 0 && size > FORMAT_MAX_BYTES)
		return error_say(err, EFBIG, "the object %s is over the limit of 32 MiB", id);
	if (status == 0)
		status = git_odb_read(&object, repo->objects, &oid);
	if (status == GIT_ENOTFOUND)
		return error_say(err, ENOENT, "the object %s is missing", id);
	if (status < 0)
		return library_error(err, status, "read the object %s", id);
	*type = git_odb_object_type(object);
	buf_add(out, git_odb_object_data(object), git_odb_object_size(object));
	git_odb_object_free(object);
	return 0;
}

static const char *id_of(struct repo *repo, git_object_t type, struct str bytes)
{
	const char *header = arena_printf(&repo->arena, "%s %zu", type_names[type], bytes.len);
	unsigned char sum[crypto_hash_sha256_BYTES];
	crypto_hash_sha256_state state;
	git_oid oid;

	if (repo->id_size != sizeof(sum))
		return git_odb_hash(&oid, bytes.data, bytes.len, type) ? ""
								       : object_id(repo, oid.id);
	crypto_hash_sha256_init(&state);
	crypto_hash_sha256_update(&state, (const unsigned char *)header, strlen(header) + 1);
	crypto_hash_sha256_update(&state, (const unsigned char *)bytes.data, bytes.len);
	crypto_hash_sha256_final(&state, sum);
	return object_id(repo, sum);
}

static int read_by_git(struct buf *out, git_object_t *type, struct repo *repo, const char *id,
		       struct error *err)
{
	scoped(buf_free) struct buf bytes = { 0 };
	const char *name = "";
	int status = git_batch_read(&bytes, &name, &repo->batch, &repo->runner, id,
				    FORMAT_MAX_BYTES, &repo->arena, err);

	if (status == -EIO)
		return error_wrap(err, status, "read the object %s", id);
	if (status < 0)
		return status;
	for (*type = GIT_OBJECT_COMMIT; *type < GIT_OBJECT_TAG; ++*type)
		if (streq(type_names[*type], name))
			break;
	if (!streq(id_of(repo, *type, buf_str(&bytes)), id))
		return error_say(err, EIO, "read the object %s: object hash mismatch", id);
	buf_add(out, buf_str(&bytes).data, bytes.len);
	return 0;
}

int object_read(struct buf *out, git_object_t *type, struct repo *repo, const char *id,
		struct error *err)
{
	if (!object_is_id(repo, id))
		return error_say(err, EIO, "'%.100s' is not the id of an object", id);
	int status = repo->objects ? read_by_library(out, type, repo, id, err) : -ENOENT;

	if (status == -ENOENT && (!repo->objects || repo->command))
		status = read_by_git(out, type, repo, id, err);
	if (status == 0 && *type != GIT_OBJECT_COMMIT && map_get(&repo->replacements, str_of(id)))
		repo->replaced = arena_strdup(&repo->arena, id);
	return status;
}

const char *object_header(struct repo *repo, const char **text, const char *name)
{
	const char *value = skip_prefix(*text, name), *end = strchr(*text, '\n');

	if (!value || !end)
		return NULL;
	*text = end + 1;
	return arena_copy(&repo->arena, value, (size_t)(end - value));
}

int object_peel(const char **id, git_object_t *type, struct repo *repo, struct error *err)
{
	/* Checked ids cannot make a loop. */
	while (!map_get(&repo->commits, str_of(*id))) {
		scoped(buf_free) struct buf bytes = { 0 };
		int status = object_read(&bytes, type, repo, *id, err);
		const char *text = buf_str(&bytes).data;

		if (status < 0 || *type != GIT_OBJECT_TAG)
			return status;
		const char *target = object_header(repo, &text, "object ");

		if (!target)
			return error_say(err, EIO, "the tag %s is malformed", *id);
		*id = target;
	}
	*type = GIT_OBJECT_COMMIT;
	return 0;
}
