import io

import torch
from torch import nn

dense = torch.eye(3)
sparse = dense.to_sparse()
rows = dense.to_sparse_csr()
quantized = torch.quantize_per_tensor(dense, 0.5, 1, torch.qint8)
shards = torch.cuda.comm.scatter(torch.arange(8.0).view(4, 2), [0, 1])
torch.cuda.nccl.all_reduce(list(shards))
torch.onnx.export(nn.Linear(3, 2), (dense,), io.BytesIO())
