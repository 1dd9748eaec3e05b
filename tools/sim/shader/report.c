/* Findings that name a place in a kernel. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tools/sim/finding.h"
#include "tools/sim/shader/group.h"

struct code_place place_of(uint64_t address, uint64_t entry)
{
	struct symbol function = symbol_at(address, entry);
	struct code_place place;

	snprintf(place.text, sizeof(place.text), "%s+0x%" PRIx64, function.name,
		 address - function.address);
	return place;
}

struct code_place code_place(const struct dispatch *dispatch, const struct insn *insn)
{
	return place_of(insn ? insn->address : dispatch->launch->entry, dispatch->launch->entry);
}

/* Only the first to stop a dispatch reports. */
static _Noreturn void stop(struct wave *wave, struct sim_result result, const char *rule)
{
	struct group *group = wave->group;
	struct dispatch *dispatch = group->dispatch;

	if (!atomic_exchange(&dispatch->stopped, true)) {
		dispatch->result = result;
		sim_finding("kernel %s, group %u,%u,%u, wave %u, at %s: `%s`: %s",
			    dispatch->kernel.name, group->id[0], group->id[1], group->id[2],
			    wave->index, code_place(dispatch, wave->insn).text,
			    wave->insn ? wave->insn->text : "entry", rule);
	}
	longjmp(group->stop, 1);
}

void wave_fail(struct wave *wave, const char *format, ...)
{
	char rule[640];
	va_list args;

	va_start(args, format);
	vsnprintf(rule, sizeof(rule), format, args);
	va_end(args);
	stop(wave, (struct sim_result){ .outcome = SIM_BROKEN_RULE }, rule);
}

void wave_fault(struct wave *wave, uint64_t address, enum fault fault)
{
	static const char *const verbs[] = { "reads", "writes", "fetches code from" };
	static const char *const lacks[] = { "readable", "writable", "executable" };
	char rule[128];

	snprintf(rule, sizeof(rule), "page fault: %s 0x%" PRIx64 ", which is not %s", verbs[fault],
		 address, sim_vm_find(address) ? lacks[fault] : "mapped");
	stop(wave,
	     (struct sim_result){ SIM_PAGE_FAULT, address, fault == FAULT_WRITE,
				  fault == FAULT_FETCH },
	     rule);
}

void group_poll(struct group *group)
{
	struct dispatch *dispatch = group->dispatch;

	if (*dispatch->abandon && !atomic_exchange(&dispatch->stopped, true))
		dispatch->result.outcome = SIM_ABANDONED;
	if (dispatch->stopped)
		longjmp(group->stop, 1);
}
