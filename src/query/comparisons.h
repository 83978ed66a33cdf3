// Recognises =, <, <=, >= and > in an analysed query.
//
// Anyone can create an operator named "=" that does something else, so the name proves nothing. An operator
// counts as a comparison only if it belongs to the default btree operator class of its operands' types, which
// is the one that ORDER BY, GROUP BY and unique indexes use. Its strategy number there says which it is.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

#include <optional>

extern "C" {
#include <access/stratnum.h>
}

namespace feature_ext {

// The operator's strategy in the type's default btree operator family, or InvalidStrategy if it has none.
StrategyNumber btree_strategy(Oid opno, Oid type);

// Whether strings are equal under the collation only if their bytes are. True for InvalidOid.
bool is_deterministic(Oid collation);

// The condition "left OP right".
struct BtreeComparison {
    Node *left;
    Node *right;
    StrategyNumber strategy;
    Oid opno; // as written; commuted() does not change it
    Oid collation;

    bool is_equality() const { return strategy == BTEqualStrategyNumber; }
    // Whether it is < or <=.
    bool is_less() const { return strategy < BTEqualStrategyNumber; }
    // Whether it is > or >=.
    bool is_greater() const { return strategy > BTEqualStrategyNumber; }
    // Whether it is < or >.
    bool is_strict() const { return strategy == BTLessStrategyNumber || strategy == BTGreaterStrategyNumber; }

    // The same condition with its operands swapped: a < b becomes b > a.
    BtreeComparison commuted() const;
    // The condition as written and commuted, for a caller that looks for an operand on either side.
    std::array<BtreeComparison, 2> both_ways() const { return {*this, commuted()}; }
};

// The comparison of two single values that the condition is, if any. The condition may be null.
std::optional<BtreeComparison> as_comparison(const void *condition);

// As as_comparison(), but only an equality under a deterministic collation. Operands that pass it also fall
// into the same group, hash bucket or shard.
std::optional<BtreeComparison> as_equality(const void *condition);

// As as_comparison(), but it also accepts (a, b) < (c, d), and then gives a < c and b < d. A later pair
// matters only where all earlier ones tie. The result is empty if the condition is no comparison.
Vector<BtreeComparison> as_row_comparison(const void *condition);

} // namespace feature_ext
