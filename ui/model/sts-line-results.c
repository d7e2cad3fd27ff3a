#include "ui/model/sts-line-results.h"

#include "engine/record/sts-index.h"

typedef struct {
    int64_t place;
    GArray *steps; /* with a result on this line, rising */
    GArray *ends;  /* those of them that no further call of the same expression follows */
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

/* @continued: the step whose expression @step goes on with, or -1. */
static void add(StsLineResults *self, const StsSpan *span, int step, int continued) {
    int64_t place = place_of(span->file, span->line);
    Line *line = g_hash_table_lookup(self->lines, &place);
    if (line == NULL) {
        line = g_new(Line, 1);
        *line = (Line){place, g_array_new(FALSE, FALSE, sizeof(int)),
                       g_array_new(FALSE, FALSE, sizeof(int))};
        g_hash_table_add(self->lines, line);
    } else {
        int *last = &g_array_index(line->ends, int, line->ends->len - 1);
        if (*last == step)
            return;
        if (*last == continued)
            g_array_set_size(line->ends, line->ends->len - 1);
    }
    g_array_append_val(line->steps, step);
    g_array_append_val(line->ends, step);
}

StsLineResults *sts_line_results_new(const StsRecording *recording, StsOutline *outline) {
    StsLineResults *self = g_new(StsLineResults, 1);
    self->lines = g_hash_table_new_full(g_int64_hash, g_int64_equal, line_free, NULL);
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL); /* a file's latest step */
    for (int i = 0; i < sts_recording_get_n_steps(recording); i++) {
        const StsStep *step = sts_recording_get_step(recording, i);
        if (step->n_outputs == 0 || step->phase != STS_PHASE_FORWARD)
            continue;
        /* The shape of the last parameter says nothing of the line that made them all. */
        const StsFold *fold = sts_outline_find_fold(outline, i);
        if (fold != NULL && fold->scope == NULL)
            continue;
        const StsStep *previous = g_hash_table_lookup(latest, GINT_TO_POINTER(step->span.file));
        bool goes_on = previous != NULL && (step->span.end_line > previous->span.end_line ||
                                            step->span.end_column > previous->span.end_column);
        add(self, &step->span, i, goes_on ? previous->index : -1);
        g_hash_table_insert(latest, GINT_TO_POINTER(step->span.file), (gpointer)step);
        /* The result of a module of the user's shows on the line that called it too. */
        for (; fold != NULL && fold->end_step == i + 1; fold = fold->parent)
            if (fold->scope->n_outputs > 0 && fold->scope->outputs[0] == step->outputs[0])
                add(self, &fold->span, i, -1);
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
