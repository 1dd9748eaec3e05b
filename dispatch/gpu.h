/*
 * The process's GPU: buffers, transfers and graphs, in the order of the calls.  Any thread may
 * call.  Functions return 0 or -errno and leave a message in kfd_error.
 */
#ifndef DISPATCH_GPU_H
#define DISPATCH_GPU_H

#include "dispatch/node.h"
#include "kfd/queue.h"

/* Call it once, before the rest.  The queue is made when it is first needed. */
int gpu_open(const struct kfd_queue_options *options);
const struct kfd_dev *gpu_device(void);

int gpu_allocate(size_t bytes, struct kfd_bo *bo);
void gpu_free(struct kfd_bo *bo);

/* address lies in bo.  The host's memory is free for other use on return. */
int gpu_write(const struct kfd_bo *bo, uint64_t address, const void *data, size_t bytes);
int gpu_read(const struct kfd_bo *bo, uint64_t address, void *data, size_t bytes);
int gpu_copy(uint64_t to, uint64_t from, size_t bytes);
int gpu_fill(uint64_t address, uint8_t value, size_t bytes);

/* NULL if gpu_run would take the node, else the reason. */
const char *gpu_refusal(const struct node *node);

/* Starts the nodes and returns; the array is free for other use. */
int gpu_run(const struct node *nodes, size_t count);
int gpu_wait(void);

#endif
