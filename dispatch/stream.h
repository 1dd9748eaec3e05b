/* Submits plans to a queue, and keeps what they need until they have run. */
#ifndef DISPATCH_STREAM_H
#define DISPATCH_STREAM_H

#include "dispatch/plan.h"

#define STREAM_DEPTH 4 /* submissions in flight */

struct submission {
	struct kfd_batch batch;
	struct kfd_bo args;
	uint32_t fence;
};

struct stream {
	struct kfd_queue queue;
	struct kernels kernels;
	struct plan plan;
	struct kfd_bo arena;
	struct submission submissions[STREAM_DEPTH];
};

/* Adds dispatches to a plan, and may be called twice.  Returns 0 or -errno. */
typedef int stream_planner(struct plan *plan, const void *work);

int stream_open(struct kfd_dev *dev, const struct kfd_queue_options *options,
		struct stream *stream);
int stream_run(struct stream *stream, stream_planner *planner, const void *work);
int stream_wait(struct stream *stream);

#endif
