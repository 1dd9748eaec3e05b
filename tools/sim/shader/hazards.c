#include "tools/sim/shader/hazards.h"

#include "tools/sim/chip.h"
#include "tools/sim/shader/wave.h"

#define TRANSCENDENTAL_SHADOW 6 /* VALU instructions */
#define MAX_SCALAR_SOURCES 2

static bool overwrites_a_source(const struct step *step)
{
	for (unsigned i = 0; i < step->source_count; i++)
		if (overlap(&step->result, &step->sources[i]))
			return true;
	return false;
}

static const char *matrix_hazard(const struct matrix *matrix)
{
	if (overlap(&matrix->d, &matrix->a) || overlap(&matrix->d, &matrix->b))
		return "WMMA hazard: D overlaps A or B";
	if (overlap(&matrix->d, &matrix->c) && matrix->d.reg != matrix->c.reg)
		return "WMMA hazard: D overlaps a part of C";
	return NULL;
}

static unsigned scalar_registers_read(const struct step *step)
{
	unsigned count = 0;

	for (unsigned i = 0; i < step->source_count; i++) {
		bool first = step->sources[i].reg < REG_SCC;

		for (unsigned j = 0; j < i; j++)
			first &= step->sources[j].reg != step->sources[i].reg;
		count += first;
	}
	return count;
}

const char *hazard_within(const struct insn *insn)
{
	const struct sim_chip *chip = sim_chip();
	const struct step *step = &insn->steps[0];

	if (insn->class == COUNT_WMMA)
		return matrix_hazard(&insn->matrix);
	if (insn->traits & TRAIT_SCALAR_FLOAT && !chip->scalar_float)
		return "this chip lacks scalar float instructions";
	if (insn->traits & TRAIT_DPP && !chip->scalar_float && step->source_count > 1 &&
	    !is_vgpr(&step->sources[1]))
		return "this chip lacks DPP with a scalar second source";
	if (insn->traits & TRAIT_MAD64 && chip->mad64_overlap_bug && overwrites_a_source(step))
		return "64-bit mad hazard: on this chip the destination must not overlap a source";
	if (insn->class == COUNT_VALU && scalar_registers_read(step) > MAX_SCALAR_SOURCES)
		return "a VALU instruction has at most two scalar sources";
	return NULL;
}

static void check_transcendental_use(struct wave *wave, const struct insn *insn)
{
	struct hazards *hazards = &wave->hazards;

	for (size_t t = 0; t < COUNT_OF(hazards->transcendentals); t++) {
		unsigned reg = hazards->transcendentals[t].reg;

		if (!hazards->transcendentals[t].valu_left)
			continue;
		hazards->transcendentals[t].valu_left--;
		for (unsigned i = 0; i < insn->read_count; i++)
			if (insn->reads[i] == reg)
				wave_fail(wave,
					  "trans-use hazard: on this chip %s needs "
					  "s_waitcnt_depctr 0xfff first",
					  reg_name(reg).text);
	}
	if (insn->class == COUNT_TRANSCENDENTAL && sim_chip()->trans_use_hazard) {
		hazards->transcendentals[1] = hazards->transcendentals[0];
		hazards->transcendentals[0].reg = insn->writes[0];
		hazards->transcendentals[0].valu_left = TRANSCENDENTAL_SHADOW;
	}
}

void hazards_check_sequence(struct wave *wave, const struct insn *insn)
{
	const struct insn *previous = wave->hazards.previous_valu;
	bool after_cmpx = previous && previous->traits & TRAIT_CMPX;

	check_transcendental_use(wave, insn);
	if (after_cmpx && insn->traits & TRAIT_PERMLANE)
		wave_fail(wave, "v_cmpx hazard: v_permlane needs a VALU instruction in between");
	if (previous && previous->class == COUNT_WMMA && insn->class == COUNT_WMMA &&
	    (overlap(&previous->matrix.d, &insn->matrix.a) ||
	     overlap(&previous->matrix.d, &insn->matrix.b)))
		wave_fail(wave, "WMMA hazard: A or B is the previous D, with no v_nop in between");
	if (!(after_cmpx && insn->traits & TRAIT_VECTOR_NOP))
		wave->hazards.previous_valu = insn;
}
