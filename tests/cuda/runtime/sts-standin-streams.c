/* Streams, events and launches. Work is done as late as the rules of CUDA allow. */
#include <string.h>

#include "tests/cuda/runtime/sts-standin-private.h"

/* A driver makes the host wait when this much is queued. */
#define MAX_WAITING 1024
/* Someone who keeps asking gets a yes in the end. */
#define POLLS_TO_FINISH 100
#define FIRST_STREAM_ID 7

typedef struct CUstream_st Stream;

struct CUstream_st {
    int gpu;
    uint32_t id;
    GQueue waiting;
    uint64_t n_done;
    int n_polls;
};

/* The place in a stream after its first so many pieces of work. */
typedef struct {
    Stream *stream; /* NULL for an event that was never recorded */
    uint64_t count;
} Point;

struct CUevent_st {
    int gpu;
    bool is_timed;
    Point point;
    uint64_t *time; /* a counted box, which the stream fills in */
    int n_polls;
};

static GPtrArray *streams; /* first the default one of each GPU */

static Stream *add_stream(int gpu) {
    Stream *stream = g_new0(Stream, 1);
    stream->gpu = gpu;
    stream->id = FIRST_STREAM_ID + streams->len;
    g_ptr_array_add(streams, stream);
    return stream;
}

__attribute__((constructor)) static void add_default_streams(void) {
    streams = g_ptr_array_new();
    for (int gpu = 0; gpu < MAX_GPUS; gpu++)
        add_stream(gpu);
}

static Stream *resolve(cudaStream_t stream) {
    return stream != NULL ? stream : streams->pdata[current_gpu];
}

static Point get_end(Stream *stream) {
    return (Point){stream, stream->n_done + stream->waiting.length};
}

static bool has_passed(Point point) {
    return point.stream == NULL || point.stream->n_done >= point.count;
}

static void free_work(Work *work) {
    if (work->free_data != NULL)
        work->free_data(work->data);
}

static void take_next(Stream *stream, bool runs) {
    g_autofree Work *work = g_queue_pop_head(&stream->waiting);
    if (runs) {
        int outer_gpu = current_gpu;
        current_gpu = stream->gpu;
        if (!work->is_silent)
            open_memory(stream->gpu);
        work->activity.start = now();
        cudaError_t result = work->run(work->data);
        work->activity.end = now() + 1;
        sticky = sticky != cudaSuccess ? sticky : result;
        current_gpu = outer_gpu;
        if (!work->is_silent && result == cudaSuccess)
            announce(&work->activity);
    }
    counts.n_waiting -= !work->is_silent;
    stream->n_done++;
    free_work(work);
}

static cudaError_t reach(Point point) {
    while (!has_passed(point) && point.stream->waiting.length > 0)
        take_next(point.stream, sticky == cudaSuccess);
    return sticky;
}

cudaError_t drain_stream(cudaStream_t stream) { return reach(get_end(resolve(stream))); }

/* The newest stream goes first, since it tends to be the one that should have waited. */
cudaError_t drain_gpu(int gpu) {
    for (guint i = streams->len; i-- > 0;)
        if (gpu < 0 || ((Stream *)streams->pdata[i])->gpu == gpu)
            drain_stream(streams->pdata[i]);
    return sticky;
}

void drop_all_work(void) {
    for (guint i = 0; i < streams->len; i++)
        for (Stream *stream = streams->pdata[i]; stream->waiting.length > 0;)
            take_next(stream, false);
}

cudaError_t enqueue(const Call *call, cudaStream_t handle, Work work) {
    Stream *stream = resolve(handle);
    if (stream->gpu != current_gpu && !work.is_silent) {
        free_work(&work);
        return cudaErrorInvalidResourceHandle;
    }
    work.activity.correlation = call != NULL ? call->correlation : 0;
    work.activity.gpu = stream->gpu;
    work.activity.stream = stream->id;
    g_queue_push_tail(&stream->waiting, g_memdup2(&work, sizeof work));
    counts.n_waiting += !work.is_silent;
    if (stream->waiting.length > MAX_WAITING && call != NULL)
        reach((Point){stream, stream->n_done + MAX_WAITING / 2});
    return cudaSuccess;
}

static cudaError_t fault(void *data) { return cudaErrorIllegalAddress; }

static cudaError_t check_launch(const StsStandinKernel *kernel) {
    const unsigned *grid = kernel->grid, *block = kernel->block;
    uint64_t n_threads = (uint64_t)block[0] * block[1] * block[2];
    if (n_threads == 0 || n_threads > 1024 || block[2] > 64 || grid[0] == 0 || grid[1] == 0 ||
        grid[2] == 0 || grid[0] > INT32_MAX || grid[1] > 65535 || grid[2] > 65535)
        return cudaErrorInvalidConfiguration;
    if (kernel->shared_bytes > MAX(kernel->allowed_shared_bytes, 48 << 10))
        return cudaErrorInvalidValue;
    return settings.no_code ? cudaErrorNoKernelImageForDevice : cudaSuccess;
}

cudaError_t sts_standin_launch(const StsStandinKernel *kernel, cudaStream_t stream) {
    Call call = begin_call("cudaLaunchKernel");
    Work work = {{STS_STANDIN_KERNEL, .name = kernel->name, .shared_bytes = kernel->shared_bytes},
                 .run = kernel->run,
                 .data = kernel->data,
                 .free_data = kernel->free_data};
    cudaError_t refusal = call.refusal != cudaSuccess ? call.refusal : check_launch(kernel);
    if (refusal != cudaSuccess) {
        free_work(&work);
        return end_call(&call, refusal);
    }
    memcpy(work.activity.grid, kernel->grid, sizeof kernel->grid);
    memcpy(work.activity.block, kernel->block, sizeof kernel->block);
    if (++counts.n_launches == settings.fail_launch)
        work.run = fault;
    for (int i = 0; i < kernel->n_pointers; i++)
        if (!is_valid_pointer(kernel->pointers[i], current_gpu))
            work.run = fault;
    cudaError_t result = enqueue(&call, stream, work);
    bool blocks = result == cudaSuccess && g_strcmp0(g_getenv("CUDA_LAUNCH_BLOCKING"), "1") == 0;
    return end_call(&call, blocks ? drain_stream(stream) : result);
}

static cudaError_t create_stream(cudaStream_t *stream) {
    *stream = add_stream(current_gpu);
    return cudaSuccess;
}

/* Whatever the flags, no stream waits for the default one. */
cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    ANSWER(create_stream(stream));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    ANSWER(create_stream(stream));
}

/* @stream: (nullable) */
static cudaError_t announce_wait(const Call *call, StsStandinKind kind, const Stream *stream,
                                 cudaError_t result) {
    counts.n_waits += kind != STS_STANDIN_STREAM_WAITS;
    announce(&(StsStandinActivity){kind, call->correlation, call->start, now() + 1,
                                   stream != NULL ? stream->gpu : current_gpu,
                                   stream != NULL ? stream->id : 0});
    return result;
}

cudaError_t cudaDeviceSynchronize(void) {
    ANSWER(announce_wait(&call, STS_STANDIN_WAIT_DEVICE, NULL, drain_gpu(current_gpu)));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    ANSWER(announce_wait(&call, STS_STANDIN_WAIT_STREAM, resolve(stream), drain_stream(stream)));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    ANSWER(announce_wait(&call, STS_STANDIN_WAIT_EVENT, event->point.stream, reach(event->point)));
}

static cudaError_t poll_for(Point point, int *n_polls) {
    if (!has_passed(point) && ++*n_polls < POLLS_TO_FINISH)
        return cudaErrorNotReady;
    *n_polls = 0;
    return reach(point);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    ANSWER(poll_for(get_end(resolve(stream)), &resolve(stream)->n_polls));
}

cudaError_t cudaEventQuery(cudaEvent_t event) { ANSWER(poll_for(event->point, &event->n_polls)); }

static cudaError_t create_event(cudaEvent_t *event, unsigned flags) {
    *event = g_new0(struct CUevent_st, 1);
    (*event)->gpu = current_gpu;
    (*event)->is_timed = !(flags & cudaEventDisableTiming);
    counts.n_events++;
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    ANSWER(create_event(event, flags));
}

static cudaError_t destroy_event(cudaEvent_t event) {
    g_clear_pointer(&event->time, g_rc_box_release);
    g_free(event);
    counts.n_events--;
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) { ANSWER(destroy_event(event)); }

static cudaError_t stamp(void *time) {
    *(uint64_t *)time = now();
    return cudaSuccess;
}

static cudaError_t record(const Call *call, cudaEvent_t event, Stream *stream) {
    if (event->gpu != stream->gpu)
        return cudaErrorInvalidResourceHandle;
    g_clear_pointer(&event->time, g_rc_box_release);
    event->time = g_rc_box_new0(uint64_t);
    enqueue(call, stream,
            (Work){{0}, true, stamp, g_rc_box_acquire(event->time), g_rc_box_release});
    event->point = get_end(stream);
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    ANSWER(record(&call, event, resolve(stream)));
}

static cudaError_t reach_point(void *point) { return reach(*(Point *)point); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
    ANSWER(announce_wait(
        &call, STS_STANDIN_STREAM_WAITS, resolve(stream),
        enqueue(&call, stream,
                (Work){{0}, true, reach_point, g_memdup2(&event->point, sizeof(Point)), g_free})));
}

static cudaError_t measure(float *ms, cudaEvent_t start, cudaEvent_t end) {
    if (!start->is_timed || !end->is_timed || start->time == NULL || end->time == NULL ||
        start->gpu != end->gpu)
        return cudaErrorInvalidResourceHandle;
    if (!has_passed(start->point) || !has_passed(end->point))
        return cudaErrorNotReady;
    *ms = (float)((double)(int64_t)(*end->time - *start->time) / 1e6);
    return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t end) {
    ANSWER(measure(ms, start, end));
}
