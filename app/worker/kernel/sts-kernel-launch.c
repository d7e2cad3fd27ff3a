/* A launch as a call, so that it is recorded, timed and repeated as any op is. Its two rows are not
 * in the op table: no script calls them by name. */
#include <string.h>

#include "app/worker/gpu/sts-cuda-loader.h"
#include "app/worker/kernel/sts-kernel.h"
#include "engine/ops/sts-call.h"
#include "engine/ops/sts-signature.h"
#include "engine/record/sts-launch-steps.h"
#include "engine/tensor/sts-uncomputed.h"

/* Of a kernel whose parameters are unknown, the driver may read more than were given. */
#define SPARE_ARGUMENTS 512

#define PARAMETERS                                                                                 \
    "(Tensor[] reads, Tensor[]! writes, str kernel, int[] grid, int[] block, int shared_mem, "     \
    "str numbers, bool loops) -> None"
enum { READS, WRITES };

static _Thread_local struct {
    const StsUserKernel *kernel;
    const StsGpuDevice *gpu;
    const StsLaunchRequest *request;
} under_way;

static bool may_write(const StsUserKernel *kernel, int place) {
    const StsKernelParameter *parameter = sts_kernel_get_parameter(kernel, place);
    return parameter == NULL || !parameter->is_const;
}

static gboolean return_written(StsCall *call) {
    const StsValue *writes = &call->args[WRITES];
    call->device = (StsDevice){STS_DEVICE_CUDA, under_way.gpu->index};
    for (int i = 0; i < writes->count; i++) {
        /* As in PyTorch, autograd knows nothing of the write; the recording must. */
        writes->tensors[i]->storage->version++;
        writes->tensors[i]->storage->private_writes++;
        sts_call_return(call, writes->tensors[i]);
    }
    return TRUE;
}

static gboolean skip(StsCall *call) {
    const StsValue *writes = &call->args[WRITES];
    for (int i = 0; i < writes->count; i++)
        if (!sts_storage_forget_values(writes->tensors[i]->storage, &call->error))
            return FALSE;
    return return_written(call);
}

typedef union {
    void *address;
    uint64_t bits;
    double real;
} Word;

/* Tensors come from @call, since a repeat of it has copies of those that it writes to. */
static gboolean run(StsCall *call) {
    const StsLaunchRequest *request = under_way.request;
    const int count =
        request->n_arguments + (under_way.kernel->signature.is_exact ? 0 : SPARE_ARGUMENTS);
    Word *words = sts_call_alloc(call, count * sizeof *words);
    void **arguments = sts_call_alloc(call, count * sizeof *arguments);
    int n_taken[2] = {0};
    for (int i = 0; i < count; i++)
        arguments[i] = &words[i];
    for (int i = 0; i < request->n_arguments; i++) {
        const StsValue *given = &request->arguments[i];
        const int list = may_write(under_way.kernel, i) ? WRITES : READS;
        if (given->kind == STS_VALUE_TENSOR)
            words[i].address = sts_tensor_get_data(call->args[list].tensors[n_taken[list]++]);
        else if (given->scalar.kind <= STS_KIND_INT)
            words[i].bits = (uint32_t)given->scalar.integer;
        else
            words[i].real = given->scalar.real;
    }
    const int gpu = under_way.gpu->index;
    return sts_cuda_get_module()->user_kernels->launch(
        gpu, under_way.kernel->loaded[gpu], request->grid, request->block, request->shared_bytes,
        arguments, &call->error);
}

static const StsOpEntry *get_entry(bool runs) {
    static const StsOp ops[] = {
        {STS_OP_LAUNCH_SKIPPED PARAMETERS, .compose = skip,
         .flags = STS_OP_NO_GRAD | STS_OP_ANY_DEVICE | STS_OP_NO_METHOD},
        {STS_OP_LAUNCH PARAMETERS, .meta = return_written, .kernel = run,
         .flags = STS_OP_NO_GRAD | STS_OP_ANY_DEVICE | STS_OP_NO_METHOD},
    };
    static const StsOpFamily family = {"", ops, G_N_ELEMENTS(ops)};
    static const StsSchema *schemas[2];
    static StsOpEntry entries[2];
    if (schemas[runs] == NULL) {
        schemas[runs] = sts_signature_parse(&ops[runs], &family);
        entries[runs] = (StsOpEntry){schemas[runs]->name, 1, &schemas[runs], .is_function = true};
    }
    return &entries[runs];
}

static void append_number(GString *text, const StsKernelParameter *parameter, StsScalar number) {
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (text->len > 0)
        g_string_append(text, ", ");
    if (parameter != NULL && parameter->name != NULL)
        g_string_append_printf(text, "%s=", parameter->name);
    if (number.kind <= STS_KIND_INT)
        g_string_append_printf(text, "%lld", STS_LL(number.integer));
    else
        g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%g", number.real));
}

static gboolean make_call(const StsOpEntry *entry, const StsArguments *arguments, GError **error) {
    const bool had_grad = sts_grad_get_enabled();
    StsCall call;
    sts_grad_set_enabled(false);
    const gboolean done = sts_call_bind(&call, entry, arguments) && sts_call_run(&call);
    sts_grad_set_enabled(had_grad);
    if (!done)
        g_propagate_error(error, g_steal_pointer(&call.error));
    sts_call_clear(&call);
    return done;
}

gboolean sts_kernel_launch(StsUserKernel *self, const StsGpuDevice *gpu,
                           const StsLaunchRequest *request, GError **error) {
    const bool runs = gpu->driver != NULL;
    if (!sts_kernel_check_launch(self, gpu, request, error) ||
        (runs && sts_kernel_load(self, gpu, error) == NULL))
        return FALSE;
    g_autoptr(GPtrArray) reads = g_ptr_array_new(), writes = g_ptr_array_new();
    g_autoptr(GString) numbers = g_string_new(NULL);
    for (int i = 0; i < request->n_arguments; i++) {
        const StsValue *given = &request->arguments[i];
        if (given->kind == STS_VALUE_TENSOR)
            g_ptr_array_add(may_write(self, i) ? writes : reads, given->tensor);
        else
            append_number(numbers, sts_kernel_get_parameter(self, i), given->scalar);
    }
    const StsValue values[] = {
        [READS] = STS_TENSORS((int)reads->len, (StsTensor *const *)reads->pdata),
        [WRITES] = STS_TENSORS((int)writes->len, (StsTensor *const *)writes->pdata),
        STS_STRING(self->name),
        STS_INTS(3, request->grid),
        STS_INTS(3, request->block),
        STS_INT(request->shared_bytes),
        STS_STRING(numbers->str),
        STS_FLAG(self->signature.has_loop),
    };
    under_way.kernel = self;
    under_way.gpu = gpu;
    under_way.request = request;
    const gboolean done =
        make_call(get_entry(runs), &(StsArguments){values, G_N_ELEMENTS(values)}, error);
    memset(&under_way, 0, sizeof under_way);
    return done;
}
