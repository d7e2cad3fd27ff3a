#include "engine/explain/devices/sts-placement.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-facts.h"
#include "engine/explain/sts-slots.h"
#include "engine/record/profile/sts-memory.h"

/* Bounds the work for a recording that is made up. */
#define MAX_DEVICES 17
#define MAX_ENDS 64

static int64_t count_bytes(const StsTensorRecord *tensor) {
    double n_bytes =
        (double)sts_tensor_record_get_numel(tensor) * (double)sts_dtype_size(tensor->dtype);
    return (int64_t)MIN(n_bytes, (double)STS_MAX_MEMORY_BYTES / MAX_ENDS);
}

/* Other ops may name a tensor of another device only for its shape, as zeros_like() does. */
static bool is_carried(const StsStep *step, int position) {
    static const char *const movers[] = {"to", "cuda", "cpu", "type_as", NULL};
    if (step->node >= 0 || g_str_has_prefix(step->op, "comm_"))
        return true;
    return g_str_equal(step->op, "copy_") ? position == 1
                                          : position == 0 && g_strv_contains(movers, step->op);
}

GArray *sts_step_list_crossings(const StsRecording *recording, const StsStep *step) {
    GArray *crossings = g_array_new(FALSE, FALSE, sizeof(StsCrossing));
    for (int i = 0; i < MIN(step->n_inputs, MAX_ENDS); i++) {
        const StsTensorRecord *input = sts_recording_get_tensor(recording, step->inputs[i]);
        for (int o = 0; is_carried(step, i) && o < MIN(step->n_outputs, MAX_ENDS); o++) {
            const StsTensorRecord *output = sts_recording_get_tensor(recording, step->outputs[o]);
            StsCrossing crossing = {input->index, output->index,
                                    MIN(count_bytes(input), count_bytes(output))};
            if (!sts_device_equal(input->device, output->device) &&
                input->device.type != STS_DEVICE_META && output->device.type != STS_DEVICE_META)
                g_array_append_val(crossings, crossing);
        }
    }
    return crossings;
}

static bool tiles(const StsRecording *recording, const StsSharding *self) {
    const StsTensorRecord *whole = sts_recording_get_tensor(recording, self->whole);
    int64_t left = whole->shape[self->dim];
    for (int i = 0; i < self->n_shards && left >= 0; i++) {
        const StsTensorRecord *shard = sts_recording_get_tensor(recording, self->shards[i]);
        if (shard->rank != whole->rank)
            return false;
        left -= shard->shape[self->dim];
    }
    return left == 0;
}

/* The nodes of a backward pass have no `dim` argument, so it is told from the shapes. */
StsSharding sts_step_get_sharding(const StsRecording *recording, const StsStep *step) {
    static const char *const cutters[] = {"comm_scatter", "GatherBackward", NULL};
    static const char *const joiners[] = {"comm_gather", "ScatterBackward", NULL};
    StsSharding self = {-1};
    if (step->n_inputs == 1 && g_strv_contains(cutters, step->op))
        self = (StsSharding){step->inputs[0], 0, step->n_outputs, step->outputs};
    else if (step->n_outputs == 1 && g_strv_contains(joiners, step->op))
        self = (StsSharding){step->outputs[0], 0, step->n_inputs, step->inputs};
    for (; self.n_shards > 0 && self.dim < sts_recording_get_tensor(recording, self.whole)->rank;
         self.dim++)
        if (tiles(recording, &self))
            return self;
    return (StsSharding){-1};
}

int sts_sharding_find_shard(const StsSharding *self, const StsRecording *recording,
                            int64_t element) {
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(sts_recording_get_tensor(recording, self->whole), element, index);
    int place = 0;
    for (int64_t left = index[self->dim]; place < self->n_shards - 1; place++)
        if ((left -= sts_recording_get_tensor(recording, self->shards[place])->shape[self->dim]) <
            0)
            break;
    return self->shards[place];
}

static StsResidents *find_device(GArray *all, StsDevice device, bool adds) {
    for (guint i = 0; i < all->len; i++)
        if (sts_device_equal(g_array_index(all, StsResidents, i).device, device))
            return &g_array_index(all, StsResidents, i);
    if (!adds || all->len == MAX_DEVICES)
        return NULL;
    g_array_append_vals(all, &(StsResidents){device}, 1);
    return &g_array_index(all, StsResidents, all->len - 1);
}

static bool is_alive(const StsStorageRecord *storage, int step) {
    return storage->created_step <= step &&
           (storage->freed_step < 0 || storage->freed_step >= step);
}

static void add_name(StsResidents *self, const char *name) {
    for (int i = 0; i < self->n_names; i++)
        if (g_str_equal(self->names[i], name))
            return;
    if (self->n_names < STS_MAX_RESIDENT_NAMES)
        self->names[self->n_names++] = name;
    else
        self->has_more_names = true;
}

static int compare_devices(const void *one, const void *other) {
    StsDevice a = ((const StsResidents *)one)->device, b = ((const StsResidents *)other)->device;
    return a.type != b.type ? (int)a.type - (int)b.type : (a.index > b.index) - (a.index < b.index);
}

GArray *sts_list_residents(const StsRecording *recording, const StsStep *step) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(StsResidents));
    for (int i = 0; i < step->n_inputs + step->n_outputs; i++) {
        int tensor = i < step->n_inputs ? step->inputs[i] : step->outputs[i - step->n_inputs];
        find_device(all, sts_recording_get_tensor(recording, tensor)->device, true);
    }
    for (int i = 0; i < sts_recording_get_n_storages(recording); i++) {
        const StsStorageRecord *storage = sts_recording_get_storage(recording, i);
        StsResidents *own =
            is_alive(storage, step->index)
                ? find_device(all, storage->device, storage->device.type == STS_DEVICE_CUDA)
                : NULL;
        int64_t n_bytes = own != NULL ? MIN(storage->n_bytes, INT64_MAX - own->bytes) : 0;
        if (own != NULL) {
            own->bytes += n_bytes;
            own->bytes_by_role[storage->role] += n_bytes;
        }
    }
    for (int i = sts_recording_get_n_tensors(recording) - 1; i >= 0; i--) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(recording, i);
        if (tensor->name == NULL || tensor->step > step->index ||
            !is_alive(sts_recording_get_storage(recording, tensor->storage), step->index))
            continue;
        StsResidents *own = find_device(all, tensor->device, false);
        if (own != NULL)
            add_name(own, tensor->name);
    }
    g_array_sort(all, compare_devices);
    return all;
}

char *sts_residents_describe(const StsResidents *self) {
    StsBytesText all = sts_bytes_text(self->bytes);
    int64_t parameters = self->bytes_by_role[STS_MEMORY_ROLE_PARAMETER];
    GString *text = g_string_new(NULL);
    if (parameters > 0)
        /* Translators: of a device; both are sizes such as "96 B". */
        g_string_printf(text, _("holds %s, of which %s are parameters"), all.text,
                        sts_bytes_text(parameters).text);
    else
        g_string_printf(text, _("holds %s"), all.text);
    for (int i = 0; i < self->n_names; i++)
        g_string_append_printf(text, "%s%s", i == 0 ? " · " : ", ", self->names[i]);
    if (self->has_more_names)
        g_string_append(text, ", …");
    return g_string_free(text, FALSE);
}
