#include "engine/scan/page_rows.h"

namespace feature_ext::engine {
namespace {

// A tuple's data begins at a MAXALIGNed address, so aligning an address also aligns its offset.
const char *aligned(const char *address, size_t alignment) {
    return reinterpret_cast<const char *>(TYPEALIGN(alignment, address));
}

// Each of these reads a value, and moves the cursor past it.
template <typename Word>
Datum read_word(const char *&cursor, size_t alignment) {
    const char *value = aligned(cursor, alignment);
    cursor = value + sizeof(Word);
    return fetch_att(value, true, sizeof(Word));
}

[[gnu::always_inline]] inline Datum read_varlena(const char *&cursor, size_t alignment) {
    const char *value = cursor;
    if (VARATT_IS_1B(value) && !VARATT_IS_1B_E(value)) [[likely]] {
        cursor = value + VARSIZE_1B(value);
        return PointerGetDatum(value);
    }
    // A value with a short header is not aligned; padding is always zero.
    if (!VARATT_NOT_PAD_BYTE(value))
        value = aligned(value, alignment);
    cursor = value + VARSIZE_ANY(value);
    return PointerGetDatum(value);
}

Datum read_other(const char *&cursor, size_t alignment, int16 length, bool by_value) {
    const char *value = aligned(cursor, alignment);
    cursor = att_addlength_pointer(value, length, value);
    return fetch_att(value, by_value, length);
}

} // namespace

PageRows::PageRows(TupleDesc stored, const Bitmapset *wanted) : stored_(stored) {
    const ColumnArrays unwanted(CurrentMemoryContext, block_rows);
    for (int number = 0; number <= bms_prev_member(wanted, -1); ++number) {
        const FormData_pg_attribute *attribute = TupleDescAttr(stored, number);
        attributes_.push_back(
            {attribute->attlen, static_cast<uint8>(att_align_nominal(1, attribute->attalign)),
             attribute->attbyval,
             bms_is_member(number, wanted) ? ColumnArrays(CurrentMemoryContext, block_rows) : unwanted});
    }
}

void PageRows::load(Page page, std::span<const OffsetNumber> visible) {
    // A table that was read in order lies in consecutive buffers, so the next page probably follows this one
    // in memory. Prefetching is harmless if it does not. The prefetches are spread over the attributes, so
    // that the processor never stalls on them.
    constexpr int cache_line = 64;
    const int lines_per_step = BLCKSZ / cache_line / static_cast<int>(attributes_.size() + 1) + 1;
    auto prefetch = [lines_per_step, ahead = page + BLCKSZ]() mutable {
        for (int line = 0; line < lines_per_step; ++line, ahead += cache_line)
            __builtin_prefetch(ahead, 0, 2);
    };

    prefetch();
    rows_ = static_cast<int>(visible.size());
    uint16 flags = 0;
    int fewest_attributes = MaxHeapAttributeNumber;
    for (size_t row = 0; row < visible.size(); ++row) {
        auto *tuple = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, PageGetItemId(page, visible[row])));
        flags |= tuple->t_infomask;
        fewest_attributes = std::min<int>(fewest_attributes, HeapTupleHeaderGetNatts(tuple));
        tuples_[row] = tuple;
        cursors_[row] = reinterpret_cast<const char *>(tuple) + tuple->t_hoff;
    }

    for (int number = 0; number < std::ssize(attributes_); ++number) {
        prefetch();
        if ((flags & HEAP_HASNULL) != 0 || number >= fewest_attributes)
            read_attribute<true>(number);
        else
            read_attribute<false>(number);
    }
}

template <bool may_be_absent>
void PageRows::read_attribute(int number) {
    const Attribute attribute = attributes_[number];
    const size_t alignment = attribute.alignment;
    if (attribute.length == -1)
        return read_each<may_be_absent>(number, [=](const char *&at) { return read_varlena(at, alignment); });
    if (attribute.by_value && attribute.length == sizeof(int64))
        return read_each<may_be_absent>(number,
                                        [=](const char *&at) { return read_word<int64>(at, alignment); });
    if (attribute.by_value && attribute.length == sizeof(int32))
        return read_each<may_be_absent>(number,
                                        [=](const char *&at) { return read_word<int32>(at, alignment); });
    read_each<may_be_absent>(number, [=](const char *&at) {
        return read_other(at, alignment, attribute.length, attribute.by_value);
    });
}

template <bool may_be_absent, typename Read>
void PageRows::read_each(int number, const Read &read) {
    const ColumnArrays target = attributes_[number].target;
    const int rows = rows_;
    std::fill_n(target.nulls, rows, false);
    for (int row = 0; row < rows; ++row) {
        if constexpr (may_be_absent) {
            const HeapTupleHeaderData *tuple = tuples_[row];
            // The column was added after the row was written.
            if (number >= HeapTupleHeaderGetNatts(tuple)) [[unlikely]] {
                target.values[row] = getmissingattr(stored_, number + 1, &target.nulls[row]);
                continue;
            }
            if ((tuple->t_infomask & HEAP_HASNULL) != 0 && att_isnull(number, tuple->t_bits)) {
                target.set(row, null_datum);
                continue;
            }
        }
        target.values[row] = read(cursors_[row]);
    }
}

} // namespace feature_ext::engine
