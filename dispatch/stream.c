#include "dispatch/stream.h"

#include "dispatch/fusions/fusions.h"
#include "dispatch/settings.h"
#include "kfd/util.h"

int stream_open(struct kfd_dev *dev, const struct kfd_queue_options *options, struct stream *stream)
{
	*stream = (struct stream){ .plan = { .cu_count = dev->node.cu_count,
					     .kernels = &stream->kernels } };

	int err = fusions_parse(settings()->disabled_fusions, &stream->plan.disabled_fusions);

	if (!err)
		err = kfd_queue_create(dev, options, &stream->queue);
	if (err)
		return err;
	err = kernels_load(dev, &stream->kernels);
	if (err)
		kfd_queue_destroy(&stream->queue);
	return err;
}

int stream_wait(struct stream *stream)
{
	return kfd_queue_wait(&stream->queue, stream->queue.submitted);
}

static int make_plan(struct stream *stream, stream_planner *planner, const void *work)
{
	plan_restart(&stream->plan, kfd_address(stream->arena.base));

	int err = planner(&stream->plan, work);

	return err ? err : stream->plan.error;
}

/* Mapping memory while kernels run is reported to fault some chips, so growth waits for them. */
static int grow(struct stream *stream, enum kfd_memory memory, size_t bytes, struct kfd_bo *bo)
{
	int err = bytes > bo->size ? stream_wait(stream) : 0;

	return err ? err : kfd_bo_grow(stream->queue.dev, memory, bytes, bo);
}

static int submit(struct stream *stream, size_t first, size_t count)
{
	struct kfd_queue *queue = &stream->queue;
	struct submission *slot = &stream->submissions[queue->submitted % STREAM_DEPTH];
	const struct plan *plan = &stream->plan;
	struct kfd_dispatch *dispatches = plan->dispatches + first;
	size_t args_start = dispatches[0].args;
	size_t args_end = first + count < plan->count ? dispatches[count].args : plan->args_bytes;
	int err = kfd_queue_wait(queue, slot->fence);

	if (!err)
		err = grow(stream, KFD_MEMORY_SHARED, args_end - args_start, &slot->args);
	if (err)
		return err;
	memcpy(slot->args.base, plan->args + args_start, args_end - args_start);
	for (size_t i = 0; i < count; i++)
		dispatches[i].args += kfd_address(slot->args.base) - args_start;
	err = kfd_batch_encode(queue, dispatches, count, &slot->batch);
	if (!err)
		err = kfd_queue_submit(queue, &slot->batch);
	slot->fence = queue->submitted;
	return err;
}

int stream_run(struct stream *stream, stream_planner *planner, const void *work)
{
	const struct plan *plan = &stream->plan;
	int err = make_plan(stream, planner, work);

	/* Temporaries past the arena's end seem to overlap tensors, which can change the plan. */
	while (!err && plan->arena.needed > stream->arena.size) {
		err = grow(stream, KFD_MEMORY_BULK, plan->arena.needed, &stream->arena);
		if (!err)
			err = make_plan(stream, planner, work);
	}
	for (size_t first = 0; !err && first < plan->count; first += KFD_BATCH_DISPATCHES)
		err = submit(stream, first, min_u64(plan->count - first, KFD_BATCH_DISPATCHES));
	return err;
}
