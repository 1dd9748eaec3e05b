#include "kfd/device.h"

#include <amdgpu_drm.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <xf86drm.h>

#include "kfd/error.h"
#include "kfd/uapi.h"
#include "kfd/util.h"

int kfd_ioctl(const struct kfd_dev *dev, unsigned long request, void *args)
{
	return drmIoctl(dev->kfd_fd, request, args) ? -errno : 0;
}

/* Returns a descriptor or -errno. */
static int open_device_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == EACCES)
		return kfd_explain(-EACCES,
				   "no permission to open %s: join the group that owns it (usually "
				   "'sudo usermod -aG render $USER') and log in again",
				   path);
	if (errno == ENOENT || errno == EPERM)
		return kfd_explain(-errno,
				   "%s is missing or blocked: give the container --device /dev/kfd "
				   "--device /dev/dri",
				   path);
	return kfd_fail(-errno, "open %s", path);
}

static int open_render_node(const struct kfd_dev *dev)
{
	char path[32];

	snprintf(path, sizeof(path), "/dev/dri/renderD%u", (unsigned)dev->node.drm_render_minor);
	return open_device_file(path);
}

static int check_version(struct kfd_dev *dev)
{
	struct kfd_ioctl_get_version_args version = { 0 };
	int err = kfd_ioctl(dev, AMDKFD_IOC_GET_VERSION, &version);

	if (err)
		return kfd_fail(err, "read the KFD version");
	dev->version_major = version.major_version;
	dev->version_minor = version.minor_version;
	if (version.major_version != 1 || version.minor_version < KFD_OLDEST_MINOR)
		return kfd_explain(-ENOTSUP, "KFD %u.%u is not supported: use Linux 6.5 or later",
				   version.major_version, version.minor_version);
	return 0;
}

static int open_drm(struct kfd_dev *dev)
{
	uint32_t major, minor;
	int fd = open_render_node(dev);

	if (fd < 0)
		return fd;

	int err = amdgpu_device_initialize(fd, &major, &minor, &dev->drm);

	close(fd);
	if (err)
		return kfd_fail(err, "query the GPU through libdrm");

	const char *name = amdgpu_get_marketing_name(dev->drm);
	struct amdgpu_gpu_info info = { 0 };
	struct drm_amdgpu_memory_info memory = { 0 };

	amdgpu_query_gpu_info(dev->drm, &info); /* copies what libdrm has read already */
	dev->clock_khz = info.gpu_counter_freq;
	amdgpu_query_info(dev->drm, AMDGPU_INFO_MEMORY, sizeof(memory), &memory);
	dev->prefers_gtt = dev->node.chip->integrated &&
			   memory.gtt.total_heap_size > memory.vram.total_heap_size;
	snprintf(dev->name, sizeof(dev->name), "%s (%s)", name ? name : "AMD Radeon Graphics",
		 dev->node.chip->name);
	return 0;
}

static int acquire_address_space(struct kfd_dev *dev)
{
	struct kfd_ioctl_acquire_vm_args vm = { .drm_fd = dev->render_fd,
						.gpu_id = dev->node.gpu_id };
	struct kfd_runtime_request runtime = { .mode = KFD_RUNTIME_ON };
	int err = kfd_ioctl(dev, AMDKFD_IOC_ACQUIRE_VM, &vm);

	if (err == -EBUSY)
		return kfd_explain(err, "another runtime in this process holds the GPU: use a "
					"llama.cpp built without ROCm");
	if (err)
		return kfd_fail(err, "acquire the GPU's address space");
	/* Without it the driver does not report a queue's errors. */
	err = kfd_ioctl(dev, KFD_IOC_RUNTIME_ENABLE, &runtime);
	return err ? kfd_fail(err, "enable the KFD runtime") : 0;
}

int kfd_dev_open(struct kfd_dev *dev)
{
	*dev = (struct kfd_dev){ 0 };

	int err = kfd_topology_find(&dev->node);

	if (err)
		return err;
	dev->kfd_fd = open_device_file("/dev/kfd");
	if (dev->kfd_fd < 0)
		return dev->kfd_fd;
	err = check_version(dev);
	if (err)
		goto close_kfd;
	err = open_drm(dev);
	if (err)
		goto close_kfd;
	dev->render_fd = open_render_node(dev);
	if (dev->render_fd < 0) {
		err = dev->render_fd;
		goto close_drm;
	}
	err = acquire_address_space(dev);
	if (err)
		goto close_render;
	return 0;
close_render:
	close(dev->render_fd);
close_drm:
	amdgpu_device_deinitialize(dev->drm);
close_kfd:
	close(dev->kfd_fd);
	return err;
}

int kfd_dev_heaps(const struct kfd_dev *dev, struct kfd_heaps *heaps)
{
	struct kfd_ioctl_get_available_memory_args local = { .gpu_id = dev->node.gpu_id };
	struct drm_amdgpu_memory_info info = { 0 };
	int err = kfd_ioctl(dev, AMDKFD_IOC_AVAILABLE_MEMORY, &local);

	if (!err)
		err = amdgpu_query_info(dev->drm, AMDGPU_INFO_MEMORY, sizeof(info), &info);
	if (err)
		return kfd_fail(err, "read the size of the GPU's memory");

	uint64_t shared_total = info.gtt.total_heap_size;
	uint64_t shared_free = shared_total - min_u64(shared_total, info.gtt.heap_usage);

	/* More room than the carve-out holds means that the driver serves VRAM from GTT. */
	bool one_heap = local.available > info.vram.total_heap_size;
	bool integrated = dev->node.chip->integrated;

	if (integrated && !one_heap && shared_free > local.available)
		*heaps = (struct kfd_heaps){ shared_total, shared_free, kfd_topology_ram_free() };
	else if (integrated && shared_total > info.vram.total_heap_size)
		*heaps = (struct kfd_heaps){ shared_total, local.available,
					     kfd_topology_ram_free() };
	else
		*heaps = (struct kfd_heaps){ info.vram.total_heap_size, local.available,
					     UINT64_MAX };
	heaps->free = min_u64(heaps->free, heaps->total);
	return 0;
}
