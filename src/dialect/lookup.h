// What the catalogs know of the functions, operators and types that a statement names.
#pragma once

#include "pg/extension.h"
#include "pg/nodes.h"

extern "C" {
#include <catalog/namespace.h>
#include <parser/parse_func.h>
}

namespace feature_ext::dialect {

// The functions that a call with so many positional arguments could mean, whatever their types. With -1
// arguments, it is all the functions of that name.
FuncCandidateList functions_named(List *name, int arguments);

// Whether the search path has a function that is neither PostgreSQL's nor in schema feature_ext.
bool has_users_function(const char *name, int arguments);

enum class CallKind { scalar, aggregate, window };

// Judges a call by its name alone, since the arguments' types are not known yet. If any plain function has
// the name, the call counts as scalar.
CallKind kind_of_call(const FuncCall *call);

struct ResolvedCall {
    FuncDetailCode kind;
    Oid function;
};

// What PostgreSQL would make of a call with these analysed arguments.
ResolvedCall resolve_call(List *name, List *arguments);

// Whether the search path has an operator of this name. A foreign spelling such as == is then left alone.
bool has_operator(std::string_view name);

// The name of one of schema feature_ext's objects. `construct` is named if there is no extension.
List *extension_object(const char *name, const char *construct);

// Whether a call means the function of this name in schema feature_ext, which may be on the search path.
bool names_extension(const FuncCall *call, const char *name);

// Whether an analysed expression calls the function of this name in schema feature_ext.
bool calls_extension(const Node *expression, std::string_view name);

inline bool is_integer_type(Oid type) {
    return type == INT2OID || type == INT4OID || type == INT8OID;
}

inline bool is_float_type(Oid type) {
    return type == FLOAT4OID || type == FLOAT8OID;
}

} // namespace feature_ext::dialect
