// The contract of a version of a service says how its requests are read. It is fixed when the version is
// made, and stored in the version's view:
//
//     feature_ext.service_contract(ROW(keys), ROW(table, ...), kind, event_table, is_event_table_named,
//                                  time_zone, max_age, accept_leaks, owner_search_path, pass_through)
//
//     table:  ROW(regclass, other_names, ROW(column, alias, role, is_lookup_key), ...)
//
// The columns that a version uses are references, which follow renames. The other fields are only names, so
// that their columns can still be dropped.
#pragma once

#include "journeys/json.h"
#include "pg/memory.h"
#include "pg/nodes.h"

#include <optional>

extern "C" {
#include <nodes/parsenodes.h>
#include <utils/timestamp.h>
}

namespace feature_ext::serving {

// Only a training set can be of kind `stored`.
enum class RequestKind { event, instant, stored };

const char *name_of(RequestKind kind);
std::optional<RequestKind> kind_named(std::string_view name);

struct ContractField {
    enum class Role { other, key, time };

    Oid table;
    AttrNumber number; // InvalidAttrNumber if only the name is kept
    const char *name;  // null if it is the column's
    Role role = Role::other;
    bool is_lookup_key = false;

    // The field's name in a request: its alias, or else the column's present name.
    const char *request_name() const;
};

// A version that release 0.1.0 created has no stored contract, and gets these defaults.
struct Contract {
    std::optional<RequestKind> kind; // without one, the fields of each request decide
    Oid event_table = InvalidOid;
    bool is_event_table_named = false;
    const char *time_zone = nullptr;
    const Interval *max_age = nullptr;
    List *accepted_leaks = NIL;              // of char *
    const char *owner_search_path = nullptr; // null if requests run with their caller's rights
    List *pass_through = NIL; // of char *: keys of a JSON request that are copied to its answer
    Vector<ContractField> fields;
    bool is_fixed = false; // if not, every column of a first table is a field
};

// The first tables, in the order of the features.
List *tables_of(const Contract &contract);

// A JSON array with the sorted field names of each first table, or JSON null if the contract is not fixed.
journeys::Json table_fields_of(const Contract &contract);

// Writes the arguments of service_contract() after the first as SQL, and adds the tables that they read to
// `from`.
const char *contract_arguments(const Contract &contract, List **from);

// Reads a contract from all arguments of service_contract(). Anybody can write that call, so the result is
// empty if they are malformed.
std::optional<Contract> read_contract(const Query *view, const List *arguments);

} // namespace feature_ext::serving
