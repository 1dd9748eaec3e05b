#include "kfd/memory.h"

#include <errno.h>
#include <sys/mman.h>

#include "kfd/device.h"
#include "kfd/error.h"
#include "kfd/uapi.h"
#include "kfd/util.h"

#define MEM(flag) ((uint32_t)KFD_IOC_ALLOC_MEM_FLAGS_##flag)
#define MEM_WRITABLE (UINT32_C(1) << 31) /* the header's spelling overflows an int */

/* The page tables use one entry for a fragment of this size, if its address is aligned. */
#define FRAGMENT_BYTES (2 * MIB)
#define LARGEST_BYTES (UINT64_C(1) << 46)

static const uint32_t memory_flags[] = {
	[KFD_MEMORY_BULK] = MEM(VRAM),
	[KFD_MEMORY_SHARED] = MEM(GTT),
	[KFD_MEMORY_CODE] = MEM(GTT) | MEM(EXECUTABLE),
	[KFD_MEMORY_CONTROL] = MEM(GTT) | MEM(EXECUTABLE) | MEM(COHERENT) | MEM(UNCACHED),
	[KFD_MEMORY_FIRMWARE] = MEM(VRAM) | MEM(EXECUTABLE),
};

/* A page after the buffer stays reserved, so that an overrun faults and harms no neighbour. */
static size_t reserved_bytes(const struct kfd_bo *bo)
{
	return bo->size + KFD_PAGE_BYTES;
}

static int va_reserve(struct kfd_bo *bo)
{
	size_t alignment = bo->size >= FRAGMENT_BYTES ? FRAGMENT_BYTES : KFD_PAGE_BYTES;
	size_t slack = alignment - KFD_PAGE_BYTES;
	char *start = mmap(NULL, reserved_bytes(bo) + slack, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (start == MAP_FAILED)
		return -errno;

	size_t head = align_up(kfd_address(start), alignment) - kfd_address(start);

	if (head)
		munmap(start, head);
	if (slack > head)
		munmap(start + head + reserved_bytes(bo), slack - head);
	bo->base = start + head;
	return 0;
}

static int mem_alloc(const struct kfd_dev *dev, uint32_t flags, struct kfd_bo *bo,
		     uint64_t *mmap_offset)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args args = {
		.va_addr = kfd_address(bo->base),
		.size = bo->size,
		.gpu_id = dev->node.gpu_id,
		.flags = flags | MEM_WRITABLE,
	};
	int err = kfd_ioctl(dev, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args);

	bo->handle = args.handle;
	bo->cpu_reads = flags & MEM(GTT); /* VRAM is write-combined: reads crawl */
	bo->cpu_writes = flags & (MEM(GTT) | MEM(PUBLIC));
	*mmap_offset = args.mmap_offset;
	return err;
}

static void mem_free(const struct kfd_dev *dev, const struct kfd_bo *bo)
{
	struct kfd_ioctl_free_memory_of_gpu_args args = { .handle = bo->handle };

	kfd_ioctl(dev, AMDKFD_IOC_FREE_MEMORY_OF_GPU, &args);
}

static int cpu_map(const struct kfd_dev *dev, const struct kfd_bo *bo, uint64_t mmap_offset)
{
	if (!bo->cpu_writes)
		return 0;
	if (mmap(bo->base, bo->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, dev->render_fd,
		 (off_t)mmap_offset) == MAP_FAILED)
		return -errno;
	return madvise(bo->base, bo->size, MADV_DONTFORK) ? -errno : 0;
}

/* The requests to map and to unmap have one layout. */
static int gpu_mapping(const struct kfd_dev *dev, unsigned long request, const struct kfd_bo *bo)
{
	struct kfd_ioctl_map_memory_to_gpu_args args = {
		.handle = bo->handle,
		.device_ids_array_ptr = kfd_address(&dev->node.gpu_id),
		.n_devices = 1,
	};

	return kfd_ioctl(dev, request, &args);
}

static int back(const struct kfd_dev *dev, uint32_t flags, struct kfd_bo *bo)
{
	uint64_t mmap_offset;
	int err = mem_alloc(dev, flags, bo, &mmap_offset);

	if (err)
		return err;
	err = gpu_mapping(dev, AMDKFD_IOC_MAP_MEMORY_TO_GPU, bo);
	if (err)
		goto free_mem;
	err = cpu_map(dev, bo, mmap_offset);
	if (err)
		goto unmap;
	return 0;
unmap:
	gpu_mapping(dev, AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, bo);
free_mem:
	mem_free(dev, bo);
	return err;
}

/*
 * The GPU reads both of an APU's heaps equally fast, and the CPU reads only GTT fast.  The larger
 * comes first.  On a card, CPU writes to VRAM would need a large BAR and a flush of the host path.
 */
static int back_unified(const struct kfd_dev *dev, struct kfd_bo *bo)
{
	const uint32_t heaps[] = { MEM(VRAM) | MEM(PUBLIC), MEM(GTT) };
	int err = back(dev, heaps[dev->prefers_gtt], bo);

	return err == -ENOMEM ? back(dev, heaps[!dev->prefers_gtt], bo) : err;
}

int kfd_bo_create(const struct kfd_dev *dev, enum kfd_memory memory, size_t size, struct kfd_bo *bo)
{
	bool unified = memory == KFD_MEMORY_BULK && dev->node.chip->integrated;

	*bo = (struct kfd_bo){ .size = align_up(size, KFD_PAGE_BYTES) };

	int err = size > LARGEST_BYTES ? -ENOMEM : va_reserve(bo);

	if (err)
		goto fail;
	err = unified ? back_unified(dev, bo) : back(dev, memory_flags[memory], bo);
	if (err)
		goto release_va;
	return 0;
release_va:
	munmap(bo->base, reserved_bytes(bo));
fail:
	*bo = (struct kfd_bo){ 0 };
	return kfd_fail(err, "allocate %zu bytes of GPU memory", size);
}

void kfd_bo_destroy(const struct kfd_dev *dev, struct kfd_bo *bo)
{
	if (!bo->base)
		return;
	/* While the GPU still maps the addresses, they must not be handed out again. */
	if (!gpu_mapping(dev, AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, bo)) {
		mem_free(dev, bo);
		munmap(bo->base, reserved_bytes(bo));
	}
	*bo = (struct kfd_bo){ 0 };
}

int kfd_bo_grow(const struct kfd_dev *dev, enum kfd_memory memory, size_t size, struct kfd_bo *bo)
{
	if (size <= bo->size)
		return 0;
	kfd_bo_destroy(dev, bo);
	/* The margin keeps a slowly growing need from reallocating each time. */
	return kfd_bo_create(dev, memory, size + size / 4, bo);
}
