#include "ui/compare/sts-cell-pane.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/dtypes/sts-dtype-reason.h"
#include "ui/scene/dtypes/sts-value-panels.h"
#include "ui/scene/sts-figure.h"

/* With no least width, a label is measured with a line for each character, which is slow. */
#define LINE_CHARS 20

struct _StsCellPane {
    StsPane parent;
    GtkLabel *reason, *cell;
    int64_t element;
};

G_DEFINE_FINAL_TYPE(StsCellPane, sts_cell_pane, STS_TYPE_PANE)

/* Returns: (nullable) */
static char *dup_cell(const StsSubject *subject, int64_t element) {
    g_autoptr(StsFigure) figure = sts_figure_new(subject, subject->tensor, subject->step);
    StsScalar value;
    if (element < 0 || element >= figure->numel ||
        !sts_figure_read_element(figure, element, &value))
        return NULL;
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(figure->tensor, element, index);
    const StsPalette *palette = sts_current_palette();
    g_autofree char *name =
        sts_figure_dup_index_markup(figure, palette, figure->tensor->rank, index);
    g_autofree char *brief = sts_value_dup_brief(palette, value, figure->tensor->dtype);
    return g_strconcat(name, " = ", brief, NULL);
}

static void show(GtkLabel *label, const char *markup) {
    gtk_label_set_label(label, markup != NULL ? markup : "");
    gtk_widget_set_visible(GTK_WIDGET(label), markup != NULL);
}

void sts_cell_pane_show_element(StsCellPane *self, int64_t element) {
    StsSubject subject = sts_workspace_get_subject(sts_pane_get_workspace(STS_PANE(self)));
    self->element = element;
    g_autofree char *cell = subject.tensor >= 0 ? dup_cell(&subject, element) : NULL;
    show(self->cell, cell);
}

static void sts_cell_pane_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsCellPane *self = STS_CELL_PANE(pane);
    int tensor = sts_workspace_get_tensor(workspace);
    if (tensor < 0)
        return;
    StsDtypeReason reason = sts_dtype_reason_of(sts_workspace_get_recording(workspace), tensor);
    g_autofree char *sentence = sts_dtype_reason_dup_sentence(&reason);
    show(self->reason, sentence);
    sts_cell_pane_show_element(self, self->element);
}

static void sts_cell_pane_bound(StsPane *pane, StsWorkspace *workspace) {
    sts_pane_refresh_on(pane, "values-changed");
}

static void on_more(StsCellPane *self) {
    sts_workspace_select_view(sts_pane_get_workspace(STS_PANE(self)), STS_VIEW_DTYPE);
}

static void sts_cell_pane_class_init(StsCellPaneClass *class) {
    STS_PANE_CLASS(class)->bound = sts_cell_pane_bound;
    STS_PANE_CLASS(class)->refresh = sts_cell_pane_refresh;
}

static GtkLabel *add_text(GtkWidget *card) {
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "use-markup", TRUE, "wrap", TRUE, "wrap-mode",
                                    PANGO_WRAP_WORD_CHAR, "width-chars", LINE_CHARS,
                                    "max-width-chars", LINE_CHARS, "xalign", 0.0, NULL);
    gtk_box_append(GTK_BOX(card), label);
    return GTK_LABEL(label);
}

static void sts_cell_pane_init(StsCellPane *self) {
    GtkWidget *card = gtk_box_new(GTK_ORIENTATION_VERTICAL, 8);
    gtk_widget_add_css_class(card, "card");
    gtk_widget_add_css_class(card, "padded");
    self->reason = add_text(card);
    self->cell = add_text(card);
    GtkWidget *more = gtk_button_new_with_label(_("Show the Bits"));
    gtk_widget_add_css_class(more, "small");
    g_signal_connect_swapped(more, "clicked", G_CALLBACK(on_more), self);
    gtk_box_append(GTK_BOX(card), more);
    adw_bin_set_child(ADW_BIN(self), card);
}
