// The merge method, for a right side of any size. Within an entity each side is sorted, unless it is in order
// already, and both are walked from the end. Each left row then admits no more than the one before it, so a
// right row that one refuses is never needed again.
#pragma once

#include "nodes/asof/execute/entity_pairs.h"
#include "nodes/asof/execute/output.h"

namespace feature_ext::join {

class Merge final : public engine::BatchSource {
public:
    // If the left rows are numbered, that column follows the scan tuple's.
    Merge(const JoinCondition &condition, EntityPairs &input);

    void start() override;
    const Batch *next() override;
    void close() override;

private:
    bool load_entities();
    void match_entities();
    void match_paged_rows();
    int64 match(Span left, Span right, int64 *matches) const;

    const JoinCondition &condition_;
    EntityPairs &input_;
    OutputBuilder output_;

    const Batch *left_ = nullptr;
    const Batch *right_ = nullptr;
    int64 *matches_ = nullptr; // the match of each left row in `matched_`
    Span matched_{};           // earlier left rows have yet to be matched
    int64 next_row_ = 0;       // the first of them that has not been given out
    int64 right_end_ = 0;      // in a paged entity, of the right rows that are still needed
};

} // namespace feature_ext::join
