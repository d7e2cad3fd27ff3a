#include "ui/lesson/sts-start-page.h"

#include <glib/gi18n-lib.h>

#include "app/core/lesson/sts-lessons.h"
#include "engine/explain/cells/sts-prose.h"
#include "ui/panes/sts-pane.h"

#define DIALOG_WIDTH 760
#define DIALOG_HEIGHT 570
/* What a card asks for, which decides whether two fit side by side. */
#define CARD_CHARS 30
/* With no least width, a label is measured with a line for each character, which is slow. */
#define LEAST_CARD_CHARS 14

static void on_lesson_clicked(GtkWidget *card) {
    GtkWindow *window = GTK_WINDOW(gtk_widget_get_root(card));
    GtkWindow *parent = gtk_window_get_transient_for(window);
    g_autofree char *name = g_strdup(gtk_widget_get_name(card));
    if (parent != NULL)
        gtk_window_close(window);
    gtk_widget_activate_action(GTK_WIDGET(parent != NULL ? parent : window), "win.open-lesson", "s",
                               name);
}

static GtkWidget *new_line(const char *prose, const char *css_class) {
    g_autofree char *markup = sts_prose_line_to_markup(prose);
    return g_object_new(GTK_TYPE_LABEL, "label", markup, "use-markup", TRUE, "xalign", 0.0, "wrap",
                        TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "width-chars", LEAST_CARD_CHARS,
                        "max-width-chars", CARD_CHARS, "css-classes",
                        (const char *[]){css_class, NULL}, NULL);
}

static GtkWidget *new_card(const StsLesson *lesson, guint number) {
    GtkWidget *lines = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "valign",
                                    GTK_ALIGN_CENTER, "hexpand", TRUE, NULL);
    gtk_box_append(GTK_BOX(lines), new_line(lesson->title, "lesson-title"));
    gtk_box_append(GTK_BOX(lines), new_line(lesson->summary, "lesson-summary"));
    GtkWidget *badge = g_object_new(GTK_TYPE_LABEL, "valign", GTK_ALIGN_CENTER, "css-classes",
                                    (const char *[]){"lesson-number", NULL}, NULL);
    sts_label_printf(GTK_LABEL(badge), "%u", number);
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 10);
    gtk_box_append(GTK_BOX(row), badge);
    gtk_box_append(GTK_BOX(row), lines);
    GtkWidget *card = g_object_new(GTK_TYPE_BUTTON, "name", lesson->name, "child", row,
                                   "css-classes", (const char *[]){"lesson", NULL}, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(card), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                   lesson->title, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   lesson->summary, -1);
    g_signal_connect(card, "clicked", G_CALLBACK(on_lesson_clicked), NULL);
    return g_object_new(GTK_TYPE_FLOW_BOX_CHILD, "child", card, "focusable", FALSE, NULL);
}

/* Returns: the box for the cards under a new heading. */
static GtkFlowBox *add_section(GtkWidget *list, const char *title) {
    GtkWidget *cards =
        g_object_new(GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE, "homogeneous", TRUE,
                     "max-children-per-line", 2, "row-spacing", 6, "column-spacing", 6, "valign",
                     GTK_ALIGN_START, "css-classes", (const char *[]){"lessons", NULL}, NULL);
    gtk_box_append(GTK_BOX(list),
                   g_object_new(GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "wrap", TRUE,
                                "accessible-role", GTK_ACCESSIBLE_ROLE_HEADING, "css-classes",
                                (const char *[]){"section", NULL}, NULL));
    gtk_box_append(GTK_BOX(list), cards);
    return GTK_FLOW_BOX(cards);
}

static GtkWidget *new_list(void) {
    static const struct {
        guint first;
        const char *title;
    } topics[] = {
        {1, N_("Lessons on Tensors and Their Memory")},
        {9, N_("Lessons on Operations")},
        {15, N_("Lessons on the GPU")},
        {18, N_("Lessons on Training and Errors")},
        {23, N_("Further Lessons")},
    };
    GtkWidget *list = gtk_box_new(GTK_ORIENTATION_VERTICAL, 8);
    g_autoptr(GPtrArray) lessons = sts_lessons_list();
    GtkFlowBox *cards = NULL;
    for (guint i = 0, topic = 0; i < lessons->len; i++) {
        const StsLesson *lesson = lessons->pdata[i];
        guint number = (guint)g_ascii_strtoull(lesson->name, NULL, 10);
        if (cards == NULL || (topic < G_N_ELEMENTS(topics) && number >= topics[topic].first))
            cards = add_section(list, _(topics[topic++].title));
        gtk_flow_box_append(cards, new_card(lesson, number));
    }
    g_autoptr(GPtrArray) examples = sts_examples_list();
    cards = add_section(list, _("Example Models"));
    for (guint i = 0; i < examples->len; i++)
        gtk_flow_box_append(cards, new_card(examples->pdata[i], i + 1));
    return list;
}

GtkWidget *sts_start_page_new(void) {
    g_autoptr(GtkBuilder) builder =
        gtk_builder_new_from_resource(STS_RESOURCE("lesson/sts-start-page.ui"));
    gtk_box_append(GTK_BOX(gtk_builder_get_object(builder, "content")), new_list());
    return g_object_new(ADW_TYPE_BIN, "child", gtk_builder_get_object(builder, "page"), NULL);
}

void sts_lessons_dialog_present(GtkWindow *parent) {
    GtkWidget *list = new_list();
    gtk_widget_add_css_class(list, "lesson-list");
    GtkWidget *content = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0);
    gtk_box_append(GTK_BOX(content), adw_header_bar_new());
    gtk_box_append(GTK_BOX(content),
                   g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", list, "vexpand", TRUE,
                                "hscrollbar-policy", GTK_POLICY_NEVER, NULL));
    GtkWidget *dialog =
        g_object_new(ADW_TYPE_WINDOW, "title", _("Lessons"), "content", content, "transient-for",
                     parent, "modal", TRUE, "destroy-with-parent", TRUE, "default-width",
                     MIN(DIALOG_WIDTH, gtk_widget_get_width(GTK_WIDGET(parent))), "default-height",
                     MIN(DIALOG_HEIGHT, gtk_widget_get_height(GTK_WIDGET(parent))), NULL);
    GtkEventController *keys = gtk_shortcut_controller_new();
    gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(keys),
                                         gtk_shortcut_new(gtk_keyval_trigger_new(GDK_KEY_Escape, 0),
                                                          gtk_named_action_new("window.close")));
    gtk_widget_add_controller(dialog, keys);
    gtk_window_present(GTK_WINDOW(dialog));
}
