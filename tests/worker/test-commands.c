#include <json-glib/json-glib.h>

#include "tests/worker/sts-command-support.h"

#define PERMUTE "import torch\nx = torch.zeros(2, 3)\nprint('hello')\ny = x.permute(1, 0)\n"
#define NOTEBOOK(last)                                                                             \
    "{\"cells\": [{\"cell_type\": \"code\", \"source\": \"%pwd\\nimport sys, torch\\n"             \
    "print(sys.argv[1:])\\ntorch.ones(2)\\n" last "\"}]}"
#define AS_NOTEBOOK "mv a.py a.ipynb; "
#define BIG "import torch\nbig = torch.zeros(600, 600)\n"

static const StsCommandCase cases[] = {
    {"/run/arguments", "import sys; print(sys.argv, __name__)", "sts run a.py -o --help -- é", 0,
     "['a.py', '-o', '--help', '--', 'é'] __main__\n"},
    {"/run/stdin", "print(input().upper())", "echo hi | sts run a.py", 0, "HI\n"},
    {"/run/exit-status", "raise SystemExit(7)", "sts run a.py", 7},
    {"/run/traceback", "print(1)\n1 / 0", "sts run a.py", 1, "1\n",
     "Traceback (most recent call last):\n  File \"*a.py\", line 2, in <module>\n    1 / 0\n*"},
    {"/run/interrupt", "import signal; signal.raise_signal(signal.SIGINT)",
     "exec \"$STS_TEST_PROGRAM\" run a.py", 130, NULL, "*KeyboardInterrupt\n"},
    {"/run/isolated", "import numpy, torch; print(torch.ones(1))",
     "PATH=/none PYTHONHOME=/none sts run a.py", 0, "tensor([1.])\n"},
    {"/run/imports", "import b, c",
     "mkdir d e; mv a.py d; echo 'print(1)' >d/b.py; echo 'print(2)' >e/c.py; "
     "sts run --import-path e d/a.py",
     0, "1\n2\n"},
    {"/run/meta", "import torch; print(torch.zeros(10**6, 10**6).stride())",
     "sts run --device meta a.py", 0, "(1000000, 1)\n"},
    {"/run/records-only-if-asked", PERMUTE, "sts run a.py; ls", 0, "hello\na.py\n"},
    {"/run/killed-keeps-steps", PERMUTE "import os; os.kill(os.getpid(), 9)",
     "sts run -o r.stscope a.py >/dev/null 2>&1; sts steps r.stscope", 0, "*permute*", "*was cut*"},
    {"/run/disk-full", PERMUTE, "sts run -o /dev/full a.py", 2, "hello\n",
     "*could not be written*"},
    {"/steps/table", PERMUTE, "sts steps a.py", 0,
     "step  line  op       effect  name  shape   strides  offset  dtype    storage\n"
     "1     2     zeros    new     x     (2, 3)  (3, 1)   0       float32  A\n"
     "2     4     permute  view    y     (3, 2)  (1, 3)   0       float32  A\n"},
    {"/steps/loops-fold", PERMUTE "for _ in range(50):\n    x.t().clone()\nx.flip(0)",
     "sts steps a.py", 0, "*clone*\n… steps 3 to 4 repeat 49 more times\n103 *flip*"},
    {"/steps/parts",
     "import torch\nx = torch.eye(2)\ns = x.to_sparse_csr()\n"
     "torch.quantize_per_tensor(x, 0.5, 3, torch.quint8).t()",
     "sts steps a.py; sts steps --json a.py", 0,
     "*sparse_csr, 2 entries*view*(1, 2) *quint8*\"layout\":\"sparse_csr\",\"nnz\":2,\"bytes\":48*"
     "\"scale\":0.5,\"zero_point\":3,\"bytes\":4*"},
    {"/steps/all", PERMUTE "for _ in range(50): x.t()", "sts steps --all a.py | wc -l", 0, "53\n"},
    {"/steps/exception", PERMUTE "y.view(6)", "sts steps a.py", 1, "*permute*view*failed\n",
     "Traceback*RuntimeError*"},
    {"/steps/syntax-error", "x = (", "sts steps a.py", 1, NULL, "*SyntaxError*"},
    {"/steps/bound", "while True: pass", "sts steps a.py --time-limit 0.1", 2, NULL,
     "*0.1 s*--trust*"},
    {"/steps/bound-in-one-call", "sum(range(10**15))", "sts steps a.py --time-limit 0.1", 2, NULL,
     "*0.1 s*--trust*"},
    {"/steps/confined", "open('new', 'w')", "sts steps a.py || ls", 0, "a.py\n",
     "*Line 1*--trust*"},
    {"/steps/trusted", "open('new', 'w')", "sts steps a.py --trust; ls", 0, "*a.py\nnew\n"},
    {"/steps/bom-and-crlf", "\xef\xbb\xbfimport torch; 名 = torch.ones(1)\r\nb = 名.t()\r\n",
     "mv a.py 'é 中.py'; sts steps 'é 中.py'", 0, "*ones  new     名    (1,)*2     t * b *"},
    {"/steps/coding-line", "# coding: latin-1\nimport torch\n\xe9 = torch.ones(1)",
     "sts steps a.py; sts run -o r a.py; sts steps r", 0, "* é * é *"},
    {"/steps/terminal-codes", "raise ValueError('\\x1b[2J')", "sts steps a.py", 1, NULL,
     "*ValueError: \\x1b[2J\n"},
    {"/notebook/run", NOTEBOOK("1 / 0"), AS_NOTEBOOK "sts run a.ipynb x", 1, "['x']\n",
     "*1 IPython magic*a.ipynb\", line 9, in <module>\n    1 / 0\n*"},
    {"/notebook/record", NOTEBOOK(""), AS_NOTEBOOK "sts run -o r a.ipynb; sts steps r", 0,
     "[]\n*1     8     ones *", "*skipped.\n"},
    {"/notebook/steps", NOTEBOOK(""), AS_NOTEBOOK "sts steps a.ipynb", 0, "*1     8     ones *",
     "*skipped.\n"},
    {"/notebook/broken", "{\"cells\": [", AS_NOTEBOOK "sts run a.ipynb || sts steps a.ipynb", 2,
     NULL, "*cut short*cut short.\n"},
    {"/notebook/not-overwritten", NOTEBOOK(""),
     AS_NOTEBOOK "sts run -o a.ipynb a.ipynb; sts render a.ipynb -o a.ipynb; cat a.ipynb", 0,
     "{\"cells\"*", "*overwrite*"},
    {"/transcript/steps", ">>> torch.ones(2)\ntensor([1., 1.])\n", "sts steps a.py", 0,
     "*1     2     ones *"},
    {"/info/runs-nothing", "open('new', 'w')\n", "sts info a.py --json; ls", 0,
     "{\"kind\":\"script\",\"bytes\":17,\"line_count\":1}\na.py\n"},
    {"/info/missing-values", BIG, "sts run -o r.stscope a.py; sts info r.stscope", 0,
     "*Values missing  storage A of big (1.4*MiB) after step 1\n*"},
    {"/info/json", BIG "print('\\x1f')", "sts run -o r a.py >/dev/null; sts info --json r", 0,
     "*\"step_count\":1,*\"name\":\"big\",\"bytes\":1440000}],\"output\":\"\\u001f\\n\"*"},
    {"/render/formats", PERMUTE,
     "for f in svg pdf png; do sts render a.py --view tensor -o o.$f; head -c4 o.$f | tail -c3; "
     "done",
     0, "?xmPDFPNG"},
    {"/render/handouts", PERMUTE,
     "sts render a.py --all -o o.pdf; head -c4 o.pdf; sts render a.py -o o.html; grep -c "
     "'<section' o.html",
     0, "%PDF2\n"},
    {"/wrong/handout-format", PERMUTE, "sts render a.py --all -o o.png", 2, NULL,
     "*.pdf or .html*"},
    {"/wrong/handout-step", PERMUTE, "sts render a.py --step 1 -o o.html", 2, NULL, "*no --step*"},
    {"/wrong/part", PERMUTE, "sts render a.py --part 9 -o o.svg", 2, NULL, "*no part 9*"},
    {"/render/options-matter", PERMUTE,
     "sts render a.py -o 0.png; sts render a.py --step 2 -o 1.png; sts render a.py --step 1 -o "
     "2.png; sts render a.py --dark -o 3.png; sts render a.py --width 500 -o 4.png; "
     "cmp 0.png 1.png && cksum ?.png | cut -d' ' -f1 | sort -u | wc -l",
     0, "4\n"},
    {"/render/large-values", BIG "big += 1",
     "sts render a.py --step 1 -o a.png; sts run -o r a.py; sts render r --step 1 -o b.png; "
     "cmp -s a.png b.png",
     1},
    {"/main/version", "", "sts --version", 0, "stridescope " STS_VERSION "\n"},
    {"/main/help", "", "sts --help; sts steps --help", 0, "*stridescope render*--trust*"},
    {"/wrong/command", "", "sts stpes a.py", 2, NULL, "*“stpes”*"},
    {"/wrong/option", "", "sts steps --jsno a.py", 2, NULL, "*--jsno*"},
    {"/wrong/no-script", "", "sts run", 2, NULL, "*Name the script*"},
    {"/wrong/two-files", "", "sts info a.py a.py", 2, NULL, "*exactly one*"},
    {"/wrong/missing", "", "sts run b.py", 2, NULL, "*“b.py”: No such file*"},
    {"/wrong/folder", "", "sts steps .", 2, NULL, "*holds no profiler trace*"},
    {"/wrong/endless-file", "", "sts info /dev/zero", 2, NULL, "*too large*"},
    {"/wrong/not-text", "\xff", "sts steps a.py", 2, NULL, "*Line 1 is not UTF-8*"},
    {"/wrong/not-a-script", "{}", "mv a.py a.json; sts info a.json", 2, NULL, "*no events*"},
    {"/wrong/not-a-recording", "open('new', 'w')", "mv a.py a.stscope; sts steps --trust a.stscope",
     2, NULL, "*does not start as*"},
    {"/wrong/cuda", "", "sts run --device cuda a.py", 2, NULL, "*has no CUDA module*"},
    {"/wrong/cuda-in-a-worker", "", "sts profile --device cuda a.py", 2, NULL,
     "*has no CUDA module*"},
    {"/wrong/cuda-confined", "", "sts steps --device cuda a.py", 2, NULL, "*has no CUDA module*"},
    {"/wrong/cuda-sized", "", "sts run --device cuda --gpus 2 a.py", 2, NULL, "*size simulated*"},
    {"/doctor/text", "", "sts doctor", 0, "*CPU *BLAS kernel *no CUDA module*-Dcuda=enabled*"},
    {"/doctor/forced-level", "", "STS_CPU_LEVEL=portable sts doctor", 0, "*CPU level *portable\n*"},
    {"/doctor/generic-blas-kernel", "",
     "OPENBLAS_CORETYPE=Prescott sts doctor | grep -q 'generic kernel' || ! grep -qw avx2 "
     "/proc/cpuinfo",
     0, ""},
    {"/doctor/json", "", "sts doctor --json", 0, "{*\"state\":\"no-module\"*\"gpus\":[],*}\n"},
    {"/doctor/broken-module", "", "STS_CUDA_MODULE=$PWD/a.py sts doctor --self-test", 2,
     "*does not load: *a.py*", "*no GPU works*"},
    {"/wrong/gpu-memory", "", "sts steps --gpu-memory 8Q a.py", 2, NULL, "*not a size of GPU*"},
    {"/profile/text", PERMUTE, "sts profile a.py", 0,
     "hello\n*permute*line 2*24\u00a0B*No findings.\n"},
    {"/profile/json", PERMUTE, "sts profile a.py --json --table ops --search perm", 0,
     "{*\"measured\":true*\"ops\":[{\"name\":\"permute\",*}]}\n"},
    {"/profile/saves", PERMUTE,
     "for o in p.stscope p.json.gz; do sts profile a.py -o $o && sts profile $o --table shapes -o "
     "p.csv; done >/dev/null; cat p.csv",
     0, "*cpu_time_us*permute*(2, 3)*"},
    {"/profile/compare", BIG, "sed s/600/300/ a.py >b.py; sts profile a.py --compare b.py", 0,
     "*big*0.50×*"},
    {"/profile/fit", BIG, "sts profile --device meta --gpu-memory 1M a.py", 0,
     "*would not fit in 1*line 2*"},
    {"/profile/out-of-memory", "import torch\nx = torch.empty(1 << 28, device='cuda')\ny = x + 1",
     "sts profile --device meta --gpu-memory 1.5G a.py", 1,
     "*Out of memory (Asked for at line 3)*short by 512*x · line 2*", "*OutOfMemoryError*"},
    {"/profile/benchmark", BIG,
     "sts profile a.py --benchmark line:2 --sweep 600=8,16 --repeats 3 --json", 0,
     "{*\"size\":8,*\"repeats\":3,*\"size\":16,*"},
    {"/profile/narrow", PERMUTE, "export COLUMNS=24; sts profile a.py --table ops --search perm", 0,
     "*  Op       Calls\n  permute      1\n\n  Op *CPU time\n*"},
    {"/profile/timeline", PERMUTE, "sts render a.py --view timeline -o t.svg && ls", 0, "*t.svg\n"},
    {"/profile/origins", "import torch\nx = torch.ones(2)\nx + 1\nx + 2",
     "sts profile --device sim a.py --table kernels --search add", 0, "*add *x + ? and others *"},
    {"/profile/own-trace-is-whole", BIG,
     "sts profile --device sim a.py -o t.json >/dev/null; sts profile t.json --json", 0,
     "*\"simulated\":true*\"notes\":[]*"},
    {"/profile/wrong-range", PERMUTE, "sts profile a.py --range 5:1", 2, NULL, "*--range*"},
    {"/profile/wrong-output", PERMUTE, "sts profile a.py -o a.txt", 2, NULL, "*.csv*"},
    {"/wrong/overwrite", "kept", "sts run -o ./a.py a.py || cat a.py", 0, "kept", "*overwrite*"},
    {"/wrong/view", PERMUTE, "sts render a.py --view x -o o.svg", 2, NULL, "*“x”*"},
    {"/wrong/step", PERMUTE, "sts render a.py --step 0 -o o.svg", 2, NULL, "*from 1 to 2*"},
    {"/wrong/format", PERMUTE, "sts render a.py -o o.gif", 2, NULL, "*svg*"},
    {"/wrong/nothing-to-draw", "", "sts render a.py -o o.svg", 2, NULL, "*no step*"},
    {"/wrong/full-output", PERMUTE, "sts steps a.py >/dev/full", 2, NULL, "*could not be written*"},
};

static void test_steps_json(void) {
    sts_test_write("a.py", PERMUTE "z = y.reshape(6)\nz += 1");
    g_auto(StsOutcome) live = sts_test_run_line("sts steps --json a.py");
    g_auto(StsOutcome) saved =
        sts_test_run_line("sts run -o r a.py >/dev/null && sts steps r --json");
    g_assert_cmpstr(live.out, ==, saved.out);
    g_autoptr(JsonNode) root = json_from_string(live.out, NULL);
    JsonArray *steps = json_object_get_array_member(json_node_get_object(root), "steps");
    const char *const effects[] = {"new", "view", "copy", "in-place"};
    g_assert_cmpuint(json_array_get_length(steps), ==, G_N_ELEMENTS(effects));
    for (guint i = 0; i < G_N_ELEMENTS(effects); i++)
        g_assert_cmpstr(
            json_object_get_string_member(json_array_get_object_element(steps, i), "effect"), ==,
            effects[i]);
    sts_assert_contains(live.out, "\"line\":4,\"column\":5,\"op\":\"permute\"");
    sts_assert_contains(live.out, "\"shape\":[3,2],\"stride\":[1,3],\"offset\":0,"
                                  "\"dtype\":\"float32\",\"device\":\"cpu\",\"storage\":0}");
}

static void test_documented_writer(void) {
    g_autofree char *page = NULL;
    const char *path = g_test_get_filename(G_TEST_DIST, "../docs/recording-format.md", NULL);
    g_assert_true(g_file_get_contents(path, &page, NULL, NULL));
    char *code = strstr(page, "```python\n") + strlen("```python\n");
    *strstr(code, "```") = '\0';
    sts_test_write("a.py", code);
    g_auto(StsOutcome) outcome = sts_test_run_line("sts run a.py && sts steps ones.stscope");
    sts_assert_matches(outcome.out, "*ones  new     x     (2, 3)  (3, 1)   0       float32  A\n");
    sts_assert_matches(outcome.err, NULL);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    sts_test_add_commands(cases, G_N_ELEMENTS(cases));
    g_test_add_func("/steps/json", test_steps_json);
    g_test_add_func("/steps/documented-writer", test_documented_writer);
    return g_test_run();
}
