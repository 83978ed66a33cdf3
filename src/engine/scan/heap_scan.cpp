#include "engine/scan/heap_scan.h"

#include "engine/expression/projection.h"
#include "engine/scan/page_rows.h"
#include "pg/expressions.h"

extern "C" {
#include <access/heapam.h>
#include <access/tableam.h>
#include <pgstat.h>
#include <storage/bufmgr.h>
#include <utils/rel.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::engine {
namespace {

// Makes one batch of each page. A batch has a column for each attribute, then ctid and tableoid. Only the
// wanted columns are filled.
class HeapScan final : public BatchSource, private ScanPart {
public:
    HeapScan(Relation table, EState *executor, Bitmapset *wanted)
        : table_(table), executor_(executor), attributes_(RelationGetNumberOfAttributes(table)),
          page_(RelationGetDescr(table), wanted_attributes(wanted)), output_(attributes_ + 2) {
        for (int column = -1; (column = bms_next_member(wanted, column)) >= 0;) {
            if (column < attributes_)
                output_.batch.columns[column] = page_.column(column);
            else if (column == attributes_)
                add_ctid_column();
            else
                output_.write(column).fill(block_rows, not_null(ObjectIdGetDatum(RelationGetRelid(table))));
        }
    }

    void start() override {
        close();
        limit_to_range(0, all_pages);
    }

    const Batch *next() override {
        const MemoryScope scope(executor_->es_query_cxt);
        if (scan_ == nullptr && !begin_range())
            return nullptr;
        if (heap_getnext(&scan_->rs_base, ForwardScanDirection) == nullptr) {
            close();
            return nullptr;
        }

        // The scan now stands on the first visible row of a pinned page, and has listed the others. Take them
        // all, and leave it on the last.
        const std::span<const OffsetNumber> visible(scan_->rs_vistuples, scan_->rs_ntuples);
        scan_->rs_cindex = scan_->rs_ntuples - 1;
        if (table_->pgstat_info != nullptr)
            count_rows_returned(table_, std::ssize(visible) - 1);

        page_.load(BufferGetPage(scan_->rs_cbuf), visible);
        for (size_t row = 0; ctids_ != nullptr && row < visible.size(); ++row)
            ItemPointerSet(&ctids_[row], scan_->rs_cblock, visible[row]);
        output_.batch.rows = std::ssize(visible);
        return &output_.batch;
    }

    void close() override {
        if (scan_ != nullptr)
            table_endscan(&std::exchange(scan_, nullptr)->rs_base);
    }

    bool list_parts(Vector<ScanPart *> &parts) override {
        parts.push_back(this);
        return true;
    }

private:
    static constexpr int64 all_pages = PG_INT64_MAX;

    static void count_rows_returned(Relation table, int64 rows) {
        for (int64 row = 0; row < rows; ++row)
            pgstat_count_heap_getnext(table);
    }

    Bitmapset *wanted_attributes(const Bitmapset *wanted) const {
        return bms_del_member(bms_del_member(bms_copy(wanted), attributes_), attributes_ + 1);
    }

    void add_ctid_column() {
        ctids_ = make_array<ItemPointerData>(CurrentMemoryContext, block_rows);
        const ColumnArrays &column = output_.write(attributes_);
        for (int row = 0; row < block_rows; ++row)
            column.set(row, not_null(PointerGetDatum(&ctids_[row])));
    }

    int64 size() override { return RelationGetNumberOfBlocks(table_); }

    bool wants_few_ranges() const override { return false; }

    void limit_to_range(int64 begin, int64 end) override {
        Assert(scan_ == nullptr);
        begin_ = begin;
        end_ = end;
    }

    bool begin_range() {
        if (begin_ >= end_)
            return false;
        scan_ = reinterpret_cast<HeapScanDesc>(
            table_beginscan_strat(table_, executor_->es_snapshot, 0, nullptr, true, /* allow_sync */ false));
        // Our lock keeps the table from shrinking, and pages that it has gained have no rows that we can see.
        if (end_ != all_pages)
            heap_setscanlimits(&scan_->rs_base, begin_, end_ - begin_);
        begin_ = end_;
        return true;
    }

    Relation table_;
    EState *executor_;
    int attributes_;
    PageRows page_;
    BatchBuffer output_;
    ItemPointerData *ctids_ = nullptr; // if they are wanted
    HeapScanDesc scan_ = nullptr;
    int64 begin_ = 0; // the pages that no scan has begun yet
    int64 end_ = 0;
};

// Makes ctid and tableoid into the columns that follow the attributes.
List *with_position_columns(const List *expressions, int attributes) {
    return reinterpret_cast<List *>(replace_nodes(expressions, [attributes](Node *part) -> Node * {
        if (!IsA(part, Var))
            return nullptr;
        Var *column = copy_node(castNode(Var, part));
        if (column->varattno == SelfItemPointerAttributeNumber)
            column->varattno = static_cast<AttrNumber>(attributes + 1);
        else if (column->varattno == TableOidAttributeNumber)
            column->varattno = static_cast<AttrNumber>(attributes + 2);
        return as_node(column);
    }));
}

} // namespace

BatchSource *make_heap_scan(SeqScanState *node) {
    PlanState *state = &node->ss.ps;
    Relation table = node->ss.ss_currentRelation;
    Snapshot snapshot = state->state->es_snapshot;
    if (state->plan->parallel_aware || table->rd_tableam != GetHeapamTableAmRoutine() ||
        table->rd_rel->relrowsecurity || snapshot == nullptr || !IsMVCCSnapshot(snapshot) ||
        !Projection::suits(state))
        return nullptr;

    const int attributes = RelationGetNumberOfAttributes(table);
    List *filter = with_position_columns(state->plan->qual, attributes);
    List *targets = with_position_columns(state->plan->targetlist, attributes);
    Bitmapset *wanted = nullptr;
    for (const int column : columns_read_by(list_of(filter, targets))) {
        if (column < 0) // another system column, or the whole row
            return nullptr;
        wanted = bms_add_member(wanted, column);
    }

    auto &types = *make<Vector<ValueType>>(types_of(RelationGetDescr(table)));
    types.push_back(ValueType::of(TIDOID));
    types.push_back(ValueType::of(OIDOID));
    return make<Projection>(*make<HeapScan>(table, state->state, wanted), types, filter, targets, state);
}

} // namespace feature_ext::engine
