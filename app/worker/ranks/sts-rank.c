#include "app/worker/ranks/sts-rank.h"

#include <glib/gi18n-lib.h>

#include "app/worker/sts-recorder-private.h"
#include "engine/cpu/sts-cpu.h"
#include "engine/tensor/device/sts-traffic.h"

#define LINGER_INTERVAL_US 2000

struct StsRank sts_rank = {STS_DIRECT_RUN_INIT, .n_ranks = 1};

static pid_t owner; /* a child that the script forks is no rank */

/* The ranks share their output, so each writes whole lines, and at once. */
static void buffer_lines(const char *name, bool is_for_window) {
    STS_OWNED *reconfigure = sts_python_get(PySys_GetObject(name), "reconfigure");
    STS_OWNED *none = PyTuple_New(0);
    STS_OWNED *settings = Py_BuildValue("{sOsz}", "line_buffering", Py_True, "encoding",
                                        is_for_window ? "utf-8" : NULL);
    if (reconfigure != NULL && none != NULL && settings != NULL)
        sts_python_discard(PyObject_Call(reconfigure, none, settings));
}

/* A confined run can start no process, so it is rank 0 as far as that gets alone. */
static void pose_as_first(int n_ranks) {
    g_autofree char *size = g_strdup_printf("%d", n_ranks);
    sts_python_set_variable("RANK", "0");
    sts_python_set_variable("LOCAL_RANK", "0");
    sts_python_set_variable("GROUP_RANK", "0");
    sts_python_set_variable("WORLD_SIZE", size);
    sts_python_set_variable("LOCAL_WORLD_SIZE", size);
    sts_python_set_variable("MASTER_ADDR", "127.0.0.1");
    sts_python_set_variable("MASTER_PORT", "29500");
}

void sts_rank_start(const StsDirectRun *run, const char *text) {
    sts_rank = (struct StsRank){*run, text, MAX(run->rank, 0), MAX(run->options.n_ranks, 1)};
    if (run->rank < 0 && run->options.n_ranks > 0)
        pose_as_first(sts_rank.n_ranks);
    if (run->rank < 0)
        return;
    owner = getpid();
    sts_rank.board = sts_board_map(run->board_fd);
    if (sts_rank.board == NULL)
        g_error("the memory that the ranks share cannot be mapped: %s", g_strerror(errno));
    close(run->board_fd);
    buffer_lines("stdout", run->omitted & STS_OMIT_OUTPUT);
    buffer_lines("stderr", run->omitted & STS_OMIT_OUTPUT);
    sts_cpu_set_num_threads(MAX(sts_cpu_get_num_threads() / sts_rank.n_ranks, 1));
    StsWriter *writer = sts_recorder_get_writer();
    if (writer == NULL)
        return;
    sts_writer_begin(writer, STS_TAG_RANK);
    sts_writer_put_i32(writer, sts_rank.number);
    sts_writer_put_i32(writer, sts_rank.n_ranks);
    sts_writer_end(writer);
}

int sts_rank_get_line(void) {
    PyFrameObject *frame = (PyFrameObject *)Py_XNewRef(PyEval_GetFrame());
    while (frame != NULL) {
        STS_OWNED *code = (PyObject *)PyFrame_GetCode(frame);
        const char *file = PyUnicode_AsUTF8(((PyCodeObject *)code)->co_filename);
        PyErr_Clear();
        if (file == NULL || !g_str_has_prefix(file, STS_BINDING_SHELL_PREFIX))
            break;
        Py_SETREF(frame, PyFrame_GetBack(frame));
    }
    int line = frame != NULL ? PyFrame_GetLineNumber(frame) : 0;
    Py_XDECREF(frame);
    return line;
}

static StsRankState *get_state(void) {
    return getpid() == owner ? &sts_rank.board->ranks[sts_rank.number] : NULL;
}

void sts_rank_note_given(StsDevice device, int64_t n_bytes) {
    int place = device.type == STS_DEVICE_CUDA ? 1 + device.index : 0;
    if (get_state() != NULL && place < STS_BOARD_DEVICES)
        get_state()->devices[place].given += n_bytes;
}

void sts_rank_note_exception(PyObject *exception) {
    if (get_state() == NULL)
        return;
    STS_OWNED *type_name = PyType_GetName(Py_TYPE(exception));
    sts_call_begin_quiet();
    g_autofree char *type = sts_python_dup_text(type_name);
    g_autofree char *message = sts_python_dup_text(exception);
    sts_call_end_quiet();
    g_autofree char *failure =
        g_strjoin(": ", type != NULL ? type : "", message && *message ? message : NULL, NULL);
    get_state()->has_raised = true;
    sts_board_note_failure(sts_rank.board, sts_rank.number, failure);
}

static void post_memory(StsRankState *state) {
    state->devices[0].peak_allocated = sts_traffic_get_cpu_peak();
    state->devices[0].is_used = state->devices[0].peak_allocated > 0;
    for (int index = 0; index < MIN(sts_gpus_get_count(), STS_BOARD_DEVICES - 1); index++) {
        const StsGpuDevice *gpu = sts_gpus_get(index);
        const StsCacheStats *stats = sts_cache_get_stats(gpu->cache);
        state->devices[1 + index].peak_allocated =
            stats->of[STS_STAT_ALLOCATED_BYTES][STS_POOL_ALL].peak;
        state->devices[1 + index].peak_reserved =
            stats->of[STS_STAT_RESERVED_BYTES][STS_POOL_ALL].peak;
        state->devices[1 + index].is_used = state->devices[1 + index].peak_reserved > 0;
    }
}

static void write_peer(StsWriter *writer, int rank) {
    const StsRankState *state = &sts_rank.board->ranks[rank];
    for (int place = 0; place < STS_BOARD_DEVICES; place++) {
        if (!state->devices[place].is_used)
            continue;
        sts_writer_begin(writer, STS_TAG_PEER);
        sts_writer_put_i32(writer, rank);
        sts_writer_put_string(
            writer,
            sts_device_name(place > 0 ? (StsDevice){STS_DEVICE_CUDA, place - 1} : STS_CPU).text);
        sts_writer_put_i64(writer, state->devices[place].peak_allocated);
        sts_writer_put_i64(writer, state->devices[place].peak_reserved);
        sts_writer_put_i64(writer, state->devices[place].given);
        sts_writer_end(writer);
    }
}

char *sts_rank_leave(StsWriter *writer) {
    StsBoard *board = sts_rank.board;
    if (get_state() == NULL || get_state()->is_gone)
        return NULL;
    post_memory(get_state());
    if (writer != NULL && sts_rank.number > 0)
        write_peer(writer, sts_rank.number);
    if (writer == NULL || sts_rank.number > 0)
        return NULL;
    sts_board_note_gone(board, 0);
    while (board->n_running > 1)
        g_usleep(LINGER_INTERVAL_US);
    for (int rank = 0; rank < sts_rank.n_ranks; rank++)
        write_peer(writer, rank);
    int culprit = board->first_failed;
    return culprit > 0
               ? g_strdup_printf(_("Rank %d failed (%s)."), culprit, board->ranks[culprit].failure)
               : NULL;
}
