// `dataset.prefix*` is the UNION ALL of the tables whose names start so, with the rest of each name in the
// hidden column _TABLE_SUFFIX. That is a constant in each branch, so the planner skips the tables that a
// condition on it rules out.
#include "dialect/actions.h"
#include "dialect/markers.h"
#include "dialect/statement.h"
#include "pg/names.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <catalog/namespace.h>
#include <catalog/partition.h>
#include <catalog/pg_class.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/plancache.h>
#include <utils/syscache.h>
}

namespace feature_ext::dialect {
namespace {

constexpr const char *suffix_column = "_table_suffix";

struct Table {
    Oid oid;
    Oid schema;
    const char *name;
    std::string_view suffix;
};

// A cached plan must not miss a table that is created later.
void replan_when_tables_change() {
    static bool is_registered = false;
    if (!std::exchange(is_registered, true))
        CacheRegisterSyscacheCallback(
            RELNAMENSP, [](auto...) { ResetPlanCache(); }, 0);
}

// The tables that a wildcard matches, in the order of their suffixes.
Vector<Table> tables_matching(const RangeVar *pattern) {
    const size_t prefix_size = strlen(pattern->relname) - 1;
    const Oid schema =
        pattern->schemaname != nullptr ? LookupExplicitNamespace(pattern->schemaname, true) : InvalidOid;
    Vector<Table> tables;
    Relation catalog = table_open(RelationRelationId, AccessShareLock);
    SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
    while (HeapTuple tuple = systable_getnext(scan)) {
        const auto &relation = *reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
        const bool is_table = relation.relkind == RELKIND_RELATION ||
                              relation.relkind == RELKIND_PARTITIONED_TABLE ||
                              relation.relkind == RELKIND_FOREIGN_TABLE;
        if (is_table && pg_strncasecmp(NameStr(relation.relname), pattern->relname, prefix_size) == 0 &&
            (pattern->schemaname != nullptr ? relation.relnamespace == schema
                                            : RelationIsVisible(relation.oid))) {
            const char *name = pstrdup(NameStr(relation.relname));
            tables.push_back({relation.oid, relation.relnamespace, name, name + prefix_size});
        }
    }
    systable_endscan(scan);
    table_close(catalog, AccessShareLock);

    // Leave out the partitions of matching tables, or their rows would come twice.
    List *oids = NIL;
    for (const Table &table : tables)
        oids = lappend_oid(oids, table.oid);
    std::erase_if(tables, [&](const Table &table) {
        const List *ancestors = get_rel_relispartition(table.oid) ? get_partition_ancestors(table.oid) : NIL;
        return list_length(list_difference_oid(ancestors, oids)) < list_length(ancestors);
    });
    std::ranges::sort(tables, {}, &Table::suffix);
    return tables;
}

// Whether a raw condition may hold for a suffix. Comparisons with literals are decided here already, so that
// the other tables are neither locked nor planned.
bool may_hold(Node *condition, std::string_view suffix) {
    check_stack_depth();
    if (is_andclause(condition))
        return std::ranges::all_of(each<Node>(castNode(BoolExpr, condition)->args),
                                   [&](Node *part) { return may_hold(part, suffix); });
    const auto *test = reinterpret_cast<const A_Expr *>(condition);
    if (condition == nullptr || !IsA(condition, A_Expr) ||
        !same_name(bare_name(test->lexpr), suffix_column) || test->location < 0)
        return true;
    Vector<std::string_view> values;
    for (const Node *value :
         each<Node>(IsA(test->rexpr, List) ? castNode(List, test->rexpr) : list_of(test->rexpr))) {
        if (string_in(value) == nullptr)
            return true;
        values.emplace_back(string_in(value));
    }
    if (test->kind == AEXPR_BETWEEN)
        return values[0] <= suffix && suffix <= values[1];
    if (is_operator(condition, "=") ||
        (test->kind == AEXPR_IN && strcmp(strVal(linitial(test->name)), "=") == 0))
        return std::ranges::find(values, suffix) != values.end();
    if (is_operator(condition, ">=") || is_operator(condition, ">"))
        return suffix >= values[0];
    return !(is_operator(condition, "<=") || is_operator(condition, "<")) || suffix <= values[0];
}

Node *typed(Node *value, Oid type) {
    const auto *row =
        reinterpret_cast<Form_pg_type>(GETSTRUCT(SearchSysCacheCopy1(TYPEOID, ObjectIdGetDatum(type))));
    return as_node(make_cast(value, makeTypeNameFromNameList(qualified_name(
                                        get_namespace_name(row->typnamespace), NameStr(row->typname)))));
}

// The columns are those of the newest table. One that another table lacks is NULL there.
SelectStmt *select_from(const Table &table, Oid newest) {
    auto *suffix = makeNode(CollateClause);
    suffix->arg = typed(string_constant(table.suffix.data(), -1), TEXTOID);
    suffix->collname = qualified_name("pg_catalog", "C");
    suffix->location = -1;
    List *targets = list_of(make_target(as_node(suffix), marker_name(suffix_column)));
    for (const String *column : each<String>(column_names_of(newest))) {
        const Oid type = get_atttype(newest, get_attnum(newest, column->sval));
        if (snapshots::is_stamp(column->sval, type))
            continue;
        const AttrNumber number = column_in_any_case(table.oid, column->sval);
        targets = lappend(targets, make_target(number != InvalidAttrNumber
                                                   ? column_reference(qualified_name(
                                                         table.name, get_attname(table.oid, number, false)))
                                                   : typed(null_constant(), type),
                                               column->sval));
    }
    return make_select(targets,
                       list_of(makeRangeVar(get_namespace_name(table.schema), pstrdup(table.name), -1)));
}

// The tree is balanced, since there may be thousands of tables.
SelectStmt *union_of(std::span<const Table> tables, Oid newest) {
    CHECK_FOR_INTERRUPTS();
    if (tables.size() == 1)
        return select_from(tables.front(), newest);
    auto *both = makeNode(SelectStmt);
    both->op = SETOP_UNION;
    both->all = true;
    both->larg = union_of(tables.first(tables.size() / 2), newest);
    both->rarg = union_of(tables.subspan(tables.size() / 2), newest);
    return both;
}

void expand(Statement &statement, RangeVar *pattern, Node *condition) {
    if (statement.stores_query)
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("a view cannot read wildcard table \"%s\"", pattern->relname),
                errdetail("It would miss the tables that are created later."),
                errhint("Make a derived dataset, or attach the tables to a partitioned one."),
                statement.position(pattern->location));
    replan_when_tables_change();
    Vector<Table> tables = tables_matching(pattern);
    if (tables.empty())
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("no table matches \"%s\"", pattern->relname),
                statement.position(pattern->location));
    const Table newest = std::ranges::max(tables, {}, &Table::oid);
    std::erase_if(tables, [&](const Table &table) { return !may_hold(condition, table.suffix); });
    // A UNION needs one branch, even if the condition will reject all its rows.
    if (tables.empty())
        tables.push_back(newest);

    RangeSubselect *item =
        make_subquery(union_of(tables, newest.oid),
                      pattern->alias != nullptr ? pattern->alias->aliasname : pattern->relname);
    item->alias->colnames =
        lcons(makeString(pstrdup(suffix_column)), pattern->alias != nullptr ? pattern->alias->colnames : NIL);
    overwrite_node(pattern, item);
    statement.uses_dialect = true;
}

} // namespace

void expand_wildcards(Statement &statement, Node *node) {
    const auto *select = castNode(SelectStmt, node);
    // To the right of a join, such as LAST JOIN, even the rows that WHERE rejects may matter.
    Node *condition = select->whereClause;
    for_each_from_item(select->fromClause, [&](Node *item) {
        auto *table = reinterpret_cast<RangeVar *>(item);
        if (IsA(item, RangeVar) && std::string_view(table->relname).ends_with('*') &&
            statement.scope->find(table).query == nullptr && !OidIsValid(look_up_table(table)))
            expand(statement, table, condition);
        condition = nullptr;
    });
}

} // namespace feature_ext::dialect
