#include <glib/gi18n-lib.h>

#include "engine/explain/devices/sts-exchange.h"
#include "engine/explain/sts-facts.h"

char *sts_exchange_dup_member_name(const StsExchange *self, int member) {
    const StsMember *who = &self->record.members[member];
    /* Translators: one process of a distributed run, by its number. */
    return who->rank >= 0 ? g_strdup_printf(C_("process", "rank %d"), who->rank)
                          : g_strdup(sts_device_name(who->device).text);
}

char *sts_exchange_dup_stage_title(const StsExchange *self, int stage) {
    if (stage >= 1 && stage <= self->n_rounds)
        return g_strdup_printf(_("Round %d of %d"), stage, self->n_rounds);
    return g_strdup(stage == 0 ? _("Before") : _("After"));
}

static char *describe_start(const StsExchange *self, const char *root) {
    switch (self->record.kind) {
    case STS_COLLECTIVE_ALL_REDUCE:
    case STS_COLLECTIVE_REDUCE_SCATTER:
    case STS_COLLECTIVE_ALL_TO_ALL:
        return g_strdup(_("Each has values of its own, seen as one block for each member."));
    case STS_COLLECTIVE_ALL_GATHER:
    case STS_COLLECTIVE_GATHER:
        return g_strdup(_("Each has one shard of the whole."));
    case STS_COLLECTIVE_REDUCE:
        return g_strdup(_("Each has values of its own."));
    default:
        /* Translators: %s is such as "rank 0" or "cuda:0". */
        return g_strdup_printf(_("Only %s has the values."), root);
    }
}

static char *describe_round(const StsExchange *self, int round, const char *root) {
    switch (self->record.kind) {
    case STS_COLLECTIVE_ALL_REDUCE:
    case STS_COLLECTIVE_REDUCE_SCATTER:
        return g_strdup(round < self->record.n_members
                            ? _("Each passes one block to the next in the ring, which combines it "
                                "with its own.")
                            : _("Each passes a finished block to the next in the ring, which keeps "
                                "it."));
    case STS_COLLECTIVE_ALL_GATHER:
        return g_strdup(_("Each passes its newest shard to the next in the ring."));
    case STS_COLLECTIVE_BROADCAST:
        return g_strdup(_("Those that have the values each send them to one that has not."));
    case STS_COLLECTIVE_REDUCE:
        return g_strdup_printf(_("Partial results are combined in pairs, on their way to %s."),
                               root);
    case STS_COLLECTIVE_GATHER:
        return g_strdup_printf(_("The others send their shards to %s."), root);
    case STS_COLLECTIVE_SCATTER:
        return g_strdup_printf(_("Each of the others gets its shard from %s."), root);
    case STS_COLLECTIVE_ALL_TO_ALL:
        return g_strdup(_("In pairs, they swap the blocks that are meant for each other."));
    default:
        return g_strdup_printf(_("A copy leaves %s."), root);
    }
}

static char *describe_result(const StsExchange *self, const char *root) {
    const char *const results[STS_N_COMBINERS] = {
        _("the sum"),     _("the mean"),        _("the product"),    _("the minimum"),
        _("the maximum"), _("the bitwise and"), _("the bitwise or"), _("the bitwise xor")};
    const char *result = results[self->record.combiner];
    switch (self->record.kind) {
    case STS_COLLECTIVE_ALL_REDUCE:
        /* Translators: %s is such as "the sum". */
        return g_strdup_printf(_("Each ends with %s over all members."), result);
    case STS_COLLECTIVE_REDUCE_SCATTER:
        return g_strdup_printf(_("Each ends with one shard of %s over all members."), result);
    case STS_COLLECTIVE_REDUCE:
        /* Translators: "Only rank 0 ends with the sum over all members." */
        return g_strdup_printf(_("Only %s ends with %s over all members."), root, result);
    case STS_COLLECTIVE_ALL_GATHER:
        return g_strdup(_("Each ends with all the shards, in order."));
    case STS_COLLECTIVE_GATHER:
        return g_strdup_printf(_("Only %s ends with all the shards, in order."), root);
    case STS_COLLECTIVE_SCATTER:
        return g_strdup(_("Each ends with one shard."));
    case STS_COLLECTIVE_ALL_TO_ALL:
        return g_strdup(_("Each ends with one block from every member."));
    default:
        return g_strdup_printf(_("Each ends with the values of %s."), root);
    }
}

char *sts_exchange_describe_stage(const StsExchange *self, int stage) {
    if (self->record.kind == STS_COLLECTIVE_BARRIER)
        return g_strdup(_("No rank goes on until all have come this far. No values travel."));
    g_autofree char *root = sts_exchange_dup_member_name(self, self->record.root);
    return stage == 0                ? describe_start(self, root)
           : stage <= self->n_rounds ? describe_round(self, stage, root)
                                     : describe_result(self, root);
}

char *sts_exchange_describe_route(const StsExchange *self) {
    int64_t most = sts_exchange_count_most_sent(self);
    if (most == 0)
        return NULL;
    if (self->record.kind == STS_COLLECTIVE_SEND)
        return g_strdup_printf(_("The message is %s."), sts_bytes_text(most).text);
    return g_strdup_printf(
        ngettext("On this route, of %d round, no member sends more than %s. It is a schematic: "
                 "the real route may differ, and ends with the same values.",
                 "On this route, of %d rounds, no member sends more than %s. It is a schematic: "
                 "the real route may differ, and ends with the same values.",
                 self->n_rounds),
        self->n_rounds, sts_bytes_text(most).text);
}
