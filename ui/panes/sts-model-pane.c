#include "ui/panes/sts-model-pane.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/model/sts-modules.h"
#include "ui/builder/sts-controls.h"
#include "ui/profile/sts-pen-area.h"
#include "ui/scene/model/sts-tree-drawing.h"

#define MAX_HEIGHT 330
/* Of the rows around the selected one, about so much is kept in view. */
#define CONTEXT 30

struct _StsModelPane {
    StsPane parent;
    GtkScrolledWindow *scroller;
    StsPenArea *area;
    StsSubject subject; /* a copy, whose outline the rows borrow from */
    GArray *rows;       /* (nullable) */
    int n_steps;        /* when the rows were made; a recording that grew has other folds */
    int n_scopes;
    char *failure;
    guint scroll_source;
};

G_DEFINE_FINAL_TYPE(StsModelPane, sts_model_pane, STS_TYPE_PANE)

static void list_rows(StsModelPane *self) {
    const StsRecording *recording = self->subject.recording;
    g_clear_pointer(&self->rows, g_array_unref);
    if (recording == NULL)
        return;
    self->n_steps = sts_recording_get_n_steps(recording);
    self->n_scopes = sts_recording_get_n_scopes(recording);
    self->rows =
        sts_model_tree_new(recording, self->subject.outline, self->subject.step, STS_TREE_MAX_ROWS);
}

static const GArray *get_rows(StsModelPane *self) {
    const StsRecording *recording = self->subject.recording;
    if (recording != NULL && (self->n_steps != sts_recording_get_n_steps(recording) ||
                              self->n_scopes != sts_recording_get_n_scopes(recording)))
        list_rows(self);
    return self->rows;
}

static const StsModelRow *get_row(StsModelPane *self, int number) {
    const GArray *rows = get_rows(self);
    return rows != NULL && number >= 0 && number < (int)rows->len
               ? &g_array_index(rows, StsModelRow, number)
               : NULL;
}

static int get_selected(StsModelPane *self) {
    return get_rows(self) != NULL ? sts_model_tree_find(self->rows, self->subject.step) : -1;
}

static double draw(gpointer data, const StsPen *pen, double width) {
    StsModelPane *self = data;
    if (get_rows(self) == NULL)
        return 0;
    return sts_tree_draw(&(StsTreeDrawing){&self->subject, self->rows, self->failure}, pen,
                         (StsRect){0, 0, width, 0});
}

/* A scrolled window does not ask its child for a height at a width, so it is told. */
static void fit_height(StsModelPane *self) {
    int height = (int)sts_tree_measure(self->rows != NULL ? (int)self->rows->len : 0,
                                       gtk_widget_get_width(GTK_WIDGET(self)));
    gtk_scrolled_window_set_min_content_height(self->scroller, MIN(height, MAX_HEIGHT));
}

static gboolean scroll_to_selected(GtkWidget *widget, GdkFrameClock *clock, gpointer data) {
    StsModelPane *self = STS_MODEL_PANE(widget);
    StsRect box;
    self->scroll_source = 0;
    fit_height(self);
    if (get_selected(self) >= 0 &&
        sts_pen_area_locate(self->area, sts_tree_button(get_selected(self), false), &box))
        gtk_adjustment_clamp_page(gtk_scrolled_window_get_vadjustment(self->scroller),
                                  box.y - CONTEXT, sts_rect_bottom(box) + CONTEXT);
    return G_SOURCE_REMOVE;
}

static void queue_scroll(StsModelPane *self) {
    if (self->scroll_source == 0)
        self->scroll_source =
            gtk_widget_add_tick_callback(GTK_WIDGET(self), scroll_to_selected, NULL, NULL);
}

static void sts_model_pane_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsModelPane *self = STS_MODEL_PANE(pane);
    StsSubject subject = sts_workspace_get_subject(workspace);
    bool has_layers = subject.step >= 0 && sts_recording_has_layers(subject.recording);
    gtk_widget_set_visible(GTK_WIDGET(self), has_layers);
    if (!has_layers && self->rows == NULL)
        return;
    sts_subject_clear(&self->subject);
    if (has_layers)
        sts_subject_copy(&self->subject, &subject);
    list_rows(self);
    fit_height(self);
    sts_pen_area_redraw(self->area);
    const StsModelRow *row = get_row(self, get_selected(self));
    g_autofree char *words = row != NULL ? sts_model_row_describe(row, subject.recording) : NULL;
    sts_widget_set_label(GTK_WIDGET(self->area), words != NULL ? words : _("Model"));
    queue_scroll(self);
}

static void on_clicked(StsModelPane *self, int count, double x, double y) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    int64_t button = sts_pen_area_pick(self->area, x, y);
    const StsModelRow *row = button >= 0 ? get_row(self, sts_tree_button_get_row(button)) : NULL;
    gtk_widget_grab_focus(GTK_WIDGET(self->area));
    if (row != NULL && row->fold != NULL && (sts_tree_button_is_arrow(button) || count == 2))
        sts_workspace_toggle_fold(workspace, row->fold);
    else if (row != NULL)
        sts_workspace_select_step(workspace, row->step);
}

/* An open layer has no stop of its own, so the keys pass over its row. */
static void move(StsModelPane *self, int direction) {
    int number = get_selected(self) >= 0 ? get_selected(self) + direction : 0;
    const StsModelRow *row = get_row(self, number);
    while (row != NULL && (row->step < 0 || (row->fold != NULL && row->fold->is_open)))
        row = get_row(self, number += get_selected(self) >= 0 ? direction : 1);
    if (row != NULL)
        sts_workspace_select_step(sts_pane_get_workspace(STS_PANE(self)), row->step);
}

static gboolean on_key(StsModelPane *self, guint key, guint code, GdkModifierType state) {
    if (state & gtk_accelerator_get_default_mod_mask())
        return GDK_EVENT_PROPAGATE;
    if (key == GDK_KEY_Up || key == GDK_KEY_Down)
        move(self, key == GDK_KEY_Down ? 1 : -1);
    else if (key == GDK_KEY_Right || key == GDK_KEY_Left)
        gtk_widget_activate_action(GTK_WIDGET(self),
                                   key == GDK_KEY_Right ? "win.open-fold" : "win.close-fold", NULL);
    else
        return GDK_EVENT_PROPAGATE;
    return GDK_EVENT_STOP;
}

static gboolean on_tooltip(StsModelPane *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip) {
    int64_t button = sts_pen_area_pick(self->area, x, y);
    const StsModelRow *row = button >= 0 ? get_row(self, sts_tree_button_get_row(button)) : NULL;
    g_autofree char *text =
        row != NULL ? sts_model_row_describe(row, self->subject.recording) : NULL;
    gtk_tooltip_set_text(tooltip, text);
    return row != NULL;
}

void sts_model_pane_set_failure(StsModelPane *self, const char *text) {
    g_free(self->failure);
    self->failure = g_strdup(text);
    sts_pen_area_redraw(self->area);
}

static void sts_model_pane_finalize(GObject *object) {
    StsModelPane *self = STS_MODEL_PANE(object);
    g_clear_pointer(&self->rows, g_array_unref);
    sts_subject_clear(&self->subject);
    g_free(self->failure);
    G_OBJECT_CLASS(sts_model_pane_parent_class)->finalize(object);
}

static void sts_model_pane_class_init(StsModelPaneClass *class) {
    G_OBJECT_CLASS(class)->finalize = sts_model_pane_finalize;
    STS_PANE_CLASS(class)->refresh = sts_model_pane_refresh;
}

static void sts_model_pane_init(StsModelPane *self) {
    self->area = sts_pen_area_new(draw, self);
    GtkWidget *area = GTK_WIDGET(self->area);
    g_object_set(area, "name", "model_tree", "focusable", TRUE, "has-tooltip", TRUE, NULL);
    g_signal_connect_swapped(area, "query-tooltip", G_CALLBACK(on_tooltip), self);
    gtk_widget_add_controller(area,
                              g_object_connect(gtk_gesture_click_new(), "swapped-signal::released",
                                               on_clicked, self, NULL));
    gtk_widget_add_controller(area,
                              g_object_connect(gtk_event_controller_key_new(),
                                               "swapped-signal::key-pressed", on_key, self, NULL));
    GtkWidget *viewport =
        g_object_new(GTK_TYPE_VIEWPORT, "child", area, "scroll-to-focus", FALSE, NULL);
    self->scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", viewport, "hscrollbar-policy",
                                  GTK_POLICY_NEVER, NULL);
    g_signal_connect_object(gtk_scrolled_window_get_vadjustment(self->scroller), "changed",
                            G_CALLBACK(queue_scroll), self, G_CONNECT_SWAPPED);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->scroller));
    gtk_widget_set_visible(GTK_WIDGET(self), FALSE);
}
