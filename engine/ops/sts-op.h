/* The declaration of an operation: one row of the op table.
 *
 * A signature reads   name(Type param, Type param=default, *, Type keyword_only) -> Result
 *
 *   Tensor    Tensor! is written to          Operand   a tensor or a Python number
 *   Scalar    any Python number              int, float, bool
 *   Dim       an int that names an axis      str, or str{floor|trunc} to list the choices
 *   Dtype, Device (a device, its name or a GPU's number), MemoryFormat, Layout, Generator
 *   Dtype{qint8|quint8}, Layout{sparse_coo}   only the quantized dtypes or sparse layouts listed
 *   Index     a subscript                    Data      see STS_VALUE_DATA
 *   Tensor[], int[], Dim[]   lists
 *
 * A `?` after the type also allows None. `int[1]` and `Dim[1]` also take a single int.
 * `...` after a list type lets the remaining positional arguments be its items: `int[]... size`.
 * A 0-d tensor is accepted for a number. `axis` and `keepdims` stand for `dim` and `keepdim`.
 * Defaults are Python literals (None, True, -1, 1e-05, 'ij', []), dtypes or memory formats.
 * Result is Tensor, Tensor[] (a tuple), Scalar, None or (Tensor values, Tensor indices).
 *
 * Rows with one name are overloads, tried in order. A row is the function torch.NAME and, if its
 * first parameter is a tensor, the method too. */
#pragma once

#include "engine/ops/sts-value.h"

typedef struct StsCall StsCall;
typedef struct StsGradient StsGradient;

/* How a step is explained, and so how its axes descend from those of its inputs. Kinds that
 * work along axes find them in the parameters `dim` and `keepdim`. */
typedef enum {
    STS_EXPLAIN_OTHER,
    STS_EXPLAIN_CREATE,    /* from no tensor */
    STS_EXPLAIN_LIKE,      /* new values in the shape of the first input */
    STS_EXPLAIN_SAME,      /* the same values and axes: clone, contiguous, to, detach */
    STS_EXPLAIN_PERMUTE,   /* a view with its axes reordered */
    STS_EXPLAIN_RESHAPE,   /* the same elements in the same order, cut anew */
    STS_EXPLAIN_SLICE,     /* views of a part: select, narrow, split, diagonal, unfold */
    STS_EXPLAIN_EXPAND,    /* a view with strides of 0 */
    STS_EXPLAIN_STRIDED,   /* as_strided and reinterpreting views */
    STS_EXPLAIN_INDEX,     /* getitem, setitem */
    STS_EXPLAIN_REARRANGE, /* a copy that moves values along their axes: flip, roll, tril */
    STS_EXPLAIN_REPEAT,
    STS_EXPLAIN_CAT,
    STS_EXPLAIN_STACK,
    STS_EXPLAIN_GATHER,
    STS_EXPLAIN_SCATTER,
    STS_EXPLAIN_BROADCAST, /* elementwise, with any number of operands */
    STS_EXPLAIN_REDUCE,
    STS_EXPLAIN_SCAN, /* each result depends on those before it along `dim` */
    STS_EXPLAIN_SOFTMAX,
    STS_EXPLAIN_SORT,
    STS_EXPLAIN_MATMUL,
    STS_EXPLAIN_EINSUM,
    /* Layers. In each the first argument is the data. */
    STS_EXPLAIN_LINEAR,      /* the last axis becomes dim 0 of `weight` */
    STS_EXPLAIN_CONVOLUTION, /* windows over the last axes; the channels become the weight's */
    STS_EXPLAIN_WINDOW,      /* every axis stays, and the last ones are pooled or resampled */
    STS_EXPLAIN_NORM,        /* the shape and axes of the first input */
    STS_EXPLAIN_EMBEDDING,   /* the axes of the ids, then dim 1 of `weight` */
    STS_EXPLAIN_LOSS,        /* 0-d, or with reduction='none' a value per element or sample */
    STS_EXPLAIN_ATTENTION,   /* the axes of `query`, the last replaced by that of `value` */
    STS_EXPLAIN_RECURRENCE,  /* the last axis becomes the hidden state's; more results follow */
} StsExplainKind;

typedef enum {
    STS_OP_NO_FUNCTION = 1 << 0,
    STS_OP_NO_METHOD = 1 << 1,
    STS_OP_PROPERTY = 1 << 2, /* x.T: a method that is read, not called */
    /* NAME_ exists too, and puts the result into the first argument. */
    STS_OP_IN_PLACE = 1 << 3,
    /* NAME_ exists too, and gives the first argument the result's layout. */
    STS_OP_IN_PLACE_LAYOUT = 1 << 4,
    /* The function takes out=. */
    STS_OP_OUT = 1 << 5,
    /* The kernel can write straight into the target of NAME_ or out=, whatever its strides, even
     * if that is also an input. Otherwise the result is made apart and then copied there. */
    STS_OP_DIRECT = 1 << 6,
    /* A result in new storage holds the same values: its effect is "copy". */
    STS_OP_COPIES = 1 << 7,
    /* The result never requires a gradient because an input does. */
    STS_OP_NO_GRAD = 1 << 8,
    /* Tensor arguments may be on different devices. */
    STS_OP_ANY_DEVICE = 1 << 9,
    /* Left out of the builder's palette. */
    STS_OP_NO_PALETTE = 1 << 10,
    /* Under autocast, floating-point arguments other than float64 are first converted: to the
     * lower precision, to float32, or to the widest among them. The parts of a `compose` row with
     * no policy and no gradient follow their own policies. */
    STS_OP_AUTOCAST_LOWER_CPU = 1 << 11,
    STS_OP_AUTOCAST_LOWER_CUDA = 1 << 12,
    STS_OP_AUTOCAST_LOWER = STS_OP_AUTOCAST_LOWER_CPU | STS_OP_AUTOCAST_LOWER_CUDA,
    STS_OP_AUTOCAST_FLOAT32_CPU = 1 << 13,
    STS_OP_AUTOCAST_FLOAT32_CUDA = 1 << 14,
    STS_OP_AUTOCAST_FLOAT32 = STS_OP_AUTOCAST_FLOAT32_CPU | STS_OP_AUTOCAST_FLOAT32_CUDA,
    STS_OP_AUTOCAST_PROMOTE_CPU = 1 << 15,
    STS_OP_AUTOCAST_PROMOTE_CUDA = 1 << 16,
    STS_OP_AUTOCAST_PROMOTE = STS_OP_AUTOCAST_PROMOTE_CPU | STS_OP_AUTOCAST_PROMOTE_CUDA,
    /* Unsafe in half precision, and so refused under autocast on a GPU. */
    STS_OP_AUTOCAST_REFUSED_CUDA = 1 << 17,
    /* Its own functions are given sparse and quantized tensors. For any other row these go to the
     * form that sts-compound-call.h finds for it, or are refused. */
    STS_OP_TAKES_COMPOUNDS = 1 << 18,
    /* The binding makes tensors of lists and arrays that are given for its Tensor parameters. */
    STS_OP_TAKES_LISTS = 1 << 19,
} StsOpFlags;

typedef struct {
    double flops;
    double bytes; /* read and written */
} StsCost;

typedef struct {
    const char *signature;
    const char *aliases; /* (nullable): other names, between spaces */
    /* The shape rule: checks the arguments and gives the call its results, reading no values.
     * A view needs nothing more. */
    gboolean (*meta)(StsCall *call);
    /* Fills the results through the back end. Not called where only shapes exist. */
    gboolean (*kernel)(StsCall *call);
    /* In place of both: builds the results from other ops, whose rules and gradients it gets. */
    gboolean (*compose)(StsCall *call);
    const StsGradient *grad; /* (nullable): see autograd/sts-gradient.h */
    /* (nullable): arithmetic done; by default one operation per element computed or reduced. */
    double (*flops)(const StsCall *call);
    StsExplainKind explain;
    StsOpFlags flags;
    /* N_("…"): a whole sentence for the palette and the step bar. It starts with "%s", which
     * stands for the op's name: "%s reorders the axes and their strides." */
    const char *caption;
    /* Lets rows share their functions. */
    int variant;
    const void *data;
} StsOp;

/* The ops of one file. */
typedef struct {
    const char *title; /* N_("…"): a heading of the palette; families may share one */
    const StsOp *ops;
    int n_ops;
} StsOpFamily;

/* The keyword parameters of every factory. The call itself honours `requires_grad`. */
#define STS_FACTORY_OPTIONS                                                                        \
    "Dtype? dtype=None, Layout? layout=None, Device? device=None, bool requires_grad=False, "      \
    "bool pin_memory=False"
