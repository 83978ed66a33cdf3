// A column in a temporary file, for an entity that is larger than memory. It is written once, in order, and
// can then be read at any row. Windows read at a few positions that each move forwards, so a handful of
// cached pages is enough.
#pragma once

#include "engine/vector/batch.h"
#include "pg/temp_file.h"

namespace feature_ext::engine {

class PagedColumn final : public ValueSource {
public:
    // The object keeps its data in the current memory context.
    PagedColumn(TempFile *file, const ValueType &type) : file_(file), type_(type) {}

    // A by-reference value must not be an expanded object, since only its own bytes are stored.
    void append(NullableDatum value);
    Column finish();
    NullableDatum read(int64 row) override;

private:
    static constexpr size_t page_rows = 1024;
    static constexpr size_t page_payload = size_t{16} * 1024;
    static constexpr int cached_pages = 12;

    // On disk: the words, the by-reference values (whose words hold their offsets), then the null flags.
    struct Page {
        int64 first_row;
        int64 offset;
        uint32 rows;
        uint32 payload;
    };

    struct CachedPage {
        int64 first_row = 0;
        uint64 rows = 0;
        Datum *values = nullptr;
        const bool *nulls = nullptr;
    };

    void write_page();
    void bring_to_front(int64 row);
    void load(int64 row, CachedPage &cached);

    MemoryContext memory_ = CurrentMemoryContext;
    TempFile *file_;
    ValueType type_;
    Vector<Page> pages_;
    int64 rows_written_ = 0;
    Vector<Datum> words_;
    Vector<char> payload_;
    Vector<char> nulls_;
    std::array<CachedPage, cached_pages> cache_; // the most recently read first
};

} // namespace feature_ext::engine
