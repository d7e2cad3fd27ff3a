#include "ui/window/sts-shortcuts.h"

#include <glib/gi18n-lib.h>

#define DIALOG_WIDTH 640
#define DIALOG_HEIGHT 640

static const StsShortcut script_keys[] = {
    {N_("Run"), "<Control>Return <Control>KP_Enter", "win.run"},
    {N_("Stop"), "<Control>period", "win.stop"},
    {N_("New tensor"), "<Control>t", "win.new-tensor"},
    {N_("Add an operation"), "<Control>k", "win.add-operation"},
    {N_("Undo"), "<Control>z"},
    {N_("Redo"), "<Control><Shift>z <Control>y"},
    {N_("Next step"), "F8", "win.next-step"},
    {N_("Previous step"), "<Shift>F8", "win.previous-step"},
    {N_("Open a layer to its steps"), "F7", "win.open-fold"},
    {N_("Close the layer"), "<Shift>F7", "win.close-fold"},
    {N_("Search the steps"), "<Control>f", "win.debug-tool::search"},
    {0},
};

static const StsShortcut window_keys[] = {
    {N_("Explore"), "<Alt>1", "win.page::explore"},
    {N_("Debug"), "<Alt>2", "win.page::debug"},
    {N_("Profile"), "<Alt>3", "win.page::profile"},
    {N_("Go to the next pane"), "F6", "win.next-pane"},
    {N_("Go to the previous pane"), "<Shift>F6", "win.previous-pane"},
    {N_("Script pane"), "F9", "win.show-script"},
    {N_("Widen the script pane"), "<Control>F9", "win.widen-script(80)"},
    {N_("Narrow the script pane"), "<Control><Shift>F9", "win.widen-script(-80)"},
    {N_("Inspector"), "<Shift>F9", "win.show-inspector"},
    {N_("Present"), "F5 <Shift>F5", "win.present"},
    {N_("Lessons"), "F1", "win.lessons"},
    {N_("Main menu"), "F10"},
    {N_("Larger text"), "<Control>plus <Control>equal", "app.larger-text"},
    {N_("Smaller text"), "<Control>minus", "app.smaller-text"},
    {N_("Normal text"), "<Control>0", "app.text-size(100)"},
    {N_("New window"), "<Control>n", "app.new-window"},
    {N_("Close the window"), "<Control>w", "window.close"},
    {N_("Preferences"), "<Control>comma", "app.preferences"},
    {N_("Keyboard shortcuts"), "<Control>question", "win.shortcuts"},
    {N_("Quit"), "<Control>q", "app.quit"},
    {0},
};

static const StsShortcut file_keys[] = {
    {N_("Open"), "<Control>o", "win.open"},
    {N_("Save"), "<Control>s", "win.save"},
    {N_("Save as"), "<Control><Shift>s", "win.save-as"},
    {N_("Export the figure"), "<Control>e", "win.export-figure"},
    {N_("Copy the figure"), "<Control><Shift>c", "win.copy-figure"},
    {N_("Export a handout"), "<Control><Shift>e", "win.export-handout"},
    {0},
};

static const StsShortcut diagram_keys[] = {
    {N_("Play or pause"), "space"},
    {N_("Previous or next step"), "Page_Up Page_Down"},
    {N_("Move the cell cursor"), "Left Right Up Down"},
    {N_("First or last cell"), "Home End"},
    {N_("Edit the cell"), "Return"},
    {N_("Change slice"), "bracketleft bracketright"},
    {N_("From the cells to the sizes, and back"), "Tab <Shift>Tab"},
    {N_("Move the focused axis"), "<Alt>Left <Alt>Right <Alt>Up <Alt>Down"},
    {N_("Zoom in, out or to fit"), "plus minus 0"},
    {N_("Next colouring of a large tensor"), "v"},
    {N_("Next result of the step"), "o"},
    {N_("Press one of the diagram’s buttons"), "1...9"},
    {N_("Scroll"), "<Control>Up <Control>Down"},
    {N_("Unpin the cell"), "Escape"},
    {0},
};

static const StsShortcut tensor_keys[] = {
    {N_("Compare with the selected tensor"), "<Control>space"},
    {0},
};

static const StsShortcut model_keys[] = {
    {N_("Previous or next layer"), "Up Down"},
    {N_("Close or open the layer"), "Left Right"},
    {0},
};

static const StsShortcut presenter_keys[] = {
    {N_("Forward"), "Right Down Page_Down space Return"},
    {N_("Back"), "Left Up Page_Up BackSpace"},
    {N_("First or last step"), "Home End"},
    {N_("Hide the result until the next key"), "h"},
    {N_("Hide each new result"), "g"},
    {N_("Show the cell’s prose"), "p"},
    {N_("Show the next view"), "v"},
    {N_("Show the whole diagram"), "w"},
    {N_("Blank the screen"), "b period"},
    {N_("Leave"), "Escape"},
    {0},
};

static const StsShortcut chart_keys[] = {
    {N_("Zoom in"), "plus w"},
    {N_("Zoom out"), "minus s"},
    {N_("Pan the charts"), "a d <Control>Left <Control>Right"},
    {N_("Show the whole recording"), "0"},
    {N_("Zoom to the selection"), "Return"},
    {N_("Previous or next event, or move the cursor"), "Left Right"},
    {N_("Event in the row above or below"), "Up Down"},
    {N_("Previous or next step"), "Page_Up Page_Down"},
    {N_("Extend the range"), "<Shift>Left <Shift>Right"},
    {N_("Take the event as the range"), "r"},
    {N_("Clear the selection"), "Escape"},
    {0},
};

static const StsShortcut table_keys[] = {
    {N_("Sort by the next column"), "s"},
    {0},
};

const StsShortcutGroup sts_shortcut_groups[] = {
    {N_("Script"), NULL, script_keys},
    {N_("Window"), NULL, window_keys},
    {N_("Files"), NULL, file_keys},
    {N_("On the Diagram"), "StsCanvas", diagram_keys},
    {N_("In the List of Tensors"), "StsTensorList", tensor_keys},
    {N_("On the Model Tree"), "StsModelPane", model_keys},
    {N_("While Presenting"), "StsPresenter", presenter_keys},
    {N_("On the Charts"), "StsChartArea", chart_keys},
    {N_("In a Table"), "StsReportView", table_keys},
    {0},
};

void sts_shortcuts_install(GtkApplication *application) {
    for (const StsShortcutGroup *group = sts_shortcut_groups; group->title != NULL; group++) {
        for (const StsShortcut *row = group->shortcuts; row->title != NULL; row++) {
            g_auto(GStrv) keys = g_strsplit(row->keys, " ", -1);
            if (row->action != NULL)
                gtk_application_set_accels_for_action(application, row->action,
                                                      (const char *const *)keys);
        }
    }
}

/* Returns: (transfer full): "Ctrl+Z, Ctrl+Y". */
static char *spell(const char *accelerators) {
    g_auto(GStrv) keys = g_strsplit(accelerators, " ", -1);
    for (char **each = keys; *each != NULL; each++) {
        guint key;
        GdkModifierType modifiers;
        if (gtk_accelerator_parse(*each, &key, &modifiers)) {
            g_free(*each);
            *each = gtk_accelerator_get_label(key, modifiers);
        }
    }
    return g_strjoinv(", ", keys);
}

static GtkWidget *new_row(const StsShortcut *shortcut) {
    /* Of an action's keys the others are stand-ins, for a keypad or a clicker. */
    g_autofree char *keys =
        g_strndup(shortcut->keys, strcspn(shortcut->keys, shortcut->action != NULL ? " " : ""));
    g_autofree char *spoken = spell(keys);
    GtkWidget *row = g_object_new(ADW_TYPE_ACTION_ROW, "title", _(shortcut->title), NULL);
    adw_action_row_add_suffix(ADW_ACTION_ROW(row),
                              g_object_new(GTK_TYPE_SHORTCUT_LABEL, "accelerator", keys, "valign",
                                           GTK_ALIGN_CENTER, NULL));
    gtk_accessible_update_property(GTK_ACCESSIBLE(row), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, spoken,
                                   -1);
    return row;
}

/* GTK's own shortcuts window neither scrolls nor shrinks to a laptop's screen. */
void sts_shortcuts_present(GtkWindow *parent) {
    AdwPreferencesPage *page = ADW_PREFERENCES_PAGE(adw_preferences_page_new());
    for (const StsShortcutGroup *group = sts_shortcut_groups; group->title != NULL; group++) {
        AdwPreferencesGroup *box =
            g_object_new(ADW_TYPE_PREFERENCES_GROUP, "title", _(group->title), NULL);
        for (const StsShortcut *row = group->shortcuts; row->title != NULL; row++)
            adw_preferences_group_add(box, new_row(row));
        adw_preferences_page_add(page, box);
    }
    AdwPreferencesWindow *window = g_object_new(
        ADW_TYPE_PREFERENCES_WINDOW, "title", _("Keyboard Shortcuts"), "transient-for", parent,
        "destroy-with-parent", TRUE, "default-width", DIALOG_WIDTH, "default-height",
        MIN(DIALOG_HEIGHT, gtk_widget_get_height(GTK_WIDGET(parent))), NULL);
    gtk_widget_add_css_class(GTK_WIDGET(window), "shortcuts");
    adw_preferences_window_add(window, page);
    gtk_window_present(GTK_WINDOW(window));
}
