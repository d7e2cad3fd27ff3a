#include "engine/explain/sts-lineage.h"

#include "engine/explain/sts-axis-names.h"
#include "engine/explain/sts-descent.h"
#include "engine/record/sts-arena.h"

#define NEEDS_COLOUR (-2)
#define ALL_COLOURS ((1u << STS_N_AXIS_COLOURS) - 1)

/* All that decides which names a comment gives a tensor's axes. A loop comes by many times. */
typedef struct {
    StsSpan span, statement;
    int rank, is_named;
} Site;

struct StsLineage {
    StsRecording *recording;
    GPtrArray *axes;   /* an array of StsAxis for each tensor worked out so far */
    StsArena arena;    /* holds those */
    GHashTable *names; /* by Site: a GStrv, or NULL */
    int n_origins;
};

static guint site_hash(gconstpointer data) {
    const Site *site = data;
    return (((guint)site->span.line * 127 + site->span.column) * 127 + site->span.end_column) * 31 +
           site->rank;
}

static gboolean site_equal(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Site)) == 0;
}

StsLineage *sts_lineage_new(StsRecording *recording) {
    StsLineage *self = g_rc_box_new0(StsLineage);
    self->recording = sts_recording_ref(recording);
    self->axes = g_ptr_array_new();
    self->names = g_hash_table_new_full(site_hash, site_equal, g_free, (GDestroyNotify)g_strfreev);
    return self;
}

static void lineage_clear(gpointer data) {
    StsLineage *self = data;
    g_hash_table_unref(self->names);
    sts_arena_clear(&self->arena);
    g_ptr_array_unref(self->axes);
    sts_recording_unref(self->recording);
}

StsLineage *sts_lineage_ref(StsLineage *self) { return g_rc_box_acquire(self); }

void sts_lineage_unref(StsLineage *self) { g_rc_box_release_full(self, lineage_clear); }

static void trace(StsLineage *self, const StsTensorRecord *tensor, StsAxis *axes) {
    StsDescent descent = {self->recording, self, .output = tensor, .axes = axes};
    if (tensor->step < 0 || tensor->step >= sts_recording_get_n_steps(self->recording)) {
        /* Met again after steps that were left out, a tensor is taken to be what it was. */
        const StsTensorRecord *first = sts_recording_get_tensor(self->recording, tensor->first);
        if (first->index < tensor->index && sts_records_share_shape(first, tensor))
            for (int dim = 0; dim < tensor->rank; dim++)
                sts_descent_continue(&descent, dim, first, dim);
        return;
    }
    const StsStep *step = descent.step = sts_recording_get_step(self->recording, tensor->step);
    descent.n_operands = sts_step_count_operands(step);
    while (descent.position < step->n_outputs && step->outputs[descent.position] != tensor->index)
        descent.position++;
    /* A file can say anything, and an input that came later would have no axes yet. */
    for (int i = 0; i < descent.n_operands; i++)
        if (step->inputs[i] >= tensor->index)
            return;
    if (descent.position < step->n_outputs)
        sts_descent_trace(&descent);
}

static void inherit(StsLineage *self, const StsTensorRecord *tensor, StsAxis *axis) {
    if (axis->from_dim < 0) {
        axis->colour = __builtin_popcountll(axis->sources) > 1 ? STS_AXIS_GREY : NEEDS_COLOUR;
        axis->origin = self->n_origins++;
        return;
    }
    const StsAxis *parent = &sts_lineage_get_axes(self, axis->from_tensor)[axis->from_dim];
    axis->colour = axis->takes_place ? axis->colour : parent->colour;
    axis->name = parent->name;
    axis->origin = parent->origin;
    /* A flat run that is put beside other axes has become an axis itself. */
    if (axis->colour == STS_AXIS_GREY && tensor->rank > 1 &&
        sts_recording_get_tensor(self->recording, axis->from_tensor)->rank == 1)
        axis->colour = NEEDS_COLOUR;
}

static unsigned colours_in_use(const StsAxis *axes, int rank) {
    unsigned colours = 0;
    for (int dim = 0; dim < rank; dim++)
        colours |= axes[dim].colour >= 0 ? 1u << axes[dim].colour : 0;
    return colours;
}

/* Unrelated axes that happen to share a colour cannot both keep it. The two Ts of an attention
 * matrix are one axis twice, and do. */
static void part_namesakes(StsAxis *axes, int rank) {
    for (int dim = 0; dim < rank && rank <= STS_N_AXIS_COLOURS; dim++)
        for (int earlier = 0; earlier < dim; earlier++)
            if (axes[dim].colour >= 0 && axes[dim].colour == axes[earlier].colour &&
                axes[dim].origin != axes[earlier].origin)
                axes[dim].colour = NEEDS_COLOUR;
}

static int pick_colour(StsLineage *self, const StsAxis *axes, int rank, int dim) {
    if (rank == 1 && axes[dim].name == NULL)
        return STS_AXIS_GREY;
    unsigned unused = ALL_COLOURS & ~colours_in_use(axes, rank), untouched = unused;
    /* The pieces of a split axis should not pass for the axis itself. */
    int input = axes[dim].from_tensor;
    if (input >= 0)
        untouched &= ~colours_in_use(sts_lineage_get_axes(self, input),
                                     sts_recording_get_tensor(self->recording, input)->rank);
    if (unused == 0)
        return dim % STS_N_AXIS_COLOURS;
    return __builtin_ctz(untouched != 0 ? untouched : unused);
}

/* Returns: (transfer none) (nullable) */
static char **find_names(StsLineage *self, const StsTensorRecord *tensor) {
    if (tensor->step < 0)
        return NULL;
    const StsStep *step = sts_recording_get_step(self->recording, tensor->step);
    Site site = {step->span, step->statement, tensor->rank, tensor->name != NULL};
    gpointer names;
    if (!g_hash_table_lookup_extended(self->names, &site, NULL, &names)) {
        names = sts_axis_names_find(self->recording, tensor->index);
        g_hash_table_insert(self->names, g_memdup2(&site, sizeof site), names);
    }
    return names;
}

static StsAxis *work_out(StsLineage *self, const StsTensorRecord *tensor) {
    int rank = tensor->rank;
    StsAxis *axes =
        sts_arena_take(&self->arena, MAX(rank, 1) * sizeof *axes, _Alignof(StsAxis), NULL);
    for (int dim = 0; dim < rank; dim++)
        axes[dim] = (StsAxis){.from_tensor = -1, .from_dim = -1};
    trace(self, tensor, axes);

    char **names = find_names(self, tensor);
    for (int dim = 0; dim < rank; dim++) {
        inherit(self, tensor, &axes[dim]);
        if (names != NULL && *names[dim] != '\0')
            axes[dim].name = names[dim];
    }
    part_namesakes(axes, rank);
    for (int dim = 0; dim < rank; dim++)
        if (axes[dim].colour == NEEDS_COLOUR)
            axes[dim].colour = pick_colour(self, axes, rank, dim);
    return axes;
}

const StsAxis *sts_lineage_get_axes(StsLineage *self, int tensor) {
    while ((int)self->axes->len <= tensor) {
        const StsTensorRecord *next =
            sts_recording_get_tensor(self->recording, (int)self->axes->len);
        g_ptr_array_add(self->axes, work_out(self, next));
    }
    return self->axes->pdata[tensor];
}
