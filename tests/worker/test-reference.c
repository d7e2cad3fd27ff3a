/* Makes docs/operations.md from the op table. As a test it checks that the page is up to date;
 * with --write it rewrites it. */
#include "engine/ops/sts-op-table.h"
#include "tests/worker/sts-command-support.h"

static const char introduction[] =
    "# Operations\n\n"
    "Every operation that scripts can call, by family. [The `torch` module](torch.md) describes "
    "the rest\nof the interface. `F` is `torch.nn.functional`, and `x` is a tensor. A function "
    "marked ° also takes\n`out=`. Where `x.NAME_` is listed, it changes `x` in place. A method "
    "takes `x` as its first argument.\n\n"
    "This page is made from the op table by `meson compile -C build operations-page`.\n";

/* The table does not say which submodule offers a row, so the program is asked. A submodule may
 * wrap an op or drop its prefix, as with linalg_inv. */
static const char listing[] =
    "import importlib, torch\n"
    "ops = [name for name in vars(torch._ops) if not name.startswith('_')]\n"
    "places = {'torch': torch, 'x': torch.Tensor, 'F': torch.nn.functional}\n"
    "for name in 'linalg', 'special', 'sparse', 'nn.init', 'nn.utils', 'nn.utils.rnn':\n"
    "    places['torch.' + name] = importlib.import_module('torch.' + name)\n"
    "for label, place in places.items():\n"
    "    prefix = label.rpartition('.')[2] + '_'\n"
    "    for op in ops:\n"
    "        name = op.removeprefix(prefix) if '.' in label else op\n"
    "        is_shadowed = name == op and prefix + op in ops\n"
    "        if name in dir(place) and not is_shadowed and not isinstance(\n"
    "                getattr(place, name), (type(torch), torch.dtype)):\n"
    "            print(op, f'{label}.{name}')\n";

/* Returns: (transfer full): for the name of an entry, the ways to call it, between commas. */
static GHashTable *list_calls(void) {
    g_autofree char *quoted = g_shell_quote(listing);
    g_autofree char *line = g_strdup_printf("printf %%s %s > a.py && sts run a.py", quoted);
    g_auto(StsOutcome) outcome = sts_test_run_line(line);
    g_assert_cmpstr(outcome.err, ==, "");
    GHashTable *calls = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) words = g_strsplit_set(g_strchomp(outcome.out), " \n", -1);
    for (char **word = words; word[0] != NULL && word[1] != NULL; word += 2) {
        const StsOpEntry *entry = sts_op_table_lookup(word[0]);
        const StsSchema *schema = entry->schemas[0];
        bool is_method = g_str_has_prefix(word[1], "x.");
        bool takes_out = false;
        for (int i = 0; i < entry->n_schemas && !is_method && !entry->is_in_place; i++)
            takes_out |= (entry->schemas[i]->op->flags & STS_OP_OUT) && word[1][0] != 'F';
        if (entry->is_in_place && !is_method)
            continue;
        const char *name = entry->is_alias || entry->is_in_place ? schema->name : entry->name;
        const char *earlier = g_hash_table_lookup(calls, name);
        g_hash_table_insert(calls, g_strdup(name),
                            g_strdup_printf("%s%s`%s`%s", earlier ? earlier : "",
                                            earlier ? ", " : "", word[1], takes_out ? "°" : ""));
    }
    g_hash_table_insert(calls, g_strdup("getitem"), g_strdup("`x[index]`"));
    g_hash_table_insert(calls, g_strdup("setitem"), g_strdup("`x[index] = value`"));
    return calls;
}

static char *describe_params(const StsSchema *schema) {
    GString *text = g_string_new("`(");
    bool is_past_star = false;
    for (int i = 0; i < schema->n_params; i++) {
        const StsParam *param = &schema->params[i];
        g_string_append_printf(text, "%s%s%s%s", i > 0 ? ", " : "",
                               param->is_keyword_only && !is_past_star ? "*, " : "",
                               param->is_variadic ? "*" : "", param->name);
        if (param->default_text != NULL)
            g_string_append_printf(text, "=%s", param->default_text);
        is_past_star |= param->is_keyword_only || param->is_variadic;
    }
    return g_string_free(g_string_append(text, ")`"), FALSE);
}

static void add_row(GString *page, const StsOpEntry *entry, const char *calls) {
    g_autoptr(GString) overloads = g_string_new(NULL);
    for (int i = 0; i < entry->n_schemas; i++) {
        g_autofree char *params = describe_params(entry->schemas[i]);
        if (strstr(overloads->str, params) == NULL)
            g_string_append_printf(overloads, "%s%s", i > 0 ? "<br>" : "", params);
    }
    const char *sentence = entry->schemas[0]->op->caption;
    g_autoptr(GString) caption = g_string_new(sentence != NULL ? sentence : "");
    g_string_replace(caption, "%s", "It", 1);
    g_string_replace(caption, "%%", "%", 0);
    g_string_replace(caption, "|", "\\|", 0);
    g_string_replace(caption, "*", "\\*", 0);
    g_string_append_printf(page, "| %s | %s | %s |\n", calls, overloads->str, caption->str);
}

static char *make_page(void) {
    g_autoptr(GHashTable) calls = list_calls();
    g_autoptr(GHashTable) titles = g_hash_table_new(g_str_hash, g_str_equal);
    GString *page = g_string_new(introduction);
    int n_entries = 0;
    const StsOpEntry *const *entries = sts_op_table_get_entries(&n_entries);
    for (int first = 0; first < n_entries; first++) {
        const char *title = entries[first]->schemas[0]->family->title;
        if (!g_hash_table_contains(calls, entries[first]->name) ||
            !g_hash_table_add(titles, (char *)title))
            continue;
        g_string_append_printf(page, "\n## %s\n\n| Call | Parameters | Does |\n", title);
        g_string_append(page, "| --- | --- | --- |\n");
        for (int i = first; i < n_entries; i++) {
            const char *ways = g_hash_table_lookup(calls, entries[i]->name);
            if (ways != NULL && g_str_equal(entries[i]->schemas[0]->family->title, title))
                add_row(page, entries[i], ways);
        }
    }
    return g_string_free(page, FALSE);
}

static void test_page(gconstpointer is_rewritten) {
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "../docs/operations.md", NULL);
    g_autofree char *page = make_page();
    g_assert_nonnull(strstr(page, "| `torch.permute`, `x.permute` | `(input, *dims)` | It "));
    g_assert_nonnull(strstr(page, "`torch.linalg.inv`"));
    if (is_rewritten != NULL)
        g_assert_true(g_file_set_contents(path, page, -1, NULL));
    g_autofree char *stored = NULL;
    g_assert_true(g_file_get_contents(path, &stored, NULL, NULL));
    if (!g_str_equal(stored, page))
        g_test_fail_printf("%s is out of date: meson compile -C build operations-page", path);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    bool is_rewritten = argc > 1 && g_str_equal(argv[1], "--write");
    g_test_add_data_func("/reference/is-up-to-date", GINT_TO_POINTER(is_rewritten), test_page);
    return g_test_run();
}
