#include "index/reader.h"

namespace feature_ext::index {

IndexReader::IndexReader(const Schema &schema, Relation table, Snapshot snapshot, const Bitmapset *wanted,
                         size_t bytes) {
    const Meta meta = read_meta(schema.index());
    Vector<const Segment *> segments;
    for (const StoredSegment &stored : meta.live())
        segments.push_back(open_segment(schema, stored));
    visible_ = make<VisibleRows>(schema, table, snapshot, meta, segments, WantedRows{wanted, nullptr, bytes});
    merger_ = make<Merger>(schema, visible_->inputs(), wanted);
}

} // namespace feature_ext::index
