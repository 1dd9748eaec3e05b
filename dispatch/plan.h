/* Turns nodes into a list of dispatches, with barriers where their bytes meet. */
#ifndef DISPATCH_PLAN_H
#define DISPATCH_PLAN_H

#include "dispatch/kernels.h"
#include "dispatch/node.h"
#include "kfd/queue.h"

#define LAUNCH_READS 8
#define LAUNCH_WRITES 4
#define PLAN_RANGES 64

struct launch {
	const char *kernel;
	const void *args;
	size_t args_bytes;
	uint64_t groups[3];
	uint32_t threads;
	uint32_t lds_bytes; /* beyond the kernel's own */
	struct range reads[LAUNCH_READS];
	struct range writes[LAUNCH_WRITES];
};

#define LAUNCH_ARGS(value) .args = &(value), .args_bytes = sizeof(value)

struct range_set {
	struct range ranges[PLAN_RANGES];
	size_t count;
};

/* A tensor that a kernel has converted into the arena, for the next nodes that need the same. */
struct conversion {
	struct tensor source;
	unsigned form; /* 0 for none */
	struct range result;
};

/* A zeroed plan with cu_count set records nothing: it serves to ask whether a node can run. */
struct plan {
	uint32_t cu_count;
	struct kernels *kernels;
	int error; /* the first, with its message in kfd_error */

	struct kfd_dispatch *dispatches; /* whose args are offsets into args */
	size_t count, capacity;
	char *args;
	size_t args_bytes, args_capacity;
	struct range_set read, written; /* since the last barrier */

	uint64_t arena; /* where temporaries live */
	uint64_t arena_used, arena_needed;
	bool arena_claimed; /* by the node in hand */
	struct conversion converted;
};

/* Empties the plan and keeps its memory. */
void plan_restart(struct plan *plan, uint64_t arena);

/* Adds a node's dispatches and returns NULL, or returns why it cannot run. */
const char *plan_node(struct plan *plan, const struct node *node);

/* The rest is for the ops. */

void plan_launch(struct plan *plan, const struct launch *launch);

/* Memory until the end of this node, aligned to 256. */
struct range plan_temporary(struct plan *plan, uint64_t bytes);

/*
 * Memory for source in another form, a non-zero number of the caller's.  Returns true if the
 * caller must fill it, and false if an earlier node has.
 */
bool plan_conversion(struct plan *plan, const struct tensor *source, unsigned form, uint64_t bytes,
		     struct range *result);

/* These three give 0 when the plan records nothing. */
uint32_t plan_kernel_vgprs(struct plan *plan, const char *kernel);
uint64_t plan_function(struct plan *plan, const char *name);
uint64_t plan_codebook(const struct plan *plan, const struct format *format);

#endif
