#include "definitions/owners.h"

#include "pg/extension.h"
#include "pg/own_sql.h"

namespace feature_ext::definitions {

void reassign_owned(Oid role, Oid new_owner) {
    if (awaits_update())
        return;
    for (const SqlRow &clash : run_as_extension_owner(R"(
            SELECT 'the kept definition ' || name, 'Discard one of them with feature_ext.forget_definitions.'
            FROM feature_ext.stored_dropped_definitions WHERE owner IN ($1, $2) GROUP BY name HAVING count(*) > 1
            UNION ALL
            SELECT format('a filter "%s" of data view %s', filter ->> 'name', coalesce(dataview::text, dropped_dataview)),
                   'Rename one of them with feature_ext.alter_filter.'
            FROM feature_ext.stored_filters WHERE owner IN ($1, $2)
            GROUP BY dataview, dropped_dataview, dropped_owner, filter ->> 'name' HAVING count(DISTINCT owner::oid) > 1
            LIMIT 1)",
                                                      {role, new_owner}))
        ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
                errmsg("roles \"%s\" and \"%s\" both have %s", GetUserNameFromId(role, false),
                       GetUserNameFromId(new_owner, false), clash.string(0)),
                errhint("%s", clash.string(1)));
    run_as_extension_owner("UPDATE feature_ext.stored_dropped_definitions SET owner = $2 WHERE owner = $1",
                           {role, new_owner});
    run_as_extension_owner("UPDATE feature_ext.stored_filters SET owner = $2 WHERE owner = $1",
                           {role, new_owner});
    run_as_extension_owner(
        "UPDATE feature_ext.stored_filters SET dropped_owner = $2 WHERE dropped_owner = $1",
        {role, new_owner});
}

void drop_owned(Oid role) {
    if (awaits_update())
        return;
    run_as_extension_owner("DELETE FROM feature_ext.stored_dropped_definitions WHERE owner = $1", {role});
    run_as_extension_owner("DELETE FROM feature_ext.stored_filters WHERE owner = $1", {role});
    forget_waiting_filters();
}

void forget_waiting_filters() {
    run_as_extension_owner(R"(
        DELETE FROM feature_ext.stored_filters
        WHERE dataview IS NULL
          AND (dropped_dataview, dropped_owner) NOT IN (SELECT name, owner FROM feature_ext.stored_dropped_definitions))");
}

} // namespace feature_ext::definitions
