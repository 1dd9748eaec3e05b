noinst_LIBRARIES += kfd/libkfd.a
kfd_libkfd_a_SOURCES = \
	kfd/aql.c kfd/chip.c kfd/chip.h kfd/code.c kfd/code.h kfd/device.c kfd/device.h \
	kfd/error.c kfd/error.h kfd/events.c kfd/events.h kfd/memory.c kfd/memory.h kfd/pm4.c \
	kfd/protocol.h kfd/queue.c kfd/queue.h kfd/topology.c kfd/topology.h kfd/uapi.h \
	kfd/util.h kfd/wait.c
KFD_LIBS = kfd/libkfd.a $(DRM_LIBS)
