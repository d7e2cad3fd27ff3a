#include "engine/tensor/device/sts-gpus.h"

#include <glib/gi18n-lib.h>

#include "engine/tensor/device/sts-segments.h"
#include "engine/tensor/device/sts-traffic.h"
#include "engine/tensor/sts-backend.h"
#include "engine/tensor/sts-error.h"

struct StsGpuSettings sts_gpu_settings;

static StsGpuDevice gpus[STS_MAX_CARDS];
static int n_gpus;
static StsGpuRole current_role = STS_GPUS_AVAILABLE;
static void (*announce_stand_in)(void);
static void (*finder)(void);
static struct {
    bool is_set;
    uint64_t value;
} common_seed;
static _Thread_local int64_t current_streams[STS_MAX_CARDS];

static void report_change(StsCacheAction action, const StsBlock *block, void *user_data) {
    const StsGpuDevice *self = user_data;
    bool is_segment = action == STS_CACHE_SEGMENT_ALLOC || action == STS_CACHE_SEGMENT_FREE;
    sts_segments_note_change(self, action, block);
    if (sts_traffic_observer != NULL)
        sts_traffic_observer->memory(&(StsMemoryChange){
            .action = action,
            .gpu = self->index,
            .address = block->address,
            .size = is_segment ? block->size : block->requested,
            .block_size = block->size,
            .stream = block->stream,
            .allocated = sts_cache_get_current(self->cache, STS_STAT_ALLOCATED_BYTES),
            .reserved = sts_cache_get_current(self->cache, STS_STAT_RESERVED_BYTES),
        });
}

static StsGpuDevice *add(const char *name, int64_t capacity, StsSegmentSource source) {
    StsGpuDevice *self = &gpus[n_gpus];
    *self = (StsGpuDevice){n_gpus++, name, .capacity = capacity, .cache = sts_cache_new(&source),
                           .generator = self->generator};
    sts_cache_set_observer(self->cache, report_change, self);
    if (self->generator == NULL && common_seed.is_set)
        sts_generator_seed(sts_gpu_get_generator(self), common_seed.value);
    return self;
}

void sts_gpus_add_real(const char *name, int64_t capacity, const StsGpuDriver *driver,
                       bool emulated) {
    g_return_if_fail(n_gpus < STS_MAX_CARDS);
    StsGpuDevice *self = add(name, capacity, sts_segments_of_driver(&gpus[n_gpus]));
    self->driver = driver;
    self->emulated = emulated;
}

void sts_gpus_add_simulated(int64_t capacity) {
    g_return_if_fail(n_gpus < STS_MAX_CARDS);
    StsGpuDevice *self =
        add("Stridescope simulated GPU", capacity, sts_card_as_source(&gpus[n_gpus].card));
    sts_card_init(&self->card, self->index, capacity);
    self->simulated = true;
}

void sts_gpus_remove_all(void) {
    for (; n_gpus > 0; n_gpus--) {
        sts_cache_free(gpus[n_gpus - 1].cache);
        g_clear_error(&gpus[n_gpus - 1].refusal);
    }
}

void sts_gpus_set_finder(void (*find)(void)) { finder = find; }

void sts_gpus_find(void) {
    void (*find)(void) = finder;
    finder = NULL;
    if (find != NULL)
        find();
}

int sts_gpus_get_count(void) { return n_gpus; }

StsGpuDevice *sts_gpus_get(int index) { return &gpus[index]; }

StsGpuDevice *sts_gpus_open(int index, GError **error) {
    index = index < 0 ? sts_device_get_current_gpu() : index;
    sts_gpus_find();
    if (index >= n_gpus && gpus[0].driver != NULL) {
        sts_fail(error, STS_ERROR_DEVICE,
                 ngettext("there is no cuda:%d, since CUDA finds %d GPU here, numbered from 0; to "
                          "simulate more, use --device sim --gpus %d",
                          "there is no cuda:%d, since CUDA finds %d GPUs here, numbered from 0; to "
                          "simulate more, use --device sim --gpus %d",
                          n_gpus),
                 index, n_gpus, index + 1);
        return NULL;
    }
    if (index >= n_gpus) {
        sts_fail(error, STS_ERROR_DEVICE,
                 ngettext("there is no cuda:%d, since this run has %d GPU, numbered from 0; ask "
                          "for more with --gpus %d or in the window’s device menu",
                          "there is no cuda:%d, since this run has %d GPUs, numbered from 0; ask "
                          "for more with --gpus %d or in the window’s device menu",
                          n_gpus),
                 index, n_gpus, index + 1);
        return NULL;
    }
    StsGpuDevice *self = &gpus[index];
    if (self->is_open)
        return self;
    self->is_open = true;
    if (current_role == STS_GPUS_STAND_IN && announce_stand_in != NULL)
        announce_stand_in();
    announce_stand_in = NULL;
    if (sts_traffic_observer != NULL)
        sts_traffic_observer->opened(self);
    return self;
}

void sts_gpus_set_role(StsGpuRole role, void (*on_stand_in)(void)) {
    current_role = role;
    announce_stand_in = on_stand_in;
}

StsGpuRole sts_gpus_get_role(void) { return current_role; }

int64_t sts_gpu_get_stream(const StsGpuDevice *self) { return current_streams[self->index]; }

void sts_gpu_set_stream(const StsGpuDevice *self, int64_t stream) {
    current_streams[self->index] = stream;
}

int64_t sts_gpu_get_free(const StsGpuDevice *self) {
    int64_t n_free, total;
    if (self->driver != NULL && self->driver->measure_memory(self->index, &n_free, &total, NULL))
        return n_free;
    return self->capacity - sts_cache_get_current(self->cache, STS_STAT_RESERVED_BYTES);
}

static void begin_waiting(void) {
    if (sts_traffic_observer != NULL)
        sts_traffic_observer->beginning();
}

static gboolean end_waiting(const char *reason, gboolean done) {
    if (sts_traffic_observer != NULL)
        sts_traffic_observer->waited(reason);
    return done;
}

gboolean sts_gpu_wait(const StsGpuDevice *self, const char *reason, GError **error) {
    begin_waiting();
    return end_waiting(reason,
                       sts_backend_lookup(STS_DEVICE_CUDA)->synchronize(self->index, error));
}

gboolean sts_gpu_wait_for_stream(const StsGpuDevice *self, int64_t stream, const char *reason,
                                 GError **error) {
    if (self->driver == NULL)
        return sts_gpu_wait(self, reason, error);
    begin_waiting();
    return end_waiting(reason, self->driver->wait_for_stream(self->index, stream, error));
}

gboolean sts_gpu_wait_for_event(const StsGpuDevice *self, StsGpuEvent *event, const char *reason,
                                GError **error) {
    begin_waiting();
    return end_waiting(reason, self->driver->wait_for_event(event, error));
}

gboolean sts_gpus_settle(GError **error) {
    for (int index = 0; index < n_gpus; index++)
        if (gpus[index].is_open && gpus[index].driver != NULL &&
            !sts_backend_lookup(STS_DEVICE_CUDA)->synchronize(index, error))
            return FALSE;
    return TRUE;
}

StsGpuSizeText sts_gpu_size_text(int64_t n_bytes) {
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    StsGpuSizeText size;
    double amount = (double)n_bytes / 1024;
    size_t unit = 0;
    for (; amount > 1024; unit++)
        amount /= 1024;
    if (n_bytes <= 1024)
        g_snprintf(size.text, sizeof size.text, ngettext("%d byte", "%d bytes", (gulong)n_bytes),
                   (int)n_bytes);
    else
        g_snprintf(size.text, sizeof size.text, "%.2f %s", amount, units[unit]);
    return size;
}

static void fail_out_of_memory(const StsGpuDevice *self, int64_t n_bytes, GError **error) {
    int64_t allocated = sts_cache_get_current(self->cache, STS_STAT_ALLOCATED_BYTES);
    int64_t reserved = sts_cache_get_current(self->cache, STS_STAT_RESERVED_BYTES);
    g_autofree char *device =
        sts_device_dup_label((StsDevice){STS_DEVICE_CUDA, self->index}, self->simulated);
    sts_fail_with_facts(
        error, STS_ERROR_OUT_OF_MEMORY, (StsErrorFacts){self->index, {n_bytes, allocated}},
        /* Translators: keep "CUDA out of memory" in English, since scripts look for it. The first
         * %s is a device such as "cuda:0", and the others are sizes such as "20.00 MiB". */
        _("CUDA out of memory on %s: tried to allocate %s for a tensor of %s, with %s free of %s; "
          "tensors hold %s, and the gaps between them %s; delete tensors that are no longer "
          "needed, or use a smaller batch or dtype"),
        device, sts_gpu_size_text(MAX(sts_cache_get_segment_size(n_bytes), n_bytes)).text,
        sts_gpu_size_text(n_bytes).text, sts_gpu_size_text(sts_gpu_get_free(self)).text,
        sts_gpu_size_text(self->capacity).text, sts_gpu_size_text(allocated).text,
        sts_gpu_size_text(reserved - allocated).text);
}

StsBlock *sts_gpu_allocate(StsGpuDevice *self, int64_t n_bytes, GError **error) {
    StsBlock *block = sts_cache_allocate(self->cache, n_bytes, sts_gpu_get_stream(self));
    g_autoptr(GError) refusal = g_steal_pointer(&self->refusal);
    /* A GPU can be too full even for a context, and then it has no figures to give. */
    int64_t n_free, total;
    if (block == NULL && refusal != NULL &&
        (refusal->code != STS_ERROR_OUT_OF_MEMORY ||
         !self->driver->measure_memory(self->index, &n_free, &total, NULL)))
        sts_fail(error, refusal->code, "%s", refusal->message);
    else if (block == NULL)
        fail_out_of_memory(self, n_bytes, error);
    return block;
}

StsGenerator *sts_gpu_get_generator(StsGpuDevice *self) {
    if (self->generator == NULL) {
        self->generator = sts_generator_new_for((StsDevice){STS_DEVICE_CUDA, self->index});
        sts_generator_seed_from_entropy(self->generator);
    }
    return self->generator;
}

void sts_gpus_seed_all(uint64_t seed) {
    common_seed.is_set = true;
    common_seed.value = seed;
    for (int index = 0; index < n_gpus; index++)
        sts_generator_seed(sts_gpu_get_generator(&gpus[index]), seed);
}
