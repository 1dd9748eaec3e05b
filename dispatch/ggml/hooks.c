/*
 * The library's only exports.  Preloaded, it stands in front of ggml's registry queries and
 * registers at the first one that finds a CPU device: any earlier, and llama.cpp would take the
 * registry for filled and load no plugins.  There is no constructor, so other programs never run
 * any of this.  Named in GGML_BACKEND_PATH, it is an ordinary plugin.
 */
#include <pthread.h>

#include "dispatch/ggml/cpu_watch.h"
#include "dispatch/ggml/objects.h"
#include "dispatch/gpu.h"
#include "dispatch/log.h"
#include "dispatch/settings.h"

#define EXPORT __attribute__((visibility("default")))

EXPORT size_t ggml_backend_dev_count(void);
EXPORT size_t ggml_backend_reg_count(void);
EXPORT void *ggml_backend_dev_by_name(const char *name);
EXPORT void *ggml_backend_reg_by_name(const char *name);
EXPORT int ggml_backend_score(void);
EXPORT void *ggml_backend_init(void);

/* Recursive, since what we ask of the host comes back through the hooks. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool busy, decided;
static void *unclaimed_reg;

static void decline_host(void)
{
	log_line("this ggml is not understood (%s), so there is no HRX0: use a llama.cpp release "
		 "that hrx-kfd lists as tested",
		 kfd_error());
}

static void decide(void)
{
	if (!host_find())
		return;
	if (host_bind()) {
		decided = true;
		decline_host();
		return;
	}

	void *cpu = ggml.backend_dev_by_type(HOST_DEVICE_CPU);

	if (!cpu)
		return;
	decided = true;
	if (abi_discover(cpu)) {
		decline_host();
		return;
	}
	if (gpu_open(&settings()->queue))
		log_line("no HRX0: %s", kfd_error());
	else
		unclaimed_reg = device_create_reg();
	if (settings()->strict || settings()->log)
		cpu_watch_start(unclaimed_reg);
}

enum purpose {
	TO_ASK,
	TO_HAND_OVER,
	TO_REGISTER,
};

/* Returns our registry entry while nobody has registered it: some hosts would list it twice. */
static void *attach(enum purpose purpose)
{
	void *reg = NULL;

	pthread_mutex_lock(&lock);
	if (!busy) {
		busy = true;
		if (!decided)
			decide();
		reg = unclaimed_reg;
		if (purpose != TO_ASK)
			unclaimed_reg = NULL;
		if (reg && purpose == TO_REGISTER)
			ggml.backend_register(reg);
		busy = false;
	}
	pthread_mutex_unlock(&lock);
	return reg;
}

#define FORWARD(name, ...) (attach(TO_REGISTER), ggml.name ? ggml.name(__VA_ARGS__) : 0)

size_t ggml_backend_dev_count(void)
{
	return FORWARD(backend_dev_count, );
}

size_t ggml_backend_reg_count(void)
{
	return FORWARD(backend_reg_count, );
}

void *ggml_backend_dev_by_name(const char *name)
{
	return FORWARD(backend_dev_by_name, name);
}

void *ggml_backend_reg_by_name(const char *name)
{
	return FORWARD(backend_reg_by_name, name);
}

int ggml_backend_score(void)
{
	return attach(TO_ASK) != NULL;
}

void *ggml_backend_init(void)
{
	return attach(TO_HAND_OVER);
}
