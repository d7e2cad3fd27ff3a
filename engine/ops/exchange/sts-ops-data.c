/* Tensors from Python data and NumPy arrays. The binding has already turned the data into a CPU
 * tensor: its own if it came from numbers, over borrowed memory if it came from an array. */
#include <glib/gi18n-lib.h>

#include "engine/ops/exchange/sts-exchange.h"
#include "engine/tensor/sts-compound.h"

enum { COPIES_ALWAYS, SHARES_IF_IT_CAN };

/* The `device` argument, else that of the tensor the call starts from, else the default. */
static StsDevice choose_device(const StsCall *call) {
    const StsValue *device = sts_call_find_arg(call, "device");
    if (!sts_value_is_none(device))
        return device->device;
    if (call->args[0].kind == STS_VALUE_TENSOR)
        return sts_tensor_get_device(call->args[0].tensor);
    return sts_device_get_default();
}

static gboolean return_copy(StsCall *call, StsTensor *source, StsDtype dtype, StsDevice device) {
    StsLayout model, layout;
    sts_tensor_get_layout(source, &model);
    sts_layout_init_like(&layout, &model);
    StsTensor *copy =
        sts_call_hold(call, sts_tensor_new_strided(&layout, dtype, device, &call->error));
    return copy != NULL && sts_tensor_copy(copy, source, &call->error) &&
           sts_call_return(call, copy);
}

static gboolean from_data(StsCall *call) {
    const StsValue *data = sts_call_find_arg(call, "data");
    StsTensor *source = data->tensor;
    StsDtype dtype = sts_call_get_dtype(call, call->args[0].tensor->dtype);
    StsDevice device = choose_device(call);
    bool is_fresh = data->kind == STS_VALUE_DATA && !source->storage->borrowed;
    bool fits = dtype == source->dtype && sts_device_equal(device, sts_tensor_get_device(source));
    if (fits && (is_fresh || call->op->variant == SHARES_IF_IT_CAN))
        return sts_call_return(call, source);
    if ((source->requires_grad && sts_grad_get_enabled()) ||
        sts_tensor_get_compound(source) != NULL)
        return sts_call_return(
            call, STS_DO(call, "to", STS_TENSOR(source), STS_DEVICE(device), STS_DTYPE(dtype)));
    return return_copy(call, source, dtype, device);
}

static gboolean from_numpy(StsCall *call) { return sts_call_return(call, call->args[0].tensor); }

#define TENSOR_OPTIONS                                                                             \
    "*, Dtype? dtype=None, Device? device=None, bool requires_grad=False, bool pin_memory=False"
#define AS_TENSOR_OPTIONS "*, Dtype? dtype=None, Device? device=None"
#define FROM_A_TENSOR (STS_OP_COPIES | STS_OP_ANY_DEVICE | STS_OP_NO_PALETTE)

static const StsOp ops[] = {
    {.signature = "tensor(Data data, " TENSOR_OPTIONS ") -> Tensor",
     .compose = from_data,
     .explain = STS_EXPLAIN_CREATE,
     .flags = STS_OP_NO_PALETTE,
     .caption = N_("%s copies the data into a storage of its own.")},
    {.signature = "tensor(Tensor data, " TENSOR_OPTIONS ") -> Tensor",
     .compose = from_data,
     .explain = STS_EXPLAIN_SAME,
     .flags = FROM_A_TENSOR | STS_OP_NO_METHOD | STS_OP_NO_GRAD,
     .caption = N_("%s copies the data into a storage of its own.")},
    {.signature = "as_tensor(Data data, " AS_TENSOR_OPTIONS ") -> Tensor",
     .aliases = "asarray",
     .compose = from_data,
     .explain = STS_EXPLAIN_CREATE,
     .flags = STS_OP_NO_PALETTE,
     .caption = N_("%s shares an array’s memory where it can, and otherwise copies the data."),
     .variant = SHARES_IF_IT_CAN},
    {.signature = "as_tensor(Tensor data, " AS_TENSOR_OPTIONS ") -> Tensor",
     .aliases = "asarray",
     .compose = from_data,
     .explain = STS_EXPLAIN_SAME,
     .flags = FROM_A_TENSOR | STS_OP_NO_METHOD,
     .caption = N_("%s copies a tensor only if the dtype or the device changes."),
     .variant = SHARES_IF_IT_CAN},
    {.signature = "new_tensor(Tensor input, Data data, " TENSOR_OPTIONS ") -> Tensor",
     .compose = from_data,
     .explain = STS_EXPLAIN_CREATE,
     .flags = STS_OP_NO_FUNCTION | STS_OP_NO_GRAD | STS_OP_ANY_DEVICE | STS_OP_NO_PALETTE,
     .caption = N_("%s copies the data into a tensor with this one’s dtype and device.")},
    {.signature = "new_tensor(Tensor input, Tensor data, " TENSOR_OPTIONS ") -> Tensor",
     .compose = from_data,
     .explain = STS_EXPLAIN_CREATE,
     .flags = FROM_A_TENSOR | STS_OP_NO_FUNCTION | STS_OP_NO_GRAD,
     .caption = N_("%s copies the data into a tensor with this one’s dtype and device.")},
    {.signature = "from_numpy(Data ndarray) -> Tensor",
     .compose = from_numpy,
     .explain = STS_EXPLAIN_CREATE,
     .flags = STS_OP_NO_PALETTE,
     .caption = N_("%s shares the array’s memory, so a write to either shows in both.")},
};

const StsOpFamily sts_data_family = {N_("Create"), ops, G_N_ELEMENTS(ops)};
