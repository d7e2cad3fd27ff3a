#include "ui/profile/sts-finding-card.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/sts-facts.h"
#include "ui/builder/sts-controls.h"
#include "ui/model/sts-step-finder.h"

#define FINDING_KEY "sts-finding"
/* A scrolled window takes its height from the natural width, so that must fit the narrowest pane.
 */
#define LINE_CHARACTERS 24

GtkWidget *sts_side_label_new(const char *text, const char *css_class) {
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE,
                                    "wrap-mode", PANGO_WRAP_WORD_CHAR, "max-width-chars",
                                    LINE_CHARACTERS, "hexpand", TRUE, NULL);
    if (css_class != NULL)
        gtk_widget_add_css_class(label, css_class);
    return label;
}

static GtkBox *add_box(gpointer parent, GtkOrientation orientation, int spacing) {
    GtkWidget *box = gtk_box_new(orientation, spacing);
    gtk_box_append(parent, box);
    return GTK_BOX(box);
}

GtkWidget *sts_message_card_new(StsProfileSeverity severity, const char *title,
                                const char *message) {
    static const struct {
        const char *icon, *css_class;
    } looks[] = {
        [STS_PROFILE_ERROR] = {"dialog-error-symbolic", "error"},
        [STS_PROFILE_WARNING] = {"dialog-warning-symbolic", "warning"},
        [STS_PROFILE_HINT] = {"sts-hint-symbolic", "dim-label"},
    };
    GtkWidget *card = gtk_box_new(GTK_ORIENTATION_VERTICAL, 7);
    gtk_widget_set_css_classes(card, (const char *[]){"card", "finding", NULL});
    GtkBox *heading = add_box(card, GTK_ORIENTATION_HORIZONTAL, 8);
    GtkWidget *icon = gtk_image_new_from_icon_name(looks[severity].icon);
    gtk_widget_add_css_class(icon, looks[severity].css_class);
    gtk_widget_set_valign(icon, GTK_ALIGN_START);
    gtk_box_append(heading, icon);
    gtk_box_append(heading, sts_side_label_new(title, "notable"));
    gtk_box_append(GTK_BOX(card), sts_side_label_new(message, "dim-label"));
    return card;
}

static void show(GObject *button, StsProfileModel *model) {
    const StsProfileFinding *finding = g_object_get_data(button, FINDING_KEY);
    StsLandmark target = finding->target;
    sts_profile_model_select(model, target, STS_SELECT_AND_ZOOM);
    /* A stretch in which nothing ran has no event to mark, and the tables tell what filled it. */
    if (target.event < 0 && target.step < 0 && target.heap < 0)
        sts_profile_model_set_range(model, (double)target.start, (double)target.end);
}

/* A fix's span is in the script that was run, so it holds only while that is the editor's text. */
static bool can_apply(StsProfileModel *model) {
    StsWorkspace *workspace = sts_profile_model_get_workspace(model);
    return sts_workspace_is_editable(workspace) &&
           g_str_equal(sts_script_of(sts_profile_model_get_data(model)->recording),
                       sts_workspace_get_text(workspace));
}

static void apply(GObject *button, StsProfileModel *model) {
    const StsProfileFinding *finding = g_object_get_data(button, FINDING_KEY);
    const StsProfileFix *fix = finding->fix;
    StsWorkspace *workspace = sts_profile_model_get_workspace(model);
    GtkTextIter start;
    if (!can_apply(model))
        return;
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(sts_workspace_get_buffer(workspace));
    gtk_text_buffer_get_iter_at_line_index(buffer, &start, fix->span.line - 1, fix->span.column);
    const char *text = sts_workspace_get_text(workspace);
    const char *place = g_utf8_offset_to_pointer(text, gtk_text_iter_get_offset(&start));
    if (!g_str_has_prefix(place, fix->before))
        return;
    g_autofree char *fixed = g_strdup_printf("%.*s%s%s", (int)(place - text), text, fix->after,
                                             place + strlen(fix->before));
    sts_workspace_apply(workspace, fixed, fix->span.line);
}

static GtkWidget *add_button(GtkBox *row, const char *label, GCallback clicked,
                             StsProfileModel *model, const StsProfileFinding *finding) {
    GtkWidget *button =
        g_object_new(GTK_TYPE_BUTTON, "label", label, "valign", GTK_ALIGN_CENTER, NULL);
    /* The card goes with the next run, and the keyboard is better left on the charts. */
    gtk_widget_set_focus_on_click(button, FALSE);
    g_object_set_data(G_OBJECT(button), FINDING_KEY, (gpointer)finding);
    g_signal_connect_object(button, "clicked", clicked, model, 0);
    gtk_box_append(row, button);
    return button;
}

static void add_fix(GtkWidget *card, StsProfileModel *model, const StsProfileFinding *finding) {
    const StsProfileFix *fix = finding->fix;
    g_autofree char *before = g_strconcat("− ", fix->before, NULL);
    g_autofree char *after = g_strconcat("+ ", fix->after, NULL);
    GtkBox *edit = add_box(card, GTK_ORIENTATION_VERTICAL, 2);
    gtk_widget_set_css_classes(GTK_WIDGET(edit), (const char *[]){"edit", "monospace", NULL});
    gtk_box_append(edit, sts_side_label_new(before, "error"));
    gtk_box_append(edit, sts_side_label_new(after, "success"));

    GtkBox *row = add_box(card, GTK_ORIENTATION_HORIZONTAL, 6);
    /* Translators: the most memory held now, and what it would be after an edit. */
    g_autofree char *peaks =
        g_strdup_printf(_("Peak %s → %s"), sts_bytes_text(fix->peak_before).text,
                        sts_bytes_text(fix->peak_after).text);
    gtk_box_append(row, sts_side_label_new(fix->peak_before > 0 ? peaks : "", "note"));
    if (can_apply(model))
        gtk_widget_add_css_class(add_button(row, _("Apply"), G_CALLBACK(apply), model, finding),
                                 "suggested-action");
}

/* "aten::mm · model.py:7 · ×3 · 2 ms": the name stands out, and no hyphen is added to it. */
static GtkWidget *new_evidence_line(const char *text) {
    GtkWidget *label = sts_side_label_new(text, "note");
    g_autoptr(PangoAttrList) look = pango_attr_list_from_string("0 -1 insert-hyphens false");
    const char *rest = strstr(text, " · ");
    if (rest != NULL) {
        PangoAttribute *bold = pango_attr_weight_new(PANGO_WEIGHT_BOLD);
        bold->end_index = (guint)(rest - text);
        pango_attr_list_insert(look, bold);
    }
    gtk_label_set_attributes(GTK_LABEL(label), look);
    return label;
}

static GtkWidget *new_evidence(const StsProfileFinding *finding) {
    GtkWidget *lines = gtk_box_new(GTK_ORIENTATION_VERTICAL, 5);
    for (guint i = 0; i < finding->evidence->len; i++)
        gtk_box_append(GTK_BOX(lines), new_evidence_line(finding->evidence->pdata[i]));
    /* The message leads into the list. */
    if (g_str_has_suffix(finding->message, ":") || g_str_has_suffix(finding->message, "："))
        return lines;
    GtkWidget *expander = g_object_new(GTK_TYPE_EXPANDER, "label", _("Evidence"), "child", lines,
                                       "expanded", finding->severity == STS_PROFILE_ERROR, NULL);
    sts_widget_set_label(expander, _("Evidence"));
    /* Newer GTK would tab into the lines while they are folded away, and print a critical. */
    g_object_bind_property(expander, "expanded", lines, "can-focus", G_BINDING_SYNC_CREATE);
    return expander;
}

GtkWidget *sts_finding_card_new(StsProfileModel *model, const StsProfileFinding *finding) {
    GtkWidget *card = sts_message_card_new(finding->severity, finding->title, finding->message);
    const StsLandmark *target = &finding->target;
    bool can_show =
        target->event >= 0 || target->step >= 0 || target->heap >= 0 || target->start < target->end;
    if (finding->evidence->len > 0)
        gtk_box_append(GTK_BOX(card), new_evidence(finding));
    if (finding->fix != NULL)
        add_fix(card, model, finding);
    if (!can_show && finding->where == NULL)
        return card;
    GtkBox *row = add_box(card, GTK_ORIENTATION_HORIZONTAL, 6);
    GtkWidget *where = sts_side_label_new(finding->where != NULL ? finding->where : "", "note");
    g_object_set(where, "lines", 2, "ellipsize", PANGO_ELLIPSIZE_END, "tooltip-text",
                 finding->where, NULL);
    gtk_box_append(row, where);
    if (can_show)
        add_button(row, _("Show"), G_CALLBACK(show), model, finding);
    return card;
}
