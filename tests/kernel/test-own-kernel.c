/* A script's own kernel from the command line: compiled, checked and, when emulated, run. */
#include "app/core/benchmark/sts-benchmark.h"
#include "app/core/edit/sts-edit-kernel.h"
#include "app/worker/kernel/sts-nvrtc.h"
#include "engine/record/sts-remarks.h"
#include "tests/worker/sts-command-support.h"

#define TORCH "import torch\n"
#define COMPILE "torch.cuda._compile_kernel"
/* Its body is on line 4, and what follows it on line 8. */
#define KERNEL(parameters, body)                                                                   \
    TORCH "source = '''\n__global__ void k(" parameters ") {\n    " body "\n}'''\n"                \
          "k = " COMPILE "(source, 'k')\nx = torch.ones(100, device='cuda')\n"
#define FILL KERNEL("float* out, int n", "if (threadIdx.x < n) out[threadIdx.x] = 7;")
#define COPY KERNEL("const float* in, float* out, int n", "if (n) *out = *in;")
#define TYPO KERNEL("float* out", "out[0] = nothing;")
#define RUN "sts run --device sim a.py"
#define CHECK "sts check --device sim a.py"
#define WITHOUT_NVRTC "export STS_NVRTC=; "
#define TRY_EACH(calls)                                                                            \
    "for call in " calls ":\n    try: k(**call)\n"                                                 \
    "    except Exception as error: print(type(error).__name__, error)"
#define EMULATED "export STS_CUDA_MODULE=$STS_EMULATED_MODULE CHECK_ELEMENTS=600; "
#define LAUNCHES "\"$G_TEST_SRCDIR/kernel/launches.py\""

static const StsCommandCase plain_cases[] = {
    {"/kernel/no-nvrtc/says-so", TYPO "k(args=[x])\nprint(x.shape, x)", WITHOUT_NVRTC RUN, 0,
     "torch.Size([100]) tensor(..., *", "*neither compiled nor run*"},
    {"/kernel/no-nvrtc/unknown-name", TORCH COMPILE "('__global__ void k() {}', 'other')",
     WITHOUT_NVRTC RUN, 1, NULL, "*no kernel called “other”*"},
    {"/kernel/no-nvrtc/doctor", "", WITHOUT_NVRTC "sts doctor", 0, "*NVRTC *Not found*STS_NVRTC*"},
    {"/kernel/arguments",
     FILL TRY_EACH("[dict(args=a) for a in ([x], [x.cpu(), 1], [x.long(), 1], [1, 1], [x, 1.5], "
                   "[x, x], [x, 2**31], [x, '1'], x, [x.to_sparse(), 1])]"),
     WITHOUT_NVRTC RUN, 0,
     "TypeError k(float* out, int n) takes 2 arguments, but args has 1\n"
     "ValueError args[0] is on cpu*\nTypeError *tensor of int64*\nTypeError *gets a number*\n"
     "TypeError *“int n”*gets a float*\nTypeError *gets a tensor*\nTypeError *2147483647\n"
     "TypeError args[1] has the type str*\nTypeError args is a list*\nTypeError *to_dense*\n",
     "*"},
    {"/kernel/limits",
     FILL TRY_EACH("[dict(args=[x, 1], **{n: v}) for n, v in [('grid', (0, 1, 1)), ('grid', (1,)), "
                   "('grid', (1, 65536, 1)), ('block', (64, 32, 1)), ('block', (2.0, 1, 1)), "
                   "('shared_mem', 49152), ('grid', (2**70, 1, 1))]]"),
     WITHOUT_NVRTC RUN, 0,
     "RuntimeError grid=(0, 1, 1) cannot*\nIndexError grid needs three*\n*its y goes from 1 to "
     "65535\n*has 2048 threads*\nTypeError *not float*\n*set_shared_memory_config(49152)*\n"
     "*its x goes*\n",
     "*"},
    {"/kernel/only-written-values-are-lost",
     COPY "y = torch.empty_like(x)\nk(args=[x, y, 100])\nprint(x.sum().item(), (y + x)[:2])",
     WITHOUT_NVRTC RUN, 0, "100.0 tensor(..., *size=(2,))\n", "*"},
    {"/kernel/missing-values-are-no-bug", FILL "k(args=[x, 1])\nx.sum().item()",
     WITHOUT_NVRTC CHECK, 2, "a.py:9:1: note: Only a real GPU runs the kernel k*line 8*"},
    {"/kernel/skipped-launch-has-no-time", FILL "k(args=[x, 1])",
     WITHOUT_NVRTC "sts profile --benchmark line:8 a.py", 2, NULL,
     "*Only a real GPU*nothing to time*"},
    {"/kernel/warns/grid-rounded-down", FILL "k((100 // 32, 1, 1), (32, 1, 1), [x, 100])",
     WITHOUT_NVRTC CHECK, 0, "a.py:8:1: warning: 4 elements get no thread [kernel-grid]*"},
    {"/kernel/warns/strides-unknown",
     COPY "t = x.view(20, 5).t()\nk((2, 1, 1), (64, 1, 1), [t, x.new_empty(5, 20), 100])",
     WITHOUT_NVRTC CHECK, 0, "a.py:9:1: warning: k is not told the strides of t*(1, 5)*"},
    {"/kernel/warns/not-of-these",
     KERNEL("const float* in, float* out, int n, int step",
            "") "t = x.view(20, 5).t()\n"
                "k((1, 1, 1), (25, 1, 1), [x, x.clone(), 100, 1])\n"
                "k((2, 1, 1), (64, 1, 1), [t, t.clone(), 100, 1])\n"
                "k((2, 1, 1), (64, 1, 1), [t, x.new_empty(5, 20), 100, 5])\n"
                "k((2, 1, 1), (64, 1, 1), [x[:1].expand(100), x.clone(), 100, 0])",
     WITHOUT_NVRTC CHECK, 0, "No problems found.\n"},
    {"/kernel/extension-needs-record",
     "from torch.utils.cpp_extension import load_inline\nload_inline('a', '')", CHECK, 2,
     "a.py:2:1: note: *[unsupported]*stridescope record*"},
    {"/kernel/compile-is-eager", TORCH "print(torch.compile(torch.neg)(torch.ones(1)))", RUN, 0,
     "tensor([-1.]*", "*torch.compile runs its function eagerly*"},
    {"/kernel/render", COPY "y = x.clone()\nk((2, 1, 1), (64, 1, 1), [x, y, 100])\nz = y[0]",
     WITHOUT_NVRTC "r() { sts render a.py --view threads \"$@\"; }; r -o a.png; "
                   "r --step 3 -o b.png; r --tensors x -o c.png; cmp a.png b.png && "
                   "! cmp -s a.png c.png && r --tensors x,y -o d.png",
     2, NULL, "*draws one tensor*"},
};

static const StsCommandCase compiled_cases[] = {
    {"/kernel/error/run", TYPO, RUN, 1, NULL,
     "*RuntimeError: k does not compile:\na.py:4:14: error: identifier \"nothing\" is undefined\n"},
    {"/kernel/error/check", TYPO, "sts check --json a.py", 1,
     "*\"kind\":\"kernel-compile\",*\"line\":4,*nothing*"},
    {"/kernel/error/in-a-module", "import lib\nlib.build()",
     "printf 'import torch\\nS = \"\"\"\\n__global__ void k() { y; }\"\"\"\\n"
     "def build(): " COMPILE "(S, \"k\")\\n' >lib.py; " RUN,
     1, NULL, "*\nlib.py:3:23: error: identifier \"y\"*"},
    {"/kernel/error/source-is-computed",
     TORCH "text = ' '.join(reversed(['{ y; }', 'k()', '__global__ void']))\n" COMPILE
           "('\\n' + text, 'k')",
     RUN, 1, NULL, "*\na.py:3:1: error: line 2 of the kernel’s source: identifier*"},
    {"/kernel/error/name", TORCH COMPILE "('__global__ void k() {}', 'other')", RUN, 1, NULL,
     "*no kernel called “other”*"},
    {"/kernel/error/habits-from-nvcc",
     TORCH "for top, sm in ('#include <stdio.h>', None), ('#include <torch/extension.h>', None), "
           "('', '8.0'):\n"
           "    try: " COMPILE "(top + '\\n__global__ void k() {}', 'k', sm)\n"
           "    except RuntimeError as error: print(error)",
     RUN, 0, "*stdio.h*needs no header*extension.h*stridescope record*as digits*"},
    {"/kernel/error/option",
     TORCH COMPILE "('__global__ void k() {}', 'k', nvcc_options=['--no-such'])", RUN, 1, NULL,
     "*a.py:2:1: error: *--no-such*"},
    {"/kernel/warning", KERNEL("", "int idle;"), CHECK, 0,
     "a.py:4:9: warning: NVRTC warns of the kernel k [kernel-warning]*\"idle\"*"},
    {"/kernel/types-come-from-the-compiler",
     TORCH "k = " COMPILE "('typedef float R; __global__ void k(R by) {}', 'k')\nk(args=[0.5])",
     RUN, 1, NULL, "*“float by”*declare it double*"},
};

static const StsCommandCase emulated_cases[] = {
#ifdef STS_WITH_CUPTI
    {"/kernel/emulated/timed-beside-the-built-in", "",
     EMULATED "sts run --level profile -o r " LAUNCHES " && for name in own_add 'map<add'; do "
              "sts profile --table kernels --search $name r; done; sts profile --json r",
     0,
     "{\"name\": \"own\", \"line\": 49}\n{\"name\": \"built-in\", \"line\": 50}\n"
     "*Emulated time*own_add *line 49 * 3 *map<add*line 50 * 3 *\"gpu_timer\":\"cupti\"*",
     "*"},
#else
    {"/kernel/emulated/launches", "", EMULATED "sts run " LAUNCHES, 0, "*built-in*", "*"},
#endif
    {"/kernel/emulated/faults",
     TORCH "k = " COMPILE
           "('__global__ void __launch_bounds__(32) k(float* x) { x[1] = 7; }', 'k')\n"
           "try: k(block=(64, 1, 1), args=[torch.ones(2, device='cuda')])\n"
           "except RuntimeError as error: print(error)\n"
           "with torch.cuda.device(1): k(args=[x := torch.ones(2, device='cuda')])\nprint(x)",
     EMULATED "sts run a.py", 0, "*allow 32\ntensor([1., 7.], device='cuda:1')\n", "*"},
    {"/kernel/emulated/needs-nvrtc", FILL, EMULATED WITHOUT_NVRTC "sts run a.py", 1, NULL,
     "*NVRTC*cannot be loaded*"},
};

/* The token that the error of a live run must mark; the script starts on line 2. */
static const struct {
    const char *path, *script;
    int line;
    const char *token;
} places[] = {
    {"/kernel/place/missing-semicolon",
     COMPILE "('''\n__global__ void k(int* x) {\n    x[0] = 1\n    x[1] = 2;\n}''', 'k')", 5, "x"},
    {"/kernel/place/f-string-and-dedent",
     "import textwrap\ndef make(kind):\n    return " COMPILE "(textwrap.dedent(f'''\\\n"
     "        __global__ void k({kind}* x) {{\n            /* 步幅 */ x[0] = ({kind})oops;\n"
     "        }}'''), 'k')\nmake('float')",
     6, "oops"},
    {"/kernel/place/joined-parts",
     "head = '#define N 4\\n\\n\\n'\nbody = ('__global__ void k(int* x) {\\n'\n"
     "        '    x[0] = M;\\n'\n        '}')\n" COMPILE "(head + body, 'k')",
     4, "M"},
    {"/kernel/place/second-of-two-alike",
     "one = '''\n__global__ void k(int* x, int n) {\n    x[0] = n;\n}'''\n"
     "two = '''\n__global__ void k(int* x) {\n    x[0] = n;\n}'''\n" COMPILE "(two, 'k')",
     8, "n"},
};

static bool has_nvrtc(void) {
    if (!sts_nvrtc_open(0)->is_loaded)
        g_test_skip("NVRTC is not installed");
    return sts_nvrtc_open(0)->is_loaded;
}

static bool can_emulate(void) {
    if (g_getenv("STS_EMULATED_MODULE") == NULL)
        g_test_skip("the emulated CUDA module is not built");
    return g_getenv("STS_EMULATED_MODULE") != NULL && has_nvrtc();
}

static void test_compiled(gconstpointer data) {
    if (has_nvrtc())
        sts_test_run_command(data);
}

static void test_emulated(gconstpointer data) {
    if (can_emulate())
        sts_test_run_command(data);
}

static void test_place(gconstpointer data) {
    const size_t row = GPOINTER_TO_SIZE(data);
    if (!has_nvrtc())
        return;
    const StsRunOptions options = sts_test_options(places[row].script);
    g_assert_cmpint(options.mode, !=, STS_RUN_FREE);
    g_autoptr(StsRecording) recording = sts_test_run(&options, STS_ENDING_EXCEPTION, NULL);
    const StsSpan *span = &sts_recording_get_error(recording)->span;
    g_autofree char *token = sts_recording_dup_text(recording, span);
    g_assert_cmpint(span->line, ==, places[row].line);
    g_assert_cmpstr(token, ==, places[row].token);
    int count;
    const StsRemark *const *remarks = sts_recording_get_remarks(recording, &count);
    g_assert_cmpint(count, >, 0);
    g_assert_cmpmem(&remarks[0]->span, sizeof *span, span, sizeof *span);
}

/* Returns: (transfer full): the script @body, with the builder's kernel for its last tensor. */
static char *add_kernel(const char *body) {
    g_autoptr(StsRecording) recording = sts_test_record(body);
    g_autoptr(StsScript) script =
        sts_script_new(sts_recording_get_source(recording, 0)->text, recording);
    g_autoptr(GError) error = NULL;
    g_autoptr(StsEdit) edit =
        sts_edit_add_kernel(script, sts_recording_get_n_tensors(recording) - 1, 32, &error);
    g_assert_no_error(error);
    return g_steal_pointer(&edit->text);
}

static void test_built_kernels_compile(void) {
    static const char *const bodies[] = {
        "my_copy = torch.tensor(True)",
        "def f():\n    x = torch.ones(5, dtype=torch.complex64)\n    return x\nf()",
        "x = torch.ones(2, 3).half()",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bodies) && has_nvrtc(); i++) {
        if (strstr(bodies[i], "half") != NULL && sts_nvrtc_open(0)->headers == NULL)
            continue;
        g_autofree char *text = add_kernel(bodies[i]);
        sts_test_run_command(&(StsCommandCase){NULL, text, CHECK, 0, "No problems found.\n"});
    }
}

static void test_built_kernel_copies(void) {
    if (!can_emulate())
        return;
    g_autofree char *text = add_kernel("x = torch.arange(120).view(4, 5, 6).permute(2, 0, 1)");
    g_autofree char *checked =
        g_strconcat(text, "\nprint(y.stride(), torch.equal(y.cpu(), x))", NULL);
    sts_test_run_command(
        &(StsCommandCase){NULL, checked, EMULATED "sts run a.py", 0, "(20, 5, 1) True\n", "*"});
}

static void keep_result(GObject *source, GAsyncResult *result, void *kept) {
    *(GAsyncResult **)kept = g_object_ref(result);
}

/* As in the window, where the step is chosen in a live run. */
static void test_benchmark_after_live_run(void) {
    if (!can_emulate())
        return;
    g_setenv("STS_CUDA_MODULE", g_getenv("STS_EMULATED_MODULE"), TRUE);
    StsRunOptions options =
        sts_test_options("k = " COMPILE "('__global__ void k(float* x) { *x += 1; }', 'k')\n"
                         "k(args=[torch.ones(1, device='cuda')])");
    g_autoptr(StsRecording) live = sts_test_run(&options, STS_ENDING_FINISHED, NULL);
    g_assert_cmpstr(sts_recording_get_step(live, 1)->op, ==, "launch_skipped");
    options.device = STS_RUN_ON_CUDA;
    options.mode = STS_RUN_FREE;
    g_autoptr(GAsyncResult) result = NULL;
    sts_benchmark_run_async(
        live,
        &(StsBenchmarkRequest){.first_step = 1, .last_step = 1, .repeats = 2, .options = &options},
        NULL, keep_result, &result);
    while (result == NULL)
        g_main_context_iteration(NULL, TRUE);
    g_autoptr(GError) error = NULL;
    g_autofree StsBenchmark *benchmark = sts_benchmark_run_finish(result, &error);
    g_assert_no_error(error);
    g_assert_cmpint(benchmark->points[0].repeats, ==, 2);
    g_setenv("STS_CUDA_MODULE", "", TRUE);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    sts_test_add_commands(plain_cases, G_N_ELEMENTS(plain_cases));
    for (size_t i = 0; i < G_N_ELEMENTS(compiled_cases); i++)
        g_test_add_data_func(compiled_cases[i].name, &compiled_cases[i], test_compiled);
    for (size_t i = 0; i < G_N_ELEMENTS(emulated_cases); i++)
        g_test_add_data_func(emulated_cases[i].name, &emulated_cases[i], test_emulated);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        g_test_add_data_func(places[i].path, GSIZE_TO_POINTER(i), test_place);
    g_test_add_func("/kernel/builder/compiles", test_built_kernels_compile);
    g_test_add_func("/kernel/builder/copies", test_built_kernel_copies);
    g_test_add_func("/kernel/emulated/benchmark", test_benchmark_after_live_run);
    return g_test_run();
}
