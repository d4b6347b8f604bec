/* A number is seven bits a byte, lowest first. A string is its length, its bytes and a NUL. */
#include "base/codec.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct checksum checksum_of(struct str data)
{
	XXH128_canonical_t hash;
	struct checksum checksum;

	XXH128_canonicalFromHash(&hash, XXH3_128bits(data.data, data.len));
	memcpy(checksum.bytes, hash.digest, sizeof(checksum.bytes));
	return checksum;
}

void encode_number(struct buf *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		buf_addc(out, (char)(number | 0x80));
	buf_addc(out, (char)number);
}

void encode_str(struct buf *out, struct str text)
{
	encode_number(out, text.len);
	buf_add(out, text.data, text.len);
	buf_addc(out, '\0');
}

void encode_text(struct buf *out, const char *text)
{
	encode_number(out, text != NULL);
	if (text)
		encode_str(out, str_of(text));
}

void encode_checksum(struct buf *out)
{
	struct checksum checksum = checksum_of(buf_str(out));

	buf_add(out, checksum.bytes, sizeof(checksum.bytes));
}

void decode_fail(struct decoder *in)
{
	*in = (struct decoder){ .rest = { "", 0 }, .failed = true };
}

struct decoder decode_checked(struct str data)
{
	struct decoder in;

	decode_fail(&in);
	if (data.len < sizeof(struct checksum))
		return in;
	struct str body = { data.data, data.len - sizeof(struct checksum) };
	struct checksum checksum = checksum_of(body);

	if (memcmp(checksum.bytes, body.data + body.len, sizeof(checksum.bytes)) == 0)
		in = (struct decoder){ .rest = body };
	return in;
}

uint64_t decode_number(struct decoder *in)
{
	uint64_t number = 0;

	for (unsigned shift = 0; in->rest.len && shift < 64; shift += 7) {
		unsigned char byte = (unsigned char)*in->rest.data++;

		in->rest.len--;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	decode_fail(in);
	return 0;
}

size_t decode_below(struct decoder *in, size_t limit)
{
	uint64_t number = decode_number(in);

	if (number < limit)
		return (size_t)number;
	decode_fail(in);
	return 0;
}

size_t decode_count(struct decoder *in)
{
	return decode_below(in, in->rest.len);
}

struct str decode_str(struct decoder *in)
{
	uint64_t len = decode_number(in);

	if (len >= in->rest.len || in->rest.data[len]) {
		decode_fail(in);
		return in->rest;
	}
	struct str text = { in->rest.data, (size_t)len };

	in->rest.data += text.len + 1;
	in->rest.len -= text.len + 1;
	return text;
}

const char *decode_text(struct decoder *in)
{
	return decode_number(in) ? decode_str(in).data : NULL;
}
