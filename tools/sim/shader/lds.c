#include "tools/sim/shader/lds.h"

#include "tools/sim/shader/access.h"
#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/decode.h"
#include "tools/sim/shader/group.h"

/* The bits of the 25 or more bytes from address on. */
INLINE uint32_t bits_at(const uint8_t *bitmap, uint64_t address)
{
	uint32_t bits;

	memcpy(&bits, bitmap + address / 8, sizeof(bits));
	return bits >> address % 8;
}

/* Byte by byte, because neighbouring lanes would stall on each other's wider stores. */
INLINE void set_bits(uint8_t *bitmap, uint64_t address, uint32_t mask, uint32_t bits)
{
	uint8_t *byte = bitmap + address / 8;

	for (mask <<= address % 8, bits <<= address % 8; mask; mask >>= 8, bits >>= 8, byte++)
		*byte = blend(mask, bits, *byte);
}

static uint32_t byte_mask(const struct access *access)
{
	return (1u << access->bytes) - 1;
}

static size_t bitmap_bytes(const struct lds *lds)
{
	return lds->size / 8;
}

void lds_start_group(struct lds *lds, uint32_t size, bool check_races)
{
	lds_end_turn(lds);
	lds_end_round(lds);
	lds->size = size;
	lds->shared = check_races;
	memset(lds->undefined, 0xff, bitmap_bytes(lds));
}

VECTORISED static void publish_own_accesses(struct lds *lds)
{
	EACH_BIT (kind, lds->own_kinds) {
		for (size_t at = 0; at < bitmap_bytes(lds); at += BITMAP_SLACK)
			for (size_t i = at; i < at + BITMAP_SLACK; i++)
				lds->others[kind][i] |= lds->own[kind][i];
		memset(lds->own[kind], 0, bitmap_bytes(lds));
	}
}

void lds_end_turn(struct lds *lds)
{
	publish_own_accesses(lds);
	lds->other_kinds |= lds->own_kinds;
	lds->own_kinds = 0;
}

void lds_end_round(struct lds *lds)
{
	EACH_BIT (kind, lds->other_kinds)
		memset(lds->others[kind], 0, bitmap_bytes(lds));
	lds->other_kinds = 0;
}

static void check_race(struct wave *wave, const struct insn *insn, const uint64_t *addresses,
		       uint32_t lanes)
{
	static const char *const verbs[] = { "reads", "writes", "updates" };
	struct lds *lds = &wave->group->lds;
	unsigned kind = insn->access.kind, harmless = kind == ACCESS_WRITE ? 0 : 1u << kind;
	uint32_t mask = byte_mask(&insn->access);

	EACH_BIT (other, lds->other_kinds & ~harmless) {
		EACH_BIT (l, lanes) {
			if (!(bits_at(lds->others[other], addresses[l]) & mask))
				continue;

			bool unwaited = wave->insn != insn;

			wave->insn = insn;
			wave_fail(wave, "LDS race: %s byte %u, which another wave %s, with no %s",
				  verbs[kind], (unsigned)addresses[l], verbs[other],
				  unwaited ? "s_waitcnt lgkmcnt before the barrier"
					   : "wait and barrier in between");
		}
	}
	EACH_BIT (l, lanes)
		set_bits(lds->own[kind], addresses[l], mask, mask);
	lds->own_kinds |= 1u << kind;
}

/* Inactive lanes get address zero. */
VECTORISED static void locate(struct wave *wave, const struct access *access, const uint32_t *base,
			      unsigned part, uint32_t lanes, uint64_t *addresses)
{
	uint32_t size = wave->group->lds.size, offset = access->offsets[part], last = 0;

	for (int l = 0; l < LANES; l++) {
		uint32_t address = (base[l] + offset) & all_if(lanes & lane_bit(l));

		addresses[l] = address;
		last = MAX(last, address);
	}
	if ((uint64_t)last + access->bytes > size)
		wave_fail(wave, "LDS out of bounds: %u bytes at %u, of %u allocated", access->bytes,
			  last, size);
}

/* What a wave had not waited for at a barrier can still happen after it. */
void lds_start_turn(struct wave *wave)
{
	const struct waits *waits = &wave->waits;
	uint64_t addresses[LANES];

	if (!wave->group->lds.shared)
		return;
	for (uint64_t i = waits->retired[QUEUE_LDS]; i < waits->issued[QUEUE_LDS]; i++) {
		const struct insn *insn = waits->requests[QUEUE_LDS][i % QUEUE_SLOTS].insn;
		const struct lds_request *request = &wave->lds_requests[i % QUEUE_SLOTS];

		for (unsigned half = 0; half <= wave->wave64 && insn->traits & TRAIT_LDS_ACCESS;
		     half++) {
			uint32_t lanes = request->lanes[half];

			for (unsigned part = 0; lanes && part < insn->access.parts; part++) {
				locate(wave, &insn->access, request->addresses[half], part, lanes,
				       addresses);
				check_race(wave, insn, addresses, lanes);
			}
		}
	}
}

void lds_charge(struct wave *wave, unsigned cycles, unsigned conflicts)
{
	wave->group->counts[COUNT_LDS_CYCLES] += cycles;
	wave->group->cost.lds += CYCLES(cycles);
	wave->group->counts[COUNT_LDS_CONFLICTS] += conflicts;
	waits_issue(wave, QUEUE_LDS, LDS_LATENCY_TICKS + CYCLES(cycles), 0);
}

/*
 * A pass serves as many lanes as fill the banks once.  It takes a cycle for each different
 * address in its busiest bank; atomics take one for each lane there.
 */
static unsigned bank_cycles(struct lds *lds, const struct access *access, const uint64_t *addresses,
			    uint32_t lanes, unsigned *passes)
{
	unsigned shift = access->bytes > 8 ? 4 : access->bytes > 4 ? 3 : 2;
	unsigned slots = 4 * LDS_BANKS >> shift, cycles = 0, misaligned = 0;
	bool atomic = access->kind == ACCESS_ATOMIC;

	for (unsigned first = 0; first < LANES; first += slots) {
		uint8_t depths[LDS_BANKS] = { 0 }, deepest = 0;
		uint32_t pass = ++lds->pass;

		EACH_BIT (l, lanes & (ALL_LANES >> (LANES - slots) << first)) {
			uint32_t unit = addresses[l] >> shift;
			uint8_t depth = depths[unit & (slots - 1)] +=
				lds->last_pass[unit] != pass || atomic;

			lds->last_pass[unit] = pass;
			deepest = MAX(deepest, depth);
			misaligned |= addresses[l];
		}
		cycles += deepest;
		*passes += deepest > 0;
	}
	misaligned &= (access->bytes < 4 ? access->bytes : 1u << shift) - 1;
	return misaligned ? LDS_MISALIGNED_FACTOR * cycles : cycles;
}

/* Fills undefined and returns true, unless every loaded byte is defined. */
static bool find_undefined(const struct lds *lds, const struct access *access,
			   const uint64_t *addresses, uint32_t lanes, lanes_t *undefined)
{
	uint8_t bytes[LANES][4 * MAX_ACCESS_WORDS];
	uint64_t offsets[LANES];
	uint32_t any = 0;

	EACH_BIT (l, lanes)
		any |= bits_at(lds->undefined, addresses[l]);
	if (!(any & byte_mask(access)))
		return false;
	for (int l = 0; l < LANES; l++) {
		offsets[l] = l * sizeof(bytes[l]);
		for (unsigned i = 0; i < access->bytes; i++)
			bytes[l][i] = all_if(bits_at(lds->undefined, addresses[l]) >> i & 1);
	}
	gather(access, bytes[0], offsets, undefined);
	return true;
}

static void load(struct wave *wave, const struct access *access, unsigned part,
		 const uint64_t *addresses)
{
	const struct lds *lds = &wave->group->lds;
	lanes_t words[MAX_ACCESS_WORDS], undefined[MAX_ACCESS_WORDS];
	bool tainted = find_undefined(lds, access, addresses, active_lanes(wave), undefined);
	unsigned count = access_words(access);

	gather(access, lds->bytes, addresses, words);
	for (unsigned w = 0; w < count; w++)
		vgpr_write(wave, access->result.reg + part * count + w, words[w],
			   tainted ? undefined[w] : NULL, active_lanes(wave), access->bits);
}

static void store(struct wave *wave, const struct access *access, unsigned part,
		  const uint64_t *addresses)
{
	struct lds *lds = &wave->group->lds;
	unsigned reg = access->data[part].reg, skipped = __builtin_ctz(access->bits);
	uint32_t undefined_bytes[LANES] = { 0 };

	for (unsigned w = 0; wave->tainted && w < access_words(access); w++) {
		lanes_t bits;

		vgpr_undefined(wave, reg + w, bits);
		EACH_BIT (l, undefined_lanes(wave, reg + w))
			for (unsigned i = 0; i < 4; i++)
				undefined_bytes[l] |= !!(bits[l] >> skipped >> 8 * i & 0xff)
						      << (4 * w + i);
	}
	scatter(access, lds->bytes, addresses, active_lanes(wave), vgpr(wave, reg));
	EACH_BIT (l, active_lanes(wave))
		set_bits(lds->undefined, addresses[l], byte_mask(access), undefined_bytes[l]);
}

static void update(struct wave *wave, const struct access *access, const uint64_t *addresses)
{
	struct lds *lds = &wave->group->lds;
	const struct operand *expected = &access->data[access->atomic == ATOMIC_COMPARE_SWAP];
	unsigned words = access_words(access);
	lanes_t old[2] = { 0 };

	require_defined(wave, &access->data[0], ALL_BITS, "the stored value");
	require_defined(wave, expected, ALL_BITS, "the stored value");
	EACH_BIT (l, active_lanes(wave)) {
		if (addresses[l] % access->bytes)
			wave_fail(wave, "misaligned atomic at LDS byte %u", (unsigned)addresses[l]);
		if (bits_at(lds->undefined, addresses[l]) & byte_mask(access))
			wave_fail(wave, "atomic on unwritten LDS at byte %u",
				  (unsigned)addresses[l]);

		uint64_t value = apply_atomic(access, lds->bytes + addresses[l],
					      lane_pair(wave, access->data[0].reg, words, l),
					      lane_pair(wave, expected->reg, words, l));

		old[0][l] = value;
		old[1][l] = value >> 32;
	}
	for (unsigned w = 0; w < access->result.words; w++)
		vgpr_write(wave, access->result.reg + w, old[w], NULL, active_lanes(wave),
			   ALL_BITS);
}

static void run_lds(struct wave *wave, const struct insn *insn)
{
	const struct access *access = &insn->access;
	struct lds *lds = &wave->group->lds;
	struct lds_request *request =
		&wave->lds_requests[wave->waits.issued[QUEUE_LDS] % QUEUE_SLOTS];
	unsigned cycles = 0, passes = 0;
	uint64_t addresses[LANES];

	EACH_HALF (wave) {
		uint32_t *base = request->addresses[wave->half];
		uint32_t lanes = request->lanes[wave->half] = active_lanes(wave);

		require_defined(wave, &access->address, ALL_BITS, "the address");
		memcpy(base, vgpr(wave, access->address.reg), sizeof(lanes_t));
		for (unsigned part = 0; lanes && part < access->parts; part++) {
			locate(wave, access, base, part, lanes, addresses);
			if (lds->shared)
				check_race(wave, insn, addresses, lanes);
			cycles += bank_cycles(lds, access, addresses, lanes, &passes);
			if (access->kind == ACCESS_READ)
				load(wave, access, part, addresses);
			else if (access->kind == ACCESS_WRITE)
				store(wave, access, part, addresses);
			else
				update(wave, access, addresses);
		}
	}
	lds_charge(wave, cycles, cycles - passes);
}

bool decode_lds(struct syntax *syntax)
{
	struct insn *insn = syntax->insn;
	struct access *access = &insn->access;
	char name[MNEMONIC_BYTES];

	memcpy(name, syntax->mnemonic, sizeof(name));
	if (!after_prefix(name, "ds_"))
		return false;

	bool loads = cut_out(name, "ds_load_"), stores = cut_out(name, "ds_store_");
	bool returns = cut_out(name, "_rtn") || loads;
	unsigned stride = cut_out(name, "stride64_") ? 64 : 1;

	access->parts = (loads || stores) && cut_out(name, "2addr_") ? 2 : 1;
	access->kind = stores ? ACCESS_WRITE : ACCESS_READ;
	if (!(loads || stores ? parse_width(name, access) : parse_atomic(name + 3, access)))
		return false;
	insn->run = run_lds;
	insn->class = COUNT_LDS;
	insn->traits = TRAIT_LDS_ACCESS;
	access->offsets[0] = syntax_value(syntax, "offset", 0) +
			     syntax_value(syntax, "offset0", 0) * stride * access->bytes;
	access->offsets[1] = syntax_value(syntax, "offset1", 0) * stride * access->bytes;
	if (returns)
		access->result = take_result(syntax, TYPE_B32);
	access->address = take_source(syntax, TYPE_B32);
	for (unsigned i = 0; i < 2 && syntax->taken < syntax->operand_count; i++)
		access->data[i] = take_source(syntax, TYPE_B32);
	return true;
}
