// The steps of a path such as a.b[0].c, from a value that is already analysed.
#pragma once

#include "dialect/names/spelling.h"

namespace feature_ext::dialect {

class Path {
public:
    // The location is where the path's text starts.
    Path(Statement &statement, ParseState *state, int location);

    // Passes over a name of the path that is no step, such as its table's or column's.
    void skip(const char *name) { typed_names_.next(name); }

    // Whether a value has fields to take.
    static bool has_fields(Node *value);

    // For a path into json, what it leads to as json rather than as text. Any other value stays as it is.
    static Node *as_container(Node *value);

    // Gives a path into a map the type of the values, if the statement shows it.
    static Node *with_map_type(ParseState *state, Node *value);

    // Takes Strings and A_Indices. A field of a composite value is found in any case. One of a json or jsonb
    // value is the key as typed, and gives text.
    Node *follow(Node *value, std::span<Node *const> steps);

private:
    Node *field(Node *value, const char *name, const char *key);
    Node *special_subscript(Node *value, const A_Indices *index);
    Node *subscripts(Node *value, List *indices);
    Node *as_postgresql_does(Node *value, List *steps);

    Statement &statement_;
    ParseState *state_;
    int location_;
    TypedNames typed_names_;
};

// The 'b' of a['b'], or nullptr for any other subscript.
const char *string_subscript(const A_Indices *index);

// For BigQuery's OFFSET(i) and its kin, the form that takes the array and i. Otherwise nullptr.
const char *position_form(const A_Indices *index);

// Makes raw subscripts that count from 0 count from 1. Slices are left alone.
void count_from_one(List *indices);

} // namespace feature_ext::dialect
