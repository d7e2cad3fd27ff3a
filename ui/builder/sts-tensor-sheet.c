#include "ui/builder/sts-tensor-sheet.h"

#include <glib/gi18n-lib.h>
#include <string.h>

#include "ui/builder/sts-axis-list.h"
#include "ui/builder/sts-controls.h"
#include "ui/builder/sts-device-choices.h"
#include "ui/builder/sts-tensor-preview.h"
#include "ui/panes/sts-pane.h"
#include "ui/panes/sts-text-view.h"

typedef enum { CONTIGUOUS, COLUMN_MAJOR, CUSTOM, CHANNELS_LAST, N_LAYOUTS } Layout;

struct _StsTensorSheet {
    StsSheet parent_instance;
    StsTensorSpec *spec;
    int tensor;
    GError *values_error; /* of the text in `values`, which the spec then does not hold */
    bool is_showing;
    GtkFileChooserNative *chooser;
    int n_gpus;
    GCancellable *measuring; /* (nullable): the file that was chosen */

    GtkWidget *form, *name_box, *kind_box, *values_box, *file_box, *options, *axes_only_note;
    GtkEditable *name, *path;
    GtkBox *kinds;
    GtkToggleButton *kind_buttons[STS_N_FILLS];
    GtkTextBuffer *values;
    StsAxisList *axes;
    AdwComboRow *dtype, *device, *layout;
    StsTensorPreview *preview;
};

G_DEFINE_FINAL_TYPE(StsTensorSheet, sts_tensor_sheet, STS_TYPE_SHEET)

static Layout find_layout(const StsTensorSpec *spec) {
    StsMemoryFormat format = sts_tensor_spec_get_format(spec);
    if (format != STS_FORMAT_PRESERVE)
        return format == STS_FORMAT_CONTIGUOUS ? CONTIGUOUS : CHANNELS_LAST;
    for (int i = 0; i < spec->rank; i++)
        if (spec->order[i] != spec->rank - 1 - i)
            return CUSTOM;
    return COLUMN_MAJOR;
}

static void show_layout(StsTensorSheet *self) {
    const char *names[] = {_("Contiguous"), _("Column-major"), _("Custom order"),
                           _("Channels last"), NULL};
    int rank = self->spec->rank;
    guint count = rank == 4 || rank == 5 ? N_LAYOUTS : CLAMP(rank, 1, CHANNELS_LAST);
    names[count] = NULL;
    GListModel *shown = adw_combo_row_get_model(self->layout);
    if (shown == NULL || g_list_model_get_n_items(shown) != count) {
        g_autoptr(GtkStringList) model = gtk_string_list_new(names);
        adw_combo_row_set_model(self->layout, G_LIST_MODEL(model));
    }
    adw_combo_row_set_selected(self->layout, find_layout(self->spec));
}

/* Brings what follows from the spec up to date. The control that changed it is left alone. */
static void refresh(StsTensorSheet *self, bool shows_values) {
    self->is_showing = true;
    gtk_widget_set_visible(self->values_box, self->spec->fill == STS_FILL_VALUES);
    gtk_widget_set_visible(self->file_box, self->spec->fill == STS_FILL_FILE);
    if (shows_values) {
        g_autofree char *text = sts_tensor_spec_format_values(self->spec);
        gtk_text_buffer_set_text(self->values, text, -1);
        g_clear_error(&self->values_error);
    }
    show_layout(self);
    sts_tensor_preview_set_spec(self->preview, self->spec);
    self->is_showing = false;
    sts_sheet_update(STS_SHEET(self));
}

static bool read_values(StsTensorSheet *self) {
    g_autofree char *text = NULL;
    g_object_get(self->values, "text", &text, NULL);
    g_clear_error(&self->values_error);
    return sts_tensor_spec_parse_values(self->spec, text, &self->values_error);
}

static void on_values_changed(StsTensorSheet *self) {
    if (self->is_showing)
        return;
    read_values(self);
    sts_axis_list_set_spec(self->axes, self->spec);
    refresh(self, false);
}

static void on_axes_changed(StsTensorSheet *self) {
    /* Numbers that did not fit the shape are kept, since the shape may be about to fit them. */
    refresh(self, self->values_error == NULL || read_values(self));
}

static void on_order_changed(StsTensorSheet *self) { refresh(self, false); }

static void on_name_changed(StsTensorSheet *self) {
    if (self->is_showing)
        return;
    g_free(self->spec->name);
    self->spec->name = g_strstrip(g_strdup(gtk_editable_get_text(self->name)));
    refresh(self, false);
}

static void on_kind_toggled(StsTensorSheet *self, GtkToggleButton *button) {
    if (self->is_showing || !gtk_toggle_button_get_active(button))
        return;
    for (StsFill fill = 0; fill < STS_N_FILLS; fill++)
        if (self->kind_buttons[fill] == button)
            self->spec->fill = fill;
    refresh(self, false);
}

static void on_option_chosen(StsTensorSheet *self) {
    if (self->is_showing)
        return;
    self->spec->dtype = adw_combo_row_get_selected(self->dtype);
    self->spec->device = sts_device_choices_get((int)adw_combo_row_get_selected(self->device));
    refresh(self, self->spec->values == NULL && self->values_error == NULL);
}

static void on_layout_chosen(StsTensorSheet *self) {
    Layout layout = adw_combo_row_get_selected(self->layout);
    if (self->is_showing || layout == find_layout(self->spec))
        return;
    StsTensorSpec *spec = self->spec;
    sts_tensor_spec_set_format(spec, layout != CHANNELS_LAST ? STS_FORMAT_CONTIGUOUS
                                     : spec->rank == 4       ? STS_FORMAT_CHANNELS_LAST
                                                             : STS_FORMAT_CHANNELS_LAST_3D);
    for (int i = 1; layout == COLUMN_MAJOR && i < spec->rank; i++)
        sts_tensor_spec_move_in_memory(spec, i, 0);
    if (layout == CUSTOM)
        sts_tensor_spec_move_in_memory(spec, spec->rank - 1, spec->rank - 2);
    refresh(self, false);
}

static void on_path_changed(StsTensorSheet *self) {
    if (self->is_showing)
        return;
    const char *path = gtk_editable_get_text(self->path);
    g_free(self->spec->path);
    self->spec->path = *path != '\0' ? g_strdup(path) : NULL;
    refresh(self, false);
}

/* Shows the whole file as one axis, unless the shape already accounts for all of it. */
static void fit_shape_to_file(GObject *file, GAsyncResult *result, gpointer data) {
    g_autoptr(GFileInfo) info = g_file_query_info_finish(G_FILE(file), result, NULL);
    if (info == NULL)
        return;
    StsTensorSheet *self = data;
    if (g_strcmp0(self->spec->path, g_file_peek_path(G_FILE(file))) != 0)
        return;
    StsLayout layout;
    int64_t count = g_file_info_get_size(info) / (int64_t)sts_dtype_size(self->spec->dtype);
    if (count <= STS_MAX_FORM_SIZE && (!sts_tensor_spec_get_layout(self->spec, &layout, NULL) ||
                                       sts_shape_numel(layout.rank, layout.shape) != count))
        sts_tensor_spec_set_shape(self->spec, 1, &count);
    sts_axis_list_set_spec(self->axes, self->spec);
    refresh(self, true);
}

static void stop_measuring(StsTensorSheet *self) {
    g_cancellable_cancel(self->measuring);
    g_clear_object(&self->measuring);
}

static void on_file_chosen(StsTensorSheet *self, int response) {
    g_autoptr(GtkFileChooserNative) chooser = g_steal_pointer(&self->chooser);
    g_autoptr(GFile) file = response == GTK_RESPONSE_ACCEPT
                                ? gtk_file_chooser_get_file(GTK_FILE_CHOOSER(chooser))
                                : NULL;
    if (file == NULL || g_file_peek_path(file) == NULL)
        return;
    g_autofree char *shown = g_filename_display_name(g_file_peek_path(file));
    gtk_editable_set_text(self->path, shown);
    g_free(self->spec->path);
    self->spec->path = g_file_get_path(file);
    stop_measuring(self);
    self->measuring = g_cancellable_new();
    g_file_query_info_async(file, G_FILE_ATTRIBUTE_STANDARD_SIZE, G_FILE_QUERY_INFO_NONE,
                            G_PRIORITY_DEFAULT, self->measuring, fit_shape_to_file, self);
    refresh(self, true);
}

static void choose_file(StsTensorSheet *self) {
    if (self->chooser != NULL)
        return;
    self->chooser = gtk_file_chooser_native_new(_("Choose a File of Raw Numbers"),
                                                GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))),
                                                GTK_FILE_CHOOSER_ACTION_OPEN, NULL, NULL);
    gtk_native_dialog_set_modal(GTK_NATIVE_DIALOG(self->chooser), TRUE);
    g_signal_connect_swapped(self->chooser, "response", G_CALLBACK(on_file_chosen), self);
    gtk_native_dialog_show(GTK_NATIVE_DIALOG(self->chooser));
}

static StsEdit *write_edit(StsSheet *sheet, GError **error) {
    StsTensorSheet *self = STS_TENSOR_SHEET(sheet);
    const StsScript *script = sts_sheet_get_script(sheet);
    if (self->spec->fill == STS_FILL_VALUES && self->values_error != NULL) {
        g_propagate_error(error, g_error_copy(self->values_error));
        return NULL;
    }
    if (self->tensor >= 0)
        return sts_edit_change_tensor(script, self->tensor, self->spec, error);
    sts_widget_set_css_class(GTK_WIDGET(self->name), "error",
                             !sts_edit_check_name(script, self->spec->name, NULL));
    return sts_edit_add_tensor(script, self->spec, error);
}

static void show_result(StsSheet *sheet, const StsSubject *result) {
    StsTensorSheet *self = STS_TENSOR_SHEET(sheet);
    sts_tensor_preview_set_result(self->preview, result);
    if (result != NULL &&
        sts_recording_get_tensor(result->recording, result->tensor)->rank == self->spec->rank)
        sts_axis_list_set_colours(self->axes,
                                  sts_lineage_get_axes(result->lineage, result->tensor));
}

static void dispose(GObject *object) {
    StsTensorSheet *self = STS_TENSOR_SHEET(object);
    self->is_showing = true;
    if (self->chooser != NULL)
        gtk_native_dialog_destroy(GTK_NATIVE_DIALOG(self->chooser));
    g_clear_object(&self->chooser);
    stop_measuring(self);
    G_OBJECT_CLASS(sts_tensor_sheet_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
    StsTensorSheet *self = STS_TENSOR_SHEET(object);
    g_clear_error(&self->values_error);
    g_clear_pointer(&self->spec, sts_tensor_spec_free);
    G_OBJECT_CLASS(sts_tensor_sheet_parent_class)->finalize(object);
}

static void bind_template(GtkWidgetClass *class) {
    g_type_ensure(STS_TYPE_TEXT_VIEW);
    gtk_widget_class_set_template_from_resource(class, STS_RESOURCE("builder/sts-tensor-sheet.ui"));
    gtk_widget_class_bind_template_child(class, StsTensorSheet, form);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, name_box);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, kind_box);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, values_box);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, file_box);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, options);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, axes_only_note);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, name);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, path);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, kinds);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, values);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, axes);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, dtype);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, device);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, layout);
    gtk_widget_class_bind_template_child(class, StsTensorSheet, preview);
    gtk_widget_class_bind_template_callback(class, on_name_changed);
    gtk_widget_class_bind_template_callback(class, on_values_changed);
    gtk_widget_class_bind_template_callback(class, on_path_changed);
    gtk_widget_class_bind_template_callback(class, on_axes_changed);
    gtk_widget_class_bind_template_callback(class, on_order_changed);
    gtk_widget_class_bind_template_callback(class, on_option_chosen);
    gtk_widget_class_bind_template_callback(class, on_layout_chosen);
    gtk_widget_class_bind_template_callback(class, choose_file);
}

static void sts_tensor_sheet_class_init(StsTensorSheetClass *class) {
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    STS_SHEET_CLASS(class)->write = write_edit;
    STS_SHEET_CLASS(class)->show = show_result;
    g_type_ensure(STS_TYPE_AXIS_LIST);
    g_type_ensure(STS_TYPE_TENSOR_PREVIEW);
    bind_template(GTK_WIDGET_CLASS(class));
}

static void add_kind_buttons(StsTensorSheet *self) {
    const char *kinds[STS_N_FILLS][2] = {
        {_("Range"), _("0, 1, 2 and so on, in reading order")},
        {_("Zeros"), _("0 everywhere")},
        {_("Ones"), _("1 everywhere")},
        {_("Random"), _("Normally distributed numbers, or whole ones below 10")},
        {_("Values"), _("Numbers that you type")},
        {_("File"), _("Raw numbers of the chosen dtype, from a file without a header")},
    };
    for (StsFill fill = 0; fill < STS_N_FILLS; fill++) {
        GtkToggleButton *button =
            g_object_new(GTK_TYPE_TOGGLE_BUTTON, "name", "kind", "label", kinds[fill][0],
                         "tooltip-text", kinds[fill][1], "hexpand", TRUE, NULL);
        gtk_toggle_button_set_group(button, self->kind_buttons[0]);
        g_signal_connect_swapped(button, "toggled", G_CALLBACK(on_kind_toggled), self);
        gtk_box_append(self->kinds, GTK_WIDGET(button));
        self->kind_buttons[fill] = button;
    }
}

static void sts_tensor_sheet_init(StsTensorSheet *self) {
    self->is_showing = true;
    gtk_widget_init_template(GTK_WIDGET(self));
    add_kind_buttons(self);
    sts_sheet_set_columns(STS_SHEET(self), self->form, GTK_WIDGET(self->preview),
                          GTK_WIDGET(self->name));
}

static void show_options(StsTensorSheet *self) {
    const StsTensorSpec *spec = self->spec;
    g_autoptr(GtkStringList) dtypes = gtk_string_list_new(NULL);
    g_autoptr(GtkStringList) devices = gtk_string_list_new(NULL);
    for (StsDtype dtype = 0; dtype < STS_N_DTYPES; dtype++)
        gtk_string_list_append(dtypes, sts_dtype_name(dtype));
    int chosen = sts_device_choices_find(spec->device);
    for (int i = 0; i < MAX(sts_device_choices_count(self->n_gpus), chosen + 1); i++)
        gtk_string_list_append(devices, sts_device_name(sts_device_choices_get(i)).text);
    adw_combo_row_set_model(self->dtype, G_LIST_MODEL(dtypes));
    adw_combo_row_set_selected(self->dtype, spec->dtype);
    adw_combo_row_set_model(self->device, G_LIST_MODEL(devices));
    adw_combo_row_set_selected(self->device, chosen);
}

static void show_spec(StsTensorSheet *self) {
    const StsTensorSpec *spec = self->spec;
    sts_editable_update(self->name, spec->name);
    sts_editable_update(self->path, spec->path);
    gtk_toggle_button_set_active(self->kind_buttons[spec->fill], TRUE);
    sts_axis_list_set_spec(self->axes, self->spec);
    show_options(self);
    gtk_widget_set_visible(self->name_box, self->tensor < 0);
    gtk_widget_set_sensitive(self->name_box, self->tensor < 0);
    gtk_widget_set_visible(self->kind_box, !spec->is_axes_only);
    gtk_widget_set_visible(self->options, !spec->is_axes_only);
    gtk_widget_set_visible(self->axes_only_note, spec->is_axes_only);
    refresh(self, true);
}

StsSheet *sts_tensor_sheet_new(const StsScript *script, int tensor, int n_gpus, GError **error) {
    g_autofree char *name = sts_edit_suggest_name(script, NULL);
    StsTensorSpec *spec = tensor >= 0 ? sts_edit_read_tensor(script, tensor, error)
                                      : sts_tensor_spec_new(name, 2, (int64_t[]){2, 3});
    if (spec == NULL)
        return NULL;
    /* Then float32 is no longer what a call gives by itself. */
    spec->spells_dtype |= tensor < 0 && strstr(script->text, "set_default_dtype") != NULL;
    StsTensorSheet *self = g_object_new(STS_TYPE_TENSOR_SHEET, NULL);
    self->spec = spec;
    self->tensor = tensor;
    self->n_gpus = n_gpus;
    show_spec(self);
    g_autofree char *title = tensor < 0           ? g_strdup(_("New Tensor"))
                             : spec->name == NULL ? g_strdup(_("Edit Tensor"))
                                                  : g_strdup_printf(_("Edit %s"), spec->name);
    sts_sheet_set_titles(STS_SHEET(self), title, tensor < 0 ? _("Insert") : _("Apply"));
    return STS_SHEET(self);
}
