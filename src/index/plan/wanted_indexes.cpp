#include "index/plan/wanted_indexes.h"

#include "index/access_method.h"
#include "index/format/schema.h"
#include "index/plan/conditions.h"
#include "pg/extension.h"
#include "pg/indexes.h"
#include "pg/scoped_value.h"
#include "pg/sql_text.h"

extern "C" {
#include <access/genam.h>
#include <access/table.h>
#include <access/tableam.h>
#include <catalog/catalog.h>
#include <lib/stringinfo.h>
#include <nodes/makefuncs.h>
#include <optimizer/appendinfo.h>
#include <optimizer/optimizer.h>
#include <optimizer/restrictinfo.h>
#include <parser/parsetree.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
#include <utils/ruleutils.h>
#include <utils/typcache.h>
}

namespace feature_ext::index {
namespace {

// What a node needs of a relation.
struct Requirements {
    List *entity;
    List *order; // the query's sort keys, of which one may be the time
    List *read;
    bool is_for_aggregate; // an aggregate gains from any index that has its columns
};

// An index to suggest. Its Vars have varno 1, as those of a real index do.
struct WantedIndex {
    Oid table;
    List *entity;
    Node *time;
    List *others;
    bool needs_entity;

    List *columns() const { return list_concat_unique(lappend(list_copy(entity), time), others); }
};

// The findings have their own context, because a function that the planner calls may plan queries in
// short-lived memory.
struct Findings {
    MemoryContext memory = CurrentMemoryContext;
    Vector<WantedIndex> indexes;
};

Findings *wanted = nullptr;

bool is_time(const Node *value) {
    return is_time_type(getBaseType(exprType(value)));
}

bool is_time_or_integer(const Node *value) {
    return is_time(value) || is_integer_type(getBaseType(exprType(value)));
}

// Whether the expression is a column, or a field within one.
bool is_field_access(const Node *value) {
    check_stack_depth();
    if (IsA(value, FieldSelect))
        return is_field_access(as_node(reinterpret_cast<const FieldSelect *>(value)->arg));
    if (!IsA(value, OpExpr))
        return IsA(value, Var);
    const auto *access = reinterpret_cast<const OpExpr *>(value);
    if (list_length(access->args) != 2 || !IsA(lsecond(access->args), Const) ||
        access->opresulttype == BOOLOID)
        return false;
    const auto *document = nth<Node>(access->args, 0);
    return (exprType(document) == JSONBOID || exprType(document) == JSONOID) && is_field_access(document);
}

bool can_be_indexed(Node *value) {
    const auto is_foreign = [](Node *part) {
        return IsA(part, Var) ? castNode(Var, part)->varattno <= 0
                              : IsA(part, Param) || IsA(part, SubPlan) || IsA(part, AlternativeSubPlan) ||
                                    IsA(part, PlaceHolderVar) || IsA(part, Aggref) || IsA(part, WindowFunc);
    };
    return contain_var_clause(value) && !any_node(value, is_foreign) && !contain_mutable_functions(value) &&
           get_typtype(exprType(value)) != TYPTYPE_PSEUDO;
}

bool can_be_entity(Node *value) {
    const TypeCacheEntry *type = lookup_type_cache(exprType(value), TYPECACHE_LT_OPR | TYPECACHE_HASH_PROC);
    return can_be_indexed(value) && OidIsValid(type->lt_opr) && OidIsValid(type->hash_proc);
}

// Returns the expressions that read no other relation than this one, with varno 1 as in an index.
List *in_terms_of(const List *expressions, Index rt_index) {
    List *own = NIL;
    for (const Node *expression : each<Node>(expressions)) {
        bool is_own = true;
        Node *value = replace_nodes(without_relabeling(expression), [&](Node *part) -> Node * {
            if (!IsA(part, Var))
                return nullptr;
            const Var *column = castNode(Var, part);
            is_own = is_own && std::cmp_equal(column->varno, rt_index);
            return as_node(
                makeVar(1, column->varattno, column->vartype, column->vartypmod, column->varcollid, 0));
        });
        if (is_own)
            own = list_append_unique(own, copy_node(value));
    }
    return own;
}

List *columns_of(Oid table) {
    List *columns = NIL;
    Relation relation = table_open(table, NoLock);
    for (int at = 0; at < RelationGetNumberOfAttributes(relation); ++at) {
        if (const auto *column = TupleDescAttr(RelationGetDescr(relation), at); !column->attisdropped)
            columns = lappend(columns, makeVar(1, column->attnum, column->atttypid, column->atttypmod,
                                               column->attcollation, 0));
    }
    table_close(relation, NoLock);
    return columns;
}

// Lists the columns and fields that the expressions read, apart from those inside one of `stored`. System
// columns are left out, since no index needs to store them.
List *fields_in(const List *expressions, const List *stored) {
    List *fields = NIL;
    replace_nodes(expressions, [&](Node *part) -> Node * {
        if (list_member(stored, part))
            return part;
        if (!is_field_access(part))
            return nullptr;
        if (!IsA(part, Var) || castNode(Var, part)->varattno >= 0)
            fields = list_append_unique(fields, part);
        return part;
    });
    return fields;
}

Node *choose_time(Oid table, const Requirements &required, const List *entity) {
    const auto first = [entity](const List *values, bool (*suits)(const Node *)) -> Node * {
        for (Node *value : each<Node>(values)) {
            if (suits(value) && can_be_indexed(value) && !list_member(entity, value))
                return value;
        }
        return nullptr;
    };
    Node *time = first(required.order, is_time);
    time = time != nullptr ? time : first(required.order, is_time_or_integer);
    time = time != nullptr ? time : first(fields_in(required.read, NIL), is_time);
    return time != nullptr ? time : first(columns_of(table), is_time);
}

bool may_have_event_index(Oid table) {
    Relation relation = table_open(table, NoLock);
    const bool is_suitable = relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE ||
                             relation->rd_tableam == GetHeapamTableAmRoutine();
    table_close(relation, NoLock);
    return is_suitable && !IsCatalogRelationOid(table) && get_rel_namespace(table) != own_schema();
}

bool have_same_members(const List *a, const List *b) {
    return list_difference(a, b) == NIL && list_difference(b, a) == NIL;
}

void add(Oid table, const Requirements &required) {
    if (!may_have_event_index(table))
        return;
    List *entity = NIL;
    for (Node *key : each<Node>(required.entity)) {
        key = identifier_cast_to_text(key) != nullptr ? identifier_cast_to_text(key) : key;
        if (can_be_entity(key) && (!required.is_for_aggregate || (is_field_access(key) && !is_time(key))))
            entity = list_append_unique(entity, key);
    }
    Node *time = choose_time(table, required, entity);
    if (entity == NIL || time == nullptr)
        return;
    List *others = fields_in(required.read, lappend(list_copy(entity), time));
    if (!std::ranges::all_of(each<Node>(others), can_be_indexed))
        return;

    for (WantedIndex &known : wanted->indexes) {
        if (known.table == table && have_same_members(known.entity, entity) && equal(known.time, time)) {
            known.others = list_concat_unique(known.others, others);
            known.needs_entity = known.needs_entity || !required.is_for_aggregate;
            return;
        }
    }
    wanted->indexes.push_back({table, entity, time, others, !required.is_for_aggregate});
}

// Goes through UNION ALL and inheritance to the tables. One index on a partitioned table serves all its
// parts.
void follow(PlannerInfo *root, const RelOptInfo *relation, const Requirements &required) {
    check_stack_depth();
    const RangeTblEntry *entry = planner_rt_fetch(relation->relid, root);
    if (entry->rtekind == RTE_RELATION && (!entry->inh || entry->relkind == RELKIND_PARTITIONED_TABLE)) {
        List *read =
            list_concat_copy(required.read, extract_actual_clauses(relation->baserestrictinfo, false));
        add(entry->relid,
            {in_terms_of(required.entity, relation->relid), in_terms_of(required.order, relation->relid),
             in_terms_of(read, relation->relid), required.is_for_aggregate});
        return;
    }
    for (AppendRelInfo *member : each<AppendRelInfo>(root->append_rel_list)) {
        const RelOptInfo *child = root->simple_rel_array[member->child_relid];
        if (member->parent_relid != relation->relid || child == nullptr)
            continue;
        const auto translate = [&](List *expressions) {
            return castNode(List, adjust_appendrel_attrs(root, as_node(expressions), 1, &member));
        };
        follow(root, child,
               {translate(required.entity), translate(required.order), translate(required.read),
                required.is_for_aggregate});
    }
}

bool is_served_by(const WantedIndex &index, Relation existing, Relation table) {
    if (!is_event_index(existing) || !existing->rd_index->indisvalid ||
        RelationGetIndexPredicate(existing) != NIL)
        return false;
    const List *columns = index_columns(existing, RelationGetDescr(table));
    const List *entity = list_truncate(list_copy(columns), time_column_of(existing));
    return fields_in(index.columns(), columns) == NIL &&
           (!index.needs_entity || have_same_members(index.entity, entity));
}

bool exists(const WantedIndex &index) {
    Relation table = table_open(index.table, AccessShareLock);
    const List *all = RelationGetIndexList(table);
    bool is_found = false;
    for (int at = 0; at < list_length(all) && !is_found; ++at) {
        Relation existing = index_open(list_nth_oid(all, at), AccessShareLock);
        is_found = is_served_by(index, existing, table);
        index_close(existing, AccessShareLock);
    }
    table_close(table, NoLock);
    return is_found;
}

const char *command_for(const WantedIndex &index) {
    List *context = deparse_context_for(get_rel_name(index.table), index.table);
    const auto text_of = [context](Node *column) {
        return psprintf(IsA(column, Var) ? "%s" : "(%s)", deparse_expression(column, context, false, false));
    };
    SqlList keys;
    SqlList included;
    for (Node *key : each<Node>(index.entity))
        keys.add(text_of(key));
    const bool needs_mark = !is_time(index.time) || std::ranges::any_of(each<Node>(index.entity), is_time);
    keys.add(psprintf("%s%s", text_of(index.time), needs_mark ? " feature_ext.time_ops" : ""));
    // INCLUDE takes no expressions.
    for (Node *column : each<Node>(index.others))
        (IsA(column, Var) ? included : keys).add(text_of(column));
    return psprintf("CREATE INDEX ON %s USING event_index (%s)%s",
                    DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(index.table))),
                    keys.text(), included.empty() ? "" : psprintf(" INCLUDE (%s)", included.text()));
}

} // namespace

List *find_wanted_indexes(FunctionRef<void()> plan_queries) {
    Findings findings;
    with_value(wanted, &findings, plan_queries);
    List *commands = NIL;
    for (const WantedIndex &index : findings.indexes) {
        if (list_length(index.columns()) <= INDEX_MAX_KEYS && !exists(index))
            commands = lappend(commands, makeString(pstrdup(command_for(index))));
    }
    return commands;
}

bool is_finding_wanted_indexes() {
    return wanted != nullptr;
}

void note_wanted_index(PlannerInfo *root, const RelOptInfo *relation, const ScanRequest &request) {
    if (wanted == nullptr || !IS_SIMPLE_REL(relation))
        return;
    const MemoryScope scope(wanted->memory);
    const Query *query = root->parse;
    List *order = NIL;
    for (const WindowClause *window : each<WindowClause>(query->windowClause)) {
        if (window->orderClause != NIL)
            order = lappend(order, get_sortgroupclause_expr(nth<SortGroupClause>(window->orderClause, 0),
                                                            root->processed_tlist));
    }
    const bool is_for_aggregate =
        (query->hasAggs || query->groupClause != NIL) && bms_membership(root->all_baserels) == BMS_SINGLETON;
    follow(root, relation, {request.entity.expressions, order, request.target->exprs, is_for_aggregate});
}

} // namespace feature_ext::index
