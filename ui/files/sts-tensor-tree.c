#include "ui/files/sts-tensor-tree.h"

#include "ui/files/sts-name-list.h"
#include "ui/files/sts-tensor-row.h"
#include "ui/panes/sts-pane.h"

/* So few entries are shown with every group open. */
#define FEW_ENTRIES 16

struct _StsTensorTree {
    GtkBox parent;
    GtkEditable *search;
    GtkListView *list;
    GtkWidget *nothing;
    GtkSingleSelection *selection;

    StsNameTree *tree; /* (nullable) */
    GPtrArray *found;  /* NULL unless there is a search */
    char *searched;    /* (nullable): what the list was filled for */
    const StsFileEntry *current;
    bool is_selecting; /* by our own hand */
    guint scroll_tick;
};

G_DEFINE_FINAL_TYPE(StsTensorTree, sts_tensor_tree, GTK_TYPE_BOX)

static guint chosen_signal, activated_signal;

static const StsNameNode *get_node(GtkTreeListRow *row) {
    g_autoptr(StsNameItem) item = row != NULL ? gtk_tree_list_row_get_item(row) : NULL;
    return item != NULL ? sts_name_item_get_node(item) : NULL;
}

static const StsFileEntry *get_tensor(const StsNameNode *node) {
    bool is_leaf = node != NULL && node->children == NULL;
    return is_leaf && sts_file_entry_is_tensor(node->entry) ? node->entry : NULL;
}

const StsFileEntry *sts_tensor_tree_get_selected(StsTensorTree *self) {
    return get_tensor(get_node(gtk_single_selection_get_selected_item(self->selection)));
}

/* Returns: (transfer full): the row of @node, whose groups are opened. */
static GtkTreeListRow *reveal(GtkTreeListModel *model, const StsNameNode *node) {
    if (node->parent->parent == NULL)
        return gtk_tree_list_model_get_child_row(model, node->position);
    g_autoptr(GtkTreeListRow) group = reveal(model, node->parent);
    gtk_tree_list_row_set_expanded(group, TRUE);
    return gtk_tree_list_row_get_child_row(group, node->position);
}

/* A list that has not been laid out yet cannot tell where a row is. */
static gboolean scroll_to_selection(GtkWidget *widget, GdkFrameClock *clock, gpointer data) {
    StsTensorTree *self = STS_TENSOR_TREE(widget);
    guint position = gtk_single_selection_get_selected(self->selection);
    if (gtk_widget_get_height(GTK_WIDGET(self->list)) == 0)
        return G_SOURCE_CONTINUE;
    if (position != GTK_INVALID_LIST_POSITION)
        gtk_widget_activate_action(GTK_WIDGET(self->list), "list.scroll-to-item", "u", position);
    self->scroll_tick = 0;
    return G_SOURCE_REMOVE;
}

static void mark_current(StsTensorTree *self) {
    if (self->current == sts_tensor_tree_get_selected(self))
        return;
    if (self->current == NULL) {
        gtk_single_selection_set_selected(self->selection, GTK_INVALID_LIST_POSITION);
        return;
    }
    const StsNameNode *leaf = sts_name_tree_get_leaf(self->tree, self->current);
    guint position = GTK_INVALID_LIST_POSITION;
    self->is_selecting = true;
    if (self->found != NULL) {
        g_ptr_array_find(self->found, leaf, &position);
    } else {
        GListModel *model = gtk_single_selection_get_model(self->selection);
        g_autoptr(GtkTreeListRow) row = reveal(GTK_TREE_LIST_MODEL(model), leaf);
        position = gtk_tree_list_row_get_position(row);
    }
    gtk_single_selection_set_selected(self->selection, position);
    self->is_selecting = false;
    if (self->scroll_tick == 0)
        self->scroll_tick =
            gtk_widget_add_tick_callback(GTK_WIDGET(self), scroll_to_selection, NULL, NULL);
}

void sts_tensor_tree_select(StsTensorTree *self, const StsFileEntry *entry) {
    bool is_new = self->current != entry;
    self->current = entry;
    if (is_new)
        mark_current(self);
}

static void fill(StsTensorTree *self) {
    const char *search = gtk_editable_get_text(self->search);
    /* The field's own signal comes late, and after Enter would take the focus from its row. */
    if (self->tree == NULL || g_strcmp0(search, self->searched) == 0)
        return;
    g_free(self->searched);
    self->searched = g_strdup(search);
    g_clear_pointer(&self->found, g_ptr_array_unref);
    self->found = *search != '\0' ? sts_name_tree_search(self->tree, search) : NULL;
    GPtrArray *nodes = self->found ? self->found : sts_name_tree_get_root(self->tree)->children;
    bool is_small =
        sts_tensor_file_get_n_entries(sts_name_tree_get_file(self->tree)) <= FEW_ENTRIES;
    g_autoptr(GtkTreeListModel) model =
        gtk_tree_list_model_new(sts_name_list_new(self->tree, nodes), FALSE, is_small,
                                sts_name_item_list_children, NULL, NULL);
    gtk_tree_list_model_set_autoexpand(model, FALSE);
    gtk_single_selection_set_model(self->selection, G_LIST_MODEL(model));
    gtk_widget_set_visible(self->nothing, nodes->len == 0);
    mark_current(self);
}

void sts_tensor_tree_set_file(StsTensorTree *self, StsTensorFile *file) {
    if (file == (self->tree != NULL ? sts_name_tree_get_file(self->tree) : NULL))
        return;
    self->current = NULL;
    g_clear_pointer(&self->searched, g_free);
    gtk_single_selection_set_model(self->selection, NULL);
    g_clear_pointer(&self->tree, sts_name_tree_unref);
    gtk_editable_set_text(self->search, "");
    self->tree = file != NULL ? sts_name_tree_new(file) : NULL;
    fill(self);
}

static void on_selected(StsTensorTree *self) {
    const StsFileEntry *entry = sts_tensor_tree_get_selected(self);
    if (self->is_selecting || entry == NULL || entry == self->current)
        return;
    self->current = entry;
    g_signal_emit(self, chosen_signal, 0, entry);
}

static void on_activated(StsTensorTree *self, guint position) {
    g_autoptr(GtkTreeListRow) row = g_list_model_get_item(G_LIST_MODEL(self->selection), position);
    const StsFileEntry *entry = get_tensor(get_node(row));
    if (entry != NULL)
        g_signal_emit(self, activated_signal, 0, entry);
    else
        gtk_tree_list_row_set_expanded(row, !gtk_tree_list_row_get_expanded(row));
}

/* Enter in the search field goes on to the first match. */
static void on_search_done(StsTensorTree *self) {
    fill(self);
    if (sts_tensor_tree_get_selected(self) == NULL)
        gtk_single_selection_set_selected(self->selection, 0);
    gtk_widget_child_focus(GTK_WIDGET(self->list), GTK_DIR_TAB_FORWARD);
}

static gboolean open_or_close(GtkWidget *widget, GVariant *opens, gpointer unused) {
    StsTensorTree *self = STS_TENSOR_TREE(widget);
    GtkTreeListRow *row = gtk_single_selection_get_selected_item(self->selection);
    GtkWidget *focus = gtk_root_get_focus(gtk_widget_get_root(widget));
    if (row == NULL || focus == NULL || !gtk_widget_is_ancestor(focus, GTK_WIDGET(self->list)))
        return FALSE;
    gtk_tree_list_row_set_expanded(row, g_variant_get_boolean(opens));
    return TRUE;
}

static void on_setup(StsTensorTree *self, GtkListItem *item) {
    gtk_list_item_set_child(item, g_object_new(GTK_TYPE_TREE_EXPANDER, "focusable", FALSE, "child",
                                               g_object_new(STS_TYPE_TENSOR_ROW, NULL), NULL));
}

static void on_bind(StsTensorTree *self, GtkListItem *item) {
    GtkTreeExpander *expander = GTK_TREE_EXPANDER(gtk_list_item_get_child(item));
    GtkTreeListRow *row = gtk_list_item_get_item(item);
    gtk_tree_expander_set_list_row(expander, row);
    sts_tensor_row_show(STS_TENSOR_ROW(gtk_tree_expander_get_child(expander)),
                        sts_name_tree_get_file(self->tree), get_node(row), self->found != NULL);
}

static void on_unbind(StsTensorTree *self, GtkListItem *item) {
    gtk_tree_expander_set_list_row(GTK_TREE_EXPANDER(gtk_list_item_get_child(item)), NULL);
}

static gboolean sts_tensor_tree_grab_focus(GtkWidget *widget) {
    return gtk_widget_grab_focus(GTK_WIDGET(STS_TENSOR_TREE(widget)->search));
}

static void sts_tensor_tree_finalize(GObject *object) {
    StsTensorTree *self = STS_TENSOR_TREE(object);
    g_free(self->searched);
    g_clear_pointer(&self->found, g_ptr_array_unref);
    g_clear_pointer(&self->tree, sts_name_tree_unref);
    G_OBJECT_CLASS(sts_tensor_tree_parent_class)->finalize(object);
}

static void sts_tensor_tree_class_init(StsTensorTreeClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sts_tensor_tree_finalize;
    widget_class->grab_focus = sts_tensor_tree_grab_focus;
    chosen_signal = g_signal_new("chosen", STS_TYPE_TENSOR_TREE, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
    activated_signal = g_signal_new("activated", STS_TYPE_TENSOR_TREE, G_SIGNAL_RUN_LAST, 0, NULL,
                                    NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Right, 0, open_or_close, "b", TRUE);
    gtk_widget_class_add_binding(widget_class, GDK_KEY_Left, 0, open_or_close, "b", FALSE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("files/sts-tensor-tree.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsTensorTree, search);
    gtk_widget_class_bind_template_child(widget_class, StsTensorTree, list);
    gtk_widget_class_bind_template_child(widget_class, StsTensorTree, nothing);
    gtk_widget_class_bind_template_child(widget_class, StsTensorTree, selection);
    gtk_widget_class_bind_template_callback(widget_class, fill);
    gtk_widget_class_bind_template_callback(widget_class, on_search_done);
    gtk_widget_class_bind_template_callback(widget_class, on_selected);
    gtk_widget_class_bind_template_callback(widget_class, on_activated);
    gtk_widget_class_bind_template_callback(widget_class, on_setup);
    gtk_widget_class_bind_template_callback(widget_class, on_bind);
    gtk_widget_class_bind_template_callback(widget_class, on_unbind);
}

static void sts_tensor_tree_init(StsTensorTree *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
}
