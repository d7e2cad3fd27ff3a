#include "ui/panes/sts-node-pane.h"

#include <glib/gi18n-lib.h>

#include "engine/formats/onnx/sts-onnx-text.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/builder/sts-controls.h"
#include "ui/scene/model/sts-onnx-markup.h"

#define MAX_ROWS 24
#define TENSOR_KEY "tensor"

struct _StsNodePane {
    StsPane parent;
    GtkScrolledWindow *scroller;
};

G_DEFINE_FINAL_TYPE(StsNodePane, sts_node_pane, STS_TYPE_PANE)

/* @css_class: (nullable) */
static GtkWidget *new_label(const char *text, const char *css_class) {
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "ellipsize",
                                    PANGO_ELLIPSIZE_MIDDLE, NULL);
    if (css_class != NULL)
        gtk_widget_add_css_class(label, css_class);
    sts_widget_set_tooltip(label, text);
    return label;
}

static GtkBox *add_card(GtkBox *column, const char *title) {
    GtkWidget *card = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_widget_set_css_classes(card, (const char *[]){"card", "rows", NULL});
    gtk_box_append(column, new_label(title, "section"));
    gtk_box_append(column, card);
    return GTK_BOX(card);
}

/* @name: (transfer floating) */
static void add_row(GtkBox *card, GtkWidget *name, const char *markup) {
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    gtk_box_append(GTK_BOX(row), name);
    gtk_box_append(GTK_BOX(row),
                   g_object_new(GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign", 1.0,
                                "hexpand", TRUE, "justify", GTK_JUSTIFY_RIGHT, "wrap", TRUE,
                                "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL));
    gtk_box_append(card, row);
}

/* Names and shapes are both too long to share a line. @name: (transfer floating) */
static void add_value(GtkBox *card, GtkWidget *name, const char *markup) {
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    gtk_widget_add_css_class(row, "stacked");
    gtk_box_append(GTK_BOX(row), name);
    gtk_box_append(GTK_BOX(row),
                   g_object_new(GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign", 0.0,
                                "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL));
    gtk_box_append(card, row);
}

static void add_rest(GtkBox *card, int count) {
    if (count <= MAX_ROWS)
        return;
    guint n_left = count - MAX_ROWS;
    g_autofree char *text = g_strdup_printf(ngettext("and %u more", "and %u more", n_left), n_left);
    add_row(card, new_label(text, "dim-label"), "");
}

static void on_weight_clicked(StsNodePane *self, GObject *button) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    sts_workspace_choose(
        workspace, &(StsSubject){.step = sts_workspace_get_step(workspace),
                                 .tensor = GPOINTER_TO_INT(g_object_get_data(button, TENSOR_KEY)),
                                 .view = STS_VIEW_TENSOR});
}

static GtkWidget *new_name(StsNodePane *self, const StsOnnxValue *value) {
    GtkWidget *label = new_label(value->name, value->tensor < 0 ? "dim-label" : NULL);
    if (value->tensor < 0)
        return label;
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "child", label, "halign", GTK_ALIGN_START, "css-classes",
                     (const char *[]){"flat", "small", "weight", NULL}, NULL);
    sts_widget_set_label(button, value->name);
    g_object_set_data(G_OBJECT(button), TENSOR_KEY, GINT_TO_POINTER(value->tensor));
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_weight_clicked), self);
    return button;
}

static void add_values(StsNodePane *self, GtkBox *card, const StsOnnxGraph *graph, int count,
                       StsOnnxValue *const *values) {
    for (int i = 0; i < MIN(count, MAX_ROWS); i++) {
        g_autofree char *markup =
            values[i] != NULL
                ? sts_onnx_value_markup(sts_current_palette(), graph, values[i], STS_ONNX_TYPED)
                : NULL;
        if (markup != NULL)
            add_value(card, new_name(self, values[i]), markup);
        else
            add_row(card, new_label("None", "dim-label"), "");
    }
    add_rest(card, count);
}

static void add_attributes(GtkBox *card, const StsOnnxNode *node) {
    for (int i = 0; i < MIN(node->n_attributes, MAX_ROWS); i++) {
        g_autofree char *text = sts_onnx_attribute_dup_text(&node->attributes[i]);
        g_autofree char *markup = g_markup_escape_text(text, -1);
        add_row(card, new_label(node->attributes[i].name, "dim-label"), markup);
    }
    add_rest(card, node->n_attributes);
}

static GtkWidget *describe(StsNodePane *self, const StsOnnxGraph *graph, const StsOnnxNode *node) {
    GtkBox *column = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                  8, "margin-start", 14, "margin-end", 14, "margin-top", 10,
                                  "margin-bottom", 14, NULL);
    gtk_box_append(column, new_label(node->op, "title-3"));
    if (node->domain != NULL)
        gtk_box_append(column, new_label(node->domain, "dim-label"));
    if (node->name != NULL && !node->is_end)
        gtk_box_append(column, new_label(node->name, "dim-label"));
    if (node->n_inputs > 0)
        add_values(self, add_card(column, _("Takes")), graph, node->n_inputs, node->inputs);
    if (node->n_outputs > 0)
        add_values(self, add_card(column, _("Gives")), graph, node->n_outputs, node->outputs);
    if (node->n_attributes > 0)
        add_attributes(add_card(column, _("Attributes")), node);
    return GTK_WIDGET(column);
}

static void sts_node_pane_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsNodePane *self = STS_NODE_PANE(pane);
    StsSubject subject = sts_workspace_get_subject(workspace);
    const StsOnnxGraph *graph =
        subject.step >= 0 && subject.tensor < 0 ? sts_recording_get_onnx(subject.recording) : NULL;
    gtk_widget_set_visible(GTK_WIDGET(self), graph != NULL);
    gtk_scrolled_window_set_child(
        self->scroller,
        graph != NULL ? describe(self, graph, graph->steps->pdata[subject.step]) : NULL);
}

static void sts_node_pane_class_init(StsNodePaneClass *class) {
    STS_PANE_CLASS(class)->refresh = sts_node_pane_refresh;
}

static void sts_node_pane_init(StsNodePane *self) {
    self->scroller = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "vexpand", TRUE, "hscrollbar-policy",
                                  GTK_POLICY_NEVER, NULL);
    adw_bin_set_child(ADW_BIN(self), GTK_WIDGET(self->scroller));
}
