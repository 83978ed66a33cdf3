#include "query/last_match.h"

#include "query/lineage.h"

extern "C" {
#include <optimizer/optimizer.h>
#include <parser/parsetree.h>
#include <utils/fmgroids.h>
}

namespace feature_ext {
namespace {

// Whether the limit is the constant 1, with or without the cast that the parser adds.
bool is_one(Node *limit) {
    if (limit == nullptr)
        return false;
    const Node *number = strip_implicit_coercions(limit);
    const auto *constant = reinterpret_cast<const Const *>(number);
    return IsA(number, Const) && !constant->constisnull &&
           (constant->consttype == INT4OID || constant->consttype == INT8OID) &&
           constant->constvalue == Int64GetDatum(1);
}

bool picks_one_row(const Query *query) {
    return list_length(query->rtable) == 1 && list_length(query->jointree->fromlist) == 1 &&
           query->sortClause != NIL && is_one(query->limitCount) && query->limitOffset == nullptr &&
           query->limitOption == LIMIT_OPTION_COUNT && !query->hasAggs && !query->hasWindowFuncs &&
           !query->hasTargetSRFs && query->groupClause == NIL && query->groupingSets == NIL &&
           query->havingQual == nullptr && query->distinctClause == NIL && query->cteList == NIL &&
           query->rowMarks == NIL;
}

// The query's last sort key, if that is one of its own columns.
const Var *position_of(const Query *query) {
    const Node *key =
        get_sortgroupclause_expr(static_cast<SortGroupClause *>(llast(query->sortClause)), query->targetList);
    const auto *column = reinterpret_cast<const Var *>(key);
    return IsA(key, Var) && column->varlevelsup == 0 ? column : nullptr;
}

bool numbers_rows(Query *last_match) {
    const QueryLevel level{last_match};
    return std::ranges::any_of(sources_of(level, position_of(last_match)), [](const ColumnSource &source) {
        return IsA(source.expression, WindowFunc) &&
               castNode(WindowFunc, source.expression)->winfnoid == F_ROW_NUMBER;
    });
}

} // namespace

bool is_last_match(const RangeTblEntry *entry) {
    if (entry->rtekind != RTE_SUBQUERY || !entry->lateral || !picks_one_row(entry->subquery))
        return false;
    const Var *position = position_of(entry->subquery);
    return position != nullptr && (position->vartype == TIDOID || numbers_rows(entry->subquery));
}

bool picks_by_stored_order(const RangeTblEntry *entry) {
    if (!is_last_match(entry))
        return false;
    const Var *position = position_of(entry->subquery);
    const std::string_view name =
        get_rte_attribute_name(nth<RangeTblEntry>(entry->subquery->rtable, 0), position->varattno);
    return position->vartype == TIDOID || name.starts_with(position_name);
}

} // namespace feature_ext
