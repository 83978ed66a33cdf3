#include "serving/shards/distribution.h"

#include "pg/citus.h"
#include "pg/names.h"
#include "serving/service.h"
#include "serving/shards/confinement.h"

extern "C" {
#include <utils/lsyscache.h>
}

namespace feature_ext::serving {
namespace {

List *with_tables_of(const Query *query, List *tables) {
    check_stack_depth();
    const List *relations = relations_read(query);
    for (int at = 0; at < list_length(relations); at++) {
        const Oid relation = list_nth_oid(relations, at);
        tables = get_rel_relkind(relation) == RELKIND_VIEW ? with_tables_of(view_query(relation), tables)
                                                           : list_append_unique_oid(tables, relation);
    }
    return tables;
}

// Chooses the table whose shard routes a request. A reference table is on every node, so any other is
// preferred.
Oid choose_anchor(const List *tables) {
    Oid anchor = InvalidOid;
    for (int at = 0; at < list_length(tables); at++) {
        const Oid table = list_nth_oid(tables, at);
        if (citus::manages_table(table) && (!OidIsValid(anchor) || citus::is_reference_table(anchor)))
            anchor = table;
    }
    return anchor;
}

void check_colocation(const List *tables, Oid anchor, const char *service) {
    for (int at = 0; at < list_length(tables); at++) {
        const Oid table = list_nth_oid(tables, at);
        if (table != anchor && !citus::is_reference_table(table) && !citus::are_colocated(table, anchor))
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("feature service \"%s\" cannot read both \"%s\" and Citus table \"%s\"", service,
                           get_rel_name(table), get_rel_name(anchor)),
                    errdetail("A request is answered on one node, and their rows are not colocated."),
                    errhint("Colocate them, make one a reference table, or make a service for each."));
    }
}

// A distributed table of which a request needs rows that have another key than its field of this name.
Oid scattered_table(const ServedView &view, const RequestField &key) {
    const auto fields = view.fields();
    const auto own = std::ranges::find_if(fields, [&](const RequestField &field) {
        // A stored row that is looked up supplies the other fields itself.
        return same_name(field.name, key.name) && field.type == key.type &&
               (view.has_lookup() ? field.is_lookup_key && !field.is_lookup_time() : field.is_key);
    });
    return unconfined_table(view.query(), own != fields.end() ? own->column(own - fields.begin()) : nullptr);
}

struct Obstacle {
    const Part *part = nullptr;
    Oid table = InvalidOid;
};

Obstacle find_obstacle(std::span<const Part> parts, const RequestField &key) {
    for (const Part &part : parts) {
        if (const Oid table = scattered_table(part.view, key); OidIsValid(table))
            return {&part, table};
    }
    return {};
}

} // namespace

List *tables_of(std::span<const Part> parts) {
    List *tables = NIL;
    for (const Part &part : parts)
        tables = with_tables_of(part.view.query(), tables);
    return tables;
}

const Distribution *find_distribution(std::span<const Part> parts, const char *service) {
    List *tables = citus::is_installed() ? tables_of(parts) : NIL;
    const Oid anchor = choose_anchor(tables);
    if (!OidIsValid(anchor))
        return nullptr;
    check_colocation(tables, anchor, service);
    const AttrNumber column = citus::distribution_column(anchor);
    if (column == InvalidAttrNumber)
        return make<Distribution>(Distribution{tables, anchor, nullptr, nullptr});

    const RequestField no_key{nullptr, InvalidOid, -1, InvalidOid};
    Obstacle obstacle = find_obstacle(parts, no_key);
    for (const Part &part : parts) {
        for (AttrNumber number = 0; const RequestField &field : part.view.fields()) {
            number++;
            if (!field.is_key && !field.is_lookup_key)
                continue;
            const Obstacle own = find_obstacle(parts, field);
            if (own.part == nullptr)
                return make<Distribution>(Distribution{tables, anchor, &field, &part});
            if (part.view.table() == anchor && number == column)
                obstacle = own;
        }
    }
    Assert(obstacle.part != nullptr);
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("\"%s\" cannot be served, because a request needs several shards of \"%s\"",
                   get_rel_name(obstacle.part->view.view()), get_rel_name(obstacle.table)),
            errdetail("Windows and joins must tie its distribution column \"%s\" to one key of the request, "
                      "which is the same for all views of the service.",
                      get_attname(obstacle.table, citus::distribution_column(obstacle.table), false)),
            errhint("Partition and join by that column, or make the table a reference table."));
    pg_unreachable();
}

} // namespace feature_ext::serving
