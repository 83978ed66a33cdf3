#include "datasets/table.h"

#include "datasets/hidden_reads.h"
#include "datasets/incremental/entities.h"
#include "datasets/limits.h"
#include "datasets/query.h"
#include "dialect/source.h"
#include "dialect/stored_text.h"
#include "pg/bulk_insert.h"
#include "pg/function_ref.h"
#include "pg/names.h"
#include "pg/query_building.h"
#include "pg/range_table.h"
#include "pg/scoped_value.h"
#include "pg/sql_text.h"
#include "pg/statements.h"
#include "pg/tables.h"
#include "pg/trigger_calls.h"
#include "snapshots/catalog.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/detoast.h>
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/heap.h>
#include <catalog/namespace.h>
#include <catalog/pg_inherits.h>
#include <optimizer/optimizer.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>
#include <utils/ruleutils.h>
#include <utils/snapmgr.h>
#include <utils/syscache.h>
#include <utils/tuplestore.h>
}

namespace feature_ext::datasets {
namespace {

Oid table_being_filled = InvalidOid;

struct Column {
    const char *name;
    Oid type;
    int32 modifier;
    Oid collation;

    static Column of(const TargetEntry *output) {
        const Node *value = as_node(output->expr);
        return {output->resname, exprType(value), exprTypmod(value), exprCollation(value)};
    }

    // Whether the other's values go in as they are.
    bool takes(const Column &other) const {
        return strcmp(name, other.name) == 0 && type == other.type && collation == other.collation &&
               (modifier < 0 || modifier == other.modifier);
    }

    // Whether a cast keeps the other's values, or else fails.
    bool can_hold(const Column &other) const {
        switch (type) {
        case NUMERICOID:
            return modifier < 0 &&
                   (other.type == INT4OID || other.type == INT8OID || other.type == FLOAT8OID);
        case FLOAT8OID:
            return other.type == INT4OID;
        case INT2OID:
        case INT4OID:
            return other.type == INT8OID;
        case INT4ARRAYOID:
            return other.type == INT8ARRAYOID;
        case TIMESTAMPOID:
            return other.type == DATEOID;
        default:
            return false;
        }
    }

    const char *declaration() const {
        if (!OidIsValid(collation) && type_is_collatable(type))
            ereport(ERROR, errcode(ERRCODE_INDETERMINATE_COLLATION),
                    errmsg("no collation was derived for column \"%s\"", name),
                    errhint("Give it one with COLLATE."));
        return psprintf("%s %s%s", quote_identifier(name), format_type_with_typemod(type, modifier),
                        collation == get_typcollation(type)
                            ? ""
                            : psprintf(" COLLATE %s", generate_collation_name(collation)));
    }
};

// The table's columns, without the snapshot stamp that it has if it is tracked.
Vector<Column> columns_of(Oid table) {
    const bool is_tracked = snapshots::find_tracked(table).has_value();
    Vector<Column> columns;
    for (const String *name : each<String>(column_names_of(table))) {
        Column column{name->sval, InvalidOid, -1, InvalidOid};
        get_atttypetypmodcoll(table, get_attnum(table, column.name), &column.type, &column.modifier,
                              &column.collation);
        if (!is_tracked || !snapshots::is_stamp(column.name, column.type))
            columns.push_back(column);
    }
    return columns;
}

const char *data_columns_sql(Oid table) {
    return sql_list(columns_of(table), [](const Column &column) { return quote_identifier(column.name); });
}

Query *analysed(const char *sql, QueryEnvironment *environment = nullptr) {
    ParseState *state = make_parsestate(nullptr);
    state->p_queryEnv = environment;
    return dialect::analyse_text(sql, dialect::Dialect::off, state);
}

// Runs a command with the user's rights. Its errors carry no position, since the user did not write the SQL.
void run_quietly_as_user(const char *sql) {
    const dialect::ErrorPositions none(nullptr);
    run_planned(nth<PlannedStmt>(plan_analysed(analysed(sql), sql), 0), sql, None_Receiver);
}

// Adds a row to the size. It counts the same for a row that a query gives and for its stored copy.
void count_row(TupleTableSlot *row, TableSize &size) {
    size.rows++;
    size.bytes += MAXALIGN(SizeofHeapTupleHeader);
    for (int column = 0; column < row->tts_tupleDescriptor->natts; column++) {
        const int length = TupleDescAttr(row->tts_tupleDescriptor, column)->attlen;
        if (!row->tts_isnull[column])
            size.bytes +=
                length > 0 ? length : static_cast<int64>(toast_raw_datum_size(row->tts_values[column]));
    }
}

// Replaces some or all of a dataset's rows by those of a query.
class Replacement {
public:
    explicit Replacement(Oid table) : table_(table) { check_not_referenced(); }

    // `delete_old` deletes the rows that are replaced, and returns the size of those that remain.
    FillResult run(Query *query, const char *text, FunctionRef<TableSize()> delete_old) const {
        FillResult filled{};
        const auto run_query_into = [&](const auto &store) {
            RowReceiver receiver([&](TupleTableSlot *row) {
                count_row(row, filled.size);
                check_size(filled.size.bytes);
                store(row);
            });
            filled.hidden_reads = run_and_find_hidden_reads(query, text, &receiver);
        };

        // The query's snapshot does not show these writes, but that of a volatile function would.
        if (!contain_volatile_functions(as_node(query)) && BulkInsert::suits(table_, guard_trigger)) {
            filled.size = delete_old();
            check_size(filled.size.bytes);
            BulkInsert insert(table_);
            run_query_into([&insert](TupleTableSlot *row) { insert.add(row); });
            insert.finish();
            return filled;
        }

        // Triggers and the like need an INSERT. The query ends first, so that it can be parallel and
        // read-only.
        TupleDesc columns = ExecCleanTypeFromTL(query->targetList);
        Tuplestorestate *rows = tuplestore_begin_heap(false, false, work_mem);
        run_query_into([rows](TupleTableSlot *row) { tuplestore_puttupleslot(rows, row); });
        const TableSize kept = delete_old();
        filled.size = {filled.size.rows + kept.rows, filled.size.bytes + kept.bytes};
        check_size(filled.size.bytes);
        insert(rows, columns);
        tuplestore_end(rows);
        return filled;
    }

    void delete_all() const {
        const char *sql = psprintf("DELETE FROM ONLY %s", qualified_table_name(table_));
        write(analysed(sql), sql, None_Receiver, nullptr);
    }

    TableSize delete_entities(int column, const Entities &entities) const {
        const char *sql = psprintf("DELETE FROM ONLY %s RETURNING %s", qualified_table_name(table_),
                                   data_columns_sql(table_));
        Query *deletion = analysed(sql);
        add_condition(deletion, entities.condition_on(
                                    as_node(nth<TargetEntry>(deletion->returningList, column - 1)->expr)));
        TableSize deleted;
        RowReceiver receiver([&](TupleTableSlot *row) { count_row(row, deleted); });
        write(deletion, sql, &receiver, nullptr);
        return deleted;
    }

private:
    void insert(Tuplestorestate *rows, TupleDesc columns) const {
        EphemeralNamedRelationData source{{pstrdup("new_rows"), InvalidOid, columns, ENR_NAMED_TUPLESTORE,
                                           static_cast<double>(tuplestore_tuple_count(rows))},
                                          rows};
        QueryEnvironment *environment = create_queryEnv();
        register_ENR(environment, &source);
        const char *sql = psprintf("INSERT INTO %s (%s) TABLE new_rows", qualified_table_name(table_),
                                   data_columns_sql(table_));
        write(analysed(sql, environment), sql, None_Receiver, environment);
    }

    // ON DELETE CASCADE would empty the other table.
    void check_not_referenced() const {
        const List *others = heap_truncate_find_FKs(lappend_oid(NIL, table_));
        if (others != NIL)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot refresh derived dataset \"%s\", which a foreign key references",
                           get_rel_name(table_)),
                    errdetail("The foreign key is on table \"%s\".", get_rel_name(linitial_oid(others))),
                    errhint("Drop it. A refresh deletes rows and inserts them anew."));
    }

    void write(Query *statement, const char *sql, DestReceiver *returned,
               QueryEnvironment *environment) const {
        // The dataset's own policies are for its readers, even if they are forced on its owner.
        Oid owner = InvalidOid;
        int restrictions = 0;
        GetUserIdAndSecContext(&owner, &restrictions);
        SetUserIdAndSecContext(owner, restrictions | SECURITY_NOFORCE_RLS);
        const List *plans = plan_analysed(statement, sql);
        SetUserIdAndSecContext(owner, restrictions);

        for (PlannedStmt *plan : each<PlannedStmt>(plans)) {
            PushCopiedSnapshot(GetActiveSnapshot());
            UpdateActiveSnapshotCommandId();
            with_value(table_being_filled, table_, [&] {
                run_executor(plan, sql, plan->canSetTag ? returned : None_Receiver, nullptr, environment);
            });
            PopActiveSnapshot();
            CommandCounterIncrement();
        }
    }

    Oid table_;
};

} // namespace

List *columns_named(const Query *query, const List *names, const char *argument) {
    const auto outputs = each<TargetEntry>(outputs_of(query));
    List *found = NIL;
    for (const char *name : each<char>(names)) {
        auto column = std::ranges::find(outputs, std::string_view(name), &TargetEntry::resname);
        if (column == outputs.end())
            column = std::ranges::find_if(
                outputs, [&](const TargetEntry *one) { return same_name(one->resname, name); });
        if (column == outputs.end())
            ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                    errmsg("the query has no column \"%s\", which %s names", name, argument));
        if (list_member_ptr(found, (*column)->resname))
            ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
                    errmsg("%s names column \"%s\" twice", argument, name));
        found = lappend(found, (*column)->resname);
    }
    return found;
}

Oid create_table(RangeVar *name, const Query *query, const List *key) {
    const Oid schema = RangeVarGetCreationNamespace(name);
    if (isAnyTempNamespace(schema))
        ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
                errmsg("a derived dataset cannot be temporary"));
    const char *table = quote_qualified_identifier(get_namespace_name(schema), name->relname);
    run_quietly_as_user(
        psprintf("CREATE TABLE %s (%s%s)", table,
                 sql_list(each<TargetEntry>(outputs_of(query)),
                          [](const TargetEntry *output) { return Column::of(output).declaration(); }),
                 key == NIL ? "" : psprintf(", PRIMARY KEY (%s)", identifier_list(key))));
    run_quietly_as_user(psprintf("CREATE TRIGGER %s BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s "
                                 "EXECUTE FUNCTION feature_ext.refuse_direct_writes()",
                                 guard_trigger, table));
    run_quietly_as_user(psprintf("ALTER TABLE %s ENABLE ALWAYS TRIGGER %s", table, guard_trigger));
    return get_relname_relid(name->relname, schema);
}

void drop_table(Oid table) {
    run_quietly_as_user(psprintf("DROP TABLE %s", qualified_table_name(table)));
}

void check_columns_match(Oid table, const Query *query) {
    const Vector<Column> stored = columns_of(table);
    const auto given = each<TargetEntry>(outputs_of(query));
    const auto [column, output] = std::ranges::mismatch(stored, given, &Column::takes, {}, Column::of);
    if (column != stored.end() || output != given.end())
        ereport(ERROR, errcode(ERRCODE_INVALID_TABLE_DEFINITION),
                errmsg("the query does not give the columns of derived dataset \"%s\"", get_rel_name(table)),
                errdetail("Column %d is %s in the dataset, and %s in the query.",
                          static_cast<int>(column - stored.begin()) + 1,
                          column != stored.end() ? column->declaration() : "missing",
                          output != given.end() ? Column::of(*output).declaration() : "missing"),
                errhint("Cast and name the query's columns to match, or create another dataset."));
}

Query *cast_to_columns(Oid table, Query *query) {
    const Vector<Column> stored = columns_of(table);
    const List *outputs = outputs_of(query);
    Query *outer = nullptr;
    for (int at = 0; at < list_length(outputs) && std::cmp_less(at, stored.size()); at++) {
        if (!stored[at].can_hold(Column::of(nth<TargetEntry>(outputs, at))))
            continue;
        outer = outer != nullptr ? outer : select_all_from(query);
        auto *output = nth<TargetEntry>(outer->targetList, at);
        output->expr = as_expression(coerced(as_node(output->expr), stored[at].type));
    }
    return outer != nullptr ? outer : query;
}

List *key_of(Oid table) {
    Relation relation = table_open(table, NoLock);
    RelationGetIndexList(relation); // sets rd_pkindex
    const Oid key = relation->rd_pkindex;
    table_close(relation, NoLock);
    if (!OidIsValid(key))
        return NIL;
    Relation index = index_open(key, AccessShareLock);
    List *names = NIL;
    for (int at = 0; at < index->rd_index->indnkeyatts; at++)
        names = lappend(names, get_attname(table, index->rd_index->indkey.values[at], false));
    index_close(index, AccessShareLock);
    return names;
}

const char *why_rows_may_differ(Oid table) {
    if (get_rel_persistence(table) != RELPERSISTENCE_PERMANENT)
        return "the dataset is unlogged, so a crash may have emptied it";
    if (has_superclass(table))
        return "the dataset has a parent table, through which its rows can be changed";
    const auto guards = run_as_extension_owner(R"(
        SELECT 1 FROM pg_trigger
        WHERE tgrelid = $1 AND tgfoid = 'feature_ext.refuse_direct_writes'::regproc AND tgenabled = 'A')",
                                               {table});
    return guards.empty() ? psprintf("the dataset's trigger %s is not set to ENABLE ALWAYS", guard_trigger)
                          : nullptr;
}

FillResult replace_all_rows(Oid table, Query *query, const char *text) {
    const Replacement replacement(table);
    return replacement.run(query, text, [&] {
        replacement.delete_all();
        return TableSize{};
    });
}

FillResult replace_entities(Oid table, Query *query, const char *text, int column, const Entities &entities,
                            TableSize before) {
    const Replacement replacement(table);
    return replacement.run(query, text, [&] {
        const TableSize deleted = replacement.delete_entities(column, entities);
        return TableSize{before.rows - deleted.rows, before.bytes - deleted.bytes};
    });
}

} // namespace feature_ext::datasets

// The guard trigger. It allows writes to a table that is no dataset, since a dump of the table alone restores
// the trigger but not the dataset.
SQL_FUNCTION(feature_ext_refuse_direct_writes) {
    using namespace feature_ext::datasets;
    const Oid table = RelationGetRelid(feature_ext::trigger_call(fcinfo).tg_relation);
    if (table != table_being_filled && find_dataset(table))
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("cannot change derived dataset \"%s\"", get_rel_name(table)),
                errhint("Change its sources or its query, and call feature_ext.refresh_derived_dataset."));
    PG_RETURN_POINTER(nullptr);
}
