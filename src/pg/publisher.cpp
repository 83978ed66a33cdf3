#include "pg/publisher.h"

#include "pg/nodes.h"
#include "pg/sql_text.h"

extern "C" {
#include <catalog/namespace.h>
#include <catalog/pg_subscription.h>
#include <executor/tuptable.h>
#include <replication/slot.h>
#include <replication/walreceiver.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
}

namespace feature_ext {
namespace {

WalReceiverConn *try_to_connect(const Subscription &subscription, char **error) {
    load_file("libpqwalreceiver", false);
#if PG_VERSION_NUM >= 160000
    const bool needs_password = subscription.passwordrequired && !superuser_arg(subscription.owner);
#endif
#if PG_VERSION_NUM >= 170000
    return walrcv_connect(subscription.conninfo, true, true, needs_password, subscription.name, error);
#elif PG_VERSION_NUM >= 160000
    return walrcv_connect(subscription.conninfo, true, needs_password, subscription.name, error);
#else
    return walrcv_connect(subscription.conninfo, true, subscription.name, error);
#endif
}

// The cause of a failure goes only to the log, because the user may have no right to know the publisher.
template <typename Use>
void with_publisher(const Subscription &subscription, const Use &use) {
    char *error = nullptr;
    WalReceiverConn *connection = try_to_connect(subscription, &error);
    if (connection == nullptr)
        ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
                errmsg("could not connect to the publisher of subscription \"%s\"", subscription.name),
                errdetail_log("%s", error), errhint("The server's log has the cause."));
    PG_TRY();
    { use(connection); }
    PG_FINALLY();
    { walrcv_disconnect(connection); }
    PG_END_TRY();
}

const char *query_for_full_row_tables(const List *publications) {
    const char *names = sql_list(each<String>(publications),
                                 [](const String *name) { return quote_literal_cstr(name->sval); });
    return psprintf(R"(
        SELECT schemaname, tablename
        FROM pg_catalog.pg_publication_tables JOIN pg_catalog.pg_publication USING (pubname)
             JOIN pg_catalog.pg_namespace ON nspname = schemaname
             JOIN pg_catalog.pg_class ON relname = tablename AND relnamespace = pg_namespace.oid
        WHERE pubname IN (%s) AND (pubupdate OR pubdelete) AND relreplident = 'f')",
                    names);
}

List *local_tables_in(const WalRcvExecResult &result) {
    List *tables = NIL;
    TupleTableSlot *row = MakeSingleTupleTableSlot(result.tupledesc, &TTSOpsMinimalTuple);
    while (tuplestore_gettupleslot(result.tuplestore, true, false, row)) {
        slot_getallattrs(row);
        const Oid schema = get_namespace_oid(TextDatumGetCString(row->tts_values[0]), true);
        tables = lappend_oid(tables, get_relname_relid(TextDatumGetCString(row->tts_values[1]), schema));
    }
    ExecDropSingleTupleTableSlot(row);
    return tables;
}

} // namespace

List *tables_replicated_by_full_row(Oid subscription) {
    const Subscription &found = *GetSubscription(subscription, false);
    List *tables = NIL;
    with_publisher(found, [&](WalReceiverConn *connection) {
        constexpr std::array<Oid, 2> types{TEXTOID, TEXTOID};
        WalRcvExecResult *result = walrcv_exec(connection, query_for_full_row_tables(found.publications),
                                               types.size(), types.data());
        if (result->status != WALRCV_OK_TUPLES)
            ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
                    errmsg("could not list the published tables of subscription \"%s\": %s", found.name,
                           result->err));
        tables = local_tables_in(*result);
        walrcv_clear_result(result);
    });
    return tables;
}

void drop_slot_on_publisher(Oid subscription) {
    const Subscription &found = *GetSubscription(subscription, false);
    if (found.slotname != nullptr)
        with_publisher(found, [&](WalReceiverConn *connection) {
            ReplicationSlotDropAtPubNode(connection, found.slotname, true);
        });
}

} // namespace feature_ext
