// The SQL in a function of PL/pgSQL, analysed without running the function.
#pragma once

#include "pg/memory.h"

extern "C" {
#include <executor/functions.h>
#include <nodes/parsenodes.h>
#include <parser/parser.h>
}

namespace feature_ext {

struct EmbeddedSql {
    enum class Use {
        other,
        returned_value, // by RETURN or RETURN NEXT
        returned_rows,  // by RETURN QUERY
        dynamic         // an expression that gives the text to EXECUTE
    };

    const char *text;
    RawParseMode mode;
    int line;
    Use use;
    int target; // the record variable that takes its rows, or -1
};

class PlpgsqlBody {
public:
    // Compiles the function. NEW and OLD get the row type, if it is a trigger function.
    PlpgsqlBody(Oid function, Oid trigger_row_type);

    // The function's SQL statements and expressions, in the order of the source.
    const Vector<EmbeddedSql> &statements() const { return statements_; }

    // Raises an error if the statement is wrong, or uses a record whose type only a run would tell. A record
    // that takes the whole rows of a table has their type in later calls. Of two variables with one name, the
    // first counts.
    Query *analyse(const EmbeddedSql &statement);

private:
    Vector<EmbeddedSql> statements_;
    Vector<bool> is_untyped_record_;
    SQLFunctionParseInfo variables_{};
};

} // namespace feature_ext
