/* Global memory: vector loads, stores and atomics, and scalar loads. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/sim/model/parameters.h"
#include "tools/sim/shader/access.h"
#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/decode.h"
#include "tools/sim/shader/group.h"

#define LANE_BYTES (4 * MAX_ACCESS_WORDS)

/* The simulator's view of the addresses first to last, or NULL unless one mapping has them. */
static uint8_t *find_range(struct wave *wave, uint64_t first, uint64_t last, bool write)
{
	const struct shadow *shadow = shadow_at(&wave->group->shadows, first);
	const struct sim_mapping *mapping = shadow ? &shadow->mapping : NULL;

	if (!mapping || (write && !mapping->writable) || last - mapping->address >= mapping->size)
		return NULL;
	return mapping->bytes + (first - mapping->address);
}

static uint8_t *require_byte(struct wave *wave, uint64_t address, bool write)
{
	uint8_t *byte = find_range(wave, address, address, write);

	if (!byte)
		wave_fault(wave, address, write ? FAULT_WRITE : FAULT_READ);
	return byte;
}

/* The slow way, for ranges that may span mappings. */
static void copy_bytes(struct wave *wave, uint64_t address, uint8_t *buffer, size_t bytes,
		       bool write)
{
	for (size_t i = 0; i < bytes; i++) {
		uint8_t *byte = require_byte(wave, address + i, write);

		*(write ? byte : &buffer[i]) = write ? buffer[i] : *byte;
	}
}

/* Where the lanes of one half go. */
struct places {
	uint64_t addresses[LANES];
	uint64_t offsets[LANES]; /* from base; inactive lanes repeat an active one */
	uint8_t *base;
	uint8_t bounce[LANES][LANE_BYTES]; /* the base when no one mapping has all lanes */
};

VECTORISED static void locate(struct wave *wave, const struct access *access, struct places *places)
{
	const uint32_t *low = vgpr(wave, access->address.reg);
	const uint32_t *high = low + (access->address.words - 1) * LANES;
	uint32_t lanes = active_lanes(wave), high_bits = all_if(access->address.words > 1);
	uint64_t base = scalar_value(wave, &access->base) + access->offsets[0];
	uint64_t *addresses = places->addresses, first = UINT64_MAX, last = 0;

	require_defined(wave, &access->address, ALL_BITS, "the address");
	require_defined(wave, &access->base, ALL_BITS, "the address");
	EACH_LANE (l)
		addresses[l] = base + low[l] + ((uint64_t)(high[l] & high_bits) << 32);
	EACH_BIT (l, ~lanes)
		addresses[l] = addresses[__builtin_ctz(lanes)];
	for (int l = 0; l < LANES; l++) {
		first = MIN(first, addresses[l]);
		last = MAX(last, addresses[l]);
	}
	places->base = last > UINT64_MAX - LANE_BYTES
			       ? NULL
			       : find_range(wave, first, last + access->bytes - 1,
					    access->kind != ACCESS_READ);
	EACH_LANE (l)
		places->offsets[l] = addresses[l] - first;
	if (places->base)
		return;
	places->base = memset(places->bounce, 0, sizeof(places->bounce));
	for (int l = 0; l < LANES; l++)
		places->offsets[l] = l * LANE_BYTES;
}

static void copy_bounced(struct wave *wave, const struct access *access, struct places *places)
{
	if (places->base == places->bounce[0])
		EACH_BIT (l, active_lanes(wave))
			copy_bytes(wave, places->addresses[l], places->bounce[l], access->bytes,
				   access->kind == ACCESS_WRITE);
}

static void write_result(struct wave *wave, const struct access *access, lanes_t *words)
{
	for (unsigned w = 0; w < access->result.words; w++)
		vgpr_write(wave, access->result.reg + w, words[w], NULL, active_lanes(wave),
			   access->bits);
}

static void load(struct wave *wave, const struct access *access, struct places *places)
{
	lanes_t words[MAX_ACCESS_WORDS];

	copy_bounced(wave, access, places);
	gather(access, places->base, places->offsets, words);
	write_result(wave, access, words);
}

static void store(struct wave *wave, const struct access *access, struct places *places)
{
	require_defined(wave, &access->data[0], access->bits, "the stored value");
	scatter(access, places->base, places->offsets, active_lanes(wave),
		vgpr(wave, access->data[0].reg));
	copy_bounced(wave, access, places);
}

static void update(struct wave *wave, const struct access *access, const struct places *places)
{
	unsigned words = access_words(access), data = access->data[0].reg;
	unsigned expected = data + access->data[0].words - words;
	lanes_t old[2] = { 0 };

	require_defined(wave, &access->data[0], ALL_BITS, "the stored value");
	EACH_BIT (l, active_lanes(wave)) {
		uint64_t address = places->addresses[l];

		if (address % access->bytes)
			wave_fail(wave, "misaligned atomic at 0x%" PRIx64, address);

		uint64_t value = apply_atomic(access, require_byte(wave, address, true),
					      lane_pair(wave, data, words, l),
					      lane_pair(wave, expected, words, l));

		old[0][l] = value;
		old[1][l] = value >> 32;
	}
	write_result(wave, access, old);
}

static void run_global(struct wave *wave, const struct insn *insn)
{
	const struct access *access = &insn->access;
	uint64_t latency = 0;
	uint32_t bytes = 0;
	struct footprint footprint;
	struct places places;

	EACH_HALF (wave) {
		if (!active_lanes(wave))
			continue;
		locate(wave, access, &places);
		footprint_find(&footprint, &wave->group->shadows, places.addresses, LANES,
			       access->bytes);

		uint64_t ticks = caches_access(wave, &footprint);

		latency = MAX(latency, ticks);
		if (access->kind == ACCESS_READ)
			load(wave, access, &places);
		else if (access->kind == ACCESS_WRITE)
			store(wave, access, &places);
		else
			update(wave, access, &places);
		bytes += __builtin_popcount(active_lanes(wave)) * access->bytes;
	}
	if (insn->class == COUNT_LOAD)
		waits_issue(wave, QUEUE_LOAD, latency, bytes);
	else
		waits_issue(wave, QUEUE_STORE, latency, 0);
}

static bool parse_operation(const char *name, struct access *access)
{
	const char *loaded = after_prefix(name, "load_"), *stored = after_prefix(name, "store_");
	const char *atomic = after_prefix(name, "atomic_");

	access->kind = stored ? ACCESS_WRITE : ACCESS_READ;
	if (atomic)
		return parse_atomic(atomic, access);
	return (loaded || stored) && parse_width(loaded ? loaded : stored, access);
}

/* No aperture is set up for LDS or scratch, so a flat address is a global one. */
bool decode_global(struct syntax *syntax)
{
	const char *flat = after_prefix(syntax->mnemonic, "flat_");
	const char *name = flat ? flat : after_prefix(syntax->mnemonic, "global_");
	struct insn *insn = syntax->insn;
	struct access *access = &insn->access;

	if (!name || !parse_operation(name, access))
		return false;

	bool glc = syntax_flag(syntax, "glc");
	bool returns = access->kind == ACCESS_READ || (access->kind == ACCESS_ATOMIC && glc);

	syntax_flag(syntax, "slc"); /* these two only advise the caches */
	syntax_flag(syntax, "dlc");
	insn->run = run_global;
	insn->class = returns ? COUNT_LOAD : COUNT_STORE;
	access->coherent = returns && glc;
	access->offsets[0] = syntax_value(syntax, "offset", 0);
	if (returns)
		access->result = take_result(syntax, TYPE_B32);
	access->address = take_source(syntax, TYPE_B32);
	if (access->kind != ACCESS_READ)
		access->data[0] = take_source(syntax, TYPE_B32);
	access->base = flat ? constant_operand(0) : take_source(syntax, TYPE_B64);
	return true;
}

static void run_scalar_load(struct wave *wave, const struct insn *insn)
{
	const struct access *access = &insn->access;
	uint32_t words[MAX_WRITES];
	struct footprint footprint;

	require_defined(wave, &access->base, ALL_BITS, "the address");
	require_defined(wave, &access->address, ALL_BITS, "the address");

	uint64_t address = (scalar_value(wave, &access->base) +
			    scalar_value(wave, &access->address) + access->offsets[0]) &
			   ~3ull;
	const uint8_t *bytes = find_range(wave, address, address + access->bytes - 1, false);

	if (bytes)
		memcpy(words, bytes, access->bytes);
	else
		copy_bytes(wave, address, (uint8_t *)words, access->bytes, false);
	for (unsigned w = 0; w < access->result.words; w++)
		sgpr_write(wave, access->result.reg + w, words[w], 0);
	footprint_find(&footprint, &wave->group->shadows, &address, 1, access->bytes);
	waits_issue(wave, QUEUE_SCALAR, caches_access(wave, &footprint), 0);
}

bool decode_scalar_load(struct syntax *syntax)
{
	const char *width = after_prefix(syntax->mnemonic, "s_load_");
	struct insn *insn = syntax->insn;
	struct access *access = &insn->access;

	if (!width || !parse_width(width, access))
		return false;
	insn->run = run_scalar_load;
	insn->class = COUNT_SCALAR_LOAD;
	access->coherent = syntax_flag(syntax, "glc");
	syntax_flag(syntax, "dlc");
	access->result = take_result(syntax, TYPE_B32);
	access->base = take_source(syntax, TYPE_B64);
	access->address = take_source(syntax, TYPE_B32);
	access->offsets[0] = syntax_value(syntax, "offset", 0) + (int32_t)access->address.constant;
	access->address.constant = 0;
	return true;
}
