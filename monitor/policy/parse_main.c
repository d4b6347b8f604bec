/* The build's tool that makes rules.parsed. It is not installed. */
#include "base/io.h"
#include "policy/parsed.h"

#include <stdio.h>

int main(int argc, char **argv)
{
	scoped(buf_free) struct buf file = { 0 };
	struct error err;

	if (argc != 3) {
		fputs("usage: parse-packs DATA-FOLDER OUTPUT\n", stderr);
		return 2;
	}
	if (parsed_packs_make(&file, argv[1], &err) < 0 ||
	    io_save(argv[2], buf_str(&file), 0644, &err) < 0) {
		fprintf(stderr, "parse-packs: %s\n", err.text);
		return 1;
	}
	return 0;
}
