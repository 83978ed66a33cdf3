#include "join/execute/joiner.h"

namespace feature_ext::join {
namespace {

// Three sorts run at once, and the first of them takes over the rows of a full table.
size_t sort_limit() {
    return get_hash_memory_limit() / 4;
}

size_t table_limit() {
    return get_hash_memory_limit() - sort_limit();
}

} // namespace

Joiner::Joiner(const NodeSpec &spec, ScanState *node, PlanState *left, PlanState *right)
    : left_(left, false), right_(right, false), condition_(spec, node, left_.types(), right_.types()),
      right_block_(right_.types().size()) {}

bool Joiner::read_hashed(window::Input &input, window::EntityKey &key, RowBlock &block) {
    CHECK_FOR_INTERRUPTS();
    reset_memory(scratch_);
    if (!input.read(block)) {
        input.close();
        return false;
    }
    key.hash(block);
    return true;
}

// False if the right side does not fit.
bool Joiner::load_table() {
    {
        const MemoryScope scope(table_memory_);
        table_ = make<RightTable>(condition_);
    }
    do {
        statistics_.table_bytes = std::max(statistics_.table_bytes, table_->bytes());
        if (!read_hashed(right_, condition_.right_key, right_block_)) {
            table_->finish();
            return true;
        }
        table_->add(right_block_);
    } while (!table_->exceeds(table_limit()));
    return false;
}

void Joiner::move_table_to_merge() {
    {
        const MemoryScope scope(merge_memory_);
        merge_ = make<Merge>(condition_, sort_limit());
    }
    RowBlock &block = right_block_;
    for (const RightTable::Row *stored = table_->last_added(); stored != nullptr;) {
        for (block.rows = 0; stored != nullptr && block.rows < RowBlock::capacity;
             stored = stored->previous, ++block.rows) {
            for (int column = 0; column < std::ssize(block.columns); ++column)
                block.columns[column].set(block.rows, (*stored)[column]);
        }
        reset_memory(scratch_);
        condition_.right_key.hash(block);
        for (int row = 0; row < block.rows; ++row)
            merge_->add_right({block, row}, condition_.right_key.hash_of(row));
    }
    table_ = nullptr;
    MemoryContextReset(table_memory_);
}

// The left side goes first, so that a few left rows do not cost a sort of the whole right side.
void Joiner::merge_rest(RowBlock &left_block) {
    while (read_hashed(left_, condition_.left_key, left_block)) {
        for (int row = 0; row < left_block.rows; ++row)
            merge_->add_left({left_block, row}, condition_.left_key.hash_of(row));
    }
    while (read_hashed(right_, condition_.right_key, right_block_)) {
        for (int row = 0; row < right_block_.rows; ++row) {
            const uint64 hash = condition_.right_key.hash_of(row);
            if (merge_->may_be_wanted(hash) && condition_.can_match({right_block_, row}))
                merge_->add_right({right_block_, row}, hash);
        }
    }
    merge_->match(scratch_);
    statistics_.has_merged = true;
}

// Adds the right's columns to a block of left rows.
void Joiner::probe(RowBlock &block) const {
    const RightTable::Row *matches[RowBlock::capacity];
    table_->probe(block, matches);
    const size_t left_width = condition_.left_types.size();
    if (!condition_.spec.keeps_unmatched) {
        for (RowBlock::Values &column : block.columns.first(left_width)) {
            for (int row = 0, kept = 0; row < block.rows; kept += static_cast<int>(matches[row++] != nullptr))
                column.set(kept, column[row]);
        }
        block.rows = static_cast<int>(std::remove(matches, matches + block.rows, nullptr) - matches);
    }
    for (int column = 0; column < condition_.outputs; ++column) {
        RowBlock::Values &target = block.columns[left_width + column];
        for (int row = 0; row < block.rows; ++row)
            target.set(row, matches[row] != nullptr ? (*matches[row])[column] : null_datum);
    }
}

bool Joiner::read(RowBlock &block) {
    const bool is_first = !std::exchange(is_started_, true);
    if (is_first) {
        left_.start();
        if (table_ == nullptr)
            right_.start();
    }
    const MemoryScope scope(scratch_);
    if (is_first && table_ == nullptr && !load_table()) {
        move_table_to_merge();
        merge_rest(block);
    }
    if (merge_ != nullptr)
        return merge_->read(block);
    do {
        if (!read_hashed(left_, condition_.left_key, block))
            return false;
        probe(block);
    } while (block.rows == 0);
    return true;
}

void Joiner::reset(bool right_has_changed) {
    is_started_ = false;
    left_.close();
    right_.close();
    if (merge_ != nullptr)
        std::exchange(merge_, nullptr)->end();
    MemoryContextReset(merge_memory_);
    if (right_has_changed) {
        table_ = nullptr;
        MemoryContextReset(table_memory_);
    }
}

} // namespace feature_ext::join
