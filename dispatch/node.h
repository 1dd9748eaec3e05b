/* A graph node as the planner sees it, free of any host's layout. */
#ifndef DISPATCH_NODE_H
#define DISPATCH_NODE_H

#include <string.h>

#include "formats/formats.h"

#define NODE_SOURCES 7
#define NODE_PARAMS 16

/* As in ggml: ne counts elements, innermost first, and nb has the strides in bytes. */
struct tensor {
	const struct format *format; /* NULL for a source that is absent */
	uint64_t address; /* 0 while the host only asks whether a node could run */
	uint64_t ne[4];
	uint64_t nb[4];
	size_t producer; /* the node that writes it, counting the graph's from 1; else 0 */
};

struct node {
	const struct op *op;
	const char *name;
	struct tensor out;
	int32_t params[NODE_PARAMS];
	bool internal; /* only this graph reads out, so it may move or stay unwritten */
	uint16_t cut_to; /* bytes, if the node ends after the sources that its op has; else 0 */
	struct tensor src[NODE_SOURCES];
};

/*
 * A list is nodes end to end: an array, or cut ones.  Those are half as long, and planning is bound
 * by the memory that it goes through.
 */
static inline size_t node_bytes(const struct node *node)
{
	return node->cut_to ? node->cut_to : sizeof(*node);
}

static inline const struct node *node_after(const struct node *node)
{
	return (const struct node *)((const char *)node + node_bytes(node));
}

struct range {
	uint64_t start, end;
};

static inline bool ranges_overlap(struct range a, struct range b)
{
	return a.start < b.end && b.start < a.end;
}

static inline bool ranges_meet(struct range range, const struct range *others, size_t count)
{
	for (size_t i = 0; range.end && i < count; i++)
		if (ranges_overlap(range, others[i]))
			return true;
	return false;
}

static inline uint64_t tensor_rows(const struct tensor *tensor)
{
	return tensor->ne[1] * tensor->ne[2] * tensor->ne[3];
}

static inline uint64_t tensor_elements(const struct tensor *tensor)
{
	return tensor->ne[0] * tensor_rows(tensor);
}

static inline bool tensor_has_dense_rows(const struct tensor *tensor)
{
	return tensor->nb[0] == tensor->format->block_bytes || tensor->ne[0] == 1;
}

/* From the first byte to the last, with any gaps. */
static inline struct range tensor_range(const struct tensor *tensor)
{
	const struct format *format = tensor->format;

	if (!format || !tensor_elements(tensor))
		return (struct range){ 0, 0 };

	uint64_t last = (tensor->ne[0] / format->block_weights - 1) * tensor->nb[0];

	for (int i = 1; i < 4; i++)
		last += (tensor->ne[i] - 1) * tensor->nb[i];
	return (struct range){ tensor->address, tensor->address + last + format->block_bytes };
}

static inline uint64_t tensor_span(const struct tensor *tensor)
{
	struct range range = tensor_range(tensor);

	return range.end - range.start;
}

/* The part of a tensor at one index of its outermost dimension. */
static inline struct tensor tensor_slice(const struct tensor *tensor, uint64_t index)
{
	struct tensor slice = *tensor;

	slice.address += index * tensor->nb[3];
	slice.ne[3] = 1;
	return slice;
}

static inline float node_float(const struct node *node, int param)
{
	float value;

	memcpy(&value, &node->params[param], sizeof(value));
	return value;
}

#endif
