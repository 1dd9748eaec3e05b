check_PROGRAMS += tests/shader/launch
tests_shader_launch_LDADD = $(KFD_LIBS)

check_DATA += tests/shader/timed.co
tests/shader/timed.co: tests/shader/timed.gpu.o asm/lib/end.gpu.o
	$(GPU_LINK)
CLEANFILES += tests/shader/timed.co tests/shader/timed.gpu.o tests/shader/timed.gpu.o.d

SHADER_TESTS = tests/shader/test_instruction_rules.py tests/shader/test_memory_rules.py \
	tests/shader/test_compiler_oracle.py tests/shader/test_time_model.py
TESTS += $(SHADER_TESTS)
EXTRA_DIST += $(SHADER_TESTS) tests/shader/bench.py tests/shader/planted.py tests/shader/timed.gpu.c \
	tests/shader/programs.h tests/shader/programs.py tests/shader/together.c
