#include "templates/last_run.h"

#include "pg/parser.h"
#include "pg/query_level.h"
#include "snapshots/slice.h"
#include "snapshots/snapshots.h"
#include "templates/store.h"

#include <map>

extern "C" {
#include <access/xact.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::templates {
namespace {

bool mentions_last_run(const dialect::Steps &steps, const dialect::Reading &reading) {
    return std::ranges::any_of(steps, [&](const dialect::Step &step) {
        dialect::Lexer lexer(step.text, {reading.standard_conforming_strings});
        for (dialect::Token token = lexer.next(), previous; token.kind != dialect::TokenKind::end;
             previous = std::exchange(token, lexer.next())) {
            if (previous.is("last") && token.is("run"))
                return true;
        }
        return mentions_last_run(step.body, reading) || mentions_last_run(step.handler, reading);
    });
}

SqlValue snapshot_value(std::optional<int64> id) {
    return {INT8OID, id ? not_null(Int64GetDatum(*id)) : null_datum};
}

[[noreturn]] void refuse_outside_run() {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("SNAPSHOT SINCE LAST RUN can be used only by the queries that a template runs"),
            errdetail("In a template, the only other command that can use it is CREATE TABLE AS."),
            errhint("Save the statement with feature_ext.create_template, or give a snapshot's id."));
    pg_unreachable();
}

const char *start_after_mark(Oid table, int64 mark) {
    const char *start = snapshots::start_after(table, mark);
    if (start == nullptr)
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" no longer knows which rows are new since the template's last run",
                   get_rel_name(table)),
            errdetail(
                "Snapshots that the template has not read have expired, or the table has been tracked anew."),
            errhint(
                "Empty the template's output and call feature_ext.forget_last_run, to read all rows again."));
    return start;
}

// Follows the rows of slices up through FROM clauses. A subquery in an expression passes no rows on, so a
// window may read the whole history of the entities that are IN a slice.
class WindowCheck {
public:
    WindowCheck(Vector<int> locations, const char *sql) : locations_(std::move(locations)), sql_(sql) {}

    void check(Node *node, const QueryLevel *level) {
        check_stack_depth();
        if (IsA(node, Query))
            slice_read_by(castNode(Query, node), level);
        else
            for_each_child(node, [&](Node *child) { check(child, level); });
    }

private:
    static constexpr int none = -1;

    // These give the location of a clause.
    int slice_read_by(Query *query, const QueryLevel *outer) {
        check_stack_depth();
        const auto [entry, is_new] = slices_.emplace(query, none);
        if (!is_new)
            return entry->second;
        const QueryLevel level{query, outer};
        for (const RangeTblEntry *table : each<RangeTblEntry>(query->rtable))
            entry->second = std::max(entry->second, slice_read_by(table, &level));
        if (entry->second != none && query->hasWindowFuncs)
            refuse(entry->second);
        for_each_child(as_node(query), [&](Node *child) { check(child, &level); });
        return entry->second;
    }

    int slice_read_by(const RangeTblEntry *table, const QueryLevel *level) {
        if (table->rtekind == RTE_SUBQUERY)
            return slice_read_by(table->subquery, level);
        if (table->rtekind == RTE_CTE) {
            if (const QueryLevel with = level->with_query(table); with.query != nullptr)
                return slice_read_by(with.query, with.outer);
        }
        int location = none;
        const bool has_bound = any_node(table->functions, [&](const Node *node) {
            location = IsA(node, Const) ? exprLocation(node) : none;
            return std::ranges::find(locations_, location) != locations_.end();
        });
        return has_bound ? location : none;
    }

    void refuse(int location) const {
        ParseState *state = make_parsestate(nullptr);
        state->p_sourcetext = sql_;
        ereport(
            ERROR, errcode(ERRCODE_WINDOWING_ERROR),
            errmsg("a window cannot be computed over SNAPSHOT SINCE LAST RUN"),
            errdetail("It would see only the new rows, so every entity's history would start again at each "
                      "run."),
            errhint("Use a derived dataset, which recomputes the entities that changed from their whole "
                    "history. If a window over the new rows alone is meant, write SNAPSHOT BETWEEN."),
            parser_errposition(state, location));
    }

    Vector<int> locations_;
    const char *sql_;
    std::map<Query *, int, std::less<>, kernels::Allocator<std::pair<Query *const, int>>> slices_;
};

} // namespace

// The lock comes before the first statement: what that finds must still hold when the slice is read, and the
// failure of a block must not release it.
LastRun::LastRun(const Script &script, const pg_uuid_t *template_id)
    : template_id_(template_id), reading_(script.text().reading) {
    if (template_id == nullptr || !mentions_last_run(script.steps(), reading_))
        return;
    lock_template(*template_id);
    AcceptInvalidationMessages();
}

dialect::SnapshotBounds LastRun::bounds_for_clause(Oid table, int location) {
    if (analysing == nullptr)
        refuse_outside_run();
    Vector<Slice> &slices = analysing->slices_;
    auto slice = std::ranges::find(slices, table, &Slice::table);
    if (slice == slices.end())
        slice = slices.insert(slice, analysing->find_slice(table));
    analysing->clauses_.push_back({location, static_cast<int>(slice - slices.begin())});
    return {slice->start ? start_after_mark(table, *slice->start) : "HEAD",
            psprintf(INT64_FORMAT, slice->end)};
}

LastRun::Slice LastRun::find_slice(Oid table) const {
    Slice slice{table, std::nullopt, snapshots::newest_snapshot(table)};
    const auto marks = run_own_sql(
        "SELECT snapshot_id FROM feature_ext.stored_marks WHERE template_id = $1 AND relation = $2",
        {*template_id_, table});
    if (!marks.empty())
        slice.start = DatumGetInt64(marks.front().datum(0));
    if (slice.start > slice.end && IsolationUsesXactSnapshot())
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not serialize access due to a concurrent run of the template"),
                errhint("The transaction might succeed if retried."));
    return slice;
}

void LastRun::check_use(Query *query, const char *sql) const {
    if (clauses_.empty())
        return;
    // Other commands would read the rows later, or again, or not at all.
    if (Node *command = query->utilityStmt) {
        if (!IsA(command, CreateTableAsStmt) || castNode(CreateTableAsStmt, command)->objtype != OBJECT_TABLE)
            refuse_outside_run();
        query = castNode(Query, castNode(CreateTableAsStmt, command)->query);
    }
    Vector<int> locations;
    for (const Clause &clause : clauses_)
        locations.push_back(clause.location);
    WindowCheck(std::move(locations), sql).check(as_node(query), nullptr);
}

void LastRun::note_reads(const Bitmapset *&slices) const {
    const MemoryScope scope(memory_);
    for (const Clause &clause : clauses_) {
        if (!bms_is_member(clause.slice, slices))
            slices = bms_add_member(bms_copy(slices), clause.slice);
    }
}

void LastRun::note_skipped(const dialect::Steps &steps, Progress &progress) const {
    progress.has_pending_reader = progress.has_pending_reader || mentions_last_run(steps, reading_);
}

void LastRun::finish(const Progress &progress, ErrorData *caught) const {
    const Bitmapset *slices_read =
        progress.has_pending_reader ? progress.read : bms_union(progress.read, progress.looked_at);
    if (slices_read == nullptr)
        return;
    if (caught != nullptr)
        ReThrowError(caught);
    run_own_sql("DELETE FROM feature_ext.stored_marks WHERE template_id = $1 "
                "AND NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)",
                {*template_id_});
    for (int number = -1; (number = bms_next_member(slices_read, number)) >= 0;) {
        const Slice &slice = slices_[number];
        // The lock does not keep out a run that this one has started itself.
        if (run_own_sql("INSERT INTO feature_ext.stored_marks AS mark VALUES ($1, $2, $3) "
                        "ON CONFLICT (template_id, relation) DO UPDATE SET snapshot_id = $3 "
                        "WHERE mark.snapshot_id = $4 RETURNING true",
                        {*template_id_, slice.table, snapshot_value(slice.end), snapshot_value(slice.start)})
                .empty())
            ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
                    errmsg("a run of the template inside this one has read the same new rows"),
                    errhint("A template that uses SNAPSHOT SINCE LAST RUN must not run itself."));
    }
}

void forget_marks(const pg_uuid_t &template_id) {
    run_own_sql("DELETE FROM feature_ext.stored_marks WHERE template_id = $1", {template_id});
}

} // namespace feature_ext::templates
