// One LastJoin: reads the children, and gives blocks of scan tuples.
#pragma once

#include "join/execute/merge.h"
#include "join/execute/right_table.h"
#include "window/load/input.h"

namespace feature_ext::join {

class Joiner final : public window::RowSource {
public:
    struct Statistics {
        size_t table_bytes = 0;
        bool has_merged = false;
    };

    Joiner(const NodeSpec &spec, ScanState *node, PlanState *left, PlanState *right);

    bool read(RowBlock &block) override;
    bool sift(window::Sieve *sieve, int column) override {
        return column < std::ssize(left_.types()) && left_.sift(sieve, column);
    }
    // Starts over. A hash table is kept unless the right side's rows have changed.
    void reset(bool right_has_changed);
    Statistics statistics() const { return statistics_; }

private:
    bool read_hashed(window::Input &input, window::EntityKey &key, RowBlock &block);
    bool load_table();
    void move_table_to_merge();
    void merge_rest(RowBlock &left_block);
    void probe(RowBlock &block) const;

    window::Input left_;
    window::Input right_;
    Condition condition_;
    RowBlock right_block_;
    MemoryContext table_memory_ = new_context(CurrentMemoryContext, "LastJoin table");
    MemoryContext merge_memory_ = new_context(CurrentMemoryContext, "LastJoin merge");
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "LastJoin block");
    RightTable *table_ = nullptr;
    Merge *merge_ = nullptr;
    bool is_started_ = false;
    Statistics statistics_;
};

} // namespace feature_ext::join
