/*
 * Git takes a commit's tree and parents from the commit graph, if there is one, and does not check
 * them. hostgate takes them from the commit. This finds out whether the two agree.
 *
 * The format is in git's gitformat-commit-graph(5). A graph is one file, or a chain of them in
 * which positions count from the start of the first.
 */
#include "base/io.h"
#include "base/path.h"
#include "git/private.h"

#include <endian.h>
#include <sodium.h>

#define NO_PARENT 0x70000000U
#define EDGE_MARK 0x80000000U /* On a second parent that starts a list, and on the list's end. */

enum {
	MAX_ID = 32,
	MAX_FILES = 128,
	MAX_ALTERNATE_DEPTH = 5, /* As in git. */
};

struct graph_file {
	const char *path;
	int fd;
	off_t fanout, ids, data, edges;
	uint32_t first, count; /* Of its positions. */
	const struct graph_file *below;
};

/* What cannot be read is 0, which agrees with no commit. */
static uint32_t number_at(const struct graph_file *file, off_t offset)
{
	uint32_t number = 0;

	return pread(file->fd, &number, 4, offset) == 4 ? be32toh(number) : 0;
}

static const struct graph_file *add_file(struct repo *repo, const char *path,
					 const struct graph_file *below)
{
	struct graph_file *file = arena_new(&repo->arena, struct graph_file);

	*file = (struct graph_file){ .path = path, .below = below };
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (file->fd < 0)
		return below;
	for (off_t i = 0, chunks = number_at(file, 4) >> 8 & 0xff; i < chunks; i++) {
		uint32_t name = htobe32(number_at(file, 8 + 12 * i));
		off_t high = number_at(file, 12 + 12 * i) & 0xffff;
		off_t start = high << 32 | number_at(file, 16 + 12 * i);

		if (memcmp(&name, "OIDF", 4) == 0)
			file->fanout = start;
		else if (memcmp(&name, "OIDL", 4) == 0)
			file->ids = start;
		else if (memcmp(&name, "CDAT", 4) == 0)
			file->data = start;
		else if (memcmp(&name, "EDGE", 4) == 0)
			file->edges = start;
	}
	file->first = below ? below->first + below->count : 0;
	file->count = number_at(file, file->fanout + 4 * 255L);
	vec_push(&repo->arena, &repo->graphs, file);
	return file;
}

static char *lines_in(struct repo *repo, const char *dir, const char *name)
{
	return arena_strdup(&repo->arena, git_read_text(&git_disk, dir, name, &repo->arena));
}

static int add_folder(struct repo *repo, const char *objects, int depth, int *files,
		      struct error *err)
{
	struct arena *arena = &repo->arena;
	char *chain = lines_in(repo, objects, "info/commit-graphs/commit-graph-chain");
	char *alternates = lines_in(repo, objects, "info/alternates");
	const struct graph_file *below = NULL;
	int status = 0;

	add_file(repo, path_join(arena, objects, "info/commit-graph"), NULL);
	for (const char *line; ++*files <= MAX_FILES && (line = strsep(&chain, "\n"));)
		below = add_file(repo,
				 arena_printf(arena, "%s/info/commit-graphs/graph-%.*s.graph",
					      objects, (int)(2 * repo->id_size), line),
				 below);
	if (*files > MAX_FILES)
		return error_say(err, E2BIG, "%s has more than the limit of %d commit graphs",
				 objects, MAX_FILES);
	for (const char *line; status == 0 && (line = strsep(&alternates, "\n"));)
		if (*line && *line != '#' && depth <= MAX_ALTERNATE_DEPTH)
			status = add_folder(repo, path_join(arena, objects, line), depth + 1, files,
					    err);
	return status;
}

int graphs_open(struct repo *repo, struct error *err)
{
	return add_folder(repo, path_join(&repo->arena, repo->common, "objects"), 0, &(int){ 0 },
			  err);
}

void graphs_close(struct repo *repo)
{
	vec_each (file, &repo->graphs)
		close((*file)->fd);
}

/* Searches exactly as git does, since a forged list need not be in order. Returns -1 for none. */
static int64_t index_of(const struct repo *repo, const struct graph_file *file, const char *id)
{
	unsigned char wanted[MAX_ID] = { 0 }, found[MAX_ID];

	sodium_hex2bin(wanted, sizeof(wanted), id, strlen(id), NULL, NULL, NULL);
	uint32_t low = *wanted ? number_at(file, file->fanout + 4L * (*wanted - 1)) : 0;
	uint32_t high = number_at(file, file->fanout + 4L * *wanted);

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (pread(file->fd, found, repo->id_size,
			  file->ids + (off_t)(middle * repo->id_size)) != (ssize_t)repo->id_size)
			break;
		int order = memcmp(found, wanted, repo->id_size);

		if (order == 0)
			return middle;
		if (order > 0)
			high = middle;
		else
			low = middle + 1;
	}
	return -1;
}

static bool is_position_of(const struct repo *repo, const struct graph_file *file,
			   uint32_t position, const char *id)
{
	while (file && position < file->first)
		file = file->below;
	return file && index_of(repo, file, id) == position - file->first;
}

static bool parents_agree(const struct repo *repo, const struct graph_file *file, off_t offset,
			  const struct strings *parents)
{
	uint32_t first = number_at(file, offset), second = number_at(file, offset + 4);

	if (!parents->len)
		return first == NO_PARENT;
	if (!is_position_of(repo, file, first, parents->at[0]))
		return false;
	if (parents->len == 1)
		return second == NO_PARENT;
	if (!(second & EDGE_MARK))
		return parents->len == 2 && is_position_of(repo, file, second, parents->at[1]);
	offset = file->edges + 4 * (off_t)(second & ~EDGE_MARK);
	for (size_t i = 1; i < parents->len; i++, offset += 4) {
		uint32_t edge = number_at(file, offset);

		if (!is_position_of(repo, file, edge & ~EDGE_MARK, parents->at[i]) ||
		    !!(edge & EDGE_MARK) != (i == parents->len - 1))
			return false;
	}
	return true;
}

int graphs_check(struct repo *repo, const struct commit *commit, struct error *err)
{
	vec_each (it, &repo->graphs) {
		const struct graph_file *file = *it;
		int64_t index = index_of(repo, file, commit->id);
		off_t offset = file->data + index * (off_t)(repo->id_size + 16);
		unsigned char tree[MAX_ID] = { 0 };

		if (index < 0)
			continue;
		if (pread(file->fd, tree, repo->id_size, offset) < 0 ||
		    !streq(object_id(repo, tree), commit->tree) ||
		    !parents_agree(repo, file, offset + (off_t)repo->id_size, &commit->parents))
			return error_say(err, EBADMSG,
					 "the commit graph is wrong about commit %.12s, and git "
					 "would believe it. It is only a cache, so delete %s",
					 commit->id, file->path);
	}
	return 0;
}
