// An external merge sort whose runs are segments. Half of its memory is for the rows. The rest is for arrays
// that grow, and for ordering and writing the rows.
#include "index/rows/sorter.h"

#include "index/format/segment_writer.h"
#include "index/rows/merger.h"
#include "pg/expressions.h"

namespace feature_ext::index {
namespace {

using engine::block_rows;

// With less memory, the runs would be smaller than the buffers that read them.
constexpr size_t least_bytes = size_t{256} * 1024;
constexpr size_t bytes_to_read_run = size_t{512} * 1024;

// Sorts in a way that can be cancelled.
template <typename Item, typename Less>
void sort_items(Vector<Item> &items, const Less &less) {
    std::ranges::sort(items, [&less](const Item &left, const Item &right) {
        CHECK_FOR_INTERRUPTS();
        return less(left, right);
    });
}

engine::EntityLayout layout_of(const Schema &schema) {
    auto *key = make<engine::EntityKey>();
    for (int column = 0; column < schema.entity_columns(); ++column)
        key->add(column, schema.equality(column));
    return {schema.types().first(schema.hash_column()), schema.hash_column(), key, nullptr, 0, block_rows};
}

} // namespace

Sorter::Sorter(const Schema &schema, size_t bytes, const NullableDatum *entity)
    : schema_(schema), entity_(entity), bytes_(std::max(bytes, least_bytes)),
      most_runs_(std::clamp<size_t>(bytes / bytes_to_read_run, 4, 64)), layout_(layout_of(schema)),
      pending_(schema.types().size()) {
    for (int column = 0; column <= schema.hash_column(); ++column)
        arrays_.push_back(pending_.write(column));
}

void Sorter::add(const Datum *values, const bool *nulls, RowAddress address) {
    for (int column = 0; entity_ != nullptr && column < schema_.entity_columns(); ++column) {
        NullableDatum value{values[column], nulls[column]};
        schema_.equality(column).detoast(&value.value, &value.isnull, 1);
        if (!schema_.equality(column).same(value, entity_[column]))
            return;
    }
    const int64 row = pending_.batch.rows++;
    for (int column = 0; column < schema_.columns(); ++column) {
        const ValueType &type = schema_.types()[column];
        Datum value = nulls[column] ? 0 : values[column];
        if (!nulls[column] && !type.by_value) {
            Pointer plain = type.length == -1 ? reinterpret_cast<Pointer>(PG_DETOAST_DATUM_PACKED(value))
                                              : DatumGetPointer(value);
            value = arena_.copy(PointerGetDatum(plain), type);
            if (plain != DatumGetPointer(values[column]))
                pfree(plain);
        }
        arrays_[column].set(row, {value, nulls[column]});
    }
    arrays_[schema_.address_column()].set(row, not_null(address));
    ++rows_;
    if (pending_.batch.rows < block_rows && arena_.used() < engine::block_bytes)
        return;

    store_pending();
    if (store_->bytes() + dictionaries_->bytes() < bytes_ / 2 && store_->rows() < PG_INT32_MAX / 2)
        return;
    write_store(false);
    while (runs_.size() >= most_runs_ && runs_[runs_.size() - most_runs_].merges == runs_.back().merges)
        merge_last(most_runs_);
}

void Sorter::store_pending() {
    if (store_ == nullptr) {
        const MemoryScope scope(store_memory_);
        dictionaries_ = make<engine::ValueDictionaries>(layout_, bytes_);
        store_ = make<engine::RowStore>(layout_, *dictionaries_, bytes_ / 2);
    }
    reset_memory(scratch_);
    const MemoryScope scope(scratch_);
    store_->add(pending_.batch);
    pending_.batch.rows = 0;
    arena_.reset();
}

template <typename Fill>
Sorter::SortRun Sorter::write_run(bool in_memory, int merges, const Fill &fill) {
    SortRun run{new_context(memory_, "event index run"), nullptr, {}, merges};
    MemoryContext writing = new_context(run.memory, "event index writer");
    {
        const MemoryScope scope(run.memory);
        run.blobs = make<TemporaryBlobs>(in_memory);
        MemoryContextSwitchTo(writing);
        SegmentWriter &writer = *make<SegmentWriter>(schema_, *run.blobs, bytes_ / 4 / most_runs_);
        fill(writer);
        run.footer = writer.finish();
    }
    MemoryContextDelete(writing);
    return run;
}

Vector<Sorter::Entity> Sorter::sorted_entities() const {
    using Key = std::array<NullableDatum, INDEX_MAX_KEYS>;
    const auto read_key = [this](uint32 group, Key &key) {
        for (int column = 0; column < schema_.entity_columns(); ++column)
            key[column] = store_->key_of(group, column);
        return key.data();
    };
    Vector<Entity> entities(store_->groups());
    const MemoryScope scope(scratch_);
    Key key;
    Key other;
    engine::for_each_row(std::ssize(entities), [&](int64 group) {
        reset_memory(scratch_);
        entities[group] = {schema_.hash(read_key(group, key)), static_cast<uint32>(group)};
    });
    sort_items(entities, [&](Entity left, Entity right) {
        if (left.hash != right.hash)
            return left.hash < right.hash;
        reset_memory(scratch_);
        return schema_.compare(read_key(left.group, key), read_key(right.group, other)) < 0;
    });
    return entities;
}

void Sorter::sort_rows(Entity entity, Vector<SortedRow> &rows) const {
    const int64 first = store_->first_row_of(entity.group);
    rows.resize(store_->first_row_of(entity.group + 1) - first);
    for (int64 row = first; SortedRow & sorted : rows) {
        sorted = {schema_.time_of(store_->value(schema_.time_column(), row)),
                  store_->value(schema_.address_column(), row).value, row};
        ++row;
    }
    if (!std::ranges::is_sorted(rows))
        sort_items(rows, std::less());
}

// The rows pass through `pending_`, which is empty.
void Sorter::copy_store_to(SegmentWriter &writer) {
    int64 &count = pending_.batch.rows;
    Assert(count == 0);
    size_t bytes = 0;
    Vector<SortedRow> rows;
    for (const Entity entity : sorted_entities()) {
        sort_rows(entity, rows);
        for (const SortedRow &sorted : rows) {
            for (int column = 0; column < schema_.columns(); ++column) {
                const NullableDatum value = store_->value(column, sorted.row);
                const ValueType &type = schema_.types()[column];
                arrays_[column].set(count, value);
                bytes += type.by_value || value.isnull ? 0 : type.size_of(value.value);
            }
            arrays_[schema_.address_column()].set(count, not_null(sorted.address));
            arrays_[schema_.hash_column()].set(count, not_null(entity.hash));
            if (++count < block_rows && bytes < engine::block_bytes)
                continue;
            CHECK_FOR_INTERRUPTS();
            writer.add(pending_.batch);
            count = 0;
            bytes = 0;
        }
    }
    writer.add(pending_.batch);
    count = 0;
}

// Empties the store into a new run.
void Sorter::write_store(bool in_memory) {
    store_->group();
    runs_.push_back(write_run(in_memory, 0, [this](SegmentWriter &writer) { copy_store_to(writer); }));
    store_ = nullptr;
    MemoryContextReset(store_memory_);
}

MergeInput Sorter::open(const SortRun &run) const {
    return {make<Segment>(schema_, *run.blobs, run.footer)};
}

void Sorter::merge_last(size_t count) {
    const std::span<const SortRun> merged = std::span(runs_).last(count);
    const SortRun result = write_run(false, merged.front().merges + 1, [&](SegmentWriter &writer) {
        Vector<MergeInput> inputs;
        for (const SortRun &run : merged)
            inputs.push_back(open(run));
        merge_into(writer, schema_, inputs, [](int64 /*rows*/) {});
    });
    for (const SortRun &run : merged) {
        run.blobs->close();
        MemoryContextDelete(run.memory);
    }
    runs_.resize(runs_.size() - count);
    runs_.push_back(result);
}

void Sorter::finish(Vector<MergeInput> &inputs) {
    if (pending_.batch.rows > 0)
        store_pending();
    if (store_ != nullptr)
        write_store(true);
    while (runs_.size() > most_runs_)
        merge_last(std::min(most_runs_, runs_.size() - most_runs_ + 1));
    const MemoryScope scope(memory_);
    for (const SortRun &run : runs_)
        inputs.push_back(open(run));
}

void Sorter::close() {
    for (const SortRun &run : runs_)
        run.blobs->close();
}

} // namespace feature_ext::index
