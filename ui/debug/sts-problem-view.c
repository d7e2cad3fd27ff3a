#include "ui/debug/sts-problem-view.h"

#include <glib/gi18n-lib.h>

#include "ui/builder/sts-controls.h"
#include "ui/debug/sts-debug-parts.h"
#include "ui/panes/sts-model-pane.h"
#include "ui/scene/debug/sts-finding-figure.h"

#define LEAST_TRAIL_WIDTH 280
#define MAX_MESSAGE_LENGTH 1200

struct _StsProblemView {
    StsPane parent;
    GtkWidget *content;
    StsModelPane *model;
};

G_DEFINE_FINAL_TYPE(StsProblemView, sts_problem_view, STS_TYPE_PANE)

static void on_turn(GObject *button, StsDiagnosis *diagnosis) {
    int count = sts_diagnosis_get_n_findings(diagnosis);
    int way = g_object_get_data(button, "sts-goes-on") != NULL ? 1 : count - 1;
    sts_diagnosis_choose(diagnosis, (sts_diagnosis_get_chosen(diagnosis) + way) % count);
}

static GtkWidget *new_pager(StsDiagnosis *diagnosis) {
    GtkWidget *pager = sts_debug_box_new(GTK_ORIENTATION_HORIZONTAL, 2, "pager");
    gtk_widget_set_valign(pager, GTK_ALIGN_START);
    GtkWidget *back =
        sts_box_add(pager, sts_icon_button_new("go-previous-symbolic", _("Previous Problem")));
    sts_label_printf(GTK_LABEL(sts_box_add(pager, gtk_label_new(NULL))), _("%d of %d"),
                     sts_diagnosis_get_chosen(diagnosis) + 1,
                     sts_diagnosis_get_n_findings(diagnosis));
    GtkWidget *on = sts_box_add(pager, sts_icon_button_new("go-next-symbolic", _("Next Problem")));
    gtk_widget_set_name(on, "next_problem");
    g_object_set_data(G_OBJECT(on), "sts-goes-on", on);
    g_signal_connect_object(back, "clicked", G_CALLBACK(on_turn), diagnosis, 0);
    g_signal_connect_object(on, "clicked", G_CALLBACK(on_turn), diagnosis, 0);
    return pager;
}

/* @detail: (nullable). Returns: the row of the title. */
static GtkWidget *add_title(StsProblemView *self, const char *icon, const char *look,
                            const char *title, const char *detail, bool is_code) {
    GtkWidget *head =
        sts_box_add(self->content, sts_debug_box_new(GTK_ORIENTATION_HORIZONTAL, 10, "head"));
    sts_box_add(head,
                g_object_new(GTK_TYPE_IMAGE, "icon-name", icon, "pixel-size", 22, "valign",
                             GTK_ALIGN_START, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION,
                             "css-classes", (const char *[]){look, NULL}, NULL));
    GtkWidget *texts = sts_box_add(head, gtk_box_new(GTK_ORIENTATION_VERTICAL, 6));
    GtkWidget *row = sts_box_add(texts, gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8));
    gtk_widget_set_name(sts_box_add(row, sts_debug_label_new(title, "page-title")),
                        "problem_title");
    if (detail == NULL)
        return row;
    g_autofree char *start =
        g_utf8_substring(detail, 0, MIN(g_utf8_strlen(detail, -1), MAX_MESSAGE_LENGTH));
    g_object_set(sts_box_add(texts, sts_debug_label_new(start, is_code ? "code monospace dim-label"
                                                                       : "dim-label")),
                 "selectable", TRUE, "can-focus", FALSE, NULL);
    return row;
}

static char *dup_detail(const StsEvidence *evidence) {
    const StsFinding *finding = evidence->finding;
    if (finding->exception != NULL)
        return g_strjoin(": ", finding->exception, finding->exception_message, NULL);
    g_autofree char *place = sts_span_dup_place(evidence->recording, &finding->span);
    g_autofree char *times =
        g_strdup_printf(ngettext("%d time", "%d times", finding->n_times), finding->n_times);
    return g_strjoin(" · ", place, finding->kind, finding->n_times > 1 ? times : NULL, NULL);
}

static void on_clue(GObject *button, StsDiagnosis *diagnosis) {
    const StsClue *clue = g_object_get_data(button, "sts-clue");
    sts_diagnosis_point_to(diagnosis, &clue->span, clue->step);
}

static GtkWidget *new_trail(StsDiagnosis *diagnosis, const StsEvidence *evidence,
                            const StsTrail *trail) {
    GtkWidget *card = sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 0, "sheet trail");
    gtk_widget_set_size_request(card, LEAST_TRAIL_WIDTH, -1);
    sts_box_add(card, sts_debug_sentence_new(evidence, trail->title, -1, "section"));
    for (guint i = 0; i < trail->clues->len; i++) {
        StsClue *clue = trail->clues->pdata[i];
        GtkWidget *row = sts_debug_box_new(GTK_ORIENTATION_HORIZONTAL, 12, "clue");
        GtkWidget *tag = sts_box_add(row, sts_place_tag_new(evidence->recording, &clue->span));
        sts_box_add(row, sts_debug_sentence_new(evidence, clue->text, clue->step, NULL));
        if (clue->span.line == 0) {
            sts_box_add(card, row);
            continue;
        }
        GtkWidget *button = sts_box_add(
            card, g_object_new(GTK_TYPE_BUTTON, "child", row, "has-frame", FALSE, NULL));
        g_autofree char *name =
            g_strjoin(": ", gtk_label_get_text(GTK_LABEL(tag)), clue->text, NULL);
        sts_widget_set_label(button, name);
        g_object_set_data(G_OBJECT(button), "sts-clue", clue);
        g_signal_connect_object(button, "clicked", G_CALLBACK(on_clue), diagnosis, 0);
    }
    return card;
}

static void add_trails(StsProblemView *self, StsDiagnosis *diagnosis, const StsEvidence *evidence) {
    const GPtrArray *trails = evidence->finding->trails;
    guint first = sts_evidence_get_story(evidence) != NULL;
    if (first >= trails->len)
        return;
    GtkWidget *flow = sts_box_add(self->content,
                                  g_object_new(GTK_TYPE_FLOW_BOX, "homogeneous", TRUE,
                                               "selection-mode", GTK_SELECTION_NONE,
                                               "max-children-per-line", MIN(trails->len - first, 2),
                                               "column-spacing", 14, "row-spacing", 12, NULL));
    for (guint i = first; i < trails->len; i++)
        gtk_flow_box_append(GTK_FLOW_BOX(flow),
                            g_object_new(GTK_TYPE_FLOW_BOX_CHILD, "focusable", FALSE, "child",
                                         new_trail(diagnosis, evidence, trails->pdata[i]), NULL));
}

static void add_gap_offers(GtkWidget *sheet) {
    sts_box_add(sheet, sts_debug_label_new(_("This is a gap in Stridescope, not a mistake in your "
                                             "code. The steps before it can still be explored."),
                                           "dim-label"));
    GtkWidget *run = sts_box_add(
        sheet, g_object_new(GTK_TYPE_BUTTON, "label", _("Run in Your PyTorch"), "action-name",
                            "win.run-in-pytorch", "halign", GTK_ALIGN_START, NULL));
    gtk_widget_add_css_class(run, "suggested-action");
}

static void add_finding(StsProblemView *self, StsWorkspace *workspace,
                        const StsEvidence *evidence) {
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    const StsFinding *finding = evidence->finding;
    bool is_gap = sts_finding_is_our_gap(finding),
         is_error = finding->severity == STS_FINDING_ERROR;
    g_autofree char *detail = dup_detail(evidence);
    GtkWidget *row = add_title(self,
                               is_gap     ? "dialog-information-symbolic"
                               : is_error ? "sts-failure-symbolic"
                                          : "dialog-warning-symbolic",
                               is_gap     ? "accent"
                               : is_error ? "error"
                                          : "warning",
                               finding->title, detail, true);
    if (sts_diagnosis_get_n_findings(diagnosis) > 1)
        sts_box_add(row, new_pager(diagnosis));
    bool has_picture = sts_evidence_has_picture(evidence);
    if (has_picture || is_gap || g_strcmp0(finding->message, finding->exception_message) != 0) {
        GtkWidget *sheet =
            sts_box_add(self->content, sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 14, "sheet"));
        if (has_picture)
            sts_box_add(sheet, sts_evidence_area_new(workspace, finding, false));
        sts_box_add(sheet, sts_debug_sentence_new(evidence, finding->message, -1, "message"));
        if (is_gap)
            add_gap_offers(sheet);
    }
    add_trails(self, diagnosis, evidence);
}

static void add_clean_state(StsProblemView *self, const StsRecording *recording) {
    if (recording == NULL) {
        add_title(self, "content-loading-symbolic", "dim-label", _("Waiting for the run to end"),
                  NULL, false);
        return;
    }
    g_autofree char *title = sts_describe_clean_run(recording);
    g_autofree char *ending = sts_recording_get_ending(recording) != STS_ENDING_FINISHED
                                  ? sts_recording_describe_ending(recording)
                                  : NULL;
    const char *detail = ending != NULL ? ending
                         : sts_recording_get_n_dropped_steps(recording) > 0
                             ? _("The script ran more steps than the recording has room for; those "
                                 "were not checked.")
                         : !sts_recording_keeps_values(recording)
                             ? _("This run kept no values, so none were checked.")
                             : NULL;
    add_title(self, detail != NULL ? "dialog-information-symbolic" : "object-select-symbolic",
              detail != NULL ? "accent" : "success", title,
              detail != NULL ? detail : _("Nothing failed, and nothing that ran looks wrong."),
              false);
}

static void fill(StsProblemView *self) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    if (workspace == NULL)
        return;
    /* What has the keyboard is about to go. */
    bool had_focus = gtk_widget_get_focus_child(self->content) != NULL;
    sts_box_empty(self->content);
    if (!gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    int chosen = sts_diagnosis_get_chosen(diagnosis);
    g_autofree char *stop = NULL;
    if (chosen >= 0) {
        StsEvidence first =
            sts_diagnosis_get_evidence(diagnosis, sts_diagnosis_get_finding(diagnosis, 0));
        StsEvidence evidence = first;
        evidence.finding = sts_diagnosis_get_finding(diagnosis, chosen);
        add_finding(self, workspace, &evidence);
        stop = first.finding->severity == STS_FINDING_ERROR ? sts_evidence_dup_stop(&first) : NULL;
    } else {
        add_clean_state(self, sts_diagnosis_get_recording(diagnosis));
    }
    sts_model_pane_set_failure(self->model, stop);
    if (had_focus)
        gtk_widget_child_focus(self->content, GTK_DIR_TAB_FORWARD);
}

static void sts_problem_view_bound(StsPane *pane, StsWorkspace *workspace) {
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    sts_pane_bind(STS_PANE(STS_PROBLEM_VIEW(pane)->model), workspace);
    g_signal_connect_object(diagnosis, "changed", G_CALLBACK(fill), pane, G_CONNECT_SWAPPED);
    g_signal_connect_object(diagnosis, "chosen", G_CALLBACK(fill), pane, G_CONNECT_SWAPPED);
    sts_style_follow(pane, G_CALLBACK(fill));
    g_signal_connect_after(pane, "map", G_CALLBACK(fill), NULL);
}

static void sts_problem_view_class_init(StsProblemViewClass *class) {
    STS_PANE_CLASS(class)->bound = sts_problem_view_bound;
}

static void sts_problem_view_init(StsProblemView *self) {
    GtkWidget *column = sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 12, "column");
    self->content = sts_box_add(column, gtk_box_new(GTK_ORIENTATION_VERTICAL, 12));
    self->model = STS_MODEL_PANE(sts_box_add(column, g_object_new(STS_TYPE_MODEL_PANE, NULL)));
    adw_bin_set_child(ADW_BIN(self), sts_debug_scroller_new(column));
}
