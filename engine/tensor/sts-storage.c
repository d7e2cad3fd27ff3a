#include "engine/tensor/sts-storage.h"

#include <glib/gi18n-lib.h>

#include "engine/tensor/device/sts-pinned.h"
#include "engine/tensor/device/sts-traffic.h"
#include "engine/tensor/sts-backend.h"
#include "engine/tensor/sts-compound.h"
#include "engine/tensor/sts-error.h"
#include "engine/tensor/sts-uncomputed.h"

/* Where only shapes exist, addresses are made up this far apart, so that they still tell a view
 * from a copy. */
#define MADE_UP_ADDRESS_SHIFT 40

static const StsAllocatorObserver *observer;
static int64_t limit, bytes_held;
static uint64_t bytes_on_cpu, peak_on_cpu; /* with or without values */

void sts_allocator_set_observer(const StsAllocatorObserver *new_observer) {
    observer = new_observer;
}

void sts_allocator_set_limit(int64_t n_bytes) { limit = n_bytes; }

int64_t sts_allocator_get_bytes(void) { return bytes_held; }

int64_t sts_traffic_get_cpu_peak(void) { return (int64_t)MIN(peak_on_cpu, INT64_MAX); }

static char *format_bytes(int64_t n_bytes) {
    return g_format_size_full((guint64)n_bytes, G_FORMAT_SIZE_IEC_UNITS);
}

static gboolean fail_allocation(StsDevice device, int64_t n_bytes, bool bounded, GError **error) {
    StsErrorFacts facts = {0, {n_bytes, bytes_held}};
    g_autofree char *asked = format_bytes(n_bytes), *held = format_bytes(bytes_held);
    g_autofree char *bound = format_bytes(limit);
    if (bounded)
        return sts_fail_with_facts(error, STS_ERROR_MEMORY_BOUND, facts,
                                   /* Translators: each %s is a size such as "1.5 MiB". */
                                   _("this tensor needs %s, with %s already held, and this run "
                                     "may hold %s; the Shapes only device needs no memory"),
                                   asked, held, bound);
    if (device.type == STS_DEVICE_CUDA)
        return sts_fail_with_facts(
            error, STS_ERROR_OUT_OF_MEMORY, facts,
            /* Translators: each %s is a size such as "1.5 MiB". */
            _("out of memory on this machine, where the simulated GPU keeps its "
              "values: this tensor needs %s, with %s already held; the Shapes only device needs no "
              "memory"),
            asked, held);
    return sts_fail_with_facts(error, STS_ERROR_OUT_OF_MEMORY, facts,
                               /* Translators: a device such as "cpu", then two sizes. */
                               _("out of memory on %s: this tensor needs %s, with %s already "
                                 "held; the Shapes only device needs no memory"),
                               sts_device_name(device).text, asked, held);
}

static bool has_allocator(const StsStorage *self) {
    return self->device.type == STS_DEVICE_CUDA && sts_gpus_get_count() > 0;
}

static bool is_on_real_gpu(const StsStorage *self) {
    return has_allocator(self) && !sts_gpus_get(self->device.index)->simulated;
}

/* A GPU's allocator reports for itself. */
static void report_on_cpu(const StsStorage *self, StsCacheAction action) {
    if (self->device.type != STS_DEVICE_CPU)
        return;
    if (action == STS_CACHE_ALLOC)
        bytes_on_cpu += (uint64_t)self->n_bytes;
    else if (action == STS_CACHE_FREE)
        bytes_on_cpu -= (uint64_t)self->n_bytes;
    peak_on_cpu = MAX(peak_on_cpu, bytes_on_cpu);
    if (sts_traffic_observer != NULL)
        sts_traffic_observer->memory(&(StsMemoryChange){action, -1, self->address, self->n_bytes,
                                                        self->n_bytes,
                                                        .allocated = (int64_t)bytes_on_cpu});
}

static gboolean take_from_backend(StsStorage *self, GError **error) {
    if (limit > 0 && self->n_bytes > limit - bytes_held)
        return fail_allocation(self->device, self->n_bytes, true, error);
    if (self->pinned && sts_pinned_is_real()) {
        self->data = sts_pinned_allocate(self->n_bytes, error);
        bytes_held += self->data != NULL ? self->n_bytes : 0;
        return self->data != NULL;
    }
    self->data = sts_backend_lookup(self->device.type)->allocate(self->device.index, self->n_bytes);
    if (self->data == NULL) {
        report_on_cpu(self, STS_CACHE_OUT_OF_MEMORY);
        return fail_allocation(self->device, self->n_bytes, false, error);
    }
    bytes_held += self->n_bytes;
    return TRUE;
}

static gboolean allocate_on_gpu(StsStorage *self, GError **error) {
    StsGpuDevice *gpu = sts_gpus_open(self->device.index, error);
    if (gpu == NULL || self->n_bytes == 0)
        return gpu != NULL;
    self->block = sts_gpu_allocate(gpu, self->n_bytes, error);
    if (self->block == NULL)
        return FALSE;
    self->address = self->block->address;
    if (!gpu->simulated)
        self->data = GSIZE_TO_POINTER(self->address);
    if (!gpu->simulated || !self->has_values || take_from_backend(self, error))
        return TRUE;
    sts_cache_release(gpu->cache, self->block);
    return FALSE;
}

/* Fills in `data`, `address` and `block`. */
static gboolean allocate(StsStorage *self, GError **error) {
    static uint64_t n_made_up;
    if (self->has_values && sts_backend_lookup(self->device.type) == NULL)
        return sts_fail(error, STS_ERROR_DEVICE,
                        _("there is no engine for the device %s; use the CPU, or Shapes only"),
                        sts_device_name(self->device).text);
    if (has_allocator(self))
        return allocate_on_gpu(self, error);
    if (self->n_bytes == 0 || self->device.type == STS_DEVICE_META)
        return TRUE;
    if (self->has_values && !take_from_backend(self, error))
        return FALSE;
    self->address = self->has_values ? (uintptr_t)self->data : ++n_made_up << MADE_UP_ADDRESS_SHIFT;
    report_on_cpu(self, STS_CACHE_ALLOC);
    return TRUE;
}

static void release_values(const StsStorage *self) {
    if (self->data == NULL || is_on_real_gpu(self))
        return;
    if (!self->pinned || !sts_pinned_release(self->data))
        sts_backend_lookup(self->device.type)
            ->release(self->device.index, self->data, self->n_bytes);
    bytes_held -= self->n_bytes;
}

static void release_memory(const StsStorage *self) {
    if (self->block != NULL)
        sts_cache_release(sts_gpus_get(self->device.index)->cache, self->block);
    if (self->n_bytes > 0)
        report_on_cpu(self, STS_CACHE_FREE);
    release_values(self);
}

static StsStorage *announce(StsStorage fields) {
    static uint64_t last_id;
    StsStorage *self = g_new(StsStorage, 1);
    *self = fields;
    self->references = 1;
    self->id = ++last_id;
    if (observer != NULL && observer->allocated != NULL)
        observer->allocated(self, observer->user_data);
    return self;
}

StsStorage *sts_storage_new(StsDevice device, int64_t n_bytes, GError **error) {
    StsStorage fields = {.device = sts_device_resolve(device),
                         .n_bytes = n_bytes,
                         .has_values = sts_device_has_values(device)};
    return allocate(&fields, error) ? announce(fields) : NULL;
}

StsStorage *sts_storage_new_borrowed(void *data, int64_t n_bytes, GDestroyNotify release,
                                     void *release_data) {
    return announce((StsStorage){.device = STS_CPU,
                                 .data = data,
                                 .address = (uintptr_t)data,
                                 .n_bytes = n_bytes,
                                 .has_values = true,
                                 .borrowed = true,
                                 .release = release,
                                 .release_data = release_data});
}

StsStorage *sts_storage_new_hollow(StsDevice device, int64_t n_bytes, GDestroyNotify release,
                                   void *release_data) {
    return announce((StsStorage){
        .device = device, .n_bytes = n_bytes, .release = release, .release_data = release_data});
}

static gboolean move_house(StsStorage *self, int64_t n_bytes, bool pinned, bool keeps_bytes,
                           GError **error) {
    static const int64_t step = 1;
    StsStorage moved = {.device = self->device,
                        .n_bytes = n_bytes,
                        .pinned = pinned,
                        .has_values = self->has_values};
    if (!allocate(&moved, error))
        return FALSE;
    StsOperand from = {self->data, STS_UINT8, self->device.index, 1, &self->n_bytes, &step};
    StsOperand to = from;
    to.data = moved.data;
    if (keeps_bytes && from.data != NULL &&
        !sts_backend_lookup(self->device.type)->copy(to, from, error)) {
        release_memory(&moved);
        return FALSE;
    }
    release_memory(self);
    self->data = moved.data;
    self->address = moved.address;
    self->block = moved.block;
    self->n_bytes = n_bytes;
    self->pinned = pinned;
    return TRUE;
}

gboolean sts_storage_pin(StsStorage *self, bool keeps_bytes, GError **error) {
    if (!self->pinned && self->data != NULL && !self->borrowed && !self->exported &&
        sts_pinned_is_real())
        return move_house(self, self->n_bytes, true, keeps_bytes, error);
    self->pinned = true;
    return TRUE;
}

gboolean sts_storage_grow(StsStorage *self, int64_t n_bytes, GError **error) {
    if (n_bytes <= self->n_bytes)
        return TRUE;
    if (self->borrowed || self->exported)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("this tensor cannot grow, because NumPy, a buffer or a file shares its "
                          "memory; clone() it first"));
    if (!move_house(self, n_bytes, self->pinned, true, error))
        return FALSE;
    if (observer != NULL && observer->resized != NULL)
        observer->resized(self, observer->user_data);
    return TRUE;
}

gboolean sts_fail_uncomputed(GError **error) {
    return sts_fail(error, STS_ERROR_NO_VALUES,
                    _("this needs values that a kernel of the script’s would have computed, and "
                      "only a real GPU runs one; use Run, or “stridescope run”, on a machine that "
                      "has one"));
}

gboolean sts_storage_forget_values(StsStorage *self, GError **error) {
    if (!self->has_values || self->n_bytes == 0)
        return TRUE;
    if (self->borrowed || self->exported)
        return sts_fail_uncomputed(error);
    release_values(self);
    self->data = NULL;
    self->has_values = false;
    if (observer != NULL && observer->resized != NULL)
        observer->resized(self, observer->user_data);
    return TRUE;
}

void sts_storage_mark_exported(StsStorage *self) {
    if (self->exported)
        return;
    self->exported = true;
    if (observer != NULL && observer->exported != NULL)
        observer->exported(self, observer->user_data);
}

bool sts_storage_is_readable(const StsStorage *self) {
    return self->has_values && !is_on_real_gpu(self);
}

StsStorage *sts_storage_ref(StsStorage *self) {
    self->references++;
    return self;
}

void sts_storage_unref(StsStorage *self) {
    if (--self->references > 0)
        return;
    if (observer != NULL && observer->freed != NULL)
        observer->freed(self, observer->user_data);
    if (self->release != NULL)
        self->release(self->release_data);
    else if (!self->borrowed)
        release_memory(self);
    g_free(self);
}
