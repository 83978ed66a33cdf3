// Makes batches of scan tuples from left rows and their matches. A column that nothing reads is NULL.
#pragma once

#include "nodes/asof/execute/condition.h"

namespace feature_ext::join {

class OutputBuilder {
public:
    // With `has_numbers`, the left rows' numbers follow the scan tuple's columns.
    OutputBuilder(const JoinCondition &condition, bool has_numbers);

    // `matches` are those of the left rows from `first` on. Takes as many as fit in one batch, which may turn
    // out empty, and returns their number.
    int64 write(const Batch &left, int64 first, std::span<const int64> matches, const Batch &right);
    const Batch &batch() const { return buffer_.batch; }

private:
    struct CopiedColumn {
        int column;
        int source;
        ValueType type;
        engine::Code *codes = nullptr; // dictionary codes; only for a right column
    };

    int64 write_paged(const Batch &left, int64 first, std::span<const int64> matches, const Batch &right);
    void gather(const CopiedColumn &target, const Column &source, std::span<const int64> matches,
                bool all_match);

    bool keeps_unmatched_;
    Vector<CopiedColumn> left_;
    Vector<CopiedColumn> right_;
    engine::BatchBuffer buffer_;
    ValueArena arena_{CurrentMemoryContext};
};

} // namespace feature_ext::join
