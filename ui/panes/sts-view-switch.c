#include "ui/panes/sts-view-switch.h"

#include <glib/gi18n-lib.h>

#include "ui/builder/sts-controls.h"
#include "ui/scene/sts-views.h"

struct _StsViewSwitch {
    StsPane parent;
    GtkToggleButton *buttons[STS_N_VIEWS]; /* NULL for what is no view */
    /* In place of the buttons where they do not fit. */
    GtkWidget *menu;
    GtkStringList *labels;
    unsigned listed; /* the views that it has labels for, as bits */
    bool refreshing;
};

G_DEFINE_FINAL_TYPE(StsViewSwitch, sts_view_switch, STS_TYPE_PANE)

static void on_clicked(StsViewSwitch *self, GtkToggleButton *button) {
    for (StsView view = 0; view < STS_N_VIEWS; view++)
        if (self->buttons[view] == button)
            sts_workspace_select_view(sts_pane_get_workspace(STS_PANE(self)), view);
}

static void on_picked(StsViewSwitch *self) {
    guint position = gtk_drop_down_get_selected(GTK_DROP_DOWN(self->menu));
    for (StsView view = 0; view < STS_N_VIEWS && !self->refreshing; view++) {
        if (self->listed >> view & 1 && position-- == 0) {
            sts_workspace_select_view(sts_pane_get_workspace(STS_PANE(self)), view);
            return;
        }
    }
}

static void refresh_menu(StsViewSwitch *self, unsigned views, StsView shown) {
    const char *labels[STS_N_VIEWS + 1] = {0};
    for (StsView view = 0, count = 0; view < STS_N_VIEWS; view++)
        if (views >> view & 1)
            labels[count++] = _(sts_view_get_kind(view)->label);
    self->refreshing = true;
    if (views != self->listed)
        gtk_string_list_splice(self->labels, 0, __builtin_popcount(self->listed), labels);
    self->listed = views;
    gtk_drop_down_set_selected(GTK_DROP_DOWN(self->menu),
                               __builtin_popcount(views & ((1u << shown) - 1)));
    self->refreshing = false;
}

static void sts_view_switch_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsViewSwitch *self = STS_VIEW_SWITCH(pane);
    StsSubject subject = sts_workspace_get_subject(workspace);
    unsigned views = subject.step >= 0 ? sts_subject_list_views(&subject) : 0;
    refresh_menu(self, views, subject.view);
    bool has_choice = (views & (views - 1)) != 0;
    for (StsView view = 0; view < STS_N_VIEWS; view++) {
        if (self->buttons[view] == NULL)
            continue;
        gtk_widget_set_visible(GTK_WIDGET(self->buttons[view]), has_choice && views >> view & 1);
        if (view == subject.view)
            gtk_toggle_button_set_active(self->buttons[view], TRUE);
    }
}

static void sts_view_switch_class_init(StsViewSwitchClass *class) {
    STS_PANE_CLASS(class)->refresh = sts_view_switch_refresh;
}

static void sts_view_switch_init(StsViewSwitch *self) {
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 2);
    for (StsView view = 0; view < STS_N_VIEWS; view++) {
        const StsViewKind *kind = sts_view_get_kind(view);
        if (kind == NULL)
            continue;
        GtkWidget *button = gtk_toggle_button_new_with_label(_(kind->label));
        gtk_widget_add_css_class(button, "flat");
        gtk_widget_set_focus_on_click(button, FALSE);
        g_autofree char *name = g_strconcat("view-", kind->name, NULL);
        gtk_widget_set_name(button, name);
        self->buttons[view] = GTK_TOGGLE_BUTTON(button);
        if (view != STS_VIEW_TENSOR)
            gtk_toggle_button_set_group(self->buttons[view], self->buttons[STS_VIEW_TENSOR]);
        g_signal_connect_swapped(button, "clicked", G_CALLBACK(on_clicked), self);
        gtk_box_append(GTK_BOX(box), button);
    }
    self->labels = gtk_string_list_new(NULL);
    self->menu = gtk_drop_down_new(G_LIST_MODEL(self->labels), NULL);
    gtk_widget_set_halign(self->menu, GTK_ALIGN_START);
    gtk_widget_set_tooltip_text(self->menu, _("How to Show the Step"));
    sts_widget_set_label(self->menu, _("How to Show the Step"));
    g_signal_connect_swapped(self->menu, "notify::selected", G_CALLBACK(on_picked), self);
    GtkWidget *squeezer = adw_squeezer_new();
    adw_squeezer_add(ADW_SQUEEZER(squeezer), box);
    adw_squeezer_add(ADW_SQUEEZER(squeezer), self->menu);
    adw_bin_set_child(ADW_BIN(self), squeezer);
    gtk_widget_add_css_class(GTK_WIDGET(self), "view");
    gtk_widget_add_css_class(GTK_WIDGET(self), "view-switch");
}
