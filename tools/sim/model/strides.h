/*
 * The stride rule.  Loads that each gather from several rows reach min(1, C / gcd(stride, 4096))
 * of DRAM's rate, where C is the bytes of a row that the workgroup has in flight.
 */
#ifndef SIM_MODEL_STRIDES_H
#define SIM_MODEL_STRIDES_H

#include <stddef.h>
#include <stdint.h>

struct wave;

/* A burst is the gathers between two waits.  A group's waves are taken to keep in step. */
struct strides {
	struct burst *bursts;
	size_t count, capacity;
};

/* A wave's latest burst. */
struct wave_strides {
	size_t bursts;
	uint64_t loads_retired; /* when it began */
	uint64_t last_load, last_load_before; /* of it and of the one before, as counts issued */
	uint32_t places, places_before;
};

/* The wave's instruction, which waits_issue has yet to count, reads these lines from DRAM. */
void strides_note(struct strides *strides, struct wave *wave, const uint32_t *lines,
		  unsigned count);

/* Returns the lines that idle channels could have moved. */
uint64_t strides_end_group(struct strides *strides);

#endif
