// Hash partitioning by entity. Half of the memory limit is for the store, an eighth for the
// ValueDictionaries, and a quarter for evaluating batches. Runs stay in memory as far as the store and the
// dictionaries leave their five eighths unused.
#include "engine/partition/partitioner.h"

#include "engine/scan/divided_scan.h"
#include "pg/expressions.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::engine {
namespace {

// A larger store would miss the processor's cache more often than it saves in repeated keys.
constexpr size_t most_run_bytes = size_t{8} << 20;
constexpr size_t usual_partition_bytes = size_t{2} << 20;
// A store's rows are numbered in 32 bits.
constexpr int64 most_store_rows = PG_INT32_MAX / 2;

size_t what_is_left(size_t budget, size_t used) {
    return budget - std::min(budget, used);
}

} // namespace

Partitioner::Partitioner(const EntityLayout &layout, BatchSource &input)
    : layout_(layout), input_(input), batch_memory_(layout.new_batch_memory()) {}

void Partitioner::share(RunDirectory *directory, dsa_area *area, int processes) {
    close();
    directory_ = directory;
    area_ = area;
    processes_ = processes;
}

void Partitioner::start() {
    close();
    limit_ = get_hash_memory_limit();
    store_budget_ = std::min(limit_ / 2, most_run_bytes);
    buckets_ = layout_.key->parts().empty()
                   ? 1
                   : static_cast<int>(std::clamp<size_t>(store_budget_ / (2 * BLCKSZ), 8, most_buckets));
    {
        const MemoryScope scope(scan_memory_);
        // Each process will hold the dictionaries of all, though most of their entries are usually the same.
        dictionaries_ = make<ValueDictionaries>(layout_, limit_ / 4 / std::max(processes_, 2));
    }

    if (directory_ == nullptr || add_pass(true).runs.join_writers())
        read_input();
    if (passes_.empty())
        return;
    MemoryContextReset(store_memory_);
    dictionaries_->merge(passes_.front()->runs);
    new_store();
    choose_partitions();
    const MemoryScope scope(scan_memory_);
    reader_ = make<SectionReader>(layout_, *dictionaries_);
}

void Partitioner::read_input() {
    new_store();
    input_.start();
    int64 first_morsel = 0;
    int64 last_morsel = 0;
    while (const Batch *batch = input_.next()) {
        // Readers restore the input's order by sorting whole runs, so a run must consist of consecutive
        // morsels.
        const int64 morsel = morsel_of(batch->position);
        if (store_->rows() > 0 && (morsel > last_morsel + 1 || store_exceeds(store_budget_)))
            write_input_run(first_morsel);
        if (store_->rows() == 0)
            first_morsel = morsel;
        last_morsel = morsel;

        reset_memory(scratch_);
        const MemoryScope scope(scratch_);
        store_->add(*batch);
    }
    input_.close();

    if (passes_.empty()) {
        store_->group();
        end_group_ = store_->groups();
        ++partitions_loaded_;
        statistics();
        return;
    }
    if (store_->rows() > 0)
        write_input_run(first_morsel);
    store_ = nullptr;
    dictionaries_->write_all(passes_.front()->runs, room_for_runs());
    passes_.front()->runs.finish_writing();
}

void Partitioner::write_input_run(int64 morsel) {
    if (passes_.empty())
        add_pass(false).runs.join_writers();
    statistics();
    largest_store_ = std::max(largest_store_, store_->bytes());
    const bool has_retired = dictionaries_->retire_largest();
    write_run(morsel, room_for_runs());
    dictionaries_->end_run(passes_.front()->runs, room_for_runs());
    if (has_retired)
        new_store();
}

Partitioner::Pass &Partitioner::add_pass(bool is_shared) {
    if (writer_ == nullptr) {
        const MemoryScope scope(scan_memory_);
        writer_ = make<SectionWriter>(*dictionaries_);
    }
    MemoryContext memory = new_context(scan_memory_, "feature_ext runs");
    const MemoryScope scope(memory);
    return *passes_.emplace_back(
        make<Pass>(memory, is_shared ? RunSet(directory_, area_) : RunSet(nullptr, nullptr)));
}

// Empties the store into a new run of the latest pass.
void Partitioner::write_run(int64 morsel, size_t most_memory) {
    Pass &pass = *passes_.back();
    Code largest = PG_UINT32_MAX;
    if (pass.largest != nullptr)
        store_->find_entities(pass.largest->batch, &largest);
    store_->group(
        buckets_ + 1, [largest, depth = passes_.size(), buckets = buckets_](Code entity, uint64 hash) {
            return entity == largest ? buckets
                                     : static_cast<int>((kernels::mix(hash + depth) >> 32) * buckets >> 32);
        });
    pass.runs.begin_run(morsel, RunSet::holds_rows, most_memory);
    writer_->write(*store_, pass.runs);
    pass.runs.end_run();
    store_->clear();
}

// Joins the buckets of the latest pass into partitions. Every process makes the same choice. There are enough
// partitions for all processes to finish at about the same time, and the largest come first.
void Partitioner::choose_partitions() {
    Pass &pass = *passes_.back();
    const auto weight_of = [&pass](Partition partition) {
        uint64 weight = 0;
        for (int bucket = partition.first_bucket; bucket < partition.end_bucket; ++bucket)
            weight += pass.runs.weight(bucket);
        return weight;
    };
    uint64 target = std::min(usual_partition_bytes, store_budget_);
    // Weights are only estimates. A later pass must make several partitions whatever they say, or a partition
    // that did not fit might never shrink.
    if (passes_.size() > 1)
        target = std::min(target, weight_of({0, buckets_}) / 4);
    else if (processes_ > 1)
        target = std::min(target, weight_of({0, buckets_}) / (uint64{8} * processes_));

    for (int bucket = 0; bucket <= buckets_; ++bucket) {
        if (pass.runs.weight(bucket) == 0)
            continue;
        if (bucket < buckets_ && !pass.partitions.empty() &&
            weight_of({pass.partitions.back().first_bucket, bucket + 1}) <= target)
            pass.partitions.back().end_bucket = bucket + 1;
        else
            pass.partitions.push_back({bucket, bucket + 1});
    }
    std::ranges::sort(pass.partitions, std::greater(),
                      [&](Partition one) { return std::pair(weight_of(one), one.first_bucket); });
}

void Partitioner::drop_pass() {
    statistics();
    Pass &pass = *passes_.back();
    statistics_.spilled_runs += pass.runs.spilled_runs();
    pass.runs.close();
    passes_.pop_back();
    MemoryContextDelete(pass.memory);
}

bool Partitioner::load_next_partition() {
    while (!passes_.empty()) {
        Pass &pass = *passes_.back();
        if (const int64 claimed = pass.runs.claim_partition(); claimed < std::ssize(pass.partitions)) {
            load_partition(pass, pass.partitions[claimed]);
            return true;
        }
        drop_pass();
    }
    return false;
}

// Loads a partition into the store. If it does not fit, a single entity goes to paged columns, and several
// entities go to a new pass.
void Partitioner::load_partition(Pass &pass, Partition partition) {
    MemoryContextReset(partition_memory_);
    ++partitions_loaded_;
    store_->clear();
    next_group_ = end_group_ = 0;

    const bool is_one_entity = partition.first_bucket == buckets_ || layout_.key->parts().empty();
    const size_t budget =
        std::max(store_budget_, what_is_left(limit_ / 2, passes_.front()->runs.memory_bytes()));
    const auto empty_store = [&] {
        statistics();
        if (is_one_entity) {
            store_->group();
            add_to_paged(0, store_->groups());
            return store_->clear();
        }
        if (passes_.back() == &pass)
            choose_largest(add_pass(false));
        write_run(0, 0);
    };

    for (const RunSet::Run *run : pass.runs.runs()) {
        if (run->column != RunSet::holds_rows)
            continue;
        reset_memory(scratch_);
        const MemoryScope scope(scratch_);
        for (ByteReader in = pass.runs.read(*run, partition.first_bucket, partition.end_bucket);
             !in.at_end();) {
            if (store_exceeds(budget))
                empty_store();
            reader_->read(in, &pass == passes_.front() ? run->process : SectionReader::merged_codes, *store_);
        }
    }

    if (paged_rows_ == 0 && passes_.back() == &pass) {
        store_->group();
        end_group_ = store_->groups();
        statistics();
        return;
    }
    empty_store();
    if (!is_one_entity)
        choose_partitions();
}

void Partitioner::choose_largest(Pass &pass) {
    store_->group();
    const auto size_of = [this](size_t group) {
        return store_->first_row_of(group + 1) - store_->first_row_of(group);
    };
    size_t largest = 0;
    for (size_t group = 1; group < store_->groups(); ++group)
        largest = size_of(group) > size_of(largest) ? group : largest;

    const MemoryScope scope(pass.memory);
    pass.runs.join_writers();
    pass.largest = make<BatchBuffer>(layout_.types.size());
    pass.largest->batch.rows = 1;
    for (size_t number = 0; const EntityKey::Part &part : layout_.key->parts()) {
        NullableDatum key = store_->key_of(largest, number++);
        if (!key.isnull)
            key.value = datumCopy(key.value, part.equality.type().by_value, part.equality.type().length);
        pass.largest->write(part.column).set(0, key);
    }
}

void Partitioner::new_store() {
    MemoryContextReset(store_memory_);
    const MemoryScope scope(store_memory_);
    store_ = make<RowStore>(layout_, *dictionaries_, store_budget_);
}

bool Partitioner::store_exceeds(size_t budget) const {
    const size_t bytes = store_->bytes();
    // Under a tiny limit, a run of a few rows would be mostly headers.
    if (store_->rows() <= 2 * block_rows)
        return store_->rows() > 0 && bytes + dictionaries_->bytes() > 16 * limit_;
    return bytes > budget || store_->rows() > most_store_rows ||
           (reader_ == nullptr && bytes + dictionaries_->bytes() > limit_ / 8 * 5);
}

size_t Partitioner::memory_in_use() const {
    return (store_ != nullptr ? store_->bytes() : 0) +
           (dictionaries_ != nullptr ? dictionaries_->bytes() : 0) +
           (passes_.empty() ? 0 : passes_.front()->runs.memory_bytes());
}

size_t Partitioner::room_for_runs() const {
    return what_is_left(limit_ / 8 * 5, largest_store_ + dictionaries_->bytes());
}

Batch *Partitioner::next() {
    drop_batch();
    while (next_group_ == end_group_) {
        if (!load_next_partition())
            return nullptr;
        if (paged_rows_ > 0)
            return finish_paged(std::max(what_is_left(limit_, memory_in_use()), limit_ / 4));
    }
    return batch_from_store();
}

Batch *Partitioner::new_batch(size_t spare_bytes) {
    auto *batch = make<Batch>();
    batch->columns.resize(layout_.batch_width);
    batch->spare_bytes = spare_bytes;
    batch->memory = batch_memory_;
    batch->number = ++batches_;
    batch->dictionary_memory = partition_memory_;
    batch->dictionary_number = partitions_loaded_;
    return batch;
}

Batch *Partitioner::batch_from_store() {
    const size_t spare = std::max(what_is_left(limit_, memory_in_use()), limit_ / 4);
    const int64 most_rows = std::max<int64>(static_cast<int64>(spare / layout_.bytes_per_row), 64);
    const size_t first_group = next_group_;
    const int64 begin = store_->first_row_of(first_group);

    const MemoryScope scope(batch_memory_);
    auto &ends = *make<Vector<int64>>();
    int64 rows = 0;
    for (; next_group_ < end_group_ && rows < EntityLayout::usual_batch_rows; ++next_group_) {
        const int64 with_next = store_->first_row_of(next_group_ + 1) - begin;
        if (rows > 0 && with_next > most_rows)
            break;
        ends.push_back(rows = with_next);
    }
    if (rows > most_rows) {
        add_to_paged(first_group, next_group_);
        return finish_paged(spare);
    }

    Batch *batch = new_batch(std::max(what_is_left(spare, rows * layout_.bytes_per_row), limit_ / 8));
    batch->rows = rows;
    batch->entity_ends = ends;
    for (int column = 0; column < std::ssize(layout_.types); ++column)
        batch->columns[column] = store_->gather(column, first_group, next_group_, batch_memory_);
    return batch;
}

void Partitioner::add_to_paged(size_t first_group, size_t end_group) {
    Assert(end_group == first_group + 1);
    const MemoryScope scope(batch_memory_);
    for (size_t column = paged_columns_.size(); column < layout_.types.size(); ++column)
        paged_columns_.push_back(make<PagedColumn>(&pages_, layout_.types[column]));
    const int64 begin = store_->first_row_of(first_group);
    const int64 rows = store_->first_row_of(end_group) - begin;
    for (int column = 0; PagedColumn * paged : paged_columns_) {
        for_each_row(rows, [&](int64 row) { paged->append(store_->value(column, begin + row)); });
        ++column;
    }
    paged_rows_ += rows;
}

Batch *Partitioner::finish_paged(size_t spare_bytes) {
    const MemoryScope scope(batch_memory_);
    Batch *batch = new_batch(spare_bytes);
    batch->pages = &pages_;
    batch->rows = paged_rows_;
    batch->entity_ends = {make<int64>(paged_rows_), 1};
    std::ranges::transform(paged_columns_, batch->columns.begin(), &PagedColumn::finish);
    ++statistics_.paged_entities;
    return batch;
}

void Partitioner::move_results_to_disk(Batch &batch) {
    batch.pages = &pages_;
    batch.number = ++batches_;
}

EntitySource::Statistics Partitioner::statistics() {
    size_t disk = pages_.size();
    int64 open_runs = 0;
    for (const Pass *pass : passes_) {
        disk += pass->runs.disk_bytes();
        open_runs += pass->runs.spilled_runs();
    }
    statistics_.peak_disk = std::max(statistics_.peak_disk, disk);
    statistics_.peak_memory = std::max(statistics_.peak_memory, memory_in_use());
    Statistics now = statistics_;
    now.spilled_runs += open_runs;
    return now;
}

void Partitioner::drop_batch() {
    if (pages_.size() > 0)
        statistics();
    pages_.close();
    paged_columns_.clear();
    paged_rows_ = 0;
    MemoryContextReset(batch_memory_);
}

void Partitioner::close() {
    input_.close();
    drop_batch();
    while (!passes_.empty())
        drop_pass();
    dictionaries_ = nullptr;
    writer_ = nullptr;
    reader_ = nullptr;
    store_ = nullptr;
    largest_store_ = next_group_ = end_group_ = 0;
    for (MemoryContext memory : {scan_memory_, store_memory_, partition_memory_, scratch_})
        MemoryContextReset(memory);
}

} // namespace feature_ext::engine
