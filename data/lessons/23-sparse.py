# %% Sparse tensors
# Store only the cells that are not 0, each with its coordinates.
#
# A graph's links, the words of a document and a user's ratings are nearly all zeros. A
# **sparse** tensor keeps a list of **entries** and no strides. In the **COO** layout an
# entry is a column of `indices` and a number in `values`. Press F8 to reach `coo`, and point
# at a cell to find its entry.
import torch

dense = torch.tensor([[0.0, 2, 0, 0, 0], [3, 0, 0, 4, 0], [0, 0, 0, 0, 0], [0, 5, 0, 0, 6]])
coo = dense.to_sparse()
print(coo)

# %% Two entries in one cell
# Entries may be given in any order, and those that share a cell add up. That makes it cheap
# to append counts. `coalesce` sorts the entries and merges them; `indices()` and `values()`
# refuse a tensor that has not been through it.
pairs = [[1, 0, 1, 2], [2, 1, 2, 0]]
counts = torch.sparse_coo_tensor(pairs, [1, 1, 1, 1], (3, 3))
merged = counts.coalesce()
print(counts._nnz(), merged._nnz(), merged.values().tolist())

# %% CSR: one start for each row
# Sorted entries repeat their row again and again. **CSR** stores only where each row starts:
# row `r` has the entries from `crow_indices[r]` up to `crow_indices[r + 1]`. Point at the
# empty row, whose start and end are the same.
csr = dense.to_sparse_csr()
print(csr.crow_indices().tolist(), csr.col_indices().tolist())

# %% Sparse is not always smaller
# An index is an `int64`, so a COO entry of a `float32` matrix takes 8 + 8 + 4 bytes, as much
# as five cells. It pays only below a **density** of 20%. CSR takes 12 bytes an entry, and in
# a large matrix pays below a third. The bars show that both lose on `dense` and win on `band`.
band = torch.eye(40) + torch.eye(40).roll(1, 1)
thin = band.to_sparse_csr()
print(band.nbytes, thin.crow_indices().nbytes + thin.col_indices().nbytes + thin.values().nbytes)

# %% A product skips the zeros
# Each entry scales one row of the dense operand and adds it to one row of the result. The
# work grows with the entries, not with the cells, and the result is dense.
features = torch.arange(10.0).view(5, 2)
mixed = coo @ features
print(mixed.tolist())

# %% What stays sparse
# Adding two sparse tensors joins their entries, and scaling keeps them. Whatever would change
# the zeros, such as `coo + 1` or `coo.exp()`, is refused: call `to_dense()` first.
both = coo + torch.eye(4, 5).to_sparse()
shifted = both.to_dense() + 1
print(both._nnz(), shifted[2].tolist())


# %% Exercises
# In each exercise, put your answer in place of the `...`. This function checks it, and
# prints a hint if it is wrong.
def check(number, answer, test, hint):  # stridescope: hide
    if answer is ...:
        return print("[..]", number, "Not answered yet.")
    try:
        right = bool(test(answer))
    except Exception:
        right = False
    print("[ok]" if right else "[no]", number, "Right." if right else hint)


# %% Exercise 1: write the indices
# Which `indices` put the values `[7, 8, 9]` where `wanted` has them? Give a list of two lists.
wanted = torch.tensor([[0, 0, 7], [8, 9, 0]])
answer = ...
check(
    1,
    answer,
    lambda indices: torch.equal(
        torch.sparse_coo_tensor(indices, [7, 8, 9], (2, 3), check_invariants=True).to_dense(),
        wanted,
    ),
    "The first list holds the row of each value, and the second its column.",
)

# %% Exercise 2: where the rows start
# What are the `crow_indices` of `grid` in CSR? Give a list.
grid = torch.tensor([[1, 0, 2], [0, 0, 0], [0, 3, 0]])
answer = ...
check(
    2,
    answer,
    lambda starts: list(starts) == grid.to_sparse_csr().crow_indices().tolist(),
    "Start at 0 and add the entries of each row, so that three rows give four numbers.",
)

# %% Exercise 3: count the bytes
# How many bytes do the indices and the values of `links.to_sparse()` take together?
links = torch.eye(6)
answer = ...
check(
    3,
    answer,
    lambda count: count == links.to_sparse().indices().nbytes + links.to_sparse().values().nbytes,
    "Each entry has two int64 indices and one float32 value.",
)
