/* digest.h: BLAKE2b-256, for everything that decides trust. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include "base/buf.h"

#include <stdint.h>

/* All zeros stands for "nothing". */
struct digest {
	unsigned char bytes[32];
};

struct digest_hex {
	char text[65];
};

/* Digests the parts, each preceded by its length so that their borders count. */
struct digest digest_parts(const struct str *parts, size_t count);
#define digest_of(...) \
	digest_parts((struct str[]){ __VA_ARGS__ }, countof(((struct str[]){ __VA_ARGS__ })))

/* Digests all that fd has left to read. Returns 0 or a negative errno. */
int digest_fd(struct digest *out, int fd);
/* What that gives for a file with these bytes. */
struct digest digest_plain(struct str bytes);

struct digest_hex digest_hex(const struct digest *digest);

static inline struct str digest_str(const struct digest *digest)
{
	return (struct str){ (const char *)digest->bytes, sizeof(digest->bytes) };
}

static inline bool digest_eq(const struct digest *a, const struct digest *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

static inline bool digest_is_zero(const struct digest *digest)
{
	return digest_eq(digest, &(struct digest){ { 0 } });
}

#endif
