#include "dispatch/settings.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "dispatch/log.h"

#define DEFAULT_TIMEOUT_S 60

static struct settings current;

/* words alternates those that mean false and true, and ends with NULL. */
static bool read_choice(const char *name, const char *const *words)
{
	const char *value = getenv(name);

	if (!value || !*value)
		return false;
	for (size_t i = 0; words[i]; i++)
		if (!strcasecmp(value, words[i]))
			return i % 2;
	log_line("%s=%s is not understood: use %s or %s; going on with %s", name, value, words[0],
		 words[1], words[0]);
	return false;
}

static bool read_switch(const char *name)
{
	return read_choice(name, (const char *[]){ "0", "1", "false", "true", "off", "on", NULL });
}

static uint32_t read_seconds(const char *name, uint32_t fallback)
{
	const char *value = getenv(name);
	char *end;

	if (!value || !*value)
		return fallback;

	unsigned long long seconds = strtoull(value, &end, 10);

	if (!*end && seconds <= UINT32_MAX)
		return seconds;
	log_line("%s=%s is not a number of seconds; going on with %u", name, value, fallback);
	return fallback;
}

static void read_settings(void)
{
	current.strict = read_switch("GGML_HRX_STRICT");
	current.log = read_switch("GGML_HRX_LOG");
	current.disabled_fusions = getenv("GGML_HRX_DISABLE_DISPATCH");
	current.queue.aql = read_choice("GGML_HRX_QUEUE", (const char *[]){ "pm4", "aql", NULL });
	current.queue.full_flush = read_switch("GGML_HRX_FULL_FLUSH");
	current.queue.timeout_s = read_seconds("GGML_HRX_TIMEOUT", DEFAULT_TIMEOUT_S);
}

const struct settings *settings(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_settings);
	return &current;
}
