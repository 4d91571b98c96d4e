"""Every kernel, for whatever builds or checks them all."""

from pagekin.kernels.cuda.cells import bound_lcs, lay_runs, link_cells, write_scores
from pagekin.kernels.cuda.lcs import align_runs, align_singles, write_codes
from pagekin.kernels.cuda.long_lcs import align_long
from pagekin.kernels.cuda.products import add_tails, multiply_by_popcount, multiply_on_tensor_cores
from pagekin.kernels.cuda.screen import bound_parts, screen, screen_block
from pagekin.kernels.cuda.selecting import list_near, select_top
from pagekin.kernels.cuda.sift import sift, survey
from pagekin.kernels.cuda.vector import compare_vectors

KERNELS = (
    *(survey, sift, screen, bound_parts, compare_vectors),
    *(write_codes, align_runs, align_singles, align_long),
    *(multiply_on_tensor_cores, multiply_by_popcount, add_tails),
    *(lay_runs, bound_lcs, screen_block, write_scores, link_cells, select_top, list_near),
)
