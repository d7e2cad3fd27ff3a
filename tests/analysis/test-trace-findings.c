/* Each builder makes a fault or, if it is not @faulty, something much like it that is none. */
#include "engine/explain/profile/sts-profile-findings.h"
#include "tests/analysis/trace-fixture.h"

#define MIB (INT64_C(1) << 20)
#define HALVES "[\"c10::Half\", \"c10::Half\"]"

static void hidden_copy(StsRecording *trace, bool faulty) {
    if (faulty)
        trace_add_op(trace, "aten::reshape", 0, 9, NULL, NULL, NULL);
    trace_add_op(trace, "aten::clone", 1, 8, NULL, NULL, NULL);
    trace_add_op(trace, "aten::copy_", 2, 7, NULL, NULL, NULL);
    trace_add_work(trace, (Work){"copy", 3, 10, 900});
}

static void transfer(StsRecording *trace, bool faulty) {
    StsHostMemory host = faulty ? STS_HOST_PAGEABLE : STS_HOST_PINNED;
    trace_add_op(trace, "aten::to", 0, 9, NULL, NULL, NULL);
    trace_add_op(trace, "aten::copy_", 2, 7, NULL, NULL, NULL);
    trace_add_work(
        trace,
        (Work){
            "Memcpy HtoD", 3, 10, 900, 0, STS_EVENT_COPY, {.bytes = 8 * MIB, .host_memory = host}});
}

static void syncs(StsRecording *trace, bool faulty) {
    for (int64_t time = 0; time < 2000; time += 100) {
        if (!faulty)
            trace_add_span(trace, STS_EVENT_RANGE, "ProfilerStep#1", time, time + 99);
        trace_add_op(trace, "aten::_local_scalar_dense", time + 1, time + 90, NULL, NULL, NULL);
        trace_add_span(trace, STS_EVENT_SYNC, "cudaStreamSynchronize", time + 2, time + 80);
    }
}

static void loop_of_products(StsRecording *trace, bool faulty) {
    for (int64_t time = 0; time < 640; time += 20) {
        trace_add_op(trace, "aten::select", time, time + 2, NULL, NULL, NULL);
        trace_add_op(trace, "aten::mm", time + 3, time + 9, "[[8, 8], [8, 8]]", HALVES, NULL);
        if (!faulty)
            trace_add_op(trace, "aten::tanh", time + 10, time + 15, NULL, NULL, NULL);
    }
}

static void tiny_kernels(StsRecording *trace, bool faulty) {
    for (int64_t i = 0, gap = faulty ? 7 : 4; i < 120; i++)
        trace_add_work(trace, (Work){"add", i * gap, i * gap + 2, i * gap + 6});
}

static void idle_gpu(StsRecording *trace, bool faulty) {
    for (int64_t time = 0; time < 10000; time += 1000) {
        trace_add_span(trace, STS_EVENT_RANGE, "enumerate(DataLoader)#next", time, time + 700);
        trace_add_work(trace, (Work){"gemm", time + 710, time + 720, time + (faulty ? 990 : 1700)});
    }
}

static void odd_sizes(StsRecording *trace, bool faulty) {
    trace_add_op(trace, "aten::mm", 0, 9,
                 faulty ? "[[1024, 768], [768, 50257]]" : "[[1023, 768], [768, 50304]]", HALVES,
                 NULL);
    trace_add_work(trace, (Work){"gemm", 3, 10, 900});
}

static void wide_dtype(StsRecording *trace, bool faulty) {
    trace_add_op(trace, "aten::mm", 0, 9, "[[1024, 1024], [1024, 1024]]", "[\"float\", \"float\"]",
                 NULL);
    trace_add_work(trace, (Work){faulty ? "ampere_sgemm_nn" : "sm80_gemm_tf32f32", 3, 10, 900});
}

/* The look-alike is one forward pass whose layers each save an activation. */
static void growth(StsRecording *trace, bool faulty) {
    for (int64_t i = 0; i < 12; i++) {
        const char *other = faulty ? "main:21" : "forward:6 main:20";
        trace_add_memory(trace, 3 * i, (i + 2) * MIB, MIB, "forward:5 main:20");
        trace_add_memory(trace, 3 * i + 1, MIB, 512, other);
        trace_add_memory(trace, 3 * i + 2, MIB, -512, other);
    }
}

static void temporary(StsRecording *trace, bool faulty) {
    trace_add_memory(trace, 0, MIB, 8 * MIB, "main:1");
    trace_add_memory(trace, 1, 16 * MIB, 8 * MIB, "main:2");
    trace_add_memory(trace, 2, 16 * MIB, -8 * MIB, "main:2");
    trace_add_memory(trace, 3, 16 * MIB, faulty ? MIB : 8 * MIB, "main:3");
}

typedef struct {
    const char *kind;
    void (*build)(StsRecording *trace, bool faulty);
} TraceCase;

static const TraceCase cases[] = {
    {"hidden-copy", hidden_copy},         {"pageable-transfer", transfer},   {"sync", syncs},
    {"batchable-loop", loop_of_products}, {"tiny-kernels", tiny_kernels},    {"idle-gpu", idle_gpu},
    {"tensor-core-sizes", odd_sizes},     {"tensor-core-dtype", wide_dtype}, {"growth", growth},
    {"peak-temporary", temporary},
};

static void test_case(const void *data) {
    const TraceCase *c = data;
    for (int faulty = 0; faulty <= 1; faulty++) {
        g_autoptr(StsRecording) trace = trace_new("NVIDIA A100-SXM4-40GB");
        c->build(trace, faulty);
        g_autofree char *kinds = list_finding_kinds(trace);
        g_assert_cmpstr(kinds, ==, faulty ? c->kind : "");
    }
}

/* Nine pauses, of which a span fills 80%. */
static void test_causes_of_idleness(void) {
    static const struct {
        StsEventKind kind;
        const char *name;
        int64_t pause;
        const char *says;
    } causes[] = {
        {STS_EVENT_RANGE, "enumerate(DataLoader)#next", 5000, "80.0% of the idle time it waited"},
        {STS_EVENT_CALL, "cudaMalloc", 5000, "80.0% of the idle time; one cudaMalloc took 4"},
        {STS_EVENT_CALL, "cudaMalloc", 500, "under 1 ms make up 100"},
        {STS_EVENT_RANGE, "log metrics", 5000, "80.0% of the idle time falls in “log metrics”"},
        {STS_EVENT_RANGE, "ProfilerStep#1", 5000, "at once. Profiling slows"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        g_autoptr(StsRecording) trace = trace_new("NVIDIA A100-SXM4-40GB");
        int64_t pause = causes[i].pause;
        for (int64_t time = 10, n = 0; n < 10; n++, time += 200 + pause) {
            trace_add_work(trace, (Work){"gemm", time - 5, time, time + 200});
            trace_add_span(trace, causes[i].kind, causes[i].name, time + 200,
                           time + 200 + pause * 4 / 5);
        }
        g_autoptr(GPtrArray) findings = sts_profile_find(trace);
        g_assert_cmpuint(findings->len, ==, 1);
        const char *message = ((const StsProfileFinding *)findings->pdata[0])->message;
        if (strstr(message, causes[i].says) == NULL)
            g_test_fail_printf("“%s” lacks “%s”", message, causes[i].says);
    }
}

void add_trace_finding_tests(void) {
    g_test_add_func("/findings/trace/causes-of-idleness", test_causes_of_idleness);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/findings/trace/", cases[i].kind, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
}
