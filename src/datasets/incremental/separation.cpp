#include "datasets/incremental/separation.h"

#include "datasets/incremental/keys.h"
#include "datasets/query.h"
#include "dialect/markers.h"
#include "pg/query_building.h"
#include "pg/query_reading.h"
#include "query/lineage.h"

extern "C" {
#include <catalog/pg_proc.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteManip.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::datasets {
namespace {

constexpr const char *untraceable = "no column of the output can be traced to a key of a table's rows";

// Tables and outer joins, with the conditions of the inner joins between them.
struct InnerJoin {
    explicit InnerJoin(Node *tree) { add(tree); }

    void add(Node *tree) {
        check_stack_depth();
        if (IsA(tree, FromExpr)) {
            for (Node *member : each<Node>(castNode(FromExpr, tree)->fromlist))
                add(member);
            conditions = list_concat(conditions, conjuncts(castNode(FromExpr, tree)->quals));
        } else if (IsA(tree, JoinExpr) && castNode(JoinExpr, tree)->jointype == JOIN_INNER) {
            add(castNode(JoinExpr, tree)->larg);
            add(castNode(JoinExpr, tree)->rarg);
            conditions = list_concat(conditions, conjuncts(castNode(JoinExpr, tree)->quals));
        } else {
            members = lappend(members, tree);
        }
    }

    List *members = NIL;
    List *conditions = NIL;
};

bool lies_in(const Node *key, Node *tree) {
    return bms_is_subset(rt_indexes_read_by(key), rt_indexes_in(tree));
}

bool compares_rows(Node *operation) {
    check_stack_depth();
    if (!IsA(operation, SetOperationStmt))
        return false;
    const auto *step = castNode(SetOperationStmt, operation);
    return step->op != SETOP_UNION || !step->all || compares_rows(step->larg) || compares_rows(step->rarg);
}

bool follows_from_clause(const Query *query, const Node *key, const List *clause) {
    List *keys = NIL;
    for (SortGroupClause *element : each<SortGroupClause>(clause)) {
        if (Node *given = as_key(query, get_sortgroupclause_expr(element, query->targetList)))
            keys = lappend(keys, given);
    }
    return follows_from(key, keys);
}

// Each equality of two keys, both ways round.
Vector<std::pair<Node *, Node *>> equated_keys(const Query *query, const List *conditions) {
    Vector<std::pair<Node *, Node *>> equalities;
    for (const Node *condition : each<Node>(conditions)) {
        const auto equality = as_entity_equality(condition);
        Node *left = equality ? as_key(query, equality->left) : nullptr;
        Node *right = equality ? as_key(query, equality->right) : nullptr;
        if (left != nullptr && right != nullptr)
            equalities.insert(equalities.end(), {{left, right}, {right, left}});
    }
    return equalities;
}

template <typename Visit>
void for_each_level(Node *node, const QueryLevel *outer, const Visit &visit) {
    check_stack_depth();
    const QueryLevel level{IsA(node, Query) ? castNode(Query, node) : nullptr, outer};
    if (level.query != nullptr)
        visit(level);
    for_each_child(
        node, [&](Node *child) { for_each_level(child, level.query != nullptr ? &level : outer, visit); });
}

// Whether a part of a query calls a volatile function such as random(), leaving out its subqueries.
bool calls_volatile_function(Node *node) {
    check_stack_depth();
    bool is_volatile =
        IsA(node, FuncExpr) && func_volatile(castNode(FuncExpr, node)->funcid) == PROVOLATILE_VOLATILE;
    for_each_child(node, [&](Node *child) {
        is_volatile = is_volatile || (!IsA(child, Query) && calls_volatile_function(child));
    });
    return is_volatile;
}

// The proof for one output column. Each enter function pushes the condition into a part of the query. It
// returns whether that part, once the keyed scans that it adds are filtered, gives exactly those of its rows
// whose key is one of the entities.
class Proof {
public:
    std::optional<Separation> run(Query *query, TargetEntry *column) {
        Node *key = as_node(makeVarFromTargetEntry(1, column));
        if (!enter_query({query, nullptr}, key))
            return std::nullopt;
        // A correlated subquery needs no filter, since it only runs for the rows that have passed one.
        adds_filters_ = false;
        for_each_level(as_node(query), nullptr,
                       [this](const QueryLevel &level) { follow_correlation(level); });

        obstacle_ = nullptr;
        for_each_level(as_node(query), nullptr,
                       [this](const QueryLevel &level) { check_shared_parts(level); });
        if (obstacle_ != nullptr)
            return std::nullopt;
        return Separation{query, column->resno, key_type_of(key), std::move(scans_), shared_tables_};
    }

    const char *obstacle() const { return obstacle_; }
    int steps() const { return steps_; }

private:
    // States that in each row of the query's FROM that matters, `key` is the entity, or is NULL because an
    // outer join found no match.
    struct EntityKeyFact {
        const Query *query;
        const Node *key;
    };
    struct WithRead {
        const RangeTblEntry *entry;
        const Query *with;
        const Node *key;
    };

    bool fail(const char *obstacle) {
        obstacle_ = obstacle;
        return false;
    }

    // Runs an optional step, and undoes what it noted if it fails. Its tables then stay shared.
    template <typename Enter>
    bool try_to(const Enter &enter) {
        const std::array sizes{scans_.size(), facts_.size(), with_reads_.size()};
        if (enter())
            return true;
        scans_.resize(sizes[0]);
        facts_.resize(sizes[1]);
        with_reads_.resize(sizes[2]);
        return false;
    }

    bool is_entity(const Query *query, const Node *key) const {
        return std::ranges::any_of(
            facts_, [&](const EntityKeyFact &fact) { return fact.query == query && equal(fact.key, key); });
    }

    bool is_entered(const Query *query) const {
        return std::ranges::count(facts_, query, &EntityKeyFact::query) > 0;
    }

    // `output_key` is an expression over the query's output columns.
    bool enter_query(const QueryLevel &level, const Node *output_key) {
        check_stack_depth();
        CHECK_FOR_INTERRUPTS();
        const Query *query = level.query;
        steps_++;
        if (query->limitCount != nullptr || query->limitOffset != nullptr)
            return fail("the query has LIMIT or OFFSET");
        if (query->setOperations != nullptr)
            return enter_branches(level, output_key);
        Node *key = key_within(query, output_key);
        if (key == nullptr)
            return fail(untraceable);
        steps_++;
        if (query->distinctClause != NIL && !follows_from_clause(query, key, query->distinctClause))
            return fail("DISTINCT compares the rows of different entities");
        return passes_windows(query, key) && passes_grouping(query, key) && enter_from(level, key);
    }

    bool passes_windows(const Query *query, const Node *key) {
        const auto windows = each<WindowClause>(query->windowClause);
        const auto spans_all_entities = [](const WindowClause *window) {
            return dialect::is_marker_name(window->name, "all_entities");
        };
        if (std::ranges::any_of(windows, spans_all_entities))
            return fail("EMIT has no UNTIL, so its ticks and labels end at the latest event of any entity");
        for (const WindowClause *window : windows) {
            if (!follows_from_clause(query, key, window->partitionClause))
                return fail("no column of the output is a PARTITION BY key of every window");
            steps_++;
        }
        return true;
    }

    bool passes_grouping(const Query *query, const Node *key) {
        if (query->groupingSets != NIL)
            return fail("the query has ROLLUP, CUBE or GROUPING SETS");
        const bool groups = query->hasAggs || query->groupClause != NIL || query->havingQual != nullptr;
        return !groups || follows_from_clause(query, key, query->groupClause) ||
               fail("no column of the output is a GROUP BY key");
    }

    bool enter_branches(const QueryLevel &level, const Node *key) {
        List *columns = pull_var_clause(as_node(key), 0);
        if (compares_rows(level.query->setOperations) && !follows_from(key, columns))
            return fail("a set operation compares the rows of different entities");
        const Bitmapset *branches = rt_indexes_in(level.query->setOperations);
        for (int rt_index = -1; (rt_index = bms_next_member(branches, rt_index)) >= 0;) {
            if (!enter_query({entry_of(level.query, rt_index)->subquery, &level}, key))
                return false;
        }
        return true;
    }

    bool enter_from(const QueryLevel &level, Node *key) {
        const InnerJoin join(as_node(level.query->jointree));
        facts_.push_back({level.query, key});
        if (!enter_join(level, join, key))
            return false;
        for (Node *condition : each<Node>(join.conditions))
            follow_in_subquery(level, condition);
        return true;
    }

    bool enter_join(const QueryLevel &level, const InnerJoin &join, Node *key) {
        List *others = list_copy(join.members);
        Node *first = member_with(others, key);
        if (first == nullptr)
            return fail(untraceable);
        if (!enter_member(level, first, key, true))
            return false;
        others = list_delete_ptr(others, first);
        note_entity_key(level, key);

        auto equalities = equated_keys(level.query, join.conditions);
        const auto starts_at_entity = [&](const auto &pair) { return is_entity(level.query, pair.first); };
        for (auto pair = equalities.end();
             (pair = std::ranges::find_if(equalities, starts_at_entity)) != equalities.end();) {
            Node *equated = pair->second;
            equalities.erase(pair);
            note_entity_key(level, equated);
            Node *member = member_with(others, equated);
            if (member != nullptr && try_to([&] { return enter_member(level, member, equated, false); }))
                others = list_delete_ptr(others, member);
        }
        return true;
    }

    static Node *member_with(const List *members, const Node *key) {
        const auto all = each<Node>(members);
        const auto found = std::ranges::find_if(all, [&](Node *member) { return lies_in(key, member); });
        return found != all.end() ? *found : nullptr;
    }

    // Notes that the key equals the entity. A key such as coalesce(id, 0) is left out, since an outer join
    // above could turn it into another entity.
    void note_entity_key(const QueryLevel &level, const Node *key) {
        if (is_null_without_row(key))
            facts_.push_back({level.query, key});
    }

    // `is_driving` says that no join above will drop the rows of other entities, so a table needs its own
    // filter.
    bool enter_member(const QueryLevel &level, Node *member, Node *key, bool is_driving) {
        check_stack_depth();
        steps_++;
        if (IsA(member, JoinExpr))
            return castNode(JoinExpr, member)->jointype == JOIN_FULL
                       ? enter_full_join(level, castNode(JoinExpr, member), key)
                       : enter_outer_join(level, castNode(JoinExpr, member), key);
        const int rt_index = castNode(RangeTblRef, member)->rtindex;
        const RangeTblEntry *entry = entry_of(level.query, rt_index);
        if (entry->rtekind == RTE_SUBQUERY)
            return enter_query(subquery_of(level, entry), key);
        if (entry->rtekind == RTE_CTE)
            return enter_with_query(level, entry, for_rt_index(key, 1));
        if (entry->rtekind != RTE_RELATION)
            return fail(untraceable);
        const bool needs_filter = adds_filters_ && is_driving;
        if (needs_filter && reads_whole_row(level.query, rt_index))
            return fail(
                psprintf("the query reads whole rows of table \"%s\" as values", get_rel_name(entry->relid)));
        scans_.push_back({level.query, rt_index, entry->relid, for_rt_index(key, 1), needs_filter});
        return true;
    }

    bool enter_outer_join(const QueryLevel &level, const JoinExpr *join, Node *key) {
        Node *kept = join->jointype == JOIN_LEFT ? join->larg : join->rarg;
        Node *optional = join->jointype == JOIN_LEFT ? join->rarg : join->larg;
        if (!lies_in(key, kept))
            return fail("the entity comes from the optional side of an outer join");
        if (!enter_join(level, InnerJoin(kept), key))
            return false;
        bool is_keyed = false;
        for (const auto &pair : equated_keys(level.query, conjuncts(join->quals))) {
            Node *equated = pair.second;
            if (!is_entity(level.query, pair.first) || !lies_in(equated, optional) ||
                !is_null_without_row(equated))
                continue;
            note_entity_key(level, equated);
            is_keyed = is_keyed || try_to([&] {
                           return IsA(optional, RangeTblRef)
                                      ? enter_member(level, optional, equated, false)
                                      : enter_join(level, InnerJoin(optional), equated);
                       });
        }
        return true;
    }

    // A FULL JOIN can be entered only by a key like the column of USING: coalesce(left, right), where the
    // join equates the two.
    bool enter_full_join(const QueryLevel &level, const JoinExpr *join, Node *key) {
        List *parts = NIL;
        for (const Node *part : each<Node>(IsA(key, CoalesceExpr) ? castNode(CoalesceExpr, key)->args : NIL))
            parts = lappend(parts, as_key(level.query, part));
        for (const auto &[left, right] : equated_keys(level.query, conjuncts(join->quals))) {
            if (list_length(parts) == 2 && list_member(parts, left) && list_member(parts, right) &&
                lies_in(left, join->larg) && lies_in(right, join->rarg) && is_null_without_row(left) &&
                is_null_without_row(right))
                return enter_join(level, InnerJoin(join->larg), left) &&
                       enter_join(level, InnerJoin(join->rarg), right);
        }
        return fail("the entity is not the key on which a FULL JOIN matches rows");
    }

    // A WITH query is computed once, so all its readers must filter it by the same key.
    bool enter_with_query(const QueryLevel &level, const RangeTblEntry *entry, const Node *key) {
        if (reads_recursive_query(level, entry))
            return fail(psprintf("WITH query \"%s\" is recursive", entry->ctename));
        const QueryLevel with = subquery_of(level, entry);
        const auto earlier = std::ranges::find(with_reads_, with.query, &WithRead::with);
        const bool is_first = earlier == with_reads_.end();
        if (!is_first && !equal(earlier->key, key))
            return fail(read_across_entities(entry));
        with_reads_.push_back({entry, with.query, key});
        return !is_first || enter_query(with, key);
    }

    static const char *read_across_entities(const RangeTblEntry *entry) {
        return psprintf("WITH query \"%s\" is also read across entities", entry->ctename);
    }

    // Enters the subquery of a condition "entity IN (SELECT ...)". That is not safe for NOT IN, where a NULL
    // among the rows of other entities would change the result.
    void follow_in_subquery(const QueryLevel &level, Node *condition) {
        if (!IsA(condition, SubLink) || castNode(SubLink, condition)->subLinkType != ANY_SUBLINK)
            return;
        const auto equality = as_entity_equality(castNode(SubLink, condition)->testexpr);
        auto *subquery = castNode(Query, castNode(SubLink, condition)->subselect);
        if (!equality || !is_entity(level.query, as_key(level.query, equality->left)))
            return;
        Node *column = as_node(makeVarFromTargetEntry(1, nth<TargetEntry>(subquery->targetList, 0)));
        const Node *compared =
            replace_nodes(equality->right, [&](Node *node) { return IsA(node, Param) ? column : nullptr; });
        if (Node *key = as_key(select_all_from(copy_node(subquery)), compared))
            try_to([&] { return enter_query({subquery, &level}, key); });
    }

    // Enters a subquery that has WHERE key = an outer query's entity, which is also what LAST JOIN and ASOF
    // JOIN become. Whatever the subquery does with those rows, it sees no others.
    void follow_correlation(const QueryLevel &level) {
        for (const Node *condition : each<Node>(InnerJoin(as_node(level.query->jointree)).conditions)) {
            const auto equality = as_entity_equality(condition);
            if (!equality)
                continue;
            for (const BtreeComparison &way : equality->both_ways()) {
                Node *key = as_key(level.query, way.left);
                if (key != nullptr && !is_entered(level.query) && is_outer_entity(level, way.right))
                    try_to([&] { return enter_from(level, key); });
            }
        }
    }

    bool is_outer_entity(const QueryLevel &level, const Node *value) const {
        Index lowest = UINT_MAX;
        any_node(value, [&](Node *node) {
            lowest = IsA(node, Var) ? std::min(lowest, castNode(Var, node)->varlevelsup) : lowest;
            return false;
        });
        if (lowest == 0 || lowest == UINT_MAX || checkExprHasSubLink(as_node(value)))
            return false;
        Node *lowered = copy_node(value);
        IncrementVarSublevelsUp(lowered, -static_cast<int>(lowest), 1);
        const Query *outer = level.up(lowest).query;
        return is_entity(outer, as_key(outer, lowered));
    }

    // Lists the tables that the proof did not reach as shared. It fails if a shared part calls a volatile
    // function, whose result could not be reproduced for only some entities.
    void check_shared_parts(const QueryLevel &level) {
        bool shares_volatile_call = !is_entered(level.query) && calls_volatile_function(as_node(level.query));
        for (int rt_index = 1; rt_index <= list_length(level.query->rtable); rt_index++) {
            const RangeTblEntry *entry = entry_of(level.query, rt_index);
            const auto is_here = [&](const KeyedScan &scan) {
                return scan.query == level.query && scan.rt_index == rt_index;
            };
            if (is_read_relation(entry) && std::ranges::none_of(scans_, is_here))
                shared_tables_ = list_append_unique_oid(shared_tables_, entry->relid);
            if (entry->rtekind == RTE_CTE && std::ranges::count(with_reads_, entry, &WithRead::entry) == 0 &&
                std::ranges::count(with_reads_, subquery_of(level, entry).query, &WithRead::with) > 0)
                fail(read_across_entities(entry));
            shares_volatile_call = shares_volatile_call ||
                                   contain_volatile_functions(as_node(entry->functions)) ||
                                   contain_volatile_functions(as_node(entry->values_lists));
        }
        if (shares_volatile_call)
            fail("a random draw is shared by different entities");
    }

    Vector<KeyedScan> scans_;
    Vector<EntityKeyFact> facts_;
    Vector<WithRead> with_reads_;
    List *shared_tables_ = NIL;
    bool adds_filters_ = true;
    const char *obstacle_ = nullptr;
    int steps_ = 0;
};

} // namespace

Separations::Separations(Query *query, const List *key) : query_(query) {
    const auto outputs = each<TargetEntry>(outputs_of(query));
    for (const char *name : each<char>(key)) {
        if (const auto column = std::ranges::find(outputs, std::string_view(name), &TargetEntry::resname);
            column != outputs.end())
            untried_ = lappend(untried_, *column);
    }
    for (TargetEntry *column : outputs)
        untried_ = list_append_unique_ptr(untried_, column);
}

std::optional<Separation> Separations::next() {
    while (untried_ != NIL) {
        auto *column = nth<TargetEntry>(untried_, 0);
        untried_ = list_delete_first(untried_);
        if (!can_name_entities(as_node(column->expr)))
            continue;
        Proof proof;
        if (std::optional<Separation> separation = proof.run(query_, column))
            return separation;
        if (proof.steps() > most_steps_) {
            most_steps_ = proof.steps();
            obstacle_ = proof.obstacle();
        }
    }
    return std::nullopt;
}

} // namespace feature_ext::datasets
