#include <errno.h>
#include <stdlib.h>

#include "dispatch/ggml/objects.h"
#include "dispatch/gpu.h"
#include "dispatch/log.h"

#define TENSOR_ALIGNMENT 256 /* two cache lines: what one memory channel serves at a time */

static struct host_object type, methods;

static struct kfd_bo *memory_of(void *buffer)
{
	return SLOT(buffer, BUFFER_CONTEXT);
}

static void free_buffer(void *buffer)
{
	device_note_failure(gpu_free(memory_of(buffer)));
	free(memory_of(buffer));
}

static void *get_base(void *buffer)
{
	return memory_of(buffer)->base;
}

static void clear(void *buffer, uint8_t value)
{
	const struct kfd_bo *bo = memory_of(buffer);

	device_note_failure(gpu_fill(kfd_address(bo->base), value, bo->size));
}

static void fill_tensor(void *buffer, struct host_tensor *tensor, uint8_t value, size_t offset,
			size_t bytes)
{
	(void)buffer;
	device_note_failure(gpu_fill(kfd_address(tensor->data) + offset, value, bytes));
}

static void write_tensor(void *buffer, struct host_tensor *tensor, const void *data, size_t offset,
			 size_t bytes)
{
	device_note_failure(
		gpu_write(memory_of(buffer), kfd_address(tensor->data) + offset, data, bytes));
}

/* After a failure the caller gets NaNs, never the result of an earlier graph. */
static void read_tensor(void *buffer, const struct host_tensor *tensor, void *data, size_t offset,
			size_t bytes)
{
	if (device_failed() ||
	    device_note_failure(
		    gpu_read(memory_of(buffer), kfd_address(tensor->data) + offset, data, bytes)))
		memset(data, 0xff, bytes);
}

static bool copy_tensor(void *buffer, const struct host_tensor *from, struct host_tensor *to)
{
	void *source = from->view_src ? from->view_src->buffer : from->buffer;

	(void)buffer;
	if (SLOT(source, BUFFER_TYPE) != &type)
		return false;
	device_note_failure(
		gpu_copy(kfd_address(to->data), kfd_address(from->data), ggml.nbytes(from)));
	return true;
}

static void *allocate(void *self, size_t bytes)
{
	if (device_failed())
		return NULL;

	struct kfd_bo *bo = malloc(sizeof(*bo));
	int err = bo ? gpu_allocate(bytes, bo) : kfd_fail(-ENOMEM, "allocate a buffer");

	if (!err)
		return ggml.backend_buffer_init(self, methods, bo, bytes);
	if (err == -EIO)
		device_note_failure(err);
	else
		log_line("%s", kfd_error());
	free(bo);
	return NULL;
}

static size_t get_alignment(void)
{
	return TENSOR_ALIGNMENT;
}

void *buffer_create_type(void *device)
{
	SLOT(&methods, BUFFER_FREE) = free_buffer;
	SLOT(&methods, BUFFER_BASE) = get_base;
	SLOT(&methods, BUFFER_CLEAR) = clear;
	SLOT(&methods, BUFFER_FILL) = fill_tensor;
	SLOT(&methods, BUFFER_WRITE) = write_tensor;
	SLOT(&methods, BUFFER_READ) = read_tensor;
	SLOT(&methods, BUFFER_COPY) = copy_tensor;

	SLOT(&type, TYPE_NAME) = device_name;
	SLOT(&type, TYPE_ALLOCATE) = allocate;
	SLOT(&type, TYPE_ALIGNMENT) = get_alignment;
	SLOT(&type, TYPE_DEVICE) = device;
	return &type;
}
