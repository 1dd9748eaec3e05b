check_PROGRAMS += tests/bench/run_products
tests_bench_run_products_LDADD = $(DIRECT_TEST_LIBS)
TESTS += tests/bench/test_counts.py
EXTRA_DIST += $(wildcard $(srcdir)/tests/bench/*.py) tests/bench/requirements.txt

# As in: make bench BENCH_FLAGS='--only 0.6B --depth 4096'
.PHONY: bench
bench: all tests/hosts/log_drain.so
	$(AM_TESTS_ENVIRONMENT) $(srcdir)/tests/run-test bench $(BENCH_FLAGS)
