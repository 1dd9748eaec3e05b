/* The layout of the tables in LDS, for C and for assembly. */
#ifndef FORMATS_CODEBOOKS_H
#define FORMATS_CODEBOOKS_H

/*
 * An entry for seven signs: eight bytes to XOR with eight magnitudes, then eight to add.  No
 * magnitude is zero, so negating one never carries into the next byte.
 */
#define SIGN_ENTRY_BYTES 16
#define SIGN_TABLE_BYTES (128 * SIGN_ENTRY_BYTES)

/* The sign table, then the grid with a byte for each value. */
#define SIGNED_GRID_OFFSET SIGN_TABLE_BYTES

#ifndef __ASSEMBLER__
#include "formats/formats.h"

extern const struct codebook iq2_xxs_codebook;
#endif

#endif
