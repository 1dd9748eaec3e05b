#include "tools/sim/shader/code.h"

#include <pthread.h>
#include <stdlib.h>

#include "tools/sim/shader/decode.h"
#include "tools/sim/shader/memory.h"
#include "tools/sim/shader/wave.h"

#define FETCH_LINE_BYTES 64
#define PREFETCHED_LINES 3

uint64_t code_dispatch_serial;

static uint64_t invalidated_after; /* a dispatch */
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
		if (insn->checked_in > invalidated_after)
			return false;

		/* Another thread may be comparing it, so its memory has to stay. */
		struct insn *decoded = decode_at(code, address);

		*insn = *decoded;
		free(decoded);
	}
	if (!insn)
		insn = decode_at(code, address);
	insn->checked_in = code_dispatch_serial;
	*fresh = *slot = insn;
	return true;
}

static const struct insn *fetch_and_check(struct wave *wave)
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

/* A guess stays within one struct code, so that both are freed together. */
const struct insn *code_fetch(struct wave *wave)
{
	const struct code *code = wave->code;
	uint64_t offset = code ? wave->pc - code->mapping.address : 0;
	struct insn *previous = (struct insn *)wave->insn;
	const struct insn *insn = NULL;

	if (code && offset < code->mapping.size && offset % 4 == 0)
		insn = code->insns[offset / 4];
	if (!insn || !code_is_current(insn))
		insn = fetch_and_check(wave);
	if (previous && !previous->successor && wave->code == code)
		previous->successor = insn;
	return insn;
}

void code_start_dispatch(void)
{
	code_dispatch_serial++;
}

void code_invalidate(void)
{
	invalidated_after = code_dispatch_serial;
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
