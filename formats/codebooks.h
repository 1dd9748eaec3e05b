/* The layout of the tables in LDS, for C and for assembly. */
#ifndef FORMATS_CODEBOOKS_H
#define FORMATS_CODEBOOKS_H

/*
 * IQ2 and IQ3 have a table for their 7 or 8 stored signs, then the grid with a byte for each value.
 * An entry for signs is eight bytes to XOR with eight magnitudes, then eight to add.  No magnitude
 * is zero, so negating one never carries into the next byte.
 *
 * IQ1 has the grid alone, with a byte for each value plus one.
 */
#define SIGN_ENTRY_BYTES 16
#define SIGN_TABLE_BYTES(stored_signs) (SIGN_ENTRY_BYTES << (stored_signs))

#ifndef __ASSEMBLER__
#include "formats/formats.h"

extern const struct codebook iq1_codebook, iq2_xxs_codebook, iq2_xs_codebook, iq2_s_codebook,
	iq3_xxs_codebook, iq3_s_codebook;
#endif

#endif
