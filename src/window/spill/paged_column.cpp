#include "window/spill/paged_column.h"

namespace feature_ext::window {
namespace {

void seek(BufFile *file, PageFile::Place place) {
    if (BufFileSeek(file, place.segment, place.offset, SEEK_SET) != 0)
        ereport(ERROR, errcode_for_file_access(), errmsg("could not seek in temporary file"));
}

} // namespace

PageFile::Place PageFile::append(std::initializer_list<std::span<const std::byte>> parts) {
    const MemoryScope scope(memory_);
    if (file_ == nullptr)
        file_ = BufFileCreateTemp(false);
    const Place start = end_;
    seek(file_, start);
    for (const std::span<const std::byte> part : parts) {
        BufFileWrite(file_, const_cast<std::byte *>(part.data()), part.size());
        bytes_ += part.size();
    }
    BufFileTell(file_, &end_.segment, &end_.offset);
    return start;
}

void PageFile::read(Place place, void *target, size_t bytes) {
    seek(file_, place);
    if (BufFileRead(file_, target, bytes) != bytes)
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("unexpected end of temporary file"));
}

void PageFile::close() {
    if (file_ != nullptr)
        BufFileClose(std::exchange(file_, nullptr));
    end_ = {0, 0};
    bytes_ = 0;
}

void PagedColumn::append(NullableDatum value) {
    if (!type_.by_value && !value.isnull) {
        const char *bytes = DatumGetPointer(value.value);
        const size_t size = type_.size_of(value.value);
        value.value = payload_.size();
        payload_.insert(payload_.end(), bytes, bytes + size);
        payload_.resize(MAXALIGN(payload_.size()));
    }
    words_.push_back(value.value);
    nulls_.push_back(static_cast<char>(value.isnull));
    if (words_.size() == page_rows || payload_.size() >= page_payload)
        write_page();
}

void PagedColumn::write_page() {
    CHECK_FOR_INTERRUPTS();
    const PageFile::Place place = file_->append(
        {as_bytes(std::span(words_)), as_bytes(std::span(payload_)), as_bytes(std::span(nulls_))});
    pages_.push_back(
        {rows_written_, place, static_cast<uint32>(words_.size()), static_cast<uint32>(payload_.size())});
    rows_written_ += std::ssize(words_);
    words_.clear();
    payload_.clear();
    nulls_.clear();
}

Column PagedColumn::finish() {
    if (!words_.empty())
        write_page();
    Vector<Datum>(words_.get_allocator()).swap(words_);
    Vector<char>(payload_.get_allocator()).swap(payload_);
    return {.source = this};
}

NullableDatum PagedColumn::read(int64 row) {
    if (static_cast<uint64>(row - cache_[0].first_row) >= cache_[0].rows)
        bring_to_front(row);
    const CachedPage &page = cache_[0];
    return {page.values[row - page.first_row], page.nulls[row - page.first_row]};
}

void PagedColumn::bring_to_front(int64 row) {
    CachedPage carried = cache_[0];
    for (int at = 1; at < cached_pages; ++at) {
        std::swap(carried, cache_[at]);
        if (static_cast<uint64>(row - carried.first_row) < carried.rows) {
            cache_[0] = carried;
            return;
        }
    }
    cache_[0] = carried;
    load(row, cache_[0]);
}

void PagedColumn::load(int64 row, CachedPage &cached) {
    CHECK_FOR_INTERRUPTS();
    const Page &page = *(std::ranges::upper_bound(pages_, row, {}, &Page::first_row) - 1);
    const size_t bytes = page.rows * (sizeof(Datum) + sizeof(bool)) + page.payload;
    if (cached.values != nullptr)
        pfree(cached.values);
    auto *data = make_array<char>(memory_, bytes);
    file_->read(page.place, data, bytes);

    char *payload = data + page.rows * sizeof(Datum);
    cached = {page.first_row, page.rows, reinterpret_cast<Datum *>(data),
              reinterpret_cast<const bool *>(payload + page.payload)};
    for (uint32 at = 0; !type_.by_value && at < page.rows; ++at)
        cached.values[at] = cached.nulls[at] ? 0 : PointerGetDatum(payload + cached.values[at]);
}

} // namespace feature_ext::window
