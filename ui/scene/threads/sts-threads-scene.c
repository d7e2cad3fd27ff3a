/* From the top: the buttons, the cells with their threads, the warp under the pointer, and the
 * sectors of the average warp. */
#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/sts-controls.h"
#include "ui/scene/sts-pages.h"
#include "ui/scene/sts-title.h"
#include "ui/scene/threads/sts-threads-private.h"

#define LINE_HEIGHT 19
#define TITLE_HEIGHT 24
#define BAR_ROW_HEIGHT 20
#define BUTTON_GROUP_GAP 12
/* Under this width, each line about the warp gets room for two. */
#define NARROW_WIDTH 620
/* What lies below the cells takes about this, and they get the rest within these bounds. */
#define HEIGHT_BELOW_CELLS 385
#define LEAST_CELLS_HEIGHT 120
#define MOST_CELLS_HEIGHT 400

/* A button's id is its kind plus N_BUTTON_KINDS times what it chooses. */
enum { OPERAND_BUTTON, ORDER_BUTTON, BLOCK_BUTTON, WRITE_BUTTON, N_BUTTON_KINDS };

typedef struct {
    StsScene scene;
    StsThreadsChoice choice;
    double warp_top;
} ThreadsScene;

static void put_button(const StsPen *pen, StsFlow *flow, const char *label, int kind, int choice,
                       bool is_on) {
    sts_controls_draw_button(pen, flow, label, kind + N_BUTTON_KINDS * choice, is_on);
}

static void start_group(StsFlow *flow) { flow->x += flow->x > 0 ? BUTTON_GROUP_GAP : 0; }

static void put_block_buttons(const ThreadsScene *self, const StsPen *pen, StsFlow *flow) {
    StsText label = sts_pen_text(pen, STS_SANS(12), _("Block size"), 0);
    sts_pen_put_inside(pen, label, sts_flow_place(flow, ceil(label.width) + 4), pen->palette->dim);
    static const int sizes[] = {32, 64, 256};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *size = g_strdup_printf("%d", sizes[i]);
        put_button(pen, flow, size, BLOCK_BUTTON, sizes[i], sizes[i] == self->choice.map.block[0]);
    }
}

static double draw_buttons(const ThreadsScene *self, const StsPen *pen, StsRect area) {
    const StsThreadsChoice *choice = &self->choice;
    const StsSubject *subject = &self->scene.subject;
    StsFlow flow = {area, STS_CONTROL_HEIGHT, 4};
    for (int i = 0; choice->n_operands > 1 && i < choice->n_operands; i++) {
        g_autofree char *name =
            sts_tensor_dup_display_name(subject->recording, choice->operands[i]);
        put_button(pen, &flow, name, OPERAND_BUTTON, i, choice->operands[i] == subject->tensor);
    }
    start_group(&flow);
    const unsigned orders = sts_thread_orders_of(choice->map.tensor);
    for (StsThreadOrder order = 0; orders > 1 && order < STS_N_THREAD_ORDERS; order++)
        if (orders >> order & 1)
            put_button(pen, &flow, sts_thread_order_label(order), ORDER_BUTTON, (int)order,
                       order == choice->order);
    if (!choice->is_launch) {
        start_group(&flow);
        put_block_buttons(self, pen, &flow);
        start_group(&flow);
        if (!self->scene.options.is_read_only)
            put_button(pen, &flow, _("Write a Kernel"), WRITE_BUTTON, 0, false);
    }
    return flow.x > 0 ? sts_flow_get_height(&flow) + 10 : 0;
}

static double draw_heading(const ThreadsScene *self, const StsPen *pen, StsRect area) {
    /* Translators: %s is a tensor's name. */
    g_autofree char *title = g_strdup_printf(_("Threads over %s"), self->scene.figure->name);
    g_autofree char *launch = sts_thread_describe_launch(&self->choice.map);
    g_autofree char *note = g_markup_escape_text(launch, -1);
    return sts_pen_heading(pen, area, title, note);
}

static int count_lines(const StsScene *scene) {
    return scene->options.width < NARROW_WIDTH ? 2 : 1;
}

/* The same for every warp, so that nothing moves under the pointer. */
static double measure_warp(const ThreadsScene *self) {
    return (self->choice.map.n_ways + 2) * count_lines(&self->scene) * LINE_HEIGHT + 12 +
           TITLE_HEIGHT + STS_WARP_PANEL_HEIGHT;
}

static double put_line(const StsScene *scene, const StsPen *pen, double y, StsFont font,
                       const char *text, StsColour colour) {
    g_autofree char *markup = g_markup_escape_text(text, -1);
    sts_pen_paragraph(pen, sts_scene_get_row(scene, y, true), font, markup, count_lines(scene),
                      colour);
    return count_lines(scene) * LINE_HEIGHT;
}

/* Returns: (transfer full): "x[4, 5]" */
static char *dup_element_label(const StsFigure *figure, int64_t element) {
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(figure->tensor, element, index);
    GString *label = g_string_new(figure->name);
    for (int dim = 0; dim < figure->tensor->rank; dim++)
        g_string_append_printf(label, dim > 0 ? ", %lld" : "[%lld", STS_LL(index[dim]));
    return g_string_free(g_string_append(label, figure->tensor->rank > 0 ? "]" : ""), FALSE);
}

static double draw_thread(const ThreadsScene *self, const StsPen *pen, int64_t element,
                          const StsThread *thread, bool is_launched) {
    const StsThreadMap *map = &self->choice.map;
    g_autofree char *label = dup_element_label(self->scene.figure, element);
    g_autofree char *block = sts_thread_dup_place(map, thread->block);
    g_autofree char *number = sts_thread_dup_place(map, thread->thread);
    g_autofree char *sentence =
        is_launched
            ? g_strdup_printf(_("Thread %s of block %s takes %s, in slot %lld"), number, block,
                              label, STS_LL(sts_element_to_slot(map->tensor, element)))
            : g_strdup_printf(_("No thread takes %s: the grid has no block %s"), label, block);
    double y = self->warp_top;
    y += put_line(&self->scene, pen, y, STS_BOLD(13), sentence,
                  is_launched ? pen->palette->ink : pen->palette->error);
    for (int way = 0; way < map->n_ways; way++) {
        g_autofree char *formula = sts_thread_dup_formula(map, thread, way);
        y += put_line(&self->scene, pen, y, STS_MONO(12), formula, pen->palette->ink);
    }
    return y - self->warp_top;
}

static StsColour judge(const StsPen *pen, int n_sectors, int n_needed) {
    return n_sectors == n_needed ? pen->palette->success : pen->palette->warning;
}

static void outline_warp(const StsScene *scene, const StsPen *pen, const StsWarp *warp) {
    for (int lane = 0; lane < warp->n_lanes; lane++) {
        const StsRegion *cell = sts_drawing_find(
            scene->layers[STS_LAYER_STILL], sts_figure_cell(scene->figure, warp->elements[lane]));
        if (cell == NULL)
            continue;
        /* Light ink shows on the canvas, but not against a pale cell. */
        if (pen->palette->is_dark)
            sts_pen_outline(pen, cell->box, 3, pen->palette->on_cell, 1.5, false);
        sts_pen_outline(pen, sts_rect_grow(cell->box, 1, 1), 4, pen->palette->ink, 1, false);
    }
}

static void draw_warp(const ThreadsScene *self, const StsPen *pen, double y,
                      const StsThread *thread) {
    const StsScene *scene = &self->scene;
    const StsThreadMap *map = &self->choice.map;
    StsWarp warp;
    sts_thread_map_get_warp(map, thread, &warp);
    outline_warp(scene, pen, &warp);
    g_autofree char *title = sts_warp_dup_title(map, thread, &warp);
    g_autofree char *verdict = sts_warp_dup_verdict(&warp);
    StsRect row = sts_scene_get_row(scene, y, true);
    sts_pen_put(pen, sts_pen_text(pen, STS_BOLD(15), title, row.width), row.x, y + 9, STS_LEFT,
                pen->palette->ink);
    y += TITLE_HEIGHT;
    y += put_line(scene, pen, y - 2, STS_SANS(13), verdict,
                  judge(pen, warp.n_sectors, sts_warp_count_needed(&warp)));
    sts_warp_panel_draw(scene, pen, sts_scene_get_row(scene, y + 3, true), map, thread, &warp);
}

static void draw_bar(const StsPen *pen, StsRect row, const char *label, bool is_shown,
                     StsSectorCount count) {
    const double label_width = fmin(130, row.width * 0.34), words_width = fmin(180, row.width / 2);
    const double middle = row.y + BAR_ROW_HEIGHT / 2.0;
    const StsFont font = is_shown ? STS_BOLD(12) : STS_SANS(12);
    const StsColour colour = judge(pen, count.n_sectors, count.n_needed);
    sts_pen_put(pen, sts_pen_text(pen, font, label, label_width - 6), row.x, middle, STS_LEFT,
                pen->palette->ink);
    const double share = (double)count.n_sectors / count.n_warps / STS_WARP_SIZE;
    const StsRect bar = {row.x + label_width, middle - 5,
                         fmax(share * (row.width - label_width - words_width - 8), 2), 10};
    sts_pen_fill(pen, bar, 2, colour);
    g_autofree char *words = sts_sector_count_describe(count);
    const double x = sts_rect_right(bar) + 8;
    sts_pen_put(pen, sts_pen_text(pen, font, words, sts_rect_right(row) - x), x, middle, STS_LEFT,
                pen->palette->ink);
}

/* A launch sets its tensors against each other; otherwise the orders are compared. */
static double draw_bars(const ThreadsScene *self, const StsPen *pen, StsRect area) {
    const StsThreadsChoice *choice = &self->choice;
    const StsRecording *recording = self->scene.subject.recording;
    const StsSectorCount own = sts_thread_map_count_sectors(&choice->map);
    g_autofree char *note = g_strdup_printf(
        own.is_partial ? ngettext("the average of the first %d warp",
                                  "the average of the first %d warps", own.n_warps)
                       : ngettext("the average of %d warp", "the average of %d warps", own.n_warps),
        own.n_warps);
    StsRect row = area;
    row.y += sts_pen_heading(pen, area, _("Sectors that a warp touches"), note) + 2;
    for (int i = 0; i < choice->n_operands; i++, row.y += BAR_ROW_HEIGHT) {
        const StsTensorRecord *tensor = sts_recording_get_tensor(recording, choice->operands[i]);
        g_autofree char *name = sts_tensor_dup_display_name(recording, tensor->index);
        draw_bar(pen, row, name, tensor == choice->map.tensor,
                 sts_threads_choice_count(choice, tensor, choice->order));
    }
    const unsigned orders = choice->is_launch ? 0 : sts_thread_orders_of(choice->map.tensor);
    for (StsThreadOrder order = 0; order < STS_N_THREAD_ORDERS; order++) {
        if ((orders >> order & 1) == 0)
            continue;
        draw_bar(pen, row, sts_thread_order_label(order), order == choice->order,
                 sts_threads_choice_count(choice, choice->map.tensor, order));
        row.y += BAR_ROW_HEIGHT;
    }
    return row.y - area.y;
}

static const char *get_assumption(const StsThreadsChoice *choice) {
    if (!choice->is_launch)
        return _("Worked out from the strides, not measured. A sector is 32 bytes; caches are not "
                 "counted.");
    if (choice->launch.has_loop)
        return _("Worked out from the strides for one element per thread, not measured. This "
                 "kernel’s source has a loop, so its threads may take other elements too.");
    return _("Worked out from the strides for one element per thread, not measured and not read "
             "from the kernel’s code. A sector is 32 bytes.");
}

static void lay_out(StsScene *scene, const StsPen *pen, StsViewState view) {
    ThreadsScene *self = (ThreadsScene *)scene;
    const StsSubject *subject = &scene->subject;
    sts_threads_choice_init(&self->choice, subject);
    scene->figure = sts_figure_new(subject, subject->tensor, subject->step);
    scene->mode = STS_MODE_CELLS;
    scene->modes = 1u << STS_MODE_CELLS;
    scene->is_final = true;

    double y = STS_SCENE_MARGIN - 2;
    y += sts_title_draw(pen, subject, sts_scene_get_row(scene, y, true)) + 10;
    if (scene->options.is_interactive)
        y += draw_buttons(self, pen, sts_scene_get_row(scene, y, true));
    y += draw_heading(self, pen, sts_scene_get_row(scene, y, true)) + 6;
    const double room = scene->options.height - y - HEIGHT_BELOW_CELLS;
    y += sts_thread_cells_draw(scene, pen, sts_scene_get_row(scene, y, true), &self->choice.map,
                               view.cursor, CLAMP(room, LEAST_CELLS_HEIGHT, MOST_CELLS_HEIGHT));
    self->warp_top = y += 10;
    /* The focus layer draws here, and slides must not be cut through it. */
    const StsMark mark = sts_drawing_mark(pen->drawing);
    StsRect kept = sts_scene_get_row(scene, y - 2, false);
    kept.height = measure_warp(self) + 4;
    sts_pen_fill(pen, kept, 0, pen->palette->canvas);
    sts_drawing_reserve(pen->drawing, mark);
    y += measure_warp(self) + 6;
    y += draw_bars(self, pen, sts_scene_get_row(scene, y, true)) + 6;
    g_autofree char *assumption = g_markup_escape_text(get_assumption(&self->choice), -1);
    y += sts_pen_paragraph(pen, sts_scene_get_row(scene, y, true), STS_SANS(12), assumption, 5,
                           pen->palette->dim);
    scene->height = ceil(y + STS_SCENE_MARGIN - 8);
}

static void draw_focus(StsScene *scene, const StsPen *pen, const StsFocus *focus) {
    const ThreadsScene *self = (const ThreadsScene *)scene;
    const int64_t element = sts_scene_get_element(scene, focus);
    if (element == STS_NO_ELEMENT)
        return;
    StsThread thread;
    const bool is_launched = sts_thread_map_find_thread(&self->choice.map, element, &thread);
    const double height = draw_thread(self, pen, element, &thread, is_launched);
    if (is_launched)
        draw_warp(self, pen, self->warp_top + height + 10, &thread);
    const StsRegion *cell =
        sts_drawing_find(scene->layers[STS_LAYER_STILL], sts_figure_cell(scene->figure, element));
    if (cell != NULL)
        sts_pen_ring(pen, cell->box);
}

static StsFigure *find_figure(StsScene *scene, int tensor) {
    return tensor == scene->subject.tensor ? scene->figure : NULL;
}

static void clear(StsScene *scene) { sts_figure_free(scene->figure); }

static const char *press(StsScene *scene, StsTarget button, StsSubject *next) {
    const int choice = (int)(button.value / N_BUTTON_KINDS);
    switch (button.value % N_BUTTON_KINDS) {
    case OPERAND_BUTTON:
        next->tensor = ((const ThreadsScene *)scene)->choice.operands[choice];
        return NULL;
    case ORDER_BUTTON:
        next->variant = sts_threads_variant_with_order(next->variant, choice);
        return NULL;
    case BLOCK_BUTTON:
        next->variant = sts_threads_variant_with_block(next->variant, choice);
        return NULL;
    default:
        return "win.add-kernel";
    }
}

static char *describe(StsScene *scene, StsTarget target) {
    if (target.kind != STS_TARGET_CELL || target.tensor != scene->subject.tensor)
        return NULL;
    g_autofree char *label = dup_element_label(scene->figure, target.value);
    return sts_thread_describe_element(&((const ThreadsScene *)scene)->choice.map, target.value,
                                       label);
}

const StsSceneClass sts_threads_scene_class = {
    sizeof(ThreadsScene), lay_out, draw_focus, find_figure, clear, press, .describe = describe,
};
