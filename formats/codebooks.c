#include "formats/codebooks.h"

#include "formats/grids.h"

const struct codebook iq1_codebook = { &iq1_grid, 0 };
const struct codebook iq2_xxs_codebook = { &iq2_xxs_grid, 7 };
const struct codebook iq2_xs_codebook = { &iq2_xs_grid, 7 };
const struct codebook iq2_s_codebook = { &iq2_s_grid, 8 };
const struct codebook iq3_xxs_codebook = { &iq3_xxs_grid, 7 };
const struct codebook iq3_s_codebook = { &iq3_s_grid, 8 };

static uint32_t sign_table_bytes(const struct codebook *codebook)
{
	return codebook->stored_signs ? SIGN_TABLE_BYTES(codebook->stored_signs) : 0;
}

uint32_t codebook_bytes(const struct codebook *codebook)
{
	if (!codebook)
		return 0;
	return sign_table_bytes(codebook) + codebook->grid->entries * codebook->grid->values;
}

void codebook_write(const struct codebook *codebook, uint8_t *image)
{
	const struct grid *grid = codebook->grid;
	int bias = codebook->stored_signs ? 0 : 1;

	for (uint32_t entry = 0; entry < sign_table_bytes(codebook) / SIGN_ENTRY_BYTES; entry++) {
		uint32_t signs = codebook->stored_signs == 7 ? complete_signs(entry) : entry;

		for (int i = 0; i < 8; i++) {
			image[i] = signs >> i & 1 ? 0xff : 0;
			image[8 + i] = signs >> i & 1;
		}
		image += SIGN_ENTRY_BYTES;
	}
	for (uint32_t i = 0; i < grid->entries * grid->values; i++)
		image[i] = grid_value(grid, i / grid->values, i % grid->values) + bias;
}
