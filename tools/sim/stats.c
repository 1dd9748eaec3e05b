#include "tools/sim/stats.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/sim/finding.h"
#include "tools/sim/shader/counts.h"
#include "tools/sim/shader/memory.h"

struct totals {
	char name[128];
	uint64_t counts[COUNTS];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t ioctls, submissions, barriers;
static _Atomic pid_t user; /* the process that has submitted work, and not a fork of it */
static struct totals run, *kernels;
static size_t kernel_count, kernel_capacity;

void sim_count_ioctl(void)
{
	ioctls++;
}

void sim_count_submission(void)
{
	if (!submissions++)
		user = getpid();
}

void sim_count_barrier(void)
{
	barriers++;
}

static struct totals *kernel_named(const char *name)
{
	for (size_t i = 0; i < kernel_count; i++)
		if (!strcmp(kernels[i].name, name))
			return &kernels[i];
	kernels = reserve(kernels, &kernel_capacity, kernel_count + 1, sizeof(*kernels));
	kernels[kernel_count] = (struct totals){ 0 };
	strncat(kernels[kernel_count].name, name, sizeof(kernels->name) - 1);
	return &kernels[kernel_count++];
}

void sim_count_dispatch(const char *kernel, const uint64_t *counts)
{
	pthread_mutex_lock(&lock);

	struct totals *totals = kernel_named(kernel);

	for (int i = 0; i < COUNTS; i++) {
		totals->counts[i] += counts[i];
		run.counts[i] += counts[i];
	}
	pthread_mutex_unlock(&lock);
}

static json_t *describe(json_t *object, const struct totals *totals)
{
#define COUNT_NAME(constant, name) #name,
	static const char *const names[] = { SIM_COUNTS(COUNT_NAME) };
	uint64_t instructions = 0;

	for (int i = 0; i < INSTRUCTION_CLASSES; i++)
		instructions += totals->counts[i];
	json_object_set_new(object, "wave_instructions", json_integer(instructions));
	for (int i = 0; i < COUNTS; i++)
		json_object_set_new(object, names[i], json_integer(totals->counts[i]));
	return object;
}

__attribute__((destructor)) static void write_stats(void)
{
	const char *path = getenv("HRX_SIM_STATS");

	if (!path || user != getpid())
		return;
	pthread_mutex_lock(&lock);

	json_t *list = json_array();
	json_t *root =
		describe(json_pack("{sIsIsI}", "submissions", (json_int_t)submissions, "barriers",
				   (json_int_t)barriers, "ioctls", (json_int_t)ioctls),
			 &run);

	for (size_t i = 0; i < kernel_count; i++)
		json_array_append_new(
			list, describe(json_pack("{ss}", "name", kernels[i].name), &kernels[i]));
	pthread_mutex_unlock(&lock);
	json_object_set_new(root, "kernels", list);
	if (json_dump_file(root, path, JSON_INDENT(1)))
		sim_finding("cannot write the statistics to %s", path);
	json_decref(root);
}
