/* A workgroup's LDS, with a bit for each byte that says who has used it since the last barrier. */
#ifndef SIM_SHADER_LDS_H
#define SIM_SHADER_LDS_H

#include "tools/sim/model/parameters.h"
#include "tools/sim/shader/insn.h"

#define MAX_LDS_BYTES 65536
#define BITMAP_SLACK 64 /* bitmaps are read and merged in pieces of up to this size */

typedef uint8_t lds_bitmap_t[MAX_LDS_BYTES / 8 + BITMAP_SLACK];

/* The addresses of an instruction that may still be outstanding at a barrier. */
struct lds_request {
	lanes_t addresses[2];
	uint32_t lanes[2]; /* for each half */
};

struct lds {
	uint8_t bytes[MAX_LDS_BYTES];
	uint32_t size;
	bool shared; /* by several waves, so that races are possible */
	unsigned own_kinds, other_kinds; /* a bit for each bitmap below that is not empty */
	lds_bitmap_t undefined;
	lds_bitmap_t own[ACCESS_KINDS]; /* by the running wave */
	lds_bitmap_t others[ACCESS_KINDS];
	uint32_t pass;
	uint32_t last_pass[MAX_LDS_BYTES / 4]; /* in which each word was read, for bank conflicts */
};

void lds_start_group(struct lds *lds, uint32_t size, bool check_races);

/* Waves take turns between barriers.  These bracket a turn, and end a round of turns. */
void lds_start_turn(struct wave *wave);
void lds_end_turn(struct lds *lds);
void lds_end_round(struct lds *lds);

/* Counts the wave's instruction against lgkmcnt and the LDS's time. */
void lds_charge(struct wave *wave, unsigned cycles, unsigned conflicts);

#endif
