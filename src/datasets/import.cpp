#include "datasets/import.h"

#include "datasets/incremental/changes.h"
#include "datasets/incremental/safety.h"
#include "datasets/limits.h"
#include "datasets/query.h"
#include "pg/attempt.h"
#include "pg/query_reading.h"
#include "templates/tags.h"

extern "C" {
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::datasets {
namespace {

// Each column that could name the entity costs a reading of the changes.
constexpr int max_columns_to_try = 3;

// Runs as the owner, and fills in the import as it goes.
class Importer {
public:
    Importer(const Dataset &dataset, Import &import, RefreshMode mode, const std::optional<LastSuccess> &last)
        : dataset_(dataset), import_(import), mode_(mode), last_(last) {}

    void run() {
        import_.query = templates::expand_tags(dataset_.definition.query, dataset_.definition.dialect);
        query_ = prepare_query(import_.query, dataset_.definition.dialect);
        // A newer release may give a dialect's expressions other types than the dataset was created with.
        if (dataset_.definition.dialect != dialect::Dialect::on)
            query_ = cast_to_columns(dataset_.table, query_);
        check_columns_match(dataset_.table, query_);
        const List *relations = relations_read(query_);

        sources_ = begin_reading(relations);
        import_.snapshots = snapshots_as_json(sources_);
        import_.full_reason = try_incrementally();
        if (import_.full_reason != nullptr) {
            import_.changed_entities.reset();
            filled_ = replace_all_rows(dataset_.table, query_, import_.query);
        }
        PopActiveSnapshot();

        import_.size = filled_.size;
        add_hidden_reads(sources_, filled_.hidden_reads);
        import_.snapshots = snapshots_as_json(sources_);
        // A function may read the dataset's own rows of last time.
        const List *others = list_delete_oid(filled_.hidden_reads, dataset_.table);
        set_upstream(dataset_, list_union_oid(relations, others), import_.cause == ImportCause::create);
    }

private:
    // Each try function returns the reason why a full import is needed, or null once it has done an
    // incremental one. Permanent reasons are tested first, as they are the most useful to report.
    const char *try_incrementally() {
        const Safety safety = check_safety(query_, dataset_.table);
        if (safety.obstacle != nullptr)
            return safety.obstacle;
        import_.fingerprint = safety.fingerprint;

        Separations separations(copy_node(query_), key_of(dataset_.table));
        std::optional<Separation> first = separations.next();
        if (!first)
            return separations.obstacle();
        for (const ImportSource &source : sources_) {
            if (!source.snapshot)
                return psprintf("table \"%s\" %s", get_rel_name(source.table), source.obstacle);
        }
        if (!last_)
            return "it is the first import";
        if (mode_ == RefreshMode::full)
            return "a full refresh was asked for";
        if (const char *doubt = why_rows_may_differ(dataset_.table))
            return doubt;
        if (last_->fingerprint != safety.fingerprint)
            return "the dataset, or something that it uses, has been altered or rewritten";

        const Changes changes(sources_, last_->snapshots);
        if (changes.obstacle() != nullptr)
            return changes.obstacle();
        return try_each(separations, *first, changes, last_->size);
    }

    // A key is also computed for rows that the query's own conditions would have dropped, and may fail on
    // those. A data error therefore leads to a full import.
    const char *try_each(Separations &separations, const Separation &first, const Changes &changes,
                         TableSize before) {
        const char *reason = nullptr;
        ErrorData *error = attempt(CurrentMemoryContext, [&] {
            int tried = 0;
            for (std::optional<Separation> separation = first; separation && tried < max_columns_to_try;
                 separation = separations.next()) {
                const char *obstacle = changes.obstacle_to(*separation);
                if (obstacle == nullptr) {
                    tried++;
                    obstacle = try_with(*separation, changes, before);
                }
                reason = obstacle != nullptr && reason != nullptr ? reason : obstacle;
                if (obstacle == nullptr)
                    break;
            }
        });
        if (error == nullptr)
            return reason;
        if (ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_DATA_EXCEPTION &&
            error->sqlerrcode != ERRCODE_RAISE_EXCEPTION)
            ReThrowError(error);
        return psprintf("an incremental refresh failed with error %s", unpack_sql_state(error->sqlerrcode));
    }

    const char *try_with(const Separation &separation, const Changes &changes, TableSize before) {
        const std::optional<Entities> entities = changes.entities_worth_recomputing(separation);
        if (!entities)
            return "so many entities have changed that a full refresh is cheaper";
        import_.changed_entities = entities->count();
        // The query runs even if no entity has changed, so that the owner's rights are checked.
        filled_ = replace_entities(dataset_.table, restrict_to_entities(separation, *entities), import_.query,
                                   separation.column, *entities, before);
        return nullptr;
    }

    const Dataset &dataset_;
    Import &import_;
    RefreshMode mode_;
    const std::optional<LastSuccess> &last_;
    Query *query_ = nullptr;
    Vector<ImportSource> sources_;
    FillResult filled_{};
};

void warn_of_failure(const Dataset &dataset, const ErrorData &error) {
    ereport(WARNING, errcode(error.sqlerrcode),
            errmsg("derived dataset \"%s\" was not refreshed: %s", dataset.name(), error.message),
            error.detail != nullptr ? errdetail_internal("%s", error.detail) : 0,
            error.hint != nullptr ? errhint("%s", error.hint) : 0);
}

Import run_and_record(const Dataset &dataset, ImportCause cause, RefreshMode mode, bool is_job) {
    const std::optional<LastSuccess> last = last_success(dataset);
    // The import is on the heap, because longjmp would lose what a failed one had noted on the stack.
    Import &import = *make<Import>(begin_import(dataset.id, cause));
    // A job needs no early record, since the queue notices if its process dies.
    if (!is_job)
        record_start(import);
    ErrorData *error = attempt(CurrentMemoryContext, [&] {
        as_owner(dataset, [&] { Importer(dataset, import, mode, last).run(); });
    });
    if (error != nullptr && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
        ReThrowError(error);
    import.error = error;
    record_outcome(import);
    if (error != nullptr)
        warn_of_failure(dataset, *error);
    return import;
}

Import import_as_job(int64 dataset) {
    const Oid table = table_of_dataset(dataset);
    const std::optional<Dataset> found = OidIsValid(table) ? lock_dataset(table) : std::nullopt;
    if (!found)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
                errmsg("the derived dataset with id " INT64_FORMAT " has been dropped", dataset));
    return run_and_record(*found, ImportCause::schedule, RefreshMode::incremental_if_possible, true);
}

jobs::Outcome run_job(const jobs::Task &task) {
    const Import done = import_as_job(pg_strtoint64(task.target));
    return {done.row_count(), done.error};
}

void note_failure(const jobs::Task &task, TimestampTz start, const ErrorData *error) {
    record_failed_job(pg_strtoint64(task.target), start, error);
}

const jobs::Kind job_kind("dataset", {.run = run_job, .note_failure = note_failure});

} // namespace

void import_first(const Dataset &dataset) {
    Import import = begin_import(dataset.id, ImportCause::create);
    as_owner(dataset,
             [&] { Importer(dataset, import, RefreshMode::incremental_if_possible, std::nullopt).run(); });
    record_outcome(import);
}

Import import_in_session(const Dataset &dataset, ImportCause cause, RefreshMode mode) {
    return run_and_record(dataset, cause, mode, false);
}

jobs::Task import_task(int64 dataset) {
    return {job_kind.name, psprintf(INT64_FORMAT, dataset),
            DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum("{}")))};
}

} // namespace feature_ext::datasets
