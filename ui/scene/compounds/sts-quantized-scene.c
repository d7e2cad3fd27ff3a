#include "ui/scene/compounds/sts-quantized-scene.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/compounds/sts-band.h"
#include "ui/scene/compounds/sts-compound-views.h"
#include "ui/scene/sts-pages.h"

/* The `dim` of a band's targets. */
enum { BAND_OF_CHANNELS, BAND_OF_BYTES };

static bool read_channel(void *data, int row, int64_t channel, StsScalar *value) {
    return sts_part_reader_read(&((StsUnpacked *)data)->parts[STS_PART_SCALES + row], channel,
                                value);
}

/* The byte, and then its two halves. */
static bool read_byte(void *data, int row, int64_t byte, StsScalar *value) {
    StsUnpacked *tensor = data;
    if (row == 0)
        return sts_part_reader_read(&tensor->parts[STS_PART_STORED], byte, value);
    int64_t element = 2 * byte + row - 1, integer;
    if (element >= sts_tensor_record_get_numel(&tensor->dense) ||
        !sts_unpacked_read_integer(tensor, element, &integer))
        return false;
    *value = sts_scalar_int(integer);
    return true;
}

static double draw_band(StsBand *band, const StsPen *pen, int64_t anchor, int64_t column) {
    StsRect box;
    sts_band_draw(band, pen, anchor);
    if (sts_band_locate(band, column, column + 1, &box))
        sts_pen_ring(pen, box);
    return sts_band_get_height(band) + 10;
}

/* The scales of the channels and the packed bytes, for a tensor that has them. */
static double draw_bands(const StsScene *scene, const StsPen *pen, double y, int64_t anchor,
                         int64_t element) {
    StsUnpacked *tensor = scene->figure->unpacked;
    const StsPartsRecord *record = tensor->record;
    const StsBand plain = {
        .is_plain = true, .target = {STS_TARGET_SLOT, tensor->dense.index}, .data = tensor};
    if (record->encoding.axis != STS_PER_TENSOR) {
        StsBand band = plain;
        band.area = sts_scene_get_row(scene, y, true);
        band.length = record->parts[STS_PART_SCALES].shape[0];
        band.has_fractions = true;
        band.read = read_channel;
        for (int part = STS_PART_SCALES; part <= STS_PART_ZERO_POINTS; part++)
            sts_band_add_row(
                &band, sts_figure_axis_colour(scene->figure, pen->palette, record->encoding.axis),
                "%s", record->parts[part].name);
        y += draw_band(&band, pen, sts_unpacked_get_channel(tensor, anchor),
                       sts_unpacked_get_channel(tensor, element));
    }
    if (record->encoding.form == STS_FORM_QUINT4X2) {
        StsBand band = plain;
        band.area = sts_scene_get_row(scene, y, true);
        band.length = record->parts[STS_PART_STORED].shape[0];
        band.target.dim = BAND_OF_BYTES;
        band.read = read_byte;
        const char *const labels[] = {"byte", "byte % 16", "byte // 16"};
        for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
            sts_band_add_row(&band, pen->palette->ink, "%s", labels[i]);
        y += draw_band(&band, pen, anchor / 2, element / 2);
    }
    return y;
}

static char *describe_rounding(const char *name, const StsRounding *rounding) {
    const StsNumberText scale = sts_real_text(rounding->scaling.scale);
    const StsNumberText zero = sts_real_text(fabs(rounding->scaling.zero_point));
    const bool is_negative = rounding->scaling.zero_point < 0;
    const long long integer = rounding->integer;
    g_autofree char *back = g_strdup_printf("(%lld\u00a0%s\u00a0%s)\u00a0×\u00a0%s = %s", integer,
                                            is_negative ? "+" : "−", zero.text, scale.text,
                                            sts_real_text(rounding->value).text);
    if (!rounding->has_original)
        /* Translators: "q[0, 1] stores 13, which stands for (13 − 10) × 0.1 = 0.3." */
        return g_strdup_printf(_("%s stores %lld, which stands for %s."), name, integer, back);
    g_autofree char *there = g_strdup_printf(
        "round(%s\u00a0/\u00a0%s)\u00a0%s\u00a0%s = %s", sts_real_text(rounding->original).text,
        scale.text, is_negative ? "−" : "+", zero.text, sts_real_text(rounding->nearest).text);
    char error[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(error, sizeof error, "%.4g", rounding->error);
    if (rounding->is_clamped)
        /* Translators: a cell such as "q[0, 1]", two formulas around an integer, and a number. */
        return g_strdup_printf(_("%s: %s is out of range, and is clamped to %lld. That stands for "
                                 "%s, an error of %s."),
                               name, there, integer, back, error);
    /* Translators: a cell such as "q[0, 1]", two formulas, and a number. */
    return g_strdup_printf(_("%s stores %s. That stands for %s, an error of %s."), name, there,
                           back, error);
}

static char *describe_element(StsQuantizedScene *self, int64_t element) {
    const StsFigure *figure = self->scene.figure;
    StsRounding rounding;
    if (!sts_quantized_scene_read(self, element, &rounding))
        return g_strdup(sts_compound_explain_lack(figure));
    g_autofree char *name = sts_compound_dup_cell_name(figure, element);
    return describe_rounding(name, &rounding);
}

/* Also makes the cell with the largest error the example. Returns: (nullable): markup. */
static char *summarize(StsQuantizedScene *self) {
    StsScene *scene = &self->scene;
    StsRoundingSummary summary;
    if (self->original == NULL ||
        !sts_rounding_summarize(scene->figure->unpacked, self->original, &summary))
        return NULL;
    scene->example = summary.worst;
    char mean[G_ASCII_DTOSTR_BUF_SIZE], largest[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(mean, sizeof mean, "%.3g", summary.mean_error);
    g_ascii_formatd(largest, sizeof largest, "%.3g", summary.largest_error);
    if (summary.count < scene->figure->numel)
        return g_markup_printf_escaped(
            _("In the first %lld cells: mean error %s, largest %s, clamped %lld"),
            STS_LL(summary.count), mean, largest, STS_LL(summary.n_clamped));
    return g_markup_printf_escaped(_("Mean error %s, largest %s, clamped %lld of %lld"), mean,
                                   largest, STS_LL(summary.n_clamped), STS_LL(summary.count));
}

static double draw_line_heading(const StsScene *scene, const StsPen *pen, double y) {
    const StsEncoding *encoding = &scene->figure->unpacked->record->encoding;
    const bool has_channels = encoding->axis != STS_PER_TENSOR;
    const int64_t n_dots =
        scene->figure->numel / (has_channels ? scene->figure->tensor->shape[encoding->axis] : 1);
    g_autofree char *title =
        has_channels
            /* Translators: %s is a dtype such as "qint8". */
            ? g_strdup_printf(_("The range of %s in this channel"), sts_form_name(encoding->form))
            : g_strdup_printf(_("The range of %s"), sts_form_name(encoding->form));
    g_autofree char *note =
        n_dots > STS_MAX_DOTS
            ? g_markup_printf_escaped(
                  _("values above, integers below, and a dot for each of the first %d cells"),
                  STS_MAX_DOTS)
            : g_markup_escape_text(_("values above, integers below, and a dot for each cell"), -1);
    return y + sts_pen_heading(pen, sts_scene_get_row(scene, y, true), title, note) + 4;
}

static double draw_bytes(const StsScene *scene, const StsPen *pen, double y) {
    StsFormCost costs[STS_MAX_FORM_COSTS];
    int count =
        sts_compound_list_costs(scene->subject.recording, scene->figure->tensor->index, -1, costs);
    g_autofree char *note = g_markup_escape_text(
        costs[1].overhead > 0 ? _("the faint part is the scales and zero points")
                              : _("without the one scale and zero point"),
        -1);
    y += sts_pen_heading(pen, sts_scene_get_row(scene, y, true), _("Bytes"), note) + 4;
    return y + sts_compound_draw_costs(pen, sts_scene_get_row(scene, y, true), costs, count);
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    StsQuantizedScene *self = (StsQuantizedScene *)scene;
    const StsSubject *subject = &scene->subject;
    double y = sts_compound_scene_begin(scene, pen, false);
    const StsFigure *figure = scene->figure;
    int step;
    const StsTensorRecord *original =
        sts_rounding_find_original(subject->recording, figure->tensor->index, &step);
    if (original != NULL) {
        self->original = &self->reader;
        sts_part_reader_init(self->original, subject->recording, subject->values, original, step);
    }
    scene->example = figure->numel > 0 ? 0 : STS_NO_ELEMENT;
    g_autofree char *summary = summarize(self);
    bool is_chosen = view.cursor < figure->numel && (view.cursor > 0 || !view.is_unset);
    const int64_t reveal =
        is_chosen && scene->options.is_interactive ? view.cursor : scene->example;
    y = sts_quantized_draw_cards(self, pen, y, reveal);
    if (summary != NULL)
        y += sts_pen_paragraph(pen, sts_scene_get_row(scene, y, true), STS_SANS(12), summary, 2,
                               pen->palette->dim) +
             10;
    if (figure->numel > 0) {
        /* Only measured here: they change with the pointer. */
        StsMark mark = sts_drawing_mark(pen->drawing);
        self->bands_top = y;
        y = draw_bands(scene, pen, y, reveal, reveal);
        sts_drawing_reserve(pen->drawing, mark);
        self->line_top = draw_line_heading(scene, pen, y);
        mark = sts_drawing_mark(pen->drawing);
        StsRect line = sts_scene_get_row(scene, self->line_top, false);
        line.height = STS_NUMBER_LINE_HEIGHT + 2;
        sts_pen_fill(pen, line, 0, pen->palette->panel);
        sts_drawing_reserve(pen->drawing, mark);
        self->panel = sts_compound_draw_panel(scene, pen, sts_rect_bottom(line) + 6, 2);
        y = sts_rect_bottom(self->panel) + STS_COMPOUND_GAP;
    }
    scene->height = ceil(draw_bytes(scene, pen, y) + STS_SCENE_MARGIN - 6);
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    StsQuantizedScene *self = (StsQuantizedScene *)scene;
    const int64_t element = sts_scene_get_element(scene, focus);
    if (element == STS_NO_ELEMENT)
        return;
    const StsDrawing *still = scene->layers[STS_LAYER_STILL];
    for (guint i = 0; i < still->regions->len; i++) {
        const StsRegion *region = sts_drawing_region(still, i);
        if (region->target.kind == STS_TARGET_CELL && region->target.value == element)
            sts_pen_ring(pen, region->box);
    }
    draw_bands(scene, pen, self->bands_top, focus->has_anchor ? MAX(focus->anchor, 0) : element,
               element);
    sts_quantized_draw_line(self, pen, sts_scene_get_row(scene, self->line_top, true), element);
    g_autofree char *words = describe_element(self, element);
    sts_compound_fill_panel(pen, self->panel, words);
}

static int64_t find_element(const StsScene *scene, StsTarget target, int64_t current) {
    const StsUnpacked *tensor = scene->figure->unpacked;
    if (target.kind == STS_TARGET_CELL)
        return target.value;
    if (target.dim == BAND_OF_BYTES)
        return current / 2 == target.value ? current : 2 * target.value;
    return current + (target.value - sts_unpacked_get_channel(tensor, current)) *
                         tensor->dense.strides[tensor->record->encoding.axis];
}

static char *describe(StsScene *scene, StsTarget target) {
    return sts_target_is_memory(target)
               ? describe_element((StsQuantizedScene *)scene, find_element(scene, target, 0))
               : NULL;
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    return tensor == scene->figure->tensor->index ? scene->figure : NULL;
}

static void clear(StsScene *scene) {
    sts_part_reader_clear(&((StsQuantizedScene *)scene)->reader);
    sts_figure_free(scene->figure);
}

static const StsSceneClass scene_class = {
    sizeof(StsQuantizedScene),
    lay_out,
    draw_focus,
    find_figure,
    clear,
    .find_element = find_element,
    .describe = describe,
};

static StsFit fit(const StsSubject *subject) {
    return sts_compound_fit(subject, false, " dequantize int_repr ");
}

const StsViewKind sts_quantized_view = {"quantized", N_("Quantized"), &scene_class, fit};
