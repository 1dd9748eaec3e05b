/*
 * Places the planner's temporaries in one buffer.  Time is the number of the node in hand, and
 * a block is free once that has passed its last reader, so the same few bytes stay in the caches.
 */
#ifndef DISPATCH_ARENA_H
#define DISPATCH_ARENA_H

#include "dispatch/node.h"

#define ARENA_BLOCKS 32

/* The address of a result that exists only in another form.  A launch that reads it is an error. */
#define UNWRITTEN_ADDRESS (UINT64_C(1) << 62)

struct arena_block {
	struct range range;
	size_t last_reader;
	unsigned form; /* if not 0, the block holds source in this form */
	struct tensor source;
};

struct arena {
	uint64_t start;
	uint64_t needed; /* bytes, for all that was ever taken */
	struct arena_block blocks[ARENA_BLOCKS]; /* in the order of their addresses */
	size_t count;
};

/* Aligned to 256.  The pointer holds until the next call. */
struct arena_block *arena_take(struct arena *arena, uint64_t bytes, size_t now, size_t last_reader);

/* Whether two more blocks may be taken that must not be forgotten: a result and its routing. */
bool arena_can_hold_only_form(const struct arena *arena);

/* The block that holds source in the form, or NULL. */
struct arena_block *arena_find(struct arena *arena, const struct tensor *source, unsigned form);

/* Forgets the forms of tensors that one launch overwrites, unless it writes those forms too. */
void arena_note_writes(struct arena *arena, const struct range *writes, size_t count);

#endif
