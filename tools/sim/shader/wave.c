/* The loop that every instruction passes through. */
#include <stdatomic.h>

#include "tools/sim/shader/group.h"

INLINE const struct insn *fetch(struct wave *wave)
{
	const struct code *code = wave->code;
	uint64_t offset = code ? wave->pc - code->mapping.address : 0;
	const struct insn *insn = NULL;

	if (code && offset < code->mapping.size && offset % 4 == 0)
		insn = atomic_load_explicit(&code->insns[offset / 4], memory_order_acquire);
	if (insn && insn->cache_epoch == code_cache_epoch &&
	    !memcmp(insn->encoding, code->mapping.bytes + offset, sizeof(insn->encoding)))
		return insn;
	return code_fetch(wave);
}

/* Checks the registers, and moves the clock on to when the sources are ready. */
INLINE void issue(struct wave *wave, const struct insn *insn)
{
	uint64_t start = wave->clock, overwritten = 0;
	uint32_t undefined = wave->wave64; /* the loop sees only the lower half */

	if (insn->vgprs > wave->vgprs)
		wave_fail(wave, "v%u is beyond the allocation of %u VGPRs", insn->vgprs - 1,
			  wave->vgprs);
	for (unsigned i = 0; i < insn->read_count; i++) {
		const struct reg_state *state = &wave->state[insn->reads[i]];

		start = state->ready > start ? state->ready : start;
		undefined |= state->undefined;
	}
	for (unsigned i = 0; i < insn->write_count; i++)
		overwritten |= wave->state[insn->writes[i]].ready;
	if ((start | overwritten) & UNWAITED)
		waits_check(wave, insn);
	for (unsigned i = 0; i < insn->write_count; i++)
		wave->state[insn->writes[i]].ready = start + insn->latency_ticks;
	wave->tainted = undefined;
	wave->clock = start + insn->issue_ticks;
	wave->counts[insn->class]++;
}

void wave_run(struct wave *wave)
{
	for (wave->status = WAVE_RUNNING; wave->status == WAVE_RUNNING;) {
		const struct insn *insn = fetch(wave);

		wave->hazards.previous = wave->insn;
		wave->insn = insn;
		wave->pc += insn->size;
		issue(wave, insn);
		if (insn->class <= COUNT_WMMA) {
			wave->valu_ticks += insn->issue_ticks;
			hazards_check_valu(wave, &wave->hazards, insn);
		} else if (insn->class <= COUNT_STORE) {
			hazards_end_transcendentals(&wave->hazards);
		}
		insn->run(wave, insn);
	}
}
