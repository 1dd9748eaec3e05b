#include "tools/sim/shader/ordering.h"

#include "tools/sim/shader/bits.h"
#include "tools/sim/shader/group.h"
#include "tools/sim/shader/rsrc.h"

struct release {
	line_mask_t bytes;
	uint64_t address, serial;
	const struct release *next;
	struct progress group;
	uint32_t wave, own_stores;
};

static _Atomic uint64_t release_count;

#define EACH_ACQUISITION(item, list) \
	for (struct acquisition *item = (list)->items; \
	     item < (list)->items + MIN((list)->count, COUNT_OF((list)->items)); item++)

/* Else the group's waves have two L0 caches between them. */
static bool shares_l0(const struct group *group)
{
	return !RSRC1_WGP_MODE(group->dispatch->launch->rsrc1);
}

void ordering_start_group(struct group *group)
{
	struct group_order *order = &group->order;

	order->actor = arena_take(&group->arena, sizeof(*order->actor));
	*order->actor = (struct actor){ code_dispatch_serial,
					group->dispatch->launch->entry,
					{ group->id[0], group->id[1], group->id[2] },
					NULL };
	order->passed.phase = order->arriving.phase = order->shared_next.count = 0;
}

void ordering_start_wave(struct wave *wave)
{
	wave->order.seen.phase = wave->order.acquired.count = 0;
	wave->order.earlier_stages = SIGHT_L2;
}

static void add_acquisition(struct acquisitions *list, const struct acquisition *added)
{
	EACH_ACQUISITION (item, list) {
		if (item->address == added->address && item->bytes == added->bytes &&
		    item->releases == added->releases) {
			item->sight = MAX(item->sight, added->sight);
			return;
		}
	}
	list->items[list->count++ % COUNT_OF(list->items)] = *added;
}

static void note_waits(struct wave *wave)
{
	EACH_ACQUISITION (item, &wave->order.acquired)
		if (item->sight == SIGHT_NONE && item->load < wave->waits.retired[QUEUE_LOAD])
			item->sight = SIGHT_L2;
}

void ordering_arrive(struct wave *wave)
{
	struct group_order *order = &wave->group->order;

	order->arriving.stores[wave->index] = wave->waits.retired[QUEUE_STORE];
	note_waits(wave);
	EACH_ACQUISITION (item, &wave->order.acquired) {
		struct acquisition shared = *item;

		shared.sight = MIN(item->sight, shares_l0(wave->group) ? SIGHT_L0 : SIGHT_GL1);
		if (shared.sight != SIGHT_NONE)
			add_acquisition(&order->shared_next, &shared);
	}
}

void ordering_pass_barrier(struct group *group)
{
	struct group_order *order = &group->order;

	order->arriving.phase++;
	order->passed = order->arriving;
	order->shared.count = 0;
	EACH_ACQUISITION (item, &order->shared_next)
		add_acquisition(&order->shared, item);
}

void ordering_resume(struct wave *wave)
{
	EACH_ACQUISITION (item, &wave->group->order.shared)
		add_acquisition(&wave->order.acquired, item);
}

/* GL1 must go first, or L0 may fill again from its stale lines. */
void ordering_invalidate(struct wave *wave, enum sight cache)
{
	struct wave_order *order = &wave->order;

	note_waits(wave);
	EACH_ACQUISITION (item, &order->acquired)
		if (item->sight + 1 == cache)
			item->sight = cache;
	if (order->earlier_stages + 1 == cache)
		order->earlier_stages = cache;
	if (cache == SIGHT_L0)
		order->seen = wave->group->order.passed;
}

void ordering_release(struct wave *wave, uint64_t line_address, line_mask_t bytes)
{
	struct group *group = wave->group;
	struct release *release = arena_take(&group->arena, sizeof(*release));

	*release = (struct release){
		.bytes = bytes,
		.address = line_address,
		.serial = release_count++,
		.next = group->order.actor->releases,
		.group = group->order.passed,
		.wave = wave->index,
		.own_stores = wave->waits.retired[QUEUE_STORE],
	};
	group->order.actor->releases = release;
}

void ordering_acquire(struct wave *wave, uint64_t line_address, line_mask_t bytes)
{
	add_acquisition(&wave->order.acquired,
			&(struct acquisition){ bytes, line_address, release_count,
					       wave->waits.issued[QUEUE_LOAD], SIGHT_NONE });
}

static bool is_finished(const struct use *use, const struct progress *progress)
{
	return use->phase < progress->phase &&
	       (use->kind != USE_WRITE || use->store < progress->stores[use->wave]);
}

static bool is_released(const struct use *use, const struct release *release)
{
	if (use->users == ONE_WAVE && use->wave == release->wave &&
	    use->phase <= release->group.phase)
		return use->kind != USE_WRITE || use->store < release->own_stores;
	return is_finished(use, &release->group);
}

static bool is_acquired(const struct use *use, const struct acquisition *acquisition)
{
	for (const struct release *release = use->actor->releases; release; release = release->next)
		if (release->serial < acquisition->releases &&
		    release->address == acquisition->address &&
		    release->bytes & acquisition->bytes && is_released(use, release))
			return true;
	return false;
}

static const char *lack_between_groups(struct wave *wave, const struct use *use, bool through_l0)
{
	enum sight best = SIGHT_NONE;
	bool acquired = false;

	note_waits(wave);
	EACH_ACQUISITION (item, &wave->order.acquired) {
		if (use->users == ONE_DISPATCH || is_acquired(use, item)) {
			best = MAX(best, item->sight);
			acquired = true;
		}
	}
	if (!acquired && wave->order.acquired.count && use->actor->releases)
		return "that workgroup's atomic does not follow it: wait for vscnt, and pass a "
		       "barrier if several waves take part, before the atomic";
	if (!acquired)
		return "no atomic orders the two";
	if (best == SIGHT_NONE)
		return "nothing has waited for the atomic or load that orders the two";
	return through_l0 && best != SIGHT_L0 ? "it needs glc, or buffer_gl1_inv and then "
						"buffer_gl0_inv, after the atomic"
					      : NULL;
}

static const char *lack_within_group(struct wave *wave, const struct use *use, bool through_l0)
{
	const struct progress *passed = &wave->group->order.passed;

	if (use->users == ONE_WAVE && use->wave == wave->index)
		return NULL;
	if (use->phase == passed->phase)
		return "no barrier lies between";
	if (!is_finished(use, passed))
		return "that wave did not wait for vscnt before the barrier";
	if (through_l0 && !shares_l0(wave->group) && !is_finished(use, &wave->order.seen))
		return "it needs buffer_gl0_inv after the barrier";
	return NULL;
}

const char *ordering_lack(struct wave *wave, enum use_kind kind, const struct use *earlier)
{
	const struct actor *own = wave->group->order.actor;

	if (earlier->users == SEVERAL_DISPATCHES || earlier->actor->dispatch != own->dispatch)
		return "no barrier lies between the dispatches";
	if (wave->insn->class == COUNT_SCALAR_LOAD)
		return "scalar loads do not see the stores of their own dispatch";
	if (earlier->users == ONE_DISPATCH || earlier->actor != own)
		return lack_between_groups(wave, earlier, kind == USE_READ);
	return lack_within_group(wave, earlier, kind == USE_READ);
}
