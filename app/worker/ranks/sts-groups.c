#include "app/worker/ranks/sts-groups.h"

#include <glib/gi18n-lib.h>

#include "app/worker/ranks/sts-libraries.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-trace.h"
#include "engine/tensor/device/sts-gpus.h"

static StsGroup *groups[STS_MAX_GROUPS];
static int n_groups;
static const StsMpiTable *joined;

StsGroup *sts_group_find(int id) {
    return id >= 0 && id < n_groups && groups[id]->place >= 0 ? groups[id] : NULL;
}

const StsMpiTable *sts_groups_get_mpi(GError **error) {
    if (joined == NULL && sts_libraries_get_mpi(error) != NULL)
        sts_libraries_check("MPI", sts_rank.board->host_failure, error);
    return joined;
}

static StsSeat *get_seat(const StsGroup *self, int place) {
    return &sts_rank.board->seats[self->id][self->ranks[place]];
}

const StsNotice *sts_group_get_notice(const StsGroup *self, int place) {
    return &get_seat(self, place)->notices[self->n_meetings % 2];
}

static StsWaitState poll_members(void *data, unsigned *awaited) {
    const StsGroup *self = data;
    for (int place = 0; place < self->size; place++)
        if (get_seat(self, place)->n_posted < self->n_meetings)
            *awaited |= 1u << self->ranks[place];
    /* A member may be waiting for a message of ours before it comes. */
    if (*awaited != 0 && joined != NULL)
        joined->progress();
    return *awaited != 0 ? STS_WAIT_STUCK : STS_WAIT_OVER;
}

static bool agree(const StsNotice *a, const StsNotice *b) {
    return g_str_equal(a->call, b->call) && a->dtype == b->dtype && a->combiner == b->combiner &&
           a->root == b->root && a->count == b->count && a->uses_nccl == b->uses_nccl;
}

/* Says what it has in common with @other only as far as needed to recognise it. */
static char *describe(const StsGroup *self, const StsNotice *notice, const StsNotice *other) {
    GString *text = g_string_new(notice->call);
    if (notice->count >= 0) {
        g_string_append_printf(text, "(%s[%lld]", sts_dtype_name(notice->dtype),
                               STS_LL(notice->count));
        bool is_same_call = g_str_equal(notice->call, other->call);
        if (is_same_call && notice->combiner != other->combiner)
            g_string_append_printf(text, ", op=%s", sts_combiner_name(notice->combiner));
        if (is_same_call && notice->root != other->root)
            g_string_append_printf(text, ", root=%d", self->ranks[notice->root]);
        if (is_same_call && notice->uses_nccl != other->uses_nccl)
            g_string_append_printf(text, ", device=%s", sts_device_name(notice->device).text);
        g_string_append_c(text, ')');
    }
    return g_string_free(text, FALSE);
}

static gboolean check_agreement(const StsGroup *self, GError **error) {
    const StsNotice *first = sts_group_get_notice(self, 0);
    for (int place = 1; place < self->size; place++) {
        const StsNotice *other = sts_group_get_notice(self, place);
        if (agree(first, other))
            continue;
        g_autofree char *one = describe(self, first, other), *two = describe(self, other, first);
        return sts_fail(error, STS_ERROR_INVALID,
                        _("the ranks disagree: rank %d called %s on line %d, but rank %d called %s "
                          "on line %d; every rank must make the same calls in the same order"),
                        self->ranks[0], one, first->line, self->ranks[place], two, other->line);
    }
    return TRUE;
}

gboolean sts_group_meet(StsGroup *self, const StsNotice *notice, GError **error) {
    if (self->size == 1)
        return TRUE;
    if (self->is_broken)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("an earlier call on this group was given up, so its ranks are out of "
                          "step"));
    StsSeat *seat = get_seat(self, self->place);
    StsNotice *posted = &seat->notices[++self->n_meetings % 2];
    memcpy(posted, notice, notice->has_preview ? sizeof *notice : offsetof(StsNotice, preview));
    posted->line = sts_rank_get_line();
    seat->n_posted = self->n_meetings;
    sts_rank.board->epoch++;
    StsWait wait = {notice->call, posted->line, self->timeout, poll_members, self};
    self->is_broken = !sts_board_wait(sts_rank.board, sts_rank.number, &wait, error);
    return !self->is_broken && check_agreement(self, error);
}

static bool can_use_nccl(void) {
    sts_gpus_find();
    return !sts_gpus_get(0)->simulated && sts_libraries_get_nccl(NULL) != NULL;
}

/* The first group of more than one is that of all ranks, as MPI needs. */
static gboolean connect_members(StsGroup *self, GError **error) {
    const StsMpiTable *mpi = joined != NULL ? joined : sts_libraries_get_mpi(NULL);
    if (mpi == NULL || *sts_rank.board->host_failure != '\0')
        return (self->prefers_nccl && can_use_nccl()) || sts_groups_get_mpi(error) != NULL;
    int64_t start = sts_clock_now();
    if (joined == NULL && !sts_libraries_check("MPI", mpi->join(), error))
        return FALSE;
    /* It takes long enough to leave a puzzling gap on the timeline. */
    if (joined == NULL)
        sts_trace_add_exchange("MPI_Init", 0, start);
    joined = mpi;
    if (!sts_libraries_check("MPI", mpi->open_group(self->ranks, self->size, self->id, &self->mpi),
                             error))
        return FALSE;
    sts_rank.board->ranks[sts_rank.number].has_joined = true;
    return TRUE;
}

StsGroup *sts_group_open(const int *ranks, int size, bool prefers_nccl, double timeout,
                         const char *call, GError **error) {
    if (n_groups == STS_MAX_GROUPS) {
        sts_fail(error, STS_ERROR_INVALID, _("a run can make at most %d process groups"),
                 STS_MAX_GROUPS);
        return NULL;
    }
    StsGroup *self = groups[n_groups] = g_new(StsGroup, 1);
    *self = (StsGroup){n_groups++, .size = size, .place = -1, prefers_nccl, timeout};
    StsNotice notice = {.count = -1};
    unsigned members = 0;
    for (int place = 0; place < size; place++) {
        self->ranks[place] = ranks[place];
        members |= 1u << ranks[place];
        if (ranks[place] == sts_rank.number)
            self->place = place;
    }
    if (self->place < 0 || size == 1)
        return self;
    g_strlcpy(notice.call, call, sizeof notice.call);
    notice.remark = members;
    if (!sts_group_meet(self, &notice, error))
        return NULL;
    for (int place = 0; place < size; place++)
        if (sts_group_get_notice(self, place)->remark != members) {
            sts_fail(error, STS_ERROR_VALUE, _("rank %d gave %s other ranks than this one did"),
                     ranks[place], call);
            return NULL;
        }
    return connect_members(self, error) ? self : NULL;
}
