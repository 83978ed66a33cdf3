// Concatenates two scans: all left rows and then all right rows, in one layout.
//
// A column may hold a left value in left rows and a right value in right rows,
// so that a row is no wider than its wider side. The last column is true in right rows.
#pragma once

#include "nodes/asof/execute/condition.h"
#include "nodes/asof/execute/entity_pairs.h"
#include "nodes/asof/execute/key_filter.h"

namespace feature_ext::join {

class BothSides final : public PairedRows {
public:
    // The caller starts and closes the left side. This class does so for the right side.
    BothSides(JoinCondition &condition, BatchSource &left, BatchSource &right);

    // Makes a batch that the caller has already read from the left side the next to be given.
    void put_back(const Batch *left) { put_back_ = left; }
    // Shares the key filter among the processes of a parallel merge. Null ends the sharing.
    void share(KeyFilter::Shared *shared);

    void start() override;
    const Batch *next() override;
    void close() override { right_.close(); }

    BatchPair separate(const Batch &entities) const override;

private:
    static constexpr int none = -1;

    // The left and the right column that one of the combined columns holds. Either may be `none`.
    struct ColumnOrigin {
        int left;
        int right;
    };

    void lay_out_columns();
    int column_of(int ColumnOrigin::*side, int source) const;
    void add_column(ColumnOrigin origin, const ValueType &type);
    const Batch *next_left();
    const Batch *next_right();
    void fill_output(int ColumnOrigin::*side, const Batch &input, engine::Selection rows);
    BatchPair separate_paged(const Batch &entity) const;
    template <typename Take>
    Batch *rows_of_side(int ColumnOrigin::*side, const Batch &entities, std::span<const int64> ends,
                        const Take &take) const;

    JoinCondition &condition_;
    BatchSource &left_;
    BatchSource &right_;
    Vector<ColumnOrigin> origins_;
    engine::BatchBuffer *output_;
    engine::ColumnArrays numbers_{CurrentMemoryContext, block_rows};
    // Constant columns, for those that a side does not have and for the last column.
    engine::ColumnArrays falses_{CurrentMemoryContext, block_rows};
    engine::ColumnArrays trues_{CurrentMemoryContext, block_rows};
    engine::ColumnArrays nulls_{CurrentMemoryContext, block_rows};
    MemoryContext scratch_ = new_context(CurrentMemoryContext, "LastJoin keys");

    KeyFilter &filter_ = *make<KeyFilter>();
    bool is_shared_ = false;
    const Batch *put_back_ = nullptr;
    bool reads_left_ = true;
    int64 left_rows_ = 0;
};

} // namespace feature_ext::join
