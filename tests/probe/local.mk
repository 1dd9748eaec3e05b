PROBE_TESTS = tests/probe/test_probe_device.py tests/probe/test_probe_gpu.py \
	tests/probe/test_probe_host.py
TESTS += $(PROBE_TESTS)
EXTRA_DIST += $(PROBE_TESTS) tests/probe/probing.py
