#include "scan/source.h"

#include <endian.h>

struct digest image_digest(const struct image *image)
{
	uint32_t head[] = { htole32(image->kind), htole32(image->mode) };

	if (image->kind == FILE_ABSENT)
		return (struct digest){ { 0 } };
	return digest_of({ (const char *)head, sizeof(head) }, image->bytes);
}
