// Does the work of a SeqScan a page at a time. PostgreSQL's own heap scan still reads each page, decides
// which rows are visible and takes the serializable locks.
#pragma once

#include "engine/vector/batch_source.h"

extern "C" {
#include <nodes/execnodes.h>
}

namespace feature_ext::engine {

// Returns a source of the node's rows, or null unless the node is a plain scan of a plain heap table.
BatchSource *make_heap_scan(SeqScanState *node);

} // namespace feature_ext::engine
