/* Runs each fuzzing target on its seeds, on seeded changes to them, and on the inputs under found/,
 * each of which once showed a fault. `-m thorough` makes more changes, from GLib's seed. */
#include <string.h>

#include "engine/formats/onnx/sts-onnx-file.h"
#include "tests/fuzz/fuzz-targets.h"

#define MOST_CHANGES 4

/* Returns: (transfer full): paths, in any order. */
static GPtrArray *list_inputs(const char *kind, const char *name) {
    const char *folder = g_test_get_filename(G_TEST_DIST, "fuzz", kind, name, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *entry; entries != NULL && (entry = g_dir_read_name(entries)) != NULL;)
        g_ptr_array_add(paths, g_build_filename(folder, entry, NULL));
    return paths;
}

static GBytes *read_input(const char *path) {
    g_test_message("%s", path);
    char *bytes;
    gsize length;
    g_assert_true(g_file_get_contents(path, &bytes, &length, NULL));
    return g_bytes_new_take(bytes, length);
}

static bool run_mutant(const FuzzTarget *target, GBytes *seed, GRand *random) {
    g_autoptr(GByteArray) changed = g_bytes_unref_to_array(g_bytes_ref(seed));
    for (int left = g_rand_int_range(random, 0, MOST_CHANGES); left >= 0; left--)
        fuzz_mutate(changed, random);
    /* Without spare room, so that ASan sees a read past the end. */
    g_autoptr(GBytes) mutant = g_bytes_new(changed->data, changed->len);
    return target->run(mutant);
}

static void test_seeds(gconstpointer data) {
    const FuzzTarget *target = data;
    g_autoptr(GPtrArray) paths = list_inputs("seeds", target->seeds);
    int n_accepted = 0, n_mutants = target->n_test_mutants * (g_test_thorough() ? 50 : 1);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) seed = read_input(paths->pdata[i]);
        g_assert_true(target->run(seed));
        g_autoptr(GRand) random =
            g_rand_new_with_seed(g_test_thorough() ? (guint)g_test_rand_int() : g_bytes_hash(seed));
        for (int j = 0; j < n_mutants; j++)
            n_accepted += run_mutant(target, seed, random);
    }
    /* Otherwise the changes test only the first check of the parser. */
    g_assert_cmpint(n_accepted, >, 0);
}

static void test_found(gconstpointer data) {
    const FuzzTarget *target = data;
    g_autoptr(GPtrArray) paths = list_inputs("found", target->name);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) input = read_input(paths->pdata[i]);
        target->run(input);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (const FuzzTarget *target = fuzz_targets; target->name != NULL; target++) {
        if (g_str_equal(target->name, "onnx") && !sts_onnx_is_built_in())
            continue;
        g_autofree char *seeds = g_strconcat("/seeds/", target->name, NULL);
        g_autofree char *found = g_strconcat("/found/", target->name, NULL);
        g_test_add_data_func(seeds, target, test_seeds);
        g_test_add_data_func(found, target, test_found);
    }
    return g_test_run();
}
