/*
 * codec.h: a compact encoding for what hostgate has worked out and could work out again.
 *
 * It has numbers and strings, and no names or types: the reader has to ask for what was written.
 */
#ifndef BASE_CODEC_H
#define BASE_CODEC_H

#include "base/buf.h"

#include <stdint.h>

/* Finds damage, and tells trusted texts apart. Anyone can make two alike: see digest.h. */
struct checksum {
	unsigned char bytes[16];
};

struct checksum checksum_of(struct str data);

static inline struct str checksum_str(const struct checksum *checksum)
{
	return (struct str){ (const char *)checksum->bytes, sizeof(checksum->bytes) };
}

void encode_number(struct buf *out, uint64_t number);
void encode_str(struct buf *out, struct str text);
/* text may be NULL. */
void encode_text(struct buf *out, const char *text);
/* Appends the checksum of all that is in out. */
void encode_checksum(struct buf *out);

/* Once a read has failed, every read gives zero or an empty string. */
struct decoder {
	struct str rest;
	bool failed;
};

/* Starts on data that ends in its checksum. The decoder has failed if that is wrong. */
struct decoder decode_checked(struct str data);
void decode_fail(struct decoder *in);
uint64_t decode_number(struct decoder *in);
/* Fails unless the number is less than limit. */
size_t decode_below(struct decoder *in, size_t limit);
/* The length of a list, each of whose items takes a byte or more. */
size_t decode_count(struct decoder *in);
/* These point into the data, where a NUL follows them. */
struct str decode_str(struct decoder *in);
const char *decode_text(struct decoder *in);

#endif
