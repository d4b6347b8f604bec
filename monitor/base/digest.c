#include "base/digest.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <sodium.h>
#include <unistd.h>

/* This only picks the fastest code for the processor; the default is as right. */
static void start_sodium(void)
{
	(void)!sodium_init();
}

static void begin(crypto_generichash_state *state)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_sodium);
	crypto_generichash_init(state, NULL, 0, sizeof(struct digest));
}

struct digest digest_parts(const struct str *parts, size_t count)
{
	crypto_generichash_state state;
	struct digest digest;

	begin(&state);
	for (size_t i = 0; i < count; i++) {
		uint64_t len = htole64(parts[i].len);

		crypto_generichash_update(&state, (const unsigned char *)&len, sizeof(len));
		crypto_generichash_update(&state, (const unsigned char *)parts[i].data,
					  parts[i].len);
	}
	crypto_generichash_final(&state, digest.bytes, sizeof(digest.bytes));
	return digest;
}

struct digest digest_plain(struct str bytes)
{
	crypto_generichash_state state;
	struct digest digest;

	begin(&state);
	crypto_generichash_update(&state, (const unsigned char *)bytes.data, bytes.len);
	crypto_generichash_final(&state, digest.bytes, sizeof(digest.bytes));
	return digest;
}

int digest_fd(struct digest *out, int fd)
{
	crypto_generichash_state state;
	unsigned char block[32768];
	ssize_t len;

	begin(&state);
	while ((len = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0)
		crypto_generichash_update(&state, block, (size_t)len);
	if (len < 0)
		return -errno;
	crypto_generichash_final(&state, out->bytes, sizeof(out->bytes));
	return 0;
}

struct digest_hex digest_hex(const struct digest *digest)
{
	struct digest_hex hex;

	sodium_bin2hex(hex.text, sizeof(hex.text), digest->bytes, sizeof(digest->bytes));
	return hex;
}
