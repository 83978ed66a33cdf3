#include "dialect/letter_case.h"

#include "dialect/lookup.h"
#include "dialect/raw_tree.h"
#include "dialect/text_order.h"

extern "C" {
#include <catalog/pg_collation.h>
#include <mb/pg_wchar.h>
#include <utils/fmgroids.h>
#include <utils/formatting.h>
}

namespace feature_ext::dialect {
namespace {

// Whether the database's locale departs from Unicode's letter case. C leaves é as it is, and Turkish keeps
// the dot of i.
bool database_has_own_case() {
    constexpr std::string_view letters = "éi";
    return GetDatabaseEncoding() == PG_UTF8 &&
           strcmp(str_toupper(letters.data(), letters.size(), DEFAULT_COLLATION_OID), "ÉI") != 0;
}

// A collation that knows Unicode's letter case, or InvalidOid. Which ones exist depends on the server's
// build.
Oid unicode_collation() {
    for (const char *name : {"und-x-icu", "pg_unicode_fast", "pg_c_utf8", "C.utf8"}) {
        if (const Oid collation = get_collation_oid(qualified_name("pg_catalog", name), true);
            OidIsValid(collation))
            return collation;
    }
    return InvalidOid;
}

bool depends_on_case(const Node *node) {
    constexpr auto functions =
        std::to_array<Oid>({F_LOWER_TEXT, F_UPPER_TEXT, F_INITCAP, F_TEXTICLIKE, F_TEXTICNLIKE});
    const Oid function = IsA(node, FuncExpr) ? reinterpret_cast<const FuncExpr *>(node)->funcid
                         : IsA(node, OpExpr) ? reinterpret_cast<const OpExpr *>(node)->opfuncid
                                             : InvalidOid;
    return std::ranges::count(functions, function) > 0 || calls_extension(node, "capitalize_words");
}

void collate_calls(Node *node) {
    check_stack_depth();
    for_each_child(node, [](Node *child) { collate_calls(child); });
    if (exprInputCollation(node) != DEFAULT_COLLATION_OID || !depends_on_case(node))
        return;
    if (const Oid collation = unicode_collation(); OidIsValid(collation))
        collate_call(node, collation);
}

} // namespace

void use_unicode_case(Query *query) {
    if (database_has_own_case())
        collate_calls(as_node(query));
}

} // namespace feature_ext::dialect
