#include "app/worker/ranks/sts-board.h"

#include <glib/gi18n-lib.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#define EAGER_POLLS 200
#define LONGEST_NAP_US 1000

int sts_board_create(int n_ranks) {
    int fd = memfd_create("stridescope-ranks", MFD_CLOEXEC);
    StsBoard *self = fd >= 0 && ftruncate(fd, sizeof *self) == 0 ? sts_board_map(fd) : NULL;
    if (self == NULL)
        return -1;
    self->n_ranks = n_ranks;
    self->n_running = n_ranks;
    for (int rank = 0; rank < n_ranks; rank++)
        self->ranks[rank].status = -1;
    self->epoch = 1;
    self->first_failed = -1;
    sts_board_unmap(self);
    return fd;
}

StsBoard *sts_board_map(int fd) {
    void *board = mmap(NULL, sizeof(StsBoard), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return board != MAP_FAILED ? board : NULL;
}

void sts_board_unmap(StsBoard *self) { munmap(self, sizeof *self); }

void sts_board_note_failure(StsBoard *self, int rank, const char *failure) {
    StsRankState *state = &self->ranks[rank];
    if (*state->failure == '\0') {
        g_strlcpy(state->failure, failure, sizeof state->failure);
        const char *end;
        g_utf8_validate(state->failure, -1, &end);
        state->failure[end - state->failure] = '\0';
    }
    atomic_compare_exchange_strong(&self->first_failed, &(int){-1}, rank);
}

void sts_board_note_gone(StsBoard *self, int rank) {
    self->ranks[rank].is_gone = true;
    self->epoch++;
}

static unsigned list_gone(const StsBoard *self) {
    unsigned gone = 0;
    for (int rank = 0; rank < self->n_ranks; rank++)
        gone |= (unsigned)self->ranks[rank].is_gone << rank;
    return gone;
}

static bool is_deadlocked(const StsBoard *self, int64_t epoch) {
    for (int rank = 0; rank < self->n_ranks; rank++)
        if (!self->ranks[rank].is_gone && self->ranks[rank].stuck_at != epoch)
            return false;
    return self->epoch == epoch;
}

static gboolean fail_for_gone(const StsBoard *self, const StsWait *wait, int rank, GError **error) {
    int culprit = self->first_failed;
    if (culprit >= 0)
        return sts_fail(error, STS_ERROR_INVALID,
                        _("%s cannot finish, because rank %d failed (%s)"), wait->call, culprit,
                        self->ranks[culprit].failure);
    return sts_fail(error, STS_ERROR_INVALID,
                    _("%s cannot finish, because rank %d has ended without taking part; every rank "
                      "must make the same calls in the same order"),
                    wait->call, rank);
}

static gboolean fail_for_deadlock(const StsBoard *self, GError **error) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (int rank = 0; rank < self->n_ranks; rank++) {
        if (self->ranks[rank].is_gone)
            continue;
        g_string_append(list, "; ");
        /* Translators: %s is such as "barrier on line 12". */
        g_string_append_printf(list, _("rank %d waits in %s"), rank, self->ranks[rank].activity);
    }
    /* Translators: %s lists the ranks, each after a semicolon. */
    return sts_fail(error, STS_ERROR_INVALID, _("the ranks wait for each other for ever%s"),
                    list->str);
}

gboolean sts_board_wait(StsBoard *self, int rank, const StsWait *wait, GError **error) {
    StsRankState *own = &self->ranks[rank];
    gint64 start = g_get_monotonic_time();
    /* Translators: %s is a call such as "barrier". */
    g_snprintf(own->activity, sizeof own->activity, _("%s on line %d"), wait->call, wait->line);
    for (int64_t n_polls = 0;; n_polls++) {
        /* Both are read first: whatever a rank did before them is then seen by the poll. */
        int64_t epoch = self->epoch;
        unsigned gone = list_gone(self), awaited = 0;
        StsWaitState state = wait->poll(wait->data, &awaited);
        own->stuck_at = state == STS_WAIT_STUCK ? epoch : 0;
        if (state == STS_WAIT_OVER)
            return TRUE;
        int first = g_bit_nth_lsf(awaited & gone, -1);
        if (state == STS_WAIT_STUCK && first >= 0 && (!wait->needs_only_one || !(awaited & ~gone)))
            return fail_for_gone(self, wait, first, error);
        if (state == STS_WAIT_STUCK && is_deadlocked(self, epoch))
            return fail_for_deadlock(self, error);
        if ((double)(g_get_monotonic_time() - start) > wait->timeout * G_USEC_PER_SEC) {
            own->stuck_at = 0;
            return sts_fail(error, STS_ERROR_INVALID,
                            _("%s timed out after %g s, waiting for rank %d"), wait->call,
                            wait->timeout, MAX(g_bit_nth_lsf(awaited, -1), 0));
        }
        if (n_polls < EAGER_POLLS || state == STS_WAIT_BUSY)
            sched_yield();
        else
            g_usleep((gulong)MIN(n_polls - EAGER_POLLS + 1, LONGEST_NAP_US));
    }
}
