/* AQL: a batch is one packet for each dispatch, and a submission copies them into the ring. */
#include <string.h>

#include "kfd/protocol.h"
#include "kfd/uapi.h"
#include "kfd/util.h"

struct packet {
	uint32_t header; /* with the number of dimensions; the firmware polls it */
	uint16_t threads[3], reserved0;
	uint32_t grid[3];
	uint32_t scratch_bytes, lds_bytes;
	uint64_t descriptor, args, reserved1, signal;
};
_Static_assert(sizeof(struct packet) == 64, "firmware layout");

/* AMD's packet that calls PM4. */
struct call_packet {
	uint32_t header;
	uint32_t call[KFD_CALL_DWORDS];
	uint32_t dwords_left;
	uint32_t reserved[8];
	uint64_t signal;
};
_Static_assert(sizeof(struct call_packet) == sizeof(struct packet), "firmware layout");

#define RING_PACKETS (KFD_RING_BYTES / sizeof(struct packet))

#define TYPE_VENDOR 0
#define TYPE_INVALID 1
#define TYPE_DISPATCH 2
#define TYPE_BARRIER 3
#define HEADER_BARRIER (1u << 8)
#define HEADER_ACQUIRE(scope) ((uint32_t)(scope) << 9)
#define HEADER_RELEASE(scope) ((uint32_t)(scope) << 11)
#define HEADER_THREE_DIMENSIONS (3u << 16)
#define HEADER_FORMAT_PM4 (1u << 16)

#define FEATURE_DISPATCH 1
#define PROPERTY_64_BIT_POINTERS 2
#define SIGNAL_KIND_USER 1

enum scope {
	SCOPE_NONE,
	SCOPE_AGENT,
	SCOPE_SYSTEM,
};

static void prepare(struct kfd_queue *queue)
{
	const struct kfd_node *node = &queue->dev->node;
	struct kfd_control *control = kfd_queue_control(queue);
	struct packet *ring = queue->ring.base;

	for (size_t i = 0; i < RING_PACKETS; i++)
		ring[i] = (struct packet){ .header = TYPE_INVALID };
	control->record = (struct kfd_queue_record){
		.features = FEATURE_DISPATCH,
		.ring = kfd_address(ring),
		.ring_packets = RING_PACKETS,
		.last_cu = node->cu_count - 1,
		.last_wave = node->max_waves_per_simd * node->simd_per_cu - 1,
		.read_pointer_offset = offsetof(struct kfd_queue_record, read_pointer),
		.properties = PROPERTY_64_BIT_POINTERS,
	};
	kfd_pm4_flush(control->flush);
	control->signal = (struct kfd_aql_signal){
		.kind = SIGNAL_KIND_USER,
		.mailbox = queue->events.mailbox,
		.event_id = queue->events.id[KFD_EVENT_DONE],
	};
}

static uint32_t ordering(bool barrier, enum scope acquire, enum scope release)
{
	return (barrier ? HEADER_BARRIER : 0) | HEADER_ACQUIRE(acquire) | HEADER_RELEASE(release);
}

static void encode_call(void *out, bool barrier, const uint32_t *pm4, size_t dwords)
{
	struct call_packet packet = {
		.header =
			TYPE_VENDOR | HEADER_FORMAT_PM4 | ordering(barrier, SCOPE_NONE, SCOPE_NONE),
		.dwords_left = (sizeof(packet) - offsetof(struct call_packet, reserved)) /
			       sizeof(uint32_t),
	};

	kfd_pm4_call(packet.call, pm4, dwords * sizeof(*pm4));
	memcpy(out, &packet, sizeof(packet));
}

static struct packet launch(const struct kfd_dispatch *dispatch, bool first, bool flush)
{
	bool outer = first || flush;

	return (struct packet){
		.header = TYPE_DISPATCH | HEADER_THREE_DIMENSIONS |
			  ordering(outer || dispatch->barrier, outer ? SCOPE_SYSTEM : SCOPE_AGENT,
				   flush ? SCOPE_SYSTEM : SCOPE_AGENT),
		.threads = { dispatch->threads, 1, 1 },
		.grid = { dispatch->groups[0] * dispatch->threads, dispatch->groups[1],
			  dispatch->groups[2] },
		.lds_bytes = dispatch->kernel->lds_bytes + dispatch->lds_bytes,
		.descriptor = dispatch->kernel->descriptor,
		.args = dispatch->args,
	};
}

static size_t encode(const struct kfd_queue *queue, const struct kfd_dispatch *dispatches,
		     size_t count, const struct kfd_batch *batch)
{
	struct kfd_control *control = kfd_queue_control(queue);
	struct packet *start = batch->bo.base, *at = start;
	uint32_t *stamp_pm4 = (uint32_t *)batch->stamps; /* grows down, towards the packets */

	/* No fence scope covers the instruction cache; like ROCr, ask for it in PM4. */
	encode_call(at++, false, control->flush, KFD_FLUSH_DWORDS);
	for (size_t i = 0; i <= count; i++) {
		const volatile uint64_t *stamp = kfd_batch_stamp(batch, i, count);

		if (stamp) {
			stamp_pm4 -= KFD_STAMP_DWORDS;
			kfd_pm4_stamp(stamp_pm4, stamp);
			encode_call(at++, true, stamp_pm4, KFD_STAMP_DWORDS);
		}
		if (i < count)
			*at++ = launch(&dispatches[i], !i, queue->options.full_flush);
	}
	/* The last dispatch may finish before others, so a packet that waits for all signals. */
	*at++ = (struct packet){
		.header = TYPE_BARRIER | ordering(true, SCOPE_NONE, SCOPE_SYSTEM),
		.signal = kfd_address(&control->signal),
	};
	return (at - start) * sizeof(*at);
}

static bool has_room(const struct kfd_queue *queue, uint32_t packets)
{
	return queue->written + packets - kfd_queue_control(queue)->record.read_pointer <=
	       RING_PACKETS;
}

static void push(struct kfd_queue *queue, const struct packet *packet)
{
	struct packet *slot = (struct packet *)queue->ring.base + queue->written++ % RING_PACKETS;

	memcpy((char *)slot + sizeof(slot->header), (const char *)packet + sizeof(slot->header),
	       sizeof(*slot) - sizeof(slot->header));
	__atomic_store_n(&slot->header, packet->header, __ATOMIC_RELEASE);
}

static int submit(struct kfd_queue *queue, const struct kfd_batch *batch, uint32_t fence)
{
	const struct packet *packet = batch->bo.base;

	(void)fence; /* the signal counts batches by itself */
	for (size_t left = batch->bytes / sizeof(*packet); left;) {
		uint32_t burst = min_u64(left, RING_PACKETS / 2);
		int err = kfd_queue_await(queue, has_room, burst);

		if (err)
			return err;
		for (left -= burst; burst; burst--)
			push(queue, packet++);
		kfd_queue_ring(queue, queue->written - 1);
	}
	return 0;
}

static uint32_t finished(const struct kfd_queue *queue)
{
	return (uint32_t)-kfd_queue_control(queue)->signal.value;
}

const struct kfd_protocol kfd_aql = {
	.queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL,
	.bytes_per_dispatch = sizeof(struct packet),
	.bytes_per_stamp = sizeof(struct call_packet) + KFD_STAMP_DWORDS * sizeof(uint32_t),
	.prepare = prepare,
	.encode = encode,
	.submit = submit,
	.finished = finished,
};
