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

extern uint64_t code_dispatch_serial;

/* An instruction is compared with memory once in each dispatch. */
INLINE bool code_is_current(const struct insn *insn)
{
	return insn->checked_in == code_dispatch_serial;
}

/* The instruction at the wave's PC, when the guess is wrong. */
const struct insn *code_fetch(struct wave *wave);

/* No dispatch may be running during these. */
void code_start_dispatch(void);
void code_invalidate(void);
void code_forget(const struct sim_mapping *mapping);

#endif
