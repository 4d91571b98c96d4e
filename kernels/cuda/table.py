"""Every kernel, for whatever builds or checks them all."""

from pagekin.kernels.cuda.lcs import align_runs, align_singles, write_codes
from pagekin.kernels.cuda.screen import bound_parts, screen
from pagekin.kernels.cuda.sift import sift, survey
from pagekin.kernels.cuda.vector import compare_vectors

KERNELS = (write_codes, survey, sift, screen, bound_parts, compare_vectors, align_runs, align_singles)
