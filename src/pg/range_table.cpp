#include "pg/range_table.h"

#include "pg/memory.h"
#include "pg/views.h"

extern "C" {
#include <access/attmap.h>
#include <access/sysattr.h>
#include <access/table.h>
#include <nodes/makefuncs.h>
#include <parser/parse_relation.h>
#include <parser/parsetree.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
}

namespace feature_ext {

RangeTblEntry *move_table([[maybe_unused]] Query *from, const RangeTblEntry *table, Query *to) {
    auto *moved = make<RangeTblEntry>(*table);
    to->rtable = lappend(to->rtable, moved);
#if PG_VERSION_NUM >= 160000
    if (const Index old_index = moved->perminfoindex; old_index != 0) {
        to->rteperminfos = lappend(to->rteperminfos, getRTEPermissionInfo(from->rteperminfos, moved));
        moved->perminfoindex = list_length(to->rteperminfos);
        from->rteperminfos = list_delete_nth_cell(from->rteperminfos, static_cast<int>(old_index) - 1);
        for (RangeTblEntry *other : each<RangeTblEntry>(from->rtable)) {
            if (other->perminfoindex > old_index)
                other->perminfoindex--;
        }
    }
#endif
    return moved;
}

void replace_table(Query *query, int rt_index, Oid table) {
    Relation old = table_open(rt_fetch(rt_index, query->rtable)->relid, NoLock);
    Relation other = table_open(table, NoLock);
#if PG_VERSION_NUM >= 160000
    const AttrMap *numbers = build_attrmap_by_name(other->rd_att, old->rd_att, false);
#else
    const AttrMap *numbers = build_attrmap_by_name(other->rd_att, old->rd_att);
#endif
    bool has_whole_row = false;
    *query = *castNode(Query, map_variable_attnos(as_node(query), rt_index, 0, numbers,
                                                  other->rd_rel->reltype, &has_whole_row));
    RangeTblEntry *entry = rt_fetch(rt_index, query->rtable);
    entry->eref = makeAlias(entry->eref->aliasname, NIL);
    for (int at = 0; at < other->rd_att->natts; at++) {
        const auto *column = TupleDescAttr(other->rd_att, at);
        entry->eref->colnames = lappend(
            entry->eref->colnames, makeString(pstrdup(column->attisdropped ? "" : NameStr(column->attname))));
    }
#if PG_VERSION_NUM >= 160000
    RTEPermissionInfo unchecked{};
    auto *required =
        entry->perminfoindex != 0 ? getRTEPermissionInfo(query->rteperminfos, entry) : &unchecked;
#else
    RangeTblEntry *required = entry;
#endif
    const Bitmapset *selected = std::exchange(required->selectedCols, nullptr);
    for (int member = -1; (member = bms_next_member(selected, member)) >= 0;) {
        const int number = member + FirstLowInvalidHeapAttributeNumber;
        required->selectedCols = bms_add_member(
            required->selectedCols,
            number > 0 ? numbers->attnums[number - 1] - FirstLowInvalidHeapAttributeNumber : member);
    }
    required->relid = entry->relid = table;
    table_close(other, NoLock);
    table_close(old, NoLock);
}

List *all_columns(RangeTblEntry *entry, int index) {
    List *columns = NIL;
#if PG_VERSION_NUM >= 180000
    expandRTE(entry, index, 0, VAR_RETURNING_DEFAULT, -1, false, nullptr, &columns);
#else
    expandRTE(entry, index, 0, -1, false, nullptr, &columns);
#endif
    return columns;
}

const List *column_expressions(const RangeTblEntry *entry) {
    return entry->rtekind == RTE_VALUES ? nth<List>(entry->values_lists, 0) : column_aliases(entry);
}

void check_tables_as(const Query *query, Oid role) {
#if PG_VERSION_NUM >= 160000
    for (RTEPermissionInfo *required : each<RTEPermissionInfo>(query->rteperminfos))
        required->checkAsUser = role;
#else
    for (RangeTblEntry *entry : each<RangeTblEntry>(query->rtable)) {
        if (entry->rtekind == RTE_RELATION)
            entry->checkAsUser = role;
    }
#endif
}

void require_column_privilege(Query *query, Var *column) {
    ParseState state{};
    state.p_rtable = query->rtable;
#if PG_VERSION_NUM >= 160000
    state.p_rteperminfos = query->rteperminfos;
#endif
    markVarForSelectPriv(&state, column);
}

Node *nulled_by_join(Node *expression, [[maybe_unused]] int join) {
#if PG_VERSION_NUM >= 160000
    return add_nulling_relids(expression, nullptr, bms_make_singleton(join));
#else
    return expression;
#endif
}

void set_equality_from_ordering(SortGroupClause *clause) {
    bool is_descending = false;
    clause->eqop = get_equality_op_for_ordering_op(clause->sortop, &is_descending);
#if PG_VERSION_NUM >= 180000
    clause->reverse_sort = is_descending;
#endif
}

} // namespace feature_ext
