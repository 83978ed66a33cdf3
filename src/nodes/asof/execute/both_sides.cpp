#include "nodes/asof/execute/both_sides.h"

#include "engine/scan/divided_scan.h"

namespace feature_ext::join {
namespace {

// The rows of a paged column from some row on.
class LaterRows final : public engine::ValueSource {
public:
    LaterRows(const Column &column, int64 first) : column_(column), first_(first) {}

    NullableDatum read(int64 row) override { return column_[first_ + row]; }

private:
    Column column_;
    int64 first_;
};

int64 first_right_row(const Batch &entities, Span entity) {
    const Column is_right = entities.columns.back();
    while (!entity.empty()) {
        const int64 middle = entity.begin + entity.size() / 2;
        entity =
            DatumGetBool(is_right[middle].value) ? Span{entity.begin, middle} : Span{middle + 1, entity.end};
    }
    return entity.begin;
}

} // namespace

BothSides::BothSides(JoinCondition &condition, BatchSource &left, BatchSource &right)
    : condition_(condition), left_(left), right_(right) {
    lay_out_columns();
    output_ = make<engine::BatchBuffer>(types_.size());
    falses_.fill(block_rows, not_null(BoolGetDatum(false)));
    trues_.fill(block_rows, not_null(BoolGetDatum(true)));
    nulls_.fill(block_rows, null_datum);
}

void BothSides::add_column(ColumnOrigin origin, const ValueType &type) {
    origins_.push_back(origin);
    types_.push_back(type);
}

int BothSides::column_of(int ColumnOrigin::*side, int source) const {
    const auto found = std::ranges::find(origins_, source, side);
    return found != origins_.end() ? static_cast<int>(found - origins_.begin()) : none;
}

void BothSides::lay_out_columns() {
    for (const auto *left = condition_.left.key.parts().data();
         const auto &right : condition_.right.key.parts()) {
        key_.add(static_cast<int>(origins_.size()), right.equality);
        add_column({left++->column, right.column}, right.equality.type());
    }
    for (const int right : condition_.right.columns) {
        if (column_of(&ColumnOrigin::right, right) == none)
            add_column({none, right}, condition_.right.types[right]);
    }
    for (const int left : condition_.left.columns) {
        if (column_of(&ColumnOrigin::left, left) != none)
            continue;
        size_t column = 0;
        while (column < origins_.size() &&
               (origins_[column].left != none || types_[column].oid != condition_.left.types[left].oid))
            ++column;
        if (column < origins_.size())
            origins_[column].left = left;
        else
            add_column({left, none}, condition_.left.types[left]);
    }
    types_.push_back(ValueType::of(BOOLOID));
}

void BothSides::share(KeyFilter::Shared *shared) {
    filter_.share(shared);
    is_shared_ = shared != nullptr;
}

void BothSides::start() {
    filter_.begin();
    reads_left_ = true;
    left_rows_ = 0;
}

const Batch *BothSides::next() {
    if (!reads_left_)
        return next_right();
    if (const Batch *batch = next_left())
        return batch;
    reads_left_ = false;
    filter_.finish();
    right_.start();
    return next_right();
}

const Batch *BothSides::next_left() {
    const Batch *batch = put_back_ != nullptr ? std::exchange(put_back_, nullptr) : left_.next();
    if (batch == nullptr)
        return nullptr;
    CHECK_FOR_INTERRUPTS();
    reset_memory(scratch_);
    const MemoryScope scope(scratch_);
    filter_.add(condition_.left.key, *batch);
    for (int64 row = 0; condition_.left_number && row < batch->rows; ++row)
        numbers_.set(row, not_null(Int64GetDatum(left_rows_++)));
    fill_output(&ColumnOrigin::left, *batch, engine::first_rows(batch->rows));
    output_->batch.columns.back() = falses_.column();
    output_->batch.position = 0;
    return &output_->batch;
}

const Batch *BothSides::next_right() {
    while (const Batch *batch = right_.next()) {
        reset_memory(scratch_);
        const MemoryScope scope(scratch_);
        const engine::Selection rows = filter_.select(condition_.right.key, *batch);
        if (rows.empty())
            continue;
        fill_output(&ColumnOrigin::right, *batch, rows);
        output_->batch.columns.back() = trues_.column();
        // All left rows count as morsel 0. A gap after that keeps the two sides out of one run, so that the
        // left rows of every process come before any right row.
        output_->batch.position =
            is_shared_ ? batch->position + (int64{2} << engine::position_bits_in_morsel) : 0;
        return &output_->batch;
    }
    return nullptr;
}

void BothSides::fill_output(int ColumnOrigin::*side, const Batch &input, engine::Selection rows) {
    Batch &output = output_->batch;
    output.rows = std::ssize(rows);
    for (int column = 0; column < std::ssize(origins_); ++column) {
        const int source = origins_[column].*side;
        if (source == none)
            output.columns[column] = (types_[column].by_value ? falses_ : nulls_).column();
        else if (side == &ColumnOrigin::left && source == condition_.left_number)
            output.columns[column] = numbers_.column();
        else if (output.rows == input.rows)
            output.columns[column] = input.columns[source];
        else
            output_->select(column, input.columns[source], rows);
    }
}

template <typename Take>
Batch *BothSides::rows_of_side(int ColumnOrigin::*side, const Batch &entities, std::span<const int64> ends,
                               const Take &take) const {
    const JoinSide &own = side == &ColumnOrigin::left ? condition_.left : condition_.right;
    auto *batch = make<Batch>(entities);
    batch->rows = ends.empty() ? 0 : ends.back();
    batch->entity_ends = ends;
    batch->columns.assign(own.types.size(), Column{});
    for (const int source : own.columns)
        batch->columns[source] = take(entities.columns[column_of(side, source)]);
    return batch;
}

BatchPair BothSides::separate(const Batch &entities) const {
    if (!entities.resident())
        return separate_paged(entities);
    RowList left(entities.rows);
    RowList right(entities.rows);
    for (int64 begin = 0; const int64 end : entities.entity_ends) {
        const int64 middle = first_right_row(entities, {begin, end});
        if (begin < middle && (middle < end || condition_.keeps_unmatched)) {
            left.add_entity(begin, middle);
            right.add_entity(middle, end);
        }
        begin = end;
    }
    return {rows_of_side(&ColumnOrigin::left, entities, left.ends, left),
            rows_of_side(&ColumnOrigin::right, entities, right.ends, right)};
}

BatchPair BothSides::separate_paged(const Batch &entity) const {
    Assert(entity.entity_ends.size() == 1);
    const int64 middle = first_right_row(entity, {0, entity.rows});
    const auto later_rows = [middle](const Column &column) {
        return Column{.source = make<LaterRows>(column, middle)};
    };
    return {rows_of_side(&ColumnOrigin::left, entity, {make<int64>(middle), 1}, std::identity()),
            rows_of_side(&ColumnOrigin::right, entity, {make<int64>(entity.rows - middle), 1}, later_rows)};
}

} // namespace feature_ext::join
