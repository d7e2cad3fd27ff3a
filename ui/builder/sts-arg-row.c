#include "ui/builder/sts-arg-row.h"

#include <glib/gi18n-lib.h>

#include "app/core/edit/sts-patch.h"
#include "ui/builder/sts-controls.h"
#include "ui/builder/sts-device-choices.h"
#include "ui/builder/sts-order-bar.h"
#include "ui/builder/sts-subscript-editor.h"

#define MAX_AXIS_BUTTONS 6

typedef struct {
    const StsArgContext *context;
    const StsParam *param;
    int position;
    GtkWidget *control;
    bool is_showing;
    int64_t order[STS_MAX_RANK];
    GPtrArray *choices; /* Python for each item of a drop-down */
} Arg;

static void free_arg(void *data) {
    Arg *self = data;
    g_clear_pointer(&self->choices, g_ptr_array_unref);
    g_free(self);
}

static const char *get_text(const Arg *self) {
    const char *text = self->context->spec->args[self->position];
    return text != NULL ? text : "";
}

static const char *get_effective_text(const Arg *self) {
    return *get_text(self) == '\0' && self->param->default_text != NULL ? self->param->default_text
                                                                        : get_text(self);
}

static void set_text(Arg *self, const char *text) {
    char **slot = &self->context->spec->args[self->position];
    g_free(*slot);
    *slot = g_strdup(text);
    self->context->changed(self->context->user_data);
}

static void on_typed(GtkEditable *entry, Arg *self) {
    set_text(self, gtk_editable_get_text(entry));
}

static const char *get_hint(const StsParam *param) {
    if (param->type == STS_PARAM_INDEX)
        return _("One entry for each axis: 0 picks, 1:3 slices, : keeps all, None adds an axis");
    if (param->type == STS_PARAM_OPERAND)
        return _("A tensor or a number");
    if (param->type == STS_PARAM_TENSOR)
        return param->is_list ? _("Tensors, between commas") : _("A tensor");
    return param->is_list ? _("Whole numbers, between commas") : NULL;
}

static GtkWidget *make_entry(Arg *self) {
    self->control =
        g_object_new(GTK_TYPE_ENTRY, "text", get_text(self), "placeholder-text",
                     self->param->default_text, "tooltip-text", get_hint(self->param), "hexpand",
                     TRUE, "width-chars", 6, "activates-default", TRUE, NULL);
    gtk_widget_add_css_class(self->control, "monospace");
    sts_widget_set_label(self->control, self->param->name);
    g_signal_connect(self->control, "changed", G_CALLBACK(on_typed), self);
    return self->control;
}

static void on_tensor_chosen(GSimpleAction *action, GVariant *parameter, void *data) {
    Arg *self = data;
    const StsArgContext *context = self->context;
    int position = g_variant_get_int32(parameter);
    if (self->position == 0 && !self->param->is_list) {
        context->subject_chosen(context->user_data, position);
        return;
    }
    bool appends = self->param->is_list && *get_text(self) != '\0';
    g_autofree char *text = g_strconcat(appends ? get_text(self) : "", appends ? ", " : "",
                                        sts_scope_get_name(context->scope, position), NULL);
    gtk_editable_set_text(GTK_EDITABLE(self->control), text);
}

static GMenuModel *list_tensors(const StsScope *scope) {
    GMenu *menu = g_menu_new();
    for (int i = 0; i < sts_scope_get_count(scope); i++) {
        const StsTensorRecord *tensor = sts_scope_get_tensor(scope, i);
        g_autoptr(GString) label = g_string_new(sts_scope_get_name(scope, i));
        g_string_replace(label, "_", "__", 0); /* a single one would mark a mnemonic */
        g_string_append_printf(label, "   %s  %s", sts_sizes_text(tensor->rank, tensor->shape).text,
                               sts_dtype_name(tensor->dtype));
        g_autofree char *action = g_strdup_printf("arg.choose(%d)", i);
        g_menu_append(menu, label->str, action);
    }
    return G_MENU_MODEL(menu);
}

static GtkWidget *make_tensor_chooser(Arg *self) {
    static const GActionEntry actions[] = {{"choose", on_tensor_chosen, "i"}};
    g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(group), actions, G_N_ELEMENTS(actions), self);
    g_autoptr(GMenuModel) menu = list_tensors(self->context->scope);
    const char *tip = self->param->is_list ? _("Add a Tensor") : _("Choose a Tensor");
    GtkWidget *button =
        g_object_new(GTK_TYPE_MENU_BUTTON, "menu-model", menu, "tooltip-text", tip, "visible",
                     sts_scope_get_count(self->context->scope) > 0, NULL);
    sts_widget_set_label(button, tip);
    gtk_widget_insert_action_group(button, "arg", G_ACTION_GROUP(group));

    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    gtk_widget_add_css_class(box, "linked");
    gtk_box_append(GTK_BOX(box), make_entry(self));
    gtk_box_append(GTK_BOX(box), button);
    return box;
}

static void on_spun(GtkSpinButton *spin, Arg *self) {
    int64_t value = 0;
    if (!sts_spin_button_read(spin, &value))
        return;
    g_autofree char *text = sts_join_ints(1, &value);
    set_text(self, text);
}

static GtkWidget *make_spin_button(Arg *self) {
    gint64 value = 0;
    if (self->param->is_optional ||
        !g_ascii_string_to_signed(get_effective_text(self), 10, -STS_MAX_FORM_SIZE,
                                  STS_MAX_FORM_SIZE, &value, NULL))
        return make_entry(self);
    GtkWidget *spin = gtk_spin_button_new_with_range(-STS_MAX_FORM_SIZE, STS_MAX_FORM_SIZE, 1);
    g_object_set(spin, "value", (double)value, "width-chars", 4, "max-width-chars", 6, NULL);
    sts_editable_accept_on_enter(GTK_EDITABLE(spin));
    g_signal_connect(spin, "changed", G_CALLBACK(on_spun), self);
    return spin;
}

static void on_switched(GtkSwitch *control, GParamSpec *property, Arg *self) {
    set_text(self, gtk_switch_get_active(control) ? "True" : "False");
}

static GtkWidget *make_switch(Arg *self) {
    GtkWidget *control = gtk_switch_new();
    gtk_switch_set_active(GTK_SWITCH(control), g_str_equal(get_effective_text(self), "True"));
    g_signal_connect(control, "notify::active", G_CALLBACK(on_switched), self);
    return control;
}

static void on_picked(GtkDropDown *control, GParamSpec *property, Arg *self) {
    guint selected = gtk_drop_down_get_selected(control);
    if (selected < self->choices->len)
        set_text(self, self->choices->pdata[selected]);
}

/* Returns: (nullable): the choice at @index, or NULL past the last. */
static const char *get_choice(const Arg *self, int index) {
    const StsParam *param = self->param;
    if (param->choices != NULL)
        return param->choices[index];
    switch (param->type) {
    case STS_PARAM_DTYPE:
        return index < STS_N_DTYPES ? sts_dtype_name(index) : NULL;
    case STS_PARAM_FORMAT:
        return index < STS_N_FORMATS ? sts_memory_format_name(index) : NULL;
    case STS_PARAM_DEVICE:
        return index < sts_device_choices_count(self->context->n_gpus)
                   ? g_intern_string(sts_device_name(sts_device_choices_get(index)).text)
                   : NULL;
    default:
        return NULL;
    }
}

static GtkWidget *make_drop_down(Arg *self) {
    const StsParam *param = self->param;
    GtkStringList *labels = gtk_string_list_new(NULL);
    self->choices = g_ptr_array_new_with_free_func(g_free);
    if (param->default_text != NULL) {
        gtk_string_list_append(labels, _("Default"));
        g_ptr_array_add(self->choices, g_strdup(""));
    }
    bool is_constant = param->type != STS_PARAM_STRING && param->type != STS_PARAM_DEVICE;
    for (int i = 0; get_choice(self, i) != NULL; i++) {
        const char *choice = get_choice(self, i);
        gtk_string_list_append(labels, choice);
        g_ptr_array_add(self->choices, is_constant ? g_strconcat("torch.", choice, NULL)
                                                   : sts_format_string(choice));
    }
    guint selected = 0;
    g_ptr_array_find_with_equal_func(self->choices, get_text(self), g_str_equal, &selected);
    GtkWidget *control = gtk_drop_down_new(G_LIST_MODEL(labels), NULL);
    gtk_drop_down_set_selected(GTK_DROP_DOWN(control), selected);
    g_signal_connect(control, "notify::selected", G_CALLBACK(on_picked), self);
    return control;
}

/* Returns how many whole numbers the argument is, or 0 if it is anything else. */
static int read_dims(const Arg *self, int count, int64_t *dims) {
    g_auto(GStrv) words = g_strsplit(get_effective_text(self), ",", STS_MAX_RANK);
    int n = 0;
    for (; words[n] != NULL; n++) {
        gint64 dim = 0;
        if (!g_ascii_string_to_signed(g_strstrip(words[n]), 10, -count, count - 1, &dim, NULL))
            return 0;
        dims[n] = dim < 0 ? dim + count : dim;
    }
    return n;
}

static void on_axis_toggled(GtkWidget *button, Arg *self) {
    if (self->is_showing)
        return;
    bool is_active = gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(button));
    /* The lists of movedim pair up by position, which a set of buttons cannot say. */
    bool is_single = !self->param->is_list || sts_is_among(self->param->name, "source destination");
    bool is_needed = is_single && !self->param->is_optional;
    int64_t dims[STS_MAX_RANK], dim = 0;
    int count = 0;
    self->is_showing = true;
    for (GtkWidget *other = gtk_widget_get_first_child(self->control); other != NULL;
         other = gtk_widget_get_next_sibling(other), dim++) {
        if (is_single)
            gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(other),
                                         other == button && (is_active || is_needed));
        if (gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(other)))
            dims[count++] = dim;
    }
    self->is_showing = false;
    g_autofree char *text = sts_join_ints(count, dims);
    set_text(self, text);
}

static GtkWidget *make_axis_button(const StsArgContext *context, int dim, bool is_existing) {
    GtkBox *content = GTK_BOX(gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
    const char *name = is_existing ? context->axes[dim].name : NULL;
    g_autofree char *number = g_strdup_printf("%d", dim);
    gtk_box_append(content, gtk_label_new(number));
    GtkWidget *button =
        g_object_new(GTK_TYPE_TOGGLE_BUTTON, "name", "axis", "child", content, NULL);
    if (!is_existing)
        return button;
    int64_t size = context->subject->shape[dim];
    g_autofree char *tip =
        name != NULL ? g_strdup_printf(_("Axis %d, %s, of size %lld"), dim, name, STS_LL(size))
                     : g_strdup_printf(_("Axis %d, of size %lld"), dim, STS_LL(size));
    gtk_widget_set_tooltip_text(button, tip);
    GtkWidget *chip = sts_size_chip_new();
    sts_size_chip_set(chip, size, context->axes[dim].colour);
    gtk_box_append(content, chip);
    return button;
}

static void show_order(Arg *self) {
    const StsArgContext *context = self->context;
    StsOrderChip chips[STS_MAX_RANK];
    for (int i = 0; i < context->subject->rank; i++) {
        const StsAxis *axis = &context->axes[self->order[i]];
        chips[i] =
            (StsOrderChip){axis->name, context->subject->shape[self->order[i]], -1, axis->colour};
    }
    sts_order_bar_set_chips(STS_ORDER_BAR(self->control), context->subject->rank, chips);
}

static void on_axis_moved(Arg *self, int from, int to) {
    int64_t moved = self->order[from];
    for (int step = from < to ? 1 : -1; from != to; from += step)
        self->order[from] = self->order[from + step];
    self->order[to] = moved;
    show_order(self);
    g_autofree char *text = sts_join_ints(self->context->subject->rank, self->order);
    set_text(self, text);
}

static GtkWidget *make_order_bar(Arg *self) {
    self->control = g_object_new(STS_TYPE_ORDER_BAR, "tooltip-text",
                                 _("Drag an axis, or move it with Alt and an arrow key"), NULL);
    g_signal_connect_swapped(self->control, "moved", G_CALLBACK(on_axis_moved), self);
    show_order(self);
    return self->control;
}

static GtkWidget *make_axis_picker(Arg *self) {
    const StsArgContext *context = self->context;
    const char *op = context->spec->schema->name;
    /* These name a place between axes, not an axis. */
    bool inserts = sts_is_among(op, "unsqueeze stack");
    int count = context->subject != NULL ? context->subject->rank + inserts : 0;
    int n_chosen = read_dims(self, MAX(1, count), self->order);
    if (g_str_equal(op, "permute") && count > 0 && n_chosen == count)
        return make_order_bar(self);
    if (count == 0 || count > MAX_AXIS_BUTTONS)
        return make_entry(self);
    self->control = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    gtk_widget_set_css_classes(self->control, (const char *[]){"linked", "axis-picker", NULL});
    for (int dim = 0; dim < count; dim++) {
        GtkWidget *button = make_axis_button(context, dim, !inserts);
        for (int i = 0; i < n_chosen; i++)
            if (self->order[i] == dim)
                gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(button), TRUE);
        g_signal_connect(button, "toggled", G_CALLBACK(on_axis_toggled), self);
        gtk_box_append(GTK_BOX(self->control), button);
    }
    return sts_sideways_scroller_new(self->control);
}

static GtkWidget *make_subscript(Arg *self) {
    const StsTensorRecord *subject = self->context->subject;
    GtkWidget *entry = make_entry(self);
    if (subject == NULL || subject->rank == 0 || subject->rank > MAX_AXIS_BUTTONS)
        return entry;
    return sts_subscript_editor_new(GTK_EDITABLE(entry), subject, self->context->axes);
}

static GtkWidget *make_control(Arg *self) {
    const StsParam *param = self->param;
    switch (param->type) {
    case STS_PARAM_TENSOR:
    case STS_PARAM_OPERAND:
        return make_tensor_chooser(self);
    case STS_PARAM_DIM:
        return make_axis_picker(self);
    case STS_PARAM_INDEX:
        return make_subscript(self);
    case STS_PARAM_INT:
        return param->is_list ? make_entry(self) : make_spin_button(self);
    case STS_PARAM_BOOL:
        return make_switch(self);
    case STS_PARAM_DTYPE:
    case STS_PARAM_FORMAT:
    case STS_PARAM_DEVICE:
        return make_drop_down(self);
    default:
        return param->choices != NULL ? make_drop_down(self) : make_entry(self);
    }
}

GtkWidget *sts_arg_row_new(const StsArgContext *context, int param) {
    const StsParam *about = &context->spec->schema->params[param];
    if ((about->type == STS_PARAM_LAYOUT && about->choices == NULL) ||
        about->type == STS_PARAM_GENERATOR ||
        sts_is_among(about->name,
                     "pin_memory non_blocking sparse_grad check_invariants masked_grad"))
        return NULL;
    Arg *self = g_new0(Arg, 1);
    *self = (Arg){context, about, param};
    GtkWidget *control = make_control(self);
    GtkWidget *row = sts_labelled_row_new(about->name, control);
    gtk_widget_set_name(control, about->name);
    g_object_set_data_full(G_OBJECT(row), "arg", self, free_arg);
    return row;
}
