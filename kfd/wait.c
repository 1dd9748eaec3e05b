/* Waits for a queue: a short spin, then sleep, with an eye on faults and the deadline. */
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "kfd/protocol.h"
#include "kfd/util.h"

#define SPIN_NS 20000 /* about what a sleep and a wake-up cost */
#define LONG_WAIT_NS 1000000 /* after one, a spin would most likely be in vain */
#define FENCE_SLEEP_MS 250
#define RETRY_NS 1000000
#define RING_SLEEP_MS 1 /* no interrupt tells of room in the ring */

int kfd_queue_check(const struct kfd_queue *queue)
{
	return queue->failure ? kfd_explain(queue->failure, "%s", queue->failure_text) : 0;
}

static int check_exceptions(const struct kfd_queue *queue)
{
	const uint64_t wave_exceptions = 0x3f;
	uint64_t errors = kfd_queue_control(queue)->errors;

	if (!errors)
		return 0;
	return kfd_explain(-EIO, "the GPU stopped its queue on %s (exceptions %#" PRIx64 ")",
			   errors & wave_exceptions ? "an error in a kernel" : "a bad packet",
			   errors);
}

struct deadline {
	uint64_t since_ns;
	uint64_t evicted_ms;
};

/* Time for which the driver held the queue back is not the GPU's fault: it renews the deadline. */
static int check_deadline(const struct kfd_queue *queue, struct deadline *deadline)
{
	uint64_t now = monotonic_ns();
	uint32_t timeout_s = queue->options.timeout_s;

	if (!timeout_s || now - deadline->since_ns < timeout_s * UINT64_C(1000000000))
		return 0;

	uint64_t evicted_ms = kfd_topology_evicted_ms(&queue->dev->node);

	if (evicted_ms == deadline->evicted_ms)
		return kfd_explain(-ETIMEDOUT, "the GPU did not finish its work in %u s",
				   timeout_s);
	*deadline = (struct deadline){ now, evicted_ms };
	return 0;
}

static int sleep_until(struct kfd_queue *queue, kfd_condition *holds, uint32_t argument)
{
	uint32_t sleep_ms = holds == kfd_queue_passed ? FENCE_SLEEP_MS : RING_SLEEP_MS;
	struct deadline deadline = { .since_ns = monotonic_ns() };

	for (;;) {
		int err = kfd_events_sleep(queue->dev, &queue->events, sleep_ms);

		/* The driver allocates for each wait.  The work goes on, so we must not give up. */
		if (err == -ENOMEM) {
			nanosleep(&(struct timespec){ .tv_nsec = RETRY_NS }, NULL);
			err = 0;
		}
		if (!err)
			err = check_exceptions(queue);
		if (err || holds(queue, argument))
			return err;
		err = check_deadline(queue, &deadline);
		if (err)
			return err;
	}
}

int kfd_queue_await(struct kfd_queue *queue, kfd_condition *holds, uint32_t argument)
{
	int err = kfd_queue_check(queue);

	if (err || holds(queue, argument))
		return err;

	uint64_t start = monotonic_ns();

	while (!queue->waits_long && monotonic_ns() - start < SPIN_NS)
		if (holds(queue, argument))
			return 0;
	queue->failure = sleep_until(queue, holds, argument);
	queue->waits_long = monotonic_ns() - start > LONG_WAIT_NS;
	if (queue->failure)
		snprintf(queue->failure_text, sizeof(queue->failure_text), "%s", kfd_error());
	return queue->failure;
}

bool kfd_queue_passed(const struct kfd_queue *queue, uint32_t fence)
{
	bool passed = (int32_t)(queue->protocol->finished(queue) - fence) >= 0;

	atomic_thread_fence(memory_order_acquire);
	return passed;
}

int kfd_queue_wait(struct kfd_queue *queue, uint32_t fence)
{
	return kfd_queue_await(queue, kfd_queue_passed, fence);
}
