"""Prints what a piece of code gives, in a form that is the same under any correct torch."""

import ast

import torch

MOST_VALUES = 120


def flatten(value):
    if isinstance(value, list):
        return [number for item in value for number in flatten(item)]
    return [value.real, value.imag] if isinstance(value, complex) else [value]


def describe_tensor(tensor, namespace, values):
    if tensor.layout != torch.strided or tensor.is_quantized:
        return repr(tensor) + (f" coalesced={tensor.is_coalesced()}" if tensor.is_sparse else "")
    facts = [
        str(tensor.dtype).removeprefix("torch."),
        f"shape={tuple(tensor.shape)}",
        f"stride={tensor.stride()}",
        f"offset={tensor.storage_offset()}",
    ]
    if tensor.requires_grad:
        facts.append("requires_grad")
    if tensor.device.type != "cpu":
        return " ".join([*facts, str(tensor.device)])
    address = tensor.untyped_storage().data_ptr()
    for name, other in namespace.items():
        if other is tensor:
            facts.append(f"is:{name}")
        elif isinstance(other, torch.Tensor) and tensor.numel() and other.device.type == "cpu":
            if other.layout == torch.strided and other.untyped_storage().data_ptr() == address:
                facts.append(f"shares:{name}")
    if values and tensor.numel() <= MOST_VALUES:
        numbers = flatten(
            tensor.detach().resolve_conj().tolist()
            if tensor.is_complex()
            else tensor.detach().tolist()
        )
        facts.append(str([float(f"{n:.7g}") if isinstance(n, float) else n for n in numbers]))
    return " ".join(facts)


def describe(value, namespace, values):
    if isinstance(value, torch.Tensor):
        return describe_tensor(value, namespace, values)
    if isinstance(value, (tuple, list)) and any(isinstance(item, torch.Tensor) for item in value):
        return "(" + "; ".join(describe(item, namespace, values) for item in value) + ")"
    return repr(value)


def show(code, namespace, values=True):
    """Run statements and describe the last if it is an expression, or else the exception.

    Names that the code assigns do not outlast it. Pass values=False for uninitialised memory.
    """
    namespace = {"torch": torch, **namespace}
    tree = ast.parse(code)
    last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else None
    try:
        exec(compile(tree, "<case>", "exec"), namespace)
        value = last and eval(compile(ast.Expression(last), "<case>", "eval"), namespace)
    except Exception as error:
        builtin = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        print(f"{code!r} raises {builtin.__name__}")
    else:
        print(f"{code!r} gives {describe(value, namespace, values)}")
