// The rows of a self-join whose left child gives the columns of both sides. Each may be a row of either
// side, or of both.
#pragma once

#include "nodes/asof/execute/condition.h"
#include "nodes/asof/execute/entity_pairs.h"

namespace feature_ext::join {

class OneScan final : public PairedRows {
public:
    OneScan(const NodeSpec &spec, const JoinCondition &condition, BatchSource &input);

    void start() override { input_.start(); }
    const Batch *next() override;
    void close() override { input_.close(); }

    BatchPair separate(const Batch &entities) const override;

private:
    // Where one side's columns are among this class's, and which rows belong to that side.
    struct SideColumns {
        const JoinSide &side;
        Vector<int> columns;            // indexed by the side's own column numbers
        Vector<int> required = {};      // columns that are not NULL in the side's rows
        std::optional<int> filter = {}; // a column that is true in the side's rows

        Batch *rows_in(const Batch &entities) const;
        bool has_row(const Batch &entities, int64 row) const;
        bool has_all_rows(const Batch &entities) const;
        void keep_rows(const Batch &entities, Batch &own) const;
        void keep_paged_rows(const Batch &entity, Batch &own) const;
    };

    int add_column(int source);
    int column_of(int source);

    const JoinCondition &condition_;
    BatchSource &input_;
    Vector<int> input_columns_; // the input's column for each of ours
    SideColumns left_;
    SideColumns right_;
    Batch output_;
};

} // namespace feature_ext::join
