#include "snapshots/publications.h"

#include "pg/extension.h"
#include "pg/own_sql.h"
#include "snapshots/catalog.h"
#include "snapshots/snapshots.h"

extern "C" {
#include <catalog/pg_class.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::snapshots {
namespace {

// $1 is a table or partition, or 0 for all that are tracked. $2 is a publication, or NULL for all. Where a
// publication of version 0.1.0 has the stamps of other partitions already, one more does no harm.
constexpr const char *find_conflicts = R"(
    SELECT pubname::text, root, by_full_row, has_stamp,
           puballtables OR EXISTS (SELECT FROM pg_publication_namespace WHERE pnpubid = pg_publication.oid),
           format('%s (%s)', root::regclass,
                  (SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
                   WHERE attrelid = root AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
                         AND attname <> $3))
    FROM pg_publication JOIN pg_publication_tables USING (pubname)
         JOIN pg_namespace ON nspname = schemaname
         JOIN pg_class AS published ON relname = tablename AND relnamespace = pg_namespace.oid,
         LATERAL (SELECT coalesce(pg_partition_root(published.oid)::oid, published.oid) AS root,
                         $3::name = ANY (attnames) AS has_stamp) AS tree,
         LATERAL (SELECT (pubupdate OR pubdelete) AND EXISTS (
                      SELECT FROM pg_class WHERE relkind = 'r' AND relreplident = 'f' AND oid IN (
                          SELECT published.oid UNION SELECT relid FROM pg_partition_tree(published.oid))
                  ) AS by_full_row) AS identity
    WHERE ($2 IS NULL OR pubname = $2)
          AND (published.oid IN (SELECT $1 UNION SELECT relid FROM pg_partition_tree($1)
                                 UNION SELECT relid FROM pg_partition_ancestors($1) WHERE NOT has_stamp)
               OR $1 = 0 AND root IN (SELECT relation FROM feature_ext.tracked_tables))
          AND (has_stamp OR by_full_row)
          AND NOT (has_stamp AND $1 <> 0 AND EXISTS (
              SELECT FROM pg_publication_tables AS other
              WHERE other.pubname = pg_publication.pubname AND $3::name = ANY (other.attnames)
                    AND format('%I.%I', other.schemaname, other.tablename)::regclass IN (
                        SELECT relid FROM pg_partition_tree(root) EXCEPT SELECT relid FROM pg_partition_tree($1)))))";

struct Conflict {
    explicit Conflict(const SqlRow &row)
        : publication(row.string(0)), table(DatumGetObjectId(row.datum(1))),
          is_by_full_row(DatumGetBool(row.datum(2))), has_stamp(DatumGetBool(row.datum(3))),
          is_by_schema(DatumGetBool(row.datum(4))), with_column_list(row.string(5)) {}

    const char *detail() const {
        if (!has_stamp)
            return "With a column list and REPLICA IDENTITY FULL, each UPDATE and DELETE would fail.";
        return psprintf("Subscribers would stop at the column \"%s\".%s", stamp_column,
                        is_by_full_row ? " A column list cannot leave it out under REPLICA IDENTITY FULL."
                                       : "");
    }

    const char *hint() const {
        return psprintf(
            "%s with a column list, as in TABLE %s%s%s. Or track the subscriber's table instead.",
            is_by_full_row ? "Make a primary key or unique index the table's replica identity, and "
                             "publish it"
                           : "Publish the table",
            with_column_list,
            get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE ? " WITH (publish_via_partition_root)" : "",
            is_by_schema ? ", in a publication that names its tables one by one" : "");
    }

    const char *publication;
    Oid table;
    bool is_by_full_row;
    bool has_stamp;
    bool is_by_schema;
    const char *with_column_list;
};

// A restore may create a publication that has the stamp, because version 0.1.0 allowed one. It works if the
// subscriber has the column.
void check(Oid table, const char *publication, bool may_be_restored) {
    if (awaits_update())
        return;
    for (const SqlRow &row : run_as_extension_owner(find_conflicts, {table, publication, stamp_column})) {
        const Conflict conflict(row);
        ereport(may_be_restored && is_restoring() ? WARNING : ERROR,
                errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" cannot be both tracked and published as publication \"%s\" has it",
                       get_rel_name(conflict.table), conflict.publication),
                errdetail("%s", conflict.detail()), errhint("%s", conflict.hint()));
    }
}

} // namespace

void check_publications_of(Oid table) {
    check(table, nullptr, false);
}

void check_tables_of_publication(const char *publication) {
    check(InvalidOid, publication, true);
}

} // namespace feature_ext::snapshots
