/*
 * Prints formats/grids.c, or with "levels", formats/levels.h.  ggml does not export these tables,
 * but its dequantizer shows an entry when it is given a block that has that entry first, a scale
 * of 1, and zeros elsewhere.
 */
#include <ggml.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_ENTRIES 2048
#define MAX_VALUES 8
#define CODES_PER_LINE 11

struct recipe {
	const char *name;
	enum ggml_type type;
	int entries, values;
	int high_bits_at; /* the byte that holds the index's bits above the eighth */
	float unit, shift; /* weight = unit * level + shift */
};

static const struct recipe recipes[] = {
	{ "iq1", GGML_TYPE_IQ1_S, 2048, 8, 34, 1, 0.125f },
	{ "iq2_xxs", GGML_TYPE_IQ2_XXS, 256, 8, 3, 0.125f, 0 },
	{ "iq2_xs", GGML_TYPE_IQ2_XS, 512, 8, 3, 0.125f, 0 },
	{ "iq2_s", GGML_TYPE_IQ2_S, 1024, 8, 66, 0.125f, 0 },
	{ "iq3_xxs", GGML_TYPE_IQ3_XXS, 256, 4, 3, 0.25f, 0 },
	{ "iq3_s", GGML_TYPE_IQ3_S, 512, 4, 66, 1, 0 },
};

static void reveal(const struct recipe *recipe, int entry, int *levels)
{
	_Alignas(8) uint8_t block[256] = { 0x00, 0x3c /* 1.0 as f16 */, (uint8_t)entry };
	float weights[256];

	block[recipe->high_bits_at] = entry >> 8;
	ggml_get_type_traits(recipe->type)->to_float(block, weights, ggml_blck_size(recipe->type));
	for (int i = 0; i < recipe->values; i++)
		levels[i] = (int)lroundf((weights[i] - recipe->shift) / recipe->unit);
}

static void print_grid(const struct recipe *recipe)
{
	static int entries[MAX_ENTRIES][MAX_VALUES];
	bool used[256] = { false };
	int rank[256], count = 0;

	for (int entry = 0; entry < recipe->entries; entry++) {
		reveal(recipe, entry, entries[entry]);
		for (int i = 0; i < recipe->values; i++)
			used[(uint8_t)entries[entry][i]] = true;
	}
	printf("\nconst struct grid %s_grid = {\n\t%d, %d, {", recipe->name, recipe->entries,
	       recipe->values);
	for (int level = INT8_MIN; level <= INT8_MAX; level++) {
		rank[(uint8_t)level] = count;
		if (used[(uint8_t)level])
			printf("%s %d", count++ ? "," : "", level);
	}
	printf(" },\n\t(const uint16_t[]){");
	for (int entry = 0; entry < recipe->entries; entry++) {
		unsigned code = 0;

		for (int i = 0; i < recipe->values; i++)
			code |= rank[(uint8_t)entries[entry][i]] << 16 / recipe->values * i;
		printf("%s0x%04x,", entry % CODES_PER_LINE ? " " : "\n\t\t", code);
	}
	printf("\n\t},\n};\n");
}

static void print_grids(void)
{
	printf("#include \"formats/grids.h\"\n\n/* clang-format off */");
	for (size_t i = 0; i < sizeof(recipes) / sizeof(recipes[0]); i++)
		print_grid(&recipes[i]);
}

/* In these blocks of 32, the low nibbles of the last 16 bytes are the first weights. */
static void print_levels(const char *name, enum ggml_type type, uint16_t unit_scale)
{
	_Alignas(8) uint8_t block[18] = { (uint8_t)unit_scale, unit_scale >> 8 };
	float weights[32];

	for (int i = 0; i < 16; i++)
		block[ggml_type_size(type) - 16 + i] = i;
	ggml_get_type_traits(type)->to_float(block, weights, 32);
	printf("#define %s_LEVELS", name);
	for (int i = 0; i < 16; i++)
		printf(" %ld%s", lroundf(weights[i]), i < 15 ? "," : "\n");
}

int main(int argc, char **argv)
{
	ggml_free(ggml_init((struct ggml_init_params){ 0 })); /* older releases fill tables here */
	printf("/* Printed by tools/recover-grids. */\n");
	if (argc > 1 && !strcmp(argv[1], "levels")) {
		print_levels("IQ4", GGML_TYPE_IQ4_NL, 0x3c00);
		print_levels("FP4", GGML_TYPE_MXFP4, 128);
	} else {
		print_grids();
	}
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
