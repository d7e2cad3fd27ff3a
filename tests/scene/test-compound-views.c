/* The views of sparse and quantized tensors. The numbers are those of real PyTorch. */
#include "tests/explain/script-fixture.h"
#include "tests/scene/scene-faults.h"
#include "ui/scene/sts-viewer.h"

static const char named[] =
    "d = torch.tensor([[0.0, 2, 0, 0], [3, 0, 0, 4], [0, 0, 0, 0]])\n"
    "coo, csr, csc, rows = d.to_sparse(), d.to_sparse_csr(), d.to_sparse_csc(), d.to_sparse(1)\n"
    "twice = torch.sparse_coo_tensor([[1, 0, 1], [2, 1, 2]], [1.0, -2, 3], (3, 4))\n"
    "y = coo @ torch.arange(8.0).view(4, 2)\n"
    "far = torch.sparse_coo_tensor([[999999], [5]], [1.5], (10**6, 10**6))\n"
    "long = torch.ones(300000).to_sparse()\n"
    "x = torch.tensor([[-1.0, 0.26, 1.5], [2, 0.1, -0.4]])\n"
    "q = torch.quantize_per_tensor(x, 0.1, 10, torch.quint8)\n"
    "tight = torch.quantize_per_tensor(x, 0.01, -3, torch.qint8)\n"
    "p = torch.quantize_per_channel(x, torch.tensor([0.5, 0.25]), torch.tensor([0, 3]), 0, "
    "torch.qint8)\n"
    "f = torch.quantize_per_tensor(x, 0.25, 4, torch.quint4x2)\n"
    "t = q.t()\n"
    "back = q.dequantize()\n";

typedef struct {
    const char *name;
    int64_t element;
    const char *described;
    const char *shown; /* a pattern for all the texts */
} WordsCase;

static const WordsCase words_cases[] = {
    {"coo", 7, "coo[1, 3] is 4, stored as entry 2.", "*indices[0]*indices[1]*values*"},
    {"coo", 0, "coo[0, 0] has no entry, so it reads as 0.",
     "*density is 25%*dense\n48 B\nCOO\n60 B\n*density of 20%\nCSR\n68 B\n*density of 11.1%*"},
    {"csr", 4,
     "csr[1, 0] is 3, stored as entry 1. Row 1 starts at entry 1, and ends before entry 3.",
     "*col_indices*crow_indices*"},
    {"csc", 1,
     "csc[0, 1] is 2, stored as entry 1. Column 1 starts at entry 1, and ends before entry 2.",
     "*CSC\n76 B*row_indices*ccol_indices*"},
    {"rows", 5, "rows[1, 1] is 0, stored as entry 1.", "*COO\n48 B*values[:,3]*"},
    {"twice", 6, "twice[1, 2] is 4, the sum of the entries that share its cell: 0, 2.",
     "*not coalesced*COO\n60 B*CSR\n56 B*"},
    {"y", 1, "coo[0, 1] is 2, stored as entry 0.", "*multiplications: 6 in place of 24*"},
    {"far", 999999000005, "far[999999, 5] is 1.5, stored as entry 0.",
     "*dense\n3.6 TiB\nCOO\n20 B*"},
    {"long", 200000, "long[200000] is 1, stored as entry 200000.", "*density is 100%*"},
    {"long", 299999, "There are too many entries to find those of this cell.", "*"},
    {"q", 1,
     "q[0, 1] stores round(0.26 / 0.1) + 10 = 13. That stands for (13 − 10) × 0.1 = 0.3, an error "
     "of 0.04.",
     "*clamped 0 of 6*saves 18 B, or 75%*-1\n0\n24.5\n255\n0\nzero point 10*"},
    {"tight", 3,
     "tight[1, 0]: round(2 / 0.01) − 3 = 197 is out of range, and is clamped to 127. That stands "
     "for (127 + 3) × 0.01 = 1.3, an error of -0.7.",
     "*largest 0.7, clamped 2 of 6*"},
    {"p", 5,
     "p[1, 2] stores round(-0.4 / 0.25) + 3 = 1. That stands for (1 − 3) × 0.25 = -0.5, an error "
     "of "
     "-0.1.",
     "*qint8\n38 B\nsaves nothing*scales*zero point 3*scale, 0.25*"},
    {"f", 3,
     "f[1, 0] stores round(2 / 0.25) + 4 = 12. That stands for (12 − 4) × 0.25 = 2, an error of 0.",
     "*saves 21 B*byte // 16\n0\n80\n0\n5\n1\n202\n10\n12\n*"},
    {"t", 1, "t[0, 1] stores 30, which stands for (30 − 10) × 0.1 = 2.", "*Dequantized*"},
    {"back", 3,
     "q[1, 0] stores round(2 / 0.1) + 10 = 30. That stands for (30 − 10) × 0.1 = 2, an error of 0.",
     "*Before*Error*"},
};

static StsSubject subject_of(const Script *script, const char *name) {
    const StsTensorRecord *tensor = script_find(script, name);
    return (StsSubject){script->recording, script->values, script->lineage, tensor->step, -1};
}

static char *with_plain_spaces(char *text) {
    g_autofree char *given = text;
    GString *plain = g_string_new(given);
    g_string_replace(plain, "\u00a0", " ", 0);
    return g_string_free(plain, FALSE);
}

static void test_words(void) {
    g_auto(Script) script = script_run(named);
    const StsSceneOptions options = {790, 760, sts_palette_get(false), true};
    for (const WordsCase *c = words_cases; c < words_cases + G_N_ELEMENTS(words_cases); c++) {
        StsSubject subject = subject_of(&script, c->name);
        g_autoptr(StsScene) scene =
            sts_scene_new(&subject, &options, (StsViewState){.cursor = c->element});
        sts_scene_set_focus(scene, &(StsFocus){.is_pinned = true, .cursor = c->element});
        StsTarget cell = sts_figure_cell(scene->figure, c->element);
        g_assert_nonnull(sts_scene_find(scene, cell));
        g_autofree char *described = with_plain_spaces(sts_scene_describe(scene, cell));
        g_assert_cmpstr(described, ==, c->described);
        g_autofree char *texts = with_plain_spaces(sts_scene_dup_texts(scene, NULL));
        if (!g_pattern_match_simple(c->shown, texts))
            g_test_fail_printf("%s shows %s", c->name, g_strdelimit(texts, "\n", '|'));
    }
}

static void assert_cursor(StsViewer *viewer, const char *start) {
    g_autofree char *described = sts_viewer_describe_cursor(viewer);
    g_assert_true(g_str_has_prefix(described, start));
}

static void click_column(StsViewer *viewer, int tensor, int band, int64_t column) {
    StsRect box;
    g_assert_true(
        sts_viewer_locate(viewer, (StsTarget){STS_TARGET_SLOT, tensor, band, column}, &box));
    StsPoint middle = {sts_rect_middle_x(box), sts_rect_middle_y(box)};
    sts_viewer_press(viewer, middle, 1);
    sts_viewer_release(viewer, middle);
}

static void fail_on_edit(void *data, int tensor, const int64_t *index, StsRect box) {
    g_test_fail_printf("a cell that is not in memory was offered for editing");
}

static void test_driving(void) {
    g_auto(Script) script = script_run(named);
    static const StsViewerHandlers handlers = {.edit = fail_on_edit};
    StsViewer *viewer = sts_viewer_new(&handlers, NULL);
    sts_viewer_set_size(viewer, 790, 760);
    StsSubject subject = subject_of(&script, "csr");
    sts_viewer_set_subject(viewer, &subject);
    click_column(viewer, script_find(&script, "csr")->index, 0, 2);
    assert_cursor(viewer, "csr[1, 3] is 4");
    click_column(viewer, script_find(&script, "csr")->index, 1, 2);
    assert_cursor(viewer, "csr[2, 0] has no entry");
    g_assert_false(sts_viewer_run(viewer, STS_COMMAND_EDIT));

    /* The keys walk the sparse operand, not the result. */
    subject = subject_of(&script, "y");
    sts_viewer_set_subject(viewer, &subject);
    sts_viewer_run(viewer, STS_COMMAND_LAST);
    sts_viewer_run(viewer, STS_COMMAND_UP);
    assert_cursor(viewer, "coo[1, 3] is 4");

    subject = subject_of(&script, "p");
    sts_viewer_set_subject(viewer, &subject);
    sts_viewer_run(viewer, STS_COMMAND_FIRST);
    click_column(viewer, script_find(&script, "p")->index, 0, 1);
    assert_cursor(viewer, "p[1, 0] stores");
    sts_viewer_free(viewer);
}

/* With shapes only, some of these are refused, and then the failure is drawn. */
static const char varied[] =
    "import math\n"
    "def attempt(work):\n"
    "    try:\n"
    "        work()\n"
    "    except (RuntimeError, IndexError):\n"
    "        pass\n"
    "for shape in [(), (0, 3), (70,), (3, 4), (90, 200), (2, 3, 4), (2,) * 8]:\n"
    "    x = torch.randn(shape).relu() * 10.0 ** (len(shape) * 3 - 8)\n"
    "    attempt(lambda: x.to_sparse().to_dense())\n"
    "    attempt(lambda: x.to(torch.complex64).to_sparse(1))\n"
    "    attempt(lambda: x.to_sparse_csr() @ torch.ones(shape[-1], 30))\n"
    "    attempt(lambda: x.bool().to_sparse_csc().t())\n"
    "    for dtype in torch.qint32, torch.quint4x2:\n"
    "        torch.quantize_per_tensor(x / 0.3, 1e-5, 15, dtype).int_repr()\n"
    "    ones = torch.ones(shape[-1:])\n"
    "    attempt(lambda: torch.quantize_per_channel(x, ones / 3, ones, x.dim() - 1, torch.qint8))\n"
    "a_rather_long_name_indeed = torch.sparse_coo_tensor([[0] * 9] * 2, [1] * 9, (10**9, 10**9))\n"
    "torch.quantize_per_tensor(torch.tensor([math.nan, math.inf]), 0.0, 0, torch.quint8)\n"
    "torch.quantize_per_tensor_dynamic(x, torch.quint8, False)\n"
    "e = torch.nn.Embedding(5, 2, sparse=True)\n"
    "e(torch.tensor([1, 3, 1])).sum().backward()\n";

static void check_scene(GRand *rand, const StsSubject *subject, StsSceneOptions *options) {
    options->width = g_rand_boolean(rand) ? 360 : g_rand_int_range(rand, 380, 1200);
    options->is_interactive = g_rand_boolean(rand);
    g_autoptr(StsScene) scene = sts_scene_new(subject, options, (StsViewState){.is_unset = true});
    int64_t numel = scene->figure != NULL ? scene->figure->numel : 0;
    sts_scene_set_focus(scene, &(StsFocus){.is_pinned = numel > 0 && g_rand_boolean(rand),
                                           .cursor = MAX(numel - 1, 0)});
    g_autofree char *fault = scene_find_fault(scene);
    if (fault != NULL)
        g_test_fail_printf("step %d, view %s, width %.0f: %s", subject->step + 1,
                           sts_view_get_kind(subject->view)->name, options->width, fault);
}

static void test_layout(gconstpointer shapes_only) {
    g_auto(Script) script = script_run_to(varied, shapes_only != NULL, STS_ENDING_FINISHED);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    g_autoptr(StsTypesetter) wide = sts_typesetter_new("DejaVu Sans");
    StsSceneOptions options = {0, 700, sts_palette_get(true), .typesetter = wide};
    int counts[STS_N_VIEWS] = {0};
    for (int step = 0; step < sts_recording_get_n_steps(script.recording); step++) {
        if (!sts_step_has_parts(script.recording, sts_recording_get_step(script.recording, step)))
            continue;
        StsSubject subject = {script.recording, script.values, script.lineage, step, -1};
        const unsigned views = sts_subject_list_views(&subject);
        for (subject.view = 0; subject.view < STS_N_VIEWS; subject.view++) {
            if (views >> subject.view & 1) {
                check_scene(rand, &subject, &options);
                counts[subject.view]++;
            }
        }
    }
    g_assert_cmpint(counts[STS_VIEW_SPARSE], >, 0);
    g_assert_cmpint(counts[STS_VIEW_QUANTIZED], >, 20);
    g_assert_cmpint(counts[STS_VIEW_FLOW] + counts[STS_VIEW_LAYOUT], ==, 0);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/compound-views/words", test_words);
    g_test_add_func("/compound-views/driving", test_driving);
    g_test_add_data_func("/compound-views/layout/values", NULL, test_layout);
    g_test_add_data_func("/compound-views/layout/shapes-only", "", test_layout);
    return g_test_run();
}
