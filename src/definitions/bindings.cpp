#include "definitions/bindings.h"

#include "pg/own_sql.h"
#include "pg/query_reading.h"
#include "pg/sql_text.h"
#include "serving/catalog.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/date.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/ruleutils.h>
}

namespace feature_ext::definitions {
namespace {

// The present name, if the node is a column of a table. `queries` has the innermost first.
const char *column_name(const Node *node, const List *queries) {
    const auto *column = reinterpret_cast<const Var *>(node);
    if (!IsA(node, Var) || column->varattno <= 0)
        return nullptr;
    const RangeTblEntry *entry =
        entry_of(nth<Query>(queries, static_cast<int>(column->varlevelsup)), column->varno);
    return entry->rtekind == RTE_RELATION ? get_attname(entry->relid, column->varattno, false) : nullptr;
}

// Whether a target entry only passes a column on, as those of SELECT * do. The table may gain or lose such
// columns without harm.
bool only_lists_column(Node *node, const List *queries) {
    if (!IsA(node, TargetEntry))
        return false;
    const TargetEntry *target = castNode(TargetEntry, node);
    const char *name = column_name(as_node(target->expr), queries);
    return name != nullptr && target->resname != nullptr && target->ressortgroupref == 0 &&
           strcmp(name, target->resname) == 0;
}

void add_bindings(Node *node, const List *queries, SqlList &bindings) {
    check_stack_depth();
    if (only_lists_column(node, queries))
        return;
    if (IsA(node, Query)) {
        queries = lcons(node, list_copy(queries));
        // A join's aliases list all columns too.
        for (RangeTblEntry *entry : each<RangeTblEntry>(castNode(Query, node)->rtable))
            entry->joinaliasvars = NIL;
    }
    if (const char *name = column_name(node, queries))
        bindings.add(quote_identifier(name));
    if (IsA(node, RangeTblEntry) && is_read_relation(castNode(RangeTblEntry, node)))
        bindings.add(
            quote_identifier(get_namespace_name(get_rel_namespace(castNode(RangeTblEntry, node)->relid))));
    if (const auto *value = reinterpret_cast<const Const *>(node); IsA(node, Const) && !value->constisnull) {
        if (value->consttype == TIMESTAMPTZOID || value->consttype == TIMESTAMPOID)
            bindings.add(psprintf(INT64_FORMAT, DatumGetTimestamp(value->constvalue)));
        else if (value->consttype == DATEOID)
            bindings.add(psprintf("%d", DatumGetDateADT(value->constvalue)));
    }
    for_each_child(node, [&](Node *child) { add_bindings(child, queries, bindings); });
}

// Deparses a plain view, which has no text as written. Its tables are printed as WITH queries, so that
// deparsing neither locks them nor looks up their present names.
const char *text_without_tables(Query *view) {
    for_each_query(as_node(view), [](const Query *query) {
        for (RangeTblEntry *entry : each<RangeTblEntry>(query->rtable)) {
            if (entry->rtekind != RTE_RELATION)
                continue;
            entry->rtekind = RTE_CTE;
            entry->ctename = entry->eref->aliasname;
        }
    });
    const int level = NewGUCNestLevel();
    set_until_level_ends("search_path", "pg_catalog");
    set_until_level_ends("TimeZone", "UTC");
    set_until_level_ends("DateStyle", "ISO");
    set_until_level_ends("IntervalStyle", "postgres");
    const char *text = pg_get_querydef(view, false);
    AtEOXact_GUC(false, level);
    return text;
}

// Reads a view's query without locking it, or returns null for any other relation. A lock could deadlock with
// the drop of another table that the same version reads.
Query *query_without_lock(Oid relation) {
    if (get_rel_relkind(relation) != RELKIND_VIEW)
        return nullptr;
    const std::span<const SqlRow> rows = run_as_extension_owner(
        "SELECT ev_action::text FROM pg_rewrite WHERE ev_class = $1 AND ev_type = '1'", {relation});
    return rows.empty() ? nullptr : nth<Query>(static_cast<List *>(stringToNode(rows[0].string(0))), 0);
}

// A plain view that only lies under the features is a source of rows, which a rebuild may change.
void add_view(Oid view, bool has_features, List **seen, SqlList &bindings) {
    check_stack_depth();
    Query *query = list_member_oid(*seen, view) ? nullptr : query_without_lock(view);
    if (query == nullptr)
        return;
    *seen = lappend_oid(*seen, view);
    const std::optional<serving::ViewSource> source = serving::source_of(query);
    if (source || has_features) {
        add_bindings(as_node(copy_node(query)), NIL, bindings);
        bindings.add(source ? psprintf("%s %s", dialect::switches_of(source->dialect).name, source->sql)
                            : text_without_tables(copy_node(query)));
    }
    for_each_query(as_node(query), [&](const Query *part) {
        for (const RangeTblEntry *entry : each<RangeTblEntry>(part->rtable)) {
            if (is_read_relation(entry))
                add_view(entry->relid, false, seen, bindings);
        }
    });
}

void add_version(serving::ServiceVersion service, SqlList &bindings) {
    List *views = NIL;
    for (const serving::ViewColumn &feature : service.features) {
        bindings.add(quote_identifier(feature.name));
        List *seen = NIL;
        if (!list_member_oid(views, feature.relation))
            add_view(feature.relation, true, &seen, bindings);
        views = list_append_unique_oid(views, feature.relation);
    }
    // These come from primary keys, which a rebuilt table may lack.
    std::erase_if(service.contract.fields,
                  [](const serving::ContractField &field) { return !field.is_lookup_key; });
    if (!service.contract.fields.empty())
        bindings.add(serving::table_fields_of(service.contract).printed());
}

} // namespace

const char *bindings_of(Oid view, Kind kind) {
    SqlList bindings;
    if (kind == Kind::feature_view)
        add_bindings(as_node(stored_view_query(view)), NIL, bindings);
    else if (kind == Kind::service_version)
        add_version(serving::read_service(view).value_or(serving::ServiceVersion{}), bindings);
    else if (kind == Kind::default_version)
        bindings.add(get_rel_name(serving::version_pointed_at(view)));
    return bindings.text();
}

} // namespace feature_ext::definitions
