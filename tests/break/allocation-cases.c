/* Walks the op table, and fails allocation 1, 2, 3 and so on of each row's forward and backward
 * pass, once and then for good, until a pass meets no fault. */
#include "engine/ops/autograd/sts-autograd.h"
#include "tests/break/failing-memory.h"
#include "tests/ops/gradient-arguments.h"
#include "tests/ops/gradient-samples.h"

#define MOST_DRAWS 30

typedef struct {
    const StsOpEntry *entry;
    const char *sample; /* (nullable): otherwise the arguments are drawn */
    StsDtype dtype;
    guint32 seed;
} Attempt;

static gboolean run_backward(StsTensor *result, StsTensor *gradient, GError **error) {
    const StsBackward request = {{.roots = &result, .n_roots = 1, .accumulates = true}, &gradient};
    return sts_backward_run(&request, error);
}

/* A copy is no leaf, and so may be written to. */
static StsTensor *copy_with_history(StsTensor *leaf, GPtrArray *pool) {
    g_assert_true(sts_history_set_requires_grad(leaf, true, NULL));
    StsCall call;
    g_assert_true(
        sts_call_bind(&call, sts_op_table_lookup("clone"), &(StsArguments){&STS_TENSOR(leaf), 1}));
    g_assert_true(sts_call_run(&call));
    StsTensor *copy = sts_tensor_ref(call.results.items[0]);
    g_ptr_array_add(pool, copy);
    sts_call_clear(&call);
    return copy;
}

/* With an @nth of 0 nothing fails. @gradient: (inout): for the first result; made when NULL. */
static gboolean run_passes(const Attempt *self, int nth, bool for_good, StsTensor **gradient,
                           GError **error) {
    const StsSchema *schema = self->entry->schemas[0];
    g_autoptr(GRand) random = g_rand_new_with_seed(self->seed);
    g_autoptr(GPtrArray) pool = g_ptr_array_new_with_free_func((GDestroyNotify)sts_tensor_unref);
    Arguments given = {random, pool, self->dtype, 0.1, 0.9};
    if (self->sample == NULL)
        arguments_draw(&given, schema);
    else if (!arguments_parse(&given, schema, self->sample))
        return FALSE;
    for (int i = 0; i < given.n_variables; i++)
        *given.variables[i] = copy_with_history(*given.variables[i], pool);
    const StsArguments arguments = {NULL,         0,           given.names,
                                    given.values, given.count, !schema->is_function};
    sts_generator_seed(sts_generator_get_default(), 1);
    failing_memory_arm(nth, for_good);
    StsCall call;
    gboolean is_done = sts_call_bind(&call, self->entry, &arguments) && sts_call_run(&call);
    StsTensor *result = is_done && call.results.count > 0 ? call.results.items[0] : NULL;
    if (result != NULL && result->requires_grad) {
        if (*gradient == NULL)
            *gradient = sts_tensor_ref(draw_like(random, pool, result));
        is_done = run_backward(result, *gradient, error);
    } else if (!is_done) {
        g_propagate_error(error, g_error_copy(call.error));
    }
    sts_call_clear(&call);
    return is_done;
}

/* Returns: whether the op takes these arguments at all. */
static bool fail_each_allocation(const Attempt *self) {
    g_autoptr(StsTensor) gradient = NULL;
    if (!run_passes(self, 0, false, &gradient, NULL))
        return false;
    int64_t held = sts_allocator_get_bytes();
    for (int nth = 1;; nth++) {
        for (int for_good = 0; for_good < 2; for_good++) {
            g_autoptr(GError) error = NULL;
            gboolean is_done = run_passes(self, nth, for_good, &gradient, &error);
            bool has_failed = failing_memory_disarm();
            g_assert_cmpint(sts_allocator_get_bytes(), ==, held);
            if (!has_failed) {
                g_assert_true(is_done);
                return true;
            }
            /* A work area asks twice. */
            if (is_done ? for_good : !g_error_matches(error, STS_ERROR, STS_ERROR_OUT_OF_MEMORY))
                g_test_fail_printf("%s, allocation %d: %s", self->entry->schemas[0]->op->signature,
                                   nth, error != NULL ? error->message : "no error");
        }
    }
}

static void check_row(const StsOpEntry *entry, StsDtype dtype) {
    const char *const *samples = gradient_samples_lookup(entry->schemas[0]->name);
    for (int i = 0; samples != NULL && samples[i] != NULL; i++)
        fail_each_allocation(&(Attempt){entry, samples[i], dtype});
    int n_wanted = g_test_thorough() ? MOST_DRAWS : 1;
    for (guint32 seed = 0; samples == NULL && seed < MOST_DRAWS && n_wanted > 0; seed++)
        n_wanted -= fail_each_allocation(&(Attempt){entry, NULL, dtype, seed});
}

static void test_entry(gconstpointer data) {
    const StsOpEntry *whole = data;
    for (int i = 0; i < whole->n_schemas; i++) {
        /* Alone in its entry, a row cannot lose a call to an earlier overload. */
        StsOpEntry alone = *whole;
        alone.schemas += i;
        alone.n_schemas = 1;
        alone.is_method = alone.schemas[0]->is_method;
        check_row(&alone, STS_FLOAT32);
        /* These need temporaries that float32 does not. */
        if (g_test_thorough()) {
            check_row(&alone, STS_BFLOAT16);
            check_row(&alone, STS_COMPLEX64);
        }
    }
}

void add_allocation_tests(void) {
    int n_entries;
    const StsOpEntry *const *entries = sts_op_table_get_entries(&n_entries);
    for (int i = 0; i < n_entries; i++) {
        g_autofree char *path = g_strconcat("/allocation/op/", entries[i]->name, NULL);
        /* Any name that it drew would leave a file behind. */
        if (!entries[i]->is_alias && !g_str_equal(entries[i]->name, "from_file"))
            g_test_add_data_func(path, entries[i], test_entry);
    }
}
