MODEL_TESTS =
TESTS += $(MODEL_TESTS)
EXTRA_DIST += $(MODEL_TESTS) tests/models/accuracy.py tests/models/architectures.py \
	tests/models/make_model.py tests/models/text.txt
