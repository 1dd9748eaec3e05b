/* LLVM's disassembler, opened privately at its first use.  One thread at a time may call it. */
#ifndef SIM_SHADER_DISASSEMBLER_H
#define SIM_SHADER_DISASSEMBLER_H

#include "tools/sim/shader/insn.h"

/* Sets insn's size and text from its encoding.  Returns false if that is no instruction. */
bool disassemble(struct insn *insn, bool wave64);

#endif
