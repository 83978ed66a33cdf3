#include "datasets/history.h"

#include "jobs/settings.h"
#include "pg/counters.h"

extern "C" {
#include <access/transam.h>
#include <access/xact.h>
#include <commands/extension.h>
#include <utils/snapmgr.h>
#include <utils/timestamp.h>
#include <utils/xid8.h>
}

namespace feature_ext::datasets {
namespace {

constexpr long wait_for_recorder_milliseconds = 5'000;
constexpr std::array cause_names{"create", "manual", "schedule"};

struct ImportStart {
    int64 dataset;
    int64 import;
    ImportCause cause;
    TimestampTz start;
    FullTransactionId transaction;
};

const char *name_of(ImportCause cause) {
    return cause_names[static_cast<size_t>(cause)];
}

const char *message_of(const ErrorData &error) {
    return error.detail == nullptr ? error.message : psprintf("%s: %s", error.message, error.detail);
}

bool is_under_way(FullTransactionId transaction, Snapshot snapshot) {
    const uint64 next = U64FromFullTransactionId(ReadNextFullTransactionId());
    const uint64 own = U64FromFullTransactionId(transaction);
    return own < next && next - own < PG_INT32_MAX &&
           XidInMVCCSnapshot(XidFromFullTransactionId(transaction), snapshot);
}

// Runs in the worker. It may not see the dataset, or even the extension, if the importing transaction made
// them.
void record_beginning(const ImportStart &begun) {
    if (OidIsValid(get_extension_oid("feature_ext", true)))
        run_as_extension_owner(R"(
            INSERT INTO feature_ext.stored_imports (dataset_id, id, cause, started_at, transaction_id)
            SELECT id, $2, $3, $4, $5 FROM feature_ext.stored_datasets WHERE id = $1
            ON CONFLICT DO NOTHING)",
                               {bigint(begun.dataset),
                                bigint(begun.import),
                                name_of(begun.cause),
                                instant(begun.start),
                                {XID8OID, FullTransactionIdGetDatum(begun.transaction)}});
}

// The last success stays, because the next import starts from it. The search for the first record that is
// recent enough reads only the old ones.
void delete_expired_imports(int64 dataset) {
    run_as_extension_owner(R"(
        DELETE FROM feature_ext.stored_imports
        WHERE dataset_id = $1 AND id = ANY (ARRAY(
            SELECT id FROM feature_ext.stored_imports
            WHERE dataset_id = $1
              AND id < (SELECT id FROM feature_ext.stored_imports
                        WHERE dataset_id = $1 AND coalesce(finished_at, started_at) > now() - make_interval(mins => $2)
                        ORDER BY id LIMIT 1)
              AND id <> (SELECT id FROM feature_ext.stored_imports
                         WHERE dataset_id = $1 AND finished_at IS NOT NULL AND error_code IS NULL
                         ORDER BY id DESC LIMIT 1)
            FOR UPDATE SKIP LOCKED)))",
                           {bigint(dataset), jobs::job_retention_minutes});
}

} // namespace

Import begin_import(int64 dataset, ImportCause cause) {
    return {dataset, draw_numbers("import_ids"), cause, GetCurrentTimestamp()};
}

void record_start(Import &import) {
    Worker recorder{"feature_ext_record_import", "feature_ext recorder", MyDatabaseId, InvalidOid};
    recorder.with_argument(
        ImportStart{import.dataset, import.id, import.cause, import.start, GetTopFullTransactionId()});
    import.recorder = try_start_worker(recorder);
}

void record_outcome(const Import &import) {
    // The worker must insert its row first, or its INSERT would wait for this transaction to end.
    if (import.recorder != nullptr)
        wait_for_worker(import.recorder, wait_for_recorder_milliseconds);
    const ErrorData *error = import.error;
    const auto on_success = [&](std::optional<int64> value) {
        return bigint(error == nullptr ? value : std::nullopt);
    };
    run_as_extension_owner(
        R"(
        INSERT INTO feature_ext.stored_imports
        VALUES ($1, $2, $3, DEFAULT, $4, clock_timestamp(), $5, $6, $7, $8, $9, $10, $11, $12, $13)
        ON CONFLICT (dataset_id, id) DO UPDATE
        SET (finished_at, error_code, error, full_reason, changed_entities, row_count, bytes, query, snapshots,
             fingerprint) = (excluded.finished_at, $5, $6, $7, $8, $9, $10, $11, $12, $13))",
        {bigint(import.dataset), bigint(import.id), name_of(import.cause), instant(import.start),
         error != nullptr ? unpack_sql_state(error->sqlerrcode) : nullptr,
         error != nullptr ? message_of(*error) : nullptr, import.full_reason, bigint(import.changed_entities),
         on_success(import.size.rows), on_success(import.size.bytes), import.query, import.snapshots,
         on_success(import.fingerprint)});
    delete_expired_imports(import.dataset);
}

void record_failed_job(int64 dataset, TimestampTz start, const ErrorData *error) {
    if (!OidIsValid(table_of_dataset(dataset)))
        return;
    Import import = begin_import(dataset, ImportCause::schedule);
    import.start = start;
    import.error = error;
    record_outcome(import);
}

std::optional<LastSuccess> last_success(const Dataset &dataset) {
    const auto rows = run_as_extension_owner(R"(
        SELECT snapshots, fingerprint, row_count, bytes, transaction_id FROM feature_ext.stored_imports
        WHERE dataset_id = $1 AND finished_at IS NOT NULL AND error_code IS NULL
        ORDER BY id DESC LIMIT 1)",
                                             {bigint(dataset.id)});
    if (rows.empty())
        return std::nullopt;
    const SqlRow &row = rows[0];
    const FullTransactionId transaction = DatumGetFullTransactionId(row.datum(4));
    if (IsolationUsesXactSnapshot() &&
        !FullTransactionIdEquals(transaction, GetTopFullTransactionIdIfAny()) &&
        is_under_way(transaction, GetTransactionSnapshot()))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("could not serialize access due to a concurrent import of derived dataset \"%s\"",
                       dataset.name()),
                errhint("The transaction might succeed if retried."));
    return LastSuccess{DatumGetJsonbP(row.datum(0)),
                       row.is_null(1) ? std::nullopt : std::optional(DatumGetInt64(row.datum(1))),
                       {DatumGetInt64(row.datum(2)), DatumGetInt64(row.datum(3))}};
}

} // namespace feature_ext::datasets

WORKER_MAIN(feature_ext_record_import) {
    using namespace feature_ext;
    connect_brief_worker();
    run_in_transaction([] { datasets::record_beginning(worker_argument<datasets::ImportStart>()); });
}

SQL_FUNCTION(feature_ext_is_under_way) {
    PG_RETURN_BOOL(feature_ext::datasets::is_under_way(PG_GETARG_FULLTRANSACTIONID(0), GetActiveSnapshot()));
}
