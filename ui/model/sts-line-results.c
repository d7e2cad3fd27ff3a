#include "ui/model/sts-line-results.h"

#include "engine/record/sts-index.h"

typedef struct {
    int64_t place;
    GArray *steps; /* with a result on this line, rising */
    GArray *ends;  /* those of them that no further call of the same expression follows */
    StsSpan span;  /* of the latest */
} Line;

struct StsLineResults {
    GHashTable *lines;
};

static int64_t place_of(int file, int line) { return (int64_t)file * G_MAXINT + line; }

static void line_free(gpointer data) {
    Line *line = data;
    g_array_unref(line->steps);
    g_array_unref(line->ends);
    g_free(line);
}

static bool is_same_span(const StsSpan *a, const StsSpan *b) {
    return a->file == b->file && a->line == b->line && a->column == b->column &&
           a->end_line == b->end_line && a->end_column == b->end_column;
}

/* Whether a step at @span, inside @fold, is of the same round as the latest step of @line: its
 * expression reaches further, or it is the same call, as for the layers of a Sequential. */
static bool goes_on(const Line *line, const StsSpan *span, const StsFold *fold) {
    if (span->end_line != line->span.end_line)
        return span->end_line > line->span.end_line;
    if (span->end_column > line->span.end_column)
        return true;
    int latest = g_array_index(line->ends, int, line->ends->len - 1);
    for (; fold != NULL; fold = fold->parent)
        if (fold->first_step <= latest && is_same_span(&fold->span, span))
            return true;
    return false;
}

static void add(StsLineResults *self, const StsSpan *span, int step, const StsFold *fold) {
    int64_t place = place_of(span->file, span->line);
    Line *line = g_hash_table_lookup(self->lines, &place);
    if (line == NULL) {
        line = g_new(Line, 1);
        *line = (Line){place, g_array_new(FALSE, FALSE, sizeof(int)),
                       g_array_new(FALSE, FALSE, sizeof(int))};
        g_hash_table_add(self->lines, line);
    } else {
        if (g_array_index(line->ends, int, line->ends->len - 1) == step)
            return;
        if (goes_on(line, span, fold))
            g_array_set_size(line->ends, line->ends->len - 1);
    }
    line->span = *span;
    g_array_append_val(line->steps, step);
    g_array_append_val(line->ends, step);
}

StsLineResults *sts_line_results_new(const StsRecording *recording, StsOutline *outline) {
    StsLineResults *self = g_new(StsLineResults, 1);
    self->lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, line_free, NULL);
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        if (step->n_outputs == 0 || step->phase != STS_PHASE_FORWARD)
            continue;
        /* The shape of the last parameter says nothing of the line that made them all. */
        const StsFold *fold = sts_outline_find_fold(outline, i);
        if (fold != NULL && fold->scope == NULL)
            continue;
        add(self, &step->span, i, fold);
        /* The result of a module of the user's shows on the line that called it too. */
        for (; fold != NULL && fold->end_step == i + 1; fold = fold->parent)
            if (fold->scope->n_outputs > 0 && fold->scope->outputs[0] == step->outputs[0])
                add(self, &fold->span, i, fold);
    }
    return self;
}

void sts_line_results_free(StsLineResults *self) {
    g_hash_table_unref(self->lines);
    g_free(self);
}

int sts_line_results_find(const StsLineResults *self, int file, int number, int selected) {
    int64_t place = place_of(file, number);
    const Line *line = g_hash_table_lookup(self->lines, &place);
    if (line == NULL)
        return -1;
    const int *steps = (const int *)line->steps->data, *ends = (const int *)line->ends->data;
    int step = steps[MAX(sts_count_up_to(steps, (int)line->steps->len, selected) - 1, 0)];
    return ends[sts_count_up_to(ends, (int)line->ends->len, step - 1)];
}
