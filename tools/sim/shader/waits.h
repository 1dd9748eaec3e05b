/*
 * The wait counters.  A load takes effect at once, but its registers stay tagged until a wait
 * proves that it has returned.
 */
#ifndef SIM_SHADER_WAITS_H
#define SIM_SHADER_WAITS_H

#include "tools/sim/shader/insn.h"

#define UNWAITED (1ull << 63)
#define COUNTER_MAX 63
#define QUEUE_SLOTS (COUNTER_MAX + 1)

/* LDS and scalar loads share lgkmcnt, but only LDS keeps its order. */
enum queue {
	QUEUE_LOAD,
	QUEUE_STORE,
	QUEUE_LDS,
	QUEUE_SCALAR,
	QUEUES,
};

struct request {
	const struct insn *insn;
	uint64_t done; /* a time */
	uint32_t bytes;
};

struct waits {
	uint64_t issued[QUEUES], retired[QUEUES];
	uint64_t last_flat[QUEUES]; /* as a count issued */
	uint32_t load_bytes, peak_load_bytes; /* in flight */
	struct request requests[QUEUES][QUEUE_SLOTS];
};

void waits_reset(struct waits *waits);

/* Counts the wave's current instruction, which will take latency ticks. */
void waits_issue(struct wave *wave, enum queue queue, uint64_t latency, uint32_t bytes);

/* Waits until at most left requests are outstanding. */
void waits_await(struct wave *wave, enum queue queue, unsigned left);

/* For an instruction that names a tagged register: a finding, unless that is safe. */
void waits_check(struct wave *wave, const struct insn *insn);

/* The same for one register.  A load of harmless_queue, which may be QUEUES, is no finding. */
void waits_check_register(struct wave *wave, unsigned reg, const char *verb, int harmless_queue);

INLINE unsigned outstanding(const struct waits *waits, enum queue queue)
{
	return waits->issued[queue] - waits->retired[queue];
}

#endif
