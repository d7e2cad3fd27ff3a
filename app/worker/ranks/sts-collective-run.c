/* One collective: the members meet, a library moves the bytes, and the recording is told. */
#include "app/worker/ranks/sts-groups.h"

#include <glib/gi18n-lib.h>

#include "app/worker/ranks/sts-libraries.h"
#include "app/worker/sts-recorder-private.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-trace.h"
#include "engine/tensor/device/sts-traffic.h"

/* As the timeline shows them. */
static const char *const mpi_names[STS_N_COLLECTIVES] = {
    "MPI_Allreduce", "MPI_Reduce",  "MPI_Reduce_scatter", "MPI_Bcast",  "MPI_Allgather",
    "MPI_Gather",    "MPI_Scatter", "MPI_Alltoall",       "MPI_Barrier"};
static const char *const nccl_names[STS_N_COLLECTIVES] = {
    "ncclAllReduce", "ncclReduce",    "ncclReduceScatter", "ncclBroadcast",
    "ncclAllGather", "ncclSend/Recv", "ncclSend/Recv",     "ncclSend/Recv"};

static bool is_on_real_gpu(StsDevice device) {
    return device.type == STS_DEVICE_CUDA && !sts_gpus_get(device.index)->simulated;
}

bool sts_preview_read(StsTensor *flat, int n_pieces, double *preview) {
    if (!sts_tensor_has_values(flat) || sts_dtype_kind(flat->dtype) == STS_KIND_COMPLEX)
        return false;
    const StsTrafficObserver *observer = g_steal_pointer(&sts_traffic_observer);
    bool is_read = true;
    for (int piece = 0; piece < n_pieces && is_read; piece++) {
        int64_t start = sts_piece_get_start(flat->numel, n_pieces, piece);
        int64_t count = MIN(sts_piece_get_start(flat->numel, n_pieces, piece + 1) - start,
                            STS_PREVIEW_ELEMENTS);
        StsLayout layout;
        sts_layout_init(&layout, 1, &count);
        layout.offset = flat->offset + (count > 0 ? start : 0);
        g_autoptr(StsTensor) part =
            sts_tensor_new_on_storage(flat->storage, &layout, flat->dtype, NULL);
        g_autoptr(StsTensor) host = part != NULL ? sts_tensor_to_host(part, NULL) : NULL;
        is_read = host != NULL;
        for (int64_t i = 0; is_read && i < count; i++)
            preview[(int64_t)piece * STS_PREVIEW_ELEMENTS + i] =
                sts_scalar_load(flat->dtype, (char *)sts_tensor_get_data(host) +
                                                 i * (int64_t)sts_dtype_size(flat->dtype))
                    .real;
    }
    sts_traffic_observer = observer;
    return is_read;
}

void sts_collective_write(const StsCollectiveRecord *record) {
    StsWriter *writer = sts_recorder_get_writer();
    int step, line;
    sts_trace_get_place(&step, &line);
    if (writer == NULL || step == 0)
        return;
    sts_writer_begin(writer, STS_TAG_COLLECTIVE);
    sts_writer_put_i32(writer, step - 1);
    sts_writer_put_string(writer, sts_collective_name(record->kind));
    sts_writer_put_string(writer, sts_combiner_name(record->combiner));
    sts_writer_put_string(writer, record->library);
    sts_writer_put_string(writer, sts_dtype_name(record->dtype));
    sts_writer_put_i64(writer, record->count);
    sts_writer_put_i32(writer, record->own);
    sts_writer_put_i32(writer, record->root);
    sts_writer_put_i32(writer, record->n_members);
    int n_values =
        sts_collective_count_pieces(record->kind, record->n_members) * STS_PREVIEW_ELEMENTS;
    for (int place = 0; place < record->n_members; place++) {
        const StsMember *member = &record->members[place];
        sts_writer_put_i32(writer, member->rank);
        sts_writer_put_string(writer, sts_device_name(member->device).text);
        sts_writer_put_i32(writer, member->preview != NULL ? n_values : 0);
        for (int i = 0; member->preview != NULL && i < n_values; i++)
            sts_writer_put_f64(writer, member->preview[i]);
    }
    sts_writer_end(writer);
}

static void record(const StsGroup *group, const StsCollective *collective, const StsNotice *own,
                   const char *library) {
    StsCollectiveRecord record = {collective->kind,  collective->combiner, library,
                                  collective->dtype, collective->count,    group->place,
                                  collective->root,  group->size};
    for (int place = 0; place < group->size; place++) {
        const StsNotice *notice = place == group->place ? own : sts_group_get_notice(group, place);
        record.members[place] = (StsMember){group->ranks[place], notice->device,
                                            notice->has_preview ? notice->preview : NULL};
    }
    sts_collective_write(&record);
}

/* Narrow integers wrap on the way back, and a bool is whatever is not 0. */
static StsDtype choose_dtype(const StsCollective *collective, bool uses_nccl) {
    StsDtype dtype = collective->dtype;
    if (!sts_collective_reduces(collective->kind))
        return dtype;
    if (dtype < STS_INT32)
        return STS_INT32;
    return (dtype == STS_FLOAT16 || dtype == STS_BFLOAT16) && !uses_nccl ? STS_FLOAT32 : dtype;
}

/* Returns: (transfer full): @tensor, or room for it that the library can work on. */
static StsTensor *stage(StsTensor *tensor, StsDtype dtype, bool uses_nccl, GError **error) {
    StsDevice device = sts_tensor_get_device(tensor);
    bool needs_host = is_on_real_gpu(device) && !uses_nccl;
    if (tensor->dtype == dtype && !needs_host)
        return sts_tensor_ref(tensor);
    return sts_tensor_new(1, &tensor->numel, dtype, uses_nccl ? device : STS_CPU, error);
}

static gboolean open_nccl(StsGroup *group, int gpu, GError **error) {
    if (group->nccl != NULL)
        return gpu == group->nccl_gpu ||
               sts_fail(error, STS_ERROR_DEVICE,
                        _("this rank has used cuda:%d with this group, and NCCL cannot change to "
                          "cuda:%d; give each rank one GPU"),
                        group->nccl_gpu, gpu);
    group->nccl_gpu = gpu;
    return sts_libraries_check(
        "NCCL",
        sts_libraries_get_nccl(NULL)->open_group(&sts_group_get_notice(group, 0)->nccl_id,
                                                 group->place, group->size, gpu, &group->nccl),
        error);
}

static gboolean deliver(StsGroup *group, StsParcel *parcel, bool uses_nccl, GError **error) {
    if (!uses_nccl) {
        const StsMpiTable *mpi = sts_groups_get_mpi(error);
        return mpi != NULL && sts_libraries_check("MPI", mpi->run(group->mpi, parcel), error);
    }
    const StsGpuDevice *gpu = sts_gpus_get(parcel->gpu);
    parcel->stream = gpu->driver->get_stream_handle(gpu->index, sts_gpu_get_stream(gpu));
    return open_nccl(group, gpu->index, error) &&
           sts_libraries_check("NCCL", sts_libraries_get_nccl(NULL)->run(group->nccl, parcel),
                               error);
}

static gboolean move(StsGroup *group, const StsCollective *collective, bool uses_nccl,
                     GError **error) {
    StsTensor *input = collective->input, *output = collective->output;
    StsDtype dtype = choose_dtype(collective, uses_nccl);
    g_autoptr(StsTensor) from = NULL, to = NULL;
    if (input != NULL && ((from = stage(input, dtype, uses_nccl, error)) == NULL ||
                          (from != input && !sts_tensor_copy(from, input, error))))
        return FALSE;
    if (output != NULL && (to = output == input ? sts_tensor_ref(from)
                                                : stage(output, dtype, uses_nccl, error)) == NULL)
        return FALSE;
    bool is_cut = collective->kind != STS_COLLECTIVE_ALL_REDUCE;
    int n_parts = is_cut ? sts_collective_count_pieces(collective->kind, group->size) : 1;
    StsParcel parcel = {collective->kind,
                        collective->combiner == STS_COMBINER_AVG ? STS_COMBINER_SUM
                                                                 : collective->combiner,
                        sts_dtype_to_real(dtype),
                        collective->count / n_parts * (int64_t)sts_dtype_size(dtype),
                        collective->root,
                        group->place,
                        group->size,
                        from != NULL ? sts_tensor_get_data(from) : NULL,
                        to != NULL ? sts_tensor_get_data(to) : NULL,
                        collective->device.index};
    return deliver(group, &parcel, uses_nccl, error) &&
           (to == output || sts_tensor_copy(output, to, error));
}

static bool choose_nccl(const StsGroup *group, const StsCollective *collective) {
    static bool has_said;
    if (!group->prefers_nccl || group->size == 1 || !is_on_real_gpu(collective->device) ||
        collective->combiner >= STS_COMBINER_BAND)
        return false;
    g_autoptr(GError) error = NULL;
    if (sts_libraries_get_nccl(&error) == NULL && !has_said && sts_rank.number == 0) {
        g_autofree char *notice = g_strdup_printf(
            _("%s. Collectives go through main memory and MPI instead."), error->message);
        (void)fprintf(stderr, "stridescope: %s\n", notice);
        has_said = true;
    }
    return error == NULL;
}

static gboolean write_notice(const StsGroup *group, const StsCollective *collective,
                             StsNotice *notice, GError **error) {
    *notice =
        (StsNotice){.dtype = collective->dtype,
                    .combiner = collective->combiner,
                    .root = collective->root,
                    .count = collective->kind != STS_COLLECTIVE_BARRIER ? collective->count : -1,
                    .uses_nccl = choose_nccl(group, collective),
                    .device = collective->device};
    g_strlcpy(notice->call, sts_collective_name(collective->kind), sizeof notice->call);
    bool is_wanted = sts_rank.board != NULL ? sts_rank.board->wants_previews
                                            : sts_recorder_get_writer() != NULL &&
                                                  sts_rank.run.options.level == STS_LEVEL_INSPECT;
    sts_clock_pause();
    notice->has_preview =
        is_wanted && collective->input != NULL &&
        sts_preview_read(collective->input,
                         sts_collective_count_pieces(collective->kind, group->size),
                         notice->preview);
    sts_clock_resume();
    return !notice->uses_nccl || group->nccl != NULL || group->place != 0 ||
           sts_libraries_check("NCCL", sts_libraries_get_nccl(NULL)->make_id(&notice->nccl_id),
                               error);
}

/* NCCL would only say "invalid usage". */
static gboolean check_gpus(const StsGroup *group, GError **error) {
    for (int a = 0; a < group->size; a++)
        for (int b = 0; b < a; b++)
            if (sts_device_equal(sts_group_get_notice(group, a)->device,
                                 sts_group_get_notice(group, b)->device) &&
                g_getenv("CUDA_VISIBLE_DEVICES") == NULL)
                return sts_fail(
                    error, STS_ERROR_DEVICE,
                    _("ranks %d and %d both use %s, and NCCL needs a GPU for each; call "
                      "torch.cuda.set_device(rank), or use the gloo back end"),
                    group->ranks[b], group->ranks[a],
                    sts_device_name(sts_group_get_notice(group, a)->device).text);
    return TRUE;
}

/* Simulated GPUs can be shared, so the script goes on. */
static void check_simulated_gpus(const StsGroup *group, const StsNotice *own) {
    static bool has_said;
    g_autoptr(GError) error = NULL;
    if (has_said || group->place != 0 || !group->prefers_nccl ||
        own->device.type != STS_DEVICE_CUDA || is_on_real_gpu(own->device) ||
        check_gpus(group, &error))
        return;
    g_autofree char *notice =
        g_strdup_printf(_("On real GPUs this would fail: %s."), error->message);
    (void)fprintf(stderr, "stridescope: %s\n", notice);
    has_said = true;
}

static int64_t count_given(const StsGroup *group, const StsCollective *collective) {
    bool only_takes =
        collective->kind == STS_COLLECTIVE_BROADCAST && group->place != collective->root;
    return collective->input == NULL || only_takes
               ? 0
               : collective->count * (int64_t)sts_dtype_size(collective->dtype);
}

gboolean sts_collective_run(const StsCollective *collective, GError **error) {
    StsGroup *group = sts_group_find(collective->group);
    StsNotice notice;
    if (!write_notice(group, collective, &notice, error))
        return FALSE;
    if (group->size == 1) {
        record(group, collective, &notice, "");
        return collective->input == collective->output ||
               sts_tensor_copy(collective->output, collective->input, error);
    }
    int64_t start = sts_clock_now();
    if (!sts_group_meet(group, &notice, error) || (notice.uses_nccl && !check_gpus(group, error)))
        return FALSE;
    check_simulated_gpus(group, &notice);
    record(group, collective, &notice, notice.uses_nccl ? "NCCL" : "MPI");
    const StsTensor *some = collective->input != NULL ? collective->input : collective->output;
    bool has_work =
        some != NULL ? sts_tensor_has_values(some) && collective->count > 0 : group->mpi != NULL;
    if (has_work && !move(group, collective, notice.uses_nccl, error))
        return FALSE;
    int64_t given = count_given(group, collective);
    sts_rank_note_given(collective->device, given);
    sts_trace_add_exchange((notice.uses_nccl ? nccl_names : mpi_names)[collective->kind], given,
                           start);
    return TRUE;
}

GPtrArray *sts_group_gather_bytes(StsGroup *self, const char *call, GBytes *own, GError **error) {
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    StsNotice notice = {.count = -1, .remark = (int64_t)g_bytes_get_size(own)};
    g_strlcpy(notice.call, call, sizeof notice.call);
    int64_t start = sts_clock_now();
    if (!sts_group_meet(self, &notice, error))
        return NULL;
    for (int place = 0; place < self->size; place++) {
        bool is_own = place == self->place;
        int64_t n_bytes = is_own ? notice.remark : sts_group_get_notice(self, place)->remark;
        GBytes *bytes =
            is_own ? g_bytes_ref(own) : g_bytes_new_take(g_malloc((gsize)n_bytes), (gsize)n_bytes);
        g_ptr_array_add(all, bytes);
        StsParcel parcel = {STS_COLLECTIVE_BROADCAST, .n_bytes = n_bytes, .root = place,
                            .output = (void *)g_bytes_get_data(bytes, NULL)};
        if (self->size > 1 && n_bytes > 0 && !deliver(self, &parcel, false, error))
            return NULL;
    }
    if (self->size > 1) {
        sts_rank_note_given(STS_CPU, notice.remark);
        sts_trace_add_exchange(mpi_names[STS_COLLECTIVE_BROADCAST], notice.remark, start);
    }
    return g_steal_pointer(&all);
}
