// Connections and data views are views, and each holds its own definition, in a condition that is always
// true:
//
//     WHERE feature_ext.defined_as('{"kind": "data view", ...}', what_it_rests_on)
//
// So a definition is owned, locked, renamed, dropped and dumped with its view, and what it rests on can be
// renamed but not dropped. Anybody can write such a view, so nothing in one is trusted.
#pragma once

#include "journeys/json.h"
#include "pg/function_ref.h"

#include <optional>

extern "C" {
#include <nodes/primnodes.h>
}

namespace feature_ext::journeys {

struct StoredView {
    Oid view;
    Json definition;
    const Node *rests_on;
};

// Reading needs the SELECT privilege, and changing needs ownership. Either locks the view.
enum class Access { read, change };

// Finds and opens a stored view. The name is case-sensitive, and is looked for on the search path unless it
// is "schema.name".
StoredView find_view(const char *kind, const char *name, Access access);
// Finds the OID only. It takes no lock, and checks neither rights nor kind.
Oid look_up_view(const char *kind, const char *name);
// Whether any relation has the name.
bool name_exists(const char *kind, const char *name);
// The name by which find_view finds the relation that create_view would clash with, or null.
const char *name_if_taken(const char *kind, const char *name);
void check_may_change(Oid view);
// Opens a stored view without checking the right to read it. It gives none if the view is gone, or is not of
// this kind.
std::optional<StoredView> open_view(const char *kind, Oid view, Access access);
// The view's name in the form that find_view takes.
const char *name_of_view(Oid view);
// The owner of a view, which must be locked.
Oid owner_of_view(Oid view);
// Parsing an expression can run code, such as a domain's check, so the text in a view is parsed as its owner.
// InvalidOid is a view that the current user is about to create.
void as_owner_of_view(Oid view, FunctionRef<void()> work);
bool is_security_invoker(Oid view);
// Raises the error for a view whose query no longer has the shape that the extension wrote.
[[noreturn]] void fail_altered(const char *kind, Oid view);

// The views that use this relation, and may be stored views. For InvalidOid, all that may be stored views.
// They are not locked.
Vector<Oid> views_using(Oid relation);

// The call of feature_ext.defined_as. `rests_on` is an SQL expression.
const char *definition_clause(const Json &definition, const char *rests_on);

// What a component's expression uses.
struct ExpressionUses {
    const char *sql;       // the expression, with NULL for each field
    Vector<Oid> functions; // those that it calls by name, unless they are built in
    Vector<Json> pieces;   // its text around those names
};

// A further condition for the view, which keeps the objects that the expression uses from being dropped. It
// also lets open_view give the expression with its functions' current names.
const char *expression_clause(const char *component, const ExpressionUses &uses);

// Creates a security_invoker view. Everybody may select from it, since it gives no rights of its own.
Oid create_view(const char *kind, const char *name, const char *query);
void drop_view(Oid view);

// A view cannot lose or change a column, so its replacement may be another view. The old one then goes in a
// second step, which leaves time to move what depends on it.
Oid start_replacing(Oid view, const char *query, bool lends_rights);
void finish_replacing(Oid view, Oid replacement);

} // namespace feature_ext::journeys
