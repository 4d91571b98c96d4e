"""The CPU back end: it cuts work up for the kernels, and runs it on threads."""
