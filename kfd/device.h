#ifndef KFD_DEVICE_H
#define KFD_DEVICE_H

#include <amdgpu.h>

#include "kfd/memory.h"
#include "kfd/topology.h"

struct kfd_dev {
	struct kfd_node node;
	char name[96];
	uint32_t version_major, version_minor;
	uint32_t clock_khz; /* of the timestamps */
	bool prefers_gtt; /* an APU whose carve-out is the smaller heap */
	int kfd_fd;
	int render_fd; /* its address space belongs to KFD, so libdrm gets another */
	amdgpu_device_handle drm;
	struct kfd_bo event_page; /* the driver keeps it until the process ends */
};

struct kfd_heaps {
	uint64_t total; /* of the heap with the most room */
	uint64_t free;
	uint64_t ram_free; /* GTT may promise more than the system has; UINT64_MAX for VRAM */
};

/*
 * Opens the best supported GPU, without a queue.  The driver ties its address space to the
 * process, so a process can do this once, and there is nothing to close.
 */
int kfd_dev_open(struct kfd_dev *dev);

int kfd_dev_heaps(const struct kfd_dev *dev, struct kfd_heaps *heaps);

/* Repeats an interrupted request.  Returns 0 or -errno and leaves no message. */
int kfd_ioctl(const struct kfd_dev *dev, unsigned long request, void *args);

#endif
