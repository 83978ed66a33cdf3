// The common state of a CustomScan that makes its scan tuples in batches. A parent node of this extension
// takes the batches as they are, through PlanScan. Any other parent gets one row at a time.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <nodes/execnodes.h>
#include <nodes/extensible.h>
}

namespace feature_ext::engine {

struct BatchNode {
    class RowReader;

    // Serves as the node's CreateCustomScanState. `State` is a BatchNode, or has one as its first member.
    template <typename State, const CustomExecMethods &methods>
    static Node *create(CustomScan * /*scan*/) {
        auto *node = reinterpret_cast<BatchNode *>(make<State>());
        NodeSetTag(node, T_CustomScanState);
        node->base.methods = &methods;
        return reinterpret_cast<Node *>(node);
    }
    // Initializes a child plan, which is only ever read forwards.
    static PlanState *init_child(Plan *child, EState *executor, int flags);
    // Serves as the node's ExecCustomScan. It applies the node's filter and target list.
    static TupleTableSlot *next_row(CustomScanState *node);
    // Returns null unless the node is a BatchNode.
    static BatchNode *of(PlanState *node);

    // Call this from the node's ReScanCustomScan.
    void rescan() {
        batch = nullptr;
        rows_taken = rows = 0;
        has_started = false;
    }

    // The part of the node's filter that its source does not apply.
    List *remaining_filter() const { return source_filters ? NIL : base.ss.ps.plan->qual; }

    CustomScanState base;
    // The source's batches need only have the columns that the remaining filter and the target list read.
    BatchSource *source;
    bool source_filters;
    // More columns that the source may leave out, because the parent ignores them. It is set before start().
    const Bitmapset *ignored_columns;

    // The state of next_row().
    RowReader *reader;
    const Batch *batch;
    int64 rows;
    int64 rows_taken;
    bool has_started;
};

} // namespace feature_ext::engine
