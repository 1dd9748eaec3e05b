#include "tools/sim/finding.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void sim_finding(const char *format, ...)
{
	const char *path = getenv("HRX_SIM_FINDINGS");
	FILE *log = path ? fopen(path, "ae") : NULL;
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(stderr, "hrx-sim: %s\n", text);
	if (log) {
		fprintf(log, "hrx-sim: %s\n", text);
		fclose(log);
	}
}
