#include "index/plan/paths.h"

#include "index/access_method.h"
#include "index/plan/conditions.h"
#include "index/plan/cost.h"
#include "index/plan/subqueries.h"
#include "index/plan/wanted_indexes.h"
#include "index/scan_node.h"
#include "pg/planner.h"

extern "C" {
#include <access/genam.h>
#include <catalog/pg_class.h>
#include <catalog/pg_operator.h>
#include <nodes/makefuncs.h>
#include <optimizer/appendinfo.h>
#include <optimizer/clauses.h>
#include <optimizer/optimizer.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
#include <optimizer/tlist.h>
#include <parser/parsetree.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/rel.h>
}

namespace feature_ext::index {
namespace {

bool enabled = true;
JoinMethods joins{[](const RelOptInfo * /*relation*/) -> Path * { return nullptr; }, nullptr, nullptr};

// The target list of the scan tuple: the index's columns, then ctid and tableoid.
List *scan_tuple_of(const IndexOptInfo *index) {
    List *entries = copy_node(index->indextlist);
    for (const auto &[number, type] : {std::pair<AttrNumber, Oid>(SelfItemPointerAttributeNumber, TIDOID),
                                       std::pair<AttrNumber, Oid>(TableOidAttributeNumber, OIDOID)}) {
        Var *column = makeVar(static_cast<int>(index->rel->relid), number, type, -1, InvalidOid, 0);
        entries = lappend(entries,
                          makeTargetEntry(as_expression(column),
                                          static_cast<AttrNumber>(list_length(entries) + 1), nullptr, false));
    }
    return entries;
}

Plan *plan_scan(PlannerInfo * /*root*/, RelOptInfo *relation, CustomPath *path, List *target_list,
                List *clauses, List * /*children*/) {
    const auto *index = nth<IndexOptInfo>(path->custom_private, 0);
    const List *applied = nth<List>(path->custom_private, 1);
    auto *scan = makeNode(CustomScan);
    scan->methods = &scan_methods;
    scan->scan.scanrelid = relation->relid;
    scan->scan.plan.targetlist = target_list;
    // Keep the order of `clauses`, which row security depends on. Those that are not in `applied` are implied
    // by the index's predicate, or were left out on request.
    for (RestrictInfo *clause : each<RestrictInfo>(clauses)) {
        if (!clause->pseudoconstant && list_member_ptr(applied, clause))
            scan->scan.plan.qual = lappend(scan->scan.plan.qual, clause->clause);
    }
    scan->custom_scan_tlist = scan_tuple_of(index);
    scan->custom_private =
        list_of(makeInteger(static_cast<int>(index->indexoid)),
                makeInteger(static_cast<int>(std::clamp(path->path.total_cost, 1.0, double{1 << 24}))));
    return &scan->scan.plan;
}

const CustomPathMethods path_methods{node_name, plan_scan, nullptr};

// One event index of one table, and how it suits a request.
class Candidate {
public:
    Candidate(PlannerInfo *root, IndexOptInfo *info, Relation index)
        : root_(root), info_(info), index_(index), columns_(scan_tuple_of(info)),
          time_(time_column_of(index)) {}

    ScanPath path_for(const ScanRequest &request);

private:
    Node *in_columns(const void *expression);
    bool is_fixed(int column) const;
    bool is_column(const GroupingKeys &keys, int key, int column) const;
    bool has_columns(const GroupingKeys &keys, int end) const;
    bool groups_by(const GroupingKeys &keys) const;
    ScanPath decline(const char *reason) const {
        return {.reason = psprintf("\"%s\" %s", RelationGetRelationName(index_), reason)};
    }

    PlannerInfo *root_;
    IndexOptInfo *info_;
    Relation index_;
    List *columns_;
    int time_;
    Bitmapset *read_ = nullptr;
    const Var *missing_ = nullptr;
    Vector<SkipCondition> conditions_;
};

// Rewrites an expression to refer to the scan tuple, as the finished plan will. Records the columns that it
// reads in read_, and any column that the index lacks in missing_.
Node *Candidate::in_columns(const void *expression) {
    return replace_nodes(expression, [this](Node *part) -> Node * {
        if (TargetEntry *column = IsA(part, Const) ? nullptr : tlist_member(as_expression(part), columns_)) {
            read_ = bms_add_member(read_, column->resno - 1);
            return as_node(makeVarFromTargetEntry(INDEX_VAR, column));
        }
        if (IsA(part, Var))
            missing_ = castNode(Var, part);
        return nullptr;
    });
}

// Whether a condition allows the column only one value.
bool Candidate::is_fixed(int column) const {
    return std::ranges::any_of(conditions_, [column](const SkipCondition &condition) {
        return condition.column == column && condition.strategy == BTEqualStrategyNumber;
    });
}

bool Candidate::is_column(const GroupingKeys &keys, int key, int column) const {
    const auto *value = nth<Node>(keys.expressions, key);
    const Node *stored = without_relabeling(nth<TargetEntry>(columns_, column)->expr);
    const Oid equality = list_nth_oid(keys.equality_operators, key);
    if (equal(identifier_cast_to_text(value), stored))
        return equality == TextEqualOperator;
    return equal(without_relabeling(value), stored) &&
           is_equality_of(index_, column, equality, exprCollation(value));
}

// Whether rows that agree in the keys agree in the index's columns before `end`.
bool Candidate::has_columns(const GroupingKeys &keys, int end) const {
    for (int column = 0; column < end; ++column) {
        bool is_found = is_fixed(column);
        for (int key = 0; key < list_length(keys.expressions); ++key)
            is_found = is_found || is_column(keys, key, column);
        if (!is_found)
            return false;
    }
    return true;
}

// Whether grouping by the keys is the same as grouping by the index's entity.
bool Candidate::groups_by(const GroupingKeys &keys) const {
    for (int key = 0; key < list_length(keys.expressions); ++key) {
        bool is_found = false;
        for (int column = 0; column < time_; ++column)
            is_found = is_found || is_column(keys, key, column);
        if (!is_found)
            return false;
    }
    return has_columns(keys, time_);
}

ScanPath Candidate::path_for(const ScanRequest &request) {
    RelOptInfo *table = info_->rel;
    const auto without_left_out = [&request](const List *conditions) {
        List *rest = NIL;
        for (RestrictInfo *condition : each<RestrictInfo>(conditions))
            rest = list_member(request.left_out, condition->clause) ? rest : lappend(rest, condition);
        return rest;
    };
    List *holding = without_left_out(table->baserestrictinfo);
    if (info_->indpred != NIL &&
        !(request.left_out == NIL ? info_->predOK : predicate_implied_by(info_->indpred, holding, false)))
        return decline("has a WHERE clause that the query's does not imply");
    List *applied = without_left_out(info_->indrestrictinfo);
    List *clauses = extract_actual_clauses(applied, false);
    List *filter = castNode(List, in_columns(clauses));
    in_columns(request.target->exprs);
    if (missing_ != nullptr)
        return decline(missing_->varattno == 0
                           ? "does not have whole rows"
                           : psprintf("does not have column \"%s\"",
                                      get_attname(index_->rd_index->indrelid, missing_->varattno, false)));
    conditions_ = find_skip_conditions(index_, filter);
    if (!std::ranges::all_of(request.ordered_ties,
                             [this](const GroupingKeys &keys) { return has_columns(keys, time_ + 1); })) {
        ScanPath declined = decline("does not keep the order of the rows that tie");
        declined.lacks_tie_order = true;
        return declined;
    }

    ScanEstimate estimate{clauses, NIL, bms_num_members(read_), bms_is_member(info_->ncolumns, read_)};
    bool has_one_entity = true;
    for (int column = 0; column < time_; ++column)
        has_one_entity = has_one_entity && is_fixed(column);
    for (int at = 0; at < list_length(filter); ++at) {
        const auto found = std::ranges::find(conditions_, nth<Expr>(filter, at), &SkipCondition::clause);
        if (found != conditions_.end() && (found->column == time_ || has_one_entity))
            estimate.skipping = lappend(estimate.skipping, list_nth(clauses, at));
    }

    const bool is_safe = is_parallel_safe(root_, as_node(list_concat_copy(info_->indexprs, info_->indpred)));
    auto *custom = makeNode(CustomPath);
    custom->methods = &path_methods;
    custom->custom_private = list_of(info_, applied);
    Path *path = &custom->path;
    path->pathtype = T_CustomScan;
    path->parent = table;
    path->pathtarget = request.target;
    path->parallel_safe =
        is_safe && table->consider_parallel && is_parallel_safe(root_, as_node(request.target->exprs));
    path->rows =
        request.left_out == NIL
            ? table->rows
            : clamp_row_est(table->tuples * clauselist_selectivity(root_, holding, 0, JOIN_INNER, nullptr));
    estimate_cost(root_, index_, estimate, path);
    return {path, groups_by(request.entity), is_safe};
}

// Calls `visit(info, index)`. The planner has locked the indexes, and left out those that no query may use
// yet.
template <typename Visit>
void for_each_event_index(const RelOptInfo *table, const Visit &visit) {
    for (IndexOptInfo *info : each<IndexOptInfo>(table->indexlist)) {
        if (info->hypothetical || info->amhasgettuple || info->amhasgetbitmap)
            continue;
        Relation index = index_open(info->indexoid, NoLock);
        if (is_event_index(index))
            visit(info, index);
        index_close(index, NoLock);
    }
}

bool is_append(PlannerInfo *root, const RelOptInfo *relation) {
    return IS_SIMPLE_REL(relation) && planner_rt_fetch(relation->relid, root)->inh;
}

// Calls `visit(child, translation)`, in the order of an Append.
template <typename Visit>
void for_each_member(PlannerInfo *root, const RelOptInfo *relation, const Visit &visit) {
    check_stack_depth();
    for (AppendRelInfo *member : each<AppendRelInfo>(root->append_rel_list)) {
        RelOptInfo *child = root->simple_rel_array[member->child_relid];
        if (member->parent_relid == relation->relid && child != nullptr && !IS_DUMMY_REL(child))
            visit(child, member);
    }
}

ScanRequest translated(PlannerInfo *root, ScanRequest request, AppendRelInfo *member) {
    const auto translate = [&](List *&expressions) {
        expressions = castNode(List, adjust_appendrel_attrs(root, as_node(expressions), 1, &member));
    };
    request.target = copy_pathtarget(request.target);
    translate(request.target->exprs);
    translate(request.entity.expressions);
    for (GroupingKeys &keys : request.ordered_ties)
        translate(keys.expressions);
    return request;
}

ScanPath scan_table(PlannerInfo *root, const RelOptInfo *table, const ScanRequest &request) {
    ScanPath best;
    for_each_event_index(table, [&](IndexOptInfo *info, Relation index) {
        const ScanPath next = Candidate(root, info, index).path_for(request);
        const auto rank = [](const ScanPath &one) {
            return std::pair(!one.is_grouped, one.path->total_cost);
        };
        if (best.path == nullptr ? next.path != nullptr || !best.lacks_tie_order
                                 : next.path != nullptr && rank(next) < rank(best))
            best = next;
    });
    return best;
}

bool is_plain_table(PlannerInfo *root, const RelOptInfo *relation) {
    if (!IS_SIMPLE_REL(relation))
        return false;
    const RangeTblEntry *entry = planner_rt_fetch(relation->relid, root);
    return entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_FOREIGN_TABLE &&
           entry->tablesample == nullptr && bms_is_empty(relation->lateral_relids);
}

// Whether the relation's rows can come in only one order.
bool has_fixed_order(const RelOptInfo *relation) {
    constexpr std::array kinds{RTE_FUNCTION, RTE_VALUES, RTE_NAMEDTUPLESTORE, RTE_RESULT};
    return std::ranges::count(kinds, relation->rtekind) > 0;
}

// Makes the path of a relation that consists of others, through Appends, subqueries and joins.
class CompositeScan {
public:
    // Returns null if a part has no suitable path.
    Path *path_of(PlannerInfo *root, RelOptInfo *relation, const ScanRequest &request) {
        List *paths = NIL;
        if (!add(root, relation, request, paths))
            return nullptr;
        if (!is_append(root, relation))
            return nth<Path>(paths, 0);
        Path *path = &create_append_path(root, relation, paths, NIL, NIL, nullptr, 0, false, -1)->path;
        path->pathtarget = request.target;
        return path;
    }

    ScanPath result(Path *path) const {
        ScanPath all = all_;
        if (path != nullptr && reads_index_) {
            all.path = path;
            all.reason = nullptr;
            all.is_grouped = all.is_grouped && !has_append_;
        }
        return all;
    }

private:
    bool add(PlannerInfo *root, RelOptInfo *relation, const ScanRequest &request, List *&paths) {
        if (is_append(root, relation)) {
            has_append_ = true;
            bool has_all = true;
            for_each_member(root, relation, [&](RelOptInfo *child, AppendRelInfo *member) {
                has_all = has_all && add(root, child, translated(root, request, member), paths);
            });
            return has_all;
        }
        Path *path = !bms_is_empty(relation->lateral_relids)          ? nullptr
                     : joins.find(relation) != nullptr                ? of_join(root, relation, request)
                     : is_plain_table(root, relation)                 ? of_table(root, relation, request)
                     : from_relation_of(relation->subroot) != nullptr ? of_subquery(root, relation, request)
                                                                      : as_planned(relation, request);
        if (path != nullptr)
            paths = lappend(paths, is_scan_path(path)
                                       ? path
                                       : &create_projection_path(root, relation, path, request.target)->path);
        return path != nullptr;
    }

    Path *of_table(PlannerInfo *root, RelOptInfo *table, const ScanRequest &request) {
        const ScanPath scan = scan_table(root, table, request);
        all_.reason = scan.reason != nullptr ? scan.reason : all_.reason;
        all_.lacks_tie_order = all_.lacks_tie_order || scan.lacks_tie_order;
        all_.may_run_in_workers = all_.may_run_in_workers && scan.may_run_in_workers;
        Path *sequential = create_seqscan_path(root, table, nullptr, 0);
        Path *projected = &create_projection_path(root, table, sequential, request.target)->path;
        if (scan.path == nullptr || compare_path_costs(scan.path, projected, TOTAL_COST) >= 0)
            return sequential;
        reads_index_ = true;
        all_.is_grouped = scan.is_grouped;
        return scan.path;
    }

    Path *of_subquery(PlannerInfo *root, RelOptInfo *subquery, ScanRequest request) {
        PlannerInfo *inner = subquery->subroot;
        const List *read =
            list_concat(extract_actual_clauses(subquery->baserestrictinfo, false), request.target->exprs);
        request.target =
            without_unread_ctids(inner->upper_targets[UPPERREL_FINAL], in_subquery(subquery, read));
        request.entity.expressions = in_subquery(subquery, request.entity.expressions);
        for (GroupingKeys &keys : request.ordered_ties)
            keys.expressions = in_subquery(subquery, keys.expressions);
        note_wanted_index(inner, from_relation_of(inner), request);
        Path *rows = path_of(inner, from_relation_of(inner), request);
        return rows != nullptr ? make_subquery_scan_path(root, subquery, rows) : nullptr;
    }

    Path *of_join(PlannerInfo *root, const RelOptInfo *relation, ScanRequest request) {
        Path *join = joins.find(relation);
        all_.may_run_in_workers = all_.may_run_in_workers && join->parallel_safe;
        return joins.with_left(join, request.target->exprs, [&](PathTarget *target) {
            request.target = target;
            note_wanted_index(root, joins.left_of(join), request);
            return path_of(root, joins.left_of(join), request);
        });
    }

    Path *as_planned(const RelOptInfo *relation, const ScanRequest &request) {
        if (!request.ordered_ties.empty() && !has_fixed_order(relation)) {
            all_ = {.reason = "another part of the input may not keep the order of the rows that tie",
                    .lacks_tie_order = true};
            return nullptr;
        }
        Path *safe = get_cheapest_parallel_safe_total_inner(relation->pathlist);
        all_.may_run_in_workers = all_.may_run_in_workers && safe != nullptr;
        return safe != nullptr ? safe : relation->cheapest_total_path;
    }

    ScanPath all_{.reason = "another plan is estimated to be cheaper"};
    bool reads_index_ = false;
    bool has_append_ = false;
};

} // namespace

bool has_event_index(PlannerInfo *root, RelOptInfo *relation) {
    check_stack_depth();
    if (const Path *join = joins.find(relation))
        return has_event_index(root, joins.left_of(join));
    if (!IS_SIMPLE_REL(relation))
        return false;
    bool is_found = is_finding_wanted_indexes();
    if (is_append(root, relation))
        for_each_member(root, relation, [&](RelOptInfo *child, AppendRelInfo *) {
            is_found = is_found || has_event_index(root, child);
        });
    else if (RelOptInfo *source = from_relation_of(relation->subroot))
        is_found = is_found || has_event_index(relation->subroot, source);
    else
        for_each_event_index(relation, [&](IndexOptInfo *, Relation) { is_found = true; });
    return is_found;
}

ScanPath make_scan_path(PlannerInfo *root, RelOptInfo *relation, const ScanRequest &request) {
    note_wanted_index(root, relation, request);
    if (!has_event_index(root, relation) || IS_DUMMY_REL(relation))
        return {};
    if (!enabled)
        return {.reason = "feature_ext.enable_event_index is off"};
    if (!is_append(root, relation) && relation->rtekind == RTE_RELATION)
        return is_plain_table(root, relation) ? scan_table(root, relation, request)
                                              : ScanPath{.reason = "the query does not read plain tables"};
    Assert(request.left_out == NIL);
    CompositeScan parts;
    return parts.result(parts.path_of(root, relation, request));
}

void set_join_methods(const JoinMethods &methods) {
    joins = methods;
}

bool is_scan_path(const Path *path) {
    return IsA(path, CustomPath) && reinterpret_cast<const CustomPath *>(path)->methods == &path_methods;
}

void install_planning() {
    DefineCustomBoolVariable("feature_ext.enable_event_index", "Enables the planner's use of event indexes.",
                             nullptr, &enabled, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
    RegisterCustomScanMethods(&scan_methods);
}

} // namespace feature_ext::index
