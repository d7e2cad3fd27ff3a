/* The window's pages and their switchers, and what it hides while there is no script. */
#include "ui/window/sts-main-window-private.h"

#include "ui/debug/sts-diagnosis.h"
#include "ui/debug/sts-fixes-pane.h"
#include "ui/profile/sts-side-pane.h"

#define SWITCHER_MOVES_BELOW 900

bool sts_main_window_shows_profile(StsMainWindow *self) {
    return self->profile != NULL &&
           adw_view_stack_get_visible_child(self->pages) == GTK_WIDGET(self->profile_bin);
}

bool sts_main_window_shows_debug(StsMainWindow *self) {
    return self->debug != NULL &&
           adw_view_stack_get_visible_child(self->pages) == GTK_WIDGET(self->debug_bin);
}

static bool has_script(StsMainWindow *self) {
    StsRecording *recording = sts_workspace_get_recording(self->workspace);
    return recording == NULL || !sts_recording_is_imported(recording);
}

void sts_main_window_fit_pages(StsMainWindow *self, int width, int height) {
    bool is_narrow = width < SWITCHER_MOVES_BELOW,
         can_switch = self->script_shown && !self->shows_file;
    sts_header_show_switcher(self->header, can_switch && !is_narrow ? self->pages : NULL);
    gtk_widget_set_visible(self->switcher_bar, can_switch && is_narrow);
    if (self->profile != NULL)
        sts_profile_page_fit(self->profile, width, height);
}

/* Only now, so that the window starts no slower for having the page. */
static void build_profile_page(StsMainWindow *self) {
    self->profile = sts_profile_page_new(self->workspace);
    StsProfileModel *model = sts_profile_page_get_model(self->profile);
    adw_bin_set_child(self->profile_bin, GTK_WIDGET(self->profile));
    gtk_stack_add_named(self->side_panes, sts_side_pane_new(model), "profile");
    g_signal_connect_object(model, "data-changed", G_CALLBACK(sts_main_window_enable_actions), self,
                            G_CONNECT_SWAPPED);
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

static void on_side_toggled(StsDebugPage *page, GParamSpec *property, AdwFlap *flap) {
    sts_debug_page_set_side_hidden(page, !adw_flap_get_reveal_flap(flap));
}

static void build_debug_page(StsMainWindow *self) {
    self->debug = g_object_new(STS_TYPE_DEBUG_PAGE, NULL);
    StsPane *fixes = g_object_new(STS_TYPE_FIXES_PANE, NULL);
    sts_pane_bind(STS_PANE(self->debug), self->workspace);
    sts_pane_bind(fixes, self->workspace);
    adw_bin_set_child(self->debug_bin, GTK_WIDGET(self->debug));
    gtk_stack_add_named(self->side_panes, GTK_WIDGET(fixes), "debug");
    g_signal_connect_object(self->inspector_flap, "notify::reveal-flap",
                            G_CALLBACK(on_side_toggled), self->debug, G_CONNECT_SWAPPED);
    on_side_toggled(self->debug, NULL, self->inspector_flap);
}

static void count_problems(StsMainWindow *self, StsDiagnosis *diagnosis) {
    adw_view_stack_page_set_badge_number(
        adw_view_stack_get_page(self->pages, GTK_WIDGET(self->debug_bin)),
        sts_diagnosis_count_problems(diagnosis));
}

static void on_page_changed(StsMainWindow *self) {
    const char *name = adw_view_stack_get_visible_child_name(self->pages);
    if (self->workspace == NULL || name == NULL)
        return;
    bool is_profile = g_str_equal(name, "profile");
    if (is_profile && self->profile == NULL)
        build_profile_page(self);
    bool is_debug = g_str_equal(name, "debug");
    sts_diagnosis_want_trials(sts_diagnosis_of(self->workspace), is_debug);
    if (is_debug && self->debug == NULL)
        build_debug_page(self);
    sts_builder_close(self->builder);
    gtk_stack_set_visible_child_name(self->side_panes, name);
    sts_workspace_set_profiling(self->workspace, is_profile);
    sts_main_window_enable_actions(self);
    sts_pane_refresh(STS_PANE(self->header));
}

void sts_main_window_show_page(StsMainWindow *self, const char *name) {
    if (self->script_shown && !self->shows_file &&
        adw_view_stack_get_child_by_name(self->pages, name) != NULL)
        adw_view_stack_set_visible_child_name(self->pages, name);
}

static bool enter(GtkWidget *pane) {
    return pane != NULL && gtk_widget_get_mapped(pane) &&
           (gtk_widget_grab_focus(pane) || gtk_widget_child_focus(pane, GTK_DIR_TAB_FORWARD));
}

void sts_main_window_focus_pane(StsMainWindow *self, int direction) {
    GtkWidget *page = adw_view_stack_get_visible_child(self->pages);
    GtkWidget *panes[] = {
        GTK_WIDGET(self->header),
        GTK_WIDGET(self->shows_file ? self->file_pane : self->editor),
        GTK_WIDGET(self->tensors),
        GTK_WIDGET(self->builder),
        page == GTK_WIDGET(self->explore) ? page : adw_bin_get_child(ADW_BIN(page)),
        GTK_WIDGET(self->side_panes),
    };
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(self));
    int count = G_N_ELEMENTS(panes), now = 0;
    for (int i = 0; i < count && focus != NULL; i++)
        if (panes[i] != NULL && gtk_widget_is_ancestor(focus, panes[i]))
            now = i;
    for (int i = 1; i < count && !enter(panes[(now + count + i * direction) % count]); i++)
        continue;
    gtk_window_set_focus_visible(GTK_WINDOW(self), TRUE);
}

static void on_recording_changed(StsMainWindow *self) {
    StsRecording *recording = sts_workspace_get_recording(self->workspace);
    bool is_opened_profile = recording != NULL && !sts_workspace_is_editable(self->workspace) &&
                             !sts_recording_keeps_values(recording);
    if (is_opened_profile || !has_script(self))
        adw_view_stack_set_visible_child_name(self->pages, "profile");
    bool is_file = sts_main_window_get_tensor_file(self) != NULL;
    if (self->script_shown == has_script(self) && self->shows_file == is_file)
        return;
    self->script_shown = has_script(self);
    self->shows_file = is_file;
    sts_main_window_show_file_pane(self);
    if (is_file)
        adw_view_stack_set_visible_child_name(self->pages, "explore");
    adw_flap_set_locked(self->script_flap, !self->script_shown);
    adw_flap_set_reveal_flap(self->script_flap,
                             self->script_shown && !adw_flap_get_folded(self->script_flap));
    sts_header_set_has_script(self->header, self->script_shown, self->script_shown && !is_file);
    gtk_widget_set_visible(self->script_pane, self->script_shown);
    gtk_widget_set_visible(self->divider, self->script_shown);
    sts_main_window_show_page(self, "explore");
    gtk_widget_queue_allocate(GTK_WIDGET(self));
}

void sts_main_window_add_pages(StsMainWindow *self) {
    self->script_shown = true;
    g_signal_connect_swapped(sts_diagnosis_of(self->workspace), "changed",
                             G_CALLBACK(count_problems), self);
    g_signal_connect_object(self->pages, "notify::visible-child", G_CALLBACK(on_page_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_swapped(self->workspace, "recording-changed", G_CALLBACK(on_recording_changed),
                             self);
}
