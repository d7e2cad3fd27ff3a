/* Sends and receives between two ranks. They go through MPI, in memory of their own, so that a
 * script may change or free its tensor while one is under way. */
#include "app/worker/ranks/sts-groups.h"

#include <glib/gi18n-lib.h>

#include "app/worker/ranks/sts-libraries.h"
#include "app/worker/trace/sts-clock.h"
#include "app/worker/trace/sts-trace.h"

/* A message whose other half seems to be there, and that gets nowhere for so many polls and so
 * long, has another tag than that half. */
#define PATIENT_POLLS 100000
#define PATIENCE_US ((gint64)10 * G_USEC_PER_SEC)

typedef struct {
    StsGroup *group;
    bool is_send, is_done;
    int peer; /* a place in the group; -1 for any, until it is done */
    void *request, *bytes;
    int64_t n_bytes, n_received;
    int64_t serial; /* of a send: how many went to that rank before it */
    const char *failure;
    int64_t n_polls, first_poll;
} Message;

static GHashTable *messages; /* by ticket */

static StsRankState *get_state(int rank) { return &sts_rank.board->ranks[rank]; }

static void free_message(void *data) {
    g_free(((Message *)data)->bytes);
    g_free(data);
}

static Message *find(int ticket, GError **error) {
    Message *self =
        messages != NULL ? g_hash_table_lookup(messages, GINT_TO_POINTER(ticket)) : NULL;
    if (self == NULL)
        sts_fail(error, STS_ERROR_INVALID, _("this message is no longer under way"));
    return self;
}

/* Where only shapes exist, an empty message still keeps the order of the ranks. */
static int64_t count_bytes(const StsTensor *tensor) {
    return sts_tensor_has_values(tensor) ? tensor->numel * (int64_t)sts_dtype_size(tensor->dtype)
                                         : 0;
}

/* Takes over the bytes of @draft. */
static gboolean start(Message draft, int tag, int *ticket, GError **error) {
    static int last_ticket;
    g_autofree void *bytes = draft.bytes;
    if (draft.peer == draft.group->place || draft.group->size == 1)
        return sts_fail(error, STS_ERROR_VALUE, _("a rank cannot exchange a message with itself"));
    if (tag < 0)
        return sts_fail(error, STS_ERROR_VALUE, _("a tag cannot be negative"));
    const StsMpiTable *mpi = sts_groups_get_mpi(error);
    if (mpi == NULL ||
        !sts_libraries_check("MPI",
                             mpi->start_message(draft.group->mpi, draft.is_send, bytes,
                                                draft.n_bytes, draft.peer, tag, &draft.request),
                             error))
        return FALSE;
    if (draft.is_send)
        draft.serial = get_state(sts_rank.number)->n_sent[draft.group->ranks[draft.peer]]++;
    else
        get_state(sts_rank.number)->n_open_receives++;
    sts_rank.board->epoch++;
    if (messages == NULL)
        messages = g_hash_table_new_full(NULL, NULL, NULL, free_message);
    *ticket = last_ticket = last_ticket % G_MAXINT + 1;
    draft.bytes = g_steal_pointer(&bytes);
    g_hash_table_insert(messages, GINT_TO_POINTER(*ticket), g_memdup2(&draft, sizeof draft));
    return TRUE;
}

/* The sender is the root, and only its values are known. */
static void record(const Message *self, StsTensor *tensor) {
    const StsGroup *group = self->group;
    double preview[STS_PREVIEW_ELEMENTS] = {0};
    bool has_preview = sts_rank.board->wants_previews && sts_preview_read(tensor, 1, preview);
    StsCollectiveRecord record = {STS_COLLECTIVE_SEND, .library = "MPI", .dtype = tensor->dtype,
                                  .count = tensor->numel, .n_members = 2};
    record.own = self->peer < group->place;
    record.root = self->is_send ? record.own : !record.own;
    record.members[record.own] = (StsMember){sts_rank.number, sts_tensor_get_device(tensor)};
    record.members[!record.own] = (StsMember){group->ranks[self->peer], STS_META};
    record.members[record.root].preview = has_preview ? preview : NULL;
    sts_collective_write(&record);
}

gboolean sts_message_start_send(const StsCollective *message, int *ticket, GError **error) {
    int64_t begun = sts_clock_now(), n_bytes = count_bytes(message->input);
    g_autoptr(StsTensor) host = n_bytes > 0 ? sts_tensor_to_host(message->input, error) : NULL;
    if (n_bytes > 0 && host == NULL)
        return FALSE;
    Message draft = {sts_group_find(message->group), true, .peer = message->root,
                     .bytes = host != NULL ? g_memdup2(sts_tensor_get_data(host), n_bytes) : NULL,
                     .n_bytes = n_bytes};
    if (!start(draft, message->tag, ticket, error))
        return FALSE;
    record(&draft, message->input);
    int64_t given = message->count * (int64_t)sts_dtype_size(message->dtype);
    sts_rank_note_given(message->device, given);
    sts_trace_add_exchange("MPI_Issend", given, begun);
    return TRUE;
}

gboolean sts_message_start_receive(StsGroup *group, const StsTensor *model, int source, int tag,
                                   int *ticket, GError **error) {
    int64_t n_bytes = count_bytes(model);
    return start((Message){group, .peer = source, .bytes = g_malloc(n_bytes), .n_bytes = n_bytes},
                 tag, ticket, error);
}

static bool test(Message *self) {
    if (self->is_done)
        return true;
    int sender = 0;
    self->failure = g_intern_string(sts_groups_get_mpi(NULL)->test_message(
        &self->request, &self->is_done, &sender, &self->n_received));
    if (self->is_done && !self->is_send) {
        self->peer = CLAMP(sender, 0, self->group->size - 1);
        get_state(sts_rank.number)->n_received[self->group->ranks[self->peer]]++;
        get_state(sts_rank.number)->n_open_receives--;
    }
    sts_rank.board->epoch += self->is_done;
    return self->is_done;
}

bool sts_message_test(int ticket) {
    Message *self = find(ticket, NULL);
    return self == NULL || test(self);
}

/* Whether @rank has done what may be the other half of this message. */
static bool may_be_matched(const Message *self, int rank) {
    const StsRankState *own = get_state(sts_rank.number), *other = get_state(rank);
    if (self->is_send)
        return other->n_open_receives > 0 || other->n_received[sts_rank.number] > self->serial;
    return other->n_sent[sts_rank.number] > own->n_received[rank];
}

static StsWaitState poll_message(void *data, unsigned *awaited) {
    Message *self = data;
    bool is_matched = false;
    for (int place = 0; place < self->group->size; place++) {
        if (place == self->group->place || (self->peer >= 0 && place != self->peer))
            continue;
        *awaited |= 1u << self->group->ranks[place];
        is_matched |= may_be_matched(self, self->group->ranks[place]);
    }
    if (test(self))
        return STS_WAIT_OVER;
    if (!is_matched || self->n_polls++ == 0)
        self->first_poll = g_get_monotonic_time();
    bool is_patient =
        self->n_polls < PATIENT_POLLS || g_get_monotonic_time() - self->first_poll < PATIENCE_US;
    return is_matched && is_patient ? STS_WAIT_BUSY : STS_WAIT_STUCK;
}

gboolean sts_message_wait(int ticket, int *peer, GError **error) {
    Message *self = find(ticket, error);
    if (self == NULL)
        return FALSE;
    StsWait wait = {self->is_send ? "send" : "recv",
                    sts_rank_get_line(),
                    self->group->timeout,
                    poll_message,
                    self,
                    true};
    int64_t begun = sts_clock_now();
    bool was_done = self->is_done;
    if (!sts_board_wait(sts_rank.board, sts_rank.number, &wait, error))
        return FALSE;
    if (!was_done)
        sts_trace_add_exchange("MPI_Wait", 0, begun);
    *peer = self->group->ranks[self->peer];
    const char *failure = self->failure;
    if (self->is_send)
        g_hash_table_remove(messages, GINT_TO_POINTER(ticket));
    return sts_libraries_check("MPI", failure, error);
}

static gboolean fill(const Message *self, StsTensor *output, GError **error) {
    if (self->n_received != self->n_bytes || self->n_bytes != count_bytes(output))
        return sts_fail(
            error, STS_ERROR_INVALID,
            self->n_received > self->n_bytes
                ? _("rank %d sent more than the %lld bytes of the tensor that receives")
                : _("rank %d sent less than the %lld bytes of the tensor that receives"),
            self->group->ranks[self->peer], STS_LL(self->n_bytes));
    if (self->n_bytes == 0)
        return TRUE;
    g_autoptr(StsTensor) host = sts_tensor_new(1, &output->numel, output->dtype, STS_CPU, error);
    if (host != NULL)
        memcpy(sts_tensor_get_data(host), self->bytes, (size_t)self->n_bytes);
    return host != NULL && sts_tensor_copy(output, host, error);
}

gboolean sts_message_finish_receive(int ticket, StsTensor *output, GError **error) {
    int sender;
    Message *self = sts_message_wait(ticket, &sender, error) ? find(ticket, error) : NULL;
    if (self == NULL)
        return FALSE;
    gboolean is_filled = fill(self, output, error);
    if (is_filled)
        record(self, output);
    g_hash_table_remove(messages, GINT_TO_POINTER(ticket));
    return is_filled;
}
