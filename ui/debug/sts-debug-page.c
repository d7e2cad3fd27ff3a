#include "ui/debug/sts-debug-page.h"

#include <glib/gi18n-lib.h>

#include "ui/builder/sts-controls.h"
#include "ui/debug/sts-debug-parts.h"
#include "ui/debug/sts-problem-view.h"
#include "ui/debug/sts-runs-view.h"
#include "ui/debug/sts-sighting-list.h"
#include "ui/panes/sts-step-bar.h"

/* Generated from the .gresource.xml files. */
GResource *sts_debug_get_resource(void);
GResource *sts_profile_get_resource(void);

static StsPane *new_problems(void) { return g_object_new(STS_TYPE_PROBLEM_VIEW, NULL); }
static StsPane *new_search(void) { return sts_sighting_list_new(STS_LIST_MATCHES); }
static StsPane *new_broadcasts(void) { return sts_sighting_list_new(STS_LIST_BROADCASTS); }
static StsPane *new_copies(void) { return sts_sighting_list_new(STS_LIST_COPIES); }
static StsPane *new_loop(void) { return sts_sighting_list_new(STS_LIST_ROUNDS); }
static StsPane *new_runs(void) { return g_object_new(STS_TYPE_RUNS_VIEW, NULL); }

static const struct {
    const char *name, *label;
    StsPane *(*create)(void);
} tools[] = {
    {"problems", N_("Problems"), new_problems},
    {"search", N_("Search"), new_search},
    {"broadcasts", N_("Broadcasts"), new_broadcasts},
    {"copies", N_("Copies"), new_copies},
    {"loop", N_("Loops"), new_loop},
    {"runs", N_("Two Runs"), new_runs},
};

struct _StsDebugPage {
    StsPane parent;
    GtkStack *stack;
    GtkToggleButton *tabs[G_N_ELEMENTS(tools)];
    GtkWidget *first_nan, *first_infinity, *show_fixes, *step_bar;
    bool side_is_hidden;
};

G_DEFINE_FINAL_TYPE(StsDebugPage, sts_debug_page, STS_TYPE_PANE)

static StsDiagnosis *get_diagnosis(StsDebugPage *self) {
    return sts_diagnosis_of(sts_pane_get_workspace(STS_PANE(self)));
}

static void on_tab_toggled(StsDebugPage *self, GtkToggleButton *tab) {
    for (gsize i = 0; i < G_N_ELEMENTS(tools) && gtk_toggle_button_get_active(tab); i++) {
        if (self->tabs[i] != tab)
            continue;
        if (gtk_stack_get_child_by_name(self->stack, tools[i].name) == NULL) {
            StsPane *tool = tools[i].create();
            sts_pane_bind(tool, sts_pane_get_workspace(STS_PANE(self)));
            gtk_stack_add_named(self->stack, GTK_WIDGET(tool), tools[i].name);
        }
        gtk_stack_set_visible_child_name(self->stack, tools[i].name);
        if (tools[i].create == new_search)
            gtk_widget_grab_focus(gtk_stack_get_visible_child(self->stack));
    }
}

void sts_debug_page_show_tool(StsDebugPage *self, const char *name) {
    for (gsize i = 0; i < G_N_ELEMENTS(tools); i++) {
        if (!g_str_equal(tools[i].name, name))
            continue;
        gtk_toggle_button_set_active(self->tabs[i], TRUE);
        on_tab_toggled(self, self->tabs[i]);
    }
}

static void show_buttons(StsDebugPage *self) {
    StsDiagnosis *diagnosis = get_diagnosis(self);
    gtk_widget_set_visible(self->first_nan,
                           sts_diagnosis_get_first_odd(diagnosis, true)->step >= 0);
    gtk_widget_set_visible(self->first_infinity,
                           sts_diagnosis_get_first_odd(diagnosis, false)->step >= 0);
    gtk_widget_set_visible(self->show_fixes,
                           self->side_is_hidden && sts_diagnosis_count_problems(diagnosis) > 0);
}

void sts_debug_page_set_side_hidden(StsDebugPage *self, bool hidden) {
    self->side_is_hidden = hidden;
    show_buttons(self);
}

static void point_to_chosen(StsDebugPage *self) {
    StsDiagnosis *diagnosis = get_diagnosis(self);
    if (gtk_toggle_button_get_active(self->tabs[0]) && sts_diagnosis_is_current(diagnosis))
        sts_diagnosis_choose(diagnosis, sts_diagnosis_get_chosen(diagnosis));
}

/* Whoever is typing must keep their place. */
static void on_diagnosed(StsDebugPage *self) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    if (workspace == NULL)
        return;
    show_buttons(self);
    if (gtk_widget_get_mapped(GTK_WIDGET(self)) && !sts_workspace_was_typed(workspace))
        point_to_chosen(self);
}

static void sts_debug_page_refresh(StsPane *pane, StsWorkspace *workspace) {
    gtk_widget_set_visible(STS_DEBUG_PAGE(pane)->step_bar, sts_workspace_get_step(workspace) >= 0);
}

static void sts_debug_page_bound(StsPane *pane, StsWorkspace *workspace) {
    StsDebugPage *self = STS_DEBUG_PAGE(pane);
    sts_pane_bind(STS_PANE(self->step_bar), workspace);
    g_signal_connect_object(get_diagnosis(self), "changed", G_CALLBACK(on_diagnosed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_after(self, "map", G_CALLBACK(point_to_chosen), NULL);
    sts_debug_page_show_tool(self, tools[0].name);
    show_buttons(self);
}

static gboolean sts_debug_page_grab_focus(GtkWidget *widget) {
    StsDebugPage *self = STS_DEBUG_PAGE(widget);
    for (gsize i = 0; i < G_N_ELEMENTS(tools); i++)
        if (gtk_toggle_button_get_active(self->tabs[i]))
            return gtk_widget_grab_focus(GTK_WIDGET(self->tabs[i]));
    return FALSE;
}

static void sts_debug_page_class_init(StsDebugPageClass *class) {
    /* The cards and the table of two runs are those of the Profile page. */
    g_resources_register(sts_profile_get_resource());
    g_resources_register(sts_debug_get_resource());
    sts_load_style(STS_RESOURCE("profile/profile.css"));
    sts_load_style(STS_RESOURCE("debug/debug.css"));
    GTK_WIDGET_CLASS(class)->grab_focus = sts_debug_page_grab_focus;
    STS_PANE_CLASS(class)->bound = sts_debug_page_bound;
    STS_PANE_CLASS(class)->refresh = sts_debug_page_refresh;
}

static void jump(StsDebugPage *self, GtkWidget *button) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    StsDiagnosis *diagnosis = get_diagnosis(self);
    const StsOddPlace *place = sts_diagnosis_get_first_odd(diagnosis, button == self->first_nan);
    if (sts_diagnosis_get_recording(diagnosis) != sts_workspace_get_recording(workspace))
        return;
    sts_workspace_select_tensor(workspace, place->tensor);
    gtk_widget_activate_action(button, "win.page", "s", "explore");
}

static GtkWidget *add_jump(StsDebugPage *self, GtkWidget *bar, const char *label) {
    GtkWidget *button = g_object_new(GTK_TYPE_BUTTON, "label", label, "margin-start", 6,
                                     "tooltip-text", _("Show in Explore"), NULL);
    gtk_widget_add_css_class(button, "jump");
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(jump), self);
    return sts_box_add(bar, button);
}

static GtkWidget *new_bar(StsDebugPage *self) {
    GtkWidget *bar = sts_debug_box_new(GTK_ORIENTATION_HORIZONTAL, 6, "view-switch");
    GtkWidget *tabs = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2);
    for (gsize i = 0; i < G_N_ELEMENTS(tools); i++) {
        self->tabs[i] =
            g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", _(tools[i].label), "name", tools[i].name,
                         "has-frame", FALSE, "group", i > 0 ? self->tabs[0] : NULL, NULL);
        g_signal_connect_swapped(self->tabs[i], "toggled", G_CALLBACK(on_tab_toggled), self);
        sts_box_add(tabs, GTK_WIDGET(self->tabs[i]));
    }
    self->first_nan = add_jump(self, tabs, _("First NaN"));
    self->first_infinity = add_jump(self, tabs, _("First Infinity"));
    gtk_widget_set_hexpand(sts_box_add(bar, sts_sideways_scroller_new(tabs)), TRUE);
    self->show_fixes =
        sts_box_add(bar, g_object_new(GTK_TYPE_BUTTON, "label", _("Fixes"), "action-name",
                                      "win.show-inspector", "valign", GTK_ALIGN_START, NULL));
    gtk_widget_add_css_class(self->show_fixes, "suggested-action");
    return bar;
}

static void sts_debug_page_init(StsDebugPage *self) {
    GtkWidget *page = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    GtkWidget *top =
        sts_box_add(page, sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 0, "view debug"));
    sts_box_add(top, new_bar(self));
    self->stack =
        GTK_STACK(sts_box_add(top, g_object_new(GTK_TYPE_STACK, "vexpand", TRUE, "hhomogeneous",
                                                FALSE, "vhomogeneous", FALSE, NULL)));
    self->step_bar = sts_box_add(page, g_object_new(STS_TYPE_STEP_BAR, NULL));
    adw_bin_set_child(ADW_BIN(self), page);
}
