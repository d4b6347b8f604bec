/* The build's tool that makes rules.parsed. It is not installed. */
#include "base/io.h"
#include "policy/parsed.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	scoped(buf_free) struct buf file = { 0 };
	struct error err;

	if (argc < 3) {
		fputs("usage: parse-packs OUTPUT PACK...\n", stderr);
		return 2;
	}
	const struct strings packs = { (const char **)argv + 2, .len = (size_t)argc - 2 };

	if (parsed_packs_make(&file, &packs, &err) < 0 ||
	    io_save(argv[1], buf_str(&file), 0644, &err) < 0) {
		fprintf(stderr, "parse-packs: %s\n", err.text);
		return 1;
	}
	return 0;
}
