// SNAPSHOT SINCE LAST RUN. A template keeps a mark for each table: the snapshot up to which it has read. All
// the statements of a run read the same slice, from the mark to what was newest when the first of them began.
#pragma once

#include "dialect/constructs/snapshot.h"
#include "pg/own_sql.h"
#include "pg/scoped_value.h"
#include "templates/script.h"

extern "C" {
#include <nodes/parsenodes.h>
}

namespace feature_ext::templates {

// One run's slices.
class LastRun {
public:
    // A copy is unaffected by later changes. The sets hold the slices' numbers.
    struct Progress {
        const Bitmapset *read = nullptr;      // by statements
        const Bitmapset *looked_at = nullptr; // by SET and IF
        // A statement with the clause was skipped or undone, and must get the rows that were only looked at.
        bool has_pending_reader = false;
    };

    // Waits for any other run of the template, if it uses the clause. Text that is no template has no id.
    LastRun(const Script &script, const pg_uuid_t *template_id);

    // Allows the clause while `analyse` makes the query of one statement.
    template <typename Analyse>
    Query *analyse(const Analyse &analyse) {
        Query *query = nullptr;
        clauses_.clear();
        with_value(analysing, template_id_ != nullptr ? this : nullptr, [&] { query = analyse(); });
        return query;
    }

    // For the query that was analysed last, whose locations count `sql`.
    void check_use(Query *query, const char *sql) const;
    void note_reads(const Bitmapset *&slices) const;

    void note_skipped(const dialect::Steps &steps, Progress &progress) const;

    // Moves the marks of the slices that were read. If the run failed and yet has read some, it throws
    // `caught`: that output must not commit without its mark, nor the mark without the output that failed.
    void finish(const Progress &progress, ErrorData *caught) const;

    // For the clause at a location of the statement that is being analysed.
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

    Slice find_slice(Oid table) const;

    static inline LastRun *analysing = nullptr;
    const pg_uuid_t *template_id_;
    dialect::Reading reading_;
    MemoryContext memory_ = CurrentMemoryContext;
    Vector<Slice> slices_;
    Vector<Clause> clauses_;
};

// The template's next run reads its tables from their start.
void forget_marks(const pg_uuid_t &template_id);

} // namespace feature_ext::templates
