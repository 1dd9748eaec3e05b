/* The simulated GPU. */
#ifndef SIM_CHIP_H
#define SIM_CHIP_H

#include <stdbool.h>
#include <stdint.h>

struct sim_chip {
	const char *name;
	uint32_t cu_count;
	uint32_t vgprs_per_simd;
	bool trans_use_hazard;
	bool mad64_overlap_bug;
	bool user_sgpr_init16_bug;
	bool scalar_float;
};

/* The chip that HRX_SIM_CHIP names. */
const struct sim_chip *sim_chip(void);

#endif
