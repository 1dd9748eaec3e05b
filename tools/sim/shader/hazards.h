/* Instructions and sequences that the hardware gets wrong without a word. */
#ifndef SIM_SHADER_HAZARDS_H
#define SIM_SHADER_HAZARDS_H

#include "tools/sim/shader/insn.h"

struct hazards {
	const struct insn *previous;
	const struct insn *previous_valu; /* a v_nop after a v_cmpx does not count */
	struct {
		uint16_t reg;
		uint8_t valu_left; /* VALU instructions until its result is safe */
	} transcendentals[2];
};

/* What is wrong with the instruction by itself on this chip, or NULL. */
const char *hazard_within(const struct insn *insn);

void hazards_check_sequence(struct wave *wave, const struct insn *insn);

INLINE void hazards_check_valu(struct wave *wave, struct hazards *hazards, const struct insn *insn)
{
	if (insn->class != COUNT_VALU || insn->traits & (TRAIT_PERMLANE | TRAIT_VECTOR_NOP) ||
	    hazards->transcendentals[0].valu_left)
		hazards_check_sequence(wave, insn);
	else
		hazards->previous_valu = insn;
}

INLINE void hazards_end_transcendentals(struct hazards *hazards)
{
	memset(hazards->transcendentals, 0, sizeof(hazards->transcendentals));
}

#endif
