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

/* The joined block lives as long as either did. */
static void join_last_two(struct arena *arena)
{
	struct arena_block *last = &arena->blocks[--arena->count];

	last[-1].range.end = last->range.end;
	last[-1].last_reader = max_u64(last[-1].last_reader, last->last_reader);
	last[-1].form = 0;
}

struct arena_block *arena_take(struct arena *arena, uint64_t bytes, size_t now, size_t last_reader)
{
	struct arena_block *block = arena->blocks;
	uint64_t start = arena->start;

	release_expired(arena, now);
	if (arena->count == ARENA_BLOCKS)
		join_last_two(arena);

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
