#include "ui/scene/model/sts-graph-layout.h"

#include <math.h>

#define BOX_GAP 10
#define LANE_WIDTH 6
/* Lanes may take this share of a row; the links of further vertices are drawn as stubs. */
#define LANES_SHARE 0.2

typedef struct {
    StsGraphLayout *layout;
    const StsGraph *graph;
    const StsGraphPlan *plan;
    GHashTable *numbers; /* a vertex and a row to its place, plus 1 */
    int *n_lanes;        /* in each row */
} Planner;

static gpointer key_of(const Planner *self, int vertex, int rank) {
    return GSIZE_TO_POINTER((gsize)vertex * self->plan->n_ranks + rank - self->plan->first_rank +
                            1);
}

static int find_place(const Planner *self, int vertex, int rank) {
    if (rank < self->plan->first_rank || rank >= self->plan->first_rank + self->plan->n_ranks)
        return -1;
    return GPOINTER_TO_INT(g_hash_table_lookup(self->numbers, key_of(self, vertex, rank))) - 1;
}

static void add_place(Planner *self, int vertex, int rank, double width) {
    const StsGraphPlan *plan = self->plan;
    double y = plan->area.y + (rank - plan->first_rank) * (plan->box_height + plan->gap);
    StsGraphPlace place = {vertex, rank, {0, y, width, plan->box_height}};
    g_array_append_val(self->layout->places, place);
    g_hash_table_insert(self->numbers, key_of(self, vertex, rank),
                        GINT_TO_POINTER(self->layout->places->len));
}

static void add_segment(Planner *self, int from, int to, StsLink link) {
    if (from >= 0 || to >= 0)
        g_array_append_val(self->layout->segments, ((StsGraphSegment){from, to, link}));
}

static bool has_room(const Planner *self, int vertex, int first, int end) {
    int most = (int)(self->plan->area.width * LANES_SHARE / (LANE_WIDTH + BOX_GAP));
    for (int rank = first; rank < end; rank++)
        if (find_place(self, vertex, rank) < 0 &&
            self->n_lanes[rank - self->plan->first_rank] >= most)
            return false;
    return true;
}

static void route(Planner *self, StsLink link) {
    int top = self->graph->vertices[link.from].rank, bottom = self->graph->vertices[link.to].rank;
    int first = MAX(top + 1, self->plan->first_rank);
    int end = MIN(bottom, self->plan->first_rank + self->plan->n_ranks);
    if (!has_room(self, link.from, first, end)) {
        add_segment(self, find_place(self, link.from, top), -1, link);
        add_segment(self, -1, find_place(self, link.to, bottom), link);
        return;
    }
    for (int rank = first; rank < end; rank++) {
        if (find_place(self, link.from, rank) >= 0)
            continue;
        add_place(self, link.from, rank, LANE_WIDTH);
        self->n_lanes[rank - self->plan->first_rank]++;
        add_segment(self, find_place(self, link.from, rank - 1), find_place(self, link.from, rank),
                    link);
    }
    if (end >= first)
        add_segment(self, find_place(self, link.from, end - 1),
                    end == bottom ? find_place(self, link.to, bottom) : -1, link);
}

/* A place in a row, with where it would like its middle to be. */
typedef struct {
    StsGraphPlace *place;
    double wish, weight;
} Wish;

static int compare_wishes(gconstpointer a, gconstpointer b) {
    double first = ((const Wish *)a)->wish, second = ((const Wish *)b)->wish;
    return (first > second) - (first < second);
}

static Wish make_wish(const Planner *self, int number, int *n_sources) {
    StsGraphPlace *place = sts_graph_layout_get_place(self->layout, number);
    double sum = 0, count = 0;
    for (guint i = 0; i < self->layout->segments->len; i++) {
        const StsGraphSegment *segment = &g_array_index(self->layout->segments, StsGraphSegment, i);
        if (segment->from != number || segment->to < 0)
            continue;
        /* A lane runs straight on, and a box stands over the boxes that it feeds. */
        const StsGraphPlace *below = sts_graph_layout_get_place(self->layout, segment->to);
        double pull = sts_graph_place_is_lane(self->graph, below) ==
                              sts_graph_place_is_lane(self->graph, place)
                          ? 100
                          : 1;
        sum += pull * sts_rect_middle_x(below->box);
        count += pull;
    }
    double wish = count > 0 ? sum / count : sts_rect_middle_x(self->plan->area);
    if (sts_graph_place_is_lane(self->graph, place))
        return (Wish){place, wish - 0.2, 0.1};
    if (self->graph->vertices[place->vertex].kind < STS_VERTEX_LEAF)
        return (Wish){place, wish, 100};
    return (Wish){place, wish + ((*n_sources)++ % 2 == 0 ? 0.1 : -0.1), 1};
}

/* The widest boxes give way until the row fits. */
static void narrow_boxes(const Planner *self, Wish *row, int count) {
    for (int limit = (int)self->plan->area.width; limit > LANE_WIDTH; limit -= 2) {
        double total = -BOX_GAP;
        for (int i = 0; i < count; i++) {
            row[i].place->box.width = fmin(row[i].place->box.width, limit);
            total += row[i].place->box.width + BOX_GAP;
        }
        if (total <= self->plan->area.width)
            return;
    }
}

/* Neighbours that would overlap move as one block, to the weighted mean of their wishes. */
static void spread(const Planner *self, Wish *row, int count) {
    typedef struct {
        int first;
        double left, width, weight;
    } Block;
    g_autofree Block *blocks = g_new0(Block, count + 1);
    int n_blocks = 0;
    for (int i = 0; i < count; i++) {
        double width = row[i].place->box.width;
        Block block = {i, row[i].wish - width / 2, width + BOX_GAP, row[i].weight};
        while (true) {
            block.left =
                fmax(fmin(block.left, sts_rect_right(self->plan->area) + BOX_GAP - block.width),
                     self->plan->area.x);
            const Block *before = n_blocks > 0 ? &blocks[n_blocks - 1] : NULL;
            if (before == NULL || before->left + before->width <= block.left)
                break;
            double weight = before->weight + block.weight;
            block = (Block){
                before->first,
                (before->left * before->weight + (block.left - before->width) * block.weight) /
                    weight,
                before->width + block.width, weight};
            n_blocks--;
        }
        blocks[n_blocks++] = block;
    }
    for (int b = 0; b < n_blocks; b++) {
        double x = round(blocks[b].left);
        for (int i = blocks[b].first; i < (b + 1 < n_blocks ? blocks[b + 1].first : count); i++) {
            row[i].place->box.x = x;
            x += row[i].place->box.width + BOX_GAP;
        }
    }
}

static void arrange_row(Planner *self, int rank) {
    g_autoptr(GArray) row = g_array_new(FALSE, FALSE, sizeof(Wish));
    int n_sources = 0;
    for (int i = 0; i < (int)self->layout->places->len; i++) {
        if (sts_graph_layout_get_place(self->layout, i)->rank != rank)
            continue;
        Wish wish = make_wish(self, i, &n_sources);
        g_array_append_val(row, wish);
    }
    g_array_sort(row, compare_wishes);
    narrow_boxes(self, (Wish *)row->data, (int)row->len);
    spread(self, (Wish *)row->data, (int)row->len);
}

void sts_graph_layout_init(StsGraphLayout *self, const StsGraph *graph, const StsGraphPlan *plan) {
    *self = (StsGraphLayout){g_array_new(FALSE, FALSE, sizeof(StsGraphPlace)),
                             g_array_new(FALSE, FALSE, sizeof(StsGraphSegment))};
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    g_autofree int *n_lanes = g_new0(int, plan->n_ranks + 1);
    Planner planner = {self, graph, plan, numbers, n_lanes};
    int end_rank = plan->first_rank + plan->n_ranks;
    for (int i = 0; i < graph->n_vertices; i++)
        if (graph->vertices[i].rank >= plan->first_rank && graph->vertices[i].rank < end_rank)
            add_place(&planner, i, graph->vertices[i].rank, ceil(plan->measure(plan->data, i)));
    /* From the last, whose gradient is the first to come back along a shared lane. */
    for (int i = graph->n_links - 1; i >= 0; i--)
        route(&planner, graph->links[i]);
    for (int rank = end_rank - 1; rank >= plan->first_rank; rank--)
        arrange_row(&planner, rank);
}

void sts_graph_layout_clear(StsGraphLayout *self) {
    g_clear_pointer(&self->places, g_array_unref);
    g_clear_pointer(&self->segments, g_array_unref);
}
