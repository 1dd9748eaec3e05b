#include "dispatch/gpu.h"

#include <errno.h>
#include <pthread.h>

#include "dispatch/fusions/fusions.h"
#include "dispatch/ops/ops.h"
#include "dispatch/stream.h"
#include "kfd/util.h"

#define STAGING_BYTES (16 * MIB)

static struct {
	pthread_mutex_t lock;
	struct kfd_dev dev;
	struct kfd_queue_options options;
	struct stream stream;
	bool streaming;
	struct kfd_bo staging; /* for memory that the CPU cannot reach itself */
} gpu = { .lock = PTHREAD_MUTEX_INITIALIZER };

int gpu_open(const struct kfd_queue_options *options)
{
	gpu.options = *options;
	return kfd_dev_open(&gpu.dev);
}

const struct kfd_dev *gpu_device(void)
{
	return &gpu.dev;
}

static void lock(void)
{
	pthread_mutex_lock(&gpu.lock);
}

static int unlock(int result)
{
	pthread_mutex_unlock(&gpu.lock);
	return result;
}

static int wait_until_idle(void)
{
	return gpu.streaming ? stream_wait(&gpu.stream) : 0;
}

static int start_stream(void)
{
	int err = gpu.streaming ? 0 : stream_open(&gpu.dev, &gpu.options, &gpu.stream);

	gpu.streaming = !err;
	return err;
}

static int run(stream_planner *planner, const void *work)
{
	int err = start_stream();

	return err ? err : stream_run(&gpu.stream, planner, work);
}

int gpu_wait(void)
{
	lock();
	return unlock(wait_until_idle());
}

/* The queue comes first, so that weights cannot take the memory that it needs. */
int gpu_allocate(size_t bytes, struct kfd_bo *bo)
{
	lock();

	int err = start_stream();

	if (!err)
		err = wait_until_idle();
	return unlock(err ? err : kfd_bo_create(&gpu.dev, KFD_MEMORY_BULK, bytes, bo));
}

/* After a timeout the GPU may still be running, so the memory stays. */
void gpu_free(struct kfd_bo *bo)
{
	lock();
	if (wait_until_idle() != -ETIMEDOUT)
		kfd_bo_destroy(&gpu.dev, bo);
	unlock(0);
}

static int plan_transfer(struct plan *plan, const void *work)
{
	launch_transfer(plan, work);
	return 0;
}

static int transfer_now(uint64_t to, uint64_t from, size_t bytes)
{
	int err = run(plan_transfer, &(struct transfer){ .to = to, .from = from, .bytes = bytes });

	return err ? err : wait_until_idle();
}

int gpu_copy(uint64_t to, uint64_t from, size_t bytes)
{
	lock();
	return unlock(
		run(plan_transfer, &(struct transfer){ .to = to, .from = from, .bytes = bytes }));
}

int gpu_fill(uint64_t address, uint8_t value, size_t bytes)
{
	lock();
	return unlock(run(plan_transfer,
			  &(struct transfer){ .to = address, .fill = value, .bytes = bytes }));
}

static int prepare_staging(size_t bytes)
{
	int err = bytes > gpu.staging.size ? wait_until_idle() : 0;

	return err ? err
		   : kfd_bo_grow(&gpu.dev, KFD_MEMORY_SHARED, min_u64(bytes, STAGING_BYTES),
				 &gpu.staging);
}

static int write_staged(uint64_t address, const char *data, size_t bytes)
{
	int err = prepare_staging(bytes);

	for (size_t done = 0; !err && done < bytes; done += STAGING_BYTES) {
		size_t piece = min_u64(bytes - done, STAGING_BYTES);

		memcpy(gpu.staging.base, data + done, piece);
		err = transfer_now(address + done, kfd_address(gpu.staging.base), piece);
	}
	return err;
}

static int read_staged(uint64_t address, char *data, size_t bytes)
{
	int err = prepare_staging(bytes);

	for (size_t done = 0; !err && done < bytes; done += STAGING_BYTES) {
		size_t piece = min_u64(bytes - done, STAGING_BYTES);

		err = transfer_now(kfd_address(gpu.staging.base), address + done, piece);
		if (!err)
			memcpy(data + done, gpu.staging.base, piece);
	}
	return err;
}

static int copy_when_idle(void *to, const void *from, size_t bytes)
{
	int err = wait_until_idle();

	if (!err)
		memcpy(to, from, bytes);
	return err;
}

int gpu_write(const struct kfd_bo *bo, uint64_t address, const void *data, size_t bytes)
{
	lock();
	return unlock(bo->cpu_writes ? copy_when_idle((void *)(uintptr_t)address, data, bytes)
				     : write_staged(address, data, bytes));
}

int gpu_read(const struct kfd_bo *bo, uint64_t address, void *data, size_t bytes)
{
	lock();
	return unlock(bo->cpu_reads ? copy_when_idle(data, (void *)(uintptr_t)address, bytes)
				    : read_staged(address, data, bytes));
}

const char *gpu_refusal(const struct node *node)
{
	struct plan plan = { .cu_count = gpu.dev.node.cu_count };

	return plan_node(&plan, node);
}

struct graph {
	const struct node *nodes;
	size_t count;
};

static int plan_nodes(struct plan *plan, const void *work)
{
	const struct graph *graph = work;

	return plan_graph(plan, graph->nodes, graph->count);
}

int gpu_run(const struct node *nodes, size_t count)
{
	lock();
	return unlock(run(plan_nodes, &(struct graph){ nodes, count }));
}
