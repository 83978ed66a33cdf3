#include "nodes/asof/plan/cost.h"

#include "engine/scan/processes.h"
#include "index/plan/paths.h"
#include "nodes/asof/plan/paths.h"
#include "pg/planner.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/optimizer.h>
}

namespace feature_ext::join {
namespace {

// The cost of grouping a side's rows by key.
Cost cost_of_partitioning(const Path *side) {
    const double bytes = side->rows * (side->pathtarget->width + 16);
    const bool spills = bytes > static_cast<double>(get_hash_memory_limit()) / 2;
    return cpu_tuple_cost * side->rows + (spills ? seq_page_cost * bytes / BLCKSZ : 0);
}

} // namespace

bool fits_in_memory(const Path *right) {
    // RightTable holds each column up to three times, and a row may have a key of its own.
    const double row = right->pathtarget->width + 32 * list_length(right->pathtarget->exprs) + 64;
    return right->rows * row <= static_cast<double>(get_hash_memory_limit());
}

bool is_divisible(const Path *path) {
    check_stack_depth();
    auto *node = const_cast<Path *>(path);
    switch (nodeTag(path)) {
    case T_ProjectionPath:
        return is_divisible(castNode(ProjectionPath, node)->subpath);
    case T_SubqueryScanPath:
        return is_divisible(castNode(SubqueryScanPath, node)->subpath);
    case T_AppendPath:
        return std::ranges::all_of(each<Path>(castNode(AppendPath, node)->subpaths), is_divisible);
    case T_CustomPath:
        return index::is_scan_path(path) ||
               (is_hashed_last_join(path) &&
                is_divisible(nth<Path>(castNode(CustomPath, node)->custom_paths, 0)));
    default:
        return path->pathtype == T_SeqScan;
    }
}

void estimate_cost(PlannerInfo *root, const NodeSpec &spec, const List *filter, const Path *left,
                   const Path *right, Path *path) {
    // The fraction of the node's work, and of the left path's, that falls to one process. A partial path's
    // rows and costs are those of one process already.
    const double share =
        path->parallel_workers > 0 ? 1 / engine::parallel_divisor(path->parallel_workers) : 1;
    const double left_share = spec.divides_left ? share : 1;
    const double left_rows = std::min(left->rows, left->parent->rows) * left_share;
    path->rows = clamp_row_est(path->parent->rows * left_rows / left->parent->rows);

    QualCost conditions;
    cost_qual_eval(&conditions, list_concat_copy(spec.residual, filter), root);
    const Cost matching =
        cpu_operator_cost * static_cast<double>(spec.keys.size() + 3 * spec.bound.columns.size());
    const Cost reading_left = left->total_cost * (is_divisible(left) ? left_share : 1);
    const Cost running = (matching + conditions.per_tuple) * left_rows +
                         (cpu_tuple_cost + path->pathtarget->cost.per_tuple) * path->rows;
    path->startup_cost = conditions.startup + path->pathtarget->cost.startup;
    if (spec.merges) {
        const Cost grouping = spec.is_grouped ? cpu_operator_cost * left->rows : cost_of_partitioning(left);
        path->startup_cost += reading_left + grouping * left_share + matching * right->rows * share;
        if (!spec.is_self_join())
            path->startup_cost +=
                right->total_cost * (is_divisible(right) ? share : 1) + cost_of_partitioning(right) * share;
        if (spec.keeps_order)
            path->startup_cost += 2 * cpu_operator_cost * path->rows * std::log2(path->rows + 1);
        path->total_cost = path->startup_cost + running;
    } else {
        // Each process builds a table of its own, and they compete for processors and memory as they do.
        path->startup_cost +=
            (right->total_cost + (matching + cpu_tuple_cost) * right->rows) * (1 + path->parallel_workers);
        path->total_cost = path->startup_cost + reading_left + running;
        path->startup_cost += std::min(left->startup_cost, reading_left);
    }
    inherit_disabled_nodes(path, left);
    inherit_disabled_nodes(path, right);
}

} // namespace feature_ext::join
