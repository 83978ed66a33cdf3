#include "templates/last_run.h"

#include "pg/names.h"
#include "pg/parser.h"
#include "pg/query_level.h"
#include "snapshots/slice.h"
#include "snapshots/snapshots.h"
#include "templates/store.h"

#include <map>

extern "C" {
#include <access/xact.h>
#include <catalog/namespace.h>
#include <utils/inval.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::templates {
namespace {

// Whether `matches(previous, token)` is true for any token of the step.
template <typename Matches>
bool has_tokens(const dialect::Step &step, const dialect::ReadOptions &reading, const Matches &matches) {
    dialect::Lexer lexer(step.text, {reading.standard_conforming_strings});
    for (dialect::Token token = lexer.next(), previous; token.kind != dialect::TokenKind::end;
         previous = std::exchange(token, lexer.next())) {
        if (matches(previous, token))
            return true;
    }
    return false;
}

bool is_last_run(const dialect::Token &previous, const dialect::Token &token) {
    return previous.is("last") && token.is("run");
}

bool is_bound(const UsedParameter &parameter) {
    return parameter.kind != ParameterKind::constant;
}

Oid table_of(const UsedParameter &bound) {
    const Oid table = RangeVarGetRelid(parse_name(bound.text), AccessShareLock, false);
    snapshots::require_tracked(table);
    return table;
}

[[noreturn]] void refuse_outside_run() {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("SNAPSHOT SINCE LAST RUN can be used only by the queries that a template runs"),
            errdetail("In a template, the only other command that can use it is CREATE TABLE AS."),
            errhint("Save the statement with feature_ext.create_template, or give a snapshot's id."));
    pg_unreachable();
}

const char *start_after_mark(Oid table, std::optional<int64> mark) {
    const char *start = mark ? snapshots::start_after(table, *mark) : "HEAD";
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

    // Each slice_read_by returns the location of a SINCE LAST RUN clause whose rows reach its argument, or
    // `none`.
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

// The template is locked before its first statement. What that statement finds must still hold when the slice
// is read, and the failure of a block must not release the lock.
LastRun::LastRun(const Script &script, const pg_uuid_t *template_id, const Parameters *parameters)
    : template_id_(template_id), used_(parameters != nullptr ? parameters->used : nullptr),
      reading_(script.text().reading) {
    Assert(template_id == nullptr || used_ != nullptr);
    if (template_id == nullptr || used_ == nullptr)
        return;
    const bool has_bounds = std::ranges::any_of(*used_, is_bound);
    if (!has_bounds && !has_reader(script.steps()))
        return;
    lock_template(*template_id);
    AcceptInvalidationMessages();
    if (has_bounds)
        resolve_bounds(script.steps());
}

void LastRun::resolve_bounds(const dialect::Steps &steps) {
    check_bounds(*used_);
    PushActiveSnapshot(GetTransactionSnapshot());
    for (UsedParameter &parameter : *used_) {
        if (!is_bound(parameter))
            continue;
        const int number = slice_of(table_of(parameter));
        const Slice &slice = slices_[number];
        if (parameter.kind == ParameterKind::last_run) {
            parameter.snapshot = start_after_mark(slice.table, slice.start);
            find_copies(steps, starts_.emplace_back(Start{parameter.name, number}));
        } else {
            parameter.snapshot = psprintf(INT64_FORMAT, slice.end);
        }
    }
    PopActiveSnapshot();
}

dialect::SnapshotBounds LastRun::bounds_for_clause(Oid table, int location) {
    if (analysing == nullptr)
        refuse_outside_run();
    const int number = analysing->slice_of(table);
    analysing->clauses_.push_back({location, number});
    const Slice &slice = analysing->slices_[number];
    return {start_after_mark(table, slice.start), psprintf(INT64_FORMAT, slice.end)};
}

int LastRun::slice_of(Oid table) {
    if (const auto known = std::ranges::find(slices_, table, &Slice::table); known != slices_.end())
        return static_cast<int>(known - slices_.begin());
    if (marks_ == nullptr) {
        const MemoryScope scope(memory_);
        marks_ = make<TemplateMarks>(*template_id_, *used_);
    }
    const int64 end = snapshots::newest_snapshot(table);
    const std::optional<int64> start = marks_->find(table);
    if (start > end && IsolationUsesXactSnapshot())
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not serialize access due to a concurrent run of the template"),
                errhint("The transaction might succeed if retried."));
    slices_.push_back({table, start, end});
    return static_cast<int>(slices_.size()) - 1;
}

// Finds the variables that the start is copied to. An assignment with FROM is not a copy: it holds something
// that was read from a table.
void LastRun::find_copies(const dialect::Steps &steps, Start &start) const {
    const auto is_from = [](const dialect::Token &, const dialect::Token &token) { return token.is("from"); };
    for (const dialect::Step &step : steps) {
        if (step.kind == dialect::Step::Kind::assignment && uses_start(step, start) &&
            !has_tokens(step, reading_, is_from))
            start.variables.push_back(step.variable);
        find_copies(step.body, start);
        find_copies(step.handler, start);
    }
}

bool LastRun::uses_start(const dialect::Step &step, const Start &start) const {
    return has_tokens(step, reading_, [&](const dialect::Token &, const dialect::Token &token) {
        return mentions_parameter(token, start.parameter) ||
               std::ranges::any_of(start.variables, [&](std::string_view variable) {
                   return std::ranges::equal(token.text, variable, {}, pg_ascii_tolower, pg_ascii_tolower);
               });
    });
}

bool LastRun::has_reader(const dialect::Steps &steps) const {
    return std::ranges::any_of(steps, [&](const dialect::Step &step) {
        return has_tokens(step, reading_, is_last_run) ||
               std::ranges::any_of(starts_, [&](const Start &start) { return uses_start(step, start); }) ||
               has_reader(step.body) || has_reader(step.handler);
    });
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

void LastRun::note_reads(const dialect::Step &step, const Bitmapset *&slices) const {
    const auto add = [&](int slice) {
        const MemoryScope scope(memory_);
        if (!bms_is_member(slice, slices))
            slices = bms_add_member(bms_copy(slices), slice);
    };
    for (const Clause &clause : clauses_)
        add(clause.slice);
    for (const Start &start : starts_) {
        if (uses_start(step, start))
            add(start.slice);
    }
}

void LastRun::note_skipped(const dialect::Steps &steps, Progress &progress) const {
    progress.has_pending_reader = progress.has_pending_reader || has_reader(steps);
}

void LastRun::finish(const Progress &progress, ErrorData *caught) const {
    const Bitmapset *slices_read =
        progress.has_pending_reader ? progress.read : bms_union(progress.read, progress.looked_at);
    if (slices_read == nullptr)
        return;
    if (caught != nullptr)
        ReThrowError(caught);
    for (int number = -1; (number = bms_next_member(slices_read, number)) >= 0;)
        marks_->move(slices_[number].table, slices_[number].start, slices_[number].end);
}

// A start needs an end, because a read up to TAIL could get rows that the next run gets again.
void check_bounds(const UsedParameters &used) {
    for (const UsedParameter &bound : used) {
        if (!is_bound(bound))
            continue;
        const Oid table = table_of(bound);
        const auto is_end = [&](const UsedParameter &other) {
            return other.kind == ParameterKind::this_run && table_of(other) == table;
        };
        if (std::ranges::none_of(used, is_end))
            ereport(
                ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("parameter $%s starts a range of snapshots of table \"%s\" that no parameter ends",
                       bound.name, get_rel_name(table)),
                errhint("Write SNAPSHOT BETWEEN $%s AND $last, and pass {\"this_run\": \"%s\"} for $last.",
                        bound.name, bound.text));
    }
}

} // namespace feature_ext::templates
