#include <glib/gstdio.h>

#include "tests/explain/script-fixture.h"
#include "ui/scene/sts-export.h"
#include "ui/scene/sts-painters.h"

static Script script;
static StsSubject subject;

static void test_formats(void) {
    static const struct {
        const char *name, *start;
    } cases[] = {{"a.svg", "<?xml"}, {"a.PDF", "%PDF"}, {"a.png", "\x89PNG"}};
    g_autofree char *folder = g_dir_make_tmp("export-XXXXXX", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename(folder, cases[i].name, NULL);
        g_autofree char *contents = NULL;
        g_autoptr(GError) error = NULL;
        sts_export_to_file(&subject, path, NULL, &error);
        g_assert_no_error(error);
        g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
        g_assert_true(g_str_has_prefix(contents, cases[i].start));
        g_assert_null(strstr(contents, "<script"));
        g_remove(path);
    }
    g_rmdir(folder);
}

static void assert_refused(const StsSubject *what, const char *path, StsExportOptions options,
                           const char *cause) {
    g_autoptr(GError) error = NULL;
    g_assert_false(sts_export_to_file(what, path, &options, &error));
    g_assert_nonnull(strstr(error->message, cause));
    g_assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
}

static void test_refusals(void) {
    assert_refused(&subject, "figure.gif", (StsExportOptions){0}, ".svg, .pdf or .png");
    assert_refused(&subject, "figure.png", (StsExportOptions){.width = 20}, "not 20");
    assert_refused(&subject, "figure.png", (StsExportOptions){.scale = 1e6}, "Cannot draw");
    assert_refused(&subject, "no-such-folder/figure.svg", (StsExportOptions){0}, "No such file");
    assert_refused(&(StsSubject){script.recording, .step = 99}, "figure.svg", (StsExportOptions){0},
                   "no such step");
}

/* The least box around all that @paint touched. */
static StsRect find_ink(void (*paint)(cairo_t *, const StsPalette *, const StsSubject *, StsRect),
                        int step, StsRect box) {
    cairo_surface_t *surface = cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
    cairo_t *cr = cairo_create(surface);
    paint(cr, sts_palette_get(true), &(StsSubject){script.recording, .step = step, .tensor = -1},
          box);
    cairo_destroy(cr);
    StsRect ink;
    cairo_recording_surface_ink_extents(surface, &ink.x, &ink.y, &ink.width, &ink.height);
    cairo_surface_destroy(surface);
    return ink;
}

static void assert_inside(StsRect ink, StsRect box) {
    g_assert_cmpfloat(ink.width, >, 0);
    g_assert_true(sts_rect_contains(sts_rect_grow(box, 2, 2), ink.x, ink.y));
    g_assert_true(
        sts_rect_contains(sts_rect_grow(box, 2, 2), sts_rect_right(ink), sts_rect_bottom(ink)));
}

static void test_painters(void) {
    StsRect grid = {100, 100, 240, 160}, strip = {100, 100, 240, STS_STRIP_HEIGHT};
    for (int step = 0; step < sts_recording_get_n_steps(script.recording); step++) {
        assert_inside(find_ink(sts_paint_grid, step, grid), grid);
        assert_inside(find_ink(sts_paint_strip, step, strip), strip);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/export/formats", test_formats);
    g_test_add_func("/export/refusals", test_refusals);
    g_test_add_func("/painters/stay-in-their-box", test_painters);
    script = script_run("d = {}\n"
                        "d['<script>&'] = torch.randn(2, 3, 4, 5)  # N C H W\n"
                        "torch.ones(())\n"
                        "torch.rand(100, 100)\n"
                        "torch.rand([3] * 7)");
    subject = (StsSubject){script.recording, script.values, NULL, 0, -1};
    int status = g_test_run();
    script_clear(&script);
    return status;
}
