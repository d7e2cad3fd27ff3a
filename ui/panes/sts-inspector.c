#include "ui/panes/sts-inspector.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/compounds/sts-compound-facts.h"
#include "engine/explain/stages/sts-broadcast-text.h"
#include "engine/explain/sts-captions.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/compare/sts-cell-pane.h"
#include "ui/compare/sts-compare-pane.h"
#include "ui/panes/sts-badge.h"
#include "ui/panes/sts-chip-row.h"
#include "ui/panes/sts-model-pane.h"
#include "ui/panes/sts-node-pane.h"
#include "ui/panes/sts-statistics-pane.h"

/* What fits beside the badge. */
#define HEADING_CHARACTERS 25

struct _StsInspector {
    StsPane parent;
    GtkWidget *details, *placeholder, *add_contiguous, *compare_with_repeat, *edit_strides;
    GtkLabel *name, *origin, *note;
    StsBadge *badge;
    GtkBox *layout_card, *data_card;
    StsPane *statistics, *comparison, *cell, *model, *node;

    StsChipRow *shape, *strides;
    GtkLabel *offset, *contiguous, *dtype, *device, *elements, *bytes, *requires_grad, *grad_fn;
};

G_DEFINE_FINAL_TYPE(StsInspector, sts_inspector, STS_TYPE_PANE)

static guint axis_hovered_signal;

static const char *yes_or_no(bool yes) { return yes ? _("Yes") : _("No"); }

static void show_heading(StsInspector *self, const StsRecording *recording, int tensor) {
    g_autofree char *name = sts_tensor_dup_display_name(recording, tensor);
    g_autofree char *origin = sts_tensor_describe_origin(recording, tensor);
    gtk_label_set_text(self->name, name);
    sts_widget_set_tooltip(self->name, name);
    sts_widget_set_css_class(GTK_WIDGET(self->name), "long", g_utf8_strlen(name, -1) > 7);
    int step = sts_recording_get_tensor(recording, tensor)->step;
    int line = step >= 0 ? sts_recording_get_step(recording, step)->span.line : 0;
    if (line > 0 && g_utf8_strlen(name, -1) + g_utf8_strlen(origin, -1) > HEADING_CHARACTERS)
        sts_label_printf(self->origin, _("line %d"), line);
    else
        gtk_label_set_text(self->origin, origin);
    sts_widget_set_tooltip(self->origin, origin);
    sts_badge_set_role(self->badge, sts_role_of_tensor(recording, tensor));
}

static void show_row(void *value, bool is_shown) {
    gtk_widget_set_visible(gtk_widget_get_parent(value), is_shown);
}

static void show_layout(StsInspector *self, const StsSubject *subject,
                        const StsTensorRecord *tensor) {
    const StsAxis *axes = sts_lineage_get_axes(subject->lineage, tensor->index);
    sts_chip_row_set(self->shape, STS_CHIP_SIZE, tensor->rank, tensor->shape, axes);
    g_autofree char *summary = sts_compound_dup_summary(subject->recording, tensor->index);
    show_row(self->strides, summary == NULL);
    show_row(self->offset, summary == NULL);
    show_row(self->contiguous, summary == NULL);
    gtk_widget_set_visible(self->edit_strides, summary == NULL);
    gtk_widget_set_visible(GTK_WIDGET(self->cell), summary == NULL);
    gtk_widget_set_visible(gtk_widget_get_prev_sibling(GTK_WIDGET(self->cell)), summary == NULL);
    if (summary != NULL) {
        g_autofree char *markup = g_markup_escape_text(summary, -1);
        gtk_label_set_label(self->note, markup);
        gtk_widget_set_visible(self->compare_with_repeat, FALSE);
        gtk_widget_set_visible(self->add_contiguous, FALSE);
        return;
    }
    sts_chip_row_set(self->strides, STS_CHIP_STRIDE, tensor->rank, tensor->strides, axes);
    sts_label_printf(self->offset, "%lld", STS_LL(tensor->offset));

    bool contiguous = sts_layout_kind_of(tensor) <= STS_LAYOUT_CONTIGUOUS;
    gtk_label_set_text(self->contiguous, yes_or_no(contiguous));
    sts_widget_set_css_class(GTK_WIDGET(self->contiguous), "notable", !contiguous);
    g_autofree char *note = sts_palette_layout_note(sts_current_palette(), subject->recording,
                                                    subject->lineage, tensor->index);
    g_autofree char *saving = tensor->step == subject->step
                                  ? sts_broadcast_dup_saving(subject->recording, subject->step)
                                  : NULL;
    gtk_label_set_label(self->note, saving != NULL && contiguous ? saving : note);
    gtk_widget_set_visible(self->compare_with_repeat, saving != NULL);
    gtk_widget_set_visible(self->add_contiguous, !contiguous);
}

static void show_data(StsInspector *self, const StsRecording *recording,
                      const StsTensorRecord *tensor) {
    int64_t count = sts_tensor_record_get_numel(tensor), n_bytes;
    gtk_label_set_text(self->dtype, sts_recording_get_dtype_name(recording, tensor));
    g_autofree char *device = sts_recording_dup_device_label(recording, tensor->device);
    gtk_label_set_text(self->device, device);
    sts_label_printf(self->elements, "%'lld", STS_LL(count));
    gtk_label_set_text(self->requires_grad, yes_or_no(tensor->requires_grad));
    gtk_label_set_text(self->grad_fn, tensor->node >= 0
                                          ? sts_recording_get_node(recording, tensor->node)->name
                                          : "");
    show_row(self->grad_fn, tensor->node >= 0);

    /* An expanded tensor counts more elements than its storage has room for. */
    int64_t held = sts_tensor_record_count_held_bytes(recording, tensor);
    if (__builtin_mul_overflow(count, (int64_t)sts_dtype_size(tensor->dtype), &n_bytes) ||
        n_bytes > held || sts_recording_get_parts(recording, tensor->index) != NULL)
        n_bytes = held;
    if (sts_role_of_tensor(recording, tensor->index) == STS_ROLE_VIEW)
        /* Translators: %s is a size such as "192 B". */
        sts_label_printf(self->bytes, _("%s, shared"), sts_bytes_text(n_bytes).text);
    else
        gtk_label_set_text(self->bytes, sts_bytes_text(n_bytes).text);
}

static void sts_inspector_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsInspector *self = STS_INSPECTOR(pane);
    StsSubject subject = sts_workspace_get_subject(workspace);
    bool is_pair = subject.view == STS_VIEW_COMPARE || subject.view == STS_VIEW_OTHER_WAY;
    gtk_widget_set_visible(self->details, subject.tensor >= 0 && !is_pair);
    bool is_onnx = subject.step >= 0 && sts_recording_get_onnx(subject.recording) != NULL;
    gtk_widget_set_visible(self->placeholder, subject.tensor < 0 && !is_onnx);
    if (subject.tensor < 0)
        return;
    const StsTensorRecord *tensor = sts_recording_get_tensor(subject.recording, subject.tensor);
    show_heading(self, subject.recording, subject.tensor);
    show_layout(self, &subject, tensor);
    show_data(self, subject.recording, tensor);
}

static void sts_inspector_bound(StsPane *pane, StsWorkspace *workspace) {
    sts_pane_bind(STS_INSPECTOR(pane)->statistics, workspace);
    sts_pane_bind(STS_INSPECTOR(pane)->comparison, workspace);
    sts_pane_bind(STS_INSPECTOR(pane)->cell, workspace);
    sts_pane_bind(STS_INSPECTOR(pane)->model, workspace);
    sts_pane_bind(STS_INSPECTOR(pane)->node, workspace);
}

void sts_inspector_show_element(StsInspector *self, int64_t element) {
    if (gtk_widget_get_visible(self->details))
        sts_cell_pane_show_element(STS_CELL_PANE(self->cell), element);
    sts_compare_pane_show_element(STS_COMPARE_PANE(self->comparison), element);
}

static void on_axis_hovered(StsInspector *self, int dim) {
    g_signal_emit(self, axis_hovered_signal, 0, dim);
}

static void add_row(GtkBox *card, const char *title, GtkWidget *value) {
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 12);
    GtkWidget *label = gtk_label_new(title);
    gtk_widget_add_css_class(label, "dim-label");
    gtk_widget_set_hexpand(value, TRUE);
    gtk_widget_set_valign(value, GTK_ALIGN_CENTER);
    gtk_accessible_update_relation(GTK_ACCESSIBLE(value), GTK_ACCESSIBLE_RELATION_DESCRIBED_BY,
                                   label, NULL, -1);
    gtk_box_append(GTK_BOX(row), label);
    gtk_box_append(GTK_BOX(row), value);
    gtk_box_append(card, row);
}

static GtkLabel *add_text_row(GtkBox *card, const char *title) {
    GtkWidget *value =
        g_object_new(GTK_TYPE_LABEL, "xalign", 1.0, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    add_row(card, title, value);
    return GTK_LABEL(value);
}

static StsChipRow *add_chip_row(StsInspector *self, const char *title) {
    GtkWidget *chips = g_object_new(STS_TYPE_CHIP_ROW, NULL);
    g_signal_connect_swapped(chips, "axis-hovered", G_CALLBACK(on_axis_hovered), self);
    add_row(self->layout_card, title, chips);
    return STS_CHIP_ROW(chips);
}

static void sts_inspector_class_init(StsInspectorClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    STS_PANE_CLASS(class)->bound = sts_inspector_bound;
    STS_PANE_CLASS(class)->refresh = sts_inspector_refresh;
    axis_hovered_signal = g_signal_new("axis-hovered", STS_TYPE_INSPECTOR, G_SIGNAL_RUN_LAST, 0,
                                       NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT);
    g_type_ensure(STS_TYPE_BADGE);
    g_type_ensure(STS_TYPE_CELL_PANE);
    g_type_ensure(STS_TYPE_COMPARE_PANE);
    g_type_ensure(STS_TYPE_MODEL_PANE);
    g_type_ensure(STS_TYPE_NODE_PANE);
    g_type_ensure(STS_TYPE_STATISTICS_PANE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("panes/sts-inspector.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsInspector, details);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, placeholder);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, add_contiguous);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, edit_strides);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, name);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, origin);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, note);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, compare_with_repeat);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, badge);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, layout_card);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, data_card);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, statistics);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, comparison);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, cell);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, model);
    gtk_widget_class_bind_template_child(widget_class, StsInspector, node);
}

static void sts_inspector_init(StsInspector *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    self->shape = add_chip_row(self, _("Shape"));
    self->strides = add_chip_row(self, _("Strides"));
    self->offset = add_text_row(self->layout_card, _("Offset"));
    self->contiguous = add_text_row(self->layout_card, _("Contiguous"));
    self->dtype = add_text_row(self->data_card, _("Dtype"));
    self->device = add_text_row(self->data_card, _("Device"));
    self->elements = add_text_row(self->data_card, _("Elements"));
    self->bytes = add_text_row(self->data_card, _("Bytes"));
    self->requires_grad = add_text_row(self->data_card, _("Requires grad"));
    self->grad_fn = add_text_row(self->data_card, "grad_fn");
}
