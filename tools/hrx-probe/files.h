/* Reads the kernel's text files. */
#ifndef PROBE_FILES_H
#define PROBE_FILES_H

#include <stdbool.h>
#include <stdint.h>

#define FILE_LINE_BYTES 4096

/* What follows prefix in the first line that starts with it, without the newline. */
bool file_field(const char *path, const char *prefix, char field[FILE_LINE_BYTES]);

/* The same as a number, or fallback. */
uint64_t file_number(const char *path, const char *prefix, uint64_t fallback);

#endif
