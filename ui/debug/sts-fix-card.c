#include "ui/debug/sts-fix-card.h"

#include <glib/gi18n-lib.h>

#include "engine/explain/diagnose/source/sts-code-text.h"
#include "engine/explain/diagnose/sts-line-diff.h"
#include "ui/builder/sts-controls.h"

#define MAX_DIFF_LINES 8
/* Of a long line, so many characters stay on each side of what changed. */
#define CONTEXT 14
#define SHORT_LINE 31

/* A dotted name that is too long for the card breaks after a dot, not within a word. */
static char *dup_breakable(const char *text, gssize length) {
    g_autofree char *escaped = g_markup_escape_text(text, length);
    GString *markup = g_string_new(NULL);
    for (const char *at = escaped; *at != '\0'; at++) {
        g_string_append_c(markup, *at);
        if (*at == '.' && g_ascii_isalpha(at[1]))
            g_string_append(markup, "\u200b");
    }
    return g_string_free(markup, FALSE);
}

/* The part of @line in which it differs from @other, in bold and with some of what is around. */
static char *dup_change_markup(const char *line, const char *other) {
    StsTextDiff diff = sts_text_diff(line, other != NULL ? other : line);
    const char *end = line + strlen(line), *from = line + diff.start, *to = line + diff.old_end;
    if (other == NULL)
        return dup_breakable(line, -1);
    const char *left = line, *right = end;
    if (g_utf8_strlen(line, -1) > SHORT_LINE || g_utf8_strlen(other, -1) > SHORT_LINE) {
        left = from - line > CONTEXT + 2 ? from - CONTEXT : line;
        right = end - to > CONTEXT + 2 ? to + CONTEXT / 2 : end;
    }
    while (left > line && (sts_is_name_char(left[-1]) || (*left & 0x80) != 0))
        left--;
    while (right < end && sts_is_name_char(*right))
        right++;
    g_autofree char *before = dup_breakable(left, from - left);
    g_autofree char *middle = dup_breakable(from, to - from);
    g_autofree char *after = dup_breakable(to, right - to);
    return g_strconcat(left > line ? "…" : "", before, "<b>", middle, "</b>", after,
                       right < end ? "…" : "", NULL);
}

static const StsLineChange *get_change(const GArray *changes, int index) {
    return index >= 0 && index < (int)changes->len ? &g_array_index(changes, StsLineChange, index)
                                                   : NULL;
}

static const char *skip_indent(const char *line) { return line + strspn(line, " \t"); }

/* Returns: (nullable): the line that replaces, or is replaced by, that of @index alone. */
static const char *find_partner(const GArray *changes, int index) {
    const StsLineChange *change = get_change(changes, index);
    int way = change->is_added ? -1 : 1;
    const StsLineChange *partner = get_change(changes, index + way);
    if (partner == NULL || partner->is_added == change->is_added ||
        abs(partner->line - change->line) > (int)changes->len - 2)
        return NULL;
    return skip_indent(partner->text);
}

static GtkWidget *new_diff(const StsRecording *recording, const StsFix *fix) {
    g_autoptr(StsLineChanges) diff =
        sts_line_changes_new(sts_recording_get_source(recording, fix->file)->text, fix->source);
    GtkWidget *box = sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 2, "edit monospace");
    g_autoptr(GString) whole = g_string_new(NULL);
    int count = (int)diff->changes->len;
    for (int i = 0; i < count; i++) {
        const StsLineChange *change = get_change(diff->changes, i);
        const char *sign = change->is_added ? "+" : "−";
        g_string_append_printf(whole, "%s%s %d  %s", i > 0 ? "\n" : "", sign, change->line,
                               change->text);
        if (i >= MAX_DIFF_LINES)
            continue;
        g_autofree char *markup =
            dup_change_markup(skip_indent(change->text), find_partner(diff->changes, i));
        GtkWidget *row =
            sts_box_add(box, sts_debug_box_new(GTK_ORIENTATION_HORIZONTAL, 6,
                                               change->is_added ? "added" : "removed"));
        sts_box_add(row,
                    g_object_new(GTK_TYPE_LABEL, "label", sign, "valign", GTK_ALIGN_START, NULL));
        sts_box_add(row, sts_debug_markup_new(markup, NULL));
    }
    if (count > MAX_DIFF_LINES)
        sts_label_printf(GTK_LABEL(sts_box_add(box, sts_debug_label_new("", "dim-label"))),
                         ngettext("%d more line", "%d more lines", count - MAX_DIFF_LINES),
                         count - MAX_DIFF_LINES);
    sts_widget_set_tooltip(box, whole->str);
    return box;
}

static void on_apply(GObject *button, StsDiagnosis *diagnosis) {
    const StsFinding *finding = g_object_get_data(button, "sts-finding");
    const StsFix *fix = g_object_get_data(button, "sts-fix");
    if (fix != NULL)
        sts_diagnosis_apply(diagnosis, finding, fix);
    else
        sts_diagnosis_ignore(diagnosis, finding);
}

/* @fix: (nullable): NULL for Ignore. */
static GtkWidget *add_button(GtkWidget *row, StsWorkspace *workspace, const StsFinding *finding,
                             const StsFix *fix) {
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    int file = fix != NULL ? fix->file : finding->span.file;
    GtkWidget *button = g_object_new(
        GTK_TYPE_BUTTON, "label", fix != NULL ? _("Apply") : _("Ignore"), "name",
        fix != NULL ? "apply" : "ignore", "valign", GTK_ALIGN_CENTER, "has-frame", fix != NULL,
        "visible", file == 0 && sts_workspace_is_editable(workspace), "sensitive",
        sts_diagnosis_can_edit(diagnosis, file), "focus-on-click", FALSE, NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(button), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   fix != NULL ? fix->title : finding->title, -1);
    sts_widget_set_tooltip(button, fix != NULL ? fix->title
                                               : _("Add a comment that silences this warning"));
    g_object_set_data(G_OBJECT(button), "sts-finding", (gpointer)finding);
    g_object_set_data(G_OBJECT(button), "sts-fix", (gpointer)fix);
    g_signal_connect_object(button, "clicked", G_CALLBACK(on_apply), diagnosis, 0);
    return sts_box_add(row, button);
}

static void add_verdict(GtkWidget *row, StsDiagnosis *diagnosis, const StsFix *fix) {
    g_autofree char *text = NULL;
    if (fix->state == STS_FIX_WORKS) {
        GtkWidget *tick = sts_box_add(row, gtk_image_new_from_icon_name("object-select-symbolic"));
        gtk_widget_add_css_class(tick, "success");
        gtk_widget_set_name(tick, "tick");
        sts_widget_set_label(tick, _("Tried"));
        text = g_strdup(fix->outcome != NULL ? fix->outcome : _("Runs"));
    } else if (fix->file != 0) {
        g_autofree char *name = g_filename_display_basename(
            sts_recording_get_source(sts_diagnosis_get_recording(diagnosis), fix->file)->path);
        text = g_strdup_printf(_("Untried; make this change in %s"), name);
    } else if (sts_diagnosis_is_trying(diagnosis)) {
        sts_box_add(row, g_object_new(GTK_TYPE_SPINNER, "spinning", TRUE, NULL));
        text = g_strdup(_("Trying…"));
    } else {
        text = g_strdup(fix->outcome != NULL ? fix->outcome : _("Untried"));
    }
    sts_box_add(row,
                sts_debug_label_new(text, fix->state == STS_FIX_WORKS ? "note" : "note dim-label"));
}

/* Returns: the row for its buttons. */
static GtkWidget *add_fix(GtkWidget *card, StsDiagnosis *diagnosis, const StsFix *fix) {
    sts_box_add(card, new_diff(sts_diagnosis_get_recording(diagnosis), fix));
    GtkWidget *row = sts_box_add(card, gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6));
    add_verdict(row, diagnosis, fix);
    return row;
}

GtkWidget *sts_fix_card_new(StsWorkspace *workspace, const StsFinding *finding, const StsFix *fix,
                            bool is_first) {
    GtkWidget *card = sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 7, "card finding");
    sts_box_add(card, sts_debug_label_new(fix->title, "notable"));
    if (fix->detail != NULL)
        sts_box_add(card, sts_debug_label_new(fix->detail, "dim-label"));
    GtkWidget *apply =
        add_button(add_fix(card, sts_diagnosis_of(workspace), fix), workspace, finding, fix);
    sts_widget_set_css_class(apply, "suggested-action", is_first && fix->state == STS_FIX_WORKS);
    return card;
}

static void choose(GtkWidget *card) {
    sts_diagnosis_choose(g_object_get_data(G_OBJECT(card), "sts-diagnosis"),
                         GPOINTER_TO_INT(g_object_get_data(G_OBJECT(card), "sts-index")));
    gtk_widget_activate_action(card, "win.debug-tool", "s", "problems");
}

static void show_choice(GtkWidget *card, StsDiagnosis *diagnosis) {
    int index = GPOINTER_TO_INT(g_object_get_data(G_OBJECT(card), "sts-index"));
    bool is_chosen = sts_diagnosis_get_chosen(diagnosis) == index;
    sts_widget_set_css_class(card, "chosen", is_chosen);
    /* The page says the same, and larger. */
    gtk_widget_set_visible(g_object_get_data(G_OBJECT(card), "sts-summary"), !is_chosen);
    GtkWidget *others = g_object_get_data(G_OBJECT(card), "sts-others");
    gtk_widget_set_visible(others, is_chosen && gtk_widget_get_first_child(others) != NULL);
}

static void add_heading(GtkWidget *card, const StsEvidence *evidence) {
    const StsFinding *finding = evidence->finding;
    g_autofree char *place = sts_span_dup_place(evidence->recording, &finding->span);
    GtkWidget *row = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
    sts_box_add(row, g_object_new(GTK_TYPE_IMAGE, "icon-name", "dialog-warning-symbolic", "valign",
                                  GTK_ALIGN_START, NULL));
    sts_box_add(row, sts_debug_label_new(finding->title, "notable"));
    sts_box_add(row, g_object_new(GTK_TYPE_LABEL, "label", place, "valign", GTK_ALIGN_START,
                                  "ellipsize", finding->span.file != 0 ? PANGO_ELLIPSIZE_START : 0,
                                  "css-classes", (const char *[]){"where", "note", NULL}, NULL));
    GtkWidget *button =
        sts_box_add(card, g_object_new(GTK_TYPE_BUTTON, "child", row, "css-classes",
                                       (const char *[]){"flat", "headline", NULL}, NULL));
    sts_widget_set_label(button, finding->title);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(choose), card);
}

/* Returns: the box that holds all but the best fix. */
static GtkWidget *add_warning_fixes(GtkWidget *card, StsWorkspace *workspace,
                                    const StsFinding *finding) {
    GtkWidget *others = gtk_box_new(GTK_ORIENTATION_VERTICAL, 7), *box = card;
    for (guint i = 0; i < finding->fixes->len; i++) {
        const StsFix *fix = finding->fixes->pdata[i];
        if (fix->state == STS_FIX_FAILS)
            continue;
        gtk_widget_set_margin_top(sts_box_add(box, sts_debug_label_new(fix->title, "notable")), 4);
        GtkWidget *row = add_fix(box, sts_diagnosis_of(workspace), fix);
        if (box == card)
            add_button(row, workspace, finding, NULL);
        add_button(row, workspace, finding, fix);
        box = others;
    }
    if (box == card)
        gtk_widget_set_halign(add_button(card, workspace, finding, NULL), GTK_ALIGN_END);
    return sts_box_add(card, others);
}

GtkWidget *sts_warning_card_new(StsWorkspace *workspace, int index) {
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    const StsFinding *finding = sts_diagnosis_get_finding(diagnosis, index);
    StsEvidence evidence = sts_diagnosis_get_evidence(diagnosis, finding);
    GtkWidget *card = sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 7, "card finding suspect");
    add_heading(card, &evidence);
    GtkWidget *summary = sts_box_add(card, gtk_box_new(GTK_ORIENTATION_VERTICAL, 9));
    g_object_set(sts_box_add(summary, sts_debug_label_new(finding->message, NULL)), "lines", 5,
                 "ellipsize", PANGO_ELLIPSIZE_END, NULL);
    if (sts_evidence_has_picture(&evidence))
        sts_box_add(summary, sts_evidence_area_new(workspace, finding, true));
    gtk_widget_add_controller(
        summary,
        g_object_connect(gtk_gesture_click_new(), "swapped-signal::released", choose, card, NULL));
    GtkWidget *others = add_warning_fixes(card, workspace, finding);

    g_object_set_data(G_OBJECT(card), "sts-diagnosis", diagnosis);
    g_object_set_data(G_OBJECT(card), "sts-index", GINT_TO_POINTER(index));
    g_object_set_data(G_OBJECT(card), "sts-summary", summary);
    g_object_set_data(G_OBJECT(card), "sts-others", others);
    g_signal_connect_object(diagnosis, "chosen", G_CALLBACK(show_choice), card, G_CONNECT_SWAPPED);
    show_choice(card, diagnosis);
    return card;
}
