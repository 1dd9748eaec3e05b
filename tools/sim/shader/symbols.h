/* Names for code addresses, from the dynamic symbols of a loaded code object. */
#ifndef SIM_SHADER_SYMBOLS_H
#define SIM_SHADER_SYMBOLS_H

#include <stdint.h>

struct symbol {
	char name[128];
	uint64_t address;
};

/* The function that holds address; failing that, a name made from fallback, which starts it. */
struct symbol symbol_at(uint64_t address, uint64_t fallback);

#endif
