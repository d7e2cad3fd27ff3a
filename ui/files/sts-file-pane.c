#include "ui/files/sts-file-pane.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-facts.h"
#include "engine/formats/onnx/sts-onnx-graph.h"
#include "engine/formats/tensors/sts-tensor-recording.h"
#include "ui/files/sts-tensor-tree.h"

struct _StsFilePane {
    StsPane parent;
    GtkLabel *format, *totals, *notes;
    StsTensorTree *tree;
    GtkWidget *script;
};

G_DEFINE_FINAL_TYPE(StsFilePane, sts_file_pane, STS_TYPE_PANE)

static void summarise(StsFilePane *self, StsTensorFile *file) {
    StsFileTotals totals = sts_tensor_file_get_totals(file);
    int count = sts_tensor_file_get_n_tensors(file);
    g_autofree char *tensors = g_strdup_printf(ngettext("%d tensor", "%d tensors", count), count);
    g_autofree char *storages = g_strdup_printf(
        ngettext("%d storage", "%d storages", totals.n_storages), totals.n_storages);
    g_autofree char *notes = g_strjoinv(" ", (char **)sts_tensor_file_get_notes(file));
    gtk_label_set_text(self->format, sts_tensor_format_title(sts_tensor_file_get_format(file)));
    sts_label_printf(self->totals, "%s · %s · %s", tensors, storages,
                     sts_bytes_text(totals.n_bytes).text);
    const StsOnnxGraph *graph = sts_tensor_file_get_graph(file);
    if (graph != NULL && graph->producer != NULL)
        sts_label_printf(self->totals, "%s · %s · %s", graph->producer, tensors,
                         sts_bytes_text(totals.n_bytes).text);
    gtk_label_set_text(self->notes, notes);
    sts_widget_set_tooltip(self->notes, notes);
    gtk_widget_set_visible(GTK_WIDGET(self->notes), *notes != '\0');
}

static void sts_file_pane_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsFilePane *self = STS_FILE_PANE(pane);
    StsRecording *recording = sts_workspace_get_recording(workspace);
    StsTensorFile *file = recording != NULL ? sts_recording_get_tensor_file(recording) : NULL;
    sts_tensor_tree_set_file(self->tree, file);
    if (file == NULL)
        return;
    summarise(self, file);
    int tensor = sts_workspace_get_tensor(workspace);
    sts_tensor_tree_select(self->tree,
                           tensor >= 0 ? sts_tensor_file_get_tensor(file, tensor) : NULL);
    gtk_widget_set_visible(self->script, sts_tensor_file_get_graph(file) == NULL);
}

void sts_workspace_select_entry(StsWorkspace *workspace, const StsFileEntry *entry) {
    const StsOnnxGraph *graph = sts_recording_get_onnx(sts_workspace_get_recording(workspace));
    if (graph == NULL) {
        sts_workspace_select_step(workspace, entry->step);
        return;
    }
    const StsOnnxValue *weight = graph->weights->pdata[entry->step];
    sts_workspace_choose(workspace, &(StsSubject){.step = MAX(weight->step, 0),
                                                  .tensor = entry->step,
                                                  .view = STS_VIEW_TENSOR});
}

static void on_chosen(StsFilePane *self, const StsFileEntry *entry) {
    sts_workspace_select_entry(sts_pane_get_workspace(STS_PANE(self)), entry);
}

static gboolean sts_file_pane_grab_focus(GtkWidget *widget) {
    return gtk_widget_grab_focus(GTK_WIDGET(STS_FILE_PANE(widget)->tree));
}

static void sts_file_pane_class_init(StsFilePaneClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    STS_PANE_CLASS(class)->refresh = sts_file_pane_refresh;
    widget_class->grab_focus = sts_file_pane_grab_focus;
    g_type_ensure(STS_TYPE_TENSOR_TREE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("files/sts-file-pane.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsFilePane, format);
    gtk_widget_class_bind_template_child(widget_class, StsFilePane, totals);
    gtk_widget_class_bind_template_child(widget_class, StsFilePane, notes);
    gtk_widget_class_bind_template_child(widget_class, StsFilePane, tree);
    gtk_widget_class_bind_template_child(widget_class, StsFilePane, script);
    gtk_widget_class_bind_template_callback(widget_class, on_chosen);
}

static void sts_file_pane_init(StsFilePane *self) { gtk_widget_init_template(GTK_WIDGET(self)); }
