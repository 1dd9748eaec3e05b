"""Loads ggml after start-up, as llama-cpp-python does, and prints the name of its first GPU."""

import ctypes
import sys

ggml = ctypes.CDLL(sys.argv[1], mode=getattr(ctypes, sys.argv[2]))
ggml.ggml_backend_dev_by_type.restype = ctypes.c_void_p
ggml.ggml_backend_dev_name.restype = ctypes.c_char_p
ggml.ggml_backend_dev_name.argtypes = [ctypes.c_void_p]
DEVICE_TYPE_GPU = 1
print(ggml.ggml_backend_dev_name(ggml.ggml_backend_dev_by_type(DEVICE_TYPE_GPU)).decode())
