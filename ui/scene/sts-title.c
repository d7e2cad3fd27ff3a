#include "ui/scene/sts-title.h"

#include "engine/explain/compounds/sts-compound-facts.h"
#include "engine/formats/tensors/sts-tensor-recording.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define LARGEST_FONT 20
#define SMALLEST_FONT 14
#define MAX_LINES 3
#define LINE_HEIGHT 28

static bool is_before(int line, int column, int other_line, int other_column) {
    return line < other_line || (line == other_line && column <= other_column);
}

static bool lies_within(const StsSpan *inner, const StsSpan *outer) {
    return inner->file == outer->file && outer->line > 0 &&
           is_before(outer->line, outer->column, inner->line, inner->column) &&
           is_before(inner->end_line, inner->end_column, outer->end_line, outer->end_column);
}

static char *dup_expression(const StsSubject *subject, const StsStep *step) {
    const StsRecording *recording = subject->recording;
    if (sts_recording_get_onnx(recording) != NULL && subject->view == STS_VIEW_TENSOR &&
        subject->tensor >= 0) {
        g_autofree char *name = sts_tensor_dup_display_name(recording, subject->tensor);
        return g_markup_escape_text(name, -1);
    }
    g_autofree char *text = sts_span_dup_one_line(recording, &step->span);
    const char *loaded = g_str_equal(step->op, STS_OP_LOAD) && step->n_outputs == 1
                             ? sts_recording_get_tensor(recording, step->outputs[0])->name
                             : NULL;
    return g_markup_escape_text(*text != '\0' ? text : loaded != NULL ? loaded : step->op, -1);
}

/* The expression is marked only where the statement goes on to do more with it. */
char *sts_title_dup_markup(const StsPalette *palette, const StsSubject *subject) {
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    const StsSpan *span = &step->span, *whole = &step->statement;
    const StsFold *fold = sts_subject_get_fold(subject);
    if (fold != NULL && fold->span.line > 0 && memcmp(&fold->span, span, sizeof *span) != 0) {
        g_autofree char *call = sts_span_dup_one_line(subject->recording, &fold->span);
        return g_markup_escape_text(call, -1);
    }
    g_autofree char *expression = dup_expression(subject, step);
    if (!lies_within(span, whole))
        return g_steal_pointer(&expression);
    StsSpan lead = {whole->file, whole->line, whole->column, span->line, span->column};
    StsSpan trail = {whole->file, span->end_line, span->end_column, whole->end_line,
                     whole->end_column};
    g_autofree char *before = sts_span_dup_one_line(subject->recording, &lead);
    g_autofree char *after = sts_span_dup_one_line(subject->recording, &trail);
    g_autofree char *before_markup = g_markup_escape_text(before, -1);
    g_autofree char *after_markup = g_markup_escape_text(after, -1);
    bool is_named = step->n_outputs > 0 &&
                    sts_recording_get_tensor(subject->recording, step->outputs[0])->name != NULL;
    if (is_named || step->node >= 0 || (*before == '\0' && *after == '\0'))
        return g_strconcat(before_markup, expression, after_markup, NULL);
    StsColourText dim = sts_colour_text(palette->dim);
    return g_strdup_printf("<span foreground=\"%s\">%s</span>"
                           "<span background=\"%s\" bgalpha=\"22%%\">%s</span>"
                           "<span foreground=\"%s\">%s</span>",
                           dim.text, before_markup, sts_colour_text(palette->current).text,
                           expression, dim.text, after_markup);
}

char *sts_title_dup_badge(const StsSubject *subject, StsRole *role) {
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    const StsFold *fold = sts_subject_get_fold(subject);
    if (step->n_outputs == 0 || subject->tensor < 0 || step->node >= 0 ||
        (fold != NULL && sts_fold_count_steps(fold) > 1))
        return NULL;
    const StsTensorRecord *tensor = sts_recording_get_tensor(subject->recording, subject->tensor);
    if (tensor->step != step->index)
        return NULL;
    long long n_bytes = sts_tensor_record_count_held_bytes(subject->recording, tensor);
    switch (step->effect) {
    case STS_EFFECT_VIEW:
        *role = STS_ROLE_VIEW;
        return g_strdup(_("View: 0 bytes copied"));
    case STS_EFFECT_COPY:
        *role = STS_ROLE_COPY;
        /* Translators: %s is a size such as "192 B". */
        return g_strdup_printf(_("Copy: %s copied"), sts_bytes_text(n_bytes).text);
    case STS_EFFECT_IN_PLACE:
        *role = STS_ROLE_IN_PLACE;
        /* No op made these writes, so their statement is only where they were noticed. */
        if (g_str_equal(step->op, STS_OP_OUTSIDE_WRITE) ||
            g_str_equal(step->op, STS_OP_OMITTED_WRITES))
            return g_strdup(_("Written to by this line or before"));
        return g_strdup(_("In place"));
    default:
        *role = STS_ROLE_OWNER;
        if (sts_recording_get_storage(subject->recording, tensor->storage)->borrowed)
            return g_strdup_printf(_("Shares %s of outside memory"), sts_bytes_text(n_bytes).text);
        if (n_bytes >= 1024)
            return g_strdup_printf(_("Owner of %s"), sts_bytes_text(n_bytes).text);
        return g_strdup_printf(
            ngettext("Owner of %lld new byte", "Owner of %lld new bytes", n_bytes), n_bytes);
    }
}

static StsText fit_text(const StsPen *pen, const char *markup, double width) {
    for (int size = LARGEST_FONT; size > SMALLEST_FONT; size -= 2) {
        StsText text = sts_pen_markup(pen, STS_MONO_BOLD(size), markup, 0, 1);
        if (text.width <= width)
            return text;
    }
    return sts_pen_markup(pen, STS_MONO_BOLD(SMALLEST_FONT), markup, width, MAX_LINES);
}

double sts_title_draw(const StsPen *pen, const StsSubject *subject, StsRect area) {
    const StsStep *step = sts_recording_get_step(subject->recording, subject->step);
    StsRole role = STS_ROLE_OWNER;
    g_autofree char *badge = sts_title_dup_badge(subject, &role);
    double badge_width = badge != NULL ? sts_pen_badge_width(pen, badge) : 0;
    bool is_beside = area.width - badge_width > 340;
    double width = area.width - (badge != NULL && is_beside ? badge_width + 16 : 0);

    g_autofree char *statement = sts_title_dup_markup(pen->palette, subject);
    StsText text = fit_text(pen, statement, width);
    if (text.is_cut) {
        g_autofree char *expression = dup_expression(subject, step);
        text = fit_text(pen, expression, width);
    }
    double height = fmax(ceil(text.height), LINE_HEIGHT);
    sts_pen_put(pen, text, area.x, area.y + height / 2, STS_LEFT, pen->palette->ink);
    sts_drawing_rank_last(pen->drawing, STS_RANK_TITLE);
    if (badge == NULL || badge_width > area.width)
        return height;
    if (is_beside) {
        sts_pen_badge(pen, sts_rect_right(area) - badge_width,
                      area.y + (LINE_HEIGHT - STS_BADGE_HEIGHT) / 2.0, role, badge);
        return height;
    }
    sts_pen_badge(pen, area.x, area.y + height + 6, role, badge);
    return height + 6 + STS_BADGE_HEIGHT;
}
