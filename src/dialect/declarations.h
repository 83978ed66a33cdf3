// BigQuery's variables and temporary functions. Neither is an object of the database: each use is replaced by
// the value or the body. They come from the session, or from the statements before a query in one text.
#pragma once

#include "dialect/statement.h"

namespace feature_ext::dialect {

// constructs/declare.cpp parses each of these statements as DECLARE CURSOR, with the construct's marker as
// the cursor's name. The cursor's targets are the declared names, until arrange_declaration puts the value
// first.
inline constexpr const char *declare_construct = "DECLARE";
inline constexpr const char *set_construct = "SET of a variable";
inline constexpr const char *function_construct = "CREATE TEMP FUNCTION";

struct Declaration {
    const char *name;
    bool is_function = false;
    const char *text = nullptr; // the statement that declares it, or else the value as text, which NULL lacks
    const char *type = nullptr; // if `text` is the value
    Node *argument = nullptr;   // of a function's parameter: a raw expression, in place of `text`
    List *visible = NIL;        // the declarations that the statement can use
};

// One use of a variable or temporary function. The statement that declared it is analysed again for each use.
struct Expansion {
    Statement &user;
    const Declaration &declaration;
    const List *arguments; // analysed
};

// The latest declaration of that name, or nullptr.
const Declaration *find_declaration(const List *declarations, const char *name, bool is_function);

// Adds what a raw statement of the source declares. Returns false if it is some other statement.
bool add_declarations(List *&declarations, const StatementText &source, const RawStmt *raw);

// The analysed value of the variable or parameter of this name, or nullptr if there is none.
Node *variable_value(Statement &statement, ParseState *state, const char *name, int location);

// The function's body, with these analysed arguments.
Node *expand_function(Statement &statement, ParseState *state, const Declaration &function,
                      const List *arguments, int location);

} // namespace feature_ext::dialect
