/* attributes.h: a file's owner, times and extended attributes, as one string of bytes. */
#ifndef OS_ATTRIBUTES_H
#define OS_ATTRIBUTES_H

#include "base/buf.h"

/* Appends those that can be read. Where two such strings are joined, the later one wins. */
void attributes_read(struct buf *out, int fd, bool with_times);
/* Sets those that the file system and the process's rights allow. */
void attributes_apply(int fd, struct str attributes);

#endif
