#include "tools/sim/shader/disassembler.h"

#include <dlfcn.h>
#include <llvm-c/Disassembler.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/sim/finding.h"

/* It has the instructions of every gfx11 chip; hazards.c refuses those that ours lacks. */
#define RICHEST_CHIP "gfx1151"

#define LLVM_FUNCTION(name) ((__typeof__(name) *)llvm_symbol(#name))

void LLVMInitializeAMDGPUTargetInfo(void);
void LLVMInitializeAMDGPUTargetMC(void);
void LLVMInitializeAMDGPUDisassembler(void);

static void *llvm_symbol(const char *name)
{
	static void *library;

	if (!library)
		library = dlopen(LLVM_LIBRARY, RTLD_LAZY | RTLD_LOCAL);

	void *symbol = library ? dlsym(library, name) : NULL;

	if (!symbol) {
		sim_finding("cannot use LLVM's disassembler: %s", dlerror());
		_Exit(EXIT_FAILURE);
	}
	return symbol;
}

static LLVMDisasmContextRef create_context(bool wave64)
{
	LLVM_FUNCTION(LLVMInitializeAMDGPUTargetInfo)();
	LLVM_FUNCTION(LLVMInitializeAMDGPUTargetMC)();
	LLVM_FUNCTION(LLVMInitializeAMDGPUDisassembler)();
	return LLVM_FUNCTION(LLVMCreateDisasmCPUFeatures)("amdgcn-amd-amdhsa", RICHEST_CHIP,
							  wave64 ? "+real-true16,+wavefrontsize64"
								 : "+real-true16,+wavefrontsize32",
							  NULL, 0, NULL, NULL);
}

bool disassemble(struct insn *insn, bool wave64)
{
	static __typeof__(LLVMDisasmInstruction) *decode;
	static LLVMDisasmContextRef contexts[2];
	char text[sizeof(insn->text)] = "";

	if (!contexts[wave64]) {
		contexts[wave64] = create_context(wave64);
		decode = LLVM_FUNCTION(LLVMDisasmInstruction);
	}
	insn->size = decode(contexts[wave64], (uint8_t *)insn->encoding, sizeof(insn->encoding), 0,
			    text, sizeof(text));
	if (!insn->size) {
		snprintf(insn->text, sizeof(insn->text), ".long 0x%08x", insn->encoding[0]);
		return false;
	}
	snprintf(insn->text, sizeof(insn->text), "%s", text + strspn(text, " \t"));
	return !strchr(text, ';') && !strstr(text, "/*"); /* LLVM's remarks on bad operands */
}
