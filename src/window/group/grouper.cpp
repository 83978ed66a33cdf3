#include "window/group/grouper.h"

#include "pg/expressions.h"

namespace feature_ext::window {
namespace {

// Enough rows to spread the cost of starting a batch; few enough to stay in the processor's cache.
constexpr int64 usual_batch_rows = 1024;

MemoryContext new_batch_memory(MemoryContext parent, size_t bytes_per_row) {
    const size_t usual = std::min(2 * usual_batch_rows * bytes_per_row, get_hash_memory_limit() / 8);
    const size_t first_block = MAXALIGN(std::clamp<size_t>(usual, BLCKSZ, ALLOCSET_DEFAULT_MAXSIZE));
    return AllocSetContextCreate(parent, "FeatureWindow batch", first_block, ALLOCSET_DEFAULT_INITSIZE,
                                 ALLOCSET_DEFAULT_MAXSIZE);
}

} // namespace

Grouper::Grouper(const Layout &layout)
    : layout_(layout), batch_memory_(new_batch_memory(memory_, layout.bytes_per_row)),
      block_(layout.types.size()) {
    if (layout.key->parts().size() == 1)
        sieve_ = make<ShareSieve>(layout.key->parts().front().equality);
}

void Grouper::load(RowSource &input, Shares shares, double expected_rows) {
    reset();
    limit_ = get_hash_memory_limit();
    if (sieve_ != nullptr) {
        sieve_->take(shares);
        if (input.sift(shares.are_all() ? nullptr : sieve_, layout_.key->parts().front().column))
            shares = {};
    }
    load_store({input, shares, expected_rows, 0, layout_.key->parts().empty()});
}

bool Grouper::read_hashed(RowSource &source, Shares shares, RowBlock &block) {
    do {
        CHECK_FOR_INTERRUPTS();
        {
            const MemoryScope scope(spill_memory_); // where a file allocates its buffer
            if (!source.read(block))
                return false;
        }
        reset_memory(block_memory_);
        const MemoryScope scope(block_memory_);
        layout_.key->hash(block);
        if (!shares.are_all())
            layout_.key->keep_shares(block, shares);
    } while (block.rows == 0);
    return true;
}

void Grouper::load_store(const Origin &origin) {
    {
        // The last quarter is for evaluating batches.
        const MemoryScope scope(store_memory_);
        store_ =
            make<RowStore>(layout_.types, *layout_.key, layout_.coded, limit_ / 4 * 3, origin.expected_rows);
    }
    ++stores_;
    next_entity_ = 0;

    bool overflowed = false;
    while (!overflowed && read_hashed(origin.source, origin.shares, block_)) {
        const MemoryScope scope(block_memory_);
        store_->add(block_);
        // A store that holds a few blocks is never split: at a tiny limit that would not end.
        overflowed = store_->rows() > 2 * RowBlock::capacity ? store_->full() : store_->bytes() > 16 * limit_;
    }
    store_->group();
    statistics_.peak_memory = std::max(statistics_.peak_memory, store_->bytes());
    if (!overflowed)
        return;

    if (origin.one_entity) {
        StoredRows stored(*store_, 0, store_->rows());
        ready_ = paged_batch(stored, &origin);
        ready_->spare_bytes = limit_;
    } else {
        split(origin);
    }
    drop_store();
}

int Grouper::files_for(const Origin &origin) const {
    // Aim at files that half fill the store. Each takes a buffer while it is written.
    const double wanted = 2 * origin.expected_rows / static_cast<double>(store_->rows());
    const double affordable = static_cast<double>(limit_) / (8 * BLCKSZ);
    return static_cast<int>(std::clamp(std::min(std::max(wanted, 8.0), affordable), 4.0, 1024.0));
}

void Grouper::split(const Origin &origin) {
    size_t largest = 0;
    const auto size_of = [this](size_t entity) {
        return store_->entity_begin(entity + 1) - store_->entity_begin(entity);
    };
    for (size_t entity = 1; entity < store_->entities(); ++entity)
        largest = size_of(entity) > size_of(largest) ? entity : largest;
    StoredRows first_of_largest(*store_, store_->entity_begin(largest), store_->entity_begin(largest) + 1);
    read_hashed(first_of_largest, {}, block_);

    const MemoryScope scope(spill_memory_);
    if (tapes_ == nullptr)
        tapes_ = LogicalTapeSetCreate(true, nullptr, -1);
    SpillSet files(tapes_, layout_.types, *layout_.key, block_, files_for(origin), origin.depth + 1);
    const auto copy_to_files = [&](RowSource &source, Shares shares) {
        while (read_hashed(source, shares, block_)) {
            const MemoryScope comparing(block_memory_);
            files.add(block_);
        }
    };
    StoredRows stored(*store_, 0, store_->rows());
    copy_to_files(stored, {});
    drop_store();
    copy_to_files(origin.source, origin.shares);

    statistics_.files -= std::ssize(pending_);
    files.finish(pending_);
    statistics_.files += std::ssize(pending_);
}

void Grouper::load_next_file() {
    SpillFile *file = pending_.back();
    pending_.pop_back();
    file->start_reading(&file_values_);
    load_store({*file, {}, static_cast<double>(file->rows()), file->depth(), file->one_entity()});
    file->close();
}

Batch *Grouper::next_batch() {
    if (ready_ == nullptr)
        drop_batch();
    while (ready_ == nullptr) {
        if (store_ != nullptr && store_->entity_begin(next_entity_) < store_->rows())
            return batch_from_store();
        drop_store();
        if (pending_.empty())
            return nullptr;
        load_next_file();
    }
    return std::exchange(ready_, nullptr);
}

Batch *Grouper::new_batch(size_t spare_bytes) {
    auto *batch = make<Batch>();
    batch->columns.resize(layout_.batch_width);
    batch->spare_bytes = spare_bytes;
    batch->memory = batch_memory_;
    batch->number = ++batches_;
    batch->dictionary_memory = store_memory_;
    batch->dictionary_number = stores_;
    return batch;
}

Batch *Grouper::batch_from_store() {
    const size_t spare = std::max(limit_ - std::min(limit_, store_->bytes()), limit_ / 8);
    const int64 most_rows = std::max<int64>(static_cast<int64>(spare / layout_.bytes_per_row), 64);
    const int64 begin = store_->entity_begin(next_entity_);

    const MemoryScope scope(batch_memory_);
    auto &ends = *make<Vector<int64>>();
    int64 rows = 0;
    while (next_entity_ < store_->entities() && rows < usual_batch_rows) {
        const int64 with_next = store_->entity_begin(next_entity_ + 1) - begin;
        if (rows > 0 && with_next > most_rows)
            break;
        ++next_entity_;
        if (with_next > rows)
            ends.push_back(rows = with_next);
    }

    if (rows > most_rows) {
        StoredRows stored(*store_, begin, begin + rows);
        Batch *batch = paged_batch(stored, nullptr);
        batch->spare_bytes = spare;
        return batch;
    }

    Batch *batch = new_batch(std::max(spare - std::min(spare, rows * layout_.bytes_per_row), limit_ / 8));
    batch->rows = rows;
    batch->entity_ends = ends;
    batch->may_be_last = begin + rows == store_->rows();
    store_->prefetch(next_entity_ - 1);
    for (int column = 0; column < std::ssize(layout_.types); ++column)
        batch->columns[column] = store_->gather(column, begin, rows, batch_memory_);
    return batch;
}

Batch *Grouper::paged_batch(RowSource &stored, const Origin *rest) {
    const MemoryScope scope(batch_memory_);
    Batch *batch = new_batch(0);
    batch->pages = &pages_;
    Vector<PagedColumn *> columns;
    for (const ValueType &type : layout_.types)
        columns.push_back(make<PagedColumn>(&pages_, type));

    const auto append_all = [&](RowSource &source, Shares shares) {
        while (read_hashed(source, shares, block_)) {
            for (size_t column = 0; column < columns.size(); ++column) {
                for (int row = 0; row < block_.rows; ++row)
                    columns[column]->append(block_.columns[column][row]);
            }
            batch->rows += block_.rows;
        }
    };
    append_all(stored, {});
    if (rest != nullptr)
        append_all(rest->source, rest->shares);

    for (size_t column = 0; column < columns.size(); ++column)
        batch->columns[column] = columns[column]->finish();
    batch->entity_ends = {make<int64>(batch->rows), 1};
    ++statistics_.paged_entities;
    return batch;
}

void Grouper::move_results_to_disk(Batch &batch) {
    batch.pages = &pages_;
    batch.number = ++batches_;
}

Grouper::Statistics Grouper::statistics() {
    const size_t tape_bytes = tapes_ != nullptr ? LogicalTapeSetBlocks(tapes_) * BLCKSZ : 0;
    statistics_.peak_disk = std::max(statistics_.peak_disk, tape_bytes + pages_.bytes());
    return statistics_;
}

void Grouper::drop_batch() {
    statistics();
    pages_.close();
    MemoryContextReset(batch_memory_);
}

void Grouper::drop_store() {
    store_ = nullptr;
    MemoryContextReset(store_memory_);
}

void Grouper::reset() {
    ready_ = nullptr;
    drop_batch();
    drop_store();
    if (tapes_ != nullptr)
        LogicalTapeSetClose(std::exchange(tapes_, nullptr));
    pending_.clear();
    MemoryContextReset(spill_memory_);
}

} // namespace feature_ext::window
