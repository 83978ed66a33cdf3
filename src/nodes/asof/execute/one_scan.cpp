#include "nodes/asof/execute/one_scan.h"

#include "engine/vector/paged_column.h"

namespace feature_ext::join {

OneScan::OneScan(const NodeSpec &spec, const JoinCondition &condition, BatchSource &input)
    : condition_(condition), input_(input), left_{condition.left, Vector<int>(condition.left.types.size())},
      right_{condition.right, Vector<int>(condition.right.types.size())} {
    Assert(spec.is_self_join() && !condition.left_number);
    for (const engine::EntityKey::Part &part : condition.left.key.parts())
        key_.add(add_column(part.column), part.equality);
    for (const int column : condition.left.columns)
        left_.columns[column] = column_of(column);
    for (const int column : condition.right.columns)
        right_.columns[column] = column_of(spec.right_in_left[column]);
    for (const int column : spec.required_columns())
        right_.required.push_back(column_of(spec.right_in_left[column]));
    if (spec.right_filter != NodeSpec::no_column)
        right_.filter = column_of(spec.right_filter);
    if (spec.left_filter != NodeSpec::no_column)
        left_.filter = column_of(spec.left_filter);
    output_.columns.resize(input_columns_.size());
}

int OneScan::add_column(int source) {
    input_columns_.push_back(source);
    types_.push_back(condition_.left.types[source]);
    return static_cast<int>(input_columns_.size()) - 1;
}

// Adds the column if it is new.
int OneScan::column_of(int source) {
    Assert(source != NodeSpec::no_column);
    const auto found = std::ranges::find(input_columns_, source);
    return found != input_columns_.end() ? static_cast<int>(found - input_columns_.begin())
                                         : add_column(source);
}

const Batch *OneScan::next() {
    const Batch *batch = input_.next();
    if (batch == nullptr)
        return nullptr;
    output_.rows = batch->rows;
    output_.position = batch->position;
    std::ranges::transform(input_columns_, output_.columns.begin(),
                           [batch](int source) { return batch->columns[source]; });
    return &output_;
}

bool OneScan::SideColumns::has_row(const Batch &entities, int64 row) const {
    if (filter) {
        const NullableDatum passes = entities.columns[*filter][row];
        if (passes.isnull || !DatumGetBool(passes.value))
            return false;
    }
    return std::ranges::none_of(required, [&](int column) { return entities.columns[column][row].isnull; });
}

bool OneScan::SideColumns::has_all_rows(const Batch &entities) const {
    if (filter)
        return false;
    if (required.empty())
        return true;
    if (entities.resident())
        return std::ranges::none_of(required, [&](int column) {
            return memchr(entities.columns[column].nulls, true, entities.rows) != nullptr;
        });
    int64 row = 0;
    while (row < entities.rows && has_row(entities, row))
        ++row;
    return row == entities.rows;
}

void OneScan::SideColumns::keep_rows(const Batch &entities, Batch &own) const {
    bool *is_kept = make_array<bool>(CurrentMemoryContext, entities.rows);
    std::fill_n(is_kept, entities.rows, true);
    if (filter)
        engine::for_each_row(entities.rows, [is_kept, passes = entities.columns[*filter]](int64 row) {
            is_kept[row] = !passes.nulls[row] && DatumGetBool(passes.values[row]);
        });
    for (const int column : required) {
        if (const bool *nulls = entities.columns[column].nulls; memchr(nulls, true, entities.rows) != nullptr)
            engine::for_each_row(entities.rows,
                                 [=](int64 row) { is_kept[row] = is_kept[row] && !nulls[row]; });
    }

    RowList kept(entities.rows);
    int64 count = 0;
    for (int64 row = 0; const int64 end : entities.entity_ends) {
        for (; row < end; ++row) {
            kept.rows[count] = static_cast<uint32>(row);
            count += static_cast<int64>(is_kept[row]);
        }
        kept.ends.push_back(count);
    }
    own.rows = kept.count = count;
    own.entity_ends = kept.ends;
    for (const int column : side.columns)
        own.columns[column] = kept(own.columns[column]);
}

void OneScan::SideColumns::keep_paged_rows(const Batch &entity, Batch &own) const {
    Assert(entity.entity_ends.size() == 1);
    Vector<engine::PagedColumn *> kept(side.types.size());
    for (const int column : side.columns)
        kept[column] = make<engine::PagedColumn>(entity.pages, side.types[column]);
    own.rows = 0;
    engine::for_each_row(entity.rows, [&](int64 row) {
        if (!has_row(entity, row))
            return;
        for (const int column : side.columns)
            kept[column]->append(own.columns[column][row]);
        ++own.rows;
    });
    own.entity_ends = {make<int64>(own.rows), 1};
    for (const int column : side.columns)
        own.columns[column] = kept[column]->finish();
}

Batch *OneScan::SideColumns::rows_in(const Batch &entities) const {
    auto *own = make<Batch>(entities);
    own->columns.assign(side.types.size(), Column{});
    for (const int column : side.columns)
        own->columns[column] = entities.columns[columns[column]];
    if (has_all_rows(entities))
        return own;
    if (entities.resident())
        keep_rows(entities, *own);
    else
        keep_paged_rows(entities, *own);
    return own;
}

BatchPair OneScan::separate(const Batch &entities) const {
    return {left_.rows_in(entities), right_.rows_in(entities)};
}

} // namespace feature_ext::join
