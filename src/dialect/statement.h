// What the rules share while one statement is analysed.
#pragma once

#include "dialect/raw_tree.h"
#include "dialect/source.h"

#include <map>

namespace feature_ext::dialect {

struct Expansion;
struct Statement;

// Analyses `node` in the place where it stood. See deferred.h.
using Resolver = Node *(*)(Statement &statement, ParseState *state, Node *node);

struct Statement {
    Statement(const StatementText &source, const ParseState *caller);

    // The statement that a parse state, of any query level, belongs to.
    static Statement &of(ParseState *state);

    // Reports an error at a location of the parsed text, inside ereport.
    int position(int location) { return parser_errposition(&root.state, location); }

    const StatementText &source;
    const Switches *switches;
    const ParseState *caller;         // whose parameters and variables the statement sees
    const WithScope *scope = nullptr; // of the node that a TreeRule was given

    // Whether PostgreSQL would have refused the statement. Only then may `on` change its columns' names.
    bool uses_dialect = false;

    // Whether a TreeRule has left a marker for the query rules, though the text may need no edit.
    bool has_markers = false;

    bool has_structs = false;            // the statement calls struct(...)
    const RangeVar *stored_in = nullptr; // the table or view that the statement creates from its query

    bool stores_query = false;   // the statement creates a view, materialized or not
    bool has_unnest = false;     // a subquery stands for UNNEST
    List *missing_tables = NIL;  // the RangeVars with no schema that the search path lacks in any case
    List *excepted_fields = NIL; // of the struct whose star is being expanded, as ColumnRefs

    List *declarations = NIL;             // the variables and functions in sight; see declarations.h
    const Expansion *expansion = nullptr; // set if the statement is a declaration that is being expanded

    Vector<Resolver> resolvers;

    // A call f(x) that a rule has taken, though PostgreSQL may read it as a field or a cast. See
    // functional_notation.h.
    struct AmbiguousCall {
        FuncCall as_typed;
        bool uses_dialect; // if the rule's reading stands
        std::optional<bool> is_postgresqls = {};
    };
    Vector<AmbiguousCall *> ambiguous_calls;

    // What a name means if it is an alias of the select list, and which columns of that name win over it.
    struct AliasUse {
        enum class WinningColumn { any_column, own_column, none };

        Node *meaning;
        WinningColumn yields_to;
    };
    // The uses of aliases, by the location of their ColumnRef.
    std::map<int, AliasUse, std::less<>, kernels::Allocator<std::pair<const int, AliasUse>>> aliases;
    int expansions = 0; // of aliases, variables and functions; see count_expansion

    // Raises an error after too many expansions. Definitions that each use the one before twice would double
    // the tree at each step.
    void count_expansion(int location);

    // The top-level parse state, with a pointer back to the statement. p_ref_hook_state cannot hold that
    // pointer, since the caller's parameter hooks use it.
    struct Root {
        ParseState state;
        Statement *statement;
    } root;
};

} // namespace feature_ext::dialect
