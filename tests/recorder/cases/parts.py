import torch

x = torch.tensor([[0.0, 2, 0], [3, 0, 4]])
coo = x.to_sparse()
x.to_sparse_csr(), x.to_sparse_csc()
torch.sparse_coo_tensor([[1, 0, 1, 1], [2, 1, 0, 2]], [1, 2, 3, 3])
torch.quantize_per_tensor(x, 0.5, 3, torch.quint4x2)
torch.quantize_per_channel(x, torch.tensor([0.5, 0.25]), torch.tensor([-3, 7]), 0, torch.qint8)
x.to_sparse_bsr((1, 1))
