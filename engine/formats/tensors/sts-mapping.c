#include "engine/formats/tensors/sts-mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

/* Touching one page maps its neighbours too, which adds up over a checkpoint's small tensors. */
#define MAX_COPIED_BYTES (1 << 16)
#define MAX_INFLATE_STEP (1 << 30)

/* Guards are reused and never freed, so that the signal handler can walk them without a lock. */
typedef struct Guard {
    _Atomic(uint8_t *) start;
    atomic_size_t length;
    atomic_bool was_hit;
    struct Guard *next;
} Guard;

struct StsMapping {
    const uint8_t *data;
    int64_t size;
    GBytes *bytes; /* or else the rest */
    int fd;
    struct timespec modified;
    Guard *guard;
};

static _Atomic(Guard *) guards;
static GMutex guards_lock;
static struct sigaction earlier_action;
static size_t page_size;

static void on_bus_error(int number, siginfo_t *info, void *context) {
    for (Guard *guard = guards; guard != NULL && info->si_code > 0; guard = guard->next) {
        uint8_t *start = guard->start;
        size_t at = (uintptr_t)info->si_addr - (uintptr_t)start, length = guard->length;
        if (start == NULL || at >= length)
            continue;
        at -= at % page_size;
        guard->was_hit = true;
        if (mmap(start + at, length - at, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED)
            return;
    }
    /* Not ours: a fault happens again, and goes where it would have gone. */
    sigaction(SIGBUS, &earlier_action, NULL);
    if (info->si_code <= 0)
        (void)raise(SIGBUS);
}

static Guard *start_guarding(uint8_t *start, size_t length) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&guards_lock);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO}, current;
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    if (sigaction(SIGBUS, &action, &current) == 0 && current.sa_sigaction != on_bus_error)
        earlier_action = current;
    Guard *guard = guards;
    while (guard != NULL && guard->start != NULL)
        guard = guard->next;
    if (guard == NULL) {
        guard = g_new0(Guard, 1);
        guard->next = guards;
        guards = guard;
    }
    guard->was_hit = false;
    guard->length = length;
    guard->start = start;
    return guard;
}

static void *fail_errno(int number, GError **error) {
    g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(number), g_strerror(number));
    return NULL;
}

StsMapping *sts_mapping_open(const char *path, bool is_writable, GError **error) {
    g_autoptr(StsMapping) self = g_atomic_rc_box_new0(StsMapping);
    struct stat status;
    self->data = (const uint8_t *)"";
    self->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (self->fd < 0 || fstat(self->fd, &status) != 0)
        return fail_errno(errno, error);
    if (!S_ISREG(status.st_mode))
        return fail_errno(S_ISDIR(status.st_mode) ? EISDIR : ESPIPE, error);
    self->modified = status.st_mtim;
    if (status.st_size == 0)
        return g_steal_pointer(&self);
    void *data = mmap(NULL, status.st_size, PROT_READ | (is_writable ? PROT_WRITE : 0),
                      MAP_PRIVATE | MAP_NORESERVE, self->fd, 0);
    if (data == MAP_FAILED)
        return fail_errno(errno, error);
    self->data = data;
    self->size = status.st_size;
    self->guard = start_guarding(data, self->size);
    return g_steal_pointer(&self);
}

StsMapping *sts_mapping_new(GBytes *bytes) {
    StsMapping *self = g_atomic_rc_box_new0(StsMapping);
    self->fd = -1;
    self->bytes = g_bytes_ref(bytes);
    self->size = (int64_t)g_bytes_get_size(bytes);
    self->data = self->size > 0 ? g_bytes_get_data(bytes, NULL) : "";
    return self;
}

static void clear(gpointer data) {
    StsMapping *self = data;
    if (self->guard != NULL) {
        self->guard->start = NULL;
        munmap((void *)self->data, self->size);
    }
    if (self->fd >= 0)
        close(self->fd);
    g_bytes_unref(self->bytes);
}

StsMapping *sts_mapping_ref(StsMapping *self) { return g_atomic_rc_box_acquire(self); }
void sts_mapping_unref(StsMapping *self) { g_atomic_rc_box_release_full(self, clear); }
int64_t sts_mapping_get_size(const StsMapping *self) { return self->size; }
const uint8_t *sts_mapping_get_data(const StsMapping *self) { return self->data; }
bool sts_mapping_is_of_file(const StsMapping *self) { return self->fd >= 0; }

bool sts_mapping_holds(const StsMapping *self, int64_t offset, int64_t length) {
    return offset >= 0 && length >= 0 && offset <= self->size && length <= self->size - offset;
}

bool sts_mapping_read(const StsMapping *self, int64_t offset, void *bytes, int64_t length) {
    if (!sts_mapping_holds(self, offset, length))
        return false;
    if (self->fd < 0 && length > 0)
        memcpy(bytes, self->data + offset, length);
    for (int64_t done = 0, got; self->fd >= 0 && done < length; done += got) {
        got =
            TEMP_FAILURE_RETRY(pread(self->fd, (char *)bytes + done, length - done, offset + done));
        if (got <= 0)
            return false;
    }
    return true;
}

GBytes *sts_mapping_slice(StsMapping *self, int64_t offset, int64_t length) {
    return g_bytes_new_with_free_func(self->data + offset, length,
                                      (GDestroyNotify)sts_mapping_unref, sts_mapping_ref(self));
}

static gboolean fail_changed(GError **error) {
    return STS_REFUSE(error, DAMAGED, _("It has changed since it was opened. Open it again."));
}

gboolean sts_mapping_check(const StsMapping *self, GError **error) {
    struct stat status;
    if (self->guard == NULL ||
        (!self->guard->was_hit && fstat(self->fd, &status) == 0 && status.st_size == self->size &&
         status.st_mtim.tv_sec == self->modified.tv_sec &&
         status.st_mtim.tv_nsec == self->modified.tv_nsec))
        return TRUE;
    return fail_changed(error);
}

gboolean sts_mapping_fail_cut(const StsMapping *self, int64_t n_needed, GError **error) {
    return STS_REFUSE(error, DAMAGED,
                      _("It is cut short: it has %lld bytes, and its contents need at least %lld."),
                      STS_LL(self->size), STS_LL(n_needed));
}

void *sts_formats_allocate(int64_t n_bytes, int64_t budget, GError **error) {
    void *memory = n_bytes >= 0 && n_bytes <= budget ? g_try_malloc(MAX(n_bytes, 1)) : NULL;
    if (memory != NULL)
        return memory;
    g_autofree char *size = g_format_size_full(n_bytes, G_FORMAT_SIZE_IEC_UNITS);
    return sts_formats_fail(error, STS_FORMATS_ERROR_TOO_LARGE,
                            _("The values would take %s, which is too much for this computer’s "
                              "memory."),
                            size);
}

static bool inflate_start(const StsMapping *self, const StsExtent *extent, uint8_t *bytes,
                          int64_t length) {
    const uint8_t *packed = self->data + extent->offset;
    z_stream zlib = {.next_in = (uint8_t *)packed, .next_out = bytes};
    int status = inflateInit2(&zlib, -MAX_WBITS);
    while (status == Z_OK && zlib.next_out < bytes + length) {
        zlib.avail_in = MIN(packed + extent->n_packed - zlib.next_in, MAX_INFLATE_STEP);
        zlib.avail_out = MIN(bytes + length - zlib.next_out, MAX_INFLATE_STEP);
        status = inflate(&zlib, Z_NO_FLUSH);
    }
    bool is_whole = zlib.next_out == bytes + length;
    inflateEnd(&zlib);
    return is_whole && (length < extent->n_bytes || crc32_z(0, bytes, length) == extent->crc);
}

GBytes *sts_mapping_extract(StsMapping *self, const StsExtent *extent, int64_t start,
                            int64_t length, bool needs_copy, int64_t budget, GError **error) {
    if (!extent->is_deflated && !needs_copy && length > MAX_COPIED_BYTES)
        return sts_mapping_slice(self, extent->offset + start, length);
    int64_t n_before = extent->is_deflated ? start : 0;
    g_autofree uint8_t *bytes = sts_formats_allocate(n_before + length, budget, error);
    if (bytes == NULL)
        return NULL;
    if (!extent->is_deflated && !sts_mapping_read(self, extent->offset + start, bytes, length)) {
        fail_changed(error);
        return NULL;
    }
    if (extent->is_deflated && !inflate_start(self, extent, bytes, start + length))
        return sts_formats_fail(error, STS_FORMATS_ERROR_DAMAGED,
                                _("Its compressed data is damaged."));
    if (n_before > 0)
        memmove(bytes, bytes + n_before, length);
    return g_bytes_new_take(g_steal_pointer(&bytes), length);
}
