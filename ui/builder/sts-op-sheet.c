#include "ui/builder/sts-op-sheet.h"

#include <glib/gi18n-lib.h>

#include "ui/builder/sts-arg-row.h"
#include "ui/builder/sts-controls.h"
#include "ui/builder/sts-op-list.h"
#include "ui/builder/sts-result-card.h"
#include "ui/panes/sts-pane.h"

struct _StsOpSheet {
    StsSheet parent_instance;
    StsScope *scope;
    StsLineage *lineage; /* (nullable): of the script before the edit */
    StsArgContext context;
    const StsSchema *schema; /* (nullable) */
    int subject;             /* a position in the scope */
    char *typed_name;        /* (nullable): outlasts a change of op */
    guint rebuild_source;

    StsOpList *ops;
    GtkWidget *view;
    GtkLabel *caption;
    AdwBin *arguments;
    StsResultCard *card;
};

G_DEFINE_FINAL_TYPE(StsOpSheet, sts_op_sheet, STS_TYPE_SHEET)

static void rebuild(StsOpSheet *self);

static gboolean rebuild_now(void *data) {
    StsOpSheet *self = data;
    self->rebuild_source = 0;
    rebuild(self);
    gtk_widget_child_focus(GTK_WIDGET(self->arguments), GTK_DIR_TAB_FORWARD);
    return G_SOURCE_REMOVE;
}

/* For a control that is itself replaced, and so must first finish with its event. */
static void rebuild_soon(StsOpSheet *self) {
    if (self->rebuild_source == 0)
        self->rebuild_source = g_idle_add_full(G_PRIORITY_HIGH, rebuild_now, self, NULL);
}

static void on_argument_changed(void *data) { sts_sheet_update(data); }

static void on_subject_chosen(void *data, int position) {
    StsOpSheet *self = data;
    self->subject = position;
    rebuild_soon(self);
}

static GPtrArray *list_overloads(StsOpSheet *self) {
    const StsOpEntry *entry = sts_op_list_get_selected(self->ops)->entry;
    GPtrArray *schemas = g_ptr_array_new();
    for (int i = 0; i < entry->n_schemas; i++)
        if (sts_schema_is_in_palette(entry->schemas[i]))
            g_ptr_array_add(schemas, (void *)entry->schemas[i]);
    return schemas;
}

static void on_overload_chosen(StsOpSheet *self, GParamSpec *property, AdwComboRow *row) {
    g_autoptr(GPtrArray) schemas = list_overloads(self);
    if (adw_combo_row_get_selected(row) >= schemas->len)
        return;
    self->schema = schemas->pdata[adw_combo_row_get_selected(row)];
    rebuild_soon(self);
}

static void add_overload_row(StsOpSheet *self, GtkListBox *list) {
    g_autoptr(GPtrArray) schemas = list_overloads(self);
    if (schemas->len < 2)
        return;
    g_autoptr(GtkStringList) labels = gtk_string_list_new(NULL);
    for (guint i = 0; i < schemas->len; i++)
        gtk_string_list_take(labels, sts_schema_describe_params(schemas->pdata[i]));
    guint selected = 0;
    g_ptr_array_find(schemas, self->schema, &selected);
    GtkWidget *row = g_object_new(ADW_TYPE_COMBO_ROW, "title", _("Form"), "model", labels, NULL);
    adw_combo_row_set_selected(ADW_COMBO_ROW(row), selected);
    g_signal_connect_swapped(row, "notify::selected", G_CALLBACK(on_overload_chosen), self);
    gtk_list_box_append(list, row);
}

static void on_name_changed(StsOpSheet *self, GtkEditable *entry) {
    StsCallSpec *spec = self->context.spec;
    g_free(self->typed_name);
    g_free(spec->name);
    self->typed_name = g_strstrip(g_strdup(gtk_editable_get_text(entry)));
    spec->name = g_strdup(self->typed_name);
    sts_sheet_update(STS_SHEET(self));
}

static void on_in_place_toggled(StsOpSheet *self, GtkCheckButton *button) {
    self->context.spec->is_in_place = gtk_check_button_get_active(button);
    sts_sheet_update(STS_SHEET(self));
}

static void add_result_row(StsOpSheet *self, GtkListBox *list) {
    const StsCallSpec *spec = self->context.spec;
    if (!sts_call_spec_has_result(spec))
        return;
    GtkBox *box = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8));
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "name", "result-name", "text", spec->name, "hexpand", TRUE,
                     "width-chars", 4, "activates-default", TRUE, NULL);
    gtk_widget_add_css_class(entry, "monospace");
    sts_widget_set_label(entry, _("Name of the result"));
    g_signal_connect_swapped(entry, "changed", G_CALLBACK(on_name_changed), self);
    sts_widget_set_label(entry, _("Name"));
    gtk_box_append(box, entry);
    if (sts_call_spec_can_be_in_place(spec)) {
        GtkWidget *in_place = gtk_check_button_new_with_label(_("In place"));
        g_object_bind_property(in_place, "active", entry, "sensitive", G_BINDING_INVERT_BOOLEAN);
        g_signal_connect_swapped(in_place, "toggled", G_CALLBACK(on_in_place_toggled), self);
        gtk_box_append(box, in_place);
    }
    gtk_list_box_append(list, sts_labelled_row_new(_("Name"), GTK_WIDGET(box)));
}

static void start_call(StsOpSheet *self) {
    StsArgContext *context = &self->context;
    context->spec = sts_call_spec_new(self->schema, self->scope, self->subject);
    if (self->typed_name != NULL) {
        g_free(context->spec->name);
        context->spec->name = g_strdup(self->typed_name);
    }
    if (sts_scope_get_count(self->scope) > 0) {
        context->subject = sts_scope_get_tensor(self->scope, self->subject);
        context->axes = sts_lineage_get_axes(self->lineage, context->subject->index);
    }
}

static void rebuild(StsOpSheet *self) {
    adw_bin_set_child(self->arguments, NULL);
    g_clear_pointer(&self->context.spec, sts_call_spec_free);
    if (self->schema != NULL) {
        start_call(self);
        GtkListBox *list = sts_form_list_new();
        add_overload_row(self, list);
        for (int i = 0; i < self->schema->n_params; i++) {
            GtkWidget *row = sts_arg_row_new(&self->context, i);
            if (row != NULL)
                gtk_list_box_append(list, row);
        }
        add_result_row(self, list);
        adw_bin_set_child(self->arguments, GTK_WIDGET(list));
    }
    sts_sheet_update(STS_SHEET(self));
}

static void on_op_chosen(StsOpSheet *self) {
    const StsCatalogItem *item = sts_op_list_get_selected(self->ops);
    self->schema = item != NULL ? item->schema : NULL;
    gtk_label_set_markup(self->caption, item != NULL ? item->markup : "");
    rebuild(self);
}

static StsEdit *write_edit(StsSheet *sheet, GError **error) {
    StsOpSheet *self = STS_OP_SHEET(sheet);
    if (self->context.spec != NULL)
        return sts_edit_add_call(self->scope, self->context.spec, error);
    g_set_error_literal(error, STS_EDIT_ERROR, STS_EDIT_ERROR_INPUT,
                        _("No operation matches the search."));
    return NULL;
}

static void show_result(StsSheet *sheet, const StsSubject *result) {
    sts_result_card_show(STS_OP_SHEET(sheet)->card, result);
}

static void dispose(GObject *object) {
    g_clear_handle_id(&STS_OP_SHEET(object)->rebuild_source, g_source_remove);
    G_OBJECT_CLASS(sts_op_sheet_parent_class)->dispose(object);
}

static void finalize(GObject *object) {
    StsOpSheet *self = STS_OP_SHEET(object);
    g_clear_pointer(&self->context.spec, sts_call_spec_free);
    g_clear_pointer(&self->lineage, sts_lineage_unref);
    g_clear_pointer(&self->scope, sts_scope_free);
    g_free(self->typed_name);
    G_OBJECT_CLASS(sts_op_sheet_parent_class)->finalize(object);
}

static void sts_op_sheet_class_init(StsOpSheetClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = dispose;
    G_OBJECT_CLASS(class)->finalize = finalize;
    STS_SHEET_CLASS(class)->write = write_edit;
    STS_SHEET_CLASS(class)->show = show_result;
    g_type_ensure(STS_TYPE_OP_LIST);
    g_type_ensure(STS_TYPE_RESULT_CARD);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("builder/sts-op-sheet.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsOpSheet, ops);
    gtk_widget_class_bind_template_child(widget_class, StsOpSheet, view);
    gtk_widget_class_bind_template_child(widget_class, StsOpSheet, caption);
    gtk_widget_class_bind_template_child(widget_class, StsOpSheet, arguments);
    gtk_widget_class_bind_template_child(widget_class, StsOpSheet, card);
    gtk_widget_class_bind_template_callback(widget_class, on_op_chosen);
}

static void sts_op_sheet_init(StsOpSheet *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    GtkWidget *ops = GTK_WIDGET(self->ops);
    sts_sheet_set_columns(STS_SHEET(self), ops, self->view, ops);
    sts_sheet_set_titles(STS_SHEET(self), _("Add Operation"), _("Insert"));
}

StsSheet *sts_op_sheet_new(const StsScript *script, int tensor, int n_gpus, GError **error) {
    StsScope *scope = sts_scope_new(script, tensor, error);
    if (scope == NULL)
        return NULL;
    StsOpSheet *self = g_object_new(STS_TYPE_OP_SHEET, NULL);
    self->scope = scope;
    self->lineage = tensor >= 0 ? sts_lineage_new(script->recording) : NULL;
    self->context = (StsArgContext){.scope = scope,
                                    .n_gpus = n_gpus,
                                    .changed = on_argument_changed,
                                    .subject_chosen = on_subject_chosen,
                                    .user_data = self};
    sts_op_list_fill(self->ops, tensor >= 0);
    return STS_SHEET(self);
}
