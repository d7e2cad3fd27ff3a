#include "tests/window/sts-audit.h"

#include <adwaita.h>
#include <stdbool.h>

#include "tests/window/sts-harness.h"

#define SLACK 1

static bool has_newer_gtk(void) { return gtk_get_minor_version() >= 12; }

static void complain(const char *place, GtkWidget *widget, const char *fault) {
    g_autoptr(GString) path = g_string_new(NULL);
    for (GtkWidget *each = widget; each != NULL; each = gtk_widget_get_parent(each)) {
        const char *id = gtk_buildable_get_buildable_id(GTK_BUILDABLE(each));
        bool has_id = id != NULL && !g_str_has_prefix(id, "___");
        if (each == widget || g_str_has_prefix(G_OBJECT_TYPE_NAME(each), "Sts"))
            g_string_append_printf(path, " %s%s%s", gtk_widget_get_name(each), has_id ? "#" : "",
                                   has_id ? id : "");
    }
    g_test_message("%s: %s:%s", place, fault, path->str);
    g_test_fail();
}

static bool is_inside(GtkWidget *widget, const char *type) {
    for (; widget != NULL; widget = gtk_widget_get_parent(widget))
        if (g_str_equal(G_OBJECT_TYPE_NAME(widget), type))
            return true;
    return false;
}

static bool has_label(GtkWidget *widget) {
    GtkAccessible *accessible = GTK_ACCESSIBLE(widget);
    if (!gtk_test_accessible_has_property(accessible, GTK_ACCESSIBLE_PROPERTY_LABEL))
        return gtk_test_accessible_has_relation(accessible, GTK_ACCESSIBLE_RELATION_LABELLED_BY);
    g_autofree char *unless_empty =
        gtk_test_accessible_check_property(accessible, GTK_ACCESSIBLE_PROPERTY_LABEL, "");
    return unless_empty != NULL;
}

/* These are read as one with the control that they are part of. */
static GtkWidget *find_control(GtkWidget *focus) {
    GtkWidget *parent = gtk_widget_get_parent(focus);
    if (GTK_IS_MENU_BUTTON(parent) || GTK_IS_DROP_DOWN(parent))
        return parent;
    while (GTK_IS_TEXT(focus) && parent != NULL && !GTK_IS_EDITABLE(parent))
        parent = gtk_widget_get_parent(parent);
    return GTK_IS_TEXT(focus) && parent != NULL ? parent : focus;
}

static bool has_text(GtkWidget *widget) {
    bool found = GTK_IS_LABEL(widget) && *gtk_label_get_text(GTK_LABEL(widget)) != '\0';
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child != NULL && !found;
         child = gtk_widget_get_next_sibling(child))
        found = has_text(child);
    return found;
}

static bool has_name(GtkWidget *focus) {
    GtkAccessibleRole role = gtk_accessible_get_accessible_role(GTK_ACCESSIBLE(focus));
    /* A reader speaks the labels in a row or in a region that scrolls. */
    bool is_read_by_content = role == GTK_ACCESSIBLE_ROLE_LIST_ITEM ||
                              role == GTK_ACCESSIBLE_ROLE_ROW || GTK_IS_SCROLLED_WINDOW(focus);
    /* Newer GTK works a name out from the tooltip or the content, and sets no property. */
    if (has_newer_gtk() && (has_text(focus) || gtk_widget_get_tooltip_text(focus) != NULL ||
                            gtk_widget_get_tooltip_text(find_control(focus)) != NULL))
        return true;
    /* That one is libadwaita's own. */
    return is_inside(focus, "AdwAboutWindow") || has_label(focus) ||
           has_label(find_control(focus)) || (is_read_by_content && has_text(focus));
}

/* Returns: (transfer full): the stops and all that holds one. */
static GHashTable *walk(GtkWindow *window, const char *place) {
    GHashTable *reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) stops = g_hash_table_new(NULL, NULL);
    g_autoptr(GtkWidget) before = NULL;
    g_set_object(&before, gtk_window_get_focus(window));
    gtk_window_set_focus(window, NULL);
    for (GtkWidget *last = NULL;;) {
        g_signal_emit_by_name(window, "move-focus", GTK_DIR_TAB_FORWARD);
        GtkWidget *focus = gtk_window_get_focus(window);
        if (focus == last && g_hash_table_size(stops) > 1)
            complain(place, focus, "Tab is stuck");
        if (focus == NULL || !g_hash_table_add(stops, focus))
            break;
        if (!has_name(focus))
            complain(place, focus, "no name");
        last = focus;
        for (; focus != NULL; focus = gtk_widget_get_parent(focus))
            g_hash_table_add(reached, focus);
    }
    gtk_window_set_focus(window, before);
    return reached;
}

static bool is_control(GtkWidget *widget) {
    return GTK_IS_BUTTON(widget) || GTK_IS_CHECK_BUTTON(widget) || GTK_IS_SWITCH(widget) ||
           GTK_IS_SCALE(widget) || GTK_IS_EDITABLE(widget) || GTK_IS_TEXT_VIEW(widget) ||
           GTK_IS_EXPANDER(widget) || GTK_IS_LIST_VIEW(widget) ||
           (g_str_has_prefix(G_OBJECT_TYPE_NAME(widget), "Sts") &&
            gtk_widget_get_focusable(widget));
}

/* Each of these is worked by keys of its own. */
static bool needs_no_stop(GtkWidget *widget) {
    return is_inside(widget, "GtkWindowControls") ||
           (has_newer_gtk() && is_inside(widget, "AdwViewSwitcher")) ||
           is_inside(widget, "StsPresenter") || GTK_IS_SPIN_BUTTON(gtk_widget_get_parent(widget)) ||
           (GTK_IS_BUTTON(widget) && gtk_widget_get_ancestor(widget, GTK_TYPE_LIST_BOX_ROW) &&
            is_inside(widget, "StsSightingList"));
}

static bool sticks_out(GtkWidget *widget, GtkWidget *frame, bool may_scroll_down) {
    graphene_rect_t box;
    if (!gtk_widget_compute_bounds(widget, frame, &box))
        return false;
    return box.origin.x < -SLACK ||
           box.origin.x + box.size.width > (float)gtk_widget_get_width(frame) + SLACK ||
           (!may_scroll_down &&
            box.origin.y + box.size.height > (float)gtk_widget_get_height(frame) + SLACK);
}

static void check_fit(GtkWidget *widget, const char *place) {
    GtkWidget *scroller = gtk_widget_get_ancestor(widget, GTK_TYPE_SCROLLED_WINDOW);
    GtkPolicyType sideways = GTK_POLICY_NEVER;
    if (scroller != NULL)
        gtk_scrolled_window_get_policy(GTK_SCROLLED_WINDOW(scroller), &sideways, NULL);
    if (sideways == GTK_POLICY_NEVER && !is_inside(widget, "StsStage") &&
        sticks_out(widget, GTK_WIDGET(gtk_widget_get_native(widget)), scroller != NULL))
        complain(place, widget, "cut off");
}

static void check_tree(GtkWidget *widget, GHashTable *reached, const char *place) {
    /* What a sheet covers cannot be focused, and should not be. */
    if (!gtk_widget_get_mapped(widget) || !gtk_widget_get_can_focus(widget))
        return;
    if (is_control(widget) || GTK_IS_LABEL(widget))
        check_fit(widget, place);
    if (is_control(widget) && gtk_widget_is_sensitive(widget) &&
        !g_hash_table_contains(reached, widget) && !needs_no_stop(widget))
        complain(place, widget, "Tab passes over it");
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child != NULL;
         child = gtk_widget_get_next_sibling(child))
        check_tree(child, reached, place);
}

static void check_screen(GtkWidget *window, const char *place) {
    GListModel *monitors = gdk_display_get_monitors(gtk_widget_get_display(window));
    g_autoptr(GdkMonitor) monitor = g_list_model_get_item(monitors, 0);
    GdkRectangle screen;
    gdk_monitor_get_geometry(monitor, &screen);
    if (gtk_widget_get_width(window) > screen.width ||
        gtk_widget_get_height(window) > screen.height)
        complain(place, window, "larger than the screen");
}

void sts_audit_window(gpointer window, const char *place) {
    /* There a row of an inactive window does not know that it has the focus, and keeps it. */
    if (has_newer_gtk() && !gtk_window_is_active(window))
        sts_harness_focus(window);
    g_autoptr(GHashTable) reached = walk(window, place);
    check_tree(window, reached, place);
    check_screen(window, place);
}
