// SNAPSHOT SINCE LAST RUN, and the parameters that stand for the same bounds. All the statements of a run
// read the same slice of a table, from its mark to what was newest when the run first needed it.
#pragma once

#include "dialect/constructs/snapshot.h"
#include "pg/own_sql.h"
#include "pg/scoped_value.h"
#include "templates/marks.h"
#include "templates/script.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::templates {

// The slices that one run of a template reads.
class LastRun {
public:
    // Which slices the run has read so far, as sets of their numbers. A copy is unaffected by later changes,
    // so it can be restored when a block is undone.
    struct Progress {
        const Bitmapset *read = nullptr;      // by statements
        const Bitmapset *looked_at = nullptr; // by SET and IF
        // A statement with the clause was skipped or undone, and must get the rows that were only looked at.
        bool has_pending_reader = false;
    };

    // If the template uses the clause or bounds, this waits for its other runs and gives the bounds their
    // values. `template_id` is nullptr for text that is not a template, and `parameters` may then be nullptr
    // too.
    LastRun(const Script &script, const pg_uuid_t *template_id, const Parameters *parameters);

    // Allows the clause while `analyse` makes the query of one statement.
    template <typename Analyse>
    Query *analyse(const Analyse &analyse) {
        Query *query = nullptr;
        clauses_.clear();
        with_value(analysing, template_id_ != nullptr ? this : nullptr, [&] { query = analyse(); });
        return query;
    }

    // Refuses the clause in a command that cannot have it, and below a window. `query` is the one that was
    // analysed last, and its locations are offsets in `sql`.
    void check_use(Query *query, const char *sql) const;
    // Adds to `slices` those that the query analysed last reads, and those whose start its step uses.
    void note_reads(const dialect::Step &step, const Bitmapset *&slices) const;

    void note_skipped(const dialect::Steps &steps, Progress &progress) const;

    // Moves the marks of the slices that were read. If the run failed and yet has read some, it throws
    // `caught`: that output must not commit without its mark, nor the mark without the output that failed.
    void finish(const Progress &progress, ErrorData *caught) const;

    // Returns the bounds for the clause at a location in the statement that is being analysed.
    static dialect::SnapshotBounds bounds_for_clause(Oid table, int location);

private:
    struct Slice {
        Oid table;
        std::optional<int64> start; // none before the first run
        int64 end;
    };
    struct Clause {
        int location;
        int slice;
    };

    // A parameter that holds the start of a slice, and the variables that it is copied to.
    struct Start {
        const char *parameter;
        int slice;
        Vector<std::string_view> variables = {};
    };

    void resolve_bounds(const dialect::Steps &steps);
    void find_copies(const dialect::Steps &steps, Start &start) const;
    int slice_of(Oid table);
    bool has_reader(const dialect::Steps &steps) const;
    bool uses_start(const dialect::Step &step, const Start &start) const;

    static inline LastRun *analysing = nullptr;
    const pg_uuid_t *template_id_;
    UsedParameters *used_;
    dialect::ReadOptions reading_;
    MemoryContext memory_ = CurrentMemoryContext;
    Vector<Slice> slices_;
    Vector<Clause> clauses_;
    Vector<Start> starts_;
    const TemplateMarks *marks_ = nullptr; // once a slice has been found
};

// Raises an error unless each bound names a tracked table, and each start has its end.
void check_bounds(const UsedParameters &used);

} // namespace feature_ext::templates
