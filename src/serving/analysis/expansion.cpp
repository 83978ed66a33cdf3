#include "serving/analysis/expansion.h"

#include "pg/names.h"
#include "pg/scoped_value.h"

extern "C" {
#include <access/relation.h>
#include <rewrite/rewriteHandler.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/typcache.h>
}

namespace feature_ext::serving {
namespace {

// Queries that each read the one before twice would double the tree at each step.
constexpr int most_expansions = 1000;

struct AssumedQuery {
    Oid view;
    const Query *query;
};

const AssumedQuery *assumed = nullptr;

Query *query_of_view(Oid view) {
    if (assumed == nullptr || assumed->view != view)
        return view_query(view);
    Query *rows = copy_node(assumed->query);
    AcquireRewriteLocks(rows, true, false);
    // The view may have gained columns that its old query lacks.
    Query *query = select_all_from(rows);
    for (const String *name :
         each<String>(list_copy_tail(column_names_of(view), list_length(query->targetList))))
        add_output(query, bigint_constant(0), name->sval);
    return query;
}

// Wraps `rows` in a query that has the table's columns, matched by name.
Query *in_shape_of(Oid table, Query *rows) {
    Query *query = select_all_from(rows);
    const auto outputs = each<TargetEntry>(std::exchange(query->targetList, NIL));
    TupleDesc columns = lookup_rowtype_tupdesc_copy(get_rel_type_id(table), -1);
    for (int at = 0; at < columns->natts; at++) {
        const char *name = NameStr(TupleDescAttr(columns, at)->attname);
        const auto output = std::ranges::find(outputs, std::string_view(name), &TargetEntry::resname);
        add_output(query, output != outputs.end() ? as_node((*output)->expr) : bigint_constant(0), name);
    }
    return query;
}

// The query whose results the table holds, with the table's columns. Null if there is none.
Query *stored_query(Oid table) {
    if (get_rel_relkind(table) != RELKIND_MATVIEW) {
        Query *rows = query_of_dataset(table);
        return rows != nullptr ? in_shape_of(table, rows) : nullptr;
    }
    Relation view = relation_open(table, AccessShareLock);
    Query *query = copy_node(nth<Query>(view->rd_rules->rules[0]->actions, 0));
    relation_close(view, NoLock);
    AcquireRewriteLocks(query, true, false);
    return query;
}

class Expansion {
public:
    Expansion(const ViewChoice &is_chosen, Datasets datasets) : is_chosen_(is_chosen), datasets_(datasets) {}

    void apply(Query *query, bool is_first) {
        check_stack_depth();
        // A WITH query reads only earlier ones, unless the clause is recursive.
        while (query->cteList != NIL && !query->hasRecursive) {
            const auto *last = static_cast<CommonTableExpr *>(llast(query->cteList));
            query->cteList = list_delete_last(query->cteList);
            replace_references(as_node(query), last, 0);
        }
        const int first = first_rt_index(query);
        for (int rt_index = 1; rt_index <= list_length(query->rtable); rt_index++) {
            RangeTblEntry *entry = entry_of(query, rt_index);
            if (is_read_view(entry) && is_chosen_(entry->relid, is_first && rt_index == first)) {
                views_ = list_append_unique_oid(views_, entry->relid);
                replace(entry, query_of_view(entry->relid));
            } else if (const Oid table = datasets_ == Datasets::expanded ? relation_of(entry) : InvalidOid;
                       OidIsValid(table)) {
                if (Query *rows = stored_query(table))
                    replace(entry, rows);
            }
        }
        const Query *first_query = first != 0 ? entry_of(query, first)->subquery : nullptr;
        descend(as_node(query), is_first ? first_query : nullptr);
    }

    List *views() const { return views_; }

private:
    void descend(Node *node, const Query *first_query) {
        check_stack_depth();
        for_each_child(node, [&](Node *child) {
            if (IsA(child, Query))
                apply(castNode(Query, child), castNode(Query, child) == first_query);
            else
                descend(child, nullptr);
        });
    }

    void replace(RangeTblEntry *entry, Query *query) {
        if (++expansions_ > most_expansions)
            ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
                    errmsg("a feature query cannot read views and WITH queries more than %d times",
                           most_expansions));
        hold_subquery(entry, query);
    }

    void replace_references(Node *node, const CommonTableExpr *with, Index depth) {
        check_stack_depth();
        for_each_child(
            node, [&](Node *child) { replace_references(child, with, depth + (IsA(child, Query) ? 1 : 0)); });
        for (RangeTblEntry *entry :
             each<RangeTblEntry>(IsA(node, Query) ? castNode(Query, node)->rtable : NIL)) {
            if (entry->rtekind != RTE_CTE || entry->ctelevelsup != depth ||
                strcmp(entry->ctename, with->ctename) != 0)
                continue;
            Node *copy = copy_node(with->ctequery);
            IncrementVarSublevelsUp(copy, static_cast<int>(depth), 1);
            replace(entry, castNode(Query, copy));
        }
    }

    ViewChoice is_chosen_;
    Datasets datasets_;
    List *views_ = NIL;
    int expansions_ = 0;
};

} // namespace

Query *(*query_of_dataset)(Oid table) = nullptr;

void with_view_query(Oid view, const Query *query, FunctionRef<void()> work) {
    const AssumedQuery own{view, query};
    with_value(assumed, &own, work);
}

List *expand(Query *query, const ViewChoice &is_chosen) {
    Expansion expansion(is_chosen, Datasets::kept);
    expansion.apply(query, true);
    return expansion.views();
}

Query *fully_expanded(Query *query, Datasets datasets) {
    const auto every_view = [](Oid /*view*/, bool /*is_first*/) { return true; };
    Expansion(every_view, datasets).apply(query, true);
    return query;
}

} // namespace feature_ext::serving
