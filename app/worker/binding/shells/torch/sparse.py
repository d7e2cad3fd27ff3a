"""torch.sparse: the rows of the op table that are called sparse_NAME."""

from torch import _ops

mm = _ops.sparse_mm
addmm = _ops.sparse_addmm
sum = _ops.sparse_sum
softmax = _ops.sparse_softmax
log_softmax = _ops.sparse_log_softmax
