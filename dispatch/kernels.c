#include "dispatch/kernels.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "asm/embed.h"
#include "kfd/error.h"

/* Images lie in the order of the table.  With NULL, the size of them all. */
static size_t codebook_offset(const struct codebook *codebook)
{
	size_t offset = 0;

	for (const struct format *const *format = formats; *format; format++) {
		if (!(*format)->codebook)
			continue;
		if ((*format)->codebook == codebook)
			break;
		offset += codebook_bytes((*format)->codebook);
	}
	return offset;
}

uint64_t kernels_codebook(const struct kernels *kernels, const struct codebook *codebook)
{
	return kfd_address(kernels->codebooks.base) + codebook_offset(codebook);
}

int kernels_load(const struct kfd_dev *dev, struct kernels *kernels)
{
	*kernels = (struct kernels){ 0 };

	int err = kfd_code_load(dev, hrx_gpu_code, &kernels->code);

	if (err)
		return err;
	err = kfd_bo_create(dev, KFD_MEMORY_SHARED, codebook_offset(NULL), &kernels->codebooks);
	if (!err)
		err = kfd_bo_create(dev, KFD_MEMORY_SHARED, KERNEL_COUNTERS * sizeof(uint32_t),
				    &kernels->counters);
	if (err) {
		kernels_unload(dev, kernels);
		return err;
	}
	memset(kernels->counters.base, 0, kernels->counters.size);
	for (const struct format *const *format = formats; *format; format++) {
		const struct codebook *codebook = (*format)->codebook;

		if (codebook)
			codebook_write(codebook, (uint8_t *)kernels->codebooks.base +
							 codebook_offset(codebook));
	}
	return 0;
}

void kernels_unload(const struct kfd_dev *dev, struct kernels *kernels)
{
	tdestroy(kernels->found, free);
	kfd_bo_destroy(dev, &kernels->counters);
	kfd_bo_destroy(dev, &kernels->codebooks);
	kfd_code_unload(dev, &kernels->code);
}

struct symbol {
	struct kfd_kernel kernel; /* of a subroutine, only name and entry */
	char name[];
};

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct kfd_kernel *)a)->name, ((const struct kfd_kernel *)b)->name);
}

static const struct kfd_kernel *find(struct kernels *kernels, const char *name, bool is_kernel)
{
	struct kfd_kernel wanted = { .name = name };
	struct kfd_kernel **known = tfind(&wanted, &kernels->found, compare_names);

	if (known)
		return *known;
	if (is_kernel ? kfd_code_kernel(&kernels->code, name, &wanted)
		      : kfd_code_symbol(&kernels->code, name, &wanted.entry))
		return NULL;

	size_t name_bytes = strlen(name) + 1;
	struct symbol *symbol = malloc(sizeof(*symbol) + name_bytes);

	if (symbol) {
		symbol->kernel = wanted;
		symbol->kernel.name = memcpy(symbol->name, name, name_bytes);
		if (tsearch(symbol, &kernels->found, compare_names))
			return &symbol->kernel;
	}
	free(symbol);
	kfd_fail(-ENOMEM, "look up %s", name);
	return NULL;
}

const struct kfd_kernel *kernels_find(struct kernels *kernels, const char *name)
{
	return find(kernels, name, true);
}

uint64_t kernels_function(struct kernels *kernels, const char *name)
{
	const struct kfd_kernel *function = find(kernels, name, false);

	return function ? function->entry : 0;
}
