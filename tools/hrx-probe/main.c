/* Prints the GPU that hrx-kfd would use, and runs one dispatch on it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "asm/copy.h"
#include "asm/embed.h"
#include "kfd/queue.h"
#include "kfd/util.h"

enum exit_status {
	ALL_WELL,
	CHECK_FAILED,
	BAD_USAGE,
	NO_GPU,
};

#define TRIAL_BYTES (3 * COPY_GROUP_BYTES + 5)
#define TRIAL_TIMEOUT_S 10

struct trial {
	struct copy_args args;
	uint8_t from[TRIAL_BYTES];
	uint8_t to[TRIAL_BYTES];
};

static int print_device(const struct kfd_dev *dev)
{
	const struct kfd_node *node = &dev->node;
	struct kfd_heaps heaps;
	int err = kfd_dev_heaps(dev, &heaps);

	if (err)
		return err;
	printf("device     %s\n", dev->name);
	printf("compute    %u CUs, up to %" PRIu64 " MHz\n", node->cu_count,
	       node->max_engine_clk_fcompute);
	printf("memory     %" PRIu64 " of %" PRIu64 " MiB free\n", heaps.free / MIB,
	       heaps.total / MIB);
	printf("driver     KFD %u.%u, firmware %" PRIu64 "\n", dev->version_major,
	       dev->version_minor, node->fw_version);
	printf("save area  %u bytes\n", node->save.context_bytes);
	return 0;
}

static int run_alone(struct kfd_dev *dev, const struct kfd_dispatch *dispatch)
{
	const struct kfd_queue_options options = { .timeout_s = TRIAL_TIMEOUT_S };
	struct kfd_batch batch = { 0 };
	struct kfd_queue queue;
	int err = kfd_queue_create(dev, &options, &queue);

	if (err)
		return err;
	err = kfd_batch_encode(&queue, dispatch, 1, &batch);
	if (!err)
		err = kfd_queue_submit(&queue, &batch);
	if (!err)
		err = kfd_queue_wait(&queue, queue.submitted);
	kfd_queue_destroy(&queue);
	kfd_batch_destroy(dev, &batch);
	return err;
}

static int copy_and_compare(struct kfd_dev *dev, const struct kfd_kernel *copy, struct trial *trial)
{
	const struct kfd_dispatch dispatch = {
		.kernel = copy,
		.args = kfd_address(&trial->args),
		.groups = { div_up(TRIAL_BYTES, COPY_GROUP_BYTES), 1, 1 },
		.threads = COPY_THREADS,
	};

	*trial = (struct trial){ .args = { .to = kfd_address(trial->to),
					   .from = kfd_address(trial->from),
					   .bytes = TRIAL_BYTES } };
	for (size_t i = 0; i < TRIAL_BYTES; i++)
		trial->from[i] = 1 + i % 251;

	int err = run_alone(dev, &dispatch);

	if (err)
		return err;
	if (memcmp(trial->from, trial->to, TRIAL_BYTES) != 0)
		return kfd_explain(-EIO, "the dispatch finished, but its result is wrong");
	printf("dispatch   ok: %d bytes copied by the GPU\n", TRIAL_BYTES);
	return 0;
}

static int try_dispatch(struct kfd_dev *dev)
{
	struct kfd_bo memory = { 0 };
	struct kfd_kernel copy;
	struct kfd_code code;
	int err = kfd_code_load(dev, hrx_gpu_code, &code);

	if (err)
		return err;
	err = kfd_code_kernel(&code, "copy_bytes", &copy);
	if (!err)
		err = kfd_bo_create(dev, KFD_MEMORY_SHARED, sizeof(struct trial), &memory);
	if (!err)
		err = copy_and_compare(dev, &copy, memory.base);
	kfd_bo_destroy(dev, &memory);
	kfd_code_unload(dev, &code);
	return err;
}

static int fail(enum exit_status status)
{
	fprintf(stderr, "hrx-probe: %s\n", kfd_error());
	return status;
}

int main(int argc, char **argv)
{
	struct kfd_dev dev;

	if (argc > 1) {
		bool help = !strcmp(argv[1], "--help");

		fputs("usage: hrx-probe\nPrints the GPU and runs one dispatch on it.\n",
		      help ? stdout : stderr);
		return help ? ALL_WELL : BAD_USAGE;
	}
	if (kfd_dev_open(&dev))
		return fail(NO_GPU);
	if (print_device(&dev) || try_dispatch(&dev))
		return fail(CHECK_FAILED);
	return ALL_WELL;
}
