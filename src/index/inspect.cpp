// The SQL functions that inspect an event index. feature_ext.event_index_status gives a row of the view
// feature_ext.event_indexes, and feature_ext.check_event_index compares an index with its table.
#include "index/access_method.h"
#include "index/format/block_map.h"
#include "index/rows/table_pages.h"
#include "index/rows/visible_rows.h"
#include "pg/as_role.h"
#include "pg/tables.h"

extern "C" {
#include <access/genam.h>
#include <access/htup_details.h>
#include <access/relation.h>
#include <access/table.h>
#include <access/xact.h>
#include <access/xlog.h>
#include <catalog/index.h>
#include <funcapi.h>
#include <utils/lsyscache.h>
#include <utils/snapmgr.h>
}

namespace feature_ext::index {
namespace {

double coverage_of(Relation index, const Meta &meta, BlockNumber heap_blocks) {
    BlockMap map(index);
    int64 covered = 0;
    for (uint32 page = 0; page < BlockMap::pages_for(heap_blocks); ++page) {
        CHECK_FOR_INTERRUPTS();
        const BlockMap::Entries entries = map.read(page);
        const BlockNumber blocks =
            std::min(BlockMap::page_entries, heap_blocks - page * BlockMap::page_entries);
        covered += std::ranges::count_if(std::span(entries).first(blocks),
                                         [&](Generation entry) { return meta.segment_of(entry) >= 0; });
    }
    return heap_blocks == 0 ? 1 : static_cast<double>(covered) / heap_blocks;
}

bool can_be_read(Relation index) {
    return index->rd_rel->relkind == RELKIND_INDEX && is_event_index(index) && index->rd_index->indisvalid &&
           !RELATION_IS_OTHER_TEMP(index) && (RelationIsPermanent(index) || !RecoveryInProgress());
}

// Gives a merger's rows one at a time.
class RowIterator {
public:
    explicit RowIterator(Merger &rows) : rows_(rows) { rows.seek({}); }

    bool next() {
        if (batch_ != nullptr && ++row_ < batch_->rows)
            return true;
        batch_ = rows_.next();
        row_ = 0;
        return batch_ != nullptr;
    }
    NullableDatum operator[](int column) const { return batch_->columns[column][row_]; }

private:
    Merger &rows_;
    const Batch *batch_ = nullptr;
    int64 row_ = 0;
};

Merger &sort_table(const Schema &schema, Relation table, Snapshot snapshot, Sorter &sorter) {
    TablePages &pages =
        *make<TablePages>(schema, table, all_columns(schema), GetAccessStrategy(BAS_BULKREAD));
    const BlockNumber blocks = RelationGetNumberOfBlocks(table);
    for (BlockNumber block = 0; block < blocks; ++block) {
        pages.load_visible(block, snapshot);
        pages.add_to(sorter, false);
    }
    pages.close();
    Vector<MergeInput> runs;
    sorter.finish(runs);
    return *make<Merger>(schema, runs, all_columns(schema));
}

// Raises an error unless the index and the table have the same rows, and returns their number. Both are in
// the index's order, so they must agree row by row.
int64 compare(const Schema &schema, Merger &of_index, Merger &of_table, const Bitmapset *columns) {
    RowIterator stored(of_index);
    RowIterator actual(of_table);
    int64 rows = 0;
    for (; actual.next(); ++rows) {
        bool agrees = stored.next();
        for (int column = -1; agrees && (column = bms_next_member(columns, column)) >= 0;)
            agrees = engine::Equality::of_images(schema.types()[column]).same(stored[column], actual[column]);
        if (const RowAddress row = actual[schema.address_column()].value; !agrees)
            fail_damaged(schema.index(), psprintf("It differs from its table at row (%u,%u).", block_of(row),
                                                  offset_of(row)));
    }
    if (stored.next())
        fail_damaged(schema.index(), "It has rows that its table lacks.");
    return rows;
}

int64 check(Relation table, Relation index, Snapshot snapshot) {
    const Schema &schema = *make<Schema>(index);
    const size_t bytes = size_t{1024} * maintenance_work_mem / 2;
    Sorter &sorter = *make<Sorter>(schema, bytes);
    Merger &of_table = sort_table(schema, table, snapshot, sorter);
    int64 rows = 0;
    // The index is read in both ways that queries read it: with ctids, and by trusting the visibility map.
    for (const Bitmapset *columns :
         {all_columns(schema), bms_del_member(all_columns(schema), schema.address_column())}) {
        IndexReader &reader = *make<IndexReader>(schema, table, snapshot, columns, bytes);
        rows = compare(schema, reader.rows(), of_table, columns);
        reader.close();
    }
    sorter.close();
    return rows;
}

void require_usable(Relation index, Snapshot snapshot) {
    const char *name = RelationGetRelationName(index);
    if (!is_event_index(index))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not an event index", name),
                index->rd_rel->relkind == RELKIND_PARTITIONED_INDEX
                    ? errhint("Check the indexes of its partitions.")
                    : 0);
    if (RELATION_IS_OTHER_TEMP(index) || (!RelationIsPermanent(index) && RecoveryInProgress()))
        ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("this session cannot read index \"%s\"", name));
    if (!index->rd_index->indisvalid)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("index \"%s\" is not valid", name), errhint("Please REINDEX it."));
    if (index->rd_index->indcheckxmin &&
        !TransactionIdPrecedes(HeapTupleHeaderGetXmin(index->rd_indextuple->t_data), snapshot->xmin))
        ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
                errmsg("index \"%s\" is too new for this transaction's snapshot", name));
}

} // namespace
} // namespace feature_ext::index

// Gives NULL for an index that has been dropped meanwhile, as pg_relation_size does.
SQL_FUNCTION(feature_ext_event_index_status) {
    using namespace feature_ext::index;
    const Oid table_id = IndexGetRelation(PG_GETARG_OID(0), true);
    Relation table = OidIsValid(table_id) ? try_relation_open(table_id, AccessShareLock) : nullptr;
    if (table == nullptr)
        PG_RETURN_NULL();
    Relation index = try_relation_open(PG_GETARG_OID(0), AccessShareLock);

    std::array<Datum, 2> values{};
    std::array nulls{true, true};
    if (index != nullptr && can_be_read(index)) {
        const Meta meta = read_meta(index);
        values = {Int32GetDatum(static_cast<int32>(meta.segment_count)),
                  Float8GetDatum(coverage_of(index, meta, RelationGetNumberOfBlocks(table)))};
        nulls = {};
    }
    if (index != nullptr)
        relation_close(index, AccessShareLock);
    relation_close(table, AccessShareLock);

    TupleDesc columns = nullptr;
    get_call_result_type(fcinfo, nullptr, &columns);
    PG_RETURN_DATUM(HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values.data(), nulls.data())));
}

SQL_FUNCTION(feature_ext_check_event_index) {
    using namespace feature_ext;
    using namespace feature_ext::index;
    const Oid index_id = PG_GETARG_OID(0);
    const Oid table_id = IndexGetRelation(index_id, true);
    if (!OidIsValid(table_id))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("the relation is not an event index"));
    check_table_owner(table_id);
    Relation table = table_open(table_id, AccessShareLock);
    Relation index = index_open(index_id, AccessShareLock);
    if (index->rd_index->indrelid != table_id)
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE), errmsg("the index has been dropped"));
    Snapshot snapshot = RegisterSnapshot(GetActiveSnapshot());
    require_usable(index, snapshot);

    int64 rows = 0;
    MemoryContext memory = new_context(CurrentMemoryContext, "event index check");
    run_restricted_as(table->rd_rel->relowner, [&] {
        const MemoryScope scope(memory);
        rows = check(table, index, snapshot);
    });
    MemoryContextDelete(memory);
    UnregisterSnapshot(snapshot);
    index_close(index, AccessShareLock);
    table_close(table, AccessShareLock);
    PG_RETURN_INT64(rows);
}
