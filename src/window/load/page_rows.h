// The visible rows of one heap page, taken apart an attribute at a time. Rows do not depend on each other, so
// the processor works on several at once, and each loop knows its attribute's type.
#pragma once

#include "pg/memory.h"
#include "window/load/row_source.h"

extern "C" {
#include <access/tupdesc.h>
#include <nodes/bitmapset.h>
#include <storage/bufpage.h>
}

namespace feature_ext::window {

// Attributes are counted from 0.
class PageRows {
public:
    PageRows(TupleDesc stored, const Bitmapset *wanted);

    // From now on, drops the rows whose value of a wanted attribute fails the sieve, which may be null.
    void sift(Sieve *sieve, int attribute);
    void load(Page page, std::span<const OffsetNumber> visible);

    int size() const { return rows_; }
    OffsetNumber item(int row) const { return items_[row]; }
    // The address stays the same from page to page.
    const RowBlock::Values *column(int attribute) const { return attributes_[attribute].target; }

private:
    struct Attribute {
        int16 length;
        uint8 alignment;
        bool by_value;
        RowBlock::Values *target; // null if the attribute is not wanted
    };

    template <bool may_be_absent>
    void read_attribute(int number);
    template <bool may_be_absent, typename Read>
    void read_each(int number, const Read &read);
    void apply_sieve();

    TupleDesc stored_;
    Vector<Attribute> attributes_;
    Sieve *sieve_ = nullptr;
    int sifted_attribute_ = -1;

    int rows_ = 0;
    std::array<OffsetNumber, RowBlock::capacity> items_{};
    std::array<HeapTupleHeader, RowBlock::capacity> tuples_{};
    std::array<const char *, RowBlock::capacity> cursors_{}; // the end of the attributes read so far
    RowBlock::Values unwanted_{};
};

} // namespace feature_ext::window
