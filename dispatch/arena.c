#include "dispatch/arena.h"

#include "kfd/util.h"

#define ALIGNMENT 256

static void release_expired(struct arena *arena, size_t now)
{
	size_t kept = 0;

	for (size_t i = 0; i < arena->count; i++)
		if (arena->blocks[i].last_reader >= now)
			arena->blocks[kept++] = arena->blocks[i];
	arena->count = kept;
}

static bool is_only_form(const struct arena_block *block)
{
	return block->form && block->source.address >= UNWRITTEN_ADDRESS;
}

/* So fewer than half of the blocks are such, and two of the others are always neighbours. */
bool arena_can_hold_only_form(const struct arena *arena)
{
	return arena->count + 2 < ARENA_BLOCKS / 2;
}

/* The joined block lives as long as either did. */
static void join_two(struct arena *arena)
{
	struct arena_block *last = &arena->blocks[--arena->count], *upper = last;

	while (is_only_form(upper) || is_only_form(upper - 1))
		upper--;
	upper[-1].range.end = upper->range.end;
	upper[-1].last_reader = max_u64(upper[-1].last_reader, upper->last_reader);
	upper[-1].form = 0;
	memmove(upper, upper + 1, (last - upper) * sizeof(*upper));
}

struct arena_block *arena_take(struct arena *arena, uint64_t bytes, size_t now, size_t last_reader)
{
	struct arena_block *block = arena->blocks;
	uint64_t start = arena->start;

	release_expired(arena, now);
	if (arena->count == ARENA_BLOCKS)
		join_two(arena);

	struct arena_block *end = arena->blocks + arena->count++;

	for (; block < end && block->range.start - start < bytes; block++)
		start = align_up(block->range.end, ALIGNMENT);
	memmove(block + 1, block, (end - block) * sizeof(*block));
	*block = (struct arena_block){ .range = { start, start + bytes },
				       .last_reader = max_u64(now, last_reader) };
	arena->needed = max_u64(arena->needed, block->range.end - arena->start);
	return block;
}

struct arena_block *arena_find(struct arena *arena, const struct tensor *source, unsigned form)
{
	for (struct arena_block *block = arena->blocks; block < arena->blocks + arena->count;
	     block++)
		if (block->form == form && !memcmp(&block->source, source, sizeof(*source)))
			return block;
	return NULL;
}

void arena_note_writes(struct arena *arena, const struct range *writes, size_t count)
{
	for (struct arena_block *block = arena->blocks; block < arena->blocks + arena->count;
	     block++)
		if (block->form && ranges_meet(tensor_range(&block->source), writes, count) &&
		    !ranges_meet(block->range, writes, count))
			block->form = 0;
}
