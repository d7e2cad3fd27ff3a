/* Running a bound call again, to time it. */
#include <time.h>

#include "engine/ops/sts-call-private.h"
#include "engine/tensor/device/sts-traffic.h"
#include "engine/tensor/sts-compound.h"

static int64_t read_clock(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* The same layout over a copy of the whole storage, which @owner holds. */
static StsTensor *copy_deeply(StsCall *owner, const StsTensor *tensor) {
    if (sts_tensor_get_compound(tensor) != NULL)
        return STS_DO(owner, "clone",
                      STS_TENSOR(sts_call_hold(owner, sts_tensor_new_alias(tensor))));
    StsLayout layout;
    sts_layout_init(&layout, 1, &tensor->storage->n_bytes);
    GError **error = &owner->error;
    g_autoptr(StsTensor) bytes =
        sts_tensor_new_on_storage(tensor->storage, &layout, STS_UINT8, error);
    g_autoptr(StsTensor) copy =
        sts_tensor_new_strided(&layout, STS_UINT8, tensor->storage->device, error);
    if (bytes == NULL || copy == NULL || !sts_tensor_copy(copy, bytes, error))
        return NULL;
    sts_tensor_get_layout(tensor, &layout);
    return sts_call_hold(owner,
                         sts_tensor_new_on_storage(copy->storage, &layout, tensor->dtype, error));
}

static void spare(StsCall *owner, StsValue *value) {
    if (value->kind == STS_VALUE_TENSOR) {
        value->tensor = copy_deeply(owner, value->tensor);
    } else if (value->kind == STS_VALUE_TENSORS) {
        StsTensor **tensors = sts_call_alloc(owner, (size_t)value->count * sizeof(void *));
        for (int i = 0; i < value->count; i++)
            tensors[i] = copy_deeply(owner, value->tensors[i]);
        value->tensors = tensors;
    }
}

static bool bind_like(StsCall *self, const StsCall *model, StsCall *owner) {
    self->schema = model->schema;
    self->op = model->op;
    self->given = model->given;
    self->out = model->out;
    spare(owner, &self->out);
    for (int place = 0; place < model->schema->n_params; place++) {
        self->args[place] = model->args[place];
        if (model->schema->params[place].is_written || (place == 0 && model->entry->is_in_place))
            spare(owner, &self->args[place]);
    }
    return owner->error == NULL;
}

static bool wait_for_gpus(GError **error) {
    for (int index = 0; index < sts_gpus_get_count(); index++)
        if (sts_gpus_get(index)->is_open && !sts_gpu_wait(sts_gpus_get(index), "", error))
            return false;
    return true;
}

int64_t sts_call_time_copy(const StsCall *model) {
    const StsTrafficObserver *traffic = g_steal_pointer(&sts_traffic_observer);
    StsCall owner, call;
    sts_call_init(&owner, model->entry);
    sts_call_init(&call, model->entry);
    sts_call_begin_quiet();
    bool done = bind_like(&call, model, &owner) && wait_for_gpus(&call.error);
    int64_t start = read_clock();
    done = done && sts_call_run(&call) && wait_for_gpus(&call.error);
    int64_t duration = read_clock() - start;
    sts_call_end_quiet();
    sts_call_clear(&call);
    sts_call_clear(&owner);
    sts_traffic_observer = traffic;
    return done ? duration : -1;
}
