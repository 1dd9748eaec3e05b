/* The decoded instructions of executable mappings, which also stand for the instruction cache. */
#ifndef SIM_SHADER_CODE_H
#define SIM_SHADER_CODE_H

#include "tools/sim/shader/insn.h"
#include "tools/sim/vm.h"

struct code {
	struct sim_mapping mapping;
	bool wave64;
	_Atomic(struct insn *) *insns; /* for each dword */
	struct code *next;
};

extern uint32_t code_cache_epoch;

/* The instruction at the wave's PC, when the one in wave->code will not do. */
const struct insn *code_fetch(struct wave *wave);

/* No dispatch may be running during these. */
void code_invalidate(void);
void code_forget(const struct sim_mapping *mapping);

#endif
