// Runs a statement that is already analysed, which SPI cannot.
#pragma once

#include "pg/memory.h"
#include "pg/nodes.h"

extern "C" {
#include <nodes/params.h>
#include <nodes/plannodes.h>
#include <tcop/dest.h>
#include <utils/queryenvironment.h>
}

namespace feature_ext {

// Passes the query to the analysis hooks, rewrites it and plans the result. The query's locations are offsets
// in `text`.
List *plan_analysed(Query *query, const char *text);

// Runs one of those PlannedStmts with a new snapshot, as a volatile function would.
QueryCompletion run_planned(PlannedStmt *plan, const char *text, DestReceiver *destination);

// Runs a PlannedStmt that is not a utility statement with the active snapshot, as a stable function would.
// Returns the number of rows.
uint64 run_executor(PlannedStmt *plan, const char *text, DestReceiver *destination,
                    ParamListInfo parameters = nullptr, QueryEnvironment *environment = nullptr);

// Hands each row to a function, which is called in the memory context that was current when this was made.
template <typename Take>
struct RowReceiver : DestReceiver {
    explicit RowReceiver(const Take &take)
        : DestReceiver{receive, None_Receiver->rStartup, None_Receiver->rShutdown, None_Receiver->rDestroy,
                       DestTuplestore},
          take(take) {}

    static bool receive(TupleTableSlot *row, DestReceiver *self) {
        const auto *receiver = static_cast<RowReceiver *>(self);
        const MemoryScope scope(receiver->memory);
        slot_getallattrs(row);
        receiver->take(row);
        return true;
    }

    Take take;
    MemoryContext memory = CurrentMemoryContext;
};

} // namespace feature_ext
