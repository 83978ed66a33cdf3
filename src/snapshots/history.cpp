#include "snapshots/history.h"

#include "pg/expressions.h"
#include "pg/own_sql.h"
#include "pg/sql_text.h"
#include "snapshots/changes.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <access/htup_details.h>
#include <access/table.h>
#include <access/xact.h>
#include <catalog/indexing.h>
#include <catalog/namespace.h>
#include <commands/defrem.h>
#include <commands/tablespace.h>
#include <common/hashfn.h>
#include <optimizer/optimizer.h>
#include <rewrite/rewriteHandler.h>
#include <utils/array.h>
#include <utils/builtins.h>
#include <utils/guc.h>
#include <utils/lsyscache.h>
#include <utils/syscache.h>
}

namespace feature_ext::snapshots {
namespace {

struct Type {
    Oid id;
    int32 modifier;

    bool operator==(const Type &) const = default;
    const char *name() const { return type_sql(id, modifier); }
};

Type base_type_of(const FormData_pg_attribute &column) {
    int32 modifier = column.atttypmod;
    const Oid id = getBaseTypeAndTypmod(column.atttypid, &modifier);
    return {id, modifier};
}

Type type_of(Oid table, AttrNumber column) {
    Type type{};
    Oid collation = InvalidOid;
    get_atttypetypmodcoll(table, column, &type.id, &type.modifier, &collation);
    return type;
}

void alter(Oid history, const char *action) {
    run_as_extension_owner(psprintf("ALTER TABLE %s %s", qualified_table_name(history), action));
}

void revoke_default_privileges(Oid history) {
    for (const SqlRow &grantee : run_as_extension_owner(R"(
            SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
            FROM pg_class, aclexplode(relacl) WHERE oid = $1 AND grantee <> relowner)",
                                                        {history}))
        run_as_extension_owner(
            psprintf("REVOKE ALL ON %s FROM %s", qualified_table_name(history), grantee.string(0)));
}

// What ADD COLUMN gave all of the table's rows, if it gave them all the same.
NullableDatum common_default(Relation table, const FormData_pg_attribute &column) {
    Node *expression = column.attgenerated == '\0' ? build_column_default(table, column.attnum) : nullptr;
    if (expression == nullptr || contain_volatile_functions(expression))
        return null_datum;
    ExprState *state = ExecInitExpr(expression_planner(as_expression(expression)), nullptr);
    return evaluate(state, CreateStandaloneExprContext());
}

// Does what ADD COLUMN does with a default, which here would run users' code as the extension's owner.
void fill_new_column(Oid history, const FormData_pg_attribute &column, Datum value) {
    Relation attributes = table_open(AttributeRelationId, RowExclusiveLock);
    std::array<int, 2> fields{Anum_pg_attribute_atthasmissing, Anum_pg_attribute_attmissingval};
    std::array<Datum, 2> values{
        BoolGetDatum(true), PointerGetDatum(construct_array(&value, 1, base_type_of(column).id, column.attlen,
                                                            column.attbyval, column.attalign))};
    std::array<bool, 2> nulls{};
    HeapTuple tuple = heap_modify_tuple_by_cols(SearchSysCacheCopyAttName(history, NameStr(column.attname)),
                                                RelationGetDescr(attributes), fields.size(), fields.data(),
                                                values.data(), nulls.data());
    CatalogTupleUpdate(attributes, &tuple->t_self, tuple);
    table_close(attributes, RowExclusiveLock);
    CommandCounterIncrement();
}

void add_column(Oid history, const FormData_pg_attribute &column) {
    const Type type = base_type_of(column);
    auto *addition = makeNode(AlterTableCmd);
    addition->subtype = AT_AddColumn;
    addition->def = as_node(makeColumnDef(NameStr(column.attname), type.id, type.modifier, InvalidOid));
    auto *statement = makeNode(AlterTableStmt);
    statement->relation = makeRangeVar(pstrdup("feature_ext"), get_rel_name(history), -1);
    statement->cmds = list_of(addition);
    statement->objtype = OBJECT_TABLE;
    run_utility_as_extension_owner(as_node(statement));
    // Statistics would keep samples of rows that have expired.
    alter(history, psprintf("ALTER %s SET STATISTICS 0", quote_identifier(NameStr(column.attname))));
}

// A large value arrives compressed, unless the table has tried that in vain. To try again at each update
// would take many times as long as copying the value.
void spare_compression(Oid history, const FormData_pg_attribute &column) {
    HeapTuple counterpart = SearchSysCacheCopyAttName(history, NameStr(column.attname));
    if (column.attstorage == TYPSTORAGE_EXTENDED &&
        reinterpret_cast<Form_pg_attribute>(GETSTRUCT(counterpart))->attstorage == TYPSTORAGE_EXTENDED)
        alter(history, psprintf("ALTER %s SET STORAGE EXTERNAL", quote_identifier(NameStr(column.attname))));
}

bool has_row_security(Oid table) {
    Relation relation = table_open(table, AccessShareLock);
    const bool enabled = relation->rd_rel->relrowsecurity;
    table_close(relation, AccessShareLock);
    return enabled;
}

bool is_own_column(std::string_view name) {
    return name == removed_column || name == ctid_column || name == partition_column;
}

void align(Oid table, Oid history, bool is_new) {
    add_position_columns(history);
    Relation relation = table_open(table, AccessShareLock);
    TupleDesc columns = CreateTupleDescCopyConstr(RelationGetDescr(relation));
    for (int index = 0; index < columns->natts; index++) {
        const FormData_pg_attribute &column = *TupleDescAttr(columns, index);
        if (!is_stored(column))
            continue;
        const char *name = NameStr(column.attname);
        const AttrNumber counterpart = is_own_column(name) ? 0 : get_attnum(history, name);
        if (counterpart == InvalidAttrNumber) {
            add_column(history, column);
            const NullableDatum value = is_new ? null_datum : common_default(relation, column);
            if (!value.isnull)
                fill_new_column(history, column, value.value);
        } else if (type_of(history, counterpart) != base_type_of(column)) {
            alter(history, psprintf("ALTER %s TYPE %s", quote_identifier(name), base_type_of(column).name()));
        }
        spare_compression(history, column);
    }
    table_close(relation, NoLock);

    // Row security with no policy keeps out members of pg_read_all_data, who need no privilege.
    if (has_row_security(table) != has_row_security(history))
        alter(history, has_row_security(table) ? "ENABLE ROW LEVEL SECURITY" : "DISABLE ROW LEVEL SECURITY");
}

} // namespace

Oid partition_id(Oid partition) {
    const std::string_view name =
        psprintf("%s.%s", get_namespace_name(get_rel_namespace(partition)), get_rel_name(partition));
    return hash_bytes(reinterpret_cast<const unsigned char *>(name.data()), static_cast<int>(name.size()));
}

void add_position_columns(Oid history) {
    // IF NOT EXISTS, because two processes of a parallel restore may both find the columns missing.
    if (get_attnum(history, ctid_column) == InvalidAttrNumber)
        alter(history, psprintf("ADD IF NOT EXISTS %1$s tid, ALTER %1$s SET STATISTICS 0, "
                                "ADD IF NOT EXISTS %2$s oid, ALTER %2$s SET STATISTICS 0",
                                ctid_column, partition_column));
}

bool is_history(Oid relation) {
    return get_rel_namespace(relation) == get_namespace_oid("feature_ext", false) &&
           get_rel_relkind(relation) == RELKIND_RELATION &&
           get_attnum(relation, removed_column) != InvalidAttrNumber;
}

Oid create_history(Oid table) {
    const Oid schema = get_namespace_oid("feature_ext", false);
    // The OID in the name keeps two transactions that track tables of the same name from choosing the same
    // one.
    const char *name =
        ChooseRelationName(get_rel_name(table), nullptr, psprintf("history_%u", table), schema, false);
    const char *qualified = quote_qualified_identifier("feature_ext", name);

    // The history goes into the table's tablespace. The user's default_tablespace might name one that they
    // have no right to use.
    const int settings_level = NewGUCNestLevel();
    const Oid tablespace = get_rel_tablespace(table);
    set_until_level_ends("default_tablespace", OidIsValid(tablespace) ? get_tablespace_name(tablespace) : "");
    run_as_extension_owner(psprintf("CREATE TABLE %s (%s bigint, %s bigint) USING heap", qualified,
                                    stamp_column, removed_column));
    run_as_extension_owner(psprintf("CREATE INDEX ON %s USING brin (%s, %s) WITH (pages_per_range = %d)",
                                    qualified, stamp_column, removed_column, pages_per_range));
    AtEOXact_GUC(false, settings_level);

    run_as_extension_owner(
        psprintf("CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s "
                 "EXECUTE FUNCTION feature_ext.refuse_other_writers()",
                 qualified));
    const Oid history = get_relname_relid(name, schema);
    // A publication of all tables would otherwise forbid expiry.
    alter(history, "REPLICA IDENTITY FULL");
    revoke_default_privileges(history);
    align(table, history, true);
    return history;
}

void align_history(const Tracked &tracked) {
    align(tracked.table, tracked.history, false);
}

void rename_history_column(const Tracked &tracked, const char *from, const char *to) {
    if (get_attnum(tracked.history, from) != InvalidAttrNumber)
        alter(tracked.history, psprintf("RENAME %s TO %s", quote_identifier(from), quote_identifier(to)));
}

AttrNumber history_column(Oid history, const FormData_pg_attribute &column) {
    const AttrNumber counterpart = get_attnum(history, NameStr(column.attname));
    if (counterpart <= 0 || get_atttype(history, counterpart) != base_type_of(column).id)
        ereport(
            ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("history table \"%s\" does not match column \"%s\"", get_rel_name(history),
                   NameStr(column.attname)),
            errdetail("The history table was altered, or the tracked table while event triggers were off."),
            errhint("Undo that change, or call feature_ext.untrack() and feature_ext.track()."));
    return counterpart;
}

HistoryMap::HistoryMap(Oid history, TupleDesc layout)
    : own_{get_attnum(history, removed_column), get_attnum(history, ctid_column),
           get_attnum(history, partition_column), partition_id(get_typ_typrelid(layout->tdtypeid))} {
    if (own_.removed <= 0)
        elog(ERROR, "history table %u has no column %s", history, removed_column);
    for (int index = 0; index < layout->natts; index++) {
        const FormData_pg_attribute &column = *TupleDescAttr(layout, index);
        targets_.push_back(is_stored(column) ? history_column(history, column) : InvalidAttrNumber);
    }
}

void HistoryMap::copy(TupleTableSlot *row, RowWriter &writer) const {
    slot_getallattrs(row);
    for (size_t index = 0; index < targets_.size(); index++) {
        if (targets_[index] != InvalidAttrNumber)
            writer.set(targets_[index] - 1, {row->tts_values[index], row->tts_isnull[index]});
    }
    writer.set(own_.removed - 1, not_null(Int64GetDatum(transaction_stamp())));
    // The triggers of version 0.1.0 are given a copy of the row, which has no ctid.
    if (own_.ctid != InvalidAttrNumber && ItemPointerIsValid(&row->tts_tid)) {
        writer.set(own_.ctid - 1, not_null(PointerGetDatum(&row->tts_tid)));
        writer.set(own_.partition - 1, not_null(ObjectIdGetDatum(own_.partition_id)));
    }
    writer.insert();
}

} // namespace feature_ext::snapshots
