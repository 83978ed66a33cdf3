#include "engine/aggregate/entity_rows.h"

namespace feature_ext::engine {

void EntityRows::start() {
    whole_ = nullptr;
    entities_.start();
}

void EntityRows::close() {
    whole_ = nullptr;
    entities_.close();
}

const Batch *EntityRows::next() {
    if (whole_ == nullptr || next_row_ == whole_->rows) {
        whole_ = entities_.next();
        next_row_ = 0;
    }
    if (whole_ == nullptr)
        return nullptr;

    output_.batch.rows = std::min<int64>(whole_->rows - next_row_, block_rows);
    if (whole_->resident()) {
        for (size_t column = 0; column < types_.size(); ++column)
            output_.batch.columns[column] = whole_->columns[column].from(next_row_);
    } else {
        copy_paged_rows();
    }
    next_row_ += output_.batch.rows;
    return &output_.batch;
}

// Copies the next rows of a batch that is on disk. The output ends early if the values are large.
void EntityRows::copy_paged_rows() {
    arena_.reset();
    int64 row = 0;
    for (; row < output_.batch.rows && arena_.used() < block_bytes; ++row) {
        for (int column = 0; const ValueType &type : types_) {
            const NullableDatum value = whole_->columns[column][next_row_ + row];
            output_.write(column++).set(row,
                                        value.isnull ? null_datum : not_null(arena_.copy(value.value, type)));
        }
    }
    output_.batch.rows = row;
}

} // namespace feature_ext::engine
