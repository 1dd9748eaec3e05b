#include "tools/hrx-probe/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool file_field(const char *path, const char *prefix, char field[FILE_LINE_BYTES])
{
	FILE *file = fopen(path, "re");
	size_t length = strlen(prefix);
	bool found = false;

	if (!file)
		return false;
	while (!found && fgets(field, FILE_LINE_BYTES, file))
		found = !strncmp(field, prefix, length);
	fclose(file);
	if (found) {
		memmove(field, field + length, strlen(field + length) + 1);
		field[strcspn(field, "\n")] = '\0';
	}
	return found;
}

uint64_t file_number(const char *path, const char *prefix, uint64_t fallback)
{
	char field[FILE_LINE_BYTES], *end;

	if (!file_field(path, prefix, field))
		return fallback;

	uint64_t number = strtoull(field, &end, 10);

	return end == field ? fallback : number;
}
