/* What a GPU would refuse of a launch, and what it would accept and get wrong. PyTorch passes an
 * int as 32 bits, a float as a double and a tensor as its address, whatever the kernel declares. */
#include <glib/gi18n-lib.h>

#include "app/worker/kernel/sts-kernel.h"
#include "engine/record/sts-launch-steps.h"
#include "engine/tensor/sts-compound.h"

static gboolean check_sizes(const char *name, const int64_t *sizes, const int64_t *limits,
                            GError **error) {
    for (int axis = 0; axis < 3; axis++)
        if (sizes[axis] < 1 || sizes[axis] > limits[axis])
            return sts_fail(error, STS_ERROR_INVALID,
                            /* Translators: "grid=(0, 1, 1) cannot be launched; its x goes…". */
                            _("%s=%s cannot be launched; its %c goes from 1 to %lld"), name,
                            sts_sizes_text(3, sizes).text, "xyz"[axis], STS_LL(limits[axis]));
    return TRUE;
}

static gboolean check_limits(const StsUserKernel *self, const StsLaunchRequest *request,
                             GError **error) {
    const int64_t *block = request->block, shared = request->shared_bytes;
    if (!check_sizes("grid", request->grid, STS_GRID_LIMITS, error) ||
        !check_sizes("block", block, STS_BLOCK_LIMITS, error))
        return FALSE;
    if (block[0] * block[1] * block[2] > STS_MOST_THREADS)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("block=%s has %lld threads, and a block has at most %d; use smaller "
                          "blocks and more of them"),
                        sts_sizes_text(3, block).text, STS_LL(block[0] * block[1] * block[2]),
                        STS_MOST_THREADS);
    if (shared < 0)
        return sts_fail(error, STS_ERROR_INVALID, _("shared_mem cannot be negative"));
    if (shared >= STS_USUAL_SHARED_BYTES && shared > self->shared_allowance)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("shared_mem=%lld is 48 KiB or more, which a kernel must ask for; call "
                          "its set_shared_memory_config(%lld) first"),
                        STS_LL(shared), STS_LL(shared));
    return TRUE;
}

/* Returns: (transfer full): "const float* a" */
static char *spell(const StsKernelParameter *parameter) {
    const char *name = parameter->name != NULL ? parameter->name : "";
    if (parameter->type->kind == STS_C_OTHER)
        return g_strdup(*name != '\0' ? name : "…");
    return g_strconcat(parameter->is_const ? "const " : "", parameter->type->name,
                       parameter->is_pointer ? "*" : "", *name != '\0' ? " " : "", name, NULL);
}

static gboolean check_count(const StsUserKernel *self, int count, GError **error) {
    const GArray *parameters = self->signature.parameters;
    if (parameters == NULL || (int)parameters->len == count)
        return TRUE;
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < parameters->len; i++) {
        g_autofree char *spelling = spell(sts_kernel_get_parameter(self, (int)i));
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", spelling);
    }
    return sts_fail(error, STS_ERROR_TYPE,
                    ngettext("%s(%s) takes %u argument, but args has %d",
                             "%s(%s) takes %u arguments, but args has %d", parameters->len),
                    self->name, list->str, parameters->len, count);
}

/* Bytes, and unsigned words of an element's size, are how kernels look at raw bits. */
static bool can_point_to(const StsCType *type, StsDtype dtype) {
    const int size = (int)sts_dtype_size(dtype);
    if (type->kind == STS_C_OTHER || type->kind == STS_C_VOID || type->dtype == dtype)
        return true;
    if (type->kind == STS_C_FLOAT)
        return sts_dtype_kind(dtype) == STS_KIND_COMPLEX && size == 2 * type->size;
    if (type->size == 1)
        return type->kind != STS_C_BOOL;
    return type->kind == STS_C_UNSIGNED && size == type->size;
}

/* The next three return (transfer full) (nullable) what is wrong. */

static char *judge_tensor(const StsKernelParameter *parameter, const StsTensor *tensor) {
    if (!parameter->is_pointer)
        return g_strdup(_("it gets a tensor, which is passed as an address; pass a number, as "
                          "from item(), or declare a pointer"));
    if (can_point_to(parameter->type, tensor->dtype))
        return NULL;
    return g_strdup_printf(_("it gets a tensor of %s, whose bytes it would misread; convert that "
                             "with .to(torch.%s), or change the declaration"),
                           sts_dtype_name(tensor->dtype), sts_dtype_name(parameter->type->dtype));
}

static char *judge_integer(const StsCType *type, int64_t value) {
    const int n_bits = type->kind == STS_C_BOOL ? 1 : 8 * MIN(type->size, 4);
    const bool has_sign = type->kind == STS_C_SIGNED && type->size <= 4;
    const int64_t low = has_sign ? -(INT64_C(1) << (n_bits - 1)) : 0;
    const int64_t high = low + (INT64_C(1) << n_bits) - 1;
    if (value >= low && value <= high)
        return NULL;
    if (type->size > 4)
        return g_strdup_printf(_("it gets %lld, but PyTorch passes only the low 32 bits of an int; "
                                 "put that number in a tensor"),
                               STS_LL(value));
    return g_strdup_printf(_("it gets %lld, but holds only the numbers from %lld to %lld"),
                           STS_LL(value), STS_LL(low), STS_LL(high));
}

static char *judge_number(const StsKernelParameter *parameter, StsScalar number) {
    const StsCType *type = parameter->type;
    const bool is_integer = number.kind <= STS_KIND_INT;
    if (parameter->is_pointer)
        return is_integer && number.integer == 0
                   ? NULL
                   : g_strdup(_("it gets a number; pass a tensor, or 0 for a null pointer"));
    if (type->kind == STS_C_FLOAT && type->dtype != STS_FLOAT64)
        return g_strdup(_("PyTorch passes a Python float as a double, which it would misread; "
                          "declare it double"));
    if (type->kind == STS_C_FLOAT)
        return is_integer ? g_strdup_printf(_("it gets the int %lld, whose bits it would misread; "
                                              "write %lld.0, or use float()"),
                                            STS_LL(number.integer), STS_LL(number.integer))
                          : NULL;
    return is_integer ? judge_integer(type, number.integer)
                      : g_strdup(_("it gets a float, whose bits it would misread; divide with //, "
                                   "or use int()"));
}

static gboolean check_argument(const StsUserKernel *self, int place, const StsValue *argument,
                               GError **error) {
    const StsKernelParameter *parameter = sts_kernel_get_parameter(self, place);
    if (parameter == NULL)
        return TRUE;
    g_autofree char *fault = NULL;
    if (parameter->type->kind != STS_C_OTHER || parameter->is_pointer)
        fault = argument->kind == STS_VALUE_TENSOR ? judge_tensor(parameter, argument->tensor)
                                                   : judge_number(parameter, argument->scalar);
    else if (self->signature.is_exact)
        fault = g_strdup(_("a struct cannot be passed; give each of its members a parameter"));
    if (fault == NULL)
        return TRUE;
    g_autofree char *spelling = spell(parameter);
    /* Translators: a place in a list, a declaration such as "int n", a kernel, and what is wrong.
     */
    return sts_fail(error, STS_ERROR_TYPE, _("args[%d] does not fit “%s” of %s: %s"), place,
                    spelling, self->name, fault);
}

static gboolean check_device(const StsGpuDevice *gpu, int place, const StsTensor *tensor,
                             GError **error) {
    const StsDevice device = sts_tensor_get_device(tensor);
    if (device.type == STS_DEVICE_CUDA && device.index != gpu->index)
        return sts_fail(error, STS_ERROR_DEVICE,
                        _("args[%d] is on cuda:%d, but the kernel is launched on cuda:%d; launch "
                          "it inside “with torch.cuda.device(%d)”"),
                        place, device.index, gpu->index, device.index);
    return device.type == STS_DEVICE_CUDA || tensor->storage->pinned ||
           sts_fail(error, STS_ERROR_VALUE,
                    _("args[%d] is on %s, where a kernel cannot reach it; move it with .cuda()"),
                    place, sts_device_name(device).text);
}

gboolean sts_kernel_check_launch(const StsUserKernel *self, const StsGpuDevice *gpu,
                                 const StsLaunchRequest *request, GError **error) {
    const StsValue *arguments = request->arguments;
    for (int i = 0; i < request->n_arguments; i++)
        if (arguments[i].kind == STS_VALUE_TENSOR &&
            !(sts_tensor_check_dense(arguments[i].tensor, self->name, STS_ERROR_TYPE, error) &&
              check_device(gpu, i, arguments[i].tensor, error)))
            return FALSE;
    if (!check_count(self, request->n_arguments, error))
        return FALSE;
    for (int i = 0; i < request->n_arguments; i++)
        if (!check_argument(self, i, &arguments[i], error))
            return FALSE;
    return check_limits(self, request, error);
}
