// The parameters of the extension's functions, from pg_proc. Calls are written from these, so an option that
// is stored under its parameter's name needs no mention in this folder.
#pragma once

#include "journeys/json.h"

extern "C" {
#include <nodes/primnodes.h>
}

namespace feature_ext::definitions {

using journeys::Json;

struct Parameter {
    const char *name;
    Oid type;
    const Node *default_value; // null if it has none
};

// The function's input parameters.
Vector<Parameter> parameters_of(Oid function);

// An argument that is an SQL expression rather than a value.
struct SqlArgument {
    const char *parameter;
    const char *sql; // if null, the argument comes from `values` like any other
};

// A call of a function in schema feature_ext that is not overloaded, with those members of `values` that it
// has a parameter for and that differ from its defaults. It says or_replace => true if it can, unless
// `values` has that member.
const char *call_of(const char *function, const Json &values, SqlArgument expression = {});

} // namespace feature_ext::definitions
