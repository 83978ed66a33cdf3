#include "templates/selected_rows.h"

#include "pg/scoped_value.h"

extern "C" {
#include <executor/executor.h>
#include <executor/tstoreReceiver.h>
}

namespace feature_ext::templates {

SelectedRows *SelectedRows::create(MemoryContext parent, ResourceOwner owner, TupleDesc columns) {
    MemoryContext memory = new_context(parent, "rows of a block");
    const MemoryScope scope(memory);
    auto *selected = make<SelectedRows>();
    selected->memory_ = memory;
    selected->columns_ = CreateTupleDescCopy(columns);
    with_value(CurrentResourceOwner, owner,
               [&] { selected->rows_ = tuplestore_begin_heap(false, false, work_mem); });
    selected->receiver_ = CreateDestReceiver(DestTuplestore);
    SetTuplestoreDestReceiverParams(selected->receiver_, selected->rows_, memory, true, nullptr, nullptr);
    return selected;
}

void SelectedRows::destroy() {
    tuplestore_end(rows_);
    MemoryContextDelete(memory_);
}

void SelectedRows::send_to(DestReceiver *client) const {
    TupleTableSlot *slot = MakeSingleTupleTableSlot(columns_, &TTSOpsMinimalTuple);
    client->rStartup(client, CMD_SELECT, columns_);
    while (tuplestore_gettupleslot(rows_, true, false, slot) && client->receiveSlot(slot, client))
        CHECK_FOR_INTERRUPTS();
    client->rShutdown(client);
    ExecDropSingleTupleTableSlot(slot);
}

} // namespace feature_ext::templates
