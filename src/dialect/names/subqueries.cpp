#include "dialect/names/subqueries.h"

#include "pg/names.h"

extern "C" {
#include <parser/parse_relation.h>
}

namespace feature_ext::dialect {
namespace {

// Before version 16, the dialect has had to give it an alias.
bool is_unnamed_subquery(const RangeTblEntry *entry) {
    return entry->rtekind == RTE_SUBQUERY &&
           (entry->alias == nullptr ||
            std::string_view(entry->alias->aliasname).starts_with("unnamed_subquery"));
}

bool answers_to(const RangeTblEntry *entry, const char *name) {
    check_stack_depth();
    if (!is_unnamed_subquery(entry))
        return same_name(entry->eref->aliasname, name);
    // The first branch of a UNION names its columns, and so its table too.
    const Query *query = entry->subquery;
    while (query->setOperations != nullptr)
        query = nth<RangeTblEntry>(query->rtable, 0)->subquery;
    return std::ranges::any_of(each<RangeTblEntry>(query->rtable),
                               [&](const RangeTblEntry *inner) { return answers_to(inner, name); });
}

} // namespace

FoundTable find_unnamed_subquery(Statement &statement, ParseState *state, const char *name, int location) {
    FoundTable table;
    for (const ParseState *level = state; level != nullptr; level = level->parentParseState) {
        for (ParseNamespaceItem *item : each<ParseNamespaceItem>(level->p_namespace)) {
            if (!is_in_sight(level, item) || !is_unnamed_subquery(item->p_rte) ||
                !answers_to(item->p_rte, name))
                continue;
            if (table.item != nullptr)
                ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
                        errmsg("table reference \"%s\" is ambiguous", name),
                        errhint("Give each subquery an alias."), statement.position(location));
            table.item = item;
        }
        if (table.item != nullptr)
            return table;
        table.levels_up++;
    }
    return {};
}

FoundTable find_aliased_table(Statement &statement, ParseState *state, const char *name, int location) {
    FoundTable table;
    table.item = refnameNamespaceItem(state, nullptr, name, location, &table.levels_up);
    if (table.item == nullptr)
        return find_unnamed_subquery(statement, state, name, location);
    return table.item->p_rte->alias != nullptr ? table : FoundTable{};
}

} // namespace feature_ext::dialect
