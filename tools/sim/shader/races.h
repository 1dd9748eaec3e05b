/* Finds conflicting accesses to global memory within a stage, and stale reads between stages. */
#ifndef SIM_SHADER_RACES_H
#define SIM_SHADER_RACES_H

#include "tools/sim/shader/ordering.h"

struct line_record {
	struct use *uses; /* in stage */
	uint32_t stage; /* the latest to touch it */
	uint32_t shared_words; /* that several groups have read in it, and none has written */
	uint32_t written_stage, written_words;
	uint32_t used_words; /* in the period that stage belongs to */
	uint32_t sampled_words, sample; /* the first words read in stage, and their hash */
	_Atomic bool locked;
};

/* Around the wave's access.  The second is only for those that may acquire. */
void races_check(struct wave *wave, const struct footprint *footprint);
void races_acquire(struct wave *wave, const struct footprint *footprint);

/* No dispatch may be running during these.  After the first, the arenas may be emptied. */
void races_end_stage(void);
void races_note_cache_actions(unsigned actions);

#endif
