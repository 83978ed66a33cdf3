// NULLs sort before all values, unless NULLS FIRST or NULLS LAST is written.
#include "dialect/rules.h"

namespace feature_ext::dialect {
namespace {

void place_nulls(Statement & /*statement*/, Node *node) {
    auto *item = castNode(SortBy, node);
    if (item->sortby_nulls == SORTBY_NULLS_DEFAULT && item->sortby_dir != SORTBY_USING)
        item->sortby_nulls = item->sortby_dir == SORTBY_DESC ? SORTBY_NULLS_LAST : SORTBY_NULLS_FIRST;
}

const Registered<TreeRule>
    rule({.node = T_SortBy, .only_with = &Switches::nulls_are_smallest, .apply = place_nulls});

} // namespace
} // namespace feature_ext::dialect
