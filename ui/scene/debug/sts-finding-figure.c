#include "ui/scene/debug/sts-finding-figure.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/model/sts-model-parts.h"
#include "ui/scene/sts-pages.h"

#define GAP 12
#define PADDING 16
#define LEAST_TRAIL_WIDTH 320

static double draw_plain(const StsPen *pen, StsFont font, const char *text, StsRect area,
                         StsColour colour) {
    g_autofree char *markup = g_strdelimit(g_markup_escape_text(text, -1), "\n", ' ');
    return sts_pen_paragraph(pen, area, font, markup, 4, colour);
}

static double draw_trail(const StsEvidence *evidence, const StsPen *pen, const StsTrail *trail,
                         StsRect area) {
    const StsPalette *palette = pen->palette;
    StsRect inside = sts_rect_grow(area, -PADDING, -STS_PANEL_PADDING);
    g_autofree char *title = sts_evidence_dup_markup(evidence, palette, trail->title, -1);
    double y = inside.y + sts_pen_paragraph(pen, inside, STS_BOLD(15), title, 2, palette->ink) + 4;
    for (guint i = 0; i < trail->clues->len; i++) {
        const StsClue *clue = trail->clues->pdata[i];
        g_autofree char *place = sts_span_dup_place(evidence->recording, &clue->span);
        g_autofree char *markup =
            sts_evidence_dup_markup(evidence, palette, clue->text, clue->step);
        StsText label = sts_pen_text(pen, STS_SANS(12), place, 110);
        StsRect tag = {inside.x, y + 6, fmax(ceil(label.width) + 14, 56), 20};
        sts_pen_fill(pen, tag, 5, sts_colour_fade(palette->ink, 0.09));
        sts_pen_put_inside(pen, label, tag, palette->dim);
        StsRect words = {sts_rect_right(tag) + GAP, tag.y + 2, inside.width - tag.width - GAP};
        y = fmax(words.y + sts_pen_paragraph(pen, words, STS_SANS(13), markup, 4, palette->ink),
                 sts_rect_bottom(tag));
    }
    return y + STS_PANEL_PADDING - area.y;
}

static double draw_trails(const StsEvidence *evidence, const StsPen *pen, StsRect area) {
    const GPtrArray *trails = evidence->finding->trails;
    double y = area.y;
    for (guint i = sts_evidence_get_story(evidence) != NULL; i < trails->len;) {
        int count = i + 1 < trails->len && area.width >= 2 * LEAST_TRAIL_WIDTH + GAP ? 2 : 1;
        StsRect box = {area.x, y + GAP, floor((area.width + GAP) / count) - GAP};
        StsMark mark = sts_drawing_mark(pen->drawing);
        for (int side = 0; side < count; side++) {
            StsRect own = {box.x + side * (box.width + GAP), box.y, box.width};
            box.height = fmax(box.height, draw_trail(evidence, pen, trails->pdata[i++], own));
        }
        for (int side = 0; side < count; side++, box.x += box.width + GAP)
            sts_pen_panel(pen, mark, box);
        y = sts_rect_bottom(box);
    }
    return y - area.y;
}

double sts_finding_draw(const StsEvidence *evidence, const StsPen *pen, StsRect area) {
    const StsFinding *finding = evidence->finding;
    const StsPalette *palette = pen->palette;
    StsRect text = {area.x + 38, area.y, area.width - 38}, icon = {area.x + 6, area.y, 22, 22};
    sts_pen_fill(pen, icon, 11, sts_evidence_get_colour(evidence, palette));
    sts_pen_put_inside(
        pen, sts_pen_text(pen, STS_BOLD(14), finding->severity == STS_FINDING_ERROR ? "×" : "!", 0),
        icon, palette->canvas);
    text.y += draw_plain(pen, STS_BOLD(20), finding->title, text, palette->ink) + 6;
    g_autofree char *place = sts_span_dup_place(evidence->recording, &finding->span);
    g_autofree char *cause =
        finding->exception != NULL
            ? g_strjoin(": ", finding->exception, finding->exception_message, NULL)
            : g_strdup(finding->kind);
    g_autofree char *detail =
        finding->span.line > 0 ? g_strdup_printf("%s · %s", place, cause) : g_strdup(cause);
    text.y += draw_plain(pen, STS_MONO(12), detail, text, palette->dim) + GAP;

    StsRect panel = {area.x, text.y, area.width};
    StsRect inside = sts_rect_grow(panel, -PADDING, -STS_PANEL_PADDING);
    StsMark mark = sts_drawing_mark(pen->drawing);
    if (sts_evidence_has_picture(evidence))
        inside.y += sts_evidence_draw(evidence, pen, inside) + STS_PANEL_PADDING;
    g_autofree char *message = sts_evidence_dup_markup(evidence, palette, finding->message, -1);
    inside.y += sts_pen_paragraph(pen, inside, STS_SANS(13), message, 12, palette->ink);
    panel.height = ceil(inside.y + STS_PANEL_PADDING - panel.y);
    sts_pen_panel(pen, mark, panel);
    panel.y += panel.height;
    return panel.y + draw_trails(evidence, pen, panel) - area.y;
}

char *sts_describe_clean_run(const StsRecording *recording) {
    int count = sts_recording_get_n_steps(recording);
    return g_strdup_printf(
        ngettext("No shape problems in %d step", "No shape problems in %d steps", count), count);
}

static void paint(gconstpointer drawing, cairo_t *cr) { sts_drawing_paint(drawing, NULL, cr); }

GBytes *sts_findings_export(const StsSubject *subject, const StsFinding *const *findings, int count,
                            StsExportFormat format, const StsExportOptions *options,
                            GError **error) {
    StsSceneOptions layout = sts_export_get_scene_options(options);
    g_autoptr(StsTypesetter) typesetter = sts_typesetter_new(NULL);
    g_autoptr(StsDrawing) drawing = sts_drawing_new();
    StsPen pen = {drawing, layout.palette, typesetter};
    StsRect area = {STS_SCENE_MARGIN, STS_SCENE_MARGIN, layout.width - 2 * STS_SCENE_MARGIN};
    g_autofree char *clean = sts_describe_clean_run(subject->recording);
    if (count == 0)
        area.y += draw_plain(&pen, STS_BOLD(20), clean, area, layout.palette->ink);
    for (int i = 0; i < count; i++) {
        StsEvidence evidence = {findings[i], subject->recording, subject->values, subject->lineage};
        area.y += i > 0 ? 28 : 0;
        area.y += ceil(sts_finding_draw(&evidence, &pen, area));
    }
    StsExportFigure figure = {layout.width, ceil(area.y) + STS_SCENE_MARGIN, layout.palette->canvas,
                              paint, drawing};
    return sts_export_figure_to_bytes(&figure, format, options, error);
}
