/* What the time model and the race checks remember about each line of a mapping. */
#ifndef SIM_SHADER_SHADOW_H
#define SIM_SHADER_SHADOW_H

#include "tools/sim/vm.h"

struct shadow {
	struct sim_mapping mapping;
	_Atomic uint64_t *stamps; /* see model/caches.c */
	struct line_record *records;
	struct shadow *next;
};

/* One thread's recent ones.  Zero it after shadow_forget. */
struct recent_shadows {
	struct shadow *items[8];
	unsigned misses;
};

struct shadow *shadow_search(struct recent_shadows *recent, uint64_t address);

/* NULL if nothing is mapped there. */
static inline struct shadow *shadow_at(struct recent_shadows *recent, uint64_t address)
{
	for (unsigned i = 0; i < sizeof(recent->items) / sizeof(recent->items[0]); i++) {
		struct shadow *shadow = recent->items[i];

		if (shadow && address - shadow->mapping.address < shadow->mapping.size)
			return shadow;
	}
	return shadow_search(recent, address);
}

/* No dispatch may be running. */
void shadow_forget(const struct sim_mapping *mapping);

#endif
