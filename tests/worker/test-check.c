/* `stridescope check`, from a shell. */
#include "tests/worker/sts-command-support.h"

#define OUTER "import torch\nscore, mask = torch.rand(8, 1), torch.ones(8)\né = score * mask\n"
#define CLASH "import torch\nx = torch.ones(2, 3) + torch.ones(4)\n"

static const StsCommandCase cases[] = {
    {"/check/clean", "import torch\nprint(torch.ones(2))\n", "sts check a.py --strict", 0,
     "No problems found.\n"},
    {"/check/warning", OUTER, "sts check a.py", 0,
     "a.py:3:5: warning: 8 values became 64 [outer-broadcast]\n"
     "     3 | é = score * mask\n"
     "       |     ~~~~~~~~~~~~\n*"
     "     score  (8, 1)\n"
     "                ^\n"
     "  ×  mask      (8,)\n*"
     "     3 - é = score * mask\n"
     "     3 + é = score * mask[:, None]\n"
     "    ✓ Gives (8, 1)\n*"},
    {"/check/strict-json", OUTER, "sts check --strict --json a.py", 1,
     "{\"findings\":[{\"severity\":\"warning\",\"kind\":\"outer-broadcast\",*\"line\":3,"
     "\"column\":5,*\"verified\":true,*mask[:, None]\\n\"}*}\n"},
    {"/check/shapes-only", OUTER, "sts check --device meta --no-trials a.py", 0,
     "a.py:3:5: warning: *Untried fix: *"},
    {"/check/recording", OUTER, "sts run -o a.stscope a.py && sts check a.stscope", 0,
     "*a.py:3:5: warning: *Untried fix: *"},
    {"/check/imported-file", OUTER, "echo 'import a' > b.py && sts check b.py", 0,
     "*a.py:3:5: warning: *Untried fix: *imported file*"},
    {"/check/notebook",
     "{\"nbformat\": 4, \"metadata\": {}, \"cells\": [{\"cell_type\": \"code\", \"source\": "
     "\"import torch\\ntorch.rand(2, 3).view(3, 2)\"}]}",
     "cp a.py a.ipynb && sts check a.ipynb", 0, "a.ipynb:*[scrambled-reshape]\n*  Fix: *"},
    {"/check/error", CLASH, "sts check a.py", 1, "a.py:2:5: error: *RuntimeError: *"},
    {"/check/syntax-error", "x = (\n", "sts check --json a.py", 1,
     "*\"severity\":\"error\"*\"exception\":\"SyntaxError\"*"},
    {"/check/our-gap", "import torch\ntorch.sparse_bsr_tensor([0], [], [])\n", "sts check a.py", 2,
     "a.py:2:1: note: *[unsupported]\n*"},
    {"/check/bound", "import time\ntime.sleep(60)\n", "sts check --time-limit 0.2 a.py", 2, NULL,
     "*--trust would allow it*"},
    {"/check/no-file", "", "sts check b.py", 2, NULL, "*b.py*"},
};

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    sts_test_add_commands(cases, G_N_ELEMENTS(cases));
    return g_test_run();
}
