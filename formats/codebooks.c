#include "formats/codebooks.h"

#include "formats/grids.h"

static void write_signed_grid(const struct grid *grid, uint8_t *image)
{
	for (uint32_t seven = 0; seven < 128; seven++) {
		for (int i = 0; i < 8; i++) {
			bool negative = complete_signs(seven) >> i & 1;

			image[seven * SIGN_ENTRY_BYTES + i] = negative ? 0xff : 0;
			image[seven * SIGN_ENTRY_BYTES + 8 + i] = negative;
		}
	}
	for (uint32_t i = 0; i < grid->entries * grid->values; i++)
		image[SIGNED_GRID_OFFSET + i] =
			grid_value(grid, i / grid->values, i % grid->values);
}

static void write_iq2_xxs(uint8_t *image)
{
	write_signed_grid(&iq2_xxs_grid, image);
}

const struct codebook iq2_xxs_codebook = { SIGNED_GRID_OFFSET + 256 * 8, write_iq2_xxs };
