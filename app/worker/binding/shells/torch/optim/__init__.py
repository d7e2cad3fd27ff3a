"""Optimizers. Each keeps its state here and updates a parameter with one op of the engine."""

from torch._lazy import offer

offer(
    __name__,
    {
        "adadelta": "Adadelta",
        "adagrad": "Adagrad",
        "adam": "Adam",
        "adamw": "AdamW",
        "optimizer": "Optimizer",
        "rmsprop": "RMSprop",
        "sgd": "SGD",
        "sparse_adam": "SparseAdam",
    },
)
