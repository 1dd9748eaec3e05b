check_PROGRAMS += tests/runtime/client tests/runtime/meter.so tests/runtime/saboteur.so
tests_runtime_client_SOURCES = tests/runtime/client.c tests/runtime/client.h \
	tests/runtime/graphs.c tests/runtime/processes.c tests/runtime/transfers.c
tests_runtime_client_LDADD = $(GGML_LIBS) -lm

INTERPOSER = tests/runtime/interpose.c tests/runtime/interpose.h
tests_runtime_meter_so_SOURCES = tests/runtime/meter.c $(INTERPOSER)
tests_runtime_meter_so_LDFLAGS = -shared
tests_runtime_meter_so_LDADD = -ldl
tests_runtime_saboteur_so_SOURCES = tests/runtime/saboteur.c $(INTERPOSER)
tests_runtime_saboteur_so_LDFLAGS = -shared
tests_runtime_saboteur_so_LDADD = -ldl

RUNTIME_TESTS = tests/runtime/test_failing_calls.py tests/runtime/test_faults.py \
	tests/runtime/test_replay.py tests/runtime/test_settings.py tests/runtime/test_tokens.py \
	tests/runtime/test_transfers.py
TESTS += $(RUNTIME_TESTS)
EXTRA_DIST += $(RUNTIME_TESTS) tests/runtime/conftest.py tests/runtime/harness.py
