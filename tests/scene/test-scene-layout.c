/* Lays out the steps of random scripts at random widths, and looks for unreadable text. */
#include <libintl.h>
#include <locale.h>

#include "tests/explain/script-fixture.h"
#include "tests/scene/scene-faults.h"

#define WELL_TRIED 30

/* Python's own generator is seeded, so every run sees the same shapes. */
static const char generator[] =
    "import math, random\n"
    "rng = random.Random(%d)\n"
    "def some_shape(sizes, limit):\n"
    "    while True:\n"
    "        rank = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 11])\n"
    "        shape = [rng.choice(sizes[:rng.randint(3, len(sizes))]) for _ in range(rank)]\n"
    "        if math.prod(max(size, 1) for size in shape) <= limit:\n"
    "            return shape\n"
    "def named(x):\n"
    "    if x.dim() == 2:\n"
    "        return x.detach()  # a_very_long_name_of_rows 通道\n"
    "    return x.detach()  # (batch, heads, T, head_size)\n"
    "for _ in range(%d):\n"
    "    shape = some_shape(%s, %s)\n"
    "    dtype = rng.choice([torch.float32, torch.int64, torch.bool, torch.complex64])\n"
    "    x = named(torch.empty(shape).normal_(0, 10.0 ** rng.randint(-4, 9)).to(dtype))\n"
    "    dims = list(range(x.dim()))\n"
    "    rng.shuffle(dims)\n"
    "    a_result_with_a_rather_long_name = x.permute(dims)\n"
    "    try:\n"
    "        y = rng.choice([\n"
    "            lambda: x.permute(dims).contiguous(), lambda: x.permute(dims).reshape(-1),\n"
    "            lambda: x[..., 1::2], lambda: x[-1], lambda: x.expand(3, *shape),\n"
    "            lambda: x * x[..., :1], lambda: x.sum(dims[:1]), lambda: x.chunk(9, -1),\n"
    "            lambda: torch.stack([x, x.clone(), x.clone(), x.clone()]),\n"
    "            lambda: x + torch.zeros(5, 7), lambda: x.unsqueeze(-1).unfold(0, 1, 2),\n"
    "            lambda: x.unsqueeze(0) + x.unsqueeze(-1)[..., :1, :], lambda: 2.5 * x,\n"
    "            lambda: torch.where(x[..., :1] == 0, x, -1e9), lambda: x.repeat(2, *[1] * "
    "x.dim()),\n"
    "            lambda: x.permute(dims).view(-1), lambda: x.reshape(shape[::-1]), lambda: x @ "
    "x.mT,\n"
    "            lambda: x.contiguous(memory_format=torch.channels_last), lambda: "
    "x.add_(x[:1].clone()),\n"
    "        ])()\n"
    "    except (RuntimeError, IndexError, ValueError):\n"
    "        pass\n";

typedef struct {
    const char *path;
    bool shapes_only;
    int n_shapes;
    const char *sizes, *limit;
    bool in_chinese;
} LayoutCase;

static const LayoutCase cases[] = {
    {"/scene/layout/small", false, 110, "[2, 1, 3, 2, 4, 5, 7, 0, 12, 30, 64]", "4096"},
    {"/scene/layout/large", false, 30, "[3, 1, 2, 9, 70, 224, 1000, 30000]", "100000"},
    {"/scene/layout/shapes-only", true, 70, "[2, 1, 3, 16, 768, 50257, 10**9, 10**13]", "10**16"},
    {"/scene/layout/chinese/small", false, 60, "[2, 3, 1, 4, 2, 5, 0, 12, 64]", "4096", true},
    {"/scene/layout/chinese/large", true, 25, "[2, 1, 3, 768, 50257, 10**13]", "10**16", true},
};

static void assert_readable(const StsScene *scene) {
    g_autofree char *fault = scene_find_fault(scene);
    if (fault == NULL)
        return;
    const StsTensorRecord *tensor = scene->figure != NULL ? scene->figure->tensor : NULL;
    g_test_fail_printf("step %d, shape %s, width %.0f, mode %d: %s", scene->subject.step,
                       tensor != NULL ? sts_sizes_text(tensor->rank, tensor->shape).text : "none",
                       scene->options.width, scene->mode, fault);
    g_test_message("step %d (%s), view %s, part %d, width %.0f: %s", scene->subject.step,
                   sts_recording_get_step(scene->subject.recording, scene->subject.step)->op,
                   sts_view_get_kind(scene->subject.view)->name, scene->subject.part,
                   scene->options.width, fault);
}

static int64_t pick_element(GRand *rand, const StsSubject *subject) {
    int tensor = sts_subject_resolve_tensor(subject);
    int64_t numel =
        tensor < 0
            ? 0
            : sts_tensor_record_get_numel(sts_recording_get_tensor(subject->recording, tensor));
    return MAX(MIN((int64_t)(g_rand_double(rand) * (double)numel), numel - 1), 0);
}

static void check_scene(GRand *rand, const StsSubject *subject, StsSceneOptions *options) {
    options->width =
        g_rand_boolean(rand) ? g_rand_int_range(rand, 360, 420) : g_rand_int_range(rand, 420, 1300);
    options->height = g_rand_int_range(rand, 300, 1000);
    options->is_interactive = g_rand_int_range(rand, 0, 4) > 0;
    options->hides_result = g_rand_int_range(rand, 0, 30) == 0;
    StsViewState view = {g_rand_boolean(rand) ? 0 : g_rand_int_range(rand, 0, STS_N_MODES),
                         pick_element(rand, subject)};
    g_autoptr(StsScene) scene = sts_scene_new(subject, options, view);
    StsFocus focus = {.is_pinned = true, .cursor = view.cursor};
    StsCamera camera = {g_rand_boolean(rand) ? 0 : g_rand_double_range(rand, 0, 50),
                        g_rand_double_range(rand, 0, 300), g_rand_double_range(rand, 0, 300)};
    sts_scene_set_camera(scene, camera, &focus);
    sts_scene_set_focus(scene, &focus);
    assert_readable(scene);
    if (subject->view == STS_VIEW_TENSOR && scene->map == NULL && scene->figure != NULL &&
        scene->figure->numel > 0)
        g_assert_nonnull(sts_scene_find(
            scene, (StsTarget){STS_TARGET_CELL, scene->subject.tensor, 0, view.cursor}));
}

/* Every part of every view that applies; adds to a count for each view. */
static void check_step(GRand *rand, StsSubject subject, StsSceneOptions *options, int *counts) {
    StsView best = sts_subject_resolve(&subject).view;
    unsigned views = sts_subject_list_views(&subject);
    for (subject.view = 0; subject.view < STS_N_VIEWS; subject.view++) {
        /* Some views apply to nearly every step, and are sampled once they are well tried. */
        bool is_wanted = counts[subject.view] < WELL_TRIED || subject.view == best ||
                         g_test_thorough() || g_rand_int_range(rand, 0, 6) == 0;
        int n_parts =
            is_wanted && views >> subject.view & 1 ? sts_subject_count_parts(&subject) : 0;
        for (subject.part = 1; subject.part <= n_parts; subject.part++) {
            g_autofree char *caption = sts_subject_dup_caption(&subject);
            g_assert_true(pango_parse_markup(caption, -1, 0, NULL, NULL, NULL, NULL));
            check_scene(rand, &subject, options);
            counts[subject.view]++;
        }
    }
}

static void use_language(bool chinese) {
    g_autofree char *folder = g_test_build_filename(G_TEST_BUILT, "..", "po", NULL);
    g_setenv("LANGUAGE", chinese ? "zh_CN" : "en", TRUE);
    g_assert_nonnull(setlocale(LC_ALL, chinese ? "C.UTF-8" : "C"));
    bindtextdomain(GETTEXT_PACKAGE, folder);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    g_assert_cmpint(g_str_is_ascii(dgettext(GETTEXT_PACKAGE, "What is in memory")), ==, !chinese);
}

static void test_layout(gconstpointer data) {
    const LayoutCase *c = data;
    use_language(c->in_chinese);
    /* In thorough mode the seed is the one that the test prints, and any can be given. */
    int seed = g_test_thorough() ? g_test_rand_int_range(0, 1000000) : 1;
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    g_autofree char *text = g_strdup_printf(generator, seed, c->n_shapes, c->sizes, c->limit);
    g_auto(Script) script = script_run_to(text, c->shapes_only, STS_ENDING_FINISHED);
    g_autoptr(StsTypesetter) narrow = sts_typesetter_new("Cantarell");
    g_autoptr(StsTypesetter) wide = sts_typesetter_new("DejaVu Sans");
    StsSceneOptions options = {.palette = sts_palette_get(false)};

    int n_checked = 0, counts[STS_N_VIEWS] = {0};
    for (int step = 0; step < sts_recording_get_n_steps(script.recording); step++) {
        /* The steps that only prepare `x` are much alike, so most of them are passed over. */
        bool prepares = sts_recording_get_step(script.recording, step)->span.line < 18;
        if (prepares && g_rand_int_range(rand, 0, 8) > 0)
            continue;
        options.typesetter = g_rand_boolean(rand) ? narrow : wide;
        check_step(rand, (StsSubject){script.recording, script.values, script.lineage, step, -1},
                   &options, counts);
        n_checked++;
    }
    g_assert_cmpint(n_checked, >=, (gint64)2 * c->n_shapes);
    /* The views of models, and of other kinds of tensor, have tests of their own. */
    for (StsView view = STS_VIEW_TENSOR; view < STS_VIEW_FIELD; view++) {
        if (view == STS_VIEW_SPARSE || view == STS_VIEW_QUANTIZED || view == STS_VIEW_DEVICES)
            continue;
        g_test_message("%d scenes in the view %s", counts[view], sts_view_get_kind(view)->name);
        /* A write can be shown only where there are values. */
        g_assert_true(counts[view] > 0 || (view == STS_VIEW_ALIASES && c->shapes_only));
    }
}

/* The check must be able to fail. */
static void test_faults_are_found(void) {
    g_auto(Script) script = script_run("x = torch.zeros(2, 3)");
    StsSceneOptions options = {790, 760, sts_palette_get(false)};
    g_autoptr(StsScene) scene =
        sts_scene_new(&(StsSubject){script.recording, .tensor = -1}, &options, (StsViewState){0});
    assert_readable(scene);
    StsPen pen = {scene->layers[STS_LAYER_FOCUS], options.palette, scene->options.typesetter};
    static const StsPoint places[] = {{30, 30}, {780, 30}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        sts_drawing_rewind(pen.drawing, (StsMark){0});
        sts_pen_put(&pen, sts_pen_text(&pen, STS_SANS(12), "astray", 0), places[i].x, places[i].y,
                    STS_LEFT, options.palette->ink);
        g_autofree char *fault = scene_find_fault(scene);
        g_assert_nonnull(fault);
    }
}

static void test_low_window(void) {
    g_auto(Script) script = script_run("y = torch.arange(24).view(2, 3, 4).permute(2, 0, 1)");
    StsSubject subject = {script.recording, script.values, script.lineage, 2, -1};
    StsSceneOptions options = {700, 100, sts_palette_get(false), .is_interactive = true};
    g_autoptr(StsScene) whole = sts_scene_new(&subject, &options, (StsViewState){0});
    options.height = whole->height - 60;
    g_autoptr(StsScene) tight = sts_scene_new(&subject, &options, (StsViewState){0});
    g_assert_cmpfloat(tight->height, <=, options.height);
    assert_readable(tight);
    options.is_staged = true;
    g_autoptr(StsScene) staged = sts_scene_new(&subject, &options, (StsViewState){0});
    g_assert_cmpfloat(staged->height, ==, whole->height);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_layout);
    g_test_add_func("/scene/layout/faults-are-found", test_faults_are_found);
    g_test_add_func("/scene/layout/low-window", test_low_window);
    return g_test_run();
}
