#include <errno.h>
#include <stdlib.h>

#include "dispatch/ggml/graph.h"
#include "dispatch/ggml/identity.h"
#include "dispatch/ggml/objects.h"
#include "dispatch/gpu.h"
#include "dispatch/log.h"
#include "dispatch/profile.h"

struct backend {
	struct host_object object;
	struct node_list list;
};

static uint8_t guid[16] = { 0x6b, 0x1e, 0xd4, 0x52, 0x93, 0x0c, 0x47, 0xa8,
			    0xb5, 0x3f, 0x7e, 0x21, 0xc9, 0x88, 0x05, 0xfd };

static void free_backend(struct backend *backend)
{
	device_note_failure(gpu_let_go());
	profile_report();
	free(backend->list.nodes);
	free(backend);
}

static void synchronize(void)
{
	device_note_failure(gpu_wait_for_graphs());
}

static int start(struct backend *backend, void *graph)
{
	uint64_t identity = graph_identity(graph);
	int err = gpu_run_again(identity);

	if (err != -ENOKEY)
		return err;
	err = graph_translate(graph, &backend->list);
	return err ? err : gpu_run_as(identity, backend->list.nodes, backend->list.count);
}

/* All but the last part of a long prompt end in logits for no token. */
static bool has_result(void *graph)
{
	int count = ggml.graph_n_nodes(graph);

	return count && ggml.nbytes(ggml.graph_nodes(graph)[count - 1]);
}

/*
 * Only this call can return a fault, so it waits for a result, as the host would next.  Without
 * one the host prepares the next graph meanwhile, and that graph reports the fault.
 */
static int compute(struct backend *backend, void *graph)
{
	if (device_failed())
		return HOST_FAILED;

	int err = start(backend, graph);

	if (!err && has_result(graph))
		err = gpu_wait_for_graphs();
	/* These two leave the device as it was. */
	if (err == -ENOMEM || err == -ENOTSUP) {
		log_line("%s", kfd_error());
		return err == -ENOMEM ? HOST_OUT_OF_MEMORY : HOST_FAILED;
	}
	return device_note_failure(err) ? HOST_FAILED : HOST_SUCCESS;
}

void *backend_create(void *device, const char *parameters)
{
	struct backend *backend = calloc(1, sizeof(*backend));

	(void)parameters;
	if (!backend) {
		log_line("cannot allocate a backend");
		return NULL;
	}
	gpu_hold();
	SLOT(backend, BACKEND_GUID) = guid;
	SLOT(backend, BACKEND_NAME) = device_name;
	SLOT(backend, BACKEND_FREE) = free_backend;
	SLOT(backend, BACKEND_SYNCHRONIZE) = synchronize;
	SLOT(backend, BACKEND_COMPUTE) = compute;
	SLOT(backend, BACKEND_DEVICE) = device;
	return backend;
}
