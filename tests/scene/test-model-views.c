/* The pictures of models: what they say, what their buttons do, and that they can be read. */
#include "engine/formats/onnx/sts-onnx-file.h"
#include "tests/explain/model-scripts.h"
#include "tests/explain/script-fixture.h"
#include "tests/scene/scene-faults.h"
#include "ui/scene/sts-export.h"
#include "ui/scene/sts-viewer.h"

static StsSubject subject_at(const Script *script, int step, StsView view) {
    int n_steps = sts_recording_get_n_steps(script->recording);
    return (StsSubject){script->recording,
                        script->values,
                        script->lineage,
                        step < 0 ? n_steps + step : step,
                        -1,
                        view};
}

#define PICTURE NN "x = torch.arange(32.0).view(1, 2, 4, 4)\n"

/* The numbers are PyTorch's. A negative step counts from the end. */
static const struct {
    const char *path, *script;
    int step;
    StsView view, shown_in;
    const char *says[4];
} cases[] = {
    {"/model-views/graph/saved",
     CHAIN,
     2,
     STS_VIEW_GRAPH,
     STS_VIEW_GRAPH,
     {"p = 6", "MulBackward0 · saves x", "loss = 36", "needs no gradient"}},
    {"/model-views/graph/chain-rule", CHAIN, -2, 0, STS_VIEW_GRAPH, {"∂ = 12", "∂w = 12 × 2 = 24"}},
    {"/model-views/graph/adds", CHAIN "(w * 5).backward()", -1, 0, STS_VIEW_GRAPH, {".grad = 29"}},
    {"/model-views/graph/long",
     "y = torch.ones(2, requires_grad=True)\nfor _ in range(3000):\n    y = y.sin()",
     1500,
     STS_VIEW_GRAPH,
     STS_VIEW_GRAPH,
     {"3001 nodes", " earlier", " later"}},
    {"/model-views/field/convolution",
     PICTURE "y = F.conv2d(x, torch.ones(1, 2, 2, 2), torch.ones(1))",
     -1,
     0,
     STS_VIEW_FIELD,
     {"5×1 + 6×1 + 9×1 + 10×1 = 30", "y[0, 0, 1, 1] = 30 + 94 from 1 other channel + bias 1 = 125",
      "4 − 2 + 1 = 3"}},
    {"/model-views/field/maximum",
     PICTURE "y = F.max_pool2d(x, 2)",
     -1,
     0,
     STS_VIEW_FIELD,
     {"max(10, 11, 14, 15) = 15"}},
    {"/model-views/field/average",
     PICTURE "y = F.avg_pool2d(x, 2, 3, 1)",
     -1,
     0,
     STS_VIEW_FIELD,
     {"(10 + 11 + 14 + 15) / 4 = 12.5"}},
    {"/model-views/layer",
     NN "fc = nn.Linear(3, 5)\ny = fc(torch.ones(2, 3))",
     -1,
     0,
     STS_VIEW_LAYER,
     {"fc  Linear(3, 5)", "20 parameters, 80\u00a0B"}},
    {"/model-views/tree",
     TIED,
     -1,
     STS_VIEW_MODEL,
     STS_VIEW_MODEL,
     {"blocks.2", "shared", "Parameters in all: 112,"}},
};

static void test_case(gconstpointer data) {
    size_t row = GPOINTER_TO_SIZE(data);
    g_auto(Script) script = script_run(cases[row].script);
    StsSubject subject = subject_at(&script, cases[row].step, cases[row].view);
    StsSceneOptions options = {790, 760, sts_palette_get(false), true};
    g_autoptr(StsScene) scene = sts_export_lay_out(&subject, &options);
    g_assert_cmpint(scene->subject.view, ==, cases[row].shown_in);
    g_autofree char *texts = sts_scene_dup_texts(scene, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases[row].says) && cases[row].says[i] != NULL; i++)
        if (strstr(texts, cases[row].says[i]) == NULL)
            g_test_fail_printf("“%s” is not in: %s", cases[row].says[i], texts);
    g_assert_cmpfloat(scene->height, <, 840);
}

static void check_views(StsSubject subject, StsSceneOptions *options, int *counts) {
    static const int widths[] = {360, 790, 470, 1200, 640};
    unsigned views = sts_subject_list_views(&subject);
    for (subject.view = STS_VIEW_FIELD; subject.view <= STS_VIEW_MODEL; subject.view++) {
        if ((views >> subject.view & 1) == 0)
            continue;
        options->width = widths[counts[subject.view]++ % G_N_ELEMENTS(widths)];
        g_autoptr(StsScene) scene = sts_export_lay_out(&subject, options);
        g_autofree char *fault = scene_find_fault(scene),
                        *caption = sts_subject_dup_caption(&subject);
        g_assert_true(pango_parse_markup(caption, -1, 0, NULL, NULL, NULL, NULL));
        if (fault != NULL) {
            g_test_message("step %d, %s, width %.0f: %s", subject.step,
                           sts_view_get_kind(subject.view)->name, options->width, fault);
            g_test_fail();
        }
    }
}

static void test_every_stop_is_readable(void) {
    static const char *const scripts[] = {
        CNN, TIED, CHAIN,
        NN "x = torch.randn(1, 4, 300, 300)\nF.conv2d(x, torch.randn(2, 2, 16, 16), stride=16, "
           "groups=2)\n"
           "F.adaptive_avg_pool2d(x, 1)\nF.conv1d(x[0, 0, :3], torch.ones(2, 3, 9), dilation=2, "
           "padding=4)\n"
           "F.conv_transpose2d(x[0, :, :3, :3], torch.ones(4, 1, 2, 2), stride=3)\n"
           "a = torch.ones(3, requires_grad=True)\ntorch.stack([a * i for i in "
           "range(30)]).sum().backward()"};
    g_autoptr(StsTypesetter) typesetter = sts_typesetter_new("DejaVu Sans");
    int counts[STS_N_VIEWS] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        g_auto(Script) script = script_run_to(scripts[i], i == 1, STS_ENDING_FINISHED);
        StsSceneOptions options = {0, 700, sts_palette_get(i % 2), true, typesetter};
        g_auto(StsSubject) subject = {0};
        sts_subject_copy(&subject, (StsSubject[]){subject_at(&script, 0, 0)});
        for (int stop = 0; stop < sts_outline_count_stops(subject.outline); stop++) {
            subject.step = sts_outline_get_stop(subject.outline, stop);
            check_views(subject, &options, counts);
        }
    }
    for (StsView view = STS_VIEW_FIELD; view <= STS_VIEW_MODEL; view++)
        g_assert_cmpint(counts[view], >=, 5);
}

static void point_at(StsViewer *viewer, StsTarget target) {
    StsRect box;
    g_assert_true(sts_viewer_locate(viewer, target, &box));
    sts_viewer_point_at(viewer, (StsPoint){sts_rect_middle_x(box), sts_rect_middle_y(box)});
}

static void test_pointer_and_buttons(void) {
    static const StsViewerHandlers handlers = {0};
    g_auto(Script) script =
        script_run(PICTURE "y = F.max_pool2d(x, 2)\nfc = nn.Linear(2, 3)\nfc(y)");
    g_autoptr(StsViewer) viewer = sts_viewer_new(&handlers, NULL);
    sts_viewer_set_size(viewer, 790, 760);
    sts_viewer_set_subject(viewer,
                           (StsSubject[]){subject_at(&script, script_find(&script, "y")->step, 0)});
    point_at(viewer, (StsTarget){STS_TARGET_CELL, script_find(&script, "x")->index, 0, 7});
    g_assert_cmpint(sts_viewer_get_shown_element(viewer), ==, 1);

    sts_viewer_set_subject(viewer, (StsSubject[]){subject_at(&script, -1, 0)});
    g_assert_nonnull(sts_subject_get_fold(sts_viewer_get_subject(viewer)));
    g_assert_true(sts_viewer_press_nth_button(viewer, 0));
    g_assert_null(sts_subject_get_fold(sts_viewer_get_subject(viewer)));
    g_assert_cmpint(sts_viewer_get_scene(viewer)->subject.view, ==, STS_VIEW_FLOW);
}

static void test_export(void) {
    if (!sts_onnx_is_built_in()) {
        g_test_skip("built without ONNX");
        return;
    }
    g_auto(Script) script = script_run(
        NN "net = nn.Sequential(nn.Linear(4, 9), nn.ReLU())\n"
           "torch.onnx.export(net, torch.ones(3, 4), dynamic_axes={'input': {0: 'batch'}})");
    static const StsViewerHandlers handlers = {0};
    g_autoptr(StsViewer) viewer = sts_viewer_new(&handlers, NULL);
    sts_viewer_set_size(viewer, 790, 760);
    sts_viewer_set_subject(viewer, (StsSubject[]){subject_at(&script, -1, 0)});
    g_autofree char *texts = sts_scene_dup_texts(sts_viewer_get_scene(viewer), NULL);
    g_assert_nonnull(strstr(texts, "Gemm\n(batch, 9)\nweight\n(9, 4)"));
    g_assert_true(sts_viewer_press_nth_button(viewer, 1));
    int step = sts_viewer_get_subject(viewer)->step;
    g_assert_cmpstr(sts_recording_get_step(script.recording, step)->op, ==, "linear");
}

static void test_onnx_file(void) {
    if (!sts_onnx_is_built_in()) {
        g_test_skip("built without ONNX");
        return;
    }
    const char *path = g_test_get_filename(G_TEST_DIST, "onnx/fixtures/dynamo.onnx", NULL);
    g_autoptr(StsRecording) recording = sts_formats_open(path, NULL, NULL);
    g_autoptr(StsTypesetter) typesetter = sts_typesetter_new("DejaVu Sans");
    StsSceneOptions options = {0, 700, sts_palette_get(false), true, typesetter};
    g_auto(StsSubject) subject = {0};
    sts_subject_copy(&subject, &(StsSubject){recording, .tensor = -1});
    int counts[STS_N_VIEWS] = {0};
    for (; subject.step < sts_recording_get_n_steps(recording); subject.step++)
        check_views(subject, &options, counts);
    g_assert_cmpint(counts[STS_VIEW_GRAPH], ==, sts_recording_get_n_steps(recording));

    subject.step = 0;
    options.width = 790;
    g_autoptr(StsScene) scene = sts_export_lay_out(&subject, &options);
    const StsRegion *weight = sts_drawing_region(scene->layers[STS_LAYER_STILL], 0);
    while (weight->target.dim == 0)
        weight++;
    StsSubject next = scene->subject;
    scene->klass->press(scene, weight->target, &next);
    g_autoptr(StsScene) values = sts_export_lay_out(&next, &options);
    g_assert_cmpstr(values->figure->tensor->name, ==, "tokens.weight");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, GSIZE_TO_POINTER(i), test_case);
    g_test_add_func("/model-views/every-stop-is-readable", test_every_stop_is_readable);
    g_test_add_func("/model-views/pointer-and-buttons", test_pointer_and_buttons);
    g_test_add_func("/model-views/onnx/export", test_export);
    g_test_add_func("/model-views/onnx/file", test_onnx_file);
    return g_test_run();
}
