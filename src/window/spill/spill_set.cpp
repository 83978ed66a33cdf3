// A row on tape is its size, a word for each column, a null flag for each column, and then the by-reference
// values, whose words hold their offsets. Every part is aligned.
#include "window/spill/spill_set.h"

extern "C" {
#include <utils/datum.h>
}

namespace feature_ext::window {

SpillFile::SpillFile(LogicalTapeSet *tapes, Types types, int depth, bool one_entity)
    : tape_(LogicalTapeCreate(tapes)), types_(types), depth_(depth), one_entity_(one_entity) {}

void SpillFile::write(const RowBlock &block, int row, Vector<char> &buffer) {
    const size_t width = types_.size();
    const size_t values_offset = MAXALIGN(width * (sizeof(Datum) + sizeof(bool)));
    uint64 size = values_offset;
    for (size_t column = 0; column < width; ++column) {
        if (!types_[column].by_value && !block.columns[column].nulls[row])
            size += MAXALIGN(types_[column].size_of(block.columns[column].values[row]));
    }
    if (buffer.size() < sizeof size + size)
        buffer.resize(sizeof size + size);

    memcpy(buffer.data(), &size, sizeof size);
    char *body = buffer.data() + sizeof size;
    auto *words = reinterpret_cast<Datum *>(body);
    auto *nulls = reinterpret_cast<bool *>(words + width);
    size_t offset = values_offset;
    for (size_t column = 0; column < width; ++column) {
        const NullableDatum value = block.columns[column][row];
        words[column] = value.value;
        nulls[column] = value.isnull;
        if (types_[column].by_value || value.isnull)
            continue;
        const size_t bytes = types_[column].size_of(value.value);
        memcpy(body + offset, DatumGetPointer(value.value), bytes);
        words[column] = std::exchange(offset, offset + MAXALIGN(bytes));
    }
    LogicalTapeWrite(tape_, buffer.data(), sizeof size + size);
    ++rows_;
}

void SpillFile::finish_writing() {
    // This frees the write buffer. The read buffer is not allocated until the first read.
    LogicalTapeRewindForRead(tape_, BLCKSZ);
}

void SpillFile::start_reading(ValueArena *arena) {
    arena_ = arena;
}

bool SpillFile::read(RowBlock &block) {
    const auto read_exactly = [this](void *target, size_t bytes) {
        if (LogicalTapeRead(tape_, target, bytes) != bytes)
            ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("unexpected end of temporary file"));
    };

    arena_->reset();
    const size_t width = types_.size();
    block.rows = 0;
    while (rows_read_ < rows_ && block.rows < RowBlock::capacity && arena_->used() < RowBlock::copied_bytes) {
        uint64 size = 0;
        read_exactly(&size, sizeof size);
        char *body = arena_->allocate(size);
        read_exactly(body, size);
        const auto *words = reinterpret_cast<const Datum *>(body);
        const auto *nulls = reinterpret_cast<const bool *>(words + width);
        for (size_t column = 0; column < width; ++column) {
            const bool as_is = types_[column].by_value || nulls[column];
            const Datum value = as_is ? words[column] : PointerGetDatum(body + words[column]);
            block.columns[column].set(block.rows, {value, nulls[column]});
        }
        ++block.rows;
        ++rows_read_;
    }
    return block.rows > 0;
}

void SpillFile::close() {
    LogicalTapeClose(tape_);
}

SpillSet::SpillSet(LogicalTapeSet *tapes, Types types, const EntityKey &key, const RowBlock &largest,
                   int files, int depth)
    : key_(key), depth_(depth), largest_hash_(key.hash_of(0)) {
    for (int file = 0; file <= files; ++file)
        files_.push_back(make<SpillFile>(tapes, types, depth, file == files));
    for (const EntityKey::Part &part : key.parts()) {
        NullableDatum value = largest.columns[part.column][0];
        if (!value.isnull)
            value.value = datumCopy(value.value, types[part.column].by_value, types[part.column].length);
        largest_key_.push_back(value);
    }
}

bool SpillSet::is_largest(const RowBlock &block, int row) const {
    if (key_.hash_of(row) != largest_hash_)
        return false;
    const NullableDatum *largest = largest_key_.data();
    return std::ranges::all_of(key_.parts(), [&](const EntityKey::Part &part) {
        return part.equality.same(block.columns[part.column][row], *largest++);
    });
}

void SpillSet::add(const RowBlock &block) {
    const uint64 shared_files = files_.size() - 1;
    for (int row = 0; row < block.rows; ++row) {
        const uint64 hash = kernels::mix(key_.hash_of(row) + depth_) >> 32;
        SpillFile *file = files_[is_largest(block, row) ? shared_files : hash * shared_files >> 32];
        // A tape allocates its buffer in whichever context is current at its first use.
        const MemoryScope scope(memory_);
        file->write(block, row, buffer_);
    }
}

void SpillSet::finish(Vector<SpillFile *> &pending) {
    for (SpillFile *file : files_) {
        if (file->rows() == 0) {
            file->close();
            continue;
        }
        file->finish_writing();
        pending.push_back(file);
    }
    Vector<char>(buffer_.get_allocator()).swap(buffer_);
}

} // namespace feature_ext::window
