/*
 * The graph of snapshots, newest first. A long history shows its refs, its newest snapshots and the
 * points where it forks or ends, with a dashed line for each run that is left out.
 */
#include <inttypes.h>

#include "maintain/report/page.h"

#define MAX_ROWS 60
#define NEWEST_SHOWN 10
#define MAX_LANES 10
#define MAX_REFS_IN_ROW 4
#define ROW_HEIGHT 26
#define LANE_WIDTH 16
#define NONE SIZE_MAX

struct node {
    size_t parent; /* NONE if it has none that is kept. */
    size_t children;
    bool has_ref, is_shown, is_on_main;
    /* These are set only for nodes that are shown. */
    size_t above;  /* The nearest ancestor that is shown, or NONE. */
    size_t hidden; /* How many lie between. */
    int row, lane;
};

struct graph {
    struct bg_page *page;
    struct node *nodes;
    size_t count;
    int rows, lanes;
};

static size_t index_of(const struct bg_metadata *metadata, const struct bg_snapshot *snapshot)
{
    return snapshot != NULL ? (size_t)(snapshot - metadata->snapshots) : NONE;
}

static void link_nodes(struct graph *graph)
{
    const struct bg_metadata *metadata = graph->page->metadata;

    for (size_t i = 0; i < graph->count; i++) {
        size_t parent = index_of(metadata, bg_metadata_parent(metadata, &metadata->snapshots[i]));
        graph->nodes[i].parent = parent;
        graph->nodes[i].lane = -1;
        if (parent != NONE) {
            graph->nodes[parent].children++;
        }
    }
    for (size_t i = 0; i < metadata->ref_count; i++) {
        size_t at =
            index_of(metadata, bg_metadata_snapshot(metadata, metadata->refs[i].snapshot_id));
        if (at != NONE) {
            graph->nodes[at].has_ref = true;
        }
    }
    for (size_t at = index_of(metadata, metadata->snapshot); at != NONE;
         at = graph->nodes[at].parent) {
        graph->nodes[at].is_on_main = true;
    }
}

/* How much a snapshot deserves to be shown. 0 is the most. */
static int rank_of(const struct graph *graph, size_t index)
{
    const struct bg_metadata *metadata = graph->page->metadata;
    const struct node *node = &graph->nodes[index];

    if (index == index_of(metadata, metadata->snapshot) || index + NEWEST_SHOWN >= graph->count) {
        return 0;
    }
    return node->has_ref ? 1 : node->children != 1 || node->parent == NONE ? 2 : 3;
}

static void choose_nodes(struct graph *graph)
{
    int ranks = graph->count <= (size_t)NEWEST_SHOWN * 2 ? 4 : 3;
    int shown = 0;

    for (int rank = 0; rank < ranks; rank++) {
        for (size_t i = graph->count; i-- > 0 && shown < MAX_ROWS;) {
            graph->nodes[i].is_shown |= rank_of(graph, i) == rank;
            shown += rank_of(graph, i) == rank;
        }
    }
    for (size_t i = graph->count; i-- > 0;) {
        struct node *node = &graph->nodes[i];
        if (node->is_shown) {
            node->row = graph->rows++;
            for (node->above = node->parent;
                 node->above != NONE && !graph->nodes[node->above].is_shown;
                 node->above = graph->nodes[node->above].parent) {
                node->hidden++;
            }
        }
    }
}

/*
 * Gives each shown node a lane, its column in the drawing. Main has the first. Any other line holds
 * its lane from its newest node down to where it joins another.
 */
static void assign_lanes(struct graph *graph)
{
    int free_from[MAX_LANES] = { 0 };

    for (size_t i = graph->count; i-- > 0;) {
        struct node *node = &graph->nodes[i];
        if (!node->is_shown) {
            continue;
        }
        if (node->lane < 0) {
            node->lane = !node->is_on_main;
            while (node->lane > 0 && node->lane < MAX_LANES - 1 &&
                   free_from[node->lane] > node->row) {
                node->lane++;
            }
        }
        struct node *above = node->above != NONE ? &graph->nodes[node->above] : NULL;
        if (above != NULL && above->lane < 0 && !above->is_on_main) {
            above->lane = node->lane;
        }
        free_from[node->lane] = (above != NULL ? above->row : node->row) + 1;
        graph->lanes = BG_MAX(graph->lanes, node->lane + 1);
    }
}

static int colour_of(int lane)
{
    return lane == 0 ? 0 : 1 + (lane - 1) % 3;
}

static int x_of(const struct node *node)
{
    return node->lane * LANE_WIDTH + LANE_WIDTH / 2;
}

static int y_of(const struct node *node)
{
    return node->row * ROW_HEIGHT + ROW_HEIGHT / 2;
}

static void put_picture(const struct graph *graph)
{
    struct bg_page *page = graph->page;
    const struct node *end = graph->nodes + graph->count;

    BG_PUT(page,
           "<td rowspan=\"%d\" style=\"width:%dpx\"><svg aria-hidden=\"true\" width=\"%d\" "
           "height=\"%d\">",
           graph->rows, graph->lanes * LANE_WIDTH, graph->lanes * LANE_WIDTH,
           graph->rows * ROW_HEIGHT);
    for (const struct node *node = graph->nodes; node < end; node++) {
        if (node->is_shown && node->above != NONE) {
            const struct node *above = &graph->nodes[node->above];
            BG_PUT(page, "<path class=\"line c%d%s\" d=\"M%d %dV%dL%d %d\"/>",
                   colour_of(node->lane), node->hidden > 0 ? " gap" : "", x_of(node), y_of(node),
                   y_of(above) - ROW_HEIGHT / 2, x_of(above), y_of(above));
        }
    }
    for (const struct node *node = graph->nodes; node < end; node++) {
        if (node->is_shown) {
            BG_PUT(page, "<circle class=\"fill c%d\" cx=\"%d\" cy=\"%d\" r=\"4\"/>",
                   colour_of(node->lane), x_of(node), y_of(node));
        }
    }
    BG_PUT(page, "</svg></td>");
}

static void put_refs(struct bg_page *page, const struct bg_snapshot *snapshot, int lane)
{
    size_t count = 0;

    for (size_t i = 0; i < page->metadata->ref_count; i++) {
        const struct bg_snapshot_ref *ref = &page->metadata->refs[i];
        if (ref->snapshot_id != snapshot->id || count++ >= MAX_REFS_IN_ROW) {
            continue;
        }
        if (ref->is_tag) {
            BG_PUT(page, "<span class=\"ref dim\">tag ");
        } else {
            BG_PUT(page, "<span class=\"ref c%d\">", colour_of(lane));
        }
        bg_page_clipped(page, ref->name, 40);
        BG_PUT(page, "</span>");
    }
    if (count > MAX_REFS_IN_ROW) {
        BG_PUT(page, "<span class=\"dim\">and %zu more</span>", count - MAX_REFS_IN_ROW);
    }
}

static void put_change(struct bg_page *page, const struct bg_snapshot *snapshot,
                       const char *added_key, const char *removed_key)
{
    const char *keys[] = { added_key, removed_key };

    BG_PUT(page, "<td class=\"n\">");
    for (size_t i = 0; i < BG_COUNT(keys); i++) {
        int64_t count = bg_summary_count(snapshot, keys[i], 0);
        if (count > 0) {
            BG_PUT(page, " %s%s", i == 0 ? "+" : "−", bg_count_text((uint64_t)count).text);
        }
    }
    BG_PUT(page, "</td>");
}

static void put_row(const struct graph *graph, size_t index)
{
    struct bg_page *page = graph->page;
    const struct bg_snapshot *snapshot = &page->metadata->snapshots[index];
    const struct node *node = &graph->nodes[index];

    BG_PUT(page, "<tr>");
    if (node->row == 0) {
        put_picture(graph);
    }
    BG_PUT(page, "<td><code>%" PRId64 "</code></td><td>", snapshot->id);
    bg_page_time(page, snapshot->timestamp_ms);
    BG_PUT(page, "</td><td>");
    bg_page_clipped(page, snapshot->operation != NULL ? snapshot->operation : "", 20);
    BG_PUT(page, "</td>");
    put_change(page, snapshot, "added-records", "deleted-records");
    put_change(page, snapshot, "added-data-files", "deleted-data-files");
    put_change(page, snapshot, "added-delete-files", "removed-delete-files");
    BG_PUT(page, "<td>");
    put_refs(page, snapshot, node->lane);
    if (node->hidden > 0) {
        BG_PUT(page, "<span class=\"dim\">after %s not shown</span>",
               bg_count_text(node->hidden).text);
    }
    BG_PUT(page, "</td></tr>\n");
}

void bg_page_graph(struct bg_page *page)
{
    struct graph graph = { .page = page, .count = page->metadata->snapshot_count };

    graph.nodes = bg_page_alloc(page, graph.count, sizeof *graph.nodes);
    if (graph.nodes == NULL || graph.count == 0) {
        return;
    }
    link_nodes(&graph);
    choose_nodes(&graph);
    assign_lanes(&graph);
    BG_PUT(page,
           "<section class=\"wide scroll\"><h2>Snapshots</h2><p>%d of %s, newest first.</p>"
           "<table class=\"graph\">\n<tr><th></th><th>Snapshot</th><th>Time (UTC)</th>"
           "<th>Operation</th><th class=\"n\">Rows</th><th class=\"n\">Data files</th>"
           "<th class=\"n\">Delete files</th><th>Branches and tags</th></tr>\n",
           graph.rows, bg_count_text(graph.count).text);
    for (size_t i = graph.count; i-- > 0;) {
        if (graph.nodes[i].is_shown) {
            put_row(&graph, i);
        }
    }
    BG_PUT(page, "</table></section>\n");
}
