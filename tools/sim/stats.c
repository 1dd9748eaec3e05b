#include "tools/sim/stats.h"

#include <jansson.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/sim/finding.h"
#include "tools/sim/shader/memory.h"

#define REAL_DIGITS JSON_REAL_PRECISION(9)

struct totals {
	struct sim_work sums; /* occupancy and bytes in flight are weighted by seconds */
	double seconds_set_by[LIMITS];
	uint64_t barriers;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t ioctls, submissions;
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

static struct totals *kernel_named(const char *name)
{
	for (size_t i = 0; i < kernel_count; i++)
		if (!strcmp(kernels[i].sums.kernel, name))
			return &kernels[i];
	kernels = reserve(kernels, &kernel_capacity, kernel_count + 1, sizeof(*kernels));

	struct totals *totals = &kernels[kernel_count++];

	*totals = (struct totals){ 0 };
	memcpy(totals->sums.kernel, name, sizeof(totals->sums.kernel));
	return totals;
}

static void add_time(struct totals *totals, const struct sim_time *time)
{
	totals->sums.time.seconds += time->seconds;
	totals->sums.time.barrier += time->barrier;
	totals->seconds_set_by[time->worst] += time->seconds;
	for (int i = 0; i < LIMITS; i++)
		totals->sums.time.limits[i] += time->limits[i];
}

static void add_counts(struct totals *totals, const struct sim_work *work)
{
	for (int i = 0; i < COUNTS; i++)
		totals->sums.counts[i] += work->counts[i];
	totals->sums.stride_loss_bytes += work->stride_loss_bytes;
	totals->sums.waves_per_simd += work->waves_per_simd * work->time.seconds;
	totals->sums.bytes_in_flight += work->bytes_in_flight * work->time.seconds;
}

static void add_work(struct totals *totals, const struct sim_work *work, bool ends_stage)
{
	add_counts(totals, work);
	add_time(totals, &work->time);
	totals->barriers += ends_stage;
}

static void describe_time(json_t *object, const struct totals *totals)
{
	static const char *const names[LIMITS] = {
		"dram", "simd", "lds", "lines", "chain", "launch"
	};
	const struct sim_time *time = &totals->sums.time;
	json_t *limits = json_object();
	int worst = 0;

	for (int i = 0; i < LIMITS; i++) {
		json_object_set_new(limits, names[i], json_real(time->limits[i]));
		if (totals->seconds_set_by[i] > totals->seconds_set_by[worst])
			worst = i;
	}
	json_object_set_new(object, "modelled_seconds", json_real(time->seconds));
	json_object_set_new(object, "limit",
			    time->seconds ? json_string(names[worst]) : json_null());
	json_object_set_new(object, "limit_seconds", limits);
	json_object_set_new(object, "barrier_seconds", json_real(time->barrier));
}

static json_t *describe(json_t *object, const struct totals *totals)
{
#define COUNT_NAME(constant, name) #name,
	static const char *const names[] = { SIM_COUNTS(COUNT_NAME) };
	const struct sim_work *sums = &totals->sums;
	double weight = sums->time.seconds ? 1 / sums->time.seconds : 0;
	uint64_t instructions = 0;

	describe_time(object, totals);
	for (int i = 0; i < INSTRUCTION_CLASSES; i++)
		instructions += sums->counts[i];
	json_object_set_new(object, "barriers", json_integer(totals->barriers));
	json_object_set_new(object, "wave_instructions", json_integer(instructions));
	for (int i = 0; i < COUNTS; i++)
		json_object_set_new(object, names[i], json_integer(sums->counts[i]));
	json_object_set_new(object, "stride_loss_bytes", json_integer(sums->stride_loss_bytes));
	json_object_set_new(object, "waves_per_simd", json_real(sums->waves_per_simd * weight));
	json_object_set_new(object, "bytes_in_flight", json_real(sums->bytes_in_flight * weight));
	return object;
}

/* A name comes from the client's code object, and need not be UTF-8. */
static json_t *describe_kernel(const struct totals *totals)
{
	json_t *name = json_string(totals->sums.kernel);

	return describe(json_pack("{so}", "name", name ? name : json_string("?")), totals);
}

static void trace(const struct sim_work *work, bool ends_stage)
{
	const char *path = getenv("HRX_SIM_TRACE");
	FILE *file = path ? fopen(path, "ae") : NULL;
	struct totals totals = { 0 };

	if (path && !file)
		sim_finding("cannot write the trace to %s", path);
	if (!file)
		return;
	memcpy(totals.sums.kernel, work->kernel, sizeof(work->kernel));
	add_work(&totals, work, ends_stage);

	json_t *line = describe_kernel(&totals);

	json_dumpf(line, file, JSON_COMPACT | REAL_DIGITS);
	fputc('\n', file);
	fclose(file);
	json_decref(line);
}

/* The dispatches share the stage's time in proportion to what each would take alone. */
void sim_count_stage(const struct sim_time *time, const struct sim_work *works, size_t count)
{
	double apart = 0;

	for (size_t i = 0; i < count; i++)
		apart += works[i].time.seconds;
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < count; i++) {
		struct sim_work share = works[i];

		share.time.barrier = time->barrier * share.time.seconds / apart;
		share.time.seconds *= time->seconds / apart;
		add_work(kernel_named(share.kernel), &share, i + 1 == count);
		add_counts(&run, &share);
		trace(&share, i + 1 == count);
	}
	add_time(&run, time);
	run.barriers++;
	pthread_mutex_unlock(&lock);
}

__attribute__((destructor)) static void write_stats(void)
{
	const char *path = getenv("HRX_SIM_STATS");

	if (!path || user != getpid())
		return;
	pthread_mutex_lock(&lock);

	json_t *list = json_array();
	json_t *root = describe(json_pack("{sIsI}", "submissions", (json_int_t)submissions,
					  "ioctls", (json_int_t)ioctls),
				&run);

	for (size_t i = 0; i < kernel_count; i++)
		json_array_append_new(list, describe_kernel(&kernels[i]));
	pthread_mutex_unlock(&lock);
	json_object_set_new(root, "kernels", list);
	if (json_dump_file(root, path, JSON_INDENT(1) | REAL_DIGITS))
		sim_finding("cannot write the statistics to %s", path);
	json_decref(root);
}
