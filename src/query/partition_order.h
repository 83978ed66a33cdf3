// The order of a table's partitions, which is that of their bounds. Their OIDs would not do, because a
// restore assigns them anew.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

namespace feature_ext {

// The tables that hold the rows of `table`, in the order in which a sequential scan reads them: its leaf
// partitions, or else itself and the tables that inherit from it. The caller has locked `table`.
Vector<Oid> partitions_in_order(Oid table);

// An expression that gives the ordinal of `id` among `ids`, counting from 1, or 0 if it is not there. Both
// expressions are of type oid.
Node *ordinal_among(std::span<const Oid> ids, Node *id);

} // namespace feature_ext
