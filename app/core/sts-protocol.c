#include "app/core/sts-protocol.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "app/core/sts-time-bounds.h"

#define REQUEST_TYPE "(ayayayaayiibixtbixi(iiiii)baayi)"
#define DEFAULT_MEMORY_LIMIT (INT64_C(2) << 30)

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(STS_N_FDS * sizeof(int))];
} Descriptors;

const char *sts_output_get_cut_notice(void) {
    return _("\n[The rest of the output was not kept.]\n");
}

static void take_variant(StsRequest *self, GVariant *variant) {
    StsRunOptions *options = &self->options;
    StsRepeatPlan *repeat = &options->repeat;
    gint32 mode, device, level;
    gboolean has_scratch_folder, is_replay, is_compared;
    self->encoded = g_variant_ref_sink(variant);
    g_variant_get(variant, "(^&ay^&ay^&ay^a&ayiibixtbixi(iiiii)b^a&ayi)", &options->text,
                  &options->path, &options->working_folder, &options->import_paths, &mode, &device,
                  &has_scratch_folder, &options->time_limit_ms, &options->memory_limit, &self->seed,
                  &is_replay, &options->n_gpus, &options->gpu_memory, &level, &repeat->first_step,
                  &repeat->n_steps, &repeat->n_warmups, &repeat->n_repeats, &repeat->time_limit_ms,
                  &is_compared, &options->arguments, &options->n_ranks);
    options->is_compared = is_compared;
    options->level = level;
    options->mode = mode;
    options->device = device;
    options->has_scratch_folder = has_scratch_folder;
    self->is_replay = is_replay;
}

int64_t sts_memory_get_installed(void) {
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

static int64_t default_memory_limit(void) {
    return MIN(DEFAULT_MEMORY_LIMIT, sts_memory_get_installed() / 2);
}

void sts_request_init(StsRequest *self, const StsRunOptions *options, uint64_t seed,
                      bool is_replay) {
    static const char *const no_paths[] = {NULL};
    g_autofree char *path = options->path != NULL ? g_canonicalize_filename(options->path, NULL)
                                                  : g_strdup(STS_UNTITLED_SCRIPT);
    g_autofree char *folder = g_path_get_dirname(path);
    const StsRepeatPlan *repeat = &options->repeat;
    take_variant(
        self,
        g_variant_new(
            "(^ay^ay^ay^aayiibixtbixi(iiiii)b^aayi)", options->text, path,
            options->working_folder != NULL ? options->working_folder : folder,
            options->import_paths != NULL ? options->import_paths : no_paths, options->mode,
            options->device, options->has_scratch_folder,
            options->time_limit_ms > 0 ? options->time_limit_ms : sts_time_bounds_get_live_run(),
            options->memory_limit > 0 ? options->memory_limit : default_memory_limit(), seed,
            is_replay, options->n_gpus, options->gpu_memory, options->level, repeat->first_step,
            repeat->n_steps, repeat->n_warmups, repeat->n_repeats, repeat->time_limit_ms,
            options->is_compared, options->arguments != NULL ? options->arguments : no_paths,
            options->n_ranks));
}

void sts_request_init_from_bytes(StsRequest *self, GBytes *bytes) {
    take_variant(self, g_variant_new_from_bytes(G_VARIANT_TYPE(REQUEST_TYPE), bytes, FALSE));
}

bool sts_request_is_confined(const StsRequest *self) {
    return self->options.mode == STS_RUN_LIVE || self->is_replay;
}

void sts_request_clear(StsRequest *self) {
    g_free((void *)self->options.import_paths);
    g_free((void *)self->options.arguments);
    g_clear_pointer(&self->encoded, g_variant_unref);
    *self = (StsRequest){0};
}

bool sts_order_send(int socket, const StsOrder *order, const int *fds) {
    Descriptors descriptors = {.space = {0}};
    struct iovec data = {(void *)order, sizeof *order};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
    if (fds != NULL) {
        descriptors.header.cmsg_level = SOL_SOCKET;
        descriptors.header.cmsg_type = SCM_RIGHTS;
        descriptors.header.cmsg_len = CMSG_LEN(STS_N_FDS * sizeof *fds);
        memcpy(descriptors.space + CMSG_LEN(0), fds, STS_N_FDS * sizeof *fds);
        message.msg_control = &descriptors;
        message.msg_controllen = sizeof descriptors;
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL)) >= 0;
}

bool sts_order_receive(int socket, StsOrder *order, int fds[STS_N_FDS]) {
    Descriptors descriptors = {.space = {0}};
    struct iovec data = {order, sizeof *order};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = &descriptors,
                             .msg_controllen = sizeof descriptors};
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != sizeof *order)
        return false;
    memcpy(fds, descriptors.space + CMSG_LEN(0), STS_N_FDS * sizeof *fds);
    return order->kind != STS_ORDER_START ||
           descriptors.header.cmsg_len == CMSG_LEN(STS_N_FDS * sizeof *fds);
}
