#include "ui/panes/sts-tensor-item.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/compounds/sts-compound-facts.h"
#include "ui/model/sts-step-finder.h"
#include "ui/panes/sts-badge.h"
#include "ui/scene/compare/sts-compare-view.h"

struct _StsTensorItem {
    GtkBox parent;
    GtkWidget *header, *card, *changed;
    GtkLabel *title, *contents, *device, *name, *shape, *repeats;
    StsBadge *badge;
};

G_DEFINE_FINAL_TYPE(StsTensorItem, sts_tensor_item, GTK_TYPE_BOX)

static bool is_pending(StsWorkspace *workspace, const StsStorageRecord *storage) {
    int first, last;
    if (!sts_workspace_get_pending_lines(workspace, &first, &last) ||
        !sts_workspace_is_current(workspace) || storage->created_step < 0)
        return false;
    int line = sts_step_get_script_line(
        sts_recording_get_step(sts_workspace_get_recording(workspace), storage->created_step));
    return first <= line && line <= last;
}

static void show_storage(StsTensorItem *self, StsWorkspace *workspace,
                         const StsTensorRecord *tensor) {
    const StsRecording *recording = sts_workspace_get_recording(workspace);
    const int index = sts_tensor_record_get_stored(recording, tensor)->storage;
    const StsStorageRecord *storage = sts_recording_get_storage(recording, index);
    const StsPartsRecord *parts = sts_recording_get_parts(recording, tensor->index);
    sts_label_printf(self->title,
                     /* Translators: %s is a letter. */
                     is_pending(workspace, storage) ? _("Storage %s, once inserted")
                                                    : _("Storage %s"),
                     sts_storage_letter(index).text);
    if (parts != NULL)
        sts_label_printf(self->contents, "%s · %s", sts_form_name(parts->encoding.form),
                         sts_bytes_text(sts_parts_record_count_bytes(parts)).text);
    else
        sts_label_printf(self->contents, "%lld × %s · %s",
                         STS_LL(storage->n_bytes / (int64_t)sts_dtype_size(storage->dtype)),
                         sts_dtype_name(storage->dtype), sts_bytes_text(storage->n_bytes).text);
}

static void show_repeats(StsTensorItem *self, guint count) {
    gtk_widget_set_visible(GTK_WIDGET(self->repeats), count > 1);
    if (count == 1)
        return;
    g_autofree char *tooltip = g_strdup_printf(
        ngettext("This line assigns it %u time", "This line assigns it %u times", count), count);
    sts_label_printf(self->repeats, "×%u", count);
    sts_widget_set_tooltip(self->repeats, tooltip);
}

static bool sees_change(const StsWrite *write, const StsTensorRecord *tensor) {
    int64_t first = STS_NO_ELEMENT;
    for (guint i = 0; write != NULL && i < write->sharers->len; i++) {
        const StsSharer *sharer = sts_write_get_sharer(write, i);
        if (!sharer->is_array && sharer->tensor->first == tensor->first)
            sts_write_count_elements(write, sharer->tensor, &first);
    }
    return first != STS_NO_ELEMENT;
}

void sts_tensor_item_show(StsTensorItem *self, StsWorkspace *workspace, const StsTensorRow *row,
                          const StsWrite *write) {
    StsRecording *recording = sts_workspace_get_recording(workspace);
    int step = sts_workspace_get_step(workspace);
    const StsTensorRecord *tensor =
        sts_recording_get_tensor(recording, sts_tensor_row_get_tensor(row, recording, step));

    gtk_widget_set_visible(self->header, row->starts_group);
    if (row->starts_group)
        show_storage(self, workspace, tensor);
    g_autofree char *device = sts_recording_dup_device_label(recording, tensor->device);
    gtk_label_set_text(self->device, device);
    gtk_widget_set_visible(GTK_WIDGET(self->device),
                           row->starts_group && tensor->device.type == STS_DEVICE_CUDA);
    g_autofree char *shape = sts_shape_markup_of(workspace, tensor->index);
    gtk_label_set_text(self->name, tensor->name);
    gtk_label_set_label(self->shape, shape);
    show_repeats(self, row->n_repeats);
    sts_badge_set_role(self->badge, sts_role_of_tensor(recording, tensor->index));

    sts_widget_set_css_class(self->card, "first", row->starts_group);
    sts_widget_set_css_class(self->card, "last", row->ends_group);
    StsSubject subject = sts_workspace_get_subject(workspace);
    bool is_second = tensor->index == sts_subject_get_second(&subject);
    sts_widget_set_css_class(self->card, "later", tensor->step > step && !is_second);
    sts_widget_set_css_class(self->card, "current", tensor->index == subject.tensor || is_second);
    bool is_written = tensor->step <= step && sees_change(write, tensor);
    sts_widget_set_css_class(self->card, "written", is_written);
    gtk_widget_set_visible(self->changed, is_written);
}

static void sts_tensor_item_class_init(StsTensorItemClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    g_type_ensure(STS_TYPE_BADGE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("panes/sts-tensor-item.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, header);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, card);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, title);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, contents);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, device);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, name);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, shape);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, repeats);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, changed);
    gtk_widget_class_bind_template_child(widget_class, StsTensorItem, badge);
}

static void sts_tensor_item_init(StsTensorItem *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
