/* The window for whoever has only a keyboard, a screen reader, a small screen or a pale projector.
 */
#include "tests/window/use-cases.h"

#include <locale.h>
#include <math.h>

#include "app/core/sts-paths.h"
#include "ui/window/sts-settings.h"

static double linearise(double channel) {
    return channel <= 0.04045 ? channel / 12.92 : pow((channel + 0.055) / 1.055, 2.4);
}

/* As WCAG defines it. */
static double measure_contrast(StsColour a, StsColour b) {
    double light[2];
    for (int i = 0; i < 2; i++) {
        StsColour c = i == 0 ? a : b;
        light[i] = 0.2126 * linearise(c.red) + 0.7152 * linearise(c.green) +
                   0.0722 * linearise(c.blue) + 0.05;
    }
    return fmax(light[0], light[1]) / fmin(light[0], light[1]);
}

static void test_contrast(void) {
    for (int is_dark = 0; is_dark < 2; is_dark++) {
        const StsPalette *p = sts_palette_get_strong(is_dark);
        const StsColour texts[] = {p->axes[0], p->axes[1],   p->axes[2], p->axes[3],
                                   p->axes[4], p->axes[5],   p->ink,     p->dim,
                                   p->error,   p->grey_axis, p->warning, p->success};
        for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
            g_assert_cmpfloat(measure_contrast(texts[i], p->panel), >=, 7);
            g_assert_cmpfloat(measure_contrast(texts[i], p->canvas), >=, 7);
            g_assert_cmpfloat(measure_contrast(texts[i], p->on_chip), >=, 7);
        }
        g_assert_cmpfloat(measure_contrast(p->rule, p->panel), >=, 3);
        g_assert_cmpfloat(measure_contrast(p->on_cell, sts_colour_of_slot(1, 2)), >=, 7);
    }
    g_settings_set_boolean(sts_settings_get(), "high-contrast", TRUE);
    STS_WAIT_UNTIL(sts_current_palette()->is_strong);
    g_settings_reset(sts_settings_get(), "high-contrast");
}

static void assert_spoken(gpointer widget, GtkAccessibleProperty property, const char *pattern) {
    for (gint64 since = g_get_monotonic_time();; sts_harness_iterate(since, pattern)) {
        g_autofree char *text = gtk_test_accessible_check_property(widget, property, "");
        if (text != NULL && g_pattern_match_simple(pattern, text))
            return;
    }
}

static void test_spoken_cursor(void) {
    g_autoptr(StsHarness) h =
        sts_harness_new("import torch\ny = torch.arange(24).view(2, 3, 4).permute(2, 0, 1)\n");
    gtk_test_accessible_assert_role(h->canvas, GTK_ACCESSIBLE_ROLE_IMG);
    assert_spoken(h->canvas, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, "*permute reorders the axes*");
    sts_harness_press("alt+1 Home Right");
    assert_spoken(h->canvas, GTK_ACCESSIBLE_PROPERTY_LABEL, "*y[0, 0, 1] is 4, slot 4*");
    sts_harness_press("Tab");
    assert_spoken(h->canvas, GTK_ACCESSIBLE_PROPERTY_LABEL, "*has size 4 and stride 1*");

    sts_harness_press("alt+3 ctrl+Return");
    sts_wait_for_charts(h);
    GtkWidget *charts = sts_harness_find(h->window, "StsChartArea");
    gtk_widget_grab_focus(charts);
    assert_spoken(charts, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, "*Timeline and memory chart*peak*");
    sts_harness_press("Escape Next Prior Prior Prior");
    assert_spoken(charts, GTK_ACCESSIBLE_PROPERTY_LABEL, "*arange*");
}

static gboolean edit_and_scroll(GtkWidget *view, GdkFrameClock *clock, gpointer unused) {
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(view));
    g_autofree char *lines = g_strnfill(100, '\n'), *name = g_strnfill(200, '#');
    gtk_text_buffer_insert_at_cursor(buffer, lines, -1);
    gtk_text_buffer_insert_at_cursor(buffer, name, -1);
    gtk_text_view_scroll_mark_onscreen(GTK_TEXT_VIEW(view), gtk_text_buffer_get_insert(buffer));
    return G_SOURCE_REMOVE;
}

/* What is asked for at the start of a frame moves the scrollbars between its layout and its paint,
 * and a warning of that would end the test. */
static void test_edit_within_a_frame(void) {
    g_autoptr(StsHarness) h = sts_harness_new("import torch\n");
    GtkWidget *view = sts_harness_find(h->window, "StsScriptView");
    GtkAdjustment *down = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view));
    for (int i = 0; i < 3; i++) {
        double before = gtk_adjustment_get_value(down);
        gtk_widget_add_tick_callback(view, edit_and_scroll, NULL, NULL);
        STS_WAIT_UNTIL(gtk_adjustment_get_value(down) > before + 500);
        sts_harness_settle(h);
    }
}

int main(int argc, char **argv) {
    g_setenv("GTK_A11Y", "test", TRUE);
    setlocale(LC_ALL, "");
    sts_paths_bind_translations();
    sts_harness_init(&argc, &argv);
    g_test_add_func("/access/tour", test_tour);
    g_test_add_func("/access/contrast", test_contrast);
    g_test_add_func("/access/spoken-cursor", test_spoken_cursor);
    g_test_add_func("/warnings/edit-within-a-frame", test_edit_within_a_frame);
    sts_add_key_cases();
    sts_add_task_cases();
    return g_test_run();
}
