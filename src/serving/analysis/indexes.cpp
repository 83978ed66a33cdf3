#include "serving/analysis/indexes.h"

#include "index/access_method.h"
#include "pg/indexes.h"
#include "pg/sql_text.h"

extern "C" {
#include <access/genam.h>
#include <access/relation.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/ruleutils.h>
}

namespace feature_ext::serving {
namespace {

// The varno of the first column in the expressions, or 0 if they have none.
int rt_index_read_by(const void *expressions) {
    int rt_index = 0;
    any_node(expressions, [&](Node *node) {
        rt_index = IsA(node, Var) && castNode(Var, node)->varlevelsup == 0 ? castNode(Var, node)->varno : 0;
        return rt_index != 0;
    });
    return rt_index;
}

bool serves(const TableIndex &index, const List *keys, const List *time) {
    int matched = 0;
    while (matched < list_length(index.keys) && list_member(keys, list_nth(index.keys, matched)))
        matched++;
    const bool is_used_up = matched == list_length(index.keys);
    if (is_used_up && index.is_unique)
        return true;
    return matched >= list_length(keys) &&
           (time == NIL || (!is_used_up && list_member(time, list_nth(index.keys, matched))));
}

bool has_event_index(Oid table) {
    Relation relation = relation_open(table, AccessShareLock);
    const List *all = RelationGetIndexList(relation);
    bool found = false;
    for (int at = 0; at < list_length(all) && !found; at++) {
        Relation one = index_open(list_nth_oid(all, at), AccessShareLock);
        found = index::is_event_index(one);
        index_close(one, AccessShareLock);
    }
    relation_close(relation, NoLock);
    return found;
}

// An index that is missing or, without `columns`, a lookup that no index can serve.
struct Problem {
    const char *table;
    const char *columns;
    char *command;
    bool has_event_index = false;
};

class Advice {
public:
    explicit Advice(std::span<const IndexLookup> lookups) {
        for (const IndexLookup &lookup : lookups)
            follow(lookup);
    }

    std::span<const Problem> problems() const { return problems_; }

private:
    // Follows the lookup down to the tables that answer it.
    void follow(const IndexLookup &lookup) {
        check_stack_depth();
        const Query *query = lookup.query;
        if (query->setOperations == nullptr) {
            const int rt_index = rt_index_read_by(list_of(lookup.keys, lookup.time));
            follow_into(lookup, rt_index != 0 ? rt_index : first_rt_index(query));
            return;
        }
        for (int branch = 1; branch <= list_length(query->rtable); branch++) {
            const IndexLookup own{query, copy_node(lookup.keys), copy_node(lookup.time)};
            ChangeVarNodes(as_node(list_of(own.keys, own.time)), first_rt_index(query), branch, 0);
            follow_into(own, branch);
        }
    }

    void follow_into(const IndexLookup &lookup, int rt_index) {
        if (rt_index == 0)
            return;
        if (is_read_view(entry_of(lookup.query, rt_index))) {
            Query *query = copy_node(lookup.query);
            hold_subquery(entry_of(query, rt_index), view_query(entry_of(query, rt_index)->relid));
            follow_into({query, lookup.keys, lookup.time}, rt_index);
            return;
        }
        const RangeTblEntry *entry = entry_of(lookup.query, rt_index);
        IndexLookup inner{entry->subquery, NIL, in_terms_of_input(lookup.query, rt_index, lookup.time)};
        for (const Node *key : each<Node>(lookup.keys)) {
            Node *value = in_terms_of_input(lookup.query, rt_index, key);
            // A key that is a constant here, such as padding, chooses all rows or none.
            if (value != nullptr && rt_index_read_by(value) == 0)
                return;
            if (value != nullptr)
                inner.keys = lappend(inner.keys, value);
        }
        if (rt_index_read_by(inner.time) == 0)
            inner.time = nullptr;
        if (entry->rtekind == RTE_SUBQUERY)
            follow(inner);
        else if (is_read_relation(entry) && entry->relkind != RELKIND_FOREIGN_TABLE)
            check(entry->relid, as_index_keys(inner.keys),
                  as_index_keys(inner.time == nullptr ? NIL : list_of(inner.time)));
    }

    static List *as_index_keys(const List *expressions) {
        List *keys = NIL;
        for (const Node *expression : each<Node>(expressions)) {
            Node *key = strip_implicit_coercions(folded(expression));
            // Make new Vars, since from version 16 a Var also names the outer joins that can make it NULL.
            key = replace_nodes(key, [](Node *node) {
                const auto *column = reinterpret_cast<const Var *>(node);
                return IsA(node, Var) ? as_node(makeVar(1, column->varattno, column->vartype,
                                                        column->vartypmod, column->varcollid, 0))
                                      : nullptr;
            });
            if (!contain_mutable_functions(key))
                keys = list_append_unique(keys, key);
        }
        return keys;
    }

    void check(Oid table, const List *keys, const List *time) {
        time = list_difference(time, keys);
        const char *name = get_rel_name(table);
        if (keys == NIL && is_new(name))
            problems_.push_back({name, nullptr, nullptr});
        const auto is_enough = [&](const TableIndex &index) { return serves(index, keys, time); };
        if ((keys == NIL && time == NIL) || std::ranges::any_of(indexes_of(table), is_enough))
            return;

        const char *columns = sql_list(each<Node>(list_concat_copy(keys, time)), [&](Node *key) {
            return psprintf(IsA(key, Var) ? "%s" : "(%s)",
                            deparse_expression(key, deparse_context_for(name, table), false, false));
        });
        char *command =
            psprintf("CREATE INDEX ON %s (%s)",
                     DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(table))), columns);
        if (is_new(command))
            problems_.push_back({name, columns, command, has_event_index(table)});
    }

    bool is_new(const char *text) {
        const int before = list_length(reported_);
        reported_ = list_append_unique(reported_, makeString(pstrdup(text)));
        return list_length(reported_) > before;
    }

    List *reported_ = NIL;
    Vector<Problem> problems_;
};

} // namespace

bool has_lookup_index(Oid table, const List *keys, Node *time) {
    return std::ranges::any_of(indexes_of(table),
                               [&](const TableIndex &index) { return serves(index, keys, list_of(time)); });
}

void report_missing_indexes(std::span<const IndexLookup> lookups) {
    const Advice advice(lookups);
    for (const Problem &problem : advice.problems()) {
        if (problem.columns == nullptr)
            ereport(NOTICE, errmsg("a request reads the rows of every entity in \"%s\"", problem.table),
                    errdetail("A window has no PARTITION BY key that is a column of that table."));
        else
            ereport(NOTICE,
                    errmsg("requests need a B-tree index on \"%s\" (%s)", problem.table, problem.columns),
                    problem.has_event_index
                        ? errdetail("An event index does not replace it. Requests use that only for some "
                                    "aggregates, and it is slower for small entities.")
                        : 0,
                    errhint("Run %s.", problem.command));
    }
}

List *missing_index_commands(std::span<const IndexLookup> lookups) {
    const Advice advice(lookups);
    List *commands = NIL;
    for (const Problem &problem : advice.problems())
        commands = problem.command != nullptr ? lappend(commands, makeString(problem.command)) : commands;
    return commands;
}

} // namespace feature_ext::serving
