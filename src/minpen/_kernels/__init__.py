"""Compiled kernels. Python validates their input; they release the GIL and poll for Ctrl-C."""
