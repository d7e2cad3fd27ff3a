#include "ui/panes/sts-tensor-list.h"

#include "ui/model/sts-digest.h"
#include "ui/panes/sts-tensor-item.h"

/* How long the selection must rest before the rows that are out of view follow it. */
#define CATCH_UP_MS 120

/* The list's model holds only placeholders, one to a row. Items look their row up by position, so
 * that a new run changes the text of widgets instead of replacing them. */
struct _StsTensorList {
    StsPane parent;
    GtkListView *list;
    GtkWidget *scroller, *placeholder;
    GtkStringList *positions;
    GPtrArray *rows;  /* of StsTensorRow */
    GPtrArray *items; /* of GtkListItem: those bound */
    guint scroll_tick, catch_up_source;
    StsWrite *write; /* (nullable): of the selected step */
};

G_DEFINE_FINAL_TYPE(StsTensorList, sts_tensor_list, STS_TYPE_PANE)

void sts_tensor_list_set_max_height(StsTensorList *self, int height) {
    gtk_scrolled_window_set_max_content_height(GTK_SCROLLED_WINDOW(self->scroller), height);
}

static int get_tensor_at(StsTensorList *self, guint position) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    return sts_tensor_row_get_tensor(self->rows->pdata[position],
                                     sts_workspace_get_recording(workspace),
                                     sts_workspace_get_step(workspace));
}

static void show_item(StsTensorList *self, GtkListItem *item) {
    guint position = gtk_list_item_get_position(item);
    if (position < self->rows->len)
        sts_tensor_item_show(STS_TENSOR_ITEM(gtk_list_item_get_child(item)),
                             sts_pane_get_workspace(STS_PANE(self)), self->rows->pdata[position],
                             self->write);
}

static void compare_with(StsTensorList *self, guint position) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    if (position < self->rows->len && sts_workspace_get_tensor(workspace) >= 0)
        sts_workspace_compare_with(workspace, get_tensor_at(self, position));
}

/* Returns: the position of the row that holds @widget, or that @widget is. */
static guint find_position(StsTensorList *self, GtkWidget *widget) {
    for (guint i = 0; widget != NULL && i < self->items->len; i++) {
        GtkWidget *row = gtk_widget_get_parent(gtk_list_item_get_child(self->items->pdata[i]));
        if (widget == row || (row != NULL && gtk_widget_is_ancestor(widget, row)))
            return gtk_list_item_get_position(self->items->pdata[i]);
    }
    return GTK_INVALID_LIST_POSITION;
}

static void on_pressed(StsTensorList *self, int n_presses, double x, double y, GtkGesture *click) {
    GdkModifierType keys =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(click));
    if ((keys & GDK_CONTROL_MASK) == 0)
        return;
    gtk_gesture_set_state(click, GTK_EVENT_SEQUENCE_CLAIMED);
    compare_with(
        self, find_position(self, gtk_widget_pick(GTK_WIDGET(self->list), x, y, GTK_PICK_DEFAULT)));
}

static gboolean on_key_pressed(StsTensorList *self, guint key, guint code, GdkModifierType keys) {
    if (key != GDK_KEY_space || (keys & GDK_CONTROL_MASK) == 0)
        return GDK_EVENT_PROPAGATE;
    compare_with(self,
                 find_position(self, gtk_root_get_focus(gtk_widget_get_root(GTK_WIDGET(self)))));
    return GDK_EVENT_STOP;
}

/* Before the rows, which would take these for a selection. */
static void capture(StsTensorList *self, gpointer controller, const char *signal,
                    GCallback handler) {
    gtk_event_controller_set_propagation_phase(controller, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(controller, signal, handler, self);
    gtk_widget_add_controller(GTK_WIDGET(self->list), controller);
}

static void on_setup(StsTensorList *self, GtkListItem *item) {
    gtk_list_item_set_child(item, g_object_new(STS_TYPE_TENSOR_ITEM, NULL));
}

static void on_bind(StsTensorList *self, GtkListItem *item) {
    g_ptr_array_add(self->items, item);
    show_item(self, item);
}

static void on_unbind(StsTensorList *self, GtkListItem *item) {
    g_ptr_array_remove_fast(self->items, item);
}

static void on_activate(StsTensorList *self, guint position) {
    sts_workspace_select_tensor(sts_pane_get_workspace(STS_PANE(self)),
                                get_tensor_at(self, position));
}

static void on_recording_changed(StsTensorList *self, StsWorkspace *workspace) {
    g_clear_pointer(&self->write, sts_write_free);
    guint old_count = self->rows->len;
    g_ptr_array_unref(self->rows);
    const StsDigest *digest = sts_workspace_get_digest(workspace);
    self->rows = digest != NULL ? g_ptr_array_ref(digest->tensor_rows) : g_ptr_array_new();
    guint count = self->rows->len, kept = MIN(count, old_count);
    g_autofree const char **added = g_new0(const char *, count - kept + 1);
    for (guint i = 0; i < count - kept; i++)
        added[i] = "";
    if (count != old_count)
        gtk_string_list_splice(self->positions, kept, old_count - kept, added);
    gtk_widget_set_visible(self->scroller, count > 0);
    gtk_widget_set_visible(self->placeholder, count == 0);
}

static void scroll_to_selection(StsTensorList *self) {
    int selected = sts_workspace_get_tensor(sts_pane_get_workspace(STS_PANE(self)));
    for (guint i = 0; i < self->rows->len; i++)
        if (get_tensor_at(self, i) == selected)
            gtk_widget_activate_action(GTK_WIDGET(self->list), "list.scroll-to-item", "u", i);
}

/* The list knows where new rows are only once a frame has laid them out. */
static gboolean on_tick(GtkWidget *widget, GdkFrameClock *clock, gpointer first_frame) {
    StsTensorList *self = STS_TENSOR_LIST(widget);
    if (gdk_frame_clock_get_frame_counter(clock) <= *(gint64 *)first_frame)
        return G_SOURCE_CONTINUE;
    self->scroll_tick = 0;
    scroll_to_selection(self);
    return G_SOURCE_REMOVE;
}

static void scroll_after_layout(StsTensorList *self) {
    GtkWidget *widget = GTK_WIDGET(self);
    GdkFrameClock *clock = gtk_widget_get_frame_clock(widget);
    if (clock == NULL || self->scroll_tick != 0)
        return;
    gint64 frame = gdk_frame_clock_get_frame_counter(clock) + 1;
    self->scroll_tick =
        gtk_widget_add_tick_callback(widget, on_tick, g_memdup2(&frame, sizeof frame), g_free);
}

static bool is_in_view(GtkListItem *item) {
    GtkWidget *row = gtk_widget_get_parent(gtk_list_item_get_child(item));
    return row == NULL || gtk_widget_get_child_visible(row);
}

/* The list keeps widgets for up to 200 rows and measures each that changes, though few show. */
static void catch_up(StsTensorList *self) {
    if (self->catch_up_source == 0)
        return;
    g_clear_handle_id(&self->catch_up_source, g_source_remove);
    for (guint i = 0; i < self->items->len; i++)
        show_item(self, self->items->pdata[i]);
}

static void show_items(StsTensorList *self, StsWorkspace *workspace) {
    int step = sts_workspace_get_step(workspace);
    g_clear_pointer(&self->write, sts_write_free);
    if (step >= 0)
        self->write = sts_write_new(sts_workspace_get_recording(workspace), step);
    if (self->write != NULL)
        sts_write_read_values(self->write, sts_workspace_get_values(workspace));
    g_clear_handle_id(&self->catch_up_source, g_source_remove);
    bool has_skipped = false;
    for (guint i = 0; i < self->items->len; i++)
        if (is_in_view(self->items->pdata[i]))
            show_item(self, self->items->pdata[i]);
        else
            has_skipped = true;
    if (has_skipped)
        self->catch_up_source = g_timeout_add_once(CATCH_UP_MS, (GSourceOnceFunc)catch_up, self);
}

/* The list scrolls while it is laid out too, when no row may change. */
static void on_scrolled(StsTensorList *self) {
    if (self->catch_up_source == 0)
        return;
    g_source_remove(self->catch_up_source);
    self->catch_up_source = g_idle_add_once((GSourceOnceFunc)catch_up, self);
    g_source_set_priority(g_main_context_find_source_by_id(NULL, self->catch_up_source),
                          G_PRIORITY_HIGH_IDLE);
}

static void on_values_changed(StsTensorList *self, StsWorkspace *workspace) {
    if (self->write != NULL && self->write->state == STS_VALUES_PENDING)
        show_items(self, workspace);
}

static void sts_tensor_list_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsTensorList *self = STS_TENSOR_LIST(pane);
    show_items(self, workspace);
    sts_widget_set_css_class(GTK_WIDGET(self), "dark", sts_current_palette()->is_dark);
    scroll_after_layout(self);
}

static void sts_tensor_list_bound(StsPane *pane, StsWorkspace *workspace) {
    g_signal_connect_object(workspace, "recording-changed", G_CALLBACK(on_recording_changed), pane,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "values-changed", G_CALLBACK(on_values_changed), pane,
                            G_CONNECT_SWAPPED);
    sts_pane_refresh_on(pane, "pending-changed");
}

static void sts_tensor_list_dispose(GObject *object) {
    g_clear_handle_id(&STS_TENSOR_LIST(object)->catch_up_source, g_source_remove);
    G_OBJECT_CLASS(sts_tensor_list_parent_class)->dispose(object);
}

static void sts_tensor_list_finalize(GObject *object) {
    StsTensorList *self = STS_TENSOR_LIST(object);
    g_ptr_array_unref(self->rows);
    g_ptr_array_unref(self->items);
    g_clear_pointer(&self->write, sts_write_free);
    G_OBJECT_CLASS(sts_tensor_list_parent_class)->finalize(object);
}

static void sts_tensor_list_class_init(StsTensorListClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_tensor_list_dispose;
    G_OBJECT_CLASS(class)->finalize = sts_tensor_list_finalize;
    STS_PANE_CLASS(class)->bound = sts_tensor_list_bound;
    STS_PANE_CLASS(class)->refresh = sts_tensor_list_refresh;
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("panes/sts-tensor-list.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsTensorList, list);
    gtk_widget_class_bind_template_child(widget_class, StsTensorList, scroller);
    gtk_widget_class_bind_template_child(widget_class, StsTensorList, placeholder);
    gtk_widget_class_bind_template_child(widget_class, StsTensorList, positions);
    gtk_widget_class_bind_template_callback(widget_class, on_setup);
    gtk_widget_class_bind_template_callback(widget_class, on_bind);
    gtk_widget_class_bind_template_callback(widget_class, on_unbind);
    gtk_widget_class_bind_template_callback(widget_class, on_activate);
}

static void sts_tensor_list_init(StsTensorList *self) {
    self->rows = sts_tensor_rows_new(NULL);
    self->items = g_ptr_array_new();
    gtk_widget_init_template(GTK_WIDGET(self));
    g_signal_connect_object(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->list)),
                            "value-changed", G_CALLBACK(on_scrolled), self, G_CONNECT_SWAPPED);
    capture(self, gtk_gesture_click_new(), "pressed", G_CALLBACK(on_pressed));
    capture(self, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key_pressed));
}
