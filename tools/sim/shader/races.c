#include "tools/sim/shader/races.h"

#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/group.h"

#define SPINS_BEFORE_YIELD 100
#define PEEK(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)

static uint32_t stage = 1, period_start;
static _Atomic uint32_t last_writing_stage; /* that wrote cached memory */

/* The stage in which each last happened.  It covers the stages before that one. */
static struct {
	uint32_t scalar, vector, gl1, l2, write_back;
} cleaned;

void races_end_stage(void)
{
	stage++;
}

void races_note_cache_actions(unsigned actions)
{
	cleaned.scalar = actions & SIM_INVALIDATE_SCALAR ? stage : cleaned.scalar;
	cleaned.vector = actions & SIM_INVALIDATE_VECTOR ? stage : cleaned.vector;
	cleaned.gl1 = actions & SIM_INVALIDATE_GL1 ? stage : cleaned.gl1;
	cleaned.l2 = actions & SIM_INVALIDATE_L2 ? stage : cleaned.l2;
	cleaned.write_back = actions & SIM_WRITE_BACK_L2 ? stage : cleaned.write_back;
}

bool sim_shader_l2_is_dirty(void)
{
	return last_writing_stage && last_writing_stage >= cleaned.write_back;
}

void sim_shader_start_period(void)
{
	period_start = stage;
}

enum sim_use sim_shader_use(uint64_t address)
{
	const struct shadow *shadow = shadow_search(&(struct recent_shadows){ 0 }, address);

	if (!shadow)
		return SIM_UNUSED;

	const struct line_record *line =
		&shadow->records[(address - shadow->mapping.address) / LINE_BYTES];
	uint32_t word = 1u << address % LINE_BYTES / 4;

	if (line->written_stage >= period_start && line->written_words & word)
		return SIM_WRITTEN;
	return line->stage >= period_start && line->used_words & word ? SIM_READ : SIM_UNUSED;
}

INLINE void lock(struct line_record *line)
{
	for (unsigned spins = 0;
	     atomic_exchange_explicit(&line->locked, true, memory_order_acquire);)
		if (++spins > SPINS_BEFORE_YIELD)
			sched_yield();
}

INLINE void unlock(struct line_record *line)
{
	atomic_store_explicit(&line->locked, false, memory_order_release);
}

static uint64_t first_byte(uint64_t address, line_mask_t bytes)
{
	return address +
	       ((uint64_t)bytes ? trailing_zeros(bytes) : 64 + trailing_zeros(bytes >> 64));
}

/* A cache on the wave's way to L2 that may still hold what was there in that stage, or NULL. */
static const char *stale_near_cache(const struct wave *wave, uint32_t since)
{
	enum sight sight = wave->order.earlier_stages;

	if (wave->insn->access.kind != ACCESS_READ || wave->insn->access.coherent)
		return NULL;
	if (since >= cleaned.gl1 && sight < SIGHT_GL1)
		return "GL1";
	if (wave->insn->class == COUNT_SCALAR_LOAD)
		return since >= cleaned.scalar ? "the scalar cache" : NULL;
	return since >= cleaned.vector && sight < SIGHT_L0 ? "the vector L0" : NULL;
}

static void check_earlier_stages(struct wave *wave, uint32_t written_stage, uint64_t address)
{
	const char *cache = stale_near_cache(wave, written_stage);

	if (cache)
		wave_fail(wave,
			  "stale cache: reads 0x%" PRIx64 ", which an earlier dispatch wrote, with "
			  "no invalidation of %s after that dispatch's end",
			  address, cache);
}

INLINE uint32_t hash_words(const uint8_t *bytes, uint32_t words)
{
	uint32_t hash = 0;
	lanes_t values;

	memcpy(values, bytes, sizeof(values));
	for (int w = 0; w < LANES; w++)
		hash += ((values[w] ^ values[w] >> 15) * (0x9e3779b1 + 2 * w)) &
			all_if(words & lane_bit(w));
	return hash;
}

/* The host's writes go unseen, but words that no kernel wrote can be found to have changed. */
INLINE const char *start_line(const struct wave *wave, struct line_record *line,
			      const uint8_t *bytes, uint32_t words_read)
{
	const char *stale = NULL;

	if (line->sampled_words && !(line->sampled_words & ~words_read)) {
		stale = line->stage >= cleaned.l2 ? "L2" : stale_near_cache(wave, line->stage);
		if (stale && hash_words(bytes, line->sampled_words) == line->sample)
			stale = NULL;
	}
	line->sampled_words = words_read;
	line->sample = hash_words(bytes, words_read);
	line->used_words &= all_if(line->stage >= period_start);
	line->uses = NULL;
	line->shared_words = 0;
	__atomic_store_n(&line->stage, stage, __ATOMIC_RELEASE);
	return stale;
}

static _Noreturn void fail_race(struct wave *wave, const struct use *own, const struct use *other,
				uint64_t address, const char *lack)
{
	static const char *const verbs[] = { "reads", "reads", "updates", "writes" };
	const struct actor *actor = other->actor;
	char who[64] = "more than one workgroup";

	if (other->users < ONE_DISPATCH)
		snprintf(who, sizeof(who), "group %u,%u,%u, wave %u,", actor->id[0], actor->id[1],
			 actor->id[2], other->wave);
	wave_fail(wave, "memory race: %s 0x%" PRIx64 ", which %s %s at %s; %s", verbs[own->kind],
		  first_byte(address, own->bytes & other->bytes), who, verbs[other->kind],
		  place_of(actor->entry + other->offset, actor->entry).text, lack);
}

INLINE bool conflict(enum use_kind a, enum use_kind b)
{
	return MAX(a, b) == USE_WRITE || (MAX(a, b) == USE_ATOMIC && MIN(a, b) == USE_READ);
}

/* Of two uses of one kind.  One from before the group's last barrier no longer matters. */
INLINE enum users users_of_both(const struct use *own, const struct use *other)
{
	if (other->actor != own->actor || other->users >= ONE_DISPATCH)
		return other->actor->dispatch == own->actor->dispatch
			       ? MAX(other->users, ONE_DISPATCH)
			       : SEVERAL_DISPATCHES;
	if (other->phase != own->phase)
		return ONE_WAVE;
	return other->wave == own->wave ? other->users : ONE_GROUP;
}

/* A store that its wave has waited for must not share the fate of a later one. */
INLINE bool can_join(const struct wave *wave, const struct use *own, enum users users,
		     const struct use *other)
{
	return other->kind == own->kind && other->users == users &&
	       users_of_both(own, other) == users &&
	       (users >= ONE_DISPATCH || other->phase == own->phase) &&
	       (own->kind != USE_WRITE ||
		other->store >= (uint32_t)wave->waits.retired[QUEUE_STORE]);
}

INLINE void add_use(struct wave *wave, struct line_record *line, const struct use *own,
		    enum users users, line_mask_t bytes)
{
	struct use *use = line->uses;

	while (use && !can_join(wave, own, users, use))
		use = use->next;
	if (!use) {
		use = arena_take(&wave->group->arena, sizeof(*use));
		*use = *own;
		use->bytes = 0;
		use->users = users;
		use->next = line->uses;
		line->uses = use;
	}
	use->bytes |= bytes;
	use->store = own->store;
}

static bool has_whole_words(const struct piece *piece)
{
	return __builtin_popcountll(piece->bytes) + __builtin_popcountll(piece->bytes >> 64) ==
	       4 * __builtin_popcount(piece->words);
}

/* A byte keeps one use of each kind, and none from before its latest write. */
INLINE void record(struct wave *wave, struct line_record *line, const struct use *own,
		   const struct piece *piece, uint64_t address)
{
	line_mask_t parts[SEVERAL_DISPATCHES + 1] = { own->bytes }, by_many = 0;
	unsigned moved = 0;

	for (struct use **link = &line->uses, *use; (use = *link);) {
		line_mask_t common = use->bytes & own->bytes;
		const char *lack = common && conflict(own->kind, use->kind)
					   ? ordering_lack(wave, own->kind, use)
					   : NULL;

		if (lack) {
			struct use other = *use;

			unlock(line);
			fail_race(wave, own, &other, address, lack);
		}
		if (common && own->kind == USE_WRITE) {
			use->bytes &= ~common;
		} else if (common && own->kind == use->kind) {
			enum users users = users_of_both(own, use);

			parts[ONE_WAVE] &= ~common;
			by_many |= users >= ONE_DISPATCH ? common : 0;
			if (!can_join(wave, own, users, use)) {
				use->bytes &= ~common;
				parts[users] |= common;
				moved |= 1u << users;
			}
		}
		if (use->bytes)
			link = &use->next;
		else
			*link = use->next;
	}
	EACH_BIT (users, moved | !!parts[ONE_WAVE])
		add_use(wave, line, own, users, parts[users]);
	if (own->kind == USE_READ && by_many == own->bytes && line->written_stage != stage &&
	    has_whole_words(piece))
		line->shared_words |= piece->words;
}

static void note_write(struct line_record *line, const struct piece *piece)
{
	line->written_words =
		piece->words | (line->written_stage == stage ? line->written_words : 0);
	line->written_stage = stage;
	line->shared_words = line->sampled_words = 0;
}

static struct use describe_use(const struct wave *wave)
{
	const struct access *access = &wave->insn->access;
	const struct group_order *order = &wave->group->order;

	return (struct use){
		.actor = order->actor,
		.offset = wave->insn->address - order->actor->entry,
		.phase = order->passed.phase,
		.store = wave->waits.issued[QUEUE_STORE],
		.wave = wave->index,
		.kind = access->kind == ACCESS_WRITE    ? USE_WRITE
			: access->kind == ACCESS_ATOMIC ? USE_ATOMIC
			: access->coherent              ? USE_COHERENT_READ
							: USE_READ,
	};
}

VECTORISED void races_check(struct wave *wave, const struct footprint *footprint)
{
	const struct sim_mapping *mapping = &footprint->shadow->mapping;
	uint32_t oldest_unseen = MIN(MIN(cleaned.scalar, cleaned.vector), cleaned.gl1) ?: 1;
	struct use own = describe_use(wave);
	bool writes = own.kind >= USE_ATOMIC, cached = !mapping->uncached;

	if (writes && cached && last_writing_stage != stage)
		last_writing_stage = stage;
	EACH_PIECE (piece, footprint) {
		uint64_t index = footprint->first_line + piece->line;
		uint64_t address = line_address(footprint, piece);
		struct line_record *line = &footprint->shadow->records[index];
		uint32_t written_stage = PEEK(line->written_stage);
		const char *stale = NULL;

		if (written_stage >= oldest_unseen && written_stage < stage && cached &&
		    PEEK(line->written_words) & piece->words)
			check_earlier_stages(wave, written_stage,
					     first_byte(address, piece->bytes));
		if (own.kind == USE_READ &&
		    __atomic_load_n(&line->stage, __ATOMIC_ACQUIRE) == stage &&
		    !(piece->words & ~PEEK(line->shared_words)))
			continue;
		own.bytes = piece->bytes;
		lock(line);
		if (line->stage != stage)
			stale = start_line(wave, line, mapping->bytes + index * LINE_BYTES,
					   cached && !writes ? piece->words : 0);
		record(wave, line, &own, piece, address);
		line->used_words |= piece->words;
		if (writes)
			note_write(line, piece);
		unlock(line);
		if (stale)
			wave_fail(wave,
				  "stale cache: reads 0x%" PRIx64
				  ", which the host has changed since "
				  "an earlier dispatch read it, with no invalidation of %s",
				  first_byte(address, piece->bytes), stale);
		if (own.kind == USE_ATOMIC)
			ordering_release(wave, address, piece->bytes);
	}
}

void races_acquire(struct wave *wave, const struct footprint *footprint)
{
	EACH_PIECE (piece, footprint) {
		struct line_record *line =
			&footprint->shadow->records[footprint->first_line + piece->line];
		line_mask_t flags = 0;

		lock(line);
		for (const struct use *use = line->uses; use; use = use->next)
			flags |= use->kind == USE_ATOMIC ? use->bytes & piece->bytes : 0;
		unlock(line);
		if (flags)
			ordering_acquire(wave, line_address(footprint, piece), flags);
	}
}
