// Deforms the visible tuples of one heap page, one attribute at a time. The tuples do not depend on each
// other, so the processor works on several at once, and each loop knows its attribute's type.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <access/tupdesc.h>
#include <nodes/bitmapset.h>
#include <storage/bufpage.h>
}

namespace feature_ext::engine {

// Attributes are counted from 0.
class PageRows {
public:
    PageRows(TupleDesc stored, const Bitmapset *wanted);

    void load(Page page, std::span<const OffsetNumber> visible);

    // The values of a wanted attribute. The same arrays serve every page.
    Column column(int attribute) const { return attributes_[attribute].target.column(); }

private:
    struct Attribute {
        int16 length;
        uint8 alignment;
        bool by_value;
        ColumnArrays target; // all unwanted attributes share one pair of arrays
    };

    template <bool may_be_absent>
    void read_attribute(int number);
    template <bool may_be_absent, typename Read>
    void read_each(int number, const Read &read);

    TupleDesc stored_;
    Vector<Attribute> attributes_;

    int rows_ = 0;
    std::array<HeapTupleHeader, block_rows> tuples_{};
    std::array<const char *, block_rows> cursors_{}; // the end of the attributes read so far
};

} // namespace feature_ext::engine
