#include "engine/explain/threads/sts-thread-words.h"

#include <glib/gi18n-lib.h>

const char *sts_thread_order_label(StsThreadOrder order) {
    static const char *const labels[] = {N_("Along Rows"), N_("Down Columns"),
                                         N_("In Memory Order")};
    return _(labels[order]);
}

static char *join(const StsThreadMap *map, const int64_t *numbers, const char *separator) {
    GString *text = g_string_new(NULL);
    for (int way = 0; way < map->n_ways; way++)
        g_string_append_printf(text, "%s%lld", way > 0 ? separator : "", STS_LL(numbers[way]));
    return g_string_free(text, FALSE);
}

char *sts_thread_dup_place(const StsThreadMap *map, const int64_t *place) {
    g_autofree char *numbers = join(map, place, ",\u00a0");
    return map->n_ways > 1 ? g_strdup_printf("(%s)", numbers) : g_steal_pointer(&numbers);
}

/* Returns: (nullable): NULL if threads and elements match. */
static char *describe_rest(const StsThreadMap *map) {
    const int64_t n_taken = sts_thread_map_count_taken(map);
    const long long n_left = sts_tensor_record_get_numel(map->tensor) - n_taken;
    if (n_left > 0)
        return g_strdup_printf(
            ngettext("%lld element gets no thread", "%lld elements get no thread", n_left), n_left);
    long long n_threads;
    if (__builtin_mul_overflow(sts_thread_map_count_blocks(map), sts_thread_map_get_block_size(map),
                               &n_threads) ||
        n_threads == n_taken)
        return NULL;
    const long long n_idle = n_threads - n_taken;
    return g_strdup_printf(ngettext("%lld thread stays idle", "%lld threads stay idle", n_idle),
                           n_idle);
}

char *sts_thread_describe_launch(const StsThreadMap *map) {
    const long long numel = sts_tensor_record_get_numel(map->tensor);
    g_autofree char *grid = join(map, map->grid, "\u00a0×\u00a0");
    g_autofree char *block = join(map, map->block, "\u00a0×\u00a0");
    g_autofree char *blocks =
        g_strdup_printf(ngettext("%s block", "%s blocks", sts_thread_map_count_blocks(map)), grid);
    g_autofree char *threads = g_strdup_printf(
        ngettext("%s thread", "%s threads", sts_thread_map_get_block_size(map)), block);
    /* Translators: "2 blocks of 64 threads for 96 elements". */
    g_autofree char *launch =
        g_strdup_printf(ngettext("%s of %s for %lld element", "%s of %s for %lld elements", numel),
                        blocks, threads, numel);
    g_autofree char *rest = describe_rest(map);
    /* Translators: joins two clauses. */
    return rest != NULL ? g_strdup_printf(C_("clauses", "%s; %s"), launch, rest)
                        : g_steal_pointer(&launch);
}

char *sts_thread_dup_formula(const StsThreadMap *map, const StsThread *thread, int way) {
    const char letter = "xyz"[way];
    g_autofree char *names =
        map->is_flattened
            ? g_strdup(_("block × its size + thread"))
            : g_strdup_printf("blockIdx.%c × blockDim.%c + threadIdx.%c", letter, letter, letter);
    return g_strdup_printf("%s =\u00a0%lld\u00a0×\u00a0%lld\u00a0+\u00a0%lld =\u00a0%lld", names,
                           STS_LL(thread->block[way]), STS_LL(map->block[way]),
                           STS_LL(thread->thread[way]),
                           STS_LL(thread->block[way] * map->block[way] + thread->thread[way]));
}

char *sts_warp_dup_title(const StsThreadMap *map, const StsThread *thread, const StsWarp *warp) {
    g_autofree char *block = sts_thread_dup_place(map, thread->block);
    return g_strdup_printf(ngettext("Warp %d of block %s touches %d sector",
                                    "Warp %d of block %s touches %d sectors", warp->n_sectors),
                           warp->number, block, warp->n_sectors);
}

char *sts_warp_dup_verdict(const StsWarp *warp) {
    const int n_moved = warp->n_sectors * STS_SECTOR_BYTES, n_needed = sts_warp_count_needed(warp);
    if (warp->n_bytes == n_moved)
        return g_strdup_printf(_("It uses all %d bytes that are moved."), n_moved);
    if (n_needed == warp->n_sectors)
        return g_strdup_printf(_("It uses %d of the %d bytes that are moved; no fewer sectors "
                                 "would do."),
                               warp->n_bytes, n_moved);
    return g_strdup_printf(
        ngettext("It uses %d of the %d bytes that are moved; %d sector could hold them.",
                 "It uses %d of the %d bytes that are moved; %d sectors could hold them.",
                 n_needed),
        warp->n_bytes, n_moved, n_needed);
}

char *sts_sector_count_describe(StsSectorCount count) {
    const double touched = (double)count.n_sectors / count.n_warps;
    if (count.n_sectors == count.n_needed)
        /* Translators: %.3g is a number of sectors. */
        return g_strdup_printf(_("%.3g, the fewest possible"), touched);
    /* Translators: both are numbers of sectors. */
    return g_strdup_printf(_("%.3g, where %.3g would do"), touched,
                           (double)count.n_needed / count.n_warps);
}

char *sts_thread_describe_element(const StsThreadMap *map, int64_t element, const char *label) {
    StsThread thread;
    StsWarp warp;
    if (!sts_thread_map_find_thread(map, element, &thread))
        return g_strdup_printf(_("No thread takes %s"), label);
    sts_thread_map_get_warp(map, &thread, &warp);
    g_autofree char *block = sts_thread_dup_place(map, thread.block);
    g_autofree char *number = sts_thread_dup_place(map, thread.thread);
    g_autofree char *title = sts_warp_dup_title(map, &thread, &warp);
    const int64_t slot = sts_element_to_slot(map->tensor, element);
    /* Translators: the last %s is "Warp 0 of block 1 touches 12 sectors". */
    return g_strdup_printf(_("Thread %s of block %s takes %s, slot %lld, in sector %lld. %s"),
                           number, block, label, STS_LL(slot),
                           STS_LL(sts_sector_of_slot(map->tensor, slot)), title);
}
