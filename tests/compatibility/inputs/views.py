import torch

x = torch.arange(24.0).view(2, 3, 4)  # N C W
y = x.permute(2, 0, 1)[1:, None, ::2]
z = y.expand(3, 2, 1, 3).reshape(6, 3)
a, b = z.split(3)
joined = torch.cat([a, b.T], 1).to(torch.float16).contiguous(memory_format=torch.contiguous_format)
joined.mul_(0.5)
picked = x[..., torch.tensor([0, 3])].sum(1, keepdim=True)
turned = picked * 1j
x.view(-1).numpy()[3] = 1
large = torch.zeros(2048, 2048)
del large
print(picked)
