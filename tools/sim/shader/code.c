#include "tools/sim/shader/code.h"

#include <pthread.h>
#include <stdlib.h>

#include "tools/sim/shader/decode.h"
#include "tools/sim/shader/memory.h"
#include "tools/sim/shader/wave.h"

#define FETCH_LINE_BYTES 64
#define PREFETCHED_LINES 3

uint32_t code_cache_epoch;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct code *codes;

static struct code *code_of(const struct sim_mapping *mapping, bool wave64)
{
	struct code *code = codes;

	while (code && (code->mapping.address != mapping->address || code->wave64 != wave64))
		code = code->next;
	if (code)
		return code;
	code = allocate(1, sizeof(*code));
	*code = (struct code){ *mapping, wave64, allocate(mapping->size / 4, sizeof(*code->insns)),
			       codes };
	return codes = code;
}

static const uint8_t *bytes_at(const struct code *code, uint64_t address)
{
	return code->mapping.bytes + (address - code->mapping.address);
}

static struct insn *decode_at(const struct code *code, uint64_t address)
{
	struct insn *insn = allocate(1, sizeof(*insn));

	insn->address = address;
	memcpy(insn->encoding, bytes_at(code, address), sizeof(insn->encoding));
	decode(insn, code->wave64);
	return insn;
}

/* Returns false if the instruction has changed behind the cache's back. */
static bool refresh(const struct code *code, uint64_t address, const struct insn **fresh)
{
	_Atomic(struct insn *) *slot = &code->insns[(address - code->mapping.address) / 4];
	struct insn *insn = *slot;

	*fresh = insn;
	if (insn && memcmp(insn->encoding, bytes_at(code, address), sizeof(insn->encoding)) != 0) {
		if (insn->cache_epoch == code_cache_epoch)
			return false;

		/* Another thread may be comparing it, so its memory has to stay. */
		struct insn *decoded = decode_at(code, address);

		*insn = *decoded;
		free(decoded);
	}
	if (!insn)
		insn = decode_at(code, address);
	insn->cache_epoch = code_cache_epoch;
	*fresh = *slot = insn;
	return true;
}

const struct insn *code_fetch(struct wave *wave)
{
	const struct sim_mapping *mapping = sim_vm_find(wave->pc);
	uint64_t prefetched =
		(wave->pc | (FETCH_LINE_BYTES - 1)) + PREFETCHED_LINES * FETCH_LINE_BYTES;
	const struct insn *insn;

	if (!mapping || !mapping->executable)
		wave_fault(wave, wave->pc, FAULT_FETCH);
	if (wave->pc % 4)
		wave_fail(wave, "the jump's target is not aligned to 4 bytes");
	if (prefetched - mapping->address >= mapping->size)
		wave_fail(wave, "instruction prefetch runs past the mapping: pad the code's end");
	pthread_mutex_lock(&lock);
	wave->code = code_of(mapping, wave->wave64);

	bool coherent = refresh(wave->code, wave->pc, &insn);

	pthread_mutex_unlock(&lock);
	if (!coherent) {
		wave->insn = insn;
		wave_fail(wave, "stale instruction cache: the code changed with no invalidation");
	}
	return insn;
}

void code_invalidate(void)
{
	code_cache_epoch++;
}

void code_forget(const struct sim_mapping *mapping)
{
	for (struct code **link = &codes, *code; (code = *link);) {
		if (code->mapping.address != mapping->address) {
			link = &code->next;
			continue;
		}
		*link = code->next;
		for (size_t i = 0; i < code->mapping.size / 4; i++)
			free(code->insns[i]);
		free(code->insns);
		free(code);
	}
}
