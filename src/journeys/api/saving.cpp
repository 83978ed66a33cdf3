#include "journeys/api/saving.h"

#include "definitions/options.h"
#include "journeys/catalog/saved_filters.h"
#include "journeys/errors.h"
#include "journeys/query/views.h"
#include "journeys/sql.h"
#include "pg/extension.h"
#include "pg/tables.h"

extern "C" {
#include <rewrite/rewriteHandler.h>
#include <storage/lmgr.h>
#include <tcop/utility.h>
#include <utils/acl.h>
#include <utils/lsyscache.h>
}

namespace feature_ext::journeys {
namespace {

void save_dataview(const DataView &dataview, bool lends_rights) {
    as_owner_of_view(dataview.view, [&] {
        const Oid replacement = start_replacing(dataview.view, dataview_query(dataview), lends_rights);
        pass_filters_on(dataview.view, replacement);
        finish_replacing(dataview.view, replacement);
    });
}

// Rewrites a data view after its connection has changed. Another role's data view is rewritten too, but must
// not lend its owner's rights on tables that the connection's owner chose.
void follow_connection(const DataView &dataview) {
    const bool may_lend =
        has_privs_of_role(owner_of_view(dataview.connection.view), owner_of_view(dataview.view));
    if (!may_lend && !is_security_invoker(dataview.view))
        ereport(WARNING,
                errmsg("data view \"%s\" no longer lends its owner's rights, because its connection is "
                       "another role's",
                       name_of_view(dataview.view)),
                errhint("Give both the same owner, and call alter_dataview with security => 'owner'."));
    save_dataview(dataview, dataview.lends_rights() && may_lend);
}

Connection connection_to_change(const char *name) {
    // Reports lock a data view and then its connection, so this must too.
    const Oid connection = look_up_view(Connection::kind, name);
    check_may_change(connection);
    const Vector<Oid> stored = views_using(InvalidOid);
    for (const Oid view : views_using(connection)) {
        if (std::ranges::binary_search(stored, view))
            LockRelationOid(view, AccessExclusiveLock);
    }
    return Connection::find(name, Access::change);
}

void save_connection(Connection connection) {
    const Oid old = connection.view;
    const Vector<Oid> dependents = views_using(old);
    connection.view = start_replacing(old, connection_query(connection), false);
    for (const Oid view : dependents) {
        const std::optional<StoredView> stored = open_view(DataView::kind, view, Access::read);
        if (stored && DataView::connection_of(*stored) == old) {
            const ErrorContext context(DataView::kind, name_of_view(view));
            follow_connection({view, with_shared_filters(view, stored->definition), connection});
        }
    }
    finish_replacing(old, connection.view);
    // The rewriter raises an error if a dataset reads the connection itself.
    QueryRewrite(analyse_as_user(psprintf("SELECT FROM %s", qualified_table_name(connection.view))));
}

// A filter of the first data view that the second lacks or defines differently, or null.
Json filter_only_in(const DataView &first, const DataView &second) {
    for (const Json &filter : first.definition.items("filters")) {
        const Json other = second.find_filter(filter.text("id"));
        if (other.is_null() || strcmp(other.printed(), filter.printed()) != 0)
            return filter;
    }
    return {};
}

struct FilterChange {
    Oid view;
    Json filter; // null if nothing changes
    bool is_drop;
    bool needs_new_view;
};

FilterChange work_out(const char *id, FunctionRef<void(DataView &)> change) {
    DataView before = DataView::find(id, Access::read);
    before.definition = with_personal_filters(before.view, before.definition);
    DataView after = before;
    change(after);
    const bool is_drop = after.definition.items("filters").size() < before.definition.items("filters").size();
    const Json filter = is_drop ? filter_only_in(before, after) : filter_only_in(after, before);
    if (filter.is_null() || is_personal(filter))
        return {before.view, filter, is_drop, false};
    check_may_change(before.view);
    const bool is_global =
        std::ranges::count(before.definition.texts("segmentid"), std::string_view(filter.text("id"))) > 0;
    // A dump without schema feature_ext would bring back the version that is in the view.
    const bool is_in_view =
        std::ranges::count(find_view(DataView::kind, id, Access::read).definition.items("filters"),
                           std::string_view(filter.text("id")),
                           [](const Json &saved) { return saved.text("id"); }) > 0;
    // No event trigger fires when a temporary view is dropped, so its filters must be kept in the view.
    return {before.view, filter, is_drop,
            is_drop || is_global || is_in_view || get_rel_persistence(before.view) == RELPERSISTENCE_TEMP};
}

} // namespace

bool saves_shared_filters(Oid view) {
    return has_privs_of_role(GetUserId(), owner_of_view(view));
}

void change_filter(const char *id, FunctionRef<void(DataView &)> change) {
    PreventCommandIfReadOnly("a change to a filter");
    if (awaits_update() ||
        definitions::test_and_unlock([&] { return work_out(id, change).needs_new_view; })) {
        change_dataview(id, false, change);
        return;
    }
    const Oid view = find_view(DataView::kind, id, Access::read).view;
    lock_filters(view, !saves_shared_filters(view));
    const FilterChange outcome = work_out(id, change);
    if (outcome.needs_new_view)
        change_dataview(id, false, change);
    else if (outcome.is_drop)
        delete_filter(outcome.view, outcome.filter);
    else if (!outcome.filter.is_null())
        store_filter(outcome.view, outcome.filter);
}

void change_dataview(const char *id, bool may_repeat, FunctionRef<void(DataView &)> change) {
    const auto repeats = [&] {
        check_may_change(look_up_view(DataView::kind, id));
        const DataView before = DataView::find(id, Access::read);
        DataView after = before;
        change(after);
        return after.connection.view == before.connection.view &&
               strcmp(after.definition.printed(), before.definition.printed()) == 0 &&
               is_security_invoker(after.view) != after.lends_rights();
    };
    if (may_repeat && definitions::test_and_unlock(repeats))
        return;
    DataView dataview = DataView::find(id, Access::change);
    const bool lent_rights = dataview.lends_rights();
    change(dataview);
    // The grant to all was harmless only while readers needed rights of their own.
    if (dataview.lends_rights() && !lent_rights)
        run_as_user_on_catalog_path(
            psprintf("REVOKE SELECT ON %s FROM PUBLIC", qualified_table_name(dataview.view)));
    if (dataview.lends_rights())
        dataview.check_may_lend_rights();
    save_dataview(dataview, dataview.lends_rights());
}

void change_connection(const char *name, bool may_repeat, FunctionRef<void(Connection &)> change) {
    const auto repeats = [&] {
        check_may_change(look_up_view(Connection::kind, name));
        Connection connection = Connection::find(name, Access::read);
        const char *before = connection.definition_sql();
        change(connection);
        return strcmp(connection.definition_sql(), before) == 0;
    };
    if (may_repeat && definitions::test_and_unlock(repeats))
        return;
    Connection connection = connection_to_change(name);
    change(connection);
    save_connection(connection);
}

} // namespace feature_ext::journeys
