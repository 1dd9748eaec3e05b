/*
 * Preloaded, this takes the place of the host's Vulkan backend, and stands in for it or for ROCm.
 * It lists one device, which cannot compute, so a host that picks it crashes.  The environment
 * gives RIVAL_NAME, RIVAL_PCI and, if set, RIVAL_INTEGRATED.  With RIVAL_ROCR it lists the device
 * only if that runtime can start.
 */
#include <dlfcn.h>
#include <ggml-backend.h>
#include <stdlib.h>

#define API_VERSION 2
#define DEVICE_METHODS 15

static struct {
	int api_version;
	void *name, *count, *device, *extension, *context;
} reg;

static struct {
	void *methods[DEVICE_METHODS], *reg, *context;
} device;

static size_t device_count = 1;

static const char *get_name(void)
{
	return getenv("RIVAL_NAME");
}

static void get_memory(void *self, size_t *free, size_t *total)
{
	(void)self;
	*free = *total = 1ull << 36;
}

static enum ggml_backend_dev_type get_type(void)
{
	return getenv("RIVAL_INTEGRATED") ? GGML_BACKEND_DEVICE_TYPE_IGPU
					  : GGML_BACKEND_DEVICE_TYPE_GPU;
}

static void get_properties(void *self, struct ggml_backend_dev_props *properties)
{
	properties->name = properties->description = get_name();
	properties->type = get_type();
	properties->device_id = getenv("RIVAL_PCI");
	get_memory(self, &properties->memory_free, &properties->memory_total);
}

static size_t count_devices(void)
{
	return device_count;
}

static void *get_device(void)
{
	return &device;
}

static bool rocr_starts(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	int (*init)(void) = library ? dlsym(library, "hsa_init") : NULL;

	if (!init)
		abort();
	return !init();
}

__attribute__((visibility("default"))) void *ggml_backend_vk_reg(void);

void *ggml_backend_vk_reg(void)
{
	const char *rocr = getenv("RIVAL_ROCR");

	if (rocr && !rocr_starts(rocr))
		device_count = 0;
	reg = (__typeof__(reg)){ API_VERSION, get_name, count_devices, get_device, NULL, NULL };
	device = (__typeof__(device)){
		.methods = { get_name, get_name, get_memory, get_type, get_properties },
		.reg = &reg,
	};
	return &reg;
}
