#include "tools/sim/driver/settings.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tools/sim/finding.h"

static struct sim_settings settings;

static void parse(void)
{
#define X(name) #name,
	static char *const names[] = { SIM_SETTINGS(X) NULL };
#undef X
#define X(name) &settings.name,
	static uint64_t *const fields[] = { SIM_SETTINGS(X) };
#undef X
	const char *text = getenv("HRX_SIM_DRIVER");
	char *copy = text ? strdup(text) : NULL;

	for (char *rest = copy; rest && *rest;) {
		char *item = rest, *value, *end = "";
		int index = getsubopt(&rest, names, &value);

		if (index >= 0)
			*fields[index] = value ? strtoull(value, &end, 10) : 1;
		if (*item && (index < 0 || *end || (value && !isdigit((unsigned char)*value))))
			sim_finding("HRX_SIM_DRIVER: cannot understand '%s'", item);
	}
	free(copy);
}

const struct sim_settings *sim_settings(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, parse);
	return &settings;
}
